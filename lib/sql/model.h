// A database as SQL sees it: each table, link and grid layer is a *relation* with columns. Nothing here needs
// a connection, so the virtual tables and the export share it.
//
// An *SQL value* is a tl_value in one of the types that SQL has: null, TL_I64, TL_F64, TL_TEXT or TL_BYTES.
// It may also be a TL_ID, or a TL_U64 past INT64_MAX. Those two become text only when they are given to
// SQLite.
#ifndef TLI_SQL_MODEL_H
#define TLI_SQL_MODEL_H

#include <sqlite3.h>

#include "schema/text.h"
#include "tool/placeholders.h"
#include "tool/rules.h"
#include "tool/system_tables.h"

// Tells SQLite to copy a text or blob.
#define TLI_SQL_COPY SQLITE_TRANSIENT // NOLINT(performance-no-int-to-ptr)

// The row number of a row whose place is not known, or that has none, as a layer's cell.
#define TLI_SQL_NO_ROW SIZE_MAX

// The number of a layer's column "value", which follows x, y and z.
#define TLI_SQL_CELL_VALUE 3

typedef struct tli_sql_model tli_sql_model;
typedef struct tli_sql_relation tli_sql_relation;

// Where a column's value comes from.
typedef enum tli_sql_source {
    TLI_SQL_MEMBER,  // a single value of `type` at `offset`
    TLI_SQL_NESTED,  // the text form of `path`
    TLI_SQL_OPAQUE,  // `size` bytes at `offset`
    TLI_SQL_ID,      // the row's id
    TLI_SQL_AXIS,    // the coordinate `number` of a cell
    TLI_SQL_COMPUTED // by `system`
} tli_sql_source;

// The numeric ones come last.
typedef enum tli_sql_affinity {
    TLI_SQL_ANY,
    TLI_SQL_TEXT,
    TLI_SQL_BLOB,
    TLI_SQL_INTEGER,
    TLI_SQL_REAL
} tli_sql_affinity;

typedef struct tli_sql_column {
    tli_sql_source source;
    tl_type type; // 0 unless the source is TLI_SQL_MEMBER
    size_t offset, size;
    size_t present;   // the offset of the flag that is 0 for null, or TLI_ALWAYS
    size_t number;    // among the table's fields
    const char *name; // in SQL
    const char *path; // for writes by field; NULL if there are none
    const tl_field *field;
    tli_sql_affinity affinity;
    tl_type read_as; // the value's type, or for a reference that of its target's key; 0 if that is not known
    bool hidden, read_only;
    bool has_inner_refs;      // it is JSON with references in it
    bool is_plain_json;       // it is JSON that differs from the field's text form
    bool mixed_targets;       // for the export: a reference that leads to several tables
    tli_sql_relation *target; // of a reference. An *untargeted* one has none, and reads as a key of any table
    tl_link *link;            // from the entity in this column to the rows that have it
    const tli_system_column *system;
    double selectivity;  // the estimated share of the rows that have any one value
    size_t estimated_at; // the number of rows when that was estimated

    // A reference's *hints*: for each row, the number of the row of `hint_target` that it last led to. A hint
    // is checked at each use, so writes need not update it. See joins.c.
    tli_sql_relation *hint_target;
    uint32_t *hints;
    size_t hint_count, hint_misses;
} tli_sql_column;

// An index of a table. SQL can use its fields up to the first that is not a column.
typedef struct tli_sql_index {
    tl_index *index;
    tl_index_info info;
    const char *name; // in SQL, or NULL if it has none of its own
    size_t count;     // of `columns`
    int columns[TL_MAX_KEY_FIELDS];
} tli_sql_index;

struct tli_sql_relation {
    tli_sql_model *model;
    tl_table_info info;
    const tl_private_head *head; // of `info.table`, as TL_EACH reads it
    size_t row_size;
    uint64_t inverse; // with `shift`, divides by `row_size`
    unsigned shift;
    const char *name; // in SQL
    tl_layer *layer;
    bool read_only;
    bool ordered;            // its table has an order of rows
    tli_sql_column *columns; // the last is the id
    int column_count;
    tli_sql_index *indexes;
    size_t index_count;
    const tli_sql_column *key; // what a reference to one of its rows reads as, or NULL
    tl_index *key_index;
    size_t recent;   // the number of the row that was read last: a join is likely to look for its key next
    tl_table *stage; // a table of one row, in which a write is put together; NULL until the first write
    tli_rules rules; // made with the stage
};

