// The planner (xBestIndex): choosing how to find the rows of one table. Costs are in rows of a scan.
//
// From the top: estimates of how many rows share a value; the constraints that SQLite offers; a candidate for
// each way to find the rows; and handing the cheapest back to SQLite.
#include "sql/vtab.h"

// How many rows are read to estimate a column's selectivity.
#define SAMPLES 48

// How many values an IN is taken to have.
#define ASSUMED_LIST_LENGTH 8

// A plan that is being considered.
typedef struct plan_candidate {
    tli_sql_plan plan;
    int constraints[TLI_SQL_MAX_TERMS]; // for each term, its number among SQLite's constraints
    double rows, cost;
    bool one_row; // it never finds more
} plan_candidate;

typedef struct table_planner {
    tli_sql_vtab *vtab;
    tli_sql_relation *relation;
    sqlite3_index_info *info;
    double rows; // of the table
    plan_candidate best;
    double best_cost; // with that of any sorting that it leaves to SQLite
} table_planner;

typedef enum constraint_kind { EQUALITY, LOWER_BOUND, UPPER_BOUND, OTHER_CONSTRAINT } constraint_kind;

/* ---- Selectivity, from a small sample ---- */

// The row of a sample. They are spread over the table, but not evenly, since files often repeat with a
// period.
static size_t sampled_row(size_t row_count, size_t sample) {
    if (row_count <= SAMPLES) return sample;
    const uint64_t stride = row_count / SAMPLES;
    const uint64_t jitter = (sample * UINT64_C(0x9e3779b97f4a7c15) >> 40) % stride;
    return (size_t)(sample * stride + jitter);
}

// A value that n rows have is sampled n times as often, so each sample counts as 1/n of a distinct value.
static double selectivity_by_link(const tli_sql_relation *relation, const tli_sql_column *column,
                                  size_t samples) {
    const size_t row_count = relation->head->count;
    double values = 0;
    for (size_t i = 0; i < samples; i++) {
        const unsigned char *row = tli_sql_row_at(relation, sampled_row(row_count, i));
        const size_t sharing = tl_link_targets(column->link, tli_id_at(row + column->offset), NULL, 0);
        if (sharing > 0) values += 1 / (double)sharing;
    }
    return values > 0 ? (double)samples / values / (double)row_count : 0;
}

// The chance that two rows have the same value.
static double selectivity_by_pairs(tli_sql_relation *relation, const tli_sql_column *column, size_t samples) {
    TLI_ASSERT(samples <= SAMPLES);
    const size_t row_count = relation->head->count;
    uint32_t hashes[SAMPLES];
    size_t count = 0;
    size_t equal_pairs = 0;
    for (size_t i = 0; i < samples; i++) {
        const size_t number = sampled_row(row_count, i);
        const unsigned char *row = tli_sql_row_at(relation, number);
        const tl_value value = tli_sql_read(relation, column, relation->head->ids[number], row);
        if (!value.type) continue;
        hashes[count] = tli_sql_hash(value);
        for (size_t other = 0; other < count; other++)
            if (hashes[other] == hashes[count]) equal_pairs++;
        count++;
    }
    if (equal_pairs > 0) return 2 * (double)equal_pairs / (double)(samples * (samples - 1));
    // In a large table, so small a sample would miss values that a few rows share.
    const double rows_per_value = row_count > 4096 ? 4 : 1;
    return rows_per_value / (double)row_count;
}

// The share of the rows that have any one value. It is estimated again once the table has doubled or halved.
static double selectivity(tli_sql_relation *relation, tli_sql_column *column) {
    const size_t row_count = relation->head->count;
    if (relation->layer || row_count == 0) return 0.02;
    if (row_count > 2 * column->estimated_at || 2 * row_count < column->estimated_at) {
        const size_t samples = row_count < SAMPLES ? row_count : SAMPLES;
        if (column->link) {
            column->selectivity = selectivity_by_link(relation, column, samples);
        } else {
            column->selectivity = selectivity_by_pairs(relation, column, samples);
        }
        column->estimated_at = row_count;
    }
    return column->selectivity;
}

// About its logarithm to base 2, and at least 1.
static double bits_in(double number) {
    double bits = 1;
    for (uint64_t left = (uint64_t)number; left > 1; left /= 2)
        bits++;
    return bits;
}

