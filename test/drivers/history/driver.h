// What the parts of the history driver share.
#ifndef TEST_HISTORY_DRIVER_H
#define TEST_HISTORY_DRIVER_H

#include <string.h>

#include <taula/taula.h>

#include "support/heap.h"
#include "support/require.h"

/* ---- world.c: the tables, links and indexes ---- */

typedef struct asset {
    uint8_t folder;
    const char *name;
    int32_t size;
    tl_list tags;
    tl_id owner;
    float weight;
    tl_list related;
} asset;

typedef struct part {
    uint8_t amount;
    const char *name;
    tl_id maker;
} part;

typedef struct node {
    const char *label;
    tl_id parent, pinned, slots[2];
    bool has_code;
    int32_t code;
    int16_t rank;
    tl_list parts;
} node;

typedef struct note {
    char title[4];
    tl_list bytes;
    struct subject {
        tl_id about;
        int16_t page;
    } subject;
    bool has_reply;
    struct subject reply;
} note;

typedef struct settings {
    const char *title;
    int32_t volume;
    tl_id start; // a message ends before this
    tl_list recent;
} settings;

typedef struct widget {
    const char *caption;
    tl_id shows;
    tl_list lists;
} widget;

// clang-format off
enum { ASSETS, NODES, PLAIN, NOTES, BLOB, TAG, SETTINGS, SELECTED, WIDGETS, MESSAGES, TABLES };
enum { PLAIN_LINKS = 5, TRANSIENT_LINK = 4, FIXED_REFS = 7, REFS = 11, LINKS = PLAIN_LINKS + REFS, INDEXES = 7, OPAQUE_SIZE = 6 };
// clang-format on

typedef struct ref_spec {
    size_t table, offset;
    const char *link;
} ref_spec; // those after FIXED_REFS are in a list or in a nullable struct

typedef struct index_spec {
    size_t table;
    const char *paths[2];
    tl_index_desc desc; // with no fields, the natural key's
} index_spec;

// In one that declares nothing, all but `db` is NULL.
typedef struct world {
    tl_db *db;
    tl_table *tables[TABLES];
    tl_link *links[LINKS]; // the plain ones, and then those of the references
    tl_index *indexes[INDEXES];
} world;

extern const ref_spec ref_specs[REFS];
extern const index_spec index_specs[INDEXES];
extern heap memory;
extern world live;

size_t below(size_t limit);
extern uint64_t stream;
void choose_schema(void);
world world_new(bool declared);

/* ---- rows.c: random ids and rows ---- */

// A row of any table, with what it points at.
typedef struct any_row {
    union {
        asset asset;
        node node;
        note note;
        settings settings;
        widget widget;
        uint8_t bytes[sizeof(node)];
    } as;
    char texts[4][40];
    const char *tags[3];
    part parts[3];
    tl_id refs[4];
} any_row;

extern size_t id_count;
bool is_transient(tl_id id); // transient entities have ids of their own
tl_id fixed_id(bool transient);
tl_id choose_id(void);
tl_id choose_row_id(const tl_table *table);
tl_id choose_ref(void);
void choose_row(size_t table, any_row *row);

/* ---- dump.c: a database as sorted lines of "KEY=VALUE" ---- */

typedef struct dump {
    char *saved;
    char *rest; // what is transient, and the length of the history
} dump;

dump dump_new(const tl_db *db);
dump dump_copy(const dump *original);
void dump_free(dump *d);
uint64_t digest_row(const tl_table *table, const void *row);
bool same_lines(const char *expected, const char *found); // prints the difference
bool holds_saved(const tl_db *db, const dump *expected);
bool holds_all(const tl_db *db, const dump *expected);

// Whether the rows and entities of `found` are those of `start`, with the changes from `from` to `to`.
bool is_patched(const char *start, const char *from, const char *to, const char *found);

/* ---- verify.c ---- */

void verify(const world *w);

