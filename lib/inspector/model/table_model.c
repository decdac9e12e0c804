#include "inspector/model/model.h"

#include <stdlib.h>

#define MAX_SAMPLED_EDGES 100

static tl_id id_of_table(const tl_table *table) {
    return (tl_id){0, (uintptr_t)table};
}

// The table is "$grid:GRID:LAYER", and a grid's name has no colon.
static tl_status find_layer(tli_models *all, tli_table_model *model) {
    const char *start = strchr(model->name, ':') + 1, *colon = strchr(start, ':');
    const char *grid = tli_arena_text(&all->arena, start, (size_t)(colon - start));
    if (!grid) return TL_ERR_NOMEM;
    model->grid = tl_db_find_grid(all->db, grid);
    return (model->layer = tl_grid_find_layer(model->grid, colon + 1)) ? TL_OK : tl_last_status();
}

static tl_status describe(tli_models *all, const tl_table_info *info, tli_table_model *model) {
    *model = (tli_table_model){.all = all, .info = *info, .name = tl_table_name(info->table)};
    model->fields = tl_table_fields(info->table, &model->field_count);
    if (info->kind == TL_GRID_TABLE) TLI_TRY(find_layer(all, model));
    if (!model->fields || info->kind > TL_EVENT_TABLE) TLI_TRY(tli_model_add_columns(model));
    for (size_t i = 0; i < model->field_count; i++) {
        model->keyed |= model->fields[i].key;
        model->refers |= info->kind == TL_RECORD_TABLE && !model->read && model->fields[i].type == TL_REF;
    }
    model->label = tli_choose_label(model);
    return tl_table_set(all->by_table, id_of_table(info->table), &model);
}

tl_status tli_models_read(tli_models *all) {
    size_t count;
    const tl_table_info *infos = tli_catalog_sorted(all->db, &all->arena, &count);
    if (!infos || !(all->items = tli_arena_array(&all->arena, count, sizeof *all->items)) ||
        !(all->by_table = tl_table_new(&(tl_table_desc){.size = sizeof all->items})))
        return TL_ERR_NOMEM;
    all->missing = tli_missing_table(all->db);
    for (size_t i = 0; i < count; i++)
        TLI_TRY(describe(all, &infos[i], &all->items[i]));
    all->count = count;
    all->version = *tl_db_catalog_version(all->db);
    return TL_OK;
}

void tli_models_clear(tli_models *all) {
    tl_table_free(all->by_table);
    tli_arena_free(&all->arena);
    *all = (tli_models){.db = all->db};
}

tli_table_model *tli_model_of(const tli_models *all, const tl_table *table) {
    tli_table_model *const *found = tl_table_get(all->by_table, id_of_table(table));
    return found ? *found : NULL;
}

tli_table_model *tli_model_called(const tli_models *all, const char *name) {
    const tl_table *table = tl_db_find_table(all->db, name);
    return table ? tli_model_of(all, table) : NULL;
}

tli_model_column tli_column_at(const tli_table_model *model, size_t number) {
    const tl_field *field = &model->fields[number];
    return (tli_model_column){field, number, field->name, false, tli_field_is_single(field)};
}

// As the core does, this takes the longest name that fits, since a name may hold dots and brackets.
static const tl_field *take_member(const tl_field *fields, size_t count, const char **path) {
    const tl_field *best = NULL;
    size_t longest = 0;
    for (size_t i = 0; i < count; i++) {
        const size_t length = strlen(fields[i].name);
        if (length > longest && strncmp(fields[i].name, *path, length) == 0 && strchr(".[", (*path)[length]))
            best = &fields[i], longest = length;
    }
    *path += longest;
    return best;
}

static bool take_index(const char **path) {
    const size_t digits = **path == '[' ? strspn(*path + 1, "0123456789") : 0;
    if (!digits || (*path)[digits + 1] != ']') return false;
    *path += digits + 2;
    return true;
}

tl_status tli_column_called(const tli_table_model *model, const char *path, tli_model_column *column) {
    static const tl_field made_up[] = {{.name = "$id", .type = TL_ID}, {.name = "$name", .type = TL_TEXT}};
    const char *rest = path;
    const tl_field *const outer = take_member(model->fields, model->field_count, &rest);
    for (const tl_field *field = outer; field;
         field = take_member(field->fields, field->field_count, &rest)) {
        const bool several = field->list || field->count, indexed = several && take_index(&rest);
        if (!*rest) {
            *column =
                (tli_model_column){field, (size_t)(outer - model->fields), path, field != outer || indexed,
                                   several == indexed && field->type != TL_STRUCT};
            return TL_OK;
        }
        if (several != indexed || field->type != TL_STRUCT || *rest++ != '.') break;
    }
    const size_t number = tli_field_called(made_up, 2, path);
    if (number < 2)
        return *column = (tli_model_column){&made_up[number], TLI_NO_COLUMN, path, false, true}, TL_OK;
    return TLI_FAIL(TL_ERR_NOT_FOUND, "table '%s' has no field '%.*s'", model->name, tli_quotable(path, 200),
                    path);
}

tl_value tli_column_value(const tli_table_model *model, const tli_model_column *column, tl_id id,
                          const void *row, tli_string *scratch) {
    if (column->number == TLI_NO_COLUMN)
        return column->field->type == TL_ID ? tl_ref(id) : tli_entity_name(model->all, id, scratch);
    if (model->read) return scratch->count = 0, model->read(model, id, row, column->number, scratch);
    if (!column->inner) return tl_row_field(model->info.table, row, column->number);
    tl_value value;
    return tl_row_get_value(model->info.table, row, column->path, &value) == TL_OK ? value : tl_null();
}

tl_value tli_column_text(const tli_table_model *model, const tli_model_column *column, tl_id id,
                         const void *row, tli_string *scratch) {
    const tl_value value = tli_column_value(model, column, id, row, scratch);
    const tl_field *field = column->field;
    if (!value.type || value.type == TL_TEXT) return value;
    if (value.type == TL_ID && field->type == TL_REF) {
        const tl_value name = tli_entity_name(model->all, value.as.id, scratch);
        if (name.type) return name;
    }
    for (size_t i = 0; value.type == TL_I64 && i < field->name_count; i++)
        if (field->names[i].value == value.as.integer) return tl_text(field->names[i].name);
    scratch->count = 0;
    if (!column->single || field->type == TL_FLAGS || field->type == TL_F32) {
        tli_string_field(scratch, model->info.table, row, column->path);
    } else {
        tli_string_value(scratch, value);
    }
    return tl_text(tli_string_text(scratch));
}

const tli_table_model *tli_column_target(const tli_table_model *model, const tli_model_column *column) {
    const tl_db *db = model->all->db;
    const tl_table_info *named = column->field->target ? tli_info_called(db, column->field->target) : NULL;
    if (named) return tli_model_of(model->all, named->table);
    tli_string name = {0};
    tli_string_format(&name, "$link:%s.%s", model->name, column->path);
    const tl_table_info *link = tli_info_called(db, tli_string_text(&name));
    tli_string_free(&name);
    if (!link) return NULL;
    const char *edges = tl_table_rows(link->table);
    const size_t size = tl_table_row_size(link->table);
    for (size_t i = 0; i < tl_table_count(link->table) && i < MAX_SAMPLED_EDGES; i++) {
        const tl_archetype *archetype = tl_entity_archetype(db, ((const tl_edge *)(edges + i * size))->to);
        if (!archetype || !archetype->record) return NULL;
        if (archetype->record != model->all->missing) return tli_model_of(model->all, archetype->record);
    }
    return NULL;
}
