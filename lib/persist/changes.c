// Change sets: writing the log's records as bytes, and reading and applying them. docs/formats.md specifies
// the bytes. Programs take and apply change sets, and the journal's records are change sets too.
#include "persist/files.h"

typedef enum change_opcode {
    OPCODE_FORGET,
    OPCODE_DESCRIBE,
    OPCODE_CREATE,
    OPCODE_DESTROY,
    OPCODE_ADD,
    OPCODE_CHANGE,
    OPCODE_REMOVE,
    OPCODE_MOVE
} change_opcode;

/* ---- Writing ---- */

static change_opcode opcode_of(const tli_change *change) {
    if (change->moved) return OPCODE_MOVE;
    if (change->kind == TL_ADDED) return OPCODE_ADD;
    if (change->kind == TL_CHANGED) return OPCODE_CHANGE;
    TLI_ASSERT(change->kind == TL_REMOVED);
    return OPCODE_REMOVE;
}

// Two counts: the number of a described table, and then 0 for that table itself, or 1 plus the position of
// one of its references for that reference's edges.
static void put_changed_table(tli_writer *out, tli_table_state *state) {
    const tli_table_state *described = tli_described_table(state);
    size_t ref = 0;
    for (size_t i = 0; i < described->refs.count && !ref; i++)
        if (described->refs.data[i] == state->link) ref = i + 1;
    TLI_ASSERT((ref == 0) == (described == state));
    tli_put_count(out, described->number);
    tli_put_count(out, ref);
}

// An edge's data follows its tl_edge.
static void put_edge_change(tli_writer *out, const tli_change_list *log, const tli_change *change) {
    const tl_edge *before = tli_before(log, change);
    const tl_edge *after = tli_after(log, change);
    const tl_edge *edge = before ? before : after;
    TLI_ASSUME(edge);
    tli_put_id(out, edge->from);
    tli_put_id(out, edge->to);
    if (change->moved) {
        const tli_places *places = tli_places_of(log, change);
        const unsigned list = change->moved - 1U;
        TLI_ASSERT(list < 2);
        tli_put_count(out, list);
        tli_put_id(out, places->next[list]);
        tli_put_id(out, places->to);
        return;
    }
    const size_t data_size = change->table_state->link->edges->desc.data_size;
    if (before) tli_put(out, before + 1, data_size);
    if (after) tli_put(out, after + 1, data_size);
    if (change->kind == TL_REMOVED) {
        const tli_places *places = tli_places_of(log, change);
        tli_put_id(out, places->next[0]);
        tli_put_id(out, places->next[1]);
    }
}

static void put_change(tli_writer *out, const tl_db *db, const tli_change *change) {
    tli_table_state *state = change->table_state;
    if (state == db->entities) {
        tli_put_count(out, change->kind == TL_ADDED ? OPCODE_CREATE : OPCODE_DESTROY);
        tli_put_id(out, change->id);
        return;
    }
    tli_put_count(out, opcode_of(change));
    put_changed_table(out, state);
    if (state->link) {
        put_edge_change(out, &db->log.changes, change);
        return;
    }
    tli_put_id(out, change->id);
    if (change->kind != TL_ADDED) tli_put_row(out, state->table, tli_logged_before(db, change));
    if (change->kind != TL_REMOVED) tli_put_row(out, state->table, tli_logged_after(db, change));
}

void tli_put_changes(tli_writer *out, tl_db *db, size_t first, tli_audience audience, uint64_t series,
                     bool restart) {
    TLI_ASSERT(first <= tli_log_count(db));
    TLI_ASSERT(series > 0 && series <= db->persist.series); // 0 is that of a table that was never described
    if (restart) tli_put_count(out, OPCODE_FORGET);
    for (size_t i = first; i < tli_log_count(db); i++) {
        const tli_change *change = tli_log_at(db, i);
        tli_table_state *table = tli_described_table(change->table_state);
        if (!change->persistent || table->unknown_fields_of) continue;
        if (table != db->entities && table->described[audience] != series) {
            table->described[audience] = series;
            tli_put_count(out, OPCODE_DESCRIBE);
            tli_put_count(out, table->number);
            tli_put_entry(out, table, table->table);
        }
        put_change(out, db, change);
    }
}

