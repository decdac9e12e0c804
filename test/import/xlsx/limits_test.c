// Files that are no workbooks, are damaged, or are past a limit.
#include "import/xlsx/cells.h"

TestSuite(xlsx_limits, .init = project_start, .fini = project_finish);

#define HEADER ROW(TEXT("id"))

// Frees the rows.
static tl_status import_made_rows(char *rows, const char *strings) {
    const tl_status status =
        import_book((sample_book){.sheets = {{.name = "t", .rows = rows}}, .strings = strings});
    free(rows);
    return status;
}

Test(xlsx_limits, other_formats_are_named) {
    FAILS(IMPORT("book.xlsx", "\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1 and more", PLAINLY), TL_ERR_FORMAT,
          "has a password, or is in the old format .xls");
    FAILS(IMPORT("book.xlsx", "id,name\n1,a\n", PLAINLY), TL_ERR_FORMAT, "no zip archive");
    FAILS(IMPORT("book.xlsx", "", PLAINLY), TL_ERR_FORMAT, "the file is empty");
    cr_assert_eq(remove("book.xlsx"), 0);
    FAILS(IMPORT_BOOK(PLAINLY), TL_ERR_NOT_FOUND, "book.xlsx");
    archive_put("book.xlsx", "readme.txt", "hello");
    FAILS(IMPORT_BOOK(PLAINLY), TL_ERR_FORMAT, "a zip archive, but not an xlsx workbook");
    archive_put("book.xlsx", "content.xml", "<document/>");
    FAILS(IMPORT_BOOK(PLAINLY), TL_ERR_FORMAT, "OpenDocument");
    archive_put("book.xlsx", "_rels/.rels",
                "<a><Relationship Id='a' Type='officeDocument' Target='content.xml'/></a>");
    FAILS(IMPORT_BOOK(PLAINLY), TL_ERR_FORMAT, "not a workbook");
    archive_put("book.xlsx", "_rels/.rels",
                "<a><Relationship Id='a' Type='officeDocument' Target='workbook.bin'/></a>");
    FAILS(IMPORT_BOOK(PLAINLY), TL_ERR_FORMAT, "binary workbook");
}

