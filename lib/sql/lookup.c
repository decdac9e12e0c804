// Running a plan: listing the rows that it finds for the arguments of one xFilter.
//
// From the top: the list itself; then each way to find rows; and last tli_sql_find(), which chooses one.
#include <math.h>

#include "sql/vtab.h"

// One allocation holds a list's ids, and after them its row numbers.
#define BYTES_PER_ROW (sizeof(tl_id) + sizeof(uint32_t))

typedef struct row_search {
    tli_sql_relation *relation;
    const tli_sql_plan *plan;
    sqlite3_value **arguments;
    sqlite3_value *list_item; // the value of an IN that is being looked up
    tli_sql_rows *rows;
    int key_length;                      // how much of `key` has been filled in
    tl_value values[TL_MAX_KEY_FIELDS];  // the converted arguments of the equalities
    tl_value key[TL_MAX_KEY_FIELDS + 1]; // those as an index takes them, and then a lower bound
} row_search;

/* ---- The list of rows ---- */

static void free_arrays(tli_sql_rows *rows) {
    tli_free(&tli_sql_allocator, rows->ids, rows->capacity * BYTES_PER_ROW, sizeof(tl_id));
}

bool tli_sql_rows_reserve(tli_sql_rows *rows, size_t more) {
    TLI_ASSERT(rows->located <= rows->count && rows->count <= rows->capacity);
    if (rows->capacity - rows->count >= more) return true;
    size_t capacity = rows->capacity ? 2 * rows->capacity : 16;
    if (capacity < rows->count + more) capacity = rows->count + more;
    tl_id *ids = NULL;
    if (tli_array_fits(capacity, BYTES_PER_ROW))
        ids = tli_alloc(&tli_sql_allocator, capacity * BYTES_PER_ROW, sizeof(tl_id));
    if (!ids) {
        rows->failed = true;
        return false;
    }
    uint32_t *numbers = (uint32_t *)(void *)(ids + capacity);
    tli_copy(ids, rows->ids, rows->count * sizeof *ids);
    tli_copy(numbers, rows->numbers, rows->located * sizeof *numbers);
    free_arrays(rows);
    rows->ids = ids;
    rows->numbers = numbers;
    rows->capacity = capacity;
    return true;
}

void tli_sql_rows_free(tli_sql_rows *rows) {
    free_arrays(rows);
    tli_sql_hash_table_free(&rows->hashed);
    tli_sql_groups_free(&rows->groups);
}

static bool add_row(void *rows, tl_id id) {
    return tli_sql_rows_add(rows, id, TLI_SQL_NO_ROW);
}

// Counts `count` more rows, and makes room for as many as the limit allows. Returns how many that is.
static size_t count_and_reserve(tli_sql_rows *rows, size_t count) {
    TLI_ASSERT(rows->count <= rows->limit);
    const size_t allowed = rows->limit - rows->count;
    const size_t listed = count < allowed ? count : allowed;
    rows->total += count;
    if (!tli_sql_rows_reserve(rows, listed)) return 0;
    return listed;
}

/* ---- Terms ---- */

static const tli_sql_column *column_of(const row_search *search, int term) {
    TLI_ASSERT(term < search->plan->term_count);
    return &search->relation->columns[search->plan->terms[term].column];
}

static tli_sql_match convert_term(const row_search *search, int term, tl_value *value) {
    return tli_sql_convert_argument(column_of(search, term), search->arguments[term],
                                    search->plan->terms[term].op, value, search->rows);
}

