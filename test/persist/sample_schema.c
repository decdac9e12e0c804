#include "persist/sample_schema.h"

#include "support/require.h"

static const tl_id spark = {0x4000, 1}, meteor = {0x4000, 2};

static tl_table *create_spells(tl_db *db, const char *name) {
    static const tl_name schools[] = {{"fire", 0}, {"frost", 1}};
    static const tl_field fields[] = {{.name = "name", .type = TL_TEXT, .key = true},
                                      {.name = "cost", .type = TL_I32},
                                      {.name = "school", .type = TL_ENUM, TL_NAMES(schools)}};
    const tl_table_desc desc = {.name = name, TL_FIELDS(fields), .ordered = true};
    tl_table *spells = tl_db_create_table(db, TL_RECORD_TABLE, &desc);
    REQUIRE(spells);
    return spells;
}

static void edit_fields(tl_table *spells) {
    static const tl_name schools[] = {{"flame", 0}, {"frost", 1}};
    REQUIRE_OK(
        tl_table_add_field(spells, NULL, &(tl_field){.name = "needs", .type = TL_REF, .target = "spells"}));
    REQUIRE_OK(tl_table_set_value(spells, meteor, "needs", tl_ref(spark)));
    REQUIRE_OK(tl_table_alter_field(spells, "cost", &(tl_field){.name = "mana", .type = TL_U16}));
    REQUIRE_OK(tl_table_alter_field(spells, "school",
                                    &(tl_field){.name = "school", .type = TL_ENUM, TL_NAMES(schools)}));
    REQUIRE_OK(tl_table_move_field(spells, "needs", "mana"));
    REQUIRE_OK(tl_table_create_index(spells, &(tl_index_desc){.fields = "school", .name = "by_school"}));
    REQUIRE_OK(tl_table_create_index(spells, &(tl_index_desc){.fields = "mana"}));
    REQUIRE_OK(tl_index_drop(tl_table_find_index(spells, "mana")));
    REQUIRE_OK(tl_table_drop_field(spells, "mana"));
}

static void edit_links_and_layers(tl_db *db) {
    tl_link *link = tl_db_create_link(db, &(tl_link_desc){.name = "counters"});
    REQUIRE_OK(tl_link_add(link, spark, meteor));
    REQUIRE_OK(tl_link_rename(link, "beats"));
    REQUIRE_OK(tl_link_drop(tl_db_create_link(db, &(tl_link_desc){.name = "counters"})));
    tl_grid *grid = tl_grid_new(&(tl_grid_desc){.name = "map", .db = db, .width = 8, .height = 8});
    tl_layer *layer = tl_grid_create_layer(grid, &(tl_layer_desc){.name = "burnt"});
    REQUIRE_OK(tl_layer_set_bit(layer, (tl_cell){1, 2, 0}, true));
    REQUIRE_OK(tl_layer_rename(layer, "scorched"));
    REQUIRE_OK(tl_layer_drop(tl_grid_create_layer(grid, &(tl_layer_desc){.name = "wet"})));
}

tl_db *sample_schema_edit(tl_db *db) {
    tl_table *spells = create_spells(db, "spells");
    REQUIRE_OK(tl_table_insert(spells, spark, NULL));
    REQUIRE_OK(tl_table_set_text(spells, spark, "", "{\"name\":\"spark\",\"cost\":5}"));
    REQUIRE_OK(tl_table_insert_before(spells, meteor, NULL, spark));
    REQUIRE_OK(tl_table_set_text(spells, meteor, "", "{\"name\":\"meteor\",\"cost\":300}"));
    edit_fields(spells);
    edit_links_and_layers(db);
    REQUIRE_OK(tl_table_rename(spells, "magic"));
    REQUIRE_OK(tl_table_drop(create_spells(db, "drafts")));
    return db;
}
