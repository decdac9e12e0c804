// Telling data from *notes* below the header: comments, types, units, headings and totals. A row that could
// be either is refused, until an option says which it is.
#include <math.h>

#include "import/read/header.h"
#include "schema/types.h"
#include "tool/numerals.h"

#define UTF8_MARK "\xef\xbb\xbf"

typedef enum row_role { ROW_DATA, ROW_NOTE, ROW_TYPES } row_role;

typedef struct row_verdict {
    row_role role;
    const char *doubt; // if it could well be data too, what else it could be
    bool is_certain;   // not even --keep-notes makes it data
} row_verdict;

typedef struct note_finder {
    tli_reading *reading;
    tli_sheet *sheet;
    tli_header header;
    size_t first_row;    // below the header
    size_t named_length; // of the header, up to its last name
    size_t kept;         // rows of data so far
    TLI_VEC(size_t) notes;
    tli_tally passed, short_rows; // by their lines
    enum { NOT_SURVEYED, HAS_TEXTS, HAS_VALUES } kinds[TL_MAX_IMPORT_COLUMNS];
} note_finder;

static const row_verdict is_data = {.role = ROW_DATA};
static const row_verdict is_note = {.role = ROW_NOTE};

static row_verdict could_be(const char *doubt) {
    return (row_verdict){.role = ROW_NOTE, .doubt = doubt};
}

static bool has_values(note_finder *finder, size_t column) {
    if (finder->kinds[column] == NOT_SURVEYED)
        finder->kinds[column] =
            tli_column_has_values(finder->sheet, finder->first_row, column) ? HAS_VALUES : HAS_TEXTS;
    return finder->kinds[column] == HAS_VALUES;
}

// Whether a row of a CSV file stops before the header does.
static bool is_short(const note_finder *finder, size_t row) {
    return finder->sheet->lengths && finder->sheet->lengths[row] < finder->named_length;
}

// Whether it goes on after the header has stopped. `*column` gets the first filled cell there.
static bool is_long(const note_finder *finder, size_t row, size_t *column) {
    const tli_sheet *sheet = finder->sheet;
    if (!sheet->lengths || !finder->first_row) return false;
    for (*column = sheet->lengths[finder->header.row]; *column < sheet->width; ++*column)
        if (tli_cell_is_filled(sheet, row, *column)) return true;
    return false;
}

/* ---- Judging a row ---- */

static row_verdict judge_marked_row(const note_finder *finder, size_t row) {
    const tli_sheet *sheet = finder->sheet;
    const char *mark = tli_cell(sheet, row, 0);
    if (tli_is_value(mark + 1)) return could_be("a comment");
    const bool is_unlabelled = strcmp(mark, "##var") != 0 && strcmp(mark, "##group") != 0;
    const bool has_types =
        strcmp(mark, "##type") == 0 || (is_unlabelled && tli_row_names_types(sheet, row, 1));
    const bool gives_types = has_types && !finder->kept && !sheet->declared;
    return (row_verdict){.role = gives_types ? ROW_TYPES : ROW_NOTE, .is_certain = true};
}

// The cell of a row of types, without the mark of a comment.
static const char *type_name(const tli_sheet *sheet, size_t row, size_t column) {
    const char *cell = tli_cell(sheet, row, column);
    return cell && column == 0 ? cell + strspn(cell, "#/") : cell;
}

// For a row with no numbers, above the data. ROW_DATA if it is no row of types.
static row_verdict judge_types(note_finder *finder, size_t row, tli_profile profile) {
    const tli_sheet *sheet = finder->sheet;
    size_t known = 0;
    size_t fitting = 0; // types of numbers, above numbers
    size_t unfit = 0;   // other texts above numbers
    for (size_t i = 0; i < sheet->width; i++) {
        if (!tli_cell_is_filled(sheet, row, i)) continue;
        tl_type type;
        const bool is_known = tli_read_type_name(type_name(sheet, row, i), &type);
        if (is_known) known++;
        if (!has_values(finder, i)) continue;
        if (!is_known) unfit++;
        if (is_known && type != TL_TEXT) fitting++;
    }
    if (fitting > unfit) return (row_verdict){.role = ROW_TYPES, .is_certain = true};
    if (known * 2 <= profile.filled || profile.filled < 2) return is_data;
    // A table may be about types, and then its next row has some too.
    const bool is_repeated = row + 1 < sheet->height && tli_row_names_types(sheet, row + 1, 0);
    return (row_verdict){.role = ROW_TYPES,
                         .doubt = known < profile.filled || is_repeated ? "a row of types" : NULL};
}

