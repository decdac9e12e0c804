#include "fuzz/target.h"

#include <string.h>

#include "persist/dump.h"
#include "persist/sample_recipes.h"

bytes copy_of(const uint8_t *data, size_t size) {
    const bytes copy = {malloc(size ? size : 1), size};
    REQUIRE(copy.data);
    if (size) memcpy(copy.data, data, size);
    return copy;
}

static tl_db *older_db(void) {
    static const tl_field part[] = {{.name = "weight", .type = TL_F64}};
    static const tl_field fields[] = {
        {.name = "size", .type = TL_I64, .former_names = "i16"},
        {.name = "mood", .type = TL_TEXT},
        {.name = "part", .type = TL_STRUCT, TL_FIELDS(part)},
        {.name = "parts", .type = TL_STRUCT, .list = true, TL_FIELDS(part)},
    };
    tl_db *db = tl_db_new(NULL);
    REQUIRE(tl_db_add_table(db, &(tl_table_desc){.name = "things", TL_FIELDS(fields)}));
    tl_grid *room = tl_grid_new(&(tl_grid_desc){"room", db, 20, 20, .depth = 2});
    REQUIRE(tl_grid_add_layer(room, &(tl_layer_desc){"tile", 4, .type = TL_F32}));
    return db;
}

static void reloads_as_itself(tl_db *db) {
    tl_buffer file;
    char *expected = dump(db);
    const uint64_t cells = sample_grid_digest(db);
    REQUIRE_OK(tl_db_save_memory(db, &file));
    REQUIRE_OK(tl_db_load_memory(db, file.data, file.size));
    REQUIRE(dump_is(db, expected) && sample_grid_digest(db) == cells);
    tl_buffer_free(&file);
    free(expected);
}

static tl_status read_into(tl_db *db, tl_status (*read)(tl_db *db, bytes input), bytes input) {
    char *before = dump(db);
    const uint64_t cells = sample_grid_digest(db);
    const tl_status status = read(db, input);
    REQUIRE(status == TL_OK || status == TL_ERR_FORMAT || status == TL_ERR_CONFLICT);
    REQUIRE_OK(tl_db_check(db));
    if (status == TL_OK) {
        reloads_as_itself(db);
    } else {
        REQUIRE(dump_is(db, before) && sample_grid_digest(db) == cells && !tl_db_unknown(db, NULL, 0));
    }
    free(before);
    tl_db_free(db);
    return status;
}

void read_into_some(tl_status (*read)(tl_db *db, bytes input), bytes input) {
    size_t choice = 0;
    for (size_t i = 0; i < input.size; i++)
        choice += input.data[i];
    // Most inputs are malformed, and then one database is much like another.
    if (read_into(tl_db_new(NULL), read, input) == TL_ERR_FORMAT && choice % 16) return;
    if (choice % 4 == 1) {
        read_into(older_db(), read, input);
        return;
    }
    const sample s = sample_new(NULL);
    sample_grid_add(s.db);
    sample_recipes_add(s.db);
    if (choice % 8 == 0) {
        // This sample has the same ids as the other.
        read_into(sample_recipes_fill(s.db), read, input);
        return;
    }
    if (choice % 4 != 2) sample_fill(&s), sample_grid_fill(s.db);
    read_into(s.db, read, input);
}
