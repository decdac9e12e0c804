// A database as text that does not depend on where its rows lie in memory.
#include <stdarg.h>

#include "driver.h"

enum { MAX_LINES = 4096, MAX_LINE = 2048 };

static char *lines[MAX_LINES];
static size_t line_count;
static char line[MAX_LINE];

bool as_text;

__attribute__((format(printf, 1, 2))) static void put(const char *format, ...) {
    const size_t length = strlen(line);
    va_list arguments;
    va_start(arguments, format);
    // NOLINTNEXTLINE(clang-analyzer-valist.Uninitialized): it is started above
    const int added = vsnprintf(line + length, sizeof line - length, format, arguments);
    va_end(arguments);
    REQUIRE(added >= 0 && length + (size_t)added < sizeof line);
}

static void end_line(void) {
    const size_t size = strlen(line) + 1;
    char *copy = malloc(size);
    REQUIRE(copy && line_count < MAX_LINES);
    lines[line_count++] = memcpy(copy, line, size);
    *line = '\0';
}

static const char *or_none(const char *text) {
    return text ? text : "-";
}

static void put_id(tl_id id) {
    put(" %x", (unsigned)(id.lo & 0xffffff));
}

// NOLINTNEXTLINE(misc-no-recursion): as deep as structs nest
static void put_fields(const tl_field *fields, size_t count) {
    for (const tl_field *field = fields; field < fields + count; field++) {
        put(" (%s was %s type %d%s%s%s%s %g..%g =%s to %s", field->name, or_none(field->former_names),
            (int)field->type, field->list ? " list" : "", field->nullable ? " null" : "",
            field->key ? " key" : "", field->required ? " required" : "", field->min, field->max,
            or_none(field->default_text), or_none(field->target));
        for (size_t i = 0; i < field->name_count; i++)
            put(" %s:%d", field->names[i].name, (int)field->names[i].value);
        if (field->field_count) put_fields(field->fields, field->field_count);
        put(")");
    }
}

static void put_row(const tl_table *table, const void *row) {
    size_t count;
    const tl_field *fields = tl_table_fields(table, &count);
    for (size_t i = 0; i < count; i++) {
        char text[512];
        const bool is_null = !tl_row_field(table, row, i).type;
        if (!is_null) REQUIRE_OK(tl_row_get_text(table, row, fields[i].name, text, sizeof text, NULL));
        put(" %s", is_null ? "null" : text);
    }
}

static void dump_indexes(const tl_table *table) {
    size_t place = 0;
    for (size_t number = 0; tl_table_index(table, number); number++) {
        const tl_index *index = tl_table_index(table, number);
        const tl_index_info info = tl_index_describe(index);
        if (info.natural) continue;
        char path[64];
        (void)tl_index_field(index, 0, path, sizeof path);
        put("index %s %zu %s %d %d %s", tl_table_name(table), as_text ? 0 : place++, path, info.unique,
            info.ordered, info.name ? info.name : "-");
        end_line();
    }
}

static void dump_table(const tl_table_info *info) {
    const tl_table *table = info->table;
    const tl_table_desc desc = tl_table_describe(table);
    put("table %s was %s kind %d ordered %d", desc.name, or_none(desc.former_names), (int)info->kind,
        desc.ordered);
    if (desc.field_count) put_fields(desc.fields, desc.field_count);
    put_row(table, desc.defaults);
    end_line();
    dump_indexes(table);
    for (size_t i = 0; i < tl_table_count(table); i++) {
        const tl_id id = tl_table_id_at(table, i);
        put("row %s %zu", desc.name, desc.ordered ? i : 0);
        put_id(id);
        put_row(table, tl_table_get(table, id));
        end_line();
    }
}

// The edges of references in lists have no order.
static void dump_edges(const tl_link *link, const tl_table *entities, bool ordered) {
    for (size_t i = 0; i < tl_table_count(entities); i++) {
        const tl_id from = tl_table_ids(entities)[i];
        size_t place = 0;
        for (tl_edge_iter it = tl_link_edges(link, from); tl_edge_next(&it); place++) {
            put("edge %s/%s %zu", tl_link_describe(link)->name, tl_link_name(link), ordered ? place : 0);
            put_id(from);
            put_id(it.target);
            end_line();
        }
    }
}

static void dump_link(const tl_db *db, const tl_table_info *info) {
    const tl_link_desc *desc = tl_link_describe(info->link);
    put("link %s was %s inverse %s kind %d", desc->name, or_none(desc->former_names), desc->inverse_name,
        (int)desc->kind);
    end_line();
    REQUIRE(tl_db_find_link(db, desc->name) == info->link);
    const bool ordered = !info->holder || desc->kind != TL_MANY_TO_MANY;
    dump_edges(info->link, tl_db_find_table(db, "$entities"), ordered);
    const bool loses_order = as_text && info->holder && !*desc->inverse_name;
    dump_edges(tl_link_inverse(info->link), tl_db_find_table(db, "$entities"), ordered && !loses_order);
}

static void dump_layers(const tl_grid *grid) {
    for (size_t number = 0; tl_grid_layer(grid, number); number++) {
        const tl_layer *layer = tl_grid_layer(grid, number);
        put("layer %s was %s", tl_layer_describe(layer)->name,
            or_none(tl_layer_describe(layer)->former_names));
        for (int32_t i = 0; i < GRID_SIDE * GRID_SIDE; i++)
            put(" %d", *(const uint8_t *)tl_layer_get(layer, (tl_cell){i % GRID_SIDE, i / GRID_SIDE, 0}));
        end_line();
    }
}

static int by_text(const void *a, const void *b) {
    return strcmp(*(char *const *)a, *(char *const *)b);
}

static char *join_lines(void) {
    qsort((void *)lines, line_count, sizeof *lines, by_text);
    size_t size = 1;
    for (size_t i = 0; i < line_count; i++)
        size += strlen(lines[i]) + 1;
    char *text = calloc(size, 1);
    REQUIRE(text);
    for (size_t i = 0, length = 0; i < line_count; i++) {
        const bool repeats = i + 1 < line_count && strcmp(lines[i], lines[i + 1]) == 0;
        if (!repeats) length += (size_t)snprintf(text + length, size - length, "%s\n", lines[i]);
        free(lines[i]);
    }
    line_count = 0;
    return text;
}

char *dump_new(const tl_db *db) {
    const tl_table *catalog = tl_db_find_table(db, "$catalog");
    const tl_table_info *infos = tl_table_rows(catalog);
    for (const tl_table_info *info = infos; info < infos + tl_table_count(catalog); info++) {
        REQUIRE(tl_db_find_table(db, tl_table_name(info->table)) == info->table);
        if (info->kind <= TL_RESOURCE_TABLE) dump_table(info);
        if (info->link) dump_link(db, info);
    }
    const tl_table *entities = tl_db_find_table(db, "$entities");
    for (size_t i = 0; i < tl_table_count(entities); i++) {
        put("entity");
        put_id(tl_table_ids(entities)[i]);
        end_line();
    }
    dump_layers(tl_db_find_grid(db, GRID));
    return join_lines();
}

bool holds(const tl_db *db, const char *expected) {
    char *found = dump_new(db);
    size_t start = 0;
    for (size_t i = 0; found[i] && found[i] == expected[i]; i++)
        if (found[i] == '\n') start = i + 1;
    const bool same = strcmp(found, expected) == 0;
    if (!same)
        fprintf(stderr, "expected: %.*s\nfound:    %.*s\n", (int)strcspn(expected + start, "\n"),
                expected + start, (int)strcspn(found + start, "\n"), found + start);
    free(found);
    return same;
}
