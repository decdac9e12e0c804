// The names of tables, links and layers, and their rows in the catalog.
//
// What is dropped is only *unlisted*: it leaves the catalog and gives up its names, but stays in memory. So
// the program's handles and the history's records stay good, and an undo lists it again.
#include "db/catalog/catalog.h"

/* ---- Finding by present and former names ---- */

tli_label tli_label_of(const tli_table_state *state) {
    tli_label label = {.name = tli_name(state), .former_names = state->table->former_names};
    if (state->layer) label.name = state->layer->desc->name;
    if (state->link) {
        label.name = state->link->name;
        label.inverse_name = tli_inverse(state->link)->name;
    }
    return label;
}

bool tli_labels_are_related(tli_label a, tli_label b) {
    return tli_is_among(a.former_names, b.name) || tli_is_among(b.former_names, a.name);
}

static tli_table_state *table_with_id(const tl_db *db, tl_id id) {
    const tl_table_info *info = tli_table_stored(db->catalog.table_state->table, id);
    return info ? tli_state_of(info->table) : NULL;
}

static bool is_named_by_users(const tli_table_state *state) {
    return state->kind <= TL_EVENT_TABLE && *tli_name(state) != '$';
}

tli_table_state *tli_table_known_as(const tl_db *db, tli_label label) {
    tli_table_state *found = table_with_id(db, tli_id_of_name(label.name));
    const bool may_be_related = label.former_names || db->catalog.known_names;
    for (size_t number = 0; may_be_related && !found && number < tli_catalog_count(db); number++) {
        tli_table_state *state = tli_state_at(db, number);
        if (is_named_by_users(state) && tli_labels_are_related(label, tli_label_of(state))) found = state;
    }
    return found;
}

tl_link *tli_link_known_as(const tl_db *db, tli_label label) {
    tl_link *found = tli_link_named(db, label.name);
    const bool may_be_related = label.former_names || db->catalog.known_names;
    for (size_t side = 0; may_be_related && !found && side < db->links.sides.count; side += 2) {
        tl_link *link = db->links.sides.data[side];
        const tli_table_state *state = link->edges->table_state;
        if (!state->unlisted && tli_labels_are_related(label, tli_label_of(state))) found = link;
    }
    return found;
}

static bool is_same_sort(const tli_table_state *a, const tli_table_state *b) {
    if (a->layer && b->layer) return strcmp(a->layer->grid_name, b->layer->grid_name) == 0;
    return a->link ? b->link != NULL : is_named_by_users(a) && is_named_by_users(b);
}

tli_table_state *tli_table_like(const tl_db *db, const tli_table_state *other) {
    tli_table_state *found = table_with_id(db, other->id);
    const bool may_be_related = other->table->former_names || db->catalog.known_names;
    for (size_t number = 0; may_be_related && !found && number < tli_catalog_count(db); number++) {
        tli_table_state *state = tli_state_at(db, number);
        if (!is_same_sort(state, other) || table_with_id(other->db, state->id)) continue;
        if (tli_labels_are_related(tli_label_of(state), tli_label_of(other))) found = state;
    }
    return found;
}

/* ---- Texts ---- */

tl_status tli_keep_name(tl_db *db, const char **name) {
    if (!*name) return TL_OK;
    TLI_TRY(tli_ensure_table(db, &db->catalog.known_names, "$names", sizeof *name));
    const tl_id id = tli_id_of_name(*name);
    const char *const *known = tli_table_stored(db->catalog.known_names, id);
    const char *kept = known ? *known : tli_arena_text(&db->catalog.names, *name, strlen(*name));
    if (!kept) return TL_ERR_NOMEM;
    if (!known) TLI_TRY(tli_table_push(db->catalog.known_names, id, (const void *)&kept));
    *name = kept;
    return TL_OK;
}

tl_status tli_inherit_names(tl_db *db, tli_label *heir, tli_label other) {
    if (!other.former_names && strcmp(heir->name, other.name) == 0) return TL_OK;
    tli_arena arena = {.allocator = db->allocator};
    const char *names = tli_arena_join(&arena, heir->former_names ? heir->former_names : "", ",",
                                       other.former_names ? other.former_names : "");
    const char *newest = strcmp(heir->name, other.name) == 0 ? NULL : other.name;
    tl_status status = names ? tli_former_names_edit(&names, heir->name, newest, &arena) : TL_ERR_NOMEM;
    if (status == TL_OK) status = tli_keep_name(db, &names);
    if (status == TL_OK) heir->former_names = names;
    tli_arena_free(&arena);
    return status;
}

void tli_set_former_names(tli_table_state *state, const char *former_names) {
    state->table->former_names = former_names;
    if (state->layer) state->layer->desc->former_names = former_names;
    if (state->link) state->link->edges->desc.former_names = former_names;
}

