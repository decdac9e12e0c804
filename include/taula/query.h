/// A query finds the entities that have certain rows and edges and lack others. It hands them out in batches
/// of plain arrays, which is the fast way to update many entities each frame.
///
/// A loop visits the entities that matched when it began. Inside it, overwriting a row takes effect at once.
/// Adding or removing rows, edges and entities is queued until the outermost loop ends. Calls on a single row
/// or entity already see what is queued; counts, arrays, links and cascades catch up at the end.
#ifndef TAULA_QUERY_H
#define TAULA_QUERY_H

#include <string.h>

#include "db.h"

TL_BEGIN_C

#define TL_MAX_TERMS 16 ///< The most terms in one query.

typedef struct tl_query tl_query;

/// How a query uses a term. TL_READ and TL_WRITE say whether a loop may write to the term's column.
/// TL_WITHOUT turns the term round, so that an entity matches if it otherwise would not.
typedef enum tl_access { TL_READ, TL_WRITE, TL_WITHOUT } tl_access;

/// One condition of a query, which may also give each batch a column of data. There are three forms:
/// - With `table` alone, the entity must have a row in that table. The column is an array of rows.
/// - With `link` alone, the entity must have an edge in that link, which must lead to `target` unless that is
///   nil. There is no column.
/// - With both, the term is a join: the entity's target must have a row in the table. The link must allow
///   only one target. The column is an array of pointers to rows.
typedef struct tl_term {
    tl_table *table; ///< A record or attribute table.
    tl_link *link;
    tl_id target;
    tl_access access;
    bool optional; ///< The entity matches either way, and the column is NULL in a batch that lacks it.
    /// Terms that have the same number here, other than 0, form a group. An entity must have at least one
    /// term of each group, and a term's column is NULL in a batch that lacks it. A term in a group can be
    /// neither optional nor TL_WITHOUT.
    uint8_t any_of;
    /// Loops follow the order of this term's link: an entity comes after every entity that the link leads to
    /// from it, also by way of entities that do not match. So parents come before their children. A batch may
    /// hold both, so go through it from first to last. Entities that are on a cycle with each other come in
    /// any order.
    ///
    /// The term needs a link and no target, and is usually `optional`, so that roots match too. A query can
    /// have only one such term.
    bool ordered;
    /// If any term has this, a loop visits only the matches that have changed since the query's last loop:
    /// - those for which such a term's row was overwritten in any way, or, if it has no table, one of its
    /// edges;
    /// - those that have come to match, or have gained or lost a row or an edge that any term names;
    /// - in an `ordered` query, those from which the link leads to an entity that has changed.
    ///
    /// What is written while the loop is open does not count, unless it makes a new match. If the loop is
    /// left early, the next one visits the same entities again. The loop cannot start inside another, and
    /// fails with TL_ERR_BUSY there. Counts, tl_query_matches() and observers ignore this member.
    bool changed;
} tl_term;

typedef union tl_private_word {
    size_t count;
    void *pointer;
} tl_private_word;

/// A loop over a query, and its current batch. The arrays belong to the database, and are valid for the whole
/// batch.
typedef struct tl_iter {
    size_t count;                ///< How many entities the batch has.
    const tl_id *ids;            ///< Their ids.
    void *columns[TL_MAX_TERMS]; ///< For each term, an array of `count` elements, if it has a column.
    struct {
        const tl_private_word *next, *end; // the batches left: each is a count, ids and `width` columns
        size_t width;
        tl_query *query; // NULL once the loop has ended
        tl_db *db;
        tl_status status;
        bool part; // it came from tl_query_split()
    } private_state;
} tl_iter;

/// A row of the table "$queries", which lists the database's queries.
typedef struct tl_query_info {
    tl_query *query;
    const tl_term *terms;
    size_t term_count;
} tl_query_info;

/// Creates a query, and copies the terms. With no terms, it matches every enabled entity. It lasts until
/// tl_query_free(), or as long as the database does. Keep a query, rather than making one for each use, since
/// it caches its batches. Making the first query on a table takes time for each of the table's rows.
///
/// Returns NULL on failure: TL_ERR_ARG for a bad term, and TL_ERR_LIMIT for more than TL_MAX_TERMS.
TL_API tl_query *tl_query_new(tl_db *db, const tl_term *terms, size_t term_count);

/// What a query does with the entities that have been disabled by tl_entity_disable().
typedef enum tl_disabled_mode {
    TL_SKIP_DISABLED,    ///< It matches none of them.
    TL_INCLUDE_DISABLED, ///< It treats them like any others.
    TL_ONLY_DISABLED     ///< It matches no others.
} tl_disabled_mode;

/// The terms and options of tl_query_new_with().
typedef struct tl_query_desc {
    const tl_term *terms;
    size_t term_count;
    /// This applies to the entities that match. A term's link may lead to a disabled entity in any mode.
    tl_disabled_mode disabled;
} tl_query_desc;

