// Adding, finding and freeing the indexes of a table.
#include "db/catalog/catalog.h"
#include "schema/text.h"

// Adds to a model the field whose path starts at `*rest`, and moves that to the path's end.
static tl_status read_part(const tl_table *table, const char *fields, const char **rest, tl_index *model) {
    tli_target target;
    if (tli_follow(table, table->defaults, rest, NULL, &target) != TL_OK) return tli_in_table(table->name);
    if (!target.fixed || !tli_is_single(target.shape))
        return TLI_FAIL(
            TL_ERR_ARG,
            "table '%s': an index takes only single values, outside lists and nullable structs, not '%s'",
            table->name, fields);
    return tli_index_add_part(model, (size_t)(target.base - table->defaults) + target.shape->offset);
}

tl_status tli_index_read_parts(const tl_table *table, const char *fields, tl_index *model) {
    if (!table) return TLI_FAIL(TL_ERR_ARG, "index: table is NULL");
    if (!table->owner)
        return TLI_FAIL(TL_ERR_ARG, "table '%s' is not in a database, so it has no indexes",
                        tli_table_label(table));
    model->table_state = tli_state_of(table);
    TLI_TRY(tli_check_listed(model->table_state));
    if (!fields) return TL_OK;
    const char *rest = fields;
    for (;;) {
        TLI_TRY(read_part(table, fields, &rest, model));
        if (!*rest) return TL_OK;
        rest++; // the comma
        if (*rest == ' ') rest++;
    }
}

tl_status tli_index_read_desc(const tl_table *table, const tl_index_desc *desc, tl_index *model) {
    *model = (tl_index){.name = desc->name, .unique = desc->unique, .ordered = desc->ordered};
    TLI_TRY(tli_index_read_parts(table, desc->fields, model));
    if (desc->name && (!*desc->name || *desc->name == '$'))
        return TLI_FAIL(TL_ERR_ARG, "table '%s': the name of an index cannot be empty or start with $",
                        table->name);
    return TL_OK;
}

tl_status tli_index_new_like(const tl_index *model, tl_index **index) {
    const tli_table_state *state = model->table_state;
    tl_index named = *model;
    TLI_TRY(tli_keep_name(state->db, &named.name));
    return tli_index_new(&named, state->table, index);
}

tl_status tli_check_room_for_index(const tli_table_state *state) {
    size_t count = 0;
    TLI_EACH_NODE (tl_index, other, state->indexes)
        if (!other->natural) count++;
    if (count == TL_MAX_INDEXES)
        return TLI_FAIL(TL_ERR_LIMIT, "table '%s' has %d indexes already", tli_name(state), TL_MAX_INDEXES);
    return TL_OK;
}

tl_status tli_index_add_like(const tl_index *model, tl_index **index) {
    tli_table_state *state = model->table_state;
    TLI_TRY(tli_check_room_for_index(state));
    TLI_TRY(tli_index_new_like(model, index));
    tli_list_append(&state->indexes, &(*index)->node);
    tli_state_reconfigure(state);
    return TL_OK;
}

static bool has_same_parts(const tl_index *a, const tl_index *b) {
    if (a->count != b->count) return false;
    for (size_t i = 0; i < a->count; i++)
        if (a->parts[i].offset != b->parts[i].offset) return false;
    return true;
}

// An index like `model` that a load or copy has added, or NULL. One that also has its name is preferred.
static tl_index *find_undeclared_index(const tl_index *model) {
    tl_index *found = NULL;
    TLI_EACH_NODE (tl_index, index, model->table_state->indexes) {
        const bool same_kind = index->unique == model->unique && index->ordered == model->ordered;
        if (!index->undeclared || !same_kind || !has_same_parts(index, model)) continue;
        if (tli_same_text(index->name, model->name)) return index;
        if (!found) found = index;
    }
    return found;
}

// It keeps its name, unless the program gives another.
static tl_status declare_index(tl_index *index, const char *name) {
    if (name && !tli_same_text(index->name, name)) {
        TLI_TRY(tli_keep_name(index->table_state->db, &name));
        index->name = name;
        tli_state_reconfigure(index->table_state);
    }
    index->undeclared = false;
    return TL_OK;
}

tl_index *tl_table_add_index(tl_table *table, const tl_index_desc *desc) {
    if (!desc || !desc->fields) {
        (void)TLI_FAIL_NULL(desc ? "desc->fields" : "desc");
        return NULL;
    }
    tl_index model;
    if (tli_index_read_desc(table, desc, &model) != TL_OK) return NULL;
    tl_db *db = model.table_state->db;
    if (tli_db_catch_up(db, "add an index") != TL_OK) return NULL;

    // A program that adds its index after every load takes the loaded one, or it would save one more each
    // time.
    tl_index *index = find_undeclared_index(&model);
    if (index) return declare_index(index, desc->name) == TL_OK ? index : NULL;
    if (tli_index_add_like(&model, &index) != TL_OK) return NULL;
    if (tli_lend_marked(db, tl_id_nil()) != TL_OK) {
        tl_index_free(index);
        return NULL;
    }
    return index;
}

tl_index *tl_table_find_index(const tl_table *table, const char *fields) {
    tl_index model = {0};
    if (tli_index_read_parts(table, fields, &model) != TL_OK) return NULL;
    TLI_EACH_NODE (tl_index, index, model.table_state->indexes) {
        if (fields && has_same_parts(index, &model)) return index;
        if (!fields && index->natural && index->count) return index;
    }
    if (fields) {
        tli_set_error(TL_ERR_NOT_FOUND, "table '%s' has no index on %s", table->name, fields);
    } else {
        tli_set_error(TL_ERR_NOT_FOUND, "table '%s' has no natural key", table->name);
    }
    return NULL;
}

void tl_index_free(tl_index *index) {
    if (!index || index->natural) return;
    tli_table_state *state = index->table_state;
    if (state->db->catalog.open_edits) {
        index->doomed = true;
        return;
    }
    tli_index_destroy(index);
    tli_state_reconfigure(state);
}

tl_status tli_add_cell_index(tli_layer_base *layer) {
    tli_table_state *state = layer->table_state;
    TLI_ASSERT(layer->refers && !state->indexes);
    tl_index *index = tli_db_alloc(state->db, sizeof *index);
    if (!index) return TL_ERR_NOMEM;
    index->table_state = state;
    index->natural = true;
    tli_list_append(&state->indexes, &index->node);
    tli_list_append(&state->db->catalog.referring_layers, &layer->node);
    tli_state_reconfigure(state);
    return TL_OK;
}
