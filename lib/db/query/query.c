// Making queries, and asking them about counts and single entities.
#include "db/query/query.h"
#include "db/query/sequence.h"
#include "db/storage/storage.h"

static tl_status bad_term(size_t number, const char *fault) {
    return TLI_FAIL(TL_ERR_ARG, "query: term %zu %s", number, fault);
}

static tl_status check_term(const tl_db *db, const tl_term *term, size_t number) {
    if (!term->table && !term->link) return bad_term(number, "has neither a table nor a link");
    if ((unsigned)term->access > TL_WITHOUT) return bad_term(number, "has an access that is not a tl_access");
    if (term->optional && term->access == TL_WITHOUT)
        return bad_term(number, "is both optional and TL_WITHOUT");
    if (term->any_of && (term->optional || term->access == TL_WITHOUT))
        return bad_term(number, "is in an any_of group, so it can be neither optional nor TL_WITHOUT");
    if ((term->ordered || term->changed) && term->access == TL_WITHOUT)
        return bad_term(number, "is TL_WITHOUT, so it can be neither ordered nor changed");
    if (term->ordered && (!term->link || !tl_id_is_nil(term->target)))
        return bad_term(number, "is ordered, so it needs a link and no target");
    if (!term->link && !tl_id_is_nil(term->target)) return bad_term(number, "has a target but no link");
    if (term->link && term->link->edges->db != db) return bad_term(number, "has a link of another database");
    if (!term->table && term->access == TL_WRITE) return bad_term(number, "is TL_WRITE but has no table");
    if (!term->table) return TL_OK;
    const tli_table_state *state = tli_state_in(db, term->table, "query");
    if (!state) return tl_last_status();
    if (!tli_holds_entities(state))
        return TLI_FAIL(TL_ERR_ARG, "query: term %zu has table '%s', whose rows are not of entities", number,
                        tli_name(state));
    if (!term->link || term->link->single) return TL_OK;
    return TLI_FAIL(TL_ERR_ARG,
                    "query: term %zu joins through link '%s' where an entity may have many targets", number,
                    term->link->edges->desc.name);
}

static tl_status check_terms(const tl_db *db, const tl_term *terms, size_t count) {
    if (count > TL_MAX_TERMS)
        return TLI_FAIL(TL_ERR_LIMIT, "query: %zu terms are over the limit of %d", count, TL_MAX_TERMS);
    bool ordered = false;
    for (size_t t = 0; t < count; t++) {
        TLI_TRY(check_term(db, &terms[t], t));
        if (ordered && terms[t].ordered) return bad_term(t, "is ordered, but so is an earlier term");
        if (terms[t].ordered) ordered = true;
    }
    return TL_OK;
}

static void add_input(tl_query *query, const tl_term *term, tli_table_state *state) {
    TLI_ASSERT(query->input_count < sizeof query->inputs / sizeof *query->inputs);
    query->inputs[query->input_count++] =
        (tli_query_input){.query = query, .term = term, .table_state = state};
}

// Notes what one term reads, and the layout of its column.
static void read_term(tl_query *query, size_t t) {
    const tl_term *term = &query->terms[t];
    if (term->table) add_input(query, term, tli_state_of(term->table));
    if (term->link) {
        add_input(query, term, term->link->edges->table_state);
        query->links++;
        if (term->table) query->joins++;
    }
    if (term->table && term->access != TL_WITHOUT) {
        query->strides[t] = term->link ? sizeof(void *) : term->table->size;
        query->typed[t] = (tli_column_layout){term->table->head.layout, query->strides[t]};
    }
    if (term->access == TL_WRITE) query->writes = true;
    if (term->changed) query->of_changes = true;
    if (term->ordered) query->order = term;
}

// The table is empty or the query is new, so any batches are right without a refresh.
static void add_disabled_term(tl_query *query) {
    tli_table_state *state = query->db->catalog.disabled;
    if (!state || query->disabled == TL_INCLUDE_DISABLED) return;
    TLI_ASSERT(query->term_count == query->given_count);
    tl_term *term = &query->terms[query->term_count++];
    *term = (tl_term){.table = state->table, .access = TL_WITHOUT};
    if (query->disabled == TL_ONLY_DISABLED) term->access = TL_READ;
    add_input(query, term, state);
    query->inputs[query->input_count - 1].version = state->version;
}

