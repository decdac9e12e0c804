// What the core asks of the system and the compiler, where Criterion does not run. .ci/platforms prepares the
// current folder, and looks at what is left in it.
// usage: system LONG_PATH
#include <string.h>
#include <sys/stat.h>

#include "base/id.h"
#include "persist/disk.h"
#include "persist/sample.h"
#include "support/require.h"

#define FOREIGN "w\xc3\xb6rld-\xe4\xb8\x96-\xf0\x9f\x8c\x8d.taula"
#define FAILS(call, status, words) REQUIRE((call) == (status) && strstr(tl_last_error(), words))

static sample writer;

static int64_t tick_in(const char *path) {
    const sample reader = sample_new(NULL);
    REQUIRE_OK(tl_db_load(reader.db, path));
    const int64_t tick = sample_tick(&reader);
    tl_db_free(reader.db);
    return tick;
}

static void save_tick(const char *path, int64_t tick) {
    sample_edit(&writer, tick);
    REQUIRE_OK(tl_db_save(writer.db, path));
    REQUIRE(tick_in(path) == tick);
}

static void the_system_gives_entropy(void) {
    uint64_t first[TLI_ENTROPY_WORDS] = {0}, second[TLI_ENTROPY_WORDS] = {0};
    REQUIRE(tli_entropy(first) && tli_entropy(second));
    for (size_t i = 0; i < TLI_ENTROPY_WORDS; i++)
        REQUIRE(first[i] != second[i]);
}

static void a_table_lays_rows_out_as_the_compiler_does(void) {
    typedef struct {
        bool a;
        tl_list bytes;
        const char *text;
        tl_list list;
        bool b;
        double real;
        bool c;
        tl_id id;
        bool d;
    } Row;
    static const tl_field fields[] = {{"a", .type = TL_BOOL},    {"bytes", .type = TL_BYTES},
                                      {"text", .type = TL_TEXT}, {"list", .type = TL_U8, .list = true},
                                      {"b", .type = TL_BOOL},    {"real", .type = TL_F64},
                                      {"c", .type = TL_BOOL},    {"id", .type = TL_ID},
                                      {"d", .type = TL_BOOL}};
    tl_table *table = tl_table_new(&(tl_table_desc){TL_FIELDS(fields)});
    size_t count;
    const tl_field *laid = tl_table_fields(table, &count);
    REQUIRE(laid[1].offset == offsetof(Row, bytes) && laid[3].offset == offsetof(Row, list));
    REQUIRE(laid[5].offset == offsetof(Row, real) && laid[7].offset == offsetof(Row, id));
    REQUIRE(tl_table_row_size(table) == sizeof(Row));
    tl_table_free(table);
}

static void a_size_that_overflows_is_refused(void) {
    tl_table *table = tl_table_new(&(tl_table_desc){.size = 1 << 20});
    FAILS(tl_table_reserve(table, SIZE_MAX / (1 << 20) + 2), TL_ERR_LIMIT, "rows");
    FAILS(tl_table_reserve(table, SIZE_MAX), TL_ERR_LIMIT, "2147483648");
    tl_table_free(table);
}

static void a_save_takes_over_what_a_killed_one_left(void) {
    static const char rubbish[100000] = "Taula";
    save_tick(SAVED, 1);
    file_write(SAVED ".saving", rubbish, sizeof rubbish);
    save_tick(SAVED, 2);
}

static void a_path_that_cannot_be_used_is_named(void) {
    FAILS(tl_db_load(writer.db, "absent"), TL_ERR_NOT_FOUND, "no such file");
    FAILS(tl_db_load(writer.db, "absent/slot/save"), TL_ERR_NOT_FOUND, "no such file");
    FAILS(tl_db_load(writer.db, "."), TL_ERR_IO, "directory");
    FAILS(tl_db_save(writer.db, "."), TL_ERR_IO, "directory");
    FAILS(tl_db_save(writer.db, ""), TL_ERR_IO, "''");
    FAILS(tl_db_save(writer.db, "absent/" FOREIGN), TL_ERR_IO, "absent/" FOREIGN);
}

static void a_journal_has_one_writer_and_any_readers(const char *path, const char *alias) {
    const sample other = sample_new(NULL);
    REQUIRE_OK(tl_db_open_journal(writer.db, path, NULL));
    REQUIRE_OK(sample_commit(&writer, 10));
    REQUIRE(tick_in(alias) == 10);
#ifndef __EMSCRIPTEN__
    FAILS(tl_db_open_journal(other.db, alias, NULL), TL_ERR_BUSY, "another writer");
    FAILS(tl_db_save(other.db, alias), TL_ERR_BUSY, "another writer");
#endif
    save_tick(alias, 11);
    REQUIRE_OK(sample_commit(&writer, 12));
    REQUIRE_OK(tl_db_close_journal(writer.db));
    REQUIRE_OK(tl_db_open_journal(other.db, alias, NULL));
    REQUIRE(sample_tick(&other) == 12);
    tl_db_free(other.db);
}

