// Writing the log's commits as the operations of a change set.
#include "persist/changes.h"

typedef struct change_writer {
    tli_writer *out;
    tl_db *db;
    tli_audience audience;
    uint64_t series;
    tli_unchanged_values unchanged; // that the patches of the current commit have
    uint64_t work;
} change_writer;

// A journal is replayed over just what it was written from, so the edge that follows tells an edge's place.
static bool tells_predecessors(const change_writer *writer, const tli_change *change) {
    return writer->audience == TLI_FOR_TAKING && tli_has_places(change);
}

static change_opcode opcode_of(const change_writer *writer, const tli_change *change) {
    const tli_table_state *state = change->table_state;
    if (tells_predecessors(writer, change))
        return change->moved ? OPCODE_MOVE_BETWEEN : OPCODE_REMOVE_BETWEEN;
    if (change->moved) return OPCODE_MOVE;
    if (change->kind == TL_ADDED) return OPCODE_ADD;
    if (change->kind == TL_CHANGED) return tli_takes_patches(state) ? OPCODE_PATCH : OPCODE_CHANGE;
    TLI_ASSERT(change->kind == TL_REMOVED);
    return OPCODE_REMOVE;
}

// Two counts: the number of a described table, and then 0 for that table itself, or 1 plus the position of
// one of its references for that reference's edges.
static void put_changed_table(tli_writer *out, tli_table_state *state) {
    const tli_table_state *described = tli_described_table(state);
    size_t ref = 0;
    for (size_t i = 0; i < described->refs.count && !ref; i++)
        if (described->refs.data[i] == state->link) ref = i + 1;
    TLI_ASSERT((ref == 0) == (described == state));
    tli_put_count(out, described->number);
    tli_put_count(out, ref);
}

// An edge's data follows its tl_edge.
static void put_edge_change(tli_writer *out, const tli_change_list *log, const tli_change *change) {
    const tl_edge *before = tli_before(log, change);
    const tl_edge *after = tli_after(log, change);
    const tl_edge *edge = before ? before : after;
    TLI_ASSUME(edge);
    tli_put_id(out, edge->from);
    tli_put_id(out, edge->to);
    if (change->moved) {
        const tli_places *places = tli_places_of(log, change);
        const unsigned list = change->moved - 1U;
        TLI_ASSERT(list < 2);
        tli_put_count(out, list);
        tli_put_id(out, places->next[list]);
        tli_put_id(out, places->to);
        return;
    }
    const tli_edges *edges = change->table_state->link->edges;
    if (before) tli_put_edge_data(out, edges, before + 1);
    if (after) tli_put_edge_data(out, edges, after + 1);
    if (change->kind == TL_REMOVED) {
        const tli_places *places = tli_places_of(log, change);
        tli_put_id(out, places->next[0]);
        tli_put_id(out, places->next[1]);
    }
}

static void put_predecessors(tli_writer *out, const tli_change_list *log, const tli_change *change) {
    const tli_places *places = tli_places_of(log, change);
    for (unsigned list = 0; list < 2; list++)
        if (!change->moved || change->moved == list + 1) tli_put_id(out, places->prev[list]);
}

static void put_row_move(tli_writer *out, const tli_row_move *move) {
    tli_put_id(out, move->from.previous);
    tli_put_id(out, move->from.next);
    tli_put_id(out, move->to.previous);
    tli_put_id(out, move->to.next);
}

static void put_change(change_writer *writer, const tli_change *change) {
    tli_writer *out = writer->out;
    const tl_db *db = writer->db;
    tli_table_state *state = change->table_state;
    if (state == db->entities) {
        tli_put_count(out, change->kind == TL_ADDED ? OPCODE_CREATE : OPCODE_DESTROY);
        tli_put_id(out, change->id);
        return;
    }
    const change_opcode opcode = opcode_of(writer, change);
    tli_put_count(out, opcode);
    put_changed_table(out, state);
    if (state->link) {
        put_edge_change(out, &db->log.changes, change);
        if (tells_predecessors(writer, change)) put_predecessors(out, &db->log.changes, change);
        return;
    }
    tli_put_id(out, change->id);
    if (change->moved) {
        put_row_move(out, tli_row_move_of(&db->log.changes, change));
        return;
    }
    const void *before = tli_logged_before(db, change);
    const void *after = tli_logged_after(db, change);
    if (opcode == OPCODE_PATCH) {
        writer->work += tli_put_patch(out, state, before, after, writer->unchanged);
        return;
    }
    if (change->kind != TL_ADDED) tli_put_row(out, state->table, before);
    if (change->kind != TL_REMOVED) tli_put_row(out, state->table, after);
}

