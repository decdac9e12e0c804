// Rows that the files lack: removing them, and the placeholders that stand in for them.
#include "import/plan/importer.h"

tl_status tli_write_placeholders(tli_import *import) {
    tl_table *missing = tli_missing_table(import->db);
    const tli_placeholder *rows = tl_table_rows(import->placeholders);
    for (size_t i = 0; i < tl_table_count(import->placeholders); i++) {
        const tl_id id = tl_table_ids(import->placeholders)[i];
        if (!tl_table_has(missing, id)) TLI_TRY(tl_table_set(missing, id, NULL));
        TLI_TRY(tl_table_set_value(missing, id, "table", tl_text(rows[i].table)));
        TLI_TRY(tl_table_set_value(missing, id, "key", tl_text(rows[i].key)));
    }
    return TL_OK;
}

void tli_warn_of_others(const tli_import *import, const tli_plan *plan, size_t count) {
    if (count)
        tli_warn(&import->reading, "%s: '%s' also has %zu %s%s that the file lacks; --prune removes such",
                 plan->sheet.path, plan->sheet.table, count, plan->is_link ? "edge" : "row",
                 tli_plural(count));
}

// Its own references go with a row, but the edges of a many-to-many link are rows of another file.
static bool is_used(const tl_db *db, tl_id id) {
    tl_edge_iter it = tl_entity_referrers(db, id);
    if (tl_edge_next(&it)) return true;
    for (it = tl_entity_references(db, id); tl_edge_next(&it);)
        if (tl_link_describe(it.link)->kind == TL_MANY_TO_MANY) return true;
    return false;
}

// One that something still refers to becomes a placeholder, so that no reference is lost.
static tl_status list_stale(tli_import *import, tli_plan *plan) {
    const size_t key = tli_key_field(plan->table);
    size_t others = 0;
    for (size_t i = 0; plan->claimed && i < tl_table_count(plan->table); i++) {
        const tl_id id = tl_table_ids(plan->table)[i];
        const bool goes = tli_plan_removes(import, plan, id);
        others += !goes && !tl_table_has(plan->claimed, id);
        if (!goes) continue;
        TLI_TRY(TLI_ROOM(TLI_HEAP, plan->stale, 1));
        TLI_PUSH(plan->stale, id);
        if (plan->attribute || !is_used(import->db, id)) continue;
        if (key == SIZE_MAX || !tli_row_key(import, plan->table, tl_table_get(plan->table, id), &key, 1))
            import->scratch.count = 0, tli_string_value(&import->scratch, tl_ref(id));
        TLI_TRY(tli_string_status(&import->scratch));
        const tli_placeholder placeholder = {
            plan->sheet.table,
            tli_arena_text(&import->reading.arena, import->scratch.data, import->scratch.count)};
        TLI_TRY(placeholder.key ? tl_table_set(import->placeholders, id, &placeholder) : TL_ERR_NOMEM);
    }
    return tli_warn_of_others(import, plan, others), TL_OK;
}

// Whether the entity has an attribute that is in this import, and stays. `attribute` gets one that is not in
// it.
static bool is_in_other_file(const tli_import *import, tl_id id, const tl_table **attribute) {
    const tl_archetype *archetype = tl_entity_archetype(import->db, id);
    for (size_t i = 0; archetype && i < archetype->table_count; i++) {
        if (archetype->tables[i] == archetype->record) continue;
        const tli_plan *plan = tli_plan_called(import, tl_table_name(archetype->tables[i]));
        if (plan && (!plan->claimed || !tli_plan_removes(import, plan, id))) return true;
        if (!plan) *attribute = archetype->tables[i];
    }
    return false;
}

static tl_status remove_stale(tli_import *import, const tli_plan *plan) {
    const tl_table *bereft = NULL;
    for (size_t i = 0; i < plan->stale.count; i++) {
        const tl_id id = plan->stale.data[i];
        if (tl_table_has(import->placeholders, id) ||
            (!plan->attribute && is_in_other_file(import, id, &bereft)))
            TLI_TRY(tl_entity_move(import->db, id, NULL, NULL));
        if (tl_table_has(plan->table, id)) TLI_TRY(tl_table_remove(plan->table, id));
    }
    if (bereft)
        tli_warn(&import->reading,
                 "%s: the rows removed from '%s' took along their rows in the attribute '%s'",
                 plan->sheet.path, plan->sheet.table, tl_table_name(bereft));
    import->counts.removed += plan->stale.count;
    return TL_OK;
}

