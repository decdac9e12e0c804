// The references inside lists, arrays and structs, and those of resources. The tools reach them through the
// text form of the field, which is JSON.
#ifndef TLI_TOOL_NESTED_H
#define TLI_TOOL_NESTED_H

#include "tool/keys.h"

// Whether the field is a list, array or struct with a TL_REF in it.
bool tli_field_has_inner_refs(const tl_field *field);

// Whether the link is that of a *nested* reference: one in a list, or in something nullable.
bool tli_link_is_nested(const tl_db *db, const tl_link *link);

// Whether it is many-to-many and stands alone, so that its edges are not part of any row.
bool tli_link_is_join(const tl_db *db, const tl_link *link);

// The TL_REF field that a nested link belongs to. NULL if its table does not describe that field.
const tl_field *tli_field_of_nested_link(const tl_db *db, const tl_link *link);

/* ---- From ids to keys ---- */

// The key that stands for `id` in a nested reference: a text or an integer that names it in the field's
// target. Null if there is none, and the id has to be written.
tl_value tli_nested_key(const tl_db *db, const tl_field *field, tl_id id);

// Appends the text form of one of a table's fields, with such keys.
void tli_string_field_with_keys(tli_string *out, const tl_db *db, const tl_table *table, const void *row,
                                const tl_field *field);

/* ---- From keys to ids ---- */

// Finds the entity that `key`, a text with a NUL after it, means in the TL_REF `field`.
typedef tl_status tli_key_resolver(void *ctx, const tl_field *field, const char *key, tl_id *id);

// Appends `json`, which is a value or an item of `field`, with an id for each reference. What does not suit
// the field is left as it is, for the core to refuse.
tl_status tli_string_resolved(tli_string *out, const tl_field *field, const char *json,
                              tli_key_resolver *resolve, void *ctx);

/* ---- Targets ---- */

// Anything but TL_OK ends the walk. `field` is the table's own field that holds the reference.
typedef tl_status tli_target_visit(void *ctx, const tl_table *table, const tl_field *field, tl_id target);

// Visits each reference that is not nil, in one field of a row, or in all the resources that are saved.
tl_status tli_each_target(const tl_table *table, const void *row, const tl_field *field,
                          tli_target_visit *visit, void *ctx);
tl_status tli_each_resource_target(const tl_db *db, tli_target_visit *visit, void *ctx);

// A saved resource that refers to `id`, or NULL. Without the memory to tell, one that may.
const tl_table *tli_resource_referring_to(const tl_db *db, tl_id id);

// Makes the items of `source` that a nested link has an edge for lead to `to` instead of `from`.
tl_status tli_retarget_nested(tl_db *db, const tl_link *link, tl_id source, tl_id from, tl_id to);

// The same for every reference in the saved resources.
tl_status tli_retarget_resources(tl_db *db, tl_id from, tl_id to);

#endif
