/// Queries: the entities that have some rows and edges and lack others, handed out as batches of plain
/// arrays.
///
/// A loop visits the matches as they were when it began. Inside it, overwriting a row applies at once; adding
/// or removing rows, edges and entities is queued until the outermost loop ends. Calls on one row or entity
/// see the queued state; counts, arrays, links and cascades catch up at the end.
#ifndef TAULA_QUERY_H
#define TAULA_QUERY_H

#include <string.h>

#include "db.h"

TL_BEGIN_C

#define TL_MAX_TERMS 16

typedef struct tl_query tl_query;
typedef enum tl_access { TL_READ, TL_WRITE, TL_WITHOUT } tl_access;

/// - `table` alone: has a row there; the column is an array of rows.
/// - `link` alone: has an edge, to `target` unless that is nil; no column.
/// - both: its one target (a "one" side) has a row there; the column is an array of row pointers.
typedef struct tl_term {
    tl_table *table; ///< A record or attribute table.
    tl_link *link;
    tl_id target;
    tl_access access;
    bool optional; ///< The column is NULL in a batch that lacks it.
} tl_term;

typedef union tl_private_word {
    size_t count;
    void *pointer;
} tl_private_word;

typedef struct tl_iter {
    size_t count;
    const tl_id *ids;
    void *columns[TL_MAX_TERMS]; ///< One per term.
    struct {
        const tl_private_word *next, *end; // batches: a count, the ids, and `width` columns each
        size_t width;
        tl_query *query; // NULL once the loop has ended
        tl_db *db;
        tl_status status;
        bool part;
    } private_state;
} tl_iter;

/// A row of the table "$queries".
typedef struct tl_query_info {
    tl_query *query;
    const tl_term *terms;
    size_t term_count;
} tl_query_info;

/// Keep a query, rather than making one per use: it caches its batches. With no terms it matches every
/// entity. The first query on a table takes time for each of its rows. NULL on failure.
TL_API tl_query *tl_query_new(tl_db *db, const tl_term *terms, size_t term_count);

/// Ends the query's observers too. Loops that are open on it may finish.
TL_API void tl_query_free(tl_query *query);

TL_API size_t tl_query_count(tl_query *query);
TL_API bool tl_query_matches(const tl_query *query, tl_id id);

/// Opens a loop. If that fails, the loop has no batches and tl_iter_end() says why.
TL_API tl_iter tl_query_iter(tl_query *query);

/// Ends a loop after a break, and reports the first queued write that failed. Harmless twice, and after
/// tl_iter_next() has returned false.
TL_API tl_status tl_iter_end(tl_iter *it);

/// Opens `count` loops that share the matches evenly, for the host's threads. A worker may advance its part,
/// write its columns and make `const` calls; the owner then calls tl_iter_end() on every part. TL_ERR_ARG if
/// the query writes through a link.
TL_API tl_status tl_query_split(tl_query *query, tl_iter *parts, size_t count);

/// A whole loop, with one call for each batch.
TL_API tl_status tl_query_map(tl_query *query, void (*each)(const tl_iter *batch, void *ctx), void *ctx);

TL_API void tl_private_iter_done(tl_iter *it);
TL_API tl_iter tl_private_query_each(tl_query *query,
                                     size_t *sizes); // turns each TL_PRIVATE_SIZE into its term

TL_END_C

/// Steps to the next batch, which is never empty. Ends the loop when it returns false, unless it is a part.
TL_INLINE bool tl_iter_next(tl_iter *it) {
    const tl_private_word *batch = it->private_state.next;
    if (batch == it->private_state.end) return tl_private_iter_done(it), false;
    const size_t width = it->private_state.width;
    it->private_state.next = batch + 2 + width;
    it->count = batch[0].count;
    it->ids = (const tl_id *)batch[1].pointer;
    it->columns[0] = batch[2].pointer;
    it->columns[1] = batch[3].pointer;
    if (width > 2) memcpy(it->columns + 2, batch + 4, 2 * sizeof *batch);
    if (width > 4) memcpy(it->columns + 4, batch + 6, 4 * sizeof *batch);
    if (width > 8) memcpy(it->columns + 8, batch + 10, 8 * sizeof *batch);
    return true;
}

/// Visits each match, with its id and a typed pointer for each term that has rows (one to eight; it
/// passes over tags, bare links and TL_WITHOUT):
///
///     TL_QUERY_EACH(movers, id, (Position, p), (const Velocity, v)) p->x += v->x;
///
/// A type that is not const makes its column TL_WRITE for this loop, except in a join, whose type is a
/// pointer type. A pointer is NULL where an optional term is absent. `break` ends the
/// loop, as do `return` and `goto` with GCC and Clang, so the body must not free the database. If a type has
/// the wrong size, the loop does not run. That, and a queued write that fails, is reported by the next flush.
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

// Twice the size, plus 1 if the loop can write through it. In C, `?:` gives a void pointer the other's const.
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
