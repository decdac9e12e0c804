// The database under test: the same tables for every seed, and links that vary with it.
#include <string.h>

#include "driver.h"
#include "support/random.h"

heap memory;
tl_db *db;
tl_table *tables[TABLES], *entities;
tl_link *links[LINKS][2];
tl_link_desc link_descs[LINKS];
tl_id ids[SLOTS];
size_t slot_count, fixed_slots;
bool crowded, may_disable, unsettled;

static uint64_t stream;
static tl_table *slots_by_id;

static const struct {
    tl_table *(*add)(tl_db *db, const tl_table_desc *desc);
    tl_table_desc desc;
} shapes[TABLES] = {
    [UNITS] = {tl_db_add_table, {.name = "units", .size = 16}},
    [SMALL] = {tl_db_add_attribute, {.name = "small", .size = 3}},
    [WIDE] = {tl_db_add_attribute, {.name = "wide", .size = 40}},
    [TAG] = {tl_db_add_attribute, {.name = "tag"}},
    [PROPS] = {tl_db_add_table, {.name = "props", .size = 4}},
    [ALIGNED] = {tl_db_add_attribute, {.name = "aligned", .size = MAX_ROW, .align = MAX_ROW}},
    [DISABLED] = {NULL, {.name = TL_DISABLED_TABLE}}, // the first DISABLE adds it
    [TRANSIENT] = {tl_db_add_attribute, {.name = "transient", .size = 8, .transient = true}},
    [RESOURCE] = {tl_db_add_resource, {.name = "resource", .size = 12}},
    [EVENTS] = {tl_db_add_events, {.name = "events", .size = 6}},
};

size_t below(size_t limit) {
    return random_below(&stream, limit);
}

bool is_record(size_t table) {
    return table == UNITS || table == PROPS;
}

bool is_single(size_t link, size_t side) {
    const tl_link_kind kind = link_descs[link].kind;
    return kind == TL_ONE_TO_ONE || kind == (side ? TL_ONE_TO_MANY : TL_MANY_TO_ONE);
}

const void *source_at(size_t source) {
    static char objects[SOURCES + 1];
    return source ? &objects[source] : NULL;
}

void name_slot(size_t slot, tl_id id) {
    ids[slot] = id;
    REQUIRE_OK(tl_table_set(slots_by_id, id, &slot));
}

size_t slot_of(tl_id id) {
    const size_t *slot = tl_table_get(slots_by_id, id);
    return slot && tl_id_equal(ids[*slot], id) ? *slot : NIL;
}

size_t free_slots(uint16_t slots[SLOTS]) {
    size_t count = 0;
    for (size_t slot = fixed_slots; slot < slot_count; slot++)
        if (!stored.alive[slot] && !stored.rows[EVENTS][slot] && !queue_mentions(slot) &&
            !rollback_needs(slot))
            slots[count++] = (uint16_t)slot;
    return count;
}

size_t size_of(size_t table) {
    return shapes[table].desc.size;
}

// Often from a few, so that equal rows are written. What has no bytes has the value 1.
uint8_t random_value(size_t size) {
    return (uint8_t)(size ? 1 + below(below(3) ? 255 : 2) : 1);
}

uint8_t default_value(size_t size) {
    return size ? DEFAULT_VALUE : 1;
}

void *write_row(void *row, size_t size, uint8_t value) {
    for (size_t i = 0; i < size; i++)
        ((uint8_t *)row)[i] = (uint8_t)(value + i);
    return row;
}

uint8_t read_row(const void *row, size_t size) {
    const uint8_t *bytes = row;
    if (!row || !size) return row != NULL;
    if (size == MAX_ROW && (uintptr_t)row % MAX_ROW) return 0;
    for (size_t i = 1; i < size; i++)
        if (bytes[i] != (uint8_t)(bytes[0] + i)) return 0;
    return bytes[0];
}

// Arms the next failure, unless the last attempt got through.
static bool starve_again(size_t *attempts, const void *made) {
    REQUIRE(made || !*attempts || (memory.failed && tl_last_status() == TL_ERR_NOMEM));
    memory.failed = false;
    memory.fail_in = 0;
    if (db) REQUIRE_OK(tl_db_check(db));
    if (!made) memory.fail_in = ++*attempts;
    return !made;
}

static void add_link(size_t link, const void *defaults) {
    static const char *const names[LINKS][2] = {{"a", "A"}, {"b", "B"}, {"c", NULL}, {"d", "D"}, {"e", "E"}};
    tl_link_desc *desc = &link_descs[link];
    *desc = (tl_link_desc){.name = names[link][0], .inverse_name = names[link][1], .data_defaults = defaults};
    desc->kind = (tl_link_kind)(link % 4);
    desc->on_target_destroy = (tl_on_destroy)below(3);
    desc->acyclic = !below(3);
    desc->transient = !below(5);
    desc->data_size = 5 * below(3);
    links[link][0] = NULL;
    for (size_t attempts = 0; starve_again(&attempts, links[link][0]);)
        links[link][0] = tl_db_add_link(db, desc);
    links[link][1] = tl_link_inverse(links[link][0]);
}

static void populate(void) {
    for (size_t slot = 1; slot < fixed_slots; slot++) {
        for (size_t table = UNITS; table <= WIDE; table++) {
            if (table != UNITS && !below(4)) continue;
            op o = {.verb = SET_MANY, .table = table, .count = 1, .values = {random_value(1)}};
            o.slots[0] = (uint16_t)(table == UNITS ? slot : 1 + below(slot));
            REQUIRE_OK(plain_write.call(&o));
            REQUIRE_OK(expect(&o));
        }
    }
}

void world_new(uint64_t seed) {
    static uint8_t defaults[MAX_ROW];
    write_row(defaults, MAX_ROW, DEFAULT_VALUE);
    stream = seed;
    crowded = seed % 8 == 7;
    fixed_slots = crowded ? 440 : seed % 2 ? 24 : 8;
    slot_count = crowded ? SLOTS : 2 * fixed_slots;
    unsettled = false;
    memset(&stored, 0, sizeof stored);
    stored.rows[RESOURCE][NIL] = DEFAULT_VALUE;
    slots_by_id = tl_table_new(&(tl_table_desc){.size = sizeof(size_t)});
    for (size_t slot = 0; slot < slot_count; slot++)
        name_slot(slot, id_of(slot));

    for (size_t attempts = 0; starve_again(&attempts, db);)
        db = tl_db_new(&(tl_db_desc){heap_allocator(&memory)});
    entities = tl_db_find_table(db, "$entities");
    for (size_t table = 0; table < TABLES; table++) {
        tl_table_desc desc = shapes[table].desc;
        desc.defaults = defaults;
        tables[table] = NULL;
        if (table == DISABLED) continue;
        for (size_t attempts = 0; starve_again(&attempts, tables[table]);)
            tables[table] = shapes[table].add(db, &desc);
    }
    for (size_t link = 0; link < LINKS; link++)
        add_link(link, defaults);
    if (crowded) populate();
}

void world_free(void) {
    observers_end_with(NULL);
    tl_db_free(db);
    db = NULL;
    require_no_observers();
    feeds_forget();
    memset(queries, 0, sizeof queries);
    tl_table_free(slots_by_id);
    REQUIRE(memory.blocks == 0);
}
