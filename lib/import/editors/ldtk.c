// Walking an LDtk project: its definitions, its worlds, their levels, and the layers and entities in those.
#include "import/editors/ldtk.h"

#define COLUMN(column, column_type)                                                                          \
    { .name = (column), .type = (column_type), .nullable = true }
#define KEY_COLUMN(column, column_type)                                                                      \
    { .name = (column), .type = (column_type), .nullable = true, .key = true }

// Where in the project a layer or an entity is.
typedef struct place {
    tl_id level_id;
    const char *level; // that id's text
    const char *layer;
} place;

// A level or a layer from before version 1.0 has no iid. Its id is then derived from its uid, in `space`.
static tl_status read_id(const tli_ldtk_reader *in, tli_json iid, tl_id space, tli_json uid, tl_id *id) {
    if (iid.at) return tli_ldtk_id(in, iid, id);
    *id = tl_id_from_data(space, uid.at, (size_t)(uid.end - uid.at));
    return TL_OK;
}

// Sets `count` cells, from the column `first` on.
static tl_status set_cells(tli_project *project, tli_sheet *rows, size_t first, const tli_json *values,
                           size_t count) {
    for (size_t i = 0; i < count; i++)
        TLI_TRY(tli_set_cell(project, rows, first + i, values[i]));
    return TL_OK;
}

static const char *id_of_last_row(const tli_sheet *rows) {
    return tli_cell(rows, rows->height - 1, 0);
}

/* ---- Entities ---- */

enum {
    ENTITY_IID,
    ENTITY_LEVEL,
    ENTITY_LAYER,
    ENTITY_X,
    ENTITY_Y,
    ENTITY_WIDTH,
    ENTITY_HEIGHT,
    ENTITY_COLUMN_COUNT
};

static const tl_field entity_columns[ENTITY_COLUMN_COUNT] = {KEY_COLUMN(TLI_LDTK_IID, TL_TEXT),
                                                             COLUMN("level", TL_REF),
                                                             COLUMN("layer", TL_TEXT),
                                                             COLUMN("x", TL_I64),
                                                             COLUMN("y", TL_I64),
                                                             COLUMN("width", TL_I64),
                                                             COLUMN("height", TL_I64)};

// An entity from before version 1.0 is known only by its kind and its place, and by how many others share
// those.
static tl_status derive_entity_id(tli_ldtk_reader *in, const place *where, const tli_ldtk_table *kind,
                                  const tli_json position[2], tl_id *id) {
    int64_t numbers[] = {kind->uid, 0, 0};
    for (size_t i = 0; i < 2; i++)
        TLI_TRY(tli_project_integer(in->project, position[i], INT64_MIN, INT64_MAX, &numbers[i + 1]));
    const tl_id spot =
        tl_id_from_data(tl_id_from_name(where->level_id, where->layer), numbers, sizeof numbers);
    const size_t *earlier = tl_table_get(in->index, spot);
    const size_t count = earlier ? *earlier + 1 : 1;
    const uint64_t ordinal = count;
    *id = tl_id_from_data(spot, &ordinal, sizeof ordinal);
    return tl_table_set(in->index, spot, &count);
}

static tl_status read_entity(tli_ldtk_reader *in, const place *where, tli_json object) {
    enum { KIND, POSITION, WIDTH, HEIGHT, IID, FIELDS, IDENTIFIER, MEMBER_COUNT };
    static const char *const names[] = {"defUid",         "px",          "width", "height", "iid",
                                        "fieldInstances", "__identifier"};
    tli_project *project = in->project;
    tli_json members[MEMBER_COUNT];
    tli_json position[2];
    int64_t uid;
    TLI_TRY(tli_project_members(project, object, names, MEMBER_COUNT, WIDTH, members));
    TLI_TRY(tli_project_pair(project, members[POSITION], position));
    TLI_TRY(tli_project_integer(project, members[KIND], 0, INT64_MAX, &uid));
    const size_t *number = tl_table_get(in->index, tli_ldtk_key(TLI_LDTK_KINDS, &uid, 1));
    if (!number)
        return TLI_FAIL_AT(TL_ERR_FORMAT, project, members[KIND].at,
                           "the project defines no entity with the uid %lld", (long long)uid);
    const tli_ldtk_table *kind = &in->kinds[*number];
    tl_id id;
    TLI_TRY(members[IID].at ? tli_ldtk_id(in, members[IID], &id)
                            : derive_entity_id(in, where, kind, position, &id));
    TLI_TRY(tli_project_spend(project, strlen(where->layer)));
    TLI_TRY(tli_ldtk_add_row(in, kind->rows, object.at, id));
    tli_set_text_cell(kind->rows, ENTITY_LEVEL, where->level);
    tli_set_text_cell(kind->rows, ENTITY_LAYER, where->layer);
    TLI_TRY(set_cells(project, kind->rows, ENTITY_X, position, 2));
    TLI_TRY(set_cells(project, kind->rows, ENTITY_WIDTH, &members[WIDTH], 2));
    return tli_ldtk_read_fields(in, kind, members[FIELDS], object, names, MEMBER_COUNT);
}

