// taula git-setup: the attributes, ignore rules and configuration that make git diff and merge a database.
#include "cli/git.h"
#include "tool/format.h"

#define DRIVERS " diff=taula merge=taula"

// Git runs these commands through a shell. The text of a version that cannot be loaded, such as one with
// conflict markers, is its own bytes, or `git log -p` would stop there.
static const char *const settings[][2] = {
    {"merge.taula.name", "Taula databases, by field"},
    {"merge.taula.driver", "taula merge --partial -- %O %A %B"},
    {"merge.taula.recursive", "taula-ancestor"},
    {"merge.taula-ancestor.name", "Common ancestors of Taula databases"},
    {"merge.taula-ancestor.driver", "taula merge --ancestor -- %O %A %B"},
    {"diff.taula.command", "taula diff --"},
    {"diff.taula.textconv", "taula_text() { taula convert -- \"$1\" || cat <\"$1\"; }; taula_text"},
};

static tl_status configure(const char *folder) {
    tli_string output = {0};
    tl_status status = TL_OK;
    for (size_t i = 0; i < sizeof settings / sizeof *settings && status == TL_OK; i++) {
        const char *const words[] = {"config",       "--local",      "--replace-all",
                                     settings[i][0], settings[i][1], NULL};
        status = cli_git(folder, words, &output);
    }
    tli_string_free(&output);
    return status;
}

/* ---- Patterns ---- */

// Matches just this name, in the folder of the file that holds the pattern. A pattern cannot hold a line end.
static void put_pattern(tli_string *out, const char *name) {
    tli_string_put(out, "/");
    for (; *name; name++) {
        if (strchr("\\*?[", *name)) tli_string_put(out, "\\");
        tli_string_add(out, strchr("\r\n", *name) ? "?" : name, 1);
    }
}

// In .gitattributes a blank ends the pattern, unless that is quoted as in C.
static void put_attribute_pattern(tli_string *out, const char *name) {
    if (!strpbrk(name, " \t")) {
        put_pattern(out, name);
        return;
    }
    tli_string pattern = {0};
    put_pattern(&pattern, name);
    tli_string_put(out, "\"");
    for (const char *at = tli_string_text(&pattern); *at; at++) {
        if (strchr("\\\"\t", *at)) tli_string_put(out, "\\");
        tli_string_add(out, *at == '\t' ? "t" : at, 1);
    }
    tli_string_put(out, "\"");
    out->failed |= pattern.failed;
    tli_string_free(&pattern);
}

/* ---- Editing .gitattributes and .gitignore ---- */

typedef struct edit {
    const char *line;
    size_t kind; // lines that start with this many of its bytes are earlier forms of it
    tli_string text;
    bool present, changed;
} edit;

static tl_status copy_lines(const void *data, size_t size, void *context) {
    edit *own = context;
    for (const char *at = data; size;) {
        const char *line_end = memchr(at, '\n', size);
        const size_t whole = line_end ? (size_t)(line_end - at) + 1 : size;
        size_t length = whole;
        while (length && (at[length - 1] == '\n' || at[length - 1] == '\r'))
            length--;
        const bool same = length == strlen(own->line) && memcmp(at, own->line, length) == 0;
        const bool outdated =
            !same && own->kind && length >= own->kind && memcmp(at, own->line, own->kind) == 0;
        own->present |= same;
        own->changed |= outdated;
        if (!outdated) tli_string_add(&own->text, at, whole);
        at += whole;
        size -= whole;
    }
    return TL_OK;
}

static void append_line(edit *own) {
    const char *line_end = strstr(tli_string_text(&own->text), "\r\n") ? "\r\n" : "\n";
    if (own->text.count && own->text.data[own->text.count - 1] != '\n') tli_string_put(&own->text, line_end);
    tli_string_format(&own->text, "%s%s", own->line, line_end);
    own->changed = true;
}

// The empty database only remembers the version, so that another program's edit is not written over.
static tl_status ensure_line(const cli_git_file *file, const char *name, tli_string *line, size_t kind) {
    tli_path path;
    tli_path_extend(&file->folder, name, &path);
    edit own = {.line = tli_string_text(line), .kind = kind};
    TLI_TRY(tli_string_status(line));
    tl_db *reader = tl_db_new(NULL);
    if (!reader) return TL_ERR_NOMEM;
    tl_status status = tl_db_read_file(reader, path.text, copy_lines, &own);
    if (status == TL_ERR_NOT_FOUND) status = TL_OK;
    if (!own.present) append_line(&own);
    if (status == TL_OK) status = tli_string_status(&own.text);
    if (status == TL_OK && own.changed)
        status = tl_db_write_file(reader, path.text, own.text.data, own.text.count);
    tli_string_free(&own.text);
    tl_db_free(reader);
    return status;
}

