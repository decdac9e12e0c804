// Looking a query's candidates up, and writing those that match as batches.
#include "db/query/builder.h"
#include "db/link/link.h"

// Batches point into the query's own arrays, so those get all their room first.
tl_status tli_builder_start(tli_builder *builder, tl_query *query, size_t bound) {
    if (query->scanned) bound = query->scanned->table->capacity;
    builder->query = query;
    builder->anchor = query->scanned ? query->scanned : query->anchor;
    builder->absent = 0;
    builder->waiting = 0;
    TLI_TRY(TLI_ROOM(&query->db->allocator, query->joined, bound * query->joins));
    if (!builder->anchor) TLI_TRY(TLI_ROOM(&query->db->allocator, query->ids, bound));

    size_t joins = 0;
    for (size_t t = 0; t < query->term_count; t++) {
        const tl_term *term = &query->terms[t];
        const bool has_column = t < query->given_count && term->table && term->access != TL_WITHOUT && bound;
        // The base is stored once: GCC 12 turns a first store of NULL into a memset, which it runs last.
        char *base = NULL;
        if (has_column && term->link) {
            base = (char *)(query->joined.data + bound * joins);
            joins++;
        } else if (has_column) {
            base = (char *)term->table->head.rows;
        }
        builder->bases[t] = base;
        builder->strides[t] = query->strides[t];
    }
    tl_id *ids = builder->anchor ? builder->anchor->table->head.ids : query->ids.data;
    builder->bases[query->term_count] = (char *)ids;
    builder->strides[query->term_count] = sizeof(tl_id);
    return TL_OK;
}

/* ---- Looking candidates up ---- */

// Rows that follow one another need no hashing, which is the usual case after a pack or a bulk insert.
static void find_rows(const tl_table *table, const tl_id *ids, size_t count, uint32_t *rows) {
    TLI_ASSERT(count > 0);
    tli_table_find_many(table, ids, 1, rows);
    const size_t first = rows[0];
    const size_t most = first == TLI_NO_NUMBER ? 1 : tli_min(count, table->head.count - first);
    size_t known = 1;
    while (known < most && tl_id_equal(table->head.ids[first + known], ids[known])) {
        rows[known] = (uint32_t)(first + known);
        known++;
    }
    tli_table_find_many(table, ids + known, count - known, rows + known);
}

// The first target of each entity, or nil. Each pass prefetches what the next will read.
static void find_targets(const tl_link *link, const tl_id *ids, size_t count, tl_id *targets) {
    const tl_db *db = link->edges->db;
    uint32_t entities[TLI_BATCH];
    uint32_t edges[TLI_BATCH];
    find_rows(db->entities->table, ids, count, entities);
    for (size_t i = 0; i < count; i++) {
        TLI_ASSERT(entities[i] != TLI_NO_NUMBER);
        tli_prefetch(tli_first_edge_list(db, tli_entity_at(db, entities[i])));
    }
    for (size_t i = 0; i < count; i++) {
        edges[i] = tli_first_edge(tli_edge_list_in(link, tli_entity_at(db, entities[i])));
        if (edges[i] != TLI_NONE) tli_prefetch(tli_edge_at(link->edges, edges[i]));
    }
    for (size_t i = 0; i < count; i++)
        targets[i] = tli_target_or_nil(link, edges[i]);
}

// For a term with a target: that target for each candidate that is linked to it, and nil for the others.
static void test_target(const tli_builder *builder, const tl_term *term, tl_id *targets) {
    // The candidates are its sources, unless they come from a sequence.
    const bool all_linked = term == builder->query->lead && !builder->query->sequence;
    for (size_t i = 0; i < builder->waiting; i++) {
        const bool linked = all_linked || tl_link_has(term->link, builder->ids[i], term->target);
        targets[i] = linked ? term->target : tl_id_nil();
    }
}

// Finds the candidates' rows for one term. If it has no table, any number but TLI_NO_NUMBER means "present".
static void find_term(const tli_builder *builder, size_t t, uint32_t *rows) {
    const tl_term *term = &builder->query->terms[t];
    const size_t count = builder->waiting;
    if (builder->absent & (UINT32_C(1) << t)) {
        for (size_t i = 0; i < count; i++)
            rows[i] = TLI_NO_NUMBER;
        return;
    }
    if (!term->link) {
        find_rows(term->table, builder->ids, count, rows);
        return;
    }
    tl_id targets[TLI_BATCH];
    if (tl_id_is_nil(term->target)) {
        find_targets(term->link, builder->ids, count, targets);
    } else {
        test_target(builder, term, targets);
    }
    if (term->table) {
        tli_table_find_many(term->table, targets, count, rows);
        return;
    }
    for (size_t i = 0; i < count; i++)
        rows[i] = tl_id_is_nil(targets[i]) ? TLI_NO_NUMBER : 0;
}

