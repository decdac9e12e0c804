// The oracle: a database's content as text that does not depend on how it lies in memory. It reads rows
// by their field descriptions, and so shares no code with the library's text form or files.
#include "driver.h"

enum { MAX_LINES = 4096, MAX_TEXT = 1 << 19 };

typedef struct line_list {
    size_t count, bytes;
    const char *at[MAX_LINES];
} line_list;

static char text[MAX_TEXT];
static size_t length;
static line_list saved, rest;

static void put_bytes(const void *bytes, size_t count) {
    REQUIRE(length + count <= sizeof text);
    memcpy(text + length, bytes, count);
    length += count;
}

static void put(const char *string) {
    put_bytes(string, strlen(string));
}

static void put_hex(const uint8_t *bytes, size_t count) {
    REQUIRE(length + 2 * count <= sizeof text);
    for (size_t i = 0; i < count; i++) {
        text[length++] = "0123456789abcdef"[bytes[i] >> 4];
        text[length++] = "0123456789abcdef"[bytes[i] & 15];
    }
}

static void put_id(tl_id id) {
    uint8_t bytes[16];
    tl_id_to_bytes(id, bytes);
    const size_t skipped = id.hi > 1 || id.lo > 255 ? 0 : 15;
    put_hex(bytes + skipped, sizeof bytes - skipped);
}

/* ---- Rows ---- */

static void put_fields(const tl_field *fields, size_t count, const uint8_t *row);

// NOLINTNEXTLINE(misc-no-recursion): as deep as the structs nest
static void put_value(const tl_field *field, const void *value, size_t size) {
    if (field->type == TL_STRUCT) {
        put_fields(field->fields, field->field_count, value);
    } else if (field->type == TL_TEXT) {
        put(*(const char *const *)value ? *(const char *const *)value : "null");
    } else if (field->type == TL_CHARS) {
        const char *end = memchr(value, 0, size);
        put_bytes(value, end ? (size_t)(end - (const char *)value) : size);
    } else if (field->type == TL_BYTES) {
        put_hex(((const tl_list *)value)->items, ((const tl_list *)value)->count);
    } else if (field->type == TL_REF) {
        put_id(*(const tl_id *)value);
    } else {
        put_hex(value, size);
    }
}

// NOLINTNEXTLINE(misc-no-recursion)
static void put_fields(const tl_field *fields, size_t count, const uint8_t *row) {
    put("{");
    for (const tl_field *field = fields; field < fields + count; field++) {
        tl_list values = {row + field->offset, field->count ? field->count : 1};
        size_t size = field->size / values.count;
        if (field->list) {
            memcpy(&values, row + field->offset, sizeof values);
            size = field->type == TL_TEXT ? sizeof(char *) : field->item_size;
            if (field->type == TL_REF) size = sizeof(tl_id);
        }
        if (field->nullable && !row[field->present_offset]) values.count = 0;
        for (size_t i = 0; i < values.count; i++)
            put_value(field, (const uint8_t *)values.items + i * size, size), put(",");
        put(";");
    }
    put("}");
}

static void put_row(const tl_table *table, const void *row) {
    size_t count;
    const tl_field *fields = tl_table_fields(table, &count);
    if (count) {
        put_fields(fields, count, row);
    } else {
        put_hex(row, tl_table_row_size(table));
    }
}

uint64_t digest_row(const tl_table *table, const void *row) {
    const size_t start = length;
    put_row(table, row);
    const uint64_t digest = tl_id_from_data(tl_id_nil(), text + start, length - start).lo;
    length = start;
    return digest;
}

/* ---- Lines ---- */

static size_t begin_line(const char *kind, const char *name, tl_id id) {
    const size_t start = length;
    put(kind), put(name), put(" "), put_id(id), put("=");
    return start;
}

static void end_line(line_list *lines, size_t start) {
    REQUIRE(lines->count < MAX_LINES);
    put_bytes("", 1);
    lines->at[lines->count++] = text + start;
    lines->bytes += length - start;
}

