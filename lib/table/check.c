// The integrity check of a table.
#include "table/table.h"

static tl_status fail_damaged(const tl_table *table, const char *what, size_t number, const char *fault) {
    return TLI_FAIL(TL_ERR_FORMAT, "table '%s' is damaged: %s %zu %s", tli_table_label(table), what, number,
                    fault);
}

// Checks what a search relies on to stay in bounds and to end, so this must come before any search.
static tl_status check_groups(const tl_table *table, const tli_index *index, size_t rows) {
    size_t entries = 0;
    for (size_t number = 0; number < tli_index_group_count(index); number++) {
        const tli_group *group = &index->groups[number];
        unsigned displaced = 0;
        for (unsigned slot = 0; slot < TLI_SLOTS; slot++) {
            if (!group->tags[slot]) continue;
            if (group->rows[slot] >= rows)
                return fail_damaged(table, "index group", number, "refers to a row past the end");
            const uint64_t hash = tli_index_hash(index, table->head.ids[group->rows[slot]]);
            if (tli_index_home(index, hash) != group) displaced |= 1U << slot;
            entries++;
        }
        if (displaced != group->displaced)
            return fail_damaged(table, "index group", number, "holds an entry that does not belong there");
        if (group->passed && tli_group_vacant(group))
            return fail_damaged(table, "index group", number, "is passed although it has room");
    }
    if (entries != rows) return fail_damaged(table, "its index has", entries, "entries, not one a row");
    return TL_OK;
}

// Checks that an index holds exactly the first `rows` rows.
static tl_status check_index(const tl_table *table, const tli_index *index, size_t rows) {
    TLI_TRY(check_groups(table, index, rows));
    for (size_t row = 0; row < rows; row++) {
        const tl_id id = table->head.ids[row];
        const tli_place place = tli_index_find(index, table->head.ids, id, tli_index_hash(index, id));
        if (!place.group || tli_row_at(place) != row)
            return fail_damaged(table, "row", row, "is not found by its id");
        if (tli_index_entry(index, row) != &place.group->rows[place.slot])
            return fail_damaged(table, "row", row, "does not know its place in the index");
    }
    return TL_OK;
}

static tl_status check_direct(const tl_table *table) {
    const tl_table *keys = table->keys;
    if (table->direct.length < keys->capacity)
        return fail_damaged(table, "its index has", table->direct.length, "elements, which is too few");
    size_t entries = 0;
    for (size_t key = 0; key < table->direct.length; key++) {
        const uint32_t row = tli_direct_row(table, key);
        if (row == TLI_NO_NUMBER) continue;
        if (row >= table->head.count || key >= keys->head.count ||
            !tl_id_equal(table->head.ids[row], keys->head.ids[key]))
            return fail_damaged(table, "index element", key, "refers to the wrong row");
        entries++;
    }
    if (entries != table->head.count)
        return fail_damaged(table, "its index has", entries, "entries, not one a row");
    return TL_OK;
}

tl_status tl_table_check(const tl_table *table) {
    if (!table) return TLI_FAIL_NULL("table");
    if (table->head.count > table->capacity)
        return fail_damaged(table, "count", table->head.count, "is over capacity");
    if (tli_table_is_direct(table)) return check_direct(table);
    const bool is_filling = table->rehash_stage == TLI_REHASH_FILLING;
    const bool awaits_spare = is_filling || table->rehash_stage == TLI_REHASH_CLEARING;
    const tli_index *largest = awaits_spare ? &table->rehash.spare : &table->index;
    if (table->capacity > tli_index_group_count(largest) * TLI_ROWS_PER_GROUP)
        return fail_damaged(table, "capacity", table->capacity, "is more than the index holds");
    TLI_TRY(check_index(table, &table->index, table->head.count));
    if (is_filling) return check_index(table, &table->rehash.spare, table->rehash.rows_done);
    return TL_OK;
}
