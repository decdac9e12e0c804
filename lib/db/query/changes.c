// Queries of what has changed. Such a query watches the tables that it reads, so their writes make change
// records, and their pointers make loans. A record sets the bit of its entity in the query's sequence. An
// entity that is not in the sequence needs none, since it counts as changed when it enters.
#include "db/link/link.h"
#include "db/query/sequence.h"

/* ---- Watching ---- */

void tli_changes_watch(tli_sequence *sequence) {
    if (sequence->query->of_changes) sequence->watcher_count = sequence->query->input_count;
    TLI_ASSERT(sequence->watcher_count <= sequence->watcher_room);
    for (size_t i = 0; i < sequence->watcher_count; i++) {
        tli_watcher *watcher = &sequence->watchers[i];
        const tli_query_input *input = &sequence->query->inputs[i];
        tli_table_state *state = input->table_state;
        watcher->input = input;
        watcher->kinds = TL_ADDED | TL_REMOVED;
        // A join gives the target's row, and not the edge's data.
        const bool gives_data = input->term && (!state->link || !input->term->table);
        if (gives_data && input->term->changed) {
            watcher->kinds |= TL_CHANGED;
            state->watchers.of_overwrites++;
        }
        tli_list_append(&state->watchers.list, &watcher->node);
        tli_interest_count(&state->interest, watcher->kinds, +1);
    }
}

void tli_changes_unwatch(tli_sequence *sequence) {
    for (size_t i = 0; i < sequence->watcher_count; i++) {
        tli_watcher *watcher = &sequence->watchers[i];
        tli_table_state *state = watcher->input->table_state;
        if (watcher->kinds & TL_CHANGED) state->watchers.of_overwrites--;
        tli_interest_count(&state->interest, watcher->kinds, -1);
        tli_list_remove(&state->watchers.list, &watcher->node);
    }
}

/* ---- Marking ---- */

// It also prefetches what the next loop will read to make a batch of each.
static void mark_unmarked(tli_sequence *sequence) {
    uint32_t rows[TLI_BATCH];
    tli_table_find_many(sequence->entries, sequence->unmarked, sequence->unmarked_count, rows);
    for (size_t i = 0; i < sequence->unmarked_count; i++) {
        if (rows[i] == TLI_NO_NUMBER) continue;
        tli_sequence_entry *entry = (void *)tli_table_row(sequence->entries, rows[i]);
        if (!entry->placed) {
            entry->changed = true;
            continue;
        }
        tli_position_add(sequence, TLI_CHANGED, entry->number);
        if (sequence->link) tli_prefetch(&sequence->span_ends.data[entry->number]);
        for (size_t t = 0; t < sequence->query->given_count; t++)
            if (sequence->rows[t]) tli_prefetch(&sequence->rows[t][entry->number]);
    }
    sequence->unmarked_count = 0;
}

// Entities are looked up 64 at a time, so that they wait for memory together.
static void mark_changed(tli_sequence *sequence, tl_id id) {
    tl_id *slot = &sequence->unmarked[sequence->unmarked_count++];
    slot->hi = id.hi; // by halves, as in tli_note_moved()
    slot->lo = id.lo;
    if (sequence->unmarked_count == TLI_BATCH) mark_unmarked(sequence);
}

static void mark_sources_changed(const tli_query_input *input, tl_id target) {
    const tl_link *back = tli_inverse(input->term->link);
    TLI_EACH_EDGE (number, back, tli_edge_list_of(back, target))
        mark_changed(input->query->sequence, tli_target_at(back, number));
}

// A target may have any number of sources, and be written any number of times. So they are marked only once,
// at the next loop.
static tl_status note_joined_row(tli_watcher *watcher, tl_id id, bool may_allocate) {
    const tli_query_input *input = watcher->input;
    if (tli_first_edge(tli_edge_list_of(tli_inverse(input->term->link), id)) == TLI_NONE) return TL_OK;
    if (may_allocate) TLI_TRY(tli_ensure_table(input->query->db, &watcher->targets, "$targets", 0));
    tl_table *targets = watcher->targets;
    if (targets && tli_table_stored(targets, id)) return TL_OK;
    if (may_allocate || (targets && targets->head.count < targets->capacity))
        return tli_table_push(targets, id, &id);
    mark_sources_changed(input, id);
    return TL_OK;
}

static tl_status note_change(tli_watcher *watcher, tl_id id, const void *row, bool may_allocate) {
    const tli_query_input *input = watcher->input;
    const tl_term *term = input->term;
    if (!term || !term->link) {
        mark_changed(input->query->sequence, id);
        return TL_OK;
    }
    const tl_edge *edge = input->table_state->link ? row : NULL;
    const tl_id target = edge ? tli_edge_end(edge, !term->link->backward) : id;
    if (!tl_id_is_nil(term->target) && !tl_id_equal(term->target, target)) return TL_OK;
    if (!edge) return note_joined_row(watcher, id, may_allocate);
    mark_changed(input->query->sequence, tli_edge_end(edge, term->link->backward));
    return TL_OK;
}

