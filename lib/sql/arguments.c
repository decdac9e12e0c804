// The arguments of constraints: converting them to values to look for, and comparing them exactly with
// unsigned integers.
//
// SQLite hands over an argument without the affinity that the comparison will apply. Against a numeric column
// that is always numeric. Against text it depends on where the argument came from: a literal 5 equals only
// '5', but the 5 of an integer column equals '05' too. For such an argument, more rows are listed than may
// match, and SQLite tests them again.
#include <math.h>

#include "sql/vtab.h"

/* ---- Converting ---- */

bool tli_sql_value(sqlite3_value *argument, tl_value *value) {
    switch (sqlite3_value_type(argument)) {
    case SQLITE_INTEGER: *value = tli_sql_integer(sqlite3_value_int64(argument)); return true;
    case SQLITE_FLOAT: *value = tl_real(sqlite3_value_double(argument)); return true;
    case SQLITE_TEXT:
        value->type = TL_TEXT;
        value->as.text.chars = (const char *)sqlite3_value_text(argument);
        value->as.text.length = (size_t)sqlite3_value_bytes(argument);
        return value->as.text.chars != NULL;
    case SQLITE_BLOB:
        // The size is read first, since SQLite empties the argument if it has no memory for the blob.
        value->type = TL_BYTES;
        value->as.list.count = (size_t)sqlite3_value_bytes(argument);
        value->as.list.items = sqlite3_value_blob(argument);
        return value->as.list.items || value->as.list.count == 0;
    default: *value = tl_null(); return true;
    }
}

// Replaces a text by its number, if that has this type.
static bool parse_as(tl_type type, tl_value *value) {
    TLI_ASSERT(value->type == TL_TEXT);
    tl_value number;
    if (!tli_number_parse(value->as.text.chars, value->as.text.length, false, &number)) return false;
    if (number.type != type) return false;
    *value = number;
    return true;
}

// Replaces a text by the number that SQLite reads it as, if any. SQLite converts in place, so it gets a copy:
// the argument may be used again. False if there is no memory.
static bool apply_numeric_affinity(sqlite3_value *argument, tl_value *value) {
    if (parse_as(TL_I64, value)) return true;
    sqlite3_value *copy = sqlite3_value_dup(argument);
    if (!copy) return false;
    if (sqlite3_value_numeric_type(copy) != SQLITE_TEXT) (void)tli_sql_value(copy, value);
    sqlite3_value_free(copy);
    return true;
}

bool tli_sql_equality_is_exact(const tli_sql_column *column) {
    if (column->read_as == TL_ID && !tli_sql_is_ref(column)) return true;
    return tli_sql_is_numeric(column) && column->read_as && column->read_as != TL_U64;
}

// Which rows may equal a number, in a column whose equality is not always exact.
static tli_sql_match match_of_number(const tli_sql_column *column, const tl_value *number) {
    if (column->affinity != TLI_SQL_TEXT) {
        // Several large unsigned integers round to such a real.
        const bool past_integers = number->type == TL_F64 && number->as.real >= 0x1p63;
        return past_integers ? TLI_SQL_MATCH_ANY : TLI_SQL_MATCH_EXACT;
    }
    // A text that equals an integer of up to 15 digits has the same significant digits, and so the same hash.
    const bool is_short = number->type == TL_I64 && fabs((double)number->as.integer) < 1e15;
    return is_short ? TLI_SQL_MATCH_SAME_HASH : TLI_SQL_MATCH_ANY;
}

tli_sql_match tli_sql_convert_argument(const tli_sql_column *column, sqlite3_value *argument,
                                       unsigned char op, tl_value *value, tli_sql_rows *rows) {
    if (!tli_sql_value(argument, value)) {
        rows->failed = true;
        return TLI_SQL_MATCH_NONE;
    }
    if (TLI_LIKELY(value->type == TL_I64 && column->affinity != TLI_SQL_TEXT)) return TLI_SQL_MATCH_EXACT;
    if (!value->type) return op == SQLITE_INDEX_CONSTRAINT_IS ? TLI_SQL_MATCH_EXACT : TLI_SQL_MATCH_NONE;

    if (value->type == TL_TEXT && tli_sql_is_numeric(column)) {
        if (!tli_sql_equality_is_exact(column) && parse_as(TL_U64, value)) return TLI_SQL_MATCH_EXACT;
        if (!apply_numeric_affinity(argument, value)) {
            rows->failed = true;
            return TLI_SQL_MATCH_NONE;
        }
    }
    if (value->type == TL_F64 && tli_sql_real_is_integer(value->as.real))
        *value = tli_sql_integer((int64_t)value->as.real);
    const bool is_number = value->type == TL_I64 || value->type == TL_F64;
    if (!is_number || tli_sql_equality_is_exact(column)) return TLI_SQL_MATCH_EXACT;
    return match_of_number(column, value);
}

