// The journal that a database has open: each commit appends a change set beside the saved file. A
// *checkpoint* saves the whole file, and empties the journal. One that is made because the journal has grown
// long advances in slices, at the commits and flushes that follow (checkpoint.c).
//
// Records may only use tables that the file has. So whatever a change set cannot express (a new table,
// changed fields, a load) makes the journal *stale*, and so does any failure that leaves its content in
// doubt. The next commit is then a checkpoint.
//
// A commit counts only if a load would find it. So the journal is checked before and after each append, and
// the file after it.
#include "persist/files.h"

#define DEFAULT_CHECKPOINT_BYTES ((size_t)16 << 20)

// A buffer for records that has grown beyond this is not kept for the next commit.
#define MAX_KEPT_RECORD_BUFFER ((size_t)1 << 20)

// The least work that a flush does on a checkpoint is this part of `checkpoint_bytes`, within these limits. A
// commit waits until that much is due.
#define SLICES_PER_LIMIT 128
#define SMALLEST_SLICE ((size_t)1 << 10)
#define LARGEST_SLICE ((size_t)128 << 10)

// If the file and its journal together are no larger, slices would only add to the work.
#define SMALL_FILES ((uint64_t)64 << 10)

// After this many checkpoints in slices have been given up, the next is made at once.
#define MAX_SLICED_TRIES 3

_Static_assert(MAX_SLICED_TRIES <= TLI_MAX_PADDING, "each try has other padding");

typedef struct tli_journal {
    tli_cursor cursor; // in the log; the journal is stale while this has a gap
    tl_journal_desc desc;
    tli_location location; // its tli_seen tells the version and the records on disk
    tli_journal_file file;

    // From tl_db_open_file().
    bool on_demand;       // the journal exists only while it has records
    size_t journal_above; // a file of up to this size is saved whole at each commit

    bool schema_differs; // the file has other tables or fields, so a record could not be replayed over it
    bool attached;       // the journal is ready for appending, unless another program has touched it since
    bool has_appended;   // since the load
    size_t unsynced;     // how many records have not been synced
    uint64_t work;       // of replaying the records' patches
    bool must_sync;      // this commit is synced however few those are

    // A series is a run of records that share their descriptions of tables.
    uint64_t series;
    bool series_is_empty;

    tli_checkpoint *checkpoint; // in slices; NULL if none is under way
    uint64_t paced_size;        // of the journal, when it last advanced
    unsigned sliced_tries;      // since the last checkpoint

    bool loading;
    bool callbacks_wrote; // during the load
    tl_buffer record;
} tli_journal;

static tli_journal *journal_of(const tl_db *db) {
    TLI_ASSUME(db->persist.journal);
    return db->persist.journal;
}

static tli_seen *seen_by_journal(const tl_db *db) {
    return tli_seen_at(db, &journal_of(db)->location);
}

static bool journal_is_stale(const tli_journal *journal) {
    return journal->cursor.gap;
}

static void set_journal_stale(tli_journal *journal, bool stale) {
    journal->cursor.gap = stale;
}

bool tli_journal_is_open_for(const tl_db *db, const tli_location *location) {
    return db->persist.journal && tl_id_equal(journal_of(db)->location.key, location->key);
}

bool tli_journal_has_appended(const tl_db *db, const tli_location *location) {
    return tli_journal_is_open_for(db, location) && journal_of(db)->has_appended;
}

static void start_series(tl_db *db) {
    tli_journal *journal = journal_of(db);
    journal->series = ++db->persist.series;
    journal->series_is_empty = true;
}

// Ends the checkpoint in slices, if there is one, however far it has got.
static void drop_checkpoint(tli_journal *journal) {
    tli_checkpoint_free(journal->checkpoint);
    journal->checkpoint = NULL;
    journal->cursor.changing = NULL;
}

/* ---- Attaching: making the journal on disk ready for appending ---- */

// A folder that cannot be written gives no save lock. The work goes on without it, since no other save can
// come in between there either.
static tl_status with_save_lock(tl_db *db, tl_status (*work)(tl_db *db)) {
    tli_save_lock lock;
    tl_status status = tli_save_lock_take(&journal_of(db)->location.path, &lock);
    if (status != TL_ERR_BUSY) status = work(db);
    tli_save_lock_release(&lock);
    return status;
}

