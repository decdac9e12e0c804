// Building an order in phases, and then keeping it up to date.
//
// Its arrays never grow, since that would stall a frame: when they are full, the order is stale. They come
// from malloc(), so the system maps their pages one at a time, as they are first used.
#include "inspector/view/order.h"

#include <stdlib.h>

#include "inspector/view/ranking.h"

// How much is done between two looks at the clock.
#define ROWS_PER_STEP 32
#define SORTED_PER_STEP 1024

#define PREFETCH_DISTANCE 8
#define KEY_BLOCK_BYTES ((size_t)1 << 16)

typedef enum order_phase {
    INHERITING, // collects the rows that the inherited roster lists
    SCANNING,   // collects the table's other rows
    SORTING,
    RANKING, // moves the sorted rows into the ranking
    UPDATING // it is built, and applies changes
} order_phase;

// A row that the order has seen. Those that fail the criteria are members too, so that comparing counts shows
// whether a row of the table has been missed.
typedef struct order_member {
    tli_rank rank;
    bool alive; // it was in the table when last seen
    bool shown; // it is alive and meets the criteria, so its key is valid
} order_member;

struct tli_order {
    tli_criteria *criteria;
    const tl_table *table;
    tli_janitor *janitor;
    order_phase phase;
    bool stale;
    size_t initial_rows; // in the table
    size_t cursor;       // in `inherited`, and then in the table

    order_member *members;
    tli_roster *roster;    // the members' ids
    tli_roster *inherited; // NULL after the first phase
    size_t capacity;       // of `members` and `roster`
    size_t alive;          // members
    uint32_t *slots;       // a hash table from an id to its member's number plus 1, with linear probing
    size_t slot_mask;

    tli_merge_sort sort;
    tli_ranking ranking;

    TLI_VEC(tl_id) backlog; // changed rows; first in, first out, so that new rows keep their order
    size_t backlog_done;

    tli_string key;                      // of the row in hand
    TLI_VEC(unsigned char *) key_blocks; // hold the bytes of keys that do not fit their ranks
    size_t key_room;                     // in the last block
    size_t max_key_blocks;
};

static size_t least(size_t a, size_t b) {
    return a < b ? a : b;
}

static bool allocate_arrays(tli_order *order) {
    const size_t capacity = order->capacity;
    size_t slots = 1;
    while (slots < capacity + capacity / 2)
        slots *= 2;
    order->slot_mask = slots - 1;
    order->slots = calloc(slots, sizeof *order->slots);
    order->members = malloc(capacity * sizeof *order->members);
    order->roster = tli_roster_new(capacity);
    order->sort.from = malloc(capacity * sizeof(tli_rank));
    order->sort.to = malloc(capacity * sizeof(tli_rank));
    return order->slots && order->members && order->roster && order->sort.from && order->sort.to;
}

tli_order *tli_order_new(tli_criteria *criteria, tli_roster *inherited, tli_janitor *janitor) {
    const tl_table *table = criteria->model->info.table;
    const size_t count = tl_table_count(table);
    tli_order *order = malloc(sizeof *order);
    if (order) {
        *order = (tli_order){.criteria = criteria,
                             .table = table,
                             .janitor = janitor,
                             .phase = inherited ? INHERITING : SCANNING,
                             .initial_rows = count,
                             .inherited = tli_roster_share(inherited),
                             .capacity = count + count / 4 + 1024,
                             .max_key_blocks = SIZE_MAX};
        if (allocate_arrays(order)) return order;
    }
    tli_order_free(order);
    tli_set_error(TL_ERR_NOMEM, "no memory to order %zu rows", count);
    return NULL;
}

void tli_order_free(void *object) {
    tli_order *order = object;
    if (!order) return;
    for (size_t i = 0; i < order->key_blocks.count; i++)
        free(order->key_blocks.data[i]);
    TLI_RELEASE(TLI_HEAP, order->key_blocks);
    TLI_RELEASE(TLI_HEAP, order->backlog);
    tli_string_free(&order->key);
    tli_ranking_free(&order->ranking);
    tli_roster_release(order->roster);
    tli_roster_release(order->inherited);
    free(order->sort.from);
    free(order->sort.to);
    free(order->slots);
    free(order->members);
    free(order);
}

/* ---- Members ---- */

static size_t home_slot(const tli_order *order, tl_id id) {
    const uint64_t multiplier = UINT64_C(0x9e3779b97f4a7c15);
    const uint64_t mixed = ((id.hi ^ id.hi >> 32) * multiplier) ^ id.lo;
    const uint64_t hash = ((mixed ^ mixed >> 32) * multiplier) >> 32;
    return (size_t)hash & order->slot_mask;
}

