// Writes to rows, entities and edges. Every write takes the same steps:
//
//     const tli_write write = tli_write_begin(db);
//     ... tli_record() each change, and get the memory to make it: this may fail ...
//     ... make the changes, which cannot fail ...
//     return tli_write_end(db, write, status);
//
// A record has copies of its rows, in the log or the queue of events, so nothing after it allocates.
//
// The calls here leave it to the public call to run the callbacks, with tli_finish(). Unless a comment says
// otherwise, inside a query loop they only queue a command, which runs when the loop ends.
#ifndef TLI_WRITE_H
#define TLI_WRITE_H

#include "db/loan/loan.h"
#include "db/observe/observe.h"
#include "db/seam.h"

/* ---- record.c: one write, and its change records ---- */

// Where a write's records start.
typedef struct tli_write {
    tli_queue_mark queued;
    size_t logged;
} tli_write;

// Writes nest. If an inner one fails, the outer must fail too. An inner one may begin only when every change
// that has been recorded has also been made.
TLI_INLINE tli_write tli_write_begin(tl_db *db) {
    TLI_ASSERT(db->log.applied == tli_log_count(db));
    if (db->write.depth == 0) db->write.number++;
    db->write.depth++;
    return (tli_write){tli_queue_end(db), tli_log_count(db)};
}

void tli_write_conclude(tl_db *db, const tli_write *write, tl_status status);

// Keeps the records. On failure it drops them, and takes back the inner writes that were logged. Returns
// `status`.
TLI_INLINE tl_status tli_write_end(tl_db *db, tli_write write, tl_status status) {
    TLI_ASSERT(db->write.depth > 0);
    db->write.depth--;
    if (tli_queue_end(db).changes != write.queued.changes || tli_log_count(db) != write.logged)
        tli_write_conclude(db, &write, status);
    return status;
}

// A write in which everything is logged, so that it may fail after any inner write.
tli_write tli_atomic_begin(tl_db *db);
tl_status tli_atomic_end(tl_db *db, tli_write write, tl_status status);

tl_status tli_make_record(tli_table_state *state, tl_event_kind kind, tl_id id, const void *before,
                          const void *after);

// Records a change that is about to be made, if anything wants that.
TLI_INLINE tl_status tli_record(tli_table_state *state, tl_event_kind kind, tl_id id, const void *before,
                                const void *after) {
    return tli_needs_record(state, kind) ? tli_make_record(state, kind, id, before, after) : TL_OK;
}

// The same for an overwrite, unless the rows are equal. If only undescribed members differ, just a rollback
// cares.
TLI_INLINE tl_status tli_record_overwrite(tli_table_state *state, tl_id id, const void *before,
                                          const void *after) {
    const tl_table *table = state->table;
    if (!tli_needs_record(state, TL_CHANGED) || tli_same_bytes(before, after, table->size)) return TL_OK;
    if (tli_rows_equal_even_so(table, before, after))
        return state->db->log.exact ? tli_log_append_undescribed(state, id, before, after) : TL_OK;
    return tli_make_record(state, TL_CHANGED, id, before, after);
}

// Whether an attribute's row that comes or goes needs a record only for the open transaction, and
// tli_log_append_made() can make that.
TLI_INLINE bool tli_can_log_when_made(const tli_table_state *state, tl_event_kind kind) {
    const tl_db *db = state->db;
    return tli_in_transaction(db) && !state->interest.always && !tli_has_listener(state, kind) &&
           !tli_log_has_eager_reader(db) && !db->storage.transient && tli_log_has_room(state);
}

/* ---- Followers: data that is kept elsewhere, but follows a table's rows ----
 *
 * The edges of a row's references are such data, and so are its unknown fields. A write that has a follower
 * is atomic. When an entity is destroyed, its edges and rows all go anyway, so no follower is called. */

struct tli_follower {
    // Optional: refuses a row that is about to be stored.
    tl_status (*check)(const tli_table_state *state, tl_id id, const void *row);
    // Optional: these rows have been stored.
    tl_status (*stored)(tli_table_state *state, const tl_id *ids, size_t count);
    // Optional: these rows are about to go, and so what follows them has to be settled.
    tl_status (*settle)(tli_table_state *state, const tl_id *ids, size_t count);
    // The row of `id` is about to go, while its entity stays.
    tl_status (*leaving)(tli_table_state *state, tl_id id);
    // Change sets have its changes beside those of the rows, so the raw writes leave it alone.
    bool in_change_sets;
};

