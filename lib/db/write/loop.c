// Opening, splitting and ending query loops. While one is open no row moves, since writes are queued.
#include "db/query/query.h"
#include "db/write/write.h"

/* ---- Failures ---- */

void tli_loops_defer_error(tl_db *db) {
    tli_error *error = &db->write.loop_error;
    if (db->deferred_error.status == TL_OK && error->status != TL_OK) db->deferred_error = *error;
    error->status = TL_OK;
}

// Keeps this thread's last failure for tl_iter_end(), or else the flush.
static void fail_loop(tl_iter *it, tl_status status) {
    tl_db *db = it->private_state.db;
    tli_loops_defer_error(db);
    tli_save_error(&db->write.loop_error);
    it->private_state.status = status;
}

/* ---- Opening ---- */

// A query that matches a small part of a table lends those rows, and not the whole.
static tl_status lend_column(const tl_query *query, size_t t) {
    const tl_term *term = &query->terms[t];
    if (query->count > term->table->head.count / 16) return tli_lend(term->table, NULL);
    TLI_EACH_BATCH (batch, query) {
        const size_t count = batch[TLI_BATCH_COUNT].count;
        void *column = batch[TLI_BATCH_COLUMNS + t].pointer;
        if (!column) continue;
        if (!term->link) {
            TLI_TRY(tli_lend_rows(tli_state_of(term->table), column, count));
            continue;
        }
        void *const *joined_rows = column;
        for (size_t i = 0; i < count; i++)
            TLI_TRY(tli_lend(term->table, joined_rows[i]));
    }
    return TL_OK;
}

// The query has to know of every write through a pointer, and those cannot be settled inside a loop.
static tl_status find_changes(tl_query *query) {
    if (tli_in_loop(query->db))
        return TLI_FAIL(TL_ERR_BUSY, "cannot start a loop over changes inside another query loop");
    TLI_TRY(tli_lend_marked(query->db, tl_id_nil()));
    TLI_TRY(tli_changes_each_table(query, tli_settle_table));
    TLI_TRY(tli_query_refresh(query));
    return tli_changes_select(query);
}

// `also_writes` has a bit for each term that this loop may write, although the query only reads it.
static tl_status prepare(tl_query *query, uint32_t also_writes) {
    TLI_TRY(query->of_changes ? find_changes(query) : tli_query_refresh(query));
    if (!query->writes && !also_writes) return TL_OK;
    for (size_t t = 0; t < query->term_count; t++)
        if (query->terms[t].access == TL_WRITE || also_writes & (UINT32_C(1) << t))
            TLI_TRY(lend_column(query, t));
    return TL_OK;
}

// A loop that gives no batches.
static tl_iter closed_loop(const tl_query *query) {
    return (tl_iter){.private_state = {.db = query->db, .status = TL_OK}};
}

static void open_loop(tl_iter *it, tl_query *query, const tl_private_word *first,
                      const tl_private_word *end) {
    query->loops++;
    query->db->write.loops++;
    if (query->of_changes) tli_changes_set_running(query->db, query);
    it->private_state.next = first;
    it->private_state.end = end;
    it->private_state.width = query->width;
    it->private_state.query = query;
}

static tl_iter start_loop(tl_query *query, uint32_t also_writes) {
    if (!query) return (tl_iter){.private_state.status = TLI_FAIL(TL_ERR_ARG, "cannot loop: query is NULL")};
    tl_iter it = closed_loop(query);
    const tl_status status = prepare(query, also_writes);
    if (status == TL_OK) {
        open_loop(&it, query, query->batches.data, tli_batches_end(query));
    } else {
        fail_loop(&it, status);
    }
    return it;
}

tl_iter tl_query_iter(tl_query *query) {
    return start_loop(query, 0);
}

// Checks a type of this size for the column of term `t`. After a change of layout, only a new size shows that
// the type is a new one too.
static tl_status check_column_type(tl_query *query, size_t t, size_t size) {
    const size_t stride = t < query->term_count ? query->strides[t] : 0;
    if (!stride || size != stride)
        return TLI_FAIL(TL_ERR_ARG,
                        "TL_QUERY_EACH: the type for term %zu has %zu bytes, but its column has %zu", t, size,
                        stride);
    const tl_table *table = query->terms[t].table;
    tli_column_layout *typed = &query->typed[t];
    if (typed->layout == table->head.layout) return TL_OK;
    if (typed->stride == stride)
        return TLI_FAIL(
            TL_ERR_ARG,
            "TL_QUERY_EACH: the layout of table '%s' has changed since the query was made; make a "
            "new query, for the new struct",
            table->name);
    *typed = (tli_column_layout){table->head.layout, stride};
    return TL_OK;
}

// For TL_QUERY_EACH. `sizes` ends with 0, and has for each variable twice the size of its type, plus 1 unless
// that is const. Each is replaced by the number of its term: the next that has a column.
tl_iter tl_private_query_each(tl_query *query, size_t *sizes) {
    if (!query) return start_loop(NULL, 0);
    uint32_t also_writes = 0;
    for (size_t t = 0; *sizes; sizes++, t++) {
        const size_t size = *sizes / 2;
        const bool is_mutable = *sizes % 2 == 1;
        while (t < query->term_count && !query->strides[t])
            t++;
        const tl_status status = check_column_type(query, t, size);
        if (status != TL_OK) {
            tl_iter it = closed_loop(query);
            fail_loop(&it, status);
            return it;
        }
        if (is_mutable && !query->terms[t].link) also_writes |= UINT32_C(1) << t;
        *sizes = t;
    }
    return start_loop(query, also_writes);
}

