// Loading and saving by path, and remembering which version of each file the database last saw, so that a
// save never overwrites another program's work.
#include "persist/files.h"

#define MAX_READINGS 8 // of a file and its journal, in one load

_Static_assert(TLI_VERSION_HEAD == TLI_FRAME_HEADER, "a version's body is a snapshot's checksum");

/* ---- Paths ---- */

// An id for a path as it is written, from the present folder. It does not depend on where its links lead.
static tl_id spelling_of(const char *path) {
    tli_path here;
    tli_error earlier;
    tli_save_error(&earlier);
    if (tli_path_resolve(".", &here) == TL_OK) return tl_id_from_name(tli_id_of_name(here.text), path);
    (void)tli_raise_error(&earlier);
    return tli_id_of_name(path);
}

// What was last seen under a spelling; all zeros if nothing.
static tli_seen seen_by_spelling(const tl_table *files, tl_id spelling) {
    const tli_seen *rows = tl_table_rows(files);
    for (size_t i = tl_table_count(files); i-- > 0;)
        if (tl_id_equal(rows[i].spelling, spelling)) return rows[i];
    return (tli_seen){0};
}

tl_status tli_locate(tl_db *db, const char *path, tli_location *location) {
    TLI_TRY(tli_path_resolve(path, &location->path));
    TLI_TRY(tli_ensure_table(db, &db->persist.files, "$files", sizeof(tli_seen)));
    const tl_id spelling = spelling_of(path);
    location->key = tli_id_of_name(location->path.text);
    if (!tl_table_has(db->persist.files, location->key)) {
        // If a path's links have come to lead elsewhere, that is a change to its file like any other. So the
        // new place starts with what was seen at the old one.
        const tli_seen seen = seen_by_spelling(db->persist.files, spelling);
        TLI_TRY(tl_table_insert(db->persist.files, location->key, &seen));
    }
    tli_seen_at(db, location)->spelling = spelling;
    return TL_OK;
}

void tli_remember_version(const tl_db *db, const tli_location *location, const tli_version *version,
                          tli_journal_extent records) {
    tli_seen *seen = tli_seen_at(db, location);
    *seen = (tli_seen){.known = true, .file = *version, .records = records, .spelling = seen->spelling};
}

// A failed load changes nothing, so a version that is already known stays so.
static void remember_absence(const tl_db *db, const tli_location *location) {
    if (tli_seen_at(db, location)->known) return;
    tli_remember_version(db, location, &(tli_version){0}, (tli_journal_extent){0});
}

/* ---- Checking that a file is as it was last seen ---- */

// Sets the error for a result of tli_version_check(). A file that has been removed is a conflict too.
static tl_status conflict_if_changed(const char *path, tl_status status) {
    (void)tli_version_explain(path, status);
    if (status == TL_ERR_NOT_FOUND) return TLI_FAIL(TL_ERR_CONFLICT, "%s", tl_last_error());
    return status;
}

tl_status tli_check_file_unchanged(const tl_db *db, const tli_location *location) {
    const char *path = location->path.text;
    const tl_status status = tli_version_check(path, &tli_seen_at(db, location)->file, true);
    return conflict_if_changed(path, status);
}

tl_status tli_check_records(const tl_db *db, const tli_location *location, const tli_journal_extent *found) {
    const tli_seen *seen = tli_seen_at(db, location);
    if (!tli_has_records(found)) return TL_OK;
    if (tli_records_equal(found, &seen->records) || tli_records_equal(found, &seen->attempted)) return TL_OK;
    return tli_version_explain(location->path.text, TL_ERR_CONFLICT);
}

static tl_status check_journal_unchanged(const tl_db *db, const tli_location *location) {
    tli_seen *seen = tli_seen_at(db, location);
    TLI_ASSERT(seen->known && seen->file.exists);
    tli_path name;
    tli_stamp stamp;
    tli_path_extend(&location->path, TLI_JOURNAL_SUFFIX, &name);
    if (tli_path_stamp(name.text, &stamp) == TL_OK && tli_stamp_proves_unchanged(&seen->journal, &stamp))
        return TL_OK;

    tli_journal_extent found;
    TLI_TRY(tli_find_records(db, &location->path, seen->file.body, &found));
    // The journal's writer has all its records in memory, and saves them again if they have been removed.
    if (tli_journal_has_appended(db, location)) return tli_check_records(db, location, &found);
    if (!tli_records_equal(&found, &seen->records))
        return tli_version_explain(location->path.text, TL_ERR_CONFLICT);
    seen->journal = stamp;
    return TL_OK;
}