static tl_status attach_under_lock(tl_db *db) {
    tli_journal *journal = journal_of(db);
    tli_seen *seen = seen_by_journal(db);
    tli_journal_extent found;
    TLI_TRY(tli_journal_lock(&journal->file, false));
    TLI_TRY(tli_check_file_unchanged(db, &journal->location));
    TLI_TRY(tli_path_check_replaceable(journal->location.path.text));
    TLI_TRY(tli_journal_claim(db, &journal->file, &seen->file, true, &found));
    TLI_TRY(tli_check_records(db, &journal->location, &found));

    start_series(db);
    journal->unsynced = 0;
    if (tli_has_records(&found)) {
        TLI_TRY(tli_journal_cut(&journal->file, found.size)); // drops a torn record at the end
    } else if (tli_has_records(&seen->records)) {
        set_journal_stale(journal, true); // its records have been removed, as by `git clean`
    } else {
        TLI_TRY(tli_journal_start(&journal->file, &seen->file, &seen->records));
    }
    return tli_folder_sync(&journal->location.path);
}

// The journal may come out stale.
static tl_status attach_journal(tl_db *db) {
    tli_journal *journal = journal_of(db);
    drop_checkpoint(journal);
    const tl_status status = with_save_lock(db, attach_under_lock);
    journal->attached = status == TL_OK;
    if (status != TL_OK && journal->on_demand) tli_journal_release(&journal->file);
    return status;
}

static bool is_ready_to_append(const tl_db *db) {
    const tli_journal *journal = journal_of(db);
    return journal->attached && tli_journal_ends_with(&journal->file, &seen_by_journal(db)->records);
}

/* ---- Checkpoints ---- */

// Succeeds once the content is safe, even if the journal cannot be started afresh: the next commit tries that
// again. With `must_exist`, a file that has been removed is a conflict.
static tl_status make_checkpoint(tl_db *db, bool must_exist) {
    tli_journal *journal = journal_of(db);
    TLI_ASSERT(!journal->loading);
    drop_checkpoint(journal);
    tli_save save = {.location = &journal->location,
                     .journal = &journal->file,
                     .keeps_journal = !journal->on_demand,
                     .must_exist = must_exist};
    const tl_status status = tli_save_file(db, &save);
    journal->attached = false;
    // After a failure, a new file may hold a commit that is about to be rolled back.
    if (save.replaced) set_journal_stale(journal, status != TL_OK);
    TLI_TRY(status);

    TLI_ASSERT(!tli_has_records(&seen_by_journal(db)->records));
    journal->schema_differs = false;
    journal->work = 0;
    journal->sliced_tries = 0;
    journal->unsynced = 0;
    tli_cursor_advance(db, &journal->cursor);
    if (!journal->on_demand) (void)attach_journal(db);
    return TL_OK;
}

// Whether a change to a struct touches a member that also has unknown fields, and that does not simply stay
// in place: a list, an array or a nullable struct.
static bool changes_partly_unknown_member(const tli_shape *known, const tli_shape *unknown,
                                          const unsigned char *before, const unsigned char *after) {
    for (size_t i = 0; i < known->count; i++) {
        const tli_shape *member = &known->inner[i];
        const tli_shape *rest = tli_source_of(known, member, unknown);
        if (!rest || tli_equal(member, before, after)) continue;
        if (member->type != TL_STRUCT || rest->type != TL_STRUCT || member->present != TLI_ALWAYS)
            return true;
        if (changes_partly_unknown_member(member, rest, before + member->offset, after + member->offset))
            return true;
    }
    return false;
}

// A change set leaves unknown fields out, and can only take them away with their rows. Nor can it tell which
// items of a changed list keep their unknown members.
static bool touches_unknown_fields(const tl_db *db, const tli_change *change) {
    if (!change->persistent || change->kind == TL_REMOVED) return false;
    tli_table_state *state = change->table_state;
    if (tli_described_table(state)->unknown_fields_of) return true;
    if (!state->unknown_fields || !state->table->schema || change->kind != TL_CHANGED) return false;
    return changes_partly_unknown_member(&state->table->schema->row,
                                         &state->unknown_fields->table->schema->row,
                                         tli_logged_before(db, change), tli_logged_after(db, change));
}

