// The journal: change sets appended beside a snapshot, whose checksum its head names.
//
// Its records only use tables that the snapshot has. So whatever a change set cannot express (a new table,
// changed fields, a load), and any failure that leaves the file in doubt, makes it *stale*, and the next
// write a checkpoint.
//
// A commit counts only if a load would find it. So the journal is checked before and after each append, and
// the file after it.
#include "persist/files.h"

#define HEAD_SIZE TLI_JOURNAL_HEAD_SIZE
#define KEPT_BUFFER ((size_t)1 << 20)

typedef struct tli_journal {
    tli_cursor cursor; // its gap is what makes the journal stale
    tl_journal_desc desc;
    tli_location location; // its row tells the version and the records on disk
    tli_journal_file file;
    bool on_demand;       // from tl_db_open_file(): the journal exists only while it has records
    size_t journal_above; // a file of up to this size is saved at each commit
    bool unlike;          // the file has other tables or fields, so a record could not be replayed
    bool attached;        // the journal is ready for appending, unless it has been disturbed since
    uint64_t series;
    size_t unsynced;        // records
    bool sync_due;          // whatever the group
    bool has_appended;      // since the load
    bool restarts;          // the series has no record yet
    bool loading, answered; // the load is under way; its callbacks have written
    tl_buffer record;
} journal;

static journal *journal_of(const tl_db *db) {
    return db->persist.journal;
}

bool tli_journal_is_of(const tl_db *db, const tli_location *location) {
    return db->persist.journal && tl_id_equal(journal_of(db)->location.key, location->key);
}

bool tli_journal_has_appended(const tl_db *db, const tli_location *location) {
    return tli_journal_is_of(db, location) && journal_of(db)->has_appended;
}

/* ---- Reading ---- */

// Whether the record at `offset` is known to have been synced, and so cannot be a torn tail. Those of one
// group may reach the disk in any order.
static bool was_synced(const unsigned char *data, size_t size, size_t offset, uint64_t snapshot_checksum) {
    tli_frame frame;
    while (++offset < size) {
        const tli_soundness soundness = tli_frame_examine(data + offset, size - offset,
                                                          tli_record_seed(snapshot_checksum, offset), &frame);
        if (soundness != TLI_SOUND && soundness != TLI_BAD_BODY) continue;
        if (frame.kind != TLI_GROUPED_RECORD) return true;
        offset += TLI_FRAME_HEADER + (size_t)frame.size - 1;
    }
    return false;
}

static tl_status replay_records(tli_replayer *replayer, const unsigned char *data, size_t size,
                                uint64_t snapshot_checksum, size_t *end) {
    for (*end = HEAD_SIZE; *end < size;) {
        tli_frame frame;
        const tli_soundness soundness =
            tli_frame_examine(data + *end, size - *end, tli_record_seed(snapshot_checksum, *end), &frame);
        if (soundness == TLI_NEWER) return TLI_FAIL(TL_ERR_FORMAT, "it is from a newer Taula");
        if (soundness != TLI_SOUND && !was_synced(data, size, *end, snapshot_checksum)) break;
        if (soundness != TLI_SOUND || frame.kind < TLI_JOURNAL_RECORD)
            return TLI_FAIL(TL_ERR_FORMAT, "it is damaged, and later records follow");
        const unsigned char *body = data + *end + TLI_FRAME_HEADER;
        TLI_TRY(tli_replay_changes(replayer, &(tli_reader){body, body + frame.size, TL_OK}, false));
        *end += TLI_FRAME_HEADER + (size_t)frame.size;
    }
    return TL_OK;
}

