// The integrity check of a database.
#include "db/query/query.h"
#include "db/storage/storage.h"
#include "db/upkeep/upkeep.h"

#define ID(id) tli_id_text(id).text

static tl_status check_entity(const tl_db *db, size_t number, size_t *rows) {
    const tl_id id = db->entities->table->head.ids[number];
    const tl_entity_info *entity = tli_entity_at(db, number);
    const tli_archetype *archetype = tli_archetype_of(entity);
    if (tl_id_is_nil(id)) return TLI_DAMAGED("nil is an entity");
    for (size_t i = 0; i < archetype->info.table_count; i++, ++*rows)
        if (!tli_table_stored(archetype->info.tables[i], id))
            return TLI_DAMAGED("entity %s lacks its row in '%s'", ID(id), archetype->info.tables[i]->name);
    const tli_cohort *cohort = archetype->cohort;
    if (cohort && (entity->private_member >= cohort->members.count ||
                   cohort->members.data[entity->private_member] != number))
        return TLI_DAMAGED("entity %s is not a member of its cohort", ID(id));
    return TL_OK;
}

static tl_status check_archetype(const tli_archetype *archetype) {
    tl_id id = tl_id_nil(), cohort = tl_id_nil();
    size_t records = 0;
    for (size_t i = 0; i < archetype->info.table_count; i++) {
        const tli_table_state *state = tli_state_of(archetype->info.tables[i]);
        id = tli_set_with(id, state);
        if (state->storage.grouped) cohort = tli_set_with(cohort, state);
        records += state->kind == TL_RECORD_TABLE;
    }
    if (tl_id_equal(id, archetype->id) && records == (archetype->info.record != NULL) &&
        tl_id_equal(cohort, archetype->cohort ? archetype->cohort->id : tl_id_nil()))
        return TL_OK;
    return TLI_DAMAGED("archetype %s does not agree with its tables", ID(archetype->id));
}

static tl_status check_chunk(const tl_db *db, const tli_cohort *cohort, size_t chunk) {
    if (cohort->dirty.data[chunk] && (!cohort->untidy.prev || chunk < cohort->first_dirty))
        return TLI_DAMAGED("packing has lost sight of a dirty chunk");
    for (size_t column = 0; column < cohort->width; column++) {
        const tli_table_state *state = cohort->columns[column].table_state;
        const size_t first = tli_cohort_block_row(cohort, chunk, column);
        const tli_block *block = first / TLI_CHUNK < state->storage.blocks.count
                                     ? &state->storage.blocks.data[first / TLI_CHUNK]
                                     : NULL;
        if (!block || block->cohort != cohort || block->chunk != chunk || block->column != column ||
            first + TLI_CHUNK > state->table->head.count)
            return TLI_DAMAGED("a chunk and its block in '%s' do not agree", tli_name(state));
        for (size_t slot = 0; slot < TLI_CHUNK; slot++) {
            const tl_id id = db->entities->table->head.ids[cohort->members.data[chunk * TLI_CHUNK + slot]];
            if (!(cohort->dirty.data[chunk] >> slot & 1) &&
                !tl_id_equal(state->table->head.ids[first + slot], id))
                return TLI_DAMAGED("the row of %s in '%s' is not where packing put it", ID(id),
                                   tli_name(state));
        }
    }
    return TL_OK;
}

// Every entity has the rows and membership that its archetype says. The totals then show that there are no
// others.
static tl_status check_entities(const tl_db *db) {
    size_t rows = 0, entities = 0, members = 0, blocks = 0;
    for (size_t number = 0; number < db->entities->table->head.count; number++)
        TLI_TRY(check_entity(db, number, &rows));
    for (size_t number = 0; number < db->storage.archetypes->table->head.count; number++) {
        const tli_archetype *archetype = tli_archetype_at(db, number);
        TLI_TRY(check_archetype(archetype));
        entities += archetype->info.entity_count;
        members += archetype->cohort ? archetype->info.entity_count : 0;
    }
    for (size_t number = 0; number < db->storage.cohorts->head.count; number++) {
        const tli_cohort *cohort = tli_cohort_at(db, number);
        if (cohort->dirty.count * TLI_CHUNK > cohort->members.count)
            return TLI_DAMAGED("a cohort has too many chunks");
        for (size_t chunk = 0; chunk < cohort->dirty.count; chunk++)
            TLI_TRY(check_chunk(db, cohort, chunk));
        members -= cohort->members.count;
        blocks += cohort->blocks.count;
    }
    for (size_t number = 0; number < tli_catalog_count(db); number++) {
        const tli_table_state *state = tli_state_at(db, number);
        rows -= tli_holds_entities(state) ? state->table->head.count : 0;
        blocks -= state->storage.blocks.count;
    }
    if (rows) return TLI_DAMAGED("a table has a row that no entity knows of");
    if (entities != tl_entity_count(db) || members || blocks)
        return TLI_DAMAGED("archetypes and cohorts are miscounted");
    return TL_OK;
}

