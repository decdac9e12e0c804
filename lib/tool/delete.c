// Deleting as the tools do. An imported reference stands for the key in a cell of a sheet, so deleting the
// row with that key must not empty the cell: the row becomes a placeholder, as when an import prunes it. All
// other references and links keep to their own policies.
#include "tool/placeholders.h"

#include "base/error.h"

typedef struct fate {
    bool stays;      // as a placeholder
    const char *key; // then, its key
} fate;

typedef struct deletion {
    tli_origins *origins;
    tl_db *db;
    tl_table *doomed; // of fates: those asked for, and all that cascades
    size_t staying;
    tli_arena arena;
    tli_string text;
} deletion;

static bool is_link_of_field(const tl_db *db, const tl_link *link) {
    return tli_info_called(db, tl_table_name(tl_link_table(link)))->holder != NULL;
}

// Whether the edge names `id` in a way that outlasts the deletion. A row's own references go with it, but the
// edges of a link are the rows of another sheet.
static bool outlasts(const deletion *own, tl_id id, const tl_edge_iter *edge, bool incoming) {
    const bool of_link = tl_link_describe(edge->link)->kind == TL_MANY_TO_MANY;
    if (!of_link && (!incoming || tl_table_has(own->doomed, edge->target))) return false;
    // A stand-in is there for the sake of what refers to it.
    if (incoming && tl_entity_is_stand_in(own->db, id) && !tl_link_describe(edge->link)->transient &&
        !tl_table_has(own->doomed, edge->target))
        return true;
    return tli_is_imported_edge(own->origins, own->db, edge->link, edge->target, id);
}

static tl_edge_iter edges_of(const tl_db *db, tl_id id, bool incoming) {
    return incoming ? tl_entity_referrers(db, id) : tl_entity_references(db, id);
}

/* ---- Planning, which only reads ---- */

static tl_status gather(deletion *own, const tl_id *ids, size_t count) {
    for (size_t i = 0; i < count; i++)
        TLI_TRY(tl_table_set(own->doomed, ids[i], NULL));
    for (size_t i = 0; i < tl_table_count(own->doomed); i++)
        for (tl_edge_iter it = tl_entity_referrers(own->db, tl_table_ids(own->doomed)[i]); tl_edge_next(&it);)
            if (tl_link_describe(it.link)->on_target_destroy == TL_CASCADE)
                TLI_TRY(tl_table_set(own->doomed, it.target, NULL));
    return TL_OK;
}

static tl_status refuse(deletion *own, tl_id id, const tl_edge_iter *edge, const char *advice) {
    own->text.count = 0;
    tli_string_entity(&own->text, own->db, id);
    tli_string_put(&own->text, ", which ");
    tli_string_entity(&own->text, own->db, edge->target);
    return TLI_FAIL(TL_ERR_RESTRICTED, "cannot delete %s needs in '%s'; %s", tli_string_text(&own->text),
                    tl_link_describe(edge->link)->name, advice);
}

// Every key is read before any write, since one may be a reference to another row that goes.
static tl_status plan_placeholder(deletion *own, tl_id id) {
    const tl_table *record = tl_entity_archetype(own->db, id)->record;
    own->text.count = 0;
    if (!tli_string_key(&own->text, own->db, record, tl_table_get(record, id)))
        tli_string_value(&own->text, tl_ref(id));
    TLI_TRY(tli_string_status(&own->text));
    const fate kept = {true, tli_arena_text(&own->arena, own->text.data, own->text.count)};
    if (!kept.key) return TL_ERR_NOMEM;
    own->staying++;
    return tl_table_set(own->doomed, id, &kept);
}

// The table of a layer whose cells need `id` to stand in for something, or NULL.
static const tl_table *layer_in_need(const deletion *own, tl_id id) {
    return tl_entity_is_stand_in(own->db, id) ? tli_layer_holding(own->db, id) : NULL;
}

static tl_status plan_entity(deletion *own, tl_id id) {
    const tl_table *layer = layer_in_need(own, id);
    if (layer) {
        own->text.count = 0;
        tli_string_entity(&own->text, own->db, id);
        return TLI_FAIL(TL_ERR_RESTRICTED, "cannot delete %s, which a cell of '%s' holds; change that first",
                        tli_string_text(&own->text), tl_table_name(layer));
    }
    for (int incoming = 0; incoming < 2; incoming++) {
        for (tl_edge_iter it = edges_of(own->db, id, incoming); tl_edge_next(&it);) {
            if (!outlasts(own, id, &it, incoming)) continue;
            if (tl_table_has(tli_missing_table(own->db), id))
                return refuse(own, id, &it, "change or delete that first");
            return plan_placeholder(own, id);
        }
    }
    return TL_OK;
}

// The core checks this only for what it destroys.
static tl_status check_unrestricted(deletion *own, tl_id id) {
    for (tl_edge_iter it = tl_entity_referrers(own->db, id); tl_edge_next(&it);)
        if (tl_link_describe(it.link)->on_target_destroy == TL_RESTRICT &&
            !tl_table_has(own->doomed, it.target))
            return refuse(own, id, &it, "that is a restricting edge");
    return TL_OK;
}

/* ---- Writing ---- */

