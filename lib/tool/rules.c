// Finding the rules that a row breaks, and refusing the writes that would break one.
#include "tool/rules.h"

#include "schema/types.h"
#include "tool/nested.h"
#include "tool/numerals.h"

const char *const tli_problem_words[] = {[TLI_NO_PROBLEM] = "",
                                         [TLI_PROBLEM_REQUIRED] = "required",
                                         [TLI_PROBLEM_RANGE] = "range",
                                         [TLI_PROBLEM_ENUM] = "enum",
                                         [TLI_PROBLEM_TARGET] = "target",
                                         [TLI_PROBLEM_KEY] = "key",
                                         [TLI_PROBLEM_MISSING] = "missing"};

// A field that has a rule, or a member with one.
typedef struct tli_checked_field {
    const tl_field *field;
    size_t number;          // among the fields of its row or struct
    const tl_table *target; // NULL if it has none, or if the database lacks that table
    const struct tli_checked_field *members;
    size_t member_count;
} tli_checked_field;

/* ---- One value ---- */

bool tli_field_has_rule(const tl_field *field) {
    if (field->required || field->type == TL_ENUM || field->min != 0 || field->max != 0) return true;
    return field->type == TL_REF && field->target;
}

tli_problem_kind tli_value_problem(const tl_field *field, tl_value value) {
    if (!value.type) return field->required ? TLI_PROBLEM_REQUIRED : TLI_NO_PROBLEM;
    if (!tli_is_number(value.type)) return TLI_NO_PROBLEM;
    if (field->type == TL_ENUM && !tli_name_of(field, value.as.integer)) return TLI_PROBLEM_ENUM;
    return tli_number_in_range(field, &value) ? TLI_NO_PROBLEM : TLI_PROBLEM_RANGE;
}

bool tli_field_has_default(const tl_table *table, size_t number) {
    const tl_field *field = tli_nth_field(table, number);
    const unsigned char *defaults = tl_table_describe(table).defaults;
    if (!tl_row_field(table, defaults, number).type) return false;
    if (field->nullable || field->default_text) return true;
    for (size_t i = 0; i < field->size; i++)
        if (defaults[field->offset + i]) return true;
    return false;
}

static void describe_range(tli_string *text, const tl_field *field, const tl_value *number) {
    const tl_value min = tl_real(field->min);
    const tl_value max = tl_real(field->max);
    tli_string_format(text, "%s is outside the range %s to %s",
                      tli_number_text(number, field->type == TL_F32).text, tli_number_text(&min, false).text,
                      tli_number_text(&max, false).text);
}

void tli_string_problem(tli_string *text, const tl_db *db, const tli_problem *problem) {
    TLI_ASSERT(problem->kind != TLI_NO_PROBLEM);
    switch (problem->kind) {
    case TLI_NO_PROBLEM: break;
    case TLI_PROBLEM_REQUIRED: tli_string_put(text, "a value is required"); break;
    case TLI_PROBLEM_KEY: tli_string_put(text, "the key is null"); break;
    case TLI_PROBLEM_RANGE: describe_range(text, problem->field, &problem->value); break;
    case TLI_PROBLEM_ENUM:
        tli_string_value(text, problem->value);
        tli_string_put(text, " is not one of the enum's values");
        break;
    case TLI_PROBLEM_TARGET:
        tli_string_entity(text, db, problem->value.as.id);
        tli_string_format(text, " is not a row of '%s'", problem->field->target);
        break;
    case TLI_PROBLEM_MISSING:
        tli_string_put(text, "it refers to ");
        tli_string_entity(text, db, problem->value.as.id);
        break;
    }
}

/* ---- Fields whose type nobody has chosen ---- */

bool tli_has_undecided_mark(const tl_field *field) {
    return field->description && strcmp(field->description, TLI_UNDECIDED) == 0;
}

