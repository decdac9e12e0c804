// Its arrays never grow, since that would stall a frame: when they are full the order is spent. They come
// from malloc(), whose small pages are paid for one at a time.
#include "inspector/view/order.h"

#include <stdlib.h>

#include "inspector/view/ranking.h"

#define STRIDE 32 // rows between looks at the clock
#define KEY_BLOCK ((size_t)1 << 16)

typedef enum phase { INHERITING, SCANNING, SORTING, DEALING, FOLLOWING } phase;

// One for every row that has been met, so that a count shows whether any has been missed.
typedef struct member {
    tli_rank rank;
    bool alive, shown;
} member;

struct tli_order {
    tli_criteria *criteria;
    const tl_table *table;
    tli_janitor *janitor;
    phase phase;
    bool spent;
    member *members;
    tli_roster *roster;  // the members' ids
    tli_roster *earlier; // until it has been inherited
    size_t capacity, alive;
    uint32_t *slots; // by a hash of the id: a member's number plus 1
    size_t slot_mask;
    size_t cursor;      // in `earlier`, and then in the table
    size_t first_count; // of the table
    tli_merge_sort sort;
    tli_ranking ranking;
    TLI_VEC(tl_id) backlog; // first in, first out, so that new rows keep their order
    size_t backlog_done;
    tli_string key;
    TLI_VEC(unsigned char *) key_blocks;
    size_t key_room, key_block_limit;
};

tli_order *tli_order_new(tli_criteria *criteria, tli_roster *earlier, tli_janitor *janitor) {
    const tl_table *table = criteria->model->info.table;
    const size_t count = tl_table_count(table), capacity = count + count / 4 + 1024;
    size_t slots = 1;
    while (slots < capacity + capacity / 2)
        slots *= 2;
    tli_order *order = malloc(sizeof *order);
    if (order)
        *order = (tli_order){
            criteria,
            table,
            janitor,
            .phase = earlier ? INHERITING : SCANNING,
            .members = malloc(capacity * sizeof(member)),
            .roster = tli_roster_new(capacity),
            .earlier = tli_roster_share(earlier),
            .capacity = capacity,
            .slots = calloc(slots, sizeof(uint32_t)),
            .slot_mask = slots - 1,
            .first_count = count,
            .key_block_limit = SIZE_MAX,
            .sort = {.from = malloc(capacity * sizeof(tli_rank)), .to = malloc(capacity * sizeof(tli_rank))}};
    if (order && order->members && order->roster && order->slots && order->sort.from && order->sort.to)
        return order;
    tli_order_free(order);
    return tli_set_error(TL_ERR_NOMEM, "no memory to order %zu rows", count), NULL;
}

void tli_order_free(void *own) {
    tli_order *order = own;
    if (!order) return;
    for (size_t i = 0; i < order->key_blocks.count; i++)
        free(order->key_blocks.data[i]);
    TLI_RELEASE(TLI_HEAP, order->key_blocks);
    TLI_RELEASE(TLI_HEAP, order->backlog);
    tli_string_free(&order->key);
    tli_ranking_free(&order->ranking);
    tli_roster_release(order->roster);
    tli_roster_release(order->earlier);
    free(order->sort.from), free(order->sort.to), free(order->slots), free(order->members), free(order);
}

static size_t home_of(const tli_order *order, tl_id id) {
    const uint64_t odd = UINT64_C(0x9e3779b97f4a7c15), mixed = (id.hi ^ id.hi >> 32) * odd ^ id.lo;
    return (size_t)((mixed ^ mixed >> 32) * odd >> 32) & order->slot_mask;
}

static uint32_t *slot_of(const tli_order *order, tl_id id) {
    size_t at = home_of(order, id);
    while (order->slots[at] && !tl_id_equal(order->roster->ids[order->slots[at] - 1], id))
        at = (at + 1) & order->slot_mask;
    return &order->slots[at];
}

static member *enrol(tli_order *order, tl_id id, uint32_t *slot) {
    if (*slot) return &order->members[*slot - 1];
    tli_roster *roster = order->roster;
    if (roster->count == order->capacity) {
        order->spent = true;
        return NULL;
    }
    roster->ids[roster->count] = id;
    order->members[roster->count] = (member){.rank.member = (uint32_t)roster->count};
    *slot = (uint32_t)++roster->count;
    return &order->members[*slot - 1];
}

