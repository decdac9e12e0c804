// Saving and loading the text format.
#include <float.h>
#include <locale.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "persist/disk.h"
#include "text/draft.h"

// NOLINTBEGIN(bugprone-suspicious-missing-comma): drafts are joined from pieces

#define LAID_OUT(...) TL_FIELDS(((const tl_field[]){__VA_ARGS__}))

static void holds_the_same(tl_db *db, tl_db *other) {
    OK(tl_db_check(db));
    cr_assert(dumps_equal(db, other));
    cr_assert_eq(sample_grid_digest(db), sample_grid_digest(other));
    READS(text_of(db), text_of(other));
}

static tl_db *reloaded(tl_db *db, tl_db *into) {
    const char *text = text_of(db);
    OK(tl_db_load_text(into, text, strlen(text)));
    return into;
}

TEXT_TEST(format, all_kinds_of_content_come_back_into_a_tool_and_into_the_program) {
    const sample s = whole_sample(NULL), other = whole_sample(NULL);
    sample_edit(&other, 5);
    sample_grid_commit(other.db);
    holds_the_same(reloaded(s.db, new_db()), s.db);
    holds_the_same(reloaded(s.db, other.db), s.db);
    cr_assert_eq(tl_db_unknown(other.db, NULL, 0), 0);
}

TEXT_TEST(format, canonical_text_is_saved_as_it_was_loaded) {
    READS(draft_of(db_of(shop)), shop);
}

TEXT_TEST(format, the_fixture_of_version_1_loads) {
    tl_db *db = new_db();
    OK(tl_db_load_any(db, FIXTURES "/1/world.json"));
    holds_the_same(db, whole_sample(NULL).db);
}

TEXT_TEST(format, every_property_of_a_description_comes_back) {
    const char *draft = CHANGED(
        shop, "'i32'}",
        "'i32', 'min': -0.5, 'max': 'inf', 'former_names': 'cost', 'description': 'In gold', 'default_text': "
        "'7', 'default': 7}",
        "'acyclic': true}",
        "'target': 'items', 'inverse_name': 'users', 'on_target_destroy': 'restrict', 'acyclic': true}",
        "'indexes': [\n",
        "'indexes': [\n  {'fields': ['price', 'grade'], 'unique': true, 'ordered': true},\n", "'likes', ",
        "'likes', 'inverse_name': 'fans', 'kind': 'one_to_many', 'on_target_destroy': 'cascade', ");
    tl_db *db = db_of(draft);
    const tl_table *items = tl_db_find_table(db, "items");
    const tl_field *fields = tl_table_fields(items, NULL);
    cr_assert(fields[1].min == -0.5 && isinf(fields[1].max) && fields[3].on_target_destroy == TL_RESTRICT);
    cr_assert_eq(tl_row_field(items, tl_table_describe(items).defaults, 1).as.integer, 7);
    cr_assert(tl_index_describe(tl_table_find_index(items, "price,grade")).unique);
    cr_assert_eq(tl_link_describe(tl_db_find_link(db, "fans"))->kind, TL_ONE_TO_MANY);
    READS(draft_of(db), draft);
}

TEXT_TEST(format, what_a_program_does_not_know_is_saved_again) {
    tl_db *db = new_db();
    tl_table *items =
        tl_db_add_table(db, &(tl_table_desc){"items", LAID_OUT({"name", .type = TL_TEXT, .key = true},
                                                               {"price", .type = TL_F64})});
    OK(load_draft(db, shop));
    cr_assert_eq(tl_db_unknown(db, NULL, 0), 8);
    OK(tl_table_set_value(items, C, "price", tl_real(3.5)));
    READS(draft_of(db), CHANGED(shop, "'i32'", "'f64'", "'price': 3,", "'price': 3.5,"));
}

TEXT_TEST(format, transient_data_is_left_out) {
    const sample s = whole_sample(NULL);
    const char *before = text_of(s.db);
    OK(tl_table_add(tl_db_add_table(s.db, &(tl_table_desc){"sparks", .transient = true}), NULL, NULL));
    OK(tl_table_set(s.selected, A, NULL));
    OK(tl_link_add(s.hovers, A, B));
    READS(text_of(s.db), before);
}

/* ---- The same content gives the same bytes, and a row is a line ---- */