// Whether the log's new records have to be saved by a checkpoint, and not appended.
static bool needs_checkpoint(const tl_db *db) {
    const tli_journal *journal = journal_of(db);
    if (journal_is_stale(journal) || journal->schema_differs) return true;
    if (seen_by_journal(db)->file.size <= journal->journal_above) return true;
    for (size_t i = journal->cursor.next; i < tli_log_count(db); i++)
        if (touches_unknown_fields(db, tli_log_at(db, i))) return true;
    return false;
}

static bool journal_is_too_long(const tl_db *db) {
    const tli_seen *seen = seen_by_journal(db);
    const tli_journal *journal = journal_of(db);
    const uint64_t length = journal->work > seen->records.size ? journal->work : seen->records.size;
    return length > journal->desc.checkpoint_bytes && length > seen->file.size;
}

/* ---- Checkpoints in slices. A commit is safe whatever happens here, so a failure is not reported. The next
 * commit starts again. ---- */

static void note_change(tl_db *db, const tli_change *change) {
    const tli_journal *journal = journal_of(db);
    if (!journal_is_stale(journal)) tli_checkpoint_note(journal->checkpoint, change);
}

static void start_checkpoint(tl_db *db) {
    tli_journal *journal = journal_of(db);
    const tli_seen *seen = seen_by_journal(db);
    if (seen->file.size + seen->records.size <= SMALL_FILES || journal->sliced_tries == MAX_SLICED_TRIES) {
        (void)make_checkpoint(db, true);
        return;
    }
    const unsigned padding = journal->sliced_tries++;
    if (tli_checkpoint_start(db, &journal->location, &journal->file, padding, &journal->checkpoint) !=
        TL_OK) {
        drop_checkpoint(journal);
        return;
    }
    start_series(db);
    journal->cursor.changing = note_change;
    journal->paced_size = seen->records.size;
}

// The new journal is synced. After a failure, it may not have its name yet.
static void follow_switch(tl_db *db, tl_status status) {
    tli_journal *journal = journal_of(db);
    journal->sliced_tries = 0;
    journal->work = 0;
    if (status == TL_OK) {
        journal->unsynced = 0;
    } else {
        (void)attach_journal(db);
    }
    if (journal->on_demand && !tli_has_records(&seen_by_journal(db)->records)) {
        journal->attached = false;
        tli_journal_release(&journal->file);
    }
}

static void take_slice(tl_db *db, uint64_t work) {
    tli_journal *journal = journal_of(db);
    const bool had_switched = tli_checkpoint_has_switched(journal->checkpoint);
    bool finished;
    const tl_status status = tli_checkpoint_advance(journal->checkpoint, work, &finished);
    if (!had_switched && tli_checkpoint_has_switched(journal->checkpoint)) {
        follow_switch(db, status);
        journal->paced_size = seen_by_journal(db)->records.size;
    }
    if (status != TL_OK || finished) drop_checkpoint(journal);
}

static void advance_checkpoint(tl_db *db, bool flush) {
    tli_journal *journal = journal_of(db);
    if (!journal->checkpoint) return;
    const tli_seen *seen = seen_by_journal(db);
    size_t least = tli_min(journal->desc.checkpoint_bytes / SLICES_PER_LIMIT, LARGEST_SLICE);
    if (least < SMALLEST_SLICE) least = SMALLEST_SLICE;
    const uint64_t due =
        (seen->records.size - journal->paced_size) * tli_checkpoint_pace(journal->checkpoint);
    if (due < least && !flush) return;

    // A large commit may take it through several stages.
    journal->paced_size = seen->records.size;
    const uint64_t slices = 1 + due / (2 * LARGEST_SLICE);
    for (uint64_t done = 0; done < slices && journal->checkpoint; done++)
        take_slice(db, due < least ? least : due / slices);
}

/* ---- Appending ---- */

