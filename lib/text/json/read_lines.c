// Rows, edges, chunks and entities from JSON whose syntax is sound.
#include "text/json/read.h"

/* ---- The order at an edge's target ---- */

// While a part is read, an edge's first rank says which of these it has.
typedef TLI_VEC(tl_id) leaders;

static tl_status note_leader(tli_parser *parser, tli_json *json, leaders *all, tli_line *edge) {
    TLI_TRY(TLI_ROOM(&parser->temporary.allocator, *all, 1));
    edge->rank[0] = (uint32_t)all->count;
    return tli_parse_entity(parser, json, &all->data[all->count++]);
}

typedef struct node {
    uint32_t leader, follower, next; // the last two link those that have one leader
} node;

// Each edge comes right after its leader and that one's earlier followers. One whose leader is gone, as after
// a line was deleted by hand, keeps its place in the file.
static tl_status rank_edges(tli_parser *parser, tli_part *part, const leaders *all) {
    const uint32_t count = (uint32_t)part->lines.count;
    tli_line *const edges = part->lines.data;
    node *nodes = tli_arena_array(&parser->temporary, (size_t)count + 1, sizeof *nodes);
    if (!nodes) return TL_ERR_NOMEM;
    memset(nodes, 0xff, ((size_t)count + 1) * sizeof *nodes);
    for (uint32_t i = count; i--;) {
        const tli_line *leader = NULL;
        if (edges[i].rank[0] < all->count) {
            TLI_TRY(tli_part_index(&parser->document, part));
            leader = tli_part_find(part, &(tli_line){all->data[edges[i].rank[0]], .to = edges[i].to});
        }
        nodes[i].leader = leader ? (uint32_t)(leader - edges) : count;
        nodes[i].next = nodes[nodes[i].leader].follower, nodes[nodes[i].leader].follower = i;
        edges[i].rank[0] = i, edges[i].rank[1] = TLI_ABSENT;
    }
    for (uint32_t at = nodes[count].follower, rank = 0; at != TLI_ABSENT;) {
        edges[at].rank[1] = rank++;
        uint32_t next = nodes[at].follower;
        for (; next == TLI_ABSENT && at != count; at = nodes[at].leader)
            next = nodes[at].next;
        at = next;
    }
    for (uint32_t i = 0; i < count; i++)
        if (edges[i].rank[1] == TLI_ABSENT)
            return TLI_REFUSE(parser, edges[i].source,
                              "the lines that this one comes after go round in a ring");
    return TL_OK;
}

static tl_status parse_edge(tli_parser *parser, tli_json *json, tli_part *part, leaders *all) {
    tli_object object;
    tli_json *from, *to;
    tli_line edge = {.value = part->defaults, .rank = {TLI_ABSENT}, .source = json->at};
    TLI_TRY(tli_parse_object(parser, json, "an edge", &object));
    TLI_TRY(tli_object_need(parser, &object, "from", &from));
    TLI_TRY(tli_object_need(parser, &object, "to", &to));
    TLI_TRY(tli_parse_entity(parser, from, &edge.id));
    TLI_TRY(tli_parse_entity(parser, to, &edge.to));
    tli_json *data = part->raw ? tli_object_take(&object, "data") : NULL,
             *leader = tli_object_take(&object, "after");
    if (data) TLI_TRY(tli_parse_value(parser, data, part->row.inner));
    TLI_TRY(data ? tli_keep_value(parser, edge.source, &edge.value)
                 : tli_spend(parser, edge.source, part->raw));
    if (leader) TLI_TRY(note_leader(parser, leader, all, &edge));
    TLI_TRY(tli_object_finish(parser, &object));
    return tli_part_add(&parser->document, part, &edge);
}

/* ---- Rows ---- */

