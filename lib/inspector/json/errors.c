// How the API reports a failure.
#include "inspector/json/json.h"

tli_response_code tli_response_code_of(tl_status status) {
    switch (status) {
    case TL_OK: return (tli_response_code){200, ""};
    case TL_ERR_ARG:
    case TL_ERR_FORMAT: return (tli_response_code){400, "invalid"};
    case TL_ERR_NOT_FOUND: return (tli_response_code){404, "not_found"};
    case TL_ERR_EXISTS: return (tli_response_code){409, "exists"};
    case TL_ERR_RESTRICTED: return (tli_response_code){409, "restricted"};
    case TL_ERR_CYCLE: return (tli_response_code){409, "cycle"};
    case TL_ERR_CONFLICT: return (tli_response_code){409, "conflict"};
    case TL_ERR_LIMIT: return (tli_response_code){422, "limit"};
    case TL_ERR_BUSY: return (tli_response_code){503, "busy"};
    case TL_ERR_NOMEM: return (tli_response_code){500, "no_memory"};
    default: return (tli_response_code){500, "io"};
    }
}

void tli_out_open_error(tli_string *out, const char *word, const char *message) {
    TLI_ASSERT(out->count == 0);
    tli_out_open(out, NULL, "{");
    tli_out_open(out, "error", "{");
    tli_out_text(out, "code", word);
    tli_out_text(out, "message", message);
}
