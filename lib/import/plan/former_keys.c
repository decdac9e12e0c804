// The keys that files still have for rows whose keys the database has changed. They go on meaning those rows.
#include "import/plan/importer.h"

static tl_id id_of_key_token(const char *table, uint64_t token) {
    return tl_id_from_data(tl_id_from_name(tl_id_nil(), table), &token, sizeof token);
}

// Gives the token of the key that each row has now, by the row's mark.
typedef struct keyed_row {
    tl_id id;
    uint64_t token;
} keyed_row;

static tl_status list_keys(tli_import *import, const tl_table *table, tl_table *rows) {
    TLI_TRY(tl_table_reserve(rows, tl_table_count(table)));
    tli_string *key = &import->scratch;
    for (size_t i = 0; i < tl_table_count(table); i++) {
        key->count = 0;
        if (!tli_string_key(key, import->db, table, tli_nth_row(table, i))) continue;
        const keyed_row row = {tl_table_ids(table)[i], tli_token_of_text(key->data, key->count)};
        TLI_TRY(tl_table_set(rows, tli_id_of_mark(tli_mark_of(row.id)), &row));
    }
    return tli_string_status(key);
}

static tl_status compare_keys(tli_import *import, const tl_table *table, const tli_source *source,
                              size_t slot, const tl_table *rows) {
    tli_cell_tokens *cells = tli_arena_array(&import->reading.arena, slot + 1, sizeof *cells);
    if (!cells) return TL_ERR_NOMEM;
    for (size_t i = 0; i < source->files.count; i++) {
        tli_entry_reader reader = {.rows = tli_source_file_at(source, i)->rows};
        for (tli_entry entry; tli_next_entry(&reader, &entry);) {
            const keyed_row *row = tl_table_get(rows, tli_id_of_mark(entry.mark));
            tli_decode_cells(entry.cells, cells, slot + 1);
            const uint64_t said = cells[slot].said;
            if (!row || !said || row->token == said || row->token == cells[slot].stored) continue;
            TLI_TRY(tl_table_set(import->former_keys, row->id, &said));
            TLI_TRY(
                tl_table_set(import->former_keys, id_of_key_token(tl_table_name(table), row->token), &said));
            TLI_TRY(
                tl_table_set(import->rekeyed_rows, id_of_key_token(tl_table_name(table), said), &row->id));
        }
    }
    return TL_OK;
}

static tl_status recall_keys(tli_import *import, const char *name, tl_table *seen) {
    const tl_table *table = tli_table_called(import->db, name);
    const tl_id address = {0, (uintptr_t)table};
    if (!table || tl_table_has(seen, address)) return TL_OK;
    TLI_TRY(tl_table_insert(seen, address, NULL));
    const tli_source *source = tli_find_source(import->db, import->sources, name);
    const size_t key = tli_key_field(table);
    for (size_t slot = 0; source && key != SIZE_MAX && slot < source->columns.count; slot++) {
        if (tli_find_lasting_field(table, tli_source_column_at(source, slot)->field) != key) continue;
        tl_table *rows = tl_table_new(&(tl_table_desc){.size = sizeof(keyed_row)});
        tl_status status = rows ? list_keys(import, table, rows) : TL_ERR_NOMEM;
        if (status == TL_OK) status = compare_keys(import, table, source, slot, rows);
        tl_table_free(rows);
        return status;
    }
    return TL_OK;
}

// NOLINTNEXTLINE(misc-no-recursion): no deeper than the fields are nested
static tl_status recall_targets(tli_import *import, const tl_field *fields, size_t count, tl_table *seen) {
    for (size_t i = 0; i < count; i++) {
        if (fields[i].target) TLI_TRY(recall_keys(import, fields[i].target, seen));
        TLI_TRY(recall_targets(import, fields[i].fields, fields[i].field_count, seen));
    }
    return TL_OK;
}

tl_status tli_recall_former_keys(tli_import *import) {
    if (!import->sources.count) return TL_OK;
    import->former_keys = tl_table_new(&(tl_table_desc){.size = sizeof(uint64_t)});
    import->rekeyed_rows = tl_table_new(&(tl_table_desc){.size = sizeof(tl_id)});
    tl_table *seen = tl_table_new(&(tl_table_desc){0});
    tl_status status = import->former_keys && import->rekeyed_rows && seen ? TL_OK : TL_ERR_NOMEM;
    TLI_EACH_PLAN (plan, import) {
        if (status == TL_OK) status = recall_targets(import, plan->fields, plan->field_count, seen);
        for (size_t i = 0; plan->is_link && i < plan->sheet.width && status == TL_OK; i++)
            status = recall_keys(import, plan->columns[i].target, seen);
    }
    tl_table_free(seen);
    return status;
}

uint64_t tli_former_key_of(const tli_import *import, tl_id id) {
    const uint64_t *token = tl_table_get(import->former_keys, id);
    return token ? *token : 0;
}

tl_id tli_row_of_former_key(const tli_import *import, const char *table, const char *key) {
    if (!tl_table_count(import->rekeyed_rows)) return tl_id_nil();
    const tl_id *id =
        tl_table_get(import->rekeyed_rows, id_of_key_token(table, tli_token_of_text(key, strlen(key))));
    return id ? *id : tl_id_nil();
}

uint64_t tli_former_token(const tli_import *import, const char *table, uint64_t token) {
    if (!table || !tl_table_count(import->rekeyed_rows)) return token;
    const tl_id key = id_of_key_token(table, token);
    const uint64_t *former = tl_table_get(import->former_keys, key);
    return former && !tl_table_has(import->rekeyed_rows, key) ? *former : token;
}

tl_status tli_forget_followed_keys(tli_import *import, const tli_table_plan *plan) {
    if (plan->key_count != 1) return TL_OK;
    for (size_t row = 0; row < plan->sheet.height && tl_table_count(import->former_keys); row++)
        if (tl_table_has(import->former_keys, plan->ids[row]) && !tli_cell_is_kept(plan, row, plan->keys[0]))
            TLI_TRY(tl_table_remove(import->former_keys, plan->ids[row]));
    return TL_OK;
}