/* ---- Constraints ---- */

static constraint_kind kind_of(unsigned char op) {
    if (tli_sql_is_lower_bound(op)) return LOWER_BOUND;
    if (tli_sql_is_upper_bound(op)) return UPPER_BOUND;
    const bool equality = op == SQLITE_INDEX_CONSTRAINT_EQ || op == SQLITE_INDEX_CONSTRAINT_IS ||
                          op == SQLITE_INDEX_CONSTRAINT_ISNULL;
    return equality ? EQUALITY : OTHER_CONSTRAINT;
}

static tli_sql_column *constrained_column(const table_planner *planner, int constraint) {
    const int column = planner->info->aConstraint[constraint].iColumn;
    TLI_ASSERT(column >= 0 && column < planner->relation->column_count);
    return &planner->relation->columns[column];
}

static bool is_null_test(const table_planner *planner, int constraint) {
    return planner->info->aConstraint[constraint].op == SQLITE_INDEX_CONSTRAINT_ISNULL;
}

static bool is_in_list(const table_planner *planner, int constraint) {
    return sqlite3_vtab_in(planner->info, constraint, -1) != 0;
}

// The constraint's argument if that is known already, and otherwise NULL.
static sqlite3_value *literal_of(const table_planner *planner, int constraint) {
    sqlite3_value *value = NULL;
    (void)sqlite3_vtab_rhs_value(planner->info, constraint, &value);
    return value;
}

// Whether a constraint is of this kind, and can be a term: its collation must compare as a look-up does.
static bool is_usable(const table_planner *planner, int constraint, constraint_kind kind) {
    const struct sqlite3_index_constraint *given = &planner->info->aConstraint[constraint];
    if (!given->usable || kind_of(given->op) != kind || given->iColumn < 0) return false;
    const tli_sql_column *column = constrained_column(planner, constraint);
    if (is_null_test(planner, constraint)) return true;
    if (column->affinity == TLI_SQL_INTEGER && !tli_sql_is_ref(column)) return true;
    const char *collation = sqlite3_vtab_collation(planner->info, constraint);
    if (sqlite3_stricmp(collation, "BINARY") == 0) return true;
    return kind == EQUALITY && sqlite3_stricmp(collation, TLI_SQL_DIGITS) == 0;
}

// If an IN is taken a value at a time, SQLite tests each row with the column's affinity. For a text column
// that may not be the affinity of the IN itself, so the plan must take the whole list.
static bool needs_whole_list(const table_planner *planner, int constraint) {
    const tli_sql_column *column = constrained_column(planner, constraint);
    return column->affinity == TLI_SQL_TEXT && !tli_sql_equality_is_exact(column) &&
           is_in_list(planner, constraint);
}

/* ---- Candidates ---- */

static plan_candidate new_candidate(const table_planner *planner, tli_sql_access access) {
    return (plan_candidate){.plan.access = access, .rows = planner->rows};
}

static void add_term(const table_planner *planner, plan_candidate *candidate, int constraint) {
    const struct sqlite3_index_constraint *given = &planner->info->aConstraint[constraint];
    const unsigned char op = is_null_test(planner, constraint) ? SQLITE_INDEX_CONSTRAINT_IS : given->op;
    tli_sql_plan *plan = &candidate->plan;
    TLI_ASSERT(plan->term_count < TLI_SQL_MAX_TERMS);
    candidate->constraints[plan->term_count] = constraint;
    plan->terms[plan->term_count] = (tli_sql_term){given->iColumn, op};
    plan->term_count++;
    if (needs_whole_list(planner, constraint)) plan->takes_list = true;
    if (kind_of(op) == EQUALITY) {
        plan->equal_count++;
        candidate->rows *= selectivity(planner->relation, constrained_column(planner, constraint));
    } else {
        candidate->rows *= 0.25;
    }
}

// Adds the first usable constraint of this kind on a column. False if there is none.
static bool add_term_on(const table_planner *planner, plan_candidate *candidate, int column,
                        constraint_kind kind, bool may_take_list) {
    for (int i = 0; i < planner->info->nConstraint; i++) {
        if (planner->info->aConstraint[i].iColumn != column || !is_usable(planner, i, kind)) continue;
        if (!may_take_list && needs_whole_list(planner, i)) continue;
        add_term(planner, candidate, i);
        return true;
    }
    return false;
}

