// Random queries, and loops over them that check every column and may write.
#include "driver.h"

enum { PARTS = 3 };

query queries[QUERIES];

typedef struct loop {
    query query; // a copy, since the query may be freed meanwhile
    bool with_writes, pending[SLOTS];
    size_t left, part_count;
    tl_iter parts[PARTS];
} loop;

static query *making;
static loop *ending;

static term choose_term(void) {
    term t = {.table = choose_table() % RESOURCE, .link = LINKS};
    t.access = (tl_access)(below(5) % 3);
    if (!below(crowded ? 6 : 3)) {
        t.link = below(LINKS);
        t.side = below(2);
        if (!is_single(t.link, t.side) || !below(3)) t.table = NO_TABLE;
        if (t.table == NO_TABLE && !below(3)) t.target = below(fixed_slots);
        if (t.table == NO_TABLE && t.access == TL_WRITE) t.access = TL_READ;
    }
    t.optional = t.table != NO_TABLE && t.access != TL_WITHOUT && !below(4);
    return t;
}

static tl_status call_new(const op *o) {
    (void)o;
    tl_term terms[TERMS];
    for (size_t i = 0; i < making->count; i++) {
        const term *t = &making->terms[i];
        terms[i] = (tl_term){.table = t->table == NO_TABLE ? NULL : tables[t->table],
                             .link = t->link == LINKS ? NULL : links[t->link][t->side],
                             .target = ids[t->target],
                             .access = t->access,
                             .optional = t->optional,
                             .any_of = t->any_of,
                             .ordered = t->ordered,
                             .changed = t->changed};
    }
    making->handle = tl_query_new_with(
        db, &(tl_query_desc){.terms = terms, .term_count = making->count, .disabled = making->disabled});
    return making->handle ? TL_OK : tl_last_status();
}

static tl_status expect_ok(const op *o) {
    return (void)o, TL_OK;
}

// Puts most of the terms that can be in a group into one of two.
static void choose_groups(query *q) {
    for (term *t = q->terms; t < q->terms + q->count; t++)
        if (!t->optional && t->access != TL_WITHOUT && below(5)) t->any_of = below(4) ? 1 : UINT8_MAX;
}

void query_new(op *o) {
    making = &queries[below(QUERIES)];
    if (making->handle) return;
    making->count = below(2) ? 1 + below(2) : below(TERMS + 1);
    for (size_t i = 0; i < making->count; i++)
        making->terms[i] = choose_term();
    if (!below(3)) choose_groups(making);
    making->disabled = below(2) ? TL_SKIP_DISABLED : (tl_disabled_mode)below(3);
    choose_sequence_terms(making);
    forget_visits((size_t)(making - queries));
    perform(o, (action){call_new, expect_ok});
}

void query_free(void) {
    query *q = &queries[below(QUERIES)];
    tl_query *handle = q->handle;
    q->handle = NULL;
    if (handle) observers_end_with(handle);
    tl_query_free(handle);
}

static void visit_cell(const loop *l, const term *t, size_t slot, char *column, size_t i) {
    if (t->table == NO_TABLE || t->access == TL_WITHOUT) return;
    const size_t owner = model_term(&stored, t, slot), size = size_of(t->table);
    REQUIRE((column != NULL) == (owner != NIL));
    feats[ABSENT_COLUMN] += !column;
    feats[ANY_OF_ABSENT] += t->any_of && !column;
    if (!column) return;
    feats[ANY_OF_JOIN] += t->any_of && t->link != LINKS;
    void *row = t->link == LINKS ? column + i * size : ((void **)(void *)column)[i];
    feats[JOINED_ROW] += t->link != LINKS;
    REQUIRE(read_row(row, size) == stored.rows[t->table][owner]);
    if (!l->with_writes || t->access != TL_WRITE || below(3)) return;
    const uint8_t value = random_value(size);
    write_row(row, size, value);
    expect_stored(t->table, owner, value);
    unsettled = true;
    feats[COLUMN_WRITE]++;
}

static void visit_batch(loop *l, const tl_iter *it) {
    REQUIRE(it->count > 0);
    feats[LONG_BATCH] += it->count >= 64 && l->query.count > 1;
    for (size_t i = 0; i < it->count; i++) {
        const size_t slot = slot_of(it->ids[i]);
        REQUIRE(l->pending[slot]);
        l->pending[slot] = false;
        feats[DISABLED_VISITED] += stored.rows[DISABLED][slot];
        for (size_t t = 0; t < l->query.count; t++)
            visit_cell(l, &l->query.terms[t], slot, it->columns[t], i);
        if (l->with_writes && below(l->left) < 3) step_within();
        l->left--;
    }
}

