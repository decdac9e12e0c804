// tl_db_copy(): copying entities from one database into another.
#include "db/exchange/exchange.h"

typedef struct db_copy {
    tli_schema_map map;
    tl_copy_desc desc;
    size_t left_out;
} db_copy;

/* ---- Choosing the originals. Each starts with its own id as that of its copy. ---- */

static tl_status choose_rows_of(db_copy *copy, const tl_table *table) {
    for (size_t i = 0; i < table->head.count; i++) {
        const tl_id id = table->head.ids[i];
        if (!tli_is_transient(copy->map.from, id)) TLI_TRY(tl_table_set(copy->map.copies, id, &id));
    }
    return TL_OK;
}

// The entities that the caller names, and all that cascades from them.
static tl_status choose_named(db_copy *copy) {
    tl_db *from = copy->map.from;
    const tl_copy_desc *desc = &copy->desc;
    for (size_t i = 0; i < desc->id_count; i++) {
        if (!tli_entity(from, desc->ids[i])) return tli_fail_dead("cannot copy", desc->ids[i]);
        if (tli_is_transient(from, desc->ids[i]))
            return TLI_FAIL_ID(TL_ERR_ARG, "%scannot copy: entity %s is transient", "", desc->ids[i]);
    }
    tli_cascade originals;
    tl_status status = tli_cascade_gather(from, desc->ids, desc->id_count, TLI_REACH_PERSISTENT, &originals);
    if (status == TL_OK) status = choose_rows_of(copy, originals.visits);
    tli_reset_table(from->work[0]);
    return status;
}

static tl_status choose_originals(db_copy *copy) {
    const tl_db *from = copy->map.from;
    const tl_copy_desc *desc = &copy->desc;
    for (size_t i = 0; i < desc->table_count; i++) {
        const tli_table_state *state = tli_state_in(from, desc->tables[i], "cannot copy");
        if (!state) return tl_last_status();
        if (!tli_is_saved(state) || state->link)
            return TLI_FAIL(TL_ERR_ARG, "cannot copy: table '%s' is transient, or the library's own",
                            tli_name(state));
        if (!desc->id_count && tli_holds_entities(state)) TLI_TRY(choose_rows_of(copy, state->table));
    }
    if (desc->id_count) return choose_named(copy);
    if (desc->ids || desc->tables) return TL_OK; // an empty list chooses nothing
    return choose_rows_of(copy, from->entities->table);
}

// Whether a resource or a layer is as it began.
static bool is_blank(const tli_table_state *state) {
    const tl_table *table = state->table;
    for (size_t row = 0; row < table->head.count; row++)
        if (!tli_rows_equal(table, tli_table_row(table, row), table->defaults)) return false;
    return true;
}

static bool is_table_chosen(const db_copy *copy, const tli_table_state *state) {
    const tl_copy_desc *desc = &copy->desc;
    if (state == copy->map.from->catalog.stand_ins) return false; // each is made where it is needed
    for (size_t i = 0; i < desc->table_count; i++)
        if (desc->tables[i] == state->table) return true;
    if (desc->tables || !tli_is_saved(state) || state->link) return false;
    if (tli_holds_entities(state)) return true;
    if (desc->ids) return false;
    // A paste is not to wipe a resource or a layer that the clipboard has only declared.
    if (desc->keep_ids || !is_blank(state)) return true;
    return !tli_table_like(copy->map.to, state);
}

/* ---- Writing ---- */

// An id that neither database has.
static tl_id unused_in_both(const tli_schema_map *map) {
    for (;;) {
        const tl_id id = tli_unused_id(map->to, NULL);
        if (!tli_entity(map->from, id)) return id;
    }
}

