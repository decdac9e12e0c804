// From records to a sheet: the header, and which rows are data.
#include "import/read/csv_layout.h"
#include "tool/numerals.h"

typedef struct tally {
    size_t count, first_line;
} tally;

static void count(tally *rows, const tli_record *record) {
    if (!rows->count++) rows->first_line = record->line;
}

// Takes off the apostrophe that keeps a spreadsheet from running a text.
static char *unguarded(char *cell) {
    if (!cell || *cell != '\'') return cell;
    const char first = cell[strspn(cell, "'")];
    return cell + (first && strchr("=+-@\t\r", first));
}

static const char *trimmed(char *name) {
    name += strspn(name, " \t");
    for (size_t length = strlen(name); length && strchr(" \t", name[length - 1]);)
        name[--length] = '\0';
    return name;
}

static tl_status read_header(tli_reading *reading, tli_csv *csv, tli_record *record, bool marked,
                             tli_sheet *sheet) {
    TLI_TRY(tli_csv_next(csv, record));
    sheet->width = record->count < TL_MAX_IMPORT_COLUMNS ? record->count : TL_MAX_IMPORT_COLUMNS;
    sheet->names = tli_arena_array(&reading->arena, sheet->width, sizeof(char *));
    sheet->places = tli_arena_array(&reading->arena, sheet->width, sizeof(size_t));
    if (!sheet->names || !sheet->places) return TL_ERR_NOMEM;
    if (marked && record->cells[0][1]) record->cells[0] += strspn(record->cells[0], "#/");
    size_t numbers = 0;
    for (size_t i = 0; i < sheet->width; i++) {
        char *cell = reading->desc->raw ? record->cells[i] : unguarded(record->cells[i]);
        sheet->names[i] = cell ? trimmed(cell) : "", sheet->places[i] = i + 1;
        numbers += tli_read_numeral(sheet->names[i], '.').value.type != 0;
    }
    if (numbers && tli_read_numeral(*sheet->names, '.').value.type)
        tli_warn(reading, "%s: line %zu names the columns, but looks like data; does the file lack a header?",
                 sheet->path, record->line);
    return TL_OK;
}

// Whether the first column is there just for marks: the next row that has none leaves it empty. Such rows
// come within a few lines of the header.
static bool is_indented(const tli_csv *csv) {
    const char *at = csv->at;
    for (int lines = 0; *at == '#' && lines < 32; lines++)
        at += strcspn(at, "\r\n"), at += strspn(at, "\r\n");
    return *at == csv->separator;
}

// A row that starts with `#` may as well be a colour or a rank, so it is a comment only if it does not fit.
static bool is_comment(const tli_record *record, const tli_sheet *sheet, bool marked, const tli_csv *next) {
    if (!record->remark) return false;
    const char *first = record->cells[0];
    const bool sentence = first[*first == '/' ? 2 : 1] == ' ' || strcmp(first, "#") == 0;
    return (marked && (sentence || first[1] == '#' || *first == '/' ||
                       (sheet->height ? !tli_cell(sheet, 0, 0) : is_indented(next)))) ||
           (sentence && record->filled == 1) ||
           (record->count != sheet->width && (sentence || record->count == 1));
}

static tl_status add_row(const tli_reading *reading, const tli_record *record, tli_sheet *sheet) {
    for (size_t i = sheet->width; i < record->count && i < TL_MAX_IMPORT_COLUMNS; i++)
        if (record->cells[i] && !tli_is_blank(record->cells[i]))
            return TLI_FAIL_FILE(TL_ERR_FORMAT, sheet->path,
                                 "line %zu, column %zu: '%s' is past the header's %zu column%s; a cell with "
                                 "a separator in it needs quotes (or give --separator or --header-line)",
                                 record->line, i + 1, tli_excerpt(record->cells[i]).text, sheet->width,
                                 sheet->width == 1 ? "" : "s");
    TLI_TRY(TLI_ROOM(TLI_HEAP, sheet->cells, sheet->width));
    TLI_TRY(TLI_ROOM(TLI_HEAP, sheet->origins, 1));
    for (size_t i = 0; i < sheet->width; i++)
        TLI_PUSH(sheet->cells, i >= record->count   ? NULL
                               : reading->desc->raw ? record->cells[i]
                                                    : unguarded(record->cells[i]));
    TLI_PUSH(sheet->origins, ((tli_origin){sheet->path, record->line}));
    sheet->height++;
    return TL_OK;
}

