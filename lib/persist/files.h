// A database and its files, which other programs write too.
//
// The database remembers what it last saw under each path: a version of the file, and the records of that
// version's journal. Every write first checks that both are still so. A journal belongs to one version, which
// it names by its checksum, and is kept for as long as its records may be in no file.
//
// There are two locks. Writers of a path take turns with the *save lock* (base/file_replace.h), which is
// held briefly. A journal is also locked for as long as a database has it open.
#ifndef TLI_FILES_H
#define TLI_FILES_H

#include "base/file_replace.h"
#include "persist/changes.h"

/* ---- journal_file.c: reading journals ---- */

// Identifies the intact frames that a journal starts with: its head, and then its records. All zeros for a
// journal that is absent or belongs to another version.
typedef struct tli_journal_extent {
    uint64_t size;        // in bytes
    uint64_t digest;      // of all the frames' headers
    uint64_t last;        // the offset of the last frame
    uint64_t last_digest; // of its header
} tli_journal_extent;

TLI_INLINE bool tli_has_records(const tli_journal_extent *records) {
    return records->size > TLI_JOURNAL_HEAD_SIZE;
}

TLI_INLINE bool tli_records_equal(const tli_journal_extent *a, const tli_journal_extent *b) {
    if (!tli_has_records(a) && !tli_has_records(b)) return true;
    return a->size == b->size && a->digest == b->digest;
}

// Adds a frame of `size` bytes, its header included.
void tli_records_add(tli_journal_extent *records, const unsigned char *frame, size_t size);

// The seed of the checksum in a record's header, which ties the record to its version and its place.
TLI_INLINE uint64_t tli_record_seed(uint64_t checksum, uint64_t offset) {
    return checksum + offset;
}

// The frame that starts a journal of this version.
void tli_journal_head(const tli_version *version, unsigned char head[TLI_JOURNAL_HEAD_SIZE]);

// The name of the journal that has been set aside for the version with this checksum.
void tli_journal_name_aside(const tli_path *path, uint64_t checksum, tli_path *name);

// The bytes of a journal; `stamp.size` is 0 if there is none. Free them with tli_file_free().
typedef struct tli_journal_bytes {
    unsigned char *data;
    tli_stamp stamp;
} tli_journal_bytes;

// Reads PATH.journal.
tl_status tli_journal_read(const tl_db *db, const tli_path *path, tli_journal_bytes *bytes);

// Finds the records in those bytes that continue the version with this checksum. If there are none, and a
// journal has been set aside for that version, replaces the bytes with that one's. Free them in any case.
tl_status tli_journal_choose(const tl_db *db, const tli_path *path, uint64_t checksum,
                             tli_journal_bytes *bytes, tli_journal_extent *records);

// Both steps at once: the records that a load of this version would replay.
tl_status tli_find_records(const tl_db *db, const tli_path *path, uint64_t checksum,
                           tli_journal_extent *records);

/* ---- journal_file.c: locking and renaming. All but the first two calls need the save lock. ---- */

// PATH.journal, which is locked while it is open.
typedef struct tli_journal_file {
    tli_file file;
    tli_path name;
    const tli_path *path; // of the file that it continues
} tli_journal_file;

// Opens nothing. `path` must last as long as `journal`.
void tli_journal_file_init(tli_journal_file *journal, const tli_path *path);

TLI_INLINE bool tli_journal_is_held(const tli_journal_file *journal) {
    return journal->file.handle != -1;
}

// Opens and locks the file that has the name now. Without `create` there may be none, which is no failure.
// TL_ERR_BUSY if another writer has it.
tl_status tli_journal_lock(tli_journal_file *journal, bool create);

// Locks it too, and makes it the journal of `version`: one that belongs to another version is set aside, and
// one that was set aside for this version comes back. The drafts of a checkpoint are removed.
tl_status tli_journal_claim(const tl_db *db, tli_journal_file *journal, const tli_version *version,
                            bool create, tli_journal_extent *records);

// Removes the journal if it is open, and gives its name to the file `aside`, which it locks.
tl_status tli_journal_take_over(tli_journal_file *journal, const tli_path *aside);

// Whether a journal has been set aside for a file with these bytes, and so would be replayed over it.
bool tli_has_journal_aside(const tli_path *path, const tli_version *version);

// Gives that journal a name under which it is kept, but never replayed.
tl_status tli_journal_retire(const tli_path *path, uint64_t checksum);

// Notes after `records` that they are all in the version `next`, in case the writer dies before it has
// emptied the journal.
tl_status tli_journal_note_successor(const tli_journal_file *journal, const tli_journal_extent *records,
                                     const tli_version *next);

/* ---- journal_file.c: writing. These need only the journal's own lock. ---- */

// Leaves just the head for this version, and syncs it.
tl_status tli_journal_start(const tli_journal_file *journal, const tli_version *version,
                            tli_journal_extent *records);

// Truncates and syncs.
tl_status tli_journal_cut(const tli_journal_file *journal, uint64_t size);

