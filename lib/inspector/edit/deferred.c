// Rows that exchange their keys. The core checks unique keys at the end of each write, so a row of a batch
// that is given a key which another still has must wait, and be written together with that one.
#include "inspector/edit/edit.h"

typedef struct deferred_op {
    const tli_arg *op;
    size_t number;
} deferred_op;

void tli_deferred_free(tli_deferred *deferred) {
    tl_table_free(deferred->rows);
    tl_table_free(deferred->ops);
    *deferred = (tli_deferred){0};
}

tl_status tli_deferred_add(tli_editor *edit, tl_id id) {
    tli_deferred *deferred = &edit->deferred;
    if (!deferred->model) {
        const tl_table_desc desc = tl_table_describe(edit->model->info.table);
        deferred->model = edit->model;
        deferred->rows = tl_table_new(&desc);
        deferred->ops = tl_table_new(&(tl_table_desc){.size = sizeof(deferred_op)});
        if (!deferred->rows || !deferred->ops) return TL_ERR_NOMEM;
    }
    TLI_TRY(tl_table_set(deferred->rows, id, tl_table_get(edit->draft, tl_id_nil())));
    return tl_table_set(deferred->ops, id, &(deferred_op){edit->op, edit->number});
}

static void return_to(tli_editor *edit, tl_id id) {
    const deferred_op *op = tl_table_get(edit->deferred.ops, id);
    edit->op = op->op;
    edit->number = op->number;
}

// A row whose key belongs to one that keeps it is written alone, so that the error names its operation.
static tl_status refuse_lasting_duplicates(tli_editor *edit) {
    const tl_table *rows = edit->deferred.rows;
    for (size_t i = 0; i < tl_table_count(rows); i++) {
        const tl_id id = tl_table_ids(rows)[i];
        return_to(edit, id);
        TLI_TRY(tli_draft_open(edit, edit->deferred.model, tl_table_get(rows, id)));
        const tl_id rival = tli_draft_rival(edit, id);
        if (!tl_id_is_nil(rival) && !tl_table_has(rows, rival)) TLI_TRY(tli_draft_store(edit, id, false));
    }
    return TL_OK;
}

tl_status tli_deferred_write(tli_editor *edit) {
    const tli_table_model *model = edit->deferred.model;
    if (!model) return TL_OK;
    const deferred_op current = {edit->op, edit->number};
    const tl_table *rows = edit->deferred.rows;
    TLI_TRY(refuse_lasting_duplicates(edit));
    TLI_TRY(
        tl_table_set_many(model->info.table, tl_table_ids(rows), tl_table_count(rows), tl_table_rows(rows)));
    tli_deferred_free(&edit->deferred);
    edit->op = current.op;
    edit->number = current.number;
    return TL_OK;
}
