// The positions of a sequence: their rows, their runs, selections among them, and the batches that they give.
#include "db/query/sequence.h"
#include "db/query/builder.h"

// A sequence has room for this many more entities than it is built with, and for a quarter as many again.
#define SPARE_POSITIONS 64

// A loop over changes that has at most this many batches prefetches this many bytes of each column.
#define PREFETCHED_BATCHES 4096
#define PREFETCHED_BYTES 1024

// How far ahead in the queue of targets each step of prefetching works.
#define ARC_LOOKAHEAD 8

/* ---- Making and freeing ---- */

static size_t sequence_bytes(size_t watchers) {
    return sizeof(tli_sequence) + watchers * sizeof(tli_watcher);
}

tl_status tli_sequence_new(tl_query *query) {
    tl_db *db = query->db;
    const size_t watchers = query->of_changes ? query->input_count + 1 : 0; // one for disabled entities
    tli_sequence *sequence = tli_db_alloc(db, sequence_bytes(watchers));
    if (!sequence) return TL_ERR_NOMEM;
    query->sequence = sequence;
    sequence->query = query;
    sequence->watcher_room = watchers;
    tli_changes_watch(sequence);
    if (query->order) {
        sequence->link = query->order->link;
        tli_list_append(&db->query.ordered, &sequence->node);
    }
    return tli_ensure_table(db, &sequence->entries, "$sequence", sizeof(tli_sequence_entry));
}

void tli_sequence_release(tli_sequence *sequence) {
    const tl_allocator *allocator = &sequence->query->db->allocator;
    TLI_RELEASE(allocator, sequence->ids);
    TLI_RELEASE(allocator, sequence->span_ends);
    TLI_RELEASE(allocator, sequence->first_arcs);
    TLI_RELEASE(allocator, sequence->cells);
    TLI_RELEASE(allocator, sequence->pages);
    TLI_RELEASE(allocator, sequence->summaries);
    TLI_RELEASE(allocator, sequence->arcs);
    TLI_RELEASE(allocator, sequence->unfollowed);
    sequence->room = 0;
    sequence->length = 0;
    sequence->sorted = 0;
    sequence->matches = 0;
    sequence->runs = 0;
    sequence->sweep = 0;
}

void tli_sequence_take_positions(tli_sequence *sequence, tli_sequence *from) {
    tli_sequence_release(sequence);
    sequence->room = from->room;
    sequence->length = from->length;
    sequence->sorted = from->length;
    sequence->matches = from->matches;
    sequence->runs = from->runs;
    sequence->ids = from->ids;
    sequence->span_ends = from->span_ends;
    sequence->first_arcs = from->first_arcs;
    sequence->cells = from->cells;
    memcpy((void *)sequence->rows, (const void *)from->rows, sizeof sequence->rows);
    sequence->pages = from->pages;
    sequence->summaries = from->summaries;
    sequence->arcs = from->arcs;
    sequence->unfollowed = from->unfollowed;
    *from = (tli_sequence){.query = from->query};
}

void tli_sequence_free(tl_query *query) {
    tli_sequence *sequence = query->sequence;
    tl_db *db = query->db;
    if (db->query.running == query) db->query.running = NULL;
    tli_list_remove(&db->query.ordered, &sequence->node);
    tli_changes_unwatch(sequence);
    for (size_t i = 0; i < sequence->watcher_room; i++)
        tli_discard_table(&sequence->watchers[i].targets);
    tli_resort_cancel(sequence);
    tli_sequence_release(sequence);
    tli_discard_table(&sequence->entries);
    tli_db_free(db, sequence, sequence_bytes(sequence->watcher_room));
    query->sequence = NULL;
}

static void take_position_away(const tli_sequence *sequence, tli_sequence_entry *entry) {
    if (entry->placed) {
        const uint64_t changed = tli_page_at(sequence, entry->number)->sets[TLI_CHANGED];
        entry->matches = tli_matches_at(sequence, entry->number);
        entry->changed = (changed & tli_position_bit(entry->number)) != 0;
    }
    entry->placed = false;
    entry->number = TLI_NONE;
}

void tli_sequence_drop(tli_sequence *sequence) {
    tli_sequence_entry *entries = (void *)sequence->entries->head.rows;
    for (size_t i = 0; i < sequence->entries->head.count; i++)
        take_position_away(sequence, &entries[i]);
    tli_resort_cancel(sequence);
    tli_sequence_release(sequence);
}

