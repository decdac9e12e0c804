#include "import/project.h"

#include <stdio.h>

tl_db *db;
tl_import_counts counts;
char warnings[4096];
static tl_buffer exported;

void project_start(void) {
    folder_enter();
    db = tl_db_new(NULL);
}

void project_finish(void) {
    tl_buffer_free(&exported);
    tl_db_free(db);
    folder_leave();
}

void start_afresh(void) {
    tl_db_free(db);
    db = tl_db_new(NULL);
}

void put(const char *path, const char *text) {
    file_write(path, text, strlen(text));
}

static void warn(const char *text, void *ctx) {
    (void)ctx;
    const size_t used = strlen(warnings);
    (void)snprintf(warnings + used, sizeof warnings - used, "%s\n", text);
}

tl_status import_as_is(tl_import_desc desc) {
    tl_buffer before, after;
    *warnings = '\0';
    desc.warn = warn;
    OK(tl_db_save_memory(db, &before));
    const tl_status status = tl_import(db, &desc, &counts);
    OK(tl_db_check(db));
    OK(tl_db_save_memory(db, &after));
    cr_assert(status == TL_OK || (before.size == after.size && !memcmp(before.data, after.data, after.size)),
              "a failure changed the database: %s", tl_last_error());
    tl_buffer_free(&before), tl_buffer_free(&after);
    return status;
}

static char *export(const char *table, bool json) {
    tl_buffer_free(&exported);
    OK(tl_export(db, tl_db_find_table(db, table), &(tl_export_desc){.json = json, .array = true}, &exported));
    return exported.data;
}

const char *as_json(const char *table) {
    char *const text = export(table, true), *out = text;
    for (const char *at = text; *at; at++)
        if (*at != '\n') *out++ = (char)(*at == '"' ? '\'' : *at);
    return *out = '\0', text;
}

const char *as_csv(const char *table) {
    return export(table, false);
}

const char *types_of(const char *table) {
    static const char letters[] = {[TL_I64] = 'i',  [TL_U64] = 'u', [TL_F64] = 'r', [TL_BOOL] = 'b',
                                   [TL_TEXT] = 't', [TL_REF] = '>', [TL_JSON] = 'j'};
    static char text[32];
    size_t count;
    const tl_field *fields = tl_table_fields(tl_db_find_table(db, table), &count);
    for (size_t i = 0; i < count; i++)
        text[i] =
            (char)(letters[fields[i].type] - (fields[i].key && fields[i].type != TL_REF ? 'a' - 'A' : 0));
    return text[count] = '\0', text;
}

tl_id id_of_row(const char *table, tl_value key) {
    return tl_index_find(tl_table_find_index(tl_db_find_table(db, table), NULL), &key);
}
