// A database as SQL sees it: each table, link and layer is a *shape* with columns. Nothing here needs a
// connection, so the virtual tables and the export share it.
//
// A *reading* is a tl_value as SQL gets it: null, TL_I64, TL_F64, TL_TEXT or TL_BYTES, or else a TL_ID or a
// TL_U64 past INT64_MAX, which become text only on their way out.
#ifndef TLI_SQL_SHAPE_H
#define TLI_SQL_SHAPE_H

#include <sqlite3.h>

#include "schema/text.h"
#include "tool/placeholders.h"

#define TLI_SQL_COPY SQLITE_TRANSIENT // NOLINT(performance-no-int-to-ptr)

typedef struct tli_sql_model tli_sql_model;
typedef struct tli_sql_shape tli_sql_shape;

// Where a column's value comes from.
typedef enum tli_sql_source {
    TLI_SQL_MEMBER,  // a single value of `type` at `offset`
    TLI_SQL_NESTED,  // the text form of `path`
    TLI_SQL_OPAQUE,  // `size` bytes at `offset`
    TLI_SQL_ID,      // the row's id
    TLI_SQL_AXIS,    // the coordinate `number` of a cell
    TLI_SQL_COMPUTED // by `compute`
} tli_sql_source;

typedef enum tli_sql_affinity {
    TLI_SQL_ANY,
    TLI_SQL_TEXT,
    TLI_SQL_BLOB,
    TLI_SQL_INTEGER,
    TLI_SQL_REAL
} tli_sql_affinity;

typedef struct tli_sql_column {
    tli_sql_source source;
    tl_type type;
    size_t offset, size;
    size_t present;   // the offset of its flag, or TLI_ALWAYS
    size_t number;    // among the table's fields
    const char *name; // in SQL
    const char *path; // for writes by field; NULL if there are none
    const tl_field *field;
    tli_sql_affinity affinity;
    tl_type read_as; // `type`, or for a reference that of its target's key; 0 if that is not known
    bool hidden, read_only;
    bool mixed;            // for the export: a reference that leads to several tables
    tli_sql_shape *target; // of a reference; with none it is *open*, and reads as a key of any table
    tl_link *link;         // from the entity in this column to the rows that have it
    tl_value (*compute)(tli_sql_model *model, const void *row);
    double share;   // of the rows, that have any one value
    size_t sampled; // the number of rows when that was estimated

    // For each row, the row of `home` that its reference led to. A hint is checked at each use, so no write
    // need keep it right.
    tli_sql_shape *home;
    uint32_t *hints;
    size_t hint_count, misses;
} tli_sql_column;

// Those first fields of an index that are columns.
typedef struct tli_sql_index {
    tl_index *index;
    tl_index_info info;
    size_t count;
    int columns[TL_MAX_KEY_FIELDS];
} tli_sql_index;

struct tli_sql_shape {
    tli_sql_model *model;
    tl_table_info info;
    const tl_private_head *head; // of `info.table`, as TL_EACH reads it
    size_t row_size;
    uint64_t inverse; // with `shift`, divides by `row_size`
    unsigned shift;
    const char *name; // in SQL
    tl_layer *layer;
    bool read_only;
    tli_sql_column *columns; // the last is the id
    int column_count;
    tli_sql_index *indexes;
    size_t index_count;
    const tli_sql_column *key; // what a reference to one of its rows reads as, or NULL
    tl_index *key_index;
    size_t recent;   // the row whose key was read last: a join is about to look for it
    tl_table *stage; // a table of one row, in which a write is put together
};

struct tli_sql_model {
    tl_db *db;
    uint64_t version; // of the catalog; 0: not described yet
    int most_columns;
    tli_arena arena;
    tli_sql_shape *shapes;
    size_t shape_count, keyed_count;
    tl_table *by_address; // of the table
    tl_table *missing;
    tl_index *missing_index; // may be NULL
    tl_table *former_keys;   // see renames.c; may be NULL
    tli_origins origins;
    tli_string text; // holds the last reading that is in no row
};

/* ---- memory.c ---- */

// Draws on sqlite3_malloc(), so that a host's limit on SQLite's heap holds for queries as a whole.
extern const tl_allocator tli_sql_allocator;

/* ---- shape.c ---- */

// Describes the database again if its catalog has changed, which ends every shape and column.
tl_status tli_sql_model_refresh(tli_sql_model *model);
void tli_sql_model_free(tli_sql_model *model);

// NULL if SQL has no table for it.
tli_sql_shape *tli_sql_shape_of(const tli_sql_model *model, const tl_table *table);

// The next of a shape's columns, for which there is room.
tli_sql_column *tli_sql_add_column(tli_sql_shape *shape, const char *name, tli_sql_source source,
                                   tl_type type);

TLI_INLINE bool tli_sql_is_ref(const tli_sql_column *column) {
    return column->type == TL_REF;
}

TLI_INLINE bool tli_sql_is_open(const tli_sql_column *column) {
    return column->type == TL_REF && !column->target;
}

TLI_INLINE bool tli_sql_is_numeric(const tli_sql_column *column) {
    return column->affinity >= TLI_SQL_INTEGER;
}

// The number of a stored row. That of any other row is wrong, so it is only ever a hint.
TLI_INLINE size_t tli_sql_row_number(const tli_sql_shape *shape, const void *row) {
    return (uint32_t)((((uintptr_t)row - (uintptr_t)shape->head->rows) >> shape->shift) * shape->inverse);
}

