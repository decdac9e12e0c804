// Carrying data from one database into another. A file or a change set is first read as a database, at least
// as far as its tables and links, so this is the one place where they are matched by name.
#ifndef TLI_BRIDGE_H
#define TLI_BRIDGE_H

#include "db/link.h"
#include "schema/convert.h"

// What becomes of one table or link.
typedef struct tli_crossing {
    const tli_store *from;
    tli_store *to; // NULL: it is left out
    tli_conversion rows;
    tli_store *kept; // takes the fields that `to` lacks
    tli_conversion kept_rows;
} tli_crossing;

typedef struct tli_bridge {
    tl_db *to, *from;
    bool loads;               // unknown fields are kept aside, and are no conflict
    tli_arena arena, passing; // for the bridge's life; for one row
    tl_table *crossings;      // a source store's id to its tli_crossing *
    TLI_VEC(struct tli_swap_back) swaps;
    uint32_t tables_added; // in `to`, before the first crossing
    uint64_t commits;

    // Only in a copy.
    tl_table *copies;    // each original to its copy's id
    tl_table *born;      // the ids of the entities that it has made in `to`
    tl_table *outsiders; // the other ends of edges from originals, to whether there have been several
    size_t *left_out;    // as in tl_copy_desc
} tli_bridge;

TLI_INLINE tli_bridge tli_bridge_between(tl_db *to, tl_db *from, bool loads) {
    return (tli_bridge){.to = to,
                        .from = from,
                        .loads = loads,
                        .arena.allocator = to->allocator,
                        .passing.allocator = to->allocator};
}

// Whether a store's content belongs in a file or a copy, under its own name.
TLI_INLINE bool tli_is_saved(const tli_store *store) {
    return !store->transient && store->kind != TL_SYSTEM_TABLE && !store->supplements &&
           !(store->link && store->link->edges->holder);
}

// Notes which tables `to` has, so that those added from now on go again if the bridge fails. A crossing does
// this itself.
void tli_bridge_start(tli_bridge *bridge);

// Adds to `to` what it lacks.
tl_status tli_cross(tli_bridge *bridge, const tli_store *from, const tli_crossing **crossing);

// Gives `store` another supplement, or none, until the bridge fails.
tl_status tli_bridge_supplement(tli_bridge *bridge, tli_store *store, tli_store *supplement);

// A borrowed row that lasts until the next reset of `passing`: `base`, overlaid with `row`.
tl_status tli_carry(tli_bridge *bridge, const tli_conversion *conversion, tl_id id, const void *base,
                    const void *row, void **carried);

// After a failure that has been rolled back unheard, also takes back what was added. Returns `status`.
tl_status tli_bridge_end(tli_bridge *bridge, tl_status status);

/* ---- transfer.c. These run inside a transaction. ---- */

// Makes the entities of `to`, with all that they have, those of `from`.
tl_status tli_replace_entities(tli_bridge *bridge);

// Likewise the resources and grids, and clears the events.
tl_status tli_replace_resources(tli_bridge *bridge);

// Those of the originals, or in a load all.
tl_status tli_transfer_rows(tli_bridge *bridge, const tli_store *from);

// The id that an entity of the source has, or would have, in the destination.
tl_id tli_counterpart(const tli_bridge *bridge, tl_id id);

// The same for something that is referred to, or nil. If the destination lacks it, it gets a stand-in.
tl_status tli_reach_target(tli_bridge *bridge, tl_id id, tl_id *target);

/* ---- transfer_edges.c. Likewise. ---- */

// An original refers or links to `id`. If that is no original, its list of sources may need ordering too.
tl_status tli_note_outsider(tli_bridge *bridge, tl_id id);

// Removes the edges that an original has in the destination but not in the source: all of them, or just
// those that the source's are going to replace, so that they cannot seem to close a cycle.
tl_status tli_remove_other_edges(tli_bridge *bridge, tl_id id, bool all);

// After the rows: the edges from the originals, or in a load all, and then the order of the lists.
tl_status tli_transfer_edges(tli_bridge *bridge);

/* ---- stand_in.c ---- */

// Makes `id`, which is in no other record table of the destination, a stand-in there for that entity of the
// source.
tl_status tli_add_stand_in(tli_bridge *bridge, tl_id id);

// Destroys the destination's stand-ins that nothing needs, and gives the others their present keys.
tl_status tli_renew_stand_ins(tli_bridge *bridge);

/* ---- supplement.c ---- */

// Adds an empty supplement with the fields of `desc`, and does not yet attach it to `store`. Its defaults
// come from the `from` tables of `sources`, which become the conversions to it.
tl_status tli_supplement_add(tli_store *store, tl_table_desc desc, tli_conversion *sources, size_t count,
                             tli_arena *arena, tli_store **kept);

// Inside a write: likewise adds one, with all the values of `store` that `declared` has no fields for.
tl_status tli_supplement_split(tli_store *store, const tl_table *declared, tli_arena *arena,
                               tli_store **kept);

#endif
