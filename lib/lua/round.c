// Rounds: from the events of one call, and of callbacks' answers to it, to the changes of a step.
//
// A step gets the changes of its own transaction, and all that goes with the entities that it destroys. Other
// answers of callbacks stay out, since the callbacks answer an undo as well.
//
// The library tells neither where the answers start nor where they end, so a round adds a *fence*: an
// observer whose replay is queued behind the first events. It then removes itself, and is freed after the
// last callback.
#include <stdlib.h>

#include "world.h"

#define FENCE_TABLE "lua.fence"

// A larger array of changes is not kept for the next round.
#define KEPT_CHANGES 1024

static void update_watcher(tll_world *world);

static bool takes_a_step(tl_origin origin) {
    return origin == TL_BY_UNDO || origin == TL_BY_REDO;
}

static bool needs_replay(tl_origin origin) {
    return takes_a_step(origin) || origin == TL_BY_LOAD;
}

/* ---- Ending ---- */

// A load removes all that is transient, from the entities that stay as well.
static void put_back_after_load(tll_world *world) {
    tll_changes_replay(world, &world->undo.changes, false);
    tll_changes_clear(world, &world->undo.changes);
}

static void end_round(tll_world *world) {
    tll_undo_state *undo = &world->undo;
    tll_step *taken = undo->round.taken;
    if (undo->round.origin == TL_BY_LOAD) tll_changes_clear(world, &undo->changes);
    tll_changes_settle(world, &undo->changes);
    if (taken) {
        tll_changes_supersede(world, &taken->changes, taken->done, &undo->changes);
        tll_step_note_waiting(world, taken);
    }
    undo->round.taken = NULL;
    undo->round.state = TLL_ROUND_ENDED;
}

// Of the step that an ended round belongs to, or 0.
static uint64_t serial_of(const tll_round *round, tll_news news) {
    if (round->serial) return round->serial;
    return news.grown ? news.grown : news.first_new;
}

static bool changes_the_living(const tll_changes *changes) {
    for (size_t i = 0; i < changes->count; i++)
        if (!changes->data[i].with_entity) return true;
    return false;
}

static void file_round(tll_world *world, tll_news news) {
    tll_undo_state *undo = &world->undo;
    const tll_round round = undo->round;
    const uint64_t serial = serial_of(&round, news);
    tll_changes changes = undo->changes;
    undo->round = (tll_round){0};
    undo->changes = (tll_changes){0};
    if (serial && changes.count) {
        tll_step *step = tll_step_extend(world, serial, round.origin != TL_BY_UNDO, &changes);
        if (!step) world->starved = true;
        if (step && !round.by_lua && !takes_a_step(round.origin)) step->unsure = true;
    } else if (round.labelled && undo->draft && changes_the_living(&changes)) {
        tll_step *step = undo->draft;
        undo->draft = NULL;
        if (!tll_step_add(world, step, &changes)) world->starved = true;
    }
    tll_changes_clear(world, &changes);
    if (undo->changes.data || changes.capacity > KEPT_CHANGES || world->closed) {
        free(changes.data);
    } else {
        undo->changes = changes;
    }
}

static void catch_up(tll_world *world, tll_news news) {
    if (world->undo.round.state == TLL_ROUND_ENDED) file_round(world, news);
    if (!world->closed && world->undo.round.state == TLL_NO_ROUND) tll_steps_prune(world);
}

void tll_round_catch_up(tll_world *world) {
    if (world->closed || world->undo.round.state == TLL_ROUND_OPEN) return;
    catch_up(world, tll_steps_read(world));
}

void tll_round_leave(tll_world *world) {
    tll_round *round = &world->undo.round;
    if (world->closed) return;
    const bool busy = tl_db_busy(world->db);
    const bool is_over = !busy || (round->by_lua && !world->caller);
    if (!is_over) return;
    if (round->state == TLL_ROUND_OPEN) {
        if (round->fence) tll_listener_cancel(world, round->fence);
        end_round(world);
    }
    const bool labelled = round->labelled;
    tll_round_catch_up(world);
    if (labelled) tll_round_catch_up(world); // a Lua step has dropped the steps that could be redone
    update_watcher(world);
    if (!busy) tll_bag_sweep(world);
}

/* ---- The fence ---- */