/// As tl_query_new(), with options.
TL_API tl_query *tl_query_new_with(tl_db *db, const tl_query_desc *desc);

/// Frees a query, which may be NULL, and ends its observers. Loops that are open on it may still finish.
TL_API void tl_query_free(tl_query *query);

/// Returns how many entities match.
TL_API size_t tl_query_count(tl_query *query);

/// Returns whether one entity matches.
TL_API bool tl_query_matches(const tl_query *query, tl_id id);

/// Opens a loop. Step through it with tl_iter_next(), and call tl_iter_end() if you leave it early. If
/// opening fails, the loop has no batches, and tl_iter_end() returns the failure.
TL_API tl_iter tl_query_iter(tl_query *query);

/// Ends a loop, which is needed after a `break`. Returns the failure of the first queued write that failed,
/// if any did; the other writes are kept. It may be called twice, and after tl_iter_next() has returned
/// false.
TL_API tl_status tl_iter_end(tl_iter *it);

/// Opens `count` loops in `parts` that share the matches evenly, for the host's worker threads. A worker may
/// step through its part, write to its columns, and make calls that take the database or a table as `const`.
/// When the workers are done, the thread that owns the database calls tl_iter_end() on every part.
///
/// Fails with TL_ERR_ARG if `count` is 0, or if the query is ordered or writes through a link.
TL_API tl_status tl_query_split(tl_query *query, tl_iter *parts, size_t count);

/// Runs a whole loop, and calls `each` once for each batch. Returns what tl_iter_end() does.
TL_API tl_status tl_query_map(tl_query *query, void (*each)(const tl_iter *batch, void *ctx), void *ctx);

// Private: ends a loop, unless it is a part.
TL_API void tl_private_iter_done(tl_iter *it);

// Private: opens a loop for TL_QUERY_EACH, and replaces each TL_PRIVATE_SIZE in `sizes` with the number of
// its term.
TL_API tl_iter tl_private_query_each(tl_query *query, size_t *sizes);

TL_END_C

/// Steps to the next batch, which is never empty. Returns false when there is none. It has then ended the
/// loop, unless the loop is a part from tl_query_split().
TL_INLINE bool tl_iter_next(tl_iter *it) {
    const tl_private_word *batch = it->private_state.next;
    if (batch == it->private_state.end) {
        it->count = 0;
        tl_private_iter_done(it);
        return false;
    }
    const size_t width = it->private_state.width;
    it->private_state.next = batch + 2 + width;
    it->count = batch[0].count;
    it->ids = (const tl_id *)batch[1].pointer;
    it->columns[0] = batch[2].pointer;
    it->columns[1] = batch[3].pointer;
    // `width` is a power of two, so that each copy has a constant size.
    if (width > 2) memcpy(it->columns + 2, batch + 4, 2 * sizeof *batch);
    if (width > 4) memcpy(it->columns + 4, batch + 6, 4 * sizeof *batch);
    if (width > 8) memcpy(it->columns + 8, batch + 10, 8 * sizeof *batch);
    return true;
}

