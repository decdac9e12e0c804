// A database's saved content as plain arrays in one canonical order. The text format, diff and merge all work
// on this. It comes from a snapshot and goes back to one, so the core alone decides what is saved, converts
// values to a program's fields, and makes a load all or nothing.
#ifndef TLI_DOCUMENT_H
#define TLI_DOCUMENT_H

#include <taula/taula.h>

#include "text/document/form.h"

#define TLI_ABSENT UINT32_MAX

// What takes one line of text: a row, an edge, a chunk, or an entity that has no record.
typedef struct tli_line {
    tl_id id, to;       // `id` is an edge's source; `to` is nil for anything else
    tli_slice value;    // in the form of its part's rows; a chunk is all of its cells
    uint32_t rank[2];   // an edge's order among those of its source, and among those of its target
    const char *source; // where it was read, or NULL
} tli_line;

typedef struct tli_key {
    const char **paths;
    size_t count;
    bool unique, ordered;
} tli_key;

typedef struct tli_part tli_part;

// One of the references in each row.
typedef struct tli_column_ref {
    const char *path;
    const tl_field *field;
    size_t member;   // the field of the row that it is in
    tli_part *order; // with an inverse name: its edges, for the order of the referrers
} tli_column_ref;

// A table, link or layer. The entities that have no record are a TL_SYSTEM_TABLE.
struct tli_part {
    tl_table_kind kind;
    const char *name; // "GRID:LAYER" for a layer
    const tl_field *fields;
    size_t field_count;
    size_t raw; // the size of an opaque row, of an edge's data, or of an opaque cell
    tli_slice defaults;
    tli_key *indexes;
    size_t index_count;
    tl_link_desc link;
    tl_grid_desc grid;
    tl_layer_desc layer;
    size_t place; // orders the layers of a grid
    const char *source;

    // Set by tli_part_finish().
    tli_form row; // a struct, whose one member is the opaque bytes if there are some; for a layer, a cell
    tli_column_ref *refs;
    tli_key key;
    const tli_part *holder; // of the reference that this is the order of

    TLI_VEC(tli_line) lines;
    tl_table *numbers; // of the lines, once tli_part_index() has made it
    tli_part *older;   // among all that its document must free
};

typedef struct tli_document {
    tli_arena arena;
    tl_buffer snapshot; // that the values point into, if it came from one
    TLI_VEC(tli_part *) parts;
    tli_part *loose;    // the entities that have no record; not among `parts`
    tl_table *entities; // their numbers, in the order of the file
    tli_part *newest;
    const tl_db *db; // that it came from, which names its entities; or NULL
} tli_document;

TLI_INLINE bool tli_part_has_rows(const tli_part *part) {
    return part->kind == TL_RECORD_TABLE || part->kind == TL_ATTRIBUTE_TABLE;
}

TLI_INLINE bool tli_part_is_bits(const tli_part *part) {
    return part->kind == TL_GRID_TABLE && !part->layer.size;
}

// Whether an entity can have only one edge, as a source (side 0) or as a target.
TLI_INLINE bool tli_part_is_single(const tli_part *part, int side) {
    return part->link.kind == TL_ONE_TO_ONE || part->link.kind == (side ? TL_ONE_TO_MANY : TL_MANY_TO_ONE);
}

TLI_INLINE tl_id tli_line_end(const tli_line *line, int side) {
    return side ? line->to : line->id;
}

/* ---- document.c ---- */

tl_allocator tli_allocator_of(const tl_db *db);

// It takes its memory from the allocator of `db`. Free it even if this fails.
tl_status tli_document_start(tli_document *document, const tl_db *db);
void tli_document_free(tli_document *document);

// A part like `model` (which may be NULL) with no lines, that is not yet among the document's. NULL on
// failure.
tli_part *tli_part_new(tli_document *document, const tli_part *model);

// Works out the forms, references and key that follow from its description.
tl_status tli_part_finish(tli_document *document, tli_part *part);
tl_status tli_document_add(tli_document *document, tli_part *part);
tl_status tli_part_add(tli_document *document, tli_part *part, const tli_line *line);

// A copy of the string's bytes in the document.
tl_status tli_document_keep(tli_document *document, const tli_string *bytes, tli_slice *kept);

// "table", "link" and so on.
const char *tli_part_word(tl_table_kind kind);

// The part of the same name; tables, links and layers each have their own names. NULL if there is none.
tli_part *tli_document_find(const tli_document *document, const tli_part *like);

// The order of the same reference as that of `like`, which is an order in another document.
tli_part *tli_part_order(const tli_part *holder, const tli_part *like);

