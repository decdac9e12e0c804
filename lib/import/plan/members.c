// Describing what is inside a column of JSON: first as the rules say, and the rest as its outline shows.
#include "import/plan/importer.h"
#include "tool/words.h"

// An object that no rule names is a struct only if it has at least one in so many of the members that occur.
#define SPARSEST 4
// How many values the structs of a list may have room for: so many, and so many more for each that is there.
#define FREE_SLOTS ((uint64_t)1 << 20)
#define SLOTS_PER_VALUE 8

// NOLINTBEGIN(misc-no-recursion): no deeper than the outline, or than TL_MAX_NESTING

static bool is_sequence(const tl_field *field) {
    return field->list || field->count;
}

// The outline of the field's single values. NULL if there are none.
static tli_outline *items_of(const tl_field *field, tli_outline *place) {
    return place && is_sequence(field) ? place->item : place;
}

static tl_status fail_oddity(const tli_member_planner *own, const tl_field *field, const tli_outline *place) {
    return TLI_FAIL_CELL(TL_ERR_FORMAT, own->sheet, place->odd_row, own->column,
                         "in '%s', %s, so only the type json can hold it", field->name, place->oddity);
}

// Gives a struct the members that it lacks, with no types yet. They go after those that it has.
static tl_status add_members(const tli_member_planner *own, tl_field *field, const tli_outline *place,
                             tl_field **members) {
    TLI_ASSERT(field->type == TL_STRUCT);
    if (place && place->oddity) return fail_oddity(own, field, place);
    tli_arena *arena = &own->import->reading.arena;
    // A rule may add one more, and so may a null.
    *members = tli_own_members(arena, field, (place ? place->member_count : 0) + 1);
    if (!*members) return TL_ERR_NOMEM;
    for (const tli_outline *member = place ? place->members : NULL; member; member = member->next) {
        if (tli_find_member(field, member->name) < field->field_count) continue;
        const char *name = tli_import_copy(own->import, member->name);
        if (!name) return TL_ERR_NOMEM;
        (*members)[field->field_count++].name = name;
    }
    return TL_OK;
}

tli_outline *tli_place_of_member(const tli_outline *place, const tl_field *member) {
    tli_outline *found = tli_outline_member(place, member->name);
    for (tli_outline *other = place ? place->members : NULL; other && !found; other = other->next)
        if (tli_field_was_called(member, other->name)) found = other;
    return found;
}

/* ---- As a rule says ---- */

// Unless the rule says whether the field is a list, its values do, and failing those it stays as it is. An
// array of names is one value of flags.
static void set_kind(tl_field *field, const tli_outline *place, tl_field wanted) {
    const unsigned kinds = place ? place->kinds : 0;
    const bool is_whole = wanted.type == TL_JSON || (wanted.type == TL_FLAGS && field->type != TL_FLAGS);
    if (!is_sequence(&wanted) && !is_whole && (!kinds || (kinds & TLI_HAS_ARRAYS))) {
        wanted.count = field->count;
        wanted.list = field->list || (kinds && !field->count && wanted.type != TL_FLAGS);
    }
    if (wanted.type != field->type) *field = tli_retyped_field(field, wanted.type);
    if (is_sequence(&wanted) && tli_field_is_single(field) && tli_type_has_null(field->type))
        field->nullable = true;
    if (is_sequence(field) != is_sequence(&wanted)) field->default_text = NULL;
    field->list = wanted.list;
    field->count = wanted.count;
    if (wanted.item_size) field->item_size = wanted.item_size;
    if (wanted.target) field->target = wanted.target;
}

static tl_status set_leaf(const tli_member_planner *own, const tli_path_rule *rule, tl_field *field,
                          tli_outline *place, tl_field wanted) {
    tli_arena *arena = &own->import->reading.arena;
    set_kind(field, place, wanted);
    if (place) place->rule = rule;
    const bool is_open = tli_type_is_named(field->type) && !wanted.name_count;
    if (rule->type) TLI_TRY(tli_note_rule(arena, field, is_open || *rule->separators.text ? rule : NULL));
    if (!wanted.name_count) return TL_OK;
    return tli_set_properties(field, &(tli_field_edit){.given = TLI_GIVEN_NAMES, .to = wanted}, arena);
}

// Names may hold dots, so it is the longest. `field->field_count` if no member starts the path.
static size_t member_at_start(const tl_field *field, const char *path) {
    size_t found = field->field_count;
    size_t longest = 0;
    for (size_t i = 0; i < field->field_count; i++) {
        const size_t length = strlen(field->fields[i].name);
        if (length <= longest || strncmp(path, field->fields[i].name, length) != 0) continue;
        if (!strchr(".[", path[length])) continue;
        found = i;
        longest = length;
    }
    return found;
}