#define TLI_EACH_FOLLOWER(follower, state)                                                                   \
    for (const tli_follower *const *follower = (state)->write.followers;                                     \
         follower != (state)->write.followers + (state)->write.follower_count; follower++)

TLI_INLINE void tli_followers_clear(tli_table_state *state) {
    state->write.follower_count = 0;
    state->write.has_write_follower = false;
}

// They are called in the order of adding.
TLI_INLINE void tli_followers_add(tli_table_state *state, const tli_follower *follower) {
    TLI_ASSERT(state->write.follower_count < TLI_MAX_FOLLOWERS);
    state->write.followers[state->write.follower_count++] = follower;
    if (follower->stored) state->write.has_write_follower = true;
}

tl_status tli_followers_check(const tli_table_state *state, tl_id id, const void *row);
tl_status tli_followers_stored(tli_table_state *state, const tl_id *ids, size_t count);
tl_status tli_followers_leaving(tli_table_state *state, tl_id id);

/* ---- put.c and remove.c: rows. The ids are distinct, and no argument points into a table. ---- */

// The table ops of record, attribute, resource and event tables. These do run the callbacks.
tl_status tli_op_put(tl_table *table, tl_id id, const void *row, bool overwrite);
tl_status tli_op_put_many(tl_table *table, const tl_id *ids, size_t count, const void *rows);
tl_status tli_op_add(tl_table *table, const void *row, tl_id *id);
tl_status tli_op_take(tl_table *table, tl_id id, void *taken);
tl_status tli_op_remove_many(tl_table *table, const tl_id *ids, size_t count, size_t *removed);
tl_status tli_op_clear(tl_table *table);

// Whether a row of the table can come or go with no command, follower or settling.
TLI_INLINE bool tli_is_plain_attribute(const tli_table_state *state) {
    return state->kind == TL_ATTRIBUTE_TABLE && !tli_in_loop(state->db) && !tli_has_loans(state) &&
           !state->write.follower_count;
}

// `rows` NULL: the defaults.
tl_status tli_write_rows(tli_table_state *state, const tl_id *ids, size_t count, const void *rows);

// The rows are there.
tl_status tli_remove_rows(tli_table_state *state, const tl_id *ids, size_t count);

// The raw writes are for changes that come from elsewhere, to a table that is settled. They leave references
// alone, and keys too unless `check_keys`, so tli_verify() has to follow.
tl_status tli_write_rows_raw(tli_table_state *state, const tl_id *ids, size_t count, const void *rows,
                             bool check_keys);
tl_status tli_remove_row_raw(tli_table_state *state, tl_id id);

// Settles rows that are about to go, and what follows them.
tl_status tli_settle_with_followers(tli_table_state *state, const tl_id *ids, size_t count);

// Empties the event tables.
tl_status tli_clear_events(tl_db *db);

/* ---- move_rows.c: the order of an ordered table ---- */

// To just ahead of the row `before`, or with nil to the end.
tl_status tli_move_row(tli_table_state *state, tl_id id, tl_id before);

// The rest write at once, and are not for use in a loop.

// For a place that was recorded earlier: ahead of its next row, or if that has gone after its previous one.
// If both have gone, the row stays.
tl_status tli_move_row_near(tli_table_state *state, tl_id id, tli_row_place place);

// Likewise for a row that has just been added, and with no event. A nil neighbour counts as gone.
tl_status tli_place_new_row(tli_table_state *state, tl_id id, tli_row_place place);

// As tl_table_arrange().
tl_status tli_arrange_rows(tli_table_state *state, const tl_id *ids, size_t count);

/* ---- entity.c ---- */

tl_status tli_entity_insert(tl_db *db, tl_id id);

// To the record table `to`, or with NULL out of its present one.
tl_status tli_entity_move(tl_db *db, tl_id id, tli_table_state *to, const void *row);

// The move itself, at once, between tables that are settled. It calls no follower.
tl_status tli_entity_move_raw(tl_db *db, tl_id id, tli_table_state *from, tli_table_state *to,
                              const void *row);

