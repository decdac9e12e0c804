// What is to become of one column, and the fields of those whose cells have parts.
#ifndef TLI_COLUMNS_H
#define TLI_COLUMNS_H

#include "import/read/sheet.h"
#include "schema/types.h"
#include "tool/design.h"
#include "tool/nested.h"

typedef struct tli_import tli_import;
typedef struct tli_table_plan tli_table_plan;

// The characters that may part the items of a list, in a cell that is not JSON.
typedef struct tli_separators {
    char text[8];
} tli_separators;

// A --ref or --type, for a column or for something inside it.
typedef struct tli_path_rule {
    const char *whole; // for messages
    const char *path;  // what follows the column's name: "", or a text such as "[].item"
    const char *type;  // as --type has it; NULL for a --ref
    tl_field field;    // the type, with any target, names, size or count
    tli_separators separators;
    struct tli_path_rule *next;
} tli_path_rule;

typedef struct tli_column_plan {
    size_t field;       // TLI_NO_POSITION for the column of ids
    tl_type asked_type; // by a rule, or 0
    bool was_typed;     // by a rule of this import or of an earlier one
    const char *target; // of a reference; "" if it may lead to any table
    char decimal;       // its decimal mark, if it may hold numbers
    bool retyped;       // its field exists, with another type
    bool drops_values;  // retyped, and all the old values are to be replaced, so they need not convert
    tli_path_rule *rules;

    // compound.c
    tl_type item_type; // that of its field; 0 if the column is not compound
    bool has_items;    // a cell is a list of values, or of flags
    bool is_outlined;  // the kinds of its values have been checked against its field
    bool groups_keys;  // a reference such as 1,450 is one number, since the target has such a key
    tli_separators separators;
} tli_column_plan;

/* ---- type_rule.c ---- */

// Reads `rule->type` into the rule's field and separators.
tl_status tli_read_type_rule(tli_arena *arena, tli_path_rule *rule);

// A rule may say more than a field can: that an enum takes whatever names come, what parts a list's items, or
// that values of another kind are to be converted. Such a rule is *noted* as the field's description.
bool tli_is_noted_rule(const char *description);

// Notes the rule, or with NULL none. A description that someone has written stays.
tl_status tli_note_rule(tli_arena *arena, tl_field *field, const tli_path_rule *rule);

// The same for flags whose file has them as arrays of names.
tl_status tli_note_arrays(tli_arena *arena, tl_field *field, const tli_path_rule *rule);

// Gives the noted rule. Its type is 0 if there is none, or if the field has got another type since.
tl_status tli_recall_rule(tli_arena *arena, const tl_field *field, tli_path_rule *rule);

/* ---- growth.c ---- */

// The field with another type, and the rules that still apply. A new field has no type yet. The default is
// carried over with the rows.
tl_field tli_retyped_field(const tl_field *old, tl_type type);

// Gives a struct its own copy of its members, with room for `more`. NULL on failure.
tl_field *tli_own_members(tli_arena *arena, tl_field *field, size_t more);

// Adds the names that the field lacks. One whose value is taken, or is TLI_ANY_VALUE, gets a free value.
tl_status tli_add_names(tli_arena *arena, tl_field *field, const tl_name *more, size_t count);

// Gives a field the names and members of `other` that it lacks. One with no type yet becomes like `other`.
tl_status tli_grow_field(tli_arena *arena, tl_field *field, const tl_field *other);

typedef enum tli_field_change { TLI_FIELD_SAME, TLI_FIELD_GROWN, TLI_FIELD_RETYPED } tli_field_change;

// The greatest change at any depth. A struct must have kept its members in their places.
tli_field_change tli_compare_fields(const tl_field *old, const tl_field *field);

// Whether the values that a retyped field has keep their meaning when the core converts them.
bool tli_values_convert(const tl_field *old, const tl_field *field);

/* ---- outline.c ---- */

typedef enum tli_json_kind {
    TLI_JSON_BOOL,
    TLI_JSON_NUMBER,
    TLI_JSON_STRING,
    TLI_JSON_OBJECT,
    TLI_JSON_ARRAY,
    TLI_JSON_KIND_COUNT
} tli_json_kind;

