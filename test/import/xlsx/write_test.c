// Writing workbooks, and reading them back.
#include "import/xlsx/cells.h"

TestSuite(xlsx_export, .init = project_start, .fini = project_finish);

#define FIRST_SHEET "xl/worksheets/sheet1.xml"

static tl_table *add_table(const char *name, tl_field field) {
    field.name = "x";
    const tl_field fields[] = {{.name = "id", .type = TL_I32, .key = true}, field};
    tl_table *table = tl_db_add_table(db, &(tl_table_desc){.name = name, TL_FIELDS(fields), .ordered = true});
    cr_assert_not_null(table, "%s", tl_last_error());
    return table;
}

// `text` is the text form of its `x`.
static void add_row(tl_table *table, const char *text) {
    char key[24];
    const tl_id id = id_of(tl_entity_count(db) + 1);
    (void)snprintf(key, sizeof key, "%zu", tl_table_count(table) + 1);
    OK(tl_table_insert(table, id, NULL));
    OK(tl_table_set_text(table, id, "id", key));
    OK(tl_table_set_text(table, id, "x", text));
}

static tl_status export_tables(const tl_table *const *tables, size_t count) {
    tl_buffer file;
    const tl_status status = tl_export_workbook(db, tables, count, &file);
    if (status != TL_OK) return status;
    file_write("book.xlsx", file.data, file.size);
    tl_buffer_free(&file);
    return TL_OK;
}

static tl_status export_table(const tl_table *table) {
    return export_tables(&table, 1);
}

static bool entry_has(const char *entry, const char *words) {
    char *xml = archive_get("book.xlsx", entry);
    const bool found = strstr(xml, words) != NULL;
    free(xml);
    return found;
}

// The table `t` has the same cells after its workbook is imported, both into its database and into a new one.
static void survives(const char *types) {
    char *before = repeated(as_csv("t"), "", 0, "");
    OK(export_table(tl_db_find_table(db, "t")));
    cr_assert_not(entry_has(FIRST_SHEET, "<f>"));
    for (int pass = 0; pass < 2; pass++) {
        if (pass) start_afresh();
        OK(IMPORT_BOOK(PLAINLY));
        cr_assert_str_eq(as_csv("t"), before, "%s became %s", before, as_csv("t"));
        cr_assert_str_eq(warnings, "", "%s", warnings);
    }
    cr_assert_str_eq(types_of("t"), types);
    free(before);
    start_afresh();
}

static void values_survive(tl_field field, tl_texts values, const char *types) {
    tl_table *table = add_table("t", field);
    for (size_t i = 0; i < values.count; i++)
        add_row(table, values.items[i]);
    survives(types);
}

#define SURVIVE(type_, types, ...)                                                                           \
    values_survive((tl_field){.type = type_}, (tl_texts)TEXTS(__VA_ARGS__), types)

Test(xlsx_export, values_and_types_survive) {
    SURVIVE(TL_TEXT, "It", "007", "12345678901234567", "=1+1", "'=1", "true", " ", " a ", "a\r\nb", "\x01\t",
            "_x0041_", "_x0041\x02", "\xef\xbf\xbf", "<r>&amp;</r>", "😀", "#N/A", NULL);
    SURVIVE(TL_TEXT, "It", "1", "2");
    SURVIVE(TL_I64, "Ii", "1", "999999999999999", "12345678901234567", "-9223372036854775808");
    SURVIVE(TL_U64, "Iu", "18446744073709551615", "0");
    SURVIVE(TL_F64, "Ir", "0.1", "0.30000000000000004", "1e20", "1e16", "-0", "5e-324",
            "1.7976931348623157e308", "inf", "nan");
    SURVIVE(TL_F64, "Ir", "1", "2");
    SURVIVE(TL_F32, "Ir", "0.1", "16777216");
    SURVIVE(TL_BOOL, "Ib", "true", "false");
    SURVIVE(TL_JSON, "Ij", "12", "\"12\"", "true", "null", "{\"a\":[1]}", NULL);
    values_survive((tl_field){.type = TL_I32, .list = true}, (tl_texts)TEXTS("[1,2]", "[]"), "Ij");
    values_survive((tl_field){.type = TL_I64, .nullable = true}, (tl_texts)TEXTS(NULL), "Ii");
}

