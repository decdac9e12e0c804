// The words for the core's enums, which files, SQL, HTTP, Lua and the program all spell alike.
#ifndef TLI_TOOL_WORDS_H
#define TLI_TOOL_WORDS_H

#include <taula/taula.h>

#include "schema/types.h"

// Each list is indexed by its enum, and ends with NULL.
extern const char *const tli_type_words[];       // tl_type; "" for 0
extern const char *const tli_table_kind_words[]; // tl_table_kind
extern const char *const tli_link_kind_words[];  // tl_link_kind
extern const char *const tli_on_destroy_words[]; // tl_on_destroy

// What has no type is shown as bytes.
const char *tli_type_word(tl_type type);

// The type that one of those words or one of SQL's names, in any case. 0 if there is none.
tl_type tli_type_called(tli_chars word);

// The one column of a table whose rows have a size but no fields.
#define TLI_OPAQUE_COLUMN "bytes"

#endif
