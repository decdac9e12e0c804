// Merging one row field by field, or one chunk cell by cell. An array is one value, and so is a list or a
// JSON value that inside.c cannot merge.
//
// The merged bytes are appended to `merger->value`, in the result's form.
#include "text/merge/merge.h"

// The line that is being merged.
typedef struct value_merger {
    tli_merger *merger;
    const tli_part_versions *part;
    const tli_line *line; // NULL for the part's defaults
    const tl_db *names;   // names the line in conflicts
    size_t cell;          // in a chunk
} value_merger;

// One value in that line: the whole row or cell, or a member at any depth.
typedef struct value_versions {
    const struct value_versions *parent; // the struct that holds it, or NULL
    const tli_form *form;                // in the result
    tli_datum sides[TLI_SIDES];          // absent where a side lacks the line or the field
    tli_datum default_value;             // absent in a chunk, and while the defaults are being merged
} value_versions;

static value_merger value_merger_for(tli_merger *merger, const tli_part_versions *part,
                                     const tli_line *const lines[TLI_SIDES], const tli_line *line) {
    TLI_ASSERT(lines[TLI_OURS] || lines[TLI_THEIRS]);
    const int side = lines[TLI_OURS] ? TLI_OURS : TLI_THEIRS;
    return (value_merger){.merger = merger, .part = part, .line = line, .names = merger->sides[side].db};
}

/* ---- Conflicts ---- */

static void emit_path(tli_string *out, const value_versions *value) {
    if (!value->parent || value->form->type == TLI_RAW) return;
    emit_path(out, value->parent);
    tli_string_format(out, ".%s", value->form->field->name);
}

// Fills in the subject of the next conflict.
static void name_value(const value_merger *context, const value_versions *value) {
    tli_merger *merger = context->merger;
    const tli_part *part = context->part->result;
    if (!context->line) {
        tli_string_format(&merger->subject, "default of %s", part->name);
    } else if (part->kind == TL_GRID_TABLE) {
        tli_name_cell(&merger->subject, part, tli_line_cell(part, context->line, context->cell));
    } else {
        tli_name_line(&merger->subject, part, context->line, context->names);
    }
    emit_path(&merger->subject, value);
}

// The same, with each side's version of it.
static void show_value(const value_merger *context, const value_versions *value) {
    tli_merger *merger = context->merger;
    name_value(context, value);
    for (int s = 0; s < TLI_SIDES; s++) {
        const tli_datum version = value->sides[s];
        if (version.form)
            (void)tli_emit_value(&merger->shown[s], version.form, version.data, merger->sides[s].db);
    }
}

// The winner's value must not be lost, so the next round gets a field that can hold it.
static tl_status restore_winners_field(const value_merger *context, const value_versions *value) {
    const tli_form *form = value->sides[context->merger->winner].form;
    TLI_ASSUME(form);
    return tli_reject_field_changes(context->merger, context->part->result, form->field);
}

/* ---- Values that are taken whole ---- */

// An absent value is the same as no other.
static bool same(tli_merger *merger, tli_datum a, tli_datum b) {
    return a.form && b.form && tli_datums_same(a, b, &merger->scratch);
}

static bool cleared_by_destroy(const tli_merger *merger, const value_versions *value, int side) {
    return tli_cleared_by_destroy(merger, side, value->sides[TLI_BASE], value->sides[side]);
}

// The side whose value to take, or TLI_NEITHER for a conflict.
static int choose_side(tli_merger *merger, const value_versions *value) {
    const tli_datum base = value->sides[TLI_BASE];
    const tli_datum ours = value->sides[TLI_OURS];
    const tli_datum theirs = value->sides[TLI_THEIRS];
    if (!ours.form) return TLI_THEIRS;
    if (!theirs.form) return TLI_OURS;
    // A reference that a destroy has cleared is no edit: it yields to a new target, or to a revived one.
    for (int side = TLI_OURS; side < TLI_SIDES; side++) {
        const int other = tli_other_side(side);
        if (!cleared_by_destroy(merger, value, side) || base.form->type != TL_REF) continue;
        if (!same(merger, base, value->sides[other]) || tli_survives(merger, tli_stored_id(base.data)))
            return other;
    }
    if (same(merger, ours, theirs)) return merger->winner;
    return tli_three_way(false, same(merger, base, ours), same(merger, base, theirs));
}

