// Journals on disk: finding the one that belongs to a version of a file, and keeping the others.
//
// PATH.journal is the one that is written. When a writer needs that name and finds records for another
// version, it renames the journal to PATH.journal.CHECKSUM, where a load of that version finds it.
#include <stdio.h>

#include "persist/files.h"

#define HEAD_SIZE TLI_JOURNAL_HEAD_SIZE
#define MAX_RETIRED 100000

/* ---- What a journal's bytes hold ---- */

void tli_records_add(tli_journal_extent *records, const unsigned char *frame, size_t size) {
    records->digest = XXH3_64bits_withSeed(frame, TLI_FRAME_HEADER, records->digest);
    records->last = records->size;
    records->last_digest = XXH3_64bits(frame, TLI_FRAME_HEADER);
    records->size += size;
}

static void make_head(const tli_version *version, unsigned char head[HEAD_SIZE]) {
    unsigned char *body = head + TLI_FRAME_HEADER;
    for (size_t i = 0; i < 8; i++)
        body[i] = (unsigned char)(version->body >> 8 * i);
    tli_frame_header(&(tli_frame){TLI_JOURNAL_HEAD, 8, XXH3_64bits(body, 8)}, 0, head);
}

// Whether the bytes start with a head, and the checksum that it names.
static bool read_head(const unsigned char *data, size_t size, uint64_t *checksum) {
    tli_frame frame;
    if (size < HEAD_SIZE || tli_frame_examine(data, HEAD_SIZE, 0, &frame) != TLI_SOUND) return false;
    *checksum = tli_fixed_at(data + TLI_FRAME_HEADER, 8);
    return frame.kind == TLI_JOURNAL_HEAD && frame.size == 8;
}

tli_journal_extent tli_records_in(const unsigned char *data, size_t size, uint64_t checksum) {
    tli_journal_extent records = {0};
    tli_frame frame;
    uint64_t continued;
    if (!read_head(data, size, &continued) || continued != checksum) return records;
    tli_records_add(&records, data, HEAD_SIZE);
    for (size_t at = HEAD_SIZE; at < size; at = (size_t)records.size) {
        if (tli_frame_examine(data + at, size - at, tli_record_seed(checksum, at), &frame) != TLI_SOUND)
            break;
        tli_records_add(&records, data + at, TLI_FRAME_HEADER + (size_t)frame.size);
    }
    return records;
}

// Whether a save has put all its records into `version`.
static bool is_spent(const unsigned char *data, size_t size, const tli_version *version) {
    uint64_t continued, successor;
    if (!version->exists || !read_head(data, size, &continued)) return false;
    const size_t end = (size_t)tli_records_in(data, size, continued).size;
    return read_head(data + end, size - end, &successor) && successor == version->body;
}

/* ---- Reading ---- */

// A `number` other than 0 gives a name that is never replayed.
static void name_aside(const tli_path *path, uint64_t checksum, unsigned number, tli_path *name) {
    char suffix[TLI_SUFFIX_ROOM];
    const int length =
        snprintf(suffix, sizeof suffix, TLI_JOURNAL_SUFFIX ".%016llx", (unsigned long long)checksum);
    if (number) (void)snprintf(suffix + length, sizeof suffix - (size_t)length, ".%u", number);
    tli_path_extend(path, suffix, name);
}

tl_status tli_journal_read(const tl_db *db, const tli_path *path, tli_journal_bytes *bytes) {
    tli_path name;
    tli_path_extend(path, TLI_JOURNAL_SUFFIX, &name);
    const tl_status status = tli_file_read(name.text, &db->allocator, &bytes->data, &bytes->stamp);
    return status == TL_ERR_NOT_FOUND ? TL_OK : status;
}

tl_status tli_journal_choose(const tl_db *db, const tli_path *path, uint64_t checksum,
                             tli_journal_bytes *bytes, tli_journal_extent *records) {
    *records = tli_records_in(bytes->data, (size_t)bytes->stamp.size, checksum);
    if (tli_has_records(records)) return TL_OK;
    tli_path name;
    tli_journal_bytes aside;
    name_aside(path, checksum, 0, &name);
    const tl_status status = tli_file_read(name.text, &db->allocator, &aside.data, &aside.stamp);
    if (status != TL_OK) return status == TL_ERR_NOT_FOUND ? TL_OK : status;
    tli_file_free(&db->allocator, bytes->data, &bytes->stamp);
    *bytes = aside;
    *records = tli_records_in(bytes->data, (size_t)bytes->stamp.size, checksum);
    return TL_OK;
}

/* ---- Locking and renaming ---- */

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
    if (status != TL_OK) return status == TL_ERR_NOT_FOUND ? TL_OK : status;
    if (journal->file.created) tli_file_copy_access(&journal->file, journal->path->text);
    return TL_OK;
}

static tl_status fail_replaced(const tli_journal_file *journal) {
    return tli_version_explain(journal->name.text, TL_ERR_CONFLICT);
}

