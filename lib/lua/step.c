// The module's part of the history: the changes of the library's steps, and the steps that are Lua's alone.
#include <stdlib.h>

#include "world.h"

// A search reads the whole history, so a long one is searched only when it has lost this share of its steps.
#define STEPS_PER_SEARCH 1024

static tl_id key_of(uint64_t serial) {
    return (tl_id){0, serial};
}

static void unlist(tll_steps *steps, tll_step *step) {
    tll_step_list *list = &steps->lua_steps[step->done];
    *(step->previous ? &step->previous->next : &list->first) = step->next;
    *(step->next ? &step->next->previous : &list->last) = step->previous;
}

static void enlist(tll_steps *steps, tll_step *step) {
    tll_step_list *list = &steps->lua_steps[step->done];
    step->previous = list->last;
    step->next = NULL;
    *(list->last ? &list->last->next : &list->first) = step;
    list->last = step;
}

static bool is_lua_step(const tll_step *step) {
    return step->bytes != 0;
}

tll_step *tll_step_new(const char *label) {
    const size_t size = strlen(label) + 1;
    tll_step *step = calloc(1, sizeof *step + size);
    if (step) memcpy(step->label, label, size);
    return step;
}

tll_step *tll_step_find(const tll_world *world, uint64_t serial) {
    tll_step *const *found = tl_table_get(world->undo.steps.by_serial, key_of(serial));
    return found ? *found : NULL;
}

void tll_step_drop(tll_world *world, tll_step *step) {
    tll_steps *steps = &world->undo.steps;
    tll_changes_clear(world, &step->changes);
    tll_step_note_waiting(world, step);
    if (is_lua_step(step)) {
        unlist(steps, step);
    } else {
        (void)tl_table_remove(steps->by_serial, key_of(step->serial));
    }
    steps->lua_bytes -= step->bytes;
    steps->broad -= step->broad;
    free(step->changes.data);
    free(step);
}

static void drop_lua_steps(tll_world *world, bool done) {
    for (tll_step *step = world->undo.steps.lua_steps[done].first, *next; step; step = next) {
        next = step->next;
        tll_step_drop(world, step);
    }
}

static tll_step *step_in_row(const tll_steps *steps, size_t row) {
    return ((tll_step *const *)tl_table_rows(steps->by_serial))[row];
}

void tll_steps_clear(tll_world *world) {
    tll_steps *steps = &world->undo.steps;
    while (steps->waiting) {
        steps->waiting->waiting = false;
        steps->waiting = steps->waiting->next_waiting;
    }
    drop_lua_steps(world, false);
    drop_lua_steps(world, true);
    for (size_t row = tl_table_count(steps->by_serial); row--;)
        tll_step_drop(world, step_in_row(steps, row));
}

void tll_steps_free(tll_world *world) {
    tll_steps_clear(world);
    tl_table_free(world->undo.steps.by_serial);
    world->undo.steps.by_serial = NULL;
}

/* ---- Adding changes ---- */

static bool move_changes(tll_world *world, tll_step *step, tll_changes *changes) {
    tll_changes_hold(world, changes);
    if (!tll_changes_add(&step->changes, changes->data, changes->count)) return false;
    step->changes.held = true;
    changes->count = 0;
    return true;
}

static tll_step *add_library_step(tll_steps *steps, uint64_t serial, bool done) {
    if (!steps->by_serial) steps->by_serial = tl_table_new(&(tl_table_desc){.size = sizeof(tll_step *)});
    tll_step *step = tll_step_new("");
    if (!step || tl_table_set(steps->by_serial, key_of(serial), &step) != TL_OK) {
        free(step);
        return NULL;
    }
    step->serial = serial;
    step->done = done;
    return step;
}

tll_step *tll_step_extend(tll_world *world, uint64_t serial, bool done, tll_changes *changes) {
    tll_steps *steps = &world->undo.steps;
    tll_step *step = tll_step_find(world, serial);
    if (!step) step = add_library_step(steps, serial, done);
    if (!step) return NULL;
    for (size_t i = 0; i < changes->count && !step->broad; i++) {
        step->broad = !changes->data[i].with_entity;
        steps->broad += step->broad;
    }
    return move_changes(world, step, changes) ? step : NULL;
}

bool tll_step_add(tll_world *world, tll_step *step, tll_changes *changes) {
    tll_steps *steps = &world->undo.steps;
    if (!move_changes(world, step, changes)) {
        free(step);
        return false;
    }
    drop_lua_steps(world, false);
    step->serial = steps->last_serial;
    step->done = true;
    step->bytes = sizeof *step + strlen(step->label) + 1 + step->changes.count * sizeof(tll_change);
    steps->lua_bytes += step->bytes;
    enlist(steps, step);

    tl_history history = tl_db_history(world->db);
    for (tll_step *old = steps->lua_steps[true].first, *next; old != step; old = next) {
        if (steps->lua_bytes <= history.budget) break;
        next = old->next;
        tll_step_drop(world, old);
    }
    while (history.steps > history.done && tl_db_drop_step(world->db, history.steps - 1) == TL_OK)
        history = tl_db_history(world->db);
    return true;
}

