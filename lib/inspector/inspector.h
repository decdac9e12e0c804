// An inspector, as the sum of its folders' parts. docs/architecture.md tells which thread does what.
#ifndef TLI_INSPECTOR_H
#define TLI_INSPECTOR_H

#include "inspector/http/http.h"
#include "inspector/routes/routes.h"

struct tl_inspector {
    // These never change once it has started, so any thread may read them.
    tl_inspector_desc desc; // with the defaults filled in, and no address
    char *title;            // the copy that `desc` points to

    tli_channel channel;    // shared
    tli_http http;          // the server's threads'
    tli_poller poller;      // the host's thread's
    tli_route_state routes; // likewise
};

#endif
