// The calls on files and paths, for every system but Windows.
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif

#include "base/file_system.h"

#ifndef _WIN32
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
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

#define MAX_LINKS 40 // symbolic links to follow in a row

_Static_assert(PATH_MAX <= TLI_PATH_ROOM, "realpath() must fit");

tl_status tli_file_fail(const char *what, const char *path) {
    const int cause = errno;
    const tl_status status = tli_file_refuse(what, path, strerror(cause));
    errno = cause;
    return status;
}

// A name that is too long counts as absent, since it may be a valid path to which a suffix was added.
static bool is_absent(void) {
    return errno == ENOENT || errno == ENAMETOOLONG;
}

// For a call that has just failed: TL_ERR_NOT_FOUND if the file is absent, and otherwise TL_ERR_IO.
static tl_status fail_unless_absent(const char *what, const char *path) {
    if (is_absent()) return TL_ERR_NOT_FOUND;
    return tli_file_fail(what, path);
}

static tl_status check_ordinary(const struct stat *facts, const char *what, const char *path) {
    if (S_ISREG(facts->st_mode)) return TL_OK;
    if (S_ISDIR(facts->st_mode)) {
        errno = EISDIR;
        return tli_file_fail(what, path);
    }
    if (S_ISFIFO(facts->st_mode)) return tli_file_refuse(what, path, "it is a pipe, not an ordinary file");
    return tli_file_refuse(what, path, "it is a device or socket, not an ordinary file");
}

static uint64_t nanoseconds(struct timespec time) {
    return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}

// Version control locks a file by taking away every permission to write. That is respected even for root.
static bool is_read_only(const struct stat *facts) {
    return !(facts->st_mode & 0222);
}

static tli_stamp stamp_of(const struct stat *facts) {
#ifdef __APPLE__
    const struct timespec modified = facts->st_mtimespec;
    const struct timespec changed = facts->st_ctimespec;
#else
    const struct timespec modified = facts->st_mtim;
    const struct timespec changed = facts->st_ctim;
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
    if (slash) {
        (void)snprintf(folder->text, sizeof folder->text, "%.*s", (int)(slash - path) + 1, path);
    } else {
        (void)snprintf(folder->text, sizeof folder->text, "./");
    }
}

// This and the next two return false on failure, and set errno.
static bool append(tli_path *path, const char *text) {
    const size_t length = strlen(path->text);
    const size_t more = strlen(text);
    if (length + more >= TLI_PATH_ROOM) {
        errno = ENAMETOOLONG;
        return false;
    }
    memcpy(path->text + length, text, more + 1);
    return true;
}

// Resolves the folder of `path`, and keeps its last name as it is.
static bool resolve_folder(const char *path, tli_path *resolved) {
    const char *slash = strrchr(path, '/');
    const char *name = slash ? slash + 1 : path;
    if (!*name) {
        errno = ENOENT;
        return false;
    }
    tli_path folder;
    tli_folder_of(path, &folder);
    if (!realpath(folder.text, resolved->text)) return false;
    const bool is_root = strcmp(resolved->text, "/") == 0;
    if (!is_root && !append(resolved, "/")) return false;
    return append(resolved, name);
}