// A row that starts with `#` may as well hold a colour, a rank or a map's symbol.
static row_verdict judge_comment(note_finder *finder, size_t row, tli_profile profile) {
    const tli_sheet *sheet = finder->sheet;
    const bool is_alone = profile.filled == 1 && sheet->width > 1;
    size_t column;
    const bool is_misfit = !profile.values && (is_short(finder, row) || is_long(finder, row, &column));
    if (profile.mark == TLI_PROSE_MARK)
        return has_values(finder, 0) || is_misfit ? is_note : could_be("a comment");
    if (!has_values(finder, 0)) return is_alone ? could_be("a comment") : is_data;
    return is_alone && !tli_is_value(tli_cell(sheet, row, 0) + 1) ? is_note : could_be("a comment");
}

// Whether a row with no numbers has texts where other rows have numbers. One such text may just say that a
// value is unknown, unless a blank row sets it off.
static bool could_be_units(note_finder *finder, size_t row, tli_profile profile) {
    size_t count = 0;
    for (size_t i = 0; i < finder->sheet->width; i++) {
        if (!tli_cell_is_filled(finder->sheet, row, i) || !has_values(finder, i)) continue;
        const char *cell = tli_cell(finder->sheet, row, i);
        const bool is_symbol = strlen(cell) <= 2 && !strchr("-?", *cell);
        if (i == profile.first || *cell == '(' || *cell == '[' || is_symbol) return true;
        if (tli_same_letters(cell, finder->sheet->names[i])) return true;
        count++;
    }
    return count > 1 || (count && (finder->kept || profile.first > 0 || profile.has_usual_name));
}

// As where files have been joined.
static bool repeats_header(const note_finder *finder, size_t row) {
    const tli_sheet *sheet = finder->sheet;
    if (!finder->first_row || sheet->width < 2) return false;
    for (size_t i = 0; i < sheet->width; i++) {
        const char *cell = tli_cell(sheet, row, i);
        const char *name = tli_cell(sheet, finder->header.row, i);
        if (cell && i == 0 && strncmp(cell, UTF8_MARK, strlen(UTF8_MARK)) == 0) cell += strlen(UTF8_MARK);
        if (cell && name ? strcmp(cell, name) != 0 : cell != name) return false;
    }
    return true;
}

static row_verdict judge_repeated_header(note_finder *finder, tli_profile profile) {
    for (size_t i = 0; i < finder->sheet->width; i++)
        if (has_values(finder, i)) return is_note;
    if (profile.has_usual_name) return is_note;
    return finder->kept ? could_be("the header again") : is_data;
}

// For a row that has just one text.
static bool could_be_heading(note_finder *finder, size_t row, tli_profile profile) {
    const tli_sheet *sheet = finder->sheet;
    if (has_values(finder, profile.first))
        return !profile.is_literal || strchr(tli_cell(sheet, row, profile.first), sheet->separator);
    if (profile.is_literal) return false;
    return is_short(finder, row) || tli_follows_blank_row(sheet, row);
}

// Whether a row's first value is the sum of the two or more above it.
static bool has_sum(const note_finder *finder, size_t row, size_t column) {
    double rest = 0;
    for (size_t i = finder->first_row; i <= row; i++) {
        const char *cell = tli_cell(finder->sheet, i, column);
        tl_value number = tli_read_numeral(cell ? cell : "", '.').value;
        if (!number.type) continue;
        (void)tli_make_real(&number);
        if (i == row)
            return finder->kept > 1 && rest != 0 && fabs(rest - number.as.real) <= 1e-9 * fabs(rest);
        rest += number.as.real;
    }
    return false;
}

static bool could_be_totals(const note_finder *finder, size_t row, tli_profile profile) {
    const tli_sheet *sheet = finder->sheet;
    if (!finder->kept || !profile.values) return false;
    if (profile.values < profile.filled) return tli_is_word_for_total(tli_cell(sheet, row, profile.first));
    const bool lacks_label = profile.first > 0 && tli_cell_is_filled(sheet, row - 1, 0);
    return lacks_label && row + 1 == sheet->height && has_sum(finder, row, profile.first);
}

