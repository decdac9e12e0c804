// Warning of a column that a file has lost. If it was renamed, its old values would stay behind unnoticed.
#include "import/merge/merge.h"

// How many fields the warning names.
#define FIELDS_SHOWN 5

static bool had_values(const tli_table_merge *merge, const tli_old_file *old, size_t slot) {
    for (size_t i = old->first; i < old->end; i++) {
        tli_decode_cells(merge->old_rows.data[i].entry.cells, merge->cells, slot + 1);
        if (merge->cells[slot].said) return true;
    }
    return false;
}

// Whether the field's values may have come from an earlier version of one of these files.
static bool was_filled(const tli_table_plan *plan, size_t field) {
    const tli_table_merge *merge = plan->merge;
    size_t slot = 0;
    while (slot < merge->slots.count && merge->field_of_slot[slot] != field)
        slot++;
    if (slot == merge->slots.count) return !merge->source;
    for (size_t i = 0; i < plan->origins.count; i++) {
        const size_t old = plan->origins.data[i].old_file;
        if (old == TLI_NO_POSITION || had_values(merge, &merge->old_files.data[old], slot)) return true;
    }
    return false;
}

void tli_warn_of_absent_columns(tli_import *import, const tli_table_plan *plan) {
    if (plan->is_link || !plan->sheet.height || plan->sheet.replaces_rows) return;
    tli_string *names = &import->scratch;
    names->count = 0;
    size_t count = 0;
    for (size_t field = 0; tli_field_exists(plan, field); field++) {
        if (tli_plan_fills_field(plan, field) || tli_edit_of_field(plan->merge, plan->fields[field].name))
            continue;
        if (!was_filled(plan, field) || tli_field_is_all_null(plan->table, field)) continue;
        if (count < FIELDS_SHOWN)
            tli_string_format(names, "%s'%s'", count ? ", " : "", plan->fields[field].name);
        count++;
    }
    if (count)
        tli_warn(&import->reading,
                 "%s: it has no column for %s%s of table '%s'; the old values stay, unless --rename or "
                 "--drop says otherwise",
                 plan->sheet.path, tli_string_text(names), count > FIELDS_SHOWN ? " and other fields" : "",
                 plan->sheet.table);
}
