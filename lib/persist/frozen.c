// Keeping the old state of rows, edges and entities for a frozen view, and reading that view.
#include "persist/frozen.h"

#include "db/link/link.h"

static tli_kept *add_kept_of_table(tli_frozen *frozen, const tli_table_state *state, tl_id id, size_t size) {
    tli_kept *kept = tli_kept_add(&frozen->kept, state->number, id, size);
    if (!kept) return NULL;
    tli_frozen_table *table = tli_frozen_table_of(frozen, state);
    kept->older = table->newest;
    table->newest = kept;
    return kept;
}

/* ---- Entities. Their rows move only by swap-remove, so a destroy disturbs just two places: its own, and
 * the last. ---- */

// A pin is kept twice, under these numbers that no table has.
#define PINS_BY_ID TLI_NONE
#define PINS_BY_PLACE (TLI_NONE - 1)

typedef struct entity_pin {
    tl_id id;
    uint32_t place;
    bool transient;
} entity_pin;

static entity_pin read_pin(const tli_kept *kept) {
    TLI_ASSUME(kept);
    entity_pin pin;
    memcpy(&pin, kept->bytes, sizeof pin);
    return pin;
}

// Whether this row of the entity table still has the entity that it had.
static bool is_undisturbed(const tli_frozen *frozen, size_t row) {
    return row < frozen->entities && !tli_bit_is_set(frozen->pinned, row);
}

static tl_status pin_entity(tli_frozen *frozen, size_t row) {
    if (!is_undisturbed(frozen, row)) return TL_OK;
    const tl_id id = frozen->db->entities->table->head.ids[row];
    const entity_pin pin = {id, (uint32_t)row, tli_is_transient(frozen->db, id)};
    tli_kept *by_id = tli_kept_add(&frozen->kept, PINS_BY_ID, id, sizeof pin);
    tli_kept *by_place = tli_kept_add(&frozen->kept, PINS_BY_PLACE, (tl_id){0, row}, sizeof pin);
    if (!by_id || !by_place) return TL_ERR_NOMEM;
    memcpy(by_id->bytes, &pin, sizeof pin);
    memcpy(by_place->bytes, &pin, sizeof pin);
    tli_set_bit(frozen->pinned, row);
    return TL_OK;
}

// The entity table never gets shorter than `pinned_from`, so only pinned entities and new ones are ever
// moved. Any record of the write that is under way may be another destroy.
static tl_status note_destroy(tli_frozen *frozen, tl_id id) {
    const tl_db *db = frozen->db;
    TLI_TRY(pin_entity(frozen, tli_entity_number(db, tli_entity(db, id))));
    const size_t pending = tli_log_count(db) - db->log.applied;
    if (!frozen->pinned_from || frozen->pinned_from + pending <= tli_row_count(db->entities)) return TL_OK;
    frozen->pinned_from--;
    return pin_entity(frozen, frozen->pinned_from);
}

void tli_frozen_places(const tli_frozen *frozen, const tl_id *ids, size_t count, uint32_t *places) {
    tli_table_find_many(frozen->db->entities->table, ids, count, places);
    for (size_t i = 0; i < count; i++) {
        if (is_undisturbed(frozen, places[i])) continue;
        const tli_kept *kept = tli_kept_find(&frozen->kept, PINS_BY_ID, ids[i]);
        places[i] = kept ? read_pin(kept).place : TLI_NONE;
    }
}

uint32_t tli_frozen_place(const tli_frozen *frozen, tl_id id) {
    uint32_t place;
    tli_frozen_places(frozen, &id, 1, &place);
    return place;
}

tl_id tli_frozen_entity(const tli_frozen *frozen, uint32_t place, bool *transient) {
    TLI_ASSERT(place < frozen->entities);
    if (is_undisturbed(frozen, place)) {
        TLI_ASSERT(place < tli_row_count(frozen->db->entities));
        const tl_id id = frozen->db->entities->table->head.ids[place];
        *transient = tli_is_transient(frozen->db, id);
        return id;
    }
    const entity_pin pin = read_pin(tli_kept_find(&frozen->kept, PINS_BY_PLACE, (tl_id){0, place}));
    *transient = pin.transient;
    return pin.id;
}

/* ---- Edges. A list is never copied, since it may be long. An edge is kept with its successors before either
 * of those changes, and the start of a list is kept as an edge whose other end is nil. ---- */