/* ---- Layers ---- */

enum {
    LAYER_IID,
    LAYER_LEVEL,
    LAYER_POSITION,
    LAYER_IDENTIFIER,
    LAYER_OTHER = LAYER_IDENTIFIER + 11,
    LAYER_COLUMN_COUNT
};

static const tl_field layer_columns[LAYER_COLUMN_COUNT] = {
    KEY_COLUMN(TLI_LDTK_IID, TL_TEXT), COLUMN("level", TL_REF),
    COLUMN("position", TL_I64),        COLUMN(TLI_LDTK_IDENTIFIER, TL_TEXT),
    COLUMN("type", TL_TEXT),           COLUMN("width", TL_I64),
    COLUMN("height", TL_I64),          COLUMN("cell_size", TL_I64),
    COLUMN("offset_x", TL_I64),        COLUMN("offset_y", TL_I64),
    COLUMN("opacity", TL_F64),         COLUMN("visible", TL_BOOL),
    COLUMN("tileset_uid", TL_I64),     COLUMN("tileset", TL_TEXT),
    COLUMN("other", TL_JSON)};

// `position` counts from the top layer.
static tl_status read_layer(tli_ldtk_reader *in, place where, size_t position, tli_json object,
                            tli_tiled_map *map) {
    // Those before IID are the columns from LAYER_IDENTIFIER on.
    enum {
        IDENTIFIER,
        TYPE,
        WIDTH,
        HEIGHT,
        CELL_SIZE,
        IID = LAYER_OTHER - LAYER_IDENTIFIER,
        VALUES,
        OLD_VALUES,
        TILES,
        AUTO_TILES,
        ENTITIES,
        UID, // this one is in `other` too
        MEMBER_COUNT
    };
    static const char *const names[MEMBER_COUNT] = {
        "__identifier",    "__type",           "__cWid",           "__cHei",
        "__gridSize",      "__pxTotalOffsetX", "__pxTotalOffsetY", "__opacity",
        "visible",         "__tilesetDefUid",  "__tilesetRelPath", "iid",
        "intGridCsv",      "intGrid",          "gridTiles",        "autoLayerTiles",
        "entityInstances", "layerDefUid"};
    tli_project *project = in->project;
    tli_json members[MEMBER_COUNT];
    tl_id id;
    TLI_TRY(tli_project_members(project, object, names, MEMBER_COUNT, CELL_SIZE + 1, members));
    TLI_TRY(tli_project_string(project, members[IDENTIFIER], &where.layer));
    if (!*where.layer || strchr(where.layer, '/'))
        return TLI_FAIL_AT(TL_ERR_FORMAT, project, members[IDENTIFIER].at, "%s",
                           "a layer's identifier cannot be empty, or have a slash");
    TLI_TRY(read_id(in, members[IID], where.level_id, members[IDENTIFIER], &id));
    // LDtk 1.1 gave the layers of a duplicated level the iids of the original's.
    if (tli_ldtk_id_is_taken(in, in->layers->table, id)) id = tl_id_from_name(where.level_id, where.layer);
    TLI_TRY(tli_ldtk_add_row(in, in->layers, object.at, id));
    tli_set_text_cell(in->layers, LAYER_LEVEL, where.level);
    tli_string_format(&project->scratch, "%zu", position);
    TLI_TRY(tli_set_cell_from_scratch(project, in->layers, LAYER_POSITION, object.at));
    TLI_TRY(set_cells(project, in->layers, LAYER_IDENTIFIER, members, IID));
    TLI_TRY(tli_set_other_members(project, in->layers, LAYER_OTHER, object, names, UID));

    const tli_ldtk_cells cells = {.identifier = where.layer,
                                  .at = object.at,
                                  .uid = members[UID],
                                  .type = members[TYPE],
                                  .width = members[WIDTH],
                                  .height = members[HEIGHT],
                                  .cell_size = members[CELL_SIZE],
                                  .values = members[VALUES],
                                  .old_values = members[OLD_VALUES],
                                  .tiles = members[TILES],
                                  .auto_tiles = members[AUTO_TILES]};
    TLI_TRY(tli_ldtk_read_cells(project, &cells, map));
    TLI_TRY(tli_project_array(project, members[ENTITIES]));
    tli_json entity;
    while (members[ENTITIES].at && tli_json_next(&members[ENTITIES], NULL, &entity))
        TLI_TRY(read_entity(in, &where, entity));
    return TL_OK;
}

