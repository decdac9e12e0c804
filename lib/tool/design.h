// Designing tables in a tool: turning "this field, with these properties changed" into schema edits, and
// refusing those that would make a row break a rule.
//
// Each call that edits does all of its work or none, in a transaction of its own without a label. Put
// tli_check_guard_begin() and tli_check_guard_end() of sandbox/sandbox.h around whatever drops or renames, so
// that the stored checks go on working. To preview an edit, make it in a transaction and roll that back.
#ifndef TLI_TOOL_DESIGN_H
#define TLI_TOOL_DESIGN_H

#include "tool/catalog.h"

// The properties of a field that an edit can give. Each is the member of tl_field that has its name.
enum {
    TLI_GIVEN_NAME = 1 << 0,
    TLI_GIVEN_TYPE = 1 << 1, // what only the old type could have, such as a range or a target, is cleared
    TLI_GIVEN_LIST = 1 << 2,
    TLI_GIVEN_COUNT = 1 << 3,
    TLI_GIVEN_ITEM_SIZE = 1 << 4,
    TLI_GIVEN_NULLABLE = 1 << 5,
    TLI_GIVEN_KEY = 1 << 6,
    TLI_GIVEN_REQUIRED = 1 << 7,
    TLI_GIVEN_MIN = 1 << 8,      // -INFINITY removes the bound
    TLI_GIVEN_MAX = 1 << 9,      // INFINITY removes the bound
    TLI_GIVEN_DEFAULT = 1 << 10, // `default_text`. NULL removes it, and likewise for the next three.
    TLI_GIVEN_DESCRIPTION = 1 << 11,
    TLI_GIVEN_TARGET = 1 << 12, // a new field that has one and no type is a reference
    TLI_GIVEN_INVERSE_NAME = 1 << 13,
    TLI_GIVEN_ON_DESTROY = 1 << 14, // `on_target_destroy`
    TLI_GIVEN_ACYCLIC = 1 << 15,

    // `names` and `name_count`: all the names, in their order. A new field that has them and no type is an
    // enum. Without any, a text field that becomes an enum gets the texts that its rows have.
    TLI_GIVEN_NAMES = 1 << 16,

    // `fields` and `field_count`, for a field that becomes a struct. Make each with tli_design_describe().
    TLI_GIVEN_FIELDS = 1 << 17,

    TLI_GIVEN_PLACE = 1 << 18 // `before` of the edit
};

// As the value of a name: the value that the field has for that name, or else one that it has not used.
#define TLI_ANY_VALUE INT64_MIN

// Gives one value of an enum or flags another name. Its rows, and the default, follow.
typedef struct tli_name_change {
    const char *from, *to;
} tli_name_change;

// Some properties of a field. The others stay as they are, and in a new field are zero.
typedef struct tli_field_edit {
    unsigned given;     // TLI_GIVEN_ bits
    tl_field to;        // only the members that are given are read
    const char *before; // the field of the same struct that it is to be just ahead of; NULL for the end

    // These come first, so `to.names` has the new names.
    const tli_name_change *name_changes;
    size_t name_change_count;
} tli_field_edit;

// The field at a path such as "drops.item", or NULL. Sets no error.
const tl_field *tli_field_at(const tl_table *table, const char *path);

// Describes a field that is in no table yet, for a new table or a struct's members. What `*field` points at
// is in `arena` or in `edit`. TL_ERR_ARG if a property does not suit the type.
tl_status tli_design_describe(const char *name, const tli_field_edit *edit, tli_arena *arena,
                              tl_field *field);

// As tl_db_create_table(), but a record table or attribute is always ordered, and the table gets the tests of
// tli_design_field(): TL_ERR_NOT_FOUND for a target that is no table, and TL_ERR_ARG for a default that
// breaks its field's rules.
tl_status tli_design_table(tl_db *db, tl_table_kind kind, const tl_table_desc *desc);

// Changes the field at `path`, or adds it if there is none. A column of texts or integers that becomes a
// reference with a target is taken for keys, and the reverse gives keys. If the path leads through a struct
// that is absent, that is added too, with this one member; as a list, if the path says "drops[].item". It
// fails as the calls of schema.h do, and also:
// - TL_ERR_CONFLICT if rows would break a rule that they do not break now. The message names them by key.
// - TL_ERR_ARG if a property does not suit the type, or the default breaks the field's rules.
// - TL_ERR_NOT_FOUND if the target is no table, a name to be changed is not there, or a new field has no
// type.
tl_status tli_design_field(tl_db *db, tl_table *table, const char *path, const tli_field_edit *edit);

// As tl_table_add_field(), with those tests. The field's name may have dots in it.
tl_status tli_design_add(tl_db *db, tl_table *table, const char *within, const tl_field *field);

// As tl_table_drop_field(), but the path may have "[]" after a list.
tl_status tli_design_drop(tl_table *table, const char *path);

/* ---- properties.c ---- */

// Gives `*field` the properties of the edit, except for its `name_changes` and its place. A `type` of 0 is
// that of a new field.
tl_status tli_set_properties(tl_field *field, const tli_field_edit *edit, tli_arena *arena);

tl_status tli_change_name(tl_field *field, tli_name_change change, tli_arena *arena);

// False for a later name of a value that has several, such as a former name.
bool tli_name_is_current(const tl_field *field, size_t number);

// How many names are current. In a field that the tools have made, the others come last.
size_t tli_current_names(const tl_field *field);

// Whether an edit can turn a column of this type into references by their keys, and back.
bool tli_type_holds_keys(tl_type type);

#endif
