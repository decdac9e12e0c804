// Describing a database's tables, links and layers as columns.
#include "sql/shape.h"

#include "tool/words.h"

#define MAX_HOPS 8 // along keys that are references, which may form a ring

static tl_id address_id(const tl_table *table) {
    return (tl_id){0, (uintptr_t)table};
}

tli_sql_shape *tli_sql_shape_of(const tli_sql_model *model, const tl_table *table) {
    const size_t *number = tl_table_get(model->by_address, address_id(table));
    return number ? &model->shapes[*number] : NULL;
}

static tli_sql_affinity affinity_of(tl_type type) {
    if (type == TL_F32 || type == TL_F64) return TLI_SQL_REAL;
    if ((type >= TL_BOOL && type <= TL_U64) || (type >= TL_I8 && type <= TL_U32)) return TLI_SQL_INTEGER;
    return type == TL_BYTES ? TLI_SQL_BLOB : type == TL_REF ? TLI_SQL_ANY : TLI_SQL_TEXT;
}

tli_sql_column *tli_sql_add_column(tli_sql_shape *shape, const char *name, tli_sql_source source,
                                   tl_type type) {
    tli_sql_column *column = &shape->columns[shape->column_count++];
    *column = (tli_sql_column){.source = source,
                               .type = source == TLI_SQL_MEMBER ? type : 0,
                               .present = TLI_ALWAYS,
                               .name = name,
                               .affinity = affinity_of(type),
                               .read_as = type == TL_REF ? 0 : type};
    return column;
}

static void add_opaque(tli_sql_shape *shape, const char *name, size_t offset, size_t size) {
    if (!size) return;
    tli_sql_column *column = tli_sql_add_column(shape, name, TLI_SQL_OPAQUE, TL_BYTES);
    column->offset = offset, column->size = size;
}

// SQLite puts the id twice beside a row that it updates. What does not fit can still be read as JSON.
static tl_status describe_fields(tli_sql_shape *shape) {
    size_t count;
    const tl_field *fields = tl_table_fields(shape->info.table, &count);
    const size_t room = shape->model->most_columns > 4 ? (size_t)shape->model->most_columns - 4 : 0;
    for (size_t i = 0; i < count && i < room; i++) {
        const tl_field *field = &fields[i];
        const bool single = tli_field_is_single(field);
        tli_sql_column *column = tli_sql_add_column(
            shape, field->name, single ? TLI_SQL_MEMBER : TLI_SQL_NESTED, single ? field->type : TL_TEXT);
        column->field = field, column->path = field->name, column->number = i;
        column->offset = field->offset, column->size = field->size;
        if (field->nullable) column->present = field->present_offset;
        if (!tli_sql_is_ref(column)) continue;
        const char *name =
            tli_arena_join(&shape->model->arena, tl_table_name(shape->info.table), ".", field->name);
        if (!name) return TL_ERR_NOMEM;
        column->link = tl_link_inverse(tl_db_find_link(shape->model->db, name));
    }
    if (count > room) {
        tli_sql_column *whole = tli_sql_add_column(shape, "_row", TLI_SQL_NESTED, TL_TEXT);
        whole->path = "", whole->read_only = true;
    }
    if (!count) add_opaque(shape, TLI_OPAQUE_COLUMN, 0, shape->row_size);
    return TL_OK;
}

static void describe_link(tli_sql_shape *shape) {
    static const char *const names[] = {"source", "target", "_source", "_target"};
    for (size_t i = 0; i < 4; i++) {
        if (i == 2) add_opaque(shape, "data", sizeof(tl_edge), tl_link_describe(shape->info.link)->data_size);
        tli_sql_column *column = tli_sql_add_column(shape, names[i], TLI_SQL_MEMBER, i < 2 ? TL_REF : TL_ID);
        column->offset = i % 2 ? offsetof(tl_edge, to) : offsetof(tl_edge, from);
        column->link = i % 2 ? tl_link_inverse(shape->info.link) : shape->info.link;
        column->hidden = i >= 2;
    }
    shape->name += strlen("$link:");
    shape->read_only = *shape->name == '$';
}