bool tli_field_is_undecided(const tl_table *table, size_t number) {
    const tl_field *field = tli_nth_field(table, number);
    if (!tli_has_undecided_mark(field) || field->type != TL_TEXT || !tli_field_is_single(field)) return false;
    if (field->required || tli_field_has_default(table, number)) return false;
    for (size_t i = 0; i < tl_table_count(table); i++)
        if (tl_row_field(table, tli_nth_row(table, i), number).type) return false;
    return true;
}

static tl_status allow_first_value(const tl_table *table, size_t number, const void *row, tli_string *path) {
    const tl_field *field = tli_nth_field(table, number);
    if (field->type != TL_TEXT || !tli_field_is_single(field)) return TL_OK;
    const tl_value value = tl_row_field(table, row, number);
    const tli_numeral numeral = tli_read_numeral(value.type ? value.as.text.chars : "", '.');
    if (!numeral.value.type || numeral.lossy || numeral.word || !tli_field_is_undecided(table, number))
        return TL_OK;
    if (path) tli_string_put(path, field->name);
    return TLI_FAIL(TL_ERR_ARG,
                    "table '%s', field '%s': it was blank when imported, and a number in it would compare as "
                    "a text; choose its type first, with taula field and --type i64, f64 or text",
                    tl_table_name(table), field->name);
}

/* ---- Choosing the fields to check ---- */

static bool can_be_null(const tl_field *field) {
    return field->nullable || tli_type_has_null(field->type);
}

// NOLINTNEXTLINE(misc-no-recursion): no deeper than TL_MAX_NESTING
static bool needs_checking(const tli_rules *rules, const tl_field *field) {
    if (tli_field_has_rule(field)) return true;
    if (rules->use == TLI_FOR_WRITES && tli_has_undecided_mark(field)) return true;
    if (rules->use == TLI_FOR_REPORTS && field->key && can_be_null(field)) return true;
    if (rules->use == TLI_FOR_REPORTS && field->type == TL_REF && rules->missing) return true;
    for (size_t i = 0; i < field->field_count; i++)
        if (needs_checking(rules, &field->fields[i])) return true;
    return false;
}

// Gives `whole` those of `fields` that need checking, as its members.
// NOLINTNEXTLINE(misc-no-recursion): no deeper than TL_MAX_NESTING
static tl_status choose_members(const tli_rules *rules, const tl_field *fields, size_t count,
                                tli_arena *arena, tli_checked_field *whole) {
    tli_checked_field *members = NULL;
    for (size_t i = 0; i < count; i++) {
        const tl_field *field = &fields[i];
        if (!needs_checking(rules, field)) continue;
        if (!members) members = tli_arena_array(arena, count - i, sizeof *members);
        if (!members) return TL_ERR_NOMEM;
        tli_checked_field *member = &members[whole->member_count++];
        *member = (tli_checked_field){.field = field, .number = i};
        if (field->type == TL_REF) member->target = tli_table_called(rules->db, field->target);
        TLI_TRY(choose_members(rules, field->fields, field->field_count, arena, member));
    }
    whole->members = members;
    return TL_OK;
}

tl_status tli_rules_of(const tl_db *db, const tl_table *table, tli_rules_use use, tli_arena *arena,
                       tli_rules *rules) {
    *rules = (tli_rules){.db = db, .table = table, .use = use, .missing = tli_missing_table(db)};
    size_t count;
    const tl_field *fields = tl_table_fields(table, &count);
    tli_checked_field row = {0};
    TLI_TRY(choose_members(rules, fields, count, arena, &row));
    rules->fields = row.members;
    rules->count = row.member_count;
    return TL_OK;
}

/* ---- Walking through a row ---- */

typedef struct row_walk {
    const tli_rules *rules;
    tl_id id;
    const void *row;
    tli_on_problem *found;
    void *ctx;
    tli_string path; // empty for a single value at the top of the row
} row_walk;

