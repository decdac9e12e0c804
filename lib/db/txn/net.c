// The net change of a part of the log. The records of one row make a *chain*, of which only the ends matter.
#include "db/storage/storage.h"
#include "db/txn/txn.h"

// Its members are numbers of records.
typedef struct chain {
    size_t first, last;
    size_t place;   // where its event goes: the last record that added or removed the row, or else the first
    bool reordered; // it is of an edge or a row that has left its place
} chain;

// No table that makes records has this number. Under it, an entity's chain starts at the first record that
// tells which tables the entity had.
#define TABLES_HAD 0

static bool leaves_its_place(const tli_change *change) {
    if (change->table_state->link) return tli_has_places(change);
    return change->moved || (change->kind == TL_REMOVED && change->table_state->order);
}

static chain chain_from(const tl_db *db, size_t number) {
    return (chain){number, number, number, leaves_its_place(tli_log_at(db, number))};
}

static void extend(const tl_db *db, chain *records, size_t number) {
    const tli_change *change = tli_log_at(db, number);
    TLI_ASSERT(number > records->last);
    records->last = number;
    if (change->kind != TL_CHANGED) records->place = number;
    if (leaves_its_place(change)) records->reordered = true;
}

static tl_status add_to_chain(tl_db *db, uint32_t table_number, size_t number) {
    const tl_id key = tli_chain_key(db, table_number, tli_log_at(db, number)->id);
    TLI_TRY(tli_ensure_table(db, &db->txn.chains, "$chains", sizeof(chain)));
    chain *known = tli_table_stored(db->txn.chains, key);
    if (known) {
        extend(db, known, number);
        return TL_OK;
    }
    const chain fresh = chain_from(db, number);
    return tli_table_push(db->txn.chains, key, &fresh);
}

// Whether an edge has the neighbours that it had before the record `first`. A row never counts as back, since
// its neighbours may have moved with it.
static bool is_back_in_place(const tl_db *db, const tli_change *first) {
    if (!tli_has_places(first)) return false;
    const tl_link *sides = first->table_state->link;
    const tl_edge *edge = tli_logged_before(db, first);
    const uint32_t number = tli_edge_find(sides, edge->from, edge->to);
    for (int side = 0; side < 2; side++) {
        const tl_id next = tli_target_or_nil(&sides[side], tli_edge_after(&sides[side], number));
        if (!tl_id_equal(tli_exact_places_of(db, first)->next[side], next)) return false;
    }
    return true;
}

// 0 if the row is as it was.
static unsigned net_kind(const tl_db *db, const chain *records) {
    const tli_change *first = tli_log_at(db, records->first);
    const tli_change *last = tli_log_at(db, records->last);
    const bool was_there = first->kind != TL_ADDED;
    const bool is_there = last->kind == TL_ADDED || last->kind == TL_CHANGED;
    if (was_there != is_there) return is_there ? TL_ADDED : last->kind;
    if (!is_there || first->table_state == db->entities) return 0;
    if (first == last || first->table_state->origin) return TL_CHANGED;
    if (!tli_rows_equal(first->table_state->table, tli_logged_before(db, first), tli_logged_after(db, last)))
        return TL_CHANGED;
    return records->reordered && !is_back_in_place(db, first) ? TL_CHANGED : 0;
}

/* ---- Publishing ---- */

static const tl_archetype *tables_had(const tl_db *db, tl_id entity) {
    const chain *records = tl_table_get(db->txn.chains, tli_chain_key(db, TABLES_HAD, entity));
    return records ? &tli_log_at(db, records->first)->was.archetype->info : NULL;
}

// `rows` are the chain's two ends in the present layout, which the caller releases.
static tl_status update_and_publish(tl_db *db, const chain *records, tl_event_kind kind, tli_arena *arena,
                                    void *rows[2]) {
    const tli_change *first = tli_log_at(db, records->first);
    const tli_change *last = tli_log_at(db, records->last);
    tli_table_state *state = first->table_state->origin;
    const void *before = tli_logged_before(db, first);
    const void *after = tli_logged_after(db, last);
    if (before) TLI_TRY(tli_row_update(first->table_state, before, arena, &rows[0]));
    if (after) TLI_TRY(tli_row_update(last->table_state, after, arena, &rows[1]));
    if (before && after && !records->reordered && tli_rows_equal(state->table, rows[0], rows[1]))
        return TL_OK;
    return tli_publish(state, kind, (tl_origin)last->origin, first->id, rows[0], rows[1], NULL);
}

