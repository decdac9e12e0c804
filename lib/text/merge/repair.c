// What a merge does when its result breaks a rule: a unique key, a link's kind, a ban on cycles, or the size
// of a grid.
//
// A rule that the loser brought in is rejected, since it is the winner's lines that break it. Under a rule of
// the winner's, the loser's lines are undone, by pins. To undo one may break the rule again, as when keys
// were shifted by one. So each repair follows its chain of consequences at once, and reports as it goes: a
// round for each step would take quadratic time.
#include "text/merge/merge.h"

typedef TLI_VEC(const tli_line *) line_stack;

static tl_status push_line(const tli_merger *merger, line_stack *stack, const tli_line *line) {
    TLI_TRY(TLI_ROOM(&merger->temporary.allocator, *stack, 1));
    TLI_PUSH(*stack, line);
    return TL_OK;
}

static const tli_line *pop_line(line_stack *stack) {
    TLI_ASSERT(stack->count);
    stack->count--;
    return stack->data[stack->count];
}

static bool winner_has_line(const tli_merger *merger, const tli_part_versions *part, const tli_line *line) {
    return tli_part_find(part->sides[merger->winner], line) != NULL;
}

// Pins each field on the way to a value, since a struct that is merged member by member ignores its own pin.
static tl_status pin_path(tli_merger *merger, const tli_part *part, const tli_line *line, const char *path) {
    const tli_form *form = &part->row;
    while (*path && form->type == TL_STRUCT) {
        if (form != &part->row) path++; // the dot
        form = &form->inner[tli_form_step(form, &path)];
        TLI_TRY(tli_pin(merger, part, line, form->field));
    }
    return TL_OK;
}

/* ---- Reporting ---- */

// Adds a side's version of one of the result's lines to the next conflict, if it has one.
static void show_line(tli_merger *merger, int side, const tli_part *result, const tli_line *merged,
                      bool with_id) {
    // The entities that have no record are no part of a side, and nor is a new table of stand-ins.
    const tli_part *part = result->identity ? tli_document_find(&merger->sides[side], result) : NULL;
    if (!part || !tli_parts_comparable(part, result)) return;
    const tli_line *line = tli_part_find(part, merged);
    if (!line) return;

    const tl_db *db = merger->sides[side].db;
    tli_string *out = &merger->shown[side];
    if (!merger->subject.count) tli_name_line(&merger->subject, part, line, db);
    if (out->count) tli_emit_text(out, "; ");
    tli_name_line(out, part, line, db);
    if (with_id) {
        tli_emit_text(out, " ");
        tli_emit_id(out, line->id);
    }
    if (part->row.count || part->kind == TL_GRID_TABLE) {
        tli_emit_text(out, " ");
        tli_show_line(out, part, line, db);
    }
}

static tl_status report_violation(tli_merger *merger, const tli_violation *violation) {
    const bool with_ids = violation->rule == TLI_UNIQUE_KEY; // the rows have the same name
    for (int s = 0; s < TLI_SIDES; s++) {
        for (size_t i = 0; i < violation->count; i++) {
            const tli_part *part = i == 0 ? violation->first_part : violation->part;
            show_line(merger, s, part, violation->lines[i], with_ids);
        }
    }
    if (violation->rule == TLI_ONE_LINE)
        return tli_report_conflict(merger, "it would be in both '%s' and '%s'", violation->first_part->name,
                                   violation->part->name);
    tli_emit_violation(&merger->cause, violation);
    return tli_report_conflict(merger, ", once both sides' changes are made");
}

/* ---- Unique keys. The result's rows are changed in place, so that later steps see the earlier ones. ---- */

typedef struct key_repair {
    tli_merger *merger;
    const tli_part_versions *table;
    const tli_key **keys; // the result's unique ones
    size_t key_count;
    tl_table *holders;  // by the digest of a key's values, the number of the last row that claimed them
    line_stack pending; // rows whose keys are yet to be claimed
} key_repair;

