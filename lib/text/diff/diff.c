// The differences between two databases, by field, edge and cell.
#include <taula/text.h>

#include "text/diff/diff.h"

enum { BEFORE, AFTER };

typedef struct differ {
    tli_document sides[2];
    tl_status (*found)(const tl_difference *difference, void *ctx);
    void *ctx;
    tli_string subject, shown[2], scratch;
    tli_arena passing;
} differ;

// Reports the subject with what has been shown for each side that has it.
static tl_status report(differ *own, bool before, bool after) {
    const tl_difference difference = {tli_string_text(&own->subject),
                                      before ? tli_string_text(&own->shown[BEFORE]) : NULL,
                                      after ? tli_string_text(&own->shown[AFTER]) : NULL};
    for (int side = 0; side < 2; side++) {
        TLI_TRY(tli_string_status(&own->shown[side]));
        own->shown[side].count = 0;
    }
    TLI_TRY(tli_string_status(&own->subject));
    return own->found(&difference, own->ctx);
}

static tl_status report_if_unlike(differ *own, bool before, bool after) {
    if (!before || !after ||
        strcmp(tli_string_text(&own->shown[BEFORE]), tli_string_text(&own->shown[AFTER])) != 0)
        return report(own, before, after);
    own->shown[BEFORE].count = own->shown[AFTER].count = 0;
    return tli_string_status(&own->shown[BEFORE]);
}

static tli_string *new_subject(differ *own) {
    return own->subject.count = 0, &own->subject;
}

/* ---- Descriptions ---- */

static tl_status diff_field(differ *own, tli_part *const parts[2], const size_t numbers[2]) {
    const int last = numbers[AFTER] != SIZE_MAX;
    tli_string_format(new_subject(own), "field %s.%s", parts[last]->name,
                      parts[last]->fields[numbers[last]].name);
    for (int side = 0; side < 2; side++)
        if (numbers[side] != SIZE_MAX)
            tli_emit_field(&own->shown[side], &parts[side]->fields[numbers[side]],
                           tli_part_preset(parts[side], numbers[side]), 0);
    return report_if_unlike(own, numbers[BEFORE] != SIZE_MAX, last);
}

static tl_status diff_fields(differ *own, tli_part *const parts[2]) {
    bool moved = false;
    for (int side = 0; side < 2; side++) {
        for (size_t i = 0, latest = 0; parts[side] && i < parts[side]->field_count; i++) {
            size_t numbers[2];
            numbers[side] = i;
            const size_t twin = numbers[!side] =
                parts[!side] ? tli_field_match(parts[!side]->row.field, parts[side]->row.field, i) : SIZE_MAX;
            if (twin != SIZE_MAX) moved |= twin < latest, latest = twin;
            if (side == AFTER || twin == SIZE_MAX) TLI_TRY(diff_field(own, parts, numbers));
        }
    }
    if (!moved) return TL_OK;
    tli_string_format(new_subject(own), "order of the fields of %s", parts[AFTER]->name);
    for (int side = 0; side < 2; side++)
        tli_show_field_order(&own->shown[side], parts[side]->row.field);
    return report(own, true, true);
}

static tl_status diff_descriptions(differ *own, tli_part *const parts[2]) {
    tli_name_part(new_subject(own), parts[parts[AFTER] != NULL]);
    for (int side = 0; side < 2; side++)
        if (parts[side])
            tli_emit_part(&own->shown[side], parts[side], true), tli_emit_text(&own->shown[side], "}");
    TLI_TRY(report_if_unlike(own, parts[BEFORE], parts[AFTER]));
    TLI_TRY(diff_fields(own, parts));
    for (int side = 0; side < 2; side++) {
        for (size_t i = 0; parts[side] && i < parts[side]->index_count; i++) {
            if (tli_part_has_index(parts[!side], &parts[side]->indexes[i])) continue;
            tli_string_format(new_subject(own), "index of %s", parts[side]->name);
            tli_emit_index(&own->shown[side], &parts[side]->indexes[i]);
            TLI_TRY(report(own, side == BEFORE, side == AFTER));
        }
    }
    return TL_OK;
}

/* ---- Values ---- */

static tl_status diff_members(differ *own, const tli_datum wholes[2], tli_part *const parts[2]);

