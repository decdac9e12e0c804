// Making tables with or without fields, and changing their fields. A table owns its rows' text and lists
// through row hooks.
#include "schema/convert.h"
#include "schema/text.h"

/* ---- Making ---- */

static tl_status own_row(void *to, const void *from, void *ctx) {
    (void)from;
    const tli_schema *schema = ctx;
    tli_update_optional(schema, to);
    return tli_own(&schema->row, &schema->arena.allocator, to, NULL);
}

static void release_row(void *row, void *ctx) {
    const tli_schema *schema = ctx;
    tli_release(&schema->row, &schema->arena.allocator, row);
}

// Applies a member's default to a value that stands alone, with its null flag after it.
static tl_status try_default(const tli_shape *member, tli_arena *arena) {
    tli_shape alone = *member;
    alone.offset = 0;
    if (alone.present != TLI_ALWAYS) alone.present = alone.size;
    tli_arena_reset(arena);
    unsigned char *value = tli_arena_array(arena, 1, alone.size + 1);
    if (!value) return TL_ERR_NOMEM;
    TLI_TRY(tli_apply_defaults(&alone, value, arena));
    if (!alone.owns) return TL_OK;
    // Owning a value is what checks its JSON.
    const tl_allocator in_arena = tli_arena_allocator(arena);
    return tli_own(&alone, &in_arena, value, NULL);
}

// The default row may have no item in its lists, so the defaults of their members are tried on their own.
static tl_status try_item_defaults(const tli_shape *shape, bool in_list, tli_arena *arena) {
    for (size_t i = 0; i < tli_inner_count(shape); i++) {
        const tli_shape *inner = &shape->inner[i];
        TLI_TRY(try_item_defaults(inner, in_list || shape->type == TL_LIST, arena));
        if (in_list && shape->type == TL_STRUCT && inner->field->default_text)
            TLI_TRY(try_default(inner, arena));
    }
    return TL_OK;
}

// Gives `desc` the size, hooks and defaults that follow from its fields.
static tl_status complete_desc(tl_table_desc *desc, tli_schema *schema, tli_arena *arena) {
    if (schema->row.owns) {
        if (desc->hooks.copy || desc->hooks.drop)
            return TLI_FAIL(
                TL_ERR_ARG,
                "hooks cannot go with fields of text or lists, which the table owns, or with optional ones");
        desc->hooks = (tl_row_hooks){release_row, own_row, schema};
    }
    TLI_TRY(try_item_defaults(&schema->row, false, arena));
    TLI_ASSERT(!desc->size || desc->size == schema->row.size);
    desc->size = schema->row.size;
    const size_t align = desc->align > 16 && desc->align <= TL_MAX_ALIGN ? TL_MAX_ALIGN : 16;
    unsigned char *defaults = tli_arena_alloc(arena, desc->size, align);
    if (!defaults) return TL_ERR_NOMEM;
    if (desc->defaults) {
        memcpy(defaults, desc->defaults, desc->size);
    } else {
        memset(defaults, 0, desc->size);
    }
    desc->defaults = defaults;
    return tli_apply_defaults(&schema->row, defaults, arena);
}

tl_table *tl_table_new(const tl_table_desc *desc) {
    if (!desc) {
        (void)TLI_FAIL_NULL("desc");
        return NULL;
    }
    if (!desc->field_count) return tli_table_new(desc, NULL);
    tl_table_desc complete = *desc;
    tli_schema *schema;
    tli_arena arena = {.allocator = desc->allocator};
    tl_table *table = NULL;
    if (tli_schema_new(desc, &schema) == TL_OK && complete_desc(&complete, schema, &arena) == TL_OK) {
        table = tli_table_new(&complete, schema);
    } else {
        (void)tli_in_table(desc->name && *desc->name ? desc->name : "(unnamed)");
    }
    tli_arena_free(&arena);
    if (!table) tli_schema_free(schema);
    return table;
}

void tl_table_free(tl_table *table) {
    if (!table || !tli_table_permit(table, TLI_FREE, &(tl_status){TL_OK})) return;
    tli_schema *schema = table->schema;
    tli_table_free(table);
    tli_schema_free(schema);
}

tl_table_desc tl_table_describe(const tl_table *table) {
    if (!table) return (tl_table_desc){.name = ""};
    tl_table_desc desc = {
        .name = table->name,
        .size = table->size,
        .align = table->align > TLI_CACHE_LINE ? table->align : 0,
        .defaults = table->defaults,
        .allocator = table->allocator,
        .transient = table->transient,
        .hooks = tli_owns(table) ? (tl_row_hooks){0} : table->hooks,
        .ordered = table->ordered,
        .former_names = table->former_names,
    };
    desc.fields = tl_table_fields(table, &desc.field_count);
    return desc;
}

tl_table *tl_table_clone(const tl_table *table) {
    if (!table) {
        (void)TLI_FAIL_NULL("table");
        return NULL;
    }
    if (table->hooks.drop && !table->hooks.copy) {
        tli_set_error(TL_ERR_ARG, "table '%s' cannot be cloned: it has a drop hook but no copy hook",
                      tli_table_label(table));
        return NULL;
    }
    const tl_table_desc desc = tl_table_describe(table);
    tl_table *clone = tl_table_new(&desc);
    if (!clone || tli_table_copy_content(clone, table) == TL_OK) return clone;
    tl_table_free(clone);
    return NULL;
}

