// The preview of a destroy.
#include <stdio.h>

#include "db/picture.h"
#include "support/random.h"

// Each effect as a sign and its letters: "!a" is destroyed, "-ca" loses its edge, and "#ca" forbids.
static const char *effects_of(const tl_id *ids, size_t count) {
    static char text[200];
    char *end = text;
    *end = '\0';
    tl_cascade *cascade = tl_cascade_new(db, ids, count);
    cr_assert(cascade, "%s", tl_last_error());
    for (tl_effect effect; tl_cascade_next(cascade, &effect);) {
        if (effect.kind == TL_DESTROYS) {
            end += sprintf(end, "!%c ", letter_of(effect.id));
            continue;
        }
        cr_assert(tl_link_has(effect.link, effect.referrer, effect.id));
        const char sign = effect.kind == TL_FORBIDS ? '#' : '-';
        end += sprintf(end, "%c%c%c ", sign, letter_of(effect.referrer), letter_of(effect.id));
    }
    OK(tl_cascade_end(cascade));
    return text;
}

static tl_status run_preview(tl_id id) {
    tl_cascade *cascade = tl_cascade_new(db, &id, 1);
    if (!cascade) return tl_last_status();
    for (tl_effect effect; tl_cascade_next(cascade, &effect);)
        cr_assert_eq(effect.kind, TL_DESTROYS);
    return tl_cascade_end(cascade);
}

DB_TEST(cascade, lists_what_goes_and_then_the_edges_of_what_stays) {
    spawn("abcde");
    join(LINK("parent", .on_target_destroy = TL_CASCADE), "ba cb");
    join(LINK("likes"), "dc ab");
    join(LINK("needs", .on_target_destroy = TL_RESTRICT), "eb ca");
    const picture before = picture_of(db);
    READS(effects_of((tl_id[]){A}, 1), "!a !b !c #eb -dc ");
    READS(effects_of((tl_id[]){E, A, A}, 3), "!e !a !b !c -dc ");
    READS(effects_of(NULL, 0), "");
    LOOKS_LIKE(db, before);
}

DB_TEST(cascade, can_be_searched_a_step_at_a_time) {
    spawn("abcde");
    join(LINK("parent", .on_target_destroy = TL_CASCADE), "ba ca da");
    join(LINK("likes"), "ed");
    tl_cascade *cascade = tl_cascade_new(db, (tl_id[]){A}, 1);
    cr_assert_not(tl_cascade_seek(cascade, 0));
    tl_effect effect;
    for (int i = 0; i < 4; i++)
        cr_assert(tl_cascade_next(cascade, &effect) && effect.kind == TL_DESTROYS);

    // Three edges that cascade, and three entities, lie before the next effect.
    int seeks = 1;
    while (!tl_cascade_seek(cascade, 1))
        seeks++;
    cr_assert_gt(seeks, 6);
    cr_assert(tl_cascade_seek(cascade, 100));
    cr_assert(tl_cascade_next(cascade, &effect) && effect.kind == TL_UNLINKS);
    SAME(effect.referrer, E);
    cr_assert(tl_cascade_seek(cascade, 100));
    cr_assert_not(tl_cascade_next(cascade, &effect));
    OK(tl_cascade_end(cascade));
    cr_assert(tl_cascade_seek(NULL, 1));
}

DB_TEST(cascade, refuses_what_is_not_there) {
    REFUSED(tl_cascade_new(db, (tl_id[]){A}, 1), TL_ERR_NOT_FOUND, text_of(A));
    REFUSED(tl_cascade_new(db, NULL, 1), TL_ERR_ARG, "ids is NULL");
    REFUSED(tl_cascade_new(NULL, NULL, 0), TL_ERR_ARG, "db is NULL");
    cr_assert_not(tl_cascade_next(NULL, &(tl_effect){0}));
    OK(tl_cascade_end(NULL));
}

DB_TEST(cascade, follows_a_reference_that_was_written_through_a_pointer) {
    tl_table *nodes = add_nodes(db, TL_CASCADE);
    plant(nodes, "a ba c");
    writable_node(nodes, C)->parent = B;
    READS(effects_of((tl_id[]){A}, 1), "!a !b !c ");
}

DB_TEST(cascade, says_when_it_has_run_out_of_memory) {
    tl_link *parent = LINK("parent", .on_target_destroy = TL_CASCADE);
    spawn_crowd(200, NULL);
    for (size_t n = 1; n < 200; n++)
        OK(tl_link_add(parent, NTH(n), NTH(n / 2)));
    STARVE(run_preview(NTH(0)), cr_assert_eq(tl_entity_count(db), 200));
}

enum { CROWD = 60 };

// Edges from or to the entities past the crowd cannot change what cascades, but renumber the others.
static void stir(tl_link *link, uint64_t *random) {
    const tl_id from = NTH(random_below(random, CROWD + 2));
    const tl_id to = NTH(CROWD + random_below(random, 2));
    OK(tl_link_has(link, from, to) ? tl_link_remove(link, from, to) : tl_link_add(link, from, to));
    if (random_below(random, 8) == 0) OK(tl_db_pack(db));
    if (random_below(random, 8) == 0) OK(tl_db_shrink(db));
}

DB_TEST(cascade, agrees_with_the_destroy_while_other_edges_are_written) {
    tl_link *links[] = {LINK("part", .on_target_destroy = TL_CASCADE),
                        LINK("of", .on_target_destroy = TL_CASCADE)};
    uint64_t random = 1;
    for (int round = 0; round < 40; round++) {
        for (size_t n = 0; n < CROWD + 2; n++)
            if (!tl_entity_alive(db, NTH(n))) OK(tl_entity_insert(db, NTH(n)));
        for (int edge = 0; edge < CROWD; edge++) {
            const tl_id from = NTH(random_below(&random, CROWD));
            OK(tl_link_add(links[edge % 2], from, NTH(random_below(&random, CROWD))));
            stir(links[edge % 2], &random);
        }
        tl_id doomed[CROWD + 2];
        size_t count = 0;
        tl_cascade *cascade = tl_cascade_new(db, (tl_id[]){NTH(0)}, 1);
        for (tl_effect effect; tl_cascade_next(cascade, &effect); stir(links[count % 2], &random))
            doomed[count++] = effect.id;
        OK(tl_cascade_end(cascade));
        OK(tl_entity_destroy(db, NTH(0)));
        cr_assert_eq(tl_entity_count(db), CROWD + 2 - count);
        while (count--)
            cr_assert_not(tl_entity_alive(db, doomed[count]));
    }
}

DB_TEST(cascade, goes_on_after_the_entity_in_hand_is_destroyed) {
    spawn("abcd");
    join(LINK("parent", .kind = TL_MANY_TO_ONE, .on_target_destroy = TL_CASCADE), "ba cb da");
    tl_cascade *cascade = tl_cascade_new(db, (tl_id[]){A}, 1);
    tl_effect effect;
    cr_assert(tl_cascade_next(cascade, &effect) && tl_cascade_next(cascade, &effect));
    SAME(effect.id, B);
    OK(tl_entity_destroy(db, B));
    cr_assert(tl_cascade_next(cascade, &effect));
    SAME(effect.id, D);
    cr_assert_not(tl_cascade_next(cascade, &effect));
    OK(tl_cascade_end(cascade));
}
