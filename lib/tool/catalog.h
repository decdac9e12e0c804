// Look-ups in a database's tables and fields, made of public calls, that all the tools need.
#ifndef TLI_TOOL_CATALOG_H
#define TLI_TOOL_CATALOG_H

#include <taula/taula.h>

#include "base/arena.h"

/* ---- Tables ---- */

// The catalog's entry for a table, or NULL if there is no such table. Sets no error.
const tl_table_info *tli_info_called(const tl_db *db, const char *name);

// The table itself. `name` may be NULL, as the target of a reference may be.
tl_table *tli_table_called(const tl_db *db, const char *name);

// Every table, `$` ones included, in the order of their names' bytes. NULL on failure.
tl_table_info *tli_catalog_sorted(const tl_db *db, tli_arena *arena, size_t *count);

// Whether the table is saved under its own name: a record table, attribute, resource, layer, or a link that
// does not belong to a reference field.
bool tli_is_content(const tl_table_info *info);

// Whether it is the table of disabled entities: content, although the library declares it.
bool tli_lists_disabled(const tl_table *table);

// The same for the table of stored checks.
bool tli_lists_checks(const tl_table *table);

// The layer whose chunks a TL_GRID_TABLE holds. NULL on failure.
tl_layer *tli_layer_of_table(const tl_db *db, const tl_table *table);

// The table with the reference field that `link` belongs to. NULL for a link that stands alone.
const tl_table *tli_holder_of_link(const tl_db *db, const tl_link *link);

// NULL if the entity has no record table, or is not alive.
TLI_INLINE tl_table *tli_record_table_of(const tl_db *db, tl_id id) {
    const tl_archetype *archetype = tl_entity_archetype(db, id);
    return archetype ? archetype->record : NULL;
}

TLI_INLINE const void *tli_nth_row(const tl_table *table, size_t number) {
    TLI_ASSERT(number < tl_table_count(table));
    return (const char *)tl_table_rows(table) + number * tl_table_row_size(table);
}

// In the direction in which the link was declared, whichever side `link` is.
TLI_INLINE tl_edge tli_nth_edge(const tl_link *link, size_t number) {
    tl_edge edge;
    memcpy(&edge, tli_nth_row(tl_link_table(link), number), sizeof edge);
    return edge;
}

// Ends the open transaction: commits it if `status` is TL_OK, and otherwise rolls it back and keeps the
// error.
tl_status tli_commit_or_roll_back(tl_db *db, tl_status status);

/* ---- Fields ---- */

// 0 for a NULL table.
TLI_INLINE size_t tli_count_fields(const tl_table *table) {
    size_t count;
    tl_table_fields(table, &count);
    return count;
}

TLI_INLINE const tl_field *tli_nth_field(const tl_table *table, size_t number) {
    TLI_ASSERT(number < tli_count_fields(table));
    return &tl_table_fields(table, NULL)[number];
}

// The number of the field of that name; `count` if there is none.
size_t tli_field_called(const tl_field *fields, size_t count, const char *name);

// Whether `name` is one of the field's former names.
bool tli_field_was_called(const tl_field *field, const char *name);

// Whether a field is one value: not a list, array or struct.
TLI_INLINE bool tli_field_is_single(const tl_field *field) {
    return !field->list && !field->count && field->type != TL_STRUCT;
}

// Whether it is an integer or a real, of any width.
TLI_INLINE bool tli_is_number_type(tl_type type) {
    return (type >= TL_I32 && type <= TL_F64) || (type >= TL_I8 && type <= TL_U32);
}

/* ---- Lists of former names, which may be NULL ---- */

// Takes the next name off a list, and returns its length; 0 at the end.
size_t tli_take_former_name(const char **list, const char **name);

bool tli_names_include(const char *list, const char *name, size_t length);

// What the table that had this name is called now. That is `name` itself if a table has it, or none had.
const char *tli_present_name(const tl_db *db, const char *name);

#endif