static tl_status fail_no_member(const tli_path_rule *rule, const tl_field *field, const char *name) {
    tli_string names = {0};
    for (size_t i = 0; i < field->field_count; i++)
        tli_string_format(&names, "%s%s", i ? ", " : "", field->fields[i].name);
    tl_set_error(TL_ERR_NOT_FOUND, "%s: '%s' has no member '%s'; it has %.160s", rule->whole, field->name,
                 name, field->field_count ? tli_string_text(&names) : "no objects in it");
    tli_string_free(&names);
    return TL_ERR_NOT_FOUND;
}

// `path` is the part of the rule's that comes after the field's name.
static tl_status follow_path(const tli_member_planner *own, const tli_path_rule *rule, tl_field *field,
                             tli_outline *place, const char *path, size_t depth) {
    const bool has_brackets = strncmp(path, "[]", 2) == 0;
    if (has_brackets) path += 2;
    tl_field wanted = *path ? (tl_field){.type = TL_STRUCT} : rule->field;
    if (*path && *path != '.')
        return TLI_FAIL(TL_ERR_ARG,
                        "%s: a path is written as in drops[].item, and no field is a list of lists",
                        rule->whole);
    if (has_brackets && !wanted.count) wanted.list = true;
    if (!*path && depth && *rule->separators.text)
        return TLI_FAIL(TL_ERR_ARG, "%s: only a whole cell has separators; in JSON, a list is an array",
                        rule->whole);
    if (!*path) return set_leaf(own, rule, field, place, wanted);
    if (depth >= TL_MAX_NESTING)
        return TLI_FAIL(TL_ERR_LIMIT, "%s: structs nest at most %d deep", rule->whole, TL_MAX_NESTING);

    set_kind(field, place, wanted);
    if (place && has_brackets && place->kinds && !(place->kinds & TLI_HAS_ARRAYS))
        return TLI_FAIL(TL_ERR_ARG, "%s: '%s' holds no lists", rule->whole, field->name);
    place = items_of(field, place);
    if (place && (place->kinds & TLI_HAS_ARRAYS))
        return TLI_FAIL(TL_ERR_ARG, "%s: '%s' holds lists of lists, and no field is one", rule->whole,
                        field->name);
    tl_field *members;
    TLI_TRY(add_members(own, field, place, &members));
    path++;
    const size_t number = member_at_start(field, path);
    if (number == field->field_count) {
        const char *name = tli_arena_text(&own->import->reading.arena, path, strcspn(path, ".["));
        if (!name) return TL_ERR_NOMEM;
        // Where the cells have nothing yet, the rule makes the member. Elsewhere it is a slip.
        if (!*name || (place && place->kinds)) return fail_no_member(rule, field, name);
        members[field->field_count++].name = name;
    }
    tl_field *member = &members[number];
    return follow_path(own, rule, member, tli_place_of_member(place, member), path + strlen(member->name),
                       depth + 1);
}

tl_status tli_follow_rule(const tli_member_planner *own, const tli_path_rule *rule, tl_field *field) {
    return follow_path(own, rule, field, &own->outliner->whole, rule->path, 0);
}

/* ---- As the cells show ---- */

// Those with numbers for names, or with few of the members that occur, are dictionaries.
static bool is_regular_object(const tli_outline *place) {
    size_t filled = 0;
    for (const tli_outline *member = place->members; member; member = member->next) {
        if (strchr("0123456789-", *member->name)) return false;
        filled += member->count;
    }
    if (place->member_count <= SPARSEST) return place->member_count != 0;
    return (uint64_t)filled * SPARSEST >= (uint64_t)place->count * place->member_count;
}

static tl_type type_of_numbers(const tli_outline *place) {
    if (place->reals) return place->inexact.count || place->precise ? TL_JSON : TL_F64;
    if (!place->huge) return TL_I64;
    return place->negatives ? TL_JSON : TL_U64;
}

// JSON holds what is irregular, and also whatever may come where there is nothing yet.
static tl_type type_of_values(const tli_outline *place) {
    if (!place || place->oddity) return TL_JSON;
    switch (place->kinds) {
    case TLI_HAS_BOOLS: return TL_BOOL;
    case TLI_HAS_NUMBERS: return type_of_numbers(place);
    case TLI_HAS_STRINGS: return TL_TEXT;
    case TLI_HAS_OBJECTS: return is_regular_object(place) ? TL_STRUCT : TL_JSON;
    default: return TL_JSON;
    }
}

static void infer_field(tl_field *field, const tli_outline *place) {
    field->nullable = true;
    field->type = type_of_values(place);
    if (!place || place->kinds != TLI_HAS_ARRAYS || !place->item) return;
    const tl_type item = type_of_values(place->item);
    if (item == TL_JSON || (place->item->nulls.count && item != TL_TEXT)) return;
    field->type = item;
    field->list = true;
}

