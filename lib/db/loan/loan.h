// Writes through pointers. A table that is watched keeps the old bytes of each row that it hands out: a
// *loan*. To *settle* is to compare rows with their loans, and to turn what differs into change records. A
// loan is on a place in the table, as a pointer is, and outlasts settling: it ends only with the pointer.
//
// So that a loop which settles in every turn stays linear, most calls compare only the rows that are *due*:
// those handed out since the last settling, the few handed out most recently, and those that the call is
// about to read, overwrite or move. Transactions and flushes compare them all.
//
// A table that nothing watches keeps no bytes. It only sets *marks*, which tell roughly where it has handed
// rows out, and which become loans if a transaction or a listener arrives while the pointers are good.
#ifndef TLI_LOAN_H
#define TLI_LOAN_H

#include "db/db.h"

TLI_INLINE bool tli_has_loans(const tli_table_state *state) {
    return state->lending.prev != NULL;
}

/* ---- loans.c ---- */

// `count` rows from `first` on are about to be handed out for writing.
tl_status tli_lend_rows(tli_table_state *state, const void *first, size_t count);

// For a table's ops: one row, or with NULL all of them.
tl_status tli_lend(tl_table *table, const void *row);

// Turns marks into loans wherever changes are now wanted: of whole tables, and of `entity` unless that is
// nil.
tl_status tli_lend_marked(tl_db *db, tl_id entity);

// Where the old bytes of a stored row are kept, or NULL if it is not lent.
void *tli_lent_row(const tli_table_state *state, const void *row);

// The stored row of `id`, without what has been written through a pointer and not yet settled; or NULL.
TLI_INLINE const void *tli_recorded_row(const tli_table_state *state, tl_id id) {
    const void *row = tli_table_stored(state->table, id);
    const void *old = row ? tli_lent_row(state, row) : NULL;
    return old ? old : row;
}

// The old bytes of the row of this number, which is lent.
TLI_INLINE unsigned char *tli_old_row(const tli_table_state *state, size_t number) {
    const tli_loans *loans = &state->loans;
    TLI_ASSERT(number >> loans->shift < loans->directory.count);
    TLI_ASSERT(loans->directory.data[number >> loans->shift] != 0);
    const size_t place = loans->directory.data[number >> loans->shift] - 1;
    const size_t within = number & (((size_t)1 << loans->shift) - 1);
    return loans->bytes.data + ((place << loans->shift) + within) * state->table->size;
}

// The library has overwritten this stored row itself.
void tli_loan_refresh(tli_table_state *state, const void *row);

// The last row is about to take the place of this one. Neither has a write that is still to be settled.
void tli_loans_follow_erase(tli_table_state *state, size_t row);

// Has the end of the open loops settle the table.
TLI_INLINE void tli_loans_settle_after_loop(tli_table_state *state) {
    state->loans.settle_after_loop = tli_has_loans(state);
}

// These make rows due: the one of that number, or of that id, if it differs from its loan; or all.
void tli_loans_recheck(tli_table_state *state, size_t number);
void tli_loans_recheck_id(tli_table_state *state, tl_id id);
void tli_loans_recheck_all(tli_table_state *state);
// Likewise those that were handed out last, in a table that has indexes or links to keep up to date.
void tli_loans_recheck_recent(tli_table_state *state);

// Likewise the row that will fill the gap of one more row that a destroy is about to remove.
void tli_loans_recheck_filler(tli_table_state *state);
// Ends such a series of calls, and returns whether any row of the database is due.
bool tli_loans_end_recheck(tl_db *db);

// Lists in db->loans.written the rows that are due and differ.
tl_status tli_loans_list_written(tli_table_state *state);

// Takes those rows as their own old bytes, after which none is due.
void tli_loans_accept_written(tli_table_state *state);

// Gives every lent row its old bytes back.
void tli_loans_recall_all(tl_db *db);

// These end pointers whose writes have been settled or recalled.
void tli_loans_end(tli_table_state *state);
void tli_loans_end_all(tl_db *db);

// Ends a table's loans, and gives back their memory.
void tli_loans_free(tli_table_state *state);
// Gives back the memory that the database keeps for settling.
void tli_loans_shrink(tl_db *db);

// For a call that may move the rows of any table, and then stores a result.
TLI_INLINE void tli_result_track_lent(tli_result_ptr *out, const tl_db *db) {
    TLI_EACH_NODE (tli_table_state, state, out->pointer ? db->loans.tables : NULL)
        tli_result_track(out, state->table);
}

// For the integrity check: the likely cause of a row that its links or indexes disagree with.
TLI_INLINE const char *tli_late_hint(const tli_table_state *state) {
    return state->loans.ever_lent ? "; was it written through a pointer that had ended?" : "";
}

/* ---- guard.c: in a checked build, stops the program at a write through a pointer that has ended ---- */

#ifdef TLI_CHECKED
// For tests of what a release build does about such a write.
extern bool tli_stop_at_misuse;

// These rows are about to be handed out.
void tli_guard_rows(tli_table_state *state, size_t first, size_t count);
// The table's pointers end, and its rows must now stay as they are.
void tli_guard_end_pointers(tli_table_state *state);
// The library is about to overwrite or remove this row, or any.
void tli_guard_release(tli_table_state *state, tl_id id);
void tli_guard_release_all(tli_table_state *state);
void tli_guard_check_all(const tl_db *db);
#define TLI_GUARD(call) (call)
#else
#define TLI_GUARD(call) ((void)0)
#endif

#endif
