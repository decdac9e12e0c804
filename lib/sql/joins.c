// What makes joins fast: three caches, each of which is built only once the plain way has cost enough.
//
// Following a reference takes a hash look-up, so a column that is read often gets *hints*, which last as long
// as the model. Going back along one takes a walk along a list, each step of which waits for memory, so a
// cursor sorts the rows into *groups*. Without the memory for either, the plain way goes on.
//
// SQLite makes no automatic index on a virtual table, so a join on a column with no index would scan the
// table for every row. A cursor scans the first time, and from the second on has a *hash table*.
#include "base/hash.h"
#include "sql/vtab.h"

// How many references are looked up at once, so that they wait for memory together.
#define BATCH 64

// The hint of a reference that does not lead to a row of the column's `hint_target`.
#define NO_HINT UINT32_MAX

#define END_OF_CHAIN UINT32_MAX

/* ---- Hints ---- */

static tl_id reference_at(const tli_sql_relation *relation, const tli_sql_column *column, size_t number) {
    TLI_ASSERT(tli_sql_is_ref(column));
    return tli_id_at(tli_sql_row_at(relation, number) + column->offset);
}

// An untargeted reference is taken always to lead to the table that it does in row `number`. False if that
// has no key.
static bool choose_hint_target(const tli_sql_relation *relation, tli_sql_column *column, size_t number) {
    if (column->hint_target) return true;
    tli_sql_relation *target = column->target;
    if (!target) target = tli_sql_home_of(relation->model, reference_at(relation, column, number));
    if (!target || !target->key) return false;
    column->hint_target = target;
    return true;
}

// Makes room for a hint for every row. There are a few more past `hint_count`, which a prefetch may read.
static bool reserve_hints(const tli_sql_relation *relation, tli_sql_column *column) {
    if (column->hint_count >= relation->head->count) return true;
    const size_t count = relation->head->count + relation->head->count / 8;
    uint32_t *hints =
        sqlite3_realloc64(column->hints, ((uint64_t)count + TLI_SQL_PREFETCH_DISTANCE) * sizeof *hints);
    if (!hints) return false;
    const size_t added = count + TLI_SQL_PREFETCH_DISTANCE - column->hint_count;
    memset(hints + column->hint_count, 0, added * sizeof *hints);
    column->hints = hints;
    column->hint_count = count;
    return true;
}

static void set_hints(const tli_sql_relation *relation, const tli_sql_column *column, const uint32_t *numbers,
                      size_t count) {
    TLI_ASSERT(count <= BATCH && column->hint_count >= relation->head->count);
    const tli_sql_relation *target = column->hint_target;
    tl_id ids[BATCH] = {{0}};
    const void *rows[BATCH];
    for (size_t i = 0; i < count; i++)
        ids[i] = reference_at(relation, column, numbers[i]);
    (void)tl_table_get_many(target->info.table, ids, count, rows);
    for (size_t i = 0; i < count; i++)
        column->hints[numbers[i]] = rows[i] ? (uint32_t)tli_sql_row_number(target, rows[i]) : NO_HINT;
}

void tli_sql_learn_hints(tli_sql_relation *relation, tli_sql_column *column, const uint32_t *numbers,
                         size_t count) {
    TLI_ASSERT(count > 0);
    const size_t row_count = relation->head->count;
    const uint32_t current = numbers[0];
    if (current >= row_count) return;
    column->hint_misses++;
    if (column->hint_misses <= row_count / 256) return;
    if (!choose_hint_target(relation, column, current) || !reserve_hints(relation, column)) return;

    tli_sql_relation *target = column->hint_target;
    const tl_id id = reference_at(relation, column, current);
    if (tli_sql_row_is_at(target, column->hints[current], id)) return;
    if (!tli_sql_follow(target, id)) return;
    column->hints[current] = (uint32_t)target->recent;

    // The table may have shrunk since the rows were listed.
    size_t valid = 1;
    while (valid < count && valid < BATCH && numbers[valid] < row_count)
        valid++;
    set_hints(relation, column, numbers + 1, valid - 1);
}

// Sets the hints of some rows, and returns whether each leads to a row.
static bool refresh_batch(const tli_sql_relation *relation, const tli_sql_column *column,
                          const uint32_t *numbers, size_t count) {
    set_hints(relation, column, numbers, count);
    for (size_t i = 0; i < count; i++)
        if (column->hints[numbers[i]] == NO_HINT) return false;
    return true;
}

