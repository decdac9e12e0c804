// Opening and saving the database that a command names.
#include <dirent.h>
#include <errno.h>

#include <taula/text.h>

#include "base/file_replace.h"
#include "cli/io/io.h"
#include "tool/format.h"
#include "wire/wire.h"

/* ---- Journals of other versions ---- */

// Reads the start of a journal. False if it cannot, or if no records follow that.
static bool read_journal_head(const char *journal, unsigned char head[TLI_JOURNAL_HEAD_SIZE]) {
    tli_file file;
    tli_stamp stamp;
    bool has_records = false;
    if (tli_file_open(journal, &file, &stamp) == TL_OK && stamp.size > TLI_JOURNAL_HEAD_SIZE)
        has_records = tli_file_read_at(&file, 0, head, TLI_JOURNAL_HEAD_SIZE) == TL_OK;
    tli_file_close(&file);
    return has_records;
}

// A journal's head names the version of the file that its records apply to.
static bool is_journal_of_other_version(const char *journal, const char *path) {
    unsigned char head[TLI_JOURNAL_HEAD_SIZE];
    tli_version version;
    if (!read_journal_head(journal, head) || tli_version_read(path, &version) != TL_OK) return false;
    return tli_fixed_at(head + TLI_FRAME_HEADER, 8) != version.body;
}

// The path of each of a file's journals starts with the file's path and TLI_JOURNAL_SUFFIX.
void cli_warn_of_other_journals(const char *path) {
    tli_path resolved;
    if (tli_path_resolve(path, &resolved) != TL_OK) return;
    tli_path prefix;
    tli_path_extend(&resolved, TLI_JOURNAL_SUFFIX, &prefix);
    const char *slash = strrchr(prefix.text, '/');
    TLI_ASSERT(slash); // a resolved path is absolute
    const char *name = slash + 1;
    tli_path folder_path;
    (void)snprintf(folder_path.text, sizeof folder_path.text, "%.*s", (int)(name - prefix.text), prefix.text);

    DIR *folder = opendir(folder_path.text);
    if (!folder) return;
    for (const struct dirent *entry = readdir(folder); entry; entry = readdir(folder)) {
        if (strncmp(entry->d_name, name, strlen(name)) != 0) continue;
        if (strcmp(entry->d_name + strlen(name), TLI_DRAFT_SUFFIX) == 0) continue;
        tli_path journal;
        tli_path_extend(&prefix, entry->d_name + strlen(name), &journal);
        if (is_journal_of_other_version(journal.text, resolved.text))
            cli_say("warning: '%s' keeps edits that were made to another version of the file", journal.text);
    }
    (void)closedir(folder);
}

/* ---- Opening ---- */

tl_status cli_load_bytes(tl_db *db, const tli_string *bytes, const char *name) {
    TLI_ASSERT(bytes->data && bytes->data[bytes->count] == '\0');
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

static tl_status make_empty(cli_database *database, const char *path) {
    *database = (cli_database){.db = tl_db_new(NULL), .path = path};
    if (stat(path, &database->file) != 0) database->file = (struct stat){0};
    return database->db ? TL_OK : TL_ERR_NOMEM;
}

tl_status cli_open(cli_database *database, const char *path, bool create) {
    TLI_TRY(make_empty(database, path));
    if (S_ISFIFO(database->file.st_mode)) return load_pipe(database->db, path);
    const tl_status status = tl_db_load_any(database->db, path);
    if (status == TL_OK) cli_warn_of_other_journals(path);
    if (status == TL_ERR_NOT_FOUND && create) return TL_OK;
    return status;
}

tl_status cli_open_for_commits(cli_database *database, const char *path, size_t journal_above) {
    TLI_TRY(make_empty(database, path));
    TLI_TRY(tl_db_open_file(database->db, path, journal_above));
    cli_warn_of_other_journals(path);
    return TL_OK;
}

tl_status cli_open_version(cli_database *database, const char *path) {
    struct stat file;
    const bool empty = stat(path, &file) == 0 && S_ISREG(file.st_mode) && file.st_size == 0;
    if (!empty && strcmp(path, "/dev/null") != 0) return cli_open(database, path, false);
    *database = (cli_database){.db = tl_db_new(NULL), .path = path};
    return database->db ? TL_OK : TL_ERR_NOMEM;
}

/* ---- Saving and closing ---- */

void cli_say_started(const char *path) {
    cli_say("started a new database in '%s'", path);
}

tl_status cli_save(cli_database *database) {
    TLI_ASSERT(database->db);
    // A save would bring back a file that has been removed, perhaps on a branch that should not have it.
    tl_status status = tl_db_check_file(database->db, database->path);
    if (status != TL_ERR_NOT_FOUND) status = tl_db_save_any(database->db, database->path);
    if (status != TL_ERR_NOT_FOUND && status != TL_ERR_CONFLICT) return status;
    return TLI_FAIL(TL_ERR_CONFLICT, "nothing was saved: %s", tl_last_error());
}

void cli_close(cli_database *database) {
    tl_db_free(database->db);
    database->db = NULL;
}

void cli_abandon(cli_database *database) {
    // While this points to the database, a leak checker does not report it.
    static tl_db *volatile abandoned;
    TLI_ASSERT(!abandoned);
    abandoned = database->db;
    database->db = NULL;
}