// The rows of one table go together, so they may restrict each other. Others are tried again while that
// helps.
static tl_status destroy_all(tl_db *db, const tl_id *ids, size_t count) {
    tl_table *shared = NULL;
    for (size_t i = 0; i < count; i++) {
        tl_table *record = tl_entity_archetype(db, ids[i])->record;
        shared = !i || shared == record ? record : NULL;
    }
    if (shared) return tl_table_remove_many(shared, ids, count, NULL);
    for (;;) {
        const size_t before = tl_entity_count(db);
        tl_status result = TL_OK;
        for (size_t i = 0; i < count; i++) {
            const tl_status status = tl_entity_alive(db, ids[i]) ? tl_entity_destroy(db, ids[i]) : TL_OK;
            if (status != TL_OK && status != TL_ERR_RESTRICTED) return status;
            if (status != TL_OK) result = status;
        }
        if (result == TL_OK || tl_entity_count(db) == before) return result;
    }
}

// Leaves only the imported edges, and those of references that go with their rows.
static tl_status cut_edges(const deletion *own, tl_id id) {
    for (int incoming = 0; incoming < 2; incoming++) {
        for (tl_edge_iter it = edges_of(own->db, id, incoming); tl_edge_next(&it);) {
            if (outlasts(own, id, &it, incoming)) continue;
            const bool goes_with_row = !incoming || tl_table_has(own->doomed, it.target);
            if (goes_with_row && is_link_of_field(own->db, it.link)) continue;
            TLI_TRY(tl_link_remove(it.link, id, it.target));
        }
    }
    return TL_OK;
}

static tl_status make_placeholder(tl_db *db, tl_id id, const char *key) {
    tl_table *missing = tli_missing_table(db);
    const tl_table *record = tl_entity_archetype(db, id)->record;
    TLI_TRY(tl_entity_move(db, id, NULL, NULL));
    while (tl_entity_archetype(db, id)->table_count)
        TLI_TRY(tl_table_remove(tl_entity_archetype(db, id)->tables[0], id));
    TLI_TRY(tl_entity_move(db, id, missing, NULL));
    TLI_TRY(tl_table_set_value(missing, id, "table", tl_text(record ? tl_table_name(record) : NULL)));
    return tl_table_set_value(missing, id, "key", tl_text(key));
}

static tl_status carry_out(deletion *own) {
    const size_t count = tl_table_count(own->doomed);
    const tl_id *ids = tl_table_ids(own->doomed);
    const fate *fates = tl_table_rows(own->doomed);
    tl_id *going = tli_arena_array(&own->arena, count, sizeof *going);
    size_t going_count = 0;
    if (!going) return TL_ERR_NOMEM;
    for (size_t i = 0; i < count; i++)
        if (fates[i].stays) TLI_TRY(cut_edges(own, ids[i]));
    for (size_t i = 0; i < count; i++) {
        if (fates[i].stays) {
            TLI_TRY(make_placeholder(own->db, ids[i], fates[i].key));
        } else {
            going[going_count++] = ids[i];
        }
    }
    return destroy_all(own->db, going, going_count);
}

static tl_status plan_and_carry_out(deletion *own, const tl_id *ids, size_t count) {
    TLI_TRY(gather(own, ids, count));
    for (size_t i = 0; i < tl_table_count(own->doomed); i++)
        TLI_TRY(plan_entity(own, tl_table_ids(own->doomed)[i]));
    for (size_t i = 0; own->staying && i < tl_table_count(own->doomed); i++)
        TLI_TRY(check_unrestricted(own, tl_table_ids(own->doomed)[i]));
    if (own->staying) TLI_TRY(tli_add_missing_table(own->db));

    TLI_TRY(tl_db_begin(own->db, NULL));
    const tl_status status = carry_out(own);
    if (status == TL_OK) return tl_db_commit(own->db);
    tli_error error;
    tli_save_error(&error);
    (void)tl_db_rollback(own->db);
    return tli_raise_error(&error);
}

// Whether a destroy of `id` alone is all that there is to do.
static bool is_plain(const deletion *own, tl_id id) {
    if (layer_in_need(own, id)) return false;
    for (int incoming = 0; incoming < 2; incoming++) {
        for (tl_edge_iter it = edges_of(own->db, id, incoming); tl_edge_next(&it);) {
            if (incoming && tl_link_describe(it.link)->on_target_destroy == TL_CASCADE) return false;
            if (outlasts(own, id, &it, incoming)) return false;
        }
    }
    return true;
}

tl_status tli_delete_entities(tli_origins *origins, tl_db *db, const tl_id *ids, size_t count) {
    tli_origins passing = {0};
    deletion own = {.origins = origins ? origins : &passing, .db = db};
    tl_status status;
    if (count == 1 && is_plain(&own, *ids)) {
        status = tl_entity_destroy(db, *ids);
    } else {
        own.doomed = tl_table_new(&(tl_table_desc){.size = sizeof(fate)});
        status = own.doomed ? plan_and_carry_out(&own, ids, count) : TL_ERR_NOMEM;
    }
    tl_table_free(own.doomed);
    tli_arena_free(&own.arena);
    tli_string_free(&own.text);
    tli_origins_free(&passing);
    return status;
}
