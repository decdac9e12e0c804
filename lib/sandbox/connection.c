// A connection that can reach no file.
#include "sandbox/sandbox.h"

tl_status tli_sandbox_open(sqlite3 **connection) {
    sqlite3 *sql = NULL;
    int code = sqlite3_open_v2(":memory:", &sql, SQLITE_OPEN_READWRITE, NULL);
    // SQLite can be told not to count its heap. Large sorts must then go to files, to stay within the limit.
    const char *store = sqlite3_memory_used() ? "PRAGMA temp_store = MEMORY" : "PRAGMA temp_store = FILE";
    if (code == SQLITE_OK) code = sqlite3_exec(sql, store, NULL, NULL, NULL);
    if (code != SQLITE_OK) {
        (void)sqlite3_close(sql);
        return TLI_FAIL(TL_ERR_NOMEM, "cannot start SQLite");
    }
    (void)sqlite3_db_config(sql, SQLITE_DBCONFIG_DEFENSIVE, 1, NULL);
    (void)sqlite3_limit(sql, SQLITE_LIMIT_ATTACHED, 0);
    // The clock and the heap are read only between instructions, and these bound what a single one can do.
    (void)sqlite3_limit(sql, SQLITE_LIMIT_LENGTH, 1 << 20);
    (void)sqlite3_limit(sql, SQLITE_LIMIT_LIKE_PATTERN_LENGTH, 1000);
    *connection = sql;
    return TL_OK;
}

bool tli_sandbox_allows_function(const char *name) {
    return sqlite3_stricmp(name, "load_extension") != 0 && sqlite3_stricmp(name, "fts3_tokenizer") != 0;
}
