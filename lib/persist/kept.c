// Storing and finding the old states that a frozen view keeps.
#include "persist/kept.h"

#define BUCKETS_PER_PAGE 128
#define ROWS_PER_BUCKET 4

#define FIRST_BLOCK_SIZE ((size_t)4 << 10)

// The built-in allocator maps blocks of this size. In the C heap, freeing the last of many blocks can give
// them all back to the system at once.
#define LARGE_BLOCK_SIZE ((size_t)2 << 20)

#define PIECE_ALIGN ((size_t)8)

typedef struct tli_bucket_page {
    tli_kept *buckets[BUCKETS_PER_PAGE];
} tli_bucket_page;

// The header at the start of each block.
typedef struct tli_kept_block {
    struct tli_kept_block *older;
    size_t size, used; // including this header
} tli_kept_block;

/* ---- Memory ---- */

static tli_kept_block *add_block(tli_kept_store *store, size_t needed) {
    const tl_allocator *allocator = &store->db->allocator;
    size_t size = FIRST_BLOCK_SIZE;
    if (store->blocks) size = 2 * tli_min(store->blocks->size, LARGE_BLOCK_SIZE / 2);
    if (size < TLI_CACHE_LINE + needed) size = TLI_CACHE_LINE + needed;
    tli_kept_block *block = tli_alloc(allocator, size, TLI_CACHE_LINE);
    if (!block) {
        tli_set_error(TL_ERR_NOMEM, "no memory for %zu bytes of a checkpoint", size);
        return NULL;
    }
    // The first touch of a huge page would hold one write up.
    tli_pages_choose_size(allocator, (tli_pages){block, size, TLI_CACHE_LINE}, false);
    *block = (tli_kept_block){store->blocks, size, TLI_CACHE_LINE};
    store->blocks = block;
    return block;
}

// NULL if there is no memory.
static void *take_bytes(tli_kept_store *store, size_t size) {
    size = (size + PIECE_ALIGN - 1) & ~(PIECE_ALIGN - 1);
    tli_kept_block *block = store->blocks;
    if (!block || block->size - block->used < size) block = add_block(store, size);
    if (!block) return NULL;
    void *bytes = (unsigned char *)block + block->used;
    block->used += size;
    return bytes;
}

tl_status tli_kept_store_init(tl_db *db, size_t rows, tli_kept_store *store) {
    store->db = db;
    store->page_count = rows / ROWS_PER_BUCKET / BUCKETS_PER_PAGE + 1;
    store->pages = (tli_bucket_page **)tli_db_alloc(db, store->page_count * sizeof(tli_bucket_page *));
    return store->pages ? TL_OK : TL_ERR_NOMEM;
}

bool tli_kept_store_free_some(tli_kept_store *store, uint64_t bytes) {
    uint64_t freed = 0;
    while (store->blocks) {
        if (freed >= bytes) return false;
        tli_kept_block *block = store->blocks;
        store->blocks = block->older;
        freed += block->size;
        tli_db_free(store->db, block, block->size);
    }
    if (store->pages)
        tli_db_free(store->db, (void *)store->pages, store->page_count * sizeof(tli_bucket_page *));
    *store = (tli_kept_store){0};
    return true;
}

/* ---- Buckets ---- */

static size_t bucket_number(const tli_kept_store *store, uint32_t table, tl_id id) {
    return (size_t)(tli_chain_key(store->db, table, id).lo %
                    ((uint64_t)store->page_count * BUCKETS_PER_PAGE));
}

tli_kept *tli_kept_find(const tli_kept_store *store, uint32_t table, tl_id id) {
    const size_t number = bucket_number(store, table, id);
    const tli_bucket_page *page = store->pages[number / BUCKETS_PER_PAGE];
    if (!page) return NULL;
    for (tli_kept *kept = page->buckets[number % BUCKETS_PER_PAGE]; kept; kept = kept->next_in_bucket)
        if (kept->table == table && tl_id_equal(kept->id, id)) return kept;
    return NULL;
}

tli_kept *tli_kept_add(tli_kept_store *store, uint32_t table, tl_id id, size_t size) {
    TLI_ASSERT(!tli_kept_find(store, table, id));
    const size_t number = bucket_number(store, table, id);
    tli_bucket_page **page = &store->pages[number / BUCKETS_PER_PAGE];
    if (!*page) {
        *page = take_bytes(store, sizeof **page);
        if (!*page) return NULL;
        memset(*page, 0, sizeof **page);
    }
    tli_kept *kept = take_bytes(store, sizeof *kept + (size == TLI_NO_BYTES ? 0 : size));
    if (!kept) return NULL;
    tli_kept **bucket = &(*page)->buckets[number % BUCKETS_PER_PAGE];
    *kept = (tli_kept){.next_in_bucket = *bucket, .id = id, .size = size, .table = table};
    *bucket = kept;
    return kept;
}
