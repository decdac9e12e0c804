// `taula sql`: statements from an argument, from a pipe, or at a prompt.
#include <unistd.h>

#include "cli/cli.h"
#include "cli/sql/sql.h"

// In the order of cli_sql_format.
static const char *const format_names[] = {"table", "csv", "json", NULL};

static tl_status read_script(tli_string *text) {
    TLI_TRY(cli_read_all(stdin, "the statements", text));
    const size_t length = strlen(text->data);
    if (length == text->count) return TL_OK;
    return TLI_FAIL(TL_ERR_FORMAT, "byte %zu of the statements is a NUL: they must be UTF-8", length + 1);
}

// Nothing is saved until every statement has run, and all the output has been written.
static int run_script(cli_sql *sql, const char *text) {
    if (!cli_sql_run(sql, text, false)) return CLI_FAILED;
    if (cli_sql_in_transaction(sql)) {
        cli_say("a transaction was begun and not committed, so nothing was saved");
        return CLI_FAILED;
    }
    if (fflush(stdout) != 0 || ferror(stdout)) return CLI_FAILED;
    if (sql->absence.status != TL_OK && !cli_sql_has_unsaved_commits(sql))
        return cli_report(tli_raise_error(&sql->absence));
    return cli_report(cli_sql_save(sql));
}

static int run_statements(cli_sql *sql, const cli_call *call) {
    if (call->operand_count > 1) return run_script(sql, call->operands[1]);
    if (isatty(STDIN_FILENO)) return cli_sql_prompt(sql);
    tli_string text = {0};
    int status = cli_report(read_script(&text));
    if (status == CLI_DONE) status = run_script(sql, text.data);
    tli_string_free(&text);
    return status;
}

static int run(const cli_call *call) {
    const int format = cli_choice(call, "format", format_names);
    if (format < 0) return CLI_MISUSED;
    cli_sql sql = {.format = (cli_sql_format)format, .raw = cli_given(call, "raw")};
    int status = cli_report(cli_sql_open(&sql, call->operands[0]));
    if (status == CLI_DONE) status = run_statements(&sql, call);
    cli_sql_close(&sql);
    return status;
}

const cli_command cli_sql_command = {
    .name = "sql",
    .operands = "DB [STATEMENT]",
    .summary = "Ask and change a database with SQL",
    .details =
        "Runs SQLite's SQL on the tables, links and grid layers of DB. A reference reads as the key of the "
        "row "
        "that it leads to, and the hidden column _id is a row's UUID.\n"
        "With no STATEMENT it reads standard input. Several statements are all or nothing, and DB is saved "
        "only if they change it. On a terminal there is a prompt instead, which saves each commit, and "
        "reads DB again when another program has changed it; .help lists its commands.\n"
        "In CSV, a text that a spreadsheet would run as a formula gets an apostrophe before it, as in an "
        "export.\n"
        "CREATE TABLE, ALTER TABLE, DROP TABLE, CREATE INDEX and DROP INDEX change the tables of DB, and a "
        "CREATE starts a database where there is no file. For ranges, enums and types, see 'taula field'. "
        "Temporary tables and views last for the command.",
    .examples = "taula sql game.taula 'CREATE TABLE items (name TEXT PRIMARY KEY, price u16)'\n"
                "taula sql game.taula 'SELECT name, price FROM items ORDER BY price DESC'\n"
                "taula sql game.taula 'SELECT * FROM items' --format csv > items.csv\n"
                "taula sql game.taula < rebalance.sql",
    .options = (const cli_option[]){{"format", "FORMAT", "table (the default), csv or json."},
                                    {"raw", NULL, "In CSV, no apostrophes before formulas."},
                                    {0}},
    .min_operands = 1,
    .max_operands = 2,
    .run = run,
};
