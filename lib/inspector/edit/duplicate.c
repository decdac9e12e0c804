// Duplicating an entity. The core clones it, and has each copied row edited here: the entity's record gets
// the operation's values, and every row that would repeat a unique key gets a free one.
#include "inspector/edit/editor.h"

typedef struct duplication {
    tli_editor *editor;
    tl_id original;
    const tli_table_model *record; // its record table, or NULL
    tli_assignments given;         // for the copy's record
} duplication;

// The operation says nothing of such a row, so any part of its keys may be changed.
static tl_status edit_other_row(tli_editor *editor, const tli_table_model *model, tl_id copy) {
    if (!tl_table_index(model->info.table, 0)) return TL_OK;
    TLI_TRY(tli_draft_open(editor, model, tl_table_get(model->info.table, copy)));
    const tli_arg *op = editor->op;
    editor->op = NULL;
    const tl_status status = tli_draft_store(editor, copy, TLI_NEW_ROW);
    editor->op = op;
    return status;
}

static tl_status edit_copied_row(tl_table *table, tl_id copy, tl_id original, void *ctx) {
    const duplication *work = ctx;
    tli_editor *editor = work->editor;
    const tli_table_model *model = tli_model_of(editor->all, table);
    TLI_ASSERT(tli_model_is_record_or_attribute(model) && tl_table_has(table, copy));
    if (model != work->record || !tl_id_equal(original, work->original))
        return edit_other_row(editor, model, copy);
    TLI_TRY(tli_draft_open(editor, model, tl_table_get(table, copy)));
    TLI_TRY(tli_draft_refill(editor, &work->given));
    return tli_draft_store(editor, copy, TLI_NEW_ROW);
}

// The values are applied to a draft of the original before there is a copy. So a pasted key or name cannot
// find the copy, and the copy can be given the id of the placeholder whose key it gets.
static tl_status draft_record(duplication *work) {
    const tl_table *table = work->record->info.table;
    const void *original = tl_table_get(table, work->original);
    TLI_TRY(tli_draft_open(work->editor, work->record, original));
    TLI_TRY(tli_draft_fill(work->editor, &work->given));
    return tli_draft_check_rules(work->editor, work->original, original);
}

tl_status tli_edit_duplicate(tli_editor *editor) {
    duplication work = {.editor = editor};
    TLI_TRY(tli_arg_id(editor->op, "id", true, &work.original));
    TLI_TRY(tli_require_entity(editor->db, work.original));
    work.record = tli_model_of(editor->all, tli_record_table_of(editor->db, work.original));

    tl_clone_desc desc = {.edit = edit_copied_row, .ctx = &work};
    if (work.record) {
        TLI_TRY(draft_record(&work));
        // A clone leaves transient rows out, and this is the very row that is meant.
        if (work.record->info.transient) {
            editor->result = tl_id_new();
            return tli_draft_store(editor, editor->result, TLI_NEW_ROW);
        }
        desc.id = tli_draft_placeholder(editor);
    } else if (tli_arg_called(editor->op, "values") || tli_arg_called(editor->op, "texts")) {
        return TLI_FAIL(TL_ERR_ARG, "the values are for a record, and %s has none",
                        tli_id_text(work.original).text);
    }
    return tl_entity_clone_with(editor->db, work.original, &desc, &editor->result);
}
