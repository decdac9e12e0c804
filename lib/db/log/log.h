// The log: change records in the order in which they were made, exact enough to be walked back.
//
// It knows nothing of who reads it. A transaction, or a write that may have to be taken back, asks for every
// change with tli_log_hold_exact(). The history, change sets and the journal each open a cursor.
#ifndef TLI_LOG_H
#define TLI_LOG_H

#include "db/db.h"

/* ---- list.c: lists of records, for the log, the history and the queue of events ---- */

// NULL for TLI_NO_BYTES.
TLI_INLINE void *tli_row_at_offset(const tli_change_list *list, size_t offset) {
    if (offset == TLI_NO_BYTES) return NULL;
    TLI_ASSERT(offset <= list->bytes.count);
    return list->bytes.data + offset;
}

// The rows of a record in `list`; NULL where it has none.
TLI_INLINE void *tli_before(const tli_change_list *list, const tli_change *change) {
    return tli_row_at_offset(list, change->before);
}

TLI_INLINE void *tli_after(const tli_change_list *list, const tli_change *change) {
    return tli_row_at_offset(list, change->after);
}

TLI_INLINE tl_status tli_changes_room(tl_db *db, tli_change_list *list, size_t records, size_t bytes) {
    TLI_TRY(TLI_ROOM(&db->allocator, list->items, records));
    return TLI_ROOM_ALIGNED(&db->allocator, list->bytes, bytes, TL_MAX_ALIGN);
}

// Appends a copy of `bytes`, and returns its offset, which is a multiple of `align`. Needs room.
size_t tli_changes_add_bytes(tli_change_list *list, const void *bytes, size_t size, size_t align);

// Appends a record with copies of its rows. Needs room.
tli_change *tli_changes_add(tli_change_list *list, tli_table_state *state, tl_event_kind kind, tl_id id,
                            const void *before, const void *after, size_t align);

// Releases the text and lists that some records share. Their rows can no longer be read.
void tli_changes_release_rows(tli_change_list *list, size_t first, size_t end);

// Drops the records from `first` on.
void tli_changes_cut(tli_change_list *list, size_t first);

// Drops them all, and gives back the memory.
void tli_changes_free(tl_db *db, tli_change_list *list);

/* ---- Reading the log ---- */

// Rows in the log and the history are never handed out, so they need no more alignment than this.
#define TLI_LOG_ALIGN 8

TLI_INLINE size_t tli_log_count(const tl_db *db) {
    return db->log.changes.items.count;
}

// Good until the next record is appended.
TLI_INLINE const tli_change *tli_log_at(const tl_db *db, size_t number) {
    TLI_ASSERT(number < tli_log_count(db));
    return &db->log.changes.items.data[number];
}

TLI_INLINE const void *tli_logged_before(const tl_db *db, const tli_change *change) {
    return tli_before(&db->log.changes, change);
}

TLI_INLINE const void *tli_logged_after(const tl_db *db, const tli_change *change) {
    return tli_after(&db->log.changes, change);
}

// Where an edge stood when it was removed or moved.
typedef struct tli_places {
    tl_id next[2]; // the other end of the edge after it, or nil: in the list of its `from`, and of its `to`
    tl_id to;      // the same for the place to which it was moved
    // As `next`, for the edge before it. For the first of a list, this is the edge's own other end. Nil:
    // unknown.
    tl_id prev[2];
} tli_places;

TLI_INLINE bool tli_has_places(const tli_change *change) {
    return change->table_state->link && (change->kind == TL_REMOVED || change->moved);
}

// The places among the edges to persistent entities, which is all that the history and files know of.
TLI_INLINE tli_places *tli_places_of(const tli_change_list *list, const tli_change *change) {
    TLI_ASSERT(change->table_state->link && change->kind != TL_ADDED);
    return tli_row_at_offset(list, change->was.places);
}

// The places among all edges, which only the log keeps.
TLI_INLINE tli_places *tli_exact_places_of(const tl_db *db, const tli_change *change) {
    return tli_places_of(&db->log.changes, change) + 1;
}

// Where a row of an ordered table stands. Nil is for either end of the table.
typedef struct tli_row_place {
    tl_id previous, next;
} tli_row_place;

typedef struct tli_row_move {
    tli_row_place from, to;
} tli_row_move;

