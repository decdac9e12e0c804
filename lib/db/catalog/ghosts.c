// Ghosts. A *ghost* keeps a description that a table, link or layer once had, as an empty table of a database
// of its own. The table that it describes is its *origin*.
//
// The record of a schema edit has a ghost for each side of it. And when a description changes, the table's
// earlier records are made to point at a ghost, so that their rows can still be read.
#include "db/catalog/catalog.h"

static tl_status add_table_like(tl_db *db, const tli_table_state *from, tli_table_state **added) {
    const tl_table_desc desc = tl_table_describe(from->table);
    *added = tli_add_table(db, &desc, from->kind, NULL);
    if (!*added) return tl_last_status();
    TLI_EACH_NODE (tl_index, index, from->indexes) {
        if (index->natural) continue;
        tl_index model = *index;
        model.table_state = *added;
        model.undeclared = true;
        tl_index *copy;
        TLI_TRY(tli_index_add_like(&model, &copy));
    }
    return TL_OK;
}

tl_status tli_add_like(tl_db *db, const tli_table_state *from, tli_table_state **added) {
    if (from->layer) {
        TLI_TRY(from->layer->adopt(db, from, added));
    } else if (from->link) {
        const tl_link *link = tli_link_new(db, &from->link->edges->desc);
        if (!link) return tl_last_status();
        *added = link->edges->table_state;
    } else {
        TLI_TRY(add_table_like(db, from, added));
    }
    TLI_ASSUME(*added);
    (*added)->undeclared = true;
    return TL_OK;
}

/* ---- Making and freeing ---- */

static void free_ghost(tl_db *db, tl_db *home) {
    tli_ghost *ghost = home->catalog.ghost;
    if (ghost) {
        tli_list_remove(&db->catalog.ghosts, &ghost->node);
        tli_arena_free(&ghost->arena);
        tli_db_free(db, ghost, sizeof *ghost);
    }
    db->catalog.calls->db_free(home);
}

static void set_origin(tli_table_state *ghost, tli_table_state *origin) {
    ghost->origin = origin;
    ghost->number = origin->number;
    memcpy(ghost->described, origin->described, sizeof ghost->described);
}

static tl_status fill_ghost(tl_db *home, tli_table_state *state) {
    tl_db *db = state->db;
    tli_ghost *ghost = tli_db_alloc(db, sizeof *ghost);
    if (!ghost) return TL_ERR_NOMEM;
    home->catalog.ghost = ghost;
    ghost->arena.allocator = db->allocator;
    TLI_TRY(tli_add_like(home, state, &ghost->table_state));
    set_origin(ghost->table_state, state);
    TLI_ASSERT(ghost->table_state->refs.count == state->refs.count);
    for (size_t i = 0; i < state->refs.count; i++)
        set_origin(ghost->table_state->refs.data[i]->edges->table_state,
                   state->refs.data[i]->edges->table_state);
    tli_list_append(&db->catalog.ghosts, &ghost->node);
    return TL_OK;
}

tl_status tli_ghost_new(tli_table_state *state, tli_table_state **ghost) {
    tl_db *db = state->db;
    tl_db *home = db->catalog.calls->db_new(&(tl_db_desc){db->allocator});
    if (!home) return TL_ERR_NOMEM;
    const tl_status status = fill_ghost(home, state);
    if (status != TL_OK) {
        free_ghost(db, home);
        return status;
    }
    *ghost = home->catalog.ghost->table_state;
    return TL_OK;
}

static void mark_used(const tli_table_state *state) {
    if (state && state->origin) state->db->catalog.ghost->used = true;
}

static void mark_ghosts_in(const tl_db *db, const tli_change_list *records) {
    for (size_t i = 0; i < records->items.count; i++) {
        const tli_change *change = &records->items.data[i];
        mark_used(change->table_state);
        if (!tli_is_schema_edit(db, change)) continue;
        mark_used(tli_ghost_in(tli_before(records, change)));
        mark_used(tli_ghost_in(tli_after(records, change)));
    }
}

void tli_ghosts_sweep(tl_db *db) {
    if (!db->catalog.ghosts) return;
    mark_ghosts_in(db, &db->log.changes);
    mark_ghosts_in(db, &db->txn.history.records);
    for (tli_node *node = db->catalog.ghosts, *next; node; node = next) {
        tli_ghost *ghost = (tli_ghost *)node;
        next = node->next;
        if (ghost->used) {
            ghost->used = false;
        } else {
            free_ghost(db, ghost->table_state->db);
        }
    }
}

/* ---- Records. Those of the edges of a table's references go with the table's own. ---- */

static void point_at_ghost(const tli_change_list *records, tli_table_state *ghost) {
    const tli_table_state *origin = ghost->origin;
    for (size_t i = 0; i < records->items.count; i++) {
        tli_table_state **state = &records->items.data[i].table_state;
        if (*state == origin) *state = ghost;
        for (size_t ref = 0; (*state)->link && ref < ghost->refs.count; ref++) {
            tli_table_state *edges = ghost->refs.data[ref]->edges->table_state;
            if (*state == edges->origin) *state = edges;
        }
    }
}

void tli_records_to_ghost(tli_table_state *ghost) {
    const tl_db *db = ghost->origin->db;
    point_at_ghost(&db->log.changes, ghost);
    point_at_ghost(&db->txn.history.records, ghost);
}

static void point_at_origin(const tli_change_list *records, const tli_table_state *ghost) {
    for (size_t i = 0; i < records->items.count; i++) {
        tli_table_state **state = &records->items.data[i].table_state;
        if ((*state)->db == ghost->db) *state = (*state)->origin;
    }
}

void tli_records_to_origin(const tli_table_state *ghost) {
    const tl_db *db = ghost->origin->db;
    point_at_origin(&db->log.changes, ghost);
    point_at_origin(&db->txn.history.records, ghost);
}
