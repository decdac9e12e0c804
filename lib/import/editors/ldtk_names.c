// The ids of an LDtk project's rows, and the names of its tables and grids. A table or a grid has its
// identifier as its name, unless something else has that. Then the project's name goes before it. The
// project's own tables remember who has which name.
#include "import/editors/ldtk.h"
#include "tool/placeholders.h"

#define LAYER_PREFIX "$grid:"
#define MOST_NAMESAKES 64

/* ---- Ids ---- */

tl_status tli_ldtk_id(const tli_ldtk_reader *in, tli_json iid, tl_id *id) {
    const char *text;
    TLI_TRY(tli_project_string(in->project, iid, &text));
    if (!in->is_copy && tli_key_is_id(text, strlen(text), id)) return TL_OK;
    *id = tl_id_from_name(tli_id_namespace(in->project->name), text);
    return TL_OK;
}

// The table of another kind that has a row with this id, or NULL.
static const tl_table *other_owner(const tli_ldtk_reader *in, const char *table, tl_id id) {
    const tl_table *owner = tli_record_table_of(in->project->db, id);
    if (!owner || owner == tli_missing_table(in->project->db)) return NULL;
    return owner == tli_project_old_table(in->project, table) ? NULL : owner;
}

bool tli_ldtk_id_is_taken(const tli_ldtk_reader *in, const char *table, tl_id id) {
    return tl_table_has(in->project->taken, id) || other_owner(in, table, id);
}

tl_status tli_ldtk_add_row(tli_ldtk_reader *in, tli_sheet *rows, const char *at, tl_id id) {
    tli_project *project = in->project;
    const char *text = tli_arena_join(&project->reading->arena, tli_id_text(id).text, "", "");
    if (!text) return TL_ERR_NOMEM;
    if (tl_table_has(project->taken, id))
        return TLI_FAIL_AT(TL_ERR_EXISTS, project, at, "the iid %s is there twice", text);
    const tl_table *owner = other_owner(in, rows->table, id);
    if (owner)
        return TLI_FAIL_AT(TL_ERR_EXISTS, project, at, "the iid %s is the id of a row of table '%s'", text,
                           tl_table_name(owner));
    TLI_TRY(tl_table_insert(project->taken, id, NULL));
    TLI_TRY(tli_add_row(project, rows, at));
    tli_set_text_cell(rows, 0, text);
    return TL_OK;
}

/* ---- Who has which name ---- */

// Later ones override earlier ones.
typedef enum name_use {
    UNUSED,
    IN_DATABASE, // in some case of its letters
    OWN,         // this project had it at the last import
    FOREIGN      // another project has it
} name_use;

static name_use use_of(const tli_ldtk_reader *in, tl_id name) {
    const name_use *use = tl_table_get(in->uses, name);
    return use ? *use : UNUSED;
}

static tl_status note_use(const tli_ldtk_reader *in, tl_id name, name_use use) {
    return use_of(in, name) < use ? tl_table_set(in->uses, name, &use) : TL_OK;
}

// Notes the names that a table of kinds or of levels has given out.
static tl_status note_given_names(const tli_ldtk_reader *in, const tl_table *table) {
    if (!tli_has_field(table, TLI_LDTK_IDENTIFIER)) return TL_OK;
    const name_use use = table == in->old_levels || table == in->old_kinds ? OWN : FOREIGN;
    const bool has_kinds = tli_has_field(table, TLI_LDTK_TABLE) && tli_has_field(table, TLI_LDTK_UID);
    const bool has_levels = tli_has_field(table, TLI_LDTK_GRID_LAYERS);
    for (size_t row = 0; has_kinds && row < tl_table_count(table); row++) {
        const char *name = tli_present_name(in->project->db, tli_old_text(table, row, TLI_LDTK_TABLE));
        TLI_TRY(note_use(in, tli_table_name_id(name), use));
    }
    for (size_t row = 0; has_levels && row < tl_table_count(table); row++)
        TLI_TRY(note_use(in, tli_grid_name_id(tli_old_text(table, row, TLI_LDTK_GRID)), use));
    return TL_OK;
}

tl_status tli_ldtk_survey_names(tli_ldtk_reader *in) {
    in->uses = tl_table_new(&(tl_table_desc){.size = sizeof(name_use)});
    if (!in->uses) return TL_ERR_NOMEM;
    const tl_table *catalog = tl_db_find_table(in->project->db, "$catalog");
    for (size_t i = 0; i < tl_table_count(catalog); i++) {
        const tl_table_info *info = tli_nth_row(catalog, i);
        const char *name = tl_table_name(info->table);
        if (!name) continue;
        if (strncmp(name, LAYER_PREFIX, strlen(LAYER_PREFIX)) == 0) {
            name += strlen(LAYER_PREFIX);
            const char *grid = tli_arena_text(&in->project->reading->arena, name, strcspn(name, ":"));
            if (!grid) return TL_ERR_NOMEM;
            TLI_TRY(note_use(in, tli_grid_name_id(grid), IN_DATABASE));
        } else {
            TLI_TRY(note_use(in, tli_table_name_id(name), IN_DATABASE));
            TLI_TRY(note_given_names(in, info->table));
        }
    }
    return TL_OK;
}

