// Converting rows: working out once where each value comes from, and then carrying each row's values over.
#include "schema/convert.h"

#include "schema/text.h"

/* ---- Maps ---- */

// Leaves their members and items out of account.
static bool described_alike(const tli_shape *to, const tli_shape *from) {
    if (to->type != from->type || to->count != from->count) return false;
    if (to->field->nullable != from->field->nullable) return false;
    if (strcmp(to->field->name, from->field->name) != 0) return false;
    return !tli_is_single(to) || (to->size == from->size && tli_same_names(to->field, from->field));
}

// The first member of the struct `from` that `to` has no place for, or NULL.
static const tl_field *first_unknown(const tli_shape *to, const tli_shape *from) {
    for (size_t i = 0; i < from->count; i++)
        if (!tli_destination_of(to, from, &from->inner[i])) return from->inner[i].field;
    return NULL;
}

typedef const tli_shape *source_finder(const tli_shape *to, const tli_shape *member, const tli_shape *from);

// Completes a map that has its `to` and `from`.
static tl_status build_map(tli_value_map *map, source_finder *find_source, tli_arena *arena,
                           const tl_field **unknown) {
    const tli_shape *to = map->to;
    const tli_shape *from = map->from;
    if (!from) return TL_OK;
    map->same = described_alike(to, from);
    const bool structs = to->type == TL_STRUCT && from->type == TL_STRUCT;
    if (!structs && !(tli_is_sequence(to) && tli_is_sequence(from))) return TL_OK;
    map->inner = tli_arena_array(arena, tli_inner_count(to), sizeof *map->inner);
    if (!map->inner) return TL_ERR_NOMEM;
    for (size_t i = 0; i < tli_inner_count(to); i++) {
        tli_value_map *inner = &map->inner[i];
        inner->to = &to->inner[i];
        inner->from = structs ? find_source(to, inner->to, from) : from->inner;
        TLI_TRY(build_map(inner, find_source, arena, unknown));
        if (!inner->from || inner->partial) map->partial = true;
        map->same = map->same && inner->same && inner->from == &from->inner[i];
    }
    if (structs && !map->same && !*unknown) *unknown = first_unknown(to, from);
    return TL_OK;
}

static tl_status plan_conversion(const tl_table *to, const tl_table *from, source_finder *find_source,
                                 tli_arena *arena, tli_conversion *conversion) {
    *conversion = (tli_conversion){.to = to, .from = from};
    if (to->schema && from->schema) {
        conversion->plan = (tli_value_map){.to = &to->schema->row, .from = &from->schema->row};
        return build_map(&conversion->plan, find_source, arena, &conversion->unknown);
    }
    conversion->plan.same = !to->schema && !from->schema && to->size == from->size;
    if (from->schema && !to->size) conversion->unknown = from->schema->row.inner->field;
    return TL_OK;
}

tl_status tli_conversion_new(const tl_table *to, const tl_table *from, tli_arena *arena,
                             tli_conversion *conversion) {
    return plan_conversion(to, from, tli_source_of, arena, conversion);
}

tl_status tli_conversion_of_edit(const tl_table *to, const tl_table *from, tli_arena *arena,
                                 tli_conversion *conversion) {
    return plan_conversion(to, from, tli_source_in_edit, arena, conversion);
}

/* ---- Offsets. These change `*offset` only if they succeed. ---- */

static bool convert_offset(const tli_value_map *map, size_t *offset);

// `*offset` counts from the start of the value.
static bool convert_inner_offset(const tli_value_map *map, size_t *offset) {
    const tli_shape *to = map->to;
    const tli_shape *from = map->from;
    if (tli_is_single(to) && tli_is_single(from)) return *offset == 0;
    if (to->type == TLI_ARRAY && from->type == TLI_ARRAY) {
        const size_t index = *offset / from->inner->size;
        size_t within = *offset % from->inner->size;
        if (index >= to->count || !convert_offset(map->inner, &within)) return false;
        *offset = index * to->inner->size + within;
        return true;
    }
    if (to->type != TL_STRUCT || !map->inner) return false;
    for (size_t i = 0; i < to->count; i++)
        if (convert_offset(&map->inner[i], offset)) return true;
    return false;
}

