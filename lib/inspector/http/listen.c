// Starting and stopping civetweb.
#include <arpa/inet.h>
#include <civetweb.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "inspector/http/http.h"

// These tell the clients that are over the limit so, and absorb connections that say nothing.
#define SPARE_THREADS 8

enum { LISTENER, WORKER }; // civetweb's kinds of thread

// civetweb counts its users, but its first and last must not meet another.
static pthread_mutex_t library_lock = PTHREAD_MUTEX_INITIALIZER;

static tli_http *owner_of(const struct mg_connection *connection) {
    return mg_get_user_data(mg_get_context(connection));
}

static int on_request(struct mg_connection *connection) {
    return tli_http_serve(owner_of(connection), connection);
}

static int on_error(struct mg_connection *connection, int status, const char *message) {
    (void)message;
    tli_http_reject(owner_of(connection), connection, status);
    return 0;
}

static int on_connection(const struct mg_connection *connection, void **data) {
    (void)data;
    owner_of(connection)->accepted++;
    return 0;
}

static int on_message(const struct mg_connection *connection, const char *message) {
    (void)connection, (void)message;
    return 1;
}

static void *on_thread(const struct mg_context *server, int kind) {
    tli_http *http = mg_get_user_data(server);
    tli_thread_yield_to_host();
    if (kind == LISTENER || kind == WORKER) http->started++;
    return NULL;
}

static tl_status describe(tli_http *http, const tl_inspector_desc *desc, const char *address) {
    http->desc = *desc, http->desc.address = http->desc.title = NULL;
    if (!desc->connections) http->desc.connections = 128;
    if (desc->sql_seconds == 0) http->desc.sql_seconds = 0.1;
    http->bound.sin_family = AF_INET;
    if (inet_pton(AF_INET, address, &http->bound.sin_addr) != 1)
        return TLI_FAIL(TL_ERR_ARG, "inspector: address '%.*s' is not an IPv4 address in digits",
                        tli_quotable(address, 80), address);
    if (http->desc.connections < 3 || http->desc.connections > 1000)
        return TLI_FAIL(TL_ERR_ARG, "inspector: connections is %u, and not from 3 to 1000",
                        desc->connections);
    return http->desc.sql_seconds > 0 ? TL_OK
                                      : TLI_FAIL(TL_ERR_ARG, "inspector: sql_seconds is not positive");
}

// civetweb tells why it could not listen only to its log, so the port is tried once more for the cause.
static tl_status explain_failure(tli_http *http, const char *where) {
    const int probe = socket(AF_INET, SOCK_STREAM, 0);
    http->bound.sin_port = htons(http->desc.port);
    // As civetweb does, so that connections which are only closing are not blamed.
    if (probe >= 0) (void)setsockopt(probe, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int));
    const bool binds =
        probe >= 0 && bind(probe, (const struct sockaddr *)&http->bound, sizeof http->bound) == 0;
    tli_set_error(TL_ERR_IO, "inspector: cannot listen on %s: %s", where,
                  binds ? "the server's threads did not start" : strerror(errno));
    if (probe >= 0) (void)close(probe);
    return TL_ERR_IO;
}

// Each of civetweb's threads makes the process ignore SIGPIPE as it begins, which may be after mg_start() has
// returned. So they are waited for, or they would undo a handler that the host sets next. Linux sends that
// signal only to the thread that writes, and these block it, so there the host's own choice can be put back.
static void launch(tli_http *http, const struct mg_callbacks *callbacks, const char **options) {
    struct sigaction hosts;
    (void)sigaction(SIGPIPE, NULL, &hosts);
    http->server = mg_start(callbacks, http, options);
    const unsigned threads = http->server ? 1 + http->desc.connections + SPARE_THREADS : 0;
    // civetweb carries on with fewer threads if the system refuses some.
    for (const double until = tli_now() + 10; http->started < threads && tli_now() < until;)
        tli_pause_briefly();
#ifdef __linux__
    (void)sigaction(SIGPIPE, &hosts, NULL);
#endif
}

