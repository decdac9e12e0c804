// Edge data that fields describe, in files, change sets, copies and the history.
#include "persist/desk.h"

typedef struct Need {
    uint8_t count;
    double weight;
    int cache; // no field describes it
} Need;

static const tl_field need_fields[] = {TL_FIELD(Need, count, TL_U8, .default_text = "1"),
                                       TL_FIELD(Need, weight, TL_F64)};
static const tl_link_desc needs_desc = {.name = "needs", .data_size = sizeof(Need), TL_FIELDS(need_fields)};

// A later version of the same: reordered, renamed, retyped and longer.
static const tl_field later_fields[] = {FIELD("rank", TL_I16, .default_text = "9"), FIELD("weight", TL_F32),
                                        FIELD("amount", TL_I64, .former_names = "count")};
static const tl_link_desc later_desc = {.name = "needs", TL_FIELDS(later_fields)};

static tl_link *needs_in(const tl_db *db) {
    return tl_db_find_link(db, "needs");
}

// Has the entities a to c, and no edges.
static tl_db *db_with(const tl_link_desc *desc) {
    tl_db *db = bare_db();
    cr_assert_not_null(tl_db_add_link(db, desc), "%s", tl_last_error());
    for (uint64_t name = 'a'; name <= 'c'; name++)
        OK(tl_entity_insert(db, id_of(name)));
    return db;
}

static tl_db *kitchen(void) {
    tl_db *db = db_with(&needs_desc);
    OK(tl_link_set(needs_in(db), A, B, &(Need){3, 0.5, 77}));
    OK(tl_link_add(needs_in(db), A, C));
    return db;
}

static const char *data_of(const tl_db *db, tl_id to) {
    static char text[200];
    const tl_edge *data = tl_link_get(needs_in(db), A, to);
    cr_assert_not_null(data);
    OK(tl_row_get_text(tl_link_table(needs_in(db)), data - 1, "", text, sizeof text, NULL));
    return text;
}

static void has_later_edges(const tl_db *db) {
    READS(data_of(db, B), "{\"rank\":9,\"weight\":0.5,\"amount\":3}");
    READS(data_of(db, C), "{\"rank\":9,\"weight\":0,\"amount\":1}");
}

STORE_TEST(edge_fields, the_description_has_offsets_in_the_data) {
    const tl_link_desc *desc = tl_link_describe(needs_in(db_with(&later_desc)));
    cr_assert(desc->data_size == 16 && desc->field_count == 3 && desc->fields[2].offset == 8);
    cr_assert_eq(*(const int16_t *)desc->data_defaults, 9);
}

STORE_TEST(edge_fields, what_an_edge_cannot_hold_is_refused) {
    static const tl_field inner[] = {FIELD("item", TL_REF)};
    static const struct {
        tl_field field;
        const char *words;
    } refused[] = {
        {FIELD("note", TL_TEXT), "field 'note': edge data cannot hold text"},
        {FIELD("all", TL_U8, .list = true), "or lists"},
        {FIELD("at", TL_STRUCT, TL_FIELDS(inner)), "field 'at.item': edge data cannot hold a TL_REF"},
        {FIELD("n", TL_U8, .key = true), "no key"},
        {FIELD("target", TL_ID), "an edge's end"},
        {FIELD("n", TL_ENUM), "needs names"}};
    tl_db *db = bare_db();
    for (size_t i = 0; i < sizeof refused / sizeof *refused; i++) {
        const tl_link_desc desc = {.name = "needs", .fields = &refused[i].field, .field_count = 1};
        cr_assert_null(tl_db_add_link(db, &desc));
        FAILED(TL_ERR_ARG, refused[i].words);
        cr_assert_null(needs_in(db));
    }
}

STORE_TEST(edge_fields, a_load_converts_by_name_and_a_tool_keeps_the_fields) {
    tl_db *db = kitchen(), *tool = bare_db(), *later = db_with(&later_desc);
    OK(carry(db, tool));
    EQUAL(tool, db);
    OK(carry(tool, later));
    has_later_edges(later);
    OK(tl_link_add(needs_in(tool), A, A));
    READS(data_of(tool, A), "{\"count\":1,\"weight\":0}");
}

