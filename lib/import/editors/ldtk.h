// Reading LDtk's projects. Each level becomes a grid, and each *kind* of entity (an entity definition) a
// table. Four more tables have the levels, their layers, the kinds, and the rest of the project.
#ifndef TLI_LDTK_H
#define TLI_LDTK_H

#include "import/editors/project.h"

// The columns by which an import finds the tables and grids that earlier ones have made.
#define TLI_LDTK_IID "iid"
#define TLI_LDTK_IDENTIFIER "identifier"
#define TLI_LDTK_GRID "grid"
#define TLI_LDTK_GRID_LAYERS "grid_layers"
#define TLI_LDTK_UID "uid"
#define TLI_LDTK_TABLE "table_name"

// A part need only be distinct among those that fill one table.
#define TLI_LDTK_ENTITY_PART "entities"

// The table of the levels, or of one kind of entity. Its columns are the built-in ones, then the custom
// fields, and last `other`.
typedef struct tli_ldtk_table {
    const char *identifier, *name;
    int64_t uid; // of a kind; -1 for the levels
    tli_json definition;
    tli_sheet *rows;
    tl_field *fields;
    uint64_t member_count; // of the structs in one row, which take room even where they are null
} tli_ldtk_table;

typedef struct tli_ldtk_reader {
    tli_project *project;
    tli_ldtk_table levels;
    tli_ldtk_table *kinds;
    size_t kind_count;
    tli_sheet *layers;
    bool is_copy; // another project has its iids, so its ids are derived from them

    tl_table *index; // of numbers, under the ids of tli_ldtk_key()
    TLI_VEC(tl_field) enums;

    const tl_table *old_levels, *old_kinds; // as the last import left them, or NULL
    tl_table *uses;                         // who has the names of the database's tables and grids
} tli_ldtk_reader;

// What the index leads to.
typedef enum tli_ldtk_space {
    TLI_LDTK_KINDS = 1, // a kind's number, by its uid
    TLI_LDTK_ENUMS,     // an enum's number, by its identifier
    TLI_LDTK_COLUMNS,   // a custom field's column, by its table and its uid
    TLI_LDTK_VALUES,    // nothing: the names of an enum that a column has been found to have
    TLI_LDTK_MAPS,      // a map's number, by the name of its grid
    TLI_LDTK_STACKS,    // how many tiles a cell of the present layer has
    TLI_LDTK_CHUNKS     // nothing: the chunks that have been counted
} tli_ldtk_space;

TLI_INLINE tl_id tli_ldtk_key(tli_ldtk_space space, const int64_t *numbers, size_t count) {
    return tl_id_from_data((tl_id){0, space}, numbers, count * sizeof *numbers);
}

/* ---- ldtk_names.c: ids, and the names of tables and grids ---- */

// Notes which names are in use, and by whom.
tl_status tli_ldtk_survey_names(tli_ldtk_reader *in);

// Gives each kind the name of its table.
tl_status tli_ldtk_name_kinds(tli_ldtk_reader *in);

// Gives the map of a level the name of its grid, once it has its layers.
tl_status tli_ldtk_name_grid(tli_ldtk_reader *in, const char *identifier, tli_tiled_map *map);

// Empties the layers and the tables that the last import filled, and that the project no longer has.
tl_status tli_ldtk_clear_former(tli_ldtk_reader *in);

// The id that an iid stands for.
tl_status tli_ldtk_id(const tli_ldtk_reader *in, tli_json iid, tl_id *id);

// Whether the id belongs to something other than a row of `table`, in this import or in the database.
bool tli_ldtk_id_is_taken(const tli_ldtk_reader *in, const char *table, tl_id id);

// Adds a row, which starts at the byte `at`, with its id in the first column.
tl_status tli_ldtk_add_row(tli_ldtk_reader *in, tli_sheet *rows, const char *at, tl_id id);

/* ---- ldtk_fields.c: custom fields ---- */

tl_status tli_ldtk_read_enums(tli_ldtk_reader *in, tli_json enums);

// Makes the sheet of a table that has its name. `definitions` is an array of field definitions, or absent.
tl_status tli_ldtk_declare(tli_ldtk_reader *in, tli_ldtk_table *table, const char *part,
                           const tl_field *built_in, size_t count, tli_json definitions);

// Fills the custom fields of the table's last row, and `other`, which gets the members of `object` that are
// not among `names`.
tl_status tli_ldtk_read_fields(tli_ldtk_reader *in, const tli_ldtk_table *table, tli_json instances,
                               tli_json object, const char *const *names, size_t count);

/* ---- ldtk_layers.c ---- */

// The members of a layer that have its cells. Any may be absent.
typedef struct tli_ldtk_cells {
    const char *identifier, *at;
    tli_json uid; // of its definition
    tli_json type, width, height, cell_size;
    tli_json values, old_values, tiles, auto_tiles;
} tli_ldtk_cells;

// Adds the grid layers that one layer of a level becomes, with their patches.
tl_status tli_ldtk_read_cells(tli_project *project, const tli_ldtk_cells *cells, tli_tiled_map *map);

// The type of a grid layer's cells, by its name.
tl_type tli_ldtk_layer_type(const char *name);

/* ---- ldtk_files.c ---- */

// Whether the file was found in a folder, and is one of the backups that LDtk keeps beside a project.
bool tli_ldtk_is_backup(const tli_project *project);

// Makes a level's own file the one that the project is reading. `path` is the value that names it. The text
// is put in `arena`.
tl_status tli_ldtk_open_level(tli_project *project, tli_json path, tli_arena *arena, tli_json *level);

#endif