/* ---- Levels ---- */

enum {
    LEVEL_IID,
    LEVEL_IDENTIFIER,
    LEVEL_WORLD,
    LEVEL_GRID,
    LEVEL_GRID_LAYERS,
    LEVEL_X,
    LEVEL_COLUMN_COUNT = LEVEL_X + 6
};

static const tl_field level_columns[LEVEL_COLUMN_COUNT] = {KEY_COLUMN(TLI_LDTK_IID, TL_TEXT),
                                                           COLUMN(TLI_LDTK_IDENTIFIER, TL_TEXT),
                                                           COLUMN("world", TL_TEXT),
                                                           COLUMN(TLI_LDTK_GRID, TL_TEXT),
                                                           COLUMN(TLI_LDTK_GRID_LAYERS, TL_JSON),
                                                           COLUMN("x", TL_I64),
                                                           COLUMN("y", TL_I64),
                                                           COLUMN("depth", TL_I64),
                                                           COLUMN("width", TL_I64),
                                                           COLUMN("height", TL_I64),
                                                           COLUMN("neighbours", TL_JSON)};

// A level's members. Those from X to NEIGHBOURS are the columns from LEVEL_X on.
enum {
    AS_IDENTIFIER,
    AS_X,
    AS_IID = AS_X + LEVEL_COLUMN_COUNT - LEVEL_X,
    AS_FIELDS,
    AS_LAYERS,
    AS_PATH,
    AS_UID,
    LEVEL_MEMBER_COUNT
};

static const char *const level_members[LEVEL_MEMBER_COUNT] = {
    "identifier",   "worldX", "worldY",         "worldDepth",     "pxWid",           "pxHei",
    "__neighbours", "iid",    "fieldInstances", "layerInstances", "externalRelPath", "uid"};

typedef struct level_source {
    tli_json object;
    tli_json members[LEVEL_MEMBER_COUNT];
    tl_id id;
} level_source;

static tl_status open_level(const tli_ldtk_reader *in, tli_json object, level_source *level) {
    level->object = object;
    TLI_TRY(tli_project_members(in->project, object, level_members, LEVEL_MEMBER_COUNT, 1, level->members));
    const tli_json uid = level->members[level->members[AS_UID].at ? AS_UID : AS_IDENTIFIER];
    return read_id(in, level->members[AS_IID], tli_table_name_id(in->levels.name), uid, &level->id);
}

// The next import finds there which layers to empty.
static tl_status set_grid_layers(tli_ldtk_reader *in, const tli_tiled_map *map, const char *at) {
    tli_string *out = &in->project->scratch;
    tli_string_put(out, "[");
    for (size_t i = 0; i < map->layers.count; i++) {
        tli_string_comma(out);
        tli_string_quote(out, map->layers.data[i], strlen(map->layers.data[i]));
    }
    tli_string_put(out, "]");
    return tli_set_cell_from_scratch(in->project, in->levels.rows, LEVEL_GRID_LAYERS, at);
}