TEXT_TEST(format, neither_history_nor_layout_shows) {
    typedef struct {
        const char *name;
        tl_id boss;
        int8_t level;
    } One;
    typedef struct {
        double padding;
        int8_t level;
        tl_id boss;
        const char *name;
    } Other;
    static const tl_field fields[2][3] = {
        {TL_FIELD(One, name, TL_TEXT, .key = true), TL_FIELD(One, boss, TL_REF), TL_FIELD(One, level, TL_I8)},
        {TL_FIELD(Other, name, TL_TEXT, .key = true), TL_FIELD(Other, boss, TL_REF),
         TL_FIELD(Other, level, TL_I8)}};
    static const char *const names[] = {"zed", "amy", "kim", "gone"}, *const indexed[] = {"level", "boss"};
    tl_db *dbs[] = {new_db(), new_db()};
    for (size_t way = 0; way < 2; way++) {
        if (way) cr_assert(tl_db_add_attribute(dbs[way], &(tl_table_desc){.name = "tag"}));
        tl_table *people = tl_db_add_table(
            dbs[way], &(tl_table_desc){"people", way ? sizeof(Other) : sizeof(One), TL_FIELDS(fields[way])});
        if (!way) cr_assert(tl_db_add_attribute(dbs[way], &(tl_table_desc){.name = "tag"}));
        for (size_t i = 0; i < 2 + way; i++)
            cr_assert(tl_table_add_index(people, &(tl_index_desc){.fields = indexed[(i + way) % 2]}));
        OK(tl_entity_insert(dbs[way], E));
        for (size_t step = 0; step < 3 + way; step++) {
            const size_t i = way ? 3 - step : step;
            OK(tl_table_set(people, id_of('a' + i), NULL));
            OK(tl_table_set_value(people, id_of('a' + i), "name", tl_text(names[i])));
            OK(tl_table_set_value(people, id_of('a' + i), "boss", tl_ref(E)));
        }
        if (way) OK(tl_entity_destroy(dbs[way], D));
    }
    READS(text_of(dbs[0]), text_of(dbs[1]));
    tl_id referrers[3];
    cr_assert_eq(tl_link_targets(tl_link_inverse(tl_db_find_link(reloaded(dbs[1], dbs[1]), "people.boss")), E,
                                 referrers, 3),
                 3);
    cr_assert(tl_id_equal(referrers[0], B) && tl_id_equal(referrers[1], C) && tl_id_equal(referrers[2], A));
}

static void has_one_line_more(const char *longer, const char *shorter) {
    size_t line = 0;
    for (size_t i = 0; longer[i] && longer[i] == shorter[i]; i++)
        if (longer[i] == '\n') line = i + 1;
    cr_assert(longer[line]);
    READS(strchr(longer + line, '\n') + 1, shorter + line);
}

TEXT_TEST(format, any_one_row_is_one_line) {
    tl_db *db = new_db();
    tl_table *rows =
        tl_db_add_table(db, &(tl_table_desc){"rows", LAID_OUT({"n", .type = TL_I32, .key = true})});
    tl_table *tags = tl_db_add_attribute(db, &(tl_table_desc){.name = "tags"});
    static const int32_t keys[] = {5, -3, 10, 9};
    const char *before = text_of(db);
    for (size_t i = 0; i < 12; i++) {
        const tl_id id = id_of(i % 4 + 1);
        if (i < 4) OK(tl_table_set(rows, id, &keys[i]));
        if (i >= 4) OK(i < 8 ? tl_entity_insert(db, id_of(i + 1)) : tl_table_set(tags, id_of(i - 3), NULL));
        has_one_line_more(text_of(db), before);
        before = text_of(db);
    }
    cr_assert(strstr(before, "-3,") < strstr(before, " 9,") && strstr(before, " 9,") < strstr(before, "10,"));
    for (size_t i = 0; i < 4; i++) {
        OK(tl_table_remove(rows, id_of((i + 1) % 4 + 1)));
        has_one_line_more(before, text_of(db));
        before = text_of(db);
    }
}

TEXT_TEST(format, one_more_edge_or_referrer_is_one_more_line_and_both_orders_come_back) {
    const sample s = whole_sample(NULL);
    Thing thing = {.owner = A};
    uint64_t state = 1;
    const char *before = text_of(s.db);
    for (int i = 0; i < 40; i++) {
        const tl_id from = id_of('a' + random_below(&state, 5)), to = id_of('a' + random_below(&state, 5));
        OK(tl_link_has(s.likes, from, to) ? tl_table_set(s.things, (tl_id){state, 1}, &thing)
                                          : tl_link_add(s.likes, from, to));
        has_one_line_more(text_of(s.db), before);
        before = text_of(s.db);
    }
    cr_assert(strstr(before, "\"after\"") && strstr(before, "\"$after\""));
    holds_the_same(reloaded(s.db, new_db()), s.db);
}

/* ---- Exactness ---- */

