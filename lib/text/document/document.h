// A *document* is a database's saved content as plain arrays in one canonical order. It has a *part* for each
// table, link and layer, and a part has *lines*. The text format, diff and merge all work on this.
//
// It comes from a snapshot and goes back to one, so the core alone decides what is saved, converts values to
// a program's fields, and makes a load all or nothing.
#ifndef TLI_DOCUMENT_H
#define TLI_DOCUMENT_H

#include <taula/taula.h>

#include "text/document/form.h"
#include "wire/snapshot.h"

// In the place of the number of a line or an entity.
#define TLI_ABSENT UINT32_MAX

// What takes one line of text: a row, an edge, a chunk, or an entity that has no record.
typedef struct tli_line {
    tl_id id, to;       // `id` is an edge's source; `to` is nil for anything else
    tli_slice value;    // in the form of its part's rows; a chunk is all of its cells
    uint32_t rank[2];   // an edge's order among those of its source, and among those of its target
    const char *source; // where it was read, or NULL
} tli_line;

typedef struct tli_part tli_part;

// One of the fixed references in each row. A violation may also name one that is `nested`.
typedef struct tli_column_ref {
    const char *path;
    const tl_field *field;
    size_t member; // the field of the row that it is in
    // If it has an inverse name: a link part with an edge for each row that refers to something, which holds
    // the order of each target's referrers. That part is not among the document's `parts`.
    tli_part *order;
    bool nested; // it is in a list or in something nullable, and its path has no indexes
} tli_column_ref;

// A table, link or layer. The entities that have no record are a TL_SYSTEM_TABLE.
struct tli_part {
    tl_table_kind kind;
    const char *name;         // "GRID:LAYER" for a layer
    const char *former_names; // of a layer too; those in `link` and `layer` are not used
    size_t identity; // the same for every version of the part, once tli_identify() has run; until then 0
    const tl_field *fields;
    size_t field_count;
    size_t raw; // the size of an opaque row, of an edge's opaque data, or of an opaque cell
    tli_slice defaults;
    bool ordered; // the order of a table's lines is content, and so they are not sorted
    tli_key *indexes;
    size_t index_count;
    tl_link_desc link;
    tl_grid_desc grid;
    tl_layer_desc layer;
    size_t place;       // orders the layers of a grid
    const char *source; // where it was read, or NULL

    // Set by tli_part_finish().
    tli_form row; // a struct, whose one member is the opaque bytes if there are some; for a layer, a cell
    tli_column_ref *refs;
    tli_key key;            // the natural key, which may have no fields
    const tli_part *holder; // if this part is the `order` of a reference: the table that has the reference

    TLI_VEC(tli_line) lines;
    tl_table *numbers; // from the lines' ids to their numbers, once tli_part_index() has made it
    tli_part *older;   // the part that its document made before it
};

typedef struct tli_document {
    tli_arena arena;
    tl_buffer snapshot; // that the values point into, if it came from one
    TLI_VEC(tli_part *) parts;
    tli_part *loose;    // the entities that have no record; not among `parts`
    tl_table *entities; // their numbers, in the order of the file
    tli_part *newest;   // starts the chain of all the parts that it must free
    const tl_db *db;    // that it came from, which names its entities; or NULL
} tli_document;

// Whether it is a table whose rows belong to entities.
TLI_INLINE bool tli_part_has_rows(const tli_part *part) {
    return part->kind == TL_RECORD_TABLE || part->kind == TL_ATTRIBUTE_TABLE;
}

// Whether its lines are described by fields, of which it may have none.
TLI_INLINE bool tli_part_takes_fields(const tli_part *part) {
    return (part->kind <= TL_RESOURCE_TABLE || part->kind == TL_LINK_TABLE) && !part->raw;
}

// The form in which a line's value is shown. Opaque bytes are not wrapped in a struct.
TLI_INLINE const tli_form *tli_part_value_form(const tli_part *part) {
    return part->raw ? part->row.inner : &part->row;
}

