// tl_db_diff(): the differences between two databases, by field, edge and cell.
//
// Most functions take a pair of things, one for each side. Where a side lacks the thing, its half of the pair
// is NULL.
#include <taula/text.h>

#include "text/diff/diff.h"

enum { BEFORE, AFTER, SIDES };

typedef struct diff_state {
    tli_document sides[SIDES];
    tl_status (*found)(const tl_difference *difference, void *ctx);
    void *ctx;
    tli_string subject, shown[SIDES]; // the next difference
    tli_string scratch;               // for comparisons
    tli_arena temporary;              // emptied for each line
} diff_state;

static int other_side(int side) {
    return side == BEFORE ? AFTER : BEFORE;
}

/* ---- Reporting ---- */

static tli_string *new_subject(diff_state *diff) {
    diff->subject.count = 0;
    return &diff->subject;
}

// Reports the subject, with the text in `shown` for each side that has it. Empties `shown`.
static tl_status report(diff_state *diff, bool in_before, bool in_after) {
    TLI_ASSERT(in_before || in_after);
    tl_difference difference = {.subject = tli_string_text(&diff->subject)};
    if (in_before) difference.before = tli_string_text(&diff->shown[BEFORE]);
    if (in_after) difference.after = tli_string_text(&diff->shown[AFTER]);
    for (int side = 0; side < SIDES; side++) {
        TLI_TRY(tli_string_status(&diff->shown[side]));
        diff->shown[side].count = 0;
    }
    TLI_TRY(tli_string_status(&diff->subject));
    return diff->found(&difference, diff->ctx);
}

static bool shown_alike(diff_state *diff) {
    return strcmp(tli_string_text(&diff->shown[BEFORE]), tli_string_text(&diff->shown[AFTER])) == 0;
}

static tl_status report_if_different(diff_state *diff, bool in_before, bool in_after) {
    if (!in_before || !in_after || !shown_alike(diff)) return report(diff, in_before, in_after);
    diff->shown[BEFORE].count = 0;
    diff->shown[AFTER].count = 0;
    return tli_string_status(&diff->shown[BEFORE]);
}

/* ---- Descriptions ---- */

// The default of the row's member with this number.
static tli_datum default_of(const tli_part *part, size_t number) {
    TLI_ASSERT(number < part->row.count);
    const unsigned char *at = part->defaults.data;
    for (size_t i = 0; i < number; i++)
        at = tli_form_skip(&part->row.inner[i], at);
    return (tli_datum){&part->row.inner[number], at};
}

// `numbers` are the field's positions, or SIZE_MAX on a side that lacks it.
static tl_status diff_field(diff_state *diff, tli_part *const parts[SIDES], const size_t numbers[SIDES]) {
    const int latest = numbers[AFTER] != SIZE_MAX ? AFTER : BEFORE;
    tli_string_format(new_subject(diff), "field %s.%s", parts[latest]->name,
                      parts[latest]->fields[numbers[latest]].name);
    for (int side = 0; side < SIDES; side++) {
        const size_t number = numbers[side];
        if (number == SIZE_MAX) continue;
        tli_emit_field(&diff->shown[side], &parts[side]->fields[number], default_of(parts[side], number));
    }
    return report_if_different(diff, numbers[BEFORE] != SIZE_MAX, numbers[AFTER] != SIZE_MAX);
}

