// Reading CSV, as people and spreadsheets save it, into a sheet.
//
// From the top: cutting text into records and cells; guessing the separator and the header from a sample of
// the first rows; and choosing which records are data.
#include "import/read/sheet.h"
#include "tool/numerals.h"

#define SAMPLE_BYTES (1 << 17)
#define SAMPLE_ROWS 64

// How many rows of titles may be above the header, and how many comments between it and the first data.
#define MAX_TITLES 32
#define MAX_LEADING_COMMENTS 32

/* ---- Records and cells ---- */

typedef struct csv_reader {
    const char *path;
    char *at;
    size_t line; // of `at`
    char separator;
    bool spaced;           // a space after the separator belongs to it
    bool commented_header; // the header starts as a comment does, so other rows that start so are comments
} csv_reader;

typedef struct csv_record {
    size_t line;
    size_t count;                       // of cells, though only the first TL_MAX_IMPORT_COLUMNS are kept
    size_t filled;                      // cells that are not blank
    size_t quoted;                      // cells
    bool like_comment;                  // the first cell starts with `#` or `//`, and has no quotes
    char *cells[TL_MAX_IMPORT_COLUMNS]; // NULL: empty
} csv_record;

static size_t kept_cells(const csv_record *record) {
    return record->count < TL_MAX_IMPORT_COLUMNS ? record->count : TL_MAX_IMPORT_COLUMNS;
}

// One pair of quotes alone is not blank: it makes a row of nulls.
static bool is_blank_record(const csv_record *record) {
    return !record->filled && record->quoted != 1;
}

TLI_INLINE bool ends_cell(const csv_reader *csv, char byte) {
    // The comparison with '\r' rules out nearly every byte in one step.
    return byte == csv->separator || ((unsigned char)byte <= '\r' && (byte == '\n' || byte == '\r' || !byte));
}

TLI_COLD static tl_status fail_cell(const csv_reader *csv, tl_status status, size_t line, size_t column,
                                    const char *what) {
    return TLI_FAIL_FILE(status, csv->path, "line %zu, column %zu: %s", line, column, what);
}

static char *closing_quote(char *opening) {
    char *quote = strchr(opening + 1, '"');
    while (quote && quote[1] == '"')
        quote = strchr(quote + 2, '"');
    return quote;
}

// Unquotes a cell in place, and sets `*end` to the end of its text. It changes nothing if the quotes are only
// part of the text, as in: "Excalibur" replica
static tl_status read_quoted(csv_reader *csv, size_t column, char **end) {
    char *const start = csv->at;
    TLI_ASSERT(*start == '"');
    char *const close = closing_quote(start);
    if (!close)
        return fail_cell(csv, TL_ERR_FORMAT, csv->line, column,
                         "the quote that opens this cell is never closed");
    char *after = close + 1;
    while (*after == ' ' && csv->separator != ' ')
        after++;
    const size_t lines = tli_count_lines(start, close);
    if (!ends_cell(csv, *after)) {
        if (!lines && !memchr(start, csv->separator, (size_t)(close - start))) return TL_OK;
        return fail_cell(csv, TL_ERR_FORMAT, csv->line, column,
                         "the quote that opens this cell is not closed at its end; a quote inside a cell is "
                         "written twice");
    }
    char *to = start;
    for (const char *from = start + 1; from < close; from++) {
        *to++ = *from;
        if (*from == '"') from++;
    }
    *end = to;
    csv->at = after;
    csv->line += lines;
    return TL_OK;
}

// Passes over a line end. `byte` is what was at `csv->at`, where a cell's NUL may be now.
static void pass_line_end(csv_reader *csv, char byte) {
    TLI_ASSERT(!byte || byte == '\r' || byte == '\n');
    if (!byte) return;
    csv->at++;
    if (byte == '\r' && *csv->at == '\n') csv->at++;
    csv->line++;
}

// Passes over a line, whatever quotes it has.
static void skip_line(csv_reader *csv) {
    csv->at += strcspn(csv->at, "\r\n");
    pass_line_end(csv, *csv->at);
}

static void skip_to_line(csv_reader *csv, size_t line) {
    while (csv->line < line && *csv->at)
        skip_line(csv);
}