struct tli_sql_model {
    tl_db *db;
    uint64_t version; // of the catalog; 0: not described yet
    int max_columns;  // SQLite's limit for one table
    tli_arena arena;
    tli_sql_relation *relations;
    size_t relation_count;
    size_t keyed_count;      // the relations that have a `key`
    tl_table *by_address;    // from a table's address to the number of its relation
    tl_table *missing;       // the table of placeholders; may be NULL
    tl_index *missing_index; // may be NULL
    tl_table *former_keys;   // see stage.c; may be NULL
    tli_origins origins;
    tli_string text; // holds the last SQL value that had to be formatted
};

/* ---- model.c ---- */

// Draws on sqlite3_malloc(), so that a host's limit on SQLite's heap holds for queries as a whole.
extern const tl_allocator tli_sql_allocator;

// Describes the database again if its catalog has changed, which frees every relation and column.
tl_status tli_sql_model_refresh(tli_sql_model *model);

// Keeps `db` and `max_columns`, so the model can be refreshed afterwards.
void tli_sql_model_free(tli_sql_model *model);

// NULL if SQL does not show the table.
tli_sql_relation *tli_sql_relation_of(const tli_sql_model *model, const tl_table *table);

// Appends a name in quotes.
void tli_sql_put_name(tli_string *sql, const char *name);

// The type to declare a column with, after a space; "" for TLI_SQL_ANY.
const char *tli_sql_type_name(tli_sql_affinity affinity);

TLI_INLINE const tli_sql_column *tli_sql_id_column(const tli_sql_relation *relation) {
    const tli_sql_column *column = &relation->columns[relation->column_count - 1];
    TLI_ASSERT(column->source == TLI_SQL_ID);
    return column;
}

// The affinity of what references to the relation's rows read as: their keys, or else their ids.
TLI_INLINE tli_sql_affinity tli_sql_key_affinity(const tli_sql_relation *relation) {
    return relation->key ? relation->key->affinity : TLI_SQL_TEXT;
}

TLI_INLINE bool tli_sql_is_ref(const tli_sql_column *column) {
    return column->type == TL_REF;
}

TLI_INLINE bool tli_sql_is_untargeted(const tli_sql_column *column) {
    return column->type == TL_REF && !column->target;
}

TLI_INLINE bool tli_sql_is_numeric(const tli_sql_column *column) {
    return column->affinity >= TLI_SQL_INTEGER;
}

// The number of a stored row. For any other pointer the result is arbitrary, so check it with
// tli_sql_row_is_at() before use.
TLI_INLINE size_t tli_sql_row_number(const tli_sql_relation *relation, const void *row) {
    const uintptr_t offset = (uintptr_t)row - (uintptr_t)relation->head->rows;
    return (uint32_t)((offset >> relation->shift) * relation->inverse);
}

TLI_INLINE const unsigned char *tli_sql_row_at(const tli_sql_relation *relation, size_t number) {
    TLI_ASSERT(!relation->layer && number < relation->head->count);
    return relation->head->rows + number * relation->row_size;
}

TLI_INLINE bool tli_sql_row_is_at(const tli_sql_relation *relation, size_t number, tl_id id) {
    return number < relation->head->count && tl_id_equal(relation->head->ids[number], id);
}

// The number may be stale and out of range, so the addresses are computed as integers.
TLI_INLINE void tli_sql_prefetch_row(const tl_private_head *head, size_t row_size, size_t number) {
    // NOLINTBEGIN(performance-no-int-to-ptr)
    tli_prefetch((const void *)((uintptr_t)head->ids + number * sizeof(tl_id)));
    tli_prefetch((const void *)((uintptr_t)head->rows + number * row_size));
    // NOLINTEND(performance-no-int-to-ptr)
}

/* ---- read.c: rows ---- */

// A layer's rows are its cells that are not zero, under ids that hold their positions.
TLI_INLINE tl_id tli_sql_id_of_cell(tl_cell cell) {
    return (tl_id){(uint64_t)(uint32_t)cell.x << 32 | (uint32_t)cell.y, (uint32_t)cell.z};
}

