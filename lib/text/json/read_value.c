// Values from JSON whose syntax is sound.
#include "text/json/read.h"

static tl_status afford(tli_parser *parser, const char *at, uint64_t size) {
    if (size <= parser->allowance) return TL_OK;
    return TLI_REFUSE(parser, at, "it stands for over 1024 times its own size in empty values");
}

tl_status tli_spend(tli_parser *parser, const char *at, uint64_t size) {
    TLI_TRY(afford(parser, at, size));
    return parser->allowance -= size, TL_OK;
}

tl_status tli_keep_value(tli_parser *parser, const char *at, tli_slice *kept) {
    TLI_TRY(tli_spend(parser, at, parser->value.count));
    TLI_TRY(tli_document_keep(&parser->document, &parser->value, kept));
    return parser->value.count = 0, TL_OK;
}

static tl_status unwanted(tli_parser *parser, tli_json json, const tli_form *form, const char *wanted) {
    const char *name = form->field->name;
    char found[48];
    tli_json value;
    (void)tli_json_skip(&json, &value);
    size_t length = 0;
    while (value.at + length < value.end && length < 40 && (unsigned char)value.at[length] >= ' ')
        length++;
    memcpy(found, value.at, length = tli_utf8_span(value.at, length));
    memcpy(found + length, value.at + length < value.end ? "..." : "\0\0\0", 4);
    return TLI_REFUSE(parser, value.at, "%s%.*s%sexpected %s, not %s", *name ? "field '" : "",
                      tli_quotable(name, 100), name, *name ? "': " : "", wanted, found);
}

/* ---- Single values ---- */

static const tl_field nameless = {.name = ""};

// Text that is not UTF-8 comes as strings and the numbers of single bytes. They fit the room of their source.
static tl_status parse_pieces(tli_parser *parser, tli_json *json, tli_slice *text) {
    static const tli_form byte = {&nameless, TL_U8, .size = 1};
    tli_json pieces;
    TLI_TRY(tli_json_skip(json, &pieces));
    unsigned char *joined = tli_arena_alloc(&parser->temporary, (size_t)(pieces.end - pieces.at), 1);
    if (!joined) return TL_ERR_NOMEM;
    *text = (tli_slice){joined, 0};
    for (pieces.at++; tli_json_more(&pieces);) {
        uint64_t bits = 0;
        tli_slice piece = {NULL, 1};
        TLI_TRY(*pieces.at == '"' ? tli_parse_token(parser, &pieces, &piece)
                                  : tli_parse_bits(parser, &pieces, &byte, &bits));
        tli_copy(joined + text->size, piece.data ? piece.data : &(unsigned char){(unsigned char)bits},
                 piece.size);
        text->size += piece.size;
    }
    return TL_OK;
}

static tl_status parse_leaf(tli_parser *parser, tli_json *json, const tli_form *form) {
    const tli_json source = *json;
    const bool textual = tli_form_is_textual(form), pieces = *json->at == '[';
    const bool quoted = textual || form->type == TL_BYTES || form->type == TLI_RAW;
    tli_slice text;
    if (pieces ? !textual && !tli_form_is_named(form) : *json->at == '{' || (quoted && *json->at != '"'))
        return unwanted(parser, source, form, quoted ? "a string" : "a single value");
    TLI_TRY((pieces ? parse_pieces : tli_parse_token)(parser, json, &text));
    const char *wanted = tli_leaf_parse(&parser->value, form, text);
    return wanted ? unwanted(parser, source, form, wanted) : TL_OK;
}

tl_status tli_parse_bits(tli_parser *parser, tli_json *json, const tli_form *form, uint64_t *bits) {
    const size_t start = parser->value.count;
    TLI_TRY(tli_parse_value(parser, json, form));
    TLI_TRY(tli_string_status(&parser->value));
    *bits = tli_leaf_integer(form, (const unsigned char *)parser->value.data + start);
    return parser->value.count = start, TL_OK;
}

tl_status tli_parse_name(tli_parser *parser, tli_json *json, const char **name) {
    static const tli_form form = {&nameless, TL_TEXT, .varies = true, .size = 1};
    const size_t start = parser->value.count;
    (void)tli_json_peek(json);
    TLI_TRY(parse_leaf(parser, json, &form));
    TLI_TRY(tli_string_status(&parser->value));
    const tli_slice text = tli_leaf_chars(&form, (const unsigned char *)parser->value.data + start);
    parser->value.count = start;
    return (*name = tli_arena_text(&parser->document.arena, (const char *)text.data, text.size))
               ? TL_OK
               : TL_ERR_NOMEM;
}

tl_status tli_parse_entity(tli_parser *parser, tli_json *json, tl_id *id) {
    static const tli_form form = {&nameless, TL_ID, .size = 16};
    const tli_json source = *json;
    tli_slice text = {0};
    if (tli_json_peek(json) == '"') TLI_TRY(tli_parse_token(parser, json, &text));
    const char *wanted = tli_leaf_id(text, id);
    if (!wanted && tl_id_is_nil(*id)) wanted = "an entity's id, which is never nil";
    return wanted ? unwanted(parser, source, &form, wanted) : TL_OK;
}