static void a_torn_tail_is_cut_off(void) {
    const sample other = sample_new(NULL);
    REQUIRE_OK(tl_db_open_journal(other.db, SAVED, NULL));
    REQUIRE_OK(sample_commit(&other, 20));
    const size_t whole = file_size(JOURNAL);
    REQUIRE_OK(sample_commit(&other, 21));
    REQUIRE_OK(tl_db_close_journal(other.db));
    const bytes journal = file_read(JOURNAL);
    file_write(JOURNAL, journal.data, journal.size - 1);
    REQUIRE_OK(tl_db_open_journal(other.db, SAVED, NULL));
    REQUIRE(sample_tick(&other) == 20 && file_size(JOURNAL) == whole);
    free(journal.data);
    tl_db_free(other.db);
}

static void another_writers_version_stays_and_so_does_its_journal(void) {
    FAILS(tl_db_save(writer.db, SAVED), TL_ERR_CONFLICT, "another program has changed");
    const bytes journalled = file_read(SAVED);
    file_copy("private.taula", SAVED);
    REQUIRE_OK(tl_db_load(writer.db, SAVED));
    save_tick(SAVED, 25);
    file_write(SAVED, journalled.data, journalled.size);
    FAILS(tl_db_save(writer.db, SAVED), TL_ERR_CONFLICT, "another program has changed");
    REQUIRE_OK(tl_db_open_file(writer.db, SAVED, 0));
    REQUIRE(sample_tick(&writer) == 20);
    REQUIRE_OK(sample_commit(&writer, 26));
    REQUIRE(tick_in(SAVED) == 26);
    REQUIRE_OK(tl_db_close_journal(writer.db));
    free(journalled.data);
}

static bool exists(const char *path) {
    struct stat facts;
    return stat(path, &facts) == 0;
}

static void a_checkpoint_in_slices_keeps_every_commit(void) {
    const sample s = sample_new(NULL);
    for (uint64_t i = 1; i <= 3000; i++)
        REQUIRE_OK(tl_entity_insert(s.db, (tl_id){1, i}));
    const tl_journal_desc desc = {.group = 100, .checkpoint_bytes = 1};
    REQUIRE_OK(tl_db_open_journal(s.db, "sliced.taula", &desc));
    int64_t tick = 0;
    while (!exists("sliced.taula.saving-next") && tick < 1000)
        REQUIRE_OK(sample_commit(&s, ++tick));
    const int64_t first_tick = tick;
    while (exists("sliced.taula.saving-next") && tick < 2000)
        REQUIRE_OK(sample_commit(&s, ++tick));
    REQUIRE(tick > first_tick + 1 && tick_in("sliced.taula") == tick);
    REQUIRE_OK(sample_commit(&s, ++tick));
    REQUIRE(tick_in("sliced.taula") == tick);
    tl_db_free(s.db);
    REQUIRE(!remove("sliced.taula.journal") && tick_in("sliced.taula") == first_tick);
    REQUIRE(!remove("sliced.taula"));
}

#ifdef _WIN32
static void what_windows_will_not_replace_stays_whole(void) {
    save_tick(SAVED, 30);
    sample_edit(&writer, 31);
    FILE *held = fopen(SAVED, "rb");
    FAILS(tl_db_save(writer.db, SAVED), TL_ERR_IO, "cannot replace");
    REQUIRE(held && !fclose(held) && !chmod(SAVED, S_IREAD));
    FAILS(tl_db_save(writer.db, SAVED), TL_ERR_IO, "read-only");
    REQUIRE(!chmod(SAVED, S_IREAD | S_IWRITE) && tick_in(SAVED) == 30);
    FAILS(tl_db_save(writer.db, "latin-\xe9"), TL_ERR_IO, "not UTF-8");
    FAILS(tl_db_load(writer.db, "\\\\.\\taula-absent"), TL_ERR_IO, "device");
    a_journal_has_one_writer_and_any_readers(SAVED, ".\\WORLD.TAULA");
}
#endif

int main(int argc, char **argv) {
    REQUIRE(argc == 2);
    the_system_gives_entropy();
    a_table_lays_rows_out_as_the_compiler_does();
    a_size_that_overflows_is_refused();
    writer = sample_new(NULL);
    sample_fill(&writer);
    a_save_takes_over_what_a_killed_one_left();
    a_path_that_cannot_be_used_is_named();
    a_journal_has_one_writer_and_any_readers(FOREIGN, "./" FOREIGN);
    a_journal_has_one_writer_and_any_readers(argv[1], argv[1]);
    a_torn_tail_is_cut_off();
    save_tick("private.taula", 3);
    another_writers_version_stays_and_so_does_its_journal();
    a_checkpoint_in_slices_keeps_every_commit();
#ifdef _WIN32
    what_windows_will_not_replace_stays_whole();
#endif
    tl_db_free(writer.db);
    return 0;
}
