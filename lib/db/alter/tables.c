// Creating, renaming and dropping tables and links. Layers share the edits themselves.
#include "db/alter/alter.h"

/* ---- The edits. The links of a table's references go along with it. ---- */

static tl_status gather_namings(tli_open_edit *edit, bool unlisted) {
    tli_table_state *state = edit->table_state;
    edit->namings = tli_arena_array(&edit->arena, 1 + state->refs.count, sizeof *edit->namings);
    if (!edit->namings) return TL_ERR_NOMEM;
    edit->naming_count = 1 + state->refs.count;
    for (size_t i = 0; i < edit->naming_count; i++) {
        edit->namings[i] = tli_naming_of(i ? state->refs.data[i - 1]->edges->table_state : state);
        edit->namings[i].unlisted = unlisted;
    }
    return TL_OK;
}

static tl_status prepare_listing(tli_open_edit *edit, const void *ctx) {
    (void)ctx;
    return gather_namings(edit, !edit->table_state->unlisted);
}

tl_status tli_alter_list(tli_table_state *state) {
    TLI_ASSERT(state->unlisted);
    return tli_make_edit(state, prepare_listing, NULL);
}

// A resource and a layer count as empty when they hold only their defaults.
static bool has_content(const tli_table_state *state) {
    const tl_table *table = state->table;
    if (state->kind != TL_RESOURCE_TABLE && !state->layer) return table->head.count != 0;
    for (size_t row = 0; row < table->head.count; row++)
        if (!tli_rows_equal(table, tli_table_row(table, row), table->defaults)) return true;
    return false;
}

tl_status tli_alter_unlist(tli_table_state *state) {
    TLI_ASSERT(!state->unlisted);
    if (has_content(state))
        return TLI_FAIL(TL_ERR_CONFLICT, "%s '%s' is not empty", tli_noun_for(state),
                        tli_label_of(state).name);
    return tli_make_edit(state, prepare_listing, NULL);
}

tl_status tli_alter_adopt(tli_table_state *state) {
    const tl_status status = tli_catalog_room(state->db);
    if (status != TL_OK) {
        tli_drop_tables_after(state->db, state->number - 1);
        return status;
    }
    state->undeclared = true;
    tli_unlist(state);
    for (size_t i = 0; i < state->refs.count; i++)
        tli_unlist(state->refs.data[i]->edges->table_state);
    return tli_alter_list(state);
}

static tl_status prepare_label(tli_open_edit *edit, const void *ctx) {
    const tli_label *label = ctx;
    TLI_TRY(gather_namings(edit, false));
    TLI_TRY(tli_naming_new(edit->table_state, *label, &edit->namings[0]));
    for (tli_naming *naming = edit->namings + 1; naming < edit->namings + edit->naming_count; naming++) {
        tli_label of_link = naming->label;
        of_link.name =
            tli_arena_join(&edit->arena, label->name, ".", naming->table_state->link->edges->ref->path);
        if (!of_link.name) return TL_ERR_NOMEM;
        TLI_TRY(tli_naming_new(naming->table_state, of_link, naming));
    }
    return TL_OK;
}

tl_status tli_alter_label(tli_table_state *state, tli_label label) {
    if (tli_labels_equal(label, tli_label_of(state))) return TL_OK;
    return tli_make_edit(state, prepare_label, &label);
}

/* ---- Creating ---- */

typedef struct creation {
    tl_table_kind kind;
    const void *desc;
    tli_table_state *made;
} creation;

static tl_status create_table(tl_db *db, void *ctx) {
    creation *own = ctx;
    own->made = tli_add_table(db, own->desc, own->kind, NULL);
    return own->made ? tli_alter_adopt(own->made) : tl_last_status();
}

static tl_status check_creation(const tl_db *db, tl_table_kind kind, const tl_table_desc *desc) {
    TLI_TRY(tli_check_table_desc(db, desc));
    if (*desc->name == '$')
        return TLI_FAIL(TL_ERR_ARG, "table '%s': names that start with $ are the library's own", desc->name);
    if ((unsigned)kind > TL_RESOURCE_TABLE || desc->transient)
        return TLI_FAIL(TL_ERR_ARG,
                        "table '%s': a schema edit can only add a record table, an attribute or a "
                        "resource that is saved",
                        desc->name);
    if (desc->size)
        return TLI_FAIL(TL_ERR_ARG, "table '%s': a schema edit lays rows out itself, so size must be 0",
                        desc->name);
    return desc->ordered ? tli_check_may_be_ordered(desc->name, kind) : TL_OK;
}

tl_table *tl_db_create_table(tl_db *db, tl_table_kind kind, const tl_table_desc *desc) {
    if (check_creation(db, kind, desc) != TL_OK) return NULL;
    creation own = {kind, desc, NULL};
    return tli_took_effect(tli_alter(db, create_table, &own)) ? own.made->table : NULL;
}

