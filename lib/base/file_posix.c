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
#include <time.h>
#include <unistd.h>

#ifdef __linux__
#include <sys/xattr.h>
#endif

// Android defines the flags whether or not it has the call.
#if defined(__linux__) && defined(RENAME_EXCHANGE) && !defined(__ANDROID__)
#define HAS_RENAMEAT2
#endif

// Emscripten and Android refuse the flag.
#if defined(__EMSCRIPTEN__) || defined(__ANDROID__)
#define AS_EFFECTIVE_USER 0
#else
#define AS_EFFECTIVE_USER AT_EACCESS
#endif

#define MAX_LINKS 40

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

static uint64_t nanoseconds(struct timespec time) {
    return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}

// Version control locks a file by taking away every permission to write, which binds root too.
static bool is_read_only(const struct stat *facts) {
    return !(facts->st_mode & 0222);
}

static tli_stamp stamp_of(const struct stat *facts) {
#ifdef __APPLE__
    const struct timespec modified = facts->st_mtimespec, changed = facts->st_ctimespec;
#else
    const struct timespec modified = facts->st_mtim, changed = facts->st_ctim;
#endif
    return (tli_stamp){.volume = (uint64_t)facts->st_dev,
                       .number = facts->st_ino,
                       .size = (uint64_t)facts->st_size,
                       .modified = nanoseconds(modified),
                       .changed = nanoseconds(changed),
                       .age = (int64_t)time(NULL) - changed.tv_sec,
                       .read_only = is_read_only(facts)};
}

unsigned tli_process_number(void) {
    return (unsigned)getpid();
}

void tli_sleep(unsigned milliseconds) {
    const struct timespec pause = {milliseconds / 1000, (long)(milliseconds % 1000) * 1000000};
    (void)nanosleep(&pause, NULL);
}

/* ---- Paths ---- */

void tli_folder_of(const char *path, tli_path *folder) {
    const char *slash = strrchr(path, '/');
    (void)snprintf(folder->text, sizeof folder->text, "%.*s", slash ? (int)(slash - path) + 1 : 2,
                   slash ? path : "./");
}

static bool append(tli_path *path, const char *text) {
    const size_t length = strlen(path->text), more = strlen(text);
    if (length + more >= TLI_PATH_ROOM) {
        errno = ENAMETOOLONG;
        return false;
    }
    memcpy(path->text + length, text, more + 1);
    return true;
}

static bool resolve_folder(const char *path, tli_path *resolved) {
    const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
    tli_path folder;
    tli_folder_of(path, &folder);
    if (!*name) errno = ENOENT;
    if (!*name || !realpath(folder.text, resolved->text)) return false;
    return (strcmp(resolved->text, "/") == 0 || append(resolved, "/")) && append(resolved, name);
}

// Follows links to a file that is not there yet. If even its folder is absent, the path stands as the last
// link gives it, and whoever opens it is told.
static bool follow_dangling_links(tli_path *path) {
    tli_path target;
    for (int links = 0; links < MAX_LINKS; links++) {
        const ssize_t length = readlink(path->text, target.text, TLI_PATH_ROOM);
        if (length < 0) return true;
        target.text[length] = '\0';
        char *kept_to = *target.text == '/' ? path->text : strrchr(path->text, '/') + 1;
        *kept_to = '\0';
        if (!append(path, target.text)) return false;
        if (resolve_folder(path->text, &target)) *path = target;
    }
    errno = ELOOP;
    return false;
}

tl_status tli_path_resolve(const char *path, tli_path *resolved) {
    if (realpath(path, resolved->text)) return TL_OK;
    if (errno != ENOENT || !resolve_folder(path, resolved)) return tli_file_fail("open", path);
    // A link such as /dev/stdin may lead to a file that has no name.
    if (access(resolved->text, F_OK) == 0 || follow_dangling_links(resolved)) return TL_OK;
    return tli_file_fail("open", path);
}

tl_status tli_path_stamp(const char *path, tli_stamp *stamp) {
    struct stat facts;
    *stamp = (tli_stamp){0};
    if (stat(path, &facts) != 0) return is_absent() ? TL_ERR_NOT_FOUND : tli_file_fail("read", path);
    *stamp = stamp_of(&facts);
    return TL_OK;
}

// A rename needs only the right to write in the folder, so it would get around the file's own permissions.
tl_status tli_path_check_replaceable(const char *path) {
    struct stat facts;
    if (stat(path, &facts) != 0) return TL_OK;
    TLI_TRY(check_ordinary(&facts, "replace", path));
    const bool denied = faccessat(AT_FDCWD, path, W_OK, AS_EFFECTIVE_USER) != 0 && errno == EACCES;
    return denied || is_read_only(&facts) ? tli_file_refuse("replace", path, "it is read-only") : TL_OK;
}

tl_status tli_path_replace(const char *from, const char *to) {
    return rename(from, to) == 0 ? TL_OK : tli_file_fail("replace", to);
}

#ifdef HAS_RENAMEAT2
// Some file systems lack the flags, and some sandboxes forbid the call.
static bool is_unsupported(void) {
    return errno == EINVAL || errno == ENOSYS || errno == EOPNOTSUPP || errno == EPERM;
}
#endif

tl_status tli_path_move(const char *from, const char *to) {
#ifdef HAS_RENAMEAT2
    if (renameat2(AT_FDCWD, from, AT_FDCWD, to, RENAME_NOREPLACE) == 0) return TL_OK;
    if (errno == EEXIST) return TL_ERR_EXISTS;
    if (!is_unsupported()) return tli_file_fail("write", to);
#endif
    struct stat facts;
    if (lstat(to, &facts) == 0) return TL_ERR_EXISTS;
    return rename(from, to) == 0 ? TL_OK : tli_file_fail("write", to);
}

