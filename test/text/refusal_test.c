// Text that does not load: the message has the place and the cause, and nothing changes.
#include "text/draft.h"

static void refused(const char *draft, const char *message) {
    tl_db *db = db_of(shop);
    const tl_status status = load_draft(db, draft);
    cr_assert((status == TL_ERR_FORMAT || status == TL_ERR_CONFLICT) && strstr(tl_last_error(), message),
              "wanted: %s\ngot: %s", message, tl_last_error());
    READS(draft_of(db), shop);
}

#define REFUSED(message, ...) refused(CHANGED(shop, __VA_ARGS__), message)

TEXT_TEST(refusal, a_repeated_id_names_both_lines) {
    REFUSED("line 17, column 3: the id 00000000-0000-0000-0000-000000000061 is there twice: here and at line "
            "14, column 3",
            "'$id': @d", "'$id': @a");
    REFUSED(
        "line 43, column 3: the id 00000000-0000-0000-0000-000000000063 is there twice: here and at line 16,",
        "  @e,", "  @c, @e,");
    REFUSED(
        "line 22, column 1: the id 00000000-0000-0000-0000-000000000062 is there twice: here and at line 21,",
        "'09', '$id': @b},", "'09', '$id': @b},\n{'$id': @b},");
    REFUSED("line 26, column 3: 'likes' has the same edge twice: here and at line 25,", "'to': @d",
            "'to': @a");
    REFUSED("line 36, column 1: 'map:tile' has the same chunk twice: here and at line 35,", "3]]},",
            "3]]},\n{'at': [0, 0, 0], 'cells': []},");
}

TEXT_TEST(refusal, a_broken_rule_names_its_lines) {
    REFUSED("line 17, column 3: two rows of 'items' have the same unique key (name): here and at line 14,",
            "'dagger'", "'arrow'");
    REFUSED("line 15, column 3: there is no entity 00000000-0000-0000-0000-000000000078", "'ammo': @a",
            "'ammo': @x");
    REFUSED("line 21, column 3: there is no entity", "'09', '$id': @b", "'09', '$id': @x");
    REFUSED("line 26, column 3: there is no entity", "'to': @d", "'to': @x");
    REFUSED("line 15, column 3: 'items.ammo' is acyclic, but has a cycle", "'$id': @a",
            "'ammo': @b, '$id': @a");
    REFUSED("line 32, column 1: 'parent' is acyclic", "@d, 'to': @e},",
            "@d, 'to': @e},\n{'from': @e, 'to': @d},");
    REFUSED("line 32, column 1: an entity has two targets in 'parent', which allows one: here and at line 31",
            "@d, 'to': @e},", "@d, 'to': @e},\n{'from': @d, 'to': @a},");
    REFUSED("line 39, column 3: 'map:wall' has cells outside its grid", ".#.#", "....................#");
    REFUSED("line 26, column 3: the lines that this one comes after go round in a ring", "'to': @d",
            "'to': @d, 'after': @b");
}

TEXT_TEST(refusal, a_bad_value_names_its_field) {
    REFUSED("line 16, column 29: field 'price': expected an integer from -2^31 to 2^31 - 1, not 2147483648",
            "'price': 3", "'price': 2147483648");
    REFUSED("line 16, column 29: field 'price': expected an integer", "'club', 'price': 3",
            "'cl\xc3\xbc"
            "b', 'price': 3.5");
    REFUSED("field 'price': expected a value, not null", "'price': 3", "'price': null");
    REFUSED("field 'price': expected a single value, not [3]", "'price': 3", "'price': [3]");
    REFUSED("field 'name': expected a string, not 5", "'club'", "5");
    REFUSED("field 'name': expected text without a NUL", "'club'", "'\\u0000'");
    REFUSED("half of a surrogate pair", "'club'", "'\\ud800'");
    REFUSED("field 'grade': expected one of the field's names, not \"epic\"", "'rare', '$id'",
            "'epic', '$id'");
    REFUSED("field 'w': expected a number within the type's range", "'w': 1", "'w': 1e39");
    REFUSED("field 'size': its member 'w' is missing", "'w': 1, ", "");
    REFUSED("line 16, column 20: there is no field 'prize'", "'price': 3", "'prize': 3");
    REFUSED("\"price\" is there twice", "'price': 3", "'price': 3, 'price': 4");
    REFUSED("line 16, column 3: the row has no \"$id\"", ", '$id': @c", "");
    REFUSED("expected a UUID with dashes, not \"club\"", "'$id': @c", "'$id': 'club'");
    REFUSED("expected two hexadecimal digits for each of its bytes", "'09'", "'0909'");
    REFUSED("multiples of 16", "[0, 0, 0]", "[1, 0, 0]");
    REFUSED("a row of bits must be", ".#.#", "0101");
}

