// Random edits of a sheet and of its table, against a plain three-way merge.
#include <stdio.h>

#include "import/merge/edits.h"

TestSuite(merge_model, .init = project_start, .fini = project_finish);

enum { ROW_COUNT = 10, COLUMNS = 3, VALUES = 4, SEEDS = 12, STEPS = 25 };

// A value of 0 is null.
typedef struct version {
    bool has[ROW_COUNT];
    size_t cells[ROW_COUNT][COLUMNS];
} version;

typedef struct model {
    version base, file, table;
    tl_id ids[ROW_COUNT];
    size_t stored[ROW_COUNT][COLUMNS]; // what the last cell that was taken had
    bool is_keyed;
    uint64_t random;
} model;

static const char *const column_names[COLUMNS] = {"a", "b", "c"};

// Without a key, four cells that never change tell the rows apart.
static void write_sheet(const model *own) {
    char text[1024];
    size_t used = (size_t)snprintf(text, sizeof text, "%s,p,q,r,a,b,c\n", own->is_keyed ? "id" : "name");
    for (size_t row = 0; row < ROW_COUNT; row++) {
        if (!own->file.has[row]) continue;
        used += (size_t)snprintf(text + used, sizeof text - used, "n%zu,p%zu,q%zu,r%zu", row, row, row, row);
        for (size_t column = 0; column < COLUMNS; column++)
            used += (size_t)snprintf(text + used, sizeof text - used, ",%.0zu", own->file.cells[row][column]);
        used += (size_t)snprintf(text + used, sizeof text - used, "\n");
    }
    put("t.csv", text);
}

// Returns the conflicts.
static size_t merge_row(model *own, size_t row, bool file_wins) {
    size_t *held = own->table.cells[row];
    const size_t *said = own->file.cells[row];
    const size_t size = sizeof own->file.cells[row];
    if (!own->file.has[row]) {
        const bool is_edited =
            own->table.has[row] && own->base.has[row] && memcmp(held, own->stored[row], size) != 0;
        if (own->base.has[row]) own->table.has[row] = is_edited && !file_wins;
        return is_edited;
    }
    if (!own->table.has[row]) {
        const bool is_changed = own->base.has[row] && memcmp(said, own->base.cells[row], size) != 0;
        own->table.has[row] = !own->base.has[row] || (is_changed && file_wins);
        own->ids[row] = tl_id_nil();
        memcpy(held, said, size);
        memcpy(own->stored[row], said, size);
        return is_changed;
    }
    size_t conflicts = 0;
    for (size_t column = 0; column < COLUMNS; column++) {
        const bool is_edited = held[column] != own->stored[row][column] && held[column] != said[column];
        const bool is_conflict = is_edited && said[column] != own->base.cells[row][column];
        if (!is_edited || (is_conflict && file_wins)) held[column] = own->stored[row][column] = said[column];
        conflicts += is_conflict;
    }
    return conflicts;
}

static void compare_with_table(model *own) {
    const tl_table *table = table_called("t");
    size_t count = 0;
    for (size_t row = 0; row < ROW_COUNT; row++)
        count += own->table.has[row];
    cr_assert_eq(tl_table_count(table), count, "%s", as_csv("t"));
    for (size_t i = 0; i < count; i++) {
        const tl_id id = tl_table_ids(table)[i];
        const void *cells = tl_table_get(table, id);
        const size_t row = (size_t)(tl_row_field(table, cells, 0).as.text.chars[1] - '0');
        cr_assert(own->table.has[row] && (tl_id_is_nil(own->ids[row]) || tl_id_equal(own->ids[row], id)));
        own->ids[row] = id;
        for (size_t column = 0; column < COLUMNS; column++) {
            const tl_value value = tl_row_field(table, cells, 4 + column);
            cr_assert_eq(value.type ? value.as.natural : 0, own->table.cells[row][column], "%s", as_csv("t"));
        }
    }
}

static void import_and_compare(model *own) {
    const bool file_wins = random_below(&own->random, 2);
    size_t conflicts = 0;
    for (size_t row = 0; row < ROW_COUNT; row++)
        conflicts += merge_row(own, row, file_wins);
    own->base = own->file;
    write_sheet(own);
    tl_import_desc desc = {.paths = TEXTS("t.csv"),
                           .types = TEXTS("a=int", "b=int", "c=int"),
                           .reshape = true,
                           .prune = own->is_keyed};
    if (conflicts) {
        FAILS(import_as_is(desc), TL_ERR_CONFLICT, "--prefer");
        desc.prefer = file_wins ? TL_PREFER_THEIRS : TL_PREFER_OURS;
    }
    OK(import_as_is(desc));
    cr_assert_eq(counts.conflicts, conflicts);
    compare_with_table(own);
}

// Row 0 stays, so that the table is never empty. A row that is only in the table does not come back to the
// file.
static void edit(model *own) {
    const size_t row = random_below(&own->random, ROW_COUNT);
    const size_t column = random_below(&own->random, COLUMNS);
    const size_t value = random_below(&own->random, VALUES);
    const size_t kind = random_below(&own->random, 10);
    if (kind < 4) {
        own->file.cells[row][column] = value;
    } else if (kind == 4 && row && own->file.has[row] == own->base.has[row] &&
               (own->base.has[row] || !own->table.has[row])) {
        own->file.has[row] = !own->file.has[row];
    } else if (kind == 5 && row && own->table.has[row]) {
        own->table.has[row] = false;
        OK(tl_table_remove(table_called("t"), own->ids[row]));
    } else if (own->table.has[row]) {
        own->table.cells[row][column] = value;
        OK(tl_table_set_value(table_called("t"), own->ids[row], column_names[column],
                              value ? tl_int((int64_t)value) : tl_null()));
    }
}

static void run_model(uint64_t seed, bool is_keyed) {
    start_afresh();
    model own = {.is_keyed = is_keyed, .random = seed};
    for (size_t row = 0; row < ROW_COUNT; row++)
        own.file.has[row] = true;
    for (int step = 0; step < STEPS; step++) {
        import_and_compare(&own);
        for (int i = 0; i < 4; i++)
            edit(&own);
    }
}

Test(merge_model, rows_with_keys_follow_it) {
    for (uint64_t seed = 1; seed <= SEEDS; seed++)
        run_model(seed, true);
}

Test(merge_model, rows_without_keys_follow_it) {
    for (uint64_t seed = 1; seed <= SEEDS; seed++)
        run_model(seed, false);
}
