// Merging the set of rows, edges or chunks of one part: deciding which lines the result has. values.c merges
// what they hold.
#include "text/merge/merge.h"

typedef struct line_merger {
    tli_merger *merger;
    const tli_part_versions *part;
    bool same_form; // every side stores its rows as the result does
    // Each side's edges, for the ends of a link that allow one edge. Empty for any other end or part.
    tli_adjacency single_ends[TLI_EDGE_ENDS][TLI_SIDES];
} line_merger;

/* ---- Rows and edges that just one side has. A row's ends are its entity and nil. ---- */

// Fills in the subject of the next conflict, as `side` names it, and each side's version of the line.
static void show_lines(const line_merger *context, const tli_line *const lines[TLI_SIDES], int side) {
    tli_merger *merger = context->merger;
    tli_name_line(&merger->subject, context->part->result, lines[side], merger->sides[side].db);
    for (int s = 0; s < TLI_SIDES; s++) {
        if (!lines[s]) continue;
        tli_show_line(&merger->shown[s], context->part->sides[s], lines[s], merger->sides[s].db);
        if (!merger->shown[s].count) tli_emit_text(&merger->shown[s], "present");
    }
}

// Whether the winner decides that the line is there: by its own pin, or by that of one of an edge's ends.
static bool presence_is_pinned(const line_merger *context, const tli_line *line) {
    const tli_merger *merger = context->merger;
    const tli_part *part = context->part->result;
    if (tli_is_pinned(merger, part, line, NULL)) return true;
    if (part->kind != TL_LINK_TABLE) return false;
    return tli_is_pinned(merger, part, &(tli_line){.id = line->id}, NULL) ||
           tli_is_pinned(merger, part, &(tli_line){.to = line->to}, NULL);
}

// Whether a line of `side` can have this end: the entity survives, or that side has only a stand-in anyway.
static bool can_have_end(const tli_merger *merger, int side, tl_id id) {
    return tli_survives(merger, id) || tli_side_has_stand_in(merger, side, id);
}

static bool can_have_ends(const tli_merger *merger, int side, const tli_line *line) {
    return can_have_end(merger, side, line->id) && can_have_end(merger, side, line->to);
}

// For a line that `side` still has, and the other has removed.
static tl_status decide_removal(const line_merger *context, const tli_line *const lines[TLI_SIDES], int side,
                                bool *kept) {
    tli_merger *merger = context->merger;
    const tli_line *line = lines[side];
    const bool winner_has_it = side == merger->winner;
    // If the line went with an entity that has been revived, it comes back.
    const bool revived = tli_is_revived(merger, line->id) || tli_is_revived(merger, line->to);
    *kept = revived && winner_has_it && can_have_ends(merger, side, line);
    if (*kept) return TL_OK;

    bool edited;
    TLI_TRY(tli_line_edited(merger, context->part, lines, side, &edited));
    if (!edited) return TL_OK;
    show_lines(context, lines, side);
    TLI_TRY(tli_report_conflict(merger, "%s deleted it, and %s changed it",
                                tli_side_name(tli_other_side(side)), tli_side_name(side)));
    if (!winner_has_it) return TL_OK;
    if (tli_settles_conflicts(merger)) {
        TLI_TRY(tli_revive_entity(merger, line->id));
        TLI_TRY(tli_revive_entity(merger, line->to));
    }
    *kept = can_have_ends(merger, side, line);
    return TL_OK;
}

// An end that allows one edge is like a field: to replace that edge conflicts with removing it. Clears
// `*kept` if the new edge loses that conflict.
static tl_status check_replacement(const line_merger *context, const tli_line *edge, int side, int end,
                                   bool *kept) {
    tli_merger *merger = context->merger;
    const int other = tli_other_side(side);
    tli_edge_list lists[TLI_SIDES];
    for (int s = 0; s < TLI_SIDES; s++)
        lists[s] = tli_adjacency_find(&context->single_ends[end][s], tli_line_end(edge, end));
    if (lists[TLI_BASE].count != 1 || lists[other].count) return TL_OK;
    // An edge that went with one of its entities was not removed on purpose.
    const tli_line *old = lists[TLI_BASE].edges[0];
    if (tli_side_deleted_entity(merger, other, old->id) || tli_side_deleted_entity(merger, other, old->to))
        return TL_OK;

    tli_name_line(&merger->subject, context->part->result, edge, merger->sides[side].db);
    for (int s = 0; s < TLI_SIDES; s++)
        if (lists[s].count) tli_show_list(&merger->shown[s], lists[s], 0, end, merger->sides[s].db);
    if (side != merger->winner) *kept = false;
    return tli_report_conflict(merger, "%s removed the edge that %s replaced with this", tli_side_name(other),
                               tli_side_name(side));
}