// The digest of a row's values for one of the keys. Nil if one of them is null, or the row has been left out.
static tl_id digest_of(const key_repair *repair, size_t key, const tli_line *row) {
    TLI_ASSERT(key < repair->key_count);
    if (!row->value.data) return tl_id_nil();
    tli_string *bytes = &repair->merger->scratch;
    bytes->count = 0;
    if (!tli_emit_key(bytes, repair->table->result, repair->keys[key], row)) return tl_id_nil();
    return tl_id_from_data((tl_id){0, key}, bytes->data, bytes->count);
}

static bool has_digest(const key_repair *repair, size_t key, const tli_line *row, tl_id digest) {
    return tl_id_equal(digest_of(repair, key, row), digest);
}

// If both sides have the row, gives it the winner's values for the key.
static tl_status restore_key(const key_repair *repair, size_t key, tli_line *row) {
    tli_merger *merger = repair->merger;
    const tli_line *lines[TLI_SIDES];
    for (int s = 0; s < TLI_SIDES; s++)
        lines[s] = tli_part_find(repair->table->sides[s], row);
    if (!lines[TLI_OURS] || !lines[TLI_THEIRS]) return TL_OK;
    for (size_t i = 0; i < repair->keys[key]->count; i++)
        TLI_TRY(pin_path(merger, repair->table->result, row, repair->keys[key]->paths[i]));
    merger->value.count = 0;
    TLI_TRY(tli_merge_row(merger, repair->table, lines, row));
    return tli_document_keep(&merger->result, &merger->value, &row->value);
}

static tl_status leave_out_row(const key_repair *repair, tli_line *row) {
    const tli_part *result = repair->table->result;
    row->value = (tli_slice){0};
    if (result->kind == TL_RECORD_TABLE) TLI_TRY(tli_exclude_entity(repair->merger, row->id));
    return tli_pin(repair->merger, result, row, NULL);
}

// Makes one of two rows give up the key that they share: by getting the winner's values, or failing that by
// being left out. The row that came later is tried first.
static tl_status resolve_duplicate(key_repair *repair, size_t key, tli_line *holder, tli_line *claimant) {
    TLI_ASSERT(holder != claimant);
    tli_merger *merger = repair->merger;
    const tli_part *result = repair->table->result;
    const tl_id shared = digest_of(repair, key, holder);
    const tli_violation violation = {.rule = TLI_UNIQUE_KEY,
                                     .part = result,
                                     .first_part = result,
                                     .lines = (const tli_line *[]){holder, claimant},
                                     .count = 2,
                                     .key = repair->keys[key]};
    TLI_TRY(report_violation(merger, &violation));

    tli_line *const rows[] = {claimant, holder};
    for (size_t i = 0; i < 2; i++) {
        TLI_TRY(restore_key(repair, key, rows[i]));
        if (!has_digest(repair, key, rows[i], shared)) return push_line(merger, &repair->pending, rows[i]);
    }
    for (size_t i = 0; i < 2; i++)
        if (!winner_has_line(merger, repair->table, rows[i])) return leave_out_row(repair, rows[i]);
    return TL_OK;
}

static tl_status claim_key(key_repair *repair, size_t key, tli_line *row) {
    tli_line *const rows = repair->table->result->lines.data;
    const uint32_t number = (uint32_t)(row - rows);
    TLI_ASSERT(number < repair->table->result->lines.count);
    const tl_id digest = digest_of(repair, key, row);
    if (tl_id_is_nil(digest)) return TL_OK;
    // The last holder may have been given other values since.
    const uint32_t holder = tli_number_of(repair->holders, digest);
    if (holder != TLI_ABSENT && holder != number && has_digest(repair, key, &rows[holder], digest))
        TLI_TRY(resolve_duplicate(repair, key, &rows[holder], row));
    if (!has_digest(repair, key, row, digest)) return TL_OK;
    return tl_table_set(repair->holders, digest, &number);
}

