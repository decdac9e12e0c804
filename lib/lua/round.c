// Rounds: turning the events of one call of the library, and of what its callbacks write, into a step's
// changes.
//
// A step gets the changes of its own transaction, and all that is lost with the entities that it destroys.
// What else callbacks write stays out, since they also run for an undo.
//
// The library tells neither where the events of callbacks' writes start, nor where they end. So a round adds
// a *fence*: an observer with `replay`, whose one event is queued behind those of the call itself. At that
// event it removes itself, and the library then frees it after the last callback.
//
// From the top: ending a round and filing its changes; the fence; opening a round; the observers that record
// changes; and the observer that hears of a host's undo.
#include <stdlib.h>

#include "world.h"

#define FENCE_TABLE "lua.fence"

// An array with room for more changes than this is not kept for the next round.
#define KEPT_CHANGES 1024

static void update_undo_listener(tll_world *world);

static bool is_undo_or_redo(tl_origin origin) {
    return origin == TL_BY_UNDO || origin == TL_BY_REDO;
}

// Whether the module has changes to write when the library does this.
static bool needs_replay(tl_origin origin) {
    return is_undo_or_redo(origin) || origin == TL_BY_LOAD;
}

/* ---- Ending ---- */

// A load removes all that is transient, even from the entities that stay.
static void put_back_after_load(tll_world *world) {
    tll_changes_replay(world, &world->undo.changes, false);
    tll_changes_clear(world, &world->undo.changes);
}

static void end_round(tll_world *world) {
    tll_undo_state *undo = &world->undo;
    tll_step *replayed = undo->round.replayed;
    if (undo->round.origin == TL_BY_LOAD) tll_changes_clear(world, &undo->changes);
    tll_changes_make_net(world, &undo->changes);
    if (replayed) {
        tll_changes_drop_superseded(world, &replayed->changes, replayed->done, &undo->changes);
        tll_step_update_waiting(world, replayed);
    }
    undo->round.replayed = NULL;
    undo->round.state = TLL_ROUND_ENDED;
}

// The serial number of the step that an ended round belongs to, or 0.
static uint64_t serial_of(const tll_round *round, tll_history_diff diff) {
    if (round->serial) return round->serial;
    return diff.grown ? diff.grown : diff.first_new;
}

// Gives an ended round's changes to the library's step, or makes a Lua step of them, or else drops them.
static void file_round(tll_world *world, tll_history_diff diff) {
    tll_undo_state *undo = &world->undo;
    TLI_ASSERT(undo->round.state == TLL_ROUND_ENDED);
    // These are moved out, since adding a Lua step calls the library, which may start another round.
    const tll_round round = undo->round;
    tll_changes changes = undo->changes;
    undo->round = (tll_round){0};
    undo->changes = (tll_changes){0};

    const uint64_t serial = serial_of(&round, diff);
    if (serial != 0 && changes.count > 0) {
        tll_step *step = tll_step_extend(world, serial, round.origin != TL_BY_UNDO, &changes);
        if (!step) {
            world->out_of_memory = true;
        } else if (!round.by_lua && !is_undo_or_redo(round.origin)) {
            step->may_be_misfiled = true;
        }
    } else if (round.labelled && undo->open_step && tll_changes_any_of_live_entity(&changes)) {
        tll_step *step = undo->open_step;
        undo->open_step = NULL;
        if (!tll_step_add_lua(world, step, &changes)) world->out_of_memory = true;
    }

    tll_changes_clear(world, &changes);
    if (undo->changes.data || changes.capacity > KEPT_CHANGES || world->closed) {
        free(changes.data);
    } else {
        undo->changes = changes;
    }
}

static void catch_up(tll_world *world, tll_history_diff diff) {
    if (world->undo.round.state == TLL_ROUND_ENDED) file_round(world, diff);
    if (!world->closed && world->undo.round.state == TLL_NO_ROUND) tll_steps_prune(world);
}

void tll_round_catch_up(tll_world *world) {
    if (world->closed || world->undo.round.state == TLL_ROUND_OPEN) return;
    catch_up(world, tll_steps_read_history(world));
}

