// Making a schema edit again, or backward, from the descriptions on its two sides.
#include "db/alter/alter.h"

/* ---- Comparing descriptions ---- */

static bool has_same_texts(const tl_field *a, const tl_field *b) {
    return tli_same_text(a->name, b->name) && tli_same_text(a->default_text, b->default_text) &&
           tli_same_text(a->description, b->description) && tli_same_text(a->former_names, b->former_names) &&
           tli_same_text(a->target, b->target) && tli_same_text(a->inverse_name, b->inverse_name);
}

static bool has_same_type(const tl_field *a, const tl_field *b) {
    if (a->type != b->type || a->count != b->count || a->list != b->list || a->nullable != b->nullable)
        return false;
    return (a->type == TL_STRUCT || a->item_size == b->item_size) && tli_same_names(a, b);
}

static bool has_same_rules(const tl_field *a, const tl_field *b) {
    return a->key == b->key && a->required == b->required && a->min == b->min && a->max == b->max &&
           a->on_target_destroy == b->on_target_destroy && a->acyclic == b->acyclic;
}

// NOLINTNEXTLINE(misc-no-recursion): as deep as structs nest
static bool has_same_members(const tl_field *a, const tl_field *b) {
    if (a->field_count != b->field_count) return false;
    for (size_t i = 0; i < a->field_count; i++) {
        const tl_field *left = &a->fields[i];
        const tl_field *right = &b->fields[i];
        if (!has_same_texts(left, right) || !has_same_type(left, right) || !has_same_rules(left, right))
            return false;
        if (!has_same_members(left, right)) return false;
    }
    return true;
}

bool tli_same_fields(const tl_table *a, const tl_table *b) {
    if (!a->schema || !b->schema) return !a->schema && !b->schema && a->size == b->size;
    return has_same_members(a->schema->row.field, b->schema->row.field);
}

/* ---- Indexes ---- */

// Gives a model the table of `state`, and the offsets that its fields have there. False if one is missing.
static bool move_model_to(tl_index *model, tli_table_state *state, const tli_conversion *conversion) {
    model->table_state = state;
    for (size_t i = 0; i < model->count; i++)
        if (!tli_convert_offset(conversion, &model->parts[i].offset)) return false;
    return true;
}

static bool is_same_index(const tl_index *a, const tl_index *b) {
    if (a->natural != b->natural || a->unique != b->unique || a->ordered != b->ordered ||
        a->count != b->count || !tli_same_text(a->name, b->name))
        return false;
    for (size_t i = 0; i < a->count; i++)
        if (a->parts[i].offset != b->parts[i].offset) return false;
    return true;
}

static const tl_index *skip_natural(const tli_node *node) {
    while (node && ((const tl_index *)node)->natural)
        node = node->next;
    return (const tl_index *)node;
}

// The index that `more` has and `fewer` lacks, with its position; or NULL. The two have one layout.
static const tl_index *extra_index(const tli_table_state *more, const tli_table_state *fewer,
                                   size_t *position) {
    const tl_index *extra = skip_natural(more->indexes);
    const tl_index *other = skip_natural(fewer->indexes);
    for (*position = 0; extra && other && is_same_index(extra, other); ++*position) {
        extra = skip_natural(extra->node.next);
        other = skip_natural(other->node.next);
    }
    return extra;
}

static size_t count_indexes(const tli_table_state *state) {
    size_t count = 0;
    TLI_EACH_NODE (const tl_index, index, state->indexes)
        if (!index->natural) count++;
    return count;
}

static tl_status fail_changed(const tli_table_state *state, const char *what) {
    return TLI_FAIL(TL_ERR_CONFLICT, "%s '%s': its %s changed", tli_noun_for(state), tli_label_of(state).name,
                    what);
}

static tl_status drop_index_like(const tl_index *model) {
    tl_index *found = NULL;
    TLI_EACH_NODE (tl_index, index, model->table_state->indexes)
        if (is_same_index(index, model) && (!found || index->undeclared)) found = index;
    return found ? tli_alter_drop_index(found) : fail_changed(model->table_state, "indexes have");
}

