// Turning writes through pointers into change records. A write that breaks a rule is put back, and reported.
//
// From the top: recording the rows that differ, holding them to the rules, and choosing which rows a call has
// to compare.
#include "db/index/index.h"
#include "db/write/write.h"

// Putting one value back can make another a duplicate, or close a cycle. After this many rounds, all the
// changed values of a field that is still at fault go back together.
#define GENTLE_ROUNDS 8

/* ---- The rows in db->loans.written ---- */

typedef struct written_row {
    tl_id id;
    unsigned char *row;
    const unsigned char *old;
} written_row;

static size_t written_count(const tli_table_state *state) {
    return state->db->loans.written.count;
}

TLI_INLINE written_row written_at(const tli_table_state *state, size_t i) {
    const size_t number = state->db->loans.written.data[i];
    const tl_table *table = state->table;
    return (written_row){table->head.ids[number], tli_table_row(table, number), tli_old_row(state, number)};
}

static tl_status record_written(tli_table_state *state) {
    for (size_t i = 0; i < written_count(state); i++) {
        const written_row written = written_at(state, i);
        TLI_TRY(tli_record_overwrite(state, written.id, written.old, written.row));
    }
    return TL_OK;
}

/* ---- The rules of a table that is always logged ---- */

// What to do about a broken rule.
typedef enum remedy {
    STOP,
    PUT_BACK_ONE, // the value at fault
    PUT_BACK_ALL  // that field, in every written row
} remedy;

static void report_put_back(tli_table_state *state, tl_id id) {
    const tl_status status = tl_last_status();
    tli_set_error(status, "a write through a pointer to row %s of table '%s' was put back: %s",
                  tli_id_text(id).text, tli_name(state), tl_last_error());
    tli_defer_error(state->db);
}

void tli_put_back_pointers(tli_table_state *state, tl_id id, void *row, const void *old) {
    if (!tli_owns(state->table)) return;
    const tl_field *altered = tli_restore_pointers(&state->table->schema->row, row, old);
    tli_update_optional(state->table->schema, row);
    if (!altered) return;
    tli_set_error(TL_ERR_ARG, "the table owns what field '%s' points at; change it with a set",
                  altered->name);
    report_put_back(state, id);
}

static bool is_ref_written(const tli_ref *ref, written_row written) {
    if (ref->nested) return tli_ref_differs(ref, written.row, written.old);
    return !tli_same_bytes(written.row + ref->offset, written.old + ref->offset, sizeof(tl_id));
}

static void put_back_ref(const tli_ref *ref, written_row written) {
    tli_ref_put_back(ref, written.row, written.old);
}

// Brings the edges of one reference up to date, and sets `*broken` if one of them breaks a rule.
static tl_status relink(tli_table_state *state, size_t number, remedy how, bool *broken) {
    const tli_ref *ref = &state->table->schema->refs[number];
    for (tli_sync_phase phase = 0; phase < TLI_SYNC_PHASES; phase++) {
        for (size_t i = 0; i < written_count(state); i++) {
            const written_row written = written_at(state, i);
            if (!is_ref_written(ref, written)) continue;
            const tl_status status = tli_ref_sync_at(state, number, written.id, phase);
            if (status == TL_OK) continue;
            if (status == TL_ERR_NOMEM || status == TL_ERR_LIMIT) return status;
            *broken = true;
            if (how == STOP) return TL_OK;
            report_put_back(state, written.id);
            put_back_ref(ref, written);
            if (how == PUT_BACK_ONE) continue;
            for (size_t other = 0; other < written_count(state); other++)
                put_back_ref(ref, written_at(state, other));
            return TL_OK;
        }
    }
    return TL_OK;
}

// Returns whether a new key, which the index already has, is a duplicate.
static bool remedy_duplicates(tli_table_state *state, const tl_index *index, remedy how) {
    bool broken = false;
    for (size_t i = 0; i < written_count(state); i++) {
        const written_row written = written_at(state, i);
        if (tli_keys_equal(index, written.row, written.old)) continue;
        if (tli_index_check_unique(index, written.id, written.row) == TL_OK) continue;
        if (how == STOP) return true;
        broken = true;
        report_put_back(state, written.id);
        tli_key_copy(index, written.row, written.old);
    }
    if (!broken || how != PUT_BACK_ALL) return broken;
    for (size_t i = 0; i < written_count(state); i++) {
        const written_row written = written_at(state, i);
        tli_key_copy(index, written.row, written.old);
    }
    return true;
}

static tl_status relink_and_record(tli_table_state *state, remedy how, bool *broken) {
    for (size_t ref = 0; ref < tli_ref_count(state->table); ref++)
        TLI_TRY(relink(state, ref, how, broken));
    if (*broken) return TL_OK;
    TLI_TRY(record_written(state));
    TLI_EACH_NODE (tl_index, index, state->indexes)
        if (index->unique && !*broken) *broken = remedy_duplicates(state, index, how);
    return TL_OK;
}

// A round that finds a broken rule is taken back.
static tl_status run_round(tli_table_state *state, remedy how, bool *broken) {
    *broken = false;
    const tli_write write = tli_write_begin(state->db);
    const tl_status status = relink_and_record(state, how, broken);
    (void)tli_write_end(state->db, write, status == TL_OK && *broken ? TL_ERR_CONFLICT : status);
    return status;
}

static void put_back_all_pointers(tli_table_state *state) {
    for (size_t i = 0; i < written_count(state); i++) {
        const written_row written = written_at(state, i);
        tli_put_back_pointers(state, written.id, written.row, written.old);
    }
}

