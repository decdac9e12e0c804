// What the server's files share.
#ifndef TLI_INSPECTOR_SERVER_H
#define TLI_INSPECTOR_SERVER_H

#include <civetweb.h>

#include "inspector/http/http.h"
#include "inspector/poll/poll.h"

/* ---- stack.c ---- */

// Fails if civetweb's threads would have too little stack in this program.
tl_status tli_stack_check(void);

/* ---- access.c. A header that the request lacks is NULL. ---- */

tl_status tli_access_new_token(char token[TLI_TOKEN_SIZE]);
bool tli_access_host_is_ours(const tli_http *http, const char *host);

// `host` has passed the check above.
bool tli_access_origin_is_ours(const char *origin, const char *host);
bool tli_access_token_is_right(const tli_http *http, const char *authorization);

/* ---- routes.c ---- */

// NULL if there is none.
const tli_api_route *tli_route_called(const char *name);

/* ---- query.c ---- */

// Makes an object of strings, in which a name may repeat.
tl_status tli_args_parse_query(const char *query, tli_arena *arena, const tli_arg **root);

/* ---- request.c ---- */

// Answers one request, and returns its status.
int tli_http_serve(tli_http *http, struct mg_connection *connection);

// Answers what civetweb could not read as a request.
void tli_http_reject(tli_http *http, struct mg_connection *connection, int status);

#endif