// Appends a value in the result's form. Returns false, and appends nothing, if it is absent or does not fit.
static bool try_append(tli_merger *merger, const tli_form *form, tli_datum version) {
    return version.form && tli_datum_retype(&merger->value, form, version);
}

typedef struct json_value {
    const value_merger *context;
    const value_versions *value;
} json_value;

static tl_status report_member(void *ctx, const char *path, const tli_slice versions[TLI_SIDES]) {
    const json_value *json = ctx;
    tli_merger *merger = json->context->merger;
    name_value(json->context, json->value);
    tli_emit_text(&merger->subject, path);
    for (int s = 0; s < TLI_SIDES; s++)
        if (versions[s].data) tli_emit(&merger->shown[s], versions[s].data, versions[s].size);
    return tli_report_conflict(merger, "both changed it");
}

static tl_status merge_inside(const value_merger *context, const value_versions *value, bool *merged) {
    const tli_form *holder = value->parent ? value->parent->form : NULL;
    return tli_merge_inside(context->merger, holder, value->form, value->sides, report_member,
                            &(json_value){context, value}, merged);
}

static tl_status append_chosen(const value_merger *context, const value_versions *value) {
    tli_merger *merger = context->merger;
    int side = choose_side(merger, value);
    if (side == TLI_NEITHER) {
        bool merged;
        TLI_TRY(merge_inside(context, value, &merged));
        if (merged) return TL_OK;
        show_value(context, value);
        TLI_TRY(tli_report_conflict(merger, "both changed it"));
        side = merger->winner;
    }
    const tli_datum chosen = value->sides[side];
    const tli_datum other = value->sides[tli_other_side(side)];
    if (try_append(merger, value->form, chosen)) return TL_OK;
    if (same(merger, chosen, other) && try_append(merger, value->form, other)) return TL_OK;
    if (chosen.form) {
        show_value(context, value);
        TLI_TRY(tli_report_conflict(merger, "the value of %s does not fit the field as %s has changed it",
                                    tli_side_name(side), tli_side_name(tli_other_side(side))));
        if (side == merger->winner) TLI_TRY(restore_winners_field(context, value));
    }
    if (try_append(merger, value->form, other)) return TL_OK;
    if (try_append(merger, value->form, value->sides[TLI_BASE])) return TL_OK;
    if (try_append(merger, value->form, value->default_value)) return TL_OK;
    tli_emit_blank(&merger->value, value->form);
    return TL_OK;
}

/* ---- References in such a value. It has just been appended, from the offset `start` on. ---- */

typedef struct target_walk {
    const value_merger *context;
    const value_versions *value;
    tli_datum appended;
    int side;  // for clear_again()
    bool lost; // a target neither survives nor has been revived
} target_walk;

static tl_status walk_appended(target_walk *walk, size_t start, tli_datum_visit *visit) {
    const tli_string *out = &walk->context->merger->value;
    TLI_TRY(tli_string_status(out));
    walk->appended = (tli_datum){walk->value->form, (const unsigned char *)out->data + start};
    TLI_ASSERT(tli_datum_bytes(walk->appended).size == out->count - start);
    return tli_datum_each_ref(walk->appended, visit, walk);
}

static void clear_appended(tli_datum ref) {
    memset((unsigned char *)ref.data, 0, ref.form->size); // in `merger->value`
}

// A side that refers to a stand-in does not need the entity itself.
static bool stand_in_suffices(const tli_merger *merger, const value_versions *value, tl_id id) {
    for (int side = TLI_OURS; side < TLI_SIDES; side++)
        if (tli_side_has_stand_in(merger, side, id) && tli_datum_count_refs(value->sides[side], NULL, id))
            return true;
    return false;
}

