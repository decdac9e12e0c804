// A commit and its inverse leave the edges in the order that they had, whatever others have done to the list.
#include "persist/desk.h"

#define PARENT id_of('P')

typedef struct family {
    tl_db *db;
    tl_link *children;
} family;

static family family_of(const char *children) {
    tl_db *db = bare_db();
    const family made = {db, tl_db_add_link(db, &(tl_link_desc){.name = "children"})};
    OK(tl_entity_insert(db, PARENT));
    for (uint64_t name = 'a'; name <= 'h'; name++)
        OK(tl_entity_insert(db, id_of(name)));
    for (const char *name = children; *name; name++)
        OK(tl_link_add(made.children, PARENT, id_of((uint64_t)*name)));
    return made;
}

typedef struct order {
    char text[9];
} order;

static order order_in(const family *own) {
    order result = {""};
    size_t count = 0;
    for (tl_edge_iter it = tl_link_edges(own->children, PARENT); tl_edge_next(&it);)
        result.text[count++] = (char)it.target.lo;
    return result;
}

#define ORDER_IS(own, expected) cr_assert(!strcmp(order_in(own).text, expected), "got %s", order_in(own).text)

static tl_status apply(const family *own, tl_buffer changes) {
    return tl_db_apply(own->db, changes.data, changes.size, NULL);
}

static tl_buffer inverted(tl_buffer changes) {
    OK(tl_changes_invert(changes.data, changes.size));
    return changes;
}

static void rearrange(const family *own, uint64_t *stream, size_t edits) {
    for (; edits; edits--) {
        const tl_id child = id_of('a' + random_below(stream, 8));
        const tl_id other = id_of('a' + random_below(stream, 8));
        const tl_id ahead_of = tl_link_has(own->children, PARENT, other) ? other : tl_id_nil();
        if (!tl_link_has(own->children, PARENT, child)) {
            OK(tl_link_add(own->children, PARENT, child));
        } else if (random_below(stream, 3)) {
            OK(tl_link_move(own->children, PARENT, child, ahead_of));
        } else {
            OK(tl_link_remove(own->children, PARENT, child));
        }
    }
}

STORE_TEST(inverse, a_removed_edge_goes_back_ahead_of_those_added_since) {
    const family own = family_of("ab");
    OK(tl_db_record_changes(own.db, true));
    OK(tl_db_begin(own.db, "Remove"));
    OK(tl_link_remove(own.children, PARENT, B));
    OK(tl_db_commit(own.db));
    const tl_buffer changes = taken(own.db);
    OK(tl_link_add(own.children, PARENT, C));
    OK(tl_db_undo(own.db));
    ORDER_IS(&own, "abc");
    const family other = family_of("ac");
    OK(apply(&other, inverted(changes)));
    ORDER_IS(&other, "abc");
}

STORE_TEST(inverse, of_a_change_set_restores_an_order_that_its_author_never_saw) {
    uint64_t stream = 1;
    size_t applied = 0;
    for (size_t round = 0; round < 200; round++) {
        const family author = family_of("abcde"), other = family_of("abcde");
        OK(tl_db_record_changes(author.db, true));
        rearrange(&author, &stream, 1 + round % 3);
        rearrange(&other, &stream, 3);
        const tl_buffer changes = taken(author.db);
        const order before = order_in(&other);
        if (apply(&other, changes) == TL_OK) {
            const order after = order_in(&other);
            applied++;
            OK(apply(&other, inverted(changes)));
            ORDER_IS(&other, before.text);
            OK(apply(&other, inverted(changes)));
            ORDER_IS(&other, after.text);
        }
        discard(author.db);
        discard(other.db);
    }
    cr_assert_gt(applied, 50);
}

STORE_TEST(inverse, a_redo_restores_the_order_that_its_undo_found_and_the_other_way_round) {
    uint64_t stream = 2;
    size_t undone = 0;
    for (size_t round = 0; round < 200; round++) {
        const family own = family_of("abcde");
        OK(tl_db_begin(own.db, "Rearrange"));
        rearrange(&own, &stream, 1 + round % 3);
        OK(tl_db_commit(own.db));
        rearrange(&own, &stream, 2);
        order before = order_in(&own);
        if (tl_db_undo(own.db) == TL_OK) {
            undone++;
            OK(tl_db_redo(own.db));
            ORDER_IS(&own, before.text);
            OK(tl_db_undo(own.db));
            rearrange(&own, &stream, 2);
            before = order_in(&own);
            if (tl_db_redo(own.db) == TL_OK) OK(tl_db_undo(own.db));
            ORDER_IS(&own, before.text);
        }
        discard(own.db);
    }
    cr_assert_gt(undone, 50);
}
