// Deleting as the tools do. An imported reference stands for the key in a cell of a sheet, so deleting the
// row with that key must not empty the cell: the row becomes a placeholder, as when an import prunes it. All
// other references and links keep to their own policies, except that a required one is never emptied.
#include "tool/placeholders.h"

#include "base/error.h"
#include "tool/rules.h"

typedef struct deletion {
    tli_origins *origins;
    tl_db *db;
    // The entities that were asked for, and then those that cascade from them. Each has a tli_placeholder,
    // whose key is NULL unless the entity is to stay as that placeholder.
    tl_table *doomed;
    size_t placeholder_count;
    tl_effect restriction; // the first effect that forbids the deletion; its id is nil if there is none
    tl_effect clearing;    // the first that clears references which a resource needs; likewise
    tli_arena arena;
    tli_string text;
} deletion;

typedef enum direction { OUTGOING, INCOMING, DIRECTION_COUNT } direction;

static tl_edge_iter edges_of(const tl_db *db, tl_id id, direction way) {
    return way == INCOMING ? tl_entity_referrers(db, id) : tl_entity_references(db, id);
}

// Whether this edge of `id` has to survive the deletion, and so needs a placeholder. A row's own references
// go with it, but the edges of a many-to-many link are the rows of another sheet.
static bool must_survive(const deletion *job, tl_id id, const tl_edge_iter *edge, direction way) {
    const tl_link_desc *link = tl_link_describe(edge->link);
    const bool from_survivor = way == INCOMING && !tl_table_has(job->doomed, edge->target);
    if (!from_survivor && !tli_link_is_join(job->db, edge->link)) return false;
    // A placeholder is there for the sake of what refers to it, imported or not.
    if (from_survivor && !link->transient && tl_entity_is_stand_in(job->db, id)) return true;
    return tli_is_imported_edge(job->origins, job->db, edge->link, edge->target, id);
}

// Finds the first edge of `id` that has to survive.
static bool find_surviving_edge(const deletion *job, tl_id id, tl_edge_iter *edge) {
    for (direction way = OUTGOING; way < DIRECTION_COUNT; way++) {
        *edge = edges_of(job->db, id, way);
        while (tl_edge_next(edge))
            if (must_survive(job, id, edge, way)) return true;
    }
    return false;
}

// If `id` is a placeholder that a layer has in a cell, the table of that layer. Otherwise NULL.
static const tl_table *layer_needing_placeholder(const tl_db *db, tl_id id) {
    return tl_entity_is_stand_in(db, id) ? tli_layer_holding(db, id) : NULL;
}

bool tli_resource_forbids_clearing(const tl_db *db, const tl_effect *effect) {
    if (effect->kind != TL_CLEARS || !effect->resource) return false;
    if (!tli_is_content(tli_info_called(db, tl_table_name(effect->resource)))) return false;
    return tl_entity_is_stand_in(db, effect->id) ||
           tli_resource_refers_to(effect->resource, effect->id, TLI_REQUIRED_REF);
}

/* ---- Planning, which only reads ---- */

static tl_status find_doomed(deletion *job, const tl_id *ids, size_t count) {
    for (size_t i = 0; i < count; i++)
        TLI_TRY(tl_table_set(job->doomed, ids[i], NULL));
    tl_cascade *cascade = tl_cascade_new(job->db, ids, count);
    if (!cascade) return tl_last_status();
    tl_status status = TL_OK;
    tl_effect effect;
    while (status == TL_OK && tl_cascade_next(cascade, &effect)) {
        if (effect.kind == TL_DESTROYS) status = tl_table_set(job->doomed, effect.id, NULL);
        if (effect.kind == TL_FORBIDS && tl_id_is_nil(job->restriction.id)) job->restriction = effect;
        if (tl_id_is_nil(job->clearing.id) && tli_resource_forbids_clearing(job->db, &effect))
            job->clearing = effect;
    }
    const tl_status ended = tl_cascade_end(cascade);
    return status == TL_OK ? ended : status;
}

static tl_status fail_needed(deletion *job, tl_id id, tl_id needed_by, const tl_link *link,
                             const char *advice) {
    job->text.count = 0;
    tli_string_entity(&job->text, job->db, id);
    tli_string_put(&job->text, ", which ");
    tli_string_entity(&job->text, job->db, needed_by);
    return TLI_FAIL(TL_ERR_RESTRICTED, "cannot delete %s needs in '%s'; %s", tli_string_text(&job->text),
                    tl_link_describe(link)->name, advice);
}