// For a chain that starts before a schema edit of its table.
static tl_status publish_outdated(tl_db *db, const chain *records, tl_event_kind kind) {
    const tl_table *table = tli_log_at(db, records->first)->table_state->origin->table;
    unsigned char buffer[512];
    tli_arena arena = TLI_ARENA_IN(db->allocator, buffer);
    void *rows[2] = {NULL, NULL};
    const tl_status status = update_and_publish(db, records, kind, &arena, rows);
    tli_row_release(table, rows[0]);
    tli_row_release(table, rows[1]);
    tli_arena_free(&arena);
    return status;
}

static tl_status publish_chain(tl_db *db, const chain *records) {
    const tli_change *first = tli_log_at(db, records->first);
    const tli_change *last = tli_log_at(db, records->last);
    const unsigned kind = net_kind(db, records);
    if (!tli_has_listener(tli_live_state(first->table_state), kind)) return TL_OK;
    if (first->table_state->origin) return publish_outdated(db, records, (tl_event_kind)kind);
    const tl_archetype *had = kind == TL_DESTROYED ? tables_had(db, first->id) : NULL;
    return tli_publish(first->table_state, (tl_event_kind)kind, (tl_origin)last->origin, first->id,
                       tli_logged_before(db, first), tli_logged_after(db, last), had);
}

static bool tells_archetype(const tl_db *db, const tli_change *change) {
    if (change->kind == TL_CHANGED) return false;
    return change->table_state == db->entities || tli_holds_entities(change->table_state);
}

static tl_status publish_chains(tl_db *db, size_t first) {
    const bool destroys_are_observed = (db->entities->interest.listened & TL_DESTROYED) != 0;
    for (size_t i = first; i < tli_log_count(db); i++) {
        const tli_change *change = tli_log_at(db, i);
        const tli_table_state *state = tli_live_state(change->table_state);
        if (change->undescribed || tli_is_schema_edit(db, change)) continue;
        TLI_ASSERT(state->number != TABLES_HAD);
        if (tli_has_listener(state, TLI_ALL_EVENTS)) TLI_TRY(add_to_chain(db, state->number, i));
        if (destroys_are_observed && tells_archetype(db, change)) TLI_TRY(add_to_chain(db, TABLES_HAD, i));
    }
    if (!tl_table_count(db->txn.chains)) return TL_OK;
    for (size_t i = first; i < tli_log_count(db); i++) {
        const tli_change *change = tli_log_at(db, i);
        const tl_id key = tli_chain_key(db, change->table_state->number, change->id);
        const chain *records = tli_table_stored(db->txn.chains, key);
        if (records && records->place == i) TLI_TRY(publish_chain(db, records));
    }
    return TL_OK;
}

tl_status tli_publish_net(tl_db *db, size_t first) {
    TLI_ASSERT(!tl_table_count(db->txn.chains));
    const tl_status status = publish_chains(db, first);
    tli_reset_table(db->txn.chains);
    return status;
}

/* ---- Whether anything has changed ---- */

// The chain of the record `first` alone, which needs no table.
static bool first_chain_is_empty(const tl_db *db, size_t first) {
    const tli_change *head = tli_log_at(db, first);
    chain records = chain_from(db, first);
    for (size_t i = first + 1; i < tli_log_count(db); i++) {
        const tli_change *change = tli_log_at(db, i);
        if (change->table_state == head->table_state && tl_id_equal(change->id, head->id))
            extend(db, &records, i);
    }
    return net_kind(db, &records) == 0;
}

static bool all_chains_are_empty(tl_db *db, size_t first) {
    for (size_t i = first; i < tli_log_count(db); i++) {
        const tli_change *change = tli_log_at(db, i);
        if (change->persistent && add_to_chain(db, change->table_state->number, i) != TL_OK) return false;
    }
    const chain *chains = tl_table_rows(db->txn.chains);
    for (size_t i = 0; i < tl_table_count(db->txn.chains); i++)
        if (net_kind(db, &chains[i])) return false;
    return true;
}

// The first chain nearly always gives the answer.
bool tli_net_is_empty(tl_db *db, size_t first) {
    while (first < tli_log_count(db) && !tli_log_at(db, first)->persistent)
        first++;
    if (first == tli_log_count(db)) return true;
    if (!first_chain_is_empty(db, first)) return false;
    const bool empty = all_chains_are_empty(db, first);
    tli_reset_table(db->txn.chains);
    return empty;
}
