// Finding what the database remembers of a table, and which of its old files have new versions by their
// paths.
#include "import/merge/merge.h"

// An id that a file keeps when it is moved to another folder.
static tl_id id_of_base_name(const tli_source_file *file) {
    const tli_source_file anywhere = {.path = tli_base_name(file->path), .part = file->part};
    const tl_id id = tli_id_of_source_file(&anywhere);
    return (tl_id){id.lo, id.hi};
}

static void claim_old_file(tli_table_plan *plan, const tl_table *numbers, size_t origin, tl_id id) {
    tli_origin *own = &plan->origins.data[origin];
    const size_t *number = tl_table_get(numbers, id);
    if (!number || own->old_file != TLI_NO_POSITION || tli_is_nameless(&own->file)) return;
    tli_old_file *old = &plan->merge->old_files.data[*number];
    if (old->origin != TLI_NO_POSITION) return;
    old->origin = origin;
    own->old_file = *number;
}

// By --source, for a file that is not known by its own path.
static void claim_known_file(const tli_import *import, tli_table_plan *plan, size_t origin) {
    tli_origin *own = &plan->origins.data[origin];
    if (own->old_file != TLI_NO_POSITION) return;
    // A sheet of a workbook may be a version of a whole file, or the reverse.
    tli_old_file *found = NULL;
    for (size_t i = 0; i < plan->merge->old_files.count; i++) {
        tli_old_file *old = &plan->merge->old_files.data[i];
        if (old->origin != TLI_NO_POSITION || strcmp(old->file.path, import->known_path) != 0) continue;
        const bool has_parts = old->file.part && own->file.part;
        if (!has_parts || strcmp(old->file.part, own->file.part) == 0) found = old;
    }
    if (!found) return;
    found->origin = origin;
    found->has_copy = !found->is_gone && !import->reading.desc->prune;
    own->old_file = (size_t)(found - plan->merge->old_files.data);
}

// `numbers` is empty, and gets the number of each old file. Without a key, a file is not taken for one in
// another folder by its name alone, since its rows would replace that one's.
static tl_status find_old_files(const tli_import *import, tli_table_plan *plan, tl_table *numbers) {
    const tl_table *table = tli_table_called(import->db, plan->sheet.table);
    size_t field_count;
    const tl_field *fields = tl_table_fields(table, &field_count);
    size_t key[TL_MAX_KEY_FIELDS];
    const bool has_key = !table || tli_key_fields(fields, field_count, key);
    for (size_t i = 0; i < plan->merge->old_files.count; i++) {
        const tli_old_file *old = &plan->merge->old_files.data[i];
        TLI_TRY(tl_table_set(numbers, tli_id_of_source_file(&old->file), &i));
        if (plan->sheet.replaces_rows || (old->is_gone && has_key))
            TLI_TRY(tl_table_set(numbers, id_of_base_name(&old->file), &i));
    }
    for (size_t i = 0; i < plan->origins.count; i++)
        claim_old_file(plan, numbers, i, tli_id_of_source_file(&plan->origins.data[i].file));
    for (size_t i = 0; i < plan->origins.count; i++) {
        if (import->known_path) {
            claim_known_file(import, plan, i);
        } else {
            claim_old_file(plan, numbers, i, id_of_base_name(&plan->origins.data[i].file));
        }
    }
    return TL_OK;
}

// `seen` is empty, and is left so.
static tl_status check_each_file_once(const tli_table_plan *plan, tl_table *seen) {
    for (size_t i = 0; i < plan->origins.count; i++) {
        const tli_origin *origin = &plan->origins.data[i];
        if (tli_is_nameless(&origin->file)) continue;
        const tl_id id = tli_id_of_source_file(&origin->file);
        if (tl_table_has(seen, id))
            return TLI_FAIL_FILE(TL_ERR_ARG, origin->path, "table '%s' would get the rows of '%s' twice",
                                 plan->sheet.table, origin->file.path);
        TLI_TRY(tl_table_insert(seen, id, NULL));
    }
    return tl_table_clear(seen);
}

static tl_status list_old_files(const tli_import *import, tli_table_merge *merge) {
    const size_t count = merge->source ? merge->source->files.count : 0;
    TLI_TRY(TLI_ROOM(TLI_HEAP, merge->old_files, count));
    for (size_t i = 0; i < count; i++) {
        tli_old_file old = {.file = *tli_source_file_at(merge->source, i), .origin = TLI_NO_POSITION};
        old.is_gone = tli_file_is_gone(import->root, &old.file);
        old.is_obsolete = old.is_gone;
        TLI_PUSH(merge->old_files, old);
    }
    return TL_OK;
}

tl_status tli_recall(tli_import *import, tli_table_plan *plan) {
    tli_table_merge *merge = tli_arena_array(&import->reading.arena, 1, sizeof *merge);
    if (!merge) return TL_ERR_NOMEM;
    plan->merge = merge;
    const char *name = plan->sheet.table;
    if (tli_info_called(import->db, name) || tl_db_find_link(import->db, name))
        merge->source = tli_find_source(import->db, import->sources, name);
    TLI_TRY(list_old_files(import, merge));
    tl_table *numbers = tl_table_new(&(tl_table_desc){.size = sizeof(size_t)});
    if (!numbers) return TL_ERR_NOMEM;
    tl_status status = check_each_file_once(plan, numbers);
    if (status == TL_OK) status = find_old_files(import, plan, numbers);
    tl_table_free(numbers);
    return status;
}

void tli_merge_free(tli_table_merge *merge) {
    if (!merge) return;
    TLI_RELEASE(TLI_HEAP, merge->old_files);
    TLI_RELEASE(TLI_HEAP, merge->slots);
    TLI_RELEASE(TLI_HEAP, merge->edits);
    TLI_RELEASE(TLI_HEAP, merge->old_rows);
    TLI_RELEASE(TLI_HEAP, merge->deleted_marks);
    TLI_RELEASE(TLI_HEAP, merge->contested);
    tl_table_free(merge->first_by_mark);
    tl_table_free(merge->ids_by_mark);
    tl_table_free(merge->edges);
    tli_string_free(&merge->said);
}
