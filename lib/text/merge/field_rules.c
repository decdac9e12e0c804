// What a merge does when a value in its result breaks a rule of its field (tool/rules.h), as when one side
// narrows a range and the other writes outside it.
//
// A problem that a side had already is no conflict. Nor is one in a default that no side has written, since
// adding the field to a table with rows has that result too.
#include "text/merge/merge.h"
#include "tool/rules.h"

// A form that has a rule, or a member with one. A list or an array stands for its items too.
typedef struct checked_form {
    const struct checked_form *parent; // NULL for the row
    const tli_form *form;
    tli_part *target;                    // of a reference, if its document has that table
    const struct checked_form **members; // for each member of a struct; NULL where there is nothing to check
} checked_form;

typedef struct table_check {
    tli_merger *merger;
    const tli_part_versions *table;
    const checked_form *sides[TLI_SIDES]; // their rows; NULL where there is nothing to check
    const tli_line *row;                  // of the result
    tl_table *known;                      // the set of problems that the sides' versions of rows have
    bool row_is_known;                    // those of `row` are among them
} table_check;

typedef struct value_walk {
    table_check *check;
    const tli_part *stand_ins; // of the document; may be NULL
    tl_status (*found)(table_check *check, const checked_form *checked, tli_problem_kind kind,
                       tli_datum value);
} value_walk;

/* ---- Choosing what to check ---- */

static bool needs_checking(const tl_field *field) {
    for (size_t i = 0; i < field->field_count; i++)
        if (needs_checking(&field->fields[i])) return true;
    return tli_field_has_rule(field);
}

// Stores NULL if there is nothing to check.
static tl_status choose(tli_arena *arena, const tli_document *document, const checked_form *parent,
                        const tli_form *form, const checked_form **chosen) {
    *chosen = NULL;
    const tl_field *field = form->field;
    if (!needs_checking(field)) return TL_OK;
    checked_form *checked = tli_arena_array(arena, 1, sizeof *checked);
    if (!checked) return TL_ERR_NOMEM;
    *checked = (checked_form){.parent = parent, .form = form};
    *chosen = checked;
    if (field->type == TL_REF && field->target) checked->target = tli_document_table(document, field->target);
    TLI_TRY(tli_part_index(document, checked->target));

    const tli_form *item = field->list || field->count ? form->inner : form;
    if (item->type != TL_STRUCT) return TL_OK;
    checked->members = tli_arena_array(arena, item->count, sizeof(checked_form *));
    if (!checked->members) return TL_ERR_NOMEM;
    for (size_t i = 0; i < item->count; i++)
        TLI_TRY(choose(arena, document, checked, &item->inner[i], &checked->members[i]));
    return TL_OK;
}

/* ---- Finding the problems of a row ---- */

static tl_value single_value(tli_datum value) {
    if (tli_form_is_null(value.form, value.data)) return tl_null();
    return tli_leaf_value(value.form, value.data + tli_flag_size(value.form));
}

static tli_problem_kind problem_of(const value_walk *walk, const checked_form *checked, tl_value value) {
    if (!checked->target || !value.type) return tli_value_problem(checked->form->field, value);
    const tli_line like = {.id = value.as.id};
    if (tli_part_find(checked->target, &like) || tli_part_find(walk->stand_ins, &like)) return TLI_NO_PROBLEM;
    return TLI_PROBLEM_TARGET;
}

static tl_status walk_value(const value_walk *walk, const checked_form *checked, tli_datum value) {
    const tli_form *form = value.form;
    if (!form->inner || tli_form_is_null(form, value.data)) {
        const tli_problem_kind kind = problem_of(walk, checked, single_value(value));
        return kind ? walk->found(walk->check, checked, kind, value) : TL_OK;
    }
    size_t count;
    const unsigned char *at = tli_form_open(form, value.data, &count);
    for (size_t i = 0; i < count; i++) {
        const tli_datum inner = {tli_form_inner(form, i), at};
        const checked_form *next = form->type == TL_STRUCT ? checked->members[i] : checked;
        if (next) TLI_TRY(walk_value(walk, next, inner));
        at = tli_form_skip(inner.form, at);
    }
    return TL_OK;
}

