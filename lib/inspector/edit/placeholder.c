// A row that is given the key of a placeholder is the row that the placeholder stood for.
#include "inspector/edit/edit.h"
#include "tool/placeholders.h"

static tl_id placeholder_with_key(const tl_db *db, const tl_table *missing, const char *table, tl_value key) {
    const tl_id placeholder = tli_placeholder_of(db, table, key);
    if (!tl_id_is_nil(placeholder)) return placeholder;
    // A key that is a UUID names the row with that id, however it is spelled.
    tl_id id;
    const bool is_id = tli_key_is_id(key.as.text.chars, key.as.text.length, &id);
    return is_id && tl_table_has(missing, id) ? id : tl_id_nil();
}

tl_id tli_placeholder_for(const tli_editor *edit, const tli_table_model *model, const void *row) {
    const tl_table *table = model->info.table, *missing = edit->inspector->models.missing;
    if (!tl_table_count(missing) || model->info.kind != TL_RECORD_TABLE) return tl_id_nil();
    const size_t number = tli_key_field(table);
    const tl_value value = number == SIZE_MAX ? tl_null() : tl_row_field(table, row, number);
    if (!value.type) return tl_id_nil();

    const bool is_reference = model->fields[number].type == TL_REF;
    tli_string *key = &edit->job->reply.scratch;
    key->count = 0;
    if (is_reference) {
        tli_string_value(key, tli_key_of_entity(edit->db, NULL, value.as.id));
    } else {
        tli_string_field(key, table, row, model->fields[number].name);
    }
    const tl_value text = tl_text(tli_string_text(key));
    // A UUID that comes from a reference is the id of another row.
    if (is_reference) return tli_placeholder_of(edit->db, model->name, text);
    return placeholder_with_key(edit->db, missing, model->name, text);
}

// The edge keeps its data, and its place among the edges of its other end.
static tl_status move_edge(const tl_edge_iter *edge, tl_id placeholder, tl_id row) {
    tl_link *link = edge->link;
    const bool is_new = !tl_link_has(link, row, edge->target);
    if (is_new) TLI_TRY(tl_link_set(link, row, edge->target, edge->data));
    if (!tl_link_has(link, placeholder, edge->target)) return TL_OK; // the new edge has replaced it
    if (is_new) TLI_TRY(tl_link_move(tl_link_inverse(link), edge->target, row, placeholder));
    return tl_link_remove(link, placeholder, edge->target);
}

tl_status tli_placeholder_replace(tli_editor *edit, const tli_table_model *model, tl_id id) {
    const tl_table *table = model->info.table;
    const size_t number = tli_key_field(table);
    if (number == SIZE_MAX || !tli_op_gives(edit->op, model->fields[number].name)) return TL_OK;
    const tl_id placeholder = tli_placeholder_for(edit, model, tl_table_get(table, id));
    if (tl_id_is_nil(placeholder)) return TL_OK;
    for (tl_edge_iter it = tl_entity_referrers(edit->db, placeholder); tl_edge_next(&it);)
        TLI_TRY(move_edge(&it, placeholder, id));
    for (tl_edge_iter it = tl_entity_references(edit->db, placeholder); tl_edge_next(&it);)
        if (!tli_link_holder(model->all, it.link)) TLI_TRY(move_edge(&it, placeholder, id));
    return tli_drop_unused_placeholder(edit->db, placeholder);
}