static void put_schema_edit(tli_writer *out, const tl_db *db, const tli_change *change) {
    const tli_table_state *before = tli_ghost_in(tli_logged_before(db, change));
    const tli_table_state *after = tli_ghost_in(tli_logged_after(db, change));
    tli_put_count(out, OPCODE_SCHEMA);
    tli_put_count(out, (before ? TLI_HAS_BEFORE : 0U) | (after ? TLI_HAS_AFTER : 0U));
    if (before) tli_put_entry(out, before, before->table);
    if (after) tli_put_entry(out, after, after->table);
}

static void put_records(change_writer *writer, size_t first, size_t end) {
    tli_writer *out = writer->out;
    const tl_db *db = writer->db;
    for (size_t i = first; i < end; i++) {
        const tli_change *change = tli_log_at(db, i);
        tli_table_state *table = tli_described_table(change->table_state);
        if (!change->persistent || table->unknown_fields_of) continue;
        if (tli_is_schema_edit(db, change)) {
            put_schema_edit(out, db, change);
            continue;
        }
        if (table != db->entities && table->described[writer->audience] < writer->series) {
            table->described[writer->audience] = db->persist.series;
            tli_put_count(out, OPCODE_DESCRIBE);
            tli_put_count(out, table->number);
            tli_put_entry(out, table, table->table);
        }
        put_change(writer, change);
    }
}

/* ---- Commits ---- */

static bool changes_edges_of_references(const tl_db *db, size_t first, size_t end) {
    if (!db->catalog.has_refs) return false;
    for (size_t i = first; i < end; i++) {
        const tl_link *link = tli_log_at(db, i)->table_state->link;
        if (link && link->edges->holder) return true;
    }
    return false;
}

// The label has a NUL after it, so that a reader can hand it out where it lies.
static void put_commit_head(tli_writer *out, const tl_commit *commit) {
    const bool has_author = !tl_id_is_nil(commit->author);
    unsigned flags = commit->local ? 0 : TLI_COMMIT_IS_FOREIGN;
    if (has_author) flags |= TLI_COMMIT_HAS_AUTHOR;
    tli_put_count(out, OPCODE_COMMIT);
    tli_put_count(out, flags);
    if (has_author) tli_put_id(out, commit->author);
    tli_put_fixed(out, commit->count, 8);
    tli_put_text(out, commit->label);
    if (commit->label) tli_put_fixed(out, 0, 1);
}

static void put_commit(change_writer *writer, const tl_commit *commit, size_t first, size_t end) {
    tli_writer *out = writer->out;
    put_commit_head(out, commit);
    tli_put_fixed(out, 0, 8); // the size
    if (out->status != TL_OK) return;
    const size_t start = (size_t)(out->at - out->start);
    if (writer->audience == TLI_FOR_JOURNAL)
        writer->unchanged = (tli_unchanged_values){true, changes_edges_of_references(writer->db, first, end)};
    put_records(writer, first, end);
    tli_encode_fixed(out->start + start - 8, (size_t)(out->at - out->start) - start);
}

uint64_t tli_put_changes(tli_writer *out, tl_db *db, size_t first, tli_audience audience, uint64_t series,
                         bool restart) {
    TLI_ASSERT(out->buffer && first <= tli_log_count(db) && db->log.ended == tli_log_count(db));
    TLI_ASSERT(series > 0 && series <= db->persist.series); // 0 is that of a table that was never described
    change_writer writer = {.out = out, .db = db, .audience = audience, .series = series};
    if (restart) tli_put_count(out, OPCODE_FORGET);
    for (size_t i = 0; i < db->log.commits.count; i++) {
        const size_t end = db->log.commits.data[i].end;
        if (end <= first) continue;
        const tl_commit commit = tli_log_commit_at(db, i);
        put_commit(&writer, &commit, first, end);
        first = end;
    }
    return writer.work;
}
