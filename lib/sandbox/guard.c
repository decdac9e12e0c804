// Finding the stored checks that a schema edit or a merge breaks: those that can no longer be prepared, and
// those that look for a value by a name that it no longer has.
#include <taula/sql.h>

#include "sandbox/sandbox.h"
#include "schema/types.h"
#include "sql/session.h"

// SQLite takes a name in double quotes for a string if no column has it. So a check that has lost such a
// column can still be prepared, but only *loosely*.
typedef enum soundness { BROKEN, LOOSE, STRICT } soundness;

// How well a check suits one database.
typedef struct tli_check_health {
    soundness soundness;
    tli_string error;    // why it is not STRICT
    size_t former_names; // how often it reads a field, and has a former name of one of that field's values
    tli_string renames;  // what those are called now
} tli_check_health;

/* ---- Examining checks ---- */

typedef struct examination {
    const tli_sql_model *model;
    const char *sql;
    tli_check_health *health;
} examination;

// NOLINTNEXTLINE(misc-no-recursion): no deeper than TL_MAX_NESTING
static void note_former_names(const examination *own, const tl_field *field) {
    tli_check_health *health = own->health;
    for (size_t i = 0; i < field->name_count; i++) {
        const tl_name *name = &field->names[i];
        if (tli_is_first_name(field, name) || !tli_sql_quotes_name(own->sql, name->name)) continue;
        health->former_names++;
        tli_string rename = {.allocator = health->renames.allocator};
        tli_string_format(&rename, "the value '%s' of %s is renamed to '%s'", name->name, field->name,
                          tli_name_of(field, name->value)->name);
        if (!strstr(tli_string_text(&health->renames), tli_string_text(&rename)))
            tli_string_format(&health->renames, "%s%s", health->renames.count ? ", and " : "",
                              tli_string_text(&rename));
        if (rename.failed) health->renames.failed = true;
    }
    for (size_t i = 0; i < field->field_count; i++)
        note_former_names(own, &field->fields[i]);
}

static void note_column(void *ctx, const char *table, const char *name) {
    const examination *own = ctx;
    for (size_t i = 0; i < own->model->relation_count; i++) {
        const tli_sql_relation *relation = &own->model->relations[i];
        if (strcmp(relation->name, table) != 0) continue;
        for (int number = 0; number < relation->column_count; number++) {
            const tli_sql_column *column = &relation->columns[number];
            if (column->field && strcmp(column->name, name) == 0) note_former_names(own, column->field);
        }
    }
}

static tl_status examine_check(sqlite3 *connection, examination *own) {
    tli_check_health *health = own->health;
    for (health->soundness = STRICT; health->soundness != BROKEN; health->soundness--) {
        health->former_names = 0;
        (void)sqlite3_db_config(connection, SQLITE_DBCONFIG_DQS_DML, health->soundness == LOOSE, NULL);
        const tl_status status =
            tli_prepare_check(connection, own->sql, (tli_column_listener){note_column, own});
        if (status == TL_OK) break;
        if (status != TL_ERR_FORMAT) return status;
        health->error.count = 0;
        tli_string_put(&health->error, tl_last_error());
    }
    TLI_TRY(tli_string_status(&health->error));
    return tli_string_status(&health->renames);
}

static tl_status examine_on(sqlite3 *connection, tli_check_guard *guard, tli_check_health *healths) {
    tli_sql_session *session;
    if (tli_sql_find_session(connection, &session) != SQLITE_OK || !session)
        return TLI_FAIL(TL_ERR_NOMEM, "no memory to examine the checks");
    for (size_t i = 0; i < guard->count; i++) {
        const tli_string empty = {.allocator = tli_arena_allocator(&guard->arena)};
        healths[i] = (tli_check_health){.error = empty, .renames = empty};
        TLI_TRY(
            examine_check(connection, &(examination){&session->model, guard->checks[i].sql, &healths[i]}));
    }
    return TL_OK;
}

// Stores the health of each of the guard's checks in `db`. It uses a connection of its own, since the
// caller's may be in a transaction, or have tables that checks do not.
static tl_status examine(tli_check_guard *guard, tl_db *db, tli_check_health **healths) {
    *healths = NULL;
    if (guard->count == 0) return TL_OK;
    *healths = tli_arena_array(&guard->arena, guard->count, sizeof **healths);
    if (!*healths) return TL_ERR_NOMEM;
    sqlite3 *connection;
    TLI_TRY(tli_sandbox_open(&connection));
    tl_status status = tl_sql_attach(db, connection);
    if (status == TL_OK) status = examine_on(connection, guard, *healths);
    (void)sqlite3_close(connection);
    return status;
}

// Why a check is worse off than it was, or NULL if it is not.
static const char *harm_done(const tli_check_health *before, tli_check_health *after) {
    if (after->soundness < before->soundness) return tli_string_text(&after->error);
    if (before->soundness != BROKEN && after->former_names > before->former_names)
        return tli_string_text(&after->renames);
    return NULL;
}

static tl_status list_checks(tli_check_guard *guard) {
    if (tl_table_count(tli_table_called(guard->db, TL_CHECKS_TABLE)) == 0) return TL_OK;
    return tli_checks_list(guard->db, &guard->arena, &guard->checks, &guard->count);
}

/* ---- Schema edits ---- */

tl_status tli_check_guard_begin(tli_check_guard *guard, tl_db *db) {
    *guard = (tli_check_guard){.db = db};
    tl_status status = list_checks(guard);
    if (status == TL_OK) status = examine(guard, db, &guard->before);
    if (status == TL_OK) status = tl_db_begin(db, NULL);
    if (status != TL_OK) tli_arena_free(&guard->arena);
    return status;
}

static tl_status refuse_harm(tli_check_guard *guard) {
    tli_check_health *after;
    TLI_TRY(examine(guard, guard->db, &after));
    for (size_t i = 0; i < guard->count; i++) {
        const char *harm = harm_done(&guard->before[i], &after[i]);
        if (!harm) continue;
        return TLI_FAIL(TL_ERR_RESTRICTED,
                        "this would break the check '%s' (%s): change or remove the check first",
                        guard->checks[i].name, harm);
    }
    return TL_OK;
}

tl_status tli_check_guard_end(tli_check_guard *guard, tl_status status) {
    if (status == TL_OK) status = refuse_harm(guard);
    tli_arena_free(&guard->arena);
    return tli_commit_or_roll_back(guard->db, status);
}

/* ---- Merges ---- */

static tl_status compare_with_sides(tli_check_guard *guard, tl_db *ours, tl_db *theirs,
                                    void (*found)(const char *check, const char *cause)) {
    tli_check_health *merged;
    tli_check_health *in_ours;
    tli_check_health *in_theirs;
    TLI_TRY(list_checks(guard));
    TLI_TRY(examine(guard, guard->db, &merged));
    TLI_TRY(examine(guard, ours, &in_ours));
    TLI_TRY(examine(guard, theirs, &in_theirs));
    for (size_t i = 0; i < guard->count; i++) {
        const char *harm = harm_done(&in_ours[i], &merged[i]);
        if (!harm) harm = harm_done(&in_theirs[i], &merged[i]);
        if (harm) found(guard->checks[i].name, harm);
    }
    return TL_OK;
}

tl_status tli_find_broken_checks(tl_db *merged, tl_db *ours, tl_db *theirs,
                                 void (*found)(const char *check, const char *cause)) {
    tli_check_guard guard = {.db = merged};
    const tl_status status = compare_with_sides(&guard, ours, theirs, found);
    tli_arena_free(&guard.arena);
    return status;
}
