// A database's tables, as tools see them.
#ifndef TLI_TOOL_CATALOG_H
#define TLI_TOOL_CATALOG_H

#include <taula/taula.h>

#include "base/arena.h"

// NULL if there is no such table. Sets no error.
const tl_table_info *tli_info_called(const tl_db *db, const char *name);

// Every table, `$` ones included, in the order of their names' bytes. NULL on failure.
tl_table_info *tli_catalog_sorted(const tl_db *db, tli_arena *arena, size_t *count);

// Whether it is saved under its own name: a record table, attribute, resource, layer, or a link that no field
// keeps.
bool tli_is_content(const tl_table_info *info);

// The layer whose chunks a TL_GRID_TABLE holds. NULL on failure.
tl_layer *tli_layer_of_table(const tl_db *db, const tl_table *table);

// The number of the field of that name; `count` if there is none.
size_t tli_field_called(const tl_field *fields, size_t count, const char *name);

// Whether `name` is one of its former names.
bool tli_field_was_called(const tl_field *field, const char *name);

// The number of the text field that is most like a name; `count` if none is.
size_t tli_label_field(const tl_field *fields, size_t count);

// Whether a field is one value: not a list, array or struct.
TLI_INLINE bool tli_field_is_single(const tl_field *field) {
    return !field->list && !field->count && field->type != TL_STRUCT;
}

#endif