// Visits the entities whose keys equal the value of a term on a reference. An untargeted reference may lead
// to integer keys and text keys at once, and SQL may convert either to the other, so both forms are tried.
static bool each_entity(row_search *search, int term, tli_sql_visit *visit) {
    tli_sql_model *model = search->relation->model;
    const tli_sql_column *column = column_of(search, term);
    const tl_value *value = &search->values[term];
    TLI_ASSERT(tli_sql_is_ref(column) && value->type);
    if (!tli_sql_each_entity(model, column, value, visit, search)) return false;
    if (column->target || value->type == TL_BYTES) return true;

    const bool is_text = value->type == TL_TEXT;
    tl_value number = *value;
    if (is_text && !tli_number_parse(value->as.text.chars, value->as.text.length, false, &number))
        return true;
    const tli_digits digits = tli_number_text(&number, false);
    const tl_value text = tl_text(digits.text);
    if (is_text && !tli_sql_same(&text, value)) return true;
    return tli_sql_each_entity(model, column, is_text ? &number : &text, visit, search);
}

/* ---- Scans and boxes ---- */

// Replaces whatever has been listed.
static void list_all(const tli_sql_relation *relation, tli_sql_rows *rows) {
    tli_sql_rows_clear(rows);
    if (relation->layer) {
        tli_sql_each_row(relation, NULL, add_row, rows);
        return;
    }
    const size_t count = count_and_reserve(rows, relation->head->count);
    if (relation->ordered) {
        tli_sql_list_in_order(relation, count, rows);
        return;
    }
    tli_copy(rows->ids, relation->head->ids, count * sizeof *rows->ids);
    for (size_t i = 0; i < count; i++)
        rows->numbers[i] = (uint32_t)i;
    rows->count = count;
    rows->located = count;
}

// SQL sorts text and blobs after every number.
static double bound_as_real(const tl_value *value) {
    if (value->type == TL_I64) return (double)value->as.integer;
    if (value->type == TL_F64) return value->as.real;
    return HUGE_VAL;
}

// The box may be a cell too large on each side, since SQLite tests the bounds again.
static void list_box(const row_search *search) {
    double least[3] = {INT32_MIN, INT32_MIN, INT32_MIN};
    double most[3] = {INT32_MAX, INT32_MAX, INT32_MAX};
    for (int i = 0; i < search->plan->term_count; i++) {
        TLI_ASSERT(column_of(search, i)->source == TLI_SQL_AXIS);
        const size_t axis = column_of(search, i)->number;
        const unsigned char op = search->plan->terms[i].op;
        tl_value value;
        if (convert_term(search, i, &value) == TLI_SQL_MATCH_NONE) return;
        const double bound = bound_as_real(&value);
        if (!tli_sql_is_upper_bound(op) && bound > least[axis]) least[axis] = bound;
        if (!tli_sql_is_lower_bound(op) && bound < most[axis]) most[axis] = bound;
        if (least[axis] > most[axis]) return;
    }
    const tl_box box = {{(int32_t)least[0], (int32_t)least[1], (int32_t)least[2]},
                        {(int32_t)most[0], (int32_t)most[1], (int32_t)most[2]}};
    tli_sql_each_row(search->relation, &box, add_row, search->rows);
}

/* ---- Indexes ---- */

// Narrows `range` by a term, and puts its bound last in `key`. False if no row can be within it. A bound that
// the index would not compare as SQL does is left out, for SQLite to test.
static bool add_bound(const row_search *search, int term, tl_value *key, tl_range *range) {
    const tli_sql_column *column = column_of(search, term);
    const unsigned char op = search->plan->terms[term].op;
    TLI_ASSERT(tli_sql_is_lower_bound(op) || tli_sql_is_upper_bound(op));
    tl_value value;
    tl_value bound;
    const tli_sql_match match = convert_term(search, term, &value);
    if (match == TLI_SQL_MATCH_NONE) return false;
    if (match != TLI_SQL_MATCH_EXACT || value.type == TL_U64) return true;
    if (!tli_sql_index_key(column, &value, &bound)) return true;
    // If the bound is a text such as '' from a numeric column, SQL turns texts of digits into numbers, which
    // sort before all text. So they are below it, although the index has them above.
    if (tli_sql_is_upper_bound(op) && value.type == TL_TEXT && (unsigned char)*value.as.text.chars < '0')
        return true;

    const size_t position = (size_t)search->plan->equal_count;
    key[position] = bound;
    // The index rounds the bound of a float, so a row that equals it there may still be within the range.
    const bool strict = op == SQLITE_INDEX_CONSTRAINT_GT || op == SQLITE_INDEX_CONSTRAINT_LT;
    const bool exclude = strict && column->type != TL_F32;
    if (tli_sql_is_lower_bound(op)) {
        range->low_count = position + 1;
        range->exclude_low = exclude;
    } else {
        range->high_count = position + 1;
        range->exclude_high = exclude;
    }
    return true;
}