static tl_status diff_values(differ *own, const tli_datum values[2]) {
    bool structs = true;
    for (int side = 0; side < 2; side++)
        structs = structs && values[side].form && values[side].form->type == TL_STRUCT &&
                  !tli_form_is_null(values[side].form, values[side].data);
    if (structs) return diff_members(own, values, NULL);
    if (values[BEFORE].form && values[AFTER].form &&
        tli_datums_same(values[BEFORE], values[AFTER], &own->scratch))
        return TL_OK;
    TLI_TRY(tli_string_status(&own->scratch));
    for (int side = 0; side < 2; side++)
        if (values[side].form)
            (void)tli_emit_value(&own->shown[side], values[side].form, values[side].data,
                                 own->sides[side].db);
    const bool refs = values[BEFORE].form && values[AFTER].form && values[BEFORE].form->type == TL_REF &&
                      values[AFTER].form->type == TL_REF;
    if (refs && strcmp(tli_string_text(&own->shown[BEFORE]), tli_string_text(&own->shown[AFTER])) == 0)
        for (int side = 0; side < 2; side++)
            tli_emit_text(&own->shown[side], " "),
                tli_emit_id(&own->shown[side], tli_stored_id(values[side].data));
    return report(own, values[BEFORE].form, values[AFTER].form);
}

// A field that comes or goes is reported only for the rows in which it is not the default.
static tl_status diff_members(differ *own, const tli_datum wholes[2], tli_part *const parts[2]) {
    TLI_ASSUME(wholes[BEFORE].form && wholes[AFTER].form);
    const unsigned char **places[2] = {tli_datum_split(wholes[BEFORE], &own->passing),
                                       tli_datum_split(wholes[AFTER], &own->passing)};
    if (!places[BEFORE] || !places[AFTER]) return TL_ERR_NOMEM;
    const size_t length = own->subject.count;
    for (int side = 0; side < 2; side++) {
        for (size_t i = 0; i < wholes[side].form->count; i++) {
            const tli_form *member = &wholes[side].form->inner[i],
                           *twin = tli_form_match(wholes[!side].form, wholes[side].form, member);
            tli_datum values[2];
            values[side] = (tli_datum){member, places[side][i]};
            values[!side] = (tli_datum){twin, twin ? places[!side][twin - wholes[!side].form->inner] : NULL};
            if (twin ? side == BEFORE
                     : parts && tli_datums_same(values[side], tli_part_preset(parts[side], i), &own->scratch))
                continue;
            if (member->type != TLI_RAW)
                tli_emit_text(&own->subject, "."), tli_emit_text(&own->subject, member->field->name);
            TLI_TRY(diff_values(own, values));
            own->subject.count = length;
        }
    }
    return TL_OK;
}

static tl_status diff_cells(differ *own, const tli_part *layer, const tli_line *const chunks[2]) {
    const size_t each = tli_part_is_bits(layer) ? 64 : 1;
    for (size_t i = 0; i < tli_chunk_cells(layer); i++) {
        const tli_datum cells[2] = {tli_chunk_datum(layer, chunks[BEFORE], i),
                                    tli_chunk_datum(layer, chunks[AFTER], i)};
        if (memcmp(cells[BEFORE].data, cells[AFTER].data, layer->row.size) == 0) continue;
        for (size_t bit = 0; bit < each; bit++) {
            const bool was = cells[BEFORE].data[bit / 8] >> bit % 8 & 1,
                       is = cells[AFTER].data[bit / 8] >> bit % 8 & 1;
            if (each > 1 && was == is) continue;
            tli_name_cell(new_subject(own), layer,
                          tli_line_cell(layer, chunks[chunks[AFTER] != NULL], i * each + bit));
            for (int side = 0; each > 1 && side < 2; side++)
                tli_emit_text(&own->shown[side], (side ? is : was) ? "true" : "false");
            TLI_TRY(each > 1 ? report(own, true, true) : diff_values(own, cells));
        }
    }
    return TL_OK;
}

/* ---- Lines ---- */

static tl_status diff_line(differ *own, tli_part *const parts[2], const tli_line *const lines[2]) {
    const int last = lines[AFTER] != NULL;
    const tli_part *part = parts[last];
    TLI_ASSUME(part && lines[last]);
    if (part->kind == TL_GRID_TABLE && parts[!last]) return diff_cells(own, part, lines);
    // An entity that only gains or loses its record shows as that.
    if (part->kind == TL_SYSTEM_TABLE && tl_table_has(own->sides[!last].entities, lines[last]->id))
        return TL_OK;
    tli_name_line(new_subject(own), part, lines[last], own->sides[last].db);
    tli_arena_reset(&own->passing);
    if (lines[BEFORE] && lines[AFTER])
        return diff_members(own,
                            (tli_datum[]){{&parts[BEFORE]->row, lines[BEFORE]->value.data},
                                          {&part->row, lines[AFTER]->value.data}},
                            parts);
    tli_show_line(&own->shown[last], part, lines[last], own->sides[last].db);
    return report(own, !last, last);
}