// The slot that has `id`, or else the empty one where it belongs.
static uint32_t *find_slot(const tli_order *order, tl_id id) {
    size_t at = home_slot(order, id);
    while (order->slots[at] && !tl_id_equal(order->roster->ids[order->slots[at] - 1], id))
        at = (at + 1) & order->slot_mask;
    return &order->slots[at];
}

// NULL for an empty slot.
static order_member *member_in(const tli_order *order, const uint32_t *slot) {
    TLI_ASSERT(order->members && *slot <= order->roster->count);
    return *slot ? &order->members[*slot - 1] : NULL;
}

// If there is no room, this makes the order stale and returns NULL.
static order_member *add_member(tli_order *order, tl_id id, uint32_t *slot) {
    TLI_ASSERT(*slot == 0);
    tli_roster *roster = order->roster;
    if (roster->count == order->capacity) {
        order->stale = true;
        return NULL;
    }
    const uint32_t number = (uint32_t)roster->count++;
    roster->ids[number] = id;
    order->members[number] = (order_member){.rank.member = number};
    *slot = number + 1;
    return &order->members[number];
}

// The bytes of keys that have been replaced are not reused, so too many blocks make the order stale.
static tl_status add_key_block(tli_order *order) {
    TLI_TRY(TLI_ROOM(TLI_HEAP, order->key_blocks, 1));
    unsigned char *block = malloc(KEY_BLOCK_BYTES);
    if (!block) return TLI_FAIL(TL_ERR_NOMEM, "no memory to order %zu rows", order->initial_rows);
    TLI_PUSH(order->key_blocks, block);
    order->key_room = KEY_BLOCK_BYTES;
    if (order->key_blocks.count > order->max_key_blocks) order->stale = true;
    return TL_OK;
}

static tl_status store_rest_of_key(tli_order *order, tli_rank *rank) {
    const size_t length = order->key.count - TLI_RANK_BYTES;
    const size_t size = TLI_REST_HEADER + length;
    TLI_ASSERT(size <= KEY_BLOCK_BYTES);
    if (order->key_room < size) TLI_TRY(add_key_block(order));
    unsigned char *block = order->key_blocks.data[order->key_blocks.count - 1];
    unsigned char *rest = block + KEY_BLOCK_BYTES - order->key_room;
    rest[0] = (unsigned char)(length >> 8);
    rest[1] = (unsigned char)length;
    memcpy(rest + TLI_REST_HEADER, order->key.data + TLI_RANK_BYTES, length);
    order->key_room -= size;
    rank->rest = rest;
    return TL_OK;
}

// Gives the rank the key that is in `order->key`.
static tl_status store_key(tli_order *order, tli_rank *rank) {
    unsigned char start[TLI_RANK_BYTES] = {0};
    tli_copy(start, order->key.data, least(order->key.count, sizeof start));
    tli_rank filled = {.member = rank->member};
    for (size_t i = 0; i < sizeof filled.high; i++)
        filled.high = filled.high << 8 | start[i];
    for (size_t i = sizeof filled.high; i < sizeof start; i++)
        filled.low = filled.low << 8 | start[i];
    *rank = filled;
    if (order->key.count <= sizeof start) return TL_OK;
    return store_rest_of_key(order, rank);
}

// Applies the criteria to a member's row, which is NULL if it has gone.
static tl_status evaluate(tli_order *order, order_member *member, const void *row) {
    tli_criteria *criteria = order->criteria;
    const tl_id id = order->roster->ids[member->rank.member];
    if (member->alive) order->alive--;
    if (row) order->alive++;
    member->alive = row != NULL;
    member->shown = row && tli_criteria_match(criteria, id, row);
    if (member->shown) tli_criteria_key(criteria, id, row, &order->key);
    if (order->key.failed || criteria->scratch.failed || criteria->converted.failed)
        return TLI_FAIL(TL_ERR_NOMEM, "no memory to compare rows");
    if (!member->shown) return TL_OK;
    return store_key(order, &member->rank);
}

/* ---- Building ---- */

// Adds a row to those that are to be sorted, unless it has been seen before.
static tl_status collect(tli_order *order, tl_id id, const void *row) {
    uint32_t *slot = find_slot(order, id);
    if (*slot) return TL_OK;
    order_member *member = add_member(order, id, slot);
    if (!member) return TL_OK;
    TLI_TRY(evaluate(order, member, row));
    TLI_ASSERT(order->sort.count < order->capacity);
    if (member->shown) order->sort.from[order->sort.count++] = member->rank;
    return TL_OK;
}

