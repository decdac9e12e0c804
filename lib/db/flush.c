// The calls that need a database to be at rest, and what that means.
#include "db/archetype.h"
#include "db/defer.h"
#include "db/link.h"
#include "db/log.h"
#include "db/query.h"
#include "db/rows.h"

bool tl_db_busy(const tl_db *db) {
    return db && (db->loops || db->calling || db->levels.count);
}

tl_status tli_db_idle(const tl_db *db, const char *what) {
    if (!tl_db_busy(db)) return TL_OK;
    return TLI_FAIL(TL_ERR_BUSY, "cannot %s while %s", what,
                    db->loops     ? "a query loop is open (after a break, call tl_iter_end)"
                    : db->calling ? "an observer's callback runs"
                                  : "a transaction is open");
}

// Keeps the first failure of several steps.
static void note(tli_error *first, tl_status status) {
    if (status != TL_OK && first->status == TL_OK) tli_save_error(first);
}

static tl_status destroy_released(tl_db *db) {
    for (tl_id id; !tl_id_is_nil(id = tli_source_released(db));) {
        if (tli_entity(db, id)) TLI_TRY(tli_destroy(db, &id, 1, true, db->serial));
        tli_source_forget(db, id, db->serial);
    }
    return TL_OK;
}

// A callback may have left a loop or transaction open, or rows lent, and then no row may move.
static bool may_move_rows(const tl_db *db) {
    return !db->loops && !db->lending && !db->levels.count;
}

// Ends the pointers before any callback runs, so that a callback's transactions need not compare them.
static tl_status settle_and_end(tl_db *db) {
    TLI_TRY(tli_settle_all(db));
    tli_loans_end_all(db);
    return TL_OK;
}

// Also ends the pointers that the callbacks get, unless one of them has left something open.
static tl_status dispatch_and_end(tl_db *db) {
    TLI_TRY(tli_dispatch(db, TL_OK, true));
    if (!tl_db_busy(db)) tli_loans_end_all(db);
    return TL_OK;
}

tl_status tl_db_flush(tl_db *db) {
    if (!db) return TLI_FAIL_NULL("db");
    TLI_TRY(tli_db_idle(db, "flush"));
    tli_error *first = &db->unreported;
    tli_loops_hand_over(db);
    note(first, settle_and_end(db));
    note(first, tli_clear_events(db));
    note(first, destroy_released(db));
    note(first, dispatch_and_end(db));
    if (may_move_rows(db)) note(first, tli_pack_some(db));
    if (!db->levels.count) tli_archetypes_sweep(db);
    if (db->journal && !db->levels.count && !db->loops)
        note(first, db->journal->write(db, true)), tli_log_trim(db);
    tli_loops_hand_over(db);
    if (first->status == TL_OK) return TL_OK;
    const tl_status status = tli_raise_error(first);
    first->status = TL_OK;
    return status;
}

tl_status tli_db_catch_up(tl_db *db, const char *what) {
    TLI_TRY(tli_db_idle(db, what));
    TLI_TRY(tli_dispatch(db, TL_OK, true));
    return tli_db_idle(db, what);
}

tl_status tli_db_come_to_rest(tl_db *db, const char *what) {
    TLI_TRY(tli_db_idle(db, what));
    TLI_TRY(tli_dispatch(db, settle_and_end(db), true));
    TLI_TRY(tli_db_idle(db, what));
    tli_loans_end_all(db);
    return TL_OK;
}

tl_status tl_db_pack(tl_db *db) {
    if (!db) return TLI_FAIL_NULL("db");
    TLI_TRY(tli_db_come_to_rest(db, "pack"));
    TLI_TRY(tli_edges_pack(db));
    return tli_pack_all(db);
}
