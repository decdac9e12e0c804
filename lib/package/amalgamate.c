// Joins the core into one header and one source file.
// usage: amalgamate ROOT HEADER_OUT SOURCE_OUT SOURCE...
//
// Each of the project's headers is put in where it is first included. Names that are private to a source stay
// so: its macros are undefined at its end, and its static names and types get its number, which also keeps
// them apart from what the system's headers declare for other sources.
#include <ctype.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/assertion.h"

#define MAX_HEADERS 256
#define MAX_PRIVATE_NAMES 512 // in one source
#define MAX_TEXT (4 << 20)    // bytes of all the files together

enum { ROOT_ARGUMENT = 1, HEADER_ARGUMENT, SOURCE_ARGUMENT, FIRST_INPUT_ARGUMENT };

// In place of a source's number, for a text whose names are not changed.
enum { HEADER_TEXT = 0 };

// A piece of a file's text, with no NUL after it.
typedef struct slice {
    const char *text;
    size_t length;
} slice;

typedef struct private_name {
    slice name;
    bool is_type;
} private_name;

static const char *root;
static FILE *out;
static slice included[MAX_HEADERS];
static size_t included_count;
static private_name names[MAX_PRIVATE_NAMES]; // of the current source
static size_t name_count;

_Noreturn static void give_up(const char *problem, const char *subject) {
    (void)fprintf(stderr, "amalgamate: %s: %s\n", subject, problem);
    exit(1);
}

static slice slice_of(const char *text) {
    return (slice){text, strlen(text)};
}

static bool same(slice a, slice b) {
    return a.length == b.length && memcmp(a.text, b.text, a.length) == 0;
}

static bool is(slice a, const char *text) {
    return same(a, slice_of(text));
}

static bool starts_with(const char *text, const char *start) {
    return strncmp(text, start, strlen(start)) == 0;
}

// NULL if there is no such file. The text is never freed, since slices point into it.
static const char *read_text(const char *path) {
    static char space[MAX_TEXT];
    static size_t used;
    FILE *file = fopen(path, "r");
    if (!file) return NULL;
    TLI_ASSERT(used < sizeof space);
    char *text = space + used;
    const size_t length = fread(text, 1, sizeof space - used - 1, file);
    if (!feof(file) || fclose(file) != 0) give_up("cannot read it whole", path);
    text[length] = '\0';
    used += length + 1;
    return text;
}

static const char *read_project_file(const char *folder, slice name) {
    char path[4096];
    (void)snprintf(path, sizeof path, "%s/%s/%.*s", root, folder, (int)name.length, name.text);
    return read_text(path);
}

/* ---- Tokens ---- */

static bool is_name_character(char c) {
    return isalnum((unsigned char)c) || c == '_';
}

// `text` starts with a quote of either kind.
static size_t literal_length(const char *text) {
    size_t at = 1;
    while (text[at] && text[at] != text[0]) {
        if (text[at] == '\\' && text[at + 1]) at++;
        at++;
    }
    return text[at] ? at + 1 : at;
}

// A token is a name or number, a literal, a comment, an arrow, or any one character. It is empty at the end.
static size_t token_length(const char *text) {
    if (!*text) return 0;
    if (*text == '"' || *text == '\'') return literal_length(text);
    if (starts_with(text, "//")) return strcspn(text, "\n");
    if (starts_with(text, "->")) return strlen("->");
    if (starts_with(text, "/*")) {
        const char *end = strstr(text + strlen("/*"), "*/");
        if (end) return (size_t)(end - text) + strlen("*/");
    }
    size_t length = 0;
    while (is_name_character(text[length]))
        length++;
    return length > 0 ? length : 1;
}

static slice token_at(const char *text) {
    return (slice){text, token_length(text)};
}

static slice token_after(slice token) {
    return token_at(token.text + token.length);
}

static bool is_one_of(slice token, const char *characters) {
    return token.length == 1 && strchr(characters, *token.text);
}

// The first token from this one on that is not white space, a comment or part of a directive.
static slice skip_to_code(slice token) {
    bool in_directive = false;
    for (; token.length > 0; token = token_after(token)) {
        if (is(token, "#")) in_directive = true;
        if (in_directive && is(token, "\n") && token.text[-1] != '\\') in_directive = false;
        const bool is_comment = starts_with(token.text, "//") || starts_with(token.text, "/*");
        if (!in_directive && !is_comment && !isspace((unsigned char)*token.text)) break;
    }
    return token;
}

/* ---- Private names ---- */

static const private_name *find_name(slice name) {
    for (size_t i = 0; i < name_count; i++)
        if (same(names[i].name, name)) return &names[i];
    return NULL;
}

// Macros and enumerators are in capitals, and the names that cross files have a prefix.
static bool can_be_private(slice name) {
    if (!islower((unsigned char)*name.text)) return false;
    if (starts_with(name.text, "tl_") || starts_with(name.text, "tli_")) return false;
    return !is(name, "struct") && !is(name, "enum") && !is(name, "union") && !is(name, "void");
}

static void note_name(slice name, bool is_type) {
    if (!can_be_private(name) || find_name(name)) return;
    if (name_count == MAX_PRIVATE_NAMES) give_up("there are too many", "private names");
    names[name_count++] = (private_name){name, is_type};
}

