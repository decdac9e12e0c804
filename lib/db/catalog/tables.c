// Adding and finding the tables of a database.
#include <stdio.h>

#include "db/catalog/catalog.h"
#include "db/reserved.h"
#include "db/storage/storage.h"

tl_status tli_refuse_system(const tl_table *table) {
    return TLI_FAIL(TL_ERR_ARG, "table '%s' is the library's own, and is written only through its own calls",
                    table->name);
}

const tli_table_ops tli_system_ops = {.refuse = tli_refuse_system};

static bool permit_upkeep(tl_table *table, tli_upkeep upkeep, tl_status *status) {
    tli_table_state *state = tli_state_of(table);
    if (upkeep == TLI_SORT || upkeep == TLI_FREE) {
        *status = TLI_FAIL(TL_ERR_ARG, "table '%s' belongs to a database, which %s", table->name,
                           upkeep == TLI_SORT ? "keeps its own order of rows" : "frees it");
        return false;
    }
    TLI_ASSERT(*status == TL_OK);
    if (upkeep == TLI_SHRINK) *status = tli_check_idle(state->db, "shrink a table");
    if (*status != TL_OK) return false;
    if (tli_in_loop(state->db)) return false; // reserving is only a hint, and would move the loop's columns
    tli_note_all_moved(state);
    return true;
}

static const void *look_up_queued(const tl_table *table, tl_id id, const void *stored) {
    const void *const *queued = tli_table_stored(tli_state_of(table)->write.queued, id);
    return queued ? *queued : stored;
}

// In a loop, what has been written through a pointer is not put back yet, and the row may be a queued one.
static tl_status settle_row(tl_table *table, tl_id id, bool *is_owned) {
    TLI_TRY(tli_settle_rows(tli_state_of(table), &id, 1));
    if (!tli_owns(table)) return TL_OK;
    const void *row = tl_table_get(table, id);
    if (!row || row != tli_table_stored(table, id)) return TL_OK;
    const void *old = tli_lent_row(tli_state_of(table), row);
    *is_owned = !old || tli_same_bytes(old, row, table->size);
    return TL_OK;
}

// Of record, attribute, resource and event tables.
static const tli_table_ops row_ops = {
    .put = tli_op_put,
    .add = tli_op_add,
    .put_many = tli_op_put_many,
    .take = tli_op_take,
    .remove_many = tli_op_remove_many,
    .clear = tli_op_clear,
    .set_fields = tli_set_fields_and_order,
    .permit = permit_upkeep,
    .lend = tli_lend,
    .settle = settle_row,
    .look_up = look_up_queued,
};

void tli_state_drop_caches(tli_table_state *state) {
    tli_loans_free(state);
    tli_defer_free_table(state);
    tli_resource_drop_counts(state);
    TLI_RELEASE(&state->db->allocator, state->moved);
    tli_note_all_moved(state);
}

// Frees a table that is not in the catalog, and may be only half made.
static void free_state(tli_table_state *state) {
    tl_db *db = state->db;
    tli_state_drop_caches(state);
    if (state->layer) state->layer->free(state);
    while (state->indexes)
        tli_index_destroy((tl_index *)state->indexes);
    tli_row_order_free(db, state->order);
    if (state->table) {
        tli_db_free(db, state->scratch, tli_scratch_bytes(state->table));
        state->table->ops = NULL;
    }
    TLI_RELEASE(&db->allocator, state->refs);
    tli_table_storage_free(state);
    tl_table_free(state->table);
    tli_db_free(db, state, sizeof *state);
}

void tli_state_free(tli_table_state *state) {
    if (state->db->catalog.disabled == state) tli_set_disabled_table(state->db, NULL);
    if (!state->unlisted) tli_table_delete(state->db->catalog.table_state->table, state->id);
    state->db->catalog.version++;
    if (state->db->catalog.stand_ins == state) state->db->catalog.stand_ins = NULL;
    if (state->kind == TL_RESOURCE_TABLE) tli_resources_relist(state->db);
    free_state(state);
}