static tl_status read_level(tli_ldtk_reader *in, const char *world, const level_source *level) {
    tli_project *project = in->project;
    tli_sheet *rows = in->levels.rows;
    const tli_json *members = level->members;
    const char *identifier;
    TLI_TRY(tli_project_string(project, members[AS_IDENTIFIER], &identifier));
    TLI_TRY(tli_project_spend(project, TLI_BYTES_PER_FIELD + (world ? strlen(world) : 0)));
    TLI_TRY(tli_ldtk_add_row(in, rows, level->object.at, level->id));
    tli_set_text_cell(rows, LEVEL_IDENTIFIER, identifier);
    tli_set_text_cell(rows, LEVEL_WORLD, world);
    TLI_TRY(set_cells(project, rows, LEVEL_X, &members[AS_X], LEVEL_COLUMN_COUNT - LEVEL_X));
    TLI_TRY(tli_ldtk_read_fields(in, &in->levels, members[AS_FIELDS], level->object, level_members, AS_UID));

    tli_tiled_map *map;
    TLI_TRY(tli_project_add_map(project, identifier, &map));
    map->path = rows->path;
    const place where = {.level_id = level->id, .level = id_of_last_row(rows)};
    map->level_id = where.level;
    tli_json layers = members[AS_LAYERS];
    if (!layers.at)
        return TLI_FAIL_AT(TL_ERR_FORMAT, project, level->object.at, "%s",
                           "this level has no 'layerInstances'");
    TLI_TRY(tli_project_array(project, layers));
    tli_json layer;
    for (size_t i = 0; tli_json_next(&layers, NULL, &layer); i++)
        TLI_TRY(read_layer(in, where, i, layer, map));
    TLI_TRY(tli_ldtk_name_grid(in, identifier, map));
    tli_set_text_cell(rows, LEVEL_GRID, map->name);
    return set_grid_layers(in, map, level->object.at);
}

// The project has only a summary of such a level.
static tl_status read_level_file(tli_ldtk_reader *in, const char *world, const level_source *summary,
                                 tli_arena *text) {
    tli_json object;
    level_source level;
    TLI_TRY(tli_ldtk_open_level(in->project, summary->members[AS_PATH], text, &object));
    TLI_TRY(open_level(in, object, &level));
    if (!tl_id_equal(level.id, summary->id))
        return TLI_FAIL_FILE(TL_ERR_FORMAT, in->project->file.path,
                             "it is not the level that '%s' has at this path, as its iid differs",
                             tli_short_path(in->levels.rows->path).text);
    return read_level(in, world, &level);
}

static tl_status read_any_level(tli_ldtk_reader *in, const char *world, const level_source *level) {
    if (level->members[AS_LAYERS].at || !level->members[AS_PATH].at) return read_level(in, world, level);
    const tli_project_file own_file = in->project->file;
    tli_arena text = {0};
    const tl_status status = read_level_file(in, world, level, &text);
    tli_arena_free(&text);
    in->project->file = own_file;
    return status;
}

/* ---- Worlds ---- */

typedef struct listed_level {
    const char *world;
    level_source source;
} listed_level;

typedef TLI_VEC(listed_level) level_list;

static tl_status list_levels(tli_ldtk_reader *in, const char *world, tli_json levels, level_list *list) {
    TLI_TRY(tli_project_array(in->project, levels));
    tli_json object;
    while (levels.at && tli_json_next(&levels, NULL, &object)) {
        listed_level level = {.world = world};
        TLI_TRY(tli_project_spend(in->project, TLI_BYTES_PER_FIELD));
        TLI_TRY(open_level(in, object, &level.source));
        TLI_TRY(TLI_ROOM(TLI_HEAP, *list, 1));
        TLI_PUSH(*list, level);
    }
    return TL_OK;
}

// Leaves the worlds, without their levels, in the project's scratch.
static tl_status list_worlds(tli_ldtk_reader *in, tli_json worlds, level_list *list) {
    enum { LEVELS, IDENTIFIER, MEMBER_COUNT };
    static const char *const names[] = {"levels", "identifier"};
    tli_string *out = &in->project->scratch;
    TLI_TRY(tli_project_array(in->project, worlds));
    tli_string_put(out, "[");
    tli_json object;
    while (worlds.at && tli_json_next(&worlds, NULL, &object)) {
        tli_json members[MEMBER_COUNT];
        const char *world;
        TLI_TRY(tli_project_members(in->project, object, names, MEMBER_COUNT, MEMBER_COUNT, members));
        TLI_TRY(tli_project_string(in->project, members[IDENTIFIER], &world));
        TLI_TRY(list_levels(in, world, members[LEVELS], list));
        tli_string_comma(out);
        tli_string_put(out, "{");
        tli_string_other_members(out, object, names, 1);
        tli_string_put(out, "}");
    }
    tli_string_put(out, "]");
    return TL_OK;
}