// Repeats what a destroy did on one side, unless the other has made more references to the same target.
static tl_status clear_again(void *ctx, tli_datum ref) {
    const target_walk *walk = ctx;
    const tli_merger *merger = walk->context->merger;
    const tl_id target = tli_stored_id(ref.data);
    if (tli_survives(merger, target) || stand_in_suffices(merger, walk->value, target)) return TL_OK;
    if (!tli_side_deleted_entity(merger, walk->side, target)) return TL_OK;
    const size_t before = tli_datum_count_refs(walk->value->sides[TLI_BASE], NULL, target);
    if (tli_datum_count_refs(walk->appended, NULL, target) <= before) clear_appended(ref);
    return TL_OK;
}

static tl_status report_lost_target(void *ctx, tli_datum ref) {
    target_walk *walk = ctx;
    tli_merger *merger = walk->context->merger;
    const tl_id target = tli_stored_id(ref.data);
    if (tli_survives(merger, target) || stand_in_suffices(merger, walk->value, target)) return TL_OK;
    show_value(walk->context, walk->value);
    TLI_TRY(tli_report_lost_entity(merger, target));
    if (!tli_survives(merger, target)) walk->lost = true;
    return TL_OK;
}

// For a target that does not survive. Without stand-ins, the reference becomes null.
static tl_status request_stand_in(void *ctx, tli_datum ref) {
    const target_walk *walk = ctx;
    tli_merger *merger = walk->context->merger;
    const tl_id target = tli_stored_id(ref.data);
    if (tli_survives(merger, target)) return TL_OK;
    if (merger->has_stand_ins) return tl_table_set(merger->needed_stand_ins, target, NULL);
    clear_appended(ref);
    return TL_OK;
}

// The loser's reference to an entity that does not survive is replaced by the winner's value. Where the
// winner has none, as in a new row, it leads to a stand-in.
static tl_status repair_refs(const value_merger *context, const value_versions *value, size_t start) {
    tli_merger *merger = context->merger;
    tli_string *out = &merger->value;
    target_walk walk = {.context = context, .value = value};
    TLI_TRY(walk_appended(&walk, start, report_lost_target));
    const size_t end = out->count;
    if (walk.lost && tli_settles_conflicts(merger) &&
        try_append(merger, value->form, value->sides[merger->winner])) {
        TLI_TRY(tli_string_status(out));
        memmove(out->data + start, out->data + end, out->count - end);
        out->count -= end - start;
        TLI_TRY(walk_appended(&walk, start, report_lost_target));
    }
    return walk_appended(&walk, start, request_stand_in);
}

// For a value with many references. A side whose destroys have only cleared some has not edited it: the value
// is chosen as if that side had the base's, and those references are then cleared in it.
static tl_status append_with_destroys(const value_merger *context, const value_versions *value) {
    const size_t start = context->merger->value.count;
    value_versions edits = *value;
    bool cleared[TLI_SIDES] = {false};
    for (int side = TLI_OURS; side < TLI_SIDES; side++) {
        cleared[side] = cleared_by_destroy(context->merger, value, side);
        if (cleared[side]) edits.sides[side] = value->sides[TLI_BASE];
    }
    // A side may also have added items beside those that it has cleared, and a target may have been revived.
    bool by_item = false;
    if (context->merger->any_revived || choose_side(context->merger, &edits) == TLI_NEITHER)
        TLI_TRY(merge_inside(context, &edits, &by_item));
    if (!by_item) TLI_TRY(append_chosen(context, &edits));
    for (int side = TLI_OURS; side < TLI_SIDES; side++) {
        target_walk walk = {.context = context, .value = value, .side = side};
        if (cleared[side] || by_item) TLI_TRY(walk_appended(&walk, start, clear_again));
    }
    return TL_OK;
}

