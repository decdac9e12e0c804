// What is exported imports as itself.
#include <stdio.h>
#include <stdlib.h>

#include "import/json/exports.h"

TestSuite(export, .init = project_start, .fini = project_finish);

static char *copy_of(const char *text) {
    char *copy = malloc(strlen(text) + 1);
    cr_assert_not_null(copy);
    return memcpy(copy, text, strlen(text) + 1);
}

Test(export, formulas_are_guarded_and_come_back) {
    OK(IMPORT("t.json", "[{\"=h\":\"=1+1\",\"n\":-5},{\"=h\":\"'@x\"},{\"=h\":\"-5\"},{\"=h\":\"'tis\"},{}]",
              PLAINLY));
    char *json = copy_of(as_json("t"));
    cr_assert_str_eq(as_csv("t"), "'=h,n\n'=1+1,-5\n''@x,\n-5,\n'tis,\n,\"\"\n");
    OK(IMPORT("u.csv", as_csv("t"), PLAINLY));
    HOLDS("u", json);
    OK(IMPORT("v.csv", "a\n'=1\n", .raw = true));
    tl_buffer text;
    OK(tl_export(db, tl_db_find_table(db, "v"), &(tl_export_desc){.raw = true, .bom = true}, &text));
    cr_assert_str_eq(text.data, "\xef\xbb\xbf"
                                "a\n'=1\n");
    tl_buffer_free(&text);
    free(json);
}

static void fill_at_random(tl_table *table, size_t width, uint64_t *state) {
    static const char *const pieces[] = {"#",  "//", " ", ",", ";", "\t", "|",    "\"", "\n",
                                         "\r", "'",  "=", "-", "é", "id", "sep=", "x"};
    const tl_field *fields = tl_table_fields(table, NULL);
    for (size_t rows = random_below(state, 6); rows--;) {
        tl_id id;
        OK(tl_table_add(table, NULL, &id));
        for (size_t i = 0; i < width; i++) {
            char text[32] = "";
            for (size_t count = random_below(state, 5), length = 0; count--;)
                length += (size_t)snprintf(text + length, sizeof text - length, "%s",
                                           pieces[random_below(state, sizeof pieces / sizeof *pieces)]);
            OK(tl_table_set_text(table, id, fields[i].name, *text ? text : NULL));
        }
    }
}

Test(export, any_text_survives_csv) {
    static const tl_field fields[] = {
        {.name = "a", .type = TL_TEXT}, {.name = "b", .type = TL_TEXT}, {.name = "c", .type = TL_TEXT}};
    for (uint64_t seed = 0; seed < 1500; seed++, start_afresh()) {
        uint64_t state = seed;
        const size_t width = 1 + seed % 3;
        fill_at_random(
            tl_db_add_table(db, &(tl_table_desc){.name = "t", .fields = fields, .field_count = width}), width,
            &state);
        // Without the column of ids, which would make each row look alike.
        tl_buffer json;
        OK(tl_export(db, tl_db_find_table(db, "t"), &(tl_export_desc){.json = true}, &json));
        for (char *at = json.data; (at = strstr(at, "{\"_id\""));)
            memset(++at, ' ', strlen("\"_id\":\"\",") + 36);
        start_afresh();
        OK(IMPORT("t.json", json.data, PLAINLY));
        char *expected = copy_of(as_json("t")), *csv = copy_of(as_csv("t"));
        cr_assert_eq(IMPORT("u.csv", csv, PLAINLY), TL_OK, "%s in:\n%s", tl_last_error(), csv);
        if (counts.rows || strcmp(expected, "[]") != 0)
            cr_assert_str_eq(as_json("u"), expected, "%s is not %s in:\n%s", as_json("u"), expected, csv);
        tl_buffer_free(&json);
        free(expected), free(csv);
    }
}

Test(export, rows_that_no_key_names_keep_their_ids) {
    static const tl_field fields[] = {{.name = "n", .type = TL_F64}, {.name = "parent", .type = TL_REF}};
    tl_table *nodes = tl_db_add_table(db, &(tl_table_desc){.name = "nodes", TL_FIELDS(fields)});
    tl_id root, leaf;
    OK(tl_table_add(nodes, NULL, &root));
    OK(tl_table_add(nodes, NULL, &leaf));
    OK(tl_table_set_value(nodes, leaf, "parent", tl_ref(root)));
    OK(tl_table_set_value(nodes, leaf, "n", tl_real(1e20)));
    char *csv = copy_of(as_csv("nodes"));
    OK(IMPORT("nodes.csv", csv, PLAINLY));
    cr_assert_str_eq(as_csv("nodes"), csv);
    start_afresh();
    OK(IMPORT("nodes.csv", csv, .refs = TEXTS("parent=nodes")));
    cr_assert_str_eq(types_of("nodes"), "r>");
    cr_assert(tl_link_has(tl_db_find_link(db, "nodes.parent"), leaf, root));
    free(csv);
    tl_buffer text;
    FAILS(tl_export(db, tl_db_find_table(db, "$catalog"), NULL, &text), TL_ERR_ARG, "$catalog");
}

