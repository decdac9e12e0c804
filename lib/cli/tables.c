// Tables, links and layers by the names that people give them.
#include "cli/cli.h"
#include "tool/catalog.h"

#define LONGEST_LIST 200 // bytes of names in a message

const char *cli_name_of(const tl_table_info *info) {
    const char *name = tl_table_name(info->table);
    if (info->kind != TL_LINK_TABLE && info->kind != TL_GRID_TABLE) return name;
    // The table's name starts with "$link:" or "$grid:".
    const char *colon = strchr(name, ':');
    TLI_ASSERT(name[0] == '$' && colon);
    return colon + 1;
}

static tl_status fail_absent(const tl_table_info *infos, size_t count, const char *name) {
    tli_string names = {0};
    if (count == 0) tli_string_put(&names, "none");
    for (size_t i = 0; i < count && names.count < LONGEST_LIST; i++)
        tli_string_format(&names, "%s%s", i > 0 ? ", " : "", cli_name_of(&infos[i]));
    if (names.count >= LONGEST_LIST) tli_string_put(&names, " ...");
    tl_set_error(TL_ERR_NOT_FOUND, "the database has no table '%s'; it has %s", name,
                 tli_string_text(&names));
    tli_string_free(&names);
    return TL_ERR_NOT_FOUND;
}

static bool has_system_name(const tl_table_info *info) {
    return tl_table_name(info->table)[0] == '$';
}

// All that is saved: the tables, and then the links and layers. NULL if there is no memory.
static tl_table_info *list_content(const tl_db *db, tli_arena *arena, size_t *count) {
    size_t catalog_count = 0;
    const tl_table_info *catalog = tli_catalog_sorted(db, arena, &catalog_count);
    tl_table_info *content = tli_arena_array(arena, catalog_count, sizeof *content);
    if (!catalog || !content) return NULL;
    *count = 0;
    for (size_t i = 0; i < catalog_count; i++)
        if (tli_is_content(&catalog[i]) && !has_system_name(&catalog[i])) content[(*count)++] = catalog[i];
    for (size_t i = 0; i < catalog_count; i++)
        if (tli_is_content(&catalog[i]) && has_system_name(&catalog[i])) content[(*count)++] = catalog[i];
    return content;
}

static const tl_table_info *find_by_name(const tl_table_info *infos, size_t count, const char *name) {
    for (size_t i = 0; i < count; i++)
        if (strcmp(cli_name_of(&infos[i]), name) == 0) return &infos[i];
    return NULL;
}

tl_status cli_choose_tables(const tl_db *db, const char *const *names, size_t name_count, tli_arena *arena,
                            tl_table_info **chosen, size_t *count) {
    size_t content_count;
    tl_table_info *content = list_content(db, arena, &content_count);
    if (!content) return TL_ERR_NOMEM;
    if (name_count == 0) {
        *chosen = content;
        *count = content_count;
        return TL_OK;
    }

    *chosen = tli_arena_array(arena, name_count, sizeof **chosen);
    if (!*chosen) return TL_ERR_NOMEM;
    *count = name_count;
    for (size_t i = 0; i < name_count; i++) {
        const tl_table_info *info = find_by_name(content, content_count, names[i]);
        if (!info) return fail_absent(content, content_count, names[i]);
        (*chosen)[i] = *info;
    }
    return TL_OK;
}