// Renames and closes the journal. A rename goes by name, so if that has just been given to another file, this
// one is put back.
static tl_status move_away(tli_journal_file *journal, const tli_path *to) {
    tli_stamp before, moved;
    TLI_TRY(tli_file_stamp(&journal->file, &before));
    TLI_TRY(tli_path_move(journal->name.text, to->text));
    journal->file.path = to->text;
    // On FAT a rename changes a file's number, and in Emscripten an open file does not follow one.
    const bool was_ours = tli_file_is_named(&journal->file) ||
                          (tli_path_stamp(to->text, &moved) == TL_OK && tli_stamp_same_file(&before, &moved));
    tli_file_close(&journal->file);
    if (was_ours) return TL_OK;
    (void)tli_path_move(to->text, journal->name.text);
    return fail_replaced(journal);
}

// A journal has this name on its way out, and a killed writer may leave it so.
static void free_temporary_name(const tli_journal_file *journal, tli_path *temporary) {
    tli_path_extend(&journal->name, TLI_TEMPORARY_SUFFIX, temporary);
    tli_path_remove(temporary->text);
}

static tl_status remove_journal(tli_journal_file *journal) {
    tli_path temporary;
    free_temporary_name(journal, &temporary);
    const tl_status status = move_away(journal, &temporary);
    if (status == TL_OK) tli_path_remove(temporary.text);
    return status == TL_ERR_EXISTS ? tli_file_refuse("replace", temporary.text, "it cannot be removed")
                                   : status;
}

bool tli_journal_awaits(const tli_path *path, const tli_version *version) {
    tli_path aside;
    tli_stamp stamp;
    name_aside(path, version->body, 0, &aside);
    return version->exists && tli_path_stamp(aside.text, &stamp) == TL_OK;
}

tl_status tli_journal_retire(const tli_path *path, uint64_t checksum) {
    tli_path aside, name;
    name_aside(path, checksum, 0, &aside);
    for (unsigned number = 1; number <= MAX_RETIRED; number++) {
        name_aside(path, checksum, number, &name);
        const tl_status status = tli_path_move(aside.text, name.text);
        if (status != TL_ERR_EXISTS) return status;
    }
    return tli_file_refuse("rename", aside.text, "too many old journals lie beside it");
}

// The name is taken by another journal of the same version, as when git has restored a copy. If one of the
// two starts with all the records of the other, it stands for both. Returns with the journal closed if it is
// the shorter, and otherwise with the name free.
static tl_status settle_twins(const tl_db *db, tli_journal_file *journal, const tli_journal_bytes *ours,
                              uint64_t checksum, const tli_path *aside) {
    tli_journal_bytes twin;
    const tl_status status = tli_file_read(aside->text, &db->allocator, &twin.data, &twin.stamp);
    if (status != TL_OK) return status == TL_ERR_NOT_FOUND ? TL_OK : status;
    const uint64_t our_size = tli_records_in(ours->data, (size_t)ours->stamp.size, checksum).size;
    const uint64_t twin_size = tli_records_in(twin.data, (size_t)twin.stamp.size, checksum).size;
    const size_t shared = (size_t)(our_size < twin_size ? our_size : twin_size);
    const bool agree = shared && memcmp(ours->data, twin.data, shared) == 0;
    tli_file_free(&db->allocator, twin.data, &twin.stamp);
    if (!shared) return tli_journal_retire(journal->path, checksum); // no load could replay it
    if (!agree)
        return TLI_FAIL(
            TL_ERR_CONFLICT,
            "'%.*s' and '%.*s' hold different edits to one version of the file; move one of them away",
            tli_quotable(journal->name.text, 200), journal->name.text, tli_quotable(aside->text, 200),
            aside->text);
    if (our_size <= twin_size) return remove_journal(journal);
    tli_path_remove(aside->text);
    return TL_OK;
}

static tl_status set_aside(const tl_db *db, tli_journal_file *journal, const tli_journal_bytes *bytes) {
    tli_path aside;
    uint64_t checksum = 0;
    (void)read_head(bytes->data, (size_t)bytes->stamp.size, &checksum);
    name_aside(journal->path, checksum, 0, &aside);
    tl_status status = move_away(journal, &aside);
    if (status == TL_ERR_EXISTS) {
        status = settle_twins(db, journal, bytes, checksum, &aside);
        if (status == TL_OK && tli_journal_is_held(journal)) status = move_away(journal, &aside);
    }
    if (status == TL_ERR_EXISTS) return fail_replaced(journal);
    return status == TL_OK ? tli_folder_sync(journal->path) : status;
}