// "Save as" keeps every iid, so a project that has those of another may be that one under a new name, or a
// copy.
static tl_status settle_copy(tli_ldtk_reader *in, level_list *list) {
    tli_project *project = in->project;
    size_t taken = 0;
    while (taken < list->count && !tli_ldtk_id_is_taken(in, in->levels.name, list->data[taken].source.id))
        taken++;
    if (taken == list->count) return TL_OK;
    if (!project->reading->desc->table || in->old_levels || in->is_copy)
        return TLI_FAIL_AT(TL_ERR_EXISTS, project, list->data[taken].source.object.at, "%s",
                           "another project has this level's iid; import this file alone, and give --table "
                           "that project's name if it is the same one, or a new name if it is a copy");
    in->is_copy = true;
    for (size_t i = 0; i < list->count; i++)
        TLI_TRY(open_level(in, list->data[i].source.object, &list->data[i].source));
    return TL_OK;
}

/* ---- Definitions ---- */

enum { KIND_UID, KIND_IDENTIFIER, KIND_TABLE, KIND_DEFINITION, KIND_COLUMN_COUNT };

static const tl_field kind_columns[KIND_COLUMN_COUNT] = {
    KEY_COLUMN(TLI_LDTK_UID, TL_I64), COLUMN(TLI_LDTK_IDENTIFIER, TL_TEXT), COLUMN(TLI_LDTK_TABLE, TL_TEXT),
    COLUMN("definition", TL_JSON)};

static tl_status list_kinds(tli_ldtk_reader *in, tli_json definitions) {
    enum { UID, IDENTIFIER, MEMBER_COUNT };
    static const char *const names[] = {"uid", "identifier"};
    tli_project *project = in->project;
    TLI_TRY(tli_project_count(project, definitions, &in->kind_count));
    TLI_TRY(tli_project_spend(project, (uint64_t)in->kind_count * TLI_BYTES_PER_FIELD));
    in->kinds = tli_arena_array(&project->reading->arena, in->kind_count, sizeof *in->kinds);
    if (!in->kinds) return TL_ERR_NOMEM;
    for (size_t i = 0; definitions.at && i < in->kind_count; i++) {
        tli_ldtk_table *kind = &in->kinds[i];
        tli_json members[MEMBER_COUNT];
        (void)tli_json_next(&definitions, NULL, &kind->definition);
        TLI_TRY(tli_project_members(project, kind->definition, names, MEMBER_COUNT, MEMBER_COUNT, members));
        TLI_TRY(tli_project_integer(project, members[UID], 0, INT64_MAX, &kind->uid));
        TLI_TRY(tli_project_string(project, members[IDENTIFIER], &kind->identifier));
        const tl_id key = tli_ldtk_key(TLI_LDTK_KINDS, &kind->uid, 1);
        if (tl_table_has(in->index, key))
            return TLI_FAIL_AT(TL_ERR_FORMAT, project, members[UID].at, "%s", "another entity has this uid");
        TLI_TRY(tl_table_insert(in->index, key, &i));
    }
    return tli_ldtk_name_kinds(in);
}

static tl_status declare_kind(tli_ldtk_reader *in, tli_ldtk_table *kind, tli_sheet *kinds) {
    tli_project *project = in->project;
    tli_json fields = tli_json_member(kind->definition, "fieldDefs");
    TLI_TRY(tli_ldtk_declare(in, kind, TLI_LDTK_ENTITY_PART, entity_columns, ENTITY_COLUMN_COUNT, fields));
    kind->fields[ENTITY_LEVEL].target = tli_present_name(project->db, in->levels.name);
    TLI_TRY(tli_add_row(project, kinds, kind->definition.at));
    TLI_TRY(tli_set_cell(project, kinds, KIND_UID, tli_json_member(kind->definition, "uid")));
    tli_set_text_cell(kinds, KIND_IDENTIFIER, kind->identifier);
    tli_set_text_cell(kinds, KIND_TABLE, kind->name);
    return tli_set_cell(project, kinds, KIND_DEFINITION, kind->definition);
}

