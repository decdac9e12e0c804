/// SQL for a database, through SQLite: statements can read and write its live rows, and it can be exported as
/// an SQLite file. These calls are in the library `taula-sql`.
#ifndef TAULA_SQL_H
#define TAULA_SQL_H

#include "db.h"

TL_BEGIN_C

struct sqlite3;

/// Gives an SQLite connection a virtual table, in its `temp` schema, for each table, link and grid layer of
/// `db`. Use the connection only where the database could be written.
///
/// Call this again after adding tables or changing fields. Until then, using a table whose fields have
/// changed gives an error. Adding an index needs no further call.
///
/// The caller still owns both. Before freeing the database, either close the connection, or call this with a
/// NULL `db`, which removes the virtual tables.
///
/// Fails with TL_ERR_BUSY while the connection has a transaction open or a statement running, and with
/// TL_ERR_EXISTS if it has the tables of another database.
TL_API tl_status tl_sql_attach(tl_db *db, struct sqlite3 *connection);

/// Writes everything that is not transient to an ordinary SQLite file, with keys, foreign keys and indexes.
/// The file is replaced atomically, so `path` is always either the old file or the whole new one. Fails with
/// TL_ERR_IO if it cannot be written.
TL_API tl_status tl_sql_export(tl_db *db, const char *path);

TL_END_C
#endif
