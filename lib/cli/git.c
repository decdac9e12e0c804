// Running git.
#include "cli/git.h"

#include <errno.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#define MAX_ARGUMENTS 16

enum { READ_END, WRITE_END }; // of a pipe

extern char **environ; // NOLINT(readability-redundant-declaration): only glibc declares it

tl_status cli_git_locate(const char *path, cli_git_file *file) {
    TLI_TRY(tli_path_resolve(path, &file->folder));
    char *slash = strrchr(file->folder.text, '/');
    TLI_ASSERT(slash); // a resolved path is absolute
    char *name = slash + 1;
    (void)snprintf(file->local.text, sizeof file->local.text, "./%s", name);
    *name = '\0';
    return TL_OK;
}

const char *cli_git_name(const cli_git_file *file) {
    return file->local.text + strlen("./");
}

// Starts git with its stdout in the pipe `ends`. Returns an error number, or 0.
static int spawn(const char *folder, const char *const *words, const int ends[2], pid_t *child) {
    const char *arguments[MAX_ARGUMENTS] = {"git", "--literal-pathspecs", "-C", folder};
    const size_t first = 4;
    for (size_t i = 0; words[i]; i++) {
        TLI_ASSERT(first + i + 1 < MAX_ARGUMENTS); // a NULL must follow
        arguments[first + i] = words[i];
    }
    posix_spawn_file_actions_t actions;
    int cause = posix_spawn_file_actions_init(&actions);
    if (cause) return cause;
    cause = posix_spawn_file_actions_addclose(&actions, ends[READ_END]);
    if (!cause) cause = posix_spawn_file_actions_adddup2(&actions, ends[WRITE_END], STDOUT_FILENO);
    if (!cause) cause = posix_spawnp(child, "git", &actions, NULL, (char *const *)arguments, environ);
    (void)posix_spawn_file_actions_destroy(&actions);
    return cause;
}

static tl_status read_and_close(int handle, tli_string *output) {
    FILE *stream = fdopen(handle, "rb");
    if (!stream) {
        (void)close(handle);
        return TLI_FAIL(TL_ERR_NOMEM, "no memory to read git's output");
    }
    const tl_status status = cli_read_all(stream, "git's output", output);
    (void)fclose(stream);
    return status;
}

static bool wait_for_success(pid_t child) {
    int outcome = 0;
    if (waitpid(child, &outcome, 0) != child) return false;
    return WIFEXITED(outcome) && WEXITSTATUS(outcome) == 0;
}

tl_status cli_git(const char *folder, const char *const *words, tli_string *output) {
    TLI_ASSERT(words[0]);
    int ends[2];
    if (pipe(ends) != 0) return TLI_FAIL(TL_ERR_IO, "cannot make a pipe: %s", strerror(errno));
    pid_t child;
    const int cause = spawn(folder, words, ends, &child);
    (void)close(ends[WRITE_END]);
    const tl_status status = read_and_close(ends[READ_END], output);
    if (cause) return TLI_FAIL(TL_ERR_IO, "cannot run git: %s", strerror(cause));
    if (!wait_for_success(child)) return TLI_FAIL(TL_ERR_IO, "'git %s' failed in '%s'", words[0], folder);
    return status;
}
