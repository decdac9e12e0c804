// The calls on files and paths, for Windows. Paths are UTF-8 whatever the code page, and may be longer than
// MAX_PATH.
#include "base/file_system.h"

#ifdef _WIN32
#include <stdio.h>
#include <wchar.h>

#include "base/win32.h"

#include <aclapi.h>

#ifdef _MSC_VER
#pragma comment(lib, "advapi32")
#endif

#define SHARE_ALL (FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE)
#define WIDE_ROOM (TLI_PATH_ROOM + TLI_SUFFIX_ROOM + 32)
#define RENAME_TRIES 10
#define LOCK_TRIES 5

typedef struct wide_path {
    wchar_t text[WIDE_ROOM];
} wide_path;

static HANDLE handle_of(const tli_file *file) {
    return (HANDLE)file->handle; // NOLINT(performance-no-int-to-ptr): a handle is not an address
}

// The helpers in this file that return a bool leave the cause of a failure in GetLastError().
static bool fail_with(DWORD cause) {
    SetLastError(cause);
    return false;
}

tl_status tli_file_fail(const char *what, const char *path) {
    const DWORD cause = GetLastError();
    wchar_t wide[128];
    char text[3 * 128];
    DWORD length = FormatMessageW(FORMAT_MESSAGE_FROM_SYSTEM | FORMAT_MESSAGE_IGNORE_INSERTS, NULL, cause, 0,
                                  wide, sizeof wide / sizeof *wide, NULL);
    while (length && wcschr(L". \r\n", wide[length - 1])) {
        length--;
        wide[length] = L'\0';
    }
    if (!length || !WideCharToMultiByte(CP_UTF8, 0, wide, -1, text, sizeof text, NULL, NULL))
        (void)snprintf(text, sizeof text, "Windows error %lu", cause);
    const tl_status status =
        tli_file_refuse(what, path, cause == ERROR_NO_UNICODE_TRANSLATION ? "the path is not UTF-8" : text);
    SetLastError(cause);
    return status;
}

// A name that is too long counts as absent, since it may be a valid path to which a suffix was added.
static bool is_absent(void) {
    const DWORD cause = GetLastError();
    return cause == ERROR_FILE_NOT_FOUND || cause == ERROR_PATH_NOT_FOUND || cause == ERROR_INVALID_NAME ||
           cause == ERROR_FILENAME_EXCED_RANGE;
}

// For a call that has just failed: TL_ERR_NOT_FOUND if the file is absent, and otherwise TL_ERR_IO.
static tl_status fail_unless_absent(const char *what, const char *path) {
    if (is_absent()) return TL_ERR_NOT_FOUND;
    return tli_file_fail(what, path);
}

// Returns a time in units of 100 ns.
static uint64_t ticks_of(FILETIME time) {
    return (uint64_t)time.dwHighDateTime << 32 | time.dwLowDateTime;
}

static tli_stamp stamp_of(const BY_HANDLE_FILE_INFORMATION *facts) {
    FILETIME now;
    GetSystemTimeAsFileTime(&now);
    const uint64_t modified = ticks_of(facts->ftLastWriteTime);
    return (tli_stamp){.volume = facts->dwVolumeSerialNumber,
                       .number = (uint64_t)facts->nFileIndexHigh << 32 | facts->nFileIndexLow,
                       .size = (uint64_t)facts->nFileSizeHigh << 32 | facts->nFileSizeLow,
                       .modified = modified,
                       .changed = modified,
                       .age = (int64_t)(ticks_of(now) - modified) / 10000000,
                       .read_only = (facts->dwFileAttributes & FILE_ATTRIBUTE_READONLY) != 0};
}

unsigned tli_process_number(void) {
    return GetCurrentProcessId();
}

void tli_sleep(unsigned milliseconds) {
    Sleep(milliseconds);
}

/* ---- Paths ---- */

// For a conversion between UTF-8 and UTF-16 that has just failed.
static bool fail_conversion(void) {
    if (GetLastError() == ERROR_INSUFFICIENT_BUFFER) SetLastError(ERROR_FILENAME_EXCED_RANGE);
    return false;
}

