// Calls into the library above the core that a macro names. It is C and C++.
#include <taula/taula.h>

#if defined(USE_text)
#include <taula/import.h>
#include <taula/text.h>

static bool works(tl_db *db) {
    tl_buffer text;
    if (tl_db_save_text(db, &text) != TL_OK) return false;
    tl_buffer_free(&text);
    return tl_import(db, NULL, NULL) == TL_ERR_ARG; // a static link then needs zlib
}
#elif defined(USE_sql)
#include <sqlite3.h>
#include <taula/sql.h>

static bool works(tl_db *db) {
    sqlite3 *connection;
    const bool attached =
        sqlite3_open(":memory:", &connection) == SQLITE_OK && !tl_sql_attach(db, connection);
    return sqlite3_close(connection) == SQLITE_OK && attached;
}
#elif defined(USE_inspector)
#include <taula/inspector.h>

static bool works(tl_db *db) {
    (void)db;
    return !tl_inspector_new(NULL, NULL) && tl_last_status() == TL_ERR_ARG;
}
#else
static bool works(tl_db *db) {
    return tl_db_check(db) == TL_OK;
}
#endif

int main(void) {
    tl_db *db = tl_db_new(NULL);
    const bool worked = works(db);
    tl_db_free(db);
    return !worked;
}
