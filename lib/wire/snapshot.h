// The body of a snapshot, which is a saved database: the order of its sections, and the bytes of everything
// in them but the rows. The core saves and loads with this, and the text format turns snapshots into
// documents and back. docs/formats.md specifies it.
//
// A snapshot first has an *entry* for each table, link and layer, which describes it. Then comes the
// *content*: the entities, and for each entry its rows or edges. Change sets describe their tables with
// entries too.
#ifndef TLI_SNAPSHOT_H
#define TLI_SNAPSHOT_H

#include <taula/taula.h>

#include "wire/wire.h"

/* ---- The order of the sections ----
 *
 * A writer or a reader has a function for each kind of section, and a walk calls them in order. The first
 * failure ends it. `entry` is an entry's number. */

// These follow the count of the entries.
typedef struct tli_entry_sections {
    // The head, and for a table its default row and its indexes. It tells the walk the entry's kind.
    tl_status (*description)(void *ctx, size_t entry, tl_table_kind *kind);
    // A resource's one row.
    tl_status (*resource_row)(void *ctx, size_t entry);
    // A layer's chunks that are not all zeros, each as its id and its row; then the nil id.
    tl_status (*chunks)(void *ctx, size_t entry);
} tli_entry_sections;

tl_status tli_walk_entries(const tli_entry_sections *sections, void *ctx, size_t count);

// What the order of the content depends on.
typedef struct tli_entry_outline {
    tl_table_kind kind;
    size_t ref_count; // that every row has at the same place
} tli_entry_outline;

typedef struct tli_content_sections {
    // Not a section: the walk asks this about each entry, before its sections.
    tli_entry_outline (*outline)(void *ctx, size_t entry);
    // A count, and that many ids. From here on an entity goes by its place among them.
    tl_status (*entities)(void *ctx);
    // A link's edges, in the order of their sources' lists; then an end.
    tl_status (*edges)(void *ctx, size_t entry);
    // The places of those edges whose targets have several, in the order of the targets' lists; then an end.
    tl_status (*edge_places)(void *ctx, size_t entry);
    // A table's count of rows, and each row after its entity. Those of an ordered table are in its order.
    tl_status (*rows)(void *ctx, size_t entry);
    // For one reference of those rows, the entities that hold one, in the order of their targets' lists; then
    // an end. Any that are left out come after these, in the order of the rows.
    tl_status (*referrers)(void *ctx, size_t entry, size_t ref);
} tli_content_sections;

tl_status tli_walk_content(const tli_content_sections *sections, void *ctx, size_t count);

/* ---- Entries ---- */

#define TLI_MAX_PADDING 4

// Each `padding` gives other bytes for the same count.
void tli_put_entry_count(tli_writer *out, size_t count, unsigned padding);
size_t tli_get_entry_count(tli_reader *in);

// An entry up to its default row, which only tables and links with fields have. `kind` says which members
// count.
typedef struct tli_entry_head {
    tl_table_kind kind;
    tl_table_desc table; // its name and fields, or its size if it has no fields
    tl_link_desc link;   // `data_defaults` NULL is written as zeros
    tl_grid_desc grid;
    tl_layer_desc layer;
} tli_entry_head;

void tli_put_entry_head(tli_writer *out, const tli_entry_head *head);

// What the head points at is in `arena`, or among the reader's bytes. Whether it is a valid description is
// left to the calls that add tables, links and layers.
tl_status tli_get_entry_head(tli_reader *in, tli_arena *arena, tli_entry_head *head);

// The bytes of one of a layer's chunks.
size_t tli_stored_chunk_size(const tl_layer_desc *layer);

// An index or a natural key, by the paths of its fields.
typedef struct tli_key {
    const char **paths;
    size_t count;
    bool unique, ordered;
    const char *name; // may be NULL
} tli_key;

// Orders two indexes by their names. One that has none comes first.
TLI_INLINE int tli_compare_key_names(const tli_key *a, const tli_key *b) {
    return strcmp(a->name ? a->name : "", b->name ? b->name : "");
}

// The indexes that end a table's entry. That of the natural key is not among them.
void tli_put_indexes(tli_writer *out, const tli_key *indexes, size_t count);
tl_status tli_get_indexes(tli_reader *in, tli_arena *arena, tli_key **indexes, size_t *count);

// Ends a layer's chunks.
TLI_INLINE void tli_put_chunks_end(tli_writer *out) {
    tli_put_id(out, tl_id_nil());
}

// The id of the next chunk. False at their end, or on failure.
TLI_INLINE bool tli_get_chunk_id(tli_reader *in, tl_id *id) {
    *id = tli_get_id(in);
    return !tl_id_is_nil(*id);
}

/* ---- Content. A reader is given `entities`, how many there are, and checks every number against it. ---- */

// Ends a list, in the place of an entity's number.
#define TLI_LIST_END UINT32_MAX

TLI_INLINE size_t tli_get_entity_count(tli_reader *in) {
    return tli_get_count(in, sizeof(tl_id));
}

// `row_size` is the fewest bytes that a row takes.
TLI_INLINE size_t tli_get_row_count(tli_reader *in, size_t row_size) {
    return tli_get_count(in, sizeof(uint32_t) + row_size);
}

TLI_INLINE void tli_put_entity(tli_writer *out, uint32_t number) {
    TLI_ASSERT(number != TLI_LIST_END);
    tli_put_fixed(out, number, 4);
}

TLI_INLINE void tli_put_list_end(tli_writer *out) {
    tli_put_fixed(out, TLI_LIST_END, 4);
}

// False at the end of a list, or on failure.
TLI_INLINE bool tli_get_entity(tli_reader *in, size_t entities, uint32_t *number) {
    *number = (uint32_t)tli_get_fixed(in, 4);
    if (TLI_LIKELY(*number < entities)) return in->status == TL_OK;
    if (*number != TLI_LIST_END) (void)tli_malformed(in, "an entity's number is too large");
    return false;
}

typedef struct tli_stored_edge {
    uint32_t from, to;
    const unsigned char *data; // opaque bytes, or a row of the link's fields; not in an edge's place
} tli_stored_edge;

TLI_INLINE void tli_put_edge(tli_writer *out, tli_stored_edge edge, size_t data_size) {
    tli_put_entity(out, edge.from);
    tli_put_entity(out, edge.to);
    tli_put(out, edge.data, data_size);
}

// False at the end of the edges, or on failure.
TLI_INLINE bool tli_get_edge(tli_reader *in, size_t entities, size_t data_size, tli_stored_edge *edge) {
    if (!tli_get_entity(in, entities, &edge->from)) return false;
    const bool has_target = tli_get_entity(in, entities, &edge->to);
    edge->data = tli_get(in, data_size);
    if (TLI_LIKELY(has_target && edge->data)) return true;
    (void)tli_malformed(in, "an edge has one end");
    return false;
}

// Says that an edge comes next in the list of its target.
TLI_INLINE void tli_put_edge_place(tli_writer *out, tli_stored_edge edge) {
    tli_put_entity(out, edge.to);
    tli_put_entity(out, edge.from);
}

// For a place that names no edge of the link.
TLI_INLINE tl_status tli_refuse_edge_place(tli_reader *in) {
    return tli_malformed(in, "it orders an edge that is not there");
}

// False at the end of the places, or on failure.
TLI_INLINE bool tli_get_edge_place(tli_reader *in, size_t entities, tli_stored_edge *edge) {
    if (!tli_get_entity(in, entities, &edge->to)) return false;
    if (TLI_LIKELY(tli_get_entity(in, entities, &edge->from))) return true;
    (void)tli_refuse_edge_place(in);
    return false;
}

#endif
