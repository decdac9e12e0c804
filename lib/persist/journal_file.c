// Journals on disk: replaying their records, finding the one that belongs to a version of a file, and keeping
// those of other versions.
//
// PATH.journal is the one that is written. When a writer needs that name and finds records for another
// version, it *sets the journal aside*: it renames it to PATH.journal.CHECKSUM, where a load of that version
// finds it. A journal that is *retired* has a number after that too, and is never replayed.
#include <stdio.h>

#include "persist/files.h"

#define MAX_RETIRED_JOURNALS 100000

/* ---- What a journal's bytes hold ---- */

void tli_records_add(tli_journal_extent *records, const unsigned char *frame, size_t size) {
    TLI_ASSERT(size >= TLI_FRAME_HEADER);
    TLI_ASSERT(records->size || size == TLI_JOURNAL_HEAD_SIZE); // the head comes first
    records->digest = XXH3_64bits_withSeed(frame, TLI_FRAME_HEADER, records->digest);
    records->last = records->size;
    records->last_digest = XXH3_64bits(frame, TLI_FRAME_HEADER);
    records->size += size;
}

// The body of a head is the checksum of the version that the journal continues.
void tli_journal_head(const tli_version *version, unsigned char head[TLI_JOURNAL_HEAD_SIZE]) {
    unsigned char *body = head + TLI_FRAME_HEADER;
    for (size_t i = 0; i < 8; i++)
        body[i] = (unsigned char)(version->body >> (8 * i));
    tli_frame_header(&(tli_frame){TLI_JOURNAL_HEAD, 8, XXH3_64bits(body, 8), TLI_FORMAT_VERSION}, 0, head);
}

// Returns whether the bytes start with a head, and stores the checksum that it names.
static bool read_journal_head(const unsigned char *data, size_t size, uint64_t *checksum) {
    tli_frame frame;
    if (size < TLI_JOURNAL_HEAD_SIZE) return false;
    if (tli_frame_examine(data, TLI_JOURNAL_HEAD_SIZE, 0, &frame) != TLI_SOUND) return false;
    *checksum = tli_fixed_at(data + TLI_FRAME_HEADER, 8);
    return frame.kind == TLI_JOURNAL_HEAD && frame.size == 8;
}

// Examines the record at `offset` in a journal of the version with this checksum.
static tli_soundness examine_record(const unsigned char *data, size_t size, size_t offset, uint64_t checksum,
                                    tli_frame *frame) {
    TLI_ASSERT(offset >= TLI_JOURNAL_HEAD_SIZE && offset < size);
    return tli_frame_examine(data + offset, size - offset, tli_record_seed(checksum, offset), frame);
}

// The intact records that continue the version with this checksum.
static tli_journal_extent records_of_version(const tli_journal_bytes *bytes, uint64_t checksum) {
    const size_t size = (size_t)bytes->stamp.size;
    tli_journal_extent records = {0};
    uint64_t continued;
    if (!read_journal_head(bytes->data, size, &continued) || continued != checksum) return records;
    tli_records_add(&records, bytes->data, TLI_JOURNAL_HEAD_SIZE);
    while (records.size < size) {
        const size_t offset = (size_t)records.size;
        tli_frame frame;
        if (examine_record(bytes->data, size, offset, checksum, &frame) != TLI_SOUND) break;
        tli_records_add(&records, bytes->data + offset, TLI_FRAME_HEADER + (size_t)frame.size);
    }
    TLI_ASSERT(records.size <= size);
    return records;
}

// Returns whether the records are followed by the note of tli_journal_note_successor(), and stores the
// checksum that it names.
static bool read_successor(const tli_journal_bytes *bytes, uint64_t *successor) {
    const size_t size = (size_t)bytes->stamp.size;
    uint64_t continued;
    if (!read_journal_head(bytes->data, size, &continued)) return false;
    const size_t end = (size_t)records_of_version(bytes, continued).size;
    return read_journal_head(bytes->data + end, size - end, successor);
}

