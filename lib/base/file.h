// The calls on files that saving and the journal need. Each failure is TL_ERR_IO, with the path and the
// cause. TL_ERR_NOT_FOUND is often no failure, so it leaves the last error alone.
#ifndef TLI_FILE_H
#define TLI_FILE_H

#include "base/error.h"
#include "base/memory.h"

#define TLI_PATH_ROOM 4096
#define TLI_JOURNAL_SUFFIX ".journal"

typedef struct tli_path {
    char text[TLI_PATH_ROOM + 32]; // with room for a suffix
} tli_path;

// `path` must last as long as the file is open. The handle of a closed file is -1.
typedef struct tli_file {
#ifdef _WIN32
    intptr_t handle;
#else
    int handle;
#endif
    const char *path;
} tli_file;

// The absolute path that `path` leads to, through any symbolic links. Only its folder need exist.
tl_status tli_path_resolve(const char *path, tli_path *resolved);
void tli_path_extend(const tli_path *path, const char *suffix, tli_path *longer);

// Fails if something is there that a file must not replace.
tl_status tli_path_check_replaceable(const char *path);

// A whole file, in a block of just its size. TL_ERR_NOT_FOUND if there is none.
tl_status tli_file_read(const char *path, const tl_allocator *allocator, unsigned char **data, size_t *size);
void tli_file_free(const tl_allocator *allocator, unsigned char *data, size_t size);

// Opens a file for writing, and locks it until it is closed. TL_ERR_BUSY if it is locked, and
// TL_ERR_NOT_FOUND if it is absent and not to be created.
tl_status tli_file_lock(const char *path, bool create, tli_file *file);
void tli_file_close(tli_file *file);

// Lets those use `file` who can use `model`, if there is one, and its owner. Not every file system can.
void tli_file_share_like(const tli_file *file, const tli_path *model);

tl_status tli_file_write(const tli_file *file, uint64_t offset, const void *data, size_t size);
tl_status tli_file_truncate(const tli_file *file, uint64_t size);
tl_status tli_file_sync(const tli_file *file);
tl_status tli_folder_sync(const tli_path *file);

// An empty file beside `path`, with its permissions, that is to replace it. `temporary` gets its path.
tl_status tli_replacement_open(const tli_path *path, tli_path *temporary, tli_file *file);

// If `status` is TL_OK, syncs the file and renames it. Otherwise, or if that fails, removes it.
tl_status tli_replacement_close(const tli_path *path, tli_file *file, tl_status status);

#endif
