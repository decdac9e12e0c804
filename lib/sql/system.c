// The columns of the library's own tables, whose rows hold pointers.
#include "sql/shape.h"
#include "tool/words.h"

static tl_value table_name(tli_sql_model *model, const void *row) {
    (void)model;
    return tl_text(tl_table_name(((const tl_table_info *)row)->table));
}

static tl_value table_sql_name(tli_sql_model *model, const void *row) {
    const tli_sql_shape *shape = tli_sql_shape_of(model, ((const tl_table_info *)row)->table);
    return tl_text(shape ? shape->name : NULL);
}

static tl_value table_kind(tli_sql_model *model, const void *row) {
    (void)model;
    return tl_text(tli_table_kind_words[((const tl_table_info *)row)->kind]);
}

static tl_value table_transient(tli_sql_model *model, const void *row) {
    (void)model;
    return tl_int(((const tl_table_info *)row)->transient);
}

static tl_value table_rows(tli_sql_model *model, const void *row) {
    (void)model;
    return tl_int((int64_t)tl_table_count(((const tl_table_info *)row)->table));
}

static tl_value table_bytes(tli_sql_model *model, const void *row) {
    (void)model;
    return tl_int((int64_t)tl_table_memory(((const tl_table_info *)row)->table).total);
}

// The rows of "$archetypes" and of "$entities" both start with a pointer to one.
static const tl_archetype *archetype_in(const void *row) {
    return *(const tl_archetype *const *)row;
}

static tl_value archetype_record(tli_sql_model *model, const void *row) {
    (void)model;
    return tl_text(archetype_in(row)->record ? tl_table_name(archetype_in(row)->record) : NULL);
}

static tl_value archetype_tables(tli_sql_model *model, const void *row) {
    const tl_archetype *archetype = archetype_in(row);
    model->text.count = 0;
    tli_string_put(&model->text, "[");
    for (size_t i = 0; i < archetype->table_count; i++) {
        const char *name = tl_table_name(archetype->tables[i]);
        tli_string_put(&model->text, i ? "," : "");
        tli_string_quote(&model->text, name, strlen(name));
    }
    tli_string_put(&model->text, "]");
    return tli_sql_buffered(model);
}

static tl_value archetype_entities(tli_sql_model *model, const void *row) {
    (void)model;
    return tl_int((int64_t)archetype_in(row)->entity_count);
}

bool tli_sql_describe_system(tli_sql_shape *shape) {
    static const struct {
        const char *table, *name;
        tl_type type;
        tl_value (*compute)(tli_sql_model *model, const void *row);
    } columns[] = {
        {"$catalog", "name", TL_TEXT, table_name},
        {"$catalog", "sql_name", TL_TEXT, table_sql_name},
        {"$catalog", "kind", TL_TEXT, table_kind},
        {"$catalog", "transient", TL_I64, table_transient},
        {"$catalog", "rows", TL_I64, table_rows},
        {"$catalog", "bytes", TL_I64, table_bytes},
        {"$entities", "record", TL_TEXT, archetype_record},
        {"$entities", "tables", TL_TEXT, archetype_tables},
        {"$archetypes", "record", TL_TEXT, archetype_record},
        {"$archetypes", "tables", TL_TEXT, archetype_tables},
        {"$archetypes", "entities", TL_I64, archetype_entities},
    };
    for (size_t i = 0; i < sizeof columns / sizeof *columns; i++)
        if (strcmp(columns[i].table, shape->name) == 0)
            tli_sql_add_column(shape, columns[i].name, TLI_SQL_COMPUTED, columns[i].type)->compute =
                columns[i].compute;
    return shape->column_count != 0;
}
