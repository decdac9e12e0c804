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

// A file's default port is one of these. They lie below the ephemeral ports, which the system gives out.
#define FIRST_PORT 20000
#define PORT_COUNT 12000

#define POLL_SECONDS 0.01 // the most time for requests between two checks of the file
#define SQL_SECONDS 10
#define SQL_HEAP_BYTES ((sqlite3_int64)384 << 20)

enum { READ_END, WRITE_END }; // of a pipe

// A byte in this pipe ends the sleep between polls.
static int wake_pipe[2] = {-1, -1};
static atomic_bool stopping;

// Called in a signal handler, and by the server's threads.
static void wake(void *unused) {
    (void)unused;
    const int cause = errno;
    const ssize_t written = write(wake_pipe[WRITE_END], "", 1); // a full pipe wakes just as well
    (void)written;
    errno = cause;
}

static void on_signal(int number) {
    (void)number;
    stopping = true;
    wake(NULL);
}

static tl_status catch_signals(void) {
    if (pipe(wake_pipe) != 0 || fcntl(wake_pipe[READ_END], F_SETFL, O_NONBLOCK) != 0 ||
        fcntl(wake_pipe[WRITE_END], F_SETFL, O_NONBLOCK) != 0)
        return TLI_FAIL(TL_ERR_IO, "cannot make a pipe: %s", strerror(errno));
    const struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_RESTART};
    (void)sigaction(SIGINT, &action, NULL);
    (void)sigaction(SIGTERM, &action, NULL);
    (void)sigaction(SIGHUP, &action, NULL);
    // The reader of stdout may exit once it has the address. That must not kill a server with an open
    // journal.
    (void)signal(SIGPIPE, SIG_IGN);
    return TL_OK;
}

// A browser stores the page's settings and unsaved edits by port, so a file gets the same one each time.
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
    desc.port = 0; // the usual port is taken, so any will do
    return tl_inspector_new(served->database.db, &desc);
}

// Returns whether a request or a signal ended the sleep.
static bool sleep_for(double seconds) {
    const int milliseconds = seconds > 0 ? (int)(seconds * 1000 + 0.999) : 0; // rounded up
    struct pollfd readable = {.fd = wake_pipe[READ_END], .events = POLLIN};
    if (poll(&readable, 1, milliseconds) <= 0) return false;
    char bytes[256];
    while (read(wake_pipe[READ_END], bytes, sizeof bytes) == sizeof bytes)
        continue;
    return true;
}

// The file is checked before each request, so that an edit is made to its newest version.
static tl_status serve(cli_served *served, const tl_inspector_desc *desc, bool port_given) {
    TLI_ASSERT(wake_pipe[READ_END] >= 0);
    tl_inspector *inspector = start_inspector(served, *desc, port_given);
    if (!inspector) return tl_last_status();
    if (served->is_new) cli_say_started(served->database.path);
    cli_print("%s\n", tl_inspector_address(inspector));
    (void)fflush(stdout);

    bool requested = false;
    while (!stopping) {
        const double until_check = cli_served_update(served, inspector, requested);
        const double until_poll = tl_inspector_poll(inspector, POLL_SECONDS);
        requested = sleep_for(until_check < until_poll ? until_check : until_poll);
    }
    tl_inspector_free(inspector);
    return TL_OK;
}

static bool parse_port(const char *text, uint16_t *port) {
    if (!*text || strspn(text, "0123456789") != strlen(text)) return false;
    const unsigned long number = strtoul(text, NULL, 10);
    if (number > UINT16_MAX) return false;
    *port = (uint16_t)number;
    return true;
}

static int run(const cli_call *call) {
    const char *port_text = cli_value(call, "port");
    uint16_t port = 0;
    if (port_text && !parse_port(port_text, &port))
        return cli_misused(call->command, "--port takes a number from 0 to 65535, not '%s'", port_text);

    cli_served served;
    const char *path = call->operands[0];
    const char *slash = strrchr(path, '/');
    const tl_inspector_desc desc = {.port = port,
                                    .read_only = cli_given(call, "read-only"),
                                    .sql_seconds = SQL_SECONDS,
                                    .wake = wake,
                                    .edited = cli_served_save,
                                    .ctx = &served,
                                    .title = slash ? slash + 1 : path};
    // The inspector checks SQLite's memory only now and then while a query runs. A hard limit applies to the
    // whole process, so a library cannot set it; but nothing else in this one uses SQLite.
    (void)sqlite3_hard_heap_limit64(SQL_HEAP_BYTES);

    tl_status status = cli_served_open(&served, path, desc.read_only);
    if (status == TL_OK) status = catch_signals();
    if (status == TL_OK) status = serve(&served, &desc, port_text != NULL);
    const int serve_status = cli_report(status);
    if (status != TL_OK) cli_served_remove_if_new(&served);
    const int close_status = cli_report(cli_served_close(&served));
    return close_status == CLI_DONE ? serve_status : close_status;
}

const cli_command cli_serve = {
    .name = "serve",
    .operands = "DB",
    .summary = "Browse and edit a database in a web browser",
    .details =
        "Prints an address on this machine, and serves the inspector there until it is interrupted. The "
        "address holds a secret token, which the page and the HTTP API need. Where there is no file, it "
        "starts an empty database.\n"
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
    .min_operands = 1,
    .max_operands = 1,
    .run = run,
};
