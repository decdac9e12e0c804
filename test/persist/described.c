#define _GNU_SOURCE
#include "persist/described.h"

#include <string.h>

#include "support/require.h"

static void put_text(FILE *out, const char *text) {
    fprintf(out, text ? " '%s'" : " null", text);
}

static void put_bytes(FILE *out, const unsigned char *bytes, size_t size) {
    for (size_t i = 0; i < size; i++)
        fprintf(out, " %02x", bytes[i]);
}

// NOLINTNEXTLINE(misc-no-recursion): as deep as structs nest
static void put_fields(FILE *out, const tl_field *fields, size_t count) {
    for (const tl_field *field = fields; field < fields + count; field++) {
        const char *texts[] = {field->name,         field->default_text, field->description,
                               field->former_names, field->target,       field->inverse_name};
        fputs("\n (", out);
        for (size_t i = 0; i < sizeof texts / sizeof *texts; i++)
            put_text(out, texts[i]);
        fprintf(
            out,
            " type %d of %zu, count %zu, list %d, nullable %d, key %d, acyclic %d, on destroy %d, %g to %g",
            (int)field->type, field->type == TL_STRUCT ? 0 : field->item_size, field->count, field->list,
            field->nullable, field->key, field->acyclic, (int)field->on_target_destroy, field->min,
            field->max);
        for (size_t i = 0; i < field->name_count; i++)
            fprintf(out, " %s=%lld", field->names[i].name, (long long)field->names[i].value);
        if (field->fields) put_fields(out, field->fields, field->field_count);
        fputs(")", out);
    }
}

static void put_table(FILE *out, const tl_table *table) {
    const tl_table_desc desc = tl_table_describe(table);
    char text[1024];
    if (!desc.field_count) put_bytes(out, desc.defaults, desc.size);
    if (!desc.field_count) return;
    put_fields(out, desc.fields, desc.field_count);
    REQUIRE_OK(tl_row_get_text(table, desc.defaults, "", text, sizeof text, NULL));
    put_text(out, text);
    const tl_index *index;
    for (size_t number = 0; (index = tl_table_index(table, number)); number++) {
        const tl_index_info info = tl_index_describe(index);
        fprintf(out, "\n index: unique %d, ordered %d, natural %d", info.unique, info.ordered, info.natural);
        for (size_t i = 0; i < info.field_count; i++)
            tl_index_field(index, i, text, sizeof text), put_text(out, text);
    }
}

static void put_link(FILE *out, const tl_link_desc *desc) {
    put_text(out, desc->inverse_name);
    fprintf(out, " kind %d, on destroy %d, acyclic %d", (int)desc->kind, (int)desc->on_target_destroy,
            desc->acyclic);
    put_bytes(out, desc->data_defaults, desc->data_size);
}

// The caller frees it.
static char *described(const tl_db *db, const char *name) {
    const tl_table *catalog = tl_db_find_table(db, "$catalog");
    const tl_table_info *infos = tl_table_rows(catalog);
    char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    REQUIRE(out);
    for (const tl_table_info *info = infos; info < infos + tl_table_count(catalog); info++) {
        if (strcmp(tl_table_name(info->table), name) != 0) continue;
        fprintf(out, "kind %d", (int)info->kind);
        if (info->link) put_link(out, tl_link_describe(info->link));
        if (info->kind <= TL_RESOURCE_TABLE) put_table(out, info->table);
    }
    REQUIRE(!fclose(out));
    return text;
}

static bool all_are_in(const tl_db *db, const tl_db *other) {
    const tl_table *catalog = tl_db_find_table(db, "$catalog");
    const tl_table_info *infos = tl_table_rows(catalog);
    bool same = true;
    for (size_t i = 0; same && i < tl_table_count(catalog); i++) {
        if (infos[i].transient) continue;
        const char *name = tl_table_name(infos[i].table);
        char *one = described(db, name), *two = described(other, name);
        same = !strcmp(one, two);
        if (!same) fprintf(stderr, "'%s' is both\n%s\nand\n%s\n", name, one, two);
        free(one), free(two);
    }
    return same;
}

bool descriptions_equal(const tl_db *db, const tl_db *other) {
    return all_are_in(db, other) && all_are_in(other, db);
}