// Whether the journal is open and ends with the last frame of `records`, so that an append damages nothing.
bool tli_journal_ends_with(const tli_journal_file *journal, const tli_journal_extent *records);

// Whether a reader that opens the journal by its name finds the last frames from `before` and `after` an
// append.
bool tli_journal_is_visible(const tli_journal_file *journal, const tli_journal_extent *before,
                            const tli_journal_extent *after);

// Closes it if it is open, and removes it if it has no records. Leaves the last error alone.
void tli_journal_release(tli_journal_file *journal);

/* ---- files.c: what the database last saw under each path ---- */

// A row of `db->persist.files`.
typedef struct tli_seen {
    bool known; // the file has been loaded or saved, and not forgotten since
    tli_version file;
    tli_journal_extent records;
    tli_journal_extent attempted; // `records` and the last that was appended, which may be there or not
    tli_stamp journal;            // of PATH.journal, when it was last seen to agree with `records`
    tl_id spelling;               // a hash of the path as the program last gave it
} tli_seen;

// A path that a program has given.
typedef struct tli_location {
    tli_path path; // resolved
    tl_id key;     // of its tli_seen
} tli_location;

// Resolves the path, and gives it a tli_seen unless it has one.
tl_status tli_locate(tl_db *db, const char *path, tli_location *location);

// Good until the next tli_locate().
TLI_INLINE tli_seen *tli_seen_at(const tl_db *db, const tli_location *location) {
    tli_seen *seen = tl_table_get_mut(db->persist.files, location->key);
    TLI_ASSUME(seen);
    return seen;
}

// The database now knows this version of the file, with these records in its journal.
void tli_remember_version(const tl_db *db, const tli_location *location, const tli_version *version,
                          tli_journal_extent records);

// TL_ERR_CONFLICT unless the file is the version that was last seen. So a file that has been removed is a
// conflict too.
tl_status tli_check_file_unchanged(const tl_db *db, const tli_location *location);

// TL_ERR_CONFLICT if the journal has records, and they are not the ones that were last seen.
tl_status tli_check_records(const tl_db *db, const tli_location *location, const tli_journal_extent *found);

/* ---- files.c: loading and saving by path ---- */

// Whether a load that returned this status has changed the database.
TLI_INLINE bool tli_load_took_effect(tl_status status) {
    return status == TL_OK || status == TL_ERR_UNSETTLED;
}

// Loads a file and its journal. TL_ERR_NOT_FOUND, with no error set, if there is no such file.
tl_status tli_load_file(tl_db *db, const tli_location *location, tli_loaded *loaded);

// Sets that error.
tl_status tli_fail_absent(const char *path);

// Refuses a name that ends in ".json". Git changes the line ends of a file that it takes for text, which
// would ruin a binary one.
tl_status tli_check_binary_name(const char *path);

typedef struct tli_save {
    const tli_location *location;
    tli_journal_file *journal; // of that path, open or not; afterwards it has no records
    const void *data;          // the content; NULL for a snapshot of the database
    size_t size;
    bool keeps_journal; // it is to stay open; otherwise it is released
    bool must_exist;    // a file that has been removed is a conflict too
    bool replaced;      // the result: the new file is in place, even if a failure followed
} tli_save;

// Every save, in any format, and every checkpoint that is made at once goes through this.
tl_status tli_save_file(tl_db *db, tli_save *save);

/* ---- checkpoint.c: a checkpoint in slices. Work is measured as in persist/save.h. ---- */

typedef struct tli_checkpoint tli_checkpoint;

// The file and `journal` hold just what the database does, and the next record will start a series. The
// caller must free the checkpoint after any failure, at a gap in the log, and before anything but an append
// is done to the journal.
tl_status tli_checkpoint_start(tl_db *db, const tli_location *location, tli_journal_file *journal,
                               unsigned padding, tli_checkpoint **checkpoint);

// How much work it has to do for each byte that is appended to the journal, to keep up.
uint64_t tli_checkpoint_pace(const tli_checkpoint *own);

// To be called for every record, as a cursor's `changing`.
void tli_checkpoint_note(tli_checkpoint *own, const tli_change *change);

// Does about this much work. The journal has every change, and loans are settled.
tl_status tli_checkpoint_advance(tli_checkpoint *own, uint64_t work, bool *finished);

// Whether the new file is in place, even if a failure followed. All that is left is to free the old one.
bool tli_checkpoint_has_switched(const tli_checkpoint *own);

// Removes its drafts too. `own` may be NULL.
void tli_checkpoint_free(tli_checkpoint *own);

/* ---- journal.c: the journal that a database has open ---- */

// Whether that is the journal of this file, and whether the database has appended to it since the load.
bool tli_journal_is_open_for(const tl_db *db, const tli_location *location);
bool tli_journal_has_appended(const tl_db *db, const tli_location *location);

// Makes a checkpoint, even if nothing has changed.
tl_status tli_journal_save(tl_db *db);

// Loads the journal's file again, and goes on from there.
tl_status tli_journal_reload(tl_db *db);

#endif
