#include "db/query/builder.h"
#include "db/link/link.h"

// Batches point into the query's own arrays, so those get all their room first.
tl_status tli_builder_start(tli_builder *own, tl_query *query, size_t bound) {
    if (query->scanned) bound = query->scanned->table->capacity;
    own->query = query;
    own->anchor = query->scanned ? query->scanned : query->anchor;
    own->absent = 0;
    own->waiting = 0;
    TLI_TRY(TLI_ROOM(&query->db->allocator, query->joined, bound * query->joins));
    if (!own->anchor) TLI_TRY(TLI_ROOM(&query->db->allocator, query->ids, bound));
    for (size_t t = 0, joins = 0; t < query->term_count; t++) {
        const tl_term *term = &query->terms[t];
        own->strides[t] = query->strides[t];
        char *base = NULL; // one store: GCC 12 turns a first store of NULL into a memset that it runs last
        if (term->table && term->access != TL_WITHOUT && bound)
            base =
                term->link ? (char *)(query->joined.data + bound * joins++) : (char *)term->table->head.rows;
        own->bases[t] = base;
    }
    own->bases[query->term_count] = (char *)(own->anchor ? own->anchor->table->head.ids : query->ids.data);
    own->strides[query->term_count] = sizeof(tl_id);
    return TL_OK;
}

/* ---- Looking candidates up ---- */

// Rows that follow one another need no hashing, which is the usual case after a pack or a bulk insert.
static void find_rows(const tl_table *table, const tl_id *ids, size_t count, uint32_t *rows) {
    size_t known = 1;
    tli_table_find_many(table, ids, 1, rows);
    for (size_t row = rows[0]; row != TLI_NO_NUMBER && known < count && ++row < table->head.count; known++) {
        if (!tl_id_equal(table->head.ids[row], ids[known])) break;
        rows[known] = (uint32_t)row;
    }
    tli_table_find_many(table, ids + known, count - known, rows + known);
}

// Each pass asks for what the next will read.
static void find_targets(const tl_link *link, const tl_id *ids, size_t count, tl_id *targets) {
    const tl_db *db = link->edges->db;
    uint32_t numbers[TLI_BATCH];
    find_rows(db->entities->table, ids, count, numbers);
    for (size_t i = 0; i < count; i++)
        tli_prefetch(tli_first_edge_list(db, tli_entity_at(db, numbers[i])));
    for (size_t i = 0; i < count; i++) {
        numbers[i] = tli_first_edge(tli_edge_list_in(link, tli_entity_at(db, numbers[i])));
        if (numbers[i] != TLI_NONE) tli_prefetch(tli_edge_at(link->edges, numbers[i]));
    }
    for (size_t i = 0; i < count; i++)
        targets[i] = numbers[i] == TLI_NONE ? tl_id_nil() : tli_target_at(link, numbers[i]);
}

// For a term with no table, any number but TLI_NO_NUMBER means that it is present.
static void find_term(const tli_builder *own, size_t t, uint32_t *rows) {
    const tl_term *term = &own->query->terms[t];
    const size_t count = own->waiting;
    if (own->absent >> t & 1) {
        memset(rows, 0xff, count * sizeof *rows);
        return;
    }
    if (!term->link) {
        find_rows(term->table, own->ids, count, rows);
        return;
    }
    tl_id targets[TLI_BATCH];
    const bool any_target = tl_id_is_nil(term->target), known = term == own->query->lead;
    if (any_target) find_targets(term->link, own->ids, count, targets);
    for (size_t i = 0; i < count; i++) {
        if (!any_target)
            targets[i] =
                known || tl_link_has(term->link, own->ids[i], term->target) ? term->target : tl_id_nil();
        rows[i] = tl_id_is_nil(targets[i]) ? TLI_NO_NUMBER : 0;
    }
    if (term->table) tli_table_find_many(term->table, targets, count, rows);
}

// Joins, and ids where there is no anchor, go into the query's own arrays: by scanned row, where a patch can
// find them again, or else in the order of matching.
static void fill_own_arrays(tli_builder *own, tli_numbering numbers, size_t count) {
    const tl_query *query = own->query;
    uint32_t *id_numbers = numbers[query->term_count];
    if (own->anchor) memcpy(id_numbers, numbers[own->anchor - query->terms], count * sizeof *id_numbers);
    for (size_t i = 0; !own->anchor && i < count; i++)
        query->ids.data[id_numbers[i] = (uint32_t)(query->count + i)] = own->ids[i];
    for (size_t t = 0; t < query->term_count; t++) {
        for (size_t i = query->terms[t].link && own->bases[t] ? 0 : count; i < count; i++) {
            if (numbers[t][i] == TLI_NO_NUMBER) continue;
            const uint32_t place = query->scanned ? id_numbers[i] : (uint32_t)(query->count + i);
            ((void **)(void *)own->bases[t])[place] = tli_table_row(query->terms[t].table, numbers[t][i]);
            numbers[t][i] = place;
        }
    }
}

