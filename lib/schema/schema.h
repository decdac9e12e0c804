// A table's fields, compiled into a tree of *shapes*: one for the row, and one for each member and item in
// it.
//
// A call on a shape takes `base`, the address of the struct or item that holds the value. A row is either
// *owned*, and then each of its texts and lists is a reference-counted block, or *borrowed*, and then they
// point at memory that is someone else's.
#ifndef TLI_SCHEMA_H
#define TLI_SCHEMA_H

#include <taula/value.h>

#include "base/arena.h"
#include "schema/types.h"
#include "table/table.h"

// As `present`: the value has no null flag.
#define TLI_ALWAYS SIZE_MAX

typedef struct tli_shape {
    const tl_field *field; // an item has that of its list or array; the row has one with no name
    tl_type type;
    size_t offset, size;
    size_t present;                // the offset of the flag that is false for null, or TLI_ALWAYS
    size_t count;                  // of members, or of an array's items
    const struct tli_shape *inner; // the members, or the item
    size_t stored;                 // the fewest bytes that it takes in a file
    bool owns;                     // there is text or a list in it; or it is a row with `has_optional`
    bool has_optional;             // of the row: one of its members has TL_OPTIONAL
    bool has_gaps;                 // there are bytes in it, or in its items, that no field describes
    bool is_bitwise;               // two values are equal only if their bytes are
    bool has_renames;              // of a struct: one of its members has former names
    bool is_signed;
} tli_shape;

// A *fixed* reference is one TL_REF that every row has at the same place. A *nested* one is a TL_REF field
// inside a list or something nullable, with all the values that a row has for it.
typedef struct tli_ref {
    const char *path; // that of a nested one has no indexes
    size_t offset;    // in the row; SIZE_MAX if it is nested
    const tl_field *field;
    const tli_shape *const *route; // the shapes on the way from the row, down to the TL_REF
    bool nested, in_list;
    bool is_element; // it is fixed, and in an array
} tli_ref;

typedef struct tli_schema {
    tli_arena arena; // holds all of this
    tli_shape row;
    const tli_ref *refs; // the fixed ones come first
    size_t ref_count, fixed_ref_count;
} tli_schema;

/* ---- compile.c ---- */

// Checks and copies the fields of `desc`, and lays them out if it has no size.
tl_status tli_schema_new(const tl_table_desc *desc, tli_schema **schema);
void tli_schema_free(tli_schema *schema);

// "TL_I32", and so on.
const char *tli_type_name(tl_type type);

TLI_INLINE bool tli_is_sequence(const tli_shape *shape) {
    return shape->type == TL_LIST || shape->type == TLI_ARRAY;
}

// Whether it has neither members nor items.
TLI_INLINE bool tli_is_single(const tli_shape *shape) {
    return shape->type != TL_STRUCT && !tli_is_sequence(shape);
}

// Whether the row holds a `const char *` for it.
TLI_INLINE bool tli_is_pointer(const tli_shape *shape) {
    return shape->type == TL_TEXT || shape->type == TL_JSON;
}

TLI_INLINE bool tli_is_textual(const tli_shape *shape) {
    return tli_type_is_textual(shape->type);
}

TLI_INLINE bool tli_is_named(const tli_shape *shape) {
    return tli_type_is_named(shape->type);
}

// For an item: whether it can be copied and compared as its bytes.
TLI_INLINE bool tli_is_plain(const tli_shape *shape) {
    return tli_is_single(shape) && !shape->owns && shape->type != TL_BOOL && shape->type != TL_CHARS;
}

TLI_INLINE bool tli_can_be_null(const tli_shape *shape) {
    return shape->present != TLI_ALWAYS || tli_type_has_null(shape->type);
}

TLI_INLINE bool tli_is_flagged_null(const tli_shape *shape, const unsigned char *base) {
    return shape->present != TLI_ALWAYS && !base[shape->present];
}

// How many shapes `inner` points at.
TLI_INLINE size_t tli_inner_count(const tli_shape *shape) {
    if (shape->type == TL_STRUCT) return shape->count;
    return shape->inner ? 1 : 0;
}

TLI_INLINE tli_scalar tli_scalar_of(const tli_shape *shape) {
    TLI_ASSERT(tli_is_single(shape) && !shape->owns && shape->size <= 8);
    return (tli_scalar){shape->field, shape->type, shape->size, shape->is_signed};
}

