// Telling which field of one version is which of another, once names have changed, chained or swapped.
#include "text/diff/diff.h"
#include "tool/catalog.h"

// The search starts at the place `hint`.
static const tl_field *member_called(const tl_field *whole, const char *name, size_t hint) {
    for (size_t i = 0; i < whole->field_count; i++) {
        const tl_field *member = &whole->fields[(hint + i) % whole->field_count];
        if (strcmp(member->name, name) == 0) return member;
    }
    return NULL;
}

// The member that was once called `name`, and is now called something else; or NULL.
static const tl_field *renamed_from(const tl_field *whole, const char *name) {
    for (size_t i = 0; i < whole->field_count; i++) {
        const tl_field *member = &whole->fields[i];
        if (member->former_names && tli_field_was_called(member, name) && strcmp(member->name, name) != 0)
            return member;
    }
    return NULL;
}

// The member of `newer` that `older` still calls `name`, or NULL. As in a load, a rename is news to `older`
// unless that records it too, or has the new name for another reason than a further rename.
static const tl_field *heir_of(const tl_field *newer, const tl_field *older, const char *name) {
    const tl_field *heir = renamed_from(newer, name);
    for (size_t steps = 0; steps <= newer->field_count; steps++) {
        const tl_field *renamed = renamed_from(newer, name);
        if (!renamed || renamed_from(older, name)) return NULL;
        name = renamed->name;
        if (!member_called(older, name, 0)) break;
    }
    return heir;
}

// The ways to match, best first.
typedef enum way { RENAMED, RENAMED_BACK, SAME_NAME, ANY_FORMER_NAME, WAYS } way;

// The member of `known` that is `member` of `whole` in one way, or NULL.
static const tl_field *match(const tl_field *known, const tl_field *whole, const tl_field *member, way how) {
    if (how == RENAMED_BACK) return heir_of(known, whole, member->name);
    if (how == SAME_NAME) return member_called(known, member->name, (size_t)(member - whole->fields));
    for (size_t i = 0; i < known->field_count; i++) {
        const tl_field *other = &known->fields[i];
        const bool renamed = member->former_names && tli_field_was_called(member, other->name);
        if (how == RENAMED && renamed && heir_of(whole, known, other->name) == member) return other;
        if (how == ANY_FORMER_NAME && (renamed || tli_field_was_called(other, member->name)) &&
            !member_called(whole, other->name, 0))
            return other;
    }
    return NULL;
}

static void set_identity(const tl_field *field, size_t identity) {
    ((tl_field *)field)->offset = identity;
}

// Gives the members of `whole` that have no identity yet those of `known` from `first` on.
static void inherit(const tl_field *known, const tl_field *whole, size_t first) {
    for (way how = 0; how < WAYS; how++) {
        for (size_t i = 0; i < whole->field_count; i++) {
            const tl_field *member = &whole->fields[i];
            const tl_field *twin = tli_field_identity(member) ? NULL : match(known, whole, member, how);
            if (!twin || tli_field_identity(twin) < first) continue;
            if (tli_field_match(whole, known, (size_t)(twin - known->fields)) == SIZE_MAX)
                set_identity(member, tli_field_identity(twin));
        }
    }
    for (size_t i = 0; i < whole->field_count; i++) {
        const size_t twin = whole->fields[i].field_count ? tli_field_match(known, whole, i) : SIZE_MAX;
        if (twin != SIZE_MAX) inherit(&known->fields[twin], &whole->fields[i], first);
    }
}

static void number_the_rest(const tl_field *whole, size_t *next) {
    for (size_t i = 0; i < whole->field_count; i++) {
        if (!tli_field_identity(&whole->fields[i])) set_identity(&whole->fields[i], (*next)++);
        number_the_rest(&whole->fields[i], next);
    }
}

void tli_identify_fields(const tli_document *documents, size_t count) {
    size_t next = 1, after_first = 1;
    for (size_t own = 0; own < count; own++) {
        for (size_t i = 0; i < documents[own].parts.count; i++) {
            const tli_part *part = documents[own].parts.data[i];
            if (!part->field_count) continue;
            for (size_t earlier = 0; earlier < own; earlier++) {
                const tli_part *twin = tli_document_find(&documents[earlier], part);
                if (twin && twin->field_count)
                    inherit(twin->row.field, part->row.field, earlier ? after_first : 1);
            }
            number_the_rest(part->row.field, &next);
        }
        if (!own) after_first = next;
    }
}

/* ---- Paths ---- */

bool tli_translate_path(tli_string *out, const tli_form *to, const tli_form *from, const char *path) {
    for (bool first = true; *path; first = false) {
        if (to->type != from->type || !from->inner) return false;
        if (from->type == TL_STRUCT && !first) path++;
        const char *start = path;
        const size_t number = tli_form_step(from, &path);
        if (from->type == TL_STRUCT) {
            to = tli_form_match(to, from, &from->inner[number]);
            if (!to) return false;
            from = &from->inner[number];
            if (!first) tli_emit_text(out, ".");
            tli_emit_text(out, to->field->name);
        } else {
            tli_emit(out, start, (size_t)(path - start));
            from = from->inner;
            to = to->inner;
        }
    }
    return true;
}