TLI_INLINE tl_cell tli_sql_cell_of_id(tl_id id) {
    return (tl_cell){(int32_t)(uint32_t)(id.hi >> 32), (int32_t)(uint32_t)id.hi, (int32_t)(uint32_t)id.lo};
}

// NULL if it is absent.
const unsigned char *tli_sql_row(const tli_sql_relation *relation, tl_id id);

// Returns whether to go on.
typedef bool tli_sql_visit(void *ctx, tl_id id);

// Visits every row. For a layer, `box` may narrow that.
void tli_sql_each_row(const tli_sql_relation *relation, const tl_box *box, tli_sql_visit *visit, void *ctx);

// For a layer, an estimate.
size_t tli_sql_row_count(const tli_sql_relation *relation);

/* ---- read.c: values ---- */

// A column of a row, as an SQL value. Its text may be in `model->text`, until the next read. If there was no
// memory for that, `model->text.failed` is set, and the caller must report it and clear it.
tl_value tli_sql_read(tli_sql_relation *relation, const tli_sql_column *column, tl_id id,
                      const unsigned char *row);

// Whether what a column reads as equals a value. Integers and reals compare by value, and an id with its
// text. Nothing else is converted.
bool tli_sql_same(const tl_value *stored, const tl_value *value);

// Whether a value is an id's text, in just the form in which SQL shows ids.
bool tli_sql_is_id_text(const tl_value *value, tl_id *id);

// Turns a TL_ID or TL_U64 into the text that SQLite gets, in `room`. Returns any other value as it is.
tl_value tli_sql_to_sqlite(tl_value value, tli_id_string *room);

// As tl_int(), but inline.
TLI_INLINE tl_value tli_sql_integer(int64_t integer) {
    return (tl_value){TL_I64, {.integer = integer}};
}

// Whether a real has an integer's value, and fits an int64_t.
TLI_INLINE bool tli_sql_real_is_integer(double real) {
    return real >= -0x1p63 && real < 0x1p63 && (double)(int64_t)real == real;
}

// The short path for TL_I64 and TL_I32 members. False for any other column.
TLI_INLINE bool tli_sql_read_integer(const tli_sql_column *column, const unsigned char *row,
                                     int64_t *integer) {
    if (column->type == TL_I64) {
        memcpy(integer, row + column->offset, sizeof *integer);
        return true;
    }
    if (column->type != TL_I32) return false;
    int32_t narrow;
    memcpy(&narrow, row + column->offset, sizeof narrow);
    *integer = narrow;
    return true;
}

// Whether a nullable field is null in this row.
TLI_INLINE bool tli_sql_is_absent(const tli_sql_column *column, const unsigned char *row) {
    return column->present != TLI_ALWAYS && !row[column->present];
}

/* ---- refs.c ---- */

// What a reference to `id` reads as in this column.
tl_value tli_sql_read_ref(tli_sql_model *model, const tli_sql_column *column, tl_id id);

// The record table of an entity, or NULL.
tli_sql_relation *tli_sql_home_of(const tli_sql_model *model, tl_id id);

// The row of `id` in a reference's target, or NULL. A row that is found becomes the target's `recent`.
TLI_INLINE const unsigned char *tli_sql_follow(tli_sql_relation *target, tl_id id) {
    if (tli_sql_row_is_at(target, target->recent, id)) return tli_sql_row_at(target, target->recent);
    const unsigned char *row = tl_table_get(target->info.table, id);
    if (row) target->recent = tli_sql_row_number(target, row);
    return row;
}

// The key with which an index on a column that is no reference finds `value`. False if no row can have it.
bool tli_sql_index_key(const tli_sql_column *column, const tl_value *value, tl_value *key);

// Visits each entity that reads as `value` in a column once. Returns false if `visit` did.
bool tli_sql_each_entity(tli_sql_model *model, const tli_sql_column *column, const tl_value *value,
                         tli_sql_visit *visit, void *ctx);

// The one table that the references in a column's first `rows` rows lead to, or NULL. A placeholder counts as
// a row of its table.
tli_sql_relation *tli_sql_usual_target(const tli_sql_relation *relation, const tli_sql_column *column,
                                       size_t rows);

#endif
