// Opening a workbook's archive, limiting what is unpacked from it, and following its relationships.
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif

#include "import/xlsx/package.h"

#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>

// A workbook may unpack to this many bytes, and so many more for each byte of its file. Those of spreadsheet
// programs unpack to between 5 and 30 times their size.
#define FREE_BYTES (UINT64_C(32) << 20)
#define BYTES_PER_BYTE 100

// Of the names that one entry's relationships lead to.
#define MOST_TARGET_BYTES ((size_t)1 << 20)

/* ---- Opening ---- */

// Old workbooks and encrypted ones are both compound files, which start with these bytes.
static bool is_compound_file(const char *path) {
    static const char signature[] = "\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1";
    char start[sizeof signature - 1];
    FILE *file = fopen(path, "rb");
    if (!file) return false;
    const size_t count = fread(start, 1, sizeof start, file);
    (void)fclose(file);
    return count == sizeof start && memcmp(start, signature, sizeof start) == 0;
}

static tl_status fail_open(const char *path, int code) {
    if (code == ZIP_ER_MEMORY)
        return TLI_FAIL(TL_ERR_NOMEM, "no memory to open '%s'", tli_short_path(path).text);
    if (code == ZIP_ER_OPEN || code == ZIP_ER_READ)
        return TLI_FAIL(TL_ERR_IO, "cannot read '%s': %s", tli_short_path(path).text, strerror(errno));
    if (is_compound_file(path))
        return TLI_FAIL_FILE(
            TL_ERR_FORMAT, path, "%s",
            "it has a password, or is in the old format .xls; save it as .xlsx, with no password");
    return TLI_FAIL_FILE(TL_ERR_FORMAT, path, "%s",
                         "it is not an xlsx workbook: it is no zip archive, or has been cut short");
}

tl_status tli_package_open(tli_package *package, const char *path, tli_arena *arena) {
    *package = (tli_package){.path = path, .arena = arena};
    struct stat file;
    if (stat(path, &file) != 0)
        return TLI_FAIL(errno == ENOENT ? TL_ERR_NOT_FOUND : TL_ERR_IO, "cannot read '%s': %s",
                        tli_short_path(path).text, strerror(errno));
    if (!S_ISREG(file.st_mode))
        return TLI_FAIL_FILE(TL_ERR_IO, path, "%s", "a workbook must be an ordinary file");
    if (!file.st_size) return TLI_FAIL_FILE(TL_ERR_FORMAT, path, "%s", "the file is empty");
    if ((uint64_t)file.st_size > TL_MAX_IMPORT_FILE)
        return TLI_FAIL_FILE(TL_ERR_LIMIT, path, "it is past the limit of %zu MiB", TL_MAX_IMPORT_FILE >> 20);
    package->size = (size_t)file.st_size;
    package->bytes_left = FREE_BYTES + BYTES_PER_BYTE * (uint64_t)package->size;
    if (package->bytes_left > TL_MAX_IMPORT_FILE) package->bytes_left = TL_MAX_IMPORT_FILE;
    int code = 0;
    package->zip = zip_open(path, ZIP_RDONLY, &code);
    return package->zip ? TL_OK : fail_open(path, code);
}

void tli_package_close(tli_package *package) {
    if (package->zip) zip_discard(package->zip);
    package->zip = NULL;
}

/* ---- Entries ---- */

// Negative if there is none. Case does not matter, but only the exact name is found without a search.
static zip_int64_t find_entry(const tli_package *package, const char *entry) {
    const zip_int64_t index = zip_name_locate(package->zip, entry, 0);
    return index >= 0 ? index : zip_name_locate(package->zip, entry, ZIP_FL_NOCASE);
}

bool tli_package_has(const tli_package *package, const char *entry) {
    return find_entry(package, entry) >= 0;
}

