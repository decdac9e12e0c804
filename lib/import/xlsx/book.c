// Opening a workbook: its list of sheets, and the strings and number formats that they share.
#include "import/xlsx/book.h"

#include <taula/table.h>

#define MOST_TABS 4096

// The entries that the workbook's relationships lead to.
typedef struct book_reader {
    tli_workbook *book;
    const char *workbook, *strings, *styles;
    tl_table *tab_numbers; // by the ids of their relationships
} book_reader;

static tl_id id_of_text(const char *text) {
    return tl_id_from_name(tl_id_nil(), text);
}

/* ---- The list of sheets ---- */

static tl_status add_tab(const book_reader *in, const char **attributes) {
    tli_workbook *book = in->book;
    const char *name = tli_xml_attribute(attributes, "name");
    const char *id = tli_xml_attribute(attributes, "id");
    const char *state = tli_xml_attribute(attributes, "state");
    if (!name || !*name || !id)
        return TLI_FAIL_DAMAGED(book->package.path, "%s", "a sheet has no name or no id");
    // Excel lists a module of macros as a sheet that leads nowhere.
    if (!*id) return TL_OK;
    if (book->tabs.count == MOST_TABS)
        return TLI_FAIL_FILE(TL_ERR_LIMIT, book->package.path, "it has more than the limit of %d sheets",
                             MOST_TABS);
    if (tl_table_has(in->tab_numbers, id_of_text(id)))
        return TLI_FAIL_DAMAGED(book->package.path, "the sheet '%s' has another's id",
                                tli_excerpt(name).text);
    tli_xlsx_value kept;
    TLI_TRY(tli_keep_string(&book->reading->arena, name, strlen(name), &kept));
    TLI_TRY(tl_table_insert(in->tab_numbers, id_of_text(id), &book->tabs.count));
    TLI_TRY(TLI_ROOM(TLI_HEAP, book->tabs, 1));
    TLI_PUSH(book->tabs, ((tli_tab){.name = kept.text, .is_hidden = state && strcmp(state, "visible") != 0}));
    return TL_OK;
}

static tl_status start_in_workbook(tli_xml *xml, const char *name, const char **attributes) {
    const book_reader *in = xml->ctx;
    if (xml->depth == 1 && strcmp(name, "workbook") != 0)
        return TLI_FAIL_FILE(TL_ERR_FORMAT, in->book->package.path, "%s",
                             "it is an Office document, but not a workbook");
    if (xml->depth == 2 && strcmp(name, "workbookPr") == 0)
        in->book->from_1904 = tli_xml_flag(attributes, "date1904");
    if (xml->depth == 2 && strcmp(name, "calcPr") == 0)
        in->book->is_uncalculated = tli_xml_flag(attributes, "fullCalcOnLoad");
    return xml->depth == 3 && strcmp(name, "sheet") == 0 ? add_tab(in, attributes) : TL_OK;
}

static tl_status note_relationship(void *ctx, tli_relationship relationship) {
    book_reader *in = ctx;
    const char *kind = relationship.kind;
    if (!in->workbook && strcmp(kind, "officeDocument") == 0) in->workbook = relationship.entry;
    if (strcmp(kind, "sharedStrings") == 0) in->strings = relationship.entry;
    if (strcmp(kind, "styles") == 0) in->styles = relationship.entry;
    const size_t *number = tl_table_get(in->tab_numbers, id_of_text(relationship.id));
    if (number) in->book->tabs.data[*number].entry = strcmp(kind, "worksheet") == 0 ? relationship.entry : "";
    return TL_OK;
}

// Removes charts, dialogs and macros, whose `entry` is "".
static tl_status keep_worksheets(tli_workbook *book) {
    size_t kept = 0;
    for (size_t i = 0; i < book->tabs.count; i++) {
        const tli_tab tab = book->tabs.data[i];
        if (!tab.entry)
            return TLI_FAIL_DAMAGED(book->package.path, "the sheet '%s' is not in it",
                                    tli_excerpt(tab.name).text);
        if (*tab.entry) book->tabs.data[kept++] = tab;
    }
    book->tabs.count = kept;
    return TL_OK;
}

static tl_status find_workbook(book_reader *in) {
    tli_package *package = &in->book->package;
    if (tli_package_has(package, "_rels/.rels")) {
        TLI_TRY(tli_package_relationships(package, "", note_relationship, in));
    } else if (tli_package_has(package, "content.xml")) {
        return TLI_FAIL_FILE(TL_ERR_FORMAT, package->path, "%s",
                             "it is an OpenDocument file; save it as .xlsx");
    }
    if (!in->workbook)
        return TLI_FAIL_FILE(TL_ERR_FORMAT, package->path, "%s",
                             "it is a zip archive, but not an xlsx workbook");
    const char *extension = strrchr(in->workbook, '.');
    if (extension && tli_same_letters(extension, ".bin"))
        return TLI_FAIL_FILE(TL_ERR_FORMAT, package->path, "%s", "it is a binary workbook; save it as .xlsx");
    return TL_OK;
}

