// Running git.
#include "cli/git.h"

#include <assert.h>
#include <errno.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#define MAX_WORDS 16

extern char **environ; // NOLINT(readability-redundant-declaration): only glibc declares it

tl_status cli_git_locate(const char *path, cli_git_file *file) {
    TLI_TRY(tli_path_resolve(path, &file->folder));
    char *name = strrchr(file->folder.text, '/') + 1;
    (void)snprintf(file->local.text, sizeof file->local.text, "./%s", name);
    *name = '\0';
    return TL_OK;
}

// Returns an error number.
static int spawn(const char *folder, const char *const *words, const int ends[2], pid_t *child) {
    const char *arguments[MAX_WORDS] = {"git", "--literal-pathspecs", "-C", folder};
    for (size_t count = 4; *words; count++) {
        assert(count + 1 < MAX_WORDS);
        arguments[count] = *words++;
    }
    posix_spawn_file_actions_t actions;
    int cause = posix_spawn_file_actions_init(&actions);
    if (cause) return cause;
    cause = posix_spawn_file_actions_addclose(&actions, ends[0]);
    if (!cause) cause = posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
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

tl_status cli_git(const char *folder, const char *const *words, tli_string *output) {
    int ends[2], ending = 0;
    pid_t child;
    if (pipe(ends) != 0) return TLI_FAIL(TL_ERR_IO, "cannot make a pipe: %s", strerror(errno));
    const int cause = spawn(folder, words, ends, &child);
    (void)close(ends[1]);
    const tl_status status = read_and_close(ends[0], output);
    if (cause) return TLI_FAIL(TL_ERR_IO, "cannot run git: %s", strerror(cause));
    if (waitpid(child, &ending, 0) != child || !WIFEXITED(ending) || WEXITSTATUS(ending) != 0)
        return TLI_FAIL(TL_ERR_IO, "'git %s' failed in '%s'", *words, folder);
    return status;
}