static tl_status make_table(tli_table_state *state, const tl_table_desc *desc, const tli_table_ops *ops) {
    tl_db *db = state->db;
    tl_table_desc with_allocator = *desc;
    with_allocator.allocator = db->allocator;
    tl_table *table = tl_table_new(&with_allocator);
    if (!table) return tl_last_status();
    state->table = table;
    table->index.key = db->key;
    table->block_allocator = tli_allocator_for_lasting(db->allocator);
    if (tli_holds_entities(state)) table->keys = db->entities->table;
    table->ops = ops;
    table->owner = state;
    table->head.lends = true;
    table->former_names = desc->former_names;
    TLI_TRY(tli_keep_name(db, &table->former_names));
    if (db->catalog.unlisted.capacity) TLI_TRY(tli_catalog_room(db));
    state->scratch = tli_db_alloc(db, tli_scratch_bytes(table));
    if (!state->scratch) return TL_ERR_NOMEM;
    if (state->kind == TL_RESOURCE_TABLE) {
        TLI_TRY(tli_table_resize(table, 1));
        TLI_CANNOT_FAIL(tli_table_push(table, tl_id_nil(), table->defaults));
        tli_row_retain(table, table->defaults);
    }
    // The first table is the catalog, which lists itself.
    tl_table *catalog = db->catalog.table_state ? db->catalog.table_state->table : table;
    const tl_table_info info = tli_info_for(state);
    return tli_table_push(catalog, state->id, &info);
}

tli_table_state *tli_state_new(tl_db *db, const tl_table_desc *desc, tl_table_kind kind,
                               const tli_table_ops *ops) {
    const tl_id id = tli_id_of_name(desc->name);
    const tli_table_state *catalog = db->catalog.table_state;
    if (catalog && tli_table_stored(catalog->table, id)) {
        tli_set_error(TL_ERR_EXISTS, "the database already has a table '%s'", desc->name);
        return NULL;
    }
    tli_table_state *state = tli_db_alloc(db, sizeof *state);
    if (!state) return NULL;
    if (catalog) db->catalog.tables_added++;
    state->db = db;
    state->id = id;
    state->kind = kind;
    state->number = db->catalog.tables_added;
    state->addend = tl_id_from_data(id, &state->number, sizeof state->number);
    state->transient = desc->transient || kind == TL_EVENT_TABLE;
    if (!state->transient) tli_log_gap(db);
    db->catalog.version++;
    if (make_table(state, desc, ops) != TL_OK) {
        free_state(state);
        return NULL;
    }
    return state;
}

tli_table_state *tli_state_new_prefixed(tl_db *db, const char *prefix, const tl_table_desc *desc,
                                        tl_table_kind kind, const tli_table_ops *ops) {
    const size_t size = strlen(prefix) + strlen(desc->name) + 1;
    char *name = tli_db_alloc(db, size);
    if (!name) return NULL;
    (void)snprintf(name, size, "%s%s", prefix, desc->name);
    tl_table_desc named = *desc;
    named.name = name;
    tli_table_state *state = tli_state_new(db, &named, kind, ops);
    tli_db_free(db, name, size);
    return state;
}

const uint64_t *tl_db_catalog_version(const tl_db *db) {
    if (!db) {
        (void)TLI_FAIL_NULL("db");
        return NULL;
    }
    return &db->catalog.version;
}

static const tl_field stand_in_fields[TLI_STAND_IN_FIELDS] = {{.name = "table", .type = TL_TEXT},
                                                              {.name = "key", .type = TL_TEXT}};

static bool holds_stand_ins(const tli_table_state *state) {
    const tli_schema *schema = state->table->schema;
    if (state->kind != TL_RECORD_TABLE || state->transient || state->unlisted ||
        strcmp(tli_name(state), TLI_STAND_INS) != 0)
        return false;
    if (!schema || schema->row.count != TLI_STAND_IN_FIELDS) return false;
    for (size_t i = 0; i < TLI_STAND_IN_FIELDS; i++) {
        const tli_shape *member = &schema->row.inner[i];
        if (member->type != TL_TEXT || strcmp(member->field->name, stand_in_fields[i].name) != 0)
            return false;
    }
    return true;
}

// For a table that has been dropped, that is how each write comes to be refused.
static bool is_always_logged(const tli_table_state *state) {
    if (state->unlisted || (state->link && state->link->edges->holder)) return true;
    return tli_owns(state->table) || state->write.has_write_follower || state->indexes || state->order;
}