void tli_names_free(tl_db *db) {
    tli_discard_table(&db->catalog.known_names);
    tli_arena_free(&db->catalog.names);
}

/* ---- Rows of the catalog, which are in the order of their tables' numbers ---- */

tl_table_info tli_info_for(const tli_table_state *state) {
    const tli_table_state *holder = state->link ? state->link->edges->holder : NULL;
    return (tl_table_info){.table = state->table,
                           .link = state->link,
                           .kind = state->kind,
                           .transient = state->transient,
                           .fixed = state->fixed,
                           .holder = holder ? holder->table : NULL};
}

void tli_info_update(const tli_table_state *state) {
    if (state->unlisted) return;
    tl_table_info *info = tli_table_stored(state->db->catalog.table_state->table, state->id);
    TLI_ASSUME(info);
    *info = tli_info_for(state);
}

tl_status tli_catalog_room(tl_db *db) {
    const size_t more = db->catalog.unlisted.count + 1;
    TLI_TRY(tli_table_grow(db->catalog.table_state->table, more, NULL));
    TLI_TRY(tli_table_grow(db->catalog.links, 2 * more + 2, NULL));
    return TLI_ROOM(&db->allocator, db->catalog.unlisted, tli_catalog_count(db) + 1);
}

static void remove_from_catalog(const tli_table_state *state) {
    tl_db *db = state->db;
    tl_table *catalog = db->catalog.table_state->table;
    for (size_t row = tli_row_at(tli_table_locate(catalog, state->id)); row + 1 < catalog->head.count; row++)
        tli_table_swap(catalog, row, row + 1);
    tli_table_delete(catalog, state->id);
    for (int side = 0; state->link && side < 2; side++) {
        const tl_link *link = &state->link->edges->sides[side];
        if (tli_link_named(db, link->name) == link)
            tli_table_delete(db->catalog.links, tli_id_of_name(link->name));
    }
}

void tli_unlist(tli_table_state *state) {
    if (state->unlisted) return;
    remove_from_catalog(state);
    state->unlisted = true;
    TLI_PUSH(state->db->catalog.unlisted, state);
    tli_state_reconfigure(state);
}

// The program may have added it in a transaction that is being rolled back, after that had freed the name.
static void evict(tli_table_state *state) {
    if (state->link && state->link->edges->holder) state = state->link->edges->holder;
    tli_unlist(state);
    for (size_t i = 0; i < state->refs.count; i++)
        tli_unlist(state->refs.data[i]->edges->table_state);
}

static void claim_names_of(const tli_table_state *state) {
    tl_db *db = state->db;
    tli_table_state *rival = table_with_id(db, state->id);
    if (rival) evict(rival);
    for (int side = 0; state->link && side < 2; side++) {
        const tl_link *link = &state->link->edges->sides[side];
        if (!*link->name) continue;
        const tl_link *rival_link = tli_link_named(db, link->name);
        if (rival_link) evict(rival_link->edges->table_state);
        TLI_CANNOT_FAIL(tl_table_set(db->catalog.links, tli_id_of_name(link->name), (const void *)&link));
    }
}

static void list_again(tli_table_state *state) {
    tl_db *db = state->db;
    tl_table *catalog = db->catalog.table_state->table;
    claim_names_of(state);
    size_t place = db->catalog.unlisted.count - 1;
    while (db->catalog.unlisted.data[place] != state)
        place--;
    db->catalog.unlisted.count--;
    db->catalog.unlisted.data[place] = db->catalog.unlisted.data[db->catalog.unlisted.count];
    state->unlisted = false;

    const tl_table_info info = tli_info_for(state);
    TLI_CANNOT_FAIL(tli_table_push(catalog, state->id, &info));
    for (size_t row = catalog->head.count - 1; tli_state_at(db, row - 1)->number > state->number; row--)
        tli_table_swap(catalog, row - 1, row);
    tli_state_reconfigure(state);
}

void tli_unlisted_free(tl_db *db) {
    while (db->catalog.unlisted.count) {
        db->catalog.unlisted.count--;
        tli_state_free(db->catalog.unlisted.data[db->catalog.unlisted.count]);
    }
    TLI_RELEASE(&db->allocator, db->catalog.unlisted);
}

/* ---- Namings ---- */

tli_naming tli_naming_of(tli_table_state *state) {
    return (tli_naming){state, state->unlisted, tli_name(state), tli_label_of(state), false};
}

// NULL on failure.
static const char *table_name_for(const tli_table_state *state, const char *name, tli_arena *arena) {
    if (state->link) return tli_arena_join(arena, TLI_LINK_PREFIX, name, "");
    if (!state->layer) return name;
    const char *prefix = tli_arena_join(arena, TLI_GRID_PREFIX, state->layer->grid_name, ":");
    return prefix ? tli_arena_join(arena, prefix, name, "") : NULL;
}

