// Telling what is the same in two documents: whether descriptions are equal, and whether edges are in the
// same order.
#include "text/diff/diff.h"

bool tli_translate_path(tli_string *out, const tli_form *to, const tli_form *from, const char *path) {
    const char *const start = path;
    while (*path) {
        if (to->type != from->type || !from->inner) return false;
        const char *const step = path;
        if (from->type == TL_STRUCT) {
            if (step != start) path++; // the dot
            const tli_form *member = &from->inner[tli_form_step(from, &path)];
            to = tli_form_match(to, from, member);
            if (!to) return false;
            from = member;
            if (step != start) tli_emit_text(out, ".");
            tli_emit_text(out, to->field->name);
        } else {
            (void)tli_form_step(from, &path); // an item's "[N]", which stays as it is
            tli_emit(out, step, (size_t)(path - step));
            from = from->inner;
            to = to->inner;
        }
    }
    return true;
}

/* ---- Descriptions ---- */

static bool properties_equal(const tli_property *properties, const void *a, const void *b) {
    for (const tli_property *property = properties; property->key; property++)
        if (!tli_property_equal(property, a, b)) return false;
    return true;
}

bool tli_fields_equal(const tl_field *a, const tl_field *b) {
    if (!properties_equal(tli_field_properties, a, b)) return false;
    if (!tli_same_names(a, b) || a->field_count != b->field_count) return false;
    for (size_t i = 0; i < a->field_count; i++)
        if (!tli_fields_equal(&a->fields[i], &b->fields[i])) return false;
    return true;
}

bool tli_keys_alike(const tli_key *a, const tli_key *b) {
    if (a->count != b->count || a->unique != b->unique || a->ordered != b->ordered) return false;
    if (tli_compare_key_names(a, b) != 0) return false;
    for (size_t i = 0; i < a->count; i++)
        if (strcmp(a->paths[i], b->paths[i]) != 0) return false;
    return true;
}

bool tli_part_has_index(const tli_part *part, const tli_key *index) {
    if (!part) return false;
    for (size_t i = 0; i < part->index_count; i++)
        if (tli_keys_alike(&part->indexes[i], index)) return true;
    return false;
}

bool tli_parts_comparable(const tli_part *a, const tli_part *b) {
    return a->kind == b->kind && a->raw == b->raw && a->layer.size == b->layer.size &&
           a->layer.type == b->layer.type;
}

bool tli_descriptions_equal(const tli_part *a, const tli_part *b) {
    if (a->kind != b->kind || strcmp(a->name, b->name) != 0) return false;
    if (!properties_equal(tli_part_properties(a->kind), a, b)) return false;
    if (!tli_fields_equal(a->row.field, b->row.field)) return false;
    if (!tli_slices_equal(a->defaults, b->defaults) || a->index_count != b->index_count) return false;
    for (size_t i = 0; i < a->index_count; i++)
        if (!tli_keys_alike(&a->indexes[i], &b->indexes[i])) return false;
    return true;
}

/* ---- The order of edges ---- */

tl_status tli_adjacency_of(const tli_part *link, int end, tli_arena *arena, tli_adjacency *adjacency) {
    *adjacency = (tli_adjacency){.end = end};
    if (!link) return TL_OK;
    TLI_ASSERT(link->kind == TL_LINK_TABLE);
    adjacency->edges = tli_part_lists(link, end, arena);
    if (!adjacency->edges) return TL_ERR_NOMEM;
    adjacency->count = link->lines.count;
    return TL_OK;
}

static tl_id entity_at(const tli_adjacency *adjacency, size_t number) {
    return tli_line_end(adjacency->edges[number], adjacency->end);
}

tli_edge_list tli_adjacency_at(const tli_adjacency *adjacency, size_t first) {
    TLI_ASSERT(first < adjacency->count);
    TLI_ASSERT(!first || tl_id_compare(entity_at(adjacency, first - 1), entity_at(adjacency, first)) < 0);
    const tli_line *const *edges = adjacency->edges + first;
    return (tli_edge_list){edges,
                           tli_list_length(edges, adjacency->edges + adjacency->count, adjacency->end)};
}

tli_edge_list tli_adjacency_find(const tli_adjacency *adjacency, tl_id entity) {
    size_t low = 0;
    size_t high = adjacency->count;
    while (low < high) {
        const size_t middle = (low + high) / 2;
        if (tl_id_compare(entity_at(adjacency, middle), entity) < 0) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    if (low == adjacency->count || !tl_id_equal(entity_at(adjacency, low), entity)) return (tli_edge_list){0};
    return tli_adjacency_at(adjacency, low);
}

size_t tli_first_disorder(tli_edge_list list, int end, const tli_part *other) {
    if (list.count < 2) return list.count;
    uint32_t latest_rank = 0;
    for (size_t i = 0; i < list.count; i++) {
        const tli_line *same = tli_part_find(other, list.edges[i]);
        if (!same) continue;
        if (same->rank[end] < latest_rank) return i;
        latest_rank = same->rank[end];
    }
    return list.count;
}
