// taula git-resolve: settling a conflict from the three versions that git keeps in its index.
#include "cli/git.h"
#include "tool/format.h"

enum { BASE, OURS, THEIRS, STAGES };

typedef struct conflict {
    const char *path;
    cli_git_file file;
    tl_db *stages[STAGES]; // NULL where git has none
    cli_database working;
} conflict;

static tl_status load_stage(conflict *own, int stage) {
    tli_string object = {0}, bytes = {0};
    tli_string_format(&object, ":%d:%s", stage + 1, own->file.local.text);
    const char *const words[] = {"cat-file", "--filters", tli_string_text(&object), NULL};
    own->stages[stage] = tl_db_new(NULL);
    tl_status status = own->stages[stage] ? tli_string_status(&object) : TL_ERR_NOMEM;
    if (status == TL_OK) status = cli_git(own->file.folder.text, words, &bytes);
    if (status == TL_OK && bytes.count) {
        static const char *const names[] = {"the common ancestor", "our version", "their version"};
        status = cli_load_bytes(own->stages[stage], &bytes, own->path);
        if (status != TL_OK) tl_set_error(status, "%s of '%s': %s", names[stage], own->path, tl_last_error());
    }
    tli_string_free(&object);
    tli_string_free(&bytes);
    return status;
}

// Git lists each stage as "MODE OBJECT STAGE", a tab, the path and a NUL.
static tl_status load_stages(conflict *own) {
    tli_string list = {0};
    const char *const words[] = {"ls-files", "-z", "--unmerged", "--", own->file.local.text, NULL};
    tl_status status = cli_git(own->file.folder.text, words, &list);
    for (size_t at = 0; status == TL_OK && at < list.count; at += strlen(list.data + at) + 1) {
        const char *tab = strchr(list.data + at, '\t');
        const int stage = tab && tab > list.data ? tab[-1] - '1' : -1;
        if (stage >= BASE && stage < STAGES && !own->stages[stage]) status = load_stage(own, stage);
    }
    const bool listed = list.count != 0;
    tli_string_free(&list);
    if (status != TL_OK) return status;
    if (!listed) return TLI_FAIL(TL_ERR_ARG, "git has no conflict in '%s'", own->path);
    if (own->stages[OURS] && own->stages[THEIRS]) return TL_OK;
    return TLI_FAIL(TL_ERR_CONFLICT,
                    "only one side has '%s': keep it with 'git add', or drop it with 'git rm'", own->path);
}

static tl_status merge(const conflict *own, tl_preference prefer, size_t *conflicts, tl_db **result) {
    return cli_merge_three(own->stages[BASE], own->stages[OURS], own->stages[THEIRS], prefer, conflicts,
                           result);
}

static tl_status stop_at_difference(const tl_difference *difference, void *differs) {
    (void)difference;
    *(bool *)differs = true;
    return TL_ERR_CONFLICT;
}

static tl_status working_differs(const conflict *own, tl_db *other, bool *differs) {
    *differs = false;
    const tl_status status = tl_db_diff(own->working.db, other, stop_at_difference, differs);
    return *differs ? TL_OK : status;
}

// The file must hold nothing that the index cannot give back: it is our version, or one of the two merges.
static tl_status check_not_edited(const conflict *own) {
    static const tl_preference sides[] = {TL_PREFER_OURS, TL_PREFER_THEIRS};
    bool differs;
    TLI_TRY(working_differs(own, own->stages[OURS], &differs));
    for (size_t i = 0; i < 2 && differs; i++) {
        tl_db *merged;
        tl_status status = merge(own, sides[i], NULL, &merged);
        if (status == TL_OK) status = working_differs(own, merged, &differs);
        tl_db_free(merged);
        TLI_TRY(status);
    }
    return differs ? TLI_FAIL(TL_ERR_CONFLICT, "'%s' has been edited since the merge", own->path) : TL_OK;
}

static tl_status settle(conflict *own, tl_preference prefer, size_t *conflicts) {
    tl_status status = cli_open(&own->working, own->path, false);
    if (status == TL_OK) status = check_not_edited(own);
    if (status == TL_ERR_CONFLICT || status == TL_ERR_FORMAT)
        return TLI_FAIL(status, "%s; to discard what it holds, run 'git checkout --ours' on it first",
                        tl_last_error());
    TLI_TRY(status);
    tl_db *result;
    status = merge(own, prefer, conflicts, &result);
    if (status == TL_OK)
        status = cli_merge_save(result, own->working.db, own->path, tli_is_text_file(own->path));
    tl_db_free(result);
    return status;
}

static tl_status list_conflicts(const conflict *own, size_t *conflicts) {
    tl_db *result;
    const tl_status status = merge(own, TL_PREFER_OURS, conflicts, &result);
    tl_db_free(result);
    return status;
}

static int run(const cli_call *call) {
    tl_preference prefer;
    if (!cli_merge_preference(call, &prefer)) return CLI_MISUSED;
    conflict own = {.path = call->operands[0]};
    size_t count = 0;
    tl_status status = cli_git_locate(own.path, &own.file);
    if (status == TL_OK) status = load_stages(&own);
    if (status == TL_OK && prefer == TL_PREFER_NEITHER) status = list_conflicts(&own, &count);
    // With no conflicts, as when git merged by lines, the sides are equally good.
    const bool settles = prefer != TL_PREFER_NEITHER || !count;
    if (status == TL_OK && settles) status = settle(&own, prefer, &count);
    for (size_t i = 0; i < STAGES; i++)
        tl_db_free(own.stages[i]);
    cli_close(&own.working);
    if (status != TL_OK) return cli_finish(status);
    const char *plural = count == 1 ? "" : "s";
    if (settles) {
        cli_say("settled %zu conflict%s; make any further edits, and then 'git add' the file", count, plural);
        return CLI_DONE;
    }
    cli_say("%zu conflict%s; --prefer ours or --prefer theirs settles them", count, plural);
    return CLI_FOUND;
}

const cli_command cli_git_resolve = {
    .name = "git-resolve",
    .operands = "DB",
    .summary = "List or settle the conflicts of a merge in git",
    .details =
        "Merges again the three versions of DB that git keeps during a conflict, and lists the conflicts. "
        "If there are none, or with --prefer, it writes the result to DB, ready for 'git add'. It can be "
        "run again for the other side, but refuses once DB has been edited.\n"
        "As everywhere in git, in a rebase or a 'git stash pop' your own changes are theirs.",
    .examples = "taula git-resolve game.json\n"
                "taula git-resolve game.json --prefer theirs && git add game.json",
    .options = (const cli_option[]){{"prefer", "SIDE", "Settle each conflict for ours or for theirs."}, {0}},
    .least = 1,
    .most = 1,
    .run = run,
};
