#define _GNU_SOURCE
#include "persist/faults.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

// NOLINTBEGIN(bugprone-reserved-identifier): the linker chooses these names
#ifdef __GLIBC__
#define __wrap_pwrite __wrap_pwrite64
#define __real_pwrite __real_pwrite64
#define __wrap_ftruncate __wrap_ftruncate64
#define __real_ftruncate __real_ftruncate64
#endif

ssize_t __wrap_pwrite(int file, const void *data, size_t size, off_t offset);
ssize_t __real_pwrite(int file, const void *data, size_t size, off_t offset);
int __wrap_ftruncate(int file, off_t size);
int __real_ftruncate(int file, off_t size);
int __wrap_fsync(int file);
int __real_fsync(int file);
int __wrap_rename(const char *from, const char *to);
int __real_rename(const char *from, const char *to);
int __wrap_renameat2(int from_folder, const char *from, int to_folder, const char *to, unsigned flags);
int __real_renameat2(int from_folder, const char *from, int to_folder, const char *to, unsigned flags);
// NOLINTEND(bugprone-reserved-identifier)

fault_plan faults;

static bool fails(char call) {
    const size_t length = strlen(faults.calls);
    if (length + 1 < sizeof faults.calls) faults.calls[length] = call;
    if (faults.before) faults.before();
    if (!(faults.lasting && faults.failed) && (!faults.fail_in || --faults.fail_in)) return false;
    errno = EIO;
    return faults.failed = true;
}

ssize_t __wrap_pwrite(int file, const void *data, size_t size, off_t offset) {
    static bool interrupted;
    if (fails('w')) return -1;
    if (faults.grudging) {
        interrupted = !interrupted;
        if (interrupted) return errno = EINTR, -1;
        if (size > 7) size = 7;
    }
    if (faults.limited) {
        if (!faults.room) return faults.failed = true, errno = ENOSPC, -1;
        if (size > faults.room) size = faults.room;
        faults.room -= size;
    }
    return __real_pwrite(file, data, size, offset);
}

int __wrap_ftruncate(int file, off_t size) {
    return fails('t') ? -1 : __real_ftruncate(file, size);
}

int __wrap_fsync(int file) {
    struct stat facts;
    return fails(!fstat(file, &facts) && S_ISDIR(facts.st_mode) ? 'f' : 's') ? -1 : __real_fsync(file);
}

int __wrap_rename(const char *from, const char *to) {
    return fails('r') ? -1 : __real_rename(from, to);
}

int __wrap_renameat2(int from_folder, const char *from, int to_folder, const char *to, unsigned flags) {
    if (faults.plain_renames) {
        errno = EINVAL;
        return -1;
    }
    return fails('r') ? -1 : __real_renameat2(from_folder, from, to_folder, to, flags);
}
