#include "tool/buffer.h"

#include <stdio.h>

#include "base/file_replace.h"
#include "schema/text.h"

char *tli_string_room(tli_string *string, size_t more) {
    string->failed =
        string->failed || more == SIZE_MAX || TLI_ROOM(&string->allocator, *string, more + 1) != TL_OK;
    return string->failed ? NULL : string->data + string->count;
}

void tli_string_add(tli_string *string, const char *bytes, size_t count) {
    char *room = tli_string_room(string, count);
    if (room) tli_copy(room, bytes, count), string->count += count;
}

void tli_string_put(tli_string *string, const char *text) {
    tli_string_add(string, text, strlen(text));
}

void tli_string_vformat(tli_string *string, const char *format, va_list arguments) {
    for (size_t wanted = 64; tli_string_room(string, wanted);) {
        const size_t room = string->capacity - string->count;
        va_list copy;
        va_copy(copy, arguments);
        const int length = vsnprintf(string->data + string->count, room, format, copy);
        va_end(copy);
        wanted = length < 0 ? SIZE_MAX : (size_t)length;
        if (wanted >= room) continue;
        string->count += wanted;
        return;
    }
}

void tli_string_format(tli_string *string, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    tli_string_vformat(string, format, arguments);
    va_end(arguments);
}

void tli_string_add_piece(void *string, const char *bytes, size_t count) {
    tli_string_add(string, bytes, count);
}

void tli_string_quote(tli_string *string, const char *bytes, size_t count) {
    tli_string_add(string, "\"", 1);
    tli_json_escape(bytes, count, TLI_JSON_REPLACE_BYTES, tli_string_add_piece, string);
    tli_string_add(string, "\"", 1);
}

static size_t count_digits(const char *text, size_t length) {
    size_t count = 0;
    while (count < length && text[count] >= '0' && text[count] <= '9')
        count++;
    return count;
}

// For a text that starts with a sign.
static bool is_plain_number(const char *text, size_t length) {
    size_t digits = count_digits(text + 1, length - 1), at = 1 + digits;
    if (at < length && text[at] == '.') {
        const size_t decimals = count_digits(text + at + 1, length - at - 1);
        digits += decimals, at += 1 + decimals;
    }
    if (!digits || at == length || (text[at] != 'e' && text[at] != 'E')) return digits && at == length;
    at += at + 1 < length && (text[at + 1] == '+' || text[at + 1] == '-') ? 2 : 1;
    return at < length && at + count_digits(text + at, length - at) == length;
}

static bool needs_apostrophe(const char *text, size_t length) {
    size_t at = 0;
    while (at < length && text[at] == '\'')
        at++;
    if (at == length || !text[at] || !strchr("=+-@\t\r", text[at])) return false;
    return at || (*text != '+' && *text != '-') || !is_plain_number(text, length);
}

void tli_string_csv(tli_string *string, const char *text, size_t length, bool safe) {
    bool quoted = !length;
    for (size_t i = 0; i < length && !quoted; i++)
        quoted = text[i] == ',' || text[i] == '"' || text[i] == '\n' || text[i] == '\r';
    if (quoted) tli_string_add(string, "\"", 1);
    if (safe && needs_apostrophe(text, length)) tli_string_add(string, "'", 1);
    for (size_t at = 0; at < length;) {
        const char *quote = quoted ? memchr(text + at, '"', length - at) : NULL;
        const size_t end = quote ? (size_t)(quote - text) + 1 : length;
        tli_string_add(string, text + at, end - at);
        if (quote) tli_string_add(string, "\"", 1);
        at = end;
    }
    if (quoted) tli_string_add(string, "\"", 1);
}

void tli_string_value(tli_string *string, tl_value value) {
    static const char hex[] = "0123456789abcdef";
    if (value.type == TL_BOOL) tli_string_put(string, value.as.boolean ? "true" : "false");
    if (value.type == TL_ID) tli_string_put(string, tli_id_text(value.as.id).text);
    if (value.type == TL_TEXT) tli_string_add(string, value.as.text.chars, value.as.text.length);
    if (value.type == TL_I64 || value.type == TL_U64 || value.type == TL_F64)
        tli_string_put(string, tli_number_text(&value, false).text);
    for (size_t i = 0; value.type == TL_BYTES && i < value.as.list.count; i++) {
        const unsigned char byte = ((const unsigned char *)value.as.list.items)[i];
        tli_string_add(string, (char[]){hex[byte >> 4], hex[byte & 15]}, 2);
    }
}

void tli_string_field(tli_string *string, const tl_table *table, const void *row, const char *path) {
    for (size_t length = 64; tli_string_room(string, length);) {
        const size_t room = string->capacity - string->count;
        const tl_status status =
            tl_row_get_text(table, row, path, string->data + string->count, room, &length);
        if (status == TL_OK) string->count += length;
        if (status != TL_ERR_LIMIT) return;
    }
}

const char *tli_string_text(tli_string *string) {
    char *end = tli_string_room(string, 0);
    return end ? (*end = '\0', string->data) : "";
}

tl_status tli_string_status(const tli_string *string) {
    return string->failed ? TLI_FAIL(TL_ERR_NOMEM, "no memory for a text of over %zu bytes", string->count)
                          : TL_OK;
}

void tli_string_free(tli_string *string) {
    TLI_RELEASE(&string->allocator, *string);
    string->failed = false;
}

tl_status tli_string_finish(tli_string *string, tl_status status, tl_buffer *buffer) {
    (void)tli_string_text(string);
    if (status == TL_OK) status = tli_string_status(string);
    if (status != TL_OK) return tli_string_free(string), status;
    *buffer = (tl_buffer){string->data, string->count, {string->capacity, string->allocator}};
    *string = (tli_string){.allocator = string->allocator};
    return TL_OK;
}

tl_status tli_file_replace(const char *path, const void *data, size_t size) {
    tli_path resolved;
    tli_replacement replacement;
    TLI_TRY(tli_path_resolve(path, &resolved));
    tl_status status = tli_replacement_open(&resolved, &replacement);
    if (status == TL_OK) status = tli_file_write(&replacement.file, 0, data, size);
    if (status == TL_OK) status = tli_replacement_commit(&replacement);
    tli_replacement_close(&replacement);
    return status;
}
