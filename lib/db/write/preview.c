// What a destroy would do, found a step at a time and by reading alone.
#include "db/index/index.h"
#include "db/write/write.h"

typedef enum examination_stage { BEFORE_EDGES, AMONG_EDGES, AMONG_RESOURCES, AMONG_LAYERS } examination_stage;

struct tl_cascade {
    tl_db *db;
    tli_cascade walk;
    tl_status status;
    size_t reported; // visits that have been given as TL_DESTROYS

    // Once the walk is over, each visit in turn has its edges examined, then the resources, and then its
    // cells.
    size_t examined;
    examination_stage stage;
    tl_edge_iter edges;
    size_t resource; // the number of the next resource with references
    size_t layer;    // likewise of the next layer

    bool has_effect; // `effect` has been found, and not yet given
    tl_effect effect;
    bool ended;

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
    return tli_may_be_unsettled(db) ? tli_settle_cascade(db, ids, count) : TL_OK;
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

static void found_effect(tl_cascade *cascade, tl_effect effect) {
    TLI_ASSERT(!cascade->has_effect);
    cascade->effect = effect;
    cascade->has_effect = true;
}

// Looks at one edge to `id`. It is an effect if it comes from an entity that would stay.
static void examine_next_edge(tl_cascade *cascade, tl_id id) {
    if (!tl_edge_next(&cascade->edges)) {
        cascade->stage = AMONG_RESOURCES;
        return;
    }
    tl_link *link = cascade->edges.link;
    const tl_id referrer = cascade->edges.target;
    if (tli_refers_with(link, TL_CASCADE) || tl_table_has(cascade->walk.visits, referrer)) return;
    const tl_effect_kind kind = tli_refers_with(link, TL_RESTRICT) ? TL_FORBIDS : TL_UNLINKS;
    found_effect(cascade,
                 (tl_effect){.kind = kind, .id = id, .referrer = referrer, .link = tli_inverse(link)});
}

// Finds the next resource that refers to `id`. If there is none, moves on to the layers.
static void examine_next_resource(tl_cascade *cascade, tl_id id) {
    size_t number = 0;
    TLI_EACH_REFERRING_RESOURCE (state, cascade->db) {
        number++;
        if (number <= cascade->resource) continue;
        cascade->resource = number;
        const tli_holding holding = tli_resource_holding(state, id);
        if (!holding.all) continue;
        const tl_effect_kind kind = holding.restricting ? TL_FORBIDS : TL_CLEARS;
        const tl_table *table = tli_named_table(state)->table;
        found_effect(cascade, (tl_effect){.kind = kind, .id = id, .cells = holding.all, .resource = table});
        return;
    }
    cascade->stage = AMONG_LAYERS;
    cascade->resource = 0;
}

// Finds the next layer that has `id` in a cell. If there is none, moves on to the next visit.
static void examine_next_layer(tl_cascade *cascade, tl_id id) {
    size_t number = 0;
    TLI_EACH_NODE (const tli_layer_base, layer, cascade->db->catalog.referring_layers) {
        number++;
        if (number <= cascade->layer) continue;
        cascade->layer = number;
        const size_t cells = tli_cells_count(layer->table_state, id);
        if (!cells) continue;
        const tl_table *table = layer->table_state->table;
        found_effect(cascade, (tl_effect){.kind = TL_CLEARS, .id = id, .layer = table, .cells = cells});
        return;
    }
    cascade->examined++;
    cascade->stage = BEFORE_EDGES;
    cascade->layer = 0;
}

static void examine_visit(tl_cascade *cascade, tl_id id) {
    if (cascade->stage == BEFORE_EDGES) {
        cascade->edges = tl_entity_referrers(cascade->db, id);
        cascade->stage = AMONG_EDGES;
    }
    if (cascade->stage == AMONG_EDGES) examine_next_edge(cascade, id);
    if (cascade->stage == AMONG_RESOURCES) examine_next_resource(cascade, id);
    if (cascade->stage == AMONG_LAYERS) examine_next_layer(cascade, id);
}

// A step passes at most one entity or edge.
static void take_preview_step(tl_cascade *cascade) {
    tli_cascade *walk = &cascade->walk;
    const tl_id *visited = tl_table_ids(walk->visits);
    const size_t visits = tl_table_count(walk->visits);
    if (cascade->reported < visits) {
        found_effect(cascade, (tl_effect){.kind = TL_DESTROYS, .id = visited[cascade->reported]});
        cascade->reported++;
    } else if (walk->current != TLI_NONE) {
        cascade->status = tli_cascade_step(walk);
    } else if (cascade->next_root < cascade->root_count) {
        cascade->status = tli_cascade_add_root(walk, cascade->roots[cascade->next_root]);
        cascade->next_root++;
    } else if (cascade->examined < visits) {
        examine_visit(cascade, visited[cascade->examined]);
    } else {
        cascade->ended = true;
    }
}

static bool is_searching(const tl_cascade *cascade) {
    return !cascade->has_effect && !cascade->ended && cascade->status == TL_OK;
}

bool tl_cascade_seek(tl_cascade *cascade, size_t steps) {
    if (!cascade) return true;
    for (size_t taken = 0; taken < steps && is_searching(cascade); taken++)
        take_preview_step(cascade);
    return !is_searching(cascade);
}

bool tl_cascade_next(tl_cascade *cascade, tl_effect *effect) {
    if (!cascade || !effect) return false;
    while (is_searching(cascade))
        take_preview_step(cascade);
    if (!cascade->has_effect) return false;
    *effect = cascade->effect;
    cascade->has_effect = false;
    return true;
}

tl_status tl_cascade_end(tl_cascade *cascade) {
    if (!cascade) return TL_OK;
    const tl_status status = cascade->status;
    tl_table_free(cascade->walk.visits);
    tli_db_free(cascade->db, cascade, cascade_bytes(cascade->root_count));
    return status == TL_OK ? TL_OK : TLI_FAIL(status, "the preview of a destroy has run out of memory");
}
