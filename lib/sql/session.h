// The virtual tables: one *session* for a connection, a *view* for each table, and their plans and cursors.
#ifndef TLI_SQL_SESSION_H
#define TLI_SQL_SESSION_H

#include "sql/shape.h"

// Orders the text of unsigned integers that are too large for SQLite.
#define TLI_SQL_DIGITS "taula_digits"
#define TLI_SQL_SURVEYED 256 // rows, to find the table that an open reference usually leads to
#define TLI_SQL_AHEAD 4      // rows, that are asked of memory early

typedef struct tli_sql_session {
    tli_sql_model model;
    sqlite3 *connection;
    size_t owners;     // the function that reveals it, and each registration of the module
    uint64_t attached; // the version of the catalog that the views were made for
    bool attaching;
    bool utf8; // otherwise SQLite's order of text is not ours
    struct tli_sql_cursor *just_opened;
    size_t cursors; // that are open

    // SQL's transaction, and each of its savepoints, is one of ours. See transaction.c.
    size_t levels, wanted, abandoned;
    bool in_run, run_is_over;
    tl_table *deleted; // the rows that it has deleted which became placeholders; may be NULL

    uint64_t growth; // about how many bytes all its writes have added to the database and its log
} tli_sql_session;

// The function that reveals a connection's session, and the type of the pointer that it takes.
#define TLI_SQL_SESSION "taula_session"

// Returns SQLite's result code. `*session` is NULL if the connection has none. This is inline so that the
// inspector, which is another library, can read `growth`.
TLI_INLINE int tli_sql_find_session(sqlite3 *connection, tli_sql_session **session) {
    sqlite3_stmt *statement;
    void *found = NULL;
    const int code = sqlite3_prepare_v2(connection, "SELECT " TLI_SQL_SESSION "(?)", -1, &statement, NULL);
    *session = NULL;
    if (code == SQLITE_ERROR && strstr(sqlite3_errmsg(connection), "no such function")) return SQLITE_OK;
    if (code != SQLITE_OK) return code;
    (void)sqlite3_bind_pointer(statement, 1, (void *)&found, TLI_SQL_SESSION, NULL);
    (void)sqlite3_step(statement);
    *session = found;
    return sqlite3_finalize(statement);
}

typedef enum tli_sql_route {
    TLI_SQL_SCAN,
    TLI_SQL_BY_ID,
    TLI_SQL_BY_INDEX,
    TLI_SQL_BY_LINK,
    TLI_SQL_BY_DIGEST, // a hash table that the cursor builds, where SQLite would make an automatic index
    TLI_SQL_BY_BOX
} tli_sql_route;

#define TLI_SQL_MAX_TERMS (TL_MAX_KEY_FIELDS + 2)

typedef struct tli_sql_term {
    int column;
    unsigned char op; // an SQLITE_INDEX_CONSTRAINT
} tli_sql_term;

// A condition that the cursor tests on each row that the terms find. See unsigned.c.
typedef struct tli_sql_check {
    int column, argument, op;
    int of_list; // the argument is one value of an IN
} tli_sql_check;

#define TLI_SQL_MAX_CHECKS 16 // SQLite may test any further constraint again itself

// Each term has an argument. A plan outlives the model, so it names an index by its columns.
typedef struct tli_sql_plan {
    tli_sql_route route;
    int term_count, equal_count; // the equalities come first
    tli_sql_term terms[TLI_SQL_MAX_TERMS];
    int check_count;
    tli_sql_check checks[TLI_SQL_MAX_CHECKS];
    bool list; // the one argument is all of an IN
    bool sorted, descending;
    bool by_key;         // one value of a natural key of one field
    bool may_update;     // it may be the scan of an UPDATE
    tli_sql_index index; // `index.index` is NULL once that has been freed
    char *text;          // for EXPLAIN QUERY PLAN
} tli_sql_plan;

typedef struct tli_sql_view {
    sqlite3_vtab base;
    tli_sql_session *session;
    const uint64_t *live; // the version of the catalog
    uint64_t version;     // and what that was when `shape` was found
    tli_sql_shape *shape;
    tl_id table;     // in the catalog
    tl_id signature; // of the columns that SQLite was told of
    TLI_VEC(tli_sql_plan) plans;
    tli_sql_affinity affinities[]; // as declared
} tli_sql_view;