static void list_range(row_search *search) {
    const tli_sql_plan *plan = search->plan;
    tli_sql_rows *rows = search->rows;
    const size_t equal = (size_t)plan->equal_count;
    tl_value high[TL_MAX_KEY_FIELDS + 1];
    memcpy(high, search->key, equal * sizeof *high);
    tl_range range = {.low = search->key,
                      .low_count = equal,
                      .high = high,
                      .high_count = equal,
                      .descending = plan->descending};
    if (plan->term_count > plan->equal_count) {
        // Null is within no bounds, and comes first in the index.
        search->key[equal] = tl_null();
        range.low_count = equal + 1;
        range.exclude_low = true;
    }
    for (int i = plan->equal_count; i < plan->term_count; i++) {
        tl_value *key = tli_sql_is_lower_bound(plan->terms[i].op) ? search->key : high;
        if (!add_bound(search, i, key, &range)) return;
    }
    const size_t listed = count_and_reserve(rows, tl_index_range(plan->index.index, &range, NULL, 0));
    if (listed > 0) (void)tl_index_range(plan->index.index, &range, rows->ids + rows->count, listed);
    rows->count += listed;
}

// Asks the index once if the rows fit the room that there is, and otherwise again.
static void list_key(const row_search *search) {
    TLI_ASSERT((size_t)search->key_length == search->plan->index.info.field_count);
    tli_sql_rows *rows = search->rows;
    tl_index *index = search->plan->index.index;
    if (!tli_sql_rows_reserve(rows, 1)) return;
    const size_t room = rows->capacity - rows->count;
    const size_t count = tl_index_find_all(index, search->key, rows->ids + rows->count, room);
    const size_t listed = count_and_reserve(rows, count);
    if (listed > room) (void)tl_index_find_all(index, search->key, rows->ids + rows->count, listed);
    rows->count += listed;
}

// Whether a row that the index has found also equals the arguments in SQL. An index finds a float from any
// real that rounds to it, and an enum or flags from any text that spells its number.
static bool equals_arguments(const row_search *search, tl_id id) {
    const unsigned char *row = NULL;
    for (int i = 0; i < search->plan->equal_count; i++) {
        const tli_sql_column *column = column_of(search, i);
        if (column->type != TL_F32 && column->type != TL_ENUM && column->type != TL_FLAGS) continue;
        if (!row) row = tli_sql_row(search->relation, id);
        if (!row) return true;
        const tl_value stored = tli_sql_read(search->relation, column, id, row);
        if (!tli_sql_same(&stored, &search->values[i])) return false;
    }
    return true;
}

// With every equality in the key. All the rows under one key read the same, so the first decides for all.
static void list_under_key(row_search *search) {
    tli_sql_rows *rows = search->rows;
    const size_t count = rows->count;
    const size_t total = rows->total;
    if (search->plan->index.info.ordered) {
        list_range(search);
    } else {
        list_key(search);
    }
    if (rows->count > count && !equals_arguments(search, rows->ids[count])) {
        rows->count = count;
        rows->total = total;
    }
}

static bool list_indexed(row_search *search);

// The next field of the key has been filled in.
static bool list_with_longer_key(row_search *search) {
    search->key_length++;
    const bool go_on = list_indexed(search);
    search->key_length--;
    return go_on;
}

static bool list_with_entity_in_key(void *ctx, tl_id id) {
    row_search *search = ctx;
    search->key[search->key_length] = (tl_value){TL_ID, {.id = id}};
    return list_with_longer_key(search);
}