tl_status tli_table_set_defaults(tl_table *table, void *row) {
    TLI_ASSERT(!table->size || row != table->defaults);
    TLI_TRY(tli_row_own(table, &table->allocator, row, NULL));
    tli_row_release(table, table->defaults);
    tli_copy(table->defaults, row, table->size);
    return TL_OK;
}

/* ---- Changing the fields ---- */

static bool have_same_layout(const tl_table *a, const tl_table *b) {
    return a->schema && b->schema && tli_same_layout(&a->schema->row, &b->schema->row);
}

static tl_status convert_rows(tl_table *to, const tl_table *from, bool declared, tli_arena *plan_arena,
                              tli_arena *row_arena) {
    TLI_ASSERT(to->head.count == 0);
    tli_conversion conversion;
    TLI_TRY(tli_conversion_new(to, from, plan_arena, &conversion));
    const bool keeps_undescribed = declared && have_same_layout(to, from);
    TLI_TRY(tli_table_resize(to, from->head.count));
    for (size_t i = 0; i < from->head.count; i++) {
        const void *old = tli_table_row(from, i);
        void *row = tli_arena_alloc(row_arena, to->size, 16);
        if (!row) return TL_ERR_NOMEM;
        tli_copy(row, to->defaults, to->size);
        TLI_TRY(tli_convert(&conversion, from->head.ids[i], row, old, row_arena));
        if (keeps_undescribed) TLI_TRY(tli_keep_undescribed(to, old, &row, row_arena));
        TLI_TRY(tl_table_insert(to, from->head.ids[i], row));
        tli_arena_reset(row_arena);
    }
    return TL_OK;
}

tl_table *tli_table_new_beside(const tl_table *table, const tl_table_desc *desc) {
    const tl_table_desc own = {.name = table->name,
                               .size = desc->size,
                               .align = desc->align,
                               .defaults = desc->defaults,
                               .fields = desc->fields,
                               .field_count = desc->field_count,
                               .allocator = table->allocator};
    tl_table *fresh = tl_table_new(&own);
    if (!fresh) return NULL;
    fresh->index.key = table->index.key;
    fresh->block_allocator = table->block_allocator;
    return fresh;
}

tl_status tli_table_converted(const tl_table *table, const tl_table_desc *desc, bool declared,
                              tl_table **converted) {
    *converted = tli_table_new_beside(table, desc);
    if (!*converted) return tl_last_status();
    tli_arena plan_arena = {.allocator = table->allocator};
    tli_arena row_arena = {.allocator = table->allocator};
    const tl_status status = convert_rows(*converted, table, declared, &plan_arena, &row_arena);
    tli_arena_free(&plan_arena);
    tli_arena_free(&row_arena);
    if (status != TL_OK) {
        tl_table_free(*converted);
        *converted = NULL;
    }
    return status;
}

// Whether code that was compiled for the rows of `old` can use those of `fresh`.
static bool suits_old_code(const tl_table *fresh, const tl_table *old) {
    if (fresh->size != old->size) return false;
    if (!fresh->schema || !old->schema) return fresh->schema == old->schema;
    return tli_values_stay_put(&fresh->schema->row, &old->schema->row);
}

// Makes the typed handles of the table outdated, and ends its typed loops.
static void outdate_handles(tl_table *table) {
    table->head.layout = table->head.layout == UINT32_MAX ? 2 : table->head.layout + 1;
    table->head.removals++;
}

// `table` keeps its name and its place in a database, and takes everything else from `source`.
static void take_layout(tl_table *table, tl_table source) {
    source.name = table->name;
    source.former_names = table->former_names;
    source.transient = table->transient;
    source.ordered = table->ordered;
    source.owner = table->owner;
    source.keys = table->keys;
    source.direct = table->direct;
    source.head.lends = table->head.lends;
    source.head.removals = table->head.removals;
    source.head.layout = table->head.layout;
    if (table->owner) {
        source.ops = table->ops;
    } else {
        source.ops = source.hooks.drop ? &tli_hook_ops : NULL;
    }
    *table = source;
}

void tli_table_trade(tl_table *a, tl_table *b) {
    TLI_ASSERT(a != b);
    if (!suits_old_code(b, a)) outdate_handles(a);
    const tl_table held = *a;
    take_layout(a, *b);
    take_layout(b, held);
    if (!a->capacity) tli_direct_free(a); // a table with no room is never direct
    if (tli_table_is_direct(a)) tli_table_drop_hash(a);
}

tl_status tl_table_set_fields(tl_table *table, const tl_table_desc *desc) {
    if (!table || !desc) return TLI_FAIL_NULL(table ? "desc" : "table");
    if (desc->hooks.copy || desc->hooks.drop || (table->ops == &tli_hook_ops && !tli_owns(table)))
        return TLI_FAIL(TL_ERR_ARG, "table '%s': fields cannot be changed where there are hooks",
                        tli_table_label(table));
    if (table->ops && table->ops != &tli_hook_ops) return TLI_CALL_OP(table, set_fields, table, desc);
    tl_table *converted;
    TLI_TRY(tli_table_converted(table, desc, true, &converted));
    const tl_status status = tli_check_renames(converted, table);
    if (status == TL_OK) tli_table_trade(table, converted);
    tl_table_free(converted);
    return status;
}
