// Patching the batches of a query that scans a table. They are in the order of that table's rows, so the new
// list is the old one, copied around the rows whose entities have changed.
#include "db/link/link.h"
#include "db/query/builder.h"

// Below this many rows a scan is cheap enough.
#define PATCH_FLOOR 64

// A table remembers one move for this many scanned rows. After more moves, a patch is no faster than a scan.
#define ROWS_PER_CHANGE 4

tl_status tli_query_remember_moves(tl_query *query, size_t moves) {
    for (size_t i = 0; i < query->input_count; i++) {
        tli_table_state *state = query->inputs[i].table_state;
        if (state->moved.capacity >= moves) continue;
        TLI_TRY(TLI_ROOM(&query->db->allocator, state->moved, moves));
        // The ring is indexed by a mask.
        TLI_ASSERT((state->moved.capacity & (state->moved.capacity - 1)) == 0);
        state->moved_from = state->version;
    }
    return TL_OK;
}

tl_status tli_patch_prepare(tl_query *query) {
    const tl_table *scanned = query->scanned->table;
    query->scanned_ids = scanned->head.ids;
    query->scanned_capacity = scanned->capacity;
    if (scanned->head.count < PATCH_FLOOR) return TL_OK;
    return tli_query_remember_moves(query, scanned->head.count / ROWS_PER_CHANGE);
}

bool tli_query_knows_moves(const tl_query *query) {
    for (size_t i = 0; i < query->input_count; i++) {
        const tli_query_input *input = &query->inputs[i];
        const tli_table_state *state = input->table_state;
        if (input->version < state->moved_from) return false;
        if (state->version - input->version > state->moved.capacity) return false;
        if (!state->link && input->rows != state->table->head.rows) return false;
    }
    return true;
}

// Whether the old batches still point at the tables' arrays, and the tables remember every move since.
static bool can_patch(const tl_query *query) {
    const tl_table *scanned = query->scanned->table;
    if (scanned->head.ids != query->scanned_ids || scanned->capacity != query->scanned_capacity) return false;
    return tli_query_knows_moves(query);
}

/* ---- Which scanned rows are stale ---- */

// Sets bits in the query's `stale`. It looks entities up 64 at a time.
typedef struct stale_marker {
    tl_query *query;
    size_t waiting, marked;
    tl_id ids[TLI_BATCH];
} stale_marker;

static void mark_waiting(stale_marker *marker) {
    uint64_t *stale = marker->query->stale.data;
    uint32_t rows[TLI_BATCH];
    tli_table_find_many(marker->query->scanned->table, marker->ids, marker->waiting, rows);
    for (size_t i = 0; i < marker->waiting; i++)
        if (rows[i] != TLI_NO_NUMBER) stale[rows[i] / 64] |= UINT64_C(1) << rows[i] % 64;
    marker->marked += marker->waiting;
    marker->waiting = 0;
}

static void mark_entity(stale_marker *marker, tl_id id) {
    marker->ids[marker->waiting++] = id;
    if (marker->waiting == TLI_BATCH) mark_waiting(marker);
}

static void mark_sources(stale_marker *marker, const tl_link *link, tl_id target) {
    const tl_link *back = tli_inverse(link);
    TLI_EACH_EDGE (number, back, tli_edge_list_of(back, target))
        mark_entity(marker, tli_target_at(back, number));
}

// Marks the entities whose rows or edges have moved. That covers a scanned row that now holds another entity,
// since that entity has moved. Returns how many were marked, with repeats. It stops early past `limit`.
static size_t mark_stale(tl_query *query, size_t limit) {
    stale_marker marker; // its ids are left unset, for speed
    marker.query = query;
    marker.waiting = 0;
    marker.marked = 0;
    for (size_t i = 0; i < query->input_count; i++) {
        const tli_query_input *input = &query->inputs[i];
        const tli_table_state *state = input->table_state;
        const bool joined = tli_input_is_joined(input);
        for (uint64_t version = input->version; version < state->version && marker.marked <= limit;
             version++) {
            const tl_id id = tli_moved_at(state, version);
            if (joined) {
                mark_sources(&marker, input->term->link, id);
            } else {
                mark_entity(&marker, id);
            }
        }
    }
    mark_waiting(&marker);
    return marker.marked;
}

/* ---- Copying the rest ---- */

typedef struct batch_copier {
    tl_query *query;
    const tl_private_word *next, *end; // the old batches that are left
    size_t done;                       // the scanned rows before this are dealt with
    size_t dropped;                    // how many old matches were in stale rows
} batch_copier;

// The scanned row at which an old batch starts.
static size_t batch_start(const batch_copier *old, const tl_private_word *batch) {
    const tl_id *ids = batch[TLI_BATCH_IDS].pointer;
    return (size_t)(ids - old->query->scanned_ids);
}

static size_t batch_end(const batch_copier *old, const tl_private_word *batch) {
    return batch_start(old, batch) + batch[TLI_BATCH_COUNT].count;
}

