// Running one or several operations as one transaction and one undo step.
#include "inspector/edit/editor.h"
#include "sandbox/sandbox.h"

#define MAX_OPS 100000
#define MAX_LABEL_BYTES 1000

typedef struct edit_operation {
    const char *name;
    const char *label; // of its undo step, if it is posted alone
    const char *takes; // the names of its arguments
    tli_edit_run *run;
    enum { ROWS, SCHEMA } changes;
} edit_operation;

static const edit_operation operations[] = {
    {"create", "Add", "table id values texts before after", tli_edit_create, ROWS},
    {"set", "Edit", "table id values texts expect", tli_edit_set, ROWS},
    {"duplicate", "Duplicate", "id values texts", tli_edit_duplicate, ROWS},
    {"delete", "Delete", "id ids expect", tli_edit_delete, ROWS},
    {"attach", "Attach", "table id values texts before after", tli_edit_attach, ROWS},
    {"detach", "Detach", "table id expect", tli_edit_detach, ROWS},
    {"move", "Move", "table id ids before after", tli_edit_move, ROWS},
    {"link", "Link", "link from to before expect values texts", tli_edit_link, ROWS},
    {"unlink", "Unlink", "link from to", tli_edit_unlink, ROWS},
    {"paint", "Paint", "grid layer cells box value expect", tli_edit_paint, ROWS},
    {"create_table", "Create table", "table kind fields", tli_edit_create_table, SCHEMA},
    {"rename_table", "Rename table", "table name", tli_edit_rename_table, SCHEMA},
    {"drop_table", "Drop table", "table", tli_edit_drop_table, SCHEMA},
    {"add_field", "Add field", "table within field", tli_edit_add_field, SCHEMA},
    {"alter_field", "Change field", "table path field", tli_edit_alter_field, SCHEMA},
    {"move_field", "Move field", "table path before", tli_edit_move_field, SCHEMA},
    {"drop_field", "Drop field", "table path", tli_edit_drop_field, SCHEMA},
    {"create_index", "Create index", "table fields unique ordered", tli_edit_create_index, SCHEMA},
    {"drop_index", "Drop index", "table fields", tli_edit_drop_index, SCHEMA},
    {"create_link", "Create link", "link inverse_name kind on_target_destroy acyclic", tli_edit_create_link,
     SCHEMA},
    {"rename_link", "Rename link", "link name", tli_edit_rename_link, SCHEMA},
    {"drop_link", "Drop link", "link", tli_edit_drop_link, SCHEMA},
    {"create_layer", "Create layer", "grid layer type width height depth", tli_edit_create_layer, SCHEMA},
    {"rename_layer", "Rename layer", "grid layer name", tli_edit_rename_layer, SCHEMA},
    {"drop_layer", "Drop layer", "grid layer", tli_edit_drop_layer, SCHEMA},
};

// NULL if there is none.
static const edit_operation *operation_called(const char *name) {
    for (size_t i = 0; i < sizeof operations / sizeof *operations; i++)
        if (strcmp(operations[i].name, name) == 0) return &operations[i];
    return NULL;
}

// `others` are the members that the object may have beside the operation's own arguments.
static tl_status check_members(const edit_operation *operation, const tli_arg *op, const char *others) {
    unsigned char buffer[128];
    tli_arena arena = TLI_ARENA_IN(*TLI_HEAP, buffer);
    const char *names = tli_arena_join(&arena, operation->takes, " ", others);
    tl_status status = TL_ERR_NOMEM;
    if (names) status = tli_args_allow(op, names);
    tli_arena_free(&arena);
    return status;
}

// A schema edit is refused if a stored check would stop working.
static tl_status run_guarded(tli_editor *editor, const edit_operation *operation) {
    if (operation->changes == ROWS) return operation->run(editor);
    tli_check_guard guard;
    TLI_TRY(tli_check_guard_begin(&guard, editor->db));
    return tli_check_guard_end(&guard, operation->run(editor));
}

// Writes the operation's result under `key`, which may be NULL.
static tl_status run_operation(tli_editor *editor, const edit_operation *operation, const tli_arg *op,
                               const char *key) {
    TLI_ASSERT(tl_db_busy(editor->db) && !tli_models_outdated(editor->all));
    editor->op = op;
    editor->result = tl_id_nil();
    TLI_TRY(run_guarded(editor, operation));
    const tl_value result = tl_id_is_nil(editor->result) ? tl_null() : tl_ref(editor->result);
    tli_out_member(&editor->job->reply.out, key, result);
    return TL_OK;
}

