// What is under /api/v1, and how failures are told.
#include "inspector/poll/api.h"

#define EDIT(name, takes, run)                                                                               \
    { name, takes, run, .posted = true, .writes = true }
#define GET(name, takes, run)                                                                                \
    { name, takes, run, .posted = false }

static const tli_route routes[] = {
    GET("tables", "table schemas", tli_route_tables),
    GET("rows", "table sort filter search steady offset limit", tli_route_rows),
    GET("ids", "table sort filter search steady offset limit", tli_route_ids),
    {"lookup", "table id ids", tli_route_lookup, .posted = true},
    GET("position", "table sort filter search steady id", tli_route_position),
    GET("search", "text table limit", tli_route_search),
    GET("entity", "id limit", tli_route_entity),
    GET("edges", "id link direction offset limit", tli_route_edges),
    GET("history", "offset limit", tli_route_history),
    GET("grids", "grid", tli_route_grids),
    GET("cells", "grid layer x y z width height step", tli_route_cells),
    {"events", "after", tli_route_events, .follows = true},
    {"preview", "id ids limit", tli_route_preview, .posted = true},
    {"sql", "sql params limit label", tli_route_sql, .posted = true},
    EDIT("batch", "ops label amend", tli_route_batch),
    EDIT("undo", "steps ids expect", tli_route_undo),
    EDIT("redo", "steps ids expect", tli_route_undo),
    EDIT("create", NULL, tli_route_single),
    EDIT("set", NULL, tli_route_single),
    EDIT("duplicate", NULL, tli_route_single),
    EDIT("delete", NULL, tli_route_single),
    EDIT("attach", NULL, tli_route_single),
    EDIT("detach", NULL, tli_route_single),
    EDIT("link", NULL, tli_route_single),
    EDIT("unlink", NULL, tli_route_single),
    EDIT("paint", NULL, tli_route_single),
};

const tli_route *tli_route_called(const char *name) {
    for (size_t i = 0; i < sizeof routes / sizeof *routes; i++)
        if (strcmp(routes[i].name, name) == 0) return &routes[i];
    return NULL;
}

tli_refusal tli_refusal_of(tl_status status) {
    switch (status) {
    case TL_OK: return (tli_refusal){200, ""};
    case TL_ERR_ARG:
    case TL_ERR_FORMAT: return (tli_refusal){400, "invalid"};
    case TL_ERR_NOT_FOUND: return (tli_refusal){404, "not_found"};
    case TL_ERR_EXISTS: return (tli_refusal){409, "exists"};
    case TL_ERR_RESTRICTED: return (tli_refusal){409, "restricted"};
    case TL_ERR_CYCLE: return (tli_refusal){409, "cycle"};
    case TL_ERR_CONFLICT: return (tli_refusal){409, "conflict"};
    case TL_ERR_LIMIT: return (tli_refusal){422, "limit"};
    case TL_ERR_BUSY: return (tli_refusal){503, "busy"};
    case TL_ERR_NOMEM: return (tli_refusal){500, "no_memory"};
    default: return (tli_refusal){500, "io"};
    }
}

void tli_error_open(tli_string *out, const char *code, const char *message) {
    tli_out_open(out, NULL, "{");
    tli_out_open(out, "error", "{");
    tli_out_text(out, "code", code);
    tli_out_text(out, "message", message);
}
