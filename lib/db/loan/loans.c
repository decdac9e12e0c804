// Keeping the old bytes of the rows that are handed out for writing.
#include "db/loan/loan.h"

// A page has as many rows as fit this, from 1 to 64.
#define PAGE_BYTES 1024

// A mark stands for a span of this many bytes of the rows. The marks wrap around, so one may stand for a span
// in each *lap*. Once the marks of a table with several laps have become loans, it also notes the laps,
// modulo 64.
#define MARK_BYTES 1024
#define MARKS ((size_t)TLI_MARK_WORDS * 64)
#define LAP_BYTES (MARKS * MARK_BYTES)

static size_t row_offset(const tli_table_state *state, const void *row) {
    return (size_t)((const unsigned char *)row - state->table->head.rows);
}

static size_t row_number_of(const tli_table_state *state, const void *row) {
    TLI_ASSERT(row_offset(state, row) < tli_row_count(state) * state->table->size);
    return row_offset(state, row) / state->table->size;
}

/* ---- Pages ---- */

// NULL if no row of that page has been lent.
static tli_loan_page *page_of(const tli_loans *loans, size_t row) {
    const size_t entry = row >> loans->shift;
    if (entry >= loans->directory.count) return NULL;
    const uint32_t place = loans->directory.data[entry];
    return place ? &loans->pages.data[place - 1] : NULL;
}

static uint64_t bit_of(const tli_loan_page *page, size_t row) {
    TLI_ASSERT(row - page->first < 64);
    return UINT64_C(1) << (row - page->first);
}

// The page of a row that is lent, or NULL.
static tli_loan_page *loan_of(const tli_table_state *state, size_t row) {
    tli_loan_page *page = page_of(&state->loans, row);
    if (!page || !(page->lent & bit_of(page, row))) return NULL;
    return page;
}

static unsigned page_shift(size_t row_size) {
    unsigned shift = 0;
    while (shift < 6 && row_size <= (size_t)PAGE_BYTES >> (shift + 1))
        shift++;
    return shift;
}

static tl_status add_page(tli_table_state *state, size_t row) {
    const tl_allocator *allocator = &state->db->allocator;
    tli_loans *loans = &state->loans;
    TLI_ASSERT(!page_of(loans, row));
    const size_t entry = row >> loans->shift;
    const size_t bytes = state->table->size << loans->shift;
    if (entry >= loans->directory.count) {
        const size_t more = entry + 1 - loans->directory.count;
        TLI_TRY(TLI_ROOM(allocator, loans->directory, more));
        memset(loans->directory.data + loans->directory.count, 0, more * sizeof *loans->directory.data);
        loans->directory.count += more;
    }
    TLI_TRY(TLI_ROOM(allocator, loans->pages, 1));
    TLI_TRY(TLI_ROOM(allocator, loans->bytes, bytes));
    // Every page may become due, and that must not fail.
    TLI_TRY(TLI_ROOM(allocator, loans->due, loans->pages.count + 1 - loans->due.count));
    TLI_ASSERT(loans->pages.data && loans->directory.data);
    loans->bytes.count += bytes;
    TLI_PUSH(loans->pages, ((tli_loan_page){.first = entry << loans->shift}));
    loans->directory.data[entry] = (uint32_t)loans->pages.count;
    if (!tli_has_loans(state)) tli_list_append(&state->db->loans.tables, &state->lending);
    return TL_OK;
}

static void make_due(tli_loans *loans, tli_loan_page *page, uint64_t rows) {
    if (rows && !page->due) {
        TLI_ASSERT(loans->due.count < loans->pages.count);
        TLI_PUSH(loans->due, (uint32_t)(page - loans->pages.data));
    }
    page->due |= rows;
}

/* ---- Lending ---- */