TLI_INLINE bool tli_part_is_bits(const tli_part *part) {
    return part->kind == TL_GRID_TABLE && !part->layer.size;
}

// Whether an entity can have only one edge, as a source (side 0) or as a target.
TLI_INLINE bool tli_part_is_single(const tli_part *part, int side) {
    return part->link.kind == TL_ONE_TO_ONE || part->link.kind == (side ? TL_ONE_TO_MANY : TL_MANY_TO_ONE);
}

// An edge's source (side 0) or target.
TLI_INLINE tl_id tli_line_end(const tli_line *line, int side) {
    TLI_ASSERT(side == 0 || side == 1);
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

// The version of `like` that the document has, whatever it is called there; or NULL.
tli_part *tli_document_find(const tli_document *document, const tli_part *like);

// Whether the part is the resource that remembers imported files.
TLI_INLINE bool tli_part_is_sources(const tli_part *part) {
    return part->kind == TL_RESOURCE_TABLE && strcmp(part->name, TL_SOURCES_TABLE) == 0;
}

// The record table, attribute or resource of that name, or NULL.
tli_part *tli_document_table(const tli_document *document, const char *name);

// The table that a row of the stand-ins names, or NULL.
tli_part *tli_table_of_stand_in(const tli_document *document, const tli_part *stand_ins, const tli_line *row);

// `like` is the `order` of a reference in another document. This gives that of the same reference in
// `holder`; NULL if it has none, or is NULL.
tli_part *tli_part_order(const tli_part *holder, const tli_part *like);

// The target of one of a row's references, by its number.
tl_id tli_line_ref(const tli_part *part, const tli_line *row, size_t ref);

// A table from ids to uint32_t numbers. NULL on failure.
tl_table *tli_numbers_new(const tli_document *document, size_t room);

// TLI_ABSENT if it has none.
uint32_t tli_number_of(const tl_table *numbers, tl_id id);

// tli_part_find() gives the line with the ids of `like`, or NULL; of two, the first. It needs
// tli_part_index() to have run since the lines last changed. For both, `part` may be NULL.
tl_status tli_part_index(const tli_document *document, tli_part *part);
tli_line *tli_part_find(const tli_part *part, const tli_line *like);

// Indexes every part.
tl_status tli_document_index(const tli_document *document);

/* ---- A layer's chunks. One of bits has 64 cells, each a word with a row of bits. ---- */

TLI_INLINE size_t tli_chunk_cells(const tli_part *layer) {
    return tli_part_is_bits(layer) ? 64 : 256;
}

// The width and height of a layer's chunks, in cells or bits.
TLI_INLINE size_t tli_chunk_side(const tli_part *layer) {
    TLI_ASSERT(layer->kind == TL_GRID_TABLE);
    return tli_part_is_bits(layer) ? 64 : 16;
}

// The position of a chunk's first cell, and the id of the chunk that starts there.
tl_cell tli_line_corner(const tli_line *chunk);
tl_id tli_corner_id(tl_cell corner);

// The position of a cell, or of a bit, by its number in the chunk.
tl_cell tli_line_cell(const tli_part *layer, const tli_line *chunk, size_t number);

// Whether a position is inside the layer's grid.
bool tli_layer_holds(const tli_part *layer, tl_cell cell);

// One of a chunk's cells. A NULL chunk is zeros.
tli_datum tli_chunk_datum(const tli_part *layer, const tli_line *chunk, size_t number);

/* ---- arrange.c ---- */

// Appends bytes that sort as a row's key does. Returns false if there is a null in it.
bool tli_emit_key(tli_string *out, const tli_part *part, const tli_key *key, const tli_line *line);

// How many lines stand for an entity: the rows of record tables, and the loose entities.
size_t tli_entity_line_count(const tli_document *document);

// Sorts the parts, and their lines, and numbers the entities.
tl_status tli_document_arrange(tli_document *document);

// Sorts the `order` of a reference by the keys of the rows that hold it. So moving a row of an ordered table
// does not change which referrers are out of the default order.
tl_status tli_sort_referrers(const tli_document *document, tli_part *order);

// The edges of a link by their source (side 0) or target, each one's in its order. NULL on failure.
const tli_line **tli_part_lists(const tli_part *part, int side, tli_arena *arena);

// How many edges from `first` on have the same end.
size_t tli_list_length(const tli_line *const *first, const tli_line *const *end, int side);

/* ---- from_snapshot.c and to_snapshot.c ---- */

// Starts a document with the saved content of `db`.
tl_status tli_document_of(tli_document *document, tl_db *db);

// Loads an arranged document. The error is the core's, without its preamble.
tl_status tli_document_load(tli_document *document, tl_db *db);

// Has the core check the descriptions of the parts, in their present order. TL_ERR_FORMAT, with the first
// that it refuses in `*culprit`, unless that is NULL.
tl_status tli_document_check_descriptions(tli_document *document, const tli_part **culprit);

/* ---- rules.c ---- */

typedef enum tli_rule {
    TLI_ONE_LINE,    // two lines have one id
    TLI_NO_DANGLING, // a line names `entity`, and there is none
    TLI_UNIQUE_KEY,
    TLI_ONE_EDGE, // at the end `side`
    TLI_NO_CYCLE,
    TLI_INSIDE_GRID
} tli_rule;

// Some lines that break a rule.
typedef struct tli_violation {
    tli_rule rule;
    const tli_part *part, *first_part; // of the lines; for TLI_ONE_LINE the first may be in another
    const tli_line *const *lines;
    size_t count;
    const tli_key *key;        // for TLI_UNIQUE_KEY
    const tli_column_ref *ref; // of a cycle that is not a link's
    tl_id entity;
    int side;
} tli_violation;

// Anything but TL_OK ends the search.
typedef tl_status (*tli_on_violation)(void *ctx, const tli_violation *violation);

// For an arranged document. Unless `thorough`, it leaves out the rules that a load checks anyway.
tl_status tli_document_check(tli_document *document, bool thorough, tli_on_violation found, void *ctx);

// A sentence about the rule.
void tli_emit_violation(tli_string *out, const tli_violation *violation);

/* ---- properties.c: the members of descriptions that are single values ---- */

typedef enum tli_property_kind {
    TLI_A_TEXT,  // const char *
    TLI_A_FLAG,  // bool
    TLI_A_SIZE,  // size_t
    TLI_A_SIDE,  // uint32_t: a grid's width, height or depth
    TLI_A_REAL,  // double
    TLI_A_CHOICE // an enum, written as one of `choices`
} tli_property_kind;

// What a property means to a diff or a merge.
typedef enum tli_property_role {
    TLI_ANNOTATION,
    TLI_SHAPE,  // it decides what bytes the values have
    TLI_NAMING, // it is the name, or the former names
    TLI_TARGET  // it is a field's target, which is the same table after a rename
} tli_property_role;

typedef struct tli_property {
    const char *key; // in the text
    size_t offset;   // in the tl_field or tli_part
    tli_property_kind kind;
    tli_property_role role;
    const char *const *choices; // ends with NULL
} tli_property;

// These end with a NULL key. The first is for a tl_field, and the second for a tli_part.
extern const tli_property tli_field_properties[];
const tli_property *tli_part_properties(tl_table_kind kind);

size_t tli_property_size(const tli_property *property);
bool tli_property_equal(const tli_property *property, const void *a, const void *b);
void tli_property_copy(const tli_property *property, void *to, const void *from);
bool tli_targets_equal(const tl_field *a, const tl_field *b);

// The forms of the numbers in descriptions.
extern const tli_form tli_real_form, tli_signed_form, tli_natural_form;

#endif