// Fills in the rest of the key, and lists its rows. The value of a reference may stand for several entities,
// each of which makes a key. False if memory has run out.
static bool list_indexed(row_search *search) {
    const int next = search->key_length;
    TLI_ASSERT(search->plan->index.index && next <= search->plan->equal_count);
    if (next == search->plan->equal_count) {
        list_under_key(search);
        return !search->rows->failed;
    }
    const tli_sql_column *column = column_of(search, next);
    if (tli_sql_is_ref(column) && search->values[next].type)
        return each_entity(search, next, list_with_entity_in_key);
    if (!tli_sql_index_key(column, &search->values[next], &search->key[next])) return true;
    return list_with_longer_key(search);
}

/* ---- Links ---- */

// For the relation of a link. An edge's data follows its tl_edge, which starts its row.
static bool list_edges(const tli_sql_relation *relation, const tl_link *link, tl_id id, tli_sql_rows *rows) {
    tl_edge_iter edges = tl_link_edges(link, id);
    while (tl_edge_next(&edges)) {
        const size_t number = tli_sql_row_number(relation, (const tl_edge *)edges.data - 1);
        TLI_ASSERT(number < relation->head->count);
        if (!tli_sql_rows_add(rows, relation->head->ids[number], number)) return false;
    }
    return true;
}

// For a reference. Asks the link once if the rows fit the room that there is, and otherwise again.
static bool list_targets(const tl_link *link, tl_id id, tli_sql_rows *rows) {
    if (!tli_sql_rows_reserve(rows, 1)) return false;
    const size_t room = rows->capacity - rows->count;
    const size_t count = tl_link_targets(link, id, rows->ids + rows->count, room);
    const size_t listed = count_and_reserve(rows, count);
    if (listed > room) (void)tl_link_targets(link, id, rows->ids + rows->count, listed);
    rows->count += listed;
    return !rows->failed;
}

// Lists the rows that have `id` in the column of the plan's one term.
static bool list_linked(void *ctx, tl_id id) {
    const row_search *search = ctx;
    const tli_sql_column *column = column_of(search, 0);
    tli_sql_rows *rows = search->rows;
    TLI_ASSERT(search->plan->access == TLI_SQL_BY_LINK && column->link);
    if (rows->limit == 0) {
        rows->total += tl_link_targets(column->link, id, NULL, 0);
        return true;
    }
    tli_sql_relation *target = column->hint_target;
    const bool may_have_group = rows->groups.starts && target && tli_sql_follow(target, id);
    if (may_have_group && tli_sql_list_group(rows, id, target->recent)) return !rows->failed;
    if (search->relation->info.link) return list_edges(search->relation, column->link, id, rows);
    return list_targets(column->link, id, rows);
}

// Finding the entities of a key can be slow: an untargeted reference asks every table, and any reference
// reads all the placeholders if they have no index. Once that has cost as much as hashing the column would,
// and groups are no help, the column is hashed.
static bool is_worth_hashing(const row_search *search) {
    const tli_sql_model *model = search->relation->model;
    const tli_sql_column *column = column_of(search, 0);
    tli_sql_rows *rows = search->rows;
    if (column->affinity == TLI_SQL_ANY || rows->groups.complete) return false;
    size_t cost = column->target ? 1 : model->keyed_count;
    if (!model->missing_index) cost += tl_table_count(model->missing);
    if (cost <= 4 || search->plan->takes_list || rows->limit == 0) return false;

    tli_sql_hash_table_select(&rows->hashed, search->plan->terms[0].column);
    if (rows->hashed.buckets) return true;
    const size_t spent = rows->hashed.lookups * cost;
    rows->hashed.lookups++;
    return spent > 4 * search->relation->head->count;
}