/* ---- Closing ---- */

static tl_status run_held_writes(tl_db *db) {
    if (db->write.arena.blocks || db->write.has_stale) TLI_TRY(tli_defer_run(db));
    TLI_EACH_NODE (tli_table_state, state, db->loans.tables)
        if (state->loans.settle_after_loop) TLI_TRY(tli_settle(state));
    return TL_OK;
}

// What a loop over changes wrote through pointers is settled while it still counts as that loop's own.
static tl_status end_loops(tl_db *db) {
    tl_query *running = db->query.running;
    if (!running) return run_held_writes(db);
    tl_status status = run_held_writes(db);
    if (status == TL_OK) {
        status = tli_changes_each_table(running, tli_settle);
    } else {
        tli_error first;
        tli_save_error(&first);
        (void)tli_changes_each_table(running, tli_settle);
        (void)tli_raise_error(&first);
    }
    tli_changes_set_running(db, NULL);
    return status;
}

static void close_loop(tl_iter *it) {
    const bool finished = it->private_state.next == it->private_state.end && !it->count;
    tl_query *query = it->private_state.query;
    tl_db *db = it->private_state.db;
    it->private_state.query = NULL;
    it->private_state.next = it->private_state.end;
    it->count = 0;
    if (!query) return;
    TLI_ASSERT(query->loops > 0 && db->write.loops >= query->loops);
    query->loops--;
    if (query->of_changes) tli_changes_end_part(query, finished);
    if (!query->loops && query->freed) tli_query_destroy(query);
    db->write.loops--;
    if (tli_in_loop(db)) return;
    const tl_status status = tli_finish(db, end_loops(db));
    if (status != TL_OK) fail_loop(it, status);
}

// The parts of a split loop end on their workers' threads, so only tl_iter_end() closes those.
void tl_private_iter_done(tl_iter *it) {
    if (!it->private_state.part) close_loop(it);
}

tl_status tl_iter_end(tl_iter *it) {
    if (!it) return TLI_FAIL_NULL("it");
    close_loop(it);
    const tl_status status = it->private_state.status;
    tl_db *db = it->private_state.db;
    it->private_state.status = TL_OK;
    if (status == TL_OK) return TL_OK;
    if (!db) return TLI_FAIL(TL_ERR_ARG, "the loop's query was NULL");
    if (db->write.loop_error.status != status)
        return TLI_FAIL(status, "a query loop failed, as the flush tells");
    (void)tli_raise_error(&db->write.loop_error);
    db->write.loop_error.status = TL_OK;
    return status;
}

void tli_loops_abandon(tl_db *db) {
    tli_defer_cancel(db, NULL);
    db->write.loops = 0;
}

tl_status tl_query_map(tl_query *query, void (*each)(const tl_iter *batch, void *ctx), void *ctx) {
    if (!query) return TLI_FAIL_NULL("query");
    if (!each) return TLI_FAIL_NULL("each");
    tl_iter it = tl_query_iter(query);
    while (tl_iter_next(&it))
        each(&it, ctx);
    return tl_iter_end(&it);
}

/* ---- Splitting ---- */

// A place among a query's matches.
typedef struct match_cursor {
    const tl_private_word *batch;
    size_t taken; // of that batch
} match_cursor;

// Writes batches for the next `count` matches to `out`, and returns their end.
static tl_private_word *take_matches(const tl_query *query, match_cursor *cursor, size_t count,
                                     tl_private_word *out) {
    while (count) {
        TLI_ASSERT(cursor->batch < tli_batches_end(query));
        const size_t left = cursor->batch[TLI_BATCH_COUNT].count - cursor->taken;
        const size_t piece = left < count ? left : count;
        out = tli_batch_cut(query, cursor->batch, cursor->taken, piece, out);
        count -= piece;
        cursor->taken += piece;
        if (piece == left) *cursor = (match_cursor){cursor->batch + tli_batch_words(query), 0};
    }
    return out;
}

tl_status tl_query_split(tl_query *query, tl_iter *parts, size_t count) {
    if (!parts || !count) return TLI_FAIL(TL_ERR_ARG, "tl_query_split: there are no parts to fill");
    for (size_t part = 0; part < count; part++)
        parts[part] = (tl_iter){0};
    if (!query) return TLI_FAIL_NULL("query");
    if (query->order)
        return TLI_FAIL(TL_ERR_ARG, "cannot split an ordered query: parts would depend on each other");
    for (size_t t = 0; t < query->term_count; t++)
        if (query->terms[t].link && query->terms[t].access == TL_WRITE)
            return TLI_FAIL(
                TL_ERR_ARG,
                "cannot split a query whose term %zu writes through a link: parts would share rows", t);
    TLI_TRY(prepare(query, 0));

    // Each part may cut one batch in two.
    const size_t words = query->batches.count + count * tli_batch_words(query);
    tl_private_word *out = tli_defer_alloc(query->db, words * sizeof *out, _Alignof(tl_private_word));
    if (!out) return TL_ERR_NOMEM;
    match_cursor cursor = {query->batches.data, 0};
    for (size_t part = 0; part < count; part++) {
        size_t share = query->count / count;
        if (part < query->count % count) share++;
        const tl_private_word *first = out;
        out = take_matches(query, &cursor, share, out);
        parts[part] = closed_loop(query);
        parts[part].private_state.part = true;
        open_loop(&parts[part], query, first, out);
    }
    return TL_OK;
}
