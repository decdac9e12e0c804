/// The version of Taula, so that a program can check which one it was built with, and which one it is running
/// with.
#ifndef TAULA_VERSION_H
#define TAULA_VERSION_H

#include "linkage.h"

/// The version of these headers, as major * 10000 + minor * 100 + patch. So 1.2.3 is 10203.
#define TL_VERSION 100

TL_BEGIN_C

/// Returns the TL_VERSION of the library that the program is running with.
TL_API int tl_version(void);

TL_END_C
#endif
