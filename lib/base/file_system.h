// The calls on the operating system that are private to this folder. file_posix.c and file_windows.c each
// implement them, along with most of file.h.
#ifndef TLI_FILE_SYSTEM_H
#define TLI_FILE_SYSTEM_H

#include "base/file.h"

// How many of `size` bytes to read or write in one system call. macOS refuses 2 GiB at once, and Windows
// counts in 32 bits.
TLI_INLINE size_t tli_file_piece(size_t size) {
    const size_t most = (size_t)1 << 30;
    return size < most ? size : most;
}

TLI_INLINE bool tli_file_has_handle(const tli_file *file) {
    return file->handle != -1;
}

// As tli_file_refuse(), with the system's last error as the cause. That error is left as it was.
tl_status tli_file_fail(const char *what, const char *path);

// Finds the folder that `path` is in. The result ends with a separator.
void tli_folder_of(const char *path, tli_path *folder);

// Creates a file under a name that must be free. It gets the owner and permissions of the file at `model`, if
// there is one.
tl_status tli_file_create(const char *path, const char *model, tli_file *file);

// Gives it those that the model has now.
void tli_file_match_access(const tli_file *file, const char *model);

// Renames a file, replacing any that is at `to`.
tl_status tli_path_replace(const char *from, const char *to);

// Swaps two files atomically. Returns TL_ERR_NOT_FOUND if one is absent, and TL_ERR_LIMIT if the system
// cannot swap files.
tl_status tli_path_exchange(const char *first, const char *second);

unsigned tli_process_number(void);
void tli_sleep(unsigned milliseconds);

#endif
