// A request's arguments, from its query string or its JSON body, as one kind of tree.
#ifndef TLI_ARGS_H
#define TLI_ARGS_H

#include "base/arena.h"

typedef enum tli_arg_kind {
    TLI_ARG_NULL,
    TLI_ARG_WORD,
    TLI_ARG_STRING,
    TLI_ARG_ARRAY,
    TLI_ARG_OBJECT
} tli_arg_kind;

typedef struct tli_arg {
    tli_arg_kind kind; // a word is a number, true or false
    const char *name;  // in an object
    const char *text;  // of a word or a string, with a NUL; of an array or object, its source, with none
    size_t length, count;
    const struct tli_arg *first, *next;
} tli_arg;

#define TLI_EACH_ARG(item, parent) for (const tli_arg *item = tli_arg_first(parent); item; item = item->next)

TLI_INLINE const tli_arg *tli_arg_first(const tli_arg *parent) {
    return parent ? parent->first : NULL;
}

// `json` is changed, and must last as long as the tree. A lone \udc80 to \udcff stands for that low byte.
tl_status tli_args_parse_json(char *json, size_t length, tli_arena *arena, const tli_arg **root);

// An object of strings, in which a name may repeat.
tl_status tli_args_parse_query(const char *query, tli_arena *arena, const tli_arg **root);

// The first member of that name, or NULL.
const tli_arg *tli_arg_called(const tli_arg *object, const char *name);

// Refuses anything but an object whose members are among `names`, which spaces separate: a misspelt "expect"
// must not go unnoticed.
tl_status tli_args_allow(const tli_arg *object, const char *names);

/* ---- These check one value, which `name` describes in messages. ---- */

tl_status tli_arg_as_id(const tli_arg *arg, const char *name, tl_id *id);
tl_status tli_arg_as_integer(const tli_arg *arg, const char *name, int64_t least, int64_t most,
                             int64_t *number);

/* ---- These read a member. One that is absent leaves the result alone, unless it is needed. ---- */

tl_status tli_arg_text(const tli_arg *object, const char *name, bool needed, const char **text);
tl_status tli_arg_id(const tli_arg *object, const char *name, bool needed, tl_id *id);
tl_status tli_arg_size(const tli_arg *object, const char *name, size_t most, size_t *number);
tl_status tli_arg_flag(const tli_arg *object, const char *name, bool *flag);

// An array or an object; NULL if it is absent.
tl_status tli_arg_group(const tli_arg *object, const char *name, tli_arg_kind kind, const tli_arg **group);

// The member "id", or else those of the array "ids".
tl_status tli_arg_ids(const tli_arg *object, tli_arena *arena, tl_id **ids, size_t *count);

#endif
