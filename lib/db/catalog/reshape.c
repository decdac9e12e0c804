// Changing the fields of a table in a database. Everything that depends on the layout is first made anew
// beside the old, which may fail. Then the new is swapped in, which cannot.
#include "db/catalog/catalog.h"
#include "db/query/query.h"

// The names under which the link of a reference is to be found: forward, and then backward. Nil for none.
typedef struct ref_names {
    tl_id sides[2];
} ref_names;

// What has been made for one table's new layout.
typedef struct table_reshape {
    tli_table_state *table_state;
    tl_table *fresh; // the rows in the new layout
    tli_arena arena;
    tli_conversion conversion;   // from the old rows to the fresh
    tli_conversion from_unknown; // from the table's unknown fields to the fresh rows
    unsigned char *scratch;
    tli_node *indexes;                   // the replacements of those that are not natural, in order
    tl_index *key;                       // of the natural key
    tl_link **links;                     // for each reference in the new layout
    ref_names *names;                    // likewise
    tli_table_state *new_unknown_fields; // only for a table that a load added
    tli_table_state *ghost;              // of the old layout, if the history is to be kept
    bool fixed;
} table_reshape;

// Fields that a load could not place may be known now.
static tl_status take_in_unknown_fields(table_reshape *reshape) {
    const tl_table *unknown = reshape->table_state->unknown_fields->table;
    tl_table *fresh = reshape->fresh;
    TLI_TRY(tli_conversion_new(fresh, unknown, &reshape->arena, &reshape->from_unknown));
    tli_prefer_kept(&reshape->conversion.plan, &reshape->from_unknown.plan);
    unsigned char *row = tli_arena_alloc(&reshape->arena, fresh->size, 16);
    if (!row) return TL_ERR_NOMEM;
    for (size_t i = 0; i < unknown->head.count; i++) {
        const tl_id id = unknown->head.ids[i];
        const void *old = tli_table_stored(reshape->table_state->table, id);
        if (!old) continue;
        tli_copy(row, tli_table_stored(fresh, id), fresh->size);
        TLI_TRY(tli_convert(&reshape->from_unknown, id, row, tli_table_row(unknown, i), &reshape->arena));
        TLI_TRY(tli_convert(&reshape->conversion, id, row, old, &reshape->arena));
        TLI_TRY(tl_table_set(fresh, id, row));
    }
    return TL_OK;
}

/* ---- Indexes ---- */

// Gives the parts of an index their new offsets. Returns a part whose field has gone, or NULL.
static const tli_shape *convert_parts(const table_reshape *reshape, tl_index *model) {
    for (size_t i = 0; i < model->count; i++)
        if (!tli_convert_offset(&reshape->conversion, &model->parts[i].offset)) return &model->parts[i];
    return NULL;
}

// An index that came with a load is dropped with its field.
static bool is_index_dropped(const table_reshape *reshape, const tl_index *index) {
    tl_index model = *index;
    return index->undeclared && convert_parts(reshape, &model);
}

static tl_status make_indexes(table_reshape *reshape) {
    TLI_EACH_NODE (tl_index, index, reshape->table_state->indexes) {
        if (index->natural || is_index_dropped(reshape, index)) continue;
        tl_index model = *index;
        const tli_shape *lost = convert_parts(reshape, &model);
        if (lost)
            return TLI_FAIL(TL_ERR_ARG, "table '%s': field '%s' has an index, which must be freed first",
                            tli_name(reshape->table_state), lost->field->name);
        tl_index *replacement;
        TLI_TRY(tli_as_conflict(tli_index_new(&model, reshape->fresh, &replacement)));
        tli_list_append(&reshape->indexes, &replacement->node);
    }
    tl_index key;
    TLI_TRY(tli_natural_key(reshape->table_state, reshape->fresh, &key));
    if (!key.count) return TL_OK;
    const tl_status status = tli_index_new(&key, reshape->fresh, &reshape->key);
    if (status == TL_ERR_EXISTS) return tli_as_conflict(status);
    return status;
}

