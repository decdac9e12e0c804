// The virtual tables, one for each relation, with their plans and cursors.
//
// A read goes through plan.c, which chooses how to find the rows; lookup.c, which lists them; and cursor.c,
// which steps through the list. A write goes through write.c and stage.c, inside what transaction.c opens.
#ifndef TLI_SQL_VTAB_H
#define TLI_SQL_VTAB_H

#include "sql/session.h"

// The collation that orders the text of unsigned integers that are too large for SQLite.
#define TLI_SQL_DIGITS "taula_digits"

// How many rows are read to find the table that an untargeted reference usually leads to.
#define TLI_SQL_SURVEY_ROWS 256

// How many rows ahead of the current one are prefetched.
#define TLI_SQL_PREFETCH_DISTANCE 4

/* ---- Plans ---- */

// How a plan finds its rows.
typedef enum tli_sql_access {
    TLI_SQL_SCAN,
    TLI_SQL_BY_ID,
    TLI_SQL_BY_INDEX,
    TLI_SQL_BY_LINK,
    TLI_SQL_BY_HASH, // in a hash table that the cursor builds, where SQLite would make an automatic index
    TLI_SQL_BY_BOX
} tli_sql_access;

// An equality on each field of a key, and two bounds.
#define TLI_SQL_MAX_TERMS (TL_MAX_KEY_FIELDS + 2)

// A constraint by which a plan finds rows. Term N takes argument N of xFilter.
typedef struct tli_sql_term {
    int column;
    unsigned char op; // an SQLITE_INDEX_CONSTRAINT
} tli_sql_term;

// A constraint on a TL_U64, which the cursor tests on each row that the terms find. See arguments.c.
typedef struct tli_sql_check {
    int column, argument, op;
    int of_list; // the argument is one value of an IN. An int, so that there is no padding to compare
} tli_sql_check;

#define TLI_SQL_MAX_CHECKS 16 // any further constraint is left to SQLite

// A plan outlives the model that it was made for, so it identifies an index by its columns.
typedef struct tli_sql_plan {
    tli_sql_access access;
    int term_count, equal_count; // the equalities come first, except in a box
    tli_sql_term terms[TLI_SQL_MAX_TERMS];
    int check_count;
    tli_sql_check checks[TLI_SQL_MAX_CHECKS];
    bool takes_list; // the one argument is the whole list of an IN
    bool sorted, descending;
    bool by_key;         // it finds one value of a natural key of one field
    bool may_update;     // it may be the scan of an UPDATE
    tli_sql_index index; // `index.index` is NULL once the table no longer has that index
    char *text;          // for EXPLAIN QUERY PLAN
} tli_sql_plan;

TLI_INLINE bool tli_sql_is_lower_bound(int op) {
    return op == SQLITE_INDEX_CONSTRAINT_GT || op == SQLITE_INDEX_CONSTRAINT_GE;
}

TLI_INLINE bool tli_sql_is_upper_bound(int op) {
    return op == SQLITE_INDEX_CONSTRAINT_LT || op == SQLITE_INDEX_CONSTRAINT_LE;
}

/* ---- Virtual tables ---- */

typedef struct tli_sql_vtab {
    sqlite3_vtab base;
    tli_sql_session *session;
    const uint64_t *catalog_version; // the database's own counter
    uint64_t version;                // what that was when `relation` was found
    tli_sql_relation *relation;
    tl_id table;     // in the catalog
    tl_id signature; // a hash of the columns that were declared to SQLite
    TLI_VEC(tli_sql_plan) plans;
    tli_sql_affinity affinities[]; // as declared
} tli_sql_vtab;

/* ---- Lists of rows ---- */

// A table's rows, by the hash of one column.
typedef struct tli_sql_hash_table {
    int column;
    size_t lookups; // by that column, which were made before the hash table was built
    size_t count, mask;
    struct tli_sql_hash_entry *entries;
    uint32_t *buckets; // the first entry of each chain; NULL until it is built
} tli_sql_hash_table;

// A table's rows, grouped by the row that one of its references leads to. Group N has the rows that refer to
// `targets[N]`, which are those from `starts[N]` up to `starts[N + 1]` in `ids` and `numbers`.
typedef struct tli_sql_groups {
    int column;
    size_t spent; // the cost so far of look-ups through the link
    size_t target_count;
    bool complete;  // every row whose reference is not nil is in a group
    tl_id *targets; // the one allocation, which holds the other arrays too
    tl_id *ids;
    uint32_t *starts; // NULL until the groups are built
    uint32_t *numbers;
} tli_sql_groups;

