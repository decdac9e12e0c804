// The side of the inspector that runs on civetweb's threads. Nothing here touches the database.
#ifndef TLI_HTTP_H
#define TLI_HTTP_H

#include <netinet/in.h>

#include <taula/inspector.h>

#include "inspector/channel/threads.h"

struct mg_connection;

typedef struct tli_http {
    tl_inspector_desc desc; // with the defaults filled in, and no address or title
    struct sockaddr_in bound;
    char token[33], address[96];
    tli_mailbox mailbox;
    tli_event_ring events;
    struct mg_context *server;
    atomic_uint started, accepted, serving; // threads, connections, and requests in hand
    atomic_bool stopped;
} tli_http;

/* ---- listen.c ---- */

// Stop it even if this fails.
tl_status tli_http_start(tli_http *http, const tl_inspector_desc *desc);
void tli_http_stop(tli_http *http);

/* ---- stack.c ---- */

// Fails if civetweb's threads would have too little stack in this program.
tl_status tli_stack_check(void);

/* ---- access.c ---- */

tl_status tli_access_new_token(char token[33]);
bool tli_access_host_is_ours(const tli_http *http, const char *host);
bool tli_access_origin_is_ours(const char *origin, const char *host);
bool tli_access_token_is_right(const tli_http *http, const char *authorization);

/* ---- http.c ---- */

// Answers one request, and returns its status.
int tli_http_serve(tli_http *http, struct mg_connection *connection);

// Answers what civetweb could not make a request of.
void tli_http_reject(tli_http *http, struct mg_connection *connection, int status);

/* ---- Written by lib/package/embed.c ---- */

typedef struct tli_page_file {
    const char *path, *type;
    const unsigned char *data;
    size_t size;
} tli_page_file;

// Ends with a NULL path.
extern const tli_page_file tli_page_files[];

#endif
