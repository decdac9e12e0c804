#include "schema/convert.h"

#include "schema/text.h"

/* ---- Matching by name ---- */

static const tli_shape *member_called(const tli_shape *whole, const char *name, size_t length) {
    for (size_t i = 0; i < whole->count; i++) {
        const char *own = whole->inner[i].field->name;
        if (strncmp(own, name, length) == 0 && !own[length]) return &whole->inner[i];
    }
    return NULL;
}

bool tli_was_called(const tl_field *field, const char *name) {
    for (const char *former = field->former_names; former && *(former += strspn(former, ", "));
         former += strcspn(former, ","))
        if (strcspn(former, ",") == strlen(name) && strncmp(former, name, strlen(name)) == 0) return true;
    return false;
}

static const tli_shape *member_named(const tli_shape *whole, const char *name) {
    return member_called(whole, name, strlen(name));
}

// The member that was once called `name`, and is now called something else; or NULL.
static const tli_shape *renamed_from(const tli_shape *whole, const char *name) {
    for (size_t i = 0; whole->has_renames && i < whole->count; i++) {
        const tl_field *field = whole->inner[i].field;
        if (tli_was_called(field, name) && strcmp(field->name, name) != 0) return &whole->inner[i];
    }
    return NULL;
}

// Whether `older` is from before the rename by which `newer` took `name` from one of its members. It is not
// if it records that rename itself, or has the member's new name for any reason but a further rename.
static bool predates_rename(const tli_shape *newer, const tli_shape *older, const char *name) {
    for (size_t steps = 0; steps <= newer->count; steps++) {
        const tli_shape *renamed = renamed_from(newer, name);
        if (!renamed || renamed_from(older, name)) return false;
        name = renamed->field->name;
        if (!member_named(older, name)) return true;
    }
    return true; // the names go round in a circle
}

// Whether a member of `from` is not the one that `to` has under that name, but another's former self.
static bool has_old_name(const tli_shape *to, const tli_shape *from, const tli_shape *member) {
    return to->has_renames && !tli_is_namesake(member->field) &&
           predates_rename(to, from, member->field->name);
}

// By its own name or one of its former names.
static const tli_shape *named_source_of(const tli_shape *to, const tli_shape *member, const tli_shape *from) {
    const size_t place = (size_t)(member - to->inner);
    const char *name = member->field->name;
    const bool in_place = place < from->count && strcmp(from->inner[place].field->name, name) == 0;
    const tli_shape *source = in_place ? &from->inner[place] : member_named(from, name);
    if (source && !has_old_name(to, from, source)) return source;
    for (name = member->field->former_names; name && *(name += strspn(name, ", "));
         name += strcspn(name, ",")) {
        source = member_called(from, name, strcspn(name, ","));
        if (!source || tli_is_namesake(source->field)) continue;
        if (!member_named(to, source->field->name) || has_old_name(to, from, source)) return source;
    }
    return NULL;
}

static const tli_shape *named_heir_of(const tli_shape *to, const tli_shape *from, const tli_shape *member) {
    const tli_shape *heir = member_named(to, member->field->name);
    if (heir && !has_old_name(to, from, member)) return heir;
    for (size_t i = 0; to->has_renames && i < to->count; i++)
        if (to->inner[i].field->former_names && named_source_of(to, &to->inner[i], from) == member)
            return &to->inner[i];
    return NULL;
}

// Failing those names, `to` may be from before a rename that `from` records.
const tli_shape *tli_source_of(const tli_shape *to, const tli_shape *member, const tli_shape *from) {
    const tli_shape *source = named_source_of(to, member, from);
    if (source || !from->has_renames || member_named(from, member->field->name)) return source;
    source = renamed_from(from, member->field->name);
    return source && !named_heir_of(to, from, source) ? source : NULL;
}

const tli_shape *tli_heir_of(const tli_shape *to, const tli_shape *from, const tli_shape *member) {
    const tli_shape *heir = named_heir_of(to, from, member);
    for (size_t i = 0; !heir && member->field->former_names && i < to->count; i++)
        if (tli_source_of(to, &to->inner[i], from) == member) heir = &to->inner[i];
    return heir;
}

/* ---- Names that are used again, where it cannot be told which field is which ---- */

bool tli_has_former_name_of(const tli_shape *other, const tli_shape *member) {
    for (size_t i = 0; i < other->count; i++)
        if (tli_was_called(member->field, other->inner[i].field->name)) return true;
    return false;
}