// The rests of keys that have been replaced are not reused, so too many of them spend the order.
static tl_status keep_rest(tli_order *order, tli_rank *rank) {
    const size_t length = order->key.count - TLI_RANK_BYTES;
    if (order->key_room < length + 2) {
        TLI_TRY(TLI_ROOM(TLI_HEAP, order->key_blocks, 1));
        unsigned char *block = malloc(KEY_BLOCK);
        if (!block) return TLI_FAIL(TL_ERR_NOMEM, "no memory to order %zu rows", order->first_count);
        TLI_PUSH(order->key_blocks, block);
        order->key_room = KEY_BLOCK;
        order->spent |= order->key_blocks.count > order->key_block_limit;
    }
    unsigned char *rest = order->key_blocks.data[order->key_blocks.count - 1] + KEY_BLOCK - order->key_room;
    rest[0] = (unsigned char)(length >> 8), rest[1] = (unsigned char)length;
    memcpy(rest + 2, order->key.data + TLI_RANK_BYTES, length);
    order->key_room -= length + 2;
    rank->rest = rest;
    return TL_OK;
}

// A NULL `row` has gone.
static tl_status judge(tli_order *order, member *own, const void *row) {
    tli_criteria *criteria = order->criteria;
    const tl_id id = order->roster->ids[own->rank.member];
    order->alive += (size_t)((row != NULL) - own->alive);
    own->alive = row != NULL;
    own->shown = row && tli_criteria_match(criteria, id, row);
    if (own->shown) tli_criteria_key(criteria, id, row, &order->key);
    if (order->key.failed || criteria->scratch.failed || criteria->folded.failed)
        return TLI_FAIL(TL_ERR_NOMEM, "no memory to compare rows");
    if (!own->shown) return TL_OK;
    unsigned char start[TLI_RANK_BYTES] = {0};
    tli_copy(start, order->key.data, order->key.count < sizeof start ? order->key.count : sizeof start);
    tli_rank rank = {.member = own->rank.member};
    for (size_t i = 0; i < 8; i++)
        rank.high = rank.high << 8 | start[i];
    for (size_t i = 8; i < sizeof start; i++)
        rank.low = rank.low << 8 | start[i];
    own->rank = rank;
    return order->key.count > sizeof start ? keep_rest(order, &own->rank) : TL_OK;
}

// Adds a row to those that are to be sorted, unless it has been met before.
static tl_status gather(tli_order *order, tl_id id, const void *row) {
    uint32_t *slot = slot_of(order, id);
    member *own = *slot ? NULL : enrol(order, id, slot);
    if (!own) return TL_OK;
    TLI_TRY(judge(order, own, row));
    if (own->shown) order->sort.from[order->sort.count++] = own->rank;
    return TL_OK;
}

// Rows that have gone keep their places too, in case they come back, but may take only half the spare room.
static tl_status inherit(tli_order *order) {
    const tl_id *ids = order->earlier->ids + order->cursor;
    const size_t left = order->earlier->count - order->cursor;
    const size_t count = left < STRIDE ? left : STRIDE;
    const size_t most_gone = (order->capacity - order->first_count) / 2;
    const void *rows[STRIDE];
    for (size_t i = 0; i < count; i++)
        tli_prefetch(&order->slots[home_of(order, ids[i])]);
    (void)tl_table_get_many(order->table, ids, count, rows);
    for (size_t i = 0; i < count; i++)
        if (rows[i] || order->roster->count - order->alive < most_gone)
            TLI_TRY(gather(order, ids[i], rows[i]));
    order->cursor += count;
    if (count < left) return TL_OK;
    tli_janitor_discard(order->janitor, tli_roster_release, order->earlier);
    order->earlier = NULL;
    order->cursor = 0;
    order->phase = SCANNING;
    return TL_OK;
}

static tl_status scan(tli_order *order) {
    const size_t now = tl_table_count(order->table),
                 count = now < order->first_count ? now : order->first_count;
    const tl_id *ids = tl_table_ids(order->table);
    const unsigned char *rows = tl_table_rows(order->table);
    const size_t size = tl_table_row_size(order->table);
    for (int i = 0; i < STRIDE && order->cursor < count; i++, order->cursor++) {
        if (order->cursor + 8 < count) tli_prefetch(&order->slots[home_of(order, ids[order->cursor + 8])]);
        const tl_id id = ids[order->cursor];
        TLI_TRY(gather(order, id, size ? rows + order->cursor * size : tl_table_get(order->table, id)));
    }
    if (order->cursor >= count || order->alive == now)
        order->phase = order->criteria->sort_count ? SORTING : DEALING;
    return TL_OK;
}

