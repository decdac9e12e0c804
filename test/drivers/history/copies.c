// Every way for content to reach another database: change sets, files and tl_db_copy().
#include "driver.h"

static world replica;
static dump replicated; // what the replica holds
static tl_buffer older_file;
static dump older;

typedef struct transfer {
    const world *to;
    tl_buffer bytes;
    const char *label;
    tl_db *from;
    tl_copy_desc copy;
} transfer;

// Makes a transfer inside a transaction, and takes it back.
static void try_out(call *make, transfer *t) {
    dump before = dump_new(t->to->db);
    REQUIRE_OK(tl_db_begin(t->to->db, "Trial"));
    REQUIRE_OK(starve(t->to, make, t));
    const size_t allocations = memory.allocations;
    REQUIRE_OK(tl_db_rollback(t->to->db));
    REQUIRE(memory.allocations == allocations && holds_all(t->to->db, &before));
    verify(t->to);
    dump_free(&before);
}

/* ---- Change sets ---- */

void replica_new(void) {
    if (!below(4)) return; // recording changes nothing else, but does take other paths
    replica = world_new(below(3));
    replicated = dump_new(live.db);
    REQUIRE_OK(tl_db_record_changes(live.db, true));
    relay_new();
}

void replica_free(void) {
    tl_db_free(replica.db);
    replica = (world){0};
    relay_free();
    dump_free(&replicated);
    tl_buffer_free(&older_file);
    dump_free(&older);
}

static tl_status take(void *ctx) {
    return tl_db_take_changes(live.db, ctx);
}

static tl_status apply(void *ctx) {
    const transfer *t = ctx;
    return tl_db_apply(t->to->db, t->bytes.data, t->bytes.size, t->label);
}

static void invert(transfer *t) {
    TRACE("  invert\n");
    REQUIRE_OK(tl_changes_invert(t->bytes.data, t->bytes.size));
}

static void revert(transfer *t, const dump *now) {
    invert(t);
    t->to = &live;
    t->label = choose_label(false);
    REQUIRE_OK(starve(&live, apply, t));
    REQUIRE(holds_saved(live.db, &replicated));
    note_commit(t->label, false, now);
    feats[REVERTED]++;
}

void replicate(void) {
    if (!replica.db) return;
    TRACE("replicate\n");
    transfer t = {.to = &replica, .label = below(2) ? "Sync" : NULL};
    REQUIRE_OK(starve(&live, take, &t.bytes));
    settled();
    dump now = dump_new(live.db);
    const bool changed = strcmp(now.saved, replicated.saved) != 0;
    pass_to_relay(t.bytes, &now);
    if (!below(4)) try_out(apply, &t);
    REQUIRE_OK(starve(&replica, apply, &t));
    REQUIRE(holds_saved(replica.db, &now));
    feats[replica.tables[0] ? REPLICATED : REPLICATED_UNDECLARED] += changed;
    if (changed && t.label && below(2)) {
        REQUIRE(tl_db_undo(replica.db) == TL_OK && holds_saved(replica.db, &replicated));
        REQUIRE(tl_db_redo(replica.db) == TL_OK && holds_saved(replica.db, &now));
    }
    for (size_t turn = below(2) ? 0 : 2; turn < 2; turn++) {
        invert(&t);
        REQUIRE_OK(apply(&t));
        REQUIRE(holds_saved(replica.db, turn ? &now : &replicated));
        verify(&replica);
    }
    if (changed && !below(6)) revert(&t, &now);
    dump_free(&replicated);
    replicated = now;
    tl_buffer_free(&t.bytes);
}

/* ---- Files ---- */

static tl_status save(void *ctx) {
    return tl_db_save_memory(live.db, ctx);
}

static tl_status load(void *ctx) {
    const transfer *t = ctx;
    return tl_db_load_memory(t->to->db, t->bytes.data, t->bytes.size);
}