STORE_TEST(edge_fields, a_load_leaves_undescribed_members_alone_and_saves_none) {
    tl_db *db = kitchen(), *other = bare_db();
    cr_assert(tl_db_add_link(other, &needs_desc));
    OK(carry(db, other));
    cr_assert_eq(((const Need *)tl_link_get(needs_in(other), A, B))->cache, 0);
    OK(carry(other, db));
    cr_assert_eq(((const Need *)tl_link_get(needs_in(db), A, B))->cache, 77);
}

STORE_TEST(edge_fields, a_load_that_would_lose_data_is_refused) {
    static const tl_field whole[] = {FIELD("count", TL_U8), FIELD("weight", TL_I32)};
    tl_link_desc desc = {.name = "needs", .fields = whole, .field_count = 1};
    FAILS(carry(kitchen(), db_with(&desc)), TL_ERR_CONFLICT, "no field 'weight'");
    desc.field_count = 2;
    FAILS(carry(kitchen(), db_with(&desc)), TL_ERR_CONFLICT, "field 'weight'");
    desc = (tl_link_desc){.name = "needs", .data_size = sizeof(Need)};
    FAILS(carry(kitchen(), db_with(&desc)), TL_ERR_CONFLICT, "no field 'count'");
}

STORE_TEST(edge_fields, opaque_data_of_the_same_size_is_taken_as_the_struct) {
    tl_db *old = db_with(&(tl_link_desc){.name = "needs", .data_size = sizeof(Need)});
    tl_db *db = db_with(&needs_desc), *late = bare_db();
    OK(tl_link_set(needs_in(old), A, B, &(Need){3, 0.5, 0}));
    OK(carry(old, db));
    READS(data_of(db, B), "{\"count\":3,\"weight\":0.5}");
    OK(carry(old, late));
    cr_assert(tl_db_add_link(late, &needs_desc));
    EQUAL(late, db);
    FAILS(carry(old, db_with(&later_desc)), TL_ERR_CONFLICT, "bytes on an edge");
}

STORE_TEST(edge_fields, declaring_after_a_load_converts_the_edges_and_a_feed_or_changes_nothing) {
    tl_db *db = bare_db();
    OK(carry(kitchen(), db));
    const tl_table *feed = tl_db_add_feed(db, tl_link_table(needs_in(db)));
    OK(tl_link_remove(needs_in(db), A, C));
    OK(tl_link_add(needs_in(db), A, C));
    const char *before = dumped(db);
    cr_assert_null(tl_db_add_link(db, &(tl_link_desc){.name = "needs"}));
    FAILED(TL_ERR_CONFLICT, "was loaded with fields");
    tl_link_desc desc = later_desc;
    desc.inverse_name = "needed_by";
    for (size_t refused = 1;; refused++) {
        memory.fail_in = refused;
        const tl_link *link = tl_db_add_link(db, &desc);
        memory.fail_in = 0;
        if (link) break;
        cr_assert_eq(tl_last_status(), TL_ERR_NOMEM, "%s", tl_last_error());
        HOLDS(db, before);
    }
    has_later_edges(db);
    const tl_edge *removed = tl_feed_before(feed, tl_table_ids(feed)[0]);
    cr_assert(tl_id_equal(removed->to, C));
    cr_assert_eq(tl_row_field(tl_link_table(needs_in(db)), removed, 2).as.integer, 1);
}

STORE_TEST(edge_fields, adding_such_a_link_without_memory_adds_nothing) {
    tl_db *db = bare_db();
    for (size_t refused = 1;; refused++) {
        memory.fail_in = refused;
        const tl_link *link = tl_db_add_link(db, &needs_desc);
        memory.fail_in = 0;
        if (link) break;
        cr_assert_eq(tl_last_status(), TL_ERR_NOMEM, "%s", tl_last_error());
        cr_assert_null(needs_in(db));
    }
}

