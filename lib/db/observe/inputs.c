// Which observed queries a change bears on.
//
// A program may observe one query for each of thousands of targets. So the inputs that read a table are in
// groups, and within a group they are found by target. A query that requires an edge to a target has that
// term as its *gate*, and a change to an entity's other data reaches it only if the entity has that edge.
#include "db/observe/observe.h"
#include "db/query/query.h"

/* ---- Groups ---- */

static bool has_target(const tl_term *term) {
    return term && term->link && !tl_id_is_nil(term->target);
}

static bool are_alike(const tli_input_group *a, const tli_input_group *b) {
    return a->by_target == b->by_target && a->gate == b->gate && a->link == b->link;
}

// The table's group that is like `model`, or NULL.
static tli_input_group *find_group(const tli_table_state *state, const tli_input_group *model) {
    TLI_EACH_NODE (tli_input_group, group, state->observe.query_inputs)
        if (are_alike(group, model)) return group;
    return NULL;
}

// The key in `by_target`. It leaves the table out, so that a query that gains an input needs no new one.
static tl_id target_key(const tli_input_group *group, tl_id target) {
    const tl_link *link = group->gate ? group->gate : group->link;
    return tli_chain_key(link->edges->db, link->number, target);
}

// A list that has the group's members with this target, among those of other groups.
static const tli_node *inputs_with_target(const tl_db *db, const tli_input_group *group, tl_id target) {
    tli_node *const *list = tli_table_stored(db->observe.by_target, target_key(group, target));
    return list ? *list : NULL;
}

static bool is_member(const tli_observed_input *observed, const tli_table_state *state,
                      const tli_input_group *group) {
    return observed->input->table_state == state && are_alike(&observed->group, group);
}

static tli_observed_input *member_at(const tli_node *node) {
    return (tli_observed_input *)(void *)((char *)node - offsetof(tli_observed_input, member));
}

/* ---- Joining and leaving ---- */

// Of a query's required terms with a target, the first that is not yet the gate of another query, or else the
// first. NULL if it has none.
static const tl_term *choose_gate(const tl_query *query) {
    const tl_term *first = NULL;
    for (size_t t = 0; t < query->term_count; t++) {
        const tl_term *term = &query->terms[t];
        if (!has_target(term) || !tli_term_required(term)) continue;
        const tli_input_group group = {.by_target = true, .link = term->link};
        if (!inputs_with_target(query->db, &group, term->target)) return term;
        if (!first) first = term;
    }
    return first;
}

// Fills in the group and the target under which an input is found. `gate` may be NULL.
static void classify(tli_observed_input *observed, const tl_term *gate) {
    const tl_term *term = observed->input->term;
    tli_input_group *group = &observed->group;
    const bool is_row_of_target = has_target(term) && !observed->input->table_state->link;
    if (gate && term != gate && !is_row_of_target) {
        *group = (tli_input_group){.by_target = true, .gate = gate->link, .link = term ? term->link : NULL};
        observed->target = gate->target;
    } else if (has_target(term)) {
        *group = (tli_input_group){.by_target = true, .link = term->link};
        observed->target = term->target;
    }
}

static void join_group(tli_observed_input *observed) {
    tli_table_state *state = observed->input->table_state;
    tli_input_group *group = find_group(state, &observed->group);
    if (!group) {
        group = &observed->group;
        tli_list_append(&state->observe.query_inputs, &group->node);
    }
    tli_list_append(&group->members, &observed->member);
    group->count++;
    if (!group->by_target) return;
    tl_table *by_target = state->db->observe.by_target;
    const tl_id key = target_key(group, observed->target);
    if (!tli_table_stored(by_target, key))
        TLI_CANNOT_FAIL(tli_table_push(by_target, key, by_target->defaults));
    tli_list_append(tli_table_stored(by_target, key), &observed->node);
}

// A group lies in its first member, so it moves when that leaves.
static void leave_group(tli_observed_input *observed) {
    tli_table_state *state = observed->input->table_state;
    tli_input_group *group = find_group(state, &observed->group);
    TLI_ASSUME(group);
    if (group->by_target) {
        const tl_id key = target_key(group, observed->target);
        tli_node **list = tli_table_stored(state->db->observe.by_target, key);
        tli_list_remove(list, &observed->node);
        if (!*list) tli_table_delete(state->db->observe.by_target, key);
    }
    tli_list_remove(&group->members, &observed->member);
    group->count--;
    if (group != &observed->group) return;
    tli_list_remove(&state->observe.query_inputs, &group->node);
    if (!group->members) return;
    tli_input_group *moved = &member_at(group->members)->group;
    *moved = *group;
    tli_list_append(&state->observe.query_inputs, &moved->node);
}