// Links and ordered indexes count their rows at little cost. So if every argument is known, the count
// replaces the estimate.
static void count_if_literal(const table_planner *planner, plan_candidate *candidate) {
    sqlite3_value *arguments[TLI_SQL_MAX_TERMS];
    for (int i = 0; i < candidate->plan.term_count; i++) {
        arguments[i] = literal_of(planner, candidate->constraints[i]);
        if (!arguments[i] || sqlite3_value_type(arguments[i]) == SQLITE_NULL) return;
    }
    tli_sql_rows rows = {.limit = 0};
    tli_sql_find(planner->relation, &candidate->plan, arguments, &rows);
    candidate->rows = (double)rows.total;
    tli_sql_rows_free(&rows);
}

// Prices a candidate, and keeps it if it is the cheapest so far.
static void consider(table_planner *planner, plan_candidate *candidate, double start_cost, double row_cost) {
    if (candidate->plan.takes_list) {
        candidate->rows *= ASSUMED_LIST_LENGTH;
        start_cost *= ASSUMED_LIST_LENGTH;
    }
    if (candidate->rows > planner->rows) candidate->rows = planner->rows;
    if (candidate->rows < 1) candidate->rows = 1;
    candidate->cost = start_cost + row_cost * candidate->rows;
    double cost = candidate->cost;
    if (planner->info->nOrderBy > 0 && !candidate->plan.sorted)
        cost += candidate->rows * bits_in(candidate->rows) / 2;
    if (cost < planner->best_cost) {
        planner->best = *candidate;
        planner->best_cost = cost;
    }
}

// An equality that is served without an index.
static void consider_equality(table_planner *planner, int constraint) {
    const tli_sql_column *column = constrained_column(planner, constraint);
    const bool null_test = is_null_test(planner, constraint);
    plan_candidate candidate = new_candidate(planner, TLI_SQL_BY_HASH);
    add_term(planner, &candidate, constraint);
    if (column->source == TLI_SQL_ID) {
        candidate.plan.access = TLI_SQL_BY_ID;
        candidate.rows = 1;
        candidate.one_row = true;
        consider(planner, &candidate, 1, 1);
    } else if (column->link && !null_test) {
        candidate.plan.access = TLI_SQL_BY_LINK;
        count_if_literal(planner, &candidate);
        consider(planner, &candidate, 3, 1.5);
    } else if (null_test || literal_of(planner, constraint)) {
        // There is one value to look for, so this is a scan that spares SQLite the rows that do not match.
        consider(planner, &candidate, planner->rows / 2, 0.5);
    } else {
        // SQLite has no place for the cost of building the hash table. So each look-up bears a part of it:
        // about the square root of the number of rows.
        const uint64_t share = (uint64_t)1 << (int)(bits_in(planner->rows) / 2);
        consider(planner, &candidate, 4 + (double)share, 1.5);
    }
}

static void consider_box(table_planner *planner) {
    plan_candidate candidate = new_candidate(planner, TLI_SQL_BY_BOX);
    for (int axis = 0; axis < 3; axis++) {
        TLI_ASSERT(planner->relation->columns[axis].source == TLI_SQL_AXIS);
        (void)add_term_on(planner, &candidate, axis, EQUALITY, false);
        (void)add_term_on(planner, &candidate, axis, LOWER_BOUND, false);
        (void)add_term_on(planner, &candidate, axis, UPPER_BOUND, false);
    }
    if (candidate.plan.equal_count >= 2) candidate.rows = 1;
    if (candidate.plan.term_count > 0) consider(planner, &candidate, 3, 1);
}

/* ---- Candidates that use an index ---- */

// Whether an index orders a column's rows as SQL orders their values.
static bool index_order_is_sql_order(const table_planner *planner, const tli_sql_column *column) {
    if (column->type == TL_REF || column->type == TL_ENUM || column->type == TL_FLAGS) return false;
    return column->affinity != TLI_SQL_TEXT || column->type == TL_ID || planner->vtab->session->utf8;
}