// The core refuses a reference to an entity that is not alive, so that is left to it.
static tli_problem_kind problem_of_reference(const row_walk *walk, const tl_table *target, tl_id id) {
    const tli_rules *rules = walk->rules;
    if (tl_table_has(target, id)) return TLI_NO_PROBLEM;
    if (tl_table_has(rules->missing, id))
        return rules->use == TLI_FOR_REPORTS ? TLI_PROBLEM_MISSING : TLI_NO_PROBLEM;
    if (!target) return TLI_NO_PROBLEM;
    if (tl_id_equal(id, walk->id)) return target == rules->table ? TLI_NO_PROBLEM : TLI_PROBLEM_TARGET;
    return tl_entity_alive(rules->db, id) ? TLI_PROBLEM_TARGET : TLI_NO_PROBLEM;
}

static tl_status check_single(row_walk *walk, const tli_checked_field *checked, tl_value value) {
    const tl_field *field = checked->field;
    tli_problem_kind kind = tli_value_problem(field, value);
    if (value.type == TL_ID && field->type == TL_REF)
        kind = problem_of_reference(walk, checked->target, value.as.id);
    if (!kind && !value.type && field->key && walk->rules->use == TLI_FOR_REPORTS) kind = TLI_PROBLEM_KEY;
    if (!kind) return TL_OK;
    const char *path = walk->path.count ? tli_string_text(&walk->path) : field->name;
    return walk->found(walk->ctx, &(tli_problem){kind, field, path, value});
}

static tl_status check_value(row_walk *walk, const tli_checked_field *checked, tl_value value);

// Checks the value at the walk's path, and then cuts the path back to `length`.
// NOLINTNEXTLINE(misc-no-recursion): no deeper than TL_MAX_NESTING
static tl_status check_path(row_walk *walk, const tli_checked_field *checked, size_t length) {
    const char *path = tli_string_text(&walk->path);
    TLI_TRY(tli_string_status(&walk->path));
    tl_value value;
    TLI_TRY(tl_row_get_value(walk->rules->table, walk->row, path, &value));
    TLI_TRY(check_value(walk, checked, value));
    walk->path.count = length;
    return TL_OK;
}

// NOLINTNEXTLINE(misc-no-recursion): no deeper than TL_MAX_NESTING
static tl_status check_value(row_walk *walk, const tli_checked_field *checked, tl_value value) {
    if (value.type != TL_LIST && value.type != TL_STRUCT) return check_single(walk, checked, value);
    if (!walk->path.count) tli_string_put(&walk->path, checked->field->name);
    const size_t length = walk->path.count;
    if (value.type == TL_LIST) {
        for (size_t i = 0; i < value.as.list.count; i++) {
            tli_string_format(&walk->path, "[%zu]", i);
            TLI_TRY(check_path(walk, checked, length));
        }
        return TL_OK;
    }
    for (size_t i = 0; i < checked->member_count; i++) {
        tli_string_put(&walk->path, ".");
        tli_string_put(&walk->path, checked->members[i].field->name);
        TLI_TRY(check_path(walk, &checked->members[i], length));
    }
    return TL_OK;
}

// `checked` is one of the row's own fields.
static tl_status check_field(row_walk walk, const tli_checked_field *checked) {
    const tl_value value = tl_row_field(walk.rules->table, walk.row, checked->number);
    const tl_status status = check_value(&walk, checked, value);
    tli_string_free(&walk.path);
    return status;
}

tl_status tli_row_problems(const tli_rules *rules, tl_id id, const void *row, tli_on_problem *found,
                           void *ctx) {
    TLI_ASSERT(row);
    const row_walk walk = {.rules = rules, .id = id, .row = row, .found = found, .ctx = ctx};
    for (size_t i = 0; i < rules->count; i++)
        TLI_TRY(check_field(walk, &rules->fields[i]));
    return TL_OK;
}

/* ---- Refusing a write ---- */

