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
