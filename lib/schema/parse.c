// Reading a value's text form into a row, and applying the defaults that fields give as text.
#include "schema/text.h"

// "'TEXT' is not WHAT", with a long text cut short between two characters.
static tl_status refuse(tl_status status, const tli_shape *shape, tli_chars text, const char *what) {
    size_t shown = text.length < 80 ? text.length : 80;
    while (shown && shown < text.length && (text.start[shown] & 0xc0) == 0x80)
        shown--;
    return TLI_FAIL_FIELD(status, shape, "'%.*s' is not %s", (int)shown, text.start, what);
}

/* ---- Single values ---- */

tl_status tli_parse_names(const tli_shape *shape, const char *text, size_t length, tl_status failure,
                          tl_value *value) {
    tli_chars names = {text, length};
    if (tli_names_parse(tli_scalar_of(shape), &names, TLI_API_NOTATION, value)) return TL_OK;
    return refuse(failure, shape, names, "one of its names");
}

static tl_status parse_bytes(const tli_shape *shape, tli_chars text, tli_arena *arena, tl_value *value) {
    unsigned char *bytes = tli_arena_alloc(arena, text.length / 2, 1);
    if (!bytes) return TL_ERR_NOMEM;
    if (!tli_hex_parse(text, bytes)) return refuse(TL_ERR_FORMAT, shape, text, "pairs of hexadecimal digits");
    *value = (tl_value){TL_BYTES, {.list = {bytes, text.length / 2}}};
    return TL_OK;
}

static tl_status parse_id(const tli_shape *shape, tli_chars text, tl_value *value) {
    char copy[64] = "";
    if (text.length < sizeof copy) tli_copy(copy, text.start, text.length);
    value->type = TL_ID;
    if (strlen(copy) == text.length && tl_id_parse(copy, &value->as.id) == TL_OK) return TL_OK;
    return refuse(TL_ERR_FORMAT, shape, text, "an id");
}

static tl_status parse_bool(const tli_shape *shape, tli_chars text, tl_value *value) {
    const bool is_true = tli_chars_are(text, "true") || tli_chars_are(text, "1");
    *value = tl_bool(is_true);
    if (is_true || tli_chars_are(text, "false") || tli_chars_are(text, "0")) return TL_OK;
    return refuse(TL_ERR_FORMAT, shape, text, "true or false");
}

static tl_status parse_number(const tli_shape *shape, tli_chars text, tl_value *value) {
    if (!tli_number_parse(text.start, text.length, shape->type == TL_F32, value))
        return refuse(TL_ERR_FORMAT, shape, text, "a number that it can hold");
    if (tli_type_is_real(shape->type)) {
        *value = tl_real(tli_number_as_real(value));
    } else if (tli_number_may_be_rounded(value)) {
        return refuse(TL_ERR_ARG, shape, text, "an integer that it can hold");
    }
    return TL_OK;
}

static tl_status parse_value(const tli_shape *shape, tli_chars text, tli_arena *arena, tl_value *value) {
    TLI_ASSERT(tli_is_single(shape));
    if (tli_is_textual(shape)) {
        *value = (tl_value){TL_TEXT, {.text = {text.start, text.length}}};
        return TL_OK;
    }
    text = tli_chars_trim(text);
    switch (shape->type) {
    case TL_BYTES: return parse_bytes(shape, text, arena, value);
    case TL_ID:
    case TL_REF: return parse_id(shape, text, value);
    case TL_ENUM:
    case TL_FLAGS: return tli_parse_names(shape, text.start, text.length, TL_ERR_FORMAT, value);
    case TL_BOOL: return parse_bool(shape, text, value);
    default: return parse_number(shape, text, value);
    }
}

static tl_status parse_single(const tli_shape *shape, unsigned char *base, tli_chars text,
                              tli_write_mode mode, tli_arena *arena) {
    tl_value value = {0};
    TLI_TRY(parse_value(shape, text, arena, &value));
    return tli_write_value(shape, base, value, mode, arena);
}

/* ---- Lists and structs, from JSON whose syntax has been checked ---- */

static tl_status parse_json(const tli_shape *shape, unsigned char *base, tli_json json, tli_write_mode mode,
                            tli_arena *arena);

static const tli_shape *member_called(const tli_shape *shape, tli_chars name) {
    for (size_t i = 0; i < shape->count; i++)
        if (tli_chars_are(name, shape->inner[i].field->name)) return &shape->inner[i];
    return NULL;
}

static tl_status parse_members(const tli_shape *shape, unsigned char *base, tli_json json,
                               tli_write_mode mode, tli_arena *arena) {
    tli_json key, value;
    while (tli_json_next(&json, &key, &value)) {
        tl_value name;
        TLI_TRY(tli_json_unquote(key, arena, &name));
        const tli_shape *member = member_called(shape, (tli_chars){name.as.text.chars, name.as.text.length});
        if (!member) return TLI_FAIL(TL_ERR_NOT_FOUND, "there is no field '%s'", name.as.text.chars);
        TLI_TRY(parse_json(member, base + shape->offset, value, mode, arena));
    }
    return TL_OK;
}

static size_t count_items(tli_json array) {
    size_t count = 0;
    tli_json item;
    while (tli_json_next(&array, NULL, &item))
        count++;
    return count;
}

