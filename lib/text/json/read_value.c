// Reading values from JSON whose syntax is valid. Their stored bytes are appended to the parser's `value`.
#include "text/json/read.h"

/* ---- The allowance ---- */

static tl_status check_allowance(tli_parser *parser, const char *at, uint64_t size) {
    if (size <= parser->allowance) return TL_OK;
    return TLI_REFUSE(parser, at, "it stands for over 1024 times its own size in empty values");
}

tl_status tli_spend(tli_parser *parser, const char *at, uint64_t size) {
    TLI_TRY(check_allowance(parser, at, size));
    parser->allowance -= size;
    return TL_OK;
}

tl_status tli_keep_value(tli_parser *parser, const char *at, tli_slice *kept) {
    TLI_TRY(tli_spend(parser, at, parser->value.count));
    TLI_TRY(tli_document_keep(&parser->document, &parser->value, kept));
    parser->value.count = 0;
    return TL_OK;
}

/* ---- Single values ---- */

static const tl_field nameless = {.name = ""};

// Fails with "expected WANTED, not VALUE". Of the value that `json` is at, it quotes the start of the first
// line.
static tl_status refuse_value(tli_parser *parser, tli_json json, const tli_form *form, const char *wanted) {
    tli_json value;
    (void)tli_json_skip(&json, &value);
    const size_t size = (size_t)(value.end - value.at);
    size_t shown = 0;
    while (shown < size && shown < 40 && (unsigned char)value.at[shown] >= ' ')
        shown++;
    shown = tli_utf8_span(value.at, shown);
    const char *more = shown < size ? "..." : "";
    const char *name = form->field->name;
    if (!*name)
        return TLI_REFUSE(parser, value.at, "expected %s, not %.*s%s", wanted, (int)shown, value.at, more);
    return TLI_REFUSE(parser, value.at, "field '%.*s': expected %s, not %.*s%s", tli_quotable(name, 100),
                      name, wanted, (int)shown, value.at, more);
}

// Text that is not UTF-8 comes as an array of strings and of the numbers of single bytes.
static tl_status parse_pieces(tli_parser *parser, tli_json *json, tli_slice *text) {
    static const tli_form byte = {&nameless, TL_U8, .size = 1};
    tli_json pieces;
    TLI_TRY(tli_json_skip(json, &pieces));
    // No piece is longer than its source.
    const size_t room = (size_t)(pieces.end - pieces.at);
    unsigned char *joined = tli_arena_alloc(&parser->temporary, room, 1);
    if (!joined) return TL_ERR_NOMEM;
    size_t size = 0;
    pieces.at++;
    while (tli_json_more(&pieces)) {
        if (*pieces.at == '"') {
            tli_slice piece;
            TLI_TRY(tli_parse_token(parser, &pieces, &piece));
            tli_copy(joined + size, piece.data, piece.size);
            size += piece.size;
        } else {
            uint64_t bits;
            TLI_TRY(tli_parse_bits(parser, &pieces, &byte, &bits));
            joined[size++] = (unsigned char)bits;
        }
        TLI_ASSERT(size < room);
    }
    *text = (tli_slice){joined, size};
    return TL_OK;
}

static bool needs_string(const tli_form *form) {
    return tli_form_is_textual(form) || tli_form_is_bytes(form);
}

// Whether a single value's JSON may start with this character.
static bool may_start(const tli_form *form, char first) {
    if (first == '"') return true;
    if (first == '[') return tli_form_is_textual(form) || tli_form_is_named(form);
    return first != '{' && !needs_string(form);
}

// `json` is past any white space.
static tl_status parse_leaf(tli_parser *parser, tli_json *json, const tli_form *form) {
    TLI_ASSERT(!form->inner && json->at < json->end);
    const tli_json source = *json;
    if (!may_start(form, *json->at))
        return refuse_value(parser, source, form, needs_string(form) ? "a string" : "a single value");
    tli_slice text;
    if (*json->at == '[') {
        TLI_TRY(parse_pieces(parser, json, &text));
    } else {
        TLI_TRY(tli_parse_token(parser, json, &text));
    }
    const char *wanted = tli_leaf_parse(&parser->value, form, text);
    if (wanted) return refuse_value(parser, source, form, wanted);
    return TL_OK;
}