// Adds one of the tables that every project has. `*fields` gets its own copy of the columns.
static tl_status add_own_table(tli_project *project, const char *part, const tl_field *columns, size_t count,
                               tli_sheet **rows, tl_field **fields) {
    const char *name = tli_project_table_name(project, part);
    *fields = tli_arena_array(&project->reading->arena, count, sizeof *columns);
    if (!name || !*fields) return TL_ERR_NOMEM;
    memcpy(*fields, columns, count * sizeof *columns);
    TLI_TRY(tli_project_add_sheet(project, name, part, rows));
    return tli_declare_columns(project, *rows, *fields, count);
}

static tl_status read_definitions(tli_ldtk_reader *in, tli_json object) {
    enum { ENTITIES, ENUMS, EXTERNAL_ENUMS, LEVEL_FIELDS, MEMBER_COUNT };
    static const char *const names[] = {"entities", "enums", "externalEnums", "levelFields"};
    tli_project *project = in->project;
    tli_json members[MEMBER_COUNT];
    TLI_TRY(tli_project_members(project, object, names, MEMBER_COUNT, 0, members));
    TLI_TRY(tli_ldtk_read_enums(in, members[ENUMS]));
    TLI_TRY(tli_ldtk_read_enums(in, members[EXTERNAL_ENUMS]));
    TLI_TRY(tli_ldtk_declare(in, &in->levels, "levels", level_columns, LEVEL_COLUMN_COUNT,
                             members[LEVEL_FIELDS]));
    tl_field *fields;
    TLI_TRY(add_own_table(project, "layers", layer_columns, LAYER_COLUMN_COUNT, &in->layers, &fields));
    fields[LAYER_LEVEL].target = tli_present_name(project->db, in->levels.name);
    tli_sheet *kinds;
    TLI_TRY(add_own_table(project, "kinds", kind_columns, KIND_COLUMN_COUNT, &kinds, &fields));
    in->old_kinds = tli_project_old_table(project, kinds->table);
    for (size_t i = 0; i < project->sheets.count; i++) {
        const char *name = tli_present_name(project->db, project->sheets.data[i]->table);
        TLI_TRY(tl_table_set(project->taken, tli_table_name_id(name), NULL));
    }
    TLI_TRY(tli_ldtk_survey_names(in));
    TLI_TRY(list_kinds(in, members[ENTITIES]));
    for (size_t i = 0; i < in->kind_count; i++)
        TLI_TRY(declare_kind(in, &in->kinds[i], kinds));
    return TL_OK;
}

/* ---- The project ---- */

enum {
    PROJECT_NAME,
    PROJECT_IID,
    PROJECT_VERSION,
    PROJECT_IS_COPY,
    PROJECT_WORLDS,
    PROJECT_DEFINITIONS,
    PROJECT_OTHER,
    PROJECT_TYPES,
    PROJECT_COLUMN_COUNT
};

static const tl_field project_columns[PROJECT_COLUMN_COUNT] = {
    KEY_COLUMN("id", TL_TEXT),  COLUMN("project_iid", TL_TEXT), COLUMN("version", TL_TEXT),
    COLUMN("is_copy", TL_BOOL), COLUMN("worlds", TL_JSON),      COLUMN("definitions", TL_JSON),
    COLUMN("other", TL_JSON),   COLUMN("field_types", TL_JSON)};

// Tiles have had their numbers since 0.6.
static tl_status check_version(const tli_project *project, tli_json source) {
    const char *version;
    TLI_TRY(tli_project_string(project, source, &version));
    const bool is_too_old = strncmp(version, "0.", 2) == 0 && version[2] < '6';
    if (!is_too_old) return TL_OK;
    return TLI_FAIL_AT(TL_ERR_FORMAT, project, source.at,
                       "the format %s is too old; save the project with LDtk 0.6 or later",
                       tli_excerpt(version).text);
}

// Two projects whose files have one name would replace each other's levels.
static tl_status recall_project(tli_ldtk_reader *in, const tli_sheet *rows) {
    const tli_project *project = in->project;
    const tl_table *old = tli_project_old_table(project, rows->table);
    const tl_value is_copy = tli_old_value(old, 0, project_columns[PROJECT_IS_COPY].name);
    in->is_copy = is_copy.type == TL_BOOL && is_copy.as.boolean;
    const char *old_iid = tli_old_text(old, 0, project_columns[PROJECT_IID].name);
    const char *iid = tli_cell(rows, 0, PROJECT_IID);
    if (!iid || !*old_iid || strcmp(iid, old_iid) == 0 || project->reading->desc->table) return TL_OK;
    return TLI_FAIL_FILE(TL_ERR_CONFLICT, project->file.path,
                         "the database has another project called '%s'; give --table a new name for this "
                         "one, or that name to replace it",
                         project->name);
}