// While a transaction, loop or callback is open, a round goes on, unless this is the call of Lua's that
// started it.
void tll_round_leave(tll_world *world) {
    if (world->closed) return;
    tll_round *round = &world->undo.round;
    const bool busy = tl_db_busy(world->db);
    const bool is_over = !busy || (round->by_lua && !world->caller);
    if (!is_over) return;
    if (round->state == TLL_ROUND_OPEN) {
        if (round->fence) tll_listener_cancel(world, round->fence);
        end_round(world);
    }
    const bool labelled = round->labelled;
    tll_round_catch_up(world);
    if (labelled)
        tll_round_catch_up(world); // a Lua step has dropped the library's steps that could be redone
    update_undo_listener(world);
    if (!busy) tll_sweep(world);
}

/* ---- The fence ---- */

// `step` may be NULL. Even then, the library may have brought back entities that other steps are waiting for.
static void replay_step(tll_world *world, tll_step *step, bool done) {
    TLI_ASSERT(world->undo.round.state == TLL_ROUND_OPEN);
    world->undo.replay_count++;
    world->undo.round.replayed = step;
    if (step) tll_step_set_done(world, step, done);
    tll_steps_retry_waiting(world);
}

static void on_fence(const tl_event *event, void *ctx) {
    (void)event;
    const tll_listener *fence = ctx;
    tll_world *world = fence->world;
    tll_round *round = &world->undo.round;
    round->in_commit = false;
    if (round->origin == TL_BY_LOAD) put_back_after_load(world);
    if (round->replays_at_fence) replay_step(world, round->replayed, round->origin == TL_BY_REDO);
    (void)tl_observer_remove(world->db, fence->observer);
}

// A host may never call the module again, so this is also where values are swept after its writes.
static void after_last_callback(tll_world *world) {
    if (world->closed) return;
    end_round(world);
    update_undo_listener(world);
    if (world->undo.round.by_lua) return;
    tll_changes_retain(world, &world->undo.changes);
    tll_sweep(world);
}

static tl_status add_fence(tll_world *world) {
    TLI_ASSERT(world->undo.round.state == TLL_ROUND_OPEN && !world->undo.round.fence);
    const tll_listener model = {
        .world = world, .tracker = &world->undo.round.fence, .on_end = after_last_callback};
    const tl_observer_desc desc = {
        .table = world->undo.fence_table, .events = TL_ADDED, .replay = true, .callback = on_fence};
    return tll_observe(&model, desc);
}

// It is a resource, so it has just one row to replay. All the worlds of a database share it.
tl_status tll_round_prepare(tll_world *world) {
    tll_undo_state *undo = &world->undo;
    if (undo->fence_table) return TL_OK;
    undo->fence_table = tl_db_find_table(world->db, FENCE_TABLE);
    if (undo->fence_table) return TL_OK;
    undo->fence_table =
        tl_db_add_resource(world->db, &(tl_table_desc){.name = FENCE_TABLE, .size = 1, .transient = true});
    if (!undo->fence_table) return tl_last_status();
    return TL_OK;
}

/* ---- Opening ---- */

// If the journal cannot take a commit that callbacks have heard of, the library undoes it, and leaves no step
// to redo. The changes of its round are then reverted too.
static void revert_if_abandoned(tll_world *world, tll_history_diff diff) {
    tll_undo_state *undo = &world->undo;
    const tl_history history = tl_db_history(world->db);
    const bool is_ordinary_undo = serial_of(&undo->round, diff) != 0 && history.done < history.steps;
    if (is_ordinary_undo) return;
    tll_changes_retain(world, &undo->changes);
    tll_changes_replay(world, &undo->changes, false);
    tll_changes_clear(world, &undo->changes);
}

// Whether world.id() has created one of the step's destroyed entities again.
static bool has_recreated_entity(const tll_step *step) {
    for (size_t i = 0; i < step->changes.count; i++) {
        const tll_change *change = &step->changes.data[i];
        if (change->kind == TLL_SOURCE && tl_table_has(change->table, change->id)) return true;
    }
    return false;
}

