// The ordered index: a weight-balanced binary tree.
//
// Each node counts its subtree, which serves both to balance the tree and to find a row by its rank. There is
// one node for each row, from a pool that never shrinks, so a rollback needs no memory.
#include <math.h>

#include "db/index/index.h"

// NOLINTBEGIN(misc-no-recursion): the tree is at most 75 deep

// A *side* is the index of a child. The opposite of `side` is `!side`.
enum { LEFT_CHILD, RIGHT_CHILD };

// A copy of the row's key follows the node, and shares the row's text. A free node has the size 0, and its
// left child is the next free one.
typedef struct tree_node {
    uint32_t child[2];
    uint32_t size;
    tl_id id;
} tree_node;

static tree_node *node_at(const tl_index *index, uint32_t number) {
    TLI_ASSERT(number * index->tree.stride < index->tree.nodes.count);
    return (tree_node *)(void *)(index->tree.nodes.data + number * index->tree.stride);
}

size_t tli_tree_size(const tl_index *index) {
    return index->tree.root ? node_at(index, index->tree.root)->size : 0;
}

/* ---- The pool of nodes ---- */

void tli_tree_start(tl_index *index) {
    size_t size = sizeof(tree_node);
    for (size_t i = 0; i < index->count; i++) {
        tli_shape *held = &index->tree.held[i];
        *held = index->parts[i];
        held->offset = size;
        size += held->size;
        if (held->present != TLI_ALWAYS) {
            held->present = size;
            size++;
        }
    }
    index->tree.stride = (size + 7) / 8 * 8;
}

tl_status tli_tree_room(tl_index *index, size_t rows) {
    tli_tree *tree = &index->tree;
    if (!tli_array_fits(rows + 1, 2 * tree->stride))
        return TLI_FAIL(TL_ERR_LIMIT, "an index overflows the address space");
    TLI_TRY(TLI_ROOM(&index->table_state->db->allocator, tree->nodes, (rows + 1) * tree->stride));
    TLI_ASSUME(tree->nodes.data);
    if (!tree->nodes.count) {
        memset(tree->nodes.data, 0, tree->stride); // node 0, the empty tree
        tree->nodes.count = tree->stride;
    }
    return TL_OK;
}

static uint32_t take_node(tl_index *index) {
    tli_tree *tree = &index->tree;
    const uint32_t vacant = tree->vacant;
    if (vacant) {
        tree->vacant = node_at(index, vacant)->child[LEFT_CHILD];
        return vacant;
    }
    TLI_ASSERT(tree->nodes.count + tree->stride <= tree->nodes.capacity);
    const uint32_t number = (uint32_t)(tree->nodes.count / tree->stride);
    tree->nodes.count += tree->stride;
    return number;
}

static uint32_t node_new(tl_index *index, tl_id id, const unsigned char *row) {
    const uint32_t number = take_node(index);
    tree_node *node = node_at(index, number);
    *node = (tree_node){.size = 1, .id = id};
    unsigned char *bytes = (unsigned char *)node;
    for (size_t i = 0; i < index->count; i++) {
        const tli_shape *part = &index->parts[i];
        const tli_shape *held = &index->tree.held[i];
        tli_copy(bytes + held->offset, row + part->offset, part->size);
        if (held->present != TLI_ALWAYS) bytes[held->present] = row[part->present];
        if (held->owns) tli_retain(held, bytes);
    }
    return number;
}

static void node_free(tl_index *index, uint32_t number) {
    tree_node *node = node_at(index, number);
    TLI_ASSERT(node->size > 0);
    for (size_t i = 0; i < index->count; i++) {
        const tli_shape *held = &index->tree.held[i];
        if (held->owns) tli_release(held, &index->table_state->db->allocator, (unsigned char *)node);
    }
    *node = (tree_node){.child = {index->tree.vacant, 0}};
    index->tree.vacant = number;
}

void tli_tree_empty(tl_index *index) {
    for (uint32_t number = 1; number * index->tree.stride < index->tree.nodes.count; number++)
        if (node_at(index, number)->size) node_free(index, number);
    TLI_RELEASE(&index->table_state->db->allocator, index->tree.nodes);
    index->tree.root = 0;
    index->tree.vacant = 0;
}

/* ---- Order ---- */