// Whether each equality gives just one key of the index. Otherwise the rows come in several sorted runs.
static bool gives_one_run(const table_planner *planner, const plan_candidate *candidate) {
    for (int i = 0; i < candidate->plan.equal_count; i++) {
        const int constraint = candidate->constraints[i];
        const tli_sql_column *column = constrained_column(planner, constraint);
        sqlite3_value *literal = literal_of(planner, constraint);
        const bool text_against_text =
            literal && sqlite3_value_type(literal) == SQLITE_TEXT && column->affinity == TLI_SQL_TEXT;
        if (tli_sql_is_ref(column) || is_in_list(planner, constraint)) return false;
        if (!text_against_text && !tli_sql_equality_is_exact(column)) return false;
    }
    return true;
}

static bool has_equality_on(const tli_sql_plan *plan, int column) {
    for (int i = 0; i < plan->equal_count; i++)
        if (plan->terms[i].column == column) return true;
    return false;
}

// Marks the plan as sorted if its index gives the rows in the order of the ORDER BY, forwards or backwards.
static void match_order(const table_planner *planner, plan_candidate *candidate) {
    tli_sql_plan *plan = &candidate->plan;
    TLI_ASSERT(plan->index.info.ordered);
    if (planner->info->nOrderBy == 0 || !gives_one_run(planner, candidate)) return;
    const size_t first = (size_t)plan->equal_count;
    size_t next = first; // the field of the index that orders the rows next
    bool descending = false;
    for (int i = 0; i < planner->info->nOrderBy; i++) {
        const struct sqlite3_index_orderby *by = &planner->info->aOrderBy[i];
        if (has_equality_on(plan, by->iColumn)) continue;
        if (next == plan->index.count || plan->index.columns[next] != by->iColumn) return;
        if (next == first) descending = by->desc != 0;
        if (descending != (by->desc != 0)) return;
        if (!index_order_is_sql_order(planner, &planner->relation->columns[by->iColumn])) return;
        next++;
    }
    plan->sorted = true;
    plan->descending = descending;
}

static void add_bounds_on(const table_planner *planner, plan_candidate *candidate, int column) {
    const tli_sql_column *bounded = &planner->relation->columns[column];
    if (!index_order_is_sql_order(planner, bounded) || bounded->type == TL_BOOL) return;
    (void)add_term_on(planner, candidate, column, LOWER_BOUND, false);
    (void)add_term_on(planner, candidate, column, UPPER_BOUND, false);
}

static bool has_null_test(const table_planner *planner, const plan_candidate *candidate) {
    for (int i = 0; i < candidate->plan.equal_count; i++)
        if (is_null_test(planner, candidate->constraints[i])) return true;
    return false;
}

// Whether the equalities give one key with no null in it, whatever their arguments are.
static bool always_gives_one_key(const table_planner *planner, const plan_candidate *candidate) {
    for (int i = 0; i < candidate->plan.equal_count; i++) {
        const tli_sql_column *column = constrained_column(planner, candidate->constraints[i]);
        if (candidate->plan.terms[i].op != SQLITE_INDEX_CONSTRAINT_EQ) return false;
        if (!tli_sql_equality_is_exact(column) || tli_sql_is_ref(column)) return false;
    }
    return true;
}

// Any index serves equalities on all its fields. An ordered one also serves equalities on its first fields,
// bounds on the next, and an ORDER BY.
static void consider_index(table_planner *planner, const tli_sql_index *index) {
    plan_candidate candidate = new_candidate(planner, TLI_SQL_BY_INDEX);
    candidate.plan.index = *index;
    const bool may_take_list = index->info.field_count == 1;
    size_t fixed = 0; // fields that have an equality
    while (fixed < index->count &&
           add_term_on(planner, &candidate, index->columns[fixed], EQUALITY, may_take_list))
        fixed++;
    const bool whole_key = fixed == index->info.field_count;
    if (!whole_key && !index->info.ordered) return;
    if (fixed < index->count) add_bounds_on(planner, &candidate, index->columns[fixed]);
    if (index->info.ordered) match_order(planner, &candidate);
    if (candidate.plan.term_count == 0 && !candidate.plan.sorted) return;

    const bool unique_key = whole_key && index->info.unique;
    candidate.one_row = unique_key && always_gives_one_key(planner, &candidate);
    if (unique_key && !has_null_test(planner, &candidate)) {
        candidate.rows = 1;
    } else if (index->info.ordered) {
        count_if_literal(planner, &candidate);
    }
    const double start_cost = index->info.ordered ? 2 + bits_in(planner->rows) / 4 : 1.5;
    consider(planner, &candidate, start_cost, 1.5);
}