static tl_status merge_whole(const value_merger *context, const value_versions *value) {
    tli_merger *merger = context->merger;
    const size_t start = merger->value.count;
    value_versions considered = *value;
    const bool is_field_of_row = value->parent && context->line;
    if (is_field_of_row && tli_is_pinned(merger, context->part->result, context->line, value->form->field)) {
        considered.sides[TLI_BASE] = (tli_datum){0};
        considered.sides[merger->loser] = (tli_datum){0};
    }
    if (!value->form->has_refs || !context->line) return append_chosen(context, &considered);
    if (value->form->inner) {
        TLI_TRY(append_with_destroys(context, &considered));
    } else {
        TLI_TRY(append_chosen(context, &considered));
    }
    return repair_refs(context, &considered, start);
}

/* ---- Structs, member by member ---- */

// One version of a struct, with the start of each member. All zeros if it is absent, null or not a struct.
typedef struct split_struct {
    const tli_form *form;
    const unsigned char **members;
} split_struct;

typedef struct struct_versions {
    const value_versions *value;
    split_struct sides[TLI_SIDES];
    split_struct default_value;
} struct_versions;

static tl_status split_version(tli_merger *merger, tli_datum version, split_struct *split) {
    *split = (split_struct){0};
    if (!tli_datum_is_struct(version)) return TL_OK;
    split->form = version.form;
    split->members = tli_datum_split(version, &merger->temporary);
    return split->members ? TL_OK : TL_ERR_NOMEM;
}

static tl_status split_versions(tli_merger *merger, const value_versions *value, struct_versions *split) {
    split->value = value;
    for (int s = 0; s < TLI_SIDES; s++)
        TLI_TRY(split_version(merger, value->sides[s], &split->sides[s]));
    return split_version(merger, value->default_value, &split->default_value);
}

// The value in `split` of the field that is `member` of `parent`; or absent.
static tli_datum find_member(const split_struct *split, const tli_form *parent, const tli_form *member) {
    if (!split->form) return (tli_datum){0};
    const tli_form *found = tli_form_match(split->form, parent, member);
    if (!found) return (tli_datum){0};
    return (tli_datum){found, split->members[found - split->form->inner]};
}

// Every version of member `number` of `parent`, which is the struct's form in the result or on one side.
static value_versions member_versions(const struct_versions *split, const tli_form *parent, size_t number) {
    TLI_ASSERT(parent->type == TL_STRUCT && number < parent->count);
    value_versions member = {.parent = split->value, .form = &parent->inner[number]};
    for (int s = 0; s < TLI_SIDES; s++)
        member.sides[s] = find_member(&split->sides[s], parent, member.form);
    member.default_value = find_member(&split->default_value, parent, member.form);
    return member;
}

// What a field that the base has would hold on `side` if that had not edited it. In a new row, that is the
// side's default. Absent if the base lacks the field.
static tli_datum unedited_value(const value_merger *context, int side, const tl_field *field) {
    const tli_part *base = context->part->sides[TLI_BASE];
    const tli_part *version = context->part->sides[side];
    if (!base || !context->line) return (tli_datum){0};
    const tli_line *old = tli_part_find(base, context->line);
    if (old) return tli_datum_find((tli_datum){&base->row, old->value.data}, field);
    const tli_datum in_base = tli_datum_find((tli_datum){&base->row, base->defaults.data}, field);
    if (!in_base.form) return in_base;
    return tli_datum_find((tli_datum){&version->row, version->defaults.data}, field);
}

