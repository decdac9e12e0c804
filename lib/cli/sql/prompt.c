// The prompt of `taula sql`. libedit edits its lines, and keeps their history until the program ends.
#include <histedit.h>
#include <locale.h>
#include <signal.h>

#include "cli/sql/sql.h"

#define HISTORY_LINES 1000
#define BLANKS " \t\r\n"

static const char help[] =
    "End each statement with a semicolon. Each commit is saved, and Ctrl-C stops a query.\n"
    "  .tables            List the tables\n"
    "  .schema [TABLE]    Show their columns\n"
    "  .help              Show this\n"
    "  .quit              Leave, as does Ctrl-D\n";

static const char tables_query[] =
    "SELECT sql_name AS \"table\", kind, CASE kind WHEN 'layer' THEN NULL ELSE rows END AS rows "
    "FROM \"$catalog\" WHERE sql_name NOT LIKE '$%' ORDER BY 1";

// A CREATE TABLE statement for the table that the parameter names, or if that is empty for each table.
static const char schema_query[] =
    "SELECT 'CREATE TABLE \"' || replace(sql_name, '\"', '\"\"') || '\" (' || "
    "(SELECT group_concat(char(10) || '  \"' || replace(c.name, '\"', '\"\"') || rtrim('\" ' || c.type) || "
    "iif(c.hidden, ' HIDDEN', ''), ',') FROM pragma_table_xinfo(sql_name, 'temp') c) || "
    "char(10) || ');' FROM \"$catalog\" "
    "WHERE iif(?1 = '', sql_name NOT LIKE '$%', sql_name = ?1 COLLATE NOCASE) ORDER BY sql_name";

typedef struct prompt {
    cli_sql *sql;
    EditLine *editor;
    History *history;
    tli_string statement; // the lines of one that has no semicolon yet
    bool finished;
} prompt;

/* ---- Ctrl-C ---- */

static volatile sig_atomic_t interrupted;

static void note_interrupt(int signal) {
    (void)signal;
    interrupted = 1;
}

// SQLite's progress handler.
static int should_stop(void *context) {
    (void)context;
    return interrupted;
}

// While a statement runs, Ctrl-C is a signal. It must not break off the writing of a result or a file.
static void catch_interrupts(void) {
    const struct sigaction action = {.sa_handler = note_interrupt, .sa_flags = SA_RESTART};
    (void)sigaction(SIGINT, &action, NULL);
}

// While a line is edited, it is a key, since libedit misses a signal that comes between two of its reads.
static unsigned char drop_line(EditLine *editor, wint_t key) {
    (void)editor;
    (void)key;
    interrupted = 1;
    return CC_EOF;
}

/* ---- The line editor ---- */

static const char *prompt_text(EditLine *editor) {
    void *context;
    (void)el_get(editor, EL_CLIENTDATA, &context);
    const prompt *self = context;
    if (self->statement.count > 0) return "  ...> ";
    return cli_sql_in_transaction(self->sql) ? "taula*> " : "taula> ";
}

// Close it even if this fails.
static tl_status open_editor(prompt *self) {
    // libedit drops the bytes that its locale cannot decode, and SQL is UTF-8 whatever the user's locale is.
    if (!setlocale(LC_CTYPE, "C.UTF-8")) (void)setlocale(LC_CTYPE, "");
    // It draws on stderr, so that stdout holds only results.
    self->editor = el_init("taula", stdin, stderr, stderr);
    self->history = history_init();
    if (!self->editor || !self->history) return TLI_FAIL(TL_ERR_NOMEM, "no memory for the line editor");

    HistEvent event;
    (void)history(self->history, &event, H_SETSIZE, HISTORY_LINES);
    (void)history(self->history, &event, H_SETUNIQUE, 1);
    (void)el_set(self->editor, EL_HIST, history, self->history);
    (void)el_set(self->editor, EL_CLIENTDATA, self);
    (void)el_set(self->editor, EL_PROMPT, prompt_text);
    // While it reads a line, libedit then follows the window's size, and restores the terminal when the
    // program is stopped or killed. It sends such a signal on to the whole process group, as the terminal's
    // keys do.
    (void)el_set(self->editor, EL_SIGNAL, 1);
    (void)el_set(self->editor, EL_EDITOR, "emacs");
    (void)el_set(self->editor, EL_BIND, "^I", "ed-insert", NULL); // or tabs in pasted SQL would be dropped
    (void)el_set(self->editor, EL_BIND, "^R", "em-inc-search-prev", NULL);
    (void)el_set(self->editor, EL_SETTY, "-d", "-intr", NULL);
    (void)el_wset(self->editor, EL_ADDFN, L"drop-line", L"Drop the statement", drop_line);
    (void)el_set(self->editor, EL_BIND, "^C", "drop-line", NULL);
    (void)el_source(self->editor, NULL); // the user's ~/.editrc, if there is one
    return TL_OK;
}

static void close_editor(prompt *self) {
    if (self->editor) el_end(self->editor);
    if (self->history) history_end(self->history);
}

