// For tests of what a release build does about misuse, at which a checked build would stop.
#ifndef TEST_MISUSE_H
#define TEST_MISUSE_H

#include <stdbool.h>

#ifdef TLI_CHECKED
extern bool tli_stop_at_misuse;
#define TOLERATE_MISUSE() (tli_stop_at_misuse = false)
#else
#define TOLERATE_MISUSE() ((void)0)
#endif

#endif
