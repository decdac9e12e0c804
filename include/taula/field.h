/// Describing the members of a row, so that tools, indexes and files can see into it.
///
///     static const tl_field item_fields[] = {
///         TL_FIELD(Item, name, TL_TEXT, .key = true),
///         TL_FIELD(Item, price, TL_I32, .min = 0, .max = 9999, .default_text = "10"),
///     };
///     tl_db_add_table(db, &(tl_table_desc){.name = "items", .size = sizeof(Item), TL_FIELDS(item_fields)});
///
/// The table owns the text and lists of its rows: a write copies them, and an overwrite or removal frees
/// them. Change them with a `set` or by field, never through a mutable pointer.
///
/// Members that no field describes are never compared or saved. A rollback restores them. An undo, a load and
/// a change of fields that keeps the layout leave them as they are, and a row that comes back has the
/// defaults.
#ifndef TAULA_FIELD_H
#define TAULA_FIELD_H

#include "id.h"

TL_BEGIN_C

#define TL_MAX_FIELDS 4096                    ///< In one struct.
#define TL_MAX_NESTING 16                     ///< Of structs.
#define TL_MAX_JSON_NESTING 256               ///< Of arrays and objects in a TL_JSON value.
#define TL_MAX_REFS 1024                      ///< TL_REF values in one row.
#define TL_MAX_FIELDED_SIZE ((size_t)1 << 24) ///< Of a row, or a list's item, that has fields.

typedef enum tl_type {
    TL_BOOL = 1,
    TL_I32,
    TL_I64,
    TL_U64,
    TL_F32,
    TL_F64,
    TL_TEXT, ///< A `const char *`. NULL is null.
    TL_REF,  ///< A tl_id: a live entity, or nil, which is null. In a standalone table, any id.
    TL_I8,
    TL_I16,
    TL_U8,
    TL_U16,
    TL_U32,
    TL_ID,     ///< A tl_id that need not be an entity.
    TL_ENUM,   ///< An integer of any width, with `names`; signed if one of them is negative.
    TL_FLAGS,  ///< An unsigned integer of any width, with `names` for its bits.
    TL_BYTES,  ///< A tl_list of bytes.
    TL_JSON,   ///< As TL_TEXT, and holds one JSON value.
    TL_CHARS,  ///< Text inside the row: a `char` array, ended by a NUL unless it is full.
    TL_STRUCT, ///< A struct with `fields` of its own.
    TL_LIST    ///< Only in a tl_value: the items of a list or fixed array.
} tl_type;

typedef enum tl_on_destroy { TL_UNLINK, TL_CASCADE, TL_RESTRICT } tl_on_destroy;

typedef struct tl_list {
    const void *items;
    size_t count;
} tl_list;

typedef struct tl_name {
    const char *name; ///< Does not start with a digit or `-`; a flag's has no `|`.
    int64_t value;
} tl_name;

/// Everything that it points at is copied.
// NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): ordered for reading
typedef struct tl_field {
    const char *name; ///< Any text but "".
    size_t offset, size;
    tl_type type;
    size_t count; ///< Not 0: the member is a fixed array of this many.
    bool list;    ///< The member is a tl_list. Its items cannot hold a TL_REF.
    /// Of one value, where neither `type` nor `size` tells: for an enum, flags, chars or a struct in a list,
    /// or for the first three in a table that is laid out from its fields (0: 4 bytes for an enum, 8 for
    /// flags).
    size_t item_size;
    const struct tl_field *fields; ///< TL_STRUCT; see TL_FIELDS().
    size_t field_count;
    const tl_name *names; ///< TL_ENUM and TL_FLAGS; see TL_NAMES().
    size_t name_count;
    bool nullable;         ///< See TL_NULLABLE(). Text, JSON and references can be null without it.
    size_t present_offset; ///< Of the bool that is false while the value is null.
    bool key;              ///< Part of the natural key, which a database keeps unique and indexed.
    /// Unless both are 0: the range that writes by field are held to. For an open end, give an infinity.
    double min, max;
    const char *default_text; ///< In the text form; takes the place of this member of the table's defaults.
    const char *description;
    const char *former_names; ///< Separated by commas: what files and live tables may still call it.

    // For a TL_REF in a database, which keeps a TL_MANY_TO_ONE link named "TABLE.PATH".
    const char *target;              ///< For tools: the table that it usually refers to.
    const char *inverse_name;        ///< Of the link; not in a fixed array.
    tl_on_destroy on_target_destroy; ///< TL_UNLINK sets the member to nil.
    bool acyclic;

    char private_kind; // what the compiler says that the member is; 0: unknown
} tl_field;

TL_END_C

/// TL_FIELD(Item, price, TL_I32), with further members as designated initialisers after the type. A type that
/// does not fit the member makes the table's creation fail, with an error that names both.
#define TL_FIELD(Row, member, ...)                                                                           \
    {                                                                                                        \
        .name = #member, .offset = offsetof(Row, member), .size = sizeof(((Row *)0)->member),                \
        .type = __VA_ARGS__, .private_kind = TL_PRIVATE_KIND(((Row *)0)->member)                             \
    }

/// These fill in two members each, from an array or from the bool member `present`.
#define TL_FIELDS(array) .fields = (array), .field_count = sizeof(array) / sizeof *(array)
#define TL_NAMES(array) .names = (array), .name_count = sizeof(array) / sizeof *(array)
#define TL_NULLABLE(Row, present) .nullable = true, .present_offset = offsetof(Row, present)

/* ---- The rest of this file is private to TL_FIELD. ---- */

// Bool, float, signed, unsigned, integer of either sign (C cannot tell an enum from an unsigned int), char,
// text pointer, id, list, or other; for an array, the kind of its elements.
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
