// Finding the header among the raw rows of a CSV file or a workbook's sheet, and naming the columns after it.
// Where two rows could be the header, the file is refused.
#include "import/read/header.h"
#include "tool/numerals.h"

// How many rows of titles and comments may be above a header that no option points out.
#define MAX_TITLES 256

static size_t line_of_row(const tli_sheet *sheet, size_t row) {
    TLI_ASSERT(row < sheet->sources.count);
    return sheet->sources.data[row].line;
}

static bool follows_blank_row(const tli_sheet *sheet, size_t row) {
    if (!row || row >= sheet->height) return false;
    size_t next_line = line_of_row(sheet, row - 1) + 1;
    for (size_t i = 0; sheet->separator && i < sheet->width; i++) {
        const char *cell = tli_cell(sheet, row - 1, i);
        if (cell) next_line += tli_count_lines(cell, cell + strlen(cell));
    }
    return line_of_row(sheet, row) > next_line;
}

// Whether a row has texts only, and one of them is above a column of numbers.
static bool heads_values(const tli_sheet *sheet, size_t row) {
    if (tli_outline_row(sheet, row).values) return false;
    for (size_t i = 0; i < sheet->width; i++)
        if (tli_cell_is_filled(sheet, row, i) && tli_column_has_values(sheet, row + 1, i)) return true;
    return false;
}

static bool looks_like_header(const tli_sheet *sheet, size_t row) {
    const tli_outline outline = tli_outline_row(sheet, row);
    return !outline.values && (outline.has_usual_name || heads_values(sheet, row));
}

// The most filled cells in a row of the sample from `row` on. Comments do not count.
static size_t fullest_row(const tli_sheet *sheet, size_t row) {
    size_t most = 0;
    for (size_t i = row; i < sheet->height && i < row + TLI_SAMPLE_ROWS; i++) {
        const tli_outline outline = tli_outline_row(sheet, i);
        if (outline.mark != TLI_PROSE_MARK && outline.filled > most) most = outline.filled;
    }
    return most;
}

static tl_status fail_two_headers(const tli_sheet *sheet, size_t upper, size_t lower) {
    const size_t first = line_of_row(sheet, upper);
    const size_t second = line_of_row(sheet, lower);
    return TLI_FAIL_FILE(TL_ERR_FORMAT, sheet->path,
                         "line %zu or line %zu could be the header; give --header-line %zu or --header-line %zu",
                         first, second, first, second);
}

/* ---- Titles ---- */

// The rows from a sheet's first that is no comment, down to one that could be the header instead.
typedef struct title_block {
    size_t first, below;
    size_t fullest; // the most filled cells in one of the titles
    bool set_off;   // by a blank row
} title_block;

static bool is_surely_titles(const tli_sheet *sheet, title_block titles) {
    const tli_outline header = tli_outline_row(sheet, titles.below);
    const bool named = header.has_usual_name;
    const bool above_values = heads_values(sheet, titles.below);
    if (titles.fullest > 1) return (named && above_values) || ((named || above_values) && titles.set_off);
    if (named || above_values || titles.set_off) return true;
    // Or the one cell heads a column of sentences, which have been cut at their commas.
    for (size_t i = 1; i < sheet->width; i++)
        if (tli_cell_is_filled(sheet, titles.below, i) && *tli_cell(sheet, titles.below, i) == ' ') return false;
    const size_t next = titles.below + 1;
    return header.filled > 2 && (next == sheet->height || tli_outline_row(sheet, next).filled > 1);
}

// Whether a row that is no fuller than those above it starts the table all the same: it follows a blank row,
// and has a name such as "id" above numbers.
static bool starts_table(const tli_sheet *sheet, size_t row) {
    if (!follows_blank_row(sheet, row)) return false;
    for (size_t i = 0; i < sheet->width; i++) {
        const char *cell = tli_cell(sheet, row, i);
        if (cell && tli_is_usual_name(cell) && tli_column_has_values(sheet, row + 1, i)) return true;
    }
    return false;
}

