// Keeping the old bytes of the rows that are handed out for writing.
#include "db/loans.h"

#include "db/changes.h"
#include "db/observer.h"

// A page has as many rows as fit this, from 1 to 64.
#define PAGE_BYTES 1024

// A mark stands for this many bytes of the rows, and again after every TLI_MARK_WORDS * 64 such stretches.
#define MARK_BYTES 1024
#define MARKS (TLI_MARK_WORDS * 64)

static size_t offset_of(const tli_store *store, const void *row) {
    return (size_t)((const unsigned char *)row - store->table->head.rows);
}

static size_t number_of(const tli_store *store, const void *row) {
    return offset_of(store, row) / store->table->size;
}

/* ---- Pages ---- */

// NULL if no row of that page has been lent.
static tli_loan_page *page_of(const tli_loans *loans, size_t row) {
    const size_t entry = row >> loans->shift;
    const uint32_t place = entry < loans->directory.count ? loans->directory.data[entry] : 0;
    return place ? &loans->pages.data[place - 1] : NULL;
}

static uint64_t bit_of(const tli_loan_page *page, size_t row) {
    return UINT64_C(1) << (row - page->first);
}

// The page of a row that is lent, or NULL.
static tli_loan_page *loan_of(const tli_store *store, size_t row) {
    tli_loan_page *page = page_of(&store->loans, row);
    return page && page->lent & bit_of(page, row) ? page : NULL;
}

static unsigned page_shift(size_t row_size) {
    unsigned shift = 0;
    while (shift < 6 && row_size <= (size_t)PAGE_BYTES >> (shift + 1))
        shift++;
    return shift;
}

static tl_status add_page(tli_store *store, size_t row) {
    const tl_allocator *allocator = &store->db->allocator;
    tli_loans *loans = &store->loans;
    const size_t entry = row >> loans->shift, bytes = store->table->size << loans->shift;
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
    loans->bytes.count += bytes;
    TLI_PUSH(loans->pages, ((tli_loan_page){.first = entry << loans->shift}));
    loans->directory.data[entry] = (uint32_t)loans->pages.count;
    if (!store->lending.prev) tli_list_append(&store->db->lending, &store->lending);
    return TL_OK;
}

static void make_due(tli_loans *loans, tli_loan_page *page, uint64_t rows) {
    if (rows && !page->due) TLI_PUSH(loans->due, (uint32_t)(page - loans->pages.data));
    page->due |= rows;
}

/* ---- Lending ---- */

// The rows are in one page. One that is lent already keeps the old bytes that it has.
static void lend_in_page(tli_store *store, tli_loan_page *page, size_t first, size_t count) {
    const tl_table *table = store->table;
    const uint64_t rows = UINT64_MAX >> (64 - count) << (first - page->first);
    if (!(page->lent & rows)) {
        tli_copy(tli_old_row(store, first), tli_table_row(table, first), count * table->size);
    } else {
        for (uint64_t left = rows & ~page->lent; left; left &= left - 1) {
            const size_t row = page->first + tli_lowest_bit(left);
            tli_copy(tli_old_row(store, row), tli_table_row(table, row), table->size);
        }
    }
    page->lent |= rows;
    make_due(&store->loans, page, rows);
}

static tl_status lend(tli_store *store, size_t first, size_t end) {
    tli_loans *loans = &store->loans;
    if (!loans->directory.count) loans->shift = page_shift(store->table->size);
    while (first < end) {
        if (!page_of(loans, first)) TLI_TRY(add_page(store, first));
        tli_loan_page *page = page_of(loans, first);
        const size_t page_end = page->first + ((size_t)1 << loans->shift);
        const size_t stop = end < page_end ? end : page_end;
        lend_in_page(store, page, first, stop - first);
        first = stop;
    }
    return TL_OK;
}

static void note_recent(tli_loans *loans, size_t first, size_t end) {
    if (end - first > TLI_RECENT_LOANS) first = end - TLI_RECENT_LOANS;
    for (size_t row = first; row < end; row++) {
        if (loans->recent_count && loans->recent[(loans->recent_count - 1) % TLI_RECENT_LOANS] == row)
            continue;
        loans->recent[loans->recent_count++ % TLI_RECENT_LOANS] = (uint32_t)row;
    }
}

/* ---- Marks. A row goes by its first byte. ---- */

TLI_INLINE void mark(tli_store *store, size_t first_offset, size_t last_offset) {
    tli_loans *loans = &store->loans;
    if (TLI_UNLIKELY(!loans->marked)) {
        loans->marked = loans->ever_lent = true;
        loans->next_marked = store->db->marked;
        store->db->marked = store;
    }
    if (last_offset - first_offset >= (size_t)MARKS * MARK_BYTES || last_offset == SIZE_MAX) {
        memset(loans->marks, 0xff, sizeof loans->marks);
        return;
    }
    for (size_t stretch = first_offset / MARK_BYTES; stretch <= last_offset / MARK_BYTES; stretch++)
        loans->marks[stretch / 64 % TLI_MARK_WORDS] |= UINT64_C(1) << stretch % 64;
}

