// Bringing a query's batches up to date: where its candidates come from, and whether a patch will do.
#include "db/query/builder.h"
#include "db/query/sequence.h"
#include "db/storage/storage.h"

// With more candidates than this to look up at each refresh, scanning a table once and then patching is
// cheaper.
#define SCAN_FLOOR 512

/* ---- From cohorts: clean chunks become batches by arithmetic ---- */

typedef struct cohort_reader {
    tli_builder *builder;
    const tli_cohort *cohort;
    size_t columns[TLI_MAX_TERMS]; // the cohort's column for each term, or SIZE_MAX
} cohort_reader;

// Takes members whose rows have to be looked up.
static tl_status consider_members(const cohort_reader *reader, size_t first, size_t end) {
    const tl_id *ids = reader->builder->query->db->entities->table->head.ids;
    for (size_t member = first; member < end; member++)
        TLI_TRY(tli_builder_consider(reader->builder, ids[reader->cohort->members.data[member]]));
    return TL_OK;
}

// Takes clean members whose blocks lie together, as one batch. Links have to be looked up all the same.
static tl_status take_clean_members(const cohort_reader *reader, size_t first, size_t end) {
    tl_query *query = reader->builder->query;
    TLI_ASSERT(first <= end);
    if (first == end || query->links) return consider_members(reader, first, end);
    tli_numbering numbers;
    for (size_t t = 0; t < query->term_count; t++) {
        const size_t column = reader->columns[t];
        numbers[t][0] = column == SIZE_MAX ? TLI_NO_NUMBER : tli_cohort_row(reader->cohort, first, column);
    }
    numbers[query->term_count][0] = numbers[query->anchor - query->terms][0];
    TLI_TRY(tli_batches_room(query, 1));
    tli_builder_emit(reader->builder, numbers, 0, end - first);
    return TL_OK;
}

// Whether a chunk's blocks come right after those of the chunk before it.
static bool follows_previous_chunk(const tli_cohort *cohort, size_t chunk) {
    TLI_ASSERT(chunk > 0);
    const uint32_t *blocks = cohort->blocks.data + chunk * cohort->width;
    const uint32_t *previous = blocks - cohort->width;
    for (size_t column = 0; column < cohort->width; column++)
        if (blocks[column] != previous[column] + 1) return false;
    return true;
}

static tl_status take_cohort(tli_builder *builder, const tli_cohort *cohort) {
    const tl_query *query = builder->query;
    cohort_reader reader = {.builder = builder, .cohort = cohort};
    TLI_ASSERT(!builder->waiting); // `absent` is about to change
    builder->absent = 0;
    for (size_t t = 0; t < query->term_count; t++) {
        if (query->terms[t].link) continue;
        reader.columns[t] = tli_cohort_column(cohort, tli_state_of(query->terms[t].table));
        if (reader.columns[t] == SIZE_MAX) builder->absent |= UINT32_C(1) << t;
    }
    size_t start = 0; // of the clean members that are yet to be taken
    for (size_t chunk = 0; chunk < cohort->dirty.count; chunk++) {
        if (chunk && !follows_previous_chunk(cohort, chunk)) {
            TLI_TRY(take_clean_members(&reader, start, chunk * TLI_CHUNK));
            start = chunk * TLI_CHUNK;
        }
        for (uint64_t dirty = cohort->dirty.data[chunk]; dirty; dirty &= dirty - 1) {
            const size_t member = chunk * TLI_CHUNK + tli_lowest_bit(dirty);
            TLI_TRY(take_clean_members(&reader, start, member));
            TLI_TRY(consider_members(&reader, member, member + 1));
            start = member + 1;
        }
    }
    TLI_TRY(take_clean_members(&reader, start, tli_cohort_chunked(cohort)));
    TLI_TRY(consider_members(&reader, tli_cohort_chunked(cohort), cohort->members.count));
    return tli_builder_flush(builder);
}

