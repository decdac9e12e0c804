// The `taula` program: finds the command, and runs it.
#include <errno.h>
#include <signal.h>

#include "cli/cli.h"

const cli_command *const cli_commands[] = {
    &cli_import,    &cli_sql_command,
    &cli_export,    &cli_info,
    &cli_refs,      &cli_check,
    &cli_header,    &cli_convert,
    &cli_diff,      &cli_merge,
    &cli_git_setup, &cli_git_resolve,
#ifdef CLI_SERVES
    &cli_serve,
#endif
    &cli_help,      NULL,
};

static int dispatch(char **words, size_t count, tli_arena *arena) {
    if (!count) return cli_print_help(stderr, NULL), CLI_MISUSED;
    if (strcmp(*words, "--help") == 0 || strcmp(*words, "-h") == 0)
        return cli_print_help(stdout, NULL), CLI_DONE;
    if (strcmp(*words, "--version") == 0) return cli_print("taula %s\n", CLI_VERSION), CLI_DONE;
    for (const cli_command *const *command = cli_commands; *command; command++) {
        if (strcmp((*command)->name, *words) != 0) continue;
        cli_call call;
        const int status = cli_parse(*command, words + 1, count - 1, arena, &call);
        return status < 0 ? (*command)->run(&call) : status;
    }
    cli_say("there is no command '%s'; see 'taula --help'", *words);
    return CLI_MISUSED;
}

int main(int argc, char **argv) {
    tli_arena arena = {0};
    // A limit on the size of files is then a failed write, which is reported and cleared up.
    (void)signal(SIGXFSZ, SIG_IGN);
    cli_progress(NULL, 0);
    const int status = dispatch(argv + 1, argc ? (size_t)argc - 1 : 0, &arena);
    cli_progress(NULL, 0);
    tli_arena_free(&arena);
    if (fflush(stdout) == 0 && !ferror(stdout)) return status;
    cli_say("cannot write the output: %s", strerror(errno));
    return CLI_FAILED;
}