// A table from ids to uint32_t numbers. NULL on failure.
tl_table *tli_numbers_new(const tli_document *document, size_t room);
uint32_t tli_number_of(const tl_table *numbers, tl_id id);

// For tli_part_find(), until the lines change. Of two with one id, the first counts. `part` may be NULL.
tl_status tli_part_index(const tli_document *document, tli_part *part);
tli_line *tli_part_find(const tli_part *part, const tli_line *like);

// Indexes every part.
tl_status tli_document_index(const tli_document *document);

/* ---- A layer's chunks. One of bits has 64 cells, each a word with a row of bits. ---- */

TLI_INLINE size_t tli_chunk_cells(const tli_part *layer) {
    return tli_part_is_bits(layer) ? 64 : 256;
}

tl_cell tli_line_corner(const tli_line *chunk);
tl_id tli_corner_id(tl_cell corner);

// The position of a cell, or of a bit, by its number in the chunk.
tl_cell tli_line_cell(const tli_part *layer, const tli_line *chunk, size_t number);

// Whether a position is inside the layer's grid.
bool tli_layer_holds(const tli_part *layer, tl_cell cell);

// A NULL chunk is zeros.
tli_datum tli_chunk_datum(const tli_part *layer, const tli_line *chunk, size_t number);

/* ---- arrange.c ---- */

// Appends bytes that sort as a row's key does. Returns false if there is a null in it.
bool tli_emit_key(tli_string *out, const tli_part *part, const tli_key *key, const tli_line *line);

// Sorts the parts, and their lines, and numbers the entities.
tl_status tli_document_arrange(tli_document *document);

// The edges of a link by their source (side 0) or target, each one's in its order. NULL on failure.
const tli_line **tli_part_lists(const tli_part *part, int side, tli_arena *arena);

// How many edges from `first` on have the same end.
size_t tli_list_length(const tli_line *const *first, const tli_line *const *end, int side);

/* ---- unpack.c and pack.c ---- */

// Starts a document with the saved content of `db`.
tl_status tli_document_of(tli_document *document, tl_db *db);

// Loads an arranged document. The error is the core's, without its preamble.
tl_status tli_document_load(tli_document *document, tl_db *db);

// Has the core check the descriptions of the parts, in their present order. TL_ERR_FORMAT, with the first
// that it refuses in `*culprit`, unless that is NULL.
tl_status tli_document_vet(tli_document *document, const tli_part **culprit);

/* ---- rules.c ---- */

typedef enum tli_rule {
    TLI_ONE_LINE,    // two lines have one id
    TLI_NO_DANGLING, // a line names `entity`, and there is none
    TLI_UNIQUE_KEY,
    TLI_ONE_EDGE, // at the end `side`
    TLI_NO_CYCLE,
    TLI_INSIDE_GRID
} tli_rule;

typedef struct tli_breach {
    tli_rule rule;
    const tli_part *part, *first_part; // of the lines; for TLI_ONE_LINE the first may be in another
    const tli_line *const *lines;
    size_t count;
    const tli_key *key;
    const tli_column_ref *ref; // of a cycle that is not a link's
    tl_id entity;
    int side;
} tli_breach;

// Anything but TL_OK ends the search.
typedef tl_status (*tli_on_breach)(void *ctx, const tli_breach *breach);

// For an arranged document. Unless `thorough`, it finds only what a load would not refuse.
tl_status tli_document_check(tli_document *document, bool thorough, tli_on_breach found, void *ctx);

// A sentence about the rule.
void tli_emit_breach(tli_string *out, const tli_breach *breach);

/* ---- properties.c: the plain members of descriptions ---- */

typedef enum tli_property_kind {
    TLI_A_TEXT,
    TLI_A_FLAG,
    TLI_A_SIZE,
    TLI_A_SIDE,
    TLI_A_REAL,
    TLI_A_CHOICE
} tli_property_kind;

// For a merge: whether a property decides the stored form.
typedef enum tli_property_role { TLI_REMARK, TLI_SHAPE } tli_property_role;

typedef struct tli_property {
    const char *key;
    size_t offset;
    tli_property_kind kind;
    tli_property_role role;
    const char *const *choices; // ends with NULL
} tli_property;

// These end with a NULL key. The first is for a tl_field, and the second for a tli_part.
extern const tli_property tli_field_properties[];
const tli_property *tli_part_properties(tl_table_kind kind);

size_t tli_property_size(const tli_property *property);
bool tli_property_equal(const tli_property *property, const void *a, const void *b);

// The forms of the numbers in descriptions.
extern const tli_form tli_real_form, tli_signed_form, tli_natural_form;

#endif