static bool term_has_column(const tl_term *term) {
    return term->table && term->access != TL_WITHOUT;
}

static tl_status reserve_rows(tli_sequence *sequence, size_t room) {
    const tl_query *query = sequence->query;
    size_t columns = 0;
    for (size_t t = 0; t < query->given_count; t++)
        if (term_has_column(&query->terms[t])) columns++;
    TLI_TRY(TLI_ROOM(&query->db->allocator, sequence->cells, columns * room));
    size_t taken = 0;
    for (size_t t = 0; t < query->given_count; t++) {
        if (!term_has_column(&query->terms[t])) continue;
        sequence->rows[t] = sequence->cells.data + taken;
        taken += room;
    }
    return TL_OK;
}

tl_status tli_sequence_reserve(tli_sequence *sequence, size_t count) {
    const tl_allocator *allocator = &sequence->query->db->allocator;
    TLI_ASSERT(!sequence->room);
    const size_t room = tli_min(count + count / 4 + SPARE_POSITIONS, TLI_NONE);
    const size_t pages = room / TLI_PAGE_POSITIONS + 1;
    const size_t summaries = pages / 64 + 1;
    TLI_TRY(TLI_ROOM(allocator, sequence->ids, room));
    TLI_TRY(reserve_rows(sequence, room));
    if (sequence->link) {
        TLI_TRY(TLI_ROOM(allocator, sequence->span_ends, room));
        TLI_TRY(TLI_ROOM(allocator, sequence->first_arcs, room));
        TLI_TRY(TLI_ROOM(allocator, sequence->unfollowed, room));
    }
    TLI_TRY(TLI_ROOM(allocator, sequence->pages, pages));
    TLI_TRY(TLI_ROOM(allocator, sequence->summaries, summaries));
    TLI_ASSUME(sequence->pages.data && sequence->summaries.data);
    memset(sequence->pages.data, 0, pages * sizeof *sequence->pages.data);
    memset(sequence->summaries.data, 0, summaries * sizeof *sequence->summaries.data);
    sequence->summaries.count = summaries;
    sequence->room = room;
    return TL_OK;
}

/* ---- Matches and runs ---- */

// Whether the match at a position is in one run with the position before it.
static bool continues_run(const tli_sequence *sequence, size_t position) {
    const tl_query *query = sequence->query;
    if (!position || !tli_matches_at(sequence, position - 1)) return false;
    for (size_t t = 0; t < query->given_count; t++) {
        if (!sequence->rows[t]) continue;
        const char *previous = sequence->rows[t][position - 1];
        const char *row = sequence->rows[t][position];
        if (!previous != !row) return false;
        if (row && !query->terms[t].link && row != previous + query->strides[t]) return false;
    }
    return true;
}

// Sets or clears one bit, and keeps a count of such bits.
static void set_counted_bit(uint64_t *word, uint64_t bit, bool value, size_t *count) {
    if (((*word & bit) != 0) == value) return;
    *word ^= bit;
    if (value) {
        ++*count;
    } else {
        --*count;
    }
}

void tli_sequence_update_start(tli_sequence *sequence, size_t position) {
    if (position == sequence->length) return;
    const bool starts = tli_matches_at(sequence, position) && !continues_run(sequence, position);
    set_counted_bit(&tli_page_at(sequence, position)->starts, tli_position_bit(position), starts,
                    &sequence->runs);
}

static void set_matches(tli_sequence *sequence, size_t position, bool matches) {
    set_counted_bit(&tli_page_at(sequence, position)->matches, tli_position_bit(position), matches,
                    &sequence->matches);
}

void tli_sequence_unplace(tli_sequence *sequence, tli_sequence_entry *entry) {
    TLI_ASSERT(entry->placed);
    const size_t position = entry->number;
    take_position_away(sequence, entry);
    tli_sequence_page *page = tli_page_at(sequence, position);
    page->sets[TLI_CHANGED] &= ~tli_position_bit(position);
    page->has_arcs &= ~tli_position_bit(position);
    sequence->ids.data[position] = tl_id_nil();
    if (sequence->resort) tli_position_add(sequence, TLI_TOUCHED, position);
    set_matches(sequence, position, false);
    tli_sequence_update_start(sequence, position);
    tli_sequence_update_start(sequence, position + 1);
}

