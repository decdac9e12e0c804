// Making recorded changes again, or backward. Rows and edges are written separately, as they were recorded,
// so references and keys may disagree until tli_verify().
#include "db/index/index.h"
#include "db/txn/txn.h"

#define ID(id) tli_id_text(id).text

static tli_edit edit_of(const tli_change_list *records, const tli_change *change) {
    tli_edit edit = {.table_state = change->table_state,
                     .id = change->id,
                     .kind = change->kind,
                     .before = tli_before(records, change),
                     .after = tli_after(records, change),
                     .moved = change->moved};
    if (tli_has_places(change)) edit.places = *tli_places_of(records, change);
    if (tli_moves_row(change)) edit.move = *tli_row_move_of(records, change);
    return edit;
}

static tl_event_kind inverse_kind(const tli_edit *edit) {
    if (edit->kind == TL_CHANGED) return TL_CHANGED;
    if (edit->kind != TL_ADDED) return TL_ADDED;
    return edit->table_state == edit->table_state->db->entities ? TL_DESTROYED : TL_REMOVED;
}

void tli_edit_invert(tli_edit *edit) {
    const void *before = edit->before;
    edit->before = edit->after;
    edit->after = before;
    edit->kind = inverse_kind(edit);
    if (!edit->moved) return;
    if (!edit->table_state->link) {
        edit->move = (tli_row_move){.from = edit->move.to, .to = edit->move.from};
        return;
    }
    tl_id *next = &edit->places.next[edit->moved - 1];
    const tl_id old_next = *next;
    *next = edit->places.to;
    edit->places.to = old_next;
    tl_id *prev = &edit->places.prev[edit->moved - 1];
    const tl_id old_prev = *prev;
    *prev = edit->to_prev;
    edit->to_prev = old_prev;
}

/* ---- Mismatches ---- */

tl_mismatch tli_mismatch_of(const tli_edit *edit, tl_mismatch_kind kind) {
    const tli_table_state *state = edit->table_state;
    tl_mismatch mismatch = {.kind = kind, .id = edit->id};
    if (state->link) {
        const tl_edge *edge = edit->before ? edit->before : edit->after;
        TLI_ASSUME(edge);
        mismatch.link = state->link->name;
        mismatch.id = edge->from;
        mismatch.target = edge->to;
    } else if (state != state->db->entities) {
        mismatch.table = tli_name(state);
    }
    return mismatch;
}

static tl_status note_edit(const tli_edit *edit, tl_mismatch_kind kind) {
    return tli_note_mismatch(edit->table_state->db, tli_mismatch_of(edit, kind), NULL);
}

static tl_status note_bytes(const tli_edit *edit, const void *expected, const void *found, size_t size) {
    tl_mismatch mismatch = tli_mismatch_of(edit, TL_MISMATCH_VALUE);
    mismatch.expected = (tl_value){TL_BYTES, {.list = {expected, size}}};
    mismatch.found = (tl_value){TL_BYTES, {.list = {found, size}}};
    return tli_note_mismatch(edit->table_state->db, mismatch, NULL);
}

// The row that is there is not what the edit expects.
static tl_status note_changed_row(const tli_edit *edit, const void *present) {
    const tl_table *table = edit->table_state->table;
    if (!table->schema) return note_bytes(edit, edit->before, present, table->size);
    return tli_note_difference(edit->table_state->db, tli_mismatch_of(edit, TL_MISMATCH_VALUE), NULL,
                               &table->schema->row, edit->before, present, edit->after);
}

// Any failure that has not been explained is that of a rule.
static tl_status as_broken_rule(const tli_edit *edit, tl_status failure) {
    const tl_status status = tli_as_conflict(failure);
    return status == TL_ERR_CONFLICT ? note_edit(edit, TL_MISMATCH_RULE) : status;
}

/* ---- Transient data never conflicts with an edit: it is removed instead ---- */

