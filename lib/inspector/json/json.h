// The JSON of the API: reading a request's arguments, and writing replies and errors. Nothing here touches
// the database, so any thread may use it.
#ifndef TLI_INSPECTOR_JSON_H
#define TLI_INSPECTOR_JSON_H

#include "base/arena.h"
#include "tool/buffer.h"

/* ---- args.c: a request's arguments as a tree, whether they came in a query string or in a body ---- */

typedef enum tli_arg_kind {
    TLI_ARG_NULL,
    TLI_ARG_LITERAL, // a number, true or false
    TLI_ARG_STRING,
    TLI_ARG_ARRAY,
    TLI_ARG_OBJECT
} tli_arg_kind;

typedef struct tli_arg {
    tli_arg_kind kind;
    const char *name; // of a member of an object; otherwise NULL
    const char *text; // a literal or a string's content, with a NUL; an array's or object's source, with none
    size_t length;    // of `text`
    size_t count;     // of an array's items or an object's members
    const struct tli_arg *first; // item or member
    const struct tli_arg *next;
} tli_arg;

// `parent` may be NULL.
#define TLI_EACH_ARG(item, parent) for (const tli_arg *item = tli_arg_first(parent); item; item = item->next)

TLI_INLINE const tli_arg *tli_arg_first(const tli_arg *parent) {
    return parent ? parent->first : NULL;
}

// Whether it is a literal or a string. False for NULL.
TLI_INLINE bool tli_arg_is_scalar(const tli_arg *arg) {
    return arg && (arg->kind == TLI_ARG_LITERAL || arg->kind == TLI_ARG_STRING);
}

// `json` is changed, and must last as long as the tree. A lone \udc80 to \udcff stands for that low byte.
tl_status tli_args_parse_json(char *json, size_t length, tli_arena *arena, const tli_arg **root);

// The first member of that name, or NULL. `object` may be NULL.
const tli_arg *tli_arg_called(const tli_arg *object, const char *name);

// Refuses anything but an object whose members are among `names`, which spaces separate: a misspelt "expect"
// must not go unnoticed. Only "sort" and "filter" may repeat.
tl_status tli_args_allow(const tli_arg *object, const char *names);

// These convert one value, which `name` describes in messages. A NULL `arg` is refused.
tl_status tli_arg_as_id(const tli_arg *arg, const char *name, tl_id *id);
tl_status tli_arg_as_integer(const tli_arg *arg, const char *name, int64_t least, int64_t most,
                             int64_t *number);

// These read a member of an object. If that is absent they leave the result alone, or fail if it is `needed`.
tl_status tli_arg_text(const tli_arg *object, const char *name, bool needed, const char **text);
tl_status tli_arg_id(const tli_arg *object, const char *name, bool needed, tl_id *id);
tl_status tli_arg_integer(const tli_arg *object, const char *name, int64_t least, int64_t most,
                          int64_t *number);
tl_status tli_arg_size(const tli_arg *object, const char *name, size_t most, size_t *number);
tl_status tli_arg_flag(const tli_arg *object, const char *name, bool *flag);

// Reads a member that is an array or an object, as `kind` says. NULL if it is absent.
tl_status tli_arg_group(const tli_arg *object, const char *name, tli_arg_kind kind, const tli_arg **group);

// Reads the member "id", or else the items of the array "ids".
tl_status tli_arg_ids(const tli_arg *object, tli_arena *arena, tl_id **ids, size_t *count);

/* ---- output.c: JSON that JavaScript reads without loss. Each call puts a comma first if one is due. ---- */

// `source` is JSON, or the start of some.
void tli_out_raw(tli_string *out, const char *source);

// Does nothing for NULL.
void tli_out_key(tli_string *out, const char *key);

// A string. A byte that is not UTF-8 becomes a lone surrogate, U+DC00 plus the byte, which
// tli_args_parse_json() reads back as that byte.
void tli_out_bytes(tli_string *out, const char *bytes, size_t count);

// A number that a double would spoil, or that JSON lacks, becomes a string. `single`: with a float's digits.
void tli_out_value(tli_string *out, tl_value value, bool single);

// Copies the core's text form of a list or struct, under the same rules. `on_id` is called for each string
// that is an id.
void tli_out_nested(tli_string *out, const char *json, size_t length, void (*on_id)(void *ctx, tl_id id),
                    void *ctx);

// These write a member of an object, or with a NULL `key` an item of an array. `bracket` is "{" or "[".
void tli_out_open(tli_string *out, const char *key, const char *bracket);
void tli_out_text(tli_string *out, const char *key, const char *text);
void tli_out_count(tli_string *out, const char *key, uint64_t count);
void tli_out_flag(tli_string *out, const char *key, bool flag);
void tli_out_id(tli_string *out, const char *key, tl_id id);
void tli_out_member(tli_string *out, const char *key, tl_value value);

/* ---- errors.c ---- */

#define TLI_READ_ONLY "the inspector is read-only"

// An HTTP status, and for a failure the word that the API gives as its "code".
typedef struct tli_response_code {
    int status;
    const char *word;
} tli_response_code;

tli_response_code tli_response_code_of(tl_status status);

// Writes the body of an error, except for its two closing braces.
void tli_out_open_error(tli_string *out, const char *word, const char *message);

#endif
