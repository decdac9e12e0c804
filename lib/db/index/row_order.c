// The order of an ordered table's rows: a weight-balanced tree that has no keys, so that a row's place is
// just where its node hangs. Nodes know their parents, so a walk up from one finds its position.
//
// The nodes are the rows of a standalone table, which finds them by id. That never shrinks while the log may
// be walked back, so a rollback needs no memory.
#include "db/index/index.h"

// A *side* is the index of a child. The opposite of `side` is `!side`.
enum { EARLIER, LATER };

// Links are the numbers of rows of `nodes`, or TLI_NONE.
typedef struct order_node {
    uint32_t child[2];
    uint32_t parent;
    uint32_t size; // of its subtree
} order_node;

static size_t order_length(const tli_row_order *order) {
    return order->nodes->head.count;
}

TLI_INLINE order_node *order_node_at(const tli_row_order *order, uint32_t number) {
    TLI_ASSERT(number < order->nodes->head.count);
    return (order_node *)(void *)order->nodes->head.rows + number;
}

TLI_INLINE uint32_t subtree_size(const tli_row_order *order, uint32_t number) {
    return number == TLI_NONE ? 0 : order_node_at(order, number)->size;
}

// TLI_NONE if it has none, as nil does.
static uint32_t node_of_row(const tli_row_order *order, tl_id id) {
    const uint32_t number = tli_table_number(order->nodes, id, tli_table_hash(order->nodes, id));
    return number == TLI_NO_NUMBER ? TLI_NONE : number;
}

static tl_id row_of_node(const tli_row_order *order, uint32_t number) {
    return number == TLI_NONE ? tl_id_nil() : order->nodes->head.ids[number];
}

/* ---- Walking ---- */

// The first or last node of a subtree, which may be empty.
static uint32_t outermost_node(const tli_row_order *order, uint32_t number, int side) {
    while (number != TLI_NONE && order_node_at(order, number)->child[side] != TLI_NONE)
        number = order_node_at(order, number)->child[side];
    return number;
}

// The order counts as a ring, in which TLI_NONE lies between the last node and the first.
static uint32_t adjacent_node(const tli_row_order *order, uint32_t number, int side) {
    if (number == TLI_NONE) return outermost_node(order, order->root, !side);
    const order_node *node = order_node_at(order, number);
    if (node->child[side] != TLI_NONE) return outermost_node(order, node->child[side], !side);
    while (node->parent != TLI_NONE && order_node_at(order, node->parent)->child[side] == number) {
        number = node->parent;
        node = order_node_at(order, number);
    }
    return node->parent;
}

static size_t position_of_node(const tli_row_order *order, uint32_t number) {
    const order_node *node = order_node_at(order, number);
    size_t position = subtree_size(order, node->child[EARLIER]);
    while (node->parent != TLI_NONE) {
        const order_node *parent = order_node_at(order, node->parent);
        if (parent->child[LATER] == number) position += parent->size - node->size;
        number = node->parent;
        node = parent;
    }
    return position;
}

static uint32_t node_at_position(const tli_row_order *order, size_t position) {
    uint32_t number = order->root;
    for (;;) {
        const order_node *node = order_node_at(order, number);
        const size_t earlier = subtree_size(order, node->child[EARLIER]);
        if (position == earlier) return number;
        if (position < earlier) {
            number = node->child[EARLIER];
        } else {
            position -= earlier + 1;
            number = node->child[LATER];
        }
    }
}

tl_id tli_row_order_next(const tli_row_order *order, tl_id id) {
    return row_of_node(order, adjacent_node(order, node_of_row(order, id), LATER));
}

tl_id tli_row_order_previous(const tli_row_order *order, tl_id id) {
    return row_of_node(order, adjacent_node(order, node_of_row(order, id), EARLIER));
}

/* ---- Balance: neither side weighs more than three times the other ---- */

static void set_child(const tli_row_order *order, uint32_t parent, int side, uint32_t child) {
    order_node_at(order, parent)->child[side] = child;
    if (child != TLI_NONE) order_node_at(order, child)->parent = parent;
}