tl_status tli_inputs_room(tl_query *query) {
    tl_db *db = query->db;
    TLI_TRY(tli_ensure_table(db, &db->observe.by_target, "$targets", sizeof(tli_node *)));
    TLI_TRY(tli_table_grow(db->observe.by_target, query->input_count, NULL));
    if (query->observed.data) return TL_OK;
    query->gate = choose_gate(query);
    // It may yet gain an input, for the table of disabled entities.
    return TLI_ROOM(&db->allocator, query->observed, query->input_count + 1);
}

void tli_inputs_attach(tl_query *query) {
    TLI_ASSERT(query->input_count <= query->observed.capacity);
    for (size_t i = 0; i < query->input_count; i++) {
        tli_observed_input *observed = &query->observed.data[i];
        *observed = (tli_observed_input){.input = &query->inputs[i]};
        classify(observed, query->gate);
        join_group(observed);
    }
}

void tli_inputs_detach(tl_query *query) {
    for (size_t i = 0; i < query->input_count; i++)
        leave_group(&query->observed.data[i]);
}

/* ---- The edges that a transaction has removed ----
 *
 * Its commit routes changes that were made while an entity still had such an edge. The targets that one
 * entity has left on one side make a chain in `departures`: under nil is the last, and under each the one
 * before. */

static tl_id departure_key(const tl_link *link, tl_id entity, tl_id target) {
    return tli_chain_key(link->edges->db, link->number, tli_edge_id((tl_edge){entity, target}));
}

static tl_id departure_before(const tl_link *link, tl_id entity, tl_id target) {
    const tl_table *departures = link->edges->db->observe.departures;
    if (!tl_table_count(departures)) return tl_id_nil();
    const tl_id *earlier = tli_table_stored(departures, departure_key(link, entity, target));
    return earlier ? *earlier : tl_id_nil();
}

static tl_status note_departure(const tl_link *link, tl_id entity, tl_id target) {
    tl_db *db = link->edges->db;
    TLI_TRY(tli_ensure_table(db, &db->observe.departures, "$departures", sizeof(tl_id)));
    const tl_id key = departure_key(link, entity, target);
    if (tli_table_stored(db->observe.departures, key)) return TL_OK;
    TLI_TRY(tli_table_grow(db->observe.departures, 2, NULL));
    const tl_id last = departure_before(link, entity, tl_id_nil());
    TLI_CANNOT_FAIL(tli_table_push(db->observe.departures, key, &last));
    return tl_table_set(db->observe.departures, departure_key(link, entity, tl_id_nil()), &target);
}

/* ---- One change ---- */

typedef struct input_change {
    const tli_table_state *state;
    tl_id id;
    const void *row;
    const tl_edge *edge; // the row, if it is one
} input_change;

// What a term with this link, which may be NULL, is linked to in the change.
static tl_id target_in(const input_change *change, const tl_link *link) {
    if (!link) return tl_id_nil();
    return change->edge ? tli_edge_end(change->edge, !link->backward) : change->id;
}

static tl_status touch_entity(const tli_query_input *input, tl_id entity, tl_id target) {
    const tl_term *term = input->term;
    if (!term) return tli_touch_query(input->query, entity, target, false);
    if (has_target(term) && !tl_id_equal(term->target, target)) return TL_OK;
    return tli_touch_query(input->query, entity, target, term->access != TL_WITHOUT);
}

// Touches an entity in the queries of a group whose gates lead to `gate_target`.
static tl_status touch_behind_gate(const input_change *change, const tli_input_group *group, tl_id entity,
                                   tl_id gate_target) {
    const tli_node *inputs = inputs_with_target(change->state->db, group, gate_target);
    TLI_EACH_NODE (const tli_observed_input, observed, inputs)
        if (is_member(observed, change->state, group))
            TLI_TRY(touch_entity(observed->input, entity, target_in(change, group->link)));
    return TL_OK;
}

