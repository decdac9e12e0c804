// Changing which rows and columns a sheet has, after it has been read.
#include "import/merge/merge.h"

// `columns` may have TLI_NO_POSITION, for which an element is zeros.
static void select_elements(void *to, const void *from, size_t size, const size_t *columns, size_t width) {
    TLI_ASSUME(to);
    for (size_t i = 0; i < width; i++) {
        char *element = (char *)to + i * size;
        if (columns[i] == TLI_NO_POSITION) {
            memset(element, 0, size);
        } else {
            memcpy(element, (const char *)from + columns[i] * size, size);
        }
    }
}

tl_status tli_sheet_select_columns(tli_reading *reading, tli_sheet *sheet, const size_t *columns,
                                   size_t width) {
    tli_arena *arena = &reading->arena;
    size_t *file_columns = tli_arena_array(arena, width, sizeof *file_columns);
    tl_field *declared = tli_arena_array(arena, width, sizeof *declared);
    uint32_t *tags = tli_arena_array(arena, sheet->tags ? sheet->height * width : 0, sizeof *tags);
    if (!file_columns || !declared || !tags) return TL_ERR_NOMEM;
    tli_sheet selected = {0};
    TLI_TRY(TLI_ROOM(TLI_HEAP, selected.cells, sheet->height * width + 1));
    selected.cells.count = sheet->height * width;
    for (size_t row = 0; row < sheet->height; row++) {
        select_elements((void *)(selected.cells.data + row * width),
                        (void *)(sheet->cells.data + row * sheet->width), sizeof(char *), columns, width);
        if (sheet->tags)
            select_elements(tags + row * width, sheet->tags + row * sheet->width, sizeof(uint32_t), columns,
                            width);
    }
    select_elements(file_columns, sheet->file_columns, sizeof *file_columns, columns, width);
    if (sheet->declared) select_elements(declared, sheet->declared, sizeof *declared, columns, width);
    TLI_RELEASE(TLI_HEAP, sheet->cells);
    sheet->cells = selected.cells;
    if (sheet->tags) sheet->tags = tags;
    sheet->tag_capacity = 0;
    sheet->file_columns = file_columns;
    sheet->declared = declared;
    sheet->width = width;
    return TL_OK;
}

void tli_plan_move_row(tli_table_plan *plan, size_t from, size_t to) {
    tli_sheet *sheet = &plan->sheet;
    TLI_ASSERT(to < from && from < sheet->height);
    const size_t width = sheet->width;
    tli_copy((void *)(sheet->cells.data + to * width), (void *)(sheet->cells.data + from * width),
             width * sizeof(char *));
    if (sheet->tags)
        tli_copy(sheet->tags + to * width, sheet->tags + from * width, width * sizeof *sheet->tags);
    sheet->sources.data[to] = sheet->sources.data[from];
    plan->ids[to] = plan->ids[from];
    plan->row_keys.data[to] = plan->row_keys.data[from];
}

void tli_plan_truncate(tli_table_plan *plan, size_t height) {
    tli_sheet *sheet = &plan->sheet;
    TLI_ASSERT(height <= sheet->height);
    sheet->height = height;
    sheet->cells.count = height * sheet->width;
    sheet->sources.count = height;
    plan->row_keys.count = height;
}
