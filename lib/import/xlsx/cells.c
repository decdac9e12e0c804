// Reading a worksheet's XML into a raw sheet. The cells that have values are listed as they come, and are put
// in their places once the sheet's size is known to be within the limits.
#include "import/xlsx/book.h"
#include "tool/numerals.h"

// The depths of the elements in worksheet/sheetData/row/c/v.
enum { SECTION_DEPTH = 2, ROW_DEPTH, CELL_DEPTH, VALUE_DEPTH };

// A workbook may have this many items, and one more for each byte of its file.
#define FREE_ITEMS (UINT64_C(1) << 22)

typedef enum cell_type { NUMBER, SHARED_STRING, STRING, TRUTH, ERROR, ISO_DATE } cell_type;

typedef struct open_cell {
    cell_type type;
    size_t style;
    bool has_formula, has_value;
    bool is_in_string; // in its element `is`
    tli_runs runs;
} open_cell;

typedef struct cell_reader {
    tli_workbook *book;
    tli_sheet *sheet; // its `cells` are the list
    tli_sheet_extras *extras;
    TLI_VEC(uint16_t) places; // of each listed cell: its column from 0, above the bits of its kind
    TLI_VEC(uint16_t) counts; // of the listed cells in each row
    bool is_in_data, is_in_row, is_in_cell;
    size_t line, column; // of the latest row and cell, from 1
    size_t row_start;    // in the list
    bool row_is_filled;
    open_cell cell;
} cell_reader;

_Static_assert(TL_MAX_IMPORT_COLUMNS << TLI_CELL_KIND_BITS <= UINT16_MAX, "a place must fit 16 bits");

#define FAIL_DAMAGED_CELL(in, what)                                                                          \
    TLI_FAIL_DAMAGED((in)->sheet->path, "cell %s %s", tli_cell_name((in)->line, (in)->column).text, what)

tl_status tli_count_items(tli_workbook *book, size_t count) {
    book->item_count += count;
    if (book->item_count <= FREE_ITEMS + book->package.size) return TL_OK;
    return TLI_FAIL_FILE(TL_ERR_LIMIT, book->package.path, "%s",
                         "it has more cells than the limit for a file of this size");
}

tl_status tli_count_text(tli_workbook *book, size_t length) {
    book->text_size += length;
    if (book->text_size <= TL_MAX_IMPORT_FILE) return TL_OK;
    return TLI_FAIL_FILE(TL_ERR_LIMIT, book->package.path,
                         "its cells hold more than the limit of %zu MiB of text", TL_MAX_IMPORT_FILE >> 20);
}

// Takes a cell's name, such as C7, off `*text`. False if none is there, or it is outside a worksheet.
static bool take_cell_name(const char **text, size_t *line, size_t *column) {
    const char *at = *text;
    size_t letters = 0;
    size_t digits = 0;
    for (; *at >= 'A' && *at <= 'Z' && letters <= TLI_XLSX_COLUMNS; at++)
        letters = letters * 26 + (size_t)(*at - 'A' + 1);
    for (; *at >= '0' && *at <= '9' && digits <= TLI_XLSX_ROWS; at++)
        digits = digits * 10 + (size_t)(*at - '0');
    *text = at;
    *column = letters;
    *line = digits;
    return letters && letters <= TLI_XLSX_COLUMNS && digits && digits <= TLI_XLSX_ROWS;
}

/* ---- Values ---- */

static tl_status keep_text(const cell_reader *in, const char *text, size_t length, tli_cell_kind kind,
                           tli_xlsx_value *value) {
    *value =
        (tli_xlsx_value){tli_arena_text(&in->book->reading->arena, text, length), (uint32_t)length, kind};
    return value->text ? TL_OK : TL_ERR_NOMEM;
}

// It may yet turn out to be in a title or a note, where it does no harm.
static tl_status note_bad_cell(const cell_reader *in, const char *error, tli_xlsx_value *value) {
    static char zero[] = "0";
    *value = (tli_xlsx_value){zero, 1, TLI_CELL_JSON_SOURCE};
    TLI_TRY(tli_count_items(in->book, 1));
    TLI_TRY(TLI_ROOM(TLI_HEAP, in->extras->bad_cells, 1));
    TLI_PUSH(in->extras->bad_cells, ((tli_bad_cell){(uint32_t)in->line, (uint32_t)in->column, error}));
    return TL_OK;
}

static tli_number_format format_of_cell(const cell_reader *in) {
    const size_t style = in->cell.style;
    return style < in->book->formats.count ? in->book->formats.data[style] : (tli_number_format){0};
}

