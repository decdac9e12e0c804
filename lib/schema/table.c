// Making tables with or without fields, and changing their fields. Text and lists are owned through row
// hooks.
#include "schema/convert.h"
#include "schema/text.h"

static tl_status own_row(void *to, const void *from, void *schema) {
    (void)from;
    return tli_own(&((tli_schema *)schema)->row, &((tli_schema *)schema)->arena.allocator, to, NULL);
}

static void release_row(void *row, void *schema) {
    tli_release(&((tli_schema *)schema)->row, &((tli_schema *)schema)->arena.allocator, row);
}

// The defaults of a list's items are in no row yet, so they are tried on their own.
static tl_status try_defaults(const tli_shape *shape, bool listed, tli_arena *arena) {
    const size_t parts = shape->type == TL_STRUCT ? shape->count : shape->inner != NULL;
    for (const tli_shape *part = shape->inner; part && part < shape->inner + parts; part++) {
        TLI_TRY(try_defaults(part, listed || shape->type == TL_LIST, arena));
        if (!listed || shape->type != TL_STRUCT || !part->field->default_text) continue;
        tli_shape alone = *part;
        alone.offset = 0;
        if (alone.present != TLI_ALWAYS) alone.present = alone.size;
        tli_arena_reset(arena);
        unsigned char *value = tli_arena_array(arena, 1, alone.size + 1);
        if (!value) return TL_ERR_NOMEM;
        TLI_TRY(tli_apply_defaults(&alone, value, arena));
        const tl_allocator passing = tli_arena_allocator(arena);
        if (alone.owns) TLI_TRY(tli_own(&alone, &passing, value, NULL));
    }
    return TL_OK;
}

static tl_status prepare(tl_table_desc *desc, tli_schema *schema, tli_arena *arena) {
    if (schema->row.owns && (desc->hooks.copy || desc->hooks.drop))
        return TLI_FAIL(TL_ERR_ARG, "hooks cannot go with fields of text or lists, which the table owns");
    if (schema->row.owns) desc->hooks = (tl_row_hooks){release_row, own_row, schema};
    TLI_TRY(try_defaults(&schema->row, false, arena));
    desc->size = schema->row.size;
    unsigned char *defaults = tli_arena_alloc(
        arena, desc->size, desc->align > 16 && desc->align <= TL_MAX_ALIGN ? TL_MAX_ALIGN : 16);
    if (!defaults) return TL_ERR_NOMEM;
    desc->defaults =
        desc->defaults ? memcpy(defaults, desc->defaults, desc->size) : memset(defaults, 0, desc->size);
    return tli_apply_defaults(&schema->row, defaults, arena);
}

tl_table *tl_table_new(const tl_table_desc *desc) {
    if (!desc) return (void)TLI_FAIL_NULL("desc"), NULL;
    if (!desc->field_count) return tli_table_new(desc, NULL);
    tl_table_desc plain = *desc;
    tli_schema *schema;
    tli_arena arena = {.allocator = desc->allocator};
    tl_table *table = NULL;
    if (tli_schema_new(desc, &schema) == TL_OK && prepare(&plain, schema, &arena) == TL_OK) {
        table = tli_table_new(&plain, schema);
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
    };
    desc.fields = tl_table_fields(table, &desc.field_count);
    return desc;
}

tl_table *tl_table_clone(const tl_table *table) {
    if (!table) return (void)TLI_FAIL_NULL("table"), NULL;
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

tl_status tli_keep_undescribed(const tl_table *table, const void *old, void **row, tli_arena *arena) {
    if (!table->schema || !table->schema->row.has_gaps) return TL_OK;
    void *both = tli_arena_alloc(arena, table->size, 16);
    if (!both) return TL_ERR_NOMEM;
    TLI_TRY(tli_row_overlay(table, memcpy(both, old, table->size), *row, arena));
    *row = both;
    return TL_OK;
}

bool tli_tables_alike(const tl_table *a, const tl_table *b) {
    return a->schema && b->schema && tli_same_layout(&a->schema->row, &b->schema->row);
}

static tl_status convert_rows(tl_table *to, const tl_table *from, bool declared, tli_arena *lasting,
                              tli_arena *passing) {
    tli_conversion conversion;
    TLI_TRY(tli_conversion_new(to, from, lasting, &conversion));
    const bool keeps = declared && tli_tables_alike(to, from);
    TLI_TRY(tli_table_resize(to, from->head.count));
    for (size_t i = 0; i < from->head.count; i++, tli_arena_reset(passing)) {
        void *row = tli_arena_alloc(passing, to->size, 16);
        if (!row) return TL_ERR_NOMEM;
        tli_copy(row, to->defaults, to->size);
        TLI_TRY(tli_convert(&conversion, from->head.ids[i], row, tli_table_row(from, i), passing));
        if (keeps) TLI_TRY(tli_keep_undescribed(to, tli_table_row(from, i), &row, passing));
        TLI_TRY(tl_table_insert(to, from->head.ids[i], row));
    }
    return TL_OK;
}

tl_status tli_table_converted(const tl_table *table, const tl_table_desc *desc, bool declared,
                              tl_table **converted) {
    const tl_table_desc own = {.name = table->name,
                               .size = desc->size,
                               .align = desc->align,
                               .defaults = desc->defaults,
                               .fields = desc->fields,
                               .field_count = desc->field_count,
                               .allocator = table->allocator};
    if (!(*converted = tl_table_new(&own))) return tl_last_status();
    (*converted)->index.key = table->index.key;
    tli_arena lasting = {.allocator = table->allocator}, passing = lasting;
    const tl_status status = convert_rows(*converted, table, declared, &lasting, &passing);
    tli_arena_free(&lasting);
    tli_arena_free(&passing);
    if (status != TL_OK) tl_table_free(*converted), *converted = NULL;
    return status;
}

tl_status tli_table_set_defaults(tl_table *table, void *row) {
    TLI_TRY(tli_row_own(table, &table->allocator, row, NULL));
    tli_row_release(table, table->defaults);
    tli_copy(table->defaults, row, table->size);
    return TL_OK;
}

static void take_layout(tl_table *table, tl_table source) {
    source.name = table->name;
    source.transient = table->transient;
    source.owner = table->owner;
    source.head.lends = table->head.lends;
    source.head.removals = table->head.removals;
    source.ops = table->owner ? table->ops : source.hooks.drop ? &tli_hook_ops : NULL;
    *table = source;
}

void tli_table_trade(tl_table *a, tl_table *b) {
    const tl_table held = *a;
    take_layout(a, *b);
    take_layout(b, held);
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