// A field on its way to being fitted, and all that is known of it.
typedef struct fitting {
    tl_field *field;
    const tl_field *declared; // or NULL
    tli_outline *place;       // or NULL
    const char *path;         // as a rule would have it
} fitting;

static tl_status fail_value(const tli_member_planner *own, const fitting *fit, size_t row,
                            const char *value) {
    const tl_field *field = fit->field;
    return TLI_FAIL_CELL(
        TL_ERR_FORMAT, own->sheet, row, own->column,
        "%s does not fit '%s', whose type is %s%s; mend it, or keep it with --type '%s=json'", value,
        field->name, tli_type_word(field->type), is_sequence(field) ? "[]" : "", fit->path);
}

// `kinds` are some of those that the place has.
static tl_status refuse_kinds(const tli_member_planner *own, const fitting *fit, const tli_outline *place,
                              unsigned kinds) {
    static const char *const words[] = {"true or false", "a number", "a string", "an object", "a list"};
    for (unsigned kind = 0; kind < TLI_JSON_KIND_COUNT; kind++) {
        if (!(kinds & 1U << kind)) continue;
        const bool is_inner_list = kind == TLI_JSON_ARRAY && is_sequence(fit->field);
        return fail_value(own, fit, place->first_rows[kind], is_inner_list ? "a list of lists" : words[kind]);
    }
    return TL_OK;
}

// The kinds of value that a type holds just as they are.
static unsigned own_kinds(tl_type type) {
    switch (type) {
    case TL_JSON: return ~0U;
    case TL_STRUCT: return TLI_HAS_OBJECTS;
    case TL_BOOL: return TLI_HAS_BOOLS;
    case TL_REF:
    case TL_ENUM: return TLI_HAS_NUMBERS | TLI_HAS_STRINGS;
    case TL_FLAGS: return TLI_HAS_NUMBERS | TLI_HAS_STRINGS | TLI_HAS_ARRAYS;
    default: return tli_is_number_type(type) ? TLI_HAS_NUMBERS : TLI_HAS_STRINGS;
    }
}

static bool may_be_inferred(tl_type type) {
    return type == TL_BOOL || type == TL_I64 || type == TL_U64 || type == TL_F64 || type == TL_TEXT;
}

// A string becomes a number, or the reverse, only in a type that someone has chosen. `items` is not NULL.
static tl_status check_kinds(const tli_member_planner *own, const fitting *fit, const tli_outline *items,
                             bool is_chosen) {
    tl_field *field = fit->field;
    unsigned others = items->kinds & ~own_kinds(field->type);
    if (tli_type_is_real(field->type) && !items->words.count) others &= ~(unsigned)TLI_HAS_STRINGS;
    if (field->type == TL_STRUCT) return refuse_kinds(own, fit, items, others);
    TLI_TRY(refuse_kinds(own, fit, items, others & (TLI_HAS_OBJECTS | TLI_HAS_ARRAYS)));
    if (!others || !may_be_inferred(field->type)) return TL_OK;
    if (!is_chosen) return refuse_kinds(own, fit, items, others);
    return fit->place->rule ? tli_note_rule(&own->import->reading.arena, field, fit->place->rule) : TL_OK;
}

static tl_status check_sequence(const tli_member_planner *own, const fitting *fit) {
    const tli_outline *items = fit->place->item;
    TLI_TRY(refuse_kinds(own, fit, fit->place, fit->place->kinds & ~(unsigned)TLI_HAS_ARRAYS));
    if (!items || !items->nulls.count || tli_type_has_null(fit->field->type)) return TL_OK;
    return fail_value(own, fit, items->nulls.first, "an item that is null or empty");
}

// As for a column, only the integer that an import chooses widens, unless the file declares a real.
static tl_status fit_number(const tli_member_planner *own, const fitting *fit, const tli_outline *items) {
    tl_field *field = fit->field;
    const bool is_declared_real = fit->declared && tli_type_is_real(fit->declared->type);
    const bool may_widen =
        fit->declared ? is_declared_real && !tli_type_is_real(field->type) : field->type == TL_I64;
    if (may_widen && items->fractions) {
        tli_warn(&own->import->reading, "%s: '%s' had whole numbers, and now holds fractions too",
                 own->sheet->path, field->name);
        field->type = TL_F64;
        field->item_size = 0;
    }
    if (field->type != TL_F64 || is_declared_real || !items->inexact.count) return TL_OK;
    return fail_value(own, fit, items->inexact.first, "an integer that a double would round");
}