// Compares the first `count` values of a key with those of a node.
static int order_key(const tl_index *index, const tl_value *key, size_t count, const tree_node *node) {
    for (size_t i = 0; i < count; i++) {
        const tl_value held = tli_read(&index->tree.held[i], (const unsigned char *)node);
        const int order = tli_value_order(&key[i], &held);
        if (order) return order;
    }
    return 0;
}

// Rows with equal keys are in the order of their ids.
static int order_row(const tl_index *index, const tl_value *key, tl_id id, const tree_node *node) {
    const int order = order_key(index, key, index->count, node);
    if (order) return order;
    return tl_id_compare(id, node->id);
}

static int side_of(int order) {
    return order > 0 ? RIGHT_CHILD : LEFT_CHILD;
}

/* ---- Balance: neither side weighs more than three times the other ---- */

// The functions that change a subtree return its new root.

static size_t weight_of(const tl_index *index, uint32_t number) {
    return (size_t)node_at(index, number)->size + 1;
}

static void recount(const tl_index *index, uint32_t number) {
    TLI_ASSERT(number != 0);
    tree_node *node = node_at(index, number);
    node->size =
        node_at(index, node->child[LEFT_CHILD])->size + node_at(index, node->child[RIGHT_CHILD])->size + 1;
}

// The child on `side` takes its parent's place.
static uint32_t rotate_up(const tl_index *index, uint32_t parent, int side) {
    const uint32_t child = node_at(index, parent)->child[side];
    node_at(index, parent)->child[side] = node_at(index, child)->child[!side];
    node_at(index, child)->child[!side] = parent;
    recount(index, parent);
    recount(index, child);
    return child;
}

// For a subtree in which `side` has gained a row, or the other has lost one.
static uint32_t rebalance(const tl_index *index, uint32_t number, int side) {
    tree_node *node = node_at(index, number);
    if (weight_of(index, node->child[side]) <= 3 * weight_of(index, node->child[!side])) {
        recount(index, number);
        return number;
    }
    const tree_node *heavy = node_at(index, node->child[side]);
    if (weight_of(index, heavy->child[!side]) >= 2 * weight_of(index, heavy->child[side]))
        node->child[side] = rotate_up(index, node->child[side], !side);
    return rotate_up(index, number, side);
}

/* ---- Adding and removing ---- */

static uint32_t insert_node(const tl_index *index, uint32_t number, const tl_value *key, uint32_t fresh) {
    if (!number) return fresh;
    tree_node *node = node_at(index, number);
    const int side = side_of(order_row(index, key, node_at(index, fresh)->id, node));
    node->child[side] = insert_node(index, node->child[side], key, fresh);
    return rebalance(index, number, side);
}

void tli_tree_add(tl_index *index, const tl_value *key, tl_id id, const void *row) {
    const uint32_t fresh = node_new(index, id, row);
    index->tree.root = insert_node(index, index->tree.root, key, fresh);
}

// Takes the first node out of a subtree that is not empty.
static uint32_t take_least(const tl_index *index, uint32_t number, uint32_t *least) {
    tree_node *node = node_at(index, number);
    if (!node->child[LEFT_CHILD]) {
        *least = number;
        return node->child[RIGHT_CHILD];
    }
    node->child[LEFT_CHILD] = take_least(index, node->child[LEFT_CHILD], least);
    return rebalance(index, number, RIGHT_CHILD);
}

static uint32_t erase_node(tl_index *index, uint32_t number, const tl_value *key, tl_id id) {
    if (!number) return 0;
    tree_node *node = node_at(index, number);
    const int order = order_row(index, key, id, node);
    if (order) {
        const int side = side_of(order);
        node->child[side] = erase_node(index, node->child[side], key, id);
        return rebalance(index, number, !side);
    }
    const uint32_t left = node->child[LEFT_CHILD];
    const uint32_t right = node->child[RIGHT_CHILD];
    node_free(index, number);
    if (!right) return left;
    uint32_t successor = 0;
    const uint32_t rest = take_least(index, right, &successor);
    node_at(index, successor)->child[LEFT_CHILD] = left;
    node_at(index, successor)->child[RIGHT_CHILD] = rest;
    return rebalance(index, successor, LEFT_CHILD);
}

