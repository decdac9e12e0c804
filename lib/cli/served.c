#include "cli/served.h"

#include <math.h>

#include "tool/format.h"

// A binary file of up to this size is saved at each edit, which takes a few milliseconds.
#define JOURNAL_ABOVE ((size_t)1 << 20)

#define MAX_LOADS 4 // before waiting requests get their turn

// In seconds.
#define LOOK_EVERY 0.25
#define CHECKPOINT_AFTER 0.5
#define CHECKPOINT_AGAIN 5.0

/* ---- Loading ---- */

// Each version gets a new database, which so has that version's tables and fields, and no others.
static tl_status load(const cli_served *served, const char *path, cli_database *fresh, bool *journalled) {
    *journalled = !served->read_only && !tli_is_text_name(path) && !tli_is_text_file(path);
    if (*journalled) return cli_open_for_commits(fresh, path, JOURNAL_ABOVE);
    TLI_TRY(cli_open(fresh, path, false));
    return served->read_only ? TL_OK : tl_db_record_changes(fresh->db, true);
}

// The checkpoint is for what a killed writer has left in the journal.
static void start_on_version(cli_served *served) {
    served->edited = false;
    served->told = false;
    served->trouble.status = TL_OK;
    served->next_checkpoint = served->journalled ? cli_now() + CHECKPOINT_AFTER : INFINITY;
}

tl_status cli_served_open(cli_served *served, const char *path, bool read_only) {
    struct stat facts;
    *served = (cli_served){.read_only = read_only};
    if (!read_only && stat(path, &facts) == 0 && !S_ISREG(facts.st_mode))
        return tli_path_check_replaceable(path);
    TLI_TRY(load(served, path, &served->database, &served->journalled));
    start_on_version(served);
    return TL_OK;
}

// The last version stays in view. Its edits must now reach cli_served_save(), which knows the cause.
static void note_unreadable(cli_served *served) {
    tli_error cause;
    tl_set_error(TL_ERR_CONFLICT, "edits are refused until the file can be read again: %s", tl_last_error());
    tli_save_error(&cause);
    // A file that is only half written gives another cause each time.
    const bool lasts = served->trouble.status != TL_OK && strcmp(cause.text, served->trouble.text) == 0;
    if (lasts && !served->told) cli_say("%s", cause.text);
    served->told = lasts;
    served->trouble = cause;
    if (served->journalled && tl_db_record_changes(served->database.db, true) == TL_OK)
        served->journalled = tl_db_close_journal(served->database.db) != TL_OK;
    served->next_checkpoint = INFINITY;
}

static void reload(cli_served *served, tl_inspector *inspector) {
    const char *path = served->database.path;
    const double start = cli_now();
    cli_database fresh;
    bool journalled;
    (void)tli_path_stamp(path, &served->tried);
    tl_status status = load(served, path, &fresh, &journalled);
    if (status == TL_OK) status = tl_inspector_set_db(inspector, fresh.db);
    if (status != TL_OK) {
        note_unreadable(served);
        cli_close(&fresh);
        // A large file must not keep the server busy.
        served->next_try = cli_now() + LOOK_EVERY + 10 * (cli_now() - start);
        return;
    }
    cli_close(&served->database);
    served->database = fresh;
    served->journalled = journalled;
    start_on_version(served);
}

static bool needs_reload(const cli_served *served) {
    const cli_database *database = &served->database;
    tli_stamp stamp;
    if (S_ISFIFO(database->seen.st_mode)) return false;
    if (served->trouble.status == TL_OK) return tl_db_check_file(database->db, database->path) != TL_OK;
    (void)tli_path_stamp(database->path, &stamp);
    return cli_now() >= served->next_try || !tli_stamp_equal(&stamp, &served->tried);
}

/* ---- Saving ---- */

static void take_back(tl_db *db, tl_buffer *changes) {
    if (tl_changes_invert(changes->data, changes->size) == TL_OK)
        (void)tl_db_apply(db, changes->data, changes->size, NULL);
    tl_buffer_free(changes);
    (void)tl_db_take_changes(db, changes);
    (void)tl_db_clear_history(db);
}

// An edit that is not saved is taken back before anyone sees it, and the file is then read again.
tl_status cli_served_save(void *context) {
    cli_served *served = context;
    if (served->journalled) {
        served->edited = true;
        served->next_checkpoint = cli_now() + CHECKPOINT_AFTER;
        return TL_OK;
    }
    tl_buffer changes;
    tl_status status = tl_db_take_changes(served->database.db, &changes);
    if (status == TL_OK && served->trouble.status == TL_OK && !tl_changes_empty(changes.data, changes.size))
        status = cli_save(&served->database);
    if (status != TL_OK && served->trouble.status == TL_OK) {
        tli_save_error(&served->trouble);
        served->next_try = 0;
        served->next_look = 0;
    }
    if (served->trouble.status != TL_OK) take_back(served->database.db, &changes);
    tl_buffer_free(&changes);
    return served->trouble.status == TL_OK ? TL_OK : tli_raise_error(&served->trouble);
}

// A conflict is no failure: the edits stay in the journal, and return with their version.
static tl_status checkpoint(cli_served *served) {
    const tl_status status = tl_db_checkpoint(served->database.db);
    served->next_checkpoint = status == TL_OK ? INFINITY : cli_now() + CHECKPOINT_AGAIN;
    if (status == TL_OK || status == TL_ERR_CONFLICT || !served->edited) return TL_OK;
    return TLI_FAIL(status, "the last edits are only in the journal: %s", tl_last_error());
}

double cli_served_tend(cli_served *served, tl_inspector *inspector, bool requested) {
    if (requested || cli_now() >= served->next_look) {
        // The file may change again while it is being read, and before a request that has come meanwhile.
        for (int loads = 0; loads < MAX_LOADS && needs_reload(served); loads++)
            reload(served, inspector);
        served->next_look = cli_now() + LOOK_EVERY;
        if (served->trouble.status == TL_OK) (void)tl_inspector_set_warning(inspector, NULL);
        if (served->told) (void)tl_inspector_set_warning(inspector, served->trouble.text);
    }
    if (cli_now() >= served->next_checkpoint) (void)cli_finish(checkpoint(served));
    const double due =
        served->next_look < served->next_checkpoint ? served->next_look : served->next_checkpoint;
    return due - cli_now();
}

tl_status cli_served_close(cli_served *served) {
    const bool open = served->journalled && served->edited;
    const tl_status status = open ? checkpoint(served) : TL_OK;
    tli_error cause;
    tli_save_error(&cause);
    if (open) cli_mention_kept_journals(served->database.path);
    cli_close(&served->database);
    return status == TL_OK ? TL_OK : tli_raise_error(&cause);
}
