// Refusing the schema edits after which a stored check could no longer be prepared.
#include <taula/sql.h>

#include "sandbox/sandbox.h"

// SQLite takes a name in double quotes for a string if no column has it. So a check that has lost such a
// column can still be prepared, but only *loosely*.
typedef enum soundness { BROKEN, LOOSE, STRICT } soundness;

typedef struct tli_guarded_check {
    tli_check check;
    soundness before;
} tli_guarded_check;

// TL_ERR_FORMAT if the check is less sound than `wanted`.
static tl_status try_check(sqlite3 *connection, const tli_check *check, soundness wanted) {
    if (wanted == BROKEN) return TL_OK;
    (void)sqlite3_db_config(connection, SQLITE_DBCONFIG_DQS_DML, wanted == LOOSE, NULL);
    return tli_prepare_check(connection, check->sql);
}

static tl_status note_soundness(sqlite3 *connection, tli_guarded_check *guarded) {
    guarded->before = STRICT;
    while (true) {
        const tl_status status = try_check(connection, &guarded->check, guarded->before);
        if (status != TL_ERR_FORMAT) return status;
        guarded->before--;
    }
}

static tl_status refuse_if_less_sound(sqlite3 *connection, tli_guarded_check *guarded) {
    const tl_status status = try_check(connection, &guarded->check, guarded->before);
    if (status != TL_ERR_FORMAT) return status;
    return TLI_FAIL(TL_ERR_RESTRICTED,
                    "this would break the check '%s' (%s): change or remove the check first",
                    guarded->check.name, tl_last_error());
}

// On a connection of its own, since the caller's may be in a transaction, or have tables that checks do not.
static tl_status for_each_check(const tli_check_guard *guard,
                                tl_status (*visit)(sqlite3 *connection, tli_guarded_check *guarded)) {
    if (guard->count == 0) return TL_OK;
    sqlite3 *connection;
    TLI_TRY(tli_sandbox_open(&connection));
    tl_status status = tl_sql_attach(guard->db, connection);
    for (size_t i = 0; i < guard->count && status == TL_OK; i++)
        status = visit(connection, &guard->checks[i]);
    (void)sqlite3_close(connection);
    return status;
}

static tl_status note_checks(tli_check_guard *guard) {
    if (tl_table_count(tli_table_called(guard->db, TL_CHECKS_TABLE)) == 0) return TL_OK;
    tli_check *checks;
    TLI_TRY(tli_checks_list(guard->db, &guard->arena, &checks, &guard->count));
    guard->checks = tli_arena_array(&guard->arena, guard->count, sizeof *guard->checks);
    if (!guard->checks) return TL_ERR_NOMEM;
    for (size_t i = 0; i < guard->count; i++)
        guard->checks[i].check = checks[i];
    return for_each_check(guard, note_soundness);
}

tl_status tli_check_guard_begin(tli_check_guard *guard, tl_db *db) {
    *guard = (tli_check_guard){.db = db};
    tl_status status = note_checks(guard);
    if (status == TL_OK) status = tl_db_begin(db, NULL);
    if (status != TL_OK) tli_arena_free(&guard->arena);
    return status;
}

tl_status tli_check_guard_end(tli_check_guard *guard, tl_status status) {
    if (status == TL_OK) status = for_each_check(guard, refuse_if_less_sound);
    tli_arena_free(&guard->arena);
    return tli_commit_or_roll_back(guard->db, status);
}
