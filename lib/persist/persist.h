// Saving and loading a database: snapshots, which hold all of it; change sets; and the journal, which is a
// series of change sets that continues a snapshot.
#ifndef TLI_PERSIST_H
#define TLI_PERSIST_H

#include "db/exchange/exchange.h"
#include "wire/snapshot.h"

/* ---- row.c ---- */

void tli_put_row(tli_writer *out, const tl_table *table, const void *row);

// Fills the described members of `row`, with text and lists from `allocator`. Even after a failure it can be
// released.
void tli_get_row(tli_reader *in, const tl_table *table, void *row, const tl_allocator *allocator);

// The same, with the texts from a slab.
void tli_get_row_into(tli_reader *in, const tl_table *table, void *row, tli_slab *slab);

// As tli_put_row() and tli_get_row(), for one value.
void tli_put_value(tli_writer *out, const tli_shape *shape, const void *base);
void tli_get_value(tli_reader *in, const tli_shape *shape, void *base, const tl_allocator *allocator);

// The fewest bytes that a row takes in a file.
TLI_INLINE size_t tli_stored_size(const tl_table *table) {
    return table->schema ? table->schema->row.stored : table->size;
}

// The bytes that an edge's data takes in a file.
TLI_INLINE size_t tli_stored_data_size(const tli_edges *edges) {
    return edges->desc.field_count ? tli_stored_size(edges->table_state->table) : edges->desc.data_size;
}

// `data` lies at least the size of a tl_edge into its object, as it does in a row.
TLI_INLINE void tli_put_edge_data(tli_writer *out, const tli_edges *edges, const void *data) {
    if (TLI_UNLIKELY(edges->desc.field_count)) {
        tli_put_row(out, edges->table_state->table, (const unsigned char *)data - sizeof(tl_edge));
    } else {
        tli_put(out, data, edges->desc.data_size);
    }
}

// Reads the data of `row`. Members that no field describes get their defaults.
void tli_get_edge_data(tli_reader *in, const tli_edges *edges, tl_edge *row);

/* ---- entry.c: the description of a table, link or layer ---- */

// `layout` is the table's own table, or one that has its unknown fields too.
void tli_put_entry(tli_writer *out, const tli_table_state *state, const tl_table *layout);

// Adds it to `db`. NULL on failure, which the reader then has.
tli_table_state *tli_get_entry(tli_reader *in, tl_db *db);

/* ---- save.c ---- */

// Each `padding`, up to TLI_MAX_PADDING, gives other bytes for the same content.
tl_status tli_write_snapshot(tl_db *db, const tli_file *file, unsigned padding, tli_frame *frame);

/* ---- fill.c ---- */

// Reads a snapshot's content into a database that has no entities and no observers. `states` take the
// entries' content, in their order. After a failure, tli_wipe() it.
tl_status tli_fill(tli_reader *in, tl_db *db, tli_table_state *const *states, size_t count);
void tli_wipe(tl_db *db);

/* ---- load.c ---- */

// What a load found.
typedef struct tli_loaded {
    tli_frame snapshot;
    // How much of the journal is whole; 0 if it is absent, or belongs to another snapshot.
    size_t journal_size;
    uint64_t journal_work; // of replaying its patches; see tli_patch_work()
    // Whether the file describes the database as it now is. Only a database with a journal finds that out.
    bool alike;
} tli_loaded;

// Loads a snapshot, and then the records of `journal`, which may be NULL. The error names no file.
tl_status tli_load_bytes(tl_db *db, const void *data, size_t size, const unsigned char *journal,
                         size_t journal_size, tli_loaded *loaded);

/* ---- journal_file.c ---- */

// Inside a transaction, applies those records of a journal that are whole and continue `loaded->snapshot`,
// and fills in what `loaded` has of the journal.
tl_status tli_replay_journal(tl_db *db, const unsigned char *data, size_t size, tli_loaded *loaded);

#endif
