// Conditions on unsigned integers of 64 bits. SQLite would round those past 2^63 - 1 to reals before it
// compared them, so the cursor compares them itself.
#include "sql/session.h"

bool tli_sql_needs_exact_check(const tli_sql_column *column, unsigned char op) {
    if (column->read_as != TL_U64) return false;
    switch (op) {
    case SQLITE_INDEX_CONSTRAINT_EQ:
    case SQLITE_INDEX_CONSTRAINT_IS: return true;
    case SQLITE_INDEX_CONSTRAINT_NE:
    case SQLITE_INDEX_CONSTRAINT_ISNOT:
    case SQLITE_INDEX_CONSTRAINT_GT:
    case SQLITE_INDEX_CONSTRAINT_GE:
    case SQLITE_INDEX_CONSTRAINT_LT:
    case SQLITE_INDEX_CONSTRAINT_LE: return !tli_sql_is_ref(column); // which may also read as a text
    default: return false;
    }
}

// Negative, zero or positive, as `number` is less than, equal to or greater than a value that is not null.
static int compare(uint64_t number, const tl_value *value) {
    uint64_t whole = value->as.natural;
    bool has_fraction = false;
    if (value->type == TL_TEXT || value->type == TL_BYTES) return -1;
    if (value->type == TL_I64 && value->as.integer < 0) return 1;
    if (value->type == TL_F64) {
        if (value->as.real < 0) return 1;
        if (value->as.real >= 0x1p64) return -1;
        whole = (uint64_t)value->as.real;
        has_fraction = (double)whole != value->as.real;
    }
    if (number != whole) return number < whole ? -1 : 1;
    return has_fraction ? -1 : 0;
}

static bool holds(const tl_value *reading, int op, const tl_value *value) {
    if (!reading->type || !value->type) {
        const bool both = !reading->type && !value->type;
        return op == (both ? SQLITE_INDEX_CONSTRAINT_IS : SQLITE_INDEX_CONSTRAINT_ISNOT);
    }
    // Only a reference reads as anything else, and SQLite checks equalities again.
    if (reading->type != TL_I64 && reading->type != TL_U64) return true;
    const int order = compare(reading->as.natural, value);
    switch (op) {
    case SQLITE_INDEX_CONSTRAINT_NE:
    case SQLITE_INDEX_CONSTRAINT_ISNOT: return order != 0;
    case SQLITE_INDEX_CONSTRAINT_GT: return order > 0;
    case SQLITE_INDEX_CONSTRAINT_GE: return order >= 0;
    case SQLITE_INDEX_CONSTRAINT_LT: return order < 0;
    case SQLITE_INDEX_CONSTRAINT_LE: return order <= 0;
    default: return order == 0;
    }
}

static tl_status refuse(const tli_sql_shape *shape, const tli_sql_check *check, uint64_t number) {
    return TLI_FAIL(TL_ERR_ARG,
                    "table '%s', field '%s': SQLite has rounded the number that %llu is compared with; %s",
                    shape->name, shape->columns[check->column].name, (unsigned long long)number,
                    check->of_list ? "use = or EXISTS in place of IN"
                                   : "put quotes around a number past 9223372036854775807");
}

// SQLite rounds the values of an IN even if they are texts. One of those is taken for the number that rounds
// to it, unless several do.
static tl_status apply_check(tli_sql_shape *shape, const tli_sql_check *check, sqlite3_value *argument,
                             tli_sql_found *found) {
    const tli_sql_column *column = &shape->columns[check->column];
    tl_value value = tl_null();
    (void)tli_sql_take(column, argument, (unsigned char)check->op, &value, found);
    uint64_t meant = 0;
    size_t kept = 0;
    for (size_t i = 0; i < found->count && !found->failed; i++) {
        const tl_id id = found->ids[i];
        const unsigned char *row = tli_sql_row(shape, id);
        if (!row) continue;
        const tl_value reading = tli_sql_read(shape, column, id, row);
        const bool rounded =
            reading.type == TL_U64 && value.type == TL_F64 && (double)reading.as.natural == value.as.real;
        if (rounded && (!check->of_list || (meant && meant != reading.as.natural)))
            return refuse(shape, check, reading.as.natural);
        if (rounded) meant = reading.as.natural;
        if (rounded || holds(&reading, check->op, &value)) found->ids[kept++] = id;
    }
    found->count = found->total = kept;
    found->known = 0;
    return TL_OK;
}

tl_status tli_sql_apply_checks(tli_sql_shape *shape, const tli_sql_plan *plan, sqlite3_value **arguments,
                               tli_sql_found *found) {
    for (int i = 0; i < plan->check_count; i++)
        TLI_TRY(apply_check(shape, &plan->checks[i], arguments[plan->checks[i].argument], found));
    return TL_OK;
}
