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

// `lower` is in lower case.
static bool is_type_word(tli_chars text, const char *lower) {
    if (text.length != strlen(lower)) return false;
    for (size_t i = 0; i < text.length; i++) {
        const char c = text.start[i];
        if ((c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c) != lower[i]) return false;
    }
    return true;
}

tl_type tli_type_called(tli_chars word) {
    static const struct {
        const char *word;
        tl_type type;
    } of_sql[] = {
        {"integer", TL_I64},          {"int", TL_I64},      {"bigint", TL_I64},   {"smallint", TL_I16},
        {"tinyint", TL_I8},           {"real", TL_F64},     {"float", TL_F64},    {"double", TL_F64},
        {"double precision", TL_F64}, {"boolean", TL_BOOL}, {"varchar", TL_TEXT}, {"clob", TL_TEXT},
        {"blob", TL_BYTES},           {"uuid", TL_ID},
    };
    for (size_t i = 1; tli_type_words[i]; i++)
        if (is_type_word(word, tli_type_words[i])) return (tl_type)i;
    for (size_t i = 0; i < sizeof of_sql / sizeof *of_sql; i++)
        if (is_type_word(word, of_sql[i].word)) return of_sql[i].type;
    return 0;
}
