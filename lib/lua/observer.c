// Callbacks. One on an id is kept in that entity's bag, so that it does not keep the entity's source alive.
#include "world.h"

/* ---- Calling Lua. Those that push arguments return how many, or SILENT. ---- */

enum { SILENT = -1 };

static int push_rows(lua_State *L, const tll_handle *handle, const tl_event *event) {
    const void *rows[] = {event->after, event->before};
    const int top = lua_gettop(L);
    for (size_t i = 0; i < 2; i++)
        if (rows[i]) tll_push_row(L, handle, 0, event->id, rows[i]);
    return lua_gettop(L) - top;
}

// An observer of an id is told which attribute, table or link it was.
static int push_change(lua_State *L, tll_world *world, tl_id entity, const tl_event *event) {
    const bool is_edge = !tl_id_is_nil(event->target), outgoing = tl_id_equal(event->id, entity);
    const tll_handle *handle = tll_push_known(L, world, event->table, is_edge && !outgoing);
    if (!handle) return SILENT;
    if (!is_edge) return 1 + push_rows(L, handle, event);
    tll_push_id(L, outgoing ? event->target : event->id);
    return 2;
}

// A transaction that changes a value and then changes it back leaves it under a new ticket.
static bool changes_only_ticket(lua_State *L, const tll_world *world, const tl_event *event) {
    if (event->kind != TL_CHANGED || !event->before || !event->after) return false;
    const int top = lua_gettop(L);
    tll_push_part(L, world, TLL_HANDLES);
    lua_rawgetp(L, -1, event->table);
    const tll_handle *handle = lua_touserdata(L, -1);
    const bool same =
        handle && handle->holds_values[0] && push_rows(L, handle, event) && tll_same_value(L, -1, -2);
    lua_settop(L, top);
    return same;
}

typedef struct call {
    tll_world *world;
    const tll_listener *own;
    const tl_event *event;
    tl_id old_target;
} call;

static int deliver(lua_State *L) {
    const call *given = lua_touserdata(L, 1);
    const tll_listener *own = given->own;
    const tl_event *event = given->event;
    const tll_handle *subject = &own->subject;
    int count = 0;
    if (changes_only_ticket(L, given->world, event)) return 0;
    tll_bag_push(L, given->world, own->entity, own->ticket);
    tll_push_id(L, subject->count ? event->id : own->entity);
    if (own->query) {
        count = tll_push_columns(L, subject, event->id);
    } else if (own->retargets) {
        tll_push_id(L, event->target);
        tll_push_id(L, given->old_target);
        count = 2;
    } else if (subject->terms->link) {
        tll_push_id(L, event->target);
        count = 1;
    } else if (subject->count) {
        count = push_rows(L, subject, event);
    } else if (event->kind != TL_DESTROYED) {
        count = push_change(L, given->world, own->entity, event);
    }
    if (count != SILENT) lua_call(L, 1 + count, 0);
    return 0;
}

// To the library, a new target is a removal and then an add. Returns the old target at that add, or else nil.
static tl_id follow_target(tll_listener *own, const tl_event *event) {
    if (event->kind == TL_REMOVED) {
        if (tl_id_is_nil(tl_link_target(own->subject.terms->link, event->id))) return tl_id_nil();
        if (!own->old_targets) own->old_targets = tl_table_new(&(tl_table_desc){.size = sizeof(tl_id)});
        if (tl_table_set(own->old_targets, event->id, &event->target) != TL_OK) own->world->starved = true;
        return tl_id_nil();
    }
    tl_id old = tl_id_nil();
    if (tl_table_has(own->old_targets, event->id)) (void)tl_table_take(own->old_targets, event->id, &old);
    return tl_id_equal(old, event->target) ? tl_id_nil() : old;
}