static tl_status refuse(const tl_db *db, const tl_table *table, const tli_problem *problem) {
    tli_string text = {0};
    tli_string_problem(&text, db, problem);
    tli_set_error(TL_ERR_ARG, "table '%s', field '%s': %s", tl_table_name(table), problem->path,
                  tli_string_text(&text));
    tli_string_free(&text);
    return TL_ERR_ARG;
}

// A write to one of a row's own fields.
typedef struct field_write {
    const tli_rules *rules;
    const tli_checked_field *checked;
    tl_id id;
    const void *old;
    tl_table *old_problems; // how often the old value has each; NULL until the new value has one
    tli_string *path;
} field_write;

// The path is left out, since the items of a list may move. The value is null, a number or an id.
static tl_id digest_of(const tli_problem *problem) {
    tl_id value = {0};
    if (problem->value.type == TL_ID) value = problem->value.as.id;
    if (tli_is_number(problem->value.type)) value.lo = problem->value.as.natural;
    const uint64_t facts[] = {(uintptr_t)problem->field, problem->kind, value.hi, value.lo};
    return tl_id_from_data(tl_id_nil(), facts, sizeof facts);
}

static tl_status count_problem(void *counts, const tli_problem *problem) {
    const tl_id digest = digest_of(problem);
    const size_t count = *(const size_t *)tl_table_get_or_default(counts, digest) + 1;
    return tl_table_set(counts, digest, &count);
}

static tl_status count_old_problems(field_write *write) {
    write->old_problems = tl_table_new(&(tl_table_desc){.size = sizeof(size_t)});
    if (!write->old_problems) return TL_ERR_NOMEM;
    const row_walk walk = {write->rules, write->id, write->old, count_problem, .ctx = write->old_problems};
    return check_field(walk, write->checked);
}

static tl_status refuse_unless_old(void *ctx, const tli_problem *problem) {
    field_write *write = ctx;
    if (write->old && !write->old_problems) TLI_TRY(count_old_problems(write));
    size_t *left = write->old ? tl_table_get_mut(write->old_problems, digest_of(problem)) : NULL;
    if (left && *left) {
        --*left;
        return TL_OK;
    }
    if (write->path) tli_string_put(write->path, problem->path);
    return refuse(write->rules->db, write->rules->table, problem);
}

// Text and lists never change in place, so the same bytes are the same value.
static bool has_same_bytes(const tl_field *field, const unsigned char *a, const unsigned char *b) {
    if (field->nullable && a[field->present_offset] != b[field->present_offset]) return false;
    return memcmp(a + field->offset, b + field->offset, field->size) == 0;
}

tl_status tli_rules_allow_row(const tli_rules *rules, tl_id id, const void *row, const void *old,
                              tli_string *path) {
    TLI_ASSERT(!rules->count || (row && rules->use == TLI_FOR_WRITES));
    for (size_t i = 0; i < rules->count; i++) {
        const tli_checked_field *checked = &rules->fields[i];
        if (old && has_same_bytes(checked->field, row, old)) continue;
        if (tli_has_undecided_mark(checked->field))
            TLI_TRY(allow_first_value(rules->table, checked->number, row, path));
        field_write write = {.rules = rules, .checked = checked, .id = id, .old = old, .path = path};
        const tl_status status =
            check_field((row_walk){rules, id, row, refuse_unless_old, .ctx = &write}, checked);
        if (write.old_problems) tl_table_free(write.old_problems);
        TLI_TRY(status);
    }
    return TL_OK;
}

/* ---- Edges of references ---- */

// The catalog's entry, whose link is the side that leads from the rows to their targets.
static const tl_table_info *info_of_link(const tl_db *db, const tl_link *link) {
    const tl_table_info *info = tli_info_called(db, tl_table_name(tl_link_table(link)));
    TLI_ASSERT(info && info->kind == TL_LINK_TABLE);
    return info;
}