static tl_status claim_all_keys(key_repair *repair) {
    const tli_part *result = repair->table->result;
    // The indexes, and then the natural key.
    for (size_t i = 0; i <= result->index_count; i++) {
        const tli_key *key = i < result->index_count ? &result->indexes[i] : &result->key;
        if (key->unique && key->count) repair->keys[repair->key_count++] = key;
    }
    TLI_ASSERT(repair->key_count);
    for (size_t i = 0; i < result->lines.count; i++) {
        TLI_TRY(push_line(repair->merger, &repair->pending, &result->lines.data[i]));
        while (repair->pending.count) {
            tli_line *row = (tli_line *)pop_line(&repair->pending); // one of the result's own
            for (size_t key = 0; key < repair->key_count; key++)
                TLI_TRY(claim_key(repair, key, row));
        }
    }
    return tli_string_status(&repair->merger->scratch);
}

static tl_status repair_keys(tli_merger *merger, const tli_part_versions *table) {
    key_repair repair = {.merger = merger, .table = table};
    repair.keys = tli_arena_array(&merger->result.arena, table->result->index_count + 1, sizeof(tli_key *));
    if (!repair.keys) return TL_ERR_NOMEM;
    repair.holders = tli_numbers_new(&merger->result, table->result->lines.count);
    if (!repair.holders) return TL_ERR_NOMEM;
    const tl_status status = claim_all_keys(&repair);
    tl_table_free(repair.holders);
    TLI_RELEASE(&merger->temporary.allocator, repair.pending);
    return status;
}

/* ---- Ends that allow one edge ---- */

typedef struct end_repair {
    tli_merger *merger;
    const tli_part_versions *link;
    tli_adjacency merged[TLI_EDGE_ENDS]; // the result's edges
    tli_adjacency winners;               // the winner's edges, by source
    line_stack pending;                  // edges of a one-to-one link that have been undone
} end_repair;

// Undoes the loser's edges in a list that shares `end`. `returning` is an edge of the winner's that comes
// back to that end. If it is NULL, the edges conflict with each other.
static tl_status undo_losers_edges(end_repair *repair, tli_edge_list list, const tli_line *returning,
                                   int end) {
    TLI_ASSERT(returning || list.count >= 2);
    tli_merger *merger = repair->merger;
    const tli_part *result = repair->link->result;
    for (size_t i = 0; i < list.count; i++) {
        const tli_line *edge = list.edges[i];
        if (winner_has_line(merger, repair->link, edge)) continue;
        const size_t pin_count = tl_table_count(merger->pins);
        TLI_TRY(tli_pin_edge(merger, result, edge));
        const bool already_undone = tl_table_count(merger->pins) == pin_count;
        if (returning && already_undone) continue;

        const tli_line *rival = returning;
        if (!rival) rival = list.edges[i == 0 ? 1 : 0];
        const tli_violation violation = {.rule = TLI_ONE_EDGE,
                                         .part = result,
                                         .first_part = result,
                                         .lines = (const tli_line *[]){edge, rival},
                                         .count = 2,
                                         .side = end};
        TLI_TRY(report_violation(merger, &violation));
        if (result->link.kind == TL_ONE_TO_ONE) TLI_TRY(push_line(merger, &repair->pending, edge));
    }
    return TL_OK;
}

// In a one-to-one link, the edge that comes back to a source may need a target that the loser has given to
// another.
static tl_status free_returning_targets(end_repair *repair) {
    while (repair->pending.count) {
        const tli_line *undone = pop_line(&repair->pending);
        const tli_edge_list winners = tli_adjacency_find(&repair->winners, undone->id);
        if (!winners.count) continue;
        const tli_line *returning = winners.edges[0];
        const tli_edge_list rivals = tli_adjacency_find(&repair->merged[TLI_TARGET_END], returning->to);
        TLI_TRY(undo_losers_edges(repair, rivals, returning, TLI_TARGET_END));
    }
    return TL_OK;
}

