// The operations on rows, entities and edges.
#include "inspector/edit/edit.h"
#include "tool/placeholders.h"
#include "tool/words.h"

static tl_status writable(tli_editor *edit, tli_table_model **model) {
    TLI_TRY(tli_job_table(edit->inspector, edit->op, model));
    if (!tli_model_is_system(*model)) return TL_OK;
    return TLI_FAIL(TL_ERR_ARG, "table '%s' is the library's own, and cannot be written", (*model)->name);
}

static tl_status of_kind(const tli_table_model *model, bool right, const char *op) {
    if (right) return TL_OK;
    return TLI_FAIL(TL_ERR_ARG, "'%s' is not for table '%s', whose kind is '%s'", op, model->name,
                    tli_table_kind_words[model->info.kind]);
}

static tl_status draft_new_row(tli_editor *edit, const tli_table_model *model, tl_id id) {
    if (tl_table_has(model->info.table, id))
        return TLI_FAIL(TL_ERR_EXISTS, "table '%s' already has the row %s", model->name,
                        tli_id_text(id).text);
    TLI_TRY(tli_draft_open(edit, model, NULL));
    return tli_draft_fill(edit);
}

tl_status tli_op_create(tli_editor *edit) {
    tli_table_model *model;
    tl_id id = tl_id_new();
    TLI_TRY(writable(edit, &model));
    const bool is_record = model->info.kind == TL_RECORD_TABLE;
    TLI_TRY(of_kind(model, is_record || model->info.kind == TL_EVENT_TABLE, "create"));
    TLI_TRY(tli_arg_id(edit->op, "id", false, &id));
    if (is_record && tl_entity_alive(edit->db, id) && !tl_table_has(model->all->missing, id))
        return TLI_FAIL(TL_ERR_EXISTS, "the entity %s already exists", tli_id_text(id).text);
    TLI_TRY(draft_new_row(edit, model, id));
    const tl_id placeholder = tli_draft_placeholder(edit);
    if (!tl_id_is_nil(placeholder) && !tli_arg_called(edit->op, "id")) id = placeholder;
    edit->result = id;
    TLI_TRY(tli_draft_store(edit, id, true));
    return tli_placeholder_replace(edit, model, id);
}

tl_status tli_op_attach(tli_editor *edit) {
    tli_table_model *model;
    tl_id id;
    TLI_TRY(writable(edit, &model));
    TLI_TRY(of_kind(model, model->info.kind == TL_ATTRIBUTE_TABLE, "attach"));
    TLI_TRY(tli_arg_id(edit->op, "id", true, &id));
    TLI_TRY(draft_new_row(edit, model, id));
    edit->result = id;
    return tli_draft_store(edit, id, true);
}

tl_status tli_op_detach(tli_editor *edit) {
    tli_table_model *model;
    tl_id id;
    TLI_TRY(writable(edit, &model));
    TLI_TRY(of_kind(model, model->info.kind == TL_ATTRIBUTE_TABLE || model->info.kind == TL_EVENT_TABLE,
                    "detach"));
    TLI_TRY(tli_arg_id(edit->op, "id", true, &id));
    TLI_TRY(tli_expect_row(edit, model, id, tl_table_get(model->info.table, id)));
    return tl_table_remove(model->info.table, id);
}

tl_status tli_op_set(tli_editor *edit) {
    tli_table_model *model;
    tl_id id = tl_id_nil();
    TLI_TRY(writable(edit, &model));
    TLI_TRY(tli_arg_id(edit->op, "id", model->info.kind != TL_RESOURCE_TABLE, &id));
    if (edit->deferred.model != model || tl_table_has(edit->deferred.rows, id))
        TLI_TRY(tli_deferred_write(edit));
    const void *row = tl_table_get(model->info.table, id);
    TLI_TRY(tli_expect_row(edit, model, id, row));
    TLI_TRY(tli_draft_open(edit, model, row));
    TLI_TRY(tli_draft_fill(edit));
    edit->result = id;
    if (!tl_id_is_nil(tli_draft_rival(edit, id))) return tli_deferred_add(edit, id);
    TLI_TRY(tli_draft_store(edit, id, false));
    return tli_placeholder_replace(edit, model, id);
}

tl_status tli_op_delete(tli_editor *edit) {
    tl_id *ids;
    size_t count;
    const bool expects = tli_arg_called(edit->op, "expect");
    TLI_TRY(tli_arg_ids(edit->op, &edit->job->arena, &ids, &count));
    for (size_t i = 0; i < count; i++) {
        const tl_archetype *archetype = tl_entity_archetype(edit->db, ids[i]);
        if (!archetype)
            return TLI_FAIL(expects ? TL_ERR_CONFLICT : TL_ERR_NOT_FOUND, "there is no entity %s",
                            tli_id_text(ids[i]).text);
        if (expects && !archetype->record)
            return TLI_FAIL(TL_ERR_ARG, "'expect' is about a record, and %s has none",
                            tli_id_text(ids[i]).text);
        if (expects)
            TLI_TRY(tli_expect_row(edit, tli_model_of(&edit->inspector->models, archetype->record), ids[i],
                                   tl_table_get(archetype->record, ids[i])));
    }
    return tli_delete_entities(NULL, edit->db, ids, count);
}

static tl_status find_edge(tli_editor *edit, tl_link **link, tl_edge *edge) {
    const char *name = NULL;
    TLI_TRY(tli_arg_text(edit->op, "link", true, &name));
    TLI_TRY(tli_arg_id(edit->op, "from", true, &edge->from));
    TLI_TRY(tli_arg_id(edit->op, "to", true, &edge->to));
    return (*link = tl_db_find_link(edit->db, name)) ? TL_OK : TL_ERR_NOT_FOUND;
}

tl_status tli_op_link(tli_editor *edit) {
    tl_link *link;
    tl_edge edge;
    TLI_TRY(find_edge(edit, &link, &edge));
    const tli_arg *expected = tli_arg_called(edit->op, "expect"),
                  *before = tli_arg_called(edit->op, "before");
    if (expected) {
        tli_reply *reply = &edit->job->reply;
        const size_t mark = reply->out.count;
        const tl_id target = tl_link_target(link, edge.from);
        if (tl_id_is_nil(target)) tli_out_raw(&reply->out, "null");
        if (!tl_id_is_nil(target)) tli_reply_entity(reply, NULL, target);
        TLI_TRY(tli_expect_written(edit, expected, mark, NULL));
    }
    tl_id next = tl_id_nil();
    if (before && before->kind != TLI_ARG_NULL) TLI_TRY(tli_arg_as_id(before, "before", &next));
    TLI_TRY(tl_link_add(link, edge.from, edge.to));
    return before ? tl_link_move(link, edge.from, edge.to, next) : TL_OK;
}

tl_status tli_op_unlink(tli_editor *edit) {
    tl_link *link;
    tl_edge edge;
    TLI_TRY(find_edge(edit, &link, &edge));
    return tl_link_remove(link, edge.from, edge.to);
}
