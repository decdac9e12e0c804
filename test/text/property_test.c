// Seeded random edits, and failing allocations.
#include <stdio.h>

#include "text/draft.h"

static void edit_at_random(const sample *s, uint64_t *state) {
    const tl_id id = id_of('a' + random_below(state, 8)), other = id_of('a' + random_below(state, 8));
    const tl_cell cell = {(int32_t)random_below(state, 2) * 16, (int32_t)random_below(state, 2), 0};
    const tl_grid *room = tl_db_find_grid(s->db, "room");
    // Whatever is refused changes nothing.
    switch (random_below(state, 8)) {
    case 0: (void)tl_table_set_value(s->things, id, "name", tl_text(&"xyz"[random_below(state, 3)])); break;
    case 1: (void)tl_table_set_value(s->things, id, "owner", tl_ref(other)); break;
    case 2: (void)tl_layer_set(tl_grid_find_layer(room, "owner"), cell, &other); break;
    case 3:
        (void)tl_layer_set(tl_grid_find_layer(room, "tile"), cell,
                           &(int16_t){(int16_t)random_below(state, 3)});
        break;
    case 4: (void)tl_link_move(tl_link_inverse(s->likes), id, other, tl_id_nil()); break;
    default:
        sample_edit(s, (int64_t)random_below(state, 1000000));
        OK(tl_table_set(s->clock, tl_id_nil(), NULL));
    }
}

// Moves one of the things, or adds one among them.
static void reorder_at_random(const sample *s, uint64_t *state) {
    const size_t count = tl_table_count(s->things);
    const tl_id before = tl_table_id_at(s->things, random_below(state, count + 1));
    if (count && random_below(state, 3)) {
        OK(tl_table_move(s->things, tl_table_id_at(s->things, random_below(state, count)), before));
    } else {
        (void)tl_table_insert_before(s->things, id_of('i' + random_below(state, 8)), NULL, before);
    }
}

// The branch 0 is the base.
static tl_db *version(uint64_t seed, uint64_t branch, heap *owner) {
    const sample s = whole_sample(owner);
    tl_table_desc things = tl_table_describe(s.things);
    things.ordered = seed % 2;
    if (things.ordered) OK(tl_table_set_fields(s.things, &things));
    uint64_t state = seed;
    for (int i = 0; i < 30; i++)
        edit_at_random(&s, &state);
    state += branch << 40;
    for (size_t left = branch ? 1 + random_below(&state, 8) : 0; left; left--) {
        if (things.ordered && random_below(&state, 2)) {
            reorder_at_random(&s, &state);
        } else {
            edit_at_random(&s, &state);
        }
    }
    return s.db;
}

TEXT_TEST(property, any_content_comes_back_and_differs_just_when_its_text_does) {
    for (uint64_t seed = 0; seed < seeds(); seed++, draft_end()) {
        tl_db *db = version(seed, 0, NULL), *other = version(seed, 1, NULL);
        const char *text = text_of(db);
        cr_assert_eq(!*differences(db, other), !strcmp(text, text_of(other)), "seed %d", (int)seed);
        OK(tl_db_load_text(other, text, strlen(text)));
        cr_assert(dumps_equal(other, db) && sample_grid_digest(other) == sample_grid_digest(db), "seed %d",
                  (int)seed);
    }
}

static const char *settled(tl_db *base, tl_db *ours, tl_db *theirs, tl_preference prefer) {
    const outcome result = merged(base, ours, theirs, prefer);
    cr_assert(result.status == TL_OK && tl_db_check(result.db) == TL_OK, "%s\n%s", tl_last_error(),
              result.conflicts);
    return text_of(result.db);
}

// Whether `list` has each line of `wanted` that is a change to a value. Entities may have been renamed.
static bool keeps_values(const char *list, const char *wanted) {
    for (const char *end; (end = strchr(wanted, '\n')); wanted = end + 1) {
        const char *field = strstr(wanted, "].u");
        char line[256];
        if (field && field < end && snprintf(line, sizeof line, "%.*s", (int)(end - field), field) &&
            !strstr(list, line))
            return false;
    }
    return true;
}

