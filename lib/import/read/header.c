// Finding the header among the raw rows of a CSV file or a workbook's sheet, and naming the columns after it.
// Where two rows could be the header, the file is refused.
#include "import/read/header.h"
#include "tool/numerals.h"

// How many rows of titles may be above a header, where nothing but their number tells them from a table.
#define FEW_TITLES 4

static size_t line_of_row(const tli_sheet *sheet, size_t row) {
    TLI_ASSERT(row < sheet->sources.count);
    return sheet->sources.data[row].line;
}

// Whether a row has texts only, and one of them is above a column of numbers.
static bool heads_values(const tli_sheet *sheet, size_t row) {
    if (tli_profile_row(sheet, row).values) return false;
    for (size_t i = 0; i < sheet->width; i++)
        if (tli_cell_is_filled(sheet, row, i) && tli_column_has_values(sheet, row + 1, i)) return true;
    return false;
}

static bool looks_like_header(const tli_sheet *sheet, size_t row) {
    const tli_profile profile = tli_profile_row(sheet, row);
    return !profile.values && (profile.has_usual_name || heads_values(sheet, row));
}

// The most filled cells in a row of the sample from `row` on. Comments do not count.
static size_t fullest_row(const tli_sheet *sheet, size_t row) {
    size_t most = 0;
    for (size_t i = row; i < sheet->height && i < row + TLI_SAMPLE_ROWS && most < sheet->width; i++) {
        const size_t filled = tli_count_filled(sheet, i);
        if (filled > most && tli_mark_of_row(sheet, i) != TLI_PROSE_MARK) most = filled;
    }
    return most;
}

static tl_status fail_two_headers(const tli_sheet *sheet, size_t upper, size_t lower) {
    const size_t first = line_of_row(sheet, upper);
    const size_t second = line_of_row(sheet, lower);
    return TLI_FAIL_FILE(
        TL_ERR_FORMAT, sheet->path,
        "%s %zu or %s %zu could be the header; give --header-line %zu or --header-line %zu (or --no-header)",
        tli_line_word(sheet), first, tli_line_word(sheet), second, first, second);
}

// Whether a row of a CSV file could be a sentence that has been cut at its commas.
static bool is_cut_sentence(const tli_sheet *sheet, size_t row) {
    for (size_t i = 1; sheet->separator && i < sheet->width; i++) {
        const char *cell = tli_cell(sheet, row, i);
        if (cell && (*cell == ' ' || cell[-1] == ' ')) return true;
    }
    return false;
}

/* ---- Titles ---- */

// The rows from a sheet's first that is no comment, down to one that could be the header instead.
typedef struct title_block {
    size_t first, below;
    size_t fullest;   // the most filled cells in one of the titles
    size_t wide_rows; // how many have more than one
    bool set_off;     // by a blank row
} title_block;

static bool has_values_throughout(const tli_sheet *sheet, title_block titles) {
    for (size_t row = titles.first + 1; row < titles.below; row++)
        if (!tli_profile_row(sheet, row).values) return false;
    return true;
}

static bool is_surely_titles(const tli_sheet *sheet, title_block titles) {
    const tli_profile header = tli_profile_row(sheet, titles.below);
    const bool named = header.has_usual_name;
    const bool above_values = heads_values(sheet, titles.below);
    if (titles.wide_rows > 1) {
        // These may be a table too, unless they are labels with their values, as in `Author,Ann`.
        const bool are_labels =
            titles.fullest == 2 && header.filled > 2 && titles.wide_rows <= 2 * FEW_TITLES;
        if (!are_labels || tli_cell_is_value(sheet, titles.first + 1, 0)) return false;
        if (titles.wide_rows > 2 && has_values_throughout(sheet, titles)) return false;
    }
    if (titles.wide_rows) return (named && above_values) || ((named || above_values) && titles.set_off);
    // The one cell may also head a column of texts that have separators in them. A spreadsheet pads a title.
    const bool is_padded = !sheet->lengths || sheet->lengths[titles.first] >= header.filled;
    if (named) return true;
    if (!is_padded && is_cut_sentence(sheet, titles.below)) return above_values && titles.set_off;
    if (above_values) return true;
    const size_t next = titles.below + 1;
    if (titles.below - titles.first > FEW_TITLES || next == sheet->height) return false;
    return (titles.set_off || (is_padded && header.filled > 2)) && tli_count_filled(sheet, next) > 1;
}

