// Adding and finding the tables of a database.
#include <stdio.h>

#include "db/archetype.h"
#include "db/index.h"
#include "db/log.h"
#include "db/refs.h"
#include "db/rows.h"
#include "db/tiles.h"

tl_status tli_refuse_system(const tl_table *table) {
    return TLI_FAIL(TL_ERR_ARG, "table '%s' is the library's own, and is written only through its own calls",
                    table->name);
}

const tli_table_ops tli_system_ops = {.refuse = tli_refuse_system};

void tli_store_drop_caches(tli_store *store) {
    tli_loans_free(store);
    tl_table_free(store->queued);
    store->queued = NULL;
    TLI_RELEASE(&store->db->allocator, store->moved);
    tli_note_all_moved(store);
}

static void free_unlisted(tli_store *store) {
    tl_db *db = store->db;
    tli_store_drop_caches(store);
    if (store->tiles) store->tiles->free(store);
    while (store->indexes)
        tli_index_discard((tl_index *)store->indexes);
    if (store->table) {
        tli_db_free(db, store->scratch, tli_scratch_bytes(store->table));
        store->table->ops = NULL;
    }
    TLI_RELEASE(&db->allocator, store->refs);
    TLI_RELEASE(&db->allocator, store->cohorts);
    TLI_RELEASE(&db->allocator, store->blocks);
    tl_table_free(store->table);
    tli_db_free(db, store, sizeof *store);
}

void tli_store_free(tli_store *store) {
    tli_table_delete(store->db->catalog->table, store->id);
    store->db->catalog_version++;
    if (store->db->stand_ins == store) store->db->stand_ins = NULL;
    free_unlisted(store);
}

static tl_status fill_store(tli_store *store, const tl_table_desc *desc, const tli_table_ops *ops) {
    tl_db *db = store->db;
    tl_table_desc own = *desc;
    own.allocator = db->allocator;
    tl_table *table = store->table = tl_table_new(&own);
    if (!table) return tl_last_status();
    table->index.key = db->key;
    table->ops = ops;
    table->owner = store;
    table->head.lends = true;
    if (!(store->scratch = tli_db_alloc(db, tli_scratch_bytes(table)))) return TL_ERR_NOMEM;
    if (store->kind == TL_RESOURCE_TABLE) {
        TLI_TRY(tli_table_resize(table, 1));
        TLI_TRY(tli_table_push(table, tl_id_nil(), table->defaults));
        tli_row_retain(table, table->defaults);
    }
    const tl_table_info info = {table, NULL, store->kind, store->transient, NULL};
    return tli_table_push(db->catalog ? db->catalog->table : table, store->id, &info);
}

tli_store *tli_store_new(tl_db *db, const tl_table_desc *desc, tl_table_kind kind, const tli_table_ops *ops) {
    const tl_id id = tli_id_of_name(desc->name);
    if (db->catalog && tli_table_stored(db->catalog->table, id)) {
        tli_set_error(TL_ERR_EXISTS, "the database already has a table '%s'", desc->name);
        return NULL;
    }
    tli_store *store = tli_db_alloc(db, sizeof *store);
    if (!store) return NULL;
    *store = (tli_store){.db = db,
                         .id = id,
                         .kind = kind,
                         .number = db->catalog ? ++db->tables_added : 0,
                         .transient = desc->transient || kind == TL_EVENT_TABLE};
    if (!store->transient) tli_outdate_journal(db);
    db->catalog_version++;
    if (fill_store(store, desc, ops) == TL_OK) return store;
    free_unlisted(store);
    return NULL;
}

tli_store *tli_store_new_prefixed(tl_db *db, const char *prefix, const tl_table_desc *desc,
                                  tl_table_kind kind, const tli_table_ops *ops) {
    const size_t size = strlen(prefix) + strlen(desc->name) + 1;
    char *name = tli_db_alloc(db, size);
    if (!name) return NULL;
    (void)snprintf(name, size, "%s%s", prefix, desc->name);
    tl_table_desc named = *desc;
    named.name = name;
    tli_store *store = tli_store_new(db, &named, kind, ops);
    tli_db_free(db, name, size);
    return store;
}

tli_store *tli_store_in(const tl_db *db, const tl_table *table, const char *what) {
    if (table && table->owner && tli_store_of(table)->db == db) return tli_store_of(table);
    if (!table) return tli_set_error(TL_ERR_ARG, "%s: table is NULL", what), NULL;
    tli_set_error(TL_ERR_ARG, "%s: table '%s' is not in this database", what, tli_table_label(table));
    return NULL;
}

const uint64_t *tl_db_catalog_version(const tl_db *db) {
    return db ? &db->catalog_version : ((void)TLI_FAIL_NULL("db"), NULL);
}

