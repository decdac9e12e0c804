// The integrity check of a database.
#include "db/query/query.h"
#include "db/storage/storage.h"
#include "db/upkeep/upkeep.h"

/* ---- Entities, archetypes and cohorts ---- */

static tl_status check_entity(const tl_db *db, size_t number) {
    const tl_id id = db->entities->table->head.ids[number];
    const tl_entity_info *entity = tli_entity_at(db, number);
    const tli_archetype *archetype = tli_archetype_of(entity);
    if (tl_id_is_nil(id)) return TLI_DAMAGED("nil is an entity");
    for (size_t i = 0; i < archetype->info.table_count; i++) {
        const tl_table *table = archetype->info.tables[i];
        if (!tli_table_stored(table, id))
            return TLI_DAMAGED("entity %s lacks its row in '%s'", tli_id_text(id).text, table->name);
    }
    const tli_cohort *cohort = archetype->cohort;
    if (!cohort) return TL_OK;
    const uint32_t member = entity->private_member;
    if (member >= cohort->members.count || cohort->members.data[member] != number)
        return TLI_DAMAGED("entity %s is not a member of its cohort", tli_id_text(id).text);
    return TL_OK;
}

static tl_status check_archetype(const tli_archetype *archetype) {
    tl_id all_tables = tl_id_nil();
    tl_id grouped_tables = tl_id_nil();
    size_t records = 0;
    for (size_t i = 0; i < archetype->info.table_count; i++) {
        const tli_table_state *state = tli_state_of(archetype->info.tables[i]);
        all_tables = tli_set_with(all_tables, state);
        if (state->storage.grouped) grouped_tables = tli_set_with(grouped_tables, state);
        if (state->kind == TL_RECORD_TABLE) records++;
    }
    const tl_id cohort = archetype->cohort ? archetype->cohort->id : tl_id_nil();
    const size_t expected_records = archetype->info.record ? 1 : 0;
    if (tl_id_equal(all_tables, archetype->id) && tl_id_equal(grouped_tables, cohort) &&
        records == expected_records)
        return TL_OK;
    return TLI_DAMAGED("archetype %s does not agree with its tables", tli_id_text(archetype->id).text);
}

// Whether a table has the block at the row `first`, and knows it as this chunk's.
static bool owns_block(const tli_cohort *cohort, size_t chunk, size_t column, size_t first) {
    const tli_table_state *state = cohort->columns[column].table_state;
    if (first / TLI_CHUNK >= state->storage.blocks.count) return false;
    if (first + TLI_CHUNK > tli_row_count(state)) return false;
    const tli_block *block = &state->storage.blocks.data[first / TLI_CHUNK];
    return block->cohort == cohort && block->chunk == chunk && block->column == column;
}

static tl_status check_chunk(const tl_db *db, const tli_cohort *cohort, size_t chunk) {
    const uint64_t dirty = cohort->dirty.data[chunk];
    if (dirty && (!cohort->unpacked_node.prev || chunk < cohort->first_dirty))
        return TLI_DAMAGED("packing has lost sight of a dirty chunk");
    for (size_t column = 0; column < cohort->width; column++) {
        const tl_table *table = cohort->columns[column].table_state->table;
        const size_t first = tli_cohort_row(cohort, chunk * TLI_CHUNK, column);
        if (!owns_block(cohort, chunk, column, first))
            return TLI_DAMAGED("a chunk and its block in '%s' do not agree", table->name);
        for (size_t slot = 0; slot < TLI_CHUNK; slot++) {
            if (dirty & (UINT64_C(1) << slot)) continue;
            const tl_id id = db->entities->table->head.ids[cohort->members.data[chunk * TLI_CHUNK + slot]];
            if (!tl_id_equal(table->head.ids[first + slot], id))
                return TLI_DAMAGED("the row of %s in '%s' is not where packing put it", tli_id_text(id).text,
                                   table->name);
        }
    }
    return TL_OK;
}

