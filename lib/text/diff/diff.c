// tl_db_diff(): the differences between two databases, by field, edge and cell.
#include "text/diff/differ.h"
#include "tool/keys.h"

/* ---- Values. The subject already names them. ---- */

static tl_status diff_members(tli_differ *diff, const tli_datum structs[TLI_PAIR],
                              tli_part *const parts[TLI_PAIR]);

static bool is_ref(tli_datum value) {
    return value.form && value.form->type == TL_REF;
}

static bool shown_alike(tli_differ *diff) {
    return strcmp(tli_string_text(&diff->shown[TLI_BEFORE]), tli_string_text(&diff->shown[TLI_AFTER])) == 0;
}

static tl_status diff_values(tli_differ *diff, const tli_datum values[TLI_PAIR]) {
    const tli_datum before = values[TLI_BEFORE];
    const tli_datum after = values[TLI_AFTER];
    if (tli_datum_is_struct(before) && tli_datum_is_struct(after)) return diff_members(diff, values, NULL);
    if (before.form && after.form && tli_datums_same(before, after, &diff->scratch)) return TL_OK;
    TLI_TRY(tli_string_status(&diff->scratch));
    for (int side = 0; side < TLI_PAIR; side++) {
        const tli_datum value = values[side];
        if (value.form)
            (void)tli_emit_value(&diff->shown[side], value.form, value.data, diff->sides[side].db);
    }
    // Two targets may have the same name. Their ids then tell them apart.
    if (is_ref(before) && is_ref(after) && shown_alike(diff)) {
        for (int side = 0; side < TLI_PAIR; side++) {
            tli_emit_text(&diff->shown[side], " ");
            tli_emit_id(&diff->shown[side], tli_stored_id(values[side].data));
        }
    }
    return tli_report_difference(diff, before.form != NULL, after.form != NULL);
}

static tl_status diff_member(tli_differ *diff, const tli_form *member, const tli_datum values[TLI_PAIR]) {
    const size_t length = diff->subject.count;
    if (member->type != TLI_RAW) {
        tli_emit_text(&diff->subject, ".");
        tli_emit_text(&diff->subject, member->field->name);
    }
    TLI_TRY(diff_values(diff, values));
    diff->subject.count = length;
    return TL_OK;
}

// `part` is NULL inside a struct.
static bool has_default(tli_differ *diff, const tli_part *part, size_t number, tli_datum value) {
    if (!part) return tli_datum_is_default(value, &diff->scratch);
    return tli_datums_same(value, tli_default_of(part, number), &diff->scratch);
}

// `parts` is given for whole rows, and NULL for structs inside them. A field that has been added or dropped
// is reported only for the rows in which it does not have its default.
static tl_status diff_members(tli_differ *diff, const tli_datum structs[TLI_PAIR],
                              tli_part *const parts[TLI_PAIR]) {
    TLI_ASSUME(structs[TLI_BEFORE].form && structs[TLI_AFTER].form);
    const unsigned char **starts[TLI_PAIR];
    for (int side = 0; side < TLI_PAIR; side++) {
        starts[side] = tli_datum_split(structs[side], &diff->temporary);
        if (!starts[side]) return TL_ERR_NOMEM;
    }
    for (int side = 0; side < TLI_PAIR; side++) {
        const int other = tli_opposite(side);
        const tli_form *form = structs[side].form;
        const tli_form *other_form = structs[other].form;
        for (size_t i = 0; i < form->count; i++) {
            const tli_form *member = &form->inner[i];
            const tli_form *match = tli_form_match(other_form, form, member);
            tli_datum values[TLI_PAIR] = {{0}};
            values[side] = (tli_datum){member, starts[side][i]};
            if (match) {
                if (side == TLI_BEFORE) continue; // it has its turn on the other side
                values[other] = (tli_datum){match, starts[other][match - other_form->inner]};
            } else if (has_default(diff, parts ? parts[side] : NULL, i, values[side])) {
                continue;
            }
            TLI_TRY(diff_member(diff, member, values));
        }
    }
    return TL_OK;
}

/* ---- Chunks ---- */

// In a layer of bits, each cell of a chunk is a word that holds a row of 64 of them.
static tl_status diff_bits(tli_differ *diff, const tli_part *layer, const tli_line *chunk, size_t row,
                           const tli_datum words[TLI_PAIR]) {
    const uint64_t before = tli_fixed_at(words[TLI_BEFORE].data, 8);
    const uint64_t after = tli_fixed_at(words[TLI_AFTER].data, 8);
    for (size_t bit = 0; bit < 64; bit++) {
        const uint64_t mask = UINT64_C(1) << bit;
        if ((before & mask) == (after & mask)) continue;
        tli_name_cell(tli_new_subject(diff), layer, tli_line_cell(layer, chunk, row * 64 + bit));
        tli_emit_text(&diff->shown[TLI_BEFORE], (before & mask) ? "true" : "false");
        tli_emit_text(&diff->shown[TLI_AFTER], (after & mask) ? "true" : "false");
        TLI_TRY(tli_report_difference(diff, true, true));
    }
    return TL_OK;
}