static tl_status diff_order(differ *own, const tli_part *before, const tli_part *after, int side) {
    tli_lists lists[2];
    if (!before || !after) return TL_OK;
    TLI_TRY(tli_lists_of(before, side, &own->passing, &lists[BEFORE]));
    TLI_TRY(tli_lists_of(after, side, &own->passing, &lists[AFTER]));
    for (size_t at = 0, count, old_count; at < lists[AFTER].count; at += count) {
        const tli_line *const *edges = lists[AFTER].edges + at;
        count = tli_list_length(edges, lists[AFTER].edges + lists[AFTER].count, side);
        const size_t first = tli_first_disorder(edges, count, side, before);
        if (first == count) continue;
        const tli_line *const *old = tli_lists_find(&lists[BEFORE], tli_line_end(*edges, side), &old_count);
        tli_name_list(new_subject(own), after, tli_line_end(*edges, side), side, own->sides[AFTER].db);
        tli_show_list(&own->shown[BEFORE], old, old_count, tli_first_disorder(old, old_count, side, after),
                      side, own->sides[BEFORE].db);
        tli_show_list(&own->shown[AFTER], edges, count, first, side, own->sides[AFTER].db);
        TLI_TRY(report(own, true, true));
    }
    return TL_OK;
}

// Either may be NULL.
static tl_status diff_parts(differ *own, tli_part *const parts[2]) {
    const tli_part *after = parts[AFTER];
    if (after != own->sides[AFTER].loose) TLI_TRY(diff_descriptions(own, parts));
    const bool alike = parts[BEFORE] && after && tli_forms_alike(&parts[BEFORE]->row, &after->row);
    for (int side = 0; side < 2; side++) {
        for (size_t i = 0; parts[side] && i < parts[side]->lines.count; i++) {
            const tli_line *lines[2], *line = lines[side] = &parts[side]->lines.data[i];
            const tli_line *twin = lines[!side] = tli_part_find(parts[!side], line);
            if (!twin || (side == AFTER && !(alike && tli_slices_equal(line->value, twin->value))))
                TLI_TRY(diff_line(own, parts, lines));
        }
    }
    for (int side = 0; after && after->kind == TL_LINK_TABLE && side < 2; side++)
        TLI_TRY(diff_order(own, parts[BEFORE], after, side));
    for (size_t i = 0; after && after->refs && i < after->row.refs; i++)
        if (after->refs[i].order)
            TLI_TRY(diff_order(own, tli_part_order(parts[BEFORE], after->refs[i].order), after->refs[i].order,
                               1));
    return TL_OK;
}

static tli_part *twin_of(const tli_document *document, const tli_part *part) {
    tli_part *twin = tli_document_find(document, part);
    return twin && tli_parts_comparable(twin, part) ? twin : NULL;
}

static tl_status diff_layer_order(differ *own, const char *grid) {
    tli_string_format(new_subject(own), "order of the layers of %s", grid);
    for (int side = 0; side < 2; side++)
        tli_show_layer_order(&own->shown[side], &own->sides[side], grid, &own->sides[!side]);
    return report_if_unlike(own, true, true);
}

static tl_status diff_documents(differ *own) {
    for (int side = 0; side < 2; side++)
        TLI_TRY(tli_document_index(&own->sides[side]));
    tli_identify_fields(own->sides, 2);
    for (int side = 0; side < 2; side++) {
        const char *grid = NULL;
        for (size_t i = 0; i < own->sides[side].parts.count; i++) {
            tli_part *parts[2], *part = parts[side] = own->sides[side].parts.data[i];
            parts[!side] = twin_of(&own->sides[!side], part);
            if (side == AFTER && !tli_texts_equal(grid, part->grid.name))
                TLI_TRY(diff_layer_order(own, grid = part->grid.name));
            if (side == AFTER || !parts[AFTER]) TLI_TRY(diff_parts(own, parts));
        }
    }
    return diff_parts(own, (tli_part *[]){own->sides[BEFORE].loose, own->sides[AFTER].loose});
}

tl_status tl_db_diff(tl_db *before, tl_db *after,
                     tl_status (*found)(const tl_difference *difference, void *ctx), void *ctx) {
    if (!before || !after || !found) return TLI_FAIL_NULL(!before ? "before" : after ? "found" : "after");
    const tli_string empty = {.allocator = tli_allocator_of(after)};
    differ own = {.found = found, ctx, empty, {empty, empty}, empty, {.allocator = empty.allocator}};
    tl_status status = tli_document_of(&own.sides[BEFORE], before);
    if (status == TL_OK) status = tli_document_of(&own.sides[AFTER], after);
    if (status == TL_OK) status = diff_documents(&own);
    for (int side = 0; side < 2; side++)
        tli_document_free(&own.sides[side]), tli_string_free(&own.shown[side]);
    tli_string_free(&own.subject);
    tli_string_free(&own.scratch);
    tli_arena_free(&own.passing);
    return status;
}
