// What every write does besides changing the storage: its change records, and calling a table's followers.
#include "db/query/query.h"
#include "db/write/write.h"

// Inside a transaction the listeners are told nothing yet: the commit publishes the net change from the log.
tl_status tli_make_record(tli_table_state *state, tl_event_kind kind, tl_id id, const void *before,
                          const void *after) {
    tl_db *db = state->db;
    TLI_ASSERT(db->write.depth > 0 && tli_makes_records(state));
    if (tli_is_logged(state)) TLI_TRY(tli_log_append(state, kind, id, before, after));
    if (!tli_has_listener(state, kind)) return TL_OK;
    if (state->watchers.list) TLI_TRY(tli_watchers_note(state, kind, id, after ? after : before));
    if (tli_in_transaction(db)) return tli_note_matches(state, kind, id, after ? after : before);
    const tl_archetype *had = kind == TL_DESTROYED ? tli_entity(db, id)->archetype : NULL;
    return tli_publish(state, kind, db->log.origin, id, before, after, had);
}

// The events of an inner write that has succeeded wait for the end of the outermost.
void tli_write_conclude(tl_db *db, const tli_write *write, tl_status status) {
    const bool failed = status != TL_OK;
    const bool has_queued = tli_queue_end(db).changes != write->queued.changes;
    if (has_queued && (failed || !db->write.depth)) tli_queue_conclude(db, write->queued, failed);
    if (tli_log_count(db) != write->logged) tli_log_conclude(db, write->logged, failed);
}

tli_write tli_atomic_begin(tl_db *db) {
    tli_log_hold_exact(db);
    return tli_write_begin(db);
}

tl_status tli_atomic_end(tl_db *db, tli_write write, tl_status status) {
    tli_log_release_exact(db);
    return tli_write_end(db, write, status);
}

/* ---- Followers ---- */

tl_status tli_followers_check(const tli_table_state *state, tl_id id, const void *row) {
    TLI_EACH_FOLLOWER (follower, state)
        if ((*follower)->check) TLI_TRY((*follower)->check(state, id, row));
    return TL_OK;
}

tl_status tli_followers_stored(tli_table_state *state, const tl_id *ids, size_t count) {
    TLI_EACH_FOLLOWER (follower, state)
        if ((*follower)->stored) TLI_TRY((*follower)->stored(state, ids, count));
    return TL_OK;
}

tl_status tli_followers_leaving(tli_table_state *state, tl_id id) {
    TLI_EACH_FOLLOWER (follower, state)
        TLI_TRY((*follower)->leaving(state, id));
    return TL_OK;
}
