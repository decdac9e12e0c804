// Rows that the files lack: removing them, and keeping the placeholders that take their places up to date.
#include "import/write/write.h"

tl_status tli_write_placeholders(tli_import *import) {
    tl_table *missing = tli_missing_table(import->db);
    TLI_ASSERT(missing || !tl_table_count(import->placeholders));
    const tli_placeholder *placeholders = tl_table_rows(import->placeholders);
    for (size_t i = 0; i < tl_table_count(import->placeholders); i++) {
        const tl_id id = tl_table_ids(import->placeholders)[i];
        if (!tl_table_has(missing, id)) TLI_TRY(tl_table_set(missing, id, NULL));
        TLI_TRY(tli_placeholder_write(missing, id, placeholders[i]));
    }
    return TL_OK;
}

/* ---- Removing rows ---- */

// Whether removing the entity would lose an edge. Its own references go with a row, but the edges of a
// many-to-many link are rows of another file.
static bool is_in_use(const tl_db *db, tl_id id) {
    tl_edge_iter referrers = tl_entity_referrers(db, id);
    if (tl_edge_next(&referrers)) return true;
    for (tl_edge_iter it = tl_entity_references(db, id); tl_edge_next(&it);)
        if (tli_link_is_join(db, it.link)) return true;
    return tli_resource_referring_to(db, id, TLI_ANY_REF) != NULL;
}

// Lists a placeholder for each row to remove that is in use, so that no reference is lost.
static tl_status list_placeholders(tli_import *import, const tli_table_plan *plan) {
    for (size_t i = 0; i < tl_table_count(plan->stale); i++) {
        const tl_id id = tl_table_ids(plan->stale)[i];
        if (plan->is_attribute || !is_in_use(import->db, id)) continue;
        tli_placeholder placeholder;
        TLI_TRY(tli_placeholder_for_removal(import->db, id, &import->scratch, &import->reading.arena,
                                            &placeholder));
        TLI_TRY(tl_table_set(import->placeholders, id, &placeholder));
    }
    return TL_OK;
}

// Whether the entity has a row that stays in an attribute of this import. On the way, `*outside` gets any of
// its attributes that is not in the import.
static bool keeps_imported_attribute(const tli_import *import, tl_id id, const tl_table **outside) {
    const tl_archetype *archetype = tl_entity_archetype(import->db, id);
    for (size_t i = 0; archetype && i < archetype->table_count; i++) {
        const tl_table *table = archetype->tables[i];
        if (table == archetype->record) continue;
        const tli_table_plan *plan = tli_plan_called(import, tl_table_name(table));
        if (!plan) {
            *outside = table;
        } else if (!tl_table_has(plan->stale, id)) {
            return true;
        }
    }
    return false;
}

static tl_status remove_stale(tli_import *import, const tli_table_plan *plan) {
    const tl_table *outside = NULL;
    for (size_t i = 0; i < tl_table_count(plan->stale); i++) {
        const tl_id id = tl_table_ids(plan->stale)[i];
        bool entity_stays = tl_table_has(import->placeholders, id);
        if (!entity_stays && !plan->is_attribute)
            entity_stays = keeps_imported_attribute(import, id, &outside);
        // Removing a record destroys its entity, unless that has left the table first.
        if (entity_stays) TLI_TRY(tl_entity_move(import->db, id, NULL, NULL));
        if (tl_table_has(plan->table, id)) TLI_TRY(tl_table_remove(plan->table, id));
    }
    if (outside)
        tli_warn(&import->reading,
                 "%s: the rows removed from '%s' took along their rows in the attribute '%s'",
                 plan->sheet.path, plan->sheet.table, tl_table_name(outside));
    import->counts.removed += tl_table_count(plan->stale);
    return TL_OK;
}

/* ---- Removing placeholders ---- */

// The row that has the placeholder's key under another id, or nil. It may have come with an id of its own, or
// by a change of its key, or with the key 7 for 007.
static tl_id row_for_placeholder(const tl_db *db, const tl_table *missing, tl_id id) {
    const tli_placeholder placeholder = tli_placeholder_read(missing, id);
    const tl_table *table = tli_table_called(db, placeholder.table);
    if (!table || table == missing) return tl_id_nil();
    const tl_id found = tli_entity_of_key(db, table, tl_text(placeholder.key));
    return tl_table_has(table, found) && !tl_id_equal(found, id) ? found : tl_id_nil();
}

typedef struct listed_edge {
    tl_link *link; // in its declared direction
    tl_id from, to;
} listed_edge;

typedef TLI_VEC(listed_edge) edge_list;

