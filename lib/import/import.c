// tl_import(): its arguments, and the order of its stages.
#include "import/files.h"
#include "import/write/write.h"

static bool has_null(tl_texts texts) {
    for (size_t i = 0; i < texts.count; i++)
        if (!texts.items || !texts.items[i]) return true;
    return false;
}

static tl_status check_desc(const tl_db *db, const tl_import_desc *desc) {
    if (!db || !desc) return TLI_FAIL(TL_ERR_ARG, "cannot import: %s is NULL", db ? "desc" : "db");
    const tl_texts lists[] = {desc->paths, desc->keys,  desc->keyless, desc->refs,    desc->ref_files,
                              desc->types, desc->links, desc->sheets,  desc->renames, desc->drops};
    for (size_t i = 0; i < sizeof lists / sizeof *lists; i++)
        if (has_null(lists[i])) return TLI_FAIL(TL_ERR_ARG, "cannot import: a path or a rule is NULL");
    if (!desc->paths.count) return TLI_FAIL(TL_ERR_ARG, "cannot import: there are no paths");
    if (desc->decimal && desc->decimal != '.' && desc->decimal != ',')
        return TLI_FAIL(TL_ERR_ARG, "--decimal is a point or a comma");
    if (desc->separator && (desc->separator & 0x80 || strchr("\"\r\n", desc->separator)))
        return TLI_FAIL(TL_ERR_ARG, "--separator is an ASCII character, and not a quote or a line end");
    if (desc->source && desc->paths.count > 1)
        return TLI_FAIL(TL_ERR_ARG, "--source is for one file at a time");
    if (desc->prefer > TL_PREFER_THEIRS) return TLI_FAIL(TL_ERR_ARG, "cannot import: `prefer` names no side");
    if (tl_db_busy(db)) return TLI_FAIL(TL_ERR_BUSY, "cannot import inside a transaction, loop or callback");
    return TL_OK;
}

typedef tl_status stage_fn(tli_import *import, tli_table_plan *plan);

// Takes every plan through one stage, whose progress goes from one fraction of the whole to another.
static tl_status run_stage(tli_import *import, stage_fn *stage, double from, double to) {
    size_t done = 0;
    TLI_EACH_PLAN (plan, import) {
        tli_import_progress(import, "checking", from, to, done, import->counts.rows);
        TLI_TRY(stage(import, plan));
        done += plan->sheet.height;
    }
    return TL_OK;
}

static tl_status check_sheets_found(const tli_import *import) {
    const tl_texts sheets = import->reading.desc->sheets;
    for (size_t i = 0; i < sheets.count; i++)
        if (!import->sheets_found || !import->sheets_found[i])
            return TLI_FAIL(TL_ERR_NOT_FOUND, "no workbook has a sheet called '%s'", sheets.items[i]);
    return TL_OK;
}

static tl_status make_fields(tli_import *import, tli_table_plan *plan) {
    TLI_TRY(tli_plan_fields(import, plan));
    return tli_assign_slots(import, plan);
}

static tl_status list_old_rows(tli_import *import, tli_table_plan *plan) {
    TLI_TRY(tli_list_old_rows(import, plan));
    tli_warn_of_absent_columns(import, plan);
    return TL_OK;
}

static tl_status make_ids(tli_import *import, tli_table_plan *plan) {
    TLI_TRY(tli_find_known_ids(import, plan));
    if (plan->is_link) return TL_OK;
    TLI_TRY(tli_pair_rows(import, plan));
    TLI_TRY(tli_merge_cells(import, plan));
    TLI_TRY(tli_derive_ids(import, plan));
    return tli_merge_removals(import, plan);
}

static tl_status make_rows(tli_import *import, tli_table_plan *plan) {
    TLI_TRY(tli_plan_layout(import, plan));
    TLI_TRY(tli_plan_rows(import, plan));
    if (plan->is_link) {
        TLI_TRY(tli_merge_edges(import, plan));
    } else {
        TLI_TRY(tli_settle_cells(import, plan));
        TLI_TRY(tli_plan_conversions(plan));
    }
    tli_sheet_free(&plan->sheet);
    return TL_OK;
}

