// Finding a file's folder, and the table of which that file, or others beside it, were rows before.
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif

#include <limits.h>
#include <stdlib.h>

#include "import/json/members.h"

// With its last slash.
static size_t folder_length(const char *path) {
    return (size_t)(tli_base_name(path) - path);
}

static bool are_in_one_folder(const char *path, const char *other) {
    const size_t length = folder_length(path);
    return other && folder_length(other) == length && memcmp(path, other, length) == 0;
}

// The absolute path of a file's folder, if that exists. `root` is where a relative path starts. NULL on
// failure.
static const char *real_folder(tli_arena *arena, const char *root, const char *path) {
    const char *folder = tli_arena_text(arena, path, folder_length(path));
    if (folder && *path != '/') folder = tli_arena_join(arena, root, "/", folder);
    char real[PATH_MAX];
    if (!folder || !realpath(folder, real)) return folder;
    return tli_arena_text(arena, real, strlen(real));
}

static tl_id id_of_folder(const char *real_path) {
    return tl_id_from_name(tl_id_nil(), real_path);
}

static tl_id id_of_file(tl_id folder, const char *path) {
    return tl_id_from_name(folder, path + folder_length(path));
}

/* ---- What is remembered ---- */

static tl_status recall_source(tli_json_folders *folders, const tli_source *source, const char *table) {
    const char *root = folders->reading->desc->root ? folders->reading->desc->root : ".";
    const char *last_path = NULL;
    tl_id folder = tl_id_nil();
    for (size_t i = 0; i < source->files.count; i++) {
        const tli_source_file *file = tli_source_file_at(source, i);
        const tli_json_form form = tli_json_form_of(file->shape);
        if (form != TLI_SHAPE_ROW && form != TLI_SHAPE_FILES) continue;
        if (!are_in_one_folder(file->path, last_path)) {
            const char *real = real_folder(&folders->reading->arena, root, file->path);
            if (!real) return TL_ERR_NOMEM;
            folder = id_of_folder(real);
            last_path = file->path;
        }
        TLI_TRY(tl_table_set(folders->tables, id_of_file(folder, file->path), (const void *)&table));
        if (form == TLI_SHAPE_FILES) TLI_TRY(tl_table_set(folders->tables, folder, (const void *)&table));
    }
    return TL_OK;
}

static tl_status recall_tables(tli_json_folders *folders) {
    folders->folders = tl_table_new(&(tl_table_desc){.size = sizeof(tli_json_folder *)});
    folders->tables = tl_table_new(&(tl_table_desc){.size = sizeof(char *)});
    if (!folders->folders || !folders->tables) return TL_ERR_NOMEM;
    tl_list sources;
    TLI_TRY(tli_sources_read(folders->db, &sources));
    const tl_table *catalog = tl_db_find_table(folders->db, "$catalog");
    for (size_t i = 0; i < tl_table_count(catalog); i++) {
        const tl_table_info *info = tli_nth_row(catalog, i);
        if (info->kind > TL_ATTRIBUTE_TABLE) continue;
        const char *name = tl_table_name(info->table);
        const tli_source *source = tli_find_source(folders->db, sources, name);
        if (!source) continue;
        // The import may give the table a new description.
        name = tli_arena_text(&folders->reading->arena, name, strlen(name));
        if (!name) return TL_ERR_NOMEM;
        TLI_TRY(recall_source(folders, source, name));
    }
    return TL_OK;
}

static const char *recalled_table(const tli_json_folders *folders, tl_id id) {
    const char *const *table = tl_table_get(folders->tables, id);
    return table ? *table : NULL;
}

/* ---- The files of the import ---- */

// As the path spells it, so that a link to a folder counts by its own name. NULL on failure.
static const char *name_of_folder(tli_arena *arena, const char *path, const char *real_path) {
    size_t end = folder_length(path);
    while (end && path[end - 1] == '/')
        end--;
    size_t start = end;
    while (start && path[start - 1] != '/')
        start--;
    const bool is_only_dots = strspn(path + start, ".") >= end - start;
    if (is_only_dots) return real_path + folder_length(real_path);
    return tli_arena_text(arena, path + start, end - start);
}

static tl_status enter_folder(tli_json_folders *folders, const char *path) {
    tli_arena *arena = &folders->reading->arena;
    const char *real = real_folder(arena, ".", path);
    if (!real) return TL_ERR_NOMEM;
    const tl_id id = id_of_folder(real);
    tli_json_folder *const *known = tl_table_get(folders->folders, id);
    if (known) {
        folders->last = *known;
        return TL_OK;
    }
    tli_json_folder *folder = tli_arena_array(arena, 1, sizeof *folder);
    const char *name = name_of_folder(arena, path, real);
    if (!folder || !name) return TL_ERR_NOMEM;
    *folder = (tli_json_folder){.name = name, .id = id, .table = recalled_table(folders, id)};
    folders->last = folder;
    return tl_table_insert(folders->folders, id, (const void *)&folder);
}

tl_status tli_json_locate(tli_json_folders *folders, tli_json_file *file) {
    if (!folders->tables) TLI_TRY(recall_tables(folders));
    if (!are_in_one_folder(file->path, folders->last_path)) TLI_TRY(enter_folder(folders, file->path));
    folders->last_path = file->path;
    folders->last->file_count++;
    file->folder = folders->last;

    const char *table = recalled_table(folders, id_of_file(file->folder->id, file->path));
    const char *asked = folders->reading->desc->table;
    if (!table || (asked && strcmp(tli_present_name(folders->db, asked), table) != 0)) return TL_OK;
    file->was_one_row = true;
    if (!asked) file->table = table;
    return TL_OK;
}

void tli_json_folders_free(tli_json_folders *folders) {
    tl_table_free(folders->folders);
    tl_table_free(folders->tables);
}
