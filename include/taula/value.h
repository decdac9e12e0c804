/// Reading and writing the fields of a row by name. This is for tools and scripts that do not know a table's
/// C struct, and works on any table that has fields.
///
/// A path names a value in a row. It is a field's name, followed by `.member` for a struct, and `[2]` for an
/// array or a list: "drops[0].chance". The empty path names the whole row. A call fails with TL_ERR_NOT_FOUND
/// if the path names nothing, or if the row is absent.
#ifndef TAULA_VALUE_H
#define TAULA_VALUE_H

#include "table.h"

TL_BEGIN_C

/// A value of any type. It owns nothing: text and lists that have been read point into the row, and are valid
/// until that is changed or removed.
typedef struct tl_value {
    /// Says which member of `as` is set, and is 0 for null. A read gives the widest type of each kind:
    /// - TL_I64 for an enum, and for every integer but a TL_U64.
    /// - TL_U64 for that integer, and for flags.
    /// - TL_F64 for both kinds of float.
    /// - TL_TEXT for every kind of text.
    /// - TL_ID for a reference.
    tl_type type;
    union {
        bool boolean;     ///< For TL_BOOL.
        int64_t integer;  ///< For TL_I64.
        uint64_t natural; ///< For TL_U64.
        double real;      ///< For TL_F64.
        tl_id id;         ///< For TL_ID.
        tl_list list;     ///< For TL_BYTES and TL_LIST; and for TL_STRUCT, as a list of one item.
        struct {
            const char *chars; ///< A NUL follows them, except in a TL_CHARS member that is full.
            size_t length;
        } text; ///< For TL_TEXT.
    } as;
} tl_value;

/// These make a value from a C value.
TL_API tl_value tl_null(void);
TL_API tl_value tl_bool(bool value);
TL_API tl_value tl_int(int64_t value);
TL_API tl_value tl_uint(uint64_t value);
TL_API tl_value tl_real(double value);
TL_API tl_value tl_text(const char *text); ///< The text is not copied. NULL gives null.
TL_API tl_value tl_ref(tl_id id);          ///< For a field of TL_REF or TL_ID.

/// Returns the table's own copy of its fields, with their offsets and sizes filled in, and stores their
/// number in `*count`, unless that is NULL. If the table has no fields, these are NULL and 0. The array is
/// valid until the table's fields change.
TL_API const tl_field *tl_table_fields(const tl_table *table, size_t *count);

/// Reads the value at `path` in the row of `id`.
TL_API tl_status tl_table_get_value(const tl_table *table, tl_id id, const char *path, tl_value *value);

/// As tl_table_get_value(), but from any row that is laid out as the table's rows are, such as that of an
/// event.
TL_API tl_status tl_row_get_value(const tl_table *table, const void *row, const char *path, tl_value *value);

/// Reads a field by its number in tl_table_fields(), which saves the search for a name. Returns null if there
/// is no such field.
TL_API tl_value tl_row_field(const tl_table *table, const void *row, size_t number);

/// Changes the value at `path` in a row that exists. Setting the first unused index of a list appends an
/// item. Text and lists are copied.
///
/// A number of any type is accepted if the field can hold it exactly, except that a real is rounded for a
/// TL_F32. Text is accepted for an enum or flags. Any other mismatch, or a number outside the field's range,
/// fails with TL_ERR_ARG.
TL_API tl_status tl_table_set_value(tl_table *table, tl_id id, const char *path, tl_value value);

/// Replaces `count` items of the list or bytes at `path`, from the item `first` on, by copies of `items`. So
/// it inserts if `count` is 0, and removes if `items.count` is 0. The new items are laid out as the list's
/// own, and are checked as by tl_table_set_value(). A null list counts as empty.
///
/// Fails with TL_ERR_NOT_FOUND if the range passes the end of the list, and with TL_ERR_ARG if the value is
/// neither a list nor bytes. It takes time in proportion to the whole list.
TL_API tl_status tl_table_splice(tl_table *table, tl_id id, const char *path, size_t first, size_t count,
                                 tl_list items);

/// Writes the text form of the value at `path` to `text`, with a NUL. The form is the same in every locale,
/// and that of null is "". Fails with TL_ERR_LIMIT if `capacity` is too small. In either case it stores the
/// text's length, without the NUL, in `*length`, unless that is NULL.
TL_API tl_status tl_table_get_text(const tl_table *table, tl_id id, const char *path, char *text,
                                   size_t capacity, size_t *length);

/// As tl_table_get_text(), but from any row that is laid out as the table's rows are.
TL_API tl_status tl_row_get_text(const tl_table *table, const void *row, const char *path, char *text,
                                 size_t capacity, size_t *length);

/// As tl_table_set_value(), but takes the value in its text form, and fails with TL_ERR_FORMAT if the text is
/// not valid for the field. A NULL `text` sets null. So does "", for a value that can be null and is not
/// TL_TEXT, TL_CHARS or TL_BYTES. If the text of a struct leaves members out, they keep their values.
TL_API tl_status tl_table_set_text(tl_table *table, tl_id id, const char *path, const char *text);

/// Changes the layout of a table that already has rows, as after a hot reload. The table takes the `size`,
/// `align`, `defaults` and fields of `desc`. Each value goes to the field that has its name, or has that as a
/// former name. New fields take their defaults. Fields that `desc` leaves out are dropped, unless a load
/// added the table and the program has not yet described it: then they are kept aside for the next save.
/// With `ordered`, the table becomes ordered if it was not. An order that it has is always kept.
///
/// Fails with TL_ERR_CONFLICT if a value cannot be converted exactly, and with TL_ERR_ARG if the table or
/// `desc` has hooks. In a database, it clears the undo history, and fails with TL_ERR_BUSY inside a
/// transaction, a query loop or a callback.
TL_API tl_status tl_table_set_fields(tl_table *table, const tl_table_desc *desc);

TL_END_C
#endif