// Frees all that refers to the table models.
static void clear_editor(tli_editor *editor) {
    tl_table_free(editor->draft);
    tl_table_free(editor->names);
    tl_table_free(editor->named_tables);
    editor->model = NULL;
    editor->draft = NULL;
    editor->names = NULL;
    editor->named_tables = NULL;
    tli_deferred_free(&editor->deferred);
}

// The operations after a schema edit must know of it. A delete too may add a table: that of placeholders.
static tl_status refresh_models(tli_editor *editor) {
    if (!tli_models_outdated(editor->all)) return TL_OK;
    TLI_ASSERT(!editor->deferred.model);
    clear_editor(editor);
    return tli_watch_sync(editor->poller);
}

// Only consecutive "set"s can exchange keys, so any other operation first has the deferred rows written.
static tl_status run_item(tli_editor *editor, const tli_arg *op) {
    TLI_TRY(refresh_models(editor));
    const char *name = NULL;
    TLI_TRY(tli_arg_text(op, "op", true, &name));
    const edit_operation *operation = operation_called(name);
    if (!operation) return TLI_FAIL(TL_ERR_ARG, "there is no operation '%.*s'", tli_quotable(name, 80), name);
    if (operation->run != tli_edit_set) TLI_TRY(tli_deferred_write(editor));
    TLI_TRY(check_members(operation, op, "op"));
    return run_operation(editor, operation, op, NULL);
}

static tl_status run_items(tli_editor *editor, const tli_arg *ops) {
    tli_string *out = &editor->job->reply.out;
    tli_out_open(out, "ids", "[");
    TLI_EACH_ARG (op, ops) {
        TLI_TRY(run_item(editor, op));
        editor->op_number++;
    }
    tli_string_put(out, "]");
    return tli_deferred_write(editor);
}

static tl_status run_batch(tli_editor *editor) {
    const tl_status status = run_items(editor, tli_arg_called(editor->job->args, "ops"));
    if (status != TL_OK) tli_out_count(&editor->job->error_details, "op", editor->op_number);
    return status;
}

static const edit_operation *operation_of_route(const tli_job *job) {
    const edit_operation *operation = operation_called(job->route->name);
    TLI_ASSUME(operation);
    return operation;
}

static tl_status run_single(tli_editor *editor) {
    const edit_operation *operation = operation_of_route(editor->job);
    TLI_TRY(check_members(operation, editor->job->args, "label amend preview"));
    TLI_TRY(run_operation(editor, operation, editor->job->args, "id"));
    return tli_deferred_write(editor);
}

static tl_status end_preview(const tli_editor *editor) {
    tli_string *out = &editor->job->reply.out;
    tli_out_count(out, "removed", editor->removed);
    tli_out_count(out, "converted", editor->converted);
    return tl_db_rollback(editor->db);
}

// `label` is the default for the undo step.
static tl_status run_in_transaction(tli_poller *poller, tli_job *job, const char *label, tli_edit_run *run) {
    TLI_TRY(tli_arg_text(job->args, "label", false, &label));
    if (strlen(label) > MAX_LABEL_BYTES)
        return TLI_FAIL(TL_ERR_LIMIT, "'label' is longer than %d bytes", MAX_LABEL_BYTES);
    TLI_TRY(tli_begin_edit(poller, label));
    tli_editor editor = {.poller = poller, .db = poller->db, .all = &poller->models, .job = job};
    bool amend = false;
    tl_status status = tli_arg_amend(job->args, poller, &amend);
    if (status == TL_OK) status = tli_arg_flag(job->args, "preview", &editor.previews);
    if (status == TL_OK) status = run(&editor);
    TLI_ASSERT(status != TL_OK || !editor.deferred.model);
    clear_editor(&editor);
    if (status == TL_OK && editor.previews) return end_preview(&editor);
    return tli_end_edit(poller, job, status, amend);
}

tl_status tli_route_batch(tli_poller *poller, tli_job *job) {
    const tli_arg *ops;
    TLI_TRY(tli_arg_group(job->args, "ops", TLI_ARG_ARRAY, &ops));
    if (!ops) return TLI_FAIL(TL_ERR_ARG, "'ops' is missing: give an array");
    if (ops->count > MAX_OPS) return TLI_FAIL(TL_ERR_LIMIT, "a batch has at most %d operations", MAX_OPS);
    return run_in_transaction(poller, job, "Edit", run_batch);
}

tl_status tli_route_single(tli_poller *poller, tli_job *job) {
    return run_in_transaction(poller, job, operation_of_route(job)->label, run_single);
}
