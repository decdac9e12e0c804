// Whole files, and a folder to keep them in. These end the process if the system refuses.
#ifndef TEST_DISK_H
#define TEST_DISK_H

#include <stdbool.h>
#include <stddef.h>

#define SAVED "world.taula"
#define JOURNAL SAVED ".journal"
#define DRAFT SAVED ".saving-next"
#define JOURNAL_DRAFT JOURNAL ".saving-next"

typedef struct bytes {
    unsigned char *data; // the caller frees it
    size_t size;
} bytes;

// Makes an empty temporary folder the current one; removes it with its files. Not on Windows.
void folder_enter(void);
void folder_leave(void);
size_t folder_count(void);

bytes file_read(const char *path);
void file_write(const char *path, const void *data, size_t size);
void file_copy(const char *from, const char *to);
bool file_holds(const char *path, bytes expected);
size_t file_size(const char *path);

#endif