tl_status tli_naming_new(tli_table_state *state, tli_label label, tli_naming *naming) {
    tl_db *db = state->db;
    if (!label.inverse_name) label.inverse_name = "";
    TLI_TRY(tli_keep_name(db, &label.name));
    TLI_TRY(tli_keep_name(db, &label.inverse_name));
    TLI_TRY(tli_keep_name(db, &label.former_names));
    tli_arena arena = {.allocator = db->allocator};
    *naming = (tli_naming){state, false, table_name_for(state, label.name, &arena), label, false};
    const tl_status status = naming->table_name ? tli_keep_name(db, &naming->table_name) : TL_ERR_NOMEM;
    tli_arena_free(&arena);
    return status;
}

bool tli_labels_equal(tli_label a, tli_label b) {
    return tli_same_text(a.name, b.name) && tli_same_text(a.inverse_name, b.inverse_name) &&
           tli_same_text(a.former_names, b.former_names);
}

tl_status tli_naming_for_program(tli_table_state *state, tli_label label, tli_naming *naming) {
    *naming = tli_naming_of(state);
    TLI_TRY(tli_inherit_names(state->db, &label, naming->label));
    if (tli_labels_equal(naming->label, label)) return TL_OK;
    TLI_TRY(tli_check_idle(state->db, "declare what was loaded under other names"));
    TLI_TRY(tli_catalog_room(state->db));
    return tli_naming_new(state, label, naming);
}

// The link of a reference that has gone gives way.
static bool keeps_its_names(const tli_table_state *state, const tli_naming *namings, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (namings[i].table_state == state) return false;
    return !state->link || !state->link->edges->orphaned;
}

static tl_status check_side_name(const char *name, const tli_naming *namings, size_t count) {
    if (!*name) return TL_OK;
    size_t uses = 0;
    for (size_t i = 0; i < count; i++) {
        if (namings[i].unlisted || !namings[i].table_state->link) continue;
        if (tli_same_text(namings[i].label.name, name)) uses++;
        if (tli_same_text(namings[i].label.inverse_name, name)) uses++;
    }
    const tl_link *rival = tli_link_named(namings->table_state->db, name);
    if (rival && keeps_its_names(rival->edges->table_state, namings, count)) uses++;
    return uses == 1 ? TL_OK : TLI_FAIL(TL_ERR_EXISTS, "the database already has a link '%s'", name);
}

tl_status tli_check_namings(const tli_naming *namings, size_t count) {
    for (size_t i = 0; i < count; i++) {
        const tli_naming *naming = &namings[i];
        const tli_table_state *state = naming->table_state;
        if (naming->unlisted) continue;
        if (state->link) {
            TLI_TRY(check_side_name(naming->label.name, namings, count));
            TLI_TRY(check_side_name(naming->label.inverse_name, namings, count));
        }
        const tli_table_state *rival = table_with_id(state->db, tli_id_of_name(naming->table_name));
        if (rival && keeps_its_names(rival, namings, count))
            return TLI_FAIL(TL_ERR_EXISTS, "the database already has a %s '%s'", tli_noun_for(state),
                            naming->label.name);
    }
    return TL_OK;
}

static void take_names(const tli_naming *naming) {
    tli_table_state *state = naming->table_state;
    const tli_label label = naming->label;
    TLI_ASSERT(state->unlisted);
    state->id = tli_id_of_name(naming->table_name);
    state->table->name = naming->table_name;
    tli_set_former_names(state, label.former_names);
    if (state->layer) state->layer->desc->name = label.name;
    if (state->link) {
        tli_edges *edges = state->link->edges;
        edges->sides[0].name = label.name;
        edges->sides[1].name = label.inverse_name;
        edges->desc.name = label.name;
        edges->desc.inverse_name = label.inverse_name;
    }
}

static bool is_in_force(const tli_naming *naming) {
    const tli_table_state *state = naming->table_state;
    return naming->unlisted == state->unlisted && tli_labels_equal(naming->label, tli_label_of(state));
}

// All give up their names before any takes its new ones.
void tli_swap_namings(tli_naming *namings, size_t count) {
    for (size_t i = 0; i < count; i++) {
        tli_naming *naming = &namings[i];
        const tli_naming old = tli_naming_of(naming->table_state);
        const bool changes = !is_in_force(naming);
        const bool awaits_listing = changes && !naming->unlisted;
        if (changes) {
            tli_unlist(naming->table_state);
            take_names(naming);
        }
        *naming = old;
        naming->awaits_listing = awaits_listing;
    }
    for (size_t i = 0; i < count; i++)
        if (namings[i].awaits_listing) list_again(namings[i].table_state);
}