static void take(tll_world *world, tll_step *step, bool done) {
    world->undo.takings++;
    world->undo.round.taken = step;
    if (step) tll_step_turn(world, step, done);
    tll_steps_retry(world);
}

static void on_fence(const tl_event *event, void *ctx) {
    const tll_listener *own = ctx;
    tll_world *world = own->world;
    tll_round *round = &world->undo.round;
    (void)event;
    round->committed = false;
    if (round->origin == TL_BY_LOAD) put_back_after_load(world);
    if (round->takes_at_fence) take(world, round->taken, round->origin == TL_BY_REDO);
    (void)tl_observer_remove(world->db, own->observer);
}

// A host may never call the module again, so this is also where values are let go after its writes.
static void after_last_callback(tll_world *world) {
    if (world->closed) return;
    end_round(world);
    update_watcher(world);
    if (world->undo.round.by_lua) return;
    tll_changes_hold(world, &world->undo.changes);
    tll_bag_sweep(world);
}

static tl_status add_fence(tll_world *world) {
    const tll_listener model = {
        .world = world, .holder = &world->undo.round.fence, .on_end = after_last_callback};
    const tl_observer_desc desc = {
        .table = world->undo.fence_table, .events = TL_ADDED, .replay = true, .callback = on_fence};
    return tll_observe(&model, desc);
}

tl_status tll_round_prepare(tll_world *world) {
    tl_table **table = &world->undo.fence_table;
    if (!*table) *table = tl_db_find_table(world->db, FENCE_TABLE);
    if (!*table)
        *table = tl_db_add_resource(world->db,
                                    &(tl_table_desc){.name = FENCE_TABLE, .size = 1, .transient = true});
    return *table ? TL_OK : tl_last_status();
}

/* ---- Opening ---- */

// The library undoes a commit that its journal could not take, once the callbacks have heard of it.
static void revert_if_abandoned(tll_world *world, tll_news news) {
    tll_undo_state *undo = &world->undo;
    const tl_history history = tl_db_history(world->db);
    if (serial_of(&undo->round, news) && history.done < history.steps) return;
    tll_changes_hold(world, &undo->changes);
    tll_changes_replay(world, &undo->changes, false);
    tll_changes_clear(world, &undo->changes);
}

// Whether world.id() has made one of the step's destroyed entities again.
static bool has_remade_entity(const tll_step *step) {
    for (size_t i = 0; i < step->changes.count; i++) {
        const tll_change *change = &step->changes.data[i];
        if (change->kind == TLL_SOURCE && tl_table_has(change->table, change->id)) return true;
    }
    return false;
}

// A step that starts with the answer of a host's callback has no serial number until its round is over. So
// its changes may have gone to the step before, if no event had told of that one.
static void replay_misfiled(tll_world *world, size_t number) {
    tll_step *step = number ? tll_step_find(world, tl_db_step(world->db, number - 1).serial) : NULL;
    if (step && step->unsure && !has_remade_entity(step))
        tll_changes_replay(world, &step->changes, step->done);
}

static void take_library_step(tll_world *world) {
    tll_round *round = &world->undo.round;
    const bool done = round->origin == TL_BY_REDO;
    const size_t number = tl_db_history(world->db).done - done;
    round->serial = tl_db_step(world->db, number).serial;
    tll_step *step = tll_step_find(world, round->serial);
    if (!step && !done && round->serial) replay_misfiled(world, number);
    take(world, step, done);
}

// With `optional`, only if the round may bear on the history.
static void open_round(tll_world *world, tl_origin origin, bool optional) {
    tll_undo_state *undo = &world->undo;
    const tll_news news = tll_steps_read(world);
    if (origin == TL_BY_UNDO && undo->round.state == TLL_ROUND_ENDED) revert_if_abandoned(world, news);
    catch_up(world, news);
    const bool labelled = undo->committing && undo->draft;
    const bool commits = !needs_replay(origin) && (news.current || labelled);
    if (optional && !commits && !needs_replay(origin)) return;

    tll_round *round = &undo->round;
    *round = (tll_round){.state = TLL_ROUND_OPEN,
                         .origin = origin,
                         .by_lua = world->caller != NULL,
                         .labelled = labelled,
                         .committed = commits,
                         .serial = commits ? news.current : 0,
                         .last_ticket = world->tickets};
    const bool may_be_abandoned = undo->committing && world->hosted;
    const bool needs_fence = commits || needs_replay(origin) || may_be_abandoned || !round->by_lua;
    undo->committing = false;
    if (needs_fence && add_fence(world) != TL_OK) world->starved = true;
    if (origin == TL_BY_LOAD) tll_steps_clear(world);
    if (takes_a_step(origin)) take_library_step(world);
}