tl_status tli_replay_journal(tl_db *db, const unsigned char *data, size_t size, uint64_t snapshot_checksum,
                             size_t *end) {
    tli_frame frame;
    tli_reader head;
    *end = 0;
    if (size < HEAD_SIZE || (size == HEAD_SIZE && tli_frame_examine(data, size, 0, &frame) != TLI_NEWER))
        return TL_OK;
    if (tli_frame_open(data, HEAD_SIZE, TLI_JOURNAL_HEAD, TLI_JOURNAL_HEAD, &frame, &head) != TL_OK)
        return TLI_FAIL(TL_ERR_FORMAT, "its journal cannot be read: %s", tl_last_error());
    if (tli_get_fixed(&head, 8) != snapshot_checksum) return TL_OK;
    tli_replayer replayer = tli_replayer_for(db);
    const tl_status status = replay_records(&replayer, data, size, snapshot_checksum, end);
    (void)tli_replayer_end(&replayer, TL_OK);
    return status == TL_OK
               ? TL_OK
               : TLI_FAIL(status, "its journal cannot be replayed at byte %zu: %s", *end, tl_last_error());
}

/* ---- Writing ---- */

static void start_series(tl_db *db, journal *own) {
    own->series = ++db->persist.series;
    own->restarts = true;
}

static bool takes_appends(const tl_db *db, const journal *own) {
    return own->attached && tli_journal_ends_with(&own->file, &tli_seen_at(db, &own->location)->records);
}

static tl_status check_file_unchanged(const tl_db *db, const journal *own) {
    const char *path = own->location.path.text;
    return tli_conflict_if_changed(path,
                                   tli_version_check(path, &tli_seen_at(db, &own->location)->file, true));
}

// A journal that has lost its records, as to `git clean`, comes out stale.
static tl_status attach_locked(tl_db *db, journal *own) {
    tli_seen *seen = tli_seen_at(db, &own->location);
    tli_journal_extent found;
    TLI_TRY(tli_journal_lock(&own->file, false));
    TLI_TRY(check_file_unchanged(db, own));
    TLI_TRY(tli_path_check_replaceable(own->location.path.text));
    TLI_TRY(tli_journal_claim(db, &own->file, &seen->file, true, &found));
    TLI_TRY(tli_check_records(&own->location, seen, &found));
    start_series(db, own);
    own->unsynced = 0;
    if (tli_has_records(&found)) {
        TLI_TRY(tli_journal_cut(&own->file, found.size));
    } else if (tli_has_records(&seen->records)) {
        own->cursor.gap = true;
    } else {
        TLI_TRY(tli_journal_start(&own->file, &seen->file, &seen->records));
    }
    return tli_folder_sync(&own->location.path);
}

// A folder that cannot be written gives no save lock, but then no save can come in between either.
static tl_status with_save_lock(tl_db *db, journal *own, tl_status (*work)(tl_db *db, journal *own)) {
    tli_save_lock lock;
    tl_status status = tli_save_lock_take(&own->location.path, &lock);
    if (status != TL_ERR_BUSY) status = work(db, own);
    tli_save_lock_release(&lock);
    return status;
}

static tl_status attach(tl_db *db, journal *own) {
    const tl_status status = with_save_lock(db, own, attach_locked);
    own->attached = status == TL_OK;
    if (status != TL_OK && own->on_demand) tli_journal_release(&own->file);
    return status;
}

// Succeeds once the content is safe, even if the journal cannot be started afresh: the next write tries that
// again.
static tl_status checkpoint(tl_db *db, journal *own, bool must_exist) {
    tli_save save = {.location = &own->location,
                     .journal = &own->file,
                     .keeps_journal = !own->on_demand,
                     .must_exist = must_exist};
    const tl_status status = tli_save_file(db, &save);
    own->attached = false;
    if (save.replaced) own->cursor.gap = status != TL_OK;
    if (status != TL_OK) return status;
    own->unlike = false;
    own->unsynced = 0;
    tli_cursor_advance(db, &own->cursor);
    if (!own->on_demand) (void)attach(db, own);
    return TL_OK;
}

