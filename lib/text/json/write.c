// A document as text. Every list of lines ends with `null`, so that each line has its comma whatever follows.
#include "text/document/document.h"

// For each edge, the one ahead of it at its target if the order of the lines does not tell; else NULL. An
// edge that is later in the file than all those ahead of it needs nothing, so a new one changes no other
// line.
static const tli_line **find_leaders(const tli_part *part, tli_arena *arena) {
    const tli_line **lists = tli_part_lists(part, 1, arena), *latest = NULL;
    const tli_line **leaders = lists ? tli_arena_array(arena, part->lines.count, sizeof *leaders) : NULL;
    for (size_t i = 0; leaders && i < part->lines.count; i++) {
        if (!latest || !tl_id_equal(latest->to, lists[i]->to) || lists[i] > latest) latest = lists[i];
        if (latest != lists[i]) leaders[lists[i] - part->lines.data] = lists[i - 1];
    }
    return leaders;
}

static void emit_id(tli_string *out, const char *label, tl_id id) {
    tli_emit_text(out, label), tli_emit_text(out, "\""), tli_emit_id(out, id), tli_emit_text(out, "\"");
}

static tl_status write_edges(tli_string *out, const tli_part *part, tli_arena *arena) {
    const tli_line **leaders = find_leaders(part, arena);
    for (size_t i = 0; leaders && i < part->lines.count; i++) {
        const tli_line *edge = &part->lines.data[i];
        emit_id(out, "  {\"from\": ", edge->id), emit_id(out, ", \"to\": ", edge->to);
        if (part->raw)
            tli_emit_text(out, ", \"data\": "),
                (void)tli_emit_value(out, part->row.inner, edge->value.data, NULL);
        if (leaders[i]) emit_id(out, ", \"after\": ", leaders[i]->id);
        tli_emit_text(out, "},\n");
    }
    return leaders ? TL_OK : TL_ERR_NOMEM;
}

/* ---- Rows ---- */

// The edges of a reference are in the order of the rows, so one cursor keeps up with them.
typedef struct referrers {
    const tli_column_ref *ref;
    const tli_line **leaders;
    size_t next;
} referrers;

static void write_leaders(tli_string *out, const tli_line *row, referrers *orders, size_t count) {
    bool any = false;
    for (referrers *own = orders; own < orders + count; own++) {
        const tli_part *order = own->ref->order;
        if (own->next == order->lines.count || !tl_id_equal(order->lines.data[own->next].id, row->id))
            continue;
        const tli_line *leader = own->leaders[own->next++];
        if (!leader) continue;
        tli_emit_text(out, any ? ", [" : ", \"$after\": [["), any = true;
        tli_emit_string(out, own->ref->path, strlen(own->ref->path));
        emit_id(out, ", ", leader->id), tli_emit_text(out, "]");
    }
    if (any) tli_emit_text(out, "]");
}

// A null is left out where that is the default too, so that a new column does not change every line.
static tl_status write_rows(tli_string *out, const tli_part *part, tli_arena *arena) {
    const unsigned char **presets = tli_datum_split((tli_datum){&part->row, part->defaults.data}, arena);
    referrers *orders = tli_arena_array(arena, part->row.refs, sizeof *orders);
    size_t ordered = 0;
    if (!presets || !orders) return TL_ERR_NOMEM;
    for (size_t i = 0; i < part->row.refs; i++) {
        if (!part->refs[i].order) continue;
        orders[ordered] = (referrers){&part->refs[i], find_leaders(part->refs[i].order, arena), 0};
        if (!orders[ordered++].leaders) return TL_ERR_NOMEM;
    }
    for (size_t n = 0; n < part->lines.count; n++) {
        const tli_line *row = &part->lines.data[n];
        const unsigned char *at = row->value.data;
        bool any = false;
        tli_emit_text(out, "  {");
        for (size_t i = 0; i < part->row.count; i++) {
            const tli_form *member = &part->row.inner[i];
            if (tli_form_is_null(member, at) && tli_form_is_null(member, presets[i])) {
                at = tli_form_skip(member, at);
                continue;
            }
            tli_emit(out, ", ", any ? 2 : 0), any = true;
            tli_emit(out, member->label, member->label_length);
            at = tli_emit_value(out, member, at, NULL);
        }
        if (part->kind != TL_RESOURCE_TABLE) emit_id(out, any ? ", \"$id\": " : "\"$id\": ", row->id);
        write_leaders(out, row, orders, ordered);
        tli_emit_text(out, "},\n");
    }
    return TL_OK;
}

