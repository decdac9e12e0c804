// In a checked build: noticing a write through a pointer that has ended.
//
// Each table remembers the last rows that it has handed out, or that it has handed out all of them. When the
// pointers end, it hashes those. If a hash differs later, and the library has not written there, the program
// has.
#include "db/loan/loan.h"

#ifdef TLI_CHECKED
#include <stdio.h>
#include <stdlib.h>

// Of many rows that are handed out together, this many are guarded, at even distances.
#define SAMPLED_ROWS (TLI_GUARDED_ROWS / 2)

// A table of up to this size is then guarded whole as well. The manual states it.
#define GUARDED_TABLE_BYTES 65536

bool tli_stop_at_misuse = true;

static void stop(const tli_table_state *state, const char *row) {
    if (!tli_stop_at_misuse) return;
    (void)fprintf(stderr, "taula: %s%s of table '%s' was written through a pointer that had ended\n",
                  row ? "row " : "a row", row ? row : "", tli_name(state));
    abort();
}

/* ---- Single rows ---- */

static uint64_t hash_of_row(const tli_table_state *state, tl_id id) {
    const void *row = tli_table_stored(state->table, id);
    TLI_ASSUME(row);
    return XXH3_64bits(row, state->table->size);
}

static void check_row(const tli_table_state *state, const tli_guarded_row *row) {
    if (row->ended && row->hash != hash_of_row(state, row->id)) stop(state, tli_id_text(row->id).text);
}

static void release_row(tli_table_state *state, size_t place) {
    tli_guard *guard = &state->loans.guard;
    check_row(state, &guard->rows[place]);
    guard->count--;
    memmove(&guard->rows[place], &guard->rows[place + 1], (guard->count - place) * sizeof *guard->rows);
}

static void guard_row(tli_table_state *state, tl_id id) {
    tli_guard *guard = &state->loans.guard;
    for (size_t place = guard->count; place--;)
        if (tl_id_equal(guard->rows[place].id, id)) release_row(state, place);
    if (guard->count == TLI_GUARDED_ROWS) release_row(state, 0);
    guard->rows[guard->count++] = (tli_guarded_row){.id = id};
}

/* ---- The whole table ---- */

static size_t table_bytes(const tli_table_state *state) {
    return tli_row_count(state) * state->table->size;
}

static uint64_t hash_of_table(const tli_table_state *state) {
    const void *rows = state->table->head.rows;
    return rows ? XXH3_64bits(rows, table_bytes(state)) : 0;
}

// Once rows have come or moved, the hash tells nothing.
static void check_table(const tli_table_state *state) {
    const tli_guard *guard = &state->loans.guard;
    if (!guard->table_ended || guard->version != state->version) return;
    if (guard->table_hash != hash_of_table(state)) stop(state, NULL);
}

static void release_table(tli_table_state *state) {
    check_table(state);
    state->loans.guard.table_ended = false;
}

/* ---- The calls ---- */

// A row whose pointer is still good stays guarded, since its hash is yet to be taken.
void tli_guard_release(tli_table_state *state, tl_id id) {
    const tli_guard *guard = &state->loans.guard;
    for (size_t place = guard->count; place--;)
        if (guard->rows[place].ended && tl_id_equal(guard->rows[place].id, id)) release_row(state, place);
    release_table(state);
}

void tli_guard_release_all(tli_table_state *state) {
    while (state->loans.guard.count)
        release_row(state, state->loans.guard.count - 1);
    release_table(state);
}

void tli_guard_rows(tli_table_state *state, size_t first, size_t count) {
    TLI_ASSERT(first + count <= tli_row_count(state));
    if (state->layer) return; // the inline calls write its cells without telling the database
    if (count > 1) {
        tli_guard_release_all(state);
        state->loans.guard.table_lent = true;
    }
    const size_t stride = count / SAMPLED_ROWS + 1;
    for (size_t row = first; row < first + count; row += stride)
        guard_row(state, state->table->head.ids[row]);
    release_table(state);
}

void tli_guard_end_pointers(tli_table_state *state) {
    tli_guard *guard = &state->loans.guard;
    for (size_t place = guard->count; place--;) {
        tli_guarded_row *row = &guard->rows[place];
        if (row->ended) continue;
        if (tli_table_stored(state->table, row->id)) {
            row->ended = true;
            row->hash = hash_of_row(state, row->id);
        } else {
            release_row(state, place);
        }
    }
    if (guard->table_lent && table_bytes(state) <= GUARDED_TABLE_BYTES) {
        guard->table_ended = true;
        guard->table_hash = hash_of_table(state);
        guard->version = state->version;
    }
    guard->table_lent = false;
}

void tli_guard_check_all(const tl_db *db) {
    if (!db->catalog.table_state) return;
    for (size_t number = 0; number < tli_all_tables_count(db); number++) {
        const tli_table_state *state = tli_any_state_at(db, number);
        for (size_t place = 0; place < state->loans.guard.count; place++)
            check_row(state, &state->loans.guard.rows[place]);
        check_table(state);
    }
}
#endif
