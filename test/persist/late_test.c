// A program that declares its tables and links after a load gets what it would have got before.
#include "persist/desk.h"

static const tl_field part[] = {FIELD("weight", TL_F32)};
static const tl_field few[] = {FIELD("i16", TL_I32), FIELD("part", TL_STRUCT, TL_FIELDS(part)),
                               FIELD("parts", TL_STRUCT, .list = true, TL_FIELDS(part)),
                               FIELD("speed", TL_U8, .default_text = "7")};
static const tl_table_desc older = {.name = "things", TL_FIELDS(few)};

static void saves_alike(tl_db *db, tl_db *other) {
    tl_db *tool = bare_db(), *other_tool = bare_db();
    OK(carry(db, tool));
    OK(carry(other, other_tool));
    EQUAL(tool, other_tool);
}

STORE_TEST(late, a_table_keeps_the_fields_that_the_program_lacks) {
    tl_db *early = bare_db();
    cr_assert_not_null(tl_db_add_table(early, &older));
    OK(carry(first.db, early));
    char unknown[2048];
    (void)snprintf(unknown, sizeof unknown, "%s", unknown_in(early));
    for (int way = 0; way < 2; way++) {
        tl_db *late = bare_db();
        OK(carry(first.db, late));
        tl_table *things = tl_db_find_table(late, "things");
        const char *loaded = dumped(late);
        for (size_t fail_in = 1;; fail_in++) {
            memory.fail_in = fail_in;
            const bool made =
                way ? tl_db_add_table(late, &older) == things : !tl_table_set_fields(things, &older);
            memory.fail_in = 0;
            if (made) break;
            cr_assert_eq(tl_last_status(), TL_ERR_NOMEM, "%s", tl_last_error());
            OK(tl_db_check(late));
            HOLDS(late, loaded);
        }
        READS(unknown_in(late), unknown);
        saves_alike(late, early);
        cr_assert_null(tl_db_add_table(late, &older));
        FAILED(TL_ERR_EXISTS, "things");
    }
}

STORE_TEST(late, a_table_keeps_what_two_files_had) {
    tl_db *one = bare_db(), *two = bare_db(), *late = bare_db(), *tool = bare_db();
    TABLE(one, "units", FIELD("hp", TL_I32), FIELD("mp", TL_I32));
    put(TABLE(two, "units", FIELD("hp", TL_I32), FIELD("mp", TL_I32), FIELD("xp", TL_I32),
              FIELD("gold", TL_I32)),
        A, "{\"hp\":1,\"mp\":2,\"xp\":3,\"gold\":4}");
    OK(carry(one, late));
    OK(carry(two, late));
    TABLE(late, "units", FIELD("hp", TL_I32), FIELD("xp", TL_I32));
    READS(text_at(late, "units", A, ""), "{\"hp\":1,\"xp\":3}");
    READS(unknown_in(late), "units.gold units.mp");
    OK(carry(late, tool));
    READS(text_at(tool, "units", A, ""), "{\"hp\":1,\"xp\":3,\"mp\":2,\"gold\":4}");
}

STORE_TEST(late, an_unknown_reference_keeps_its_inverse_name_its_order_and_its_policy) {
    tl_db *newer = bare_db(), *late = bare_db(), *tool = bare_db();
    tl_table *units = TABLE(newer, "units", FIELD("hp", TL_I32),
                            FIELD("boss", TL_REF, .inverse_name = "staff", .on_target_destroy = TL_RESTRICT));
    OK(tl_table_set_many(units, (tl_id[]){A, B, C}, 3, NULL));
    OK(tl_link_add(tl_db_find_link(newer, "staff"), A, C));
    OK(tl_link_add(tl_db_find_link(newer, "staff"), A, B));
    OK(carry(newer, late));
    TABLE(late, "units", FIELD("hp", TL_I32));
    FAILS(tl_entity_destroy(late, A), TL_ERR_RESTRICTED, "boss");
    OK(carry(late, tool));
    cr_assert(tl_id_equal(tl_link_target(tl_db_find_link(tool, "staff"), A), C));
}

STORE_TEST(late, a_table_of_another_kind_is_refused) {
    tl_db *late = bare_db();
    OK(carry(first.db, late));
    cr_assert_null(tl_db_add_attribute(late, &older));
    FAILED(TL_ERR_CONFLICT, "cannot be an attribute");
    cr_assert_null(tl_db_add_table(late, &(tl_table_desc){.name = "things", .transient = true}));
    FAILED(TL_ERR_CONFLICT, "cannot be transient");
    saves_alike(late, first.db);
}

STORE_TEST(late, the_indexes_are_the_programs_and_do_not_pile_up) {
    const tl_field fields[] = {FIELD("hp", TL_I32)};
    const tl_table_desc desc = {.name = "units", TL_FIELDS(fields)};
    tl_db *newer = bare_db();
    tl_table *units = TABLE(newer, "units", FIELD("hp", TL_I32), FIELD("mp", TL_I32));
    cr_assert(tl_table_add_index(units, &(tl_index_desc){.fields = "mp"}));
    cr_assert(tl_table_add_index(units, &(tl_index_desc){.fields = "hp"}));
    for (int way = 0; way < 2; way++) {
        tl_db *late = bare_db();
        OK(carry(newer, late));
        units = tl_db_find_table(late, "units");
        if (way) cr_assert(tl_db_add_table(late, &desc) && !tl_table_index(units, 0));
        if (!way) OK(tl_table_set_fields(units, &desc));
        const tl_index *index = tl_table_add_index(units, &(tl_index_desc){.fields = "hp"});
        cr_assert(index && tl_table_index(units, 0) == index && !tl_table_index(units, 1));
    }
}

STORE_TEST(late, a_link_takes_the_programs_rules_if_its_edges_keep_them) {
    tl_db *newer = bare_db(), *late = bare_db();
    tl_link *link = tl_db_add_link(newer, &(tl_link_desc){.name = "in", .inverse_name = "has"});
    OK(tl_table_set_many(TABLE(newer, "units", FIELD("hp", TL_I32)), (tl_id[]){A, B, C}, 3, NULL));
    OK(tl_link_add(link, A, C));
    OK(tl_link_add(link, B, C));
    OK(tl_link_add(link, C, A));
    OK(carry(newer, late));
    const struct {
        tl_link_desc desc;
        const char *cause;
    } refused[] = {{{"in", .kind = TL_ONE_TO_ONE}, "several"},
                   {{"in", .acyclic = true}, "cycle"},
                   {{"in", .data_size = 4}, "bytes"},
                   {{"in", .transient = true}, "transient"}};
    for (size_t i = 0; i < sizeof refused / sizeof *refused; i++) {
        cr_assert_null(tl_db_add_link(late, &refused[i].desc));
        FAILED(TL_ERR_CONFLICT, refused[i].cause);
    }
    const tl_link_desc desc = {"in", "holds", TL_MANY_TO_ONE, .on_target_destroy = TL_RESTRICT};
    link = tl_db_add_link(late, &desc);
    cr_assert(link && tl_db_find_link(late, "holds") == tl_link_inverse(link) &&
              !tl_db_find_link(late, "has"));
    FAILS(tl_entity_destroy(late, C), TL_ERR_RESTRICTED, "in");
    OK(tl_link_add(link, A, B));
    cr_assert(!tl_link_has(link, A, C) && !tl_db_add_link(late, &desc));
    READS(unknown_in(late), "units");
}