static tl_status fail_resource_needs(deletion *job, tl_id id, const tl_table *resource) {
    job->text.count = 0;
    tli_string_entity(&job->text, job->db, id);
    return TLI_FAIL(TL_ERR_RESTRICTED, "cannot delete %s, which the resource '%s' needs; change that first",
                    tli_string_text(&job->text), tl_table_name(resource));
}

// Whether an incoming edge of `id` is a required reference that the deletion would leave null.
static bool would_empty_required(const deletion *job, tl_id id, const tl_edge_iter *edge) {
    if (tl_id_equal(edge->target, id) || tl_table_has(job->doomed, edge->target)) return false;
    if (tl_link_describe(edge->link)->on_target_destroy != TL_UNLINK) return false;
    return tli_link_is_required(job->db, edge->link) && !must_survive(job, id, edge, INCOMING);
}

// Decides whether `id` stays as a placeholder. Every key is read before any write, since one may be a
// reference to another row that goes.
static tl_status plan_entity(deletion *job, tl_id id) {
    const tl_table *layer = layer_needing_placeholder(job->db, id);
    if (layer) {
        job->text.count = 0;
        tli_string_entity(&job->text, job->db, id);
        return TLI_FAIL(TL_ERR_RESTRICTED, "cannot delete %s, which a cell of '%s' holds; change that first",
                        tli_string_text(&job->text), tl_table_name(layer));
    }
    for (tl_edge_iter it = edges_of(job->db, id, INCOMING); tl_edge_next(&it);)
        if (would_empty_required(job, id, &it))
            return fail_needed(job, id, it.target, it.link, "that field is required");
    tl_edge_iter edge;
    if (!find_surviving_edge(job, id, &edge)) return TL_OK;
    if (tl_table_has(tli_missing_table(job->db), id))
        return fail_needed(job, id, edge.target, edge.link, "change or delete that first");
    tli_placeholder placeholder;
    TLI_TRY(tli_placeholder_for_removal(job->db, id, &job->text, &job->arena, &placeholder));
    job->placeholder_count++;
    return tl_table_set(job->doomed, id, &placeholder);
}

static tl_status plan(deletion *job, const tl_id *ids, size_t count) {
    TLI_TRY(find_doomed(job, ids, count));
    if (job->clearing.resource) return fail_resource_needs(job, job->clearing.id, job->clearing.resource);
    for (size_t i = 0; i < tl_table_count(job->doomed); i++)
        TLI_TRY(plan_entity(job, tl_table_ids(job->doomed)[i]));
    // The core checks restrictions itself, but only for the entities that it destroys.
    const tl_effect *edge = &job->restriction;
    if (!job->placeholder_count || tl_id_is_nil(edge->id)) return TL_OK;
    if (edge->resource) return fail_resource_needs(job, edge->id, edge->resource);
    return fail_needed(job, edge->id, edge->referrer, edge->link, "that is a restricting edge");
}

/* ---- Writing ---- */

// The record table that all these entities have, or NULL.
static tl_table *common_record_table(const tl_db *db, const tl_id *ids, size_t count) {
    tl_table *table = count ? tli_record_table_of(db, ids[0]) : NULL;
    for (size_t i = 1; i < count; i++)
        if (tli_record_table_of(db, ids[i]) != table) return NULL;
    return table;
}

// Destroys each that is still alive, going on past those that are restricted.
static tl_status destroy_each(tl_db *db, const tl_id *ids, size_t count) {
    tl_status result = TL_OK;
    for (size_t i = 0; i < count; i++) {
        if (!tl_entity_alive(db, ids[i])) continue;
        const tl_status status = tl_entity_destroy(db, ids[i]);
        if (status == TL_OK) continue;
        if (status != TL_ERR_RESTRICTED) return status;
        result = status;
    }
    return result;
}

// The entities may restrict each other. The rows of one table go in one call, which allows that. Others are
// tried again for as long as each round destroys something.
static tl_status destroy_all(tl_db *db, const tl_id *ids, size_t count) {
    tl_table *table = common_record_table(db, ids, count);
    if (table) return tl_table_remove_many(table, ids, count, NULL);
    for (;;) {
        const size_t before = tl_entity_count(db);
        const tl_status status = destroy_each(db, ids, count);
        if (status != TL_ERR_RESTRICTED || tl_entity_count(db) == before) return status;
    }
}

