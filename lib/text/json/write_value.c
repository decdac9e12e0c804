// Writing a document's values as JSON.
#include "text/json/json.h"
#include "tool/keys.h"

// Whether it can go between quotes as it is.
static bool needs_no_escapes(const char *text, size_t size) {
    return tli_json_plain_end(text, text + size) == text + size && tli_utf8_span(text, size) == size;
}

// An array of strings, for the stretches that are UTF-8, and of the numbers of the other bytes.
static void emit_pieces(tli_string *out, const char *text, size_t size) {
    TLI_ASSERT(size > 0);
    size_t at = 0;
    while (at < size) {
        tli_emit_text(out, at ? ", " : "[");
        const size_t length = tli_utf8_span(text + at, size - at);
        if (length) {
            tli_string_quote(out, text + at, length);
            at += length;
        } else {
            tli_string_format(out, "%u", (unsigned char)text[at]);
            at++;
        }
    }
    tli_emit_text(out, "]");
}

void tli_emit_string(tli_string *out, const void *bytes, size_t size) {
    if (needs_no_escapes(bytes, size)) {
        // Nearly all text is like this, and then takes no further call.
        tli_emit_text(out, "\"");
        tli_emit(out, bytes, size);
        tli_emit_text(out, "\"");
    } else if (tli_utf8_span(bytes, size) == size) {
        tli_string_quote(out, bytes, size);
    } else {
        emit_pieces(out, bytes, size);
    }
}

// Puts quotes round the end of the output, from `start` on.
static void quote_in_place(tli_string *out, size_t start) {
    TLI_ASSERT(start <= out->count);
    if (!tli_string_room(out, 2)) return;
    const size_t length = out->count - start;
    memmove(out->data + start + 1, out->data + start, length);
    out->data[start] = '"';
    out->data[start + 1 + length] = '"';
    out->count += 2;
}

// The same for text that needs escapes.
static void quote_by_copy(tli_string *out, size_t start) {
    tli_string copy = {.allocator = out->allocator};
    tli_emit(&copy, out->data + start, out->count - start);
    out->count = start;
    if (copy.failed) {
        out->failed = true;
    } else {
        tli_emit_string(out, copy.data, copy.count);
    }
    tli_string_free(&copy);
}

// For any single value but text and ids. Whether it needs quotes shows only once it is written, and only the
// names of an enum or flags can need escapes.
static void emit_leaf(tli_string *out, const tli_form *form, const unsigned char *data) {
    const size_t start = out->count;
    const bool is_json = tli_leaf_format(out, form, data);
    if (is_json || out->failed) return;
    if (tli_form_is_named(form) && !needs_no_escapes(out->data + start, out->count - start)) {
        quote_by_copy(out, start);
    } else {
        quote_in_place(out, start);
    }
}

// A struct, list or array. Returns its end.
static const unsigned char *emit_compound(tli_string *out, const tli_form *form, const unsigned char *data,
                                          const tl_db *names) {
    const bool is_struct = form->type == TL_STRUCT;
    size_t count;
    data = tli_form_open(form, data, &count);
    tli_emit(out, is_struct ? "{" : "[", 1);
    for (size_t i = 0; i < count; i++) {
        const tli_form *inner = tli_form_inner(form, i);
        if (i > 0) tli_emit_text(out, ", ");
        if (is_struct) tli_emit(out, inner->label, inner->label_length);
        data = tli_emit_value(out, inner, data, names);
    }
    tli_emit(out, is_struct ? "}" : "]", 1);
    return data;
}

const unsigned char *tli_emit_value(tli_string *out, const tli_form *form, const unsigned char *data,
                                    const tl_db *names) {
    if (tli_form_is_null(form, data)) {
        tli_emit_text(out, "null");
    } else if (form->inner) {
        return emit_compound(out, form, data, names);
    } else if (tli_form_is_textual(form)) {
        const tli_slice chars = tli_leaf_chars(form, data + tli_flag_size(form));
        tli_emit_string(out, chars.data, chars.size);
    } else if (form->type == TL_REF && names) {
        tli_string_entity(out, names, tli_stored_id(data));
    } else if (tli_form_is_id(form)) {
        // Ids are much of a file, and always need quotes.
        tli_emit_text(out, "\"");
        tli_emit_id(out, tli_stored_id(data + tli_flag_size(form)));
        tli_emit_text(out, "\"");
    } else {
        emit_leaf(out, form, data + tli_flag_size(form));
    }
    return tli_form_skip(form, data);
}
