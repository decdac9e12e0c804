// Finding the character between a file's cells, from a sample of its first rows.
#include "import/read/records.h"

#define SAMPLE_BYTES (1 << 17)

// How many comments the sample may start with. The rest of it is kept for rows.
#define SAMPLE_COMMENTS (TLI_SAMPLE_ROWS / 2)

// More than a sample can score in any other way.
#define WELL_QUOTED (4 * TLI_SAMPLE_ROWS)

/* ---- A sample ---- */

typedef struct sample_row {
    size_t count;
    bool is_comment;
    bool is_header; // it has a name such as "id", and no numbers
    bool is_spaced; // a space follows every separator
} sample_row;

// The first rows that are not blank, as one separator divides them.
typedef struct sample {
    char separator;
    sample_row rows[TLI_SAMPLE_ROWS];
    size_t count;
    size_t width;          // the commonest number of cells, or 1 if no row has more
    size_t score;          // 0 if nothing speaks for this separator
    size_t known_names;    // the most of the columns' earlier names in one row
    bool starts_known;     // the first row has most of those names
    bool has_stray_quotes; // they enclose no cell
} sample;

typedef struct sampler {
    const tli_reading *reading;
    tli_csv start;
    bool has_titles; // may have, above the header
    size_t size;     // of the sample's text
    char *copy;      // of that text, since reading writes in it. It has a NUL before it.
    bool has_quotes; // that text has
    tli_record record;
} sampler;

static bool is_spaced(const tli_record *record) {
    for (size_t i = 1; i < record->count; i++) {
        const char *cell = record->cells[i];
        const bool is_trailing = i > 1 && i + 1 == record->count;
        if (cell ? *cell != ' ' || cell[-1] == '"' : !is_trailing) return false;
    }
    return record->count > 1;
}

static bool is_header(const tli_record *record) {
    bool has_usual_name = false;
    for (size_t i = 0; i < record->count; i++) {
        if (!record->cells[i]) continue;
        if (tli_is_value(record->cells[i])) return false;
        if (tli_is_usual_name(record->cells[i])) has_usual_name = true;
    }
    return has_usual_name && record->count > 1;
}

static void add_row(const sampler *own, sample *taken) {
    const tli_record *record = &own->record;
    for (size_t i = 0; own->has_quotes && i < record->count; i++) {
        const char *cell = record->cells[i];
        if (cell && cell[-1] != '"' && strchr(cell, '"')) taken->has_stray_quotes = true;
    }
    const char *first = record->cells[0];
    const bool is_comment = first && first[-1] != '"' && tli_comment_mark(first) && !tli_is_value(first + 1);
    if (is_comment && taken->count >= SAMPLE_COMMENTS && tli_comment_mark(first) == TLI_PROSE_MARK) return;
    const tli_precedent *precedent = &own->reading->precedent;
    if (precedent->dialect.separator || precedent->dialect.header_line) {
        const size_t known = tli_count_known_names(precedent, record->cells, record->count);
        if (known > taken->known_names) taken->known_names = known;
        if (!taken->count) taken->starts_known = known * 2 > tli_names_to_know(precedent);
    }
    taken->rows[taken->count++] =
        (sample_row){record->count, is_comment, is_header(record), is_spaced(record)};
}

// Sets the width, and returns how many rows have it. Rows of one cell do not count.
static size_t find_width(sample *taken, bool count_comments) {
    size_t most = 0;
    taken->width = 1;
    for (size_t i = 0; i + most < taken->count; i++) {
        const size_t width = taken->rows[i].count;
        if (width < 2 || width == taken->width) continue;
        size_t alike = 0;
        for (size_t j = i; j < taken->count; j++)
            if (taken->rows[j].count == width && (count_comments || !taken->rows[j].is_comment)) alike++;
        if (alike <= most) continue;
        most = alike;
        taken->width = width;
    }
    return most;
}

// Rows that agree in width count for the separator, and more so if one looks like a header. Comments count
// only if there is nothing else. With `has_titles`, the first row need not be divided.
static void score_sample(sample *taken, bool has_titles) {
    size_t plain_rows = 0;
    bool first_is_divided = false;
    bool has_header = false;
    for (size_t i = 0; i < taken->count; i++) {
        const sample_row *row = &taken->rows[i];
        if (row->is_header) has_header = true;
        if (row->is_comment) continue;
        if (!plain_rows) first_is_divided = row->count > 1;
        plain_rows++;
    }
    const size_t agreeing = find_width(taken, plain_rows == 0);
    const bool most_agree = taken->separator != '|' && agreeing > 1 && agreeing * 2 >= plain_rows;
    if (plain_rows && !first_is_divided && !(has_titles && (has_header || most_agree))) return;
    taken->score = 2 * agreeing;
    if (first_is_divided) taken->score++;
    if (has_header) taken->score += plain_rows;
    if (taken->score && !taken->has_stray_quotes) taken->score += WELL_QUOTED;
}

static void take_sample(sampler *own, char separator, sample *taken) {
    memcpy(own->copy, own->start.at, own->size);
    own->copy[own->size] = '\0';
    tli_csv trial = own->start;
    trial.at = own->copy;
    trial.separator = separator;
    *taken = (sample){.separator = separator};
    while (*trial.at && taken->count < TLI_SAMPLE_ROWS) {
        const char *row_start = trial.at;
        if (tli_read_record(&trial, &own->record) == TL_OK) {
            if (!own->record.is_blank) add_row(own, taken);
            continue;
        }
        taken->has_stray_quotes = true;
        // A row that cannot be read still shows its separator. The real reading reports the error.
        if (!taken->count) taken->rows[taken->count++] = (sample_row){.count = trial.at > row_start ? 2 : 1};
        break;
    }
    score_sample(taken, own->has_titles);
}

