// Telling quotes that enclose a cell from those that are part of a text, as in a line of speech.
#include "import/read/records.h"
#include "tool/numerals.h"

#define ADVICE "give --quotes if quotes enclose cells, or --no-quotes if they are part of the text"

/* ---- A file's habits ---- */

// Whether some cell has no quotes. With `must_be_text`, numbers and truth values do not count.
static bool has_bare_cell(const tli_sheet *sheet, bool must_be_text) {
    for (size_t i = 0; i < sheet->cells.count; i++) {
        const char *cell = sheet->cells.data[i];
        if (!cell || cell[-1] == '"' || tli_is_blank(cell)) continue;
        if (!must_be_text || !tli_is_value(cell)) return true;
    }
    return false;
}

void tli_forget_habitual_quotes(tli_sheet *sheet) {
    if (has_bare_cell(sheet, true)) return;
    const bool quotes_values = !has_bare_cell(sheet, false);
    for (size_t i = 0; i < sheet->cells.count; i++) {
        char *cell = sheet->cells.data[i];
        if (!cell || cell[-1] != '"' || tli_is_blank(cell)) continue;
        if (quotes_values || !tli_is_value(cell)) cell[-1] = '\0';
    }
}

bool tli_fits_no_quotes(const tli_csv *csv, size_t width) {
    bool seems_quoted = *csv->at == '"';
    size_t quotes = 0;
    size_t count = 1; // of cells in this line
    bool line_has_quote = false;
    for (const char *at = csv->at;; at++) {
        if (*at == csv->separator) count++;
        if (*at == '"') {
            quotes++;
            line_has_quote = true;
            if (at[1] == '"') seems_quoted = true;
        }
        if (*at && *at != '\n' && *at != '\r') continue;
        if (line_has_quote && count != width) seems_quoted = true;
        if (!*at) return !seems_quoted || quotes % 2;
        count = 1;
        line_has_quote = false;
    }
}

/* ---- Quotes that swallow rows ---- */

// Goes through one row as if its quotes were text, which makes a row of each of its lines.
typedef struct line_judge {
    const tli_csv *csv;
    const tli_sheet *sheet;
    size_t width;
    enum { NOT_SURVEYED, HAS_TEXTS, HAS_VALUES } kinds[TL_MAX_IMPORT_COLUMNS];
    struct line_state {
        size_t count, filled; // of cells
        bool has_value;       // in a column of values
        bool is_unfit;        // it has a text in such a column, or seems to be a sentence with commas
    } line;
    struct row_state {
        size_t lines;      // that have ended, and were not blank
        size_t later_rows; // lines after the first that could be rows
        bool first_is_row;
        bool later_has_value; // one of those rows has
    } row;
} line_judge;

static bool column_has_values(line_judge *own, size_t column) {
    if (column >= own->sheet->width) return false;
    if (own->kinds[column] == NOT_SURVEYED)
        own->kinds[column] = tli_column_has_values(own->sheet, 0, column) ? HAS_VALUES : HAS_TEXTS;
    return own->kinds[column] == HAS_VALUES;
}

static void judge_cell(line_judge *own, const char *text, size_t length) {
    const size_t column = own->line.count++;
    if (!length) return;
    own->line.filled++;
    if (column && *text == ' ' && !own->csv->spaced && own->csv->separator != '\t') own->line.is_unfit = true;
    if (!column_has_values(own, column)) return;
    char value[32] = "";
    if (length < sizeof value) memcpy(value, text, length);
    if (tli_is_value(value)) {
        own->line.has_value = true;
    } else {
        own->line.is_unfit = true;
    }
}

static void end_line(line_judge *own) {
    const struct line_state line = own->line;
    own->line = (struct line_state){0};
    if (!line.filled && own->row.lines) return;
    bool is_row = line.count == own->width && !line.is_unfit && (line.filled > 1 || line.has_value);
    // A text hardly ever has a tab.
    if (own->csv->separator == '\t') is_row = line.count > 1 || own->width == 1;
    if (!own->row.lines) {
        own->row.first_is_row = is_row;
    } else if (is_row) {
        own->row.later_rows++;
        if (line.has_value) own->row.later_has_value = true;
    }
    own->row.lines++;
}

