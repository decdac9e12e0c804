// How the tools' edits make and remove placeholders, the rows of the table `missing` (see keys.h).
#ifndef TLI_PLACEHOLDERS_H
#define TLI_PLACEHOLDERS_H

#include "tool/nested.h"

/* ---- placeholders.c ---- */

// Does nothing if the database has the table. TL_ERR_EXISTS if a table of the user's own has its name.
tl_status tli_add_missing_table(tl_db *db);

// Adds the index on the placeholders' keys, which cannot be done inside a transaction. A failure is ignored,
// since the index only saves a scan.
void tli_index_placeholders(tl_db *db);

// Fills in the row of `id`, which `missing` has already.
tl_status tli_placeholder_write(tl_table *missing, tl_id id, tli_placeholder placeholder);

// Describes the placeholder that the live entity `id` would leave if its row were removed. Its key is the
// row's, or else the id. The key is copied to `arena`, by way of `scratch`.
tl_status tli_placeholder_for_removal(const tl_db *db, tl_id id, tli_string *scratch, tli_arena *arena,
                                      tli_placeholder *placeholder);

// The id for a row that someone adds to a record table: that of the placeholder for its key, or the UUID that
// its key is, or else a random one. So two people who choose the same key do not make the same row.
tl_status tli_id_for_new_row(const tl_db *db, const tl_table *table, const void *row, tl_id *id);

// The table of a layer that has `id` in a cell, or NULL. Reads every layer of references.
const tl_table *tli_layer_holding(const tl_db *db, tl_id id);

// Destroys `id` if it is a placeholder that has no edges and no attributes, and that no cell or resource
// holds.
tl_status tli_drop_unused_placeholder(tl_db *db, tl_id id);

/* ---- imported.c ---- */

// A cache of what a delete needs to know about the tables, good until the catalog changes. Starts as zeros.
typedef struct tli_origins {
    tl_table *verdicts;          // which tables an import made
    bool resources_are_harmless; // none of them has a required reference
} tli_origins;

void tli_origins_free(tli_origins *origins);

// The namespace of the ids that an import gives to new rows of the table of this name, which need not exist.
// A table that has been renamed keeps the one that its imported rows have.
tl_id tli_import_namespace(const tl_db *db, const char *name);

// Whether an import made the reference or the link that has an edge between the live entities `a` and `b`. Of
// a reference, `b` is the target. `origins` may be NULL.
bool tli_is_imported_edge(tli_origins *origins, const tl_db *db, const tl_link *link, tl_id a, tl_id b);

/* ---- delete.c ---- */

// Whether an effect that clears references in a resource makes the delete fail. It does if one of them is
// required, or if their target is a placeholder, which is there for their sake.
bool tli_resource_forbids_clearing(const tl_db *db, const tl_effect *effect);

// Destroys live entities together, with all that cascades from them. One that an imported reference or edge
// still names becomes a placeholder instead, and gives TL_ERR_RESTRICTED if it is one already. A failure
// changes nothing. `origins` may be NULL.
tl_status tli_delete_entities(tli_origins *origins, tl_db *db, const tl_id *ids, size_t count);

#endif