// Makes every hint right. Returns whether each reference that is not nil leads to the column's `hint_target`.
static bool refresh_hints(const tli_sql_relation *relation, const tli_sql_column *column) {
    uint32_t stale[BATCH];
    size_t count = 0;
    bool complete = true;
    for (size_t i = 0; i < relation->head->count; i++) {
        const tl_id id = reference_at(relation, column, i);
        if (tl_id_is_nil(id)) {
            column->hints[i] = NO_HINT;
        } else if (!tli_sql_row_is_at(column->hint_target, column->hints[i], id)) {
            stale[count++] = (uint32_t)i;
        }
        if (count == BATCH || i + 1 == relation->head->count) {
            if (!refresh_batch(relation, column, stale, count)) complete = false;
            count = 0;
        }
    }
    return complete;
}

/* ---- Groups ---- */

typedef struct group_filling {
    const tli_sql_relation *relation;
    const uint32_t *hints;
    tli_sql_groups *groups;
    size_t position; // of the next row, which is likely to be its number too
} group_filling;

TLI_INLINE void place_in_group(const group_filling *filling, size_t number) {
    tli_sql_groups *groups = filling->groups;
    const uint32_t group = filling->hints[number];
    if (group >= groups->target_count) return;
    const uint32_t place = groups->starts[group + 1]++;
    groups->numbers[place] = (uint32_t)number;
    groups->ids[place] = filling->relation->head->ids[number];
}

static bool place_next_in_group(void *ctx, tl_id id) {
    group_filling *filling = ctx;
    const tli_sql_relation *relation = filling->relation;
    size_t number = filling->position++;
    if (!tli_sql_row_is_at(relation, number, id))
        number = tli_sql_row_number(relation, tli_sql_row(relation, id));
    place_in_group(filling, number);
    return true;
}

// A counting sort by the hints, which keeps the table's order within each group.
static void build_groups(const tli_sql_relation *relation, tli_sql_column *column, tli_sql_groups *groups) {
    TLI_ASSERT(!groups->targets);
    const size_t count = relation->head->count;
    const size_t targets = column->hint_target->head->count;
    groups->targets = sqlite3_malloc64(((uint64_t)count + targets + 2) * (sizeof(tl_id) + sizeof(uint32_t)));
    if (!groups->targets) return;
    groups->complete = refresh_hints(relation, column);
    groups->target_count = targets;
    groups->ids = groups->targets + targets;
    groups->numbers = (uint32_t *)(void *)(groups->ids + count);
    groups->starts = groups->numbers + count;
    tli_copy(groups->targets, column->hint_target->head->ids, targets * sizeof(tl_id));

    // The sizes are counted two places on, so that the sums leave the start of group N in `starts[N + 1]`.
    // Placing its rows then moves that to its end, which is the start of group N + 1.
    const uint32_t *hints = column->hints;
    uint32_t *starts = groups->starts;
    memset(starts, 0, (targets + 2) * sizeof *starts);
    for (size_t i = 0; i < count; i++)
        if (hints[i] < targets) starts[hints[i] + 2]++;
    for (size_t i = 2; i < targets + 2; i++)
        starts[i] += starts[i - 1];
    group_filling filling = {.relation = relation, .hints = hints, .groups = groups};
    if (relation->ordered) {
        tli_sql_each_row(relation, NULL, place_next_in_group, &filling);
    } else {
        for (size_t i = 0; i < count; i++)
            place_in_group(&filling, i);
    }
    TLI_ASSERT(starts[targets] == starts[targets + 1] && starts[targets] <= count);
}

void tli_sql_groups_free(tli_sql_groups *groups) {
    sqlite3_free(groups->targets);
    *groups = (tli_sql_groups){0};
}

void tli_sql_consider_groups(tli_sql_relation *relation, int column, tli_sql_groups *groups) {
    if (groups->column != column) {
        tli_sql_groups_free(groups);
        groups->column = column;
    }
    tli_sql_column *reference = &relation->columns[column];
    const size_t count = relation->head->count;
    if (groups->starts || count == 0 || groups->spent <= 16 + count / 16) return;
    if (!choose_hint_target(relation, reference, 0)) return;
    if (groups->spent <= (count + reference->hint_target->head->count) / 16) return;
    groups->spent = 0;
    if (reserve_hints(relation, reference)) build_groups(relation, reference, groups);
}

