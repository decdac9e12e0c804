// Merged cells. Their value is spread only after the header has been found, so that a title across the sheet
// is still one cell, and two rows that are merged throughout are still one.
#include <stdio.h>

#include "import/xlsx/book.h"
#include "schema/types.h"

size_t tli_row_from_line(const tli_sheet *sheet, size_t line) {
    size_t low = 0;
    size_t high = sheet->height;
    while (low < high) {
        const size_t middle = low + (high - low) / 2;
        if (sheet->sources.data[middle].line < line) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

/* ---- Before the header is taken ---- */

// Returns how many of the sheet's cells the range has.
static size_t note_range(tli_sheet *sheet, tli_merged_range *range) {
    const size_t first_row = tli_row_from_line(sheet, range->top);
    const size_t end_row = tli_row_from_line(sheet, range->bottom + 1);
    const size_t end_column = range->right < sheet->width ? range->right : sheet->width;
    if (range->left > end_column) return 0;
    for (size_t row = first_row; row < end_row; row++) {
        for (size_t column = range->left - 1; column < end_column; column++) {
            char *cell = tli_cell(sheet, row, column);
            const bool is_first = sheet->sources.data[row].line == range->top && column == range->left - 1;
            if (!is_first) sheet->cells.data[row * sheet->width + column] = NULL;
            if (is_first && cell)
                range->value =
                    (tli_xlsx_value){cell, (uint32_t)strlen(cell), tli_kind_of_cell(sheet, row, column)};
        }
    }
    return (end_row - first_row) * (end_column - range->left + 1);
}

// A row may have had nothing but what LibreOffice keeps in hidden cells.
static void remove_emptied_rows(tli_sheet *sheet) {
    const size_t width = sheet->width;
    size_t kept = 0;
    for (size_t row = 0; row < sheet->height; row++) {
        size_t column = 0;
        while (column < width && !tli_cell(sheet, row, column))
            column++;
        if (column == width) continue;
        tli_copy((void *)&sheet->cells.data[kept * width], (void *)&sheet->cells.data[row * width],
                 width * sizeof(char *));
        tli_copy(&sheet->tags[kept * width], &sheet->tags[row * width], width * sizeof *sheet->tags);
        sheet->sources.data[kept++] = sheet->sources.data[row];
    }
    sheet->height = kept;
    sheet->sources.count = kept;
    sheet->cells.count = kept * width;
}

tl_status tli_note_merged(tli_sheet *sheet, tli_sheet_extras *extras) {
    size_t covered = 0;
    for (size_t i = 0; i < extras->merged.count; i++) {
        covered += note_range(sheet, &extras->merged.data[i]);
        if (covered > sheet->cells.count)
            return TLI_FAIL_DAMAGED(sheet->path, "%s", "its merged cells overlap");
    }
    if (covered) remove_emptied_rows(sheet);
    return TL_OK;
}

/* ---- Afterwards ---- */

// The first column that is at this place in the file, or after it.
static size_t column_from_place(const tli_sheet *sheet, size_t place) {
    size_t column = place - 1 < sheet->width ? place - 1 : sheet->width;
    while (column && sheet->file_columns[column - 1] >= place)
        column--;
    return column;
}

// The columns under `cost` are cost, cost_2 and so on.
static tl_status spread_name(tli_arena *arena, tli_sheet *sheet, const tli_merged_range *range) {
    const size_t first = column_from_place(sheet, range->left);
    const size_t end = column_from_place(sheet, range->right + 1);
    const tli_chars word = tli_chars_trim((tli_chars){range->value.text, range->value.length});
    if (first == end || !word.length) return TL_OK;
    const bool is_named = range->top == sheet->header_line && sheet->file_columns[first] == range->left;
    const char *name = is_named ? sheet->names[first] : tli_arena_text(arena, word.start, word.length);
    if (!name) return TL_ERR_NOMEM;
    for (size_t column = first; column < end; column++) {
        const size_t number = sheet->file_columns[column] - range->left + 1;
        char suffix[24] = "";
        if (number > 1) (void)snprintf(suffix, sizeof suffix, "_%zu", number);
        sheet->names[column] = tli_arena_join(arena, name, suffix, "");
        if (!sheet->names[column]) return TL_ERR_NOMEM;
    }
    return TL_OK;
}

static tl_status spread_range(tli_workbook *book, tli_sheet *sheet, const tli_merged_range *range) {
    const size_t first_row = tli_row_from_line(sheet, range->top);
    const size_t end_row = tli_row_from_line(sheet, range->bottom + 1);
    if (range->top <= sheet->header_line && range->bottom >= sheet->header_line) {
        if (first_row < end_row)
            return TLI_FAIL_FILE(
                TL_ERR_FORMAT, sheet->path,
                "cell %s of the header is merged down to row %u; give --header-line %u if the "
                "header ends there",
                tli_cell_name(range->top, range->left).text, range->bottom, range->bottom);
        TLI_TRY(tli_count_text(book, (size_t)range->value.length * (range->right - range->left + 1)));
        return spread_name(&book->reading->arena, sheet, range);
    }
    const size_t first = column_from_place(sheet, range->left);
    const size_t end = column_from_place(sheet, range->right + 1);
    for (size_t row = first_row; row < end_row && first < end; row++) {
        for (size_t column = first; column < end; column++) {
            // The first cell stays as it is, which may be null by now.
            if (sheet->sources.data[row].line == range->top && sheet->file_columns[column] == range->left)
                continue;
            TLI_TRY(tli_count_text(book, range->value.length));
            sheet->cells.data[row * sheet->width + column] = range->value.text;
            sheet->tags[row * sheet->width + column] = range->value.kind;
        }
    }
    return TL_OK;
}

tl_status tli_spread_merged(tli_workbook *book, tli_sheet *sheet, const tli_sheet_extras *extras) {
    if (!extras->merged.count) return TL_OK;
    for (size_t i = 0; i < extras->merged.count; i++)
        if (extras->merged.data[i].value.text) TLI_TRY(spread_range(book, sheet, &extras->merged.data[i]));
    return tli_sheet_name_columns(book->reading, sheet);
}