static bool is_marked(const tli_loans *loans, size_t offset) {
    const size_t stretch = offset / MARK_BYTES;
    return loans->marks[stretch / 64 % TLI_MARK_WORDS] >> stretch % 64 & 1;
}

static void clear_marks(tli_loans *loans) {
    memset(loans->marks, 0, sizeof loans->marks);
    loans->marked = false;
}

static tl_status lend_marked_rows(tli_store *store) {
    const size_t size = store->table->size, bytes = store->table->head.count * size;
    for (size_t word = 0; word * 64 * MARK_BYTES < bytes; word++) {
        for (uint64_t left = store->loans.marks[word % TLI_MARK_WORDS]; left; left &= left - 1) {
            const size_t start = (word * 64 + tli_lowest_bit(left)) * MARK_BYTES;
            if (start >= bytes) break;
            const size_t end = bytes - start < MARK_BYTES ? bytes : start + MARK_BYTES;
            TLI_TRY(lend(store, (start + size - 1) / size, (end + size - 1) / size));
        }
    }
    return TL_OK;
}

// Whether a change to any row is wanted, and not just to the rows of some entities.
TLI_INLINE bool is_watched(const tli_store *store) {
    if (!tli_heeded(store, TL_CHANGED)) return false;
    return (store->broad.kinds | store->db->broad.kinds) & TL_CHANGED || tli_logged(store);
}

static tl_status lend_if_marked(tli_store *store, tl_id entity) {
    const void *row = tli_table_stored(store->table, entity);
    if (!row || !is_marked(&store->loans, offset_of(store, row))) return TL_OK;
    return lend(store, number_of(store, row), number_of(store, row) + 1);
}

tl_status tli_lend_marked(tl_db *db, tl_id entity) {
    for (tli_store **slot = &db->marked; *slot;) {
        tli_store *store = *slot;
        if (is_watched(store)) {
            TLI_TRY(lend_marked_rows(store));
            clear_marks(&store->loans);
            *slot = store->loans.next_marked;
            continue;
        }
        if (!tl_id_is_nil(entity) && tli_heard(store, TL_CHANGED)) TLI_TRY(lend_if_marked(store, entity));
        slot = &store->loans.next_marked;
    }
    return TL_OK;
}

/* ---- Handing out ---- */

// Only the rows of entities that have observers are lent. It goes through whichever there are fewer of.
static tl_status lend_observed(tli_store *store, size_t first, size_t end) {
    const tl_table *observed = store->db->by_entity, *table = store->table;
    if (observed->head.count <= (end - first) / 16) {
        for (size_t i = 0; i < observed->head.count; i++)
            TLI_TRY(lend_if_marked(store, observed->head.ids[i]));
        return TL_OK;
    }
    if (end - first == 1 && !tli_observers_of_entity(store->db, table->head.ids[first])) return TL_OK;
    return lend(store, first, end);
}

// Rows that are handed out again are due again, even if no one watches them now.
static void renew_loans(tli_store *store, size_t first, size_t end) {
    if (end - first > 1) {
        tli_loans_review_all(store);
        return;
    }
    tli_loan_page *page = loan_of(store, first);
    if (page) make_due(&store->loans, page, bit_of(page, first));
}

TLI_NOINLINE static tl_status lend_heeded(tli_store *store, const void *rows, size_t count) {
    const tl_table *table = store->table;
    const size_t first = number_of(store, rows), end = first + count;
    if (!is_watched(store)) {
        mark(store, first * table->size, (end - 1) * table->size);
        renew_loans(store, first, end);
        return tli_heard(store, TL_CHANGED) ? lend_observed(store, first, end) : TL_OK;
    }
    if (count == 1 && tli_owns(table)) tli_fetch_blocks(&table->schema->row, rows);
    store->loans.ever_lent = true;
    TLI_TRY(lend(store, first, end));
    note_recent(&store->loans, first, end);
    return TL_OK;
}

TLI_INLINE tl_status lend_rows(tli_store *store, const void *first, size_t count) {
    const tl_table *table = store->table;
    const size_t offset = offset_of(store, first);
    // This leaves out tags, and a row that a loop has queued, which is yet to be announced.
    if (offset >= table->head.count * table->size) return TL_OK;
    if (tli_heeded(store, TL_CHANGED) || store->lending.prev) return lend_heeded(store, first, count);
    mark(store, offset, count == table->head.count ? SIZE_MAX : offset + (count - 1) * table->size);
    return TL_OK;
}

tl_status tli_lend_rows(tli_store *store, const void *first, size_t count) {
    return lend_rows(store, first, count);
}

tl_status tli_lend(tl_table *table, const void *row) {
    tli_store *store = tli_store_of(table);
    return row ? lend_rows(store, row, 1) : tli_lend_rows(store, table->head.rows, table->head.count);
}

/* ---- Following the library's own writes ---- */

void *tli_lent_row(const tli_store *store, const void *row) {
    if (!store->lending.prev) return NULL;
    const size_t number = number_of(store, row);
    return loan_of(store, number) ? tli_old_row(store, number) : NULL;
}

