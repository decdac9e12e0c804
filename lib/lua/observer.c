// The observers that a world adds, and Lua's callbacks, which are some of them.
//
// From the top: the life of a *listener*, the context of any such observer; calling a Lua function for an
// event; and world.on_add() and its like. The function of a callback on an id is kept among that entity's
// values, so that it does not keep the entity's source alive.
#include <stdlib.h>

#include "world.h"

/* ---- Listeners ---- */

static void link_listener(tll_listener *listener) {
    tll_world *world = listener->world;
    listener->next = world->listeners;
    listener->place = &world->listeners;
    if (listener->next) listener->next->place = &listener->next;
    world->listeners = listener;
    if (listener->tracker) *listener->tracker = listener;
}

static void unlink_listener(tll_listener *listener) {
    TLI_ASSERT(listener->world && *listener->place == listener);
    *listener->place = listener->next;
    if (listener->next) listener->next->place = listener->place;
    if (listener->tracker) *listener->tracker = NULL;
    listener->world = NULL;
}

static void release_listener(tll_listener *listener) {
    TLI_ASSERT(listener->owners > 0);
    listener->owners--;
    if (listener->owners == 0) free(listener);
}

// The observer's `free_ctx`.
static void end_listener(void *ctx) {
    tll_listener *listener = ctx;
    tll_world *world = listener->world;
    if (world) {
        unlink_listener(listener);
        if (listener->key) tll_sweep_value_later(world, listener->entity, listener->key, NULL);
        if (listener->on_end) listener->on_end(world);
        // A host that frees its database ends every observer. After the last, nothing points at the world.
        if (world->closed && !world->listeners) tll_unanchor(world);
    }
    tl_query_free(listener->query);
    tl_table_free(listener->old_targets);
    release_listener(listener);
}

tl_status tll_observe(const tll_listener *model, tl_observer_desc desc) {
    TLI_ASSERT(tl_id_is_nil(model->observer) && desc.callback);
    tll_world *world = model->world;
    tll_listener *listener = malloc(sizeof *listener);
    if (!listener) {
        if (model->key) tll_sweep_value_later(world, model->entity, model->key, NULL);
        tl_query_free(model->query);
        return TL_ERR_NOMEM;
    }
    *listener = *model;
    link_listener(listener);
    desc.ctx = listener;
    desc.free_ctx = end_listener;

    // The call runs callbacks. So it may fail though the observer was added, and that may have ended already.
    listener->owners = 2;
    const tl_status status = tl_observer_add(world->db, &desc, &listener->observer);
    const bool was_added = !tl_id_is_nil(listener->observer);
    if (was_added) {
        release_listener(listener);
    } else {
        listener->owners = 1;
        listener->on_end = NULL;
        end_listener(listener);
    }
    return status;
}

void tll_listener_cancel(const tll_world *world, tll_listener *listener) {
    TLI_ASSERT(listener->world == world);
    unlink_listener(listener);
    (void)tl_observer_remove(world->db, listener->observer);
}

void tll_cancel_listeners(tll_world *world) {
    while (world->listeners)
        tll_listener_cancel(world, world->listeners);
}

tll_listener *tll_listener_find(const tll_world *world, tl_id observer) {
    const tl_observer_desc *desc = tl_table_get(tl_db_find_table(world->db, "$observers"), observer);
    if (!desc) return NULL;
    TLI_ASSERT(desc->free_ctx == end_listener);
    return desc->ctx;
}

void tll_listener_end_if_unused(tll_world *world, tl_id observer) {
    const tll_listener *listener = tll_listener_find(world, observer);
    if (!listener || listener->retain_count > 0) return;
    TLI_ASSERT(listener->observed.count == 0);
    if (listener->suspended || !tl_entity_alive(world->db, listener->entity))
        (void)tl_observer_remove(world->db, observer);
}

static void ignore_event(const tl_event *event, void *ctx) {
    (void)event;
    (void)ctx;
}

static void close_world(tll_world *world) {
    world->closed = true;
}

// The observer is on an arbitrary id. It is there only to be freed with the database.
tl_status tll_watch_host(tll_world *world) {
    const tl_observer_desc desc = {
        .entity = {0, 1}, .events = TL_DESTROYED, .outlive = true, .callback = ignore_event};
    const tl_status status = tll_observe(&(tll_listener){.world = world, .on_end = close_world}, desc);
    return status == TL_ERR_UNSETTLED ? TL_OK : status;
}

/* ---- Calling Lua. The functions that push arguments return how many, or DO_NOT_CALL. ---- */

