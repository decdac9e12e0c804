// The schema edit that gives a table another layout. It is made only if every row comes back the same from
// the new layout, so its inverse needs no copy of the rows.
#include <stdio.h>

#include "db/alter/alter.h"

tl_status tli_check_fields_editable(const tli_table_state *state) {
    if (state->fixed || (state->table->size && !state->table->schema))
        return TLI_FAIL(TL_ERR_ARG, "table '%s' is %s, so its fields cannot be edited", tli_name(state),
                        state->fixed ? "laid out by the running program" : "made of opaque bytes");
    if (state->unknown_fields)
        return TLI_FAIL(
            TL_ERR_ARG,
            "table '%s' has fields that the running program lacks, so its fields cannot be edited",
            tli_name(state));
    return TL_OK;
}

/* ---- Rows ---- */

// From a table's layout to another, and back.
typedef struct round_trip {
    tli_conversion forth, back;
    tli_arena plans;
    tli_arena rows; // has the next two, which are borrowed
    void *there, *returned;
} round_trip;

static tl_status plan_trip(round_trip *trip, const tl_table *table, const tl_table *layout) {
    *trip = (round_trip){.plans.allocator = table->allocator, .rows.allocator = table->allocator};
    TLI_TRY(tli_conversion_of_edit(layout, table, &trip->plans, &trip->forth));
    return tli_conversion_of_edit(table, layout, &trip->plans, &trip->back);
}

static tl_status end_trip(round_trip *trip, tl_status status) {
    tli_arena_free(&trip->plans);
    tli_arena_free(&trip->rows);
    return status;
}

static tl_status convert_over_defaults(const tli_conversion *conversion, tl_id id, const void *row,
                                       tli_arena *arena, void **converted) {
    *converted = tli_arena_alloc(arena, conversion->to->size, 16);
    if (!*converted) return TL_ERR_NOMEM;
    tli_copy(*converted, conversion->to->defaults, conversion->to->size);
    return tli_convert(conversion, id, *converted, row, arena);
}

static tl_status make_trip(round_trip *trip, size_t number) {
    const tl_table *table = trip->forth.from;
    const tl_id id = table->head.ids[number];
    tli_arena_reset(&trip->rows);
    TLI_TRY(convert_over_defaults(&trip->forth, id, tli_table_row(table, number), &trip->rows, &trip->there));
    return convert_over_defaults(&trip->back, id, trip->there, &trip->rows, &trip->returned);
}

// The first field of a row that has not come back the same, or NULL.
static const tl_field *field_lost_in(const round_trip *trip, size_t number) {
    const tl_table *table = trip->forth.from;
    for (size_t i = 0; table->schema && i < table->schema->row.count; i++) {
        const tli_shape *member = &table->schema->row.inner[i];
        if (!tli_equal(member, tli_table_row(table, number), trip->returned)) return member->field;
    }
    return NULL;
}

// The message of a conflict has just the field and the cause.
static tl_status convert_losslessly(round_trip *trip, size_t number) {
    const tl_status status = make_trip(trip, number);
    if (status == TL_ERR_CONFLICT) {
        const char *cause = strstr(tl_last_error(), "field '");
        return cause ? TLI_FAIL(status, "%s", cause) : status;
    }
    TLI_TRY(status);
    const tl_field *lost = field_lost_in(trip, number);
    return lost ? TLI_FAIL(TL_ERR_CONFLICT, "field '%s': a value would be lost", lost->name) : TL_OK;
}

static tl_status fill_fresh_rows(round_trip *trip, tl_table *fresh) {
    const tl_table *table = trip->forth.from;
    tli_name_list refused = {0};
    tli_error first_cause;
    TLI_TRY(tli_table_resize(fresh, table->head.count));
    for (size_t number = 0; number < table->head.count; number++) {
        const tl_id id = table->head.ids[number];
        const tl_status status = convert_losslessly(trip, number);
        if (status == TL_ERR_CONFLICT) {
            if (!refused.count) tli_save_error(&first_cause);
            tli_list_row(&refused, NULL, tli_state_of(table)->db, table, id);
            continue;
        }
        TLI_TRY(status);
        if (!refused.count) TLI_TRY(tl_table_insert(fresh, id, trip->there));
    }
    if (!refused.count) return TL_OK;
    if (tli_state_of(table)->kind == TL_RESOURCE_TABLE)
        return TLI_FAIL(TL_ERR_CONFLICT, "table '%s', %s", table->name, first_cause.text);
    return TLI_FAIL(TL_ERR_CONFLICT, "table '%s', %s (in %s %s)", table->name, first_cause.text,
                    refused.count == 1 ? "row" : "rows", tli_list_text(&refused));
}

