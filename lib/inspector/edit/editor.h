// What the operations of a batch share.
//
// A row is put together as a *draft*, in a standalone table like its own, and is then written once. So its
// keys are only checked when they are complete.
#ifndef TLI_INSPECTOR_EDITOR_H
#define TLI_INSPECTOR_EDITOR_H

#include "inspector/edit/edit.h"
#include "tool/design.h"

// Changed rows of one table whose new keys still belong to other rows.
typedef struct tli_deferred_rows {
    const tli_table_model *model; // NULL if there are none
    tl_table *rows;
    tl_table *ops; // for each of those, the operation that has changed it
} tli_deferred_rows;

typedef struct tli_editor {
    tli_poller *poller;
    tl_db *db;
    const tli_models *all;
    tli_job *job;

    const tli_arg *op; // the operation in hand; NULL while a row is stored that it says nothing of
    size_t op_number;  // in its batch
    tl_id result;      // the id to answer with, or nil

    bool previews;      // the transaction will be rolled back
    uint64_t removed;   // for a preview: the values, rows, edges and cells that drops have removed
    uint64_t converted; // and the values that have got another type

    const tli_table_model *model; // of the draft
    tl_table *draft;              // has one row, under the nil id

    tl_table *names;        // from a table and a name to the entity, or to nil if several have that name
    tl_table *named_tables; // those that `names` covers
    tli_deferred_rows deferred;
} tli_editor;

/* ---- draft.c ---- */

// One of an operation's "values" or "texts", in the core's text form.
typedef struct tli_assignment {
    const char *path;
    const char *text; // NULL: null
} tli_assignment;

typedef struct tli_assignments {
    tli_assignment *items; // in the job's arena
    size_t count;
} tli_assignments;

// Starts a draft from `row`, or with NULL from the table's defaults.
tl_status tli_draft_open(tli_editor *editor, const tli_table_model *model, const void *row);
const void *tli_draft_row(const tli_editor *editor);

// Applies the operation's "values" and "texts". If `applied` is not NULL, it gets the list of them.
tl_status tli_draft_fill(tli_editor *editor, tli_assignments *applied);

// Applies such a list to another draft of the same table. Keys and names are not looked up again.
tl_status tli_draft_refill(tli_editor *editor, const tli_assignments *applied);

// Fails if the draft, as the row of `id`, breaks a rule that `old` does not. That is NULL for a new row.
tl_status tli_draft_check_rules(tli_editor *editor, tl_id id, const void *old);

// Whether the operation gives any value at all.
bool tli_editor_gives_any(const tli_editor *editor);

// Whether the operation gives a value for this path.
bool tli_editor_gives(const tli_editor *editor, const char *path);

// The core's text form of a JSON value; NULL for null.
tl_status tli_text_form(tli_editor *editor, const tli_arg *value, const char **text);

/* ---- keys.c ---- */

// Whether a row is being added. If so, a unique key that is taken and that the operation has not given is
// changed until it is free.
typedef enum tli_store_mode { TLI_CHANGED_ROW, TLI_NEW_ROW } tli_store_mode;

// Writes the draft as the row of `id`.
tl_status tli_draft_store(tli_editor *editor, tl_id id, tli_store_mode mode);

// A row other than `id` that has one of the draft's unique keys, or nil.
tl_id tli_draft_conflict(const tli_editor *editor, tl_id id);

// Keeps the draft as the row of `id`, to be written by tli_deferred_write().
tl_status tli_deferred_add(tli_editor *editor, tl_id id);

// Writes the deferred rows together. After a failure, `editor->op_number` is the operation at fault.
tl_status tli_deferred_write(tli_editor *editor);
void tli_deferred_free(tli_deferred_rows *deferred);

// The placeholder whose key the operation has given to the draft, or nil.
tl_id tli_draft_placeholder(const tli_editor *editor);

// For after the operation has stored the row of `id`. If it has given that a placeholder's key, the edges of
// the placeholder move to the row.
tl_status tli_replace_placeholder(tli_editor *editor, tl_id id);

/* ---- expect.c ---- */

// Compares `expected` with the JSON that the reply has from `start` on, and takes that off the reply. `field`
// is for the error, and may be NULL.
tl_status tli_expect_written(tli_editor *editor, const tli_arg *expected, size_t start, const char *field);

// Fails if `row` is NULL, or differs from the operation's "expect", an object whose keys are paths.
tl_status tli_expect_row(tli_editor *editor, const tli_table_model *model, tl_id id, const void *row);

/* ---- properties.c ---- */

// Reads a member that is one of `words`, as its number there. If it is absent, `*number` is left alone.
tl_status tli_arg_word(const tli_arg *object, const char *name, const char *const *words, int *number);

// Reads an object that has some properties of a field. What `edit` points at is in the job's arena.
tl_status tli_read_field_edit(tli_editor *editor, const tli_arg *object, tli_field_edit *edit);

// Reads the member "fields" of `object`, if it has one, as the fields of a new table or struct.
tl_status tli_read_new_fields(tli_editor *editor, const tli_arg *object, const tl_field **fields,
                              size_t *count);

/* ---- tally.c ---- */

// Adds the number of values that are not null in one of the table's fields, at any depth. A list or an array
// counts as its items.
tl_status tli_count_values(const tl_table *table, const tl_field *field, uint64_t *total);

/* ---- The operations: ops.c, duplicate.c, paint.c and schema.c ---- */

typedef tl_status tli_edit_run(tli_editor *editor);
tli_edit_run tli_edit_create, tli_edit_set, tli_edit_delete, tli_edit_attach, tli_edit_detach, tli_edit_link,
    tli_edit_unlink, tli_edit_move, tli_edit_duplicate, tli_edit_paint;
tli_edit_run tli_edit_create_table, tli_edit_rename_table, tli_edit_drop_table, tli_edit_add_field,
    tli_edit_alter_field, tli_edit_move_field, tli_edit_drop_field, tli_edit_create_index,
    tli_edit_drop_index, tli_edit_create_link, tli_edit_rename_link, tli_edit_drop_link,
    tli_edit_create_layer, tli_edit_rename_layer, tli_edit_drop_layer;

#endif