// TL_ERR_ARG for a transient entity and a record table that is not transient.
tl_status tli_check_may_join(const tli_table_state *record, tl_id id);

/* ---- destroy.c ---- */

// Skips ids that are not alive. With `force`, restricting edges are cut.
//
// `serial` is what db->serial was when the program asked for the destroy. A loop may queue a destroy, and
// then create the same id again and give it observers or a source. Those have later serials, and so are kept.
tl_status tli_destroy(tl_db *db, const tl_id *ids, size_t count, bool force, uint64_t serial);

// Outside a loop, with everything settled. It cascades only to transient entities, and cuts all other edges.
tl_status tli_destroy_alone(tl_db *db, tl_id id);

// Ends the observers and the source that an entity had up to `serial`, now that it is gone for good.
void tli_detach_dead(tl_db *db, tl_id id, uint64_t serial);

/* ---- edges.c ---- */

// `data` NULL: an edge that is there keeps its data.
tl_status tli_link_put(tl_link *link, tl_id from, tl_id to, const void *data);
tl_status tli_link_remove(tl_link *link, tl_id from, tl_id to);
tl_status tli_link_move(tl_link *link, tl_id from, tl_id to, tl_id before);

// In `link`, or with NULL in every link and both directions.
tl_status tli_unlink_all(tl_db *db, tl_link *link, tl_id id);

// These write at once, and leave the rows of references alone.
tl_status tli_edge_put(tl_link *link, tl_id from, tl_id to, const void *data);
tl_status tli_edge_remove(tli_edges *edges, uint32_t number);
tl_status tli_edge_move(const tl_link *link, uint32_t number, uint32_t before);

// Ends what tli_links_begin_bulk() began, inside a transaction or an atomic write. Returns `status` if that
// is a failure, or else TL_ERR_CYCLE if an acyclic link has got a cycle. Where recorded changes are being
// applied, a transient entity on a cycle loses its edges instead.
tl_status tli_bulk_end(tl_db *db, tl_status status);

// Records the removal of an edge.
TLI_INLINE tl_status tli_record_unlink(tli_edges *edges, uint32_t number) {
    tli_table_state *state = edges->table_state;
    return tli_record(state, TL_REMOVED, state->table->head.ids[number], tli_edge_at(edges, number), NULL);
}

// TL_ERR_ARG if a persistent row of `holder` would refer to a transient entity.
tl_status tli_check_persistent_ref(const tli_table_state *holder, const tl_link *link, tl_id from, tl_id to);

/* ---- refs.c: keeping the link of each TL_REF in step with the rows ---- */

extern const tli_follower tli_refs_follower;

// One half of making the edge of `id` agree with its row. In a batch, all the old edges go before any is
// added, so that the batch may turn a chain round.
typedef enum tli_sync_phase { TLI_REMOVE_OLD, TLI_ADD_NEW, TLI_SYNC_PHASES } tli_sync_phase;
tl_status tli_ref_sync(tl_link *link, tl_id id, tli_sync_phase phase); // for a fixed reference

// The same for any of a table's references, by its number.
tl_status tli_ref_sync_at(tli_table_state *state, size_t number, tl_id id, tli_sync_phase phase);

// Whether the row of `id` may have `target` in `ref`, as far as that can be told without its edges.
tl_status tli_check_target(const tli_table_state *state, const tli_ref *ref, tl_id id, tl_id target);

// Sets a fixed reference of a stored row.
tl_status tli_ref_set(const tl_link *link, tl_id id, tl_id target);

// In one reference of a stored row, or with NULL in all, sets to nil `target` and the ids of `others`, which
// may be NULL. A nil `target` stands for every one.
tl_status tli_ref_clear(tli_table_state *state, const tli_ref *ref, tl_id id, tl_id target,
                        const tl_table *others);

// Sets to nil the references that make up an entity's edges in one direction. `doomed` is NULL, or has the
// entities that are being destroyed. Their own rows are left alone, and a list loses them all at once.
tl_status tli_refs_clear(const tl_link *link, tl_id id, const tl_table *doomed);

// A copy of `row` in the table's spare row, with the fixed references of `old`.
const void *tli_with_old_refs(const tli_table_state *state, const void *row, const void *old);

// The integrity check: the links agree with the rows.
tl_status tli_check_refs(const tli_table_state *state);

