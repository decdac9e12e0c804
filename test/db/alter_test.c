// Schema edits. The schema driver has them at random, with undo, files and change sets.
#include "db/world.h"

static const tl_name schools[] = {{"fire", 0}, {"frost", 1}};

static tl_table *create(const char *name, const tl_field *fields, size_t count) {
    tl_table *table = tl_db_create_table(
        db, TL_RECORD_TABLE, &(tl_table_desc){.name = name, .fields = fields, .field_count = count});
    cr_assert_not_null(table, "%s", tl_last_error());
    return table;
}

static void add_spell(tl_table *spells, tl_id id, const char *name, int cost) {
    OK(tl_table_insert(spells, id, NULL));
    OK(tl_table_set_text(spells, id, "name", name));
    OK(tl_table_set_value(spells, id, "cost", tl_int(cost)));
}

static tl_table *create_spells(void) {
    const tl_field fields[] = {{.name = "name", .type = TL_TEXT, .key = true},
                               {.name = "cost", .type = TL_I32},
                               {.name = "school", .type = TL_ENUM, TL_NAMES(schools)}};
    tl_table *spells = create("spells", fields, 3);
    add_spell(spells, A, "spark", 5);
    add_spell(spells, B, "meteor", 300);
    add_spell(spells, C, "blizzard", 999);
    return spells;
}

static const char *cell(const tl_table *table, tl_id id, const char *path) {
    static char text[64];
    OK(tl_table_get_text(table, id, path, text, sizeof text, NULL));
    return text;
}

#define STEP(call)                                                                                           \
    do {                                                                                                     \
        OK(tl_db_begin(db, "Step"));                                                                         \
        OK(call);                                                                                            \
        OK(tl_db_commit(db));                                                                                \
    } while (0)

static void load_into(tl_db *other) {
    tl_buffer file;
    OK(tl_db_save_memory(db, &file));
    OK(tl_db_load_memory(other, file.data, file.size));
    tl_buffer_free(&file);
}

DB_TEST(alter, a_dropped_field_comes_back_with_its_values) {
    tl_table *spells = create_spells();
    STEP(tl_table_set_text(spells, A, "cost", "6"));
    STEP(tl_table_drop_field(spells, "cost"));
    FAILS(tl_table_set_text(spells, A, "cost", "1"), TL_ERR_NOT_FOUND, "cost");
    OK(tl_db_undo(db));
    READS(cell(spells, A, "cost"), "6");
    READS(cell(spells, B, "cost"), "300");
    OK(tl_db_undo(db));
    READS(cell(spells, A, "cost"), "5");
}

DB_TEST(alter, a_retype_that_would_change_values_names_the_rows) {
    tl_table *spells = create_spells();
    FAILS(tl_table_alter_field(spells, "cost", &(tl_field){.name = "cost", .type = TL_U8}), TL_ERR_CONFLICT,
          "(in rows meteor, blizzard)");
    READS(cell(spells, B, "cost"), "300");
    OK(tl_table_alter_field(spells, "cost", &(tl_field){.name = "cost", .type = TL_U16}));
    READS(cell(spells, C, "cost"), "999");
}

DB_TEST(alter, undoing_an_added_field_does_not_take_later_values_with_it) {
    tl_table *spells = create_spells();
    STEP(tl_table_add_field(spells, NULL, &(tl_field){.name = "note", .type = TL_TEXT}));
    OK(tl_table_set_text(spells, B, "note", "written outside the history"));
    FAILS(tl_db_undo(db), TL_ERR_CONFLICT, "field 'note': a value would be lost (in row meteor)");
    cr_assert_eq(tl_db_last_conflict(db)->kind, TL_MISMATCH_SCHEMA);
}

DB_TEST(alter, an_earlier_step_can_be_undone_under_a_later_rename) {
    tl_table *spells = create_spells();
    STEP(tl_table_set_text(spells, A, "cost", "6"));
    STEP(tl_table_alter_field(spells, "cost", &(tl_field){.name = "mana", .type = TL_F64}));
    OK(tl_db_undo_step(db, 0));
    READS(cell(spells, A, "mana"), "5");
}

