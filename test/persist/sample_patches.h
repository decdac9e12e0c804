// Commits with each operation that version 2 added. The fixtures hold them, so they must not change.
#ifndef TEST_SAMPLE_PATCHES_H
#define TEST_SAMPLE_PATCHES_H

#include "persist/sample.h"

#define SAMPLE_AUTHOR id_of('w')

// Makes the commits 8 and 9 of that author, "Fill" and "Patch", in a filled sample.
void sample_patch(const sample *s);

#endif
