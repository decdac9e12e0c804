// Change feeds: a table of net changes, brought up to date as each write ends.
#include <stdio.h>

#include "db/changes.h"
#include "db/observer.h"

typedef struct tli_feed {
    tli_node node;
    tli_store *store, *subject;
    tl_table *before;    // the first old row of each id that is changed or removed
    tl_table *converted; // the same, while the subject's fields change
    uint64_t write_number;
    size_t promised; // rows that this write may add
} tli_feed;

tl_status tli_feeds_prepare(tli_store *store, tl_id id) {
    TLI_EACH_NODE (tli_feed, feed, store->feeds) {
        if (feed->write_number != store->db->write_number) feed->promised = 0;
        feed->write_number = store->db->write_number;
        if (tli_table_stored(feed->store->table, id)) continue;
        TLI_TRY(tli_table_grow(feed->before, ++feed->promised, NULL));
        TLI_TRY(tli_table_grow(feed->store->table, feed->promised, NULL));
    }
    return TL_OK;
}

static void forget(tli_feed *feed, tl_id id) {
    tli_row_release(feed->subject->table, tli_table_stored(feed->before, id));
    tli_table_delete(feed->store->table, id);
    tli_table_delete(feed->before, id);
}

// An edge that is back as it was may have moved among its neighbours, and an entity that is back is another
// one.
static bool is_as_before(const tli_feed *feed, tl_id id, const void *row) {
    if (feed->subject->link || !row) return false;
    return tli_rows_equal(feed->subject->table, tli_table_stored(feed->before, id), row);
}

static void note(tli_feed *feed, tl_id id, tl_event_kind kind, const void *before, const void *after) {
    tl_change *net = tli_table_stored(feed->store->table, id);
    if (!net) {
        (void)tli_table_push(feed->store->table, id, &(tl_change){kind}); // both have their room
        if (before) (void)tli_table_push(feed->before, id, before);
        tli_row_retain(feed->subject->table, before);
    } else if (kind == TL_REMOVED && net->kind == TL_ADDED) {
        forget(feed, id);
    } else if (net->kind != TL_ADDED) {
        net->kind = kind == TL_REMOVED ? TL_REMOVED : TL_CHANGED;
        if (is_as_before(feed, id, after)) forget(feed, id);
    }
}

void tli_feeds_note(const tli_queue *queue, const tli_change *change) {
    if (change->origin == TL_BY_REPLAY) return;
    TLI_EACH_NODE (tli_feed, feed, change->store->feeds)
        note(feed, change->id, change->kind == TL_DESTROYED ? TL_REMOVED : (tl_event_kind)change->kind,
             tli_queued_row(queue, change->before), tli_queued_row(queue, change->after));
}

static void count_interest(tli_store *subject, int step) {
    subject->db->feeds += (size_t)step;
    tli_interest_count(&subject->any, TLI_ROW_EVENTS | TL_DESTROYED, step);
    tli_interest_count(&subject->broad, TLI_ROW_EVENTS, step);
}

static void feed_free(tl_db *db, tli_feed *feed) {
    if (feed->node.prev) count_interest(feed->subject, -1);
    tli_list_remove(&feed->subject->feeds, &feed->node);
    if (feed->store) tli_store_free(feed->store);

    tl_table_free(feed->before);
    tli_db_free(db, feed, sizeof *feed);
}

void tli_feeds_free(tl_db *db) {
    for (size_t left = db->catalog ? db->catalog->table->head.count : 0; left--;)
        if (tli_store_at(db, left)->feed) feed_free(db, tli_store_at(db, left)->feed);
}

tl_status tli_feeds_convert(tli_store *store, const tl_table_desc *desc) {
    TLI_EACH_NODE (tli_feed, feed, store->feeds)
        TLI_TRY(tli_table_converted(feed->before, desc, !store->adopted, &feed->converted));
    return TL_OK;
}

void tli_feeds_converted(tli_store *store, bool take) {
    TLI_EACH_NODE (tli_feed, feed, store->feeds) {
        if (take) tli_table_trade(feed->before, feed->converted);
        tl_table_free(feed->converted);
        feed->converted = NULL;
    }
}

static tl_status feed_take(tl_table *table, tl_id id, void *row) {
    const tl_change *net = tli_table_stored(table, id);
    if (!net) return tli_table_fail_absent(table, id);
    if (row) memmove(row, net, sizeof *net);
    forget(tli_store_of(table)->feed, id);
    return TL_OK;
}

static tl_status feed_clear(tl_table *table) {
    tli_table_erase_all(table);
    (void)tl_table_clear(tli_store_of(table)->feed->before);
    return TL_OK;
}

static bool feed_permit(tl_table *table, tli_upkeep upkeep, tl_status *status) {
    tli_store *store = tli_store_of(table);
    if (upkeep == TLI_FREE) return feed_free(store->db, store->feed), false;
    if (upkeep == TLI_SHRINK) *status = tl_table_shrink(store->feed->before);
    return *status == TL_OK;
}

static const tli_table_ops feed_ops = {
    .take = feed_take, .clear = feed_clear, .permit = feed_permit, .refuse = tli_refuse_system};

static tl_status add(tl_db *db, tli_store *subject, tl_table **table) {
    TLI_TRY(tli_settle(subject));
    tli_feed *feed = tli_db_alloc(db, sizeof *feed);
    if (!feed) return TL_ERR_NOMEM;
    feed->subject = subject;
    tli_list_append(&subject->feeds, &feed->node);
    count_interest(subject, +1);

    char prefix[32];
    (void)snprintf(prefix, sizeof prefix, "$feed:%llu:", (unsigned long long)db->serial + 1);
    const tl_table_desc desc = {.name = tli_name(subject), .size = sizeof(tl_change), .transient = true};
    const tl_table_desc like_subject = tl_table_describe(subject->table);
    if (tli_lend_marked(db, tl_id_nil()) != TL_OK || !(feed->before = tl_table_new(&like_subject)) ||
        !(feed->store = tli_store_new_prefixed(db, prefix, &desc, TL_FEED_TABLE, &feed_ops)))
        return feed_free(db, feed), TL_ERR_NOMEM;
    db->serial++;
    feed->store->feed = feed;
    *table = feed->store->table;
    return TL_OK;
}

tl_table *tl_db_add_feed(tl_db *db, const tl_table *table) {
    if (!db) return (void)TLI_FAIL_NULL("db"), NULL;
    tli_store *subject = tli_store_in(db, table, "feed");
    if (!subject) return NULL;
    if (!tli_makes_records(subject))
        return tli_set_error(TL_ERR_ARG, "feed: table '%s' makes no change records", table->name), NULL;
    tl_table *feed = NULL;
    (void)tli_finish(db, add(db, subject, &feed));
    return feed;
}

const void *tl_feed_before(const tl_table *feed, tl_id id) {
    const tli_feed *own = feed && feed->owner ? tli_store_of(feed)->feed : NULL;
    return own ? tl_table_get(own->before, id) : NULL;
}
