// The references of a row: listing the fields that hold them, and reading and changing their targets.
#include "schema/convert.h"

/* ---- Listing ---- */

// A list and its item are two shapes.
#define LONGEST_ROUTE (2 * (TL_MAX_NESTING + 1))

// Whether some rows may lack what is inside it.
static bool may_be_absent(const tli_shape *shape) {
    return shape->type == TL_LIST || shape->present != TLI_ALWAYS;
}

// How many TL_REFs every such value has, but no more than TL_MAX_REFS + 1.
static size_t count_fixed_refs(const tli_shape *shape) {
    if (may_be_absent(shape)) return 0;
    if (shape->type == TL_REF) return 1;
    size_t count = 0;
    for (size_t i = 0; i < tli_inner_count(shape); i++)
        count += count_fixed_refs(&shape->inner[i]);
    if (shape->type == TLI_ARRAY) count *= tli_min(shape->count, TL_MAX_REFS + 1);
    return tli_min(count, TL_MAX_REFS + 1);
}

// `nested`: the shape is inside a list or something nullable.
static size_t count_nested_refs(const tli_shape *shape, bool nested) {
    if (shape->type == TL_REF) return nested ? 1 : 0;
    size_t count = 0;
    for (size_t i = 0; i < tli_inner_count(shape); i++)
        count += count_nested_refs(&shape->inner[i], nested || may_be_absent(shape));
    return count;
}

typedef struct ref_compiler {
    tli_schema *schema;
    tli_ref *refs;
    const tli_shape *route[LONGEST_ROUTE]; // from a member of the row to the shape in hand
    size_t depth;
} ref_compiler;

static tl_status add_compiled_ref(ref_compiler *own, tli_ref ref, const tli_shape *const *route,
                                  size_t length) {
    const tli_shape **copy = tli_arena_array(&own->schema->arena, length, sizeof *copy);
    if (!copy) return TL_ERR_NOMEM;
    for (size_t i = 0; i < length; i++) {
        copy[i] = route[i];
        if (route[i]->type == TL_LIST) ref.in_list = true;
    }
    ref.route = copy;
    ref.field = route[length - 1]->field;
    own->refs[own->schema->ref_count++] = ref;
    return TL_OK;
}

// Its route is one step, whose offset counts from the start of the row.
static tl_status add_fixed_ref(ref_compiler *own, const tli_shape *shape, tli_ref ref) {
    tli_shape *step = tli_arena_array(&own->schema->arena, 1, sizeof *step);
    if (!step) return TL_ERR_NOMEM;
    *step = *shape;
    step->offset = ref.offset;
    const tli_shape *const route[] = {step};
    return add_compiled_ref(own, ref, route, 1);
}

// `ref` has the path of the shape, which is NULL after a failure to make it, and the offset of its base.
static tl_status list_fixed_refs(ref_compiler *own, const tli_shape *shape, tli_ref ref) {
    tli_arena *arena = &own->schema->arena;
    if (!ref.path) return TL_ERR_NOMEM;
    ref.offset += shape->offset;
    if (shape->type == TL_REF) return add_fixed_ref(own, shape, ref);
    for (size_t i = 0; i < shape->count; i++) {
        tli_ref inner = ref;
        if (shape->type == TLI_ARRAY) {
            inner.path = tli_path_of_item(arena, ref.path, i);
            inner.offset += i * shape->inner->size;
            inner.is_element = true;
            TLI_TRY(list_fixed_refs(own, shape->inner, inner));
        } else if (count_fixed_refs(&shape->inner[i])) {
            inner.path = tli_path_of_member(arena, ref.path, shape->inner[i].field->name);
            TLI_TRY(list_fixed_refs(own, &shape->inner[i], inner));
        }
    }
    return TL_OK;
}

