// Making queries, and asking them about counts and single entities.
#include "db/query/query.h"
#include "db/storage/storage.h"

static tl_status bad_term(size_t number, const char *fault) {
    return TLI_FAIL(TL_ERR_ARG, "query: term %zu %s", number, fault);
}

static tl_status check_term(const tl_db *db, const tl_term *term, size_t number) {
    if (!term->table && !term->link) return bad_term(number, "has neither a table nor a link");
    if ((unsigned)term->access > TL_WITHOUT) return bad_term(number, "has an access that is not a tl_access");
    if (term->optional && term->access == TL_WITHOUT)
        return bad_term(number, "is both optional and TL_WITHOUT");
    if (!term->link && !tl_id_is_nil(term->target)) return bad_term(number, "has a target but no link");
    if (term->link && term->link->edges->db != db) return bad_term(number, "has a link of another database");
    if (!term->table)
        return term->access == TL_WRITE ? bad_term(number, "is TL_WRITE but has no table") : TL_OK;
    const tli_table_state *state = tli_state_in(db, term->table, "query");
    if (!state) return TL_ERR_ARG;
    if (!tli_holds_entities(state))
        return TLI_FAIL(TL_ERR_ARG, "query: term %zu has table '%s', whose rows are not of entities", number,
                        tli_name(state));
    if (!term->link || term->link->single) return TL_OK;
    return TLI_FAIL(TL_ERR_ARG,
                    "query: term %zu joins through link '%s' where an entity may have many targets", number,
                    term->link->edges->desc.name);
}

static void input(tl_query *query, const tl_term *term, tli_table_state *state) {
    query->inputs[query->input_count++] =
        (tli_query_input){.query = query, .term = term, .table_state = state};
}

static void read_terms(tl_query *query) {
    const tl_term *targeted = NULL, *linked = NULL;
    size_t tables = 0;
    for (size_t t = 0; t < query->term_count; t++) {
        const tl_term *term = &query->terms[t];
        if (term->table) input(query, term, tli_state_of(term->table));
        if (term->link) input(query, term, term->link->edges->table_state);
        if (term->table && term->access != TL_WITHOUT)
            query->strides[t] = term->link ? sizeof(void *) : term->table->size;
        tables += !term->link;
        query->links += term->link != NULL;
        query->joins += term->link && term->table;
        query->writes |= term->access == TL_WRITE;
        if (!tli_term_required(term)) continue;
        const tl_term **role = !term->link                  ? &query->anchor
                               : tl_id_is_nil(term->target) ? &linked
                                                            : &targeted;
        if (!*role) *role = term;
    }
    query->linked = linked;
    query->lead = targeted ? targeted : query->anchor ? query->anchor : linked;
    query->driver = targeted ? TLI_BY_TARGET : linked ? TLI_BY_EDGES : TLI_BY_ENTITIES;
    if (!targeted && query->anchor) query->driver = tables == 1 ? TLI_BY_TABLE : TLI_BY_COHORTS;
    if (!query->lead) input(query, NULL, query->db->entities);
}

static void count_grouping(const tl_query *query, int step) {
    for (size_t t = 0; t < query->term_count && query->driver == TLI_BY_COHORTS; t++)
        if (!query->terms[t].link) tli_count_grouping_query(tli_state_of(query->terms[t].table), step);
}

static tl_status list(tl_query *query) {
    tl_db *db = query->db;
    for (size_t t = 0; t < query->term_count && query->driver == TLI_BY_COHORTS; t++)
        if (!query->terms[t].link) TLI_TRY(tli_set_grouped(tli_state_of(query->terms[t].table), true));
    query->id = (tl_id){0, db->serial + 1};
    TLI_TRY(tli_table_push(db->queries->table, query->id,
                           &(tl_query_info){query, query->terms, query->term_count}));
    db->serial++;
    count_grouping(query, 1);
    return TL_OK;
}

tl_query *tl_query_new(tl_db *db, const tl_term *terms, size_t term_count) {
    if (!db || (!terms && term_count)) return (void)TLI_FAIL_NULL(db ? "terms" : "db"), NULL;
    if (term_count > TL_MAX_TERMS)
        return tli_set_error(TL_ERR_LIMIT, "query: %zu terms are over the limit of %d", term_count,
                             TL_MAX_TERMS),
               NULL;
    for (size_t t = 0; t < term_count; t++)
        if (check_term(db, &terms[t], t) != TL_OK) return NULL;
    tl_query *query = tli_db_alloc(db, sizeof *query);
    if (!query) return NULL;
    query->db = db;
    query->term_count = term_count;
    for (query->width = 2; query->width < term_count;)
        query->width *= 2;
    if (term_count) memcpy(query->terms, terms, term_count * sizeof *terms);
    read_terms(query);
    if (list(query) == TL_OK) return query;
    tli_db_free(db, query, sizeof *query);
    return NULL;
}