// Converts a path to UTF-16, in the form \\?\C:\... or \\?\UNC\server\..., since only those may be long.
// Windows takes these forms literally, so slashes and dots are resolved first.
static bool widen(const char *path, wide_path *wide) {
    enum { PREFIX_ROOM = 6 };
    wide_path given;
    if (!MultiByteToWideChar(CP_UTF8, MB_ERR_INVALID_CHARS, path, -1, given.text, WIDE_ROOM))
        return fail_conversion();
    wchar_t *full = wide->text + PREFIX_ROOM;
    const DWORD length = GetFullPathNameW(given.text, WIDE_ROOM - PREFIX_ROOM, full, NULL);
    if (!length) return fail_with(ERROR_INVALID_NAME);
    if (length >= WIDE_ROOM - PREFIX_ROOM) return fail_with(ERROR_FILENAME_EXCED_RANGE);

    const wchar_t *prefix = L"\\\\?\\";
    size_t dropped = 0;
    if (wcsncmp(full, L"\\\\?\\", 4) == 0 || wcsncmp(full, L"\\\\.\\", 4) == 0) {
        prefix = L""; // it is literal already
    } else if (*full == L'\\') {
        prefix = L"\\\\?\\UNC"; // in place of the first backslash of \\server
        dropped = 1;
    }
    TLI_ASSERT(wcslen(prefix) <= PREFIX_ROOM + dropped);
    wmemmove(wide->text + wcslen(prefix), full + dropped, length + 1 - dropped);
    wmemcpy(wide->text, prefix, wcslen(prefix));
    return true;
}

// Converts a path back to UTF-8, in the form that people write. This may overwrite part of `wide`.
static bool narrow(wide_path *wide, tli_path *path) {
    wchar_t *start = wide->text;
    if (wcsncmp(start, L"\\\\?\\UNC\\", 8) == 0) {
        start += 6;
        *start = L'\\';
    } else if (wcsncmp(start, L"\\\\?\\", 4) == 0 && start[4] && start[5] == L':') {
        start += 4;
    }
    if (WideCharToMultiByte(CP_UTF8, WC_ERR_INVALID_CHARS, start, -1, path->text, TLI_PATH_ROOM, NULL, NULL))
        return true;
    return fail_conversion();
}

static bool open_as(const char *path, DWORD access, DWORD sharing, DWORD creation, DWORD flags,
                    tli_file *file) {
    wide_path wide;
    *file = (tli_file){.handle = -1, .path = path};
    if (widen(path, &wide))
        file->handle = (intptr_t)CreateFileW(wide.text, access, sharing, NULL, creation, flags, NULL);
    return file->handle != -1;
}

void tli_folder_of(const char *path, tli_path *folder) {
    const char *separator = strrchr(path, '\\');
    if (separator) {
        (void)snprintf(folder->text, sizeof folder->text, "%.*s", (int)(separator - path) + 1, path);
    } else {
        (void)snprintf(folder->text, sizeof folder->text, ".\\");
    }
}

// Some drivers, such as those of RAM disks, cannot tell where a path leads. The path is then kept as it is.
static bool follow_links(const char *path, tli_path *resolved) {
    tli_file file;
    wide_path wide;
    if (!open_as(path, 0, SHARE_ALL, OPEN_EXISTING, FILE_FLAG_BACKUP_SEMANTICS, &file)) return false;
    const DWORD length = GetFinalPathNameByHandleW(handle_of(&file), wide.text, WIDE_ROOM, 0);
    tli_file_close(&file);
    if (length >= WIDE_ROOM) return fail_with(ERROR_FILENAME_EXCED_RANGE);
    if (!length && !widen(path, &wide)) return false;
    return narrow(&wide, resolved);
}