static tl_status read_rows(tli_reading *reading, tli_csv *csv, tli_record *record, bool marked, size_t size,
                           tli_sheet *sheet) {
    tally comments = {0}, short_rows = {0};
    size_t named = sheet->width;
    while (named && !*sheet->names[named - 1])
        named--;
    while (*csv->at) {
        TLI_TRY(tli_csv_next(csv, record));
        if (tli_record_is_blank(record)) continue;
        if (is_comment(record, sheet, marked, csv)) {
            if (!marked || sheet->height) count(&comments, record);
            continue;
        }
        if (record->count < named) count(&short_rows, record);
        if (record->count < sheet->width)
            TLI_TRY(tli_sheet_fits(sheet->path, sheet->width, sheet->height, size));
        TLI_TRY(add_row(reading, record, sheet));
    }
    const char *last = sheet->height > 1 && sheet->width > 1 ? tli_cell(sheet, sheet->height - 1, 0) : NULL;
    if (last &&
        tli_find_name((const char *[]){"total", "total:", "totals", "grand total", "sum"}, 5, last) < 5)
        tli_warn(reading, "%s: line %zu looks like a row of totals, but is imported as data", sheet->path,
                 sheet->origins.data[sheet->height - 1].line);
    if (comments.count)
        tli_warn(
            reading,
            "%s: passed over %zu comment row%s, from line %zu; quotes around the first cell make one data",
            sheet->path, comments.count, comments.count == 1 ? "" : "s", comments.first_line);
    if (short_rows.count)
        tli_warn(reading, "%s: %zu row%s, from line %zu, had fewer cells than the header; the rest are null",
                 sheet->path, short_rows.count, short_rows.count == 1 ? "" : "s", short_rows.first_line);
    return TL_OK;
}

// Spreadsheets leave columns with neither a name nor a value.
static void drop_idle_columns(tli_sheet *sheet, bool marked) {
    const size_t width = sheet->width;
    size_t kept = 0;
    for (size_t i = 0; i < width; i++) {
        bool used = *sheet->names[i] && !(marked && !i && strcmp(*sheet->names, "#") == 0);
        for (size_t row = 0; !used && row < sheet->height; row++)
            used = tli_cell(sheet, row, i) && !tli_is_blank(tli_cell(sheet, row, i));
        if (used) sheet->names[kept] = sheet->names[i], sheet->places[kept++] = i + 1;
    }
    if (kept == width) return;
    sheet->cells.count = 0, sheet->width = kept;
    for (size_t row = 0; row < sheet->height; row++)
        for (size_t i = 0; i < kept; i++) {
            char *cell = sheet->cells.data[row * width + sheet->places[i] - 1];
            TLI_PUSH(sheet->cells, cell);
        }
}

tl_status tli_csv_sheet(tli_reading *reading, char *text, size_t size, tli_sheet *sheet) {
    tli_csv csv = {sheet->path, text, 1, reading->desc->separator, false};
    tli_record record;
    bool marked = false;
    TLI_TRY(tli_csv_find_header(reading, &csv, &record, &marked));
    sheet->separator = csv.separator;
    TLI_TRY(read_header(reading, &csv, &record, marked, sheet));
    TLI_TRY(read_rows(reading, &csv, &record, marked, size, sheet));
    drop_idle_columns(sheet, marked);
    return tli_sheet_name_columns(reading, sheet);
}