tl_status tl_db_check_file(tl_db *db, const char *path) {
    if (!db) return TLI_FAIL_NULL("db");
    if (!path) return TLI_FAIL_NULL("path");
    tli_location location;
    TLI_TRY(tli_check_idle(db, "check a file"));
    TLI_TRY(tli_locate(db, path, &location));
    tli_seen *seen = tli_seen_at(db, &location);
    if (!seen->known)
        return TLI_FAIL(TL_ERR_ARG, "the database has neither loaded nor saved '%.*s'",
                        tli_quotable(path, TLI_QUOTED_PATH), path);
    const tl_status status = tli_version_check(location.path.text, &seen->file, true);
    if (status != TL_OK) return tli_version_explain(location.path.text, status);
    if (!seen->file.exists) return TL_OK;
    return check_journal_unchanged(db, &location);
}

tl_status tl_db_forget_file(tl_db *db, const char *path) {
    if (!db) return TLI_FAIL_NULL("db");
    if (!path) return TLI_FAIL_NULL("path");
    tli_location location;
    TLI_TRY(tli_check_idle(db, "forget a file"));
    TLI_TRY(tli_locate(db, path, &location));
    tli_seen_at(db, &location)->known = false;
    // Records cannot continue a version that is not known, so the next commit saves the whole file.
    if (tli_journal_is_open_for(db, &location)) tli_log_gap(db);
    return TL_OK;
}

/* ---- Loading ---- */

// A file and its journal, as a load has read them.
typedef struct file_pair {
    unsigned char *data;
    tli_stamp stamp;
    tli_journal_bytes journal;
    tli_journal_extent records;
} file_pair;

static void free_pair(const tl_db *db, file_pair *pair) {
    tli_file_free(&db->allocator, pair->data, &pair->stamp);
    tli_file_free(&db->allocator, pair->journal.data, &pair->journal.stamp);
    *pair = (file_pair){0};
}

// The journal is read first. If a writer saves in between, the snapshot has all that the journal had. But a
// checkpoint in slices leaves some of that in a new journal, and `*overtaken` tells that this may have
// happened.
static tl_status read_pair(const tl_db *db, const tli_path *path, file_pair *pair, bool *overtaken) {
    TLI_TRY(tli_journal_read(db, path, &pair->journal));
    const tli_stamp before = pair->journal.stamp;
    TLI_TRY(tli_file_read(path->text, &db->allocator, &pair->data, &pair->stamp));
    // Only the checksum is needed here. If the header is damaged, the load says so.
    tli_frame header = {0};
    if (pair->stamp.size >= TLI_FRAME_HEADER)
        (void)tli_frame_examine(pair->data, TLI_FRAME_HEADER, 0, &header);
    TLI_TRY(tli_journal_choose(db, path, header.checksum, &pair->journal, &pair->records));
    *overtaken = false;
    if (tli_has_records(&pair->records)) return TL_OK;

    tli_path name;
    tli_stamp after;
    tli_path_extend(path, TLI_JOURNAL_SUFFIX, &name);
    (void)tli_path_stamp(name.text, &after);
    *overtaken = !tli_stamp_equal(&before, &after);
    return TL_OK;
}

static tl_status load_pair(tl_db *db, const tli_location *location, const file_pair *pair,
                           tli_loaded *loaded) {
    const tli_journal_bytes *journal = &pair->journal;
    const tl_status status = tli_load_bytes(db, pair->data, (size_t)pair->stamp.size, journal->data,
                                            (size_t)journal->stamp.size, loaded);
    const char *path = location->path.text;
    if (!tli_load_took_effect(status))
        return TLI_FAIL(status, "cannot load '%.*s': %s", tli_quotable(path, 200), path, tl_last_error());
    tli_version version = tli_version_of_frame(pair->data, loaded->snapshot.size, loaded->snapshot.checksum);
    TLI_ASSERT(version.size == pair->stamp.size);
    version.framed = true;
    version.stamp = pair->stamp;
    tli_remember_version(db, location, &version, pair->records);
    return status;
}

