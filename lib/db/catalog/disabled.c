// Disabled entities are the rows of the tag "$disabled", which is made on first use. So undo, files, change
// sets and merges need no code for them. Each query has a term of its own for that tag.
#include "db/catalog/catalog.h"

void tli_set_disabled_table(tl_db *db, tli_table_state *state) {
    TLI_ASSERT(!state != !db->catalog.disabled);
    TLI_ASSERT(!state || (state->kind == TL_ATTRIBUTE_TABLE && !state->table->size));
    db->catalog.disabled = state;
    tli_observed_queries_follow_disabled(db);
}

static tl_status ensure_disabled_table(tl_db *db) {
    if (db->catalog.disabled) return TL_OK;
    if (tli_add_table(db, &(tl_table_desc){.name = TL_DISABLED_TABLE}, TL_ATTRIBUTE_TABLE, NULL))
        return TL_OK;
    return tl_last_status();
}

tl_table *tli_declare_disabled_table(tl_db *db, const tl_table_desc *desc, tl_table_kind kind) {
    const bool is_tag = !desc->size && !desc->field_count;
    if (kind != TL_ATTRIBUTE_TABLE || !is_tag || desc->transient) {
        tli_set_error(TL_ERR_ARG, "table '%s' can only be an attribute that is saved, and has no data",
                      desc->name);
        return NULL;
    }
    return ensure_disabled_table(db) == TL_OK ? db->catalog.disabled->table : NULL;
}

// If it fails, the table goes again, so that the database saves as it did.
static tl_status disable_first(tl_db *db, tl_id id) {
    const uint32_t tables_added = db->catalog.tables_added;
    TLI_TRY(ensure_disabled_table(db));
    const tl_status status = tli_write_rows(db->catalog.disabled, &id, 1, NULL);
    if (status != TL_OK) tli_drop_tables_after(db, tables_added);
    return tli_finish(db, status);
}

tl_status tl_entity_disable(tl_db *db, tl_id id) {
    if (!db) return TLI_FAIL_NULL("db");
    if (!tl_entity_alive(db, id)) return tli_fail_dead("cannot disable", id);
    if (!db->catalog.disabled) return disable_first(db, id);
    return tl_table_set(db->catalog.disabled->table, id, NULL);
}

tl_status tl_entity_enable(tl_db *db, tl_id id) {
    if (!db) return TLI_FAIL_NULL("db");
    if (tl_entity_is_disabled(db, id)) return tl_table_remove(db->catalog.disabled->table, id);
    if (!tl_entity_alive(db, id)) return tli_fail_dead("cannot enable", id);
    return TL_OK;
}

bool tl_entity_is_disabled(const tl_db *db, tl_id id) {
    return db && db->catalog.disabled && tl_table_has(db->catalog.disabled->table, id);
}