static tl_status deal(tli_order *order) {
    const size_t dealt = order->ranking.count;
    if (dealt < order->sort.count)
        return tli_ranking_append(&order->ranking, order->sort.from + dealt, order->sort.count - dealt);
    tli_janitor_discard(order->janitor, free, order->sort.from);
    tli_janitor_discard(order->janitor, free, order->sort.to);
    order->sort = (tli_merge_sort){0};
    order->key_block_limit = 2 * order->key_blocks.count + 16;
    order->phase = FOLLOWING;
    return TL_OK;
}

static tl_status update(tli_order *order, tl_id id) {
    const void *row = tl_table_get(order->table, id);
    uint32_t *slot = slot_of(order, id);
    member *own = row || *slot ? enrol(order, id, slot) : NULL;
    if (!own) return TL_OK;
    if (own->shown) tli_ranking_remove(&order->ranking, &own->rank);
    TLI_TRY(judge(order, own, row));
    return own->shown ? tli_ranking_insert(&order->ranking, &own->rank) : TL_OK;
}

// Removals and packing move rows behind the scan's back, with no event. Those are looked for here.
static tl_status follow(tli_order *order) {
    const size_t count = tl_table_count(order->table);
    for (int i = 0; i < STRIDE && !order->spent && !tli_order_is_settled(order); i++) {
        if (order->backlog.count) {
            TLI_TRY(update(order, order->backlog.data[order->backlog_done++]));
            if (order->backlog_done == order->backlog.count) order->backlog_done = order->backlog.count = 0;
            continue;
        }
        if ((order->spent = order->alive > count)) break;
        order->cursor = (order->cursor + 1) % count;
        const tl_id id = tl_table_ids(order->table)[order->cursor];
        const uint32_t slot = *slot_of(order, id);
        if (!slot || !order->members[slot - 1].alive) TLI_TRY(update(order, id));
    }
    return TL_OK;
}

tl_status tli_order_advance(tli_order *order, double deadline) {
    do {
        switch (order->phase) {
        case INHERITING: TLI_TRY(inherit(order)); break;
        case SCANNING: TLI_TRY(scan(order)); break;
        case SORTING:
            order->phase = tli_merge_sort_step(&order->sort, 32 * STRIDE) ? DEALING : SORTING;
            break;
        case DEALING: TLI_TRY(deal(order)); break;
        default: TLI_TRY(follow(order));
        }
    } while (!(order->phase == FOLLOWING && (order->spent || tli_order_is_settled(order))) &&
             tli_now() < deadline);
    return TL_OK;
}

// Following a change costs about as much as building takes for eight rows.
void tli_order_touch(tli_order *order, const tl_id *id) {
    order->spent = order->spent || !id || order->backlog.count > 256 + order->first_count / 8 ||
                   TLI_ROOM(TLI_HEAP, order->backlog, 1) != TL_OK;
    if (!order->spent) TLI_PUSH(order->backlog, *id);
}

bool tli_order_is_built(const tli_order *order) {
    return order->phase == FOLLOWING;
}

bool tli_order_is_spent(const tli_order *order) {
    return order->spent;
}

bool tli_order_is_settled(const tli_order *order) {
    return order->phase == FOLLOWING && !order->spent && !order->backlog.count &&
           order->alive == tl_table_count(order->table);
}

tli_roster *tli_order_roster(const tli_order *order) {
    return order->roster;
}

size_t tli_order_count(const tli_order *order) {
    return order->ranking.count;
}

size_t tli_order_read(const tli_order *order, size_t offset, tl_id *ids, size_t capacity) {
    uint32_t members[TLI_MAX_PAGE];
    const size_t count = tli_ranking_read(&order->ranking, offset, members, capacity);
    for (size_t i = 0; i < count; i++)
        ids[i] = order->roster->ids[members[i]];
    return count;
}

size_t tli_order_position(const tli_order *order, tl_id id) {
    const uint32_t slot = *slot_of(order, id);
    const member *own = slot ? &order->members[slot - 1] : NULL;
    return own && own->shown ? tli_ranking_position(&order->ranking, &own->rank) : SIZE_MAX;
}