// A checkpoint in slices takes much longer than a reading. So a writer that overtakes every reading is one
// that saves whole files, of which any will do.
tl_status tli_load_file(tl_db *db, const tli_location *location, tli_loaded *loaded) {
    file_pair pair = {0};
    tl_status status = TL_OK;
    bool overtaken = true;
    for (int reading = 0; reading < MAX_READINGS && overtaken && status == TL_OK; reading++) {
        free_pair(db, &pair);
        status = read_pair(db, &location->path, &pair, &overtaken);
    }
    if (status == TL_ERR_NOT_FOUND) remember_absence(db, location);
    if (status == TL_OK) status = load_pair(db, location, &pair, loaded);
    free_pair(db, &pair);
    return status;
}

tl_status tli_fail_absent(const char *path) {
    return TLI_FAIL(TL_ERR_NOT_FOUND, "cannot load '%.*s': there is no such file",
                    tli_quotable(path, TLI_QUOTED_PATH), path);
}

// Whether one of the folders on a path is absent. The longest part of the path that resolves tells.
static bool has_absent_folder(const char *path) {
    const size_t length = strlen(path);
    if (length == 0 || length >= TLI_PATH_ROOM) return false;
    for (size_t end = length - 1; end > 0; end--) {
        if (path[end] != '/' && path[end] != '\\') continue;
        tli_path folder, resolved;
        memcpy(folder.text, path, end);
        folder.text[end] = '\0';
        if (tli_path_resolve(folder.text, &resolved) != TL_OK) continue;
        tli_stamp stamp;
        return tli_path_stamp(resolved.text, &stamp) == TL_ERR_NOT_FOUND;
    }
    return false;
}

// A path does not resolve if one of its folders is absent, as on a first run. To a load, that is an absent
// file. Any other cause keeps its error.
static tl_status explain_unresolved(const char *path) {
    tli_error cause;
    tli_save_error(&cause);
    if (has_absent_folder(path)) return tli_fail_absent(path);
    return tli_raise_error(&cause);
}

static tl_status prepare_to_load(tl_db *db, const char *path, tli_location *location) {
    TLI_TRY(tli_check_idle(db, "load"));
    const tl_status status = tli_locate(db, path, location);
    if (status == TL_ERR_IO) return explain_unresolved(path);
    TLI_TRY(status);
    return tli_db_quiesce(db, "load");
}

tl_status tl_db_load(tl_db *db, const char *path) {
    if (!db) return TLI_FAIL_NULL("db");
    if (!path) return TLI_FAIL_NULL("path");
    tli_location location;
    TLI_TRY(prepare_to_load(db, path, &location));
    tl_status status;
    if (tli_journal_is_open_for(db, &location)) {
        status = tli_journal_reload(db);
    } else {
        status = tli_load_file(db, &location, &(tli_loaded){0});
    }
    if (status == TL_ERR_NOT_FOUND) return tli_fail_absent(path);
    return status;
}

tl_status tl_db_read_file(tl_db *db, const char *path,
                          tl_status (*load)(const void *data, size_t size, void *ctx), void *ctx) {
    if (!db) return TLI_FAIL_NULL("db");
    if (!path) return TLI_FAIL_NULL("path");
    if (!load) return TLI_FAIL_NULL("load");
    tli_location location;
    TLI_TRY(prepare_to_load(db, path, &location));
    tli_stamp stamp;
    unsigned char *data;
    tl_status status = tli_file_read(location.path.text, &db->allocator, &data, &stamp);
    if (status == TL_ERR_NOT_FOUND) {
        remember_absence(db, &location);
        return tli_fail_absent(path);
    }
    TLI_TRY(status);

    status = load(data, (size_t)stamp.size, ctx);
    if (tli_load_took_effect(status)) {
        tli_version version = tli_version_of_bytes(data, (size_t)stamp.size);
        version.stamp = stamp;
        tli_remember_version(db, &location, &version, (tli_journal_extent){0});
    }
    tli_file_free(&db->allocator, data, &stamp);
    return status;
}