void tli_state_reconfigure(tli_table_state *state) {
    tl_db *db = state->db;
    if (db->catalog.stand_ins == state) db->catalog.stand_ins = NULL;
    if (holds_stand_ins(state)) db->catalog.stand_ins = state;
    tli_followers_clear(state);
    if (state->unknown_fields) tli_followers_add(state, &tli_unknown_fields_follower);
    if (tli_ref_count(state->table))
        tli_followers_add(state, state->refs.count ? &tli_refs_follower : &tli_resource_refs_follower);
    if (tli_ref_count(state->table) > tli_fixed_link_count(state)) db->catalog.has_nested_refs = true;
    if (state->kind == TL_RESOURCE_TABLE) tli_resources_relist(db);
    tli_interest_set_always(&state->interest, is_always_logged(state));
    tli_info_update(state);
    db->catalog.version++;
    if (!state->transient) tli_log_gap(db);
}

static bool has_unlisted_after(const tl_db *db, uint32_t number) {
    for (size_t i = 0; i < db->catalog.unlisted.count; i++)
        if (db->catalog.unlisted.data[i]->number > number) return true;
    return false;
}

// Only the newest link can be freed. So if a schema edit has added something since, they are just unlisted.
void tli_drop_tables_after(tl_db *db, uint32_t number) {
    const bool may_free = !has_unlisted_after(db, number);
    for (;;) {
        tli_table_state *last = tli_state_at(db, tli_catalog_count(db) - 1);
        if (last->number <= number) return;
        if (!may_free) {
            tli_unlist(last);
            continue;
        }
        if (last->link) tli_link_drop_last(db);
        if (tli_holds_entities(last)) tli_archetypes_drop_with(last);
        tli_state_free(last);
    }
}

// Gives a new table the links of its references, and the index on its natural key.
static tl_status add_refs_and_key(tli_table_state *state) {
    const tli_schema *schema = state->table->schema;
    if (!schema) return TL_OK;
    TLI_TRY(tli_refs_allowed(state, state->table));
    const size_t link_count = tli_link_count_for(state, state->table);
    TLI_TRY(TLI_ROOM(&state->db->allocator, state->refs, link_count));
    for (size_t i = 0; i < link_count; i++) {
        tl_link *link;
        TLI_TRY(tli_ref_link(state, &schema->refs[i], &link));
        tli_ref_attach(link, state, &schema->refs[i]);
        TLI_PUSH(state->refs, link);
    }
    tli_state_reconfigure(state);
    tl_index model;
    TLI_TRY(tli_natural_key(state, state->table, &model));
    if (!model.count) return TL_OK;
    tl_index *key;
    return tli_index_add_like(&model, &key);
}

tli_table_state *tli_add_table(tl_db *db, const tl_table_desc *desc, tl_table_kind kind,
                               tli_table_state *unknown_fields_of) {
    TLI_ASSERT(kind <= TL_EVENT_TABLE);
    tli_table_state *state = tli_state_new(db, desc, kind, &row_ops);
    if (!state) return NULL;
    state->unknown_fields_of = unknown_fields_of;
    if (add_refs_and_key(state) != TL_OK || (desc->ordered && tli_add_row_order(state) != TL_OK)) {
        tli_drop_tables_after(db, state->number - 1);
        return NULL;
    }
    if (strcmp(desc->name, TL_DISABLED_TABLE) == 0) tli_set_disabled_table(db, state);
    return state;
}

/* ---- The public calls ---- */

tl_status tli_check_table_desc(const tl_db *db, const tl_table_desc *desc) {
    if (!db || !desc) return TLI_FAIL(TL_ERR_ARG, "cannot add a table: %s is NULL", db ? "desc" : "db");
    if (!desc->name || !*desc->name) return TLI_FAIL(TL_ERR_ARG, "a table in a database needs a name");
    if (tli_is_reserved_table_name(desc->name))
        return TLI_FAIL(TL_ERR_ARG, "table '%s': names that start with $ are the library's own", desc->name);
    if (desc->hooks.drop || desc->hooks.copy)
        return TLI_FAIL(TL_ERR_ARG, "table '%s': hooks are for standalone tables only", desc->name);
    return TL_OK;
}

const char *tli_kind_name(tl_table_kind kind) {
    static const char *const names[] = {"a record table", "an attribute", "a resource", "an event table"};
    return kind <= TL_EVENT_TABLE ? names[kind] : "the library's own";
}

