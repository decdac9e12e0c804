// The operations on rows, entities and edges.
#include "inspector/edit/editor.h"
#include "tool/placeholders.h"
#include "tool/words.h"

/* ---- Rows ---- */

static tl_status find_writable_table(tli_editor *editor, tli_table_model **model) {
    TLI_TRY(tli_arg_table(editor->op, editor->all, model));
    if (!tli_model_is_system(*model)) return TL_OK;
    return TLI_FAIL(TL_ERR_ARG, "table '%s' is the library's own, and cannot be written", (*model)->name);
}

static tl_status refuse_kind(const tli_table_model *model, const char *op) {
    return TLI_FAIL(TL_ERR_ARG, "'%s' is not for table '%s', whose kind is '%s'", op, model->name,
                    tli_table_kind_words[model->info.kind]);
}

static tl_status draft_new_row(tli_editor *editor, const tli_table_model *model, tl_id id) {
    if (tl_table_has(model->info.table, id))
        return TLI_FAIL(TL_ERR_EXISTS, "table '%s' already has the row %s", model->name,
                        tli_id_text(id).text);
    TLI_TRY(tli_draft_open(editor, model, NULL));
    TLI_TRY(tli_draft_fill(editor, NULL));
    // A blank row is made in order to be filled in, so it need not obey the rules yet.
    if (!tli_editor_gives_any(editor)) return TL_OK;
    return tli_draft_check_rules(editor, id, NULL);
}

static bool gives_place(const tli_editor *editor) {
    return tli_arg_called(editor->op, "before") || tli_arg_called(editor->op, "after");
}

// Reads "before" or "after" as the row ahead of which to go, or nil for the end. Null stands for no row, so
// "before" null is last, and "after" null is first.
static tl_status read_place(const tli_editor *editor, const tl_table *table, tl_id *next) {
    const tli_arg *before = tli_arg_called(editor->op, "before");
    const tli_arg *after = tli_arg_called(editor->op, "after");
    if (!before == !after) return TLI_FAIL(TL_ERR_ARG, "give the place as either 'before' or 'after'");
    const tli_arg *given = before ? before : after;
    tl_id neighbour = tl_id_nil();
    if (given->kind != TLI_ARG_NULL) {
        TLI_TRY(tli_arg_as_id(given, before ? "before" : "after", &neighbour));
        if (!tl_table_has(table, neighbour))
            return TLI_FAIL(TL_ERR_NOT_FOUND, "table '%s' has no row %s", tl_table_name(table),
                            tli_id_text(neighbour).text);
    }
    if (before) {
        *next = neighbour;
    } else {
        *next = tl_id_is_nil(neighbour) ? tl_table_id_at(table, 0) : tl_table_id_after(table, neighbour);
    }
    return TL_OK;
}

// Puts rows together at the operation's place, in the order given. The row that names the place may be one of
// them, so each goes after the one before it.
static tl_status place_rows(const tli_editor *editor, tl_table *table, const tl_id *ids, size_t count) {
    tl_id next;
    TLI_TRY(read_place(editor, table, &next));
    for (size_t i = 0; i < count; i++) {
        TLI_TRY(tl_table_move(table, ids[i], next));
        next = tl_table_id_after(table, ids[i]);
    }
    return TL_OK;
}

static tl_status store_new_row(tli_editor *editor, const tli_table_model *model, tl_id id) {
    editor->result = id;
    TLI_TRY(tli_draft_store(editor, id, TLI_NEW_ROW));
    return gives_place(editor) ? place_rows(editor, model->info.table, &id, 1) : TL_OK;
}

tl_status tli_edit_move(tli_editor *editor) {
    tli_table_model *model;
    TLI_TRY(find_writable_table(editor, &model));
    tl_id *ids;
    size_t count;
    TLI_TRY(tli_arg_ids(editor->op, &editor->job->arena, &ids, &count));
    return place_rows(editor, model->info.table, ids, count);
}

