// Reading a change set, and applying it.
#include "db/alter/alter.h"
#include "persist/changes.h"

/* ---- Reading. The described tables are added to a database of their own, `map.from`, which has no rows,
 * and each change becomes an edit of one of those. ---- */

typedef struct read_edit {
    tli_edit edit;
    bool is_patch; // the edit has no rows yet
    const tli_row_patch *patch;
} read_edit;

typedef struct read_commit {
    tl_commit commit;
    size_t first; // edit
} read_commit;

// What a change set holds. The edits' rows and patches are in `arena`.
typedef struct edit_list {
    tli_arena arena;
    TLI_VEC(read_edit) edits;
    TLI_VEC(read_commit) commits;
} edit_list;

tli_replayer tli_replayer_for(tl_db *db) {
    return (tli_replayer){.map = tli_schema_map_between(db, NULL, false)};
}

static void forget_descriptions(tli_replayer *replayer) {
    tl_table_free(replayer->numbered);
    tl_table_free(replayer->map.tables);
    tl_db_free(replayer->map.from);
    for (size_t i = 0; i < replayer->others.count; i++)
        tl_db_free(replayer->others.data[i]);
    TLI_RELEASE(&replayer->map.to->allocator, replayer->others);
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

// The row of an edge is its ends and then its data. A move has no data, and NULL for `edges`.
static const void *get_edit_edge(tli_reader *in, const tl_edge *ends, const tli_edges *edges,
                                 tli_arena *arena) {
    const size_t size = edges ? edges->table_state->table->size : sizeof *ends;
    tl_edge *edge = allocate_edit_row(in, arena, size, edges ? tli_stored_data_size(edges) : 0);
    if (!edge) return NULL;
    *edge = *ends;
    if (edges) tli_get_edge_data(in, edges, edge);
    return edge;
}

static void get_row_change(tli_reader *in, tli_arena *arena, tli_edit *edit) {
    const tl_table *table = edit->table_state->table;
    edit->id = tli_get_id(in);
    if (edit->kind != TL_ADDED) edit->before = get_edit_row(in, table, arena);
    if (edit->kind != TL_REMOVED) edit->after = get_edit_row(in, table, arena);
}

static void get_row_move(tli_reader *in, tli_edit *edit) {
    if (!tli_holds_entities(edit->table_state)) (void)tli_malformed(in, "it moves a row that has no place");
    edit->id = tli_get_id(in);
    edit->moved = 1;
    edit->move.from.previous = tli_get_id(in);
    edit->move.from.next = tli_get_id(in);
    edit->move.to.previous = tli_get_id(in);
    edit->move.to.next = tli_get_id(in);
}

static void get_edge_change(tli_reader *in, bool is_move, tli_arena *arena, tli_edit *edit) {
    const tli_edges *edges = is_move ? NULL : edit->table_state->link->edges;
    tl_edge ends = {0};
    ends.from = tli_get_id(in);
    ends.to = tli_get_id(in);
    edit->id = ends.from;
    if (edit->kind != TL_ADDED) edit->before = get_edit_edge(in, &ends, edges, arena);
    if (edit->kind != TL_REMOVED) edit->after = get_edit_edge(in, &ends, edges, arena);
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

static void get_predecessors(tli_reader *in, tli_edit *edit) {
    for (unsigned list = 0; list < 2; list++)
        if (!edit->moved || edit->moved == list + 1) edit->places.prev[list] = tli_get_id(in);
}

static tl_event_kind event_kind_of(change_opcode opcode) {
    switch (opcode) {
    case OPCODE_CREATE:
    case OPCODE_ADD: return TL_ADDED;
    case OPCODE_DESTROY: return TL_DESTROYED;
    case OPCODE_REMOVE:
    case OPCODE_REMOVE_BETWEEN: return TL_REMOVED;
    default: return TL_CHANGED;
    }
}

static tl_status start_describing_afresh(tli_replayer *replayer) {
    tli_schema_map *map = &replayer->map;
    TLI_TRY(TLI_ROOM(&map->to->allocator, replayer->others, 1));
    tl_db *fresh = tl_db_new(&(tl_db_desc){map->to->allocator});
    if (!fresh) return TL_ERR_NOMEM;
    TLI_PUSH(replayer->others, map->from);
    map->from = fresh;
    return TL_OK;
}

// Reads an entry as the row of a schema edit's record.
static tl_status get_schema_side(tli_replayer *replayer, tli_reader *in, tli_arena *arena, const void **row) {
    tl_table_info *info = tli_arena_array(arena, 1, sizeof *info);
    if (!info) return TL_ERR_NOMEM;
    TLI_TRY(start_describing_afresh(replayer));
    const tli_table_state *state = tli_get_entry(in, replayer->map.from);
    if (!state) return in->status;
    info->table = state->table;
    *row = info;
    return TL_OK;
}

static tl_status get_schema_edit(tli_replayer *replayer, tli_reader *in, tli_arena *arena, tli_edit *edit) {
    const size_t sides = tli_get_number(in, TLI_HAS_BEFORE | TLI_HAS_AFTER);
    if (!sides) return tli_malformed(in, "a schema edit describes nothing");
    edit->table_state = replayer->map.from->catalog.table_state;
    if (sides & TLI_HAS_BEFORE) TLI_TRY(get_schema_side(replayer, in, arena, &edit->before));
    if (sides & TLI_HAS_AFTER) TLI_TRY(get_schema_side(replayer, in, arena, &edit->after));
    return start_describing_afresh(replayer);
}

static tl_status get_edit(tli_replayer *replayer, tli_reader *in, change_opcode opcode, tli_arena *arena,
                          read_edit *read) {
    *read = (read_edit){.edit.kind = event_kind_of(opcode), .is_patch = opcode == OPCODE_PATCH};
    tli_edit *edit = &read->edit;
    if (opcode == OPCODE_SCHEMA) return get_schema_edit(replayer, in, arena, edit);
    if (opcode == OPCODE_CREATE || opcode == OPCODE_DESTROY) {
        edit->table_state = replayer->map.from->entities;
        edit->id = tli_get_id(in);
        return in->status;
    }
    edit->table_state = get_changed_table(replayer, in);
    if (!edit->table_state) return in->status;
    const bool is_move = opcode == OPCODE_MOVE || opcode == OPCODE_MOVE_BETWEEN;
    const bool has_predecessors = opcode == OPCODE_REMOVE_BETWEEN || opcode == OPCODE_MOVE_BETWEEN;
    if (read->is_patch) {
        const tl_table *table = edit->table_state->table;
        if (!tli_takes_patches(edit->table_state)) return tli_malformed(in, "it patches what has no fields");
        edit->id = tli_get_id(in);
        read->patch = tli_get_patch(in, table, arena);
    } else if (edit->table_state->link) {
        get_edge_change(in, is_move, arena, edit);
        if (has_predecessors) get_predecessors(in, edit);
    } else if (has_predecessors) {
        return tli_malformed(in, "it treats a row as an edge");
    } else if (is_move) {
        get_row_move(in, edit);
    } else {
        get_row_change(in, arena, edit);
    }
    return in->status;
}

bool tli_take_forget(tli_reader *in) {
    if (!tli_left(in) || *in->at != OPCODE_FORGET) return false;
    in->at++;
    return true;
}

// Returns the size of the commit's operations.
static uint64_t get_commit_head(tli_reader *in, tl_commit *commit) {
    const size_t flags = tli_get_number(in, TLI_COMMIT_IS_FOREIGN | TLI_COMMIT_HAS_AUTHOR);
    commit->local = !(flags & TLI_COMMIT_IS_FOREIGN);
    if (flags & TLI_COMMIT_HAS_AUTHOR) commit->author = tli_get_id(in);
    commit->count = tli_get_fixed(in, 8);
    size_t length;
    commit->label = tli_get_text(in, &length);
    if (commit->label && tli_get_fixed(in, 1) != 0) (void)tli_malformed(in, "a label has no end");
    return tli_get_fixed(in, 8);
}

tl_status tli_take_commit(tli_reader *in, tl_commit *commit, tli_reader *operations) {
    TLI_ASSERT(tli_left(in));
    *commit = (tl_commit){.local = true};
    uint64_t size = tli_left(in);
    if (*in->at == OPCODE_COMMIT) {
        in->at++;
        size = get_commit_head(in, commit);
    }
    if (size > tli_left(in)) (void)tli_malformed(in, "a commit is longer than the rest");
    TLI_TRY(in->status);
    *operations = (tli_reader){in->at, in->at + (size_t)size, TL_OK};
    in->at = operations->end;
    return TL_OK;
}

// Reads all that is left, which is in one commit.
static tl_status get_operations(tli_replayer *replayer, tli_reader *in, edit_list *list) {
    while (tli_left(in)) {
        const change_opcode opcode = (change_opcode)tli_get_number(in, OPCODE_LAST);
        if (opcode == OPCODE_FORGET || opcode == OPCODE_COMMIT)
            return tli_malformed(in, "a change is of no known kind");
        if (opcode == OPCODE_DESCRIBE) {
            TLI_TRY(get_description(replayer, in));
        } else {
            TLI_TRY(TLI_ROOM(&list->arena.allocator, list->edits, 1));
            TLI_TRY(get_edit(replayer, in, opcode, &list->arena, &list->edits.data[list->edits.count]));
            list->edits.count++;
        }
    }
    return in->status;
}

static tl_status get_edits(tli_replayer *replayer, tli_reader *in, edit_list *list) {
    tli_schema_map *map = &replayer->map;
    if (tli_take_forget(in)) forget_descriptions(replayer);
    if (!map->from) {
        map->from = tl_db_new(&(tl_db_desc){map->to->allocator});
        if (!map->from) return TL_ERR_NOMEM;
    }
    while (tli_left(in)) {
        read_commit read = {.first = list->edits.count};
        tli_reader operations;
        TLI_TRY(tli_take_commit(in, &read.commit, &operations));
        TLI_TRY(get_operations(replayer, &operations, list));
        if (!replayer->keeps_commits || list->edits.count == read.first) continue;
        TLI_TRY(TLI_ROOM(&list->arena.allocator, list->commits, 1));
        TLI_PUSH(list->commits, read);
    }
    return TL_OK;
}

/* ---- Applying. Each edit is converted to the table of the same name in the database, `map.to`. ---- */

// What the change set's link lacks of the database's edge data stays as it is now, or gets its default.
static tl_status convert_edit_edge(tli_schema_map *map, const tli_table_map *table_map, const void **row) {
    const tl_link *link = table_map->to->link;
    const tl_link_desc *desc = &link->edges->desc;
    const tl_edge *edge = *row;
    if (!edge) return TL_OK;
    if (!desc->field_count && desc->data_size == table_map->from->link->edges->desc.data_size) return TL_OK;
    const void *data = tl_link_get(link, edge->from, edge->to);
    TLI_TRY(
        tli_convert_edge(&table_map->rows, edge, data ? data : desc->data_defaults, &map->row_arena, &edge));
    *row = edge;
    return TL_OK;
}

// One application of an edit list.
typedef struct edit_run {
    tli_replayer *replayer;
    const edit_list *list;
    bool backward;
    tli_place_tracker tracker;
} edit_run;

// `status` is from matching the edit's table, or converting its rows. `field` may be NULL.
static tl_status as_schema_conflict(tl_db *db, const tli_edit *edit, const tl_field *field,
                                    tl_status status) {
    status = tli_as_conflict(status);
    if (status != TL_ERR_CONFLICT) return status;
    const tli_trail trail = {.member = field ? field->name : NULL};
    return tli_note_mismatch(db, tli_mismatch_of(edit, TL_MISMATCH_SCHEMA), field ? &trail : NULL);
}

static tl_status map_edited_table(tli_schema_map *map, const tli_edit *edit,
                                  const tli_table_map **table_map) {
    *table_map = NULL;
    tl_status status = tli_map_table(map, edit->table_state, table_map);
    const tli_table_map *found = *table_map;
    const tl_field *unknown = found ? found->rows.unknown : NULL;
    if (status == TL_OK && unknown && found->kept)
        status =
            TLI_FAIL(TL_ERR_CONFLICT, "table '%s' has no field '%s'", tli_name(found->to), unknown->name);
    return status == TL_OK ? TL_OK : as_schema_conflict(map->to, edit, unknown, status);
}

// The position in the list of the edit that is applied after `done` others.
static size_t position_after(const edit_run *run, size_t done) {
    TLI_ASSERT(done < run->list->edits.count);
    return run->backward ? run->list->edits.count - 1 - done : done;
}

static tli_edit edit_after(const edit_run *run, size_t done) {
    tli_edit edit = run->list->edits.data[position_after(run, done)].edit;
    if (run->backward) tli_edit_invert(&edit);
    return edit;
}

// As for a change to rows, a table that the database lacks is first added, and a transient one is left out.
static tl_status match_and_alter(tli_schema_map *map, const tli_edit *edit) {
    const tli_table_state *before = tli_ghost_in(edit->before);
    tli_table_state *state = before ? tli_table_like(map->to, before) : NULL;
    tli_schema_map_start(map);
    if (before && !state) TLI_TRY(tli_as_conflict(tli_add_like(map->to, before, &state)));
    if (state && state->transient) return TL_OK;
    tli_reset_table(map->tables);
    return tli_alter_apply(map->to, state, before, tli_ghost_in(edit->after));
}

static tl_status convert_and_apply(edit_run *run, size_t done) {
    tli_schema_map *map = &run->replayer->map;
    const size_t position = position_after(run, done);
    const read_edit *read = &run->list->edits.data[position];
    tli_edit edit = edit_after(run, done);
    const tl_db *described = edit.table_state->db;
    if (edit.table_state == described->catalog.table_state) return match_and_alter(map, &edit);
    if (edit.table_state == described->entities) {
        edit.table_state = map->to->entities;
        return tli_apply(&edit);
    }
    const tli_table_map *table_map;
    tli_arena_reset(&map->row_arena);
    TLI_TRY(map_edited_table(map, &edit, &table_map));
    TLI_ASSUME(table_map);
    if (!table_map->to) return TL_OK; // the database leaves that table out
    edit.table_state = table_map->to;
    tl_status status = TL_OK;
    if (edit.table_state->link) {
        if (!edit.moved) status = convert_edit_edge(map, table_map, &edit.before);
        if (!edit.moved && status == TL_OK) status = convert_edit_edge(map, table_map, &edit.after);
    } else if (read->is_patch) {
        status = tli_patch_rows(&table_map->rows, read->patch, run->backward, &map->row_arena, &edit,
                                &run->replayer->work);
    } else {
        status = tli_edit_convert(&edit, &table_map->rows, &map->row_arena);
    }
    if (status != TL_OK) return as_schema_conflict(map->to, &edit, NULL, status);
    return tli_apply_tracked(&run->tracker, position, &edit);
}

// A pair of edits that makes or destroys a stand-in may be left out, but a journal is replayed exactly.
static bool skips_stand_in(const edit_run *run, size_t done) {
    const tli_schema_map *map = &run->replayer->map;
    const bool may_have_stand_ins = map->from->catalog.stand_ins || run->replayer->others.count;
    if (!may_have_stand_ins || map->to->log.origin == TL_BY_LOAD) return false;
    if (done + 1 == run->list->edits.count) return false;
    const tli_edit edit = edit_after(run, done);
    const tli_edit next = edit_after(run, done + 1);
    return tli_skips_stand_in(map->to, &edit, &next);
}

// It leaves the last commit open, since verifying may add to it.
static tl_status apply_edit_list(edit_run *run) {
    const edit_list *list = run->list;
    size_t commit = 0;
    size_t done = 0;
    while (done < list->edits.count) {
        for (; commit + 1 < list->commits.count && list->commits.data[commit + 1].first <= done; commit++)
            TLI_TRY(tli_log_end_foreign_commit(run->replayer->map.to, &list->commits.data[commit].commit));
        if (skips_stand_in(run, done)) {
            done += 2;
        } else {
            TLI_TRY(convert_and_apply(run, done));
            done++;
        }
    }
    return TL_OK;
}

tl_status tli_replay_changes(tli_replayer *replayer, tli_reader *in, bool backward) {
    tl_db *db = replayer->map.to;
    TLI_ASSERT(db->log.exact); // in a transaction, so that a failure can be rolled back
    TLI_ASSERT(!backward || !replayer->keeps_commits);
    const size_t first_record = tli_log_count(db);
    edit_list list = {.arena.allocator = db->allocator};
    edit_run run = {replayer, &list, backward, tli_place_tracker_for(db, replayer->source, backward)};
    tli_links_begin_bulk(db);
    tl_status status = get_edits(replayer, in, &list);
    if (status == TL_OK) status = apply_edit_list(&run);
    status = tli_verify_bulk(db, first_record, status);
    if (status == TL_OK && list.commits.count)
        status = tli_log_end_foreign_commit(db, &list.commits.data[list.commits.count - 1].commit);
    TLI_RELEASE(&db->allocator, list.edits);
    TLI_RELEASE(&db->allocator, list.commits);
    tli_arena_free(&list.arena);
    return tli_place_tracker_end(&run.tracker, status);
}