static tl_status create_link(tl_db *db, void *ctx) {
    creation *own = ctx;
    const tl_link *link = tli_link_new(db, own->desc);
    if (!link) return tl_last_status();
    own->made = link->edges->table_state;
    return tli_alter_adopt(own->made);
}

static tl_status check_link_creation(const tl_db *db, const tl_link_desc *desc) {
    if (!db || !desc) return TLI_FAIL_NULL(db ? "desc" : "db");
    if (desc->transient) return TLI_FAIL(TL_ERR_ARG, "a schema edit can only add a link that is saved");
    TLI_TRY(tli_check_public_link_name(desc->name));
    return tli_check_public_link_name(desc->inverse_name);
}

tl_link *tl_db_create_link(tl_db *db, const tl_link_desc *desc) {
    if (check_link_creation(db, desc) != TL_OK) return NULL;
    creation own = {TL_LINK_TABLE, desc, NULL};
    return tli_took_effect(tli_alter(db, create_link, &own)) ? own.made->link : NULL;
}

/* ---- Renaming ---- */

typedef struct renaming {
    tli_table_state *table_state;
    tli_label label;
} renaming;

static tl_status rename_in_stand_ins(tl_db *db, const char *old_name, const char *name) {
    if (!db->catalog.stand_ins) return TL_OK;
    tl_table *table = db->catalog.stand_ins->table;
    const tli_shape *member = &table->schema->row.inner[TLI_STAND_IN_TABLE];
    for (size_t row = 0; row < table->head.count; row++) {
        if (!tli_same_text(tli_text_at(tli_table_row(table, row) + member->offset), old_name)) continue;
        TLI_TRY(tl_table_set_text(table, table->head.ids[row], member->field->name, name));
    }
    return TL_OK;
}

static tl_status rename_with_followers(tl_db *db, void *ctx) {
    const renaming *own = ctx;
    tli_table_state *state = own->table_state;
    const char *old_name = tli_name(state); // names last as long as the database does
    TLI_TRY(tli_alter_label(state, own->label));
    if (!tli_holds_entities(state)) return TL_OK;
    TLI_TRY(tli_retarget(db, old_name, tli_name(state)));
    return rename_in_stand_ins(db, old_name, tli_name(state));
}

tl_status tli_alter_name(tli_table_state *state, bool inverse, const char *name) {
    if (!name) return TLI_FAIL_NULL("name");
    if (!*name && !inverse) return TLI_FAIL(TL_ERR_ARG, "a %s needs a name", tli_noun_for(state));
    if (*name == '$' && !state->layer)
        return TLI_FAIL(TL_ERR_ARG, "%s '%s': names that start with $ are the library's own",
                        tli_noun_for(state), name);
    renaming own = {state, tli_label_of(state)};
    const char **changed = inverse ? &own.label.inverse_name : &own.label.name;
    if (strcmp(*changed, name) == 0) return TL_OK;
    tli_arena arena = {.allocator = state->db->allocator};
    tl_status status = TL_OK;
    if (!inverse) status = tli_former_names_edit(&own.label.former_names, name, own.label.name, &arena);
    *changed = name;
    if (status == TL_OK) status = tli_alter(state->db, rename_with_followers, &own);
    tli_arena_free(&arena);
    return status;
}

tl_status tl_table_rename(tl_table *table, const char *name) {
    tli_table_state *state = tli_editable_table(table);
    return state ? tli_alter_name(state, false, name) : tl_last_status();
}

tl_status tl_link_rename(tl_link *link, const char *name) {
    if (!link) return TLI_FAIL_NULL("link");
    TLI_TRY(tli_check_editable(link->edges->table_state));
    return tli_alter_name(link->edges->table_state, link->backward, name);
}

/* ---- Dropping ---- */

static tl_status drop_table(tl_db *db, void *ctx) {
    tli_table_state *state = ctx;
    tl_table *table = state->table;
    TLI_TRY(tli_end_pointers(db));
    TLI_TRY(tli_check_no_dependants(state));
    if (state->kind == TL_RESOURCE_TABLE) {
        TLI_TRY(tl_table_set(table, tl_id_nil(), NULL));
    } else {
        TLI_TRY(tl_table_clear(table));
    }
    return tli_alter_unlist(state);
}

tl_status tl_table_drop(tl_table *table) {
    tli_table_state *state = tli_editable_table(table);
    return state ? tli_alter(state->db, drop_table, state) : tl_last_status();
}

static tl_status drop_link(tl_db *db, void *ctx) {
    (void)db;
    tli_edges *edges = ctx;
    TLI_TRY(tli_link_empty(edges->sides));
    return tli_alter_unlist(edges->table_state);
}

tl_status tl_link_drop(tl_link *link) {
    if (!link) return TLI_FAIL_NULL("link");
    TLI_TRY(tli_check_editable(link->edges->table_state));
    return tli_alter(link->edges->db, drop_link, link->edges);
}