tl_status tli_edit_create(tli_editor *editor) {
    tli_table_model *model;
    TLI_TRY(find_writable_table(editor, &model));
    const bool is_record = model->info.kind == TL_RECORD_TABLE;
    if (!is_record && model->info.kind != TL_EVENT_TABLE) return refuse_kind(model, "create");
    tl_id id = tl_id_new();
    TLI_TRY(tli_arg_id(editor->op, "id", false, &id));
    if (is_record && tl_entity_alive(editor->db, id) && !tl_table_has(editor->all->missing, id))
        return TLI_FAIL(TL_ERR_EXISTS, "the entity %s already exists", tli_id_text(id).text);

    TLI_TRY(draft_new_row(editor, model, id));
    const tl_id placeholder = tli_draft_placeholder(editor);
    if (!tl_id_is_nil(placeholder) && !tli_arg_called(editor->op, "id")) id = placeholder;
    TLI_TRY(store_new_row(editor, model, id));
    return tli_replace_placeholder(editor, id);
}

tl_status tli_edit_attach(tli_editor *editor) {
    tli_table_model *model;
    TLI_TRY(find_writable_table(editor, &model));
    if (model->info.kind != TL_ATTRIBUTE_TABLE) return refuse_kind(model, "attach");
    tl_id id;
    TLI_TRY(tli_arg_id(editor->op, "id", true, &id));
    TLI_TRY(draft_new_row(editor, model, id));
    return store_new_row(editor, model, id);
}

tl_status tli_edit_detach(tli_editor *editor) {
    tli_table_model *model;
    TLI_TRY(find_writable_table(editor, &model));
    if (model->info.kind != TL_ATTRIBUTE_TABLE && model->info.kind != TL_EVENT_TABLE)
        return refuse_kind(model, "detach");
    tl_id id;
    TLI_TRY(tli_arg_id(editor->op, "id", true, &id));
    TLI_TRY(tli_expect_row(editor, model, id, tl_table_get(model->info.table, id)));
    if (tl_table_has(model->info.table, id))
        TLI_TRY(tli_rules_allow_detach(editor->db, model->info.table, id));
    return tl_table_remove(model->info.table, id);
}

// Gives the edge the operation's values. `link` is either side of that of `model`, and `old` is NULL if the
// edge is new.
static tl_status write_edge_data(tli_editor *editor, const tli_table_model *model, tl_link *link,
                                 tl_edge edge, const tl_edge *old) {
    TLI_TRY(tli_draft_open(editor, model, old));
    TLI_TRY(tli_draft_fill(editor, NULL));
    TLI_TRY(tli_draft_check_rules(editor, tl_id_nil(), old));
    return tl_link_set(link, edge.from, edge.to, (const tl_edge *)tli_draft_row(editor) + 1);
}

static tl_status set_edge_row(tli_editor *editor, const tli_table_model *model) {
    TLI_TRY(tli_arg_id(editor->op, "id", true, &editor->result));
    TLI_TRY(tli_deferred_write(editor));
    const tl_edge *row = tl_table_get(model->info.table, editor->result);
    TLI_TRY(tli_expect_row(editor, model, editor->result, row));
    return write_edge_data(editor, model, model->info.link, *row, row);
}

tl_status tli_edit_set(tli_editor *editor) {
    tli_table_model *model;
    TLI_TRY(tli_arg_table(editor->op, editor->all, &model));
    if (tli_model_has_edge_fields(model)) return set_edge_row(editor, model);
    TLI_TRY(find_writable_table(editor, &model));
    tl_id id = tl_id_nil();
    TLI_TRY(tli_arg_id(editor->op, "id", model->info.kind != TL_RESOURCE_TABLE, &id));
    // Rows are deferred for one table at a time, and a row must be written before it is read again.
    if (editor->deferred.model != model || tl_table_has(editor->deferred.rows, id))
        TLI_TRY(tli_deferred_write(editor));

    const void *row = tl_table_get(model->info.table, id);
    TLI_TRY(tli_expect_row(editor, model, id, row));
    TLI_TRY(tli_draft_open(editor, model, row));
    TLI_TRY(tli_draft_fill(editor, NULL));
    TLI_TRY(tli_draft_check_rules(editor, id, row));
    editor->result = id;
    if (!tl_id_is_nil(tli_draft_conflict(editor, id))) return tli_deferred_add(editor, id);
    TLI_TRY(tli_draft_store(editor, id, TLI_CHANGED_ROW));
    return tli_replace_placeholder(editor, id);
}

