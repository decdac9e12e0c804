/// Keeping a database beyond the run of a program. A saved file holds the whole database, a change set
/// carries edits to another database, and a journal makes each commit durable.
///
/// Every call here that takes a database fails with TL_ERR_BUSY inside a transaction, a query loop or a
/// callback, unless its comment says otherwise. Reading bytes that are empty, damaged, truncated or from a
/// newer version fails with TL_ERR_FORMAT, and the message says which.
#ifndef TAULA_FILE_H
#define TAULA_FILE_H

#include "db.h"

TL_BEGIN_C

/// Bytes that a call has returned. The caller owns them, and frees them with tl_buffer_free(). They come from
/// the database's allocator, and may outlive the database. A call that fills a buffer neither reads nor frees
/// what it held before, so free a buffer before you use it again.
typedef struct tl_buffer {
    void *data;
    size_t size;
    struct {
        size_t capacity;
        tl_allocator allocator;
    } private_state;
} tl_buffer;

/// Frees a buffer's bytes, and leaves the buffer all zeros. `buffer` may be NULL.
TL_API void tl_buffer_free(tl_buffer *buffer);

/* ---- Saving and loading ---- */

/// Saves everything that is not transient. It writes a temporary file, syncs it, and renames it to `path`, so
/// that `path` is always a whole file. Saving to the file whose journal this database has open makes a
/// checkpoint. A file that this database has never loaded or saved is overwritten. It fails with:
/// - TL_ERR_CONFLICT if the file or its journal has changed since this database last loaded or saved it.
/// - TL_ERR_BUSY if another database has the file's journal open.
/// - TL_ERR_IO if the file is read-only, or cannot be written.
/// - TL_ERR_ARG if `path` ends in ".json", which is for tl_db_save_any().
TL_API tl_status tl_db_save(tl_db *db, const char *path);

/// As tl_db_save(), but to `*buffer`, which the caller frees with tl_buffer_free().
TL_API tl_status tl_db_save_memory(tl_db *db, tl_buffer *buffer);

/// Replaces the database's content with that of a file, and of its journal if it has one. The load is all or
/// nothing. Handles, such as those of tables and queries, stay valid, and observers are told of the
/// differences. Sources, transient rows and the undo history are cleared. Tables and links that the database
/// lacks are added. It fails with:
/// - TL_ERR_NOT_FOUND if the file or its folder is absent.
/// - TL_ERR_IO if the file cannot be read.
/// - TL_ERR_CONFLICT if a value cannot be converted exactly, or the content breaks one of this database's
///   rules, such as a unique key.
TL_API tl_status tl_db_load(tl_db *db, const char *path);

/// As tl_db_load(), but from bytes in memory. The caller keeps them, and may free them afterwards.
TL_API tl_status tl_db_load_memory(tl_db *db, const void *data, size_t size);

/* ---- Files that other programs write too ---- */

// For each path, a database remembers the version of the file that it last loaded or saved. That is how a
// save avoids overwriting someone else's changes.

/// Checks whether `path` and its journal still hold the remembered version. Returns TL_OK if they do,
/// TL_ERR_CONFLICT if they hold another, and TL_ERR_NOT_FOUND if the file has gone. Fails with TL_ERR_ARG if
/// no version is remembered for the path.
///
/// It reads almost nothing of a file that has not been touched for a few seconds, so it is cheap enough to
/// poll.
TL_API tl_status tl_db_check_file(tl_db *db, const char *path);

/// Forgets the version that is remembered for `path`, so that the next save there overwrites whatever it
/// finds.
TL_API tl_status tl_db_forget_file(tl_db *db, const char *path);

/// Reads a file in a format of the program's own. It passes the file's bytes to `load`, and returns that
/// callback's status. The bytes are valid only during the callback. If it succeeds, they are remembered as
/// the version that `db` has loaded. No journal is read. Fails with TL_ERR_NOT_FOUND or TL_ERR_IO as
/// tl_db_load() does.
TL_API tl_status tl_db_read_file(tl_db *db, const char *path,
                                 tl_status (*load)(const void *data, size_t size, void *ctx), void *ctx);

/// Writes a file in a format of the program's own. It works as tl_db_save() does, but writes these bytes
/// instead of the database's content. Fails with TL_ERR_BUSY if this or another database has the file's
/// journal open.
TL_API tl_status tl_db_write_file(tl_db *db, const char *path, const void *data, size_t size);

/* ---- What a load keeps ---- */

/// A table, link or field that came from outside, and that the program has not declared. The database keeps
/// it, and a save writes it back.
typedef struct tl_unknown {
    tl_table *table; ///< The table, or NULL if it is a link.
    tl_link *link;   ///< The link, or NULL if it is a table.
    /// If not NULL, only this field of the table is unknown, or some of the members inside it.
    const char *field;
} tl_unknown;

/// Lists what the program has not declared. Writes up to `capacity` entries to `unknown`, and returns how
/// many there are in all. What they point at belongs to the database. This may be called at any time.
TL_API size_t tl_db_unknown(const tl_db *db, tl_unknown *unknown, size_t capacity);

