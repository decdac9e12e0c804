#include "import/nested/describe.h"

#include <stdio.h>

const char *quoted(const char *json) {
    static char text[1 << 16];
    cr_assert_lt(strlen(json), sizeof text);
    for (size_t i = 0; i <= strlen(json); i++)
        text[i] = (char)(json[i] == '\'' ? '"' : json[i]);
    return text;
}

static char described[1024];

#define ADD(...)                                                                                             \
    (void)snprintf(described + strlen(described), sizeof described - strlen(described), __VA_ARGS__)

// NOLINTNEXTLINE(misc-no-recursion): no deeper than the fields are nested
static void describe(const tl_field *field) {
    static const char *const words[] = {
        [TL_BOOL] = "bool", [TL_I8] = "i8",       [TL_I16] = "i16",     [TL_I32] = "i32",
        [TL_I64] = "i64",   [TL_U8] = "u8",       [TL_U16] = "u16",     [TL_U32] = "u32",
        [TL_U64] = "u64",   [TL_F32] = "f32",     [TL_F64] = "f64",     [TL_TEXT] = "text",
        [TL_JSON] = "json", [TL_CHARS] = "chars", [TL_BYTES] = "bytes", [TL_ID] = "id",
        [TL_REF] = "ref",   [TL_ENUM] = "enum",   [TL_FLAGS] = "flags", [TL_STRUCT] = ""};
    ADD("%s", words[field->type]);
    if (field->target) ADD("(%s)", field->target);
    for (size_t i = 0; i < field->name_count; i++)
        ADD("%s%s=%d", i ? "," : "(", field->names[i].name, (int)field->names[i].value);
    if (field->name_count) ADD(")");
    for (size_t i = 0; i < field->field_count; i++) {
        ADD("%s%s:", i ? "," : "{", field->fields[i].name);
        describe(&field->fields[i]);
    }
    if (field->field_count) ADD("}");
    if (field->list) ADD("[]");
    if (field->count) ADD("[%zu]", field->count);
}

const char *last_type(const char *table) {
    size_t count;
    const tl_field *fields = tl_table_fields(tl_db_find_table(db, table), &count);
    cr_assert_gt(count, 0);
    *described = '\0';
    describe(&fields[count - 1]);
    return described;
}
