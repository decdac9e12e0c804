// Cutting the text of a CSV file into records and cells, in place.
#include "import/read/records.h"
#include "tool/numerals.h"

TLI_INLINE bool ends_cell(char separator, char byte) {
    // The comparison with '\r' rules out nearly every byte in one step.
    return byte == separator || ((unsigned char)byte <= '\r' && (byte == '\n' || byte == '\r' || !byte));
}

TLI_COLD static tl_status fail_cell(const tli_csv *csv, tl_status status, size_t line, size_t column,
                                    const char *what) {
    return TLI_FAIL_FILE(status, csv->path, "line %zu, column %zu: %s", line, column, what);
}

/* ---- Quoted cells ---- */

// Makes each pair of quotes one, and returns the new end.
static char *undouble_quotes(char *start, const char *end) {
    char *to = start;
    for (const char *from = start; from < end; from++) {
        *to++ = *from;
        if (*from == '"') from++;
    }
    return to;
}

// Unquotes a cell in place, and sets `*end` to the end of its text. It changes nothing if the quotes are only
// part of the text, as in: "Excalibur" replica
static tl_status read_quoted(tli_csv *csv, size_t column, char **end) {
    TLI_ASSERT(*csv->at == '"');
    char *const start = csv->at + 1;
    char *const first_quote = strchr(start, '"');
    char *close = first_quote;
    while (close && close[1] == '"')
        close = strchr(close + 2, '"');
    if (!close)
        return fail_cell(csv, TL_ERR_FORMAT, csv->line, column,
                         "the quote that opens this cell is never closed; if it is part of the text, give "
                         "--no-quotes");
    char *after = close + 1;
    while (*after == ' ' && csv->separator != ' ')
        after++;
    const size_t lines = tli_count_lines(start, close);
    if (!ends_cell(csv->separator, *after)) {
        if (!lines && !memchr(start, csv->separator, (size_t)(close - start))) return TL_OK;
        return fail_cell(csv, TL_ERR_FORMAT, csv->line, column,
                         "the quote that opens this cell is not closed at its end; write a quote inside a "
                         "cell twice, or give --no-quotes if all quotes are part of the text");
    }
    *end = first_quote == close ? close : undouble_quotes(start, close);
    csv->at = after;
    csv->line += lines;
    csv->has_quoted_cells = true;
    return TL_OK;
}

/* ---- Records ---- */

// Passes over a line end. `byte` is what was at `csv->at`, where a cell's NUL may be now.
static void pass_line_end(tli_csv *csv, char byte) {
    TLI_ASSERT(!byte || byte == '\r' || byte == '\n');
    if (!byte) return;
    csv->at++;
    csv->line++;
    if (byte == '\r' && *csv->at == '\n') {
        csv->at++;
    } else {
        csv->has_lone_line_ends = true;
    }
}

void tli_skip_to_line(tli_csv *csv, size_t line) {
    while (csv->line < line && *csv->at) {
        csv->at += strcspn(csv->at, "\r\n");
        pass_line_end(csv, *csv->at);
    }
}

// Passes over the apostrophe that keeps a spreadsheet from running a text as a formula.
static char *past_formula_guard(char *cell) {
    const char first = cell[strspn(cell, "'")];
    if (!first || !strchr(TLI_FORMULA_STARTS, first)) return cell;
    *cell = cell[-1];
    return cell + 1;
}

// Reads a cell that may be quoted, guarded or blank. Stops at the byte that ends it, which is given in
// `*terminator`.
static tl_status read_odd_cell(tli_csv *csv, size_t column, char **cell, char *terminator) {
    char *start = csv->at;
    char *end = NULL;
    if (*start == '"' && !csv->no_quotes) TLI_TRY(read_quoted(csv, column, &end));
    if (end) {
        start++;
    } else {
        while (!ends_cell(csv->separator, *csv->at))
            csv->at++;
        end = csv->at;
    }
    *terminator = *csv->at;
    *end = '\0';
    if (*start == '\'' && !csv->raw) start = past_formula_guard(start);
    *cell = start;
    return TL_OK;
}

// Spaces in quotes are not blank. Nor is one pair of quotes alone, which makes a row of nulls.
static bool is_blank_record(const tli_record *record, size_t empty_quotes) {
    for (size_t i = 0; i < record->count; i++) {
        const char *cell = record->cells[i];
        if (cell && (*cell > ' ' || cell[-1] == '"' || !tli_is_blank(cell))) return false;
    }
    return empty_quotes != 1;
}

TLI_COLD static tl_status check_cell_sizes(const tli_csv *csv, const tli_record *record) {
    for (size_t i = 0; i < record->count; i++)
        if (record->cells[i] && strlen(record->cells[i]) > TL_MAX_IMPORT_CELL)
            return fail_cell(csv, TL_ERR_LIMIT, record->line, i + 1,
                             "the cell is larger than the limit of 16 MiB");
    return TL_OK;
}

tl_status tli_read_record(tli_csv *csv, tli_record *record) {
    TLI_ASSERT(csv->separator);
    const char separator = csv->separator;
    const char *const start = csv->at;
    char *at = csv->at;
    size_t count = 0;
    size_t empty_quotes = 0;
    char terminator;
    record->line = csv->line;
    for (;;) {
        char *cell = at;
        if (*at == separator) {
            terminator = separator;
            cell = NULL;
        } else if (TLI_LIKELY((unsigned char)*at > '\'')) {
            do {
                terminator = *++at;
            } while (!ends_cell(separator, terminator));
            *at = '\0';
        } else {
            char *const opening = at;
            char after;
            csv->at = at;
            TLI_TRY(read_odd_cell(csv, count + 1, &cell, &after));
            at = csv->at;
            terminator = after;
            if (!*cell && cell > opening) empty_quotes++;
            if (!*cell) cell = NULL;
        }
        if (TLI_LIKELY(count < TL_MAX_IMPORT_COLUMNS)) {
            record->cells[count] = cell;
        } else if (cell && !tli_is_blank(cell)) {
            return fail_cell(csv, TL_ERR_LIMIT, record->line, count + 1,
                             "this is past the limit of 1999 columns");
        }
        count++;
        if (terminator != separator) break;
        at++;
        if (*at == ' ' && csv->spaced) at++;
    }
    csv->at = at;
    pass_line_end(csv, terminator);
    record->count = count < TL_MAX_IMPORT_COLUMNS ? count : TL_MAX_IMPORT_COLUMNS;
    record->is_blank = is_blank_record(record, empty_quotes);
    return (size_t)(at - start) > TL_MAX_IMPORT_CELL ? check_cell_sizes(csv, record) : TL_OK;
}
