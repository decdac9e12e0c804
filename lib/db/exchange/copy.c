// Copying entities from one database into another.
#include "db/exchange/exchange.h"

typedef struct copier {
    tli_schema_map map;
    tl_copy_desc desc;
    size_t left_out;
} copier;

static tl_status choose(copier *own, const tl_table *originals) {
    for (size_t i = 0; i < tl_table_count(originals); i++) {
        const tl_id id = originals->head.ids[i];
        if (!tli_is_transient(own->map.from, id)) TLI_TRY(tl_table_set(own->map.copies, id, &id));
    }
    return TL_OK;
}

static tl_status choose_all(copier *own) {
    tl_db *from = own->map.from;
    const tl_copy_desc *desc = &own->desc;
    for (size_t i = 0; i < desc->table_count; i++) {
        const tli_table_state *state = tli_state_in(from, desc->tables[i], "cannot copy");
        if (!state) return TL_ERR_ARG;
        if (!tli_is_saved(state) || state->link)
            return TLI_FAIL(TL_ERR_ARG, "cannot copy: table '%s' is transient, or the library's own",
                            tli_name(state));
        if (!desc->id_count && tli_holds_entities(state)) TLI_TRY(choose(own, state->table));
    }
    for (size_t i = 0; i < desc->id_count; i++) {
        if (!tli_entity(from, desc->ids[i])) return tli_fail_dead("cannot copy", desc->ids[i]);
        if (tli_is_transient(from, desc->ids[i]))
            return TLI_FAIL_ID(TL_ERR_ARG, "%scannot copy: entity %s is transient", "", desc->ids[i]);
    }
    if (!desc->id_count)
        return desc->table_count || desc->ids || desc->tables ? TL_OK : choose(own, from->entities->table);
    tli_cascade originals;
    tl_status status = tli_cascade_gather(from, desc->ids, desc->id_count, TLI_REACH_PERSISTENT, &originals);
    if (status == TL_OK) status = choose(own, originals.visits);
    tli_reset_table(from->work[0]);
    return status;
}

// Whether a resource or a layer is as it began.
static bool is_blank(const tli_table_state *state) {
    const tl_table *table = state->table;
    for (size_t row = 0; row < table->head.count; row++)
        if (!tli_rows_equal(table, tli_table_row(table, row), table->defaults)) return false;
    return true;
}

static bool is_chosen(const copier *own, const tli_table_state *state) {
    const tl_copy_desc *desc = &own->desc;
    if (state == own->map.from->catalog.stand_ins) return false; // each is made where it is needed
    for (size_t i = 0; i < desc->table_count; i++)
        if (desc->tables[i] == state->table) return true;
    if (desc->tables || !tli_is_saved(state) || state->link) return false;
    if (tli_holds_entities(state)) return true;
    if (desc->ids) return false;
    // A paste is not to wipe a resource or a layer that the clipboard has only declared.
    return desc->keep_ids || !is_blank(state) ||
           !tl_table_has(own->map.to->catalog.table_state->table, state->id);
}

static tl_id new_id(const tli_schema_map *map) {
    for (;;) {
        const tl_id id = tli_unused_id(map->to, NULL);
        if (!tli_entity(map->from, id)) return id;
    }
}

// Gives an original its counterpart. A stand-in keeps its id, and never takes the place of what is there.
static tl_status make_entity(copier *own, tl_id original, tl_id *copy) {
    tli_schema_map *map = &own->map;
    tl_db *to = map->to;
    const bool stand_in = tl_entity_is_stand_in(map->from, original);
    if (!stand_in && !own->desc.keep_ids) *copy = new_id(map);
    if (tli_is_transient(to, *copy))
        return TLI_FAIL_ID(TL_ERR_CONFLICT, "%scannot copy: entity %s is transient here", "", *copy);
    if (tli_entity(to, *copy)) {
        const bool arrives = !stand_in && !own->desc.tables && tl_entity_is_stand_in(to, *copy);
        return arrives ? tli_remove_row_raw(to->catalog.stand_ins, *copy) : TL_OK;
    }
    tli_arena_reset(&map->row_arena);
    if (stand_in) return tli_add_stand_in(map, *copy);
    TLI_TRY(tl_table_set(map->born, *copy, NULL));
    return tli_entity_insert(to, *copy);
}

static tl_status copy_rows(copier *own) {
    tli_schema_map *map = &own->map;
    for (size_t number = 0; number < tli_catalog_count(map->from); number++) {
        const tli_table_state *state = tli_state_at(map->from, number);
        const tli_table_map *table_map;
        if (!is_chosen(own, state)) continue;
        if (own->desc.tables) TLI_TRY(tli_map_table(map, state, &table_map)); // even if it is empty
        TLI_TRY(tli_transfer_rows(map, state));
        if (state->unknown_fields) TLI_TRY(tli_transfer_rows(map, state->unknown_fields));
    }
    return TL_OK;
}

