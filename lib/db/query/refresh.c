// Bringing a query's batches up to date: where its candidates come from, and whether a patch will do.
#include "db/query/builder.h"
#include "db/storage/storage.h"

// With more candidates than this to look up at each refresh, scanning a table once and then patching is
// cheaper.
#define SCAN_FLOOR 512

/* ---- From cohorts: clean chunks become batches by arithmetic ---- */

typedef struct source {
    tli_builder *builder;
    const tli_cohort *cohort;
    size_t columns[TL_MAX_TERMS];
} source;

static tl_status consider_members(const source *own, size_t first, size_t end) {
    const tl_id *ids = own->builder->query->db->entities->table->head.ids;
    for (size_t member = first; member < end; member++)
        TLI_TRY(tli_builder_consider(own->builder, ids[own->cohort->members.data[member]]));
    return TL_OK;
}

// Members that are known to be in their places, from the first one's chunk on.
static tl_status take_placed(const source *own, size_t first, size_t end) {
    tl_query *query = own->builder->query;
    if (first == end || query->links) return consider_members(own, first, end);
    tli_numbering numbers;
    for (size_t t = 0; t < query->term_count; t++)
        numbers[t][0] =
            own->columns[t] == SIZE_MAX
                ? TLI_NO_NUMBER
                : (uint32_t)(tli_cohort_block_row(own->cohort, first / TLI_CHUNK, own->columns[t]) +
                             first % TLI_CHUNK);
    numbers[query->term_count][0] = numbers[query->anchor - query->terms][0];
    TLI_TRY(tli_batches_room(query, 1));
    tli_builder_emit(own->builder, numbers, 0, end - first);
    return TL_OK;
}

// Whether a chunk's blocks come right after those of the chunk before it.
static bool follows(const tli_cohort *cohort, size_t chunk) {
    const uint32_t *blocks = cohort->blocks.data + chunk * cohort->width;
    for (size_t column = 0; column < cohort->width; column++)
        if (blocks[column] != (blocks - cohort->width)[column] + 1) return false;
    return true;
}

static tl_status take_cohort(tli_builder *builder, const tli_cohort *cohort) {
    const tl_query *query = builder->query;
    source own = {builder, cohort, {0}};
    builder->absent = 0;
    for (size_t t = 0; t < query->term_count; t++) {
        if (query->terms[t].link) continue;
        own.columns[t] = tli_cohort_column(cohort, tli_state_of(query->terms[t].table));
        builder->absent |= (uint32_t)(own.columns[t] == SIZE_MAX) << t;
    }
    size_t start = 0; // of the placed members that are yet to be taken
    for (size_t chunk = 0; chunk < cohort->dirty.count; chunk++) {
        if (chunk && !follows(cohort, chunk)) {
            TLI_TRY(take_placed(&own, start, chunk * TLI_CHUNK));
            start = chunk * TLI_CHUNK;
        }
        for (uint64_t dirty = cohort->dirty.data[chunk]; dirty; dirty &= dirty - 1) {
            const size_t stray = chunk * TLI_CHUNK + tli_lowest_bit(dirty);
            TLI_TRY(take_placed(&own, start, stray));
            start = stray + 1;
            TLI_TRY(consider_members(&own, stray, start));
        }
    }
    TLI_TRY(take_placed(&own, start, cohort->dirty.count * TLI_CHUNK));
    TLI_TRY(consider_members(&own, cohort->dirty.count * TLI_CHUNK, cohort->members.count));
    return tli_builder_flush(builder);
}

// A table's list of cohorts only grows, until one is freed.
tl_status tli_query_find_cohorts(tl_query *query) {
    const tli_table_state *state = tli_state_of(query->anchor->table);
    if (query->cohorts_freed != state->storage.cohorts_freed) query->cohorts_seen = query->cohorts.count = 0;
    query->cohorts_freed = state->storage.cohorts_freed;
    for (; query->cohorts_seen < state->storage.cohorts.count; query->cohorts_seen++) {
        tli_cohort *cohort = state->storage.cohorts.data[query->cohorts_seen];
        if (!tli_query_matches_cohort(query, cohort)) continue;
        TLI_TRY(TLI_ROOM(&query->db->allocator, query->cohorts, 1));
        TLI_PUSH(query->cohorts, cohort);
    }
    return TL_OK;
}

/* ---- From a table or a link ---- */