DB_TEST(alter, a_renamed_value_keeps_its_rows) {
    tl_table *spells = create_spells();
    OK(tl_table_set_text(spells, C, "school", "frost"));
    const tl_name renamed[] = {{"fire", 0}, {"ice", 1}};
    STEP(tl_table_alter_field(spells, "school",
                              &(tl_field){.name = "school", .type = TL_ENUM, TL_NAMES(renamed)}));
    READS(cell(spells, C, "school"), "ice");
    OK(tl_db_undo(db));
    READS(cell(spells, C, "school"), "frost");
    FAILS(tl_table_alter_field(
              spells, "school",
              &(tl_field){.name = "school", .type = TL_ENUM, .names = schools, .name_count = 1}),
          TL_ERR_CONFLICT, "blizzard");
}

DB_TEST(alter, a_drop_names_what_depends_on_it) {
    tl_table *spells = create_spells();
    OK(tl_table_create_index(spells, &(tl_index_desc){.fields = "cost"}));
    FAILS(tl_table_drop_field(spells, "cost"), TL_ERR_RESTRICTED, "'cost' has an index");
    FAILS(tl_table_drop_field(spells, "name"), TL_ERR_RESTRICTED, "part of the key");

    const tl_field fields[] = {{.name = "name", .type = TL_TEXT, .key = true},
                               {.name = "casts", .type = TL_REF, .target = "spells"}};
    tl_table *wands = create("wands", fields, 2);
    FAILS(tl_table_drop(spells), TL_ERR_RESTRICTED, "the target of wands.casts");
    OK(tl_table_alter_field(wands, "casts", &(tl_field){.name = "casts", .type = TL_REF}));
    OK(tl_table_insert(wands, D, NULL));
    OK(tl_table_set_text(wands, D, "name", "oak"));
    OK(tl_table_set_value(wands, D, "casts", tl_ref(A)));
    FAILS(tl_table_drop(spells), TL_ERR_RESTRICTED, "referred to by wands oak");
    cr_assert_eq(tl_table_count(spells), 3);
}

DB_TEST(alter, a_program_that_adds_a_saved_index_keeps_or_changes_its_name) {
    tl_table *spells = create_spells();
    char name[] = "cheap";
    OK(tl_table_create_index(spells, &(tl_index_desc){.fields = "cost", .name = name}));
    OK(tl_table_create_index(spells, &(tl_index_desc){.fields = "cost", .name = "dear"}));
    OK(tl_table_create_index(spells, &(tl_index_desc){.fields = "school", .name = "old"}));
    name[0] = 'X';
    FAILS(tl_table_create_index(spells, &(tl_index_desc){.fields = "cost", .name = ""}), TL_ERR_ARG, "empty");

    cr_assert_eq(tl_table_add_index(spells, &(tl_index_desc){.fields = "cost", .name = "dear"}),
                 tl_table_index(spells, 2));
    const tl_index *index = tl_table_add_index(spells, &(tl_index_desc){.fields = "cost"});
    cr_assert_str_eq(tl_index_describe(index).name, "cheap");
    index = tl_table_add_index(spells, &(tl_index_desc){.fields = "school", .name = "new"});
    cr_assert_str_eq(tl_index_describe(index).name, "new");
    cr_assert_null(tl_table_index(spells, 4));
}

static void count_call(void *count) {
    ++*(size_t *)count;
}

DB_TEST(alter, a_plugin_can_drop_its_table) {
    spawn("ab");
    put(hp, A, 1);
    put(mp, B, 2);
    tl_query *with = QUERY({.table = hp});
    tl_query *without = QUERY({.table = mp}, {.table = hp, .access = TL_WITHOUT});
    tl_table *feed = tl_db_add_feed(db, hp);
    size_t calls = 0;
    OBSERVE(.table = hp, .callback = count_event, .ctx = &calls, .free_ctx = count_call);
    OBSERVE(.query = without, .callback = log_match);

    STEP(tl_table_drop(hp));
    cr_assert_eq(calls, 2); // the removal, and the end
    cr_assert_eq(((const tl_change *)tl_table_get(feed, A))->kind, TL_REMOVED);
    READS(matches(with), "");
    put(mp, A, 3);
    HEARD("+a");
    FAILS(tl_table_set(hp, A, NULL), TL_ERR_NOT_FOUND, "'hp' has been dropped");
    REFUSED(tl_query_new(db, &(tl_term){.table = hp}, 1), TL_ERR_NOT_FOUND, "has been dropped");
    REFUSED(tl_db_find_table(db, "hp"), TL_ERR_NOT_FOUND, "no table 'hp'");

    tl_table *newer = tl_db_add_attribute(db, &(tl_table_desc){.name = "hp", .size = sizeof(double)});
    FAILS(tl_db_undo(db), TL_ERR_CONFLICT, "already has a table 'hp'");
    OK(tl_table_drop(newer));
    OK(tl_db_undo(db));
    cr_assert_eq(tl_db_find_table(db, "hp"), hp);
    READS(matches(with), "a");
    cr_assert_eq(calls, 2);
}