static tl_status read_project(tli_ldtk_reader *in, tli_json whole, level_list *list) {
    enum { DEFINITIONS, VERSION, IID, LEVELS, WORLDS, MEMBER_COUNT };
    static const char *const names[] = {"defs", "jsonVersion", "iid", "levels", "worlds"};
    static const char *const entities[] = {"entities"};
    tli_project *project = in->project;
    tli_json members[MEMBER_COUNT];
    TLI_TRY(tli_project_members(project, whole, names, MEMBER_COUNT, IID, members));
    TLI_TRY(check_version(project, members[VERSION]));
    tli_sheet *rows;
    tl_field *fields;
    TLI_TRY(add_own_table(project, "project", project_columns, PROJECT_COLUMN_COUNT, &rows, &fields));
    TLI_TRY(tli_add_row(project, rows, whole.at));
    tli_set_text_cell(rows, PROJECT_NAME, project->name);
    TLI_TRY(tli_set_cell(project, rows, PROJECT_IID, members[IID]));
    TLI_TRY(tli_set_cell(project, rows, PROJECT_VERSION, members[VERSION]));
    TLI_TRY(tli_set_other_members(project, rows, PROJECT_DEFINITIONS, members[DEFINITIONS], entities, 1));
    TLI_TRY(tli_set_other_members(project, rows, PROJECT_OTHER, whole, names, MEMBER_COUNT));
    TLI_TRY(recall_project(in, rows));

    TLI_TRY(list_levels(in, NULL, members[LEVELS], list));
    TLI_TRY(list_worlds(in, members[WORLDS], list));
    TLI_TRY(tli_set_cell_from_scratch(project, rows, PROJECT_WORLDS, whole.at));
    TLI_TRY(settle_copy(in, list));
    tli_string_put(&project->scratch, in->is_copy ? "true" : "false");
    TLI_TRY(tli_set_cell_from_scratch(project, rows, PROJECT_IS_COPY, whole.at));
    TLI_TRY(read_definitions(in, members[DEFINITIONS]));
    for (size_t i = 0; i < list->count; i++)
        TLI_TRY(read_any_level(in, list->data[i].world, &list->data[i].source));
    TLI_TRY(tli_settle_types(project, rows, PROJECT_TYPES));
    return tli_ldtk_clear_former(in);
}

static tl_status type_layers(tli_project *project, tli_tiled_map *map) {
    tl_type *types = tli_arena_array(&project->reading->arena, map->layers.count, sizeof *types);
    if (!types) return TL_ERR_NOMEM;
    for (size_t i = 0; i < map->layers.count; i++)
        types[i] = tli_ldtk_layer_type(map->layers.data[i]);
    map->types = types;
    return TL_OK;
}

tl_status tli_read_ldtk(tli_project *project, tli_json whole) {
    if (tli_ldtk_is_backup(project)) {
        tli_warn(project->reading, "%s: passed over, as it is a backup; name the file itself to import it",
                 project->file.path);
        return TL_OK;
    }
    tli_ldtk_reader in = {.project = project,
                          .levels = {.name = tli_project_table_name(project, "levels"), .uid = -1}};
    if (!in.levels.name) return TL_ERR_NOMEM;
    in.old_levels = tli_project_old_table(project, in.levels.name);
    in.index = tl_table_new(&(tl_table_desc){.size = sizeof(size_t)});
    if (!in.index) return TL_ERR_NOMEM;
    level_list list = {0};
    tl_status status = read_project(&in, whole, &list);
    for (size_t i = 0; i < project->maps.count && status == TL_OK; i++)
        status = type_layers(project, &project->maps.data[i]);
    TLI_RELEASE(TLI_HEAP, list);
    TLI_RELEASE(TLI_HEAP, in.enums);
    tl_table_free(in.index);
    tl_table_free(in.uses);
    return status;
}
