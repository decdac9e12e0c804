// The catalog's part of a database.
#ifndef TLI_CATALOG_STATE_H
#define TLI_CATALOG_STATE_H

#include <taula/taula.h>

#include "base/arena.h"
#include "base/vec.h"

struct tli_edit;

// What the earlier folders of lib/db need from later ones for schema edits.
typedef struct tli_schema_calls {
    tl_db *(*db_new)(const tl_db_desc *desc);
    void (*db_free)(tl_db *db);
    void (*take_back)(tl_db *db); // the last open edit, which cannot fail
    void (*conclude)(tl_db *db);  // all the open edits, which have been committed
    tl_status (*apply)(const struct tli_edit *edit);
} tli_schema_calls;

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

    const tli_schema_calls *calls;
    TLI_VEC(struct tli_table_state *) unlisted; // the tables that have been dropped
    tli_arena names;                            // the texts of new and former names
    tl_table *known_names;                      // from the id of such a text to the text
    tli_node *ghosts;
    struct tli_ghost *ghost;          // set in a database that only holds a ghost
    struct tli_open_edit *open_edits; // of the open transactions, newest first

    // For lib/grid.
    tli_node *grids;
    void (*free_grids)(tl_db *db);
} tli_catalog_state;

#endif