// Finds or makes the entity that is to be an original's copy. A stand-in keeps its id, and never replaces
// what is there.
static tl_status make_counterpart(db_copy *copy, tl_id original, tl_id *id) {
    tli_schema_map *map = &copy->map;
    tl_db *to = map->to;
    const bool stand_in = tl_entity_is_stand_in(map->from, original);
    if (!stand_in && !copy->desc.keep_ids) *id = unused_in_both(map);
    if (tli_is_transient(to, *id))
        return TLI_FAIL_ID(TL_ERR_CONFLICT, "%scannot copy: entity %s is transient here", "", *id);
    if (tli_entity(to, *id)) {
        const bool replaces_stand_in = !stand_in && !copy->desc.tables && tl_entity_is_stand_in(to, *id);
        if (replaces_stand_in) return tli_remove_row_raw(to->catalog.stand_ins, *id);
        return TL_OK;
    }
    tli_arena_reset(&map->row_arena);
    if (stand_in) return tli_add_stand_in(map, *id);
    TLI_TRY(tl_table_set(map->created, *id, NULL));
    return tli_entity_insert(to, *id);
}

static tl_status copy_chosen_rows(db_copy *copy) {
    tli_schema_map *map = &copy->map;
    for (size_t number = 0; number < tli_catalog_count(map->from); number++) {
        const tli_table_state *state = tli_state_at(map->from, number);
        if (!is_table_chosen(copy, state)) continue;
        const tli_table_map *table;
        if (copy->desc.tables) TLI_TRY(tli_map_table(map, state, &table)); // even if it is empty
        TLI_TRY(tli_transfer_rows(map, state));
        if (state->unknown_fields) TLI_TRY(tli_transfer_rows(map, state->unknown_fields));
    }
    return TL_OK;
}

// Being disabled belongs to the entity, so it is carried over even if only some tables are.
static tl_status copy_disabled_state(db_copy *copy, tl_id original, tl_id id) {
    tli_schema_map *map = &copy->map;
    const bool disabled = tl_entity_is_disabled(map->from, original);
    if (disabled == tl_entity_is_disabled(map->to, id)) return TL_OK;
    if (tl_entity_is_stand_in(map->from, original)) return TL_OK;
    if (copy->desc.tables && !tl_table_has(map->created, id)) return TL_OK;
    if (!disabled) return tli_remove_row_raw(map->to->catalog.disabled, id);
    const tli_table_map *table;
    TLI_TRY(tli_map_table(map, map->from->catalog.disabled, &table));
    return tli_write_rows(table->to, &id, 1, NULL);
}

static tl_status copy_disabled_states(db_copy *copy) {
    const tli_schema_map *map = &copy->map;
    if (!map->from->catalog.disabled && !map->to->catalog.disabled) return TL_OK;
    const tl_id *copies = tl_table_rows(map->copies);
    for (size_t i = 0; i < map->copies->head.count; i++)
        TLI_TRY(copy_disabled_state(copy, map->copies->head.ids[i], copies[i]));
    return TL_OK;
}

static tl_status remove_replaced_edges(db_copy *copy) {
    tli_schema_map *map = &copy->map;
    for (size_t i = 0; i < map->copies->head.count; i++) {
        const tl_id id = map->copies->head.ids[i];
        if (!tl_entity_is_stand_in(map->from, id))
            TLI_TRY(tli_remove_other_edges(map, id, copy->desc.replace));
    }
    return TL_OK;
}

/* ---- The option `replace` ---- */

// A record whose entity the source still has may be referred to, so it only leaves its table.
static tl_status demote_record(tli_schema_map *map, tl_id id) {
    TLI_TRY(tli_entity_move(map->to, id, NULL, NULL));
    if (tl_table_has(map->copies, id)) return TL_OK;
    tli_arena_reset(&map->row_arena);
    return tli_add_stand_in(map, id);
}

// Removes from a table's counterpart the rows that the table lacks. `absent` is scratch space.
static tl_status remove_other_rows(tli_schema_map *map, const tli_table_state *from, tl_table *absent) {
    if (!tli_holds_entities(from) || from == map->from->catalog.stand_ins) return TL_OK;
    const tli_table_map *table;
    TLI_TRY(tli_map_table(map, from, &table));
    tli_table_state *to = table->to;
    if (!to) return TL_OK;
    tli_table_erase_all(absent);
    for (size_t left = tli_row_count(to); left > 0; left--) {
        const tl_id id = to->table->head.ids[left - 1];
        if (tl_table_has(from->table, id) || tli_is_transient(map->to, id)) continue;
        if (to->kind == TL_RECORD_TABLE && tli_entity(map->from, id)) {
            TLI_TRY(demote_record(map, id));
        } else {
            TLI_TRY(tl_table_set(absent, id, NULL));
        }
    }
    if (!absent->head.count) return TL_OK;
    return tli_remove_rows(to, absent->head.ids, absent->head.count);
}

