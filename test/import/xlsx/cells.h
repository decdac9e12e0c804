// The XML of rows and cells, and importing a workbook that is made of it.
#ifndef TEST_CELLS_H
#define TEST_CELLS_H

#include <stdio.h>
#include <stdlib.h>

#include "import/project.h"
#include "import/xlsx/archive.h"

#define ROW(cells) "<row>" cells "</row>"
#define TEXT(text) "<c t='inlineStr'><is><t>" text "</t></is></c>"
#define NUMBER(digits) "<c><v>" #digits "</v></c>"
#define TYPED(type, value) "<c t='" type "'><v>" value "</v></c>"
#define EMPTY "<c/>"
#define MERGED(ranges) "<mergeCells>" ranges "</mergeCells>"
#define RANGE(cells) "<mergeCell ref='" cells "'/>"

// Of book.xlsx, with `reshape` and any further members.
#define IMPORT_BOOK(...)                                                                                     \
    import_as_is((tl_import_desc){.paths = TEXTS("book.xlsx"), .reshape = true, __VA_ARGS__})

TL_INLINE tl_status import_book(sample_book book) {
    workbook_write("book.xlsx", book);
    return IMPORT_BOOK(PLAINLY);
}

// As the sheet `t`.
TL_INLINE tl_status import_rows(const char *rows, const char *after) {
    return import_book((sample_book){.sheets = {{.name = "t", .rows = rows, .after = after}}});
}

#endif