// Finds the names that a source declares: those outside all brackets and initialisers that are followed by
// one of a declarator's marks.
static void note_names(const char *text) {
    name_count = 0;
    size_t depth = 0;
    bool in_typedef = false;
    bool in_initialiser = false;
    slice next = skip_to_code(token_at(text));
    while (next.length > 0) {
        const slice token = next;
        next = skip_to_code(token_after(token));
        if (is_one_of(token, "({[")) depth++;
        if (is_one_of(token, ")}]")) {
            TLI_ASSERT(depth > 0);
            depth--;
        }
        if (depth > 0) continue;

        if (is(token, "typedef")) in_typedef = true;
        if (is(token, ";")) in_typedef = false;
        if (is(token, "=")) in_initialiser = true;
        if (is_one_of(token, ";,")) in_initialiser = false;
        if (!in_initialiser && is_one_of(next, "([=;,{")) note_name(token, in_typedef || is(next, "{"));
    }
    // Otherwise the branches of an #if have unequal brackets, and some names have been missed.
    TLI_ASSERT(depth == 0);
}

/* ---- Writing ---- */

static void put_text(const char *text, size_t source);

// Puts one of the project's headers in, unless it is in already. False if there is no such header.
static bool put_header(slice path) {
    for (size_t i = 0; i < included_count; i++)
        if (same(included[i], path)) return true;
    const char *text = read_project_file("include/taula", path);
    if (!text) text = read_project_file("lib", path);
    if (!text) return false;
    if (included_count == MAX_HEADERS) give_up("there are too many", "headers");
    included[included_count++] = path;
    put_text(text, HEADER_TEXT);
    return true;
}

// If the line includes one of the project's headers, puts that in and returns true. The public ones are
// already in the header that the source starts with.
static bool expand_include(const char *line) {
    if (starts_with(line, "#include <taula/")) return true;
    if (!starts_with(line, "#include \"")) return false;
    const char *path = line + strlen("#include \"");
    if (!put_header((slice){path, strcspn(path, "\"")})) give_up("not found", line);
    return true;
}

// What decides whether a name is a member's. White space does not count as a token here.
typedef struct surroundings {
    slice last;
    slice before_last;
    size_t struct_depth; // of braces, inside a struct's definition
} surroundings;

// A member may have the name of a private function or variable, and keeps it.
static bool needs_number(slice token, const surroundings *around) {
    const private_name *name = find_name(token);
    if (!name || is(around->last, ".") || is(around->last, "->")) return false;
    return name->is_type || around->struct_depth == 0;
}

static void pass_token(surroundings *around, slice token) {
    const bool follows_struct = is(around->last, "struct") || is(around->before_last, "struct");
    if (is(token, "{") && (around->struct_depth > 0 || follows_struct)) around->struct_depth++;
    if (is(token, "}") && around->struct_depth > 0) around->struct_depth--;
    around->before_last = around->last;
    around->last = token;
}

// `source` is the number that its private names get, or HEADER_TEXT.
static void put_text(const char *text, size_t source) {
    surroundings around = {.last = slice_of(""), .before_last = slice_of("")};
    for (slice token = token_at(text); token.length > 0; token = token_after(token)) {
        if (is(token, "#") && expand_include(token.text))
            token = token_at(token.text + strcspn(token.text, "\n"));
        (void)fwrite(token.text, 1, token.length, out);
        if (isspace((unsigned char)*token.text)) continue;
        if (source != HEADER_TEXT && needs_number(token, &around)) (void)fprintf(out, "_%zu_", source);
        pass_token(&around, token);
    }
    TLI_ASSERT(around.struct_depth == 0);
}

// Those that start with an underscore ask the C library for features, and must stay defined.
static void undefine_macros(const char *text) {
    static const char define[] = "\n#define ";
    for (const char *at = strstr(text, define); at; at = strstr(at + 1, define)) {
        const slice macro = token_at(at + strlen(define));
        if (*macro.text != '_') (void)fprintf(out, "#undef %.*s\n", (int)macro.length, macro.text);
    }
}

static void put_source(const char *path, size_t number) {
    TLI_ASSERT(number != HEADER_TEXT);
    const char *text = read_text(path);
    if (!text) give_up("cannot open it", path);
    note_names(text);
    (void)fputc('\n', out);
    put_text(text, number);
    undefine_macros(text);
}

static void open_output(const char *path) {
    TLI_ASSERT(!out);
    const char *licence = read_project_file(".", slice_of("LICENSE"));
    if (!licence) give_up("it has no LICENSE", root);
    out = fopen(path, "w");
    if (!out) give_up("cannot write it", path);
    (void)fprintf(out, "/* Taula's core, generated from its sources.\n\n%s*/\n", licence);
}

static void close_output(const char *path) {
    if (ferror(out) || fclose(out) != 0) give_up("cannot write it", path);
    out = NULL;
}

int main(int argc, char **argv) {
    if (argc <= FIRST_INPUT_ARGUMENT) give_up("ROOT HEADER_OUT SOURCE_OUT SOURCE...", "usage");
    root = argv[ROOT_ARGUMENT];

    open_output(argv[HEADER_ARGUMENT]);
    if (!put_header(slice_of("taula.h"))) give_up("it has no include/taula/taula.h", root);
    close_output(argv[HEADER_ARGUMENT]);

    open_output(argv[SOURCE_ARGUMENT]);
    (void)fputs("#ifndef _GNU_SOURCE\n#define _GNU_SOURCE\n#endif\n"
                "#ifndef _FILE_OFFSET_BITS\n#define _FILE_OFFSET_BITS 64\n#endif\n"
                "#define _CRT_RAND_S\n\n#include \"taula.h\"\n",
                out);
    for (size_t i = FIRST_INPUT_ARGUMENT; i < (size_t)argc; i++)
        put_source(argv[i], i);
    close_output(argv[SOURCE_ARGUMENT]);
    return 0;
}