static tl_status call_open(const op *o) {
    (void)o;
    loop *l = ending;
    if (l->part_count > 1) return tl_query_split(l->query.handle, l->parts, l->part_count);
    l->parts[0] = tl_query_iter(l->query.handle);
    if (!memory.failed && !(open_loops && is_of_changes(&l->query))) return TL_OK;
    REQUIRE(!tl_iter_next(&l->parts[0]));
    return tl_iter_end(&l->parts[0]);
}

static tl_status expect_open(const op *o) {
    (void)o;
    for (const term *t = ending->query.terms; t < ending->query.terms + ending->query.count; t++)
        if (ending->part_count > 1 && t->link != LINKS && t->access == TL_WRITE)
            return feats[SPLIT_REFUSED]++, TL_ERR_ARG;
    if (ending->part_count > 1 && is_ordered(&ending->query)) return TL_ERR_ARG;
    if (open_loops && is_of_changes(&ending->query)) {
        feats[CHANGES_REFUSED]++;
        return TL_ERR_BUSY;
    }
    return queue_open(), TL_OK;
}

static tl_status call_end(const op *o) {
    (void)o;
    loop *l = ending;
    if (is_of_changes(&l->query)) note_visits_end(!l->left);
    for (size_t part = 1; part < l->part_count; part++) {
        if (!l->left) REQUIRE(!tl_iter_next(&l->parts[part]));
        REQUIRE_OK(tl_iter_end(&l->parts[part]));
    }
    if (!l->left) REQUIRE(!tl_iter_next(&l->parts[0]));
    return tl_iter_end(&l->parts[0]);
}

static tl_status expect_end(const op *o) {
    (void)o;
    if (--open_loops) return TL_OK;
    const tl_status status = queue_run(&stored, SIZE_MAX);
    note_own_writes();
    return status;
}

// The end of a loop cannot be tried again. The database must be as if one queued write, or none, was lost.
static void find_starved_write(tl_status status) {
    static model trial;
    REQUIRE(--open_loops == 0);
    for (size_t starved = queue_length() + 1; starved--;) {
        trial = stored;
        const tl_status expected = queue_run(&trial, starved);
        const bool none = starved == queue_length();
        const bool settling_failed = none && expected == TL_OK && status == TL_ERR_NOMEM;
        if ((status != expected && !settling_failed) || difference(&trial)) continue;
        stored = trial;
        note_own_writes();
        feats[QUEUED_WRITE_STARVED] += !none;
        return;
    }
    require_failed(__FILE__, __LINE__, "one lost write explains the end of the loop");
}

void run_loop(size_t number, bool with_writes) {
    loop l = {.query = queries[number], .with_writes = with_writes};
    if (!l.query.handle) return;
    for (size_t slot = 0; slot < slot_count; slot++)
        l.left += l.pending[slot] =
            model_matches(&stored, l.query.terms, l.query.count, l.query.disabled, slot);
    l.part_count = below(4) ? 1 : 2 + below(PARTS - 1);
    ending = &l;
    const tl_status opened = perform(&(op){.verb = LOOP}, (action){call_open, expect_open});
    ending = NULL;
    if (opened != TL_OK) return;
    feats[NESTED_LOOP] += open_loops > 1;
    feats[SPLIT_LOOP] += l.part_count > 1;
    REQUIRE(tl_query_count(l.query.handle) == l.left);
    const size_t total = check_visits(number, l.parts, l.part_count, l.pending);
    REQUIRE(total == l.left || is_of_changes(&l.query));
    l.left = total;
    size_t stop_at = with_writes && !below(4) ? below(total) : 0;
    if (with_writes && is_of_changes(&l.query) && !below(4)) stop_at = total;
    if (with_writes) step_within();
    for (size_t part = 0; part < l.part_count; part++) {
        const size_t before = l.left, share = total / l.part_count;
        while (l.left > stop_at && tl_iter_next(&l.parts[part]))
            visit_batch(&l, &l.parts[part]);
        REQUIRE(stop_at || before - l.left == share || before - l.left == share + 1);
    }
    REQUIRE(l.left <= stop_at);
    feats[BROKEN_LOOP] += l.left != 0;
    bool starved;
    ending = &l;
    const tl_status status =
        attempt(&(op){.verb = LOOP_END}, (action){call_end, expect_end}, below(4), &starved);
    ending = NULL;
    if (starved) find_starved_write(status);
    if (!with_writes && !starved) require_no_changes(number);
}

void compare_queries(void) {
    for (size_t number = 0; number < QUERIES; number++) {
        const query *q = &queries[number];
        for (size_t slot = 0; slot < slot_count && q->handle; slot++)
            REQUIRE(tl_query_matches(q->handle, ids[slot]) ==
                    model_matches(&stored, q->terms, q->count, q->disabled, slot));
        run_loop(number, false);
    }
}