static tl_status read_number(const cell_reader *in, const char *text, size_t length, tli_xlsx_value *value) {
    const tli_number_format format = format_of_cell(in);
    if (format.meaning == TLI_MEANS_NUMBER && tli_is_short_decimal(text))
        return keep_text(in, text, length, TLI_CELL_JSON_SOURCE, value);
    tli_number_spelling spelling;
    if (!tli_spell_number(text, format, in->book->from_1904, &spelling))
        return FAIL_DAMAGED_CELL(in, "should hold a number, and does not");
    return keep_text(in, spelling.text, strlen(spelling.text), spelling.kind, value);
}

static tl_status read_truth(const cell_reader *in, const char *text, tli_xlsx_value *value) {
    static char words[2][sizeof "false"] = {"false", "true"};
    bool truth = strcmp(text, "1") == 0;
    if (!truth && strcmp(text, "0") != 0 && !tli_read_bool(text, &truth))
        return FAIL_DAMAGED_CELL(in, "should hold a truth value, and does not");
    *value = (tli_xlsx_value){words[truth], (uint32_t)strlen(words[truth]), TLI_CELL_JSON_SOURCE};
    return TL_OK;
}

// Gives it the text that it would have as a serial number.
static tl_status read_iso_date(const cell_reader *in, const char *text, size_t length,
                               tli_xlsx_value *value) {
    static const char midnight[] = "T00:00:00";
    if (text[length - 1] == 'Z') length--;
    const char *point = strchr(text, '.');
    if (point && point + 1 + strspn(point + 1, "0") == text + length) length = (size_t)(point - text);
    const char *time = strstr(text, midnight);
    if (time && time + strlen(midnight) == text + length && format_of_cell(in).meaning == TLI_MEANS_DATE)
        length = (size_t)(time - text);
    return keep_text(in, text, length, TLI_CELL_JSON_STRING, value);
}

// A library that does not calculate leaves a formula's value out, or writes 0 and asks for a calculation.
static bool lacks_result(const cell_reader *in, const char *text) {
    if (!in->cell.has_formula) return false;
    if (!in->cell.has_value) return true;
    if (!*text) return in->cell.type != STRING || in->book->is_uncalculated;
    return in->book->is_uncalculated && in->cell.type == NUMBER && strcmp(text, "0") == 0;
}

static tl_status read_value(const cell_reader *in, const char *text, size_t length, tli_xlsx_value *value) {
    tli_arena *arena = &in->book->reading->arena;
    size_t index;
    if (lacks_result(in, text)) return note_bad_cell(in, NULL, value);
    if (!length) return TL_OK;
    switch (in->cell.type) {
    case NUMBER: return read_number(in, text, length, value);
    case STRING: return tli_keep_string(arena, text, length, value);
    case TRUTH: return read_truth(in, text, value);
    case ISO_DATE: return read_iso_date(in, text, length, value);
    case ERROR:
        TLI_TRY(keep_text(in, text, length, TLI_CELL_UNTYPED, value));
        return note_bad_cell(in, value->text, value);
    case SHARED_STRING: break;
    }
    if (!tli_xml_natural(text, &index) || index >= in->book->strings.count)
        return FAIL_DAMAGED_CELL(in, "names a shared string that is not there");
    *value = in->book->strings.data[index];
    return TL_OK;
}

/* ---- Cells ---- */

static bool read_type(const char *word, cell_type *type) {
    static const struct {
        const char *word;
        cell_type type;
    } types[] = {{"s", SHARED_STRING}, {"n", NUMBER}, {"inlineStr", STRING}, {"str", STRING},
                 {"b", TRUTH},         {"e", ERROR},  {"d", ISO_DATE}};
    for (size_t i = 0; i < sizeof types / sizeof *types; i++) {
        if (*word != *types[i].word || strcmp(word, types[i].word) != 0) continue;
        *type = types[i].type;
        return true;
    }
    return false;
}

static tl_status place_cell(cell_reader *in, const char *name) {
    size_t line = in->line;
    size_t column = in->column + 1;
    const char *rest = name;
    if (name && (!take_cell_name(&rest, &line, &column) || *rest))
        return TLI_FAIL_DAMAGED(in->sheet->path, "'%s' is no cell of a worksheet", tli_excerpt(name).text);
    // A row need not give its own number.
    const bool is_in_order = in->column ? line == in->line && column > in->column : line >= in->line;
    in->line = line;
    in->column = column;
    return is_in_order ? TL_OK : FAIL_DAMAGED_CELL(in, "is out of order");
}