// The rows are in one page. One that is lent already keeps the old bytes that it has.
static void lend_in_page(tli_table_state *state, tli_loan_page *page, size_t first, size_t count) {
    const tl_table *table = state->table;
    TLI_ASSERT(count > 0 && first - page->first + count <= (size_t)1 << state->loans.shift);
    const uint64_t rows = UINT64_MAX >> (64 - count) << (first - page->first);
    if (!(page->lent & rows)) {
        tli_copy(tli_old_row(state, first), tli_table_row(table, first), count * table->size);
    } else {
        for (uint64_t left = rows & ~page->lent; left; left &= left - 1) {
            const size_t row = page->first + tli_lowest_bit(left);
            tli_copy(tli_old_row(state, row), tli_table_row(table, row), table->size);
        }
    }
    page->lent |= rows;
    make_due(&state->loans, page, rows);
}

static tl_status lend_range(tli_table_state *state, size_t first, size_t end) {
    tli_loans *loans = &state->loans;
    TLI_ASSERT(end <= tli_row_count(state));
    if (!loans->directory.count) loans->shift = page_shift(state->table->size);
    while (first < end) {
        if (!page_of(loans, first)) TLI_TRY(add_page(state, first));
        tli_loan_page *page = page_of(loans, first);
        const size_t page_end = page->first + ((size_t)1 << loans->shift);
        const size_t stop = tli_min(end, page_end);
        lend_in_page(state, page, first, stop - first);
        first = stop;
    }
    return TL_OK;
}

static void note_recent(tli_loans *loans, size_t first, size_t end) {
    if (end - first > TLI_RECENT_LOANS) first = end - TLI_RECENT_LOANS;
    for (size_t row = first; row < end; row++) {
        if (loans->recent_count && loans->recent[(loans->recent_count - 1) % TLI_RECENT_LOANS] == row)
            continue;
        loans->recent[loans->recent_count % TLI_RECENT_LOANS] = (uint32_t)row;
        loans->recent_count++;
    }
}

/* ---- Marks. A row belongs to the span that has its first byte. ---- */

TLI_INLINE uint64_t lap_bit(size_t span) {
    return UINT64_C(1) << span / MARKS % 64;
}

// A `last_offset` of SIZE_MAX marks everything.
TLI_INLINE void set_marks(tli_table_state *state, size_t first_offset, size_t last_offset) {
    tli_loans *loans = &state->loans;
    if (TLI_UNLIKELY(!loans->marked)) {
        loans->marked = true;
        loans->ever_lent = true;
        loans->next_marked = state->db->loans.marked;
        state->db->loans.marked = state;
    }
    if (last_offset - first_offset >= LAP_BYTES || last_offset == SIZE_MAX) {
        memset(loans->marks, 0xff, sizeof loans->marks);
        loans->all_marked = true;
        return;
    }
    for (size_t span = first_offset / MARK_BYTES; span <= last_offset / MARK_BYTES; span++) {
        loans->marks[span / 64 % TLI_MARK_WORDS] |= UINT64_C(1) << span % 64;
        if (!loans->laps) continue;
        loans->laps[span % MARKS] |= lap_bit(span);
        loans->marked_laps |= lap_bit(span);
    }
}

static bool knows_laps(const tli_loans *loans) {
    return loans->laps && !loans->all_marked;
}

static bool is_marked(const tli_loans *loans, size_t offset) {
    const size_t span = offset / MARK_BYTES;
    if (knows_laps(loans)) return (loans->laps[span % MARKS] & lap_bit(span)) != 0;
    return (loans->marks[span / 64 % TLI_MARK_WORDS] & UINT64_C(1) << span % 64) != 0;
}

static void clear_marks(tli_loans *loans) {
    for (size_t word = 0; loans->marked_laps && word < TLI_MARK_WORDS; word++)
        for (uint64_t left = loans->marks[word]; left; left &= left - 1)
            loans->laps[word * 64 + tli_lowest_bit(left)] = 0;
    memset(loans->marks, 0, sizeof loans->marks);
    loans->marked_laps = 0;
    loans->all_marked = false;
    loans->marked = false;
}

