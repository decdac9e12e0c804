// Changing the fields of a table in a database. Everything that depends on the layout is made anew beside the
// old, and then they trade places.
#include "db/catalog/catalog.h"
#include "db/query/query.h"

typedef struct reshaping {
    tli_table_state *table_state;
    tl_table *fresh;
    tli_arena arena;
    tli_conversion conversion;
    tli_conversion from_supplement;
    unsigned char *scratch;
    tli_node *indexes; // the heirs of those that are not natural, in order
    tl_index *key;
    tl_link **links;       // for each new reference
    tl_id *aliases;        // the names that they and their inverses are to be found by, in pairs; or nil
    tli_table_state *kept; // a new unknown-field table, for a table that a load added
} reshaping;

// Fields that a load kept aside may be known now.
static tl_status take_in_supplement(reshaping *own) {
    const tl_table *kept = own->table_state->unknown_fields->table;
    TLI_TRY(tli_conversion_new(own->fresh, kept, &own->arena, &own->from_supplement));
    tli_prefer_kept(&own->conversion.plan, &own->from_supplement.plan);
    unsigned char *row = tli_arena_alloc(&own->arena, own->fresh->size, 16);
    if (!row) return TL_ERR_NOMEM;
    for (size_t i = 0; i < kept->head.count; i++) {
        const tl_id id = kept->head.ids[i];
        const void *old = tli_table_stored(own->table_state->table, id);
        if (!old) continue;
        tli_copy(row, tli_table_stored(own->fresh, id), own->fresh->size);
        TLI_TRY(tli_convert(&own->from_supplement, id, row, tli_table_row(kept, i), &own->arena));
        TLI_TRY(tli_convert(&own->conversion, id, row, old, &own->arena));
        TLI_TRY(tl_table_set(own->fresh, id, row));
    }
    return TL_OK;
}

// Gives the parts of an index their new offsets. Returns one that has none, or NULL.
static const tli_shape *convert_parts(const reshaping *own, tl_index *model) {
    for (size_t i = 0; i < model->count; i++)
        if (!tli_convert_offset(&own->conversion, &model->parts[i].offset)) return &model->parts[i];
    return NULL;
}

// An index that came with a load goes with its field.
static bool is_dropped(const reshaping *own, const tl_index *index) {
    tl_index model = *index;
    return index->undeclared && convert_parts(own, &model);
}

static tl_status make_indexes(reshaping *own) {
    tl_index model, *replacement;
    TLI_EACH_NODE (tl_index, index, own->table_state->indexes) {
        if (index->natural || is_dropped(own, index)) continue;
        model = *index;
        const tli_shape *lost = convert_parts(own, &model);
        if (lost)
            return TLI_FAIL(TL_ERR_ARG, "table '%s': field '%s' has an index, which must be freed first",
                            tli_name(own->table_state), lost->field->name);
        TLI_TRY(tli_as_conflict(tli_index_new(&model, own->fresh, &replacement)));
        tli_list_append(&own->indexes, &replacement->node);
    }
    TLI_TRY(tli_natural_key(own->table_state, own->fresh, &model));
    const tl_status status = model.count ? tli_index_new(&model, own->fresh, &own->key) : TL_OK;
    return status == TL_ERR_EXISTS ? tli_as_conflict(status) : status;
}

static size_t ref_count(const reshaping *own) {
    return own->fresh->schema ? own->fresh->schema->ref_count : 0;
}

static bool is_kept(const reshaping *own, const tl_link *link) {
    for (size_t i = 0; i < ref_count(own); i++)
        if (own->links[i] == link) return true;
    return false;
}

static tl_link *side_of(tl_link *link, size_t alias) {
    return alias % 2 ? tli_inverse(link) : link;
}

// A name is free if it leads nowhere else, or only to a link that no reference is going to keep.
static tl_status claim_name(reshaping *own, size_t alias, const char *name) {
    const tl_id id = tli_id_of_name(name);
    tl_link *const *known = tl_table_get(own->table_state->db->catalog.links, id);
    const tli_edges *edges =
        known && *known != side_of(own->links[alias / 2], alias) ? (*known)->edges : NULL;
    bool taken =
        edges && (is_kept(own, edges->sides) || !(edges->orphaned || edges->holder == own->table_state));
    for (size_t other = 0; other < alias; other++)
        taken |= tl_id_equal(own->aliases[other], id) ||
                 (other / 2 != alias / 2 && own->links[other / 2] == own->links[alias / 2]);
    own->aliases[alias] = id;
    return taken ? TLI_FAIL(TL_ERR_EXISTS, "the database already has a link '%s'", name) : TL_OK;
}

static tl_status claim_names(reshaping *own) {
    for (size_t i = 0; i < ref_count(own); i++) {
        const tli_ref *ref = &own->fresh->schema->refs[i];
        const char *name = tli_arena_join(&own->arena, tli_name(own->table_state), ".", ref->path);
        if (!name) return TL_ERR_NOMEM;
        TLI_TRY(claim_name(own, 2 * i, name));
        if ((name = ref->field->inverse_name) && *name && !own->table_state->unknown_fields_of &&
            !strchr(ref->path, '['))
            TLI_TRY(claim_name(own, 2 * i + 1, name));
    }
    return tli_table_grow(own->table_state->db->catalog.links, 2 * ref_count(own), NULL);
}

