#include "inspector/json/args.h"

#include "schema/text.h"

#define MAX_DEPTH 64
#define MAX_VALUES 1000000

typedef struct parser {
    tli_json json;
    tli_arena *arena;
    size_t values;
} parser;

// The code unit of the \u escape at `at`, or 0.
static unsigned escaped_unit(const char *at, const char *end) {
    unsigned unit = 0;
    for (int i = 2; end - at >= 6 && at[1] == 'u' && i < 6; i++) {
        const int digit = tli_hex_digit(at[i]);
        if (digit < 0) return 0;
        unit = unit << 4 | (unsigned)digit;
    }
    return unit;
}

// Done to the source, so that the lists and structs that the core parses have their bytes too.
static size_t restore_bytes(char *json, size_t length) {
    char *out = json;
    unsigned previous = 0;
    for (const char *at = json, *end = json + length; at < end;) {
        const unsigned unit = *at == '\\' ? escaped_unit(at, end) : 0;
        const size_t size = unit ? 6 : *at == '\\' && at + 1 < end ? 2 : 1;
        const bool lone = unit >> 7 == 0xdc80 >> 7 && previous >> 10 != 0xd800 >> 10;
        if (lone) *out++ = (char)(unit & 0xff);
        for (size_t i = 0; i < size && !lone; i++)
            *out++ = at[i];
        at += size, previous = unit;
    }
    return (size_t)(out - json);
}

static tl_status parse_scalar(parser *own, tli_arg *arg) {
    tli_json source;
    TLI_TRY(tli_json_skip(&own->json, &source));
    if (*source.at != '"') {
        arg->kind = *source.at == 'n' ? TLI_ARG_NULL : TLI_ARG_WORD;
        arg->length = (size_t)(source.end - source.at);
        return (arg->text = tli_arena_text(own->arena, source.at, arg->length)) ? TL_OK : TL_ERR_NOMEM;
    }
    tl_value text;
    TLI_TRY(tli_json_unquote(source, own->arena, &text));
    arg->kind = TLI_ARG_STRING, arg->length = text.as.text.length;
    if (!(arg->text = tli_arena_text(own->arena, text.as.text.chars, arg->length))) return TL_ERR_NOMEM;
    return strlen(arg->text) == arg->length ? TL_OK : TLI_FAIL(TL_ERR_ARG, "text cannot hold a NUL");
}

static tl_status parse_name(parser *own, tli_arg *member) {
    tli_json ahead = own->json;
    TLI_TRY(tli_json_expect(&ahead, '"'));
    TLI_TRY(parse_scalar(own, member));
    member->name = member->text;
    return tli_json_expect(&own->json, ':');
}

static tl_status parse_value(parser *own, tli_arg *arg, int depth) {
    if (++own->values > MAX_VALUES) return TLI_FAIL(TL_ERR_LIMIT, "the body has over %d values", MAX_VALUES);
    const bool object = tli_json_take(&own->json, '{');
    if (!object && !tli_json_take(&own->json, '[')) return parse_scalar(own, arg);
    if (depth == MAX_DEPTH) return TLI_FAIL(TL_ERR_LIMIT, "the body nests more than %d deep", MAX_DEPTH);
    arg->kind = object ? TLI_ARG_OBJECT : TLI_ARG_ARRAY;
    arg->text = own->json.at - 1;
    const tli_arg **link = &arg->first;
    for (bool more = !tli_json_take(&own->json, object ? '}' : ']'); more; arg->count++) {
        tli_arg *item = tli_arena_array(own->arena, 1, sizeof *item);
        if (!item) return TL_ERR_NOMEM;
        if (object) TLI_TRY(parse_name(own, item));
        TLI_TRY(parse_value(own, item, depth + 1));
        *link = item, link = &item->next;
        if (!(more = tli_json_take(&own->json, ',')))
            TLI_TRY(tli_json_expect(&own->json, object ? '}' : ']'));
    }
    arg->length = (size_t)(own->json.at - arg->text);
    return TL_OK;
}

tl_status tli_args_parse_json(char *json, size_t length, tli_arena *arena, const tli_arg **root) {
    parser own = {{json, json, json + restore_bytes(json, length)}, arena, 0};
    tli_arg *arg = tli_arena_array(arena, 1, sizeof *arg);
    if (!(*root = arg)) return TL_ERR_NOMEM;
    TLI_TRY(parse_value(&own, arg, 0));
    return tli_json_finish(&own.json);
}

static tl_status decode(const char *at, size_t length, tli_arena *arena, const char **text) {
    char *out = tli_arena_alloc(arena, length + 1, 1);
    if (!(*text = out)) return TL_ERR_NOMEM;
    for (const char *end = at + length; at < end; at++) {
        *out++ = (char)(*at == '+' ? ' ' : *at);
        if (*at != '%') continue;
        const int high = end - at > 2 ? tli_hex_digit(at[1]) : -1, low = high < 0 ? -1 : tli_hex_digit(at[2]);
        if (low < 0 || !(high | low))
            return TLI_FAIL(TL_ERR_FORMAT, "a %% in the query must start a byte from %%01 to %%ff");
        out[-1] = (char)(high << 4 | low), at += 2;
    }
    *out = '\0';
    return TL_OK;
}