void tli_query_drop_batches(tl_query *query) {
    const tl_allocator *allocator = &query->db->allocator;
    TLI_RELEASE(allocator, query->batches);
    TLI_RELEASE(allocator, query->old_batches);
    TLI_RELEASE(allocator, query->stale);
    TLI_RELEASE(allocator, query->joined);
    TLI_RELEASE(allocator, query->ids);

    query->built = false;
}

void tli_queries_follow_layout(const tli_table_state *state) {
    const tl_db *db = state->db;
    for (size_t number = 0; number < tli_row_count(db->queries); number++) {
        tl_query *query = tli_query_at(db, number);
        for (size_t t = 0; t < query->term_count; t++) {
            const tl_term *term = &query->terms[t];
            if (term->table != state->table || term->link || term->access == TL_WITHOUT) continue;
            query->strides[t] = state->table->size;
            tli_query_drop_batches(query);
        }
    }
}

void tli_query_destroy(tl_query *query) {
    tli_table_delete(query->db->queries->table, query->id);
    count_grouping(query, -1);
    tli_query_drop_batches(query);
    TLI_RELEASE(&query->db->allocator, query->cohorts);
    tli_db_free(query->db, query, sizeof *query);
}

void tli_queries_free(tl_db *db) {
    for (size_t left = db->queries ? db->queries->table->head.count : 0; left--;)
        tli_query_destroy(tli_query_at(db, left));
}

static bool has_term(const tl_term *term, tl_id id, bool queued) {
    if (term->link && tl_id_is_nil(term->target)) {
        id = tl_link_target(term->link, id);
        if (tl_id_is_nil(id)) return false;
    } else if (term->link) {
        if (!tl_link_has(term->link, id, term->target)) return false;
        id = term->target;
    }
    return !term->table ||
           (queued ? tl_table_has(term->table, id) : tli_table_stored(term->table, id) != NULL);
}

bool tli_query_matches(const tl_query *query, tl_id id, bool queued) {
    if ((queued || !query->lead) &&
        !(queued ? tl_entity_alive(query->db, id) : tli_entity(query->db, id) != NULL))
        return false;
    for (size_t t = 0; t < query->term_count; t++) {
        const tl_term *term = &query->terms[t];
        if (!term->optional && !tli_term_passes(term, has_term(term, id, queued))) return false;
    }
    return true;
}

bool tl_query_matches(const tl_query *query, tl_id id) {
    return query && tli_query_matches(query, id, true);
}

bool tli_query_matches_cohort(const tl_query *query, const tli_cohort *cohort) {
    for (size_t t = 0; t < query->term_count; t++) {
        const tl_term *term = &query->terms[t];
        if (!term->link &&
            !tli_term_passes(term, tli_cohort_column(cohort, tli_state_of(term->table)) != SIZE_MAX))
            return false;
    }
    return true;
}

// A count cannot fail: with no memory for the query's caches, it asks each entity.
size_t tl_query_count(tl_query *query) {
    if (!query) return 0;
    size_t count = 0;
    if (query->driver == TLI_BY_COHORTS && !query->links && tli_query_find_cohorts(query) == TL_OK) {
        for (size_t i = 0; i < query->cohorts.count; i++)
            count += query->cohorts.data[i]->members.count;
        return count;
    }
    if (tli_query_refresh(query) == TL_OK) return query->count;
    const tl_table *entities = query->db->entities->table;
    for (size_t i = 0; i < entities->head.count; i++)
        count += tli_query_matches(query, entities->head.ids[i], false);
    return count;
}

tl_status tli_query_visit(tl_query *query, tl_status (*visit)(tl_id id, void *ctx), void *ctx) {
    TLI_TRY(tli_query_refresh(query));
    TLI_EACH_BATCH (batch, query)
        for (size_t i = 0; i < batch[0].count; i++)
            TLI_TRY(visit(((const tl_id *)batch[1].pointer)[i], ctx));
    return TL_OK;
}