/// Loops over the matches one at a time. It declares the entity's id, and a typed pointer for each of the
/// query's terms that have rows, from one to eight of them. Tag tables, links without a table, and TL_WITHOUT
/// terms get no pointer.
///
///     TL_QUERY_EACH(movers, id, (Position, p), (const Velocity, v)) p->x += v->x;
///
/// - A type that is not const makes its column TL_WRITE for this loop. That does not go for a join, whose
///   type is a pointer type.
/// - A pointer is NULL where an optional term, or a term of a group, is absent.
/// - `break` ends the loop. With GCC and Clang, so do `return` and `goto`; since ending the loop uses the
///   database, the body must not free that.
/// - If a type has the wrong size, the loop does not run. The next flush reports that, and also a queued
///   write that has failed.
/// - Nor does it run if tl_table_set_fields() has changed a column's layout in a way that the size of its
/// type
///   does not show, since the type may then be the old one. Make a new query.
// clang-format off
#define TL_QUERY_EACH(query, id, ...)                                                                        \
    TL_PRIVATE_QUERY_EACH(query, id, tl_private_##id##_sizes, tl_private_##id##_go, tl_private_##id##_iter,  \
                          tl_private_##id##_batch, __VA_ARGS__)

/* ---- The rest of this file is private to that macro. ---- */

typedef struct tl_private_batch {
    const tl_iter *iter;
    const size_t *terms;
    const tl_id *ids, *end;
    bool once;
} tl_private_batch;

#ifdef __GNUC__
#define TL_PRIVATE_CLEANUP __attribute__((cleanup(tl_private_iter_done)))
#else
#define TL_PRIVATE_CLEANUP
#endif

// Two of these loops do the work: over the batches, and within one over its entities. The others run once,
// to declare a variable. After a `break`, a batch is left unfinished, which clears `go`.
#define TL_PRIVATE_QUERY_EACH(query, id, sizes, go, it, batch, ...)                                          \
    for (size_t sizes[] = {TL_PRIVATE_MAP(TL_PRIVATE_SIZE, __VA_ARGS__) 0}, go = 1; go; go = 0)              \
    for (tl_iter it TL_PRIVATE_CLEANUP = tl_private_query_each(query, sizes);                                \
         go ? tl_iter_next(&it) : (tl_private_iter_done(&it), false);)                                       \
    for (tl_private_batch batch = {&it, sizes, it.ids, it.ids + it.count, true};                             \
         batch.once; go = batch.ids == batch.end)                                                            \
    TL_PRIVATE_COLUMNS(batch, __VA_ARGS__)                                                                   \
    for (tl_id id = {0, 0}; batch.once; batch.once = false)                                                  \
    for (; batch.ids != batch.end && (id = *batch.ids, (void)id, true);                                      \
         TL_PRIVATE_MAP(TL_PRIVATE_STEP, __VA_ARGS__) batch.ids++)

// TL_PRIVATE_SIZE is twice a type's size, plus 1 if the type is not const. In C that is found with `?:`,
// whose result is a void pointer with the qualifiers of the other operand.
#ifdef __cplusplus
#define TL_PRIVATE_WRITABLE(Type) (std::is_const<Type>::value ? 0U : 1U)
#else
#define TL_PRIVATE_WRITABLE(Type) _Generic(1 ? (Type *)0 : (void *)(char *)0, const void *: 0U, default: 1U)
#endif
#define TL_PRIVATE_SIZE(with, n, Type, name) 2 * sizeof(Type) + TL_PRIVATE_WRITABLE(Type),
#define TL_PRIVATE_STEP(with, n, Type, name) name = name ? name + 1 : name,
#define TL_PRIVATE_COLUMN(batch, n, Type, name) for (Type *name = (Type *)batch.iter->columns[batch.terms[n]]; batch.once;)
#define TL_PRIVATE_TYPE(Type, name) Type
#define TL_PRIVATE_NAME(Type, name) name

#define TL_PRIVATE_COLUMNS(batch, ...) TL_PRIVATE_MAP_WITH(TL_PRIVATE_COLUMN, batch, __VA_ARGS__)
#define TL_PRIVATE_MAP(f, ...) TL_PRIVATE_MAP_WITH(f, 0, __VA_ARGS__)
#define TL_PRIVATE_PICK(a, b, c, d, e, f, g, h, chosen, ...) chosen
#define TL_PRIVATE_MAP_WITH(f, with, ...)                                                                    \
    TL_PRIVATE_PICK(__VA_ARGS__, TL_PRIVATE_MAP_8, TL_PRIVATE_MAP_7, TL_PRIVATE_MAP_6, TL_PRIVATE_MAP_5,     \
                    TL_PRIVATE_MAP_4, TL_PRIVATE_MAP_3, TL_PRIVATE_MAP_2, TL_PRIVATE_MAP_1, 0)(f, with, 0, __VA_ARGS__)
#define TL_PRIVATE_MAP_1(f, with, n, a) f(with, n, TL_PRIVATE_TYPE a, TL_PRIVATE_NAME a)
#define TL_PRIVATE_MAP_2(f, with, n, a, ...) TL_PRIVATE_MAP_1(f, with, n, a) TL_PRIVATE_MAP_1(f, with, n + 1, __VA_ARGS__)
#define TL_PRIVATE_MAP_3(f, with, n, a, ...) TL_PRIVATE_MAP_1(f, with, n, a) TL_PRIVATE_MAP_2(f, with, n + 1, __VA_ARGS__)
#define TL_PRIVATE_MAP_4(f, with, n, a, ...) TL_PRIVATE_MAP_1(f, with, n, a) TL_PRIVATE_MAP_3(f, with, n + 1, __VA_ARGS__)
#define TL_PRIVATE_MAP_5(f, with, n, a, ...) TL_PRIVATE_MAP_1(f, with, n, a) TL_PRIVATE_MAP_4(f, with, n + 1, __VA_ARGS__)
#define TL_PRIVATE_MAP_6(f, with, n, a, ...) TL_PRIVATE_MAP_1(f, with, n, a) TL_PRIVATE_MAP_5(f, with, n + 1, __VA_ARGS__)
#define TL_PRIVATE_MAP_7(f, with, n, a, ...) TL_PRIVATE_MAP_1(f, with, n, a) TL_PRIVATE_MAP_6(f, with, n + 1, __VA_ARGS__)
#define TL_PRIVATE_MAP_8(f, with, n, a, ...) TL_PRIVATE_MAP_1(f, with, n, a) TL_PRIVATE_MAP_7(f, with, n + 1, __VA_ARGS__)
// clang-format on

#endif
