// One import. It reads the files into sheets, makes a plan for each table, and only then writes.
//
// A file calls only those that come before it in this header. ../import.c runs the stages.
#ifndef TLI_IMPORTER_H
#define TLI_IMPORTER_H

#include "import/editors/editors.h"
#include "import/plan/survey.h"
#include "tool/placeholders.h"
#include "tool/rules.h"

// In place of the number of a row, column or field.
#define TLI_NO_POSITION SIZE_MAX

// One of the files that a sheet was read from.
typedef struct tli_origin {
    tli_source_file file;         // as it is to be remembered
    const char *path, *file_path; // for messages, with and without the name of any part
    size_t first, end;            // its rows in the sheet, as that was read
    size_t written_end;           // `end`, once the sheet is without the rows that stay deleted
    size_t old_file;              // the remembered file that it is a new version of, or TLI_NO_POSITION
} tli_origin;

typedef struct tli_table_merge tli_table_merge; // see merge/merge.h

// What is to become of one table or link. Each group of members is filled in by one stage.
struct tli_table_plan {
    tli_sheet sheet; // its cells are freed once the rows are made
    const char
        *given_name; // by the file or the options. If that is a former name, the sheet has the present one.

    TLI_VEC(tli_origin) origins;

    // The merge
    tli_table_merge *merge;
    const char **file_names;        // of the columns. The sheet has the names of their fields.
    TLI_VEC(const char *) left_out; // the file's columns whose fields the database has dropped
    const tl_table *old_marks;      // of the rows that are remembered; may be NULL
    uint8_t *kept;   // a bit for each cell, set if the table keeps its value; NULL if it has never had rows
    tl_table *stale; // the ids of the rows to remove; NULL if it has never had rows
    TLI_VEC(tl_edge) stale_edges; // the same for a link

    // rules.c
    tli_column_plan *columns;
    size_t keys[TL_MAX_KEY_FIELDS], key_count; // the columns of the key
    bool key_decided;                          // by a rule or by the table, perhaps as no key at all
    size_t id_column;                          // the column `_id`, or TLI_NO_POSITION
    tl_table *table;                           // NULL until it exists
    bool is_attribute;                         // some of its ids are rows of another table
    bool is_target;                            // of a reference in this import
    bool is_link;
    tl_link *link;        // NULL until it exists
    size_t source_column; // of a link

    // fields.c
    tl_field *fields; // those that the table has, and then the new ones
    size_t field_count;
    bool changes_fields;

    // ids.c
    TLI_VEC(tl_id) row_keys; // for each row, the id under which its key is in the key map; nil if it has none
    tl_id *ids;              // one for each row; for a link two, the source and the target
    tl_table
        *claimed; // from those ids to their rows; may be NULL if the table was empty and the file has no ids

    // layout.c and rows.c
    tl_table *layout;            // has the new fields, and owns the values that the core has parsed
    TLI_VEC(unsigned char) rows; // their texts belong to `layout` and to the sheet

    // field_rules.c
    tl_table *flawed; // the old rows that already broke a rule; NULL if there are none
};

// A table's rows by their keys, as they will be after the import.
typedef struct tli_key_map {
    const char *table;
    tl_id space;       // the table's namespace of ids
    tl_table *entries; // from tli_key_map_id() to a tli_key_entry
    bool key_is_reference;
    tl_type key_type; // after following references; 0 if the table has no key of one field
} tli_key_map;

typedef struct tli_key_entry {
    tl_id id;
    enum { TLI_KEY_IN_SHEET, TLI_KEY_ONLY_IN_TABLE, TLI_KEY_OF_PLACEHOLDER } where;
    uint32_t row; // if it is in the sheet
} tli_key_entry;

typedef struct tli_new_source {
    const tli_source *old; // the one that it replaces, or NULL
    tli_source source;
} tli_new_source;

typedef struct tli_tile_change {
    tl_layer *layer;
    tl_cell cell;
    uint32_t value;
} tli_tile_change;

#define TLI_KNOWN_TOKENS 4096

typedef struct tli_known_token {
    const tl_field *field;
    tl_id id;
    uint64_t token;
} tli_known_token;

