// What a merge does when its result breaks a rule. A rule that the loser brought in is left out, since it is
// the winner's lines that do not keep to it. Under one of the winner's, the loser's lines give way.
#include "text/merge/merge.h"

// What is to be repaired in one part.
typedef struct damage {
    bool keys, ends, cycles;
} damage;

typedef struct checker {
    tli_merger *merger;
    damage *damages; // by trio
    bool broken, withheld;
} checker;

static void show_line(tli_merger *merger, int side, const tli_part *part, const tli_line *line,
                      bool with_id) {
    const tli_part *own = tli_document_find(&merger->sides[side], part);
    const tli_line *twin = own && tli_parts_comparable(own, part) ? tli_part_find(own, line) : NULL;
    if (!twin) return;
    const tl_db *db = merger->sides[side].db;
    tli_string *out = &merger->shown[side];
    if (!merger->subject.count) tli_name_line(&merger->subject, own, twin, db);
    if (out->count) tli_emit_text(out, "; ");
    tli_name_line(out, own, twin, db);
    if (with_id) {
        tli_emit_text(out, " ");
        tli_emit_id(out, twin->id);
    }
    if (own->row.count || own->kind == TL_GRID_TABLE) {
        tli_emit_text(out, " ");
        tli_show_line(out, own, twin, db);
    }
}

tl_status tli_report_breach(tli_merger *merger, const tli_breach *breach) {
    for (int s = 0; s < TLI_SIDES; s++)
        for (size_t i = 0; i < breach->count; i++)
            show_line(merger, s, i ? breach->part : breach->first_part, breach->lines[i],
                      breach->rule == TLI_UNIQUE_KEY);
    if (breach->rule == TLI_ONE_LINE)
        return tli_conflict(merger, "it would be in both '%s' and '%s'", breach->first_part->name,
                            breach->part->name);
    tli_emit_breach(&merger->cause, breach);
    return tli_conflict(merger, ", once both sides' changes are made");
}

// Sets `*withheld` if the rule was the loser's.
static tl_status withhold_rule(tli_merger *merger, const tli_trio *trio, const tli_breach *breach,
                               bool *withheld) {
    const tli_part *winner = trio->sides[merger->winner];
    tli_change change = {.part = trio->result};
    bool winners = false;
    switch (breach->rule) {
    case TLI_UNIQUE_KEY:
        TLI_TRY(tli_is_winners_key(merger, trio, breach->key, &winners));
        *withheld = !winners;
        return winners ? TL_OK : tli_withhold_key(merger, trio, breach->key);
    case TLI_ONE_EDGE:
        if (winner && tli_part_is_single(winner, breach->side)) return TL_OK;
        change.topic = "kind";
        break;
    case TLI_NO_CYCLE:
        change.field = breach->ref ? breach->ref->field : NULL;
        change.topic = "acyclic";
        break;
    case TLI_INSIDE_GRID: change.topic = TLI_THE_SIZE; break;
    default: return TL_OK;
    }
    return tli_withhold(merger, change, withheld);
}

static tl_status on_breach(void *ctx, const tli_breach *breach) {
    checker *own = ctx;
    tli_merger *merger = own->merger;
    size_t number = 0;
    while (number < merger->trio_count && merger->trios[number].result != breach->part)
        number++;
    own->broken = true;
    if (!merger->desc->prefer || number == merger->trio_count) return tli_report_breach(merger, breach);

    bool withheld = false;
    TLI_TRY(withhold_rule(merger, &merger->trios[number], breach, &withheld));
    own->withheld |= withheld;
    if (withheld) return tli_report_breach(merger, breach);
    switch (breach->rule) {
    case TLI_UNIQUE_KEY: own->damages[number].keys = true; return TL_OK;
    case TLI_ONE_EDGE: own->damages[number].ends = true; return TL_OK;
    case TLI_NO_CYCLE: own->damages[number].cycles = true; return TL_OK;
    default:
        TLI_TRY(tli_report_breach(merger, breach));
        return tli_pin(merger, breach->part, breach->lines[0], NULL);
    }
}

// The search for cycles counts on there being one edge at a "one" end, so it waits for the next round.
static tl_status repair(tli_merger *merger, const tli_trio *trio, damage found) {
    const tli_part *part = trio->result;
    if (found.ends) return tli_repair_ends(merger, trio);
    if (found.keys) return tli_repair_keys(merger, trio);
    if (!found.cycles) return TL_OK;
    if (part->kind == TL_LINK_TABLE) return tli_repair_cycles(merger, trio, NULL);
    for (size_t i = 0; i < part->row.refs; i++)
        if (part->refs[i].field->acyclic) TLI_TRY(tli_repair_cycles(merger, trio, &part->refs[i]));
    return TL_OK;
}

tl_status tli_merge_check(tli_merger *merger) {
    checker own = {merger,
                   .damages = tli_arena_array(&merger->result.arena, merger->trio_count, sizeof(damage))};
    if (!own.damages) return TL_ERR_NOMEM;
    TLI_TRY(tli_document_check(&merger->result, true, on_breach, &own));
    if (!own.broken || !merger->desc->prefer) return TL_OK;
    // Without a rule that has just been withheld, less may need repair.
    for (size_t i = 0; i < merger->trio_count && !own.withheld; i++)
        TLI_TRY(repair(merger, &merger->trios[i], own.damages[i]));
    if (merger->again) return TL_OK;
    return TLI_FAIL(TL_ERR_CONFLICT,
                    "cannot merge: leaving out changes of %s does not settle the last conflict",
                    tli_side_name(merger->loser));
}
