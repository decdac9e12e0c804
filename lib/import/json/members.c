// Counting an object's members by their kinds, and telling which member is a row's key.
#include "import/json/members.h"
#include "tool/keys.h"

// The character after an opening bracket, but for white space.
static char first_inside(tli_json value) {
    value.at++;
    return tli_json_peek(&value);
}

static bool is_integer_name(tli_json name) {
    const char *digits = name.at[1] == '-' ? name.at + 2 : name.at + 1;
    const size_t count = strspn(digits, "0123456789");
    return count && digits[count] == '"';
}

tli_members tli_count_members(tli_json object) {
    tli_members members = {0};
    tli_json name, value;
    while (tli_json_next(&object, &name, &value)) {
        members.count++;
        members.last_name = name;
        members.last_value = value;
        if (is_integer_name(name)) members.numbered++;
        switch (*value.at) {
        case 'n': members.nulls++; break;
        case 't':
        case 'f': members.bools++; break;
        case '"': members.strings++; break;
        case '[':
            members.arrays++;
            if (first_inside(value) == '{') members.tables++;
            break;
        case '{':
            members.objects++;
            if (first_inside(value) == '}') members.empty_objects++;
            break;
        default: members.numbers++;
        }
    }
    return members;
}

// The columns that --key gives the table, or NULL.
static const char *columns_of_key_rule(const tl_import_desc *desc, const char *table) {
    const size_t length = strlen(table);
    for (size_t i = 0; i < desc->keys.count; i++) {
        const char *rule = desc->keys.items[i];
        if (strncmp(rule, table, length) == 0 && rule[length] == '.') return rule + length + 1;
        if (!strchr(rule, '.')) return rule;
    }
    return NULL;
}

tli_key_names tli_key_names_of(const tl_import_desc *desc, const char *name, const tl_table *table) {
    const tli_key_names none = {0};
    for (size_t i = 0; i < desc->keyless.count; i++)
        if (strcmp(desc->keyless.items[i], name) == 0) return none;
    const char *columns = columns_of_key_rule(desc, name);
    if (columns && (!*columns || strchr(columns, ','))) return none;
    if (columns) return (tli_key_names){.names = {columns}, .count = 1};
    if (!tli_count_fields(table)) return (tli_key_names){.names = {"id", "guid", "uuid"}, .count = 3};
    const size_t number = tli_key_field(table);
    if (number == SIZE_MAX) return none;
    const tl_field *field = tli_nth_field(table, number);
    return (tli_key_names){.names = {field->name}, .count = 1, .field = field};
}
