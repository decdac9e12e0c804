// Schema edits of layers.
#include "db/alter/alter.h"
#include "grid/grid.h"

typedef struct layer_creation {
    const tl_grid *grid;
    const tl_layer_desc *desc;
    tli_table_state *made;
} layer_creation;

static tl_status create_layer(tl_db *db, void *ctx) {
    (void)db;
    layer_creation *own = ctx;
    TLI_TRY(tli_layer_adopt(&own->grid->desc, own->desc, &own->made));
    return tli_alter_adopt(own->made);
}

tl_layer *tl_grid_create_layer(tl_grid *grid, const tl_layer_desc *desc) {
    if (!grid || !desc) {
        (void)TLI_FAIL_NULL(grid ? "desc" : "grid");
        return NULL;
    }
    if (!grid->desc.db || desc->transient) {
        tli_set_error(TL_ERR_ARG, "grid '%s': a schema edit can only add a layer that is saved",
                      grid->desc.name);
        return NULL;
    }
    layer_creation own = {grid, desc, NULL};
    return tli_took_effect(tli_alter(grid->desc.db, create_layer, &own)) ? tli_layer_of(own.made) : NULL;
}

static tl_status check_layer_is_editable(const tl_layer *layer) {
    if (!layer) return TLI_FAIL_NULL("layer");
    if (!layer->table_state) return TLI_FAIL(TL_ERR_ARG, "layer '%s' is not in a database", layer->desc.name);
    return tli_check_editable(layer->table_state);
}

tl_status tl_layer_rename(tl_layer *layer, const char *name) {
    TLI_TRY(check_layer_is_editable(layer));
    return tli_alter_name(layer->table_state, false, name);
}

static tl_status drop_layer(tl_db *db, void *ctx) {
    (void)db;
    tl_layer *layer = ctx;
    TLI_TRY(tl_layer_fill(layer, NULL, NULL));
    return tli_alter_unlist(layer->table_state);
}

tl_status tl_layer_drop(tl_layer *layer) {
    TLI_TRY(check_layer_is_editable(layer));
    return tli_alter(layer->table_state->db, drop_layer, layer);
}