void tli_store_review(tli_store *store) {
    if (store->db->stand_ins == store) store->db->stand_ins = NULL;
    if (tli_holds_stand_ins(store)) store->db->stand_ins = store;
    store->db->catalog_version++;
    tli_interest_force(&store->any, tli_owns(store->table) || store->refs.count || store->indexes);
    if (!store->transient) tli_outdate_journal(store->db);
}

void tli_drop_stores_after(tl_db *db, uint32_t number) {
    for (tli_store *store; (store = tli_store_at(db, db->catalog->table->head.count - 1))->number > number;) {
        if (store->link) tli_link_drop_last(db);
        if (tli_holds_entities(store)) tli_archetypes_drop_with(store);
        tli_store_free(store);
    }
}

static tl_status equip(tli_store *store) {
    const tli_schema *schema = store->table->schema;
    if (!schema) return TL_OK;
    TLI_TRY(tli_refs_allowed(store, store->table));
    TLI_TRY(TLI_ROOM(&store->db->allocator, store->refs, schema->ref_count));
    for (size_t i = 0; i < schema->ref_count; i++) {
        TLI_TRY(tli_ref_link(store, &schema->refs[i], &store->refs.data[i]));
        tli_ref_attach(store->refs.data[store->refs.count++], store, &schema->refs[i]);
    }
    tli_store_review(store);
    tl_index model, *key;
    TLI_TRY(tli_natural_key(store, store->table, &model));
    return model.count ? tli_index_add_like(&model, &key) : TL_OK;
}

tli_store *tli_store_add(tl_db *db, const tl_table_desc *desc, tl_table_kind kind, tli_store *supplements) {
    tli_store *store = tli_store_new(db, desc, kind, &tli_row_ops);
    if (!store) return NULL;
    store->supplements = supplements;
    if (equip(store) == TL_OK) return store;
    tli_drop_stores_after(db, store->number - 1);
    return NULL;
}

static tl_status check_desc(const tl_db *db, const tl_table_desc *desc) {
    if (!db || !desc) return TLI_FAIL(TL_ERR_ARG, "cannot add a table: %s is NULL", db ? "desc" : "db");
    if (!desc->name || !*desc->name) return TLI_FAIL(TL_ERR_ARG, "a table in a database needs a name");
    if (*desc->name == '$')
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
static tl_status declare_adopted(tli_store *store, const tl_table_desc *desc, tl_table_kind kind) {
    if (kind != store->kind || desc->transient)
        return TLI_FAIL(TL_ERR_CONFLICT, "table '%s' was loaded as %s that is saved, so it cannot be %s",
                        desc->name, tli_kind_name(store->kind),
                        desc->transient ? "transient" : tli_kind_name(kind));
    const tl_status status = tli_set_fields(store->table, desc);
    if (store->adopted) return status;
    for (tli_node *node = store->indexes, *next; node; node = next) {
        next = node->next;
        if (((tl_index *)node)->adopted) tl_index_free((tl_index *)node);
    }
    return TL_OK;
}

static tl_table *add(tl_db *db, const tl_table_desc *desc, tl_table_kind kind) {
    if (check_desc(db, desc) != TL_OK) return NULL;
    const tl_table_info *known = tl_table_get(db->catalog->table, tli_id_of_name(desc->name));
    tli_store *store = known ? tli_store_of(known->table) : NULL;
    if (store && store->adopted) return declare_adopted(store, desc, kind) == TL_OK ? store->table : NULL;
    store = tli_store_add(db, desc, kind, NULL);
    return store ? store->table : NULL;
}

tl_table *tl_db_add_table(tl_db *db, const tl_table_desc *desc) {
    return add(db, desc, TL_RECORD_TABLE);
}

tl_table *tl_db_add_attribute(tl_db *db, const tl_table_desc *desc) {
    return add(db, desc, TL_ATTRIBUTE_TABLE);
}

tl_table *tl_db_add_resource(tl_db *db, const tl_table_desc *desc) {
    return add(db, desc, TL_RESOURCE_TABLE);
}

tl_table *tl_db_add_events(tl_db *db, const tl_table_desc *desc) {
    return add(db, desc, TL_EVENT_TABLE);
}

tl_table *tl_db_find_table(const tl_db *db, const char *name) {
    if (!db || !name) return (void)TLI_FAIL_NULL(db ? "name" : "db"), NULL;
    const tl_table_info *info = tl_table_get(db->catalog->table, tli_id_of_name(name));
    if (!info) return tli_set_error(TL_ERR_NOT_FOUND, "the database has no table '%s'", name), NULL;
    return info->table;
}