// The header is the row `*header`, unless that is the first of some titles.
static tl_status pass_titles(const tli_sheet *sheet, size_t *header) {
    const tli_outline first = tli_outline_row(sheet, *header);
    if (first.has_usual_name && !first.values) return TL_OK;
    const size_t most = fullest_row(sheet, *header);
    title_block titles = {.first = *header, .below = *header + 1, .fullest = first.filled};
    for (; titles.below < sheet->height && titles.below - titles.first < TLI_SAMPLE_ROWS; titles.below++) {
        const tli_outline row = tli_outline_row(sheet, titles.below);
        if (follows_blank_row(sheet, titles.below)) titles.set_off = !follows_blank_row(sheet, titles.below + 1);
        if (row.mark == TLI_PROSE_MARK) continue;
        const bool stands_out = row.filled > titles.fullest && row.filled * 2 > most;
        const bool could_be_header = !row.values || row.has_usual_name;
        if (could_be_header && (stands_out || starts_table(sheet, titles.below))) {
            if (is_surely_titles(sheet, titles) || !stands_out) {
                *header = titles.below;
                return TL_OK;
            }
            // A header may leave its column of row names, or a few of remarks, unnamed.
            const bool lacks_few = first.filled * 2 > most || (first.first == 1 && first.filled + 1 == most);
            if (lacks_few && !looks_like_header(sheet, titles.below)) return TL_OK;
            if (!looks_like_header(sheet, titles.below + 1 < sheet->height ? titles.below + 1 : titles.below) ||
                row.filled == most)
                return fail_two_headers(sheet, titles.first, titles.below);
        }
        if (row.filled == most && row.values && most > 2) break;
        if (row.filled > titles.fullest) titles.fullest = row.filled;
    }
    return TL_OK;
}

/* ---- Comments ---- */

static bool has_mark(const tli_sheet *sheet, size_t row, const char *mark) {
    const char *cell = tli_cell(sheet, row, 0);
    return cell && strcmp(cell, mark) == 0 && !tli_cell_is_literal(sheet, row, 0);
}

// Of the rows above `end` whose first cell is just a mark, the one with the names. TLI_NO_ROW if none has any.
static size_t marked_header(const tli_sheet *sheet, size_t end) {
    size_t most = 0;
    for (size_t row = 0; row < end; row++) {
        const tli_outline outline = tli_outline_row(sheet, row);
        if (outline.mark != TLI_BARE_MARK) continue;
        if (has_mark(sheet, row, "##var")) return row;
        if (outline.filled - 1 > most) most = outline.filled - 1;
    }
    size_t found = TLI_NO_ROW;
    for (size_t row = 0; row < end; row++) {
        const tli_outline outline = tli_outline_row(sheet, row);
        if (outline.mark != TLI_BARE_MARK || outline.filled < 2) continue;
        if (outline.has_usual_name) return row;
        if (row + 1 < end && tli_row_names_types(sheet, row + 1, 1)) return row;
        if (found == TLI_NO_ROW && (outline.filled - 1) * 2 > most) found = row;
    }
    return found;
}

// The comment above `end` that has a name for most columns, as in `# id,name`. TLI_NO_ROW if there is none.
static size_t commented_header(const tli_sheet *sheet, size_t end) {
    const size_t most = fullest_row(sheet, end < sheet->height ? end : 0);
    size_t found = TLI_NO_ROW;
    for (size_t row = 0; row < end; row++) {
        const tli_outline outline = tli_outline_row(sheet, row);
        if (outline.values || outline.filled < most || (most && outline.filled > most + 1)) continue;
        if (found != TLI_NO_ROW && tli_row_names_types(sheet, row, 1)) break;
        found = row;
        // A row such as `#ff0000,red` may be data already.
        if (outline.mark == TLI_WORD_MARK) break;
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
        if (tli_outline_row(sheet, marked).filled < fullest_row(sheet, end)) *header = end;
        return *header == end ? TL_OK : fail_two_headers(sheet, marked, end);
    }
    if (comment != TLI_NO_ROW) {
        const tli_outline outline = tli_outline_row(sheet, comment);
        const tli_outline next = tli_outline_row(sheet, end);
        if (next.values && !next.has_usual_name) return TL_OK;
        if (tli_row_names_types(sheet, end, 0) && next.filled > 1) return TL_OK;
        if (outline.mark == TLI_WORD_MARK && !looks_like_header(sheet, end)) return TL_OK;
        // With one column, the word of a name is as likely as not to follow the mark of a comment.
        const bool is_doubtful = outline.mark == TLI_WORD_MARK ? !heads_values(sheet, end)
                                                               : outline.filled > 1 && !looks_like_header(sheet, end);
        if (is_doubtful) return fail_two_headers(sheet, comment, end);
    }
    *header = end;
    return pass_titles(sheet, header);
}

/* ---- What earlier imports have settled ---- */

// Whether a cell is this name, but for spaces around it and the mark of a comment.
static bool spells_name(const char *cell, const char *name) {
    if (strcmp(cell, name) == 0) return true;
    cell += strspn(cell, "#/ \t");
    const size_t length = strlen(name);
    return strncmp(cell, name, length) == 0 && tli_is_blank(cell + length);
}