static void remove_disabled_term(tl_query *query) {
    TLI_ASSERT(query->term_count == query->given_count + 1 && !query->observer_count);
    query->term_count--;
    size_t kept = 0;
    for (size_t i = 0; i < query->input_count; i++) {
        if (query->inputs[i].term != &query->terms[query->term_count])
            query->inputs[kept++] = query->inputs[i];
    }
    query->input_count = kept;
}

static void choose_driver(tl_query *query) {
    query->lead = NULL;
    query->anchor = NULL;
    query->linked = NULL;
    const tl_term *targeted = NULL; // the first required link with a target
    for (size_t t = 0; t < query->term_count; t++) {
        const tl_term *term = &query->terms[t];
        if (!tli_term_required(term)) continue;
        if (!term->link) {
            if (!query->anchor) query->anchor = term;
        } else if (tl_id_is_nil(term->target)) {
            if (!query->linked) query->linked = term;
        } else if (!targeted) {
            targeted = term;
        }
    }
    if (query->disabled == TL_ONLY_DISABLED && !query->db->catalog.disabled) {
        query->driver = TLI_BY_NOTHING;
    } else if (targeted) {
        query->lead = targeted;
        query->driver = TLI_BY_TARGET;
    } else if (query->anchor) {
        const size_t tables = query->term_count - query->links;
        query->lead = query->anchor;
        // Only the members of cohorts can be packed in a link's order.
        query->driver = tables == 1 && !query->order ? TLI_BY_TABLE : TLI_BY_COHORTS;
    } else if (query->linked) {
        query->lead = query->linked;
        query->driver = TLI_BY_EDGES;
    } else if (query->group_count) {
        query->driver = TLI_BY_BRANCHES;
    } else {
        query->driver = TLI_BY_ENTITIES;
    }
}

// A query that cohorts drive needs each of its own tables to be one of those that define them.
static tl_status group_tables(const tl_query *query) {
    if (query->driver != TLI_BY_COHORTS) return TL_OK;
    for (size_t t = 0; t < query->term_count; t++)
        if (!query->terms[t].link) TLI_TRY(tli_group_queried_table(tli_state_of(query->terms[t].table)));
    return TL_OK;
}

static void count_grouping(const tl_query *query, int step) {
    if (query->driver != TLI_BY_COHORTS) return;
    for (size_t t = 0; t < query->term_count; t++)
        if (!query->terms[t].link) tli_count_grouping_query(tli_state_of(query->terms[t].table), step);
}

tl_status tli_query_regroup(tl_query *query) {
    TLI_ASSERT(query->awaits_grouping && query->driver == TLI_BY_TABLE);
    query->driver = TLI_BY_COHORTS;
    const tl_status status = group_tables(query);
    if (status != TL_OK) {
        query->driver = TLI_BY_TABLE;
        return status;
    }
    count_grouping(query, 1);
    query->awaits_grouping = false;
    return TL_OK;
}

// NOLINTBEGIN(misc-no-recursion): a query has branches, which have none

void tli_query_drop_batches(tl_query *query) {
    const tl_allocator *allocator = &query->db->allocator;
    TLI_RELEASE(allocator, query->batches);
    TLI_RELEASE(allocator, query->old_batches);
    TLI_RELEASE(allocator, query->stale);
    TLI_RELEASE(allocator, query->joined);
    TLI_RELEASE(allocator, query->ids);
    query->built = false;
    if (query->sequence) tli_sequence_drop(query->sequence);
    for (size_t i = 0; i < query->branch_count; i++)
        tli_query_drop_batches(query->branches[i]);
}

static void free_query(tl_query *query) {
    count_grouping(query, -1);
    if (query->sequence) tli_sequence_free(query);
    tli_query_drop_batches(query);
    for (size_t i = 0; i < query->branch_count; i++)
        free_query(query->branches[i]);
    TLI_RELEASE(&query->db->allocator, query->cohorts);
    tli_db_free(query->db, query, sizeof *query);
}