// Returns a line with its line end, good until the next call; or NULL after Ctrl-C, or at the end of the
// input.
static const char *read_line(prompt *self) {
    (void)fflush(stdout);
    // Left to itself, libedit shows the prompt before it takes over the terminal, which would swallow a
    // Ctrl-D that is typed at once.
    (void)el_set(self->editor, EL_PREP_TERM, 1);
    interrupted = 0;
    int length;
    const char *line = el_gets(self->editor, &length);
    if (!line) return NULL;
    HistEvent event;
    if (line[strspn(line, BLANKS)]) (void)history(self->history, &event, H_ENTER, line);
    return line;
}

/* ---- Commands that start with a dot ---- */

static void show_schema(const cli_sql *sql, const char *table, size_t table_length) {
    sqlite3_stmt *statement;
    if (sqlite3_prepare_v2(sql->connection, schema_query, -1, &statement, NULL) != SQLITE_OK) {
        cli_say("%s", sqlite3_errmsg(sql->connection));
        return;
    }
    (void)sqlite3_bind_text(statement, 1, table, (int)table_length, SQLITE_STATIC);
    bool found = false;
    while (sqlite3_step(statement) == SQLITE_ROW && sqlite3_column_text(statement, 0)) {
        cli_print("%s\n", (const char *)sqlite3_column_text(statement, 0));
        found = true;
    }
    if (sqlite3_finalize(statement) != SQLITE_OK) {
        cli_say("%s", sqlite3_errmsg(sql->connection));
    } else if (!found && table_length > 0) {
        cli_say("there is no table '%.*s'", (int)table_length, table);
    }
}

static bool is_command(const char *name, size_t length, const char *command) {
    return length == strlen(command) && memcmp(name, command, length) == 0;
}

static void run_command(prompt *self, const char *line) {
    TLI_ASSERT(line[0] == '.');
    const char *end = line + strlen(line);
    while (strchr(BLANKS ";", end[-1]))
        end--;
    const char *argument = line;
    while (argument < end && !strchr(" \t", *argument))
        argument++;
    const size_t name_length = (size_t)(argument - line);
    while (argument < end && strchr(" \t", *argument))
        argument++;

    if (is_command(line, name_length, ".quit") || is_command(line, name_length, ".exit")) {
        self->finished = true;
    } else if (is_command(line, name_length, ".help")) {
        cli_print("%s", help);
    } else if (is_command(line, name_length, ".tables")) {
        (void)cli_sql_run(self->sql, tables_query, false);
    } else if (is_command(line, name_length, ".schema")) {
        show_schema(self->sql, argument, (size_t)(end - argument));
    } else {
        cli_say("there is no command '%.*s'; see .help", (int)name_length, line);
    }
}

/* ---- The loop ---- */

static void add_to_statement(prompt *self, const char *line) {
    tli_string_put(&self->statement, line);
    const char *text = tli_string_text(&self->statement);
    if (cli_report(tli_string_status(&self->statement)) != CLI_DONE) {
        tli_string_free(&self->statement);
        return;
    }
    if (!sqlite3_complete(text)) return;
    (void)cli_sql_run(self->sql, text, true);
    self->statement.count = 0;
}

static void take_line(prompt *self, const char *line) {
    if (!cli_sql_in_transaction(self->sql)) cli_sql_reload_if_changed(self->sql);
    const char *start = line + strspn(line, BLANKS);
    const bool is_blank_or_comment = *start == '\0' || strncmp(start, "--", 2) == 0;
    if (self->statement.count == 0 && *start == '.') {
        run_command(self, start);
    } else if (self->statement.count > 0 || !is_blank_or_comment) {
        add_to_statement(self, line);
    }
}

// Returns the exit status.
static int run_until_finished(prompt *self) {
    cli_sql *sql = self->sql;
    catch_interrupts();
    cli_sql_watch(sql, should_stop);
    if (sql->absence.status != TL_OK) cli_say("%s", sql->absence.text);
    (void)fputs("End a statement with a semicolon. See .help, or leave with .quit.\n", stderr);
    while (!self->finished) {
        const char *line = read_line(self);
        if (line) {
            take_line(self, line);
            continue;
        }
        (void)fputs("\n", stderr);
        if (interrupted) {
            self->statement.count = 0;
        } else {
            self->finished = true;
        }
    }

    if (self->statement.count > 0) cli_say("the last statement had no semicolon, and was not run");
    if (cli_sql_in_transaction(sql)) cli_say("the open transaction was rolled back");
    if (!sql->lost_commits && !cli_sql_has_unsaved_commits(sql)) return CLI_DONE;
    cli_say("some commits could not be saved");
    return CLI_FAILED;
}

int cli_sql_prompt(cli_sql *sql) {
    prompt self = {.sql = sql};
    int status = cli_report(open_editor(&self));
    if (status == CLI_DONE) status = run_until_finished(&self);
    close_editor(&self);
    tli_string_free(&self.statement);
    return status;
}
