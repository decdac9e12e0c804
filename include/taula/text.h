/// Keeping a database in version control: saving it as text, listing the differences between two versions,
/// and merging them. These calls are in the library `taula-text`.
///
/// Every call fails with TL_ERR_BUSY inside a transaction, query loop or callback of any database that it is
/// given.
#ifndef TAULA_TEXT_H
#define TAULA_TEXT_H

#include "file.h"

TL_BEGIN_C

/// As tl_db_save(), but writes the text format if `path` ends in ".json".
TL_API tl_status tl_db_save_any(tl_db *db, const char *path);

/// As tl_db_load(), but reads a file in either format, whatever its name.
TL_API tl_status tl_db_load_any(tl_db *db, const char *path);

/// As tl_db_save_memory(), but in the text format, in which the same content always gives the same bytes. A
/// NUL follows the bytes. The caller frees `*text` with tl_buffer_free().
TL_API tl_status tl_db_save_text(tl_db *db, tl_buffer *text);

/// As tl_db_load_memory(), but from the text format. The message of a TL_ERR_FORMAT or TL_ERR_CONFLICT gives
/// a line and a column.
TL_API tl_status tl_db_load_text(tl_db *db, const void *text, size_t size);

/* ---- Diff and merge ---- */

// Rows are matched by id, and everything else by its name or former names. The texts that the callbacks are
// given are for people to read, and name entities by their natural keys. They are valid only during the
// callback.

/// One difference between two databases.
typedef struct tl_difference {
    const char *subject;        ///< What differs, such as "items[sword].price".
    const char *before, *after; ///< Its value in each database, or NULL where it is absent.
} tl_difference;

/// Calls `found` for each difference between two databases. Only what a save would hold is compared. If
/// `found` returns anything but TL_OK, the comparison stops, and returns that status.
TL_API tl_status tl_db_diff(tl_db *before, tl_db *after,
                            tl_status (*found)(const tl_difference *difference, void *ctx), void *ctx);

/// One conflict in a merge.
typedef struct tl_conflict {
    const char *subject, *cause;      ///< What is in conflict, and why.
    const char *base, *ours, *theirs; ///< Its value in each version, or NULL where it is absent.
} tl_conflict;

/// The side that wins each conflict. With TL_PREFER_NEITHER, any conflict makes the merge fail.
typedef enum tl_preference { TL_PREFER_NEITHER, TL_PREFER_OURS, TL_PREFER_THEIRS } tl_preference;

/// The three versions that tl_db_merge() merges, and its options.
typedef struct tl_merge_desc {
    tl_db *base;          ///< The common ancestor, or NULL if there is none.
    tl_db *ours, *theirs; ///< The two versions that have been changed from it.
    tl_preference prefer;
    /// If not NULL, this is called for each conflict, whether or not `prefer` settles it.
    void (*on_conflict)(const tl_conflict *conflict, void *ctx);
    void *ctx; ///< Passed to `on_conflict`.
} tl_merge_desc;

/// Applies the changes of both sides to the base, and loads the result into `into`, as tl_db_load() would.
/// `into` may be one of the three versions. But it keeps every table and field that it already has, so a tool
/// should pass a new database. Fails with TL_ERR_CONFLICT if there is a conflict and no side is preferred.
TL_API tl_status tl_db_merge(tl_db *into, const tl_merge_desc *desc);

TL_END_C
#endif
