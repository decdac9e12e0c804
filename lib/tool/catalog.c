#include "tool/catalog.h"

#include <stdlib.h>
#include <strings.h>

const tl_table_info *tli_info_called(const tl_db *db, const char *name) {
    return tl_table_get(tl_db_find_table(db, "$catalog"), tl_id_from_name(tl_id_nil(), name));
}

static int by_name(const void *a, const void *b) {
    return strcmp(tl_table_name(((const tl_table_info *)a)->table),
                  tl_table_name(((const tl_table_info *)b)->table));
}

tl_table_info *tli_catalog_sorted(const tl_db *db, tli_arena *arena, size_t *count) {
    const tl_table *catalog = tl_db_find_table(db, "$catalog");
    tl_table_info *infos = catalog ? tli_arena_array(arena, tl_table_count(catalog), sizeof *infos) : NULL;
    if (!infos) return NULL;
    *count = tl_table_count(catalog);
    const unsigned char *rows = tl_table_rows(catalog);
    for (size_t i = 0; i < *count; i++)
        memcpy(&infos[i], rows + i * tl_table_row_size(catalog), sizeof *infos);
    qsort(infos, *count, sizeof *infos, by_name);
    return infos;
}

bool tli_is_content(const tl_table_info *info) {
    if (info->transient || info->holder) return false;
    return info->kind == TL_LINK_TABLE || info->kind == TL_GRID_TABLE ||
           (info->kind <= TL_RESOURCE_TABLE && *tl_table_name(info->table) != '$');
}

tl_layer *tli_layer_of_table(const tl_db *db, const tl_table *table) {
    const char *start = tl_table_name(table) + strlen("$grid:"), *end = strchr(start, ':');
    unsigned char buffer[256];
    tli_arena arena = TLI_ARENA_IN((tl_allocator){0}, buffer);
    const char *name = tli_arena_text(&arena, start, (size_t)(end - start));
    tl_layer *layer = name ? tl_grid_find_layer(tl_db_find_grid(db, name), end + 1) : NULL;
    tli_arena_free(&arena);
    return layer;
}

size_t tli_field_called(const tl_field *fields, size_t count, const char *name) {
    size_t number = 0;
    while (number < count && strcmp(fields[number].name, name) != 0)
        number++;
    return number;
}

// The lower the better; SIZE_MAX if it is no name at all.
static size_t rank_as_label(const tl_field *field) {
    static const char *const words[] = {"name",  "display_name", "displayname", "title",
                                        "label", "identifier",   "path"};
    const size_t count = sizeof words / sizeof *words, length = strlen(field->name);
    if (!tli_field_is_single(field) || (field->type != TL_TEXT && field->type != TL_CHARS)) return SIZE_MAX;
    for (size_t i = 0; i < count; i++)
        if (strcasecmp(field->name, words[i]) == 0) return i;
    return length > 4 && strcasecmp(field->name + length - 4, "name") == 0 ? count : SIZE_MAX;
}

size_t tli_label_field(const tl_field *fields, size_t count) {
    size_t chosen = count, best = SIZE_MAX;
    for (size_t i = 0; i < count; i++) {
        const size_t rank = rank_as_label(&fields[i]);
        if (rank < best) best = rank, chosen = i;
    }
    return chosen;
}

bool tli_field_was_called(const tl_field *field, const char *name) {
    const size_t length = strlen(name);
    for (const char *at = field->former_names; at && *(at += strspn(at, ", ")); at += strcspn(at, ","))
        if (length == strcspn(at, ",") && strncmp(at, name, length) == 0) return true;
    return false;
}
