// Merging one row field by field, or one chunk cell by cell. A list or an array is one value.
#include "text/merge/merge.h"

// The way from a line to a value.
typedef struct step {
    const struct step *outer;
    const tli_form *form;
    tli_datum values[TLI_SIDES], preset;
} step;

typedef struct site {
    tli_merger *merger;
    const tli_trio *trio;
    const tli_line *line; // NULL: the defaults
    const tl_db *names;
    size_t cell;
} site;

static site site_of(tli_merger *merger, const tli_trio *trio, const tli_line *const lines[TLI_SIDES],
                    const tli_line *like) {
    return (site){merger, trio, like, merger->sides[lines[TLI_OURS] ? TLI_OURS : TLI_THEIRS].db, 0};
}

static void name_steps(tli_string *out, const step *at) {
    if (!at->outer || at->form->type == TLI_RAW) return;
    name_steps(out, at->outer);
    tli_string_format(out, ".%s", at->form->field->name);
}

static void show(const site *own, const step *at) {
    tli_merger *merger = own->merger;
    const tli_part *part = own->trio->result;
    if (!own->line) {
        tli_string_format(&merger->subject, "default of %s", part->name);
    } else if (part->kind == TL_GRID_TABLE) {
        tli_name_cell(&merger->subject, part, tli_line_cell(part, own->line, own->cell));
    } else {
        tli_name_line(&merger->subject, part, own->line, own->names);
    }
    name_steps(&merger->subject, at);
    for (int s = 0; s < TLI_SIDES; s++)
        if (at->values[s].form)
            (void)tli_emit_value(&merger->shown[s], at->values[s].form, at->values[s].data,
                                 merger->sides[s].db);
}

// The winner's value must not be lost, so the next round has a field that can hold it.
static tl_status make_room_for_winner(const site *own, const step *at) {
    return tli_withhold_field(own->merger, own->trio->result, at->values[own->merger->winner].form->field);
}

static bool same(tli_merger *merger, tli_datum a, tli_datum b) {
    return a.form && b.form && tli_datums_same(a, b, &merger->scratch);
}

// Whether a reference is null only because that side destroyed its target.
static bool was_emptied(const tli_merger *merger, const tli_datum values[TLI_SIDES], int side) {
    const tli_datum base = values[TLI_BASE], value = values[side];
    return base.form && value.form && base.form->type == TL_REF && value.form->type == TL_REF &&
           tli_form_is_null(value.form, value.data) && !tli_form_is_null(base.form, base.data) &&
           tli_is_real(merger, TLI_BASE, tli_stored_id(base.data)) &&
           !tli_is_real(merger, side, tli_stored_id(base.data));
}

static int choose(tli_merger *merger, const tli_datum values[TLI_SIDES]) {
    if (!values[TLI_OURS].form || !values[TLI_THEIRS].form)
        return values[TLI_OURS].form ? TLI_OURS : TLI_THEIRS;
    for (int side = TLI_OURS; side < TLI_SIDES; side++) {
        const int other = tli_other_side(side);
        if (was_emptied(merger, values, side) && (!same(merger, values[TLI_BASE], values[other]) ||
                                                  tli_survives(merger, tli_stored_id(values[TLI_BASE].data))))
            return other;
    }
    if (same(merger, values[TLI_OURS], values[TLI_THEIRS])) return merger->winner;
    return tli_three_way(false, same(merger, values[TLI_BASE], values[TLI_OURS]),
                         same(merger, values[TLI_BASE], values[TLI_THEIRS]));
}

static bool take(tli_merger *merger, const tli_form *form, tli_datum value) {
    return value.form && tli_datum_retype(&merger->value, form, value);
}

static tl_status merge_whole(const site *own, const step *at) {
    tli_merger *merger = own->merger;
    int side = choose(merger, at->values);
    if (side == TLI_BASE) {
        show(own, at), side = merger->winner;
        TLI_TRY(tli_conflict(merger, "both changed it"));
    }
    const tli_datum chosen = at->values[side], other = at->values[tli_other_side(side)];
    if (take(merger, at->form, chosen) || (same(merger, chosen, other) && take(merger, at->form, other)))
        return TL_OK;
    if (chosen.form) {
        show(own, at);
        TLI_TRY(tli_conflict(merger, "the value of %s does not fit the field as %s has changed it",
                             tli_side_name(side), tli_side_name(tli_other_side(side))));
        if (side == merger->winner) TLI_TRY(make_room_for_winner(own, at));
    }
    if (!take(merger, at->form, other) && !take(merger, at->form, at->values[TLI_BASE]) &&
        !take(merger, at->form, at->preset))
        tli_emit_blank(&merger->value, at->form);
    return TL_OK;
}

/* ---- Structs ---- */

// The three sides, and the defaults.
typedef struct members {
    tli_datum wholes[TLI_SIDES + 1];
    const unsigned char **places[TLI_SIDES + 1];
} members;

static bool is_struct(tli_datum value) {
    return value.form && value.form->type == TL_STRUCT && !tli_form_is_null(value.form, value.data);
}