static void follow_layout(tl_query *query, const tli_table_state *state) {
    for (size_t t = 0; t < query->term_count; t++) {
        const tl_term *term = &query->terms[t];
        if (term->table != state->table || term->link || term->access == TL_WITHOUT) continue;
        query->strides[t] = state->table->size;
        tli_query_drop_batches(query);
    }
    for (size_t i = 0; i < query->branch_count; i++)
        follow_layout(query->branches[i], state);
}

// Grouping a table may fail, so that is left to the next refresh.
void tli_query_follow_disabled(tl_query *query) {
    if (query->disabled == TL_INCLUDE_DISABLED) return;
    count_grouping(query, -1);
    if (query->sequence) tli_changes_unwatch(query->sequence);
    if (query->db->catalog.disabled) {
        add_disabled_term(query);
    } else {
        remove_disabled_term(query);
    }
    if (query->sequence) tli_changes_watch(query->sequence);
    choose_driver(query);
    query->awaits_grouping = query->driver == TLI_BY_COHORTS;
    if (query->awaits_grouping) query->driver = TLI_BY_TABLE;
    query->scanned = NULL;
    query->cohorts.count = 0;
    query->cohorts_seen = 0;
    for (size_t i = 0; i < query->branch_count; i++)
        tli_query_follow_disabled(query->branches[i]);
}

// NOLINTEND(misc-no-recursion)

tl_status tli_query_make(tl_db *db, const tl_query_desc *desc, tl_query **made) {
    const size_t term_count = desc->term_count;
    tl_query *query = tli_db_alloc(db, sizeof *query);
    if (!query) return TL_ERR_NOMEM;
    query->db = db;
    query->term_count = term_count;
    query->given_count = term_count;
    query->disabled = desc->disabled;
    query->width = 2;
    while (query->width < term_count)
        query->width *= 2;
    for (size_t t = 0; t < term_count; t++) {
        query->terms[t] = desc->terms[t];
        read_term(query, t);
    }
    add_disabled_term(query);
    tli_query_find_groups(query);
    choose_driver(query);
    if (query->driver == TLI_BY_ENTITIES) add_input(query, NULL, db->entities);
    const tl_status status = group_tables(query);
    if (status != TL_OK) {
        tli_db_free(db, query, sizeof *query);
        return status;
    }
    count_grouping(query, 1);
    *made = query;
    return TL_OK;
}

// Gives the query any sequence or branches that it needs, and its row in "$queries".
static tl_status register_query(tl_query *query) {
    tl_db *db = query->db;
    if (query->order || query->of_changes) {
        TLI_TRY(tli_sequence_new(query));
    } else if (query->driver == TLI_BY_BRANCHES) {
        TLI_TRY(tli_query_add_branches(query));
    }
    query->id = (tl_id){0, db->serial + 1};
    const tl_query_info info = {query, query->terms, query->given_count};
    TLI_TRY(tli_table_push(db->queries->table, query->id, &info));
    db->serial++;
    return TL_OK;
}

static tl_status check_desc(const tl_db *db, const tl_query_desc *desc) {
    if (!db) return TLI_FAIL_NULL("db");
    if (!desc) return TLI_FAIL_NULL("desc");
    if (!desc->terms && desc->term_count) return TLI_FAIL_NULL("terms");
    if ((unsigned)desc->disabled > TL_ONLY_DISABLED)
        return TLI_FAIL(TL_ERR_ARG, "query: `disabled` is not a tl_disabled_mode");
    return check_terms(db, desc->terms, desc->term_count);
}

tl_query *tl_query_new_with(tl_db *db, const tl_query_desc *desc) {
    if (check_desc(db, desc) != TL_OK) return NULL;
    tl_query *query;
    if (tli_query_make(db, desc, &query) != TL_OK) return NULL;
    if (register_query(query) != TL_OK) {
        free_query(query);
        return NULL;
    }
    return query;
}

tl_query *tl_query_new(tl_db *db, const tl_term *terms, size_t term_count) {
    return tl_query_new_with(db, &(tl_query_desc){.terms = terms, .term_count = term_count});
}