static tl_status diff_fields(diff_state *diff, tli_part *const parts[SIDES]) {
    bool reordered = false;
    for (int side = 0; side < SIDES; side++) {
        if (!parts[side]) continue;
        const int other = other_side(side);
        size_t last_match = 0;
        for (size_t i = 0; i < parts[side]->field_count; i++) {
            size_t numbers[SIDES] = {SIZE_MAX, SIZE_MAX};
            numbers[side] = i;
            if (parts[other])
                numbers[other] = tli_field_match(parts[other]->row.field, parts[side]->row.field, i);
            if (numbers[other] != SIZE_MAX) {
                if (numbers[other] < last_match) reordered = true;
                last_match = numbers[other];
                if (side == BEFORE) continue; // it has its turn on the other side
            }
            TLI_TRY(diff_field(diff, parts, numbers));
        }
    }
    if (!reordered) return TL_OK;
    TLI_ASSUME(parts[BEFORE] && parts[AFTER]);
    tli_string_format(new_subject(diff), "order of the fields of %s", parts[AFTER]->name);
    for (int side = 0; side < SIDES; side++)
        tli_show_field_order(&diff->shown[side], parts[side]->row.field);
    return report(diff, true, true);
}

static tl_status diff_indexes(diff_state *diff, tli_part *const parts[SIDES]) {
    for (int side = 0; side < SIDES; side++) {
        const tli_part *part = parts[side];
        if (!part) continue;
        for (size_t i = 0; i < part->index_count; i++) {
            if (tli_part_has_index(parts[other_side(side)], &part->indexes[i])) continue;
            tli_string_format(new_subject(diff), "index of %s", part->name);
            tli_emit_index(&diff->shown[side], &part->indexes[i]);
            TLI_TRY(report(diff, side == BEFORE, side == AFTER));
        }
    }
    return TL_OK;
}

static tl_status diff_descriptions(diff_state *diff, tli_part *const parts[SIDES]) {
    tli_name_part(new_subject(diff), parts[AFTER] ? parts[AFTER] : parts[BEFORE]);
    for (int side = 0; side < SIDES; side++)
        if (parts[side]) tli_emit_part_summary(&diff->shown[side], parts[side]);
    TLI_TRY(report_if_different(diff, parts[BEFORE] != NULL, parts[AFTER] != NULL));
    TLI_TRY(diff_fields(diff, parts));
    return diff_indexes(diff, parts);
}

/* ---- Values. The subject already names them. ---- */

static tl_status diff_members(diff_state *diff, const tli_datum structs[SIDES], tli_part *const parts[SIDES]);

static bool is_ref(tli_datum value) {
    return value.form && value.form->type == TL_REF;
}

static tl_status diff_values(diff_state *diff, const tli_datum values[SIDES]) {
    const tli_datum before = values[BEFORE];
    const tli_datum after = values[AFTER];
    if (tli_datum_is_struct(before) && tli_datum_is_struct(after)) return diff_members(diff, values, NULL);
    if (before.form && after.form && tli_datums_same(before, after, &diff->scratch)) return TL_OK;
    TLI_TRY(tli_string_status(&diff->scratch));
    for (int side = 0; side < SIDES; side++) {
        const tli_datum value = values[side];
        if (value.form)
            (void)tli_emit_value(&diff->shown[side], value.form, value.data, diff->sides[side].db);
    }
    // Two targets may have the same name. Their ids then tell them apart.
    if (is_ref(before) && is_ref(after) && shown_alike(diff)) {
        for (int side = 0; side < SIDES; side++) {
            tli_emit_text(&diff->shown[side], " ");
            tli_emit_id(&diff->shown[side], tli_stored_id(values[side].data));
        }
    }
    return report(diff, before.form != NULL, after.form != NULL);
}

static tl_status diff_member(diff_state *diff, const tli_form *member, const tli_datum values[SIDES]) {
    const size_t length = diff->subject.count;
    if (member->type != TLI_RAW) {
        tli_emit_text(&diff->subject, ".");
        tli_emit_text(&diff->subject, member->field->name);
    }
    TLI_TRY(diff_values(diff, values));
    diff->subject.count = length;
    return TL_OK;
}