Test(export, whole_reals_come_back_as_reals) {
    OK(IMPORT("t.csv", "a,b\n4.0,1\n,1.5\n", PLAINLY));
    cr_assert_str_eq(as_csv("t"), "a,b\n4.0,1\n,1.5\n");
    OK(IMPORT("u.csv", as_csv("t"), PLAINLY));
    cr_assert_str_eq(types_of("u"), "rr");
}

Test(export, a_programs_row_with_a_null_key_is_not_doubled) {
    OK(IMPORT("t.csv", "id,n\na,1\n", PLAINLY));
    OK(tl_table_add(tl_db_find_table(db, "t"), NULL, NULL));
    OK(IMPORT("t.csv", as_csv("t"), PLAINLY));
    cr_assert(counts.rows == 2 && !counts.added);
}

Test(export, a_field_called_id_is_not_repeated) {
    OK(IMPORT("t.csv", "_id,n\n5f1,1\n", PLAINLY));
    OK(tl_table_add(tl_db_find_table(db, "t"), NULL, NULL));
    HOLDS("t", "[{'_id':'5f1','n':1},{'_id':null,'n':null}]");
}

/* ---- What a format cannot hold ---- */

static tl_status export_of(const tl_table *table, bool json) {
    tl_buffer text = {0};
    const tl_status status = tl_export(db, table, &(tl_export_desc){.json = json}, &text);
    tl_buffer_free(&text);
    return status;
}

Test(export, text_that_is_not_utf8_is_refused_wherever_it_is) {
    static const tl_field fields[] = {{.name = "id", .type = TL_TEXT, .key = true},
                                      {.name = "note", .type = TL_TEXT},
                                      {.name = "code", .type = TL_CHARS, .item_size = 8},
                                      {.name = "tags", .type = TL_TEXT, .list = true}};
    static const char *const paths[] = {"note", "code", "tags[0]"};
    tl_table *table = tl_db_add_table(db, &(tl_table_desc){.name = "t", TL_FIELDS(fields)});
    OK(tl_table_insert(table, id_of(1), NULL));
    OK(tl_table_set_text(table, id_of(1), "id", "bow"));
    for (size_t i = 0; i < 6; i++) {
        char words[80];
        snprintf(words, sizeof words, "table 't', row t[bow], field '%.4s': the text is not UTF-8",
                 paths[i / 2]);
        OK(tl_table_set_text(table, id_of(1), paths[i / 2], "caf\xe9"));
        FAILS(export_of(table, i % 2), TL_ERR_CONFLICT, words);
        OK(tl_table_set_text(table, id_of(1), paths[i / 2], "caf\xc3\xa9"));
        OK(export_of(table, i % 2));
    }
    tl_link *link = tl_db_add_link(db, &(tl_link_desc){.name = "near"});
    OK(tl_link_add(link, id_of(1), id_of(1)));
    OK(tl_table_set_text(table, id_of(1), "id", "caf\xe9"));
    FAILS(export_of(tl_link_table(link), true), TL_ERR_CONFLICT, "edge t[caf?] -> t[caf?], field 'source'");
    const tl_field named = {.name = "caf\xe9", .type = TL_I32};
    table = tl_db_add_table(db, &(tl_table_desc){.name = "u", .fields = &named, .field_count = 1});
    FAILS(export_of(table, true), TL_ERR_CONFLICT, "the name is not UTF-8");
}

Test(export, a_null_of_json_needs_csv_and_an_empty_key_needs_json) {
    OK(IMPORT("t.csv", "id,more\na,null\nb,\n", .types = TEXTS("more=json")));
    FAILS(export_of(tl_db_find_table(db, "t"), true), TL_ERR_CONFLICT, "row t[a], field 'more'");
    cr_assert_str_eq(as_csv("t"), "id,more\na,null\nb,\n");
    OK(IMPORT("u.json", "[{\"id\":\"\"}]", PLAINLY));
    FAILS(export_of(tl_db_find_table(db, "u"), false), TL_ERR_CONFLICT, "export JSON");
    HOLDS("u", "[{'id':''}]");
}

Test(export, an_empty_text_stays_empty_through_csv) {
    OK(IMPORT("t.json", "[{\"id\":1,\"s\":\"\"},{\"id\":2},{\"id\":3,\"s\":\"x\"}]", PLAINLY));
    cr_assert_str_eq(as_csv("t"), "id,s\n1,\"\"\n2,\n3,x\n");
    OK(IMPORT("t.csv", "id,s\n1,\n2,\n3,\n", PLAINLY));
    HOLDS("t", "[{'id':1,'s':''},{'id':2,'s':null},{'id':3,'s':null}]");
    OK(IMPORT("t.json", "[{\"id\":1,\"s\":null}]", PLAINLY));
    HOLDS("t", "[{'id':1,'s':null},{'id':2,'s':null},{'id':3,'s':null}]");
}

