// The module's part of the history: the changes of the library's steps, and the steps that are Lua's alone.
#include <stdlib.h>

#include "world.h"

// Pruning reads the whole history. So it waits until one step in this many has left that.
#define STEPS_PER_PRUNING 1024

/* ---- Steps ---- */

static tl_id id_of_serial(uint64_t serial) {
    return (tl_id){0, serial};
}

static bool is_lua_step(const tll_step *step) {
    return step->bytes != 0;
}

static void link_lua_step(tll_steps *steps, tll_step *step) {
    TLI_ASSERT(is_lua_step(step));
    tll_step_list *list = &steps->lua_steps[step->done];
    step->previous = list->last;
    step->next = NULL;
    if (list->last) {
        list->last->next = step;
    } else {
        list->first = step;
    }
    list->last = step;
}

static void unlink_lua_step(tll_steps *steps, tll_step *step) {
    tll_step_list *list = &steps->lua_steps[step->done];
    if (step->previous) {
        step->previous->next = step->next;
    } else {
        TLI_ASSERT(list->first == step);
        list->first = step->next;
    }
    if (step->next) {
        step->next->previous = step->previous;
    } else {
        TLI_ASSERT(list->last == step);
        list->last = step->previous;
    }
}

tll_step *tll_step_new(const char *label) {
    const size_t size = strlen(label) + 1;
    tll_step *step = calloc(1, sizeof *step + size);
    if (step) memcpy(step->label, label, size);
    return step;
}

tll_step *tll_step_find(const tll_world *world, uint64_t serial) {
    tll_step *const *found = tl_table_get(world->undo.steps.by_serial, id_of_serial(serial));
    return found ? *found : NULL;
}

static tll_step *step_in_row(const tll_steps *steps, size_t row) {
    TLI_ASSERT(row < tl_table_count(steps->by_serial));
    tll_step *const *rows = tl_table_rows(steps->by_serial);
    return rows[row];
}

/* ---- Dropping ---- */

void tll_step_drop(tll_world *world, tll_step *step) {
    tll_steps *steps = &world->undo.steps;
    tll_changes_clear(world, &step->changes);
    tll_step_update_waiting(world, step);
    if (is_lua_step(step)) {
        unlink_lua_step(steps, step);
    } else {
        TLI_ASSERT(tll_step_find(world, step->serial) == step);
        (void)tl_table_remove(steps->by_serial, id_of_serial(step->serial));
    }
    steps->lua_bytes -= step->bytes;
    if (step->changes_live_entities) steps->live_count--;
    free(step->changes.data);
    free(step);
}

static void drop_lua_steps(tll_world *world, bool done) {
    tll_step *step = world->undo.steps.lua_steps[done].first;
    while (step) {
        tll_step *next = step->next;
        tll_step_drop(world, step);
        step = next;
    }
}

void tll_steps_clear(tll_world *world) {
    tll_steps *steps = &world->undo.steps;
    // This is emptied first, so that dropping a step need not search it.
    while (steps->waiting) {
        steps->waiting->waiting = false;
        steps->waiting = steps->waiting->next_waiting;
    }
    drop_lua_steps(world, false);
    drop_lua_steps(world, true);
    for (size_t left = tl_table_count(steps->by_serial); left > 0; left--)
        tll_step_drop(world, step_in_row(steps, left - 1));
    TLI_ASSERT(steps->lua_bytes == 0 && steps->live_count == 0);
}

void tll_steps_free(tll_world *world) {
    tll_steps_clear(world);
    tl_table_free(world->undo.steps.by_serial);
    world->undo.steps.by_serial = NULL;
}

/* ---- Adding changes ---- */

static bool move_changes(tll_world *world, tll_step *step, tll_changes *changes) {
    TLI_ASSERT(step->changes.retained || step->changes.count == 0);
    tll_changes_retain(world, changes);
    if (!tll_changes_add(&step->changes, changes->data, changes->count)) return false;
    step->changes.retained = true;
    changes->count = 0;
    return true;
}

