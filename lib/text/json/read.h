// Reading the text format: what the reader's files share.
//
// The first pass checks the syntax of the whole text, and reads the descriptions (read.c, read_part.c). The
// second reads the lines (read_lines.c, read_value.c), and relies on the syntax being valid. The members of
// an object may come in any order.
#ifndef TLI_READ_H
#define TLI_READ_H

#include "text/json/json.h"

typedef struct tli_parser {
    tli_document document;
    const char *start, *end; // of the text
    const char *fault;       // where in it the last error is, or NULL
    uint64_t allowance;      // how many more bytes of content it may stand for; see tli_text_allowance()
    tli_string value;        // the value that is being built
    tli_arena temporary;     // emptied after each line
} tli_parser;

// Sets the error and its place, and has the value TL_ERR_FORMAT.
#define TLI_REFUSE(parser, at, ...) ((parser)->fault = (at), TLI_FAIL(TL_ERR_FORMAT, __VA_ARGS__))

// The arguments of "%.*s" for a slice, cut to a length that suits a message.
#define TLI_QUOTED(slice) ((slice).size < 80 ? (int)(slice).size : 80), (const char *)(slice).data

/* ---- read_json.c: what the reader adds to schema/json.h ---- */

// Reads `open`, which is '[' or '{'. If something else is there, the error says what `what` must be.
tl_status tli_enter(tli_parser *parser, tli_json *json, char open, const char *what);

// As tli_json_more(), but passes over nulls, which mean nothing in the format's own lists.
bool tli_more_lines(tli_json *json);

// The content of a valid string, or the characters of a number or a word. Good until `temporary` is emptied.
tl_status tli_parse_token(tli_parser *parser, tli_json *json, tli_slice *token);

// The same for a member's name. It reads the colon too.
tl_status tli_parse_key(tli_parser *parser, tli_json *json, tli_slice *key);

TLI_INLINE bool tli_slice_is(tli_slice slice, const char *text) {
    return slice.size == strlen(text) && memcmp(slice.data, text, slice.size) == 0;
}

// More than any of the format's own objects has.
#define TLI_MAX_OBJECT_MEMBERS 24

typedef struct tli_object_member {
    const char *at; // its name in the text
    tli_slice key;
    tli_json value;
    bool taken;
} tli_object_member;

// One of the format's own objects, such as an edge or the description of a field, split into its members.
typedef struct tli_object {
    const char *at;
    size_t count;
    tli_object_member members[TLI_MAX_OBJECT_MEMBERS];
} tli_object;

// Checks its syntax too.
tl_status tli_parse_object(tli_parser *parser, tli_json *json, const char *what, tli_object *object);

// These mark a member as taken, and give its value. If there is none, the first returns NULL and the second
// fails.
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
    const unsigned char **defaults; // for the fields that it leaves out
    tli_json id, after;             // all zeros if absent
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

// What the first pass leaves of a part for the second. A tli_json is all zeros where the text has nothing.
typedef struct tli_section {
    tli_part *part;
    tli_json lines;
    tli_json *defaults; // one for each member of its rows
} tli_section;

// Reads one item of "content", and adds its part to the document.
tl_status tli_parse_part(tli_parser *parser, tli_json *json, tli_section *section);

/* ---- read_lines.c ---- */

// Gives the part its defaults and its lines.
tl_status tli_parse_lines(tli_parser *parser, tli_section *section);

#endif