bool tli_sql_list_group(tli_sql_rows *rows, tl_id id, size_t number) {
    TLI_ASSERT(rows->limit == SIZE_MAX);
    const tli_sql_groups *groups = &rows->groups;
    if (number >= groups->target_count || !tl_id_equal(groups->targets[number], id)) return false;
    const size_t first = groups->starts[number];
    const size_t count = groups->starts[number + 1] - first;
    if (rows->capacity - rows->count < count && !tli_sql_rows_reserve(rows, count)) return true;
    for (size_t i = 0; i < count; i++) {
        rows->ids[rows->count + i] = groups->ids[first + i];
        rows->numbers[rows->count + i] = groups->numbers[first + i];
    }
    if (rows->located == rows->count) rows->located += count;
    rows->count += count;
    rows->total += count;
    return true;
}

/* ---- The hash of a value ---- */

static uint32_t hash_bytes(const void *bytes, size_t size) {
    return (uint32_t)XXH3_64bits(bytes, size);
}

// Of the significant digits alone.
static uint32_t hash_magnitude(uint64_t magnitude) {
    while (magnitude != 0 && magnitude % 10 == 0)
        magnitude /= 10;
    return (uint32_t)(magnitude * UINT64_C(0x9e3779b97f4a7c15) >> 32);
}

// SQL may take ' 5', '05.0' or '50e-1' for 5, so a text that may be a number is hashed by its significant
// digits.
static uint32_t hash_text(const char *text, size_t length) {
    uint64_t magnitude = 0;
    uint64_t scale = 10; // for the next digit that is not 0, with the zeros before it
    bool in_exponent = false;
    for (size_t i = 0; i < length; i++) {
        const char c = text[i];
        if (c >= '0' && c <= '9') {
            if (in_exponent) continue;
            if (c != '0') {
                magnitude = magnitude * scale + (uint64_t)(c - '0');
                scale = 1;
            }
            scale *= 10;
        } else if ((c == 'e' || c == 'E') && !in_exponent) {
            in_exponent = true;
        } else if (!strchr(".+- \t\n\v\f\r", c)) {
            return hash_bytes(text, length);
        }
    }
    return hash_magnitude(magnitude);
}

uint32_t tli_sql_hash(tl_value value) {
    tli_id_string room;
    if (value.type == TL_F64 && tli_sql_real_is_integer(value.as.real))
        value = tli_sql_integer((int64_t)value.as.real);
    if (value.type == TL_ID) value = tli_sql_to_sqlite(value, &room);
    switch (value.type) {
    case TL_I64: return hash_magnitude(value.as.integer < 0 ? 0 - value.as.natural : value.as.natural);
    case TL_U64: return hash_magnitude(value.as.natural);
    case TL_F64: return hash_bytes(&value.as.real, sizeof value.as.real);
    case TL_TEXT: return hash_text(value.as.text.chars, value.as.text.length);
    case TL_BYTES: return hash_bytes(value.as.list.items, value.as.list.count);
    default: return 1;
    }
}

/* ---- The hash table ---- */

// Entry N is for the row that was number N when the hash table was built.
typedef struct tli_sql_hash_entry {
    tl_id id;
    uint32_t hash;
    uint32_t next; // in its chain
} tli_sql_hash_entry;

typedef struct hash_search {
    tli_sql_relation *relation;
    const tli_sql_column *column;
    const tl_value *value;
    bool exact;
    uint32_t hash; // of `value`
    tli_sql_rows *rows;
    size_t likely_number; // of the next row to be visited
} hash_search;

void tli_sql_hash_table_free(tli_sql_hash_table *hashed) {
    sqlite3_free(hashed->entries);
    sqlite3_free(hashed->buckets);
    *hashed = (tli_sql_hash_table){0};
}

void tli_sql_hash_table_select(tli_sql_hash_table *hashed, int column) {
    if (hashed->column == column) return;
    tli_sql_hash_table_free(hashed);
    hashed->column = column;
}

// NULL if it has gone.
static const unsigned char *visited_row(hash_search *search, tl_id id) {
    const tli_sql_relation *relation = search->relation;
    const size_t number = search->likely_number++;
    if (!relation->layer && tli_sql_row_is_at(relation, number, id)) return tli_sql_row_at(relation, number);
    return tli_sql_row(relation, id);
}