static void list_referrers(row_search *search) {
    tli_sql_rows *rows = search->rows;
    const int column = search->plan->terms[0].column;
    if (rows->limit > 0) tli_sql_consider_groups(search->relation, column, &rows->groups);
    if (rows->limit > 0 && rows->groups.starts) rows->limit = SIZE_MAX; // a group is listed whole
    if (is_worth_hashing(search)) {
        const bool exact = !tli_sql_is_untargeted(column_of(search, 0));
        tli_sql_find_by_hash(search->relation, column, &search->values[0], exact, rows);
        return;
    }
    (void)each_entity(search, 0, list_linked);
    rows->groups.spent += 4 + rows->count;
}

/* ---- The first rows of an ordered table ---- */

typedef struct table_walk {
    row_search search; // first, since each_entity() hands it to its visitor
    size_t position;   // of the next row
    size_t end;        // where it gives up

    // The entities that the value of the first term stands for, if that is on a reference. With just one, a
    // row is tested without following its reference.
    size_t entity_count;
    tl_id entity;
    size_t entity_offset;
} table_walk;

static bool note_entity(void *ctx, tl_id id) {
    table_walk *walk = ctx;
    walk->entity = id;
    walk->entity_count++;
    return true;
}

// False if the equalities cannot be tested row by row.
static bool convert_for_walk(table_walk *walk) {
    row_search *search = &walk->search;
    for (int i = 0; i < search->plan->equal_count; i++)
        if (convert_term(search, i, &search->values[i]) != TLI_SQL_MATCH_EXACT) return false;
    if (search->plan->equal_count > 0 && tli_sql_is_ref(column_of(search, 0)) && search->values[0].type) {
        walk->entity_offset = column_of(search, 0)->offset;
        (void)each_entity(search, 0, note_entity);
    }
    return true;
}

// It may also pass a row that SQLite will test again, as it does for bounds and untargeted references.
static bool may_match(const table_walk *walk, tl_id id, const unsigned char *row) {
    const row_search *search = &walk->search;
    if (walk->entity_count == 1 && !tl_id_equal(tli_id_at(row + walk->entity_offset), walk->entity))
        return false;
    for (int i = 0; i < search->plan->equal_count; i++) {
        const tli_sql_column *column = column_of(search, i);
        const tl_value stored = tli_sql_read(search->relation, column, id, row);
        if (tli_sql_same(&stored, &search->values[i])) continue;
        if (!tli_sql_is_untargeted(column) || tli_sql_hash(stored) != tli_sql_hash(search->values[i]))
            return false;
    }
    return true;
}

static bool add_if_it_may_match(void *ctx, tl_id id) {
    table_walk *walk = ctx;
    const tli_sql_relation *relation = walk->search.relation;
    tli_sql_rows *rows = walk->search.rows;
    const bool is_in_place = tli_sql_row_is_at(relation, walk->position, id);
    const unsigned char *row =
        is_in_place ? tli_sql_row_at(relation, walk->position) : tli_sql_row(relation, id);
    walk->position++;
    if (may_match(walk, id, row) && !tli_sql_rows_add(rows, id, tli_sql_row_number(relation, row)))
        return false;
    return rows->count < rows->limit && walk->position < walk->end;
}

// How far a walk is likely to go for as many rows as have been listed. If a sample of those is in the table's
// order, they are likely to be the first. Otherwise the plan's rows are taken to be spread evenly.
static uint64_t likely_walk(const tli_sql_relation *relation, const tli_sql_rows *rows) {
    enum { STRIDE = 32 };
    size_t previous = 0;
    for (size_t at = STRIDE - 1; at < rows->count; at += STRIDE) {
        const size_t position = tl_table_position(relation->info.table, rows->ids[at]);
        if (position < previous) return (uint64_t)rows->count * relation->head->count / rows->total;
        previous = position;
    }
    return previous;
}