// Numbers the matches' ids. They are those of the anchor's rows, or else go to the query's own array.
static void number_ids(const tli_builder *builder, tli_numbering numbers, size_t count) {
    const tl_query *query = builder->query;
    uint32_t *id_numbers = numbers[query->term_count];
    if (builder->anchor) {
        memcpy(id_numbers, numbers[builder->anchor - query->terms], count * sizeof *id_numbers);
        return;
    }
    TLI_ASSERT(query->count + count <= query->ids.capacity);
    for (size_t i = 0; i < count; i++) {
        id_numbers[i] = (uint32_t)(query->count + i);
        query->ids.data[id_numbers[i]] = builder->ids[i];
    }
}

// The column of a join is an array of pointers to the targets' rows. If a table is scanned they are stored by
// its row numbers, where a patch can find them again, and otherwise in the order of matching.
static void fill_join(const tli_builder *builder, tli_numbering numbers, size_t t, size_t count) {
    const tl_query *query = builder->query;
    const uint32_t *id_numbers = numbers[query->term_count];
    void **column = (void *)builder->bases[t];
    for (size_t i = 0; i < count; i++) {
        if (numbers[t][i] == TLI_NO_NUMBER) continue;
        const uint32_t place = query->scanned ? id_numbers[i] : (uint32_t)(query->count + i);
        column[place] = tli_table_row(query->terms[t].table, numbers[t][i]);
        numbers[t][i] = place;
    }
}

// Moves the candidates that did not fail to the front, and returns how many they are. It does not branch on
// `fails`, which the processor could not predict.
static size_t drop_failures(tli_builder *builder, tli_numbering numbers, const uint32_t *fails) {
    const size_t waiting = builder->waiting;
    const size_t term_count = builder->query->term_count;
    size_t matches = 0;
    for (size_t i = 0; i < waiting; i++) {
        builder->ids[matches] = builder->ids[i];
        for (size_t t = 0; t < term_count; t++)
            numbers[t][matches] = numbers[t][i];
        matches += 1 - fails[i];
    }
    return matches;
}

// Sets `fails` for the candidates that have no term of a group. Returns 1 if any candidate has failed.
static uint32_t test_group(tli_numbering numbers, uint32_t group, size_t count, uint32_t *fails) {
    uint32_t present[TLI_BATCH] = {0};
    for (uint32_t left = group; left; left &= left - 1) {
        const uint32_t *rows = numbers[tli_lowest_bit(left)];
        for (size_t i = 0; i < count; i++)
            present[i] |= rows[i] != TLI_NO_NUMBER;
    }
    uint32_t any_fails = 0;
    for (size_t i = 0; i < count; i++) {
        fails[i] |= present[i] ^ 1;
        any_fails |= fails[i];
    }
    return any_fails;
}

size_t tli_builder_match(tli_builder *builder, tli_numbering numbers) {
    const tl_query *query = builder->query;
    const size_t waiting = builder->waiting;
    if (!waiting) return 0;
    uint32_t fails[TLI_BATCH] = {0}; // 1 for a candidate that fails a term
    uint32_t any_fails = 0;
    for (size_t t = 0; t < query->term_count; t++) {
        find_term(builder, t, numbers[t]);
        if (tli_term_may_be_absent(&query->terms[t])) continue;
        const uint32_t wanted = query->terms[t].access != TL_WITHOUT;
        for (size_t i = 0; i < waiting; i++) { // without branches, so that it is vectorised
            const uint32_t present = numbers[t][i] != TLI_NO_NUMBER;
            fails[i] |= present ^ wanted;
            any_fails |= fails[i];
        }
    }
    for (size_t i = 0; i < query->group_count; i++)
        any_fails |= test_group(numbers, query->groups[i], waiting, fails);
    const size_t matches = any_fails ? drop_failures(builder, numbers, fails) : waiting;
    builder->waiting = 0;
    number_ids(builder, numbers, matches);
    for (size_t t = 0; t < query->term_count; t++)
        if (query->terms[t].link && builder->bases[t]) fill_join(builder, numbers, t, matches);
    return matches;
}

/* ---- Writing batches ---- */