// Reports the edits that `side` has made to members which the result does not have.
static tl_status report_dropped_edits(const value_merger *context, const struct_versions *split, int side) {
    tli_merger *merger = context->merger;
    const tli_form *form = split->sides[side].form;
    if (!form) return TL_OK;
    for (size_t i = 0; i < form->count; i++) {
        if (tli_form_match(split->value->form, form, &form->inner[i])) continue;
        const value_versions member = member_versions(split, form, i);
        tli_datum before = member.sides[TLI_BASE];
        if (!split->sides[TLI_BASE].form) before = unedited_value(context, side, form->inner[i].field);
        if (!before.form || same(merger, before, member.sides[side])) continue;
        if (cleared_by_destroy(merger, &member, side)) continue;
        show_value(context, &member);
        TLI_TRY(tli_report_conflict(merger, "%s dropped the field, and %s changed this value",
                                    tli_side_name(tli_other_side(side)), tli_side_name(side)));
        if (side == merger->winner) TLI_TRY(restore_winners_field(context, &member));
    }
    return TL_OK;
}

// That needs a struct in the result, and a struct that is not null on each side that has the value.
static bool merges_by_member(const value_versions *value) {
    if (value->form->type != TL_STRUCT) return false;
    if (!value->sides[TLI_OURS].form && !value->sides[TLI_THEIRS].form) return false;
    for (int s = 0; s < TLI_SIDES; s++)
        if (value->sides[s].form && !tli_datum_is_struct(value->sides[s])) return false;
    return true;
}

// A struct that was null and that both sides have filled started with the defaults of its members.
static tl_status fill_null_base(tli_merger *merger, value_versions *value) {
    const tli_datum base = value->sides[TLI_BASE];
    if (!base.form || base.form->type != TL_STRUCT || !tli_form_is_null(base.form, base.data)) return TL_OK;
    if (value->form->type != TL_STRUCT) return TL_OK;
    if (!tli_datum_is_struct(value->sides[TLI_OURS]) || !tli_datum_is_struct(value->sides[TLI_THEIRS]))
        return TL_OK;
    tli_string bytes = {.allocator = tli_arena_allocator(&merger->temporary)};
    tli_emit_fixed(&bytes, 1, 1); // not null
    for (size_t i = 0; i < base.form->count; i++)
        if (!tli_emit_default(&bytes, &base.form->inner[i])) return TL_OK;
    value->sides[TLI_BASE].data = (const unsigned char *)bytes.data;
    return tli_string_status(&bytes);
}

// A field that has been added started with its default in the rows that were there. The row of defaults has
// none for the members of a struct that is null in it.
static tl_status fill_added_base(const value_merger *context, value_versions *member) {
    member->sides[TLI_BASE] = member->default_value;
    if (member->default_value.form || !context->line) return TL_OK;
    tli_string bytes = {.allocator = tli_arena_allocator(&context->merger->temporary)};
    if (tli_emit_default(&bytes, member->form))
        member->sides[TLI_BASE] = (tli_datum){member->form, (const unsigned char *)bytes.data};
    return tli_string_status(&bytes);
}

static tl_status merge_value(const value_merger *context, const value_versions *value) {
    tli_merger *merger = context->merger;
    if (!merges_by_member(value)) return merge_whole(context, value);
    struct_versions split;
    TLI_TRY(split_versions(merger, value, &split));
    if (value->form->nullable) tli_emit_fixed(&merger->value, 1, 1); // not null
    for (size_t i = 0; i < value->form->count; i++) {
        value_versions member = member_versions(&split, value->form, i);
        if (split.sides[TLI_BASE].form && !member.sides[TLI_BASE].form)
            TLI_TRY(fill_added_base(context, &member));
        TLI_TRY(fill_null_base(merger, &member));
        if (!value->parent) TLI_TRY(tli_translate_keys(merger, member.form, member.sides));
        TLI_TRY(merge_value(context, &member));
    }
    TLI_TRY(report_dropped_edits(context, &split, TLI_OURS));
    return report_dropped_edits(context, &split, TLI_THEIRS);
}

/* ---- Rows ---- */

static value_versions row_versions(const tli_part_versions *part, const tli_line *const lines[TLI_SIDES]) {
    TLI_ASSERT(part->result->kind != TL_GRID_TABLE);
    value_versions row = {.form = &part->result->row};
    for (int s = 0; s < TLI_SIDES; s++)
        if (lines[s]) row.sides[s] = (tli_datum){&part->sides[s]->row, lines[s]->value.data};
    return row;
}

