// One import. It reads the files into sheets, makes a plan for each table, and only then writes.
#ifndef TLI_IMPORTER_H
#define TLI_IMPORTER_H

#include "import/read/sheet.h"
#include "tool/numerals.h"
#include "tool/placeholders.h"

#define TLI_NO_PLACE SIZE_MAX
#define TLI_AWAITED (SIZE_MAX - 1)

typedef struct tli_column {
    size_t field;       // TLI_NO_PLACE for the column of ids
    tl_type asked;      // by a rule, or 0
    const char *target; // of a reference
    char decimal;
    bool retyped; // its field is there, with another type
    bool fresh;   // and all the old values are to be replaced, so they need not convert
} tli_column;

// What the files say of one table.
typedef struct tli_plan {
    tli_sheet sheet;
    tli_column *columns;
    size_t keys[TL_MAX_KEY_FIELDS], key_count; // columns
    size_t id_column;
    bool keyed; // by a rule
    bool is_link;
    size_t source; // the column of a link that has its sources

    tl_table *table; // NULL until it is there
    tl_link *link;
    bool attribute; // some of its ids are rows of another table
    bool targeted;
    bool reshaped; // its fields are to change
    tl_field *fields;
    size_t field_count;

    tl_id *ids;        // for a link, two a row
    tl_table *claimed; // those ids, with their rows' numbers, if the table had rows or the file has ids
    tl_table *layout;  // has the fields; owns the values that the core has parsed
    TLI_VEC(unsigned char) rows; // borrowed
    TLI_VEC(tl_id) stale;        // rows to remove
} tli_plan;

// A table's rows by their keys, as they will be: from tli_listing_id() to a tli_listing.
typedef struct tli_directory {
    const char *name;
    tl_id space;
    tl_table *listings;
    bool refers;      // its key is one reference
    tl_type key_type; // in the end, if its key is a reference; 0 if it has no key of one field
} tli_directory;

typedef struct tli_listing {
    tl_id id;
    size_t row; // in the sheet; TLI_NO_PLACE if it is only in the table, and TLI_AWAITED for a placeholder
} tli_listing;

// A rectangle of a map's layer.
typedef struct tli_patch {
    size_t layer;
    int32_t x, y;
    size_t width, count;
    const uint32_t *cells;
} tli_patch;

typedef struct tli_map {
    const char *name, *path, *layer_table;
    TLI_VEC(const char *) layers;
    TLI_VEC(tli_patch) patches;
} tli_map;

typedef struct tli_import {
    tli_reading reading;
    tl_db *db;
    TLI_VEC(tli_plan) plans;
    TLI_VEC(tli_map) maps;
    TLI_VEC(tli_directory *) directories;
    tl_table *given_ids;    // those that the files spell out, each with the number of its plan
    tl_table *placeholders; // of tli_placeholder
    tli_string scratch;
    tl_import_counts counts;
} tli_import;

#define TLI_EACH_PLAN(plan, import)                                                                          \
    for (tli_plan *plan = (import)->plans.data; plan && plan < (import)->plans.data + (import)->plans.count; \
         plan++)

TLI_INLINE const char *tli_plural(size_t count) {
    return count == 1 ? "" : "s";
}

/* ---- import.c ---- */

// `done` of `count`, in a stage that goes from one fraction of the whole to another.
void tli_import_progress(const tli_import *import, const char *stage, double from, double to, size_t done,
                         size_t count);

tli_plan *tli_plan_called(const tli_import *import, const char *table);

/* ---- files.c ---- */

tl_status tli_import_read(tli_import *import);

// Takes the sheet over, also on failure.
tl_status tli_import_add_sheet(tli_import *import, tli_sheet *sheet);

/* ---- rules.c ---- */

// Finds each plan's table, and gives its columns what the rules and that table say of them.
tl_status tli_import_apply_rules(tli_import *import);

/* ---- types.c ---- */

// Chooses the fields.
tl_status tli_plan_fields(tli_import *import, tli_plan *plan);

// A cell as a number; null if it is none.
tli_numeral tli_cell_numeral(const tli_plan *plan, size_t row, size_t column);

/* ---- directory.c ---- */

tl_id tli_listing_id(const tli_directory *directory, const char *key, size_t length);

// The id to try when this one is taken.
TLI_INLINE tl_id tli_next_id(tl_id id) {
    return (tl_id){id.hi, tl_id_from_name(id, "").lo};
}

// Adds the text that a cell's value has once it is stored as `type`, so that " 7" and "7.0" are the key 7. A
// type of 0 is not known yet. False for null.
bool tli_add_canonical(tli_string *text, const tli_plan *plan, size_t row, size_t column, tl_type type);

// Made on first use, from the table's rows and placeholders. NULL on failure.
tli_directory *tli_directory_of(tli_import *import, const char *table);

// The id that a reference's cell names, which may be a new placeholder's. Nil for Unreal's `None`.
tl_status tli_resolve(tli_import *import, const tli_directory *target, const tli_plan *plan, size_t row,
                      size_t column, tl_id *id);

// The text of a row's key, from the fields with these numbers. False if one is null.
bool tli_row_key(tli_import *import, const tl_table *table, const void *row, const size_t *fields,
                 size_t count);

/* ---- ids.c ---- */

tl_status tli_plan_ids(tli_import *import, tli_plan *plan);

// Whether the import is to remove a row that the table has now.
bool tli_plan_removes(const tli_import *import, const tli_plan *plan, tl_id id);

/* ---- rows.c ---- */

tl_status tli_plan_rows(tli_import *import, tli_plan *plan);

/* ---- links.c ---- */

// Finds which column is the source, and what the two refer to.
tl_status tli_plan_link(tli_import *import, tli_plan *plan);
tl_status tli_write_edges(tli_import *import, tli_plan *plan);

/* ---- missing.c ---- */

tl_status tli_write_placeholders(tli_import *import);

// Removes the rows that the files no longer have, making placeholders of those that are still in use, and
// ends the placeholders that are no longer needed.
tl_status tli_settle_absent_rows(tli_import *import);

// Of rows or edges that stay, though the file lacks them.
void tli_warn_of_others(const tli_import *import, const tli_plan *plan, size_t count);

/* ---- write.c ---- */

tl_status tli_import_write(tli_import *import);

/* ---- tiled.c ---- */

bool tli_is_tiled_map(const char *text, size_t size);
tl_status tli_import_read_map(tli_import *import, const char *name, const char *path, const char *text,
                              size_t size);

#endif