tl_status tli_path_resolve(const char *path, tli_path *resolved) {
    wide_path wide;
    tli_path full, folder;
    if (!widen(path, &wide) || !narrow(&wide, &full)) return tli_file_fail("open", path);
    // Names such as NUL and COM1 have become \\.\NUL by now.
    if (strncmp(full.text, "\\\\.\\", 4) == 0) return tli_file_refuse("open", path, "it is a device");
    if (follow_links(full.text, resolved)) return TL_OK;
    const char *separator = strrchr(full.text, '\\');
    if (GetLastError() != ERROR_FILE_NOT_FOUND || !separator || !separator[1])
        return tli_file_fail("open", path);
    // The file does not exist yet, so resolve its folder and add its name.
    tli_folder_of(full.text, &folder);
    if (!follow_links(folder.text, resolved)) return tli_file_fail("open", path);
    size_t length = strlen(resolved->text);
    TLI_ASSERT(length > 0);
    if (resolved->text[length - 1] == '\\') length--;
    if (length + strlen(separator) >= TLI_PATH_ROOM)
        return tli_file_refuse("open", path, "the path is too long");
    memcpy(resolved->text + length, separator, strlen(separator) + 1);
    return TL_OK;
}

tl_status tli_path_stamp(const char *path, tli_stamp *stamp) {
    tli_file file;
    *stamp = (tli_stamp){0};
    if (!open_as(path, FILE_READ_ATTRIBUTES, SHARE_ALL, OPEN_EXISTING, FILE_FLAG_BACKUP_SEMANTICS, &file))
        return fail_unless_absent("read", path);
    const tl_status status = tli_file_stamp(&file, stamp);
    tli_file_close(&file);
    return status;
}

// Version control marks a file as read-only to keep editors off it, and Windows will not replace one.
tl_status tli_path_check_replaceable(const char *path) {
    wide_path wide;
    tli_stamp stamp;
    if (!widen(path, &wide)) return tli_file_fail("replace", path);
    const DWORD attributes = GetFileAttributesW(wide.text);
    if (attributes == INVALID_FILE_ATTRIBUTES) return TL_OK;
    if (attributes & FILE_ATTRIBUTE_DIRECTORY) return tli_file_refuse("replace", path, "it is a directory");
    if ((attributes & FILE_ATTRIBUTE_REPARSE_POINT) && tli_path_stamp(path, &stamp) == TL_ERR_NOT_FOUND)
        return tli_file_refuse("replace", path, "it is a link to a file that is not there");
    if (attributes & FILE_ATTRIBUTE_READONLY) return tli_file_refuse("replace", path, "it is read-only");
    return TL_OK;
}

/* ---- Opening ---- */

tl_status tli_file_open_unchecked(const char *path, tli_file *file) {
    if (open_as(path, GENERIC_READ, SHARE_ALL, OPEN_EXISTING, FILE_FLAG_BACKUP_SEMANTICS, file)) return TL_OK;
    return fail_unless_absent("open", path);
}

tl_status tli_file_open(const char *path, tli_file *file, tli_stamp *stamp) {
    BY_HANDLE_FILE_INFORMATION facts;
    TLI_TRY(tli_file_open_unchecked(path, file));
    if (GetFileType(handle_of(file)) != FILE_TYPE_DISK)
        return tli_file_refuse("read", path, "it is a device");
    if (!GetFileInformationByHandle(handle_of(file), &facts)) return tli_file_fail("read", path);
    if (facts.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY)
        return tli_file_refuse("read", path, "it is a directory");
    *stamp = stamp_of(&facts);
    return TL_OK;
}

// Locks a file by opening it without sharing the right to write. LockFileEx() would keep readers out too. A
// file that its last holder is just removing denies access for a moment, so that is tried again.
static tl_status open_alone(const char *path, bool create, DWORD flags, tli_file *file) {
    const DWORD sharing = FILE_SHARE_READ | FILE_SHARE_DELETE;
    const DWORD creation = create ? OPEN_ALWAYS : OPEN_EXISTING;
    for (unsigned tries = 0;; tries++) {
        if (open_as(path, GENERIC_READ | GENERIC_WRITE, sharing, creation, flags, file)) break;
        if (GetLastError() == ERROR_SHARING_VIOLATION) return TL_ERR_BUSY;
        if (!create && is_absent()) return TL_ERR_NOT_FOUND;
        if (GetLastError() != ERROR_ACCESS_DENIED || tries == LOCK_TRIES) return tli_file_fail("open", path);
        Sleep(1U << tries);
    }
    file->created = create && GetLastError() != ERROR_ALREADY_EXISTS;
    return TL_OK;
}

