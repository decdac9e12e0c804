// Which field each column fills, after either side has renamed or dropped some; and its slot in an entry.
#include "import/merge/merge.h"

/* ---- --rename and --drop ---- */

// Finds the plan that a rule starts with, and what follows its name and a dot.
static tl_status split_rule(const tli_import *import, const char *option, const char *rule,
                            tli_table_plan **plan, const char **rest) {
    size_t length;
    *plan = tli_plan_by_prefix(import, rule, &length);
    *rest = *plan ? rule + length + 1 : rule;
    if (!*plan && import->plans.count == 1) *plan = import->plans.data;
    if (!*plan)
        return TLI_FAIL(TL_ERR_NOT_FOUND,
                        "%s %s: it does not start with a table that is being imported, and a dot", option,
                        rule);
    if (import->reading.desc->reshape) return TL_OK;
    return TLI_FAIL(TL_ERR_CONFLICT, "%s %s: that changes a table's fields, which needs `reshape`", option,
                    rule);
}

// The field that the file's column of this name has filled, or SIZE_MAX. `*is_known` tells whether there was
// such a column.
static size_t remembered_field(const tli_table_merge *merge, const tl_table *table, const char *name,
                               bool *is_known) {
    const size_t count = merge->source ? merge->source->columns.count : 0;
    *is_known = true;
    for (size_t i = 0; i < count; i++) {
        const tli_source_column *column = tli_source_column_at(merge->source, i);
        if (strcmp(column->name, name) == 0) return tli_find_lasting_field(table, column->field);
    }
    // Another of the table's files may have taken up a new name already.
    for (size_t i = 0; i < count; i++) {
        const tli_source_column *column = tli_source_column_at(merge->source, i);
        const size_t field =
            strcmp(column->field.name, name) ? SIZE_MAX : tli_find_lasting_field(table, column->field);
        if (field != SIZE_MAX && *column->name) return field;
    }
    *is_known = false;
    return SIZE_MAX;
}

// The present name of the field that a rule means, or NULL.
static const char *field_of_rule(const tli_table_plan *plan, const tl_table *table, const char *name) {
    size_t count;
    const tl_field *fields = tl_table_fields(table, &count);
    bool is_known;
    size_t field = tli_field_called(fields, count, name);
    if (field == count) field = remembered_field(plan->merge, table, name, &is_known);
    return field < count ? fields[field].name : NULL;
}

static tl_status add_edit(tli_import *import, tli_table_plan *plan, const char *name, const char *new_name) {
    for (size_t i = 0; i < plan->merge->edits.count; i++)
        if (strcmp(plan->merge->edits.data[i].name, name) == 0)
            return TLI_FAIL(TL_ERR_ARG, "'%s.%s' is renamed or dropped twice", plan->sheet.table, name);
    const tli_column_edit edit = {tli_import_copy(import, name),
                                  new_name ? tli_import_copy(import, new_name) : NULL};
    if (!edit.name || (new_name && !edit.new_name)) return TL_ERR_NOMEM;
    TLI_TRY(TLI_ROOM(TLI_HEAP, plan->merge->edits, 1));
    TLI_PUSH(plan->merge->edits, edit);
    return TL_OK;
}

static tl_status refuse_member(tli_import *import, const tli_table_plan *plan, const char *option,
                               const char *rule, const char *name) {
    const tl_table *table = tli_table_called(import->db, plan->sheet.table);
    const char *outer = tli_arena_text(&import->reading.arena, name, strcspn(name, ".["));
    if (!outer) return TL_ERR_NOMEM;
    if (!table || !name[strlen(outer)] || field_of_rule(plan, table, name) ||
        !field_of_rule(plan, table, outer))
        return TL_OK;
    return TLI_FAIL(TL_ERR_ARG,
                    "%s %s: that is for columns; for a member, run 'taula field DB %s.%s %s' first", option,
                    rule, plan->sheet.table, name, strcmp(option, "--drop") ? "--rename NAME" : option);
}

