// Carrying data from one database, the *source*, into another, the *destination*: loads and copies.
//
// A file or a change set is first read as a database, at least as far as its tables and links. So this is the
// one place where those are matched by name. In a copy, the entities that are chosen are the *originals*, and
// an entity that one of them links to, but which is not chosen, is an *outsider*.
#ifndef TLI_EXCHANGE_H
#define TLI_EXCHANGE_H

#include "db/catalog/catalog.h"

// What becomes of one of the source's tables or links.
typedef struct tli_table_map {
    const tli_table_state *from;
    tli_table_state *to; // NULL if it is left out
    tli_conversion rows;
    tli_table_state *kept; // the table of unknown fields, which takes those that `to` lacks
    tli_conversion kept_rows;
} tli_table_map;

// The order that a table had before a load changed that, or NULL.
typedef struct tli_order_swap {
    tli_table_state *table_state;
    tli_row_order *order;
} tli_order_swap;

// The tables of two databases, matched as they are needed.
typedef struct tli_schema_map {
    tl_db *to, *from;
    bool loads;          // fields that the destination lacks are kept as unknown, and are no conflict
    tli_arena arena;     // lasts as long as the map
    tli_arena row_arena; // is reset for each row
    tl_table *tables;    // from the address of a table of either database to its tli_table_map *

    // To put the destination's catalog back after a failure.
    TLI_VEC(struct tli_catalog_swap) swaps;
    TLI_VEC(tli_order_swap) order_swaps;
    uint32_t tables_added; // its count when the map started; 0 before that
    uint64_t commits;      // likewise

    // Only in a copy.
    tl_table *copies;    // from each original to its copy's id
    tl_table *created;   // the entities that it has made in the destination
    tl_table *outsiders; // from each outsider to whether several edges lead to it
    size_t *left_out;    // as in tl_copy_desc
} tli_schema_map;

TLI_INLINE tli_schema_map tli_schema_map_between(tl_db *to, tl_db *from, bool loads) {
    return (tli_schema_map){.to = to,
                            .from = from,
                            .loads = loads,
                            .arena.allocator = to->allocator,
                            .row_arena.allocator = to->allocator};
}

// Notes which tables the destination has, so that those added from now on are dropped after a failure.
// Mapping a table does this itself.
void tli_schema_map_start(tli_schema_map *map);

// Finds a table's counterpart in the destination, or adds one.
tl_status tli_map_table(tli_schema_map *map, const tli_table_state *from, const tli_table_map **table_map);

// The map of a table of either database, if it has been matched. Otherwise NULL.
const tli_table_map *tli_mapped(const tli_schema_map *map, const tli_table_state *state);

// Gives a table of the destination another table of unknown fields, or none. A failure puts the old one back.
tl_status tli_map_unknown_fields(tli_schema_map *map, tli_table_state *state,
                                 tli_table_state *unknown_fields);

// Makes `*carried`: a copy of `base`, overlaid with the source's `row`. It borrows their text and lists, and
// lasts until `row_arena` is reset.
tl_status tli_map_row(tli_schema_map *map, const tli_conversion *conversion, tl_id id, const void *base,
                      const void *row, void **carried);

// Frees the map, and returns `status`. If that is a failure and nothing has been committed, it drops the
// tables that the map added.
tl_status tli_schema_map_end(tli_schema_map *map, tl_status status);

/* ---- transfer.c. These run inside a transaction. ---- */

// Gives the destination exactly the source's entities, rows and edges.
tl_status tli_replace_entities(tli_schema_map *map);

// Likewise the resources and grids, and clears the events.
tl_status tli_replace_resources(tli_schema_map *map);

// Writes a table's rows: those of the originals, or in a load all.
tl_status tli_transfer_rows(tli_schema_map *map, const tli_table_state *from);

// The id that an entity of the source has, or would have, in the destination.
tl_id tli_counterpart(const tli_schema_map *map, tl_id id);

// The same for something that is referred to, or nil. If the destination lacks it, it gets a stand-in.
tl_status tli_map_target(tli_schema_map *map, tl_id id, tl_id *target);

/* ---- transfer_edges.c. Likewise. ---- */

// Notes that an original refers or links to `id`. If that is an outsider, its sources may need ordering too.
tl_status tli_note_outsider(tli_schema_map *map, tl_id id);

// Removes the edges that an original has in the destination but not in the source: all of them, or just
// those that the source's are going to replace, so that they cannot seem to close a cycle.
tl_status tli_remove_other_edges(tli_schema_map *map, tl_id id, bool all);

// After the rows: the edges from the originals, or in a load all, and then the order of the lists.
tl_status tli_transfer_edges(tli_schema_map *map);

/* ---- transfer_order.c ---- */

// In a load: makes a table ordered if the file's is, and otherwise leaves it ordered only if the program has
// declared it so.
tl_status tli_map_order(tli_schema_map *map, const tli_table_map *table);

// Keeps what that has changed, or else puts it back.
void tli_end_order_swaps(tli_schema_map *map, bool put_back);

// Lists, in order, the rows of an ordered table of the source that are to be written. NULL on failure.
tl_id *tli_list_carried_rows(tli_schema_map *map, const tli_table_state *from, size_t *count);

// After those rows have been written: puts their counterparts in the same order.
tl_status tli_transfer_order(tli_schema_map *map, tli_table_state *to, const tl_id *ids, size_t count);

/* ---- stand_in.c ---- */

// Makes `id`, which is in no other record table of the destination, a stand-in there for that entity of the
// source.
tl_status tli_add_stand_in(tli_schema_map *map, tl_id id);

// Destroys the destination's stand-ins that nothing needs, and gives the others their present keys.
tl_status tli_renew_stand_ins(tli_schema_map *map);

#endif