static tl_status sync_records(tli_journal *journal) {
    if (journal->unsynced && tli_journal_is_held(&journal->file)) {
        if (tli_file_sync(&journal->file.file) != TL_OK) {
            set_journal_stale(journal, true);
            return TL_ERR_IO;
        }
    }
    journal->unsynced = 0;
    return TL_OK;
}

// Encodes the log's new records in `journal->record`.
static tl_status encode_record(tl_db *db, const tli_seen *seen) {
    tli_journal *journal = journal_of(db);
    const tli_frame_kind kind = journal->unsynced ? TLI_GROUPED_RECORD : TLI_JOURNAL_RECORD;
    tli_writer out;
    tli_write_to_buffer(&out, &journal->record);
    journal->work += tli_put_changes(&out, db, journal->cursor.next, TLI_FOR_JOURNAL, journal->series,
                                     journal->series_is_empty);
    return tli_write_frame(&out, kind, tli_record_seed(seen->file.body, seen->records.size), &(tli_frame){0});
}

static tl_status write_record(tl_db *db, tli_seen *seen) {
    tli_journal *journal = journal_of(db);
    const tl_buffer *record = &journal->record;
    TLI_TRY(encode_record(db, seen));
    seen->attempted = seen->records;
    tli_records_add(&seen->attempted, record->data, record->size);
    journal->has_appended = true;
    if (tli_file_write(&journal->file.file, seen->records.size, record->data, record->size) != TL_OK) {
        set_journal_stale(journal, true);
        return TL_ERR_IO;
    }
    journal->unsynced++;
    if (journal->must_sync || journal->unsynced >= journal->desc.group) TLI_TRY(sync_records(journal));
    TLI_TRY(tli_check_file_unchanged(db, &journal->location));
    if (seen->file.stamp.read_only)
        return tli_file_refuse("change", journal->location.path.text, "it is read-only");
    return TL_OK;
}

// A record whose commit has failed must not be found by a later load. Returns that failure.
static tl_status withdraw_record(tli_journal *journal, tli_seen *seen) {
    tli_error cause;
    tli_save_error(&cause);
    TLI_ASSERT(cause.status != TL_OK);
    journal->attached = false;
    if (tli_journal_cut(&journal->file, seen->records.size) == TL_OK) {
        seen->attempted = (tli_journal_extent){0};
    } else {
        set_journal_stale(journal, true);
    }
    if (journal->on_demand) tli_journal_release(&journal->file);
    return tli_raise_error(&cause);
}

// The journal comes out stale if another program has removed or replaced it meanwhile.
static tl_status append_to_journal(tl_db *db) {
    tli_journal *journal = journal_of(db);
    tli_seen *seen = seen_by_journal(db);
    TLI_ASSERT(journal->attached && tli_journal_is_held(&journal->file) && !journal_is_stale(journal));
    if (write_record(db, seen) != TL_OK) return withdraw_record(journal, seen);
    if (tli_journal_is_visible(&journal->file, &seen->records, &seen->attempted)) {
        seen->records = seen->attempted;
    } else {
        set_journal_stale(journal, true);
    }
    journal->series_is_empty = false;
    if (journal->record.private_state.capacity > MAX_KEPT_RECORD_BUFFER) {
        tl_buffer_free(&journal->record);
        journal->record.private_state.allocator = db->allocator;
    }
    return TL_OK;
}

static tl_status append_if_untouched(tl_db *db) {
    tli_journal *journal = journal_of(db);
    if (is_ready_to_append(db) && tli_file_is_named(&journal->file.file)) return append_to_journal(db);
    set_journal_stale(journal, true);
    return TL_OK;
}

// Unless the journal comes out stale, the log's new records are then in it.
static tl_status try_to_append(tl_db *db) {
    const tli_journal *journal = journal_of(db);
    if (!is_ready_to_append(db)) TLI_TRY(attach_journal(db));
    if (journal_is_stale(journal)) return TL_OK;
    // If the file system has no locks, other writers are kept out only while the save lock is held.
    if (journal->file.file.unlocked) return with_save_lock(db, append_if_untouched);
    return append_to_journal(db);
}

/* ---- A commit ---- */

