// A frozen view: the saved content of a database as it was at one moment, while writes go on.
//
// Nothing is copied at that moment. The view is told of each change before it is made, and *keeps* the old
// state of whatever changes for the first time. Everything else is read from the database. A change that is
// rolled back needs no care, since what was kept for it is still right.
//
// The view must only be read while all loans are settled, and not after a gap in the log.
#ifndef TLI_FROZEN_H
#define TLI_FROZEN_H

#include "persist/kept.h"
#include "persist/persist.h"

typedef struct tli_frozen_table {
    size_t count;           // of its rows or edges at that moment, those of transient entities included
    const tli_kept *newest; // of all that has been kept of it
    bool finished;          // set by the reader: it will not be read again, so nothing more is kept
} tli_frozen_table;

typedef struct tli_frozen {
    tl_db *db;
    tl_status status; // of the first failure, after which the view is of no use

    tli_frozen_table *tables; // by their numbers
    size_t table_count;

    // An entity goes by its *place*: the row that it had in the entity table.
    size_t entities, transient_entities;
    size_t pinned_from; // this place and all later ones are pinned
    uint64_t *pinned;   // a bit for each place whose entity is kept, since it may have left that row
    uint64_t *touched;  // a bit for each place whose entity may have rows or edges that are kept

    tli_kept_store kept;
    tl_buffer encoded; // one row
} tli_frozen;

TLI_INLINE bool tli_bit_is_set(const uint64_t *bits, size_t number) {
    return bits[number / 64] >> number % 64 & 1;
}

TLI_INLINE void tli_set_bit(uint64_t *bits, size_t number) {
    bits[number / 64] |= UINT64_C(1) << number % 64;
}

// The size of an array with a bit for each place.
TLI_INLINE size_t tli_place_bitmap_bytes(const tli_frozen *frozen) {
    return (frozen->entities / 64 + 1) * sizeof(uint64_t);
}

/* ---- Making and freeing ---- */

// `frozen` is all zeros. The caller must free it even after a failure.
tl_status tli_freeze(tl_db *db, tli_frozen *frozen);

// To be called for every record, as a cursor's `changing`. A failure is left in `status`.
void tli_frozen_note(tli_frozen *frozen, const tli_change *change);

// Frees about this many bytes. Returns whether the view is now wholly freed, and all zeros again.
bool tli_frozen_free_some(tli_frozen *frozen, uint64_t bytes);

/* ---- Reading ---- */

TLI_INLINE tli_frozen_table *tli_frozen_table_of(const tli_frozen *frozen, const tli_table_state *state) {
    TLI_ASSERT(state->number < frozen->table_count);
    return &frozen->tables[state->number];
}

// The place of each id, or TLI_NONE if it was no entity.
void tli_frozen_places(const tli_frozen *frozen, const tl_id *ids, size_t count, uint32_t *places);
uint32_t tli_frozen_place(const tli_frozen *frozen, tl_id id);

tl_id tli_frozen_entity(const tli_frozen *frozen, uint32_t place, bool *transient);

// A row as it was. Both members are NULL if there was none.
typedef struct tli_frozen_row {
    const void *stored;   // in the table, if it has not changed
    const tli_kept *kept; // otherwise; its bytes are the row as a file has it
} tli_frozen_row;

// `place` is that of `id`, or TLI_NONE in a table that does not hold entities. `stored` is the table's row
// for `id` if the caller has that at hand, or else NULL. It fails if a file with that row would not load.
tl_status tli_frozen_get_row(const tli_frozen *frozen, const tli_table_state *state, tl_id id, uint32_t place,
                             const void *stored, tli_frozen_row *row);

// From now on the view says that there was no such row.
tl_status tli_frozen_drop_row(tli_frozen *frozen, const tli_table_state *state, tl_id id);

// In an ordered table: the row that followed `id`, which has this place, or with nil the first. `id` must not
// have been the last.
tl_id tli_frozen_row_after(const tli_frozen *frozen, const tli_table_state *state, tl_id id, uint32_t place);

// The list of `owner` on one side of a link: its first target, or nil.
tl_id tli_frozen_first_target(const tli_frozen *frozen, const tl_link *link, tl_id owner, uint32_t place);

// One edge of that list.
typedef struct tli_frozen_edge {
    const void *data;
    tl_id next; // the target after it, or nil
} tli_frozen_edge;

tli_frozen_edge tli_frozen_get_edge(const tli_frozen *frozen, const tl_link *link, tl_id owner,
                                    uint32_t place, tl_id target);

// The owner of the list on this side that an edge which has been kept is in. It may be nil.
tl_id tli_kept_edge_owner(const tl_link *link, const tli_kept *kept);

#endif
