// Value indexes: a hash index for equality, or a tree for order.
//
// They are updated from change records, one at a time. They can hold duplicates: uniqueness is a check that a
// write makes once all its changes are in the index.
#ifndef TLI_VALUE_INDEX_H
#define TLI_VALUE_INDEX_H

#include "db/db.h"

// The hash index: from a 128-bit digest of a key to the rows that have that key.
typedef struct tli_digests {
    tl_table *firsts; // from a digest to the id of its first row
    tl_table *chains; // for the rows that share a key: from a row's id to its neighbours
} tli_digests;

// A weight-balanced tree, with a node for each row. Node 0 is the empty tree.
typedef struct tli_tree {
    TLI_VEC(unsigned char) nodes;
    size_t stride;
    uint32_t root;
    uint32_t vacant;                   // the first free node, or 0
    tli_shape held[TL_MAX_KEY_FIELDS]; // the key's parts, as a node lays them out
} tli_tree;

// A *model* is one of these with no content, which only says what an index is to be on.
struct tl_index {
    tli_node node;
    tli_table_state *table_state;
    const char *name; // NULL, or from tli_keep_name(); in a model, any text
    bool unique, ordered, natural;
    bool undeclared; // a load, a copy or a schema edit added it, and not the program
    bool doomed;     // the program has freed it, but an open schema edit may still need it
    size_t count;    // of parts; 0 in the index of a layer of references, which is from entity to cell
    tli_digests digests;
    tli_shape parts[TL_MAX_KEY_FIELDS]; // the key's fields, with offsets from the start of the row
    tli_tree tree;
};

/* ---- index.c ---- */

// Makes an index like `model` over the rows of `table`. Only the offsets of the model's parts are read, and
// its name must have been kept. The new index is in no table's list.
tl_status tli_index_new(const tl_index *model, const tl_table *table, tl_index **index);
void tli_index_destroy(tl_index *index);

// Gives a model one more part, at this offset in the row.
tl_status tli_index_add_part(tl_index *model, size_t offset);

// The model of the index on `table`'s natural key; it has no parts if there is none.
tl_status tli_natural_key(tli_table_state *state, const tl_table *table, tl_index *model);

// Adds the rows of `table` to an empty index; TL_ERR_EXISTS for a duplicate.
tl_status tli_index_fill_from(tl_index *index, const tl_table *table);
void tli_index_empty(tl_index *index);
tl_status tli_index_shrink(tl_index *index);

// The two trade their content. `index` keeps its place in its table's list, and `other` is in none.
void tli_index_trade(tl_index *index, tl_index *other);

// `index` takes over the content of `replacement`, which is freed.
void tli_index_replace(tl_index *index, tl_index *replacement);

// Makes room for one update, which then cannot fail, and nor can its inverse.
tl_status tli_indexes_room(tli_table_state *state);
// Follows one change to a row. Either `before` or `after` may be NULL.
void tli_indexes_update(tli_table_state *state, tl_id id, const void *before, const void *after);

// TL_ERR_EXISTS if another row has the key of this one, which is in the index.
tl_status tli_index_check_unique(const tl_index *index, tl_id id, const void *row);
tl_status tli_indexes_check_unique(const tli_table_state *state, tl_id id, const void *row);

bool tli_keys_equal(const tl_index *index, const void *a, const void *b);
// Copies the members of a row that make its key.
void tli_key_copy(const tl_index *index, void *to, const void *from);

// TL_ERR_FORMAT if an index of the table does not agree with its rows.
tl_status tli_indexes_check(const tli_table_state *state);

/* ---- digest.c ---- */

tl_id tli_digest(const tl_index *index, const tl_value *key);
tl_status tli_digests_room(tl_index *index, size_t keys);
void tli_digests_add(tli_digests *digests, tl_id digest, tl_id id);
void tli_digests_remove(tli_digests *digests, tl_id digest, tl_id id);

// The first row that has this text, or nil, in an index on one text field.
tl_id tli_digests_find_text(const tl_index *index, const char *text, size_t length);

// Stores the first `capacity` ids of the rows that have a key, and returns how many have it.
size_t tli_digests_list(const tli_digests *digests, tl_id digest, tl_id *ids, size_t capacity);

// For the integrity check: counts those rows one by one, from the first. 0 if their chain is broken.
size_t tli_digests_check_chain(const tli_digests *digests, tl_id first);

/* ---- tree.c ---- */