static bool changes_shared_list(const tli_shape *known, const tli_shape *unknown, const unsigned char *before,
                                const unsigned char *after) {
    for (size_t i = 0; i < known->count; i++) {
        const tli_shape *member = &known->inner[i], *rest = tli_source_of(known, member, unknown);
        if (!rest || tli_equal(member, before, after)) continue;
        if (member->type != TL_STRUCT || rest->type != TL_STRUCT || member->present != TLI_ALWAYS)
            return true;
        if (changes_shared_list(member, rest, before + member->offset, after + member->offset)) return true;
    }
    return false;
}

// A change set leaves unknown fields out, and can only take them away with their rows. Nor can it tell which
// items of a changed list keep their unknown members.
static bool touches_unknown_fields(const tl_db *db) {
    for (size_t i = journal_of(db)->cursor.next; i < tli_log_count(db); i++) {
        const tli_change *change = tli_log_at(db, i);
        const tli_table_state *state = change->table_state,
                              *holder = state->link ? state->link->edges->holder : NULL;
        if (!change->persistent || change->kind == TL_REMOVED) continue;
        if ((holder ? holder : state)->unknown_fields_of) return true;
        if (state->unknown_fields && state->table->schema && change->kind == TL_CHANGED &&
            changes_shared_list(&state->table->schema->row, &state->unknown_fields->table->schema->row,
                                tli_logged_before(db, change), tli_logged_after(db, change)))
            return true;
    }
    return false;
}

static bool has_changes_to_write(const tl_db *db) {
    for (size_t i = journal_of(db)->cursor.next; i < tli_log_count(db); i++)
        if (tli_log_at(db, i)->persistent) return true;
    return false;
}

// A record whose commit has failed must not be found later.
static tl_status take_back(journal *own, tli_seen *seen) {
    tli_error cause;
    tli_save_error(&cause);
    own->attached = false;
    if (tli_journal_cut(&own->file, seen->records.size) == TL_OK) {
        seen->doubtful = (tli_journal_extent){0};
    } else {
        own->cursor.gap = true;
    }
    if (own->on_demand) tli_journal_release(&own->file);
    return tli_raise_error(&cause);
}

static tl_status sync_records(journal *own) {
    if (own->unsynced && tli_journal_is_held(&own->file) && tli_file_sync(&own->file.file) != TL_OK) {
        own->cursor.gap = true;
        return TL_ERR_IO;
    }
    own->unsynced = 0;
    return TL_OK;
}

static tl_status write_record(tl_db *db, journal *own, tli_seen *seen) {
    tli_writer out;
    tli_write_to_buffer(&out, &own->record);
    (void)tli_put_changes(&out, db, own->cursor.next, TLI_FOR_JOURNAL, own->series, own->restarts);
    TLI_TRY(tli_write_frame(&out, own->unsynced ? TLI_GROUPED_RECORD : TLI_JOURNAL_RECORD,
                            tli_record_seed(seen->file.body, seen->records.size), &(tli_frame){0}));
    seen->doubtful = seen->records;
    tli_records_add(&seen->doubtful, own->record.data, own->record.size);
    own->has_appended = true;
    if (tli_file_write(&own->file.file, seen->records.size, own->record.data, own->record.size) != TL_OK) {
        own->cursor.gap = true;
        return TL_ERR_IO;
    }
    own->unsynced++;
    if (own->sync_due || own->unsynced >= own->desc.group) TLI_TRY(sync_records(own));
    TLI_TRY(check_file_unchanged(db, own));
    return seen->file.stamp.read_only ? tli_file_refuse("change", own->location.path.text, "it is read-only")
                                      : TL_OK;
}

// The journal comes out stale if it has been removed or replaced meanwhile.
static tl_status append(tl_db *db, journal *own) {
    tli_seen *seen = tli_seen_at(db, &own->location);
    if (write_record(db, own, seen) != TL_OK) return take_back(own, seen);
    own->cursor.gap = !tli_journal_shows(&own->file, &seen->records, &seen->doubtful);
    if (!own->cursor.gap) seen->records = seen->doubtful;
    own->restarts = false;
    if (own->record.private_state.capacity > KEPT_BUFFER) {
        tl_buffer_free(&own->record);
        own->record.private_state.allocator = db->allocator;
    }
    return TL_OK;
}