// Rows that have gone keep their places too, in case they come back. They may take half of the spare room.
static tl_status inherit_some(tli_order *order) {
    const tl_id *ids = order->inherited->ids + order->cursor;
    const size_t left = order->inherited->count - order->cursor;
    const size_t count = least(left, ROWS_PER_STEP);
    const size_t most_gone = (order->capacity - order->initial_rows) / 2;
    const void *rows[ROWS_PER_STEP];
    for (size_t i = 0; i < count; i++)
        tli_prefetch(&order->slots[home_slot(order, ids[i])]);
    (void)tl_table_get_many(order->table, ids, count, rows);
    for (size_t i = 0; i < count; i++) {
        const size_t gone = order->roster->count - order->alive;
        if (rows[i] || gone < most_gone) TLI_TRY(collect(order, ids[i], rows[i]));
    }
    order->cursor += count;
    if (count < left) return TL_OK;

    tli_janitor_discard(order->janitor, tli_roster_release, order->inherited);
    order->inherited = NULL;
    order->cursor = 0;
    order->phase = SCANNING;
    return TL_OK;
}

// Collects the rows of an ordered table, up to the position `stop`.
static tl_status scan_in_order(tli_order *order, size_t stop) {
    tl_id ids[ROWS_PER_STEP];
    const void *rows[ROWS_PER_STEP];
    const size_t count = tl_table_list(order->table, order->cursor, ids, stop - order->cursor);
    for (size_t i = 0; i < count; i++)
        tli_prefetch(&order->slots[home_slot(order, ids[i])]);
    (void)tl_table_get_many(order->table, ids, count, rows);
    for (size_t i = 0; i < count; i++)
        TLI_TRY(collect(order, ids[i], rows[i]));
    order->cursor = stop;
    return TL_OK;
}

// Rows that are added meanwhile reach the order through its backlog.
static tl_status scan_some(tli_order *order) {
    const size_t table_rows = tl_table_count(order->table);
    const size_t end = least(table_rows, order->initial_rows);
    const size_t stop = least(end, order->cursor + ROWS_PER_STEP);
    const tl_id *ids = tl_table_ids(order->table);
    const unsigned char *rows = tl_table_rows(order->table);
    const size_t size = tl_table_row_size(order->table);
    if (order->criteria->model->ordered && order->cursor < stop) TLI_TRY(scan_in_order(order, stop));
    for (; order->cursor < stop; order->cursor++) {
        const size_t at = order->cursor;
        if (at + PREFETCH_DISTANCE < end)
            tli_prefetch(&order->slots[home_slot(order, ids[at + PREFETCH_DISTANCE])]);
        const void *row = size ? rows + at * size : tl_table_get(order->table, ids[at]);
        TLI_TRY(collect(order, ids[at], row));
    }
    if (order->cursor >= end || order->alive == table_rows)
        order->phase = order->criteria->sort_count ? SORTING : RANKING;
    return TL_OK;
}

static tl_status rank_some(tli_order *order) {
    const size_t done = order->ranking.count;
    if (done < order->sort.count)
        return tli_ranking_append(&order->ranking, order->sort.from + done, order->sort.count - done);
    tli_janitor_discard(order->janitor, free, order->sort.from);
    tli_janitor_discard(order->janitor, free, order->sort.to);
    order->sort = (tli_merge_sort){0};
    order->max_key_blocks = 2 * order->key_blocks.count + 16;
    order->phase = UPDATING;
    return TL_OK;
}

/* ---- Updating ---- */

// In an ordered table, the members' numbers have to rise as the rows' positions do, since they decide between
// equal keys. Returns whether that holds between this row and its neighbours.
static bool is_numbered_in_order(const tli_order *order, tl_id id) {
    const size_t position = tl_table_position(order->table, id);
    tl_id near[3];
    const size_t count = tl_table_list(order->table, position ? position - 1 : 0, near, position ? 3 : 2);
    uint32_t previous = 0;
    for (size_t i = 0; i < count; i++) {
        const uint32_t slot = *find_slot(order, near[i]);
        if (!slot) continue; // it is checked when it is added
        if (slot < previous) return false;
        previous = slot;
    }
    return true;
}

