// Describing what is inside a column of JSON: first as the rules say, and the rest as its outline shows.
#include "import/plan/importer.h"

// Past this many, the cells hold free text and not the names of an enum.
#define MOST_FOUND_NAMES 4096
// An object that no rule names is a struct only if it has at least one in so many of the members that occur.
#define SPARSEST 4
// How many values the structs of a list may have room for: so many, and so many more for each that is there.
#define FREE_SLOTS ((uint64_t)1 << 22)
#define SLOTS_PER_VALUE 16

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
    // A rule may add one more.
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

// The outline of a member, which a file may know by a former name.
static tli_outline *place_of_member(const tli_outline *place, const tl_field *member) {
    tli_outline *found = tli_outline_member(place, member->name);
    for (tli_outline *other = place ? place->members : NULL; other && !found; other = other->next)
        if (tli_field_was_called(member, other->name)) found = other;
    return found;
}

/* ---- The names of an enum or flags ---- */

typedef struct name_finder {
    const tli_member_planner *planner;
    const tl_field *field;
    tl_table *seen;
    TLI_VEC(tl_name) names;
} name_finder;

// A number stands for a value, and is no name.
static tl_status add_found_name(name_finder *finder, tli_chars name, size_t row) {
    const tli_member_planner *own = finder->planner;
    const tl_id id = tl_id_from_data(tl_id_nil(), name.start, name.length);
    tl_value number;
    if (!name.length || tl_table_has(finder->seen, id)) return TL_OK;
    const bool starts_as_number = strchr("0123456789-", *name.start) != NULL;
    if (starts_as_number && tli_number_parse(name.start, name.length, false, &number)) return TL_OK;
    const char *text = tli_arena_text(&own->import->reading.arena, name.start, name.length);
    if (!text) return TL_ERR_NOMEM;
    if (starts_as_number)
        return TLI_FAIL_CELL(TL_ERR_FORMAT, own->sheet, row, own->column,
                             "'%s' cannot be the name of a value, as it starts like a number",
                             tli_excerpt(text).text);
    if (finder->names.count == MOST_FOUND_NAMES)
        return TLI_FAIL_CELL(TL_ERR_LIMIT, own->sheet, row, own->column, "'%s' would have more than %d names",
                             finder->field->name, MOST_FOUND_NAMES);
    TLI_TRY(TLI_ROOM(TLI_HEAP, finder->names, 1));
    TLI_PUSH(finder->names, ((tl_name){text, TLI_ANY_VALUE}));
    return tl_table_insert(finder->seen, id, NULL);
}

static tl_status collect_names(name_finder *finder, const tli_outline *place) {
    if (!place) return TL_OK;
    for (size_t i = 0; i < place->strings.count; i++) {
        const tli_outline_string string = place->strings.data[i];
        for (const char *at = string.text; *at;) {
            const size_t length = strcspn(at, finder->field->type == TL_FLAGS ? "|" : "");
            TLI_TRY(add_found_name(finder, tli_chars_trim((tli_chars){at, length}), string.row));
            at += at[length] ? length + 1 : length;
        }
    }
    return collect_names(finder, place->item);
}

