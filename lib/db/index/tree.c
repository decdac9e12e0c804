// The ordered index. Each node counts its subtree, which both balances the tree and finds a page by its
// number. One node a row, from a pool that never shrinks, is what lets a rollback do without memory.
#include <math.h>

#include "db/index/index.h"

// NOLINTBEGIN(misc-no-recursion): the tree is at most 75 deep

// A node's key follows it, and shares the row's text.
typedef struct node {
    uint32_t child[2], size;
    tl_id id;
} node;

static node *at(const tl_index *index, uint32_t number) {
    return (node *)(void *)(index->tree.nodes.data + number * index->tree.stride);
}

size_t tli_tree_size(const tl_index *index) {
    return index->tree.root ? at(index, index->tree.root)->size : 0;
}

void tli_tree_start(tl_index *index) {
    size_t size = sizeof(node);
    for (size_t i = 0; i < index->count; i++) {
        tli_shape *held = &index->tree.held[i];
        *held = index->parts[i];
        held->offset = size, size += held->size;
        if (held->present != TLI_ALWAYS) held->present = size++;
    }
    index->tree.stride = (size + 7) / 8 * 8;
}

tl_status tli_tree_room(tl_index *index, size_t rows) {
    tli_tree *tree = &index->tree;
    if (!tli_array_fits(rows + 1, 2 * tree->stride))
        return TLI_FAIL(TL_ERR_LIMIT, "an index overflows the address space");
    TLI_TRY(TLI_ROOM(&index->table_state->db->allocator, tree->nodes, (rows + 1) * tree->stride));
    TLI_ASSUME(tree->nodes.data);
    if (!tree->nodes.count) memset(tree->nodes.data, 0, tree->nodes.count = tree->stride);
    return TL_OK;
}

static uint32_t node_new(tl_index *index, tl_id id, const unsigned char *row) {
    tli_tree *tree = &index->tree;
    const uint32_t number = tree->vacant ? tree->vacant : (uint32_t)(tree->nodes.count / tree->stride);
    node *own = at(index, number);
    if (!tree->vacant) tree->nodes.count += tree->stride;
    if (tree->vacant) tree->vacant = own->child[0];
    *own = (node){{0, 0}, 1, id};
    for (size_t i = 0; i < index->count; i++) {
        const tli_shape *part = &index->parts[i], *held = &tree->held[i];
        tli_copy((unsigned char *)own + held->offset, row + part->offset, part->size);
        if (held->present != TLI_ALWAYS) ((unsigned char *)own)[held->present] = row[part->present];
        if (held->owns) tli_retain(held, (unsigned char *)own);
    }
    return number;
}

static void node_free(tl_index *index, uint32_t number) {
    node *own = at(index, number);
    for (const tli_shape *held = index->tree.held; held < index->tree.held + index->count; held++)
        if (held->owns) tli_release(held, &index->table_state->db->allocator, (unsigned char *)own);
    *own = (node){{index->tree.vacant, 0}, 0, {0, 0}};
    index->tree.vacant = number;
}

void tli_tree_empty(tl_index *index) {
    for (size_t number = 1; number * index->tree.stride < index->tree.nodes.count; number++)
        if (at(index, (uint32_t)number)->size) node_free(index, (uint32_t)number);
    TLI_RELEASE(&index->table_state->db->allocator, index->tree.nodes);
    index->tree.root = index->tree.vacant = 0;
}

static int order_key(const tl_index *index, const tl_value *key, size_t count, const node *other) {
    int order = 0;
    for (size_t i = 0; i < count && !order; i++) {
        const tl_value held = tli_read(&index->tree.held[i], (const unsigned char *)other);
        order = tli_value_order(&key[i], &held);
    }
    return order;
}

static int order_row(const tl_index *index, const tl_value *key, tl_id id, const node *other) {
    const int order = order_key(index, key, index->count, other);
    return order ? order : tl_id_compare(id, other->id);
}

/* ---- Balance: neither side weighs more than three times the other ---- */

static size_t weight(const tl_index *index, uint32_t number) {
    return (size_t)at(index, number)->size + 1;
}

static uint32_t recount(const tl_index *index, uint32_t number) {
    node *own = at(index, number);
    own->size = at(index, own->child[0])->size + at(index, own->child[1])->size + 1;
    return number;
}

static uint32_t lift(const tl_index *index, uint32_t number, bool side) {
    const uint32_t lifted = at(index, number)->child[side];
    at(index, number)->child[side] = at(index, lifted)->child[!side];
    at(index, lifted)->child[!side] = recount(index, number);
    return recount(index, lifted);
}