TEXT_TEST(property, a_merge_keeps_both_sides_changes_and_can_always_be_settled) {
    uint64_t clean = 0;
    for (uint64_t seed = 0; seed < seeds(); seed++, draft_end()) {
        tl_db *base = version(seed, 0, NULL), *ours = version(seed, 1, NULL),
              *theirs = version(seed, 2, NULL);
        const char *text = text_of(ours);
        READS(settled(base, ours, base, TL_PREFER_NEITHER), text);
        READS(settled(base, base, ours, TL_PREFER_NEITHER), text);
        READS(settled(base, ours, ours, TL_PREFER_NEITHER), text);
        const char *for_ours = settled(base, ours, theirs, TL_PREFER_OURS),
                   *for_theirs = settled(base, ours, theirs, TL_PREFER_THEIRS);
        (void)settled(NULL, ours, theirs, TL_PREFER_THEIRS);
        const outcome result = merged(base, ours, theirs, TL_PREFER_NEITHER);
        cr_assert_eq(merged(base, theirs, ours, TL_PREFER_NEITHER).status, result.status, "seed %d",
                     (int)seed);
        if (result.status == TL_ERR_CONFLICT) continue;
        READS(text_of(result.db), for_ours);
        READS(for_theirs, for_ours);
        const char *made = differences(base, result.db);
        cr_assert(keeps_values(made, differences(base, ours)) &&
                      keeps_values(made, differences(base, theirs)),
                  "seed %d", (int)seed);
        clean++;
    }
    cr_assert(clean > seeds() / 10 && clean < seeds());
}

/* ---- Inside lists and JSON objects ---- */

#define MEMBERS 6
#define MOST_ITEMS 16

// A list of digits, and an object whose members have digits as their values.
typedef struct nested {
    char items[MOST_ITEMS + 1];
    char members[MEMBERS]; // 0 for one that is absent
} nested;

static nested edit_nested(nested value, uint64_t *state) {
    for (size_t left = random_below(state, 4); left; left--) {
        const size_t length = strlen(value.items);
        const size_t at = random_below(state, length + 1);
        memmove(value.items + at + 1, value.items + at, length - at + 1);
        value.items[at] = (char)('1' + random_below(state, 3));
        value.members[random_below(state, MEMBERS)] = "12\0"[random_below(state, 3)];
    }
    return value;
}

// The later members are inside an inner object.
static void put_members(char *json, size_t room, const nested *value) {
    size_t length = (size_t)snprintf(json, room, "{\"z\":0");
    for (size_t i = 0; i < MEMBERS; i++) {
        if (i == MEMBERS / 2) length += (size_t)snprintf(json + length, room - length, ",\"in\":{\"z\":0");
        if (value->members[i])
            length += (size_t)snprintf(json + length, room - length, ",\"m%zu\":%c", i, value->members[i]);
    }
    (void)snprintf(json + length, room - length, "}}");
}

static tl_db *db_with(const nested *value) {
    static const tl_field fields[] = {{.name = "items", .type = TL_CHARS, .item_size = 2, .list = true},
                                      {.name = "members", .type = TL_JSON}};
    tl_db *db = new_db();
    tl_table *table = tl_db_add_resource(db, &(tl_table_desc){.name = "nested", TL_FIELDS(fields)});
    for (size_t i = 0; value->items[i]; i++) {
        char path[32];
        (void)snprintf(path, sizeof path, "items[%zu]", i);
        OK(tl_table_set_text(table, tl_id_nil(), path, (char[]){value->items[i], 0}));
    }
    char json[256];
    put_members(json, sizeof json, value);
    OK(tl_table_set_text(table, tl_id_nil(), "members", json));
    return db;
}

static nested nested_in(tl_db *db) {
    const tl_table *table = tl_db_find_table(db, "nested");
    const void *row = tl_table_get(table, tl_id_nil());
    nested value = {0};
    const tl_list items = tl_row_field(table, row, 0).as.list;
    cr_assert_leq(items.count, MOST_ITEMS);
    for (size_t i = 0; i < items.count; i++)
        value.items[i] = ((const char *)items.items)[2 * i];
    const char *json = tl_row_field(table, row, 1).as.text.chars;
    for (const char *at = strchr(json, 'm'); at; at = strchr(at + 1, 'm'))
        value.members[at[1] - '0'] = at[4];
    return value;
}

static bool has_in_order(const char *items, const char *wanted) {
    for (; *items; items++)
        if (*items == *wanted) wanted++;
    return !*wanted;
}

TEXT_TEST(property, a_merge_keeps_both_sides_items_and_members) {
    uint64_t clean = 0;
    for (uint64_t seed = 0; seed < seeds(); seed++, draft_end()) {
        uint64_t state = seed;
        const nested base = edit_nested(edit_nested((nested){0}, &state), &state);
        const nested ours = edit_nested(base, &state);
        const nested theirs = edit_nested(base, &state);
        const outcome result = merged(db_with(&base), db_with(&ours), db_with(&theirs), TL_PREFER_THEIRS);
        OK(result.status);
        const nested made = nested_in(result.db);
        cr_assert(has_in_order(made.items, ours.items) && has_in_order(made.items, theirs.items));
        cr_assert_leq(strlen(made.items) + strlen(base.items), strlen(ours.items) + strlen(theirs.items));

        bool conflicts = false;
        for (size_t i = 0; i < MEMBERS; i++) {
            const bool they_changed = theirs.members[i] != base.members[i];
            cr_assert_eq(made.members[i], they_changed ? theirs.members[i] : ours.members[i]);
            if (ours.members[i] != base.members[i] && ours.members[i] != made.members[i]) conflicts = true;
        }
        cr_assert_eq(*result.conflicts != '\0', conflicts, "seed %d: %s", (int)seed, result.conflicts);
        if (!conflicts) clean++;
    }
    cr_assert(clean > seeds() / 2 && clean < seeds());
}

