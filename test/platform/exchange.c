// The same calls must give the same ids, row order and files on every platform. .ci/platforms compares them.
// usage: exchange          writes into the current folder
//        exchange FOLDER   checks what another platform wrote there
#include <inttypes.h>
#include <string.h>

#include "persist/disk.h"
#include "persist/dump.h"
#include "persist/sample.h"
#include "persist/sample_grid.h"
#include "support/require.h"

enum { FRAMES = 40, WRITES = 100, COMMITS = 60 };

static uint64_t stream = 1;

static FILE *create(const char *path) {
    FILE *out = fopen(path, "wb");
    REQUIRE(out);
    return out;
}

static void put_id(FILE *out, tl_id id) {
    char text[37];
    tl_id_format(id, text);
    fprintf(out, "%s\n", text);
}

// XXH3 takes other paths as a name grows, and the longest are vectorised.
static void write_ids(void) {
    FILE *out = create("ids.txt");
    unsigned char name[2100];
    for (size_t size = 0; size < sizeof name; size++) {
        put_id(out, tl_id_from_data(id_of(size), name, size));
        name[size] = (unsigned char)random_below(&stream, 256);
    }
    tl_id_seed(UINT64_C(0xfedcba9876543210));
    for (int i = 0; i < 100; i++)
        put_id(out, tl_id_new());
    REQUIRE(!fclose(out));
}

// The C library rounds these, and each platform has another.
static void write_numbers(void) {
    static const tl_field fields[] = {{.name = "double", .type = TL_F64}, {.name = "float", .type = TL_F32}};
    tl_table *table = tl_table_new(&(tl_table_desc){TL_FIELDS(fields)});
    FILE *out = create("numbers.txt");
    REQUIRE_OK(tl_table_set(table, A, NULL));
    for (int i = 0; i < 4000; i++) {
        const int reach = i % 2 ? 45 : 325;
        const int exponent = (int)random_below(&stream, 2 * (size_t)reach) - reach;
        char text[64];
        snprintf(text, sizeof text, "0.%" PRIu64 "e%d", stream >> (i % 64), exponent);
        if (tl_table_set_text(table, A, fields[i % 2].name, text) != TL_OK) fputs("refused ", out);
        REQUIRE_OK(tl_table_get_text(table, A, fields[i % 2].name, text, sizeof text, NULL));
        fprintf(out, "%s\n", text);
    }
    REQUIRE(!fclose(out));
    tl_table_free(table);
}

static void put_order(FILE *out, const tl_db *db, tl_query *query) {
    const tl_table *catalog = tl_db_find_table(db, "$catalog");
    const tl_table_info *tables = tl_table_rows(catalog);
    for (const tl_table_info *info = tables; info < tables + tl_table_count(catalog); info++) {
        fprintf(out, "%s\n", tl_table_name(info->table));
        for (size_t row = 0; row < tl_table_count(info->table); row++)
            put_id(out, tl_table_ids(info->table)[row]);
    }
    for (tl_iter it = tl_query_iter(query); tl_iter_next(&it);) {
        fprintf(out, "a batch of %d\n", (int)it.count);
        put_id(out, it.ids[0]);
    }
}

static void churn(const sample *s) {
    const size_t count = tl_table_count(s->things), kind = random_below(&stream, 8);
    const tl_id id = tl_table_ids(s->things)[random_below(&stream, count)];
    const tl_id other = tl_table_ids(s->things)[random_below(&stream, count)];
    if (kind < 3) {
        Thing thing = kind ? sample_lowest : sample_highest;
        thing.owner = other;
        const tl_id added = tl_id_new();
        char name[37];
        tl_id_format(added, name);
        thing.name = name;
        REQUIRE_OK(tl_table_insert(s->things, added, &thing));
    } else if (kind == 3 && id.hi) {
        REQUIRE_OK(tl_entity_destroy(s->db, id));
    } else if (kind == 4) {
        REQUIRE_OK(tl_link_add(s->likes, id, other));
    } else {
        tl_table *table = kind == 5 ? s->boss : s->hp;
        REQUIRE_OK(tl_table_has(table, id) ? tl_table_remove(table, id) : tl_table_set(table, id, NULL));
    }
}