// The edge's data follows.
typedef struct kept_edge {
    tl_edge ends;
    tl_id next[2]; // by side
} kept_edge;

static kept_edge read_edge(const tli_kept *kept) {
    kept_edge edge;
    memcpy(&edge, kept->bytes, sizeof edge);
    return edge;
}

// `data` is NULL for the start of a list.
static tl_status keep_edge_once(tli_frozen *frozen, const tli_edges *edges, const kept_edge *edge,
                                const void *data) {
    const tl_id id = tli_edge_id(edge->ends);
    if (tli_kept_find(&frozen->kept, edges->table_state->number, id)) return TL_OK;
    const tl_id ends[2] = {edge->ends.from, edge->ends.to};
    uint32_t places[2];
    tli_frozen_places(frozen, ends, 2, places);
    for (int side = 0; side < 2; side++) {
        // No list of the view leads to a new entity, or belongs to one.
        if (places[side] == TLI_NONE && !tl_id_is_nil(ends[side])) return TL_OK;
        if (places[side] != TLI_NONE) tli_set_bit(frozen->touched, places[side]);
    }
    const size_t data_size = data ? edges->desc.data_size : 0;
    tli_kept *kept = add_kept_of_table(frozen, edges->table_state, id, sizeof *edge + data_size);
    if (!kept) return TL_ERR_NOMEM;
    memcpy(kept->bytes, edge, sizeof *edge);
    tli_copy(kept->bytes + sizeof *edge, data, data_size);
    return TL_OK;
}

static tl_status keep_edge(tli_frozen *frozen, const tli_edges *edges, uint32_t number) {
    const tl_edge *stored = tli_edge_at(edges, number);
    kept_edge edge = {.ends = *stored};
    for (int side = 0; side < 2; side++) {
        const tl_link *link = &edges->sides[side];
        edge.next[side] = tli_target_or_nil(link, tli_edge_after(link, number));
    }
    return keep_edge_once(frozen, edges, &edge, stored + 1);
}

// Keeps what comes just ahead of the edge `number` in the list of `owner`, or with TLI_NONE what comes last.
static tl_status keep_predecessor(tli_frozen *frozen, const tl_link *link, tl_id owner, uint32_t number) {
    uint32_t previous = TLI_NONE;
    if (number != TLI_NONE) {
        previous = tli_edge_before(link, number);
    } else {
        const tli_edge_list *list = tli_edge_list_of(link, owner);
        if (list) previous = list->last;
    }
    if (previous != TLI_NONE) return keep_edge(frozen, link->edges, previous);
    kept_edge start = {.ends = tli_edge_between(link, owner, tl_id_nil())};
    start.next[link->backward] = tli_target_or_nil(link, number);
    return keep_edge_once(frozen, link->edges, &start, NULL);
}

static tl_status note_edge(tli_frozen *frozen, const tli_change *change) {
    const tl_db *db = frozen->db;
    const tl_link *sides = change->table_state->link;
    const bool added = change->kind == TL_ADDED;
    const tl_edge *edge = added ? tli_logged_after(db, change) : tli_logged_before(db, change);
    TLI_ASSUME(edge);
    if (change->moved) {
        const tl_link *link = &sides[change->moved - 1];
        const tl_id owner = tli_edge_end(edge, link->backward);
        const uint32_t before = tli_edge_find(link, owner, tli_exact_places_of(db, change)->to);
        return keep_predecessor(frozen, link, owner, before);
    }
    const uint32_t number = added ? TLI_NONE : tli_edge_find(sides, edge->from, edge->to);
    if (number != TLI_NONE) TLI_TRY(keep_edge(frozen, sides->edges, number));
    for (int side = 0; side < 2; side++)
        TLI_TRY(keep_predecessor(frozen, &sides[side], tli_edge_end(edge, side), number));
    return TL_OK;
}

static const tli_kept *find_kept_edge(const tli_frozen *frozen, const tl_link *link, tl_id owner,
                                      uint32_t place, tl_id target) {
    if (!tli_bit_is_set(frozen->touched, place)) return NULL;
    const tl_id id = tli_edge_id(tli_edge_between(link, owner, target));
    return tli_kept_find(&frozen->kept, link->edges->table_state->number, id);
}