/* ---- The links of references ---- */

static size_t new_ref_count(const table_reshape *reshape) {
    return tli_link_count_for(reshape->table_state, reshape->fresh);
}

// Whether a reference of the new layout has the link.
static bool is_link_kept(const table_reshape *reshape, const tl_link *link) {
    for (size_t i = 0; i < new_ref_count(reshape); i++)
        if (reshape->links[i] == link) return true;
    return false;
}

// Whether the database has the name for some other link than `wanted`, which is going to keep it.
static bool is_name_in_use(const table_reshape *reshape, const char *name, const tl_link *wanted) {
    const tl_link *known = tli_link_named(reshape->table_state->db, name);
    if (!known || known == wanted) return false;
    const tli_edges *edges = known->edges;
    if (is_link_kept(reshape, edges->sides)) return true;
    return !edges->orphaned && edges->holder != reshape->table_state;
}

// Whether the references up to `ref` have claimed the name already, or an earlier one has the same link.
static bool is_name_claimed(const table_reshape *reshape, size_t ref, tl_id name) {
    for (size_t other = 0; other <= ref; other++) {
        const tl_id *claimed = reshape->names[other].sides;
        if (tl_id_equal(claimed[0], name) || tl_id_equal(claimed[1], name)) return true;
        if (other != ref && reshape->links[other] == reshape->links[ref]) return true;
    }
    return false;
}

static tl_status claim_name(table_reshape *reshape, size_t ref, bool backward, const char *name) {
    const tl_id id = tli_id_of_name(name);
    const tl_link *side = &reshape->links[ref]->edges->sides[backward];
    if (is_name_in_use(reshape, name, side) || is_name_claimed(reshape, ref, id))
        return TLI_FAIL(TL_ERR_EXISTS, "the database already has a link '%s'", name);
    reshape->names[ref].sides[backward] = id;
    return TL_OK;
}

static tl_status claim_names(table_reshape *reshape) {
    const tli_table_state *state = reshape->table_state;
    for (size_t i = 0; i < new_ref_count(reshape); i++) {
        const tli_ref *ref = &reshape->fresh->schema->refs[i];
        const char *name = tli_arena_join(&reshape->arena, tli_name(state), ".", ref->path);
        if (!name) return TL_ERR_NOMEM;
        TLI_TRY(claim_name(reshape, i, false, name));
        const char *inverse_name = tli_ref_inverse_name(state, ref);
        if (inverse_name && *inverse_name) TLI_TRY(claim_name(reshape, i, true, inverse_name));
    }
    return tli_table_grow(state->db->catalog.links, 2 * new_ref_count(reshape), NULL);
}

// The link of an old reference at this path, if it has no edges and no other use; or NULL. A struct that
// becomes a list of structs leaves such links.
static tl_link *empty_link_at(const table_reshape *reshape, const char *path) {
    const tli_table_state *state = reshape->table_state;
    for (size_t i = 0; i < state->refs.count; i++) {
        tl_link *link = state->refs.data[i];
        if (link->edges->nodes.count || is_link_kept(reshape, link)) continue;
        if (strcmp(link->edges->ref->path, path) == 0) return link;
    }
    return NULL;
}

// A reference keeps the link that it had, under whatever name. A new one gets a link.
static tl_status find_links(table_reshape *reshape) {
    tli_table_state *state = reshape->table_state;
    const size_t count = new_ref_count(reshape);
    reshape->links = tli_arena_array(&reshape->arena, count, sizeof *reshape->links);
    reshape->names = tli_arena_array(&reshape->arena, count, sizeof *reshape->names);
    if (!reshape->links || !reshape->names) return TL_ERR_NOMEM;
    for (size_t i = 0; i < count; i++) {
        const tli_ref *ref = &reshape->fresh->schema->refs[i];
        reshape->links[i] = tli_ref_source(state, &reshape->conversion, ref);
    }
    for (size_t i = 0; i < count; i++) {
        const tli_ref *ref = &reshape->fresh->schema->refs[i];
        if (!reshape->links[i]) reshape->links[i] = empty_link_at(reshape, ref->path);
        if (!reshape->links[i]) TLI_TRY(tli_ref_link(state, ref, &reshape->links[i]));
        TLI_TRY(tli_ref_may_take(reshape->links[i], ref));
    }
    TLI_TRY(claim_names(reshape));
    return TLI_ROOM(&state->db->allocator, state->refs, count);
}

