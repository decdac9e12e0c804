// A database and its files, which other programs write too.
//
// The database remembers what it last saw under each path: a version of the file, and the records of that
// version's journal. Every write first checks that both are still so. A journal belongs to one version, and
// is kept for as long as its records may be in no file.
#ifndef TLI_FILES_H
#define TLI_FILES_H

#include "base/file_replace.h"
#include "persist/persist.h"

/* ---- journal_file.c: journals on disk ---- */

// Identifies the whole frames that a journal starts with: its head, and then its records.
typedef struct tli_journal_extent {
    uint64_t size, digest;
    uint64_t last, last_digest; // the offset of the last frame, and the hash of its header
} tli_journal_extent;

TLI_INLINE bool tli_has_records(const tli_journal_extent *records) {
    return records->size > TLI_JOURNAL_HEAD_SIZE;
}

TLI_INLINE bool tli_records_equal(const tli_journal_extent *a, const tli_journal_extent *b) {
    if (!tli_has_records(a) && !tli_has_records(b)) return true;
    return a->size == b->size && a->digest == b->digest;
}

// Adds a frame of `size` bytes in all.
void tli_records_add(tli_journal_extent *records, const unsigned char *frame, size_t size);

// Those that continue the version with this checksum; none if it is another version's journal.
tli_journal_extent tli_records_in(const unsigned char *data, size_t size, uint64_t checksum);

// A record's header is tied to its place by this.
TLI_INLINE uint64_t tli_record_seed(uint64_t checksum, uint64_t offset) {
    return checksum + offset;
}

// The bytes of a journal; `stamp.size` is 0 if there is none.
typedef struct tli_journal_bytes {
    unsigned char *data;
    tli_stamp stamp;
} tli_journal_bytes;

// Reads PATH.journal.
tl_status tli_journal_read(const tl_db *db, const tli_path *path, tli_journal_bytes *bytes);

// If those bytes have no records for this version, and a journal has been set aside for it, takes that one
// instead. Free the bytes in any case.
tl_status tli_journal_choose(const tl_db *db, const tli_path *path, uint64_t checksum,
                             tli_journal_bytes *bytes, tli_journal_extent *records);

// PATH.journal, which is locked while it is open.
typedef struct tli_journal_file {
    tli_file file;
    tli_path name;
    const tli_path *path; // of the file that it continues
} tli_journal_file;

// Opens nothing. `path` must last as long.
void tli_journal_file_init(tli_journal_file *journal, const tli_path *path);

TLI_INLINE bool tli_journal_is_held(const tli_journal_file *journal) {
    return journal->file.handle != -1;
}

// The calls from here on need the save lock.

// Locks the file that has the name now. Without `create` there may be none. TL_ERR_BUSY if it is locked.
tl_status tli_journal_lock(tli_journal_file *journal, bool create);

// Locks it too, and makes it the journal of `version`: one that belongs to another is set aside, and one that
// was set aside for this version comes back.
tl_status tli_journal_claim(const tl_db *db, tli_journal_file *journal, const tli_version *version,
                            bool create, tli_journal_extent *records);

// Whether a journal has been set aside for a file with these bytes, and so would be replayed over it.
bool tli_journal_awaits(const tli_path *path, const tli_version *version);

// Gives that journal a name under which it is kept, but never replayed.
tl_status tli_journal_retire(const tli_path *path, uint64_t checksum);

// Notes after `records` that they are all in `next`, in case the writer dies before it has emptied the
// journal.
tl_status tli_journal_note_successor(const tli_journal_file *journal, const tli_journal_extent *records,
                                     const tli_version *next);

// The calls from here on need only the journal's own lock.

// Leaves just the head for this version, and syncs it.
tl_status tli_journal_start(const tli_journal_file *journal, const tli_version *version,
                            tli_journal_extent *records);

// Truncates and syncs.
tl_status tli_journal_cut(const tli_journal_file *journal, uint64_t size);

// Whether the open file ends with the last frame of `records`, so that an append damages nothing.
bool tli_journal_ends_with(const tli_journal_file *journal, const tli_journal_extent *records);

// Whether a reader of its name finds the last frames from `before` and `after` an append.
bool tli_journal_shows(const tli_journal_file *journal, const tli_journal_extent *before,
                       const tli_journal_extent *after);

// Closes it, and removes it if it has no records.
void tli_journal_release(tli_journal_file *journal);

/* ---- seen.c: what the database last saw under each path ---- */

// A row of `db->files`.
typedef struct tli_seen {
    bool known; // the file has been loaded or saved, and not forgotten since
    tli_version file;
    tli_journal_extent records;
    tli_journal_extent doubtful; // with the last that the database tried to add, which may be there or not
    tli_stamp journal;           // of PATH.journal, when it was last seen to agree with `records`
    tl_id spelling;              // of the path as the program last gave it
} tli_seen;

// A path that a program has given.
typedef struct tli_location {
    tli_path path; // resolved
    tl_id key;     // of its row
} tli_location;

// Resolves the path, and gives it a row unless it has one.
tl_status tli_locate(tl_db *db, const char *path, tli_location *location);

// Good until the next tli_locate().
TLI_INLINE tli_seen *tli_seen_at(const tl_db *db, const tli_location *location) {
    return tl_table_get_mut(db->persist.files, location->key);
}

// The records that a load of this version would replay.
tl_status tli_find_records(const tl_db *db, const tli_path *path, uint64_t checksum,
                           tli_journal_extent *records);

// For the result of tli_version_check(), where a file that has been removed is a conflict too.
tl_status tli_conflict_if_changed(const char *path, tl_status status);

// TL_ERR_CONFLICT if the journal has records, and they are not the ones that were seen.
tl_status tli_check_records(const tli_location *location, const tli_seen *seen,
                            const tli_journal_extent *found);

/* ---- open.c: loading by path ---- */

// TL_ERR_NOT_FOUND, with no error set, if there is no such file.
tl_status tli_load_file(tl_db *db, const tli_location *location, tli_loaded *loaded);

// Sets that error.
tl_status tli_fail_absent(const char *path);

// Git changes the line ends of a file that it takes for text, which would ruin a binary one.
tl_status tli_check_binary_name(const char *path);

/* ---- replace.c: saving by path ---- */

typedef struct tli_save {
    const tli_location *location;
    tli_journal_file *journal; // of that path, open or not; afterwards it has no records
    const void *data;          // the content; NULL for a snapshot of the database
    size_t size;
    bool keeps_journal; // it is to stay open; otherwise it is released
    bool must_exist;    // a file that has been removed is a conflict too
    bool replaced;      // the result: the new file is in place, even if a failure followed
} tli_save;

tl_status tli_save_file(tl_db *db, tli_save *save);

/* ---- journal.c ---- */

// Whether the database has the journal of this file open, and whether it has written records there too.
bool tli_journal_is_of(const tl_db *db, const tli_location *location);
bool tli_journal_has_appended(const tl_db *db, const tli_location *location);

// A checkpoint, even if nothing has changed.
tl_status tli_journal_save(tl_db *db);

// Loads the file of the open journal again, and goes on from there.
tl_status tli_journal_reload(tl_db *db);

#endif
