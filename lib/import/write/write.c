// Carrying the plans out: first the tables and fields, and then all the content in one transaction.
#include "import/write/write.h"

// How many rows go into an empty table at a time, so that they stay in the cache.
#define BATCH_ROWS 256

// Puts the file's name before the message of a failure.
static tl_status in_file(const char *path, tl_status status) {
    if (status == TL_OK || status == TL_ERR_UNSETTLED) return status;
    return TLI_FAIL_FILE(status, path, "%s", tl_last_error());
}

/* ---- Tables, fields, links and layers ---- */

static tl_status make_link(tl_db *db, tli_table_plan *plan) {
    if (!plan->link) plan->link = tl_db_add_link(db, &(tl_link_desc){.name = plan->sheet.table});
    return plan->link ? TL_OK : tl_last_status();
}

static tl_status clear_field(tl_table *table, const char *name) {
    for (size_t i = 0; i < tl_table_count(table); i++)
        TLI_TRY(tl_table_set_value(table, tl_table_ids(table)[i], name, tl_null()));
    return TL_OK;
}

static tl_status make_or_reshape_table(tl_db *db, tli_table_plan *plan) {
    TLI_ASSERT(tli_count_fields(plan->layout) == plan->field_count);
    tl_table_desc desc = {.name = plan->sheet.table,
                          .fields = tl_table_fields(plan->layout, NULL),
                          .field_count = plan->field_count};
    if (!plan->table) {
        // The library's own tables have no order.
        desc.ordered = *desc.name != '$' && strcmp(desc.name, TLI_MISSING) != 0;
        if (plan->is_attribute) {
            plan->table = tl_db_add_attribute(db, &desc);
        } else {
            plan->table = tl_db_add_table(db, &desc);
        }
        return plan->table ? TL_OK : tl_last_status();
    }
    if (!plan->changes_fields) return TL_OK;
    for (size_t i = 0; i < plan->sheet.width; i++)
        if (plan->columns[i].drops_values)
            TLI_TRY(clear_field(plan->table, desc.fields[plan->columns[i].field].name));
    return tl_table_set_fields(plan->table, &desc);
}

static tl_status write_catalog(tli_import *import) {
    tl_db *db = import->db;
    if (tl_table_count(import->placeholders)) TLI_TRY(tli_add_missing_table(db));
    if (!import->reading.desc->forget) TLI_TRY(tli_sources_add_table(db));
    for (size_t i = 0; i < import->maps.count; i++)
        TLI_TRY(in_file(import->maps.data[i].path, tli_make_grid(db, &import->maps.data[i])));
    TLI_EACH_PLAN (plan, import) {
        if (plan->is_link) {
            TLI_TRY(in_file(plan->sheet.path, make_link(db, plan)));
        } else {
            TLI_TRY(in_file(plan->sheet.path, make_or_reshape_table(db, plan)));
        }
    }
    return TL_OK;
}

/* ---- Rows ---- */

// Frees the ids that placeholders hold for these rows. If other rows may refer to them, it also makes their
// entities, which have to be alive before any reference is written.
static tl_status prepare_entities(tli_import *import, const tli_table_plan *plan, const tl_table *missing) {
    if (plan->is_link) return TL_OK;
    const bool needed_early = plan->is_target || plan->is_attribute || tl_table_count(import->given_ids);
    if (!needed_early && !tl_table_count(missing)) return TL_OK;
    for (size_t row = 0; row < plan->sheet.height; row++) {
        const tl_id id = plan->ids[row];
        if (tl_table_has(missing, id)) TLI_TRY(tl_entity_move(import->db, id, NULL, NULL));
        if (needed_early && !tl_entity_alive(import->db, id)) TLI_TRY(tl_entity_insert(import->db, id));
    }
    return TL_OK;
}

static unsigned char *planned_row(const tli_table_plan *plan, size_t row) {
    TLI_ASSERT(row < plan->sheet.height);
    return plan->rows.data + row * tl_table_row_size(plan->table);
}

static void copy_field(const tl_field *field, unsigned char *to, const unsigned char *from) {
    memcpy(to + field->offset, from + field->offset, field->size);
    if (field->nullable) to[field->present_offset] = from[field->present_offset];
}

// Fields that the file has no column for keep their values.
static void keep_other_fields(const tli_table_plan *plan) {
    for (size_t number = 0; number < plan->field_count; number++) {
        if (tli_plan_fills_field(plan, number)) continue;
        const tl_field *field = tli_nth_field(plan->table, number);
        for (size_t row = 0; row < plan->sheet.height; row++) {
            const unsigned char *old = tl_table_get(plan->table, plan->ids[row]);
            if (old) copy_field(field, planned_row(plan, row), old);
        }
    }
}

static void keep_edited_cells(const tli_table_plan *plan) {
    for (size_t row = 0; row < plan->sheet.height; row++)
        for (size_t column = 0; column < plan->sheet.width; column++)
            if (tli_cell_is_kept(plan, row, column))
                copy_field(tli_nth_field(plan->table, plan->columns[column].field), planned_row(plan, row),
                           tl_table_get(plan->table, plan->ids[row]));
}

static bool is_empty_value(tl_value value) {
    if (value.type == TL_TEXT) return value.as.text.length == 0;
    return value.type == TL_BYTES && value.as.list.count == 0;
}

