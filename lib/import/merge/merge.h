// Importing again is a three-way merge of the file, the table, and what the file said at the last import.
//
// The files come in the order of their stages. An *old file* is one that is remembered, and an *old row* is
// what it said in one row.
#ifndef TLI_IMPORT_MERGE_H
#define TLI_IMPORT_MERGE_H

#include "base/rise.h"
#include "import/plan/importer.h"

typedef struct tli_old_file {
    tli_source_file file;
    size_t first, end; // its entries among the old rows
    size_t origin;     // its new version, or TLI_NO_POSITION
    bool is_gone;      // from its path
    bool has_copy;     // its new version has another path, so it is remembered too
    bool is_obsolete;  // it has no new version, and --prune takes it for emptied
} tli_old_file;

typedef struct tli_old_row {
    tli_entry entry;
    uint32_t file;
    uint32_t next;  // the next with the same mark, or TLI_UNRANKED
    bool is_paired; // with a row of the sheet
    bool is_kept;   // it stays remembered, although it is not paired
} tli_old_row;

// A cell that both sides have changed. Whether they agree shows once it has been parsed.
typedef struct tli_contested_cell {
    size_t row, column;
} tli_contested_cell;

// A field that is to follow its column.
typedef struct tli_column_edit {
    const char *name, *new_name; // NULL drops it
} tli_column_edit;

// What the sheet's rows say, in the order in which they were read: each starts with one of these bytes, goes
// on with its encoded cells, and ends with a NUL.
enum { TLI_WRITTEN_ROW = 'w', TLI_DELETED_ROW = 'd' };

struct tli_table_merge {
    // recall.c
    const tli_source *source; // or NULL
    TLI_VEC(tli_old_file) old_files;

    // columns.c. A *slot* is a place in an entry.
    TLI_VEC(tli_source_column) slots; // those of `source`, and then the new ones
    size_t *slot_of_column;           // TLI_NO_POSITION for the column of ids
    size_t *field_of_slot;            // TLI_NO_POSITION if the table does not have it now
    size_t own_width;                 // the sheet's further columns are members that the file no longer has
    TLI_VEC(tli_column_edit) edits;
    tli_cell_tokens *cells, *other_cells; // room for two entries

    // old_rows.c. There are none for a new table.
    TLI_VEC(tli_old_row) old_rows;
    tl_table *first_by_mark; // from a mark to the number of an old row
    tl_table *ids_by_mark;   // from a mark to the id of one of the table's rows

    // pairing.c
    uint32_t
        *partners; // for each row that was read, an old row or TLI_UNRANKED; NULL if there are no old rows

    // cells.c
    tli_string said;
    TLI_VEC(uint64_t) deleted_marks;
    TLI_VEC(tli_contested_cell) contested;
    bool *is_plain;  // for each column, whether the table stores a cell of digits as just that number
    uint32_t *ranks; // for each row, its place in the old file; NULL if `plan->kept` is

    // edges.c
    tl_table *edges; // the marks of the sheet's
};

/* ---- lasting.c ---- */

// Of a single value's text, which may be one of the field's names.
uint64_t tli_token_of_name(const tl_field *field, const char *name, size_t length);

// Of the text form of a list, an array or a struct.
uint64_t tli_token_of_compound(const tl_field *field, const char *form, size_t length);

/* ---- tokens.c ---- */

// Of what a cell says.
uint64_t tli_token_of_cell(tli_import *import, const tli_table_plan *plan, size_t row, size_t column);

// Of what a row holds. References must lead to entities of the database.
uint64_t tli_token_of_field(tli_import *import, const tl_table *table, const void *row, size_t field);

// Appends the text of that, as a cell would have it. False for null.
bool tli_string_as_cell(tli_string *text, const tl_db *db, const tl_table *table, const void *row,
                        size_t field);

// Fills `is_plain`, once the rows are made. Those tokens need not be read back, which spares most look-ups.
tl_status tli_find_plain_columns(tli_import *import, const tli_table_plan *plan);

/* ---- conflicts.c ---- */

// A row without a key is named by so many of its first cells.
#define TLI_NAMING_CELLS 3

// Counts and reports a conflict. `ours` and `theirs` may be NULL.
void tli_import_conflict(tli_import *import, const tl_conflict *conflict);

// The same for a field of one of the table's rows. `place` is where the file has it.
tl_status tli_row_conflict(tli_import *import, const tl_table *table, tl_id id, size_t field,
                           const char *cause, const char *place, const char *theirs);

// Fails if there have been conflicts, and no side is preferred.
tl_status tli_check_conflicts(const tli_import *import);

TLI_INLINE bool tli_file_wins(const tli_import *import) {
    return import->reading.desc->prefer == TL_PREFER_THEIRS;
}

/* ---- reshape.c ---- */

// Gives the sheet these of its columns, but for their names. TLI_NO_POSITION gives a column of nulls.
tl_status tli_sheet_select_columns(tli_reading *reading, tli_sheet *sheet, const size_t *columns,
                                   size_t width);

