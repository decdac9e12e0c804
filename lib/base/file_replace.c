// Versions of a file, the writers' lock, and replacing a file by renaming a temporary one over it.
#include "base/file_replace.h"

#include <stdio.h>

#include "base/file_system.h"
#include "base/hash.h"

#define LOCK_SUFFIX TLI_TEMPORARY_SUFFIX "-lock"
#define LOCK_TIMEOUT_SECONDS 10
#define LONGEST_PAUSE_MS 16 // between two tries for the lock
#define MAX_EXCHANGES 16    // in restoring another program's version

/* ---- Versions ---- */

static size_t head_size(uint64_t size) {
    return size < TLI_VERSION_HEAD ? (size_t)size : TLI_VERSION_HEAD;
}

tli_version tli_version_of_bytes(const void *data, size_t size) {
    const unsigned char *bytes = size ? data : (const void *)"";
    const size_t head = head_size(size);
    return (tli_version){.exists = true,
                         .size = size,
                         .head = XXH3_64bits(bytes, head),
                         .body = XXH3_64bits(bytes + head, size - head)};
}

tli_version tli_version_of_frame(const unsigned char head[TLI_VERSION_HEAD], uint64_t body_size,
                                 uint64_t body) {
    return (tli_version){.exists = true,
                         .size = TLI_VERSION_HEAD + body_size,
                         .head = XXH3_64bits(head, TLI_VERSION_HEAD),
                         .body = body};
}

static tl_status hash_head(const tli_file *file, uint64_t size, uint64_t *hash) {
    unsigned char head[TLI_VERSION_HEAD];
    TLI_TRY(tli_file_read_at(file, 0, head, head_size(size)));
    *hash = XXH3_64bits(head, head_size(size));
    return TL_OK;
}

static tl_status hash_body(const tli_file *file, uint64_t size, uint64_t *hash) {
    unsigned char piece[16 << 10];
    XXH3_state_t state = {0};
    (void)XXH3_64bits_reset(&state);
    for (uint64_t offset = TLI_VERSION_HEAD; offset < size; offset += sizeof piece) {
        const size_t count = size - offset < sizeof piece ? (size_t)(size - offset) : sizeof piece;
        TLI_TRY(tli_file_read_at(file, offset, piece, count));
        (void)XXH3_64bits_update(&state, piece, count);
    }
    *hash = XXH3_64bits_digest(&state);
    return TL_OK;
}

tl_status tli_version_read(const char *path, tli_version *version) {
    tli_file file;
    *version = (tli_version){0};
    tl_status status = tli_file_open(path, &file, &version->stamp);
    version->size = version->stamp.size;
    if (status == TL_OK) status = hash_head(&file, version->size, &version->head);
    if (status == TL_OK) status = hash_body(&file, version->size, &version->body);
    tli_file_close(&file);
    version->exists = status == TL_OK;
    return status == TL_ERR_NOT_FOUND ? TL_OK : status;
}

// Returns TL_OK if the open file has this version, and TL_ERR_CONFLICT if not. The cheap tests come first.
static tl_status compare_version(const tli_file *file, const tli_stamp *stamp, const tli_version *version,
                                 bool trust_times) {
    uint64_t hash;
    if (!version->exists || stamp->size != version->size) return TL_ERR_CONFLICT;
    TLI_TRY(hash_head(file, stamp->size, &hash));
    if (hash != version->head) return TL_ERR_CONFLICT;
    if (version->framed && tli_stamp_equal(&version->stamp, stamp)) return TL_OK;
    if (trust_times && tli_stamp_proves_unchanged(&version->stamp, stamp)) return TL_OK;
    TLI_TRY(hash_body(file, stamp->size, &hash));
    return hash == version->body ? TL_OK : TL_ERR_CONFLICT;
}

tl_status tli_version_check(const char *path, tli_version *version, bool trust_times) {
    tli_file file;
    tli_stamp stamp;
    tl_status status = tli_file_open(path, &file, &stamp);
    if (status == TL_OK) status = compare_version(&file, &stamp, version, trust_times);
    tli_file_close(&file);
    if (status == TL_OK) version->stamp = stamp;
    return status == TL_ERR_NOT_FOUND && !version->exists ? TL_OK : status;
}

tl_status tli_version_explain(const char *path, tl_status status) {
    if (status != TL_ERR_NOT_FOUND && status != TL_ERR_CONFLICT) return status;
    return TLI_FAIL(status, "another program has %s '%.*s' since it was last loaded or saved",
                    status == TL_ERR_CONFLICT ? "changed" : "removed", tli_quotable(path, TLI_QUOTED_PATH),
                    path);
}

