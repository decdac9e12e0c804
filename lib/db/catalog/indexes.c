// Adding, finding and freeing the indexes of a table.
#include "db/catalog/catalog.h"
#include "schema/text.h"

static tl_status read_parts(const tl_table *table, const char *fields, tl_index *model) {
    if (!table) return TLI_FAIL(TL_ERR_ARG, "index: table is NULL");
    if (!(model->table_state = table->owner))
        return TLI_FAIL(TL_ERR_ARG, "table '%s' is not in a database, so it has no indexes",
                        tli_table_label(table));
    for (const char *rest = fields; rest; rest = *rest ? rest + 1 + (rest[1] == ' ') : NULL) {
        tli_target target;
        if (tli_follow(table, table->defaults, &rest, NULL, &target) != TL_OK)
            return tli_in_table(table->name);
        if (!target.fixed || !tli_is_single(target.shape))
            return TLI_FAIL(
                TL_ERR_ARG,
                "table '%s': an index takes only single values, outside lists and nullable structs, not '%s'",
                table->name, fields);
        TLI_TRY(tli_index_add_part(model, (size_t)(target.base - table->defaults) + target.shape->offset));
    }
    return TL_OK;
}

tl_status tli_index_add_like(const tl_index *model, tl_index **index) {
    tli_table_state *state = model->table_state;
    size_t count = 0;
    TLI_EACH_NODE (tl_index, other, state->indexes)
        count += !other->natural;
    if (count == TL_MAX_INDEXES)
        return TLI_FAIL(TL_ERR_LIMIT, "table '%s' has %d indexes already", tli_name(state), TL_MAX_INDEXES);
    TLI_TRY(tli_index_new(model, state->table, index));
    tli_list_append(&state->indexes, &(*index)->node);
    tli_state_reconfigure(state);
    if (!state->transient) tli_log_gap(state->db);
    return TL_OK;
}

static bool has_same_parts(const tl_index *a, const tl_index *b) {
    bool same = a->count == b->count;
    for (size_t i = 0; same && i < a->count; i++)
        same = a->parts[i].offset == b->parts[i].offset;
    return same;
}

// A program that adds its index after every load would otherwise save one more each time.
static tl_index *take_over_adopted(const tl_index *model) {
    TLI_EACH_NODE (tl_index, index, model->table_state->indexes) {
        if (!index->undeclared || index->unique != model->unique || index->ordered != model->ordered ||
            !has_same_parts(index, model))
            continue;
        index->undeclared = false;
        return index;
    }
    return NULL;
}

tl_index *tl_table_add_index(tl_table *table, const tl_index_desc *desc) {
    if (!desc || !desc->fields) return (void)TLI_FAIL_NULL(desc ? "desc->fields" : "desc"), NULL;
    tl_index model = {.unique = desc->unique, .ordered = desc->ordered}, *index = NULL;
    if (read_parts(table, desc->fields, &model) != TL_OK ||
        tli_db_catch_up(model.table_state->db, "add an index") != TL_OK)
        return NULL;
    if ((index = take_over_adopted(&model))) return index;
    if (tli_index_add_like(&model, &index) != TL_OK) return NULL;
    if (tli_lend_marked(model.table_state->db, tl_id_nil()) == TL_OK) return index;
    tl_index_free(index);
    return NULL;
}

tl_index *tl_table_find_index(const tl_table *table, const char *fields) {
    tl_index model = {0};
    if (read_parts(table, fields, &model) != TL_OK) return NULL;
    TLI_EACH_NODE (tl_index, index, model.table_state->indexes) {
        if (fields ? has_same_parts(index, &model) : index->natural && index->count) return index;
    }
    tli_set_error(TL_ERR_NOT_FOUND, "table '%s' has no %s%s", table->name,
                  fields ? "index on " : "natural key", fields ? fields : "");
    return NULL;
}

void tl_index_free(tl_index *index) {
    if (!index || index->natural) return;
    tli_table_state *state = index->table_state;
    tli_index_destroy(index);
    tli_state_reconfigure(state);
}

tl_status tli_tiles_track(tli_tiles *tiles) {
    tli_table_state *state = tiles->table_state;
    tl_index *index = tli_db_alloc(state->db, sizeof *index);
    if (!index) return TL_ERR_NOMEM;
    index->table_state = state;
    index->natural = true;
    tli_list_append(&state->indexes, &index->node);
    tli_list_append(&state->db->catalog.referring_tiles, &tiles->node);
    tli_state_reconfigure(state);
    return TL_OK;
}
