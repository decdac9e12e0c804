// Telling whether descriptions, and orders of edges, are the same in two documents.
#include "text/diff/diff.h"

tli_datum tli_part_preset(const tli_part *part, size_t number) {
    const unsigned char *at = part->defaults.data;
    for (size_t i = 0; i < number; i++)
        at = tli_form_skip(&part->row.inner[i], at);
    return (tli_datum){&part->row.inner[number], at};
}

static bool properties_equal(const tli_property *property, const void *a, const void *b) {
    while (property->key && tli_property_equal(property, a, b))
        property++;
    return !property->key;
}

bool tli_fields_equal(const tl_field *a, const tl_field *b) {
    bool equal = properties_equal(tli_field_properties, a, b) && a->name_count == b->name_count &&
                 a->field_count == b->field_count;
    for (size_t i = 0; equal && i < a->name_count; i++)
        equal = a->names[i].value == b->names[i].value && strcmp(a->names[i].name, b->names[i].name) == 0;
    for (size_t i = 0; equal && i < a->field_count; i++)
        equal = tli_fields_equal(&a->fields[i], &b->fields[i]);
    return equal;
}

bool tli_keys_alike(const tli_key *a, const tli_key *b) {
    bool alike = a->count == b->count && a->unique == b->unique && a->ordered == b->ordered;
    for (size_t i = 0; alike && i < a->count; i++)
        alike = strcmp(a->paths[i], b->paths[i]) == 0;
    return alike;
}

bool tli_part_has_index(const tli_part *part, const tli_key *index) {
    for (size_t i = 0; part && i < part->index_count; i++)
        if (tli_keys_alike(&part->indexes[i], index)) return true;
    return false;
}

bool tli_parts_comparable(const tli_part *a, const tli_part *b) {
    return a->kind == b->kind && a->raw == b->raw && a->layer.size == b->layer.size &&
           a->layer.type == b->layer.type;
}

bool tli_descriptions_equal(const tli_part *a, const tli_part *b) {
    bool equal = a->kind == b->kind && properties_equal(tli_part_properties(a->kind), a, b) &&
                 tli_fields_equal(a->row.field, b->row.field) && tli_slices_equal(a->defaults, b->defaults) &&
                 a->index_count == b->index_count;
    for (size_t i = 0; equal && i < a->index_count; i++)
        equal = tli_keys_alike(&a->indexes[i], &b->indexes[i]);
    return equal;
}

tl_status tli_lists_of(const tli_part *link, int side, tli_arena *arena, tli_lists *lists) {
    *lists = (tli_lists){link ? tli_part_lists(link, side, arena) : NULL, link ? link->lines.count : 0, side};
    return link && !lists->edges ? TL_ERR_NOMEM : TL_OK;
}

const tli_line *const *tli_lists_find(const tli_lists *lists, tl_id end, size_t *count) {
    size_t low = 0;
    for (size_t high = lists->count; low < high;) {
        const size_t middle = (low + high) / 2;
        const bool earlier = tl_id_compare(tli_line_end(lists->edges[middle], lists->side), end) < 0;
        *(earlier ? &low : &high) = middle + earlier;
    }
    const bool found = low < lists->count && tl_id_equal(tli_line_end(lists->edges[low], lists->side), end);
    *count = found ? tli_list_length(lists->edges + low, lists->edges + lists->count, lists->side) : 0;
    return found ? lists->edges + low : NULL;
}

size_t tli_first_disorder(const tli_line *const *edges, size_t count, int side, const tli_part *other) {
    uint32_t rank = 0;
    for (size_t i = 0; count > 1 && i < count; i++) {
        const tli_line *twin = tli_part_find(other, edges[i]);
        if (twin && twin->rank[side] < rank) return i;
        if (twin) rank = twin->rank[side];
    }
    return count;
}