// Adds the next cell to the record, and writes a NUL after it. Stops at the byte that ends it, which is given
// in `*terminator`.
TLI_INLINE tl_status read_cell(csv_reader *csv, csv_record *record, char *terminator) {
    char *const start = csv->at;
    const size_t line = csv->line;
    const size_t column = record->count + 1;
    char *end = NULL;
    if (*start == '"') TLI_TRY(read_quoted(csv, column, &end));
    const bool quoted = end != NULL;
    if (quoted) {
        record->quoted++;
    } else {
        end = start;
        while (!ends_cell(csv, *end))
            end++;
        csv->at = end;
    }
    *terminator = *csv->at;
    *end = '\0';
    if (TLI_UNLIKELY((size_t)(end - start) > TL_MAX_IMPORT_CELL))
        return fail_cell(csv, TL_ERR_LIMIT, line, column, "the cell is larger than the limit of 16 MiB");

    const bool filled = *start > ' ' || (quoted ? end > start : !tli_is_blank(start));
    if (record->count < TL_MAX_IMPORT_COLUMNS) {
        record->cells[record->count] = end > start ? start : NULL;
    } else if (filled) {
        return fail_cell(csv, TL_ERR_LIMIT, line, column, "this is past the limit of 1999 columns");
    }
    record->count++;
    if (filled) record->filled++;
    return TL_OK;
}

static bool starts_like_comment(const csv_reader *csv) {
    if (*csv->at == csv->separator) return false;
    return *csv->at == '#' || (*csv->at == '/' && csv->at[1] == '/');
}

// Reads the next record. The text is over when `*csv->at` is NUL.
static tl_status read_record(csv_reader *csv, csv_record *record) {
    TLI_ASSERT(csv->separator);
    record->line = csv->line;
    record->count = 0;
    record->filled = 0;
    record->quoted = 0;
    record->like_comment = starts_like_comment(csv);
    for (;;) {
        char terminator;
        TLI_TRY(read_cell(csv, record, &terminator));
        if (terminator != csv->separator) {
            pass_line_end(csv, terminator);
            return TL_OK;
        }
        csv->at++;
        if (csv->spaced && *csv->at == ' ') csv->at++;
    }
}

/* ---- Guessing the separator ---- */

// What the guesses need to know of a row that is not blank.
typedef struct outline {
    size_t line, count, filled;
    bool after_blank;
    bool comment;
    bool bare_mark;      // a comment whose first cell is just `#`
    bool prose_mark;     // a comment that starts with `# `, `##` or `//`, as a sentence would
    bool indented;       // its first cell is empty
    bool no_numbers;     // no cell is a number
    bool has_usual_name; // a cell is a usual name for a column, such as "id"
    bool spaced;         // a space follows every separator
} outline;

// The first rows, as one separator divides them.
typedef struct sample {
    outline rows[SAMPLE_ROWS];
    size_t count;
    size_t usual_width; // the commonest count of cells
    size_t score;       // 0 if nothing speaks for this separator
} sample;

static bool is_spaced(const csv_record *record) {
    for (size_t i = 1; i < kept_cells(record); i++) {
        const char *cell = record->cells[i];
        const bool trailing = i > 1 && i + 1 == record->count;
        if (cell ? *cell != ' ' : !trailing) return false;
    }
    return record->count > 1;
}

static outline outline_of(const csv_record *record, bool after_blank) {
    static const char *const usual_names[] = {"id", "guid", "uuid", "---", "key"};
    const size_t usual_count = sizeof usual_names / sizeof *usual_names;
    const char *first = record->cells[0];
    outline row = {.line = record->line,
                   .count = record->count,
                   .filled = record->filled,
                   .after_blank = after_blank,
                   .indented = !first,
                   .no_numbers = true,
                   .spaced = is_spaced(record)};
    if (record->like_comment) {
        TLI_ASSUME(first);
        const bool is_rank = *first == '#' && first[1] >= '0' && first[1] <= '9'; // such as #1
        row.comment = !is_rank;
        row.bare_mark = strcmp(first, "#") == 0;
        row.prose_mark = first[1] == ' ' || first[1] == '#' || *first == '/';
    }
    for (size_t i = 0; i < kept_cells(record); i++) {
        const char *cell = record->cells[i];
        if (!cell) continue;
        if (tli_read_numeral(cell, '.').value.type) row.no_numbers = false;
        if (tli_find_name(usual_names, usual_count, cell) < usual_count) row.has_usual_name = true;
    }
    return row;
}

