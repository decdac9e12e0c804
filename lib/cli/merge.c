// `taula merge`: a three-way merge, which git can use as a merge driver.
#include "cli/git.h"
#include "sandbox/sandbox.h"
#include "tool/format.h"

static void print_conflict(const tl_conflict *conflict, void *context) {
    size_t *count = context;
    const char *const sides[] = {conflict->base, conflict->ours, conflict->theirs};
    static const char *const labels[] = {"base:  ", "ours:  ", "theirs:"};
    cli_print("conflict: %s: %s\n", conflict->subject, conflict->cause);
    for (size_t i = 0; i < CLI_SIDES; i++)
        cli_print("  %s %s\n", labels[i], sides[i] ? sides[i] : "(absent)");
    *count += 1;
}

bool cli_merge_preference(const cli_call *call, tl_preference *prefer) {
    const int choice = cli_choice(call, "prefer", (const char *const[]){"ours", "theirs", NULL});
    if (choice < 0) return false;
    *prefer = TL_PREFER_NEITHER;
    if (cli_given(call, "prefer")) *prefer = choice == 0 ? TL_PREFER_OURS : TL_PREFER_THEIRS;
    return true;
}

tl_status cli_merge_three(tl_db *base, tl_db *ours, tl_db *theirs, tl_preference prefer, size_t *conflicts,
                          tl_db **result) {
    TLI_ASSERT(ours && theirs);
    *result = tl_db_new(NULL);
    if (!*result) return TL_ERR_NOMEM;
    return tl_db_merge(*result, &(tl_merge_desc){.base = base,
                                                 .ours = ours,
                                                 .theirs = theirs,
                                                 .prefer = prefer,
                                                 .on_conflict = conflicts ? print_conflict : NULL,
                                                 .ctx = conflicts});
}

static void warn_of_check(const char *check, const char *cause) {
    cli_say("warning: the merge breaks the check '%s' (%s): replace it with 'taula check --add'", check,
            cause);
}

void cli_merge_warn(tl_db *result, tl_db *ours, tl_db *theirs) {
    if (tli_find_broken_checks(result, ours, theirs, warn_of_check) != TL_OK)
        cli_say("warning: the stored checks could not be examined: %s", tl_last_error());
}

tl_status cli_merge_save(tl_db *result, tl_db *reader, const char *path, bool text) {
    tl_buffer bytes;
    TLI_TRY(tli_path_check_replaceable(path));
    if (text) {
        TLI_TRY(tl_db_save_text(result, &bytes));
    } else {
        TLI_TRY(tl_db_save_memory(result, &bytes));
    }
    tli_keep_format_version(path, bytes.data, bytes.size);
    const tl_status status = tl_db_write_file(reader, path, bytes.data, bytes.size);
    tl_buffer_free(&bytes);
    if (status == TL_ERR_CONFLICT) return TLI_FAIL(status, "nothing was saved: %s", tl_last_error());
    return status;
}

/* ---- The common ancestor of a criss-cross merge ---- */

// When two branches have several common ancestors, git merges those first, and compares the branches with the
// result. This makes that result: the changes of both sides, but the base's values where they conflict. So
// each such conflict shows again, unless both branches have settled it alike.
static tl_status merge_undisputed(const cli_database *sides, tl_db **result) {
    tl_db *base = sides[CLI_BASE].db;
    tl_db *ours = sides[CLI_OURS].db;
    tl_db *theirs = sides[CLI_THEIRS].db;
    tl_db *for_ours = NULL;
    tl_db *for_theirs = NULL;
    tl_db *disputed = NULL;
    tl_status status = cli_merge_three(base, ours, theirs, TL_PREFER_OURS, NULL, &for_ours);
    if (status == TL_OK) status = cli_merge_three(base, ours, theirs, TL_PREFER_THEIRS, NULL, &for_theirs);
    // Those two differ just in the conflicts. This gives the base with our side of the conflicts, and no
    // more.
    if (status == TL_OK)
        status = cli_merge_three(for_theirs, for_ours, base, TL_PREFER_OURS, NULL, &disputed);
    // And this undoes those changes in the whole merge.
    if (status == TL_OK) status = cli_merge_three(disputed, for_ours, base, TL_PREFER_THEIRS, NULL, result);
    tl_db_free(for_ours);
    tl_db_free(for_theirs);
    tl_db_free(disputed);
    return status;
}

static tl_status copy_file(const char *from, const char *to) {
    unsigned char *data;
    tli_stamp stamp;
    tl_status status = tli_file_read(from, TLI_HEAP, &data, &stamp);
    if (status == TL_ERR_NOT_FOUND) return TLI_FAIL(status, "there is no file '%s'", from);
    if (status == TL_OK) status = tli_file_replace(to, data, (size_t)stamp.size);
    tli_file_free(TLI_HEAP, data, &stamp);
    return status;
}

/* ---- The command ---- */

static const char *result_path(const cli_call *call) {
    const char *output = cli_value(call, "output");
    return output ? output : call->operands[CLI_OURS];
}

// The extension of --output chooses the format. Otherwise the content of OURS does, since git's temporary
// files have no extension.
static bool writes_text(const cli_call *call) {
    const char *output = cli_value(call, "output");
    if (output) {
        const char *extension = strrchr(output, '.');
        if (tli_is_text_name(output)) return true;
        if (extension && strcmp(extension, ".taula") == 0) return false;
    }
    return tli_is_text_file(call->operands[CLI_OURS]);
}