// `side` has gained a row, or the other has lost one.
static uint32_t balance(const tl_index *index, uint32_t number, bool side) {
    node *own = at(index, number);
    if (weight(index, own->child[side]) <= 3 * weight(index, own->child[!side]))
        return recount(index, number);
    const node *heavy = at(index, own->child[side]);
    if (weight(index, heavy->child[!side]) >= 2 * weight(index, heavy->child[side]))
        own->child[side] = lift(index, own->child[side], !side);
    return lift(index, number, side);
}

static uint32_t insert(const tl_index *index, uint32_t number, const tl_value *key, uint32_t fresh) {
    if (!number) return fresh;
    node *own = at(index, number);
    const bool side = order_row(index, key, at(index, fresh)->id, own) > 0;
    own->child[side] = insert(index, own->child[side], key, fresh);
    return balance(index, number, side);
}

void tli_tree_add(tl_index *index, const tl_value *key, tl_id id, const void *row) {
    index->tree.root = insert(index, index->tree.root, key, node_new(index, id, row));
}

static uint32_t take_least(const tl_index *index, uint32_t number, uint32_t *least) {
    node *own = at(index, number);
    if (!own->child[0]) return *least = number, own->child[1];
    own->child[0] = take_least(index, own->child[0], least);
    return balance(index, number, true);
}

static uint32_t erase(tl_index *index, uint32_t number, const tl_value *key, tl_id id) {
    if (!number) return 0;
    node *own = at(index, number);
    const int order = order_row(index, key, id, own);
    if (order) {
        own->child[order > 0] = erase(index, own->child[order > 0], key, id);
        return balance(index, number, order < 0);
    }
    uint32_t left = own->child[0], right = own->child[1], replacement = 0;
    node_free(index, number);
    if (!right) return left;
    right = take_least(index, right, &replacement);
    at(index, replacement)->child[0] = left, at(index, replacement)->child[1] = right;
    return balance(index, replacement, false);
}

// For a row whose key was changed through a pointer that had ended: its node still has the old one.
TLI_COLD static void remove_by_id(tl_index *index, tl_id id) {
    for (uint32_t number = 1; number * index->tree.stride < index->tree.nodes.count; number++) {
        const node *own = at(index, number);
        if (!own->size || !tl_id_equal(own->id, id)) continue;
        tl_value key[TL_MAX_KEY_FIELDS];
        for (size_t i = 0; i < index->count; i++)
            key[i] = tli_read(&index->tree.held[i], (const unsigned char *)own);
        index->tree.root = erase(index, index->tree.root, key, id);
        return;
    }
}

void tli_tree_remove(tl_index *index, const tl_value *key, tl_id id) {
    const size_t size = tli_tree_size(index);
    index->tree.root = erase(index, index->tree.root, key, id);
    if (tli_tree_size(index) == size) remove_by_id(index, id);
}

/* ---- Filling. The rows are sorted, and their nodes then lie in that order and hang in perfect balance. ----
 */

// A row, and as much of the order of its key's first value as fits 64 bits.
typedef struct entry {
    uint64_t lead;
    uint32_t row;
} entry;

// Of text, from the byte `skip` on.
static uint64_t lead_of(const tl_value *value, size_t skip) {
    const uint64_t sign = UINT64_C(1) << 63;
    uint64_t lead = 0;
    switch (value->type) {
    case TL_BOOL: return value->as.boolean;
    case TL_I64: return value->as.natural ^ sign;
    case TL_U64: return value->as.natural;
    case TL_ID: return value->as.id.hi;
    case TL_F64:
        if (isnan(value->as.real)) return UINT64_MAX;
        return value->as.real < 0 ? ~value->as.natural : value->as.natural | sign;
    case TL_TEXT:
        for (size_t i = skip; i < skip + 8; i++)
            lead = lead << 8 | (i < value->as.text.length ? (unsigned char)value->as.text.chars[i] : 0);
        return lead;
    default: return 0;
    }
}

typedef struct sorting {
    const tl_index *index;
    const tl_table *table;
    bool repeats; // two keys are equal
} sorting;

static bool is_after(sorting *own, const entry *a, const entry *b) {
    int order = 0;
    for (size_t i = 0; i < own->index->count && !order; i++) {
        const tl_value left = tli_read(&own->index->parts[i], tli_table_row(own->table, a->row));
        const tl_value right = tli_read(&own->index->parts[i], tli_table_row(own->table, b->row));
        order = tli_value_order(&left, &right);
    }
    own->repeats |= !order;
    return (order ? order : tl_id_compare(own->table->head.ids[a->row], own->table->head.ids[b->row])) > 0;
}