// The names to try, from 0 on: the identifier, the same after the project's name, and that with numbers. NULL
// on failure.
static const char *candidate(const tli_ldtk_reader *in, const char *identifier, int64_t attempt) {
    if (!attempt) return identifier;
    const char *name = tli_project_table_name(in->project, identifier);
    return name && attempt > 1 ? tli_project_numbered(in->project, name, attempt) : name;
}

// Many things with one identifier would make the search for a name slow.
static tl_status check_attempt(const tli_ldtk_reader *in, const char *identifier, int64_t attempt) {
    if (attempt <= MOST_NAMESAKES) return TL_OK;
    return TLI_FAIL_FILE(TL_ERR_LIMIT, in->project->file.path,
                         "more than the limit of %d things are called '%s'", MOST_NAMESAKES,
                         tli_excerpt(identifier).text);
}

/* ---- Tables ---- */

// A table that no project has is free if it was made for such entities, as by a game that declares it.
static bool is_free_table(const tli_ldtk_reader *in, const char *name) {
    const tl_db *db = in->project->db;
    if (tli_cannot_name_table(name) || tl_db_find_link(db, name)) return false;
    const char *present = tli_present_name(db, name);
    const tl_id id = tli_table_name_id(present);
    if (tl_table_has(in->project->taken, id) || use_of(in, id) == FOREIGN) return false;
    return use_of(in, id) == UNUSED || tli_has_field(tli_table_called(db, present), TLI_LDTK_IID);
}

static tl_status take_table(const tli_ldtk_reader *in, tli_ldtk_table *kind, const char *name) {
    kind->name =
        tli_arena_join(&in->project->reading->arena, tli_present_name(in->project->db, name), "", "");
    if (!kind->name) return TL_ERR_NOMEM;
    return tl_table_set(in->project->taken, tli_table_name_id(kind->name), NULL);
}

// A kind keeps the table that it has, since that has its entities' ids.
static tl_status keep_table(const tli_ldtk_reader *in, size_t row) {
    const tl_value uid = tli_old_value(in->old_kinds, row, TLI_LDTK_UID);
    const size_t *number =
        uid.type == TL_I64 ? tl_table_get(in->index, tli_ldtk_key(TLI_LDTK_KINDS, &uid.as.integer, 1)) : NULL;
    const char *name = tli_old_text(in->old_kinds, row, TLI_LDTK_TABLE);
    if (!number || in->kinds[*number].name || !tli_project_old_table(in->project, name) ||
        !is_free_table(in, name))
        return TL_OK;
    tli_ldtk_table *kind = &in->kinds[*number];
    TLI_TRY(take_table(in, kind, name));
    const char *former = tli_old_text(in->old_kinds, row, TLI_LDTK_IDENTIFIER);
    if (strcmp(former, kind->identifier) != 0 && strcmp(kind->name, kind->identifier) != 0)
        tli_warn(in->project->reading,
                 "%s: the entity '%s' is now called '%s'; its table is still '%s', until you rename that too",
                 in->project->file.path, former, kind->identifier, kind->name);
    return TL_OK;
}

static tl_status find_table(const tli_ldtk_reader *in, tli_ldtk_table *kind) {
    for (int64_t attempt = 0;; attempt++) {
        TLI_TRY(check_attempt(in, kind->identifier, attempt));
        const char *name = candidate(in, kind->identifier, attempt);
        if (!name) return TL_ERR_NOMEM;
        if (!is_free_table(in, name)) continue;
        if (attempt)
            tli_warn(in->project->reading,
                     "%s: the name '%s' is taken, so those entities are in the table '%s'",
                     in->project->file.path, kind->identifier, name);
        return take_table(in, kind, name);
    }
}

tl_status tli_ldtk_name_kinds(tli_ldtk_reader *in) {
    for (size_t row = 0; row < tl_table_count(in->old_kinds); row++)
        TLI_TRY(keep_table(in, row));
    for (size_t i = 0; i < in->kind_count; i++)
        if (!in->kinds[i].name) TLI_TRY(find_table(in, &in->kinds[i]));
    return TL_OK;
}

/* ---- Grids ---- */

