// Reading change sets, and applying them.
#include "persist/persist.h"

typedef TLI_VEC(tli_edit) edit_list;

tli_replayer tli_replayer_for(tl_db *db) {
    return (tli_replayer){tli_schema_map_between(db, NULL, false), NULL};
}

static void forget(tli_replayer *own) {
    tl_table_free(own->numbered);
    tl_table_free(own->map.tables);
    tl_db_free(own->map.from);
    own->numbered = own->map.tables = NULL;
    own->map.from = NULL;
}

tl_status tli_replayer_end(tli_replayer *own, tl_status status) {
    forget(own);
    return tli_schema_map_end(&own->map, status);
}

/* ---- Reading, into edits of the described tables ---- */

static tl_status get_description(tli_replayer *own, tli_reader *in) {
    const tl_id number = {0, tli_get_number(in, UINT32_MAX)};
    const tli_table_state *state = tli_get_entry(in, own->map.from);
    if (!state) return in->status;
    TLI_TRY(tli_ensure_table(own->map.to, &own->numbered, "$numbered", sizeof state));
    return tl_table_set(own->numbered, number, (const void *)&state);
}

static tli_table_state *get_subject(const tli_replayer *own, tli_reader *in) {
    tli_table_state *const *known = tl_table_get(own->numbered, (tl_id){0, tli_get_number(in, UINT32_MAX)});
    if (!known) return (void)tli_malformed(in, "it changes a table that it has not described"), NULL;
    const size_t ref = tli_get_number(in, (*known)->refs.count);
    return ref ? (*known)->refs.data[ref - 1]->edges->table_state : *known;
}

static const void *get_row(tli_reader *in, const tli_edit *edit, const tl_edge *edge, tli_arena *arena) {
    const tl_table *table = edit->table_state->table;
    const size_t data_size = edge && !edit->moved ? edit->table_state->link->edges->desc.data_size : 0;
    if ((edge ? data_size : tli_stored_size(table)) > tli_left(in))
        return (void)tli_malformed(in, "it ends too soon"), NULL;
    unsigned char *row = tli_arena_array(arena, 1, edge ? sizeof *edge + data_size : table->size);
    const tl_allocator borrowed = tli_arena_allocator(arena);
    if (!row) return (void)tli_reader_try(in, TL_ERR_NOMEM), NULL;
    if (edge)
        memcpy(row, edge, sizeof *edge), tli_copy(row + sizeof *edge, tli_get(in, data_size), data_size);
    if (!edge) tli_get_row(in, table, row, &borrowed);
    return row;
}

static tl_status get_edit(const tli_replayer *own, tli_reader *in, size_t op, tli_arena *arena,
                          tli_edit *edit) {
    if (op == TLI_OP_CREATE || op == TLI_OP_DESTROY) {
        *edit = (tli_edit){own->map.from->entities, tli_get_id(in),
                           .kind = op == TLI_OP_CREATE ? TL_ADDED : TL_DESTROYED};
        return in->status;
    }
    *edit = (tli_edit){get_subject(own, in),
                       .kind = op == TLI_OP_ADD      ? TL_ADDED
                               : op == TLI_OP_REMOVE ? TL_REMOVED
                                                     : TL_CHANGED,
                       .moved = op == TLI_OP_MOVE};
    if (!edit->table_state) return in->status;
    const bool is_edge = edit->table_state->link != NULL;
    if (edit->moved && !is_edge) return tli_malformed(in, "it moves a row");
    tl_edge edge = {.from = edit->id = tli_get_id(in)};
    if (is_edge) edge.to = tli_get_id(in);
    if (edit->kind != TL_ADDED) edit->before = get_row(in, edit, is_edge ? &edge : NULL, arena);
    if (edit->kind != TL_REMOVED) edit->after = get_row(in, edit, is_edge ? &edge : NULL, arena);
    if (edit->moved) edit->moved += (unsigned)tli_get_number(in, 1);
    if (edit->moved || (is_edge && edit->kind == TL_REMOVED)) {
        edit->places.next[edit->moved ? edit->moved - 1 : 0] = tli_get_id(in);
        *(edit->moved ? &edit->places.to : &edit->places.next[1]) = tli_get_id(in);
    }
    return in->status;
}

static tl_status get_edits(tli_replayer *own, tli_reader *in, tli_arena *arena, edit_list *edits) {
    tli_schema_map *map = &own->map;
    if (tli_left(in) && *in->at == TLI_OP_FORGET) in->at++, forget(own);
    if (!map->from && !(map->from = tl_db_new(&(tl_db_desc){map->to->allocator}))) return TL_ERR_NOMEM;
    while (tli_left(in)) {
        const size_t op = tli_get_number(in, TLI_OP_MOVE);
        if (op == TLI_OP_FORGET) return tli_malformed(in, "a change is of no known kind");
        TLI_TRY(TLI_ROOM(&arena->allocator, *edits, 1));
        TLI_TRY(op == TLI_OP_DESCRIBE ? get_description(own, in)
                                      : get_edit(own, in, op, arena, &edits->data[edits->count++]));
    }
    return in->status;
}