static void check_numbers(void) {
    typedef struct {
        uint64_t u64, i64, f64;
        uint32_t f32, spare;
    } Bits;
    static const Bits rows[] = {
        {UINT64_MAX, INT64_MAX, 0x8000000000000000, 0x80000000, 0},              // -0
        {(1ULL << 53) + 1, 1ULL << 63, 0x3bc79ca10c924223, 0x1e3ce508, 0},       // 1e-20
        {1ULL << 53, 0 - (1ULL << 53), 0x7ff8000000000000, 0x7fc00000, 0},       // NaN
        {(1ULL << 53) - 1, 1 - (1ULL << 53), 0xfff0000000000001, 0xff800001, 0}, // a signalling one
        {0, 0, 0x7ff0000000000000, 0xff800000, 0},
        {1, 1, 0x43e56a95319d63e1, 1, 0},
        {2, 2, 0x3ff8000000000000, 0x7f7fffff, 0}};
    tl_db *db = new_db(), *again = new_db();
    const tl_table_desc desc = {"numbers",
                                LAID_OUT({"u", .type = TL_U64}, {"i", .type = TL_I64}, {"d", .type = TL_F64},
                                         {"f", .type = TL_F32}, {"s", .type = TL_U32})};
    tl_table *table = tl_db_add_table(db, &desc);
    for (size_t i = 0; i < sizeof rows / sizeof *rows; i++)
        OK(tl_table_set(table, id_of('a' + i), &rows[i]));
    cr_assert(strstr(draft_of(db),
                     "{'u': '9007199254740993', 'i': '-9223372036854775808', 'd': 1e-20, 'f': 1e-20,"));
    cr_assert(strstr(draft_of(db),
                     "{'u': 9007199254740991, 'i': -9007199254740991, 'd': '-nan:1', 'f': '-nan:1',"));
    cr_assert(strstr(draft_of(db), "'d': 1.5,"));
    table = tl_db_find_table(reloaded(db, again), "numbers");
    for (size_t i = 0; i < sizeof rows / sizeof *rows; i++)
        cr_assert_arr_eq(tl_table_get(table, id_of('a' + i)), &rows[i], sizeof *rows, "row %zu", i);
}

TEXT_TEST(format, numbers_keep_every_bit) {
    check_numbers();
}

TEXT_TEST(format, numbers_ignore_a_decimal_comma) {
    if (!setlocale(LC_NUMERIC, "de_DE") && !setlocale(LC_NUMERIC, "de_DE.UTF-8"))
        cr_skip_test("there is no German locale");
    READS(localeconv()->decimal_point, ",");
    check_numbers();
}

TEXT_TEST(format, text_and_names_keep_every_byte) {
    char all[256] = "";
    for (int i = 1; i < 256; i++)
        all[i - 1] = (char)i;
    tl_db *db = new_db();
    const tl_name names[] = {{"caf\xe9", 0}, {"\"q\"", 1}};
    tl_table *table = tl_db_add_table(
        db, &(tl_table_desc){all, LAID_OUT({"__proto__", .type = TL_TEXT}, {"$id", .type = TL_TEXT},
                                           {"\xff", .type = TL_ENUM, TL_NAMES(names)})});
    OK(tl_table_set(table, A, NULL));
    OK(tl_table_set(table, B, NULL));
    OK(tl_table_set_value(table, A, "__proto__", tl_text("\xed\xa0\x80!")));
    OK(tl_table_set_value(table, A, "$id", tl_text("x")));
    OK(tl_table_set_value(table, B, "$id", tl_text(all)));
    OK(tl_table_set_value(table, B, "\xff", tl_int(1)));
    cr_assert(
        strstr(draft_of(db),
               "{'$5f5f70726f746f5f5f': [237, 160, 128, '!'], '$$id': 'x', '$ff': ['caf', 233], '$id': @a}"));
    holds_the_same(reloaded(db, new_db()), db);
}

TEXT_TEST(format, an_edit_by_hand_may_be_loose) {
    const char *loose =
        CHANGED(shop, "{'taula': 2,", "\xef\xbb\xbf\r\n{", "\n\nnull]}\n", " null\t], 'taula': 1.0}\r\n",
                "'price': 20", "'price': 2e1", "'name': 'club', 'price': 3, 'grade': 'plain', '$id': @c",
                "'$id': @c, 'price': '3', 'n\\u0061me': 'club'", "'rare', '$id'", "1, 'ammo': null, '$id'",
                "'to': @d}", "'to': @d, 'after': @x}", "  @e,\nnull]", "@e]");
    READS(draft_of(db_of(loose)), shop);
}

TEXT_TEST(format, a_file_is_saved_by_its_name_and_loaded_by_its_content) {
    tl_db *db = db_of(shop), *other = new_db();
    folder_enter();
    OK(tl_db_save_any(db, "a.json"));
    OK(tl_db_save_any(db, "a.json.taula"));
    cr_assert(file_holds("a.json", (bytes){(unsigned char *)undrafted(shop), strlen(undrafted(shop))}));
    OK(tl_db_load(other, "a.json.taula"));
    file_copy("a.json", "text");
    file_copy("a.json.taula", "binary.json");
    for (int i = 0; i < 2; i++) {
        other = new_db();
        OK(tl_db_load_any(other, i ? "text" : "binary.json"));
        READS(draft_of(other), shop);
    }
    file_write("empty.json", "", 0);
    FAILS(tl_db_load_any(db, "empty.json"), TL_ERR_FORMAT, "'empty.json', line 1, column 1: it is empty");
    FAILS(tl_db_load_any(db, "absent.json"), TL_ERR_NOT_FOUND, "no such file");
    FAILS(tl_db_load_any(db, "absent/game.json"), TL_ERR_NOT_FOUND, "no such file");
    OK(tl_db_open_journal(other, "binary.json", NULL));
    FAILS(tl_db_save_any(db, "binary.json"), TL_ERR_BUSY, "locked");
    OK(tl_db_close_journal(other));
    folder_leave();
}

// NOLINTEND(bugprone-suspicious-missing-comma)