/* ---- starve.c ---- */

typedef tl_status call(void *ctx);
extern bool thorough; // fail every allocation even of calls that make hundreds

// Makes a call with its allocations failing in turn, and then for good. No failure may change anything.
tl_status starve(const world *w, call *make, void *ctx);

// Makes it once, with allocation number `fail_in` failing.
tl_status attempt(call *make, void *ctx, size_t fail_in, bool *starved);

/* ---- edits.c and pointers.c ---- */

extern bool lent;           // a write through a pointer may be unsettled
extern bool doubtful;       // and settling it may change rows or edges
extern size_t risky_writes; // that the next commit or flush may report
extern size_t open_loops;

void edit(bool only_transient);
void add_plenty(void); // of rows and edges
void write_through_pointer(void);
tl_status write_badly(void); // the status that must be reported; TL_OK if nothing was written
void run_loop(void);
void settled(void);
void use_held_pointer(void); // one from an earlier call, if there is any
void look_up(void);
void pointers_ended(void);

/* ---- answers.c ---- */

extern size_t events_heard, answers_left;
extern bool in_callback;
extern dump unanswered; // from before the first answer, if there has been one

void observe(void);
void stop_observing(void);
void allow_answers(void);
void forbid_answers(void);
void compare_mirror(void);

/* ---- undo.c ---- */

const char *choose_label(bool amend);
void note_commit(const char *label, bool amend, const dump *before);
void note_no_history(void);
bool travel(bool back);
void travel_all_the_way(void);
void trim_history(void);

/* ---- copies.c ---- */

void replica_new(void);
void replica_free(void);
void replicate(void);
void save_and_load(void);
void copy_and_paste(void);

/* ---- relay.c ---- */

void relay_new(void);
void relay_free(void);
void pass_to_relay(tl_buffer changes, const dump *expected);

/* ---- step.c and main.c ---- */

extern size_t open_transactions;
extern bool disciplined; // every edit of saved data is in the history
void transact(void);
void flush(void);
void step(void);

// clang-format off
#define FEATS(X)                                                                                             \
    X(COMMITTED) X(COMMIT_STARVED) X(ROLLED_BACK) X(INNER_ROLLED_BACK) X(AMENDED) X(PUT_BACK_AT_COMMIT)      \
    X(PUT_BACK_AT_FLUSH) X(DUPLICATE) X(DEAD_END) X(RESTRICTED) X(CYCLE) X(CLONED) X(LOOP_FAILED)            \
    X(EXACT_UNDO) X(EXACT_REDO) X(UNDO_AMONG_EDITS) X(UNDO_CONFLICT) X(UNDO_STARVED) X(LONG_JOURNEY)         \
    X(TRIMMED) X(ANSWERED_EDIT) X(ANSWERED_UNDO) X(REPLICATED) X(REPLICATED_UNDECLARED) X(REVERTED)          \
    X(ROW_INSERTED) X(ROW_MOVED) X(ARRANGED)                                                                 \
    X(LOADED_SAME) X(LOADED_OLDER) X(LOADED_DECLARED) X(LOADED_UNDECLARED) X(COPIED_ALL) X(PASTED)           \
    X(SPLICED_LONG_LIST) X(RELAYED_SEVERAL)                                                                  \
    X(PASTED_OVER) X(HELD_POINTER) X(HELD_ACROSS_BEGIN) X(HELD_ACROSS_REMOVAL) X(STOOD_IN) X(APPLIED_SAME)
#define FEAT_NAME(name) name,
typedef enum feat { FEATS(FEAT_NAME) FEAT_COUNT } feat;
// clang-format on

extern size_t feats[FEAT_COUNT], failed_allocations;
extern bool tracing;
#define TRACE(...) (tracing ? (void)fprintf(stderr, __VA_ARGS__) : (void)0)
#define SHORT(id) ((unsigned)((id).lo & 0xffffff))

#endif
