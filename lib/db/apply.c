// Making recorded changes again, or backward. Rows and edges are written separately, as they were recorded,
// so references and keys may disagree until tli_verify().
#include "db/index.h"
#include "db/link.h"
#include "db/log.h"
#include "db/refs.h"
#include "db/rows.h"
#include "db/tiles.h"

#define ID(id) tli_id_text(id).text

tl_status tli_as_conflict(tl_status status) {
    if (status == TL_OK || status == TL_ERR_NOMEM || status == TL_ERR_LIMIT) return status;
    return TLI_FAIL(TL_ERR_CONFLICT, "%s", tl_last_error());
}

tli_edit tli_edit_of(const tli_queue *queue, const tli_change *change) {
    tli_edit edit = {.store = change->store,
                     .id = change->id,
                     .kind = change->kind,
                     .before = tli_queued_row(queue, change->before),
                     .after = tli_queued_row(queue, change->after),
                     .moved = change->moved};
    if (tli_has_places(change)) edit.places = *tli_places_of(queue, change);
    return edit;
}

void tli_edit_invert(tli_edit *edit) {
    const void *row = edit->before;
    edit->before = edit->after, edit->after = row;
    const tl_event_kind removal = edit->store == edit->store->db->entities ? TL_DESTROYED : TL_REMOVED;
    if (edit->kind != TL_CHANGED) edit->kind = edit->kind == TL_ADDED ? removal : TL_ADDED;
    if (!edit->moved) return;
    const tl_id next = edit->places.next[edit->moved - 1];
    edit->places.next[edit->moved - 1] = edit->places.to, edit->places.to = next;
}

/* ---- What is transient gives way to an edit, and so never causes a conflict. ---- */

static tl_status leave_transient_record(tl_db *db, tl_id id) {
    tli_store *record = tli_entity_record(db, id);
    return record && record->transient && !tli_is_fleeting(db, id) ? tli_entity_move(db, id, NULL, NULL)
                                                                   : TL_OK;
}

// Cuts the paths from `edge.to` back to `edge.from` where they leave a transient entity.
static tl_status cut_transient_paths(tl_link *link, tl_edge edge) {
    tl_db *db = link->edges->db;
    for (size_t i = 0; i < tl_table_count(db->fleeting); i++) {
        const tl_id id = db->fleeting->head.ids[i];
        bool between = false;
        TLI_TRY(tli_link_reaches(link, edge.to, id, &between));
        if (between) TLI_TRY(tli_link_reaches(link, id, edge.from, &between));
        if (between) TLI_TRY(tli_unlink_all(db, link, id));
    }
    return TL_OK;
}

static tl_status remove_transient_duplicates(tli_store *store) {
    const tl_table *fleeting = store->db->fleeting;
    for (size_t i = 0; i < tl_table_count(fleeting) && store->kind == TL_ATTRIBUTE_TABLE; i++) {
        const tl_id id = fleeting->head.ids[i];
        const void *row = tli_table_stored(store->table, id);
        if (row && tli_indexes_check_unique(store, id, row) != TL_OK) TLI_TRY(tli_remove_rows(store, &id, 1));
    }
    return TL_OK;
}

/* ---- Rows ---- */

static tl_status row_conflict(const tli_edit *edit, const char *fault) {
    return TLI_FAIL(TL_ERR_CONFLICT, "table '%s': row %s %s", tli_name(edit->store), ID(edit->id), fault);
}

// A journal is trusted over what it finds. A write through a pointer that had ended is missing from it, and
// must not keep the later ones from loading.
static bool is_trusted(const tli_edit *edit) {
    return edit->store->db->origin == TL_BY_LOAD;
}

// The row goes by way of the scratch row, since the edit's may be in the log, which is about to grow. Members
// that no field describes stay as they are, or in a new row have the defaults.
static tl_status write_row(const tli_edit *edit, const void *row, tli_arena *arena) {
    tli_store *store = edit->store;
    const tl_table *table = store->table;
    TLI_ASSUME(edit->after);
    tli_copy(store->scratch, row ? row : table->defaults, table->size);
    const tl_field *clash = NULL;
    const tl_status status =
        row && table->schema && !is_trusted(edit)
            ? tli_merge(&table->schema->row, store->scratch, edit->before, edit->after, arena, &clash)
            : tli_row_overlay(table, store->scratch, edit->after, arena);
    if (clash)
        return TLI_FAIL(TL_ERR_CONFLICT, "table '%s': field '%s' of row %s has changed", tli_name(store),
                        clash->name, ID(edit->id));
    TLI_TRY(status);
    return tli_store_rows(store, &edit->id, 1, store->scratch, false);
}