// The lap starts at the offset `lap_start`.
static tl_status lend_marked_lap(tli_table_state *state, size_t lap_start) {
    const size_t size = state->table->size;
    const size_t bytes = tli_row_count(state) * size;
    for (size_t word = 0; word < TLI_MARK_WORDS; word++) {
        for (uint64_t left = state->loans.marks[word]; left; left &= left - 1) {
            const size_t start = lap_start + (word * 64 + tli_lowest_bit(left)) * MARK_BYTES;
            if (start >= bytes) return TL_OK;
            if (!is_marked(&state->loans, start)) continue;
            const size_t end = start + tli_min(bytes - start, MARK_BYTES);
            TLI_TRY(lend_range(state, (start + size - 1) / size, (end + size - 1) / size));
        }
    }
    return TL_OK;
}

// The caller clears the marks if this succeeds, so the laps can be noted from then on.
static tl_status lend_marked_rows(tli_table_state *state) {
    tli_loans *loans = &state->loans;
    const size_t bytes = tli_row_count(state) * state->table->size;
    for (size_t start = 0; start < bytes; start += LAP_BYTES)
        if (!knows_laps(loans) || loans->marked_laps & lap_bit(start / MARK_BYTES))
            TLI_TRY(lend_marked_lap(state, start));
    if (loans->laps || bytes <= LAP_BYTES) return TL_OK;
    loans->laps = tli_db_alloc(state->db, MARKS * sizeof *loans->laps);
    return loans->laps ? TL_OK : TL_ERR_NOMEM;
}

// Whether a change to any row is wanted, and not just to the rows of some entities.
TLI_INLINE bool is_watched(const tli_table_state *state) {
    if (!tli_needs_record(state, TL_CHANGED)) return false;
    const unsigned wanted = state->broad_interest.kinds | state->db->broad_interest.kinds;
    return (wanted & TL_CHANGED) || state->watchers.of_overwrites || tli_is_logged(state);
}

static tl_status lend_if_marked(tli_table_state *state, tl_id entity) {
    const void *row = tli_table_stored(state->table, entity);
    if (!row || !is_marked(&state->loans, row_offset(state, row))) return TL_OK;
    const size_t number = row_number_of(state, row);
    return lend_range(state, number, number + 1);
}

tl_status tli_lend_marked(tl_db *db, tl_id entity) {
    tli_table_state **slot = &db->loans.marked;
    while (*slot) {
        tli_table_state *state = *slot;
        if (is_watched(state)) {
            TLI_TRY(lend_marked_rows(state));
            clear_marks(&state->loans);
            *slot = state->loans.next_marked;
            continue;
        }
        if (!tl_id_is_nil(entity) && tli_has_listener(state, TL_CHANGED))
            TLI_TRY(lend_if_marked(state, entity));
        slot = &state->loans.next_marked;
    }
    return TL_OK;
}

/* ---- Handing out ---- */

// For a table in which only some entities have observers. If those are few, just their rows are lent.
static tl_status lend_observed(tli_table_state *state, size_t first, size_t end) {
    const tl_table *observed = state->db->observe.by_entity;
    const tl_table *table = state->table;
    if (observed->head.count <= (end - first) / 16) {
        for (size_t i = 0; i < observed->head.count; i++)
            TLI_TRY(lend_if_marked(state, observed->head.ids[i]));
        return TL_OK;
    }
    if (end - first == 1 && !tli_observers_of_entity(state->db, table->head.ids[first])) return TL_OK;
    return lend_range(state, first, end);
}

// Rows that are handed out again are due again, even if no one watches them now.
static void renew_loans(tli_table_state *state, size_t first, size_t end) {
    if (end - first > 1) {
        tli_loans_recheck_all(state);
        return;
    }
    tli_loan_page *page = loan_of(state, first);
    if (page) make_due(&state->loans, page, bit_of(page, first));
}

// The slow path: for a table whose changes something may want, or that has loans.
TLI_NOINLINE static tl_status lend_with_records(tli_table_state *state, const void *rows, size_t count) {
    const tl_table *table = state->table;
    const size_t first = row_number_of(state, rows);
    const size_t end = first + count;
    if (!is_watched(state)) {
        set_marks(state, first * table->size, (end - 1) * table->size);
        renew_loans(state, first, end);
        if (!tli_has_listener(state, TL_CHANGED)) return TL_OK;
        return lend_observed(state, first, end);
    }
    if (count == 1 && tli_owns(table)) tli_fetch_blocks(&table->schema->row, rows);
    state->loans.ever_lent = true;
    TLI_TRY(lend_range(state, first, end));
    note_recent(&state->loans, first, end);
    return TL_OK;
}