static tl_status write_attributes(const cli_git_file *file, bool text) {
    tli_string line = {0};
    put_attribute_pattern(&line, file->local.text + 2);
    tli_string_put(&line, DRIVERS);
    const size_t kind = line.count + 1;
    tli_string_put(&line, text ? " text eol=lf" : " -text");
    const tl_status status = ensure_line(file, ".gitattributes", &line, kind);
    tli_string_free(&line);
    return status;
}

static tl_status ignore(const cli_git_file *file, const char *suffix) {
    tli_string line = {0};
    put_pattern(&line, file->local.text + 2);
    tli_string_format(&line, "%s*", suffix);
    const tl_status status = ensure_line(file, ".gitignore", &line, 0);
    tli_string_free(&line);
    return status;
}

// Git answers with the path, the attribute and its value, each ended by a NUL.
static tl_status check_attribute(const cli_git_file *file, const char *attribute, const char *wanted) {
    tli_string answer = {0};
    const char *const words[] = {"check-attr", "-z", attribute, "--", file->local.text, NULL};
    tl_status status = cli_git(file->folder.text, words, &answer);
    size_t start = answer.count ? answer.count - 1 : 0;
    while (start && answer.data[start - 1])
        start--;
    if (status == TL_OK && strcmp(answer.data + start, wanted) != 0)
        status =
            TLI_FAIL(TL_ERR_CONFLICT,
                     "the attribute '%s' of '%s%s' is still '%s': a later line of .gitattributes, or one of "
                     ".git/info/attributes, overrides it",
                     attribute, file->folder.text, file->local.text + 2, answer.data + start);
    tli_string_free(&answer);
    return status;
}

/* ---- The command ---- */

// Git would hand any other file to drivers that cannot merge it.
static tl_status check_database(const char *path) {
    cli_database database;
    const tl_status status = cli_open(&database, path, false);
    cli_close(&database);
    if (status == TL_ERR_NOT_FOUND) cli_say("warning: there is no file '%s' yet", path);
    return status == TL_ERR_NOT_FOUND ? TL_OK : status;
}

static tl_status set_up(const char *path) {
    cli_git_file file;
    struct stat facts;
    TLI_TRY(cli_git_locate(path, &file));
    // A save goes by the name, so text under another name turns binary.
    const bool text = tli_is_text_name(path) && (stat(path, &facts) != 0 || tli_is_text_file(path));
    TLI_TRY(configure(file.folder.text));
    TLI_TRY(write_attributes(&file, text));
    TLI_TRY(ignore(&file, TLI_TEMPORARY_SUFFIX));
    if (!text) TLI_TRY(ignore(&file, TLI_JOURNAL_SUFFIX));
    TLI_TRY(check_attribute(&file, "merge", "taula"));
    TLI_TRY(check_attribute(&file, "diff", "taula"));
    return text ? TL_OK : check_attribute(&file, "text", "unset");
}

static int run(const cli_call *call) {
    tl_status status = call->operand_count ? TL_OK : configure(".");
    for (size_t i = 0; i < call->operand_count && status == TL_OK; i++)
        status = check_database(call->operands[i]);
    for (size_t i = 0; i < call->operand_count && status == TL_OK; i++)
        status = set_up(call->operands[i]);
    if (status == TL_OK && call->operand_count)
        cli_say("this clone is set up; commit .gitattributes and .gitignore, and run 'taula git-setup' in "
                "the others");
    if (status == TL_OK && !call->operand_count) cli_say("this clone is set up");
    return cli_finish(status);
}

const cli_command cli_git_setup = {
    .name = "git-setup",
    .operands = "[DB]...",
    .summary = "Make git diff and merge databases by field",
    .details =
        "Names each DB in the .gitattributes of its folder, and its journals and temporary files in the "
        ".gitignore there. Commit those two files.\n"
        "It also writes the drivers for diffs and merges into this clone's configuration. Git does not "
        "share that, so run it in every clone; no DB is needed there. Running it again changes nothing. "
        "Git must find taula on its PATH.",
    .examples = "taula git-setup game.json levels/*.taula\n"
                "taula git-setup",
    .most = SIZE_MAX,
    .run = run,
};