static tl_status apply_row(const tli_edit *edit) {
    tli_store *store = edit->store;
    const tl_table *table = store->table;
    const void *row = tli_table_stored(table, edit->id);
    if (edit->kind == TL_ADDED && row) return row_conflict(edit, "is there already");
    if (edit->kind != TL_ADDED && !row)
        return store->supplements ? TL_OK : row_conflict(edit, "is not there");
    TLI_ASSUME(edit->kind == TL_ADDED || edit->before);
    const bool whole = edit->kind == TL_REMOVED || (edit->kind == TL_CHANGED && !table->schema);
    if (whole && !is_trusted(edit) && !tli_rows_equal(table, row, edit->before))
        return row_conflict(edit, "has changed");
    if (edit->kind == TL_REMOVED) return tli_unstore_row(store, edit->id);
    if (edit->kind == TL_ADDED && tli_holds_entities(store) && !tli_entity(store->db, edit->id))
        return row_conflict(edit, "has no entity");
    if (edit->kind == TL_ADDED && store->kind == TL_RECORD_TABLE)
        TLI_TRY(leave_transient_record(store->db, edit->id));
    tli_arena arena = {.allocator = store->db->allocator};
    const tl_status status = write_row(edit, row, &arena);
    tli_arena_free(&arena);
    return status;
}

/* ---- Edges ---- */

static tl_status edge_conflict(const tl_link *link, tl_edge edge, const char *fault) {
    return TLI_FAIL(TL_ERR_CONFLICT, "link '%s': the edge from %s to %s %s", link->name, ID(edge.from),
                    ID(edge.to), fault);
}

// If the edge that it is to precede has gone, it goes last.
static tl_status place(const tl_link *link, tl_edge edge, tl_id next) {
    const tl_id owner = tli_edge_end(&edge, link->backward);
    const uint32_t number = tli_edge_find(link, owner, tli_edge_end(&edge, !link->backward));
    return tli_edge_move(link, number, tli_edge_find(link, owner, next));
}

static tl_status add_edge(const tli_edit *edit, tl_edge edge) {
    tl_link *sides = edit->store->link;
    const tl_db *db = edit->store->db;
    for (int side = 0; side < 2 && !sides->edges->holder; side++) {
        const tl_id other =
            sides[side].single ? tl_link_target(&sides[side], tli_edge_end(&edge, side)) : tl_id_nil();
        if (!tl_id_is_nil(other) && !tli_is_fleeting(db, other))
            return edge_conflict(sides, edge, "would replace another");
    }
    const void *data = (const tl_edge *)edit->after + 1;
    tl_status status = tli_edge_put(sides, edge.from, edge.to, data);
    if (status == TL_ERR_CYCLE && (status = cut_transient_paths(sides, edge)) == TL_OK)
        status = tli_edge_put(sides, edge.from, edge.to, data);
    TLI_TRY(status);
    for (int side = 0; side < 2; side++)
        TLI_TRY(place(&sides[side], edge, edit->places.next[side]));
    return TL_OK;
}

// The edges of references only give their order here: their rows are what may conflict.
static tl_status apply_edge(const tli_edit *edit) {
    tl_link *link = edit->store->link;
    const tl_edge *row = edit->kind == TL_ADDED ? edit->after : edit->before;
    TLI_ASSUME(row);
    const tl_edge edge = *row;
    const uint32_t number = tli_edge_find(link, edge.from, edge.to);
    const bool derived = link->edges->holder != NULL, there = number != TLI_NONE;
    if (there == (edit->kind == TL_ADDED))
        return derived ? TL_OK : edge_conflict(link, edge, there ? "is there already" : "is not there");
    if (!there) return add_edge(edit, edge);
    if (edit->moved) return place(&link[edit->moved - 1], edge, edit->places.to);
    if (memcmp(tli_edge_at(link->edges, number), row, sizeof edge + link->edges->desc.data_size) != 0)
        return edge_conflict(link, edge, "has changed");
    if (edit->kind == TL_REMOVED) return tli_edge_remove(link->edges, number);
    return tli_edge_put(link, edge.from, edge.to, (const tl_edge *)edit->after + 1);
}

/* ---- Entities ---- */

static bool holds_up(const tl_link *link, tl_id id, tl_id other) {
    const tli_edges *edges = link->edges;
    if (edges->store->transient || tli_is_fleeting(edges->db, id) || tli_is_fleeting(edges->db, other))
        return false;
    if (!edges->holder) return true;
    return link->backward && tl_id_equal(tli_ref_of(link, other), id);
}

// Edges from what lasts are cut first, since the row of a reference may already name another target.
static tl_status cut_loose(tl_link *link, tl_id id) {
    for (tl_edge_iter it = tl_link_edges(link, id); tl_edge_next(&it);) {
        if (holds_up(link, id, it.target))
            return TLI_FAIL(TL_ERR_CONFLICT, "entity %s has an edge in link '%s' with %s", ID(id),
                            link->edges->desc.name, ID(it.target));
        if (!link->backward || tli_is_fleeting(link->edges->db, it.target)) continue;
        const bool referred = link->edges->holder && tl_id_equal(tli_ref_of(link, it.target), id);
        TLI_TRY(referred ? tli_link_remove(link, id, it.target)
                         : tli_edge_remove(link->edges, tli_edge_find(link, id, it.target)));
    }
    return TL_OK;
}

