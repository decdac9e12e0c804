// Deciding which of the table's rows go, because the files no longer have them.
#include "import/merge/merge.h"

// Whether an old row has values beside its key, but in none of the sheet's columns, as in another language's
// file.
static bool has_other_columns(const tli_table_plan *plan, uint32_t number) {
    const tli_table_merge *merge = plan->merge;
    if (plan->is_link) return false;
    tli_decode_old_row(merge, number, merge->cells);
    for (size_t column = 0; column < merge->own_width; column++) {
        const size_t slot = merge->slot_of_column[column];
        if (slot == TLI_NO_POSITION) continue;
        if (merge->cells[slot].said && !plan->fields[plan->columns[column].field].key) return false;
        merge->cells[slot].said = 0;
    }
    for (size_t slot = 0; slot < merge->slots.count; slot++)
        if (merge->cells[slot].said) return true;
    return false;
}

// A file that is new to the table, and has rows of an old one, may be its successor.
void tli_note_shared_row(const tli_table_plan *plan, const tli_origin *origin, uint64_t mark) {
    const tli_table_merge *merge = plan->merge;
    if (origin->old_file != TLI_NO_POSITION) return;
    TLI_EACH_OLD_ROW (at, merge, mark) {
        tli_old_file *old = &merge->old_files.data[merge->old_rows.data[at].file];
        if (!old->is_obsolete && !has_other_columns(plan, at)) old->is_obsolete = true;
    }
}

// What the old files that have a row now make of it.
typedef struct holders {
    bool is_dropped;   // by a file's new version
    bool is_obsolete;  // it is in a file that --prune takes for emptied
    bool is_nameless;  // it is in a nameless file
    const char *other; // a file that still has it, as far as is known
} holders;

static holders find_holders(const tli_table_merge *merge, uint64_t mark) {
    holders found = {0};
    TLI_EACH_OLD_ROW (at, merge, mark) {
        const tli_old_file *old = &merge->old_files.data[merge->old_rows.data[at].file];
        if (tli_is_nameless(&old->file)) found.is_nameless = true;
        if (old->origin != TLI_NO_POSITION) {
            found.is_dropped = true;
        } else if (old->is_obsolete) {
            found.is_obsolete = true;
        } else {
            found.other = old->file.path;
        }
    }
    return found;
}

static void keep_old_rows(const tli_table_merge *merge, uint64_t mark) {
    TLI_EACH_OLD_ROW (at, merge, mark)
        merge->old_rows.data[at].is_kept = true;
}

bool tli_old_row_goes(const tli_import *import, const tli_table_plan *plan, uint64_t mark, bool is_keyless,
                      tli_leftovers *tally) {
    const tl_import_desc *desc = import->reading.desc;
    if (desc->prune && desc->overwrite) return true;
    const holders found = find_holders(plan->merge, mark);
    // An edited row without a key may look like a new one, and must not be doubled.
    if (found.is_dropped && is_keyless) return true;
    if (!found.is_dropped && !found.is_obsolete) return false;
    const bool replaces = plan->sheet.replaces_rows && (found.is_dropped || found.is_nameless);
    if (!found.other && (desc->prune || replaces)) return true;
    if (!found.other) {
        keep_old_rows(plan->merge, mark);
        tally->unpruned++;
    } else if (desc->prune && found.is_dropped) {
        tally->other_file = found.other;
        tally->shared++;
    }
    return false;
}

void tli_warn_of_leftovers(const tli_import *import, const tli_table_plan *plan, tli_leftovers tally) {
    const char *thing = plan->is_link ? "edge" : "row";
    if (tally.unpruned)
        tli_warn(&import->reading, "%s: '%s' also has %zu %s%s that the file lacks; --prune removes such",
                 plan->sheet.path, plan->sheet.table, tally.unpruned, thing, tli_plural(tally.unpruned));
    if (tally.shared)
        tli_warn(&import->reading,
                 "%s: '%s' keeps %zu %s%s that the file lacks, since '%s' has such; if that is outdated, "
                 "delete it and prune again",
                 plan->sheet.path, plan->sheet.table, tally.shared, thing, tli_plural(tally.shared),
                 tally.other_file);
}

/* ---- Rows ---- */

// The fields of a row that agree with some old row of it, or have their defaults and are in none.
static void find_unedited(tli_import *import, const tli_table_plan *plan, tl_id id, bool *is_unedited) {
    const tli_table_merge *merge = plan->merge;
    const void *row = tl_table_get(plan->table, id);
    const void *defaults = tl_table_describe(plan->table).defaults;
    const bool is_nameless = find_holders(merge, tli_mark_of(id)).is_nameless;
    for (size_t field = 0; tli_field_exists(plan, field); field++)
        is_unedited[field] = is_nameless || tli_token_of_field(import, plan->table, row, field) ==
                                                tli_token_of_field(import, plan->table, defaults, field);
    for (int pass = 0; pass < 2; pass++) {
        TLI_EACH_OLD_ROW (at, merge, tli_mark_of(id)) {
            tli_decode_old_row(merge, at, merge->cells);
            for (size_t slot = 0; slot < merge->slots.count; slot++) {
                const size_t field = merge->field_of_slot[slot];
                const uint64_t stored = merge->cells[slot].stored;
                if (field == TLI_NO_POSITION) continue;
                if (pass == 0 && stored) is_unedited[field] = false;
                if (pass == 1 && stored == tli_token_of_field(import, plan->table, row, field))
                    is_unedited[field] = true;
            }
        }
    }
}

// Reports a conflict if the database has edited the row, and then `*goes` follows the preference.
static tl_status check_unedited(tli_import *import, const tli_table_plan *plan, tl_id id, bool *is_unedited,
                                bool *goes) {
    if (import->reading.desc->overwrite) return TL_OK;
    find_unedited(import, plan, id, is_unedited);
    for (size_t field = 0; tli_field_exists(plan, field); field++) {
        if (is_unedited[field]) continue;
        *goes = tli_file_wins(import);
        return tli_row_conflict(import, plan->table, id, field,
                                "the file has removed the row, and the database has changed it",
                                plan->sheet.path, NULL);
    }
    return TL_OK;
}

static bool is_keyless(const tli_table_plan *plan, tl_id id) {
    return tli_is_content_id(plan->table, id) && !tli_plan_row_has_key(plan, id);
}

tl_status tli_merge_removals(tli_import *import, tli_table_plan *plan) {
    if (!plan->kept) return TL_OK;
    size_t row = 0;
    for (size_t i = 0; i < plan->origins.count; i++)
        for (; row < plan->origins.data[i].written_end; row++)
            tli_note_shared_row(plan, &plan->origins.data[i], tli_mark_of(plan->ids[row]));
    bool *is_unedited = tli_arena_array(&import->reading.arena, plan->field_count, sizeof *is_unedited);
    plan->stale = tl_table_new(&(tl_table_desc){0});
    if (!is_unedited || !plan->stale) return TL_ERR_NOMEM;
    tli_leftovers tally = {0};
    for (size_t i = 0; i < tl_table_count(plan->table); i++) {
        const tl_id id = tl_table_ids(plan->table)[i];
        if (tl_table_has(plan->claimed, id)) continue;
        bool goes = tli_old_row_goes(import, plan, tli_mark_of(id), is_keyless(plan, id), &tally);
        if (goes) TLI_TRY(check_unedited(import, plan, id, is_unedited, &goes));
        if (goes) TLI_TRY(tl_table_insert(plan->stale, id, NULL));
    }
    tli_warn_of_leftovers(import, plan, tally);
    return tli_string_status(&import->scratch);
}