static tl_status describe_layer(tli_sql_shape *shape) {
    static const char *const axes[] = {"x", "y", "z"};
    shape->name += strlen("$grid:");
    shape->read_only = false;
    const size_t length = strcspn(shape->name, ":");
    const char *grid = tli_arena_text(&shape->model->arena, shape->name, length);
    if (!grid) return TL_ERR_NOMEM;
    shape->layer = tl_grid_find_layer(tl_db_find_grid(shape->model->db, grid), shape->name + length + 1);
    if (!shape->layer) return tl_last_status();
    const tl_layer_desc *desc = tl_layer_describe(shape->layer);
    shape->row_size = desc->size ? desc->size : sizeof(bool);
    for (size_t i = 0; i < 3; i++)
        tli_sql_add_column(shape, axes[i], TLI_SQL_AXIS, TL_I32)->number = i;
    if (desc->size && !desc->type) return add_opaque(shape, "value", 0, desc->size), TL_OK;
    tli_sql_column *value =
        tli_sql_add_column(shape, "value", TLI_SQL_MEMBER, desc->size ? desc->type : TL_BOOL);
    value->path = value->name, value->size = shape->row_size;
    return TL_OK;
}

static int column_at_path(const tli_sql_shape *shape, const char *path) {
    for (int i = 0; i < shape->column_count; i++)
        if (shape->columns[i].type && strcmp(shape->columns[i].path, path) == 0) return i;
    return -1;
}

static tl_status describe_indexes(tli_sql_shape *shape) {
    tli_arena *arena = &shape->model->arena;
    while (tl_table_index(shape->info.table, shape->index_count))
        shape->index_count++;
    if (!(shape->indexes = tli_arena_array(arena, shape->index_count, sizeof *shape->indexes)))
        return TL_ERR_NOMEM;
    for (size_t i = 0; i < shape->index_count; i++) {
        tli_sql_index *own = &shape->indexes[i];
        own->index = tl_table_index(shape->info.table, i);
        own->info = tl_index_describe(own->index);
        for (; own->count < own->info.field_count; own->count++) {
            const size_t size = tl_index_field(own->index, own->count, NULL, 0) + 1;
            char *path = tli_arena_alloc(arena, size, 1);
            if (!path) return TL_ERR_NOMEM;
            (void)tl_index_field(own->index, own->count, path, size);
            if ((own->columns[own->count] = column_at_path(shape, path)) < 0) break;
        }
        if (own->info.natural && own->info.field_count == 1 && own->count)
            shape->key = &shape->columns[own->columns[0]], shape->key_index = own->index;
    }
    return TL_OK;
}

// An exact division is a multiplication by the inverse of the odd part, which Newton's method finds.
static void prepare_division(tli_sql_shape *shape) {
    if (!shape->row_size) return;
    shape->shift = (unsigned)tli_lowest_bit(shape->row_size);
    const uint64_t odd = shape->inverse = shape->row_size >> shape->shift;
    for (int i = 0; i < 4; i++)
        shape->inverse *= 2 - odd * shape->inverse;
}

static tl_status name_columns(tli_sql_shape *shape) {
    const char ***names = tli_arena_array(&shape->model->arena, (size_t)shape->column_count, sizeof *names);
    if (!names) return TL_ERR_NOMEM;
    for (int i = 0; i < shape->column_count; i++)
        names[i] = &shape->columns[i].name;
    return tli_sql_make_distinct(names, (size_t)shape->column_count, false, &shape->model->arena);
}

// The link of a reference is its column, unless the reference is inside a struct or array.
static bool is_column(const tl_table_info *info) {
    size_t count;
    const tl_field *fields = tl_table_fields(info->holder, &count);
    const char *name = tl_link_name(info->link);
    const size_t length = strlen(tl_table_name(info->holder));
    return info->holder && strlen(name) > length &&
           tli_field_called(fields, count, name + length + 1) < count;
}

static tl_status add_shape(tli_sql_model *model, const tl_table_info *info) {
    if (info->kind == TL_FEED_TABLE || is_column(info)) return TL_OK;
    tli_sql_shape *shape = &model->shapes[model->shape_count];
    size_t count;
    (void)tl_table_fields(info->table, &count);
    *shape = (tli_sql_shape){
        .model = model,
        .info = *info,
        .head = (const tl_private_head *)(const void *)info->table,
        .row_size = tl_table_row_size(info->table),
        .name = tl_table_name(info->table),
        .read_only = *tl_table_name(info->table) == '$',
        .columns = tli_arena_array(&model->arena, count + TLI_SQL_OWN_COLUMNS, sizeof *shape->columns)};
    if (!shape->columns) return TL_ERR_NOMEM;
    if (info->kind == TL_SYSTEM_TABLE && !tli_sql_describe_system(shape)) return TL_OK;
    if (info->kind == TL_LINK_TABLE) describe_link(shape);
    if (info->kind == TL_GRID_TABLE) TLI_TRY(describe_layer(shape));
    if (info->kind <= TL_EVENT_TABLE) TLI_TRY(describe_fields(shape));
    if (info->kind <= TL_ATTRIBUTE_TABLE) TLI_TRY(describe_indexes(shape));
    const bool hidden = shape->column_count != 0; // `SELECT *` needs a column
    tli_sql_add_column(shape, "_id", TLI_SQL_ID, TL_ID)->hidden = hidden;
    prepare_division(shape);
    TLI_TRY(name_columns(shape));
    TLI_TRY(tl_table_insert(model->by_address, address_id(info->table), &model->shape_count));
    model->shape_count++;
    return TL_OK;
}

