#include "inspector/model/model.h"

#include <stdlib.h>

#define MAX_SAMPLED_EDGES 100

static tl_id id_of_table(const tl_table *table) {
    return (tl_id){0, (uintptr_t)table};
}

// The table is "$grid:GRID:LAYER", and a grid's name has no colon.
static tl_status find_layer(tli_subjects *all, tli_subject *subject) {
    const char *start = strchr(subject->name, ':') + 1, *colon = strchr(start, ':');
    const char *grid = tli_arena_text(&all->arena, start, (size_t)(colon - start));
    if (!grid) return TL_ERR_NOMEM;
    subject->grid = tl_db_find_grid(all->db, grid);
    return (subject->layer = tl_grid_find_layer(subject->grid, colon + 1)) ? TL_OK : tl_last_status();
}

static tl_status describe(tli_subjects *all, const tl_table_info *info, tli_subject *subject) {
    *subject = (tli_subject){.all = all, .info = *info, .name = tl_table_name(info->table)};
    subject->fields = tl_table_fields(info->table, &subject->field_count);
    if (info->kind == TL_GRID_TABLE) TLI_TRY(find_layer(all, subject));
    if (!subject->fields || info->kind > TL_EVENT_TABLE) tli_subject_improvise(subject);
    for (size_t i = 0; i < subject->field_count; i++) {
        subject->keyed |= subject->fields[i].key;
        subject->refers |=
            info->kind == TL_RECORD_TABLE && !subject->read && subject->fields[i].type == TL_REF;
    }
    subject->label = tli_choose_label(subject);
    return tl_table_set(all->by_table, id_of_table(info->table), &subject);
}

tl_status tli_subjects_read(tli_subjects *all) {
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

void tli_subjects_clear(tli_subjects *all) {
    tl_table_free(all->by_table);
    tli_arena_free(&all->arena);
    *all = (tli_subjects){.db = all->db};
}

tli_subject *tli_subject_of(const tli_subjects *all, const tl_table *table) {
    tli_subject *const *found = tl_table_get(all->by_table, id_of_table(table));
    return found ? *found : NULL;
}

tli_subject *tli_subject_called(const tli_subjects *all, const char *name) {
    const tl_table *table = tl_db_find_table(all->db, name);
    return table ? tli_subject_of(all, table) : NULL;
}

tli_column tli_column_at(const tli_subject *subject, size_t number) {
    const tl_field *field = &subject->fields[number];
    return (tli_column){field, number, field->name, false, tli_field_is_single(field)};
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

tl_status tli_column_called(const tli_subject *subject, const char *path, tli_column *column) {
    static const tl_field made_up[] = {{.name = "$id", .type = TL_ID}, {.name = "$name", .type = TL_TEXT}};
    const char *rest = path;
    const tl_field *const outer = take_member(subject->fields, subject->field_count, &rest);
    for (const tl_field *field = outer; field;
         field = take_member(field->fields, field->field_count, &rest)) {
        const bool several = field->list || field->count, indexed = several && take_index(&rest);
        if (!*rest) {
            *column = (tli_column){field, (size_t)(outer - subject->fields), path, field != outer || indexed,
                                   several == indexed && field->type != TL_STRUCT};
            return TL_OK;
        }
        if (several != indexed || field->type != TL_STRUCT || *rest++ != '.') break;
    }
    const size_t number = tli_field_called(made_up, 2, path);
    if (number < 2) return *column = (tli_column){&made_up[number], TLI_NO_COLUMN, path, false, true}, TL_OK;
    return TLI_FAIL(TL_ERR_NOT_FOUND, "table '%s' has no field '%.*s'", subject->name,
                    tli_quotable(path, 200), path);
}

tl_value tli_column_value(const tli_subject *subject, const tli_column *column, tl_id id, const void *row,
                          tli_string *scratch) {
    if (column->number == TLI_NO_COLUMN)
        return column->field->type == TL_ID ? tl_ref(id) : tli_entity_name(subject->all, id, scratch);
    if (subject->read) return scratch->count = 0, subject->read(subject, id, row, column->number, scratch);
    if (!column->inner) return tl_row_field(subject->info.table, row, column->number);
    tl_value value;
    return tl_row_get_value(subject->info.table, row, column->path, &value) == TL_OK ? value : tl_null();
}

tl_value tli_column_text(const tli_subject *subject, const tli_column *column, tl_id id, const void *row,
                         tli_string *scratch) {
    const tl_value value = tli_column_value(subject, column, id, row, scratch);
    const tl_field *field = column->field;
    if (!value.type || value.type == TL_TEXT) return value;
    if (value.type == TL_ID && field->type == TL_REF) {
        const tl_value name = tli_entity_name(subject->all, value.as.id, scratch);
        if (name.type) return name;
    }
    for (size_t i = 0; value.type == TL_I64 && i < field->name_count; i++)
        if (field->names[i].value == value.as.integer) return tl_text(field->names[i].name);
    scratch->count = 0;
    if (!column->single || field->type == TL_FLAGS || field->type == TL_F32) {
        tli_string_field(scratch, subject->info.table, row, column->path);
    } else {
        tli_string_value(scratch, value);
    }
    return tl_text(tli_string_text(scratch));
}

const tli_subject *tli_column_target(const tli_subject *subject, const tli_column *column) {
    const tl_db *db = subject->all->db;
    const tl_table_info *named = column->field->target ? tli_info_called(db, column->field->target) : NULL;
    if (named) return tli_subject_of(subject->all, named->table);
    tli_string name = {0};
    tli_string_format(&name, "$link:%s.%s", subject->name, column->path);
    const tl_table_info *link = tli_info_called(db, tli_string_text(&name));
    tli_string_free(&name);
    if (!link) return NULL;
    const char *edges = tl_table_rows(link->table);
    const size_t size = tl_table_row_size(link->table);
    for (size_t i = 0; i < tl_table_count(link->table) && i < MAX_SAMPLED_EDGES; i++) {
        const tl_archetype *archetype = tl_entity_archetype(db, ((const tl_edge *)(edges + i * size))->to);
        if (!archetype || !archetype->record) return NULL;
        if (archetype->record != subject->all->missing)
            return tli_subject_of(subject->all, archetype->record);
    }
    return NULL;
}
