// `taula diff`: what has changed between two databases.
#include <stdlib.h>

#include <taula/text.h>

#include "cli/cli.h"

// The operands that git gives to an external diff. It gives the last two only for a rename, and for a file in
// conflict only the first.
enum {
    GIT_PATH,
    GIT_OLD_FILE,
    GIT_OLD_HASH,
    GIT_OLD_MODE,
    GIT_NEW_FILE,
    GIT_NEW_HASH,
    GIT_NEW_MODE,
    GIT_NEW_PATH,
    GIT_RENAME_MESSAGE,
};
enum { GIT_OPERANDS = GIT_NEW_MODE + 1, GIT_RENAME_OPERANDS = GIT_RENAME_MESSAGE + 1 };

typedef struct listing {
    const cli_call *call;
    size_t count; // of differences so far
} listing;

static bool is_from_git(const cli_call *call) {
    return call->operand_count == GIT_OPERANDS || call->operand_count == GIT_RENAME_OPERANDS;
}

static void print_git_heading(const cli_call *call) {
    const bool renamed = call->operand_count == GIT_RENAME_OPERANDS;
    cli_print("taula diff a/%s b/%s\n", call->operands[GIT_PATH],
              call->operands[renamed ? GIT_NEW_PATH : GIT_PATH]);
}

static void print_one_side(char sign, const char *subject, const char *value) {
    if (value && *value) {
        cli_print("%c %s: %s\n", sign, subject, value);
    } else {
        cli_print("%c %s\n", sign, subject);
    }
}

void cli_print_difference(const tl_difference *difference) {
    if (difference->before && difference->after) {
        cli_print("~ %s: %s -> %s\n", difference->subject, difference->before, difference->after);
    } else if (difference->after) {
        print_one_side('+', difference->subject, difference->after);
    } else {
        print_one_side('-', difference->subject, difference->before);
    }
}

static tl_status print_difference(const tl_difference *difference, void *context) {
    listing *self = context;
    if (self->count == 0 && is_from_git(self->call)) print_git_heading(self->call);
    self->count++;
    cli_print_difference(difference);
    return TL_OK;
}

static tl_status compare_files(const char *old_path, const char *new_path, listing *differences) {
    cli_database before;
    cli_database after = {0};
    tl_status status = cli_open_version(&before, old_path);
    if (status == TL_OK) status = cli_open_version(&after, new_path);
    if (status == TL_OK) status = tl_db_diff(before.db, after.db, print_difference, differences);
    cli_close(&before);
    cli_close(&after);
    return status;
}

static int run(const cli_call *call) {
    const char *const *operands = call->operands;
    if (call->operand_count == 1 && getenv("GIT_DIFF_PATH_TOTAL")) {
        cli_print("taula diff: %s is not merged\n", operands[GIT_PATH]);
        return CLI_DONE;
    }
    const bool from_git = is_from_git(call);
    if (!from_git && call->operand_count != 2) return cli_misused(call->command, "diff takes two databases");

    listing differences = {.call = call};
    const char *old_path = operands[from_git ? GIT_OLD_FILE : 0];
    const char *new_path = operands[from_git ? GIT_NEW_FILE : 1];
    const tl_status status = compare_files(old_path, new_path, &differences);
    // Git would stop at a failure, and show no further files.
    if (status == TL_ERR_FORMAT && from_git) {
        cli_print("taula diff: %s cannot be compared by field, so use 'git diff --no-ext-diff': %s\n",
                  operands[GIT_PATH], tl_last_error());
        return CLI_DONE;
    }
    if (status == TL_OK && differences.count > 0 && cli_given(call, "exit-code")) return CLI_FOUND;
    return cli_report(status);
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
    .min_operands = 1,
    .max_operands = GIT_RENAME_OPERANDS,
    .run = run,
};