DB_TEST(alter, what_has_been_dropped_refuses_every_write) {
    spawn("ab");
    tl_link *likes = LINK("likes");
    tl_grid *grid = tl_grid_new(&(tl_grid_desc){.name = "map", .db = db, .width = 4, .height = 4});
    tl_layer *heights = tl_grid_add_layer(grid, &(tl_layer_desc){.name = "heights", .size = 1});
    OK(tl_link_drop(likes));
    OK(tl_layer_drop(heights));
    OK(tl_table_drop(units));
    FAILS(tl_link_add(likes, A, B), TL_ERR_NOT_FOUND, "has been dropped");
    FAILS(tl_layer_set(heights, (tl_cell){0}, &(char){1}), TL_ERR_NOT_FOUND, "has been dropped");
    FAILS(tl_table_add(units, NULL, NULL), TL_ERR_NOT_FOUND, "has been dropped");
    FAILS(tl_entity_create_many(db, NULL, 2, &(tl_column){units, NULL}, 1), TL_ERR_NOT_FOUND,
          "has been dropped");
    READS(living(), "ab");
}

DB_TEST(alter, a_rollback_takes_a_name_back_from_a_table_that_was_declared_meanwhile) {
    OK(tl_db_begin(db, NULL));
    OK(tl_table_drop(hp));
    tl_table *newer = tl_db_add_attribute(db, &(tl_table_desc){.name = "hp"});
    OK(tl_db_rollback(db));
    cr_assert_eq(tl_db_find_table(db, "hp"), hp);
    spawn("a");
    FAILS(tl_table_set(newer, A, NULL), TL_ERR_NOT_FOUND, "has been dropped");
}

DB_TEST(alter, an_index_that_is_freed_in_the_transaction_outlasts_its_rollback) {
    tl_table *spells = create_spells();
    tl_index *index = tl_table_add_index(spells, &(tl_index_desc){.fields = "cost"});
    OK(tl_db_begin(db, NULL));
    OK(tl_table_move_field(spells, "cost", NULL));
    tl_index_free(index);
    OK(tl_db_rollback(db));
    REFUSED(tl_table_find_index(spells, "cost"), TL_ERR_NOT_FOUND, "no index");
}

static void alter_in_callback(const tl_event *event, void *status) {
    *(tl_status *)status = tl_table_rename((tl_table *)event->table, "other");
}

DB_TEST(alter, edits_are_refused_where_rows_are_in_use) {
    const tl_field extra = {.name = "extra", .type = TL_I32};
    FAILS(tl_table_add_field(hp, NULL, &extra), TL_ERR_ARG, "laid out by the running program");
    FAILS(tl_table_drop(tl_db_find_table(db, "$entities")), TL_ERR_ARG, "the library's own");
    tl_status status = TL_OK;
    OBSERVE(.table = units, .callback = alter_in_callback, .ctx = &status);
    put(units, A, 1);
    cr_assert_eq(status, TL_ERR_BUSY);
}

static void read_mana(const tl_event *event, void *costs) {
    ((double *)costs)[0] = tl_row_field(event->table, event->before, 1).as.real;
    ((double *)costs)[1] = tl_row_field(event->table, event->after, 1).as.real;
}

