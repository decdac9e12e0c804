// What a database should hold, in plain arrays. An id is a slot number, and a row is one byte: 0 if absent.
#ifndef TEST_DB_MODEL_H
#define TEST_DB_MODEL_H

#include <taula/taula.h>

enum { NIL, SLOTS = 512, EDGES = 600, LINKS = 5, SOURCES = 10, TERMS = 4 };
enum {
    UNITS,
    SMALL,
    WIDE,
    TAG,
    PROPS,
    ALIGNED,
    DISABLED,
    TRANSIENT,
    RESOURCE,
    EVENTS,
    TABLES,
    NO_TABLE = TABLES
};

typedef struct edge {
    uint16_t from, to;
    uint8_t value;
} edge;

// A link's edges as seen from one side. Those with the same `from` are in their order.
typedef struct edge_list {
    size_t count;
    edge at[EDGES];
} edge_list;

typedef struct model {
    bool alive[SLOTS], released[SLOTS];
    uint8_t source[SLOTS], rows[TABLES][SLOTS];
    uint32_t sent_at[SLOTS], clock; // the order of the event table
    edge_list edges[LINKS][2];
} model;

// clang-format off
#define VERBS(X)                                                                                             \
    X(ADD, 6) X(INSERT, 6) X(SET, 24) X(SET_MANY, 6) X(REMOVE, 6) X(TAKE, 3) X(REMOVE_MANY, 2) X(CLEAR, 1)   \
    X(RESERVE, 1) X(SHRINK, 1) X(GET_MUT, 4) X(ROWS_MUT, 2)                                                  \
    X(CREATE, 2) X(ENTITY_INSERT, 8) X(DESTROY, 4) X(CLONE, 4) X(MOVE, 4) X(ATTACH, 2) X(BIND, 2)            \
    X(RELEASE, 2) X(DISABLE, 5) X(ENABLE, 3) \
    X(LINK_ADD, 18) X(LINK_SET, 8) X(LINK_REMOVE, 3) X(LINK_MOVE, 6) X(LINK_CLEAR, 1)          \
    X(UNLINK, 1) X(FLUSH, 12) X(PACK, 2) X(QUERY_NEW, 3) X(QUERY_FREE, 1) X(LOOP, 14) X(OBSERVE, 5)          \
    X(UNOBSERVE, 2) X(FEED_NEW, 1) X(FEED_CLEAR, 2) X(FEED_FREE, 1) X(BEGIN, 14) X(COMMIT, 0) \
    X(ROLLBACK, 0) X(LOOP_END, 0)
#define VERB_NAME(name, weight) name,
typedef enum verb { VERBS(VERB_NAME) VERB_COUNT } verb;
// clang-format on

typedef struct op {
    size_t table, link, side, source;
    size_t slot, to, before;
    verb verb;
    uint8_t value;
    bool defaults;    // pass NULL for the rows; the values are the defaults
    uint64_t id_seed; // makes the library's new ids known beforehand
    size_t count;     // of a batch
    uint16_t slots[SLOTS];
    uint8_t values[SLOTS];
} op;

typedef struct term {
    size_t table, link, side, target; // NO_TABLE, LINKS and NIL for none
    tl_access access;
    bool optional, ordered, changed;
    uint8_t any_of;
} term;

/* ---- model.c ---- */

// The status that the call should give. Only TL_OK changes `m`.
tl_status model_apply(model *m, const op *o);

tl_status model_check_put(const model *m, size_t table, size_t slot);
size_t model_record(const model *m, size_t slot);
const edge *model_edge(const model *m, size_t link, size_t side, size_t from, size_t to); // NIL: the first
void model_forget(model *m, size_t slot);                                                 // all but its edges
void model_bind(model *m, size_t source, size_t slot);
size_t model_bound(const model *m, size_t source); // the live slot, or NIL
void model_cascade(const model *m, bool doomed[SLOTS], bool with_transient);

// The slot whose row a term's column shows for `slot`, or NIL if the term's subject is absent.
size_t model_term(const model *m, const term *t, size_t slot);
bool model_matches(const model *m, const term *terms, size_t count, tl_disabled_mode mode, size_t slot);

/* ---- transactions.c ---- */

extern size_t open_transactions;

const model *committed(void); // what observers have been told of
bool rollback_needs(size_t slot);

/* ---- queue.c: the model while loops are open ---- */

extern model stored; // what counts, arrays and links show
extern size_t open_loops;

const model *visible(void); // what calls on one row or entity see
bool queue_has_room(void);
size_t queue_length(void);
bool queue_mentions(size_t slot);
void queue_open(void);

// model_apply() on `stored`, or its queued form inside a loop.
tl_status expect(const op *o);

// A write through a column or rows_mut, which reaches the stored row whatever is queued.
void expect_stored(size_t table, size_t slot, uint8_t value);

// Runs the queue on `m`, as if write number `starved` found no memory. Gives the first failure.
tl_status queue_run(model *m, size_t starved);

#endif
