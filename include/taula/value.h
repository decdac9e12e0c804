/// Reading and writing the fields of any table's rows by name.
///
/// A path is a field's name, then `.member` for a struct and `[2]` for an array or list: "drops[0].chance".
/// The empty path is the whole row. A path that names nothing is TL_ERR_NOT_FOUND, as is an absent row.
#ifndef TAULA_VALUE_H
#define TAULA_VALUE_H

#include "table.h"

TL_BEGIN_C

/// Text and lists that are read point into the row, and last as long as it does unchanged.
typedef struct tl_value {
    /// 0 for null. A read widens: TL_I64 for enums and every integer but TL_U64, TL_U64 for flags, TL_F64 for
    /// floats, TL_TEXT for all text, TL_ID for references.
    tl_type type;
    union {
        bool boolean;
        int64_t integer;
        uint64_t natural; ///< TL_U64.
        double real;
        tl_id id;
        tl_list list; ///< TL_BYTES and TL_LIST; TL_STRUCT, as one item.
        struct {
            const char *chars; ///< Followed by a NUL, except in a TL_CHARS member that is full.
            size_t length;
        } text;
    } as;
} tl_value;

TL_API tl_value tl_null(void);
TL_API tl_value tl_bool(bool value);
TL_API tl_value tl_int(int64_t value);
TL_API tl_value tl_uint(uint64_t value);
TL_API tl_value tl_real(double value);
TL_API tl_value tl_text(const char *text); ///< NULL gives null.
TL_API tl_value tl_ref(tl_id id);          ///< For a TL_REF or a TL_ID.

/// The table's own copy of its fields, with their layout; NULL and 0 if it has none. Good until they change.
TL_API const tl_field *tl_table_fields(const tl_table *table, size_t *count);

TL_API tl_status tl_table_get_value(const tl_table *table, tl_id id, const char *path, tl_value *value);

/// The same, from any row that is laid out as the table's are, such as an event's.
TL_API tl_status tl_row_get_value(const tl_table *table, const void *row, const char *path, tl_value *value);

/// The field of that number in tl_table_fields(), without the search for a name. Null if there is none.
TL_API tl_value tl_row_field(const tl_table *table, const void *row, size_t number);

/// Changes one value of a row that is there; a list's first unused index appends. Numbers of any type are
/// taken if the field can hold them exactly (a real is rounded for TL_F32), and text for an enum or flags.
/// Anything else, or a number out of the field's range, is TL_ERR_ARG.
TL_API tl_status tl_table_set_value(tl_table *table, tl_id id, const char *path, tl_value value);

/// Writes a value's text form, which is the same in every locale, and a NUL; null is "". Stores the length in
/// `*length` unless that is NULL, also when it returns TL_ERR_LIMIT because `capacity` is too small.
TL_API tl_status tl_table_get_text(const tl_table *table, tl_id id, const char *path, char *text,
                                   size_t capacity, size_t *length);
TL_API tl_status tl_row_get_text(const tl_table *table, const void *row, const char *path, char *text,
                                 size_t capacity, size_t *length);

/// As tl_table_set_value(), from the text form: TL_ERR_FORMAT if it is not one. NULL sets null, and so does
/// "" for a value that can be null and is not TL_TEXT, TL_CHARS or TL_BYTES. Members of a struct that are
/// left out stay.
TL_API tl_status tl_table_set_text(tl_table *table, tl_id id, const char *path, const char *text);

/// Gives a live table the `size`, `align`, `defaults` and fields of `desc`. Values follow their names and
/// former names, new fields take their defaults, and fields that are left out are dropped; but a table that a
/// load added, and the program has not yet described, keeps those aside. If a value cannot be converted
/// exactly, the call is TL_ERR_CONFLICT. In a database it clears the history, and is TL_ERR_BUSY
/// inside a transaction, loop or callback.
TL_API tl_status tl_table_set_fields(tl_table *table, const tl_table_desc *desc);

TL_END_C
#endif