/* ---- Reading. The described tables are added to a database of their own, `map.from`, which has no rows,
 * and each change becomes an edit of one of those. ---- */

typedef TLI_VEC(tli_edit) edit_list;

tli_replayer tli_replayer_for(tl_db *db) {
    return (tli_replayer){.map = tli_schema_map_between(db, NULL, false)};
}

static void forget_descriptions(tli_replayer *replayer) {
    tl_table_free(replayer->numbered);
    tl_table_free(replayer->map.tables);
    tl_db_free(replayer->map.from);
    replayer->numbered = NULL;
    replayer->map.tables = NULL;
    replayer->map.from = NULL;
}

tl_status tli_replayer_end(tli_replayer *replayer, tl_status status) {
    forget_descriptions(replayer);
    return tli_schema_map_end(&replayer->map, status);
}

// As the key of a row in `numbered`.
static tl_id get_table_number(tli_reader *in) {
    return (tl_id){0, tli_get_number(in, UINT32_MAX)};
}

static tl_status get_description(tli_replayer *replayer, tli_reader *in) {
    const tl_id number = get_table_number(in);
    const tli_table_state *state = tli_get_entry(in, replayer->map.from);
    if (!state) return in->status;
    TLI_TRY(tli_ensure_table(replayer->map.to, &replayer->numbered, "$numbered", sizeof state));
    return tl_table_set(replayer->numbered, number, (const void *)&state);
}

// Reads what put_changed_table() writes. NULL on failure.
static tli_table_state *get_changed_table(const tli_replayer *replayer, tli_reader *in) {
    tli_table_state *const *described = tl_table_get(replayer->numbered, get_table_number(in));
    if (!described) {
        (void)tli_malformed(in, "it changes a table that it has not described");
        return NULL;
    }
    const size_t ref = tli_get_number(in, (*described)->refs.count);
    if (!ref) return *described;
    return (*described)->refs.data[ref - 1]->edges->table_state;
}

// Memory for a row that takes at least `stored_size` bytes of the input. The input is checked first, so that
// a short one cannot ask for much memory. NULL on failure.
static void *allocate_edit_row(tli_reader *in, tli_arena *arena, size_t size, size_t stored_size) {
    if (stored_size > tli_left(in)) {
        (void)tli_malformed(in, "it ends too soon");
        return NULL;
    }
    void *row = tli_arena_array(arena, 1, size);
    if (!row) (void)tli_reader_try(in, TL_ERR_NOMEM);
    return row;
}

static const void *get_edit_row(tli_reader *in, const tl_table *table, tli_arena *arena) {
    void *row = allocate_edit_row(in, arena, table->size, tli_stored_size(table));
    if (!row) return NULL;
    const tl_allocator allocator = tli_arena_allocator(arena);
    tli_get_row(in, table, row, &allocator);
    return row;
}

// The row of an edge is its ends and then its data.
static const void *get_edit_edge(tli_reader *in, const tl_edge *ends, size_t data_size, tli_arena *arena) {
    tl_edge *edge = allocate_edit_row(in, arena, sizeof *edge + data_size, data_size);
    if (!edge) return NULL;
    *edge = *ends;
    tli_copy(edge + 1, tli_get(in, data_size), data_size);
    return edge;
}

static void get_row_change(tli_reader *in, tli_arena *arena, tli_edit *edit) {
    const tl_table *table = edit->table_state->table;
    edit->id = tli_get_id(in);
    if (edit->kind != TL_ADDED) edit->before = get_edit_row(in, table, arena);
    if (edit->kind != TL_REMOVED) edit->after = get_edit_row(in, table, arena);
}