struct tli_import {
    tli_reading reading;
    tl_db *db;
    TLI_VEC(tli_table_plan) plans;
    TLI_VEC(tli_tiled_map) maps;
    tl_table *taken;    // see tli_project; NULL until an editor's file is read
    size_t plans_noted; // how many have their names in it
    TLI_VEC(tli_key_map *) key_maps;
    tl_table *given_ids;    // those that the files spell out, each with the number of its plan
    tl_table *placeholders; // of tli_placeholder: those that are to be written
    tli_string scratch;
    tl_import_counts counts;
    bool is_first;      // the database had no entities
    bool *sheets_found; // for each --sheet; NULL until a workbook is read

    // The merge
    const char *root;
    const char *known_path;               // that of --source, as it is remembered; or NULL
    tl_table *former_keys, *rekeyed_rows; // see former_keys.c; NULL if nothing is remembered
    tl_list sources;                      // what the database remembers
    TLI_VEC(tli_new_source) new_sources;
    tli_arena entries;       // of those
    tl_table *merged_layers; // those that get only their `tile_changes`, and are not replaced; may be NULL
    TLI_VEC(tli_tile_change) tile_changes;
    tli_known_token *known_tokens; // a cache of those of references, which a write makes stale
    tli_phrase first_conflict;
};

#define TLI_EACH_PLAN(plan, import)                                                                          \
    for (tli_table_plan *plan = (import)->plans.data;                                                        \
         plan && plan < (import)->plans.data + (import)->plans.count; plan++)

// Such a cell is not parsed.
TLI_INLINE bool tli_cell_is_kept(const tli_table_plan *plan, size_t row, size_t column) {
    const size_t cell = row * plan->sheet.width + column;
    return plan->kept && plan->kept[cell / 8] >> cell % 8 & 1;
}

TLI_INLINE void tli_keep_cell(tli_table_plan *plan, size_t row, size_t column) {
    const size_t cell = row * plan->sheet.width + column;
    plan->kept[cell / 8] |= (uint8_t)(1U << cell % 8);
}

/* ---- plan.c: what several stages need ---- */

// Reports `done` of `count`, in a stage that goes from one fraction of the whole to another.
void tli_import_progress(const tli_import *import, const char *stage, double from, double to, size_t done,
                         size_t count);

// A copy of a text that lasts to the end of the import. NULL on failure.
char *tli_import_copy(tli_import *import, const char *text);

// The same for the text in `import->scratch`.
tl_status tli_import_keep_scratch(tli_import *import, const char **text);

// Fails unless an import may make a table of this name.
tl_status tli_check_table_name(const char *path, const char *table);

// Makes a plan for a sheet, or adds its rows to one. Takes the sheet over, also on failure.
tl_status tli_import_add_sheet(tli_import *import, tli_sheet *sheet);

// By its present or its given name. NULL if the import has no such table.
tli_table_plan *tli_plan_called(const tli_import *import, const char *table);

bool tli_field_is_all_null(const tl_table *table, size_t field);

// Whether the table has this one of the plan's fields already.
bool tli_field_exists(const tli_table_plan *plan, size_t field);

// Whether one of the sheet's columns fills this field.
bool tli_plan_fills_field(const tli_table_plan *plan, size_t field);

// Whether the table has a row with this id, and that row has a value in each field of the planned key.
bool tli_plan_row_has_key(const tli_table_plan *plan, tl_id id);

// The plan whose table's name and a dot start the text, or NULL. Names may hold dots, so it is the longest,
// and
// `*longest` gets its length.
tli_table_plan *tli_plan_by_prefix(const tli_import *import, const char *text, size_t *longest);

/* ---- origins.c ---- */

tl_status tli_import_open_sources(tli_import *import);

// The table that remembers a file, or a part of it. That is `*table` itself if it does, or if none does.
tl_status tli_recall_table(tli_import *import, const char *path, const char *part, const char **table);

// Whether its table remembers the sheet's file.
tl_status tli_is_known_sheet(tli_import *import, const tli_sheet *sheet, bool *is_known);

// Adds the files of a sheet whose rows are about to be added to the plan.
tl_status tli_add_origins(tli_import *import, tli_table_plan *plan, const tli_sheet *sheet);

// Sets `import->reading.precedent`, before a file or one `part` of it is read for `table`.
tl_status tli_recall_precedent(tli_import *import, const char *table, const char *path, const char *part);

