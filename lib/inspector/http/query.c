// Reading a query string as a request's arguments.
#include <ctype.h>
#include <limits.h>

#include "inspector/http/server.h"

// civetweb's decoder passes a malformed escape through, and turns %00 into a NUL that would cut the text
// short.
static tl_status check_escapes(const char *query) {
    for (const char *at = strchr(query, '%'); at; at = strchr(at + 1, '%')) {
        const bool is_byte = isxdigit((unsigned char)at[1]) && isxdigit((unsigned char)at[2]);
        if (!is_byte || strncmp(at, "%00", 3) == 0)
            return TLI_FAIL(TL_ERR_FORMAT, "a %% in the query must start a byte from %%01 to %%ff");
    }
    return TL_OK;
}

// NULL if there is no memory.
static const char *decode(const char *encoded, size_t length, tli_arena *arena) {
    TLI_ASSERT(length < INT_MAX); // civetweb limits the size of a request's head
    char *text = tli_arena_alloc(arena, length + 1, 1);
    if (!text) return NULL;
    const int plus_is_space = 1;
    const int decoded = mg_url_decode(encoded, (int)length, text, (int)length + 1, plus_is_space);
    TLI_ASSERT(decoded >= 0 && (size_t)decoded == strlen(text));
    return text;
}

// Reads "NAME=VALUE" or "NAME". NULL if there is no memory.
static tli_arg *parse_pair(const char *pair, size_t length, tli_arena *arena) {
    const size_t name_length = strcspn(pair, "&=");
    const size_t value_start = name_length < length ? name_length + 1 : length;
    tli_arg *member = tli_arena_array(arena, 1, sizeof *member);
    if (!member) return NULL;
    member->kind = TLI_ARG_STRING;
    member->name = decode(pair, name_length, arena);
    member->text = decode(pair + value_start, length - value_start, arena);
    if (!member->name || !member->text) return NULL;
    member->length = strlen(member->text);
    return member;
}

tl_status tli_args_parse_query(const char *query, tli_arena *arena, const tli_arg **root) {
    TLI_TRY(check_escapes(query));
    tli_arg *object = tli_arena_array(arena, 1, sizeof *object);
    if (!object) return TL_ERR_NOMEM;
    object->kind = TLI_ARG_OBJECT;
    *root = object;

    const tli_arg **end_of_list = &object->first;
    query += strspn(query, "&");
    while (*query) {
        const size_t length = strcspn(query, "&");
        tli_arg *member = parse_pair(query, length, arena);
        if (!member) return TL_ERR_NOMEM;
        *end_of_list = member;
        end_of_list = &member->next;
        object->count++;
        query += length;
        query += strspn(query, "&");
    }
    return TL_OK;
}
