// Duplicating an entity. The core's clone refuses to repeat a unique key, and most tables that people edit
// have one: those are copied here row by row, under the same rules, with keys that are free.
#include "inspector/edit/edit.h"

static tl_id copy_of(const tl_table *copies, tl_id id) {
    const tl_id *copy = tl_table_get(copies, id);
    return copy ? *copy : id;
}

static bool is_transient(const tli_editor *edit, tl_id id) {
    const tli_table_model *record =
        tli_model_of(&edit->inspector->models, tl_entity_archetype(edit->db, id)->record);
    return record && record->info.transient;
}

// Makes a bare entity for the root, unless a placeholder is to be its copy, and for each that a destroy would
// cascade to.
static tl_status gather(const tli_editor *edit, tl_id root, tl_id placeholder, tl_table *copies) {
    tl_db *db = edit->db;
    TLI_TRY(tl_table_insert(copies, root, &placeholder));
    for (size_t i = 0; i < tl_table_count(copies); i++) {
        const tl_id id = tl_table_ids(copies)[i];
        for (tl_edge_iter it = tl_entity_referrers(db, id); tl_edge_next(&it);) {
            const tl_link_desc *link = tl_link_describe(it.link);
            if (link->on_target_destroy == TL_CASCADE && !link->transient &&
                !tl_table_has(copies, it.target) && !is_transient(edit, it.target))
                TLI_TRY(tl_table_insert(copies, it.target, NULL));
        }
        if (tl_id_is_nil(copy_of(copies, id))) TLI_TRY(tl_entity_create(db, tl_table_get_mut(copies, id)));
    }
    return TL_OK;
}

static tl_status copy_row(tli_editor *edit, const tli_table_model *model, const tl_table *copies, tl_id id,
                          bool filled) {
    TLI_TRY(tli_draft_open(edit, model, tl_table_get(model->info.table, id)));
    for (tl_edge_iter it = tl_entity_references(edit->db, id); tl_edge_next(&it);)
        if (tli_link_holder(model->all, it.link) == model->info.table && tl_table_has(copies, it.target))
            TLI_TRY(tl_table_set_value(edit->draft, tl_id_nil(),
                                       tl_link_name(it.link) + strlen(model->name) + 1,
                                       tl_ref(copy_of(copies, it.target))));
    if (filled) TLI_TRY(tli_draft_fill(edit));
    const tli_arg *op = edit->op;
    edit->op = filled ? op : NULL; // what the operation gives is for the root's record alone
    const tl_status status = tli_draft_store(edit, copy_of(copies, id), true);
    edit->op = op;
    return status;
}

static tl_status copy_entity(tli_editor *edit, const tl_table *copies, tl_id id, bool root) {
    const tl_archetype *archetype = tl_entity_archetype(edit->db, id);
    for (size_t i = 0; i < archetype->table_count; i++) {
        const tli_table_model *model = tli_model_of(&edit->inspector->models, archetype->tables[i]);
        if (!model->info.transient)
            TLI_TRY(copy_row(edit, model, copies, id, root && model->info.table == archetype->record));
    }
    for (tl_edge_iter it = tl_entity_references(edit->db, id); tl_edge_next(&it);) {
        const tl_link_desc *link = tl_link_describe(it.link);
        const bool exclusive = link->kind == TL_ONE_TO_MANY || link->kind == TL_ONE_TO_ONE;
        if (!link->transient && !tli_link_holder(&edit->inspector->models, it.link) &&
            (!exclusive || tl_table_has(copies, it.target)))
            TLI_TRY(tl_link_set(it.link, copy_of(copies, id), copy_of(copies, it.target), it.data));
    }
    return TL_OK;
}

// Edges arrive in the order in which their sources were copied, which need not be the one that `id` has them
// in.
static tl_status copy_referrer_order(const tli_editor *edit, const tl_table *copies, tl_id id) {
    const tl_id copy = copy_of(copies, id);
    for (tl_edge_iter it = tl_entity_referrers(edit->db, id); tl_edge_next(&it);) {
        const tl_id *source = tl_table_get(copies, it.target);
        if (source && tl_link_has(it.link, copy, *source))
            TLI_TRY(tl_link_move(it.link, copy, *source, tl_id_nil()));
    }
    return TL_OK;
}

static tl_status copy_all(tli_editor *edit, tl_id root, tl_id placeholder, tl_table *copies) {
    TLI_TRY(gather(edit, root, placeholder, copies));
    const tl_id *originals = tl_table_ids(copies);
    for (size_t i = 0; i < tl_table_count(copies); i++)
        TLI_TRY(copy_entity(edit, copies, originals[i], i == 0));
    for (size_t i = 0; i < tl_table_count(copies); i++)
        TLI_TRY(copy_referrer_order(edit, copies, originals[i]));
    edit->result = copy_of(copies, root);
    return TL_OK;
}

static tl_status copy_with_new_keys(tli_editor *edit, tl_id root, tl_id placeholder) {
    tl_table *copies = tl_table_new(&(tl_table_desc){.size = sizeof(tl_id)});
    if (!copies) return TL_ERR_NOMEM;
    const tl_status status = copy_all(edit, root, placeholder, copies);
    tl_table_free(copies);
    return status;
}

tl_status tli_op_duplicate(tli_editor *edit) {
    tl_id id;
    TLI_TRY(tli_arg_id(edit->op, "id", true, &id));
    const tl_archetype *archetype = tl_entity_archetype(edit->db, id);
    if (!archetype) return TLI_FAIL(TL_ERR_NOT_FOUND, "there is no entity %s", tli_id_text(id).text);
    const tli_table_model *record = tli_model_of(&edit->inspector->models, archetype->record);
    const bool fills = tli_arg_called(edit->op, "values") || tli_arg_called(edit->op, "texts");
    if (fills && !record)
        return TLI_FAIL(TL_ERR_ARG, "the values are for a record, and %s has none", tli_id_text(id).text);
    if (record && record->info.transient) { // a clone would leave out the very row that is meant
        TLI_TRY(tli_draft_open(edit, record, tl_table_get(record->info.table, id)));
        TLI_TRY(tli_draft_fill(edit));
        return tli_draft_store(edit, edit->result = tl_id_new(), true);
    }
    if (fills) {
        TLI_TRY(tli_draft_open(edit, record, tl_table_get(record->info.table, id)));
        TLI_TRY(tli_draft_fill(edit));
        const tl_id placeholder = tli_draft_placeholder(edit);
        if (!tl_id_is_nil(placeholder)) return copy_with_new_keys(edit, id, placeholder);
    }
    const tl_status status = tl_entity_clone(edit->db, id, &edit->result);
    if (status == TL_ERR_EXISTS) return copy_with_new_keys(edit, id, tl_id_nil());
    if (status != TL_OK || !fills) return status;
    TLI_TRY(tli_draft_open(edit, record, tl_table_get(record->info.table, edit->result)));
    TLI_TRY(tli_draft_fill(edit));
    return tli_draft_store(edit, edit->result, false);
}
