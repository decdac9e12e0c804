// The calls on files that saving and the journal need. Each failure is TL_ERR_IO, with the path and the
// cause. Any other status that a call lists is often no failure, so it leaves the last error alone.
#ifndef TLI_FILE_H
#define TLI_FILE_H

#include "base/error.h"
#include "base/memory.h"

#define TLI_PATH_ROOM 4096
#define TLI_SUFFIX_ROOM 64
#define TLI_JOURNAL_SUFFIX ".journal"
#define TLI_TEMPORARY_SUFFIX ".saving"

typedef struct tli_path {
    char text[TLI_PATH_ROOM + TLI_SUFFIX_ROOM];
} tli_path;

// `path` must last as long as the file is open. The handle of a closed file is -1.
typedef struct tli_file {
#ifdef _WIN32
    intptr_t handle;
#else
    int handle;
#endif
    const char *path;
    bool created;  // opening it made it
    bool unlocked; // a lock was asked for, but the file system has none
} tli_file;

// What the system tells of a file without reading it.
typedef struct tli_stamp {
    uint64_t volume, number; // which file it is
    uint64_t size;
    uint64_t modified, changed; // the times of its content, and of anything about it; only for comparing
    int64_t age;                // seconds from that change to the taking of the stamp
    bool read_only;
} tli_stamp;

TLI_INLINE bool tli_stamp_same_file(const tli_stamp *a, const tli_stamp *b) {
    return a->volume == b->volume && a->number == b->number;
}

// Times are coarse, so a file may have been written even if this is true.
TLI_INLINE bool tli_stamp_equal(const tli_stamp *a, const tli_stamp *b) {
    return tli_stamp_same_file(a, b) && a->size == b->size && a->modified == b->modified;
}

// The file was old enough when `before` was taken that any later write would have changed its times.
TLI_INLINE bool tli_stamp_proves_unchanged(const tli_stamp *before, const tli_stamp *now) {
    return before->age > 2 && tli_stamp_equal(before, now) && before->changed == now->changed;
}

TLI_INLINE tl_status tli_file_refuse(const char *what, const char *path, const char *cause) {
    return TLI_FAIL(TL_ERR_IO, "cannot %s '%.*s': %s", what, tli_quotable(path, 380), path, cause);
}

TLI_INLINE tl_status tli_file_busy(const char *path) {
    return TLI_FAIL(TL_ERR_BUSY, "'%.*s' is locked by another writer", tli_quotable(path, 380), path);
}

/* ---- Paths ---- */

// The absolute path that `path` leads to, through any symbolic links. Only its folder need exist.
tl_status tli_path_resolve(const char *path, tli_path *resolved);

// `longer` is not `path`.
void tli_path_extend(const tli_path *path, const char *suffix, tli_path *longer);

// TL_ERR_NOT_FOUND if nothing is there.
tl_status tli_path_stamp(const char *path, tli_stamp *stamp);

// Fails if something is there that a file must not replace, such as a read-only file.
tl_status tli_path_check_replaceable(const char *path);

// Renames a file to a name that is free. TL_ERR_EXISTS if it is not.
tl_status tli_path_move(const char *from, const char *to);

void tli_path_remove(const char *path);

/* ---- Opening ---- */

// Opens an ordinary file for reading, locked or not. TL_ERR_NOT_FOUND if there is none. The caller closes it
// even on failure.
tl_status tli_file_open(const char *path, tli_file *file, tli_stamp *stamp);

// The same for whatever is there, with no look at it.
tl_status tli_file_open_unchecked(const char *path, tli_file *file);

// Opens a file for writing, and locks it until it is closed. TL_ERR_BUSY if it is locked, and
// TL_ERR_NOT_FOUND if it is absent and not to be created.
tl_status tli_file_lock(const char *path, bool create, tli_file *file);
void tli_file_close(tli_file *file);

// A whole file, in a block of just its size. TL_ERR_NOT_FOUND if there is none. `stamp` is from before the
// reading.
tl_status tli_file_read(const char *path, const tl_allocator *allocator, unsigned char **data,
                        tli_stamp *stamp);
void tli_file_free(const tl_allocator *allocator, unsigned char *data, const tli_stamp *stamp);

/* ---- Open files ---- */

tl_status tli_file_stamp(const tli_file *file, tli_stamp *stamp);

// Whether its path still leads to it.
bool tli_file_is_named(const tli_file *file);

// Gives `file` the owner, group and permissions of `model`, if there is one, as far as the system allows.
// The owner may always write.
void tli_file_copy_access(const tli_file *file, const char *model);

// One read. `*count` is 0 only at the end.
tl_status tli_file_take(const tli_file *file, uint64_t offset, void *data, size_t room, size_t *count);

// What lies past the end reads as zeros.
tl_status tli_file_read_at(const tli_file *file, uint64_t offset, void *data, size_t size);

// As tli_file_read(), for a file of which `stamp` has just been taken.
tl_status tli_file_read_open(const tli_file *file, const tli_stamp *stamp, const tl_allocator *allocator,
                             unsigned char **data);

tl_status tli_file_write(const tli_file *file, uint64_t offset, const void *data, size_t size);
tl_status tli_file_truncate(const tli_file *file, uint64_t size);
tl_status tli_file_sync(const tli_file *file);
tl_status tli_folder_sync(const tli_path *file);

#endif
