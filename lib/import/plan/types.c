// Choosing the type of each column's field.
#include "schema/types.h"
#include "import/plan/importer.h"

static bool may_retype(const tli_import *import, const tl_field *field) {
    return import->reading.desc->reshape && tli_field_is_single(field);
}

// The type that a rule or the table gives a column; 0 if its cells are to decide. A field that exists keeps
// its type, so that a slip in one cell is an error and not a new type. The exception is a field that is text
// only because it has never had a value. One that is required has been declared, and so has its type.
static tl_type required_type(const tli_import *import, const tli_table_plan *plan,
                             const tli_column_plan *column) {
    if (column->asked_type) return column->asked_type;
    if (column->target) return TL_REF;
    if (!tli_field_exists(plan, column->field)) return 0;
    const tl_field *field = &plan->fields[column->field];
    const bool is_undecided = may_retype(import, field) && field->type == TL_TEXT && !field->default_text &&
                              !field->required && tli_field_is_all_null(plan->table, column->field);
    return is_undecided ? 0 : field->type;
}

// The cases in which the cells change a type that no rule has asked for.
static tl_type widened_type(const tli_import *import, const tli_table_plan *plan,
                            const tli_column_plan *column, tli_verdict cells, tl_type type) {
    const tl_field *field = &plan->fields[column->field];
    if (column->asked_type || !may_retype(import, field)) return type;
    const tl_type seen = cells.type;
    if (type == TL_I64 && seen == TL_F64 && cells.has_fractions) {
        tli_warn(&import->reading, "%s: column '%s' had whole numbers, and now holds fractions too",
                 plan->sheet.path, field->name);
        return TL_F64;
    }
    // A map's tables are replaced whole, and Tiled has changed the types of its members over the years.
    const bool seen_verbatim = seen == TL_TEXT || seen == TL_JSON;
    if (plan->sheet.replaces_rows && seen_verbatim && type != TL_REF && type != TL_JSON) return seen;
    return type;
}

// It keeps the rules that still apply. A new field has no type yet. The default is carried over with the
// rows.
static tl_field retyped_field(const tl_field *old, tl_type type) {
    const bool could_be_null =
        !old->type || old->nullable || tli_type_has_null(old->type) || !tli_field_is_single(old);
    tl_field field = {.name = old->name,
                      .type = type,
                      .nullable = could_be_null,
                      .key = old->key,
                      .description = old->description,
                      .former_names = old->former_names,
                      .required = old->required};
    if (tli_is_number_type(type)) {
        field.min = old->min;
        field.max = old->max;
    }
    return field;
}

static void set_type(tli_table_plan *plan, tli_column_plan *column, tl_type type) {
    TLI_ASSERT(type);
    tl_field *field = &plan->fields[column->field];
    if (type != field->type) {
        column->retyped = tli_field_exists(plan, column->field);
        plan->changes_fields = true;
        *field = retyped_field(field, type);
    }
    if (type != TL_REF) column->target = NULL;
    // Where names differ only in case, the rules may have given the field's target to another column.
    if (type == TL_REF && !column->target && tli_field_is_single(field))
        column->target = field->target ? field->target : "";
    if (!column->target || !*column->target) return;
    if (!field->target || strcmp(column->target, field->target) != 0) plan->changes_fields = true;
    field->target = column->target;
}

static tl_status choose_type(const tli_import *import, tli_table_plan *plan, const tli_survey *survey,
                             size_t number) {
    tli_column_plan *column = &plan->columns[number];
    TLI_ASSERT(column->field < plan->field_count);
    const tl_type required = required_type(import, plan, column);
    tli_verdict cells;
    TLI_TRY(tli_judge_column(import, plan, survey, number, required, &cells));
    tl_type type = required;
    if (!type) type = cells.type;
    if (!type) type = TL_TEXT;
    set_type(plan, column, widened_type(import, plan, column, cells, type));
    return TL_OK;
}

tl_status tli_choose_types(tli_import *import, tli_table_plan *plan) {
    const tli_survey *survey = tli_survey_sheet(import, plan);
    if (!survey) return TL_ERR_NOMEM;
    for (size_t i = 0; i < plan->sheet.width; i++)
        if (i != plan->id_column) TLI_TRY(choose_type(import, plan, survey, i));
    return TL_OK;
}
