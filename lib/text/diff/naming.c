// The text of differences and conflicts: names for what they are about, and short forms of its versions.
#include "text/diff/diff.h"
#include "tool/keys.h"

// How many edges of a list are shown.
#define SHOWN_EDGES 12

void tli_name_part(tli_string *out, const tli_part *part) {
    tli_string_format(out, "%s %s", tli_part_word(part->kind), part->name);
}

void tli_name_cell(tli_string *out, const tli_part *layer, tl_cell cell) {
    TLI_ASSERT(layer->kind == TL_GRID_TABLE);
    tli_string_format(out, "%s[%ld,%ld,%ld]", layer->name, (long)cell.x, (long)cell.y, (long)cell.z);
}

void tli_name_line(tli_string *out, const tli_part *part, const tli_line *line, const tl_db *db) {
    switch (part->kind) {
    case TL_GRID_TABLE:
        tli_emit_text(out, "chunk ");
        tli_name_cell(out, part, tli_line_corner(line));
        break;
    case TL_RECORD_TABLE: tli_string_entity(out, db, line->id); break;
    case TL_RESOURCE_TABLE: tli_emit_text(out, part->name); break;
    case TL_SYSTEM_TABLE:
        tli_emit_text(out, "entity ");
        tli_string_entity(out, db, line->id);
        break;
    default:
        TLI_ASSERT(part->kind == TL_ATTRIBUTE_TABLE || part->kind == TL_LINK_TABLE);
        tli_emit_text(out, part->name);
        tli_emit_text(out, "(");
        tli_string_entity(out, db, line->id);
        if (part->kind == TL_LINK_TABLE) {
            tli_emit_text(out, " -> ");
            tli_string_entity(out, db, line->to);
        }
        tli_emit_text(out, ")");
    }
}

void tli_name_list(tli_string *out, const tli_part *link, tl_id entity, int end, const tl_db *db) {
    tli_string_format(out, "order of %s(", link->name);
    if (end == TLI_TARGET_END) tli_emit_text(out, "* -> ");
    tli_string_entity(out, db, entity);
    if (end == TLI_SOURCE_END) tli_emit_text(out, " -> *");
    tli_emit_text(out, ")");
}

// How many of a chunk's cells, or bits, are not zero.
static size_t count_cells(const tli_part *layer, const tli_line *chunk) {
    size_t count = 0;
    if (tli_part_is_bits(layer)) {
        for (size_t bit = 0; bit < 8 * chunk->value.size; bit++)
            if (chunk->value.data[bit / 8] & (1U << (bit % 8))) count++;
    } else {
        for (size_t cell = 0; cell < tli_chunk_cells(layer); cell++)
            if (!tli_all_zeros(tli_datum_bytes(tli_chunk_datum(layer, chunk, cell)))) count++;
    }
    return count;
}

void tli_show_line(tli_string *out, const tli_part *part, const tli_line *line, const tl_db *db) {
    if (part->kind == TL_GRID_TABLE) {
        const size_t count = count_cells(part, line);
        tli_string_format(out, "%zu cell%s", count, count == 1 ? "" : "s");
    } else if (part->row.count) {
        (void)tli_emit_value(out, tli_part_value_form(part), line->value.data, db);
    }
}

void tli_show_list(tli_string *out, tli_edge_list list, size_t focus, int end, const tl_db *db) {
    TLI_ASSERT(focus <= list.count);
    size_t first = 0;
    if (list.count > SHOWN_EDGES && focus > SHOWN_EDGES / 2) first = focus - SHOWN_EDGES / 2;
    const size_t limit = first + SHOWN_EDGES;
    tli_emit_text(out, first ? "[..., " : "[");
    for (size_t i = first; i < list.count && i < limit; i++) {
        if (i > first) tli_emit_text(out, ", ");
        tli_string_entity(out, db, tli_line_end(list.edges[i], tli_other_end(end)));
    }
    tli_emit_text(out, list.count > limit ? ", ...]" : "]");
}

void tli_show_field_order(tli_string *out, const tl_field *parent) {
    tli_emit_text(out, "[");
    for (size_t i = 0; i < parent->field_count; i++)
        tli_string_format(out, "%s%s", i ? ", " : "", parent->fields[i].name);
    tli_emit_text(out, "]");
}

void tli_show_value_order(tli_string *out, const tl_field *field) {
    tli_emit_text(out, "[");
    for (size_t i = 0; i < field->name_count; i++)
        if (tli_is_first_name(field, &field->names[i]))
            tli_string_format(out, "%s%s", i ? ", " : "", field->names[i].name);
    tli_emit_text(out, "]");
}

void tli_show_layer_order(tli_string *out, const tli_document *document, const char *grid,
                          const tli_document *other) {
    TLI_ASSERT(grid);
    const char *separator = "";
    tli_emit_text(out, "[");
    for (size_t i = 0; i < document->parts.count; i++) {
        const tli_part *layer = document->parts.data[i];
        if (!tli_texts_equal(layer->grid.name, grid)) continue;
        if (other && !tli_document_find(other, layer)) continue;
        tli_string_format(out, "%s%s", separator, layer->layer.name);
        separator = ", ";
    }
    tli_emit_text(out, "]");
}
