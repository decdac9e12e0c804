// The server: the side of the inspector that runs on civetweb's threads, one for each connection. It hands
// requests to the host through the channel, and never touches the database.
#ifndef TLI_HTTP_H
#define TLI_HTTP_H

#include <netinet/in.h>

#include <taula/inspector.h>

#include "inspector/channel/channel.h"

// Hex digits, and a NUL.
#define TLI_TOKEN_SIZE 33

typedef struct tli_http {
    // These do not change while it serves.
    const tl_inspector_desc *desc;
    tli_channel *channel;
    struct sockaddr_in bound;
    char token[TLI_TOKEN_SIZE];
    char url[96]; // with the token
    struct mg_context *server;

    atomic_uint threads_started;
    atomic_uint connections_accepted;
    atomic_uint requests_in_hand;
    atomic_bool stopped;
} tli_http;

/* ---- listen.c ---- */

// Checks the settings. `http` starts as zeros, `desc` has its defaults filled in, and `address` may be NULL.
tl_status tli_http_configure(tli_http *http, const tl_inspector_desc *desc, tli_channel *channel,
                             const char *address);
tl_status tli_http_start(tli_http *http);

// Ends the threads, once the channel is closed. Call it even if configuring or starting has failed.
void tli_http_stop(tli_http *http);

/* ---- Written by lib/package/embed.c ---- */

typedef struct tli_page_file {
    const char *path, *type;
    const unsigned char *data;
    size_t size;
} tli_page_file;

// Ends with a NULL path.
extern const tli_page_file tli_page_files[];

#endif
