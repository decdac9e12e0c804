// Converting rows from one description to another. Members are matched by name, and each value is carried
// over exactly or not at all. `to` and `from` are always the new and the old side.
#ifndef TLI_CONVERT_H
#define TLI_CONVERT_H

#include "schema/schema.h"

// Where one value of the new row comes from. These form a tree like that of the new shapes.
typedef struct tli_value_map {
    const tli_shape *to, *from;  // `from` NULL: the source has no such value
    struct tli_value_map *inner; // one for each member of `to`, or for its item; NULL unless both have such
    bool same;                   // the two are described alike, in all but layout
    bool partial;                // `to` has members, at some depth, that `from` lacks
} tli_value_map;

typedef struct tli_conversion {
    const tl_table *to, *from;
    tli_value_map plan;      // of the whole row. Unless both tables have fields, only `same` is set.
    const tl_field *unknown; // the first that `from` has and `to` lacks, at any depth
} tli_conversion;

/* ---- match.c: which member is which, and which item ---- */

// The `former_names` of an unknown field whose name is a former name of a known one. The two came side by
// side, so they are different fields, and this mark keeps the known one from being matched with it.
#define TLI_NAME_REUSED ","

TLI_INLINE bool tli_reuses_name(const tl_field *field) {
    return field->former_names && strcmp(field->former_names, TLI_NAME_REUSED) == 0;
}

// Whether `name` is in a list of former names, which may be NULL.
bool tli_is_among(const char *former_names, const char *name);

TLI_INLINE bool tli_was_called(const tl_field *field, const char *name) {
    return tli_is_among(field->former_names, name);
}

// Takes `dropped` and repeats out of such a list, and puts `newest` first unless that is NULL. An empty list
// is NULL.
tl_status tli_former_names_edit(const char **former_names, const char *dropped, const char *newest,
                                tli_arena *arena);

// Whether the struct `other` has a member with one of the former names of `member`.
bool tli_has_former_name_of(const tli_shape *other, const tli_shape *member);

// The member of the struct `from` that gives `member` of the struct `to` its value, or NULL.
const tli_shape *tli_source_of(const tli_shape *to, const tli_shape *member, const tli_shape *from);

// The same where just one schema edit lies between the two, so that no name has passed to another member.
const tli_shape *tli_source_in_edit(const tli_shape *to, const tli_shape *member, const tli_shape *from);

// The member of `to` that gets the value of `member` of `from`, or NULL.
const tli_shape *tli_destination_of(const tli_shape *to, const tli_shape *from, const tli_shape *member);

// Whether a conversion leaves every value at its place with the same bytes, and adds none. Unlike
// tli_same_layout(), it notices two members of one type that trade places.
bool tli_values_stay_put(const tli_shape *to, const tli_shape *from);

// TL_ERR_CONFLICT if renames that chain or swap leave it open which field of `from` is which of `to`.
tl_status tli_check_renames(const tl_table *to, const tl_table *from);

// For the map of a list, and two lists that are laid out as its `to`: gives for each item of `fresh` the
// number of the `old` one that it was, or SIZE_MAX. It goes by the members that the map's source has.
tl_status tli_match_items(const tli_value_map *map, tl_list old, tl_list fresh, tli_arena *arena,
                          size_t **matches);

/* ---- convert.c ---- */

// The conversion lives in `arena`, and is good until either table's fields change.
tl_status tli_conversion_new(const tl_table *to, const tl_table *from, tli_arena *arena,
                             tli_conversion *conversion);

// The same for the two sides of one schema edit.
tl_status tli_conversion_of_edit(const tl_table *to, const tl_table *from, tli_arena *arena,
                                 tli_conversion *conversion);

// Overlays `to`, a borrowed row, with the values of `from`. TL_ERR_CONFLICT names the table, `id` and the
// field.
tl_status tli_convert(const tli_conversion *conversion, tl_id id, void *to, const void *from,
                      tli_arena *arena);

// Overlays one member of the borrowed row `to`, and leaves it as it was if it cannot hold the value.
tl_status tli_convert_if_fits(const tli_value_map *member, void *to, const void *from, tli_arena *arena);

// Makes a borrowed row in `arena` that has those values of `from` that fit, and otherwise the defaults.
tl_status tli_convert_what_fits(const tli_conversion *conversion, const void *from, tli_arena *arena,
                                void **row);

// Where the value at `offset` in a source row goes; false if nowhere that is the same in every row.
bool tli_convert_offset(const tli_conversion *conversion, size_t *offset);

// Whether the source's reference `from` becomes the reference `to`. It is in refs.c.
bool tli_ref_converts(const tli_conversion *conversion, const tli_ref *from, const tli_ref *to);

/* ---- unknown.c. The descriptions that these give have no layout yet. ---- */

// The fields of `from` that `to` lacks, within the structs and lists that hold them; there may be none.
tl_status tli_fields_unknown(const tl_table *to, const tl_table *from, tli_arena *arena, tl_table_desc *desc);

// The fields of `known`, and with them those of `unknown`, whose description tli_fields_unknown() gave.
tl_status tli_fields_joined(const tl_table *known, const tl_table *unknown, tli_arena *arena,
                            tl_table_desc *desc);

// For two maps to one table: from a program's fields, and from the unknown fields kept beside them. Where the
// second has a field under its present name, the first is changed so that it no longer gives that field a
// value by a former name.
void tli_prefer_kept(const tli_value_map *known, const tli_value_map *kept);

#endif