/* ---- Problems that a side has already ---- */

// A value counts by its text, which a change of type keeps.
static tl_id digest_of(const table_check *check, const checked_form *checked, tli_problem_kind kind,
                       tli_datum value) {
    tli_string *text = &check->merger->scratch;
    text->count = 0;
    tli_emit_id(text, check->row->to);
    tli_string_format(text, "%zu %d ", tli_field_identity(checked->form->field), (int)kind);
    if (kind != TLI_PROBLEM_REQUIRED)
        (void)tli_leaf_format(text, value.form, value.data + tli_flag_size(value.form));
    return tl_id_from_name(check->row->id, tli_string_text(text));
}

static tl_status note_problem(table_check *check, const checked_form *checked, tli_problem_kind kind,
                              tli_datum value) {
    return tl_table_set(check->known, digest_of(check, checked, kind, value), NULL);
}

// NULL if the side lacks the row that is being checked.
static const tli_line *row_of_side(const table_check *check, int side) {
    return tli_part_find(check->table->sides[side], check->row);
}

static tl_status note_problems_of_sides(table_check *check) {
    check->row_is_known = true;
    for (int side = TLI_OURS; side < TLI_SIDES; side++) {
        const tli_line *row = row_of_side(check, side);
        const checked_form *checked = check->sides[side];
        const value_walk walk = {check, check->merger->stand_ins[side], note_problem};
        if (row && checked) TLI_TRY(walk_value(&walk, checked, (tli_datum){checked->form, row->value.data}));
    }
    return TL_OK;
}

// A side's version of one of the result's fields, or NULL.
static const tl_field *field_of_side(const table_check *check, int side, const checked_form *checked) {
    const tli_part *part = check->table->sides[side];
    if (!part) return NULL;
    if (!checked->parent) return part->row.field;
    const tl_field *whole = field_of_side(check, side, checked->parent);
    if (!whole) return NULL;
    const tl_field *own_whole = checked->parent->form->field;
    const size_t number =
        tli_field_match(whole, own_whole, (size_t)(checked->form->field - own_whole->fields));
    return number == SIZE_MAX ? NULL : &whole->fields[number];
}

static bool side_has_value(const table_check *check, int side, const checked_form *checked) {
    return row_of_side(check, side) && field_of_side(check, side, checked);
}

/* ---- Reporting a conflict, and settling it ---- */

static void emit_path(tli_string *out, const checked_form *checked) {
    if (!checked->parent) return;
    emit_path(out, checked->parent);
    tli_string_format(out, ".%s", checked->form->field->name);
}

// Each side is shown with the field of the row that the value is in.
static tl_status report(const table_check *check, const checked_form *checked, const tli_problem *problem) {
    tli_merger *merger = check->merger;
    const int side = side_has_value(check, TLI_OURS, checked) ? TLI_OURS : TLI_THEIRS;
    tli_name_line(&merger->subject, check->table->result, check->row, merger->sides[side].db);
    emit_path(&merger->subject, checked);

    const checked_form *outermost = checked;
    while (outermost->parent && outermost->parent->parent)
        outermost = outermost->parent;
    for (int s = 0; s < TLI_SIDES; s++) {
        const tli_line *row = row_of_side(check, s);
        if (!row) continue;
        const tli_datum whole = {&check->table->sides[s]->row, row->value.data};
        const tli_datum value = tli_datum_find(whole, outermost->form->field);
        if (value.form) (void)tli_emit_value(&merger->shown[s], value.form, value.data, merger->sides[s].db);
    }
    const bool only_theirs =
        problem->value.type == TL_ID && !tli_side_has_entity(merger, TLI_OURS, problem->value.as.id);
    tli_string_problem(&merger->cause, merger->sides[only_theirs ? TLI_THEIRS : TLI_OURS].db, problem);
    return tli_report_conflict(merger, ", once both sides' changes are made");
}

static bool breaks_rule_of(const tl_field *field, const tli_problem *problem) {
    if (problem->kind == TLI_PROBLEM_TARGET) return tli_targets_equal(field, problem->field);
    return tli_value_problem(field, problem->value) != TLI_NO_PROBLEM;
}