static void notice(tll_world *world, const tl_event *event, bool optional) {
    const tll_round *round = &world->undo.round;
    if (round->state == TLL_ROUND_OPEN && !round->fence) {
        const bool starts_another = needs_replay(event->origin) && event->origin != round->origin;
        if (starts_another || !round->by_lua) end_round(world);
    }
    if (round->state != TLL_ROUND_OPEN) open_round(world, event->origin, optional);
}

tl_status tll_round_take(tll_world *world, tll_step *step, bool done) {
    tll_round *round = &world->undo.round;
    *round = (tll_round){.state = TLL_ROUND_OPEN,
                         .origin = done ? TL_BY_REDO : TL_BY_UNDO,
                         .by_lua = true,
                         .taken = step,
                         .takes_at_fence = true};
    const tl_status status = add_fence(world);
    if (round->state == TLL_ROUND_OPEN && !round->fence) *round = (tll_round){0};
    return status;
}

/* ---- Events ---- */

static void note(tll_world *world, tll_change change, const tl_event *event) {
    const tll_round *round = &world->undo.round;
    const bool removed = event->kind == TL_REMOVED || event->kind == TL_DESTROYED;
    const bool is_data = change.kind == TLL_VALUE || change.kind == TLL_EDGE;
    bool wanted = false;
    if (round->origin == TL_BY_LOAD) {
        change.with_entity = true;
        wanted = removed && is_data && event->origin == TL_BY_LOAD && tll_change_has_entities(world, &change);
    } else if (takes_a_step(round->origin)) {
        change.with_entity = true;
        wanted = removed && event->origin == round->origin;
    } else {
        change.with_entity =
            removed && (change.kind == TLL_CALLBACK || !tll_change_has_entities(world, &change));
        wanted = change.with_entity || (is_data && round->committed);
    }
    if (wanted && !tll_changes_add(&world->undo.changes, &change, 1)) world->starved = true;
}

static void on_value(const tl_event *event, void *ctx) {
    const tll_listener *own = ctx;
    tll_change change = {.kind = TLL_VALUE, .table = own->subject.terms->table, .id = event->id};
    if (event->before) change.before = *(const lua_Integer *)event->before;
    if (event->after) change.after = *(const lua_Integer *)event->after;
    notice(own->world, event, event->kind == TL_ADDED);
    if (change.before) tll_bag_loosen(own->world, event->id, change.before, event->table);
    if (own->world->undo.round.state == TLL_ROUND_OPEN) note(own->world, change, event);
}

// A change to an edge is a removal and an add in one transaction, which makes it the last of its lists.
static void on_edge(const tl_event *event, void *ctx) {
    const tll_listener *own = ctx;
    tll_world *world = own->world;
    tl_link *link = own->subject.terms->link;
    const tl_edge edge = {event->id, event->target};
    const tll_round *round = &world->undo.round;
    notice(world, event, event->kind != TL_REMOVED);
    const lua_Integer rank = tll_rank_of(world, link, edge);
    const bool replayed = round->state == TLL_ROUND_OPEN && needs_replay(round->origin) && rank;
    if (replayed && event->kind != TL_REMOVED) return;
    tll_change change = {.kind = TLL_EDGE, .link = link, .id = edge.from, .target = edge.to};
    if (event->kind != TL_ADDED) change.before = rank ? rank : ++world->tickets;
    if (event->kind != TL_REMOVED) change.after = ++world->tickets;
    if (rank) tll_rank_forget(world, link, edge);
    if (change.after && tll_rank_add(world, link, edge, change.after) != TL_OK) world->starved = true;
    if (round->state == TLL_ROUND_OPEN) note(world, change, event);
}

static void on_source(const tl_event *event, void *ctx) {
    const tll_listener *own = ctx;
    const tll_change change = {.kind = TLL_SOURCE, .table = own->subject.terms->table, .id = event->id};
    notice(own->world, event, false);
    note(own->world, change, event);
}