// Gives `target` the sources in `link` that it has in `model`, in that order.
static tl_status copy_referrers(const tl_link *model, tl_link *link, tl_id target) {
    tl_edge_iter it = tl_link_edges(tli_inverse(model), target);
    while (tl_edge_next(&it))
        TLI_TRY(tli_edge_put(link, it.target, target, NULL));
    return TL_OK;
}

// Gives the link of a reference an edge for each of the fresh rows.
static tl_status fill_link(const table_reshape *reshape, tl_link *link, const tli_ref *ref) {
    const tli_table_state *state = reshape->table_state;
    const tl_table *fresh = reshape->fresh;
    const tl_link *was_unknown = NULL; // its link as an unknown field, which has the order of referrers
    if (!link->edges->holder) {
        was_unknown = tli_ref_source(state->unknown_fields, &reshape->from_unknown, ref);
        if (was_unknown && tli_is_nested(was_unknown)) was_unknown = NULL;
        TLI_TRY(tli_link_empty(link));
    }
    if (ref->nested) TLI_TRY(tli_ref_fill_nested(link, state, fresh, ref));
    for (size_t i = 0; !ref->nested && i < fresh->head.count; i++) {
        const tl_id id = fresh->head.ids[i];
        const tl_id target = tli_id_at(tli_table_row(fresh, i) + ref->offset);
        if (tl_id_is_nil(target)) continue;
        TLI_TRY(tli_check_persistent_ref(state, link, id, target));
        if (was_unknown && !tl_link_has(link, id, target)) TLI_TRY(copy_referrers(was_unknown, link, target));
        TLI_TRY(tli_edge_put(link, id, target, NULL));
    }
    if (!ref->field->acyclic) return TL_OK;
    return tli_check_acyclic(link);
}

static tl_status rewrite_edges(const table_reshape *reshape) {
    const tli_table_state *state = reshape->table_state;
    if (state->kind == TL_RESOURCE_TABLE)
        return tli_as_conflict(tli_resource_check_row(state, reshape->fresh, reshape->fresh->head.rows));
    for (size_t i = 0; i < state->refs.count; i++)
        if (!is_link_kept(reshape, state->refs.data[i])) TLI_TRY(tli_link_empty(state->refs.data[i]));
    for (size_t i = 0; i < new_ref_count(reshape); i++)
        TLI_TRY(tli_as_conflict(fill_link(reshape, reshape->links[i], &reshape->fresh->schema->refs[i])));
    return TL_OK;
}

/* ---- Preparing ---- */

static tl_status prepare_layout(table_reshape *reshape, const tl_table_desc *desc) {
    tli_table_state *state = reshape->table_state;
    TLI_TRY(tli_table_converted(state->table, desc, !state->undeclared, &reshape->fresh));
    if (!state->unknown_fields_of) TLI_TRY(tli_check_renames(reshape->fresh, state->table));
    TLI_TRY(tli_refs_allowed(state, reshape->fresh));
    TLI_TRY(tli_conversion_new(reshape->fresh, state->table, &reshape->arena, &reshape->conversion));
    if (state->unknown_fields) TLI_TRY(take_in_unknown_fields(reshape));
    reshape->scratch = tli_db_alloc(state->db, tli_scratch_bytes(reshape->fresh));
    if (!reshape->scratch) return TL_ERR_NOMEM;
    TLI_TRY(make_indexes(reshape));
    TLI_TRY(tli_feeds_convert(state, desc));
    return find_links(reshape);
}

