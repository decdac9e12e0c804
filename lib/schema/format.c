// Writing a value's text form.
#include <math.h>

#include "schema/text.h"

static const char hex[] = "0123456789abcdef";

static void put_bytes(tli_sink *sink, const char *bytes, size_t count) {
    const size_t room = sink->length < sink->capacity ? sink->capacity - sink->length : 0;
    if (room && count) memcpy(sink->text + sink->length, bytes, count < room ? count : room);
    sink->length += count;
}

static void put(tli_sink *sink, const char *text) {
    put_bytes(sink, text, strlen(text));
}

void tli_sink_put(tli_sink *sink, const char *text) {
    put(sink, text);
}

static void put_piece(void *sink, const char *bytes, size_t count) {
    put_bytes(sink, bytes, count);
}

static void put_text(tli_sink *sink, const char *text, size_t length, bool escaped) {
    if (escaped) {
        tli_json_escape(text, length, TLI_JSON_KEEP_BYTES, put_piece, sink);
    } else {
        put_bytes(sink, text, length);
    }
}

const tl_name *tli_name_of(const tl_field *field, int64_t value) {
    for (size_t i = 0; i < field->name_count; i++)
        if (field->names[i].value == value) return &field->names[i];
    return NULL;
}

const tl_name *tli_next_flag(const tl_field *field, uint64_t all, uint64_t *left, size_t *cursor) {
    while (*cursor < 2 * field->name_count) {
        const bool singles = *cursor < field->name_count;
        const tl_name *name = &field->names[(*cursor)++ - (singles ? 0 : field->name_count)];
        const uint64_t bits = (uint64_t)name->value;
        if (!(bits & *left) || bits & ~all || (singles && bits & (bits - 1))) continue;
        *left &= ~bits;
        return name;
    }
    return NULL;
}

static void put_flags(const tl_field *field, uint64_t all, tli_sink *sink, bool escaped) {
    const char *separator = "";
    uint64_t left = all;
    size_t cursor = 0;
    for (const tl_name *name; (name = tli_next_flag(field, all, &left, &cursor)); separator = "|")
        put(sink, separator), put_text(sink, name->name, strlen(name->name), escaped);
    const tl_value rest = tl_uint(left);
    if (left || !all) put(sink, separator), put(sink, tli_number_text(&rest, false).text);
}

static void put_single(const tli_shape *shape, const tl_value *value, tli_sink *sink, bool in_json) {
    const tl_name *name = shape->type == TL_ENUM ? tli_name_of(shape->field, value->as.integer) : NULL;
    const bool number = !name && shape->type != TL_FLAGS && tli_values_comparable(value->type, TL_F64);
    const bool bare =
        value->type == TL_BOOL || (number && (value->type != TL_F64 || isfinite(value->as.real)));
    if (in_json && !bare) put(sink, "\"");
    if (name) put_text(sink, name->name, strlen(name->name), in_json);
    if (number) put(sink, tli_number_text(value, shape->type == TL_F32).text);
    if (shape->type == TL_FLAGS) put_flags(shape->field, value->as.natural, sink, in_json);
    if (value->type == TL_BOOL) put(sink, value->as.boolean ? "true" : "false");
    if (value->type == TL_ID) put(sink, tli_id_text(value->as.id).text);
    if (value->type == TL_TEXT) put_text(sink, value->as.text.chars, value->as.text.length, in_json);
    for (size_t i = 0; value->type == TL_BYTES && i < value->as.list.count; i++) {
        const unsigned char byte = ((const unsigned char *)value->as.list.items)[i];
        put_bytes(sink, (char[]){hex[byte >> 4], hex[byte & 15]}, 2);
    }
    if (in_json && !bare) put(sink, "\"");
}

static void put_value(const tli_shape *shape, const unsigned char *base, tli_sink *sink, bool in_json) {
    const tl_value value = tli_read(shape, base);
    if (!value.type) {
        put(sink, in_json ? "null" : "");
    } else if (value.type == TL_LIST) {
        put(sink, "[");
        for (size_t i = 0; i < value.as.list.count; i++)
            put(sink, i ? "," : ""), put_value(shape->inner, tli_item(shape, value.as.list, i), sink, true);
        put(sink, "]");
    } else if (value.type == TL_STRUCT) {
        for (const tli_shape *member = shape->inner; member < shape->inner + shape->count; member++) {
            put(sink, member == shape->inner ? "{\"" : ",\"");
            put_text(sink, member->field->name, strlen(member->field->name), true);
            put(sink, "\":");
            put_value(member, base + shape->offset, sink, true);
        }
        put(sink, "}");
    } else {
        put_single(shape, &value, sink, in_json);
    }
}

void tli_format(const tli_shape *shape, const unsigned char *base, tli_sink *sink) {
    put_value(shape, base, sink, false);
}

tl_status tli_text_of(const tli_shape *shape, const unsigned char *base, tli_arena *arena, tl_value *text) {
    tli_sink sink = {0};
    tli_format(shape, base, &sink);
    sink = (tli_sink){tli_arena_alloc(arena, sink.length, 1), sink.length, 0};
    if (!sink.text) return TL_ERR_NOMEM;
    tli_format(shape, base, &sink);
    *text = (tl_value){TL_TEXT, {.text = {sink.text, sink.length}}};
    return TL_OK;
}