// Makes a table that a load or copy has added what it would be if the program had declared it first.
static tl_status declare_loaded_table(tli_table_state *state, const tl_table_desc *desc, tl_table_kind kind) {
    if (kind != state->kind || desc->transient)
        return TLI_FAIL(TL_ERR_CONFLICT, "table '%s' was loaded as %s that is saved, so it cannot be %s",
                        desc->name, tli_kind_name(state->kind),
                        desc->transient ? "transient" : tli_kind_name(kind));
    const tl_status status = tli_set_fields_and_order(state->table, desc);
    if (state->undeclared) return status; // the fields were refused
    tli_node *node = state->indexes;
    while (node) {
        tl_index *index = (tl_index *)node;
        node = node->next;
        if (index->undeclared) tl_index_free(index);
    }
    return TL_OK;
}

// The table may have been loaded under an earlier or a later name.
static tl_status declare_under_name(tli_table_state *state, const tl_table_desc *desc, tl_table_kind kind) {
    tli_naming naming;
    TLI_TRY(tli_naming_for_program(state, (tli_label){desc->name, NULL, desc->former_names}, &naming));
    tli_swap_namings(&naming, 1);
    const tl_status status = declare_loaded_table(state, desc, kind);
    if (status != TL_OK) tli_swap_namings(&naming, 1);
    return status;
}

static tl_table *declare_table(tl_db *db, const tl_table_desc *desc, tl_table_kind kind) {
    if (tli_check_table_desc(db, desc) != TL_OK) return NULL;
    if (desc->ordered && tli_check_may_be_ordered(desc->name, kind) != TL_OK) return NULL;
    if (strcmp(desc->name, TL_DISABLED_TABLE) == 0) return tli_declare_disabled_table(db, desc, kind);
    tli_table_state *loaded = tli_table_known_as(db, (tli_label){desc->name, NULL, desc->former_names});
    if (loaded && loaded->undeclared)
        return declare_under_name(loaded, desc, kind) == TL_OK ? loaded->table : NULL;
    tli_table_state *state = tli_add_table(db, desc, kind, NULL);
    if (!state) return NULL;
    state->declared_ordered = desc->ordered;
    state->fixed = tli_fixes_layout(desc);
    tli_info_update(state);
    return state->table;
}

tl_table *tl_db_add_table(tl_db *db, const tl_table_desc *desc) {
    return declare_table(db, desc, TL_RECORD_TABLE);
}

tl_table *tl_db_add_attribute(tl_db *db, const tl_table_desc *desc) {
    return declare_table(db, desc, TL_ATTRIBUTE_TABLE);
}

tl_table *tl_db_add_resource(tl_db *db, const tl_table_desc *desc) {
    return declare_table(db, desc, TL_RESOURCE_TABLE);
}

tl_table *tl_db_add_events(tl_db *db, const tl_table_desc *desc) {
    return declare_table(db, desc, TL_EVENT_TABLE);
}

tl_table *tl_db_find_table(const tl_db *db, const char *name) {
    if (!db || !name) {
        (void)TLI_FAIL_NULL(db ? "name" : "db");
        return NULL;
    }
    const tli_table_state *state = tli_table_known_as(db, (tli_label){.name = name});
    if (!state) {
        tli_set_error(TL_ERR_NOT_FOUND, "the database has no table '%s'", name);
        return NULL;
    }
    return state->table;
}

tl_status tli_add_stand_ins(tl_db *db) {
    if (tl_table_has(db->catalog.table_state->table, tli_id_of_name(TLI_STAND_INS)))
        return TLI_FAIL(TL_ERR_CONFLICT,
                        "some references lead to entities that are not here, and the table '" TLI_STAND_INS
                        "' that is to stand in for those is used for something else");
    const tl_table_desc desc = {.name = TLI_STAND_INS, TL_FIELDS(stand_in_fields)};
    tli_table_state *state = tli_add_table(db, &desc, TL_RECORD_TABLE, NULL);
    if (!state) return tl_last_status();
    TLI_ASSERT(db->catalog.stand_ins == state);
    state->undeclared = true;
    tl_index model = {.table_state = state, .undeclared = true, .count = 1};
    model.parts[0].offset = state->table->schema->row.inner[TLI_STAND_IN_KEY].offset;
    tl_index *index;
    return tli_index_add_like(&model, &index);
}
