#include "import/read/csv.h"

#include "tool/numerals.h"

TLI_INLINE bool ends_cell(const tli_csv *csv, char byte) {
    return byte == csv->separator || ((unsigned char)byte <= '\r' && (byte == '\n' || byte == '\r' || !byte));
}

TLI_COLD static tl_status fail(const tli_csv *csv, tl_status status, size_t line, size_t column,
                               const char *what) {
    return TLI_FAIL_FILE(status, csv->path, "line %zu, column %zu: %s", line, column, what);
}

static char *closing_quote(char *opening) {
    char *quote = strchr(opening + 1, '"');
    while (quote && quote[1] == '"')
        quote = strchr(quote + 2, '"');
    return quote;
}

// Leaves `csv->at` alone if the quotes are only part of the text, as in: "Excalibur" replica
static tl_status read_quoted(tli_csv *csv, size_t column, char **end) {
    char *const start = csv->at, *const close = closing_quote(start);
    if (!close)
        return fail(csv, TL_ERR_FORMAT, csv->line, column, "the quote that opens this cell is never closed");
    char *after = close + 1;
    while (*after == ' ' && csv->separator != ' ')
        after++;
    const size_t lines = tli_count_lines(start, close);
    if (!ends_cell(csv, *after)) {
        if (!lines && !memchr(start, csv->separator, (size_t)(close - start))) return TL_OK;
        return fail(csv, TL_ERR_FORMAT, csv->line, column,
                    "the quote that opens this cell is not closed at its end; a quote inside a cell is "
                    "written twice");
    }
    *end = start;
    for (const char *from = start + 1; from < close; from += 1 + (*from == '"'))
        *(*end)++ = *from;
    csv->at = after, csv->line += lines;
    return TL_OK;
}

static void end_line(tli_csv *csv, char byte) {
    if (byte) csv->at += 1 + (byte == '\r' && csv->at[1] == '\n'), csv->line++;
}

void tli_csv_skip_line(tli_csv *csv) {
    csv->at += strcspn(csv->at, "\r\n");
    end_line(csv, *csv->at);
}

tl_status tli_csv_next(tli_csv *csv, tli_record *record) {
    record->line = csv->line;
    record->count = record->filled = record->quoted = 0;
    record->remark = *csv->at == '#' || (*csv->at == '/' && csv->at[1] == '/');
    for (;; csv->at += 1 + (csv->spaced && csv->at[1] == ' ')) {
        char *const start = csv->at, *end = NULL;
        const size_t line = csv->line;
        if (*start == '"') TLI_TRY(read_quoted(csv, record->count + 1, &end));
        const bool quoted = end != NULL;
        record->quoted += quoted;
        if (!quoted) {
            for (end = start; !ends_cell(csv, *end);)
                end++;
            csv->at = end;
        }
        const char byte = *csv->at;
        *end = '\0';
        if (TLI_UNLIKELY((size_t)(end - start) > TL_MAX_IMPORT_CELL))
            return fail(csv, TL_ERR_LIMIT, line, record->count + 1,
                        "the cell is larger than the limit of 16 MiB");
        const bool filled = *start > ' ' || (quoted ? end > start : !tli_is_blank(start));
        if (record->count < TL_MAX_IMPORT_COLUMNS) {
            record->cells[record->count] = end > start ? start : NULL;
        } else if (filled) {
            return fail(csv, TL_ERR_LIMIT, line, record->count + 1, "this is past the limit of 1999 columns");
        }
        record->count++, record->filled += filled;
        if (byte != csv->separator) return end_line(csv, byte), TL_OK;
    }
}