enum { DO_NOT_CALL = -1 };

typedef struct event_delivery {
    tll_world *world;
    const tll_listener *listener;
    const tl_event *event;
    tl_id old_target; // if the listener reports a new one
} event_delivery;

// The new row, and then the old one, as far as the event has them.
static int push_rows(lua_State *L, const tll_handle *handle, const tl_event *event) {
    int count = 0;
    if (event->after) {
        tll_push_row(L, handle, 0, event->id, event->after);
        count++;
    }
    if (event->before) {
        tll_push_row(L, handle, 0, event->id, event->before);
        count++;
    }
    return count;
}

// For a callback on an id: the attribute, table or side that changed, and then the rows or the other entity.
static int push_change_of_entity(lua_State *L, tll_world *world, tl_id entity, const tl_event *event) {
    const bool is_edge = !tl_id_is_nil(event->target);
    const bool backward = is_edge && !tl_id_equal(event->id, entity);
    const tll_handle *handle = tll_push_handle_for(L, world, event->table, backward);
    if (!handle) return DO_NOT_CALL;
    if (!is_edge) return 1 + push_rows(L, handle, event);
    tll_push_id(L, backward ? event->id : event->target);
    return 2;
}

// The arguments that follow the id.
static int push_arguments(lua_State *L, const event_delivery *delivery) {
    const tll_listener *listener = delivery->listener;
    const tll_handle *observed = &listener->observed;
    const tl_event *event = delivery->event;
    if (listener->query) return tll_push_columns(L, observed, event->id);
    if (listener->reports_target) {
        tll_push_id(L, event->target);
        tll_push_id(L, delivery->old_target);
        return 2;
    }
    if (observed->terms[0].link) {
        tll_push_id(L, event->target);
        return 1;
    }
    if (observed->count > 0) return push_rows(L, observed, event);
    if (event->kind == TL_DESTROYED) return 0;
    return push_change_of_entity(L, delivery->world, listener->entity, event);
}

// A transaction that changes a Lua value and then changes it back leaves it under a new key.
static bool changes_only_key(lua_State *L, const tll_world *world, const tl_event *event) {
    if (event->kind != TL_CHANGED || !event->before || !event->after) return false;
    const int top = lua_gettop(L);
    const tll_handle *handle = tll_push_existing_handle(L, world, event->table);
    bool same = false;
    if (handle && handle->holds_values[0]) {
        (void)push_rows(L, handle, event);
        same = tll_same_value(L, -1, -2);
    }
    lua_settop(L, top);
    return same;
}

static int call_lua_function(lua_State *L) {
    const event_delivery *delivery = lua_touserdata(L, 1);
    const tll_listener *listener = delivery->listener;
    if (changes_only_key(L, delivery->world, delivery->event)) return 0;
    const int mark = TLL_MARK_STACK(L);
    tll_value_push(L, delivery->world, listener->entity, listener->key);
    tll_push_id(L, listener->observed.count > 0 ? delivery->event->id : listener->entity);
    const int count = push_arguments(L, delivery);
    if (count == DO_NOT_CALL) return 0;
    TLL_ASSERT_PUSHED(L, mark, 2 + count);
    lua_call(L, 1 + count, 0);
    return 0;
}

// The library reports a new target as a removal and then an add. At the removal, the new target is there
// already.
static void note_old_target(tll_listener *listener, const tl_event *event) {
    if (tl_id_is_nil(tl_link_target(listener->observed.terms[0].link, event->id))) return;
    if (!listener->old_targets) listener->old_targets = tl_table_new(&(tl_table_desc){.size = sizeof(tl_id)});
    if (tl_table_set(listener->old_targets, event->id, &event->target) != TL_OK)
        listener->world->out_of_memory = true;
}

// At the add. Nil unless the entity had a different target before.
static tl_id take_old_target(tll_listener *listener, const tl_event *event) {
    if (!tl_table_has(listener->old_targets, event->id)) return tl_id_nil();
    tl_id old = tl_id_nil();
    (void)tl_table_take(listener->old_targets, event->id, &old);
    return tl_id_equal(old, event->target) ? tl_id_nil() : old;
}