static tl_status read_tabs(book_reader *in) {
    tli_package *package = &in->book->package;
    TLI_TRY(find_workbook(in));
    TLI_TRY(tli_package_parse(package, in->workbook, &(tli_xml){.start = start_in_workbook, .ctx = in}));
    TLI_TRY(tli_package_relationships(package, in->workbook, note_relationship, in));
    return keep_worksheets(in->book);
}

/* ---- Shared strings ---- */

typedef struct string_reader {
    tli_workbook *book;
    tli_runs runs;
} string_reader;

static tl_status start_in_strings(tli_xml *xml, const char *name, const char **attributes) {
    (void)attributes;
    string_reader *in = xml->ctx;
    if (xml->depth == in->runs.depth) xml->text.count = 0;
    if (xml->depth > in->runs.depth) tli_start_run(&in->runs, xml, name);
    return TL_OK;
}

static tl_status end_in_strings(tli_xml *xml, const char *name) {
    const string_reader *in = xml->ctx;
    tli_workbook *book = in->book;
    xml->keeps_text = false;
    if (xml->depth != in->runs.depth || strcmp(name, "si") != 0) return TL_OK;
    TLI_TRY(tli_count_items(book, 1));
    TLI_TRY(tli_string_status(&xml->text));
    tli_xlsx_value value;
    TLI_TRY(tli_keep_string(&book->reading->arena, xml->text.data, xml->text.count, &value));
    TLI_TRY(TLI_ROOM(TLI_HEAP, book->strings, 1));
    TLI_PUSH(book->strings, value);
    return TL_OK;
}

static tl_status read_strings(tli_workbook *book, const char *entry) {
    string_reader in = {.book = book, .runs.depth = 2};
    tli_xml xml = {.start = start_in_strings, .end = end_in_strings, .ctx = &in, .item = "si"};
    return tli_package_parse(&book->package, entry, &xml);
}

/* ---- Styles ---- */

typedef struct style_reader {
    tli_workbook *book;
    tl_table *custom_formats; // by their numbers
    bool is_in_cell_styles;
} style_reader;

static tl_status start_in_styles(tli_xml *xml, const char *name, const char **attributes) {
    style_reader *in = xml->ctx;
    if (xml->depth == 2) in->is_in_cell_styles = strcmp(name, "cellXfs") == 0;
    if (xml->depth != 3) return TL_OK;
    TLI_TRY(tli_count_items(in->book, 1));
    size_t number = 0;
    tli_xml_natural(tli_xml_attribute(attributes, "numFmtId"), &number);
    const tl_id id = {1, number};
    const char *code = tli_xml_attribute(attributes, "formatCode");
    if (code && strcmp(name, "numFmt") == 0) {
        const tli_number_format format = tli_custom_format(code);
        return tl_table_set(in->custom_formats, id, &format);
    }
    if (!in->is_in_cell_styles || strcmp(name, "xf") != 0) return TL_OK;
    const tli_number_format *custom = tl_table_get(in->custom_formats, id);
    TLI_TRY(TLI_ROOM(TLI_HEAP, in->book->formats, 1));
    TLI_PUSH(in->book->formats, custom ? *custom : tli_built_in_format(number));
    return TL_OK;
}

static tl_status read_styles(tli_workbook *book, const char *entry) {
    style_reader in = {book, tl_table_new(&(tl_table_desc){.size = sizeof(tli_number_format)}), false};
    if (!in.custom_formats) return TL_ERR_NOMEM;
    const tl_status status =
        tli_package_parse(&book->package, entry, &(tli_xml){.start = start_in_styles, .ctx = &in});
    tl_table_free(in.custom_formats);
    return status;
}

/* ---- The whole ---- */

tl_status tli_workbook_open(tli_reading *reading, const char *path, tli_workbook **book) {
    *book = tli_arena_array(&reading->arena, 1, sizeof **book);
    if (!*book) return TL_ERR_NOMEM;
    (*book)->reading = reading;
    TLI_TRY(tli_package_open(&(*book)->package, path, &reading->arena));
    book_reader in = {.book = *book, .tab_numbers = tl_table_new(&(tl_table_desc){.size = sizeof(size_t)})};
    if (!in.tab_numbers) return TL_ERR_NOMEM;
    const tl_status status = read_tabs(&in);
    tl_table_free(in.tab_numbers);
    TLI_TRY(status);
    if (in.styles) TLI_TRY(read_styles(*book, in.styles));
    // Some writers list the strings though they have none. A cell that needs one is refused later.
    if (in.strings && tli_package_has(&(*book)->package, in.strings))
        TLI_TRY(read_strings(*book, in.strings));
    return tli_read_legend(*book);
}

void tli_workbook_close(tli_workbook *book) {
    if (!book) return;
    tli_package_close(&book->package);
    TLI_RELEASE(TLI_HEAP, book->tabs);
    TLI_RELEASE(TLI_HEAP, book->strings);
    TLI_RELEASE(TLI_HEAP, book->formats);
}

const tli_tab *tli_workbook_tabs(const tli_workbook *book, size_t *count) {
    *count = book->tabs.count;
    return book->tabs.data;
}
