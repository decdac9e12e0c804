// Making rows lie in the order of an ordered query. A *sweep* goes through the query's sequence, a part at
// each flush, and makes each entity the next member of its cohort. Packing then moves the rows.
#include "db/query/sequence.h"
#include "db/storage/storage.h"

// A sweep is due when the runs have grown by one for this many matches, and by MIN_NEW_RUNS.
#define MATCHES_PER_NEW_RUN 8
#define MIN_NEW_RUNS 128

bool tli_sweep_is_due(const tli_sequence *sequence) {
    if (!sequence->link || sequence->sweep || sequence->query->driver != TLI_BY_COHORTS) return false;
    return sequence->runs > sequence->best_runs + sequence->matches / MATCHES_PER_NEW_RUN + MIN_NEW_RUNS;
}

void tli_sweep_start(tli_sequence *sequence) {
    tli_query_state *state = &sequence->query->db->query;
    state->sweeps++;
    sequence->sweep = state->sweeps;
    sequence->swept = 0;
    sequence->sweep_swapped = false;
}

// Whether members of the cohort may match, as far as the tables that define cohorts can tell.
static bool reads_cohort(const tl_query *query, const tli_cohort *cohort) {
    if (query->driver != TLI_BY_COHORTS) return false;
    for (size_t t = 0; t < query->term_count; t++) {
        const tl_term *term = &query->terms[t];
        if (term->link || !tli_state_of(term->table)->storage.grouped) continue;
        const bool present = tli_cohort_column(cohort, tli_state_of(term->table)) != SIZE_MAX;
        if (!tli_term_passes(term, present)) return false;
    }
    return true;
}

// A cohort takes the order of the oldest query that reads it, so that two orders do not undo each other.
static bool decides_order(const tli_sequence *sequence, const tli_cohort *cohort) {
    TLI_EACH_NODE (const tli_sequence, other, sequence->query->db->query.ordered)
        if (reads_cohort(other->query, cohort)) return other == sequence;
    return false;
}

// Goes on until the end, or until packing has about `*budget` rows to look at.
static void advance_sweep(tli_sequence *sequence, ptrdiff_t *budget) {
    tl_db *db = sequence->query->db;
    const tli_cohort *decided = NULL; // the last cohort that was found to be this query's
    for (; *budget > 0 && sequence->swept < sequence->length; sequence->swept++) {
        --*budget;
        tl_entity_info *entity = tli_entity(db, sequence->ids.data[sequence->swept]);
        tli_cohort *cohort = entity ? tli_archetype_of(entity)->cohort : NULL;
        if (!cohort || (cohort != decided && !decides_order(sequence, cohort))) continue;
        decided = cohort;
        if (!tli_cohort_put_next(db, cohort, entity, sequence->sweep)) continue;
        *budget -= (ptrdiff_t)(2 * cohort->width);
        sequence->sweep_swapped = true;
    }
}

// The rows have been moved and the query refreshed, so its runs are as few as a sweep can make them.
static void end_sweep(tli_sequence *sequence) {
    sequence->sweep = 0;
    sequence->best_runs = sequence->runs;
}

// A younger query that shares the rows may find, by sorting again, that it can share their order too.
static void reconsider_younger(const tli_sequence *sequence) {
    TLI_EACH_NODE (tli_sequence, younger, sequence->node.next)
        younger->best_runs = 0;
}

tl_status tli_pack_some_in_order(tl_db *db) {
    ptrdiff_t budget = TLI_FLUSH_BUDGET;
    TLI_EACH_NODE (tli_sequence, sequence, db->query.ordered) {
        if (sequence->resort && tli_query_is_fresh(sequence->query))
            TLI_TRY(tli_sequence_resort_some(sequence));
        if (sequence->sweep) advance_sweep(sequence, &budget);
    }
    TLI_TRY(tli_pack_some(db));
    TLI_EACH_NODE (tli_sequence, sequence, db->query.ordered) {
        const uint64_t sweep = sequence->sweep;
        if (!sweep || sequence->swept < sequence->length) continue;
        if (sequence->sweep_swapped) reconsider_younger(sequence);
        TLI_TRY(tli_query_refresh(sequence->query));
        if (sequence->sweep == sweep) end_sweep(sequence); // or else it has been sorted again
    }
    return TL_OK;
}

tl_status tli_pack_all_in_order(tl_db *db) {
    TLI_TRY(tli_pack_all(db));
    TLI_EACH_NODE (tli_sequence, sequence, db->query.ordered) {
        if (!sequence->query->anchor) continue;
        TLI_TRY(tli_query_refresh(sequence->query));
        tli_sweep_start(sequence);
        ptrdiff_t no_limit = PTRDIFF_MAX;
        advance_sweep(sequence, &no_limit);
        while (db->storage.unpacked)
            TLI_TRY(tli_pack_some(db));
        TLI_TRY(tli_query_refresh(sequence->query));
        end_sweep(sequence);
    }
    return TL_OK;
}
