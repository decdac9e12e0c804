// Loading text: the outermost object, and finding the place and the likeliest cause of a failure.
#include <taula/text.h>

#include "text/json/read.h"
#include "tool/format.h"

typedef TLI_VEC(tli_section) section_list;

static tli_json whole_text(const tli_parser *parser) {
    return (tli_json){parser->start, parser->start, parser->end};
}

static size_t text_size(const tli_parser *parser) {
    return (size_t)(parser->end - parser->start);
}

/* ---- The outermost object ---- */

static tl_status refuse_foreign_text(tli_parser *parser) {
    return TLI_REFUSE(
        parser, parser->start,
        "it is not a Taula database, which has a \"taula\" version; to bring data in, use 'taula import'");
}

// The value of the member "taula", wherever a tool that sorts keys has put it. All zeros if there is none
// before the first fault in the syntax.
static tli_json find_version(const tli_parser *parser) {
    tli_json json = whole_text(parser);
    bool more = tli_json_take(&json, '{');
    while (more) {
        tli_json name, value;
        if (tli_json_skip(&json, &name) != TL_OK || !tli_json_take(&json, ':')) break;
        if (tli_json_skip(&json, &value) != TL_OK) break;
        if (tli_json_is(name, "taula")) return value;
        more = tli_json_take(&json, ',');
    }
    return (tli_json){0};
}

// This comes first, since the version decides how to read the rest.
static tl_status check_version(tli_parser *parser) {
    const tli_json source = find_version(parser);
    tl_value version;
    if (!source.at || !tli_number_parse(source.at, (size_t)(source.end - source.at), false, &version))
        return refuse_foreign_text(parser);
    for (int known = 1; known <= TLI_TEXT_VERSION; known++)
        if (version.type == TL_F64 && version.as.real == known) return TL_OK;
    if (version.type != TL_I64 || version.as.integer < 1)
        return TLI_REFUSE(parser, source.at, "this is not a version of the format");
    if (version.as.integer <= TLI_TEXT_VERSION) return TL_OK;
    return TLI_REFUSE(parser, source.at,
                      "it is from a newer Taula: its format is version %lld, and this one reads up to %d",
                      (long long)version.as.integer, TLI_TEXT_VERSION);
}

static tl_status parse_content_item(tli_parser *parser, tli_json *json, section_list *sections) {
    if (tli_json_peek(json) == 'n') {
        tli_json null;
        return tli_json_skip(json, &null);
    }
    tli_section section;
    TLI_TRY(tli_parse_part(parser, json, &section));
    TLI_TRY(TLI_ROOM(&parser->temporary.allocator, *sections, 1));
    TLI_PUSH(*sections, section);
    return TL_OK;
}

static tl_status parse_content(tli_parser *parser, tli_json *json, section_list *sections) {
    TLI_TRY(tli_enter(parser, json, '[', "\"content\""));
    bool more;
    TLI_TRY(tli_json_step(json, ']', true, &more));
    while (more) {
        TLI_TRY(parse_content_item(parser, json, sections));
        TLI_TRY(tli_json_step(json, ']', false, &more));
    }
    return TL_OK;
}

// The first pass: checks the syntax of the whole text, and reads the descriptions.
static tl_status parse_outermost(tli_parser *parser, section_list *sections) {
    tli_json json = whole_text(parser);
    bool has_version = false;
    bool has_content = false;
    bool more = true; // it has the version at least
    TLI_TRY(tli_json_expect(&json, '{'));
    while (more) {
        tli_json name;
        tli_slice key;
        TLI_TRY(tli_json_name(&json, &name));
        const char *at = name.at;
        TLI_TRY(tli_parse_token(parser, &name, &key));
        const bool is_content = tli_slice_is(key, "content");
        if (!is_content && !tli_slice_is(key, "taula"))
            return TLI_REFUSE(parser, at, "\"%.*s\" has no meaning here", TLI_QUOTED(key));
        bool *seen = is_content ? &has_content : &has_version;
        if (*seen) return TLI_REFUSE(parser, at, "\"%.*s\" is there twice", TLI_QUOTED(key));
        *seen = true;
        if (is_content) {
            TLI_TRY(parse_content(parser, &json, sections));
        } else {
            tli_json version;
            TLI_TRY(tli_json_skip(&json, &version));
        }
        TLI_TRY(tli_json_step(&json, '}', false, &more));
    }
    TLI_TRY(tli_json_finish(&json));
    if (!has_content) return TLI_REFUSE(parser, parser->start, "\"content\" is missing");
    return TL_OK;
}