// Adds those that the cells have, in the order in which they first come.
static tl_status find_names(const tli_member_planner *own, tl_field *field, const tli_outline *place) {
    name_finder finder = {.planner = own, .field = field, .seen = tl_table_new(&(tl_table_desc){0})};
    if (!finder.seen) return TL_ERR_NOMEM;
    tl_status status = collect_names(&finder, place);
    if (status == TL_OK)
        status = tli_add_names(&own->import->reading.arena, field, finder.names.data, finder.names.count);
    tl_table_free(finder.seen);
    TLI_RELEASE(TLI_HEAP, finder.names);
    if (status != TL_OK || field->name_count) return status;
    return TLI_FAIL_FILE(TL_ERR_FORMAT, own->sheet->path,
                         "no cell has a name for '%s'; list its names with --type, as in enum(A,B)",
                         field->name);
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

static tl_status set_leaf(const tli_member_planner *own, tl_field *field, tli_outline *place,
                          tl_field wanted) {
    set_kind(field, place, wanted);
    if (place) place->is_asked = true;
    if (!tli_type_is_named(field->type)) return TL_OK;
    if (!wanted.name_count) return find_names(own, field, place);
    const tli_field_edit edit = {.given = TLI_GIVEN_NAMES, .to = wanted};
    return tli_set_properties(field, &edit, &own->import->reading.arena);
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
    tl_set_error(TL_ERR_NOT_FOUND, "%s: '%s' has no member '%s'; it has %.160s", rule->whole, field->name, name,
                 field->field_count ? tli_string_text(&names) : "no objects in it");
    tli_string_free(&names);
    return TL_ERR_NOT_FOUND;
}

// `path` is the part of the rule's that comes after the field's name.
static tl_status follow_path(const tli_member_planner *own, const tli_path_rule *rule, tl_field *field,
                             tli_outline *place, const char *path, size_t depth) {
    const bool has_brackets = strncmp(path, "[]", 2) == 0;
    if (has_brackets) path += 2;
    tl_field wanted = *path ? (tl_field){.type = TL_STRUCT} : rule->field;
    if (*path == '[' || (*path && *path != '.') || (has_brackets && is_sequence(&wanted)))
        return TLI_FAIL(TL_ERR_ARG,
                        "%s: a path is written as in drops[].item, and no field is a list of lists",
                        rule->whole);
    if (has_brackets) wanted.list = true;
    if (!*path) return set_leaf(own, field, place, wanted);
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
    return follow_path(own, rule, member, place_of_member(place, member), path + strlen(member->name),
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
    if (place->reals) return place->inexact ? TL_JSON : TL_F64;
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
    if (item == TL_JSON || (place->item->nulls && item != TL_TEXT)) return;
    field->type = item;
    field->list = true;
}

// As for a column, only the integer that an import chooses widens, unless the file declares a real.
static tl_status fit_number(const tli_member_planner *own, tl_field *field, const tl_field *declared,
                            const tli_outline *place) {
    const bool is_declared_real = declared && tli_type_is_real(declared->type);
    const bool may_widen = declared ? is_declared_real && !tli_type_is_real(field->type) : field->type == TL_I64;
    if (may_widen && place->fractions) {
        tli_warn(&own->import->reading, "%s: '%s' had whole numbers, and now holds fractions too",
                 own->sheet->path, field->name);
        field->type = TL_F64;
    }
    if (field->type != TL_F64 || is_declared_real) return TL_OK;
    if (place->oddity) return fail_oddity(own, field, place);
    if (!place->inexact) return TL_OK;
    return TLI_FAIL_FILE(TL_ERR_FORMAT, own->sheet->path,
                         "'%s' has an integer that a double cannot hold; change its type with --type",
                         field->name);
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
                         "the members of '%s' are nearly all absent, which is past the limit for a struct",
                         field->name);
}

static const tl_field *declared_member(const tl_field *declared, const char *name) {
    const size_t number = declared ? tli_find_member(declared, name) : 0;
    return declared && number < declared->field_count ? &declared->fields[number] : NULL;
}

static tl_status fit_field(const tli_member_planner *own, tl_field *field, const tl_field *declared,
                           tli_outline *place) {
    if (!field->type) infer_field(field, place);
    const bool is_asked = place && place->is_asked;
    const bool lacks_names = tli_type_is_named(field->type) && declared && !declared->name_count;
    if (lacks_names && !is_asked) return find_names(own, field, place);
    place = items_of(field, place);
    if (place && !is_asked && tli_is_number_type(field->type)) return fit_number(own, field, declared, place);
    if (field->type != TL_STRUCT) return TL_OK;
    tl_field *members;
    TLI_TRY(add_members(own, field, place, &members));
    if (!field->field_count)
        return TLI_FAIL_FILE(TL_ERR_FORMAT, own->sheet->path,
                             "'%s' has no object with a member, and a struct needs one", field->name);
    for (size_t i = 0; i < field->field_count; i++)
        TLI_TRY(fit_field(own, &members[i], declared_member(declared, members[i].name),
                          place_of_member(place, &members[i])));
    return place && field->list ? check_density(own, field, place->count) : TL_OK;
}

// NOLINTEND(misc-no-recursion)

tl_status tli_fit_members(const tli_member_planner *own, tl_field *field) {
    TLI_TRY(fit_field(own, field, tli_declared(own->sheet, own->column), &own->outliner->whole));
    return field->list ? TL_OK : check_density(own, field, own->sheet->height);
}