static tl_status save(const cli_call *call, const cli_database *sides, tl_db *result) {
    const char *path = result_path(call);
    tl_db *reader = sides[CLI_OURS].db;
    // --output may name any of the three files, and is then checked against the version that was read from
    // it. TL_ERR_ARG means that a database was not read from that file.
    if (cli_given(call, "output")) {
        for (size_t i = 0; i < CLI_SIDES; i++)
            if (tl_db_check_file(sides[i].db, path) != TL_ERR_ARG) reader = sides[i].db;
    }
    return cli_merge_save(result, reader, path, writes_text(call));
}

static int run_for_ancestor(const cli_call *call, cli_database *sides) {
    tl_db *result = NULL;
    tl_status status = TL_OK;
    for (size_t i = 0; i < CLI_SIDES && status == TL_OK; i++)
        status = cli_open_version(&sides[i], call->operands[i]);
    if (status == TL_OK) status = merge_undisputed(sides, &result);
    const bool merged = status == TL_OK;
    if (merged) status = save(call, sides, result);
    tl_db_free(result);
    if (merged || status == TL_ERR_NOT_FOUND) return cli_report(status);

    // Git would go on with OURS as the ancestor in spite of a failure, and the merge would then undo the
    // other side's changes. BASE is older than both, and so is safe.
    cli_say("warning: the common ancestors cannot be merged, so an older one is used: %s", tl_last_error());
    return cli_report(copy_file(call->operands[CLI_BASE], result_path(call)));
}

static int run_plain(const cli_call *call, cli_database *sides, tl_preference prefer) {
    const bool partial = cli_given(call, "partial");
    tl_db *result = NULL;
    size_t count = 0;
    tl_status status = cli_open_version(&sides[CLI_BASE], call->operands[CLI_BASE]);
    for (size_t i = CLI_OURS; i < CLI_SIDES && status == TL_OK; i++)
        status = cli_open(&sides[i], call->operands[i], false);
    if (status == TL_OK)
        status = cli_merge_three(sides[CLI_BASE].db, sides[CLI_OURS].db, sides[CLI_THEIRS].db,
                                 partial ? TL_PREFER_OURS : prefer, &count, &result);
    const bool unsettled = status == TL_ERR_CONFLICT && count > 0 && !partial && prefer == TL_PREFER_NEITHER;
    if (status == TL_OK) status = save(call, sides, result);
    if (status == TL_OK) cli_merge_warn(result, sides[CLI_OURS].db, sides[CLI_THEIRS].db);
    tl_db_free(result);

    const char *plural = cli_plural(count);
    if (unsettled) {
        cli_say("%zu conflict%s, so nothing was written; --prefer ours or --prefer theirs settles them",
                count, plural);
        return CLI_FOUND;
    }
    if (status != TL_OK || count == 0) return cli_report(status);
    if (partial) {
        cli_say("%zu conflict%s, left as in ours; all else is merged. See 'taula git-resolve --help'", count,
                plural);
        return CLI_FOUND;
    }
    TLI_ASSERT(prefer != TL_PREFER_NEITHER);
    cli_say("settled %zu conflict%s for %s", count, plural, cli_value(call, "prefer"));
    return CLI_DONE;
}

static int run(const cli_call *call) {
    tl_preference prefer;
    if (!cli_merge_preference(call, &prefer)) return CLI_MISUSED;
    const bool ancestor = cli_given(call, "ancestor");
    const bool partial = cli_given(call, "partial");
    const bool prefers = prefer != TL_PREFER_NEITHER;
    if ((ancestor && partial) || (prefers && (ancestor || partial)))
        return cli_misused(call->command, "give only one of --prefer, --partial and --ancestor");

    cli_database sides[CLI_SIDES] = {{0}};
    int exit_status;
    if (ancestor) {
        exit_status = run_for_ancestor(call, sides);
    } else {
        exit_status = run_plain(call, sides, prefer);
    }
    for (size_t i = 0; i < CLI_SIDES; i++)
        cli_close(&sides[i]);
    return exit_status;
}

const cli_command cli_merge = {
    .name = "merge",
    .operands = "BASE OURS THEIRS",
    .summary = "Merge two versions of a database, by field",
    .details =
        "Makes the changes from BASE to THEIRS in OURS, by field, edge and cell, and then checks references, "
        "kinds of link, cycles and unique keys. The result replaces OURS, in the format that OURS has now. "
        "An empty file as BASE means that there is no common ancestor.\n"
        "If there are conflicts, it prints each with the base and both sides, writes nothing, and exits "
        "with 1. 'taula git-setup' makes git use this command.",
    .examples = "taula merge base.json game.json theirs.json\n"
                "taula merge base.json game.json theirs.json --prefer theirs",
    .options =
        (const cli_option[]){
            {"prefer", "SIDE", "Settle each conflict for ours or for theirs. All else is merged as usual."},
            {"output", "FILE",
             "Write the result here instead. An ending of .json or .taula chooses the format."},
            {"partial", NULL, "For git: write the merge with ours in each conflict, and still exit with 1."},
            {"ancestor", NULL, "For git, to merge two common ancestors: keep the base in each conflict."},
            {0}},
    .min_operands = 3,
    .max_operands = 3,
    .run = run,
};
