// Opening, splitting and ending query loops.
#include "db/changes.h"
#include "db/defer.h"
#include "db/query.h"

// A query that matches a small part of a table lends those rows, and not the whole.
static tl_status lend_column(const tl_query *query, size_t t) {
    const tl_term *term = &query->terms[t];
    tli_store *store = tli_store_of(term->table);
    if (query->count > term->table->head.count / 16) return tli_lend(term->table, NULL);
    TLI_EACH_BATCH (batch, query) {
        void *column = batch[2 + t].pointer;
        if (column && !term->link) TLI_TRY(tli_lend_rows(store, column, batch[0].count));
        for (size_t i = 0; column && term->link && i < batch[0].count; i++)
            TLI_TRY(tli_lend(term->table, ((void **)column)[i]));
    }
    return TL_OK;
}

// `also`: a bit for each further term that this loop may write.
static tl_status lend_columns(const tl_query *query, uint32_t also) {
    for (size_t t = 0; t < query->term_count && (query->writes || also); t++)
        if (query->terms[t].access == TL_WRITE || also >> t & 1) TLI_TRY(lend_column(query, t));
    return TL_OK;
}

void tli_loops_hand_over(tl_db *db) {
    if (db->unreported.status == TL_OK && db->loop_error.status != TL_OK) db->unreported = db->loop_error;
    db->loop_error.status = TL_OK;
}

// Keeps this thread's last failure for tl_iter_end(), or else the flush.
static void fail_loop(tl_iter *it, tl_status status) {
    tl_db *db = it->private_state.db;
    tli_loops_hand_over(db);
    tli_save_error(&db->loop_error);
    it->private_state.status = status;
}

static tl_status prepare(tl_query *query, uint32_t also_writes) {
    TLI_TRY(tli_query_refresh(query));
    return lend_columns(query, also_writes);
}

static void open_loop(tl_iter *it, tl_query *query, const tl_private_word *first,
                      const tl_private_word *end) {
    query->loops++;
    query->db->loops++;
    it->private_state.next = first;
    it->private_state.end = end;
    it->private_state.width = query->width;
    it->private_state.query = query;
}

static tl_iter closed_loop(const tl_query *query) {
    return (tl_iter){.private_state = {.db = query ? query->db : NULL, .status = query ? TL_OK : TL_ERR_ARG}};
}

static tl_iter start_loop(tl_query *query, uint32_t also_writes) {
    tl_iter it = closed_loop(query);
    const tl_status status =
        query ? prepare(query, also_writes) : TLI_FAIL(TL_ERR_ARG, "cannot loop: query is NULL");
    if (status == TL_OK) open_loop(&it, query, query->batches.data, tli_batches_end(query));
    if (status != TL_OK && query) fail_loop(&it, status);
    return it;
}

tl_iter tl_query_iter(tl_query *query) {
    return start_loop(query, 0);
}

tl_iter tl_private_query_each(tl_query *query, size_t *sizes) {
    uint32_t also_writes = 0;
    for (size_t t = 0; query && *sizes; *sizes++ = t++) {
        const size_t size = *sizes / 2;
        while (t < query->term_count && !query->strides[t])
            t++;
        if (t < query->term_count && size == query->strides[t]) {
            if (*sizes % 2 && !query->terms[t].link) also_writes |= UINT32_C(1) << t;
            continue;
        }
        tl_iter it = closed_loop(query);
        fail_loop(&it, TLI_FAIL(TL_ERR_ARG,
                                "TL_QUERY_EACH: the type for term %zu has %zu bytes, but its column has %zu",
                                t, size, t < query->term_count ? query->strides[t] : 0));
        return it;
    }
    return start_loop(query, also_writes);
}

static tl_status catch_up(tl_db *db) {
    tl_status status = db->arena.blocks ? tli_defer_run(db, false) : TL_OK;
    TLI_EACH_NODE (tli_store, store, db->lending)
        if (status == TL_OK && store->loans.settle_after_loop) status = tli_settle(store);
    return tli_finish(db, status);
}

static void close_loop(tl_iter *it) {
    tl_query *query = it->private_state.query;
    tl_db *db = it->private_state.db;
    it->private_state.query = NULL;
    it->private_state.next = it->private_state.end;
    it->count = 0;
    if (!query) return;
    if (!--query->loops && query->freed) tli_query_discard(query);
    const tl_status status = --db->loops ? TL_OK : catch_up(db);
    if (status != TL_OK) fail_loop(it, status);
}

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
    if (db->loop_error.status != status) return TLI_FAIL(status, "a query loop failed, as the flush tells");
    (void)tli_raise_error(&db->loop_error);
    db->loop_error.status = TL_OK;
    return status;
}

tl_status tl_query_map(tl_query *query, void (*each)(const tl_iter *batch, void *ctx), void *ctx) {
    if (!query || !each) return TLI_FAIL_NULL(query ? "each" : "query");
    tl_iter it = tl_query_iter(query);
    while (tl_iter_next(&it))
        each(&it, ctx);
    return tl_iter_end(&it);
}

tl_status tl_query_split(tl_query *query, tl_iter *parts, size_t count) {
    if (!parts || !count) return TLI_FAIL(TL_ERR_ARG, "tl_query_split: there are no parts to fill");
    for (size_t part = 0; part < count; part++)
        parts[part] = (tl_iter){0};
    if (!query) return TLI_FAIL_NULL("query");
    for (size_t t = 0; t < query->term_count; t++)
        if (query->terms[t].link && query->terms[t].access == TL_WRITE)
            return TLI_FAIL(
                TL_ERR_ARG,
                "cannot split a query whose term %zu writes through a link: parts would share rows", t);
    TLI_TRY(prepare(query, 0));
    const size_t words = query->batches.count + count * (2 + query->width);
    tl_private_word *out = tli_defer_alloc(query->db, words * sizeof *out, _Alignof(tl_private_word));
    if (!out) return TL_ERR_NOMEM;

    const tl_private_word *batch = query->batches.data;
    for (size_t part = 0, taken = 0; part < count; part++) {
        const tl_private_word *first = out;
        for (size_t share = query->count / count + (part < query->count % count); share;) {
            const size_t left = batch[0].count - taken, piece = left < share ? left : share;
            out = tli_batch_cut(query, batch, taken, piece, out);
            share -= piece;
            taken = piece == left ? 0 : taken + piece;
            if (!taken) batch += 2 + query->width;
        }
        parts[part] = closed_loop(query);
        parts[part].private_state.part = true;
        open_loop(&parts[part], query, first, out);
    }
    return TL_OK;
}
