// What the parts of the schema driver share.
#ifndef TEST_SCHEMA_DRIVER_H
#define TEST_SCHEMA_DRIVER_H

#include <string.h>

#include <taula/taula.h>

#include "support/heap.h"
#include "support/require.h"

#define COUNT(array) (sizeof(array) / sizeof *(array))
#define GRID "map"
enum { GRID_SIDE = 3 };

/* ---- dump.c ---- */

// While this is set, a dump leaves out the orders that the text format does not keep.
extern bool as_text;

// Everything that is saved, descriptions and orders too, as sorted lines. The caller frees it.
char *dump_new(const tl_db *db);
bool holds(const tl_db *db, const char *expected); // prints the difference

/* ---- edits.c ---- */

extern uint64_t stream;
size_t below(size_t limit);

// One of the tables that schema edits have made, or NULL.
tl_table *choose_table(const tl_db *db);

// One random write or schema edit, which may be refused.
tl_status edit(tl_db *db);

// clang-format off
#define FEATS(X)                                                                                             \
    X(TABLE_CREATED) X(TABLE_RENAMED) X(TABLE_DROPPED) X(FIELD_ADDED) X(FIELD_RENAMED) X(FIELD_RETYPED)      \
    X(FIELD_MOVED) X(FIELD_DROPPED) X(VALUE_RENAMED) X(RULE_CHANGED) X(INDEX_CREATED) X(INDEX_DROPPED)       \
    X(LINK_CREATED) X(LINK_RENAMED) X(LINK_DROPPED) X(LAYER_CREATED) X(LAYER_RENAMED) X(LAYER_DROPPED)       \
    X(ROW_ADDED) X(ROW_MOVED) X(ROW_REMOVED) X(VALUE_SET) X(EDGE_ADDED) X(CELL_SET) X(LOSS_REFUSED)          \
    X(DEPENDANT_REFUSED)
#define FEAT_NAME(name) name,
typedef enum feat { FEATS(FEAT_NAME) FEAT_COUNT } feat;
// clang-format on

extern size_t feats[FEAT_COUNT];
extern bool tracing;
#define TRACE(...) (tracing ? (void)fprintf(stderr, __VA_ARGS__) : (void)0)

#endif