void tli_queries_follow_layout(const tli_table_state *state) {
    const tl_db *db = state->db;
    for (size_t number = 0; number < tli_row_count(db->queries); number++)
        follow_layout(tli_query_at(db, number), state);
    tli_watchers_note_all(state);
}

void tli_query_destroy(tl_query *query) {
    tli_table_delete(query->db->queries->table, query->id);
    TLI_RELEASE(&query->db->allocator, query->observed);
    free_query(query);
}

void tli_queries_free(tl_db *db) {
    while (db->queries && tli_row_count(db->queries))
        tli_query_destroy(tli_query_at(db, tli_row_count(db->queries) - 1));
}

/* ---- Questions ---- */

// Whether an entity has what a term names.
static bool has_term(const tl_term *term, tl_id id, bool queued) {
    tl_id holder = id; // of the row
    if (term->link && tl_id_is_nil(term->target)) {
        holder = tl_link_target(term->link, id);
        if (tl_id_is_nil(holder)) return false;
    } else if (term->link) {
        if (!tl_link_has(term->link, id, term->target)) return false;
        holder = term->target;
    }
    if (!term->table) return true;
    if (queued) return tl_table_has(term->table, holder);
    return tli_table_stored(term->table, holder) != NULL;
}

bool tli_query_matches(const tl_query *query, tl_id id, bool queued) {
    if (query->driver == TLI_BY_NOTHING) return false;
    if (queued && !tl_entity_alive(query->db, id)) return false;
    // If there is a required term, only an entity can pass it.
    if (!queued && !query->lead && !tli_entity(query->db, id)) return false;
    uint32_t present = 0;
    for (size_t t = 0; t < query->term_count; t++) {
        const tl_term *term = &query->terms[t];
        if (term->optional) continue;
        const bool has = has_term(term, id, queued);
        if (!tli_term_passes(term, has)) return false;
        if (has) present |= tli_term_bit(t);
    }
    return tli_groups_pass(query, present);
}

bool tl_query_matches(const tl_query *query, tl_id id) {
    return query && tli_query_matches(query, id, true);
}

bool tli_query_matches_cohort(const tl_query *query, const tli_cohort *cohort) {
    uint32_t absent = 0; // the terms that no member has
    for (size_t t = 0; t < query->term_count; t++) {
        const tl_term *term = &query->terms[t];
        if (term->link) continue;
        const bool present = tli_cohort_column(cohort, tli_state_of(term->table)) != SIZE_MAX;
        if (!tli_term_passes(term, present)) return false;
        if (!present) absent |= tli_term_bit(t);
    }
    return tli_groups_pass(query, ~absent);
}

size_t tli_query_match_count(const tl_query *query) {
    return query->sequence ? query->sequence->matches : query->count;
}

// A count cannot fail: with no memory for the query's caches, it asks each entity.
size_t tl_query_count(tl_query *query) {
    if (!query) return 0;
    size_t count = 0;
    if (tli_query_uses_cohorts(query) && !query->links && tli_query_find_cohorts(query) == TL_OK) {
        for (size_t i = 0; i < query->cohorts.count; i++)
            count += query->cohorts.data[i]->members.count;
        return count;
    }
    if (tli_query_refresh(query) == TL_OK) return tli_query_match_count(query);
    const tl_table *entities = query->db->entities->table;
    for (size_t i = 0; i < entities->head.count; i++)
        if (tli_query_matches(query, entities->head.ids[i], false)) count++;
    return count;
}

tl_status tli_query_visit(tl_query *query, tl_status (*visit)(tl_id id, void *ctx), void *ctx) {
    TLI_TRY(tli_query_refresh(query));
    if (query->sequence) return tli_sequence_visit(query->sequence, visit, ctx);
    TLI_EACH_BATCH (batch, query) {
        const tl_id *ids = batch[TLI_BATCH_IDS].pointer;
        for (size_t i = 0; i < batch[TLI_BATCH_COUNT].count; i++)
            TLI_TRY(visit(ids[i], ctx));
    }
    return TL_OK;
}
