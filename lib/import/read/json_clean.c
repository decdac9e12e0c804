// JSON as people write it, made strict without moving anything.
#include "import/read/sheet.h"
#include "schema/text.h"

static void blank(char *from, const char *to) {
    for (; from < to; from++)
        if (*from != '\n' && *from != '\r') *from = ' ';
}

static char *past_string(char *at) {
    for (at++; *(at += strcspn(at, "\"\\\n")) == '\\' && at[1];)
        at += 2;
    return at + (*at != 0);
}

static tl_status relax(const char *path, char *text) {
    char *comma = NULL, last = 0; // `comma` follows a value, and nothing has followed it yet
    for (char *at = text; *(at += strspn(at, " \t\r\n"));) {
        if (*at == '/' && (at[1] == '/' || at[1] == '*')) {
            char *end = at[1] == '/' ? at + strcspn(at, "\r\n") : strstr(at + 2, "*/");
            if (!end)
                return TLI_FAIL(TL_ERR_FORMAT, "%s: this comment is never closed",
                                tli_text_place(path, text, at).text);
            blank(at, end + (at[1] == '*' ? 2 : 0));
            continue;
        }
        if (comma && (*at == ']' || *at == '}')) *comma = ' ';
        comma = *at == ',' && last && !strchr("[{,:", last) ? at : NULL;
        last = *at;
        at = *at == '"' ? past_string(at) : at + 1;
    }
    return TL_OK;
}

// The scanner's own message ends in a byte's number.
static tl_status fail_at(const char *path, const tli_json *json) {
    const char *cause = tl_last_error(), *tail = strstr(cause, " at byte ");
    const char *hint = !*json->at                             ? ", but the file ends"
                       : *json->at == '\''                    ? "; strings take double quotes"
                       : *json->at == 'N' || *json->at == 'I' ? "; NaN and Infinity need quotes"
                                                              : "";
    return TLI_FAIL(tl_last_status(), "%s: %.*s%s", tli_text_place(path, json->start, json->at).text,
                    (int)(tail ? (size_t)(tail - cause) : strlen(cause)), cause, hint);
}

tl_status tli_json_clean(const char *path, char *text, size_t size, size_t *values) {
    TLI_TRY(relax(path, text));
    tli_json json = {text, text, text + size}, value;
    *values = 0;
    do {
        if (tli_json_skip(&json, &value) != TL_OK) return fail_at(path, &json);
        ++*values;
    } while (*(json.at += strspn(json.at, " \t\r\n")));
    return TL_OK;
}