// The link of a reference is called "TABLE.PATH".
static const char *path_of_link(const tl_table_info *info) {
    const char *name = tl_link_name(info->link);
    const size_t dot = strlen(tl_table_name(info->holder));
    TLI_ASSERT(strlen(name) > dot && name[dot] == '.');
    return name + dot + 1;
}

const tl_field *tli_field_of_link(const tl_db *db, const tl_link *link) {
    const tl_table_info *info = info_of_link(db, link);
    if (!info->holder) return NULL;
    tl_field whole = {0};
    whole.fields = tl_table_fields(info->holder, &whole.field_count);
    const char *path = path_of_link(info);
    while (true) {
        const size_t number = tli_path_take_member(&whole, &path);
        if (number == SIZE_MAX) return NULL;
        const tl_field *member = &whole.fields[number];
        path += strcspn(path, "."); // any index
        if (member->type == TL_REF) return member;
        if (!*path) return NULL;
        path++;
        whole = *member;
    }
}

bool tli_link_is_required(const tl_db *db, const tl_link *link) {
    const tl_field *field = tli_field_of_link(db, link);
    return field && field->required;
}

tl_status tli_rules_allow_link(const tl_db *db, const tl_link *link, tl_id from, tl_id to) {
    const tl_field *field = tli_field_of_link(db, link);
    const tl_table *target = field ? tli_table_called(db, field->target) : NULL;
    if (!target || tl_link_has(link, from, to)) return TL_OK;
    const tl_table_info *info = info_of_link(db, link);
    const tl_id id = info->link == link ? to : from;
    if (tl_table_has(target, id) || !tl_entity_alive(db, id) || tl_entity_is_stand_in(db, id)) return TL_OK;
    return refuse(db, info->holder,
                  &(tli_problem){TLI_PROBLEM_TARGET, field, path_of_link(info), tl_ref(id)});
}

tl_status tli_rules_allow_unlink(const tl_db *db, const tl_link *link, tl_id from, tl_id to) {
    const tl_field *field = tli_field_of_link(db, link);
    if (!field || !field->required || !tl_link_has(link, from, to)) return TL_OK;
    const tl_table_info *info = info_of_link(db, link);
    return refuse(db, info->holder,
                  &(tli_problem){TLI_PROBLEM_REQUIRED, field, path_of_link(info), tl_null()});
}

// Either `edge` or `resource` is given.
static tl_status refuse_detach(const tl_db *db, const tl_table *table, tl_id id, const tl_edge_iter *edge,
                               const tl_table *resource) {
    tli_string text = {0};
    tli_string_entity(&text, db, id);
    tli_string_put(&text, ", which ");
    if (resource) {
        tli_string_format(&text, "the resource '%s' needs", tl_table_name(resource));
    } else {
        tli_string_entity(&text, db, edge->target);
        tli_string_format(&text, " needs in '%s'", tl_link_describe(edge->link)->name);
    }
    tli_set_error(TL_ERR_RESTRICTED, "cannot remove the '%s' of %s", tl_table_name(table),
                  tli_string_text(&text));
    tli_string_free(&text);
    return TL_ERR_RESTRICTED;
}

tl_status tli_rules_allow_detach(const tl_db *db, const tl_table *table, tl_id id) {
    if (!tl_entity_alive(db, id) || tl_entity_is_stand_in(db, id)) return TL_OK;
    for (tl_edge_iter it = tl_entity_referrers(db, id); tl_edge_next(&it);) {
        const tl_field *field = tli_field_of_link(db, it.link);
        if (!field || tli_table_called(db, field->target) != table) continue;
        const bool is_own_row = tl_id_equal(it.target, id) && tli_holder_of_link(db, it.link) == table;
        if (!is_own_row) return refuse_detach(db, table, id, &it, NULL);
    }
    const tl_table *resource =
        tli_resource_referring_to(db, id, (tli_ref_filter){.target = tl_table_name(table)});
    return resource ? refuse_detach(db, table, id, NULL, resource) : TL_OK;
}
