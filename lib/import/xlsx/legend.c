// Reading the legend of an exported workbook. It finds sheets and columns by name, so a designer may move,
// add and remove them.
#include "import/xlsx/book.h"
#include "tool/words.h"

static const char *legend_cell(const tli_sheet *legend, size_t row, size_t column) {
    return column < legend->width ? tli_cell(legend, row, column) : NULL;
}

// One of the types that an import gives to cells. 0 for any other word.
static tl_type type_called(const char *word) {
    static const tl_type types[] = {TL_BOOL, TL_I64, TL_U64, TL_F64, TL_TEXT, TL_JSON};
    for (size_t i = 0; word && i < sizeof types / sizeof *types; i++)
        if (strcmp(word, tli_type_word(types[i])) == 0) return types[i];
    return 0;
}

// NULL if there is none. The search starts after the last tab that was found, since they come in order.
static tli_tab *find_tab(tli_workbook *book, const char *name, size_t *next) {
    for (size_t i = 0; i < book->tabs.count; i++) {
        tli_tab *tab = &book->tabs.data[(*next + i) % book->tabs.count];
        if (strcmp(tab->name, name) != 0) continue;
        *next += i + 1;
        return tab;
    }
    return NULL;
}

static tl_status describe_tabs(tli_workbook *book, const tli_sheet *legend) {
    tli_legend_column *next_column =
        tli_arena_array(&book->reading->arena, legend->height, sizeof *next_column);
    if (!next_column) return TL_ERR_NOMEM;
    tli_tab *tab = NULL;
    size_t next = 0;
    for (size_t row = 1; row < legend->height; row++) {
        const char *sheet = legend_cell(legend, row, TLI_LEGEND_SHEET);
        const char *column = legend_cell(legend, row, TLI_LEGEND_COLUMN);
        const char *type = legend_cell(legend, row, TLI_LEGEND_TYPE);
        if (sheet) tab = find_tab(book, sheet, &next);
        if (sheet && tab) {
            tab->table = legend_cell(legend, row, TLI_LEGEND_TABLE);
            tab->is_view = type && strcmp(type, TLI_LEGEND_VIEW) == 0;
            tab->columns = next_column;
            tab->column_count = 0;
        } else if (tab && column && tab->column_count < TL_MAX_IMPORT_COLUMNS) {
            *next_column++ = (tli_legend_column){column, type_called(type)};
            tab->column_count++;
        }
    }
    return TL_OK;
}

tl_status tli_read_legend(tli_workbook *book) {
    tli_tab *tab = find_tab(book, TLI_LEGEND_NAME, &(size_t){0});
    if (!tab) return TL_OK;
    const char *entry = tab->entry;
    book->tabs.count--;
    memmove(tab, tab + 1, (size_t)(book->tabs.data + book->tabs.count - tab) * sizeof *tab);

    tli_sheet legend = {
        .path = tli_arena_join(&book->reading->arena, book->package.path, "[" TLI_LEGEND_NAME, "]")};
    if (!legend.path) return TL_ERR_NOMEM;
    tli_sheet_extras extras = {0};
    tl_status status = tli_read_cells(book, entry, &legend, &extras);
    if (status == TL_OK) status = describe_tabs(book, &legend);
    tli_extras_free(&extras);
    tli_sheet_free(&legend);
    return status;
}

// NULL if the legend does not have it.
static const tli_legend_column *find_column(const tli_tab *tab, const char *name) {
    for (size_t i = 0; name && i < tab->column_count; i++)
        if (strcmp(tab->columns[i].name, name) == 0) return &tab->columns[i];
    return NULL;
}

bool tli_starts_as_exported(const tli_tab *tab, const tli_sheet *sheet) {
    TLI_ASSERT(sheet->height);
    size_t known = 0;
    for (size_t i = 0; i < sheet->width; i++)
        if (find_column(tab, tli_cell(sheet, 0, i))) known++;
    return known * 2 > tab->column_count;
}

tl_status tli_take_exported_header(tli_reading *reading, const tli_tab *tab, tli_sheet *sheet) {
    const char **cells = tli_arena_array(&reading->arena, sheet->width, sizeof(char *));
    if (!cells) return TL_ERR_NOMEM;
    for (size_t i = 0; i < sheet->width; i++)
        cells[i] = tli_cell(sheet, 0, i);
    TLI_TRY(tli_take_header(reading, sheet, true));
    // That has trimmed spaces and marks, which a field's name may have.
    for (size_t i = 0; i < sheet->width; i++) {
        const char *cell = cells[sheet->file_columns[i] - 1];
        if (find_column(tab, cell) && strncmp(sheet->names[i], cell, strlen(cell)) != 0)
            sheet->names[i] = cell;
    }
    return tli_sheet_name_columns(reading, sheet);
}

// A number that a cell cannot hold was written as a text, and is spelt as in JSON.
static void restore_numbers(tli_sheet *sheet, size_t column) {
    for (size_t row = 0; row < sheet->height; row++) {
        const char *cell = tli_cell(sheet, row, column);
        if (!cell || tli_kind_of_cell(sheet, row, column) != TLI_CELL_JSON_STRING) continue;
        tl_value number;
        if (tli_number_parse(cell, strlen(cell), false, &number))
            sheet->tags[row * sheet->width + column] = TLI_CELL_JSON_SOURCE;
    }
}

tl_status tli_apply_legend(tli_arena *arena, const tli_tab *tab, tli_sheet *sheet) {
    if (!tab->column_count || sheet->declared) return TL_OK;
    tl_field *declared = tli_arena_array(arena, sheet->width, sizeof *declared);
    if (!declared) return TL_ERR_NOMEM;
    for (size_t i = 0; i < sheet->width; i++) {
        const tli_legend_column *column = find_column(tab, sheet->names[i]);
        if (!column || !column->type) continue;
        declared[i] = (tl_field){.type = column->type, .nullable = !tli_type_has_null(column->type)};
        if (tli_is_number_type(column->type)) restore_numbers(sheet, i);
    }
    sheet->declared = declared;
    return TL_OK;
}