static tl_status start_cell(cell_reader *in, const char **attributes) {
    const char *name = NULL;
    const char *type = NULL;
    const char *style = NULL;
    for (; *attributes; attributes += 2) {
        if (attributes[0][1]) continue;
        if (*attributes[0] == 'r') name = attributes[1];
        if (*attributes[0] == 't') type = attributes[1];
        if (*attributes[0] == 's') style = attributes[1];
    }
    in->cell = (open_cell){.type = NUMBER, .runs.depth = VALUE_DEPTH};
    TLI_TRY(place_cell(in, name));
    if (type && !read_type(type, &in->cell.type)) return FAIL_DAMAGED_CELL(in, "has an unknown type");
    if (style && *style && !tli_xml_natural(style, &in->cell.style))
        return FAIL_DAMAGED_CELL(in, "has an unknown style");
    return TL_OK;
}

static void start_in_cell(cell_reader *in, tli_xml *xml, const char *name) {
    open_cell *cell = &in->cell;
    if (xml->depth > VALUE_DEPTH) {
        if (cell->is_in_string) tli_start_run(&cell->runs, xml, name);
        return;
    }
    xml->keeps_text = name[0] == 'v' && !name[1];
    cell->is_in_string = name[0] == 'i' && name[1] == 's' && !name[2];
    if (name[0] == 'f' && !name[1]) cell->has_formula = true;
    if (cell->is_in_string) cell->type = STRING;
    if (!xml->keeps_text && !cell->is_in_string) return;
    cell->has_value = true;
    xml->text.count = 0;
}

static tl_status end_cell(cell_reader *in, tli_xml *xml) {
    tli_xlsx_value value = {0};
    if (!in->cell.has_value) xml->text.count = 0;
    const char *text = tli_string_text(&xml->text);
    if (xml->text.failed) return tli_string_status(&xml->text);
    TLI_TRY(read_value(in, text, xml->text.count, &value));
    if (!value.text) return TL_OK;
    if (in->column > TL_MAX_IMPORT_COLUMNS)
        return TLI_FAIL_FILE(TL_ERR_LIMIT, in->sheet->path, "cell %s is past the limit of %d columns",
                             tli_cell_name(in->line, in->column).text, TL_MAX_IMPORT_COLUMNS);
    TLI_TRY(tli_count_text(in->book, value.length));
    TLI_TRY(TLI_ROOM(TLI_HEAP, in->sheet->cells, 1));
    TLI_TRY(TLI_ROOM(TLI_HEAP, in->places, 1));
    TLI_PUSH(in->sheet->cells, value.text);
    TLI_PUSH(in->places, (uint16_t)((in->column - 1) << TLI_CELL_KIND_BITS | value.kind));
    if (value.kind != TLI_CELL_UNTYPED) in->row_is_filled = true;
    return TL_OK;
}

/* ---- Rows and merged ranges ---- */

static tl_status start_row(cell_reader *in, const char **attributes) {
    const char *number = tli_xml_attribute(attributes, "r");
    size_t line = in->line + 1;
    if (number && (!tli_xml_natural(number, &line) || line <= in->line))
        return TLI_FAIL_DAMAGED(in->sheet->path, "row '%s' is out of order", tli_excerpt(number).text);
    if (line > TLI_XLSX_ROWS)
        return TLI_FAIL_FILE(TL_ERR_LIMIT, in->sheet->path, "it has more than the limit of %d rows",
                             TLI_XLSX_ROWS);
    in->line = line;
    in->column = 0;
    in->row_start = in->places.count;
    in->row_is_filled = false;
    return TL_OK;
}

static tl_status end_row(cell_reader *in) {
    tli_sheet *sheet = in->sheet;
    TLI_TRY(tli_count_items(in->book, in->places.count - in->row_start));
    if (!in->row_is_filled) {
        sheet->cells.count = in->row_start;
        in->places.count = in->row_start;
        return TL_OK;
    }
    const size_t width = (size_t)(in->places.data[in->places.count - 1] >> TLI_CELL_KIND_BITS) + 1;
    if (width > sheet->width) sheet->width = width;
    TLI_TRY(TLI_ROOM(TLI_HEAP, sheet->sources, 1));
    TLI_TRY(TLI_ROOM(TLI_HEAP, in->counts, 1));
    TLI_PUSH(sheet->sources, ((tli_row_source){sheet->path, in->line}));
    TLI_PUSH(in->counts, (uint16_t)(in->places.count - in->row_start));
    sheet->height++;
    // The earlier sheets count too, as so many rows more.
    const size_t earlier_rows = (size_t)(in->book->cell_count / sheet->width);
    return tli_sheet_check_size(sheet->path, sheet->width, earlier_rows + sheet->height,
                                in->book->package.size);
}