/* ---- Applying ---- */

// Where the source's edges have no data, the edit expects what is there.
static tl_status carry_edge(tli_schema_map *map, const tli_table_map *table_map, const void **row) {
    const tl_link *link = table_map->to->link;
    const size_t size = link->edges->desc.data_size;
    if (!*row || size == table_map->from->link->edges->desc.data_size) return TL_OK;
    tl_edge *edge = tli_arena_alloc(&map->row_arena, sizeof *edge + size, 16);
    if (!edge) return TL_ERR_NOMEM;
    *edge = *(const tl_edge *)*row;
    const void *data = tl_link_get(link, edge->from, edge->to);
    memcpy(edge + 1, data ? data : link->edges->desc.data_defaults, size);
    *row = edge;
    return TL_OK;
}

// Likewise for the fields that the source lacks.
static tl_status carry_rows(tli_schema_map *map, const tli_table_map *table_map, tli_edit *edit) {
    const void *base = edit->before ? tl_table_get_or_default(table_map->to->table, edit->id)
                                    : table_map->to->table->defaults;
    const void **rows[] = {&edit->before, &edit->after};
    for (size_t i = 0; i < 2; i++) {
        void *carried;
        if (!*rows[i]) continue;
        TLI_TRY(tli_map_row(map, &table_map->rows, edit->id, base, *rows[i], &carried));
        base = *rows[i] = carried;
    }
    return TL_OK;
}

static tl_status apply(tli_schema_map *map, tli_edit edit) {
    const tli_table_map *table_map;
    if (edit.table_state == map->from->entities)
        return edit.table_state = map->to->entities, tli_apply(&edit);
    tli_arena_reset(&map->row_arena);
    TLI_TRY(tli_as_conflict(tli_map_table(map, edit.table_state, &table_map)));
    if (!(edit.table_state = table_map->to)) return TL_OK;
    if (table_map->kept)
        return TLI_FAIL(TL_ERR_CONFLICT, "table '%s' has no field '%s'", tli_name(edit.table_state),
                        table_map->rows.unknown->name);
    if (edit.table_state->link) {
        TLI_TRY(carry_edge(map, table_map, &edit.before));
        TLI_TRY(carry_edge(map, table_map, &edit.after));
    } else {
        TLI_TRY(carry_rows(map, table_map, &edit));
    }
    return tli_apply(&edit);
}

tl_status tli_replay_changes(tli_replayer *own, tli_reader *in, bool backward) {
    tl_db *db = own->map.to;
    const size_t start = tli_log_count(db);
    tli_arena arena = {.allocator = db->allocator};
    edit_list edits = {0};
    tl_status status = get_edits(own, in, &arena, &edits);
    for (size_t i = 0; backward && status == TL_OK && i < edits.count; i++)
        tli_edit_invert(&edits.data[i]);
    for (size_t i = 0; i < edits.count && status == TL_OK; i++) {
        const tli_edit *edit = &edits.data[backward ? edits.count - 1 - i : i];
        const bool has_next =
            i + 1 < edits.count && db->log.origin != TL_BY_LOAD; // a journal is replayed exactly
        if (has_next && tli_skips_stand_in(db, edit, backward ? edit - 1 : edit + 1)) {
            i++;
        } else {
            status = apply(&own->map, *edit);
        }
    }
    TLI_RELEASE(&db->allocator, edits);
    tli_arena_free(&arena);
    return status == TL_OK ? tli_verify(db, start) : status;
}

typedef struct applier {
    tli_replayer replayer;
    tli_frame frame;
    tli_reader in;
} applier;

static tl_status apply_all(tl_db *db, void *ctx) {
    applier *own = ctx;
    (void)db;
    return tli_replay_changes(&own->replayer, &own->in, own->frame.kind == TLI_INVERTED_CHANGES);
}

tl_status tl_db_apply(tl_db *db, const void *data, size_t size, const char *label) {
    if (!db || (!data && size)) return TLI_FAIL_NULL(db ? "data" : "db");
    applier own = {.replayer = tli_replayer_for(db)};
    tl_status status = tli_frame_open(data, size, TLI_CHANGES, TLI_INVERTED_CHANGES, &own.frame, &own.in);
    if (status == TL_OK)
        status = tli_replayer_end(&own.replayer, tli_transact(db, label, TL_BY_APPLY, apply_all, &own));
    return status == TL_OK || status == TL_ERR_UNSETTLED
               ? status
               : TLI_FAIL(status, "cannot apply a change set: %s", tl_last_error());
}