tl_status tli_args_parse_query(const char *query, tli_arena *arena, const tli_arg **root) {
    tli_arg *object = tli_arena_array(arena, 1, sizeof *object);
    if (!(*root = object)) return TL_ERR_NOMEM;
    object->kind = TLI_ARG_OBJECT;
    for (const tli_arg **link = &object->first; *(query += strspn(query, "&")); object->count++) {
        const size_t whole = strcspn(query, "&"), name = strcspn(query, "&="), start = name + (name < whole);
        tli_arg *member = tli_arena_array(arena, 1, sizeof *member);
        if (!member) return TL_ERR_NOMEM;
        TLI_TRY(decode(query, name, arena, &member->name));
        TLI_TRY(decode(query + start, whole - start, arena, &member->text));
        member->kind = TLI_ARG_STRING, member->length = strlen(member->text);
        *link = member, link = &member->next;
        query += whole;
    }
    return TL_OK;
}

const tli_arg *tli_arg_called(const tli_arg *object, const char *name) {
    TLI_EACH_ARG (member, object)
        if (member->name && strcmp(member->name, name) == 0) return member;
    return NULL;
}

static bool is_among(const char *name, const char *names) {
    for (size_t length; *names; names += length + (names[length] == ' '))
        if ((length = strcspn(names, " ")) == strlen(name) && memcmp(names, name, length) == 0) return true;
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

static tl_status refuse(const tli_arg *arg, const char *name, const char *wanted) {
    return TLI_FAIL(TL_ERR_ARG, arg ? "'%s' must be %s" : "'%s' is missing: give %s", name, wanted);
}

static bool is_scalar(const tli_arg *arg) {
    return arg && (arg->kind == TLI_ARG_WORD || arg->kind == TLI_ARG_STRING);
}

tl_status tli_arg_as_id(const tli_arg *arg, const char *name, tl_id *id) {
    return is_scalar(arg) && tl_id_parse(arg->text, id) == TL_OK ? TL_OK : refuse(arg, name, "a UUID");
}

tl_status tli_arg_as_integer(const tli_arg *arg, const char *name, int64_t least, int64_t most,
                             int64_t *number) {
    tl_value value;
    if (!is_scalar(arg) || !tli_number_parse(arg->text, arg->length, false, &value) || value.type != TL_I64 ||
        value.as.integer < least || value.as.integer > most)
        return TLI_FAIL(TL_ERR_ARG, "'%s' must be an integer from %lld to %lld", name, (long long)least,
                        (long long)most);
    *number = value.as.integer;
    return TL_OK;
}

tl_status tli_arg_text(const tli_arg *object, const char *name, bool needed, const char **text) {
    const tli_arg *arg = tli_arg_called(object, name);
    if (arg && arg->kind == TLI_ARG_STRING) return *text = arg->text, TL_OK;
    return arg || needed ? ((void)refuse(arg, name, "a string"), TL_ERR_ARG) : TL_OK;
}

tl_status tli_arg_id(const tli_arg *object, const char *name, bool needed, tl_id *id) {
    const tli_arg *arg = tli_arg_called(object, name);
    return arg || needed ? tli_arg_as_id(arg, name, id) : TL_OK;
}

tl_status tli_arg_size(const tli_arg *object, const char *name, size_t most, size_t *number) {
    const tli_arg *arg = tli_arg_called(object, name);
    int64_t given = (int64_t)*number;
    if (arg) TLI_TRY(tli_arg_as_integer(arg, name, 0, (int64_t)most, &given));
    *number = (size_t)given;
    return TL_OK;
}

tl_status tli_arg_flag(const tli_arg *object, const char *name, bool *flag) {
    const tli_arg *arg = tli_arg_called(object, name);
    if (arg && (!is_scalar(arg) || !is_among(arg->text, "true false")))
        return refuse(arg, name, "true or false");
    if (arg) *flag = *arg->text == 't';
    return TL_OK;
}

tl_status tli_arg_group(const tli_arg *object, const char *name, tli_arg_kind kind, const tli_arg **group) {
    *group = tli_arg_called(object, name);
    if (!*group || (*group)->kind == kind) return TL_OK;
    return refuse(*group, name, kind == TLI_ARG_ARRAY ? "an array" : "an object");
}

tl_status tli_arg_ids(const tli_arg *object, tli_arena *arena, tl_id **ids, size_t *count) {
    const tli_arg *many;
    TLI_TRY(tli_arg_group(object, "ids", TLI_ARG_ARRAY, &many));
    if (many && tli_arg_called(object, "id")) return TLI_FAIL(TL_ERR_ARG, "give 'id' or 'ids', not both");
    *count = many ? many->count : 1;
    tl_id *id = *ids = tli_arena_array(arena, *count, sizeof *id);
    if (!id) return TL_ERR_NOMEM;
    TLI_EACH_ARG (item, many)
        TLI_TRY(tli_arg_as_id(item, "ids", id++));
    return many ? TL_OK : tli_arg_id(object, "id", true, id);
}