static tl_status split(tli_merger *merger, const step *at, members *all) {
    for (int s = 0; s <= TLI_SIDES; s++) {
        const tli_datum whole = s < TLI_SIDES ? at->values[s] : at->preset;
        all->wholes[s] = is_struct(whole) ? whole : (tli_datum){0};
        all->places[s] = is_struct(whole) ? tli_datum_split(whole, &merger->passing) : NULL;
        if (is_struct(whole) && !all->places[s]) return TL_ERR_NOMEM;
    }
    return TL_OK;
}

static step step_into(const step *at, const members *all, const tli_form *whole, const tli_form *member) {
    step inner = {at, .form = member};
    for (int s = 0; s <= TLI_SIDES; s++) {
        const tli_form *own = all->wholes[s].form, *twin = own ? tli_form_match(own, whole, member) : NULL;
        if (twin)
            *(s < TLI_SIDES ? &inner.values[s] : &inner.preset) =
                (tli_datum){twin, all->places[s][twin - own->inner]};
    }
    return inner;
}

// What a field that the base has would hold on `side` if that had not touched it. In a new row it is the
// default.
static tli_datum untouched_value(const site *own, int side, const tl_field *field) {
    const tli_part *base = own->trio->sides[TLI_BASE], *part = own->trio->sides[side];
    if (!base || !own->line) return (tli_datum){0};
    const tli_line *old = tli_part_find(base, own->line);
    const tli_datum before =
        tli_datum_find((tli_datum){&base->row, old ? old->value.data : base->defaults.data}, field);
    if (old || !before.form) return before;
    return tli_datum_find((tli_datum){&part->row, part->defaults.data}, field);
}

static tl_status check_dropped(const site *own, const step *at, const members *all, int side) {
    const tli_form *whole = all->wholes[side].form;
    for (size_t i = 0; whole && i < whole->count; i++) {
        if (tli_form_match(at->form, whole, &whole->inner[i])) continue;
        const step inner = step_into(at, all, whole, &whole->inner[i]);
        tli_datum before = inner.values[TLI_BASE];
        if (!all->wholes[TLI_BASE].form) before = untouched_value(own, side, whole->inner[i].field);
        if (!before.form || same(own->merger, before, inner.values[side]) ||
            was_emptied(own->merger, inner.values, side))
            continue;
        show(own, &inner);
        TLI_TRY(tli_conflict(own->merger, "%s dropped the field, and %s changed this value",
                             tli_side_name(tli_other_side(side)), tli_side_name(side)));
        if (side == own->merger->winner) TLI_TRY(make_room_for_winner(own, &inner));
    }
    return TL_OK;
}

/* ---- References ---- */

static bool mentions(tli_datum value, tl_id id) {
    const unsigned char *refs[TL_MAX_REFS];
    for (size_t count = value.form ? tli_form_refs(value.form, value.data, refs) : 0; count--;)
        if (tl_id_equal(tli_stored_id(refs[count]), id)) return true;
    return false;
}

// A side that refers to a stand-in does not need the entity itself.
static bool is_content_with_stand_in(const tli_merger *merger, const step *at, tl_id id) {
    for (int side = TLI_OURS; side < TLI_SIDES; side++)
        if (tli_is_stand_in(merger, side, id) && mentions(at->values[side], id)) return true;
    return false;
}

// Reports the references in the value from `start` on whose targets do not survive. Sets `*lost` if one stays
// so.
static tl_status find_lost_targets(const site *own, const step *at, size_t start, bool *lost) {
    tli_merger *merger = own->merger;
    const unsigned char *refs[TL_MAX_REFS];
    TLI_TRY(tli_string_status(&merger->value));
    const size_t count = tli_form_refs(at->form, (unsigned char *)merger->value.data + start, refs);
    for (size_t i = 0; i < count; i++) {
        const tl_id target = tli_stored_id(refs[i]);
        if (tli_survives(merger, target) || is_content_with_stand_in(merger, at, target)) continue;
        show(own, at);
        TLI_TRY(tli_conflict_over_entity(merger, target));
        if (!tli_survives(merger, target)) *lost = true;
    }
    return TL_OK;
}

// The loser's reference to an entity that does not survive gives way to the winner's value. Where the winner
// has none, as in a new row, it leads to a stand-in.
static tl_status check_refs(const site *own, const step *at, size_t start) {
    tli_merger *merger = own->merger;
    tli_string *out = &merger->value;
    bool lost = false;
    TLI_TRY(find_lost_targets(own, at, start, &lost));
    const size_t end = out->count;
    if (lost && merger->desc->prefer && take(merger, at->form, at->values[merger->winner])) {
        TLI_TRY(tli_string_status(out));
        memmove(out->data + start, out->data + end, out->count - end);
        out->count -= end - start;
        TLI_TRY(find_lost_targets(own, at, start, &lost));
    }
    const unsigned char *refs[TL_MAX_REFS];
    for (size_t count = tli_form_refs(at->form, (unsigned char *)out->data + start, refs); count--;) {
        const tl_id target = tli_stored_id(refs[count]);
        if (tli_survives(merger, target)) continue;
        if (merger->has_stand_ins) {
            TLI_TRY(tl_table_set(merger->needed, target, NULL));
        } else {
            memset((unsigned char *)refs[count], 0, sizeof target);
        }
    }
    return TL_OK;
}

