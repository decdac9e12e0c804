// Each guess is made on a copy of the start of the text.
#include "import/read/csv_layout.h"

#include "tool/numerals.h"

#define SAMPLE_BYTES (1 << 17)
#define SAMPLE_ROWS 64
#define MOST_TITLES 32

// What the guesses need to know of a row that is not blank.
typedef struct outline {
    size_t line, count, filled;
    bool after_blank, remark;
    bool bare_mark;   // its first cell is just `#`
    bool spaced_mark; // or starts with `# `, as a sentence would
    bool indented;    // its first cell is empty
    bool wordy;       // no cell is a number
    bool telling;     // a cell is a usual name for a column
    bool spaced;      // a space follows every separator
} outline;

typedef struct sample {
    outline rows[SAMPLE_ROWS];
    size_t count;
    size_t usual; // the commonest count of cells
    size_t score;
} sample;

static outline outline_of(const tli_record *record, bool after_blank) {
    static const char *const usual[] = {"id", "guid", "uuid", "---", "key"};
    const char *first = record->cells[0] ? record->cells[0] : "";
    outline row = {record->line, record->count, record->filled, after_blank, record->remark, .wordy = true};
    // A rank such as #1 is data.
    row.remark &= *first != '#' || first[1] < '0' || first[1] > '9';
    row.bare_mark = record->remark && strcmp(first, "#") == 0;
    row.spaced_mark =
        record->remark && !row.bare_mark && (first[1] == ' ' || first[1] == '#' || *first == '/');
    row.indented = !*first, row.spaced = record->count > 1;
    for (size_t i = 0; i < record->count && i < TL_MAX_IMPORT_COLUMNS; i++) {
        const char *cell = record->cells[i];
        row.spaced &= !i || (cell ? *cell == ' ' : i > 1 && i + 1 == record->count);
        row.wordy &= !cell || !tli_read_numeral(cell, '.').value.type;
        row.telling |= cell && tli_find_name(usual, 5, cell) < 5;
    }
    return row;
}

// Rows that agree count for the separator, and more so if they look like a header. Comments do not speak,
// unless there is nothing else.
static void score(sample *taken, char separator) {
    size_t plain = 0, agreeing = 0;
    const outline *const end = taken->rows + taken->count, *first = NULL;
    for (const outline *row = taken->rows; row < end; row++)
        if (!row->remark && !plain++) first = row;
    for (const outline *row = taken->rows; row < end; row++) {
        size_t like = 0;
        for (const outline *other = taken->rows; other < end; other++)
            like += other->count == row->count && (!other->remark || !plain);
        if (row->count > 1 && like > agreeing) agreeing = like, taken->usual = row->count;
    }
    const bool heads = first && first->count > 1;
    bool told = false;
    for (const outline *row = taken->rows; row < end; row++)
        told |= row->telling && row->wordy && row->count > 1;
    if (heads || told || !plain || (separator != '|' && agreeing > 1 && agreeing * 2 >= plain))
        taken->score = 2 * agreeing + heads + (told ? plain : 0);
}

static void take_sample(const tli_csv *csv, char separator, char *copy, tli_record *record, sample *taken) {
    const char *end = memchr(csv->at, 0, SAMPLE_BYTES);
    const size_t size = end ? (size_t)(end - csv->at) : SAMPLE_BYTES;
    memcpy(copy, csv->at, size), copy[size] = '\0';
    tli_csv trial = {csv->path, copy, csv->line, separator, false};
    *taken = (sample){0};
    for (bool after_blank = false; *trial.at && taken->count < SAMPLE_ROWS;
         after_blank = tli_record_is_blank(record)) {
        if (tli_csv_next(&trial, record) != TL_OK) {
            // A row that cannot be read still shows its separator, and is reported when its turn comes.
            if (!taken->count)
                taken->rows[taken->count++] = (outline){.line = record->line, .count = record->count + 1};
            break;
        }
        if (record->filled) taken->rows[taken->count++] = outline_of(record, after_blank);
    }
    score(taken, separator);
}

