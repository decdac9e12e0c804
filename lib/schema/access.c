// Following a path into a row, and the public calls that get and set a field by its path.
#include "schema/text.h"

/* ---- From a path to a value ---- */

static tl_status no_such_field(const char *path) {
    return TLI_FAIL(TL_ERR_NOT_FOUND, "there is no field '%.*s'", tli_quotable(path, 200), path);
}

// Before a step into the target's members or items. If it is null, a write fills it and a read loses its
// base.
static tl_status pass_null_flag(tli_target *target, tli_arena *arena) {
    if (target->shape->present == TLI_ALWAYS) return TL_OK;
    target->fixed = false;
    if (!target->base || !tli_is_flagged_null(target->shape, target->base)) return TL_OK;
    target->is_owned = false;
    if (arena) return tli_fill_null(target->shape, target->base, arena);
    target->base = NULL;
    return TL_OK;
}

static tl_status enter_member(tli_target *target, size_t number, tli_arena *arena) {
    const tli_shape *shape = target->shape;
    TLI_ASSERT(shape->type == TL_STRUCT && number < shape->count);
    TLI_TRY(pass_null_flag(target, arena));
    target->shape = &shape->inner[number];
    if (target->base) target->base += shape->offset;
    return TL_OK;
}

// The item is made apart, so that the list need not be copied. finish_append() joins the two.
static tl_status start_append(tli_target *target, tli_arena *arena) {
    target->appended.shape = target->shape;
    target->appended.base = target->base;
    target->appended.list = tli_items(target->shape, target->base);
    return tli_resize_list(target->shape, target->base, 0, 1, arena);
}

static tl_status finish_append(const tl_table *table, const tli_target *target) {
    const tli_shape *shape = target->appended.shape;
    const void *item = tli_items(shape, target->appended.base).items;
    tl_list list = target->appended.list;
    TLI_TRY(tli_list_append_in_place(shape, &table->allocator, &list, item));
    memcpy(target->appended.base + shape->offset, &list, sizeof list);
    return TL_OK;
}

// A write goes to a copy of a list, and may name the item just past its end, to append one.
static tl_status enter_item(tli_target *target, size_t index, tli_arena *arena) {
    const tli_shape *shape = target->shape;
    TLI_TRY(pass_null_flag(target, arena));
    TLI_ASSERT(target->base || !arena);
    const size_t count = target->base ? tli_items(shape, target->base).count : shape->count;
    const bool writes_list = arena && shape->type == TL_LIST;
    const bool appends = writes_list && index == count;
    if (index >= count && !appends)
        return TLI_FAIL_FIELD(TL_ERR_NOT_FOUND, shape, "there is no item %zu among its %zu", index, count);
    if (appends && target->is_owned && tli_list_has_room(shape, tli_items(shape, target->base))) {
        TLI_TRY(start_append(target, arena));
        index = 0;
    } else if (writes_list) {
        TLI_TRY(tli_resize_list(shape, target->base, count, appends ? count + 1 : count, arena));
    }
    if (appends) target->is_owned = false;
    if (shape->type == TL_LIST) target->fixed = false;
    target->shape = shape->inner;
    if (target->base) target->base = tli_item(shape, tli_items(shape, target->base), index);
    return TL_OK;
}

// Takes one name or index off `*path`, which is the rest of `whole`.
static tl_status take_step(const char *whole, const char **path, tli_arena *arena, tli_target *target) {
    const bool first = *path == whole;
    if (!first && **path == '[') {
        size_t index;
        if (!tli_is_sequence(target->shape) || !tli_path_take_index(path, &index))
            return no_such_field(whole);
        return enter_item(target, index, arena);
    }
    if (target->shape->type != TL_STRUCT || (!first && **path != '.')) return no_such_field(whole);
    if (!first) (*path)++;
    const size_t number = tli_path_take_member(target->shape->field, path);
    if (number == SIZE_MAX) return no_such_field(whole);
    return enter_member(target, number, arena);
}

static tli_target whole_row(const tl_table *table, const void *row) {
    const tli_shape *shape = table->schema ? &table->schema->row : NULL;
    return (tli_target){.shape = shape, .base = (unsigned char *)row, .fixed = true};
}

// `*target` starts as a whole row.
static tl_status take_steps(const char **path, tli_arena *arena, tli_target *target) {
    if (!target->shape) return TLI_FAIL(TL_ERR_NOT_FOUND, "it has no fields");
    const char *const whole = *path;
    // A comma at the very start is part of a name.
    while (**path && (**path != ',' || *path == whole))
        TLI_TRY(take_step(whole, path, arena, target));
    return TL_OK;
}

