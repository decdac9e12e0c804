// Reading the text format. The first pass checks the syntax and reads the descriptions; the second reads the
// lines. No object's members need be in any order.
#ifndef TLI_READ_H
#define TLI_READ_H

#include "text/json/json.h"

typedef struct tli_parser {
    tli_document document;
    const char *start, *end;
    const char *fault;   // where the last error is
    uint64_t allowance;  // of bytes of content, what is left
    tli_string value;    // that is being put together
    tli_arena temporary; // for one line
} tli_parser;

#define TLI_REFUSE(parser, at, ...) ((parser)->fault = (at), TLI_FAIL(TL_ERR_FORMAT, __VA_ARGS__))

// For "%.*s".
#define TLI_QUOTED(slice) ((slice).size < 80 ? (int)(slice).size : 80), (const char *)(slice).data

/* ---- read_json.c ---- */

// `open` is '[' or '{'; `what` is for the error.
tl_status tli_enter(tli_parser *parser, tli_json *json, char open, const char *what);

// The same for a list of lines, in which nulls mean nothing.
bool tli_more_lines(tli_json *json);

// What a sound string holds, or the characters of a number or word. It lasts as long as `temporary`.
tl_status tli_parse_token(tli_parser *parser, tli_json *json, tli_slice *token);

// A sound member's name, and its colon.
tl_status tli_parse_key(tli_parser *parser, tli_json *json, tli_slice *key);

TLI_INLINE bool tli_slice_is(tli_slice slice, const char *text) {
    return slice.size == strlen(text) && memcmp(slice.data, text, slice.size) == 0;
}

// An object of the format's own, taken apart.
typedef struct tli_object {
    const char *at;
    size_t count;
    struct {
        const char *at;
        tli_slice key;
        tli_json value;
        bool taken;
    } members[24];
} tli_object;

// Checks its syntax too.
tl_status tli_parse_object(tli_parser *parser, tli_json *json, const char *what, tli_object *object);

// NULL if it has no such member.
tli_json *tli_object_take(tli_object *object, const char *key);
tl_status tli_object_need(tli_parser *parser, tli_object *object, const char *key, tli_json **value);

// Refuses any member that has not been taken.
tl_status tli_object_finish(tli_parser *parser, const tli_object *object);

/* ---- read_value.c ---- */

tl_status tli_spend(tli_parser *parser, const char *at, uint64_t size);

// These append to the parser's `value`.
tl_status tli_parse_value(tli_parser *parser, tli_json *json, const tli_form *form);

// What a row has besides its fields.
typedef struct tli_row_extras {
    const unsigned char **presets; // for the fields that it leaves out
    tli_json id, leaders;          // all zeros if absent
} tli_row_extras;

// `extras` is NULL for a struct inside a row.
tl_status tli_parse_members(tli_parser *parser, tli_json *json, const tli_form *form, tli_row_extras *extras);

// Moves the parser's `value` into the document.
tl_status tli_keep_value(tli_parser *parser, const char *at, tli_slice *kept);

// These leave it as it was.
tl_status tli_parse_bits(tli_parser *parser, tli_json *json, const tli_form *form, uint64_t *bits);
tl_status tli_parse_name(tli_parser *parser, tli_json *json, const char **name);
tl_status tli_parse_entity(tli_parser *parser, tli_json *json, tl_id *id);

/* ---- read_part.c ---- */

// What is left for the second pass.
typedef struct tli_section {
    tli_part *part;
    tli_json lines;
    tli_json *defaults; // for each member of its rows
} tli_section;

tl_status tli_parse_part(tli_parser *parser, tli_json *json, tli_section *section);

/* ---- read_lines.c ---- */

tl_status tli_parse_lines(tli_parser *parser, tli_section *section);

#endif