// Returns the column of the cell whose quotes may have joined rows or cells, or the sheet's width.
static size_t swallowing_cell(line_judge *own, size_t row) {
    const tli_sheet *sheet = own->sheet;
    const char ends[] = {own->csv->separator, '\r', '\n', '\0'};
    const bool has_tabs = own->csv->separator == '\t';
    size_t found = sheet->width;
    for (size_t i = sheet->width; i--;) {
        const char *cell = tli_cell(sheet, row, i);
        if (!cell || cell[-1] != '"') continue;
        const bool lacks_cells = has_tabs && sheet->lengths[row] < own->width && strchr(cell, '\t');
        if (lacks_cells) return i;
        // Excel ends a record with CR LF, and a line inside a cell with LF alone.
        const bool has_line_end = strchr(cell, '\r') || (own->csv->has_lone_line_ends && strchr(cell, '\n'));
        if (has_line_end && (strchr(cell, ends[0]) || (has_tabs && own->width == 1))) found = i;
    }
    if (found == sheet->width) return found;

    own->row = (struct row_state){0};
    for (size_t i = 0; i < sheet->lengths[row]; i++) {
        const char *at = i < sheet->width ? tli_cell(sheet, row, i) : NULL;
        if (!at) at = "";
        const bool is_divided = i >= found && strpbrk(at, "\r\n");
        do {
            const size_t length = is_divided ? strcspn(at, ends) : strlen(at);
            judge_cell(own, at, length);
            at += length;
            if (*at == '\r' || *at == '\n') end_line(own);
        } while (*at++);
    }
    end_line(own);
    const struct row_state seen = own->row;
    if (!seen.later_rows || (!has_tabs && seen.later_rows * 2 < seen.lines - 1)) return sheet->width;
    return has_tabs || seen.first_is_row || seen.later_has_value || seen.later_rows > 1 ? found
                                                                                        : sheet->width;
}

static tl_status check_swallowed_rows(const tli_csv *csv, const tli_sheet *sheet, size_t width) {
    line_judge judge = {.csv = csv, .sheet = sheet, .width = width};
    const tli_row_source *sources = sheet->sources.data;
    for (size_t row = 0; row < sheet->height; row++) {
        const bool has_one_line = row + 1 < sheet->height && sources[row + 1].line == sources[row].line + 1;
        if (has_one_line && sheet->lengths[row] >= width) continue;
        const size_t column = swallowing_cell(&judge, row);
        if (column < sheet->width)
            return TLI_FAIL_FILE(
                TL_ERR_FORMAT, sheet->path,
                "line %zu, column %zu: the quotes that open here enclose what could be other "
                "rows or cells; " ADVICE,
                sources[row].line, column + 1);
    }
    return TL_OK;
}

/* ---- Quotes in a TSV file ---- */

// Many programs write TSV with no quoting. One that quotes does so for all texts, or where a text needs it,
// and then leaves no quote in a bare cell.
static tl_status check_tsv_quotes(const tli_sheet *sheet) {
    if (!has_bare_cell(sheet, true)) return TL_OK;
    size_t quoted = SIZE_MAX;
    bool is_doubtful = false;
    for (size_t i = 0; i < sheet->cells.count && !(is_doubtful && quoted != SIZE_MAX); i++) {
        const char *cell = sheet->cells.data[i];
        if (!cell) continue;
        if (cell[-1] != '"') {
            if (strchr(cell, '"')) is_doubtful = true;
            continue;
        }
        const bool is_needless = !strpbrk(cell, "\t\r\n\",;");
        if (is_needless || quoted == SIZE_MAX) quoted = i;
        if (is_needless) is_doubtful = true;
    }
    if (!is_doubtful || quoted == SIZE_MAX) return TL_OK;
    return TLI_FAIL_FILE(TL_ERR_FORMAT, sheet->path,
                         "line %zu, column %zu: the quotes around '%s' could be part of it; " ADVICE,
                         sheet->sources.data[quoted / sheet->width].line, quoted % sheet->width + 1,
                         tli_excerpt(sheet->cells.data[quoted]).text);
}

tl_status tli_check_quotes(const tli_csv *csv, const tli_sheet *sheet, size_t width) {
    TLI_ASSERT(sheet->lengths);
    TLI_TRY(check_swallowed_rows(csv, sheet, width));
    return csv->separator == '\t' ? check_tsv_quotes(sheet) : TL_OK;
}