static tl_status leave_transient_record(tl_db *db, tl_id id) {
    const tli_table_state *record = tli_entity_record(db, id);
    if (!record || !record->transient || tli_is_transient(db, id)) return TL_OK;
    return tli_entity_move(db, id, NULL, NULL);
}

// Cuts the paths from `edge.to` back to `edge.from` where they leave a transient entity.
static tl_status cut_transient_paths(tl_link *link, tl_edge edge) {
    tl_db *db = link->edges->db;
    for (size_t i = 0; i < tl_table_count(db->storage.transient); i++) {
        const tl_id id = db->storage.transient->head.ids[i];
        bool between = false;
        TLI_TRY(tli_link_reaches(link, edge.to, id, &between));
        if (between) TLI_TRY(tli_link_reaches(link, id, edge.from, &between));
        if (between) TLI_TRY(tli_unlink_all(db, link, id));
    }
    return TL_OK;
}

static tl_status remove_transient_duplicates(tli_table_state *state) {
    if (state->kind != TL_ATTRIBUTE_TABLE) return TL_OK;
    const tl_table *transient = state->db->storage.transient;
    for (size_t i = 0; i < tl_table_count(transient); i++) {
        const tl_id id = transient->head.ids[i];
        const void *row = tli_table_stored(state->table, id);
        if (row && tli_indexes_check_unique(state, id, row) != TL_OK) TLI_TRY(tli_remove_rows(state, &id, 1));
    }
    return TL_OK;
}

/* ---- Rows ---- */

static void set_row_error(const tli_edit *edit, const char *fault) {
    tli_set_error(TL_ERR_CONFLICT, "table '%s': row %s %s", tli_name(edit->table_state), ID(edit->id), fault);
}

static tl_status row_conflict(const tli_edit *edit, tl_mismatch_kind kind, const char *fault) {
    set_row_error(edit, fault);
    return note_edit(edit, kind);
}

// A journal is trusted over what it finds. A write through a pointer that had ended is missing from it, and
// must not keep the later ones from loading.
static bool is_trusted(const tli_edit *edit) {
    return edit->table_state->db->log.origin == TL_BY_LOAD;
}

// `present` may be NULL. The new row is put together in a scratch row, since the edit's may be in the log,
// which is about to grow. Members that no field describes stay as they are, or in a new row have the
// defaults.
static tl_status merge_and_write(const tli_edit *edit, const void *present, tli_arena *arena) {
    tli_table_state *state = edit->table_state;
    const tl_table *table = state->table;
    TLI_ASSUME(edit->after);
    unsigned char *row = tli_scratch_row(state, TLI_ARGUMENT_ROW);
    tli_copy(row, present ? present : table->defaults, table->size);
    if (present && table->schema && !is_trusted(edit)) {
        const tl_field *clash = NULL;
        const tl_status status =
            tli_merge(&table->schema->row, row, edit->before, edit->after, arena, &clash);
        if (clash) {
            tli_set_error(TL_ERR_CONFLICT, "table '%s': field '%s' of row %s has changed", tli_name(state),
                          clash->name, ID(edit->id));
            return note_changed_row(edit, present);
        }
        TLI_TRY(status);
    } else {
        TLI_TRY(tli_row_overlay(table, row, edit->after, arena));
    }
    return tli_write_rows_raw(state, &edit->id, 1, row, false);
}

static tl_status write_row(const tli_edit *edit, const void *present) {
    tli_arena arena = {.allocator = edit->table_state->db->allocator};
    const tl_status status = merge_and_write(edit, present, &arena);
    tli_arena_free(&arena);
    return status;
}

static tl_status add_row(const tli_edit *edit) {
    const tli_table_state *state = edit->table_state;
    if (tli_holds_entities(state) && !tli_entity(state->db, edit->id))
        return row_conflict(edit, TL_MISMATCH_ABSENT, "has no entity");
    if (state->kind == TL_RECORD_TABLE) TLI_TRY(leave_transient_record(state->db, edit->id));
    return write_row(edit, NULL);
}