// The table of unknown fields loses those that are `known` now. Otherwise their old values would come back if
// they were dropped, and its references would go on cascading. If none is left, it gets no fresh table.
static tl_status prepare_unknown_layout(table_reshape *unknown, const tl_table *known) {
    const tl_table *old = unknown->table_state->table;
    tl_table_desc desc;
    TLI_TRY(tli_fields_unknown(known, old, &unknown->arena, &desc));
    if (!desc.field_count) return TL_OK;
    TLI_TRY(prepare_layout(unknown, &desc));
    void *defaults = tli_arena_array(&unknown->arena, 1, unknown->fresh->size);
    if (!defaults) return TL_ERR_NOMEM;
    TLI_TRY(tli_convert(&unknown->conversion, tl_id_nil(), defaults, old->defaults, &unknown->arena));
    return tli_table_set_defaults(unknown->fresh, defaults);
}

static tl_status remove_unknown_rows(table_reshape *unknown) {
    const tl_table *table = unknown->table_state->table;
    if (!tli_holds_entities(unknown->table_state) || !table->head.count) return TL_OK;
    tl_id *ids = tli_arena_array(&unknown->arena, table->head.count, sizeof *ids);
    if (!ids) return TL_ERR_NOMEM;
    memcpy(ids, table->head.ids, table->head.count * sizeof *ids);
    return tli_remove_rows(unknown->table_state, ids, table->head.count);
}

// The program has never declared the fields that a load added, so by leaving some out it does not drop them:
// they become unknown fields.
static bool makes_unknown_fields(const table_reshape *reshape) {
    return reshape->table_state->undeclared && reshape->conversion.unknown;
}

// The writes that go with the new layout.
static tl_status write_for_layout(table_reshape *reshape, table_reshape *unknown) {
    if (makes_unknown_fields(reshape))
        TLI_TRY(tli_unknown_fields_split(reshape->table_state, reshape->fresh, &reshape->arena,
                                         &reshape->new_unknown_fields));
    TLI_TRY(rewrite_edges(reshape));
    if (!unknown->table_state) return TL_OK;
    if (unknown->fresh) return rewrite_edges(unknown);
    return remove_unknown_rows(unknown);
}

// Steps cannot follow values that move to or from the unknown fields, nor cells of another type.
static bool keeps_history(const table_reshape *reshape) {
    const tli_table_state *state = reshape->table_state;
    if (state->unknown_fields || makes_unknown_fields(reshape) || state->layer) return false;
    return !state->transient && state->db->txn.history.records.items.count;
}

// `unknown` is for the table's unknown fields, and has no table if there are none.
static tl_status prepare_reshape(table_reshape *reshape, table_reshape *unknown, const tl_table_desc *desc) {
    tl_db *db = reshape->table_state->db;
    TLI_TRY(prepare_layout(reshape, desc));
    reshape->fixed = tli_fixes_layout(desc) && !reshape->table_state->layer;
    tli_ghosts_sweep(db);
    if (keeps_history(reshape)) TLI_TRY(tli_ghost_new(reshape->table_state, &reshape->ghost));
    if (unknown->table_state && !makes_unknown_fields(reshape))
        TLI_TRY(prepare_unknown_layout(unknown, reshape->fresh));
    const tli_write write = tli_atomic_begin(db);
    return tli_atomic_end(db, write, write_for_layout(reshape, unknown));
}

/* ---- Swapping in, which cannot fail ---- */

static void swap_indexes(table_reshape *reshape) {
    tli_table_state *state = reshape->table_state;
    tl_index *old_key = NULL;
    tli_node *node = state->indexes;
    while (node) {
        tl_index *index = (tl_index *)node;
        node = node->next;
        if (index->natural) {
            old_key = index;
        } else if (is_index_dropped(reshape, index)) {
            tli_index_destroy(index);
        } else {
            tli_index_replace(index, tli_list_pop(&reshape->indexes));
        }
    }
    TLI_ASSERT(!reshape->indexes);
    if (!reshape->key) {
        tli_index_destroy(old_key);
    } else if (old_key) {
        tli_index_replace(old_key, reshape->key);
    } else {
        tli_list_append(&state->indexes, &reshape->key->node);
    }
    reshape->key = NULL;
}

