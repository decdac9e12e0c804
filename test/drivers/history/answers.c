// An observer of everything. It mirrors the database from its events alone, and may write in answer to them.
#include "driver.h"

size_t events_heard, answers_left;
bool in_callback;
dump unanswered;

static tl_table *mirror; // of (table, id, target) to a digest of the row; NULL if nothing observes

static tl_id key_of(const tl_table *table, tl_id id, tl_id target) {
    const tl_id both[] = {id, target};
    return tl_id_from_name(tl_id_from_data(tl_id_nil(), both, sizeof both), tl_table_name(table));
}

static uint64_t digest(const tl_table *table, const void *row) {
    return strcmp(tl_table_name(table), "$entities") == 0 ? 1 : digest_row(table, row);
}

static void reflect(const tl_event *event) {
    const tl_id key = key_of(event->table, event->id, event->target);
    const uint64_t *known = tl_table_get(mirror, key);
    TRACE("    event %d on %s %x %x\n", (int)event->kind, tl_table_name(event->table), SHORT(event->id),
          SHORT(event->target));
    REQUIRE(event->kind == TL_ADDED ? !known : known && *known == digest(event->table, event->before));
    if (event->kind == TL_REMOVED || event->kind == TL_DESTROYED) {
        REQUIRE_OK(tl_table_remove(mirror, key));
        return;
    }
    const uint64_t after = digest(event->table, event->after);
    const bool may_have_moved = !tl_id_is_nil(event->target) || tl_table_describe(event->table).ordered;
    REQUIRE(!known || *known != after || may_have_moved);
    REQUIRE_OK(tl_table_set(mirror, key, &after));
}

static void answer(const tl_event *event) {
    const size_t fail_in = memory.fail_in, transactions = open_transactions;
    const bool travelling = event->origin == TL_BY_UNDO || event->origin == TL_BY_REDO;
    memory.fail_in = open_transactions = 0;
    answers_left--;
    if (!unanswered.saved) unanswered = dump_new(live.db);
    feats[travelling ? ANSWERED_UNDO : ANSWERED_EDIT]++;
    TRACE("  answer\n");
    in_callback = true;
    REQUIRE(tl_db_undo(live.db) == TL_ERR_BUSY);
    if (travelling && disciplined) {
        answers_left = 0;
        edit(true);
    } else if (below(4)) {
        edit(false);
    } else {
        transact();
    }
    in_callback = false;
    TRACE("  end of answer\n");
    memory.fail_in = fail_in;
    open_transactions = transactions;
}

static void hear(const tl_event *event, void *ctx) {
    (void)ctx;
    REQUIRE(!in_callback && !open_loops);
    events_heard++;
    reflect(event);
    if (!answers_left || memory.failed || below(2)) return;
    const uint64_t before = event->before ? digest(event->table, event->before) : 0;
    const uint64_t after = event->after ? digest(event->table, event->after) : 0;
    answer(event);
    REQUIRE(!event->before || digest(event->table, event->before) == before);
    REQUIRE(!event->after || digest(event->table, event->after) == after);
}

void observe(void) {
    mirror = tl_table_new(&(tl_table_desc){.size = sizeof(uint64_t)});
    REQUIRE_OK(tl_observer_add(live.db, &(tl_observer_desc){.callback = hear, .replay = true}, NULL));
}

void stop_observing(void) {
    tl_table_free(mirror);
    mirror = NULL;
}

void allow_answers(void) {
    answers_left = below(3) ? 0 : 1 + below(3);
}

void forbid_answers(void) {
    answers_left = 0;
    dump_free(&unanswered);
}

static size_t compare_table(const tl_table *table, bool edges) {
    for (size_t i = 0; i < tl_table_count(table); i++) {
        const void *row = (const char *)tl_table_rows(table) + i * tl_table_row_size(table);
        const tl_edge ends = edges ? *(const tl_edge *)row : (tl_edge){.from = tl_table_ids(table)[i]};
        const uint64_t *known = tl_table_get(mirror, key_of(table, ends.from, ends.to));
        REQUIRE(known && *known == digest(table, row));
    }
    return tl_table_count(table);
}

void compare_mirror(void) {
    if (!mirror || lent) return;
    size_t count = compare_table(tl_db_find_table(live.db, "$entities"), false);
    count += compare_table(tl_db_find_table(live.db, "missing"), false);
    for (size_t i = 0; i < TABLES; i++)
        count += compare_table(live.tables[i], false);
    for (size_t i = 0; i < LINKS; i++)
        count += compare_table(tl_link_table(live.links[i]), true);
    REQUIRE(tl_table_count(mirror) == count);
}