tl_status tli_parse_bits(tli_parser *parser, tli_json *json, const tli_form *form, uint64_t *bits) {
    TLI_ASSERT(!form->nullable);
    const size_t start = parser->value.count;
    TLI_TRY(tli_parse_value(parser, json, form));
    TLI_TRY(tli_string_status(&parser->value));
    *bits = tli_leaf_integer(form, (const unsigned char *)parser->value.data + start);
    parser->value.count = start;
    return TL_OK;
}

tl_status tli_parse_name(tli_parser *parser, tli_json *json, const char **name) {
    static const tli_form form = {&nameless, TL_TEXT, .varies = true, .size = 1};
    const size_t start = parser->value.count;
    (void)tli_json_peek(json);
    TLI_TRY(parse_leaf(parser, json, &form));
    TLI_TRY(tli_string_status(&parser->value));
    const tli_slice text = tli_leaf_chars(&form, (const unsigned char *)parser->value.data + start);
    parser->value.count = start;
    *name = tli_arena_text(&parser->document.arena, (const char *)text.data, text.size);
    return *name ? TL_OK : TL_ERR_NOMEM;
}

tl_status tli_parse_entity(tli_parser *parser, tli_json *json, tl_id *id) {
    static const tli_form form = {&nameless, TL_ID, .size = 16};
    const tli_json source = *json;
    tli_slice text = {0};
    if (tli_json_peek(json) == '"') TLI_TRY(tli_parse_token(parser, json, &text));
    const char *wanted = tli_leaf_id(text, id);
    if (!wanted && tl_id_is_nil(*id)) wanted = "an entity's id, which is never nil";
    if (wanted) return refuse_value(parser, source, &form, wanted);
    return TL_OK;
}

/* ---- Lists and arrays ---- */

// A list's count goes ahead of its items, which begin at `start`, but is known only after them.
static tl_status insert_count(tli_string *out, size_t start, size_t count) {
    unsigned char bytes[TLI_LONGEST_COUNT];
    const size_t length = tli_encode_count(bytes, count);
    if (!tli_string_room(out, length)) return tli_string_status(out);
    memmove(out->data + start + length, out->data + start, out->count - start);
    memcpy(out->data + start, bytes, length);
    out->count += length;
    return TL_OK;
}

static tl_status parse_items(tli_parser *parser, tli_json *json, const tli_form *form) {
    const char *const at = json->at;
    if (*at != '[') return refuse_value(parser, *json, form, "an array");
    json->at++;
    const size_t start = parser->value.count;
    size_t count = 0;
    while (tli_json_more(json)) {
        TLI_TRY(tli_parse_value(parser, json, form->inner));
        count++;
    }
    if (form->type == TL_LIST) return insert_count(&parser->value, start, count);
    if (count == form->count) return TL_OK;
    return TLI_REFUSE(parser, at, "field '%s': expected %zu items, not %zu", form->field->name, form->count,
                      count);
}

/* ---- Structs and rows. Their members may come in any order, and are sorted afterwards if they did. ---- */

// Where a member's bytes are in the parser's `value`.
typedef struct span {
    size_t start;
    size_t size; // 0: it has not come. No value takes 0 bytes.
} span;

typedef struct struct_reader {
    const tli_form *form;
    tli_row_extras *extras; // NULL for a struct inside a row
    const char *at;         // its opening brace
    size_t start;           // of its bytes in the parser's `value`
    span *spans;            // for each member
    size_t next;            // the member after the last that came
    bool in_order;
} struct_reader;

// The number of the member with this key, or `form->count`. The search starts where it is likely to be.
static size_t member_keyed(const tli_form *form, tli_slice key, size_t expected) {
    size_t at = expected;
    for (size_t tried = 0; tried < form->count; tried++) {
        if (at == form->count) at = 0;
        const tli_form *member = &form->inner[at];
        if (tli_slices_equal(key, (tli_slice){(const unsigned char *)member->key, member->key_length}))
            return at;
        at++;
    }
    return form->count;
}

