// Finding the files to import, and reading each in its format.
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "import/plan/importer.h"

typedef TLI_VEC(const char *) path_list;

typedef enum file_format {
    FORMAT_UNKNOWN,
    FORMAT_TEXT,
    FORMAT_CSV,
    FORMAT_JSON,
    FORMAT_JSON_LINES,
    FORMAT_WORKBOOK
} file_format;

static const char *name_of(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

// With its dot. If there is none, the end of the path.
static const char *extension_of(const char *path) {
    const char *name = name_of(path);
    const char *dot = strrchr(name, '.');
    return dot && dot > name ? dot : name + strlen(name);
}

static file_format format_by_name(const char *path) {
    static const struct {
        const char *extension;
        file_format format;
    } known[] = {{".txt", FORMAT_TEXT},     {".csv", FORMAT_CSV},          {".tsv", FORMAT_CSV},
                 {".tab", FORMAT_CSV},      {".json", FORMAT_JSON},        {".jsonc", FORMAT_JSON},
                 {".tmj", FORMAT_JSON},     {".jsonl", FORMAT_JSON_LINES}, {".ndjson", FORMAT_JSON_LINES},
                 {".cdb", FORMAT_JSON},     {".ldtk", FORMAT_JSON},        {".xlsx", FORMAT_WORKBOOK},
                 {".xlsm", FORMAT_WORKBOOK}};
    for (size_t i = 0; i < sizeof known / sizeof *known; i++)
        if (tli_same_letters(known[i].extension, extension_of(path))) return known[i].format;
    return FORMAT_UNKNOWN;
}

/* ---- Finding the files ---- */

// `path` may be NULL.
static bool is_same_file(const char *path, const struct stat *file) {
    struct stat other;
    return path && stat(path, &other) == 0 && other.st_ino == file->st_ino && other.st_dev == file->st_dev;
}

// Whether to import a file that was found in a folder.
static bool is_wanted(const tli_import *import, const char *path) {
    const tl_import_desc *desc = import->reading.desc;
    const file_format format = format_by_name(path);
    if (format == FORMAT_UNKNOWN) return false;
    struct stat file;
    if (stat(path, &file) != 0) return true; // Reading it will report the error.
    for (size_t i = 0; i < desc->ref_files.count; i++)
        if (is_same_file(desc->ref_files.items[i], &file)) return false;
    if (!S_ISREG(file.st_mode) || is_same_file(desc->except, &file)) return false;
    if (format != FORMAT_TEXT || tli_has_tabs(path)) return true;
    // Names such as LICENSE.txt need no warning.
    const char *name = name_of(path);
    if (name + strspn(name, "ABCDEFGHIJKLMNOPQRSTUVWXYZ_-") == extension_of(path)) return false;
    tli_warn(&import->reading,
             "%s: passed over, as its lines have no tabs; name the file itself to import it", path);
    return false;
}

static tl_status add_path(path_list *found, const char *path) {
    TLI_TRY(TLI_ROOM(TLI_HEAP, *found, 1));
    TLI_PUSH(*found, path);
    return TL_OK;
}

static tl_status list_folder(tli_import *import, const char *folder, path_list *found);

// Hidden files, editors' lock files and links to folders are left alone.
static tl_status list_entry(tli_import *import, const char *folder, const char *name, path_list *found) {
    if (*name == '.' || strncmp(name, "~$", 2) == 0) return TL_OK;
    const char *path = tli_arena_join(&import->reading.arena, folder, *name_of(folder) ? "/" : "", name);
    if (!path) return TL_ERR_NOMEM;
    struct stat file;
    if (lstat(path, &file) == 0 && S_ISDIR(file.st_mode)) return list_folder(import, path, found);
    if (!is_wanted(import, path)) return TL_OK;
    return add_path(found, path);
}

// Not alphasort(), which follows the locale.
static int compare_entries(const struct dirent **a, const struct dirent **b) {
    return strcmp((*a)->d_name, (*b)->d_name);
}

static tl_status list_folder(tli_import *import, const char *folder, path_list *found) {
    struct dirent **entries;
    const int count = scandir(folder, &entries, NULL, compare_entries);
    if (count < 0)
        return TLI_FAIL(TL_ERR_IO, "cannot list '%s': %s", tli_short_path(folder).text, strerror(errno));
    tl_status status = TL_OK;
    for (int i = 0; i < count; i++) {
        if (status == TL_OK) status = list_entry(import, folder, entries[i]->d_name, found);
        free(entries[i]);
    }
    free((void *)entries);
    return status;
}

static tl_status list_files(tli_import *import, path_list *found) {
    const tl_texts given = import->reading.desc->paths;
    for (size_t i = 0; i < given.count; i++) {
        const char *path = given.items[i];
        struct stat file;
        if (stat(path, &file) != 0 || !S_ISDIR(file.st_mode)) {
            TLI_TRY(add_path(found, path));
            continue;
        }
        const size_t before = found->count;
        TLI_TRY(list_folder(import, path, found));
        if (found->count == before)
            return TLI_FAIL_FILE(TL_ERR_NOT_FOUND, path, "%s", "this folder has no CSV, TSV or JSON files");
    }
    return TL_OK;
}

/* ---- Reading them ---- */

// CSV or one of the JSON formats. Where the name does not tell, the first character does.
static file_format format_of(const char *path, const char *text) {
    const file_format format = format_by_name(path);
    if (format != FORMAT_UNKNOWN && format != FORMAT_TEXT) return format;
    const char first = text[strspn(text, " \t\r\n")];
    return first == '{' || first == '[' ? FORMAT_JSON : FORMAT_CSV;
}

// NULL on failure.
static const char *table_for_file(tli_reading *reading, const char *path) {
    if (reading->desc->table) return reading->desc->table;
    const char *name = name_of(path);
    return tli_arena_text(&reading->arena, name, (size_t)(extension_of(path) - name));
}

// On failure, `sheet` is left for the caller to free.
static tl_status read_file(tli_import *import, const char *path, tli_sheet *sheet) {
    tli_reading *reading = &import->reading;
    if (format_by_name(path) == FORMAT_WORKBOOK) return tli_import_read_workbook(import, path);
    const char *table = table_for_file(reading, path);
    if (!table) return TL_ERR_NOMEM;
    TLI_TRY(tli_recall_precedent(import, table, path, NULL));
    char *text;
    size_t size;
    TLI_TRY(tli_read_text(reading, path, &text, &size));
    TLI_TRY(tli_check_table_name(path, table));
    *sheet = (tli_sheet){.table = table, .path = path, .precedent = reading->precedent};
    const file_format format = format_of(path, text);
    if (format == FORMAT_CSV) {
        TLI_TRY(tli_csv_sheet(reading, text, size, sheet));
        return tli_import_add_sheet(import, sheet);
    }
    size_t value_count;
    TLI_TRY(tli_json_clean(path, text, size, &value_count));
    const bool lines = format == FORMAT_JSON_LINES || value_count > 1;
    tli_project_reader *editor = lines ? NULL : tli_reader_for_json(text, size);
    if (editor) return tli_import_read_project(import, editor, table, path, text, size);
    TLI_TRY(tli_json_sheet(reading, text, size, lines, sheet));
    return tli_import_add_sheet(import, sheet);
}

tl_status tli_import_read(tli_import *import) {
    path_list found = {0};
    tl_status status = list_files(import, &found);
    for (size_t i = 0; i < found.count && status == TL_OK; i++) {
        tli_import_progress(import, "reading", 0, 0.15, i, found.count);
        tli_sheet sheet = {0};
        status = read_file(import, found.data[i], &sheet);
        tli_sheet_free(&sheet);
    }
    TLI_RELEASE(TLI_HEAP, found);
    return status;
}