// Whether the database has changes that are in neither the file nor the journal.
static bool has_unsaved_changes(const tl_db *db) {
    const tli_journal *journal = journal_of(db);
    if (journal_is_stale(journal)) return true;
    for (size_t i = journal->cursor.next; i < tli_log_count(db); i++)
        if (tli_log_at(db, i)->persistent) return true;
    return false;
}

// The cursor's `commit`. With `sync`, it leaves no record unsynced.
static tl_status commit_to_journal(tl_db *db, bool sync) {
    tli_journal *journal = journal_of(db);
    if (journal->loading) {
        // What the load has brought is on disk already. What its callbacks have written is not.
        journal->callbacks_wrote = tli_step_has_answers(db);
        tli_cursor_advance(db, &journal->cursor);
        return TL_OK;
    }
    if (tli_may_be_unsettled(db)) TLI_TRY(tli_settle_all(db));
    if (!has_unsaved_changes(db)) {
        tli_cursor_advance(db, &journal->cursor);
        if (sync) TLI_TRY(sync_records(journal));
        advance_checkpoint(db, sync);
        return TL_OK;
    }
    TLI_TRY(tli_log_end_commit(db, NULL)); // that of the writes outside transactions
    if (needs_checkpoint(db)) return make_checkpoint(db, true);

    const bool too_long = journal_is_too_long(db);
    journal->must_sync = sync;
    TLI_TRY(try_to_append(db));
    if (journal_is_stale(journal)) return make_checkpoint(db, true);
    tli_cursor_advance(db, &journal->cursor);
    if (journal->checkpoint) {
        advance_checkpoint(db, sync);
    } else if (too_long) {
        start_checkpoint(db);
    }
    return TL_OK;
}

/* ---- Loading ---- */

// The cursor stays open during the load, since callbacks may write. Once the load has happened, nothing
// fails: if the journal cannot be attached, the first commit says why.
tl_status tli_journal_reload(tl_db *db) {
    tli_journal *journal = journal_of(db);
    TLI_ASSERT(!journal->loading);
    const bool was_stale = journal_is_stale(journal);
    TLI_TRY(sync_records(journal));
    drop_checkpoint(journal);
    tli_loaded loaded = {0};
    journal->loading = true;
    journal->callbacks_wrote = false;
    const tl_status status = tli_load_file(db, &journal->location, &loaded);
    journal->loading = false;
    if (!tli_load_took_effect(status)) {
        set_journal_stale(journal, was_stale);
        return status;
    }

    set_journal_stale(journal, journal->callbacks_wrote);
    journal->schema_differs = !loaded.alike;
    journal->work = loaded.journal_work;
    journal->attached = false;
    journal->has_appended = false;
    if (journal->on_demand) {
        tli_journal_release(&journal->file);
    } else {
        (void)attach_journal(db);
    }
    return status;
}

/* ---- Closing ---- */

// Writes what is left, and saves the file if earlier commits are no longer on disk.
static tl_status finish_journal(tl_db *db) {
    const tli_journal *journal = journal_of(db);
    TLI_TRY(commit_to_journal(db, true));
    // Otherwise a program that never runs for long would never finish one.
    if (journal->checkpoint && !tli_checkpoint_has_switched(journal->checkpoint))
        (void)make_checkpoint(db, true);
    const tli_seen *seen = seen_by_journal(db);
    if (!journal->has_appended || !tli_has_records(&seen->records)) return TL_OK;
    if (journal->on_demand) {
        // The edits go into the file, so that git sees them. If the file has changed, the journal keeps them.
        const tl_status status = make_checkpoint(db, true);
        if (status != TL_ERR_CONFLICT) return status;
    }
    if (tli_journal_is_visible(&journal->file, &seen->records, &seen->records)) return TL_OK;
    // Another writer may have set the journal aside.
    tli_journal_extent found;
    TLI_TRY(tli_find_records(db, &journal->location.path, seen->file.body, &found));
    if (tli_has_records(&found)) return TL_OK;
    return make_checkpoint(db, true);
}

static void free_journal(tl_db *db) {
    tli_journal *journal = journal_of(db);
    drop_checkpoint(journal);
    if (journal->on_demand) tli_journal_release(&journal->file);
    tli_file_close(&journal->file.file);
    tl_buffer_free(&journal->record);
    tli_cursor_close(db, &journal->cursor);
    tli_db_free(db, journal, sizeof *journal);
    db->persist.journal = NULL;
    tli_log_trim(db);
}