// When its entity is destroyed, a callback on an id is suspended and not ended, so that an undo can resume
// it.
static void on_event(const tl_event *event, void *ctx) {
    tll_listener *listener = ctx;
    tll_world *world = listener->world;
    TLI_ASSERT(world && listener->key != 0);
    const tl_origin origin = tll_round_before_callback(world, event);
    if (listener->suspended) return;
    if (event->kind == TL_DESTROYED) tll_round_suspend_callback(world, listener, event);
    if (!listener->query && tll_round_hides(world, event)) return;

    event_delivery delivery = {.world = world, .listener = listener, .event = event};
    if (!listener->reports_target) {
        if (event->kind != listener->kind) return;
    } else if (event->kind == TL_REMOVED) {
        note_old_target(listener, event);
        return;
    } else {
        delivery.old_target = take_old_target(listener, event);
        if (tl_id_is_nil(delivery.old_target)) return;
    }
    world->origin = origin;
    tll_run_callback(world, call_lua_function, &delivery);
}

/* ---- world.on_add() and its like ---- */

// The function that they return. Its upvalues are the world and the observer's id.
static int disconnect(lua_State *L) {
    tll_world *world = lua_touserdata(L, lua_upvalueindex(1));
    if (world->closed) return 0;
    const tl_id *observer = lua_touserdata(L, lua_upvalueindex(2));
    const tll_call call = tll_enter(L, world);
    const tl_status status = tl_observer_remove(world->db, *observer);
    tll_finish(call, status == TL_ERR_NOT_FOUND ? TL_OK : status);
    return 0;
}

// Returns the place for the observer's id.
static tl_id *push_disconnect(lua_State *L, const tll_world *world) {
    tll_push_world(L, world);
    tl_id *observer = lua_newuserdatauv(L, sizeof *observer, 0);
    lua_pushcclosure(L, disconnect, 2);
    return observer;
}

// The observer of the function with that key, or nil. It has to be searched for, since adding it may have run
// callbacks, which may have added other listeners, or ended this one.
static tl_id observer_of(const tll_world *world, lua_Integer key) {
    for (const tll_listener *listener = world->listeners; listener; listener = listener->next)
        if (listener->key == key) return listener->observer;
    return tl_id_nil();
}

static tl_observer_desc describe_observer(const tll_listener *model) {
    tl_observer_desc desc = {.entity = model->entity, .events = model->kind, .callback = on_event};
    if (model->observed.count == 0) {
        desc.events |= TL_DESTROYED;
        desc.outlive = true;
    }
    if (model->reports_target) desc.events = TL_REMOVED | TL_ADDED;
    if (model->query) {
        desc.query = model->query;
    } else {
        desc.table = model->observed.terms[0].table;
        desc.link = model->observed.terms[0].link;
    }
    return desc;
}

static int add_callback(lua_State *L, tl_event_kind kind) {
    tll_world *world = tll_this_world(L);
    tll_listener model = {.world = world, .kind = kind};
    const bool on_id = kind == TL_DESTROYED || lua_type(L, 1) == LUA_TSTRING;
    if (on_id) {
        model.entity = tll_check_entity(L, world, 1);
    } else {
        luaL_argexpected(L, lua_isuserdata(L, 1), 1, "attribute, table, link, archetype or id");
        model.observed = *tll_check_handle_of(L, 1, world);
    }
    const bool on_archetype = luaL_testudata(L, 1, TLL_ARCHETYPE) != NULL;
    model.reports_target = kind == TL_CHANGED && luaL_testudata(L, 1, TLL_ONE);
    luaL_checktype(L, 2, LUA_TFUNCTION);
    if (tll_round_prepare(world) != TL_OK) return tll_fail(L);

    // All that Lua must allocate comes first, so that an error leaves no observer behind.
    lua_settop(L, 2);
    tl_id *observer = push_disconnect(L, world);
    lua_pushvalue(L, 2);
    model.key = tll_value_add(L, world, model.entity);
    tll_check_open(L, world);
    if (on_archetype) {
        model.query = tll_new_query(&model.observed);
        if (!model.query) {
            tll_sweep_value_later(world, model.entity, model.key, NULL);
            return tll_fail(L);
        }
    }

    const tll_call call = tll_enter(L, world);
    const tl_status status = tll_observe(&model, describe_observer(&model));
    *observer = observer_of(world, model.key);
    if (on_id)
        tll_sweep_listener_later(world, *observer); // a rollback may take the entity away, with no event
    tll_finish(call, status);
    TLI_ASSERT(lua_gettop(L) == 3);
    return 1;
}

int tll_on_add(lua_State *L) {
    return add_callback(L, TL_ADDED);
}

int tll_on_change(lua_State *L) {
    return add_callback(L, TL_CHANGED);
}

int tll_on_remove(lua_State *L) {
    return add_callback(L, TL_REMOVED);
}

int tll_on_destroy(lua_State *L) {
    return add_callback(L, TL_DESTROYED);
}