static tl_status check_end(const tl_db *db, const tli_edge_list *end, tl_id id) {
    const tl_link *link = tli_link_of(db, end);
    const tli_edges *edges = link->edges;
    uint32_t prev = TLI_NONE, number = end->first;
    for (size_t left = end->count; left; left--, prev = number, number = tli_edge_after(link, number)) {
        if (number >= edges->nodes.count || (!end->mixed && prev != TLI_NONE && prev > number) ||
            edges->nodes.data[number].prev[link->backward] != prev ||
            &db->links.lists.data[edges->nodes.data[number].end[link->backward]] != end ||
            !tl_id_equal(tli_target_at(tli_inverse(link), number), id))
            return TLI_DAMAGED("link '%s' has a broken list at entity %s", edges->desc.name, ID(id));
    }
    if (number != TLI_NONE || prev != end->last || (link->single && end->count > 1))
        return TLI_DAMAGED("link '%s' has the wrong number of edges at entity %s", edges->desc.name, ID(id));
    return TL_OK;
}

static tl_status check_links(const tl_db *db) {
    size_t threaded = 0, ends = 0;
    for (size_t number = 0; number < tl_entity_count(db); number++) {
        TLI_EACH_EDGE_LIST(end, db, tli_entity_at(db, number)) {
            TLI_TRY(check_end(db, end, db->entities->table->head.ids[number]));
            threaded += end->count;
            ends++;
        }
    }
    for (const tli_edge_list *end = tli_edge_list_at(db, db->links.free_list);
         end && ends <= db->links.lists.count; end = tli_edge_list_at(db, end->next))
        ends++;
    for (size_t side = 0; side < db->links.sides.count; side++)
        threaded -= db->links.sides.data[side]->edges->table_state->table->head.count;
    if (threaded || ends != db->links.lists.count) return TLI_DAMAGED("an edge has an end that is not alive");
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

// Batches that a query would use again must hold exactly its matches, with their own rows.
static tl_status check_query(const tl_query *query) {
    const tl_table *entities = query->db->entities->table;
    size_t matches = 0;
    if (!tli_query_is_fresh(query)) return TL_OK;
    for (size_t number = 0; number < entities->head.count; number++)
        matches += tli_query_matches(query, entities->head.ids[number], false);
    if (matches != query->count) return TLI_DAMAGED("a query has miscounted its matches");
    TLI_EACH_BATCH (batch, query) {
        for (size_t i = 0; i < batch[0].count; i++, matches--) {
            const tl_id id = ((const tl_id *)batch[1].pointer)[i];
            bool sound = tli_query_matches(query, id, false);
            for (size_t t = 0; t < query->term_count && sound; t++) {
                const char *column = batch[2 + t].pointer;
                const tl_term *term = &query->terms[t];
                if (!term->table || term->access == TL_WITHOUT) continue;
                const void *cell = column ? column + i * query->strides[t] : NULL;
                const tl_id owner = term->link ? tl_link_target(term->link, id) : id;
                const bool wanted = tl_id_is_nil(term->target) || tl_id_equal(term->target, owner);
                sound = (term->link && cell ? *(void *const *)cell : cell) ==
                        (wanted ? tli_table_stored(term->table, owner) : NULL);
            }
            if (!sound) return TLI_DAMAGED("a query has a wrong batch for entity %s", ID(id));
        }
    }
    return matches ? TLI_DAMAGED("a query's batches miss or repeat an entity") : TL_OK;
}

static bool has_work_in_progress(const tl_db *db) {
    const tli_queue_mark queued = tli_queue_end(db);
    if (queued.changes && !queued.deliveries) return true;
    return db->log.exact || db->observe.ended || db->write.first_command || db->write.depth;
}

tl_status tl_db_check(const tl_db *db) {
    if (!db) return TLI_FAIL_NULL("db");
    for (size_t number = 0; number < tli_catalog_count(db); number++)
        TLI_TRY(tl_table_check(tli_state_at(db, number)->table));
    TLI_TRY(check_entities(db));
    TLI_TRY(check_links(db));
    for (size_t number = 0; number < tli_catalog_count(db); number++) {
        TLI_TRY(tli_check_refs(tli_state_at(db, number)));
        TLI_TRY(tli_indexes_check(tli_state_at(db, number)));
    }
    for (size_t number = 0; number < db->queries->table->head.count; number++)
        TLI_TRY(check_query(tli_query_at(db, number)));
    if (!tl_db_busy(db) && has_work_in_progress(db))
        return TLI_DAMAGED("work is queued although nothing is open");
    return tli_sources_check(db);
}
