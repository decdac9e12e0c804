/// Indexes find rows by the values of their fields, in the record and attribute tables of a database. An
/// index stays up to date through every write.
///
/// A key is an array with one tl_value for each of the index's fields. Numbers compare by value, whatever
/// their types. Text compares by its bytes. An enum compares by its number, though a key may give its name.
/// Null sorts first, and NaN last.
///
/// A look-up begins by finding the writes that were made through the table's newest mutable pointers: those
/// to the rows handed out since the last look-up, and to the 16 rows handed out last. While there are no such
/// pointers, or inside a query loop, a look-up writes nothing, and is safe from many threads at once. Inside
/// a loop, it does not yet see queued rows, nor writes through pointers.
#ifndef TAULA_INDEX_H
#define TAULA_INDEX_H

#include "db.h"
#include "value.h"

TL_BEGIN_C

#define TL_MAX_KEY_FIELDS 16 ///< The most fields in one key.
#define TL_MAX_INDEXES 64    ///< The most indexes on one table, besides that of its natural key.

typedef struct tl_index tl_index;

/// The description of an index.
typedef struct tl_index_desc {
    /// The paths of the key's fields, separated by commas, as in "folder,name". Each must be a single value
    /// that is not inside a list.
    const char *fields;
    /// A write that would give a second row the same key fails with TL_ERR_EXISTS. Keys that have a null in
    /// them may repeat.
    bool unique;
    /// Keep the keys in order, which tl_index_range() needs. An index that is only used for equality is
    /// faster without.
    bool ordered;
    /// Optional. It is saved with the index, and is what SQL calls it. It need not be unique.
    const char *name;
} tl_index_desc;

/// Adds an index to a table. It lasts until tl_index_free(), or as long as the database does. Returns NULL on
/// failure:
/// - TL_ERR_EXISTS if the index is unique, and two rows have the same key.
/// - TL_ERR_ARG if the table or a field cannot be indexed.
/// - TL_ERR_LIMIT if the key has too many fields, or the table too many indexes.
/// - TL_ERR_BUSY inside a transaction, a query loop or a callback.
TL_API tl_index *tl_table_add_index(tl_table *table, const tl_index_desc *desc);

/// Returns the table's first index on exactly these `fields`, or that of its natural key if `fields` is NULL.
/// Returns NULL, with TL_ERR_NOT_FOUND, if there is none.
TL_API tl_index *tl_table_find_index(const tl_table *table, const char *fields);

/// Returns an index by its number, counting from 0 in the order in which they were added. Returns NULL past
/// the last.
TL_API tl_index *tl_table_index(const tl_table *table, size_t number);

typedef struct tl_index_info {
    size_t field_count; ///< How many values a key has.
    bool unique, ordered;
    bool natural;     ///< It is the index of the table's natural key.
    const char *name; ///< NULL if it has none. It lasts as long as the database does.
} tl_index_info;

/// Returns what kind of index this is.
TL_API tl_index_info tl_index_describe(const tl_index *index);

/// Writes the path of the index's field of this number to `path`: as much as fits in `capacity` bytes, with a
/// NUL. Returns the length of the whole path, or 0 if there is no such field.
TL_API size_t tl_index_field(const tl_index *index, size_t number, char *path, size_t capacity);

/// Removes an index and frees it. This is optional, since the database frees those that are left. It does
/// nothing for NULL, nor for the index of a natural key.
TL_API void tl_index_free(tl_index *index);

/// Returns the id of a row that has this key, or nil if there is none. In this call and the next two, a key
/// that cannot be compared with the index's fields finds nothing, and sets TL_ERR_ARG.
TL_API tl_id tl_index_find(tl_index *index, const tl_value *key);

/// Writes the ids of up to `capacity` rows that have this key, and returns how many such rows there are in
/// all.
TL_API size_t tl_index_find_all(tl_index *index, const tl_value *key, tl_id *ids, size_t capacity);

/// A range of keys. Each bound is an array of values, which may cover only the first fields of the key. If a
/// bound's count is 0, that side of the range is open.
typedef struct tl_range {
    const tl_value *low;
    size_t low_count;
    const tl_value *high;
    size_t high_count;
    bool exclude_low, exclude_high; ///< Leave out the keys that equal that bound.
    bool descending;                ///< Go from the highest key to the lowest.
    size_t skip; ///< How many rows to skip at the start, as for paging. Skipping costs nothing.
} tl_range;

/// Writes the ids of up to `capacity` rows of a range, in the order of their keys. Rows with equal keys come
/// in the order of their ids. Returns how many rows the range has after those that were skipped. A NULL
/// `range` stands for every row. On an index that is not ordered, this returns 0 and sets TL_ERR_ARG.
TL_API size_t tl_index_range(tl_index *index, const tl_range *range, tl_id *ids, size_t capacity);

TL_END_C
#endif