static void load_into(const world *w, tl_buffer file, const dump *expected) {
    REQUIRE_OK(starve(w, load, &(transfer){.to = w, .bytes = file}));
    REQUIRE(holds_saved(w->db, expected));
    if (w != &live) return;
    note_no_history();
    REQUIRE(!tl_table_count(live.tables[WIDGETS]) && !tl_table_count(live.tables[SELECTED]));
    REQUIRE(!tl_table_count(tl_link_table(live.links[TRANSIENT_LINK])));
}

// What that database saves must be as good as the file.
static void load_elsewhere(tl_buffer file, const dump *expected, bool declared) {
    const world first = world_new(declared), second = world_new(true);
    tl_buffer again = {0};
    load_into(&first, file, expected);
    REQUIRE_OK(tl_db_save_memory(first.db, &again));
    REQUIRE_OK(tl_db_load_memory(second.db, again.data, again.size));
    REQUIRE(holds_saved(second.db, expected));
    verify(&second);
    tl_buffer_free(&again);
    tl_db_free(first.db);
    tl_db_free(second.db);
}

void save_and_load(void) {
    static const feat choices[] = {LOADED_SAME, LOADED_OLDER, LOADED_DECLARED, LOADED_UNDECLARED};
    const feat choice = choices[below(4)];
    TRACE("save and load %d\n", (int)(choice - LOADED_SAME));
    tl_buffer file = {0};
    REQUIRE_OK(starve(&live, save, &file));
    settled();
    dump now = dump_new(live.db);
    if (choice == LOADED_SAME) load_into(&live, file, &now);
    if (choice == LOADED_OLDER && older.saved) load_into(&live, older_file, &older);
    if (choice >= LOADED_DECLARED) load_elsewhere(file, &now, choice == LOADED_DECLARED);
    feats[choice] += older.saved != NULL;
    tl_buffer_free(&older_file);
    dump_free(&older);
    older_file = file;
    older = now;
}

/* ---- Copying ---- */

static tl_status copy(void *ctx) {
    const transfer *t = ctx;
    return tl_db_copy(t->to->db, t->from, &t->copy);
}

static size_t stand_ins_of(const tl_db *db) {
    return tl_table_count(tl_db_find_table(db, "missing"));
}

// Every reference of a copy leads to the copy of its target, or else to the same entity.
static void compare_refs(const tl_db *from, const tl_db *to, const tl_table *copies) {
    for (size_t ref = PLAIN_LINKS; ref < LINKS; ref++) {
        const char *name = tl_link_name(live.links[ref]);
        const tl_link *source = tl_db_find_link(from, name), *link = tl_db_find_link(to, name);
        const tl_table *holder =
            tl_db_find_table(to, tl_table_name(live.tables[ref_specs[ref - PLAIN_LINKS].table]));
        for (size_t i = 0; source && i < tl_table_count(copies); i++) {
            const tl_id made = ((const tl_id *)tl_table_rows(copies))[i];
            if (!tl_table_has(holder, made) || tl_table_describe(holder).transient) continue;
            for (tl_edge_iter it = tl_link_edges(source, tl_table_ids(copies)[i]); tl_edge_next(&it);) {
                const tl_id *inner = tl_table_get(copies, it.target);
                REQUIRE(tl_link_has(link, made, inner ? *inner : it.target));
            }
        }
    }
}

static void compare_copies(const world *clipboard, const tl_table *copies) {
    REQUIRE(tl_table_count(copies) == tl_entity_count(clipboard->db) - stand_ins_of(clipboard->db));
    compare_refs(clipboard->db, live.db, copies);
    for (size_t i = 0; i < tl_table_count(copies); i++) {
        const tl_id original = tl_table_ids(copies)[i], made = ((const tl_id *)tl_table_rows(copies))[i];
        REQUIRE(tl_entity_alive(live.db, made));
        const void *blob = tl_table_get(tl_db_find_table(clipboard->db, "blob"), original);
        const void *pasted = tl_table_get(live.tables[BLOB], made);
        REQUIRE(!blob || (pasted && memcmp(blob, pasted, OPAQUE_SIZE) == 0));
    }
}

