// Loads the input as text. What loads must come back from its own text, and merge with a sample.
#include <string.h>

#include <taula/text.h>

#include "fuzz/target.h"
#include "persist/sample_grid.h"

// A short text may describe large empty values, within a stated bound that is above the fuzzer's.
static void *resize(void *ctx, void *block, size_t old_size, size_t new_size, size_t align) {
    const tl_allocator inner = heap_allocator(ctx);
    return new_size > 1 << 20 ? NULL : inner.resize(inner.ctx, block, old_size, new_size, align);
}

static heap memory;

static tl_db *new_db(void) {
    return tl_db_new(&(tl_db_desc){{resize, &memory}});
}

#define REQUIRE_DONE(call) REQUIRE((status = (call)) == TL_OK || status == TL_ERR_NOMEM)

static tl_status refuse(const tl_difference *difference, void *ctx) {
    (void)ctx;
    return tl_set_error(TL_ERR_CONFLICT, "%s differs", difference->subject), TL_ERR_CONFLICT;
}

static tl_status accept(const tl_difference *difference, void *ctx) {
    (void)ctx;
    return difference->before || difference->after ? TL_OK : TL_ERR_ARG;
}

static void comes_back(tl_db *db) {
    tl_db *again = new_db();
    tl_buffer first, second = {0};
    tl_status status;
    REQUIRE_DONE(tl_db_save_text(db, &first));
    if (status == TL_OK) REQUIRE_DONE(tl_db_load_text(again, first.data, first.size));
    if (status == TL_OK) REQUIRE_DONE(tl_db_save_text(again, &second));
    if (status == TL_OK) REQUIRE(strcmp(first.data, second.data) == 0);
    if (status == TL_OK) REQUIRE_DONE(tl_db_diff(db, again, refuse, NULL));
    tl_buffer_free(&first);
    tl_buffer_free(&second);
    tl_db_free(again);
}

static void merges(tl_db *db, size_t choice) {
    tl_db *sides[3] = {db, db, db}, *result = new_db();
    sample samples[2];
    tl_status status;
    for (size_t i = 0; i < 2; i++) {
        samples[i] = sample_new(NULL);
        sample_grid_add(sides[(choice + i) % 3] = samples[i].db);
        sample_fill(&samples[i]);
        sample_grid_fill(samples[i].db);
    }
    for (int64_t tick = 0; tick < 3; tick++)
        sample_edit(&samples[choice / 3 % 2], (int64_t)choice + tick);
    REQUIRE_DONE(tl_db_diff(sides[0], sides[1], accept, NULL));
    REQUIRE_DONE(
        tl_db_merge(result, &(tl_merge_desc){sides[0], sides[1], sides[2],
                                             .prefer = choice / 6 % 2 ? TL_PREFER_OURS : TL_PREFER_THEIRS}));
    REQUIRE_OK(tl_db_check(result));
    tl_db_free(result);
    tl_db_free(samples[0].db);
    tl_db_free(samples[1].db);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    tl_db *db = new_db();
    const tl_status status = tl_db_load_text(db, data, size);
    size_t choice = 0;
    for (size_t i = 0; i < size; i++)
        choice += data[i];
    REQUIRE_OK(tl_db_check(db));
    if (status == TL_OK) comes_back(db), merges(db, choice);
    if (status != TL_OK) REQUIRE(!tl_entity_count(db) && !tl_db_unknown(db, NULL, 0));
    if (status != TL_OK && status != TL_ERR_NOMEM)
        REQUIRE(status == TL_ERR_FORMAT && strstr(tl_last_error(), ", column "));
    tl_db_free(db);
    REQUIRE(!memory.blocks);
    return 0;
}
