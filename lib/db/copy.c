// Copying entities from one database into another.
#include "db/bridge.h"
#include "db/log.h"
#include "db/rows.h"

typedef struct copier {
    tli_bridge bridge;
    tl_copy_desc desc;
    tl_table *copies;
} copier;

static tl_status choose(copier *own, const tl_table *originals) {
    for (size_t i = 0; i < tl_table_count(originals); i++) {
        const tl_id id = originals->head.ids[i];
        if (!tli_is_fleeting(own->bridge.from, id)) TLI_TRY(tl_table_set(own->copies, id, &id));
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

static bool is_chosen(const copier *own, const tli_store *store) {
    const tl_copy_desc *desc = &own->desc;
    for (size_t i = 0; i < desc->table_count; i++)
        if (desc->tables[i] == store->table) return true;
    return !desc->tables && tli_is_saved(store) && !store->link && (tli_holds_entities(store) || !desc->ids);
}

static tl_status copy_in(tl_db *to, void *ctx) {
    copier *own = ctx;
    const tl_db *from = own->bridge.from;
    const size_t start = to->log.changes.count;
    TLI_TRY(tli_settle_all(own->bridge.from));
    TLI_TRY(choose_all(own));
    for (size_t i = 0; i < own->copies->head.count; i++) {
        tl_id *copy = (tl_id *)(void *)tli_table_row(own->copies, i);
        if (!own->desc.keep_ids) do
                *copy = tli_unused_id(to, NULL);
            while (tli_entity(from, *copy));
        if (tli_is_fleeting(to, *copy))
            return TLI_FAIL_ID(TL_ERR_CONFLICT, "%scannot copy: entity %s is transient here", "", *copy);
        if (!tli_entity(to, *copy)) TLI_TRY(tli_entity_insert(to, *copy));
    }
    for (size_t number = 0; number < from->catalog->table->head.count; number++) {
        const tli_store *store = tli_store_at(from, number);
        if (!is_chosen(own, store)) continue;
        TLI_TRY(tli_transfer_rows(&own->bridge, store, own->copies));
        if (store->supplement) TLI_TRY(tli_transfer_rows(&own->bridge, store->supplement, own->copies));
    }
    TLI_TRY(tli_verify(to, start));
    return tli_transfer_edges(&own->bridge, own->copies);
}

tl_status tl_db_copy(tl_db *to, tl_db *from, const tl_copy_desc *desc) {
    if (!to || !from) return TLI_FAIL_NULL(to ? "from" : "to");
    if (to == from) return TLI_FAIL(TL_ERR_ARG, "cannot copy a database into itself; see tl_entity_clone");
    if (from->loops) return tli_db_idle(from, "copy from a database");
    copier own = {tli_bridge_between(to, from, false), desc ? *desc : (tl_copy_desc){0}, NULL};
    if ((own.desc.id_count && !own.desc.ids) || (own.desc.table_count && !own.desc.tables))
        return TLI_FAIL_NULL(own.desc.id_count && !own.desc.ids ? "desc->ids" : "desc->tables");
    TLI_TRY(tli_db_ensure(to, &own.copies, "copies", sizeof(tl_id), 0));
    const tl_status status =
        tli_bridge_end(&own.bridge, tli_transact(to, own.desc.label, TL_BY_EDIT, copy_in, &own));
    if (own.desc.copies && (status == TL_OK || status == TL_ERR_UNSETTLED))
        return *own.desc.copies = own.copies, status;
    tl_table_free(own.copies);
    return status;
}
