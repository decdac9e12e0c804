// Writes through pointers, good and bad, and loops.
#include "driver.h"

bool lent, doubtful;
size_t risky_writes, open_loops;

void settled(void) {
    lent = doubtful = false;
}

// Changes a key, a reference or a pointer, which may have to be put back.
static void take_risk(size_t table, void *row) {
    asset *a = row;
    node *n = row;
    doubtful = true;
    risky_writes++;
    if (table == SETTINGS) {
        ((settings *)row)->start = choose_ref();
        return;
    }
    if (table == NOTES) {
        ((note *)row)->has_reply = below(3);
        ((note *)row)->reply.about = choose_ref();
        return;
    }
    switch (below(4) + (table == ASSETS ? 0 : 4)) {
    case 0:
    case 1: a->folder = (uint8_t)below(4); break;
    case 2: a->owner = choose_ref(); break;
    case 3: a->name = below(4) ? a->name : "not the table's"; break;
    case 4: n->has_code = true, n->code = (int32_t)below(4); break;
    case 5:
    case 6: n->parent = choose_ref(); break;
    default: n->slots[0] = choose_ref();
    }
}

static void scribble(size_t table, tl_id id, void *row) {
    const bool risky = (table <= NODES || table == NOTES || table == SETTINGS) && !below(3);
    TRACE("  %s write through a pointer to %s %x\n", risky ? "risky" : "safe",
          tl_table_name(live.tables[table]), SHORT(id));
    lent = true;
    if (risky) {
        take_risk(table, row);
        return;
    }
    switch (table) {
    case ASSETS: ((asset *)row)->size = (int32_t)below(4); break;
    case NODES: ((node *)row)->rank = (int16_t)below(4); break;
    case NOTES: break;
    case SETTINGS: ((settings *)row)->volume = (int32_t)below(4); break;
    default: *(uint8_t *)row = (uint8_t)below(4);
    }
}

typedef struct loan {
    tl_table *table;
    size_t number;
    bool all;
    void *row;
} loan;

static tl_status borrow(void *ctx) {
    loan *l = ctx;
    char *row =
        l->all ? tl_table_rows_mut(l->table) : tl_table_get_mut(l->table, tl_table_ids(l->table)[l->number]);
    if (!row) return tl_last_status();
    l->row = l->all ? row + l->number * tl_table_row_size(l->table) : row;
    lent = true;
    return TL_OK;
}

/* ---- Pointers that are held across other calls. Callbacks have none. ---- */

typedef struct held_pointer {
    size_t table, number;
    tl_id id;
    void *row;
    size_t count, removals, transactions; // when it was handed out
} held_pointer;

enum { MAX_HELD = 6 };
static held_pointer held[MAX_HELD];
static size_t held_count;

static size_t removals_of(const tl_table *table) {
    return ((const tl_private_head *)(const void *)table)->removals;
}

static void hold(size_t table, size_t number, void *row) {
    const tl_table *own = live.tables[table];
    const held_pointer pointer = {table,
                                  number,
                                  tl_table_ids(own)[number],
                                  row,
                                  tl_table_count(own),
                                  removals_of(own),
                                  open_transactions};
    if (!in_callback) held[held_count < MAX_HELD ? held_count++ : below(MAX_HELD)] = pointer;
}

void pointers_ended(void) {
    if (!in_callback) held_count = 0;
}

// A removal moves only the last row, so one that was never last is still in place.
void use_held_pointer(void) {
    if (!held_count || in_callback) return;
    const held_pointer *own = &held[below(held_count)];
    const tl_table *table = live.tables[own->table];
    const size_t removals = removals_of(table) - own->removals;
    if (tl_table_get(table, own->id) != own->row || own->number + removals >= own->count) return;
    TRACE("  with a held pointer\n");
    scribble(own->table, own->id, own->row);
    feats[HELD_POINTER]++;
    feats[HELD_ACROSS_BEGIN] += open_transactions > own->transactions;
    feats[HELD_ACROSS_REMOVAL] += removals != 0;
}