// Hangs `replacement`, which may be TLI_NONE, where `number` hangs.
static void replace_subtree(tli_row_order *order, uint32_t number, uint32_t replacement) {
    const uint32_t parent = order_node_at(order, number)->parent;
    if (parent != TLI_NONE) {
        const int side = order_node_at(order, parent)->child[LATER] == number ? LATER : EARLIER;
        set_child(order, parent, side, replacement);
        return;
    }
    order->root = replacement;
    if (replacement != TLI_NONE) order_node_at(order, replacement)->parent = TLI_NONE;
}

// A rotation: the child on `side` takes its parent's place. Returns that child.
static uint32_t lift_child(tli_row_order *order, uint32_t parent, int side) {
    order_node *above = order_node_at(order, parent);
    const uint32_t child = above->child[side];
    order_node *below = order_node_at(order, child);
    replace_subtree(order, parent, child);
    set_child(order, parent, side, below->child[!side]);
    set_child(order, child, !side, parent);
    below->size = above->size;
    above->size = subtree_size(order, above->child[EARLIER]) + subtree_size(order, above->child[LATER]) + 1;
    return child;
}

static uint64_t subtree_weight(const tli_row_order *order, uint32_t number) {
    return (uint64_t)subtree_size(order, number) + 1;
}

// Returns the new root of a subtree that is too heavy on `side`.
static uint32_t lighten_side(tli_row_order *order, uint32_t number, int side) {
    const uint32_t heavy = order_node_at(order, number)->child[side];
    const uint32_t *below = order_node_at(order, heavy)->child;
    if (subtree_weight(order, below[!side]) >= 2 * subtree_weight(order, below[side]))
        (void)lift_child(order, heavy, !side);
    return lift_child(order, number, side);
}

// For a subtree that has gained or lost one node: recounts and balances it, and all those around it.
static void rebalance_upward(tli_row_order *order, uint32_t number) {
    while (number != TLI_NONE) {
        order_node *node = order_node_at(order, number);
        const uint64_t earlier = subtree_weight(order, node->child[EARLIER]);
        const uint64_t later = subtree_weight(order, node->child[LATER]);
        node->size = (uint32_t)(earlier + later - 1);
        if (later > 3 * earlier) {
            number = lighten_side(order, number, LATER);
        } else if (earlier > 3 * later) {
            number = lighten_side(order, number, EARLIER);
        }
        number = order_node_at(order, number)->parent;
    }
}

/* ---- Changing ---- */

// Hangs a node that is not in the tree just after `previous`, or first if that is TLI_NONE.
static void hang_node_after(tli_row_order *order, uint32_t number, uint32_t previous) {
    *order_node_at(order, number) = (order_node){{TLI_NONE, TLI_NONE}, TLI_NONE, 1};
    if (order->root == TLI_NONE) {
        order->root = number;
        return;
    }
    const bool has_room = previous != TLI_NONE && order_node_at(order, previous)->child[LATER] == TLI_NONE;
    const uint32_t parent = has_room ? previous : adjacent_node(order, previous, LATER);
    set_child(order, parent, has_room ? LATER : EARLIER, number);
    rebalance_upward(order, parent);
}

static void unhang_node(tli_row_order *order, uint32_t number) {
    const order_node *node = order_node_at(order, number);
    if (node->child[EARLIER] == TLI_NONE || node->child[LATER] == TLI_NONE) {
        const int side = node->child[EARLIER] == TLI_NONE ? LATER : EARLIER;
        replace_subtree(order, number, node->child[side]);
        rebalance_upward(order, node->parent);
        return;
    }
    // The next node, which has no earlier child, takes its place.
    const uint32_t next = outermost_node(order, node->child[LATER], EARLIER);
    const uint32_t parent_of_next = order_node_at(order, next)->parent;
    replace_subtree(order, next, order_node_at(order, next)->child[LATER]);
    set_child(order, next, EARLIER, node->child[EARLIER]);
    set_child(order, next, LATER, node->child[LATER]);
    replace_subtree(order, number, next);
    rebalance_upward(order, parent_of_next == number ? next : parent_of_next);
}

