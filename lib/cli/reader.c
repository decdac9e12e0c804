// Running a command that only reads a database.
#include "cli/cli.h"

int cli_run_reader(const cli_call *call, cli_reader *reader) {
    TLI_ASSERT(call->command->min_operands >= 1);
    cli_database database;
    tli_arena arena = {0};
    tl_status status = cli_open(&database, call->operands[0], false);
    if (status == TL_OK) status = reader(call, database.db, &arena);
    tli_arena_free(&arena);
    cli_abandon(&database);
    return cli_report(status);
}