// A table's list of cohorts only grows until one is freed, so only the new ones have to be tested.
tl_status tli_query_find_cohorts(tl_query *query) {
    TLI_ASSERT(tli_query_uses_cohorts(query));
    const tli_table_storage *storage = &tli_state_of(query->anchor->table)->storage;
    if (query->cohorts_freed != storage->cohorts_freed) {
        query->cohorts_freed = storage->cohorts_freed;
        query->cohorts_seen = 0;
        query->cohorts.count = 0;
    }
    while (query->cohorts_seen < storage->cohorts.count) {
        tli_cohort *cohort = storage->cohorts.data[query->cohorts_seen];
        if (tli_query_matches_cohort(query, cohort)) {
            TLI_TRY(TLI_ROOM(&query->db->allocator, query->cohorts, 1));
            TLI_PUSH(query->cohorts, cohort);
        }
        query->cohorts_seen++;
    }
    return TL_OK;
}

/* ---- From a table or a link ---- */

static tl_status take_table(tli_builder *builder, const tl_table *table) {
    tl_query *query = builder->query;
    if (query->anchor && query->term_count == 1 && table->head.count) {
        // The whole table is one batch.
        tli_numbering numbers;
        numbers[0][0] = 0;
        numbers[1][0] = 0;
        TLI_TRY(tli_batches_room(query, 1));
        tli_builder_emit(builder, numbers, 0, table->head.count);
        return TL_OK;
    }
    for (size_t row = 0; row < table->head.count; row++)
        TLI_TRY(tli_builder_consider(builder, table->head.ids[row]));
    return TL_OK;
}

static tl_status take_sources(tli_builder *builder, const tl_term *term) {
    const tl_link *back = tli_inverse(term->link);
    TLI_EACH_EDGE (number, back, tli_edge_list_of(back, term->target))
        TLI_TRY(tli_builder_consider(builder, tli_target_at(back, number)));
    return TL_OK;
}

// Takes each entity that has an edge, at its first one.
static tl_status take_linked(tli_builder *builder, const tl_link *link) {
    for (size_t number = 0; number < link->edges->nodes.count; number++)
        if (tli_edge_is_first(link, number))
            TLI_TRY(tli_builder_consider(builder, tli_target_at(tli_inverse(link), number)));
    return TL_OK;
}

/* ---- Choosing ---- */

typedef struct refresh_plan {
    tli_driver driver;
    const tl_term *term; // for the drivers that need one
    size_t candidates;
} refresh_plan;

const tl_term *tli_smallest_table(const tl_query *query, const tl_term *smallest) {
    for (size_t t = 0; t < query->term_count; t++) {
        const tl_term *term = &query->terms[t];
        if (term->link || !tli_term_required(term)) continue;
        if (term->table->head.count < smallest->table->head.count / 2) smallest = term;
    }
    return smallest;
}

// Chooses between the cohorts and a scan of one table. A change of plan costs a whole scan, so a query that
// is scanning prefers to go on, and with the same table.
static refresh_plan plan_for_tables(const tl_query *query) {
    const tl_term *smallest = tli_smallest_table(query, query->scanned ? query->scanned : query->anchor);
    const size_t rows = smallest->table->head.count;
    const refresh_plan scan = {TLI_BY_TABLE, smallest, rows};
    if (!tli_query_uses_cohorts(query)) return scan;

    size_t members = 0;
    size_t look_ups = 0;
    for (size_t i = 0; i < query->cohorts.count; i++) {
        const tli_cohort *cohort = query->cohorts.data[i];
        members += cohort->members.count;
        look_ups += cohort->members.count;
        if (!query->links) look_ups -= tli_cohort_chunked(cohort);
    }
    if (query->scanned) look_ups *= 2;
    if (look_ups > SCAN_FLOOR && look_ups > rows / 16) return scan;
    return (refresh_plan){TLI_BY_COHORTS, NULL, members};
}