// For a line that `side` has added.
static tl_status decide_addition(const line_merger *context, const tli_line *const lines[TLI_SIDES], int side,
                                 bool *kept) {
    tli_merger *merger = context->merger;
    const tli_part *part = context->part->result;
    const tli_line *line = lines[side];
    *kept = true;
    if (!presence_is_pinned(context, line))
        for (int end = 0; end < TLI_EDGE_ENDS; end++)
            TLI_TRY(check_replacement(context, line, side, end, kept));
    for (int end = 0; end < TLI_EDGE_ENDS && *kept; end++) {
        const tl_id id = tli_line_end(line, end);
        if (can_have_end(merger, side, id)) continue;
        show_lines(context, lines, side);
        TLI_TRY(tli_report_lost_entity(merger, id));
        *kept = tli_survives(merger, id);
        if (!*kept && part->kind == TL_LINK_TABLE) TLI_TRY(tli_pin_edge(merger, part, line));
    }
    return TL_OK;
}

// Decides whether the result has the line. If so, it is merged as one that the base never had.
static tl_status decide_one_sided(const line_merger *context, const tli_line *lines[TLI_SIDES], bool *kept) {
    tli_merger *merger = context->merger;
    const int side = lines[TLI_OURS] ? TLI_OURS : TLI_THEIRS;
    const tli_line *line = lines[side];
    TLI_ASSUME(line && !lines[tli_other_side(side)]);
    *kept = false;
    if (presence_is_pinned(context, line)) {
        if (side == merger->loser) return TL_OK;
        lines[TLI_BASE] = NULL;
    }
    if (lines[TLI_BASE]) {
        TLI_TRY(decide_removal(context, lines, side, kept));
    } else {
        TLI_TRY(decide_addition(context, lines, side, kept));
    }
    if (!*kept) return TL_OK;

    lines[TLI_BASE] = NULL;
    for (int end = 0; end < TLI_EDGE_ENDS; end++) {
        const tl_id id = tli_line_end(line, end);
        if (tli_survives(merger, id)) continue;
        TLI_ASSERT(tli_side_has_stand_in(merger, side, id));
        TLI_TRY(tl_table_set(merger->needed_stand_ins, id, NULL));
    }
    return TL_OK;
}

/* ---- Any line ---- */

static bool values_equal(const tli_line *a, const tli_line *b) {
    return a && b ? tli_slices_equal(a->value, b->value) : a == b;
}

static tl_status stop_at_lost_target(void *merger, tli_datum ref) {
    return tli_survives(merger, tli_stored_id(ref.data)) ? TL_OK : TL_ERR_NOT_FOUND;
}

static bool targets_survive(tli_merger *merger, const tli_part *part, const tli_line *row) {
    return tli_datum_each_ref((tli_datum){&part->row, row->value.data}, stop_at_lost_target, merger) == TL_OK;
}

// The fast path: most lines can be taken from one side, byte for byte. Returns that side, or TLI_NEITHER for
// a line that has to be merged value by value.
static int side_to_copy(const line_merger *context, const tli_line *const lines[TLI_SIDES]) {
    tli_merger *merger = context->merger;
    const tli_part *part = context->part->result;
    if (!context->same_form) return TLI_NEITHER;
    if (values_equal(lines[TLI_OURS], lines[TLI_THEIRS])) return TLI_OURS;
    // A pin or a revived entity may overrule the side that has changed the line.
    if (tl_table_count(merger->pins) || (part->row.has_refs && merger->any_revived)) return TLI_NEITHER;
    const int side = tli_three_way(false, values_equal(lines[TLI_BASE], lines[TLI_OURS]),
                                   values_equal(lines[TLI_BASE], lines[TLI_THEIRS]));
    if (side == TLI_NEITHER || !part->row.has_refs || !lines[side]) return side;
    if (part->kind == TL_GRID_TABLE || !targets_survive(merger, part, lines[side])) return TLI_NEITHER;
    return side;
}

// `line` is ours or theirs, whichever `lines` has.
static tl_status merge_line(const line_merger *context, const tli_line *lines[TLI_SIDES],
                            const tli_line *line) {
    tli_merger *merger = context->merger;
    tli_part *part = context->part->result;
    // A chunk that a side lacks is all zeros there, and is merged like any other.
    const bool is_chunk = part->kind == TL_GRID_TABLE;
    if (!is_chunk && (!lines[TLI_OURS] || !lines[TLI_THEIRS])) {
        bool kept;
        TLI_TRY(decide_one_sided(context, lines, &kept));
        if (!kept) return TL_OK;
    }

    const uint32_t rank = (uint32_t)part->lines.count; // until the orders are merged
    tli_line merged = {.id = line->id, .to = line->to, .rank = {rank, rank}};
    const int side = side_to_copy(context, lines);
    if (side != TLI_NEITHER) {
        TLI_ASSERT(lines[side] || is_chunk);
        if (!lines[side]) return TL_OK;
        merged.value = lines[side]->value;
        return tli_part_add(&merger->result, part, &merged);
    }

    merger->value.count = 0;
    if (is_chunk) {
        TLI_TRY(tli_merge_chunk(merger, context->part, lines, line));
    } else {
        TLI_TRY(tli_merge_row(merger, context->part, lines, line));
    }
    TLI_TRY(tli_document_keep(&merger->result, &merger->value, &merged.value));
    if (is_chunk && tli_all_zeros(merged.value)) return TL_OK;
    return tli_part_add(&merger->result, part, &merged);
}