static void list_rows(const tl_table_info *info) {
    const tl_table *table = info->table;
    for (size_t i = 0; i < tl_table_count(table); i++) {
        const tl_id id = tl_table_ids(table)[i];
        const void *row = (const char *)tl_table_rows(table) + i * tl_table_row_size(table);
        // A resource that is as it began counts the same as one that is not declared.
        if (info->kind == TL_RESOURCE_TABLE &&
            digest_row(table, row) == digest_row(table, tl_table_get_or_default(table, (tl_id){1, 1})))
            continue;
        const size_t start = begin_line("row ", tl_table_name(table), id);
        put_row(table, row);
        if (info->kind == TL_EVENT_TABLE) put_id((tl_id){0, i});
        end_line(info->transient || info->kind == TL_EVENT_TABLE || is_transient(id) ? &rest : &saved, start);
    }
}

// The saved part has the order of the saved rows, and the rest has the whole order.
static void list_order(const tl_table_info *info, line_list *lines) {
    const size_t start = begin_line("order ", tl_table_name(info->table), tl_id_nil());
    bool wanted = false;
    for (size_t i = 0; i < tl_table_count(info->table); i++) {
        const tl_id id = tl_table_id_at(info->table, i);
        if (lines == &saved && (info->transient || is_transient(id))) continue;
        wanted = true;
        put_id(id);
        put(" ");
    }
    if (wanted) {
        end_line(lines, start);
    } else {
        length = start;
    }
}

// The saved part has the order of saved edges; the rest has the whole order, if there is more to it.
static void list_targets(tl_link *link, bool inverse, tl_id from, line_list *lines) {
    const tl_link_desc *desc = tl_link_describe(link);
    const size_t start = begin_line(inverse ? "edges to " : "edges from ", desc->name, from);
    bool wanted = false;
    for (tl_edge_iter it = tl_link_edges(inverse ? tl_link_inverse(link) : link, from); tl_edge_next(&it);) {
        const bool transient = desc->transient || is_transient(from) || is_transient(it.target);
        wanted |= transient == (lines == &rest);
        if (transient && lines == &saved) continue;
        put_id(it.target), put(":"), put_hex(it.data, desc->data_size), put(" ");
    }
    if (wanted) {
        end_line(lines, start);
    } else {
        length = start;
    }
}

static void list_edges(tl_link *link) {
    const tl_table *table = tl_link_table(link);
    for (size_t i = 0; i < 2 * tl_table_count(table); i++) {
        tl_edge edge;
        memcpy(&edge, (const char *)tl_table_rows(table) + i / 2 * tl_table_row_size(table), sizeof edge);
        const bool inverse = i % 2;
        const tl_id from = inverse ? edge.to : edge.from, to = inverse ? edge.from : edge.to;
        if (!tl_id_equal(tl_link_target(inverse ? tl_link_inverse(link) : link, from), to)) continue;
        list_targets(link, inverse, from, &saved);
        list_targets(link, inverse, from, &rest);
    }
}

// The edges of a reference in a list have no order that is content.
static void list_unordered_edges(const tl_link *link) {
    const tl_link_desc *desc = tl_link_describe(link);
    const tl_table *table = tl_link_table(link);
    for (size_t i = 0; i < tl_table_count(table); i++) {
        const tl_edge *edge = tl_table_get(table, tl_table_ids(table)[i]);
        if (!edge) continue;
        const size_t start = begin_line("edge ", desc->name, edge->from);
        put_id(edge->to);
        end_line(desc->transient || is_transient(edge->from) || is_transient(edge->to) ? &rest : &saved,
                 start);
    }
}