// Whether `newer` gave the name of `member` to it from another, and `older` shows no sign of that.
static bool misses_chain(const tli_shape *newer, const tli_shape *member, const tli_shape *older) {
    const char *name = member->field->name;
    return renamed_from(newer, name) && !renamed_from(older, name) && tli_has_former_name_of(older, member);
}

// The name of a member of `from` that would be taken for the wrong field, or NULL.
static const char *doubtful_name(const tli_shape *to, const tli_shape *from) {
    for (size_t i = 0; (to->has_renames || from->has_renames) && i < from->count; i++) {
        const tli_shape *member = &from->inner[i], *namesake = member_named(to, member->field->name);
        if (!namesake) continue;
        const tli_shape *heir = tli_heir_of(to, from, member);
        if (!heir || (heir == namesake && (misses_chain(to, heir, from) || misses_chain(from, member, to))))
            return member->field->name;
    }
    return NULL;
}

static tl_status check_renames(const tli_shape *to, const tli_shape *from) {
    if (tli_is_sequence(to) && tli_is_sequence(from)) return check_renames(to->inner, from->inner);
    if (to->type != TL_STRUCT || from->type != TL_STRUCT) return TL_OK;
    const char *name = doubtful_name(to, from);
    if (name)
        return TLI_FAIL(TL_ERR_CONFLICT,
                        "field '%s': that name has passed from one field to another, and the two "
                        "descriptions do not agree on which has it; give both the same former_names",
                        name);
    for (size_t i = 0; i < to->count; i++) {
        const tli_shape *member = &to->inner[i];
        const tli_shape *source = tli_is_single(member) ? NULL : tli_source_of(to, member, from);
        if (source) TLI_TRY(check_renames(member, source));
    }
    return TL_OK;
}

tl_status tli_check_renames(const tl_table *to, const tl_table *from) {
    if (!to->schema || !from->schema || check_renames(&to->schema->row, &from->schema->row) == TL_OK)
        return TL_OK;
    return tli_in_table(tli_table_label(to));
}

/* ---- Plans ---- */

static bool same_names(const tl_field *a, const tl_field *b) {
    bool same = a->name_count == b->name_count;
    for (size_t i = 0; same && i < a->name_count; i++)
        same = a->names[i].value == b->names[i].value && strcmp(a->names[i].name, b->names[i].name) == 0;
    return same;
}

static tl_status make_plan(tli_plan *plan, tli_arena *arena, const tl_field **unknown) {
    const tli_shape *to = plan->to, *from = plan->from;
    if (!from) return TL_OK;
    plan->same = to->type == from->type && to->count == from->count &&
                 to->field->nullable == from->field->nullable &&
                 strcmp(to->field->name, from->field->name) == 0 &&
                 (!tli_is_single(to) || (to->size == from->size && same_names(to->field, from->field)));
    const bool structs = to->type == TL_STRUCT && from->type == TL_STRUCT;
    if (!structs && !(tli_is_sequence(to) && tli_is_sequence(from))) return TL_OK;
    const size_t count = structs ? to->count : 1;
    tli_plan *inner = tli_arena_array(arena, count, sizeof *inner);
    if (!(plan->inner = inner)) return TL_ERR_NOMEM;
    for (size_t i = 0; i < count; i++) {
        inner[i].to = &to->inner[i];
        inner[i].from = structs ? tli_source_of(to, inner[i].to, from) : from->inner;
        TLI_TRY(make_plan(&inner[i], arena, unknown));
        plan->partial |= !inner[i].from || inner[i].partial;
        plan->same = plan->same && inner[i].same && inner[i].from == &from->inner[i];
    }
    if (!structs || plan->same || *unknown) return TL_OK;
    for (size_t i = 0; i < from->count; i++)
        if (!tli_heir_of(to, from, &from->inner[i])) return *unknown = from->inner[i].field, TL_OK;
    return TL_OK;
}

tl_status tli_conversion_new(const tl_table *to, const tl_table *from, tli_arena *arena,
                             tli_conversion *conversion) {
    *conversion = (tli_conversion){
        .to = to, .from = from, .plan.same = !to->schema && !from->schema && to->size == from->size};
    if (from->schema && !to->size) conversion->unknown = from->schema->row.inner->field;
    if (!to->schema || !from->schema) return TL_OK;
    conversion->plan = (tli_plan){.to = &to->schema->row, .from = &from->schema->row};
    return make_plan(&conversion->plan, arena, &conversion->unknown);
}