tl_status tli_file_lock(const char *path, bool create, tli_file *file) {
    TLI_TRY(open_alone(path, create, FILE_FLAG_OPEN_REPARSE_POINT, file));
    FILE_ATTRIBUTE_TAG_INFO tag;
    if (!GetFileInformationByHandleEx(handle_of(file), FileAttributeTagInfo, &tag, sizeof tag) ||
        !(tag.FileAttributes & FILE_ATTRIBUTE_REPARSE_POINT))
        return TL_OK;
    // Only a link is refused. Other reparse points, such as those of cloud folders, must reach their driver.
    tli_file_close(file);
    if (IsReparseTagNameSurrogate(tag.ReparseTag)) return tli_file_refuse("open", path, "it is a link");
    return open_alone(path, create, 0, file);
}

void tli_file_close(tli_file *file) {
    if (file->handle != -1) (void)CloseHandle(handle_of(file));
    file->handle = -1;
}

// Setting the owner takes a privilege that most users lack, so each part is tried by itself.
void tli_file_copy_access(const tli_file *file, const char *model) {
    static const SECURITY_INFORMATION parts[] = {OWNER_SECURITY_INFORMATION, GROUP_SECURITY_INFORMATION,
                                                 DACL_SECURITY_INFORMATION};
    wide_path wide;
    PSECURITY_DESCRIPTOR access;
    if (!widen(model, &wide) ||
        GetNamedSecurityInfoW(wide.text, SE_FILE_OBJECT, parts[0] | parts[1] | parts[2], NULL, NULL, NULL,
                              NULL, &access) != ERROR_SUCCESS)
        return;
    if (widen(file->path, &wide))
        for (size_t i = 0; i < sizeof parts / sizeof *parts; i++)
            (void)SetFileSecurityW(wide.text, parts[i], access);
    (void)LocalFree(access);
}

void tli_file_match_access(const tli_file *file, const char *model) {
    tli_file_copy_access(file, model);
}

tl_status tli_file_create(const char *path, const char *model, tli_file *file) {
    if (!open_as(path, GENERIC_READ | GENERIC_WRITE, FILE_SHARE_READ | FILE_SHARE_DELETE, CREATE_NEW, 0,
                 file))
        return tli_file_fail("create", path);
    file->created = true;
    tli_file_copy_access(file, model);
    return TL_OK;
}

/* ---- Open files ---- */

tl_status tli_file_stamp(const tli_file *file, tli_stamp *stamp) {
    BY_HANDLE_FILE_INFORMATION facts;
    *stamp = (tli_stamp){0};
    if (!GetFileInformationByHandle(handle_of(file), &facts)) return tli_file_fail("read", file->path);
    *stamp = stamp_of(&facts);
    return TL_OK;
}

static OVERLAPPED place_at(uint64_t offset) {
    OVERLAPPED place = {0};
    place.Offset = (DWORD)offset;
    place.OffsetHigh = (DWORD)(offset >> 32);
    return place;
}

tl_status tli_file_take(const tli_file *file, uint64_t offset, void *data, size_t room, size_t *count) {
    TLI_ASSERT(room > 0); // or else a count of 0 would not mean the end
    DWORD taken = 0;
    OVERLAPPED place = place_at(offset);
    if (!ReadFile(handle_of(file), data, (DWORD)tli_file_piece(room), &taken, &place) &&
        GetLastError() != ERROR_HANDLE_EOF)
        return tli_file_fail("read", file->path);
    *count = taken;
    return TL_OK;
}

tl_status tli_file_write(const tli_file *file, uint64_t offset, const void *data, size_t size) {
    DWORD count = 0;
    for (size_t done = 0; done < size; done += count) {
        OVERLAPPED place = place_at(offset + done);
        if (!WriteFile(handle_of(file), (const char *)data + done, (DWORD)tli_file_piece(size - done), &count,
                       &place))
            return tli_file_fail("write", file->path);
    }
    return TL_OK;
}

tl_status tli_file_truncate(const tli_file *file, uint64_t size) {
    const LARGE_INTEGER end = {.QuadPart = (LONGLONG)size};
    if (!SetFilePointerEx(handle_of(file), end, NULL, FILE_BEGIN) || !SetEndOfFile(handle_of(file)))
        return tli_file_fail("truncate", file->path);
    return TL_OK;
}

