// An export has the shape that was imported, for as long as that can hold the rows.
#include <stdio.h>

#include <taula/schema.h>

#include "import/json/exports.h"

TestSuite(shapes, .init = project_start, .fini = project_finish);

static tl_table *table_t(void) {
    return tl_db_find_table(db, "t");
}

static void set(const char *key, const char *field, const char *text) {
    OK(tl_table_set_text(table_t(), id_of_row("t", tl_text(key)), field, text));
}

static void add_row(const char *field, const char *key) {
    tl_id id;
    OK(tl_table_add(table_t(), NULL, &id));
    OK(tl_table_set_text(table_t(), id, field, key));
}

static void rename_field(size_t number, const char *name) {
    tl_field field = tl_table_fields(table_t(), NULL)[number];
    const char *old = field.name;
    field.name = name;
    OK(tl_table_alter_field(table_t(), old, &field));
}

// Importing the export changes no value and no id, and leaves the export as it was.
static void check_comes_back(const char *path) {
    char rows[16384];
    char shaped[16384];
    (void)snprintf(rows, sizeof rows, "%s", as_json("t"));
    (void)snprintf(shaped, sizeof shaped, "%s", in_shape("t"));
    export_to("t", path);
    cr_assert_eq(IMPORT_PATH(path, .table = "t"), TL_OK, "%s: %s", shaped, tl_last_error());
    cr_assert(!counts.added && !counts.removed, "%s", shaped);
    HOLDS("t", rows);
    GIVES("t", shaped);
}

#define GIVES_AND_TAKES(json)                                                                                \
    do {                                                                                                     \
        GIVES("t", json);                                                                                    \
        check_comes_back("t.json");                                                                          \
    } while (0)

Test(shapes, each_form_comes_back_as_it_was) {
    static const char *const files[] = {
        "[{'id':'a','n':1},{'id':'b'}]",
        "[{'id':'a','n':1},{'id':'b','n':null}]",
        "[{'id':'a','n':1},{'id':'b','n':null},{'id':'c'},{'id':'d','n':null}]",
        "[{'id':'a','n':null},{'id':'b'},{'id':'c'}]",
        "[{'n':1},{},{'n':1}]",
        "[]",
        "{}",
        "{'rat':{'hp':5},'bat':{}}",
        "{'rat':{'hp':5},'bat':null}",
        "{'7':{'hp':5},'-1':{'hp':null}}",
        "{'7.0':1,'07':2,'1e3':3,' 7':4,'true':5,'':6,'1,450':7}",
        "{'1.10':'a','1.2':'b'}",
        "{'0':{'id':0,'n':1},'7':{'id':7}}",
        "{'sword':{'id':3},'bow':{'id':3}}",
        "{'a':{'id':1,'key':2}}",
        "{'axe':5,'bow':null}",
        "{'title':'Rats','lives':3,'size':{'w':1}}",
        "{'811':[{'n':1}]}",
        "{'it\\u00e9ms':[{'id':1},{'id':2,'n':3}]}",
        "[null,{'id':1},null,{'id':3},null]",
        "{'id':'mod','version':3}",
    };
    for (size_t i = 0; i < sizeof files / sizeof *files; i++, start_afresh()) {
        cr_assert_eq(IMPORT_JSON("t.json", files[i], PLAINLY), TL_OK, "%s: %s", files[i], tl_last_error());
        GIVES_AND_TAKES(files[i]);
    }
}

Test(shapes, lines_stay_lines) {
    OK(IMPORT_JSON("t.jsonl", "{'id':'a','v':[1]}\n{'id':'b'}\n", PLAINLY));
    set("b", "v", "[\n2]");
    tl_buffer text;
    OK(tl_export(db, table_t(), &(tl_export_desc){.json = true}, &text));
    cr_assert_str_eq(text.data, "{\"id\":\"a\",\"v\":[1]}\n{\"id\":\"b\",\"v\":[ 2]}\n");
    tl_buffer_free(&text);
    OK(tl_table_remove(table_t(), id_of_row("t", tl_text("b"))));
    GIVES_AND_TAKES("{'id':'a','v':[1]}");
    OK(tl_table_clear(table_t()));
    GIVES_AND_TAKES("[]");
}