tl_status tli_path_exchange(const char *first, const char *second) {
#ifdef HAS_RENAMEAT2
    if (renameat2(AT_FDCWD, first, AT_FDCWD, second, RENAME_EXCHANGE) == 0) return TL_OK;
    if (errno == ENOENT) return TL_ERR_NOT_FOUND;
    if (!is_unsupported()) return tli_file_fail("replace", second);
#else
    (void)first;
    (void)second;
#endif
    return TL_ERR_LIMIT;
}

void tli_path_remove(const char *path) {
    (void)unlink(path);
}

/* ---- Owners and permissions ---- */

// Where there is an access list, the mode's bits for the group are only a limit on its entries.
static void copy_access_list(const tli_file *file, const char *model) {
#ifdef __linux__
    static const char name[] = "system.posix_acl_access";
    char list[4096];
    const ssize_t size = getxattr(model, name, list, sizeof list);
    if (size > 0) (void)fsetxattr(file->handle, name, list, (size_t)size, 0);
    if (size < 0 && errno == ENODATA) (void)fremovexattr(file->handle, name); // the folder's default
#else
    (void)file;
    (void)model;
#endif
}

// Only root can give a file away, and only a member can give it to a group. A group that takes the place of
// the model's gets no more than everyone else.
static void copy_access(const tli_file *file, const char *model, const struct stat *facts, mode_t mode) {
    const bool same_group = fchown(file->handle, facts->st_uid, facts->st_gid) == 0 ||
                            fchown(file->handle, (uid_t)-1, facts->st_gid) == 0;
    if (!same_group) mode &= 0707 | (mode & 0007) << 3;
    copy_access_list(file, model);
    (void)fchmod(file->handle, mode);
}

void tli_file_copy_access(const tli_file *file, const char *model) {
    struct stat facts;
    if (stat(model, &facts) == 0) copy_access(file, model, &facts, (facts.st_mode & 0666) | 0600);
}

/* ---- Opening ---- */

static bool open_as(const char *path, int flags, mode_t mode, tli_file *file) {
    *file = (tli_file){.handle = open(path, flags | O_CLOEXEC, mode), .path = path};
    file->created = file->handle >= 0 && (flags & O_EXCL);
    return file->handle >= 0;
}

tl_status tli_file_open_unchecked(const char *path, tli_file *file) {
    if (open_as(path, O_RDONLY | O_NONBLOCK, 0, file)) return TL_OK;
    return is_absent() ? TL_ERR_NOT_FOUND : tli_file_fail("open", path);
}

tl_status tli_file_open(const char *path, tli_file *file, tli_stamp *stamp) {
    struct stat facts;
    TLI_TRY(tli_file_open_unchecked(path, file));
    if (fstat(file->handle, &facts) != 0) return tli_file_fail("read", path);
    *stamp = stamp_of(&facts);
    return check_ordinary(&facts, "read", path);
}

// It is private until it has the model's permissions.
tl_status tli_file_create(const char *path, const char *model, tli_file *file) {
    struct stat facts;
    const bool has_model = stat(model, &facts) == 0;
    if (!open_as(path, O_RDWR | O_CREAT | O_EXCL, has_model ? 0600 : 0666, file))
        return tli_file_fail("create", path);
    if (has_model) copy_access(file, model, &facts, facts.st_mode & 0777);
    return TL_OK;
}

static tl_status open_to_lock(const char *path, bool create, tli_file *file) {
    if (create && open_as(path, O_RDWR | O_CREAT | O_EXCL, 0666, file)) return TL_OK;
    if (create && errno != EEXIST) return tli_file_fail("open", path);
    if (open_as(path, O_RDWR | O_NOFOLLOW, 0, file)) return TL_OK;
    if (!is_absent()) return tli_file_fail("open", path);
    return create ? TL_ERR_BUSY : TL_ERR_NOT_FOUND; // its holder has just removed it
}

tl_status tli_file_lock(const char *path, bool create, tli_file *file) {
    TLI_TRY(open_to_lock(path, create, file));
    file->unlocked = flock(file->handle, LOCK_EX | LOCK_NB) != 0;
    const bool held_by_another = file->unlocked && errno == EWOULDBLOCK;
    // Whoever held the lock may have renamed or removed the file meanwhile.
    if (!held_by_another && tli_file_is_named(file)) return TL_OK;
    tli_file_close(file);
    return TL_ERR_BUSY;
}

void tli_file_close(tli_file *file) {
    if (file->handle >= 0) (void)close(file->handle);
    file->handle = -1;
}

/* ---- Open files ---- */

tl_status tli_file_stamp(const tli_file *file, tli_stamp *stamp) {
    struct stat facts;
    *stamp = (tli_stamp){0};
    if (fstat(file->handle, &facts) != 0) return tli_file_fail("read", file->path);
    *stamp = stamp_of(&facts);
    return TL_OK;
}

tl_status tli_file_take(const tli_file *file, uint64_t offset, void *data, size_t room, size_t *count) {
    ssize_t taken;
    while ((taken = pread(file->handle, data, tli_file_piece(room), (off_t)offset)) < 0)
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
    tli_file folder = {.handle = open(path.text, O_RDONLY | O_CLOEXEC), .path = path.text};
    const bool done = folder.handle < 0 ? errno == EACCES
                                        : reach_disk(folder.handle) || errno == EINVAL || errno == ENOTSUP;
    const tl_status status = done ? TL_OK : tli_file_fail("sync the folder of", file->text);
    tli_file_close(&folder);
    return status;
}

#endif
