// The readers of the log, and dropping the records that all of them have passed.
#include "db/log/log.h"

// A log that one large transaction has grown past this many records is not kept.
#define KEPT_RECORDS ((size_t)1 << 16)

static void update_interest(tl_db *db) {
    tli_interest_set_always(&db->interest, db->log.exact || db->log.cursors);
}

void tli_log_hold_exact(tl_db *db) {
    db->log.exact++;
    update_interest(db);
}

void tli_log_release_exact(tl_db *db) {
    TLI_ASSERT(db->log.exact > 0);
    db->log.exact--;
    update_interest(db);
}

void tli_cursor_open(tl_db *db, tli_cursor *cursor, size_t next) {
    TLI_ASSERT(!tli_cursor_is_open(cursor));
    TLI_ASSERT(next <= tli_log_count(db));
    cursor->next = next;
    cursor->gap = false;
    tli_list_append(&db->log.cursors, &cursor->node);
    update_interest(db);
}

void tli_cursor_close(tl_db *db, tli_cursor *cursor) {
    TLI_ASSERT(tli_cursor_is_open(cursor));
    tli_list_remove(&db->log.cursors, &cursor->node);
    update_interest(db);
}

void tli_log_gap(tl_db *db) {
    TLI_EACH_NODE (tli_cursor, cursor, db->log.cursors)
        cursor->gap = true;
}

tl_status tli_log_commit(tl_db *db, bool flush) {
    TLI_EACH_NODE (tli_cursor, cursor, db->log.cursors)
        if (cursor->commit) TLI_TRY(cursor->commit(db, flush));
    return TL_OK;
}

void tli_log_committed(tl_db *db) {
    TLI_EACH_NODE (const tli_cursor, cursor, db->log.cursors)
        if (cursor->committed) cursor->committed(db);
}

static void drop_records(tl_db *db) {
    tli_changes_cut(&db->log.changes, 0);
    db->log.applied = 0;
    db->log.replaced_bytes = 0;
    db->log.commits.count = 0;
    db->log.labels.count = 0;
    db->log.ended = 0;
    TLI_EACH_NODE (tli_cursor, cursor, db->log.cursors)
        cursor->next = 0;
}

void tli_log_trim(tl_db *db) {
    if (db->log.exact || db->write.depth) return;
    TLI_EACH_NODE (tli_cursor, cursor, db->log.cursors)
        if (tli_cursor_is_behind(db, cursor)) return;
    drop_records(db);
    if (db->log.changes.items.capacity > KEPT_RECORDS) tli_changes_free(db, &db->log.changes);
}

bool tli_log_is_awaited(const tl_db *db) {
    TLI_EACH_NODE (const tli_cursor, cursor, db->log.cursors)
        if (cursor->needs_every_record && (cursor->has_backlog || tli_cursor_is_behind(db, cursor)))
            return true;
    return false;
}

void tli_log_clear(tl_db *db) {
    TLI_ASSERT(!db->log.exact && !db->write.depth);
    TLI_EACH_NODE (tli_cursor, cursor, db->log.cursors)
        if (tli_cursor_is_behind(db, cursor)) cursor->gap = true;
    drop_records(db);
}

void tli_log_shrink(tl_db *db) {
    if (!tli_log_count(db)) tli_log_free(db);
}

void tli_log_close_readers(tl_db *db) {
    for (tli_node *node = db->log.cursors, *next; node; node = next) {
        const tli_cursor *cursor = (const tli_cursor *)node;
        next = node->next;
        if (cursor->close) cursor->close(db);
    }
}

void tli_log_free(tl_db *db) {
    tli_changes_free(db, &db->log.changes);
    TLI_RELEASE(&db->allocator, db->log.commits);
    TLI_RELEASE(&db->allocator, db->log.labels);
}
