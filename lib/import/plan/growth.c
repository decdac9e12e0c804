// Growing a field's description so that it holds what another holds, while the values that it has stay.
#include "import/plan/importer.h"

tl_field tli_retyped_field(const tl_field *old, tl_type type) {
    const bool could_be_null =
        !old->type || old->nullable || tli_type_has_null(old->type) || !tli_field_is_single(old);
    tl_field field = {.name = old->name,
                      .type = type,
                      .nullable = could_be_null,
                      .key = old->key,
                      .description = tli_is_noted_rule(old->description) ? NULL : old->description,
                      .former_names = old->former_names,
                      .required = old->required};
    if (tli_is_number_type(type)) {
        field.min = old->min;
        field.max = old->max;
    }
    return field;
}

// NOLINTBEGIN(misc-no-recursion): no deeper than the fields are nested

tl_field *tli_own_members(tli_arena *arena, tl_field *field, size_t more) {
    tl_field *members = tli_arena_array(arena, field->field_count + more, sizeof *members);
    if (!members) return NULL;
    tli_copy(members, field->fields, field->field_count * sizeof *members);
    field->fields = members;
    return members;
}

// The name's own value if no other name has it, and otherwise the next that is free.
static tl_status choose_free_value(const tl_field *field, tl_name *name) {
    uint64_t bits = 0;
    int64_t highest = -1;
    bool is_taken = name->value == TLI_ANY_VALUE;
    for (size_t i = 0; i < field->name_count; i++) {
        const int64_t value = field->names[i].value;
        bits |= (uint64_t)value;
        if (value > highest) highest = value;
        if (value == name->value) is_taken = true;
    }
    if (!is_taken) return TL_OK;
    if (field->type == TL_FLAGS ? bits == UINT64_MAX : highest == INT64_MAX)
        return TLI_FAIL(TL_ERR_LIMIT, "field '%s': no value is left for the name '%s'", field->name,
                        tli_excerpt(name->name).text);
    name->value = field->type == TL_FLAGS ? (int64_t)(~bits & (bits + 1)) : highest + 1;
    return TL_OK;
}

// It is most often in the `usual` place.
static bool has_name(const tl_field *field, const char *name, size_t usual) {
    if (usual < field->name_count && strcmp(field->names[usual].name, name) == 0) return true;
    return tli_name_called(field, name) != NULL;
}

tl_status tli_add_names(tli_arena *arena, tl_field *field, const tl_name *more, size_t count) {
    TLI_ASSERT(tli_type_is_named(field->type));
    tl_name *names = NULL;
    for (size_t i = 0; i < count; i++) {
        if (has_name(field, more[i].name, i)) continue;
        if (!names) {
            names = tli_arena_array(arena, field->name_count + count - i, sizeof *names);
            if (!names) return TL_ERR_NOMEM;
            tli_copy(names, field->names, field->name_count * sizeof *names);
            field->names = names;
        }
        names[field->name_count] = more[i];
        TLI_TRY(choose_free_value(field, &names[field->name_count]));
        field->name_count++;
    }
    return TL_OK;
}

tl_status tli_grow_field(tli_arena *arena, tl_field *field, const tl_field *other) {
    if (!field->type) {
        const tl_field place = *field;
        *field = *other;
        field->name = place.name;
        field->key = place.key;
        return TL_OK;
    }
    if (field->type != other->type) return TL_OK;
    if (tli_type_is_named(field->type)) return tli_add_names(arena, field, other->names, other->name_count);
    if (field->type != TL_STRUCT) return TL_OK;
    tl_field *members = tli_own_members(arena, field, other->field_count);
    if (!members) return TL_ERR_NOMEM;
    for (size_t i = 0; i < other->field_count; i++) {
        const size_t number = tli_find_member(field, other->fields[i].name);
        if (number == field->field_count) members[field->field_count++].name = other->fields[i].name;
        TLI_TRY(tli_grow_field(arena, &members[number], &other->fields[i]));
    }
    return TL_OK;
}

static bool are_same_or_null(const char *a, const char *b) {
    return a && b ? strcmp(a, b) == 0 : a == b;
}

static bool keeps_names(const tl_field *old, const tl_field *field) {
    for (size_t i = 0; i < old->name_count; i++)
        if (!has_name(field, old->names[i].name, i)) return false;
    return true;
}

tli_field_change tli_compare_fields(const tl_field *old, const tl_field *field) {
    if (old->type != field->type || old->list != field->list || old->count != field->count)
        return TLI_FIELD_RETYPED;
    if (!keeps_names(old, field) || old->field_count > field->field_count) return TLI_FIELD_RETYPED;
    if (old->type == TL_CHARS && old->item_size != field->item_size) return TLI_FIELD_RETYPED;
    const bool is_same = old->field_count == field->field_count && tli_same_names(old, field) &&
                         are_same_or_null(old->target, field->target) &&
                         are_same_or_null(old->description, field->description);
    tli_field_change change = is_same ? TLI_FIELD_SAME : TLI_FIELD_GROWN;
    for (size_t i = 0; i < old->field_count; i++) {
        const tli_field_change inner = tli_compare_fields(&old->fields[i], &field->fields[i]);
        if (inner > change) change = inner;
    }
    return change;
}

static bool members_convert(const tl_field *old, const tl_field *field) {
    for (size_t i = 0; i < old->field_count && i < field->field_count; i++) {
        // The core takes a text for the source of JSON, and not for a string.
        const tl_type from = old->fields[i].type;
        const tl_type to = field->fields[i].type;
        if (from == TL_JSON && to != TL_JSON) return false;
        if (to == TL_JSON && from != TL_JSON && from != TL_BOOL && !tli_is_number_type(from)) return false;
        if (!tli_values_convert(&old->fields[i], &field->fields[i])) return false;
    }
    return true;
}

bool tli_values_convert(const tl_field *old, const tl_field *field) {
    if ((old->list || old->count) != (field->list || field->count)) return false;
    if (old->type == field->type) return members_convert(old, field);
    return old->type != TL_REF && old->type != TL_STRUCT && field->type != TL_REF && field->type != TL_STRUCT;
}

// NOLINTEND(misc-no-recursion)
