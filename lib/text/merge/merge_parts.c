// Merging the sets of tables, links and layers, and their descriptions.
#include "text/merge/merge.h"

static tl_status report(tli_merger *merger, const tli_part *const parts[TLI_SIDES], const char *cause) {
    tli_name_part(&merger->subject, parts[parts[TLI_OURS] ? TLI_OURS : TLI_THEIRS]);
    for (int s = 0; s < TLI_SIDES; s++) {
        if (!parts[s]) continue;
        tli_emit_part(&merger->shown[s], parts[s], true);
        tli_string_format(&merger->shown[s], "} with %zu line%s", parts[s]->lines.count,
                          parts[s]->lines.count == 1 ? "" : "s");
    }
    return tli_conflict(merger, "%s", cause);
}

// Whether a side has at most taken lines out of the base.
static bool adds_nothing(const tli_part *base, const tli_part *part) {
    bool same = base && tli_descriptions_equal(base, part);
    for (size_t i = 0; same && i < part->lines.count; i++) {
        const tli_line *twin = tli_part_find(base, &part->lines.data[i]);
        same = twin && tli_slices_equal(twin->value, part->lines.data[i].value);
    }
    return same;
}

static bool is_untouched(const tli_part *base, const tli_part *part) {
    return adds_nothing(base, part) && base->lines.count == part->lines.count;
}

// The entities of a record table go or stay with it.
static tl_status leave_to_winner(tli_merger *merger, tli_trio *trio) {
    for (int side = TLI_OURS; side < TLI_SIDES && !merger->trial.running; side++) {
        const tli_part *part = trio->sides[side];
        for (size_t i = 0; part && part->kind == TL_RECORD_TABLE && i < part->lines.count; i++)
            TLI_TRY((side == merger->winner ? tli_revive : tli_doom)(merger, part->lines.data[i].id));
    }
    trio->sides[TLI_BASE] = trio->sides[merger->loser] = NULL;
    return TL_OK;
}

// Only `side` has changed the part, by adding, replacing or dropping it whole.
static tl_status leave_to(tli_merger *merger, tli_trio *trio, int side) {
    const tli_part *any = trio->sides[trio->sides[TLI_OURS] ? TLI_OURS : TLI_THEIRS];
    if (side == merger->loser && !tli_admit(merger, (tli_change){any, .topic = TLI_PRESENCE}))
        return leave_to_winner(merger, trio);
    trio->sides[TLI_BASE] = trio->sides[tli_other_side(side)] = NULL;
    return TL_OK;
}

static tl_status choose_sides(tli_merger *merger, tli_trio *trio) {
    const tli_part *base = trio->sides[TLI_BASE], *ours = trio->sides[TLI_OURS],
                   *theirs = trio->sides[TLI_THEIRS];
    const int keeper = ours ? TLI_OURS : TLI_THEIRS;
    const char *cause;
    if (ours && theirs && tli_parts_comparable(ours, theirs)) {
        if (base && !tli_parts_comparable(base, ours)) trio->sides[TLI_BASE] = NULL;
        return TL_OK;
    }
    if (ours && theirs) {
        const int side = tli_three_way(false, is_untouched(base, ours), is_untouched(base, theirs));
        if (side != TLI_BASE) return leave_to(merger, trio, side);
        cause = "both changed it, and what they hold cannot be matched";
    } else {
        if (!base) return leave_to(merger, trio, keeper);
        if (adds_nothing(base, trio->sides[keeper])) return leave_to(merger, trio, tli_other_side(keeper));
        cause = ours ? "theirs dropped it, and ours changed it" : "ours dropped it, and theirs changed it";
    }
    TLI_TRY(report(merger, (const tli_part *[]){base, ours, theirs}, cause));
    return leave_to_winner(merger, trio);
}

static bool sizes_equal(const tli_part *a, const tli_part *b) {
    return a && b && a->grid.width == b->grid.width && a->grid.height == b->grid.height &&
           a->grid.depth == b->grid.depth;
}

// The size belongs to the grid, so a layer that one side adds follows a change that the other makes.
static tl_status merge_grid(tli_merger *merger, tli_part *layer) {
    const tli_part *any[TLI_SIDES] = {0};
    for (int s = 0; s < TLI_SIDES; s++)
        for (size_t i = 0; !any[s] && i < merger->sides[s].parts.count; i++)
            if (tli_texts_equal(merger->sides[s].parts.data[i]->grid.name, layer->grid.name))
                any[s] = merger->sides[s].parts.data[i];
    if (!any[TLI_OURS] || !any[TLI_THEIRS]) return TL_OK;
    const bool agreed = sizes_equal(any[TLI_OURS], any[TLI_THEIRS]);
    const int side = tli_three_way(agreed, sizes_equal(any[TLI_BASE], any[TLI_OURS]),
                                   sizes_equal(any[TLI_BASE], any[TLI_THEIRS]));
    const bool losers =
        side == merger->loser && !agreed && tli_admit(merger, (tli_change){any[side], .topic = TLI_THE_SIZE});
    layer->grid = any[losers ? merger->loser : merger->winner]->grid;
    if (side != TLI_BASE) return TL_OK;
    tli_string_format(&merger->subject, "grid %s", layer->grid.name);
    for (int s = 0; s < TLI_SIDES; s++)
        if (any[s])
            tli_string_format(&merger->shown[s], "%lu by %lu by %lu", (unsigned long)any[s]->grid.width,
                              (unsigned long)any[s]->grid.height, (unsigned long)any[s]->grid.depth);
    return tli_conflict(merger, "the sides give it different sizes");
}

static tl_status merge_description(tli_merger *merger, const tli_trio *trio) {
    const tli_part *const parts[] = {trio->sides[TLI_BASE], trio->sides[TLI_OURS], trio->sides[TLI_THEIRS]};
    tli_part *result = trio->result;
    if (!tli_merge_properties(merger, (tli_change){.part = parts[TLI_OURS]},
                              (const void *[]){parts[0], parts[1], parts[2]}, result))
        TLI_TRY(report(merger, parts, "the sides describe it differently"));
    const bool has_fields = result->kind <= TL_RESOURCE_TABLE && !result->raw;
    if (has_fields) TLI_TRY(tli_merge_fields(merger, trio));
    TLI_TRY(tli_part_finish(&merger->result, result));
    return has_fields ? tli_merge_indexes(merger, trio) : TL_OK;
}

tl_status tli_merge_part(tli_merger *merger, tli_trio *trio) {
    TLI_TRY(choose_sides(merger, trio));
    const tli_part *winner = trio->sides[merger->winner], *loser = trio->sides[merger->loser];
    if (!winner && !loser) return TL_OK;
    trio->result = tli_part_new(&merger->result, winner ? winner : loser);
    if (!trio->result) return TL_ERR_NOMEM;
    trio->result->defaults = (tli_slice){0};
    if (trio->result->kind == TL_GRID_TABLE) TLI_TRY(merge_grid(merger, trio->result));
    TLI_TRY(winner && loser ? merge_description(merger, trio)
                            : tli_part_finish(&merger->result, trio->result));
    return tli_document_add(&merger->result, trio->result);
}