// mg_start() fails on an option that it does not know.
static const char *option_if_known(const char *name) {
    for (const struct mg_option *option = mg_get_valid_options(); option->name; option++)
        if (strcmp(option->name, name) == 0) return name;
    return NULL;
}

tl_status tli_http_start(tli_http *http, const tl_inspector_desc *desc) {
    const char *address = desc->address ? desc->address : "127.0.0.1";
    http->mailbox.lock = http->events.lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    http->events.grown = (pthread_cond_t)PTHREAD_COND_INITIALIZER;
    TLI_TRY(describe(http, desc, address));
    TLI_TRY(tli_access_new_token(http->token));

    char where[32], threads[16];
    (void)snprintf(where, sizeof where, "%s:%u", address, desc->port);
    (void)snprintf(threads, sizeof threads, "%u", http->desc.connections + SPARE_THREADS);
    // Each connection holds a thread, so none is kept alive between requests. The check of domains would drop
    // a request for a whole URL unanswered; access.c judges it as any other. After 1.16, civetweb starts its
    // workers at once only if the last option tells it to, and launch() relies on that.
    const char *options[] = {"listening_ports",
                             where,
                             "num_threads",
                             threads,
                             "request_timeout_ms",
                             "10000",
                             "tcp_nodelay",
                             "1",
                             "decode_url",
                             "no",
                             "enable_keep_alive",
                             "no",
                             "enable_auth_domain_check",
                             "no",
                             option_if_known("prespawn_threads"),
                             threads,
                             NULL};
    const struct mg_callbacks callbacks = {.begin_request = on_request,
                                           .http_error = on_error,
                                           .init_connection = on_connection,
                                           .log_message = on_message,
                                           .init_thread = on_thread};
    pthread_mutex_lock(&library_lock);
    (void)mg_init_library(0);
    const tl_status status = tli_stack_check();
    if (status == TL_OK) launch(http, &callbacks, options);
    if (!http->server) (void)mg_exit_library();
    pthread_mutex_unlock(&library_lock);
    TLI_TRY(status);
    struct mg_server_port port;
    if (!http->server || mg_get_server_ports(http->server, 1, &port) != 1)
        return explain_failure(http, where);
    http->bound.sin_port = htons((uint16_t)port.port);
    (void)snprintf(http->address, sizeof http->address, "http://%s:%d/#token=%s",
                   http->bound.sin_addr.s_addr ? address : "127.0.0.1", port.port, http->token);
    return TL_OK;
}

// civetweb's listener looks at its stop flag only every 2 seconds, or when a connection comes. So one is
// made, and another only if a worker took the last, which shows that the port is still this server's.
static void *rouse_listener(void *own) {
    tli_http *http = own;
    struct sockaddr_in address = http->bound;
    if (!address.sin_addr.s_addr) address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    for (unsigned seen = http->accepted - 1; tli_pause_briefly(), !http->stopped;) {
        const int knock = seen != http->accepted ? socket(AF_INET, SOCK_STREAM, 0) : -1;
        if (knock < 0) continue;
        seen = http->accepted;
        (void)fcntl(knock, F_SETFL, O_NONBLOCK);
        (void)connect(knock, (const struct sockaddr *)&address, sizeof address);
        (void)close(knock);
    }
    return NULL;
}

void tli_http_stop(tli_http *http) {
    tli_mailbox_close(&http->mailbox);
    tli_event_ring_close(&http->events);
    // A stopping civetweb writes nothing more, so the last answers get a moment to leave.
    for (const double until = tli_now() + 0.2; http->serving && tli_now() < until;)
        tli_pause_briefly();
    if (http->server) {
        pthread_t rouser;
        const bool rousing = pthread_create(&rouser, NULL, rouse_listener, http) == 0;
        mg_stop(http->server);
        http->stopped = true;
        if (rousing) pthread_join(rouser, NULL);
        pthread_mutex_lock(&library_lock);
        (void)mg_exit_library();
        pthread_mutex_unlock(&library_lock);
    }
    pthread_cond_destroy(&http->events.grown);
    pthread_mutex_destroy(&http->events.lock);
    pthread_mutex_destroy(&http->mailbox.lock);
}