// A step that starts with the write of a host's callback has no serial number until its round is over. So if
// no event had told of the step before it, its changes may have been filed under that one. `number` is the
// later step's.
static void replay_misfiled(tll_world *world, size_t number) {
    if (number == 0) return;
    tll_step *earlier = tll_step_find(world, tl_db_step(world->db, number - 1).serial);
    if (earlier && earlier->may_be_misfiled && !has_recreated_entity(earlier))
        tll_changes_replay(world, &earlier->changes, earlier->done);
}

// The library's step is now the last one done, or the first one undone.
static void follow_undo_or_redo(tll_world *world) {
    tll_round *round = &world->undo.round;
    const bool done = round->origin == TL_BY_REDO;
    const size_t done_count = tl_db_history(world->db).done;
    const size_t number = done ? done_count - 1 : done_count;
    round->serial = tl_db_step(world->db, number).serial;
    tll_step *step = tll_step_find(world, round->serial);
    if (!step && !done && round->serial != 0) replay_misfiled(world, number);
    replay_step(world, step, done);
}

// If `optional`, it opens one only for a commit that makes a step, an undo, a redo or a load.
static void open_round(tll_world *world, tl_origin origin, bool optional) {
    tll_undo_state *undo = &world->undo;
    TLI_ASSERT(undo->round.state != TLL_ROUND_OPEN);
    const tll_history_diff diff = tll_steps_read_history(world);
    if (origin == TL_BY_UNDO && undo->round.state == TLL_ROUND_ENDED) revert_if_abandoned(world, diff);
    catch_up(world, diff);
    const bool labelled = undo->committing && undo->open_step;
    const bool commits = !needs_replay(origin) && (diff.current || labelled);
    if (optional && !commits && !needs_replay(origin)) return;

    tll_round *round = &undo->round;
    *round = (tll_round){.state = TLL_ROUND_OPEN,
                         .origin = origin,
                         .by_lua = world->caller != NULL,
                         .labelled = labelled,
                         .in_commit = commits,
                         .serial = commits ? diff.current : 0,
                         .counter = world->counter};
    const bool may_be_abandoned = undo->committing && world->hosted; // only a host opens a journal
    const bool needs_fence = commits || needs_replay(origin) || may_be_abandoned || !round->by_lua;
    undo->committing = false;
    if (needs_fence && add_fence(world) != TL_OK) world->out_of_memory = true;
    if (origin == TL_BY_LOAD) tll_steps_clear(world);
    if (is_undo_or_redo(origin)) follow_undo_or_redo(world);
}

// Every event comes here first. An open round that has no fence ends at an event that cannot be its own.
static void enter_round(tll_world *world, const tl_event *event, bool optional) {
    const tll_round *round = &world->undo.round;
    if (round->state == TLL_ROUND_OPEN && !round->fence) {
        const bool starts_another = needs_replay(event->origin) && event->origin != round->origin;
        if (starts_another || !round->by_lua) end_round(world);
    }
    if (round->state != TLL_ROUND_OPEN) open_round(world, event->origin, optional);
}

tl_status tll_round_replay(tll_world *world, tll_step *step, bool done) {
    tll_round *round = &world->undo.round;
    *round = (tll_round){.state = TLL_ROUND_OPEN,
                         .origin = done ? TL_BY_REDO : TL_BY_UNDO,
                         .by_lua = true,
                         .replayed = step,
                         .replays_at_fence = true};
    const tl_status status = add_fence(world);
    const bool has_no_fence = round->state == TLL_ROUND_OPEN && !round->fence;
    if (has_no_fence) *round = (tll_round){0};
    return status;
}

/* ---- Recording changes ---- */

