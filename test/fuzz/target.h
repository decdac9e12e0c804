// What the fuzz targets share. Each mends its input's checksums, and reads it into several databases.
#ifndef TEST_TARGET_H
#define TEST_TARGET_H

#include "persist/frames.h"
#include "persist/sample.h"
#include "persist/sample_grid.h"
#include "support/require.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

bytes copy_of(const uint8_t *data, size_t size);

// Runs `read` on a database with no tables, and on a sample or one with other fields. It must
// refuse and change nothing, or leave a sound database that saves and loads as itself.
void read_into_some(tl_status (*read)(tl_db *db, bytes input), bytes input);

#endif