static tl_status parse_row_leader(tli_parser *parser, tli_json *json, const tli_part *part, leaders *all) {
    const char *const at = json->at, *const source = part->lines.data[part->lines.count - 1].source,
                      *path = NULL;
    if (*json->at++ == '[' && tli_json_more(json)) TLI_TRY(tli_parse_name(parser, json, &path));
    if (!path || !tli_json_more(json))
        return TLI_REFUSE(parser, at, "each of \"$after\" must be a field and an id");
    tli_line unused, *edge = NULL;
    for (size_t i = 0; i < part->row.refs && !edge; i++) {
        const tli_part *order = part->refs[i].order;
        if (!order || strcmp(part->refs[i].path, path) != 0) continue;
        edge = order->lines.count ? &order->lines.data[order->lines.count - 1] : NULL;
        if (!edge || edge->source != source) edge = &unused; // the reference is null
    }
    if (!edge) return TLI_REFUSE(parser, at, "'%s' is not a reference with an inverse_name", path);
    TLI_TRY(note_leader(parser, json, all, edge));
    return tli_json_more(json) ? TLI_REFUSE(parser, at, "each of \"$after\" must be a field and an id") : TL_OK;
}

static tl_status add_referrers(tli_parser *parser, const tli_part *part, const tli_line *row) {
    const unsigned char *refs[TL_MAX_REFS];
    for (size_t i = 0, found = 0; i < part->row.refs; i++) {
        if (!part->refs[i].order) continue;
        if (!found) found = tli_form_refs(&part->row, row->value.data, refs);
        const tli_line edge = {row->id, tli_stored_id(refs[i]), .rank = {TLI_ABSENT}, .source = row->source};
        if (!tl_id_is_nil(edge.to)) TLI_TRY(tli_part_add(&parser->document, part->refs[i].order, &edge));
    }
    return TL_OK;
}

static tl_status parse_row(tli_parser *parser, tli_json *json, tli_part *part, const unsigned char **presets,
                           leaders *all) {
    tli_row_extras extras = {.presets = presets};
    tli_line row = {.source = json->at};
    TLI_TRY(tli_parse_members(parser, json, &part->row, &extras));
    TLI_TRY(tli_keep_value(parser, row.source, &row.value));
    if (part->kind == TL_RESOURCE_TABLE && (extras.id.at || part->lines.count))
        return TLI_REFUSE(parser, row.source, "a resource has one row, which has no \"$id\"");
    if (part->kind != TL_RESOURCE_TABLE && !extras.id.at)
        return TLI_REFUSE(parser, row.source, "the row has no \"$id\"; give it any new UUID");
    if (extras.id.at) TLI_TRY(tli_parse_entity(parser, &extras.id, &row.id));
    TLI_TRY(tli_part_add(&parser->document, part, &row));
    TLI_TRY(add_referrers(parser, part, &row));
    if (extras.leaders.at) TLI_TRY(tli_enter(parser, &extras.leaders, '[', "\"$after\""));
    while (extras.leaders.at && tli_json_more(&extras.leaders))
        TLI_TRY(parse_row_leader(parser, &extras.leaders, part, all));
    return TL_OK;
}

/* ---- Chunks ---- */

static tl_status parse_corner(tli_parser *parser, tli_json *json, const tli_part *part, tl_id *id) {
    const char *at = json->at;
    const uint64_t side = tli_part_is_bits(part) ? 64 : 16;
    uint64_t bits[4] = {0};
    size_t count = 0;
    bool fits = true;
    TLI_TRY(tli_enter(parser, json, '[', "\"at\""));
    for (; count < 4 && tli_json_more(json); count++) {
        TLI_TRY(tli_parse_bits(parser, json, &tli_signed_form, &bits[count]));
        fits &= (int64_t)bits[count] >= INT32_MIN && (int64_t)bits[count] <= INT32_MAX;
    }
    if (count != 3 || !fits || bits[0] % side || bits[1] % side)
        return TLI_REFUSE(
            parser, at, "\"at\" must be x, y and z within 32 bits, with x and y multiples of %d", (int)side);
    return *id = tli_corner_id((tl_cell){(int32_t)bits[0], (int32_t)bits[1], (int32_t)bits[2]}), TL_OK;
}