// Every entity has the rows and the membership that its archetype says. The totals, which are added on one
// side and subtracted on the other, then show that there are no others.
static tl_status check_entities(const tl_db *db) {
    size_t rows = 0;
    size_t entities = 0;
    size_t members = 0;
    size_t blocks = 0;
    for (size_t number = 0; number < tl_entity_count(db); number++) {
        TLI_TRY(check_entity(db, number));
        rows += tli_entity_at(db, number)->archetype->table_count;
    }
    for (size_t number = 0; number < tli_archetype_count(db); number++) {
        const tli_archetype *archetype = tli_archetype_at(db, number);
        TLI_TRY(check_archetype(archetype));
        entities += archetype->info.entity_count;
        if (archetype->cohort) members += archetype->info.entity_count;
    }
    for (size_t number = 0; number < tli_cohort_count(db); number++) {
        const tli_cohort *cohort = tli_cohort_at(db, number);
        if (tli_cohort_chunked(cohort) > cohort->members.count)
            return TLI_DAMAGED("a cohort has too many chunks");
        for (size_t chunk = 0; chunk < cohort->dirty.count; chunk++)
            TLI_TRY(check_chunk(db, cohort, chunk));
        members -= cohort->members.count;
        blocks += cohort->blocks.count;
    }
    for (size_t number = 0; number < tli_all_tables_count(db); number++) {
        const tli_table_state *state = tli_any_state_at(db, number);
        if (tli_holds_entities(state)) rows -= tli_row_count(state);
        blocks -= state->storage.blocks.count;
    }
    if (rows) return TLI_DAMAGED("a table has a row that no entity knows of");
    if (entities != tl_entity_count(db) || members || blocks)
        return TLI_DAMAGED("archetypes and cohorts are miscounted");
    return TL_OK;
}

/* ---- Links ---- */

// Whether the edge `number` is fit to come after `prev` in the list of the entity `id`.
static bool is_listed_after(const tl_link *link, const tli_edge_list *list, tl_id id, uint32_t prev,
                            uint32_t number) {
    const tli_edges *edges = link->edges;
    if (number >= edges->nodes.count) return false;
    if (!list->mixed && prev != TLI_NONE && prev > number) return false;
    const tli_edge_node *node = &edges->nodes.data[number];
    if (node->prev[link->backward] != prev) return false;
    if (&edges->db->links.lists.data[node->list[link->backward]] != list) return false;
    return tl_id_equal(tli_target_at(tli_inverse(link), number), id);
}

static tl_status check_edge_list(const tl_db *db, const tli_edge_list *list, tl_id id) {
    const tl_link *link = tli_link_of(db, list);
    const char *name = link->edges->desc.name;
    uint32_t prev = TLI_NONE;
    uint32_t number = list->first;
    for (size_t i = 0; i < list->count; i++) {
        if (!is_listed_after(link, list, id, prev, number))
            return TLI_DAMAGED("link '%s' has a broken list at entity %s", name, tli_id_text(id).text);
        prev = number;
        number = tli_edge_after(link, number);
    }
    if (number != TLI_NONE || prev != list->last || (link->single && list->count > 1))
        return TLI_DAMAGED("link '%s' has the wrong number of edges at entity %s", name,
                           tli_id_text(id).text);
    return TL_OK;
}

// Every edge is in the lists of two living entities, and every list is an entity's or free.
static tl_status check_edge_lists(const tl_db *db) {
    size_t listed = 0;
    size_t lists = 0;
    for (size_t number = 0; number < tl_entity_count(db); number++) {
        TLI_EACH_EDGE_LIST (list, db, tli_entity_at(db, number)) {
            TLI_TRY(check_edge_list(db, list, db->entities->table->head.ids[number]));
            if (tli_edge_list_in(tli_link_of(db, list), tli_entity_at(db, number)) != list)
                return TLI_DAMAGED("a list of link '%s' cannot be found",
                                   tli_link_of(db, list)->edges->desc.name);
            listed += list->count;
            lists++;
        }
    }
    uint32_t unused = db->links.free_list;
    while (unused != TLI_NONE && lists <= db->links.lists.count) {
        lists++;
        unused = tli_edge_list_at(db, unused)->next;
    }
    for (size_t side = 0; side < db->links.sides.count; side++)
        listed -= tli_row_count(db->links.sides.data[side]->edges->table_state);
    if (listed || lists != db->links.lists.count) return TLI_DAMAGED("an edge has an end that is not alive");
    return TL_OK;
}