Test(export, a_key_that_could_mean_two_rows_is_refused) {
    OK(IMPORT("a.csv", "id\n1\n2\n", PLAINLY));
    OK(IMPORT("b.csv", "id\n2\n3\n", PLAINLY));
    tl_link *link = tl_db_add_link(db, &(tl_link_desc){.name = "near"});
    const tl_id one = id_of_row("a", tl_int(1));
    OK(tl_link_add(link, one, one));
    OK(tl_link_add(link, one, id_of_row("b", tl_int(3))));
    OK(export_of(tl_link_table(link), false));
    OK(tl_link_add(link, one, id_of_row("b", tl_int(2))));
    FAILS(export_of(tl_link_table(link), false), TL_ERR_CONFLICT, "edge a[1] -> b[2], field 'target'");
}

Test(export, ids_are_written_where_a_key_would_not_tell) {
    static const tl_field title = {.name = "title", .type = TL_TEXT, .key = true};
    static const tl_field slots = {.name = "slots", .type = TL_REF, .count = 2, .target = "a"};
    OK(IMPORT("a.csv", "id\n1\n", PLAINLY));
    const tl_id one = id_of_row("a", tl_int(1));
    tl_table *titles =
        tl_db_add_attribute(db, &(tl_table_desc){.name = "t", .fields = &title, .field_count = 1});
    OK(tl_table_set(titles, one, &(const char *){"first"}));
    cr_assert_eq(strncmp(as_csv("t"), "_id,title\n", 10), 0);
    cr_assert_str_eq(as_csv("a"), "id\n1\n");
    tl_table *bags =
        tl_db_add_table(db, &(tl_table_desc){.name = "bags", .fields = &slots, .field_count = 1});
    OK(tl_table_add(bags, (tl_id[2]){one}, NULL));
    cr_assert_eq(strncmp(as_csv("a"), "_id,id\n", 7), 0);
}

Test(export, every_real_comes_back) {
    OK(IMPORT("t.csv", "id,r\n1,-0.0\n2,inf\n3,nan\n4,5e-324\n5,1.7976931348623157e308\n6,0.1\n", PLAINLY));
    char *before = copy_of(as_csv("t"));
    cr_assert(strstr(before, "1,-0"), "%s", before);
    for (int json = 0; json < 2; json++) {
        tl_buffer text;
        OK(tl_export(db, tl_db_find_table(db, "t"), &(tl_export_desc){.json = json}, &text));
        OK(IMPORT(json ? "t.json" : "t.csv", text.data, PLAINLY));
        tl_buffer_free(&text);
        cr_assert_str_eq(as_csv("t"), before, "%s", as_csv("t"));
    }
    free(before);
}

Test(export, a_stand_in_is_written_as_its_id_unless_it_has_a_key_of_the_target) {
    OK(IMPORT("items.csv", "id\nbow\n", PLAINLY));
    OK(IMPORT("t.csv", "id,item\n1,gem\n", .refs = TEXTS("item=items")));
    tl_table *missing = tl_db_find_table(db, "missing");
    static const char *const rows[] = {"{\"table\":\"items\",\"key\":\"ore\"}", "{\"table\":\"items\"}",
                                       "{\"key\":\"bow\"}", "{\"table\":\"mobs\",\"key\":\"bow\"}"};
    for (size_t i = 0; i < sizeof rows / sizeof *rows; i++) {
        char expected[64];
        OK(tl_table_insert(missing, id_of(i + 1), NULL));
        OK(tl_table_set_text(missing, id_of(i + 1), "", rows[i]));
        OK(tl_table_set_value(tl_db_find_table(db, "t"), id_of_row("t", tl_int(1)), "item",
                              tl_ref(id_of(i + 1))));
        snprintf(expected, sizeof expected, "id,item\n1,00000000-0000-0000-0000-%012zu\n", i + 1);
        char *csv = copy_of(as_csv("t"));
        cr_assert_str_eq(csv, i ? expected : "id,item\n1,ore\n");
        OK(IMPORT("t.csv", csv, PLAINLY));
        cr_assert(tl_link_has(tl_db_find_link(db, "t.item"), id_of_row("t", tl_int(1)), id_of(i + 1)), "%zu",
                  i);
        cr_assert_str_eq(as_csv("t"), csv);
        free(csv);
    }
    cr_assert(strstr(as_json("missing"), "'table':'mobs','key':'bow'"), "%s", as_json("missing"));
}

Test(export, rows_that_look_like_notes_come_back_through_csv) {
    const char *const rows =
        "[{'name':'text','2024':'int'},{'name':'name','2024':'2024'},{'name':'Total','2024':'x'}]";
    OK(IMPORT_JSON("t.json", rows, PLAINLY));
    OK(IMPORT("u.csv", as_csv("t"), PLAINLY));
    HOLDS("u", rows);
}
