// What a database last saw under each path, and whether that is still there.
#include "persist/files.h"

// The same words from the same folder, wherever their links lead.
static tl_id spelling_of(const char *path) {
    tli_path here;
    tli_error earlier;
    tli_save_error(&earlier);
    if (tli_path_resolve(".", &here) == TL_OK) return tl_id_from_name(tli_id_of_name(here.text), path);
    (void)tli_raise_error(&earlier);
    return tli_id_of_name(path);
}

// A path whose links have come to lead elsewhere has been changed like any other, so the new place starts
// with what was seen at the old one.
static tli_seen seen_by_spelling(const tl_table *files, tl_id spelling) {
    const tli_seen *rows = tl_table_rows(files);
    for (size_t i = tl_table_count(files); i--;)
        if (tl_id_equal(rows[i].spelling, spelling)) return rows[i];
    return (tli_seen){0};
}

tl_status tli_locate(tl_db *db, const char *path, tli_location *location) {
    TLI_TRY(tli_path_resolve(path, &location->path));
    TLI_TRY(tli_ensure_table(db, &db->persist.files, "$files", sizeof(tli_seen)));
    const tl_id spelling = spelling_of(path);
    location->key = tli_id_of_name(location->path.text);
    if (!tl_table_has(db->persist.files, location->key)) {
        const tli_seen seen = seen_by_spelling(db->persist.files, spelling);
        TLI_TRY(tl_table_insert(db->persist.files, location->key, &seen));
    }
    tli_seen_at(db, location)->spelling = spelling;
    return TL_OK;
}

tl_status tli_find_records(const tl_db *db, const tli_path *path, uint64_t checksum,
                           tli_journal_extent *records) {
    tli_journal_bytes bytes;
    tl_status status = tli_journal_read(db, path, &bytes);
    if (status == TL_OK) status = tli_journal_choose(db, path, checksum, &bytes, records);
    tli_file_free(&db->allocator, bytes.data, &bytes.stamp);
    return status;
}

tl_status tli_conflict_if_changed(const char *path, tl_status status) {
    (void)tli_version_explain(path, status);
    return status == TL_ERR_NOT_FOUND ? TLI_FAIL(TL_ERR_CONFLICT, "%s", tl_last_error()) : status;
}

tl_status tli_check_records(const tli_location *location, const tli_seen *seen,
                            const tli_journal_extent *found) {
    if (!tli_has_records(found)) return TL_OK;
    if (tli_records_equal(found, &seen->records) || tli_records_equal(found, &seen->doubtful)) return TL_OK;
    return tli_version_explain(location->path.text, TL_ERR_CONFLICT);
}

static tl_status check_journal(const tl_db *db, const tli_location *location, tli_seen *seen) {
    tli_path name;
    tli_stamp stamp;
    tli_journal_extent found;
    tli_path_extend(&location->path, TLI_JOURNAL_SUFFIX, &name);
    if (tli_path_stamp(name.text, &stamp) == TL_OK && tli_stamp_proves_unchanged(&seen->journal, &stamp))
        return TL_OK;
    TLI_TRY(tli_find_records(db, &location->path, seen->file.body, &found));
    // The journal's writer has all its records in memory, and saves them again if they have been removed.
    if (tli_journal_has_appended(db, location)) return tli_check_records(location, seen, &found);
    if (!tli_records_equal(&found, &seen->records))
        return tli_version_explain(location->path.text, TL_ERR_CONFLICT);
    seen->journal = stamp;
    return TL_OK;
}

tl_status tl_db_check_file(tl_db *db, const char *path) {
    if (!db || !path) return TLI_FAIL_NULL(db ? "path" : "db");
    tli_location location;
    TLI_TRY(tli_check_idle(db, "check a file"));
    TLI_TRY(tli_locate(db, path, &location));
    tli_seen *seen = tli_seen_at(db, &location);
    if (!seen->known)
        return TLI_FAIL(TL_ERR_ARG, "the database has neither loaded nor saved '%.*s'",
                        tli_quotable(path, 380), path);
    TLI_TRY(
        tli_version_explain(location.path.text, tli_version_check(location.path.text, &seen->file, true)));
    return seen->file.exists ? check_journal(db, &location, seen) : TL_OK;
}

tl_status tl_db_forget_file(tl_db *db, const char *path) {
    if (!db || !path) return TLI_FAIL_NULL(db ? "path" : "db");
    tli_location location;
    TLI_TRY(tli_check_idle(db, "forget a file"));
    TLI_TRY(tli_locate(db, path, &location));
    tli_seen_at(db, &location)->known = false;
    if (tli_journal_is_of(db, &location)) tli_log_gap(db);
    return TL_OK;
}