// Members need not be aligned, so they are read and written as bytes.
TLI_INLINE const char *tli_text_at(const unsigned char *at) {
    const char *text;
    memcpy((void *)&text, at, sizeof text);
    return text;
}

TLI_INLINE tl_id tli_id_at(const unsigned char *at) {
    tl_id id;
    memcpy(&id, at, sizeof id);
    return id;
}

// The items of a list, an array or bytes.
TLI_INLINE tl_list tli_items(const tli_shape *shape, const unsigned char *base) {
    TLI_ASSERT(tli_is_sequence(shape) || shape->type == TL_BYTES);
    tl_list list = {base + shape->offset, shape->count};
    if (shape->type != TLI_ARRAY) memcpy(&list, base + shape->offset, sizeof list);
    return list;
}

TLI_INLINE size_t tli_item_size(const tli_shape *shape) {
    return shape->type == TL_BYTES ? 1 : shape->inner->size;
}

// The shape of a value that is kept apart from its row: the value, and then its null flag if it has one. That
// takes `size` + 1 bytes.
TLI_INLINE tli_shape tli_detached(const tli_shape *shape) {
    tli_shape detached = *shape;
    detached.offset = 0;
    if (shape->present != TLI_ALWAYS) detached.present = shape->size;
    return detached;
}

// The shape of a tl_list with some items of a list, an array or bytes.
TLI_INLINE tli_shape tli_shape_of_items(const tli_shape *shape) {
    return (tli_shape){.field = shape->field,
                       .type = shape->type == TL_BYTES ? TL_BYTES : TL_LIST,
                       .size = sizeof(tl_list),
                       .present = TLI_ALWAYS,
                       .inner = shape->inner,
                       .stored = 1,
                       .owns = true};
}

// The base of one item of a list or array.
TLI_INLINE unsigned char *tli_item(const tli_shape *shape, tl_list list, size_t number) {
    TLI_ASSERT(tli_is_sequence(shape) && number < list.count);
    return (unsigned char *)list.items + number * shape->inner->size;
}

// Copies a value and its null flag, without what it points at.
TLI_INLINE void tli_copy_value(const tli_shape *shape, unsigned char *to, const unsigned char *from) {
    tli_copy(to + shape->offset, from + shape->offset, shape->size);
    if (shape->present != TLI_ALWAYS) to[shape->present] = from[shape->present];
}

/* ---- owned.c: the blocks of text and lists that rows own ---- */

// A block with one owner. NULL, and an error, on failure.
void *tli_block_new(const tl_allocator *allocator, size_t size);

// A large load cuts its texts from slabs, each of which lasts until the last of them is released.
typedef struct tli_slab {
    const tl_allocator *allocator;
    bool wanted; // false: every text gets its own memory
    char *start;
    size_t used, size;
} tli_slab;

// As tli_block_new(). `to_come` is how many bytes are still to be loaded.
char *tli_slab_text(tli_slab *slab, size_t size, size_t to_come);
void tli_slab_close(tli_slab *slab);

// Makes a borrowed value owned, sharing with `old` (which is owned, or NULL) what is equal there. On failure
// it owns nothing.
tl_status tli_own(const tli_shape *shape, const tl_allocator *allocator, unsigned char *base,
                  const unsigned char *old);

// Whether an owned list's block can take one more item, which its present versions would not see.
bool tli_list_has_room(const tli_shape *shape, tl_list list);
// Puts a copy of a borrowed item there. `*list` becomes a longer version, which tli_own() can share with the
// old one.
tl_status tli_list_append_in_place(const tli_shape *shape, const tl_allocator *allocator, tl_list *list,
                                   const void *item);

// These add an owner to each block of an owned value, and take one away.
void tli_retain(const tli_shape *shape, const unsigned char *base);
void tli_release(const tli_shape *shape, const tl_allocator *allocator, const unsigned char *base);

// Prefetches the reference counts of a row's top-level texts and lists, ahead of a tli_retain().
void tli_fetch_blocks(const tli_shape *row, const unsigned char *base);

// The memory that a value's blocks take.
size_t tli_owned_bytes(const tli_shape *shape, const unsigned char *base);

