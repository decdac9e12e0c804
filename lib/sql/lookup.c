// Listing the rows that a plan finds.
#include <math.h>

#include "sql/session.h"

typedef struct lookup {
    tli_sql_shape *shape;
    const tli_sql_plan *plan;
    sqlite3_value **arguments;
    tli_sql_found *found;
    int part; // of the key, that is being filled in
    tl_value values[TL_MAX_KEY_FIELDS], key[TL_MAX_KEY_FIELDS + 1];
} lookup;

static const tli_sql_column *column_of(const lookup *own, int term) {
    return &own->shape->columns[own->plan->terms[term].column];
}

// An open reference may lead to integer keys and text keys at once, and either may be converted to the other.
static bool each_entity(lookup *own, int term, tli_sql_visit *visit) {
    const tli_sql_column *column = column_of(own, term);
    const tl_value *value = &own->values[term];
    if (!tli_sql_each_entity(own->shape->model, column, value, visit, own)) return false;
    if (column->target || value->type == TL_BYTES) return true;
    tl_value other = *value;
    if (value->type == TL_TEXT &&
        !tli_number_parse(value->as.text.chars, value->as.text.length, false, &other))
        return true;
    const tli_digits digits = tli_number_text(&other, false);
    const tl_value text = tl_text(digits.text);
    if (value->type == TL_TEXT && !tli_sql_same(&text, value)) return true;
    return tli_sql_each_entity(own->shape->model, column, value->type == TL_TEXT ? &other : &text, visit,
                               own);
}

/* ---- Routes ---- */

static bool add_row(void *found, tl_id id) {
    return tli_sql_found_add(found, id, SIZE_MAX);
}

// How many of `count` more rows are to be listed; there is room for them.
static size_t admit(tli_sql_found *found, size_t count) {
    const size_t room = found->limit - found->count, listed = count < room ? count : room;
    found->total += count;
    return tli_sql_found_grow(found, listed) ? listed : 0;
}

static void list_all(const tli_sql_shape *shape, tli_sql_found *found) {
    found->count = found->known = found->total = 0;
    if (shape->layer) {
        tli_sql_each_row(shape, NULL, add_row, found);
        return;
    }
    const size_t count = found->count = found->known = admit(found, shape->head->count);
    tli_copy(found->ids, shape->head->ids, count * sizeof *found->ids);
    for (size_t i = 0; i < count; i++)
        found->numbers[i] = (uint32_t)i;
}

static bool list_linked(void *ctx, tl_id id) {
    const lookup *own = ctx;
    const tli_sql_shape *shape = own->shape;
    const tl_link *link = column_of(own, 0)->link;
    tli_sql_found *found = own->found;
    if (!found->limit) return found->total += tl_link_targets(link, id, NULL, 0), true;
    tli_sql_shape *home = column_of(own, 0)->home;
    if (found->groups.starts && home && tli_sql_follow(home, id) &&
        tli_sql_list_group(found, id, home->recent))
        return !found->failed;
    if (shape->info.link) {
        for (tl_edge_iter it = tl_link_edges(link, id); tl_edge_next(&it);) {
            const size_t number = tli_sql_row_number(shape, (const tl_edge *)it.data - 1);
            if (!tli_sql_found_add(found, shape->head->ids[number], number)) return false;
        }
        return true;
    }
    if (!tli_sql_found_grow(found, 1)) return false;
    const size_t room = found->capacity - found->count,
                 count = tl_link_targets(link, id, found->ids + found->count, room);
    const size_t listed = admit(found, count);
    if (listed > room) (void)tl_link_targets(link, id, found->ids + found->count, listed);
    found->count += listed;
    return !found->failed;
}

// False if no row can be within it. A bound that an index cannot judge as SQL does is left out.
static bool add_bound(const lookup *own, int term, tl_value *key, tl_range *range) {
    const tli_sql_column *column = column_of(own, term);
    const unsigned char op = own->plan->terms[term].op;
    const bool low = op == SQLITE_INDEX_CONSTRAINT_GT || op == SQLITE_INDEX_CONSTRAINT_GE;
    tl_value value, bound;
    const tli_sql_verdict judged = tli_sql_take(column, own->arguments[term], op, &value, own->found);
    if (judged != TLI_SQL_EXACT || value.type == TL_U64 || !tli_sql_index_key(column, &value, &bound))
        return judged != TLI_SQL_NOTHING;
    // The '' of a numeric column makes numbers of our digits, and those come before all text.
    if (!low && value.type == TL_TEXT && (unsigned char)*value.as.text.chars < '0') return true;
    key[own->plan->equal_count] = bound;
    *(low ? &range->low_count : &range->high_count) = (size_t)own->plan->equal_count + 1;
    *(low ? &range->exclude_low : &range->exclude_high) =
        column->type != TL_F32 && (op == SQLITE_INDEX_CONSTRAINT_GT || op == SQLITE_INDEX_CONSTRAINT_LT);
    return true;
}

