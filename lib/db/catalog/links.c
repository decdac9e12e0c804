// Adding and finding links.
#include "db/catalog/catalog.h"
#include "db/query/query.h"

// The name must be free, or else that of `own`, a link that is being declared again.
static tl_status check_link_name(const tl_db *db, const char *name, const tli_edges *own) {
    const tl_link *known = tli_link_named(db, name);
    if (!known || known->edges == own) return TL_OK;
    return TLI_FAIL(TL_ERR_EXISTS, "the database already has a link '%s'", name);
}

static tl_status check_link_desc(const tl_db *db, const tl_link_desc *desc, const tli_edges *own) {
    if (!db || !desc) return TLI_FAIL(TL_ERR_ARG, "cannot add a link: %s is NULL", db ? "desc" : "db");
    const char *name = desc->name;
    if (!name || !*name) return TLI_FAIL(TL_ERR_ARG, "a link needs a name");
    TLI_TRY(check_link_name(db, name, own));
    if (desc->inverse_name) TLI_TRY(check_link_name(db, desc->inverse_name, own));
    if (desc->inverse_name && strcmp(name, desc->inverse_name) == 0)
        return TLI_FAIL(TL_ERR_ARG, "link '%s': inverse_name is the same as name", name);
    if ((unsigned)desc->kind > TL_ONE_TO_ONE)
        return TLI_FAIL(TL_ERR_ARG, "link '%s': kind is not a tl_link_kind", name);
    if ((unsigned)desc->on_target_destroy > TL_RESTRICT)
        return TLI_FAIL(TL_ERR_ARG, "link '%s': on_target_destroy is not a tl_on_destroy", name);
    if (!tli_array_fits(4, desc->data_size))
        return TLI_FAIL(TL_ERR_LIMIT, "link '%s': data_size %zu is too large", name, desc->data_size);
    return TL_OK;
}

// Whether an entity has at most one target through a side of such a link.
static bool is_single(tl_link_kind kind, bool backward) {
    if (kind == TL_ONE_TO_ONE) return true;
    return backward ? kind == TL_ONE_TO_MANY : kind == TL_MANY_TO_ONE;
}

// The table of names must have room.
static void name_side(tli_edges *edges, bool backward, const char *name) {
    tl_link *link = &edges->sides[backward];
    link->name = name;
    link->single = is_single(edges->desc.kind, backward);
    if (*name) TLI_CANNOT_FAIL(tl_table_set(edges->db->catalog.links, tli_id_of_name(name), &link));
}

static void set_up_link(tli_edges *edges, const tl_link_desc *desc, const char *inverse_name) {
    tl_table *table = edges->table_state->table;
    char *names = (char *)(edges + 1);
    const size_t name_size = strlen(desc->name) + 1;
    edges->desc = *desc;
    edges->desc.name = memcpy(names, desc->name, name_size);
    edges->desc.inverse_name = memcpy(names + name_size, inverse_name, strlen(inverse_name) + 1);
    edges->desc.data_defaults = table->defaults + sizeof(tl_edge);
    if (desc->data_defaults) memcpy(table->defaults + sizeof(tl_edge), desc->data_defaults, desc->data_size);
    tli_sides_add(edges);
    name_side(edges, false, edges->desc.name);
    name_side(edges, true, edges->desc.inverse_name);
    edges->table_state->link = edges->sides;
    edges->desc.former_names = table->former_names;
    tli_info_update(edges->table_state);
}

static tli_table_state *add_edge_table(tl_db *db, const tl_link_desc *desc) {
    const tl_table_desc table = {.name = desc->name,
                                 .size = tli_edge_row_size(desc->data_size),
                                 .transient = desc->transient,
                                 .former_names = desc->former_names};
    return tli_state_new_prefixed(db, TLI_LINK_PREFIX, &table, TL_LINK_TABLE, &tli_system_ops);
}

static tl_link *add_opaque_link(tl_db *db, const tl_link_desc *desc) {
    if (tli_sides_room(db) != TL_OK) return NULL;
    if (tli_table_grow(db->catalog.links, 2, NULL) != TL_OK) return NULL;
    const char *inverse_name = desc->inverse_name ? desc->inverse_name : "";
    const size_t bytes = sizeof(tli_edges) + strlen(desc->name) + strlen(inverse_name) + 2;
    tli_edges *edges = tli_db_alloc(db, bytes);
    if (!edges) return NULL;
    edges->db = db;
    edges->bytes = bytes;
    edges->table_state = add_edge_table(db, desc);
    if (!edges->table_state) {
        tli_db_free(db, edges, bytes);
        return NULL;
    }
    set_up_link(edges, desc, inverse_name);
    return edges->sides;
}

