// JSON: checking its syntax, walking its arrays and objects, and reading and writing its strings.
#include "schema/json.h"

#include "base/error.h"

// The characters that have a short escape, and the letter of each. A writer uses the first few of them.
static const char escaped_characters[] = "\"\\\n\r\t\b\f/";
static const char escape_letters[] = "\"\\nrtbf/";

/* ---- Characters ---- */

static bool is_surrogate(uint32_t code) {
    return code >= 0xd800 && code <= 0xdfff;
}

// The length of the character that a byte starts; 0 if it can start none.
static size_t length_from_lead(unsigned lead) {
    if (lead < 0x80) return 1;
    if (lead < 0xc0) return 0;
    if (lead < 0xe0) return 2;
    if (lead < 0xf0) return 3;
    if (lead < 0xf8) return 4;
    return 0;
}

// How many bytes UTF-8 takes for a code point.
static size_t length_of_code(uint32_t code) {
    if (code < 0x80) return 1;
    if (code < 0x800) return 2;
    if (code < 0x10000) return 3;
    return 4;
}

size_t tli_utf8_length(const char *bytes, size_t count) {
    TLI_ASSERT(count > 0);
    const unsigned lead = (unsigned char)*bytes;
    const size_t length = length_from_lead(lead);
    if (length <= 1) return length;
    if (length > count) return 0;
    uint32_t code = lead & (0x7fU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xc0) != 0x80) return 0;
        code = code << 6 | (bytes[i] & 0x3f);
    }
    if (length_of_code(code) != length || code > 0x10ffff || is_surrogate(code)) return 0;
    return length;
}

size_t tli_utf8_span(const char *bytes, size_t count) {
    size_t at = 0;
    while (at < count) {
        // ASCII is passed over eight bytes at a time.
        uint64_t word = UINT64_MAX;
        if (count - at >= sizeof word) memcpy(&word, bytes + at, sizeof word);
        if (!(word & UINT64_C(0x8080808080808080))) {
            at += sizeof word;
            continue;
        }
        const size_t length = tli_utf8_length(bytes + at, count - at);
        if (!length) break;
        at += length;
    }
    return at;
}

// Tuned: it tests eight bytes at a time. Taking n from a byte that is below n sets its top bit, and after an
// XOR with some character, only that character is below 1.
const char *tli_json_plain_end(const char *at, const char *end) {
    const uint64_t ones = UINT64_MAX / 255;
    for (; end - at >= 8; at += 8) {
        uint64_t word;
        memcpy(&word, at, 8);
        const uint64_t controls = word - ' ' * ones;
        const uint64_t quotes = (word ^ '"' * ones) - ones;
        const uint64_t backslashes = (word ^ '\\' * ones) - ones;
        if ((controls | quotes | backslashes) & ~word & ones << 7) break;
    }
    while (at < end && *at != '"' && *at != '\\' && (unsigned char)*at >= ' ')
        at++;
    return at;
}

/* ---- Reading, with the syntax checked ---- */

static tl_status malformed(const tli_json *json, const char *wanted) {
    return TLI_FAIL(TL_ERR_FORMAT, "not JSON: %s is expected at byte %zu", wanted,
                    (size_t)(json->at - json->start));
}

// The take_ calls do not pass over white space.
static bool take_char(tli_json *json, char wanted) {
    if (json->at == json->end || *json->at != wanted) return false;
    json->at++;
    return true;
}

static bool take_one_of(tli_json *json, const char *set) {
    if (json->at == json->end || !*json->at || !strchr(set, *json->at)) return false;
    json->at++;
    return true;
}

static bool take_word(tli_json *json, const char *word) {
    const size_t length = strlen(word);
    if ((size_t)(json->end - json->at) < length || memcmp(json->at, word, length) != 0) return false;
    json->at += length;
    return true;
}

static bool take_digits(tli_json *json) {
    const char *const first = json->at;
    const char *at = first;
    while (at < json->end && *at >= '0' && *at <= '9')
        at++;
    json->at = at;
    return at > first;
}

bool tli_json_take(tli_json *json, char wanted) {
    TLI_ASSERT(wanted != 0 && json->at <= json->end);
    if (tli_json_peek(json) != wanted) return false;
    json->at++;
    return true;
}

tl_status tli_json_expect(tli_json *json, char wanted) {
    if (tli_json_take(json, wanted)) return TL_OK;
    return malformed(json, (char[]){'\'', wanted, '\'', 0});
}

tl_status tli_json_finish(tli_json *json) {
    (void)tli_json_peek(json);
    if (json->at != json->end) return malformed(json, "the end");
    return TL_OK;
}

