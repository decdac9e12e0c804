// Writing JSON that JavaScript can read without losing digits or bytes.
#include "inspector/json/json.h"
#include "schema/text.h"

// A double holds every integer of at most this many digits.
#define SAFE_DIGITS 15

static void put_comma_if_due(tli_string *out) {
    if (!out->count) return;
    const char last = out->data[out->count - 1];
    if (last != '[' && last != '{' && last != ':') tli_string_add(out, ",", 1);
}

void tli_out_raw(tli_string *out, const char *source) {
    put_comma_if_due(out);
    tli_string_put(out, source);
}

void tli_out_key(tli_string *out, const char *key) {
    if (!key) return;
    tli_out_bytes(out, key, strlen(key));
    tli_string_add(out, ":", 1);
}

void tli_out_bytes(tli_string *out, const char *bytes, size_t count) {
    tli_out_raw(out, "\"");
    tli_json_escape(bytes, count, TLI_JSON_ESCAPE_BYTES, tli_string_add_piece, out);
    tli_string_add(out, "\"", 1);
}

/* ---- Values ---- */

static void write_number(tli_string *out, tl_value number, bool single) {
    const tli_digits digits = tli_number_text(&number, single);
    if (tli_number_fits_json(&number)) {
        tli_out_raw(out, digits.text);
    } else {
        tli_out_bytes(out, digits.text, strlen(digits.text));
    }
}

void tli_out_value(tli_string *out, tl_value value, bool single) {
    if (!value.type) {
        tli_out_raw(out, "null");
    } else if (value.type == TL_BOOL) {
        tli_out_raw(out, value.as.boolean ? "true" : "false");
    } else if (value.type == TL_TEXT) {
        tli_out_bytes(out, value.as.text.chars, value.as.text.length);
    } else if (value.type == TL_ID || value.type == TL_BYTES) {
        // Their text forms need no escapes.
        tli_out_raw(out, "\"");
        tli_string_value(out, value);
        tli_string_add(out, "\"", 1);
    } else {
        write_number(out, value, single);
    }
}

/* ---- Lists and structs ---- */

static void copy_number(tli_string *out, const char *source, size_t size) {
    const bool may_be_unsafe = size > SAFE_DIGITS || *source == '-';
    tl_value number;
    if (may_be_unsafe && tli_number_parse(source, size, false, &number) && !tli_number_fits_json(&number)) {
        tli_out_bytes(out, source, size);
    } else {
        tli_string_add(out, source, size);
    }
}

// `source` is a string with its quotes.
static bool is_id_string(const char *source, size_t size, tl_id *id) {
    tli_id_string content = {""};
    const size_t id_length = sizeof content.text - 1;
    if (size != id_length + 2 || source[9] != '-') return false;
    memcpy(content.text, source + 1, id_length);
    return tl_id_parse(content.text, id) == TL_OK;
}

// Only strings and numbers may need changing, so all between them is copied as it is.
void tli_out_nested(tli_string *out, const char *json, size_t length, void (*on_id)(void *ctx, tl_id id),
                    void *ctx) {
    put_comma_if_due(out);
    tli_json rest = {json, json, json + length};
    while (rest.at < rest.end) {
        const char first = *rest.at;
        const bool is_number = first == '-' || (first >= '0' && first <= '9');
        if (!is_number && first != '"') {
            tli_string_add(out, rest.at, 1);
            rest.at++;
            continue;
        }
        tli_json value;
        TLI_CANNOT_FAIL(tli_json_skip(&rest, &value));
        const size_t size = (size_t)(value.end - value.at);
        if (is_number) {
            copy_number(out, value.at, size);
            continue;
        }
        tli_json_escape_non_utf8(value.at, size, TLI_JSON_ESCAPE_BYTES, tli_string_add_piece, out);
        tl_id id;
        if (is_id_string(value.at, size, &id)) on_id(ctx, id);
    }
}

/* ---- Members ---- */

void tli_out_open(tli_string *out, const char *key, const char *bracket) {
    TLI_ASSERT(strcmp(bracket, "{") == 0 || strcmp(bracket, "[") == 0);
    tli_out_key(out, key);
    tli_out_raw(out, bracket);
}

void tli_out_member(tli_string *out, const char *key, tl_value value) {
    tli_out_key(out, key);
    tli_out_value(out, value, false);
}

void tli_out_text(tli_string *out, const char *key, const char *text) {
    tli_out_member(out, key, tl_text(text));
}

void tli_out_count(tli_string *out, const char *key, uint64_t count) {
    tli_out_member(out, key, tl_uint(count));
}

void tli_out_flag(tli_string *out, const char *key, bool flag) {
    tli_out_member(out, key, tl_bool(flag));
}

void tli_out_id(tli_string *out, const char *key, tl_id id) {
    tli_out_member(out, key, tl_ref(id));
}
