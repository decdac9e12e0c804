#include "persist/sample_recipes.h"

#include "support/random.h"
#include "support/require.h"

#define QUOTED(letter) "\"00000000-0000-0000-0000-0000000000" letter "\""

typedef struct Need {
    bool has_share;
    float share;
    uint8_t count;
    char note[6];
} Need;

tl_db *sample_recipes_add(tl_db *db) {
    static const tl_field yield[] = {{.name = "item", .type = TL_REF}, {.name = "count", .type = TL_I32}};
    static const tl_field recipe[] = {{.name = "tools", .type = TL_REF, .list = true, .required = true},
                                      {.name = "yields", .type = TL_STRUCT, .list = true, TL_FIELDS(yield)}};
    static const tl_field book[] = {{.name = "open_at", .type = TL_REF}};
    static const tl_field need[] = {TL_FIELD(Need, count, TL_U8, .default_text = "1"),
                                    TL_FIELD(Need, share, TL_F32, TL_NULLABLE(Need, has_share)),
                                    TL_FIELD(Need, note, TL_CHARS)};
    REQUIRE(tl_db_add_table(db, &(tl_table_desc){.name = "recipes", TL_FIELDS(recipe), .ordered = true}));
    REQUIRE(tl_db_add_resource(db, &(tl_table_desc){.name = "book", TL_FIELDS(book)}));
    REQUIRE(tl_db_add_link(db, &(tl_link_desc){.name = "needs", .data_size = sizeof(Need), TL_FIELDS(need)}));
    return db;
}

tl_db *sample_recipes_fill(tl_db *db) {
    tl_table *recipes = tl_db_find_table(db, "recipes");
    tl_link *needs = tl_db_find_link(db, "needs");
    for (uint64_t name = 'a'; name <= 'd'; name++)
        REQUIRE_OK(tl_table_insert_before(recipes, id_of(name), NULL, tl_table_id_at(recipes, 0)));
    REQUIRE_OK(tl_table_set_text(recipes, id_of('a'), "tools", "[" QUOTED("62") "," QUOTED("63") "]"));
    REQUIRE_OK(tl_table_set_text(recipes, id_of('b'), "yields", "[{\"item\":" QUOTED("63") ",\"count\":2}]"));
    REQUIRE_OK(tl_table_set_text(tl_db_find_table(db, "book"), tl_id_nil(), "open_at",
                                 "00000000-0000-0000-0000-000000000063"));
    REQUIRE_OK(tl_link_add(needs, id_of('a'), id_of('b')));
    REQUIRE_OK(tl_link_set(needs, id_of('a'), id_of('c'), &(Need){true, 0.5F, 3, "fresh"}));
    return db;
}

tl_db *sample_recipes_edit(tl_db *db) {
    tl_table *recipes = tl_db_find_table(db, "recipes");
    tl_link *needs = tl_db_find_link(db, "needs");
    REQUIRE_OK(tl_db_begin(db, "Edit"));
    REQUIRE_OK(tl_table_move(recipes, id_of('a'), id_of('d')));
    REQUIRE_OK(tl_table_insert_before(recipes, id_of('e'), NULL, id_of('b')));
    REQUIRE_OK(tl_table_set_value(recipes, id_of('a'), "tools[2]", tl_ref(id_of('e'))));
    REQUIRE_OK(tl_link_set(needs, id_of('a'), id_of('b'), &(Need){true, 2, 7, "dry"}));
    REQUIRE_OK(tl_link_add(needs, id_of('a'), id_of('e')));
    REQUIRE_OK(tl_link_move(needs, id_of('a'), id_of('e'), id_of('b')));
    REQUIRE_OK(tl_entity_destroy(db, id_of('c')));
    REQUIRE_OK(tl_db_commit(db));
    return db;
}