// The same for two versions of a row together. A block that both have is left out of the result. Instead its
// size is divided among all its owners, and the two versions' share is added to `*shared`.
size_t tli_changed_bytes(const tli_shape *shape, const unsigned char *before, const unsigned char *after,
                         size_t *shared);

// The memory of the blocks that `before` has, and `after` has not in the same place.
size_t tli_replaced_bytes(const tli_shape *shape, const unsigned char *before, const unsigned char *after);

// Gives a value the text and list pointers of `old` again, and returns a field whose pointer differed, or
// NULL.
const tl_field *tli_restore_pointers(const tli_shape *shape, unsigned char *base, const unsigned char *old);

TLI_INLINE bool tli_owns(const tl_table *table) {
    return table->schema && table->schema->row.owns;
}

// These take any table's rows, or NULL.
TLI_INLINE void tli_row_retain(const tl_table *table, const void *row) {
    if (row && tli_owns(table)) tli_retain(&table->schema->row, row);
}

TLI_INLINE void tli_row_release(const tl_table *table, const void *row) {
    if (row && tli_owns(table)) tli_release(&table->schema->row, &table->allocator, row);
}

// tli_own() for any table's rows. The error names the table.
tl_status tli_row_own(const tl_table *table, const tl_allocator *allocator, void *row, const void *old);

/* ---- optional.c ---- */

void tli_update_optional_members(const tli_shape *whole, unsigned char *row);

// Brings the flags of optional fields up to date, in a row that is entering a table. Such a table counts as
// owning, so that every write to it comes by way of tli_row_own(), its hooks, or settling.
TLI_INLINE void tli_update_optional(const tli_schema *schema, void *row) {
    if (TLI_UNLIKELY(schema->row.has_optional)) tli_update_optional_members(&schema->row, row);
}

/* ---- refs.c. A row that is only read may be NULL, and then has no targets. ---- */

tl_status tli_compile_refs(tli_schema *schema);

TLI_INLINE size_t tli_ref_count(const tl_table *table) {
    return table->schema ? table->schema->ref_count : 0;
}

// Anything but TL_OK ends the walk.
typedef tl_status tli_ref_visit(void *ctx, tl_id target);

// Visits the targets that are not nil, with their repeats, but not those that `old` has in the same places.
tl_status tli_ref_each(const tli_ref *ref, const void *row, const void *old, tli_ref_visit *visit, void *ctx);

typedef struct tli_id_list {
    tl_id *ids;
    size_t count;
} tli_id_list;

// The same targets, in `arena`.
tl_status tli_ref_gather(const tli_ref *ref, const void *row, const void *old, tli_arena *arena,
                         tli_id_list *targets);

bool tli_ref_holds(const tli_ref *ref, const void *row, tl_id target);

// Whether two rows have different targets in some place.
bool tli_ref_differs(const tli_ref *ref, const void *a, const void *b);

// Lets `mapping` replace each target that is not nil. The row is borrowed, and its lists are first copied to
// `arena`.
typedef tl_status tli_ref_mapping(void *ctx, tl_id *target);
tl_status tli_ref_map(const tli_ref *ref, void *row, tli_arena *arena, tli_ref_mapping *mapping, void *ctx);

// Gives a row the targets of `old` again, and the null flags on the way to them. The two have the same lists.
void tli_ref_put_back(const tli_ref *ref, void *row, const void *old);

/* ---- compare.c ---- */

// Compares what the fields describe, and nothing else.
bool tli_equal(const tli_shape *shape, const unsigned char *a, const unsigned char *b);

TLI_INLINE bool tli_rows_are_bitwise(const tl_table *table) {
    return !table->schema || table->schema->row.is_bitwise;
}

// For rows whose bytes differ.
TLI_INLINE bool tli_rows_equal_even_so(const tl_table *table, const void *a, const void *b) {
    return !tli_rows_are_bitwise(table) && tli_equal(&table->schema->row, a, b);
}

TLI_INLINE bool tli_rows_equal(const tl_table *table, const void *a, const void *b) {
    return tli_same_bytes(a, b, table->size) || tli_rows_equal_even_so(table, a, b);
}

// Whether values of these types have an order: both are numbers, or of one type, or one is null.
bool tli_values_comparable(tl_type a, tl_type b);