// Adds the change of an event to the open round, if that has a use for it.
static void record(tll_world *world, tll_change change, const tl_event *event) {
    const tll_round *round = &world->undo.round;
    TLI_ASSERT(round->state == TLL_ROUND_OPEN);
    const bool removed = event->kind == TL_REMOVED || event->kind == TL_DESTROYED;
    const bool is_data = change.kind == TLL_VALUE || change.kind == TLL_EDGE;
    bool wanted;
    if (round->origin == TL_BY_LOAD) {
        // What the load has removed from entities that stay, to be put back.
        change.lost_with_entity = true;
        wanted =
            removed && is_data && event->origin == TL_BY_LOAD && tll_change_entities_alive(world, &change);
    } else if (is_undo_or_redo(round->origin)) {
        // What the library itself has removed, which it does only by destroying an entity.
        change.lost_with_entity = true;
        wanted = removed && event->origin == round->origin;
    } else {
        change.lost_with_entity =
            removed && (change.kind == TLL_CALLBACK || !tll_change_entities_alive(world, &change));
        wanted = change.lost_with_entity || (is_data && round->in_commit);
    }
    if (wanted && !tll_changes_add(&world->undo.changes, &change, 1)) world->out_of_memory = true;
}

static void on_value(const tl_event *event, void *ctx) {
    const tll_listener *listener = ctx;
    tll_world *world = listener->world;
    tll_change change = {.kind = TLL_VALUE, .table = listener->observed.terms[0].table, .id = event->id};
    if (event->before) change.before = *(const lua_Integer *)event->before;
    if (event->after) change.after = *(const lua_Integer *)event->after;
    enter_round(world, event, event->kind == TL_ADDED);
    if (change.before) tll_sweep_value_later(world, event->id, change.before, event->table);
    if (world->undo.round.state == TLL_ROUND_OPEN) record(world, change, event);
}

static lua_Integer next_rank(tll_world *world) {
    world->counter++;
    return world->counter;
}

// TL_CHANGED means that one transaction has removed the edge and added it again, so it is now last in its
// lists.
static void on_edge(const tl_event *event, void *ctx) {
    const tll_listener *listener = ctx;
    tll_world *world = listener->world;
    tl_link *link = listener->observed.terms[0].link;
    const tl_edge edge = {event->id, event->target};
    const tll_round *round = &world->undo.round;
    enter_round(world, event, event->kind != TL_REMOVED);
    const lua_Integer rank = tll_rank_of(world, link, edge);
    // An edge that the module has put back has its rank already.
    const bool was_put_back = round->state == TLL_ROUND_OPEN && needs_replay(round->origin) && rank != 0;
    if (was_put_back && event->kind != TL_REMOVED) return;

    tll_change change = {.kind = TLL_EDGE, .link = link, .id = edge.from, .target = edge.to};
    if (event->kind != TL_ADDED) {
        change.before = rank;
        if (rank == 0) change.before = next_rank(world);
    }
    if (event->kind != TL_REMOVED) change.after = next_rank(world);
    if (rank != 0) tll_rank_forget(world, link, edge);
    if (change.after != 0 && tll_rank_add(world, link, edge, change.after) != TL_OK)
        world->out_of_memory = true;
    if (round->state == TLL_ROUND_OPEN) record(world, change, event);
}

static void on_source_removed(const tl_event *event, void *ctx) {
    const tll_listener *listener = ctx;
    const tll_change change = {
        .kind = TLL_SOURCE, .table = listener->observed.terms[0].table, .id = event->id};
    enter_round(listener->world, event, false);
    record(listener->world, change, event);
}

void tll_round_suspend_callback(tll_world *world, tll_listener *listener, const tl_event *event) {
    TLI_ASSERT(!listener->suspended);
    enter_round(world, event, false);
    listener->suspended = true;
    tll_sweep_listener_later(world, listener->observer);
    record(world, (tll_change){.kind = TLL_CALLBACK, .id = listener->entity, .target = listener->observer},
           event);
}

static tl_status watch(tll_world *world, tl_observer_desc desc) {
    const tl_status status = tll_round_prepare(world);
    if (status != TL_OK) return status;
    const tll_listener model = {.world = world, .observed.terms = {{.table = desc.table, .link = desc.link}}};
    return tll_observe(&model, desc);
}

tl_status tll_watch_attribute(tll_world *world, tl_table *table) {
    TLI_ASSERT(tl_table_row_size(table) == sizeof(lua_Integer));
    return watch(world, (tl_observer_desc){.table = table, .callback = on_value});
}

tl_status tll_watch_link(tll_world *world, tl_link *link) {
    return watch(world, (tl_observer_desc){.link = link, .callback = on_edge});
}

