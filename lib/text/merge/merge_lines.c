// Merging the sets of rows, edges and chunks of one part.
#include "text/merge/merge.h"

typedef struct line_merger {
    tli_merger *merger;
    const tli_trio *trio;
    bool alike;                    // every side stores its rows as the result does
    tli_lists lists[2][TLI_SIDES]; // at the ends of a link that allow one edge
} line_merger;

static void show(const line_merger *own, const tli_line *const lines[TLI_SIDES], int keeper) {
    tli_merger *merger = own->merger;
    tli_name_line(&merger->subject, own->trio->result, lines[keeper], merger->sides[keeper].db);
    for (int s = 0; s < TLI_SIDES; s++) {
        if (lines[s]) tli_show_line(&merger->shown[s], own->trio->sides[s], lines[s], merger->sides[s].db);
        if (lines[s] && !merger->shown[s].count) tli_emit_text(&merger->shown[s], "present");
    }
}

static bool is_pinned(const line_merger *own, const tli_line *line) {
    const tli_part *part = own->trio->result;
    return tli_is_pinned(own->merger, part, line, NULL) ||
           (part->kind == TL_LINK_TABLE &&
            (tli_is_pinned(own->merger, part, &(tli_line){.id = line->id}, NULL) ||
             tli_is_pinned(own->merger, part, &(tli_line){.to = line->to}, NULL)));
}

tl_status tli_pin_edge(tli_merger *merger, const tli_part *link, const tli_line *edge) {
    tli_line ends = {.id = edge->id, .to = edge->to};
    if (tli_part_is_single(link, 0)) {
        ends.to = tl_id_nil();
    } else if (tli_part_is_single(link, 1)) {
        ends.id = tl_id_nil();
    }
    return tli_pin(merger, link, &ends, NULL);
}

// Whether a line of `side` can have this end: the entity survives, or that side has only a stand-in anyway.
static bool can_have_end(const tli_merger *merger, int side, tl_id id) {
    return tli_survives(merger, id) || tli_is_stand_in(merger, side, id);
}

static bool can_have_ends(const tli_merger *merger, int side, const tli_line *line) {
    return can_have_end(merger, side, line->id) && can_have_end(merger, side, line->to);
}

static bool has_deleted(const tli_merger *merger, int side, tl_id id) {
    return tli_is_real(merger, TLI_BASE, id) && !tli_is_real(merger, side, id);
}

/* ---- Lines that only `keeper` has ---- */

// If it went only with an entity that has been revived, it comes back.
static tl_status weigh_removal(const line_merger *own, const tli_line *const lines[TLI_SIDES], int keeper,
                               bool *kept) {
    tli_merger *merger = own->merger;
    const tli_line *line = lines[keeper];
    const bool revived = tli_is_revived(merger, line->id) || tli_is_revived(merger, line->to);
    *kept = revived && keeper == merger->winner && can_have_ends(merger, keeper, line);
    if (*kept) return TL_OK;
    TLI_TRY(tli_line_edited(merger, own->trio, lines, keeper, kept));
    if (!*kept) return TL_OK;
    show(own, lines, keeper);
    TLI_TRY(tli_conflict(merger, "%s deleted it, and %s changed it", tli_side_name(tli_other_side(keeper)),
                         tli_side_name(keeper)));
    for (int end = 0; keeper == merger->winner && merger->desc->prefer && end < 2; end++)
        TLI_TRY(tli_revive(merger, tli_line_end(line, end)));
    *kept = keeper == merger->winner && can_have_ends(merger, keeper, line);
    return TL_OK;
}

