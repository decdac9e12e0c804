#include "export/c_names.h"

// Keywords of either language, and lower-case or common macros of their standard headers.
static const char reserved[] = " alignas alignof and and_eq asm assert auto bitand bitor bool break case "
                               "catch char class compl complex concept const consteval constexpr constinit "
                               "const_cast continue co_await co_return co_yield decltype default delete do "
                               "double dynamic_cast else enum errno explicit export extern false far float "
                               "for friend goto i386 if imaginary inline int linux long mutable namespace "
                               "near new noexcept noreturn not not_eq nullptr offsetof operator or or_eq "
                               "private protected public register reinterpret_cast requires restrict return "
                               "short signed sizeof static static_assert static_cast stderr stdin "
                               "stdout struct switch template this thread_local throw true try typedef "
                               "typeid typename typeof union unix unsigned using virtual void volatile "
                               "while xor xor_eq BUFSIZ EOF I INFINITY NAN NULL ";

static bool is_reserved(const char *name) {
    const size_t length = strlen(name);
    for (const char *at = reserved; (at = strstr(at, name)); at++)
        if (at[-1] == ' ' && at[length] == ' ') return true;
    const bool limit =
        length > 4 && (strcmp(name + length - 4, "_MAX") == 0 || strcmp(name + length - 4, "_MIN") == 0);
    return limit || (length > 2 && strcmp(name + length - 2, "_t") == 0);
}

// Runs of anything else become one underscore, and there is none at either end.
static void add_words(tli_string *string, const char *text) {
    for (bool gap = true; *text; text++) {
        const bool plain = (*text >= '0' && *text <= '9') || ((*text | 0x20) >= 'a' && (*text | 0x20) <= 'z');
        if (plain) tli_string_add(string, "_", gap && string->count), tli_string_add(string, text, 1);
        gap = !plain;
    }
}

const char *tli_c_name(tli_c_names *names, const char *scope, const char *before, const char *name,
                       const char *after) {
    tli_string text = {0};
    const char *result = NULL;
    for (size_t number = 1; !result && !names->failed; number++) {
        text.count = 0;
        add_words(&text, before), add_words(&text, name);
        const char *plain = tli_string_text(&text);
        const bool unfit = (*plain >= '0' && *plain <= '9') || strncmp(plain, "tl_", 3) == 0 ||
                           strncmp(plain, "TL_", 3) == 0;
        if (!text.count) add_words(&text, strcmp(name, "---") == 0 ? "row_name" : "field");
        if (unfit) text.count = 0, add_words(&text, "n"), add_words(&text, before), add_words(&text, name);
        if (number > 1) tli_string_format(&text, "_%zu", number);
        add_words(&text, after);
        tli_string_add(&text, "_", !text.failed && is_reserved(tli_string_text(&text)));
        const tl_status status = tl_table_insert(
            names->taken, tl_id_from_name(tl_id_from_name(tl_id_nil(), scope), tli_string_text(&text)), NULL);
        if (status == TL_OK) result = tli_arena_text(&names->arena, text.data, text.count);
        names->failed = text.failed || (status != TL_ERR_EXISTS && !result);
    }
    tli_string_free(&text);
    return result ? result : "";
}

// A question mark could start a trigraph.
void tli_string_literal(tli_string *string, const char *text) {
    tli_string_put(string, "\"");
    for (; *text; text++) {
        const unsigned char byte = (unsigned char)*text;
        tli_string_format(string,
                          byte < ' ' || byte > '~' ? "\\%03o"
                          : strchr("\"\\?", byte)  ? "\\%c"
                                                   : "%c",
                          byte);
    }
    tli_string_put(string, "\"");
}