// Whether all the journal's records are in `version`, or in the journal that a checkpoint made for it.
static bool is_contained_in(const tli_journal_bytes *bytes, const tli_version *version) {
    uint64_t successor;
    return version->exists && read_successor(bytes, &successor) && successor == version->body;
}

/* ---- Replaying ---- */

// Whether a later record proves that the damaged one at `offset` had been synced, so that it is not just a
// write that a crash has cut short. The records of one group prove nothing of each other, since they may
// reach the disk in any order.
static bool was_synced(const unsigned char *data, size_t size, size_t offset, uint64_t checksum) {
    size_t at = offset + 1;
    while (at < size) {
        tli_frame frame;
        const tli_soundness soundness = examine_record(data, size, at, checksum, &frame);
        if (soundness != TLI_SOUND && soundness != TLI_BAD_BODY) {
            at++;
        } else if (frame.kind == TLI_GROUPED_RECORD) {
            at += TLI_FRAME_HEADER + (size_t)frame.size;
        } else {
            return true;
        }
    }
    return false;
}

// On failure, `*end` is the offset of the record at fault.
static tl_status replay_records(tli_replayer *replayer, const unsigned char *data, size_t size,
                                uint64_t checksum, size_t *end) {
    *end = TLI_JOURNAL_HEAD_SIZE;
    while (*end < size) {
        tli_frame frame;
        const tli_soundness soundness = examine_record(data, size, *end, checksum, &frame);
        if (soundness == TLI_NEWER) return TLI_FAIL(TL_ERR_FORMAT, "it is from a newer Taula");
        if (soundness != TLI_SOUND && !was_synced(data, size, *end, checksum)) break;
        if (soundness != TLI_SOUND || frame.kind < TLI_JOURNAL_RECORD)
            return TLI_FAIL(TL_ERR_FORMAT, "it is damaged, and later records follow");
        const unsigned char *body = data + *end + TLI_FRAME_HEADER;
        tli_reader in = {.at = body, .end = body + frame.size};
        TLI_TRY(tli_replay_changes(replayer, &in, false));
        *end += TLI_FRAME_HEADER + (size_t)frame.size;
    }
    return TL_OK;
}

tl_status tli_replay_journal(tl_db *db, const unsigned char *data, size_t size, tli_loaded *loaded) {
    const uint64_t snapshot_checksum = loaded->snapshot.checksum;
    size_t *end = &loaded->journal_size;
    tli_frame frame;
    *end = 0;
    // With no records there is nothing to lose, so a head that a crash has damaged is ignored.
    if (size < TLI_JOURNAL_HEAD_SIZE) return TL_OK;
    if (size == TLI_JOURNAL_HEAD_SIZE && tli_frame_examine(data, size, 0, &frame) != TLI_NEWER) return TL_OK;
    tli_reader head;
    if (tli_frame_open(data, TLI_JOURNAL_HEAD_SIZE, TLI_JOURNAL_HEAD, TLI_JOURNAL_HEAD, &frame, &head) !=
        TL_OK)
        return TLI_FAIL(TL_ERR_FORMAT, "its journal cannot be read: %s", tl_last_error());
    if (tli_get_fixed(&head, 8) != snapshot_checksum) return TL_OK;

    tli_replayer replayer = tli_replayer_for(db);
    const tl_status status = replay_records(&replayer, data, size, snapshot_checksum, end);
    loaded->journal_work = replayer.work;
    (void)tli_replayer_end(&replayer, TL_OK);
    if (status == TL_OK) return TL_OK;
    return TLI_FAIL(status, "its journal cannot be replayed at byte %zu: %s", *end, tl_last_error());
}

/* ---- Finding the journal of a version ---- */

void tli_journal_name_aside(const tli_path *path, uint64_t checksum, tli_path *name) {
    char suffix[TLI_SUFFIX_ROOM];
    (void)snprintf(suffix, sizeof suffix, TLI_JOURNAL_SUFFIX ".%016llx", (unsigned long long)checksum);
    tli_path_extend(path, suffix, name);
}