static tl_status list_nested_refs(ref_compiler *own, const tli_shape *shape, const char *path, bool nested) {
    if (!path) return TL_ERR_NOMEM;
    if (shape->type == TL_REF) {
        const tli_ref ref = {.path = path, .offset = SIZE_MAX, .nested = true};
        return add_compiled_ref(own, ref, own->route, own->depth);
    }
    if (may_be_absent(shape)) nested = true;
    for (size_t i = 0; i < tli_inner_count(shape); i++) {
        const tli_shape *inner = &shape->inner[i];
        if (!count_nested_refs(inner, nested)) continue;
        const char *longer = path;
        if (shape->type == TL_STRUCT)
            longer = tli_path_of_member(&own->schema->arena, path, inner->field->name);
        TLI_ASSERT(own->depth < LONGEST_ROUTE);
        own->route[own->depth++] = inner;
        TLI_TRY(list_nested_refs(own, inner, longer, nested));
        own->depth--;
    }
    return TL_OK;
}

tl_status tli_compile_refs(tli_schema *schema) {
    schema->fixed_ref_count = count_fixed_refs(&schema->row);
    const size_t count = schema->fixed_ref_count + count_nested_refs(&schema->row, false);
    if (count > TL_MAX_REFS) return TLI_FAIL(TL_ERR_LIMIT, "a row has more than %d references", TL_MAX_REFS);
    ref_compiler own = {.schema = schema};
    own.refs = tli_arena_array(&schema->arena, count, sizeof *own.refs);
    if (!own.refs) return TL_ERR_NOMEM;
    schema->refs = own.refs;
    TLI_TRY(list_fixed_refs(&own, &schema->row, (tli_ref){.path = ""}));
    TLI_TRY(list_nested_refs(&own, &schema->row, "", false));
    TLI_ASSERT(schema->ref_count == count);
    return TL_OK;
}

/* ---- Reading. In these, `base` is that of the first shape on `route`. ---- */

static tl_status visit_route(const tli_shape *const *route, const unsigned char *base,
                             const unsigned char *old, tli_ref_visit *visit, void *ctx);

// Versions of a list that share a block differ only in their counts.
static tl_status visit_route_items(const tli_shape *const *route, const unsigned char *base,
                                   const unsigned char *old, tli_ref_visit *visit, void *ctx) {
    const tli_shape *shape = *route;
    const tl_list items = tli_items(shape, base);
    const tl_list old_items = old ? tli_items(shape, old) : (tl_list){0};
    if (!items.items) return TL_OK;
    for (size_t i = items.items == old_items.items ? old_items.count : 0; i < items.count; i++) {
        const unsigned char *old_item = i < old_items.count ? tli_item(shape, old_items, i) : NULL;
        TLI_TRY(visit_route(route + 1, tli_item(shape, items, i), old_item, visit, ctx));
    }
    return TL_OK;
}

static tl_status visit_route(const tli_shape *const *route, const unsigned char *base,
                             const unsigned char *old, tli_ref_visit *visit, void *ctx) {
    const tli_shape *shape = *route;
    if (tli_is_flagged_null(shape, base)) return TL_OK;
    if (old && tli_is_flagged_null(shape, old)) old = NULL;
    if (tli_is_sequence(shape)) return visit_route_items(route, base, old, visit, ctx);
    if (shape->type == TL_STRUCT)
        return visit_route(route + 1, base + shape->offset, old ? old + shape->offset : NULL, visit, ctx);
    const tl_id target = tli_id_at(base + shape->offset);
    if (tl_id_is_nil(target)) return TL_OK;
    if (old && tl_id_equal(target, tli_id_at(old + shape->offset))) return TL_OK;
    return visit(ctx, target);
}

tl_status tli_ref_each(const tli_ref *ref, const void *row, const void *old, tli_ref_visit *visit,
                       void *ctx) {
    return row ? visit_route(ref->route, row, old, visit, ctx) : TL_OK;
}

// With a NULL `wanted`, it stops at any target.
static tl_status stop_at_target(void *wanted, tl_id target) {
    return !wanted || tl_id_equal(*(const tl_id *)wanted, target) ? TL_ERR_EXISTS : TL_OK;
}

bool tli_ref_holds(const tli_ref *ref, const void *row, tl_id target) {
    return tli_ref_each(ref, row, NULL, stop_at_target, &target) != TL_OK;
}

bool tli_ref_differs(const tli_ref *ref, const void *a, const void *b) {
    return tli_ref_each(ref, a, b, stop_at_target, NULL) != TL_OK ||
           tli_ref_each(ref, b, a, stop_at_target, NULL) != TL_OK;
}

