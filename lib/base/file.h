// Files and paths, for saving, loading and the journal. The calls are the same on every system.
//
// Unless its comment says otherwise, a call fails with TL_ERR_IO, and a message that gives the path and the
// cause. The other statuses that the comments list are often not failures to the caller, so they set no
// message.
#ifndef TLI_FILE_H
#define TLI_FILE_H

#include "base/error.h"
#include "base/memory.h"

#define TLI_PATH_ROOM 4096 // for a resolved path, with its NUL
#define TLI_SUFFIX_ROOM 64 // for what tli_path_extend() adds to one
#define TLI_JOURNAL_SUFFIX ".journal"
#define TLI_TEMPORARY_SUFFIX ".saving"
#define TLI_DRAFT_SUFFIX TLI_TEMPORARY_SUFFIX "-next"

// The most bytes of a path that a message quotes, so that the rest of the message still fits.
#define TLI_QUOTED_PATH 380

typedef struct tli_path {
    char text[TLI_PATH_ROOM + TLI_SUFFIX_ROOM];
} tli_path;

// An open file, or a closed one if `handle` is -1.
typedef struct tli_file {
#ifdef _WIN32
    intptr_t handle;
#else
    int handle;
#endif
    const char *path; // not copied: it must last as long as the file is open
    bool created;     // it did not exist before it was opened
    bool unlocked;    // a lock was asked for, but the file system has no locks
} tli_file;

// What the system can tell of a file without reading it, as stat() does.
typedef struct tli_stamp {
    uint64_t volume, number; // together, these identify the file
    uint64_t size;
    uint64_t modified; // when its content last changed, in the system's own units
    uint64_t changed;  // when anything about it last changed, likewise
    int64_t age;       // seconds from `changed` to the moment when the stamp was taken
    bool read_only;
} tli_stamp;

TLI_INLINE bool tli_stamp_same_file(const tli_stamp *a, const tli_stamp *b) {
    return a->volume == b->volume && a->number == b->number;
}

// File times are coarse, so the file may have been written between the two stamps even if this is true.
TLI_INLINE bool tli_stamp_equal(const tli_stamp *a, const tli_stamp *b) {
    return tli_stamp_same_file(a, b) && a->size == b->size && a->modified == b->modified;
}

// Whether the file is sure to be unchanged. For that it must have been old enough, when `before` was taken,
// that any later write would have changed its times.
TLI_INLINE bool tli_stamp_proves_unchanged(const tli_stamp *before, const tli_stamp *now) {
    return before->age > 2 && tli_stamp_equal(before, now) && before->changed == now->changed;
}

// Fails with TL_ERR_IO. `what` is the verb for what could not be done, such as "read".
TLI_INLINE tl_status tli_file_refuse(const char *what, const char *path, const char *cause) {
    return TLI_FAIL(TL_ERR_IO, "cannot %s '%.*s': %s", what, tli_quotable(path, TLI_QUOTED_PATH), path,
                    cause);
}

// Fails with TL_ERR_BUSY, for a file that another writer has locked.
TLI_INLINE tl_status tli_file_busy(const char *path) {
    return TLI_FAIL(TL_ERR_BUSY, "'%.*s' is locked by another writer", tli_quotable(path, TLI_QUOTED_PATH),
                    path);
}

/* ---- Paths ---- */

// Finds the absolute path that `path` leads to, through any symbolic links. The file need not exist, but its
// folder must.
tl_status tli_path_resolve(const char *path, tli_path *resolved);

// Sets `longer` to `path` followed by `suffix`. The two must not be the same object.
void tli_path_extend(const tli_path *path, const char *suffix, tli_path *longer);

// Takes the stamp of whatever is at `path`. Returns TL_ERR_NOT_FOUND if nothing is there.
tl_status tli_path_stamp(const char *path, tli_stamp *stamp);

// Fails if `path` holds something that a save must not replace, such as a read-only file.
tl_status tli_path_check_replaceable(const char *path);

// Renames a file, but never over another. Returns TL_ERR_EXISTS if the name `to` is taken.
tl_status tli_path_move(const char *from, const char *to);

// Removes a file if it can, and reports nothing.
void tli_path_remove(const char *path);

/* ---- Opening ---- */

// Opens an ordinary file for reading, even one that a writer has locked, and takes its stamp. Returns
// TL_ERR_NOT_FOUND if there is none. The caller must close the file even after a failure.
tl_status tli_file_open(const char *path, tli_file *file, tli_stamp *stamp);

// As tli_file_open(), but takes no stamp, and does not check that the file is an ordinary one.
tl_status tli_file_open_unchecked(const char *path, tli_file *file);

// Opens a file for writing, and locks it until it is closed. Returns TL_ERR_BUSY if it is already locked, and
// TL_ERR_NOT_FOUND if it is absent and `create` is false.
tl_status tli_file_lock(const char *path, bool create, tli_file *file);

// Closing a file that is already closed does nothing.
void tli_file_close(tli_file *file);

// Reads a whole file into a block of exactly its size; for an empty file `*data` is NULL. `*stamp` is taken
// before the reading, and gives the size. Returns TL_ERR_NOT_FOUND if there is no such file, and fails with
// TL_ERR_NOMEM if there is no memory for it.
tl_status tli_file_read(const char *path, const tl_allocator *allocator, unsigned char **data,
                        tli_stamp *stamp);

// Frees what tli_file_read() has returned.
void tli_file_free(const tl_allocator *allocator, unsigned char *data, const tli_stamp *stamp);

/* ---- Open files ---- */

tl_status tli_file_stamp(const tli_file *file, tli_stamp *stamp);

// Whether the file's path still leads to it, so that no one has renamed, removed or replaced it.
bool tli_file_is_named(const tli_file *file);

// Gives `file` the owner, group and permissions of the file at `model`, if there is one, as far as the system
// allows. The owner may always write.
void tli_file_copy_access(const tli_file *file, const char *model);

// Makes a single read of up to `room` bytes, and stores how many it got in `*count`. That is 0 only at the
// end of the file.
tl_status tli_file_take(const tli_file *file, uint64_t offset, void *data, size_t room, size_t *count);

// Reads exactly `size` bytes. Any that lie past the end of the file read as zeros.
tl_status tli_file_read_at(const tli_file *file, uint64_t offset, void *data, size_t size);

// As tli_file_read(), for an open file of which `stamp` has just been taken.
tl_status tli_file_read_open(const tli_file *file, const tli_stamp *stamp, const tl_allocator *allocator,
                             unsigned char **data);

tl_status tli_file_write(const tli_file *file, uint64_t offset, const void *data, size_t size);
tl_status tli_file_truncate(const tli_file *file, uint64_t size);

// Waits until the file's content is on the disk.
tl_status tli_file_sync(const tli_file *file);

// Has the system write the file's content to the disk now, so that a later sync has little left to do. It
// waits for that only where the system has no other way.
tl_status tli_file_write_back(const tli_file *file);

// Removing a large file takes long. These two spread that out, where the system allows it. The first opens a
// file that is about to lose its name, or else leaves `file` closed. The second frees about this many of its
// bytes, unless it still has a name or another reader. It returns whether the file is now closed.
void tli_file_hold(const char *path, tli_file *file);
bool tli_file_free_some(tli_file *file, uint64_t bytes);

// Syncs the folder that `file` is in, which makes a new or changed name durable.
tl_status tli_folder_sync(const tli_path *file);

#endif
