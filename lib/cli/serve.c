// `taula serve`: the inspector on a file.
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sqlite3.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

#include "cli/served.h"

// The ports that a file's path may choose. Systems give out higher ones to whoever asks for any.
#define FIRST_PORT 20000
#define PORT_COUNT 12000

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

// A page keeps its view and its drafts by the server's port, so a file gets the same one each time if it can.
static uint16_t port_for(const char *path) {
    tli_path resolved;
    const char *name = tli_path_resolve(path, &resolved) == TL_OK ? resolved.text : path;
    return (uint16_t)(FIRST_PORT + tl_id_from_name(tl_id_nil(), name).lo % PORT_COUNT);
}

static tl_inspector *start_inspector(const cli_served *served, tl_inspector_desc desc, bool port_given) {
    if (port_given) return tl_inspector_new(served->database.db, &desc);
    desc.port = port_for(served->database.path);
    tl_inspector *inspector = tl_inspector_new(served->database.db, &desc);
    if (inspector || tl_last_status() != TL_ERR_IO) return inspector;
    desc.port = 0;
    return tl_inspector_new(served->database.db, &desc);
}

// Returns whether a request or a signal ended the sleep.
static bool sleep_for(double seconds) {
    char bytes[256];
    const int milliseconds = seconds > 0 ? (int)(seconds * 1000 + 0.999) : 0;
    if (poll(&(struct pollfd){alarm_pipe[0], POLLIN, 0}, 1, milliseconds) <= 0) return false;
    while (read(alarm_pipe[0], bytes, sizeof bytes) == sizeof bytes) {
    }
    return true;
}

// The file is looked at before each request, so that an edit is made to its newest version.
static tl_status serve(cli_served *served, const tl_inspector_desc *desc, bool port_given) {
    tl_inspector *inspector = start_inspector(served, *desc, port_given);
    if (!inspector) return tl_last_status();
    cli_print("%s\n", tl_inspector_address(inspector));
    (void)fflush(stdout);
    for (bool requested = false; !stopping;) {
        const double for_file = cli_served_tend(served, inspector, requested);
        const double for_requests = tl_inspector_poll(inspector, 0.01);
        requested = sleep_for(for_file < for_requests ? for_file : for_requests);
    }
    tl_inspector_free(inspector);
    return TL_OK;
}

static int run(const cli_call *call) {
    const char *port = cli_value(call, "port");
    const unsigned long number = port ? strtoul(port, NULL, 10) : 0;
    if (port && (!*port || port[strspn(port, "0123456789")] || number > UINT16_MAX))
        return cli_misused(call->command, "--port takes a number from 0 to 65535, not '%s'", port);
    cli_served served;
    const char *path = call->operands[0], *slash = strrchr(path, '/');
    const tl_inspector_desc desc = {.port = (uint16_t)number,
                                    .read_only = cli_value(call, "read-only") != NULL,
                                    .sql_seconds = 10,
                                    .wake = wake,
                                    .edited = cli_served_save,
                                    .ctx = &served,
                                    .title = slash ? slash + 1 : path};
    // The inspector reads SQLite's heap only in loops. Nothing else here uses it, so it can be capped as
    // well.
    (void)sqlite3_hard_heap_limit64((sqlite3_int64)384 << 20);
    tl_status status = cli_served_open(&served, path, desc.read_only);
    if (status == TL_OK) status = catch_signals();
    if (status == TL_OK) status = serve(&served, &desc, port != NULL);
    const int result = cli_finish(status);
    return cli_finish(cli_served_close(&served)) == CLI_DONE ? result : CLI_FAILED;
}

const cli_command cli_serve = {
    .name = "serve",
    .operands = "DB",
    .summary = "Browse and edit a database in a web browser",
    .details =
        "Prints an address on this machine, and serves the inspector there until it is interrupted. The "
        "address holds a secret token, which the page and the HTTP API need.\n"
        "Each edit is on disk before it is acknowledged. A binary file of over 1 MiB has a journal beside it "
        "until half a second after the last edit, and no other program can save to it meanwhile.\n"
        "When another program, such as git, changes the file, the new version is served. While the file is "
        "absent or cannot be read, the last version is, and edits are refused.",
    .examples = "taula serve game.taula\ntaula serve game.json --port 8080 --read-only",
    .options = (const cli_option[]){{"port", "N",
                                     "Listen on this port, or with 0 on any. By default a file gets the same "
                                     "port each time, if that is free."},
                                    {"read-only", NULL, "Refuse every edit."},
                                    {0}},
    .least = 1,
    .most = 1,
    .run = run,
};