typedef struct tli_sql_digests {
    int column;
    size_t asked; // look-ups in it that went without the table
    size_t count, mask;
    struct tli_sql_entry *entries;
    uint32_t *firsts;
} tli_sql_digests;

// The rows of a table, in the order of the rows that one of its references leads to.
typedef struct tli_sql_groups {
    int column;
    size_t spent; // on look-ups through the link
    size_t target_count;
    bool whole; // no row leads anywhere else
    tl_id *targets, *ids;
    uint32_t *starts, *numbers;
} tli_sql_groups;

// The rows that a plan finds, by their ids, so that anything may happen to the table meanwhile.
typedef struct tli_sql_found {
    tl_id *ids;
    uint32_t *numbers; // the first `known` say where their rows were
    size_t count, known, capacity;
    size_t limit, total; // rows past the limit are only counted, and some plans count just one of them
    bool failed;
    tli_sql_digests digests;
    tli_sql_groups groups;
} tli_sql_found;

/* ---- module.c ---- */

extern const sqlite3_module tli_sql_module;

// Hands this thread's last failure to SQLite, and returns its result code.
TLI_COLD int tli_sql_fail(tli_sql_view *view);

TLI_COLD int tli_sql_bind_again(tli_sql_view *view);

// The host may do anything between two steps, so every method starts with this.
TLI_INLINE int tli_sql_bind(tli_sql_view *view) {
    return TLI_LIKELY(*view->live == view->version) ? SQLITE_OK : tli_sql_bind_again(view);
}

/* ---- plan.c and estimate.c ---- */

int tli_sql_best_index(sqlite3_vtab *table, sqlite3_index_info *info);

// The share of the rows that have any one value in a column.
double tli_sql_share(tli_sql_shape *shape, tli_sql_column *column);

/* ---- arguments.c ---- */

// An argument as it is; false for want of memory.
bool tli_sql_value(sqlite3_value *argument, tl_value *value);

// Whether a look-up by equality in a column is always exact.
bool tli_sql_is_sure(const tli_sql_column *column);

// Which rows an argument may equal: those with just that value, none, those with the same digest, or any.
typedef enum tli_sql_verdict {
    TLI_SQL_EXACT,
    TLI_SQL_NOTHING,
    TLI_SQL_ALIKE,
    TLI_SQL_EVERYTHING
} tli_sql_verdict;

tli_sql_verdict tli_sql_take(const tli_sql_column *column, sqlite3_value *argument, unsigned char op,
                             tl_value *value, tli_sql_found *found);

/* ---- lookup.c and found.c ---- */

// Lists each row that a plan finds once. Where the planner has SQLite check them, there may be more.
void tli_sql_find(tli_sql_shape *shape, const tli_sql_plan *plan, sqlite3_value **arguments,
                  tli_sql_found *found);

bool tli_sql_found_grow(tli_sql_found *found, size_t more);
void tli_sql_found_free(tli_sql_found *found);

// Whether there is room for more.
TLI_INLINE bool tli_sql_found_add(tli_sql_found *found, tl_id id, size_t number) {
    if (found->total++ >= found->limit) return false;
    if (TLI_UNLIKELY(found->count == found->capacity) && !tli_sql_found_grow(found, 1)) return false;
    found->known += found->known == found->count && number != SIZE_MAX;
    found->ids[found->count].hi = id.hi, found->ids[found->count].lo = id.lo;
    found->numbers[found->count++] = (uint32_t)number;
    return true;
}

/* ---- unsigned.c ---- */

bool tli_sql_needs_exact_check(const tli_sql_column *column, unsigned char op);

// Keeps only the rows that pass the plan's checks. All of them have been listed.
tl_status tli_sql_apply_checks(tli_sql_shape *shape, const tli_sql_plan *plan, sqlite3_value **arguments,
                               tli_sql_found *found);

/* ---- joins.c ---- */

// Notes where the references of some rows lead, if the column is read enough for that to pay. `numbers`
// starts with the row that has just been missed.
void tli_sql_learn_hints(tli_sql_shape *shape, tli_sql_column *column, const uint32_t *numbers, size_t count);

