// A request's arguments: parsing a JSON body into a tree, and reading typed values from a tree.
#include "inspector/json/json.h"
#include "schema/text.h"

#define MAX_DEPTH 64
#define MAX_VALUES 1000000

/* ---- Bytes that are not UTF-8 ---- */

#define UNICODE_ESCAPE_SIZE 6

// The code unit of the \u escape that starts at `at`, or 0 if none does.
static unsigned escaped_unit(const char *at, const char *end) {
    if (end - at < UNICODE_ESCAPE_SIZE || at[0] != '\\' || at[1] != 'u') return 0;
    unsigned unit = 0;
    for (int i = 2; i < UNICODE_ESCAPE_SIZE; i++) {
        const int digit = tli_hex_digit(at[i]);
        if (digit < 0) return 0;
        unit = unit << 4 | (unsigned)digit;
    }
    return unit;
}

// Whether a code unit is one that tli_out_bytes() writes for a byte, and not the second half of a pair.
static bool stands_for_byte(unsigned unit, unsigned previous) {
    const bool ends_pair = previous >= 0xd800 && previous <= 0xdbff;
    return unit >= 0xdc80 && unit <= 0xdcff && !ends_pair;
}

// Replaces those escapes by their bytes, and returns the new length. This is done to the source, because the
// core parses lists and structs from there.
static size_t restore_bytes(char *json, size_t length) {
    char *out = json;
    const char *at = json;
    const char *const end = json + length;
    unsigned previous = 0;
    while (at < end) {
        const unsigned unit = escaped_unit(at, end);
        size_t size = 1;
        if (unit) {
            size = UNICODE_ESCAPE_SIZE;
        } else if (*at == '\\' && at + 1 < end) {
            size = 2;
        }
        if (stands_for_byte(unit, previous)) {
            *out++ = (char)(unit & 0xff);
        } else {
            for (size_t i = 0; i < size; i++)
                *out++ = at[i];
        }
        at += size;
        previous = unit;
    }
    return (size_t)(out - json);
}

/* ---- Parsing ---- */

typedef struct args_parser {
    tli_json json;
    tli_arena *arena;
    size_t values; // so far
} args_parser;

static tl_status parse_value(args_parser *parser, tli_arg *arg, int depth);

// Arguments are used as C strings, so a NUL inside one is refused.
static tl_status unquote(args_parser *parser, tli_json source, const char **text, size_t *length) {
    tl_value content;
    TLI_TRY(tli_json_unquote(source, parser->arena, &content));
    *text = content.as.text.chars;
    *length = content.as.text.length;
    if (strlen(*text) != *length) return TLI_FAIL(TL_ERR_ARG, "text cannot hold a NUL");
    return TL_OK;
}

static tl_status parse_scalar(args_parser *parser, tli_arg *arg) {
    tli_json source;
    TLI_TRY(tli_json_skip(&parser->json, &source));
    if (*source.at == '"') {
        arg->kind = TLI_ARG_STRING;
        return unquote(parser, source, &arg->text, &arg->length);
    }
    arg->kind = *source.at == 'n' ? TLI_ARG_NULL : TLI_ARG_LITERAL;
    arg->length = (size_t)(source.end - source.at);
    arg->text = tli_arena_text(parser->arena, source.at, arg->length);
    return arg->text ? TL_OK : TL_ERR_NOMEM;
}

static tl_status parse_name(args_parser *parser, tli_arg *member) {
    tli_json source;
    size_t length;
    TLI_TRY(tli_json_name(&parser->json, &source));
    return unquote(parser, source, &member->name, &length);
}

// The opening bracket has been read.
static tl_status parse_group(args_parser *parser, tli_arg *group, tli_arg_kind kind, int depth) {
    if (depth == MAX_DEPTH) return TLI_FAIL(TL_ERR_LIMIT, "the body nests more than %d deep", MAX_DEPTH);
    group->kind = kind;
    group->text = parser->json.at - 1;
    const char close = kind == TLI_ARG_OBJECT ? '}' : ']';
    const tli_arg **end_of_list = &group->first;
    bool more;
    TLI_TRY(tli_json_step(&parser->json, close, true, &more));
    while (more) {
        tli_arg *item = tli_arena_array(parser->arena, 1, sizeof *item);
        if (!item) return TL_ERR_NOMEM;
        if (kind == TLI_ARG_OBJECT) TLI_TRY(parse_name(parser, item));
        TLI_TRY(parse_value(parser, item, depth + 1));
        *end_of_list = item;
        end_of_list = &item->next;
        group->count++;
        TLI_TRY(tli_json_step(&parser->json, close, false, &more));
    }
    group->length = (size_t)(parser->json.at - group->text);
    return TL_OK;
}

static tl_status parse_value(args_parser *parser, tli_arg *arg, int depth) {
    TLI_ASSERT(depth <= MAX_DEPTH);
    parser->values++;
    if (parser->values > MAX_VALUES) return TLI_FAIL(TL_ERR_LIMIT, "the body has over %d values", MAX_VALUES);
    if (tli_json_take(&parser->json, '{')) return parse_group(parser, arg, TLI_ARG_OBJECT, depth);
    if (tli_json_take(&parser->json, '[')) return parse_group(parser, arg, TLI_ARG_ARRAY, depth);
    return parse_scalar(parser, arg);
}

tl_status tli_args_parse_json(char *json, size_t length, tli_arena *arena, const tli_arg **root) {
    length = restore_bytes(json, length);
    args_parser parser = {.json = {json, json, json + length}, .arena = arena};
    tli_arg *arg = tli_arena_array(arena, 1, sizeof *arg);
    if (!arg) return TL_ERR_NOMEM;
    *root = arg;
    TLI_TRY(parse_value(&parser, arg, 0));
    return tli_json_finish(&parser.json);
}