static int compare_lines(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

// Every line has a newline on both sides.
static char *join(line_list *lines) {
    qsort(lines->at, lines->count, sizeof *lines->at, compare_lines);
    char *joined = malloc(lines->bytes + 2), *end = joined;
    REQUIRE(joined);
    for (size_t i = 0; i < lines->count; i++) {
        const size_t size = strlen(lines->at[i]);
        *end++ = '\n';
        memcpy(end, lines->at[i], size);
        end += size;
    }
    memcpy(end, "\n", 2);
    lines->count = lines->bytes = 0;
    return joined;
}

dump dump_new(const tl_db *db) {
    const tl_table *catalog = tl_db_find_table(db, "$catalog"), *entities = tl_db_find_table(db, "$entities");
    for (size_t i = 0; i < tl_table_count(catalog); i++) {
        const tl_table_info *info = (const tl_table_info *)tl_table_rows(catalog) + i;
        if (info->kind <= TL_EVENT_TABLE) list_rows(info);
        if (tl_table_describe(info->table).ordered) {
            list_order(info, &saved);
            list_order(info, &rest);
        }
        if (info->kind != TL_LINK_TABLE) continue;
        if (info->holder && tl_link_describe(info->link)->kind == TL_MANY_TO_MANY) {
            list_unordered_edges(info->link);
        } else {
            list_edges(info->link);
        }
    }
    for (size_t i = 0; i < tl_table_count(entities); i++) {
        const tl_id id = tl_table_ids(entities)[i];
        end_line(is_transient(id) ? &rest : &saved, begin_line("row ", "$entities", id));
    }
    const tl_history history = tl_db_history(db);
    const size_t start = begin_line("history", "", (tl_id){0, history.steps});
    put_id((tl_id){0, history.done});
    end_line(&rest, start);
    length = 0;
    char *saved_text = join(&saved);
    return (dump){saved_text, join(&rest)};
}

static char *copy_text(const char *original) {
    char *copy = malloc(strlen(original) + 1);
    REQUIRE(copy);
    return memcpy(copy, original, strlen(original) + 1);
}

dump dump_copy(const dump *original) {
    return (dump){copy_text(original->saved), copy_text(original->rest)};
}

void dump_free(dump *d) {
    free(d->saved);
    free(d->rest);
    *d = (dump){0};
}

/* ---- Comparing. A line is given by the newline ahead of it. ---- */

static size_t line_length(const char *line) {
    return 1 + strcspn(line + 1, "\n");
}

static const char *find_key(const char *lines, const char *line) {
    const size_t size = strcspn(line, "=") + 1;
    for (; lines[1]; lines += line_length(lines))
        if (strncmp(lines, line, size) == 0) return lines;
    return NULL;
}

static bool same_line(const char *a, const char *b) {
    return a && b ? strncmp(a, b, line_length(a) + 1) == 0 : a == b;
}

static void print_missing(const char *heading, const char *lines, const char *others) {
    for (; lines[1]; lines += line_length(lines))
        if (!same_line(lines, find_key(others, lines)))
            fprintf(stderr, "%s%.*s", heading, (int)line_length(lines), lines + 1);
}

bool same_lines(const char *expected, const char *found) {
    if (strcmp(expected, found) == 0) return true;
    print_missing("expected ", expected, found);
    print_missing("found    ", found, expected);
    return false;
}

static bool holds(const tl_db *db, const dump *expected, bool all) {
    dump found = dump_new(db);
    const bool same =
        same_lines(expected->saved, found.saved) && (!all || same_lines(expected->rest, found.rest));
    dump_free(&found);
    return same;
}

bool holds_saved(const tl_db *db, const dump *expected) {
    return holds(db, expected, false);
}

bool holds_all(const tl_db *db, const dump *expected) {
    return holds(db, expected, true);
}

// Whether a table has a row with the id of `line`.
static bool has_row(const char *lines, const char *table, const char *line) {
    const char *end = strchr(line, '=');
    const char *id = end;
    while (*id != ' ')
        id--;
    char key[96];
    REQUIRE(snprintf(key, sizeof key, "\nrow %s%.*s=", table, (int)(end - id), id) > 0);
    return find_key(lines, key) != NULL;
}

// A step makes no stand-in for an entity that is there, and does not remove one that has become real.
static bool skips_stand_in(const char *line, const char *start, const char *from, const char *to) {
    if (!has_row(start, "$entities", line)) return false;
    if (has_row(to, "missing", line)) return !has_row(from, "$entities", line);
    return has_row(from, "missing", line) && !has_row(to, "$entities", line) &&
           !has_row(start, "missing", line);
}

bool is_patched(const char *start, const char *from, const char *to, const char *found) {
    const char *const sources[] = {start, to, found};
    for (size_t i = 0; i < 3; i++) {
        for (const char *line = strstr(sources[i], "\nrow "); line && line[1]; line += line_length(line)) {
            const char *was = find_key(start, line), *old = find_key(from, line),
                       *wanted = find_key(to, line);
            if (same_line(old, wanted) || skips_stand_in(line, start, from, to)) {
                wanted = was;
            } else if (!same_line(was, old)) {
                continue; // both changed the row
            }
            if (same_line(wanted, find_key(found, line))) continue;
            fprintf(stderr, "wrongly patched: %.*s", (int)line_length(line), line + 1);
            return false;
        }
    }
    return true;
}
