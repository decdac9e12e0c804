// A *session*: the state that all the virtual tables of one SQLite connection share.
#ifndef TLI_SQL_SESSION_H
#define TLI_SQL_SESSION_H

#include "sql/model.h"

typedef struct tli_sql_session {
    tli_sql_model model;
    sqlite3 *connection;
    size_t owners;                      // the function TLI_SQL_SESSION, and each registration of the module
    uint64_t attached_version;          // of the catalog, when the virtual tables were made
    bool attaching;                     // tl_sql_attach() is making or dropping them
    bool utf8;                          // otherwise SQLite orders text differently from an index
    struct tli_sql_cursor *just_opened; // a cursor that has not been used yet, or NULL
    size_t open_cursors;
    bool has_checks_module;

    // SQL's transaction, and each of its savepoints, is a nested Taula transaction. See transaction.c.
    size_t depth;             // how many of those are open
    size_t wanted_depth;      // how many SQLite has asked for
    size_t pending_rollbacks; // those that a query loop has held up
    bool in_update;           // one more is open, for the rows of an UPDATE
    bool update_is_over;      // a cursor has been opened since that UPDATE's first row
    tl_table *deleted;        // the rows that the transaction has turned into placeholders; may be NULL

    uint64_t growth; // about how many bytes all its writes have added to the database and its log

    // These are for lib/sandbox, which makes schema edits, and is not part of this library.
    tl_status (*refresh_model)(tli_sql_model *model);
    tl_status (*join_savepoints)(
        struct tli_sql_session *session);                         // opens the Taula transactions that are due
    tl_status (*replace_tables)(struct tli_sql_session *session); // in a savepoint, to roll back if it fails
} tli_sql_session;

// The name of the SQL function that gives a connection's session, and the type of the pointer that it takes.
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

#endif
