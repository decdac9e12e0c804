// The catalog's part of a database.
#ifndef TLI_CATALOG_STATE_H
#define TLI_CATALOG_STATE_H

#include <taula/taula.h>

#include "base/vec.h"

typedef struct tli_catalog_state {
    struct tli_table_state *table_state; // "$catalog"
    tl_table *links;                     // from the id of a name to a tl_link *
    uint32_t tables_added;
    uint64_t version;                  // grows with each change to the tables, fields, indexes or feeds
    bool has_refs;                     // some table has had a TL_REF
    bool has_nested_refs;              // some table has had a nested one, or some resource any
    struct tli_table_state *stand_ins; // the table "missing", if there is one of that shape
    struct tli_table_state *disabled;  // "$disabled", once it has been needed
    tli_node *referring_layers;        // the layers whose cells hold entities

    // For lib/grid.
    tli_node *grids;
    void (*free_grids)(tl_db *db);
} tli_catalog_state;

#endif