tl_status tli_follow(const tl_table *table, const void *row, const char **path, tli_arena *arena,
                     tli_target *target) {
    *target = whole_row(table, row);
    return take_steps(path, arena, target);
}

static tl_status follow_whole_path(const char *path, tli_arena *arena, tli_target *target) {
    const char *rest = path;
    TLI_TRY(take_steps(&rest, arena, target));
    if (*rest) return no_such_field(path);
    return TL_OK;
}

/* ---- From an offset to a path ---- */

static const tli_shape *member_around(const tli_shape *shape, size_t offset) {
    for (const tli_shape *member = shape->inner; member < shape->inner + shape->count; member++)
        if (offset >= member->offset && offset - member->offset < member->size) return member;
    return NULL;
}

bool tli_shape_at(const tli_schema *schema, size_t offset, tli_shape *found, tli_sink *path) {
    if (!schema) return false;
    tli_sink unwanted = {0};
    if (!path) path = &unwanted;
    const tli_shape *shape = &schema->row;
    size_t base = 0; // the offset in the row of what holds `shape`
    while (!tli_is_single(shape)) {
        if (shape->type == TL_LIST || shape->present != TLI_ALWAYS) return false;
        base += shape->offset;
        if (shape->type == TL_STRUCT) {
            if (shape != &schema->row) tli_sink_put(path, ".");
            shape = member_around(shape, offset - base);
            if (!shape) return false;
            tli_sink_put(path, shape->field->name);
        } else {
            shape = shape->inner;
            const size_t index = (offset - base) / shape->size;
            const tl_value number = tl_uint(index);
            tli_sink_put(path, "[");
            tli_sink_put(path, tli_number_text(&number, false).text);
            tli_sink_put(path, "]");
            base += index * shape->size;
        }
    }
    if (base + shape->offset != offset) return false;
    *found = *shape;
    found->offset = offset;
    if (shape->present != TLI_ALWAYS) found->present += base;
    return true;
}

/* ---- Getting ---- */

const tl_field *tl_table_fields(const tl_table *table, size_t *count) {
    const tl_field *whole = table && table->schema ? table->schema->row.field : NULL;
    if (count) *count = whole ? whole->field_count : 0;
    return whole ? whole->fields : NULL;
}

static tl_status find_row(const tl_table *table, tl_id id, const char *path, const void **row) {
    if (!table || !path)
        return TLI_FAIL(TL_ERR_ARG, "cannot reach a field: %s is NULL", table ? "path" : "table");
    *row = tl_table_get(table, id);
    if (!*row) return tli_table_fail_absent(table, id);
    return TL_OK;
}

tl_status tl_row_get_value(const tl_table *table, const void *row, const char *path, tl_value *value) {
    if (!table) return TLI_FAIL_NULL("table");
    if (!row) return TLI_FAIL_NULL("row");
    if (!path) return TLI_FAIL_NULL("path");
    if (!value) return TLI_FAIL_NULL("value");
    tli_target target = whole_row(table, row);
    if (follow_whole_path(path, NULL, &target) != TL_OK) return tli_in_table(tli_table_label(table));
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
    if (!table || !table->schema || !row || number >= table->schema->row.count) return tl_null();
    return tli_read(&table->schema->row.inner[number], row);
}