static tl_status check_links(const tl_db *db) {
    TLI_TRY(check_edge_lists(db));
    for (size_t side = 0; side < db->links.sides.count; side += 2) {
        const tl_link *link = db->links.sides.data[side];
        const tl_table *table = tl_link_table(link);
        for (size_t number = 0; number < table->head.count; number++)
            if (!tl_id_equal(table->head.ids[number], tli_edge_id(*tli_edge_at(link->edges, number))))
                return TLI_DAMAGED("an edge of link '%s' is under the wrong id", link->name);
        if (link->edges->desc.acyclic && table->head.count) TLI_TRY(tli_check_acyclic(link));
    }
    return TL_OK;
}

/* ---- Queries ---- */

// The row that a batch gives for a term of its match `i`, or NULL.
static const void *row_in_batch(const tl_query *query, const tl_private_word *batch, size_t t, size_t i) {
    const char *column = batch[TLI_BATCH_COLUMNS + t].pointer;
    if (!column) return NULL;
    const void *element = column + i * query->strides[t];
    return query->terms[t].link ? *(void *const *)element : element;
}

// The row that it should give.
static const void *row_of_term(const tl_term *term, tl_id id) {
    const tl_id owner = term->link ? tl_link_target(term->link, id) : id;
    if (!tl_id_is_nil(term->target) && !tl_id_equal(term->target, owner)) return NULL;
    return tli_table_stored(term->table, owner);
}

static bool is_right_match(const tl_query *query, const tl_private_word *batch, size_t i, tl_id id) {
    if (!tli_query_matches(query, id, false)) return false;
    for (size_t t = 0; t < query->given_count; t++) {
        const tl_term *term = &query->terms[t];
        if (!term->table || term->access == TL_WITHOUT) continue;
        if (row_in_batch(query, batch, t, i) != row_of_term(term, id)) return false;
    }
    return true;
}

// Batches that a query would use again must hold exactly its matches, with their own rows.
static tl_status check_query(const tl_query *query) {
    if (!tli_query_is_fresh(query)) return TL_OK;
    const tl_table *entities = query->db->entities->table;
    size_t matches = 0;
    for (size_t number = 0; number < entities->head.count; number++)
        if (tli_query_matches(query, entities->head.ids[number], false)) matches++;
    if (matches != tli_query_match_count(query)) return TLI_DAMAGED("a query has miscounted its matches");
    if (query->of_changes) return TL_OK; // it makes its batches for each loop
    size_t batched = 0;
    TLI_EACH_BATCH (batch, query) {
        const tl_id *ids = batch[TLI_BATCH_IDS].pointer;
        for (size_t i = 0; i < batch[TLI_BATCH_COUNT].count; i++)
            if (!is_right_match(query, batch, i, ids[i]))
                return TLI_DAMAGED("a query has a wrong batch for entity %s", tli_id_text(ids[i]).text);
        batched += batch[TLI_BATCH_COUNT].count;
    }
    if (batched != matches) return TLI_DAMAGED("a query's batches miss or repeat an entity");
    return TL_OK;
}

/* ---- The whole ---- */

static bool has_work_in_progress(const tl_db *db) {
    const tli_queue_mark queued = tli_queue_end(db);
    if (queued.changes && !queued.deliveries) return true;
    return db->log.exact || db->observe.ended || db->write.first_command || db->write.depth;
}

tl_status tl_db_check(const tl_db *db) {
    if (!db) return TLI_FAIL_NULL("db");
    for (size_t number = 0; number < tli_all_tables_count(db); number++)
        TLI_TRY(tl_table_check(tli_any_state_at(db, number)->table));
    TLI_TRY(check_entities(db));
    TLI_TRY(check_links(db));
    for (size_t number = 0; number < tli_all_tables_count(db); number++) {
        TLI_TRY(tli_check_refs(tli_any_state_at(db, number)));
        TLI_TRY(tli_indexes_check(tli_any_state_at(db, number)));
        TLI_TRY(tli_row_order_check(tli_any_state_at(db, number)));
    }
    for (size_t number = 0; number < db->queries->table->head.count; number++)
        TLI_TRY(check_query(tli_query_at(db, number)));
    if (!tl_db_busy(db) && has_work_in_progress(db))
        return TLI_DAMAGED("work is queued although nothing is open");
    return tli_sources_check(db);
}
