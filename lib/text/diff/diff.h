// What diff and merge share: naming things for people, and telling what is the same.
#ifndef TLI_COMPARE_H
#define TLI_COMPARE_H

#include "text/document/document.h"

/* ---- naming.c. `db` names the entities. ---- */

// "table items", "link likes", and so on.
void tli_name_part(tli_string *out, const tli_part *part);

// "items[sword]", "hp(items[sword])", "likes(items[bow] -> items[axe])", and so on.
void tli_name_line(tli_string *out, const tli_part *part, const tli_line *line, const tl_db *db);
void tli_name_cell(tli_string *out, const tli_part *layer, tl_cell cell);

// "order of likes(items[bow] -> *)"
void tli_name_list(tli_string *out, const tli_part *link, tl_id end, int side, const tl_db *db);

// A row's fields, an edge's data, or a chunk's number of cells.
void tli_show_line(tli_string *out, const tli_part *part, const tli_line *line, const tl_db *db);

// The other ends of a list of edges, or of some of them from `first` on.
void tli_show_list(tli_string *out, const tli_line *const *edges, size_t count, size_t first, int side,
                   const tl_db *db);
void tli_show_field_order(tli_string *out, const tl_field *whole);

// The layers of a grid; unless `other` is NULL, only those that it has too.
void tli_show_layer_order(tli_string *out, const tli_document *document, const char *grid,
                          const tli_document *other);

/* ---- identity.c ---- */

// Gives the fields of some versions of a database their identities, by their names and former names. The
// first version is the ancestor of the others.
void tli_identify_fields(const tli_document *documents, size_t count);

// Appends the path in `to` of the value that has `path` in `from`. False if it has no such value.
bool tli_translate_path(tli_string *out, const tli_form *to, const tli_form *from, const char *path);

/* ---- compare.c ---- */

// The default of one of the row's members.
tli_datum tli_part_preset(const tli_part *part, size_t number);

// Its properties, names and members; not its default.
bool tli_fields_equal(const tl_field *a, const tl_field *b);
bool tli_keys_alike(const tli_key *a, const tli_key *b);
bool tli_part_has_index(const tli_part *part, const tli_key *index);

// Whether their lines can be compared piece by piece, even if fields have come, gone or changed type.
bool tli_parts_comparable(const tli_part *a, const tli_part *b);
bool tli_descriptions_equal(const tli_part *a, const tli_part *b);

// The edges of each entity at one end of a link, in order.
typedef struct tli_lists {
    const tli_line **edges;
    size_t count;
    int side;
} tli_lists;

// `link` may be NULL.
tl_status tli_lists_of(const tli_part *link, int side, tli_arena *arena, tli_lists *lists);

// The list of `end`; `*count` may be 0.
const tli_line *const *tli_lists_find(const tli_lists *lists, tl_id end, size_t *count);

// The place in a list of the first edge that `other` has ahead of an earlier one; `count` if there is none.
size_t tli_first_disorder(const tli_line *const *edges, size_t count, int side, const tli_part *other);

#endif
