// Patching the batches of a query that scans a table. They are in the order of that table's rows, so the new
// list is the old one, copied around the rows whose entities have changed.
#include "db/link/link.h"
#include "db/query/builder.h"

// Below this many rows a scan is cheap enough.
#define PATCH_FLOOR 64

// A table remembers a change for every few scanned rows; after more, a patch would be no faster than a scan.
#define ROWS_PER_CHANGE 4

tl_status tli_patch_prepare(tl_query *query) {
    const tl_table *scanned = query->scanned->table;
    query->scanned_ids = scanned->head.ids;
    query->scanned_capacity = scanned->capacity;
    for (size_t i = 0; i < query->input_count && scanned->head.count >= PATCH_FLOOR; i++) {
        tli_table_state *state = query->inputs[i].table_state;
        if (state->moved.capacity >= scanned->head.count / ROWS_PER_CHANGE) continue;
        TLI_TRY(TLI_ROOM(&query->db->allocator, state->moved, scanned->head.count / ROWS_PER_CHANGE));
        state->moved_from = state->version;
    }
    return TL_OK;
}

static bool can_patch(const tl_query *query) {
    const tl_table *scanned = query->scanned->table;
    if (scanned->head.ids != query->scanned_ids || scanned->capacity != query->scanned_capacity) return false;
    for (size_t i = 0; i < query->input_count; i++) {
        const tli_query_input *input = &query->inputs[i];
        const tli_table_state *state = input->table_state;
        if (input->version < state->moved_from || state->version - input->version > state->moved.capacity ||
            (!state->link && input->rows != state->table->head.rows))
            return false;
    }
    return true;
}

/* ---- Which scanned rows are stale ---- */

typedef struct marker {
    tl_query *query;
    size_t waiting, marked;
    tl_id ids[TLI_BATCH];
} marker;

static void mark_waiting(marker *own) {
    uint32_t rows[TLI_BATCH];
    tli_table_find_many(own->query->scanned->table, own->ids, own->waiting, rows);
    for (size_t i = 0; i < own->waiting; i++)
        if (rows[i] != TLI_NO_NUMBER) own->query->stale.data[rows[i] / 64] |= UINT64_C(1) << rows[i] % 64;
    own->marked += own->waiting;
    own->waiting = 0;
}

static void mark(marker *own, tl_id id) {
    own->ids[own->waiting++] = id;
    if (own->waiting == TLI_BATCH) mark_waiting(own);
}

// A scanned row that holds another entity now is among these too, since that entity has moved. Returns how
// many were marked, with repeats, and stops early past `limit`.
static size_t mark_stale(tl_query *query, size_t limit) {
    marker own;
    own.query = query;
    own.waiting = own.marked = 0;
    for (size_t i = 0; i < query->input_count; i++) {
        const tli_query_input *input = &query->inputs[i];
        const tli_table_state *state = input->table_state;
        const tl_link *back = input->term->link && !state->link ? tli_inverse(input->term->link) : NULL;
        for (uint64_t version = input->version; version < state->version && own.marked <= limit; version++) {
            const tl_id id = state->moved.data[version & (state->moved.capacity - 1)];
            if (!back) mark(&own, id);
            TLI_EACH_EDGE (number, back,
                           back ? tli_edge_list_of(back, id) : NULL) // a joined row bears on its sources
                mark(&own, tli_target_at(back, number));
        }
    }
    mark_waiting(&own);
    return own.marked;
}

/* ---- Copying the rest ---- */

typedef struct copier {
    tl_query *query;
    const tl_private_word *next, *end; // old batches
    size_t done;                       // the rows before this are dealt with
    size_t dropped;                    // old matches
} copier;

static size_t first_row(const copier *own, const tl_private_word *batch) {
    return (size_t)((const tl_id *)batch[1].pointer - own->query->scanned_ids);
}