static tl_status parse_document(tli_parser *parser, section_list *sections) {
    TLI_TRY(check_version(parser));
    const size_t valid = tli_utf8_span(parser->start, text_size(parser));
    if (valid < text_size(parser))
        return TLI_REFUSE(parser, parser->start + valid, "this is not UTF-8; save the file in that encoding");
    TLI_TRY(parse_outermost(parser, sections));

    const tli_part *culprit = NULL;
    const tl_status status = tli_document_check_descriptions(&parser->document, &culprit);
    if (status != TL_OK) {
        parser->fault = culprit ? culprit->source : NULL;
        return status;
    }
    for (size_t i = 0; i < sections->count; i++)
        TLI_TRY(tli_parse_lines(parser, &sections->data[i]));
    return tli_document_arrange(&parser->document);
}

/* ---- Text that cannot be parsed ---- */

// The first place where the text has `wanted`, or NULL.
static const char *find_text(const tli_parser *parser, const char *wanted) {
    const size_t length = strlen(wanted);
    TLI_ASSERT(length);
    const char *at = parser->start;
    while ((size_t)(parser->end - at) >= length) {
        at = memchr(at, *wanted, (size_t)(parser->end - at) - length + 1);
        if (!at) return NULL;
        if (memcmp(at, wanted, length) == 0) return at;
        at++;
    }
    return NULL;
}

static bool starts_with(const tli_parser *parser, const char *prefix) {
    const size_t length = strlen(prefix);
    return text_size(parser) >= length && memcmp(parser->start, prefix, length) == 0;
}

// The start of a line that git has written to mark a conflict, or NULL.
static const char *find_conflict_marker(const tli_parser *parser) {
    static const char *const markers[] = {"\n<<<<<<<", "\n|||||||", "\n=======", "\n>>>>>>>"};
    for (size_t i = 0; i < sizeof markers / sizeof *markers; i++) {
        const char *on_first_line = markers[i] + 1;
        if (text_size(parser) > strlen(on_first_line) && starts_with(parser, on_first_line))
            return parser->start;
        const char *newline = find_text(parser, markers[i]);
        if (newline) return newline + 1;
    }
    return NULL;
}

// Replaces the last error if the text is not JSON.
static tl_status explain_syntax(tli_parser *parser) {
    tli_json json = whole_text(parser);
    tli_json value;
    if (tli_json_skip(&json, &value) == TL_OK && tli_json_finish(&json) == TL_OK) return TL_ERR_FORMAT;
    // The text may end in the middle of a word such as "null".
    const char *rest = json.at;
    while (rest < json.end && *rest >= 'a' && *rest <= 'z')
        rest++;
    if (rest == json.end) return TLI_REFUSE(parser, json.at, "it is truncated");
    // The message gets a line and a column in place of its offset.
    const char *cause = tl_last_error();
    const char *offset = strstr(cause, " at byte");
    return TLI_REFUSE(parser, json.at, "%.*s", offset ? (int)(offset - cause) : 200, cause);
}

// Looks for the common causes, each of which explains more than whatever the parser met first.
static tl_status explain_parse_failure(tli_parser *parser) {
    tli_json json = whole_text(parser);
    (void)tli_json_peek(&json);
    if (json.at == json.end) return TLI_REFUSE(parser, parser->start, "it is empty");
    if (starts_with(parser, "\xff\xfe") || starts_with(parser, "\xfe\xff"))
        return TLI_REFUSE(parser, parser->start,
                          "it is in UTF-16; save it as UTF-8, or if it is not a database use 'taula import'");
    const char *marker = find_conflict_marker(parser);
    if (marker)
        return TLI_REFUSE(
            parser, marker,
            "a git conflict marker is left here; settle the conflict, or merge again with 'taula merge'");
    if (!find_text(parser, "\"taula\"") && !find_text(parser, "\"$id\"")) return refuse_foreign_text(parser);
    return explain_syntax(parser);
}

/* ---- Content that breaks a rule ---- */

// Both count from 1, and the column counts characters.
typedef struct text_position {
    size_t line, column;
} text_position;

static text_position position_of(const tli_parser *parser, const char *place) {
    TLI_ASSERT(place >= parser->start && place <= parser->end);
    text_position position = {1, 1};
    for (const char *at = parser->start; at < place; at++) {
        const bool lone_return = *at == '\r' && (at + 1 == parser->end || at[1] != '\n');
        const bool continues_character = (*at & 0xc0) == 0x80;
        if (*at == '\n' || lone_return) {
            position.line++;
            position.column = 1;
        } else if (!continues_character) {
            position.column++;
        }
    }
    return position;
}

// Blames the later of the first and the last line of the violation, and mentions the other.
static tl_status refuse_violation(void *ctx, const tli_violation *violation) {
    tli_parser *parser = ctx;
    const char *first = violation->lines[0]->source;
    const char *last = violation->lines[violation->count - 1]->source;
    const char *earlier = first < last ? first : last;
    const char *later = first < last ? last : first;
    tli_string *message = &parser->value;
    TLI_ASSERT(!message->count);
    tli_emit_violation(message, violation);
    if (violation->count > 1 && violation->rule != TLI_NO_CYCLE) {
        const text_position other = position_of(parser, earlier);
        tli_string_format(message, ": here and at line %zu, column %zu", other.line, other.column);
    }
    TLI_TRY(tli_string_status(message));
    return TLI_REFUSE(parser, later, "%s", tli_string_text(message));
}