// A move does not conflict with other moves: the row goes as near to its place as it can.
static tl_status apply_row_move(const tli_edit *edit) {
    tli_table_state *state = edit->table_state;
    if (!state->order) return TL_OK;
    if (tli_table_stored(state->table, edit->id)) return tli_move_row_near(state, edit->id, edit->move.to);
    if (state == state->db->catalog.stand_ins) return TL_OK;
    return row_conflict(edit, TL_MISMATCH_ABSENT, "is not there");
}

static tl_status apply_row(const tli_edit *edit) {
    tli_table_state *state = edit->table_state;
    const void *present = tli_table_stored(state->table, edit->id);
    if (edit->kind == TL_ADDED)
        return present ? row_conflict(edit, TL_MISMATCH_PRESENT, "is there already") : add_row(edit);
    // Unknown fields go with their row, which an earlier edit may have removed.
    if (!present)
        return state->unknown_fields_of ? TL_OK : row_conflict(edit, TL_MISMATCH_ABSENT, "is not there");

    TLI_ASSUME(edit->before);
    const bool expects_whole_row = edit->kind == TL_REMOVED || !state->table->schema;
    if (expects_whole_row && !is_trusted(edit) && !tli_rows_equal(state->table, present, edit->before)) {
        set_row_error(edit, "has changed");
        return note_changed_row(edit, present);
    }
    return edit->kind == TL_REMOVED ? tli_remove_row_raw(state, edit->id) : write_row(edit, present);
}

/* ---- Edges ---- */

static void set_edge_error(const tl_link *link, tl_edge edge, const char *fault) {
    tli_set_error(TL_ERR_CONFLICT, "link '%s': the edge from %s to %s %s", link->name, ID(edge.from),
                  ID(edge.to), fault);
}

static tl_status edge_conflict(const tli_edit *edit, tl_edge edge, tl_mismatch_kind kind, const char *fault) {
    set_edge_error(edit->table_state->link, edge, fault);
    return note_edit(edit, kind);
}

static bool would_replace_persistent(const tl_link *sides, tl_edge edge) {
    for (int side = 0; side < 2; side++) {
        if (!sides[side].single) continue;
        const tl_id other = tl_link_target(&sides[side], tli_edge_end(&edge, side));
        if (!tl_id_is_nil(other) && !tli_is_transient(sides->edges->db, other)) return true;
    }
    return false;
}

// As in a row that comes back, members that no field describes get their defaults.
static const void *data_to_add(const tli_edit *edit) {
    const tl_table *table = edit->table_state->table;
    if (!table->schema) return (const tl_edge *)edit->after + 1;
    unsigned char *row = tli_scratch_row(edit->table_state, TLI_STAGED_ROW);
    memcpy(row, table->defaults, table->size);
    TLI_CANNOT_FAIL(tli_row_overlay(table, row, edit->after, NULL)); // only lists need an arena
    return row + sizeof(tl_edge);
}

static tl_status add_edge(const tli_edit *edit, tl_edge edge) {
    tl_link *sides = edit->table_state->link;
    if (!sides->edges->holder && would_replace_persistent(sides, edge))
        return edge_conflict(edit, edge, TL_MISMATCH_RULE, "would replace another");
    const void *data = data_to_add(edit);
    tl_status status = tli_edge_put(sides, edge.from, edge.to, data);
    if (status == TL_ERR_CYCLE) {
        TLI_TRY(cut_transient_paths(sides, edge));
        status = tli_edge_put(sides, edge.from, edge.to, data);
    }
    TLI_TRY(status);
    for (int side = 0; side < 2; side++)
        TLI_TRY(tli_place_edge(&sides[side], edge, edit->places.prev[side], edit->places.next[side]));
    return TL_OK;
}