static void swap_links(const table_reshape *reshape) {
    tli_table_state *state = reshape->table_state;
    tl_table *by_name = state->db->catalog.links;
    while (state->refs.count) {
        state->refs.count--;
        tl_link *link = state->refs.data[state->refs.count];
        tli_ref_detach(link);
        // A reference that becomes an unknown field is saved with its inverse name, which must then be free.
        if (reshape->new_unknown_fields && !is_link_kept(reshape, link))
            tli_table_delete(by_name, tli_id_of_name(tli_inverse(link)->name));
    }
    for (size_t i = 0; i < new_ref_count(reshape); i++) {
        tl_link *link = reshape->links[i];
        tli_ref_attach(link, state, &reshape->fresh->schema->refs[i]);
        TLI_PUSH(state->refs, link);
        for (int backward = 0; backward < 2; backward++) {
            const tl_id name = reshape->names[i].sides[backward];
            const tl_link *side = &link->edges->sides[backward];
            if (!tl_id_is_nil(name)) TLI_CANNOT_FAIL(tl_table_set(by_name, name, &side));
        }
    }
}

// Leaves the old rows and scratch rows in `reshape`, to be freed.
static void swap_layout(table_reshape *reshape) {
    tli_table_state *state = reshape->table_state;
    // The log and the history have rows of the old layout.
    tli_log_clear(state->db);
    if (reshape->ghost) {
        tli_records_to_ghost(reshape->ghost);
    } else if (!state->transient) {
        tli_history_clear(state->db);
    }
    swap_indexes(reshape);
    swap_links(reshape);
    tli_state_drop_caches(state);
    unsigned char *old_scratch = state->scratch;
    state->scratch = reshape->scratch;
    reshape->scratch = old_scratch;
    tli_table_trade(state->table, reshape->fresh);
    state->undeclared = false;
    state->fixed = reshape->fixed;
    tli_state_reconfigure(state);
    tli_queries_follow_layout(state);
}

static void end_reshape(table_reshape *reshape, bool succeeded) {
    if (reshape->fresh) {
        if (succeeded) swap_layout(reshape);
        tli_feeds_end_converting(reshape->table_state, succeeded);
        tli_db_free(reshape->table_state->db, reshape->scratch, tli_scratch_bytes(reshape->fresh));
    }
    while (reshape->indexes)
        tli_index_destroy(tli_list_pop(&reshape->indexes));
    tli_index_destroy(reshape->key);
    tl_table_free(reshape->fresh);
    tli_arena_free(&reshape->arena);
}

tl_status tli_set_fields(tl_table *table, const tl_table_desc *desc) {
    tli_table_state *state = tli_state_of(table);
    tl_db *db = state->db;
    if (state == db->catalog.disabled)
        return TLI_FAIL(TL_ERR_ARG, "table '%s' is the library's own, and cannot have fields", table->name);
    TLI_TRY(tli_check_listed(state));
    TLI_TRY(tli_db_quiesce(db, "change a table's fields"));
    if (tli_log_is_awaited(db))
        return TLI_FAIL(TL_ERR_BUSY,
                        "cannot change a table's fields while recorded changes wait to be taken");
    table_reshape reshape = {.table_state = state, .arena.allocator = db->allocator};
    table_reshape unknown = {.table_state = state->unknown_fields, .arena.allocator = db->allocator};
    const uint32_t tables_added = db->catalog.tables_added;
    const tl_status status = prepare_reshape(&reshape, &unknown, desc);
    if (status == TL_OK && !unknown.fresh) tli_unknown_fields_attach(state, reshape.new_unknown_fields);
    end_reshape(&reshape, status == TL_OK);
    end_reshape(&unknown, status == TL_OK);
    if (status != TL_OK) tli_drop_tables_after(db, tables_added);
    return tli_finish(db, status);
}
