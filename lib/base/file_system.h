// What file.c needs of the operating system, beyond the calls of file.h that file_posix.c and file_windows.c
// make themselves.
#ifndef TLI_FILE_SYSTEM_H
#define TLI_FILE_SYSTEM_H

#include "base/file.h"

// macOS refuses to read or write 2 GiB in one call, and Windows counts in 32 bits.
TLI_INLINE size_t tli_file_piece(size_t size) {
    return size < (size_t)1 << 30 ? size : (size_t)1 << 30;
}

// Names the system's last error, and leaves it as it was.
tl_status tli_file_fail(const char *what, const char *path);

TLI_INLINE tl_status tli_file_refuse(const char *what, const char *path, const char *cause) {
    return TLI_FAIL(TL_ERR_IO, "cannot %s '%.*s': %s", what, tli_quotable(path, 380), path, cause);
}

TLI_INLINE tl_status tli_file_busy(const char *path) {
    return TLI_FAIL(TL_ERR_BUSY, "'%s' is locked by another writer", path);
}

// With its last separator.
void tli_folder_of(const char *path, tli_path *folder);

// Opens an ordinary file for reading, locked or not. The caller closes it even on failure.
tl_status tli_file_open(const char *path, tli_file *file, uint64_t *size);

// Reads on from the last call. `*count` is 0 only at the end.
tl_status tli_file_take(const tli_file *file, void *data, size_t room, size_t *count);

// Gives `file` the permissions of `model`, if there is one. Not every file system can.
void tli_file_copy_permissions(const tli_file *file, const char *model);

// These two leave the file open and locked, so that no other writer takes it over meanwhile.
tl_status tli_file_rename(const tli_file *file, const char *to);
void tli_file_remove(const tli_file *file);

unsigned tli_process_number(void);

#endif
