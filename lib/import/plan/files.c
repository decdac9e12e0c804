// Finding the files, and reading each as what it is.
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "import/plan/importer.h"
#include "schema/text.h"

typedef TLI_VEC(const char *) paths;

typedef enum form { UNKNOWN, PLAIN, CSV, JSON, LINES } form;

static const char *name_of(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

static const char *extension_of(const char *path) {
    const char *name = name_of(path), *dot = strrchr(name, '.');
    return dot && dot > name ? dot : name + strlen(name);
}

static form form_of(const char *path) {
    static const char *const extensions[] = {".txt",   ".csv", ".tsv",   ".tab",   ".json",
                                             ".jsonc", ".tmj", ".jsonl", ".ndjson"};
    static const form forms[] = {PLAIN, CSV, CSV, CSV, JSON, JSON, JSON, LINES, LINES, UNKNOWN};
    return forms[tli_find_name(extensions, sizeof extensions / sizeof *extensions, extension_of(path))];
}

static bool is_file(const char *path, const struct stat *facts) {
    struct stat own;
    return path && stat(path, &own) == 0 && own.st_ino == facts->st_ino && own.st_dev == facts->st_dev;
}

static bool is_wanted(const tli_import *import, const char *path) {
    const tl_import_desc *desc = import->reading.desc;
    const form kind = form_of(path);
    struct stat facts;
    if (!kind) return false;
    if (stat(path, &facts) != 0) return true; // and reading it says why not
    for (size_t i = 0; i < desc->ref_files.count; i++)
        if (is_file(desc->ref_files.items[i], &facts)) return false;
    if (!S_ISREG(facts.st_mode) || is_file(desc->except, &facts)) return false;
    if (kind != PLAIN || tli_has_tabs(path)) return true;
    // Names such as LICENSE.txt need no word.
    if (name_of(path) + strspn(name_of(path), "ABCDEFGHIJKLMNOPQRSTUVWXYZ_-") == extension_of(path))
        return false;
    tli_warn(&import->reading,
             "%s: passed over, as its lines have no tabs; name the file itself to import it", path);
    return false;
}

static int by_bytes(const struct dirent **a, const struct dirent **b) {
    return strcmp((*a)->d_name, (*b)->d_name);
}

// Hidden files, editors' lock files and links to folders are left alone.
static tl_status list_folder(tli_import *import, const char *folder, paths *found) {
    struct dirent **entries;
    const int count = scandir(folder, &entries, NULL, by_bytes);
    if (count < 0)
        return TLI_FAIL(TL_ERR_IO, "cannot list '%s': %s", tli_short_path(folder).text, strerror(errno));
    tl_status status = TL_OK;
    for (int i = 0; i < count; free(entries[i++])) {
        const char *name = entries[i]->d_name;
        if (status != TL_OK || *name == '.' || strncmp(name, "~$", 2) == 0) continue;
        const char *path = tli_arena_join(&import->reading.arena, folder, *name_of(folder) ? "/" : "", name);
        struct stat facts;
        if (!path) {
            status = TL_ERR_NOMEM;
        } else if (lstat(path, &facts) == 0 && S_ISDIR(facts.st_mode)) {
            status = list_folder(import, path, found);
        } else if (is_wanted(import, path) && (status = TLI_ROOM(TLI_HEAP, *found, 1)) == TL_OK) {
            TLI_PUSH(*found, path);
        }
    }
    free((void *)entries);
    return status;
}

static tl_status list_files(tli_import *import, paths *found) {
    const tl_texts given = import->reading.desc->paths;
    for (size_t i = 0; i < given.count; i++) {
        const size_t before = found->count;
        struct stat facts;
        if (stat(given.items[i], &facts) != 0 || !S_ISDIR(facts.st_mode)) {
            TLI_TRY(TLI_ROOM(TLI_HEAP, *found, 1));
            TLI_PUSH(*found, given.items[i]);
            continue;
        }
        TLI_TRY(list_folder(import, given.items[i], found));
        if (found->count == before)
            return TLI_FAIL_FILE(TL_ERR_NOT_FOUND, given.items[i], "%s",
                                 "this folder has no CSV, TSV or JSON files");
    }
    return TL_OK;
}

static tl_status take_sheet(tli_import *import, tli_sheet *sheet) {
    tli_plan *plan = tli_plan_called(import, sheet->table);
    if (plan && import->reading.desc->table && !sheet->whole)
        return tli_sheet_append(&import->reading, &plan->sheet, sheet);
    if (plan)
        return TLI_FAIL(TL_ERR_EXISTS,
                        "'%s' and '%s' would both be the table '%s'; import them one at a time with --table, "
                        "or together under one --table",
                        tli_short_path(plan->sheet.path).text, tli_short_path(sheet->path).text,
                        sheet->table);
    TLI_TRY(TLI_ROOM(TLI_HEAP, import->plans, 1));
    TLI_PUSH(import->plans, ((tli_plan){.sheet = *sheet, .id_column = TLI_NO_PLACE}));
    *sheet = (tli_sheet){0};
    return TL_OK;
}

tl_status tli_import_add_sheet(tli_import *import, tli_sheet *sheet) {
    const tl_status status = take_sheet(import, sheet);
    tli_sheet_free(sheet);
    return status;
}

static tl_status read_file(tli_import *import, const char *path, tli_sheet *sheet) {
    tli_reading *reading = &import->reading;
    const char *name = name_of(path), *table = reading->desc->table;
    if (!table && !(table = tli_arena_text(&reading->arena, name, (size_t)(extension_of(path) - name))))
        return TL_ERR_NOMEM;
    char *text;
    size_t size, values;
    TLI_TRY(tli_read_text(reading, path, &text, &size));
    if (!*table || *table == '$' || strcmp(table, TLI_MISSING) == 0)
        return TLI_FAIL_FILE(TL_ERR_ARG, path,
                             "a table cannot be called '%s'; give it another name with --table", table);
    *sheet = (tli_sheet){.table = table, .path = path};
    const form kind = form_of(path);
    const char *first = text + strspn(text, " \t\r\n");
    if (kind == CSV || (kind < CSV && *first != '{' && *first != '['))
        return tli_csv_sheet(reading, text, size, sheet);
    TLI_TRY(tli_json_clean(path, text, size, &values));
    const bool lines = kind == LINES || values > 1;
    if (lines || !tli_is_tiled_map(text, size)) return tli_json_sheet(reading, text, size, lines, sheet);
    sheet->table = NULL;
    return tli_import_read_map(import, table, path, text, size);
}

tl_status tli_import_read(tli_import *import) {
    paths found = {0};
    tl_status status = list_files(import, &found);
    for (size_t i = 0; i < found.count && status == TL_OK; i++) {
        tli_sheet sheet = {0};
        tli_import_progress(import, "reading", 0, 0.15, i, found.count);
        status = read_file(import, found.data[i], &sheet);
        if (status == TL_OK && sheet.table) status = take_sheet(import, &sheet);
        tli_sheet_free(&sheet);
    }
    TLI_RELEASE(TLI_HEAP, found);
    return status;
}