// The cursor's `close`. The database is being freed, so there is no one to tell of a failure.
static void close_journal_silently(tl_db *db) {
    (void)finish_journal(db);
    free_journal(db);
}

/* ---- Opening ---- */

static tl_status lock_or_create_journal(tl_db *db) {
    return tli_journal_lock(&journal_of(db)->file, true);
}

static tl_status load_or_create_file(tl_db *db, const char *path) {
    tli_journal *journal = journal_of(db);
    TLI_TRY(tli_locate(db, path, &journal->location));
    tli_journal_file_init(&journal->file, &journal->location.path);
    if (!journal->on_demand) TLI_TRY(with_save_lock(db, lock_or_create_journal));
    const tl_status status = tli_journal_reload(db);
    if (status != TL_ERR_NOT_FOUND) return status;
    if (journal->on_demand) return tli_fail_absent(path);
    TLI_TRY(tli_check_binary_name(path));
    return make_checkpoint(db, false);
}

static tl_status open_journal(tl_db *db, const char *path, const tl_journal_desc *desc, bool on_demand,
                              size_t journal_above) {
    TLI_ASSERT(on_demand || !journal_above);
    if (db->persist.journal)
        return TLI_FAIL(TL_ERR_BUSY, "the database already has the journal '%s'",
                        journal_of(db)->file.name.text);
    TLI_TRY(tli_db_quiesce(db, "open a journal"));
    tli_journal *journal = tli_db_alloc(db, sizeof *journal);
    if (!journal) return TL_ERR_NOMEM;
    journal->cursor =
        (tli_cursor){.needs_commits = true, .commit = commit_to_journal, .close = close_journal_silently};
    journal->file.file.handle = -1;
    journal->record.private_state.allocator = db->allocator;
    journal->on_demand = on_demand;
    journal->journal_above = journal_above;
    if (desc) journal->desc = *desc;
    if (!journal->desc.checkpoint_bytes) journal->desc.checkpoint_bytes = DEFAULT_CHECKPOINT_BYTES;
    db->persist.journal = journal;
    tli_cursor_open(db, &journal->cursor, tli_log_count(db));

    const tl_status status = load_or_create_file(db, path);
    if (!tli_load_took_effect(status)) {
        tli_journal_release(&journal->file);
        free_journal(db);
    }
    return status;
}

/* ---- The public calls ---- */

tl_status tl_db_open_journal(tl_db *db, const char *path, const tl_journal_desc *desc) {
    if (!db) return TLI_FAIL_NULL("db");
    if (!path) return TLI_FAIL_NULL("path");
    return open_journal(db, path, desc, false, 0);
}

tl_status tl_db_open_file(tl_db *db, const char *path, size_t journal_above) {
    if (!db) return TLI_FAIL_NULL("db");
    if (!path) return TLI_FAIL_NULL("path");
    return open_journal(db, path, NULL, true, journal_above);
}

static tl_status prepare_journal_call(tl_db *db, const char *action) {
    if (!db) return TLI_FAIL(TL_ERR_ARG, "cannot %s: db is NULL", action);
    if (!db->persist.journal) return TLI_FAIL(TL_ERR_ARG, "cannot %s: no journal is open", action);
    return tli_db_quiesce(db, action);
}

tl_status tli_journal_save(tl_db *db) {
    TLI_TRY(make_checkpoint(db, journal_of(db)->on_demand));
    tli_log_trim(db);
    return TL_OK;
}

tl_status tl_db_checkpoint(tl_db *db) {
    TLI_TRY(prepare_journal_call(db, "make a checkpoint"));
    const bool file_is_behind = has_unsaved_changes(db) || tli_has_records(&seen_by_journal(db)->records);
    if (journal_of(db)->on_demand && !file_is_behind) return TL_OK;
    return tli_journal_save(db);
}

tl_status tl_db_close_journal(tl_db *db) {
    TLI_TRY(prepare_journal_call(db, "close the journal"));
    TLI_TRY(finish_journal(db));
    free_journal(db);
    return TL_OK;
}
