// Telling the text format from the binary one.
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif

#include "tool/format.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#define BINARY_START "Taula"

bool tli_is_text_name(const char *path) {
    const char *ending = strrchr(path, '.');
    return ending && strcmp(ending, ".json") == 0;
}

// Text may start with a byte order mark, white space, or a conflict marker.
bool tli_is_text(const char *start, const char *path) {
    if (strncmp(start, BINARY_START, strlen(BINARY_START)) == 0) return false;
    return tli_is_text_name(path) || (*start && strchr("{[< \t\r\n\xef\xfe\xff", *start));
}

bool tli_is_text_file(const char *path) {
    char start[sizeof BINARY_START] = "";
    const int handle = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (handle < 0) return false;
    const bool readable = pread(handle, start, strlen(BINARY_START), 0) >= 0;
    (void)close(handle);
    return readable && tli_is_text(start, path);
}