/* ---- Saving. Under the save lock: check the file and its journal, write a new file beside it, rename that
 * into place, and empty the journal. ---- */

typedef struct file_saver {
    tl_db *db;
    const tli_save *save;
    tli_seen *seen;
    tli_replacement replacement;
    tli_version former;         // the version whose journal this save ends; all zeros for none
    tli_journal_extent records; // of that journal
} file_saver;

// Sets `former` for a file that is absent, or is being overwritten on purpose. If the database has the
// records of the version that it last saw, those are what it saves, so their journal ends. Otherwise the
// journal of the file that is there ends with that file.
static tl_status choose_journal_to_end(file_saver *saver) {
    const tli_path *path = &saver->save->location->path;
    const tli_seen *seen = saver->seen;
    if (tli_has_records(&seen->records)) {
        tli_journal_extent found;
        TLI_TRY(tli_find_records(saver->db, path, seen->file.body, &found));
        if (tli_records_equal(&found, &seen->records)) {
            saver->former = seen->file;
            return TL_OK;
        }
    }
    saver->former = (tli_version){0};
    if (seen->known || !tli_journal_is_held(saver->save->journal)) return TL_OK;
    return tli_version_read(path->text, &saver->former);
}

// Refuses to replace a version that the database has not seen, and sets `former`.
static tl_status check_former_version(file_saver *saver) {
    const char *path = saver->save->location->path.text;
    tli_seen *seen = saver->seen;
    if (!seen->known) return choose_journal_to_end(saver);
    const tl_status status = tli_version_check(path, &seen->file, true);
    // A file that has been removed leaves no version to lose.
    const bool may_create = status == TL_ERR_NOT_FOUND && !saver->save->must_exist;
    if (status != TL_OK && !may_create) return conflict_if_changed(path, status);
    if (may_create || !seen->file.exists) return choose_journal_to_end(saver);
    saver->former = seen->file;
    return TL_OK;
}

static tl_status check_and_claim_journal(file_saver *saver) {
    tli_journal_file *journal = saver->save->journal;
    TLI_TRY(tli_journal_lock(journal, false));
    TLI_TRY(check_former_version(saver));
    TLI_TRY(tli_journal_claim(saver->db, journal, &saver->former, false, &saver->records));
    if (!saver->seen->known) return TL_OK;
    return tli_check_records(saver->db, saver->save->location, &saver->records);
}

static tl_status write_padded_snapshot(file_saver *saver, unsigned padding, tli_version *written) {
    tli_frame frame;
    unsigned char header[TLI_FRAME_HEADER];
    TLI_TRY(tli_write_snapshot(saver->db, &saver->replacement.file, padding, &frame));
    tli_frame older;
    if (tli_frame_is_in_older_file(saver->replacement.path->text, &frame, &older)) {
        tli_frame_header(&older, 0, header);
        TLI_TRY(tli_file_write(&saver->replacement.file, 0, header, sizeof header));
    } else {
        tli_frame_header(&frame, 0, header);
    }
    *written = tli_version_of_frame(header, frame.size, frame.checksum);
    written->framed = true;
    return TL_OK;
}

// The new file must load as what is being saved, so no journal that has been set aside may belong to its
// bytes. A snapshot is written again with other padding, which leaves that journal to the version that it was
// made for. Failing that, the journal is retired.
static tl_status write_new_file(file_saver *saver, tli_version *written) {
    const tli_save *save = saver->save;
    const tli_file *file = &saver->replacement.file;
    const tli_path *path = saver->replacement.path;
    if (save->data) {
        TLI_TRY(tli_file_write(file, 0, save->data, save->size));
        *written = tli_version_of_bytes(save->data, save->size);
    } else {
        TLI_TRY(write_padded_snapshot(saver, 0, written));
        for (unsigned padding = 1; padding <= TLI_MAX_PADDING; padding++) {
            if (!tli_has_journal_aside(path, written)) break;
            TLI_TRY(write_padded_snapshot(saver, padding, written));
        }
    }
    if (tli_has_journal_aside(path, written)) TLI_TRY(tli_journal_retire(path, written->body));
    return tli_file_stamp(file, &written->stamp);
}