Test(shapes, an_array_with_every_member_can_be_asked_for) {
    OK(IMPORT_JSON("t.json", "{'rat':{'hp':5},'bat':{}}", PLAINLY));
    HOLDS("t", "[{'id':'rat','hp':5},{'id':'bat','hp':null}]");
    OK(IMPORT("u.csv", "id,hp\nbat,\n", PLAINLY));
    GIVES("u", "[{'id':'bat','hp':null}]");
}

Test(shapes, renames_are_followed) {
    OK(IMPORT_JSON("t.json", "{'rat':{'hp':5},'bat':{'hp':null}}", PLAINLY));
    rename_field(0, "name");
    rename_field(1, "health");
    OK(IMPORT_JSON("t.json", "{'rat':{'hp':6},'bat':{'hp':null}}", PLAINLY));
    GIVES_AND_TAKES("{'rat':{'health':6},'bat':{'health':null}}");
    OK(tl_table_add_field(table_t(), NULL, &(tl_field){.name = "id", .type = TL_I64, .nullable = true}));
    set("rat", "id", "9");
    GIVES_AND_TAKES("{'rat':{'health':6,'id':9},'bat':{'health':null}}");
    OK(tl_table_rename(table_t(), "mobs"));
    GIVES("mobs", "{'rat':{'health':6,'id':9},'bat':{'health':null}}");
}

Test(shapes, rows_may_be_added_and_get_other_keys) {
    OK(IMPORT_JSON("t.json", "{'rat':{'hp':5},'bat':{'hp':1}}", PLAINLY));
    set("rat", "id", "mouse");
    set("bat", "hp", NULL);
    add_row("id", "elk");
    GIVES_AND_TAKES("{'mouse':{'hp':5},'bat':{},'elk':{}}");
}

Test(shapes, a_key_that_is_null_or_repeated_makes_it_an_array) {
    OK(IMPORT_JSON("t.json", "{'rat':{'hp':5},'bat':{'hp':1}}", PLAINLY));
    set("bat", "id", NULL);
    cr_assert(*in_shape("t") == '[' && strstr(in_shape("t"), "','id':'rat','hp':5},{'_id':'"));
    check_comes_back("t.json");
    start_afresh();
    OK(IMPORT_JSON("t.json", "{'rat':{'name':'a'},'bat':{'name':'b'}}", .keys = TEXTS("name")));
    GIVES_AND_TAKES("{'rat':{'name':'a'},'bat':{'name':'b'}}");
    set("b", "id", "rat");
    GIVES_AND_TAKES("[{'id':'rat','name':'a'},{'id':'rat','name':'b'}]");
}

Test(shapes, values_become_rows_once_another_field_has_a_value) {
    OK(IMPORT_JSON("t.json", "{'axe':5,'bow':7}", PLAINLY));
    rename_field(1, "price");
    OK(tl_table_add_field(table_t(), NULL, &(tl_field){.name = "note", .type = TL_TEXT}));
    GIVES_AND_TAKES("{'axe':5,'bow':7}");
    set("bow", "note", "long");
    GIVES_AND_TAKES("{'axe':{'price':5},'bow':{'price':7,'note':'long'}}");
}

Test(shapes, what_is_left_after_removals_is_not_taken_for_another_form) {
    static const char *const files[][2] = {{"{'a':{'n':1},'b':2}", "{'a':{'n':1}}"},
                                           {"{'a':[{'n':1}],'b':[]}", "{'a':[{'n':1}]}"},
                                           {"{'a':null,'b':{'n':1}}", "{'a':null}"},
                                           {"{'id':{'id':1},'b':{'id':2}}", "{'id':{'id':1}}"},
                                           {"{'all':[{'id':'b'}]}", "{'all':[]}"}};
    for (size_t i = 0; i < sizeof files / sizeof *files; i++, start_afresh()) {
        OK(IMPORT_JSON("t.json", files[i][0], PLAINLY));
        OK(tl_table_remove(table_t(), id_of_row("t", tl_text("b"))));
        GIVES_AND_TAKES(files[i][1]);
    }
}

Test(shapes, rows_keep_their_places_among_nulls) {
    OK(IMPORT_JSON("t.json", "[null,{'id':1},{'id':2},{'id':3}]", PLAINLY));
    OK(tl_table_remove(table_t(), id_of_row("t", tl_int(2))));
    add_row("id", "4");
    GIVES_AND_TAKES("[null,{'id':1},null,{'id':3},{'id':4}]");
}