// Flushes pack the rows, whose size differs between platforms.
static void grow(const sample *s) {
    const tl_term terms[] = {{.table = s->things}, {.table = s->hp}, {.table = s->boss, .optional = true}};
    tl_query *query = tl_query_new(s->db, terms, 3);
    FILE *out = create("order.txt");
    REQUIRE(query && tl_table_add_index(s->things, &(tl_index_desc){.fields = "mood", .ordered = true}));
    for (int frame = 1; frame <= FRAMES; frame++) {
        if (frame % 3 == 0) REQUIRE_OK(tl_db_begin(s->db, "Frame"));
        for (int i = 0; i < WRITES; i++)
            churn(s);
        if (frame % 3 == 0) REQUIRE_OK(frame % 9 ? tl_db_commit(s->db) : tl_db_rollback(s->db));
        if (frame % 9 == 6) REQUIRE_OK(tl_db_undo(s->db));
        REQUIRE_OK(frame == FRAMES / 2 ? tl_db_pack(s->db) : tl_db_flush(s->db));
        if (frame % 4 == 0) put_order(out, s->db, query);
    }
    REQUIRE(!fclose(out));
}

static void describe(const tl_db *db, const char *path) {
    FILE *out = create(path);
    dump_to(out, db);
    fprintf(out, "grids %" PRIx64 "\n", sample_grid_digest(db));
    REQUIRE(!fclose(out));
}

static sample empty_world(void) {
    const sample s = sample_new(NULL);
    sample_grid_add(s.db);
    return s;
}

static void write_world(void) {
    const sample s = empty_world();
    tl_buffer changes;
    sample_fill(&s);
    sample_grid_fill(s.db);
    grow(&s);
    REQUIRE_OK(tl_db_save(s.db, "before.taula"));
    REQUIRE_OK(tl_db_open_journal(s.db, SAVED, &(tl_journal_desc){.group = 16}));
    REQUIRE_OK(tl_db_record_changes(s.db, true));
    sample_grid_commit(s.db);
    for (int64_t tick = 1; tick <= COMMITS; tick++)
        REQUIRE_OK(sample_commit(&s, tick));
    REQUIRE_OK(tl_db_take_changes(s.db, &changes));
    file_write("edits.changes", changes.data, changes.size);
    describe(s.db, "content.txt");
    tl_buffer_free(&changes);
    tl_db_free(s.db);
}

static const char *inside(const char *folder, const char *name) {
    static char path[4096];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    return path;
}

static void require_content(tl_db *db, bytes content) {
    REQUIRE_OK(tl_db_check(db));
    describe(db, "found.txt");
    REQUIRE(file_holds("found.txt", content));
    tl_db_free(db);
}

// A tool has no types of its own, so it lays the rows out from the file.
static void read_world(const char *folder) {
    const bytes content = file_read(inside(folder, "content.txt"));
    const bytes changes = file_read(inside(folder, "edits.changes"));
    tl_db *program = empty_world().db, *tool = tl_db_new(NULL), *replica = empty_world().db;
    REQUIRE_OK(tl_db_load(program, inside(folder, SAVED)));
    require_content(program, content);
    REQUIRE_OK(tl_db_load(tool, inside(folder, SAVED)));
    require_content(tool, content);
    REQUIRE_OK(tl_db_load(replica, inside(folder, "before.taula")));
    REQUIRE_OK(tl_db_apply(replica, changes.data, changes.size, NULL));
    require_content(replica, content);
    free(changes.data);
    free(content.data);
}

int main(int argc, char **argv) {
    if (argc > 1) return read_world(argv[1]), 0;
    write_ids();
    write_numbers();
    write_world();
    return 0;
}