// Whether `next` starts, in every array, where `last` ends.
static bool continues_batch(const tl_query *query, const tl_private_word *last, const tl_private_word *next) {
    const size_t count = last[TLI_BATCH_COUNT].count;
    if ((tl_id *)last[TLI_BATCH_IDS].pointer + count != next[TLI_BATCH_IDS].pointer) return false;
    for (size_t t = 0; t < query->given_count; t++) {
        char *column = last[TLI_BATCH_COLUMNS + t].pointer;
        const char *end = column ? column + count * query->strides[t] : NULL;
        if (end != next[TLI_BATCH_COLUMNS + t].pointer) return false;
    }
    return true;
}

void tli_batch_keep(tl_query *query) {
    const size_t words = tli_batch_words(query);
    TLI_ASSERT(query->batches.count + words <= query->batches.capacity);
    tl_private_word *next = query->batches.data + query->batches.count;
    if (query->batches.count && continues_batch(query, next - words, next)) {
        tl_private_word *last = next - words;
        last[TLI_BATCH_COUNT].count += next[TLI_BATCH_COUNT].count;
    } else {
        query->batches.count += words;
    }
}

// Writes `runs` batches past the last, an array at a time. Each run has the matches from its entry in
// `starts` up to the next entry.
TLI_INLINE void write_runs(const tli_builder *builder, tli_numbering numbers, const uint32_t *starts,
                           size_t runs) {
    tl_query *query = builder->query;
    const size_t words = tli_batch_words(query);
    const size_t ids = query->term_count;
    TLI_ASSERT(query->batches.count + runs * words <= query->batches.capacity);
    tl_private_word *out = query->batches.data + query->batches.count;
    for (size_t run = 0; run < runs; run++) {
        tl_private_word *batch = out + run * words;
        batch[TLI_BATCH_COUNT].count = starts[run + 1] - starts[run];
        batch[TLI_BATCH_IDS].pointer = tli_builder_element(builder, ids, numbers[ids][starts[run]]);
    }
    for (size_t t = 0; t < query->width; t++) {
        for (size_t run = 0; run < runs; run++) {
            // The analyser loses track of what tli_builder_match() fills.
            // NOLINTNEXTLINE(clang-analyzer-core.CallAndMessage)
            char *column =
                t < query->term_count ? tli_builder_element(builder, t, numbers[t][starts[run]]) : NULL;
            out[run * words + TLI_BATCH_COLUMNS + t].pointer = column;
        }
    }
    query->count += starts[runs] - starts[0];
}

void tli_builder_emit(tli_builder *builder, tli_numbering numbers, size_t match, size_t count) {
    TLI_ASSERT(count > 0);
    const uint32_t starts[] = {(uint32_t)match, (uint32_t)(match + count)};
    write_runs(builder, numbers, starts, 1);
    tli_batch_keep(builder->query);
}

// Cuts the matches into runs, and returns how many. A run goes on while each array's number goes up by one,
// or stays absent. The loops have no branches, since where runs end cannot be predicted.
TLI_INLINE size_t find_runs(const tli_builder *builder, tli_numbering numbers, size_t count,
                            uint32_t *starts) {
    uint32_t breaks[TLI_BATCH] = {1}; // not 0 where a run starts
    for (size_t array = 0; array <= builder->query->term_count; array++) {
        if (!builder->bases[array]) continue;
        for (size_t i = 1; i < count; i++) {
            const uint32_t previous = numbers[array][i - 1];
            const uint32_t step = previous != TLI_NO_NUMBER;
            breaks[i] |= numbers[array][i] ^ (previous + step);
        }
    }
    size_t runs = 0;
    for (uint32_t i = 0; i < count; i++) {
        const size_t starts_run = breaks[i] != 0;
        starts[runs] = i;
        runs += starts_run;
    }
    starts[runs] = (uint32_t)count;
    return runs;
}

tl_status tli_builder_flush(tli_builder *builder) {
    tl_query *query = builder->query;
    tli_numbering numbers;
    const size_t count = tli_builder_match(builder, numbers);
    if (!count) return TL_OK;
    uint32_t starts[TLI_BATCH + 1];
    const size_t runs = find_runs(builder, numbers, count, starts);
    TLI_TRY(tli_batches_room(query, runs));
    tli_builder_emit(builder, numbers, 0, starts[1]); // only the first run may continue the batch before
    write_runs(builder, numbers, starts + 1, runs - 1);
    query->batches.count += (runs - 1) * tli_batch_words(query);
    return TL_OK;
}