// Whether a row that is no fuller than those above it starts the table all the same: it follows a blank row,
// and has a name such as "id".
static bool starts_table(const tli_sheet *sheet, size_t row) {
    return tli_follows_blank_row(sheet, row) && tli_profile_row(sheet, row).has_usual_name;
}

// For a row that could be the header, below others that could be titles. `most` is from fullest_row().
static tl_status choose_below_titles(const tli_sheet *sheet, title_block titles, size_t most,
                                     size_t *header) {
    // A header may leave its column of row names unnamed, or a few of remarks that the next row has none of.
    const tli_profile first = tli_profile_row(sheet, titles.first);
    const bool lacks_first = first.first == 1 && first.filled + 1 == most;
    const bool lacks_few = first.filled * 2 > most && titles.wide_rows > 1;
    const bool is_plain_row = !titles.set_off && !looks_like_header(sheet, titles.below);
    if ((lacks_first || lacks_few) && is_plain_row) return TL_OK;
    if (!is_surely_titles(sheet, titles)) return fail_two_headers(sheet, titles.first, titles.below);
    *header = titles.below;
    return TL_OK;
}

// The header is the row `*header`, unless that is the first of some titles.
static tl_status pass_titles(const tli_sheet *sheet, size_t *header) {
    const tli_profile first = tli_profile_row(sheet, *header);
    if (first.has_usual_name) return TL_OK;
    const size_t most = fullest_row(sheet, *header);
    title_block titles = {.first = *header, .fullest = first.filled, .wide_rows = first.filled > 1};
    size_t fuller = TLI_NO_ROW;
    for (size_t row = *header + 1; row < sheet->height && row - titles.first < TLI_SAMPLE_ROWS; row++) {
        titles.below = row;
        // Some files have a blank line after every row.
        if (tli_follows_blank_row(sheet, row))
            titles.set_off = !tli_follows_blank_row(sheet, row + 1) || !tli_follows_blank_row(sheet, row + 2);
        if (tli_mark_of_row(sheet, row) == TLI_PROSE_MARK) continue;
        const size_t filled = tli_count_filled(sheet, row);
        const bool stands_out = filled > titles.fullest && filled * 2 > most;
        if (stands_out || starts_table(sheet, row)) {
            const tli_profile profile = tli_profile_row(sheet, row);
            if (!profile.values || profile.has_usual_name)
                return choose_below_titles(sheet, titles, most, header);
            if (fuller == TLI_NO_ROW) fuller = row;
        }
        if (filled > titles.fullest) titles.fullest = filled;
        if (filled > 1) titles.wide_rows++;
        if (titles.wide_rows > 2 * FEW_TITLES && titles.fullest == most) break;
    }
    // A row that names few of the columns may be a title above numbers.
    const bool is_sparse = first.filled * 2 <= most && !(first.first == 1 && first.filled + 1 == most);
    return is_sparse && fuller != TLI_NO_ROW ? fail_two_headers(sheet, *header, fuller) : TL_OK;
}

/* ---- Comments ---- */

static bool has_mark(const tli_sheet *sheet, size_t row, const char *mark) {
    const char *cell = tli_cell(sheet, row, 0);
    return cell && strcmp(cell, mark) == 0 && !tli_cell_is_literal(sheet, row, 0);
}

static const char *past_mark(const char *cell) {
    return cell + strspn(cell, "#/");
}

// Of the rows above `end` whose first cell is just a mark, the one with the names. TLI_NO_ROW if none has
// any.
static size_t marked_header(const tli_sheet *sheet, size_t end) {
    size_t most = 0;
    for (size_t row = 0; row < end; row++) {
        const tli_profile profile = tli_profile_row(sheet, row);
        if (profile.mark != TLI_BARE_MARK) continue;
        if (has_mark(sheet, row, "##var")) return row;
        if (profile.filled - 1 > most) most = profile.filled - 1;
    }
    size_t found = TLI_NO_ROW;
    for (size_t row = 0; row < end; row++) {
        const tli_profile profile = tli_profile_row(sheet, row);
        if (profile.mark != TLI_BARE_MARK || profile.filled < 2) continue;
        if (profile.has_usual_name) return row;
        if (row + 1 < end && tli_row_names_types(sheet, row + 1, 1)) return row;
        if (found == TLI_NO_ROW && (profile.filled - 1) * 2 > most) found = row;
    }
    return found;
}