// A table that has been reserved for many more rows is going to need their nodes too.
tl_status tli_row_order_room(const tli_table_state *state) {
    tl_table *nodes = state->order->nodes;
    if (nodes->head.count == nodes->capacity && state->table->capacity / 2 > nodes->capacity)
        return tli_table_resize(nodes, state->table->capacity);
    return tli_table_grow(nodes, 1, NULL);
}

void tli_row_order_append(tli_row_order *order, tl_id id) {
    const uint32_t number = (uint32_t)order_length(order);
    if (!number) order->by_number = true;
    const uint32_t last = number && order->by_number ? number - 1 : adjacent_node(order, TLI_NONE, EARLIER);
    tli_table_append(order->nodes, id, tli_table_hash(order->nodes, id), order->nodes->defaults);
    hang_node_after(order, number, last);
}

// The table of nodes fills the gap with its last row, so the links to that are changed first.
void tli_row_order_remove(tli_row_order *order, tl_id id) {
    const uint32_t number = node_of_row(order, id);
    const uint32_t last = (uint32_t)order_length(order) - 1;
    unhang_node(order, number);
    if (number != last) {
        const order_node moved = *order_node_at(order, last);
        replace_subtree(order, last, number);
        set_child(order, number, EARLIER, moved.child[EARLIER]);
        set_child(order, number, LATER, moved.child[LATER]);
        order->by_number = false;
    }
    tli_table_delete(order->nodes, id);
}

void tli_row_order_put_after(tli_row_order *order, tl_id id, tl_id previous) {
    TLI_ASSERT(!tl_id_equal(id, previous));
    const uint32_t number = node_of_row(order, id);
    unhang_node(order, number);
    hang_node_after(order, number, node_of_row(order, previous));
    order->by_number = false;
}

/* ---- Making and freeing ---- */

// Makes a subtree of `count` nodes that lie in order, and returns its root.
// NOLINTNEXTLINE(misc-no-recursion): at most 32 deep
static uint32_t hang_balanced(const tli_row_order *order, uint32_t first, uint32_t count, uint32_t parent) {
    if (!count) return TLI_NONE;
    const uint32_t middle = first + count / 2;
    const uint32_t earlier = hang_balanced(order, first, count / 2, middle);
    const uint32_t later = hang_balanced(order, middle + 1, count - count / 2 - 1, middle);
    *order_node_at(order, middle) = (order_node){{earlier, later}, parent, count};
    return middle;
}

void tli_row_order_empty(tli_row_order *order) {
    tli_table_release(order->nodes);
    order->root = TLI_NONE;
    order->by_number = true;
}

tl_status tli_row_order_fill(tli_row_order *order, const tl_id *ids, size_t count) {
    tl_table *nodes = order->nodes;
    tli_row_order_empty(order);
    if (!count) return TL_OK;
    TLI_TRY(tli_table_resize(nodes, count));
    for (size_t i = 0; i < count; i++)
        (void)tli_table_push_id(nodes, ids[i]);
    tli_index_fill(&nodes->index, nodes->head.ids, count);
    order->root = hang_balanced(order, 0, (uint32_t)count, TLI_NONE);
    return TL_OK;
}

tli_row_order *tli_row_order_new(tl_db *db, const tl_id *ids, size_t count) {
    tli_row_order *order = tli_db_alloc(db, sizeof *order);
    if (!order) return NULL;
    tl_status status = tli_ensure_table(db, &order->nodes, "$order", sizeof(order_node));
    if (status == TL_OK) {
        order->nodes->block_allocator = tli_allocator_for_lasting(db->allocator);
        status = tli_row_order_fill(order, ids, count);
    }
    if (status == TL_OK) return order;
    tli_row_order_free(db, order);
    return NULL;
}

