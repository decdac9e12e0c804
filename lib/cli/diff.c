// taula diff: what has changed between two databases.
#include <stdlib.h>

#include <taula/text.h>

#include "cli/cli.h"

// Git calls an external diff with a path, and then a file, a hash and a mode for each side. For a rename it
// adds the new path and a message, and for a file in conflict it gives only the path.
enum { FROM_GIT = 7, RENAMED_IN_GIT = 9 };

typedef struct listing {
    const cli_call *call;
    size_t count;
} listing;

static tl_status print(const tl_difference *difference, void *ctx) {
    listing *own = ctx;
    const char *const *operands = own->call->operands,
                      *only = difference->after ? difference->after : difference->before;
    if (!own->count++ && own->call->operand_count >= FROM_GIT)
        cli_print("taula diff a/%s b/%s\n", operands[0],
                  operands[own->call->operand_count > FROM_GIT ? FROM_GIT : 0]);
    if (difference->before && difference->after) {
        cli_print("~ %s: %s -> %s\n", difference->subject, difference->before, difference->after);
    } else {
        cli_print("%c %s%s%s\n", difference->after ? '+' : '-', difference->subject,
                  only && *only ? ": " : "", only ? only : "");
    }
    return TL_OK;
}

static int run(const cli_call *call) {
    const size_t count = call->operand_count;
    if (count == 1 && getenv("GIT_DIFF_PATH_TOTAL"))
        return cli_print("taula diff: %s is not merged\n", *call->operands), CLI_DONE;
    if (count != 2 && count != FROM_GIT && count != RENAMED_IN_GIT)
        return cli_misused(call->command, "diff takes two databases");
    cli_database before, after = {0};
    listing own = {call, 0};
    tl_status status = cli_open_version(&before, call->operands[count == 2 ? 0 : 1]);
    if (status == TL_OK) status = cli_open_version(&after, call->operands[count == 2 ? 1 : 4]);
    if (status == TL_OK) status = tl_db_diff(before.db, after.db, print, &own);
    cli_close(&before);
    cli_close(&after);
    // Git would stop at a failure, and show no further files.
    if (status == TL_ERR_FORMAT && count != 2) {
        cli_print("taula diff: %s cannot be compared by field, so use 'git diff --no-ext-diff': %s\n",
                  *call->operands, tl_last_error());
        return CLI_DONE;
    }
    return status == TL_OK && own.count && cli_value(call, "exit-code") ? CLI_FOUND : cli_finish(status);
}

const cli_command cli_diff = {
    .name = "diff",
    .operands = "A B",
    .summary = "Show what differs, by row and field",
    .details =
        "Prints a line for each difference from the database A to B: + for what is added, - for what is "
        "removed, and ~ for what is changed. It covers tables, fields, indexes, rows, edges and their order, "
        "and the cells of grids. Rows match by id, and are named by their keys. An empty file is an empty "
        "database.\n"
        "It also takes the arguments that git gives to a diff driver; see 'taula git-setup'.",
    .examples = "taula diff old.taula game.json",
    .options = (const cli_option[]){{"exit-code", NULL, "Exit with 1 if there are differences."}, {0}},
    .least = 1,
    .most = RENAMED_IN_GIT,
    .run = run,
};
