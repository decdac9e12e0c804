// Conflicts as data.
#include "persist/desk.h"

static tl_mismatch expect(const tl_db *db, tl_status status, tl_mismatch_kind kind, const char *name,
                          tl_id id) {
    cr_assert_eq(status, TL_ERR_CONFLICT, "%s", tl_last_error());
    const tl_mismatch *found = tl_db_last_conflict(db);
    const tl_mismatch copy = found ? *found : (tl_mismatch){0};
    cr_assert_eq(copy.kind, kind, "kind %d: %s", (int)copy.kind, tl_last_error());
    const char *named = copy.table ? copy.table : copy.link;
    READS(named ? named : "", name);
    cr_assert(tl_id_equal(copy.id, id));
    return copy;
}

// Applies what `first` has recorded.
static tl_mismatch expect_in(tl_db *db, tl_mismatch_kind kind, const char *name, tl_id id) {
    const tl_buffer changes = taken(first.db);
    return expect(db, tl_db_apply(db, changes.data, changes.size, NULL), kind, name, id);
}

// A sample that is as `first`, which records from here on.
static sample twin_with(const char *members_of_c) {
    const sample s = filled_sample();
    put(first.things, C, members_of_c);
    put(s.things, C, members_of_c);
    OK(tl_db_record_changes(first.db, true));
    return s;
}

STORE_TEST(mismatch, an_undo_and_a_redo_name_the_member_and_both_values) {
    put(first.things, C, "{\"u8\":1,\"part\":{\"label\":\"old\"}}");
    OK(tl_db_begin(first.db, "Edit"));
    put(first.things, C, "{\"part\":{\"label\":\"mine\"}}");
    OK(tl_db_commit(first.db));
    put(first.things, C, "{\"u8\":2,\"part\":{\"label\":null}}");
    tl_mismatch found = expect(first.db, tl_db_undo(first.db), TL_MISMATCH_VALUE, "things", C);
    READS(found.field, "part.label");
    READS(found.expected.as.text.chars, "mine");
    cr_assert_eq(found.found.type, 0);

    OK(tl_table_set_value(first.things, C, found.field, found.expected));
    OK(tl_db_undo(first.db));
    cr_assert_null(tl_db_last_conflict(first.db));
    put(first.things, C, "{\"part\":{\"label\":\"theirs\"}}");
    found = expect(first.db, tl_db_redo(first.db), TL_MISMATCH_VALUE, "things", C);
    OK(tl_entity_destroy(first.db, C)); // the values are copies
    READS(found.expected.as.text.chars, "old");
    READS(found.found.as.text.chars, "theirs");
}

STORE_TEST(mismatch, a_splice_names_the_item_or_the_lengths) {
    const sample s = twin_with("{\"parts\":[{\"weight\":1},{\"weight\":2},{\"weight\":3}]}");
    put(first.things, C, "{\"parts\":[{\"weight\":4},{\"weight\":2},{\"weight\":5}]}");
    OK(tl_table_set_text(s.things, C, "parts[2].weight", "6"));
    tl_mismatch found = expect_in(s.db, TL_MISMATCH_VALUE, "things", C);
    READS(found.field, "parts[2].weight");
    cr_assert(found.expected.as.real == 3 && found.found.as.real == 6);

    OK(tl_table_splice(first.things, C, "parts", 0, 1, (tl_list){0}));
    OK(tl_table_set_text(s.things, C, "parts[3].weight", "7"));
    found = expect_in(s.db, TL_MISMATCH_LENGTH, "things", C);
    READS(found.field, "parts");
    cr_assert(found.expected.as.natural == 3 && found.found.as.natural == 4);
}

STORE_TEST(mismatch, opaque_rows_and_the_data_of_edges_come_as_bytes) {
    OK(tl_table_set(first.hp, E, "base"));
    OK(tl_link_set(first.likes, D, B, "base"));
    const sample s = twin_with("{}");
    OK(tl_table_set(s.hp, E, "else"));
    OK(tl_link_set(s.likes, D, B, "else"));
    OK(tl_table_set(first.hp, E, "mine"));
    tl_mismatch found = expect_in(s.db, TL_MISMATCH_VALUE, "hp", E);
    cr_assert(!found.field && found.found.type == TL_BYTES && found.found.as.list.count == 4);
    cr_assert(!memcmp(found.expected.as.list.items, "base", 4) &&
              !memcmp(found.found.as.list.items, "else", 4));
    OK(tl_link_remove(first.likes, D, B));
    found = expect_in(s.db, TL_MISMATCH_VALUE, "likes", D);
    cr_assert(found.link && tl_id_equal(found.target, B) && !memcmp(found.found.as.list.items, "else", 4));
}

STORE_TEST(mismatch, what_is_absent_present_in_use_or_against_a_rule_is_named) {
    const sample s = twin_with("{}");
    const tl_id f = id_of('f');
    OK(tl_entity_insert(first.db, f));
    OK(tl_entity_insert(s.db, f));
    expect_in(s.db, TL_MISMATCH_PRESENT, "", f);

    OK(tl_link_add(first.parent, f, E));
    OK(tl_link_add(s.parent, E, f));
    cr_assert(tl_id_equal(expect_in(s.db, TL_MISMATCH_RULE, "parent", f).target, E));
    OK(tl_link_remove(first.parent, f, E));
    expect_in(s.db, TL_MISMATCH_ABSENT, "parent", f);

    OK(tl_table_set(s.boss, f, NULL));
    OK(tl_entity_destroy(first.db, f));
    expect_in(s.db, TL_MISMATCH_IN_USE, "boss", f);

    put(first.things, A, "{\"name\":\"taken\"}");
    put(s.things, C, "{\"name\":\"taken\"}");
    expect_in(s.db, TL_MISMATCH_RULE, "things", A);
    put(first.things, C, "{\"u8\":9}");
    OK(tl_entity_destroy(s.db, C));
    expect_in(s.db, TL_MISMATCH_ABSENT, "things", C);
}

STORE_TEST(mismatch, a_field_that_is_lacking_or_too_narrow_is_named) {
    tl_table *wide = TABLE(first.db, "units", FIELD("hp", TL_I32), FIELD("mass", TL_I32));
    tl_db *narrow = bare_db(), *lacking = bare_db();
    put(wide, id_of('u'), "{}");
    put(TABLE(narrow, "units", FIELD("hp", TL_U8), FIELD("mass", TL_I32)), id_of('u'), "{}");
    put(TABLE(lacking, "units", FIELD("hp", TL_I32)), id_of('u'), "{}");
    OK(tl_db_record_changes(first.db, true));
    put(wide, id_of('u'), "{\"hp\":300}");
    READS(expect_in(narrow, TL_MISMATCH_SCHEMA, "units", id_of('u')).field, "hp");
    put(wide, id_of('u'), "{\"mass\":1}");
    READS(expect_in(lacking, TL_MISMATCH_SCHEMA, "units", id_of('u')).field, "mass");
}