static void name_retired_journal(const tli_path *path, uint64_t checksum, unsigned number, tli_path *name) {
    char suffix[TLI_SUFFIX_ROOM];
    (void)snprintf(suffix, sizeof suffix, TLI_JOURNAL_SUFFIX ".%016llx.%u", (unsigned long long)checksum,
                   number);
    tli_path_extend(path, suffix, name);
}

// TL_ERR_NOT_FOUND, with no error set, if there is none.
static tl_status read_journal_named(const tl_db *db, const tli_path *name, tli_journal_bytes *bytes) {
    return tli_file_read(name->text, &db->allocator, &bytes->data, &bytes->stamp);
}

static void free_journal_bytes(const tl_db *db, const tli_journal_bytes *bytes) {
    tli_file_free(&db->allocator, bytes->data, &bytes->stamp);
}

tl_status tli_journal_read(const tl_db *db, const tli_path *path, tli_journal_bytes *bytes) {
    tli_path name;
    tli_path_extend(path, TLI_JOURNAL_SUFFIX, &name);
    const tl_status status = read_journal_named(db, &name, bytes);
    if (status != TL_ERR_NOT_FOUND) return status;
    TLI_ASSERT(!bytes->data && !bytes->stamp.size);
    return TL_OK;
}

tl_status tli_journal_choose(const tl_db *db, const tli_path *path, uint64_t checksum,
                             tli_journal_bytes *bytes, tli_journal_extent *records) {
    *records = records_of_version(bytes, checksum);
    if (tli_has_records(records)) return TL_OK;
    tli_path name;
    tli_journal_bytes aside;
    tli_journal_name_aside(path, checksum, &name);
    const tl_status status = read_journal_named(db, &name, &aside);
    if (status == TL_ERR_NOT_FOUND) return TL_OK;
    TLI_TRY(status);
    free_journal_bytes(db, bytes);
    *bytes = aside;
    *records = records_of_version(bytes, checksum);
    return TL_OK;
}

tl_status tli_find_records(const tl_db *db, const tli_path *path, uint64_t checksum,
                           tli_journal_extent *records) {
    tli_journal_bytes bytes;
    tl_status status = tli_journal_read(db, path, &bytes);
    if (status == TL_OK) status = tli_journal_choose(db, path, checksum, &bytes, records);
    free_journal_bytes(db, &bytes);
    return status;
}

bool tli_has_journal_aside(const tli_path *path, const tli_version *version) {
    if (!version->exists) return false;
    tli_path aside;
    tli_stamp stamp;
    tli_journal_name_aside(path, version->body, &aside);
    return tli_path_stamp(aside.text, &stamp) == TL_OK;
}

/* ---- Locking, renaming and removing ---- */

void tli_journal_file_init(tli_journal_file *journal, const tli_path *path) {
    journal->file.handle = -1;
    journal->path = path;
    tli_path_extend(path, TLI_JOURNAL_SUFFIX, &journal->name);
}

tl_status tli_journal_lock(tli_journal_file *journal, bool create) {
    if (tli_journal_is_held(journal) && tli_file_is_named(&journal->file)) return TL_OK;
    tli_file_close(&journal->file);
    const tl_status status = tli_file_lock(journal->name.text, create, &journal->file);
    if (status == TL_ERR_BUSY) return tli_file_busy(journal->name.text);
    if (status == TL_ERR_NOT_FOUND) return TL_OK;
    TLI_TRY(status);
    if (journal->file.created) tli_file_copy_access(&journal->file, journal->path->text);
    return TL_OK;
}

// Another program has put a file under the journal's name.
static tl_status fail_journal_replaced(const tli_journal_file *journal) {
    return tli_version_explain(journal->name.text, TL_ERR_CONFLICT);
}

// Whether the file that a rename has just moved to `to` is the open journal, whose stamp was `before`.
static bool moved_own_journal(tli_journal_file *journal, const tli_stamp *before, const tli_path *to) {
    // It takes two tests. On FAT a rename changes a file's number, and in Emscripten an open file does not
    // follow a rename.
    journal->file.path = to->text;
    if (tli_file_is_named(&journal->file)) return true;
    tli_stamp moved;
    return tli_path_stamp(to->text, &moved) == TL_OK && tli_stamp_same_file(before, &moved);
}