static tl_status append_if_intact(tl_db *db, journal *own) {
    if (takes_appends(db, own) && tli_file_is_named(&own->file.file)) return append(db, own);
    own->cursor.gap = true;
    return TL_OK;
}

// Unless the journal comes out stale, the changes are then in it.
static tl_status try_to_append(tl_db *db, journal *own) {
    if (!takes_appends(db, own)) TLI_TRY(attach(db, own));
    if (own->cursor.gap) return TL_OK;
    // Without locks in the file system, other writers are kept out only while the save lock is held.
    return own->file.file.unlocked ? with_save_lock(db, own, append_if_intact) : append(db, own);
}

static tl_status write_log(tl_db *db, bool sync) {
    journal *own = journal_of(db);
    if (own->loading) {
        own->answered = tli_step_has_answers(db);
        tli_cursor_advance(db, &own->cursor);
        return TL_OK;
    }
    if (db->loans.tables) TLI_TRY(tli_settle_all(db));
    if (!own->cursor.gap && !has_changes_to_write(db)) {
        tli_cursor_advance(db, &own->cursor);
        return sync ? sync_records(own) : TL_OK;
    }
    const tli_seen *seen = tli_seen_at(db, &own->location);
    const bool saves_whole = seen->file.size <= own->journal_above;
    const bool large =
        seen->records.size > own->desc.checkpoint_bytes && seen->records.size > seen->file.size;
    if (own->cursor.gap || own->unlike || saves_whole || touches_unknown_fields(db))
        return checkpoint(db, own, true);
    own->sync_due = sync;
    TLI_TRY(try_to_append(db, own));
    if (own->cursor.gap) return checkpoint(db, own, true);
    tli_cursor_advance(db, &own->cursor);
    if (large) (void)checkpoint(db, own, true); // the commit is safe either way, and the next one tries again
    return TL_OK;
}

/* ---- Opening and closing ---- */

static void detach(tl_db *db) {
    journal *own = journal_of(db);
    if (own->on_demand) tli_journal_release(&own->file);
    tli_file_close(&own->file.file);
    tl_buffer_free(&own->record);
    tli_cursor_close(db, &own->cursor);
    tli_db_free(db, own, sizeof *own);
    db->persist.journal = NULL;
    tli_log_trim(db);
}

// Writes what is left, and saves the file if its earlier commits are no longer on disk.
static tl_status finish(tl_db *db) {
    journal *own = journal_of(db);
    TLI_TRY(write_log(db, true));
    const tli_seen *seen = tli_seen_at(db, &own->location);
    if (!own->has_appended || !tli_has_records(&seen->records)) return TL_OK;
    if (own->on_demand) { // so that git sees the edits; if the file has changed, the journal keeps them
        const tl_status status = checkpoint(db, own, true);
        if (status != TL_ERR_CONFLICT) return status;
    }
    if (tli_journal_shows(&own->file, &seen->records, &seen->records)) return TL_OK;
    tli_journal_extent found;
    TLI_TRY(tli_find_records(db, &own->location.path, seen->file.body, &found));
    return tli_has_records(&found) ? TL_OK : checkpoint(db, own, true);
}

static void close_silently(tl_db *db) {
    (void)finish(db);
    detach(db);
}