// An end that allows one edge is like a field: to replace that edge conflicts with removing it.
static tl_status weigh_replacement(const line_merger *own, const tli_line *line, int keeper, int end,
                                   bool *kept) {
    tli_merger *merger = own->merger;
    const tli_line *const *edges[TLI_SIDES];
    size_t counts[TLI_SIDES];
    for (int s = 0; s < TLI_SIDES; s++)
        edges[s] = tli_lists_find(&own->lists[end][s], tli_line_end(line, end), &counts[s]);
    const int other = tli_other_side(keeper);
    if (counts[TLI_BASE] != 1 || counts[other]) return TL_OK;
    const tli_line *old = *edges[TLI_BASE];
    if (has_deleted(merger, other, old->id) || has_deleted(merger, other, old->to)) return TL_OK;
    tli_name_line(&merger->subject, own->trio->result, line, merger->sides[keeper].db);
    for (int s = 0; s < TLI_SIDES; s++)
        if (counts[s]) tli_show_list(&merger->shown[s], edges[s], counts[s], 0, end, merger->sides[s].db);
    *kept &= keeper == merger->winner;
    return tli_conflict(merger, "%s removed the edge that %s replaced with this", tli_side_name(other),
                        tli_side_name(keeper));
}

static tl_status weigh_addition(const line_merger *own, const tli_line *const lines[TLI_SIDES], int keeper,
                                bool *kept) {
    tli_merger *merger = own->merger;
    const tli_part *part = own->trio->result;
    const tli_line *line = lines[keeper];
    *kept = true;
    for (int end = 0; end < 2 && !is_pinned(own, line); end++)
        TLI_TRY(weigh_replacement(own, line, keeper, end, kept));
    for (int end = 0; end < 2 && *kept; end++) {
        const tl_id id = tli_line_end(line, end);
        if (can_have_end(merger, keeper, id)) continue;
        show(own, lines, keeper);
        TLI_TRY(tli_conflict_over_entity(merger, id));
        *kept = tli_survives(merger, id);
        if (!*kept && part->kind == TL_LINK_TABLE) TLI_TRY(tli_pin_edge(merger, part, line));
    }
    return TL_OK;
}

/* ---- Any line ---- */

static bool values_equal(const tli_line *a, const tli_line *b) {
    return a && b ? tli_slices_equal(a->value, b->value) : a == b;
}

// Most lines are one side's just as they are. Returns TLI_BASE for one that needs a closer look.
static int plain_side(const line_merger *own, const tli_line *const lines[TLI_SIDES]) {
    const tli_merger *merger = own->merger;
    const tli_part *part = own->trio->result;
    const unsigned char *refs[TL_MAX_REFS];
    const bool agreed = values_equal(lines[TLI_OURS], lines[TLI_THEIRS]);
    if (!own->alike || (!agreed && (tl_table_count(merger->pins) || (part->row.refs && merger->revived))))
        return TLI_BASE;
    const int side = tli_three_way(agreed, values_equal(lines[TLI_BASE], lines[TLI_OURS]),
                                   values_equal(lines[TLI_BASE], lines[TLI_THEIRS]));
    if (agreed || side == TLI_BASE || !part->row.refs || !lines[side]) return side;
    if (part->kind == TL_GRID_TABLE) return TLI_BASE;
    for (size_t count = tli_form_refs(&part->row, lines[side]->value.data, refs); count--;)
        if (!tli_survives(merger, tli_stored_id(refs[count]))) return TLI_BASE;
    return side;
}

// For a row or an edge that just one side has.
static tl_status weigh(const line_merger *own, const tli_line *lines[TLI_SIDES], bool *kept) {
    tli_merger *merger = own->merger;
    const int keeper = lines[TLI_OURS] ? TLI_OURS : TLI_THEIRS;
    const tli_line *line = lines[keeper];
    TLI_ASSUME(line);
    *kept = false;
    if (is_pinned(own, line)) {
        if (keeper == merger->loser) return TL_OK;
        lines[TLI_BASE] = NULL;
    }
    TLI_TRY(lines[TLI_BASE] ? weigh_removal(own, lines, keeper, kept)
                            : weigh_addition(own, lines, keeper, kept));
    lines[TLI_BASE] = NULL;
    for (int end = 0; *kept && end < 2; end++)
        if (!tli_survives(merger, tli_line_end(line, end)))
            TLI_TRY(tl_table_set(merger->needed, tli_line_end(line, end), NULL));
    return TL_OK;
}

