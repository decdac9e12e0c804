// A checkpoint that advances a slice at a time, while commits go on to the journal.
//
// It writes a *draft* of the file from a frozen view, and then a draft of that file's journal, with the
// records that have been appended since the view was made. No reader looks at a draft. In the last step, the
// new journal first takes the name of one that has been set aside, where a load of the new file finds it. So
// one rename switches from the old pair of files to the new, and either pair has every commit.
#include "persist/files.h"
#include "persist/save.h"

#define BUFFER_SIZE ((size_t)32 << 10)

// The system is told to write a draft out whenever this much has been added, so that little is left to sync.
#define WRITE_BACK_BYTES ((uint64_t)256 << 10)

// The work for each byte that is appended to the journal. Writing the new file may need a higher pace.
#define PACE 8

// Freeing this many bytes of memory, or of a file, counts as writing one.
#define FREED_PER_WORK 4

typedef enum checkpoint_stage {
    WRITING_FILE,
    FREEING_VIEW,
    COPYING_RECORDS,
    FREEING_OLD_FILES
} checkpoint_stage;

// How far the records have been copied. Both extents include the record that is under way.
typedef struct record_copy {
    XXH3_state_t sum; // of what has been copied of that record's body
    uint64_t expected_sum;
    uint64_t body_left;
    tli_journal_extent from, to;
} record_copy;

struct tli_checkpoint {
    tli_writer out;
    record_copy copy;
    tl_db *db;
    const tli_location *location;
    tli_journal_file *journal;
    checkpoint_stage stage;
    uint64_t file_pace;

    tli_frozen frozen;
    tli_slicer *slicer;
    tli_replacement new_file;
    tli_version written;
    tli_replacement new_journal;
    uint64_t written_back; // of the draft that is being written
    tli_file old_files[2]; // they have lost their names
    unsigned char buffer[BUFFER_SIZE];
};

// `size` is how much of the draft has been written.
static tl_status write_back(tli_checkpoint *own, const tli_file *draft, uint64_t size) {
    if (size - own->written_back < WRITE_BACK_BYTES) return TL_OK;
    own->written_back = size;
    return tli_file_write_back(draft);
}

/* ---- The new file ---- */

static tl_status finish_new_file(tli_checkpoint *own) {
    const tli_path *path = &own->location->path;
    tli_frame frame;
    unsigned char header[TLI_FRAME_HEADER];
    TLI_TRY(tli_write_frame(&own->out, TLI_SNAPSHOT, 0, &frame));
    tli_frame_header(&frame, 0, header);
    own->written = tli_version_of_frame(header, frame.size, frame.checksum);
    own->written.framed = true;
    // The two files' journals could not be told apart.
    if (own->written.body == tli_seen_at(own->db, own->location)->file.body)
        return tli_file_refuse("replace", path->text, "the new file has the same checksum");
    TLI_TRY(tli_file_sync(&own->new_file.file));
    return tli_file_stamp(&own->new_file.file, &own->written.stamp);
}

static tl_status write_file_slice(tli_checkpoint *own, uint64_t work) {
    bool finished = false;
    TLI_TRY(tli_slicer_advance(own->slicer, work, &finished));
    if (!finished) return write_back(own, &own->new_file.file, own->out.flushed);
    tli_slicer_free(own->slicer);
    own->slicer = NULL;
    own->stage = FREEING_VIEW;
    return finish_new_file(own);
}

/* ---- The new journal. Its records are those of the old, with headers for their new places. ---- */

static tl_status start_new_journal(tli_checkpoint *own) {
    unsigned char head[TLI_JOURNAL_HEAD_SIZE];
    tli_journal_head(&own->written, head);
    tli_records_add(&own->copy.to, head, sizeof head);
    own->written_back = 0;
    own->stage = COPYING_RECORDS;
    TLI_TRY(tli_replacement_open_draft(&own->journal->name, &own->new_journal));
    return tli_file_write(&own->new_journal.file, 0, head, sizeof head);
}

static tl_status fail_journal_changed(const tli_checkpoint *own) {
    return tli_version_explain(own->journal->name.text, TL_ERR_CONFLICT);
}