// Sets the usual width, and returns how many rows have it. Rows of one cell do not count.
static size_t find_usual_width(sample *taken, bool count_comments) {
    size_t most = 0;
    for (size_t i = 0; i < taken->count; i++) {
        const size_t width = taken->rows[i].count;
        size_t alike = 0;
        for (size_t j = 0; j < taken->count; j++)
            if (taken->rows[j].count == width && (count_comments || !taken->rows[j].comment)) alike++;
        if (width < 2 || alike <= most) continue;
        most = alike;
        taken->usual_width = width;
    }
    return most;
}

// Rows that agree in width count for the separator, and more so if one looks like a header. Comments count
// only if there is nothing else.
static void score_sample(sample *taken, char separator) {
    size_t plain_rows = 0;
    bool first_is_divided = false;
    bool has_header = false;
    for (size_t i = 0; i < taken->count; i++) {
        const outline *row = &taken->rows[i];
        if (row->has_usual_name && row->no_numbers && row->count > 1) has_header = true;
        if (row->comment) continue;
        if (!plain_rows) first_is_divided = row->count > 1;
        plain_rows++;
    }
    const size_t agreeing = find_usual_width(taken, plain_rows == 0);
    const bool most_agree = separator != '|' && agreeing > 1 && agreeing * 2 >= plain_rows;
    if (!first_is_divided && !has_header && plain_rows && !most_agree) return;
    taken->score = 2 * agreeing;
    if (first_is_divided) taken->score++;
    if (has_header) taken->score += plain_rows;
}

// Reading writes in the text, so this works in `copy`, which has room for SAMPLE_BYTES and a NUL.
static void take_sample(const csv_reader *csv, char separator, char *copy, csv_record *record,
                        sample *taken) {
    const char *end = memchr(csv->at, 0, SAMPLE_BYTES);
    const size_t size = end ? (size_t)(end - csv->at) : SAMPLE_BYTES;
    memcpy(copy, csv->at, size);
    copy[size] = '\0';
    csv_reader trial = {.path = csv->path, .at = copy, .line = csv->line, .separator = separator};
    *taken = (sample){0};
    bool after_blank = false;
    while (*trial.at && taken->count < SAMPLE_ROWS) {
        if (read_record(&trial, record) != TL_OK) {
            // A row that cannot be read still shows its separator. The real reading reports the error.
            if (!taken->count)
                taken->rows[taken->count++] = (outline){.line = record->line, .count = record->count + 1};
            break;
        }
        if (record->filled) taken->rows[taken->count++] = outline_of(record, after_blank);
        after_blank = is_blank_record(record);
    }
    score_sample(taken, separator);
}

// Passes over a first line such as `sep=;`, and takes its separator unless one was given.
static void read_separator_line(csv_reader *csv) {
    const char *line = *csv->at == '"' ? csv->at + 1 : csv->at;
    if (strncmp(line, "sep=", 4) != 0) return;
    const char separator = line[4];
    if (!separator || separator & 0x80 || strchr("\r\n\"", separator)) return;
    const char *rest = line + 5;
    while (*rest == '"' || *rest == separator)
        rest++;
    if (*rest && *rest != '\r' && *rest != '\n') return;
    if (!csv->separator) csv->separator = separator;
    skip_line(csv);
}

static bool is_better(const sample *trial, const sample *best) {
    if (trial->score != best->score) return trial->score > best->score;
    return trial->score && trial->usual_width > best->usual_width;
}

// Sets the separator, unless there is one already. `best` gets its sample.
static void choose_separator(csv_reader *csv, char *copy, csv_record *record, sample *best) {
    if (csv->separator) {
        take_sample(csv, csv->separator, copy, record, best);
        return;
    }
    const char *dot = strrchr(csv->path, '.');
    const bool named_tsv = dot && (tli_same_letters(dot, ".tsv") || tli_same_letters(dot, ".tab"));
    csv->separator = named_tsv ? '\t' : ',';
    take_sample(csv, csv->separator, copy, record, best);
    if (named_tsv && best->score) return;
    for (const char *choice = named_tsv ? "\t;," : "\t;,|"; *choice; choice++) {
        sample trial;
        take_sample(csv, *choice, copy, record, &trial);
        // A .tsv file of one column has no tabs, but may have commas below its header.
        if (named_tsv && trial.count && trial.rows[0].count < 2) continue;
        if (!is_better(&trial, best)) continue;
        *best = trial;
        csv->separator = *choice;
    }
}

