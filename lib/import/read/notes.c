// Telling data from *notes* below the header: comments, types, units, headings and totals. A row that could be
// either is refused, until an option says which it is.
#include "import/read/header.h"
#include "schema/types.h"
#include "tool/numerals.h"

typedef enum row_role { ROW_DATA, ROW_NOTE, ROW_TYPES } row_role;

typedef struct row_verdict {
    row_role role;
    const char *doubt; // if it could be data too, what else it could be
} row_verdict;

typedef struct note_finder {
    tli_reading *reading;
    tli_sheet *sheet;
    tli_header header;
    size_t kept;                            // rows of data so far
    char *header_cells[TL_MAX_IMPORT_COLUMNS]; // since the rows move up over the header
    bool has_values[TL_MAX_IMPORT_COLUMNS];
    bool any_has_values;
} note_finder;

static const row_verdict is_data = {ROW_DATA, NULL};
static const row_verdict is_note = {ROW_NOTE, NULL};

/* ---- Judging a row ---- */

static row_verdict judge_marked_row(const note_finder *finder, size_t row) {
    const tli_sheet *sheet = finder->sheet;
    const char *mark = tli_cell(sheet, row, 0);
    const bool is_unlabelled = strcmp(mark, "##var") != 0 && strcmp(mark, "##group") != 0;
    const bool has_types =
        strcmp(mark, "##type") == 0 || (is_unlabelled && tli_row_names_types(sheet, row, 1));
    if (has_types && !finder->kept && !sheet->declared) return (row_verdict){ROW_TYPES, NULL};
    return is_note;
}

// A row that starts with `#` may as well hold a colour, a rank or a map's symbol.
static row_verdict judge_comment(const note_finder *finder, size_t row, tli_outline outline) {
    const tli_sheet *sheet = finder->sheet;
    const row_verdict doubtful = {ROW_NOTE, "a comment"};
    const bool among_values = finder->has_values[0];
    const bool is_alone = outline.filled == 1 && sheet->width > 1;
    if (outline.mark == TLI_PROSE_MARK) return among_values || is_alone ? is_note : doubtful;
    if (!outline.values && !finder->kept && outline.filled > 1 && tli_row_names_types(sheet, row, 1) &&
        finder->any_has_values)
        return (row_verdict){ROW_TYPES, NULL};
    if (among_values) return is_alone && !tli_is_value(tli_cell(sheet, row, 0) + 1) ? is_note : doubtful;
    return is_alone ? doubtful : is_data;
}

// For a row that names types.
static row_verdict judge_types(const note_finder *finder, size_t row, tli_outline outline) {
    const tli_sheet *sheet = finder->sheet;
    size_t unknown = 0;
    for (size_t i = 0; i < sheet->width; i++) {
        tl_type type = 0;
        if (!tli_cell_is_filled(sheet, row, i)) continue;
        if (!tli_read_type_name(tli_cell(sheet, row, i), &type)) unknown++;
        const bool is_of_values = type == TL_BOOL || tli_is_number_type(type);
        if (is_of_values && finder->has_values[i]) return (row_verdict){ROW_TYPES, NULL};
    }
    if (outline.filled < 2) return is_data;
    // A table may be about types, and then its next row has some too.
    const bool is_repeated = row + 1 < sheet->height && tli_row_names_types(sheet, row + 1, 0);
    return (row_verdict){ROW_TYPES, unknown || is_repeated ? "a row of types" : NULL};
}

// Whether a row with no numbers has texts where the rows below it have numbers.
static bool could_be_units(const note_finder *finder, size_t row, tli_outline outline) {
    size_t count = 0;
    for (size_t i = 0; i < finder->sheet->width; i++) {
        if (!finder->has_values[i] || !tli_cell_is_filled(finder->sheet, row, i)) continue;
        const char *cell = tli_cell(finder->sheet, row, i);
        if (tli_is_usual_name(cell) || *cell == '(' || *cell == '[') return true;
        count++;
    }
    return count > 1 || (count && outline.first > 0);
}

static bool repeats_header(const note_finder *finder, size_t row) {
    const tli_sheet *sheet = finder->sheet;
    for (size_t i = 0; i < sheet->width; i++) {
        const char *cell = tli_cell(sheet, row, i);
        const char *name = finder->header_cells[i];
        if (cell && name ? strcmp(cell, name) != 0 : cell != name) return false;
    }
    return finder->header.row != TLI_NO_ROW && sheet->width > 1;
}

// The fast path: most rows start with a digit, or with a letter in a column of texts.
static bool is_surely_data(const note_finder *finder, size_t row) {
    const char *cell = tli_cell(finder->sheet, row, 0);
    if (!cell || !finder->kept || row + 1 == finder->sheet->height) return false;
    if (*cell >= '0' && *cell <= '9') return true;
    if (*cell == '#' || *cell == '/' || finder->has_values[0]) return false;
    return !repeats_header(finder, row);
}