// For an edge whose data has fields. As with a row, a change conflicts only with those to the same fields.
static tl_status apply_described_edge(const tli_edit *edit, uint32_t number) {
    tli_table_state *state = edit->table_state;
    const tl_table *table = state->table;
    const tl_edge *present = tli_edge_at(state->link->edges, number);
    if (edit->kind == TL_REMOVED) {
        if (tli_rows_equal(table, present, edit->before)) return tli_edge_remove(state->link->edges, number);
        set_edge_error(state->link, *present, "has changed");
        return note_changed_row(edit, present);
    }
    unsigned char *row = tli_scratch_row(state, TLI_STAGED_ROW);
    memcpy(row, present, table->size);
    const tl_field *clash = NULL;
    if (tli_merge(&table->schema->row, row, edit->before, edit->after, NULL, &clash) == TL_OK)
        return tli_edge_put(state->link, present->from, present->to, row + sizeof *present);
    set_edge_error(state->link, *present, "has changed");
    return note_changed_row(edit, present);
}

// The edges of references only give their order here: their rows are what may conflict.
static tl_status apply_edge(const tli_edit *edit) {
    tl_link *link = edit->table_state->link;
    const tl_edge *row = edit->kind == TL_ADDED ? edit->after : edit->before;
    TLI_ASSUME(row);
    const tl_edge edge = *row;
    const uint32_t number = tli_edge_find(link, edge.from, edge.to);
    const bool of_reference = link->edges->holder != NULL;
    if (edit->kind == TL_ADDED) {
        // If the row still has that target in the end, tli_verify() names the item.
        if (tli_is_nested(link) && !tli_entity(link->edges->db, edge.to)) return TL_OK;
        if (number == TLI_NONE) return add_edge(edit, edge);
        return of_reference ? TL_OK : edge_conflict(edit, edge, TL_MISMATCH_PRESENT, "is there already");
    }
    if (number == TLI_NONE)
        return of_reference ? TL_OK : edge_conflict(edit, edge, TL_MISMATCH_ABSENT, "is not there");
    if (edit->moved) return tli_place_edge(&link[edit->moved - 1], edge, edit->to_prev, edit->places.to);
    if (link->edges->desc.field_count) return apply_described_edge(edit, number);
    const tl_edge *present = tli_edge_at(link->edges, number);
    if (memcmp(present, row, sizeof edge + link->edges->desc.data_size) != 0) {
        set_edge_error(link, edge, "has changed");
        return note_bytes(edit, row + 1, present + 1, link->edges->desc.data_size);
    }
    if (edit->kind == TL_REMOVED) return tli_edge_remove(link->edges, number);
    return tli_edge_put(link, edge.from, edge.to, (const tl_edge *)edit->after + 1);
}

/* ---- Entities ---- */

// Whether the row of `other` has `id` in the reference of this link.
static bool is_referred_by(const tl_link *link, tl_id id, tl_id other) {
    return link->edges->holder && link->backward && tli_row_refers(link, other, id);
}

// Whether the edge between `id` and `other` is persistent, and so conflicts with destroying `id`.
static bool edge_forbids_destroy(const tl_link *link, tl_id id, tl_id other) {
    const tl_db *db = link->edges->db;
    if (link->edges->table_state->transient || tli_is_transient(db, id) || tli_is_transient(db, other))
        return false;
    return !link->edges->holder || is_referred_by(link, id, other);
}

static tl_status fail_edge_in_use(const tl_link *link, tl_id id, tl_id other) {
    const char *name = link->edges->desc.name;
    const tl_edge edge = tli_edge_between(link, id, other);
    const tl_mismatch mismatch = {
        .kind = TL_MISMATCH_IN_USE, .link = name, .id = edge.from, .target = edge.to};
    tli_set_error(TL_ERR_CONFLICT, "entity %s has an edge in link '%s' with %s", ID(id), name, ID(other));
    return tli_note_mismatch(link->edges->db, mismatch, NULL);
}