static tll_step *add_library_step(tll_steps *steps, uint64_t serial, bool done) {
    if (!steps->by_serial) steps->by_serial = tl_table_new(&(tl_table_desc){.size = sizeof(tll_step *)});
    tll_step *step = tll_step_new("");
    if (!step || tl_table_set(steps->by_serial, id_of_serial(serial), &step) != TL_OK) {
        free(step);
        return NULL;
    }
    step->serial = serial;
    step->done = done;
    return step;
}

tll_step *tll_step_extend(tll_world *world, uint64_t serial, bool done, tll_changes *changes) {
    TLI_ASSERT(serial != 0);
    tll_steps *steps = &world->undo.steps;
    tll_step *step = tll_step_find(world, serial);
    if (!step) step = add_library_step(steps, serial, done);
    if (!step) return NULL;
    if (!step->changes_live_entities && tll_changes_any_of_live_entity(changes)) {
        step->changes_live_entities = true;
        steps->live_count++;
    }
    if (!move_changes(world, step, changes)) return NULL;
    return step;
}

// Lua steps have a budget of their own, as large as the library's. The newest stays, whatever its size.
static void drop_lua_steps_over_budget(tll_world *world, const tll_step *newest) {
    const tll_steps *steps = &world->undo.steps;
    const size_t budget = tl_db_history(world->db).budget;
    tll_step *oldest = steps->lua_steps[true].first;
    while (oldest != newest && steps->lua_bytes > budget) {
        tll_step *next = oldest->next;
        tll_step_drop(world, oldest);
        oldest = next;
    }
}

static void drop_undone_library_steps(tl_db *db) {
    tl_history history = tl_db_history(db);
    while (history.steps > history.done) {
        if (tl_db_drop_step(db, history.steps - 1) != TL_OK) return;
        history = tl_db_history(db);
    }
}

// As after any new step, what was undone can no longer be redone.
bool tll_step_add_lua(tll_world *world, tll_step *step, tll_changes *changes) {
    TLI_ASSERT(step->bytes == 0 && !step->changes.data);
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
    link_lua_step(steps, step);
    drop_lua_steps_over_budget(world, step);
    drop_undone_library_steps(world->db);
    return true;
}

/* ---- Undoing and redoing ---- */

void tll_step_set_done(tll_world *world, tll_step *step, bool done) {
    if (is_lua_step(step)) unlink_lua_step(&world->undo.steps, step);
    step->done = done;
    if (is_lua_step(step)) link_lua_step(&world->undo.steps, step);
    tll_changes_replay(world, &step->changes, done);
}

void tll_step_update_waiting(tll_world *world, tll_step *step) {
    tll_steps *steps = &world->undo.steps;
    const bool waits = tll_changes_any_pending(&step->changes, step->done);
    if (waits == step->waiting) return;
    step->waiting = waits;
    if (waits) {
        step->next_waiting = steps->waiting;
        steps->waiting = step;
        return;
    }
    tll_step **place = &steps->waiting;
    while (*place != step) {
        TLI_ASSERT(*place);
        place = &(*place)->next_waiting;
    }
    *place = step->next_waiting;
}

void tll_steps_retry_waiting(tll_world *world) {
    tll_step *step = world->undo.steps.waiting;
    while (step) {
        TLI_ASSERT(step->waiting);
        tll_step *next = step->next_waiting;
        tll_changes_replay(world, &step->changes, step->done);
        tll_step_update_waiting(world, step);
        step = next;
    }
}

/* ---- Walking the steps of both kinds ---- */

tll_step_iter tll_steps_iter(const tll_world *world, bool done) {
    return (tll_step_iter){
        .db = world->db, .done = done, .next_lua_step = world->undo.steps.lua_steps[done].last};
}

// Whether a walk meets its next Lua step before the library's step `serial`, which is 0 if there are no more.
static bool lua_step_comes_first(const tll_step_iter *it, uint64_t serial) {
    if (!it->next_lua_step) return false;
    if (serial == 0) return true;
    const bool is_newer = it->next_lua_step->serial >= serial;
    return it->done ? is_newer : !is_newer;
}