static bool add_if_equal(void *ctx, tl_id id) {
    hash_search *search = ctx;
    tli_sql_relation *relation = search->relation;
    const unsigned char *row = visited_row(search, id);
    if (!row) return true;
    const tl_value stored = tli_sql_read(relation, search->column, id, row);
    if (search->exact && !tli_sql_same(&stored, search->value)) return true;
    if (!search->exact && tli_sql_hash(stored) != search->hash) return true;
    const size_t number = relation->layer ? TLI_SQL_NO_ROW : tli_sql_row_number(relation, row);
    return tli_sql_rows_add(search->rows, id, number);
}

static bool add_entry(void *ctx, tl_id id) {
    hash_search *search = ctx;
    tli_sql_hash_table *hashed = &search->rows->hashed;
    const tl_value stored = tli_sql_read(search->relation, search->column, id, visited_row(search, id));
    hashed->entries[hashed->count++] = (tli_sql_hash_entry){id, tli_sql_hash(stored), END_OF_CHAIN};
    return true;
}

// False if there is no memory.
static bool build_hash_table(hash_search *search) {
    const tli_sql_relation *relation = search->relation;
    tli_sql_hash_table *hashed = &search->rows->hashed;
    TLI_ASSERT(!hashed->entries && hashed->count == 0);
    const uint64_t count =
        relation->layer ? tl_layer_count(relation->layer, NULL, NULL) : relation->head->count;
    if (count > TL_MAX_ROWS / 2) return false;
    hashed->mask = 1;
    while (hashed->mask < count)
        hashed->mask = hashed->mask * 2 + 1;
    hashed->entries = sqlite3_malloc64((count + 1) * sizeof *hashed->entries);
    hashed->buckets = sqlite3_malloc64(((uint64_t)hashed->mask + 1) * sizeof *hashed->buckets);
    if (!hashed->entries || !hashed->buckets) {
        tli_sql_hash_table_free(hashed);
        return false;
    }
    tli_sql_each_row(relation, NULL, add_entry, search);
    TLI_ASSERT(hashed->count == count);

    // The entries are chained from the last to the first, so that each chain gives its rows in their order.
    memset(hashed->buckets, 0xff, (hashed->mask + 1) * sizeof *hashed->buckets); // END_OF_CHAIN
    for (size_t i = hashed->count; i > 0; i--) {
        tli_sql_hash_entry *entry = &hashed->entries[i - 1];
        uint32_t *bucket = &hashed->buckets[entry->hash & hashed->mask];
        entry->next = *bucket;
        *bucket = (uint32_t)(i - 1);
    }
    return true;
}

// A scan that stops at the limit may have to be made again. So once matches prove rare, it lists them all.
static bool scan_row(void *ctx, tl_id id) {
    const hash_search *search = ctx;
    tli_sql_rows *rows = search->rows;
    const bool within_limit = rows->limit > 0 && rows->total == rows->count;
    if (within_limit && search->likely_number / 16 > rows->limit) rows->limit = SIZE_MAX;
    return add_if_equal(ctx, id);
}

void tli_sql_find_by_hash(tli_sql_relation *relation, int column, const tl_value *value, bool exact,
                          tli_sql_rows *rows) {
    hash_search search = {.relation = relation,
                          .column = &relation->columns[column],
                          .value = value,
                          .exact = exact,
                          .hash = tli_sql_hash(*value),
                          .rows = rows};
    tli_sql_hash_table *hashed = &rows->hashed;
    tli_sql_hash_table_select(hashed, column);
    if (!hashed->buckets) {
        hashed->lookups++;
        if (hashed->lookups == 1) {
            tli_sql_each_row(relation, NULL, scan_row, &search);
            return;
        }
        if (!build_hash_table(&search)) {
            rows->failed = true;
            return;
        }
    }
    const uint32_t first = hashed->buckets[search.hash & hashed->mask];
    for (uint32_t i = first; i != END_OF_CHAIN; i = hashed->entries[i].next) {
        if (hashed->entries[i].hash != search.hash) continue;
        search.likely_number = i;
        if (!add_if_equal(&search, hashed->entries[i].id)) return;
    }
}