/* ---- The lock ---- */

// Makes a name in the folder of `path`, for when `path` with the suffix is too long or is taken by something
// else. It is a hash of the file's name, so every writer arrives at the same one.
static void short_name_beside(const tli_path *path, const char *suffix, tli_path *name) {
    char short_name[TLI_SUFFIX_ROOM];
    tli_folder_of(path->text, name);
    const size_t length = strlen(name->text);
    const uint64_t hash = XXH3_64bits(path->text + length, strlen(path->text + length));
    (void)snprintf(short_name, sizeof short_name, "%016llx%s", (unsigned long long)hash, suffix);
    TLI_ASSERT(length + strlen(short_name) < sizeof name->text);
    memcpy(name->text + length, short_name, strlen(short_name) + 1);
}

// On a file system without locks, the lock belongs to whoever created its file. Another writer may take it
// over after waiting out the timeout, or once the file is so old that a killed writer must have left it.
static tl_status try_lock(tli_save_lock *lock, bool waited_long) {
    tli_stamp stamp;
    TLI_TRY(tli_file_lock(lock->name.text, true, &lock->file));
    if (!lock->file.unlocked || lock->file.created || waited_long) return TL_OK;
    if (tli_file_stamp(&lock->file, &stamp) == TL_OK && stamp.age > LOCK_TIMEOUT_SECONDS) return TL_OK;
    tli_file_close(&lock->file);
    return TL_ERR_BUSY;
}

static tl_status wait_for_lock(tli_save_lock *lock) {
    unsigned pause = 1;
    for (unsigned waited = 0; waited < 1000 * LOCK_TIMEOUT_SECONDS; waited += pause) {
        const tl_status status = try_lock(lock, false);
        if (status != TL_ERR_BUSY) return status;
        if (pause < LONGEST_PAUSE_MS) pause++;
        tli_sleep(pause);
    }
    return try_lock(lock, true);
}

tl_status tli_save_lock_take(const tli_path *path, tli_save_lock *lock) {
    tli_path_extend(path, LOCK_SUFFIX, &lock->name);
    tl_status status = wait_for_lock(lock);
    if (status == TL_ERR_IO) {
        short_name_beside(path, LOCK_SUFFIX, &lock->name);
        status = wait_for_lock(lock);
    }
    if (status == TL_ERR_BUSY) return tli_file_busy(path->text);
    if (status != TL_OK) return tli_file_fail("save", path->text);
    if (lock->file.created) tli_file_copy_access(&lock->file, path->text);
    return TL_OK;
}

void tli_save_lock_release(tli_save_lock *lock) {
    if (tli_file_has_handle(&lock->file) && tli_file_is_named(&lock->file)) tli_path_remove(lock->name.text);
    tli_file_close(&lock->file);
}

/* ---- Replacing ---- */

// Refuses to replace a journal that is open, since its commits would go on into a file that no longer has a
// name.
static tl_status check_no_open_journal(const char *path) {
    const size_t length = strlen(path);
    const size_t suffix = strlen(TLI_JOURNAL_SUFFIX);
    if (length < suffix || strcmp(path + length - suffix, TLI_JOURNAL_SUFFIX) != 0) return TL_OK;
    tli_file file;
    const bool busy = tli_file_lock(path, false, &file) == TL_ERR_BUSY;
    tli_file_close(&file);
    if (busy) return TLI_FAIL(TL_ERR_BUSY, "cannot replace '%s': it is a journal that is open", path);
    return TL_OK;
}

// A temporary file that a killed save has left is removed, and not overwritten. It may be the former file,
// swapped out, and that may have other hard links.
static tl_status create_temporary(tli_replacement *replacement) {
    tli_path_remove(replacement->name.text);
    return tli_file_create(replacement->name.text, replacement->path->text, &replacement->file);
}

void tli_replacement_init(const tli_path *path, tli_replacement *replacement) {
    replacement->path = path;
    replacement->file.handle = -1;
    replacement->lock.file.handle = -1;
    replacement->in_place = false;
}

tl_status tli_replacement_open(const tli_path *path, tli_replacement *replacement) {
    tli_replacement_init(path, replacement);
    TLI_TRY(tli_path_check_replaceable(path->text));
    TLI_TRY(check_no_open_journal(path->text));
    TLI_TRY(tli_save_lock_take(path, &replacement->lock));
    tli_path_extend(path, TLI_TEMPORARY_SUFFIX, &replacement->name);
    if (create_temporary(replacement) == TL_OK) return TL_OK;
    short_name_beside(path, TLI_TEMPORARY_SUFFIX, &replacement->name);
    if (create_temporary(replacement) == TL_OK) return TL_OK;
    return tli_file_fail("save", path->text);
}

