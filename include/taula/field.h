/// Fields describe the members of a row, so that tools, indexes and files can see into it. A table that has
/// fields can be read and written by name, indexed, and loaded after its struct has changed.
///
///     static const tl_field item_fields[] = {
///         TL_FIELD(Item, name, TL_TEXT, .key = true),
///         TL_FIELD(Item, price, TL_I32, .min = 0, .max = 9999, .default_text = "10"),
///     };
///     tl_db_add_table(db, &(tl_table_desc){.name = "items", .size = sizeof(Item), TL_FIELDS(item_fields)});
///
/// The table owns the text and lists of its rows. A write copies them, and overwriting or removing the row
/// frees them. Change them with a `set`, or with the calls of value.h, and never through a mutable pointer.
///
/// A struct may also have members that no field describes. Those are never compared or saved. A rollback
/// restores them. An undo, a load, and a change of fields that keeps the layout leave them as they are. In a
/// row that comes back after being removed, they have their default values.
#ifndef TAULA_FIELD_H
#define TAULA_FIELD_H

#include "id.h"

TL_BEGIN_C

#define TL_MAX_FIELDS 4096      ///< The most fields in one struct.
#define TL_MAX_NESTING 16       ///< The deepest nesting of structs.
#define TL_MAX_JSON_NESTING 256 ///< The deepest nesting of arrays and objects in a TL_JSON value.
#define TL_MAX_REFS 1024 ///< The most references in one row. Those of one field in a list count as one.
#define TL_MAX_FIELDED_SIZE ((size_t)1 << 24) ///< The most bytes in a row or list item that has fields.

/// The type of a field. For a number, the member is the C type that the name suggests.
typedef enum tl_type {
    TL_BOOL = 1,
    TL_I32,
    TL_I64,
    TL_U64,
    TL_F32,
    TL_F64,
    TL_TEXT, ///< A `const char *`. NULL is the null value.
    TL_REF,  ///< The tl_id of a live entity, or nil for null. In a standalone table, it may be any id.
    TL_I8,
    TL_I16,
    TL_U8,
    TL_U16,
    TL_U32,
    TL_ID,     ///< A tl_id that need not be an entity.
    TL_ENUM,   ///< An integer of any width, with `names`. It is signed if one of their values is negative.
    TL_FLAGS,  ///< An unsigned integer of any width, with `names` for its bits.
    TL_BYTES,  ///< A tl_list of bytes.
    TL_JSON,   ///< As TL_TEXT, but the text must be one JSON value.
    TL_CHARS,  ///< Text inside the row: a `char` array, which ends with a NUL unless it is full.
    TL_STRUCT, ///< A struct that has `fields` of its own.
    TL_LIST    ///< Used only in a tl_value, for the items of a list or a fixed array.
} tl_type;

/// What happens to an entity when one that it refers to is destroyed. With TL_UNLINK it loses the reference
/// or edge. With TL_CASCADE it is destroyed too. With TL_RESTRICT the destroy fails, unless it would destroy
/// this entity as well.
typedef enum tl_on_destroy { TL_UNLINK, TL_CASCADE, TL_RESTRICT } tl_on_destroy;

/// A member that holds any number of items. In a stored row, the table owns them.
typedef struct tl_list {
    const void *items;
    size_t count;
} tl_list;

/// The name of one value of a TL_ENUM, or of bits of a TL_FLAGS.
typedef struct tl_name {
    const char *name; ///< Must not start with a digit or `-`. The name of a flag must not contain `|`.
    int64_t value;
} tl_name;

/// The description of one member of a row, usually made with TL_FIELD(). A table copies it, with everything
/// that it points at.
// NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): ordered for reading
typedef struct tl_field {
    const char *name;    ///< Any text except "".
    size_t offset, size; ///< Where the member is in its struct, and its size in bytes.
    tl_type type;
    size_t count; ///< If not 0, the member is a fixed array of this many values.
    bool list;    ///< The member is a tl_list of values.
    /// The size of one value, where neither `type` nor `size` gives it. That is so for an enum, flags, chars
    /// or a struct in a list. It is also so for the first three in a table that is laid out from its fields,
    /// where 0 means 4 bytes for an enum and 8 for flags.
    size_t item_size;
    const struct tl_field *fields; ///< The members of a TL_STRUCT; see TL_FIELDS().
    size_t field_count;
    const tl_name *names; ///< The names of a TL_ENUM or TL_FLAGS; see TL_NAMES().
    size_t name_count;
    /// The value can be null; see TL_NULLABLE(). Text, JSON and references can be null without this.
    bool nullable;
    size_t present_offset; ///< The offset of a bool member that is false while the value is null.
    bool key; ///< The field is part of the natural key, which a database keeps unique and indexed.
    /// The range that writes by field must keep to, unless both are 0. For an open end, give an infinity.
    /// Writes of whole rows are not checked against it.
    double min, max;
    /// The default value, in its text form. It takes the place of this member of the table's defaults.
    const char *default_text;
    const char *description; ///< For tools to show.
    /// Earlier names of the field, separated by commas. Values that a file or a live table has under one of
    /// them go to this field.
    const char *former_names;

    // The next four are for a TL_REF. In a database, such a field has a TL_MANY_TO_ONE link, which is named
    // "TABLE.PATH". If the field is a list, or is inside a list or anything nullable, the link is
    // TL_MANY_TO_MANY, has one edge for each distinct target, and has no indexes in its name. In a resource
    // there is no link, and so no `inverse_name`, `acyclic` or TL_CASCADE.
    const char *target;              ///< The name of the table that the tools let it refer to.
    const char *inverse_name;        ///< The name of the link's inverse. Not allowed in a fixed array.
    tl_on_destroy on_target_destroy; ///< With TL_UNLINK, destroying the target sets the member to nil.
    bool acyclic;                    ///< A write that would close a cycle fails with TL_ERR_CYCLE.

    /// The tools refuse to leave the value null, or any item of a list or array. A program's own writes are
    /// not checked against it.
    bool required;
    size_t seen_offset; ///< If not 0, the offset of a bool member that the table keeps; see TL_OPTIONAL().

    char private_kind; // set by TL_FIELD to the member's kind of C type, or 0 if that is unknown
} tl_field;