/* ---- Undoing and redoing ---- */

void tll_step_turn(tll_world *world, tll_step *step, bool done) {
    if (is_lua_step(step)) unlist(&world->undo.steps, step);
    step->done = done;
    if (is_lua_step(step)) enlist(&world->undo.steps, step);
    tll_changes_replay(world, &step->changes, done);
}

void tll_step_note_waiting(tll_world *world, tll_step *step) {
    tll_step **place = &world->undo.steps.waiting;
    const bool waits = tll_changes_due(&step->changes, step->done);
    if (waits == step->waiting) return;
    step->waiting = waits;
    if (waits) {
        step->next_waiting = *place;
        *place = step;
        return;
    }
    while (*place != step)
        place = &(*place)->next_waiting;
    *place = step->next_waiting;
}

void tll_steps_retry(tll_world *world) {
    for (tll_step *step = world->undo.steps.waiting, *next; step; step = next) {
        next = step->next_waiting;
        tll_changes_replay(world, &step->changes, step->done);
        tll_step_note_waiting(world, step);
    }
}

tll_walk tll_walk_from(const tll_world *world, bool done) {
    return (tll_walk){.db = world->db, .done = done, .ahead = world->undo.steps.lua_steps[done].last};
}

bool tll_walk_next(tll_walk *walk) {
    const tl_history history = tl_db_history(walk->db);
    const size_t count = walk->done ? history.done : history.steps - history.done;
    tl_step step = {0};
    if (walk->passed < count) {
        walk->number = walk->done ? history.done - 1 - walk->passed : history.done + walk->passed;
        step = tl_db_step(walk->db, walk->number);
    }
    tll_step *lua_step = walk->ahead;
    if (lua_step && step.serial) {
        const bool is_newer = lua_step->serial >= step.serial;
        if (is_newer != walk->done) lua_step = NULL;
    }
    walk->lua_step = lua_step;
    if (lua_step) {
        walk->label = lua_step->label;
        walk->ahead = lua_step->previous;
        return true;
    }
    walk->label = step.label;
    walk->passed++;
    return step.serial != 0;
}

/* ---- Following the library's history ---- */

typedef struct tally {
    uint64_t known; // the highest serial number that is not new
    size_t count;
    uint64_t lowest, highest;
} tally;

static bool count_if_new(tally *added, const tl_db *db, size_t number) {
    const uint64_t serial = tl_db_step(db, number).serial;
    if (serial <= added->known) return false;
    if (!added->count++ || serial < added->lowest) added->lowest = serial;
    if (serial > added->highest) added->highest = serial;
    return true;
}

static bool has_grown(const tl_db *db, size_t number, tl_step was) {
    const tl_step step = tl_db_step(db, number);
    return step.serial == was.serial && step.changes > was.changes;
}

tll_news tll_steps_read(tll_world *world) {
    tll_steps *steps = &world->undo.steps;
    const tl_db *db = world->db;
    const tl_history history = tl_db_history(db), was = steps->history;
    tll_news news = {0};
    if (!history.steps && !was.steps) return news;
    const tl_step last_done = history.done ? tl_db_step(db, history.done - 1) : (tl_step){0};
    if (history.steps == was.steps && history.bytes == was.bytes &&
        last_done.serial == steps->last_done.serial)
        return news;

    // New steps lie around the boundary between done and undone, or at the end if an older one has been
    // undone.
    tally added = {.known = steps->last_serial, .highest = steps->last_serial};
    size_t low = history.done, high = history.done, end = history.steps;
    while (low && count_if_new(&added, db, low - 1))
        low--;
    while (high < end && count_if_new(&added, db, high))
        high++;
    while (end > high && count_if_new(&added, db, end - 1))
        end--;

    if ((low && has_grown(db, low - 1, steps->last_done)) || has_grown(db, high, steps->last_done))
        news.grown = steps->last_done.serial;
    news.first_new = added.lowest;
    if (last_done.serial > added.known || last_done.serial == news.grown) news.current = last_done.serial;
    if (was.steps + added.count > history.steps) steps->gone += was.steps + added.count - history.steps;
    if (added.count) drop_lua_steps(world, false);
    steps->history = history;
    steps->last_done = last_done;
    steps->last_serial = added.highest;
    return news;
}

void tll_steps_prune(tll_world *world) {
    tll_steps *steps = &world->undo.steps;
    if (!steps->gone || steps->gone < steps->history.steps / STEPS_PER_SEARCH) return;
    steps->gone = 0;
    if (!tl_table_count(steps->by_serial)) return;
    for (size_t number = tl_db_history(world->db).steps; number--;) {
        tll_step *step = tll_step_find(world, tl_db_step(world->db, number).serial);
        if (step) step->listed = true;
    }
    for (size_t row = tl_table_count(steps->by_serial); row--;) {
        tll_step *step = step_in_row(steps, row);
        if (step->listed) {
            step->listed = false;
        } else {
            tll_step_drop(world, step);
        }
    }
}