// After the backslash.
static tl_status skip_escape(tli_json *json) {
    if (take_one_of(json, escape_letters)) return TL_OK;
    if (!take_char(json, 'u')) return malformed(json, "an escape");
    for (int i = 0; i < 4; i++) {
        if (json->at == json->end || tli_hex_digit(*json->at) < 0)
            return malformed(json, "a hexadecimal digit");
        json->at++;
    }
    return TL_OK;
}

// After the opening quote.
static tl_status skip_string(tli_json *json) {
    for (;;) {
        json->at = tli_json_plain_end(json->at, json->end);
        if (take_char(json, '"')) return TL_OK;
        if (!take_char(json, '\\')) return malformed(json, "a closing quote");
        TLI_TRY(skip_escape(json));
    }
}

static tl_status skip_number(tli_json *json) {
    (void)take_char(json, '-');
    if (!take_char(json, '0') && !take_digits(json)) return malformed(json, "a value");
    if (take_char(json, '.') && !take_digits(json)) return malformed(json, "a digit");
    if (!take_char(json, 'e') && !take_char(json, 'E')) return TL_OK;
    (void)take_one_of(json, "+-");
    if (!take_digits(json)) return malformed(json, "a digit");
    return TL_OK;
}

tl_status tli_json_step(tli_json *json, char close, bool first, bool *more) {
    TLI_ASSERT(close == ']' || close == '}');
    if (first) {
        *more = !tli_json_take(json, close);
        return TL_OK;
    }
    *more = tli_json_take(json, ',');
    if (*more) return TL_OK;
    return tli_json_expect(json, close);
}

tl_status tli_json_name(tli_json *json, tli_json *name) {
    TLI_TRY(tli_json_expect(json, '"'));
    const char *const quote = json->at - 1;
    TLI_TRY(skip_string(json));
    *name = (tli_json){json->start, quote, json->at};
    return tli_json_expect(json, ':');
}

static tl_status skip_value(tli_json *json, size_t depth);

// After the opening bracket.
static tl_status skip_items(tli_json *json, char close, size_t depth) {
    if (depth == TL_MAX_JSON_NESTING)
        return TLI_FAIL(TL_ERR_LIMIT, "JSON nests more than %d deep", TL_MAX_JSON_NESTING);
    bool more;
    TLI_TRY(tli_json_step(json, close, true, &more));
    while (more) {
        tli_json name;
        if (close == '}') TLI_TRY(tli_json_name(json, &name));
        TLI_TRY(skip_value(json, depth + 1));
        TLI_TRY(tli_json_step(json, close, false, &more));
    }
    return TL_OK;
}

static tl_status skip_value(tli_json *json, size_t depth) {
    const char next = tli_json_peek(json);
    if (take_char(json, '"')) return skip_string(json);
    if (take_char(json, '[')) return skip_items(json, ']', depth);
    if (take_char(json, '{')) return skip_items(json, '}', depth);
    if (next > '9' && (take_word(json, "true") || take_word(json, "false") || take_word(json, "null")))
        return TL_OK;
    return skip_number(json);
}

tl_status tli_json_skip(tli_json *json, tli_json *value) {
    (void)tli_json_peek(json);
    *value = *json;
    const tl_status status = skip_value(json, 0);
    value->end = json->at;
    return status;
}

tl_status tli_json_check(const char *text, size_t length) {
    tli_json json = {text, text, text + length};
    TLI_TRY(skip_value(&json, 0));
    return tli_json_finish(&json);
}

/* ---- Reading JSON that has been checked ---- */

bool tli_json_next(tli_json *rest, tli_json *name, tli_json *value) {
    const char open = name ? '{' : '[';
    const char close = name ? '}' : ']';
    if (!tli_json_take(rest, open) && !tli_json_take(rest, ',')) return false;
    if (tli_json_take(rest, close)) {
        rest->at = rest->end;
        return false;
    }
    if (name && tli_json_name(rest, name) != TL_OK) return false;
    return tli_json_skip(rest, value) == TL_OK;
}

bool tli_json_is(tli_json value, const char *word) {
    const size_t length = strlen(word);
    if (!value.at || (size_t)(value.end - value.at) != length + 2) return false;
    return *value.at == '"' && memcmp(value.at + 1, word, length) == 0;
}

tli_json tli_json_member(tli_json object, const char *word) {
    tli_json name, value;
    while (object.at && tli_json_next(&object, &name, &value))
        if (tli_json_is(name, word)) return value;
    return (tli_json){0};
}