static tl_status convert_header(tli_checkpoint *own, unsigned char *header) {
    record_copy *copy = &own->copy;
    const uint64_t old_checksum = tli_seen_at(own->db, own->location)->file.body;
    tli_frame frame;
    const tli_soundness soundness =
        tli_frame_examine(header, TLI_FRAME_HEADER, tli_record_seed(old_checksum, copy->from.size), &frame);
    if ((soundness != TLI_SOUND && soundness != TLI_CUT_SHORT) || frame.kind < TLI_JOURNAL_RECORD)
        return fail_journal_changed(own);
    const size_t size = TLI_FRAME_HEADER + (size_t)frame.size;
    tli_records_add(&copy->from, header, size);
    tli_frame_header(&frame, tli_record_seed(own->written.body, copy->to.size), header);
    tli_records_add(&copy->to, header, size);
    copy->body_left = frame.size;
    copy->expected_sum = frame.checksum;
    (void)XXH3_64bits_reset(&copy->sum);
    return TL_OK;
}

// Converts the first `size` bytes of the buffer, but stops before a header that is not all there.
static tl_status convert_records(tli_checkpoint *own, size_t size, size_t *converted) {
    record_copy *copy = &own->copy;
    size_t at = 0;
    while (at < size) {
        if (!copy->body_left) {
            if (size - at < TLI_FRAME_HEADER) break;
            TLI_TRY(convert_header(own, own->buffer + at));
            at += TLI_FRAME_HEADER;
        }
        const size_t piece = copy->body_left < size - at ? (size_t)copy->body_left : size - at;
        (void)XXH3_64bits_update(&copy->sum, own->buffer + at, piece);
        at += piece;
        copy->body_left -= piece;
        if (!copy->body_left && XXH3_64bits_digest(&copy->sum) != copy->expected_sum)
            return fail_journal_changed(own);
    }
    *converted = at;
    return at ? TL_OK : fail_journal_changed(own);
}

// How much of the old journal is yet to be copied.
static uint64_t bytes_to_copy(const tli_checkpoint *own) {
    return tli_seen_at(own->db, own->location)->records.size - (own->copy.from.size - own->copy.body_left);
}

static tl_status copy_some_records(tli_checkpoint *own, uint64_t work) {
    const record_copy *copy = &own->copy;
    for (uint64_t copied = 0; copied < work && bytes_to_copy(own);) {
        const uint64_t from = copy->from.size - copy->body_left;
        const uint64_t to = copy->to.size - copy->body_left;
        size_t size = bytes_to_copy(own) < BUFFER_SIZE ? (size_t)bytes_to_copy(own) : BUFFER_SIZE;
        TLI_TRY(tli_file_read_at(&own->journal->file, from, own->buffer, size));
        TLI_TRY(convert_records(own, size, &size));
        TLI_TRY(tli_file_write(&own->new_journal.file, to, own->buffer, size));
        copied += size;
    }
    return write_back(own, &own->new_journal.file, copy->to.size - copy->body_left);
}

/* ---- Switching, under the save lock ---- */

static tl_status check_before_switch(tli_checkpoint *own) {
    const tli_path *path = &own->location->path;
    const tli_seen *seen = tli_seen_at(own->db, own->location);
    TLI_ASSERT(seen->known);
    TLI_TRY(tli_check_file_unchanged(own->db, own->location));
    const bool journal_is_ours = tli_records_equal(&own->copy.from, &seen->records) &&
                                 tli_file_is_named(&own->journal->file) &&
                                 tli_journal_ends_with(own->journal, &seen->records);
    if (!journal_is_ours) return fail_journal_changed(own);
    if (!tli_file_is_named(&own->new_journal.file) || !tli_file_is_named(&own->new_file.file))
        return tli_file_refuse("save", path->text, "another program removed the temporary file");
    if (tli_has_journal_aside(path, &own->written))
        return tli_file_refuse("replace", path->text, "the new file has a journal already");
    return TL_OK;
}

static tl_status replace_file(tli_checkpoint *own) {
    const tli_path *path = &own->location->path;
    TLI_TRY(tli_folder_sync(path)); // the new journal's name must be durable before the new file's is
    tli_file_hold(path->text, &own->old_files[0]);
    return tli_replacement_commit_over(&own->new_file, &tli_seen_at(own->db, own->location)->file,
                                       &own->written);
}