/* ---- Keeping a plan ---- */

static const char *operator_text(const tli_sql_plan *plan, unsigned char op) {
    if (plan->takes_list) return " IN ";
    switch (op) {
    case SQLITE_INDEX_CONSTRAINT_IS: return " IS ";
    case SQLITE_INDEX_CONSTRAINT_GT: return ">";
    case SQLITE_INDEX_CONSTRAINT_GE: return ">=";
    case SQLITE_INDEX_CONSTRAINT_LT: return "<";
    case SQLITE_INDEX_CONSTRAINT_LE: return "<=";
    default: TLI_ASSERT(op == SQLITE_INDEX_CONSTRAINT_EQ); return "=";
    }
}

// The text for EXPLAIN QUERY PLAN, such as "index(kind,price) kind=? price<?". NULL if there is no memory.
static char *explain(const tli_sql_relation *relation, const tli_sql_plan *plan) {
    static const char *const access_words[] = {"scan", "id", "index", "link", "hash", "box"};
    sqlite3_str *text = sqlite3_str_new(NULL);
    sqlite3_str_appendall(text, plan->index.info.natural ? "key" : access_words[plan->access]);
    for (size_t i = 0; i < plan->index.count; i++)
        sqlite3_str_appendf(text, "%s%s", i == 0 ? "(" : ",", relation->columns[plan->index.columns[i]].name);
    if (plan->index.count > 0) sqlite3_str_appendall(text, ")");
    for (int i = 0; i < plan->term_count; i++) {
        const tli_sql_term *term = &plan->terms[i];
        sqlite3_str_appendf(text, " %s%s?", relation->columns[term->column].name,
                            operator_text(plan, term->op));
    }
    if (plan->sorted) sqlite3_str_appendall(text, plan->descending ? " descending" : " ascending");
    return sqlite3_str_finish(text);
}

// The text stands for the way of access, the terms and the order.
static bool plans_equal(const tli_sql_plan *a, const tli_sql_plan *b) {
    return a->index.index == b->index.index && a->may_update == b->may_update &&
           strcmp(a->text, b->text) == 0 && a->check_count == b->check_count &&
           memcmp(a->checks, b->checks, sizeof a->checks) == 0;
}

// A virtual table keeps each different plan once, and statements refer to it by its number.
static int keep_plan(tli_sql_vtab *vtab, tli_sql_plan *plan, sqlite3_index_info *info) {
    plan->text = explain(vtab->relation, plan);
    if (!plan->text) return SQLITE_NOMEM;
    size_t number = 0;
    while (number < vtab->plans.count && !plans_equal(&vtab->plans.data[number], plan))
        number++;
    if (number < vtab->plans.count) {
        sqlite3_free(plan->text);
    } else if (TLI_ROOM(&tli_sql_allocator, vtab->plans, 1) == TL_OK) {
        TLI_PUSH(vtab->plans, *plan);
    } else {
        sqlite3_free(plan->text);
        return SQLITE_NOMEM;
    }
    info->idxNum = (int)number;
    info->idxStr = vtab->plans.data[number].text;
    return SQLITE_OK;
}

/* ---- Answering SQLite ---- */

// Asks for the arguments of the terms. SQLite need not test the equalities again if all are exact. If one may
// not be, the rows may be found by that one alone, so SQLite tests them all.
static void claim_terms(const table_planner *planner) {
    const plan_candidate *best = &planner->best;
    bool exact = best->plan.access != TLI_SQL_BY_BOX;
    for (int i = 0; i < best->plan.equal_count; i++)
        if (!tli_sql_equality_is_exact(constrained_column(planner, best->constraints[i]))) exact = false;
    for (int i = 0; i < best->plan.term_count; i++) {
        struct sqlite3_index_constraint_usage *usage = &planner->info->aConstraintUsage[best->constraints[i]];
        usage->argvIndex = i + 1;
        usage->omit = exact && i < best->plan.equal_count;
    }
    if (best->plan.takes_list) (void)sqlite3_vtab_in(planner->info, best->constraints[0], 1);
}

