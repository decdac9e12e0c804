/// The inspector is an HTTP server inside the host program, through which a browser or a tool can read and
/// edit a live database. These calls are in the library `taula-inspector`.
///
/// The server's threads never touch the database. Each request waits until the host calls
/// tl_inspector_poll(), and is carried out there. On systems other than Linux, starting an inspector makes
/// the process ignore SIGPIPE.
#ifndef TAULA_INSPECTOR_H
#define TAULA_INSPECTOR_H

#include "db.h"

TL_BEGIN_C

typedef struct tl_inspector tl_inspector;

/// The options of tl_inspector_new(). Every member may be left as zero.
typedef struct tl_inspector_desc {
    /// The IPv4 address to listen on, in digits. NULL means "127.0.0.1". Traffic is not encrypted.
    const char *address;
    uint16_t port;  ///< The port to listen on. 0 means any that is free.
    bool read_only; ///< Refuse every edit.
    /// How many connections are served at once, each by its own thread: from 3 to 1,000. 0 means 128.
    unsigned connections;
    double sql_seconds; ///< For how long one SQL request may hold up a poll. 0 means 0.1 seconds.
    /// Called when a request is waiting for a poll, so that a host that sleeps can wake up. It is called on
    /// the server's threads, which have little stack.
    void (*wake)(void *ctx);
    /// Called inside the poll after each edit, undo and redo, before the client is answered. This is the
    /// place to save. If it fails, the client gets that failure as its answer, and it is up to the host to
    /// take the edit back.
    tl_status (*edited)(void *ctx);
    void *ctx;         ///< Passed to `wake` and `edited`.
    const char *title; ///< What the page calls this database, as in its browser tab. It is copied.
} tl_inspector_desc;

/// Starts an inspector, which begins to listen at once. The caller frees it with tl_inspector_free(), before
/// the database is freed. `desc` may be NULL. Returns NULL on failure: TL_ERR_IO if the port is not
/// available, and TL_ERR_LIMIT if the program's thread-local variables leave the server's threads too little
/// stack.
TL_API tl_inspector *tl_inspector_new(tl_db *db, const tl_inspector_desc *desc);

/// Returns the address to open in a browser: "http://127.0.0.1:PORT/#token=...". Whoever has it can do
/// everything that the inspector allows. The text belongs to the inspector, and lasts as long as it does.
TL_API const char *tl_inspector_address(const tl_inspector *inspector);

/// Tells clients what has changed, and works on their requests for about `budget` seconds. It can take
/// longer, since an edit, an undo or an SQL request cannot be cut short. Call it once a frame, after
/// tl_db_flush(). Like a flush, it may run observers, and it makes pointers into the database invalid. Inside
/// a transaction, a query loop or a callback, it does nothing.
///
/// Returns how many seconds a host that sleeps may wait for `wake` before it must poll again. That is 0 if
/// work is left, and infinity if nothing is due.
TL_API double tl_inspector_poll(tl_inspector *inspector, double budget);

/// Makes the inspector serve `db` from now on, at the same address. The former database may then be freed.
/// Requests that are waiting are answered from `db`, and clients are told to reload. Fails with TL_ERR_BUSY
/// inside a poll, or inside a transaction, query loop or callback of the former database.
TL_API tl_status tl_inspector_set_db(tl_inspector *inspector, tl_db *db);

/// Makes every page show `text` as a warning, from the next poll until this is called with NULL. The text is
/// copied. Use it when the database is not what users would take it for, as when its file cannot be read.
TL_API tl_status tl_inspector_set_warning(tl_inspector *inspector, const char *text);

/// Refuses the requests that are waiting, stops the server's threads, and frees the inspector, which may be
/// NULL. A stalled client can make this take 2 seconds. Do not call it from a callback that the poll runs.
TL_API void tl_inspector_free(tl_inspector *inspector);

TL_END_C
#endif