void tli_sequence_copy_position(tli_sequence *sequence, size_t position, const tli_sequence *from,
                                size_t old) {
    const bool matches = tli_matches_at(from, old);
    sequence->ids.data[position] = from->ids.data[old];
    for (size_t t = 0; matches && t < sequence->query->given_count; t++)
        if (sequence->rows[t]) sequence->rows[t][position] = from->rows[t][old];
    set_matches(sequence, position, matches);
    tli_sequence_update_start(sequence, position);
}

void tli_sequence_follow_rows(tli_sequence *sequence, size_t t, const void *old_rows) {
    void **rows = sequence->rows[t];
    unsigned char *new_rows = sequence->query->terms[t].table->head.rows;
    for (size_t position = 0; rows && position < sequence->length; position++)
        if (tli_matches_at(sequence, position) && rows[position])
            rows[position] = new_rows + ((uintptr_t)rows[position] - (uintptr_t)old_rows);
}

static void store_rows_of_match(tli_sequence *sequence, const tli_builder *builder, tli_numbering numbers,
                                size_t match, size_t position) {
    const tl_query *query = sequence->query;
    for (size_t t = 0; t < query->given_count; t++) {
        if (!sequence->rows[t]) continue;
        void *row = tli_builder_element(builder, t, numbers[t][match]);
        if (row && query->terms[t].link) row = *(void **)row;
        sequence->rows[t][position] = row;
    }
}

// Looks up the builder's candidates, which are at `positions`. An entity that has come to match has changed.
static void look_up_candidates(tli_sequence *sequence, tli_builder *builder, const uint32_t *positions) {
    const size_t count = builder->waiting;
    tli_numbering numbers;
    size_t found = tli_builder_match(builder, numbers);
    if (sequence->query->driver == TLI_BY_NOTHING) found = 0;
    size_t match = 0;
    for (size_t i = 0; i < count; i++) {
        const size_t position = positions[i];
        const bool matches = match < found && tl_id_equal(builder->ids[match], sequence->ids.data[position]);
        if (matches) {
            if (!tli_matches_at(sequence, position)) tli_position_add(sequence, TLI_CHANGED, position);
            store_rows_of_match(sequence, builder, numbers, match, position);
            match++;
        }
        set_matches(sequence, position, matches);
    }
    TLI_ASSERT(match == found);
}

// A position's rows bear on whether it starts a run, and on whether the next one does.
static void update_selected_starts(tli_sequence *sequence) {
    TLI_EACH_PAGE(page, sequence, TLI_SELECTED) {
        const uint64_t selected = sequence->pages.data[page].sets[TLI_SELECTED];
        const size_t first = page * TLI_PAGE_POSITIONS;
        for (uint64_t left = selected | selected << 1; left; left &= left - 1)
            tli_sequence_update_start(sequence, first + tli_lowest_bit(left));
        if (selected >> 63) tli_sequence_update_start(sequence, first + TLI_PAGE_POSITIONS);
        if (sequence->resort) tli_positions_add(sequence, TLI_TOUCHED, page, selected);
    }
}

tl_status tli_sequence_look_up_selected(tli_sequence *sequence) {
    tl_query *query = sequence->query;
    tli_builder builder;
    query->count = 0; // so the builder uses the start of the query's arrays for every 64 candidates
    TLI_TRY(tli_builder_start(&builder, query, TLI_BATCH));
    uint32_t positions[TLI_BATCH] = {0};
    TLI_EACH_PAGE(page, sequence, TLI_SELECTED) {
        for (uint64_t left = sequence->pages.data[page].sets[TLI_SELECTED]; left; left &= left - 1) {
            const size_t position = page * TLI_PAGE_POSITIONS + tli_lowest_bit(left);
            if (tl_id_is_nil(sequence->ids.data[position])) continue;
            positions[builder.waiting] = (uint32_t)position;
            builder.ids[builder.waiting] = sequence->ids.data[position];
            builder.waiting++;
            if (builder.waiting == TLI_BATCH) look_up_candidates(sequence, &builder, positions);
        }
    }
    look_up_candidates(sequence, &builder, positions);
    update_selected_starts(sequence);
    tli_positions_clear(sequence, TLI_SELECTED);
    return TL_OK;
}

/* ---- Selecting ---- */