// The rows that a plan finds. They are held by their ids, so the table may change meanwhile.
typedef struct tli_sql_rows {
    tl_id *ids;
    uint32_t *numbers; // where the first `located` of the rows were in their table
    size_t count, located, capacity;
    size_t limit; // rows past this many are only counted
    size_t total; // with those. Some plans stop counting at the first one past the limit
    bool failed;  // memory ran out

    // These last from one look-up to the next.
    tli_sql_hash_table hashed;
    tli_sql_groups groups;
} tli_sql_rows;

/* ---- module.c ---- */

// Hands this thread's last error to SQLite, and returns its result code.
TLI_COLD int tli_sql_fail(tli_sql_vtab *vtab);

TLI_COLD int tli_sql_rebind(tli_sql_vtab *vtab);

// Whether `vtab->relation` is of the present catalog, and so may be used.
TLI_INLINE bool tli_sql_is_bound(const tli_sql_vtab *vtab) {
    return *vtab->catalog_version == vtab->version;
}

// The host may change the catalog between two steps of a statement, so every method starts with this.
TLI_INLINE int tli_sql_bind(tli_sql_vtab *vtab) {
    if (TLI_LIKELY(tli_sql_is_bound(vtab))) return SQLITE_OK;
    return tli_sql_rebind(vtab);
}

/* ---- plan.c ---- */

int tli_sql_best_index(sqlite3_vtab *table, sqlite3_index_info *info);

/* ---- arguments.c ---- */

// An argument as an SQL value, with no conversion. False if there is no memory.
bool tli_sql_value(sqlite3_value *argument, tl_value *value);

// Whether a look-up by equality in this column always finds just the rows that SQL takes to be equal.
bool tli_sql_equality_is_exact(const tli_sql_column *column);

// Which rows SQL may take to be equal to an argument.
typedef enum tli_sql_match {
    TLI_SQL_MATCH_EXACT,     // those that have just that value
    TLI_SQL_MATCH_NONE,      // none
    TLI_SQL_MATCH_SAME_HASH, // some of those whose values have the same tli_sql_hash()
    TLI_SQL_MATCH_ANY        // any row
} tli_sql_match;

// Converts the argument of a constraint to a value to look for. If there is no memory, it sets `rows->failed`
// and matches none.
tli_sql_match tli_sql_convert_argument(const tli_sql_column *column, sqlite3_value *argument,
                                       unsigned char op, tl_value *value, tli_sql_rows *rows);

// Whether a constraint should become one of a plan's checks.
bool tli_sql_needs_check(const tli_sql_column *column, unsigned char op);

// Keeps only the rows that pass the plan's checks. The list must have had no limit.
tl_status tli_sql_apply_checks(tli_sql_relation *relation, const tli_sql_plan *plan,
                               sqlite3_value **arguments, tli_sql_rows *rows);

/* ---- lookup.c ---- */

// Lists each row that a plan finds once. Where the plan has SQLite test the rows again, it may list others
// too.
void tli_sql_find(tli_sql_relation *relation, const tli_sql_plan *plan, sqlite3_value **arguments,
                  tli_sql_rows *rows);

// For an ordered table, after tli_sql_find() has stopped at the limit. If the plan has so many rows that a
// walk through the table soon meets that many, it lists those instead, and returns true. Otherwise the list
// is void.
bool tli_sql_find_first_rows(tli_sql_relation *relation, const tli_sql_plan *plan, sqlite3_value **arguments,
                             tli_sql_rows *rows);

// Makes room for `more` further rows, or sets `rows->failed`.
bool tli_sql_rows_reserve(tli_sql_rows *rows, size_t more);
void tli_sql_rows_free(tli_sql_rows *rows);

// Keeps the memory, the hash table and the groups.
TLI_INLINE void tli_sql_rows_clear(tli_sql_rows *rows) {
    rows->count = 0;
    rows->located = 0;
    rows->total = 0;
}

// `number` may be TLI_SQL_NO_ROW. Returns false past the limit, or if there is no memory.
TLI_INLINE bool tli_sql_rows_add(tli_sql_rows *rows, tl_id id, size_t number) {
    rows->total++;
    if (rows->total > rows->limit) return false;
    if (TLI_UNLIKELY(rows->count == rows->capacity) && !tli_sql_rows_reserve(rows, 1)) return false;
    if (rows->located == rows->count && number != TLI_SQL_NO_ROW) rows->located++;
    // By halves, so that an id that came in two registers is not spilled and reloaded as a vector.
    rows->ids[rows->count].hi = id.hi;
    rows->ids[rows->count].lo = id.lo;
    rows->numbers[rows->count] = (uint32_t)number;
    rows->count++;
    return true;
}

