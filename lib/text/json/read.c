// Loading text: the outermost object, and finding the place and the likeliest cause of a failure.
#include "text/json/read.h"

typedef TLI_VEC(tli_section) sections;

static const char *find(const char *at, const char *end, const char *text) {
    const size_t length = strlen(text);
    for (; (size_t)(end - at) >= length && (at = memchr(at, *text, (size_t)(end - at) - length + 1)); at++)
        if (memcmp(at, text, length) == 0) return at;
    return NULL;
}

static size_t line_of(const tli_parser *parser, const char *place, size_t *column) {
    size_t line = 1;
    *column = 1;
    for (const char *at = parser->start; at < place; at++) {
        const bool ends = *at == '\n' || (*at == '\r' && (at + 1 == parser->end || at[1] != '\n'));
        line += ends;
        *column = ends ? 1 : *column + ((*at & 0xc0) != 0x80);
    }
    return line;
}

/* ---- The outermost object ---- */

static tl_status refuse_stranger(tli_parser *parser) {
    return TLI_REFUSE(
        parser, parser->start,
        "it is not a Taula database, which has a \"taula\" version; to bring data in, use 'taula import'");
}

// The version decides how to read the rest, wherever a key sorter has put it.
static tl_status check_version(tli_parser *parser) {
    tli_json json = {parser->start, parser->start, parser->end}, name, value = {0};
    bool found = false, more = tli_json_take(&json, '{');
    while (more && !found && tli_json_skip(&json, &name) == TL_OK && tli_json_take(&json, ':') &&
           tli_json_skip(&json, &value) == TL_OK) {
        found = name.end - name.at == 7 && memcmp(name.at, "\"taula\"", 7) == 0;
        more = tli_json_take(&json, ',');
    }
    tl_value version;
    if (!found || !tli_number_parse(value.at, (size_t)(value.end - value.at), false, &version))
        return refuse_stranger(parser);
    if (version.type == TL_F64 && version.as.real == 1) return TL_OK;
    if (version.type != TL_I64 || version.as.integer < 1)
        return TLI_REFUSE(parser, value.at, "this is not a version of the format");
    if (version.as.integer <= TLI_TEXT_VERSION) return TL_OK;
    return TLI_REFUSE(parser, value.at,
                      "it is from a newer Taula: its format is version %lld, and this one reads up to %d",
                      (long long)version.as.integer, TLI_TEXT_VERSION);
}

static tl_status parse_content(tli_parser *parser, tli_json *json, sections *all) {
    TLI_TRY(tli_enter(parser, json, '[', "\"content\""));
    if (tli_json_take(json, ']')) return TL_OK;
    do {
        TLI_TRY(TLI_ROOM(&parser->passing.allocator, *all, 1));
        TLI_TRY(tli_peek(json) == 'n' ? tli_json_skip(json, &(tli_json){0})
                                      : tli_parse_part(parser, json, &all->data[all->count++]));
    } while (tli_json_take(json, ','));
    return tli_json_expect(json, ']');
}

static tl_status parse_outermost(tli_parser *parser, sections *all) {
    tli_json json = {parser->start, parser->start, parser->end}, name;
    bool seen[2] = {false, false};
    TLI_TRY(tli_json_expect(&json, '{'));
    do {
        tli_slice key;
        if (tli_peek(&json) != '"') return tli_json_expect(&json, '"');
        TLI_TRY(tli_json_skip(&json, &name));
        TLI_TRY(tli_json_expect(&json, ':'));
        const char *at = name.at;
        TLI_TRY(tli_parse_token(parser, &name, &key));
        const bool content = tli_slice_is(key, "content");
        if (!content && !tli_slice_is(key, "taula"))
            return TLI_REFUSE(parser, at, "\"%.*s\" has no meaning here", TLI_QUOTED(key));
        if (seen[content]) return TLI_REFUSE(parser, at, "\"%.*s\" is there twice", TLI_QUOTED(key));
        seen[content] = true;
        TLI_TRY(content ? parse_content(parser, &json, all) : tli_json_skip(&json, &name));
    } while (tli_json_take(&json, ','));
    TLI_TRY(tli_json_expect(&json, '}'));
    TLI_TRY(tli_json_finish(&json));
    return seen[1] ? TL_OK : TLI_REFUSE(parser, parser->start, "\"content\" is missing");
}

static tl_status parse(tli_parser *parser, sections *all) {
    const size_t size = (size_t)(parser->end - parser->start), sound = tli_utf8_span(parser->start, size);
    const tli_part *culprit = NULL;
    TLI_TRY(check_version(parser));
    if (sound < size)
        return TLI_REFUSE(parser, parser->start + sound, "this is not UTF-8; save the file in that encoding");
    TLI_TRY(parse_outermost(parser, all));
    const tl_status status = tli_document_vet(&parser->document, &culprit);
    if (status != TL_OK) return parser->fault = culprit ? culprit->source : NULL, status;
    for (size_t i = 0; i < all->count; i++)
        TLI_TRY(tli_parse_lines(parser, &all->data[i]));
    return tli_document_arrange(&parser->document);
}

/* ---- Failures ---- */