static tl_status parse_items(const tli_shape *shape, unsigned char *base, tli_json json, tli_write_mode mode,
                             tli_arena *arena) {
    const size_t count = count_items(json);
    if (shape->type == TL_LIST) TLI_TRY(tli_resize_list(shape, base, 0, count, arena));
    const tl_list items = tli_items(shape, base);
    if (count != items.count)
        return TLI_FAIL_FIELD(TL_ERR_ARG, shape, "it has %zu items, not %zu", items.count, count);
    tli_json item;
    for (size_t i = 0; tli_json_next(&json, NULL, &item); i++)
        TLI_TRY(parse_json(shape->inner, tli_item(shape, items, i), item, mode, arena));
    return TL_OK;
}

static tli_chars source_of(tli_json json) {
    return (tli_chars){json.at, (size_t)(json.end - json.at)};
}

static tl_status parse_json_single(const tli_shape *shape, unsigned char *base, tli_json json,
                                   tli_write_mode mode, tli_arena *arena) {
    if (*json.at == '"') {
        tl_value text;
        TLI_TRY(tli_json_unquote(json, arena, &text));
        return parse_single(shape, base, (tli_chars){text.as.text.chars, text.as.text.length}, mode, arena);
    }
    if (shape->type == TL_TEXT || shape->type == TL_CHARS)
        return refuse(TL_ERR_FORMAT, shape, source_of(json), "a string");
    return parse_single(shape, base, source_of(json), mode, arena);
}

static tl_status parse_json(const tli_shape *shape, unsigned char *base, tli_json json, tli_write_mode mode,
                            tli_arena *arena) {
    TLI_ASSERT(json.at < json.end);
    if (*json.at == 'n') return tli_write_value(shape, base, tl_null(), mode, arena);
    if (tli_is_single(shape)) return parse_json_single(shape, base, json, mode, arena);
    const bool is_struct = shape->type == TL_STRUCT;
    if (*json.at != (is_struct ? '{' : '['))
        return refuse(TL_ERR_FORMAT, shape, source_of(json), is_struct ? "an object" : "an array");
    if (tli_is_flagged_null(shape, base)) TLI_TRY(tli_fill_null(shape, base, arena));
    if (is_struct) return parse_members(shape, base, json, mode, arena);
    return parse_items(shape, base, json, mode, arena);
}

static bool empty_means_null(const tli_shape *shape) {
    if (shape->type == TL_TEXT || shape->type == TL_CHARS || shape->type == TL_BYTES) return false;
    return tli_can_be_null(shape);
}

tl_status tli_parse(const tli_shape *shape, unsigned char *base, const char *text, size_t length,
                    tli_write_mode mode, tli_arena *arena) {
    if (!text || (!length && empty_means_null(shape)))
        return tli_write_value(shape, base, tl_null(), mode, arena);
    if (tli_is_single(shape)) return parse_single(shape, base, (tli_chars){text, length}, mode, arena);
    if (tli_json_check(text, length) != TL_OK)
        return TLI_FAIL_FIELD(tl_last_status(), shape, "%s", tl_last_error());
    const tli_chars json = tli_chars_trim((tli_chars){text, length});
    return parse_json(shape, base, (tli_json){json.start, json.start, json.start + json.length}, mode, arena);
}

/* ---- Defaults ---- */

// Applies the defaults of a struct's members, or of those of the structs in a fixed array.
static tl_status apply_inner_defaults(const tli_shape *shape, unsigned char *base, tli_arena *arena) {
    if (shape->type == TL_STRUCT) {
        for (size_t i = 0; i < shape->count; i++)
            TLI_TRY(tli_apply_defaults(&shape->inner[i], base + shape->offset, arena));
    } else if (shape->type == TLI_ARRAY && shape->inner->type == TL_STRUCT) {
        const tl_list items = tli_items(shape, base);
        for (size_t i = 0; i < items.count; i++)
            TLI_TRY(apply_inner_defaults(shape->inner, tli_item(shape, items, i), arena));
    }
    return TL_OK;
}

tl_status tli_apply_defaults(const tli_shape *shape, unsigned char *base, tli_arena *arena) {
    TLI_TRY(apply_inner_defaults(shape, base, arena));
    const char *text = shape->field->default_text;
    if (!text) return TL_OK;
    const tl_status status = tli_parse(shape, base, text, strlen(text), TLI_USER_INPUT, arena);
    if (status == TL_OK || status == TL_ERR_NOMEM) return status;
    return TLI_FAIL(status, "%s (in its default)", tl_last_error());
}

tl_status tli_fill_null(const tli_shape *shape, unsigned char *base, tli_arena *arena) {
    TLI_ASSERT(tli_is_flagged_null(shape, base));
    memset(base + shape->offset, 0, shape->size);
    base[shape->present] = true;
    return apply_inner_defaults(shape, base, arena);
}

tl_status tli_resize_list(const tli_shape *shape, unsigned char *base, size_t kept, size_t count,
                          tli_arena *arena) {
    TLI_ASSERT(shape->type == TL_LIST);
    const tl_list old = tli_items(shape, base);
    TLI_ASSERT(kept <= old.count && kept <= count);
    void *items = tli_arena_array(arena, count, shape->inner->size);
    if (!items) return TL_ERR_NOMEM;
    tli_copy(items, old.items, kept * shape->inner->size);
    const tl_list list = {items, count};
    for (size_t i = kept; i < count; i++)
        TLI_TRY(apply_inner_defaults(shape->inner, tli_item(shape, list, i), arena));
    memcpy(base + shape->offset, &list, sizeof list);
    return TL_OK;
}
