// Reading workbooks: cells, merged ranges and the choice of sheets.
#include "import/xlsx/cells.h"

TestSuite(xlsx, .init = project_start, .fini = project_finish);

#define ID_AND_X ROW(TEXT("id") TEXT("x"))
#define ONE_ROW(id) ROW(TEXT("id")) ROW(NUMBER(id))

// The cell is the `x` of one row. `format` is a code or, if it starts with `=`, the number of a built-in one.
static void cell_reads_as(const char *cell, const char *format, const char *settings, const char *expected) {
    char rows[512], styles[512], json[256];
    (void)snprintf(rows, sizeof rows, ID_AND_X ROW(NUMBER(1) "%s"), cell);
    (void)snprintf(styles, sizeof styles,
                   "<numFmts><numFmt numFmtId='164' formatCode='%s'/></numFmts>"
                   "<cellStyleXfs><xf numFmtId='14'/><xf numFmtId='14'/></cellStyleXfs>"
                   "<cellXfs><xf numFmtId='0'/><xf numFmtId='%s'/></cellXfs>",
                   format, *format == '=' ? format + 1 : "164");
    start_afresh();
    OK(import_book(
        (sample_book){.sheets = {{.name = "t", .rows = rows}}, .styles = styles, .settings = settings}));
    (void)snprintf(json, sizeof json, "[{'id':1,'x':%s}]", expected);
    cr_assert_str_eq(as_json("t"), json, "%s as %s is %s", cell, format, as_json("t"));
}

static void number_reads_as(const char *stored, const char *format, const char *settings,
                            const char *expected) {
    char cell[128];
    (void)snprintf(cell, sizeof cell, "<c s='1'><v>%s</v></c>", stored);
    cell_reads_as(cell, format, settings, expected);
}

/* ---- Cells ---- */

Test(xlsx, cells_keep_their_types) {
    OK(import_rows(
        ROW(TEXT("id") TEXT("code") TEXT("long") TEXT("word") TEXT("on") TEXT("weight"))
            ROW(NUMBER(1) TEXT("007") TEXT("12345678901234567") TEXT("true") TYPED("b", "1") NUMBER(2.5))
                ROW(NUMBER(2) TEXT("12") TEXT("1") TEXT("false") TYPED("b", "0") NUMBER(3)),
        NULL));
    cr_assert_str_eq(types_of("t"), "Itttbr");
    cr_assert_str_eq(as_csv("t"), "id,code,long,word,on,weight\n1,007,12345678901234567,true,true,2.5\n"
                                  "2,12,1,false,false,3\n");
}

Test(xlsx, a_number_among_texts_is_a_text) {
    OK(import_rows(
        ID_AND_X ROW(NUMBER(1) TEXT("Pong")) ROW(NUMBER(2) NUMBER(1942)) ROW(NUMBER(3) TEXT("Doom")), NULL));
    HOLDS("t", "[{'id':1,'x':'Pong'},{'id':2,'x':'1942'},{'id':3,'x':'Doom'}]");
}

Test(xlsx, spaces_and_empty_results_leave_numbers_alone) {
    OK(import_rows(ID_AND_X ROW(NUMBER(1) NUMBER(5)) ROW(TEXT(" ")) ROW(NUMBER(2) TEXT(" "))
                       ROW(NUMBER(3) "<c t='str'><f>T(1)</f><v></v></c>"),
                   NULL));
    cr_assert_str_eq(as_csv("t"), "id,x\n1,5\n2,\n3,\n");
}

