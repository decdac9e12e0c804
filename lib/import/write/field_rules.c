// Holding the imported rows to the rules of their fields. A reference may lead to a row that a later file
// brings, so the rows are checked once they have all been written.
#include "import/write/write.h"

static tl_status note_problem(void *found, const tli_problem *problem) {
    (void)problem;
    *(bool *)found = true;
    return TL_OK;
}

static tl_status rules_of_plan(tli_import *import, const tli_table_plan *plan, tli_rules *rules) {
    TLI_ASSERT(!plan->is_link && plan->table);
    return tli_rules_of(import->db, plan->table, TLI_FOR_WRITES, &import->reading.arena, rules);
}

static tl_status keep_row(tli_table_plan *plan, tl_id id, const void *row) {
    if (!plan->flawed) {
        const tl_table_desc desc = tl_table_describe(plan->table);
        plan->flawed = tl_table_new(&desc);
        if (!plan->flawed) return tl_last_status();
    }
    return tl_table_set(plan->flawed, id, row);
}

tl_status tli_keep_flawed_rows(tli_import *import, tli_table_plan *plan) {
    if (plan->is_link || !tl_table_count(plan->table)) return TL_OK;
    tli_rules rules;
    TLI_TRY(rules_of_plan(import, plan, &rules));
    if (!rules.count) return TL_OK;
    for (size_t i = 0; i < plan->sheet.height; i++) {
        const void *old = tl_table_get(plan->table, plan->ids[i]);
        bool flawed = false;
        if (old) TLI_TRY(tli_row_problems(&rules, plan->ids[i], old, note_problem, &flawed));
        if (flawed) TLI_TRY(keep_row(plan, plan->ids[i], old));
    }
    return TL_OK;
}

// Puts the row's place before the last error.
static tl_status fail_in_row(tli_import *import, const tli_table_plan *plan, size_t number) {
    tli_error error;
    tli_save_error(&error);
    tli_string *name = &import->scratch;
    name->count = 0;
    tli_string_entity(name, import->db, plan->ids[number]);
    return TLI_FAIL(error.status, "row %zu, %s: %s", number + 1, tli_string_text(name), error.text);
}

tl_status tli_check_written_rows(tli_import *import, const tli_table_plan *plan) {
    if (plan->is_link) return TL_OK;
    tli_rules rules;
    TLI_TRY(rules_of_plan(import, plan, &rules));
    if (!rules.count) return TL_OK;
    for (size_t i = 0; i < plan->sheet.height; i++) {
        const tl_id id = plan->ids[i];
        const void *row = tl_table_get(plan->table, id);
        // Without a transaction, an observer may have removed it.
        if (row && tli_rules_allow_row(&rules, id, row, tl_table_get(plan->flawed, id), NULL) != TL_OK)
            return fail_in_row(import, plan, i);
    }
    return TL_OK;
}

tl_status tli_check_pruned_rows(const tli_import *import, const tli_table_plan *plan) {
    if (!plan->is_attribute) return TL_OK;
    for (size_t i = 0; i < tl_table_count(plan->stale); i++)
        TLI_TRY(tli_rules_allow_detach(import->db, plan->table, tl_table_ids(plan->stale)[i]));
    return TL_OK;
}
