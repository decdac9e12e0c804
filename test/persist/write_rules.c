// Writes the fixtures of sample_rules.h into the current folder, for test/compat/add_fixtures.
#include "persist/disk.h"
#include "persist/sample_rules.h"
#include "support/require.h"

int main(void) {
    tl_db *db = sample_rules_fill(sample_rules_add(tl_db_new(NULL)));
    tl_buffer changes;
    REQUIRE_OK(tl_db_open_journal(db, "rules.taula", NULL));
    REQUIRE_OK(tl_db_record_changes(db, true));
    REQUIRE_OK(tl_db_take_changes(sample_rules_commit(db), &changes));
    file_write("rules.changes", changes.data, changes.size);
    REQUIRE_OK(tl_changes_invert(changes.data, changes.size));
    file_write("rules_inverted.changes", changes.data, changes.size);
    tl_buffer_free(&changes);
    tl_db_free(db);
    return 0;
}