// A chunk that one side lacks is all zeros there.
static tl_status diff_cells(tli_differ *diff, const tli_part *layer, const tli_line *const chunks[TLI_PAIR]) {
    const tli_line *chunk = chunks[TLI_AFTER] ? chunks[TLI_AFTER] : chunks[TLI_BEFORE];
    for (size_t i = 0; i < tli_chunk_cells(layer); i++) {
        const tli_datum cells[TLI_PAIR] = {tli_chunk_datum(layer, chunks[TLI_BEFORE], i),
                                           tli_chunk_datum(layer, chunks[TLI_AFTER], i)};
        if (memcmp(cells[TLI_BEFORE].data, cells[TLI_AFTER].data, layer->row.size) == 0) continue;
        if (tli_part_is_bits(layer)) {
            TLI_TRY(diff_bits(diff, layer, chunk, i, cells));
        } else {
            tli_name_cell(tli_new_subject(diff), layer, tli_line_cell(layer, chunk, i));
            TLI_TRY(diff_values(diff, cells));
        }
    }
    return TL_OK;
}

/* ---- Lines ---- */

// Whether two versions of a row are stand-ins that differ only in the name of a table that has been renamed.
static bool follows_rename(const tli_differ *diff, tli_part *const parts[TLI_PAIR],
                           const tli_line *const lines[TLI_PAIR]) {
    const tli_part *tables[TLI_PAIR];
    tli_slice keys[TLI_PAIR];
    for (int side = 0; side < TLI_PAIR; side++) {
        const tli_document *document = &diff->sides[side];
        if (strcmp(parts[side]->name, TLI_MISSING) != 0 || !tli_missing_table(document->db)) return false;
        tables[side] = tli_table_of_stand_in(document, parts[side], lines[side]);
        if (!tables[side]) return false;
        const tli_form *fields = parts[side]->row.inner;
        const unsigned char *key = tli_form_skip(&fields[TLI_MISSING_TABLE], lines[side]->value.data);
        keys[side] = tli_datum_bytes((tli_datum){&fields[TLI_MISSING_KEY], key});
    }
    return tables[TLI_BEFORE]->identity == tables[TLI_AFTER]->identity &&
           tli_slices_equal(keys[TLI_BEFORE], keys[TLI_AFTER]);
}

static tl_status diff_line(tli_differ *diff, tli_part *const parts[TLI_PAIR],
                           const tli_line *const lines[TLI_PAIR]) {
    const int latest = lines[TLI_AFTER] ? TLI_AFTER : TLI_BEFORE;
    const int other = tli_opposite(latest);
    const tli_part *part = parts[latest];
    const tli_line *line = lines[latest];
    const tl_db *db = diff->sides[latest].db;
    TLI_ASSUME(part && line);
    if (part->kind == TL_GRID_TABLE && parts[other]) return diff_cells(diff, part, lines);
    // An entity that only gains or loses its record is reported with the record's table.
    if (part->kind == TL_SYSTEM_TABLE && tl_table_has(diff->sides[other].entities, line->id)) return TL_OK;

    tli_name_line(tli_new_subject(diff), part, line, db);
    tli_arena_reset(&diff->temporary);
    if (lines[TLI_BEFORE] && lines[TLI_AFTER]) {
        if (follows_rename(diff, parts, lines)) return TL_OK;
        const tli_datum rows[TLI_PAIR] = {{&parts[TLI_BEFORE]->row, lines[TLI_BEFORE]->value.data},
                                          {&parts[TLI_AFTER]->row, lines[TLI_AFTER]->value.data}};
        return diff_members(diff, rows, parts);
    }
    tli_show_line(&diff->shown[latest], part, line, db);
    return tli_report_difference(diff, latest == TLI_BEFORE, latest == TLI_AFTER);
}