// The log is kept during the load, since its callbacks may write. Once the load has happened, nothing fails:
// if the journal cannot be made ready, the first commit says why.
tl_status tli_journal_reload(tl_db *db) {
    journal *own = journal_of(db);
    const bool was_stale = own->cursor.gap;
    tli_loaded loaded = {0};
    TLI_TRY(sync_records(own));
    own->loading = true;
    own->answered = false;
    const tl_status status = tli_load_file(db, &own->location, &loaded);
    own->loading = false;
    own->cursor.gap = was_stale;
    if (status != TL_OK && status != TL_ERR_UNSETTLED) return status;
    own->cursor.gap = own->answered;
    own->unlike = !loaded.alike;
    own->attached = false;
    own->has_appended = false;
    if (own->on_demand) {
        tli_journal_release(&own->file);
    } else {
        (void)attach(db, own);
    }
    return status;
}

static tl_status lock_journal(tl_db *db, journal *own) {
    (void)db;
    return tli_journal_lock(&own->file, true);
}

static tl_status load_or_create(tl_db *db, journal *own, const char *path) {
    TLI_TRY(tli_locate(db, path, &own->location));
    tli_journal_file_init(&own->file, &own->location.path);
    if (!own->on_demand) TLI_TRY(with_save_lock(db, own, lock_journal));
    const tl_status status = tli_journal_reload(db);
    if (status != TL_ERR_NOT_FOUND) return status;
    if (own->on_demand) return tli_fail_absent(path);
    TLI_TRY(tli_check_binary_name(path));
    return checkpoint(db, own, false);
}

static tl_status open_journal(tl_db *db, const char *path, const tl_journal_desc *desc, bool on_demand,
                              size_t journal_above) {
    if (db->persist.journal)
        return TLI_FAIL(TL_ERR_BUSY, "the database already has the journal '%s'",
                        journal_of(db)->file.name.text);
    TLI_TRY(tli_db_quiesce(db, "open a journal"));
    journal *own = tli_db_alloc(db, sizeof *own);
    if (!own) return TL_ERR_NOMEM;
    own->cursor = (tli_cursor){.commit = write_log, .close = close_silently};
    own->file.file.handle = -1;
    own->record.private_state.allocator = db->allocator;
    own->on_demand = on_demand;
    own->journal_above = journal_above;
    if (desc) own->desc = *desc;
    if (!own->desc.checkpoint_bytes) own->desc.checkpoint_bytes = (size_t)16 << 20;
    db->persist.journal = own;
    tli_cursor_open(db, &own->cursor, tli_log_count(db));
    const tl_status status = load_or_create(db, own, path);
    if (status == TL_OK || status == TL_ERR_UNSETTLED) return status;
    tli_journal_release(&own->file);
    detach(db);
    return status;
}

tl_status tl_db_open_journal(tl_db *db, const char *path, const tl_journal_desc *desc) {
    if (!db || !path) return TLI_FAIL_NULL(db ? "path" : "db");
    return open_journal(db, path, desc, false, 0);
}

tl_status tl_db_open_file(tl_db *db, const char *path, size_t journal_above) {
    if (!db || !path) return TLI_FAIL_NULL(db ? "path" : "db");
    return open_journal(db, path, NULL, true, journal_above);
}

static tl_status check_open(tl_db *db, const char *what) {
    if (!db || !db->persist.journal)
        return TLI_FAIL(TL_ERR_ARG, "cannot %s: %s", what, db ? "no journal is open" : "db is NULL");
    return tli_db_quiesce(db, what);
}

tl_status tli_journal_save(tl_db *db) {
    journal *own = journal_of(db);
    TLI_TRY(checkpoint(db, own, own->on_demand));
    tli_log_trim(db);
    return TL_OK;
}

tl_status tl_db_checkpoint(tl_db *db) {
    TLI_TRY(check_open(db, "make a checkpoint"));
    const journal *own = journal_of(db);
    const bool behind = own->cursor.gap || has_changes_to_write(db) ||
                        tli_has_records(&tli_seen_at(db, &own->location)->records);
    return behind || !own->on_demand ? tli_journal_save(db) : TL_OK;
}

tl_status tl_db_close_journal(tl_db *db) {
    TLI_TRY(check_open(db, "close the journal"));
    TLI_TRY(finish(db));
    detach(db);
    return TL_OK;
}