// The comment above `end` that has a name for most columns, as in `# id,name`. TLI_NO_ROW if there is none.
static size_t commented_header(const tli_sheet *sheet, size_t end) {
    const size_t most = fullest_row(sheet, end < sheet->height ? end : 0);
    size_t found = TLI_NO_ROW;
    for (size_t row = 0; row < end; row++) {
        const tli_profile profile = tli_profile_row(sheet, row);
        if (profile.values || profile.filled < most || (most && profile.filled > most + 1)) continue;
        if (found != TLI_NO_ROW && tli_row_names_types(sheet, row, 1)) break;
        found = row;
        // A row such as `#ff0000,red` may be data already.
        if (profile.mark == TLI_WORD_MARK) break;
    }
    return found;
}

// `end` is the first row that does not start as a comment does.
static tl_status choose_below_comments(const tli_sheet *sheet, size_t end, size_t *header) {
    const bool has_rest = end < sheet->height;
    const size_t marked = marked_header(sheet, end);
    const size_t comment = marked != TLI_NO_ROW ? marked : commented_header(sheet, end);
    if (comment == TLI_NO_ROW && !has_rest)
        return TLI_FAIL_FILE(TL_ERR_FORMAT, sheet->path, "%s",
                             "it starts with nothing but comments; --header-line tells where the header is");
    *header = comment;
    if (!has_rest) return TL_OK;
    if (marked != TLI_NO_ROW) {
        const bool is_sure = !tli_cell_is_filled(sheet, end, 0) || !has_mark(sheet, marked, "#");
        if (is_sure || !looks_like_header(sheet, end)) return TL_OK;
        if (tli_row_names_types(sheet, end, 0)) return TL_OK;
        if (tli_profile_row(sheet, marked).filled < fullest_row(sheet, end)) *header = end;
        return *header == end ? TL_OK : fail_two_headers(sheet, marked, end);
    }
    if (comment != TLI_NO_ROW) {
        const tli_profile profile = tli_profile_row(sheet, comment);
        const tli_profile next = tli_profile_row(sheet, end);
        if (next.values && !next.has_usual_name) return TL_OK;
        if (tli_row_names_types(sheet, end, 0) && next.filled > 1) return TL_OK;
        const bool is_word = profile.mark == TLI_WORD_MARK;
        const bool is_named =
            profile.has_usual_name || tli_is_usual_name(past_mark(tli_cell(sheet, comment, 0)));
        const bool has_rival = looks_like_header(sheet, end);
        if (!has_rival && (is_word || is_named)) return TL_OK;
        const bool is_remark =
            !is_word && (profile.filled == 1 || (has_rival && is_cut_sentence(sheet, comment)));
        const bool is_below = is_named ? is_remark && next.has_usual_name : is_remark || next.has_usual_name;
        if (!is_below) return fail_two_headers(sheet, comment, end);
    }
    // Rows such as `#ff0000,255` are as likely to be data as comments.
    const tli_profile last = tli_profile_row(sheet, end - 1);
    if (last.mark == TLI_WORD_MARK && last.values && !looks_like_header(sheet, end))
        return fail_two_headers(sheet, 0, end);
    *header = end;
    return pass_titles(sheet, header);
}

/* ---- What earlier imports have settled ---- */

static size_t count_known_names(const tli_sheet *sheet, size_t row, const tli_precedent *precedent) {
    return tli_count_known_names(precedent, sheet->cells.data + row * sheet->width, sheet->width);
}

// The first row that has most of the names that the columns had, or none but those. A comment counts only if
// no row below it has as many. TLI_NO_ROW if there is none.
static size_t known_header(const tli_sheet *sheet, const tli_precedent *precedent) {
    size_t found = TLI_NO_ROW;
    size_t most = 0;
    for (size_t row = 0; precedent->column_count && row < sheet->height; row++) {
        if (row >= TLI_SAMPLE_ROWS && line_of_row(sheet, row) > precedent->dialect.header_line) break;
        const size_t known = count_known_names(sheet, row, precedent);
        const bool is_comment = tli_mark_of_row(sheet, row) != TLI_NO_MARK;
        const bool fits =
            known * 2 > tli_names_to_know(precedent) || (known > 1 && known == tli_count_filled(sheet, row));
        if (fits && (known > most || (known == most && !is_comment))) {
            found = row;
            most = known;
        }
        if (found != TLI_NO_ROW && !is_comment) break;
    }
    return found;
}

/* ---- Choosing ---- */

