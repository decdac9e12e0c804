// Finding the files to import, and reading each in its format.
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "import/files.h"
#include "import/json/json.h"

typedef enum file_format {
    FORMAT_UNKNOWN,
    FORMAT_TEXT,
    FORMAT_CSV,
    FORMAT_JSON,
    FORMAT_JSON_LINES,
    FORMAT_WORKBOOK,
    FORMAT_OTHER_WORKBOOK // which can only be refused
} file_format;

typedef struct input_file {
    tli_json_file file; // it has a text only once it has been read as JSON
    tli_project_reader *editor;
    bool is_done; // it has been read with another, as a row of the same table
} input_file;

typedef TLI_VEC(input_file) file_list;

// With its dot. If there is none, the end of the path.
static const char *extension_of(const char *path) {
    const char *name = tli_base_name(path);
    const char *dot = strrchr(name, '.');
    return dot && dot > name ? dot : name + strlen(name);
}

static file_format format_by_name(const char *path) {
    static const struct {
        const char *extension;
        file_format format;
    } known[] = {{".txt", FORMAT_TEXT},
                 {".csv", FORMAT_CSV},
                 {".tsv", FORMAT_CSV},
                 {".tab", FORMAT_CSV},
                 {".json", FORMAT_JSON},
                 {".jsonc", FORMAT_JSON},
                 {".tmj", FORMAT_JSON},
                 {".jsonl", FORMAT_JSON_LINES},
                 {".ndjson", FORMAT_JSON_LINES},
                 {".cdb", FORMAT_JSON},
                 {".ldtk", FORMAT_JSON},
                 {".xlsx", FORMAT_WORKBOOK},
                 {".xlsm", FORMAT_WORKBOOK},
                 {".xls", FORMAT_OTHER_WORKBOOK},
                 {".xlsb", FORMAT_OTHER_WORKBOOK},
                 {".ods", FORMAT_OTHER_WORKBOOK}};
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
    if (format == FORMAT_OTHER_WORKBOOK) {
        tli_warn(&import->reading, "%s: passed over; save it as .xlsx to import it", path);
        return false;
    }
    if (format != FORMAT_TEXT || tli_has_tabs(path)) return true;
    // Names such as LICENSE.txt need no warning.
    const char *name = tli_base_name(path);
    if (name + strspn(name, "ABCDEFGHIJKLMNOPQRSTUVWXYZ_-") == extension_of(path)) return false;
    tli_warn(&import->reading,
             "%s: passed over, as its lines have no tabs; name the file itself to import it", path);
    return false;
}

static tl_status add_file(tli_import *import, const char *path, bool was_found, file_list *found) {
    const char *start = tli_base_name(path);
    const char *name = tli_arena_text(&import->reading.arena, start, (size_t)(extension_of(path) - start));
    if (!name) return TL_ERR_NOMEM;
    const char *table = import->reading.desc->table ? import->reading.desc->table : name;
    TLI_TRY(TLI_ROOM(TLI_HEAP, *found, 1));
    const input_file input = {.file = {.path = path, .name = name, .table = table, .was_found = was_found}};
    TLI_PUSH(*found, input);
    return TL_OK;
}

static tl_status list_folder(tli_import *import, const char *folder, file_list *found);

// Hidden files, editors' lock files and links to folders are left alone.
static tl_status list_entry(tli_import *import, const char *folder, const char *name, file_list *found) {
    if (*name == '.' || strncmp(name, "~$", 2) == 0) return TL_OK;
    const char *path =
        tli_arena_join(&import->reading.arena, folder, *tli_base_name(folder) ? "/" : "", name);
    if (!path) return TL_ERR_NOMEM;
    struct stat file;
    if (lstat(path, &file) == 0 && S_ISDIR(file.st_mode)) return list_folder(import, path, found);
    if (!is_wanted(import, path)) return TL_OK;
    return add_file(import, path, true, found);
}

// Not alphasort(), which follows the locale.
static int compare_entries(const struct dirent **a, const struct dirent **b) {
    return strcmp((*a)->d_name, (*b)->d_name);
}