void look_up(void) {
    TRACE("  look up\n");
    (void)tl_index_find(live.indexes[below(2)], (tl_value[]){tl_null(), tl_null()});
}

void write_through_pointer(void) {
    static const size_t choices[] = {ASSETS, ASSETS, NODES, NODES,    NODES,
                                     NOTES,  PLAIN,  BLOB,  SETTINGS, SELECTED};
    const size_t table = choices[below(sizeof choices / sizeof *choices)];
    loan l = {.table = live.tables[table], .all = !below(3)};
    for (size_t left = tl_table_count(l.table) ? 1 + below(3) : 0; left; left--) {
        l.number = below(tl_table_count(l.table));
        const tl_id id = tl_table_ids(l.table)[l.number];
        if (!tl_table_has(l.table, id)) continue; // a loop has queued its removal
        REQUIRE_OK(starve(&live, borrow, &l));
        hold(table, l.number, l.row);
        if (below(4)) scribble(table, id, l.row);
    }
}

static tl_status duplicate_code(node *n, tl_id id) {
    const node *others = tl_table_rows(live.tables[NODES]);
    for (size_t i = 0; i < tl_table_count(live.tables[NODES]) && live.indexes[1]; i++)
        if (others[i].has_code && !tl_id_equal(tl_table_ids(live.tables[NODES])[i], id))
            return n->has_code = true, n->code = others[i].code, TL_ERR_EXISTS;
    return TL_OK;
}

tl_status write_badly(void) {
    const tl_id id = choose_row_id(live.tables[NODES]);
    node *n = lent ? NULL : tl_table_get_mut(live.tables[NODES], id);
    if (!n) return TL_OK;
    const size_t kind = below(5);
    TRACE("  bad write %zu to %x\n", kind, SHORT(id));
    lent = doubtful = true;
    switch (kind) {
    case 0: return n->label = "not the table's", TL_ERR_ARG;
    case 1: return n->parts.count++, TL_ERR_ARG;
    case 2: return n->slots[1] = (tl_id){2, 2}, TL_ERR_NOT_FOUND;
    case 3: return n->parent = id, TL_ERR_CYCLE;
    default: return duplicate_code(n, id);
    }
}

static tl_status end_loop(void *ctx) {
    open_loops--;
    return tl_iter_end(ctx);
}

void run_loop(void) {
    const size_t table = below(PLAIN + 1);
    const tl_term term = {.table = live.tables[table], .access = below(2) ? TL_WRITE : TL_READ};
    tl_query *query = tl_query_new(live.db, &term, 1);
    REQUIRE(query);
    TRACE("  loop over %s\n", tl_table_name(term.table));
    tl_iter it = tl_query_iter(query);
    open_loops++;
    lent = doubtful = true; // an overwritten reference gets its edge at the end
    risky_writes++;
    REQUIRE(tl_db_begin(live.db, NULL) == TL_ERR_BUSY && tl_db_rollback(live.db) == TL_ERR_BUSY);
    const size_t count = tl_query_count(query) && tl_iter_next(&it) ? it.count : 0;
    for (size_t left = below(8); left; left--) {
        const size_t i = below(count), choice = below(6);
        if (choice < 2 && count && term.access == TL_WRITE) {
            scribble(table, it.ids[i], (char *)it.columns[0] + i * tl_table_row_size(term.table));
        } else if (choice == 2) {
            write_through_pointer();
        } else {
            edit(false);
        }
    }
    bool starved;
    const tl_status status = attempt(end_loop, &it, below(2) ? 0 : below(12), &starved);
    TRACE("  end of loop: %d%s\n", (int)status, starved ? ", starved" : "");
    REQUIRE(status <= TL_ERR_CYCLE);
    feats[LOOP_FAILED] += status != TL_OK;
    tl_query_free(query);
    verify(&live);
}