// The UTF-16 code unit of the \u escape at `escape`.
static uint32_t code_unit(const char *escape) {
    uint32_t unit = 0;
    for (int i = 2; i < 6; i++) {
        const int digit = tli_hex_digit(escape[i]);
        TLI_ASSERT(digit >= 0);
        unit = unit << 4 | (uint32_t)digit;
    }
    return unit;
}

// Reads a \u escape, or the two of a surrogate pair. Half a pair comes back as it is.
static uint32_t take_code_point(tli_json *string) {
    const uint32_t high = code_unit(string->at);
    string->at += 6;
    if (high < 0xd800 || high > 0xdbff || string->at[0] != '\\' || string->at[1] != 'u') return high;
    const uint32_t low = code_unit(string->at);
    if (low < 0xdc00 || low > 0xdfff) return high;
    string->at += 6;
    return 0x10000 + ((high & 0x3ff) << 10 | (low & 0x3ff));
}

// Returns the end of what it wrote.
static char *put_utf8(char *out, uint32_t code) {
    static const unsigned char lead_bits[] = {0, 0, 0xc0, 0xe0, 0xf0};
    const size_t length = length_of_code(code);
    for (size_t i = length - 1; i > 0; i--) {
        out[i] = (char)(0x80 | (code & 0x3f));
        code >>= 6;
    }
    out[0] = (char)(lead_bits[length] | code);
    return out + length;
}

tl_status tli_json_unquote(tli_json string, tli_arena *arena, tl_value *text) {
    TLI_ASSERT(string.end - string.at >= 2 && string.at[0] == '"' && string.end[-1] == '"');
    // No escape is shorter than what it stands for, and the quotes leave room for the NUL.
    char *const start = tli_arena_alloc(arena, (size_t)(string.end - string.at), 1);
    if (!start) return TL_ERR_NOMEM;
    char *out = start;
    string.at++;
    while (string.at < string.end - 1) {
        if (string.at[0] != '\\') {
            *out++ = *string.at++;
        } else if (string.at[1] != 'u') {
            *out++ = escaped_characters[strchr(escape_letters, string.at[1]) - escape_letters];
            string.at += 2;
        } else {
            const uint32_t code = take_code_point(&string);
            if (is_surrogate(code)) return malformed(&string, "the other half of a surrogate pair");
            out = put_utf8(out, code);
        }
    }
    *out = '\0';
    *text = (tl_value){TL_TEXT, {.text = {start, (size_t)(out - start)}}};
    return TL_OK;
}

/* ---- Writing strings ---- */

static void put_code_unit(unsigned unit, tli_put_fn *put, void *out) {
    TLI_ASSERT(unit <= 0xffff);
    char escape[6] = {'\\', 'u'};
    for (int i = 5; i >= 2; i--) {
        escape[i] = "0123456789abcdef"[unit & 15];
        unit >>= 4;
    }
    put(out, escape, sizeof escape);
}

static void put_escape(char character, tli_json_style style, tli_put_fn *put, void *out) {
    // How many of `escaped_characters` each style writes with a letter.
    static const size_t short_escapes[] = {
        [TLI_JSON_KEEP_BYTES] = 5, [TLI_JSON_REPLACE_BYTES] = 7, [TLI_JSON_ESCAPE_BYTES] = 3};
    const char *found = memchr(escaped_characters, character, short_escapes[style]);
    if (found) {
        put(out, (char[]){'\\', escape_letters[found - escaped_characters]}, 2);
    } else {
        put_code_unit((unsigned char)character, put, out);
    }
}

void tli_json_escape_non_utf8(const char *bytes, size_t count, tli_json_style style, tli_put_fn *put,
                              void *out) {
    while (count) {
        size_t valid = count;
        if (style != TLI_JSON_KEEP_BYTES) valid = tli_utf8_span(bytes, count);
        put(out, bytes, valid);
        if (valid == count) return;
        const unsigned byte = (unsigned char)bytes[valid];
        put_code_unit(style == TLI_JSON_ESCAPE_BYTES ? 0xdc00 + byte : 0xfffd, put, out);
        bytes += valid + 1;
        count -= valid + 1;
    }
}

void tli_json_escape(const char *bytes, size_t count, tli_json_style style, tli_put_fn *put, void *out) {
    TLI_ASSERT(bytes || !count);
    while (count) {
        const size_t plain = (size_t)(tli_json_plain_end(bytes, bytes + count) - bytes);
        tli_json_escape_non_utf8(bytes, plain, style, put, out);
        if (plain == count) return;
        put_escape(bytes[plain], style, put, out);
        bytes += plain + 1;
        count -= plain + 1;
    }
}