static tl_status find_links(reshaping *own) {
    tli_table_state *state = own->table_state;
    own->links = tli_arena_array(&own->arena, ref_count(own), sizeof *own->links);
    own->aliases = tli_arena_array(&own->arena, 2 * ref_count(own), sizeof *own->aliases);
    if (!own->links || !own->aliases) return TL_ERR_NOMEM;
    for (size_t i = 0; i < ref_count(own); i++) {
        const tli_ref *ref = &own->fresh->schema->refs[i];
        own->links[i] = tli_ref_source(state, &own->conversion, ref->offset);
        if (!own->links[i]) TLI_TRY(tli_ref_link(state, ref, &own->links[i]));
    }
    TLI_TRY(claim_names(own));
    return TLI_ROOM(&state->db->allocator, state->refs, ref_count(own));
}

static tl_status clear_link(tl_link *link) {
    while (link->edges->nodes.count)
        TLI_TRY(tli_edge_remove(link->edges, (uint32_t)link->edges->nodes.count - 1));
    return TL_OK;
}

// A reference that was kept aside brings the order of each target's referrers.
static tl_status copy_referrers(const tl_link *inverse, tl_link *link, tl_id target) {
    for (tl_edge_iter it = tl_link_edges(inverse, target); tl_edge_next(&it);)
        TLI_TRY(tli_edge_put(link, it.target, target, NULL));
    return TL_OK;
}

static tl_status fill_link(const reshaping *own, tl_link *link, const tli_ref *ref) {
    const tl_link *aside = link->edges->holder
                               ? NULL
                               : tl_link_inverse(tli_ref_source(own->table_state->unknown_fields,
                                                                &own->from_supplement, ref->offset));
    if (!link->edges->holder) TLI_TRY(clear_link(link));
    for (size_t i = 0; i < own->fresh->head.count; i++) {
        const tl_id id = own->fresh->head.ids[i],
                    target = tli_id_at(tli_table_row(own->fresh, i) + ref->offset);
        if (tl_id_is_nil(target)) continue;
        TLI_TRY(tli_check_persistent_ref(own->table_state, link, id, target));
        if (aside && !tl_link_has(link, id, target)) TLI_TRY(copy_referrers(aside, link, target));
        TLI_TRY(tli_edge_put(link, id, target, NULL));
    }
    return ref->field->acyclic ? tli_check_acyclic(link) : TL_OK;
}

static tl_status relink(const reshaping *own) {
    for (size_t old = 0; old < own->table_state->refs.count; old++)
        if (!is_kept(own, own->table_state->refs.data[old]))
            TLI_TRY(clear_link(own->table_state->refs.data[old]));
    for (size_t i = 0; i < ref_count(own); i++)
        TLI_TRY(tli_as_conflict(fill_link(own, own->links[i], &own->fresh->schema->refs[i])));
    return TL_OK;
}

static tl_status prepare(reshaping *own, const tl_table_desc *desc) {
    tli_table_state *state = own->table_state;
    TLI_TRY(tli_table_converted(state->table, desc, !state->undeclared, &own->fresh));
    if (!state->unknown_fields_of) TLI_TRY(tli_check_renames(own->fresh, state->table));
    TLI_TRY(tli_refs_allowed(state, own->fresh));
    TLI_TRY(tli_conversion_new(own->fresh, state->table, &own->arena, &own->conversion));
    if (state->unknown_fields) TLI_TRY(take_in_supplement(own));
    if (!(own->scratch = tli_db_alloc(state->db, tli_scratch_bytes(own->fresh)))) return TL_ERR_NOMEM;
    TLI_TRY(make_indexes(own));
    TLI_TRY(tli_feeds_convert(state, desc));
    return find_links(own);
}

// The unknown-field table loses the fields that are known now, or their old values would come back when they
// are dropped, and its references would go on cascading. With none left, `rest` gets no fresh table.
static tl_status prepare_rest(reshaping *rest, const tl_table *known) {
    const tl_table *old = rest->table_state->table;
    tl_table_desc desc;
    TLI_TRY(tli_fields_unknown(known, old, &rest->arena, &desc));
    if (!desc.field_count) return TL_OK;
    TLI_TRY(prepare(rest, &desc));
    void *defaults = tli_arena_array(&rest->arena, 1, rest->fresh->size);
    if (!defaults) return TL_ERR_NOMEM;
    TLI_TRY(tli_convert(&rest->conversion, tl_id_nil(), defaults, old->defaults, &rest->arena));
    return tli_table_set_defaults(rest->fresh, defaults);
}

