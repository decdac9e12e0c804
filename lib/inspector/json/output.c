#include "inspector/json/json.h"

#include <math.h>

#include "schema/text.h"

#define SAFE_INTEGER ((INT64_C(1) << 53) - 1)

static void separate(tli_string *out) {
    const char last = (char)(out->count ? out->data[out->count - 1] : '[');
    if (last != '[' && last != '{' && last != ':') tli_string_add(out, ",", 1);
}

void tli_out_raw(tli_string *out, const char *source) {
    separate(out);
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

static bool survives(tl_value number) {
    if (number.type == TL_U64) return number.as.natural <= SAFE_INTEGER;
    if (number.type == TL_I64) return number.as.integer <= SAFE_INTEGER && number.as.integer >= -SAFE_INTEGER;
    return isfinite(number.as.real) && (number.as.real != 0 || !signbit(number.as.real));
}

void tli_out_value(tli_string *out, tl_value value, bool single) {
    if (!value.type || value.type == TL_BOOL) {
        tli_out_raw(out, !value.type ? "null" : value.as.boolean ? "true" : "false");
    } else if (value.type == TL_TEXT) {
        tli_out_bytes(out, value.as.text.chars, value.as.text.length);
    } else if (value.type == TL_ID || value.type == TL_BYTES) {
        tli_out_raw(out, "\""), tli_string_value(out, value), tli_string_add(out, "\"", 1);
    } else {
        const tli_digits digits = tli_number_text(&value, single);
        if (survives(value)) tli_out_raw(out, digits.text);
        if (!survives(value)) tli_out_text(out, NULL, digits.text);
    }
}

static const char *string_end(const char *at, const char *end) {
    for (at++; at < end && *at != '"';)
        at += *at == '\\' ? 2 : 1;
    return at < end ? at + 1 : end;
}

void tli_out_nested(tli_string *out, const char *json, size_t length, void (*on_id)(void *ctx, tl_id id),
                    void *ctx) {
    separate(out);
    for (const char *at = json, *end = json + length, *stop; at < end; at = stop) {
        const bool number = *at == '-' || (*at >= '0' && *at <= '9');
        stop = *at == '"' ? string_end(at, end) : at + 1;
        while (number && stop < end && !strchr(",]}", *stop))
            stop++;
        const size_t size = (size_t)(stop - at);
        tl_value value;
        if (number && (size > 15 || *at == '-') && tli_number_parse(at, size, false, &value) &&
            !survives(value)) {
            tli_out_bytes(out, at, size);
        } else {
            tli_json_escape_non_utf8(at, size, TLI_JSON_ESCAPE_BYTES, tli_string_add_piece, out);
        }
        tli_id_string text = {""};
        if (*at != '"' || size != sizeof text + 1 || at[9] != '-') continue;
        memcpy(text.text, at + 1, sizeof text - 1);
        if (tl_id_parse(text.text, &value.as.id) == TL_OK) on_id(ctx, value.as.id);
    }
}

void tli_out_open(tli_string *out, const char *key, const char *bracket) {
    tli_out_key(out, key), tli_out_raw(out, bracket);
}

void tli_out_text(tli_string *out, const char *key, const char *text) {
    tli_out_key(out, key);
    if (text) tli_out_bytes(out, text, strlen(text));
    if (!text) tli_out_raw(out, "null");
}

void tli_out_count(tli_string *out, const char *key, uint64_t count) {
    tli_out_key(out, key), tli_out_value(out, tl_uint(count), false);
}

void tli_out_flag(tli_string *out, const char *key, bool flag) {
    tli_out_key(out, key), tli_out_raw(out, flag ? "true" : "false");
}

void tli_out_id(tli_string *out, const char *key, tl_id id) {
    tli_out_key(out, key), tli_out_value(out, tl_ref(id), false);
}