tl_status tl_row_get_text(const tl_table *table, const void *row, const char *path, char *text,
                          size_t capacity, size_t *length) {
    if (!table) return TLI_FAIL_NULL("table");
    if (!row) return TLI_FAIL_NULL("row");
    if (!path) return TLI_FAIL_NULL("path");
    if (!text && capacity) return TLI_FAIL_NULL("text");
    tli_target target = whole_row(table, row);
    if (follow_whole_path(path, NULL, &target) != TL_OK) return tli_in_table(tli_table_label(table));
    tli_sink sink = {text, capacity, 0};
    if (target.base) tli_format(target.shape, target.base, &sink);
    if (length) *length = sink.length;
    if (sink.length < capacity) {
        text[sink.length] = '\0';
        return TL_OK;
    }
    if (capacity) text[0] = '\0';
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

/* ---- Setting ---- */

// Changes the field at `target`, in a borrowed copy of its row.
typedef tl_status (*field_edit)(const tli_target *target, const void *ctx, tli_arena *arena);

// Makes a borrowed copy of `row` that has the edit.
static tl_status edit_copy(const tl_table *table, const void *row, bool is_owned, const char *path,
                           field_edit edit, const void *ctx, tli_arena *arena, void **copy) {
    *copy = tli_arena_alloc(arena, table->size, 16);
    if (!*copy) return TL_ERR_NOMEM;
    memcpy(*copy, row, table->size);
    tli_target target = whole_row(table, *copy);
    target.is_owned = is_owned;
    TLI_TRY(follow_whole_path(path, arena, &target));
    TLI_TRY(edit(&target, ctx, arena));
    return target.appended.shape ? finish_append(table, &target) : TL_OK;
}

// The edited copy is set like any other row. The program's own hooks are not run, since no field describes
// what they look after.
static tl_status edit_field(tl_table *table, tl_id id, const char *path, field_edit edit, const void *ctx) {
    const void *row;
    TLI_TRY(find_row(table, id, path, &row));
    bool is_owned = false;
    if (table->ops && table->ops->settle) TLI_TRY(table->ops->settle(table, id, &is_owned));
    unsigned char buffer[1024];
    tli_arena arena = TLI_ARENA_IN(table->allocator, buffer);
    void *copy;
    tl_status status = edit_copy(table, row, is_owned, path, edit, ctx, &arena, &copy);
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

static tl_status write_target(const tli_target *target, const void *ctx, tli_arena *arena) {
    const tl_value *value = ctx;
    return tli_write_value(target->shape, target->base, *value, TLI_USER_INPUT, arena);
}

static tl_status parse_target(const tli_target *target, const void *ctx, tli_arena *arena) {
    const char *text = ctx;
    return tli_parse(target->shape, target->base, text, strlen(text), TLI_USER_INPUT, arena);
}

tl_status tl_table_set_value(tl_table *table, tl_id id, const char *path, tl_value value) {
    if (value.type == TL_TEXT && !value.as.text.chars) value = tl_null();
    return edit_field(table, id, path, write_target, &value);
}

tl_status tl_table_set_text(tl_table *table, tl_id id, const char *path, const char *text) {
    if (!text) return tl_table_set_value(table, id, path, tl_null());
    return edit_field(table, id, path, parse_target, text);
}

/* ---- Splicing ---- */

typedef struct splice_args {
    size_t first;
    size_t count;
    tl_list items;
} splice_args;

static tl_status splice_target(const tli_target *target, const void *ctx, tli_arena *arena) {
    const splice_args *splice = ctx;
    const size_t first = splice->first;
    const size_t count = splice->count;
    const tl_list items = splice->items;
    const tli_shape *shape = target->shape;
    if (shape->type != TL_LIST && shape->type != TL_BYTES)
        return TLI_FAIL(TL_ERR_ARG, "only a list or bytes can be spliced");
    const tl_list old =
        tli_is_flagged_null(shape, target->base) ? (tl_list){0} : tli_items(shape, target->base);
    if (first > old.count || count > old.count - first)
        return TLI_FAIL_FIELD(TL_ERR_NOT_FOUND, shape,
                              "there are not %zu items from item %zu on among its %zu", count, first,
                              old.count);
    const size_t size = tli_item_size(shape);
    if (!tli_array_fits(items.count, 2 * size))
        return TLI_FAIL_FIELD(TL_ERR_LIMIT, shape, "%zu items overflow the address space", items.count);
    // The new items are first written as if they were the whole list, which checks just those.
    const tl_value added = {shape->type, {.list = items}};
    TLI_TRY(tli_write_value(shape, target->base, added, TLI_USER_INPUT, arena));

    const size_t rest = old.count - first - count;
    const size_t total = first + items.count + rest;
    unsigned char *joined = tli_arena_array(arena, total, size);
    if (!joined) return TL_ERR_NOMEM;
    const unsigned char *kept = old.items;
    if (first) memcpy(joined, kept, first * size);
    if (items.count) memcpy(joined + first * size, items.items, items.count * size);
    if (rest) memcpy(joined + (total - rest) * size, kept + (first + count) * size, rest * size);
    memcpy(target->base + shape->offset, &(tl_list){joined, total}, sizeof(tl_list));
    return TL_OK;
}

tl_status tl_table_splice(tl_table *table, tl_id id, const char *path, size_t first, size_t count,
                          tl_list items) {
    const splice_args splice = {first, count, items};
    return edit_field(table, id, path, splice_target, &splice);
}
