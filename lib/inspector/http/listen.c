// Starting and stopping civetweb.
#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "inspector/http/server.h"

#define LOOPBACK "127.0.0.1"

// Threads beyond the limit of connections. They tell further clients that the server is busy, and absorb
// connections that send nothing.
#define SPARE_THREADS 8

// The longest waits, in seconds.
#define THREADS_START_WAIT 10.0
#define LAST_ANSWERS_WAIT 0.2

// civetweb's kinds of thread.
enum { LISTENER_THREAD, WORKER_THREAD };

// civetweb counts the users of its library, but the first and the last must not run beside another.
static pthread_mutex_t library_lock = PTHREAD_MUTEX_INITIALIZER;

/* ---- civetweb's callbacks ---- */

static tli_http *http_of(const struct mg_connection *connection) {
    return mg_get_user_data(mg_get_context(connection));
}

static int on_request(struct mg_connection *connection) {
    return tli_http_serve(http_of(connection), connection);
}

static int on_error(struct mg_connection *connection, int status, const char *message) {
    (void)message;
    tli_http_reject(http_of(connection), connection, status);
    return 0;
}

static int on_connection(const struct mg_connection *connection, void **data) {
    (void)data;
    http_of(connection)->connections_accepted++;
    return 0;
}

// Keeps civetweb from logging.
static int on_log(const struct mg_connection *connection, const char *message) {
    (void)connection;
    (void)message;
    return 1;
}

static void *on_thread(const struct mg_context *server, int kind) {
    tli_http *http = mg_get_user_data(server);
    tli_thread_enter_background();
    if (kind == LISTENER_THREAD || kind == WORKER_THREAD) http->threads_started++;
    return NULL;
}

/* ---- Starting ---- */

tl_status tli_http_configure(tli_http *http, const tl_inspector_desc *desc, tli_channel *channel,
                             const char *address) {
    http->desc = desc;
    http->channel = channel;
    http->bound.sin_family = AF_INET;
    http->bound.sin_port = htons(desc->port);
    if (!address) address = LOOPBACK;
    if (inet_pton(AF_INET, address, &http->bound.sin_addr) != 1)
        return TLI_FAIL(TL_ERR_ARG, "inspector: address '%.*s' is not an IPv4 address in digits",
                        tli_quotable(address, 80), address);
    if (desc->connections < 3 || desc->connections > 1000)
        return TLI_FAIL(TL_ERR_ARG, "inspector: connections is %u, and not from 3 to 1000",
                        desc->connections);
    return TL_OK;
}

static unsigned count_workers(const tli_http *http) {
    return http->desc->connections + SPARE_THREADS;
}

// NULL if this version of civetweb lacks the option, since mg_start() would then fail.
static const char *option_if_known(const char *name) {
    for (const struct mg_option *option = mg_get_valid_options(); option->name; option++)
        if (strcmp(option->name, name) == 0) return name;
    return NULL;
}

// NULL on failure.
static struct mg_context *start_civetweb(tli_http *http, const char *endpoint) {
    char workers[16];
    (void)snprintf(workers, sizeof workers, "%u", count_workers(http));
    // clang-format off
    const char *options[] = {
        "listening_ports", endpoint,
        "num_threads", workers,
        "request_timeout_ms", "10000",
        "tcp_nodelay", "1",
        "decode_url", "no",
        // Each connection holds a thread, so none is kept alive between requests.
        "enable_keep_alive", "no",
        // This check would drop a request for a whole URL unanswered. access.c judges that like any other.
        "enable_auth_domain_check", "no",
        // After 1.16, civetweb starts all its workers at once only if told to. As a NULL, this ends the list.
        option_if_known("prespawn_threads"), workers,
        NULL,
    };
    // clang-format on
    const struct mg_callbacks callbacks = {.begin_request = on_request,
                                           .http_error = on_error,
                                           .init_connection = on_connection,
                                           .log_message = on_log,
                                           .init_thread = on_thread};
    return mg_start(&callbacks, http, options);
}

// civetweb carries on with fewer threads if the system refuses some, so this does not wait for ever.
static void await_threads(const tli_http *http) {
    const unsigned expected = count_workers(http) + 1;
    const double until = tli_now() + THREADS_START_WAIT;
    while (http->threads_started < expected && tli_now() < until)
        tli_sleep_briefly();
}