DB_TEST(alter, events_and_feeds_have_the_new_layout) {
    tl_table *spells = create_spells();
    tl_table *feed = tl_db_add_feed(db, spells);
    OK(tl_table_set_text(spells, B, "cost", "301"));
    double costs[2] = {0};
    OBSERVE(.table = spells, .callback = read_mana, .ctx = costs);
    OK(tl_db_begin(db, NULL));
    OK(tl_table_set_text(spells, A, "cost", "6"));
    OK(tl_table_alter_field(spells, "cost", &(tl_field){.name = "mana", .type = TL_F64}));
    OK(tl_table_set_text(spells, A, "mana", "6.5"));
    OK(tl_db_commit(db));
    cr_assert(costs[0] == 5 && costs[1] == 6.5);
    cr_assert(tl_row_field(spells, tl_feed_before(feed, B), 1).as.real == 300);
}

DB_TEST(alter, a_rename_takes_links_and_targets_along) {
    const tl_field fields[] = {{.name = "next", .type = TL_REF, .target = "nodes"}};
    tl_table *nodes = create("nodes", fields, 1);
    const tl_link *next = tl_db_find_link(db, "nodes.next");
    OK(tl_table_rename(nodes, "steps"));
    cr_assert_eq(tl_db_find_link(db, "steps.next"), next);
    READS(tl_table_fields(nodes, NULL)->target, "steps");
    FAILS(tl_table_rename(nodes, "hp"), TL_ERR_EXISTS, "already has a table 'hp'");
    cr_assert_neq(create("nodes", fields, 1), nodes);
}

DB_TEST(alter, a_game_from_before_the_renames_gets_its_values) {
    typedef struct spell {
        int32_t cost;
    } spell;
    static const tl_field fields[] = {TL_FIELD(spell, cost, TL_I32)};
    const tl_table_desc desc = {.name = "spells", .size = sizeof(spell), TL_FIELDS(fields)};
    tl_table *spells = create_spells();
    tl_link *needs = tl_db_create_link(db, &(tl_link_desc){.name = "needs"});
    join(needs, "ba");
    OK(tl_table_alter_field(spells, "cost", &(tl_field){.name = "mana", .type = TL_I32}));
    OK(tl_table_rename(spells, "magic"));
    OK(tl_link_rename(needs, "requires"));
    for (int declares_first = 0; declares_first < 2; declares_first++) {
        tl_db *game = tl_db_new(NULL);
        if (!declares_first) load_into(game);
        const tl_table *table = tl_db_add_table(game, &desc);
        const tl_link *link = tl_db_add_link(game, &(tl_link_desc){.name = "needs"});
        if (declares_first) load_into(game);
        cr_assert_eq(((const spell *)tl_table_get(table, B))->cost, 300);
        cr_assert(tl_link_has(link, B, A));
        READS(tl_table_name(table), "spells");
        READS(tl_table_describe(table).former_names, "magic");
        READS(tl_link_describe(link)->former_names, "requires");
        OK(tl_db_check(game));
        tl_db_free(game);
    }
}

DB_TEST(alter, a_hot_reload_keeps_the_history) {
    typedef struct old_unit {
        int32_t hp;
        const char *name;
    } old_unit;
    typedef struct new_unit {
        const char *name;
        double speed, health;
    } new_unit;
    static const tl_field old_fields[] = {TL_FIELD(old_unit, hp, TL_I32), TL_FIELD(old_unit, name, TL_TEXT)};
    static const tl_field new_fields[] = {TL_FIELD(new_unit, name, TL_TEXT),
                                          TL_FIELD(new_unit, speed, TL_F64),
                                          TL_FIELD(new_unit, health, TL_F64, .former_names = "hp")};
    tl_table *table =
        tl_db_add_table(db, &(tl_table_desc){.name = "t", .size = sizeof(old_unit), TL_FIELDS(old_fields)});
    STEP(tl_table_set(table, A, &(old_unit){1, "one"}));
    STEP(tl_table_set(table, A, &(old_unit){2, "two"}));
    OK(tl_table_set_fields(table, &(tl_table_desc){.size = sizeof(new_unit), TL_FIELDS(new_fields)}));
    OK(tl_table_set_text(table, A, "speed", "9"));
    OK(tl_db_undo(db));
    const new_unit *unit = tl_table_get(table, A);
    cr_assert(unit->health == 1 && unit->speed == 9);
    READS(unit->name, "one");
    OK(tl_db_undo(db));
    READS(living(), "");
    OK(tl_db_redo(db));
    OK(tl_db_redo(db));
    READS(cell(table, A, "health"), "2");
}