// A callback on an id sleeps from its entity's destroy, so that an undo can wake it.
static void on_event(const tl_event *event, void *ctx) {
    tll_listener *own = ctx;
    tll_world *world = own->world;
    const tl_origin origin = tll_round_notice(world, event);
    if (own->asleep) return;
    if (event->kind == TL_DESTROYED) tll_round_note_callback(world, own, event);
    if (!own->query && tll_round_hides(world, event)) return;
    const tl_id old_target = own->retargets ? follow_target(own, event) : tl_id_nil();
    const bool wanted = own->retargets ? !tl_id_is_nil(old_target) : event->kind == own->kind;
    if (!wanted) return;
    world->origin = origin;
    tll_protect(world, deliver, &(call){world, own, event, old_target});
}

/* ---- world.on_add() and the like ---- */

static int disconnect(lua_State *L) {
    tll_world *world = lua_touserdata(L, lua_upvalueindex(1));
    if (world->closed) return 0;
    const tl_id *observer = lua_touserdata(L, lua_upvalueindex(2));
    const tll_call removal = tll_enter(L, world);
    const tl_status status = tl_observer_remove(world->db, *observer);
    tll_finish(removal, status == TL_ERR_NOT_FOUND ? TL_OK : status);
    return 0;
}

// Returns the observer of the function with that ticket, or nil. Adding it may have run callbacks, which may
// have added listeners, or ended this one.
static tl_id observer_of(const tll_world *world, lua_Integer ticket) {
    for (const tll_listener *own = world->listeners; own; own = own->next)
        if (own->ticket == ticket) return own->observer;
    return tl_id_nil();
}

static int listen(lua_State *L, tl_event_kind kind) {
    tll_world *world = tll_this_world(L);
    tll_listener model = {.world = world};
    if (kind == TL_DESTROYED || lua_type(L, 1) == LUA_TSTRING) {
        model.entity = tll_check_entity(L, world, 1);
    } else {
        luaL_argexpected(L, lua_isuserdata(L, 1), 1, "attribute, table, link, archetype or id");
        model.subject = *tll_check_own_handle(L, 1, world);
    }
    const bool is_archetype = luaL_testudata(L, 1, TLL_ARCHETYPE) != NULL;
    model.retargets = kind == TL_CHANGED && luaL_testudata(L, 1, TLL_ONE);
    model.kind = kind;
    luaL_checktype(L, 2, LUA_TFUNCTION);
    if (tll_round_prepare(world) != TL_OK) return tll_fail(L);
    lua_settop(L, 2);
    tll_push_world(L, world);
    tl_id *id = lua_newuserdatauv(L, sizeof *id, 0);
    lua_pushcclosure(L, disconnect, 2);
    lua_pushvalue(L, 2);
    model.ticket = tll_bag_add(L, world, model.entity);
    tll_check_open(L, world);

    const bool on_id = !model.subject.count;
    tl_observer_desc desc = {
        .entity = model.entity, .events = model.kind, .callback = on_event, .outlive = on_id};
    if (on_id) desc.events |= TL_DESTROYED;
    if (model.retargets) desc.events = TL_REMOVED | TL_ADDED;
    if (is_archetype) {
        desc.query = model.query = tl_query_new(world->db, model.subject.terms, model.subject.count);
        if (!desc.query) {
            tll_bag_loosen(world, model.entity, model.ticket, NULL);
            return tll_fail(L);
        }
    } else {
        desc.table = model.subject.terms->table;
        desc.link = model.subject.terms->link;
    }
    const tll_call addition = tll_enter(L, world);
    const tl_status status = tll_observe(&model, desc);
    *id = observer_of(world, model.ticket);
    if (on_id) tll_bag_loosen_listener(world, *id); // a rollback may take the entity away, with no event
    tll_finish(addition, status);
    return 1;
}

int tll_on_add(lua_State *L) {
    return listen(L, TL_ADDED);
}

int tll_on_change(lua_State *L) {
    return listen(L, TL_CHANGED);
}

int tll_on_remove(lua_State *L) {
    return listen(L, TL_REMOVED);
}

int tll_on_destroy(lua_State *L) {
    return listen(L, TL_DESTROYED);
}