static bool starts_as_amount(const char *text) {
    return (*text >= '0' && *text <= '9') || *text == '$';
}

// Whether a cell is of a kind with those below it: a text that is common there, or one like 50% or 1d6.
static bool is_like_cells_below(const tli_sheet *sheet, size_t row, size_t column) {
    const char *text = tli_cell(sheet, row, column);
    size_t repeats = 0;
    for (size_t i = row + 1; i < sheet->height && i <= row + TLI_SAMPLE_ROWS; i++) {
        const char *cell = tli_cell(sheet, i, column);
        if (!cell || tli_cell_is_literal(sheet, i, column)) continue;
        if (starts_as_amount(text) && starts_as_amount(cell)) return true;
        if (column > 0 && strcmp(cell, text) == 0) repeats++;
    }
    return repeats > 1;
}

static bool looks_like_data(const tli_sheet *sheet, size_t row) {
    const tli_profile profile = tli_profile_row(sheet, row);
    if (profile.has_usual_name && !tli_cell_is_value(sheet, row, profile.first)) return false;
    if (profile.mark == TLI_WORD_MARK && tli_is_value(past_mark(tli_cell(sheet, row, 0)))) return true;
    const bool is_above_values = heads_values(sheet, row);
    for (size_t i = 0; i < sheet->width; i++) {
        if (!tli_cell_is_filled(sheet, row, i) || tli_cell_is_literal(sheet, row, i)) continue;
        if (tli_cell_is_value(sheet, row, i) || tli_is_id_or_date(tli_cell(sheet, row, i))) return true;
        if (!is_above_values && is_like_cells_below(sheet, row, i)) return true;
    }
    return false;
}

static tl_status fail_header_or_data(const tli_sheet *sheet, size_t row) {
    const size_t line = line_of_row(sheet, row);
    return TLI_FAIL_FILE(
        TL_ERR_FORMAT, sheet->path,
        "%s %zu could be the header or data; give --header-line %zu if it names the columns, "
        "or --no-header if nothing does",
        tli_line_word(sheet), line, line);
}

static tl_status infer_header(const tli_sheet *sheet, const tli_precedent *precedent, size_t *header) {
    size_t end = 0;
    while (end < sheet->height && tli_mark_of_row(sheet, end))
        end++;
    const size_t known = known_header(sheet, precedent);
    if (precedent->dialect.no_header && known == TLI_NO_ROW) {
        *header = TLI_NO_ROW;
        const bool has_gained_one = end < sheet->height && looks_like_header(sheet, end);
        return has_gained_one ? fail_header_or_data(sheet, end) : TL_OK;
    }
    // What is above a known header may still be data, as after sorting a whole sheet.
    *header = known;
    if (known <= end) return TL_OK;
    if (known != TLI_NO_ROW && line_of_row(sheet, known) <= precedent->dialect.header_line) return TL_OK;
    *header = 0;
    TLI_TRY(end ? choose_below_comments(sheet, end, header) : pass_titles(sheet, header));
    if (known != TLI_NO_ROW) {
        if (known > *header) return fail_two_headers(sheet, *header, known);
        *header = known;
        return TL_OK;
    }
    // A file that has none of its names any more may have lost its header.
    const bool is_strange = precedent->column_count > 1 && !count_known_names(sheet, *header, precedent) &&
                            !looks_like_header(sheet, *header);
    if (is_strange || looks_like_data(sheet, *header)) return fail_header_or_data(sheet, *header);
    return TL_OK;
}

static tl_status choose_header(const tli_reading *reading, const tli_sheet *sheet, size_t *header) {
    const size_t line = reading->desc->header_line;
    *header = TLI_NO_ROW;
    if (reading->desc->no_header) return TL_OK;
    if (!line) return infer_header(sheet, &reading->precedent, header);
    for (*header = 0; *header < sheet->height; ++*header)
        if (line_of_row(sheet, *header) >= line) return TL_OK;
    return TLI_FAIL_FILE(TL_ERR_FORMAT, sheet->path, "%s",
                         "there is no header on or after the --header-line");
}

