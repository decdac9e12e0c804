// Reading a part's lines: rows, edges, chunks and entities. The syntax has been checked.
#include "text/json/read.h"

/* ---- The order of the edges at each target.
 *
 * It is that of the lines, unless an edge names its *predecessor* there, by that edge's source. While a part
 * is being read, an edge's rank[0] is the position of that source in a list, or TLI_ABSENT. ---- */

typedef TLI_VEC(tl_id) predecessor_list;

static tl_status parse_predecessor(tli_parser *parser, tli_json *json, predecessor_list *predecessors,
                                   tli_line *edge) {
    tl_id source;
    TLI_TRY(tli_parse_entity(parser, json, &source));
    TLI_TRY(TLI_ROOM(&parser->temporary.allocator, *predecessors, 1));
    edge->rank[0] = (uint32_t)predecessors->count;
    TLI_PUSH(*predecessors, source);
    return TL_OK;
}

// The edges form a tree, in which each is a child of its predecessor. Node N is for edge N, and one more node
// after those is the root. The links are node numbers, or TLI_ABSENT.
typedef struct order_node {
    uint32_t parent, first_child, next_sibling;
} order_node;

// Siblings keep the order of their lines. An edge whose predecessor is gone, as after a line has been deleted
// by hand, counts as naming none.
static tl_status build_order_tree(tli_parser *parser, tli_part *link, const predecessor_list *predecessors,
                                  order_node *nodes) {
    const tli_line *edges = link->lines.data;
    const uint32_t root = (uint32_t)link->lines.count;
    for (size_t i = 0; i <= root; i++)
        nodes[i] = (order_node){TLI_ABSENT, TLI_ABSENT, TLI_ABSENT};
    for (uint32_t i = root; i-- > 0;) {
        uint32_t parent = root;
        const uint32_t named = edges[i].rank[0];
        if (named != TLI_ABSENT) {
            TLI_ASSERT(named < predecessors->count);
            TLI_TRY(tli_part_index(&parser->document, link));
            const tli_line *found =
                tli_part_find(link, &(tli_line){predecessors->data[named], .to = edges[i].to});
            if (found) parent = (uint32_t)(found - edges);
        }
        nodes[i].parent = parent;
        nodes[i].next_sibling = nodes[parent].first_child;
        nodes[parent].first_child = i;
    }
    return TL_OK;
}

// The node after `at` in a depth-first walk from the root, or TLI_ABSENT.
static uint32_t next_node(const order_node *nodes, uint32_t at) {
    if (nodes[at].first_child != TLI_ABSENT) return nodes[at].first_child;
    while (at != TLI_ABSENT && nodes[at].next_sibling == TLI_ABSENT)
        at = nodes[at].parent;
    return at == TLI_ABSENT ? TLI_ABSENT : nodes[at].next_sibling;
}

// Gives the edges their final ranks: at the source by their lines, and at the target by a walk of the tree.
static tl_status rank_edges(tli_parser *parser, tli_part *link, const predecessor_list *predecessors) {
    TLI_ASSERT(link->kind == TL_LINK_TABLE);
    const uint32_t count = (uint32_t)link->lines.count;
    tli_line *const edges = link->lines.data;
    order_node *nodes = tli_arena_array(&parser->temporary, (size_t)count + 1, sizeof *nodes);
    if (!nodes) return TL_ERR_NOMEM;
    TLI_TRY(build_order_tree(parser, link, predecessors, nodes));

    for (uint32_t i = 0; i < count; i++) {
        edges[i].rank[0] = i;
        edges[i].rank[1] = TLI_ABSENT;
    }
    uint32_t rank = 0;
    for (uint32_t at = nodes[count].first_child; at != TLI_ABSENT; at = next_node(nodes, at)) {
        TLI_ASSERT(edges[at].rank[1] == TLI_ABSENT);
        edges[at].rank[1] = rank++;
    }
    // The walk cannot reach a cycle of predecessors.
    for (uint32_t i = 0; i < count; i++)
        if (edges[i].rank[1] == TLI_ABSENT)
            return TLI_REFUSE(parser, edges[i].source,
                              "the lines that this one comes after go round in a ring");
    return TL_OK;
}

/* ---- Edges ---- */