/* ---- Checks on unsigned integers of 64 bits ----
 *
 * SQLite would round those past 2^63 - 1 to reals before it compared them, so the cursor compares them. */

bool tli_sql_needs_check(const tli_sql_column *column, unsigned char op) {
    if (column->read_as != TL_U64) return false;
    switch (op) {
    case SQLITE_INDEX_CONSTRAINT_EQ:
    case SQLITE_INDEX_CONSTRAINT_IS: return true;
    case SQLITE_INDEX_CONSTRAINT_NE:
    case SQLITE_INDEX_CONSTRAINT_ISNOT:
    case SQLITE_INDEX_CONSTRAINT_GT:
    case SQLITE_INDEX_CONSTRAINT_GE:
    case SQLITE_INDEX_CONSTRAINT_LT:
    case SQLITE_INDEX_CONSTRAINT_LE: return !tli_sql_is_ref(column); // a reference may also read as a text
    default: return false;
    }
}

// Negative, zero or positive, as `number` is less than, equal to or greater than `value`.
static int compare_unsigned(uint64_t number, const tl_value *value) {
    TLI_ASSERT(value->type);
    if (value->type == TL_TEXT || value->type == TL_BYTES) return -1; // SQL sorts numbers first
    if (value->type == TL_I64 && value->as.integer < 0) return 1;
    uint64_t whole = value->as.natural;
    bool has_fraction = false;
    if (value->type == TL_F64) {
        if (value->as.real < 0) return 1;
        if (value->as.real >= 0x1p64) return -1;
        whole = (uint64_t)value->as.real;
        has_fraction = (double)whole != value->as.real;
    }
    if (number != whole) return number < whole ? -1 : 1;
    return has_fraction ? -1 : 0;
}

static bool passes(const tl_value *stored, int op, const tl_value *value) {
    if (!stored->type && !value->type) return op == SQLITE_INDEX_CONSTRAINT_IS;
    if (!stored->type || !value->type) return op == SQLITE_INDEX_CONSTRAINT_ISNOT;
    if (stored->type != TL_I64 && stored->type != TL_U64) {
        // This is a reference, so the check is an equality, which SQLite tests again.
        TLI_ASSERT(op == SQLITE_INDEX_CONSTRAINT_EQ || op == SQLITE_INDEX_CONSTRAINT_IS);
        return true;
    }
    const int order = compare_unsigned(stored->as.natural, value);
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

static tl_status fail_rounded(const tli_sql_relation *relation, const tli_sql_check *check, uint64_t number) {
    return TLI_FAIL(TL_ERR_ARG,
                    "table '%s', field '%s': SQLite has rounded the number that %llu is compared with; %s",
                    relation->name, relation->columns[check->column].name, (unsigned long long)number,
                    check->of_list ? "use = or EXISTS in place of IN"
                                   : "put quotes around a number past 9223372036854775807");
}

// It is an error if a row's number rounds to an argument that is a real, since the comparison cannot be
// exact. But SQLite rounds the values of an IN even if they are given as text. So one of those is taken to
// mean the number that rounds to it, unless several different ones do.
static tl_status apply_check(tli_sql_relation *relation, const tli_sql_check *check, sqlite3_value *argument,
                             tli_sql_rows *rows) {
    const tli_sql_column *column = &relation->columns[check->column];
    TLI_ASSERT(tli_sql_needs_check(column, (unsigned char)check->op));
    tl_value value = tl_null();
    (void)tli_sql_convert_argument(column, argument, (unsigned char)check->op, &value, rows);
    uint64_t meant = 0; // the number that has rounded to the argument so far
    size_t kept = 0;
    for (size_t i = 0; i < rows->count && !rows->failed; i++) {
        const tl_id id = rows->ids[i];
        const unsigned char *row = tli_sql_row(relation, id);
        if (!row) continue;
        const tl_value stored = tli_sql_read(relation, column, id, row);
        const bool rounds_to_it =
            stored.type == TL_U64 && value.type == TL_F64 && (double)stored.as.natural == value.as.real;
        if (rounds_to_it) {
            const bool ambiguous = meant != 0 && meant != stored.as.natural;
            if (!check->of_list || ambiguous) return fail_rounded(relation, check, stored.as.natural);
            meant = stored.as.natural;
        }
        if (rounds_to_it || passes(&stored, check->op, &value)) rows->ids[kept++] = id;
    }
    rows->count = kept;
    rows->total = kept;
    rows->located = 0;
    return TL_OK;
}

tl_status tli_sql_apply_checks(tli_sql_relation *relation, const tli_sql_plan *plan,
                               sqlite3_value **arguments, tli_sql_rows *rows) {
    TLI_ASSERT(rows->limit == SIZE_MAX);
    for (int i = 0; i < plan->check_count; i++) {
        const tli_sql_check *check = &plan->checks[i];
        TLI_TRY(apply_check(relation, check, arguments[check->argument], rows));
    }
    return TL_OK;
}