static tl_status apply_to_indexes(tli_table_state *state, const tli_table_state *before,
                                  const tli_table_state *after, tli_arena *arena) {
    if (count_indexes(before) == count_indexes(after)) return TL_OK;
    const bool adds = count_indexes(after) > count_indexes(before);
    const tli_table_state *more = adds ? after : before;
    size_t position;
    const tl_index *extra = extra_index(more, adds ? before : after, &position);
    TLI_ASSUME(extra);
    tli_conversion conversion;
    TLI_TRY(tli_conversion_new(state->table, more->table, arena, &conversion));
    tl_index model = *extra;
    if (!move_model_to(&model, state, &conversion)) return fail_changed(state, "fields have");
    return adds ? tli_alter_add_index(&model, position) : drop_index_like(&model);
}

/* ---- The edit ---- */

static tl_status apply_addition(tl_db *db, tli_table_state *state, const tli_table_state *after) {
    if (state && !state->unlisted)
        return TLI_FAIL(TL_ERR_CONFLICT, "%s '%s' is there already", tli_noun_for(state),
                        tli_label_of(state).name);
    if (state) return tli_alter_list(state);
    const uint32_t tables_added = db->catalog.tables_added;
    const tl_status status = tli_add_like(db, after, &state);
    if (status == TL_OK) return tli_alter_adopt(state);
    tli_drop_tables_after(db, tables_added);
    return status;
}

static tl_status apply_alteration(tli_table_state *state, const tli_table_state *before,
                                  const tli_table_state *after) {
    if (!tli_labels_equal(tli_label_of(before), tli_label_of(after))) {
        if (!tli_same_text(tli_label_of(state).name, tli_label_of(before).name))
            return fail_changed(state, "name has");
        return tli_alter_label(state, tli_label_of(after));
    }
    if (state->link || state->layer) return TL_OK;
    if (!tli_same_fields(before->table, after->table)) {
        TLI_TRY(tli_check_fields_editable(state));
        if (!tli_same_fields(state->table, before->table)) return fail_changed(state, "fields have");
        if (!after->table->schema && after->table->size) return fail_changed(state, "kind of rows has");
        const tl_table_desc desc = tl_table_describe(after->table);
        return tli_alter_layout(state, &desc);
    }
    tli_arena arena = {.allocator = state->db->allocator};
    const tl_status status = apply_to_indexes(state, before, after, &arena);
    tli_arena_free(&arena);
    return status;
}

static tl_status apply_schema_edit(tl_db *db, tli_table_state *state, const tli_table_state *before,
                                   const tli_table_state *after) {
    if (after) TLI_TRY(tli_check_editable(after));
    if (!before) return apply_addition(db, state, after);
    TLI_TRY(tli_check_editable(state));
    if (state->kind != before->kind || (after && after->kind != before->kind))
        return fail_changed(state, "kind has");
    return after ? apply_alteration(state, before, after) : tli_alter_unlist(state);
}

tl_status tli_alter_apply(tl_db *db, tli_table_state *state, const tli_table_state *before,
                          const tli_table_state *after) {
    TLI_ASSERT((before || after) && (state || !before));
    TLI_TRY(tli_check_may_alter(db));
    TLI_TRY(tli_verify(db, db->txn.levels.data[db->txn.levels.count - 1].first));
    const tl_status status = tli_as_conflict(apply_schema_edit(db, state, before, after));
    if (status != TL_ERR_CONFLICT) return status;
    const tli_table_state *subject = before ? before : after;
    tl_mismatch mismatch = {.kind = TL_MISMATCH_SCHEMA};
    if (subject->link) {
        mismatch.link = subject->link->name;
    } else {
        mismatch.table = tli_name(subject);
    }
    return tli_note_mismatch(db, mismatch, NULL);
}

tl_status tli_alter_apply_record(const tli_edit *edit) {
    const tli_table_state *before = tli_ghost_in(edit->before);
    const tli_table_state *after = tli_ghost_in(edit->after);
    const tli_table_state *subject = before ? before : after;
    TLI_ASSUME(subject);
    return tli_alter_apply(edit->table_state->db, subject->origin, before, after);
}