/* ---- nested.c: nested references, and the rules of those in resources ---- */

// Whether the queue of commands is running, and a later one creates this entity.
TLI_INLINE bool tli_is_awaited(const tl_db *db, tl_id id) {
    if (!db->write.awaited_from) return false;
    const tli_queued_entity *queued = tl_table_get(db->write.queued_entities, id);
    return queued && queued->alive && queued->created_by >= db->write.awaited_from;
}

// Refuses a row that gains a target which tli_check_target() refuses.
tl_status tli_nested_check(const tli_table_state *state, tl_id id, const void *row);

// As tli_ref_sync(), for the reference of this number. `row` is NULL if the table is to have none.
tl_status tli_nested_sync(tli_table_state *state, size_t number, tl_id id, const void *row,
                          tli_sync_phase phase);

// Inside an atomic write: makes the edges follow the table's records from `first` on.
tl_status tli_nested_follow(tli_table_state *state, size_t first);

// Makes the edges agree with the raw writes that the log has from `first` on, or fails.
tl_status tli_nested_verify(tl_db *db, size_t first);

// The integrity check of one link.
tl_status tli_nested_check_link(const tl_link *link);

// Notes a row as stale, if this change to it bears on such a reference. Either row may be NULL.
tl_status tli_stale_note_change(tli_table_state *state, tl_id id, const void *before, const void *after);
bool tli_is_stale(const tli_table_state *state, tl_id id);

// Gives the stale rows their edges. A target that breaks a rule is set to nil, and reported later.
tl_status tli_settle_stale(tl_db *db);

// For when the writes that made rows stale have been taken back.
void tli_stale_forget(tl_db *db);

// Whether settling the database may have anything to do.
TLI_INLINE bool tli_may_be_unsettled(const tl_db *db) {
    return db->loans.tables || db->write.has_stale;
}

/* ---- resources.c: the references in resources, which have no edges ---- */

extern const tli_follower tli_resource_refs_follower;

#define TLI_EACH_REFERRING_RESOURCE(state, db)                                                               \
    for (tli_table_state *state = (db)->write.referring_resources; state; state = state->write.next_referring)

// Lists those again, after a resource has come, gone or changed its fields.
void tli_resources_relist(tl_db *db);

// How many of a resource's references lead to an entity.
typedef struct tli_holding {
    size_t all, restricting;
} tli_holding;

tli_holding tli_resource_holding(tli_table_state *state, tl_id target);

// Frees what that call keeps. The resource still has the fields that it had then.
void tli_resource_drop_counts(tli_table_state *state);

// A persistent resource that refers to the entity, or NULL. The second call fails if there is one.
const tli_table_state *tli_resources_hold(const tl_db *db, tl_id id);
tl_status tli_resources_check_unused(const tl_db *db, tl_id id);

// For a destroy. `doomed` is as for tli_refs_clear(). Unless `all`, only transient resources are cleared.
tl_status tli_resources_check_unrestricted(const tl_db *db, tl_id id);
tl_status tli_resources_clear(tl_db *db, tl_id id, const tl_table *doomed, bool all);

// Whether a resource could have this row, which is laid out as `layout` is.
tl_status tli_resource_check_row(const tli_table_state *state, const tl_table *layout, const void *row);

// The same for the row that it has. Any other kind of table passes.
tl_status tli_resource_check(const tli_table_state *state);

/* ---- cells.c: the cells of grids that hold entities. These write at once. ---- */

// Sets the cells that hold an entity to nil; unless `all`, only the transient ones.
tl_status tli_cells_clear(tl_db *db, tl_id entity, bool all);

// Before a cell is given an entity. If a loop has destroyed that and made it again, its old cells are cleared
// now, since the queued destroy could not tell them from the new.
tl_status tli_cells_prepare_respawn(tl_db *db, tl_id entity);

/* ---- source.c ---- */

tl_status tli_sources_new(tl_db *db);
void tli_sources_free(tl_db *db);
// Drops the binding of a destroyed entity, if its serial number is at most `up_to`.
void tli_source_forget(tl_db *db, tl_id id, uint64_t up_to);
// Whether an entity, dead or alive, has a binding or a released one.
bool tli_source_known(const tl_db *db, tl_id id);
// An entity whose source has been released, or nil.
tl_id tli_source_released(tl_db *db);
void tli_sources_clear(tl_db *db);
tl_status tli_sources_shrink(tl_db *db);
tl_status tli_sources_check(const tl_db *db);

