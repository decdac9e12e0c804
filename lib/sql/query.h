// Preparing the SQL of a stored check. This is inline so that lib/sandbox, which is not part of this library,
// holds a check to the same rule when it runs as when it was stored.
#ifndef TLI_SQL_QUERY_H
#define TLI_SQL_QUERY_H

#include <sqlite3.h>

#include "base/error.h"

// Makes the connection's last error this thread's.
TLI_INLINE tl_status tli_sql_fail_query(sqlite3 *connection) {
    const int code = sqlite3_errcode(connection) & 0xff;
    if (code == SQLITE_NOMEM) return TLI_FAIL(TL_ERR_NOMEM, "no memory to run a check");
    if (code == SQLITE_AUTH) return TLI_FAIL(TL_ERR_FORMAT, "a check must be one query that only reads");
    return TLI_FAIL(TL_ERR_FORMAT, "%s", sqlite3_errmsg(connection));
}

// TL_ERR_FORMAT unless the text is one statement that gives rows, and writes nothing. The caller finalizes
// `*statement`, also after a failure.
TLI_INLINE tl_status tli_sql_prepare_query(sqlite3 *connection, const char *sql, sqlite3_stmt **statement) {
    const char *rest;
    if (sqlite3_prepare_v2(connection, sql, -1, statement, &rest) != SQLITE_OK)
        return tli_sql_fail_query(connection);
    sqlite3_stmt *second;
    if (sqlite3_prepare_v2(connection, rest, -1, &second, NULL) != SQLITE_OK)
        return tli_sql_fail_query(connection);
    const bool is_alone = second == NULL;
    (void)sqlite3_finalize(second);
    if (!*statement || !is_alone || !sqlite3_stmt_readonly(*statement) || !sqlite3_column_count(*statement))
        return TLI_FAIL(TL_ERR_FORMAT, "a check must be one query that only reads");
    if (sqlite3_bind_parameter_count(*statement))
        return TLI_FAIL(TL_ERR_FORMAT, "a check cannot have parameters");
    return TL_OK;
}

#endif
