// How diffs and conflicts name what they are about.
#include "text/diff/diff.h"
#include "tool/keys.h"

#define SHOWN_EDGES 12

void tli_name_part(tli_string *out, const tli_part *part) {
    tli_string_format(out, "%s %s", tli_part_word(part->kind), part->name);
}

void tli_name_cell(tli_string *out, const tli_part *layer, tl_cell cell) {
    tli_string_format(out, "%s[%ld,%ld,%ld]", layer->name, (long)cell.x, (long)cell.y, (long)cell.z);
}

void tli_name_line(tli_string *out, const tli_part *part, const tli_line *line, const tl_db *db) {
    if (part->kind == TL_GRID_TABLE) {
        tli_emit_text(out, "chunk "), tli_name_cell(out, part, tli_line_corner(line));
        return;
    }
    const bool wraps = part->kind == TL_ATTRIBUTE_TABLE || part->kind == TL_LINK_TABLE;
    if (part->kind != TL_RECORD_TABLE)
        tli_emit_text(out, part->kind == TL_SYSTEM_TABLE ? "entity " : part->name);
    if (wraps) tli_emit_text(out, "(");
    if (part->kind != TL_RESOURCE_TABLE) tli_string_entity(out, db, line->id);
    if (part->kind == TL_LINK_TABLE) tli_emit_text(out, " -> "), tli_string_entity(out, db, line->to);
    if (wraps) tli_emit_text(out, ")");
}

void tli_name_list(tli_string *out, const tli_part *link, tl_id end, int side, const tl_db *db) {
    tli_string_format(out, "order of %s(%s", link->name, side ? "* -> " : "");
    tli_string_entity(out, db, end);
    tli_emit_text(out, side ? ")" : " -> *)");
}

void tli_show_line(tli_string *out, const tli_part *part, const tli_line *line, const tl_db *db) {
    if (part->kind == TL_GRID_TABLE) {
        size_t count = 0;
        for (size_t i = 0; tli_part_is_bits(part) && i < 8 * line->value.size; i++)
            count += (size_t)line->value.data[i / 8] >> (i & 7) & 1;
        for (size_t i = 0; !tli_part_is_bits(part) && i < tli_chunk_cells(part); i++)
            count += !tli_all_zeros(tli_datum_bytes(tli_chunk_datum(part, line, i)));
        tli_string_format(out, "%zu cell%s", count, count == 1 ? "" : "s");
    } else if (part->row.count) {
        (void)tli_emit_value(out, part->raw ? part->row.inner : &part->row, line->value.data, db);
    }
}

void tli_show_list(tli_string *out, const tli_line *const *edges, size_t count, size_t first, int side,
                   const tl_db *db) {
    first = count <= SHOWN_EDGES || first < SHOWN_EDGES / 2 ? 0 : first - SHOWN_EDGES / 2;
    tli_emit_text(out, first ? "[..., " : "[");
    for (size_t i = first; i < count && i < first + SHOWN_EDGES; i++)
        tli_emit_text(out, i > first ? ", " : ""), tli_string_entity(out, db, tli_line_end(edges[i], !side));
    tli_emit_text(out, count > first + SHOWN_EDGES ? ", ...]" : "]");
}

void tli_show_field_order(tli_string *out, const tl_field *whole) {
    tli_emit_text(out, "[");
    for (size_t i = 0; i < whole->field_count; i++)
        tli_string_format(out, "%s%s", i ? ", " : "", whole->fields[i].name);
    tli_emit_text(out, "]");
}

void tli_show_layer_order(tli_string *out, const tli_document *document, const char *grid,
                          const tli_document *other) {
    const char *separator = "";
    tli_emit_text(out, "[");
    for (size_t i = 0; i < document->parts.count; i++) {
        const tli_part *layer = document->parts.data[i];
        if (tli_texts_equal(layer->grid.name, grid) && (!other || tli_document_find(other, layer)))
            tli_string_format(out, "%s%s", separator, layer->layer.name), separator = ", ";
    }
    tli_emit_text(out, "]");
}
