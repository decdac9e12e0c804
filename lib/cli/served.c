// The file that `taula serve` shows: reloading it when it changes, and saving edits to it.
#include "cli/served.h"

#include <errno.h>
#include <math.h>

#include "tool/format.h"

// A binary file of up to this size is saved at each edit, which takes a few milliseconds.
#define JOURNAL_ABOVE ((size_t)1 << 20)

#define MAX_LOADS 4 // before waiting requests get their turn

// In seconds.
#define CHECK_EVERY 0.25
#define CHECKPOINT_AFTER 0.5 // the last edit
#define CHECKPOINT_RETRY 5.0

static bool refuses_edits(const cli_served *served) {
    return served->refusal.status != TL_OK;
}

/* ---- Loading ---- */

// Each version gets a new database, so that it has that version's tables and fields, and no others.
static tl_status load(const cli_served *served, const char *path, cli_database *fresh, bool *journalled) {
    *journalled = !served->read_only && !tli_is_text_name(path) && !tli_is_text_file(path);
    if (*journalled) return cli_open_for_commits(fresh, path, JOURNAL_ABOVE);
    TLI_TRY(cli_open(fresh, path, false));
    if (served->read_only) return TL_OK;
    return tl_db_record_changes(fresh->db, true);
}

// Resets the state for a version that has just been loaded.
static void start_on_version(cli_served *served) {
    served->edited = false;
    served->refusal_reported = false;
    served->refusal.status = TL_OK;
    // A writer that was killed may have left edits in the journal.
    served->next_checkpoint = served->journalled ? cli_now() + CHECKPOINT_AFTER : INFINITY;
}

static tl_status make_file(const char *path) {
    cli_database empty;
    tl_status status = cli_open(&empty, path, true);
    if (status == TL_OK) status = cli_save(&empty);
    cli_close(&empty);
    return status;
}

tl_status cli_served_open(cli_served *served, const char *path, bool read_only) {
    struct stat file;
    *served = (cli_served){.read_only = read_only};
    if (!read_only && stat(path, &file) == 0 && !S_ISREG(file.st_mode))
        return tli_path_check_replaceable(path);
    served->is_new = !read_only && lstat(path, &file) != 0 && errno == ENOENT;
    if (served->is_new) TLI_TRY(make_file(path));
    TLI_TRY(load(served, path, &served->database, &served->journalled));
    start_on_version(served);
    return TL_OK;
}

void cli_served_remove_if_new(const cli_served *served) {
    const cli_database *database = &served->database;
    if (!served->is_new || !database->db) return;
    if (tl_db_check_file(database->db, database->path) == TL_OK) (void)remove(database->path);
}

// Goes on showing the last version, but refuses edits, with the last error as the cause.
static void note_unreadable(cli_served *served) {
    tli_error cause;
    tl_set_error(TL_ERR_CONFLICT, "edits are refused until the file can be read again: %s", tl_last_error());
    tli_save_error(&cause);
    // A file that is still being written gives another cause each time, so only one that repeats is reported.
    const bool repeats = refuses_edits(served) && strcmp(cause.text, served->refusal.text) == 0;
    if (repeats && !served->refusal_reported) cli_say("%s", cause.text);
    served->refusal_reported = repeats;
    served->refusal = cause;

    // Without the journal, edits get as far as cli_served_save(), which refuses them with this cause.
    if (served->journalled && tl_db_record_changes(served->database.db, true) == TL_OK)
        served->journalled = tl_db_close_journal(served->database.db) != TL_OK;
    served->next_checkpoint = INFINITY;
}

static void reload(cli_served *served, tl_inspector *inspector) {
    const char *path = served->database.path;
    const double start = cli_now();
    cli_database fresh;
    bool journalled;
    (void)tli_path_stamp(path, &served->last_tried);
    tl_status status = load(served, path, &fresh, &journalled);
    if (status == TL_OK) status = tl_inspector_set_db(inspector, fresh.db);
    if (status != TL_OK) {
        note_unreadable(served);
        cli_close(&fresh);
        // Retries of a large file must take only a small part of the server's time.
        served->next_retry = cli_now() + CHECK_EVERY + 10 * (cli_now() - start);
        return;
    }
    cli_close(&served->database);
    served->database = fresh;
    served->journalled = journalled;
    start_on_version(served);
}

