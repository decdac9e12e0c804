#include <string.h>

#include "fuzz/target.h"

static tl_status apply(tl_db *db, bytes input) {
    return tl_db_apply(db, input.data, input.size, "Apply");
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const bytes input = copy_of(data, size);
    frame_mend(input);
    tl_commit commit = {0};
    size_t count;
    if (tl_changes_commits(input.data, input.size, &commit, 1, &count) == TL_OK && commit.label)
        REQUIRE(strlen(commit.label) < input.size);
    read_into_some(apply, input);
    if (tl_changes_invert(input.data, input.size) == TL_OK) read_into_some(apply, input);
    free(input.data);
    return 0;
}
