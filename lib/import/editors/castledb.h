// Reading CastleDB's files. A file has *sheets*, each with its columns and its lines. A column that holds a
// list or properties has its own columns in a *sub-sheet*, which is called "SHEET@COLUMN". Its values are in
// the lines of its parent.
#ifndef TLI_CASTLEDB_H
#define TLI_CASTLEDB_H

#include "import/editors/project.h"

// The number that starts a column's `typeStr`.
typedef enum tli_cdb_type {
    TLI_CDB_ID,
    TLI_CDB_STRING,
    TLI_CDB_BOOL,
    TLI_CDB_INT,
    TLI_CDB_FLOAT,
    TLI_CDB_ENUM,
    TLI_CDB_REF,
    TLI_CDB_IMAGE,
    TLI_CDB_LIST,
    TLI_CDB_CUSTOM,
    TLI_CDB_FLAGS,
    TLI_CDB_COLOR,
    TLI_CDB_LAYER,
    TLI_CDB_FILE,
    TLI_CDB_TILE,
    TLI_CDB_TILE_LAYER,
    TLI_CDB_DYNAMIC,
    TLI_CDB_PROPERTIES,
    TLI_CDB_GRADIENT,
    TLI_CDB_CURVE,
    TLI_CDB_GUID,
    TLI_CDB_POLYMORPH,
    TLI_CDB_TYPE_COUNT
} tli_cdb_type;

typedef struct tli_cdb_column {
    const char *name, *description;
    const char *path;   // "SHEET@COLUMN"
    const char *shared; // the path of the column whose type it shares, or ""
    tli_cdb_type type;
    const char *argument; // what follows the colon in `typeStr`

    // Of an enum or flags.
    const tl_name *names;
    size_t name_count;
    bool names_are_valid, names_repeat;
} tli_cdb_column;

typedef struct tli_cdb_sheet {
    const char *name;
    const char *table; // NULL for a sub-sheet
    tli_json source, lines, props;
    tli_cdb_column *columns;
    size_t column_count;
    size_t key;   // the column that names its lines, or `column_count`
    bool is_open; // its columns are being described, so a column that has it again is recursive
} tli_cdb_sheet;

typedef struct tli_cdb_reader {
    tli_project *project;
    tli_cdb_sheet *sheets;
    size_t sheet_count;
    tl_table
        *index; // of pointers: to sheets by their names, and to columns by their paths and by their sheets
} tli_cdb_reader;

// How the values of a column are read, at one of the places where it is used.
typedef struct tli_cdb_form {
    const tl_field *field;
    const tli_cdb_column *column; // the one that has the type

    // Of a list or properties.
    const tli_cdb_sheet *sheet;
    const struct tli_cdb_form *members;
    uint64_t value_count; // in one of its objects, without the items of lists
} tli_cdb_form;

/* ---- castledb_columns.c ---- */

// Reads the sheets, without their lines.
tl_status tli_cdb_read_sheets(tli_cdb_reader *in, tli_json sheets);

// NULL if there is none.
tli_cdb_sheet *tli_cdb_find_sheet(const tli_cdb_reader *in, const char *name);

// The number of the column that a member's name stands for, or the sheet's `column_count`.
size_t tli_cdb_find_column(const tli_cdb_reader *in, const tli_cdb_sheet *sheet, tli_json name);

// Describes a line of the sheet. `fields` gets a field for each column.
tl_status tli_cdb_describe(tli_cdb_reader *in, tli_cdb_sheet *sheet, tl_field *fields, tli_cdb_form *form);

#endif