TEXT_TEST(refusal, a_bad_description_names_its_entry) {
    REFUSED("line 5, column 29: \"type\" must be bool, i32,", "'i32'", "'int'");
    REFUSED("line 4, column 36: \"kee\" has no meaning here", "'key'", "'kee'");
    REFUSED("line 3, column 1: table 'items', field 'name': the name is there twice", "'price', 'type'",
            "'name', 'type'");
    REFUSED("line 3, column 1: there is no field 'cost'", "'indexes': [",
            "'indexes': [{'fields': ['cost']},");
    REFUSED("line 30, column 1: the database already has a link 'likes'", "'parent'", "'likes'");
    REFUSED("line 38, column 1: an earlier layer gives grid 'map' another size", "'width': 20",
            "'width': 21");
    REFUSED("line 20, column 1: expected \"table\"", "'attribute'", "'component'");
    REFUSED("line 20, column 1: it stands for over 1024 times its own size", "'size': 1, 'rows'",
            "'size': 2000000000, 'rows'");
}

TEXT_TEST(refusal, a_value_that_the_program_cannot_hold_names_its_line) {
    REFUSED("line 16, column 3: table 'items', row 00000000-0000-0000-0000-000000000063, field 'price'",
            "'i32'", "'f64'", "'price': 3", "'price': 3.5");
    cr_assert_eq(tl_last_status(), TL_ERR_CONFLICT);
}

TEXT_TEST(refusal, what_is_not_a_sound_file_says_what_it_is) {
    REFUSED("line 16, column 1: a git conflict marker", "  {'name': 'club'",
            "<<<<<<< HEAD\n=======\n>>>>>>> topic\n  {'name': 'club'");
    refused("<<<<<<< ours\n{}", "line 1, column 1: a git conflict marker");
    REFUSED("line 1, column 11: it is from a newer Taula: its format is version 3", "2, 'content': [",
            "3, 'more': 5, 'content': [");
    refused("{'content': {'new': 1}, 'taula': 7}", "version 7");
    refused("[{'id': 1}]", "line 1, column 1: it is not a Taula database");
    refused("{'taula': 'a table'}", "use 'taula import'");
    refused("{'id': 1}\n{'id': 2}\n", "use 'taula import'");
    refused("\xff\xfe{", "UTF-16");
    refused(" \n", "it is empty");
    refused("{'taula': 1}", "\"content\" is missing");
    REFUSED("line 16, column 15: this is not UTF-8", "'club'",
            "'cl\xfc"
            "b'");
    REFUSED("line 17, column 3: not JSON: ']' is expected", "@c},", "@c}");
    REFUSED("line 47, column 1: not JSON: the end is expected", "\nnull]}\n", "\nnull]}\n,");
}

TEXT_TEST(refusal, text_that_is_cut_anywhere_is_refused) {
    const char *text = undrafted(shop);
    tl_db *db = new_db();
    for (size_t size = 0; size < strlen(text) - 1; size++)
        if (tl_db_load_text(db, text, size) != TL_ERR_FORMAT ||
            (size > 8 && !strstr(tl_last_error(), "truncated")))
            cr_assert_fail("%zu: %s", size, tl_last_error());
    cr_assert_eq(tl_db_unknown(db, NULL, 0), 0);
}

TEXT_TEST(refusal, misuse_is_refused) {
    tl_db *db = db_of(shop), *other = new_db();
    tl_buffer text;
    FAILS(tl_db_save_text(db, NULL), TL_ERR_ARG, "text is NULL");
    FAILS(tl_db_load_text(NULL, "", 0), TL_ERR_ARG, "db is NULL");
    FAILS(tl_db_diff(db, db, NULL, NULL), TL_ERR_ARG, "found is NULL");
    FAILS(tl_db_merge(db, &(tl_merge_desc){.ours = db}), TL_ERR_ARG, "theirs is NULL");
    OK(tl_db_begin(db, NULL));
    FAILS(tl_db_save_text(db, &text), TL_ERR_BUSY, "transaction");
    FAILS(load_draft(db, shop), TL_ERR_BUSY, "transaction");
    FAILS(tl_db_merge(other, &(tl_merge_desc){.ours = other, .theirs = db}), TL_ERR_BUSY, "transaction");
}