/* ---- Guessing the header ---- */

static size_t possible_names(const outline *row) {
    return row->bare_mark ? row->filled - 1 : row->filled;
}

// The one of the comments from `rows` up to `plain` that is the header, or NULL. `plain` is the first row
// that is no comment, or `end`.
static const outline *header_among_comments(const outline *rows, const outline *plain, const outline *end) {
    size_t most = 0;
    for (const outline *row = rows; row < plain; row++)
        if (possible_names(row) > most) most = possible_names(row);
    for (const outline *row = rows; row < plain; row++) {
        if (row->count < 2 || 2 * possible_names(row) <= most || !row->no_numbers) continue;
        if (plain == end) return row;
        if (row->count != plain->count || (plain->has_usual_name && plain->no_numbers)) continue;
        if (!row->prose_mark || !plain->no_numbers) return row;
    }
    return NULL;
}

// The header, which is the first row unless titles are above it. Titles are narrower than the header, and
// either much narrower or set off by a blank row.
static const outline *header_below_titles(const outline *first, const outline *end, size_t usual_width) {
    TLI_ASSERT(first < end);
    size_t widest = 0;
    bool passed_blank = false;
    for (const outline *row = first; row < end && row - first < MAX_TITLES; row++) {
        if (row > first && row->after_blank) passed_blank = true;
        if (row->comment) continue;
        const bool is_wider = row->filled > widest;
        const bool could_be_header = row->filled > 1 && row->no_numbers && row->count >= usual_width;
        const bool stands_out =
            is_wider && (passed_blank || 2 * widest <= row->filled || first->count < usual_width);
        const bool named_as_header = row->has_usual_name && (row->after_blank || is_wider);
        if (row > first && could_be_header && (stands_out || named_as_header)) return row;

        // A header may leave its first column unnamed.
        const bool lacks_first_name = row == first && row->indented && row->filled + 1 == usual_width;
        if (row->has_usual_name || lacks_first_name) break;
        if (is_wider) widest = row->filled;
        if (widest > 2 && widest >= usual_width) break;
    }
    return first;
}

// NULL if there are only comments, and none of them is a header.
static const outline *guess_header(const tli_reading *reading, const char *path, const sample *taken) {
    const outline *const end = taken->rows + taken->count;
    const outline *plain = taken->rows;
    while (plain < end && plain->comment)
        plain++;
    const outline *header = header_among_comments(taken->rows, plain, end);
    if (header || plain == end) return header;
    header = header_below_titles(plain, end, taken->usual_width);
    if (header > plain)
        tli_warn(reading,
                 "%s: took line %zu for the header, and what is above it for titles; if that is wrong, give "
                 "--header-line",
                 path, header->line);
    return header;
}

// Sets the reader's dialect, and moves it on to the header.
static tl_status find_header(const tli_reading *reading, csv_reader *csv, csv_record *scratch) {
    const size_t given_line = reading->desc->header_line;
    read_separator_line(csv);
    skip_to_line(csv, given_line);
    tli_string copy = {0};
    if (!tli_string_room(&copy, SAMPLE_BYTES)) return tli_string_status(&copy);
    sample taken;
    choose_separator(csv, copy.data, scratch, &taken);
    tli_string_free(&copy);
    if (!taken.count)
        return TLI_FAIL_FILE(TL_ERR_FORMAT, csv->path, "there is no header %s",
                             given_line ? "on or after the --header-line" : "in it");

    const outline *header = &taken.rows[0];
    if (!given_line) header = guess_header(reading, csv->path, &taken);
    if (!header)
        return TLI_FAIL_FILE(TL_ERR_FORMAT, csv->path, "%s",
                             "it starts with nothing but comments; --header-line tells where the header is");
    csv->commented_header = header->comment;
    csv->spaced = header->spaced && csv->separator != '\t';
    skip_to_line(csv, header->line);
    return TL_OK;
}

