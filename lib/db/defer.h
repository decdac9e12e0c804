// The queue of writes that a loop holds back, and the view of rows and entities as it will leave them.
#ifndef TLI_DEFER_H
#define TLI_DEFER_H

#include "db/db.h"

typedef enum tli_verb {
    TLI_CREATE,
    TLI_DESTROY, // `data`: `count` ids
    TLI_MOVE,    // `data`: the row, if there is a `store`
    TLI_PUT,     // `data`: the row
    TLI_REMOVE,  // `data`: `count` ids
    TLI_LINK,    // `data`: the edge's, or NULL to leave that alone
    TLI_UNLINK,
    TLI_REORDER,
    TLI_UNLINK_ALL, // `link` NULL: in every link
    TLI_KEEP_CELLS  // the cells that hold `id` are from after its last destroy, which is to leave them alone
} tli_verb;

struct tli_command {
    tli_command *next;
    tli_verb verb;
    tli_store *store;
    tl_link *link;
    tl_id id, to, before;
    const void *data;
    size_t count;
    uint64_t serial, number;
};

typedef struct tli_queued_entity {
    tli_store *record;
    uint64_t destroyed_at; // the database's serial at its last queued destroy, or 0
    uint64_t born_at;      // the number of the last command that creates it, or 0
    bool alive;
    bool destroyed;      // at some point
    bool born_transient; // by that command
    bool keeps_cells;    // since its last destroy, there has been a TLI_KEEP_CELLS
} tli_queued_entity;

// NULL if the queue leaves that entity's life and record table alone.
TLI_INLINE const tli_queued_entity *tli_queued_entity_of(const tl_db *db, tl_id id) {
    return db->first_command ? tl_table_get(db->queued_entities, id) : NULL;
}

// Queues a command that has been checked, with a copy of its data. A row with text or lists is followed by a
// second copy, against which writes through pointers are checked.
tl_status tli_defer(tl_db *db, const tli_command *command);

// Drops the commands after `last`, which was db->last_command.
void tli_defer_cancel(tl_db *db, tli_command *last);

// Carries the queue out, and returns its first failure. With `stop`, that ends it.
tl_status tli_defer_run(tl_db *db, bool stop);

// Memory that lasts until the queue has run. NULL on failure.
void *tli_defer_alloc(tl_db *db, size_t size, size_t align);

void tli_defer_free(tl_db *db);

#endif