// Removes the edges of a future placeholder, except those that survive and the references of doomed rows,
// which go with those rows.
static tl_status cut_edges(const deletion *job, tl_id id) {
    for (direction way = OUTGOING; way < DIRECTION_COUNT; way++) {
        for (tl_edge_iter it = edges_of(job->db, id, way); tl_edge_next(&it);) {
            if (must_survive(job, id, &it, way)) continue;
            const bool from_doomed = way == OUTGOING || tl_table_has(job->doomed, it.target);
            if (from_doomed && tli_holder_of_link(job->db, it.link)) continue;
            TLI_TRY(tl_link_remove(it.link, id, it.target));
        }
    }
    return TL_OK;
}

static tl_status make_placeholder(tl_db *db, tl_id id, tli_placeholder placeholder) {
    tl_table *missing = tli_missing_table(db);
    TLI_ASSERT(missing && !tl_table_has(missing, id));
    TLI_TRY(tl_entity_move(db, id, NULL, NULL));
    while (tl_entity_archetype(db, id)->table_count)
        TLI_TRY(tl_table_remove(tl_entity_archetype(db, id)->tables[0], id));
    TLI_TRY(tl_entity_move(db, id, missing, NULL));
    return tli_placeholder_write(missing, id, placeholder);
}

static tl_status carry_out(deletion *job) {
    const size_t count = tl_table_count(job->doomed);
    const tl_id *ids = tl_table_ids(job->doomed);
    const tli_placeholder *placeholders = tl_table_rows(job->doomed);
    tl_id *destroyed = tli_arena_array(&job->arena, count, sizeof *destroyed);
    if (!destroyed) return TL_ERR_NOMEM;
    for (size_t i = 0; i < count; i++)
        if (placeholders[i].key) TLI_TRY(cut_edges(job, ids[i]));
    size_t destroyed_count = 0;
    for (size_t i = 0; i < count; i++) {
        if (placeholders[i].key) {
            TLI_TRY(make_placeholder(job->db, ids[i], placeholders[i]));
        } else {
            destroyed[destroyed_count++] = ids[i];
        }
    }
    TLI_ASSERT(destroyed_count + job->placeholder_count == count);
    return destroy_all(job->db, destroyed, destroyed_count);
}

static bool resources_have_required_refs(const deletion *job) {
    if (job->origins->resources_are_harmless) return false;
    job->origins->resources_are_harmless = !tli_resources_have_refs(job->db, TLI_REQUIRED_REF);
    return !job->origins->resources_are_harmless;
}

// Whether nothing cascades from `id` and it needs no placeholder, so that a plain destroy will do.
static bool is_plain(const deletion *job, tl_id id) {
    if (tl_entity_is_stand_in(job->db, id) || resources_have_required_refs(job)) return false;
    for (direction way = OUTGOING; way < DIRECTION_COUNT; way++) {
        for (tl_edge_iter it = edges_of(job->db, id, way); tl_edge_next(&it);) {
            if (way == INCOMING && tl_link_describe(it.link)->on_target_destroy == TL_CASCADE) return false;
            if (must_survive(job, id, &it, way)) return false;
            if (way == INCOMING && would_empty_required(job, id, &it)) return false;
        }
    }
    return true;
}

static tl_status run(deletion *job, const tl_id *ids, size_t count) {
    if (count == 1 && is_plain(job, ids[0])) return tl_entity_destroy(job->db, ids[0]);
    job->doomed = tl_table_new(&(tl_table_desc){.size = sizeof(tli_placeholder)});
    if (!job->doomed) return TL_ERR_NOMEM;
    TLI_TRY(plan(job, ids, count));
    if (job->placeholder_count) TLI_TRY(tli_add_missing_table(job->db));
    TLI_TRY(tl_db_begin(job->db, NULL));
    return tli_commit_or_roll_back(job->db, carry_out(job));
}

tl_status tli_delete_entities(tli_origins *origins, tl_db *db, const tl_id *ids, size_t count) {
    tli_origins temporary = {0};
    deletion job = {.origins = origins ? origins : &temporary, .db = db};
    const tl_status status = run(&job, ids, count);
    tl_table_free(job.doomed);
    tli_arena_free(&job.arena);
    tli_string_free(&job.text);
    tli_origins_free(&temporary);
    return status;
}