// Without an array, it only counts.
static tl_status gather_target(void *ctx, tl_id target) {
    tli_id_list *targets = ctx;
    if (targets->ids) targets->ids[targets->count] = target;
    targets->count++;
    return TL_OK;
}

tl_status tli_ref_gather(const tli_ref *ref, const void *row, const void *old, tli_arena *arena,
                         tli_id_list *targets) {
    *targets = (tli_id_list){0};
    TLI_TRY(tli_ref_each(ref, row, old, gather_target, targets));
    if (!targets->count) return TL_OK;
    targets->ids = tli_arena_array(arena, targets->count, sizeof *targets->ids);
    targets->count = 0;
    if (!targets->ids) return TL_ERR_NOMEM;
    return tli_ref_each(ref, row, old, gather_target, targets);
}

/* ---- Changing ---- */

static tl_status copy_list_to_arena(const tli_shape *shape, unsigned char *base, tli_arena *arena) {
    tl_list list = tli_items(shape, base);
    void *items = tli_arena_array(arena, list.count, shape->inner->size);
    if (!items) return TL_ERR_NOMEM;
    list.items = memcpy(items, list.items, list.count * shape->inner->size);
    memcpy(base + shape->offset, &list, sizeof list);
    return TL_OK;
}

static tl_status map_route(const tli_shape *const *route, unsigned char *base, tli_arena *arena,
                           tli_ref_mapping *mapping, void *ctx) {
    const tli_shape *shape = *route;
    if (tli_is_flagged_null(shape, base)) return TL_OK;
    if (shape->type == TL_STRUCT) return map_route(route + 1, base + shape->offset, arena, mapping, ctx);
    if (shape->type == TL_REF) {
        tl_id target = tli_id_at(base + shape->offset);
        if (!tl_id_is_nil(target)) TLI_TRY(mapping(ctx, &target));
        memcpy(base + shape->offset, &target, sizeof target);
        return TL_OK;
    }
    if (!tli_items(shape, base).items) return TL_OK;
    if (shape->type == TL_LIST) TLI_TRY(copy_list_to_arena(shape, base, arena));
    const tl_list items = tli_items(shape, base);
    for (size_t i = 0; i < items.count; i++)
        TLI_TRY(map_route(route + 1, tli_item(shape, items, i), arena, mapping, ctx));
    return TL_OK;
}

tl_status tli_ref_map(const tli_ref *ref, void *row, tli_arena *arena, tli_ref_mapping *mapping, void *ctx) {
    return map_route(ref->route, row, arena, mapping, ctx);
}

static void put_back_route(const tli_shape *const *route, unsigned char *base, const unsigned char *old) {
    const tli_shape *shape = *route;
    if (shape->present != TLI_ALWAYS) base[shape->present] = old[shape->present];
    if (shape->type == TL_REF) {
        tli_copy_value(shape, base, old);
    } else if (shape->type == TL_STRUCT) {
        put_back_route(route + 1, base + shape->offset, old + shape->offset);
    } else if (shape->type == TLI_ARRAY) {
        for (size_t i = 0; i < shape->count; i++) {
            const size_t offset = shape->offset + i * shape->inner->size;
            put_back_route(route + 1, base + offset, old + offset);
        }
    }
}

void tli_ref_put_back(const tli_ref *ref, void *row, const void *old) {
    put_back_route(ref->route, row, old);
}

/* ---- Converting ---- */

static bool carries_field(const tli_value_map *map, const tl_field *to, const tl_field *from) {
    if (!map->from) return false;
    if (map->to->field == to) return map->from->field == from;
    for (size_t i = 0; map->inner && i < tli_inner_count(map->to); i++)
        if (carries_field(&map->inner[i], to, from)) return true;
    return false;
}

bool tli_ref_converts(const tli_conversion *conversion, const tli_ref *from, const tli_ref *to) {
    if (!from->nested && !to->nested) {
        size_t offset = from->offset;
        return tli_convert_offset(conversion, &offset) && offset == to->offset;
    }
    return !from->is_element && !to->is_element && carries_field(&conversion->plan, to->field, from->field);
}
