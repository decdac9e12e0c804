/// Observers and change feeds.
///
/// Callbacks run once the outermost call, loop or transaction has finished: changes in the order made, and
/// for each change the observers in the order added. A callback may read and write, and add or remove
/// observers; the events of its writes join the queue. Writing an equal row fires nothing. Writes through
/// pointers are found by the time that the pointer ends (see db.h), or sooner by a call that depends on them.
#ifndef TAULA_OBSERVER_H
#define TAULA_OBSERVER_H

#include "query.h"

TL_BEGIN_C

/// Callbacks that answer each other this many times in a row are stopped, with TL_ERR_UNSETTLED. So are
/// answers to answers that cause more than 2^20 events, plus 16 for each entity and for each event of the
/// first answers.
#define TL_MAX_EVENT_DEPTH 1000

typedef enum tl_event_kind { TL_ADDED = 1, TL_CHANGED = 2, TL_REMOVED = 4, TL_DESTROYED = 8 } tl_event_kind;

typedef enum tl_origin {
    TL_BY_EDIT,
    TL_BY_UNDO,
    TL_BY_REDO,
    TL_BY_LOAD,
    TL_BY_APPLY,
    TL_BY_REPLAY
} tl_origin;

/// Good for the whole callback, whatever that writes. For a query, `kind` and `id` tell of the match, and the
/// other members tell of the change that caused it.
typedef struct tl_event {
    tl_event_kind kind;
    tl_origin origin;
    const tl_table *table;      ///< "$entities" when an entity is created (TL_ADDED) or destroyed.
    tl_id id;                   ///< For a link, the edge's `from`.
    tl_id target;               ///< For a link, the edge's `to`.
    const void *before, *after; ///< The row (for a link, a tl_edge); NULL where there is none.
} tl_event;

/// With no table, link or query, the observer hears of every change to the database, or to `entity`.
typedef struct tl_observer_desc {
    tl_table *table; ///< At most one of table, link and query.
    tl_link *link;
    tl_query *query;
    tl_id entity; ///< Not nil: this entity only, and the observer ends with it.
    /// tl_event_kind bits; 0: all that apply. A table's observer has to ask for TL_DESTROYED.
    unsigned events;
    bool replay; ///< Begin with TL_ADDED for what is there; in a transaction, for what it leaves.
    void (*callback)(const tl_event *event, void *ctx);
    void *ctx;
    void (*free_ctx)(void *ctx); ///< Called once, however the observer ends; not if it could not be added.
    bool outlive; ///< Do not end with `entity`, which need not be alive, and hear if it comes back.
} tl_observer_desc;

/// Stores the observer's id in `*observer`, unless that is NULL, before any callback runs. The rows of the
/// table "$observers" are the descriptions, under those ids.
TL_API tl_status tl_observer_add(tl_db *db, const tl_observer_desc *desc, tl_id *observer);

/// Safe at any time: the callback is not called again. TL_ERR_NOT_FOUND if the observer has ended.
TL_API tl_status tl_observer_remove(tl_db *db, tl_id observer);

/// A row of a feed.
typedef struct tl_change {
    tl_event_kind kind; ///< TL_ADDED, TL_CHANGED or TL_REMOVED.
} tl_change;

/// A feed on `table`, which may be a link's or "$entities": a table of id to net change. Read it like any
/// other, empty it with tl_table_clear(), and end it with tl_table_free(). NULL on failure.
TL_API tl_table *tl_db_add_feed(tl_db *db, const tl_table *table);

/// The row that `id` had before its change in `feed`, or NULL.
TL_API const void *tl_feed_before(const tl_table *feed, tl_id id);

TL_END_C
#endif