Test(shapes, one_row_with_another_is_an_array) {
    OK(IMPORT_JSON("t.json", "{'id':'mod','version':3}", PLAINLY));
    add_row("id", "other");
    GIVES_AND_TAKES("[{'id':'mod','version':3},{'id':'other'}]");
}

/* ---- Random files, and random edits ---- */

enum { ARRAY, WRAPPED, KEYED, LINES, VALUES, FORM_COUNT };

static const char *const keys[] = {"a", "7", "07", "id", "value", "x y", "1.50", "=b"};
#define KEY_COUNT (sizeof keys / sizeof *keys)

// The first of each is what the first row has, which fixes the order and the types of the columns.
static const char *const cells[][4] = {{"1", "0", "-5", "null"},
                                       {"'x'", "''", "'007'", "null"},
                                       {"true", "false", "true", "null"},
                                       {"{'k':null}", "[null]", "'s'", "null"},
                                       {"0.5", "-1.25", "3", "null"}};
#define COLUMN_COUNT (sizeof cells / sizeof *cells)

static size_t pick(uint64_t *state, size_t count) {
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return (size_t)(*state >> 33) % count;
}

#define APPEND(text, ...) (void)snprintf((text) + strlen(text), 4096 - strlen(text), __VA_ARGS__)

static void append_row(char *text, uint64_t *state, size_t form, size_t row) {
    if (form == KEYED || form == VALUES) APPEND(text, "'%s':", keys[row]);
    if (form == VALUES) {
        APPEND(text, "%s", cells[0][row ? pick(state, 4) : 0]);
        return;
    }
    APPEND(text, "{");
    if (form != KEYED) APPEND(text, "'id':'%s'", keys[row]);
    for (size_t column = 0; column < COLUMN_COUNT; column++) {
        if (row && !pick(state, 3)) continue;
        const char *comma = text[strlen(text) - 1] == '{' ? "" : ",";
        APPEND(text, "%s'c%zu':%s", comma, column, cells[column][row ? pick(state, 4) : 0]);
    }
    APPEND(text, "}");
}

static void make_file(char *text, uint64_t *state, size_t form) {
    static const char *const ends[][2] = {{"[", "]"}, {"{'all':[", "]}"}, {"{", "}"}, {"", ""}, {"{", "}"}};
    const size_t rows = 2 + pick(state, KEY_COUNT - 1);
    APPEND(text, "%s", ends[form][0]);
    for (size_t row = 0; row < rows; row++) {
        if (row && form != LINES) APPEND(text, ",");
        append_row(text, state, form, row);
    }
    APPEND(text, "%s", ends[form][1]);
}

static void edit_at_random(uint64_t *state, size_t step) {
    tl_table *table = table_t();
    size_t count;
    const tl_field *fields = tl_table_fields(table, &count);
    char name[16];
    (void)snprintf(name, sizeof name, "n%zu", step);
    const size_t rows = tl_table_count(table);
    const tl_id id = rows ? tl_table_id_at(table, pick(state, rows)) : tl_id_nil();
    const tl_field *field = &fields[pick(state, count)];
    switch (pick(state, rows ? 7 : 3)) {
    case 0: add_row(fields[0].name, name); break;
    case 1: rename_field((size_t)(field - fields), name); break;
    case 2: OK(tl_table_add_field(table, NULL, &(tl_field){.name = name, .type = TL_TEXT})); break;
    case 3: OK(tl_table_remove(table, id)); break;
    case 4: OK(tl_table_set_text(table, id, field->name, NULL)); break;
    case 5:
        if (field->type == TL_TEXT) OK(tl_table_set_text(table, id, field->name, name));
        break;
    default:
        if (!field->key) OK(tl_table_drop_field(table, field->name));
    }
}

Test(shapes, random_files_come_back_and_so_do_their_exports_after_edits) {
    for (uint64_t seed = 1; seed <= 100; seed++, start_afresh()) {
        uint64_t state = seed;
        char text[4096] = "";
        make_file(text, &state, seed % FORM_COUNT);
        const tl_status status = IMPORT_JSON("t.json", text, .keyed = true);
        cr_assert_eq(status, TL_OK, "%s: %s", text, tl_last_error());
        GIVES("t", text);
        for (size_t step = 0; step < 8; step++) {
            edit_at_random(&state, step);
            if (step == 7 || !pick(&state, 3)) check_comes_back(pick(&state, 4) ? "t.json" : "other.json");
        }
    }
}