// Renames and closes the journal. TL_ERR_EXISTS, with the journal still open, if the new name is taken. A
// rename goes by name, so it may catch a file that has just replaced the journal, which is then put back.
static tl_status rename_journal(tli_journal_file *journal, const tli_path *to) {
    TLI_ASSERT(tli_journal_is_held(journal));
    tli_stamp before;
    TLI_TRY(tli_file_stamp(&journal->file, &before));
    TLI_TRY(tli_path_move(journal->name.text, to->text));
    const bool was_ours = moved_own_journal(journal, &before, to);
    tli_file_close(&journal->file);
    if (was_ours) return TL_OK;
    (void)tli_path_move(to->text, journal->name.text);
    return fail_journal_replaced(journal);
}

// Gives the name that a journal has just before it is removed. A writer that was killed may have left one
// there, which goes now.
static void clear_temporary_name(const tli_journal_file *journal, tli_path *temporary) {
    tli_path_extend(&journal->name, TLI_TEMPORARY_SUFFIX, temporary);
    tli_path_remove(temporary->text);
}

// It is renamed first, since that can be taken back if it has caught another program's file.
static tl_status remove_journal(tli_journal_file *journal) {
    tli_path temporary;
    clear_temporary_name(journal, &temporary);
    const tl_status status = rename_journal(journal, &temporary);
    if (status == TL_ERR_EXISTS) return tli_file_refuse("replace", temporary.text, "it cannot be removed");
    if (status == TL_OK) tli_path_remove(temporary.text);
    return status;
}

void tli_journal_release(tli_journal_file *journal) {
    if (!tli_journal_is_held(journal)) return;
    tli_error earlier;
    tli_save_error(&earlier);
    tli_stamp stamp;
    const bool empty = tli_file_stamp(&journal->file, &stamp) == TL_OK && stamp.size <= TLI_JOURNAL_HEAD_SIZE;
    if (empty && tli_file_is_named(&journal->file)) {
        // An empty journal does no harm, so a failure to remove it is not reported.
        if (remove_journal(journal) != TL_OK) (void)tli_raise_error(&earlier);
    }
    tli_file_close(&journal->file);
}

tl_status tli_journal_retire(const tli_path *path, uint64_t checksum) {
    tli_path aside, retired;
    tli_journal_name_aside(path, checksum, &aside);
    for (unsigned number = 1; number <= MAX_RETIRED_JOURNALS; number++) {
        name_retired_journal(path, checksum, number, &retired);
        const tl_status status = tli_path_move(aside.text, retired.text);
        if (status != TL_ERR_EXISTS) return status;
    }
    return tli_file_refuse("rename", aside.text, "too many old journals lie beside it");
}

/* ---- Claiming PATH.journal for a version ---- */

// The journal is to be set aside, but the name `aside` is taken by another journal of the same version, as
// when git has restored a copy. If one of the two starts with all the records of the other, the longer is
// kept. On success, either the journal has been removed, or the name is free.
static tl_status resolve_duplicate_journal(const tl_db *db, tli_journal_file *journal,
                                           const tli_journal_bytes *bytes, uint64_t checksum,
                                           const tli_path *aside) {
    tli_journal_bytes other;
    const tl_status status = read_journal_named(db, aside, &other);
    if (status == TL_ERR_NOT_FOUND) return TL_OK;
    TLI_TRY(status);
    const uint64_t size = records_of_version(bytes, checksum).size;
    const uint64_t other_size = records_of_version(&other, checksum).size;
    const size_t shared = (size_t)(size < other_size ? size : other_size);
    const bool agree = shared && memcmp(bytes->data, other.data, shared) == 0;
    free_journal_bytes(db, &other);

    if (!shared) return tli_journal_retire(journal->path, checksum); // no load could replay it
    if (!agree)
        return TLI_FAIL(
            TL_ERR_CONFLICT,
            "'%.*s' and '%.*s' hold different edits to one version of the file; move one of them away",
            tli_quotable(journal->name.text, 200), journal->name.text, tli_quotable(aside->text, 200),
            aside->text);
    if (size <= other_size) return remove_journal(journal);
    tli_path_remove(aside->text);
    return TL_OK;
}