tl_id tli_frozen_first_target(const tli_frozen *frozen, const tl_link *link, tl_id owner, uint32_t place) {
    const tli_kept *kept = find_kept_edge(frozen, link, owner, place, tl_id_nil());
    if (kept) return read_edge(kept).next[link->backward];
    return tli_target_or_nil(link, tli_first_edge(tli_edge_list_of(link, owner)));
}

tli_frozen_edge tli_frozen_get_edge(const tli_frozen *frozen, const tl_link *link, tl_id owner,
                                    uint32_t place, tl_id target) {
    const tli_kept *kept = find_kept_edge(frozen, link, owner, place, target);
    if (kept) return (tli_frozen_edge){kept->bytes + sizeof(kept_edge), read_edge(kept).next[link->backward]};
    const uint32_t number = tli_edge_find(link, owner, target);
    TLI_ASSERT(number != TLI_NONE);
    const tl_id next = tli_target_or_nil(link, tli_edge_after(link, number));
    return (tli_frozen_edge){tli_edge_at(link->edges, number) + 1, next};
}

tl_id tli_kept_edge_owner(const tl_link *link, const tli_kept *kept) {
    const kept_edge edge = read_edge(kept);
    return tli_edge_end(&edge.ends, link->backward);
}

/* ---- Checking that a row will load. This is tli_ensure_loadable(), a row at a time and with no mending. The
 * row has had no record since the view was made, so the indexes still have the key that it should have. ----
 */

static bool index_has_row(const tl_index *index, tl_id id, const void *row) {
    tl_value key[TL_MAX_KEY_FIELDS];
    tli_key_of(index, row, key);
    if (index->ordered) return tli_tree_has(index, key, id);
    for (size_t i = 0; i < index->count; i++)
        if (!key[i].type) return true; // a key with a null in it may repeat
    // A write that is under way may have given another row the same key.
    tl_id two[2] = {{0}};
    (void)tli_digests_list(&index->digests, tli_digest(index, key), two, 2);
    return tl_id_equal(two[0], id) || tl_id_equal(two[1], id);
}

static bool was_saved_entity(const tli_frozen *frozen, tl_id id) {
    const uint32_t place = tli_frozen_place(frozen, id);
    bool transient = false;
    if (place != TLI_NONE) (void)tli_frozen_entity(frozen, place, &transient);
    return place != TLI_NONE && !transient;
}

static bool cells_were_entities(const tli_frozen *frozen, const unsigned char *chunk) {
    for (size_t i = 0; i < TLI_CHUNK_CELLS; i++) {
        const tl_id id = tli_id_at(chunk + i * sizeof id);
        if (!tl_id_is_nil(id) && !was_saved_entity(frozen, id)) return false;
    }
    return true;
}

typedef struct frozen_referrer {
    const tli_frozen *frozen;
    const tl_link *link; // NULL in a resource
    tl_id id;
    uint32_t place;
} frozen_referrer;

static tl_status check_frozen_target(void *ctx, tl_id target) {
    const frozen_referrer *from = ctx;
    if (!from->link) return was_saved_entity(from->frozen, target) ? TL_OK : TL_ERR_CONFLICT;
    tl_id other = tli_frozen_first_target(from->frozen, from->link, from->id, from->place);
    while (!tl_id_is_nil(other) && !tl_id_equal(other, target))
        other = tli_frozen_get_edge(from->frozen, from->link, from->id, from->place, other).next;
    return tl_id_is_nil(other) ? TL_ERR_CONFLICT : TL_OK;
}

// For nested references, and those of resources. No write through a pointer reaches the items of a list.
static bool other_refs_will_load(const tli_frozen *frozen, const tli_table_state *state, tl_id id,
                                 uint32_t place, const void *row) {
    for (size_t i = tli_fixed_link_count(state); i < tli_ref_count(state->table); i++) {
        const tli_ref *ref = &state->table->schema->refs[i];
        frozen_referrer from = {frozen, state->refs.count ? state->refs.data[i] : NULL, id, place};
        if (!ref->in_list && tli_ref_each(ref, row, NULL, check_frozen_target, &from) != TL_OK) return false;
    }
    return true;
}