// Testing a row costs about half as much as listing one and finding its position.
bool tli_sql_find_first_rows(tli_sql_relation *relation, const tli_sql_plan *plan, sqlite3_value **arguments,
                             tli_sql_rows *rows) {
    TLI_ASSERT(relation->ordered && !plan->takes_list && rows->total > rows->limit);
    const size_t total = rows->total;
    table_walk walk = {.search = {.relation = relation, .plan = plan, .arguments = arguments, .rows = rows},
                       .end = 2 * total};
    if (likely_walk(relation, rows) > walk.end || !convert_for_walk(&walk)) return false;
    tli_sql_rows_clear(rows);
    tli_sql_each_row(relation, NULL, add_if_it_may_match, &walk);
    rows->total = total;
    return rows->count == rows->limit;
}

/* ---- Choosing the way ---- */

// Every equality's value has been converted, and matches exactly.
static void list_exact(row_search *search) {
    const tli_sql_plan *plan = search->plan;
    if (plan->access == TLI_SQL_BY_INDEX) {
        (void)list_indexed(search);
        return;
    }
    TLI_ASSERT(plan->term_count == 1 && plan->equal_count == 1);
    const tli_sql_column *column = column_of(search, 0);
    const tl_value *value = &search->values[0];
    tl_id id;
    if (plan->access == TLI_SQL_BY_ID) {
        if (tli_sql_is_id_text(value, &id)) (void)add_row(search->rows, id);
    } else if (plan->access == TLI_SQL_BY_HASH || !value->type) { // a link has no edges for null
        const bool exact = !tli_sql_is_untargeted(column) || plan->takes_list || !value->type;
        tli_sql_find_by_hash(search->relation, plan->terms[0].column, value, exact, search->rows);
    } else if (tli_sql_is_ref(column)) {
        list_referrers(search);
    } else if (tli_sql_is_id_text(value, &id)) {
        (void)list_linked(search, id);
    }
}

// Returns false if it had to list the whole table, after which there is nothing more to find.
static bool list_equal(row_search *search) {
    const tli_sql_plan *plan = search->plan;
    tli_sql_rows *rows = search->rows;
    TLI_ASSERT(plan->equal_count <= TL_MAX_KEY_FIELDS);
    for (int i = 0; i < plan->equal_count; i++) {
        const tli_sql_match match = convert_term(search, i, &search->values[i]);
        if (TLI_LIKELY(match == TLI_SQL_MATCH_EXACT)) continue;
        if (match == TLI_SQL_MATCH_NONE) return true;
        // Two values of a list may have the same hash, and would then list a row twice.
        if (match == TLI_SQL_MATCH_ANY || plan->takes_list || rows->limit == 0) {
            list_all(search->relation, rows);
            return false;
        }
        tli_sql_find_by_hash(search->relation, plan->terms[i].column, &search->values[i], false, rows);
        return true;
    }
    list_exact(search);
    return true;
}

// Looks up each value of an IN in turn.
static void list_each_value(row_search *search) {
    TLI_ASSERT(search->plan->term_count == 1);
    sqlite3_value *list = search->arguments[0];
    search->arguments = &search->list_item;
    int code = sqlite3_vtab_in_first(list, &search->list_item);
    while (code == SQLITE_OK && search->list_item && list_equal(search))
        code = sqlite3_vtab_in_next(list, &search->list_item);
    if (code != SQLITE_OK && code != SQLITE_DONE) search->rows->failed = true;
}

void tli_sql_find(tli_sql_relation *relation, const tli_sql_plan *plan, sqlite3_value **arguments,
                  tli_sql_rows *rows) {
    TLI_ASSERT(rows->count == 0 && rows->total == 0);
    // There is no initialiser, since the arrays are large, and are filled only as far as they are used.
    row_search search;
    search.relation = relation;
    search.plan = plan;
    search.arguments = arguments;
    search.rows = rows;
    search.key_length = 0;
    search.values[0].type = 0;
    if (plan->access == TLI_SQL_SCAN) {
        list_all(relation, rows);
    } else if (plan->access == TLI_SQL_BY_BOX) {
        list_box(&search);
    } else if (plan->takes_list) {
        list_each_value(&search);
    } else {
        (void)list_equal(&search);
    }
}