static tl_status merge_line(const line_merger *own, const tli_line *lines[TLI_SIDES], const tli_line *like) {
    tli_merger *merger = own->merger;
    tli_part *part = own->trio->result;
    const bool chunk = part->kind == TL_GRID_TABLE;
    bool kept = true;
    if (!chunk && (!lines[TLI_OURS] || !lines[TLI_THEIRS])) TLI_TRY(weigh(own, lines, &kept));
    if (!kept) return TL_OK;
    const int side = plain_side(own, lines);
    const uint32_t rank = (uint32_t)part->lines.count;
    tli_line line = {like->id, like->to, .rank = {rank, rank}};
    if (side != TLI_BASE) {
        if (!lines[side]) return TL_OK;
        line.value = lines[side]->value;
        return tli_part_add(&merger->result, part, &line);
    }
    merger->value.count = 0;
    TLI_TRY((chunk ? tli_merge_chunk : tli_merge_row)(merger, own->trio, lines, like));
    TLI_TRY(tli_document_keep(&merger->result, &merger->value, &line.value));
    if (chunk && tli_all_zeros(line.value)) return TL_OK;
    return tli_part_add(&merger->result, part, &line);
}

static tl_status merge_defaults(tli_merger *merger, const tli_trio *trio) {
    tli_line rows[TLI_SIDES];
    const tli_line *lines[TLI_SIDES] = {0};
    for (int s = 0; s < TLI_SIDES; s++)
        if (trio->sides[s]) rows[s] = (tli_line){.value = trio->sides[s]->defaults}, lines[s] = &rows[s];
    merger->value.count = 0;
    TLI_TRY(tli_merge_row(merger, trio, lines, NULL));
    return tli_document_keep(&merger->result, &merger->value, &trio->result->defaults);
}

static tl_status merge_referrers(tli_merger *merger, const tli_trio *trio, size_t number) {
    const tli_part *part = trio->result;
    const unsigned char *refs[TL_MAX_REFS];
    tli_trio orders = {.result = part->refs[number].order};
    for (int s = 0; s < TLI_SIDES; s++)
        orders.sides[s] = tli_part_order(trio->sides[s], orders.result);
    for (uint32_t i = 0; i < part->lines.count; i++) {
        (void)tli_form_refs(&part->row, part->lines.data[i].value.data, refs);
        const tli_line edge = {part->lines.data[i].id, tli_stored_id(refs[number]), .rank = {i, i}};
        if (!tl_id_is_nil(edge.to)) TLI_TRY(tli_part_add(&merger->result, orders.result, &edge));
    }
    return tli_merge_lists(merger, &orders, 1);
}

tl_status tli_merge_lines(tli_merger *merger, const tli_trio *trio) {
    const tli_part *part = trio->result;
    line_merger own = {merger, trio, .alike = true};
    for (int s = 0; s < TLI_SIDES; s++) {
        own.alike &= !trio->sides[s] || tli_forms_alike(&trio->sides[s]->row, &part->row);
        for (int end = 0; end < 2; end++)
            if (tli_part_is_single(part, end))
                TLI_TRY(tli_lists_of(trio->sides[s], end, &merger->result.arena, &own.lists[end][s]));
    }
    if (part->kind != TL_GRID_TABLE) TLI_TRY(merge_defaults(merger, trio));
    for (int side = TLI_OURS; side < TLI_SIDES; side++) {
        for (size_t i = 0; trio->sides[side] && i < trio->sides[side]->lines.count; i++) {
            const tli_line *like = &trio->sides[side]->lines.data[i], *lines[TLI_SIDES];
            if (side == TLI_THEIRS && tli_part_find(trio->sides[TLI_OURS], like)) continue;
            for (int s = 0; s < TLI_SIDES; s++)
                lines[s] = s == side ? like : tli_part_find(trio->sides[s], like);
            TLI_TRY(merge_line(&own, lines, like));
        }
    }
    for (int end = 0; part->kind == TL_LINK_TABLE && end < 2; end++)
        TLI_TRY(tli_merge_lists(merger, trio, end));
    for (size_t i = 0; tli_part_has_rows(part) && i < part->row.refs; i++)
        if (part->refs[i].order) TLI_TRY(merge_referrers(merger, trio, i));
    return TL_OK;
}