// Removes the edges of persistent entities to `id` first, since the row of a reference may already name
// another target, which the destroy would set to nil.
static tl_status cut_edges(tl_link *link, tl_id id) {
    for (tl_edge_iter it = tl_link_edges(link, id); tl_edge_next(&it);) {
        if (edge_forbids_destroy(link, id, it.target)) return fail_edge_in_use(link, id, it.target);
        if (!link->backward || tli_is_transient(link->edges->db, it.target)) continue;
        if (is_referred_by(link, id, it.target)) {
            TLI_TRY(tli_link_remove(link, id, it.target));
        } else {
            TLI_TRY(tli_edge_remove(link->edges, tli_edge_find(link, id, it.target)));
        }
    }
    return TL_OK;
}

static tl_status check_no_persistent_rows(tl_id id, const tl_archetype *archetype) {
    for (size_t i = 0; i < archetype->table_count; i++) {
        const tli_table_state *state = tli_state_of(archetype->tables[i]);
        if (state->transient || state->unknown_fields_of) continue;
        const tl_mismatch mismatch = {.kind = TL_MISMATCH_IN_USE, .table = tli_name(state), .id = id};
        tli_set_error(TL_ERR_CONFLICT, "entity %s has a row in table '%s'", ID(id), tli_name(state));
        return tli_note_mismatch(state->db, mismatch, NULL);
    }
    return TL_OK;
}

tl_status tli_apply_destroy(tl_db *db, tl_id id) {
    TLI_ASSERT(tli_in_transaction(db));
    const tl_entity_info *entity = tli_entity(db, id);
    if (!entity) {
        tli_set_error(TL_ERR_CONFLICT, "there is no entity %s", ID(id));
        return tli_note_mismatch(db, (tl_mismatch){.kind = TL_MISMATCH_ABSENT, .id = id}, NULL);
    }
    if (!tli_is_transient(db, id)) TLI_TRY(check_no_persistent_rows(id, entity->archetype));
    TLI_EACH_EDGE_LIST (list, db, entity)
        TLI_TRY(cut_edges(tli_link_of(db, list), id));
    return tli_destroy_alone(db, id);
}

static tl_status apply_entity(tl_db *db, const tli_edit *edit) {
    if (edit->kind != TL_ADDED) return tli_apply_destroy(db, edit->id);
    if (tli_is_transient(db, edit->id)) TLI_TRY(tli_destroy_alone(db, edit->id));
    const tl_status status = tli_entity_insert(db, edit->id);
    return status == TL_ERR_EXISTS ? note_edit(edit, TL_MISMATCH_PRESENT) : status;
}

static tl_status apply_chunk(const tli_edit *edit) {
    tli_table_state *state = edit->table_state;
    const tl_table *table = state->table;
    const tl_status status = state->layer->merge(state, edit->id, edit->before, edit->after);
    if (status != TL_ERR_CONFLICT) return status;
    const void *expected = edit->before ? edit->before : table->defaults;
    return note_bytes(edit, expected, tl_table_get_or_default(table, edit->id), table->size);
}

static tl_status apply_edit(const tli_edit *edit) {
    tli_table_state *state = edit->table_state;
    if (state == state->db->catalog.table_state) return state->db->catalog.calls->apply(edit);
    if (state->layer) return apply_chunk(edit);
    if (state->link) return apply_edge(edit);
    if (edit->moved) return apply_row_move(edit);
    return state == state->db->entities ? apply_entity(state->db, edit) : apply_row(edit);
}

tl_status tli_apply(const tli_edit *edit) {
    TLI_ASSERT(tli_in_transaction(edit->table_state->db));
    const tl_status status = apply_edit(edit);
    const bool is_explained = edit->table_state == edit->table_state->db->catalog.table_state;
    return status == TL_OK || is_explained ? status : as_broken_rule(edit, status);
}

tl_status tli_apply_tracked(tli_place_tracker *tracker, size_t number, tli_edit *edit) {
    const tli_row_place *former = NULL;
    if (edit->table_state->link) TLI_TRY(tli_track_place(tracker, number, edit));
    if (edit->table_state->order) TLI_TRY(tli_track_row_place(tracker, number, edit, &former));
    if (former && edit->moved) edit->move.to = *former;
    TLI_TRY(tli_apply(edit));
    if (!former || edit->kind != TL_ADDED) return TL_OK;
    return tli_place_new_row(edit->table_state, edit->id, *former);
}