static tl_status empty_supplement(reshaping *rest) {
    const tl_table *table = rest->table_state->table;
    if (!tli_holds_entities(rest->table_state) || !table->head.count) return TL_OK;
    tl_id *ids = tli_arena_array(&rest->arena, table->head.count, sizeof *ids);
    if (!ids) return TL_ERR_NOMEM;
    memcpy(ids, table->head.ids, table->head.count * sizeof *ids);
    return tli_remove_rows(rest->table_state, ids, table->head.count);
}

static tl_status prepare_both(reshaping *own, reshaping *rest, const tl_table_desc *desc) {
    TLI_TRY(prepare(own, desc));
    // The program has never declared the fields that a load added, so it is not dropping them.
    const bool splits = own->table_state->undeclared && own->conversion.unknown;
    if (rest->table_state && !splits) TLI_TRY(prepare_rest(rest, own->fresh));
    const tli_write write = tli_atomic_begin(own->table_state->db);
    tl_status status =
        splits ? tli_unknown_fields_split(own->table_state, own->fresh, &own->arena, &own->kept) : TL_OK;
    if (status == TL_OK) status = relink(own);
    if (status == TL_OK && rest->table_state) status = rest->fresh ? relink(rest) : empty_supplement(rest);
    return tli_atomic_end(own->table_state->db, write, status);
}

/* ---- Trading places, which cannot fail ---- */

static void trade_indexes(reshaping *own) {
    tl_index *key = NULL;
    for (tli_node *node = own->table_state->indexes, *next; node; node = next) {
        tl_index *index = (tl_index *)node;
        next = node->next;
        if (index->natural) {
            key = index;
        } else if (is_dropped(own, index)) {
            tli_index_destroy(index);
        } else {
            tli_index_replace(index, tli_list_pop(&own->indexes));
        }
    }
    if (key && own->key) tli_index_replace(key, own->key);
    if (key && !own->key) tli_index_destroy(key);
    if (!key && own->key) tli_list_append(&own->table_state->indexes, &own->key->node);
    own->key = NULL;
}

static void trade_links(const reshaping *own) {
    tli_table_state *state = own->table_state;
    while (state->refs.count) {
        tl_link *link = state->refs.data[--state->refs.count];
        tli_ref_attach(link, state, NULL);
        // A reference that is kept aside is saved with its inverse name, which must then be free.
        if (own->kept && !is_kept(own, link))
            tli_table_delete(state->db->catalog.links, tli_id_of_name(tli_inverse(link)->name));
    }
    for (size_t i = 0; i < ref_count(own); i++) {
        tli_ref_attach(own->links[i], state, &own->fresh->schema->refs[i]);
        TLI_PUSH(state->refs, own->links[i]);
    }
    for (size_t i = 0; i < 2 * ref_count(own); i++)
        if (!tl_id_is_nil(own->aliases[i]))
            (void)tl_table_set(state->db->catalog.links, own->aliases[i],
                               &(tl_link *){side_of(own->links[i / 2], i)});
}

static void take_effect(reshaping *own) {
    tli_table_state *state = own->table_state;
    tl_db *db = state->db;
    tli_history_clear(db);
    // The log has rows of the old layout, even of a transient table, and what the journal lacks goes with it.
    tli_log_clear(db);
    trade_indexes(own);
    trade_links(own);
    tli_state_drop_caches(state);
    unsigned char *scratch = state->scratch;
    state->scratch = own->scratch, own->scratch = scratch;
    tli_table_trade(state->table, own->fresh);
    state->undeclared = false;
    tli_state_reconfigure(state);
    tli_queries_follow_layout(state);
}

static void finish(reshaping *own, bool succeeded) {
    if (own->fresh && succeeded) take_effect(own);
    if (own->fresh) tli_feeds_end_converting(own->table_state, succeeded);
    for (tl_index *replacement; (replacement = tli_list_pop(&own->indexes));)
        tli_index_destroy(replacement);
    tli_index_destroy(own->key);
    if (own->fresh) tli_db_free(own->table_state->db, own->scratch, tli_scratch_bytes(own->fresh));
    tl_table_free(own->fresh);
    tli_arena_free(&own->arena);
}

tl_status tli_set_fields(tl_table *table, const tl_table_desc *desc) {
    tli_table_state *state = tli_state_of(table);
    tl_db *db = state->db;
    TLI_TRY(tli_db_quiesce(db, "change a table's fields"));
    if (tli_log_is_awaited(db))
        return TLI_FAIL(TL_ERR_BUSY,
                        "cannot change a table's fields while recorded changes wait to be taken");
    reshaping own = {.table_state = state, .arena.allocator = db->allocator};
    reshaping rest = {.table_state = state->unknown_fields, .arena.allocator = db->allocator};
    const uint32_t tables_added = db->catalog.tables_added;
    const tl_status status = prepare_both(&own, &rest, desc);
    if (status == TL_OK && !rest.fresh) tli_unknown_fields_attach(state, own.kept);
    finish(&own, status == TL_OK);
    finish(&rest, status == TL_OK);
    if (status != TL_OK) tli_drop_tables_after(db, tables_added);
    return tli_finish(db, status);
}
