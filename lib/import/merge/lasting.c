// The token of a list, a struct or an enum. It does not change when members are added, moved or renamed, or
// when a name of a value or the key of a referenced row is: those are no edits of the cell.
#include "import/merge/merge.h"

// NOLINTBEGIN(misc-no-recursion): no deeper than the fields are nested

// The last rename comes first among former names.
static tl_id id_of_first_name(const tl_field *field) {
    const char *name = field->name;
    if (field->former_names && *field->former_names) {
        const char *comma = strrchr(field->former_names, ',');
        name = comma ? comma + 1 : field->former_names;
    }
    return tl_id_from_name(tl_id_nil(), name);
}

// The names that a value has had follow its present one, from the oldest on.
uint64_t tli_token_of_name(const tl_field *field, const char *name, size_t length) {
    size_t number = 0;
    while (number < field->name_count &&
           (strncmp(field->names[number].name, name, length) != 0 || field->names[number].name[length]))
        number++;
    for (size_t later = number + 1; later < field->name_count; later++)
        if (field->names[later].value == field->names[number].value)
            return tli_token_of_text(field->names[later].name, strlen(field->names[later].name));
    return tli_token_of_text(name, length);
}

// Without the quotes of a string, as a default is written.
static tli_json content_of(tli_json value) {
    if (*value.at != '"') return value;
    return (tli_json){value.start, value.at + 1, value.end - 1};
}

static bool has_text(tli_json value, const char *text) {
    const size_t length = (size_t)(value.end - value.at);
    return strlen(text) == length && memcmp(value.at, text, length) == 0;
}

// Whether a member has the value that it would get if it were added.
static bool is_default(const tl_field *member, tli_json value) {
    if (member->default_text) return has_text(content_of(value), member->default_text);
    if (*value.at == 'n' && has_text(value, "null")) return true;
    return !member->nullable && (has_text(value, "0") || has_text(value, "false") || has_text(value, "[]"));
}

static tl_id hash_value(const tl_field *field, tli_json value, tl_id seed) {
    if (*value.at == '[') {
        for (tli_json item; tli_json_next(&value, NULL, &item);)
            seed = hash_value(field, item, seed);
        return tl_id_from_name(seed, "]");
    }
    if (*value.at != '{') {
        const tli_json content = content_of(value);
        const size_t length = (size_t)(content.end - content.at);
        uint64_t token = 0;
        if (!has_text(value, "null")) token = tli_token_of_name(field, content.at, length);
        return tl_id_from_data(seed, &token, sizeof token);
    }
    tl_id sum = seed;
    const tl_field *member = field->fields;
    for (tli_json name, inner; tli_json_next(&value, &name, &inner); member++) {
        TLI_ASSERT(member < field->fields + field->field_count);
        if (!is_default(member, inner)) sum.lo += hash_value(member, inner, id_of_first_name(member)).lo;
    }
    return tl_id_from_name(sum, "}");
}

// NOLINTEND(misc-no-recursion)

uint64_t tli_token_of_compound(const tl_field *field, const char *form, size_t length) {
    const tl_id hash = hash_value(field, (tli_json){form, form, form + length}, tl_id_nil());
    return tli_token_of_text((const char *)&hash, sizeof hash);
}
