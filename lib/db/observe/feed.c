// Bringing feeds up to date as each write ends. A feed is a table of the net changes to another.
#include "db/observe/observe.h"

#include "schema/convert.h"

static void count_interest(tli_table_state *subject, int step) {
    subject->db->observe.feed_count += (size_t)step;
    tli_interest_count(&subject->interest, TLI_ALL_EVENTS, step);
    tli_interest_count(&subject->broad_interest, TLI_ROW_EVENTS, step);
}

void tli_feed_attach(tli_feed *feed) {
    TLI_ASSERT(tli_makes_records(feed->subject));
    feed->layout = feed->subject->layout;
    tli_list_append(&feed->subject->observe.feeds, &feed->node);
    count_interest(feed->subject, +1);
}

void tli_feed_detach(tli_feed *feed) {
    TLI_ASSERT(feed->node.prev);
    count_interest(feed->subject, -1);
    tli_list_remove(&feed->subject->observe.feeds, &feed->node);
}

/* ---- After a schema edit, a feed converts its old rows when they are next needed ---- */

static tl_status convert_old_rows(const tl_table *from, tl_table *to, tli_arena *plan_arena,
                                  tli_arena *row_arena) {
    tli_conversion conversion;
    TLI_TRY(tli_conversion_new(to, from, plan_arena, &conversion));
    for (size_t i = 0; i < from->head.count; i++) {
        void *row;
        tli_arena_reset(row_arena);
        TLI_TRY(tli_convert_what_fits(&conversion, tli_table_row(from, i), row_arena, &row));
        TLI_TRY(tl_table_insert(to, from->head.ids[i], row));
    }
    return TL_OK;
}

static tl_status follow_subject_layout(tli_feed *feed) {
    if (feed->layout == feed->subject->layout) return TL_OK;
    const tl_table_desc desc = tl_table_describe(feed->subject->table);
    tl_table *converted = tli_table_new_beside(feed->before, &desc);
    if (!converted) return TL_ERR_NOMEM;
    tli_arena plan_arena = {.allocator = desc.allocator};
    tli_arena row_arena = {.allocator = desc.allocator};
    const tl_status status = convert_old_rows(feed->before, converted, &plan_arena, &row_arena);
    tli_arena_free(&plan_arena);
    tli_arena_free(&row_arena);
    if (status == TL_OK) {
        tli_table_trade(feed->before, converted);
        feed->layout = feed->subject->layout;
    }
    tl_table_free(converted);
    return status;
}

tl_status tli_feeds_follow_layout(const tli_table_state *state) {
    TLI_EACH_NODE (tli_feed, feed, state->observe.feeds)
        TLI_TRY(follow_subject_layout(feed));
    return TL_OK;
}

/* ---- Following writes ---- */

tl_status tli_feeds_room(tli_table_state *state, tl_id id) {
    const uint64_t write_number = state->db->write.number;
    TLI_EACH_NODE (tli_feed, feed, state->observe.feeds) {
        TLI_TRY(follow_subject_layout(feed));
        if (feed->write_number != write_number) feed->promised = 0;
        feed->write_number = write_number;
        if (tli_table_stored(feed->table_state->table, id)) continue;
        feed->promised++;
        TLI_TRY(tli_table_grow(feed->before, feed->promised, NULL));
        TLI_TRY(tli_table_grow(feed->table_state->table, feed->promised, NULL));
    }
    return TL_OK;
}

void tli_feed_forget(tli_feed *feed, tl_id id) {
    TLI_ASSERT(tli_table_stored(feed->table_state->table, id));
    tli_row_release(feed->before, tli_table_stored(feed->before, id));
    tli_table_delete(feed->table_state->table, id);
    tli_table_delete(feed->before, id);
}

// Never true of an edge, which may have moved among its neighbours, nor of an entity, which is a new one.
static bool is_as_before(const tli_feed *feed, tl_id id, const void *row) {
    if (feed->subject->link || !row) return false;
    return tli_rows_equal(feed->subject->table, tli_table_stored(feed->before, id), row);
}

static void take_change(tli_feed *feed, tl_id id, tl_event_kind kind, const void *before, const void *after) {
    tl_change *net = tli_table_stored(feed->table_state->table, id);
    if (!net) {
        TLI_CANNOT_FAIL(tli_table_push(feed->table_state->table, id, &(tl_change){kind}));
        if (before) TLI_CANNOT_FAIL(tli_table_push(feed->before, id, before));
        tli_row_retain(feed->subject->table, before);
    } else if (net->kind == TL_ADDED) {
        if (kind == TL_REMOVED) tli_feed_forget(feed, id);
    } else {
        net->kind = kind == TL_REMOVED ? TL_REMOVED : TL_CHANGED;
        if (is_as_before(feed, id, after)) tli_feed_forget(feed, id);
    }
}

void tli_feeds_take(const tli_change_list *changes, const tli_change *change) {
    if (change->origin == TL_BY_REPLAY) return;
    const tl_event_kind kind = change->kind == TL_DESTROYED ? TL_REMOVED : (tl_event_kind)change->kind;
    TLI_EACH_NODE (tli_feed, feed, change->table_state->observe.feeds)
        take_change(feed, change->id, kind, tli_before(changes, change), tli_after(changes, change));
}

tl_status tli_feeds_convert(tli_table_state *state, const tl_table_desc *desc) {
    TLI_EACH_NODE (tli_feed, feed, state->observe.feeds) {
        TLI_ASSERT(!feed->converted);
        TLI_TRY(follow_subject_layout(feed));
        TLI_TRY(tli_table_converted(feed->before, desc, !state->undeclared, &feed->converted));
    }
    return TL_OK;
}

void tli_feeds_end_converting(tli_table_state *state, bool use) {
    TLI_EACH_NODE (tli_feed, feed, state->observe.feeds) {
        if (use) tli_table_trade(feed->before, feed->converted);
        tli_discard_table(&feed->converted);
    }
}

const void *tl_feed_before(const tl_table *feed, tl_id id) {
    if (!feed || !feed->owner || !tli_state_of(feed)->feed) return NULL;
    tli_feed *own = tli_state_of(feed)->feed;
    return follow_subject_layout(own) == TL_OK ? tl_table_get(own->before, id) : NULL;
}
