// The schema edits that add and drop an index.
#include "db/alter/alter.h"

size_t tli_index_position(const tl_index *index) {
    size_t position = 0;
    for (const tli_node *node = index->table_state->indexes; node != &index->node; node = node->next)
        position++;
    return position;
}

typedef struct index_addition {
    const tl_index *model;
    size_t position;
} index_addition;

static tl_status prepare_index_addition(tli_open_edit *edit, const void *ctx) {
    const index_addition *own = ctx;
    tli_table_state *state = edit->table_state;
    TLI_TRY(tli_check_room_for_index(state));
    TLI_TRY(tli_index_new_like(own->model, &edit->lone_index));
    edit->owns_lone_index = true;
    edit->lone_index->undeclared = true;
    size_t left = own->position;
    for (const tli_node *node = state->indexes; node && (left || ((const tl_index *)node)->natural);
         node = node->next) {
        if (!((const tl_index *)node)->natural) left--;
        edit->lone_position++;
    }
    return TL_OK;
}

tl_status tli_alter_add_index(const tl_index *model, size_t position) {
    return tli_make_edit(model->table_state, prepare_index_addition, &(index_addition){model, position});
}

static tl_status prepare_index_drop(tli_open_edit *edit, const void *ctx) {
    edit->lone_index = *(tl_index *const *)ctx;
    edit->lone_position = tli_index_position(edit->lone_index);
    return TL_OK;
}

tl_status tli_alter_drop_index(tl_index *index) {
    if (!index->undeclared)
        return TLI_FAIL(TL_ERR_ARG, "table '%s': the index on '%s' is %s, so it cannot be dropped",
                        tli_name(index->table_state), index->parts[0].field->name,
                        index->natural ? "that of its natural key" : "the running program's");
    return tli_make_edit(index->table_state, prepare_index_drop, (const void *)&index);
}

/* ---- The public calls ---- */

static tl_status create_index(tl_db *db, void *model) {
    (void)db;
    return tli_alter_add_index(model, SIZE_MAX);
}

tl_status tl_table_create_index(tl_table *table, const tl_index_desc *desc) {
    if (!desc || !desc->fields) return TLI_FAIL_NULL(desc ? "desc->fields" : "desc");
    const tli_table_state *state = tli_editable_table(table);
    if (!state) return tl_last_status();
    tl_index model;
    TLI_TRY(tli_index_read_desc(table, desc, &model));
    return tli_alter(state->db, create_index, &model);
}

static tl_status drop_index(tl_db *db, void *index) {
    (void)db;
    return tli_alter_drop_index(index);
}

tl_status tl_index_drop(tl_index *index) {
    if (!index) return TLI_FAIL_NULL("index");
    if (!index->node.prev) return TLI_FAIL(TL_ERR_NOT_FOUND, "the index has been dropped");
    TLI_TRY(tli_check_editable(index->table_state));
    return tli_alter(index->table_state->db, drop_index, index);
}