static void paste(const world *clipboard, bool keep_ids) {
    tl_table *copies = NULL;
    transfer t = {.to = &live, .from = clipboard->db};
    t.copy = (tl_copy_desc){.keep_ids = keep_ids, .label = choose_label(false), .copies = &copies};
    TRACE("  paste%s\n", keep_ids ? " over" : "");
    dump before = dump_new(live.db);
    const size_t had = tl_entity_count(live.db), stood_in = stand_ins_of(live.db);
    size_t left_out;
    if (below(2)) t.copy.left_out = &left_out;
    const tl_status status = starve(&live, copy, &t);
    REQUIRE(status == TL_OK || status == TL_ERR_CONFLICT);
    if (status == TL_OK) {
        const size_t gained = tl_table_count(copies) + stand_ins_of(live.db) - stood_in;
        REQUIRE(keep_ids || tl_entity_count(live.db) == had + gained);
        feats[STOOD_IN] += stand_ins_of(live.db) > stood_in;
        compare_copies(clipboard, copies);
        note_commit(t.copy.label, false, &before);
        feats[keep_ids ? PASTED_OVER : PASTED]++;
    }
    tl_table_free(copies);
    dump_free(&before);
}

// So that the paste lacks some of what it refers to.
static void destroy_outsiders(const tl_db *clipboard) {
    const tl_table *outsiders = tl_db_find_table(clipboard, "missing");
    const char *label = choose_label(false);
    dump before = dump_new(live.db);
    REQUIRE_OK(tl_db_begin(live.db, label));
    for (size_t i = 0; i < tl_table_count(outsiders); i++)
        REQUIRE(tl_entity_destroy(live.db, tl_table_ids(outsiders)[i]) <= TL_ERR_RESTRICTED);
    REQUIRE_OK(tl_db_commit(live.db));
    note_commit(label, false, &before);
    dump_free(&before);
}

void copy_and_paste(void) {
    flush();
    const world clipboard = world_new(below(2));
    const tl_id chosen[] = {choose_id(), choose_id()};
    transfer t = {.to = &clipboard, .from = live.db, .copy = {.keep_ids = true}};
    bool valid = true;
    for (size_t i = 0; i < 2; i++)
        valid &= tl_entity_alive(live.db, chosen[i]) && !is_transient(chosen[i]);
    if (valid && below(3)) t.copy.ids = chosen, t.copy.id_count = 2;
    if (!below(4)) t.copy.tables = &live.tables[below(SELECTED)], t.copy.table_count = 1;
    TRACE("copy %zu: %x %x\n", t.copy.id_count, SHORT(chosen[0]), SHORT(chosen[1]));
    dump before = dump_new(live.db);
    if (!below(4)) try_out(copy, &t);
    tl_table *copies = NULL;
    t.copy.copies = &copies;
    REQUIRE_OK(starve(&clipboard, copy, &t));
    compare_refs(live.db, clipboard.db, copies);
    tl_table_free(copies);
    const size_t heard = events_heard;
    const tl_copy_desc apply_same = {.keep_ids = true, .label = "Nothing new"};
    if (!clipboard.tables[SETTINGS]) REQUIRE_OK(tl_db_copy(live.db, clipboard.db, &apply_same));
    REQUIRE(holds_all(live.db, &before) && events_heard == heard);
    feats[APPLIED_SAME] += !clipboard.tables[SETTINGS] && stand_ins_of(clipboard.db) != 0;
    if (!t.copy.ids && !t.copy.tables) REQUIRE(holds_saved(clipboard.db, &before)), feats[COPIED_ALL]++;
    dump_free(&before);
    if (below(2)) destroy_outsiders(clipboard.db);
    for (size_t left = below(3); left; left--)
        transact();
    flush();
    paste(&clipboard, below(2) || tl_entity_count(live.db) + tl_entity_count(clipboard.db) > 40);
    tl_db_free(clipboard.db);
}