// Each of civetweb's threads makes the process ignore SIGPIPE as it begins, which may be after mg_start() has
// returned. So they are waited for, or they would undo a handler that the host sets next. Linux sends that
// signal only to the thread that writes, and these threads block it, so there the host's own handler can be
// put back.
static void launch(tli_http *http, const char *endpoint) {
    struct sigaction host_handler;
    (void)sigaction(SIGPIPE, NULL, &host_handler);
    http->server = start_civetweb(http, endpoint);
    if (http->server) await_threads(http);
#ifdef __linux__
    (void)sigaction(SIGPIPE, &host_handler, NULL);
#endif
}

// civetweb tells only its log why it could not listen, so the port is tried once more to learn the cause.
static tl_status explain_failure(const tli_http *http, const char *endpoint) {
    const int probe = socket(AF_INET, SOCK_STREAM, 0);
    bool binds = false;
    if (probe >= 0) {
        // As civetweb does, so that connections which are only closing are not blamed.
        (void)setsockopt(probe, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int));
        binds = bind(probe, (const struct sockaddr *)&http->bound, sizeof http->bound) == 0;
    }
    tli_set_error(TL_ERR_IO, "inspector: cannot listen on %s: %s", endpoint,
                  binds ? "the server's threads did not start" : strerror(errno));
    if (probe >= 0) (void)close(probe);
    return TL_ERR_IO;
}

static bool listens_everywhere(const tli_http *http) {
    return http->bound.sin_addr.s_addr == htonl(INADDR_ANY);
}

tl_status tli_http_start(tli_http *http) {
    TLI_ASSERT(http->desc && !http->server);
    TLI_TRY(tli_access_new_token(http->token));
    char address[INET_ADDRSTRLEN];
    char endpoint[32];
    (void)inet_ntop(AF_INET, &http->bound.sin_addr, address, sizeof address);
    (void)snprintf(endpoint, sizeof endpoint, "%s:%u", address, http->desc->port);

    pthread_mutex_lock(&library_lock);
    (void)mg_init_library(0);
    const tl_status status = tli_stack_check();
    if (status == TL_OK) launch(http, endpoint);
    if (!http->server) (void)mg_exit_library();
    pthread_mutex_unlock(&library_lock);
    TLI_TRY(status);

    struct mg_server_port port;
    if (!http->server || mg_get_server_ports(http->server, 1, &port) != 1)
        return explain_failure(http, endpoint);
    http->bound.sin_port = htons((uint16_t)port.port);
    (void)snprintf(http->url, sizeof http->url, "http://%s:%d/#token=%s",
                   listens_everywhere(http) ? LOOPBACK : address, port.port, http->token);
    return TL_OK;
}

/* ---- Stopping ---- */

// Opens a connection to the server's own port, and closes it at once. False if there is no socket for that.
static bool knock(const tli_http *http) {
    struct sockaddr_in address = http->bound;
    if (listens_everywhere(http)) address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    const int client = socket(AF_INET, SOCK_STREAM, 0);
    if (client < 0) return false;
    (void)fcntl(client, F_SETFL, O_NONBLOCK);
    (void)connect(client, (const struct sockaddr *)&address, sizeof address);
    (void)close(client);
    return true;
}

// civetweb's listener looks at its stop flag only every 2 seconds, or when a connection comes. So one is
// made. Another follows only if a worker has taken the last, which shows that the port is still this
// server's.
static void *wake_listener(void *ctx) {
    const tli_http *http = ctx;
    bool has_knocked = false;
    unsigned accepted_before = 0;
    while (true) {
        tli_sleep_briefly();
        if (http->stopped) return NULL;
        const unsigned accepted = http->connections_accepted;
        if (has_knocked && accepted == accepted_before) continue;
        has_knocked = knock(http);
        accepted_before = accepted;
    }
}

void tli_http_stop(tli_http *http) {
    if (!http->server) return;
    TLI_ASSERT(tli_on_host_thread() && http->channel->mailbox.closed && http->channel->events.closed);
    // civetweb writes nothing more once it is stopping, so the last answers get a moment to leave.
    const double until = tli_now() + LAST_ANSWERS_WAIT;
    while (http->requests_in_hand && tli_now() < until)
        tli_sleep_briefly();

    pthread_t waker;
    const bool has_waker = pthread_create(&waker, NULL, wake_listener, http) == 0;
    mg_stop(http->server);
    http->stopped = true;
    if (has_waker) pthread_join(waker, NULL);
    TLI_ASSERT(http->requests_in_hand == 0);

    pthread_mutex_lock(&library_lock);
    (void)mg_exit_library();
    pthread_mutex_unlock(&library_lock);
}