// A comment that is the header, or NULL.
static const outline *marked_header(const outline *rows, const outline *plain, const outline *end) {
    size_t most = 0;
    for (const outline *row = rows; row < plain; row++)
        if (row->filled - row->bare_mark > most) most = row->filled - row->bare_mark;
    for (const outline *row = rows; row < plain; row++) {
        if (row->count < 2 || 2 * (row->filled - row->bare_mark) <= most || !row->wordy) continue;
        if (plain == end) return row;
        if (row->count != plain->count || (plain->telling && plain->wordy)) continue;
        if (!row->spaced_mark || !plain->wordy) return row;
    }
    return NULL;
}

// Titles are narrower than the header, and either much narrower or set off by a blank row.
static const outline *past_titles(const outline *rows, const outline *end, size_t usual) {
    size_t widest = 0;
    bool gap = false;
    for (const outline *row = rows; row < end && row < rows + MOST_TITLES; row++) {
        gap |= row > rows && row->after_blank;
        if (row->remark) continue;
        const bool stands_out =
            row->filled > widest && (gap || 2 * widest <= row->filled || rows->count < usual);
        if (row > rows && row->filled > 1 && row->wordy && row->count >= usual &&
            (stands_out || (row->telling && (row->after_blank || row->filled > widest))))
            return row;
        if (row->telling || (row->indented && row == rows && row->filled + 1 == usual)) break;
        widest = row->filled > widest ? row->filled : widest;
        if (widest > 2 && widest >= usual) break;
    }
    return rows;
}

static void read_hint(tli_csv *csv) {
    const char *hint = csv->at + (*csv->at == '"');
    if (strncmp(hint, "sep=", 4) != 0 || !hint[4] || hint[4] & 0x80 || strchr("\r\n\"", hint[4])) return;
    const char *rest = hint + 5;
    while (*rest == '"' || *rest == hint[4])
        rest++;
    if (*rest && *rest != '\r' && *rest != '\n') return;
    if (!csv->separator) csv->separator = hint[4];
    tli_csv_skip_line(csv);
}

static void choose_separator(tli_csv *csv, char *copy, tli_record *record, sample *best) {
    const char *dot = strrchr(csv->path, '.'), given[] = {csv->separator, 0};
    const bool tabs = dot && (tli_same_letters(dot, ".tsv") || tli_same_letters(dot, ".tab"));
    const char *const choices = *given ? given : tabs ? "\t;," : "\t;,|";
    // One column that has no separator at all may still have commas in a .tsv file.
    take_sample(csv, csv->separator = (char)(*given || tabs ? *choices : ','), copy, record, best);
    if (tabs && best->score) return;
    for (const char *choice = choices; *choice; choice++) {
        sample trial;
        take_sample(csv, *choice, copy, record, &trial);
        if (tabs && trial.count && trial.rows->count < 2) continue;
        if (trial.score > best->score ||
            (trial.score && trial.score == best->score && trial.usual > best->usual))
            *best = trial, csv->separator = *choice;
    }
}

tl_status tli_csv_find_header(tli_reading *reading, tli_csv *csv, tli_record *scratch, bool *marked) {
    const size_t given = reading->desc->header_line;
    read_hint(csv);
    while (csv->line < given && *csv->at)
        tli_csv_skip_line(csv);
    tli_string copy = {0};
    sample taken;
    if (!tli_string_room(&copy, SAMPLE_BYTES)) return tli_string_status(&copy);
    choose_separator(csv, copy.data, scratch, &taken);
    tli_string_free(&copy);
    if (!taken.count)
        return TLI_FAIL_FILE(TL_ERR_FORMAT, csv->path, "there is no header %s",
                             given ? "on or after the --header-line" : "in it");

    const outline *const end = taken.rows + taken.count, *plain = taken.rows;
    while (plain < end && plain->remark && !given)
        plain++;
    const outline *header = given ? taken.rows : marked_header(taken.rows, plain, end);
    if (!header && plain == end)
        return TLI_FAIL_FILE(TL_ERR_FORMAT, csv->path, "%s",
                             "it starts with nothing but comments; --header-line tells where the header is");
    *marked = header && header->remark;
    if (!header && (header = past_titles(plain, end, taken.usual)) > plain)
        tli_warn(reading,
                 "%s: took line %zu for the header, and what is above it for titles; if that is wrong, give "
                 "--header-line",
                 csv->path, header->line);
    csv->spaced = header->spaced && csv->separator != '\t';
    while (csv->line < header->line && *csv->at)
        tli_csv_skip_line(csv);
    return TL_OK;
}
