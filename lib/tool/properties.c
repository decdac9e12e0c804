// Changing some properties of a field's description. Nothing here touches a database.
#include "schema/types.h"
#include "tool/buffer.h"
#include "tool/design.h"
#include "tool/rules.h"
#include "tool/words.h"

#define REFUSE(field, format, ...) TLI_FAIL(TL_ERR_ARG, "field '%s': " format, (field)->name, __VA_ARGS__)

#define OF_REFERENCES (TLI_GIVEN_TARGET | TLI_GIVEN_INVERSE_NAME | TLI_GIVEN_ON_DESTROY | TLI_GIVEN_ACYCLIC)

/* ---- The names of an enum or flags ---- */

bool tli_name_is_current(const tl_field *field, size_t number) {
    TLI_ASSERT(number < field->name_count);
    return tli_name_of(field, field->names[number].value) == &field->names[number];
}

size_t tli_current_names(const tl_field *field) {
    size_t count = 0;
    for (size_t i = 0; i < field->name_count; i++)
        if (tli_name_is_current(field, i)) count++;
    return count;
}

// `count` if it is not there.
static size_t find_name(const tl_name *names, size_t count, const char *text) {
    for (size_t i = 0; i < count; i++)
        if (strcmp(names[i].name, text) == 0) return i;
    return count;
}

static const tl_name *current_name(const tl_field *field, const char *text) {
    const size_t number = find_name(field->names, field->name_count, text);
    if (number == field->name_count || !tli_name_is_current(field, number)) return NULL;
    return &field->names[number];
}

// The values that a new name cannot have.
typedef struct used_values {
    int64_t next; // above them all, unless one is INT64_MAX
    uint64_t bits;
} used_values;

static void note_used(used_values *used, int64_t value) {
    used->bits |= (uint64_t)value;
    if (value >= used->next) used->next = value == INT64_MAX ? value : value + 1;
}

static tl_status choose_value(const tl_field *field, used_values *used, tl_name *name) {
    const bool is_full = field->type == TL_FLAGS ? used->bits == UINT64_MAX : used->next == INT64_MAX;
    if (is_full) return REFUSE(field, "no value is left for the name '%s'", name->name);
    const uint64_t lowest_free_bit = ~used->bits & (used->bits + 1);
    name->value = field->type == TL_FLAGS ? (int64_t)lowest_free_bit : used->next;
    note_used(used, name->value);
    return TL_OK;
}

// A new name never gets the value of one that is being removed, since that would be a rename.
static tl_status number_names(const tl_field *old, tl_name *names, size_t count) {
    used_values used = {0};
    for (size_t i = 0; i < old->name_count; i++)
        note_used(&used, old->names[i].value);
    for (size_t i = 0; i < count; i++)
        if (names[i].value != TLI_ANY_VALUE) note_used(&used, names[i].value);
    for (size_t i = 0; i < count; i++) {
        if (names[i].value != TLI_ANY_VALUE) continue;
        const tl_name *known = current_name(old, names[i].name);
        if (known) names[i].value = known->value;
        if (!known) TLI_TRY(choose_value(old, &used, &names[i]));
    }
    return TL_OK;
}

// A value that stays keeps its former names, unless the list has a new use for them.
static tl_status set_names(tl_field *field, const tl_name *wanted, size_t wanted_count, tli_arena *arena) {
    tl_name *names = tli_arena_array(arena, wanted_count + field->name_count, sizeof *names);
    if (!names) return TL_ERR_NOMEM;
    for (size_t i = 0; i < wanted_count; i++)
        names[i] = wanted[i];
    TLI_TRY(number_names(field, names, wanted_count));

    size_t count = wanted_count;
    for (size_t i = 0; i < field->name_count; i++) {
        const tl_name *former = &field->names[i];
        if (tli_name_is_current(field, i) || find_name(names, count, former->name) < count) continue;
        const size_t heir = find_name(names, wanted_count, tli_name_of(field, former->value)->name);
        if (heir < wanted_count) names[count++] = (tl_name){former->name, names[heir].value};
    }
    field->names = names;
    field->name_count = count;
    return TL_OK;
}

// For an enum that becomes flags, or the reverse: the same names, with values that suit the new type.
static tl_status renumber_names(tl_field *field, tli_arena *arena) {
    tl_name *names = tli_arena_array(arena, field->name_count, sizeof *names);
    if (!names) return TL_ERR_NOMEM;
    size_t count = 0;
    for (size_t i = 0; i < field->name_count; i++)
        if (tli_name_is_current(field, i)) names[count++] = (tl_name){field->names[i].name, TLI_ANY_VALUE};
    field->name_count = 0;
    return set_names(field, names, count, arena);
}