void tli_row_order_free(tl_db *db, tli_row_order *order) {
    if (!order) return;
    tl_table_free(order->nodes);
    tli_db_free(db, order, sizeof *order);
}

/* ---- The integrity check ---- */

static bool is_sound_node(const tli_row_order *order, uint32_t number) {
    const order_node *node = order_node_at(order, number);
    for (int side = EARLIER; side <= LATER; side++) {
        const uint32_t child = node->child[side];
        if (child == TLI_NONE) continue;
        if (child >= order_length(order) || order_node_at(order, child)->parent != number) return false;
    }
    const uint64_t earlier = subtree_weight(order, node->child[EARLIER]);
    const uint64_t later = subtree_weight(order, node->child[LATER]);
    return node->size == earlier + later - 1 && earlier <= 3 * later && later <= 3 * earlier;
}

// Since every size is the sum of those below it, the root's shows that all the nodes hang from it.
tl_status tli_row_order_check(const tli_table_state *state) {
    const tli_row_order *order = state->order;
    if (!order) return TL_OK;
    TLI_TRY(tl_table_check(order->nodes));
    const size_t count = order_length(order);
    if (count != tli_row_count(state) || subtree_size(order, order->root) != count)
        return TLI_DAMAGED("the order of '%s' does not have as many rows as the table", tli_name(state));
    for (uint32_t number = 0; number < count; number++) {
        const tl_id id = row_of_node(order, number);
        if (!is_sound_node(order, number) || !tli_table_stored(state->table, id))
            return TLI_DAMAGED("the order of '%s' is wrong about row %s", tli_name(state),
                               tli_id_text(id).text);
    }
    for (uint32_t number = 1; order->by_number && number < count; number++)
        if (adjacent_node(order, number - 1, LATER) != number)
            return TLI_DAMAGED("the order of '%s' has missed a move", tli_name(state));
    return TL_OK;
}

/* ---- The public calls that read ---- */

// NULL if the table is not ordered.
static const tli_row_order *order_of_table(const tl_table *table) {
    return table->ordered ? tli_state_of(table)->order : NULL;
}

size_t tl_table_position(const tl_table *table, tl_id id) {
    if (!table) return TL_NO_POSITION;
    const tli_row_order *order = order_of_table(table);
    const tl_table *numbered = order ? order->nodes : table;
    const uint32_t number = tli_table_number(numbered, id, tli_table_hash(numbered, id));
    if (number == TLI_NO_NUMBER) return TL_NO_POSITION;
    return order && !order->by_number ? position_of_node(order, number) : number;
}

size_t tl_table_list(const tl_table *table, size_t first, tl_id *ids, size_t capacity) {
    if (!table || !ids || first >= table->head.count) return 0;
    const size_t count = tli_min(table->head.count - first, capacity);
    const tli_row_order *order = order_of_table(table);
    if (!order || order->by_number) {
        const tl_table *numbered = order ? order->nodes : table;
        memmove(ids, numbered->head.ids + first, count * sizeof *ids);
        return count;
    }
    uint32_t number = TLI_NONE;
    for (size_t i = 0; i < count; i++) {
        number = i ? adjacent_node(order, number, LATER) : node_at_position(order, first);
        ids[i] = row_of_node(order, number);
    }
    return count;
}

tl_id tl_table_id_at(const tl_table *table, size_t position) {
    tl_id id = tl_id_nil();
    (void)tl_table_list(table, position, &id, 1);
    return id;
}

tl_id tl_table_id_after(const tl_table *table, tl_id id) {
    const tli_row_order *order = table ? order_of_table(table) : NULL;
    if (order) {
        const uint32_t number = node_of_row(order, id);
        return number == TLI_NONE ? tl_id_nil() : row_of_node(order, adjacent_node(order, number, LATER));
    }
    const size_t position = tl_table_position(table, id);
    return position == TL_NO_POSITION ? tl_id_nil() : tl_table_id_at(table, position + 1);
}