// For a row whose key was changed through a pointer that had ended: its node still has the old one.
TLI_COLD static void remove_by_id(tl_index *index, tl_id id) {
    for (uint32_t number = 1; number * index->tree.stride < index->tree.nodes.count; number++) {
        const tree_node *node = node_at(index, number);
        if (!node->size || !tl_id_equal(node->id, id)) continue;
        tl_value key[TL_MAX_KEY_FIELDS];
        for (size_t i = 0; i < index->count; i++)
            key[i] = tli_read(&index->tree.held[i], (const unsigned char *)node);
        index->tree.root = erase_node(index, index->tree.root, key, id);
        return;
    }
}

void tli_tree_remove(tl_index *index, const tl_value *key, tl_id id) {
    const size_t size = tli_tree_size(index);
    index->tree.root = erase_node(index, index->tree.root, key, id);
    if (tli_tree_size(index) == size) remove_by_id(index, id);
}

/* ---- Filling: the rows are sorted, and their nodes made in that order and linked in perfect balance ---- */

// Text is sorted eight bytes at a time, up to this many.
#define MOST_PREFIX_BYTES 256

typedef struct sort_entry {
    uint64_t prefix; // 64 bits that sort as the key's first value does, as far as they go
    uint32_t row;
} sort_entry;

typedef struct row_sorter {
    const tl_index *index;
    const tl_table *table;
    bool repeats; // two keys have been found equal
} row_sorter;

// The eight bytes from `skip` on, with zeros past the end.
static uint64_t text_prefix(const tl_value *text, size_t skip) {
    uint64_t prefix = 0;
    for (size_t i = skip; i < skip + 8; i++) {
        prefix <<= 8;
        if (i < text->as.text.length) prefix |= (unsigned char)text->as.text.chars[i];
    }
    return prefix;
}

static uint64_t prefix_of(const tl_value *value, size_t skip) {
    const uint64_t sign = UINT64_C(1) << 63;
    switch (value->type) {
    case TL_BOOL: return value->as.boolean;
    case TL_I64: return value->as.natural ^ sign;
    case TL_U64: return value->as.natural;
    case TL_ID: return value->as.id.hi;
    case TL_F64:
        if (isnan(value->as.real)) return UINT64_MAX;
        return value->as.real < 0 ? ~value->as.natural : value->as.natural | sign;
    case TL_TEXT: return text_prefix(value, skip);
    default: return 0;
    }
}

static int order_whole_keys(row_sorter *sorter, uint32_t a, uint32_t b) {
    const tl_table *table = sorter->table;
    for (size_t i = 0; i < sorter->index->count; i++) {
        const tl_value left = tli_read(&sorter->index->parts[i], tli_table_row(table, a));
        const tl_value right = tli_read(&sorter->index->parts[i], tli_table_row(table, b));
        const int order = tli_value_order(&left, &right);
        if (order) return order;
    }
    sorter->repeats = true;
    return tl_id_compare(table->head.ids[a], table->head.ids[b]);
}

// Sorts by whole keys, or with a NULL `sorter` by prefixes. `spare` has room for half the entries.
static void merge_sort(row_sorter *sorter, sort_entry *entries, sort_entry *spare, size_t count) {
    if (count < 2) return;
    const size_t half = count / 2;
    merge_sort(sorter, entries, spare, half);
    merge_sort(sorter, entries + half, spare, count - half);
    memcpy(spare, entries, half * sizeof *spare);
    const sort_entry *left = spare;
    const sort_entry *const left_end = spare + half;
    const sort_entry *right = entries + half;
    const sort_entry *const right_end = entries + count;
    while (left < left_end && right < right_end) {
        const size_t from_right =
            sorter ? order_whole_keys(sorter, left->row, right->row) > 0 : left->prefix > right->prefix;
        // Without a branch, which the processor could not predict.
        const sort_entry *next = from_right ? right : left;
        *entries++ = *next;
        right += from_right;
        left += 1 - from_right;
    }
    memcpy(entries, left, (size_t)(left_end - left) * sizeof *left);
}

// Sorts by prefixes, which needs no rows. Those with equal prefixes are sorted again: many texts that go on
// by their next eight bytes, and anything else by whole keys.
static void sort_rows(row_sorter *sorter, sort_entry *entries, sort_entry *spare, size_t count, size_t skip) {
    const tli_shape *first = &sorter->index->parts[0];
    for (size_t i = 0; i < count; i++) {
        const tl_value value = tli_read(first, tli_table_row(sorter->table, entries[i].row));
        entries[i].prefix = prefix_of(&value, skip);
    }
    merge_sort(NULL, entries, spare, count);
    size_t end = 0;
    while (end < count) {
        const size_t start = end;
        while (end < count && entries[end].prefix == entries[start].prefix)
            end++;
        const bool text_goes_on = tli_is_textual(first) && (entries[start].prefix & 0xff) != 0;
        if (text_goes_on && end - start > 4 && skip < MOST_PREFIX_BYTES) {
            sort_rows(sorter, entries + start, spare, end - start, skip + 8);
        } else {
            merge_sort(sorter, entries + start, spare, end - start);
        }
    }
}