// Fields that the data leaves out get their defaults, as those of a row do.
static tl_status parse_edge_data(tli_parser *parser, tli_json *json, const tli_part *link,
                                 const unsigned char **defaults) {
    if (link->raw) return tli_parse_value(parser, json, link->row.inner);
    tli_row_extras extras = {.defaults = defaults};
    if (tli_json_peek(json) != '{')
        return TLI_REFUSE(parser, json->at, "an edge's \"data\" must be an object");
    TLI_TRY(tli_parse_members(parser, json, &link->row, &extras));
    const char *extra = extras.id.at ? extras.id.at : extras.after.at;
    return extra ? TLI_REFUSE(parser, extra, "an edge's \"data\" has only its fields") : TL_OK;
}

static tl_status parse_edge(tli_parser *parser, tli_json *json, tli_part *link,
                            const unsigned char **defaults, predecessor_list *predecessors) {
    tli_line edge = {.value = link->defaults, .rank = {TLI_ABSENT}, .source = json->at};
    tli_object object;
    tli_json *from, *to;
    TLI_TRY(tli_parse_object(parser, json, "an edge", &object));
    TLI_TRY(tli_object_need(parser, &object, "from", &from));
    TLI_TRY(tli_object_need(parser, &object, "to", &to));
    TLI_TRY(tli_parse_entity(parser, from, &edge.id));
    TLI_TRY(tli_parse_entity(parser, to, &edge.to));

    tli_json *data = NULL;
    if (link->row.count) data = tli_object_take(&object, "data");
    if (data) {
        TLI_TRY(parse_edge_data(parser, data, link, defaults));
        TLI_TRY(tli_keep_value(parser, edge.source, &edge.value));
    } else {
        TLI_TRY(tli_spend(parser, edge.source, link->row.size)); // for the default
    }
    tli_json *after = tli_object_take(&object, "after");
    if (after) TLI_TRY(parse_predecessor(parser, after, predecessors, &edge));
    TLI_TRY(tli_object_finish(parser, &object));
    return tli_part_add(&parser->document, link, &edge);
}

/* ---- Rows. A reference with an inverse name has edges too, which keep the order of its referrers. ---- */

static tl_status add_referrer_edges(tli_parser *parser, const tli_part *table, const tli_line *row) {
    const unsigned char *refs[TL_MAX_REFS];
    size_t found = 0;
    for (size_t i = 0; i < table->row.refs; i++) {
        tli_part *link = table->refs[i].order;
        if (!link) continue;
        if (!found) found = tli_form_refs(&table->row, row->value.data, refs);
        TLI_ASSERT(i < found);
        const tli_line edge = {row->id, tli_stored_id(refs[i]), .rank = {TLI_ABSENT}, .source = row->source};
        if (!tl_id_is_nil(edge.to)) TLI_TRY(tli_part_add(&parser->document, link, &edge));
    }
    return TL_OK;
}

// The edges of the reference with this path, or NULL if there is no such reference with an inverse name.
static const tli_part *find_referrer_edges(const tli_part *table, const char *path) {
    for (size_t i = 0; i < table->row.refs; i++)
        if (table->refs[i].order && strcmp(table->refs[i].path, path) == 0) return table->refs[i].order;
    return NULL;
}

static tl_status refuse_row_predecessor(tli_parser *parser, const char *at) {
    return TLI_REFUSE(parser, at, "each of \"$after\" must be a field and an id");
}

// One [field, id] of "$after", for the row that has just been added.
static tl_status parse_row_predecessor(tli_parser *parser, tli_json *json, const tli_part *table,
                                       const tli_line *row, predecessor_list *predecessors) {
    const char *const at = json->at;
    const char *path;
    if (!tli_json_take(json, '[') || !tli_json_more(json)) return refuse_row_predecessor(parser, at);
    TLI_TRY(tli_parse_name(parser, json, &path));
    if (!tli_json_more(json)) return refuse_row_predecessor(parser, at);
    const tli_part *link = find_referrer_edges(table, path);
    if (!link) return TLI_REFUSE(parser, at, "'%s' is not a reference with an inverse_name", path);

    // If the row's reference is null it has no edge, and the id is only checked.
    tli_line no_edge;
    tli_line *edge = &no_edge;
    if (link->lines.count) {
        tli_line *last = &link->lines.data[link->lines.count - 1];
        if (last->source == row->source) edge = last;
    }
    TLI_TRY(parse_predecessor(parser, json, predecessors, edge));
    if (tli_json_more(json)) return refuse_row_predecessor(parser, at);
    return TL_OK;
}

