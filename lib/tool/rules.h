// The rules of fields: required, a range, an enum's names, and a reference's target. Every tool asks here
// before it writes, and `taula check` and the inspector ask here for their lists of problems.
//
// Unique keys are a rule too, but the core refuses every write that breaks one, so no row can.
#ifndef TLI_TOOL_RULES_H
#define TLI_TOOL_RULES_H

#include "tool/keys.h"

/* ---- Problems ---- */

typedef enum tli_problem_kind {
    TLI_NO_PROBLEM,
    TLI_PROBLEM_REQUIRED,
    TLI_PROBLEM_RANGE,
    TLI_PROBLEM_ENUM,
    TLI_PROBLEM_TARGET,

    // These are reported, but no write is refused for them.
    TLI_PROBLEM_KEY,    // a part of the natural key is null
    TLI_PROBLEM_MISSING // a reference leads to a placeholder
} tli_problem_kind;

// Indexed by tli_problem_kind.
extern const char *const tli_problem_words[];

// One value that breaks a rule.
typedef struct tli_problem {
    tli_problem_kind kind;
    const tl_field *field; // the innermost
    const char *path;
    tl_value value;
} tli_problem;

// Appends what is wrong with the value, such as "0 is outside the range 1 to 9". `db` names entities.
void tli_string_problem(tli_string *text, const tl_db *db, const tli_problem *problem);

/* ---- One value ---- */

// Whether the field itself has a rule. Those of its members do not count.
bool tli_field_has_rule(const tl_field *field);

// The rule that a single value breaks, of those that need no look at other rows.
tli_problem_kind tli_value_problem(const tl_field *field, tl_value value);

// Whether one of a table's fields has a default that someone chose: one that is not just zero or null.
bool tli_field_has_default(const tl_table *table, size_t number);

/* ---- Fields whose type nobody has chosen ---- */

// The description of a field that an import has made without seeing a value. Such a field is text for now.
#define TLI_UNDECIDED "Blank when imported, so its type is not chosen yet."

bool tli_has_undecided_mark(const tl_field *field);

// Whether such a field is still text, and has no value, default or rule. The tools refuse to make a number
// its first value, since that would compare as a text.
bool tli_field_is_undecided(const tl_table *table, size_t number);

/* ---- Rows ---- */

typedef enum tli_rules_use { TLI_FOR_WRITES, TLI_FOR_REPORTS } tli_rules_use;

// The fields of one table that there is something to check in. Good until the catalog changes.
typedef struct tli_rules {
    const tl_db *db;
    const tl_table *table;
    tli_rules_use use;
    const tl_table *missing; // the table of placeholders, or NULL
    const struct tli_checked_field *fields;
    size_t count; // if it is 0, no row can have a problem
} tli_rules;

tl_status tli_rules_of(const tl_db *db, const tl_table *table, tli_rules_use use, tli_arena *arena,
                       tli_rules *rules);

// Anything but TL_OK ends the search. The problem is good during the call.
typedef tl_status tli_on_problem(void *ctx, const tli_problem *problem);

// Calls `found` for each problem of `row`, which the table has under `id` or is about to get.
tl_status tli_row_problems(const tli_rules *rules, tl_id id, const void *row, tli_on_problem *found,
                           void *ctx);

// Fails with TL_ERR_ARG if `row` has a problem that `old` does not have, so a row that breaks a rule can
// still be edited. `old` is NULL for a new row. Unless `path` is NULL, the field at fault is appended to it.
tl_status tli_rules_allow_row(const tli_rules *rules, tl_id id, const void *row, const void *old,
                              tli_string *path);

/* ---- Writes that change the references of other rows. `link` may be either side, of any link. ---- */

// The reference field that the link belongs to, or NULL.
const tl_field *tli_field_of_link(const tl_db *db, const tl_link *link);

// Whether removing one of its edges would leave a required reference null.
bool tli_link_is_required(const tl_db *db, const tl_link *link);

// These fail as tli_rules_allow_row() would for the row that has the reference.
tl_status tli_rules_allow_link(const tl_db *db, const tl_link *link, tl_id from, tl_id to);
tl_status tli_rules_allow_unlink(const tl_db *db, const tl_link *link, tl_id from, tl_id to);

// For removing the row `id` from an attribute, before or after that is done. TL_ERR_RESTRICTED if a reference
// to `id` in another row or in a resource has the attribute as its target.
tl_status tli_rules_allow_detach(const tl_db *db, const tl_table *table, tl_id id);

#endif
