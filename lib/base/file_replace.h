// Replacing a file whole, so that it is always the old one or the new one, and telling its versions apart.
#ifndef TLI_FILE_REPLACE_H
#define TLI_FILE_REPLACE_H

#include "base/file.h"

/* ---- Versions ---- */

// A version hashes this many bytes apart from the rest. That is the header of a binary file, whose checksum
// is thus `body`.
#define TLI_VERSION_HEAD 40

// One content of a file. All zeros is a file that is absent.
typedef struct tli_version {
    bool exists;
    bool framed; // its head has a checksum of its body, and so identifies it
    uint64_t size, head, body;
    tli_stamp stamp; // of the file when it was last seen to have this content
} tli_version;

// These leave `stamp` and `framed` as zeros.
tli_version tli_version_of_bytes(const void *data, size_t size);
tli_version tli_version_of_frame(const unsigned char head[TLI_VERSION_HEAD], uint64_t body_size,
                                 uint64_t body);

tl_status tli_version_read(const char *path, tli_version *version);

// Whether `path` has this version, whose stamp is then renewed. If not, TL_ERR_NOT_FOUND or TL_ERR_CONFLICT,
// with no error set. It reads little of a file that has not been touched. With `trust_times`, that goes for
// one that is not framed too.
tl_status tli_version_check(const char *path, tli_version *version, bool trust_times);

// Sets the error for either of those two, and passes any status on.
tl_status tli_version_explain(const char *path, tl_status status);

/* ---- The lock that writers of one path take in turn ---- */

typedef struct tli_save_lock {
    tli_file file;
    tli_path name;
} tli_save_lock;

// Waits for a writer that has it, and after 10 seconds fails with TL_ERR_BUSY. Release it in any case.
tl_status tli_save_lock_take(const tli_path *path, tli_save_lock *lock);
void tli_save_lock_release(tli_save_lock *lock);

/* ---- Replacing ---- */

typedef struct tli_replacement {
    const tli_path *path;
    tli_save_lock lock;
    tli_file file; // for the new content
    tli_path name;
    bool in_place; // it has replaced the file, even if a failure followed
} tli_replacement;

// Takes the lock, and makes an empty file beside `path`, with its owner and permissions. Close it in any
// case.
tl_status tli_replacement_open(const tli_path *path, tli_replacement *replacement);

// Syncs the new file, and puts it in place of whatever is there.
tl_status tli_replacement_commit(tli_replacement *replacement);

// The same, but TL_ERR_CONFLICT if there is a file that is not `expected`. `written` is the new content.
tl_status tli_replacement_commit_over(tli_replacement *replacement, tli_version *expected,
                                      const tli_version *written);

void tli_replacement_close(tli_replacement *replacement);

#endif