// `parts` is given for whole rows, and NULL for structs inside them. A field that has been added or dropped
// is reported only for the rows in which it does not have its default.
static tl_status diff_members(diff_state *diff, const tli_datum structs[SIDES],
                              tli_part *const parts[SIDES]) {
    TLI_ASSUME(structs[BEFORE].form && structs[AFTER].form);
    const unsigned char **starts[SIDES];
    for (int side = 0; side < SIDES; side++) {
        starts[side] = tli_datum_split(structs[side], &diff->temporary);
        if (!starts[side]) return TL_ERR_NOMEM;
    }
    for (int side = 0; side < SIDES; side++) {
        const int other = other_side(side);
        const tli_form *form = structs[side].form;
        const tli_form *other_form = structs[other].form;
        for (size_t i = 0; i < form->count; i++) {
            const tli_form *member = &form->inner[i];
            const tli_form *match = tli_form_match(other_form, form, member);
            tli_datum values[SIDES] = {{0}};
            values[side] = (tli_datum){member, starts[side][i]};
            if (match) {
                if (side == BEFORE) continue; // it has its turn on the other side
                values[other] = (tli_datum){match, starts[other][match - other_form->inner]};
            } else if (parts && tli_datums_same(values[side], default_of(parts[side], i), &diff->scratch)) {
                continue;
            }
            TLI_TRY(diff_member(diff, member, values));
        }
    }
    return TL_OK;
}

/* ---- Chunks ---- */

// In a layer of bits, each cell of a chunk is a word that holds a row of 64 of them.
static tl_status diff_bits(diff_state *diff, const tli_part *layer, const tli_line *chunk, size_t row,
                           const tli_datum words[SIDES]) {
    const uint64_t before = tli_fixed_at(words[BEFORE].data, 8);
    const uint64_t after = tli_fixed_at(words[AFTER].data, 8);
    for (size_t bit = 0; bit < 64; bit++) {
        const uint64_t mask = UINT64_C(1) << bit;
        if ((before & mask) == (after & mask)) continue;
        tli_name_cell(new_subject(diff), layer, tli_line_cell(layer, chunk, row * 64 + bit));
        tli_emit_text(&diff->shown[BEFORE], (before & mask) ? "true" : "false");
        tli_emit_text(&diff->shown[AFTER], (after & mask) ? "true" : "false");
        TLI_TRY(report(diff, true, true));
    }
    return TL_OK;
}

// A chunk that one side lacks is all zeros there.
static tl_status diff_cells(diff_state *diff, const tli_part *layer, const tli_line *const chunks[SIDES]) {
    const tli_line *chunk = chunks[AFTER] ? chunks[AFTER] : chunks[BEFORE];
    for (size_t i = 0; i < tli_chunk_cells(layer); i++) {
        const tli_datum cells[SIDES] = {tli_chunk_datum(layer, chunks[BEFORE], i),
                                        tli_chunk_datum(layer, chunks[AFTER], i)};
        if (memcmp(cells[BEFORE].data, cells[AFTER].data, layer->row.size) == 0) continue;
        if (tli_part_is_bits(layer)) {
            TLI_TRY(diff_bits(diff, layer, chunk, i, cells));
        } else {
            tli_name_cell(new_subject(diff), layer, tli_line_cell(layer, chunk, i));
            TLI_TRY(diff_values(diff, cells));
        }
    }
    return TL_OK;
}

/* ---- Lines ---- */

static tl_status diff_line(diff_state *diff, tli_part *const parts[SIDES],
                           const tli_line *const lines[SIDES]) {
    const int latest = lines[AFTER] ? AFTER : BEFORE;
    const int other = other_side(latest);
    const tli_part *part = parts[latest];
    const tli_line *line = lines[latest];
    const tl_db *db = diff->sides[latest].db;
    TLI_ASSUME(part && line);
    if (part->kind == TL_GRID_TABLE && parts[other]) return diff_cells(diff, part, lines);
    // An entity that only gains or loses its record is reported with the record's table.
    if (part->kind == TL_SYSTEM_TABLE && tl_table_has(diff->sides[other].entities, line->id)) return TL_OK;

    tli_name_line(new_subject(diff), part, line, db);
    tli_arena_reset(&diff->temporary);
    if (lines[BEFORE] && lines[AFTER]) {
        const tli_datum rows[SIDES] = {{&parts[BEFORE]->row, lines[BEFORE]->value.data},
                                       {&parts[AFTER]->row, lines[AFTER]->value.data}};
        return diff_members(diff, rows, parts);
    }
    tli_show_line(&diff->shown[latest], part, line, db);
    return report(diff, latest == BEFORE, latest == AFTER);
}