// Whatever the reader met first, these are the cause if they are there.
static tl_status blame_text(tli_parser *parser) {
    static const char *const markers[] = {"\n<<<<<<<", "\n|||||||", "\n=======", "\n>>>>>>>"};
    const size_t size = (size_t)(parser->end - parser->start);
    tli_json json = {parser->start, parser->start, parser->end};
    if (!tli_peek(&json) && json.at == json.end) return TLI_REFUSE(parser, parser->start, "it is empty");
    if (size > 1 && (memcmp(parser->start, "\xff\xfe", 2) == 0 || memcmp(parser->start, "\xfe\xff", 2) == 0))
        return TLI_REFUSE(parser, parser->start,
                          "it is in UTF-16; save it as UTF-8, or if it is not a database use 'taula import'");
    for (size_t i = 0; i < sizeof markers / sizeof *markers; i++) {
        const bool first = size > 7 && memcmp(parser->start, markers[i] + 1, 7) == 0;
        const char *at = first ? parser->start : find(parser->start, parser->end, markers[i]);
        if (at)
            return TLI_REFUSE(
                parser, at + !first,
                "a git conflict marker is left here; settle the conflict, or merge again with 'taula merge'");
    }
    if (!find(parser->start, parser->end, "\"taula\"") && !find(parser->start, parser->end, "\"$id\""))
        return refuse_stranger(parser);
    tli_json value;
    if (tli_json_skip(&json, &value) == TL_OK && tli_json_finish(&json) == TL_OK) return TL_ERR_FORMAT;
    const char *rest = json.at;
    while (rest < json.end && *rest >= 'a' && *rest <= 'z')
        rest++;
    if (rest == json.end) return TLI_REFUSE(parser, json.at, "it is truncated");
    const char *cause = tl_last_error(), *offset = strstr(cause, " at byte");
    return TLI_REFUSE(parser, json.at, "%.*s", offset ? (int)(offset - cause) : 200, cause);
}

static tl_status refuse_breach(void *ctx, const tli_breach *breach) {
    tli_parser *parser = ctx;
    const char *first = breach->lines[0]->source, *last = breach->lines[breach->count - 1]->source;
    size_t column;
    tli_emit_breach(&parser->value, breach);
    if (breach->count > 1 && breach->rule != TLI_NO_CYCLE) {
        const size_t line = line_of(parser, first < last ? first : last, &column);
        tli_string_format(&parser->value, ": here and at line %zu, column %zu", line, column);
    }
    TLI_TRY(tli_string_status(&parser->value));
    return TLI_REFUSE(parser, first < last ? last : first, "%s", tli_string_text(&parser->value));
}

static bool names(const char *message, const char *name) {
    for (const char *at = message; *name && (at = strstr(at, name)); at++)
        if (at > message && at[-1] == '\'' && strchr("'.", at[strlen(name)])) return true;
    return false;
}

// Content that is sound in itself can still break the program's rules. The core then names a table, and often
// a row.
static const char *place_named(const tli_parser *parser, const char *message) {
    tl_id id = tl_id_nil();
    for (const char *at = message;
         strlen(at) >= 36 && tli_leaf_id((tli_slice){(const unsigned char *)at, 36}, &id); at++)
        id = tl_id_nil();
    for (size_t i = 0; i < parser->document.parts.count; i++) {
        const tli_part *part = parser->document.parts.data[i];
        if (!names(message, part->kind == TL_GRID_TABLE ? part->layer.name : part->name)) continue;
        for (size_t n = 0; n < part->lines.count; n++)
            if (tl_id_equal(part->lines.data[n].id, id)) return part->lines.data[n].source;
        return part->source;
    }
    return parser->start;
}

// The core checks the rules faster, so the search for the lines at fault waits until it has refused.
static tl_status load(tli_parser *parser, tl_db *db) {
    sections all = {0};
    tl_status status = parse(parser, &all);
    TLI_RELEASE(&parser->passing.allocator, all);
    if (status != TL_OK) return status == TL_ERR_NOMEM ? status : blame_text(parser);
    TLI_TRY(tli_document_check(&parser->document, false, refuse_breach, parser));
    status = tli_document_load(&parser->document, db);
    if (status != TL_ERR_FORMAT && status != TL_ERR_CONFLICT) return status;
    TLI_TRY(tli_document_check(&parser->document, true, refuse_breach, parser));
    return parser->fault = place_named(parser, tl_last_error()), status;
}

static tl_status explain(const tli_parser *parser, tl_status status, const char *path) {
    if (status == TL_OK || status == TL_ERR_UNSETTLED) return status;
    const char *quote = path ? "'" : "", *name = path ? path : "text";
    size_t column;
    if (status != TL_ERR_FORMAT && status != TL_ERR_CONFLICT)
        return TLI_FAIL(status, "cannot load %s%.*s%s: %s", quote, tli_quotable(name, 200), name, quote,
                        tl_last_error());
    const size_t line = line_of(parser, parser->fault ? parser->fault : parser->start, &column);
    return TLI_FAIL(status, "cannot load %s%.*s%s, line %zu, column %zu: %s", quote, tli_quotable(name, 200),
                    name, quote, line, column, tl_last_error());
}

tl_status tli_load_text(tl_db *db, const char *text, size_t size, const char *path) {
    if (!size) text = "";
    const size_t mark = size >= 3 && memcmp(text, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
    tli_parser parser = {.start = text + mark, .end = text + size, .allowance = tli_text_allowance(size)};
    tl_status status = tli_document_start(&parser.document, db);
    parser.passing.allocator = parser.value.allocator = parser.document.arena.allocator;
    status = explain(&parser, status == TL_OK ? load(&parser, db) : status, path);
    tli_string_free(&parser.value);
    tli_arena_free(&parser.passing);
    tli_document_free(&parser.document);
    return status;
}
