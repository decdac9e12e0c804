// Choosing the type of each column's field.
#include "schema/types.h"
#include "import/plan/damage.h"

static bool may_retype(const tli_import *import, const tl_field *field) {
    return import->reading.desc->reshape && tli_field_is_single(field);
}

// Whether a field is text only because it has never had a value.
static bool is_undecided(const tli_import *import, const tli_table_plan *plan, size_t number) {
    return tli_field_exists(plan, number) && may_retype(import, &plan->fields[number]) &&
           plan->fields[number].type == TL_TEXT && tli_field_is_undecided(plan->table, number);
}

static void mark_as_decided(const tli_import *import, tl_field *field) {
    if (tli_has_undecided_mark(field) && import->reading.desc->reshape) field->description = NULL;
}

// The type that a rule, the table or the file gives a column; 0 if its cells are to decide. A field that
// exists keeps its type, so that a slip in one cell is an error and not a new type.
static tl_type required_type(const tli_import *import, const tli_table_plan *plan, size_t number) {
    const tli_column_plan *column = &plan->columns[number];
    if (column->asked_type) return column->asked_type;
    if (column->target) return TL_REF;
    if (!tli_declared(&plan->sheet, number) && is_undecided(import, plan, column->field)) return 0;
    return plan->fields[column->field].type;
}

// The cases in which the cells change a type that no rule has asked for.
static tl_type widened_type(const tli_import *import, const tli_table_plan *plan, size_t number,
                            tli_verdict cells, tl_type type) {
    const tli_column_plan *column = &plan->columns[number];
    const tl_field *declared = tli_declared(&plan->sheet, number);
    const tl_field *field = &plan->fields[column->field];
    if (column->asked_type || !may_retype(import, field)) return type;
    const tl_type seen = cells.type;
    if (declared && declared->type == type) return type;
    const bool is_integer = tli_is_number_type(type) && !tli_type_is_real(type);
    const bool may_widen = declared ? is_integer && tli_type_is_real(declared->type) : type == TL_I64;
    if (may_widen && seen == TL_F64 && cells.needs_reals) return TL_F64;
    // A map's tables are replaced whole, and Tiled has changed the types of its members over the years.
    const bool seen_verbatim = seen == TL_TEXT || seen == TL_JSON;
    const bool file_agrees = !declared || declared->type == seen;
    if (plan->sheet.replaces_rows && seen_verbatim && file_agrees && type != TL_REF && type != TL_JSON)
        return seen;
    return type;
}

static void set_type(tli_table_plan *plan, tli_column_plan *column, tl_type type) {
    TLI_ASSERT(type);
    tl_field *field = &plan->fields[column->field];
    if (type != field->type) *field = tli_retyped_field(field, type);
    if (type != TL_REF) column->target = NULL;
    // Where names differ only in case, the rules may have given the field's target to another column.
    if (type == TL_REF && !column->target && tli_field_is_single(field))
        column->target = field->target ? field->target : "";
    if (column->target && *column->target) field->target = column->target;
}

// A new field is made as the file declares it, and one that exists grows. A rule comes before either.
static tl_status take_declared(tli_import *import, tli_table_plan *plan, size_t number) {
    const tl_field *declared = tli_declared(&plan->sheet, number);
    tli_column_plan *column = &plan->columns[number];
    tl_field *field = &plan->fields[column->field];
    if (!declared || (column->asked_type && column->asked_type != declared->type)) return TL_OK;
    if (field->type && !import->reading.desc->reshape) return TL_OK;
    // A project declares a type other than the field's only if it has been changed in the editor.
    if (plan->sheet.replaces_rows && field->type && !column->rules) {
        TLI_TRY(tli_follow_declared_type(&import->reading.arena, field, declared));
        column->target = NULL;
    }
    if (column->target && declared->type != TL_REF) return TL_OK;
    if (declared->type != TL_TEXT && is_undecided(import, plan, column->field)) {
        const tl_field old = *field;
        *field = *declared;
        field->name = old.name;
        field->key = old.key;
        field->former_names = old.former_names;
        field->nullable = true;
        return TL_OK;
    }
    return tli_grow_field(&import->reading.arena, field, declared);
}

// Notes how a column's field differs from the one that its table has.
static void note_change(tli_table_plan *plan, tli_column_plan *column) {
    if (!tli_field_exists(plan, column->field)) {
        plan->changes_fields = true;
        return;
    }
    const tl_field *old = tli_nth_field(plan->table, column->field);
    const tli_field_change change = tli_compare_fields(old, &plan->fields[column->field]);
    column->retyped = change == TLI_FIELD_RETYPED;
    if (change != TLI_FIELD_SAME ||
        tli_has_undecided_mark(old) != tli_has_undecided_mark(&plan->fields[column->field]))
        plan->changes_fields = true;
}

// For a field of text that gets its first values, and they are all numbers.
static void warn_of_numbers_as_text(const tli_import *import, const tli_table_plan *plan, size_t number) {
    const tli_sheet *sheet = &plan->sheet;
    const tli_column_plan *column = &plan->columns[number];
    if (column->asked_type || tli_declared(sheet, number) || !tli_field_exists(plan, column->field)) return;
    if (!tl_table_count(plan->table) || !tli_field_is_all_null(plan->table, column->field)) return;
    tli_warn(&import->reading,
             "%s: the field '%s' is text, so its numbers compare as texts; --type changes that", sheet->path,
             sheet->names[number]);
}

static tl_status choose_type(tli_import *import, tli_table_plan *plan, const tli_survey *survey,
                             size_t number) {
    tli_column_plan *column = &plan->columns[number];
    TLI_ASSERT(column->field < plan->field_count);
    TLI_TRY(take_declared(import, plan, number));
    TLI_TRY(tli_plan_compound(import, plan, number));
    tl_field *field = &plan->fields[column->field];
    if (column->item_type) {
        mark_as_decided(import, field);
        note_change(plan, column);
        return TL_OK;
    }
    const tl_type required = required_type(import, plan, number);
    tli_verdict cells;
    TLI_TRY(tli_judge_column(import, plan, survey, number, required, &cells));
    tl_type type = required;
    if (!type) type = cells.type;
    if (!type) {
        type = TL_TEXT;
        field->description = TLI_UNDECIDED;
    } else if (type != TL_TEXT || cells.type || column->asked_type ||
               !is_undecided(import, plan, column->field)) {
        mark_as_decided(import, field);
    }
    if (required == TL_TEXT && tli_is_number_type(cells.type)) warn_of_numbers_as_text(import, plan, number);
    const tl_type widened = widened_type(import, plan, number, cells, type);
    if (widened == TL_F64 && type != TL_F64) {
        TLI_TRY(tli_check_widening(plan, number));
        tli_warn(&import->reading, "%s: column '%s' had whole numbers, and now holds %s too",
                 plan->sheet.path, field->name, cells.has_fractions ? "fractions" : "reals");
    }
    set_type(plan, column, widened);
    note_change(plan, column);
    tli_table_plan *target = column->target ? tli_plan_called(import, column->target) : NULL;
    if (target) target->is_target = true;
    return TL_OK;
}

tl_status tli_choose_types(tli_import *import, tli_table_plan *plan) {
    const tli_survey *survey = tli_survey_sheet(import, plan);
    if (!survey) return TL_ERR_NOMEM;
    for (size_t i = 0; i < plan->sheet.width; i++)
        if (i != plan->id_column) TLI_TRY(choose_type(import, plan, survey, i));
    return TL_OK;
}