// Makes a subtree of `count` nodes that lie in order, and returns its root.
static uint32_t link_balanced(const tl_index *index, uint32_t first, uint32_t count) {
    if (!count) return 0;
    const uint32_t middle = first + count / 2;
    tree_node *node = node_at(index, middle);
    node->child[LEFT_CHILD] = link_balanced(index, first, count / 2);
    node->child[RIGHT_CHILD] = link_balanced(index, middle + 1, count - count / 2 - 1);
    node->size = count;
    return middle;
}

tl_status tli_tree_fill(tl_index *index, const tl_table *table, bool *repeats) {
    const size_t prefetch_distance = 16;
    const size_t count = table->head.count;
    tli_tree_empty(index);
    TLI_TRY(tli_tree_room(index, count));
    tli_scratch work;
    TLI_TRY(tli_scratch_new(table, count + count / 2, sizeof(sort_entry), &work));
    sort_entry *entries = work.data;
    for (size_t i = 0; i < count; i++)
        entries[i].row = (uint32_t)i;
    row_sorter sorter = {.index = index, .table = table};
    if (count) sort_rows(&sorter, entries, entries + count, count, 0);

    for (size_t i = 0; i < count; i++) {
        const uint32_t coming = entries[tli_min(i + prefetch_distance, count - 1)].row;
        tli_prefetch(table->head.ids + coming);
        tli_prefetch(tli_table_row(table, coming));
        const uint32_t row = entries[i].row;
        const uint32_t number = node_new(index, table->head.ids[row], tli_table_row(table, row));
        TLI_ASSERT(number == i + 1);
    }
    index->tree.root = link_balanced(index, 1, (uint32_t)count);
    *repeats = sorter.repeats;
    tli_scratch_free(table, work);
    return TL_OK;
}

/* ---- Reading ---- */

bool tli_tree_has(const tl_index *index, const tl_value *key, tl_id id) {
    uint32_t number = index->tree.root;
    while (number) {
        const tree_node *node = node_at(index, number);
        const int order = order_row(index, key, id, node);
        if (!order) return true;
        number = node->child[side_of(order)];
    }
    return false;
}

size_t tli_tree_rank(const tl_index *index, const tl_value *key, size_t count, bool after) {
    TLI_ASSERT(count <= index->count);
    size_t rank = 0;
    uint32_t number = index->tree.root;
    while (number) {
        const tree_node *node = node_at(index, number);
        const int order = order_key(index, key, count, node);
        if (order > 0 || (after && order == 0)) {
            rank += weight_of(index, node->child[LEFT_CHILD]);
            number = node->child[RIGHT_CHILD];
        } else {
            number = node->child[LEFT_CHILD];
        }
    }
    return rank;
}

// Stores the ids of a subtree's rows that are ranked from `first` up to `end`, counting from `side`. Returns
// the end of what it has stored.
static tl_id *list_subtree(const tl_index *index, uint32_t number, size_t first, size_t end, int side,
                           tl_id *ids) {
    if (!number || first >= end) return ids;
    const tree_node *node = node_at(index, number);
    const size_t rank = node_at(index, node->child[side])->size;
    ids = list_subtree(index, node->child[side], first, tli_min(end, rank), side, ids);
    if (end <= rank) return ids;
    if (first <= rank) *ids++ = node->id;
    const size_t passed = rank + 1;
    return list_subtree(index, node->child[!side], tli_max(first, passed) - passed, end - passed, side, ids);
}

void tli_tree_list(const tl_index *index, size_t first, size_t end, bool descending, tl_id *ids) {
    const size_t size = tli_tree_size(index);
    TLI_ASSERT(first <= end && end <= size);
    if (descending) {
        (void)list_subtree(index, index->tree.root, size - end, size - first, RIGHT_CHILD, ids);
    } else {
        (void)list_subtree(index, index->tree.root, first, end, LEFT_CHILD, ids);
    }
}

// NOLINTEND(misc-no-recursion)