// Leaves the journal with no records but those of `version`, or else closed and out of the way.
static tl_status sort_out(const tl_db *db, tli_journal_file *journal, const tli_journal_bytes *bytes,
                          const tli_version *version, tli_journal_extent *records) {
    const size_t size = (size_t)bytes->stamp.size;
    if (version->exists) *records = tli_records_in(bytes->data, size, version->body);
    if (records->size || size <= HEAD_SIZE) return TL_OK;
    if (!is_spent(bytes->data, size, version)) return set_aside(db, journal, bytes);
    TLI_TRY(tli_folder_sync(journal->path)); // that save may have died before its rename was durable
    return tli_file_truncate(&journal->file, 0);
}

static tl_status lock_and_sort_out(const tl_db *db, tli_journal_file *journal, const tli_version *version,
                                   tli_journal_extent *records) {
    tli_journal_bytes bytes;
    *records = (tli_journal_extent){0};
    TLI_TRY(tli_journal_lock(journal, false));
    if (!tli_journal_is_held(journal)) return TL_OK;
    TLI_TRY(tli_file_stamp(&journal->file, &bytes.stamp));
    TLI_TRY(tli_file_read_open(&journal->file, &bytes.stamp, &db->allocator, &bytes.data));
    const tl_status status = sort_out(db, journal, &bytes, version, records);
    tli_file_free(&db->allocator, bytes.data, &bytes.stamp);
    return status;
}

static tl_status bring_back(const tl_db *db, tli_journal_file *journal, const tli_version *version,
                            tli_journal_extent *records) {
    tli_path aside;
    name_aside(journal->path, version->body, 0, &aside);
    if (tli_journal_is_held(journal)) TLI_TRY(remove_journal(journal));
    const tl_status status = tli_path_move(aside.text, journal->name.text);
    if (status != TL_OK) return status == TL_ERR_EXISTS ? fail_replaced(journal) : status;
    return lock_and_sort_out(db, journal, version, records);
}

tl_status tli_journal_claim(const tl_db *db, tli_journal_file *journal, const tli_version *version,
                            bool create, tli_journal_extent *records) {
    free_temporary_name(journal, &(tli_path){""});
    TLI_TRY(lock_and_sort_out(db, journal, version, records));
    if (!tli_has_records(records) && tli_journal_awaits(journal->path, version))
        TLI_TRY(bring_back(db, journal, version, records));
    if (!create || tli_journal_is_held(journal)) return TL_OK;
    TLI_TRY(tli_journal_lock(journal, true));
    if (journal->file.created) return TL_OK;
    tli_file_close(&journal->file); // it has appeared since the look above
    return fail_replaced(journal);
}

/* ---- Writing ---- */

tl_status tli_journal_note_successor(const tli_journal_file *journal, const tli_journal_extent *records,
                                     const tli_version *next) {
    unsigned char head[HEAD_SIZE];
    make_head(next, head);
    return tli_file_write(&journal->file, records->size, head, sizeof head);
}

tl_status tli_journal_start(const tli_journal_file *journal, const tli_version *version,
                            tli_journal_extent *records) {
    unsigned char head[HEAD_SIZE];
    make_head(version, head);
    *records = (tli_journal_extent){0};
    TLI_TRY(tli_file_truncate(&journal->file, 0));
    TLI_TRY(tli_file_write(&journal->file, 0, head, sizeof head));
    TLI_TRY(tli_file_sync(&journal->file));
    tli_records_add(records, head, sizeof head);
    return TL_OK;
}

tl_status tli_journal_cut(const tli_journal_file *journal, uint64_t size) {
    TLI_TRY(tli_file_truncate(&journal->file, size));
    return tli_file_sync(&journal->file);
}

static bool has_last_frame(const tli_file *file, const tli_journal_extent *records) {
    unsigned char header[TLI_FRAME_HEADER];
    return tli_file_read_at(file, records->last, header, sizeof header) == TL_OK &&
           XXH3_64bits(header, sizeof header) == records->last_digest;
}

// These two run for each commit, so they make few calls.
bool tli_journal_ends_with(const tli_journal_file *journal, const tli_journal_extent *records) {
    unsigned char further;
    size_t count;
    return tli_journal_is_held(journal) && has_last_frame(&journal->file, records) &&
           tli_file_take(&journal->file, records->size, &further, 1, &count) == TL_OK && !count;
}

bool tli_journal_shows(const tli_journal_file *journal, const tli_journal_extent *before,
                       const tli_journal_extent *after) {
    tli_file named;
    const bool shown = tli_file_open_unchecked(journal->name.text, &named) == TL_OK &&
                       has_last_frame(&named, before) && has_last_frame(&named, after);
    tli_file_close(&named);
    return shown;
}

void tli_journal_release(tli_journal_file *journal) {
    tli_stamp stamp;
    tli_error earlier;
    if (!tli_journal_is_held(journal)) return;
    tli_save_error(&earlier);
    const bool empty = tli_file_stamp(&journal->file, &stamp) == TL_OK && stamp.size <= HEAD_SIZE;
    if (empty && tli_file_is_named(&journal->file) && remove_journal(journal) != TL_OK)
        (void)tli_raise_error(&earlier); // an empty journal does no harm
    tli_file_close(&journal->file);
}