/* ---- Reading ---- */

const tli_arg *tli_arg_called(const tli_arg *object, const char *name) {
    TLI_EACH_ARG (member, object)
        if (member->name && strcmp(member->name, name) == 0) return member;
    return NULL;
}

// Spaces separate the `words`.
static bool is_among(const char *word, const char *words) {
    const size_t wanted_length = strlen(word);
    while (*words) {
        const size_t length = strcspn(words, " ");
        if (length == wanted_length && memcmp(words, word, length) == 0) return true;
        words += length;
        if (*words == ' ') words++;
    }
    return false;
}

tl_status tli_args_allow(const tli_arg *object, const char *names) {
    if (object->kind != TLI_ARG_OBJECT) return TLI_FAIL(TL_ERR_ARG, "a JSON object is expected");
    TLI_EACH_ARG (member, object) {
        if (!is_among(member->name, names))
            return TLI_FAIL(TL_ERR_ARG, "there is no argument '%.*s'; this takes: %s",
                            tli_quotable(member->name, 80), member->name, *names ? names : "none");
        if (!is_among(member->name, "sort filter") && tli_arg_called(object, member->name) != member)
            return TLI_FAIL(TL_ERR_ARG, "'%s' is given twice", member->name);
    }
    return TL_OK;
}

// `arg` is NULL if it is missing.
static tl_status refuse(const tli_arg *arg, const char *name, const char *wanted) {
    if (!arg) return TLI_FAIL(TL_ERR_ARG, "'%s' is missing: give %s", name, wanted);
    return TLI_FAIL(TL_ERR_ARG, "'%s' must be %s", name, wanted);
}

tl_status tli_arg_as_id(const tli_arg *arg, const char *name, tl_id *id) {
    if (tli_arg_is_scalar(arg) && tl_id_parse(arg->text, id) == TL_OK) return TL_OK;
    return refuse(arg, name, "a UUID");
}

tl_status tli_arg_as_integer(const tli_arg *arg, const char *name, int64_t least, int64_t most,
                             int64_t *number) {
    TLI_ASSERT(least <= most);
    tl_value value;
    const bool is_number = tli_arg_is_scalar(arg) && tli_number_parse(arg->text, arg->length, false, &value);
    if (!is_number || value.type != TL_I64 || value.as.integer < least || value.as.integer > most)
        return TLI_FAIL(TL_ERR_ARG, "'%s' must be an integer from %lld to %lld", name, (long long)least,
                        (long long)most);
    *number = value.as.integer;
    return TL_OK;
}

tl_status tli_arg_text(const tli_arg *object, const char *name, bool needed, const char **text) {
    const tli_arg *arg = tli_arg_called(object, name);
    if (!arg && !needed) return TL_OK;
    if (!arg || arg->kind != TLI_ARG_STRING) return refuse(arg, name, "a string");
    *text = arg->text;
    return TL_OK;
}

tl_status tli_arg_id(const tli_arg *object, const char *name, bool needed, tl_id *id) {
    const tli_arg *arg = tli_arg_called(object, name);
    if (!arg && !needed) return TL_OK;
    return tli_arg_as_id(arg, name, id);
}

tl_status tli_arg_integer(const tli_arg *object, const char *name, int64_t least, int64_t most,
                          int64_t *number) {
    const tli_arg *arg = tli_arg_called(object, name);
    if (!arg) return TL_OK;
    return tli_arg_as_integer(arg, name, least, most, number);
}

tl_status tli_arg_size(const tli_arg *object, const char *name, size_t most, size_t *number) {
    int64_t given = (int64_t)*number;
    TLI_TRY(tli_arg_integer(object, name, 0, (int64_t)most, &given));
    *number = (size_t)given;
    return TL_OK;
}

tl_status tli_arg_flag(const tli_arg *object, const char *name, bool *flag) {
    const tli_arg *arg = tli_arg_called(object, name);
    if (!arg) return TL_OK;
    if (!tli_arg_is_scalar(arg) || !is_among(arg->text, "true false"))
        return refuse(arg, name, "true or false");
    *flag = strcmp(arg->text, "true") == 0;
    return TL_OK;
}

tl_status tli_arg_group(const tli_arg *object, const char *name, tli_arg_kind kind, const tli_arg **group) {
    TLI_ASSERT(kind == TLI_ARG_ARRAY || kind == TLI_ARG_OBJECT);
    *group = tli_arg_called(object, name);
    if (!*group || (*group)->kind == kind) return TL_OK;
    return refuse(*group, name, kind == TLI_ARG_ARRAY ? "an array" : "an object");
}

tl_status tli_arg_ids(const tli_arg *object, tli_arena *arena, tl_id **ids, size_t *count) {
    const tli_arg *array;
    TLI_TRY(tli_arg_group(object, "ids", TLI_ARG_ARRAY, &array));
    if (array && tli_arg_called(object, "id")) return TLI_FAIL(TL_ERR_ARG, "give 'id' or 'ids', not both");
    *count = array ? array->count : 1;
    *ids = tli_arena_array(arena, *count, sizeof **ids);
    if (!*ids) return TL_ERR_NOMEM;
    if (!array) return tli_arg_id(object, "id", true, *ids);
    tl_id *id = *ids;
    TLI_EACH_ARG (item, array) {
        TLI_TRY(tli_arg_as_id(item, "ids", id));
        id++;
    }
    return TL_OK;
}