// The order of an index, for single values that are comparable. Null comes first.
int tli_value_order(const tl_value *a, const tl_value *b);

// Whether two shapes have values of the same types in the same places, whatever they are called.
bool tli_same_layout(const tli_shape *a, const tli_shape *b);

/* ---- overlay.c. The result is borrowed, from the source and from `arena`. ---- */

// Gives `row` the values that `from` has, and leaves alone the members that no field describes. It takes any
// table's rows.
tl_status tli_row_overlay(const tl_table *table, void *row, const void *from, tli_arena *arena);

// Replaces `*row` by a copy that has its fields, and the undescribed members of `old`.
tl_status tli_keep_undescribed(const tl_table *table, const void *old, void **row, tli_arena *arena);

// Makes in `base` the change from `before` to `after`, member by member. TL_ERR_CONFLICT, with no error text,
// if the change touches a field that is not as `before` has it; `*clash` is then that field.
tl_status tli_merge(const tli_shape *shape, unsigned char *base, const unsigned char *before,
                    const unsigned char *after, tli_arena *arena, const tl_field **clash);

/* ---- value.c ---- */

// An unsigned integer of 1, 2, 4 or 8 bytes, in the machine's order and at any address.
uint64_t tli_load_bits(const unsigned char *at, size_t size);
void tli_store_bits(unsigned char *at, size_t size, uint64_t value);

tl_value tli_read(const tli_shape *shape, const unsigned char *base);

// The type of what tli_read() gives, unless that is null.
tl_type tli_read_type(const tli_shape *shape);

// Where a value that is being written comes from.
typedef enum tli_write_mode {
    TLI_EXACT,     // stored data: it must stay the same number, and may lie outside the field's range
    TLI_USER_INPUT // a real is rounded for a float, and the field's range must hold
} tli_write_mode;

// Writes a borrowed value, with text that lives in `arena`. The error names the field.
tl_status tli_write_value(const tli_shape *shape, unsigned char *base, tl_value value, tli_write_mode mode,
                          tli_arena *arena);

#define TLI_FAIL_FIELD(status, shape, format, ...)                                                           \
    TLI_FAIL(status, "field '%s': " format, (shape)->field->name, __VA_ARGS__)

// Puts "table 'NAME', " ahead of the last error, and returns its status.
TLI_COLD tl_status tli_in_table(const char *name);

/* ---- access.c ---- */

// The value that a path leads to.
typedef struct tli_target {
    const tli_shape *shape;
    unsigned char *base; // NULL: the way there led through a null
    bool fixed;          // every row has it, at the same place

    // For a write.
    bool is_owned; // the lists here are known to be the table's own blocks
    struct {
        const tli_shape *shape; // NULL unless the write appends to a list whose block has room
        unsigned char *base;    // which for now has a list of just the new item
        tl_list list;
    } appended;
} tli_target;

// Follows `*path` from a row, up to its end or a comma. With an `arena`, the row is borrowed and is made
// ready for a write there: lists on the way are copied, and nulls are filled.
tl_status tli_follow(const tl_table *table, const void *row, const char **path, tli_arena *arena,
                     tli_target *target);

// Text that is being put together in a fixed buffer. `length` counts on past `capacity`, as snprintf() does.
typedef struct tli_sink {
    char *text;
    size_t capacity, length;
} tli_sink;

// The single value that every row has at `offset`, with offsets from the start of the row, and its path
// unless `path` is NULL. False if there is none.
bool tli_shape_at(const tli_schema *schema, size_t offset, tli_shape *found, tli_sink *path);

/* ---- table.c ---- */

// An empty standalone table with the layout of `desc`, which can trade with `table`. NULL on failure.
tl_table *tli_table_new_beside(const tl_table *table, const tl_table_desc *desc);

// A standalone table with the description `desc`, and the converted rows of `table` in their order. If the
// program has `declared` that table, and the layout stays, the rows keep the members that no field describes.
tl_status tli_table_converted(const tl_table *table, const tl_table_desc *desc, bool declared,
                              tl_table **converted);

// `row` is borrowed.
tl_status tli_table_set_defaults(tl_table *table, void *row);

// The two trade their layouts and rows. If `a` is direct, both must have the same ids in the same order, and
// `b` can then only be freed.
void tli_table_trade(tl_table *a, tl_table *b);

#endif