static tl_status undo_surplus_edges(end_repair *repair) {
    tli_merger *merger = repair->merger;
    tli_arena *arena = &merger->result.arena;
    const tli_part *result = repair->link->result;
    TLI_TRY(tli_adjacency_of(repair->link->sides[merger->winner], TLI_SOURCE_END, arena, &repair->winners));
    for (int end = 0; end < TLI_EDGE_ENDS; end++)
        TLI_TRY(tli_adjacency_of(result, end, arena, &repair->merged[end]));
    for (int end = 0; end < TLI_EDGE_ENDS; end++) {
        if (!tli_part_is_single(result, end)) continue;
        size_t next = 0;
        while (next < repair->merged[end].count) {
            const tli_edge_list list = tli_adjacency_at(&repair->merged[end], next);
            next += list.count;
            if (list.count > 1) TLI_TRY(undo_losers_edges(repair, list, NULL, end));
        }
    }
    return free_returning_targets(repair);
}

static tl_status repair_ends(tli_merger *merger, const tli_part_versions *link) {
    end_repair repair = {.merger = merger, .link = link};
    const tl_status status = undo_surplus_edges(&repair);
    TLI_RELEASE(&merger->temporary.allocator, repair.pending);
    return status;
}

/* ---- Cycles, in a link or through a reference.
 *
 * The edges go into an acyclic link of a scratch database, which refuses those that close a cycle. There each
 * leads from its *near* end to its *far* end. The near end is the one that allows one edge, if there is such
 * an end; for a reference it is the row. ---- */

typedef struct cycle_repair {
    tli_merger *merger;
    const tli_part_versions *part;
    int near_end;

    const tli_column_ref *ref; // NULL for a link
    const char *winners_path;  // of that reference; NULL if the winner has no such field
    tli_adjacency winners;     // for a link: the winner's edges, by their near ends

    tl_db *db;
    tl_link *graph;
    tl_table *losers;   // by its near end, the number of each of the loser's lines that is in the graph
    line_stack pending; // lines that have been undone, for which the winner's edges are yet to be added
} cycle_repair;

// The edges are added in this order. Those of entities that the loser has added come before its others,
// since they have no edge of the winner's to go back to.
typedef enum edge_priority { WINNERS_EDGE, NEW_ENTITYS_EDGE, LOSERS_EDGE, EDGE_PRIORITIES } edge_priority;

// Nil if the field is not a reference in this version.
static tl_id target_in_row(const tli_part *table, const tli_line *row, const char *path) {
    size_t member;
    const tli_datum value = tli_datum_follow((tli_datum){&table->row, row->value.data}, path, &member);
    return value.form->type == TL_REF ? tli_stored_id(value.data) : tl_id_nil();
}

static tl_id near_end_of(const cycle_repair *repair, const tli_line *line) {
    return tli_line_end(line, repair->near_end);
}

static tl_id far_end_of(const cycle_repair *repair, const tli_line *line) {
    if (repair->ref) return target_in_row(repair->part->result, line, repair->ref->path);
    return tli_line_end(line, tli_other_end(repair->near_end));
}

// Where the winner's one edge from the line's near end leads, or nil.
static tl_id winners_far_end(const cycle_repair *repair, const tli_line *line) {
    if (repair->ref) {
        if (!repair->winners_path) return tl_id_nil();
        const tli_part *winner = repair->part->sides[repair->merger->winner];
        const tli_line *row = tli_part_find(winner, line);
        return row ? target_in_row(winner, row, repair->winners_path) : tl_id_nil();
    }
    if (!tli_part_is_single(repair->part->result, repair->near_end)) return tl_id_nil();
    const tli_edge_list list = tli_adjacency_find(&repair->winners, near_end_of(repair, line));
    return list.count == 1 ? far_end_of(repair, list.edges[0]) : tl_id_nil();
}

static bool is_winners_edge(const cycle_repair *repair, const tli_line *line) {
    if (repair->ref) return tl_id_equal(far_end_of(repair, line), winners_far_end(repair, line));
    return winner_has_line(repair->merger, repair->part, line);
}

