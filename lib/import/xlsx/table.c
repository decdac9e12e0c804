// Making a table of a worksheet.
#include <stdio.h>

#include "import/xlsx/book.h"

static tl_status fail_bad_cell(const tli_sheet *sheet, const tli_bad_cell *cell, size_t count) {
    tli_phrase others = {""};
    if (count > 1) (void)snprintf(others.text, sizeof others.text, " (%zu such cells)", count);
    const tli_phrase name = tli_cell_name(cell->line, cell->column);
    if (cell->error)
        return TLI_FAIL_FILE(TL_ERR_FORMAT, sheet->path, "cell %s has the error %s%s; mend it, or clear it",
                             name.text, tli_excerpt(cell->error).text, others.text);
    return TLI_FAIL_FILE(TL_ERR_FORMAT, sheet->path,
                         "cell %s has a formula with no stored value%s; recalculate the workbook in a "
                         "spreadsheet program, and save it",
                         name.text, others.text);
}

// Fails if one of the cells without a value is in the header or the data.
static tl_status check_bad_cells(const tli_sheet *sheet, const tli_sheet_extras *extras) {
    tli_tally bad = {0};
    for (size_t i = 0; i < extras->bad_cells.count; i++) {
        const size_t line = extras->bad_cells.data[i].line;
        const size_t row = tli_row_from_line(sheet, line);
        const bool is_data = row < sheet->height && sheet->sources.data[row].line == line;
        if (is_data || line == sheet->header_line) tli_tally_add(&bad, i);
    }
    return bad.count ? fail_bad_cell(sheet, &extras->bad_cells.data[bad.first], bad.count) : TL_OK;
}

static tl_status make_table(tli_workbook *book, const tli_tab *tab, tli_sheet *sheet,
                            tli_sheet_extras *extras) {
    const tl_import_desc *desc = book->reading->desc;
    TLI_TRY(tli_read_cells(book, tab->entry, sheet, extras));
    TLI_TRY(tli_note_merged(sheet, extras));
    if (!sheet->height) {
        sheet->width = 0;
        return TL_OK;
    }
    const bool has_options = desc->header_line || desc->no_header || desc->skip_notes;
    const bool is_exported = !has_options && tli_starts_as_exported(tab, sheet);
    const tl_status status = is_exported ? tli_take_exported_header(book->reading, tab, sheet)
                                         : tli_take_header(book->reading, sheet, false);
    // Such a cell may be the reason why no row looks like a header.
    if (status == TL_ERR_FORMAT && extras->bad_cells.count)
        return fail_bad_cell(sheet, extras->bad_cells.data, extras->bad_cells.count);
    TLI_TRY(status);
    TLI_TRY(check_bad_cells(sheet, extras));
    TLI_TRY(tli_spread_merged(book, sheet, extras));
    return tli_apply_legend(&book->reading->arena, tab, sheet);
}

tl_status tli_workbook_sheet(tli_workbook *book, const tli_tab *tab, tli_sheet *sheet) {
    const char *part = tli_arena_join(&book->reading->arena, "[", tab->name, "]");
    if (!part) return TL_ERR_NOMEM;
    sheet->path = tli_arena_join(&book->reading->arena, book->package.path, part, "");
    if (!sheet->path) return TL_ERR_NOMEM;
    sheet->file = book->package.path;
    sheet->part = tab->name;
    sheet->is_workbook = true;
    tli_sheet_extras extras = {0};
    const tl_status status = make_table(book, tab, sheet, &extras);
    tli_extras_free(&extras);
    return status;
}