/* ---- Indexes ---- */

// Gives the parts of a model their offsets in the new layout.
static tl_status move_index_parts(const tli_conversion *conversion, tl_index *model) {
    for (size_t i = 0; i < model->count; i++)
        if (!tli_convert_offset(conversion, &model->parts[i].offset))
            return TLI_FAIL(TL_ERR_RESTRICTED,
                            "table '%s': field '%s' has an index, which must be dropped first",
                            tli_name(model->table_state), model->parts[i].field->name);
    return TL_OK;
}

// `live` is NULL if the table has no such index yet.
static tl_status prepare_index(tli_open_edit *edit, tl_index *live, const tl_index *model) {
    tl_index *fresh;
    const tl_status status = tli_index_new(model, edit->rows, &fresh);
    if (status != TL_OK) return status == TL_ERR_EXISTS ? tli_as_conflict(status) : status;
    if (live) {
        edit->trades[edit->trade_count++] = (tli_index_trade_pair){live, fresh};
    } else {
        edit->lone_index = fresh;
        edit->owns_lone_index = true;
    }
    return TL_OK;
}

static tl_status prepare_indexes(tli_open_edit *edit, const tli_conversion *conversion) {
    tli_table_state *state = edit->table_state;
    edit->trades = tli_arena_array(&edit->arena, TL_MAX_INDEXES + 1, sizeof *edit->trades);
    if (!edit->trades) return TL_ERR_NOMEM;
    tl_index *old_key = NULL;
    TLI_EACH_NODE (tl_index, index, state->indexes) {
        if (index->natural) {
            old_key = index;
            continue;
        }
        tl_index model = *index;
        TLI_TRY(move_index_parts(conversion, &model));
        TLI_TRY(prepare_index(edit, index, &model));
    }
    tl_index key;
    TLI_TRY(tli_natural_key(state, edit->rows, &key));
    if (key.count) return prepare_index(edit, old_key, &key);
    edit->lone_index = old_key;
    if (old_key) edit->lone_position = tli_index_position(old_key);
    return TL_OK;
}

/* ---- The links of references ---- */

// It is unlisted, and gets its real names with the swap.
static tl_status add_nameless_link(tl_db *db, tl_link **link) {
    char name[32];
    (void)snprintf(name, sizeof name, "$new:%lu", (unsigned long)db->catalog.tables_added);
    *link = tli_link_new(db, &(tl_link_desc){.name = name, .kind = TL_MANY_TO_ONE});
    if (!*link) return tl_last_status();
    tli_unlist((*link)->edges->table_state);
    return TL_OK;
}

static tl_status prepare_link(tli_open_edit *edit, const tli_conversion *conversion, size_t number) {
    tli_table_state *state = edit->table_state;
    const tli_ref *ref = &edit->rows->schema->refs[number];
    tl_link *link = tli_ref_source(state, conversion, ref);
    if (link) TLI_TRY(tli_ref_may_take(link, ref));
    if (!link) TLI_TRY(add_nameless_link(state->db, &link));
    edit->links[number] = link;
    const tli_label label = {.name = tli_arena_join(&edit->arena, tli_name(state), ".", ref->path),
                             .inverse_name = tli_ref_inverse_name(state, ref)};
    if (!label.name) return TL_ERR_NOMEM;
    return tli_naming_new(link->edges->table_state, label, &edit->namings[edit->naming_count++]);
}

static bool keeps_link(const tli_open_edit *edit, const tl_link *link) {
    for (size_t i = 0; i < edit->link_count; i++)
        if (edit->links[i] == link) return true;
    return false;
}

