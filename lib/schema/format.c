// Writing the text form of a value in a row. That of a list or struct is JSON.
#include "schema/text.h"

static void put_raw(void *out, const char *bytes, size_t count) {
    tli_sink *sink = out;
    if (count && sink->length < sink->capacity) {
        const size_t room = sink->capacity - sink->length;
        memcpy(sink->text + sink->length, bytes, count < room ? count : room);
    }
    sink->length += count;
}

static void put_escaped(void *sink, const char *bytes, size_t count) {
    tli_json_escape(bytes, count, TLI_JSON_KEEP_BYTES, put_raw, sink);
}

void tli_sink_put(tli_sink *sink, const char *text) {
    put_raw(sink, text, strlen(text));
}

static void put_single(const tli_shape *shape, const tl_value *value, tli_put_fn *put, tli_sink *sink) {
    TLI_ASSERT(tli_is_single(shape) && value->type);
    if (tli_is_named(shape)) {
        (void)tli_names_format(tli_scalar_of(shape), value, TLI_API_NOTATION, put, sink);
    } else {
        tli_value_format(value, shape->type == TL_F32, put, sink);
    }
}

// Whether a single value's text form is JSON as it is.
static bool is_bare_json(const tli_shape *shape, const tl_value *value) {
    if (shape->type == TL_FLAGS) return false;
    if (shape->type == TL_ENUM) return !tli_name_of(shape->field, value->as.integer);
    if (value->type == TL_F64) return isfinite(value->as.real);
    return value->type == TL_BOOL || tli_is_number(value->type);
}

static void put_json(const tli_shape *shape, const unsigned char *base, tli_sink *sink);

static void put_items(const tli_shape *shape, tl_list items, tli_sink *sink) {
    tli_sink_put(sink, "[");
    for (size_t i = 0; i < items.count; i++) {
        if (i > 0) tli_sink_put(sink, ",");
        put_json(shape->inner, tli_item(shape, items, i), sink);
    }
    tli_sink_put(sink, "]");
}

static void put_members(const tli_shape *shape, const unsigned char *base, tli_sink *sink) {
    TLI_ASSERT(shape->count > 0);
    for (size_t i = 0; i < shape->count; i++) {
        const char *name = shape->inner[i].field->name;
        tli_sink_put(sink, i == 0 ? "{\"" : ",\"");
        put_escaped(sink, name, strlen(name));
        tli_sink_put(sink, "\":");
        put_json(&shape->inner[i], base + shape->offset, sink);
    }
    tli_sink_put(sink, "}");
}

static void put_json(const tli_shape *shape, const unsigned char *base, tli_sink *sink) {
    const tl_value value = tli_read(shape, base);
    if (!value.type) {
        tli_sink_put(sink, "null");
    } else if (value.type == TL_LIST) {
        put_items(shape, value.as.list, sink);
    } else if (value.type == TL_STRUCT) {
        put_members(shape, base, sink);
    } else if (is_bare_json(shape, &value)) {
        put_single(shape, &value, put_raw, sink);
    } else {
        tli_sink_put(sink, "\"");
        put_single(shape, &value, put_escaped, sink);
        tli_sink_put(sink, "\"");
    }
}

void tli_format(const tli_shape *shape, const unsigned char *base, tli_sink *sink) {
    const tl_value value = tli_read(shape, base);
    if (!value.type) return;
    if (tli_is_single(shape)) {
        put_single(shape, &value, put_raw, sink);
    } else {
        put_json(shape, base, sink);
    }
}

tl_status tli_text_of(const tli_shape *shape, const unsigned char *base, tli_arena *arena, tl_value *text) {
    tli_sink counter = {0};
    tli_format(shape, base, &counter);
    tli_sink sink = {tli_arena_alloc(arena, counter.length, 1), counter.length, 0};
    if (!sink.text) return TL_ERR_NOMEM;
    tli_format(shape, base, &sink);
    TLI_ASSERT(sink.length == sink.capacity);
    *text = (tl_value){TL_TEXT, {.text = {sink.text, sink.length}}};
    return TL_OK;
}