TLI_INLINE tl_status lend_rows(tli_table_state *state, const void *first, size_t count) {
    const tl_table *table = state->table;
    const size_t offset = row_offset(state, first);
    // This leaves out tags, and a row that a loop has queued, which is yet to be announced.
    if (offset >= table->head.count * table->size) return TL_OK;
    TLI_GUARD(tli_guard_rows(state, offset / table->size, count));
    if (tli_needs_record(state, TL_CHANGED) || tli_has_loans(state))
        return lend_with_records(state, first, count);
    const size_t last_offset = count == table->head.count ? SIZE_MAX : offset + (count - 1) * table->size;
    set_marks(state, offset, last_offset);
    return TL_OK;
}

tl_status tli_lend_rows(tli_table_state *state, const void *first, size_t count) {
    return lend_rows(state, first, count);
}

tl_status tli_lend(tl_table *table, const void *row) {
    tli_table_state *state = tli_state_of(table);
    if (row) return lend_rows(state, row, 1);
    return tli_lend_rows(state, table->head.rows, table->head.count);
}

/* ---- Following the library's own writes ---- */

void *tli_lent_row(const tli_table_state *state, const void *row) {
    if (!tli_has_loans(state)) return NULL;
    const size_t number = row_number_of(state, row);
    return loan_of(state, number) ? tli_old_row(state, number) : NULL;
}

void tli_loan_refresh(tli_table_state *state, const void *row) {
    void *old = tli_lent_row(state, row);
    if (old) tli_copy(old, row, state->table->size);
}

void tli_loans_follow_erase(tli_table_state *state, size_t row) {
    const tl_table *table = state->table;
    const size_t last = table->head.count - 1;
    if (loan_of(state, row)) tli_copy(tli_old_row(state, row), tli_table_row(table, last), table->size);
    tli_loan_page *page = loan_of(state, last);
    if (page) page->lent &= ~bit_of(page, last);
}

/* ---- Comparing ---- */

TLI_INLINE bool rows_differ(const tli_table_state *state, size_t row, size_t count) {
    const tl_table *table = state->table;
    return !tli_same_bytes(tli_old_row(state, row), tli_table_row(table, row), count * table->size);
}

void tli_loans_recheck(tli_table_state *state, size_t number) {
    tli_loan_page *page = loan_of(state, number);
    if (page && rows_differ(state, number, 1)) make_due(&state->loans, page, bit_of(page, number));
}

void tli_loans_recheck_id(tli_table_state *state, tl_id id) {
    if (!tli_has_loans(state)) return;
    const void *row = tli_table_stored(state->table, id);
    if (row) tli_loans_recheck(state, row_number_of(state, row));
}

void tli_loans_recheck_all(tli_table_state *state) {
    tli_loans *loans = &state->loans;
    for (size_t place = 0; place < loans->pages.count; place++)
        make_due(loans, &loans->pages.data[place], loans->pages.data[place].lent);
}

void tli_loans_recheck_recent(tli_table_state *state) {
    const tli_loans *loans = &state->loans;
    if (!state->indexes && !tli_ref_count(state->table)) return;
    for (size_t i = 0; i < loans->recent_count && i < TLI_RECENT_LOANS; i++)
        tli_loans_recheck(state, loans->recent[i]);
}

void tli_loans_recheck_filler(tli_table_state *state) {
    state->loans.leaving++;
    TLI_ASSERT(state->loans.leaving <= tli_row_count(state));
    tli_loans_recheck(state, tli_row_count(state) - state->loans.leaving);
}

bool tli_loans_end_recheck(tl_db *db) {
    bool due = false;
    TLI_EACH_NODE (tli_table_state, state, db->loans.tables) {
        state->loans.leaving = 0;
        if (state->loans.due.count) due = true;
    }
    return due;
}

