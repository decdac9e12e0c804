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

/* ---- From keys to ids ---- */

// The reverse of tli_nested_key(), or nil. Where the target is not a table yet, a key names a placeholder.
tl_id tli_entity_of_nested_key(const tl_db *db, const tl_field *field, tl_value key);

// Finds the entity that `key`, a text with a NUL after it, means in the TL_REF `field`.
typedef tl_status tli_key_resolver(void *ctx, const tl_field *field, const char *key, tl_id *id);

// Appends `json`, which is a value or an item of `field`, with an id for each reference. What does not suit
// the field is left as it is, for the core to refuse.
tl_status tli_string_resolved(tli_string *out, const tl_field *field, const char *json,
                              tli_key_resolver *resolve, void *ctx);

/* ---- plain_json.c ---- */

// The *plain JSON* of a list, array or struct is what a file of data would have. It is the text form, except
// that a nested reference is a key, a TL_JSON is not put in a string, and a *sparse* struct leaves out the
// members that are null and have no default.

// Whether the field is nullable, and holds structs whose members can all be null, as an import makes them. Or
// else whether its structs have the member TLI_NULLS.
bool tli_struct_is_sparse(const tl_field *field);

// A sparse struct may have a list of texts by this name, which plain JSON does not show. It names the members
// that are to be written as null, and not left out.
#define TLI_NULLS "$nulls"
#define TLI_NULLS_MEMBER ((tl_field){.name = TLI_NULLS, .type = TL_TEXT, .list = true, .nullable = true})
bool tli_field_lists_nulls(const tl_field *member);

// The description that an import gives to reals whose file writes 1.0. Their plain JSON does so too, since
// SQL would otherwise divide them as integers.
#define TLI_POINTED "Imported as real (1.0, not 1)"

// How the description of flags ends if their file has arrays of names. Such an array is their plain JSON.
#define TLI_IN_ARRAYS ", from arrays of names"
bool tli_flags_are_arrays(const tl_field *field);

// Whether the field has plain JSON, and that may differ from its text form.
bool tli_plain_json_differs(const tl_field *field);

// Appends the text form of one of a table's fields, or its plain JSON if it has that. With a NULL `db`, every
// reference is an id, and no number gains a point.
void tli_string_field_with_keys(tli_string *out, const tl_db *db, const tl_table *table, const void *row,
                                const tl_field *field);

typedef struct tli_plain_reader {
    tli_key_resolver *resolve;
    void *ctx;
    bool makes_text; // a number or bool may stand for a text
} tli_plain_reader;

// Appends the text form for a field's plain JSON, in which flags may also be an array of names.
tl_status tli_string_text_form(tli_string *out, const tl_field *field, const char *json,
                               const tli_plain_reader *reader);

// The number of the member that has this name, or had it. `field->field_count` if there is none.
size_t tli_find_member(const tl_field *field, const char *name);

// The content of a JSON string, or the source of another value. Fails if a text cannot hold it.
tl_status tli_scalar_text(tli_arena *arena, tli_json value, const char **text);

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
