// Laying out the rows that a table is to have, and deciding what becomes of its old values and defaults.
#include "import/plan/importer.h"
#include "tool/words.h"

// A field that changes its type keeps its default if the new type can hold that.
static tl_status drop_default_if_unfit(const tli_import *import, const tli_table_plan *plan,
                                       tl_field *field) {
    tl_table *trial = tl_table_new(&(tl_table_desc){.fields = field, .field_count = 1});
    const tl_status status = trial ? TL_OK : tl_last_status();
    tl_table_free(trial);
    if (status == TL_ERR_NOMEM) return status;
    if (status == TL_OK && field->type != TL_REF) return TL_OK;
    tli_warn(&import->reading, "%s: column '%s' loses its default '%s', which does not fit its new type",
             plan->sheet.path, field->name, tli_excerpt(field->default_text).text);
    field->default_text = NULL;
    return TL_OK;
}

// A table that is laid out anew takes its defaults from its fields alone, so its row of defaults is put
// there.
static tl_status keep_defaults(tli_import *import, tli_table_plan *plan) {
    const tl_table_desc old = tl_table_describe(plan->table);
    TLI_ASSERT(old.field_count <= plan->field_count);
    for (size_t i = 0; i < old.field_count; i++) {
        tl_field *field = &plan->fields[i];
        if (field->default_text || !tli_field_has_default(plan->table, i)) continue;
        import->scratch.count = 0;
        tli_string_field(&import->scratch, plan->table, old.defaults, old.fields[i].name);
        TLI_TRY(tli_import_keep_scratch(import, &field->default_text));
        if (tli_compare_fields(&old.fields[i], field) == TLI_FIELD_RETYPED)
            TLI_TRY(drop_default_if_unfit(import, plan, field));
    }
    return tli_string_status(&import->scratch);
}

tl_status tli_plan_layout(tli_import *import, tli_table_plan *plan) {
    if (plan->is_link) return TL_OK;
    tl_table_desc desc = {
        .name = plan->sheet.table, .fields = plan->fields, .field_count = plan->field_count};
    if (plan->table && !plan->changes_fields) desc = tl_table_describe(plan->table);
    if (plan->table && plan->changes_fields) TLI_TRY(keep_defaults(import, plan));
    plan->layout = tl_table_new(&desc);
    if (!plan->layout) return TLI_FAIL_FILE(tl_last_status(), plan->sheet.path, "%s", tl_last_error());
    const size_t size = tl_table_row_size(plan->layout);
    if (!tli_array_fits(plan->sheet.height, size))
        return TLI_FAIL_FILE(TL_ERR_LIMIT, plan->sheet.path, "%s", "its rows are too large");
    return TLI_ROOM(TLI_HEAP, plan->rows, plan->sheet.height * size + 1);
}

/* ---- Retyped fields ---- */

// Whether a value of the column's field is to stay as the database has it.
static bool keeps_old_values(const tli_table_plan *plan, size_t column, bool *is_edit) {
    const size_t field = plan->columns[column].field;
    for (size_t i = 0; i < tl_table_count(plan->table); i++) {
        const tl_id id = tl_table_ids(plan->table)[i];
        if (!tl_row_field(plan->table, tli_nth_row(plan->table, i), field).type) continue;
        const size_t *row = tl_table_get(plan->claimed, id);
        *is_edit = row != NULL;
        if (row ? tli_cell_is_kept(plan, *row, column) : !tl_table_has(plan->stale, id)) return true;
    }
    return false;
}

static tl_status refuse_conversion(const tli_table_plan *plan, const tl_field *old, const tl_field *field,
                                   const char *cause) {
    const bool is_inside = old->type == TL_STRUCT && field->type == TL_STRUCT && old->list == field->list &&
                           old->count == field->count;
    const char *change =
        is_inside ? "give a member its new type" : "change to or from a reference, list or struct";
    return TLI_FAIL_FILE(TL_ERR_CONFLICT, plan->sheet.path, "column '%s' cannot %s while %s", old->name,
                         change, cause);
}

// Of the changes that an import cannot make, `taula field` makes those between a column's keys and
// references.
static tl_status refuse_for_edits(const tli_table_plan *plan, const tl_field *old, const tl_field *field) {
    const bool to_reference = field->type == TL_REF && field->target && tli_type_holds_keys(old->type);
    const bool to_key = old->type == TL_REF && old->target && tli_type_holds_keys(field->type);
    if ((!to_reference && !to_key) || !tli_field_is_single(old) || !tli_field_is_single(field))
        return refuse_conversion(plan, old, field,
                                 "the database has edits there; make them in the file too and add --prefer "
                                 "file, or see --overwrite");
    return TLI_FAIL_FILE(
        TL_ERR_CONFLICT, plan->sheet.path,
        "column '%s' cannot change to or from a reference while the database has edits there; "
        "run 'taula field DB %s.%s --type %s%s%s', or see --overwrite",
        old->name, plan->sheet.table, old->name, tli_type_word(field->type), to_reference ? " --target " : "",
        to_reference ? field->target : "");
}

// Old values need converting only if some are to stay. References cannot be converted.
static tl_status plan_conversion(const tli_table_plan *plan, size_t number) {
    tli_column_plan *column = &plan->columns[number];
    const tl_field *old = tli_nth_field(plan->table, column->field);
    const tl_field *field = &plan->fields[column->field];
    bool is_edit = false;
    const bool keeps_values = keeps_old_values(plan, number, &is_edit);
    const bool can_be_null =
        old->nullable || old->type == TL_TEXT || old->type == TL_JSON || old->type == TL_REF;
    column->drops_values = can_be_null && !keeps_values;
    const bool converts = !keeps_values || tli_values_convert(old, field);
    if (column->drops_values || (old->type != TL_REF && !column->target && converts)) return TL_OK;
    if (keeps_values && is_edit) return refuse_for_edits(plan, old, field);
    if (!keeps_values) return refuse_conversion(plan, old, field, "its field cannot be null");
    return refuse_conversion(
        plan, old, field, "the table has rows with values there that the file lacks; --prune removes them");
}

tl_status tli_plan_conversions(const tli_table_plan *plan) {
    for (size_t i = 0; i < plan->sheet.width; i++)
        if (plan->columns[i].retyped) TLI_TRY(plan_conversion(plan, i));
    return TL_OK;
}