/* ---- From records to a sheet ---- */

// A cell's text, or NULL. Unless the import is raw, it is without the apostrophe that keeps a spreadsheet
// from running it as a formula.
static char *text_of_cell(const tli_reading *reading, char *cell) {
    if (!cell || *cell != '\'' || reading->desc->raw) return cell;
    const char first = cell[strspn(cell, "'")];
    return first && strchr(TLI_FORMULA_STARTS, first) ? cell + 1 : cell;
}

static const char *trimmed(char *name) {
    name += strspn(name, " \t");
    size_t length = strlen(name);
    while (length && strchr(" \t", name[length - 1]))
        length--;
    name[length] = '\0';
    return name;
}

static tl_status read_header(tli_reading *reading, csv_reader *csv, csv_record *record, tli_sheet *sheet) {
    TLI_TRY(read_record(csv, record));
    sheet->width = kept_cells(record);
    sheet->names = tli_arena_array(&reading->arena, sheet->width, sizeof(char *));
    sheet->file_columns = tli_arena_array(&reading->arena, sheet->width, sizeof(size_t));
    if (!sheet->names || !sheet->file_columns) return TL_ERR_NOMEM;
    if (csv->commented_header) {
        TLI_ASSUME(record->cells[0]);
        // A first cell that is just `#` keeps that name for now: see is_used_column().
        if (record->cells[0][1]) record->cells[0] += strspn(record->cells[0], "#/");
    }
    for (size_t i = 0; i < sheet->width; i++) {
        char *cell = text_of_cell(reading, record->cells[i]);
        sheet->names[i] = cell ? trimmed(cell) : "";
        sheet->file_columns[i] = i + 1;
    }
    if (tli_read_numeral(sheet->names[0], '.').value.type)
        tli_warn(reading, "%s: line %zu names the columns, but looks like data; does the file lack a header?",
                 sheet->path, record->line);
    return TL_OK;
}

// Whether the first column is there just for the marks of comments: the first row of data leaves it empty.
static bool has_column_of_marks(const csv_reader *csv, const tli_sheet *sheet) {
    if (sheet->height) return !tli_cell(sheet, 0, 0);
    const char *at = csv->at;
    for (int lines = 0; *at == '#' && lines < MAX_LEADING_COMMENTS; lines++) {
        at += strcspn(at, "\r\n");
        at += strspn(at, "\r\n");
    }
    return *at == csv->separator;
}

// A row that starts with `#` may as well be a colour or a rank, so it is a comment only if it does not fit.
static bool is_comment(const csv_reader *csv, const csv_record *record, const tli_sheet *sheet) {
    if (!record->like_comment) return false;
    const char *first = record->cells[0];
    TLI_ASSUME(first);
    const bool slashes = *first == '/';
    const char after_mark = first[slashes ? 2 : 1];
    const bool is_prose = after_mark == ' ' || strcmp(first, "#") == 0;
    if (csv->commented_header &&
        (is_prose || slashes || after_mark == '#' || has_column_of_marks(csv, sheet)))
        return true;
    if (is_prose && record->filled == 1) return true;
    return record->count != sheet->width && (is_prose || record->count == 1);
}

static tl_status add_row(const tli_reading *reading, const csv_record *record, tli_sheet *sheet) {
    for (size_t i = sheet->width; i < kept_cells(record); i++)
        if (record->cells[i] && !tli_is_blank(record->cells[i]))
            return TLI_FAIL_FILE(TL_ERR_FORMAT, sheet->path,
                                 "line %zu, column %zu: '%s' is past the header's %zu column%s; a cell with "
                                 "a separator in it needs quotes (or give --separator or --header-line)",
                                 record->line, i + 1, tli_excerpt(record->cells[i]).text, sheet->width,
                                 tli_plural(sheet->width));
    TLI_TRY(TLI_ROOM(TLI_HEAP, sheet->cells, sheet->width));
    TLI_TRY(TLI_ROOM(TLI_HEAP, sheet->sources, 1));
    for (size_t i = 0; i < sheet->width; i++) {
        char *cell = i < record->count ? record->cells[i] : NULL;
        TLI_PUSH(sheet->cells, text_of_cell(reading, cell));
    }
    TLI_PUSH(sheet->sources, ((tli_row_source){sheet->path, record->line}));
    sheet->height++;
    return TL_OK;
}