// The default of a list is JSON, and stays as it is. The old name in it goes on meaning the same value.
static tl_status change_name_in_default(tl_field *field, tli_name_change change, tli_arena *arena) {
    if (!field->default_text || !tli_field_is_single(field)) return TL_OK;
    tli_string text = {.allocator = tli_arena_allocator(arena)};
    const char *at = field->default_text;
    while (*at) {
        const size_t length = strcspn(at, field->type == TL_FLAGS ? "|" : "");
        if (tli_chars_are(tli_chars_trim((tli_chars){at, length}), change.from)) {
            tli_string_put(&text, change.to);
        } else {
            tli_string_add(&text, at, length);
        }
        at += length;
        if (*at) tli_string_add(&text, at++, 1);
    }
    field->default_text = tli_string_text(&text);
    return tli_string_status(&text);
}

tl_status tli_change_name(tl_field *field, tli_name_change change, tli_arena *arena) {
    const tl_name *changed = current_name(field, change.from);
    if (!changed)
        return TLI_FAIL(TL_ERR_NOT_FOUND, "field '%s': it has no value named '%s'", field->name, change.from);
    const tl_name *holder = current_name(field, change.to);
    if (holder && holder != changed)
        return TLI_FAIL(TL_ERR_EXISTS, "field '%s': it already has a value named '%s'", field->name,
                        change.to);

    tl_name *names = tli_arena_array(arena, field->name_count, sizeof *names);
    if (!names) return TL_ERR_NOMEM;
    size_t count = 0;
    for (const tl_name *name = field->names; name < field->names + field->name_count; name++) {
        if (name == changed) {
            names[count++] = (tl_name){change.to, name->value};
        } else if (strcmp(name->name, change.to) != 0) {
            names[count++] = *name;
        }
    }
    field->names = names;
    field->name_count = count;
    return change_name_in_default(field, change, arena);
}

/* ---- The type ---- */

// The type that the edit gives or implies; 0 if there is none.
static tl_type type_after(const tl_field *field, const tli_field_edit *edit) {
    if (edit->given & TLI_GIVEN_TYPE) return edit->to.type;
    if (field->type) return field->type;
    if ((edit->given & TLI_GIVEN_TARGET) && edit->to.target) return TL_REF;
    if (edit->given & TLI_GIVEN_NAMES) return TL_ENUM;
    if (edit->given & TLI_GIVEN_FIELDS) return TL_STRUCT;
    return 0;
}

// Clears what only the old type could have.
static tl_status set_type(tl_field *field, tl_type type, tli_arena *arena) {
    if (type == field->type) return TL_OK;
    // Text can be null without a flag. Its rows stay free to be null, unless a rule forbids that.
    const bool could_be_null = tli_type_has_null(field->type) && !field->list && !field->count;
    if (could_be_null) field->nullable = !field->required && !field->key;
    field->type = type;
    field->item_size = 0;
    field->fields = NULL;
    field->field_count = 0;
    field->target = NULL;
    field->inverse_name = NULL;
    field->on_target_destroy = TL_UNLINK;
    field->acyclic = false;
    if (!tli_is_number_type(type)) {
        field->min = 0;
        field->max = 0;
    }
    if (tli_type_is_named(type)) return renumber_names(field, arena);
    field->names = NULL;
    field->name_count = 0;
    return TL_OK;
}

/* ---- The other properties ---- */

// A field with no range has 0 for both bounds.
static tl_status set_range(tl_field *field, const tli_field_edit *edit) {
    const bool had_range = field->min != 0 || field->max != 0;
    double min = had_range ? field->min : -(double)INFINITY;
    double max = had_range ? field->max : (double)INFINITY;
    if (edit->given & TLI_GIVEN_MIN) min = edit->to.min;
    if (edit->given & TLI_GIVEN_MAX) max = edit->to.max;
    const bool is_open = isinf(min) && min < 0 && isinf(max) && max > 0;
    if (!is_open && !tli_is_number_type(field->type))
        return REFUSE(field, "only a number has a range, and its type is %s", tli_type_word(field->type));
    if (!(min <= max)) return REFUSE(field, "the minimum %.15g is above the maximum %.15g", min, max);
    if (min == 0 && max == 0) return REFUSE(field, "%s", "a range cannot hold just 0");
    field->min = is_open ? 0 : min;
    field->max = is_open ? 0 : max;
    return TL_OK;
}

// Those that depend on no other.
static void set_plain_properties(tl_field *field, const tli_field_edit *edit) {
    const tl_field *to = &edit->to;
    if (edit->given & TLI_GIVEN_NAME) field->name = to->name;
    if (edit->given & TLI_GIVEN_KEY) field->key = to->key;
    if (edit->given & TLI_GIVEN_REQUIRED) field->required = to->required;
    if (edit->given & TLI_GIVEN_DEFAULT) field->default_text = to->default_text;
    if (edit->given & TLI_GIVEN_TYPE && tli_has_undecided_mark(field)) field->description = NULL;
    if (edit->given & TLI_GIVEN_DESCRIPTION) field->description = to->description;
}