tl_status tli_merge_row(tli_merger *merger, const tli_part_versions *part,
                        const tli_line *const lines[TLI_SIDES], const tli_line *line) {
    const value_merger context = value_merger_for(merger, part, lines, line);
    value_versions row = row_versions(part, lines);
    if (line) {
        TLI_ASSERT(part->result->defaults.data); // they are merged first
        row.default_value = (tli_datum){row.form, part->result->defaults.data};
    }
    tli_arena_reset(&merger->temporary);
    return merge_value(&context, &row);
}

tl_status tli_line_edited(tli_merger *merger, const tli_part_versions *part,
                          const tli_line *const lines[TLI_SIDES], int side, bool *edited) {
    TLI_ASSERT(lines[TLI_BASE] && lines[side]);
    const tli_form *form = &part->sides[side]->row;
    value_versions row = row_versions(part, lines);
    row.default_value = (tli_datum){form, part->sides[side]->defaults.data};
    tli_arena_reset(&merger->temporary);
    struct_versions split;
    TLI_TRY(split_versions(merger, &row, &split));
    *edited = false;
    for (size_t i = 0; i < form->count && !*edited; i++) {
        value_versions field = member_versions(&split, form, i);
        if (same(merger, field.sides[TLI_BASE], field.sides[side])) continue;
        TLI_TRY(tli_translate_keys(merger, field.form, field.sides));
        const tli_datum before = field.sides[TLI_BASE].form ? field.sides[TLI_BASE] : field.default_value;
        *edited = !same(merger, before, field.sides[side]) && !cleared_by_destroy(merger, &field, side);
    }
    return TL_OK;
}

/* ---- Chunks ---- */

// Merges a word of 64 bits. There is no conflict: two sides cannot change one bit in different ways.
static void merge_bits(const value_merger *context, const value_versions *word, bool clipped) {
    const tli_part *layer = context->part->result;
    const uint64_t base = tli_fixed_at(word->sides[TLI_BASE].data, 8);
    const uint64_t flipped_by_ours = base ^ tli_fixed_at(word->sides[TLI_OURS].data, 8);
    const uint64_t flipped_by_theirs = base ^ tli_fixed_at(word->sides[TLI_THEIRS].data, 8);
    uint64_t merged = base ^ (flipped_by_ours | flipped_by_theirs);
    if (clipped) {
        for (size_t bit = 0; bit < 64; bit++) {
            const tl_cell cell = tli_line_cell(layer, context->line, 64 * context->cell + bit);
            if (!tli_layer_holds(layer, cell)) merged &= ~(UINT64_C(1) << bit);
        }
    }
    tli_emit_fixed(&context->merger->value, merged, 8);
}

tl_status tli_merge_chunk(tli_merger *merger, const tli_part_versions *layer,
                          const tli_line *const lines[TLI_SIDES], const tli_line *line) {
    const tli_part *result = layer->result;
    TLI_ASSERT(result->kind == TL_GRID_TABLE);
    const bool clipped = tli_is_pinned(merger, result, line, NULL); // it loses its cells outside the grid
    value_merger context = value_merger_for(merger, layer, lines, line);
    for (size_t i = 0; i < tli_chunk_cells(result); i++) {
        context.cell = i;
        value_versions cell = {.form = &result->row};
        for (int s = 0; s < TLI_SIDES; s++)
            cell.sides[s] = tli_chunk_datum(result, lines[s], i);
        if (tli_part_is_bits(result)) {
            merge_bits(&context, &cell, clipped);
        } else if (clipped && !tli_layer_holds(result, tli_line_cell(result, line, i))) {
            tli_emit_blank(&merger->value, cell.form);
        } else {
            TLI_TRY(merge_value(&context, &cell));
        }
    }
    return TL_OK;
}