// Passes over a page that is lent whole, and in which nothing differs, with one compare.
static uint64_t rows_to_compare(const tli_table_state *state, const tli_loan_page *page) {
    const size_t count = (size_t)1 << state->loans.shift;
    const uint64_t rows = page->due & page->lent;
    const bool whole = rows == UINT64_MAX >> (64 - count);
    if (whole && !rows_differ(state, page->first, count)) return 0;
    return rows;
}

tl_status tli_loans_list_written(tli_table_state *state) {
    tl_db *db = state->db;
    const tli_loans *loans = &state->loans;
    db->loans.written.count = 0;
    for (size_t i = 0; i < loans->due.count; i++) {
        const tli_loan_page *page = &loans->pages.data[loans->due.data[i]];
        for (uint64_t left = rows_to_compare(state, page); left; left &= left - 1) {
            const size_t row = page->first + tli_lowest_bit(left);
            if (!rows_differ(state, row, 1)) continue;
            TLI_TRY(TLI_ROOM(&db->allocator, db->loans.written, 1));
            TLI_PUSH(db->loans.written, (uint32_t)row);
        }
    }
    return TL_OK;
}

void tli_loans_accept_written(tli_table_state *state) {
    const tl_table *table = state->table;
    tli_loans *loans = &state->loans;
    for (size_t i = 0; i < state->db->loans.written.count; i++) {
        const size_t row = state->db->loans.written.data[i];
        tli_copy(tli_old_row(state, row), tli_table_row(table, row), table->size);
    }
    for (size_t i = 0; i < loans->due.count; i++)
        loans->pages.data[loans->due.data[i]].due = 0;
    loans->due.count = 0;
    loans->settle_after_loop = false;
}

void tli_loans_recall_all(tl_db *db) {
    TLI_EACH_NODE (tli_table_state, state, db->loans.tables) {
        for (size_t place = 0; place < state->loans.pages.count; place++) {
            const tli_loan_page *page = &state->loans.pages.data[place];
            for (uint64_t left = page->lent; left; left &= left - 1) {
                const size_t row = page->first + tli_lowest_bit(left);
                tli_copy(tli_table_row(state->table, row), tli_old_row(state, row), state->table->size);
            }
        }
    }
}

/* ---- Ending ---- */

static void drop_loans(tli_table_state *state) {
    tli_loans *loans = &state->loans;
    for (size_t place = 0; place < loans->pages.count; place++)
        loans->directory.data[loans->pages.data[place].first >> loans->shift] = 0;
    loans->pages.count = 0;
    loans->bytes.count = 0;
    loans->due.count = 0;
    loans->recent_count = 0;
    loans->settle_after_loop = false;
    tli_list_remove(&state->db->loans.tables, &state->lending);
}

void tli_loans_end(tli_table_state *state) {
    TLI_GUARD(tli_guard_release_all(state));
    drop_loans(state);
}

void tli_loans_end_all(tl_db *db) {
    TLI_GUARD(tli_guard_check_all(db));
    while (db->loans.tables) {
        tli_table_state *state = (tli_table_state *)db->loans.tables;
        TLI_GUARD(tli_guard_end_pointers(state));
        drop_loans(state);
    }
    while (db->loans.marked) {
        tli_table_state *state = db->loans.marked;
        TLI_GUARD(tli_guard_end_pointers(state));
        clear_marks(&state->loans);
        db->loans.marked = state->loans.next_marked;
    }
}

void tli_loans_free(tli_table_state *state) {
    const tl_allocator *allocator = &state->db->allocator;
    tli_loans_end(state);
    TLI_RELEASE(allocator, state->loans.pages);
    TLI_RELEASE(allocator, state->loans.bytes);
    TLI_RELEASE(allocator, state->loans.directory);
    TLI_RELEASE(allocator, state->loans.due);
    if (state->loans.laps) tli_db_free(state->db, state->loans.laps, MARKS * sizeof *state->loans.laps);
    state->loans.laps = NULL;
    state->loans.marked_laps = 0;
}

void tli_loans_shrink(tl_db *db) {
    TLI_RELEASE(&db->allocator, db->loans.written);
}