// Such a record is a TL_CHANGED whose two rows are equal.
TLI_INLINE bool tli_moves_row(const tli_change *change) {
    return change->moved && !change->table_state->link;
}

// The places among persistent rows, which is all that the history and files know of.
TLI_INLINE const tli_row_move *tli_row_move_of(const tli_change_list *list, const tli_change *change) {
    TLI_ASSERT(tli_moves_row(change));
    return tli_row_at_offset(list, change->was.places);
}

// The places among all rows, which only the log keeps.
TLI_INLINE const tli_row_move *tli_exact_row_move_of(const tl_db *db, const tli_change *change) {
    return tli_row_move_of(&db->log.changes, change) + 1;
}

// The history and files know no transient entities, so for them a place lies between the nearest persistent
// rows. The row `id`, which is the one that moves, does not count either.
tli_row_place tli_persistent_row_place(const tli_table_state *state, tl_id id, tli_row_place place);

/* ---- log.c: appending ---- */

// Appends a record of a change that is about to be made, and brings the indexes up to date.
tl_status tli_log_append(tli_table_state *state, tl_event_kind kind, tl_id id, const void *before,
                         const void *after);

// Whether a reader is to be called for each record.
TLI_INLINE bool tli_log_has_eager_reader(const tl_db *db) {
    TLI_EACH_NODE (const tli_cursor, cursor, db->log.cursors)
        if (cursor->changing || cursor->appended) return true;
    return false;
}

// Whether there is room for a record with one row of a table.
TLI_INLINE bool tli_log_has_room(const tli_table_state *state) {
    const tli_change_list *list = &state->db->log.changes;
    return list->items.count < list->items.capacity &&
           list->bytes.count + TLI_LOG_ALIGN + state->table->size <= list->bytes.capacity;
}

// The short path, outside any write: appends a record of a row that comes or goes, in a change that can no
// longer fail. `old` is the archetype that the entity had. The log has room, no cursor is to be told, the
// table is not always logged, and the entity is persistent.
TLI_INLINE void tli_log_append_made(tli_table_state *state, tl_event_kind kind, tl_id id, const void *row,
                                    struct tli_archetype *old) {
    tli_log_state *log = &state->db->log;
    tli_change_list *list = &log->changes;
    TLI_ASSERT(!state->db->write.depth && log->applied == list->items.count && !state->interest.always);
    const size_t size = state->table->size;
    const size_t offset = (list->bytes.count + TLI_LOG_ALIGN - 1) & ~(size_t)(TLI_LOG_ALIGN - 1);
    list->items.data[list->items.count] = (tli_change){
        .table_state = state,
        .id = id,
        .start = list->bytes.count,
        .before = kind == TL_ADDED ? TLI_NO_BYTES : offset,
        .after = kind == TL_ADDED ? offset : TLI_NO_BYTES,
        .kind = (uint8_t)kind,
        .origin = (uint8_t)log->origin,
        .persistent = !state->transient,
        .was.archetype = old,
    };
    list->items.count++;
    list->bytes.count = offset + size;
    log->applied = list->items.count;
    tli_copy(list->bytes.data + offset, row, size);
}

// As tli_log_append(), for an overwrite that leaves every field as it is.
tl_status tli_log_append_undescribed(tli_table_state *state, tl_id id, const void *before, const void *after);

// Appends the record of a schema edit that has been made. Its rows are rows of the catalog that point at
// ghosts; see db/catalog/ghosts.c.
tl_status tli_log_append_schema_edit(tl_db *db, const tli_table_state *before, const tli_table_state *after);

TLI_INLINE bool tli_is_schema_edit(const tl_db *db, const tli_change *change) {
    return change->table_state == db->catalog.table_state;
}

// The ghost in a row of such a record; NULL if the row is.
TLI_INLINE tli_table_state *tli_ghost_in(const void *row) {
    return row ? tli_state_of(((const tl_table_info *)row)->table) : NULL;
}

// The last record creates an entity that is going to be transient.
void tli_log_mark_transient(tl_db *db);

// Completes the last record, whose edge `number` is about to go ahead of the edge `before` in the list of
// `link`.
void tli_log_move(const tl_link *link, uint32_t number, uint32_t before);

// Where the edge `number`, which is persistent, stands among the others that are.
tli_places tli_persistent_places(const tl_link *sides, uint32_t number);

// Erases the edges whose removal has been logged but not made, one at a time, and notes where each stood.
void tli_erase_logged_edges(tl_db *db);

