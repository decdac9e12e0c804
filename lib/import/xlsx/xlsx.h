// Reading the sheets of an xlsx workbook (ECMA-376).
#ifndef TLI_XLSX_H
#define TLI_XLSX_H

#include "import/read/sheet.h"

// Excel's limits.
#define TLI_XLSX_ROWS 1048576
#define TLI_XLSX_COLUMNS 16384

// A string spells a character that XML cannot hold as _xHHHH_.
#define TLI_XLSX_ESCAPE_LENGTH 7

// Whether a text starts with all of such an escape but its last underscore.
TLI_INLINE bool tli_starts_as_xlsx_escape(const char *text) {
    return text[0] == '_' && text[1] == 'x' && strspn(text + 2, "0123456789abcdefABCDEF") == 4;
}

// An export adds the *legend*: a hidden sheet with what the other sheets cannot say. Below its header it has
// a row for each sheet, then one for each of that sheet's columns, and below an enum's one for each name.
#define TLI_LEGEND_NAME "$taula"
enum { TLI_LEGEND_SHEET, TLI_LEGEND_TABLE, TLI_LEGEND_COLUMN, TLI_LEGEND_TYPE, TLI_LEGEND_CHOICE };

// The type of a sheet that shows what an import cannot fill, such as a layer or a resource.
#define TLI_LEGEND_VIEW "view"

typedef struct tli_workbook tli_workbook;

typedef struct tli_legend_column {
    const char *name;
    tl_type type; // 0 if the cells are to decide
} tli_legend_column;

// A worksheet, before it has been read.
typedef struct tli_tab {
    const char *name;
    const char *entry; // in the archive
    bool is_hidden;

    // From the legend, if that lists the sheet.
    const char *table;
    bool is_view;
    const tli_legend_column *columns;
    size_t column_count;
} tli_tab;

// Close it even if this fails. The texts that it gives last as long as `reading`.
tl_status tli_workbook_open(tli_reading *reading, const char *path, tli_workbook **book);
void tli_workbook_close(tli_workbook *book);

// In the workbook's order. Charts and the legend are not among them.
const tli_tab *tli_workbook_tabs(const tli_workbook *book, size_t *count);

// Reads a tab into `sheet`, which starts with its table and precedent. If the tab has no values, the sheet
// gets no columns. Free the sheet even if this fails.
tl_status tli_workbook_sheet(tli_workbook *book, const tli_tab *tab, tli_sheet *sheet);

#endif