Test(xlsx, numbers_have_their_fewest_digits_whatever_the_format) {
    static const char *const cases[][3] = {
        {"0.10000000000000001", "General", "0.1"},
        {"0.30000000000000004", "0.00", "0.30000000000000004"},
        {"7.0000000000000007E-2", "0%", "0.07"},
        {"1450", "#,##0 \"days\"", "1450"},
        {"5", "0\\ \\h", "5"},
        {"-5", "0_s;[Red]-0", "-5"},
        {"12.0", "0.00E+00", "12"},
        {"1E+16", "=1", "10000000000000000"},
        {"12345678901234567", "=0", "12345678901234567"},
        {"1.23456789012345E+17", "=0", "123456789012345000.0"},
        {"3000000", "yyyy-mm-dd", "3000000"},
        {"7", "000", "'007'"},
        {"1234", "000", "'1234'"},
        {"7.5", "000", "7.5"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        number_reads_as(cases[i][0], cases[i][1], NULL, cases[i][2]);
}

Test(xlsx, dates_and_times_are_iso_texts_in_both_epochs) {
    static const char *const cases[][4] = {
        {"45351", "=14", "'2024-02-29'", "'2028-03-01'"},
        {"36585", "[$-409]d\\-mmm", "'2000-02-29'", "'2004-03-01'"},
        {"73110", "mmm", "'2100-03-01'", "'2104-03-02'"},
        {"1", "=31", "'1900-01-01'", "'1904-01-02'"},
        {"60", "=14", "'1900-02-29'", "'1904-03-01'"},
        {"61", "=14", "'1900-03-01'", "'1904-03-02'"},
        {"-1.5", "=22", "'1899-12-28T12:00:00'", "'1903-12-30T12:00:00'"},
        {"2958465", "=14", "'9999-12-31'", "2958465"},
        {"45351.520833333336", "yyyy\"年\"m\"月\"", "'2024-02-29T12:30:00'", "'2028-03-01T12:30:00'"},
        {"45350.999999999", "yyyy-mm-dd hh:mm", "'2024-02-29T00:00:00'", "'2028-03-01T00:00:00'"},
        {"0.5208333333333334", "h:mm AM/PM", "'12:30:00'", "'12:30:00'"},
        {"1.0474537037037037E-3", "=47", "'00:01:30.500'", "'00:01:30.500'"},
        {"1.5", "[h]:mm", "'36:00:00'", "'36:00:00'"},
        {"-0.25", "=46", "'-06:00:00'", "'-06:00:00'"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        number_reads_as(cases[i][0], cases[i][1], "<workbookPr date1904='false'/>", cases[i][2]);
        number_reads_as(cases[i][0], cases[i][1], "<workbookPr date1904='1'/>", cases[i][3]);
    }
    cell_reads_as("<c s='1' t='d'><v>2024-02-29T00:00:00.000Z</v></c>", "=14", NULL, "'2024-02-29'");
    cell_reads_as("<c s='1' t='d'><v>2024-02-29T12:30:00</v></c>", "=14", NULL, "'2024-02-29T12:30:00'");
}

Test(xlsx, strings_join_their_runs_and_leave_out_readings) {
#define RUNS                                                                                                 \
    "\n <r><rPr><b/></rPr><t>東</t></r>\n <r><t xml:space='preserve'>京 </t></r><rPh><t>トウ</t></rPh>"
    OK(import_book(
        (sample_book){.sheets = {{.name = "t",
                                  .rows = ID_AND_X ROW(NUMBER(1) TYPED("s", "2"))
                                      ROW(NUMBER(2) "<c t='inlineStr'><is>" RUNS "</is></c>")
                                          ROW(NUMBER(3) TYPED("s", "0")) ROW(NUMBER(4) TYPED("s", "1"))}},
                      .strings = "<si/><si><t>a &amp; <![CDATA[<b>]]></t></si><si>" RUNS "</si>"}));
    HOLDS("t", "[{'id':1,'x':'東京 '},{'id':2,'x':'東京 '},{'id':3,'x':null},{'id':4,'x':'a & <b>'}]");
}

Test(xlsx, escapes_are_undone_once) {
    cell_reads_as(TEXT("a_x000D_\nb_x00e9_"), "", NULL, "'a\\r\\nbé'");
    cell_reads_as(TEXT("_x005F_x0041_"), "", NULL, "'_x0041_'");
    cell_reads_as(TEXT("_xD83D__xDE00_"), "", NULL, "'😀'");
    cell_reads_as(TEXT("_x0000_ _xD83D_ _x12_ _x0041"), "", NULL, "'_x0000_ _xD83D_ _x12_ _x0041'");
}

Test(xlsx, formulas_give_their_stored_values) {
    cell_reads_as("<c><f>1-1</f><v>0</v></c>", "", NULL, "0");
    cell_reads_as("<c t='str'><f t='shared' si='0'/><v>007</v></c>", "", NULL, "'007'");
    cell_reads_as("<c><f>1+1</f><v>2</v></c>", "", "<calcPr fullCalcOnLoad='1'/>", "2");
}

Test(xlsx, a_cell_without_a_value_is_named) {
#define WITH(cell) ID_AND_X ROW(NUMBER(1) NUMBER(2)) "<row r='7'>" NUMBER(2) cell "</row>"
    FAILS(import_rows(WITH("<c t='e'><f>1/0</f><v>#DIV/0!</v></c>"), NULL), TL_ERR_FORMAT,
          "book.xlsx[t]: cell B7 has the error #DIV/0!");
    FAILS(import_rows(WITH("<c><f>A1</f></c>"), NULL), TL_ERR_FORMAT,
          "cell B7 has a formula with no stored value");
    FAILS(import_rows(WITH("<c r='AB7'><f>A1</f><v/></c>"), NULL), TL_ERR_FORMAT, "cell AB7 has a formula");
    FAILS(import_book((sample_book){.sheets = {{.name = "t", .rows = WITH("<c><f>1+1</f><v>0</v></c>")}},
                                    .settings = "<calcPr fullCalcOnLoad='1'/>"}),
          TL_ERR_FORMAT, "cell B7 has a formula with no stored value");
    FAILS(import_rows(ROW(TEXT("id") TYPED("e", "#REF!")) ROW(NUMBER(1) NUMBER(2)), NULL), TL_ERR_FORMAT,
          "cell B1 has the error #REF!");
    FAILS(import_rows(ID_AND_X ROW(TYPED("e", "#N/A")), NULL), TL_ERR_FORMAT, "cell A2 has the error #N/A");
}

Test(xlsx, a_first_row_with_a_date_may_be_data) {
#define DATED(name) ROW(TEXT(name) "<c s='1'><v>45351</v></c>")
    FAILS(import_book((sample_book){.sheets = {{.name = "t", .rows = DATED("axe") DATED("bow")}},
                                    .styles = "<cellXfs><xf/><xf numFmtId='14'/></cellXfs>"}),
          TL_ERR_FORMAT, "--no-header");
}

Test(xlsx, an_error_in_a_title_does_no_harm) {
    OK(import_rows(ROW(TYPED("e", "#NAME?")) ROW("") ID_AND_X ROW(NUMBER(1) NUMBER(2)), NULL));
    HOLDS("t", "[{'id':1,'x':2}]");
}

Test(xlsx, a_message_names_the_sheet_and_the_cell) {
    workbook_write("book.xlsx",
                   (sample_book){.sheets = {{.name = "t",
                                             .rows = "<row r='3'>" EMPTY TEXT("id")
                                                 TEXT("x") "</row>" ROW(EMPTY NUMBER(1) TEXT("many"))}}});
    FAILS(IMPORT_BOOK(.types = TEXTS("t.x=int")), TL_ERR_FORMAT, "book.xlsx[t]: cell C4 (x): 'many' is not");
}

Test(xlsx, the_strict_form_and_prefixes_read_alike) {
    workbook_write("book.xlsx", (sample_book){.sheets = {{.name = "t"}}});
    archive_put("book.xlsx", "xl/_rels/workbook.xml.rels",
                "<Relationships><Relationship Id='r0' Target='/xl/./a/../Sheet.xml' "
                "Type='http://purl.oclc.org/ooxml/officeDocument/relationships/worksheet'/></Relationships>");
    archive_put("book.xlsx", "xl/sheet.xml",
                "\xef\xbb\xbf<?xml version='1.0'?><x:worksheet "
                "xmlns:x='http://purl.oclc.org/ooxml/spreadsheetml/main'>"
                "<x:sheetData><x:row><x:c t='str'><x:v>id</x:v></x:c></x:row>"
                "<mc:AlternateContent><mc:Choice><x:row><x:c><x:v>8</x:v></x:c></x:row></mc:Choice>"
                "<mc:Fallback><x:row><x:c><x:v>9</x:v></x:c></x:row></mc:Fallback></mc:AlternateContent>"
                "</x:sheetData><x:extLst><x:row><x:c><x:v>1</x:v></x:c></x:row></x:extLst></x:worksheet>");
    OK(IMPORT_BOOK(PLAINLY));
    HOLDS("t", "[{'id':9}]");
}

// Expat reads the first row, and any that is not plain. With a space in each end tag, it reads them all.
static tl_status import_plain_or_not(const char *cell, const char *row_end, size_t count) {
    char row[256];
    (void)snprintf(row, sizeof row,
                   "\n<row spans=\"1:2\" x14ac:dyDescent=\"0.25\" ><c s=\"0\"><v>5</v></c>%s%s", cell,
                   row_end);
    char *header = repeated("<row>" TEXT("n") TEXT("x"), row_end, 1, "");
    char *rows = repeated(header, row, count, "");
    start_afresh();
    const tl_status status = import_rows(rows, NULL);
    free(header);
    free(rows);
    return status;
}

Test(xlsx, the_fast_path_reads_as_expat_does) {
#define STRING(text) "<c t=\"str\"><v>" text "</v></c>"
    static const char *const good[] = {
        STRING("plain"),
        STRING(" é東😀\t\n\x7f"),
        STRING("a\r\nb"),
        STRING("a&amp;b&#65;"),
        STRING("a>b"),
        STRING("a<!-- </row> -->b"),
        STRING("<![CDATA[</row><row/>]]>"),
        STRING("\xef\xbf\xbd"),
        "<c/><c><v>1</v></c>",
        "<c  t = \"&#98;\"><v>1</v></c>",
        "<c t=\"inlineStr\"><is><r><t>a</t></r><r><t/></r><r><t>b</t></r></is></c>",
        "<a><a><a><a><a><a><a><a><a/></a></a></a></a></a></a></a></a>"};
    for (size_t i = 0; i < sizeof good / sizeof *good; i++) {
        const size_t count = i < 2 || i == 6 ? 1000 : 3; // so that some rows are cut by the end of a chunk
        OK(import_plain_or_not(good[i], "</row >", count));
        char *expected = repeated(as_csv("t"), "", 0, "");
        OK(import_plain_or_not(good[i], "</row>", count));
        cr_assert(counts.rows == count && strcmp(as_csv("t"), expected) == 0, "%s", good[i]);
        free(expected);
    }
    static const char *const bad[] = {STRING("\xc3"),
                                      STRING("\xed\xa0\x80"),
                                      STRING("\xef\xbf\xbf"),
                                      STRING("\x01"),
                                      STRING("]]>"),
                                      STRING("&"),
                                      "<c s=\"0\" s=\"0\"/>",
                                      "<c s=\"0\"t=\"n\"/>",
                                      "<c x=\"<\"/>",
                                      "<c></cc>",
                                      "<cc></c>",
                                      "<c/ >",
                                      "<1/>"};
    for (size_t i = 0; i < sizeof bad / sizeof *bad; i++)
        FAILS(import_plain_or_not(bad[i], "</row>", 1), TL_ERR_FORMAT, "damaged: 'xl/0.xml'");
}

Test(xlsx, a_declared_encoding_holds_for_every_row) {
    workbook_write("book.xlsx", (sample_book){.sheets = {{.name = "t"}}});
    archive_put("book.xlsx", "xl/0.xml",
                "<?xml version='1.0' encoding='ISO-8859-1'?><worksheet><sheetData>" ROW(TEXT("id"))
                    ROW(STRING("\xc3\xa9")) "</sheetData></worksheet>");
    OK(IMPORT_BOOK(PLAINLY));
    HOLDS("t", "[{'id':'Ã©'}]");
}

/* ---- Merged cells ---- */

Test(xlsx, a_merged_value_is_in_each_of_its_cells) {
    OK(import_rows(ROW(TEXT("Weapons")) ROW(TEXT("id") TEXT("kind") TEXT("damage"))
                       ROW(NUMBER(1) TEXT("axe") NUMBER(3) NUMBER(5)) ROW(NUMBER(2) TEXT("hidden") NUMBER(4))
                           ROW(NUMBER(3) TEXT("bow") NUMBER(1) NUMBER(2)) ROW(NUMBER(9)),
                   MERGED(RANGE("A1:D1") RANGE("C2:D2") RANGE("B3:B4") RANGE("C4:D4") RANGE("A5:A6"))));
    cr_assert_str_eq(as_csv("t"), "id,kind,damage,damage_2\n1,axe,3,5\n2,axe,4,4\n3,bow,1,2\n");
}

Test(xlsx, a_header_of_two_rows_needs_its_line) {
    FAILS(import_rows(ROW(TEXT("id") TEXT("name")) ROW(EMPTY TEXT("en") TEXT("ca"))
                          ROW(TEXT("a") TEXT("Axe") TEXT("Destral")),
                      MERGED(RANGE("A1:A2") RANGE("B1:C1"))),
          TL_ERR_FORMAT, "--header-line 2");
    OK(IMPORT_BOOK(.header_line = 2));
    HOLDS("t", "[{'id':'a','en':'Axe','ca':'Destral'}]");
}

/* ---- Sheets ---- */

static const sample_book mixed = {.sheets = {{.name = "items", .rows = ONE_ROW(1)},
                                             {.name = "old", .rows = ONE_ROW(2), .state = "veryHidden"},
                                             {.name = "Chart1", .rows = ONE_ROW(3), .kind = "chartsheet"},
                                             {.name = "Sheet2", .rows = ROW(EMPTY)}}};

Test(xlsx, hidden_sheets_charts_and_empty_sheets_are_passed_over) {
    OK(import_book(mixed));
    cr_assert_eq(counts.tables, 1);
    HOLDS("items", "[{'id':1}]");
    WARNED("the sheet 'old', which is hidden");
    FAILS(import_rows(ROW(EMPTY), NULL), TL_ERR_FORMAT, "no visible sheet");
}

Test(xlsx, the_option_chooses_sheets) {
    workbook_write("book.xlsx", mixed);
    OK(IMPORT_BOOK(.sheets = TEXTS("OLD")));
    cr_assert_eq(counts.tables, 1);
    HOLDS("old", "[{'id':2}]");
    FAILS(IMPORT_BOOK(.sheets = TEXTS("items", "itmes")), TL_ERR_NOT_FOUND, "'itmes'");
    FAILS(IMPORT_BOOK(.sheets = TEXTS("Sheet2")), TL_ERR_FORMAT, "the sheet is empty");
}

Test(xlsx, a_sheet_that_nobody_named_takes_the_name_of_its_file) {
    OK(import_book((sample_book){.sheets = {{.name = "Sheet1", .rows = ONE_ROW(1)},
                                            {.name = "Tabelle2", .rows = ONE_ROW(2)},
                                            {.name = "Sheets", .rows = ONE_ROW(3)}}}));
    HOLDS("book", "[{'id':1}]");
    HOLDS("book_2", "[{'id':2}]");
    HOLDS("Sheets", "[{'id':3}]");
}

Test(xlsx, one_table_may_take_several_sheets) {
    workbook_write("book.xlsx",
                   (sample_book){.sheets = {{.name = "a", .rows = ID_AND_X ROW(NUMBER(1) NUMBER(5))},
                                            {.name = "b", .rows = ID_AND_X ROW(NUMBER(2) TEXT("007"))}}});
    OK(IMPORT_BOOK(.table = "all"));
    HOLDS("all", "[{'id':1,'x':'5'},{'id':2,'x':'007'}]");
}

Test(xlsx, sheets_of_one_name_in_two_workbooks_are_not_joined_unasked) {
    workbook_write("a.xlsx", (sample_book){.sheets = {{.name = "data", .rows = ONE_ROW(1)}}});
    workbook_write("b.xlsx", (sample_book){.sheets = {{.name = "data", .rows = ONE_ROW(2)}}});
    FAILS(import_as_is((tl_import_desc){.paths = TEXTS("a.xlsx", "b.xlsx")}), TL_ERR_EXISTS,
          "'a.xlsx[data]' and 'b.xlsx[data]'");
}