static tl_status remove_rows_of_named_tables(db_copy *copy) {
    tl_table *absent = NULL;
    tl_status status = tli_ensure_table(copy->map.to, &absent, "$absent", 0);
    for (size_t i = 0; i < copy->desc.table_count && status == TL_OK; i++)
        status = remove_other_rows(&copy->map, tli_state_of(copy->desc.tables[i]), absent);
    tl_table_free(absent);
    return status;
}

/* ---- The call ---- */

// The caller is told of copies, which stand-ins are not.
static void unlist_stand_ins(tli_schema_map *map) {
    if (!map->from->catalog.stand_ins) return;
    for (size_t left = map->copies->head.count; left > 0; left--) {
        const tl_id id = map->copies->head.ids[left - 1];
        if (tl_entity_is_stand_in(map->from, id)) tli_table_delete(map->copies, id);
    }
}

// The body of the transaction.
static tl_status run_copy(tl_db *to, void *ctx) {
    db_copy *copy = ctx;
    tli_schema_map *map = &copy->map;
    TLI_ASSERT(to == map->to);
    const size_t start = tli_log_count(to);
    TLI_TRY(tli_settle_all(map->from));
    TLI_TRY(choose_originals(copy));
    tl_id *copies = tl_table_rows_mut(map->copies);
    for (size_t i = 0; i < map->copies->head.count; i++)
        TLI_TRY(make_counterpart(copy, map->copies->head.ids[i], &copies[i]));
    TLI_TRY(copy_chosen_rows(copy));
    TLI_TRY(copy_disabled_states(copy));
    TLI_TRY(tli_verify(to, start));
    if (copy->desc.keep_ids) TLI_TRY(remove_replaced_edges(copy));
    TLI_TRY(tli_transfer_edges(map));
    if (copy->desc.replace) {
        if (!copy->desc.ids) TLI_TRY(remove_rows_of_named_tables(copy));
        TLI_TRY(tli_renew_stand_ins(map));
    }
    unlist_stand_ins(map);
    return TL_OK;
}

static tl_status make_copy_tables(tli_schema_map *map) {
    TLI_TRY(tli_ensure_table(map->to, &map->copies, "copies", sizeof(tl_id)));
    TLI_TRY(tli_ensure_table(map->to, &map->created, "$created", 0));
    return tli_ensure_table(map->to, &map->outsiders, "$outsiders", sizeof(bool));
}

tl_status tl_db_copy(tl_db *to, tl_db *from, const tl_copy_desc *desc) {
    if (!to || !from) return TLI_FAIL_NULL(to ? "from" : "to");
    if (to == from) return TLI_FAIL(TL_ERR_ARG, "cannot copy a database into itself; see tl_entity_clone");
    if (tli_in_loop(from)) return tli_check_idle(from, "copy from a database");
    db_copy copy = {.map = tli_schema_map_between(to, from, false)};
    if (desc) copy.desc = *desc;
    if (copy.desc.id_count && !copy.desc.ids) return TLI_FAIL_NULL("desc->ids");
    if (copy.desc.table_count && !copy.desc.tables) return TLI_FAIL_NULL("desc->tables");
    if (copy.desc.replace) copy.desc.keep_ids = true;
    if (copy.desc.left_out) copy.map.left_out = &copy.left_out;

    tl_status status = make_copy_tables(&copy.map);
    if (status == TL_OK) status = tli_transact(to, copy.desc.label, TL_BY_EDIT, run_copy, &copy);
    const bool made = status == TL_OK || status == TL_ERR_UNSETTLED;
    if (made && copy.desc.left_out) *copy.desc.left_out = copy.left_out;
    if (made && copy.desc.copies) {
        *copy.desc.copies = copy.map.copies;
        copy.map.copies = NULL;
    }
    return tli_schema_map_end(&copy.map, status);
}