/* ---- settle.c: writes through pointers. db/seam.h declares the rest. ---- */

// The rows that are due, and those of `ids`.
TLI_INLINE tl_status tli_settle_rows(tli_table_state *state, const tl_id *ids, size_t count) {
    return TLI_UNLIKELY(tli_has_loans(state)) ? tli_settle_lent(state, ids, count) : TL_OK;
}

// Just those that are due.
TLI_INLINE tl_status tli_settle(tli_table_state *state) {
    return tli_settle_rows(state, NULL, 0);
}

// Every loan of a table.
tl_status tli_settle_table(tli_table_state *state);

// For rows that are about to be removed, and those that will move into their places.
tl_status tli_settle_leaving(tli_table_state *state, const tl_id *ids, size_t count);

// For the rows whose references make up an entity's edges: in `link`, or with NULL in all.
tl_status tli_settle_edges(tl_db *db, const tl_link *link, tl_id id);

// For a destroy or a clone: the rows of these entities and of all that cascades from them, and the rows that
// refer to any of those.
tl_status tli_settle_cascade(tl_db *db, const tl_id *ids, size_t count);

// Gives a row the text and list pointers of `old` again, and reports it if they differed.
void tli_put_back_pointers(tli_table_state *state, tl_id id, void *row, const void *old);

/* ---- defer.c: the queue of writes that a loop holds back ---- */

typedef enum tli_verb {
    TLI_CREATE,
    TLI_DESTROY, // `data`: `count` ids
    TLI_MOVE,    // `data`: the row, if there is a table
    TLI_PUT,     // `data`: the row
    TLI_REMOVE,  // `data`: `count` ids
    TLI_LINK,    // `data`: the edge's, or NULL to leave that alone
    TLI_UNLINK,
    TLI_REORDER,
    TLI_MOVE_ROW,   // in an ordered table, to ahead of `before`
    TLI_PLACE_ROW,  // likewise for a new row: ahead of `before`, or after `to`
    TLI_UNLINK_ALL, // `link` NULL: in every link
    TLI_KEEP_CELLS  // the cells that hold `id` are from after its last destroy, which is to leave them alone
} tli_verb;

struct tli_command {
    tli_command *next;
    tli_verb verb;
    tli_table_state *table_state;
    tl_link *link;
    tl_id id, to, before;
    const void *data;
    size_t count;
    uint64_t serial; // of the database, for a destroy
    uint64_t number; // in order of queueing
};

// Queues a command that has been checked, with a copy of its data. A row with text or lists is followed by a
// second copy, against which writes through pointers are checked.
tl_status tli_defer(tl_db *db, const tli_command *command);

// Drops the commands after `last`, which was db->write.last_command.
void tli_defer_cancel(tl_db *db, tli_command *last);

// Runs and empties the queue, and returns its first failure.
tl_status tli_defer_run(tl_db *db);

// The same outside a loop, as one write: the first failure takes it all back. With `check_keys` false,
// duplicate keys are let through.
tl_status tli_defer_run_atomic(tl_db *db, bool check_keys);

// Memory that lasts until the queue has run. NULL on failure.
void *tli_defer_alloc(tl_db *db, size_t size, size_t align);

// Give back the memory of the queue, which is empty, and of a table's view of it.
void tli_defer_free(tl_db *db);
void tli_defer_free_table(tli_table_state *state);

/* ---- loop.c ---- */

// Leaves the last loop's failure for the flush to return.
void tli_loops_defer_error(tl_db *db);

// Drops the open loops and their commands, since the database is being freed.
void tli_loops_abandon(tl_db *db);

// Between these two, writes are made at once although loops are open. That is safe for a table that no query
// reads.
TLI_INLINE size_t tli_loops_suspend(tl_db *db) {
    const size_t loops = db->write.loops;
    db->write.loops = 0;
    return loops;
}

TLI_INLINE void tli_loops_resume(tl_db *db, size_t loops) {
    TLI_ASSERT(!tli_in_loop(db));
    db->write.loops = loops;
}

#endif