/* ---- Rows ---- */

static tl_status merge_leaf(const site *own, const step *at) {
    tli_merger *merger = own->merger;
    const size_t start = merger->value.count;
    step leaf = *at;
    if (at->outer && own->line && tli_is_pinned(merger, own->trio->result, own->line, at->form->field))
        leaf.values[TLI_BASE] = leaf.values[merger->loser] = (tli_datum){0};
    TLI_TRY(merge_whole(own, &leaf));
    return at->form->refs && own->line ? check_refs(own, &leaf, start) : TL_OK;
}

static tl_status merge_value(const site *own, const step *at) {
    tli_merger *merger = own->merger;
    bool by_member =
        at->form->type == TL_STRUCT && (at->values[TLI_OURS].form || at->values[TLI_THEIRS].form);
    for (int s = 0; s < TLI_SIDES; s++)
        by_member &= !at->values[s].form || is_struct(at->values[s]);
    if (!by_member) return merge_leaf(own, at);
    members all;
    TLI_TRY(split(merger, at, &all));
    if (at->form->nullable) tli_emit_fixed(&merger->value, 1, 1);
    for (size_t i = 0; i < at->form->count; i++) {
        step inner = step_into(at, &all, at->form, &at->form->inner[i]);
        if (!inner.values[TLI_BASE].form && all.wholes[TLI_BASE].form) inner.values[TLI_BASE] = inner.preset;
        TLI_TRY(merge_value(own, &inner));
    }
    TLI_TRY(check_dropped(own, at, &all, TLI_OURS));
    return check_dropped(own, at, &all, TLI_THEIRS);
}

static step first_step(const tli_trio *trio, const tli_line *const lines[TLI_SIDES]) {
    step row = {.form = &trio->result->row};
    for (int s = 0; s < TLI_SIDES; s++)
        if (lines[s]) row.values[s] = (tli_datum){&trio->sides[s]->row, lines[s]->value.data};
    return row;
}

tl_status tli_merge_row(tli_merger *merger, const tli_trio *trio, const tli_line *const lines[TLI_SIDES],
                        const tli_line *like) {
    const site own = site_of(merger, trio, lines, like);
    step row = first_step(trio, lines);
    if (like) row.preset = (tli_datum){row.form, trio->result->defaults.data};
    tli_arena_reset(&merger->passing);
    return merge_value(&own, &row);
}

tl_status tli_line_edited(tli_merger *merger, const tli_trio *trio, const tli_line *const lines[TLI_SIDES],
                          int side, bool *edited) {
    const tli_form *whole = &trio->sides[side]->row;
    step row = first_step(trio, lines);
    members all;
    row.preset = (tli_datum){whole, trio->sides[side]->defaults.data};
    tli_arena_reset(&merger->passing);
    TLI_TRY(split(merger, &row, &all));
    *edited = false;
    for (size_t i = 0; !*edited && i < whole->count; i++) {
        const step inner = step_into(&row, &all, whole, &whole->inner[i]);
        *edited = !same(merger, inner.values[TLI_BASE].form ? inner.values[TLI_BASE] : inner.preset,
                        inner.values[side]) &&
                  !was_emptied(merger, inner.values, side);
    }
    return TL_OK;
}

/* ---- Chunks ---- */

// Two sides cannot change one bit in different ways.
static void merge_bits(const site *own, const step *row, bool clipped) {
    const tli_part *layer = own->trio->result;
    uint64_t words[TLI_SIDES];
    for (int s = 0; s < TLI_SIDES; s++)
        words[s] = tli_fixed_at(row->values[s].data, 8);
    const uint64_t base = words[TLI_BASE];
    uint64_t merged = base ^ ((base ^ words[TLI_OURS]) | (base ^ words[TLI_THEIRS]));
    for (size_t bit = 0; clipped && bit < 64; bit++)
        if (!tli_layer_holds(layer, tli_line_cell(layer, own->line, 64 * own->cell + bit)))
            merged &= ~(UINT64_C(1) << bit);
    tli_emit_fixed(&own->merger->value, merged, 8);
}

tl_status tli_merge_chunk(tli_merger *merger, const tli_trio *trio, const tli_line *const lines[TLI_SIDES],
                          const tli_line *like) {
    const tli_part *layer = trio->result;
    const bool clipped = tli_is_pinned(merger, layer, like, NULL);
    for (site own = site_of(merger, trio, lines, like); own.cell < tli_chunk_cells(layer); own.cell++) {
        step cell = {.form = &layer->row};
        for (int s = 0; s < TLI_SIDES; s++)
            cell.values[s] = tli_chunk_datum(layer, lines[s], own.cell);
        if (tli_part_is_bits(layer)) {
            merge_bits(&own, &cell, clipped);
        } else if (clipped && !tli_layer_holds(layer, tli_line_cell(layer, like, own.cell))) {
            tli_emit_blank(&merger->value, cell.form);
        } else {
            TLI_TRY(merge_value(&own, &cell));
        }
    }
    return TL_OK;
}