// First the lines that have been removed, and then those that have been added or changed.
static tl_status diff_lines(diff_state *diff, tli_part *const parts[SIDES]) {
    const tli_part *before = parts[BEFORE];
    const tli_part *after = parts[AFTER];
    for (size_t i = 0; before && i < before->lines.count; i++) {
        const tli_line *const lines[SIDES] = {&before->lines.data[i], NULL};
        if (!tli_part_find(after, lines[BEFORE])) TLI_TRY(diff_line(diff, parts, lines));
    }
    if (!after) return TL_OK;
    const bool same_form = before && tli_forms_alike(&before->row, &after->row);
    for (size_t i = 0; i < after->lines.count; i++) {
        const tli_line *line = &after->lines.data[i];
        const tli_line *old = tli_part_find(before, line);
        if (old && same_form && tli_slices_equal(line->value, old->value)) continue;
        TLI_TRY(diff_line(diff, parts, (const tli_line *[]){old, line}));
    }
    return TL_OK;
}

// Reports the rows of an ordered table that have moved.
static tl_status diff_row_order(diff_state *diff, const tli_part *before, const tli_part *after) {
    const bool *stays = tli_rows_that_stay(before, after, NULL, &diff->temporary);
    if (!stays) return TL_ERR_NOMEM;
    for (size_t i = 0; i < after->lines.count; i++) {
        const tli_line *row = &after->lines.data[i];
        const tli_line *old = stays[i] ? NULL : tli_part_find(before, row);
        if (!old) continue;
        tli_name_place(new_subject(diff), after, row, diff->sides[AFTER].db);
        tli_show_place(&diff->shown[BEFORE], before, old, diff->sides[BEFORE].db);
        tli_show_place(&diff->shown[AFTER], after, row, diff->sides[AFTER].db);
        TLI_TRY(report(diff, true, true));
    }
    return TL_OK;
}

// Reports each entity at one end of a link whose edges have been reordered. `before` may be NULL.
static tl_status diff_edge_order(diff_state *diff, const tli_part *before, const tli_part *after, int end) {
    if (!before) return TL_OK;
    tli_adjacency old_edges, new_edges;
    TLI_TRY(tli_adjacency_of(before, end, &diff->temporary, &old_edges));
    TLI_TRY(tli_adjacency_of(after, end, &diff->temporary, &new_edges));
    size_t next = 0;
    while (next < new_edges.count) {
        const tli_edge_list list = tli_adjacency_at(&new_edges, next);
        next += list.count;
        const size_t disorder = tli_first_disorder(list, end, before);
        if (disorder == list.count) continue;

        const tl_id entity = tli_line_end(list.edges[0], end);
        const tli_edge_list old = tli_adjacency_find(&old_edges, entity);
        TLI_ASSERT(old.count >= 2);
        tli_name_list(new_subject(diff), after, entity, end, diff->sides[AFTER].db);
        tli_show_list(&diff->shown[BEFORE], old, tli_first_disorder(old, end, after), end,
                      diff->sides[BEFORE].db);
        tli_show_list(&diff->shown[AFTER], list, disorder, end, diff->sides[AFTER].db);
        TLI_TRY(report(diff, true, true));
    }
    return TL_OK;
}

/* ---- Parts ---- */