// Once the file has been replaced, a failure may leave the new journal set aside, from where a claim brings
// it back.
static tl_status switch_files(tli_checkpoint *own) {
    const tli_path *path = &own->location->path;
    tli_file_copy_access(&own->new_journal.file, path->text);
    TLI_TRY(tli_file_sync(&own->new_journal.file));
    TLI_TRY(tli_replacement_lock_draft(&own->new_file));
    TLI_TRY(check_before_switch(own));
    TLI_TRY(tli_journal_note_successor(own->journal, &own->copy.from, &own->written));

    tli_path aside;
    tli_journal_name_aside(path, own->written.body, &aside);
    TLI_TRY(tli_path_move(own->new_journal.name.text, aside.text));
    tli_file_close(&own->new_journal.file);
    const tl_status status = replace_file(own);
    if (!own->new_file.in_place) {
        tli_path_remove(aside.text);
        return status;
    }
    tli_remember_version(own->db, own->location, &own->written, own->copy.to);
    TLI_TRY(status);
    tli_file_hold(own->journal->name.text, &own->old_files[1]);
    TLI_TRY(tli_journal_take_over(own->journal, &aside));
    return tli_folder_sync(path);
}

static tl_status copy_slice(tli_checkpoint *own, uint64_t work) {
    TLI_TRY(copy_some_records(own, work));
    if (bytes_to_copy(own)) return TL_OK;
    const tl_status status = switch_files(own);
    tli_replacement_close(&own->new_file);
    if (own->new_file.in_place) own->stage = FREEING_OLD_FILES;
    return status;
}

/* ---- The whole ---- */

tl_status tli_checkpoint_start(tl_db *db, const tli_location *location, tli_journal_file *journal,
                               unsigned padding, tli_checkpoint **checkpoint) {
    tli_checkpoint *own = tli_db_alloc(db, sizeof *own);
    *checkpoint = own;
    if (!own) return TL_ERR_NOMEM;
    own->db = db;
    own->location = location;
    own->journal = journal;
    own->copy.from = tli_seen_at(db, location)->records;
    own->old_files[0].handle = -1;
    own->old_files[1].handle = -1;
    tli_replacement_init(&journal->name, &own->new_journal);
    TLI_TRY(tli_replacement_open_draft(&location->path, &own->new_file));
    tli_write_to_file(&own->out, &own->new_file.file, own->buffer, sizeof own->buffer);
    TLI_TRY(tli_freeze(db, &own->frozen));
    TLI_TRY(tli_slicer_new(&own->frozen, &own->out, padding, &own->slicer));
    // The journal is to grow by about a quarter while the new file is written. Its size stands in for that
    // file's.
    own->file_pace = 4 * (tli_slicer_estimate(own->slicer) + own->copy.from.size) / own->copy.from.size;
    return TL_OK;
}

uint64_t tli_checkpoint_pace(const tli_checkpoint *own) {
    return own->stage == WRITING_FILE && own->file_pace > PACE ? own->file_pace : PACE;
}

void tli_checkpoint_note(tli_checkpoint *own, const tli_change *change) {
    if (own->stage == WRITING_FILE) tli_frozen_note(&own->frozen, change);
}

bool tli_checkpoint_has_switched(const tli_checkpoint *own) {
    return own->stage == FREEING_OLD_FILES;
}

tl_status tli_checkpoint_advance(tli_checkpoint *own, uint64_t work, bool *finished) {
    *finished = false;
    switch (own->stage) {
    case WRITING_FILE: return write_file_slice(own, work);
    case FREEING_VIEW:
        if (!tli_frozen_free_some(&own->frozen, work * FREED_PER_WORK)) return TL_OK;
        return start_new_journal(own);
    case COPYING_RECORDS: return copy_slice(own, work);
    default:
        *finished = tli_file_free_some(&own->old_files[0], work * FREED_PER_WORK) &&
                    tli_file_free_some(&own->old_files[1], work * FREED_PER_WORK);
        return TL_OK;
    }
}

void tli_checkpoint_free(tli_checkpoint *own) {
    if (!own) return;
    tli_slicer_free(own->slicer);
    (void)tli_frozen_free_some(&own->frozen, UINT64_MAX);
    tli_replacement_close(&own->new_journal);
    tli_replacement_close(&own->new_file);
    tli_file_close(&own->old_files[0]);
    tli_file_close(&own->old_files[1]);
    tli_db_free(own->db, own, sizeof *own);
}
