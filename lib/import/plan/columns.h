// What is to become of one column, and the fields of those whose cells have parts.
#ifndef TLI_COLUMNS_H
#define TLI_COLUMNS_H

#include "import/read/sheet.h"
#include "schema/types.h"
#include "tool/design.h"
#include "tool/nested.h"

typedef struct tli_import tli_import;
typedef struct tli_table_plan tli_table_plan;

// A --ref or --type, for a column or for something inside it.
typedef struct tli_path_rule {
    const char *whole; // for messages
    const char *path;  // what follows the column's name: "", or a text such as "[].item"
    tl_field field;    // the type, with any target, names, size or count
    struct tli_path_rule *next;
} tli_path_rule;

typedef struct tli_column_plan {
    size_t field;       // TLI_NO_POSITION for the column of ids
    tl_type asked_type; // by a rule, or 0
    const char *target; // of a reference; "" if it may lead to any table
    char decimal;       // its decimal mark, if it may hold numbers
    bool retyped;       // its field exists, with another type
    bool drops_values;  // retyped, and all the old values are to be replaced, so they need not convert
    tli_path_rule *rules;

    // compound.c
    tl_type item_type;  // that of its field; 0 if the column is not compound
    bool has_items;     // a cell is a list of values, or of flags
    char separators[5]; // the characters that part those in a cell that is not JSON
} tli_column_plan;

/* ---- growth.c ---- */

// The field with another type, and the rules that still apply. A new field has no type yet. The default is
// carried over with the rows.
tl_field tli_retyped_field(const tl_field *old, tl_type type);

// Gives a struct its own copy of its members, with room for `more`. NULL on failure.
tl_field *tli_own_members(tli_arena *arena, tl_field *field, size_t more);

// The number of the member that has this name, or had it. `field->field_count` if there is none.
size_t tli_find_member(const tl_field *field, const char *name);

// Adds the names that the field lacks. One whose value is taken, or is TLI_ANY_VALUE, gets a free value.
tl_status tli_add_names(tli_arena *arena, tl_field *field, const tl_name *more, size_t count);

// Gives a field the names and members of `other` that it lacks. One with no type yet becomes like `other`.
tl_status tli_grow_field(tli_arena *arena, tl_field *field, const tl_field *other);

typedef enum tli_field_change { TLI_FIELD_SAME, TLI_FIELD_GROWN, TLI_FIELD_RETYPED } tli_field_change;

// The greatest change at any depth. A struct must have kept its members in their places.
tli_field_change tli_compare_fields(const tl_field *old, const tl_field *field);

/* ---- nested_text.c ---- */

// The content of a JSON string, or the source of another value. Fails if a text cannot hold it.
tl_status tli_scalar_text(tli_arena *arena, tli_json value, const char **text);

// Appends the text form that a list, array or struct has for the JSON of a cell.
tl_status tli_string_text_form(tli_string *out, const tl_field *field, const char *json,
                               tli_key_resolver *resolve, void *ctx);

/* ---- outline.c ---- */

enum {
    TLI_HAS_BOOLS = 1,
    TLI_HAS_NUMBERS = 2,
    TLI_HAS_STRINGS = 4,
    TLI_HAS_OBJECTS = 8,
    TLI_HAS_ARRAYS = 16
};

typedef struct tli_outline_string {
    const char *text;
    size_t row;
} tli_outline_string;

// The values that a column's cells have at one path.
typedef struct tli_outline {
    const char *name; // if it is a member
    struct tli_outline *next, *members, *item;
    size_t count, member_count;
    size_t last_object; // the number of the last that had this member
    unsigned kinds;     // TLI_HAS_ bits
    bool nulls, reals, fractions, negatives;
    bool huge, inexact; // an integer needs 64 bits, or is changed by a double
    bool is_asked;      // a rule has given it its type
    const char *oddity; // why only JSON can hold them, or NULL
    size_t odd_row;
    TLI_VEC(tli_outline_string) strings;
} tli_outline;

// Starts as zeros, but for `keeps_strings`. Free its arena.
typedef struct tli_outliner {
    tli_outline whole;
    tli_arena arena;
    bool keeps_strings;
    size_t row, place_count, value_count;
} tli_outliner;

// Fails if `json` is not that.
tl_status tli_outline_cell(tli_outliner *own, size_t row, const char *json);

// NULL if there is none, or `place` is NULL.
tli_outline *tli_outline_member(const tli_outline *place, const char *name);

/* ---- members.c ---- */

typedef struct tli_member_planner {
    tli_import *import;
    const tli_sheet *sheet;
    size_t column;
    tli_outliner *outliner;
} tli_member_planner;

// Changes the column's field as the rule says. The structs on its path may be left with untyped members.
tl_status tli_follow_rule(const tli_member_planner *own, const tli_path_rule *rule, tl_field *field);

// Gives the column's field the members and types that its cells need.
tl_status tli_fit_members(const tli_member_planner *own, tl_field *field);

/* ---- lists.c ---- */

// These two set a column's `separators`. The first is for keys of `target`, which may be NULL, and counts the
// cells that are lists. Both fail if a cell has two readings.
tl_status tli_find_key_lists(tli_import *import, tli_table_plan *plan, size_t number, const char *target,
                             tli_tally *lists);
tl_status tli_choose_separators(const tli_import *import, tli_table_plan *plan, size_t number,
                                const tl_field *item);

// A cell of a compound column as JSON: itself, which is not checked, or what is written in `buffer`.
const char *tli_cell_as_json(tli_string *buffer, const char *cell, const tli_column_plan *column);

/* ---- compound.c ---- */

// If the column is compound, describes its field in full, and sets its `item_type`.
tl_status tli_plan_compound(tli_import *import, tli_table_plan *plan, size_t number);

/* ---- type_rule.c ---- */

// Reads the TYPE of --type.
tl_status tli_read_type_rule(tli_arena *arena, const char *text, tl_field *field);

#endif
