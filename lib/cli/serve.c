// `taula serve`: the inspector on a file.
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

#include <taula/inspector.h>

#include "base/file.h"
#include "cli/cli.h"
#include "tool/format.h"

typedef struct server {
    cli_database database;
    bool journalled;
    tli_path journal;
    tli_error lost; // the database has an edit that is neither saved nor taken back
} server;

// A byte in this pipe ends the sleep between polls.
static int alarm_pipe[2] = {-1, -1};
static atomic_bool stopping;

static void wake(void *unused) {
    (void)unused;
    const int cause = errno;
    const ssize_t written = write(alarm_pipe[1], "", 1); // a full pipe wakes just as well
    (void)written;
    errno = cause;
}

static void on_signal(int number) {
    (void)number;
    stopping = true;
    wake(NULL);
}

static tl_status catch_signals(void) {
    if (pipe(alarm_pipe) != 0 || fcntl(alarm_pipe[0], F_SETFL, O_NONBLOCK) != 0 ||
        fcntl(alarm_pipe[1], F_SETFL, O_NONBLOCK) != 0)
        return TLI_FAIL(TL_ERR_IO, "cannot make a pipe: %s", strerror(errno));
    const struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_RESTART};
    for (const int *number = (const int[]){SIGINT, SIGTERM, SIGHUP, 0}; *number; number++)
        (void)sigaction(*number, &action, NULL);
    // Whoever reads the address may leave, and the journal is still to be closed.
    (void)signal(SIGPIPE, SIG_IGN);
    return TL_OK;
}

// What is served must be what the file has, so an edit that cannot be saved gives way to the file. That also
// brings in what another program, such as git, has put there.
static tl_status save(void *context) {
    server *own = context;
    if (own->journalled || cli_save(&own->database) == TL_OK) return TL_OK;
    tli_error cause;
    tli_save_error(&cause);
    if (cli_reload(&own->database) != TL_OK) tli_save_error(&own->lost), stopping = true;
    return tli_raise_error(&cause);
}

// A journal is made only for a file that is there, and is not left beside one that is no database.
static tl_status open_database(server *own, const char *path, bool read_only) {
    if (!read_only) TLI_TRY(tli_path_check_replaceable(path));
    if (read_only || tli_is_text_name(path) || tli_is_text_file(path) || access(path, F_OK) != 0)
        return cli_open(&own->database, path, false);
    tli_path resolved;
    TLI_TRY(tli_path_resolve(path, &resolved));
    tli_path_extend(&resolved, TLI_JOURNAL_SUFFIX, &own->journal);
    const bool had_journal = access(own->journal.text, F_OK) == 0;
    own->database = (cli_database){.db = tl_db_new(NULL), .path = path};
    const tl_status status =
        own->database.db ? tl_db_open_journal(own->database.db, path, NULL) : TL_ERR_NOMEM;
    if (status != TL_OK && status != TL_ERR_BUSY && !had_journal) (void)unlink(own->journal.text);
    own->journalled = status == TL_OK;
    return status;
}

// The journal is removed while it is still locked, so no other writer can have put anything in it.
static tl_status close_journal(const server *own) {
    TLI_TRY(tl_db_checkpoint(own->database.db));
    (void)unlink(own->journal.text);
    return tl_db_close_journal(own->database.db);
}

static tl_status serve(server *own, const tl_inspector_desc *desc) {
    tl_inspector *inspector = tl_inspector_new(own->database.db, desc);
    if (!inspector) return tl_last_status();
    cli_print("%s\n", tl_inspector_address(inspector));
    (void)fflush(stdout);
    while (!stopping) {
        const double seconds = tl_inspector_poll(inspector, 0.01);
        char bytes[256];
        if (!stopping && poll(&(struct pollfd){alarm_pipe[0], POLLIN, 0}, 1,
                              seconds > 60 ? -1 : (int)(seconds * 1000 + 0.999)) > 0)
            while (read(alarm_pipe[0], bytes, sizeof bytes) == sizeof bytes) {
            }
    }
    tl_inspector_free(inspector);
    if (own->lost.status == TL_OK) return TL_OK;
    return TLI_FAIL(TL_ERR_IO, "stopped, since an edit could not be saved, nor the file read again: %s",
                    own->lost.text);
}

static int run(const cli_call *call) {
    const char *port = cli_value(call, "port");
    const unsigned long number = port ? strtoul(port, NULL, 10) : 0;
    if (port && (!*port || port[strspn(port, "0123456789")] || number > UINT16_MAX))
        return cli_misused(call->command, "--port takes a number from 0 to 65535, not '%s'", port);
    server own = {0};
    const char *path = call->operands[0], *slash = strrchr(path, '/');
    const tl_inspector_desc desc = {.port = (uint16_t)number,
                                    .read_only = cli_value(call, "read-only") != NULL,
                                    .sql_seconds = 10,
                                    .wake = wake,
                                    .edited = save,
                                    .ctx = &own,
                                    .title = slash ? slash + 1 : path};
    tl_status status = open_database(&own, path, desc.read_only);
    if (status == TL_OK) status = catch_signals();
    if (status == TL_OK) status = serve(&own, &desc);
    int result = cli_finish(status);
    if (own.journalled && cli_finish(close_journal(&own)) != CLI_DONE) result = CLI_FAILED;
    cli_close(&own.database);
    return result;
}

const cli_command cli_serve = {
    .name = "serve",
    .operands = "DB",
    .summary = "Browse and edit a database in a web browser",
    .details =
        "Prints an address on this machine, and serves the inspector there until it is interrupted. The "
        "address holds a secret token, which the page and the HTTP API need.\n"
        "Each edit is on disk before it is acknowledged. A binary file has a journal beside it meanwhile, "
        "and no other program can save to it. A text file is saved whole; if another program has changed "
        "it, the edit is refused, and the file is read again.",
    .examples = "taula serve game.taula\ntaula serve game.json --port 8080 --read-only",
    .options = (const cli_option[]){{"port", "N",
                                     "Listen on this port; by default, or with 0, on any that is free."},
                                    {"read-only", NULL, "Refuse every edit."},
                                    {0}},
    .least = 1,
    .most = 1,
    .run = run,
};