enum {
    TLI_HAS_BOOLS = 1 << TLI_JSON_BOOL,
    TLI_HAS_NUMBERS = 1 << TLI_JSON_NUMBER,
    TLI_HAS_STRINGS = 1 << TLI_JSON_STRING,
    TLI_HAS_OBJECTS = 1 << TLI_JSON_OBJECT,
    TLI_HAS_ARRAYS = 1 << TLI_JSON_ARRAY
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
    size_t first_rows[TLI_JSON_KIND_COUNT];
    tli_tally nulls;
    tli_tally words;   // strings other than "nan", "inf" and "-inf", which may stand for reals
    tli_tally inexact; // integers that a double would change
    bool reals, fractions, negatives;
    bool pointed;              // a whole number is written as in 1.0
    bool huge;                 // an integer needs 64 bits
    bool precise;              // a real has more digits than a double
    const tli_path_rule *rule; // that has given it its type, or NULL
    const char *oddity;        // why only JSON can hold them, or NULL
    size_t odd_row;
    TLI_VEC(tli_outline_string) strings;
} tli_outline;

// Starts as zeros, but for `keeps_strings`. Free its arena.
typedef struct tli_outliner {
    tli_outline whole;
    tli_arena arena;
    bool keeps_strings;
    bool has_made_arrays; // of cells that were not JSON
    size_t row, place_count, value_count;
} tli_outliner;

// Fails if `json` is not that.
tl_status tli_outline_cell(tli_outliner *own, size_t row, const char *json);

// NULL if there is none, or `place` is NULL.
tli_outline *tli_outline_member(const tli_outline *place, const char *name);

/* ---- found_names.c ---- */

typedef struct tli_member_planner {
    tli_import *import;
    const tli_sheet *sheet;
    size_t column;
    tli_outliner *outliner;
} tli_member_planner;

// Gives an enum or flags the names that the cells have, in the order in which they first come.
tl_status tli_find_names(const tli_member_planner *own, tl_field *field, const tli_outline *place);

/* ---- members.c ---- */

// Changes the column's field as the rule says. The structs on its path may be left with untyped members.
tl_status tli_follow_rule(const tli_member_planner *own, const tli_path_rule *rule, tl_field *field);

// Gives the column's field the members and types that its cells need.
tl_status tli_fit_members(const tli_member_planner *own, tl_field *field);

// The outline of a member, which a file may know by a former name. NULL if there is none.
tli_outline *tli_place_of_member(const tli_outline *place, const tl_field *member);

/* ---- renamed_members.c ---- */

// For an outlined column that fills this field of a table that exists.
tl_status tli_warn_of_renamed_members(const tli_member_planner *planner, const tl_table *table, size_t field);

/* ---- lists.c ---- */

// The cells of a column of references that may hold more than one key.
typedef struct tli_key_lists {
    tli_tally certain;  // JSON arrays, and cells whose items are all keys
    tli_tally doubtful; // one of their items is not a key, or the whole is a key too
    bool has_grouped_key;
} tli_key_lists;

// These two set a column's `separators`, and fail if a cell has two readings. The first is for keys of
// `target`, which may be NULL.
tl_status tli_find_key_lists(tli_import *import, tli_table_plan *plan, size_t number, const char *target,
                             tli_key_lists *lists);
tl_status tli_choose_separators(tli_table_plan *plan, size_t number, const tl_field *item);

// Fails unless the column has at most one separator.
tl_status tli_check_one_separator(const tli_table_plan *plan, size_t number, tl_type type);

// Gives a cell of a compound column as JSON: itself, which is not checked, or what is written in `buffer`.
tl_status tli_cell_as_json(tli_string *buffer, const tli_table_plan *plan, size_t row, size_t number,
                           const char **json);

/* ---- compound.c ---- */

// If the column is compound, describes its field in full, and sets its `item_type`.
tl_status tli_plan_compound(tli_import *import, tli_table_plan *plan, size_t number);

#endif