// Whether a message has 'name' or 'name.field'.
static bool quotes_name(const char *message, const char *name) {
    if (!*name) return false;
    for (const char *at = strstr(message, name); at; at = strstr(at + 1, name))
        if (at > message && at[-1] == '\'' && strchr("'.", at[strlen(name)])) return true;
    return false;
}

// The first UUID in a message, or nil.
static tl_id first_id_in(const char *message) {
    const size_t id_length = 36;
    for (const char *at = message; strlen(at) >= id_length; at++) {
        tl_id id;
        const char *fault = tli_leaf_id((tli_slice){(const unsigned char *)at, id_length}, &id);
        if (!fault) return id;
    }
    return tl_id_nil();
}

// Content that is valid in itself can still break the rules of the program's own tables. The core's message
// then names a table, and often a row. Returns where the text has that.
static const char *place_named_in(const tli_parser *parser, const char *message) {
    const tl_id id = first_id_in(message);
    for (size_t i = 0; i < parser->document.parts.count; i++) {
        const tli_part *part = parser->document.parts.data[i];
        if (!quotes_name(message, part->kind == TL_GRID_TABLE ? part->layer.name : part->name)) continue;
        for (size_t n = 0; n < part->lines.count; n++)
            if (tl_id_equal(part->lines.data[n].id, id)) return part->lines.data[n].source;
        return part->source;
    }
    return parser->start;
}

/* ---- Loading ---- */

static tl_status parse_and_load(tli_parser *parser, tl_db *db) {
    section_list sections = {0};
    tl_status status = parse_document(parser, &sections);
    TLI_RELEASE(&parser->temporary.allocator, sections);
    if (status == TL_ERR_NOMEM) return status;
    if (status != TL_OK) return explain_parse_failure(parser);

    // The core checks most rules, and faster. So the search for the lines that break those waits until it has
    // refused the content.
    TLI_TRY(tli_document_check(&parser->document, false, refuse_violation, parser));
    status = tli_document_load(&parser->document, db);
    if (status != TL_ERR_FORMAT && status != TL_ERR_CONFLICT) return status;
    TLI_TRY(tli_document_check(&parser->document, true, refuse_violation, parser));
    parser->fault = place_named_in(parser, tl_last_error());
    return status;
}

// Puts the name of the file before the last error and, if the text is to blame, the line and the column.
static tl_status add_place_to_error(const tli_parser *parser, tl_status status, const char *path) {
    const char *quote = path ? "'" : "";
    const char *name = path ? path : "text";
    const int length = tli_quotable(name, 200);
    if (status != TL_ERR_FORMAT && status != TL_ERR_CONFLICT)
        return TLI_FAIL(status, "cannot load %s%.*s%s: %s", quote, length, name, quote, tl_last_error());
    const text_position at = position_of(parser, parser->fault ? parser->fault : parser->start);
    return TLI_FAIL(status, "cannot load %s%.*s%s, line %zu, column %zu: %s", quote, length, name, quote,
                    at.line, at.column, tl_last_error());
}

// `path` is for messages, and may be NULL.
static tl_status load_text(tl_db *db, const char *text, size_t size, const char *path) {
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    if (!size) text = "";
    tli_parser parser = {.start = text, .end = text + size, .allowance = tli_text_allowance(size)};
    if (starts_with(&parser, byte_order_mark)) parser.start += strlen(byte_order_mark);
    tl_status status = tli_document_start(&parser.document, db);
    parser.value.allocator = parser.document.arena.allocator;
    parser.temporary.allocator = parser.document.arena.allocator;
    if (status == TL_OK) status = parse_and_load(&parser, db);
    if (status != TL_OK && status != TL_ERR_UNSETTLED) status = add_place_to_error(&parser, status, path);
    tli_string_free(&parser.value);
    tli_arena_free(&parser.temporary);
    tli_document_free(&parser.document);
    return status;
}

tl_status tl_db_load_text(tl_db *db, const void *text, size_t size) {
    if (!db) return TLI_FAIL_NULL("db");
    if (!text && size) return TLI_FAIL_NULL("text");
    return load_text(db, text, size, NULL);
}

typedef struct text_file {
    tl_db *db;
    const char *path;
} text_file;

static tl_status load_text_file(const void *data, size_t size, void *ctx) {
    const text_file *file = ctx;
    return load_text(file->db, data, size, file->path);
}

tl_status tl_db_load_any(tl_db *db, const char *path) {
    if (!db) return TLI_FAIL_NULL("db");
    if (!path) return TLI_FAIL_NULL("path");
    if (!tli_is_text_file(path)) return tl_db_load(db, path);
    return tl_db_read_file(db, path, load_text_file, &(text_file){db, path});
}
