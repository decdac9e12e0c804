// Reading JSON files into sheets. `text` ends in a NUL.
#ifndef TLI_IMPORT_JSON_H
#define TLI_IMPORT_JSON_H

#include "import/read/sheet.h"

// Blanks comments and trailing commas, and checks the syntax of the values that are left, which it counts.
tl_status tli_json_clean(const char *path, char *text, size_t size, size_t *value_count);

// From text that has been cleaned. With `lines`, an object at the top is one row, and not rows by their keys.
tl_status tli_json_sheet(tli_reading *reading, const char *text, size_t size, bool lines, tli_sheet *sheet);

#endif
