// Transactions, and the choice of what to do next.
#include "driver.h"

enum { MAX_DEPTH = 3 };

size_t open_transactions;
bool disciplined;
static bool answering_edit; // one outside any transaction, so that a callback's label would make a step

static tl_status begin(void *label) {
    return tl_db_begin(live.db, label);
}

static tl_status commit(void *amend) {
    return *(bool *)amend ? tl_db_amend(live.db) : tl_db_commit(live.db);
}

// NOLINTNEXTLINE(misc-no-recursion): to MAX_DEPTH
static void write_something(void) {
    const size_t choice = below(22);
    if (choice == 0) {
        run_loop();
    } else if (choice < 3) {
        write_through_pointer();
    } else if (choice == 3 && open_transactions && open_transactions < MAX_DEPTH) {
        transact();
    } else if (choice == 4) {
        look_up();
    } else if (choice >= 17) {
        use_held_pointer();
    } else {
        edit(false);
    }
}

static void roll_back(const dump *before) {
    const size_t allocations = memory.allocations, heard = events_heard;
    TRACE("rollback\n");
    REQUIRE_OK(tl_db_rollback(live.db));
    REQUIRE(memory.allocations == allocations && events_heard == heard);
    REQUIRE(holds_all(live.db, before));
    feats[open_transactions ? INNER_ROLLED_BACK : ROLLED_BACK]++;
}

// An inner commit compares only the newest pointers, but the oracle needs to know that none is left.
static void settle_inside(void) {
    if (!lent) return;
    REQUIRE_OK(tl_db_begin(live.db, NULL));
    REQUIRE_OK(tl_db_rollback(live.db));
}

// Ends the transaction that began at `before`. False if that ran out of memory.
static bool finish(const char *label, bool amend, const dump *before, size_t fail_in) {
    const bool outermost = !open_transactions && !in_callback;
    const tl_status bad = !risky_writes && !below(12) ? write_badly() : TL_OK;
    const bool risky = risky_writes != 0;
    const size_t heard = events_heard;
    bool starved;
    TRACE("%s\n", amend ? "amend" : "commit");
    if (open_transactions) settle_inside();
    settled();
    risky_writes = 0;
    if (outermost) allow_answers();
    const tl_status status = attempt(commit, &amend, fail_in, &starved);
    if (outermost) forbid_answers();
    REQUIRE(status == bad || status == TL_ERR_NOMEM || (risky && status <= TL_ERR_CYCLE));
    if (status != TL_OK) {
        TRACE("    refused: %s\n", tl_last_error());
        REQUIRE(holds_all(live.db, before) && events_heard == heard);
    } else if (outermost) {
        note_commit(label, amend, before);
    }
    feats[status == TL_OK ? COMMITTED : status == TL_ERR_NOMEM ? COMMIT_STARVED : PUT_BACK_AT_COMMIT]++;
    return status != TL_ERR_NOMEM;
}

// NOLINTNEXTLINE(misc-no-recursion)
static bool try_transaction(size_t fail_in) {
    const bool outermost = !open_transactions && !in_callback, amend = outermost && !below(4);
    const char *label = !outermost                ? (answering_edit ? NULL : "Inner")
                        : disciplined || below(8) ? choose_label(amend)
                                                  : NULL;
    TRACE("begin %s\n", label ? label : "");
    REQUIRE_OK(starve(&live, begin, (void *)label));
    settled();
    const size_t risky_outside = risky_writes;
    risky_writes = 0;
    dump before = dump_new(live.db);
    open_transactions++;
    for (size_t left = below(below(6) ? 5 : 14); left; left--)
        write_something();
    REQUIRE(tl_db_undo(live.db) == TL_ERR_BUSY && tl_db_flush(live.db) == TL_ERR_BUSY);
    open_transactions--;
    bool finished = true;
    if (below(outermost ? 6 : 2)) {
        finished = finish(label, amend, &before, fail_in);
    } else {
        roll_back(&before);
    }
    settled();
    if (outermost) pointers_ended();
    risky_writes = risky_outside;
    dump_free(&before);
    verify(&live);
    return finished;
}

// A commit that fails has rolled back. So to fail its next allocation, the same choices are made again.
// NOLINTNEXTLINE(misc-no-recursion)
void transact(void) {
    const bool starving = !open_transactions || !below(4);
    const uint64_t choices = stream;
    for (size_t fail_in = starving; !try_transaction(fail_in); fail_in += thorough ? 1 : 1 + fail_in / 2)
        stream = choices;
}

static tl_status flush_once(void *ctx) {
    (void)ctx;
    return tl_db_flush(live.db);
}

void flush(void) {
    TRACE("flush\n");
    pointers_ended();
    bool starved = true;
    for (size_t fail_in = 1; starved; fail_in++) {
        const tl_status status = attempt(flush_once, NULL, fail_in, &starved);
        REQUIRE(status == TL_OK || status == TL_ERR_NOMEM || (risky_writes && status <= TL_ERR_CYCLE));
        REQUIRE_OK(tl_db_check(live.db));
    }
    settled();
    risky_writes = 0;
    verify(&live);
}

static void put_back_at_flush(void) {
    flush();
    dump before = dump_new(live.db);
    const tl_status bad = write_badly();
    if (below(2)) tl_index_find(live.indexes[1], &(tl_value){0}); // which settles
    REQUIRE(tl_db_flush(live.db) == bad && holds_all(live.db, &before));
    feats[PUT_BACK_AT_FLUSH] += bad != TL_OK;
    settled();
    dump_free(&before);
}

static void write_outside(void) {
    if (disciplined) {
        edit(true);
    } else if (lent || below(2)) {
        write_something();
    } else {
        allow_answers();
        answering_edit = true;
        edit(false);
        answering_edit = false;
        forbid_answers();
    }
}

static void tidy(void) {
    flush();
    dump before = dump_new(live.db);
    TRACE("pack or shrink\n");
    REQUIRE_OK(below(3) ? tl_db_shrink(live.db) : tl_db_pack(live.db)); // so that writes allocate again
    REQUIRE(holds_all(live.db, &before));
    dump_free(&before);
}

// Removals cascade, and would keep the database nearly empty.
static void replenish(void) {
    const char *label = choose_label(false);
    if (tl_table_count(tl_link_table(live.links[0])) > id_count) return;
    TRACE("begin %s\n", label);
    REQUIRE_OK(tl_db_begin(live.db, label));
    settled();
    dump before = dump_new(live.db);
    add_plenty();
    REQUIRE_OK(tl_db_commit(live.db));
    note_commit(label, false, &before);
    dump_free(&before);
}

static void wander(void) {
    for (size_t left = 1 + below(3); left; left--)
        travel(true);
    pointers_ended();
    if (!below(4)) write_outside();
    for (size_t left = below(4); left; left--)
        travel(false);
}

void step(void) {
    static const struct {
        void (*run)(void);
        size_t weight;
    } choices[] = {
        {transact, 100},    {write_outside, 24}, {wander, 24},           {replicate, 14},
        {flush, 8},         {tidy, 10},          {put_back_at_flush, 3}, {travel_all_the_way, 2},
        {save_and_load, 3}, {copy_and_paste, 5}, {trim_history, 1},      {replenish, 14},
    };
    size_t chosen;
    do {
        chosen = below(sizeof choices / sizeof *choices);
    } while (below(100) >= choices[chosen].weight);
    choices[chosen].run();
    if (choices[chosen].run != write_outside) pointers_ended();
    verify(&live);
    compare_mirror();
}