/* ---- row_order.c: for an ordered table ---- */

// Lists its first `count` rows, into an empty list that has room.
void tli_sql_list_in_order(const tli_sql_relation *relation, size_t count, tli_sql_rows *rows);

// Puts a list into the table's order, or sets `rows->failed`.
void tli_sql_sort_by_position(const tli_sql_relation *relation, tli_sql_rows *rows);

/* ---- joins.c ---- */

// Sets the hints of some rows, if the column is read often enough for that to pay. `numbers` starts with the
// row that is being read, and goes on with those that will be.
void tli_sql_learn_hints(tli_sql_relation *relation, tli_sql_column *column, const uint32_t *numbers,
                         size_t count);

// Builds the groups, once look-ups through the link have cost a good part of what that will.
void tli_sql_consider_groups(tli_sql_relation *relation, int column, tli_sql_groups *groups);
void tli_sql_groups_free(tli_sql_groups *groups);

// Lists the rows that refer to `id`, which is likely to be the target's row `number`. False if there is no
// such group.
bool tli_sql_list_group(tli_sql_rows *rows, tl_id id, size_t number);

// The same for any two values that SQL may take to be equal, unless one is text and the other a fraction.
uint32_t tli_sql_hash(tl_value value);

// Lists the rows that have `value` in a column. Unless `exact`, it lists all whose values have its hash.
void tli_sql_find_by_hash(tli_sql_relation *relation, int column, const tl_value *value, bool exact,
                          tli_sql_rows *rows);

// Drops what is there if it was for another column.
void tli_sql_hash_table_select(tli_sql_hash_table *hashed, int column);
void tli_sql_hash_table_free(tli_sql_hash_table *hashed);

/* ---- cursor.c ---- */

int tli_sql_open(sqlite3_vtab *table, sqlite3_vtab_cursor **opened);
int tli_sql_close(sqlite3_vtab_cursor *base);
int tli_sql_filter(sqlite3_vtab_cursor *base, int plan_number, const char *plan_text, int count,
                   sqlite3_value **arguments);
int tli_sql_next(sqlite3_vtab_cursor *base);
int tli_sql_eof(sqlite3_vtab_cursor *base);
int tli_sql_column_value(sqlite3_vtab_cursor *base, sqlite3_context *context, int column_number);

/* ---- stage.c ---- */

// Puts the row that an INSERT or UPDATE asks for together, in `relation->stage`. `old` is NULL for an INSERT,
// and then `*id` is nil unless the statement gives one. For a record table, a nil one is replaced.
tl_status tli_sql_stage(tli_sql_relation *relation, sqlite3_value **values, const unsigned char *old,
                        tl_id *id, const unsigned char **row);

// Reads a UUID in any of its forms.
tl_status tli_sql_parse_id(const tli_sql_relation *relation, const tli_sql_column *column,
                           sqlite3_value *argument, tl_id *id);

// Remembers a row's key if an UPDATE is about to change it, by writing `row` over `old`.
tl_status tli_sql_note_former_key(tli_sql_relation *relation, tl_id id, const unsigned char *old,
                                  const unsigned char *row);
void tli_sql_forget_former_keys(tli_sql_model *model);

/* ---- write.c ---- */

int tli_sql_update(sqlite3_vtab *table, int count, sqlite3_value **arguments, sqlite3_int64 *rowid);

// Hands the last error to SQLite for a row that could not be written, and takes back what an UPDATE must not
// keep. Returns the result code.
int tli_sql_fail_update(tli_sql_vtab *vtab, int on_conflict, bool is_update);

/* ---- checks.c ---- */

// Its client data is the session.
extern const sqlite3_module tli_sql_checks_module;

/* ---- transaction.c ---- */

int tli_sql_begin(sqlite3_vtab *table);
int tli_sql_sync(sqlite3_vtab *table);
int tli_sql_end(sqlite3_vtab *table);
int tli_sql_savepoint(sqlite3_vtab *table, int number);
int tli_sql_release(sqlite3_vtab *table, int number);
int tli_sql_rollback_to(sqlite3_vtab *table, int number);

// Opens the transactions that the write of one row needs.
tl_status tli_sql_prepare_write(tli_sql_session *session, bool is_update);

// Takes back the rows that the running UPDATE has written.
void tli_sql_abort_update(tli_sql_session *session);

// Makes the rollbacks that a query loop has held up. TL_ERR_BUSY if one still does.
tl_status tli_sql_finish_rollbacks(tli_sql_session *session);

#endif
