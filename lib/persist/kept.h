// The old states that a frozen view keeps, found by a table's number and an id.
//
// It is a chained hash table that never grows, and all its memory is in blocks of a bounded size. So no
// addition takes long, with any allocator, and it can be freed a block at a time.
#ifndef TLI_KEPT_H
#define TLI_KEPT_H

#include "db/db.h"

// The old state of a row, an edge or an entity.
typedef struct tli_kept {
    struct tli_kept *next_in_bucket;
    const struct tli_kept *older; // of the same table; the view's to set
    tl_id id;
    size_t size; // of `bytes`; TLI_NO_BYTES for a row that did not exist
    uint32_t table;
    unsigned char bytes[];
} tli_kept;

typedef struct tli_kept_store {
    tl_db *db;
    struct tli_bucket_page **pages; // each is NULL until one of its buckets is used
    size_t page_count;
    struct tli_kept_block *blocks; // newest first
} tli_kept_store;

// `store` is all zeros. The buckets are sized for a database with this many rows. The caller must free the
// store even after a failure.
tl_status tli_kept_store_init(tl_db *db, size_t rows, tli_kept_store *store);

// Frees about this many bytes, after which the store can only be freed further. Returns whether it all is.
bool tli_kept_store_free_some(tli_kept_store *store, uint64_t bytes);

// NULL if there is none.
tli_kept *tli_kept_find(const tli_kept_store *store, uint32_t table, tl_id id);

// Adds one that is not there. The caller fills in its bytes. NULL if there is no memory.
tli_kept *tli_kept_add(tli_kept_store *store, uint32_t table, tl_id id, size_t size);

#endif
