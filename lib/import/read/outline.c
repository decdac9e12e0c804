// What the rows and columns of a raw sheet look like.
#include "import/read/header.h"
#include "tool/numerals.h"

bool tli_cell_is_literal(const tli_sheet *sheet, size_t row, size_t column) {
    const char *cell = tli_cell(sheet, row, column);
    return cell && sheet->separator && cell[-1] == '"';
}

bool tli_cell_is_filled(const tli_sheet *sheet, size_t row, size_t column) {
    const char *cell = tli_cell(sheet, row, column);
    return cell && !tli_is_blank(cell);
}

bool tli_cell_is_value(const tli_sheet *sheet, size_t row, size_t column) {
    const char *cell = tli_cell(sheet, row, column);
    return cell && tli_kind_of_cell(sheet, row, column) != TLI_CELL_JSON_STRING && tli_is_value(cell);
}

static tli_mark mark_of_row(const tli_sheet *sheet, size_t row) {
    const char *cell = tli_cell(sheet, row, 0);
    if (!cell || tli_cell_is_literal(sheet, row, 0)) return TLI_NO_MARK;
    return tli_comment_mark(cell);
}

tli_outline tli_outline_row(const tli_sheet *sheet, size_t row) {
    tli_outline outline = {.mark = mark_of_row(sheet, row)};
    for (size_t i = 0; i < sheet->width; i++) {
        if (!tli_cell_is_filled(sheet, row, i)) continue;
        if (!outline.filled) outline.first = i;
        outline.filled++;
        if (tli_cell_is_value(sheet, row, i)) outline.values++;
        if (tli_is_usual_name(tli_cell(sheet, row, i))) outline.has_usual_name = true;
    }
    outline.is_literal = tli_cell_is_literal(sheet, row, outline.first);
    return outline;
}

bool tli_column_has_values(const tli_sheet *sheet, size_t row, size_t column) {
    size_t values = 0;
    size_t texts = 0;
    for (size_t i = row; i < sheet->height && i < row + TLI_SAMPLE_ROWS; i++) {
        if (!tli_cell_is_filled(sheet, i, column) || mark_of_row(sheet, i)) continue;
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