static size_t count_known_names(const tli_sheet *sheet, size_t row, const tli_precedent *precedent) {
    size_t count = 0;
    for (size_t i = 0; i < sheet->width; i++) {
        const char *cell = tli_cell(sheet, row, i);
        size_t known = 0;
        while (cell && known < precedent->column_count && !spells_name(cell, precedent->columns[known]))
            known++;
        if (cell && known < precedent->column_count) count++;
    }
    return count;
}

// The first row that has most of the names that the columns had, or TLI_NO_ROW.
static size_t known_header(const tli_sheet *sheet, const tli_precedent *precedent) {
    for (size_t row = 0; precedent->column_count && row < sheet->height; row++) {
        if (row >= TLI_SAMPLE_ROWS && line_of_row(sheet, row) != precedent->dialect.header_line) continue;
        if (count_known_names(sheet, row, precedent) * 2 > precedent->column_count) return row;
    }
    return TLI_NO_ROW;
}

/* ---- Choosing ---- */

// Whether a row that is to be the header has a number above numbers, or an id.
static bool looks_like_data(const tli_sheet *sheet, size_t row) {
    const tli_outline outline = tli_outline_row(sheet, row);
    if (outline.has_usual_name && !tli_cell_is_value(sheet, row, outline.first)) return false;
    for (size_t i = 0; i < sheet->width; i++) {
        if (!tli_cell_is_filled(sheet, row, i) || tli_cell_is_literal(sheet, row, i)) continue;
        if (tli_is_id_or_date(tli_cell(sheet, row, i)) && sheet->separator) return true;
        if (tli_cell_is_value(sheet, row, i)) return true;
    }
    return false;
}

static tl_status fail_header_or_data(const tli_sheet *sheet, size_t row) {
    const size_t line = line_of_row(sheet, row);
    return TLI_FAIL_FILE(TL_ERR_FORMAT, sheet->path,
                         "line %zu could be the header or data; give --header-line %zu if it names the columns, "
                         "or --no-header if nothing does",
                         line, line);
}

static tl_status infer_header(const tli_sheet *sheet, const tli_precedent *precedent, size_t *header) {
    size_t end = 0;
    while (end < sheet->height && end < MAX_TITLES && tli_outline_row(sheet, end).mark)
        end++;
    if (precedent->dialect.no_header) {
        *header = TLI_NO_ROW;
        const bool has_gained_one = end < sheet->height && looks_like_header(sheet, end);
        return has_gained_one ? fail_header_or_data(sheet, end) : TL_OK;
    }
    *header = known_header(sheet, precedent);
    if (*header != TLI_NO_ROW) return TL_OK;
    *header = 0;
    TLI_TRY(end ? choose_below_comments(sheet, end, header) : pass_titles(sheet, header));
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
    return TLI_FAIL_FILE(TL_ERR_FORMAT, sheet->path, "%s", "there is no header on or after the --header-line");
}

// A header that starts with a lone `#` may also name a column of ranks.
static bool heads_marks(const tli_sheet *sheet, size_t header) {
    if (header == TLI_NO_ROW || tli_outline_row(sheet, header).mark != TLI_BARE_MARK) return false;
    if (!has_mark(sheet, header, "#")) return true;
    for (size_t row = header + 1; row < sheet->height; row++) {
        const tli_mark mark = tli_outline_row(sheet, row).mark;
        if (mark == TLI_BARE_MARK) return true;
        if (!mark) return !tli_cell_is_filled(sheet, row, 0);
    }
    return header + 1 == sheet->height;
}

/* ---- Naming the columns ---- */

// NULL on failure.
static const char *name_in_cell(tli_arena *arena, const tli_sheet *sheet, tli_header header, size_t column) {
    const char *name = header.row == TLI_NO_ROW ? NULL : tli_cell(sheet, header.row, column);
    if (!name || (column == 0 && header.has_marks)) return "";
    if (tli_cell_is_literal(sheet, header.row, column) && !tli_is_blank(name)) return name;
    const tli_mark mark = column == 0 ? tli_comment_mark(name) : TLI_NO_MARK;
    if (mark && mark != TLI_BARE_MARK) name += strspn(name, "#/");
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
    if (!sheet->height || !sheet->width)
        return TLI_FAIL_FILE(TL_ERR_FORMAT, sheet->path, "%s", "there is no header in it");
    tli_header header = {0};
    if (!is_plain) {
        TLI_TRY(choose_header(reading, sheet, &header.row));
        header.has_marks = heads_marks(sheet, header.row);
    }
    TLI_TRY(take_names(reading, sheet, header));
    TLI_TRY(tli_remove_notes(reading, sheet, header, is_plain || reading->desc->keep_notes));
    drop_unused_columns(sheet);
    return tli_sheet_name_columns(reading, sheet);
}