size_t tli_builder_match(tli_builder *own, tli_numbering numbers) {
    const tl_query *query = own->query;
    const size_t waiting = own->waiting;
    uint32_t fails[TLI_BATCH] = {0}, any_fails = 0;
    if (!waiting) return 0;
    for (size_t t = 0; t < query->term_count; t++) {
        const uint32_t wanted = query->terms[t].access != TL_WITHOUT;
        find_term(own, t, numbers[t]);
        for (size_t i = query->terms[t].optional ? waiting : 0; i < waiting; i++)
            any_fails |= fails[i] |= (numbers[t][i] != TLI_NO_NUMBER) ^ wanted;
    }
    size_t matches = any_fails ? 0 : waiting;
    for (size_t i = matches; i < waiting; matches += !fails[i++]) {
        own->ids[matches] = own->ids[i];
        for (size_t t = 0; t < query->term_count; t++)
            numbers[t][matches] = numbers[t][i];
    }
    own->waiting = 0;
    fill_own_arrays(own, numbers, matches);
    return matches;
}

/* ---- Writing batches ---- */

TLI_INLINE char *cell(const tli_builder *own, size_t array, uint32_t number) {
    return own->bases[array] && number != TLI_NO_NUMBER ? own->bases[array] + number * own->strides[array]
                                                        : NULL;
}

static bool continues(const tl_query *query, const tl_private_word *last, const tl_private_word *next) {
    if ((tl_id *)last[1].pointer + last[0].count != next[1].pointer) return false;
    for (size_t t = 0; t < query->term_count; t++) {
        char *column = last[2 + t].pointer;
        if ((column ? column + last[0].count * query->strides[t] : NULL) != next[2 + t].pointer) return false;
    }
    return true;
}

void tli_batch_keep(tl_query *query) {
    const size_t words = 2 + query->width;
    tl_private_word *next = query->batches.data + query->batches.count;
    if (query->batches.count && continues(query, next - words, next)) {
        (next - words)->count += next->count;
    } else {
        query->batches.count += words;
    }
}

// Writes `runs` batches past the last, an array at a time. Run n is the matches from `starts[n]` to `starts[n
// + 1]`.
TLI_INLINE void write_runs(const tli_builder *own, tli_numbering numbers, const uint32_t *starts,
                           size_t runs) {
    tl_query *query = own->query;
    const size_t words = 2 + query->width;
    tl_private_word *out = query->batches.data + query->batches.count;
    for (size_t run = 0; run < runs; run++) {
        out[run * words].count = starts[run + 1] - starts[run];
        out[run * words + 1].pointer = cell(own, query->term_count, numbers[query->term_count][starts[run]]);
    }
    for (size_t t = 0; t < query->width; t++)
        for (size_t run = 0; run < runs; run++) // the analyser loses track of what tli_builder_match() fills
            out[run * words + 2 + t].pointer =  // NOLINTNEXTLINE(clang-analyzer-core.CallAndMessage)
                t < query->term_count ? cell(own, t, numbers[t][starts[run]]) : NULL;
    query->count += starts[runs] - starts[0];
}

void tli_builder_emit(tli_builder *own, tli_numbering numbers, size_t match, size_t count) {
    write_runs(own, numbers, (uint32_t[]){(uint32_t)match, (uint32_t)(match + count)}, 1);
    tli_batch_keep(own->query);
}

tl_status tli_builder_flush(tli_builder *own) {
    tl_query *query = own->query;
    tli_numbering numbers;
    uint32_t breaks[TLI_BATCH] = {1}, starts[TLI_BATCH + 1];
    const size_t count = tli_builder_match(own, numbers);
    if (!count) return TL_OK;
    for (size_t array = 0; array <= query->term_count; array++)
        for (size_t i = own->bases[array] ? 1 : count; i < count; i++)
            breaks[i] |=
                numbers[array][i] ^ (numbers[array][i - 1] + (numbers[array][i - 1] != TLI_NO_NUMBER));
    size_t runs = 0;
    for (uint32_t i = 0; i < count; runs += breaks[i++] != 0)
        starts[runs] = i;
    starts[runs] = (uint32_t)count;
    TLI_TRY(tli_batches_room(query, runs));
    tli_builder_emit(own, numbers, 0, starts[1]); // only the first may continue the batch before
    write_runs(own, numbers, starts + 1, runs - 1);
    query->batches.count += (runs - 1) * (2 + query->width);
    return TL_OK;
}