bool tll_step_next(tll_step_iter *it) {
    const tl_history history = tl_db_history(it->db);
    const size_t count = it->done ? history.done : history.steps - history.done;
    tl_step step = {0};
    if (it->passed < count) {
        it->number = it->done ? history.done - 1 - it->passed : history.done + it->passed;
        step = tl_db_step(it->db, it->number);
    }
    if (lua_step_comes_first(it, step.serial)) {
        it->lua_step = it->next_lua_step;
        it->label = it->lua_step->label;
        it->next_lua_step = it->lua_step->previous;
        return true;
    }
    it->lua_step = NULL;
    it->label = step.label;
    it->passed++;
    return step.serial != 0;
}

/* ---- Following the library's history ---- */

// The steps that the library has made since its history was last read.
typedef struct new_steps {
    uint64_t last_known; // the highest serial number that is not new
    size_t count;
    uint64_t lowest, highest;
} new_steps;

static bool count_if_new(new_steps *added, const tl_db *db, size_t number) {
    const uint64_t serial = tl_db_step(db, number).serial;
    if (serial <= added->last_known) return false;
    if (added->count == 0 || serial < added->lowest) added->lowest = serial;
    if (serial > added->highest) added->highest = serial;
    added->count++;
    return true;
}

static bool has_grown(const tl_db *db, size_t number, tl_step before) {
    const tl_step step = tl_db_step(db, number);
    return step.serial == before.serial && step.changes > before.changes;
}

tll_history_diff tll_steps_read_history(tll_world *world) {
    tll_steps *steps = &world->undo.steps;
    const tl_db *db = world->db;
    const tl_history history = tl_db_history(db);
    const tl_history before = steps->history;
    tll_history_diff diff = {0};
    if (history.steps == 0 && before.steps == 0) return diff;
    tl_step last_done = {0};
    if (history.done > 0) last_done = tl_db_step(db, history.done - 1);
    if (history.steps == before.steps && history.bytes == before.bytes &&
        last_done.serial == steps->last_done.serial)
        return diff;

    // New steps lie around the boundary between done and undone, from `low` up to `high`. If an older step
    // has been undone after them, they lie at the end.
    new_steps added = {.last_known = steps->last_serial, .highest = steps->last_serial};
    size_t low = history.done;
    size_t high = history.done;
    size_t end = history.steps;
    while (low > 0 && count_if_new(&added, db, low - 1))
        low--;
    while (high < end && count_if_new(&added, db, high))
        high++;
    while (end > high && count_if_new(&added, db, end - 1))
        end--;

    if ((low > 0 && has_grown(db, low - 1, steps->last_done)) || has_grown(db, high, steps->last_done))
        diff.grown = steps->last_done.serial;
    diff.first_new = added.lowest;
    if (last_done.serial > added.last_known || last_done.serial == diff.grown)
        diff.current = last_done.serial;
    if (before.steps + added.count > history.steps)
        steps->gone_count += before.steps + added.count - history.steps;
    if (added.count > 0) drop_lua_steps(world, false);
    steps->history = history;
    steps->last_done = last_done;
    steps->last_serial = added.highest;
    return diff;
}

void tll_steps_prune(tll_world *world) {
    tll_steps *steps = &world->undo.steps;
    TLI_ASSERT(!world->undo.round.replayed);
    if (steps->gone_count == 0 || steps->gone_count < steps->history.steps / STEPS_PER_PRUNING) return;
    steps->gone_count = 0;
    if (tl_table_count(steps->by_serial) == 0) return;
    const size_t count = tl_db_history(world->db).steps;
    for (size_t number = 0; number < count; number++) {
        tll_step *step = tll_step_find(world, tl_db_step(world->db, number).serial);
        if (step) step->seen = true;
    }
    // Backwards, since a removal moves the last row.
    for (size_t left = tl_table_count(steps->by_serial); left > 0; left--) {
        tll_step *step = step_in_row(steps, left - 1);
        if (step->seen) {
            step->seen = false;
        } else {
            tll_step_drop(world, step);
        }
    }
}
