// Copying entities from one database into another.
#include "db/bridge.h"
#include "db/log.h"
#include "db/rows.h"

typedef struct copier {
    tli_bridge bridge;
    tl_copy_desc desc;
    size_t left_out;
} copier;

static tl_status choose(copier *own, const tl_table *originals) {
    for (size_t i = 0; i < tl_table_count(originals); i++) {
        const tl_id id = originals->head.ids[i];
        if (!tli_is_fleeting(own->bridge.from, id)) TLI_TRY(tl_table_set(own->bridge.copies, id, &id));
    }
    return TL_OK;
}

static tl_status choose_all(copier *own) {
    tl_db *from = own->bridge.from;
    const tl_copy_desc *desc = &own->desc;
    for (size_t i = 0; i < desc->table_count; i++) {
        const tli_store *store = tli_store_in(from, desc->tables[i], "cannot copy");
        if (!store) return TL_ERR_ARG;
        if (!tli_is_saved(store) || store->link)
            return TLI_FAIL(TL_ERR_ARG, "cannot copy: table '%s' is transient, or the library's own",
                            tli_name(store));
        if (!desc->id_count && tli_holds_entities(store)) TLI_TRY(choose(own, store->table));
    }
    for (size_t i = 0; i < desc->id_count; i++) {
        if (!tli_entity(from, desc->ids[i])) return tli_fail_dead("cannot copy", desc->ids[i]);
        if (tli_is_fleeting(from, desc->ids[i]))
            return TLI_FAIL_ID(TL_ERR_ARG, "%scannot copy: entity %s is transient", "", desc->ids[i]);
    }
    if (!desc->id_count)
        return desc->table_count || desc->ids || desc->tables ? TL_OK : choose(own, from->entities->table);
    tl_status status = tli_gather_cascade(from, desc->ids, desc->id_count, TLI_REACH_LASTING, &(uint32_t){0});
    if (status == TL_OK) status = choose(own, from->work[0]);
    tli_db_reset(from->work[0]);
    return status;
}

// Whether a resource or a layer is as it began.
static bool is_blank(const tli_store *store) {
    const tl_table *table = store->table;
    for (size_t row = 0; row < table->head.count; row++)
        if (!tli_rows_equal(table, tli_table_row(table, row), table->defaults)) return false;
    return true;
}

static bool is_chosen(const copier *own, const tli_store *store) {
    const tl_copy_desc *desc = &own->desc;
    if (store == own->bridge.from->stand_ins) return false; // each is made where it is needed
    for (size_t i = 0; i < desc->table_count; i++)
        if (desc->tables[i] == store->table) return true;
    if (desc->tables || !tli_is_saved(store) || store->link) return false;
    if (tli_holds_entities(store)) return true;
    if (desc->ids) return false;
    // A paste is not to wipe a resource or a layer that the clipboard has only declared.
    return desc->keep_ids || !is_blank(store) || !tl_table_has(own->bridge.to->catalog->table, store->id);
}

static tl_id new_id(const tli_bridge *bridge) {
    for (;;) {
        const tl_id id = tli_unused_id(bridge->to, NULL);
        if (!tli_entity(bridge->from, id)) return id;
    }
}

// Gives an original its counterpart. A stand-in keeps its id, and never takes the place of what is there.
static tl_status make_entity(copier *own, tl_id original, tl_id *copy) {
    tli_bridge *bridge = &own->bridge;
    tl_db *to = bridge->to;
    const bool stand_in = tl_entity_is_stand_in(bridge->from, original);
    if (!stand_in && !own->desc.keep_ids) *copy = new_id(bridge);
    if (tli_is_fleeting(to, *copy))
        return TLI_FAIL_ID(TL_ERR_CONFLICT, "%scannot copy: entity %s is transient here", "", *copy);
    if (tli_entity(to, *copy)) {
        const bool arrives = !stand_in && !own->desc.tables && tl_entity_is_stand_in(to, *copy);
        return arrives ? tli_unstore_row(to->stand_ins, *copy) : TL_OK;
    }
    tli_arena_reset(&bridge->passing);
    if (stand_in) return tli_add_stand_in(bridge, *copy);
    TLI_TRY(tl_table_set(bridge->born, *copy, NULL));
    return tli_entity_insert(to, *copy);
}

static tl_status copy_rows(copier *own) {
    tli_bridge *bridge = &own->bridge;
    for (size_t number = 0; number < bridge->from->catalog->table->head.count; number++) {
        const tli_store *store = tli_store_at(bridge->from, number);
        const tli_crossing *crossing;
        if (!is_chosen(own, store)) continue;
        if (own->desc.tables) TLI_TRY(tli_cross(bridge, store, &crossing)); // even if it is empty
        TLI_TRY(tli_transfer_rows(bridge, store));
        if (store->supplement) TLI_TRY(tli_transfer_rows(bridge, store->supplement));
    }
    return TL_OK;
}