static void free_key_maps(tli_import *import) {
    for (size_t i = 0; i < import->key_maps.count; i++)
        tl_table_free(import->key_maps.data[i]->entries);
    TLI_RELEASE(TLI_HEAP, import->key_maps);
}

static tl_status run(tli_import *import) {
    import->given_ids = tl_table_new(&(tl_table_desc){.size = sizeof(size_t)});
    import->placeholders = tl_table_new(&(tl_table_desc){.size = sizeof(tli_placeholder)});
    import->known_tokens = tli_arena_array(&import->reading.arena, TLI_KNOWN_TOKENS, sizeof(tli_known_token));
    if (!import->given_ids || !import->placeholders || !import->known_tokens) return TL_ERR_NOMEM;
    TLI_TRY(tli_import_open_sources(import));
    TLI_TRY(tli_import_read(import));
    TLI_TRY(check_sheets_found(import));
    import->counts.tables = import->plans.count;
    TLI_EACH_PLAN (plan, import)
        import->counts.rows += plan->sheet.height;
    TLI_EACH_PLAN (plan, import)
        TLI_TRY(tli_recall(import, plan));
    TLI_TRY(tli_follow_columns(import));
    TLI_TRY(tli_import_apply_rules(import));
    TLI_TRY(run_stage(import, make_fields, 0.15, 0.2));
    TLI_TRY(tli_recall_former_keys(import));
    TLI_EACH_PLAN (plan, import)
        TLI_TRY(list_old_rows(import, plan));
    TLI_TRY(run_stage(import, make_ids, 0.2, 0.3));
    TLI_TRY(run_stage(import, make_rows, 0.3, 0.45));
    for (size_t i = 0; i < import->maps.count; i++)
        TLI_TRY(tli_merge_tiles(import, &import->maps.data[i]));
    TLI_TRY(tli_check_conflicts(import));
    free_key_maps(import);
    TLI_TRY(tli_import_write(import));
    tli_index_placeholders(import->db);
    return TL_OK;
}

static void release(tli_import *import) {
    TLI_EACH_PLAN (plan, import) {
        tli_sheet_free(&plan->sheet);
        tl_table_free(plan->claimed);
        tl_table_free(plan->layout);
        tl_table_free(plan->flawed);
        TLI_RELEASE(TLI_HEAP, plan->rows);
        tl_table_free(plan->stale);
        TLI_RELEASE(TLI_HEAP, plan->stale_edges);
        TLI_RELEASE(TLI_HEAP, plan->row_keys);
        TLI_RELEASE(TLI_HEAP, plan->origins);
        TLI_RELEASE(TLI_HEAP, plan->left_out);
        tli_merge_free(plan->merge);
    }
    for (size_t i = 0; i < import->maps.count; i++) {
        TLI_RELEASE(TLI_HEAP, import->maps.data[i].layers);
        TLI_RELEASE(TLI_HEAP, import->maps.data[i].patches);
    }
    free_key_maps(import);
    TLI_RELEASE(TLI_HEAP, import->plans);
    TLI_RELEASE(TLI_HEAP, import->maps);
    TLI_RELEASE(TLI_HEAP, import->new_sources);
    TLI_RELEASE(TLI_HEAP, import->tile_changes);
    tli_arena_free(&import->entries);
    tl_table_free(import->merged_layers);
    tl_table_free(import->former_keys);
    tl_table_free(import->rekeyed_rows);
    tl_table_free(import->taken);
    tl_table_free(import->given_ids);
    tl_table_free(import->placeholders);
    tli_string_free(&import->scratch);
    tli_arena_free(&import->reading.arena);
}

tl_status tl_import(tl_db *db, const tl_import_desc *desc, tl_import_counts *counts) {
    TLI_TRY(check_desc(db, desc));
    tli_import import = {.reading.desc = desc, .db = db, .is_first = !tl_entity_count(db)};
    const tl_status status = run(&import);
    const bool written = status == TL_OK || status == TL_ERR_UNSETTLED;
    if (counts) *counts = written ? import.counts : (tl_import_counts){.conflicts = import.counts.conflicts};
    release(&import);
    return status;
}