static void list_range(lookup *own) {
    const tli_sql_plan *plan = own->plan;
    const size_t equal = (size_t)plan->equal_count;
    tl_value high[TL_MAX_KEY_FIELDS + 1];
    memcpy(high, own->key, equal * sizeof *high);
    const bool bounded = plan->term_count > plan->equal_count; // which leaves out null
    own->key[equal] = tl_null();
    tl_range range = {own->key, equal + bounded, high, equal, bounded, false, plan->descending, 0};
    for (int i = plan->equal_count; i < plan->term_count; i++) {
        const bool low = plan->terms[i].op == SQLITE_INDEX_CONSTRAINT_GT ||
                         plan->terms[i].op == SQLITE_INDEX_CONSTRAINT_GE;
        if (!add_bound(own, i, low ? own->key : high, &range)) return;
    }
    const size_t listed = admit(own->found, tl_index_range(plan->index.index, &range, NULL, 0));
    if (listed) (void)tl_index_range(plan->index.index, &range, own->found->ids + own->found->count, listed);
    own->found->count += listed;
}

static void list_key(const lookup *own) {
    tli_sql_found *found = own->found;
    tl_index *index = own->plan->index.index;
    if (!tli_sql_found_grow(found, 1)) return;
    const size_t room = found->capacity - found->count;
    const size_t listed = admit(found, tl_index_find_all(index, own->key, found->ids + found->count, room));
    if (listed > room) (void)tl_index_find_all(index, own->key, found->ids + found->count, listed);
    found->count += listed;
}

// An index finds a float from any real that rounds to it, and a name from all that spell its number. All the
// rows under one key read the same.
static bool reads_as_asked(const lookup *own, tl_id id) {
    const unsigned char *row = NULL;
    for (int i = 0; i < own->plan->equal_count; i++) {
        const tli_sql_column *column = column_of(own, i);
        if (column->type != TL_F32 && column->type != TL_ENUM && column->type != TL_FLAGS) continue;
        if (!row && !(row = tli_sql_row(own->shape, id))) return true;
        const tl_value reading = tli_sql_read(own->shape, column, id, row);
        if (!tli_sql_same(&reading, &own->values[i])) return false;
    }
    return true;
}

static bool list_indexed(lookup *own);

static bool go_on_with_entity(void *ctx, tl_id id) {
    lookup *own = ctx;
    own->key[own->part++] = (tl_value){TL_ID, {.id = id}};
    const bool more = list_indexed(own);
    return own->part--, more;
}

// Fills in the rest of the key in each way that it can be.
static bool list_indexed(lookup *own) {
    const int part = own->part;
    tli_sql_found *found = own->found;
    if (part == own->plan->equal_count) {
        const size_t count = found->count, total = found->total;
        own->plan->index.info.ordered ? list_range(own) : list_key(own);
        if (found->count > count && !reads_as_asked(own, found->ids[count]))
            found->count = count, found->total = total;
        return !found->failed;
    }
    if (tli_sql_is_ref(column_of(own, part)) && own->values[part].type)
        return each_entity(own, part, go_on_with_entity);
    if (!tli_sql_index_key(column_of(own, part), &own->values[part], &own->key[part])) return true;
    own->part++;
    const bool more = list_indexed(own);
    return own->part--, more;
}

static void list_box(const lookup *own) {
    double least[3] = {INT32_MIN, INT32_MIN, INT32_MIN}, most[3] = {INT32_MAX, INT32_MAX, INT32_MAX};
    for (int i = 0; i < own->plan->term_count; i++) {
        const size_t axis = column_of(own, i)->number;
        const unsigned char op = own->plan->terms[i].op;
        tl_value value;
        if (tli_sql_take(column_of(own, i), own->arguments[i], op, &value, own->found) == TLI_SQL_NOTHING)
            return;
        const double bound = value.type == TL_I64   ? (double)value.as.integer
                             : value.type == TL_F64 ? value.as.real
                                                    : HUGE_VAL;
        if (op != SQLITE_INDEX_CONSTRAINT_LT && op != SQLITE_INDEX_CONSTRAINT_LE && bound > least[axis])
            least[axis] = bound;
        if (op != SQLITE_INDEX_CONSTRAINT_GT && op != SQLITE_INDEX_CONSTRAINT_GE && bound < most[axis])
            most[axis] = bound;
        if (least[axis] > most[axis]) return;
    }
    const tl_box box = {{(int32_t)least[0], (int32_t)least[1], (int32_t)least[2]},
                        {(int32_t)most[0], (int32_t)most[1], (int32_t)most[2]}};
    tli_sql_each_row(own->shape, &box, add_row, own->found);
}

