// The table of what is under /api/v1.
#include "inspector/edit/edit.h"
#include "inspector/http/server.h"

#define GET(name, takes, run)                                                                                \
    { name, takes, run, .posted = false }
#define POST(name, takes, run)                                                                               \
    { name, takes, run, .posted = true }
#define EDIT(name, takes, run)                                                                               \
    { name, takes, run, .posted = true, .writes = true }

static const tli_api_route routes[] = {
    GET("tables", "table schemas", tli_route_tables),
    GET("rows", "table sort filter search steady offset limit", tli_route_rows),
    GET("ids", "table sort filter search steady offset limit", tli_route_ids),
    GET("position", "table sort filter search steady id", tli_route_position),
    GET("search", "text table limit", tli_route_search),
    GET("entity", "id limit", tli_route_entity),
    GET("edges", "id link direction offset limit", tli_route_edges),
    GET("history", "offset limit", tli_route_history),
    GET("problems", "limit check_ms", tli_route_problems),
    GET("grids", "grid", tli_route_grids),
    GET("cells", "grid layer x y z width height step", tli_route_cells),
    {"events", "after", tli_route_events, .follows = true},
    POST("lookup", "table id ids", tli_route_lookup),
    POST("preview", "id ids limit", tli_route_preview),
    POST("sql", "sql params limit label", tli_route_sql), // it checks for itself whether it may write
    EDIT("batch", "ops label amend preview", tli_route_batch),
    EDIT("undo", "steps ids expect", tli_route_undo),
    EDIT("redo", "steps ids expect", tli_route_redo),
    EDIT("create", NULL, tli_route_single),
    EDIT("set", NULL, tli_route_single),
    EDIT("duplicate", NULL, tli_route_single),
    EDIT("delete", NULL, tli_route_single),
    EDIT("attach", NULL, tli_route_single),
    EDIT("detach", NULL, tli_route_single),
    EDIT("move", NULL, tli_route_single),
    EDIT("link", NULL, tli_route_single),
    EDIT("unlink", NULL, tli_route_single),
    EDIT("paint", NULL, tli_route_single),
    EDIT("create_table", NULL, tli_route_single),
    EDIT("rename_table", NULL, tli_route_single),
    EDIT("drop_table", NULL, tli_route_single),
    EDIT("add_field", NULL, tli_route_single),
    EDIT("alter_field", NULL, tli_route_single),
    EDIT("move_field", NULL, tli_route_single),
    EDIT("drop_field", NULL, tli_route_single),
    EDIT("create_index", NULL, tli_route_single),
    EDIT("drop_index", NULL, tli_route_single),
    EDIT("create_link", NULL, tli_route_single),
    EDIT("rename_link", NULL, tli_route_single),
    EDIT("drop_link", NULL, tli_route_single),
    EDIT("create_layer", NULL, tli_route_single),
    EDIT("rename_layer", NULL, tli_route_single),
    EDIT("drop_layer", NULL, tli_route_single),
};

const tli_api_route *tli_route_called(const char *name) {
    for (size_t i = 0; i < sizeof routes / sizeof *routes; i++)
        if (strcmp(routes[i].name, name) == 0) return &routes[i];
    return NULL;
}
