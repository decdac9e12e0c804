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

// Which TL_REF fields a search looks at.
typedef struct tli_ref_filter {
    bool required;      // only those that are required
    const char *target; // if not NULL, only those that have this target table
} tli_ref_filter;

#define TLI_ANY_REF ((tli_ref_filter){0})
#define TLI_REQUIRED_REF ((tli_ref_filter){.required = true})

// Whether the resource has such a reference to `id`. Without the memory to tell, whether it may.
bool tli_resource_refers_to(const tl_table *resource, tl_id id, tli_ref_filter filter);

// A saved resource of which that is true, or NULL.
const tl_table *tli_resource_referring_to(const tl_db *db, tl_id id, tli_ref_filter filter);

// Whether a saved resource has such a field at all.
bool tli_resources_have_refs(const tl_db *db, tli_ref_filter filter);

// Makes the items of `source` that a nested link has an edge for lead to `to` instead of `from`.
tl_status tli_retarget_nested(tl_db *db, const tl_link *link, tl_id source, tl_id from, tl_id to);

// The same for every reference in the saved resources.
tl_status tli_retarget_resources(tl_db *db, tl_id from, tl_id to);

#endif
