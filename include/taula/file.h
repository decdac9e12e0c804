/// Files, change sets and the journal. Every call that takes a database is TL_ERR_BUSY inside a transaction,
/// loop or callback, unless it says otherwise. Bytes that are empty, damaged, cut short or from a newer
/// version are TL_ERR_FORMAT, and the message says which.
#ifndef TAULA_FILE_H
#define TAULA_FILE_H

#include "db.h"

TL_BEGIN_C

/// Bytes from the database's allocator, which may outlive the database. A call that fills one neither reads
/// nor frees what it held, so free it before using it again.
typedef struct tl_buffer {
    void *data;
    size_t size;
    struct {
        size_t capacity;
        tl_allocator allocator;
    } private_state;
} tl_buffer;

/// Leaves it all zeros.
TL_API void tl_buffer_free(tl_buffer *buffer);

/* ---- Saving and loading ---- */

/// Writes all that is not transient to a temporary file, syncs it and renames it, so `path` is always whole.
/// To the path of this database's journal, it is a checkpoint; to that of another's, TL_ERR_BUSY.
/// TL_ERR_CONFLICT if the file or its journal has changed since this database last loaded or saved it; a
/// path that it has not used is overwritten. TL_ERR_IO if the file is read-only.
TL_API tl_status tl_db_save(tl_db *db, const char *path);
TL_API tl_status tl_db_save_memory(tl_db *db, tl_buffer *buffer);

/// Replaces the contents with those of the file and of its journal, if it has one: all or nothing. Handles
/// stay good; observers hear of the difference; sources, transient rows and the history are cleared. Tables
/// and links that the database lacks are added. TL_ERR_CONFLICT if a value cannot be converted exactly, or
/// the content breaks this database's rules; TL_ERR_NOT_FOUND if the file or its folder is absent, and
/// TL_ERR_IO if it cannot be read.
TL_API tl_status tl_db_load(tl_db *db, const char *path);
TL_API tl_status tl_db_load_memory(tl_db *db, const void *data, size_t size);

/* ---- Files that others write too. A database remembers the version that it last loaded or saved under each
 * path. ---- */

/// TL_OK if `path` and its journal still hold that version, TL_ERR_CONFLICT if they hold another, and
/// TL_ERR_NOT_FOUND if the file is gone. TL_ERR_ARG if there is no such version. It reads next to nothing
/// of a file that has not been touched for a few seconds, so it suits polling.
TL_API tl_status tl_db_check_file(tl_db *db, const char *path);

/// Forgets that version, so that the next save to `path` overwrites whatever is there.
TL_API tl_status tl_db_forget_file(tl_db *db, const char *path);

/// For a format of the program's own: passes the bytes of the file to `load`, and returns what that does. If
/// it succeeds, they are the version that `db` has loaded. A journal is not read.
TL_API tl_status tl_db_read_file(tl_db *db, const char *path,
                                 tl_status (*load)(const void *data, size_t size, void *ctx), void *ctx);

/// As tl_db_save(), with these bytes in place of the database's.
TL_API tl_status tl_db_write_file(tl_db *db, const char *path, const void *data, size_t size);

/* ---- What a load keeps ---- */

/// Something from outside that the program has not declared, and that a save writes back.
typedef struct tl_unknown {
    tl_table *table; ///< NULL for a link.
    tl_link *link;
    const char *field; ///< Not NULL: only this field of the table is unknown, or some members inside it.
} tl_unknown;

/// Writes up to `capacity` of them, and returns how many there are. May be called at any time.
TL_API size_t tl_db_unknown(const tl_db *db, tl_unknown *unknown, size_t capacity);

/* ---- Change sets ---- */

/// Starts or stops keeping every change that is not transient, for tl_db_take_changes().
TL_API tl_status tl_db_record_changes(tl_db *db, bool record);

/// What has changed since the last take, as self-describing bytes; after a commit, that commit and the
/// answers to it. TL_ERR_ARG if changes are not being recorded.
TL_API tl_status tl_db_take_changes(tl_db *db, tl_buffer *changes);

/// Whether this is a change set with nothing in it, which need not be sent. Even that has a few bytes.
TL_API bool tl_changes_empty(const void *data, size_t size);

/// Turns a change set into the one that takes it back, in place.
TL_API tl_status tl_changes_invert(void *data, size_t size);

/// Makes the changes as one transaction, which may be inside another or a callback, and is an undo step if it
/// has a label. Tables, links and fields match as in tl_db_copy(). TL_ERR_CONFLICT names the first change
/// that finds something else than it expects.
TL_API tl_status tl_db_apply(tl_db *db, const void *data, size_t size, const char *label);

/* ---- The journal ---- */

typedef struct tl_journal_desc {
    /// Sync after this many commits, and at each flush; 0: after every one. The others survive the death of
    /// the process, but not of the machine.
    size_t group;
    /// A commit that finds the journal larger than this, and than the file, makes a checkpoint; 0: 16 MiB.
    size_t checkpoint_bytes;
} tl_journal_desc;

/// Loads `path`, or if there is no such file saves to it, and from then on appends each commit, undo and redo
/// to PATH.journal before it returns. One that cannot be written fails with TL_ERR_IO, or with
/// TL_ERR_CONFLICT if another program has changed or removed the file; tl_db_load() then goes on from the new
/// version. Writes outside transactions go with the next commit or flush. TL_ERR_BUSY if another database has
/// the journal open. `desc` may be NULL.
TL_API tl_status tl_db_open_journal(tl_db *db, const char *path, const tl_journal_desc *desc);

/// The same for an editor whose file others write too, as under version control. It never creates the file.
/// Each commit saves a file of up to `journal_above` bytes. For a larger one the journal exists, and keeps
/// other writers out, only from a commit to the next checkpoint. A checkpoint with nothing to save does
/// nothing.
TL_API tl_status tl_db_open_file(tl_db *db, const char *path, size_t journal_above);

/// Saves the file and empties the journal.
TL_API tl_status tl_db_checkpoint(tl_db *db);

/// Ends either of those. Writes and syncs what is left; if that fails, the journal stays open. tl_db_free()
/// does the same, silently.
TL_API tl_status tl_db_close_journal(tl_db *db);

TL_END_C
#endif
