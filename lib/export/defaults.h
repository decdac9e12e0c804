// The defaults that a row has from the `defaults` of its description, and that its fields do not state.
#ifndef TLI_EXPORT_DEFAULTS_H
#define TLI_EXPORT_DEFAULTS_H

#include "tool/buffer.h"

// Stores for each field the text of such a default, or NULL, in `arena`. It leaves out a value that its field
// refuses, such as one outside its range.
tl_status tli_unstated_defaults(const tl_table_desc *desc, tli_arena *arena, const char ***texts);

#endif
