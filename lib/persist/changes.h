// Change sets, which programs take and apply, and which are also the journal's records. docs/formats.md
// specifies their bytes.
#ifndef TLI_CHANGES_H
#define TLI_CHANGES_H

#include "persist/persist.h"

typedef enum change_opcode {
    OPCODE_FORGET,
    OPCODE_DESCRIBE,
    OPCODE_CREATE,
    OPCODE_DESTROY,
    OPCODE_ADD,
    OPCODE_CHANGE,
    OPCODE_REMOVE,
    OPCODE_MOVE,
    OPCODE_PATCH,
    OPCODE_COMMIT,
    OPCODE_REMOVE_BETWEEN,
    OPCODE_MOVE_BETWEEN,
    OPCODE_SCHEMA,
    OPCODE_LAST = OPCODE_SCHEMA
} change_opcode;

// The flags of OPCODE_SCHEMA: which of its two entries follow.
enum { TLI_HAS_BEFORE = 1, TLI_HAS_AFTER = 2 };

// The flags of OPCODE_COMMIT.
enum { TLI_COMMIT_IS_FOREIGN = 1, TLI_COMMIT_HAS_AUTHOR = 2 };

// How a *patch*, the change to a row that has fields, gives one member.
typedef enum tli_patch_kind {
    TLI_PATCH_VALUE,
    TLI_PATCH_MEMBERS,
    TLI_PATCH_SPLICES,
    TLI_PATCH_UNCHANGED,
    TLI_PATCH_KINDS
} tli_patch_kind;

// Chunks do not: they are merged by cell or by bit, and one that is all zeros may be absent.
TLI_INLINE bool tli_takes_patches(const tli_table_state *state) {
    return state->table->schema && !state->link && !state->layer;
}

// A short patch may copy a large row or list when it is replayed. This *work* is counted in bytes of an
// ordinary record that would cost about as much. The log keeps the copies of a row, but not those of a list.
TLI_INLINE uint64_t tli_patch_work(const tl_table *table) {
    return table->size / 2;
}

TLI_INLINE uint64_t tli_splice_work(const tli_shape *shape, size_t count) {
    return (uint64_t)count * tli_item_size(shape) / 32;
}

/* ---- changes.c: writing ---- */

// The table or link whose description covers these rows. For a reference's edges, that is the table that
// holds the reference.
TLI_INLINE tli_table_state *tli_described_table(tli_table_state *state) {
    tli_table_state *holder = state->link ? state->link->edges->holder : NULL;
    return holder ? holder : state;
}

// Who the changes are written for. Each remembers separately which tables have been described to it.
typedef enum tli_audience { TLI_FOR_TAKING, TLI_FOR_JOURNAL } tli_audience;

// Writes the commits of the log from the record `first` on, all of which have ended, to a buffer. A table is
// described unless it has been since `db->persist.series` was `series`, and is then given that number's
// present value. With `restart`, the reader is told to forget earlier descriptions. Returns the work.
uint64_t tli_put_changes(tli_writer *out, tl_db *db, size_t first, tli_audience audience, uint64_t series,
                         bool restart);

/* ---- row_diff.c: writing a patch ---- */

// A write through a pointer that had ended is in no record. But the row's next write may bring an index or a
// link up to date with it, and then a journal needs the value, or it would not load.
typedef struct tli_unchanged_values {
    bool of_keys;       // the rest of each unique key that changes
    bool of_references; // every reference
} tli_unchanged_values;

// Returns the work.
uint64_t tli_put_patch(tli_writer *out, const tli_table_state *state, const void *before, const void *after,
                       tli_unchanged_values unchanged);

/* ---- row_patch.c: reading a patch, and making an edit of it ---- */

// A list with one node for each member that is given. NULL is the empty one.
typedef struct tli_row_patch tli_row_patch;

// `table` has fields. The patch is in `arena`.
const tli_row_patch *tli_get_patch(tli_reader *in, const tl_table *table, tli_arena *arena);

// Gives an edit of the conversion's `to` its two rows, in `arena`: the row that is there, with the values
// that the patch expects, and with those that it leaves. Adds to `*work`.
tl_status tli_patch_rows(const tli_conversion *conversion, const tli_row_patch *patch, bool backward,
                         tli_arena *arena, tli_edit *edit, uint64_t *work);

/* ---- replay.c: reading and applying ---- */

// Takes OPCODE_FORGET off the start of a change set, and returns whether it was there.
bool tli_take_forget(tli_reader *in);

// Takes the next commit off what is left, which is not nothing. Operations that have no OPCODE_COMMIT before
// them, as in version 1, are one commit with no author.
tl_status tli_take_commit(tli_reader *in, tl_commit *commit, tli_reader *operations);

// Applies change sets one after another, inside a transaction.
typedef struct tli_replayer {
    tli_schema_map map; // from a database of the tables and links that have been described
    tl_table *numbered; // those, by the numbers that the change sets give them
    uint64_t work;      // of the patches so far
    // A name may mean another table after a schema edit, so `map.from` starts afresh there. These are the
    // earlier ones, and one for each entry of such an edit.
    TLI_VEC(tl_db *) others;

    // Only for a program's change set.
    tl_id source;       // as for tli_place_tracker_for()
    bool keeps_commits; // its commits stay what they are in the log
} tli_replayer;

tli_replayer tli_replayer_for(tl_db *db);
tl_status tli_replay_changes(tli_replayer *replayer, tli_reader *in, bool backward);

// Frees it, and passes `status` through tli_schema_map_end().
tl_status tli_replayer_end(tli_replayer *replayer, tl_status status);

#endif
