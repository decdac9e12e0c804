// tl_db_check() against damage planted in the library's own structures.
#include "db/index/index.h"
#include "db/query/query.h"
#include "db/storage/storage.h"

// Last, or the parameters above would shadow its `db`.
#include "db/picture.h"

// The check names the damage, which is then mended.
#define NOTICED(Type, place, value, words)                                                                   \
    do {                                                                                                     \
        Type *damaged = &(place);                                                                            \
        Type sound = *damaged;                                                                               \
        *damaged = (value);                                                                                  \
        FAILS(tl_db_check(db), TL_ERR_FORMAT, words);                                                        \
        *damaged = sound;                                                                                    \
        OK(tl_db_check(db));                                                                                 \
    } while (0)

DB_TEST(check, notices_damaged_entities) {
    spawn("ab");
    put(hp, A, 1);
    tl_entity_info *a = tli_entity(db, A), *b = tli_entity(db, B);
    NOTICED(tl_entity_info, *b, *a, "lacks its row in 'hp'");
    NOTICED(tl_entity_info, *a, *b, "a row that no entity knows of");
    NOTICED(size_t, tli_archetype_of(a)->info.entity_count, 2, "miscounted");
    NOTICED(tl_id, tli_archetype_of(a)->id, C, "does not agree with its tables");
}

DB_TEST(check, notices_damaged_tables) {
    spawn("ab");
    put(hp, A, 1);
    NOTICED(tl_id, hp->head.ids[0], C, "'hp'");
    NOTICED(size_t, db->entities->table->capacity, 1000, "more than the index holds");
    NOTICED(size_t, hp->direct.length, 1, "too few");
    NOTICED(uint32_t, hp->direct.rows[0], 0, "not one a row");
    NOTICED(uint32_t, hp->direct.rows[1], 1, "the wrong row");
}

DB_TEST(check, notices_damaged_packing) {
    QUERY({.table = hp}, {.table = mp});
    spawn_crowd(200, hp);
    OK(tl_db_pack(db));
    tl_entity_info *entity = tli_entity(db, NTH(0));
    NOTICED(uint32_t, entity->private_member, 1, "not a member");
    NOTICED(uint64_t, tli_archetype_of(entity)->cohort->dirty.data[0], 1, "lost sight");
    NOTICED(uint32_t, tli_state_of(hp)->storage.blocks.data[0].chunk, 1, "do not agree");
    NOTICED(size_t, tli_archetype_of(entity)->cohort->dirty.count, 4, "too many chunks");
    tli_table_swap(hp, 0, 1);
    FAILS(tl_db_check(db), TL_ERR_FORMAT, "not where packing put it");
    tli_table_swap(hp, 0, 1);
}

DB_TEST(check, notices_damaged_links) {
    tl_link *likes = LINK("likes");
    spawn("abc");
    join(likes, "ab ac ba");
    NOTICED(uint32_t, likes->edges->nodes.data[1].prev[0], TLI_NONE, "'likes' has a broken list");
    NOTICED(tl_id, tli_edge_at(likes->edges, 0)->to, D, "'likes'");
    NOTICED(uint32_t, tli_entity(db, C)->private_ends, TLI_NONE, "not alive");
    NOTICED(bool, likes->single, true, "wrong number of edges");
    NOTICED(bool, likes->edges->desc.acyclic, true, "has a cycle");
    NOTICED(size_t, db->links.lists.count, db->links.lists.count + 1, "not alive");
}

DB_TEST(check, notices_damaged_batches) {
    tl_query *query = QUERY({.table = hp});
    spawn_crowd(3, hp);
    cr_assert_eq(batch_count(query), 1);
    NOTICED(size_t, query->batches.data[0].count, 2, "miss or repeat");
    NOTICED(void *, query->batches.data[2].pointer, NULL, "wrong batch");
    NOTICED(size_t, query->count, 2, "miscounted its matches");
}

DB_TEST(check, notices_edges_under_each_others_ids) {
    tl_link *likes = LINK("likes");
    spawn("abc");
    join(likes, "ab ac");
    tl_edge *edges = tli_edge_at(likes->edges, 0);
    for (int mended = 0; mended < 2; mended++) {
        tli_table_swap(likes->edges->table_state->table, 0, 1);
        edges[0].to = B, edges[1].to = C;
        if (!mended) FAILS(tl_db_check(db), TL_ERR_FORMAT, "link 'likes' is under the wrong id");
    }
}

DB_TEST(check, notices_damaged_references_and_indexes) {
    tl_table *nodes = add_nodes(db, TL_UNLINK);
    const tl_index *weights = tl_table_add_index(nodes, &(tl_index_desc){.fields = "weight"});
    plant(nodes, "a ba c");
    Node *b = (Node *)node_at(nodes, B);
    NOTICED(tl_id, b->parent, C, "'nodes.parent' disagrees with row");
    NOTICED(size_t, tl_db_find_link(db, "children")->edges->nodes.count, 2, "an edge without a row");
    NOTICED(int32_t, b->weight, 7, "an index of 'nodes' is wrong about row");
    OK(tl_table_insert(weights->digests.firsts, D, NULL));
    FAILS(tl_db_check(db), TL_ERR_FORMAT, "rows that the table lacks");
    OK(tl_table_remove(weights->digests.firsts, D));
}

DB_TEST(check, notices_a_write_that_never_ended) {
    db->write.depth++;
    FAILS(tl_db_check(db), TL_ERR_FORMAT, "work is queued although nothing is open");
    db->write.depth--;
}