// Where the value of one of the format's own keys goes; NULL for any other key.
static tli_json *extra_keyed(tli_row_extras *extras, tli_slice key) {
    if (!extras) return NULL;
    if (tli_slice_is(key, "$id")) return &extras->id;
    if (tli_slice_is(key, "$after")) return &extras->after;
    return NULL;
}

static tl_status refuse_repeat(tli_parser *parser, const char *at, tli_slice key) {
    return TLI_REFUSE(parser, at, "\"%.*s\" is there twice", TLI_QUOTED(key));
}

static tl_status parse_member(tli_parser *parser, tli_json *json, struct_reader *own) {
    const char *const at = json->at;
    tli_slice key;
    TLI_TRY(tli_parse_key(parser, json, &key));
    tli_json *extra = extra_keyed(own->extras, key);
    if (extra) {
        if (extra->at) return refuse_repeat(parser, at, key);
        return tli_json_skip(json, extra);
    }
    const size_t number = member_keyed(own->form, key, own->next);
    if (number == own->form->count)
        return TLI_REFUSE(parser, at, "there is no field '%.*s'", TLI_QUOTED(key));
    if (own->spans[number].size) return refuse_repeat(parser, at, key);
    const size_t start = parser->value.count;
    TLI_TRY(tli_parse_value(parser, json, &own->form->inner[number]));
    own->spans[number] = (span){start, parser->value.count - start};
    if (number != own->next) own->in_order = false;
    own->next = number + 1;
    return TL_OK;
}

// Appends the members once more, in order and with a row's defaults for those that did not come, and moves
// that copy down over the first.
static tl_status put_in_order(tli_parser *parser, const struct_reader *own) {
    tli_string *out = &parser->value;
    const size_t end = out->count;
    for (size_t i = 0; i < own->form->count; i++) {
        const tli_form *member = &own->form->inner[i];
        const span given = own->spans[i];
        if (given.size) {
            // The room comes first, since making it may move the bytes that are to be copied.
            if (!tli_string_room(out, given.size)) return tli_string_status(out);
            tli_emit(out, out->data + given.start, given.size);
        } else if (own->extras) {
            const tli_slice bytes = tli_datum_bytes((tli_datum){member, own->extras->defaults[i]});
            tli_emit(out, bytes.data, bytes.size);
            TLI_TRY(tli_string_status(out));
        } else {
            return TLI_REFUSE(parser, own->at, "field '%s': its member '%s' is missing",
                              own->form->field->name, member->field->name);
        }
    }
    memmove(out->data + own->start, out->data + end, out->count - end);
    out->count -= end - own->start;
    return TL_OK;
}

tl_status tli_parse_members(tli_parser *parser, tli_json *json, const tli_form *form,
                            tli_row_extras *extras) {
    TLI_ASSERT(form->type == TL_STRUCT);
    struct_reader own = {form, extras, json->at, parser->value.count, .in_order = true};
    own.spans = tli_arena_array(&parser->temporary, form->count, sizeof *own.spans);
    if (!own.spans) return TL_ERR_NOMEM;
    if (*json->at != '{') return refuse_value(parser, *json, form, "an object");
    json->at++;
    while (tli_json_more(json))
        TLI_TRY(parse_member(parser, json, &own));
    TLI_TRY(tli_string_status(&parser->value));
    if (own.in_order && own.next == form->count) return TL_OK;
    return put_in_order(parser, &own);
}

/* ---- Any value ---- */

tl_status tli_parse_value(tli_parser *parser, tli_json *json, const tli_form *form) {
    const bool is_null = tli_json_peek(json) == 'n';
    TLI_TRY(check_allowance(parser, json->at, parser->value.count + form->size));
    if (is_null) {
        if (!tli_form_can_be_null(form)) return refuse_value(parser, *json, form, "a value");
        json->at += strlen("null");
        tli_emit_blank(&parser->value, form);
        return TL_OK;
    }
    if (form->nullable) tli_emit_fixed(&parser->value, 1, 1);
    if (form->type == TL_STRUCT) return tli_parse_members(parser, json, form, NULL);
    if (form->inner) return parse_items(parser, json, form);
    return parse_leaf(parser, json, form);
}