void tli_loan_refresh(tli_store *store, const void *row) {
    void *old = tli_lent_row(store, row);
    if (old) tli_copy(old, row, store->table->size);
}

void tli_loans_follow_erase(tli_store *store, size_t row) {
    const tl_table *table = store->table;
    const size_t last = table->head.count - 1;
    if (loan_of(store, row)) tli_copy(tli_old_row(store, row), tli_table_row(table, last), table->size);
    tli_loan_page *page = loan_of(store, last);
    if (page) page->lent &= ~bit_of(page, last);
}

/* ---- Comparing ---- */

TLI_INLINE bool differs(const tli_store *store, size_t row, size_t count) {
    const tl_table *table = store->table;
    return !tli_same_bytes(tli_old_row(store, row), tli_table_row(table, row), count * table->size);
}

void tli_loans_review(tli_store *store, size_t number) {
    tli_loan_page *page = loan_of(store, number);
    if (page && differs(store, number, 1)) make_due(&store->loans, page, bit_of(page, number));
}

void tli_loans_review_id(tli_store *store, tl_id id) {
    const void *row = store->lending.prev ? tli_table_stored(store->table, id) : NULL;
    if (row) tli_loans_review(store, number_of(store, row));
}

void tli_loans_review_all(tli_store *store) {
    tli_loans *loans = &store->loans;
    for (size_t place = 0; place < loans->pages.count; place++)
        make_due(loans, &loans->pages.data[place], loans->pages.data[place].lent);
}

void tli_loans_review_recent(tli_store *store) {
    const tli_loans *loans = &store->loans;
    if (!store->indexes && !store->refs.count) return;
    for (size_t i = 0; i < loans->recent_count && i < TLI_RECENT_LOANS; i++)
        tli_loans_review(store, loans->recent[i]);
}

// Passes over a page that is lent whole, and in which nothing differs, with one compare.
static uint64_t rows_to_compare(const tli_store *store, const tli_loan_page *page) {
    const size_t count = (size_t)1 << store->loans.shift;
    const uint64_t rows = page->due & page->lent;
    const bool whole = rows == UINT64_MAX >> (64 - count);
    return whole && !differs(store, page->first, count) ? 0 : rows;
}

tl_status tli_loans_list_written(tli_store *store) {
    tl_db *db = store->db;
    const tli_loans *loans = &store->loans;
    db->written.count = 0;
    for (size_t i = 0; i < loans->due.count; i++) {
        const tli_loan_page *page = &loans->pages.data[loans->due.data[i]];
        for (uint64_t left = rows_to_compare(store, page); left; left &= left - 1) {
            const size_t row = page->first + tli_lowest_bit(left);
            if (!differs(store, row, 1)) continue;
            TLI_TRY(TLI_ROOM(&db->allocator, db->written, 1));
            TLI_PUSH(db->written, (uint32_t)row);
        }
    }
    return TL_OK;
}

void tli_loans_accept_written(tli_store *store) {
    const tl_table *table = store->table;
    tli_loans *loans = &store->loans;
    for (size_t i = 0; i < store->db->written.count; i++) {
        const size_t row = store->db->written.data[i];
        tli_copy(tli_old_row(store, row), tli_table_row(table, row), table->size);
    }
    while (loans->due.count)
        loans->pages.data[loans->due.data[--loans->due.count]].due = 0;
    loans->settle_after_loop = false;
}

void tli_loans_recall_all(tl_db *db) {
    TLI_EACH_NODE (tli_store, store, db->lending) {
        for (size_t place = 0; place < store->loans.pages.count; place++) {
            const tli_loan_page *page = &store->loans.pages.data[place];
            for (uint64_t left = page->lent; left; left &= left - 1) {
                const size_t row = page->first + tli_lowest_bit(left);
                tli_copy(tli_table_row(store->table, row), tli_old_row(store, row), store->table->size);
            }
        }
    }
}

/* ---- Ending ---- */

void tli_loans_end(tli_store *store) {
    tli_loans *loans = &store->loans;
    for (size_t place = 0; place < loans->pages.count; place++)
        loans->directory.data[loans->pages.data[place].first >> loans->shift] = 0;
    loans->pages.count = loans->bytes.count = loans->due.count = loans->recent_count = 0;
    loans->settle_after_loop = false;
    tli_list_remove(&store->db->lending, &store->lending);
}

void tli_loans_end_all(tl_db *db) {
    while (db->lending)
        tli_loans_end((tli_store *)db->lending);
    for (; db->marked; db->marked = db->marked->loans.next_marked)
        clear_marks(&db->marked->loans);
}

void tli_loans_free(tli_store *store) {
    const tl_allocator *allocator = &store->db->allocator;
    tli_loans_end(store);
    TLI_RELEASE(allocator, store->loans.pages);
    TLI_RELEASE(allocator, store->loans.bytes);
    TLI_RELEASE(allocator, store->loans.directory);
    TLI_RELEASE(allocator, store->loans.due);
}