static tl_status prepare_links(tli_open_edit *edit, const tli_conversion *conversion) {
    tli_table_state *state = edit->table_state;
    tl_db *db = state->db;
    edit->link_count = tli_link_count_for(state, edit->rows);
    const size_t most = edit->link_count + state->refs.count;
    edit->links = tli_arena_array(&edit->arena, most, sizeof *edit->links);
    edit->namings = tli_arena_array(&edit->arena, most, sizeof *edit->namings);
    if (!edit->links || !edit->namings) return TL_ERR_NOMEM;
    TLI_TRY(TLI_ROOM(&db->allocator, state->refs, edit->link_count));
    for (size_t i = 0; i < edit->link_count; i++)
        TLI_TRY(prepare_link(edit, conversion, i));
    for (size_t i = 0; i < state->refs.count; i++) {
        tl_link *link = state->refs.data[i];
        if (keeps_link(edit, link)) continue;
        TLI_TRY(tli_link_empty(link));
        tli_naming *naming = &edit->namings[edit->naming_count++];
        *naming = tli_naming_of(link->edges->table_state);
        naming->unlisted = true;
    }
    return TL_OK;
}

static tl_status check_rules_of_references(const tli_table_state *state) {
    for (size_t ref = 0; ref < state->refs.count; ref++) {
        const tl_link *link = state->refs.data[ref];
        const tl_status status = link->edges->desc.acyclic ? tli_check_acyclic(link) : TL_OK;
        if (status == TL_ERR_FORMAT) return TLI_FAIL(TL_ERR_CYCLE, "link '%s' has a cycle", link->name);
        TLI_TRY(status);
    }
    return tli_resource_check(state);
}

/* ---- The edit ---- */

static tl_status prepare_from_trip(tli_open_edit *edit, round_trip *trip) {
    tli_table_state *state = edit->table_state;
    TLI_TRY(plan_trip(trip, state->table, edit->rows));
    TLI_TRY(fill_fresh_rows(trip, edit->rows));
    TLI_TRY(prepare_indexes(edit, &trip->forth));
    TLI_TRY(prepare_links(edit, &trip->forth));
    // The old rows may have to be found again when entities have other numbers.
    return tli_table_is_direct(state->table) ? tli_table_use_hash(state->table) : TL_OK;
}

static tl_status prepare_other_layout(tli_open_edit *edit, const void *desc) {
    tli_table_state *state = edit->table_state;
    edit->rows = tli_table_new_beside(state->table, desc);
    if (!edit->rows) return tl_last_status();
    TLI_TRY(tli_refs_allowed(state, edit->rows));
    edit->scratch = tli_db_alloc(state->db, tli_scratch_bytes(edit->rows));
    if (!edit->scratch) return TL_ERR_NOMEM;
    edit->layout = ++state->db->serial;
    round_trip trip;
    return end_trip(&trip, prepare_from_trip(edit, &trip));
}

tl_status tli_alter_layout(tli_table_state *state, const tl_table_desc *desc) {
    TLI_TRY(tli_check_fields_editable(state));
    TLI_TRY(tli_make_edit(state, prepare_other_layout, desc));
    return tli_as_conflict(check_rules_of_references(state));
}

static tl_status clear_lost_values(round_trip *trip, tl_table *table, const tl_table *layout) {
    TLI_TRY(plan_trip(trip, table, layout));
    TLI_EACH_NODE (const tl_index, index, tli_state_of(table)->indexes) {
        tl_index model = *index;
        TLI_TRY(move_index_parts(&trip->forth, &model));
    }
    for (size_t number = 0; number < table->head.count; number++) {
        TLI_TRY(make_trip(trip, number));
        if (field_lost_in(trip, number))
            TLI_TRY(tl_table_set(table, table->head.ids[number], trip->returned));
    }
    return TL_OK;
}

tl_status tli_clear_for_layout(tli_table_state *state, const tl_table *layout) {
    TLI_TRY(tli_end_pointers(state->db));
    round_trip trip;
    return end_trip(&trip, clear_lost_values(&trip, state->table, layout));
}