tl_status tli_package_parse(tli_package *package, const char *entry, tli_xml *xml) {
    const zip_int64_t index = find_entry(package, entry);
    zip_stat_t facts;
    if (index < 0 || zip_stat_index(package->zip, (zip_uint64_t)index, 0, &facts) != 0)
        return TLI_FAIL_DAMAGED(package->path, "it lacks '%s'", tli_excerpt(entry).text);
    if (facts.size > package->bytes_left)
        return TLI_FAIL_FILE(TL_ERR_LIMIT, package->path,
                             "with '%s' it unpacks to more than the limit, which is %d times its size and "
                             "%zu MiB at most",
                             tli_excerpt(entry).text, BYTES_PER_BYTE, TL_MAX_IMPORT_FILE >> 20);
    package->bytes_left -= facts.size;
    zip_file_t *file = zip_fopen_index(package->zip, (zip_uint64_t)index, 0);
    if (!file)
        return TLI_FAIL_FILE(TL_ERR_FORMAT, package->path, "cannot unpack '%s': %s", tli_excerpt(entry).text,
                             zip_strerror(package->zip));
    const tl_status status = tli_xml_parse(xml, file, facts.size, package->path, entry);
    zip_fclose(file);
    return status;
}

/* ---- Relationships ---- */

typedef struct relationship_reader {
    tli_arena *arena;
    const char *folder; // of the entry that they start from: "", or a text that ends with a slash
    tli_relationship_fn *take;
    void *ctx;
    const char *path;
    size_t kept_bytes;
} relationship_reader;

// The entry that a target names from a folder. NULL on failure.
static const char *resolve_target(tli_arena *arena, const char *folder, const char *target) {
    char *path = tli_arena_join(arena, *target == '/' ? "" : folder, target, "");
    if (!path) return NULL;
    size_t kept = 0;
    for (const char *step = path; *step;) {
        size_t length = strcspn(step, "/");
        const bool goes_up = length == 2 && strncmp(step, "..", 2) == 0;
        const bool stays = length == 0 || (length == 1 && *step == '.');
        if (step[length]) length++;
        if (goes_up) {
            if (kept) kept--;
            while (kept && path[kept - 1] != '/')
                kept--;
        } else if (!stays) {
            memmove(path + kept, step, length);
            kept += length;
        }
        step += length;
    }
    path[kept] = '\0';
    return path;
}

static tl_status start_relationship(tli_xml *xml, const char *name, const char **attributes) {
    relationship_reader *reader = xml->ctx;
    if (strcmp(name, "Relationship") != 0) return TL_OK;
    const char *id = tli_xml_attribute(attributes, "Id");
    const char *type = tli_xml_attribute(attributes, "Type");
    const char *target = tli_xml_attribute(attributes, "Target");
    const char *mode = tli_xml_attribute(attributes, "TargetMode");
    if (!id || !type || !target || (mode && strcmp(mode, "External") == 0)) return TL_OK;
    reader->kept_bytes += strlen(reader->folder) + strlen(target) + 1;
    if (reader->kept_bytes > MOST_TARGET_BYTES)
        return TLI_FAIL_FILE(TL_ERR_LIMIT, reader->path, "%s", "it has more relationships than the limit");
    const char *slash = strrchr(type, '/');
    const char *entry = resolve_target(reader->arena, reader->folder, target);
    if (!entry) return TL_ERR_NOMEM;
    return reader->take(reader->ctx, (tli_relationship){id, slash ? slash + 1 : type, entry});
}

tl_status tli_package_relationships(tli_package *package, const char *entry, tli_relationship_fn *take,
                                    void *ctx) {
    const char *slash = strrchr(entry, '/');
    const char *name = slash ? slash + 1 : entry;
    const char *folder = tli_arena_text(package->arena, entry, (size_t)(name - entry));
    const char *list_name = tli_arena_join(package->arena, "_rels/", name, ".rels");
    if (!folder || !list_name) return TL_ERR_NOMEM;
    const char *list = tli_arena_join(package->arena, folder, list_name, "");
    if (!list) return TL_ERR_NOMEM;
    relationship_reader reader = {package->arena, folder, take, ctx, package->path, 0};
    return tli_package_parse(package, list, &(tli_xml){.start = start_relationship, .ctx = &reader});
}