static void copy_whole_batches(copier *own, size_t limit) {
    tl_query *query = own->query;
    const size_t words = 2 + query->width;
    size_t low = 0, high = (size_t)(own->end - own->next) / words;
    if (high > limit - own->done) high = limit - own->done;
    while (low < high) {
        const tl_private_word *middle = own->next + (low + high) / 2 * words;
        if (first_row(own, middle) + middle[0].count <= limit) {
            low = (low + high) / 2 + 1;
        } else {
            high = (low + high) / 2;
        }
    }
    memcpy(query->batches.data + query->batches.count, own->next, low * words * sizeof *own->next);
    query->batches.count += low * words;
    own->next += low * words;
}

// Copies the old matches in the rows before `limit`, and drops those from there up to `resume`.
static void copy_up_to(copier *own, size_t limit, size_t resume) {
    tl_query *query = own->query;
    while (own->next != own->end && first_row(own, own->next) < resume) {
        const size_t start = first_row(own, own->next), end = start + own->next[0].count;
        const size_t from = start > own->done ? start : own->done, kept_end = end < limit ? end : limit;
        if (from < kept_end) {
            (void)tli_batch_cut(query, own->next, from - start, kept_end - from,
                                query->batches.data + query->batches.count);
            tli_batch_keep(query);
        }
        if (end > limit) own->dropped += (end < resume ? end : resume) - (from > limit ? from : limit);
        if (end > resume) break;
        own->next += 2 + query->width;
        if (end < limit) own->done = end, copy_whole_batches(own, limit);
    }
    own->done = resume;
}

static void replace_rows(tli_builder *builder, copier *old, const uint32_t *rows) {
    const size_t count = builder->waiting, ids = builder->query->term_count;
    tli_numbering numbers;
    const size_t matches = tli_builder_match(builder, numbers);
    for (size_t i = 0, match = 0; i < count; i++) {
        copy_up_to(old, rows[i], (size_t)rows[i] + 1);
        if (match < matches && numbers[ids][match] == rows[i]) tli_builder_emit(builder, numbers, match++, 1);
    }
}

static void trade_batches(tl_query *query) {
    tl_private_word *data = query->batches.data;
    const size_t capacity = query->batches.capacity;
    query->batches.data = query->old_batches.data;
    query->batches.capacity = query->old_batches.capacity;
    query->batches.count = 0;
    query->old_batches.data = data;
    query->old_batches.capacity = capacity;
}

tl_status tli_patch(tl_query *query, bool *patched) {
    const tl_table *scanned = query->scanned->table;
    const size_t words = (scanned->head.count + 63) / 64, limit = scanned->head.count / 2;
    if (!words || !can_patch(query)) return TL_OK;
    TLI_TRY(TLI_ROOM(&query->db->allocator, query->stale, words));
    memset(query->stale.data, 0, words * sizeof *query->stale.data);
    const size_t marked = mark_stale(query, limit), old_batches = query->batches.count / (2 + query->width);
    if (marked > limit) return TL_OK;

    tli_builder builder;
    copier old = {query, query->batches.data, tli_batches_end(query), 0, 0};
    trade_batches(query);
    TLI_TRY(tli_batches_room(query, old_batches + 2 * marked + 1));
    TLI_TRY(tli_builder_start(&builder, query, 0));
    uint32_t rows[TLI_BATCH] = {0};
    for (size_t word = 0; word < words; word++) {
        for (uint64_t bits = query->stale.data[word]; bits; bits &= bits - 1) {
            const size_t row = word * 64 + tli_lowest_bit(bits);
            rows[builder.waiting] = (uint32_t)row;
            builder.ids[builder.waiting++] = scanned->head.ids[row];
            if (builder.waiting == TLI_BATCH) replace_rows(&builder, &old, rows);
        }
    }
    replace_rows(&builder, &old, rows);
    copy_up_to(&old, scanned->head.count, SIZE_MAX);
    query->count -= old.dropped;
    *patched = true;
    return TL_OK;
}