static tl_status parse_cells(tli_parser *parser, tli_json *json, const tli_part *part) {
    const char *at = json->at;
    size_t count = 0;
    if (tli_part_is_bits(part)) {
        tli_slice text = {0};
        uint64_t bits = 0;
        if (*at == '"') TLI_TRY(tli_parse_token(parser, json, &text));
        for (; count < text.size && count < 64 && (text.data[count] == '#' || text.data[count] == '.');
             count++)
            bits |= (uint64_t)(text.data[count] == '#') << count;
        if (*at != '"' || count < text.size)
            return TLI_REFUSE(parser, at, "a row of bits must be a string of up to 64 of '.' and '#'");
        return tli_emit_fixed(&parser->value, bits, 8), TL_OK;
    }
    TLI_TRY(tli_enter(parser, json, '[', "a row of cells"));
    for (; tli_json_more(json); count++) {
        if (count == 16) return TLI_REFUSE(parser, json->at, "a chunk is 16 cells wide");
        TLI_TRY(tli_parse_value(parser, json, &part->row));
    }
    return tli_emit_zeros(&parser->value, (16 - count) * part->row.size), TL_OK;
}

static tl_status parse_chunk(tli_parser *parser, tli_json *json, tli_part *part) {
    const size_t rows = tli_part_is_bits(part) ? 64 : 16;
    tli_object object;
    tli_json *corner, *cells;
    tli_line chunk = {.source = json->at};
    TLI_TRY(tli_parse_object(parser, json, "a chunk", &object));
    TLI_TRY(tli_object_need(parser, &object, "at", &corner));
    TLI_TRY(tli_object_need(parser, &object, "cells", &cells));
    TLI_TRY(tli_object_finish(parser, &object));
    TLI_TRY(parse_corner(parser, corner, part, &chunk.id));
    TLI_TRY(tli_enter(parser, cells, '[', "\"cells\""));
    for (size_t y = 0; tli_json_more(cells); y++) {
        if (y == rows) return TLI_REFUSE(parser, cells->at, "a chunk is %zu cells high", rows);
        TLI_TRY(parse_cells(parser, cells, part));
    }
    tli_emit_zeros(&parser->value, tli_chunk_cells(part) * part->row.size - parser->value.count);
    TLI_TRY(tli_keep_value(parser, chunk.source, &chunk.value));
    return tli_part_add(&parser->document, part, &chunk);
}

/* ---- Any part ---- */

static tl_status parse_defaults(tli_parser *parser, tli_section *section) {
    tli_part *part = section->part;
    for (size_t i = 0; i < part->row.count; i++) {
        if (section->defaults[i].at)
            TLI_TRY(tli_parse_value(parser, &section->defaults[i], &part->row.inner[i]));
        if (!section->defaults[i].at) tli_emit_blank(&parser->value, &part->row.inner[i]);
    }
    return tli_keep_value(parser, part->source, &part->defaults);
}

static tl_status parse_all(tli_parser *parser, tli_json *json, tli_part *part, leaders *all) {
    const unsigned char **presets =
        tli_datum_split((tli_datum){&part->row, part->defaults.data}, &parser->document.arena);
    if (!presets) return TL_ERR_NOMEM;
    TLI_TRY(tli_enter(parser, json, '[', "a list of lines"));
    for (; tli_more_lines(json); tli_arena_reset(&parser->temporary)) {
        tli_line entity = {.source = json->at};
        TLI_TRY(part->kind == TL_LINK_TABLE     ? parse_edge(parser, json, part, all)
                : part->kind == TL_GRID_TABLE   ? parse_chunk(parser, json, part)
                : part->kind == TL_SYSTEM_TABLE ? tli_parse_entity(parser, json, &entity.id)
                                                : parse_row(parser, json, part, presets, all));
        if (part->kind == TL_SYSTEM_TABLE) TLI_TRY(tli_part_add(&parser->document, part, &entity));
    }
    for (size_t i = 0; tli_part_has_rows(part) && i < part->row.refs; i++)
        if (part->refs[i].order) TLI_TRY(rank_edges(parser, part->refs[i].order, all));
    return part->kind == TL_LINK_TABLE ? rank_edges(parser, part, all) : TL_OK;
}

tl_status tli_parse_lines(tli_parser *parser, tli_section *section) {
    leaders all = {0};
    TLI_TRY(parse_defaults(parser, section));
    const tl_status status =
        section->lines.at ? parse_all(parser, &section->lines, section->part, &all) : TL_OK;
    TLI_RELEASE(&parser->temporary.allocator, all);
    return status;
}