// A grid that no project has is free if the level would overwrite nothing in it, and it is no map of Tiled's.
static tl_status check_grid(const tli_ldtk_reader *in, const tli_tiled_map *map, bool *is_free) {
    const tl_id id = tli_grid_name_id(map->name);
    const name_use use = use_of(in, id);
    *is_free = *map->name && use != FOREIGN && !tl_table_has(in->project->taken, id);
    if (!*is_free || use != IN_DATABASE) return TL_OK;
    const tl_grid *grid = tl_db_find_grid(in->project->db, map->name);
    const char *layer_table = tli_arena_join(&in->project->reading->arena, map->name, "_layers", "");
    if (!layer_table) return TL_ERR_NOMEM;
    *is_free = grid && !tli_has_field(tli_project_old_table(in->project, layer_table), "layer");
    for (size_t i = 0; *is_free && i < map->layers.count; i++) {
        const tl_layer *layer = tl_grid_find_layer(grid, map->layers.data[i]);
        if (layer && tl_layer_count(layer, NULL, NULL)) *is_free = false;
    }
    return TL_OK;
}

static tl_id map_key(const char *grid) {
    return tl_id_from_name((tl_id){0, TLI_LDTK_MAPS}, grid);
}

tl_status tli_ldtk_name_grid(tli_ldtk_reader *in, const char *identifier, tli_tiled_map *map) {
    tli_project *project = in->project;
    bool is_free = false;
    for (int64_t attempt = 0; !is_free; attempt++) {
        TLI_TRY(check_attempt(in, identifier, attempt));
        const char *tried = candidate(in, identifier, attempt);
        char *name = tried ? tli_arena_text(&project->reading->arena, tried, strlen(tried)) : NULL;
        if (!name) return TL_ERR_NOMEM;
        // The name of a grid cannot have a colon.
        for (char *colon = strchr(name, ':'); colon; colon = strchr(colon, ':'))
            *colon = '_';
        map->name = name;
        TLI_TRY(check_grid(in, map, &is_free));
    }
    const tl_id id = tli_grid_name_id(map->name);
    if (strcmp(map->name, identifier) != 0 && use_of(in, id) != OWN)
        tli_warn(project->reading, "%s: the name '%s' is taken, so that level is the grid '%s'", map->path,
                 identifier, map->name);
    const size_t number = (size_t)(map - project->maps.data);
    TLI_TRY(tl_table_set(in->index, map_key(map->name), &number));
    return tl_table_set(project->taken, id, NULL);
}

/* ---- What the project no longer has ---- */

// The map that is to become the grid. If no level has it now, that is one with no cells.
static tl_status map_of_grid(tli_ldtk_reader *in, const char *grid, tli_tiled_map **map) {
    tli_project *project = in->project;
    const size_t *number = tl_table_get(in->index, map_key(grid));
    if (number) {
        *map = &project->maps.data[*number];
        return TL_OK;
    }
    const char *name = tli_arena_text(&project->reading->arena, grid, strlen(grid));
    if (!name) return TL_ERR_NOMEM;
    TLI_TRY(tl_table_set(in->index, map_key(grid), &project->maps.count));
    return tli_project_add_map(project, name, map);
}

static tl_status clear_former_layer(tli_ldtk_reader *in, const char *grid, const char *layer) {
    tli_tiled_map *map;
    TLI_TRY(map_of_grid(in, grid, &map));
    for (size_t i = 0; i < map->layers.count; i++)
        if (strcmp(map->layers.data[i], layer) == 0) return TL_OK;
    const char *name = tli_arena_text(&in->project->reading->arena, layer, strlen(layer));
    if (!name) return TL_ERR_NOMEM;
    return tli_map_add_layer(in->project, map, in->project->file.text, name, NULL);
}

static tl_status clear_former_layers(tli_ldtk_reader *in, size_t row) {
    const char *name = tli_old_text(in->old_levels, row, TLI_LDTK_GRID);
    const tl_grid *grid = tl_db_find_grid(in->project->db, name);
    if (!grid || use_of(in, tli_grid_name_id(name)) != OWN) return TL_OK;
    const char *text = tli_old_text(in->old_levels, row, TLI_LDTK_GRID_LAYERS);
    if (tli_json_check(text, strlen(text)) != TL_OK) return TL_OK;
    tli_json layers = {text, text, text + strlen(text)};
    tli_json item;
    while (tli_json_next(&layers, NULL, &item)) {
        tl_value layer;
        if (*item.at != '"') continue;
        TLI_TRY(tli_json_unquote(item, &in->project->reading->arena, &layer));
        if (tl_grid_find_layer(grid, layer.as.text.chars))
            TLI_TRY(clear_former_layer(in, name, layer.as.text.chars));
    }
    return TL_OK;
}

tl_status tli_ldtk_clear_former(tli_ldtk_reader *in) {
    for (size_t row = 0; row < tl_table_count(in->old_levels); row++)
        TLI_TRY(clear_former_layers(in, row));
    for (size_t row = 0; row < tl_table_count(in->old_kinds); row++) {
        const char *table = tli_old_text(in->old_kinds, row, TLI_LDTK_TABLE);
        if (!is_free_table(in, table)) continue;
        table = tli_arena_text(&in->project->reading->arena, table, strlen(table));
        if (!table) return TL_ERR_NOMEM;
        TLI_TRY(tli_project_empty_table(in->project, table, TLI_LDTK_ENTITY_PART));
    }
    return TL_OK;
}