// Builds the groups, once look-ups through the link have cost a good part of that.
void tli_sql_consider_groups(tli_sql_shape *shape, int column, tli_sql_groups *groups);
void tli_sql_groups_free(tli_sql_groups *groups);

// Lists the rows that refer to `id`, which is likely to be the target's row `number`. False if the groups
// cannot tell.
bool tli_sql_list_group(tli_sql_found *found, tl_id id, size_t number);

/* ---- digests.c ---- */

// The rows that have `value` in a column, or unless `exact` at least those that SQL may take to be equal.
void tli_sql_find_by_digest(tli_sql_shape *shape, int column, const tl_value *value, bool exact,
                            tli_sql_found *found);
void tli_sql_digests_free(tli_sql_digests *digests);

// The same for any two readings that SQL may take to be equal, unless one is text and the other a fraction.
uint32_t tli_sql_digest(tl_value value);

/* ---- cursor.c and results.c ---- */

typedef struct tli_sql_cursor {
    sqlite3_vtab_cursor base;
    int at_end;
    int plan;
    tl_id id;
    size_t number; // where the row was
    size_t at;     // in `found`

    // For the short paths, which are open while `*live` is the version that each asks for.
    const uint64_t *live;
    uint64_t version, columns_version;
    const tl_private_head *head;
    size_t row_size;
    tli_sql_shape *shape;
    const tli_sql_shape *keyed; // whose keys the plan is given
    bool grouped;               // and finds in the groups
    bool jumps;                 // about the table, so that rows are worth asking for early

    tli_sql_found found;
    sqlite3_value *arguments[TLI_SQL_MAX_TERMS]; // copies, while there is more to list
} tli_sql_cursor;

// NULL if it has gone. The view is bound.
const unsigned char *tli_sql_current_row(tli_sql_cursor *cursor);

int tli_sql_open(sqlite3_vtab *table, sqlite3_vtab_cursor **cursor);
int tli_sql_close(sqlite3_vtab_cursor *base);
int tli_sql_filter(sqlite3_vtab_cursor *base, int number, const char *text, int count,
                   sqlite3_value **arguments);
int tli_sql_next(sqlite3_vtab_cursor *base);
int tli_sql_eof(sqlite3_vtab_cursor *base);
int tli_sql_column_value(sqlite3_vtab_cursor *base, sqlite3_context *context, int number);

/* ---- stage.c and write.c ---- */

// Puts the row that an INSERT or UPDATE asks for together, in `shape->stage`. `old` is NULL for an INSERT,
// and then `*id` is nil unless the statement gives one; a record table then chooses one.
tl_status tli_sql_stage(tli_sql_shape *shape, sqlite3_value **values, const unsigned char *old, tl_id *id,
                        const unsigned char **row);

// Reads a UUID in any of its forms.
tl_status tli_sql_parse_id(const tli_sql_shape *shape, const tli_sql_column *column, sqlite3_value *argument,
                           tl_id *id);

int tli_sql_update(sqlite3_vtab *table, int count, sqlite3_value **arguments, sqlite3_int64 *rowid);

/* ---- renames.c ---- */

// Called before `row` is written over `old`.
tl_status tli_sql_note_rename(tli_sql_shape *shape, tl_id id, const unsigned char *old,
                              const unsigned char *row);

// Whether a row's reference read as `value` until this run changed a key.
bool tli_sql_used_to_read_as(const tli_sql_model *model, const tli_sql_column *column,
                             const unsigned char *row, const tl_value *value);
void tli_sql_forget_renames(tli_sql_model *model);

/* ---- transaction.c ---- */

int tli_sql_begin(sqlite3_vtab *table);
int tli_sql_sync(sqlite3_vtab *table);
int tli_sql_end(sqlite3_vtab *table);
int tli_sql_savepoint(sqlite3_vtab *table, int number);
int tli_sql_release(sqlite3_vtab *table, int number);
int tli_sql_rollback_to(sqlite3_vtab *table, int number);

// Opens what a write needs. The rows of one UPDATE are a *run*, which is a transaction of its own.
tl_status tli_sql_prepare_write(tli_sql_session *session, bool in_run);
void tli_sql_abort_run(tli_sql_session *session);

// Makes the rollbacks that a query loop was in the way of.
tl_status tli_sql_catch_up(tli_sql_session *session);

#endif
