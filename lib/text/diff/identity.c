// Telling which table, link, layer, field or value of an enum is which, once names have changed, chained or
// swapped.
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

// The member of `newer` that `older` still calls `name`, or NULL. As in a load, a rename does not apply to
// `older` if that records it too, or if it already has the new name and that field has not been renamed in
// turn. But if `newer` then lacks the old name, that field has been dropped to make way.
static const tl_field *successor_of(const tl_field *newer, const tl_field *older, const char *name) {
    const tl_field *successor = renamed_from(newer, name);
    if (!successor) return NULL;
    const bool name_is_gone = !member_called(newer, name, 0);
    // Swapped names make a loop, so the number of steps is bounded.
    for (size_t steps = 0; steps <= newer->field_count; steps++) {
        const tl_field *renamed = renamed_from(newer, name);
        if (!renamed && name_is_gone) break;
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

static void identify_fields(const tli_document *documents, size_t count) {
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

/* ---- Matching parts. They follow the rules of fields, and so are matched as the members of a struct: one
 * for the tables, one for the links, and one for each grid's layers. ---- */

static const char *own_name(const tli_part *part) {
    return part->kind == TL_GRID_TABLE ? part->layer.name : part->name;
}

// A grid's name has no colon.
static const char *group_of(const tli_part *part) {
    if (part->kind == TL_GRID_TABLE) return part->grid.name;
    return part->kind == TL_LINK_TABLE ? ":links" : ":tables";
}

// Stores a field for each part in `members`, and their structs in `groups`. In an arranged document, the
// parts of a group are together.
static tl_field outline(const tli_document *document, tl_field *groups, tl_field *members) {
    size_t count = 0;
    for (size_t i = 0; i < document->parts.count; i++) {
        const tli_part *part = document->parts.data[i];
        members[i] = (tl_field){.name = own_name(part), .former_names = part->former_names};
        if (!count || strcmp(groups[count - 1].name, group_of(part)) != 0)
            groups[count++] = (tl_field){.name = group_of(part), .fields = &members[i]};
        groups[count - 1].field_count++;
    }
    return (tl_field){.fields = groups, .field_count = count};
}

static tl_status identify_parts(const tli_document *documents, size_t count, tli_arena *arena) {
    tl_field *outlines = tli_arena_array(arena, count, sizeof *outlines);
    if (!outlines) return TL_ERR_NOMEM;
    size_t next = 1;
    size_t first_after_ancestor = 1;
    for (size_t version = 0; version < count; version++) {
        const tli_document *document = &documents[version];
        tl_field *groups = tli_arena_array(arena, document->parts.count, sizeof *groups);
        tl_field *members = tli_arena_array(arena, document->parts.count, sizeof *members);
        if (!groups || !members) return TL_ERR_NOMEM;
        outlines[version] = outline(document, groups, members);
        for (size_t earlier = 0; earlier < version; earlier++)
            inherit_identities(&outlines[earlier], &outlines[version],
                               earlier == 0 ? 1 : first_after_ancestor);
        give_new_identities(&outlines[version], &next);
        if (version == 0) first_after_ancestor = next;
        for (size_t i = 0; i < document->parts.count; i++)
            document->parts.data[i]->identity = tli_field_identity(&members[i]);
    }
    return TL_OK;
}

static void identify_targets(const tli_document *document, const tl_field *field) {
    const tli_part *target = field->target ? tli_document_table(document, field->target) : NULL;
    if (target) ((tl_field *)field)->present_offset = target->identity;
    for (size_t i = 0; i < field->field_count; i++)
        identify_targets(document, &field->fields[i]);
}

tl_status tli_identify(const tli_document *documents, size_t count) {
    tli_arena arena = {.allocator = documents->arena.allocator};
    const tl_status status = identify_parts(documents, count, &arena);
    tli_arena_free(&arena);
    TLI_TRY(status);
    identify_fields(documents, count);
    for (size_t version = 0; version < count; version++)
        for (size_t i = 0; i < documents[version].parts.count; i++)
            identify_targets(&documents[version], documents[version].parts.data[i]->row.field);
    return TL_OK;
}

/* ---- Matching the values of an enum or flags ---- */

static size_t first_name_of(const tl_field *field, const tl_name *name) {
    return (size_t)(tli_name_of(field, name->value) - field->names);
}

const tl_name **tli_match_values(const tl_field *field, const tl_field *other, tli_arena *arena) {
    const tl_name **matches = tli_arena_array(arena, field->name_count, sizeof *matches);
    if (!matches || !other) return matches;
    bool *taken = tli_arena_array(arena, other->name_count, sizeof *taken);
    if (!taken) return NULL;
    // The first pass matches first names, and the second any.
    for (int pass = 0; pass < 2; pass++) {
        for (size_t i = 0; i < field->name_count; i++) {
            const size_t own = first_name_of(field, &field->names[i]);
            const tl_name *same = matches[own] ? NULL : tli_name_called(other, field->names[i].name);
            if (!same) continue;
            const size_t found = first_name_of(other, same);
            if (taken[found] || (pass == 0 && (own != i || same != &other->names[found]))) continue;
            taken[found] = true;
            matches[own] = &other->names[found];
        }
    }
    return matches;
}