// The row may have come with an id of its own, or by a change of its key, or with the key 7 for 007.
static tl_id row_of_placeholder(const tl_db *db, const tl_table *missing, tl_id id) {
    const void *row = tl_table_get(missing, id);
    const tl_value name = tl_row_field(missing, row, TLI_MISSING_TABLE);
    const tl_table_info *info = name.type ? tli_info_called(db, name.as.text.chars) : NULL;
    if (!info || info->table == missing) return tl_id_nil();
    const tl_id found = tli_entity_of_key(db, info->table, tl_row_field(missing, row, TLI_MISSING_KEY));
    return tl_table_has(info->table, found) && !tl_id_equal(found, id) ? found : tl_id_nil();
}

typedef struct move {
    tl_link *link;
    tl_id from, to;
} move;

// An edge that the database's rules keep from moving stays missing.
static tl_status hand_over(tl_db *db, tl_id placeholder, tl_id row) {
    TLI_VEC(move) moves = {0};
    tl_status status = TL_OK;
    for (int onward = 0; onward < 2; onward++)
        for (tl_edge_iter it = (onward ? tl_entity_references : tl_entity_referrers)(db, placeholder);
             status == TL_OK && tl_edge_next(&it);) {
            const tl_link_desc *desc = tl_link_describe(it.link);
            if (!desc->data_size && (status = TLI_ROOM(TLI_HEAP, moves, 1)) == TL_OK)
                TLI_PUSH(moves, ((move){tl_db_find_link(db, desc->name), onward ? placeholder : it.target,
                                        onward ? it.target : placeholder}));
        }
    for (size_t i = 0; i < moves.count && status == TL_OK; i++) {
        const move *own = &moves.data[i];
        const tl_status added = tl_link_add(own->link, tl_id_equal(own->from, placeholder) ? row : own->from,
                                            tl_id_equal(own->to, placeholder) ? row : own->to);
        if (added == TL_ERR_NOMEM) status = added;
        if (added == TL_OK && tl_link_has(own->link, own->from, own->to))
            status = tl_link_remove(own->link, own->from, own->to);
    }
    TLI_RELEASE(TLI_HEAP, moves);
    return status;
}

// A placeholder is at either end of an imported link's edges.
static tl_status sweep(tl_db *db, tl_table *missing) {
    for (size_t i = tl_table_count(missing); i--;) {
        const tl_id id = tl_table_ids(missing)[i], row = row_of_placeholder(db, missing, id);
        if (!tl_id_is_nil(row)) TLI_TRY(hand_over(db, id, row));
        TLI_TRY(tli_drop_unused_placeholder(db, id));
    }
    return TL_OK;
}

tl_status tli_settle_absent_rows(tli_import *import) {
    TLI_TRY(tl_table_clear(import->placeholders));
    // A key may be a reference to another row that goes, so all are read first.
    TLI_EACH_PLAN (plan, import)
        if (!plan->is_link) TLI_TRY(list_stale(import, plan));
    TLI_EACH_PLAN (plan, import) {
        const tl_status status = remove_stale(import, plan);
        if (status != TL_OK) return TLI_FAIL_FILE(status, plan->sheet.path, "%s", tl_last_error());
    }
    const size_t orphaned = tl_table_count(import->placeholders);
    if (orphaned) TLI_TRY(tli_add_missing_table(import->db));
    tl_table *missing = tli_missing_table(import->db);
    TLI_TRY(tli_write_placeholders(import));
    TLI_TRY(sweep(import->db, missing));
    size_t left = 0;
    for (size_t i = 0; i < orphaned; i++)
        left += tl_table_has(missing, tl_table_ids(import->placeholders)[i]);
    if (left)
        tli_warn(&import->reading,
                 "%zu of the rows removed %s still referred to, and now in the table '" TLI_MISSING "'", left,
                 left == 1 ? "is" : "are");
    return TL_OK;
}
