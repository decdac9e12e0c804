// `taula sql`: statements from an argument, from a pipe, or at a prompt.
#include <unistd.h>

#include "cli/sql.h"

static tl_status read_input(tli_string *text) {
    TLI_TRY(cli_read_all(stdin, "the statements", text));
    const size_t length = strlen(text->data);
    return length == text->count
               ? TL_OK
               : TLI_FAIL(TL_ERR_FORMAT, "byte %zu of the statements is a NUL: they must be UTF-8",
                          length + 1);
}

// Nothing is saved until every statement has run.
static bool run_all(cli_sql *own, const char *text) {
    if (!cli_sql_run(own, text, false)) return false;
    if (!sqlite3_get_autocommit(own->connection))
        return cli_say("a transaction was begun and not committed, so nothing was saved"), false;
    return fflush(stdout) == 0 && !ferror(stdout) && cli_sql_save(own);
}

static int run_script(cli_sql *own, const cli_call *call) {
    tli_string input = {0};
    const bool given = call->operand_count > 1;
    int status = given ? CLI_DONE : cli_finish(read_input(&input));
    if (status == CLI_DONE && !run_all(own, given ? call->operands[1] : input.data)) status = CLI_FAILED;
    tli_string_free(&input);
    return status;
}

static int run(const cli_call *call) {
    const int format = cli_choice(call, "format", (const char *[]){"table", "csv", "json", NULL});
    if (format < 0) return CLI_MISUSED;
    cli_sql own = {.format = (cli_sql_format)format, .raw = cli_value(call, "raw") != NULL};
    int status = CLI_FAILED;
    if (cli_sql_open(&own, call->operands[0]))
        status =
            call->operand_count == 1 && isatty(STDIN_FILENO) ? cli_sql_prompt(&own) : run_script(&own, call);
    cli_sql_close(&own);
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
        "SQL cannot add, alter or drop the tables of DB. Temporary tables and views last for the command.",
    .examples = "taula sql game.taula 'SELECT name, price FROM items ORDER BY price DESC'\n"
                "taula sql game.taula 'SELECT * FROM items' --format csv > items.csv\n"
                "taula sql game.taula < rebalance.sql",
    .options = (const cli_option[]){{"format", "FORMAT", "table (the default), csv or json."},
                                    {"raw", NULL, "In CSV, no apostrophes before formulas."},
                                    {0}},
    .least = 1,
    .most = 2,
    .run = run,
};
