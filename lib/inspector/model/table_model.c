// Making a model of each table in the catalog, and reading a model's columns by path.
#include "inspector/model/model.h"

// How many edges of a reference are read to guess the table that it refers to.
#define MAX_SAMPLED_EDGES 100

/* ---- The models ---- */

static tl_id id_of_table(const tl_table *table) {
    return (tl_id){0, (uintptr_t)table};
}

// The table is called "$grid:GRID:LAYER", and a grid's name has no colon.
static tl_status find_layer(tli_models *all, tli_table_model *model) {
    static const char prefix[] = "$grid:";
    TLI_ASSERT(strncmp(model->name, prefix, strlen(prefix)) == 0);
    const char *start = model->name + strlen(prefix);
    const size_t length = strcspn(start, ":");
    TLI_ASSERT(start[length] == ':');
    const char *grid_name = tli_arena_text(&all->arena, start, length);
    if (!grid_name) return TL_ERR_NOMEM;
    model->grid = tl_db_find_grid(all->db, grid_name);
    model->layer = tl_grid_find_layer(model->grid, start + length + 1);
    return model->layer ? TL_OK : tl_last_status();
}

static tl_status make_model(tli_models *all, const tl_table_info *info, tli_table_model *model) {
    *model = (tli_table_model){.all = all, .info = *info, .name = tl_table_name(info->table)};
    model->fields = tl_table_fields(info->table, &model->field_count);
    if (info->kind == TL_GRID_TABLE) TLI_TRY(find_layer(all, model));
    if (!model->fields || info->kind > TL_EVENT_TABLE) TLI_TRY(tli_model_add_columns(model));
    const bool is_record_with_fields = info->kind == TL_RECORD_TABLE && !model->read;
    for (size_t i = 0; i < model->field_count; i++) {
        if (model->fields[i].key) model->keyed = true;
        if (is_record_with_fields && model->fields[i].type == TL_REF) model->refers = true;
    }
    model->ordered = tl_table_describe(info->table).ordered;
    model->label = tli_choose_label(model);
    TLI_TRY(tli_rules_of(all->db, info->table, TLI_FOR_WRITES, &all->arena, &model->rules));
    return tl_table_set(all->by_table, id_of_table(info->table), &model);
}

tl_status tli_models_read(tli_models *all) {
    TLI_ASSERT(!all->items && !all->by_table);
    size_t count;
    const tl_table_info *infos = tli_catalog_sorted(all->db, &all->arena, &count);
    if (!infos) return TL_ERR_NOMEM;
    all->items = tli_arena_array(&all->arena, count, sizeof *all->items);
    if (!all->items) return TL_ERR_NOMEM;
    all->by_table = tl_table_new(&(tl_table_desc){.size = sizeof(tli_table_model *)});
    if (!all->by_table) return TL_ERR_NOMEM;

    all->missing = tli_missing_table(all->db);
    for (size_t i = 0; i < count; i++)
        TLI_TRY(make_model(all, &infos[i], &all->items[i]));
    all->count = count;
    all->version = *tl_db_catalog_version(all->db);
    TLI_ASSERT(all->version != 0);
    return TL_OK;
}

void tli_models_clear(tli_models *all) {
    // Observers and views point to the models, so they must have gone first.
    TLI_EACH_MODEL (model, all)
        TLI_ASSERT(tl_id_is_nil(model->watch.observer) && !model->views.all);
    tl_table_free(all->by_table);
    tli_arena_free(&all->arena);
    *all = (tli_models){.db = all->db};
}

tli_table_model *tli_model_of(const tli_models *all, const tl_table *table) {
    tli_table_model *const *found = tl_table_get(all->by_table, id_of_table(table));
    return found ? *found : NULL;
}

tli_table_model *tli_model_called(const tli_models *all, const char *name) {
    return tli_model_of(all, tl_db_find_table(all->db, name));
}

/* ---- Finding a column ---- */

tli_model_column tli_column_at(const tli_table_model *model, size_t number) {
    TLI_ASSERT(number < model->field_count);
    const tl_field *field = &model->fields[number];
    return (tli_model_column){
        .field = field, .number = number, .path = field->name, .single = tli_field_is_single(field)};
}

// Takes a field's name off the start of `*path`; NULL if there is none. As in the core, the longest name that
// fits wins, since a name may hold dots and brackets.
static const tl_field *take_field(const tl_field *fields, size_t count, const char **path) {
    const tl_field *best = NULL;
    size_t longest = 0;
    for (size_t i = 0; i < count; i++) {
        const size_t length = strlen(fields[i].name);
        if (length <= longest || strncmp(fields[i].name, *path, length) != 0) continue;
        const char next = (*path)[length];
        if (next != '\0' && next != '.' && next != '[') continue;
        best = &fields[i];
        longest = length;
    }
    *path += longest;
    return best;
}