// Follows symbolic links to a file that does not exist yet. If even its folder is absent, the path stays as
// the last link gives it, and opening it will report that.
static bool follow_dangling_links(tli_path *path) {
    tli_path target;
    for (int links = 0; links < MAX_LINKS; links++) {
        const ssize_t length = readlink(path->text, target.text, TLI_PATH_ROOM);
        if (length < 0) return true;
        target.text[length] = '\0';
        // An absolute target replaces the whole path, and a relative one only its last name.
        TLI_ASSERT(*path->text == '/');
        char *replaced = *target.text == '/' ? path->text : strrchr(path->text, '/') + 1;
        *replaced = '\0';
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
    if (stat(path, &facts) != 0) return fail_unless_absent("read", path);
    *stamp = stamp_of(&facts);
    return TL_OK;
}

// A rename needs only the right to write in the folder, so it would get around the file's own permissions.
tl_status tli_path_check_replaceable(const char *path) {
    struct stat facts;
    if (stat(path, &facts) != 0) return TL_OK;
    TLI_TRY(check_ordinary(&facts, "replace", path));
    const bool denied = faccessat(AT_FDCWD, path, W_OK, AS_EFFECTIVE_USER) != 0 && errno == EACCES;
    if (denied || is_read_only(&facts)) return tli_file_refuse("replace", path, "it is read-only");
    return TL_OK;
}

tl_status tli_path_replace(const char *from, const char *to) {
    if (rename(from, to) != 0) return tli_file_fail("replace", to);
    return TL_OK;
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
    if (rename(from, to) != 0) return tli_file_fail("write", to);
    return TL_OK;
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

// Copies the access control list. Where a file has one, the group bits of its mode are only an upper limit on
// the list's entries, so copying the mode is not enough.
static void copy_access_list(const tli_file *file, const char *model) {
#ifdef __linux__
    static const char name[] = "system.posix_acl_access";
    char list[4096];
    const ssize_t size = getxattr(model, name, list, sizeof list);
    if (size > 0) (void)fsetxattr(file->handle, name, list, (size_t)size, 0);
    // If the model has no list, remove any that the file has inherited from its folder.
    if (size < 0 && errno == ENODATA) (void)fremovexattr(file->handle, name);
#else
    (void)file;
    (void)model;
#endif
}

// Only root can give a file to another user, and only a member of a group can give it to that group. If the
// file ends up in another group than the model's, that group gets no more rights than everyone else.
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

void tli_file_match_access(const tli_file *file, const char *model) {
    struct stat facts;
    if (stat(model, &facts) == 0) copy_access(file, model, &facts, facts.st_mode & 0777);
}

/* ---- Opening ---- */

static bool open_as(const char *path, int flags, mode_t mode, tli_file *file) {
    *file = (tli_file){.handle = open(path, flags | O_CLOEXEC, mode), .path = path};
    file->created = file->handle >= 0 && (flags & O_EXCL);
    return file->handle >= 0;
}

tl_status tli_file_open_unchecked(const char *path, tli_file *file) {
    if (open_as(path, O_RDONLY | O_NONBLOCK, 0, file)) return TL_OK;
    return fail_unless_absent("open", path);
}

tl_status tli_file_open(const char *path, tli_file *file, tli_stamp *stamp) {
    struct stat facts;
    TLI_TRY(tli_file_open_unchecked(path, file));
    if (fstat(file->handle, &facts) != 0) return tli_file_fail("read", path);
    *stamp = stamp_of(&facts);
    return check_ordinary(&facts, "read", path);
}

// Only its owner can read the new file until it has been given the model's permissions.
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
    return create ? TL_ERR_BUSY : TL_ERR_NOT_FOUND; // with `create`: its holder has just removed it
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
    TLI_ASSERT(room > 0); // or else a count of 0 would not mean the end
    ssize_t taken;
    do {
        taken = pread(file->handle, data, tli_file_piece(room), (off_t)offset);
    } while (taken < 0 && errno == EINTR);
    if (taken < 0) return tli_file_fail("read", file->path);
    *count = (size_t)taken;
    return TL_OK;
}

tl_status tli_file_write(const tli_file *file, uint64_t offset, const void *data, size_t size) {
    size_t done = 0;
    while (done < size) {
        const ssize_t count = pwrite(file->handle, (const char *)data + done, tli_file_piece(size - done),
                                     (off_t)(offset + done));
        if (count < 0 && errno != EINTR) return tli_file_fail("write", file->path);
        if (count > 0) done += (size_t)count;
    }
    return TL_OK;
}

tl_status tli_file_truncate(const tli_file *file, uint64_t size) {
    if (ftruncate(file->handle, (off_t)size) != 0) return tli_file_fail("truncate", file->path);
    return TL_OK;
}

// On macOS, fsync() leaves the data in the drive's cache.
static bool sync_to_disk(int handle) {
#ifdef F_FULLFSYNC
    if (fcntl(handle, F_FULLFSYNC) == 0) return true;
#endif
    return fsync(handle) == 0;
}

tl_status tli_file_sync(const tli_file *file) {
    if (!sync_to_disk(file->handle)) return tli_file_fail("sync", file->path);
    return TL_OK;
}

tl_status tli_file_write_back(const tli_file *file) {
#if defined(__linux__) && !defined(__ANDROID__)
    if (sync_file_range(file->handle, 0, 0, SYNC_FILE_RANGE_WRITE) == 0) return TL_OK;
#endif
    if (fsync(file->handle) != 0) return tli_file_fail("sync", file->path);
    return TL_OK;
}

void tli_file_hold(const char *path, tli_file *file) {
#ifdef __linux__
    (void)open_as(path, O_RDWR | O_NOFOLLOW | O_NONBLOCK, 0, file);
#else
    *file = (tli_file){.handle = -1, .path = path};
#endif
}

// Linux grants a write lease only if the file is open nowhere else. It signals the holder when someone then
// opens the file, so this chooses a signal that is ignored by default.
static bool has_no_other_reader(const tli_file *file) {
#ifdef __linux__
    if (fcntl(file->handle, F_SETSIG, SIGURG) != 0 || fcntl(file->handle, F_SETLEASE, F_WRLCK) != 0)
        return false;
    return fcntl(file->handle, F_SETLEASE, F_UNLCK) == 0;
#else
    (void)file;
    return false;
#endif
}

bool tli_file_free_some(tli_file *file, uint64_t bytes) {
    struct stat facts;
    if (!tli_file_has_handle(file)) return true;
    const bool is_large = fstat(file->handle, &facts) == 0 && (uint64_t)facts.st_size > bytes;
    if (is_large && facts.st_nlink == 0 && has_no_other_reader(file) &&
        ftruncate(file->handle, facts.st_size - (off_t)bytes) == 0)
        return false;
    tli_file_close(file);
    return true;
}

// It is not a failure if the folder may not be read, or if its file system cannot sync folders.
tl_status tli_folder_sync(const tli_path *file) {
    tli_path path;
    tli_folder_of(file->text, &path);
    tli_file folder = {.handle = open(path.text, O_RDONLY | O_CLOEXEC), .path = path.text};
    bool failed = false;
    if (folder.handle < 0) {
        failed = errno != EACCES;
    } else if (!sync_to_disk(folder.handle)) {
        failed = errno != EINVAL && errno != ENOTSUP;
    }
    tl_status status = TL_OK;
    if (failed) status = tli_file_fail("sync the folder of", file->text);
    tli_file_close(&folder);
    return status;
}

#endif
