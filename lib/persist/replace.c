// Saving by path. Every save and checkpoint, in any format, is tli_save_file().
#include "persist/files.h"

typedef struct saving {
    tl_db *db;
    tli_save *save;
    tli_seen *seen;
    tli_replacement replacement;
    bool continues;             // the file is there as the database last saw it
    tli_version former;         // whose journal this save ends
    tli_journal_extent records; // of that journal
} saving;

// For a file that is absent, or is being overwritten on purpose. If the database has the records of the
// version that it last saw, those are what it saves. Otherwise the journal of what is there ends with that.
static tl_status choose_journal_to_end(saving *own) {
    const tli_path *path = &own->save->location->path;
    if (tli_has_records(&own->seen->records)) {
        tli_journal_extent found;
        TLI_TRY(tli_find_records(own->db, path, own->seen->file.body, &found));
        own->former = own->seen->file;
        if (tli_records_equal(&found, &own->seen->records)) return TL_OK;
    }
    own->former = (tli_version){0};
    if (own->seen->known || !tli_journal_is_held(own->save->journal)) return TL_OK;
    return tli_version_read(path->text, &own->former);
}

// A file that has been removed leaves no version to lose.
static tl_status check_file(saving *own) {
    const char *path = own->save->location->path.text;
    if (!own->seen->known) return TL_OK;
    const tl_status status = tli_version_check(path, &own->seen->file, true);
    own->continues = status == TL_OK && own->seen->file.exists;
    if (own->continues) own->former = own->seen->file;
    return status == TL_ERR_NOT_FOUND && !own->save->must_exist ? TL_OK
                                                                : tli_conflict_if_changed(path, status);
}

static tl_status check_and_claim(saving *own) {
    tli_journal_file *journal = own->save->journal;
    TLI_TRY(tli_journal_lock(journal, false));
    TLI_TRY(check_file(own));
    if (!own->continues) TLI_TRY(choose_journal_to_end(own));
    TLI_TRY(tli_journal_claim(own->db, journal, &own->former, false, &own->records));
    return own->seen->known ? tli_check_records(own->save->location, own->seen, &own->records) : TL_OK;
}

static tl_status write_snapshot(saving *own, unsigned padding, tli_version *written) {
    tli_frame frame;
    unsigned char header[TLI_FRAME_HEADER];
    TLI_TRY(tli_write_snapshot(own->db, &own->replacement.file, padding, &frame));
    tli_frame_header(&frame, 0, header);
    *written = tli_version_of_frame(header, frame.size, frame.checksum);
    written->framed = true;
    return TL_OK;
}

// The new file must load as what is saved, so no journal that has been set aside may belong to its bytes. A
// snapshot is written again with others, which leaves that journal to the version that it was made for.
static tl_status write_content(saving *own, tli_version *written) {
    const tli_file *file = &own->replacement.file;
    const tli_path *path = own->replacement.path;
    if (own->save->data) {
        TLI_TRY(tli_file_write(file, 0, own->save->data, own->save->size));
        *written = tli_version_of_bytes(own->save->data, own->save->size);
    } else {
        TLI_TRY(write_snapshot(own, 0, written));
        for (unsigned padding = 1; padding <= TLI_MAX_PADDING && tli_journal_awaits(path, written); padding++)
            TLI_TRY(write_snapshot(own, padding, written));
    }
    if (tli_journal_awaits(path, written)) TLI_TRY(tli_journal_retire(path, written->body));
    return tli_file_stamp(file, &written->stamp);
}

// Records for another version are ignored from the rename on. If the new file has the same bytes as the old,
// they count until they are gone.
static tl_status end_journal(saving *own, const tli_version *written) {
    const tli_journal_file *journal = own->save->journal;
    if (!tli_has_records(&own->records)) return TL_OK;
    if (written->body == own->former.body) return tli_journal_cut(journal, 0);
    (void)tli_file_truncate(&journal->file, 0);
    return TL_OK;
}

static tl_status replace_file(saving *own) {
    tli_seen *seen = own->seen;
    tli_version written;
    TLI_TRY(tli_replacement_open(&own->save->location->path, &own->replacement));
    TLI_TRY(check_and_claim(own));
    TLI_TRY(write_content(own, &written));
    if (tli_has_records(&own->records))
        TLI_TRY(tli_journal_note_successor(own->save->journal, &own->records, &written));

    tl_status status = seen->known ? tli_replacement_commit_over(&own->replacement, &seen->file, &written)
                                   : tli_replacement_commit(&own->replacement);
    if (!own->replacement.in_place) return status;
    *seen = (tli_seen){.known = true, .file = written, .spelling = seen->spelling};
    if (status == TL_OK) status = end_journal(own, &written);
    if (status != TL_OK && written.body == own->former.body) seen->records = own->records;
    return status;
}

tl_status tli_save_file(tl_db *db, tli_save *save) {
    saving own = {.db = db, .save = save, .seen = tli_seen_at(db, save->location)};
    tl_status status = replace_file(&own);
    save->replaced = own.replacement.in_place;
    if (!save->keeps_journal) tli_journal_release(save->journal);
    tli_replacement_close(&own.replacement);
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

static tl_status save_to(tl_db *db, const char *path, const void *data, size_t size) {
    tli_location location;
    tli_journal_file journal;
    TLI_TRY(tli_check_idle(db, "save"));
    TLI_TRY(tli_locate(db, path, &location));
    TLI_TRY(tli_db_quiesce(db, "save"));
    if (tli_journal_is_of(db, &location)) {
        if (!data) return tli_journal_save(db);
        return TLI_FAIL(TL_ERR_BUSY, "cannot write other bytes to '%.*s': the database has its journal open",
                        tli_quotable(path, 380), path);
    }
    if (!data) TLI_TRY(tli_check_binary_name(path));
    tli_journal_file_init(&journal, &location.path);
    return tli_save_file(db,
                         &(tli_save){.location = &location, .journal = &journal, .data = data, .size = size});
}

tl_status tl_db_save(tl_db *db, const char *path) {
    if (!db || !path) return TLI_FAIL_NULL(db ? "path" : "db");
    return save_to(db, path, NULL, 0);
}

tl_status tl_db_write_file(tl_db *db, const char *path, const void *data, size_t size) {
    if (!db || !path) return TLI_FAIL_NULL(db ? "path" : "db");
    if (!data && size) return TLI_FAIL_NULL("data");
    return save_to(db, path, data ? data : "", size);
}