tl_status tli_file_sync(const tli_file *file) {
    if (!FlushFileBuffers(handle_of(file))) return tli_file_fail("sync", file->path);
    return TL_OK;
}

tl_status tli_file_write_back(const tli_file *file) {
    return tli_file_sync(file);
}

// Not every file system can replace a file that is open.
void tli_file_hold(const char *path, tli_file *file) {
    *file = (tli_file){.handle = -1, .path = path};
}

bool tli_file_free_some(tli_file *file, uint64_t bytes) {
    (void)bytes;
    tli_file_close(file);
    return true;
}

static bool is_disk_fault(DWORD cause) {
    return cause == ERROR_IO_DEVICE || cause == ERROR_CRC || cause == ERROR_DISK_FULL ||
           cause == ERROR_WRITE_FAULT;
}

// NTFS can flush a folder that the user may write to. Other file systems refuse with various errors, so only
// a fault of the disk counts as a failure.
tl_status tli_folder_sync(const tli_path *file) {
    tli_path path;
    tli_file folder;
    tli_folder_of(file->text, &path);
    if (!open_as(path.text, GENERIC_WRITE, SHARE_ALL, OPEN_EXISTING, FILE_FLAG_BACKUP_SEMANTICS, &folder))
        return TL_OK;
    tl_status status = TL_OK;
    if (!FlushFileBuffers(handle_of(&folder)) && is_disk_fault(GetLastError()))
        status = tli_file_fail("sync the folder of", file->text);
    tli_file_close(&folder);
    return status;
}

/* ---- Renaming and removing ---- */

// From Windows 10 1607, NTFS can replace a file that others have open. Older headers lack the names for that.
static bool rename_once(const tli_file *mover, const wide_path *to, bool replace) {
    enum { RENAME_INFO_EX = 22, REPLACE = 1, POSIX_SEMANTICS = 2 };
    struct {
        DWORD flags; // in the older form, the first byte alone
        HANDLE root;
        DWORD bytes;
        wide_path name;
    } request = {REPLACE | POSIX_SEMANTICS, NULL, (DWORD)(wcslen(to->text) * sizeof(wchar_t)), *to};
    if (replace && SetFileInformationByHandle(handle_of(mover), (FILE_INFO_BY_HANDLE_CLASS)RENAME_INFO_EX,
                                              &request, sizeof request))
        return true;
    request.flags = replace ? REPLACE : 0;
    return SetFileInformationByHandle(handle_of(mover), FileRenameInfo, &request, sizeof request);
}

// Readers, indexers and virus scanners hold files for a moment, so this waits for them: a second in all.
static bool rename_patiently(const char *from, const char *to, bool replace) {
    wide_path target;
    if (!widen(to, &target)) return false;
    for (unsigned tries = 0;; tries++) {
        tli_file mover;
        const bool done = open_as(from, DELETE, SHARE_ALL, OPEN_EXISTING, 0, &mover) &&
                          rename_once(&mover, &target, replace);
        const DWORD cause = GetLastError();
        tli_file_close(&mover);
        if (done) return true;
        if (tries == RENAME_TRIES || (cause != ERROR_ACCESS_DENIED && cause != ERROR_SHARING_VIOLATION))
            return fail_with(cause);
        Sleep(1U << tries);
    }
}

tl_status tli_path_replace(const char *from, const char *to) {
    if (!rename_patiently(from, to, true)) return tli_file_fail("replace", to);
    return TL_OK;
}

tl_status tli_path_move(const char *from, const char *to) {
    if (rename_patiently(from, to, false)) return TL_OK;
    const DWORD cause = GetLastError();
    if (cause == ERROR_ALREADY_EXISTS || cause == ERROR_FILE_EXISTS) return TL_ERR_EXISTS;
    return tli_file_fail("write", to);
}

tl_status tli_path_exchange(const char *first, const char *second) {
    (void)first;
    (void)second;
    return TL_ERR_LIMIT;
}

void tli_path_remove(const char *path) {
    wide_path wide;
    if (widen(path, &wide)) (void)DeleteFileW(wide.text);
}

#endif