static bool convert_offset(const tli_plan *plan, size_t *offset) {
    const tli_shape *to = plan->to, *from = plan->from;
    size_t within = *offset - (from ? from->offset : 0), start = 0;
    if (!from || within >= from->size) return false;
    bool found = tli_is_single(to) && tli_is_single(from) && !within;
    if (to->type == TLI_ARRAY && from->type == TLI_ARRAY) {
        start = within / from->inner->size * to->inner->size;
        within %= from->inner->size;
        found = start < to->size && convert_offset(plan->inner, &within);
    }
    for (size_t i = 0; to->type == TL_STRUCT && plan->inner && i < to->count && !found; i++)
        found = convert_offset(&plan->inner[i], &within);
    if (found) *offset = to->offset + start + within;
    return found;
}

bool tli_convert_offset(const tli_conversion *conversion, size_t *offset) {
    return convert_offset(&conversion->plan, offset);
}

/* ---- Single values ---- */

static tl_status carry_name(const tli_shape *to, const tl_name *name, uint64_t *bits) {
    const tl_name *heir = tli_name_called(to->field, name->name, strlen(name->name));
    if (!heir) return TLI_FAIL_FIELD(TL_ERR_CONFLICT, to, "it has no value named '%s'", name->name);
    *bits |= (uint64_t)heir->value;
    return TL_OK;
}

static tl_status rename_value(const tli_shape *to, const tli_shape *from, tl_value *value) {
    uint64_t left = value->as.natural, bits = 0;
    const tl_name *name = from->type == TL_ENUM ? tli_name_of(from->field, value->as.integer) : NULL;
    size_t cursor = 0, names = name != NULL;
    if (name) TLI_TRY(carry_name(to, name, &bits));
    for (; from->type == TL_FLAGS && (name = tli_next_flag(from->field, value->as.natural, &left, &cursor));
         names++)
        TLI_TRY(carry_name(to, name, &bits));
    if (from->type == TL_ENUM && names) left = 0;
    if (to->type == TL_ENUM && names + (left != 0) > 1)
        return TLI_FAIL_FIELD(TL_ERR_CONFLICT, to, "%s", "an enum cannot hold several flags");
    // 0 with no name is a value that was never set, whatever it is called now.
    for (size_t i = 0; left && i < to->field->name_count; i++) {
        const uint64_t taken = (uint64_t)to->field->names[i].value;
        if (to->type == TL_ENUM ? taken == left : taken && !(taken & ~left))
            return TLI_FAIL_FIELD(TL_ERR_CONFLICT, to, "a number that had no name would become '%s'",
                                  to->field->names[i].name);
    }
    *value = (tl_value){names ? tli_read_type(to) : value->type, {.natural = bits | left}};
    return TL_OK;
}

static tl_status convert_text(const tli_shape *to, unsigned char *base, tl_value text, tli_arena *arena) {
    tl_value again;
    TLI_TRY(tli_parse(to, base, text.as.text.chars, text.as.text.length, TLI_EXACT, arena));
    TLI_TRY(tli_text_of(to, base, arena, &again));
    if (text.as.text.length && !tli_value_order(&text, &again)) return TL_OK;
    return TLI_FAIL_FIELD(TL_ERR_CONFLICT, to, "the text '%.*s' is not exactly a value of %s",
                          (int)(text.as.text.length < 80 ? text.as.text.length : 80), text.as.text.chars,
                          tli_type_name(to->type));
}

static tl_status convert_single(const tli_plan *plan, unsigned char *to_base, const unsigned char *from_base,
                                tl_value value, tli_arena *arena) {
    const tli_shape *to = plan->to, *from = plan->from;
    if (to->type == from->type && to->size == from->size && (plan->same || !tli_is_named(to))) {
        tli_copy(to_base + to->offset, from_base + from->offset, to->size);
        if (to->present != TLI_ALWAYS) to_base[to->present] = true;
        return TL_OK;
    }
    if (tli_is_named(to) && tli_is_named(from)) TLI_TRY(rename_value(to, from, &value));
    if (to->type != TL_BYTES && from->type != TL_BYTES) {
        if (tli_is_textual(from) && !tli_is_textual(to)) return convert_text(to, to_base, value, arena);
        if (tli_is_textual(to) && !tli_is_textual(from)) TLI_TRY(tli_text_of(from, from_base, arena, &value));
    }
    if (to->type == TL_JSON && value.type == TL_TEXT &&
        tli_json_check(value.as.text.chars, value.as.text.length) != TL_OK)
        return TLI_FAIL_FIELD(TL_ERR_CONFLICT, to, "%s", tl_last_error());
    return tli_write_value(to, to_base, value, TLI_EXACT, arena);
}