static const tli_sql_column *last_key(const tli_sql_shape *shape) {
    const tli_sql_column *key = shape->key;
    for (int hops = 0; key && tli_sql_is_ref(key); hops++)
        key = key->target && hops < MAX_HOPS ? key->target->key : NULL;
    return key;
}

#define EACH_COLUMN(column, model)                                                                           \
    for (tli_sql_shape *each = (model)->shapes; each < (model)->shapes + (model)->shape_count; each++)       \
        for (tli_sql_column *column = each->columns; column < each->columns + each->column_count; column++)

static void join_shapes(tli_sql_model *model) {
    EACH_COLUMN (column, model) {
        const char *name = tli_sql_is_ref(column) && column->field ? column->field->target : NULL;
        const tl_table_info *info = name ? tli_info_called(model->db, name) : NULL;
        if (info && info->kind <= TL_ATTRIBUTE_TABLE) column->target = tli_sql_shape_of(model, info->table);
    }
    for (tli_sql_shape *shape = model->shapes; shape < model->shapes + model->shape_count; shape++) {
        if (!last_key(shape) || shape->info.table == model->missing) shape->key = NULL;
        model->keyed_count += shape->key != NULL;
    }
    EACH_COLUMN (column, model) {
        if (!column->target) continue;
        const tli_sql_column *key = last_key(column->target);
        column->read_as = key ? key->type : TL_TEXT;
        column->affinity = affinity_of(column->read_as);
    }
}

// Tables come before links and layers, so they keep their names in a clash.
static tl_status describe_all(tli_sql_model *model) {
    size_t count;
    const tl_table_info *infos = tli_catalog_sorted(model->db, &model->arena, &count);
    if (!infos) return TL_ERR_NOMEM;
    model->by_address =
        tl_table_new(&(tl_table_desc){.size = sizeof(size_t), .allocator = tli_sql_allocator});
    model->shapes = tli_arena_array(&model->arena, count, sizeof *model->shapes);
    const char ***names = tli_arena_array(&model->arena, count, sizeof *names);
    if (!model->by_address || !model->shapes || !names) return TL_ERR_NOMEM;
    model->missing = tli_missing_table(model->db);
    model->missing_index = tli_missing_index(model->missing);
    for (int own = 0; own < 2; own++)
        for (size_t i = 0; i < count; i++)
            if ((*tl_table_name(infos[i].table) == '$') == own) TLI_TRY(add_shape(model, &infos[i]));
    join_shapes(model);
    for (size_t i = 0; i < model->shape_count; i++)
        names[i] = &model->shapes[i].name;
    return tli_sql_make_distinct(names, model->shape_count, true, &model->arena);
}

void tli_sql_model_free(tli_sql_model *model) {
    for (size_t i = 0; i < model->shape_count; i++) {
        for (int column = 0; column < model->shapes[i].column_count; column++)
            sqlite3_free(model->shapes[i].columns[column].hints);
        tl_table_free(model->shapes[i].stage);
    }
    tl_table_free(model->by_address);
    tl_table_free(model->former_keys);
    tli_origins_free(&model->origins);
    tli_arena_free(&model->arena);
    tli_string_free(&model->text);
    *model = (tli_sql_model){.db = model->db, .most_columns = model->most_columns};
}

tl_status tli_sql_model_refresh(tli_sql_model *model) {
    const uint64_t version = *tl_db_catalog_version(model->db);
    if (version == model->version) return TL_OK;
    tli_sql_model_free(model);
    model->arena.allocator = model->text.allocator = tli_sql_allocator;
    TLI_TRY(describe_all(model));
    model->version = version;
    return TL_OK;
}