static void get_edge_change(tli_reader *in, bool is_move, tli_arena *arena, tli_edit *edit) {
    const size_t data_size = is_move ? 0 : edit->table_state->link->edges->desc.data_size;
    tl_edge ends = {0};
    ends.from = tli_get_id(in);
    ends.to = tli_get_id(in);
    edit->id = ends.from;
    if (edit->kind != TL_ADDED) edit->before = get_edit_edge(in, &ends, data_size, arena);
    if (edit->kind != TL_REMOVED) edit->after = get_edit_edge(in, &ends, data_size, arena);
    if (is_move) {
        const unsigned list = (unsigned)tli_get_number(in, 1);
        TLI_ASSERT(list < 2);
        edit->moved = list + 1;
        edit->places.next[list] = tli_get_id(in);
        edit->places.to = tli_get_id(in);
    } else if (edit->kind == TL_REMOVED) {
        edit->places.next[0] = tli_get_id(in);
        edit->places.next[1] = tli_get_id(in);
    }
}

static tl_event_kind event_kind_of(change_opcode opcode) {
    switch (opcode) {
    case OPCODE_CREATE:
    case OPCODE_ADD: return TL_ADDED;
    case OPCODE_DESTROY: return TL_DESTROYED;
    case OPCODE_REMOVE: return TL_REMOVED;
    default: TLI_ASSERT(opcode == OPCODE_CHANGE || opcode == OPCODE_MOVE); return TL_CHANGED;
    }
}

static tl_status get_edit(const tli_replayer *replayer, tli_reader *in, change_opcode opcode,
                          tli_arena *arena, tli_edit *edit) {
    *edit = (tli_edit){.kind = event_kind_of(opcode)};
    if (opcode == OPCODE_CREATE || opcode == OPCODE_DESTROY) {
        edit->table_state = replayer->map.from->entities;
        edit->id = tli_get_id(in);
        return in->status;
    }
    edit->table_state = get_changed_table(replayer, in);
    if (!edit->table_state) return in->status;
    if (edit->table_state->link) {
        get_edge_change(in, opcode == OPCODE_MOVE, arena, edit);
    } else if (opcode == OPCODE_MOVE) {
        return tli_malformed(in, "it moves a row");
    } else {
        get_row_change(in, arena, edit);
    }
    return in->status;
}

// The edits' rows are in `arena`.
static tl_status get_edits(tli_replayer *replayer, tli_reader *in, tli_arena *arena, edit_list *edits) {
    tli_schema_map *map = &replayer->map;
    if (tli_left(in) && *in->at == OPCODE_FORGET) {
        in->at++;
        forget_descriptions(replayer);
    }
    if (!map->from) {
        map->from = tl_db_new(&(tl_db_desc){map->to->allocator});
        if (!map->from) return TL_ERR_NOMEM;
    }
    while (tli_left(in)) {
        const change_opcode opcode = (change_opcode)tli_get_number(in, OPCODE_MOVE);
        if (opcode == OPCODE_FORGET) return tli_malformed(in, "a change is of no known kind");
        if (opcode == OPCODE_DESCRIBE) {
            TLI_TRY(get_description(replayer, in));
        } else {
            TLI_TRY(TLI_ROOM(&arena->allocator, *edits, 1));
            TLI_TRY(get_edit(replayer, in, opcode, arena, &edits->data[edits->count]));
            edits->count++;
        }
    }
    return in->status;
}

/* ---- Applying. Each edit is converted to the table of the same name in the database, `map.to`. ---- */