// SQLite's estimate does not allow for the constraints that a virtual table leaves to it, so this one does.
static double rows_after_unclaimed(const table_planner *planner) {
    double rows = planner->best.rows;
    for (int i = 0; i < planner->info->nConstraint; i++) {
        const struct sqlite3_index_constraint *given = &planner->info->aConstraint[i];
        if (planner->info->aConstraintUsage[i].argvIndex || given->iColumn < 0) continue;
        if (given->op == SQLITE_INDEX_CONSTRAINT_LIMIT || given->op == SQLITE_INDEX_CONSTRAINT_OFFSET)
            continue;
        if (given->op == SQLITE_INDEX_CONSTRAINT_NE || !literal_of(planner, i)) continue;
        if (kind_of(given->op) == EQUALITY) {
            rows *= selectivity(planner->relation, constrained_column(planner, i));
        } else {
            rows *= 0.5;
        }
    }
    return rows < 1 ? 1 : rows;
}

// Makes checks of the constraints on unsigned integers. SQLite still tests the equalities among them, since
// its own test passes every row that the exact one does.
static void claim_checks(table_planner *planner) {
    sqlite3_index_info *info = planner->info;
    tli_sql_plan *plan = &planner->best.plan;
    int argument_count = plan->term_count;
    for (int i = 0; i < info->nConstraint && plan->check_count < TLI_SQL_MAX_CHECKS; i++) {
        const struct sqlite3_index_constraint *given = &info->aConstraint[i];
        struct sqlite3_index_constraint_usage *usage = &info->aConstraintUsage[i];
        if (!given->usable || given->iColumn < 0) continue;
        if (!tli_sql_needs_check(constrained_column(planner, i), given->op)) continue;
        if (!usage->argvIndex) {
            argument_count++;
            usage->argvIndex = argument_count;
        }
        usage->omit = kind_of(given->op) != EQUALITY;
        plan->checks[plan->check_count++] = (tli_sql_check){.column = given->iColumn,
                                                            .argument = usage->argvIndex - 1,
                                                            .op = given->op,
                                                            .of_list = is_in_list(planner, i)};
    }
    // Of two plans that cost the same, SQLite takes the one that depends on no other table, and would then
    // make the comparison itself. So a plan with checks must look cheaper.
    if (argument_count > plan->term_count) info->estimatedCost *= 0.75;
}

static void choose_best(table_planner *planner) {
    const tli_sql_relation *relation = planner->relation;
    plan_candidate scan = new_candidate(planner, TLI_SQL_SCAN);
    consider(planner, &scan, 12, 1);
    for (size_t i = 0; i < relation->index_count; i++)
        consider_index(planner, &relation->indexes[i]);
    if (relation->layer) consider_box(planner);
    for (int i = 0; i < planner->info->nConstraint; i++)
        if (is_usable(planner, i, EQUALITY)) consider_equality(planner, i);
}

int tli_sql_best_index(sqlite3_vtab *table, sqlite3_index_info *info) {
    tli_sql_vtab *vtab = (tli_sql_vtab *)table;
    const int code = tli_sql_bind(vtab);
    if (code != SQLITE_OK) return code;
    tli_sql_relation *relation = vtab->relation;
    // A statement may be prepared while its tables are still empty, and be kept.
    const size_t rows = tli_sql_row_count(relation);
    table_planner planner = {.vtab = vtab,
                             .relation = relation,
                             .info = info,
                             .rows = rows ? (double)rows : 1000,
                             .best_cost = 1e300};
    choose_best(&planner);

    tli_sql_plan *plan = &planner.best.plan;
    // An UPDATE uses every column. The id's bit alone tells nothing, since newer SQLite always sets it.
    plan->may_update = info->colUsed == UINT64_MAX;
    plan->by_key = relation->key && plan->index.index == relation->key_index && !plan->takes_list;
    claim_terms(&planner);
    info->orderByConsumed = plan->sorted;
    info->estimatedCost = planner.best.cost;
    info->estimatedRows = (sqlite3_int64)rows_after_unclaimed(&planner);
    claim_checks(&planner);
    if (planner.best.one_row) info->idxFlags |= SQLITE_INDEX_SCAN_UNIQUE;
    return keep_plan(vtab, plan, info);
}