// A rule may only seem broken, because of a write to a row that is not due. So no value is put back until all
// the rows have been compared.
static tl_status record_under_rules(tli_table_state *state) {
    bool broken;
    put_back_all_pointers(state);
    TLI_TRY(run_round(state, STOP, &broken));
    if (!broken) return TL_OK;
    tli_loans_recheck_all(state);
    TLI_TRY(tli_loans_list_written(state));
    put_back_all_pointers(state);
    for (size_t round = 0; broken; round++)
        TLI_TRY(run_round(state, round < GENTLE_ROUNDS ? PUT_BACK_ONE : PUT_BACK_ALL, &broken));
    return TL_OK;
}

/* ---- Settling ---- */

static tl_status record_changes(tli_table_state *state) {
    if (state->interest.always) return record_under_rules(state);
    const tli_write write = tli_write_begin(state->db);
    return tli_write_end(state->db, write, record_written(state));
}

tl_status tli_settle_lent(tli_table_state *state, const tl_id *ids, size_t count) {
    TLI_ASSERT(tli_has_loans(state));
    for (size_t i = 0; i < count; i++)
        tli_loans_recheck_id(state, ids[i]);
    if (tli_in_loop(state->db)) {
        tli_loans_settle_after_loop(state);
        return TL_OK;
    }
    tli_loans_recheck_recent(state);
    if (!state->loans.due.count) return TL_OK;
    TLI_TRY(tli_loans_list_written(state));
    if (written_count(state)) TLI_TRY(record_changes(state));
    tli_loans_accept_written(state);
    return TL_OK;
}

tl_status tli_settle_due(tl_db *db) {
    TLI_TRY(tli_settle_stale(db));
    TLI_EACH_NODE (tli_table_state, state, db->loans.tables)
        TLI_TRY(tli_settle(state));
    return TL_OK;
}

tl_status tli_settle_table(tli_table_state *state) {
    tli_loans_recheck_all(state);
    return tli_settle(state);
}

tl_status tli_settle_all(tl_db *db) {
    TLI_TRY(tli_settle_stale(db));
    TLI_EACH_NODE (tli_table_state, state, db->loans.tables)
        TLI_TRY(tli_settle_table(state));
    return TL_OK;
}

tl_status tl_db_settle(tl_db *db) {
    if (!db) return TLI_FAIL_NULL("db");
    return tli_settle_all(db);
}

/* ---- The rows that a removal touches ---- */

tl_status tli_settle_leaving(tli_table_state *state, const tl_id *ids, size_t count) {
    if (!tli_has_loans(state)) return TL_OK;
    // An event table keeps its order, so any of its rows may move.
    if (state->kind == TL_EVENT_TABLE) return tli_settle_table(state);
    const size_t rows = tli_row_count(state);
    for (size_t i = 0; i < count && i < rows; i++)
        tli_loans_recheck(state, rows - 1 - i);
    return tli_settle_rows(state, ids, count);
}

static void recheck_holders(tl_db *db, const tl_link *only, tl_id id) {
    TLI_EACH_EDGE_LIST_IN (list, db, only, tli_entity(db, id)) {
        const tl_link *link = tli_link_of(db, list);
        tli_table_state *holder = link->edges->holder;
        if (!holder || !tli_has_loans(holder)) continue;
        TLI_EACH_EDGE (number, link, list)
            tli_loans_recheck_id(holder, tli_edge_at(link->edges, number)->from);
    }
}

// Settling may give the entity further edges, but only from rows that are then settled.
tl_status tli_settle_edges(tl_db *db, const tl_link *link, tl_id id) {
    recheck_holders(db, link, id);
    if (!link) return tli_settle_due(db);
    return link->edges->holder ? tli_settle_rows(link->edges->holder, &id, 1) : TL_OK;
}

static void recheck_entity(tl_db *db, tl_id id) {
    const tl_entity_info *entity = tli_entity(db, id);
    TLI_ASSUME(entity);
    for (size_t i = 0; i < entity->archetype->table_count; i++) {
        tli_table_state *state = tli_state_of(entity->archetype->tables[i]);
        if (!tli_has_loans(state)) continue;
        tli_loans_recheck_id(state, id);
        tli_loans_recheck_filler(state);
    }
    recheck_holders(db, NULL, id);
}

// Sets `*due` if one of the rows that a destroy would touch has been written.
static tl_status recheck_cascade(tl_db *db, const tl_id *ids, size_t count, bool *due) {
    tli_cascade doomed;
    const tl_status status = tli_cascade_gather(db, ids, count, TLI_REACH_ALL, &doomed);
    if (status == TL_OK)
        for (size_t i = 0; i < tl_table_count(doomed.visits); i++)
            recheck_entity(db, tl_table_ids(doomed.visits)[i]);
    tli_reset_table(db->work[0]);
    TLI_EACH_REFERRING_RESOURCE (resource, db)
        tli_loans_recheck_id(resource, tl_id_nil());
    *due = tli_loans_end_recheck(db);
    return status;
}

// A reference that is settled may change what cascades, so this repeats until it finds nothing.
tl_status tli_settle_cascade(tl_db *db, const tl_id *ids, size_t count) {
    TLI_TRY(tli_settle_stale(db));
    bool due = db->loans.tables && !tli_in_loop(db);
    while (due) {
        TLI_TRY(tli_settle_due(db));
        TLI_TRY(recheck_cascade(db, ids, count, &due));
    }
    return TL_OK;
}
