// Carrying the plans out: first the tables and fields, and then all the content in one transaction.
#include "import/plan/importer.h"

#define PIECE 256

static tl_status in_file(const char *path, tl_status status) {
    return status == TL_OK || status == TL_ERR_UNSETTLED ? status
                                                         : TLI_FAIL_FILE(status, path, "%s", tl_last_error());
}

/* ---- Tables, fields, links and layers ---- */

static tl_status shape_table(tl_db *db, tli_plan *plan) {
    if (plan->is_link && !plan->link)
        plan->link = tl_db_add_link(db, &(tl_link_desc){.name = plan->sheet.table});
    if (plan->is_link) return plan->link ? TL_OK : tl_last_status();
    const tl_table_desc desc = {.name = plan->sheet.table,
                                .fields = tl_table_fields(plan->layout, NULL),
                                .field_count = plan->field_count};
    if (!plan->table)
        return (plan->table = (plan->attribute ? tl_db_add_attribute : tl_db_add_table)(db, &desc))
                   ? TL_OK
                   : tl_last_status();
    for (size_t i = 0; i < plan->sheet.width; i++)
        for (size_t row = 0; plan->columns[i].fresh && row < tl_table_count(plan->table); row++)
            TLI_TRY(tl_table_set_value(plan->table, tl_table_ids(plan->table)[row],
                                       desc.fields[plan->columns[i].field].name, tl_null()));
    return plan->reshaped ? tl_table_set_fields(plan->table, &desc) : TL_OK;
}

// A map may grow from one import to the next, so its grid has no bounds.
static tl_status shape_grid(tl_db *db, const tli_map *map) {
    tl_grid *grid = tl_db_find_grid(db, map->name);
    if (!grid && !(grid = tl_grid_new(&(tl_grid_desc){.name = map->name, .db = db}))) return tl_last_status();
    for (size_t i = 0; i < map->layers.count; i++) {
        const tl_layer_desc desc = {
            .name = map->layers.data[i], .size = sizeof(uint32_t), .type = TL_U32, .sparse = true};
        const tl_layer *layer = tl_grid_find_layer(grid, desc.name);
        if (!layer && !(layer = tl_grid_add_layer(grid, &desc))) return tl_last_status();
        if (tl_layer_describe(layer)->size != desc.size || tl_layer_describe(layer)->type == TL_F32)
            return TLI_FAIL(TL_ERR_CONFLICT, "the layer '%s' of grid '%s' does not hold 32-bit tiles",
                            desc.name, map->name);
    }
    return TL_OK;
}

/* ---- Content ---- */

// Every entity is there before any reference to it. A placeholder becomes the row that it stood for.
static tl_status make_entities(tli_import *import, const tli_plan *plan, const tl_table *missing) {
    const bool early = plan->targeted || plan->attribute || tl_table_count(import->given_ids);
    for (size_t row = 0; !plan->is_link && (early || tl_table_count(missing)) && row < plan->sheet.height;
         row++) {
        if (tl_table_has(missing, plan->ids[row]))
            TLI_TRY(tl_entity_move(import->db, plan->ids[row], NULL, NULL));
        if (early && !tl_entity_alive(import->db, plan->ids[row]))
            TLI_TRY(tl_entity_insert(import->db, plan->ids[row]));
    }
    return TL_OK;
}

// Fields that the file has no column for keep their values, unless it is the whole truth about its table.
static void keep_other_fields(const tli_plan *plan) {
    const size_t size = tl_table_row_size(plan->table);
    const tl_field *fields = tl_table_fields(plan->table, NULL);
    for (size_t number = 0; plan->claimed && number < plan->field_count; number++) {
        size_t column = 0;
        while (column < plan->sheet.width && plan->columns[column].field != number)
            column++;

        for (size_t row = 0; column == plan->sheet.width && !plan->sheet.whole && row < plan->sheet.height;
             row++) {
            const unsigned char *old = tl_table_get(plan->table, plan->ids[row]);
            unsigned char *to = plan->rows.data + row * size;
            if (old) memcpy(to + fields[number].offset, old + fields[number].offset, fields[number].size);
            if (old && fields[number].nullable)
                to[fields[number].present_offset] = old[fields[number].present_offset];
        }
    }
}

// CSV that has been through a spreadsheet cannot tell an empty value from null, so an empty cell leaves an
// empty value as it is.
static void keep_empty_values(const tli_plan *plan) {
    const size_t size = tl_table_row_size(plan->table);
    const tl_field *fields = tl_table_fields(plan->table, NULL);
    for (size_t column = 0; plan->claimed && plan->sheet.separator && column < plan->sheet.width; column++) {
        const size_t number = plan->columns[column].field;
        if (number == TLI_NO_PLACE || !tli_field_is_single(&fields[number])) continue;
        const tl_field *field = &fields[number];
        if (field->type != TL_TEXT && field->type != TL_CHARS && field->type != TL_BYTES) continue;
        for (size_t row = 0; row < plan->sheet.height; row++) {
            unsigned char *to = plan->rows.data + row * size;
            if (tl_row_field(plan->table, to, number).type) continue;
            const unsigned char *old = tl_table_get(plan->table, plan->ids[row]);
            const tl_value value = old ? tl_row_field(plan->table, old, number) : tl_null();
            if (!value.type || (value.type == TL_TEXT ? value.as.text.length : value.as.list.count)) continue;
            memcpy(to + field->offset, old + field->offset, field->size);
            if (field->nullable) to[field->present_offset] = true;
        }
    }
}