tl_link *tli_link_new(tl_db *db, const tl_link_desc *desc) {
    if (check_link_desc(db, desc, NULL) != TL_OK) return NULL;
    const uint32_t tables_added = db->catalog.tables_added;
    tl_link_desc opaque = *desc;
    opaque.fields = NULL;
    opaque.field_count = 0;
    if (desc->field_count) opaque.data_size = 0;
    tl_link *link = add_opaque_link(db, &opaque);
    if (!link || !desc->field_count) return link;
    tli_edge_relayout relayout;
    const tl_status status = tli_edge_relayout_prepare(&relayout, link->edges, desc);
    if (tli_edge_relayout_end(&relayout, status) == TL_OK) return link;
    tli_drop_tables_after(db, tables_added);
    return NULL;
}

/* ---- A link that a load or copy has added becomes what it would be if it had been declared first ---- */

static tl_status check_single_side(const tl_link *side, const char *name) {
    for (uint32_t edge = 0; edge < side->edges->nodes.count; edge++)
        if (!tli_edge_is_first(side, edge))
            return TLI_FAIL_ID(TL_ERR_CONFLICT, "link '%s' takes one edge, but was loaded with several at %s",
                               name, tli_target_at(tli_inverse(side), edge));
    return TL_OK;
}

// Whether the edges that were loaded obey the declaration.
static tl_status check_loaded_edges(const tl_link *sides, const tl_link_desc *desc) {
    const tli_edges *edges = sides->edges;
    if (desc->transient)
        return TLI_FAIL(TL_ERR_CONFLICT, "link '%s' was loaded, so it cannot be transient", desc->name);
    if (!desc->field_count && edges->desc.field_count)
        return TLI_FAIL(TL_ERR_CONFLICT, "link '%s' was loaded with fields, such as '%s'", desc->name,
                        edges->desc.fields->name);
    if (!desc->field_count && desc->data_size != edges->desc.data_size)
        return TLI_FAIL(TL_ERR_CONFLICT, "link '%s' was loaded with %zu bytes on an edge, not %zu",
                        desc->name, edges->desc.data_size, desc->data_size);
    for (int side = 0; side < 2; side++)
        if (is_single(desc->kind, side)) TLI_TRY(check_single_side(&sides[side], desc->name));
    if (!desc->acyclic) return TL_OK;
    const tl_status status = tli_check_acyclic(sides);
    if (status != TL_ERR_FORMAT) return status;
    return TLI_FAIL(TL_ERR_CONFLICT, "link '%s' is acyclic, but was loaded with a cycle", desc->name);
}

static void declare_opaque_data(tli_edges *edges, const tl_link_desc *desc) {
    unsigned char *defaults = edges->table_state->table->defaults + sizeof(tl_edge);
    if (desc->data_defaults) {
        memmove(defaults, desc->data_defaults, desc->data_size);
    } else {
        memset(defaults, 0, desc->data_size);
    }
}

static tl_status declare_described_data(tli_edges *edges, const tl_link_desc *desc) {
    tl_db *db = edges->db;
    TLI_TRY(tli_db_quiesce(db, "declare a link that was loaded"));
    if (tli_log_is_awaited(db))
        return TLI_FAIL(TL_ERR_BUSY, "cannot change a link's fields while recorded changes wait to be taken");
    tli_edge_relayout relayout;
    const tl_status status = tli_edge_relayout_prepare(&relayout, edges, desc);
    if (status == TL_OK) {
        // The history and the log have edges of the old layout.
        tli_history_clear(db);
        tli_log_clear(db);
    }
    return tli_edge_relayout_end(&relayout, status);
}

static tl_status declare_loaded_link(tli_edges *edges, const tl_link_desc *desc) {
    tl_db *db = edges->db;
    TLI_TRY(check_link_desc(db, desc, edges));
    TLI_TRY(tli_db_catch_up(db, "declare a link that was loaded"));
    TLI_TRY(check_loaded_edges(edges->sides, desc));
    tli_naming naming;
    const tli_label label = {desc->name, desc->inverse_name, desc->former_names};
    TLI_TRY(tli_naming_for_program(edges->table_state, label, &naming));
    if (desc->field_count) {
        TLI_TRY(declare_described_data(edges, desc));
    } else {
        declare_opaque_data(edges, desc);
    }
    tli_swap_namings(&naming, 1);
    edges->desc.kind = desc->kind;
    edges->desc.on_target_destroy = desc->on_target_destroy;
    edges->desc.acyclic = desc->acyclic;
    for (int side = 0; side < 2; side++)
        edges->sides[side].single = is_single(desc->kind, side);
    edges->table_state->undeclared = false;
    tli_state_reconfigure(edges->table_state);
    return TL_OK;
}

