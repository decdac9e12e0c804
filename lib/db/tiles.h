// What the database knows of a grid's layer: a table in which a row that is absent counts as one of zeros.
#ifndef TLI_TILES_H
#define TLI_TILES_H

#include "db/db.h"

#define TLI_TILE_CELLS 256

// In the index of a layer of references, a cell goes by its chunk's id, with its number in these bits of
// `hi`.
#define TLI_CELL_NUMBER UINT64_C(0xff)

typedef struct tli_tiles {
    tli_node node; // among the database's layers of references
    tli_store *store;
    size_t cell_size; // 0: a bit
    bool refers;      // a chunk is TLI_TILE_CELLS entities
    // Checks a chunk from elsewhere, except for its references, and stores it.
    tl_status (*put)(tli_store *store, tl_id id, const void *chunk);
    // Makes the change from `before` to `after`, either of which may be NULL, in just the cells that it
    // touches.
    tl_status (*merge)(tli_store *store, tl_id id, const unsigned char *before, const unsigned char *after);
    tl_status (*adopt)(tl_db *db, const tli_store *from, tli_store **to);
    void (*free)(tli_store *store);
} tli_tiles;

// Starts to keep track of which cells hold which entity.
tl_status tli_tiles_track(tli_tiles *tiles);

// For the index that does so.
void tli_tiles_index(struct tl_index *index, tl_id chunk, const tl_id *before, const tl_id *after);

// Sets the cells that hold an entity to nil; unless `all`, only the transient ones.
tl_status tli_tiles_clear(tl_db *db, tl_id entity, bool all);

// Before a cell is given an entity. If a loop has destroyed that and made it again, its old cells are cleared
// now, since the queued destroy could not tell them from the new.
tl_status tli_tiles_prepare_respawn(tl_db *db, tl_id entity);

// A saved layer that has the entity in a cell, or NULL.
const tli_store *tli_tiles_hold(const tl_db *db, tl_id entity);

// TL_ERR_CONFLICT if there is one.
tl_status tli_tiles_check_unused(const tl_db *db, tl_id entity);

// Whether a layer's cells may hold these.
tl_status tli_tiles_check_refs(const tli_store *store, const void *ids, size_t count);

// The same for those that they do hold.
tl_status tli_tiles_check_all_refs(const tli_store *store);

tl_status tli_tiles_check(const tli_store *store);

#endif