static tl_status note_merged_range(const cell_reader *in, const char **attributes) {
    const char *name = tli_xml_attribute(attributes, "ref");
    if (!name || !strchr(name, ':')) return TL_OK;
    const char *at = name;
    size_t top, left, bottom, right;
    const bool has_start = take_cell_name(&at, &top, &left) && *at == ':';
    if (has_start) at++;
    if (!has_start || !take_cell_name(&at, &bottom, &right) || *at || bottom < top || right < left)
        return TLI_FAIL_DAMAGED(in->sheet->path, "'%s' is no range of cells", tli_excerpt(name).text);
    const tli_merged_range range = {(uint32_t)top, (uint32_t)left, (uint32_t)bottom, (uint32_t)right, {0}};
    TLI_TRY(tli_count_items(in->book, sizeof range / sizeof(char *)));
    TLI_TRY(TLI_ROOM(TLI_HEAP, in->extras->merged, 1));
    TLI_PUSH(in->extras->merged, range);
    return TL_OK;
}

/* ---- The whole ---- */

static tl_status start_element(tli_xml *xml, const char *name, const char **attributes) {
    cell_reader *in = xml->ctx;
    if (in->is_in_cell) {
        start_in_cell(in, xml, name);
    } else if (xml->depth == CELL_DEPTH && in->is_in_row && name[0] == 'c' && !name[1]) {
        in->is_in_cell = true;
        return start_cell(in, attributes);
    } else if (xml->depth == ROW_DEPTH && in->is_in_data && strcmp(name, "row") == 0) {
        in->is_in_row = true;
        return start_row(in, attributes);
    } else if (xml->depth == ROW_DEPTH && strcmp(name, "mergeCell") == 0) {
        return note_merged_range(in, attributes);
    } else if (xml->depth == SECTION_DEPTH) {
        in->is_in_data = strcmp(name, "sheetData") == 0;
    }
    return TL_OK;
}

static tl_status end_element(tli_xml *xml, const char *name) {
    (void)name;
    cell_reader *in = xml->ctx;
    xml->keeps_text = false;
    if (xml->depth == CELL_DEPTH && in->is_in_cell) {
        in->is_in_cell = false;
        return end_cell(in, xml);
    }
    if (xml->depth == ROW_DEPTH && in->is_in_row) {
        in->is_in_row = false;
        return end_row(in);
    }
    return TL_OK;
}

// Moves the listed cells to their places, the last first, since none moves towards the start.
static tl_status lay_out(const cell_reader *in) {
    tli_sheet *sheet = in->sheet;
    const size_t count = sheet->width * sheet->height;
    size_t listed = sheet->cells.count;
    if (!count) return TL_OK;
    in->book->cell_count += count;
    sheet->tags = tli_arena_array(&in->book->reading->arena, count, sizeof *sheet->tags);
    if (!sheet->tags) return TL_ERR_NOMEM;
    TLI_TRY(TLI_ROOM(TLI_HEAP, sheet->cells, count - listed));
    memset((void *)(sheet->cells.data + listed), 0, (count - listed) * sizeof(char *));
    sheet->cells.count = count;
    for (size_t row = sheet->height; row-- > 0;) {
        for (size_t left = in->counts.data[row]; left > 0; left--) {
            listed--;
            const unsigned place = in->places.data[listed];
            const size_t to = row * sheet->width + (place >> TLI_CELL_KIND_BITS);
            char *cell = sheet->cells.data[listed];
            sheet->cells.data[listed] = NULL;
            sheet->cells.data[to] = cell;
            sheet->tags[to] = place & ((1U << TLI_CELL_KIND_BITS) - 1);
        }
    }
    return TL_OK;
}

tl_status tli_read_cells(tli_workbook *book, const char *entry, tli_sheet *sheet, tli_sheet_extras *extras) {
    cell_reader in = {.book = book, .sheet = sheet, .extras = extras};
    tli_xml xml = {.start = start_element, .end = end_element, .ctx = &in, .item = "row"};
    tl_status status = tli_package_parse(&book->package, entry, &xml);
    if (status == TL_OK) status = lay_out(&in);
    TLI_RELEASE(TLI_HEAP, in.places);
    TLI_RELEASE(TLI_HEAP, in.counts);
    return status;
}

void tli_extras_free(tli_sheet_extras *extras) {
    TLI_RELEASE(TLI_HEAP, extras->merged);
    TLI_RELEASE(TLI_HEAP, extras->bad_cells);
}
