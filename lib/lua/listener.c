// The life of the observers that a world adds.
#include <stdlib.h>

#include "world.h"

static void unlist(tll_listener *own) {
    *own->place = own->next;
    if (own->next) own->next->place = own->place;
    if (own->holder) *own->holder = NULL;
    own->world = NULL;
}

static void let_go(tll_listener *own) {
    if (!--own->owners) free(own);
}

static void end_listener(void *ctx) {
    tll_listener *own = ctx;
    tll_world *world = own->world;
    if (world) {
        unlist(own);
        if (own->ticket) tll_bag_loosen(world, own->entity, own->ticket, NULL);
        if (own->on_end) own->on_end(world);
        if (world->closed && !world->listeners) tll_unpin(world);
    }
    tl_query_free(own->query);
    tl_table_free(own->old_targets);
    let_go(own);
}

tl_status tll_observe(const tll_listener *model, tl_observer_desc desc) {
    tll_world *world = model->world;
    tll_listener *own = malloc(sizeof *own);
    if (!own) {
        if (model->ticket) tll_bag_loosen(world, model->entity, model->ticket, NULL);
        tl_query_free(model->query);
        return TL_ERR_NOMEM;
    }
    *own = *model;
    own->next = world->listeners;
    own->place = &world->listeners;
    if (own->next) own->next->place = &own->next;
    world->listeners = own;
    if (own->holder) *own->holder = own;
    desc.ctx = own;
    desc.free_ctx = end_listener;

    // The call runs callbacks. So it may fail though the observer was added, and that may have ended already.
    own->owners = 2;
    const tl_status status = tl_observer_add(world->db, &desc, &own->observer);
    if (!tl_id_is_nil(own->observer)) {
        let_go(own);
        return status;
    }
    own->owners = 1;
    own->on_end = NULL;
    end_listener(own);
    return status;
}

void tll_listener_cancel(const tll_world *world, tll_listener *own) {
    unlist(own);
    (void)tl_observer_remove(world->db, own->observer);
}

void tll_end_listeners(tll_world *world) {
    while (world->listeners)
        tll_listener_cancel(world, world->listeners);
}

tll_listener *tll_listener_find(const tll_world *world, tl_id observer) {
    const tl_observer_desc *desc = tl_table_get(tl_db_find_table(world->db, "$observers"), observer);
    return desc ? desc->ctx : NULL;
}

void tll_listener_review(tll_world *world, tl_id observer) {
    const tll_listener *own = tll_listener_find(world, observer);
    if (!own || own->holds) return;
    if (own->asleep || !tl_entity_alive(world->db, own->entity))
        (void)tl_observer_remove(world->db, observer);
}

static void ignore(const tl_event *event, void *own) {
    (void)event;
    (void)own;
}

static void close_world(tll_world *world) {
    world->closed = true;
}

// The observer is there only to be freed with the database.
tl_status tll_watch_host(tll_world *world) {
    const tl_observer_desc desc = {
        .entity = {0, 1}, .events = TL_DESTROYED, .outlive = true, .callback = ignore};
    const tl_status status = tll_observe(&(tll_listener){.world = world, .on_end = close_world}, desc);
    return status == TL_ERR_UNSETTLED ? TL_OK : status;
}
