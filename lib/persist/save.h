// What the two writers of snapshots share. save.c writes a database at once, and slices.c a frozen view of
// one, a slice at a time.
#ifndef TLI_SAVE_H
#define TLI_SAVE_H

#include "persist/frozen.h"

/* ---- save.c ---- */

// A table, link or layer that is saved.
typedef struct tli_saved_table {
    const tli_table_state *state;
    // If the table has unknown fields: an empty table with the fields of both, which is what the file
    // describes, and the conversions to it. Otherwise NULL.
    tl_table *joined;
    tli_conversion known, unknown;
} tli_saved_table;

typedef struct tli_saver {
    tli_writer *out;
    tl_db *db;
    tli_arena arena;
    tli_arena row_arena;      // for one joined row
    tli_saved_table *entries; // in the order of the file
    size_t count;
    uint64_t *transient;        // a bit for each row of the entity table; NULL if no entity is transient
    uint32_t *transient_before; // for each word of those: how many bits are set in the words before it
} tli_saver;

tli_saver tli_saver_for(tl_db *db, tli_writer *out);
void tli_saver_free(tli_saver *own);

// Fills in `entries`.
tl_status tli_saver_list_entries(tli_saver *own);

// The table whose description the file has.
TLI_INLINE const tl_table *tli_saved_layout(const tli_saved_table *table) {
    return table->joined ? table->joined : table->state->table;
}

tli_entry_outline tli_saved_outline(const tli_saved_table *table);

// The link of one of the references of that layout, which may be a known or an unknown field. May be NULL.
const tl_link *tli_saved_ref_link(const tli_saved_table *table, size_t ref);

// The number in the file of the entity in this row of the entity table; TLI_NONE if it is not saved.
uint32_t tli_saved_number(const tli_saver *own, uint32_t row);

// Writes a row of a table that has unknown fields.
tl_status tli_put_joined_row(tli_saver *own, const tli_saved_table *table, tl_id id, const void *known,
                             const void *unknown);

// The section that lists of edges are written for. The first takes the lists of sources, and the others those
// of targets.
typedef enum tli_list_section { TLI_EDGES, TLI_EDGE_PLACES, TLI_REFERRERS } tli_list_section;

// `owner` is the number of the entity whose list it is, and `other` that of the edge's other end.
TLI_INLINE void tli_put_listed_edge(tli_writer *out, tli_list_section section, uint32_t owner, uint32_t other,
                                    const void *data, const tli_edges *edges) {
    if (section == TLI_EDGES) {
        tli_put_edge(out, (tli_stored_edge){owner, other, data}, 0);
        tli_put_edge_data(out, edges, data);
    } else if (section == TLI_EDGE_PLACES) {
        tli_put_edge_place(out, (tli_stored_edge){.from = other, .to = owner});
    } else {
        tli_put_entity(out, other);
    }
}

/* ---- referrers.c ---- */

// For a fixed reference that has no edges: writes the lists that its targets would have.
tl_status tli_put_referrers_from_rows(const tli_saver *own, const tl_link *link);

/* ---- slices.c. Work is measured in bytes written, and each row or edge counts as some more. ---- */

typedef struct tli_slicer tli_slicer;

// Starts a snapshot of `frozen` in `out`. Both must outlast the slicer. Each `padding` gives other bytes for
// the same content. The caller must free the slicer even after a failure.
tl_status tli_slicer_new(tli_frozen *frozen, tli_writer *out, unsigned padding, tli_slicer **slicer);
void tli_slicer_free(tli_slicer *own);

// About how much work the whole snapshot is, besides its bytes.
uint64_t tli_slicer_estimate(const tli_slicer *own);

// Does about this much work. Once `*finished` is set, the frame is ready to be ended.
tl_status tli_slicer_advance(tli_slicer *own, uint64_t work, bool *finished);

#endif
