// Naming a row by its natural key: which fields name it, how the name is written, and which row or id a name
// stands for. Import, export, SQL, the inspector and the program all take these rules from here.
#ifndef TLI_KEYS_H
#define TLI_KEYS_H

#include "tool/buffer.h"
#include "tool/catalog.h"

/* ---- Placeholders ---- */

// A placeholder (the core says stand-in) takes the place of a row that something refers to but that is
// absent. It has the id that the row had or would have, and is a row of this record table, with these two
// text fields.
#define TLI_MISSING "missing"
enum { TLI_MISSING_TABLE, TLI_MISSING_KEY };

// The table and the key of the absent row. Either may be NULL.
typedef struct tli_placeholder {
    const char *table, *key;
} tli_placeholder;

// NULL if the database has no table of that name and shape.
tl_table *tli_missing_table(const tl_db *db);

// The index on the placeholders' keys that an import adds, or NULL. Without it, finding a key reads every
// placeholder.
tl_index *tli_missing_index(const tl_table *missing);

// All NULL if `id` is not a placeholder. The texts are good until the next write to `missing`.
tli_placeholder tli_placeholder_read(const tl_table *missing, tl_id id);

// Whether a reference to the table `target`, or with NULL to any table, may be written as the placeholder's
// key. Otherwise the key would be taken for that of another row.
TLI_INLINE bool tli_placeholder_fits(tli_placeholder placeholder, const char *target) {
    return placeholder.table && (!target || strcmp(placeholder.table, target) == 0);
}

// Calls `visit` for each placeholder with this key text, of whichever table. Returns false as soon as `visit`
// does. `visit` must not write to `missing`.
bool tli_each_placeholder(const tl_table *missing, tl_index *index, tl_value key,
                          bool (*visit)(void *ctx, tl_id id), void *ctx);

// The placeholder for the row of `table` with this key text, or nil.
tl_id tli_placeholder_of(const tl_db *db, const char *table, tl_value key);

// The name of an entity's record table, or for a placeholder that of the absent row's. NULL if there is none.
// `missing` is the database's table of placeholders, or NULL.
const char *tli_table_name_of_entity(const tl_db *db, const tl_table *missing, tl_id id);

/* ---- Which fields name a row ---- */

// Lists the numbers of those of `fields` that make up the key, and returns how many there are.
size_t tli_key_fields(const tl_field *fields, size_t count, size_t numbers[TL_MAX_KEY_FIELDS]);

// The number of the one field that is the table's key; SIZE_MAX if it has none or several.
size_t tli_key_field(const tl_table *table);

// Gives the fields of the table of that name, or NULL and 0.
typedef const tl_field *tli_field_source(const void *ctx, const char *table, size_t *count);

// The field that holds a table's key, after following keys that are references. NULL if a table on the way
// has no key of one field. If the keys form a ring, it is one of those references.
const tl_field *tli_final_key_field(tli_field_source *fields_of, const void *ctx, const char *table);

// Whether some of `fields` are a key, and the row is null in none of those. They are the table's fields, or
// those that it is about to get, with the new ones last.
bool tli_row_has_key(const tl_table *table, const void *row, const tl_field *fields, size_t count);

// The number of the text field whose own name is most like "name"; `count` if none is.
size_t tli_label_field(const tl_field *fields, size_t count);

/* ---- From a row to its name ---- */

// What a reference to `id` reads as: the key of its row in `target`, or with NULL in its record table. A key
// that is a reference is followed, a placeholder gives the absent row's key, and an enum its name. For nil it
// is null. It is the id where there is no key of one field, and for a row outside `target`, whose key would
// be taken for that of another row.
tl_value tli_key_of_entity(const tl_db *db, const tl_table *target, tl_id id);

// The same, but a placeholder that does not fit `target` also reads as its id.
tl_value tli_key_of_reference(const tl_db *db, const tl_table *target, tl_id id);

// Appends the text of a row's key, from the fields with these numbers. A reference is written as its target's
// key, and NULs separate the parts. False if there are no parts, or one is null.
bool tli_string_key_parts(tli_string *text, const tl_db *db, const tl_table *table, const void *row,
                          const size_t *numbers, size_t count);

// Appends the key by which references name `row`, which is laid out as the rows of `table` are. False, with
// nothing appended, if the table has no key of one field or the row's is null.
bool tli_string_key(tli_string *text, const tl_db *db, const tl_table *table, const void *row);

// If the text from `start` on is a UUID, rewrites it in the usual spelling.
void tli_respell_id(tli_string *text, size_t start);

// For messages: "items[sword]", "moves[1,5]", or with no key "items[UUID]" or the UUID alone.
void tli_string_entity(tli_string *string, const tl_db *db, tl_id id);

// For a list of problems: the key of a row of `table`, with commas between its parts. If that is an
// attribute without a key, it is the key of the entity's record. False, with nothing appended, if there is
// none, or a part is null.
bool tli_string_row_key(tli_string *string, const tl_db *db, const tl_table *table, tl_id id);

/* ---- From a name to its row ---- */

// The reverse of tli_key_of_entity(), within `target`, for a key that may also be given as its text. Failing
// that, and with a NULL `target`, a live entity's id will do, or the text of one. Nil if there is none.
tl_id tli_entity_of_key(const tl_db *db, const tl_table *target, tl_value key);

// Whether a key's text is a UUID other than nil, and which.
bool tli_key_is_id(const char *text, size_t length, tl_id *id);

// A UUID's text is at least this long, since it has 32 digits.
#define TLI_SHORTEST_UUID 32

/* ---- The ids that an import gives ---- */

// The namespace from which the ids of a table's rows are derived.
TLI_INLINE tl_id tli_id_namespace(const char *table) {
    return tl_id_from_name(tl_id_nil(), table);
}

// The id for the row with this key text: the UUID that the text is, or else one derived from the text. If the
// key is a reference the id is always derived, since a UUID there is the id of another row.
tl_id tli_id_in_namespace(tl_id space, bool key_is_reference, const char *key, size_t length);

// The same by the table's name, for a key that is not a reference.
tl_id tli_id_of_key(const char *table, const char *key, size_t length);

// The id for a row without a key, from a hash of its content. It starts as the namespace does, so that such
// ids can be recognised.
tl_id tli_content_id(tl_id space, tl_id hash);

// Whether an import made the id from the content of a row of this table, under any of the names that it has
// had.
bool tli_is_content_id(const tl_table *table, tl_id id);

// Goes through the namespaces of a table's present name and then its former ones.
typedef struct tli_namespaces {
    const char *name, *former_names;
} tli_namespaces;

tli_namespaces tli_namespaces_of(const tl_table *table);
bool tli_next_namespace(tli_namespaces *rest, tl_id *space);

// Whether the id starts as tli_content_id() makes them in this namespace.
bool tli_has_content_prefix(tl_id space, tl_id id);

#endif