static tl_status set_journal_aside(const tl_db *db, tli_journal_file *journal,
                                   const tli_journal_bytes *bytes) {
    uint64_t checksum = 0; // for one whose head is damaged, which is kept all the same
    (void)read_journal_head(bytes->data, (size_t)bytes->stamp.size, &checksum);
    tli_path aside;
    tli_journal_name_aside(journal->path, checksum, &aside);
    tl_status status = rename_journal(journal, &aside);
    if (status == TL_ERR_EXISTS) {
        status = resolve_duplicate_journal(db, journal, bytes, checksum, &aside);
        if (status == TL_OK && tli_journal_is_held(journal)) status = rename_journal(journal, &aside);
    }
    if (status == TL_ERR_EXISTS) return fail_journal_replaced(journal);
    TLI_TRY(status);
    TLI_ASSERT(!tli_journal_is_held(journal));
    return tli_folder_sync(journal->path);
}

// A checkpoint that died just before it replaced the file has left a journal set aside for its draft.
static void remove_journal_of_draft(const tli_journal_file *journal, const tli_journal_bytes *bytes) {
    tli_path name;
    tli_file draft;
    tli_stamp stamp;
    unsigned char header[TLI_FRAME_HEADER];
    tli_path_extend(journal->path, TLI_DRAFT_SUFFIX, &name);
    const bool has_draft = tli_file_open(name.text, &draft, &stamp) == TL_OK &&
                           tli_file_read_at(&draft, 0, header, sizeof header) == TL_OK;
    tli_file_close(&draft);
    tli_frame frame;
    uint64_t successor;
    if (!has_draft || tli_frame_examine(header, sizeof header, 0, &frame) != TLI_CUT_SHORT) return;
    if (!read_successor(bytes, &successor) || successor != frame.checksum) return;
    tli_journal_name_aside(journal->path, successor, &name);
    tli_path_remove(name.text);
}

static void remove_draft(const tli_path *path) {
    tli_path name;
    tli_path_extend(path, TLI_DRAFT_SUFFIX, &name);
    tli_path_remove(name.text);
}

// Leaves the journal with no records but those of `version`, or else closed and set aside.
static tl_status clear_other_versions(const tl_db *db, tli_journal_file *journal,
                                      const tli_journal_bytes *bytes, const tli_version *version,
                                      tli_journal_extent *records) {
    if (version->exists) *records = records_of_version(bytes, version->body);
    if (records->size || bytes->stamp.size <= TLI_JOURNAL_HEAD_SIZE) return TL_OK;
    if (!is_contained_in(bytes, version)) return set_journal_aside(db, journal, bytes);
    TLI_TRY(tli_folder_sync(journal->path)); // that save may have died before its rename was durable
    return tli_file_truncate(&journal->file, 0);
}

// The same for whatever has the journal's name now, if anything has.
static tl_status lock_and_clear_other_versions(const tl_db *db, tli_journal_file *journal,
                                               const tli_version *version, tli_journal_extent *records) {
    *records = (tli_journal_extent){0};
    TLI_TRY(tli_journal_lock(journal, false));
    if (!tli_journal_is_held(journal)) return TL_OK;
    tli_journal_bytes bytes;
    TLI_TRY(tli_file_stamp(&journal->file, &bytes.stamp));
    TLI_TRY(tli_file_read_open(&journal->file, &bytes.stamp, &db->allocator, &bytes.data));
    remove_journal_of_draft(journal, &bytes);
    const tl_status status = clear_other_versions(db, journal, &bytes, version, records);
    free_journal_bytes(db, &bytes);
    return status;
}

tl_status tli_journal_take_over(tli_journal_file *journal, const tli_path *aside) {
    if (tli_journal_is_held(journal)) TLI_TRY(remove_journal(journal));
    const tl_status status = tli_path_move(aside->text, journal->name.text);
    if (status == TL_ERR_EXISTS) return fail_journal_replaced(journal);
    TLI_TRY(status);
    return tli_journal_lock(journal, false);
}