static tl_status update_row(tli_order *order, tl_id id) {
    const void *row = tl_table_get(order->table, id);
    uint32_t *slot = find_slot(order, id);
    order_member *member = member_in(order, slot);
    if (!member && row) member = add_member(order, id, slot);
    if (!member) return TL_OK;
    if (row && order->criteria->model->ordered && !is_numbered_in_order(order, id)) order->stale = true;
    if (member->shown) tli_ranking_remove(&order->ranking, &member->rank);
    TLI_TRY(evaluate(order, member, row));
    if (!member->shown) return TL_OK;
    return tli_ranking_insert(&order->ranking, &member->rank);
}

static tl_id pop_backlog(tli_order *order) {
    TLI_ASSERT(order->backlog_done < order->backlog.count);
    const tl_id id = order->backlog.data[order->backlog_done++];
    if (order->backlog_done == order->backlog.count) {
        order->backlog.count = 0;
        order->backlog_done = 0;
    }
    return id;
}

// Removals and packing move rows without an event, so the scan can miss some. This checks the table's next
// row.
static tl_status look_for_missed_row(tli_order *order) {
    const size_t count = tl_table_count(order->table);
    TLI_ASSUME(order->alive < count);
    order->cursor = (order->cursor + 1) % count;
    const tl_id id = tl_table_ids(order->table)[order->cursor];
    const order_member *member = member_in(order, find_slot(order, id));
    if (member && member->alive) return TL_OK;
    return update_row(order, id);
}

static bool has_work(const tli_order *order) {
    return order->phase != UPDATING || (!order->stale && !tli_order_is_settled(order));
}

static tl_status update_some(tli_order *order) {
    for (int i = 0; i < ROWS_PER_STEP && has_work(order); i++) {
        if (order->backlog.count) {
            TLI_TRY(update_row(order, pop_backlog(order)));
        } else if (order->alive > tl_table_count(order->table)) {
            order->stale = true; // rows have gone without an event
        } else {
            TLI_TRY(look_for_missed_row(order));
        }
    }
    return TL_OK;
}

static tl_status take_step(tli_order *order) {
    switch (order->phase) {
    case INHERITING: return inherit_some(order);
    case SCANNING: return scan_some(order);
    case SORTING:
        if (tli_merge_sort_step(&order->sort, SORTED_PER_STEP)) order->phase = RANKING;
        return TL_OK;
    case RANKING: return rank_some(order);
    default: return update_some(order);
    }
}

tl_status tli_order_advance(tli_order *order, double deadline) {
    TLI_ASSERT(tli_on_host_thread() && !tli_models_outdated(order->criteria->model->all));
    do {
        TLI_TRY(take_step(order));
    } while (has_work(order) && tli_now() < deadline);
    return TL_OK;
}

// Applying one change costs about as much as building takes for eight rows.
void tli_order_note_change(tli_order *order, tl_id id) {
    if (order->stale) return;
    const size_t longest_backlog = 256 + order->initial_rows / 8;
    if (order->backlog.count > longest_backlog || TLI_ROOM(TLI_HEAP, order->backlog, 1) != TL_OK) {
        order->stale = true;
        return;
    }
    TLI_PUSH(order->backlog, id);
}

void tli_order_make_stale(tli_order *order) {
    order->stale = true;
}

/* ---- Reading ---- */

bool tli_order_is_built(const tli_order *order) {
    return order->phase == UPDATING;
}

bool tli_order_is_stale(const tli_order *order) {
    return order->stale;
}

bool tli_order_is_settled(const tli_order *order) {
    return tli_order_is_built(order) && !order->stale && !order->backlog.count &&
           order->alive == tl_table_count(order->table);
}

tli_roster *tli_order_roster(const tli_order *order) {
    TLI_ASSERT(tli_order_is_built(order));
    return order->roster;
}

size_t tli_order_count(const tli_order *order) {
    TLI_ASSERT(tli_order_is_built(order) && order->ranking.count <= order->alive);
    return order->ranking.count;
}

void tli_order_read(const tli_order *order, size_t offset, tl_id *ids, size_t count) {
    TLI_ASSERT(tli_order_is_built(order));
    tli_ranking_read(&order->ranking, offset, count, order->roster->ids, ids);
}

size_t tli_order_position(const tli_order *order, tl_id id) {
    TLI_ASSERT(tli_order_is_built(order));
    const order_member *member = member_in(order, find_slot(order, id));
    if (!member || !member->shown) return SIZE_MAX;
    return tli_ranking_position(&order->ranking, &member->rank);
}
