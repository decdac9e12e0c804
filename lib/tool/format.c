#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif

#include "tool/format.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"

bool tli_is_text_name(const char *path) {
    const char *ending = strrchr(path, '.');
    return ending && strcmp(ending, ".json") == 0;
}

// Text may start with a byte order mark, white space, or a conflict marker.
bool tli_is_text(const char *start, const char *path) {
    if (strncmp(start, "Taula", 5) == 0) return false;
    return tli_is_text_name(path) || (*start && strchr("{[< \t\r\n\xef\xfe\xff", *start));
}

bool tli_is_text_file(const char *path) {
    char start[8] = "";
    const int handle = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (handle < 0) return false;
    const bool readable = pread(handle, start, 5, 0) >= 0;
    (void)close(handle);
    return readable && tli_is_text(start, path);
}

tl_status tli_refuse_stream(const char *what, const char *path) {
    struct stat facts;
    if (stat(path, &facts) != 0 || S_ISREG(facts.st_mode) || S_ISDIR(facts.st_mode)) return TL_OK;
    return TLI_FAIL(TL_ERR_IO, "cannot %s '%.*s': it is a %s, not an ordinary file", what,
                    tli_quotable(path, 380), path,
                    S_ISFIFO(facts.st_mode)   ? "pipe"
                    : S_ISSOCK(facts.st_mode) ? "socket"
                                              : "device");
}
