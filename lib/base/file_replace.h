// Replacing a file atomically, so that it is always wholly the old one or wholly the new one, and noticing
// when another program has changed it.
#ifndef TLI_FILE_REPLACE_H
#define TLI_FILE_REPLACE_H

#include "base/file.h"

/* ---- Versions ---- */

// A version hashes the first this many bytes of a file, its head, apart from the rest, its body. In a binary
// file the head is the frame's header, so the hash of the body is the frame's checksum.
#define TLI_VERSION_HEAD 40

// Identifies one content of a file. All zeros stands for a file that is absent.
typedef struct tli_version {
    bool exists;
    bool framed; // the head holds a checksum of the body, so the head alone identifies the content
    uint64_t size;
    uint64_t head, body; // their hashes
    tli_stamp stamp;     // of the file when it was last seen to have this content
} tli_version;

// The version of a file with these bytes, or with this head and this checksum of its body. Both leave `stamp`
// and `framed` as zeros.
tli_version tli_version_of_bytes(const void *data, size_t size);
tli_version tli_version_of_frame(const unsigned char head[TLI_VERSION_HEAD], uint64_t body_size,
                                 uint64_t body);

// Reads the whole file to find its version. A file that is absent is not a failure.
tl_status tli_version_read(const char *path, tli_version *version);

// Checks that the file at `path` has this version, and if so renews the version's stamp. Otherwise it returns
// TL_ERR_NOT_FOUND or TL_ERR_CONFLICT, and sets no message.
//
// Of a framed file that has not been touched, it reads only the head. With `trust_times`, that also goes for
// a file that is not framed.
tl_status tli_version_check(const char *path, tli_version *version, bool trust_times);

// Returns `status`. If that is one of the two that tli_version_check() gives no message, this sets one.
tl_status tli_version_explain(const char *path, tl_status status);

/* ---- The lock that the writers of one path take in turn ---- */

typedef struct tli_save_lock {
    tli_file file;
    tli_path name;
} tli_save_lock;

// Waits up to 10 seconds for another writer to release the lock, and then fails with TL_ERR_BUSY. The caller
// must release the lock even after a failure.
tl_status tli_save_lock_take(const tli_path *path, tli_save_lock *lock);
void tli_save_lock_release(tli_save_lock *lock);

/* ---- Replacing: open, write to `file`, commit, close ---- */

typedef struct tli_replacement {
    const tli_path *path; // of the file to be replaced
    tli_save_lock lock;
    tli_file file; // the temporary file, for the new content
    tli_path name; // of the temporary file
    bool in_place; // the new file has replaced the old one, even if a failure followed
} tli_replacement;

// Makes one that has nothing to close.
void tli_replacement_init(const tli_path *path, tli_replacement *replacement);

// Takes the lock, and creates an empty temporary file beside `path`, with the same owner and permissions. The
// caller must close the replacement even after a failure.
tl_status tli_replacement_open(const tli_path *path, tli_replacement *replacement);

// A *draft* is a replacement that takes long to write, so it has a name of its own, and takes the lock only
// to be committed. The first call is in place of tli_replacement_open(), and fails if the path has a draft
// already.
tl_status tli_replacement_open_draft(const tli_path *path, tli_replacement *replacement);
tl_status tli_replacement_lock_draft(tli_replacement *replacement);

// Syncs the new file, and puts it in place of whatever is at the path.
tl_status tli_replacement_commit(tli_replacement *replacement);

// As tli_replacement_commit(), but fails with TL_ERR_CONFLICT if the path has a file whose version is not
// `expected`. `written` is the version of the new content.
tl_status tli_replacement_commit_over(tli_replacement *replacement, tli_version *expected,
                                      const tli_version *written);

// Removes the temporary file unless it has been put in place, and releases the lock.
void tli_replacement_close(tli_replacement *replacement);

#endif