static tl_status diff_parts(diff_state *diff, tli_part *const parts[SIDES]) {
    const tli_part *before = parts[BEFORE];
    const tli_part *after = parts[AFTER];
    TLI_ASSUME(before || after);
    TLI_ASSERT(!before || !after || tli_parts_comparable(before, after));
    if (after != diff->sides[AFTER].loose) TLI_TRY(diff_descriptions(diff, parts));
    TLI_TRY(diff_lines(diff, parts));
    if (!after) return TL_OK;
    if (before && before->ordered && after->ordered) TLI_TRY(diff_row_order(diff, before, after));
    if (after->kind == TL_LINK_TABLE)
        for (int end = 0; end < TLI_EDGE_ENDS; end++)
            TLI_TRY(diff_edge_order(diff, before, after, end));
    for (size_t i = 0; after->refs && i < after->row.refs; i++) {
        const tli_part *referrers = after->refs[i].order;
        if (!referrers) continue;
        TLI_TRY(diff_edge_order(diff, tli_part_order(before, referrers), referrers, TLI_TARGET_END));
    }
    return TL_OK;
}

// A part that has the same name but cannot be compared counts as another one: dropped, and then added.
static tli_part *counterpart_in(const tli_document *document, const tli_part *part) {
    tli_part *found = tli_document_find(document, part);
    return found && tli_parts_comparable(found, part) ? found : NULL;
}

static tl_status diff_layer_order(diff_state *diff, const char *grid) {
    tli_string_format(new_subject(diff), "order of the layers of %s", grid);
    for (int side = 0; side < SIDES; side++)
        tli_show_layer_order(&diff->shown[side], &diff->sides[side], grid, &diff->sides[other_side(side)]);
    return report_if_different(diff, true, true);
}

static tl_status diff_documents(diff_state *diff) {
    const tli_document *before = &diff->sides[BEFORE];
    const tli_document *after = &diff->sides[AFTER];
    TLI_TRY(tli_document_index(before));
    TLI_TRY(tli_document_index(after));
    tli_identify_fields(diff->sides, SIDES);
    for (size_t i = 0; i < before->parts.count; i++) {
        tli_part *part = before->parts.data[i];
        if (!counterpart_in(after, part)) TLI_TRY(diff_parts(diff, (tli_part *[]){part, NULL}));
    }
    const char *grid = NULL; // the layers come last, those of one grid together
    for (size_t i = 0; i < after->parts.count; i++) {
        tli_part *part = after->parts.data[i];
        if (!tli_texts_equal(grid, part->grid.name)) {
            grid = part->grid.name;
            TLI_TRY(diff_layer_order(diff, grid));
        }
        TLI_TRY(diff_parts(diff, (tli_part *[]){counterpart_in(before, part), part}));
    }
    return diff_parts(diff, (tli_part *[]){before->loose, after->loose});
}

tl_status tl_db_diff(tl_db *before, tl_db *after,
                     tl_status (*found)(const tl_difference *difference, void *ctx), void *ctx) {
    if (!before) return TLI_FAIL_NULL("before");
    if (!after) return TLI_FAIL_NULL("after");
    if (!found) return TLI_FAIL_NULL("found");
    const tli_string empty = {.allocator = tli_allocator_of(after)};
    diff_state diff = {.found = found,
                       .ctx = ctx,
                       .subject = empty,
                       .shown = {empty, empty},
                       .scratch = empty,
                       .temporary.allocator = empty.allocator};
    tl_status status = tli_document_of(&diff.sides[BEFORE], before);
    if (status == TL_OK) status = tli_document_of(&diff.sides[AFTER], after);
    if (status == TL_OK) status = diff_documents(&diff);
    for (int side = 0; side < SIDES; side++) {
        tli_document_free(&diff.sides[side]);
        tli_string_free(&diff.shown[side]);
    }
    tli_string_free(&diff.subject);
    tli_string_free(&diff.scratch);
    tli_arena_free(&diff.temporary);
    return status;
}
