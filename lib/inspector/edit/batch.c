// Several operations as one transaction and one undo step.
#include "inspector/edit/edit.h"

#define MAX_OPS 100000

typedef struct operation {
    const char *name, *label, *takes;
    tli_op_run *run;
} operation;

static const operation operations[] = {
    {"create", "Add", "table id values texts", tli_op_create},
    {"set", "Edit", "table id values texts expect", tli_op_set},
    {"duplicate", "Duplicate", "id values texts", tli_op_duplicate},
    {"delete", "Delete", "id ids expect", tli_op_delete},
    {"attach", "Attach", "table id values texts", tli_op_attach},
    {"detach", "Detach", "table id expect", tli_op_detach},
    {"link", "Link", "link from to before expect", tli_op_link},
    {"unlink", "Unlink", "link from to", tli_op_unlink},
    {"paint", "Paint", "grid layer cells box value expect", tli_op_paint},
    {0},
};

static const operation *operation_called(const char *name) {
    for (const operation *each = operations; each->name; each++)
        if (strcmp(each->name, name) == 0) return each;
    tli_set_error(TL_ERR_ARG, "there is no operation '%.*s'", tli_quotable(name, 80), name);
    return NULL;
}

// `others` are the members that the operation's object has beside its own.
static tl_status run(tli_editor *edit, const operation *what, const tli_arg *op, const char *others) {
    unsigned char buffer[128];
    tli_arena arena = TLI_ARENA_IN(*TLI_HEAP, buffer);
    const char *takes = tli_arena_join(&arena, what->takes, " ", others);
    const tl_status status = takes ? tli_args_allow(op, takes) : TL_ERR_NOMEM;
    tli_arena_free(&arena);
    edit->op = op, edit->result = tl_id_nil();
    return status == TL_OK ? what->run(edit) : status;
}

static void put_result(const tli_editor *edit, const char *key) {
    tli_out_key(&edit->job->reply.out, key);
    tli_out_value(&edit->job->reply.out, tl_id_is_nil(edit->result) ? tl_null() : tl_ref(edit->result),
                  false);
}

static tl_status run_listed(tli_editor *edit, const tli_arg *op) {
    const char *name = NULL;
    TLI_TRY(tli_arg_text(op, "op", true, &name));
    const operation *what = operation_called(name);
    if (!what) return TL_ERR_ARG;
    if (what->run != tli_op_set) TLI_TRY(tli_deferred_write(edit));
    return run(edit, what, op, "op");
}

static tl_status run_each(tli_editor *edit, const tli_arg *ops) {
    tli_out_open(&edit->job->reply.out, "ids", "[");
    TLI_EACH_ARG (op, ops) {
        TLI_TRY(run_listed(edit, op));
        put_result(edit, NULL);
        edit->number++;
    }
    tli_string_put(&edit->job->reply.out, "]");
    return tli_deferred_write(edit);
}

static tl_status run_batch(tli_editor *edit, const tli_arg *ops) {
    const tl_status status = run_each(edit, ops);
    if (status != TL_OK) tli_out_count(&edit->job->blame, "op", edit->number);
    return status;
}

static tl_status run_single(tli_editor *edit, const operation *what) {
    TLI_TRY(run(edit, what, edit->job->args, "label amend"));
    put_result(edit, "id");
    return tli_deferred_write(edit);
}

// With no `ops`, the body is one operation.
static tl_status transact(tl_inspector *inspector, tli_job *job, const operation *what, const tli_arg *ops) {
    const char *label = what ? what->label : "Edit";
    TLI_TRY(tli_arg_text(job->args, "label", false, &label));
    if (strlen(label) > 1000) return TLI_FAIL(TL_ERR_LIMIT, "'label' is longer than 1000 bytes");
    TLI_TRY(tli_edit_begin(inspector, label));
    tli_editor edit = {.inspector = inspector, .db = inspector->db, .job = job};
    bool amend = false;
    tl_status status = tli_edit_amends(inspector, job->args, &amend);
    if (status == TL_OK) status = what ? run_single(&edit, what) : run_batch(&edit, ops);
    tl_table_free(edit.draft);
    tl_table_free(edit.names);
    tl_table_free(edit.indexed);
    tli_deferred_free(&edit.deferred);
    return tli_edit_end(inspector, job, status, amend);
}

tl_status tli_route_batch(tl_inspector *inspector, tli_job *job) {
    const tli_arg *ops;
    TLI_TRY(tli_arg_group(job->args, "ops", TLI_ARG_ARRAY, &ops));
    if (!ops) return TLI_FAIL(TL_ERR_ARG, "'ops' is missing: give an array");
    if (ops->count > MAX_OPS) return TLI_FAIL(TL_ERR_LIMIT, "a batch has at most %d operations", MAX_OPS);
    return transact(inspector, job, NULL, ops);
}

tl_status tli_route_single(tl_inspector *inspector, tli_job *job) {
    return transact(inspector, job, operation_called(job->route->name), NULL);
}