Test(xlsx_export, random_texts_and_reals_survive) {
    static const char *const pieces[] = {"_", "_x",   "005F", "000D", "x", "\r", "\n",
                                         " ", "\x1f", "&",    "<",    "é", "😀",  "0"};
    uint64_t state = 7;
    tl_table *texts = add_table("t", (tl_field){.type = TL_TEXT});
    for (int row = 0; row < 500; row++) {
        char text[64] = "";
        for (size_t left = 1 + random_below(&state, 8); left; left--)
            (void)snprintf(text + strlen(text), sizeof text - strlen(text), "%s",
                           pieces[random_below(&state, sizeof pieces / sizeof *pieces)]);
        add_row(texts, text);
    }
    survives("It");
    tl_table *reals = add_table("t", (tl_field){.type = TL_F64});
    for (int row = 0; row < 500; row++) {
        char text[64];
        const size_t shift = random_below(&state, 64);
        const uint64_t digits = state >> shift;
        (void)snprintf(text, sizeof text, "%llue%d", (unsigned long long)digits,
                       (int)random_below(&state, 60) - 40);
        add_row(reals, text);
    }
    survives("Ir");
}

Test(xlsx_export, only_what_a_cell_cannot_hold_is_a_text) {
    tl_table *table = add_table("t", (tl_field){.type = TL_I64});
    add_row(table, "999999999999999");
    add_row(table, "1000000000000001");
    OK(export_table(table));
    cr_assert(entry_has(FIRST_SHEET, "<v>999999999999999</v>"));
    cr_assert(entry_has(FIRST_SHEET, "<t>1000000000000001</t>"));
    cr_assert(
        entry_has(FIRST_SHEET, "ySplit=\"1\" topLeftCell=\"A2\" activePane=\"bottomLeft\" state=\"frozen\""));
}

Test(xlsx_export, rows_that_look_like_notes_or_like_nothing_survive) {
    OK(IMPORT("t.json", "[{\"a\":\"string\",\"1\":\"int\"},{\"a\":\"# note\"},{\"a\":\"a\",\"1\":\"1\"}]",
              PLAINLY));
    OK(export_table(tl_db_find_table(db, "t")));
    start_afresh();
    OK(IMPORT_BOOK(PLAINLY));
    HOLDS("t", "[{'a':'string','1':'int'},{'a':'# note','1':null},{'a':'a','1':'1'}]");
    OK(IMPORT("u.json", "[{\"a\":1},{\"a\":null},{\"a\":2}]", PLAINLY));
    OK(export_table(tl_db_find_table(db, "u")));
    start_afresh();
    OK(IMPORT_BOOK(PLAINLY));
    cr_assert_eq(counts.rows, 3);
}

Test(xlsx_export, odd_names_of_columns_survive) {
    static const tl_field fields[] = {
        {.name = "# rank", .type = TL_I64}, {.name = " a ", .type = TL_TEXT}, {.name = "7", .type = TL_F64}};
    OK(export_table(tl_db_add_table(db, &(tl_table_desc){.name = "t", TL_FIELDS(fields)})));
    start_afresh();
    OK(IMPORT_BOOK(PLAINLY));
    const tl_field *read = tl_table_fields(tl_db_find_table(db, "t"), NULL);
    for (size_t i = 0; i < sizeof fields / sizeof *fields; i++)
        cr_assert_str_eq(read[i].name, fields[i].name);
    cr_assert_str_eq(types_of("t"), "itr");
}

Test(xlsx_export, a_blank_column_gets_its_type_from_what_is_typed) {
    OK(IMPORT("t.csv", "id,x\n1,\n", PLAINLY));
    OK(export_table(tl_db_find_table(db, "t")));
    archive_put("book.xlsx", FIRST_SHEET,
                "<worksheet><sheetData>" ROW(TEXT("id") TEXT("x"))
                    ROW(NUMBER(1) NUMBER(2)) "</sheetData></worksheet>");
    OK(IMPORT_BOOK(PLAINLY));
    HOLDS("t", "[{'id':1,'x':2}]");
}

Test(xlsx_export, what_an_import_cannot_fill_is_only_shown) {
    static const tl_field fields[] = {{.name = "day", .type = TL_I32}};
    const tl_link *link = tl_db_add_link(db, &(tl_link_desc){.name = "likes"});
    const tl_table *tables[] = {tl_link_table(link),
                                tl_db_add_resource(db, &(tl_table_desc){.name = "clock", TL_FIELDS(fields)}),
                                add_table("t", (tl_field){.type = TL_TEXT})};
    OK(export_tables(tables, 3));
    OK(IMPORT_BOOK(PLAINLY));
    WARNED("the sheet 'clock', which was exported only to be seen");
    WARNED("the sheet 'likes'");
}

