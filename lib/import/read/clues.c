// The texts from which an import tells headers and notes from data.
#include "import/read/clues.h"

#include "import/read/sheet.h"
#include "tool/numerals.h"

#define LONGEST_WORD 15

tli_mark tli_comment_mark(const char *text) {
    if (*text != '#' && (*text != '/' || text[1] != '/')) return TLI_NO_MARK;
    const char *rest = text + strspn(text, *text == '#' ? "#" : "/");
    if (*rest == ' ' || *rest == '\t') return TLI_PROSE_MARK;
    if (*text == '/') return *rest ? TLI_WORD_MARK : TLI_PROSE_MARK;
    if (rest - text == 2) rest += strspn(rest, "abcdefghijklmnopqrstuvwxyz");
    return *rest ? TLI_WORD_MARK : TLI_BARE_MARK;
}

bool tli_is_value(const char *text) {
    int64_t integer;
    bool truth;
    if (tli_plain_integer(text, &integer) || tli_read_bool(text, &truth)) return true;
    if (*text > '9') return false;
    const tli_numeral numeral = tli_read_numeral(text, '.');
    if (numeral.value.type) return !numeral.word;
    return strchr(text, ',') && tli_read_numeral(text, ',').value.type;
}

bool tli_is_id_or_date(const char *text) {
    static const char date[] = "0000-00-00";
    size_t i = 0;
    while (date[i] && (date[i] == '0' ? text[i] >= '0' && text[i] <= '9' : text[i] == '-'))
        i++;
    const size_t length = strspn(text, "0123456789abcdefABCDEF-");
    return !date[i] || (!text[length] && (length == 32 || length == 36));
}

// A text's start, without the spaces around it. It is empty if it would be too long for a word.
typedef struct clue_word {
    char text[LONGEST_WORD + 1];
} clue_word;

static clue_word word_before(const char *text, const char *ends) {
    clue_word word = {0};
    while (*text == ' ')
        text++;
    size_t length = strcspn(text, ends);
    while (length && text[length - 1] == ' ')
        length--;
    if (length <= LONGEST_WORD) memcpy(word.text, text, length);
    return word;
}

static bool is_one_of(const char *const *words, clue_word word) {
    for (; *words; words++)
        if ((**words | 0x20) == (*word.text | 0x20) && tli_same_letters(*words, word.text)) return true;
    return false;
}

bool tli_is_usual_name(const char *text) {
    static const char *const names[] = {"id", "_id", "guid", "uuid", "---", "key", NULL};
    return is_one_of(names, word_before(text, ""));
}

bool tli_is_word_for_total(const char *text) {
    static const char *const words[] = {"total", "totals", "grand total", "subtotal", "sum",
                                        "summe", "gesamt", "totale",      "suma",     "Итого",
                                        "合计",  "合計",   NULL};
    return is_one_of(words, word_before(text, ":("));
}

bool tli_read_type_name(const char *text, tl_type *type) {
    static const struct {
        tl_type type;
        const char *names[16];
    } known[] = {{TL_I64,
                  {"int", "integer", "long", "short", "byte", "uint", "int8", "int16", "int32", "int64",
                   "uint8", "uint16", "uint32", "i32", "i64"}},
                 {TL_U64, {"ulong", "uint64", "u64"}},
                 {TL_F64, {"float", "double", "real", "f32", "f64"}},
                 {TL_BOOL, {"bool", "boolean"}},
                 {TL_TEXT, {"string", "str", "text"}},
                 {TL_JSON, {"json"}},
                 {0, {"number", "date", "datetime", "enum", "list", "array", "map", "vector2", "vector3"}}};
    // What may follow: `int?`, `int#ref=items`, `int[]`, `list<int>`, `list,int`.
    const clue_word word = word_before(text, "?!#&[<,");
    *type = 0;
    for (size_t i = 0; i < sizeof known / sizeof *known; i++) {
        if (!is_one_of(known[i].names, word)) continue;
        const char after = text[strcspn(text, "?!#&[<,")];
        if (after == ',') return !known[i].type;
        if (!strstr(text, "[]")) *type = known[i].type;
        return true;
    }
    return false;
}

bool tli_is_clue(const char *text, const char *name) {
    if (!name)
        return (*text >= '0' && *text <= '9') || *text == '$' || tli_is_value(text) ||
               tli_is_id_or_date(text);
    tl_type type;
    return strcmp(text, name) == 0 || tli_is_usual_name(text) || tli_is_word_for_total(text) ||
           tli_read_type_name(text, &type);
}
