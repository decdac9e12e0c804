// Users' names and texts as C and C++ can take them.
#ifndef TLI_C_NAMES_H
#define TLI_C_NAMES_H

#include "base/arena.h"
#include "tool/buffer.h"

typedef struct tli_c_names {
    tli_arena arena;
    tl_table *taken;
    bool failed;
} tli_c_names;

// An identifier that is like `before`, `name` and `after` joined by underscores, and new in `scope`. On
// failure, "" with `failed` set.
const char *tli_c_name(tli_c_names *names, const char *scope, const char *before, const char *name,
                       const char *after);

// A string literal.
void tli_string_literal(tli_string *string, const char *text);

#endif
