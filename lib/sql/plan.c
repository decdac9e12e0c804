// Choosing how to find the rows of one table. Costs are in rows of a scan.
#include "sql/session.h"

typedef struct choice {
    tli_sql_plan plan;
    int constraints[TLI_SQL_MAX_TERMS];
    double rows, cost;
    bool one_row;
} choice;

typedef struct planner {
    tli_sql_view *view;
    tli_sql_shape *shape;
    sqlite3_index_info *info;
    double rows; // of the table
    choice best;
    double least; // its cost, with that of sorting
} planner;

enum { EQUAL, LOW, HIGH, OTHER };

static int kind_of(unsigned char op) {
    switch (op) {
    case SQLITE_INDEX_CONSTRAINT_EQ:
    case SQLITE_INDEX_CONSTRAINT_IS:
    case SQLITE_INDEX_CONSTRAINT_ISNULL: return EQUAL;
    case SQLITE_INDEX_CONSTRAINT_GT:
    case SQLITE_INDEX_CONSTRAINT_GE: return LOW;
    case SQLITE_INDEX_CONSTRAINT_LT:
    case SQLITE_INDEX_CONSTRAINT_LE: return HIGH;
    default: return OTHER;
    }
}

static double bits_in(double number) {
    double bits = 1;
    for (uint64_t left = (uint64_t)number; left > 1; left /= 2)
        bits++;
    return bits;
}

static sqlite3_value *literal_of(const planner *own, int constraint) {
    sqlite3_value *value = NULL;
    (void)sqlite3_vtab_rhs_value(own->info, constraint, &value);
    return value;
}

static bool is_usable(const planner *own, int constraint, int kind) {
    const struct sqlite3_index_constraint *given = &own->info->aConstraint[constraint];
    if (!given->usable || kind_of(given->op) != kind || given->iColumn < 0) return false;
    const tli_sql_column *column = &own->shape->columns[given->iColumn];
    if (given->op == SQLITE_INDEX_CONSTRAINT_ISNULL ||
        (column->affinity == TLI_SQL_INTEGER && !tli_sql_is_ref(column)))
        return true;
    const char *collation = sqlite3_vtab_collation(own->info, constraint);
    return sqlite3_stricmp(collation, "BINARY") == 0 ||
           (kind == EQUAL && sqlite3_stricmp(collation, TLI_SQL_DIGITS) == 0);
}

// Taken a value at a time, an IN is checked with the column's affinity, which for text may not be its own.
static bool needs_whole_list(const planner *own, int constraint) {
    const tli_sql_column *column = &own->shape->columns[own->info->aConstraint[constraint].iColumn];
    return column->affinity == TLI_SQL_TEXT && !tli_sql_is_sure(column) &&
           sqlite3_vtab_in(own->info, constraint, -1);
}

static void add_term(const planner *own, choice *made, int constraint) {
    const struct sqlite3_index_constraint *given = &own->info->aConstraint[constraint];
    const unsigned char op =
        given->op == SQLITE_INDEX_CONSTRAINT_ISNULL ? SQLITE_INDEX_CONSTRAINT_IS : given->op;
    made->constraints[made->plan.term_count] = constraint;
    made->plan.terms[made->plan.term_count++] = (tli_sql_term){given->iColumn, op};
    made->plan.equal_count += kind_of(op) == EQUAL;
    made->plan.list = made->plan.list || needs_whole_list(own, constraint);
    made->rows *=
        kind_of(op) == EQUAL ? tli_sql_share(own->shape, &own->shape->columns[given->iColumn]) : 0.25;
}

static bool add_term_on(const planner *own, choice *made, int column, int kind, bool may_be_list) {
    for (int i = 0; i < own->info->nConstraint; i++)
        if (own->info->aConstraint[i].iColumn == column && is_usable(own, i, kind) &&
            (may_be_list || !needs_whole_list(own, i)))
            return add_term(own, made, i), true;
    return false;
}

// Links and ordered indexes count their rows at little cost.
static void count_if_literal(const planner *own, choice *made) {
    sqlite3_value *arguments[TLI_SQL_MAX_TERMS];
    for (int i = 0; i < made->plan.term_count; i++)
        if (!(arguments[i] = literal_of(own, made->constraints[i])) ||
            sqlite3_value_type(arguments[i]) == SQLITE_NULL)
            return;
    tli_sql_found found = {0};
    tli_sql_find(own->shape, &made->plan, arguments, &found);
    made->rows = (double)found.total;
    tli_sql_found_free(&found);
}

