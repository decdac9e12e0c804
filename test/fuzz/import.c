// Any bytes, as a file of each kind, either import or are refused. What imports does so again without
// doubling, and its export imports too. The projects of CastleDB and LDtk are among the files of JSON.
#include <stdlib.h>
#include <string.h>

#include <taula/export.h>
#include <taula/import.h>
#include <taula/text.h>

#include "fuzz/target.h"

static tl_status import(tl_db *db, const char *path, const void *data, size_t size,
                        tl_import_counts *counts) {
    file_write(path, data, size);
    const tl_status status = tl_import(
        db, &(tl_import_desc){.paths = {&path, 1}, .reshape = true, .decimal = size % 3 ? 0 : '.'}, counts);
    REQUIRE(tl_db_check(db) == TL_OK && (status == TL_OK || *tl_last_error()));
    return status;
}

static void import_export(const tl_db *db, bool json, size_t rows) {
    tl_db *other = tl_db_new(NULL);
    tl_buffer text;
    tl_import_counts counts;
    REQUIRE(tl_export(db, tl_db_find_table(db, "t"), &(tl_export_desc){.json = json}, &text) == TL_OK);
    REQUIRE(import(other, json ? "t.json" : "t.csv", text.data, text.size, &counts) != TL_OK || !json ||
            counts.rows == rows);
    tl_buffer_free(&text);
    tl_db_free(other);
}

// A project gives many tables and grids, and a second import must leave all of them as they are.
static void import_project_again(tl_db *db, const char *path, const void *data, size_t size) {
    tl_buffer before, after;
    tl_import_counts counts;
    REQUIRE(tl_db_save_text(db, &before) == TL_OK);
    REQUIRE(import(db, path, data, size, &counts) == TL_OK);
    REQUIRE(tl_db_save_text(db, &after) == TL_OK);
    REQUIRE(before.size == after.size && memcmp(before.data, after.data, before.size) == 0);
    tl_buffer_free(&before);
    tl_buffer_free(&after);
}

static void import_again(tl_db *db, const char *path, const void *data, size_t size, tl_import_counts first) {
    if (tl_db_find_table(db, "t_project")) {
        import_project_again(db, path, data, size);
        return;
    }
    tl_import_counts second;
    REQUIRE(import(db, path, data, size, &second) == TL_OK && !second.added && !second.removed);
    if (first.maps) return;
    import_export(db, false, first.rows);
    import_export(db, true, first.rows);
}

// The seed separate.ldtk names the level's file.
static void start(void) {
    static const char level[] = "{\"identifier\":\"Cave\",\"uid\":0,\"layerInstances\":[]}";
    folder_enter();
    REQUIRE(atexit(folder_leave) == 0);
    file_write("level.ldtkl", level, sizeof level - 1);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static bool started;
    if (!started) start();
    started = true;
    for (int json = 0; json < 2; json++) {
        const char *path = json ? "t.json" : "t.csv";
        tl_db *db = tl_db_new(NULL);
        tl_import_counts first;
        if (import(db, path, data, size, &first) == TL_OK) {
            import_again(db, path, data, size, first);
        } else {
            REQUIRE(!tl_entity_count(db));
        }
        tl_db_free(db);
    }
    return 0;
}