// How many values one item of the field has room for.
static uint64_t count_slots(const tl_field *field) {
    uint64_t count = 1;
    for (size_t i = 0; i < field->field_count; i++)
        count += field->fields[i].list ? 1 : count_slots(&field->fields[i]);
    return count;
}

static tl_status check_density(const tli_member_planner *own, const tl_field *field, size_t count) {
    const uint64_t values = (uint64_t)own->outliner->value_count + own->sheet->height;
    if (count_slots(field) * count <= FREE_SLOTS + SLOTS_PER_VALUE * values) return TL_OK;
    return TLI_FAIL_FILE(TL_ERR_LIMIT, own->sheet->path,
                         "the members of '%s' are nearly all absent, which is past the limit for a struct; "
                         "give it, or its largest members, the type json",
                         field->name);
}

static const tl_field *declared_member(const tl_field *declared, const char *name) {
    const size_t number = declared ? tli_find_member(declared, name) : 0;
    return declared && number < declared->field_count ? &declared->fields[number] : NULL;
}

static tl_status fit_field(const tli_member_planner *own, const fitting *fit);

static tl_status fit_struct(const tli_member_planner *own, const fitting *fit, const tli_outline *items) {
    tl_field *field = fit->field;
    tl_field *members;
    TLI_TRY(add_members(own, field, items, &members));
    if (!field->field_count)
        return TLI_FAIL_FILE(TL_ERR_FORMAT, own->sheet->path,
                             "'%s' has no object with a member, and a struct needs one", field->name);
    bool has_nulls = false;
    for (size_t i = 0; i < field->field_count; i++) {
        const char *name = members[i].name;
        const fitting inner = {
            &members[i], declared_member(fit->declared, name), tli_place_of_member(items, &members[i]),
            tli_arena_join(&own->outliner->arena, fit->path, is_sequence(field) ? "[]." : ".", name)};
        if (!inner.path) return TL_ERR_NOMEM;
        TLI_TRY(fit_field(own, &inner));
        // JSON has a null of its own.
        const bool is_json = members[i].type == TL_JSON && !is_sequence(&members[i]);
        if (inner.place && inner.place->nulls.count && !is_json) has_nulls = true;
    }
    const bool lists_nulls = tli_find_member(field, TLI_NULLS) < field->field_count;
    const bool is_declared = fit->declared && fit->declared->field_count;
    if (has_nulls && !lists_nulls && !is_declared && tli_struct_is_sparse(field))
        members[field->field_count++] = TLI_NULLS_MEMBER;
    return items && field->list ? check_density(own, field, items->count) : TL_OK;
}

static tl_status fit_field(const tli_member_planner *own, const fitting *fit) {
    tl_field *field = fit->field;
    TLI_ASSERT(own->outliner);
    const bool is_new = !field->type;
    if (is_new) infer_field(field, fit->place);
    tli_path_rule noted;
    TLI_TRY(tli_recall_rule(&own->outliner->arena, field, &noted));
    const tli_path_rule *rule = fit->place ? fit->place->rule : NULL;
    const tli_outline *items = items_of(field, fit->place);
    if (fit->place && is_sequence(field)) TLI_TRY(check_sequence(own, fit));
    if (items) TLI_TRY(check_kinds(own, fit, items, rule || noted.type || fit->declared));
    if (field->type == TL_STRUCT) return fit_struct(own, fit, items);
    const bool is_pointed = items && items->pointed && tli_type_is_real(field->type);
    if (is_pointed && (is_new || rule) && !field->description) field->description = TLI_POINTED;
    if (items && !rule && tli_is_number_type(field->type)) return fit_number(own, fit, items);
    if (!tli_type_is_named(field->type)) return TL_OK;
    const bool has_arrays = items && items->kinds == TLI_HAS_ARRAYS && !own->outliner->has_made_arrays;
    if (rule && has_arrays) TLI_TRY(tli_note_arrays(&own->import->reading.arena, field, rule));
    const tl_field *given = fit->declared;
    if (noted.type) given = &noted.field;
    if (rule) given = &rule->field;
    const bool is_open = given ? given->type == field->type && !given->name_count : !field->name_count;
    return is_open ? tli_find_names(own, field, items) : TL_OK;
}

// NOLINTEND(misc-no-recursion)

tl_status tli_fit_members(const tli_member_planner *own, tl_field *field) {
    const tli_sheet *sheet = own->sheet;
    const fitting fit = {field, tli_declared(sheet, own->column), &own->outliner->whole,
                         tli_arena_join(&own->outliner->arena, sheet->table, ".", sheet->names[own->column])};
    if (!fit.path) return TL_ERR_NOMEM;
    TLI_TRY(fit_field(own, &fit));
    return field->list ? TL_OK : check_density(own, field, sheet->height);
}