static edge_priority priority_of(const cycle_repair *repair, const tli_line *line) {
    const tli_merger *merger = repair->merger;
    if (is_winners_edge(repair, line)) return WINNERS_EDGE;
    return tli_side_has_entity(merger, merger->winner, near_end_of(repair, line)) ? LOSERS_EDGE
                                                                                  : NEW_ENTITYS_EDGE;
}

// TL_ERR_CYCLE if it would close one.
static tl_status add_to_graph(const cycle_repair *repair, tl_id from, tl_id to) {
    TLI_ASSERT(!tl_id_is_nil(from));
    if (tl_id_is_nil(to)) return TL_OK;
    if (!tl_entity_alive(repair->db, from)) TLI_TRY(tl_entity_insert(repair->db, from));
    if (!tl_entity_alive(repair->db, to)) TLI_TRY(tl_entity_insert(repair->db, to));
    return tl_link_add(repair->graph, from, to);
}

static tl_status undo_edge(cycle_repair *repair, const tli_line *line) {
    tli_merger *merger = repair->merger;
    const tli_part *result = repair->part->result;
    const tli_violation violation = {.rule = TLI_NO_CYCLE,
                                     .part = result,
                                     .first_part = result,
                                     .lines = &line,
                                     .count = 1,
                                     .ref = repair->ref};
    TLI_TRY(report_violation(merger, &violation));
    if (repair->ref) {
        TLI_TRY(pin_path(merger, result, line, repair->ref->path));
    } else {
        TLI_TRY(tli_pin_edge(merger, result, line));
    }
    return push_line(merger, &repair->pending, line);
}

// Follows the graph from `entity` to the first entity whose edge is the loser's. Nil if there is none.
static tl_id find_losers_edge(const cycle_repair *repair, tl_id entity) {
    while (!tl_id_is_nil(entity) && !tl_table_has(repair->losers, entity))
        entity = tl_link_target(repair->graph, entity);
    return entity;
}

// Adds the winner's edges in place of those that have been undone. If one would close a cycle, the first of
// the loser's edges on that cycle is undone too, and it is then tried again.
static tl_status restore_winners_edges(cycle_repair *repair) {
    while (repair->pending.count) {
        const tli_line *line = repair->pending.data[repair->pending.count - 1];
        const tl_id far_end = winners_far_end(repair, line);
        const tl_status status = add_to_graph(repair, near_end_of(repair, line), far_end);
        if (status != TL_OK && status != TL_ERR_CYCLE) return status;
        const tl_id blocker = status == TL_ERR_CYCLE ? find_losers_edge(repair, far_end) : tl_id_nil();
        if (tl_id_is_nil(blocker)) {
            repair->pending.count--;
            continue;
        }
        const tli_line *losers = &repair->part->result->lines.data[tli_number_of(repair->losers, blocker)];
        TLI_ASSERT(tl_id_equal(near_end_of(repair, losers), blocker));
        TLI_TRY(undo_edge(repair, losers));
        TLI_TRY(tl_table_remove(repair->losers, blocker));
        TLI_TRY(tl_link_clear(repair->graph, blocker));
    }
    return TL_OK;
}

// Adds the edge of the result's line with this number, or undoes it if it would close a cycle.
static tl_status add_or_undo_edge(cycle_repair *repair, uint32_t number, edge_priority priority) {
    const tli_line *line = &repair->part->result->lines.data[number];
    const tl_id near_end = near_end_of(repair, line);
    const tl_id far_end = far_end_of(repair, line);
    if (tl_id_is_nil(far_end)) return TL_OK;
    const tl_status status = add_to_graph(repair, near_end, far_end);
    if (status == TL_ERR_CYCLE) {
        TLI_TRY(undo_edge(repair, line));
        return restore_winners_edges(repair);
    }
    if (status != TL_OK || priority == WINNERS_EDGE) return status;
    return tl_table_set(repair->losers, near_end, &number);
}