void tli_positions_clear(tli_sequence *sequence, tli_position_set set) {
    for (size_t i = 0; i < sequence->summaries.count; i++) {
        uint64_t *pages = &sequence->summaries.data[i].sets[set];
        for (uint64_t left = *pages; left; left &= left - 1)
            sequence->pages.data[i * 64 + tli_lowest_bit(left)].sets[set] = 0;
        *pages = 0;
    }
}

// Selects some positions of one page. Those that are new and have arcs join the queue.
TLI_INLINE void select_in_page(tli_sequence *sequence, size_t page, uint64_t bits) {
    const tli_sequence_page *words = &sequence->pages.data[page];
    for (uint64_t left = bits & words->has_arcs & ~words->sets[TLI_SELECTED]; left; left &= left - 1) {
        const size_t position = page * TLI_PAGE_POSITIONS + tli_lowest_bit(left);
        tli_prefetch(&sequence->first_arcs.data[position]);
        TLI_PUSH(sequence->unfollowed, (uint32_t)position);
    }
    tli_positions_add(sequence, TLI_SELECTED, page, bits);
}

// Spans nest, so the span of a position that is selected is selected too.
void tli_select_span(tli_sequence *sequence, size_t position) {
    TLI_ASSERT(sequence->link && position < sequence->length);
    if (tli_page_at(sequence, position)->sets[TLI_SELECTED] & tli_position_bit(position)) return;
    const size_t last = sequence->span_ends.data[position] - 1;
    uint64_t bits = UINT64_MAX << position % TLI_PAGE_POSITIONS;
    for (size_t page = position / TLI_PAGE_POSITIONS; page < last / TLI_PAGE_POSITIONS; page++) {
        select_in_page(sequence, page, bits);
        bits = UINT64_MAX;
    }
    bits &= UINT64_MAX >> (63 - last % TLI_PAGE_POSITIONS);
    select_in_page(sequence, last / TLI_PAGE_POSITIONS, bits);
}

// Prefetches for the targets further along the queue: the arcs of one, and the spans that a nearer one leads
// to.
TLI_INLINE void prefetch_arcs(const tli_sequence *sequence, size_t place) {
    const uint32_t *targets = sequence->unfollowed.data;
    const tli_arc *arcs = sequence->arcs.data;
    const size_t nearer = place + ARC_LOOKAHEAD;
    const size_t further = nearer + ARC_LOOKAHEAD;
    if (further < sequence->unfollowed.count)
        tli_prefetch(&arcs[sequence->first_arcs.data[targets[further]]]);
    if (nearer >= sequence->unfollowed.count) return;
    for (uint32_t arc = sequence->first_arcs.data[targets[nearer]]; arc != TLI_NONE; arc = arcs[arc].next)
        tli_prefetch(&sequence->span_ends.data[arcs[arc].source]);
}

void tli_select_along_arcs(tli_sequence *sequence) {
    const tli_arc *arcs = sequence->arcs.data;
    for (size_t place = 0; place < sequence->unfollowed.count; place++) {
        prefetch_arcs(sequence, place);
        const uint32_t target = sequence->unfollowed.data[place];
        for (uint32_t arc = sequence->first_arcs.data[target]; arc != TLI_NONE; arc = arcs[arc].next)
            tli_select_span(sequence, arcs[arc].source);
    }
    sequence->unfollowed.count = 0;
}

/* ---- Batches ---- */

// For fill_columns().
TLI_INLINE void prefetch_row_pointers(const tli_sequence *sequence, size_t position) {
    for (size_t t = 0; t < sequence->query->given_count; t++)
        if (sequence->rows[t]) tli_prefetch(&sequence->rows[t][position]);
}

