// Naming the rows and fields that stand in the way of a schema edit.
#include <stdio.h>

#include "db/alter/alter.h"
#include "db/row_names.h"

/* ---- Lists of names ---- */

// `text` is ended with a NUL after as much of it as fits.
static void list_name(tli_name_list *list, tli_sink text) {
    text.text[tli_min(text.length, text.capacity)] = '\0';
    char *name = list->names[list->count];
    const size_t size = sizeof *list->names;
    (void)snprintf(name, size, "%.*s", tli_quotable(text.text, (int)size - 1), text.text);
    for (size_t i = 0; i < list->count; i++)
        if (strcmp(list->names[i], name) == 0) return;
    list->count++;
}

void tli_list_row(tli_name_list *list, const char *prefix, const tl_db *db, const tl_table *table, tl_id id) {
    if (list->count >= TLI_LISTED_NAMES) {
        list->count++;
        return;
    }
    char text[2 * sizeof *list->names];
    tli_sink sink = {text, sizeof text - 1, 0};
    if (prefix) {
        tli_sink_put(&sink, prefix);
        tli_sink_put(&sink, " ");
    }
    tli_sink_put(&sink, tli_name_row(db, table, id).text);
    list_name(list, sink);
}

static void list_joined(tli_name_list *list, const char *first, const char *between, const char *last) {
    if (list->count >= TLI_LISTED_NAMES) {
        list->count++;
        return;
    }
    char text[2 * sizeof *list->names];
    tli_sink sink = {text, sizeof text - 1, 0};
    tli_sink_put(&sink, first);
    tli_sink_put(&sink, between);
    tli_sink_put(&sink, last);
    list_name(list, sink);
}

const char *tli_list_text(tli_name_list *list) {
    const size_t listed = tli_min(list->count, TLI_LISTED_NAMES);
    tli_sink sink = {list->text, sizeof list->text - 1, 0};
    for (size_t i = 0; i < listed; i++) {
        if (i) tli_sink_put(&sink, ", ");
        tli_sink_put(&sink, list->names[i]);
    }
    list->text[sink.length] = '\0';
    if (list->count > listed)
        (void)snprintf(list->text + sink.length, sizeof list->text - sink.length, " and %zu more",
                       list->count - listed);
    return list->text;
}

/* ---- What depends on a table ---- */

static void list_fields_aimed_at(const tli_table_state *state, tli_name_list *list) {
    for (size_t number = 0; number < tli_catalog_count(state->db); number++) {
        const tli_table_state *other = tli_state_at(state->db, number);
        if (other == state || other->transient || other->unknown_fields_of) continue;
        for (size_t i = 0; i < tli_ref_count(other->table); i++) {
            const tli_ref *ref = &other->table->schema->refs[i];
            if (tli_same_text(ref->field->target, tli_name(state)))
                list_joined(list, tli_name(other), ".", ref->path);
        }
    }
}

static void list_entity(const tl_db *db, tl_id id, tli_name_list *list) {
    const tli_table_state *record = tli_entity_record(db, id);
    if (tli_is_transient(db, id)) return;
    tli_list_row(list, record ? tli_name(record) : "entity", db, record ? record->table : NULL, id);
}

static void list_effect(const tli_table_state *state, const tl_effect *effect, tli_name_list *list) {
    const tl_table *holder = effect->resource ? effect->resource : effect->layer;
    if (holder) {
        const tli_table_state *other = tli_state_of(holder);
        if (!other->transient)
            list_joined(list, other->layer ? "layer" : "resource", " ", tli_label_of(other).name);
    } else if (effect->kind == TL_DESTROYS) {
        if (!tli_table_stored(state->table, effect->id)) list_entity(state->db, effect->id, list);
    } else if (!effect->link->edges->table_state->transient) {
        list_entity(state->db, effect->referrer, list);
    }
}

static tl_status list_referrers(const tli_table_state *state, tli_name_list *list) {
    tl_cascade *cascade = tl_cascade_new(state->db, state->table->head.ids, tli_row_count(state));
    if (!cascade) return tl_last_status();
    for (tl_effect effect; tl_cascade_next(cascade, &effect);)
        list_effect(state, &effect, list);
    return tl_cascade_end(cascade);
}

tl_status tli_check_no_dependants(const tli_table_state *state) {
    tli_name_list list = {0};
    list_fields_aimed_at(state, &list);
    if (list.count)
        return TLI_FAIL(TL_ERR_RESTRICTED, "cannot drop table '%s': it is the target of %s", tli_name(state),
                        tli_list_text(&list));
    if (state->kind == TL_RECORD_TABLE && tli_row_count(state)) TLI_TRY(list_referrers(state, &list));
    if (!list.count) return TL_OK;
    return TLI_FAIL(TL_ERR_RESTRICTED, "cannot drop table '%s': its rows are referred to by %s",
                    tli_name(state), tli_list_text(&list));
}
