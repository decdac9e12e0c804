// The names that no table of a database can have.
#ifndef TLI_RESERVED_H
#define TLI_RESERVED_H

#include <string.h>

#include <taula/entity.h>

#include "base/memory.h"

// Those that start with $ are the library's own, but a few of them are added and saved like any other.
TLI_INLINE bool tli_is_reserved_table_name(const char *name) {
    return *name == '$' && strcmp(name, TL_DISABLED_TABLE) != 0 && strcmp(name, TL_CHECKS_TABLE) != 0 &&
           strcmp(name, TL_SOURCES_TABLE) != 0;
}

#endif