static tl_status take_table(tli_builder *builder, const tl_table *table) {
    tl_query *query = builder->query;
    if (query->anchor && query->term_count == 1 && table->head.count) {
        tli_numbering numbers;
        numbers[0][0] = numbers[1][0] = 0;
        TLI_TRY(tli_batches_room(query, 1));
        return tli_builder_emit(builder, numbers, 0, table->head.count), TL_OK;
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

static tl_status take_linked(tli_builder *builder, const tl_link *link) {
    for (size_t number = 0; number < link->edges->nodes.count; number++)
        if (tli_edge_is_first(link, number))
            TLI_TRY(tli_builder_consider(builder, tli_target_at(tli_inverse(link), number)));
    return TL_OK;
}

/* ---- Choosing ---- */

typedef struct plan {
    tli_driver driver;
    const tl_term *term;
    size_t candidates;
} plan;

static const tl_term *smallest_table(const tl_query *query, const tl_term *smallest) {
    for (const tl_term *term = query->terms; term < query->terms + query->term_count; term++)
        if (!term->link && tli_term_required(term) &&
            term->table->head.count < smallest->table->head.count / 2)
            smallest = term;
    return smallest;
}

// A query that scans has lower bars to go on doing so, and to keep its table, since a change costs a whole
// scan.
static plan plan_for_tables(const tl_query *query) {
    const tl_term *smallest = smallest_table(query, query->scanned ? query->scanned : query->anchor);
    const size_t rows = smallest->table->head.count, ease = query->scanned ? 2 : 1;
    size_t members = 0, unplaced = 0;
    for (size_t i = 0; i < query->cohorts.count; i++) {
        const tli_cohort *cohort = query->cohorts.data[i];
        members += cohort->members.count;
        unplaced += cohort->members.count - (query->links ? 0 : cohort->dirty.count * TLI_CHUNK);
    }
    if (query->driver == TLI_BY_TABLE || (ease * unplaced > SCAN_FLOOR && ease * unplaced > rows / 16))
        return (plan){TLI_BY_TABLE, smallest, rows};
    return (plan){TLI_BY_COHORTS, NULL, members};
}

static plan choose(const tl_query *query) {
    const tl_term *lead = query->lead, *linked = query->linked;
    if (!lead) return (plan){TLI_BY_ENTITIES, NULL, tl_entity_count(query->db)};
    if (query->driver == TLI_BY_TARGET)
        return (plan){TLI_BY_TARGET, lead, tl_link_targets(tli_inverse(lead->link), lead->target, NULL, 0)};
    const plan by_edges = {TLI_BY_EDGES, linked, linked ? linked->link->edges->nodes.count : SIZE_MAX};
    if (!query->anchor) return by_edges;
    const plan by_tables = plan_for_tables(query);
    return by_edges.candidates < by_tables.candidates / (query->scanned ? 32 : 16) ? by_edges : by_tables;
}

static tl_status build(tl_query *query, plan chosen) {
    tli_builder builder;
    query->count = query->batches.count = 0;
    TLI_TRY(tli_builder_start(&builder, query, chosen.candidates));
    for (size_t i = 0; chosen.driver == TLI_BY_COHORTS && i < query->cohorts.count; i++)
        TLI_TRY(take_cohort(&builder, query->cohorts.data[i]));
    if (!chosen.term) {
        if (chosen.driver == TLI_BY_ENTITIES) TLI_TRY(take_table(&builder, query->db->entities->table));
    } else if (chosen.driver == TLI_BY_TABLE) {
        TLI_TRY(take_table(&builder, chosen.term->table));
    } else {
        TLI_TRY(chosen.driver == TLI_BY_TARGET ? take_sources(&builder, chosen.term)
                                               : take_linked(&builder, chosen.term->link));
    }
    return tli_builder_flush(&builder);
}

tl_status tli_query_refresh(tl_query *query) {
    if (tli_query_is_fresh(query)) return TL_OK;
    const bool was_built = query->built;
    query->built = false;
    if (query->driver == TLI_BY_COHORTS) TLI_TRY(tli_query_find_cohorts(query));
    const plan chosen = choose(query);
    const tl_term *scanned = chosen.driver == TLI_BY_TABLE && query->term_count > 1 ? chosen.term : NULL;
    bool patched = false;
    if (was_built && scanned && scanned == query->scanned) TLI_TRY(tli_patch(query, &patched));
    if (query->scanned && !scanned) tli_query_drop_batches(query); // far fewer are needed now
    query->scanned = scanned;
    if (!patched) TLI_TRY(build(query, chosen));
    if (scanned) TLI_TRY(tli_patch_prepare(query));
    for (tli_query_input *input = query->inputs; input < query->inputs + query->input_count; input++) {
        input->version = input->table_state->version;
        input->rows = input->table_state->table->head.rows;
    }
    query->built = true;
    return TL_OK;
}
