#define _GNU_SOURCE
#include "persist/disk.h"

#include <dirent.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "support/require.h"

#ifndef _WIN32
static char folder[4096];

void folder_enter(void) {
    // The tests sync thousands of times, which costs nothing in memory.
    const char *parent = getenv("TMPDIR");
    if (!parent) parent = access("/dev/shm", W_OK) ? "/tmp" : "/dev/shm";
    snprintf(folder, sizeof folder, "%s/taula-test-XXXXXX", parent);
    REQUIRE(mkdtemp(folder) && !chdir(folder));
}

static size_t visit_files(bool removing) {
    DIR *listing = opendir(folder);
    size_t count = 0;
    REQUIRE(listing);
    for (const struct dirent *entry; (entry = readdir(listing));) {
        if (!strcmp(entry->d_name, ".") || !strcmp(entry->d_name, "..")) continue;
        count++;
        if (removing) REQUIRE(!remove(entry->d_name));
    }
    closedir(listing);
    return count;
}

void folder_leave(void) {
    visit_files(true);
    REQUIRE(!chdir("..") && !rmdir(strrchr(folder, '/') + 1));
}

size_t folder_count(void) {
    return visit_files(false);
}
#endif

size_t file_size(const char *path) {
    struct stat status;
    REQUIRE(!stat(path, &status));
    return (size_t)status.st_size;
}

bytes file_read(const char *path) {
    const size_t size = file_size(path);
    const bytes content = {malloc(size ? size : 1), size};
    FILE *file = fopen(path, "rb");
    REQUIRE(content.data && file && fread(content.data, 1, size, file) == size && !fclose(file));
    return content;
}

void file_write(const char *path, const void *data, size_t size) {
    FILE *file = fopen(path, "wb");
    REQUIRE(file && fwrite(data, 1, size, file) == size && !fclose(file));
}

void file_copy(const char *from, const char *to) {
    const bytes content = file_read(from);
    file_write(to, content.data, content.size);
    free(content.data);
}

bool file_holds(const char *path, bytes expected) {
    const bytes actual = file_read(path);
    const bool same = actual.size == expected.size && !memcmp(actual.data, expected.data, actual.size);
    free(actual.data);
    return same;
}