// The fast path: most rows start with a digit.
static bool is_surely_data(const tli_sheet *sheet, size_t row) {
    const char *cell = tli_cell(sheet, row, 0);
    if (!cell || *cell < '0' || *cell > '9') return false;
    return (sheet->width > 1 && tli_cell(sheet, row, 1)) || tli_is_value(cell);
}

// Most other rows start with a text in a column of texts.
static bool is_usual_row(note_finder *finder, size_t row) {
    const tli_sheet *sheet = finder->sheet;
    const char *cell = tli_cell(sheet, row, 0);
    if (!cell || *cell == '#' || *cell == '/' || !finder->kept || has_values(finder, 0)) return false;
    if (is_short(finder, row) || tli_follows_blank_row(sheet, row)) return false;
    return !repeats_header(finder, row) && !tli_is_word_for_total(cell);
}

static row_verdict judge_row(note_finder *finder, size_t row) {
    const tli_sheet *sheet = finder->sheet;
    if (is_surely_data(sheet, row) || is_usual_row(finder, row)) return is_data;
    const tli_profile profile = tli_profile_row(sheet, row);
    if (!profile.filled) return is_data;
    if (profile.mark && finder->header.has_marks) return judge_marked_row(finder, row);
    const bool is_lone_text = !profile.values && profile.filled == 1 && sheet->width > 1;
    if (profile.is_literal && !is_lone_text) return is_data;
    if (!profile.values && repeats_header(finder, row)) return judge_repeated_header(finder, profile);
    const bool is_below_header = !finder->kept && finder->first_row;
    if (is_below_header && !profile.values && !profile.is_literal && !sheet->declared) {
        const row_verdict verdict = judge_types(finder, row, profile);
        if (verdict.role != ROW_DATA) return verdict;
    }
    if (profile.mark) return judge_comment(finder, row, profile);
    if (is_lone_text)
        return could_be_heading(finder, row, profile) ? could_be("a heading or a footnote") : is_data;
    const bool may_head = is_below_header || tli_follows_blank_row(sheet, row);
    if (may_head && !profile.values && sheet->width > 1 && could_be_units(finder, row, profile))
        return could_be("units or another header");
    if (is_short(finder, row) && has_values(finder, 0) && !profile.first && !tli_cell_is_value(sheet, row, 0))
        return could_be("a note");
    return could_be_totals(finder, row, profile) ? could_be("a row of totals") : is_data;
}

// Has the options, or else those of an earlier import, decide a row that may be data.
static tl_status settle_doubt(const note_finder *finder, size_t row, row_verdict *verdict) {
    const tli_sheet *sheet = finder->sheet;
    const tl_import_desc *desc = finder->reading->desc;
    const tli_dialect *earlier = &finder->reading->precedent.dialect;
    if (verdict->is_certain || desc->skip_notes) return TL_OK;
    if (desc->keep_notes || earlier->keep_notes) *verdict = is_data;
    if (!verdict->doubt || earlier->skip_notes) return TL_OK;
    return TLI_FAIL_FILE(
        TL_ERR_FORMAT, sheet->path,
        "%s %zu, with '%s', could be data or %s; give --keep-notes if such rows are data, or "
        "--skip-notes if they are not",
        tli_line_word(sheet), sheet->sources.data[row].line,
        tli_excerpt(tli_cell(sheet, row, tli_profile_row(sheet, row).first)).text, verdict->doubt);
}

/* ---- Keeping and taking rows ---- */

// In a column of a type such as `int?`, Luban writes null as a word.
static void clear_null_words(tli_sheet *sheet, size_t first_row, size_t column) {
    for (size_t row = first_row; row < sheet->height; row++) {
        const char *cell = tli_cell(sheet, row, column);
        if (cell && strcmp(cell, "null") == 0) sheet->cells.data[row * sheet->width + column] = NULL;
    }
}

static tl_status take_types(note_finder *finder, size_t row) {
    tli_sheet *sheet = finder->sheet;
    tl_field *declared = tli_arena_array(&finder->reading->arena, sheet->width, sizeof *declared);
    if (!declared) return TL_ERR_NOMEM;
    for (size_t i = finder->header.has_marks ? 1 : 0; i < sheet->width; i++) {
        const char *cell = type_name(sheet, row, i);
        if (!cell || !tli_read_type_name(cell, &declared[i].type) || !declared[i].type) continue;
        declared[i].nullable = true;
        if (declared[i].type != TL_TEXT && strchr(cell, '?')) clear_null_words(sheet, row + 1, i);
    }
    sheet->declared = declared;
    return TL_OK;
}