// From the rename on, a load ignores records for the former version, so a failure here does no harm. But if
// the new file has the same bytes as the old, they would be replayed until they are gone.
static tl_status empty_journal(const file_saver *saver, const tli_version *written) {
    TLI_ASSERT(saver->replacement.in_place);
    const tli_journal_file *journal = saver->save->journal;
    if (!tli_has_records(&saver->records)) return TL_OK;
    if (written->body == saver->former.body) return tli_journal_cut(journal, 0);
    (void)tli_file_truncate(&journal->file, 0);
    return TL_OK;
}

static tl_status replace_with_new_file(file_saver *saver) {
    const tli_save *save = saver->save;
    tli_seen *seen = saver->seen;
    tli_version written;
    TLI_TRY(tli_replacement_open(&save->location->path, &saver->replacement));
    TLI_TRY(check_and_claim_journal(saver));
    TLI_TRY(write_new_file(saver, &written));
    TLI_ASSERT(written.exists && seen == tli_seen_at(saver->db, save->location));
    if (tli_has_records(&saver->records))
        TLI_TRY(tli_journal_note_successor(save->journal, &saver->records, &written));

    tl_status status;
    if (seen->known) {
        status = tli_replacement_commit_over(&saver->replacement, &seen->file, &written);
    } else {
        status = tli_replacement_commit(&saver->replacement);
    }
    if (!saver->replacement.in_place) return status;
    tli_remember_version(saver->db, save->location, &written, (tli_journal_extent){0});
    if (status == TL_OK) status = empty_journal(saver, &written);
    // The records are still there, and belong to the new file too.
    if (status != TL_OK && written.body == saver->former.body) seen->records = saver->records;
    return status;
}

tl_status tli_save_file(tl_db *db, tli_save *save) {
    TLI_ASSERT(save->journal->path == &save->location->path);
    TLI_ASSERT(save->data || !save->size);
    file_saver saver = {.db = db, .save = save, .seen = tli_seen_at(db, save->location)};
    const tl_status status = replace_with_new_file(&saver);
    TLI_ASSERT(status != TL_OK || saver.replacement.in_place);
    save->replaced = saver.replacement.in_place;
    if (!save->keeps_journal) tli_journal_release(save->journal);
    tli_replacement_close(&saver.replacement);
    return status;
}

tl_status tli_check_binary_name(const char *path) {
    const char *ending = strrchr(path, '.');
    if (!ending || strcmp(ending, ".json") != 0) return TL_OK;
    return TLI_FAIL(
        TL_ERR_ARG,
        "cannot save '%.*s' in the binary format, since its name says text: use tl_db_save_any, or "
        "another name",
        tli_quotable(path, 300), path);
}

// `data` NULL: a snapshot of the database.
static tl_status save_to_path(tl_db *db, const char *path, const void *data, size_t size) {
    tli_location location;
    TLI_TRY(tli_check_idle(db, "save"));
    TLI_TRY(tli_locate(db, path, &location));
    TLI_TRY(tli_db_quiesce(db, "save"));
    if (tli_journal_is_open_for(db, &location)) {
        if (!data) return tli_journal_save(db);
        return TLI_FAIL(TL_ERR_BUSY, "cannot write other bytes to '%.*s': the database has its journal open",
                        tli_quotable(path, TLI_QUOTED_PATH), path);
    }
    if (!data) TLI_TRY(tli_check_binary_name(path));
    tli_journal_file journal;
    tli_journal_file_init(&journal, &location.path);
    tli_save save = {.location = &location, .journal = &journal, .data = data, .size = size};
    return tli_save_file(db, &save);
}

tl_status tl_db_save(tl_db *db, const char *path) {
    if (!db) return TLI_FAIL_NULL("db");
    if (!path) return TLI_FAIL_NULL("path");
    return save_to_path(db, path, NULL, 0);
}

tl_status tl_db_write_file(tl_db *db, const char *path, const void *data, size_t size) {
    if (!db) return TLI_FAIL_NULL("db");
    if (!path) return TLI_FAIL_NULL("path");
    if (!data && size) return TLI_FAIL_NULL("data");
    return save_to_path(db, path, data ? data : "", size);
}