/* ---- Chunks. Zeros at the end of a row, and rows of them at the end, are left out. ---- */

static size_t without_zeros(const unsigned char *items, size_t count, size_t size) {
    while (count && tli_all_zeros((tli_slice){items + (count - 1) * size, size}))
        count--;
    return count;
}

static void write_cells(tli_string *out, const tli_part *part, const unsigned char *cells) {
    if (tli_part_is_bits(part)) {
        tli_emit_text(out, "\"");
        for (uint64_t bits = tli_fixed_at(cells, 8); bits; bits >>= 1)
            tli_emit(out, bits & 1 ? "#" : ".", 1);
        tli_emit_text(out, "\"");
        return;
    }
    tli_emit_text(out, "[");
    for (size_t x = 0, count = without_zeros(cells, 16, part->row.size); x < count; x++)
        tli_emit(out, ",", x != 0), cells = tli_emit_value(out, &part->row, cells, NULL);
    tli_emit_text(out, "]");
}

static void write_chunk(tli_string *out, const tli_part *part, const tli_line *chunk) {
    const tl_cell at = tli_line_corner(chunk);
    const size_t rows = tli_part_is_bits(part) ? 64 : 16, pitch = chunk->value.size / rows;
    tli_string_format(out, "  {\"at\": [%ld, %ld, %ld], \"cells\": [", (long)at.x, (long)at.y, (long)at.z);
    for (size_t y = 0, count = without_zeros(chunk->value.data, rows, pitch); y < count; y++)
        tli_emit(out, ", ", y ? 2 : 0), write_cells(out, part, chunk->value.data + y * pitch);
    tli_emit_text(out, "]},\n");
}

/* ---- The whole ---- */

static tl_status write_part(tli_string *out, const tli_part *part, tli_arena *arena) {
    const bool link = part->kind == TL_LINK_TABLE, layer = part->kind == TL_GRID_TABLE;
    tli_emit_part(out, part, false);
    tli_string_format(out, ", \"%s\": [\n", link ? "edges" : layer ? "chunks" : "rows");
    for (size_t i = 0; layer && i < part->lines.count; i++)
        write_chunk(out, part, &part->lines.data[i]);
    const tl_status status = layer ? TL_OK : (link ? write_edges : write_rows)(out, part, arena);
    tli_emit_text(out, "null]},\n\n");
    tli_arena_free(arena);
    return status;
}

tl_status tli_document_write(tli_document *document, tli_string *out) {
    tli_arena arena = {.allocator = document->arena.allocator};
    tli_string_format(out, "{\"taula\": %d, \"content\": [\n\n", TLI_TEXT_VERSION);
    for (size_t i = 0; i < document->parts.count; i++)
        TLI_TRY(write_part(out, document->parts.data[i], &arena));
    tli_emit_text(out, "{\"entities\": [\n");
    for (size_t i = 0; i < document->loose->lines.count; i++)
        emit_id(out, "  ", document->loose->lines.data[i].id), tli_emit_text(out, ",\n");
    tli_emit_text(out, "null]},\n\nnull]}\n");
    TLI_TRY(tli_string_status(out));
    // Half of what a load allows, since other programs may take out the spaces.
    if (document->snapshot.size <= tli_text_allowance(out->count) / 2) return TL_OK;
    return TLI_FAIL(
        TL_ERR_LIMIT,
        "cannot save as text: %zu bytes of content, nearly all of it empty, are too many for %zu of text",
        document->snapshot.size, out->count);
}