static void warn_of_totals(const tli_reading *reading, const tli_sheet *sheet) {
    static const char *const words[] = {"total", "total:", "totals", "grand total", "sum"};
    const size_t count = sizeof words / sizeof *words;
    if (sheet->height < 2 || sheet->width < 2) return;
    const char *cell = tli_cell(sheet, sheet->height - 1, 0);
    if (cell && tli_find_name(words, count, cell) < count)
        tli_warn(reading, "%s: line %zu looks like a row of totals, but is imported as data", sheet->path,
                 sheet->sources.data[sheet->height - 1].line);
}

static tl_status read_rows(const tli_reading *reading, csv_reader *csv, csv_record *record, size_t file_size,
                           tli_sheet *sheet) {
    tli_tally comments = {0};
    tli_tally short_rows = {0};
    size_t named_width = sheet->width;
    while (named_width && !*sheet->names[named_width - 1])
        named_width--;
    while (*csv->at) {
        TLI_TRY(read_record(csv, record));
        if (is_blank_record(record)) continue;
        if (is_comment(csv, record, sheet)) {
            // Comments straight after a commented header are part of it, and need no warning.
            if (!csv->commented_header || sheet->height) tli_tally_add(&comments, record->line);
            continue;
        }
        if (record->count < named_width) tli_tally_add(&short_rows, record->line);
        if (record->count < sheet->width)
            TLI_TRY(tli_sheet_check_size(sheet->path, sheet->width, sheet->height, file_size));
        TLI_TRY(add_row(reading, record, sheet));
    }
    warn_of_totals(reading, sheet);
    if (comments.count)
        tli_warn(
            reading,
            "%s: passed over %zu comment row%s, from line %zu; quotes around the first cell make one data",
            sheet->path, comments.count, tli_plural(comments.count), comments.first);
    if (short_rows.count)
        tli_warn(reading, "%s: %zu row%s, from line %zu, had fewer cells than the header; the rest are null",
                 sheet->path, short_rows.count, tli_plural(short_rows.count), short_rows.first);
    return TL_OK;
}

// Whether a column has a name or a value. The `#` that starts a commented header is no name.
static bool is_used_column(const csv_reader *csv, const tli_sheet *sheet, size_t column) {
    const char *name = sheet->names[column];
    const bool is_mark = csv->commented_header && column == 0 && strcmp(name, "#") == 0;
    if (*name && !is_mark) return true;
    for (size_t row = 0; row < sheet->height; row++) {
        const char *cell = tli_cell(sheet, row, column);
        if (cell && !tli_is_blank(cell)) return true;
    }
    return false;
}

// Spreadsheets leave such columns.
static void drop_unused_columns(const csv_reader *csv, tli_sheet *sheet) {
    size_t kept = 0;
    for (size_t i = 0; i < sheet->width; i++) {
        if (!is_used_column(csv, sheet, i)) continue;
        sheet->names[kept] = sheet->names[i];
        sheet->file_columns[kept] = i + 1;
        kept++;
    }
    if (kept == sheet->width) return;
    for (size_t row = 0; row < sheet->height; row++)
        for (size_t i = 0; i < kept; i++)
            sheet->cells.data[row * kept + i] = tli_cell(sheet, row, sheet->file_columns[i] - 1);
    sheet->width = kept;
    sheet->cells.count = sheet->height * kept;
}

tl_status tli_csv_sheet(tli_reading *reading, char *text, size_t size, tli_sheet *sheet) {
    TLI_ASSERT(!text[size] && !sheet->width && !sheet->height);
    csv_reader csv = {.path = sheet->path, .at = text, .line = 1, .separator = reading->desc->separator};
    csv_record record;
    TLI_TRY(find_header(reading, &csv, &record));
    sheet->separator = csv.separator;
    TLI_TRY(read_header(reading, &csv, &record, sheet));
    TLI_TRY(read_rows(reading, &csv, &record, size, sheet));
    drop_unused_columns(&csv, sheet);
    return tli_sheet_name_columns(reading, sheet);
}