Test(xlsx_export, an_enum_of_any_length_has_a_drop_down) {
    static char words[300][16];
    static tl_name names[301];
    for (int i = 0; i < 300; i++) {
        (void)snprintf(words[i], sizeof words[i], "kind, \"%d\"", i);
        names[i] = (tl_name){words[i], i};
    }
    names[300] = (tl_name){"former", 0};
    tl_table *table = add_table("t", (tl_field){.type = TL_ENUM, .names = names, .name_count = 301});
    add_row(table, words[299]);
    OK(export_table(table));
    cr_assert(entry_has(FIRST_SHEET, "sqref=\"B2:B1048576\"><formula1>'$taula'!$E$5:$E$304</formula1>"));
    cr_assert(entry_has("xl/worksheets/sheet2.xml", "<t>kind, \"299\"</t></is></c></row></sheetData>"));
    cr_assert(entry_has("xl/worksheets/sheet2.xml", "<dimension ref=\"A1:E304\"/>"));
    survives("It");
}

Test(xlsx_export, tables_keep_names_that_sheets_cannot_have) {
    static const char *const names[] = {"a/b",
                                        "a?b",
                                        "A-B",
                                        "'quoted'",
                                        "History",
                                        "Sheet1",
                                        "_x0041_",
                                        "a name of far more than thirty-one characters",
                                        "a name of far more than thirty-one letters",
                                        "😀😀😀😀😀😀😀😀😀😀😀😀😀😀😀😀"};
    enum { COUNT = sizeof names / sizeof *names };
    const tl_table *tables[COUNT];
    for (size_t i = 0; i < COUNT; i++) {
        tl_table *table = add_table(names[i], (tl_field){.type = TL_TEXT});
        add_row(table, names[i]);
        tables[i] = table;
    }
    OK(export_tables(tables, COUNT));
    cr_assert(entry_has("xl/workbook.xml", "name=\"A-B~3\""));
    cr_assert(entry_has("xl/workbook.xml", "name=\"a name of far more than thirt~2\""));
    cr_assert(entry_has("xl/workbook.xml", "name=\"😀😀😀😀😀😀😀😀😀😀😀😀😀😀😀\""));
    start_afresh();
    OK(IMPORT_BOOK(PLAINLY));
    for (size_t i = 0; i < COUNT; i++)
        cr_assert(strstr(as_json(names[i]), names[i]), "%s", names[i]);
}

Test(xlsx_export, a_title_may_be_put_above_the_header) {
    OK(export_table(add_table("t", (tl_field){.type = TL_F64})));
    archive_put("book.xlsx", FIRST_SHEET,
                "<worksheet><sheetData>" ROW(TEXT("Prices")) ROW(TEXT("id") TEXT("new") TEXT("x"))
                    ROW(NUMBER(1) NUMBER(2) NUMBER(3)) "</sheetData></worksheet>");
    start_afresh();
    OK(IMPORT_BOOK(PLAINLY));
    cr_assert_str_eq(types_of("t"), "Iir");
    cr_assert_eq(counts.rows, 1);
}

Test(xlsx_export, a_text_past_the_limit_is_refused) {
    char *longest = repeated("a", "😀", 16383, "");
    char *longer = repeated("ab", "😀", 16383, "");
    SURVIVE(TL_TEXT, "It", longest);
    tl_table *table = add_table("t", (tl_field){.type = TL_TEXT});
    add_row(table, longer);
    FAILS(export_table(table), TL_ERR_CONFLICT, "field 'x': a cell has room for 32,767 characters");
    free(longest);
    free(longer);
}

Test(xlsx_export, more_rows_than_a_sheet_has_are_refused) {
    tl_grid *grid = tl_grid_new(&(tl_grid_desc){.name = "map", .db = db, .width = 1024, .height = 1024});
    tl_layer *layer = tl_grid_add_layer(grid, &(tl_layer_desc){.name = "seen", .size = 1, .type = TL_U8});
    OK(tl_layer_fill(layer, NULL, &(uint8_t){1}));
    FAILS(export_table(tl_db_find_table(db, "$grid:map:seen")), TL_ERR_CONFLICT, "1,048,575 rows");
}

Test(xlsx_export, misuse_is_refused) {
    FAILS(export_tables(NULL, 0), TL_ERR_ARG, "at least one table");
    FAILS(export_table(NULL), TL_ERR_ARG, "a table is NULL");
    tl_table *other = numbers(1, NULL);
    FAILS(export_table(other), TL_ERR_ARG, "not part of this database");
    tl_table_free(other);
}
