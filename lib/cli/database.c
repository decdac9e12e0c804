// Opening and saving the database that a command names.
#include <dirent.h>
#include <errno.h>

#include <taula/text.h>

#include "base/file_replace.h"
#include "cli/cli.h"
#include "tool/format.h"
#include "wire/wire.h"

static bool is_journal_of_other_version(const char *journal, const char *path) {
    unsigned char head[TLI_JOURNAL_HEAD_SIZE];
    tli_file file;
    tli_stamp stamp;
    tli_version version;
    const bool has_records = tli_file_open(journal, &file, &stamp) == TL_OK && stamp.size > sizeof head &&
                             tli_file_read_at(&file, 0, head, sizeof head) == TL_OK;
    tli_file_close(&file);
    return has_records && tli_version_read(path, &version) == TL_OK &&
           tli_fixed_at(head + TLI_FRAME_HEADER, 8) != version.body;
}

void cli_mention_kept_journals(const char *path) {
    tli_path resolved, prefix, journal;
    if (tli_path_resolve(path, &resolved) != TL_OK) return;
    tli_path_extend(&resolved, TLI_JOURNAL_SUFFIX, &prefix);
    const char *name = strrchr(prefix.text, '/') + 1;
    (void)snprintf(journal.text, sizeof journal.text, "%.*s", (int)(name - prefix.text), prefix.text);
    DIR *folder = opendir(journal.text);
    if (!folder) return;
    for (const struct dirent *entry; (entry = readdir(folder));) {
        if (strncmp(entry->d_name, name, strlen(name)) != 0) continue;
        tli_path_extend(&prefix, entry->d_name + strlen(name), &journal);
        if (is_journal_of_other_version(journal.text, resolved.text))
            cli_say("warning: '%s' keeps edits that were made to another version of the file", journal.text);
    }
    (void)closedir(folder);
}

tl_status cli_load_bytes(tl_db *db, const tli_string *bytes, const char *name) {
    if (tli_is_text(bytes->data, name)) return tl_db_load_text(db, bytes->data, bytes->count);
    return tl_db_load_memory(db, bytes->data, bytes->count);
}

static tl_status load_pipe(tl_db *db, const char *path) {
    FILE *pipe = fopen(path, "rb");
    if (!pipe) return TLI_FAIL(TL_ERR_IO, "cannot open '%s': %s", path, strerror(errno));
    tli_string bytes = {0};
    tl_status status = cli_read_all(pipe, path, &bytes);
    (void)fclose(pipe);
    if (status == TL_OK) {
        status = cli_load_bytes(db, &bytes, path);
        if (status != TL_OK) tl_set_error(status, "the pipe '%s': %s", path, tl_last_error());
    }
    tli_string_free(&bytes);
    return status;
}

static tl_status start(cli_database *database, const char *path) {
    *database = (cli_database){.db = tl_db_new(NULL), .path = path};
    if (stat(path, &database->seen) != 0) database->seen = (struct stat){0};
    return database->db ? TL_OK : TL_ERR_NOMEM;
}

tl_status cli_open(cli_database *database, const char *path, bool create) {
    TLI_TRY(start(database, path));
    if (S_ISFIFO(database->seen.st_mode)) return load_pipe(database->db, path);
    const tl_status status = tl_db_load_any(database->db, path);
    if (status == TL_OK) cli_mention_kept_journals(path);
    return create && status == TL_ERR_NOT_FOUND ? TL_OK : status;
}

tl_status cli_open_for_commits(cli_database *database, const char *path, size_t journal_above) {
    TLI_TRY(start(database, path));
    TLI_TRY(tl_db_open_file(database->db, path, journal_above));
    cli_mention_kept_journals(path);
    return TL_OK;
}

tl_status cli_open_version(cli_database *database, const char *path) {
    struct stat facts;
    const bool empty = stat(path, &facts) == 0 && S_ISREG(facts.st_mode) && !facts.st_size;
    if (!empty && strcmp(path, "/dev/null") != 0) return cli_open(database, path, false);
    *database = (cli_database){tl_db_new(NULL), .path = path};
    return database->db ? TL_OK : TL_ERR_NOMEM;
}

// A save would bring back a file that has been removed, perhaps on a branch that should not have it.
tl_status cli_save(cli_database *database) {
    tl_status status = tl_db_check_file(database->db, database->path);
    if (status != TL_ERR_NOT_FOUND) status = tl_db_save_any(database->db, database->path);
    if (status != TL_ERR_NOT_FOUND && status != TL_ERR_CONFLICT) return status;
    return TLI_FAIL(TL_ERR_CONFLICT, "nothing was saved: %s", tl_last_error());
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