// A rule that has been carried out already does nothing, so that a script can keep it.
static tl_status read_rename(tli_import *import, const char *rule) {
    tli_table_plan *plan;
    const char *rest;
    TLI_TRY(split_rule(import, "--rename", rule, &plan, &rest));
    const char *equals = strrchr(rest, '=');
    if (!equals || !equals[1]) return TLI_FAIL(TL_ERR_ARG, "--rename %s: the form is TABLE.OLD=NEW", rule);
    const char *old_name = tli_arena_text(&import->reading.arena, rest, (size_t)(equals - rest));
    if (!old_name) return TL_ERR_NOMEM;
    TLI_TRY(refuse_member(import, plan, "--rename", rule, old_name));
    const tli_sheet *sheet = &plan->sheet;
    const size_t column = tli_find_column(sheet, equals + 1);
    if (column == sheet->width)
        return TLI_FAIL_FILE(TL_ERR_NOT_FOUND, sheet->path, "--rename %s: it has no column '%s'", rule,
                             equals + 1);
    const tl_table *table = tli_table_called(import->db, sheet->table);
    const char *field = field_of_rule(plan, table, old_name);
    const char *taken = field_of_rule(plan, table, sheet->names[column]);
    if (!table || (taken && (!field || field == taken) && strcmp(taken, sheet->names[column]) == 0))
        return TL_OK;
    if (!field)
        return TLI_FAIL(TL_ERR_NOT_FOUND, "--rename %s: table '%s' has no field '%s'", rule, sheet->table,
                        old_name);
    if (taken && taken != field)
        return TLI_FAIL(
            TL_ERR_EXISTS,
            "--rename %s: table '%s' has both fields; rename or drop its '%s' first, with 'taula field'",
            rule, sheet->table, taken);
    const size_t other = tli_find_column(sheet, old_name);
    if (other < sheet->width && other != column)
        return TLI_FAIL_FILE(
            TL_ERR_EXISTS, sheet->path,
            "--rename %s: it still has a column '%s'; rename the field with 'taula field' first", rule,
            old_name);
    return add_edit(import, plan, field, sheet->names[column]);
}

static tl_status read_drop(tli_import *import, const char *rule) {
    tli_table_plan *plan;
    const char *name;
    TLI_TRY(split_rule(import, "--drop", rule, &plan, &name));
    TLI_TRY(refuse_member(import, plan, "--drop", rule, name));
    const tli_sheet *sheet = &plan->sheet;
    if (tli_find_column(sheet, name) < sheet->width)
        return TLI_FAIL_FILE(TL_ERR_EXISTS, sheet->path, "--drop %s: it still has that column", rule);
    const char *field = field_of_rule(plan, tli_table_called(import->db, sheet->table), name);
    if (field) return add_edit(import, plan, field, NULL);
    tli_warn(&import->reading, "--drop %s: table '%s' has no such field", rule, sheet->table);
    return TL_OK;
}

const tli_column_edit *tli_edit_of_field(const tli_table_merge *merge, const char *field) {
    for (size_t i = 0; i < merge->edits.count; i++)
        if (strcmp(merge->edits.data[i].name, field) == 0) return &merge->edits.data[i];
    return NULL;
}

/* ---- The sheet's columns ---- */

// The columns that a sheet is to have.
typedef struct selection {
    size_t *columns; // of the sheet as it was read; TLI_NO_POSITION for one of nulls
    const char **names, **file_names;
    size_t width;
} selection;

static void select_column(selection *chosen, size_t column, const char *name, const char *file_name) {
    chosen->columns[chosen->width] = column;
    chosen->names[chosen->width] = name;
    chosen->file_names[chosen->width] = file_name;
    chosen->width++;
}

// The name of the field for a column of the file, or NULL if the database has dropped that.
static const char *follow_column(const tli_import *import, const tli_table_plan *plan, const tl_table *table,
                                 const char *name) {
    const tli_table_merge *merge = plan->merge;
    for (size_t i = 0; i < merge->edits.count; i++) {
        const tli_column_edit edit = merge->edits.data[i];
        if (edit.new_name && strcmp(edit.new_name, name) == 0) return edit.name;
    }
    bool is_known;
    const size_t field = remembered_field(merge, table, name, &is_known);
    if (field != SIZE_MAX) return tli_nth_field(table, field)->name;
    if (!is_known || import->reading.desc->overwrite || field_of_rule(plan, table, name)) return name;
    return NULL;
}

static bool has_repeats(const selection *chosen) {
    for (size_t i = 0; i < chosen->width; i++) {
        if (strcmp(chosen->names[i], chosen->file_names[i]) == 0) continue;
        for (size_t other = 0; other < chosen->width; other++)
            if (other != i && strcmp(chosen->names[i], chosen->names[other]) == 0) return true;
    }
    return false;
}

