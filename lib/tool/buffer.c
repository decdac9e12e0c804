// Strings that grow, and the text forms that the tools append to them.
#include "tool/buffer.h"

#include <stdio.h>

#include "base/file_replace.h"
#include "schema/text.h"

// The room that is tried first for a text of unknown length.
#define FIRST_TRY 64

char *tli_string_room(tli_string *string, size_t more) {
    TLI_ASSERT(string->count <= string->capacity);
    if (string->failed) return NULL;
    if (more == SIZE_MAX || TLI_ROOM(&string->allocator, *string, more + 1) != TL_OK) {
        string->failed = true;
        return NULL;
    }
    return string->data + string->count;
}

void tli_string_add(tli_string *string, const char *bytes, size_t count) {
    TLI_ASSERT(bytes || !count);
    char *room = tli_string_room(string, count);
    if (!room) return;
    tli_copy(room, bytes, count);
    string->count += count;
}

void tli_string_put(tli_string *string, const char *text) {
    tli_string_add(string, text, strlen(text));
}

void tli_string_vformat(tli_string *string, const char *format, va_list arguments) {
    size_t wanted = FIRST_TRY;
    while (tli_string_room(string, wanted)) {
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

// Whether the text is a sign and then a decimal number, which may have an exponent.
static bool is_signed_number(const char *text, size_t length) {
    if (!length || (*text != '+' && *text != '-')) return false;
    size_t digits = count_digits(text + 1, length - 1);
    size_t at = 1 + digits;
    if (at < length && text[at] == '.') {
        const size_t decimals = count_digits(text + at + 1, length - at - 1);
        digits += decimals;
        at += 1 + decimals;
    }
    if (!digits) return false;
    if (at == length) return true;
    if (text[at] != 'e' && text[at] != 'E') return false;
    at++;
    if (at < length && (text[at] == '+' || text[at] == '-')) at++;
    return at < length && at + count_digits(text + at, length - at) == length;
}

// Whether the text is a formula after any apostrophes. One that has them already gets another, since an
// import takes one off.
static bool needs_apostrophe(const char *text, size_t length) {
    size_t at = 0;
    while (at < length && text[at] == '\'')
        at++;
    if (at == length || !text[at] || !strchr(TLI_FORMULA_STARTS, text[at])) return false;
    return !is_signed_number(text, length);
}

static bool needs_quotes(const char *text, size_t length) {
    for (size_t i = 0; i < length; i++)
        if (text[i] == ',' || text[i] == '"' || text[i] == '\n' || text[i] == '\r') return true;
    return length == 0;
}

static void add_doubling_quotes(tli_string *string, const char *text, size_t length) {
    size_t at = 0;
    while (at < length) {
        const char *quote = memchr(text + at, '"', length - at);
        const size_t end = quote ? (size_t)(quote - text) + 1 : length;
        tli_string_add(string, text + at, end - at);
        if (quote) tli_string_add(string, "\"", 1);
        at = end;
    }
}

void tli_string_csv(tli_string *string, const char *text, size_t length, bool safe) {
    const bool quoted = needs_quotes(text, length);
    if (quoted) tli_string_add(string, "\"", 1);
    if (safe && needs_apostrophe(text, length)) tli_string_add(string, "'", 1);
    if (quoted) {
        add_doubling_quotes(string, text, length);
        tli_string_add(string, "\"", 1);
    } else {
        tli_string_add(string, text, length);
    }
}

void tli_string_value(tli_string *string, tl_value value) {
    tli_value_format(&value, false, tli_string_add_piece, string);
}

void tli_string_field(tli_string *string, const tl_table *table, const void *row, const char *path) {
    size_t length = FIRST_TRY;
    while (tli_string_room(string, length)) {
        const size_t room = string->capacity - string->count;
        const tl_status status =
            tl_row_get_text(table, row, path, string->data + string->count, room, &length);
        if (status == TL_OK) string->count += length;
        if (status != TL_ERR_LIMIT) return;
    }
}

const char *tli_string_text(tli_string *string) {
    char *end = tli_string_room(string, 0);
    if (!end) return "";
    *end = '\0';
    return string->data;
}

tl_status tli_string_status(const tli_string *string) {
    if (!string->failed) return TL_OK;
    return TLI_FAIL(TL_ERR_NOMEM, "no memory for a text of over %zu bytes", string->count);
}

void tli_string_free(tli_string *string) {
    TLI_RELEASE(&string->allocator, *string);
    string->failed = false;
}

tl_status tli_string_finish(tli_string *string, tl_status status, tl_buffer *buffer) {
    tli_string_text(string);
    if (status == TL_OK) status = tli_string_status(string);
    if (status != TL_OK) {
        tli_string_free(string);
        return status;
    }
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
