// The words for the core's enums.
#include "tool/words.h"

#include "base/assertion.h"

const char *const tli_type_words[] = {"",      "bool",  "i32",  "i64",   "u64",    "f32", "f64", "text",
                                      "ref",   "i8",    "i16",  "u8",    "u16",    "u32", "id",  "enum",
                                      "flags", "bytes", "json", "chars", "struct", NULL};
const char *const tli_table_kind_words[] = {"record", "attribute", "resource", "event", "link",
                                            "feed",   "system",    "layer",    NULL};
const char *const tli_link_kind_words[] = {"many_to_many", "many_to_one", "one_to_many", "one_to_one", NULL};
const char *const tli_on_destroy_words[] = {"unlink", "cascade", "restrict", NULL};

_Static_assert(sizeof tli_type_words / sizeof(char *) == TL_STRUCT + 2, "every type needs a word");
_Static_assert(sizeof tli_table_kind_words / sizeof(char *) == TL_GRID_TABLE + 2, "every kind needs a word");

const char *tli_type_word(tl_type type) {
    TLI_ASSERT(type <= TL_STRUCT);
    return tli_type_words[type ? type : TL_BYTES];
}