// `defaults` has the start of each field's default.
static tl_status parse_row(tli_parser *parser, tli_json *json, tli_part *table,
                           const unsigned char **defaults, predecessor_list *predecessors) {
    tli_row_extras extras = {.defaults = defaults};
    tli_line row = {.source = json->at};
    TLI_TRY(tli_parse_members(parser, json, &table->row, &extras));
    TLI_TRY(tli_keep_value(parser, row.source, &row.value));
    if (table->kind == TL_RESOURCE_TABLE) {
        if (extras.id.at || table->lines.count)
            return TLI_REFUSE(parser, row.source, "a resource has one row, which has no \"$id\"");
    } else {
        if (!extras.id.at)
            return TLI_REFUSE(parser, row.source, "the row has no \"$id\"; give it any new UUID");
        TLI_TRY(tli_parse_entity(parser, &extras.id, &row.id));
    }
    TLI_TRY(tli_part_add(&parser->document, table, &row));
    TLI_TRY(add_referrer_edges(parser, table, &row));

    tli_json *after = &extras.after;
    if (!after->at) return TL_OK;
    TLI_TRY(tli_enter(parser, after, '[', "\"$after\""));
    while (tli_json_more(after))
        TLI_TRY(parse_row_predecessor(parser, after, table, &row, predecessors));
    return TL_OK;
}

/* ---- Chunks. The text leaves out zeros at the end of a row of cells, and rows of zeros at the end. ---- */

static bool fits_32_bits(int64_t value) {
    return value >= INT32_MIN && value <= INT32_MAX;
}

// [x, y, z]
static tl_status parse_corner(tli_parser *parser, tli_json *json, const tli_part *layer, tl_id *id) {
    const char *at = json->at;
    const int side = (int)tli_chunk_side(layer);
    int64_t numbers[4] = {0}; // with room for one too many
    size_t count = 0;
    TLI_TRY(tli_enter(parser, json, '[', "\"at\""));
    while (count < 4 && tli_json_more(json)) {
        uint64_t bits;
        TLI_TRY(tli_parse_bits(parser, json, &tli_signed_form, &bits));
        numbers[count++] = (int64_t)bits;
    }
    const int64_t x = numbers[0], y = numbers[1], z = numbers[2];
    if (count != 3 || !fits_32_bits(x) || !fits_32_bits(y) || !fits_32_bits(z) || x % side || y % side)
        return TLI_REFUSE(parser, at,
                          "\"at\" must be x, y and z within 32 bits, with x and y multiples of %d", side);
    *id = tli_corner_id((tl_cell){(int32_t)x, (int32_t)y, (int32_t)z});
    return TL_OK;
}

// The first character is the lowest bit. Returns false for anything but up to 64 of '.' and '#'.
static bool bits_from_text(tli_slice text, uint64_t *bits) {
    if (text.size > 64) return false;
    *bits = 0;
    for (size_t i = 0; i < text.size; i++) {
        if (text.data[i] == '#') {
            *bits |= UINT64_C(1) << i;
        } else if (text.data[i] != '.') {
            return false;
        }
    }
    return true;
}

static tl_status parse_row_of_bits(tli_parser *parser, tli_json *json) {
    const char *at = json->at;
    if (*at == '"') {
        tli_slice text;
        uint64_t bits;
        TLI_TRY(tli_parse_token(parser, json, &text));
        if (bits_from_text(text, &bits)) {
            tli_emit_fixed(&parser->value, bits, 8);
            return TL_OK;
        }
    }
    return TLI_REFUSE(parser, at, "a row of bits must be a string of up to 64 of '.' and '#'");
}

static tl_status parse_row_of_cells(tli_parser *parser, tli_json *json, const tli_part *layer) {
    const size_t width = tli_chunk_side(layer);
    size_t count = 0;
    TLI_TRY(tli_enter(parser, json, '[', "a row of cells"));
    while (tli_json_more(json)) {
        if (count == width) return TLI_REFUSE(parser, json->at, "a chunk is %zu cells wide", width);
        TLI_TRY(tli_parse_value(parser, json, &layer->row));
        count++;
    }
    tli_emit_zeros(&parser->value, (width - count) * layer->row.size);
    return TL_OK;
}

