// The operations of a batch. Each runs inside its transaction, so one that fails need undo nothing.
#ifndef TLI_EDIT_H
#define TLI_EDIT_H

#include "inspector/poll/api.h"

// Changed rows of one table that wait for their keys to be given up.
typedef struct tli_deferred {
    const tli_table_model *model; // NULL if there are none
    tl_table *rows, *ops;
} tli_deferred;

// A row is put together in `draft`, a standalone table like its own, and then written once: so keys are
// checked only when they are whole.
typedef struct tli_editor {
    tl_inspector *inspector;
    tl_db *db;
    tli_job *job;
    const tli_arg *op;
    size_t number; // of `op` in its batch
    tl_id result;
    const tli_table_model *model; // of the draft
    tl_table *draft;
    tl_table *names, *indexed; // entities by table and name, and the tables that this covers
    tli_deferred deferred;
} tli_editor;

/* ---- draft.c ---- */

// Starts from `row`, or with NULL from the defaults.
tl_status tli_draft_open(tli_editor *edit, const tli_table_model *model, const void *row);

// From the operation's "values" and "texts".
tl_status tli_draft_fill(tli_editor *edit);

// The placeholder whose key the operation has given to the draft, or nil.
tl_id tli_draft_placeholder(const tli_editor *edit);

// Gives a live entity, or any id of a table that holds none, this row. With `fresh`, a unique key that is
// taken and that the operation has not given is changed until it is free.
tl_status tli_draft_store(tli_editor *edit, tl_id id, bool fresh);

// Another row that has one of the unique keys that the draft would give to `id`, or nil.
tl_id tli_draft_rival(const tli_editor *edit, tl_id id);

// Whether the operation gives a value for this path.
bool tli_op_gives(const tli_arg *op, const char *path);

// The text form of a JSON value, or NULL for null.
tl_status tli_text_form(tli_editor *edit, const tli_arg *value, const char **text);

/* ---- deferred.c ---- */

// Keeps the draft as the row of `id`, to be written by the next call.
tl_status tli_deferred_add(tli_editor *edit, tl_id id);

// Writes the deferred rows at once. A failure sets `edit->number` to the operation at fault.
tl_status tli_deferred_write(tli_editor *edit);
void tli_deferred_free(tli_deferred *deferred);

/* ---- placeholder.c ---- */

// The placeholder for the row of `model` that has the key of `row`, or nil.
tl_id tli_placeholder_for(const tli_editor *edit, const tli_table_model *model, const void *row);

// After the current operation has changed a row: if it has given that a placeholder's key, the references to
// the placeholder move to the row.
tl_status tli_placeholder_replace(tli_editor *edit, const tli_table_model *model, tl_id id);

/* ---- paste.c ---- */

// The text form that a spreadsheet's cell stands for: a reference may be a key or a name.
tl_status tli_pasted_form(tli_editor *edit, const tli_model_column *column, const char **text);

/* ---- expect.c ---- */

// Compares with the JSON that the reply has from `mark` on, and takes that off. `field` may be NULL.
tl_status tli_expect_written(tli_editor *edit, const tli_arg *expected, size_t mark, const char *field);

// Checks the operation's "expect", an object of paths, against a row that may be NULL.
tl_status tli_expect_row(tli_editor *edit, const tli_table_model *model, tl_id id, const void *row);

/* ---- The operations ---- */

typedef tl_status tli_op_run(tli_editor *edit);
tli_op_run tli_op_create, tli_op_set, tli_op_duplicate, tli_op_delete, tli_op_attach, tli_op_detach,
    tli_op_link, tli_op_unlink, tli_op_paint;

#endif
