// Telling what is the same in two documents: which field is which once names have changed, chained or
// swapped; whether descriptions are equal; and whether edges are in the same order.
#include "text/diff/diff.h"
#include "tool/catalog.h"

/* ---- Matching fields. `parent` is a struct or a whole row, and its members are fields. ---- */

// Members mostly keep their positions, so the search starts at `hint`.
static const tl_field *member_called(const tl_field *parent, const char *name, size_t hint) {
    for (size_t i = 0; i < parent->field_count; i++) {
        const tl_field *member = &parent->fields[(hint + i) % parent->field_count];
        if (strcmp(member->name, name) == 0) return member;
    }
    return NULL;
}

// The member that was once called `name`, and is now called something else; or NULL.
static const tl_field *renamed_from(const tl_field *parent, const char *name) {
    for (size_t i = 0; i < parent->field_count; i++) {
        const tl_field *member = &parent->fields[i];
        if (member->former_names && tli_field_was_called(member, name) && strcmp(member->name, name) != 0)
            return member;
    }
    return NULL;
}

// The member of `newer` that `older` still calls `name`, or NULL. The rule is that of a load: a rename does
// not apply to `older` if that records it too, or if it already has the new name and that field has not been
// renamed in turn.
static const tl_field *successor_of(const tl_field *newer, const tl_field *older, const char *name) {
    const tl_field *successor = renamed_from(newer, name);
    // Swapped names make a loop, so the number of steps is bounded.
    for (size_t steps = 0; steps <= newer->field_count; steps++) {
        const tl_field *renamed = renamed_from(newer, name);
        if (!renamed || renamed_from(older, name)) return NULL;
        name = renamed->name;
        if (!member_called(older, name, 0)) break;
    }
    return successor;
}

// The ways to match a field, best first.
typedef enum match_rule { RENAMED, RENAMED_BACK, SAME_NAME, ANY_FORMER_NAME, MATCH_RULES } match_rule;

// The member of `known` that `rule` matches with `member` of `parent`, or NULL.
static const tl_field *match(const tl_field *known, const tl_field *parent, const tl_field *member,
                             match_rule rule) {
    TLI_ASSERT(member >= parent->fields && member < parent->fields + parent->field_count);
    if (rule == RENAMED_BACK) return successor_of(known, parent, member->name);
    if (rule == SAME_NAME) return member_called(known, member->name, (size_t)(member - parent->fields));
    for (size_t i = 0; i < known->field_count; i++) {
        const tl_field *other = &known->fields[i];
        const bool renamed = member->former_names && tli_field_was_called(member, other->name);
        if (rule == RENAMED) {
            if (renamed && successor_of(parent, known, other->name) == member) return other;
        } else if (renamed || tli_field_was_called(other, member->name)) {
            if (!member_called(parent, other->name, 0)) return other;
        }
    }
    return NULL;
}

// A document owns its fields, so they can be written.
static void set_identity(const tl_field *field, size_t identity) {
    TLI_ASSERT(identity && !tli_field_identity(field));
    ((tl_field *)field)->offset = identity;
}

// Gives each member of `parent` that has no identity yet that of its match in `known`. Identities below
// `lowest` are not given out.
static void inherit_identities(const tl_field *known, const tl_field *parent, size_t lowest) {
    for (match_rule rule = 0; rule < MATCH_RULES; rule++) {
        for (size_t i = 0; i < parent->field_count; i++) {
            const tl_field *member = &parent->fields[i];
            if (tli_field_identity(member)) continue;
            const tl_field *matched = match(known, parent, member, rule);
            if (!matched || tli_field_identity(matched) < lowest) continue;
            const bool taken = tli_field_match(parent, known, (size_t)(matched - known->fields)) != SIZE_MAX;
            if (!taken) set_identity(member, tli_field_identity(matched));
        }
    }
    for (size_t i = 0; i < parent->field_count; i++) {
        if (!parent->fields[i].field_count) continue;
        const size_t matched = tli_field_match(known, parent, i);
        if (matched != SIZE_MAX) inherit_identities(&known->fields[matched], &parent->fields[i], lowest);
    }
}

static void give_new_identities(const tl_field *parent, size_t *next) {
    for (size_t i = 0; i < parent->field_count; i++) {
        const tl_field *member = &parent->fields[i];
        if (!tli_field_identity(member)) set_identity(member, (*next)++);
        give_new_identities(member, next);
    }
}

void tli_identify_fields(const tli_document *documents, size_t count) {
    size_t next = 1;
    size_t first_after_ancestor = 1;
    for (size_t version = 0; version < count; version++) {
        for (size_t i = 0; i < documents[version].parts.count; i++) {
            const tli_part *part = documents[version].parts.data[i];
            if (!part->field_count) continue;
            for (size_t earlier = 0; earlier < version; earlier++) {
                const tli_part *known = tli_document_find(&documents[earlier], part);
                if (!known || !known->field_count) continue;
                // From a sibling version, only the fields that it has added itself can be matched.
                const size_t lowest = earlier == 0 ? 1 : first_after_ancestor;
                inherit_identities(known->row.field, part->row.field, lowest);
            }
            give_new_identities(part->row.field, &next);
        }
        if (version == 0) first_after_ancestor = next;
    }
}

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
    if (a->name_count != b->name_count || a->field_count != b->field_count) return false;
    for (size_t i = 0; i < a->name_count; i++)
        if (a->names[i].value != b->names[i].value || strcmp(a->names[i].name, b->names[i].name) != 0)
            return false;
    for (size_t i = 0; i < a->field_count; i++)
        if (!tli_fields_equal(&a->fields[i], &b->fields[i])) return false;
    return true;
}

bool tli_keys_alike(const tli_key *a, const tli_key *b) {
    if (a->count != b->count || a->unique != b->unique || a->ordered != b->ordered) return false;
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
    if (a->kind != b->kind || !properties_equal(tli_part_properties(a->kind), a, b)) return false;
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