/* ---- Choosing ---- */

static const char *name_of_separator(char separator) {
    if (separator == '\t') return "tab";
    return separator == ',' ? "comma" : "semicolon";
}

static bool is_named_tsv(const char *path) {
    const char *dot = strrchr(path, '.');
    return dot && (tli_same_letters(dot, ".tsv") || tli_same_letters(dot, ".tab"));
}

// Sets `*rival` to a separator that fits as well as the best, or 0. Texts seldom have tabs, so a tab wins a
// tie, and they often have lists with bars, so a bar loses one.
static void find_best(sampler *own, sample *best, char *rival) {
    const bool named_tsv = is_named_tsv(own->start.path);
    *rival = 0;
    take_sample(own, named_tsv ? '\t' : ',', best);
    if (named_tsv && best->score) return;
    for (const char *choice = named_tsv ? ",;" : "\t;|"; *choice; choice++) {
        if (!memchr(own->start.at, *choice, own->size)) continue;
        sample trial;
        take_sample(own, *choice, &trial);
        // A .tsv file of one column has no tabs, but may have commas below its header.
        if (!trial.score || trial.score < best->score || (named_tsv && trial.rows[0].count < 2)) continue;
        if (trial.score > best->score || *choice == '\t') {
            *best = trial;
            *rival = 0;
        } else if (*choice == ';' && best->separator == ',') {
            *rival = *choice;
        }
    }
}

// The file may have been saved anew, with another separator than the one that is remembered.
static bool still_fits(const tli_precedent *precedent, const sample *earlier, const sample *best) {
    if (earlier->known_names || best->known_names) return earlier->known_names >= best->known_names;
    return earlier->score >= best->score || earlier->width == precedent->column_count;
}

static tl_status choose(sampler *own, sample *best) {
    if (own->start.separator) {
        take_sample(own, own->start.separator, best);
        return TL_OK;
    }
    char rival;
    find_best(own, best, &rival);
    const tli_precedent *precedent = &own->reading->precedent;
    if (precedent->dialect.separator) {
        sample earlier;
        take_sample(own, precedent->dialect.separator, &earlier);
        if (still_fits(precedent, &earlier, best)) {
            *best = earlier;
            return TL_OK;
        }
    }
    if (!rival) return TL_OK;
    return TLI_FAIL_FILE(TL_ERR_FORMAT, own->start.path,
                         "from line %zu on, two characters could part the cells; give --separator %s or "
                         "--separator %s",
                         own->start.line, name_of_separator(best->separator), name_of_separator(rival));
}

static tl_status choose_from_line(sampler *own, const tli_csv *csv, size_t line, sample *best) {
    own->start = *csv;
    own->has_titles = !line && !own->reading->desc->no_header;
    tli_skip_to_line(&own->start, line);
    const char *end = memchr(own->start.at, 0, SAMPLE_BYTES);
    own->size = end ? (size_t)(end - own->start.at) : SAMPLE_BYTES;
    own->has_quotes = memchr(own->start.at, '"', own->size) != NULL;
    return choose(own, best);
}

// A space belongs to the separator if the first row of the usual width has one after each, as does the
// header.
static bool is_spaced_sample(const sample *taken) {
    const sample_row *found = NULL;
    for (const sample_row *row = taken->rows; row < taken->rows + taken->count; row++) {
        if (row->count == taken->width && (!found || (found->is_comment && !row->is_comment))) found = row;
        if (row->is_header && !row->is_comment) return row->is_spaced && (!found || found->is_spaced);
    }
    return found && found->is_spaced;
}

// Passes over a first line such as `sep=;`, and takes its separator unless one was given.
static void read_separator_line(tli_csv *csv) {
    const char *line = *csv->at == '"' ? csv->at + 1 : csv->at;
    if (strncmp(line, "sep=", 4) != 0) return;
    const char separator = line[4];
    if (!separator || separator & 0x80 || strchr("\r\n\"", separator)) return;
    const char *rest = line + 5;
    while (*rest == '"' || *rest == separator)
        rest++;
    if (*rest && *rest != '\r' && *rest != '\n') return;
    if (!csv->separator) csv->separator = separator;
    tli_skip_to_line(csv, csv->line + 1);
}

tl_status tli_choose_separator(const tli_reading *reading, tli_csv *csv, size_t *width) {
    read_separator_line(csv);
    tli_string copy = {0};
    if (!tli_string_room(&copy, SAMPLE_BYTES + 1)) return tli_string_status(&copy);
    copy.data[0] = '\0';
    sampler own = {.reading = reading, .copy = copy.data + 1};
    const tl_import_desc *desc = reading->desc;
    const size_t earlier_line =
        desc->header_line || desc->no_header ? 0 : reading->precedent.dialect.header_line;
    sample best;
    const bool has_header_there =
        earlier_line && choose_from_line(&own, csv, earlier_line, &best) == TL_OK && best.starts_known;
    const tl_status status = has_header_there ? TL_OK : choose_from_line(&own, csv, desc->header_line, &best);
    tli_string_free(&copy);
    TLI_TRY(status);
    *csv = own.start;
    csv->separator = best.separator;
    csv->spaced = best.separator != '\t' && is_spaced_sample(&best);
    *width = best.width;
    return TL_OK;
}
