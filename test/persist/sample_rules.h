// A small database with the keys, references, links and odd values that sample.h lacks. The fixtures hold it,
// so it must not change.
#ifndef TEST_SAMPLE_RULES_H
#define TEST_SAMPLE_RULES_H

#include <taula/taula.h>

// These end the process if the library refuses.
tl_db *sample_rules_add(tl_db *db);
tl_db *sample_rules_fill(tl_db *db);

// One transaction with every operation that a change set has, on edges and on references.
tl_db *sample_rules_commit(tl_db *db);

// Whether two databases have the same descriptions, rows, edges and cells, down to the bits of a NaN. If not,
// it prints the first difference.
bool sample_rules_equal(const tl_db *db, const tl_db *other);

#endif
