// Carrying rows from one layout to another: by name, and exactly or not at all.
#ifndef TLI_CONVERT_H
#define TLI_CONVERT_H

#include "schema/schema.h"

typedef struct tli_plan {
    const tli_shape *to, *from;   // `from` NULL: the source has no such value
    const struct tli_plan *inner; // one for each member of `to`, or for its item
    bool same;                    // in all but layout
    bool partial;                 // `to` has members, at some depth, that `from` lacks
} tli_plan;

typedef struct tli_conversion {
    const tl_table *to, *from;
    tli_plan plan;
    const tl_field *unknown; // the first that `from` has and `to` lacks, at any depth
} tli_conversion;

tl_status tli_conversion_new(const tl_table *to, const tl_table *from, tli_arena *arena,
                             tli_conversion *conversion);

// Overlays `to`, a borrowed row, with the values of `from`. TL_ERR_CONFLICT names the table, `id` and the
// field.
tl_status tli_convert(const tli_conversion *conversion, tl_id id, void *to, const void *from,
                      tli_arena *arena);

// As the former names of a field that is kept aside: it came beside the field that once had its name, so it
// is not that field, and answers to no former name.
#define TLI_NAMESAKE ","

TLI_INLINE bool tli_is_namesake(const tl_field *field) {
    return field->former_names && strcmp(field->former_names, TLI_NAMESAKE) == 0;
}

// Whether `field` was once called `name`.
bool tli_was_called(const tl_field *field, const char *name);

// Whether the struct `other` has one of the names that this member had before.
bool tli_has_former_name_of(const tli_shape *other, const tli_shape *member);

// The member of the struct `from` that feeds `member` of the struct `to`, or NULL.
const tli_shape *tli_source_of(const tli_shape *to, const tli_shape *member, const tli_shape *from);

// The member of `to` that `member` of `from` feeds, or NULL.
const tli_shape *tli_heir_of(const tli_shape *to, const tli_shape *from, const tli_shape *member);

// TL_ERR_CONFLICT if renames that chain or swap leave it open which field of `from` is which of `to`.
tl_status tli_check_renames(const tl_table *to, const tl_table *from);

// Where the value at `offset` in a source row goes; false if nowhere that is the same in every row.
bool tli_convert_offset(const tli_conversion *conversion, size_t *offset);

/* ---- items.c ---- */

// For the plan of a list, and two lists that are laid out as its `to`: gives for each item of `fresh` the
// number of the `old` one that it was, or SIZE_MAX. It goes by the members that the plan's source has.
tl_status tli_match_items(const tli_plan *plan, tl_list old, tl_list fresh, tli_arena *arena,
                          size_t **matches);

/* ---- unknown.c. These give descriptions to be laid out anew. ---- */

// The fields of `from` that `to` lacks, within the structs and lists that hold them; there may be none.
tl_status tli_fields_unknown(const tl_table *to, const tl_table *from, tli_arena *arena, tl_table_desc *desc);

// The fields of `known`, and with them those of `unknown`, which was made so.
tl_status tli_fields_joined(const tl_table *known, const tl_table *unknown, tli_arena *arena,
                            tl_table_desc *desc);

// Of two conversions to one table, from a program's fields and from those kept beside them: where the second
// has a field under its present name, the first no longer gives it by a former one.
void tli_prefer_kept(const tli_plan *known, const tli_plan *kept);

#endif