static refresh_plan choose_plan(const tl_query *query) {
    const tl_term *lead = query->lead;
    if (query->driver == TLI_BY_NOTHING) return (refresh_plan){TLI_BY_NOTHING, NULL, 0};
    if (!lead) return (refresh_plan){TLI_BY_ENTITIES, NULL, tl_entity_count(query->db)};
    if (query->driver == TLI_BY_TARGET) {
        const size_t sources = tl_link_targets(tli_inverse(lead->link), lead->target, NULL, 0);
        return (refresh_plan){TLI_BY_TARGET, lead, sources};
    }
    if (!query->linked) return plan_for_tables(query);
    const refresh_plan by_edges = {TLI_BY_EDGES, query->linked, query->linked->link->edges->nodes.count};
    if (!query->anchor) return by_edges;

    // Batches that come from edges cannot be patched, so there must be far fewer of those.
    const refresh_plan by_tables = plan_for_tables(query);
    const size_t advantage = query->scanned ? 32 : 16;
    return by_edges.candidates < by_tables.candidates / advantage ? by_edges : by_tables;
}

static tl_status take_candidates(tli_builder *builder, refresh_plan plan) {
    const tl_query *query = builder->query;
    switch (plan.driver) {
    case TLI_BY_TARGET: return take_sources(builder, plan.term);
    case TLI_BY_TABLE: return take_table(builder, plan.term->table);
    case TLI_BY_EDGES: return take_linked(builder, plan.term->link);
    case TLI_BY_ENTITIES: return take_table(builder, query->db->entities->table);
    case TLI_BY_NOTHING: return TL_OK;
    default: TLI_ASSERT(plan.driver == TLI_BY_COHORTS);
    }
    for (size_t i = 0; i < query->cohorts.count; i++)
        TLI_TRY(take_cohort(builder, query->cohorts.data[i]));
    return TL_OK;
}

static tl_status build_batches(tl_query *query, refresh_plan plan) {
    query->count = 0;
    query->batches.count = 0;
    tli_builder builder;
    TLI_TRY(tli_builder_start(&builder, query, plan.candidates));
    TLI_TRY(take_candidates(&builder, plan));
    TLI_TRY(tli_builder_flush(&builder));
    TLI_ASSERT(query->count <= plan.candidates);
    return TL_OK;
}

static tl_status patch_or_build(tl_query *query, bool was_built) {
    if (tli_query_uses_cohorts(query)) TLI_TRY(tli_query_find_cohorts(query));
    const refresh_plan plan = choose_plan(query);
    const bool scans = plan.driver == TLI_BY_TABLE && query->term_count > 1;
    const tl_term *scanned = scans ? plan.term : NULL;

    bool patched = false;
    if (was_built && scanned && scanned == query->scanned) TLI_TRY(tli_patch(query, &patched));
    if (query->scanned && !scanned) tli_query_drop_batches(query); // it needs far less memory now
    query->scanned = scanned;
    if (!patched) TLI_TRY(build_batches(query, plan));
    if (scanned) TLI_TRY(tli_patch_prepare(query));
    return TL_OK;
}

tl_status tli_query_refresh(tl_query *query) {
    if (tli_query_is_fresh(query)) return TL_OK;
    if (query->awaits_grouping) TLI_TRY(tli_query_regroup(query));
    const bool was_built = query->built;
    query->built = false;
    if (query->sequence) {
        TLI_TRY(tli_sequence_refresh(query->sequence, was_built));
    } else if (query->driver == TLI_BY_BRANCHES) {
        TLI_TRY(tli_query_join_branches(query));
    } else {
        TLI_TRY(patch_or_build(query, was_built));
    }

    for (size_t i = 0; i < query->input_count; i++) {
        tli_query_input *input = &query->inputs[i];
        input->version = input->table_state->version;
        input->rows = input->table_state->table->head.rows;
    }
    query->built = true;
    return TL_OK;
}
