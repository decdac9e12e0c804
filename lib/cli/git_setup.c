// `taula git-setup`: the attributes, ignore rules and configuration that make git diff and merge a database.
#include "cli/git.h"
#include "tool/format.h"

#define DRIVERS " diff=taula merge=taula"

// Git runs these commands through a shell. If a version cannot be loaded, such as one with conflict markers,
// textconv prints it as it is; otherwise `git log -p` would stop there.
static const struct {
    const char *name;
    const char *value;
} settings[] = {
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
        const char *const words[] = {"config",         "--local",         "--replace-all",
                                     settings[i].name, settings[i].value, NULL};
        status = cli_git(folder, words, &output);
    }
    tli_string_free(&output);
    return status;
}

/* ---- Patterns ---- */

// Matches just this name, in the folder of the file that holds the pattern. A pattern cannot hold a line end,
// so a wildcard stands for one.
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
    if (pattern.failed) out->failed = true;
    tli_string_free(&pattern);
}

/* ---- Editing .gitattributes and .gitignore ---- */

// A file's new text, which is to hold a certain line.
typedef struct line_edit {
    const char *line;
    size_t prefix_length; // other lines that share this many of its first bytes are removed; 0 for none
    tli_string text;
    bool has_line;
    bool changed;
} line_edit;

// `size` counts the line's end.
static void copy_line(line_edit *self, const char *line, size_t size) {
    size_t length = size;
    while (length > 0 && (line[length - 1] == '\n' || line[length - 1] == '\r'))
        length--;
    if (length == strlen(self->line) && memcmp(line, self->line, length) == 0) {
        self->has_line = true;
    } else if (self->prefix_length > 0 && length >= self->prefix_length &&
               memcmp(line, self->line, self->prefix_length) == 0) {
        self->changed = true;
        return;
    }
    tli_string_add(&self->text, line, size);
}

static tl_status copy_lines(const void *data, size_t size, void *context) {
    const char *line = data;
    while (size > 0) {
        const char *line_end = memchr(line, '\n', size);
        const size_t line_size = line_end ? (size_t)(line_end - line) + 1 : size;
        copy_line(context, line, line_size);
        line += line_size;
        size -= line_size;
    }
    return TL_OK;
}

// With the kind of line end that the file already has.
static void append_line(line_edit *self) {
    tli_string *text = &self->text;
    const char *line_end = strstr(tli_string_text(text), "\r\n") ? "\r\n" : "\n";
    if (text->count > 0 && text->data[text->count - 1] != '\n') tli_string_put(text, line_end);
    tli_string_format(text, "%s%s", self->line, line_end);
    self->changed = true;
}

// Makes sure that the file `name`, in the folder of `file`, has this line.
static tl_status ensure_line(const cli_git_file *file, const char *name, tli_string *line,
                             size_t prefix_length) {
    line_edit edit = {.line = tli_string_text(line), .prefix_length = prefix_length};
    TLI_TRY(tli_string_status(line));
    TLI_ASSERT(prefix_length <= line->count && !strpbrk(edit.line, "\r\n"));
    tli_path path;
    tli_path_extend(&file->folder, name, &path);

    // This empty database only remembers which version was read, so that another program's edit is not
    // written over.
    tl_db *reader = tl_db_new(NULL);
    if (!reader) return TL_ERR_NOMEM;
    tl_status status = tl_db_read_file(reader, path.text, copy_lines, &edit);
    if (status == TL_ERR_NOT_FOUND) status = TL_OK;
    if (!edit.has_line) append_line(&edit);
    if (status == TL_OK) status = tli_string_status(&edit.text);
    if (status == TL_OK && edit.changed)
        status = tl_db_write_file(reader, path.text, edit.text.data, edit.text.count);
    tli_string_free(&edit.text);
    tl_db_free(reader);
    return status;
}

static tl_status write_attributes(const cli_git_file *file, bool text) {
    tli_string line = {0};
    put_attribute_pattern(&line, cli_git_name(file));
    tli_string_put(&line, DRIVERS);
    // A line that differs only after the drivers and a space was written for the other format.
    const size_t prefix_length = line.count + 1;
    tli_string_put(&line, text ? " text eol=lf" : " -text");
    const tl_status status = ensure_line(file, ".gitattributes", &line, prefix_length);
    tli_string_free(&line);
    return status;
}

static tl_status ignore(const cli_git_file *file, const char *suffix) {
    tli_string line = {0};
    put_pattern(&line, cli_git_name(file));
    tli_string_format(&line, "%s*", suffix);
    const tl_status status = ensure_line(file, ".gitignore", &line, 0);
    tli_string_free(&line);
    return status;
}

// Of fields that each end with a NUL.
static const char *last_field(const tli_string *fields) {
    size_t start = fields->count > 0 ? fields->count - 1 : 0;
    while (start > 0 && fields->data[start - 1] != '\0')
        start--;
    return fields->data + start;
}

static tl_status check_attribute(const cli_git_file *file, const char *attribute, const char *wanted) {
    // Git answers with the path, the attribute and its value.
    tli_string answer = {0};
    const char *const words[] = {"check-attr", "-z", attribute, "--", file->local.text, NULL};
    tl_status status = cli_git(file->folder.text, words, &answer);
    if (status == TL_OK && strcmp(last_field(&answer), wanted) != 0)
        status =
            TLI_FAIL(TL_ERR_CONFLICT,
                     "the attribute '%s' of '%s%s' is still '%s': a later line of .gitattributes, or one of "
                     ".git/info/attributes, overrides it",
                     attribute, file->folder.text, cli_git_name(file), last_field(&answer));
    tli_string_free(&answer);
    return status;
}

/* ---- The command ---- */

// Git would hand any other file to drivers that cannot merge it.
static tl_status check_database(const char *path) {
    cli_database database;
    const tl_status status = cli_open(&database, path, false);
    cli_close(&database);
    if (status != TL_ERR_NOT_FOUND) return status;
    cli_say("warning: there is no file '%s' yet", path);
    return TL_OK;
}

// A save chooses the format by the file's name, so text under another name would turn binary.
static bool stays_text(const char *path) {
    struct stat file;
    if (!tli_is_text_name(path)) return false;
    return stat(path, &file) != 0 || tli_is_text_file(path);
}

static tl_status set_up(const char *path) {
    cli_git_file file;
    TLI_TRY(cli_git_locate(path, &file));
    const bool text = stays_text(path);
    TLI_TRY(configure(file.folder.text));
    TLI_TRY(write_attributes(&file, text));
    TLI_TRY(ignore(&file, TLI_TEMPORARY_SUFFIX));
    if (!text) TLI_TRY(ignore(&file, TLI_JOURNAL_SUFFIX));
    TLI_TRY(check_attribute(&file, "merge", "taula"));
    TLI_TRY(check_attribute(&file, "diff", "taula"));
    if (!text) TLI_TRY(check_attribute(&file, "text", "unset"));
    return TL_OK;
}

static tl_status set_up_all(const cli_call *call) {
    if (call->operand_count == 0) {
        TLI_TRY(configure("."));
        cli_say("this clone is set up");
        return TL_OK;
    }
    for (size_t i = 0; i < call->operand_count; i++)
        TLI_TRY(check_database(call->operands[i]));
    for (size_t i = 0; i < call->operand_count; i++)
        TLI_TRY(set_up(call->operands[i]));
    cli_say("this clone is set up; commit .gitattributes and .gitignore, and run 'taula git-setup' in "
            "the others");
    return TL_OK;
}

static int run(const cli_call *call) {
    return cli_report(set_up_all(call));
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
    .max_operands = SIZE_MAX,
    .run = run,
};
