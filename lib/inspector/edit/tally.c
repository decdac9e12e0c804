// Counting the values of a field, so that a preview can say how many a schema edit would touch.
#include "inspector/edit/editor.h"

typedef struct value_tally {
    const tl_table *table;
    const tl_field *wanted;
    const tl_field *route[TL_MAX_NESTING + 2]; // from one of the table's own fields down to the wanted one
    const void *row;
    tli_string path; // of the value in hand
    uint64_t count;
} value_tally;

// NOLINTNEXTLINE(misc-no-recursion): at most TL_MAX_NESTING deep
static bool find_route(value_tally *tally, const tl_field *fields, size_t count, size_t depth) {
    for (size_t i = 0; i < count; i++) {
        TLI_ASSERT(depth < sizeof tally->route / sizeof *tally->route);
        tally->route[depth] = &fields[i];
        if (&fields[i] == tally->wanted) return true;
        if (find_route(tally, fields[i].fields, fields[i].field_count, depth + 1)) return true;
    }
    return false;
}

// The path names the struct that has the field at `depth` of the route, and ends with a dot; or it is empty.
// NOLINTNEXTLINE(misc-no-recursion): at most TL_MAX_NESTING deep
static void count_within(value_tally *tally, size_t depth) {
    const tl_field *field = tally->route[depth];
    tli_string_put(&tally->path, field->name);
    tl_value value;
    if (tl_row_get_value(tally->table, tally->row, tli_string_text(&tally->path), &value) != TL_OK) return;
    if (!value.type) return;
    const bool has_items = value.type == TL_LIST;
    const size_t items = has_items ? value.as.list.count : 1;
    if (field == tally->wanted) {
        tally->count += items;
        return;
    }
    const size_t length = tally->path.count;
    for (size_t i = 0; i < items; i++) {
        tally->path.count = length;
        if (has_items) tli_string_format(&tally->path, "[%zu]", i);
        tli_string_put(&tally->path, ".");
        count_within(tally, depth + 1);
    }
}

tl_status tli_count_values(const tl_table *table, const tl_field *field, uint64_t *total) {
    value_tally tally = {.table = table, .wanted = field};
    const bool found = find_route(&tally, tl_table_fields(table, NULL), tli_count_fields(table), 0);
    TLI_ASSUME(found);
    for (size_t i = 0; i < tl_table_count(table); i++) {
        tally.row = tli_nth_row(table, i);
        tally.path.count = 0;
        count_within(&tally, 0);
    }
    *total += tally.count;
    const tl_status status = tli_string_status(&tally.path);
    tli_string_free(&tally.path);
    return status;
}