// `*offset` counts from the value's base.
static bool convert_offset(const tli_value_map *map, size_t *offset) {
    if (!map->from || *offset < map->from->offset) return false;
    size_t within = *offset - map->from->offset;
    if (within >= map->from->size || !convert_inner_offset(map, &within)) return false;
    *offset = map->to->offset + within;
    return true;
}

bool tli_convert_offset(const tli_conversion *conversion, size_t *offset) {
    return convert_offset(&conversion->plan, offset);
}

/* ---- Single values ---- */

// The text must be exactly the text form of the value that it becomes.
static tl_status convert_text(const tli_shape *to, unsigned char *base, tl_value text, tli_arena *arena) {
    TLI_ASSERT(text.type == TL_TEXT && !tli_is_textual(to));
    const size_t length = text.as.text.length;
    tl_value again;
    TLI_TRY(tli_parse(to, base, text.as.text.chars, length, TLI_EXACT, arena));
    TLI_TRY(tli_text_of(to, base, arena, &again));
    if (length && tli_value_order(&text, &again) == 0) return TL_OK;
    return TLI_FAIL_FIELD(TL_ERR_CONFLICT, to, "the text '%.*s' is not exactly a value of %s",
                          (int)(length < 80 ? length : 80), text.as.text.chars, tli_type_name(to->type));
}

