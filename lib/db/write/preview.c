// What a destroy would do, found a step at a time and by reading alone.
#include "db/index/index.h"
#include "db/write/write.h"

struct tl_cascade {
    tl_db *db;
    tli_cascade walk;
    tl_status status;
    size_t reported; // visits that have been given as TL_DESTROYS

    // Once the walk is over, each visit in turn has its edges examined, and then its cells.
    size_t examined;
    bool has_edges; // `edges` are those of that visit
    tl_edge_iter edges;
    size_t layer; // the number of the next layer of references

    size_t root_count, next_root;
    tl_id roots[];
};

static size_t cascade_bytes(size_t root_count) {
    return sizeof(tl_cascade) + root_count * sizeof(tl_id);
}

static tl_status check_roots(tl_db *db, const tl_id *ids, size_t count) {
    if (!db || (!ids && count))
        return TLI_FAIL(TL_ERR_ARG, "cannot preview a destroy: %s is NULL", db ? "ids" : "db");
    for (size_t i = 0; i < count; i++)
        if (!tl_entity_alive(db, ids[i])) return tli_fail_dead("cannot preview a destroy", ids[i]);
    return db->loans.tables ? tli_settle_cascade(db, ids, count) : TL_OK;
}

tl_cascade *tl_cascade_new(tl_db *db, const tl_id *ids, size_t count) {
    if (check_roots(db, ids, count) != TL_OK) return NULL;
    tl_table *visits = NULL;
    if (tli_ensure_table(db, &visits, "$cascade", sizeof(tli_visit)) != TL_OK) return NULL;
    tl_cascade *cascade = tli_db_alloc(db, cascade_bytes(count));
    if (!cascade) {
        tl_table_free(visits);
        return NULL;
    }
    cascade->db = db;
    cascade->walk = tli_cascade_start(db, visits, TLI_REACH_ALL);
    cascade->root_count = count;
    if (count) memcpy(cascade->roots, ids, count * sizeof *ids);
    return cascade;
}

static bool next_entity(tl_cascade *cascade, tl_effect *effect) {
    tli_cascade *walk = &cascade->walk;
    while (cascade->reported == tl_table_count(walk->visits)) {
        if (walk->current != TLI_NONE) {
            cascade->status = tli_cascade_step(walk);
        } else if (cascade->next_root < cascade->root_count) {
            cascade->status = tli_cascade_add_root(walk, cascade->roots[cascade->next_root++]);
        } else {
            return false;
        }
        if (cascade->status != TL_OK) return false;
    }
    *effect = (tl_effect){.kind = TL_DESTROYS, .id = tl_table_ids(walk->visits)[cascade->reported++]};
    return true;
}

// The next edge to `id` from an entity that would stay.
static bool next_edge(tl_cascade *cascade, tl_id id, tl_effect *effect) {
    if (!cascade->has_edges) cascade->edges = tl_entity_referrers(cascade->db, id);
    cascade->has_edges = true;
    while (tl_edge_next(&cascade->edges)) {
        tl_link *link = cascade->edges.link;
        const tl_id referrer = cascade->edges.target;
        if (tli_refers_with(link, TL_CASCADE) || tl_table_has(cascade->walk.visits, referrer)) continue;
        const tl_effect_kind kind = tli_refers_with(link, TL_RESTRICT) ? TL_FORBIDS : TL_UNLINKS;
        *effect = (tl_effect){.kind = kind, .id = id, .referrer = referrer, .link = tli_inverse(link)};
        return true;
    }
    return false;
}

// The next layer that has `id` in a cell.
static bool next_layer(tl_cascade *cascade, tl_id id, tl_effect *effect) {
    size_t number = 0;
    TLI_EACH_NODE (const tli_tiles, tiles, cascade->db->catalog.referring_tiles) {
        if (number++ < cascade->layer) continue;
        cascade->layer = number;
        const size_t cells = tli_tiles_count_cells(tiles->table_state, id);
        if (!cells) continue;
        *effect =
            (tl_effect){.kind = TL_CLEARS, .id = id, .layer = tiles->table_state->table, .cells = cells};
        return true;
    }
    return false;
}

bool tl_cascade_next(tl_cascade *cascade, tl_effect *effect) {
    if (!cascade || !effect || cascade->status != TL_OK) return false;
    if (next_entity(cascade, effect)) return true;
    if (cascade->status != TL_OK) return false;
    const tl_table *doomed = cascade->walk.visits;
    for (; cascade->examined < tl_table_count(doomed); cascade->examined++) {
        const tl_id id = tl_table_ids(doomed)[cascade->examined];
        if (next_edge(cascade, id, effect) || next_layer(cascade, id, effect)) return true;
        cascade->has_edges = false;
        cascade->layer = 0;
    }
    return false;
}

tl_status tl_cascade_end(tl_cascade *cascade) {
    if (!cascade) return TL_OK;
    const tl_status status = cascade->status;
    tl_table_free(cascade->walk.visits);
    tli_db_free(cascade->db, cascade, cascade_bytes(cascade->root_count));
    return status == TL_OK ? TL_OK : TLI_FAIL(status, "the preview of a destroy has run out of memory");
}