static tl_status add_all_edges(cycle_repair *repair) {
    const tli_part *result = repair->part->result;
    for (edge_priority priority = 0; priority < EDGE_PRIORITIES; priority++)
        for (uint32_t i = 0; i < result->lines.count; i++)
            if (priority_of(repair, &result->lines.data[i]) == priority)
                TLI_TRY(add_or_undo_edge(repair, i, priority));
    return TL_OK;
}

// Sets `near_end`, and what winners_far_end() needs.
static tl_status find_winners_edges(cycle_repair *repair) {
    tli_merger *merger = repair->merger;
    const tli_part *result = repair->part->result;
    const tli_part *winner = repair->part->sides[merger->winner];
    if (!repair->ref) {
        repair->near_end = result->link.kind == TL_ONE_TO_MANY ? TLI_TARGET_END : TLI_SOURCE_END;
        return tli_adjacency_of(winner, repair->near_end, &merger->result.arena, &repair->winners);
    }
    repair->near_end = TLI_SOURCE_END;
    tli_string *path = &merger->scratch;
    path->count = 0;
    if (!winner || !tli_translate_path(path, &winner->row, &result->row, repair->ref->path)) return TL_OK;
    TLI_TRY(tli_string_status(path));
    repair->winners_path = tli_arena_text(&merger->result.arena, path->data, path->count);
    return repair->winners_path ? TL_OK : TL_ERR_NOMEM;
}

static tl_status make_graph(cycle_repair *repair) {
    repair->losers = tli_numbers_new(&repair->merger->result, 0);
    repair->db = tl_db_new(&(tl_db_desc){repair->merger->temporary.allocator});
    if (!repair->losers || !repair->db) return TL_ERR_NOMEM;
    repair->graph = tl_db_add_link(repair->db, &(tl_link_desc){.name = "edges", .acyclic = true});
    return repair->graph ? TL_OK : tl_last_status();
}

static tl_status repair_cycles(tli_merger *merger, const tli_part_versions *part, const tli_column_ref *ref) {
    TLI_ASSERT((ref == NULL) == (part->result->kind == TL_LINK_TABLE));
    cycle_repair repair = {.merger = merger, .part = part, .ref = ref};
    tl_status status = find_winners_edges(&repair);
    if (status == TL_OK) status = make_graph(&repair);
    if (status == TL_OK) status = add_all_edges(&repair);
    tl_db_free(repair.db);
    tl_table_free(repair.losers);
    TLI_RELEASE(&merger->temporary.allocator, repair.pending);
    return status;
}

// A row may have many edges through a nested reference. The first row on the cycle whose edge is the loser's
// gets the winner's whole value.
static tl_status repair_nested_cycle(tli_merger *merger, const tli_part_versions *table,
                                     const tli_violation *cycle) {
    const tli_part *winner = table->sides[merger->winner];
    TLI_TRY(report_violation(merger, cycle));
    for (size_t i = 0; i < cycle->count; i++) {
        const tli_line *row = tli_part_find(winner, cycle->lines[i]);
        const tl_id target = cycle->lines[(i + 1) % cycle->count]->id;
        if (row &&
            tli_datum_count_refs((tli_datum){&winner->row, row->value.data}, cycle->ref->field, target))
            continue;
        return pin_path(merger, table->result, cycle->lines[i], cycle->ref->path);
    }
    return TL_OK;
}

/* ---- Checking the result ---- */

// The repairs that one part needs.
typedef struct needed_repairs {
    bool keys, ends, cycles;
} needed_repairs;

typedef struct result_check {
    tli_merger *merger;
    needed_repairs *repairs; // for each of `merger->parts`
    bool any_violation;
    bool any_rule_rejected;
} result_check;

