// The calls that get and set a field by its path.
#include "schema/text.h"

const tl_field *tl_table_fields(const tl_table *table, size_t *count) {
    const tl_field *whole = table && table->schema ? table->schema->row.field : NULL;
    if (count) *count = whole ? whole->field_count : 0;
    return whole ? whole->fields : NULL;
}

static tl_status follow(const tl_table *table, const void *row, const char *path, tli_arena *arena,
                        tli_target *target) {
    const char *rest = path;
    TLI_TRY(tli_follow(table, row, &rest, arena, target));
    return *rest ? TLI_FAIL(TL_ERR_NOT_FOUND, "there is no field '%.*s'", tli_quotable(path, 200), path)
                 : TL_OK;
}

static tl_status find_row(const tl_table *table, tl_id id, const char *path, const void **row) {
    if (!table || !path)
        return TLI_FAIL(TL_ERR_ARG, "cannot reach a field: %s is NULL", table ? "path" : "table");
    return (*row = tl_table_get(table, id)) ? TL_OK : tli_table_fail_absent(table, id);
}

tl_status tl_row_get_value(const tl_table *table, const void *row, const char *path, tl_value *value) {
    if (!table || !row || !path || !value)
        return TLI_FAIL_NULL(!table ? "table" : !row ? "row" : !path ? "path" : "value");
    tli_target target;
    if (follow(table, row, path, NULL, &target) != TL_OK) return tli_in_table(tli_table_label(table));
    *value = target.base ? tli_read(target.shape, target.base) : tl_null();
    return TL_OK;
}

tl_status tl_table_get_value(const tl_table *table, tl_id id, const char *path, tl_value *value) {
    if (!value) return TLI_FAIL_NULL("value");
    const void *row;
    TLI_TRY(find_row(table, id, path, &row));
    return tl_row_get_value(table, row, path, value);
}

tl_value tl_row_field(const tl_table *table, const void *row, size_t number) {
    const bool there = table && table->schema && row && number < table->schema->row.count;
    return there ? tli_read(&table->schema->row.inner[number], row) : tl_null();
}

tl_status tl_row_get_text(const tl_table *table, const void *row, const char *path, char *text,
                          size_t capacity, size_t *length) {
    if (!table || !row || !path || (!text && capacity))
        return TLI_FAIL_NULL(!table ? "table" : !row ? "row" : !path ? "path" : "text");
    tli_target target;
    tli_sink sink = {text, capacity, 0};
    if (follow(table, row, path, NULL, &target) != TL_OK) return tli_in_table(tli_table_label(table));
    if (target.base) tli_format(target.shape, target.base, &sink);
    if (length) *length = sink.length;
    if (capacity) text[sink.length < capacity ? sink.length : 0] = '\0';
    if (sink.length < capacity) return TL_OK;
    return TLI_FAIL(TL_ERR_LIMIT,
                    "table '%s', field '%s': the text needs %zu bytes, but there is room for %zu",
                    tli_table_label(table), path, sink.length + 1, capacity);
}

tl_status tl_table_get_text(const tl_table *table, tl_id id, const char *path, char *text, size_t capacity,
                            size_t *length) {
    const void *row;
    TLI_TRY(find_row(table, id, path, &row));
    return tl_row_get_text(table, row, path, text, capacity, length);
}

static tl_status edit(const tl_table *table, unsigned char *row, const char *path, const tl_value *value,
                      bool parse, tli_arena *arena) {
    tli_target target;
    TLI_TRY(follow(table, row, path, arena, &target));
    if (!parse || !value->type) return tli_write_value(target.shape, target.base, *value, TLI_BY_HAND, arena);
    return tli_parse(target.shape, target.base, value->as.text.chars, value->as.text.length, TLI_BY_HAND,
                     arena);
}

// The row is edited in a borrowed copy, and then set like any other. The program's own hooks are not run: no
// field describes what they look after.
static tl_status set(tl_table *table, tl_id id, const char *path, const tl_value *value, bool parse) {
    const void *row;
    TLI_TRY(find_row(table, id, path, &row));
    if (table->ops && table->ops->settle) TLI_TRY(table->ops->settle(table, id));
    unsigned char buffer[1024];
    tli_arena arena = TLI_ARENA_IN(table->allocator, buffer);
    unsigned char *copy = tli_arena_alloc(&arena, table->size, 16);
    tl_status status =
        copy ? edit(table, memcpy(copy, row, table->size), path, value, parse, &arena) : TL_ERR_NOMEM;
    if (status != TL_OK) {
        (void)tli_in_table(tli_table_label(table));
    } else if (table->ops == &tli_hook_ops && !tli_owns(table)) {
        memcpy((void *)row, copy, table->size);
    } else {
        status = tl_table_set(table, id, copy);
    }
    tli_arena_free(&arena);
    return status;
}

tl_status tl_table_set_value(tl_table *table, tl_id id, const char *path, tl_value value) {
    if (value.type == TL_TEXT && !value.as.text.chars) value = tl_null();
    return set(table, id, path, &value, false);
}

tl_status tl_table_set_text(tl_table *table, tl_id id, const char *path, const char *text) {
    const tl_value value = tl_text(text);
    return set(table, id, path, &value, true);
}
