// Values as JSON.
#include "text/json/json.h"
#include "tool/keys.h"

static bool is_plain(const char *text, size_t size) {
    return tli_json_plain_end(text, text + size) == text + size && tli_utf8_span(text, size) == size;
}

void tli_emit_string(tli_string *out, const void *bytes, size_t size) {
    const char *text = bytes;
    if (tli_utf8_span(text, size) == size) {
        tli_string_quote(out, text, size);
        return;
    }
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

// Whether it needs quotes shows only once it is written. Only names can need escapes.
static void emit_leaf(tli_string *out, const tli_form *form, const unsigned char *data) {
    const size_t start = out->count;
    if (tli_leaf_format(out, form, data) || !tli_string_room(out, 2)) return;
    const size_t length = out->count - start;
    if (!tli_form_is_named(form) || is_plain(out->data + start, length)) {
        memmove(out->data + start + 1, out->data + start, length);
        out->data[start] = out->data[out->count + 1] = '"';
        out->count += 2;
        return;
    }
    tli_string name = {.allocator = out->allocator};
    tli_emit(&name, out->data + start, length);
    out->count = start, out->failed |= name.failed;
    if (!name.failed) tli_emit_string(out, name.data, name.count);
    tli_string_free(&name);
}

const unsigned char *tli_emit_value(tli_string *out, const tli_form *form, const unsigned char *data,
                                    const tl_db *names) {
    if (tli_form_is_null(form, data)) {
        tli_emit_text(out, "null");
    } else if (form->inner) {
        const bool members = form->type == TL_STRUCT;
        size_t count;
        data = tli_form_open(form, data, &count);
        tli_emit(out, members ? "{" : "[", 1);
        for (size_t i = 0; i < count; i++) {
            if (i) tli_emit_text(out, ", ");
            if (members) tli_emit(out, form->inner[i].label, form->inner[i].label_length);
            data = tli_emit_value(out, &form->inner[members ? i : 0], data, names);
        }
        return tli_emit(out, members ? "}" : "]", 1), data;
    } else if (tli_form_is_textual(form)) {
        const tli_slice chars = tli_leaf_chars(form, data + form->nullable);
        tli_emit_string(out, chars.data, chars.size);
    } else if (form->type == TL_REF && names) {
        tli_string_entity(out, names, tli_stored_id(data));
    } else {
        emit_leaf(out, form, data + form->nullable);
    }
    return tli_form_skip(form, data);
}
