// Entities as people name them: by their natural keys.
#ifndef TLI_KEYS_H
#define TLI_KEYS_H

#include "tool/buffer.h"
#include "tool/catalog.h"

// The record table of placeholders, each of which stands for a row that something refers to but that is
// absent. It has the id that the row had or would have, and these two text fields.
#define TLI_MISSING "missing"
enum { TLI_MISSING_TABLE, TLI_MISSING_KEY };

// NULL if the database has no table of that name and shape.
tl_table *tli_missing_table(const tl_db *db);

// The index on its keys that an import adds, or NULL. Without that, finding a key reads every placeholder.
tl_index *tli_missing_index(const tl_table *missing);

// Calls `visit` for each placeholder with this key, of whichever table, until it returns false; and returns
// whether it never did.
bool tli_each_placeholder(const tl_table *missing, tl_index *index, tl_value key,
                          bool (*visit)(void *ctx, tl_id id), void *ctx);

// The placeholder for the row of `table` with this key text, or nil.
tl_id tli_placeholder_of(const tl_db *db, const char *table, tl_value key);

// The number of the one field that is the table's natural key; SIZE_MAX if it has none or several.
size_t tli_key_field(const tl_table *table);

// Whether some of `fields` are a key, and the row is null in none of those. They are the table's, or those
// that it is to have, with the new ones last.
bool tli_row_has_key(const tl_table *table, const void *row, const tl_field *fields, size_t count);

// What a reference to `id` reads as: the key of its row in `target`, or with NULL in its record table. A key
// that is a reference is followed, a placeholder gives the key that it stands for, and an enum its name. For
// nil it is null. It is the id where there is no key of one field, and for a row outside `target`, whose key
// would be taken for that of another row.
tl_value tli_key_of_entity(const tl_db *db, const tl_table *target, tl_id id);

// The reverse, within `target`, for a key that may also be given as its text. Failing that, and with a NULL
// `target`, a live entity's id will do, or the text of one. Nil if there is none.
tl_id tli_entity_of_key(const tl_db *db, const tl_table *target, tl_value key);

// Whether a key's text is a UUID other than nil, and which.
bool tli_key_is_id(const char *text, size_t length, tl_id *id);

// The id that an import gives to the row of `table` with this key text: the UUID that it is, or one derived.
tl_id tli_id_of_key(const char *table, const char *key, size_t length);

// The same where the key is a reference. That is always derived, as a UUID there is the id of another row.
tl_id tli_id_of_reference(const char *table, const char *key, size_t length);

// For people: "items[sword]", "moves[1,5]", or with no key "items[UUID]" or the UUID alone.
void tli_string_entity(tli_string *string, const tl_db *db, tl_id id);

#endif