/* ---- Stand-ins ---- */

bool tli_stand_in_is_used(const tl_db *db, tl_id id) {
    TLI_ASSERT(tl_entity_is_stand_in(db, id));
    const tl_entity_info *entity = tli_entity(db, id);
    for (size_t i = 0; i < entity->archetype->table_count; i++) {
        const tli_table_state *state = tli_state_of(entity->archetype->tables[i]);
        if (state != db->catalog.stand_ins && !state->transient) return true;
    }
    TLI_EACH_EDGE_LIST (list, db, entity) {
        const tl_link *link = tli_link_of(db, list);
        if (link->edges->table_state->transient) continue;
        TLI_EACH_EDGE (number, link, list)
            if (!tli_is_transient(db, tli_target_at(link, number))) return true;
    }
    return tli_cells_hold(db, id) || tli_resources_hold(db, id);
}

static bool is_of_stand_in_row(const tli_edit *edit, tl_event_kind kind) {
    return edit->table_state == edit->table_state->db->catalog.stand_ins && edit->kind == kind;
}

static bool is_of_entity(const tli_edit *edit, tl_event_kind kind) {
    return edit->table_state == edit->table_state->db->entities && edit->kind == kind;
}

bool tli_skips_stand_in(const tl_db *db, const tli_edit *edit, const tli_edit *next) {
    const tl_id id = edit->id;
    if (!tl_id_equal(next->id, id) || !tli_entity(db, id) || tli_is_transient(db, id)) return false;
    if (is_of_entity(edit, TL_ADDED)) return is_of_stand_in_row(next, TL_ADDED);
    if (!is_of_stand_in_row(edit, TL_REMOVED) || !is_of_entity(next, TL_DESTROYED)) return false;
    return !tl_entity_is_stand_in(db, id) || tli_stand_in_is_used(db, id);
}

/* ---- Lists of records ---- */

// The records that are still to be applied.
typedef struct record_range {
    const tli_change_list *records;
    size_t first, end;
    bool backward;
} record_range;

// Takes the edit of the next persistent record. False if there is none.
static bool take_edit(record_range *range, tli_edit *edit) {
    while (range->first < range->end) {
        const size_t number = range->backward ? --range->end : range->first++;
        const tli_change *change = &range->records->items.data[number];
        if (!change->persistent) continue;
        *edit = edit_of(range->records, change);
        if (range->backward) tli_edit_invert(edit);
        return true;
    }
    return false;
}

// Also takes the edit after `edit`, if the two are to be left out.
static bool skip_stand_in(const tl_db *db, record_range *range, const tli_edit *edit) {
    record_range rest = *range;
    tli_edit next;
    if (!take_edit(&rest, &next) || !tli_skips_stand_in(db, edit, &next)) return false;
    *range = rest;
    return true;
}

static tl_status update_outdated(tl_db *db, tli_edit *edit, tli_arena *arena) {
    const tl_mismatch mismatch = tli_mismatch_of(edit, TL_MISMATCH_SCHEMA);
    tli_arena_reset(arena);
    const tl_status status = tli_edit_update(edit, arena);
    return status == TL_ERR_CONFLICT ? tli_note_mismatch(db, mismatch, NULL) : status;
}

static tl_status apply_range(tl_db *db, record_range *range, tli_place_tracker *tracker, tli_arena *arena) {
    const size_t first = range->first;
    for (tli_edit edit; take_edit(range, &edit);) {
        if (db->catalog.stand_ins && skip_stand_in(db, range, &edit)) continue;
        const size_t taken = range->backward ? range->end : range->first - 1;
        if (edit.table_state->origin) TLI_TRY(update_outdated(db, &edit, arena));
        if (edit.table_state) TLI_TRY(tli_apply_tracked(tracker, taken - first, &edit));
    }
    return TL_OK;
}

