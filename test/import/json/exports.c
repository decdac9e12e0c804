#include "import/json/exports.h"

#include <stdio.h>
#include <sys/stat.h>

#define LONGEST_TEXT 16384

static tl_buffer export(const char *table) {
    tl_buffer text;
    OK(tl_export(db, tl_db_find_table(db, table), &(tl_export_desc){.json = true}, &text));
    return text;
}

const char *in_shape(const char *table) {
    tl_buffer text = export(table);
    static char line[LONGEST_TEXT];
    cr_assert_lt(text.size, sizeof line);
    char *out = line;
    for (const char *at = text.data; *at; at++)
        if (*at != '\n') *out++ = (char)(*at == '"' ? '\'' : *at);
    *out = '\0';
    tl_buffer_free(&text);
    return line;
}

void export_to(const char *table, const char *path) {
    tl_buffer text = export(table);
    put(path, text.data);
    tl_buffer_free(&text);
}

void put_json(const char *path, const char *text) {
    static char copy[LONGEST_TEXT];
    for (const char *slash = strchr(path, '/'); slash; slash = strchr(slash + 1, '/')) {
        (void)snprintf(copy, sizeof copy, "%.*s", (int)(slash - path), path);
        (void)mkdir(copy, 0777);
    }
    cr_assert_lt(strlen(text), sizeof copy);
    (void)snprintf(copy, sizeof copy, "%s", text);
    for (char *at = strchr(copy, '\''); at; at = strchr(at, '\''))
        *at = '"';
    put(path, copy);
}