static bool row_will_load(const tli_frozen *frozen, const tli_table_state *state, tl_id id, uint32_t place,
                          const void *row) {
    if (state->layer) return !state->layer->refers || cells_were_entities(frozen, row);
    if (!state->loans.ever_lent) return true;
    if (!other_refs_will_load(frozen, state, id, place, row)) return false;
    if (place == TLI_NONE) return true;
    for (size_t i = 0; i < tli_fixed_link_count(state); i++) {
        const tl_link *link = state->refs.data[i];
        if (!tl_id_equal(tli_ref_in(link, row), tli_frozen_first_target(frozen, link, id, place)))
            return false;
    }
    TLI_EACH_NODE (const tl_index, index, state->indexes)
        if (index->unique && !index_has_row(index, id, row)) return false;
    return true;
}

static tl_status check_row(const tli_frozen *frozen, const tli_table_state *state, tl_id id, uint32_t place,
                           const void *row) {
    if (row_will_load(frozen, state, id, place, row)) return TL_OK;
    return TLI_FAIL_ID(TL_ERR_CONFLICT, "table '%s': row %s disagrees with its references or keys",
                       tli_name(state), id);
}

/* ---- Rows. They are kept as a file has them, so that they share nothing with the table. ---- */

static tl_status keep_row(tli_frozen *frozen, const tli_table_state *state, tl_id id, const void *row) {
    if (!row) return add_kept_of_table(frozen, state, id, TLI_NO_BYTES) ? TL_OK : TL_ERR_NOMEM;
    tli_writer out;
    tli_write_to_buffer(&out, &frozen->encoded);
    tli_put_row(&out, state->table, row);
    TLI_TRY(out.status);
    const unsigned char *bytes = out.start + TLI_FRAME_HEADER;
    tli_kept *kept = add_kept_of_table(frozen, state, id, (size_t)(out.at - bytes));
    if (!kept) return TL_ERR_NOMEM;
    tli_copy(kept->bytes, bytes, kept->size);
    return TL_OK;
}

static const tli_kept *find_kept_row(const tli_frozen *frozen, const tli_table_state *state, tl_id id,
                                     uint32_t place) {
    if (place != TLI_NONE && !tli_bit_is_set(frozen->touched, place)) return NULL;
    return tli_kept_find(&frozen->kept, state->number, id);
}

static tl_status note_row(tli_frozen *frozen, const tli_change *change) {
    const tli_table_state *state = change->table_state;
    uint32_t place = TLI_NONE;
    if (tli_holds_entities(state)) {
        place = tli_frozen_place(frozen, change->id);
        if (place == TLI_NONE) return TL_OK;
    }
    if (find_kept_row(frozen, state, change->id, place)) return TL_OK;
    if (place != TLI_NONE) tli_set_bit(frozen->touched, place);
    const void *before = tli_logged_before(frozen->db, change);
    if (before) TLI_TRY(check_row(frozen, state, change->id, place, before));
    return keep_row(frozen, state, change->id, before);
}

tl_status tli_frozen_get_row(const tli_frozen *frozen, const tli_table_state *state, tl_id id, uint32_t place,
                             const void *stored, tli_frozen_row *row) {
    TLI_ASSERT(tli_holds_entities(state) == (place != TLI_NONE));
    *row = (tli_frozen_row){0};
    const tli_kept *kept = find_kept_row(frozen, state, id, place);
    if (kept) {
        if (kept->size != TLI_NO_BYTES) row->kept = kept;
        return TL_OK;
    }
    row->stored = stored ? stored : tli_table_stored(state->table, id);
    return row->stored ? check_row(frozen, state, id, place, row->stored) : TL_OK;
}

tl_status tli_frozen_drop_row(tli_frozen *frozen, const tli_table_state *state, tl_id id) {
    TLI_ASSERT(!tli_holds_entities(state));
    tli_kept *kept = tli_kept_find(&frozen->kept, state->number, id);
    if (!kept) return keep_row(frozen, state, id, NULL);
    kept->size = TLI_NO_BYTES;
    return TL_OK;
}

/* ---- The order of an ordered table. As in a list of edges, a row's successor is kept before it changes, and
 * the first row is kept as the successor of nil. An append changes only that of the last, which is never
 * read. ---- */

// Successors are kept under a number that no table has.
static uint32_t successors_number(const tli_table_state *state) {
    return state->number | UINT32_C(1) << 31;
}

