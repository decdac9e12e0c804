// The `taula` program: finds the command, and runs it.
#include <errno.h>
#include <signal.h>

#include "cli/cli.h"

const cli_command *const cli_commands[] = {
    &cli_import,      &cli_sql_command,
    &cli_field,       &cli_link,
    &cli_layer,       &cli_export,
    &cli_info,        &cli_refs,
    &cli_check,       &cli_header,
    &cli_convert,     &cli_diff,
    &cli_merge,       &cli_git_setup,
    &cli_git_resolve,
#ifdef CLI_SERVES
    &cli_serve,
#endif
    &cli_help,        NULL,
};

// `argv` starts with the command's name.
static int dispatch(int argc, char **argv, tli_arena *arena) {
    if (argc < 1) {
        cli_print_help(stderr, NULL);
        return CLI_MISUSED;
    }
    if (cli_asks_for_help(argv[0])) {
        cli_print_help(stdout, NULL);
        return CLI_DONE;
    }
    if (strcmp(argv[0], "--version") == 0) {
        cli_print("taula %s\n", CLI_VERSION);
        return CLI_DONE;
    }
    const cli_command *command = cli_find_command(argv[0]);
    if (!command) {
        cli_say("there is no command '%s'; see 'taula --help'", argv[0]);
        return CLI_MISUSED;
    }
    cli_call call;
    const int status = cli_parse(command, argc, argv, arena, &call);
    if (status != CLI_CONTINUE) return status;
    return command->run(&call);
}

int main(int argc, char **argv) {
    // A write beyond a limit on the size of files then fails, and is reported and cleared up, where the
    // signal would kill the process.
    (void)signal(SIGXFSZ, SIG_IGN);

    tli_arena arena = {0};
    cli_progress_reset();
    const int status = dispatch(argc - 1, argv + 1, &arena);
    TLI_ASSERT(status >= CLI_DONE && status <= CLI_MISUSED);
    cli_progress_reset();
    tli_arena_free(&arena);

    if (fflush(stdout) == 0 && !ferror(stdout)) return status;
    cli_say("cannot write the output: %s", strerror(errno));
    return CLI_FAILED;
}