// These two take rows out of a plan that has its `row_keys`.
void tli_plan_move_row(tli_table_plan *plan, size_t from, size_t to);
void tli_plan_truncate(tli_table_plan *plan, size_t height);

/* ---- recall.c ---- */

// Makes `plan->merge`, and gives each origin the old file that has its path.
tl_status tli_recall(tli_import *import, tli_table_plan *plan);

void tli_merge_free(tli_table_merge *merge);

/* ---- columns.c ---- */

// Before the rules: gives each sheet's columns the names of their fields, by what is remembered and by
// --rename and --drop.
tl_status tli_follow_columns(tli_import *import);

// NULL if no option renames or drops the field.
const tli_column_edit *tli_edit_of_field(const tli_table_merge *merge, const char *field);

// Once the plan has its fields.
tl_status tli_assign_slots(tli_import *import, tli_table_plan *plan);

/* ---- old_rows.c ---- */

// Lists the entries of the old files. If nothing is remembered, the table's own rows make up one.
tl_status tli_list_old_rows(tli_import *import, tli_table_plan *plan);

// The first old row with this mark, or TLI_UNRANKED.
uint32_t tli_first_old_row(const tli_table_merge *merge, uint64_t mark);

// Goes through the numbers of the old rows that have this mark.
#define TLI_EACH_OLD_ROW(at, merge, mark)                                                                    \
    for (uint32_t at = tli_first_old_row(merge, mark); at != TLI_UNRANKED;                                   \
         at = (merge)->old_rows.data[at].next)

// As tli_first_old_row(), but one of the origin's own old file comes before any other.
uint32_t tli_best_old_row(const tli_table_merge *merge, const tli_origin *origin, uint64_t mark);

// The id of the table's row that has this mark, or nil.
tl_id tli_id_with_mark(const tli_table_merge *merge, uint64_t mark);

// Decodes an old row into `cells`, which has a place for each slot.
void tli_decode_old_row(const tli_table_merge *merge, uint32_t number, tli_cell_tokens *cells);

// Whether an entry's cells have a value in each column of the planned key.
bool tli_cells_have_key(const tli_table_plan *plan, const tli_cell_tokens *cells);

uint64_t tli_mark_of_edge(tl_edge edge);

/* ---- absent.c ---- */

void tli_warn_of_absent_columns(tli_import *import, const tli_table_plan *plan);

/* ---- versions.c ---- */

// Pairs the rows that have no key, and finds by their content which old files the unknown origins are new
// versions of.
tl_status tli_pair_keyless_rows(tli_import *import, tli_table_plan *plan);

/* ---- pairing.c ---- */

// `plan->ids` has the id of each row that the table has by its key or its column `_id`. This gives the rows
// their partners, and the ids of those that the table still has.
tl_status tli_pair_rows(tli_import *import, tli_table_plan *plan);

/* ---- cells.c ---- */

// Decides on each cell, and takes out of the plan the rows that stay deleted.
tl_status tli_merge_cells(tli_import *import, tli_table_plan *plan);

// Once the rows are made: settles the contested cells.
tl_status tli_settle_cells(tli_import *import, tli_table_plan *plan);

/* ---- removals.c ---- */

// Notes that the sheet has a row or edge with this mark, from this origin.
void tli_note_shared_row(const tli_table_plan *plan, const tli_origin *origin, uint64_t mark);

// Whether an old row or edge that the sheet lacks is to go. If it stays until a --prune, it is marked as
// kept, and counted in `tally`.
typedef struct tli_leftovers {
    size_t unpruned, shared;
    const char *other_file; // which has the first of the shared
} tli_leftovers;
bool tli_old_row_goes(const tli_import *import, const tli_table_plan *plan, uint64_t mark, bool is_keyless,
                      tli_leftovers *tally);

void tli_warn_of_leftovers(const tli_import *import, const tli_table_plan *plan, tli_leftovers tally);

// Once the rows have their ids: lists those that are to be removed.
tl_status tli_merge_removals(tli_import *import, tli_table_plan *plan);

/* ---- edges.c ---- */

// Once a link's references are resolved: makes nil the edges that stay deleted, and lists those to remove.
tl_status tli_merge_edges(tli_import *import, tli_table_plan *plan);

/* ---- remember.c ---- */

// Notes what is to be remembered in the place of `old`, which may be NULL.
tl_status tli_replace_source(tli_import *import, const tli_source *old, tli_source source);

// Once a plan's rows are written: makes the entries of its files.
tl_status tli_make_entries(tli_import *import, tli_table_plan *plan);

// Stores what all the files say now.
tl_status tli_remember(tli_import *import);

/* ---- levels.c, with tiles.c ---- */

// Adds to `import->merged_layers` and `import->tile_changes`, and may add to `import->maps`.
tl_status tli_merge_tiles(tli_import *import, tli_tiled_map *map);

TLI_INLINE tl_id tli_id_of_layer(const tl_layer *layer) {
    return (tl_id){0, (uintptr_t)layer};
}

#endif
