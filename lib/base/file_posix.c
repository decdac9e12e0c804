// Files on every system but Windows.
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif

#include "base/file_system.h"

#ifndef _WIN32
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

_Static_assert(PATH_MAX <= TLI_PATH_ROOM, "realpath() must fit");

tl_status tli_file_fail(const char *what, const char *path) {
    const int cause = errno;
    const tl_status status = tli_file_refuse(what, path, strerror(cause));
    return errno = cause, status;
}

// A name may be too long only with its suffix.
static bool is_absent(void) {
    return errno == ENOENT || errno == ENAMETOOLONG;
}

static tl_status check_ordinary(const struct stat *facts, const char *what, const char *path) {
    if (S_ISREG(facts->st_mode)) return TL_OK;
    if (S_ISDIR(facts->st_mode)) return errno = EISDIR, tli_file_fail(what, path);
    return tli_file_refuse(what, path,
                           S_ISFIFO(facts->st_mode) ? "it is a pipe, not an ordinary file"
                                                    : "it is a device or socket, not an ordinary file");
}

/* ---- Paths ---- */

void tli_folder_of(const char *path, tli_path *folder) {
    const char *slash = strrchr(path, '/');
    (void)snprintf(folder->text, sizeof folder->text, "%.*s", slash ? (int)(slash - path) + 1 : 2,
                   slash ? path : "./");
}

tl_status tli_path_resolve(const char *path, tli_path *resolved) {
    if (realpath(path, resolved->text)) return TL_OK;
    const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
    if (errno != ENOENT || !*name) return tli_file_fail("open", path);
    tli_path folder;
    tli_folder_of(path, &folder);
    if (!realpath(folder.text, resolved->text)) return tli_file_fail("open", path);
    const size_t length = strlen(resolved->text);
    if (length + strlen(name) + 1 >= TLI_PATH_ROOM) return errno = ENAMETOOLONG, tli_file_fail("open", path);
    (void)snprintf(resolved->text + length, TLI_PATH_ROOM - length, "%s%s", length > 1 ? "/" : "", name);
    return TL_OK;
}

tl_status tli_path_check_replaceable(const char *path) {
    struct stat facts;
    return stat(path, &facts) == 0 ? check_ordinary(&facts, "replace", path) : TL_OK;
}

unsigned tli_process_number(void) {
    return (unsigned)getpid();
}

/* ---- Opening ---- */

tl_status tli_file_open(const char *path, tli_file *file, uint64_t *size) {
    *file = (tli_file){open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK), path};
    if (file->handle < 0) return is_absent() ? TL_ERR_NOT_FOUND : tli_file_fail("open", path);
    struct stat facts;
    if (fstat(file->handle, &facts) != 0) return tli_file_fail("read", path);
    *size = (uint64_t)facts.st_size;
    return check_ordinary(&facts, "read", path);
}

// Whoever held the lock may have renamed the file meanwhile.
tl_status tli_file_lock(const char *path, bool create, tli_file *file) {
    *file = (tli_file){open(path, O_RDWR | O_CLOEXEC | O_NOFOLLOW | (create ? O_CREAT : 0), 0666), path};
    if (file->handle < 0) return !create && is_absent() ? TL_ERR_NOT_FOUND : tli_file_fail("open", path);
    struct stat held, named;
    const bool locked = flock(file->handle, LOCK_EX | LOCK_NB) == 0;
    if (locked && fstat(file->handle, &held) == 0 && stat(path, &named) == 0 && held.st_ino == named.st_ino)
        return TL_OK;
    const tl_status status =
        locked || errno == EWOULDBLOCK ? tli_file_busy(path) : tli_file_fail("lock", path);
    tli_file_close(file);
    return status;
}

void tli_file_close(tli_file *file) {
    if (file->handle >= 0) (void)close(file->handle);
    file->handle = -1;
}

void tli_file_share_like(const tli_file *file, const tli_path *model) {
    struct stat facts;
    if (stat(model->text, &facts) == 0) (void)fchmod(file->handle, (facts.st_mode & 0666) | 0600);
}

void tli_file_copy_permissions(const tli_file *file, const char *model) {
    struct stat facts;
    if (stat(model, &facts) == 0) (void)fchmod(file->handle, facts.st_mode & 0777);
}

/* ---- Open files ---- */

tl_status tli_file_take(const tli_file *file, void *data, size_t room, size_t *count) {
    ssize_t taken;
    while ((taken = read(file->handle, data, tli_file_piece(room))) < 0)
        if (errno != EINTR) return tli_file_fail("read", file->path);
    *count = (size_t)taken;
    return TL_OK;
}

tl_status tli_file_write(const tli_file *file, uint64_t offset, const void *data, size_t size) {
    for (size_t done = 0; done < size;) {
        const ssize_t count = pwrite(file->handle, (const char *)data + done, tli_file_piece(size - done),
                                     (off_t)(offset + done));
        if (count < 0 && errno != EINTR) return tli_file_fail("write", file->path);
        done += count > 0 ? (size_t)count : 0;
    }
    return TL_OK;
}

tl_status tli_file_truncate(const tli_file *file, uint64_t size) {
    return ftruncate(file->handle, (off_t)size) == 0 ? TL_OK : tli_file_fail("truncate", file->path);
}

// On macOS, fsync() leaves the data in the drive's cache.
static bool reach_disk(int handle) {
#ifdef F_FULLFSYNC
    if (fcntl(handle, F_FULLFSYNC) == 0) return true;
#endif
    return fsync(handle) == 0;
}

tl_status tli_file_sync(const tli_file *file) {
    return reach_disk(file->handle) ? TL_OK : tli_file_fail("sync", file->path);
}

// Some file systems cannot sync a folder, and some folders cannot be read.
tl_status tli_folder_sync(const tli_path *file) {
    tli_path path;
    tli_folder_of(file->text, &path);
    tli_file folder = {open(path.text, O_RDONLY | O_CLOEXEC), path.text};
    const bool done = folder.handle < 0 ? errno == EACCES
                                        : reach_disk(folder.handle) || errno == EINVAL || errno == ENOTSUP;
    const tl_status status = done ? TL_OK : tli_file_fail("sync", path.text);
    tli_file_close(&folder);
    return status;
}

tl_status tli_file_rename(const tli_file *file, const char *to) {
    return rename(file->path, to) == 0 ? TL_OK : tli_file_fail("replace", to);
}

void tli_file_remove(const tli_file *file) {
    (void)unlink(file->path);
}

#endif