/* ---- Change sets ---- */

/// Starts or stops recording every change that is not transient. The changes stay in memory until
/// tl_db_take_changes() takes them.
TL_API tl_status tl_db_record_changes(tl_db *db, bool record);

/// Writes everything that has changed since the last take to `*changes`, which the caller frees with
/// tl_buffer_free(). The bytes describe their own tables, so they can be stored or sent as they are. After a
/// commit, they hold that commit and what callbacks wrote in response to it. Fails with TL_ERR_ARG if changes
/// are not being recorded.
TL_API tl_status tl_db_take_changes(tl_db *db, tl_buffer *changes);

/// Returns whether these bytes are a change set with no changes in it, which need not be sent. The size alone
/// does not tell, since even an empty change set has a few bytes.
TL_API bool tl_changes_empty(const void *data, size_t size);

/// One commit of a change set: an outermost transaction with what callbacks wrote in response to it, or else
/// the writes between two such.
typedef struct tl_commit {
    tl_id author;      ///< As given to tl_db_set_author(), or nil.
    uint64_t count;    ///< Its number among that author's commits. 0 in a change set of version 1.
    const char *label; ///< That of the transaction, or NULL. It points into the change set.
    /// It was made in the database that the set was taken from. If not, tl_db_apply() brought it there.
    bool local;
    bool inverted; ///< The set takes it back.
} tl_commit;

/// Names the author of the commits that follow, and numbers them from `count` + 1. To go on where an earlier
/// run has stopped, pass its last count. Only commits that change saved data, while changes are recorded or a
/// journal is open, are counted. A new database has the nil author, and the count 0.
TL_API tl_status tl_db_set_author(tl_db *db, tl_id author, uint64_t count);

/// Lists the commits of a change set, in the order in which they were made. Stores up to `capacity` of them,
/// and in `*count` how many there are. `commits` may be NULL if `capacity` is 0.
TL_API tl_status tl_changes_commits(const void *data, size_t size, tl_commit *commits, size_t capacity,
                                    size_t *count);

/// Turns a change set, in place, into the one that takes its changes back.
TL_API tl_status tl_changes_invert(void *data, size_t size);

/// Makes the changes of a change set, as one transaction. This may be called inside another transaction, or a
/// callback. If `label` is not NULL, the transaction is an undo step. Tables, links and fields are matched as
/// in tl_db_copy().
///
/// The set's commits keep their authors, counts and labels in this database's own change sets and journal.
/// But an inverted set makes a new, local commit, and one that is applied inside a transaction, or in
/// response to one, becomes part of that commit.
///
/// Fails with TL_ERR_CONFLICT if a change finds something other than what it expects. The message and
/// tl_db_last_conflict() name the first such change.
TL_API tl_status tl_db_apply(tl_db *db, const void *data, size_t size, const char *label);

/* ---- The journal ---- */

/// The options of tl_db_open_journal().
typedef struct tl_journal_desc {
    /// Sync the journal after this many commits, and at each flush. 0 means after every commit. A commit that
    /// is not yet synced survives a crash of the process, but not of the machine.
    size_t group;
    /// A commit starts a checkpoint if it finds the journal larger than both this and the file. The commits
    /// and flushes that follow each do a small part of it. 0 means 16 MiB.
    size_t checkpoint_bytes;
} tl_journal_desc;

/// Loads `path`, or saves to it if there is no such file. From then on, each commit, undo and redo is
/// appended to PATH.journal before it returns. Writes outside a transaction are appended with the next commit
/// or flush. `desc` may be NULL. Fails with TL_ERR_BUSY if another database has that journal open, or if this
/// database already has a journal.
///
/// A commit, undo or redo that cannot be appended fails with TL_ERR_IO. It fails with TL_ERR_CONFLICT if
/// another program has changed or removed the file; call tl_db_load() to go on from the new version.
TL_API tl_status tl_db_open_journal(tl_db *db, const char *path, const tl_journal_desc *desc);

/// As tl_db_open_journal(), for an editor whose file is also written by others, as under version control. It
/// never creates the file.
///
/// While the file has at most `journal_above` bytes, each commit saves it whole. A larger file gets a
/// journal, which exists, and keeps other writers out, only from a commit until the next checkpoint. A
/// checkpoint that has nothing to save does nothing.
TL_API tl_status tl_db_open_file(tl_db *db, const char *path, size_t journal_above);

/// Saves the file and empties its journal. Fails as tl_db_save() does, or with TL_ERR_ARG if neither of the
/// two calls above is in force.
TL_API tl_status tl_db_checkpoint(tl_db *db);

/// Ends what tl_db_open_journal() or tl_db_open_file() began. It first writes and syncs whatever is left; if
/// that fails, the journal stays open. tl_db_free() does the same, but cannot report a failure. Fails with
/// TL_ERR_ARG if there is nothing to close.
TL_API tl_status tl_db_close_journal(tl_db *db);

TL_END_C
#endif