tl_status tll_watch_sources(tll_world *world) {
    if (world->undo.source_tag) return TL_OK;
    char name[TLL_NAME_SIZE];
    tll_unused_name(world, "source", name);
    tl_table *table = tl_db_add_attribute(world->db, &(tl_table_desc){.name = name, .transient = true});
    if (!table) return tl_last_status();
    world->undo.source_tag = table;
    const tl_status status =
        watch(world, (tl_observer_desc){.table = table, .events = TL_REMOVED, .callback = on_source_removed});
    if (status != TL_OK && status != TL_ERR_UNSETTLED) world->undo.source_tag = NULL;
    return status;
}

/* ---- Lua's callbacks ---- */

tl_origin tll_round_before_callback(tll_world *world, const tl_event *event) {
    const tll_round *round = &world->undo.round;
    enter_round(world, event, true);
    if (round->state != TLL_ROUND_OPEN || !needs_replay(round->origin)) return event->origin;
    // The callback must find the values that the load has removed so far.
    if (round->origin == TL_BY_LOAD && !tll_is_module_table(event->table)) put_back_after_load(world);
    return round->origin;
}

bool tll_round_hides(const tll_world *world, const tl_event *event) {
    const tll_round *round = &world->undo.round;
    if (round->state != TLL_ROUND_OPEN || round->origin != TL_BY_LOAD) return false;
    if (!tll_is_module_table(event->table) || event->table == world->undo.source_tag) return false;
    const bool is_edge = !tl_id_is_nil(event->target);
    if (event->kind == TL_REMOVED && event->origin == TL_BY_LOAD)
        return tl_entity_alive(world->db, event->id) &&
               (!is_edge || tl_entity_alive(world->db, event->target));
    if (event->kind != TL_ADDED) return false;

    // What has been put back has a key or a rank from before the round.
    if (!is_edge) return *(const lua_Integer *)event->after <= round->counter;
    const tl_link *link = tll_table_info(world, event->table).link;
    return tll_rank_of(world, link, *(const tl_edge *)event->after) <= round->counter;
}

/* ---- Hearing of a host's undo ----
 *
 * The module must hear of it even if it touches nothing that Lua observes. An observer slows the host's
 * writes, so there is one only while some step has changes. If all of those were lost with entities, it is
 * enough to observe
 * "$entities". */

static void on_any_event(const tl_event *event, void *ctx) {
    const tll_listener *listener = ctx;
    if (needs_replay(event->origin)) enter_round(listener->world, event, false);
}

static void update_undo_listener(tll_world *world) {
    if (!world->hosted || world->closed) return;
    tll_undo_state *undo = &world->undo;
    const bool has_unfiled = undo->round.state == TLL_ROUND_ENDED && undo->changes.count > 0;
    const bool wanted = has_unfiled || tl_table_count(undo->steps.by_serial) > 0 || undo->steps.lua_bytes > 0;
    const bool to_all =
        undo->steps.live_count > 0 || (has_unfiled && tll_changes_any_of_live_entity(&undo->changes));
    if (undo->undo_listener && (!wanted || to_all != undo->listens_to_all))
        tll_listener_cancel(world, undo->undo_listener);
    if (!wanted || undo->undo_listener) return;

    undo->listens_to_all = to_all;
    tl_observer_desc desc = {.callback = on_any_event};
    if (!to_all) desc.table = tl_db_find_table(world->db, "$entities");
    const tl_status status =
        tll_observe(&(tll_listener){.world = world, .tracker = &undo->undo_listener}, desc);
    if (status != TL_OK && status != TL_ERR_UNSETTLED) world->out_of_memory = true;
}

// It keeps `source_tag`, by which a host's world then finds the entities of its sources.
void tll_round_free(tll_world *world) {
    TLI_ASSERT(world->closed && !world->listeners);
    tll_undo_state *undo = &world->undo;
    tll_steps_free(world);
    free(undo->changes.data);
    free(undo->open_step);
    tl_table_free(undo->retain_counts);
    tl_table_free(undo->ranks);
    *undo = (tll_undo_state){.source_tag = undo->source_tag};
}