// If the change set's link has no data and the database's has, the edge gets the data that is there now, or
// else the default.
static tl_status convert_edit_edge(tli_schema_map *map, const tli_table_map *table_map, const void **row) {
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

// Likewise, the fields that the change set lacks keep the values that they have now, or get their defaults.
static tl_status convert_edit_rows(tli_schema_map *map, const tli_table_map *table_map, tli_edit *edit) {
    const tl_table *table = table_map->to->table;
    const void *base = table->defaults;
    void *converted;
    if (edit->before) {
        base = tl_table_get_or_default(table, edit->id);
        TLI_TRY(tli_map_row(map, &table_map->rows, edit->id, base, edit->before, &converted));
        edit->before = converted;
        base = converted;
    }
    if (edit->after) {
        TLI_TRY(tli_map_row(map, &table_map->rows, edit->id, base, edit->after, &converted));
        edit->after = converted;
    }
    return TL_OK;
}

static tl_status convert_and_apply(tli_schema_map *map, tli_edit edit) {
    TLI_ASSERT(edit.table_state->db == map->from);
    if (edit.table_state == map->from->entities) {
        edit.table_state = map->to->entities;
        return tli_apply(&edit);
    }
    const tli_table_map *table_map;
    tli_arena_reset(&map->row_arena);
    TLI_TRY(tli_as_conflict(tli_map_table(map, edit.table_state, &table_map)));
    if (!table_map->to) return TL_OK; // the database leaves that table out
    edit.table_state = table_map->to;
    if (table_map->kept)
        return TLI_FAIL(TL_ERR_CONFLICT, "table '%s' has no field '%s'", tli_name(edit.table_state),
                        table_map->rows.unknown->name);
    if (edit.table_state->link) {
        TLI_TRY(convert_edit_edge(map, table_map, &edit.before));
        TLI_TRY(convert_edit_edge(map, table_map, &edit.after));
    } else {
        TLI_TRY(convert_edit_rows(map, table_map, &edit));
    }
    return tli_apply(&edit);
}

// Inverts each edit, and reverses their order.
static void invert_edit_list(edit_list *edits) {
    for (size_t i = 0; i < edits->count; i++)
        tli_edit_invert(&edits->data[i]);
    for (size_t i = 0; i < edits->count / 2; i++) {
        const tli_edit held = edits->data[i];
        edits->data[i] = edits->data[edits->count - 1 - i];
        edits->data[edits->count - 1 - i] = held;
    }
}

static tl_status apply_edit_list(tli_schema_map *map, const edit_list *edits) {
    const tl_db *db = map->to;
    size_t next = 0;
    while (next < edits->count) {
        const tli_edit *edit = &edits->data[next];
        // A pair of edits that makes or destroys a stand-in may be left out, but a journal is replayed
        // exactly.
        const bool may_skip = next + 1 < edits->count && db->log.origin != TL_BY_LOAD;
        if (may_skip && tli_skips_stand_in(db, edit, edit + 1)) {
            next += 2;
        } else {
            TLI_TRY(convert_and_apply(map, *edit));
            next++;
        }
    }
    return TL_OK;
}

tl_status tli_replay_changes(tli_replayer *replayer, tli_reader *in, bool backward) {
    tl_db *db = replayer->map.to;
    TLI_ASSERT(db->log.exact); // in a transaction, so that a failure can be rolled back
    const size_t first_record = tli_log_count(db);
    tli_arena arena = {.allocator = db->allocator};
    edit_list edits = {0};
    tli_links_begin_bulk(db);
    tl_status status = get_edits(replayer, in, &arena, &edits);
    if (status == TL_OK) {
        if (backward) invert_edit_list(&edits);
        status = apply_edit_list(&replayer->map, &edits);
    }
    TLI_RELEASE(&db->allocator, edits);
    tli_arena_free(&arena);
    return tli_verify_bulk(db, first_record, status);
}

/* ---- The public calls ---- */

static void stop_recording(tl_db *db) {
    tli_cursor_close(db, &db->persist.recorder);
    tli_log_trim(db);
}

tl_status tl_db_record_changes(tl_db *db, bool record) {
    if (!db) return TLI_FAIL_NULL("db");
    TLI_TRY(tli_db_catch_up(db, "record changes"));
    tli_cursor *recorder = &db->persist.recorder;
    if (tli_cursor_is_open(recorder) == record) return TL_OK;
    if (!record) {
        stop_recording(db);
        return TL_OK;
    }
    recorder->needs_every_record = true;
    tli_cursor_open(db, recorder, tli_log_count(db));
    // Writes through the pointers that have been handed out already have to be noticed too.
    const tl_status status = tli_lend_marked(db, tl_id_nil());
    if (status != TL_OK) stop_recording(db);
    return status;
}

tl_status tl_db_take_changes(tl_db *db, tl_buffer *changes) {
    if (!db) return TLI_FAIL_NULL("db");
    if (!changes) return TLI_FAIL_NULL("changes");
    *changes = (tl_buffer){0};
    tli_cursor *recorder = &db->persist.recorder;
    if (!tli_cursor_is_open(recorder))
        return TLI_FAIL(TL_ERR_ARG, "cannot take changes: call tl_db_record_changes first");
    TLI_TRY(tli_db_quiesce(db, "take changes"));

    changes->private_state.allocator = db->allocator;
    tli_writer out;
    tli_write_to_buffer(&out, changes);
    const uint64_t series = ++db->persist.series; // a new one, so that the set describes all that it uses
    tli_put_changes(&out, db, recorder->next, TLI_FOR_TAKING, series, false);
    const tl_status status = tli_write_frame(&out, TLI_CHANGES, 0, &(tli_frame){0});
    if (status != TL_OK) {
        tl_buffer_free(changes);
        return status;
    }
    tli_cursor_advance(db, recorder);
    tli_log_trim(db);
    return TL_OK;
}

static tl_status open_change_set(const void *data, size_t size, tli_frame *frame, tli_reader *body) {
    return tli_frame_open(data, size, TLI_CHANGES, TLI_INVERTED_CHANGES, frame, body);
}

bool tl_changes_empty(const void *data, size_t size) {
    if (!data || size != TLI_FRAME_HEADER) return false;
    tli_frame frame;
    tli_reader body;
    return open_change_set(data, size, &frame, &body) == TL_OK;
}

// Only the header changes. The reader inverts the body.
tl_status tl_changes_invert(void *data, size_t size) {
    if (!data && size) return TLI_FAIL_NULL("data");
    tli_frame frame;
    tli_reader body;
    if (open_change_set(data, size, &frame, &body) != TL_OK)
        return TLI_FAIL(TL_ERR_FORMAT, "cannot invert a change set: %s", tl_last_error());
    frame.kind = frame.kind == TLI_CHANGES ? TLI_INVERTED_CHANGES : TLI_CHANGES;
    tli_frame_header(&frame, 0, data);
    return TL_OK;
}

typedef struct change_set_reader {
    tli_replayer replayer;
    tli_frame frame;
    tli_reader body;
} change_set_reader;

static tl_status replay_change_set(tl_db *db, void *ctx) {
    change_set_reader *reader = ctx;
    TLI_ASSERT(db == reader->replayer.map.to);
    return tli_replay_changes(&reader->replayer, &reader->body, reader->frame.kind == TLI_INVERTED_CHANGES);
}

tl_status tl_db_apply(tl_db *db, const void *data, size_t size, const char *label) {
    if (!db) return TLI_FAIL_NULL("db");
    if (!data && size) return TLI_FAIL_NULL("data");
    change_set_reader reader = {.replayer = tli_replayer_for(db)};
    tl_status status = open_change_set(data, size, &reader.frame, &reader.body);
    if (status == TL_OK) {
        status = tli_transact(db, label, TL_BY_APPLY, replay_change_set, &reader);
        status = tli_replayer_end(&reader.replayer, status);
    }
    if (status == TL_OK || status == TL_ERR_UNSETTLED) return status;
    return TLI_FAIL(status, "cannot apply a change set: %s", tl_last_error());
}