tl_status tli_apply_destroy(tl_db *db, tl_id id) {
    const tl_entity_info *entity = tli_entity(db, id);
    if (!entity) return TLI_FAIL(TL_ERR_CONFLICT, "there is no entity %s", ID(id));
    for (size_t i = 0; i < entity->archetype->table_count && !tli_is_fleeting(db, id); i++) {
        const tli_store *store = tli_store_of(entity->archetype->tables[i]);
        if (!store->transient && !store->supplements)
            return TLI_FAIL(TL_ERR_CONFLICT, "entity %s has a row in table '%s'", ID(id), tli_name(store));
    }
    TLI_EACH_END (end, db, entity)
        TLI_TRY(cut_loose(db->sides.data[end->side], id));
    return tli_destroy_alone(db, id);
}

tl_status tli_apply(const tli_edit *edit) {
    tl_db *db = edit->store->db;
    if (edit->store->tiles)
        return tli_as_conflict(edit->store->tiles->merge(edit->store, edit->id, edit->before, edit->after));
    if (edit->store != db->entities)
        return tli_as_conflict(edit->store->link ? apply_edge(edit) : apply_row(edit));
    if (edit->kind == TL_ADDED && tli_is_fleeting(db, edit->id)) TLI_TRY(tli_destroy_alone(db, edit->id));
    return tli_as_conflict(edit->kind == TL_ADDED ? tli_entity_insert(db, edit->id)
                                                  : tli_apply_destroy(db, edit->id));
}

static bool is_stand_in_row(const tli_edit *edit, tl_event_kind kind) {
    return edit->store == edit->store->db->stand_ins && edit->kind == kind;
}

static bool is_entity(const tli_edit *edit, tl_event_kind kind) {
    return edit->store == edit->store->db->entities && edit->kind == kind;
}

bool tli_passes_over_stand_in(const tl_db *db, const tli_edit *edit, const tli_edit *next) {
    const tl_id id = edit->id;
    if (!tl_id_equal(next->id, id) || !tli_entity(db, id) || tli_is_fleeting(db, id)) return false;
    if (is_entity(edit, TL_ADDED)) return is_stand_in_row(next, TL_ADDED);
    if (!is_stand_in_row(edit, TL_REMOVED) || !is_entity(next, TL_DESTROYED)) return false;
    return !tl_entity_is_stand_in(db, id) || tli_stand_in_is_used(db, id);
}

// The edit of the next lasting record that is left of those from `*first` up to `*end`. False if there is
// none.
static bool take_edit(const tli_queue *queue, size_t *first, size_t *end, bool backward, tli_edit *edit) {
    while (*first < *end) {
        const tli_change *change = &queue->changes.data[backward ? --*end : (*first)++];
        if (!change->lasting) continue;
        *edit = tli_edit_of(queue, change);
        if (backward) tli_edit_invert(edit);
        return true;
    }
    return false;
}

tl_status tli_apply_records(tl_db *db, const tli_queue *queue, size_t first, size_t end, bool backward) {
    const size_t start = db->log.changes.count;
    for (tli_edit edit, next; take_edit(queue, &first, &end, backward, &edit);) {
        size_t next_first = first, next_end = end;
        if (db->stand_ins && take_edit(queue, &next_first, &next_end, backward, &next) &&
            tli_passes_over_stand_in(db, &edit, &next)) {
            first = next_first;
            end = next_end;
        } else {
            TLI_TRY(tli_apply(&edit));
        }
    }
    return tli_verify(db, start);
}

/* ---- Afterwards ---- */

static tl_status verify_one(tl_db *db, size_t number, bool adding) {
    const tli_change *change = &db->log.changes.data[number];
    tli_store *store = change->store;
    tl_id id = change->id;
    if (change->kind == TL_DESTROYED && !tli_entity(db, id)) return tli_tiles_check_unused(db, id);
    if (!store->any.forced) return TL_OK;
    if (store->tiles) return tli_tiles_check_refs(store, tli_table_stored(store->table, id), TLI_TILE_CELLS);
    if (store->link) {
        id = ((const tl_edge *)tli_queued_row(&db->log,
                                              change->kind == TL_ADDED ? change->after : change->before))
                 ->from;
        return tli_ref_sync(store->link, id, adding);
    }
    for (size_t i = 0; i < store->refs.count; i++)
        TLI_TRY(tli_ref_sync(store->refs.data[i], id, adding));
    const void *row = adding && store->indexes ? tli_table_stored(store->table, id) : NULL;
    if (!row || tli_indexes_check_unique(store, id, row) == TL_OK) return TL_OK;
    TLI_TRY(remove_transient_duplicates(store));
    row = tli_table_stored(store->table, id);
    return row ? tli_indexes_check_unique(store, id, row) : TL_OK;
}

tl_status tli_verify(tl_db *db, size_t first) {
    const size_t end = db->log.changes.count;
    for (int adding = 0; adding < 2; adding++)
        for (size_t i = first; i < end; i++)
            TLI_TRY(tli_as_conflict(verify_one(db, i, adding)));
    return TL_OK;
}