// Works out the layout of the nodes.
void tli_tree_start(tl_index *index);
tl_status tli_tree_room(tl_index *index, size_t rows);
void tli_tree_add(tl_index *index, const tl_value *key, tl_id id, const void *row);
void tli_tree_remove(tl_index *index, const tl_value *key, tl_id id);
bool tli_tree_has(const tl_index *index, const tl_value *key, tl_id id);
void tli_tree_empty(tl_index *index);
size_t tli_tree_size(const tl_index *index);

// Makes the tree from all the rows of `table`. `*repeats` tells whether two have one key.
tl_status tli_tree_fill(tl_index *index, const tl_table *table, bool *repeats);

// How many rows come before the first `count` values of `key`; with `after`, those that equal them too.
size_t tli_tree_rank(const tl_index *index, const tl_value *key, size_t count, bool after);

// The ids of the rows ranked from `first` up to `end`, forward or backward.
void tli_tree_list(const tl_index *index, size_t first, size_t end, bool descending, tl_id *ids);

/* ---- row_order.c: the order of an ordered table's rows. Like an index, it follows the change records. ----
 */

typedef struct tli_row_order {
    tl_table *nodes; // of a tree, under the ids of their rows
    uint32_t root;
    bool by_number; // no row has moved, so the number of each node is its position
} tli_row_order;

// An order of these rows, which are distinct. No table has it yet. NULL on failure.
tli_row_order *tli_row_order_new(tl_db *db, const tl_id *ids, size_t count);

// `order` may be NULL.
void tli_row_order_free(tl_db *db, tli_row_order *order);

// Replaces all its rows. After a failure it is empty.
tl_status tli_row_order_fill(tli_row_order *order, const tl_id *ids, size_t count);
void tli_row_order_empty(tli_row_order *order);

// Makes room in a table's order for one more row. The next three calls cannot fail.
tl_status tli_row_order_room(const tli_table_state *state);
void tli_row_order_append(tli_row_order *order, tl_id id);
void tli_row_order_remove(tli_row_order *order, tl_id id);

// `previous` nil: the row comes first.
void tli_row_order_put_after(tli_row_order *order, tl_id id, tl_id previous);

// The neighbours of one of its rows, or of nil, which comes both before the first and after the last.
tl_id tli_row_order_next(const tli_row_order *order, tl_id id);
tl_id tli_row_order_previous(const tli_row_order *order, tl_id id);

// TL_ERR_FORMAT if the table has an order that does not agree with its rows.
tl_status tli_row_order_check(const tli_table_state *state);

/* ---- cells.c: the index of a layer of references, from each entity to the cells that hold it ---- */

// There a cell is named by its chunk's id, with its number in these bits of `hi`.
#define TLI_CELL_NUMBER UINT64_C(0xff)

// Follows a change to a chunk. Either side may be NULL.
void tli_cells_index(tl_index *index, tl_id chunk, const tl_id *before, const tl_id *after);

// A chunk of the layer that has the entity in a cell, or nil.
tl_id tli_cells_find_chunk(const tli_table_state *state, tl_id entity);
size_t tli_cells_count(const tli_table_state *state, tl_id entity);

// A saved layer that has the entity in a cell, or NULL.
const tli_table_state *tli_cells_hold(const tl_db *db, tl_id entity);

// TL_ERR_CONFLICT if there is one.
tl_status tli_cells_check_unused(const tl_db *db, tl_id entity);

// Whether a layer's cells may hold these.
tl_status tli_cells_check_refs(const tli_table_state *state, const void *ids, size_t count);

// The same for those that they do hold.
tl_status tli_cells_check_all_refs(const tli_table_state *state);

tl_status tli_cells_check(const tli_table_state *state);

// Reads a row's key. Text is filled in member by member: a copy of a value that has just been made cannot be
// forwarded from its stores, and would wait for every earlier cache miss.
TLI_INLINE void tli_key_of(const tl_index *index, const unsigned char *row, tl_value *key) {
    for (size_t i = 0; i < index->count; i++) {
        const tli_shape *part = &index->parts[i];
        const char *text = tli_is_pointer(part) ? tli_text_at(row + part->offset) : NULL;
        if (text) {
            key[i].type = TL_TEXT;
            key[i].as.text.chars = text;
            key[i].as.text.length = strlen(text);
        } else {
            key[i] = tli_read(part, row);
        }
    }
}

#endif