static tl_status keep_successor(tli_frozen *frozen, const tli_table_state *state, tl_id id) {
    if (!tl_id_is_nil(id)) {
        const uint32_t place = tli_frozen_place(frozen, id);
        if (place == TLI_NONE) return TL_OK;
        tli_set_bit(frozen->touched, place);
    }
    if (tli_kept_find(&frozen->kept, successors_number(state), id)) return TL_OK;
    const tl_id next = tli_row_order_next(state->order, id);
    tli_kept *kept = tli_kept_add(&frozen->kept, successors_number(state), id, sizeof next);
    if (!kept) return TL_ERR_NOMEM;
    memcpy(kept->bytes, &next, sizeof next);
    return TL_OK;
}

static tl_status note_row_order(tli_frozen *frozen, const tli_change *change) {
    const tli_table_state *state = change->table_state;
    if (change->kind != TL_REMOVED && !change->moved) return TL_OK;
    TLI_TRY(keep_successor(frozen, state, tli_row_order_previous(state->order, change->id)));
    if (!change->moved) return TL_OK;
    TLI_TRY(keep_successor(frozen, state, change->id));
    return keep_successor(frozen, state, tli_exact_row_move_of(frozen->db, change)->to.previous);
}

tl_id tli_frozen_row_after(const tli_frozen *frozen, const tli_table_state *state, tl_id id, uint32_t place) {
    const tli_kept *kept = NULL;
    if (tl_id_is_nil(id) || tli_bit_is_set(frozen->touched, place))
        kept = tli_kept_find(&frozen->kept, successors_number(state), id);
    return kept ? tli_id_at(kept->bytes) : tli_row_order_next(state->order, id);
}

/* ---- The view ---- */

static tl_status note_change(tli_frozen *frozen, const tli_change *change) {
    const tli_table_state *state = change->table_state;
    if (state == frozen->db->entities)
        return change->kind == TL_ADDED ? TL_OK : note_destroy(frozen, change->id);
    if (state->transient || tli_frozen_table_of(frozen, state)->finished) return TL_OK;
    if (state->order) TLI_TRY(note_row_order(frozen, change));
    if (state->link && tli_is_nested(state->link) && state->link->edges->ref->in_list) return TL_OK;
    return state->link ? note_edge(frozen, change) : note_row(frozen, change);
}

void tli_frozen_note(tli_frozen *frozen, const tli_change *change) {
    if (frozen->status == TL_OK) frozen->status = note_change(frozen, change);
}

tl_status tli_freeze(tl_db *db, tli_frozen *frozen) {
    TLI_ASSERT(!frozen->db);
    frozen->db = db;
    frozen->encoded.private_state.allocator = db->allocator;
    frozen->entities = tli_row_count(db->entities);
    frozen->transient_entities = tl_table_count(db->storage.transient);
    frozen->pinned_from = frozen->entities;
    frozen->table_count = (size_t)db->catalog.tables_added + 1;
    frozen->tables = tli_db_alloc(db, frozen->table_count * sizeof *frozen->tables);
    if (!frozen->tables) return TL_ERR_NOMEM;

    size_t rows = 0;
    for (size_t number = 0; number < tli_catalog_count(db); number++) {
        const tli_table_state *state = tli_state_at(db, number);
        tli_frozen_table_of(frozen, state)->count = tli_row_count(state);
        if (!state->transient) rows += tli_row_count(state);
    }
    TLI_TRY(tli_kept_store_init(db, rows, &frozen->kept));
    frozen->pinned = tli_db_alloc(db, tli_place_bitmap_bytes(frozen));
    frozen->touched = tli_db_alloc(db, tli_place_bitmap_bytes(frozen));
    return frozen->pinned && frozen->touched ? TL_OK : TL_ERR_NOMEM;
}

bool tli_frozen_free_some(tli_frozen *frozen, uint64_t bytes) {
    tl_db *db = frozen->db;
    if (!db) return true;
    if (!tli_kept_store_free_some(&frozen->kept, bytes)) return false;
    tli_db_free(db, frozen->pinned, tli_place_bitmap_bytes(frozen));
    tli_db_free(db, frozen->touched, tli_place_bitmap_bytes(frozen));
    tli_db_free(db, frozen->tables, frozen->table_count * sizeof *frozen->tables);
    tl_buffer_free(&frozen->encoded);
    *frozen = (tli_frozen){0};
    return true;
}