static void consider(planner *own, choice *made, double to_start, double per_row) {
    if (made->plan.list) made->rows *= 8, to_start *= 8;
    if (made->rows > own->rows) made->rows = own->rows;
    if (made->rows < 1) made->rows = 1;
    made->cost = to_start + per_row * made->rows;
    const double cost =
        made->cost + (own->info->nOrderBy && !made->plan.sorted ? made->rows * bits_in(made->rows) / 2 : 0);
    if (cost < own->least) own->best = *made, own->least = cost;
}

static choice start(const planner *own, tli_sql_route route) {
    return (choice){.plan.route = route, .rows = own->rows};
}

static void consider_equality(planner *own, int constraint) {
    const tli_sql_column *column = &own->shape->columns[own->info->aConstraint[constraint].iColumn];
    const bool of_null = own->info->aConstraint[constraint].op == SQLITE_INDEX_CONSTRAINT_ISNULL;
    choice made = start(own, column->source == TLI_SQL_ID ? TLI_SQL_BY_ID
                             : column->link && !of_null   ? TLI_SQL_BY_LINK
                                                          : TLI_SQL_BY_DIGEST);
    add_term(own, &made, constraint);
    if (made.plan.route == TLI_SQL_BY_ID) {
        made.rows = 1, made.one_row = true;
        consider(own, &made, 1, 1);
    } else if (made.plan.route == TLI_SQL_BY_LINK) {
        count_if_literal(own, &made);
        consider(own, &made, 3, 1.5);
    } else if (of_null || literal_of(own, constraint)) {
        consider(own, &made, own->rows / 2, 0.5);
    } else {
        // A plan has no cost of setting up, so each look-up bears a part of it: about the square root.
        consider(own, &made, 4 + (double)((uint64_t)1 << (int)(bits_in(own->rows) / 2)), 1.5);
    }
}

// Whether an index orders a column as SQL orders what it reads as.
static bool keeps_order(const planner *own, const tli_sql_column *column) {
    if (column->type == TL_REF || column->type == TL_ENUM || column->type == TL_FLAGS) return false;
    return column->affinity != TLI_SQL_TEXT || column->type == TL_ID || own->view->session->utf8;
}

// The equalities must each give one key, or the rows come in several stretches.
static bool gives_order(const planner *own, choice *made) {
    const tli_sql_plan *plan = &made->plan;
    for (int i = 0; i < plan->equal_count; i++) {
        const tli_sql_column *column = &own->shape->columns[plan->terms[i].column];
        sqlite3_value *literal = literal_of(own, made->constraints[i]);
        const bool is_text =
            literal && sqlite3_value_type(literal) == SQLITE_TEXT && column->affinity == TLI_SQL_TEXT;
        if (tli_sql_is_ref(column) || !(is_text || tli_sql_is_sure(column)) ||
            sqlite3_vtab_in(own->info, made->constraints[i], -1))
            return false;
    }
    size_t part = (size_t)plan->equal_count;
    for (int i = 0; i < own->info->nOrderBy; i++) {
        const struct sqlite3_index_orderby *by = &own->info->aOrderBy[i];
        bool fixed = false;
        for (int term = 0; term < plan->equal_count; term++)
            fixed = fixed || plan->terms[term].column == by->iColumn;
        if (fixed) continue;
        if (part == (size_t)plan->equal_count) made->plan.descending = by->desc;
        if (part == plan->index.count || plan->index.columns[part++] != by->iColumn ||
            plan->descending != (by->desc != 0) || !keeps_order(own, &own->shape->columns[by->iColumn]))
            return made->plan.descending = false;
    }
    return own->info->nOrderBy != 0;
}