// By whole keys, or with a NULL `own` by leads.
static void merge_sort(sorting *own, entry *entries, entry *spare, size_t count) {
    if (count < 2) return;
    const size_t half = count / 2;
    merge_sort(own, entries, spare, half);
    merge_sort(own, entries + half, spare, count - half);
    memcpy(spare, entries, half * sizeof *spare);
    const entry *left = spare,
                *right = entries + half, *const left_end = spare + half, *const right_end = entries + count;
    while (left < left_end && right < right_end) {
        const bool after = own ? is_after(own, left, right) : left->lead > right->lead;
        *entries++ = *(after ? right : left);
        right += after, left += !after;
    }
    memcpy(entries, left, (size_t)(left_end - left) * sizeof *left);
}

// Rows with equal leads are sorted again: text by its next bytes, up to a point, and the rest by whole keys.
static void sort(sorting *own, entry *entries, entry *spare, size_t count, size_t skip) {
    const tli_shape *first = own->index->parts;
    for (size_t i = 0; i < count; i++) {
        const tl_value value = tli_read(first, tli_table_row(own->table, entries[i].row));
        entries[i].lead = lead_of(&value, skip);
    }
    merge_sort(NULL, entries, spare, count);
    for (size_t start = 0, end = 0; start < count; start = end) {
        while (end < count && entries[end].lead == entries[start].lead)
            end++;
        if (tli_is_textual(first) && end - start > 4 && entries[start].lead & 0xff && skip < 256) {
            sort(own, entries + start, spare, end - start, skip + 8);
        } else {
            merge_sort(own, entries + start, spare, end - start);
        }
    }
}

static uint32_t hang(const tl_index *index, uint32_t first, uint32_t count) {
    if (!count) return 0;
    const uint32_t middle = first + count / 2;
    at(index, middle)->child[0] = hang(index, first, count / 2);
    at(index, middle)->child[1] = hang(index, middle + 1, count - count / 2 - 1);
    at(index, middle)->size = count;
    return middle;
}

tl_status tli_tree_fill(tl_index *index, const tl_table *table, bool *repeats) {
    enum { AHEAD = 16 };
    const size_t count = table->head.count;
    tli_scratch work;
    tli_tree_empty(index);
    TLI_TRY(tli_tree_room(index, count));
    TLI_TRY(tli_scratch_new(table, count + count / 2, sizeof(entry), &work));
    entry *entries = work.data;
    sorting own = {index, table, false};
    for (size_t i = 0; i < count; i++)
        entries[i].row = (uint32_t)i;
    if (count) sort(&own, entries, entries + count, count, 0);
    for (size_t i = 0; i < count; i++) {
        const uint32_t coming = entries[i + AHEAD < count ? i + AHEAD : i].row;
        tli_prefetch(table->head.ids + coming);
        tli_prefetch(tli_table_row(table, coming));
        (void)node_new(index, table->head.ids[entries[i].row], tli_table_row(table, entries[i].row));
    }
    index->tree.root = hang(index, 1, (uint32_t)count);
    *repeats = own.repeats;
    tli_scratch_free(table, work);
    return TL_OK;
}

/* ---- Reading ---- */

bool tli_tree_has(const tl_index *index, const tl_value *key, tl_id id) {
    uint32_t number = index->tree.root;
    for (int order; number && (order = order_row(index, key, id, at(index, number)));)
        number = at(index, number)->child[order > 0];
    return number != 0;
}

size_t tli_tree_rank(const tl_index *index, const tl_value *key, size_t count, bool after) {
    size_t rank = 0;
    for (uint32_t number = index->tree.root; number;) {
        const node *own = at(index, number);
        const bool side = order_key(index, key, count, own) > -(int)after;
        if (side) rank += weight(index, own->child[0]);
        number = own->child[side];
    }
    return rank;
}

// Ranks count within the subtree, from the side that `descending` gives.
static void list(const tl_index *index, uint32_t number, size_t first, size_t end, bool descending,
                 tl_id **ids) {
    if (!number || first >= end) return;
    const node *own = at(index, number);
    const size_t rank = at(index, own->child[descending])->size;
    list(index, own->child[descending], first, end < rank ? end : rank, descending, ids);
    if (first <= rank && rank < end) *(*ids)++ = own->id;
    if (end > rank)
        list(index, own->child[!descending], first > rank ? first - rank - 1 : 0, end - rank - 1, descending,
             ids);
}

void tli_tree_list(const tl_index *index, size_t first, size_t end, bool descending, tl_id *ids) {
    const size_t size = tli_tree_size(index);
    list(index, index->tree.root, descending ? size - end : first, descending ? size - first : end,
         descending, &ids);
}

// NOLINTEND(misc-no-recursion)