TLI_INLINE const unsigned char *tli_sql_row_at(const tli_sql_shape *shape, size_t number) {
    return shape->head->rows + number * shape->row_size;
}

TLI_INLINE bool tli_sql_row_is_at(const tli_sql_shape *shape, size_t number, tl_id id) {
    return number < shape->head->count && tl_id_equal(shape->head->ids[number], id);
}

// The number may be a stale hint, so the addresses are made as integers.
TLI_INLINE void tli_sql_prefetch_row(const tl_private_head *head, size_t row_size, size_t number) {
    // NOLINTBEGIN(performance-no-int-to-ptr)
    tli_prefetch((const void *)((uintptr_t)head->ids + number * sizeof(tl_id)));
    tli_prefetch((const void *)((uintptr_t)head->rows + number * row_size));
    // NOLINTEND(performance-no-int-to-ptr)
}

/* ---- system.c ---- */

// Gives one of the library's own tables its columns, at most TLI_SQL_OWN_COLUMNS. False if it has none that
// mean anything outside the process.
#define TLI_SQL_OWN_COLUMNS 8
bool tli_sql_describe_system(tli_sql_shape *shape);

/* ---- names.c ---- */

// Changes those names that SQL would take for earlier ones, or for its own.
tl_status tli_sql_make_distinct(const char **const *names, size_t count, bool of_tables, tli_arena *arena);

void tli_sql_put_name(tli_string *sql, const char *name);
const char *tli_sql_type_name(tli_sql_affinity affinity);

/* ---- read.c ---- */

// Text may be in `model->text`, and is null if that has failed.
tl_value tli_sql_read(tli_sql_shape *shape, const tli_sql_column *column, tl_id id, const unsigned char *row);

// What `model->text` holds, as a reading.
tl_value tli_sql_buffered(tli_sql_model *model);

// Whether a reading equals a value, with no conversion but between kinds of number.
bool tli_sql_same(const tl_value *reading, const tl_value *value);

// Whether a value is an id's text, spelled just as it is read.
bool tli_sql_is_id_text(const tl_value *value, tl_id *id);

// Turns a TL_ID or TL_U64 into the text that SQL gets, in `room`.
tl_value tli_sql_spell(tl_value reading, tli_id_string *room);

TLI_INLINE tl_value tli_sql_integer(int64_t integer) {
    return (tl_value){TL_I64, {.integer = integer}};
}

// False unless the column is an integer member that always fits.
TLI_INLINE bool tli_sql_read_integer(const tli_sql_column *column, const unsigned char *row,
                                     int64_t *integer) {
    if (column->type == TL_I64) return memcpy(integer, row + column->offset, sizeof *integer), true;
    if (column->type != TL_I32) return false;
    int32_t narrow;
    memcpy(&narrow, row + column->offset, sizeof narrow);
    return *integer = narrow, true;
}

TLI_INLINE bool tli_sql_is_absent(const tli_sql_column *column, const unsigned char *row) {
    return column->present != TLI_ALWAYS && !row[column->present];
}

/* ---- refs.c ---- */

// What a reference to `id` reads as in this column.
tl_value tli_sql_read_ref(tli_sql_model *model, const tli_sql_column *column, tl_id id);

// The record table of an entity, or NULL.
tli_sql_shape *tli_sql_home_of(const tli_sql_model *model, tl_id id);

// The row of `id` in a reference's target, or NULL.
TLI_INLINE const unsigned char *tli_sql_follow(tli_sql_shape *target, tl_id id) {
    if (tli_sql_row_is_at(target, target->recent, id)) return tli_sql_row_at(target, target->recent);
    const unsigned char *row = tl_table_get(target->info.table, id);
    if (row) target->recent = tli_sql_row_number(target, row);
    return row;
}

// The key with which an index on a column that is no reference finds `value`. False if no row can have it.
bool tli_sql_index_key(const tli_sql_column *column, const tl_value *value, tl_value *key);

// Calls `visit` once for each entity that reads as `value` in a column, until that returns false.
typedef bool tli_sql_visit(void *ctx, tl_id id);
bool tli_sql_each_entity(tli_sql_model *model, const tli_sql_column *column, const tl_value *value,
                         tli_sql_visit *visit, void *ctx);

// The one table that the references in a column's first `rows` rows lead to, or NULL. A placeholder counts as
// a row of its table.
tli_sql_shape *tli_sql_usual_target(const tli_sql_shape *shape, const tli_sql_column *column, size_t rows);

/* ---- cells.c. A layer's rows are its cells that are not zero, under ids that hold their positions. ---- */

TLI_INLINE tl_id tli_sql_id_of_cell(tl_cell cell) {
    return (tl_id){(uint64_t)(uint32_t)cell.x << 32 | (uint32_t)cell.y, (uint32_t)cell.z};
}

TLI_INLINE tl_cell tli_sql_cell_of_id(tl_id id) {
    return (tl_cell){(int32_t)(uint32_t)(id.hi >> 32), (int32_t)(uint32_t)id.hi, (int32_t)(uint32_t)id.lo};
}

// Of any shape; NULL if it is absent.
const unsigned char *tli_sql_row(const tli_sql_shape *shape, tl_id id);

// Until `visit` returns false.
void tli_sql_each_row(const tli_sql_shape *shape, const tl_box *box, tli_sql_visit *visit, void *ctx);

// For a layer, a guess.
size_t tli_sql_row_count(const tli_sql_shape *shape);

#endif