// Edges with data are left out, since an import does not make those.
static tl_status list_edge(tl_db *db, const tl_link *link, tl_id from, tl_id to, edge_list *edges) {
    const tl_link_desc *desc = tl_link_describe(link);
    if (desc->data_size) return TL_OK;
    TLI_TRY(TLI_ROOM(TLI_HEAP, *edges, 1));
    TLI_PUSH(*edges, ((listed_edge){tl_db_find_link(db, desc->name), from, to}));
    return TL_OK;
}

static tl_status list_edges(tl_db *db, tl_id id, edge_list *edges) {
    for (tl_edge_iter it = tl_entity_referrers(db, id); tl_edge_next(&it);)
        TLI_TRY(list_edge(db, it.link, it.target, id, edges));
    for (tl_edge_iter it = tl_entity_references(db, id); tl_edge_next(&it);)
        TLI_TRY(list_edge(db, it.link, id, it.target, edges));
    return TL_OK;
}

// An edge that the link's own rules keep from moving stays with the placeholder.
static tl_status move_edge(tl_db *db, listed_edge edge, tl_id placeholder, tl_id row) {
    if (tli_link_is_nested(db, edge.link)) {
        if (!tl_id_equal(edge.to, placeholder)) return TL_OK;
        const tl_status status = tli_retarget_nested(db, edge.link, edge.from, placeholder, row);
        return status == TL_ERR_NOMEM ? status : TL_OK;
    }
    const tl_id from = tl_id_equal(edge.from, placeholder) ? row : edge.from;
    const tl_id to = tl_id_equal(edge.to, placeholder) ? row : edge.to;
    const tl_status added = tl_link_add(edge.link, from, to);
    if (added == TL_ERR_NOMEM) return added;
    // In a link with one target for each source, the new edge has replaced the old.
    if (added != TL_OK || !tl_link_has(edge.link, edge.from, edge.to)) return TL_OK;
    return tl_link_remove(edge.link, edge.from, edge.to);
}

// A placeholder may be at either end of an imported link's edges.
static tl_status move_edges(tl_db *db, tl_id placeholder, tl_id row) {
    TLI_ASSERT(!tl_id_equal(placeholder, row));
    edge_list edges = {0};
    tl_status status = list_edges(db, placeholder, &edges);
    for (size_t i = 0; i < edges.count && status == TL_OK; i++)
        status = move_edge(db, edges.data[i], placeholder, row);
    TLI_RELEASE(TLI_HEAP, edges);
    return status == TL_OK ? tli_retarget_resources(db, placeholder, row) : status;
}

// Goes from the last row, since a removal moves that one.
static tl_status remove_needless_placeholders(tl_db *db, const tl_table *missing) {
    for (size_t left = tl_table_count(missing); left > 0; left--) {
        const tl_id id = tl_table_ids(missing)[left - 1];
        const tl_id row = row_for_placeholder(db, missing, id);
        if (!tl_id_is_nil(row)) TLI_TRY(move_edges(db, id, row));
        TLI_TRY(tli_drop_unused_placeholder(db, id));
    }
    return TL_OK;
}

static void warn_of_new_placeholders(const tli_import *import, const tl_table *missing) {
    size_t count = 0;
    for (size_t i = 0; i < tl_table_count(import->placeholders); i++)
        if (tl_table_has(missing, tl_table_ids(import->placeholders)[i])) count++;
    if (count)
        tli_warn(&import->reading,
                 "%zu of the rows removed %s still referred to, and now in the table '" TLI_MISSING "'",
                 count, count == 1 ? "is" : "are");
}

tl_status tli_import_prune(tli_import *import) {
    if (import->is_first) return TL_OK;
    // The placeholders for the files' own references have been written.
    TLI_TRY(tl_table_clear(import->placeholders));
    // A key may be a reference to another row that goes, so all are read first.
    TLI_EACH_PLAN (plan, import)
        TLI_TRY(list_placeholders(import, plan));
    TLI_EACH_PLAN (plan, import) {
        const tl_status status = remove_stale(import, plan);
        if (status != TL_OK) return TLI_FAIL_FILE(status, plan->sheet.path, "%s", tl_last_error());
    }
    if (tl_table_count(import->placeholders)) TLI_TRY(tli_add_missing_table(import->db));
    TLI_TRY(tli_write_placeholders(import));
    const tl_table *missing = tli_missing_table(import->db);
    TLI_TRY(remove_needless_placeholders(import->db, missing));
    warn_of_new_placeholders(import, missing);
    return TL_OK;
}
