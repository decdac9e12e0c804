// Schema edits from SQL: CREATE, ALTER and DROP TABLE, and CREATE and DROP INDEX.
//
// SQLite cannot do these to virtual tables, and nothing here parses them. A statement runs on the *twin*: a
// connection that has an empty ordinary table for each relation that it may name. The twin's authorizer says
// what the statement is about, and its pragmas show the result, from which the schema edits are made.
#ifndef TLI_SANDBOX_DDL_H
#define TLI_SANDBOX_DDL_H

#include "sandbox/sandbox.h"
#include "sql/session.h"

// One statement.
typedef struct tli_ddl {
    bool is_edit;     // otherwise it is for the connection itself, as a query or a TEMP table is
    const char *rest; // what follows an edit
    int error_offset; // of the byte at fault in the statement, or -1
    const char *note; // after it has run: something to tell the user, or NULL

    // The rest is private to lib/sandbox.
    tli_sql_session *session;
    uint64_t version; // of the catalog that the twin is of
    sqlite3 *twin;
    tli_arena arena;
    const char *text;  // the statement alone
    int action;        // an authorizer's code, or 0 if the statement has nothing to do
    const char *table; // these two are names in SQL
    const char *index;
    bool has_query; // CREATE TABLE AS SELECT
} tli_ddl;

/* ---- twin.c ---- */

// Finds out whether the first statement of `sql` is a schema edit. That costs a look at two words, unless
// those could start one. TL_ERR_FORMAT is for what SQLite refuses. Free it even if this fails.
tl_status tli_ddl_prepare(tli_ddl *ddl, tli_sql_session *session, const char *sql);
void tli_ddl_free(tli_ddl *ddl);

/* ---- ddl.c ---- */

// Makes all of the edit or none, as part of the connection's transaction, and gives the connection the new
// tables. The connection must have no authorizer, progress handler or running statement.
tl_status tli_ddl_run(tli_ddl *ddl);

/* ---- Only for lib/sandbox: twin.c ---- */

// Makes a connection's last error this thread's.
tl_status tli_ddl_fail(sqlite3 *connection);

// Whether the statement has these two words in a row, outside quotes and comments. `second` may be NULL.
bool tli_ddl_has_words(const tli_ddl *ddl, const char *first, const char *second);

// The rows of a query on the twin, as texts in the statement's arena. A null is NULL.
typedef struct tli_ddl_rows {
    size_t count, width;
    const char **cells;
} tli_ddl_rows;

// `parameter` is bound to ?1. Write "temp." before a pragma's function, since a table may have its name.
tl_status tli_ddl_ask(tli_ddl *ddl, const char *query, const char *parameter, tli_ddl_rows *rows);

TLI_INLINE const char *const *tli_ddl_row(const tli_ddl_rows *rows, size_t number) {
    TLI_ASSERT(number < rows->count);
    return rows->cells + number * rows->width;
}

// NULL if SQL has no relation of that name.
const tli_sql_relation *tli_ddl_relation(const tli_ddl *ddl, const char *name);

// SQL calls an index that has no name of its own after its table and fields.
typedef struct tli_named_index {
    const char *name;
    tl_index *index;
} tli_named_index;

// All of the database's but those of natural keys.
tl_status tli_ddl_name_indexes(tli_ddl *ddl, tli_named_index **indexes, size_t *count);

/* ---- Only for lib/sandbox: columns.c ---- */

// Describes the columns that the statement's table has on the twin as fields, from the number `first` on.
tl_status tli_ddl_read_fields(tli_ddl *ddl, size_t first, tl_field **fields, size_t *count);

#endif
