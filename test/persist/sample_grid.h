// A grid for a sample, with every kind of layer. The fixtures hold it, so it must not change.
#ifndef TEST_SAMPLE_GRID_H
#define TEST_SAMPLE_GRID_H

#include <taula/taula.h>

// These end the process if the library refuses.
void sample_grid_add(tl_db *db);

// A chunk in each layer. The cells refer to an entity of their own, which no sample_edit() destroys.
void sample_grid_fill(tl_db *db);

// One transaction in which chunks come, change and go. It is small enough to be a fuzzer's input.
void sample_grid_commit(tl_db *db);

// Follows the cells of all the layers that are saved, however they are stored. 0 if they are all zeros.
uint64_t sample_grid_digest(const tl_db *db);

#endif