/* ---- links.c ---- */

// Finds which column is the source, and which tables the two refer to.
tl_status tli_plan_link(tli_import *import, tli_table_plan *plan);

size_t tli_count_edges(const tli_table_plan *plan);

// In the direction of the sheet, which may be named after the link's inverse.
tl_edge tli_planned_edge(const tli_table_plan *plan, size_t row);

// From that direction to the one in which the link was declared, or back.
tl_edge tli_turn_edge(const tli_table_plan *plan, tl_edge edge);

/* ---- rules.c ---- */

// Finds each plan's table, and gives its columns what the rules and that table say of them.
tl_status tli_import_apply_rules(tli_import *import);

/* ---- types.c ---- */

// Gives the field of each column its type.
tl_status tli_choose_types(tli_import *import, tli_table_plan *plan);

/* ---- fields.c ---- */

tl_status tli_plan_fields(tli_import *import, tli_table_plan *plan);

/* ---- former_keys.c ---- */

// Once every plan has its fields, for the tables that they refer to.
tl_status tli_recall_former_keys(tli_import *import);

// The token of the key that a file has for a row whose key the database has changed. Otherwise 0.
uint64_t tli_former_key_of(const tli_import *import, tl_id id);

// The reverse; nil if there is no such row.
tl_id tli_row_of_former_key(const tli_import *import, const char *table, const char *key);

// For the token of such a row's present key, that of its former one. Otherwise `token`. `table` may be NULL.
uint64_t tli_former_token(const tli_import *import, const char *table, uint64_t token);

// Once the plan's rows are written: those that have their file's key again have no former one.
tl_status tli_forget_followed_keys(tli_import *import, const tli_table_plan *plan);

/* ---- key_map.c ---- */

// Made on first use, from the table's rows and placeholders, once every plan has its fields. The table need
// not exist. NULL on failure.
tli_key_map *tli_key_map_of(tli_import *import, const char *table);

// The id under which a key's text is in the map. A new row with that key gets this id too, unless it is
// taken.
TLI_INLINE tl_id tli_key_map_id(const tli_key_map *map, const char *key, size_t length) {
    return tli_id_in_namespace(map->space, map->key_is_reference, key, length);
}

// The id to try when this one is taken.
TLI_INLINE tl_id tli_next_id(tl_id id) {
    return (tl_id){id.hi, tl_id_from_name(id, "").lo};
}

// Appends the text that a cell's value has once it is stored as `type`, so that " 7" and "7.0" are the key 7.
// A type of 0 is not known yet. False, with nothing appended, for null.
bool tli_add_canonical(tli_string *text, const tli_table_plan *plan, size_t row, size_t column, tl_type type);

// The id that a reference's cell names, or nil for Unreal's `None`. If no row has that key, it is the id of a
// placeholder, which is listed for writing, and `*is_missing` is set.
tl_status tli_resolve_reference(tli_import *import, const tli_key_map *target, const tli_table_plan *plan,
                                size_t row, size_t column, tl_id *id, bool *is_missing);

// The same for a key or an id inside a cell of JSON.
tl_status tli_resolve_inner_key(tli_import *import, const tli_key_map *target, const char *text, tl_id *id,
                                bool *is_missing);

/* ---- ids.c ---- */

// Fills `row_keys`, and gives their ids to the rows that the table has, or that have one in the file.
tl_status tli_find_known_ids(tli_import *import, tli_table_plan *plan);

// Takes out of the key map a row that is not to be written after all.
tl_status tli_withdraw_key(tli_import *import, const tli_table_plan *plan, size_t row);

// Gives the other rows theirs.
tl_status tli_derive_ids(tli_import *import, tli_table_plan *plan);

/* ---- layout.c ---- */

tl_status tli_plan_layout(tli_import *import, tli_table_plan *plan);

// Once it is known which cells are kept: decides whether the old values of retyped fields are converted.
tl_status tli_plan_conversions(const tli_table_plan *plan);

/* ---- rows.c ---- */

// Makes the rows, or a link's pairs of ids, once every plan has its ids.
tl_status tli_plan_rows(tli_import *import, tli_table_plan *plan);

#endif
