// Opening and saving the database that a command names.
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <sys/file.h>
#include <unistd.h>

#include <taula/text.h>

#include "base/file.h"
#include "cli/cli.h"
#include "tool/format.h"

// A journal's commits change the database too.
static struct stat look_at(const char *path) {
    struct stat facts, journal;
    tli_path resolved, beside;
    if (stat(path, &facts) != 0 || tli_path_resolve(path, &resolved) != TL_OK) return (struct stat){0};
    tli_path_extend(&resolved, TLI_JOURNAL_SUFFIX, &beside);
    if (stat(beside.text, &journal) == 0) facts.st_size += journal.st_size;
    return facts;
}

static tl_status load_pipe(tl_db *db, const char *path) {
    FILE *pipe = fopen(path, "rb");
    if (!pipe) return TLI_FAIL(TL_ERR_IO, "cannot open '%s': %s", path, strerror(errno));
    tli_string bytes = {0};
    tl_status status = cli_read_all(pipe, path, &bytes);
    (void)fclose(pipe);
    if (status == TL_OK) {
        status = (tli_is_text(bytes.data, path) ? tl_db_load_text : tl_db_load_memory)(db, bytes.data,
                                                                                       bytes.count);
        if (status != TL_OK) tl_set_error(status, "the pipe '%s': %s", path, tl_last_error());
    }
    tli_string_free(&bytes);
    return status;
}

tl_status cli_open(cli_database *database, const char *path, bool create) {
    *database = (cli_database){tl_db_new(NULL), path, look_at(path)};
    if (!database->db) return TL_ERR_NOMEM;
    if (create && access(path, F_OK) != 0 && errno == ENOENT) return TL_OK;
    return (S_ISFIFO(database->seen.st_mode) ? load_pipe : tl_db_load_any)(database->db, path);
}

tl_status cli_open_version(cli_database *database, const char *path) {
    struct stat facts;
    const bool empty = stat(path, &facts) == 0 && S_ISREG(facts.st_mode) && !facts.st_size;
    if (!empty && strcmp(path, "/dev/null") != 0) return cli_open(database, path, false);
    *database = (cli_database){tl_db_new(NULL), .path = path};
    return database->db ? TL_OK : TL_ERR_NOMEM;
}

tl_status cli_reload(cli_database *database) {
    database->seen = look_at(database->path);
    return tl_db_load_any(database->db, database->path);
}

// The folder is locked from the look to the rename, so that of two writers one is told.
tl_status cli_save(cli_database *database) {
    tli_path path;
    TLI_TRY(tli_path_check_replaceable(database->path));
    TLI_TRY(tli_path_resolve(database->path, &path));
    tli_file folder = {open(dirname(path.text), O_RDONLY | O_CLOEXEC), NULL};
    if (folder.handle >= 0) (void)flock(folder.handle, LOCK_EX);
    const struct stat now = look_at(database->path), *seen = &database->seen;
    const bool same = now.st_ino == seen->st_ino && now.st_size == seen->st_size &&
                      memcmp(&now.st_mtim, &seen->st_mtim, sizeof now.st_mtim) == 0;
    const tl_status status =
        same ? tl_db_save_any(database->db, database->path)
             : TLI_FAIL(TL_ERR_CONFLICT,
                        "another program changed '%s' meanwhile, so nothing was saved; try again",
                        database->path);
    if (status == TL_OK) database->seen = look_at(database->path);
    tli_file_close(&folder);
    return status;
}

void cli_close(cli_database *database) {
    tl_db_free(database->db);
    database->db = NULL;
}

// The process is about to end, which gives the memory back much faster.
int cli_conclude(cli_database *database, tl_status status) {
    static tl_db *volatile left;
    left = database->db;
    (void)left;
    return cli_finish(status);
}

int cli_read(const cli_call *call,
             tl_status (*work)(const cli_call *call, const tl_db *db, tli_arena *arena)) {
    cli_database database;
    tli_arena arena = {0};
    tl_status status = cli_open(&database, call->operands[0], false);
    if (status == TL_OK) status = work(call, database.db, &arena);
    tli_arena_free(&arena);
    return cli_conclude(&database, status);
}