// The link of that name, if a load or copy added it and the program has not declared it.
static tl_link *find_undeclared_link(const tl_db *db, const tl_link_desc *desc) {
    if (!db || !desc->name) return NULL;
    tl_link *link = tli_link_known_as(db, (tli_label){desc->name, NULL, desc->former_names});
    if (!link || link->backward || !link->edges->table_state->undeclared) return NULL;
    return link;
}

tl_status tli_check_public_link_name(const char *name) {
    if (!name || *name != '$') return TL_OK;
    return TLI_FAIL(TL_ERR_ARG, "link '%s': names that start with $ are the library's own", name);
}

tl_link *tl_db_add_link(tl_db *db, const tl_link_desc *desc) {
    if (!desc) return tli_link_new(db, NULL); // which says what is wrong
    if (tli_check_public_link_name(desc->name) != TL_OK ||
        tli_check_public_link_name(desc->inverse_name) != TL_OK)
        return NULL;
    tl_link *loaded = find_undeclared_link(db, desc);
    if (!loaded) return tli_link_new(db, desc);
    if (declare_loaded_link(loaded->edges, desc) != TL_OK) return NULL;
    return loaded;
}

/* ---- Finding and freeing ---- */

void tli_link_drop_last(tl_db *db) {
    tli_edges *edges = db->links.sides.data[db->links.sides.count - 2]->edges;
    tli_sides_drop_last(db);
    for (int side = 0; side < 2; side++)
        tli_table_delete(db->catalog.links, tli_id_of_name(edges->sides[side].name));
    tli_db_free(db, edges, edges->bytes);
}

void tli_links_free(tl_db *db) {
    while (db->links.sides.count)
        tli_link_drop_last(db);
    tli_links_release(db);
    tl_table_free(db->catalog.links);
}

tl_link *tli_link_named(const tl_db *db, const char *name) {
    tl_link *const *known = tl_table_get(db->catalog.links, tli_id_of_name(name));
    return known && !(*known)->edges->table_state->unlisted ? *known : NULL;
}

tl_link *tl_db_find_link(const tl_db *db, const char *name) {
    if (!db || !name) {
        (void)TLI_FAIL_NULL(db ? "name" : "db");
        return NULL;
    }
    tl_link *link = tli_link_known_as(db, (tli_label){.name = name});
    if (!link) tli_set_error(TL_ERR_NOT_FOUND, "the database has no link '%s'", name);
    return link;
}

tl_status tli_link_empty(tl_link *link) {
    while (link->edges->nodes.count)
        TLI_TRY(tli_edge_remove(link->edges, (uint32_t)link->edges->nodes.count - 1));
    return TL_OK;
}

/* ---- The links of references ---- */

// Why a table that holds no entities cannot have the reference, or NULL if it can.
static const char *objection_to_ref(const tli_table_state *state, const tl_table *table, const tli_ref *ref) {
    const tl_field *field = ref->field;
    if (state->kind != TL_RESOURCE_TABLE) return "an event cannot hold a TL_REF; use TL_ID";
    if (field->on_target_destroy == TL_CASCADE) return "a resource cannot be destroyed, so it cannot cascade";
    if (field->inverse_name || field->acyclic)
        return "a reference in a resource has no link, so it cannot be acyclic or have an inverse_name";
    if (tli_ref_differs(ref, table->defaults, NULL)) return "a reference in a resource must default to nil";
    return NULL;
}

tl_status tli_refs_allowed(const tli_table_state *state, const tl_table *table) {
    if (tli_holds_entities(state)) return TL_OK;
    for (size_t i = 0; i < tli_ref_count(table); i++) {
        const tli_ref *ref = &table->schema->refs[i];
        const char *objection = objection_to_ref(state, table, ref);
        if (objection)
            return TLI_FAIL(TL_ERR_ARG, "table '%s', field '%s': %s", tli_name(state), ref->path, objection);
    }
    return TL_OK;
}

static tl_link_kind kind_of_ref(const tli_ref *ref) {
    return ref->nested ? TL_MANY_TO_MANY : TL_MANY_TO_ONE;
}