// Rows that replace others go as one write, in which they may trade unique values. New ones go in pieces that
// stay in the cache.
static tl_status write_rows(tli_import *import, tli_plan *plan) {
    const size_t before = tl_table_count(plan->table), height = plan->sheet.height,
                 piece = before ? height : PIECE;
    keep_other_fields(plan);
    keep_empty_values(plan);
    TLI_TRY(tl_table_reserve(plan->table, height));
    for (size_t row = 0; row < height; row += piece)
        TLI_TRY(tl_table_set_many(plan->table, plan->ids + row, height - row < piece ? height - row : piece,
                                  plan->rows.data + row * tl_table_row_size(plan->table)));
    import->counts.added += tl_table_count(plan->table) - before;
    TLI_RELEASE(TLI_HEAP, plan->rows);
    return TL_OK;
}

// The map has it, or had it at the last import. Others are the game's own.
static bool is_of_map(const tli_import *import, const tli_map *map, const char *layer) {
    const tl_table *layers = tl_db_find_table(import->db, map->layer_table);
    bool listed = false;
    for (size_t i = 0; i < tl_table_count(layers) && !listed; i++) {
        tl_value name;
        listed = tl_table_get_value(layers, tl_table_ids(layers)[i], "layer", &name) == TL_OK &&
                 name.type == TL_TEXT && strcmp(name.as.text.chars, layer) == 0;
    }
    return listed || tli_find_name(map->layers.data, map->layers.count, layer) < map->layers.count;
}

static tl_status write_cells(tli_import *import, const tli_map *map) {
    const tl_grid *grid = tl_db_find_grid(import->db, map->name);
    tl_layer *layer;
    for (size_t i = 0; (layer = tl_grid_layer(grid, i)); i++)
        if (is_of_map(import, map, tl_layer_describe(layer)->name)) TLI_TRY(tl_layer_fill(layer, NULL, NULL));
    for (const tli_patch *patch = map->patches.data; patch && patch < map->patches.data + map->patches.count;
         patch++) {
        layer = tl_grid_find_layer(grid, map->layers.data[patch->layer]);
        for (size_t i = 0; i < patch->count; i++) {
            const tl_cell cell = {patch->x + (int32_t)(i % patch->width),
                                  patch->y + (int32_t)(i / patch->width), 0};
            if (patch->cells[i]) TLI_TRY(tl_layer_set(layer, cell, &patch->cells[i]));
        }
    }
    import->counts.maps++, import->counts.layers += map->layers.count;
    return TL_OK;
}

static tl_status write_content(tli_import *import) {
    tl_table *missing = tli_missing_table(import->db);
    size_t done = 0;
    for (size_t i = 0; i < import->maps.count; i++)
        TLI_TRY(in_file(import->maps.data[i].path, write_cells(import, &import->maps.data[i])));
    TLI_EACH_PLAN (plan, import)
        TLI_TRY(in_file(plan->sheet.path, make_entities(import, plan, missing)));
    TLI_TRY(tli_write_placeholders(import));
    TLI_EACH_PLAN (plan, import) {
        tli_import_progress(import, "writing", 0.45, 0.9, done, import->counts.rows);
        TLI_TRY(in_file(plan->sheet.path,
                        plan->is_link ? tli_write_edges(import, plan) : write_rows(import, plan)));
        done += plan->sheet.height;
    }
    return tli_settle_absent_rows(import);
}

tl_status tli_import_write(tli_import *import) {
    tl_db *db = import->db;
    if (tl_table_count(import->placeholders)) TLI_TRY(tli_add_missing_table(db));
    for (size_t i = 0; i < import->maps.count; i++)
        TLI_TRY(in_file(import->maps.data[i].path, shape_grid(db, &import->maps.data[i])));
    // The names of targets may point into the fields that are about to be replaced.
    tli_placeholder *rows = tl_table_rows_mut(import->placeholders);
    for (size_t i = 0; i < tl_table_count(import->placeholders); i++)
        if (!(rows[i].table = tli_arena_join(&import->reading.arena, rows[i].table, "", "")))
            return TL_ERR_NOMEM;
    TLI_EACH_PLAN (plan, import)
        TLI_TRY(in_file(plan->sheet.path, shape_table(db, plan)));
    if (import->reading.desc->disposable) return write_content(import);
    TLI_TRY(tl_db_begin(db, import->reading.desc->label));
    const tl_status status = write_content(import);
    if (status == TL_OK) return tl_db_commit(db);
    tli_error error;
    tli_save_error(&error);
    (void)tl_db_rollback(db);
    return tli_raise_error(&error);
}