// A header that starts with a lone `#` may also name a column of ranks.
static bool heads_marks(const tli_sheet *sheet, size_t header) {
    if (header == TLI_NO_ROW || tli_profile_row(sheet, header).mark != TLI_BARE_MARK) return false;
    if (!has_mark(sheet, header, "#")) return true;
    bool has_unmarked_rows = false;
    for (size_t row = header + 1; row < sheet->height; row++) {
        if (tli_mark_of_row(sheet, row)) continue;
        if (tli_cell_is_filled(sheet, row, 0)) return false;
        has_unmarked_rows = true;
    }
    if (has_unmarked_rows || header + 1 == sheet->height) return true;
    return tli_row_names_types(sheet, header + 1, 1);
}

/* ---- Naming the columns ---- */

// NULL on failure.
static const char *name_in_cell(tli_arena *arena, const tli_sheet *sheet, tli_header header, size_t column) {
    const char *name = header.row == TLI_NO_ROW ? NULL : tli_cell(sheet, header.row, column);
    if (!name || (column == 0 && header.has_marks)) return "";
    if (tli_cell_is_literal(sheet, header.row, column) && !tli_is_blank(name)) return name;
    const tli_mark mark = column == 0 ? tli_comment_mark(name) : TLI_NO_MARK;
    if (mark && mark != TLI_BARE_MARK) name = past_mark(name);
    name += strspn(name, " \t");
    size_t length = strlen(name);
    while (length && strchr(" \t", name[length - 1]))
        length--;
    return tli_arena_text(arena, name, length);
}

static tl_status take_names(tli_reading *reading, tli_sheet *sheet, tli_header header) {
    sheet->names = tli_arena_array(&reading->arena, sheet->width, sizeof(char *));
    sheet->file_columns = tli_arena_array(&reading->arena, sheet->width, sizeof(size_t));
    if (!sheet->names || !sheet->file_columns) return TL_ERR_NOMEM;
    for (size_t i = 0; i < sheet->width; i++) {
        sheet->names[i] = name_in_cell(&reading->arena, sheet, header, i);
        if (!sheet->names[i]) return TL_ERR_NOMEM;
        sheet->file_columns[i] = i + 1;
    }
    if (header.row != TLI_NO_ROW) sheet->header_line = line_of_row(sheet, header.row);
    return TL_OK;
}

static bool is_used_column(const tli_sheet *sheet, size_t column) {
    if (*sheet->names[column]) return true;
    for (size_t row = 0; row < sheet->height; row++)
        if (tli_cell_is_filled(sheet, row, column)) return true;
    return false;
}

// Spreadsheets leave columns with no name and no value.
static void drop_unused_columns(tli_sheet *sheet) {
    tl_field *declared = (tl_field *)sheet->declared;
    size_t kept = 0;
    for (size_t i = 0; i < sheet->width; i++) {
        if (!is_used_column(sheet, i)) continue;
        sheet->names[kept] = sheet->names[i];
        sheet->file_columns[kept] = i + 1;
        if (declared) declared[kept] = declared[i];
        kept++;
    }
    if (kept == sheet->width) return;
    for (size_t row = 0; row < sheet->height; row++) {
        for (size_t i = 0; i < kept; i++) {
            const size_t from = row * sheet->width + sheet->file_columns[i] - 1;
            sheet->cells.data[row * kept + i] = sheet->cells.data[from];
            if (sheet->tags) sheet->tags[row * kept + i] = sheet->tags[from];
        }
    }
    sheet->width = kept;
    sheet->cells.count = sheet->height * kept;
}

tl_status tli_take_header(tli_reading *reading, tli_sheet *sheet, bool is_plain) {
    TLI_ASSERT(sheet->cells.count == sheet->width * sheet->height && sheet->sources.count == sheet->height);
    const tl_import_desc *desc = reading->desc;
    if (desc->no_header && desc->header_line)
        return TLI_FAIL(TL_ERR_ARG, "give --header-line or --no-header, not both");
    if (desc->keep_notes && desc->skip_notes)
        return TLI_FAIL(TL_ERR_ARG, "give --keep-notes or --skip-notes, not both");
    if (!sheet->height || !sheet->width)
        return TLI_FAIL_FILE(TL_ERR_FORMAT, sheet->path, "there is no header %s",
                             desc->header_line ? "on or after the --header-line" : "in it");
    tli_header header = {0};
    if (!is_plain) {
        TLI_TRY(choose_header(reading, sheet, &header.row));
        header.has_marks = heads_marks(sheet, header.row);
    }
    TLI_TRY(take_names(reading, sheet, header));
    TLI_TRY(tli_remove_notes(reading, sheet, header, is_plain));
    drop_unused_columns(sheet);
    return tli_sheet_name_columns(reading, sheet);
}
