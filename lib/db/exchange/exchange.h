// Carrying data from one database into another. A file or a change set is first read as a database, at least
// as far as its tables and links, so this is the one place where they are matched by name.
#ifndef TLI_EXCHANGE_H
#define TLI_EXCHANGE_H

#include "db/catalog/catalog.h"

// What becomes of one table or link.
typedef struct tli_table_map {
    const tli_table_state *from;
    tli_table_state *to; // NULL: it is left out
    tli_conversion rows;
    tli_table_state *kept; // takes the fields that `to` lacks
    tli_conversion kept_rows;
} tli_table_map;

typedef struct tli_schema_map {
    tl_db *to, *from;
    bool loads;                 // unknown fields are kept aside, and are no conflict
    tli_arena arena, row_arena; // for the map's life; for one row
    tl_table *tables;           // a source table's id to its tli_table_map *
    TLI_VEC(struct tli_swap_back) swaps;
    uint32_t tables_added; // in `to`, before the first crossing
    uint64_t commits;

    // Only in a copy.
    tl_table *copies;    // each original to its copy's id
    tl_table *born;      // the ids of the entities that it has made in `to`
    tl_table *outsiders; // the other ends of edges from originals, to whether there have been several
    size_t *left_out;    // as in tl_copy_desc
} tli_schema_map;

TLI_INLINE tli_schema_map tli_schema_map_between(tl_db *to, tl_db *from, bool loads) {
    return (tli_schema_map){.to = to,
                            .from = from,
                            .loads = loads,
                            .arena.allocator = to->allocator,
                            .row_arena.allocator = to->allocator};
}

// Notes which tables `to` has, so that those added from now on go again if the map fails. A crossing does
// this itself.
void tli_schema_map_start(tli_schema_map *map);

// Adds to `to` what it lacks.
tl_status tli_map_table(tli_schema_map *map, const tli_table_state *from, const tli_table_map **table_map);

// Gives `store` another unknown-field table, or none, until the map fails.
tl_status tli_map_unknown_fields(tli_schema_map *map, tli_table_state *state,
                                 tli_table_state *unknown_fields);

// A borrowed row that lasts until the next reset of `passing`: `base`, overlaid with `row`.
tl_status tli_map_row(tli_schema_map *map, const tli_conversion *conversion, tl_id id, const void *base,
                      const void *row, void **carried);

// After a failure that has been rolled back unheard, also takes back what was added. Returns `status`.
tl_status tli_schema_map_end(tli_schema_map *map, tl_status status);

/* ---- transfer.c. These run inside a transaction. ---- */

// Makes the entities of `to`, with all that they have, those of `from`.
tl_status tli_replace_entities(tli_schema_map *map);

// Likewise the resources and grids, and clears the events.
tl_status tli_replace_resources(tli_schema_map *map);

// Those of the originals, or in a load all.
tl_status tli_transfer_rows(tli_schema_map *map, const tli_table_state *from);

// The id that an entity of the source has, or would have, in the destination.
tl_id tli_counterpart(const tli_schema_map *map, tl_id id);

// The same for something that is referred to, or nil. If the destination lacks it, it gets a stand-in.
tl_status tli_map_target(tli_schema_map *map, tl_id id, tl_id *target);

/* ---- transfer_edges.c. Likewise. ---- */

// An original refers or links to `id`. If that is no original, its list of sources may need ordering too.
tl_status tli_note_outsider(tli_schema_map *map, tl_id id);

// Removes the edges that an original has in the destination but not in the source: all of them, or just
// those that the source's are going to replace, so that they cannot seem to close a cycle.
tl_status tli_remove_other_edges(tli_schema_map *map, tl_id id, bool all);

// After the rows: the edges from the originals, or in a load all, and then the order of the lists.
tl_status tli_transfer_edges(tli_schema_map *map);

/* ---- stand_in.c ---- */

// Makes `id`, which is in no other record table of the destination, a stand-in there for that entity of the
// source.
tl_status tli_add_stand_in(tli_schema_map *map, tl_id id);

// Destroys the destination's stand-ins that nothing needs, and gives the others their present keys.
tl_status tli_renew_stand_ins(tli_schema_map *map);

#endif