// `field` is the winner's.
static tl_status reject_losers_rule(const table_check *check, const tl_field *field, tli_problem_kind kind) {
    tli_merger *merger = check->merger;
    const tli_part *result = check->table->result;
    if (kind == TLI_PROBLEM_ENUM) return tli_reject_field_changes(merger, result, field);
    tli_schema_change change = {result, field, .topic = kind == TLI_PROBLEM_TARGET ? "target" : "required"};
    if (kind != TLI_PROBLEM_RANGE) return tli_reject_change(merger, change);
    change.topic = "min";
    TLI_TRY(tli_reject_change(merger, change));
    change.topic = "max";
    return tli_reject_change(merger, change);
}

// The row gets the winner's value. If the winner lacks the row, it is left out, as one whose key is taken is.
static tl_status undo_losers_value(const table_check *check, const checked_form *checked) {
    tli_merger *merger = check->merger;
    const tli_part *result = check->table->result;
    if (!row_of_side(check, merger->winner)) {
        if (result->kind == TL_RECORD_TABLE) TLI_TRY(tli_exclude_entity(merger, check->row->id));
        return tli_pin(merger, result, check->row, NULL);
    }
    for (; checked->parent; checked = checked->parent)
        TLI_TRY(tli_pin(merger, result, check->row, checked->form->field));
    return TL_OK;
}

static tl_status on_problem(table_check *check, const checked_form *checked, tli_problem_kind kind,
                            tli_datum value) {
    tli_merger *merger = check->merger;
    if (!side_has_value(check, TLI_OURS, checked) && !side_has_value(check, TLI_THEIRS, checked))
        return TL_OK;
    if (!check->row_is_known) TLI_TRY(note_problems_of_sides(check));
    if (tl_table_has(check->known, digest_of(check, checked, kind, value))) return TL_OK;

    const tli_problem problem = {.kind = kind, .field = checked->form->field, .value = single_value(value)};
    TLI_TRY(report(check, checked, &problem));
    const tl_field *winners = field_of_side(check, merger->winner, checked);
    if (!tli_settles_conflicts(merger) || !winners) return TL_OK;
    if (breaks_rule_of(winners, &problem)) return undo_losers_value(check, checked);
    return reject_losers_rule(check, winners, kind);
}

/* ---- The whole result ---- */

static tl_status check_rows(table_check *check, const checked_form *checked, const tli_part *stand_ins) {
    const tli_part *result = check->table->result;
    const value_walk walk = {check, stand_ins, on_problem};
    for (size_t i = 0; i < result->lines.count; i++) {
        check->row = &result->lines.data[i];
        check->row_is_known = false;
        TLI_TRY(walk_value(&walk, checked, (tli_datum){&result->row, check->row->value.data}));
    }
    return tli_string_status(&check->merger->scratch);
}

static tl_status check_table(tli_merger *merger, const tli_part_versions *table, const tli_part *stand_ins) {
    tli_arena *arena = &merger->result.arena;
    const checked_form *checked;
    TLI_TRY(choose(arena, &merger->result, NULL, &table->result->row, &checked));
    if (!checked) return TL_OK;
    table_check check = {.merger = merger, .table = table};
    for (int side = TLI_OURS; side < TLI_SIDES; side++) {
        const tli_part *version = table->sides[side];
        if (version) TLI_TRY(choose(arena, &merger->sides[side], NULL, &version->row, &check.sides[side]));
    }
    check.known = tli_numbers_new(&merger->result, 0);
    if (!check.known) return TL_ERR_NOMEM;
    const tl_status status = check_rows(&check, checked, stand_ins);
    tl_table_free(check.known);
    return status;
}

tl_status tli_check_field_rules(tli_merger *merger) {
    tli_part *stand_ins = merger->has_stand_ins ? tli_document_table(&merger->result, TLI_MISSING) : NULL;
    TLI_TRY(tli_part_index(&merger->result, stand_ins));
    for (size_t i = 0; i < merger->part_count; i++)
        if (merger->parts[i].result->field_count) TLI_TRY(check_table(merger, &merger->parts[i], stand_ins));
    return TL_OK;
}