// Goes through the entity's edges or through the group, whichever is shorter.
static tl_status touch_behind_edges(const input_change *change, const tli_input_group *group, tl_id entity) {
    const tl_link *gate = group->gate;
    const tli_edge_list *list = tli_edge_list_of(gate, entity);
    if (!list || list->count <= group->count) {
        TLI_EACH_EDGE (number, gate, list)
            TLI_TRY(touch_behind_gate(change, group, entity, tli_target_at(gate, number)));
        return TL_OK;
    }
    for (const tli_node *node = group->members; node; node = node->next) {
        const tli_observed_input *observed = member_at(node);
        if (tl_link_has(gate, entity, observed->target))
            TLI_TRY(touch_entity(observed->input, entity, target_in(change, group->link)));
    }
    return TL_OK;
}

typedef struct gated_touch {
    const input_change *change;
    const tli_input_group *group;
    tl_id entity;
} gated_touch;

static tl_status touch_behind_target(void *ctx, tl_id target) {
    const gated_touch *touch = ctx;
    return touch_behind_gate(touch->change, touch->group, touch->entity, target);
}

static tl_status touch_gated(const input_change *change, const tli_input_group *group, tl_id entity) {
    const tl_link *gate = group->gate;
    TLI_TRY(touch_behind_edges(change, group, entity));
    // A row is stored before the edges of its references follow.
    if (gate->edges->holder == change->state && !gate->backward && !group->link)
        TLI_TRY(tli_ref_each(gate->edges->ref, change->row, NULL, touch_behind_target,
                             &(gated_touch){change, group, entity}));
    if (tli_in_transaction(gate->edges->db)) return TL_OK;
    tl_id left = departure_before(gate, entity, tl_id_nil());
    while (!tl_id_is_nil(left)) {
        TLI_TRY(touch_behind_gate(change, group, entity, left));
        left = departure_before(gate, entity, left);
    }
    return TL_OK;
}

// Touches an entity in the query of `input`, or if that is NULL in those of a group that has a gate.
static tl_status touch_one(const input_change *change, const tli_input_group *group,
                           const tli_query_input *input, tl_id entity) {
    if (!input) return touch_gated(change, group, entity);
    return touch_entity(input, entity, target_in(change, input->term ? input->term->link : NULL));
}

// The same for all the entities that the change bears on, through a term with this link, which may be NULL.
static tl_status touch_through(const input_change *change, const tli_input_group *group,
                               const tli_query_input *input, const tl_link *link) {
    if (!link) return touch_one(change, group, input, change->id);
    if (change->edge) return touch_one(change, group, input, tli_edge_end(change->edge, link->backward));
    // A joined row bears on every entity that is linked to it.
    const tl_link *inverse = tli_inverse(link);
    TLI_EACH_EDGE (number, inverse, tli_edge_list_of(inverse, change->id))
        TLI_TRY(touch_one(change, group, input, tli_target_at(inverse, number)));
    return TL_OK;
}

static tl_status touch_by_target(const input_change *change, const tli_input_group *group, bool departs) {
    const tl_link *link = group->link;
    const tl_id target = target_in(change, link);
    const tli_node *inputs = inputs_with_target(change->state->db, group, target);
    if (inputs && departs) TLI_TRY(note_departure(link, tli_edge_end(change->edge, link->backward), target));
    TLI_EACH_NODE (const tli_observed_input, observed, inputs)
        if (is_member(observed, change->state, group))
            TLI_TRY(touch_through(change, group, observed->input, link));
    return TL_OK;
}

static tl_status touch_members(const input_change *change, const tli_input_group *group) {
    for (const tli_node *node = group->members; node; node = node->next) {
        const tli_query_input *input = member_at(node)->input;
        TLI_TRY(touch_through(change, group, input, input->term ? input->term->link : NULL));
    }
    return TL_OK;
}

tl_status tli_note_matches(tli_table_state *state, tl_event_kind kind, tl_id id, const void *row) {
    const input_change change = {state, id, row, state->link ? row : NULL};
    const bool departs = change.edge && kind == TL_REMOVED && tli_in_transaction(state->db);
    TLI_EACH_NODE (const tli_input_group, group, state->observe.query_inputs) {
        if (group->gate) {
            TLI_TRY(touch_through(&change, group, NULL, group->link));
        } else if (group->by_target) {
            TLI_TRY(touch_by_target(&change, group, departs));
        } else {
            TLI_TRY(touch_members(&change, group));
        }
    }
    return TL_OK;
}
