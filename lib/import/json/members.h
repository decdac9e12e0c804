// What the files of this folder share.
#ifndef TLI_IMPORT_JSON_MEMBERS_H
#define TLI_IMPORT_JSON_MEMBERS_H

#include "import/json/json.h"

/* ---- shape.c ---- */

// Sets `sheet->shape`. It finds the label and the habits itself: a null cell has a tag if its row said
// `null`.
tl_status tli_json_describe_shape(tli_arena *arena, const tli_json_shape *shape, tli_sheet *sheet);

// Of a remembered shape, which may be NULL.
tli_json_form tli_json_form_of(const char *shape);

/* ---- members.c ---- */

// From its first value on.
TLI_INLINE tli_json tli_json_of_file(const tli_json_file *file) {
    tli_json json = {file->text, file->text, file->text + file->size};
    (void)tli_json_peek(&json);
    return json;
}

// How many members of each kind an object has.
typedef struct tli_members {
    size_t count;
    size_t nulls, bools, numbers, strings, arrays, objects;
    size_t tables; // arrays that start with an object
    size_t empty_objects;
    size_t numbered; // members whose names are integers
    tli_json last_name, last_value;
} tli_members;

tli_members tli_count_members(tli_json object);

// As in {"items": [{...}]}. A name that is a number is a key.
TLI_INLINE bool tli_members_wrap_rows(const tli_members *members) {
    return members->count == 1 && members->tables && !members->numbered;
}

// The names that the member with a row's key may have, the likeliest first. There are none if the table is to
// have no key, or one of several columns.
typedef struct tli_key_names {
    const char *names[3];
    size_t count;
    const tl_field *field; // if the table has that key already
} tli_key_names;

// `table` is the one called `name`, or NULL.
tli_key_names tli_key_names_of(const tl_import_desc *desc, const char *name, const tl_table *table);

#endif