// Appends batches for some matches of a page, with their counts and ids. `*end` is the position after the
// last batch.
TLI_INLINE tl_status add_runs(tli_sequence *sequence, size_t page, uint64_t bits, size_t *end) {
    tl_query *query = sequence->query;
    TLI_TRY(tli_batches_room(query, TLI_PAGE_POSITIONS));
    const size_t words = tli_batch_words(query);
    const size_t base = page * TLI_PAGE_POSITIONS;
    uint64_t joined = bits & (bits << 1) & ~sequence->pages.data[page].starts; // to the position before
    uint64_t firsts = bits & ~joined;
    uint64_t lasts = bits & ~(joined >> 1);
    tl_private_word *out = query->batches.data + query->batches.count;
    size_t matches = 0;
    size_t past = 0;
    if (*end == base && (bits & ~sequence->pages.data[page].starts & 1)) {
        past = tli_lowest_bit(lasts) + (size_t)1;
        (out - words)[TLI_BATCH_COUNT].count += past;
        matches = past;
        firsts &= firsts - 1;
        lasts &= lasts - 1;
    }
    while (firsts) {
        const size_t first = tli_lowest_bit(firsts);
        past = tli_lowest_bit(lasts) + (size_t)1;
        out[TLI_BATCH_COUNT].count = past - first;
        out[TLI_BATCH_IDS].pointer = sequence->ids.data + base + first;
        out += words;
        if (query->of_changes) prefetch_row_pointers(sequence, base + first);
        matches += past - first;
        firsts &= firsts - 1;
        lasts &= lasts - 1;
    }
    query->batches.count = (size_t)(out - query->batches.data);
    query->count += matches;
    *end = base + past;
    return TL_OK;
}

// Only their start, since the processor then follows by itself.
TLI_INLINE void prefetch_column(const char *rows, size_t bytes) {
    if (!bytes) return;
    const size_t last = tli_min(bytes, PREFETCHED_BYTES) - 1;
    for (size_t offset = 0; offset < last; offset += TLI_CACHE_LINE)
        tli_prefetch(rows + offset);
    tli_prefetch(rows + last);
}

// A column at a time, so that the reads of `rows` can wait for memory together. The processor cannot foresee
// where a loop over changes will go, so its batches are prefetched too, if the cache can hold them.
static void fill_columns(const tli_sequence *sequence) {
    const tl_query *query = sequence->query;
    const size_t words = tli_batch_words(query);
    const size_t total = query->batches.count;
    const tl_id *ids = sequence->ids.data;
    tl_private_word *batches = query->batches.data;
    const bool is_sparse = query->of_changes && total <= PREFETCHED_BATCHES * words;
    for (size_t t = 0; t < query->width; t++) {
        void **rows = sequence->rows[t];
        const bool is_join = rows && query->terms[t].link;
        for (size_t at = 0; at < total; at += words) {
            const size_t position = (size_t)((const tl_id *)batches[at + TLI_BATCH_IDS].pointer - ids);
            void *column = rows ? rows[position] : NULL;
            const size_t adjacent = is_join ? 1 : batches[at + TLI_BATCH_COUNT].count;
            if (is_sparse && column) prefetch_column(column, adjacent * query->terms[t].table->size);
            if (is_join && column) column = (void *)(rows + position);
            batches[at + TLI_BATCH_COLUMNS + t].pointer = column;
        }
    }
}

// The runs multiply a little in each frame, and so does the part of the array that is used.
static tl_status reserve_batches(const tli_sequence *sequence) {
    tl_query *query = sequence->query;
    const size_t capacity = query->batches.capacity;
    TLI_TRY(tli_batches_room(query, sequence->runs + TLI_PAGE_POSITIONS));
    if (query->batches.capacity != capacity) TLI_USE_SMALL_PAGES(&query->db->allocator, query->batches);
    return TL_OK;
}

tl_status tli_sequence_make_batches(tli_sequence *sequence) {
    const tli_sequence_page *pages = sequence->pages.data;
    sequence->query->count = 0;
    sequence->query->batches.count = 0;
    size_t end = SIZE_MAX;
    if (sequence->query->of_changes) {
        TLI_EACH_PAGE(page, sequence, TLI_CHANGED)
        TLI_TRY(add_runs(sequence, page, pages[page].matches & pages[page].sets[TLI_CHANGED], &end));
    } else {
        TLI_TRY(reserve_batches(sequence));
        for (size_t page = 0; page < tli_pages_in_use(sequence); page++)
            TLI_TRY(add_runs(sequence, page, pages[page].matches, &end));
    }
    fill_columns(sequence);
    return TL_OK;
}

tl_status tli_sequence_visit(const tli_sequence *sequence, tl_status (*visit)(tl_id id, void *ctx),
                             void *ctx) {
    for (size_t position = 0; position < sequence->length; position++)
        if (tli_matches_at(sequence, position)) TLI_TRY(visit(sequence->ids.data[position], ctx));
    return TL_OK;
}
