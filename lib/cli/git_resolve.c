// `taula git-resolve`: settling a conflict from the three versions that git keeps in its index.
#include "cli/git.h"
#include "tool/format.h"

typedef struct conflicted_file {
    const char *path;
    cli_git_file file;
    tl_db *stages[CLI_SIDES]; // NULL where git has none
    cli_database working;     // the file in the work tree
} conflicted_file;

/* ---- Loading the versions ---- */

static tl_status load_stage(conflicted_file *self, int stage) {
    static const char *const names[CLI_SIDES] = {"the common ancestor", "our version", "their version"};
    TLI_ASSERT(!self->stages[stage]);
    self->stages[stage] = tl_db_new(NULL);
    if (!self->stages[stage]) return TL_ERR_NOMEM;

    tli_string object = {0};
    tli_string bytes = {0};
    tli_string_format(&object, ":%d:%s", stage + 1, self->file.local.text);
    const char *const words[] = {"cat-file", "--filters", tli_string_text(&object), NULL};
    tl_status status = tli_string_status(&object);
    if (status == TL_OK) status = cli_git(self->file.folder.text, words, &bytes);
    if (status == TL_OK && bytes.count > 0) {
        status = cli_load_bytes(self->stages[stage], &bytes, self->path);
        if (status != TL_OK)
            tl_set_error(status, "%s of '%s': %s", names[stage], self->path, tl_last_error());
    }
    tli_string_free(&object);
    tli_string_free(&bytes);
    return status;
}

// Git lists each stage as "MODE OBJECT STAGE", a tab, the path and a NUL. It numbers them from 1.
static tl_status load_listed_stages(conflicted_file *self, const tli_string *list) {
    if (list->count == 0) return TLI_FAIL(TL_ERR_ARG, "git has no conflict in '%s'", self->path);
    for (const char *entry = list->data; entry < list->data + list->count; entry += strlen(entry) + 1) {
        const char *tab = strchr(entry, '\t');
        if (!tab || tab == entry) continue;
        const int stage = tab[-1] - '1';
        if (stage >= CLI_BASE && stage < CLI_SIDES && !self->stages[stage]) TLI_TRY(load_stage(self, stage));
    }
    if (self->stages[CLI_OURS] && self->stages[CLI_THEIRS]) return TL_OK;
    return TLI_FAIL(TL_ERR_CONFLICT,
                    "only one side has '%s': keep it with 'git add', or drop it with 'git rm'", self->path);
}

static tl_status load_stages(conflicted_file *self) {
    TLI_TRY(cli_git_locate(self->path, &self->file));
    tli_string list = {0};
    const char *const words[] = {"ls-files", "-z", "--unmerged", "--", self->file.local.text, NULL};
    tl_status status = cli_git(self->file.folder.text, words, &list);
    if (status == TL_OK) status = load_listed_stages(self, &list);
    tli_string_free(&list);
    return status;
}

/* ---- Merging them ---- */

static tl_status merge(const conflicted_file *self, tl_preference prefer, size_t *conflicts, tl_db **result) {
    return cli_merge_three(self->stages[CLI_BASE], self->stages[CLI_OURS], self->stages[CLI_THEIRS], prefer,
                           conflicts, result);
}

static tl_status stop_at_difference(const tl_difference *difference, void *differs) {
    (void)difference;
    *(bool *)differs = true;
    return TL_ERR_CONFLICT;
}

static tl_status working_differs(const conflicted_file *self, tl_db *other, bool *differs) {
    *differs = false;
    const tl_status status = tl_db_diff(self->working.db, other, stop_at_difference, differs);
    return *differs ? TL_OK : status;
}

static tl_status working_differs_from_merge(const conflicted_file *self, tl_preference prefer,
                                            bool *differs) {
    tl_db *merged;
    tl_status status = merge(self, prefer, NULL, &merged);
    if (status == TL_OK) status = working_differs(self, merged, differs);
    tl_db_free(merged);
    return status;
}

// The file is about to be overwritten, so it must hold nothing that git's index cannot give back: it is our
// version, or the merge for one of the sides.
static tl_status check_not_edited(const conflicted_file *self) {
    bool differs;
    TLI_TRY(working_differs(self, self->stages[CLI_OURS], &differs));
    if (differs) TLI_TRY(working_differs_from_merge(self, TL_PREFER_OURS, &differs));
    if (differs) TLI_TRY(working_differs_from_merge(self, TL_PREFER_THEIRS, &differs));
    if (differs) return TLI_FAIL(TL_ERR_CONFLICT, "'%s' has been edited since the merge", self->path);
    return TL_OK;
}

static tl_status settle(conflicted_file *self, tl_preference prefer, size_t *conflicts) {
    TLI_ASSERT(*conflicts == 0);
    tl_status status = cli_open(&self->working, self->path, false);
    if (status == TL_OK) status = check_not_edited(self);
    if (status == TL_ERR_CONFLICT || status == TL_ERR_FORMAT)
        return TLI_FAIL(status, "%s; to discard what it holds, run 'git checkout --ours' on it first",
                        tl_last_error());
    TLI_TRY(status);

    tl_db *result;
    status = merge(self, prefer, conflicts, &result);
    if (status == TL_OK)
        status = cli_merge_save(result, self->working.db, self->path, tli_is_text_file(self->path));
    if (status == TL_OK) cli_merge_warn(result, self->stages[CLI_OURS], self->stages[CLI_THEIRS]);
    tl_db_free(result);
    return status;
}

static tl_status list_conflicts(const conflicted_file *self, size_t *conflicts) {
    tl_db *result;
    const tl_status status = merge(self, TL_PREFER_OURS, conflicts, &result);
    tl_db_free(result);
    return status;
}

/* ---- The command ---- */

// Returns the exit status.
static int resolve(conflicted_file *self, tl_preference prefer) {
    size_t count = 0;
    tl_status status = load_stages(self);
    if (status == TL_OK && prefer == TL_PREFER_NEITHER) status = list_conflicts(self, &count);
    if (status != TL_OK) return cli_report(status);
    if (count > 0) {
        cli_say("%zu conflict%s; --prefer ours or --prefer theirs settles them", count, cli_plural(count));
        return CLI_FOUND;
    }

    // Either a side is preferred, or none need be: git may have merged by lines, and the fields do not
    // conflict.
    status = settle(self, prefer, &count);
    if (status != TL_OK) return cli_report(status);
    cli_say("settled %zu conflict%s; make any further edits, and then 'git add' the file", count,
            cli_plural(count));
    return CLI_DONE;
}

static int run(const cli_call *call) {
    tl_preference prefer;
    if (!cli_merge_preference(call, &prefer)) return CLI_MISUSED;
    conflicted_file self = {.path = call->operands[0]};
    const int exit_status = resolve(&self, prefer);
    for (size_t i = 0; i < CLI_SIDES; i++)
        tl_db_free(self.stages[i]);
    cli_close(&self.working);
    return exit_status;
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
    .min_operands = 1,
    .max_operands = 1,
    .run = run,
};