// Merges each line that `side` has, unless an earlier side has had it.
static tl_status merge_lines_of(const line_merger *context, int side) {
    tli_part *const *parts = context->part->sides;
    if (!parts[side]) return TL_OK;
    for (size_t i = 0; i < parts[side]->lines.count; i++) {
        const tli_line *line = &parts[side]->lines.data[i];
        if (side == TLI_THEIRS && tli_part_find(parts[TLI_OURS], line)) continue;
        const tli_line *lines[TLI_SIDES];
        for (int s = 0; s < TLI_SIDES; s++)
            lines[s] = s == side ? line : tli_part_find(parts[s], line);
        TLI_TRY(merge_line(context, lines, line));
    }
    return TL_OK;
}

/* ---- A whole part ---- */

static tl_status merge_defaults(tli_merger *merger, const tli_part_versions *part) {
    tli_line rows[TLI_SIDES];
    const tli_line *lines[TLI_SIDES] = {0};
    for (int s = 0; s < TLI_SIDES; s++) {
        if (!part->sides[s]) continue;
        rows[s] = (tli_line){.value = part->sides[s]->defaults};
        lines[s] = &rows[s];
    }
    merger->value.count = 0;
    TLI_TRY(tli_merge_row(merger, part, lines, NULL));
    return tli_document_keep(&merger->result, &merger->value, &part->result->defaults);
}

// A reference with an inverse name keeps the rows that refer to each target in an order. This lists the
// merged rows' edges for reference `number`, and merges that order.
static tl_status merge_referrer_order(tli_merger *merger, const tli_part_versions *table, size_t number) {
    const tli_part *result = table->result;
    tli_part_versions link = {.result = result->refs[number].order};
    TLI_ASSERT(link.result->holder == result && !link.result->lines.count);
    for (int s = 0; s < TLI_SIDES; s++)
        link.sides[s] = tli_part_order(table->sides[s], link.result);
    for (uint32_t i = 0; i < result->lines.count; i++) {
        const tli_line *row = &result->lines.data[i];
        const unsigned char *refs[TL_MAX_REFS];
        const size_t count = tli_form_refs(&result->row, row->value.data, refs);
        TLI_ASSERT(number < count);
        const tli_line edge = {.id = row->id, .to = tli_stored_id(refs[number]), .rank = {i, i}};
        if (!tl_id_is_nil(edge.to)) TLI_TRY(tli_part_add(&merger->result, link.result, &edge));
    }
    return tli_merge_edge_order(merger, &link, TLI_TARGET_END);
}

tl_status tli_merge_lines(tli_merger *merger, const tli_part_versions *part) {
    const tli_part *result = part->result;
    TLI_ASSERT(!result->lines.count);
    line_merger context = {.merger = merger, .part = part, .same_form = true};
    for (int s = 0; s < TLI_SIDES; s++) {
        const tli_part *version = part->sides[s];
        if (version && !tli_forms_alike(&version->row, &result->row)) context.same_form = false;
        for (int end = 0; end < TLI_EDGE_ENDS; end++)
            if (tli_part_is_single(result, end))
                TLI_TRY(tli_adjacency_of(version, end, &merger->result.arena, &context.single_ends[end][s]));
    }
    if (result->kind != TL_GRID_TABLE) TLI_TRY(merge_defaults(merger, part));
    TLI_TRY(merge_lines_of(&context, TLI_OURS));
    TLI_TRY(merge_lines_of(&context, TLI_THEIRS));
    if (result->ordered) TLI_TRY(tli_merge_row_order(merger, part));

    if (result->kind == TL_LINK_TABLE) {
        for (int end = 0; end < TLI_EDGE_ENDS; end++)
            TLI_TRY(tli_merge_edge_order(merger, part, end));
    } else if (tli_part_has_rows(result)) {
        for (size_t i = 0; i < result->row.refs; i++)
            if (result->refs[i].order) TLI_TRY(merge_referrer_order(merger, part, i));
    }
    return TL_OK;
}
