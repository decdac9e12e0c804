// The database against the model.
#include "driver.h"

#define AGREE(condition)                                                                                     \
    do {                                                                                                     \
        if (!(condition)) return #condition;                                                                 \
    } while (0)

static const char *table_difference(const model *m, size_t table) {
    const tl_id *row_ids = tl_table_ids(tables[table]);
    const char *rows = tl_table_rows(tables[table]);
    const size_t size = size_of(table);
    size_t count = 0;
    for (size_t slot = 0; slot < slot_count; slot++)
        count += m->rows[table][slot] != 0;
    AGREE(tl_table_count(tables[table]) == count);
    for (size_t i = 0; i < count; i++) {
        const size_t slot = slot_of(row_ids[i]);
        AGREE(m->rows[table][slot] && (!size || read_row(rows + i * size, size) == m->rows[table][slot]));
        AGREE(table != EVENTS || !i || m->sent_at[slot_of(row_ids[i - 1])] < m->sent_at[slot]);
    }
    return NULL;
}

static const char *link_difference(const model *m, size_t link, size_t side) {
    static tl_edge_iter walks[SLOTS];
    size_t degrees[SLOTS] = {0};
    const tl_link *handle = links[link][side];
    const edge_list *list = &m->edges[link][side];
    const size_t size = link_descs[link].data_size;
    AGREE(tl_table_count(tl_link_table(handle)) == list->count);
    for (const edge *e = list->at; e < list->at + list->count; e++) {
        tl_edge_iter *it = &walks[e->from];
        if (!degrees[e->from]++) *it = tl_link_edges(handle, ids[e->from]);
        AGREE(tl_edge_next(it) && tl_id_equal(it->target, ids[e->to]));
        AGREE(read_row(it->data, size) == e->value &&
              tl_link_get(handle, ids[e->from], ids[e->to]) == it->data);
    }
    for (const edge *e = list->at; e < list->at + list->count; e++)
        AGREE(tl_link_targets(handle, ids[e->from], NULL, 0) == degrees[e->from]);
    return NULL;
}

// What calls on one row or entity see.
static const char *entity_difference(const model *m, size_t slot) {
    AGREE(tl_entity_alive(db, ids[slot]) == m->alive[slot]);
    AGREE(tl_entity_is_disabled(db, ids[slot]) == (m->rows[DISABLED][slot] != 0));
    size_t table_count = 0;
    for (size_t table = 0; table < TABLES; table++) {
        AGREE(read_row(tl_table_get(tables[table], ids[slot]), size_of(table)) == m->rows[table][slot]);
        // Its hint is from an earlier step, or even an earlier database.
        static tl_handle handles[TABLES][SLOTS];
        handles[table][slot].id = ids[slot];
        AGREE(tl_handle_get(tables[table], &handles[table][slot]) == tl_table_get(tables[table], ids[slot]));
        table_count += table < RESOURCE && m->rows[table][slot];
    }
    if (queue_mentions(slot)) return NULL;
    const tl_archetype *archetype = tl_entity_archetype(db, ids[slot]);
    AGREE(m->alive[slot] ? archetype && archetype->table_count == table_count : !archetype);
    const void *source = source_at(m->alive[slot] ? m->source[slot] : 0);
    AGREE(tl_entity_source(db, ids[slot]) == source);
    AGREE(!source || tl_id_equal(tl_source_entity(db, source), ids[slot]));
    return NULL;
}

const char *difference(const model *m) {
    const char *found = NULL;
    size_t alive = 0;
    for (size_t slot = 0; slot < slot_count && !found; slot++) {
        alive += m->alive[slot];
        found = entity_difference(open_loops ? visible() : m, slot);
    }
    for (size_t table = 0; table < TABLES && !found; table++)
        found = table_difference(m, table);
    for (size_t link = 0; link < 2 * (size_t)LINKS && !found; link++)
        found = link_difference(m, link / 2, link % 2);
    AGREE(found || tl_entity_count(db) == alive);
    return found;
}

void compare(void) {
    REQUIRE_OK(tl_db_check(db));
    const char *found = difference(&stored);
    if (found) require_failed(__FILE__, __LINE__, found);
    if (!unsettled && !open_transactions) compare_feeds();
    if (!is_busy()) compare_mirrors();
}
