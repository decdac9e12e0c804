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
#ifndef TLI_LOANS_H
#define TLI_LOANS_H

#include "db/db.h"

/* ---- loans.c ---- */

// `count` rows from `first` on are about to be handed out for writing.
tl_status tli_lend_rows(tli_store *store, const void *first, size_t count);

// For a keeper: one row, or with NULL all of them.
tl_status tli_lend(tl_table *table, const void *row);

// Turns marks into loans wherever changes are now wanted: of whole tables, and of `entity` unless that is
// nil.
tl_status tli_lend_marked(tl_db *db, tl_id entity);

// Where the old bytes of a stored row are kept, or NULL if it is not lent.
void *tli_lent_row(const tli_store *store, const void *row);

// The same for the row of this number, which is lent.
TLI_INLINE unsigned char *tli_old_row(const tli_store *store, size_t number) {
    const tli_loans *loans = &store->loans;
    const size_t place = loans->directory.data[number >> loans->shift] - 1;
    const size_t within = number & (((size_t)1 << loans->shift) - 1);
    return loans->bytes.data + ((place << loans->shift) + within) * store->table->size;
}

// The library has overwritten this stored row itself.
void tli_loan_refresh(tli_store *store, const void *row);

// These make rows due: the one of that number, or of that id, if it differs from its loan; or all.
void tli_loans_review(tli_store *store, size_t number);
void tli_loans_review_id(tli_store *store, tl_id id);
void tli_loans_review_all(tli_store *store);
// Likewise those that were handed out last, in a table that has indexes or links to keep up to date.
void tli_loans_review_recent(tli_store *store);

// Lists in db->written the rows that are due and differ.
tl_status tli_loans_list_written(tli_store *store);

// Takes those rows as their own old bytes, after which none is due.
void tli_loans_accept_written(tli_store *store);

// Gives every lent row its old bytes back.
void tli_loans_recall_all(tl_db *db);

// These end pointers whose writes have been settled or recalled.
void tli_loans_end(tli_store *store);
void tli_loans_end_all(tl_db *db);

void tli_loans_free(tli_store *store);

// For a call that may move the rows of any table, and then stores a result.
TLI_INLINE void tli_result_track_lent(tli_result_ptr *out, const tl_db *db) {
    TLI_EACH_NODE (tli_store, store, out->pointer ? db->lending : NULL)
        tli_result_track(out, store->table);
}

// For the integrity check: the likely cause of a row that its links or indexes disagree with.
TLI_INLINE const char *tli_late_hint(const tli_store *store) {
    return store->loans.ever_lent ? "; was it written through a pointer that had ended?" : "";
}

/* ---- settle.c. Inside a loop these only make rows due, and the loop's end settles them. ---- */

// The rows that are due, and those of `ids`.
tl_status tli_settle_lent(tli_store *store, const tl_id *ids, size_t count);

TLI_INLINE tl_status tli_settle_rows(tli_store *store, const tl_id *ids, size_t count) {
    return TLI_UNLIKELY(store->lending.prev) ? tli_settle_lent(store, ids, count) : TL_OK;
}

TLI_INLINE tl_status tli_settle(tli_store *store) {
    return tli_settle_rows(store, NULL, 0);
}

// For rows that are about to be removed, and those that will move into their places.
tl_status tli_settle_leaving(tli_store *store, const tl_id *ids, size_t count);

// For the rows whose references make up an entity's edges: in `link`, or with NULL in all.
tl_status tli_settle_edges(tl_db *db, const tl_link *link, tl_id id);

// For a destroy or a clone: the rows of these entities and of all that cascades from them, and the rows that
// refer to any of those.
tl_status tli_settle_cascade(tl_db *db, const tl_id *ids, size_t count);

// What is due, in every table.
tl_status tli_settle_due(tl_db *db);

// Every loan of a table, or of the database.
tl_status tli_settle_table(tli_store *store);
tl_status tli_settle_all(tl_db *db);

// Announces the rows in db->written.
tl_status tli_announce_written(tli_store *store);

/* ---- enforce.c ---- */

// Settles the rows in db->written of a strict table. Unless `put_back`, a broken rule stops it with
// `*broken` set and nothing recorded.
tl_status tli_settle_strictly(tli_store *store, bool put_back, bool *broken);

// Gives a row the text and list pointers of `old` again, and reports it if they differed.
void tli_put_back_pointers(tli_store *store, tl_id id, void *row, const void *old);

// Before a save: brings links and indexes up to date with writes through pointers that had ended. Fails if
// the file would not load: such a write has broken a rule, or a cell holds an entity that is not saved.
tl_status tli_ensure_loadable(tl_db *db);

#endif
