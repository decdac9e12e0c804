// What the commands for git share.
#ifndef CLI_GIT_H
#define CLI_GIT_H

#include <taula/text.h>

#include "base/file.h"
#include "cli/cli.h"

/* ---- git.c ---- */

// A file's place with its symbolic links resolved, since that is the file which git tracks.
typedef struct cli_git_file {
    tli_path folder; // with its last slash
    tli_path local;  // "./NAME", which git cannot take for an option or a revision
} cli_git_file;

tl_status cli_git_locate(const char *path, cli_git_file *file);

// Without its folder.
const char *cli_git_name(const cli_git_file *file);

// Runs git in `folder`, with no shell. `words` end with NULL. What it prints is added to `output`, and its
// messages go to stderr.
tl_status cli_git(const char *folder, const char *const *words, tli_string *output);

/* ---- merge.c ---- */

// The versions in a merge, in the order of git's stages.
enum { CLI_BASE, CLI_OURS, CLI_THEIRS, CLI_SIDES };

// Returns false after saying that the option --prefer has a wrong value.
bool cli_merge_preference(const cli_call *call, tl_preference *prefer);

// Merges into a new database, which the caller frees even on failure. With `conflicts`, they are printed and
// counted.
tl_status cli_merge_three(tl_db *base, tl_db *ours, tl_db *theirs, tl_preference prefer, size_t *conflicts,
                          tl_db **result);

// Warns of each stored check that the merge has broken.
void cli_merge_warn(tl_db *result, tl_db *ours, tl_db *theirs);

// Saves `result` to `path`, unless the file has changed since the database `reader` was loaded from it.
tl_status cli_merge_save(tl_db *result, tl_db *reader, const char *path, bool text);

#endif