const char *tli_ref_inverse_name(const tli_table_state *state, const tli_ref *ref) {
    const bool in_array = strchr(ref->path, '[') != NULL;
    if (state->unknown_fields_of || in_array) return NULL;
    return ref->field->inverse_name;
}

static tl_link *find_or_add_ref_link(tli_table_state *state, const tli_ref *ref, const char *name) {
    tl_link *known = tli_link_named(state->db, name);
    if (known && known->edges->orphaned) return known;
    const tl_link_desc desc = {.name = name,
                               .inverse_name = tli_ref_inverse_name(state, ref),
                               .kind = kind_of_ref(ref),
                               .transient = state->transient};
    return tli_link_new(state->db, &desc);
}

tl_status tli_ref_link(tli_table_state *state, const tli_ref *ref, tl_link **link) {
    unsigned char buffer[256];
    tli_arena arena = TLI_ARENA_IN(state->db->allocator, buffer);
    const char *name = tli_arena_join(&arena, tli_name(state), ".", ref->path);
    *link = name ? find_or_add_ref_link(state, ref, name) : NULL;
    tli_arena_free(&arena);
    return *link ? TL_OK : tl_last_status();
}

tl_link *tli_ref_source(const tli_table_state *state, const tli_conversion *conversion, const tli_ref *ref) {
    if (!state) return NULL;
    for (size_t i = 0; i < state->refs.count; i++)
        if (tli_ref_converts(conversion, state->refs.data[i]->edges->ref, ref)) return state->refs.data[i];
    return NULL;
}

tl_status tli_ref_may_take(const tl_link *link, const tli_ref *ref) {
    const tl_db *db = link->edges->db;
    if (!ref->nested || !link->single) return TL_OK;
    for (size_t number = 0; number < tli_row_count(db->queries); number++) {
        const tl_query *query = tli_query_at(db, number);
        for (size_t t = 0; t < query->term_count; t++)
            if (query->terms[t].link == link && query->terms[t].table)
                return TLI_FAIL(TL_ERR_ARG,
                                "link '%s' cannot have many targets while a query joins through it",
                                link->name);
    }
    return TL_OK;
}

typedef struct link_filler {
    tl_link *link;
    const tli_table_state *holder;
    tl_id from;
} link_filler;

static tl_status fill_edge(void *ctx, tl_id target) {
    const link_filler *filler = ctx;
    TLI_TRY(tli_check_persistent_ref(filler->holder, filler->link, filler->from, target));
    return tli_edge_put(filler->link, filler->from, target, NULL);
}

// A link that was a fixed reference's gets its new kind only when it is attached. Until then, each edge would
// replace the one before.
tl_status tli_ref_fill_nested(tl_link *link, const tli_table_state *state, const tl_table *layout,
                              const tli_ref *ref) {
    const bool was_single = link->single;
    link->single = false;
    tl_status status = TL_OK;
    for (size_t i = 0; i < layout->head.count && status == TL_OK; i++) {
        link_filler filler = {link, state, layout->head.ids[i]};
        status = tli_ref_each(ref, tli_table_row(layout, i), NULL, fill_edge, &filler);
    }
    link->single = was_single;
    return status;
}

static void set_link_transient(tli_edges *edges, bool transient) {
    edges->desc.transient = transient;
    edges->table_state->transient = transient;
    tli_info_update(edges->table_state);
}

void tli_ref_attach(tl_link *link, tli_table_state *state, const tli_ref *ref) {
    TLI_ASSERT(!link->backward && !link->edges->holder);
    tli_edges *edges = link->edges;
    edges->holder = state;
    edges->orphaned = false;
    edges->ref = ref;
    edges->offset = ref->offset;
    edges->desc.kind = kind_of_ref(ref);
    link->single = !ref->nested;
    edges->desc.on_target_destroy = ref->field->on_target_destroy;
    edges->desc.acyclic = ref->field->acyclic;
    set_link_transient(edges, state->transient);
    tli_interest_set_always(&edges->table_state->interest, true);
    edges->db->catalog.has_refs = true;
}

// The program may still hold the link's handle, so it stays, but is not saved.
void tli_ref_detach(tl_link *link) {
    TLI_ASSERT(link->edges->holder);
    tli_edges *edges = link->edges;
    edges->holder = NULL;
    edges->orphaned = true;
    edges->ref = NULL;
    edges->offset = 0;
    edges->desc.on_target_destroy = TL_UNLINK;
    edges->desc.acyclic = false;
    set_link_transient(edges, true);
    tli_interest_set_always(&edges->table_state->interest, false);
}