// Appends all of a chunk's cells to the parser's `value`.
static tl_status parse_cells(tli_parser *parser, tli_json *json, const tli_part *layer) {
    const size_t height = tli_chunk_side(layer);
    const size_t size = tli_chunk_cells(layer) * layer->row.size;
    size_t count = 0;
    TLI_TRY(tli_enter(parser, json, '[', "\"cells\""));
    while (tli_json_more(json)) {
        if (count == height) return TLI_REFUSE(parser, json->at, "a chunk is %zu cells high", height);
        if (tli_part_is_bits(layer)) {
            TLI_TRY(parse_row_of_bits(parser, json));
        } else {
            TLI_TRY(parse_row_of_cells(parser, json, layer));
        }
        count++;
    }
    TLI_ASSERT(parser->value.failed || parser->value.count == count * (size / height));
    tli_emit_zeros(&parser->value, size - parser->value.count);
    return TL_OK;
}

static tl_status parse_chunk(tli_parser *parser, tli_json *json, tli_part *layer) {
    tli_line chunk = {.source = json->at};
    tli_object object;
    tli_json *corner, *cells;
    TLI_TRY(tli_parse_object(parser, json, "a chunk", &object));
    TLI_TRY(tli_object_need(parser, &object, "at", &corner));
    TLI_TRY(tli_object_need(parser, &object, "cells", &cells));
    TLI_TRY(tli_object_finish(parser, &object));
    TLI_TRY(parse_corner(parser, corner, layer, &chunk.id));
    TLI_TRY(parse_cells(parser, cells, layer));
    TLI_TRY(tli_keep_value(parser, chunk.source, &chunk.value));
    return tli_part_add(&parser->document, layer, &chunk);
}

/* ---- Any part ---- */

// An entity that has no record.
static tl_status parse_loose_entity(tli_parser *parser, tli_json *json, tli_part *loose) {
    tli_line entity = {.source = json->at};
    TLI_TRY(tli_parse_entity(parser, json, &entity.id));
    return tli_part_add(&parser->document, loose, &entity);
}

static tl_status parse_line(tli_parser *parser, tli_json *json, tli_part *part,
                            const unsigned char **defaults, predecessor_list *predecessors) {
    TLI_ASSERT(!parser->value.count);
    switch (part->kind) {
    case TL_LINK_TABLE: return parse_edge(parser, json, part, defaults, predecessors);
    case TL_GRID_TABLE: return parse_chunk(parser, json, part);
    case TL_SYSTEM_TABLE: return parse_loose_entity(parser, json, part);
    default: return parse_row(parser, json, part, defaults, predecessors);
    }
}

static tl_status parse_defaults(tli_parser *parser, tli_section *section) {
    tli_part *part = section->part;
    TLI_ASSERT(part->row.count <= part->field_count + 1);
    for (size_t i = 0; i < part->row.count; i++) {
        if (section->defaults[i].at) {
            TLI_TRY(tli_parse_value(parser, &section->defaults[i], &part->row.inner[i]));
        } else {
            tli_emit_blank(&parser->value, &part->row.inner[i]);
        }
    }
    return tli_keep_value(parser, part->source, &part->defaults);
}

static tl_status parse_and_rank(tli_parser *parser, tli_json *json, tli_part *part,
                                predecessor_list *predecessors) {
    const unsigned char **defaults =
        tli_datum_split((tli_datum){&part->row, part->defaults.data}, &parser->document.arena);
    if (!defaults) return TL_ERR_NOMEM;
    TLI_TRY(tli_enter(parser, json, '[', "a list of lines"));
    while (tli_more_lines(json)) {
        TLI_TRY(parse_line(parser, json, part, defaults, predecessors));
        tli_arena_reset(&parser->temporary);
    }
    if (part->kind == TL_LINK_TABLE) return rank_edges(parser, part, predecessors);
    if (!tli_part_has_rows(part)) return TL_OK;
    for (size_t i = 0; i < part->row.refs; i++) {
        tli_part *referrers = part->refs[i].order;
        if (!referrers) continue;
        if (part->ordered) TLI_TRY(tli_sort_referrers(&parser->document, referrers));
        TLI_TRY(rank_edges(parser, referrers, predecessors));
    }
    return TL_OK;
}

tl_status tli_parse_lines(tli_parser *parser, tli_section *section) {
    TLI_TRY(parse_defaults(parser, section));
    if (!section->lines.at) return TL_OK;
    predecessor_list predecessors = {0};
    const tl_status status = parse_and_rank(parser, &section->lines, section->part, &predecessors);
    TLI_RELEASE(&parser->temporary.allocator, predecessors);
    return status;
}