// A column may have the name that another field than its own has now.
static void warn_of_namesakes(const tli_import *import, const tli_table_plan *plan, const tl_table *table,
                              const selection *chosen) {
    size_t count;
    const tl_field *fields = tl_table_fields(table, &count);
    for (size_t i = 0; i < chosen->width; i++) {
        const char *name = chosen->file_names[i];
        if (strcmp(chosen->names[i], name) != 0 && tli_field_called(fields, count, name) < count)
            tli_warn(&import->reading, "%s: the column '%s' fills the field '%s', which had that name",
                     plan->sheet.path, name, chosen->names[i]);
    }
}

static tl_status select_own_columns(tli_import *import, tli_table_plan *plan, const tl_table *table,
                                    selection *chosen) {
    const tli_sheet *sheet = &plan->sheet;
    for (size_t i = 0; i < sheet->width; i++) {
        const char *name = follow_column(import, plan, table, sheet->names[i]);
        if (!name) {
            tli_warn(&import->reading,
                     "%s: the column '%s' is left out, as table '%s' has dropped it; add that field to take "
                     "it again",
                     sheet->path, sheet->names[i], sheet->table);
            TLI_TRY(TLI_ROOM(TLI_HEAP, plan->left_out, 1));
            TLI_PUSH(plan->left_out, sheet->names[i]);
            continue;
        }
        name = tli_import_copy(import, name);
        if (!name) return TL_ERR_NOMEM;
        select_column(chosen, i, name, sheet->names[i]);
    }
    if (!has_repeats(chosen)) {
        warn_of_namesakes(import, plan, table, chosen);
        return TL_OK;
    }
    if (plan->merge->edits.count)
        return TLI_FAIL_FILE(TL_ERR_CONFLICT, sheet->path, "%s", "two of its columns would fill one field");
    // The file has taken up the fields' present names.
    tli_copy((void *)chosen->names, (const void *)chosen->file_names, chosen->width * sizeof *chosen->names);
    return TL_OK;
}

// A member that no object of a JSON file has any more is null.
static tl_status select_absent_members(tli_import *import, const tli_table_plan *plan, const tl_table *table,
                                       selection *chosen) {
    const tli_source *source = plan->merge->source;
    if (!source || !plan->sheet.omits_nulls || !plan->sheet.height) return TL_OK;
    for (size_t i = 0; i < source->columns.count; i++) {
        const tli_source_column *column = tli_source_column_at(source, i);
        const size_t number = tli_find_lasting_field(table, column->field);
        if (number == SIZE_MAX || !*column->name) continue;
        const tl_field *field = tli_nth_field(table, number);
        if (field->key || tli_edit_of_field(plan->merge, field->name)) continue;
        if (tli_find_name(chosen->names, chosen->width, field->name) < chosen->width) continue;
        const char *name = tli_import_copy(import, field->name);
        if (!name) return TL_ERR_NOMEM;
        select_column(chosen, TLI_NO_POSITION, name, column->name);
    }
    return TL_OK;
}

static tl_status follow_columns(tli_import *import, tli_table_plan *plan) {
    tli_sheet *sheet = &plan->sheet;
    tli_table_merge *merge = plan->merge;
    // A reader may have taken a name from a field, which a change of the table's fields frees.
    for (size_t i = 0; i < sheet->width; i++) {
        sheet->names[i] = tli_import_copy(import, sheet->names[i]);
        if (!sheet->names[i]) return TL_ERR_NOMEM;
    }
    plan->file_names = sheet->names;
    merge->own_width = sheet->width;
    const tl_table *table = tli_table_called(import->db, sheet->table);
    if (!table || (!merge->source && !merge->edits.count)) return TL_OK;
    tli_arena *arena = &import->reading.arena;
    const size_t most = sheet->width + (merge->source ? merge->source->columns.count : 0);
    selection chosen = {.columns = tli_arena_array(arena, most, sizeof(size_t)),
                        .names = tli_arena_array(arena, most, sizeof(char *)),
                        .file_names = tli_arena_array(arena, most, sizeof(char *))};
    if (!chosen.columns || !chosen.names || !chosen.file_names) return TL_ERR_NOMEM;
    TLI_TRY(select_own_columns(import, plan, table, &chosen));
    merge->own_width = chosen.width;
    TLI_TRY(select_absent_members(import, plan, table, &chosen));
    if (merge->own_width != sheet->width || chosen.width != sheet->width)
        TLI_TRY(tli_sheet_select_columns(&import->reading, sheet, chosen.columns, chosen.width));
    sheet->names = chosen.names;
    plan->file_names = chosen.file_names;
    return TL_OK;
}

