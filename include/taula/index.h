/// Finding rows by value, in a database's record and attribute tables.
///
/// A key is an array with one value for each of the index's fields. Numbers compare by value whatever their
/// types, text by its bytes, and an enum by its number (a key may give its name). Null comes first and NaN
/// last.
///
/// A look-up first finds the writes through the table's newest mutable pointers: to rows handed out since the
/// last look-up, and to the 16 handed out last. While there are none, or inside a loop, it writes nothing,
/// and is safe from many threads. Inside a loop, queued rows and writes through pointers are not found yet.
#ifndef TAULA_INDEX_H
#define TAULA_INDEX_H

#include "db.h"
#include "value.h"

TL_BEGIN_C

#define TL_MAX_KEY_FIELDS 16
#define TL_MAX_INDEXES 64 ///< On one table, besides its natural key's.

typedef struct tl_index tl_index;

typedef struct tl_index_desc {
    const char *fields; ///< Paths of single values outside lists, separated by commas: "folder,name".
    bool unique;        ///< A second row with a key is TL_ERR_EXISTS. Keys with a null in them may repeat.
    bool ordered;       ///< For tl_index_range(); equality alone is faster without.
} tl_index_desc;

/// NULL on failure: TL_ERR_EXISTS for duplicates, TL_ERR_BUSY inside a transaction, loop or callback.
TL_API tl_index *tl_table_add_index(tl_table *table, const tl_index_desc *desc);

/// The first index on just these `fields`, or with NULL the natural key's. NULL, with TL_ERR_NOT_FOUND, if
/// there is none.
TL_API tl_index *tl_table_find_index(const tl_table *table, const char *fields);

/// In the order of adding; NULL past the last.
TL_API tl_index *tl_table_index(const tl_table *table, size_t number);

typedef struct tl_index_info {
    size_t field_count;
    bool unique, ordered;
    bool natural; ///< It is the natural key's.
} tl_index_info;

TL_API tl_index_info tl_index_describe(const tl_index *index);

/// Returns the length of the path of one of its fields, and writes as much as fits, with a NUL.
TL_API size_t tl_index_field(const tl_index *index, size_t number, char *path, size_t capacity);

/// The database frees those that are left. A natural key's index is not freed.
TL_API void tl_index_free(tl_index *index);

/// A row with this key, or nil. Here and below, a key that cannot be compared with its fields finds nothing,
/// and sets TL_ERR_ARG.
TL_API tl_id tl_index_find(tl_index *index, const tl_value *key);

/// Writes the ids of up to `capacity` rows with this key, and returns how many there are.
TL_API size_t tl_index_find_all(tl_index *index, const tl_value *key, tl_id *ids, size_t capacity);

/// A bound may give only the first fields of a key; with none, that side is open.
typedef struct tl_range {
    const tl_value *low;
    size_t low_count;
    const tl_value *high;
    size_t high_count;
    bool exclude_low, exclude_high;
    bool descending;
    size_t skip; ///< Rows to pass over first, at no cost.
} tl_range;

/// Writes up to `capacity` ids in the order of their keys, and of ids among equal keys. Returns how many rows
/// the range has after those skipped. A NULL `range` is everything. On an index that is not ordered, it
/// returns 0 and sets TL_ERR_ARG.
TL_API size_t tl_index_range(tl_index *index, const tl_range *range, tl_id *ids, size_t capacity);

TL_END_C
#endif
