// Descriptions of fields as bytes.
#include "wire/wire.h"

enum { LIST = 1, NULLABLE = 2, KEY = 4, ACYCLIC = 8 };
enum { FIELD_TEXTS = 6, FEWEST_FIELD_BYTES = 29, FEWEST_NAME_BYTES = 10 };

static void texts_of(tl_field *field, const char **texts[FIELD_TEXTS]) {
    const char **all[FIELD_TEXTS] = {&field->name,         &field->default_text, &field->description,
                                     &field->former_names, &field->target,       &field->inverse_name};
    memcpy((void *)texts, (const void *)all, sizeof all);
}

static uint64_t bits_of(double real) {
    uint64_t bits;
    return memcpy(&bits, &real, sizeof bits), bits;
}

void tli_put_fields(tli_writer *out, const tl_field *fields, size_t count) {
    tli_put_count(out, count);
    for (size_t i = 0; i < count; i++) {
        tl_field field = fields[i];
        const char **texts[FIELD_TEXTS];
        texts_of(&field, texts);
        for (size_t t = 0; t < FIELD_TEXTS; t++)
            tli_put_text(out, *texts[t]);
        tli_put_count(out, field.type);
        tli_put_count(out, (field.list ? LIST : 0U) | (field.nullable ? NULLABLE : 0U) |
                               (field.key ? KEY : 0U) | (field.acyclic ? ACYCLIC : 0U));
        tli_put_count(out, field.count);
        tli_put_count(out, field.name_count || field.type == TL_CHARS ? field.item_size : 0);
        tli_put_count(out, field.on_target_destroy);
        tli_put_fixed(out, bits_of(field.min), 8);
        tli_put_fixed(out, bits_of(field.max), 8);
        tli_put_count(out, field.name_count);
        for (size_t n = 0; n < field.name_count; n++)
            tli_put_text(out, field.names[n].name), tli_put_fixed(out, (uint64_t)field.names[n].value, 8);
        tli_put_fields(out, field.fields, field.field_count);
    }
}

const char *tli_get_name(tli_reader *in, tli_arena *arena) {
    size_t length;
    const char *text = tli_get_text(in, &length);
    if (text && !(text = tli_arena_text(arena, text, length))) (void)tli_reader_try(in, TL_ERR_NOMEM);
    return text;
}

static void *get_array(tli_reader *in, tli_arena *arena, size_t each, size_t size, size_t *count) {
    void *array = tli_arena_array(arena, *count = tli_get_count(in, each), size);
    if (!array) (void)tli_reader_try(in, TL_ERR_NOMEM), *count = 0;
    return array;
}

const tl_field *tli_get_fields(tli_reader *in, tli_arena *arena, size_t depth, size_t *count) {
    tl_field *fields = get_array(in, arena, FEWEST_FIELD_BYTES, sizeof *fields, count);
    if (*count && depth > TL_MAX_NESTING) (void)tli_malformed(in, "structs nest too deep");
    for (size_t i = 0; i < *count && in->status == TL_OK; i++) {
        tl_field *field = &fields[i];
        const char **texts[FIELD_TEXTS];
        texts_of(field, texts);
        for (size_t t = 0; t < FIELD_TEXTS; t++)
            *texts[t] = tli_get_name(in, arena);
        field->type = (tl_type)tli_get_number(in, TL_STRUCT);
        const size_t flags = tli_get_number(in, LIST | NULLABLE | KEY | ACYCLIC);
        field->list = flags & LIST, field->nullable = flags & NULLABLE, field->key = flags & KEY,
        field->acyclic = flags & ACYCLIC;
        field->count = tli_get_number(in, TL_MAX_FIELDED_SIZE);
        field->item_size = tli_get_number(in, TL_MAX_FIELDED_SIZE);
        field->on_target_destroy = (tl_on_destroy)tli_get_number(in, TL_RESTRICT);
        memcpy(&field->min, &(uint64_t){tli_get_fixed(in, 8)}, 8);
        memcpy(&field->max, &(uint64_t){tli_get_fixed(in, 8)}, 8);
        tl_name *names = get_array(in, arena, FEWEST_NAME_BYTES, sizeof *names, &field->name_count);
        for (size_t n = 0; n < field->name_count; n++)
            names[n].name = tli_get_name(in, arena), names[n].value = (int64_t)tli_get_fixed(in, 8);
        field->names = names;
        field->fields = tli_get_fields(in, arena, depth + 1, &field->field_count);
    }
    return fields;
}