static tl_status list_folder(tli_import *import, const char *folder, file_list *found) {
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

static tl_status list_files(tli_import *import, file_list *found) {
    const tl_texts given = import->reading.desc->paths;
    for (size_t i = 0; i < given.count; i++) {
        const char *path = given.items[i];
        struct stat file;
        if (stat(path, &file) != 0 || !S_ISDIR(file.st_mode)) {
            TLI_TRY(add_file(import, path, false, found));
            continue;
        }
        const size_t before = found->count;
        TLI_TRY(list_folder(import, path, found));
        if (found->count == before)
            return TLI_FAIL_FILE(TL_ERR_NOT_FOUND, path, "%s",
                                 "this folder has no CSV, TSV, JSON or xlsx files");
    }
    return TL_OK;
}

/* ---- JSON is read ahead, since what an object is may depend on the files beside it ---- */

static tl_status read_text(tli_import *import, const tli_json_file *file, char **text, size_t *size) {
    TLI_TRY(tli_recall_precedent(import, file->table, file->path, NULL));
    return tli_read_text(&import->reading, file->path, text, size);
}

static tl_status take_json(const tli_import *import, input_file *input, char *text, size_t size) {
    tli_json_file *file = &input->file;
    size_t value_count;
    TLI_TRY(tli_json_clean(file->path, text, size, &value_count));
    file->text = text;
    file->size = size;
    const bool lines = format_by_name(file->path) == FORMAT_JSON_LINES || value_count > 1;
    input->editor = lines ? NULL : tli_reader_for_json(text, size);
    if (!input->editor) tli_json_note_content(file, lines);
    // It may have been a row of another table at the last import.
    if (file->content != TLI_JSON_AN_OBJECT && !import->reading.desc->table) file->table = file->name;
    return TL_OK;
}

static tl_status read_ahead(tli_import *import, file_list found) {
    tli_json_folders folders = {.reading = &import->reading, .db = import->db};
    tl_status status = TL_OK;
    for (size_t i = 0; i < found.count && status == TL_OK; i++) {
        tli_import_progress(import, "reading", 0, 0.02, i, found.count);
        input_file *input = &found.data[i];
        status = tli_json_locate(&folders, &input->file);
        if (status != TL_OK || format_by_name(input->file.path) != FORMAT_JSON) continue;
        char *text;
        size_t size;
        status = read_text(import, &input->file, &text, &size);
        if (status == TL_OK) status = take_json(import, input, text, size);
    }
    tli_json_folders_free(&folders);
    return status;
}

// By their folders, and then in the order of the list.
static int compare_files(const void *a, const void *b) {
    const tli_json_file *first = *(tli_json_file *const *)a;
    const tli_json_file *second = *(tli_json_file *const *)b;
    const int order = tl_id_compare(first->folder->id, second->folder->id);
    return order ? order : (first > second) - (first < second);
}

static tl_status settle_objects(tli_import *import, file_list found) {
    tli_json_file **objects = tli_arena_array(&import->reading.arena, found.count, sizeof(tli_json_file *));
    if (!objects) return TL_ERR_NOMEM;
    size_t count = 0;
    for (size_t i = 0; i < found.count; i++)
        if (found.data[i].file.content == TLI_JSON_AN_OBJECT) objects[count++] = &found.data[i].file;
    const bool by_folder = !import->reading.desc->table;
    if (by_folder) qsort((void *)objects, count, sizeof(tli_json_file *), compare_files);
    size_t first = 0;
    for (size_t end = 1; end <= count; end++) {
        if (end < count && (!by_folder || objects[end]->folder == objects[first]->folder)) continue;
        TLI_TRY(tli_json_settle_objects(&import->reading, import->db, objects + first, end - first));
        first = end;
    }
    return TL_OK;
}

/* ---- Reading the files into sheets. On failure, `sheet` is left for the caller to free. ---- */

// `path` is what messages call the sheet.
static tl_status add_json(tli_import *import, const char *path, const tli_json_file *files, size_t count,
                          tli_sheet *sheet) {
    TLI_ASSUME(files);
    TLI_TRY(tli_check_table_name(path, files->table));
    TLI_TRY(tli_recall_precedent(import, files->table, files->path, NULL));
    *sheet = (tli_sheet){.table = files->table, .path = path, .precedent = import->reading.precedent};
    TLI_TRY(tli_json_read(&import->reading, import->db, files, count, sheet));
    return tli_import_add_sheet(import, sheet);
}

// Makes one sheet of the file at `first`, and of the later ones that are rows of the same table.
static tl_status add_rows(tli_import *import, file_list found, size_t first, tli_sheet *sheet) {
    const tli_json_file *file = &found.data[first].file;
    TLI_VEC(tli_json_file) rows = {0};
    tl_status status = TL_OK;
    for (size_t i = first; i < found.count && status == TL_OK; i++) {
        input_file *input = &found.data[i];
        if (input->file.content != TLI_JSON_ONE_ROW || strcmp(input->file.table, file->table) != 0) continue;
        input->is_done = true;
        status = TLI_ROOM(TLI_HEAP, rows, 1);
        if (status == TL_OK) TLI_PUSH(rows, input->file);
    }
    const char *path = file->path;
    if (rows.count > 1)
        path = tli_arena_text(&import->reading.arena, path, (size_t)(tli_base_name(path) - path));
    if (!path) status = TL_ERR_NOMEM;
    if (status == TL_OK) status = add_json(import, *path ? path : ".", rows.data, rows.count, sheet);
    TLI_RELEASE(TLI_HEAP, rows);
    return status;
}

// Where the name does not tell, the first character does.
static bool is_csv(const char *path, const char *text) {
    const file_format format = format_by_name(path);
    if (format != FORMAT_UNKNOWN && format != FORMAT_TEXT) return format == FORMAT_CSV;
    const char first = text[strspn(text, " \t\r\n")];
    return first != '{' && first != '[';
}

static tl_status add_csv(tli_import *import, const tli_json_file *file, char *text, size_t size,
                         tli_sheet *sheet) {
    TLI_TRY(tli_check_table_name(file->path, file->table));
    *sheet = (tli_sheet){.table = file->table, .path = file->path, .precedent = import->reading.precedent};
    TLI_TRY(tli_csv_sheet(&import->reading, text, size, sheet));
    return tli_import_add_sheet(import, sheet);
}

static tl_status read_file(tli_import *import, file_list found, size_t number, tli_sheet *sheet) {
    input_file *input = &found.data[number];
    tli_json_file *file = &input->file;
    const file_format format = format_by_name(file->path);
    if (format == FORMAT_WORKBOOK || format == FORMAT_OTHER_WORKBOOK)
        return tli_import_read_workbook(import, file->path);
    if (!file->text) {
        char *text;
        size_t size;
        TLI_TRY(tli_recall_table(import, file->path, NULL, &file->table));
        TLI_TRY(read_text(import, file, &text, &size));
        if (is_csv(file->path, text)) return add_csv(import, file, text, size, sheet);
        TLI_TRY(take_json(import, input, text, size));
    }
    if (input->editor) {
        TLI_TRY(tli_check_table_name(file->path, file->table));
        TLI_TRY(tli_recall_precedent(import, file->table, file->path, NULL));
        return tli_import_read_project(import, input->editor, file->table, file->path, file->text,
                                       file->size);
    }
    if (file->content == TLI_JSON_AN_OBJECT)
        TLI_TRY(tli_json_settle_objects(&import->reading, import->db, &file, 1));
    if (file->content == TLI_JSON_ONE_ROW) return add_rows(import, found, number, sheet);
    TLI_TRY(tli_recall_table(import, file->path, NULL, &file->table));
    return add_json(import, file->path, file, 1, sheet);
}

// An LDtk project yields to the names that other files give their tables and grids, so it is read after them.
static bool is_read_last(const char *path) {
    return tli_same_letters(extension_of(path), ".ldtk");
}

static tl_status read_files(tli_import *import, file_list found, bool last) {
    for (size_t i = 0; i < found.count; i++) {
        if (found.data[i].is_done || is_read_last(found.data[i].file.path) != last) continue;
        if (!last) tli_import_progress(import, "reading", 0.02, 0.15, i, found.count);
        tli_sheet sheet = {0};
        const tl_status status = read_file(import, found, i, &sheet);
        tli_sheet_free(&sheet);
        TLI_TRY(status);
    }
    return TL_OK;
}

tl_status tli_import_read(tli_import *import) {
    file_list found = {0};
    tl_status status = list_files(import, &found);
    if (status == TL_OK) status = read_ahead(import, found);
    if (status == TL_OK) status = settle_objects(import, found);
    if (status == TL_OK) status = read_files(import, found, false);
    if (status == TL_OK) status = read_files(import, found, true);
    TLI_RELEASE(TLI_HEAP, found);
    return status;
}