/* ---- Failing allocations ---- */

static tl_status ignore(const tl_difference *difference, void *count) {
    *(size_t *)count += strlen(difference->subject);
    return TL_OK;
}

typedef struct job {
    tl_db *base, *ours, *theirs;
    const char *text;
} job;

// Returns a digest of what it made.
static size_t attempt(int kind, const job *own, tl_db *into, tl_status *status) {
    tl_buffer text = {0};
    size_t digest = 0;
    *status = kind == 0   ? tl_db_save_text(own->ours, &text)
              : kind == 1 ? tl_db_load_text(into, own->text, strlen(own->text))
              : kind == 2 ? tl_db_diff(own->base, own->theirs, ignore, &digest)
                          : tl_db_merge(into, &(tl_merge_desc){own->base, own->ours, own->theirs,
                                                               .prefer = TL_PREFER_THEIRS});
    digest += text.size + tl_entity_count(into);
    tl_buffer_free(&text);
    return digest;
}

// Gives the bow a JSON value, and a list with a range.
#define WITH_NESTED(draft, members)                                                                          \
    CHANGED(draft, "null], 'indexes'",                                                                       \
            "{'name': 'more', 'type': 'json'}, {'name': 'tags', 'type': 'u8', 'list': true, 'max': 9},"      \
            "null], 'indexes'",                                                                              \
            "'bow',", "'bow', " members ",")

static void starve(int kind) {
    static heap memory;
    tl_db *dbs[3];
    // A type, a key, a cycle, an edge, a name and a deleted entity are in conflict.
    const char *drafts[] = {
        shop,
        CHANGED(shop, "'i32'", "'u8'", "'club'", "'mace'", "'ammo': @a", "'ammo': @c", "@d, 'to': @e",
                "@d, 'to': @a", "'likes',", "'likes', 'inverse_name': 'both',", "'rows': [\n",
                "'rows': [{'name': 'sling', 'ammo': @e, '$id': @s},"),
        CHANGED(shop, "20", "300", "'dagger'", "'mace'", "[1,", "[4,", "'club'", "'club', 'ammo': @b",
                "@d, 'to': @e", "@d, 'to': @b", "{'from': @b, 'to': @e},", "", "  @e,", "", "'parent',",
                "'parent', 'inverse_name': 'both',")};
    // Two more values merge inside, and one of them breaks a rule.
    drafts[0] = WITH_NESTED(drafts[0], "'more': '{\\'a\\':1,\\'b\\':[]}', 'tags': [1]");
    drafts[1] = WITH_NESTED(drafts[1], "'more': '{\\'a\\':2,\\'b\\':[1]}', 'tags': [1, 20]");
    drafts[2] = WITH_NESTED(drafts[2], "'more': '{\\'a\\':3,\\'b\\':[2]}', 'tags': [3, 1]");
    const tl_db_desc desc = {heap_allocator(&memory)};
    for (size_t i = 0; i < 3; i++)
        OK(load_draft(dbs[i] = kept(tl_db_new(&desc)), drafts[i]));
    const job own = {dbs[0], kind ? dbs[1] : whole_sample(&memory).db, dbs[2],
                     text_of(whole_sample(NULL).db)};
    tl_status status;
    const size_t expected = attempt(kind, &own, new_db(), &status), blocks = memory.blocks;
    size_t refusals = 0;
    for (bool failed = true; failed; refusals++) {
        tl_db *into = tl_db_new(&desc);
        memory.fail_in = refusals + 1, memory.failed = false;
        const size_t digest = attempt(kind, &own, into, &status);
        failed = memory.failed, memory.fail_in = 0;
        const bool right = status == TL_OK ? digest == expected
                                           : status == TL_ERR_NOMEM && failed &&
                                                 !tl_db_unknown(into, NULL, 0) && !tl_entity_count(into);
        tl_db_free(into);
        if (!right || memory.blocks != blocks)
            cr_assert_fail("allocation %zu: status %d, %s", refusals, (int)status, tl_last_error());
    }
    cr_assert_gt(refusals, 20);
}

TEXT_TEST(property, a_save_can_run_out_of_memory_anywhere) {
    starve(0);
}

TEXT_TEST(property, a_load_can_run_out_of_memory_anywhere) {
    starve(1);
}

TEXT_TEST(property, a_diff_can_run_out_of_memory_anywhere) {
    starve(2);
}

TEXT_TEST(property, a_merge_can_run_out_of_memory_anywhere) {
    starve(3);
}