Test(xlsx_limits, damaged_cells_are_refused) {
    static const char *const cases[][2] = {
        {ROW(TYPED("s", "0")), "cell A2 names a shared string"},
        {ROW(TYPED("n", "1,5")), "cell A2 should hold a number"},
        {ROW(TYPED("n", "inf")), "cell A2 should hold a number"},
        {ROW(TYPED("b", "2")), "cell A2 should hold a truth value"},
        {ROW(TYPED("x", "2")), "cell A2 has an unknown type"},
        {ROW("<c r='B2'/><c r='A2'/>"), "cell A2 is out of order"},
        {ROW("<c r='A2'/><c r='B3'/>"), "cell B3 is out of order"},
        {ROW("<c r='A1048577'/>"), "'A1048577' is no cell"},
        {"<row r='1'/>", "row '1' is out of order"},
        {"<row>", "'xl/0.xml': mismatched tag"},
        {ROW(TEXT("\xff")), "not well-formed"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        FAILS(import_made_rows(repeated(HEADER, cases[i][0], 1, ""), NULL), TL_ERR_FORMAT, cases[i][1]);
    FAILS(import_rows(HEADER ROW(NUMBER(1)), MERGED(RANGE("A1:B9") RANGE("A2:B2"))), TL_ERR_FORMAT,
          "overlap");
    FAILS(import_rows(HEADER, MERGED(RANGE("B1:A1"))), TL_ERR_FORMAT, "'B1:A1' is no range");
}

Test(xlsx_limits, a_cut_or_changed_file_is_refused_or_reads_the_same) {
    OK(import_made_rows(repeated(HEADER ROW(NUMBER(12345)), "<row/>", 1000, ""), NULL));
    const bytes whole = file_read("book.xlsx");
    for (size_t i = 0; i < whole.size; i += 3) {
        file_write("book.xlsx", whole.data, i);
        cr_assert_neq(IMPORT_BOOK(PLAINLY), TL_OK, "%zu bytes were enough", i);
        whole.data[i] ^= 0x10;
        file_write("book.xlsx", whole.data, whole.size);
        whole.data[i] ^= 0x10;
        if (IMPORT_BOOK(PLAINLY) == TL_OK) HOLDS("t", "[{'id':12345}]");
    }
    free(whole.data);
}

Test(xlsx_limits, nothing_outside_the_archive_is_read) {
    put("private.xml", "<worksheet><sheetData>" HEADER "</sheetData></worksheet>");
    workbook_write("book.xlsx", (sample_book){.sheets = {{.name = "t"}}});
    archive_put("book.xlsx", "xl/0.xml", "<!DOCTYPE a [<!ENTITY e SYSTEM 'private.xml'>]><a>&e;</a>");
    FAILS(IMPORT_BOOK(PLAINLY), TL_ERR_FORMAT, "DOCTYPE");
    archive_put("book.xlsx", "xl/_rels/workbook.xml.rels",
                "<a><Relationship Id='r0' Type='worksheet' Target='../../private.xml'/></a>");
    FAILS(IMPORT_BOOK(PLAINLY), TL_ERR_FORMAT, "it lacks 'private.xml'");
    archive_put("book.xlsx", "xl/_rels/workbook.xml.rels",
                "<a><Relationship Id='r0' Type='worksheet' Target='private.xml' TargetMode='External'/></a>");
    FAILS(IMPORT_BOOK(PLAINLY), TL_ERR_FORMAT, "the sheet 't' is not in it");
}

Test(xlsx_limits, far_cells_without_values_cost_nothing) {
    OK(import_rows(HEADER "<row r='1048576'>" NUMBER(1) "<c r='XFD1048576' s='0'/></row>",
                   "<dimension ref='A1:XFD1048576'/>" MERGED(RANGE("B2:XFD1048576"))));
    HOLDS("t", "[{'id':1}]");
}

Test(xlsx_limits, too_many_rows_columns_and_cells_are_refused) {
    FAILS(import_rows(HEADER ROW("<c r='XFD2'><v>1</v></c>"), NULL), TL_ERR_LIMIT,
          "cell XFD2 is past the limit");
    FAILS(import_rows(HEADER "<row r='1048576'/><row/>", NULL), TL_ERR_LIMIT, "1048576 rows");
    FAILS(import_made_rows(repeated(ROW("<c r='BXA1'><v>1</v></c>"), ROW(NUMBER(1)), 20000, ""), NULL),
          TL_ERR_LIMIT, "nearly all absent");
}

Test(xlsx_limits, what_unpacks_out_of_proportion_is_refused) {
    FAILS(import_made_rows(repeated(HEADER, "                ", 4 << 20, ""), NULL), TL_ERR_LIMIT,
          "unpacks to more than the limit");
    FAILS(import_made_rows(repeated(HEADER, "<a>", 1 << 18, ""), NULL), TL_ERR_LIMIT,
          "the markup of 'xl/0.xml'");
    FAILS(import_made_rows(repeated("<row><c t='str'><v>", "0123456789abcdef", (1 << 20) + 1, ""), NULL),
          TL_ERR_LIMIT, "a cell is past the limit");
    char *strings = repeated("<si><t>", "0123456789abcdef", 1 << 16, "</t></si>");
    FAILS(import_made_rows(repeated(HEADER, ROW(TYPED("s", "0")), 1025, ""), strings), TL_ERR_LIMIT,
          "MiB of text");
    free(strings);
}

Test(xlsx_limits, too_many_items_for_the_file_are_refused) {
    char *ranges = repeated("<mergeCells>", RANGE("A2:A3"), 1200000, "</mergeCells>");
    FAILS(import_rows(HEADER, ranges), TL_ERR_LIMIT, "more cells than the limit");
    free(ranges);
}

Test(xlsx_limits, an_entry_may_not_be_larger_than_its_archive_says) {
    OK(import_made_rows(repeated(HEADER, "<row/>", 1000, ""), NULL));
    const bytes file = file_read("book.xlsx");
    // The first entry of the central directory is the sheet. Its unpacked size is 24 bytes in.
    size_t at = 0;
    while (memcmp(file.data + at, "PK\1\2", 4) != 0)
        at++;
    memcpy(file.data + at + 24, (const unsigned char[]){9, 0, 0, 0}, 4);
    file_write("book.xlsx", file.data, file.size);
    free(file.data);
    FAILS(IMPORT_BOOK(PLAINLY), TL_ERR_FORMAT, "'xl/0.xml' is larger than the archive says");
}
