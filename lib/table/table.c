// Making, copying and freeing plain tables.
#include "table/table.h"

#include "base/id.h"

static size_t header_bytes(const char *name) {
    return sizeof(tl_table) + strlen(name) + 1;
}

static bool has_hooks(const tl_row_hooks *hooks) {
    return hooks->drop || hooks->copy;
}

// Not 0 even for tags, which read as a pointer to this block.
static size_t defaults_bytes(const tl_table *table) {
    return table->size ? table->size * (has_hooks(&table->hooks) ? 2U + table->keeps_taken : 1) : 1;
}

static tl_status check_desc(const tl_table_desc *desc, const char *label) {
    if (desc->align & (desc->align - 1))
        return TLI_FAIL(TL_ERR_ARG, "table '%s': align %zu is not a power of two", label, desc->align);
    if (desc->align > TL_MAX_ALIGN)
        return TLI_FAIL(TL_ERR_LIMIT, "table '%s': align %zu is over the limit of %d", label, desc->align,
                        TL_MAX_ALIGN);
    if (desc->align && desc->size % desc->align)
        return TLI_FAIL(TL_ERR_ARG, "table '%s': size %zu is not a multiple of align %zu", label, desc->size,
                        desc->align);
    if (!tli_array_fits(2, desc->size))
        return TLI_FAIL(TL_ERR_LIMIT, "table '%s': size %zu is too large for a row", label, desc->size);
    if (!desc->size && has_hooks(&desc->hooks))
        return TLI_FAIL(TL_ERR_ARG, "table '%s': hooks need rows, but size is 0", label);
    return TL_OK;
}

static void free_shell(tl_table *table) {
    const tl_allocator allocator = table->allocator;
    tli_free(&allocator, table->defaults, defaults_bytes(table), table->align);
    tli_free(&allocator, table, header_bytes(table->name), TLI_CACHE_LINE);
}

static tl_status set_defaults(tl_table *table, const void *defaults) {
    table->defaults = tli_alloc_zeroed(&table->allocator, defaults_bytes(table), table->align);
    table->head.rows = table->defaults;
    if (!table->defaults)
        return TLI_FAIL(TL_ERR_NOMEM, "table '%s': no memory for a row of %zu bytes", tli_table_label(table),
                        table->size);
    if (defaults) return tli_table_copy_row(table, table->defaults, defaults);
    // Zeros go through the hook too, so that every row it is later asked to drop is one it made.
    return table->hooks.copy ? tli_table_copy_row(table, table->defaults, table->defaults + table->size)
                             : TL_OK;
}

tl_table *tli_table_new(const tl_table_desc *desc, struct tli_schema *schema) {
    const char *name = desc->name ? desc->name : "", *label = *name ? name : "(unnamed)";
    if (check_desc(desc, label) != TL_OK) return NULL;
    tl_table *table = tli_alloc(&desc->allocator, header_bytes(name), TLI_CACHE_LINE);
    if (!table) return tli_set_error(TL_ERR_NOMEM, "no memory for table '%s'", label), NULL;
    *table = (tl_table){
        .size = desc->size,
        .index = {.groups = (tli_group *)&tli_no_groups, .key = tli_hash_key_of(tli_hash_seed())},
        .ops = has_hooks(&desc->hooks) ? &tli_hook_ops : NULL,
        .align = desc->align > TLI_CACHE_LINE ? desc->align : TLI_CACHE_LINE,
        .name = memcpy(table + 1, name, strlen(name) + 1),
        .allocator = desc->allocator,
        .hooks = desc->hooks,
        .schema = schema,
        .keeps_taken = schema && desc->hooks.ctx == schema,
        .transient = desc->transient,
    };
    tli_table_set_pending(table, false);
    if (set_defaults(table, desc->defaults) == TL_OK) return table;
    free_shell(table);
    return NULL;
}

void tli_table_free(tl_table *table) {
    if (table->keeps_taken) tli_table_drop_rows(table, tli_table_taken(table), 1);
    tli_table_drop_rows(table, table->head.rows, table->head.count);
    if (table->hooks.copy) tli_table_drop_rows(table, table->defaults, 1);
    tli_table_release(table);
    free_shell(table);
}

tl_status tli_table_copy_content(tl_table *to, const tl_table *from) {
    const size_t count = from->head.count;
    if (!count) return TL_OK;
    TLI_TRY(tli_table_resize(to, count));
    if (from->hooks.copy) {
        for (size_t *done = &to->head.count; *done < count; ++*done)
            TLI_TRY(tli_table_copy_row(to, tli_table_row(to, *done), tli_table_row(from, *done)));
    } else {
        memcpy(to->head.rows, from->head.rows, count * from->size);
    }
    memcpy(to->head.ids, from->head.ids, count * sizeof(tl_id));
    to->head.count = count;
    tli_index_fill(&to->index, to->head.ids, count);
    return TL_OK;
}

const char *tl_table_name(const tl_table *table) {
    return table ? table->name : "";
}

size_t tl_table_row_size(const tl_table *table) {
    return table ? table->size : 0;
}

tl_table *tl_private_table_of_size(tl_table *table, size_t size, const char *type) {
    if (!table || table->size == size) return table;
    tli_set_error(TL_ERR_ARG, "table '%s' has rows of %zu bytes, but those of %s have %zu",
                  tli_table_label(table), table->size, type, size);
    return NULL;
}

tl_memory tl_table_memory(const tl_table *table) {
    if (!table) return (tl_memory){0};
    tl_memory memory = {
        .rows = table->head.count * table->size,
        .ids = table->head.count * sizeof(tl_id),
        .spare = (table->capacity - table->head.count) * (table->size + sizeof(tl_id)),
        .index = tli_index_bytes(&table->index) + table->capacity * sizeof(uint32_t) +
                 header_bytes(table->name) + defaults_bytes(table),
        .capacity = table->capacity,
    };
    memory.total = memory.rows + memory.ids + memory.spare + memory.index;
    return memory;
}
