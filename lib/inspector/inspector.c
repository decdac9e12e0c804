// The public calls: they check their arguments, and put the parts together.
#include "inspector/inspector.h"

#include <math.h>
#include <signal.h>
#include <stdlib.h>

#define DEFAULT_CONNECTIONS 128
#define DEFAULT_SQL_SECONDS 0.1

// NULL if there is no memory.
static tl_inspector *allocate(const tl_inspector_desc *desc) {
    tl_inspector *inspector = calloc(1, sizeof *inspector);
    if (!inspector) return NULL;
    if (desc->title) {
        inspector->title = strdup(desc->title);
        if (!inspector->title) {
            free(inspector);
            return NULL;
        }
    }
    inspector->desc = *desc;
    inspector->desc.address = NULL;
    inspector->desc.title = inspector->title;
    if (!desc->connections) inspector->desc.connections = DEFAULT_CONNECTIONS;
    if (desc->sql_seconds == 0) inspector->desc.sql_seconds = DEFAULT_SQL_SECONDS;
    return inspector;
}

// A thread inherits its signal mask. The host's signals should go to the host's threads, so all but the
// faults are blocked meanwhile.
static tl_status start_threads(tl_inspector *inspector) {
    static const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL};
    sigset_t blocked, before;
    (void)sigfillset(&blocked);
    for (size_t i = 0; i < sizeof faults / sizeof *faults; i++)
        (void)sigdelset(&blocked, faults[i]);
    (void)pthread_sigmask(SIG_BLOCK, &blocked, &before);
    tl_status status = tli_http_start(&inspector->http);
    if (status == TL_OK) status = tli_poller_start(&inspector->poller);
    (void)pthread_sigmask(SIG_SETMASK, &before, NULL);
    return status;
}

// The inspector can be freed wherever this fails.
static tl_status start(tl_inspector *inspector, tl_db *db, const char *address) {
    const tl_inspector_desc *desc = &inspector->desc;
    tli_channel *channel = &inspector->channel;
    tli_mailbox_open(&channel->mailbox);
    tli_event_ring_open(&channel->events);
    inspector->poller =
        (tli_poller){.db = db, .desc = desc, .channel = channel, .routes = &inspector->routes};
    TLI_TRY(tli_http_configure(&inspector->http, desc, channel, address));
    if (!(desc->sql_seconds > 0)) return TLI_FAIL(TL_ERR_ARG, "inspector: sql_seconds is not positive");
    return start_threads(inspector);
}

tl_inspector *tl_inspector_new(tl_db *db, const tl_inspector_desc *desc) {
    static const tl_inspector_desc defaults = {0};
    if (!db) {
        (void)TLI_FAIL_NULL("db");
        return NULL;
    }
    if (!desc) desc = &defaults;
    tl_inspector *inspector = allocate(desc);
    if (!inspector) {
        tli_set_error(TL_ERR_NOMEM, "no memory for an inspector");
        return NULL;
    }
    if (start(inspector, db, desc->address) == TL_OK) return inspector;
    tl_inspector_free(inspector);
    return NULL;
}

const char *tl_inspector_address(const tl_inspector *inspector) {
    return inspector ? inspector->http.url : "";
}

double tl_inspector_poll(tl_inspector *inspector, double budget) {
    if (!inspector) return INFINITY;
    return tli_poller_poll(&inspector->poller, budget);
}

tl_status tl_inspector_set_db(tl_inspector *inspector, tl_db *db) {
    if (!inspector) return TLI_FAIL_NULL("inspector");
    if (!db) return TLI_FAIL_NULL("db");
    if (tli_poller_is_busy(&inspector->poller))
        return TLI_FAIL(
            TL_ERR_BUSY,
            "cannot change the inspector's database inside a poll, transaction, loop or callback");
    tli_route_state_clear(&inspector->routes);
    tli_poller_set_db(&inspector->poller, db);
    return TL_OK;
}

tl_status tl_inspector_set_warning(tl_inspector *inspector, const char *text) {
    if (!inspector) return TLI_FAIL_NULL("inspector");
    return tli_poller_set_warning(&inspector->poller, text);
}

void tl_inspector_free(tl_inspector *inspector) {
    if (!inspector) return;
    tli_channel *channel = &inspector->channel;
    tli_mailbox_close(&channel->mailbox);
    tli_event_ring_close(&channel->events);
    tli_http_stop(&inspector->http);
    tli_route_state_clear(&inspector->routes);
    tli_poller_stop(&inspector->poller);
    tli_event_ring_free(&channel->events);
    tli_mailbox_free(&channel->mailbox);
    free(inspector->title);
    free(inspector);
}
