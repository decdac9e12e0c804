// The resource that holds the sources: its fields, reading it and writing it.
#include <stdlib.h>

#include "import/source/source.h"

typedef struct sources_row {
    tl_list tables;
} sources_row;

static const tl_field name_fields[] = {
    TL_FIELD(tli_lasting_name, name, TL_TEXT),
    TL_FIELD(tli_lasting_name, namesakes, TL_U32),
};

static const tl_field column_fields[] = {
    TL_FIELD(tli_source_column, name, TL_TEXT),
    TL_FIELD(tli_source_column, field, TL_STRUCT, TL_FIELDS(name_fields)),
    TL_FIELD(tli_source_column, typed, TL_BOOL),
};

static const tl_field dialect_fields[] = {
    TL_FIELD(tli_dialect, encoding, TL_TEXT),   TL_FIELD(tli_dialect, header_line, TL_U64),
    TL_FIELD(tli_dialect, separator, TL_CHARS), TL_FIELD(tli_dialect, decimal, TL_CHARS),
    TL_FIELD(tli_dialect, no_header, TL_BOOL),  TL_FIELD(tli_dialect, no_quotes, TL_BOOL),
    TL_FIELD(tli_dialect, quotes, TL_BOOL),     TL_FIELD(tli_dialect, keep_notes, TL_BOOL),
    TL_FIELD(tli_dialect, skip_notes, TL_BOOL),
};

static const tl_field file_fields[] = {
    TL_FIELD(tli_source_file, path, TL_TEXT),
    TL_FIELD(tli_source_file, part, TL_TEXT),
    TL_FIELD(tli_source_file, shape, TL_TEXT),
    TL_FIELD(tli_source_file, dialect, TL_STRUCT, TL_FIELDS(dialect_fields)),
    TL_FIELD(tli_source_file, rows, TL_TEXT, .list = true),
};

static const tl_field source_fields[] = {
    TL_FIELD(tli_source, table, TL_STRUCT, TL_FIELDS(name_fields)),
    TL_FIELD(tli_source, columns, TL_STRUCT, .list = true, .item_size = sizeof(tli_source_column),
             TL_FIELDS(column_fields)),
    TL_FIELD(tli_source, files, TL_STRUCT, .list = true, .item_size = sizeof(tli_source_file),
             TL_FIELDS(file_fields)),
};

static const tl_field row_fields[] = {
    TL_FIELD(sources_row, tables, TL_STRUCT, .list = true, .item_size = sizeof(tli_source),
             TL_FIELDS(source_fields)),
};

/* ---- Reading. A load lays the resource out from its fields, as a compiler lays out these structs. ---- */

static bool has_layout(const tl_field *fields, size_t count, const tl_field *wanted, size_t wanted_count) {
    if (count != wanted_count) return false;
    for (size_t i = 0; i < count; i++) {
        const tl_field *a = &fields[i];
        const tl_field *b = &wanted[i];
        if (strcmp(a->name, b->name) != 0 || a->type != b->type || a->list != b->list) return false;
        if (a->offset != b->offset || a->size != b->size || a->nullable || a->count) return false;
        if (b->item_size && a->item_size != b->item_size) return false;
        if (!has_layout(a->fields, a->field_count, b->fields, b->field_count)) return false;
    }
    return true;
}

static bool is_whole(const tli_source *source) {
    for (size_t i = 0; i < source->columns.count; i++) {
        const tli_source_column *column = tli_source_column_at(source, i);
        if (!column->name || !column->field.name) return false;
    }
    for (size_t i = 0; i < source->files.count; i++)
        if (!tli_source_file_at(source, i)->path) return false;
    return source->table.name != NULL;
}

static tl_status fail_damaged(void) {
    return TLI_FAIL(TL_ERR_FORMAT, "'" TL_SOURCES_TABLE "', which remembers the imported files, is damaged; "
                                   "remove it from the database's text");
}

tl_status tli_sources_read(const tl_db *db, tl_list *sources) {
    *sources = (tl_list){0};
    const tl_table_info *info = tli_info_called(db, TL_SOURCES_TABLE);
    if (!info) return TL_OK;
    size_t count;
    const tl_field *fields = tl_table_fields(info->table, &count);
    if (info->kind != TL_RESOURCE_TABLE || !has_layout(fields, count, row_fields, 1)) return fail_damaged();
    const sources_row *row = tl_table_get(info->table, tl_id_nil());
    for (size_t i = 0; i < row->tables.count; i++)
        if (!is_whole((const tli_source *)row->tables.items + i)) return fail_damaged();
    *sources = row->tables;
    return TL_OK;
}

/* ---- Writing ---- */

tl_status tli_sources_add_table(tl_db *db) {
    if (tli_info_called(db, TL_SOURCES_TABLE)) return TL_OK;
    const tl_table_desc desc = {.name = TL_SOURCES_TABLE, .size = sizeof(sources_row), TL_FIELDS(row_fields)};
    return tl_db_add_resource(db, &desc) ? TL_OK : tl_last_status();
}

static int compare_sources(const void *a, const void *b) {
    const tli_lasting_name first = ((const tli_source *)a)->table;
    const tli_lasting_name second = ((const tli_source *)b)->table;
    const int order = strcmp(first.name, second.name);
    return order ? order : (first.namesakes > second.namesakes) - (first.namesakes < second.namesakes);
}

tl_status tli_sources_write(tl_db *db, tli_source *sources, size_t count) {
    if (count) qsort(sources, count, sizeof *sources, compare_sources);
    const sources_row row = {{sources, count}};
    return tl_table_set(tli_table_called(db, TL_SOURCES_TABLE), tl_id_nil(), &row);
}

/* ---- Identities ---- */

tl_id tli_id_of_lasting_name(tli_lasting_name name) {
    return tl_id_from_name((tl_id){0, name.namesakes}, name.name);
}

tl_id tli_id_of_source_file(const tli_source_file *file) {
    return tl_id_from_name(tl_id_from_name(tl_id_nil(), file->path), file->part ? file->part : "");
}

int tli_compare_source_files(const void *a, const void *b) {
    const tli_source_file *first = a;
    const tli_source_file *second = b;
    const int order = strcmp(first->path, second->path);
    return order ? order : strcmp(first->part ? first->part : "", second->part ? second->part : "");
}

const tli_source_file *tli_find_source_file(tl_list files, const tli_source_file *like) {
    return files.count ? bsearch(like, files.items, files.count, sizeof *like, tli_compare_source_files)
                       : NULL;
}
