// What the rows and columns of a raw sheet look like.
#include "import/read/header.h"
#include "tool/numerals.h"

bool tli_cell_is_literal(const tli_sheet *sheet, size_t row, size_t column) {
    const char *cell = tli_cell(sheet, row, column);
    return cell && sheet->separator && cell[-1] == '"';
}

bool tli_cell_is_filled(const tli_sheet *sheet, size_t row, size_t column) {
    const char *cell = tli_cell(sheet, row, column);
    return cell && (*cell > ' ' || !tli_is_blank(cell));
}

bool tli_cell_is_value(const tli_sheet *sheet, size_t row, size_t column) {
    const char *cell = tli_cell(sheet, row, column);
    return cell && tli_kind_of_cell(sheet, row, column) != TLI_CELL_JSON_STRING && tli_is_value(cell);
}

tli_mark tli_mark_of_row(const tli_sheet *sheet, size_t row) {
    const char *cell = tli_cell(sheet, row, 0);
    if (!cell || tli_cell_is_literal(sheet, row, 0)) return TLI_NO_MARK;
    return tli_comment_mark(cell);
}

tli_profile tli_profile_row(const tli_sheet *sheet, size_t row) {
    tli_profile profile = {.mark = tli_mark_of_row(sheet, row)};
    bool has_key = false;
    for (size_t i = 0; i < sheet->width; i++) {
        if (!tli_cell_is_filled(sheet, row, i)) continue;
        if (!profile.filled) profile.first = i;
        profile.filled++;
        const char *cell = tli_cell(sheet, row, i);
        if (tli_cell_is_value(sheet, row, i)) {
            profile.values++;
        } else if (tli_same_letters(cell, "key")) {
            has_key = true;
        } else if (tli_is_usual_name(cell)) {
            profile.has_usual_name = true;
        }
    }
    // Beside numbers, a key is more likely to open a door.
    if (has_key && !profile.values) profile.has_usual_name = true;
    profile.is_literal = tli_cell_is_literal(sheet, row, profile.first);
    return profile;
}

size_t tli_count_filled(const tli_sheet *sheet, size_t row) {
    size_t count = 0;
    for (size_t i = 0; i < sheet->width; i++)
        if (tli_cell_is_filled(sheet, row, i)) count++;
    return count;
}

bool tli_follows_blank_row(const tli_sheet *sheet, size_t row) {
    if (!row || row >= sheet->height) return false;
    const size_t line = sheet->sources.data[row].line;
    size_t next_line = sheet->sources.data[row - 1].line + 1;
    for (size_t i = 0; sheet->separator && next_line < line && i < sheet->width; i++) {
        const char *cell = tli_cell(sheet, row - 1, i);
        if (cell) next_line += tli_count_lines(cell, cell + strlen(cell));
    }
    return line > next_line;
}

// Whether a cell is this name, but for spaces around it and the mark of a comment.
static bool spells_name(const char *cell, const char *name) {
    if (strcmp(cell, name) == 0) return true;
    cell += strspn(cell, "#/ \t");
    const size_t length = strlen(name);
    return strncmp(cell, name, length) == 0 && tli_is_blank(cell + length);
}

size_t tli_count_known_names(const tli_precedent *precedent, char *const *cells, size_t count) {
    size_t found = 0;
    for (size_t known = 0; known < tli_names_to_know(precedent); known++) {
        size_t i = 0;
        while (i < count && !(cells[i] && spells_name(cells[i], precedent->columns[known])))
            i++;
        if (i < count) found++;
    }
    return found;
}

bool tli_column_has_values(const tli_sheet *sheet, size_t row, size_t column) {
    size_t values = 0;
    size_t texts = 0;
    for (size_t i = row; i < sheet->height && i < row + TLI_SAMPLE_ROWS; i++) {
        if (!tli_cell_is_filled(sheet, i, column) || tli_mark_of_row(sheet, i)) continue;
        if (tli_cell_is_value(sheet, i, column)) {
            values++;
        } else {
            texts++;
        }
    }
    return values && values >= texts;
}

bool tli_row_names_types(const tli_sheet *sheet, size_t row, size_t first_column) {
    size_t filled = 0;
    size_t types = 0;
    for (size_t i = first_column; i < sheet->width; i++) {
        if (!tli_cell_is_filled(sheet, row, i)) continue;
        if (tli_cell_is_value(sheet, row, i)) return false;
        filled++;
        tl_type type;
        if (tli_read_type_name(tli_cell(sheet, row, i), &type)) types++;
    }
    return types * 2 > filled;
}
