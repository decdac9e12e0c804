#define _GNU_SOURCE
#include "persist/dump.h"

#include <string.h>

#include "support/require.h"

static void put_id(FILE *out, tl_id id) {
    char text[37];
    tl_id_format(id, text);
    if (!id.hi && id.lo >= 'a' && id.lo <= 'z') {
        fprintf(out, " %c", (int)id.lo);
    } else {
        fprintf(out, " %s", text);
    }
}

static void put_bytes(FILE *out, const unsigned char *bytes, size_t size) {
    for (size_t i = 0; i < size; i++)
        fprintf(out, i ? "%02x" : " %02x", bytes[i]);
}

static void put_row(FILE *out, const tl_table *table, const void *row) {
    size_t fields = 0, length = 0;
    char small[1024];
    if (!tl_table_fields(table, &fields)) {
        put_bytes(out, row, tl_table_row_size(table));
    } else if (tl_row_get_text(table, row, "", small, sizeof small, &length) == TL_OK) {
        fprintf(out, " %s", small);
    } else {
        char *text = malloc(length + 1);
        REQUIRE(text);
        REQUIRE_OK(tl_row_get_text(table, row, "", text, length + 1, NULL));
        fprintf(out, " %s", text);
        free(text);
    }
}

static void put_edges(FILE *out, tl_link *link, const char *name, const char *arrow, tl_id from) {
    for (tl_edge_iter it = tl_link_edges(link, from); tl_edge_next(&it);) {
        fputs(name, out);
        put_id(out, from);
        fputs(arrow, out);
        put_id(out, it.target);
        if (tl_link_describe(link)->field_count) {
            put_row(out, tl_link_table(link), (const tl_edge *)it.data - 1);
        } else {
            put_bytes(out, it.data, tl_link_describe(link)->data_size);
        }
        fputc('\n', out);
    }
}

static void put_share(FILE *out, const tl_table_info *info, tl_id id) {
    const char *name = info->link ? tl_link_name(info->link) : tl_table_name(info->table);
    if (info->transient || *name == '$') return; // fields that are kept aside are under such names
    if (info->kind == TL_LINK_TABLE) {
        put_edges(out, info->link, name, " ->", id);
        put_edges(out, tl_link_inverse(info->link), name, " <-", id);
    } else if (info->kind <= TL_RESOURCE_TABLE && tl_table_has(info->table, id)) {
        fputs(name, out);
        put_id(out, id);
        put_row(out, info->table, tl_table_get(info->table, id));
        if (tl_table_describe(info->table).ordered)
            fprintf(out, " at %zu", tl_table_position(info->table, id));
        fputc('\n', out);
    }
}

static int by_id(const void *a, const void *b) {
    return tl_id_compare(*(const tl_id *)a, *(const tl_id *)b);
}

static int by_name(const void *a, const void *b) {
    return strcmp(tl_table_name(((const tl_table_info *)a)->table),
                  tl_table_name(((const tl_table_info *)b)->table));
}

static void *sorted(const void *items, size_t count, size_t size,
                    int (*compare)(const void *, const void *)) {
    void *copy = calloc(count + 1, size);
    REQUIRE(copy);
    if (count) qsort(memcpy(copy, items, count * size), count, size, compare);
    return copy;
}

void dump_to(FILE *out, const tl_db *db) {
    const tl_table *catalog = tl_db_find_table(db, "$catalog"), *entities = tl_db_find_table(db, "$entities");
    const size_t table_count = tl_table_count(catalog), count = tl_table_count(entities);
    tl_table_info *tables = sorted(tl_table_rows(catalog), table_count, sizeof *tables, by_name);
    tl_id *ids = sorted(tl_table_ids(entities), count, sizeof *ids, by_id);
    for (size_t i = 0; i <= count; i++) { // the spare id is nil, for the resources
        fputs(i < count ? "entity" : "resources", out);
        if (i < count) put_id(out, ids[i]);
        fputc('\n', out);
        for (size_t t = 0; t < table_count; t++)
            put_share(out, &tables[t], ids[i]);
    }
    free(ids);
    free(tables);
}

#ifndef _WIN32
char *dump(const tl_db *db) {
    char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    REQUIRE(out);
    dump_to(out, db);
    REQUIRE(!fclose(out));
    return text;
}

bool dump_is(const tl_db *db, const char *expected) {
    char *actual = dump(db);
    const bool same = !strcmp(actual, expected);
    size_t line = 0;
    for (size_t i = 0; !same && actual[i] == expected[i]; i++)
        if (actual[i] == '\n') line = i + 1;
    if (!same)
        fprintf(stderr, "got:      %.*s\nexpected: %.*s\n", (int)strcspn(actual + line, "\n"), actual + line,
                (int)strcspn(expected + line, "\n"), expected + line);
    free(actual);
    return same;
}

bool dumps_equal(const tl_db *db, const tl_db *other) {
    char *expected = dump(other);
    const bool same = dump_is(db, expected);
    free(expected);
    return same;
}
#endif