void tll_round_note_callback(tll_world *world, tll_listener *own, const tl_event *event) {
    notice(world, event, false);
    own->asleep = true;
    tll_bag_loosen_listener(world, own->observer);
    note(world, (tll_change){.kind = TLL_CALLBACK, .id = own->entity, .target = own->observer}, event);
}

static tl_status watch(tll_world *world, tl_observer_desc desc) {
    const tl_status status = tll_round_prepare(world);
    if (status != TL_OK) return status;
    const tll_listener model = {.world = world, .subject.terms = {{.table = desc.table, .link = desc.link}}};
    return tll_observe(&model, desc);
}

tl_status tll_watch_attribute(tll_world *world, tl_table *table) {
    return watch(world, (tl_observer_desc){.table = table, .callback = on_value});
}

tl_status tll_watch_link(tll_world *world, tl_link *link) {
    return watch(world, (tl_observer_desc){.link = link, .callback = on_edge});
}

tl_status tll_watch_sources(tll_world *world) {
    if (world->undo.sourced) return TL_OK;
    char name[64];
    tll_unused_name(world, "source", name);
    tl_table *table = tl_db_add_attribute(world->db, &(tl_table_desc){.name = name, .transient = true});
    if (!table) return tl_last_status();
    world->undo.sourced = table;
    const tl_status status =
        watch(world, (tl_observer_desc){.table = table, .events = TL_REMOVED, .callback = on_source});
    if (status != TL_OK && status != TL_ERR_UNSETTLED) world->undo.sourced = NULL;
    return status;
}

tl_origin tll_round_notice(tll_world *world, const tl_event *event) {
    const tll_round *round = &world->undo.round;
    notice(world, event, true);
    if (round->state != TLL_ROUND_OPEN || !needs_replay(round->origin)) return event->origin;
    if (round->origin == TL_BY_LOAD && !tll_is_own_table(event->table)) put_back_after_load(world);
    return round->origin;
}

bool tll_round_hides(const tll_world *world, const tl_event *event) {
    const tll_round *round = &world->undo.round;
    if (round->state != TLL_ROUND_OPEN || round->origin != TL_BY_LOAD) return false;
    if (!tll_is_own_table(event->table) || event->table == world->undo.sourced) return false;
    const bool is_edge = !tl_id_is_nil(event->target);
    if (event->kind == TL_REMOVED && event->origin == TL_BY_LOAD)
        return tl_entity_alive(world->db, event->id) &&
               (!is_edge || tl_entity_alive(world->db, event->target));
    if (event->kind != TL_ADDED) return false;
    if (!is_edge) return *(const lua_Integer *)event->after <= round->last_ticket;
    const tl_link *link = tll_table_info(world, event->table).link;
    return tll_rank_of(world, link, *(const tl_edge *)event->after) <= round->last_ticket;
}

/* ---- Hearing of a host's undo. That slows the host's writes, so it lasts only while a step needs it. ----
 */

static void on_any_event(const tl_event *event, void *ctx) {
    if (needs_replay(event->origin)) notice(((const tll_listener *)ctx)->world, event, false);
}

static void update_watcher(tll_world *world) {
    tll_undo_state *undo = &world->undo;
    if (!world->hosted || world->closed) return;
    const bool pending = undo->round.state == TLL_ROUND_ENDED && undo->changes.count;
    const bool all = undo->steps.broad || (pending && changes_the_living(&undo->changes));
    const bool wanted = pending || tl_table_count(undo->steps.by_serial) || undo->steps.lua_bytes;
    if (undo->watcher && (!wanted || all != undo->watches_all)) tll_listener_cancel(world, undo->watcher);
    if (!wanted || undo->watcher) return;
    undo->watches_all = all;
    const tl_observer_desc desc = {.table = all ? NULL : tl_db_find_table(world->db, "$entities"),
                                   .callback = on_any_event};
    const tl_status status = tll_observe(&(tll_listener){.world = world, .holder = &undo->watcher}, desc);
    if (status != TL_OK && status != TL_ERR_UNSETTLED) world->starved = true;
}

void tll_round_free(tll_world *world) {
    tll_undo_state *undo = &world->undo;
    tll_steps_free(world);
    free(undo->changes.data);
    free(undo->draft);
    tl_table_free(undo->holds);
    tl_table_free(undo->ranks);
    *undo = (tll_undo_state){.sourced = undo->sourced};
}
