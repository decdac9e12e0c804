// What the parts of the database driver share.
#ifndef TEST_DB_DRIVER_H
#define TEST_DB_DRIVER_H

#include "model.h"
#include "support/heap.h"
#include "support/require.h"

enum { MAX_ROW = 128, QUERIES = 5, DEFAULT_VALUE = 200 };

/* ---- world.c: the database under test, and how slots and values map to its ids and rows ---- */

extern heap memory;
extern tl_db *db;
extern tl_table *tables[TABLES], *entities;
extern tl_link *links[LINKS][2];
extern tl_link_desc link_descs[LINKS];
extern tl_id ids[SLOTS];
extern size_t slot_count, fixed_slots; // the slots past the fixed ones take ids that the library makes
extern bool crowded;                   // hundreds of entities in few tables, so that rows are packed
extern bool may_disable;               // not from the start, so that the table comes to queries in use
extern bool unsettled;                 // something was written through a pointer since the last flush

void world_new(uint64_t seed);
void world_free(void);
size_t below(size_t limit);
bool is_record(size_t table);
bool is_single(size_t link, size_t side);
const void *source_at(size_t source);
void name_slot(size_t slot, tl_id id);
size_t slot_of(tl_id id);
size_t free_slots(uint16_t slots[SLOTS]);
size_t size_of(size_t table);
uint8_t random_value(size_t size);
uint8_t default_value(size_t size);
void *write_row(void *row, size_t size, uint8_t value);
uint8_t read_row(const void *row, size_t size); // 0 for NULL or a torn row

/* ---- step.c ---- */

// One library call, and its effect on the model.
typedef struct action {
    tl_status (*call)(const op *o);
    tl_status (*expect)(const op *o);
} action;

// Makes the call with each of its allocations failing in turn, and then for good.
tl_status perform(const op *o, action act);

// Makes it once, with allocation number `fail_in` failing. If that was reached, the model is left alone.
tl_status attempt(const op *o, action act, size_t fail_in, bool *starved);

void step(void);
void step_within(void); // now and then, from a loop
void on_callback(void);
bool is_busy(void);

/* ---- main.c: what has been reached ---- */

typedef enum context { AT_TOP, IN_LOOP, IN_CALLBACK, IN_TRANSACTION, CONTEXTS } context;

// clang-format off
#define FEATS(X)                                                                                             \
    X(NESTED_LOOP) X(BROKEN_LOOP) X(SPLIT_LOOP) X(SPLIT_REFUSED) X(COLUMN_WRITE) X(JOINED_ROW)               \
    X(ABSENT_COLUMN) X(LONG_BATCH) X(QUEUED_WRITE_STARVED) X(DEEP_CLONE) X(FLUSH_PACKED) X(REPLAYED)         \
    X(OUTLIVED) X(ENDED_WITH_ENTITY) X(QUERY_EVENT) X(FEED_ADDED) X(FEED_CHANGED) X(FEED_REMOVED)      \
    X(NESTED_TRANSACTION) X(REPLAY_WAITED) X(EVENTS_RESTORED) X(ANY_OF_ABSENT) X(ANY_OF_JOIN) \
    X(DISABLED_VISITED) X(FIRST_DISABLE_WITH_QUERIES) X(ORDERED_PAIR) X(ORDERED_CYCLE) X(CHANGE_VISITED)   \
    X(CHANGE_INHERITED) X(UNCHANGED_SKIPPED) X(CHANGES_KEPT) X(CHANGES_REFUSED)
#define FEAT_NAME(name) name,
typedef enum feat { FEATS(FEAT_NAME) FEAT_COUNT } feat;
// clang-format on

extern size_t outcomes[CONTEXTS][VERB_COUNT][TL_ERR_UNSETTLED + 1], feats[FEAT_COUNT];
void trace(const op *o, context where);

/* ---- choose.c, calls.c and clone.c: writes ---- */

bool choose(op *o); // false if the operation does not suit the present state
size_t choose_slot(void);
size_t choose_table(void);
extern const action plain_write;
void find_disabled_table(void); // sets tables[DISABLED], if the database has it by now
bool clone_fits(const op *o);
tl_status expect_clone(const op *o);

/* ---- compare.c ---- */

const char *difference(const model *m); // from what is stored; NULL if there is none
void compare(void);

/* ---- loops.c ---- */

typedef struct query {
    tl_query *handle;
    size_t count;
    term terms[TERMS];
    tl_disabled_mode disabled;
} query;

extern query queries[QUERIES];
void query_new(op *o);
void query_free(void);
void run_loop(size_t number, bool with_writes);
void compare_queries(void);

/* ---- sequences.c: ordered queries, and queries of changes ---- */

void choose_sequence_terms(query *q);
bool is_ordered(const query *q);
bool is_of_changes(const query *q);

// Checks what a loop that has just opened is going to visit, and narrows `pending` from all the matches to
// that. Returns how many are left.
size_t check_visits(size_t number, const tl_iter *parts, size_t part_count, bool pending[SLOTS]);
// The loop over changes is about to end.
void note_visits_end(bool finished);
// The outermost loop has ended, and the model has its queued writes.
void note_own_writes(void);
void forget_visits(size_t number);
void require_no_changes(size_t number);

/* ---- transactions.c ---- */

extern bool replay_waits; // for the end of the outermost transaction
void run_transaction(const op *o);

/* ---- mirror.c and feeds.c ---- */

extern size_t events_heard;
void observer_new(op *o);
void observer_remove(void);
void observers_end_with(const tl_query *query_ended); // NULL: the database
void compare_mirrors(void);
void require_no_observers(void);

void feed_new(op *o);
void feed_clear(void);
void feed_free(void);
void compare_feeds(void);
void feeds_forget(void);

#endif