// Puts the journal that was set aside for `version` in place of one that has no records.
static tl_status bring_journal_back(const tl_db *db, tli_journal_file *journal, const tli_version *version,
                                    tli_journal_extent *records) {
    TLI_ASSERT(!tli_has_records(records));
    tli_path aside;
    tli_journal_name_aside(journal->path, version->body, &aside);
    TLI_TRY(tli_journal_take_over(journal, &aside));
    return lock_and_clear_other_versions(db, journal, version, records);
}

tl_status tli_journal_claim(const tl_db *db, tli_journal_file *journal, const tli_version *version,
                            bool create, tli_journal_extent *records) {
    tli_path temporary;
    clear_temporary_name(journal, &temporary);
    TLI_TRY(lock_and_clear_other_versions(db, journal, version, records));
    remove_draft(journal->path);
    remove_draft(&journal->name);
    if (!tli_has_records(records) && tli_has_journal_aside(journal->path, version))
        TLI_TRY(bring_journal_back(db, journal, version, records));
    TLI_ASSERT(tli_journal_is_held(journal) || !records->size);
    if (!create || tli_journal_is_held(journal)) return TL_OK;

    TLI_TRY(tli_journal_lock(journal, true));
    if (journal->file.created) return TL_OK;
    tli_file_close(&journal->file); // it has appeared since the look above
    return fail_journal_replaced(journal);
}

/* ---- Writing ---- */

// The note is the head that the next version's journal would have. A load takes it for a torn record.
tl_status tli_journal_note_successor(const tli_journal_file *journal, const tli_journal_extent *records,
                                     const tli_version *next) {
    TLI_ASSERT(tli_journal_is_held(journal) && tli_has_records(records));
    unsigned char head[TLI_JOURNAL_HEAD_SIZE];
    tli_journal_head(next, head);
    return tli_file_write(&journal->file, records->size, head, sizeof head);
}

tl_status tli_journal_start(const tli_journal_file *journal, const tli_version *version,
                            tli_journal_extent *records) {
    TLI_ASSERT(tli_journal_is_held(journal));
    unsigned char head[TLI_JOURNAL_HEAD_SIZE];
    tli_journal_head(version, head);
    *records = (tli_journal_extent){0};
    TLI_TRY(tli_file_truncate(&journal->file, 0));
    TLI_TRY(tli_file_write(&journal->file, 0, head, sizeof head));
    TLI_TRY(tli_file_sync(&journal->file));
    tli_records_add(records, head, sizeof head);
    return TL_OK;
}

tl_status tli_journal_cut(const tli_journal_file *journal, uint64_t size) {
    TLI_ASSERT(tli_journal_is_held(journal));
    TLI_TRY(tli_file_truncate(&journal->file, size));
    return tli_file_sync(&journal->file);
}

/* ---- The checks around an append. They run for each commit, so they make few system calls. ---- */

static bool has_last_frame(const tli_file *file, const tli_journal_extent *records) {
    unsigned char header[TLI_FRAME_HEADER];
    if (tli_file_read_at(file, records->last, header, sizeof header) != TL_OK) return false;
    return XXH3_64bits(header, sizeof header) == records->last_digest;
}

bool tli_journal_ends_with(const tli_journal_file *journal, const tli_journal_extent *records) {
    if (!tli_journal_is_held(journal) || !has_last_frame(&journal->file, records)) return false;
    unsigned char further;
    size_t count = 0;
    return tli_file_take(&journal->file, records->size, &further, 1, &count) == TL_OK && count == 0;
}

bool tli_journal_is_visible(const tli_journal_file *journal, const tli_journal_extent *before,
                            const tli_journal_extent *after) {
    TLI_ASSERT(before->size <= after->size);
    tli_file named;
    bool visible = false;
    if (tli_file_open_unchecked(journal->name.text, &named) == TL_OK)
        visible = has_last_frame(&named, before) && has_last_frame(&named, after);
    tli_file_close(&named);
    return visible;
}