// Takes an index such as "[3]" off the start of `*path`, if there is one.
static bool take_index(const char **path) {
    if (**path != '[') return false;
    const size_t digits = strspn(*path + 1, "0123456789");
    if (!digits || (*path)[digits + 1] != ']') return false;
    *path += digits + 2;
    return true;
}

static bool find_field_column(const tli_table_model *model, const char *path, tli_model_column *column) {
    const char *rest = path;
    const tl_field *const outermost = take_field(model->fields, model->field_count, &rest);
    const tl_field *field = outermost;
    while (field) {
        const bool has_items = field->list || field->count;
        const bool indexed = has_items && take_index(&rest);
        const bool all_items = has_items && !indexed;
        if (!*rest) {
            *column = (tli_model_column){.field = field,
                                         .number = (size_t)(outermost - model->fields),
                                         .path = path,
                                         .inner = field != outermost || indexed,
                                         .single = !all_items && field->type != TL_STRUCT};
            return true;
        }
        if (all_items || field->type != TL_STRUCT || *rest != '.') return false;
        rest++;
        field = take_field(field->fields, field->field_count, &rest);
    }
    return false;
}

tl_status tli_column_called(const tli_table_model *model, const char *path, tli_model_column *column) {
    static const tl_field computed[] = {{.name = "$id", .type = TL_ID}, {.name = "$name", .type = TL_TEXT}};
    if (find_field_column(model, path, column)) return TL_OK;
    for (size_t i = 0; i < sizeof computed / sizeof *computed; i++) {
        if (strcmp(computed[i].name, path) != 0) continue;
        *column =
            (tli_model_column){.field = &computed[i], .number = TLI_NO_COLUMN, .path = path, .single = true};
        return TL_OK;
    }
    return TLI_FAIL(TL_ERR_NOT_FOUND, "table '%s' has no field '%.*s'", model->name, tli_quotable(path, 200),
                    path);
}

/* ---- Reading a column ---- */

tl_value tli_column_value(const tli_table_model *model, const tli_model_column *column, tl_id id,
                          const void *row, tli_string *scratch) {
    if (column->number == TLI_NO_COLUMN) {
        if (column->field->type == TL_ID) return tl_ref(id);
        return tli_entity_name(model->all, id, scratch);
    }
    TLI_ASSERT(column->inner || column->field == &model->fields[column->number]);
    if (model->read && !column->inner) {
        scratch->count = 0;
        return model->read(model, id, row, column->number, scratch);
    }
    if (!column->inner) return tl_row_field(model->info.table, row, column->number);
    tl_value value;
    if (tl_row_get_value(model->info.table, row, column->path, &value) != TL_OK) return tl_null();
    return value;
}

tl_value tli_named_value(const tl_field *field, tl_value value) {
    if (value.type != TL_I64) return value;
    for (size_t i = 0; i < field->name_count; i++)
        if (field->names[i].value == value.as.integer) return tl_text(field->names[i].name);
    return value;
}

tl_value tli_column_text(const tli_table_model *model, const tli_model_column *column, tl_id id,
                         const void *row, tli_string *scratch) {
    const tl_field *field = column->field;
    const tl_value value = tli_named_value(field, tli_column_value(model, column, id, row, scratch));
    if (!value.type || value.type == TL_TEXT) return value;
    if (value.type == TL_ID && field->type == TL_REF) {
        const tl_value name = tli_entity_name(model->all, value.as.id, scratch);
        if (name.type) return name;
    }
    scratch->count = 0;
    if (!column->single || field->type == TL_FLAGS || field->type == TL_F32) {
        tli_string_field(scratch, model->info.table, row, column->path);
    } else {
        tli_string_value(scratch, value);
    }
    return tl_text(tli_string_text(scratch));
}

// The record table of the first target that is not a placeholder, or NULL.
static const tl_table *first_target_table(const tli_models *all, const tl_table *edges) {
    for (size_t i = 0; i < tl_table_count(edges) && i < MAX_SAMPLED_EDGES; i++) {
        const tl_edge *edge = tli_nth_row(edges, i);
        const tl_table *record = tli_record_table_of(all->db, edge->to);
        if (!record || record != all->missing) return record;
    }
    return NULL;
}

const tli_table_model *tli_column_target(const tli_table_model *model, const tli_model_column *column) {
    TLI_ASSERT(column->field->type == TL_REF);
    const tli_models *all = model->all;
    const char *declared = column->field->target;
    const tl_table_info *target = declared ? tli_info_called(all->db, declared) : NULL;
    if (target) return tli_model_of(all, target->table);

    tli_string name = {0};
    tli_string_format(&name, "$link:%s.%s", model->name, column->path);
    const tl_table_info *edges = tli_info_called(all->db, tli_string_text(&name));
    tli_string_free(&name);
    if (!edges) return NULL;
    return tli_model_of(all, first_target_table(all, edges->table));
}
