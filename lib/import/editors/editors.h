// Reading the files of Tiled, LDtk and CastleDB. Such a file is a *project*: it gives several sheets, and the
// maps of any number of grids.
#ifndef TLI_EDITORS_H
#define TLI_EDITORS_H

#include "import/json/json.h"

// A rectangle of a map's layer. LDtk's stacked tiles differ in `z`, and come as many short patches.
typedef struct tli_tile_patch {
    size_t layer;
    int32_t x, y, z;
    size_t width, count;
    const uint32_t *cells;
} tli_tile_patch;

// A cell that the database has edited, in a layer that gets another name or grid.
typedef struct tli_carried_cell {
    const struct tli_carried_cell *next;
    tl_cell cell;
    unsigned char value[]; // a bool in a layer of bits
} tli_carried_cell;

typedef struct tli_carried_layer {
    const struct tli_carried_layer *next;
    tl_layer_desc desc; // of the layer that gets the cells
    const tli_carried_cell *cells;
} tli_carried_layer;

// A layer whose content has moved, or gives way to another's.
typedef struct tli_vacated_layer {
    const struct tli_vacated_layer *next;
    tl_layer *layer;
} tli_vacated_layer;

// What is to become of one grid. One file may give many. A layer that has no patches is empty in the file.
typedef struct tli_tiled_map {
    const char *name, *path;
    const char *layer_table; // the name of the table that describes its layers, or NULL
    TLI_VEC(const char *) layers;
    const tl_type *types; // of each layer's cells, TL_U32 or TL_F32; NULL if all are TL_U32
    TLI_VEC(tli_tile_patch) patches;

    // The editor's ids, which outlast a rename. Any may be NULL.
    const char *level_id;
    const char **layer_ids;

    // The merge fills these in.
    const tli_vacated_layer *vacated;
    const tli_carried_layer *carried;
} tli_tiled_map;

// A file's text, and how far its lines have been counted.
typedef struct tli_project_file {
    const char *path, *text;
    const char *counted;
    size_t line; // of `counted`
} tli_project_file;

typedef struct tli_project {
    tli_reading *reading;
    const tl_db *db;
    const char *name;      // the file's, or the one that --table gives
    tli_project_file file; // the one that is being read
    tl_table *taken;       // the import's set of tli_table_name_id(), tli_grid_name_id() and LDtk's ids

    uint64_t size;       // of all its files so far
    uint64_t spent;      // see tli_project_spend()
    uint64_t cell_count; // see tli_project_add_chunks()

    // The caller frees the rest.
    tli_string scratch;
    TLI_VEC(tli_sheet *) sheets;
    TLI_VEC(tli_tiled_map) maps;
} tli_project;

// SQL does not tell the names of tables apart by their case, so neither do these.
tl_id tli_table_name_id(const char *name);
tl_id tli_grid_name_id(const char *name);

// `whole` has been cleaned.
typedef tl_status tli_project_reader(tli_project *project, tli_json whole);

// The reader for a file that is one value of JSON, by its content. NULL if no editor has written it.
tli_project_reader *tli_reader_for_json(const char *text, size_t size);

tli_project_reader tli_read_tiled, tli_read_castledb, tli_read_ldtk, tli_refuse_ldtk_level;

// Gives a field, and its members, the types that a project's sheet declares, where they have others.
tl_status tli_follow_declared_type(tli_arena *arena, tl_field *field, const tl_field *declared);

#endif
