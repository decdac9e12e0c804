// How the tools' edits make and end the placeholders in the table `missing`.
#ifndef TLI_PLACEHOLDERS_H
#define TLI_PLACEHOLDERS_H

#include "tool/keys.h"

/* ---- placeholders.c ---- */

// Does nothing if the database has the table. TL_ERR_EXISTS if a table of the user's own has its name.
tl_status tli_add_missing_table(tl_db *db);

// Adds the index on the placeholders' keys, which cannot be done inside a transaction. A failure is ignored,
// since the index only saves a scan.
void tli_index_placeholders(tl_db *db);

// Appends the key by which references name `row`, which is in a table with the fields of `table`. False if
// the table has no key of one field, or the row's is null.
bool tli_string_key(tli_string *text, const tl_db *db, const tl_table *table, const void *row);

// The id for a row that someone adds to a record table: that of the placeholder for its key, or the UUID that
// its key is, or else a random one. So two people who choose the same key do not make the same row.
tl_status tli_id_for_new_row(const tl_db *db, const tl_table *table, const void *row, tl_id *id);

// The table of a layer that has `id` in a cell, or NULL. Reads every layer of references.
const tl_table *tli_layer_holding(const tl_db *db, tl_id id);

// Destroys `id` if it is a placeholder that has no edges and no attributes, and that no cell holds.
tl_status tli_drop_unused_placeholder(tl_db *db, tl_id id);

/* ---- imported.c ---- */

// The ids of imported rows without a key start with this much of their table's own id.
#define TLI_ID_FAMILY (UINT64_MAX << 16)

// Whether an import made the id from the content of a row of this table.
bool tli_is_content_id(const char *table, tl_id id);

// Remembers which tables an import made, for as long as the catalog does not change. Starts as zeros.
typedef struct tli_origins {
    tl_table *verdicts;
} tli_origins;

void tli_origins_free(tli_origins *origins);

// Whether an import made the reference or the link that has an edge between `a` and `b`. Of a reference,
// `b` is the target. `origins` may be NULL.
bool tli_is_imported_edge(tli_origins *origins, const tl_db *db, const tl_link *link, tl_id a, tl_id b);

/* ---- delete.c ---- */

// Destroys live entities together, with all that cascades from them. One that an imported reference or edge
// still names becomes a placeholder instead, and TL_ERR_RESTRICTED if it is one already. A failure changes
// nothing.
tl_status tli_delete_entities(tli_origins *origins, tl_db *db, const tl_id *ids, size_t count);

#endif