static tl_status copy_edges(copier *own) {
    tli_bridge *bridge = &own->bridge;
    for (size_t i = 0; own->desc.keep_ids && i < bridge->copies->head.count; i++) {
        const tl_id id = bridge->copies->head.ids[i];
        if (!tl_entity_is_stand_in(bridge->from, id))
            TLI_TRY(tli_remove_other_edges(bridge, id, own->desc.replace));
    }
    return tli_transfer_edges(bridge);
}

// A record whose entity the source still has may be referred to, so it only leaves its table.
static tl_status take_out(tli_bridge *bridge, tl_id id) {
    TLI_TRY(tli_entity_move(bridge->to, id, NULL, NULL));
    tli_arena_reset(&bridge->passing);
    return tl_table_has(bridge->copies, id) ? TL_OK : tli_add_stand_in(bridge, id);
}

// Removes the rows of a table's counterpart that it lacks itself, by way of the list `absent`.
static tl_status remove_other_rows(tli_bridge *bridge, const tli_store *from, tl_table *absent) {
    const tli_crossing *crossing;
    if (!tli_holds_entities(from) || from == bridge->from->stand_ins) return TL_OK;
    TLI_TRY(tli_cross(bridge, from, &crossing));
    tli_store *store = crossing->to;
    tli_table_erase_all(absent);
    for (size_t left = store ? store->table->head.count : 0; left--;) {
        const tl_id id = store->table->head.ids[left];
        if (tl_table_has(from->table, id) || tli_is_fleeting(bridge->to, id)) continue;
        const bool stays = store->kind == TL_RECORD_TABLE && tli_entity(bridge->from, id);
        TLI_TRY(stays ? take_out(bridge, id) : tl_table_set(absent, id, NULL));
    }
    return absent->head.count ? tli_remove_rows(store, absent->head.ids, absent->head.count) : TL_OK;
}

static tl_status remove_the_rest(copier *own) {
    tl_table *absent = NULL;
    tl_status status = tli_db_ensure(own->bridge.to, &absent, "$absent", 0, 0);
    for (size_t i = 0; status == TL_OK && !own->desc.ids && i < own->desc.table_count; i++)
        status = remove_other_rows(&own->bridge, tli_store_of(own->desc.tables[i]), absent);
    tl_table_free(absent);
    return status == TL_OK ? tli_renew_stand_ins(&own->bridge) : status;
}

static tl_status copy_in(tl_db *to, void *ctx) {
    copier *own = ctx;
    tli_bridge *bridge = &own->bridge;
    const tl_db *from = bridge->from;
    const size_t start = to->log.changes.count;
    TLI_TRY(tli_settle_all(bridge->from));
    TLI_TRY(choose_all(own));
    tl_id *copies = tl_table_rows_mut(bridge->copies);
    for (size_t i = 0; i < bridge->copies->head.count; i++)
        TLI_TRY(make_entity(own, bridge->copies->head.ids[i], &copies[i]));
    TLI_TRY(copy_rows(own));
    TLI_TRY(tli_verify(to, start));
    TLI_TRY(copy_edges(own));
    if (own->desc.replace) TLI_TRY(remove_the_rest(own));
    for (size_t left = from->stand_ins ? bridge->copies->head.count : 0; left--;) {
        const tl_id id = bridge->copies->head.ids[left];
        if (tl_entity_is_stand_in(from, id)) tli_table_delete(bridge->copies, id); // it is no copy
    }
    return TL_OK;
}

static tl_status make_tables(tli_bridge *bridge) {
    TLI_TRY(tli_db_ensure(bridge->to, &bridge->copies, "copies", sizeof(tl_id), 0));
    TLI_TRY(tli_db_ensure(bridge->to, &bridge->born, "$born", 0, 0));
    return tli_db_ensure(bridge->to, &bridge->outsiders, "$outsiders", sizeof(bool), 0);
}

tl_status tl_db_copy(tl_db *to, tl_db *from, const tl_copy_desc *desc) {
    if (!to || !from) return TLI_FAIL_NULL(to ? "from" : "to");
    if (to == from) return TLI_FAIL(TL_ERR_ARG, "cannot copy a database into itself; see tl_entity_clone");
    if (from->loops) return tli_db_idle(from, "copy from a database");
    copier own = {tli_bridge_between(to, from, false), desc ? *desc : (tl_copy_desc){0}, 0};
    if ((own.desc.id_count && !own.desc.ids) || (own.desc.table_count && !own.desc.tables))
        return TLI_FAIL_NULL(own.desc.id_count && !own.desc.ids ? "desc->ids" : "desc->tables");
    own.desc.keep_ids |= own.desc.replace;
    if (own.desc.left_out) own.bridge.left_out = &own.left_out;
    tl_status status = make_tables(&own.bridge);
    if (status == TL_OK) status = tli_transact(to, own.desc.label, TL_BY_EDIT, copy_in, &own);
    const bool made = status == TL_OK || status == TL_ERR_UNSETTLED;
    if (made && own.desc.left_out) *own.desc.left_out = own.left_out;
    if (made && own.desc.copies) {
        *own.desc.copies = own.bridge.copies;
        own.bridge.copies = NULL;
    }
    return tli_bridge_end(&own.bridge, status);
}