tl_status tli_follow_columns(tli_import *import) {
    const tl_import_desc *desc = import->reading.desc;
    for (size_t i = 0; i < desc->drops.count; i++)
        TLI_TRY(read_drop(import, desc->drops.items[i]));
    for (size_t i = 0; i < desc->renames.count; i++)
        TLI_TRY(read_rename(import, desc->renames.items[i]));
    TLI_EACH_PLAN (plan, import)
        TLI_TRY(follow_columns(import, plan));
    return TL_OK;
}

/* ---- Slots ---- */

// A new field takes the slot of one that had its name, since slots are told apart by those names.
static tl_status slot_for_field(tli_import *import, tli_table_plan *plan, size_t field, size_t *slot) {
    tli_table_merge *merge = plan->merge;
    for (*slot = 0; *slot < merge->slots.count; ++*slot)
        if (merge->field_of_slot[*slot] == field) return TL_OK;
    const char *name = tli_import_copy(import, plan->fields[field].name);
    if (!name) return TL_ERR_NOMEM;
    const tli_lasting_name lasting = tli_lasting_field_name(plan->table, name);
    for (*slot = 0; *slot < merge->slots.count; ++*slot) {
        const tli_lasting_name other = merge->slots.data[*slot].field;
        if (other.namesakes == lasting.namesakes && strcmp(other.name, name) == 0) return TL_OK;
    }
    TLI_PUSH(merge->slots, ((tli_source_column){.field = lasting}));
    merge->field_of_slot[*slot] = tli_field_exists(plan, field) ? field : TLI_NO_POSITION;
    return TL_OK;
}

// A column that neither side has any more loses its name, so that it counts as new if it comes back.
static void forget_dropped_columns(tli_table_plan *plan) {
    tli_table_merge *merge = plan->merge;
    bool has_all_files = true;
    for (size_t i = 0; i < merge->old_files.count; i++)
        if (merge->old_files.data[i].origin == TLI_NO_POSITION) has_all_files = false;
    for (size_t slot = 0; slot < merge->slots.count; slot++) {
        tli_source_column *column = &merge->slots.data[slot];
        const size_t field = merge->field_of_slot[slot];
        const tli_column_edit *edit =
            field == TLI_NO_POSITION ? NULL : tli_edit_of_field(merge, plan->fields[field].name);
        const bool is_absent =
            field == TLI_NO_POSITION && has_all_files &&
            tli_find_name(plan->left_out.data, plan->left_out.count, column->name) == plan->left_out.count;
        if (is_absent || (edit && !edit->new_name)) column->name = "";
    }
}

tl_status tli_assign_slots(tli_import *import, tli_table_plan *plan) {
    if (plan->is_link) return TL_OK;
    tli_table_merge *merge = plan->merge;
    tli_arena *arena = &import->reading.arena;
    const size_t old_count = merge->source ? merge->source->columns.count : 0;
    const size_t most = old_count + plan->sheet.width;
    TLI_TRY(TLI_ROOM(TLI_HEAP, merge->slots, most));
    merge->field_of_slot = tli_arena_array(arena, most, sizeof(size_t));
    merge->slot_of_column = tli_arena_array(arena, plan->sheet.width, sizeof(size_t));
    merge->cells = tli_arena_array(arena, most, sizeof(tli_cell_tokens));
    merge->other_cells = tli_arena_array(arena, most, sizeof(tli_cell_tokens));
    if (!merge->field_of_slot || !merge->slot_of_column || !merge->cells || !merge->other_cells)
        return TL_ERR_NOMEM;
    for (size_t i = 0; i < old_count; i++) {
        const tli_source_column *column = tli_source_column_at(merge->source, i);
        merge->field_of_slot[i] = tli_find_lasting_field(plan->table, column->field);
        TLI_PUSH(merge->slots, *column);
    }
    forget_dropped_columns(plan);
    for (size_t i = 0; i < plan->sheet.width; i++) {
        size_t *slot = &merge->slot_of_column[i];
        *slot = TLI_NO_POSITION;
        if (i == plan->id_column) continue;
        TLI_TRY(slot_for_field(import, plan, plan->columns[i].field, slot));
        tli_source_column *column = &merge->slots.data[*slot];
        column->name = plan->file_names[i];
        if (merge->field_of_slot[*slot] == TLI_NO_POSITION) column->typed = false;
        if (plan->columns[i].asked_type) column->typed = true;
        plan->columns[i].was_typed = column->typed;
    }
    return TL_OK;
}