// If the broken rule is one that the loser brought in, rejects it and sets `*rejected`.
static tl_status reject_losers_rule(tli_merger *merger, const tli_part_versions *part,
                                    const tli_violation *violation, bool *rejected) {
    const tli_part *winner = part->sides[merger->winner];
    tli_schema_change change = {.part = part->result};
    *rejected = false;
    switch (violation->rule) {
    case TLI_UNIQUE_KEY: {
        bool is_winners;
        TLI_TRY(tli_winner_enforces_key(merger, part, violation->key, &is_winners));
        if (is_winners) return TL_OK;
        *rejected = true;
        return tli_reject_key(merger, part, violation->key);
    }
    case TLI_ONE_EDGE:
        if (winner && tli_part_is_single(winner, violation->side)) return TL_OK;
        change.topic = "kind";
        break;
    case TLI_NO_CYCLE:
        change.field = violation->ref ? violation->ref->field : NULL;
        change.topic = "acyclic";
        break;
    case TLI_INSIDE_GRID: change.topic = TLI_TOPIC_SIZE; break;
    default: return TL_OK;
    }
    *rejected = tli_is_accepted(merger, change);
    return tli_reject_change(merger, change);
}

// NULL for the stand-ins and for the entities that have no record.
static const tli_part_versions *versions_of(const tli_merger *merger, const tli_part *result) {
    for (size_t i = 0; i < merger->part_count; i++)
        if (merger->parts[i].result == result) return &merger->parts[i];
    return NULL;
}

static tl_status on_violation(void *ctx, const tli_violation *violation) {
    result_check *check = ctx;
    tli_merger *merger = check->merger;
    const tli_part_versions *part = versions_of(merger, violation->part);
    check->any_violation = true;
    if (!tli_settles_conflicts(merger) || !part) return report_violation(merger, violation);

    bool rejected;
    TLI_TRY(reject_losers_rule(merger, part, violation, &rejected));
    if (rejected) {
        check->any_rule_rejected = true;
        return report_violation(merger, violation);
    }
    if (violation->ref && violation->ref->nested) return repair_nested_cycle(merger, part, violation);
    // The three repairs report for themselves.
    needed_repairs *needed = &check->repairs[part - merger->parts];
    switch (violation->rule) {
    case TLI_UNIQUE_KEY: needed->keys = true; return TL_OK;
    case TLI_ONE_EDGE: needed->ends = true; return TL_OK;
    case TLI_NO_CYCLE: needed->cycles = true; return TL_OK;
    default:
        TLI_TRY(report_violation(merger, violation));
        return tli_pin(merger, violation->part, violation->lines[0], NULL);
    }
}

// One kind of repair a round. Cycles come last, since their repair relies on there being one edge at an end
// that allows one.
static tl_status repair_part(tli_merger *merger, const tli_part_versions *part, needed_repairs needed) {
    const tli_part *result = part->result;
    if (needed.ends) return repair_ends(merger, part);
    if (needed.keys) return repair_keys(merger, part);
    if (!needed.cycles) return TL_OK;
    if (result->kind == TL_LINK_TABLE) return repair_cycles(merger, part, NULL);
    for (size_t i = 0; i < result->row.refs; i++)
        if (result->refs[i].field->acyclic) TLI_TRY(repair_cycles(merger, part, &result->refs[i]));
    return TL_OK;
}

tl_status tli_check_and_repair(tli_merger *merger) {
    TLI_ASSERT(merger->result.entities); // it has been arranged
    TLI_ASSERT(!tli_settles_conflicts(merger) || !merger->needs_another_round);
    result_check check = {.merger = merger};
    check.repairs = tli_arena_array(&merger->result.arena, merger->part_count, sizeof *check.repairs);
    if (!check.repairs) return TL_ERR_NOMEM;
    TLI_TRY(tli_document_check(&merger->result, true, on_violation, &check));
    if (!check.any_violation || !tli_settles_conflicts(merger)) return TL_OK;
    // Once a rule has been rejected, the next round may need fewer repairs, so they wait.
    if (!check.any_rule_rejected)
        for (size_t i = 0; i < merger->part_count; i++)
            TLI_TRY(repair_part(merger, &merger->parts[i], check.repairs[i]));
    if (merger->needs_another_round) return TL_OK;
    return TLI_FAIL(TL_ERR_CONFLICT,
                    "cannot merge: leaving out changes of %s does not settle the last conflict",
                    tli_side_name(merger->loser));
}
