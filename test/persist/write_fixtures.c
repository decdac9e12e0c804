// Writes snapshots, their journals and change sets into the current folder, for a new folder of fixtures/.
#include "persist/disk.h"
#include "persist/sample.h"
#include "persist/sample_grid.h"
#include "persist/sample_patches.h"
#include "persist/sample_recipes.h"
#include "persist/sample_schema.h"
#include "support/require.h"

static void write_changes(tl_db *db, const char *path) {
    tl_buffer changes;
    REQUIRE_OK(tl_db_take_changes(db, &changes));
    file_write(path, changes.data, changes.size);
    tl_buffer_free(&changes);
}

static void write_tables(void) {
    const sample s = sample_new(NULL);
    sample_fill(&s);
    REQUIRE(tl_table_add_index(s.things, &(tl_index_desc){.fields = "mood,part.weight", .ordered = true}));
    for (int64_t tick = 1; tick <= SAMPLE_FIXTURE_TICKS; tick++) {
        if (tick % 10 == 1) REQUIRE_OK(tl_db_open_journal(s.db, SAVED, &(tl_journal_desc){.group = 2}));
        REQUIRE_OK(tl_db_record_changes(s.db, true));
        REQUIRE_OK(sample_commit(&s, tick));
        if (tick % 10 == 0) REQUIRE_OK(tl_db_close_journal(s.db));
    }
    write_changes(s.db, "edits.changes");
    tl_db_free(s.db);
}

static void write_grids(void) {
    tl_db *db = tl_db_new(NULL);
    sample_grid_add(db);
    sample_grid_fill(db);
    REQUIRE_OK(tl_db_open_journal(db, "grid.taula", NULL));
    REQUIRE_OK(tl_db_record_changes(db, true));
    sample_grid_commit(db);
    write_changes(db, "grid.changes");
    tl_db_free(db);
}

static void write_patches(void) {
    const sample s = sample_new(NULL);
    sample_fill(&s);
    REQUIRE_OK(tl_db_open_journal(s.db, "patches.taula", NULL));
    REQUIRE_OK(tl_db_record_changes(s.db, true));
    sample_patch(&s);
    write_changes(s.db, "patches.changes");
    tl_db_free(s.db);
}

static void write_recipes(void) {
    tl_db *db = sample_recipes_fill(sample_recipes_add(tl_db_new(NULL)));
    REQUIRE_OK(tl_db_open_journal(db, "recipes.taula", NULL));
    REQUIRE_OK(tl_db_record_changes(db, true));
    write_changes(sample_recipes_edit(db), "recipes.changes");
    tl_db_free(db);
}

static void write_schema_edits(void) {
    tl_db *db = tl_db_new(NULL);
    REQUIRE_OK(tl_db_record_changes(db, true));
    write_changes(sample_schema_edit(db), "schema.changes");
    REQUIRE_OK(tl_db_save(db, "schema.taula"));
    tl_db_free(db);
}

int main(void) {
    write_tables();
    write_grids();
    write_patches();
    write_recipes();
    write_schema_edits();
    return 0;
}
