/// An HTTP server through which a browser or a tool reads and edits a live database. In the library
/// `taula-inspector`.
///
/// Its threads never touch the database: requests wait for tl_inspector_poll(). Except on Linux, starting it
/// makes the process ignore SIGPIPE.
#ifndef TAULA_INSPECTOR_H
#define TAULA_INSPECTOR_H

#include "db.h"

TL_BEGIN_C

typedef struct tl_inspector tl_inspector;

typedef struct tl_inspector_desc {
    const char *address;  ///< IPv4, in digits; NULL: "127.0.0.1". Traffic is not encrypted.
    uint16_t port;        ///< 0: any that is free.
    bool read_only;       ///< Every edit is refused.
    unsigned connections; ///< Served at once, from 3 to 1,000, with a thread each; 0: 128.
    double sql_seconds;   ///< For which one SQL request may hold up a poll; 0: 0.1.
    /// For a host that sleeps: a request waits for a poll. Called on the server's threads, which have
    /// little stack.
    void (*wake)(void *ctx);
    /// Called in the poll after each edit, undo and redo, before the client is answered: the place to save. A
    /// failure becomes the answer, and taking the edit back is then up to the host.
    tl_status (*edited)(void *ctx);
    void *ctx;
    const char *title; ///< What the page calls this database, as in its tab. It is copied, and may be NULL.
} tl_inspector_desc;

/// Starts to listen. Free it before the database. `desc` may be NULL. NULL on failure: TL_ERR_IO if the port
/// cannot be had, and TL_ERR_LIMIT if thread-local variables leave the server's threads too little stack.
TL_API tl_inspector *tl_inspector_new(tl_db *db, const tl_inspector_desc *desc);

/// "http://127.0.0.1:PORT/#token=...". Whoever has it can do all that the inspector allows.
TL_API const char *tl_inspector_address(const tl_inspector *inspector);

/// Tells clients what has changed, and works on their requests for about `budget` seconds. An edit, an undo
/// and SQL cannot be cut short. Call it once a frame, after tl_db_flush(); like that, it may run observers,
/// and ends pointers into the database. Inside a transaction, loop or callback it does nothing.
///
/// Returns how many seconds a host that sleeps may wait for `wake` before it polls again: 0 if work is left,
/// and infinity if nothing is due.
TL_API double tl_inspector_poll(tl_inspector *inspector, double budget);

/// Serves `db` from now on, at the same address, after which the former database may be freed. Requests that
/// wait are answered from `db`, and clients are told to reload. TL_ERR_BUSY inside a poll, or a transaction,
/// loop or callback of the former database.
TL_API tl_status tl_inspector_set_db(tl_inspector *inspector, tl_db *db);

/// Has every page show `text`, which is copied, until this is called with NULL. It is for when the database
/// is not what users take it for, as when its file cannot be read. Pages learn of it in the next poll.
TL_API tl_status tl_inspector_set_warning(tl_inspector *inspector, const char *text);

/// Refuses the requests that wait, and ends the threads; a stalled client can make that take 2 seconds. Not
/// from a callback that the poll runs.
TL_API void tl_inspector_free(tl_inspector *inspector);

TL_END_C
#endif