static row_verdict judge_row(const note_finder *finder, size_t row) {
    const tli_sheet *sheet = finder->sheet;
    if (is_surely_data(finder, row)) return is_data;
    const tli_outline outline = tli_outline_row(sheet, row);
    if (!outline.filled || outline.is_literal) return is_data;
    if (outline.mark && finder->header.has_marks) return judge_marked_row(finder, row);
    if (repeats_header(finder, row) && !outline.values) return is_note;
    if (outline.mark) return judge_comment(finder, row, outline);
    if (!outline.values && !finder->kept && finder->header.row != TLI_NO_ROW) {
        if (!sheet->declared && tli_row_names_types(sheet, row, 0)) return judge_types(finder, row, outline);
        if (could_be_units(finder, row, outline)) return (row_verdict){ROW_NOTE, "units or a second header"};
    }
    const bool is_lone_text = !outline.values && outline.filled == 1 && sheet->width > 1;
    if (is_lone_text && outline.first == 0 && finder->has_values[0])
        return (row_verdict){ROW_NOTE, "a heading or a footnote"};
    const bool is_last = row + 1 == sheet->height && finder->kept;
    if (is_last && outline.values && tli_is_word_for_total(tli_cell(sheet, row, outline.first)))
        return (row_verdict){ROW_NOTE, "a row of totals"};
    return is_data;
}

// Has the options, or else those of an earlier import, decide a doubtful row.
static tl_status settle_doubt(const note_finder *finder, size_t row, row_verdict *verdict) {
    const tli_sheet *sheet = finder->sheet;
    const tli_dialect *earlier = &finder->reading->precedent.dialect;
    if (!verdict->doubt || finder->reading->desc->skip_notes || earlier->skip_notes) return TL_OK;
    if (earlier->keep_notes) {
        *verdict = is_data;
        return TL_OK;
    }
    return TLI_FAIL_FILE(TL_ERR_FORMAT, sheet->path,
                         "line %zu, with '%s', could be data or %s; give --keep-notes if such rows are data, or "
                         "--skip-notes if they are not",
                         sheet->sources.data[row].line,
                         tli_excerpt(tli_cell(sheet, row, tli_outline_row(sheet, row).first)).text,
                         verdict->doubt);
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
    for (size_t i = 0; i < sheet->width; i++) {
        const char *cell = tli_cell(sheet, row, i);
        if (cell && i == 0 && !finder->header.has_marks) cell += strspn(cell, "#/");
        if (!cell || !tli_read_type_name(cell, &declared[i].type) || !declared[i].type) continue;
        declared[i].nullable = true;
        if (declared[i].type != TL_TEXT && strchr(cell, '?')) clear_null_words(sheet, row + 1, i);
    }
    sheet->declared = declared;
    return TL_OK;
}

static void keep_row(note_finder *finder, size_t row) {
    tli_sheet *sheet = finder->sheet;
    const size_t to = finder->kept++;
    if (to == row) return;
    const size_t width = sheet->width;
    tli_copy((void *)&sheet->cells.data[to * width], (void *)&sheet->cells.data[row * width],
             width * sizeof(char *));
    if (sheet->tags) tli_copy(&sheet->tags[to * width], &sheet->tags[row * width], width * sizeof *sheet->tags);
    sheet->sources.data[to] = sheet->sources.data[row];
}

tl_status tli_remove_notes(tli_reading *reading, tli_sheet *sheet, tli_header header, bool keep_all) {
    TLI_ASSERT(sheet->width <= TL_MAX_IMPORT_COLUMNS);
    const size_t first = header.row == TLI_NO_ROW ? 0 : header.row + 1;
    note_finder finder = {.reading = reading, .sheet = sheet, .header = header};
    for (size_t i = 0; i < sheet->width; i++) {
        if (first) finder.header_cells[i] = tli_cell(sheet, header.row, i);
        finder.has_values[i] = tli_column_has_values(sheet, first, i);
        if (finder.has_values[i]) finder.any_has_values = true;
    }
    for (size_t row = first; row < sheet->height; row++) {
        row_verdict verdict = keep_all ? is_data : judge_row(&finder, row);
        TLI_TRY(settle_doubt(&finder, row, &verdict));
        if (verdict.role == ROW_TYPES) TLI_TRY(take_types(&finder, row));
        if (verdict.role == ROW_DATA) keep_row(&finder, row);
    }
    sheet->height = finder.kept;
    sheet->sources.count = finder.kept;
    sheet->cells.count = finder.kept * sheet->width;
    return TL_OK;
}