// A look-up of an open reference asks every table, and any look-up reads all the placeholders if they have no
// index. Once that has cost as much as hashing the column, and groups are no help, it is hashed.
static bool is_worth_hashing(const lookup *own) {
    tli_sql_digests *digests = &own->found->digests;
    const tli_sql_model *model = own->shape->model;
    const int column = own->plan->terms[0].column;
    if (column_of(own, 0)->affinity == TLI_SQL_ANY || own->found->groups.whole) return false;
    size_t each = column_of(own, 0)->target ? 1 : model->keyed_count;
    if (!model->missing_index) each += tl_table_count(model->missing);
    if (each <= 4 || own->plan->list || !own->found->limit) return false;
    if (digests->column != column) tli_sql_digests_free(digests), digests->column = column;
    return digests->firsts || digests->asked++ * each > 4 * own->shape->head->count;
}

static void list_referrers(lookup *own) {
    tli_sql_found *found = own->found;
    const int column = own->plan->terms[0].column;
    if (found->limit) tli_sql_consider_groups(own->shape, column, &found->groups);
    if (is_worth_hashing(own)) {
        tli_sql_find_by_digest(own->shape, column, own->values, !tli_sql_is_open(column_of(own, 0)), found);
        return;
    }
    (void)each_entity(own, 0, list_linked);
    found->groups.spent += 4 + found->count;
}

// False if it has listed the whole table.
static bool list_equal(lookup *own) {
    const tli_sql_plan *plan = own->plan;
    tli_sql_found *found = own->found;
    for (int i = 0; i < plan->equal_count; i++) {
        const tli_sql_verdict judged =
            tli_sql_take(column_of(own, i), own->arguments[i], plan->terms[i].op, &own->values[i], found);
        if (TLI_LIKELY(judged == TLI_SQL_EXACT)) continue;
        if (judged == TLI_SQL_NOTHING) return true;
        if (judged == TLI_SQL_EVERYTHING || plan->list || !found->limit)
            return list_all(own->shape, found), false;
        return tli_sql_find_by_digest(own->shape, plan->terms[i].column, &own->values[i], false, found), true;
    }
    tl_id id;
    const int first = plan->terms[0].column;
    if (plan->route == TLI_SQL_BY_INDEX) {
        (void)list_indexed(own);
    } else if (plan->route == TLI_SQL_BY_ID) {
        if (tli_sql_is_id_text(own->values, &id)) (void)add_row(found, id);
    } else if (plan->route == TLI_SQL_BY_DIGEST || !own->values->type) {
        const bool exact = !tli_sql_is_open(column_of(own, 0)) || plan->list || !own->values->type;
        tli_sql_find_by_digest(own->shape, first, own->values, exact, found);
    } else if (tli_sql_is_ref(column_of(own, 0))) {
        list_referrers(own);
    } else if (tli_sql_is_id_text(own->values, &id)) {
        (void)list_linked(own, id);
    }
    return true;
}

void tli_sql_find(tli_sql_shape *shape, const tli_sql_plan *plan, sqlite3_value **arguments,
                  tli_sql_found *found) {
    lookup own;
    own.shape = shape, own.plan = plan, own.arguments = arguments, own.found = found, own.part = 0;
    own.values[0].type = 0; // the arrays are large, and are filled as far as they are used
    if (plan->route == TLI_SQL_SCAN) {
        list_all(shape, found);
    } else if (plan->route == TLI_SQL_BY_BOX) {
        list_box(&own);
    } else if (!plan->list) {
        (void)list_equal(&own);
    } else {
        sqlite3_value *item;
        own.arguments = &item;
        int code = sqlite3_vtab_in_first(*arguments, &item);
        while (code == SQLITE_OK && item && list_equal(&own))
            code = sqlite3_vtab_in_next(*arguments, &item);
        found->failed = found->failed || (code != SQLITE_OK && code != SQLITE_DONE);
    }
}
