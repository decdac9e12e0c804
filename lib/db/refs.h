// References: each TL_REF in a table's rows has a link, whose edges follow that member.
#ifndef TLI_REFS_H
#define TLI_REFS_H

#include "db/link.h"
#include "schema/convert.h"

TLI_INLINE tl_id tli_ref_in(const tl_link *link, const void *row) {
    return row ? tli_id_at((const unsigned char *)row + link->edges->offset) : tl_id_nil();
}

TLI_INLINE void tli_set_ref_in(const tl_link *link, void *row, tl_id target) {
    memcpy((unsigned char *)row + link->edges->offset, &target, sizeof target);
}

// What the stored row of `id` refers to; nil if it has none.
TLI_INLINE tl_id tli_ref_of(const tl_link *link, tl_id id) {
    return tli_ref_in(link, tli_table_stored(link->edges->holder->table, id));
}

// Whether rows laid out as `table`'s can be in `store`.
tl_status tli_refs_allowed(const tli_store *store, const tl_table *table);

// Finds the link that an earlier field of this name has left, or else adds one.
tl_status tli_ref_link(tli_store *store, const tli_ref *ref, tl_link **link);

// The link of the reference in `store`, which may be NULL, that `conversion` puts at `offset`; or NULL.
tl_link *tli_ref_source(const tli_store *store, const tli_conversion *conversion, size_t offset);

// Gives a link to a reference, or with NULL takes it from its reference.
void tli_ref_attach(tl_link *link, tli_store *store, const tli_ref *ref);

// Makes the edge of `id` agree with its row: first by removing, and with `adding` by adding.
tl_status tli_ref_sync(tl_link *link, tl_id id, bool adding);
tl_status tli_refs_sync(tli_store *store, const tl_id *ids, size_t count);

// Removes the edges of a row that is about to go.
tl_status tli_refs_drop(tli_store *store, tl_id id);

// TL_ERR_NOT_FOUND unless the row that `id` is to get refers only to itself and to entities that are alive.
tl_status tli_refs_check(const tli_store *store, tl_id id, const void *row);

// The integrity check: the links agree with the rows.
tl_status tli_check_refs(const tli_store *store);

// Sets the member of a stored row.
tl_status tli_ref_set(const tl_link *link, tl_id id, tl_id target);

// Sets to nil the references that make up an entity's edges in one direction, but not those in rows of
// `spared`.
tl_status tli_refs_clear(const tl_link *link, tl_id id, const tl_table *spared);

#endif