TL_END_C

/// Describes a member of a struct, as in `TL_FIELD(Item, price, TL_I32)`. Further members of the tl_field may
/// follow the type, as designated initialisers. If the type does not fit the member, creating the table
/// fails, with a message that names both.
#define TL_FIELD(Row, member, ...)                                                                           \
    {                                                                                                        \
        .name = #member, .offset = offsetof(Row, member), .size = sizeof(((Row *)0)->member),                \
        .type = __VA_ARGS__, .private_kind = TL_PRIVATE_KIND(((Row *)0)->member)                             \
    }

/// Initialises `fields` and `field_count` from an array, in a tl_table_desc or a tl_field.
#define TL_FIELDS(array) .fields = (array), .field_count = sizeof(array) / sizeof *(array)

/// Initialises `names` and `name_count` from an array.
#define TL_NAMES(array) .names = (array), .name_count = sizeof(array) / sizeof *(array)

/// Makes a field nullable. `present` is the bool member of `Row` that is false while the value is null.
#define TL_NULLABLE(Row, present) .nullable = true, .present_offset = offsetof(Row, present)

/// Goes last in a nullable field. A value that is not zero then counts even if the program does not set the
/// null flag with it: the table sets that. Clearing the flag in a row that came from the table still gives
/// null. `seen` is a further bool member, not the first of `Row`, by which the table tells the two apart;
/// leave it alone. Only for a table's own fields, and not those of a struct or an edge.
#define TL_OPTIONAL(Row, seen) .seen_offset = offsetof(Row, seen)

/* ---- The rest of this file is private to TL_FIELD. ---- */

// TL_PRIVATE_KIND gives a letter for the kind of a member's type, or of its elements if it is an array: 'b'
// bool, 'f' float, 's' signed, 'u' unsigned, 'n' an integer of either sign (C cannot tell an enum from an
// unsigned int), 'c' char, 't' a pointer to text, 'i' tl_id, 'l' tl_list, and 'o' any other.
// clang-format off
#ifdef __cplusplus
#include <type_traits>
extern "C++" {
template <class Member>
constexpr char tl_private_kind() {
    using T = std::remove_cv_t<std::remove_all_extents_t<std::remove_reference_t<Member>>>;
    return std::is_same_v<T, bool> ? 'b' : std::is_floating_point_v<T> ? 'f' : std::is_same_v<T, char> ? 'c'
         : std::is_enum_v<T> || std::is_same_v<T, unsigned> ? 'n' : std::is_signed_v<T> ? 's'
         : std::is_unsigned_v<T> ? 'u' : std::is_same_v<T, const char *> || std::is_same_v<T, char *> ? 't'
         : std::is_same_v<T, tl_id> ? 'i' : std::is_same_v<T, tl_list> ? 'l' : 'o';
}
}
#define TL_PRIVATE_KIND(member) tl_private_kind<decltype(member)>()
#else
#define TL_PRIVATE_KIND_AT(pointer, otherwise) _Generic(pointer,                                             \
    bool *: 'b', float *: 'f', double *: 'f', char *: 'c', signed char *: 's', short *: 's', int *: 's',     \
    long *: 's', long long *: 's', unsigned char *: 'u', unsigned short *: 'u', unsigned *: 'n',             \
    unsigned long *: 'u', unsigned long long *: 'u', const char **: 't', char **: 't', tl_id *: 'i',         \
    tl_list *: 'l', default: otherwise)
#define TL_PRIVATE_KIND(member) TL_PRIVATE_KIND_AT(&(member), TL_PRIVATE_KIND_AT(member, 'o'))
#endif
// clang-format on

#endif
