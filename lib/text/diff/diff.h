// Comparing documents, and naming their contents for people. The diff and the merge are both built on this.
#ifndef TLI_DIFF_H
#define TLI_DIFF_H

#include "text/json/json.h"

// The two ends of an edge, as tli_line_end() and a line's `rank` number them.
enum { TLI_SOURCE_END, TLI_TARGET_END, TLI_EDGE_ENDS };

TLI_INLINE int tli_other_end(int end) {
    TLI_ASSERT(end == TLI_SOURCE_END || end == TLI_TARGET_END);
    return end == TLI_SOURCE_END ? TLI_TARGET_END : TLI_SOURCE_END;
}

// Whether a value is present, is a struct, and is not null.
TLI_INLINE bool tli_datum_is_struct(tli_datum value) {
    return value.form && value.form->type == TL_STRUCT && !tli_form_is_null(value.form, value.data);
}

/* ---- identity.c ---- */

// Gives the parts, the fields and the fields' targets of several versions of a database their identities, by
// their names and former names. The first version is the ancestor of the others.
tl_status tli_identify(const tli_document *documents, size_t count);

// Returns an array with an element for each of the names of an enum or flags. For the first name of a value,
// that is the first name of the same value in `other`, if it has one; the rest are NULL. `other` may be NULL.
// Returns NULL on failure.
const tl_name **tli_match_values(const tl_field *field, const tl_field *other, tli_arena *arena);

/* ---- compare.c: descriptions ---- */

// Appends the path in `to` of the value that has `path` in `from`. Returns false if `to` has no such value.
bool tli_translate_path(tli_string *out, const tli_form *to, const tli_form *from, const char *path);

// Compares properties, enum names and members, but not defaults.
bool tli_fields_equal(const tl_field *a, const tl_field *b);
bool tli_keys_alike(const tli_key *a, const tli_key *b);

// `part` may be NULL.
bool tli_part_has_index(const tli_part *part, const tli_key *index);

// Whether their lines can be compared value by value, even if fields have been added, dropped or retyped.
bool tli_parts_comparable(const tli_part *a, const tli_part *b);
bool tli_descriptions_equal(const tli_part *a, const tli_part *b);

/* ---- compare.c: the order of edges ---- */

// A run of edges that share the entity at one end, in that entity's order.
typedef struct tli_edge_list {
    const tli_line *const *edges;
    size_t count;
} tli_edge_list;

// All the edges of a link, grouped by the entity at one end. The groups are sorted by that entity's id.
typedef struct tli_adjacency {
    const tli_line **edges;
    size_t count;
    int end;
} tli_adjacency;

// `link` may be NULL, which gives no edges. The memory comes from `arena`.
tl_status tli_adjacency_of(const tli_part *link, int end, tli_arena *arena, tli_adjacency *adjacency);

// The group that starts at edge number `first`.
tli_edge_list tli_adjacency_at(const tli_adjacency *adjacency, size_t first);

// The edges of one entity, which may have none.
tli_edge_list tli_adjacency_find(const tli_adjacency *adjacency, tl_id entity);

// The position in `list` of the first edge that `other` orders before an earlier one. If the two agree on the
// order of the edges that both have, the length of the list.
size_t tli_first_disorder(tli_edge_list list, int end, const tli_part *other);

/* ---- row_order.c: ordered tables ---- */

// Returns a flag for each row of `after`, which is set if it has not moved since `before`. As few count as
// moved as explain the difference. Rows that `before` lacks are passed over and get no flag, and so are those
// that `also_in` lacks, unless that is NULL. NULL on failure.
bool *tli_rows_that_stay(const tli_part *before, const tli_part *after, const tli_part *also_in,
                         tli_arena *arena);

// "place of items[sword]", and "row 3, after items[bow]". The second needs one of the table's own lines.
void tli_name_place(tli_string *out, const tli_part *table, const tli_line *row, const tl_db *db);
void tli_show_place(tli_string *out, const tli_part *table, const tli_line *row, const tl_db *db);

/* ---- naming.c. `db` supplies the names of entities. ---- */

// "table items", "link likes", and so on.
void tli_name_part(tli_string *out, const tli_part *part);

// "items[sword]", "hp(items[sword])", "likes(items[bow] -> items[axe])", and so on.
void tli_name_line(tli_string *out, const tli_part *part, const tli_line *line, const tl_db *db);
void tli_name_cell(tli_string *out, const tli_part *layer, tl_cell cell);

// "order of likes(items[bow] -> *)"
void tli_name_list(tli_string *out, const tli_part *link, tl_id entity, int end, const tl_db *db);

// A row's fields, an edge's data, or a chunk's number of cells.
void tli_show_line(tli_string *out, const tli_part *part, const tli_line *line, const tl_db *db);

// The far ends of edges that share `end`. Of a long list, only those around position `focus`.
void tli_show_list(tli_string *out, tli_edge_list list, size_t focus, int end, const tl_db *db);
void tli_show_field_order(tli_string *out, const tl_field *parent);

// An enum's or flags' first names.
void tli_show_value_order(tli_string *out, const tl_field *field);

// The layers of a grid. Unless `other` is NULL, only those that it has too.
void tli_show_layer_order(tli_string *out, const tli_document *document, const char *grid,
                          const tli_document *other);

#endif
