/// Observers and feeds let a program react to changes in a database. An observer is a callback that is given
/// each change. A feed is a table that collects changes, for code that would rather poll.
///
/// Callbacks run once the outermost call, query loop or transaction has finished. Changes are delivered in
/// the order in which they were made, and each goes to its observers in the order in which they were added.
/// Writing a row that equals the old one fires no event.
///
/// A callback may read and write the database, and add or remove observers. The events of its own writes go
/// to the end of the queue.
///
/// A write through a mutable pointer is found by the time that the pointer may no longer be written through
/// (see db.h), or sooner if a call depends on it.
#ifndef TAULA_OBSERVER_H
#define TAULA_OBSERVER_H

#include "query.h"

TL_BEGIN_C

/// Callbacks whose writes keep triggering each other are stopped after this many rounds, and the call that
/// started them returns TL_ERR_UNSETTLED. They are also stopped once the rounds after the first have caused
/// more than 2^20 events, plus 16 for each entity and for each event that the first round caused.
#define TL_MAX_EVENT_DEPTH 1000

/// What has happened. The first three are about a row, an edge or a query's match, and TL_DESTROYED is about
/// an entity. They are bits, so that an observer can ask for several.
typedef enum tl_event_kind { TL_ADDED = 1, TL_CHANGED = 2, TL_REMOVED = 4, TL_DESTROYED = 8 } tl_event_kind;

/// What has caused an event.
typedef enum tl_origin {
    TL_BY_EDIT,  ///< An ordinary write.
    TL_BY_UNDO,  ///< An undo.
    TL_BY_REDO,  ///< A redo.
    TL_BY_LOAD,  ///< A load.
    TL_BY_APPLY, ///< tl_db_apply().
    TL_BY_REPLAY ///< The observer's `replay` option.
} tl_origin;

/// One change, as a callback is given it. The event and its rows are valid for the whole callback, whatever
/// that writes, and no longer. For an observer of a query, `kind` and `id` describe the match, and the other
/// members describe the change that caused it.
typedef struct tl_event {
    tl_event_kind kind;
    tl_origin origin;
    /// The table that has changed. It is "$entities" when an entity is created (TL_ADDED) or destroyed.
    const tl_table *table;
    tl_id id;     ///< The row's id. For a link, the edge's `from`.
    tl_id target; ///< For a link, the edge's `to`.
    /// The row before and after the change, or NULL where there is none. For a link, the row is a tl_edge.
    const void *before, *after;
} tl_event;

/// The description of an observer. Set at most one of `table`, `link` and `query`. With none of them, the
/// observer is told of every change to the database, or to `entity` if that is set.
typedef struct tl_observer_desc {
    tl_table *table;
    tl_link *link;
    tl_query *query;
    /// If not nil, observe only this entity. The observer then ends when the entity is destroyed.
    tl_id entity;
    /// The tl_event_kind bits to observe, or 0 for all that apply. An observer of a table gets TL_DESTROYED
    /// only if it asks for that.
    unsigned events;
    /// Begin with a TL_ADDED event for everything that is already there. Inside a transaction, that means
    /// what is there when the transaction ends.
    bool replay;
    void (*callback)(const tl_event *event, void *ctx); ///< Required.
    void *ctx;                                          ///< Passed to `callback` and `free_ctx`.
    /// If not NULL, this is called once when the observer ends, for whatever reason. It is not called if the
    /// observer could not be added.
    void (*free_ctx)(void *ctx);
    /// Do not end when `entity` is destroyed, and be told if it comes back. The entity then need not be alive
    /// when the observer is added.
    bool outlive;
} tl_observer_desc;

/// Adds an observer, which lasts until it is removed, or until its entity, query or database ends. Stores its
/// id in `*observer`, unless that is NULL, before any callback runs. The table "$observers" has the
/// description of each observer under that id.
///
/// Fails with TL_ERR_ARG for a bad description. Fails with TL_ERR_BUSY for an observer of a query without
/// `replay`, if an open transaction has already changed what the query reads.
TL_API tl_status tl_observer_add(tl_db *db, const tl_observer_desc *desc, tl_id *observer);

/// Removes an observer. This is safe at any time, and its callback is not called again. Fails with
/// TL_ERR_NOT_FOUND if the observer has already ended.
TL_API tl_status tl_observer_remove(tl_db *db, tl_id observer);

/// A row of a feed: the net change to the row of the same id.
typedef struct tl_change {
    tl_event_kind kind; ///< TL_ADDED, TL_CHANGED or TL_REMOVED.
} tl_change;

/// Adds a feed on `table`, which may also be a link's table or "$entities". The feed is a table with a
/// tl_change for each id that has changed since the feed was last cleared. Read it like any other table, and
/// empty it with tl_table_clear(). It lasts until tl_table_free(), or as long as the database does.
///
/// Returns NULL on failure, with TL_ERR_ARG if the table is not in this database, or cannot be observed.
TL_API tl_table *tl_db_add_feed(tl_db *db, const tl_table *table);

/// Returns the row that `id` had before its change in `feed`, or NULL if it had none or is not in the feed.
/// The row belongs to the feed, and is valid until the feed next changes.
TL_API const void *tl_feed_before(const tl_table *feed, tl_id id);

TL_END_C
#endif