// `value` is what the source holds, and is not null.
static tl_status convert_single(const tli_value_map *map, unsigned char *to_base,
                                const unsigned char *from_base, tl_value value, tli_arena *arena) {
    const tli_shape *to = map->to;
    const tli_shape *from = map->from;
    if (to->type == from->type && to->size == from->size && (map->same || !tli_is_named(to))) {
        tli_copy(to_base + to->offset, from_base + from->offset, to->size);
        if (to->present != TLI_ALWAYS) to_base[to->present] = true;
        return TL_OK;
    }
    if (tli_is_named(to) && tli_is_named(from))
        TLI_TRY(tli_names_convert(tli_scalar_of(to), tli_scalar_of(from), &value));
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

static tl_status convert(const tli_value_map *map, unsigned char *to, const unsigned char *from,
                         tli_arena *arena);

static tl_status convert_each(const tli_value_map *map, unsigned char *base, tl_list source,
                              tli_arena *arena) {
    const tl_list items = tli_items(map->to, base);
    TLI_ASSERT(source.count <= items.count);
    for (size_t i = 0; i < source.count; i++)
        TLI_TRY(convert(map->inner, tli_item(map->to, items, i), tli_item(map->from, source, i), arena));
    return TL_OK;
}

// An item of a list keeps the members that the source lacks, wherever it has moved to. So the items are
// converted once to find out which old one each was, and then again over a copy of that.
static tl_status convert_list(const tli_value_map *map, unsigned char *base, tl_list source,
                              tli_arena *arena) {
    const tli_shape *to = map->to;
    const tl_list old = tli_items(to, base);
    const size_t kept = !map->partial && old.count == source.count ? old.count : 0;
    TLI_TRY(tli_resize_list(to, base, kept, source.count, arena));
    TLI_TRY(convert_each(map, base, source, arena));
    if (!map->partial || !old.count) return TL_OK;
    const tl_list fresh = tli_items(to, base);
    size_t *matches;
    TLI_TRY(tli_match_items(map, old, fresh, arena, &matches));
    for (size_t i = 0; i < fresh.count; i++)
        if (matches[i] != SIZE_MAX)
            memcpy(tli_item(to, fresh, i), tli_item(to, old, matches[i]), to->inner->size);
    return convert_each(map, base, source, arena);
}

static tl_status convert_items(const tli_value_map *map, unsigned char *base, tl_list source,
                               tli_arena *arena) {
    const tli_shape *to = map->to;
    if (to->type == TL_LIST) return convert_list(map, base, source, arena);
    if (source.count > to->count)
        return TLI_FAIL_FIELD(TL_ERR_CONFLICT, to, "%zu items do not fit an array of %zu", source.count,
                              to->count);
    if (!map->same || !tli_is_plain(to->inner)) return convert_each(map, base, source, arena);
    TLI_ASSERT(to->size == map->from->size);
    tli_copy(base + to->offset, source.items, to->size);
    return TL_OK;
}

static tl_status convert(const tli_value_map *map, unsigned char *to, const unsigned char *from,
                         tli_arena *arena) {
    if (!map->from) return TL_OK;
    tl_value value = tli_read(map->from, from);
    // A null reference is the nil id, which an id can hold.
    if (!value.type && map->from->type == TL_REF && map->to->type == TL_ID && !tli_can_be_null(map->to))
        value = tl_ref(tl_id_nil());
    if (!value.type) return tli_write_value(map->to, to, value, TLI_EXACT, arena);
    if (tli_is_single(map->to) && tli_is_single(map->from))
        return convert_single(map, to, from, value, arena);
    if (!map->inner)
        return TLI_FAIL_FIELD(TL_ERR_CONFLICT, map->to, "%s cannot become %s", tli_type_name(map->from->type),
                              tli_type_name(map->to->type));
    if (tli_is_flagged_null(map->to, to)) TLI_TRY(tli_fill_null(map->to, to, arena));
    if (value.type == TL_LIST) return convert_items(map, to, value.as.list, arena);
    TLI_ASSERT(value.type == TL_STRUCT && map->to->type == TL_STRUCT);
    for (size_t i = 0; i < map->to->count; i++)
        TLI_TRY(convert(&map->inner[i], to + map->to->offset, from + map->from->offset, arena));
    return TL_OK;
}

tl_status tli_convert(const tli_conversion *conversion, tl_id id, void *to, const void *from,
                      tli_arena *arena) {
    const tl_table *target = conversion->to;
    const tl_table *source = conversion->from;
    if (conversion->plan.to) {
        const tl_status status = convert(&conversion->plan, to, from, arena);
        if (status == TL_OK || status == TL_ERR_NOMEM) return status;
        return TLI_FAIL(TL_ERR_CONFLICT, "table '%s', row %s, %s", tli_table_label(target),
                        tli_id_text(id).text, tl_last_error());
    }
    if (conversion->plan.same) {
        tli_copy(to, from, target->size);
        return TL_OK;
    }
    // Either there is nothing to carry over, or all of it is unknown fields.
    if (!source->size || (source->schema && !target->size)) return TL_OK;
    return TLI_FAIL(TL_ERR_CONFLICT, "table '%s': %s rows of %zu bytes cannot become %s rows of %zu",
                    tli_table_label(target), source->schema ? "described" : "opaque", source->size,
                    target->schema ? "described" : "opaque", target->size);
}

tl_status tli_convert_if_fits(const tli_value_map *member, void *to, const void *from, tli_arena *arena) {
    const tli_shape *shape = member->to;
    unsigned char *row = to;
    unsigned char *saved = tli_arena_alloc(arena, shape->size, 1);
    if (!saved) return TL_ERR_NOMEM;
    memcpy(saved, row + shape->offset, shape->size);
    const bool was_null = tli_is_flagged_null(shape, row);
    const tl_status status = convert(member, row, from, arena);
    if (status == TL_OK || status == TL_ERR_NOMEM) return status;
    memcpy(row + shape->offset, saved, shape->size);
    if (shape->present != TLI_ALWAYS) row[shape->present] = !was_null;
    return TL_OK;
}

tl_status tli_convert_what_fits(const tli_conversion *conversion, const void *from, tli_arena *arena,
                                void **row) {
    const tl_table *target = conversion->to;
    const tli_value_map *plan = &conversion->plan;
    *row = tli_arena_alloc(arena, target->size, 16);
    if (!*row) return TL_ERR_NOMEM;
    tli_copy(*row, plan->same && !plan->to ? from : target->defaults, target->size);
    for (size_t i = 0; plan->to && i < plan->to->count; i++)
        TLI_TRY(tli_convert_if_fits(&plan->inner[i], *row, from, arena));
    return TL_OK;
}