// CSV that has been through a spreadsheet cannot tell an empty value from null, so an empty cell leaves an
// empty value as it is.
static void keep_empty_values(const tli_table_plan *plan) {
    for (size_t column = 0; column < plan->sheet.width; column++) {
        if (column == plan->id_column) continue;
        const size_t number = plan->columns[column].field;
        const tl_field *field = tli_nth_field(plan->table, number);
        if (!tli_field_is_single(field)) continue;
        if (field->type != TL_TEXT && field->type != TL_CHARS && field->type != TL_BYTES) continue;
        for (size_t row = 0; row < plan->sheet.height; row++) {
            unsigned char *to = planned_row(plan, row);
            if (tl_row_field(plan->table, to, number).type) continue;
            const unsigned char *old = tl_table_get(plan->table, plan->ids[row]);
            if (old && is_empty_value(tl_row_field(plan->table, old, number))) copy_field(field, to, old);
        }
    }
}

static tl_status write_rows(tli_import *import, tli_table_plan *plan) {
    TLI_ASSERT(tl_table_row_size(plan->table) == tl_table_row_size(plan->layout));
    const size_t before = tl_table_count(plan->table);
    const size_t height = plan->sheet.height;
    if (plan->kept) {
        keep_other_fields(plan);
        keep_edited_cells(plan);
        if (!plan->sheet.omits_nulls) keep_empty_values(plan);
    }
    TLI_TRY(tl_table_reserve(plan->table, height));
    // Rows that replace others go as one write, in which they may trade unique values.
    const size_t batch = before ? height : BATCH_ROWS;
    for (size_t row = 0; row < height; row += batch) {
        const size_t count = height - row < batch ? height - row : batch;
        TLI_TRY(tl_table_set_many(plan->table, plan->ids + row, count, planned_row(plan, row)));
    }
    if (plan->kept && tl_table_describe(plan->table).ordered) TLI_TRY(tli_write_order(import, plan));
    import->counts.added += tl_table_count(plan->table) - before;
    TLI_RELEASE(TLI_HEAP, plan->rows);
    return TL_OK;
}

/* ---- Edges ---- */

static tl_status write_edges(tli_import *import, const tli_table_plan *plan) {
    for (size_t row = 0; row < plan->sheet.height; row++) {
        const tl_edge edge = tli_planned_edge(plan, row);
        if (tl_id_is_nil(edge.from) || tl_link_has(plan->link, edge.from, edge.to)) continue;
        TLI_TRY(tl_link_add(plan->link, edge.from, edge.to));
        import->counts.added++;
    }
    for (size_t i = 0; i < plan->stale_edges.count; i++) {
        const tl_edge edge = plan->stale_edges.data[i];
        // In a link with one target for each source, a new edge may have replaced it.
        if (tl_link_has(plan->link, edge.from, edge.to))
            TLI_TRY(tl_link_remove(plan->link, edge.from, edge.to));
    }
    import->counts.removed += plan->stale_edges.count;
    return TL_OK;
}

/* ---- The whole ---- */

// Until now, each of these fields has kept its old name.
static tl_status edit_fields(const tli_table_plan *plan) {
    for (size_t i = 0; i < plan->merge->edits.count; i++) {
        const tli_column_edit edit = plan->merge->edits.data[i];
        if (!edit.new_name) {
            TLI_TRY(tl_table_drop_field(plan->table, edit.name));
            continue;
        }
        size_t count;
        const tl_field *fields = tl_table_fields(plan->table, &count);
        tl_field renamed = fields[tli_field_called(fields, count, edit.name)];
        renamed.name = edit.new_name;
        TLI_TRY(tl_table_alter_field(plan->table, edit.name, &renamed));
    }
    return TL_OK;
}

static tl_status write_content(tli_import *import) {
    // The maps come first, while their tables of layers are still those of the last import.
    for (size_t i = 0; i < import->maps.count; i++)
        TLI_TRY(in_file(import->maps.data[i].path, tli_write_map(import, &import->maps.data[i])));
    for (size_t i = 0; i < import->tile_changes.count; i++) {
        const tli_tile_change *change = &import->tile_changes.data[i];
        TLI_TRY(tl_layer_set(change->layer, change->cell, &change->value));
    }
    TLI_EACH_PLAN (plan, import)
        TLI_TRY(tli_keep_flawed_rows(import, plan));
    const tl_table *missing = tli_missing_table(import->db);
    TLI_EACH_PLAN (plan, import)
        TLI_TRY(in_file(plan->sheet.path, prepare_entities(import, plan, missing)));
    TLI_TRY(tli_write_placeholders(import));
    size_t done = 0;
    TLI_EACH_PLAN (plan, import) {
        tli_import_progress(import, "writing", 0.45, 0.9, done, import->counts.rows);
        if (plan->is_link) {
            TLI_TRY(in_file(plan->sheet.path, write_edges(import, plan)));
        } else {
            TLI_TRY(in_file(plan->sheet.path, write_rows(import, plan)));
        }
        done += plan->sheet.height;
    }
    TLI_EACH_PLAN (plan, import)
        TLI_TRY(in_file(plan->sheet.path, tli_check_written_rows(import, plan)));
    TLI_TRY(tli_import_prune(import));
    TLI_EACH_PLAN (plan, import)
        TLI_TRY(in_file(plan->sheet.path, tli_check_pruned_rows(import, plan)));
    TLI_EACH_PLAN (plan, import)
        TLI_TRY(tli_forget_followed_keys(import, plan));
    memset(import->known_tokens, 0, TLI_KNOWN_TOKENS * sizeof *import->known_tokens);
    TLI_EACH_PLAN (plan, import)
        TLI_TRY(tli_make_entries(import, plan));
    TLI_TRY(tli_remember(import));
    TLI_EACH_PLAN (plan, import)
        TLI_TRY(in_file(plan->sheet.path, edit_fields(plan)));
    return TL_OK;
}

tl_status tli_import_write(tli_import *import) {
    TLI_TRY(write_catalog(import));
    if (import->reading.desc->disposable) return write_content(import);
    TLI_TRY(tl_db_begin(import->db, import->reading.desc->label));
    return tli_commit_or_roll_back(import->db, write_content(import));
}