/* ---- Entities ---- */

// To a client that expects values, an entity that has gone is a conflict.
static tl_status check_deletable(tli_editor *editor, tl_id id) {
    if (!tli_arg_called(editor->op, "expect")) return tli_require_entity(editor->db, id);
    const tl_archetype *archetype = tl_entity_archetype(editor->db, id);
    if (!archetype) return TLI_FAIL(TL_ERR_CONFLICT, "there is no entity %s", tli_id_text(id).text);
    const tl_table *record = archetype->record;
    if (!record)
        return TLI_FAIL(TL_ERR_ARG, "'expect' is about a record, and %s has none", tli_id_text(id).text);
    return tli_expect_row(editor, tli_model_of(editor->all, record), id, tl_table_get(record, id));
}

tl_status tli_edit_delete(tli_editor *editor) {
    tl_id *ids;
    size_t count;
    TLI_TRY(tli_arg_ids(editor->op, &editor->job->arena, &ids, &count));
    for (size_t i = 0; i < count; i++)
        TLI_TRY(check_deletable(editor, ids[i]));
    return tli_delete_entities(NULL, editor->db, ids, count);
}

/* ---- Edges ---- */

static tl_status read_edge(tli_editor *editor, tl_link **link, tl_edge *edge) {
    const char *name = NULL;
    TLI_TRY(tli_arg_text(editor->op, "link", true, &name));
    TLI_TRY(tli_arg_id(editor->op, "from", true, &edge->from));
    TLI_TRY(tli_arg_id(editor->op, "to", true, &edge->to));
    *link = tl_db_find_link(editor->db, name);
    return *link ? TL_OK : TL_ERR_NOT_FOUND;
}

static tl_status expect_first_target(tli_editor *editor, const tl_link *link, tl_id from) {
    const tli_arg *expected = tli_arg_called(editor->op, "expect");
    if (!expected) return TL_OK;
    tli_reply *reply = &editor->job->reply;
    const size_t start = reply->out.count;
    const tl_id target = tl_link_target(link, from);
    if (tl_id_is_nil(target)) {
        tli_out_raw(&reply->out, "null");
    } else {
        tli_reply_entity(reply, NULL, target);
    }
    return tli_expect_written(editor, expected, start, NULL);
}

// A "before" of null moves the edge to the end.
tl_status tli_edit_link(tli_editor *editor) {
    tl_link *link;
    tl_edge edge;
    TLI_TRY(read_edge(editor, &link, &edge));
    TLI_TRY(expect_first_target(editor, link, edge.from));
    const tli_arg *before = tli_arg_called(editor->op, "before");
    tl_id next = tl_id_nil();
    if (before && before->kind != TLI_ARG_NULL) TLI_TRY(tli_arg_as_id(before, "before", &next));
    TLI_TRY(tli_rules_allow_link(editor->db, link, edge.from, edge.to));
    if (tli_editor_gives_any(editor)) {
        const tl_edge *data = tl_link_get(link, edge.from, edge.to);
        const tli_table_model *model = tli_model_of(editor->all, tl_link_table(link));
        TLI_TRY(write_edge_data(editor, model, link, edge, data ? data - 1 : NULL));
    } else {
        TLI_TRY(tl_link_add(link, edge.from, edge.to));
    }
    if (!before) return TL_OK;
    return tl_link_move(link, edge.from, edge.to, next);
}

tl_status tli_edit_unlink(tli_editor *editor) {
    tl_link *link;
    tl_edge edge;
    TLI_TRY(read_edge(editor, &link, &edge));
    TLI_TRY(tli_rules_allow_unlink(editor->db, link, edge.from, edge.to));
    return tl_link_remove(link, edge.from, edge.to);
}