static void consider_index(planner *own, const tli_sql_index *index) {
    choice made = start(own, TLI_SQL_BY_INDEX);
    made.plan.index = *index;
    size_t part = 0;
    while (part < index->count &&
           add_term_on(own, &made, index->columns[part], EQUAL, index->info.field_count == 1))
        part++;
    const bool whole = part == index->info.field_count;
    if (!whole && !index->info.ordered) return;
    const tli_sql_column *next = part < index->count ? &own->shape->columns[index->columns[part]] : NULL;
    for (int kind = LOW; kind <= HIGH && next && keeps_order(own, next) && next->type != TL_BOOL; kind++)
        (void)add_term_on(own, &made, index->columns[part], kind, false);
    made.plan.sorted = index->info.ordered && gives_order(own, &made);
    if (!made.plan.term_count && !made.plan.sorted) return;
    bool unique = whole && index->info.unique;
    made.one_row = unique;
    for (int i = 0; i < made.plan.equal_count; i++) {
        const tli_sql_column *column = &own->shape->columns[made.plan.terms[i].column];
        unique = unique && own->info->aConstraint[made.constraints[i]].op != SQLITE_INDEX_CONSTRAINT_ISNULL;
        made.one_row = made.one_row && made.plan.terms[i].op == SQLITE_INDEX_CONSTRAINT_EQ &&
                       tli_sql_is_sure(column) && !tli_sql_is_ref(column);
    }
    if (unique) made.rows = 1;
    if (!unique && index->info.ordered) count_if_literal(own, &made);
    consider(own, &made, index->info.ordered ? 2 + bits_in(own->rows) / 4 : 1.5, 1.5);
}

static void consider_box(planner *own) {
    choice made = start(own, TLI_SQL_BY_BOX);
    for (int axis = 0; axis < 3; axis++)
        for (int kind = EQUAL; kind <= HIGH; kind++)
            (void)add_term_on(own, &made, axis, kind, false);
    if (made.plan.equal_count >= 2) made.rows = 1;
    if (made.plan.term_count) consider(own, &made, 3, 1);
}

// SQLite does not allow for the constraints that a virtual table leaves to it.
static double rows_after_the_rest(const planner *own) {
    double rows = own->best.rows;
    for (int i = 0; i < own->info->nConstraint; i++) {
        const struct sqlite3_index_constraint *given = &own->info->aConstraint[i];
        if (own->info->aConstraintUsage[i].argvIndex || given->op == SQLITE_INDEX_CONSTRAINT_LIMIT ||
            given->op == SQLITE_INDEX_CONSTRAINT_OFFSET || given->op == SQLITE_INDEX_CONSTRAINT_NE ||
            given->iColumn < 0 || !literal_of(own, i))
            continue;
        rows *= kind_of(given->op) == EQUAL ? tli_sql_share(own->shape, &own->shape->columns[given->iColumn])
                                            : 0.5;
    }
    return rows < 1 ? 1 : rows;
}

static char *explain(const tli_sql_shape *shape, const tli_sql_plan *plan) {
    static const char *const routes[] = {"scan", "id", "index", "link", "hash", "box"};
    sqlite3_str *text = sqlite3_str_new(NULL);
    sqlite3_str_appendall(text, plan->index.info.natural ? "key" : routes[plan->route]);
    for (size_t i = 0; i < plan->index.count; i++)
        sqlite3_str_appendf(text, "%s%s%s", i ? "," : "(", shape->columns[plan->index.columns[i]].name,
                            i + 1 == plan->index.count ? ")" : "");
    for (const tli_sql_term *term = plan->terms; term < plan->terms + plan->term_count; term++) {
        const bool closed = term->op == SQLITE_INDEX_CONSTRAINT_GE || term->op == SQLITE_INDEX_CONSTRAINT_LE;
        const char *sign = term->op == SQLITE_INDEX_CONSTRAINT_IS
                               ? " IS "
                               : (const char *[]){"=", ">", "<"}[kind_of(term->op)];
        sqlite3_str_appendf(text, " %s%s%s?", shape->columns[term->column].name, plan->list ? " IN " : sign,
                            closed ? "=" : "");
    }
    sqlite3_str_appendall(text, !plan->sorted ? "" : plan->descending ? " descending" : " ascending");
    return sqlite3_str_finish(text);
}

static bool plans_equal(const tli_sql_plan *a, const tli_sql_plan *b) {
    return a->index.index == b->index.index && a->may_update == b->may_update &&
           strcmp(a->text, b->text) == 0 && a->check_count == b->check_count &&
           memcmp(a->checks, b->checks, sizeof a->checks) == 0;
}

