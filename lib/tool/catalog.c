// Look-ups in a database's tables and fields, made of public calls.
#include "tool/catalog.h"

#include <stdlib.h>

// A layer's table is called "$grid:GRID:LAYER". A grid's name has no colon.
#define GRID_PREFIX "$grid:"

const tl_table_info *tli_info_called(const tl_db *db, const char *name) {
    return tl_table_get(tl_db_find_table(db, "$catalog"), tl_id_from_name(tl_id_nil(), name));
}

tl_table *tli_table_called(const tl_db *db, const char *name) {
    const tl_table_info *info = name ? tli_info_called(db, name) : NULL;
    return info ? info->table : NULL;
}

static int compare_names(const void *a, const void *b) {
    const tl_table_info *first = a;
    const tl_table_info *second = b;
    return strcmp(tl_table_name(first->table), tl_table_name(second->table));
}

tl_table_info *tli_catalog_sorted(const tl_db *db, tli_arena *arena, size_t *count) {
    const tl_table *catalog = tl_db_find_table(db, "$catalog");
    if (!catalog) return NULL;
    tl_table_info *infos = tli_arena_array(arena, tl_table_count(catalog), sizeof *infos);
    if (!infos) return NULL;
    TLI_ASSERT(tl_table_row_size(catalog) >= sizeof *infos);
    *count = tl_table_count(catalog);
    for (size_t i = 0; i < *count; i++)
        memcpy(&infos[i], tli_nth_row(catalog, i), sizeof *infos);
    qsort(infos, *count, sizeof *infos, compare_names);
    return infos;
}

bool tli_lists_disabled(const tl_table *table) {
    return strcmp(tl_table_name(table), TL_DISABLED_TABLE) == 0;
}

bool tli_lists_checks(const tl_table *table) {
    return strcmp(tl_table_name(table), TL_CHECKS_TABLE) == 0;
}

bool tli_is_content(const tl_table_info *info) {
    if (info->transient || info->holder) return false;
    if (info->kind == TL_LINK_TABLE || info->kind == TL_GRID_TABLE) return true;
    if (tli_lists_disabled(info->table) || tli_lists_checks(info->table)) return true;
    return info->kind <= TL_RESOURCE_TABLE && *tl_table_name(info->table) != '$';
}

tl_layer *tli_layer_of_table(const tl_db *db, const tl_table *table) {
    TLI_ASSERT(strncmp(tl_table_name(table), GRID_PREFIX, strlen(GRID_PREFIX)) == 0);
    const char *start = tl_table_name(table) + strlen(GRID_PREFIX);
    const char *colon = strchr(start, ':');
    unsigned char buffer[256];
    tli_arena arena = TLI_ARENA_IN((tl_allocator){0}, buffer);
    const char *grid = tli_arena_text(&arena, start, (size_t)(colon - start));
    tl_layer *layer = grid ? tl_grid_find_layer(tl_db_find_grid(db, grid), colon + 1) : NULL;
    tli_arena_free(&arena);
    return layer;
}

const tl_table *tli_holder_of_link(const tl_db *db, const tl_link *link) {
    const tl_table_info *info = tli_info_called(db, tl_table_name(tl_link_table(link)));
    TLI_ASSERT(info && info->kind == TL_LINK_TABLE);
    return info->holder;
}

tl_status tli_commit_or_roll_back(tl_db *db, tl_status status) {
    if (status == TL_OK) return tl_db_commit(db);
    tli_error error;
    tli_save_error(&error);
    (void)tl_db_rollback(db); // The first error is the one to report.
    return tli_raise_error(&error);
}

size_t tli_field_called(const tl_field *fields, size_t count, const char *name) {
    for (size_t i = 0; i < count; i++)
        if (strcmp(fields[i].name, name) == 0) return i;
    return count;
}

bool tli_field_was_called(const tl_field *field, const char *name) {
    return tli_names_include(field->former_names, name, strlen(name));
}

size_t tli_take_former_name(const char **list, const char **name) {
    if (!*list) return 0;
    *name = *list + strspn(*list, ", ");
    const size_t length = strcspn(*name, ",");
    *list = *name + length;
    return length;
}

bool tli_names_include(const char *list, const char *name, size_t length) {
    for (;;) {
        const char *former;
        const size_t former_length = tli_take_former_name(&list, &former);
        if (!former_length) return false;
        if (former_length == length && memcmp(former, name, length) == 0) return true;
    }
}

const char *tli_present_name(const tl_db *db, const char *name) {
    if (tli_info_called(db, name)) return name;
    const tl_table *catalog = tl_db_find_table(db, "$catalog");
    for (size_t i = 0; i < tl_table_count(catalog); i++) {
        const tl_table_info *info = tli_nth_row(catalog, i);
        if (info->kind > TL_RESOURCE_TABLE) continue;
        const tl_table_desc desc = tl_table_describe(info->table);
        if (tli_names_include(desc.former_names, name, strlen(name))) return desc.name;
    }
    return name;
}