static tl_status keep_row(note_finder *finder, size_t row) {
    const tli_sheet *sheet = finder->sheet;
    finder->kept++;
    if (!sheet->lengths || sheet->lengths[row] == finder->named_length) return TL_OK;
    const size_t line = sheet->sources.data[row].line;
    if (is_short(finder, row)) tli_tally_add(&finder->short_rows, line);
    size_t column;
    if (!is_long(finder, row, &column)) return TL_OK;
    const size_t length = sheet->lengths[finder->header.row];
    return TLI_FAIL_FILE(
        TL_ERR_FORMAT, sheet->path,
        "line %zu, column %zu: '%s' is past the header's %zu column%s; a cell with a separator "
        "in it needs quotes (or give --separator or --header-line)",
        line, column + 1, tli_excerpt(tli_cell(sheet, row, column)).text, length, tli_plural(length));
}

static tl_status find_notes(note_finder *finder) {
    const tli_sheet *sheet = finder->sheet;
    for (size_t row = finder->first_row; row < sheet->height; row++) {
        row_verdict verdict = judge_row(finder, row);
        if (verdict.role != ROW_DATA) TLI_TRY(settle_doubt(finder, row, &verdict));
        if (verdict.role == ROW_DATA) {
            TLI_TRY(keep_row(finder, row));
            continue;
        }
        if (verdict.role == ROW_TYPES) TLI_TRY(take_types(finder, row));
        if (verdict.role == ROW_NOTE && (finder->kept || !verdict.is_certain))
            tli_tally_add(&finder->passed, sheet->sources.data[row].line);
        TLI_TRY(TLI_ROOM(TLI_HEAP, finder->notes, 1));
        TLI_PUSH(finder->notes, row);
    }
    return TL_OK;
}

static void move_rows(tli_sheet *sheet, size_t to, size_t from, size_t count) {
    const size_t width = sheet->width;
    tli_copy((void *)&sheet->cells.data[to * width], (void *)&sheet->cells.data[from * width],
             count * width * sizeof(char *));
    if (sheet->tags)
        tli_copy(&sheet->tags[to * width], &sheet->tags[from * width], count * width * sizeof *sheet->tags);
    tli_copy(&sheet->sources.data[to], &sheet->sources.data[from], count * sizeof *sheet->sources.data);
}

static void keep_only_data(const note_finder *finder) {
    tli_sheet *sheet = finder->sheet;
    size_t to = 0;
    size_t from = finder->first_row;
    for (size_t i = 0; i <= finder->notes.count; i++) {
        const size_t end = i < finder->notes.count ? finder->notes.data[i] : sheet->height;
        move_rows(sheet, to, from, end - from);
        to += end - from;
        from = end + 1;
    }
    sheet->height = to;
    sheet->sources.count = to;
    sheet->cells.count = to * sheet->width;
}

static void report(const note_finder *finder) {
    const tli_sheet *sheet = finder->sheet;
    const tli_tally passed = finder->passed;
    const tli_tally short_rows = finder->short_rows;
    if (passed.count)
        tli_warn(finder->reading, "%s: passed over %zu row%s of notes, from %s %zu", sheet->path,
                 passed.count, tli_plural(passed.count), tli_line_word(sheet), passed.first);
    if (short_rows.count)
        tli_warn(finder->reading,
                 "%s: %zu row%s, from line %zu, had fewer cells than the header; the rest are null",
                 sheet->path, short_rows.count, tli_plural(short_rows.count), short_rows.first);
}

tl_status tli_remove_notes(tli_reading *reading, tli_sheet *sheet, tli_header header, bool is_plain) {
    TLI_ASSERT(sheet->width <= TL_MAX_IMPORT_COLUMNS);
    note_finder finder = {.reading = reading, .sheet = sheet, .header = header, .named_length = sheet->width};
    if (header.row != TLI_NO_ROW) {
        finder.first_row = header.row + 1;
        while (finder.named_length && !*sheet->names[finder.named_length - 1])
            finder.named_length--;
    }
    const tl_status status = is_plain ? TL_OK : find_notes(&finder);
    if (status == TL_OK) {
        keep_only_data(&finder);
        report(&finder);
    }
    TLI_RELEASE(TLI_HEAP, finder.notes);
    return status;
}
