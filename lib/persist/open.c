// Loading by path: reading a file and its journal, and noting which version that was.
#include "persist/files.h"

_Static_assert(TLI_VERSION_HEAD == TLI_FRAME_HEADER, "a version's body is a snapshot's checksum");

static void note_absent(const tl_db *db, const tli_location *location) {
    tli_seen *seen = tli_seen_at(db, location);
    if (!seen->known) *seen = (tli_seen){.known = true, .spelling = seen->spelling};
}

static void note_loaded(const tl_db *db, const tli_location *location, const tli_version *version,
                        const tli_journal_extent *records) {
    tli_seen *seen = tli_seen_at(db, location);
    *seen = (tli_seen){.known = true, .file = *version, .records = *records, .spelling = seen->spelling};
}

static bool took_effect(tl_status status) {
    return status == TL_OK || status == TL_ERR_UNSETTLED;
}

static tl_status load_with_journal(tl_db *db, const tli_location *location, const unsigned char *data,
                                   const tli_stamp *stamp, tli_journal_bytes *journal, tli_loaded *loaded) {
    tli_journal_extent records = {0};
    tli_frame header = {0};
    if (stamp->size >= TLI_FRAME_HEADER) (void)tli_frame_examine(data, TLI_FRAME_HEADER, 0, &header);
    TLI_TRY(tli_journal_choose(db, &location->path, header.checksum, journal, &records));
    const tl_status status =
        tli_load_bytes(db, data, (size_t)stamp->size, journal->data, (size_t)journal->stamp.size, loaded);
    const char *path = location->path.text;
    if (!took_effect(status))
        return TLI_FAIL(status, "cannot load '%.*s': %s", tli_quotable(path, 200), path, tl_last_error());
    tli_version version = tli_version_of_frame(data, header.size, header.checksum);
    version.framed = true;
    version.stamp = *stamp;
    note_loaded(db, location, &version, &records);
    return status;
}

// The journal is read first. If a writer makes a checkpoint meanwhile, the snapshot has all that the journal
// had.
tl_status tli_load_file(tl_db *db, const tli_location *location, tli_loaded *loaded) {
    tli_journal_bytes journal;
    tli_stamp stamp;
    unsigned char *data = NULL;
    tl_status status = tli_journal_read(db, &location->path, &journal);
    if (status == TL_OK) status = tli_file_read(location->path.text, &db->allocator, &data, &stamp);
    if (status == TL_ERR_NOT_FOUND) note_absent(db, location);
    if (status == TL_OK) status = load_with_journal(db, location, data, &stamp, &journal, loaded);
    tli_file_free(&db->allocator, data, &stamp);
    tli_file_free(&db->allocator, journal.data, &journal.stamp);
    return status;
}

tl_status tli_fail_absent(const char *path) {
    return TLI_FAIL(TL_ERR_NOT_FOUND, "cannot load '%.*s': there is no such file", tli_quotable(path, 380),
                    path);
}

// A path does not resolve if one of its folders is absent, as on a first run. The nearest that does resolve
// tells that from a refusal, whose error is kept.
static tl_status explain_unresolved(const char *path) {
    tli_error refusal;
    tli_path folder, resolved;
    tli_stamp stamp;
    tli_save_error(&refusal);
    const size_t length = strlen(path);
    for (size_t end = length < TLI_PATH_ROOM ? length : 0; end-- > 1;) {
        if (path[end] != '/' && path[end] != '\\') continue;
        memcpy(folder.text, path, end);
        folder.text[end] = '\0';
        if (tli_path_resolve(folder.text, &resolved) != TL_OK) continue;
        if (tli_path_stamp(resolved.text, &stamp) == TL_ERR_NOT_FOUND) return tli_fail_absent(path);
        break;
    }
    return tli_raise_error(&refusal);
}

static tl_status prepare_to_load(tl_db *db, const char *path, tli_location *location) {
    TLI_TRY(tli_check_idle(db, "load"));
    const tl_status status = tli_locate(db, path, location);
    if (status != TL_OK) return status == TL_ERR_IO ? explain_unresolved(path) : status;
    return tli_db_quiesce(db, "load");
}

tl_status tl_db_load(tl_db *db, const char *path) {
    if (!db || !path) return TLI_FAIL_NULL(db ? "path" : "db");
    tli_location location;
    TLI_TRY(prepare_to_load(db, path, &location));
    const tl_status status = tli_journal_is_of(db, &location)
                                 ? tli_journal_reload(db)
                                 : tli_load_file(db, &location, &(tli_loaded){0});
    return status == TL_ERR_NOT_FOUND ? tli_fail_absent(path) : status;
}

tl_status tl_db_read_file(tl_db *db, const char *path,
                          tl_status (*load)(const void *data, size_t size, void *ctx), void *ctx) {
    if (!db || !path) return TLI_FAIL_NULL(db ? "path" : "db");
    if (!load) return TLI_FAIL_NULL("load");
    tli_location location;
    tli_stamp stamp;
    unsigned char *data;
    TLI_TRY(prepare_to_load(db, path, &location));
    tl_status status = tli_file_read(location.path.text, &db->allocator, &data, &stamp);
    if (status == TL_ERR_NOT_FOUND) {
        note_absent(db, &location);
        return tli_fail_absent(path);
    }
    if (status != TL_OK) return status;
    status = load(data, (size_t)stamp.size, ctx);
    if (took_effect(status)) {
        tli_version version = tli_version_of_bytes(data, (size_t)stamp.size);
        version.stamp = stamp;
        note_loaded(db, &location, &version, &(tli_journal_extent){0});
    }
    tli_file_free(&db->allocator, data, &stamp);
    return status;
}
