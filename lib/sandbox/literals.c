// Finding a name among the quoted texts of a statement. SQLite has no call that lists them.
#include "sandbox/sandbox.h"

// What may stand on either side of a name inside a text.
#define SEPARATORS "|%*\""

// The closing quote, or the end of the SQL. A quote is doubled inside the text.
static const char *end_of_text(const char *at, char quote) {
    while (*at && (*at != quote || at[1] == quote))
        at += *at == quote ? 2 : 1;
    return at;
}

static bool is_item_at(const char *at, const char *end, char quote, const char *name) {
    for (; *name; name++) {
        if (at == end || *at != *name) return false;
        at += *at == quote ? 2 : 1;
    }
    at += strspn(at, " ");
    return at == end || strchr(SEPARATORS, *at);
}

static bool has_item(const char *start, const char *end, char quote, const char *name) {
    bool starts_item = true;
    for (const char *at = start; at < end; at += *at == quote ? 2 : 1) {
        if (starts_item && is_item_at(at, end, quote, name)) return true;
        if (*at != ' ') starts_item = strchr(SEPARATORS, *at) != NULL;
    }
    return false;
}

static const char *after(const char *at, const char *closer) {
    const char *found = strstr(at, closer);
    return found ? found + strlen(closer) : at + strlen(at);
}

bool tli_sql_quotes_name(const char *sql, const char *name) {
    const char *at = sql;
    while (*at) {
        if (strncmp(at, "--", 2) == 0) {
            at = after(at, "\n");
        } else if (strncmp(at, "/*", 2) == 0) {
            at = after(at + 2, "*/");
        } else if (*at == '[' || *at == '`') {
            at = after(at + 1, *at == '[' ? "]" : "`");
        } else if (*at == '\'' || *at == '"') {
            // SQLite takes a name in double quotes for a text too, if no column has it.
            const char *end = end_of_text(at + 1, *at);
            if (has_item(at + 1, end, *at, name)) return true;
            at = *end ? end + 1 : end;
        } else {
            at++;
        }
    }
    return false;
}