// A view keeps each plan once, and statements refer to it by its number.
static int keep_plan(tli_sql_view *view, tli_sql_plan *plan, sqlite3_index_info *info) {
    if (!(plan->text = explain(view->shape, plan))) return SQLITE_NOMEM;
    size_t number = 0;
    while (number < view->plans.count && !plans_equal(&view->plans.data[number], plan))
        number++;
    if (number < view->plans.count || TLI_ROOM(&tli_sql_allocator, view->plans, 1) != TL_OK) {
        sqlite3_free(plan->text);
        if (number == view->plans.count) return SQLITE_NOMEM;
    } else {
        TLI_PUSH(view->plans, *plan);
    }
    info->idxNum = (int)number, info->idxStr = view->plans.data[number].text;
    return SQLITE_OK;
}

// Where one argument may be unsure, the rows may be found by that alone, so SQLite checks them all.
static void claim_constraints(const planner *own) {
    const tli_sql_plan *plan = &own->best.plan;
    bool exact = plan->route != TLI_SQL_BY_BOX;
    for (int i = 0; i < plan->equal_count; i++)
        exact = exact && tli_sql_is_sure(&own->shape->columns[plan->terms[i].column]);
    for (int i = 0; i < plan->term_count; i++) {
        own->info->aConstraintUsage[own->best.constraints[i]].argvIndex = i + 1;
        own->info->aConstraintUsage[own->best.constraints[i]].omit = exact && i < plan->equal_count;
    }
    if (plan->list) (void)sqlite3_vtab_in(own->info, own->best.constraints[0], 1);
}

// SQLite's own test of an equality passes every row that the exact one does, so it stays.
static void claim_exact_checks(planner *own) {
    tli_sql_plan *plan = &own->best.plan;
    int arguments = plan->term_count;
    for (int i = 0; i < own->info->nConstraint && plan->check_count < TLI_SQL_MAX_CHECKS; i++) {
        const struct sqlite3_index_constraint *given = &own->info->aConstraint[i];
        struct sqlite3_index_constraint_usage *usage = &own->info->aConstraintUsage[i];
        if (!given->usable || given->iColumn < 0) continue;
        if (!tli_sql_needs_exact_check(&own->shape->columns[given->iColumn], given->op)) continue;
        if (!usage->argvIndex) usage->argvIndex = ++arguments;
        usage->omit = kind_of(given->op) != EQUAL;
        plan->checks[plan->check_count++] = (tli_sql_check){given->iColumn, usage->argvIndex - 1, given->op,
                                                            sqlite3_vtab_in(own->info, i, -1)};
    }
    // Of two plans that cost the same, SQLite takes the one that depends on no other table, and compares
    // itself.
    if (arguments > plan->term_count) own->info->estimatedCost *= 0.75;
}

int tli_sql_best_index(sqlite3_vtab *table, sqlite3_index_info *info) {
    tli_sql_view *view = (tli_sql_view *)table;
    const int code = tli_sql_bind(view);
    if (code != SQLITE_OK) return code;
    // A statement may be prepared while its tables are still empty, and be kept.
    const size_t rows = tli_sql_row_count(view->shape);
    planner own = {view, view->shape, info, rows ? (double)rows : 1000, .least = 1e300};
    choice scan = start(&own, TLI_SQL_SCAN);
    consider(&own, &scan, 12, 1);
    for (size_t i = 0; i < own.shape->index_count; i++)
        consider_index(&own, &own.shape->indexes[i]);
    if (own.shape->layer) consider_box(&own);
    for (int i = 0; i < info->nConstraint; i++)
        if (is_usable(&own, i, EQUAL)) consider_equality(&own, i);
    claim_constraints(&own);
    // An UPDATE claims every column. The id's bit alone tells nothing, since newer SQLite always sets it.
    own.best.plan.may_update = info->colUsed == UINT64_MAX;
    own.best.plan.by_key =
        own.shape->key && own.best.plan.index.index == own.shape->key_index && !own.best.plan.list;
    info->orderByConsumed = own.best.plan.sorted;
    info->estimatedCost = own.best.cost;
    info->estimatedRows = (sqlite3_int64)rows_after_the_rest(&own);
    claim_exact_checks(&own);
    if (own.best.one_row) info->idxFlags |= SQLITE_INDEX_SCAN_UNIQUE;
    return keep_plan(view, &own.best.plan, info);
}