tl_status tli_apply_records(tl_db *db, const tli_change_list *records, size_t first, size_t end,
                            bool backward, tl_id source) {
    TLI_ASSERT(first <= end && end <= records->items.count);
    const size_t start = tli_log_count(db);
    record_range range = {records, first, end, backward};
    tli_place_tracker tracker = tli_place_tracker_for(db, source, backward);
    tli_links_begin_bulk(db);
    tli_arena arena = {.allocator = db->allocator};
    const tl_status status = tli_verify_bulk(db, start, apply_range(db, &range, &tracker, &arena));
    tli_arena_free(&arena);
    return tli_place_tracker_end(&tracker, status);
}

/* ---- Verifying ---- */

static tl_status verify_keys(tli_table_state *state, tl_id id) {
    const void *row = tli_table_stored(state->table, id);
    if (!row || tli_indexes_check_unique(state, id, row) == TL_OK) return TL_OK;
    TLI_TRY(remove_transient_duplicates(state));
    row = tli_table_stored(state->table, id);
    return row ? tli_indexes_check_unique(state, id, row) : TL_OK;
}

// It may append to the log, which moves the records.
static tl_status verify_record(tl_db *db, size_t number, tli_sync_phase phase) {
    const tli_change *change = tli_log_at(db, number);
    tli_table_state *state = change->table_state;
    const tl_id id = change->id;
    if (change->kind == TL_DESTROYED && !tli_entity(db, id)) return tli_cells_check_unused(db, id);
    if (!state->interest.always) return TL_OK;
    if (state->layer) return tli_cells_check_refs(state, tli_table_stored(state->table, id), TLI_CHUNK_CELLS);
    if (state->link) {
        if (tli_is_nested(state->link)) return TL_OK;
        const tl_edge *edge =
            change->kind == TL_ADDED ? tli_logged_after(db, change) : tli_logged_before(db, change);
        return tli_ref_sync(state->link, edge->from, phase);
    }
    for (size_t ref = 0; ref < tli_fixed_link_count(state); ref++)
        TLI_TRY(tli_ref_sync(state->refs.data[ref], id, phase));
    return phase == TLI_ADD_NEW && state->indexes ? verify_keys(state, id) : TL_OK;
}

// A schema edit may have made references of a table's values.
static tl_status add_missing_edges(tli_table_state *state) {
    for (size_t ref = 0; ref < state->refs.count; ref++)
        for (size_t row = 0; row < tli_row_count(state); row++)
            TLI_TRY(tli_ref_sync_at(state, ref, state->table->head.ids[row], TLI_ADD_NEW));
    return TL_OK;
}

tl_status tli_verify(tl_db *db, size_t first) {
    TLI_ASSERT(tli_in_transaction(db));
    const size_t end = tli_log_count(db);
    // What came before a schema edit was verified then.
    const tli_table_state *altered = NULL;
    for (size_t i = first; db->catalog.open_edits && i < end; i++) {
        if (!tli_is_schema_edit(db, tli_log_at(db, i))) continue;
        altered = tli_ghost_in(tli_logged_after(db, tli_log_at(db, i)));
        first = i + 1;
    }
    TLI_TRY(tli_as_conflict(tli_nested_verify(db, first)));
    for (tli_sync_phase phase = 0; phase < TLI_SYNC_PHASES; phase++) {
        for (size_t i = first; i < end; i++) {
            const tl_status status = verify_record(db, i, phase);
            if (status == TL_OK) continue;
            const tli_edit edit = edit_of(&db->log.changes, tli_log_at(db, i));
            return as_broken_rule(&edit, status);
        }
    }
    return altered ? tli_as_conflict(add_missing_edges(altered->origin)) : TL_OK;
}

tl_status tli_verify_bulk(tl_db *db, size_t first, tl_status status) {
    if (status != TL_OK) return tli_bulk_end(db, status);
    return tli_as_conflict(tli_bulk_end(db, tli_verify(db, first)));
}