// First the lines that have been removed, and then those that have been added or changed.
static tl_status diff_lines(tli_differ *diff, tli_part *const parts[TLI_PAIR]) {
    const tli_part *before = parts[TLI_BEFORE];
    const tli_part *after = parts[TLI_AFTER];
    for (size_t i = 0; before && i < before->lines.count; i++) {
        const tli_line *const lines[TLI_PAIR] = {&before->lines.data[i], NULL};
        if (!tli_part_find(after, lines[TLI_BEFORE])) TLI_TRY(diff_line(diff, parts, lines));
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
static tl_status diff_row_order(tli_differ *diff, const tli_part *before, const tli_part *after) {
    const bool *stays = tli_rows_that_stay(before, after, NULL, &diff->temporary);
    if (!stays) return TL_ERR_NOMEM;
    for (size_t i = 0; i < after->lines.count; i++) {
        const tli_line *row = &after->lines.data[i];
        const tli_line *old = stays[i] ? NULL : tli_part_find(before, row);
        if (!old) continue;
        tli_name_place(tli_new_subject(diff), after, row, diff->sides[TLI_AFTER].db);
        tli_show_place(&diff->shown[TLI_BEFORE], before, old, diff->sides[TLI_BEFORE].db);
        tli_show_place(&diff->shown[TLI_AFTER], after, row, diff->sides[TLI_AFTER].db);
        TLI_TRY(tli_report_difference(diff, true, true));
    }
    return TL_OK;
}

// Reports each entity at one end of a link whose edges have been reordered. `before` may be NULL.
static tl_status diff_edge_order(tli_differ *diff, const tli_part *before, const tli_part *after, int end) {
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
        tli_name_list(tli_new_subject(diff), after, entity, end, diff->sides[TLI_AFTER].db);
        tli_show_list(&diff->shown[TLI_BEFORE], old, tli_first_disorder(old, end, after), end,
                      diff->sides[TLI_BEFORE].db);
        tli_show_list(&diff->shown[TLI_AFTER], list, disorder, end, diff->sides[TLI_AFTER].db);
        TLI_TRY(tli_report_difference(diff, true, true));
    }
    return TL_OK;
}

/* ---- Parts ---- */

static tl_status diff_parts(tli_differ *diff, tli_part *const parts[TLI_PAIR]) {
    const tli_part *before = parts[TLI_BEFORE];
    const tli_part *after = parts[TLI_AFTER];
    TLI_ASSUME(before || after);
    TLI_ASSERT(!before || !after || tli_parts_comparable(before, after));
    if (tli_part_is_sources(before ? before : after)) return TL_OK;
    if (after != diff->sides[TLI_AFTER].loose) TLI_TRY(tli_diff_descriptions(diff, parts));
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

// A version of the part that cannot be compared counts as another one: dropped, and then added.
static tli_part *counterpart_in(const tli_document *document, const tli_part *part) {
    tli_part *found = tli_document_find(document, part);
    return found && tli_parts_comparable(found, part) ? found : NULL;
}

static tl_status diff_documents(tli_differ *diff) {
    const tli_document *before = &diff->sides[TLI_BEFORE];
    const tli_document *after = &diff->sides[TLI_AFTER];
    TLI_TRY(tli_document_index(before));
    TLI_TRY(tli_document_index(after));
    TLI_TRY(tli_identify(diff->sides, TLI_PAIR));
    for (size_t i = 0; i < before->parts.count; i++) {
        tli_part *part = before->parts.data[i];
        if (!counterpart_in(after, part)) TLI_TRY(diff_parts(diff, (tli_part *[]){part, NULL}));
    }
    const char *grid = NULL; // the layers come last, those of one grid together
    for (size_t i = 0; i < after->parts.count; i++) {
        tli_part *part = after->parts.data[i];
        if (!tli_texts_equal(grid, part->grid.name)) {
            grid = part->grid.name;
            TLI_TRY(tli_diff_layer_order(diff, grid));
        }
        TLI_TRY(diff_parts(diff, (tli_part *[]){counterpart_in(before, part), part}));
    }
    TLI_TRY(diff_parts(diff, (tli_part *[]){before->loose, after->loose}));
    return tli_string_status(&diff->scratch);
}

tl_status tl_db_diff(tl_db *before, tl_db *after,
                     tl_status (*found)(const tl_difference *difference, void *ctx), void *ctx) {
    if (!before) return TLI_FAIL_NULL("before");
    if (!after) return TLI_FAIL_NULL("after");
    if (!found) return TLI_FAIL_NULL("found");
    const tli_string empty = {.allocator = tli_allocator_of(after)};
    tli_differ diff = {.found = found,
                       .ctx = ctx,
                       .subject = empty,
                       .shown = {empty, empty},
                       .scratch = empty,
                       .temporary.allocator = empty.allocator};
    tl_status status = tli_document_of(&diff.sides[TLI_BEFORE], before);
    if (status == TL_OK) status = tli_document_of(&diff.sides[TLI_AFTER], after);
    if (status == TL_OK) status = diff_documents(&diff);
    for (int side = 0; side < TLI_PAIR; side++) {
        tli_document_free(&diff.sides[side]);
        tli_string_free(&diff.shown[side]);
    }
    tli_string_free(&diff.subject);
    tli_string_free(&diff.scratch);
    tli_arena_free(&diff.temporary);
    return status;
}