static tl_status copy_edges(copier *own) {
    tli_schema_map *map = &own->map;
    for (size_t i = 0; own->desc.keep_ids && i < map->copies->head.count; i++) {
        const tl_id id = map->copies->head.ids[i];
        if (!tl_entity_is_stand_in(map->from, id))
            TLI_TRY(tli_remove_other_edges(map, id, own->desc.replace));
    }
    return tli_transfer_edges(map);
}

// A record whose entity the source still has may be referred to, so it only leaves its table.
static tl_status take_out(tli_schema_map *map, tl_id id) {
    TLI_TRY(tli_entity_move(map->to, id, NULL, NULL));
    tli_arena_reset(&map->row_arena);
    return tl_table_has(map->copies, id) ? TL_OK : tli_add_stand_in(map, id);
}

// Removes the rows of a table's counterpart that it lacks itself, by way of the list `absent`.
static tl_status remove_other_rows(tli_schema_map *map, const tli_table_state *from, tl_table *absent) {
    const tli_table_map *table_map;
    if (!tli_holds_entities(from) || from == map->from->catalog.stand_ins) return TL_OK;
    TLI_TRY(tli_map_table(map, from, &table_map));
    tli_table_state *state = table_map->to;
    tli_table_erase_all(absent);
    for (size_t left = state ? state->table->head.count : 0; left--;) {
        const tl_id id = state->table->head.ids[left];
        if (tl_table_has(from->table, id) || tli_is_transient(map->to, id)) continue;
        const bool stays = state->kind == TL_RECORD_TABLE && tli_entity(map->from, id);
        TLI_TRY(stays ? take_out(map, id) : tl_table_set(absent, id, NULL));
    }
    return absent->head.count ? tli_remove_rows(state, absent->head.ids, absent->head.count) : TL_OK;
}

static tl_status remove_the_rest(copier *own) {
    tl_table *absent = NULL;
    tl_status status = tli_ensure_table(own->map.to, &absent, "$absent", 0);
    for (size_t i = 0; status == TL_OK && !own->desc.ids && i < own->desc.table_count; i++)
        status = remove_other_rows(&own->map, tli_state_of(own->desc.tables[i]), absent);
    tl_table_free(absent);
    return status == TL_OK ? tli_renew_stand_ins(&own->map) : status;
}

static tl_status copy_in(tl_db *to, void *ctx) {
    copier *own = ctx;
    tli_schema_map *map = &own->map;
    const tl_db *from = map->from;
    const size_t start = tli_log_count(to);
    TLI_TRY(tli_settle_all(map->from));
    TLI_TRY(choose_all(own));
    tl_id *copies = tl_table_rows_mut(map->copies);
    for (size_t i = 0; i < map->copies->head.count; i++)
        TLI_TRY(make_entity(own, map->copies->head.ids[i], &copies[i]));
    TLI_TRY(copy_rows(own));
    TLI_TRY(tli_verify(to, start));
    TLI_TRY(copy_edges(own));
    if (own->desc.replace) TLI_TRY(remove_the_rest(own));
    for (size_t left = from->catalog.stand_ins ? map->copies->head.count : 0; left--;) {
        const tl_id id = map->copies->head.ids[left];
        if (tl_entity_is_stand_in(from, id)) tli_table_delete(map->copies, id); // it is no copy
    }
    return TL_OK;
}

static tl_status make_tables(tli_schema_map *map) {
    TLI_TRY(tli_ensure_table(map->to, &map->copies, "copies", sizeof(tl_id)));
    TLI_TRY(tli_ensure_table(map->to, &map->born, "$born", 0));
    return tli_ensure_table(map->to, &map->outsiders, "$outsiders", sizeof(bool));
}

tl_status tl_db_copy(tl_db *to, tl_db *from, const tl_copy_desc *desc) {
    if (!to || !from) return TLI_FAIL_NULL(to ? "from" : "to");
    if (to == from) return TLI_FAIL(TL_ERR_ARG, "cannot copy a database into itself; see tl_entity_clone");
    if (from->write.loops) return tli_check_idle(from, "copy from a database");
    copier own = {tli_schema_map_between(to, from, false), desc ? *desc : (tl_copy_desc){0}, 0};
    if ((own.desc.id_count && !own.desc.ids) || (own.desc.table_count && !own.desc.tables))
        return TLI_FAIL_NULL(own.desc.id_count && !own.desc.ids ? "desc->ids" : "desc->tables");
    own.desc.keep_ids |= own.desc.replace;
    if (own.desc.left_out) own.map.left_out = &own.left_out;
    tl_status status = make_tables(&own.map);
    if (status == TL_OK) status = tli_transact(to, own.desc.label, TL_BY_EDIT, copy_in, &own);
    const bool made = status == TL_OK || status == TL_ERR_UNSETTLED;
    if (made && own.desc.left_out) *own.desc.left_out = own.left_out;
    if (made && own.desc.copies) {
        *own.desc.copies = own.map.copies;
        own.map.copies = NULL;
    }
    return tli_schema_map_end(&own.map, status);
}
