// Making JSON as people write it strict, without moving anything.
#include "import/json/json.h"

#define WHITE_SPACE " \t\r\n"

// Line ends stay, so that messages give the right lines.
static void blank(char *from, const char *end) {
    for (; from < end; from++)
        if (*from != '\n' && *from != '\r') *from = ' ';
}

// A string that is not closed ends with its line.
static char *past_string(char *opening) {
    TLI_ASSERT(*opening == '"');
    char *at = opening + 1;
    for (;;) {
        at += strcspn(at, "\"\\\n");
        if (!*at) return at;
        if (*at != '\\' || !at[1]) return at + 1;
        at += 2;
    }
}

// NULL if it is never closed.
static char *past_comment(char *opening) {
    if (opening[1] == '/') return opening + strcspn(opening, "\r\n");
    char *closing = strstr(opening + 2, "*/");
    return closing ? closing + 2 : NULL;
}

static tl_status blank_comments_and_commas(const char *path, char *text) {
    char *comma = NULL; // one that follows a value, and that nothing has followed yet
    char previous = 0;
    for (char *at = text + strspn(text, WHITE_SPACE); *at; at += strspn(at, WHITE_SPACE)) {
        if (*at == '/' && (at[1] == '/' || at[1] == '*')) {
            const char *end = past_comment(at);
            if (!end)
                return TLI_FAIL_TEXT(TL_ERR_FORMAT, path, text, at, "%s", "this comment is never closed");
            blank(at, end);
            continue;
        }
        if (comma && (*at == ']' || *at == '}')) *comma = ' ';
        const bool comma_after_value = *at == ',' && previous && !strchr("[{,:", previous);
        comma = comma_after_value ? at : NULL;
        previous = *at;
        at = *at == '"' ? past_string(at) : at + 1;
    }
    return TL_OK;
}

static const char *hint_for(char unexpected) {
    switch (unexpected) {
    case '\0': return ", but the file ends";
    case '\'': return "; strings take double quotes";
    case 'N':
    case 'I': return "; NaN and Infinity need quotes";
    default: return "";
    }
}

// Gives the scanner's error a line and a column in place of its byte's number.
static tl_status fail_syntax(const char *path, const tli_json *json) {
    const char *cause = tl_last_error();
    const char *tail = strstr(cause, " at byte ");
    const size_t length = tail ? (size_t)(tail - cause) : strlen(cause);
    return TLI_FAIL_TEXT(tl_last_status(), path, json->start, json->at, "%.*s%s", (int)length, cause,
                         hint_for(*json->at));
}

tl_status tli_json_clean(const char *path, char *text, size_t size, size_t *value_count) {
    TLI_ASSERT(!text[size]);
    TLI_TRY(blank_comments_and_commas(path, text));
    tli_json json = {text, text, text + size};
    *value_count = 0;
    do {
        tli_json value;
        if (tli_json_skip(&json, &value) != TL_OK) return fail_syntax(path, &json);
        ++*value_count;
    } while (tli_json_peek(&json));
    return TL_OK;
}