static tl_status set_shape(tl_field *field, const tli_field_edit *edit) {
    const tl_field *to = &edit->to;
    const char *type = tli_type_word(field->type);
    if (edit->given & TLI_GIVEN_LIST) field->list = to->list;
    if (edit->given & TLI_GIVEN_COUNT) field->count = to->count;
    // A list takes the place of a fixed array, and the reverse.
    if (field->list && !(edit->given & TLI_GIVEN_COUNT)) field->count = 0;
    if (field->count && !(edit->given & TLI_GIVEN_LIST)) field->list = false;

    if (edit->given & TLI_GIVEN_NULLABLE) field->nullable = to->nullable;
    if (edit->given & TLI_GIVEN_ITEM_SIZE) {
        if (to->item_size && field->type != TL_CHARS && !tli_type_is_named(field->type))
            return REFUSE(field, "only chars, an enum or flags take a size, and its type is %s", type);
        field->item_size = to->item_size;
    }
    if (edit->given & TLI_GIVEN_FIELDS) {
        if (to->field_count && field->type != TL_STRUCT)
            return REFUSE(field, "only a struct has members, and its type is %s", type);
        field->fields = to->fields;
        field->field_count = to->field_count;
    }
    return TL_OK;
}

static tl_status set_reference(tl_field *field, const tli_field_edit *edit) {
    const tl_field *to = &edit->to;
    if (edit->given & TLI_GIVEN_TARGET) field->target = to->target;
    if (edit->given & TLI_GIVEN_INVERSE_NAME) field->inverse_name = to->inverse_name;
    if (edit->given & TLI_GIVEN_ON_DESTROY) field->on_target_destroy = to->on_target_destroy;
    if (edit->given & TLI_GIVEN_ACYCLIC) field->acyclic = to->acyclic;
    if (field->type == TL_REF) return TL_OK;
    if (!field->target && !field->inverse_name && !field->on_target_destroy && !field->acyclic) return TL_OK;
    return REFUSE(field, "only a ref has a target and a link, and its type is %s",
                  tli_type_word(field->type));
}

static tl_status give_names(tl_field *field, const tli_field_edit *edit, tli_arena *arena) {
    if (tli_type_is_named(field->type)) return set_names(field, edit->to.names, edit->to.name_count, arena);
    if (!edit->to.name_count) return TL_OK;
    return REFUSE(field, "only an enum or flags have names, and its type is %s", tli_type_word(field->type));
}

// Without a default, a new row's enum is 0, which need not have a name.
static void default_to_first_name(tl_field *field) {
    if (field->type != TL_ENUM || !field->name_count || !tli_field_is_single(field)) return;
    if (field->nullable || field->default_text || tli_name_of(field, 0)) return;
    field->default_text = field->names[0].name;
}

/* ---- The whole field ---- */

static tl_status check_completeness(const tl_field *field) {
    if (tli_type_is_named(field->type) && !field->name_count)
        return REFUSE(field, "the type %s needs names", tli_type_word(field->type));
    if (field->type == TL_CHARS && !field->item_size)
        return REFUSE(field, "%s", "the type chars needs a size");
    if (field->type == TL_STRUCT && !field->field_count)
        return REFUSE(field, "%s", "a struct needs a member");
    return TL_OK;
}

tl_status tli_set_properties(tl_field *field, const tli_field_edit *edit, tli_arena *arena) {
    const tl_type type = type_after(field, edit);
    if (!type) return REFUSE(field, "%s", "it needs a type");
    TLI_ASSERT(type <= TL_STRUCT);
    set_plain_properties(field, edit);
    TLI_TRY(set_type(field, type, arena));
    TLI_TRY(set_shape(field, edit));
    if (edit->given & (TLI_GIVEN_MIN | TLI_GIVEN_MAX)) TLI_TRY(set_range(field, edit));
    if (edit->given & OF_REFERENCES) TLI_TRY(set_reference(field, edit));
    if (edit->given & TLI_GIVEN_NAMES) TLI_TRY(give_names(field, edit, arena));
    if (edit->given & (TLI_GIVEN_NAMES | TLI_GIVEN_TYPE)) default_to_first_name(field);
    return check_completeness(field);
}

tl_status tli_design_describe(const char *name, const tli_field_edit *edit, tli_arena *arena,
                              tl_field *field) {
    *field = (tl_field){.name = name};
    return tli_set_properties(field, edit, arena);
}
