// Adding and freeing feeds, and the table ops with which a program takes rows from one.
#include <stdio.h>

#include "db/catalog/catalog.h"

static void free_feed(tl_db *db, tli_feed *feed) {
    tli_feed_detach(feed);
    if (feed->table_state) tli_state_free(feed->table_state);
    tl_table_free(feed->before);
    tli_db_free(db, feed, sizeof *feed);
}

void tli_feeds_free(tl_db *db) {
    if (!db->catalog.table_state) return;
    for (size_t left = tli_catalog_count(db); left--;) {
        tli_feed *feed = tli_state_at(db, left)->feed;
        if (feed) free_feed(db, feed);
    }
}

static tl_status take_from_feed(tl_table *table, tl_id id, void *row) {
    const tl_change *net = tli_table_stored(table, id);
    if (!net) return tli_table_fail_absent(table, id);
    if (row) memmove(row, net, sizeof *net);
    tli_feed_forget(tli_state_of(table)->feed, id);
    return TL_OK;
}

static tl_status clear_feed(tl_table *table) {
    tli_table_erase_all(table);
    TLI_CANNOT_FAIL(tl_table_clear(tli_state_of(table)->feed->before));
    return TL_OK;
}

static bool permit_for_feed(tl_table *table, tli_upkeep upkeep, tl_status *status) {
    tli_table_state *state = tli_state_of(table);
    if (upkeep == TLI_FREE) {
        free_feed(state->db, state->feed);
        return false;
    }
    if (upkeep == TLI_SHRINK) *status = tl_table_shrink(state->feed->before);
    return *status == TL_OK;
}

static const tli_table_ops feed_ops = {
    .take = take_from_feed, .clear = clear_feed, .permit = permit_for_feed, .refuse = tli_refuse_system};

static tl_status make_feed_tables(tl_db *db, tli_feed *feed) {
    TLI_TRY(tli_lend_marked(db, tl_id_nil()));
    const tl_table_desc like_subject = tl_table_describe(feed->subject->table);
    feed->before = tl_table_new(&like_subject);
    if (!feed->before) return TL_ERR_NOMEM;
    char prefix[32];
    (void)snprintf(prefix, sizeof prefix, "$feed:%llu:", (unsigned long long)db->serial + 1);
    const tl_table_desc desc = {
        .name = tli_name(feed->subject), .size = sizeof(tl_change), .transient = true};
    feed->table_state = tli_state_new_prefixed(db, prefix, &desc, TL_FEED_TABLE, &feed_ops);
    return feed->table_state ? TL_OK : TL_ERR_NOMEM;
}

static tl_status add_feed(tl_db *db, tli_table_state *subject, tl_table **table) {
    TLI_TRY(tli_settle(subject)); // so that it does not get earlier writes
    tli_feed *feed = tli_db_alloc(db, sizeof *feed);
    if (!feed) return TL_ERR_NOMEM;
    feed->subject = subject;
    tli_feed_attach(feed);
    const tl_status status = make_feed_tables(db, feed);
    if (status != TL_OK) {
        free_feed(db, feed);
        return status;
    }
    db->serial++;
    feed->table_state->feed = feed;
    *table = feed->table_state->table;
    return TL_OK;
}

tl_table *tl_db_add_feed(tl_db *db, const tl_table *table) {
    if (!db) {
        (void)TLI_FAIL_NULL("db");
        return NULL;
    }
    tli_table_state *subject = tli_state_in(db, table, "feed");
    if (!subject) return NULL;
    if (!tli_makes_records(subject)) {
        tli_set_error(TL_ERR_ARG, "feed: table '%s' makes no change records", table->name);
        return NULL;
    }
    tl_table *feed = NULL;
    (void)tli_finish(db, add_feed(db, subject, &feed));
    return feed;
}