tl_status tli_watchers_note(tli_table_state *state, tl_event_kind kind, tl_id id, const void *row) {
    TLI_EACH_NODE (tli_watcher, watcher, state->watchers.list) {
        const bool is_own = watcher->input->query == state->db->query.running;
        if ((watcher->kinds & kind) && !is_own) TLI_TRY(note_change(watcher, id, row, true));
    }
    return TL_OK;
}

// A rollback may take back what a loop made of a change, without taking back that change. So it counts for
// all of a match's own rows, whether or not they are watched for overwrites.
void tli_watchers_note_rollback(tli_table_state *state, tl_event_kind kind, tl_id id, const void *row) {
    TLI_EACH_NODE (tli_watcher, watcher, state->watchers.list) {
        const tli_query_input *input = watcher->input;
        if (input->query == state->db->query.running) continue;
        const bool is_own_row = !input->term || !input->term->link;
        if (is_own_row || (watcher->kinds & kind)) TLI_CANNOT_FAIL(note_change(watcher, id, row, false));
    }
}

static void mark_everything_changed(const tli_table_state *state) {
    TLI_EACH_NODE (const tli_watcher, watcher, state->watchers.list)
        watcher->input->query->sequence->all_changed = true;
}

void tli_watchers_note_all(const tli_table_state *state) {
    mark_everything_changed(state);
    for (size_t i = 0; i < state->refs.count; i++)
        mark_everything_changed(state->refs.data[i]->edges->table_state);
}

/* ---- Loops ---- */

tl_status tli_changes_each_table(tl_query *query, tl_status (*visit)(tli_table_state *state)) {
    const tli_sequence *sequence = query->sequence;
    for (size_t i = 0; i < sequence->watcher_count; i++) {
        const tli_watcher *watcher = &sequence->watchers[i];
        tli_table_state *state = watcher->input->table_state;
        if (state->link) {
            if (state->link->edges->holder) TLI_TRY(visit(state->link->edges->holder));
        } else if ((watcher->kinds & TL_CHANGED) || tli_in_transaction(query->db)) {
            TLI_TRY(visit(state));
        }
    }
    return TL_OK;
}

// Turns the changes that have been noted in other ways into bits.
static void mark_noted_changes(tli_sequence *sequence) {
    for (size_t i = 0; i < sequence->watcher_count; i++) {
        const tli_watcher *watcher = &sequence->watchers[i];
        if (!watcher->targets || !watcher->targets->head.count) continue;
        for (size_t row = 0; row < watcher->targets->head.count; row++)
            mark_sources_changed(watcher->input, watcher->targets->head.ids[row]);
        tli_reset_table(watcher->targets);
    }
    if (sequence->unmarked_count) mark_unmarked(sequence);
    if (!sequence->all_changed) return;
    for (size_t page = 0; page < tli_pages_in_use(sequence); page++)
        tli_positions_add(sequence, TLI_CHANGED, page, sequence->pages.data[page].matches);
    sequence->all_changed = false;
}

static void mark_descendants_changed(tli_sequence *sequence) {
    const tli_sequence_page *pages = sequence->pages.data;
    TLI_EACH_PAGE(page, sequence, TLI_CHANGED) {
        const uint64_t changed = pages[page].sets[TLI_CHANGED];
        for (uint64_t left = changed & ~pages[page].sets[TLI_SELECTED]; left; left &= left - 1)
            tli_select_span(sequence, page * TLI_PAGE_POSITIONS + tli_lowest_bit(left));
    }
    tli_select_along_arcs(sequence);
    TLI_EACH_PAGE(page, sequence, TLI_SELECTED)
    tli_positions_add(sequence, TLI_CHANGED, page, pages[page].sets[TLI_SELECTED]);
    tli_positions_clear(sequence, TLI_SELECTED);
}

tl_status tli_changes_select(tl_query *query) {
    tli_sequence *sequence = query->sequence;
    mark_noted_changes(sequence);
    if (sequence->link) mark_descendants_changed(sequence);
    return tli_sequence_make_batches(sequence);
}

void tli_changes_set_running(tl_db *db, tl_query *query) {
    db->query.running = query;
}

// While the loop is open, nothing is marked and no position changes. So the bits can stay until it ends.
void tli_changes_end_part(tl_query *query, bool finished) {
    tli_sequence *sequence = query->sequence;
    TLI_ASSERT(query->db->query.running == query);
    if (!finished) sequence->left_early = true;
    if (query->loops) return;
    if (!sequence->left_early) tli_positions_clear(sequence, TLI_CHANGED);
    sequence->left_early = false;
}
