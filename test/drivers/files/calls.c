// Stands between the library and the system, through the linker's --wrap.
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <sys/stat.h>

#include "driver.h"

void (*before_call)(void);
bool locks_work;

static void run_hook(void) {
    void (*const hook)(void) = before_call;
    before_call = NULL;
    if (hook) hook();
    before_call = hook;
}

// NOLINTBEGIN(bugprone-reserved-identifier): the linker chooses these names
#define DECLARE(type, name, parameters)                                                                      \
    type __real_##name parameters;                                                                           \
    type __wrap_##name parameters;

#define WRAP(type, name, parameters, arguments)                                                              \
    DECLARE(type, name, parameters)                                                                          \
    type __wrap_##name parameters {                                                                          \
        run_hook();                                                                                          \
        return __real_##name arguments;                                                                      \
    }

WRAP(int, stat64, (const char *path, struct stat *facts), (path, facts))
WRAP(ssize_t, pread64, (int file, void *data, size_t size, off_t offset), (file, data, size, offset))
WRAP(ssize_t, pwrite64, (int file, const void *data, size_t size, off_t offset), (file, data, size, offset))
WRAP(int, ftruncate64, (int file, off_t size), (file, size))
WRAP(int, fsync, (int file), (file))
WRAP(int, unlink, (const char *path), (path))
WRAP(int, rename, (const char *from, const char *to), (from, to))
WRAP(int, renameat2, (int here, const char *from, int there, const char *to, unsigned flags),
     (here, from, there, to, flags))
DECLARE(int, open64, (const char *path, int flags, ...))
DECLARE(int, flock, (int file, int operation))

int __wrap_open64(const char *path, int flags, ...) {
    va_list arguments;
    va_start(arguments, flags);
    const mode_t mode = flags & O_CREAT ? va_arg(arguments, mode_t) : 0;
    va_end(arguments);
    run_hook();
    return __real_open64(path, flags, mode);
}

int __wrap_flock(int file, int operation) {
    run_hook();
    if (locks_work) return __real_flock(file, operation);
    errno = ENOLCK;
    return -1;
}
// NOLINTEND(bugprone-reserved-identifier)