/* ---- Lists and structs ---- */

// The number of items is known only afterwards, and goes ahead of them.
static tl_status parse_items(tli_parser *parser, tli_json *json, const tli_form *form) {
    tli_string *out = &parser->value;
    const tli_json source = *json;
    const size_t start = out->count;
    size_t count = 0;
    if (*json->at++ != '[') return unwanted(parser, source, form, "an array");
    for (; tli_json_more(json); count++)
        TLI_TRY(tli_parse_value(parser, json, form->inner));
    if (form->type == TLI_ARRAY && count != form->count)
        return TLI_REFUSE(parser, source.at, "field '%s': expected %zu items, not %zu", form->field->name,
                          form->count, count);
    if (form->type == TLI_ARRAY) return TL_OK;
    const size_t size = out->count - start;
    char head[10];
    tli_emit_count(out, count);
    TLI_TRY(tli_string_status(out));
    const size_t length = out->count - start - size;
    memcpy(head, out->data + start + size, length);
    memmove(out->data + start + length, out->data + start, size);
    memcpy(out->data + start, head, length);
    return TL_OK;
}

static size_t member_keyed(const tli_form *form, tli_slice key, size_t expected) {
    for (size_t i = 0, at = expected; i < form->count; i++, at++) {
        if (at == form->count) at = 0;
        if (tli_slices_equal(
                key, (tli_slice){(const unsigned char *)form->inner[at].key, form->inner[at].key_length}))
            return at;
    }
    return form->count;
}

typedef struct span {
    size_t start, size; // no value takes 0 bytes
} span;

static tl_status put_in_order(tli_parser *parser, const char *at, const tli_form *form, const span *spans,
                              size_t start, const tli_row_extras *extras) {
    tli_string *out = &parser->value;
    const size_t end = out->count;
    for (size_t i = 0; i < form->count; i++) {
        if (!spans[i].size && !extras)
            return TLI_REFUSE(parser, at, "field '%s': its member '%s' is missing", form->field->name,
                              form->inner[i].field->name);
        const tli_slice preset = spans[i].size
                                     ? (tli_slice){0}
                                     : tli_datum_bytes((tli_datum){&form->inner[i], extras->presets[i]});
        if (!tli_string_room(out, spans[i].size + preset.size)) return tli_string_status(out);
        tli_emit(out, preset.size ? (const char *)preset.data : out->data + spans[i].start,
                 spans[i].size + preset.size);
    }
    memmove(out->data + start, out->data + end, out->count - end);
    out->count -= end - start;
    return TL_OK;
}

tl_status tli_parse_members(tli_parser *parser, tli_json *json, const tli_form *form,
                            tli_row_extras *extras) {
    const tli_json source = *json;
    const size_t start = parser->value.count;
    span *spans = tli_arena_array(&parser->temporary, form->count, sizeof *spans);
    if (!spans) return TL_ERR_NOMEM;
    if (*json->at++ != '{') return unwanted(parser, source, form, "an object");
    size_t next = 0;
    bool in_order = true;
    while (tli_json_more(json)) {
        const char *at = json->at;
        tli_slice key;
        TLI_TRY(tli_parse_key(parser, json, &key));
        tli_json *extra = !extras                       ? NULL
                          : tli_slice_is(key, "$id")    ? &extras->id
                          : tli_slice_is(key, "$after") ? &extras->leaders
                                                        : NULL;
        const size_t number = extra ? 0 : member_keyed(form, key, next);
        if (!extra && number == form->count)
            return TLI_REFUSE(parser, at, "there is no field '%.*s'", TLI_QUOTED(key));
        if (extra ? extra->at != NULL : spans[number].size != 0)
            return TLI_REFUSE(parser, at, "\"%.*s\" is there twice", TLI_QUOTED(key));
        const size_t first = parser->value.count;
        TLI_TRY(extra ? tli_json_skip(json, extra) : tli_parse_value(parser, json, &form->inner[number]));
        if (extra) continue;
        spans[number] = (span){first, parser->value.count - first};
        in_order &= number == next, next = number + 1;
    }
    TLI_TRY(tli_string_status(&parser->value));
    return in_order && next == form->count ? TL_OK
                                           : put_in_order(parser, source.at, form, spans, start, extras);
}

tl_status tli_parse_value(tli_parser *parser, tli_json *json, const tli_form *form) {
    const bool null = tli_json_peek(json) == 'n';
    TLI_TRY(afford(parser, json->at, parser->value.count + form->size));
    if (null) {
        if (!tli_form_is_null(form, (const unsigned char[16]){0}))
            return unwanted(parser, *json, form, "a value");
        json->at += strlen("null");
        return tli_emit_blank(&parser->value, form), TL_OK;
    }
    if (form->nullable) tli_emit_fixed(&parser->value, 1, 1);
    if (form->type == TL_STRUCT) return tli_parse_members(parser, json, form, NULL);
    return (form->inner ? parse_items : parse_leaf)(parser, json, form);
}
