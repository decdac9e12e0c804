// What file.c and file_replace.c need of the operating system, beyond the calls of file.h that file_posix.c
// and file_windows.c make themselves.
#ifndef TLI_FILE_SYSTEM_H
#define TLI_FILE_SYSTEM_H

#include "base/file.h"

// macOS refuses to read or write 2 GiB in one call, and Windows counts in 32 bits.
TLI_INLINE size_t tli_file_piece(size_t size) {
    return size < (size_t)1 << 30 ? size : (size_t)1 << 30;
}

// Names the system's last error, and leaves it as it was.
tl_status tli_file_fail(const char *what, const char *path);

// With its last separator.
void tli_folder_of(const char *path, tli_path *folder);

// Makes a file under a name that is free, with the access of `model` if there is such a file.
tl_status tli_file_create(const char *path, const char *model, tli_file *file);

// Renames a file, over any that is there.
tl_status tli_path_replace(const char *from, const char *to);

// Swaps two files in one step. TL_ERR_NOT_FOUND if one is absent, and TL_ERR_LIMIT if the system cannot.
tl_status tli_path_exchange(const char *first, const char *second);

unsigned tli_process_number(void);
void tli_sleep(unsigned milliseconds);

#endif