tl_status tli_replacement_open_draft(const tli_path *path, tli_replacement *replacement) {
    tli_replacement_init(path, replacement);
    tli_path_extend(path, TLI_DRAFT_SUFFIX, &replacement->name);
    return tli_file_create(replacement->name.text, path->text, &replacement->file);
}

// The file's permissions may have changed while the draft was written.
tl_status tli_replacement_lock_draft(tli_replacement *replacement) {
    const tli_path *path = replacement->path;
    TLI_TRY(tli_path_check_replaceable(path->text));
    TLI_TRY(check_no_open_journal(path->text));
    TLI_TRY(tli_save_lock_take(path, &replacement->lock));
    tli_file_match_access(&replacement->file, path->text);
    return TL_OK;
}

// The steps of a commit before the rename.
static tl_status prepare_rename(const tli_replacement *replacement) {
    TLI_ASSERT(tli_file_has_handle(&replacement->file) && !replacement->in_place);
    TLI_ASSERT(tli_file_has_handle(&replacement->lock.file));
    TLI_TRY(tli_file_sync(&replacement->file));
    TLI_TRY(tli_path_check_replaceable(replacement->path->text));
    if (tli_file_is_named(&replacement->file)) return TL_OK;
    return tli_file_refuse("save", replacement->path->text, "another program removed the temporary file");
}

// The steps of a commit after the rename.
static tl_status finish_rename(tli_replacement *replacement) {
    replacement->in_place = true;
    return tli_folder_sync(replacement->path);
}

tl_status tli_replacement_commit(tli_replacement *replacement) {
    TLI_TRY(prepare_rename(replacement));
    TLI_TRY(tli_path_replace(replacement->name.text, replacement->path->text));
    return finish_rename(replacement);
}

// Restores another program's version of the file, which an exchange has moved to `temporary`. `placed` is the
// version that the exchange put at `path`. If swapping back takes out anything else, that is a newer version
// still, and it is swapped back in turn.
static tl_status put_back(const char *temporary, const char *path, tli_version placed) {
    for (int round = 0; round < MAX_EXCHANGES; round++) {
        tli_version taken_out;
        (void)tli_version_read(temporary, &taken_out);
        const tl_status status = tli_path_exchange(temporary, path);
        if (status == TL_ERR_NOT_FOUND) break; // the file has since been removed, and that stands
        if (status != TL_OK)
            return TLI_FAIL(TL_ERR_IO, "another program's version of the file is left in '%s': %s", temporary,
                            tl_last_error());
        if (tli_version_check(temporary, &placed, false) == TL_OK) break;
        placed = taken_out;
    }
    return TL_ERR_CONFLICT;
}

// Git and editors take no lock, and may replace the file just after it has been checked. So where the system
// can swap two files, this does so, and checks the one that it has taken out once more.
static tl_status swap_in(tli_replacement *replacement, tli_version *expected, const tli_version *written) {
    const char *temporary = replacement->name.text;
    const char *path = replacement->path->text;
    tl_status status = tli_path_exchange(temporary, path);
    if (status == TL_ERR_LIMIT) return tli_path_replace(temporary, path);
    if (status != TL_OK) return status;
    status = tli_version_check(temporary, expected, false);
    if (status != TL_OK && status != TL_ERR_NOT_FOUND) status = put_back(temporary, path, *written);
    if (status == TL_ERR_IO) return status; // the temporary file has the other program's version
    tli_path_remove(temporary);
    return status == TL_ERR_CONFLICT ? status : TL_OK;
}

tl_status tli_replacement_commit_over(tli_replacement *replacement, tli_version *expected,
                                      const tli_version *written) {
    const char *path = replacement->path->text;
    TLI_TRY(prepare_rename(replacement));
    tl_status status = TL_ERR_NOT_FOUND;
    if (expected->exists) status = tli_version_check(path, expected, false);
    if (status == TL_OK) status = swap_in(replacement, expected, written);
    if (status == TL_ERR_NOT_FOUND) status = tli_path_move(replacement->name.text, path);
    if (status == TL_ERR_EXISTS) status = TL_ERR_CONFLICT;
    if (status != TL_OK) return tli_version_explain(path, status);
    return finish_rename(replacement);
}

void tli_replacement_close(tli_replacement *replacement) {
    if (tli_file_has_handle(&replacement->file) && !replacement->in_place &&
        tli_file_is_named(&replacement->file))
        tli_path_remove(replacement->name.text);
    tli_file_close(&replacement->file);
    tli_save_lock_release(&replacement->lock);
}
