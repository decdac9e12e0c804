// The version of the library that is running.
#include <taula/version.h>

int tl_version(void) {
    return TL_VERSION;
}