// Finds the old batches that end at or before the row `limit` by a binary search, and copies them at once.
static void copy_whole_batches(batch_copier *old, size_t limit) {
    tl_query *query = old->query;
    const size_t words = tli_batch_words(query);
    const size_t left = (size_t)(old->end - old->next) / words;
    size_t low = 0;
    size_t high = tli_min(left, limit - old->done); // each has at least one row
    while (low < high) {
        const size_t middle = (low + high) / 2;
        if (batch_end(old, old->next + middle * words) <= limit) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    TLI_ASSERT(query->batches.count + low * words <= query->batches.capacity);
    memcpy(query->batches.data + query->batches.count, old->next, low * words * sizeof *old->next);
    query->batches.count += low * words;
    old->next += low * words;
}

// Copies the old matches in the rows before `limit`, and drops those from there up to `resume`.
static void copy_up_to(batch_copier *old, size_t limit, size_t resume) {
    TLI_ASSERT(old->done <= limit && limit <= resume);
    tl_query *query = old->query;
    while (old->next != old->end && batch_start(old, old->next) < resume) {
        const size_t start = batch_start(old, old->next);
        const size_t end = batch_end(old, old->next);
        const size_t from = tli_max(start, old->done);
        const size_t kept_end = tli_min(end, limit);
        if (from < kept_end) {
            tl_private_word *out = query->batches.data + query->batches.count;
            (void)tli_batch_cut(query, old->next, from - start, kept_end - from, out);
            tli_batch_keep(query);
        }
        if (end > limit) old->dropped += tli_min(end, resume) - tli_max(from, limit);
        if (end > resume) break;
        old->next += tli_batch_words(query);
        if (end < limit) {
            old->done = end;
            copy_whole_batches(old, limit);
        }
    }
    old->done = resume;
}

// Matches the builder's waiting candidates, which are in the stale `rows`, and merges them with the old
// batches.
static void replace_rows(tli_builder *builder, batch_copier *old, const uint32_t *rows) {
    const size_t count = builder->waiting;
    tli_numbering numbers;
    const size_t matches = tli_builder_match(builder, numbers);
    const uint32_t *matched_rows = numbers[builder->query->term_count];
    size_t match = 0;
    for (size_t i = 0; i < count; i++) {
        copy_up_to(old, rows[i], (size_t)rows[i] + 1);
        if (match < matches && matched_rows[match] == rows[i]) {
            tli_builder_emit(builder, numbers, match, 1);
            match++;
        }
    }
    TLI_ASSERT(match == matches);
}

static void replace_stale_rows(tli_builder *builder, batch_copier *old) {
    const tl_query *query = builder->query;
    const tl_table *scanned = query->scanned->table;
    const size_t words = (scanned->head.count + 63) / 64;
    uint32_t rows[TLI_BATCH] = {0};
    for (size_t word = 0; word < words; word++) {
        for (uint64_t bits = query->stale.data[word]; bits; bits &= bits - 1) {
            const size_t row = word * 64 + tli_lowest_bit(bits);
            rows[builder->waiting] = (uint32_t)row;
            builder->ids[builder->waiting] = scanned->head.ids[row];
            builder->waiting++;
            if (builder->waiting == TLI_BATCH) replace_rows(builder, old, rows);
        }
    }
    replace_rows(builder, old, rows);
    copy_up_to(old, scanned->head.count, SIZE_MAX);
}

// The batches become the old ones, and the array of the old ones is reused for the new.
static void swap_batch_arrays(tl_query *query) {
    tl_private_word *data = query->batches.data;
    const size_t capacity = query->batches.capacity;
    query->batches.data = query->old_batches.data;
    query->batches.capacity = query->old_batches.capacity;
    query->batches.count = 0;
    query->old_batches.data = data;
    query->old_batches.capacity = capacity;
}

tl_status tli_patch(tl_query *query, bool *patched) {
    const size_t rows = query->scanned->table->head.count;
    if (!rows || !can_patch(query)) return TL_OK;
    const size_t words = (rows + 63) / 64;
    TLI_TRY(TLI_ROOM(&query->db->allocator, query->stale, words));
    memset(query->stale.data, 0, words * sizeof *query->stale.data);
    const size_t limit = rows / 2;
    const size_t marked = mark_stale(query, limit);
    if (marked > limit) return TL_OK;

    const size_t old_batches = query->batches.count / tli_batch_words(query);
    batch_copier old = {.query = query, .next = query->batches.data, .end = tli_batches_end(query)};
    swap_batch_arrays(query);
    // Each stale row may split a batch in two, and be one itself.
    TLI_TRY(tli_batches_room(query, old_batches + 2 * marked + 1));
    tli_builder builder;
    TLI_TRY(tli_builder_start(&builder, query, 0));
    replace_stale_rows(&builder, &old);
    TLI_ASSERT(old.dropped <= query->count);
    query->count -= old.dropped;
    *patched = true;
    return TL_OK;
}