STORE_TEST(edge_fields, change_sets_and_copies_convert_by_name) {
    tl_db *db = db_with(&needs_desc), *later = db_with(&later_desc), *pasted = db_with(&later_desc);
    OK(tl_db_record_changes(db, true));
    OK(tl_link_add(needs_in(db), A, B));
    OK(tl_link_add(needs_in(db), A, C));
    OK(tl_link_set(needs_in(db), A, B, &(Need){3, 0.5, 0}));
    OK(tl_link_move(needs_in(db), A, C, B));
    const tl_buffer changes = taken(db);
    OK(tl_db_apply(later, changes.data, changes.size, NULL));
    has_later_edges(later);
    OK(tl_db_copy(pasted, db, &(tl_copy_desc){.keep_ids = true}));
    EQUAL(pasted, later);
    OK(tl_changes_invert(changes.data, changes.size));
    OK(tl_db_apply(later, changes.data, changes.size, NULL));
    cr_assert_eq(tl_table_count(tl_link_table(needs_in(later))), 0);
}

STORE_TEST(edge_fields, an_undo_conflicts_only_with_a_change_to_the_same_field) {
    tl_db *db = kitchen();
    OK(tl_db_begin(db, "More"));
    OK(tl_link_set(needs_in(db), A, B, &(Need){4, 0.5, 0}));
    OK(tl_db_commit(db));
    OK(tl_link_set(needs_in(db), A, B, &(Need){4, 2, 0}));
    OK(tl_db_undo(db));
    READS(data_of(db, B), "{\"count\":3,\"weight\":2}");
    OK(tl_link_set(needs_in(db), A, B, &(Need){8, 2, 0}));
    FAILS(tl_db_redo(db), TL_ERR_CONFLICT, "has changed");
    const tl_mismatch *conflict = tl_db_last_conflict(db);
    READS(conflict->link, "needs");
    READS(conflict->field, "count");
    cr_assert(tl_id_equal(conflict->target, B) && conflict->expected.as.integer == 3 &&
              conflict->found.as.integer == 8);
}

STORE_TEST(edge_fields, a_journal_and_its_checkpoints_in_slices_keep_them) {
    enum { CROWD = 3000 };
    tl_db *db = kitchen();
    for (uint64_t i = 1; i <= CROWD; i++) {
        OK(tl_entity_insert(db, (tl_id){1, i}));
        OK(tl_link_add(needs_in(db), A, (tl_id){1, i}));
    }
    OK(tl_db_open_journal(db, SAVED, &(tl_journal_desc){.checkpoint_bytes = 1}));
    for (uint64_t i = CROWD; i > 0; i--) {
        OK(tl_link_set(needs_in(db), A, (tl_id){1, i}, &(Need){(uint8_t)i, (double)i, 0}));
        if (i % 25 == 1) OK(tl_db_flush(db));
        if (i % 750 == 1) tool_finds(dumped(db));
    }
    OK(tl_db_close_journal(db));
}

STORE_TEST(edge_fields, schema_edits_of_the_link_keep_them_in_the_history_and_in_a_replica) {
    tl_db *db = bare_db(), *replica = bare_db();
    OK(tl_db_record_changes(db, true));
    OK(tl_entity_insert(db, A));
    OK(tl_entity_insert(db, B));
    tl_link *link = tl_db_create_link(db, &(tl_link_desc){.name = "wants", TL_FIELDS(later_fields)});
    cr_assert_not_null(link, "%s", tl_last_error());
    OK(tl_link_add(link, A, B));
    OK(tl_link_rename(link, "needs"));
    OK(tl_db_begin(db, "Drop"));
    OK(tl_link_drop(link));
    OK(tl_db_commit(db));
    OK(tl_db_undo(db));
    const tl_buffer changes = taken(db);
    OK(tl_db_apply(replica, changes.data, changes.size, NULL));
    READS(data_of(db, B), "{\"rank\":9,\"weight\":0,\"amount\":0}");
    EQUAL(replica, db);
}

STORE_TEST(edge_fields, declaring_after_a_load_keeps_the_former_names_of_the_link) {
    tl_db *db = bare_db();
    OK(carry(kitchen(), db));
    tl_link_desc desc = later_desc;
    desc.name = "requires";
    desc.former_names = "needs";
    const tl_link *link = tl_db_add_link(db, &desc);
    cr_assert_not_null(link, "%s", tl_last_error());
    READS(tl_link_describe(link)->former_names, "needs");
    has_later_edges(db);
}