static bool needs_reload(const cli_served *served) {
    const cli_database *database = &served->database;
    if (S_ISFIFO(database->file.st_mode)) return false;
    if (!refuses_edits(served)) return tl_db_check_file(database->db, database->path) != TL_OK;
    tli_stamp stamp;
    (void)tli_path_stamp(database->path, &stamp);
    return cli_now() >= served->next_retry || !tli_stamp_equal(&stamp, &served->last_tried);
}

/* ---- Saving ---- */

// Undoes `changes`, and leaves no trace in the history. They are replaced by the changes of the undoing.
static void revert(tl_db *db, tl_buffer *changes) {
    if (tl_changes_invert(changes->data, changes->size) == TL_OK)
        (void)tl_db_apply(db, changes->data, changes->size, NULL);
    tl_buffer_free(changes);
    (void)tl_db_take_changes(db, changes);
    (void)tl_db_clear_history(db);
}

// An edit that is not saved is reverted before anyone sees it, and the file is then read again.
tl_status cli_served_save(void *context) {
    cli_served *served = context;
    TLI_ASSERT(!served->read_only);
    if (served->journalled) {
        served->edited = true;
        served->next_checkpoint = cli_now() + CHECKPOINT_AFTER;
        return TL_OK;
    }
    tl_buffer changes;
    tl_status status = tl_db_take_changes(served->database.db, &changes);
    if (status == TL_OK && !refuses_edits(served) && !tl_changes_empty(changes.data, changes.size))
        status = cli_save(&served->database);
    if (status != TL_OK && !refuses_edits(served)) {
        tli_save_error(&served->refusal);
        served->next_retry = 0;
        served->next_check = 0;
    }
    if (refuses_edits(served)) revert(served->database.db, &changes);
    tl_buffer_free(&changes);
    if (refuses_edits(served)) return tli_raise_error(&served->refusal);
    return TL_OK;
}

// Writes the journal's edits into the file. It is no failure if another program has replaced the file: the
// edits stay in the journal, and apply again if their version of the file comes back.
static tl_status checkpoint(cli_served *served) {
    TLI_ASSERT(served->journalled);
    const tl_status status = tl_db_checkpoint(served->database.db);
    served->next_checkpoint = status == TL_OK ? INFINITY : cli_now() + CHECKPOINT_RETRY;
    if (status == TL_OK || status == TL_ERR_CONFLICT || !served->edited) return TL_OK;
    return TLI_FAIL(status, "the last edits are only in the journal: %s", tl_last_error());
}

double cli_served_update(cli_served *served, tl_inspector *inspector, bool requested) {
    if (requested || cli_now() >= served->next_check) {
        // The file may change again while it is being read, and before a request that has come meanwhile.
        for (int loads = 0; loads < MAX_LOADS && needs_reload(served); loads++)
            reload(served, inspector);
        served->next_check = cli_now() + CHECK_EVERY;
        if (!refuses_edits(served)) (void)tl_inspector_set_warning(inspector, NULL);
        if (served->refusal_reported) (void)tl_inspector_set_warning(inspector, served->refusal.text);
    }
    if (cli_now() >= served->next_checkpoint) (void)cli_report(checkpoint(served));
    const double due =
        served->next_check < served->next_checkpoint ? served->next_check : served->next_checkpoint;
    return due - cli_now();
}

tl_status cli_served_close(cli_served *served) {
    tl_status status = TL_OK;
    tli_error cause;
    if (served->journalled && served->edited) {
        status = checkpoint(served);
        tli_save_error(&cause); // the calls below may set another error
        cli_warn_of_other_journals(served->database.path);
    }
    cli_close(&served->database);
    if (status != TL_OK) return tli_raise_error(&cause);
    return TL_OK;
}
