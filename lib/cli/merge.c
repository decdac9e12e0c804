// taula merge: a three-way merge, which git can use as a merge driver.
#include "cli/git.h"
#include "tool/format.h"

enum { BASE, OURS, THEIRS, SIDES };

static void print(const tl_conflict *conflict, void *count) {
    const char *const sides[] = {conflict->base, conflict->ours, conflict->theirs};
    static const char *const labels[] = {"base:  ", "ours:  ", "theirs:"};
    cli_print("conflict: %s: %s\n", conflict->subject, conflict->cause);
    for (size_t i = 0; i < SIDES; i++)
        cli_print("  %s %s\n", labels[i], sides[i] ? sides[i] : "(absent)");
    ++*(size_t *)count;
}

bool cli_merge_preference(const cli_call *call, tl_preference *prefer) {
    const int choice = cli_choice(call, "prefer", (const char *const[]){"ours", "theirs", NULL});
    *prefer = TL_PREFER_NEITHER;
    if (cli_value(call, "prefer")) *prefer = choice ? TL_PREFER_THEIRS : TL_PREFER_OURS;
    return choice >= 0;
}

tl_status cli_merge_three(tl_db *base, tl_db *ours, tl_db *theirs, tl_preference prefer, size_t *conflicts,
                          tl_db **result) {
    *result = tl_db_new(NULL);
    if (!*result) return TL_ERR_NOMEM;
    return tl_db_merge(*result, &(tl_merge_desc){.base = base,
                                                 .ours = ours,
                                                 .theirs = theirs,
                                                 .prefer = prefer,
                                                 .on_conflict = conflicts ? print : NULL,
                                                 .ctx = conflicts});
}

tl_status cli_merge_save(tl_db *result, tl_db *reader, const char *path, bool text) {
    tl_buffer bytes;
    TLI_TRY(tli_path_check_replaceable(path));
    TLI_TRY(text ? tl_db_save_text(result, &bytes) : tl_db_save_memory(result, &bytes));
    const tl_status status = tl_db_write_file(reader, path, bytes.data, bytes.size);
    tl_buffer_free(&bytes);
    return status == TL_ERR_CONFLICT ? TLI_FAIL(status, "nothing was saved: %s", tl_last_error()) : status;
}

/* ---- The common ancestor of a criss-cross merge ---- */

// The changes of both sides that are not in conflict, with the base's values where they are. Git compares the
// two branches with this, so each conflict shows again unless both have settled it alike.
static tl_status merge_undisputed(const cli_database *sides, tl_db **result) {
    tl_db *base = sides[BASE].db, *for_ours = NULL, *for_theirs = NULL, *disputed = NULL;
    tl_status status =
        cli_merge_three(base, sides[OURS].db, sides[THEIRS].db, TL_PREFER_OURS, NULL, &for_ours);
    if (status == TL_OK)
        status = cli_merge_three(base, sides[OURS].db, sides[THEIRS].db, TL_PREFER_THEIRS, NULL, &for_theirs);
    // The two differ just in the conflicts. This is the base with only our changes to those.
    if (status == TL_OK)
        status = cli_merge_three(for_theirs, for_ours, base, TL_PREFER_OURS, NULL, &disputed);
    // And this takes those changes out of the whole merge.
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

// Git's temporary files have no ending to go by.
static bool writes_text(const char *ours, const char *output) {
    const char *ending = output ? strrchr(output, '.') : NULL;
    if (output && tli_is_text_name(output)) return true;
    return !(ending && strcmp(ending, ".taula") == 0) && tli_is_text_file(ours);
}

// The output may be any of the three, and is then checked against what was read from it.
static tl_status save(const cli_call *call, const cli_database *sides, tl_db *result) {
    const char *output = cli_value(call, "output"), *path = output ? output : call->operands[OURS];
    tl_db *reader = sides[OURS].db;
    for (size_t i = 0; output && i < SIDES; i++)
        if (tl_db_check_file(sides[i].db, path) != TL_ERR_ARG) reader = sides[i].db;
    return cli_merge_save(result, reader, path, writes_text(call->operands[OURS], output));
}

// Git goes on with OURS as the ancestor even if this fails, and would then take the other side's changes for
// ours to undo. The older ancestor is a safe one.
static int run_for_ancestor(const cli_call *call, cli_database *sides) {
    tl_db *result = NULL;
    tl_status status = TL_OK;
    for (size_t i = 0; i < SIDES && status == TL_OK; i++)
        status = cli_open_version(&sides[i], call->operands[i]);
    if (status == TL_OK) status = merge_undisputed(sides, &result);
    const bool merged = status == TL_OK;
    if (merged) status = save(call, sides, result);
    tl_db_free(result);
    if (merged || status == TL_ERR_NOT_FOUND) return cli_finish(status);
    cli_say("warning: the common ancestors cannot be merged, so an older one is used: %s", tl_last_error());
    const char *output = cli_value(call, "output");
    return cli_finish(copy_file(call->operands[BASE], output ? output : call->operands[OURS]));
}

static int run_plain(const cli_call *call, cli_database *sides, tl_preference prefer) {
    const bool partial = cli_value(call, "partial") != NULL;
    tl_db *result = NULL;
    size_t count = 0;
    tl_status status = cli_open_version(&sides[BASE], call->operands[BASE]);
    for (size_t i = OURS; i < SIDES && status == TL_OK; i++)
        status = cli_open(&sides[i], call->operands[i], false);
    if (status == TL_OK)
        status = cli_merge_three(sides[BASE].db, sides[OURS].db, sides[THEIRS].db,
                                 partial ? TL_PREFER_OURS : prefer, &count, &result);
    const bool unsettled = status == TL_ERR_CONFLICT && count && !partial && prefer == TL_PREFER_NEITHER;
    if (status == TL_OK) status = save(call, sides, result);
    tl_db_free(result);

    const char *plural = count == 1 ? "" : "s";
    if (unsettled) {
        cli_say("%zu conflict%s, so nothing was written; --prefer ours or --prefer theirs settles them",
                count, plural);
        return CLI_FOUND;
    }
    if (status != TL_OK || !count) return cli_finish(status);
    if (partial) {
        cli_say("%zu conflict%s, left as in ours; all else is merged. See 'taula git-resolve --help'", count,
                plural);
        return CLI_FOUND;
    }
    cli_say("settled %zu conflict%s for %s", count, plural, cli_value(call, "prefer"));
    return CLI_DONE;
}

static int run(const cli_call *call) {
    tl_preference prefer;
    if (!cli_merge_preference(call, &prefer)) return CLI_MISUSED;
    const bool ancestor = cli_value(call, "ancestor") != NULL, partial = cli_value(call, "partial") != NULL;
    if (ancestor + partial + (prefer != TL_PREFER_NEITHER) > 1)
        return cli_misused(call->command, "give only one of --prefer, --partial and --ancestor");
    cli_database sides[SIDES] = {{0}};
    const int result = ancestor ? run_for_ancestor(call, sides) : run_plain(call, sides, prefer);
    for (size_t i = 0; i < SIDES; i++)
        cli_close(&sides[i]);
    return result;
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
    .least = 3,
    .most = 3,
    .run = run,
};