// The records from `first` on remove events. Sorts them from the oldest event to the newest.
void tli_log_sort_events(tl_db *db, size_t first);

// Ends a write whose records start at `first`. If it has failed, they are taken back.
void tli_log_conclude(tl_db *db, size_t first, bool failed);

// Has the records that follow say who made them.
TLI_INLINE void tli_log_set_origin(tl_db *db, tl_origin origin) {
    db->log.origin = origin;
}

/* ---- row_moves.c: for ordered tables ---- */

// Appends a record of the move of a row to just ahead of `before`, or with nil to the end, and makes the
// move. If the row is there already, it only clears `*moved`.
tl_status tli_log_row_move(tli_table_state *state, tl_id id, const void *row, tl_id before, bool *moved);

// Precedes any other record of such a table, so that tli_order_follow() cannot fail.
tl_status tli_log_prepare_order(tli_table_state *state, tl_event_kind kind, tl_id id, const void *before);
void tli_order_follow(const tli_change *change);
void tli_order_walk_back(const tl_db *db, const tli_change *change);

/* ---- readers.c: who needs the log, and how much of it ---- */

// From one call to the other, every change is logged and kept. They nest.
void tli_log_hold_exact(tl_db *db);
void tli_log_release_exact(tl_db *db);

TLI_INLINE bool tli_cursor_is_open(const tli_cursor *cursor) {
    return cursor->node.prev != NULL;
}

TLI_INLINE bool tli_cursor_is_behind(const tl_db *db, const tli_cursor *cursor) {
    TLI_ASSERT(tli_cursor_is_open(cursor) && cursor->next <= tli_log_count(db));
    return cursor->next != tli_log_count(db);
}

// The reader has taken all the records that there are.
TLI_INLINE void tli_cursor_advance(const tl_db *db, tli_cursor *cursor) {
    TLI_ASSERT(tli_cursor_is_open(cursor));
    cursor->next = tli_log_count(db);
}

// The cursor starts at the record `next`, and must not move in memory until it is closed.
void tli_cursor_open(tl_db *db, tli_cursor *cursor, size_t next);
void tli_cursor_close(tl_db *db, tli_cursor *cursor);

// Tells every reader of a change that makes no records: one to the tables, fields or indexes, or a load.
void tli_log_gap(tl_db *db);

// Has the readers make the records durable. `flush`: the call is from a flush.
tl_status tli_log_commit(tl_db *db, bool flush);

// Tells them that a commit has ended for good.
void tli_log_committed(tl_db *db);

// Empties the log if no one needs its records.
void tli_log_trim(tl_db *db);

// Whether a reader that cannot recover from a gap is behind.
bool tli_log_is_awaited(const tl_db *db);

// Empties the log in any case. Readers that are behind get a gap.
void tli_log_clear(tl_db *db);

// Gives back the log's memory if it is empty.
void tli_log_shrink(tl_db *db);

// Has the readers finish, since the database is being freed.
void tli_log_close_readers(tl_db *db);
void tli_log_free(tl_db *db);

/* ---- commits.c: the bounds of commits. They are marked only while a cursor needs them. ---- */

// Makes room, so that the next tli_log_end_commit() with this label cannot fail. The label may be NULL.
tl_status tli_log_reserve_commit(tl_db *db, const char *label);

// The records since the end of the last commit become one by the database's author, if any are persistent.
tl_status tli_log_end_commit(tl_db *db, const char *label);

// The same for a commit that has come from elsewhere.
tl_status tli_log_end_foreign_commit(tl_db *db, const tl_commit *commit);

// Its label is good until the next commit ends.
tl_commit tli_log_commit_at(const tl_db *db, size_t number);

// The records from `first` on are being taken back, and so are the commits that they are in.
void tli_log_revoke_commits(tl_db *db, size_t first);

// Ends the commit of the author so far.
tl_status tli_log_set_author(tl_db *db, tl_id author, uint64_t count);

/* ---- thin.c ---- */

// Follows an outermost write whose records start at `first`. It frees versions of text and lists that neither
// a rollback nor a reader can need: some at once, and the rest when there are enough.
void tli_log_thin(tl_db *db, size_t first);

/* ---- rollback.c ---- */

// Takes back the records from `first` on. It tells no one, and allocates nothing.
void tli_walk_back(tl_db *db, size_t first);

#endif