/* ---- Lists and structs ---- */

static tl_status convert(const tli_plan *plan, unsigned char *to, const unsigned char *from,
                         tli_arena *arena);

static tl_status convert_each(const tli_plan *plan, unsigned char *base, tl_list source, tli_arena *arena) {
    const tl_list items = tli_items(plan->to, base);
    for (size_t i = 0; i < source.count; i++)
        TLI_TRY(convert(plan->inner, tli_item(plan->to, items, i), tli_item(plan->from, source, i), arena));
    return TL_OK;
}

// An item of a list keeps the members that the source lacks, wherever it has moved to.
static tl_status convert_list(const tli_plan *plan, unsigned char *base, tl_list source, tli_arena *arena) {
    const tli_shape *to = plan->to;
    const tl_list old = tli_items(to, base);
    const size_t kept = !plan->partial && old.count == source.count ? old.count : 0;
    TLI_TRY(tli_resize_list(to, base, kept, source.count, arena));
    TLI_TRY(convert_each(plan, base, source, arena));
    if (!plan->partial || !old.count) return TL_OK;
    const tl_list fresh = tli_items(to, base);
    size_t *matches;
    TLI_TRY(tli_match_items(plan, old, fresh, arena, &matches));
    for (size_t i = 0; i < fresh.count; i++)
        if (matches[i] != SIZE_MAX)
            memcpy(tli_item(to, fresh, i), tli_item(to, old, matches[i]), to->inner->size);
    return convert_each(plan, base, source, arena);
}

static tl_status convert_items(const tli_plan *plan, unsigned char *base, tl_list source, tli_arena *arena) {
    const tli_shape *to = plan->to;
    if (to->type == TL_LIST) return convert_list(plan, base, source, arena);
    if (source.count > to->count)
        return TLI_FAIL_FIELD(TL_ERR_CONFLICT, to, "%zu items do not fit an array of %zu", source.count,
                              to->count);
    if (!plan->same || !tli_is_plain(to->inner)) return convert_each(plan, base, source, arena);
    tli_copy(base + to->offset, source.items, to->size);
    return TL_OK;
}

static tl_status convert(const tli_plan *plan, unsigned char *to, const unsigned char *from,
                         tli_arena *arena) {
    if (!plan->from) return TL_OK;
    tl_value value = tli_read(plan->from, from);
    if (!value.type && plan->from->type == TL_REF && !tli_can_be_null(plan->to) && plan->to->type == TL_ID)
        value = tl_ref(tl_id_nil());
    if (!value.type) return tli_write_value(plan->to, to, value, TLI_EXACT, arena);
    if (tli_is_single(plan->to) && tli_is_single(plan->from))
        return convert_single(plan, to, from, value, arena);
    if (!plan->inner)
        return TLI_FAIL_FIELD(TL_ERR_CONFLICT, plan->to, "%s cannot become %s",
                              tli_type_name(plan->from->type), tli_type_name(plan->to->type));
    if (tli_is_flagged_null(plan->to, to)) TLI_TRY(tli_fill_null(plan->to, to, arena));
    if (value.type == TL_LIST) return convert_items(plan, to, value.as.list, arena);
    for (size_t i = 0; i < plan->to->count; i++)
        TLI_TRY(convert(&plan->inner[i], to + plan->to->offset, from + plan->from->offset, arena));
    return TL_OK;
}

tl_status tli_convert(const tli_conversion *conversion, tl_id id, void *to, const void *from,
                      tli_arena *arena) {
    const tl_table *target = conversion->to, *source = conversion->from;
    if (conversion->plan.to) {
        const tl_status status = convert(&conversion->plan, to, from, arena);
        if (status == TL_OK || status == TL_ERR_NOMEM) return status;
        return TLI_FAIL(TL_ERR_CONFLICT, "table '%s', row %s, %s", tli_table_label(target),
                        tli_id_text(id).text, tl_last_error());
    }
    if (conversion->plan.same) return tli_copy(to, from, target->size), TL_OK;
    if (!source->size || (source->schema && !target->size)) return TL_OK;
    return TLI_FAIL(TL_ERR_CONFLICT, "table '%s': %s rows of %zu bytes cannot become %s rows of %zu",
                    tli_table_label(target), source->schema ? "described" : "opaque", source->size,
                    target->schema ? "described" : "opaque", target->size);
}
