// A statement's rows as CSV or JSON.
#include <math.h>

#include "cli/sql/sql.h"

#define FLUSH_AT 65536  // bytes of output
#define INT64_DIGITS 19 // an integer with fewer always fits SQLite's

/* ---- Values ---- */

// A whole one gets ".0", so that it does not read back as an integer.
static void put_real(tli_string *text, double value) {
    const size_t start = text->count;
    tli_string_value(text, tl_real(value));
    const char *all = tli_string_text(text);
    if (text->failed) return;
    const char *number = all + start;
    if (strspn(number, "-0123456789") == strlen(number)) tli_string_put(text, ".0");
}

// `bytes` are the column's, which are NULL for an empty blob, or if there is no memory.
static size_t column_size(tli_string *text, sqlite3_stmt *statement, int column, const void *bytes) {
    if (bytes) return (size_t)sqlite3_column_bytes(statement, column);
    if (sqlite3_errcode(sqlite3_db_handle(statement)) == SQLITE_NOMEM) text->failed = true;
    return 0;
}

void cli_sql_put_value(tli_string *text, sqlite3_stmt *statement, int column) {
    TLI_ASSERT(column >= 0 && column < sqlite3_data_count(statement));
    const int type = sqlite3_column_type(statement, column);
    if (type == SQLITE_INTEGER) {
        tli_string_value(text, tl_int(sqlite3_column_int64(statement, column)));
    } else if (type == SQLITE_FLOAT) {
        put_real(text, sqlite3_column_double(statement, column));
    } else if (type == SQLITE_TEXT) {
        const char *bytes = (const char *)sqlite3_column_text(statement, column);
        const size_t size = column_size(text, statement, column, bytes);
        if (bytes) tli_string_add(text, bytes, size);
    } else if (type == SQLITE_BLOB) {
        const void *bytes = sqlite3_column_blob(statement, column);
        const size_t size = column_size(text, statement, column, bytes);
        if (bytes) tli_string_value(text, (tl_value){TL_BYTES, {.list = {bytes, size}}});
    }
}

typedef struct printer {
    cli_sql *sql;
    sqlite3_stmt *statement;
    size_t row; // from 1; 0 while the names are read
    int columns;
    tli_string out;  // what is yet to be written
    tli_string cell; // the current value or name, unquoted
    tli_string keys; // for JSON: each column's, quoted, with a colon and a NUL after it
} printer;

static const char *name_of(printer *self, int column) {
    const char *name = sqlite3_column_name(self->statement, column);
    if (name) return name;
    self->out.failed = true;
    return "";
}

static void load_name(printer *self, int column) {
    self->cell.count = 0;
    tli_string_put(&self->cell, name_of(self, column));
}

// Returns the value's type.
static int load_value(printer *self, int column) {
    const int type = sqlite3_column_type(self->statement, column);
    self->cell.count = 0;
    cli_sql_put_value(&self->cell, self->statement, column);
    return type;
}

/* ---- CSV ---- */

static void put_csv_cell(printer *self, int column, int type) {
    if (column > 0) tli_string_put(&self->out, ",");
    if (type == SQLITE_NULL) return;
    const bool guard_formulas = type == SQLITE_TEXT && !self->sql->raw;
    tli_string_csv(&self->out, self->cell.data, self->cell.count, guard_formulas);
}

static void put_csv_header(printer *self) {
    for (int i = 0; i < self->columns; i++) {
        load_name(self, i);
        put_csv_cell(self, i, SQLITE_TEXT);
    }
    tli_string_put(&self->out, "\n");
}

static void put_csv_row(printer *self) {
    for (int i = 0; i < self->columns; i++) {
        const int type = load_value(self, i);
        put_csv_cell(self, i, type);
    }
    tli_string_put(&self->out, "\n");
}

/* ---- JSON ---- */

static void refuse_invalid_text(printer *self, int column) {
    const char *name = name_of(self, column);
    const int shown = (int)tli_utf8_span(name, (size_t)tli_quotable(name, 60));
    char place[48] = "the name of";
    if (self->row > 0) (void)snprintf(place, sizeof place, "row %zu,", self->row);
    (void)snprintf(self->sql->refusal, sizeof self->sql->refusal,
                   "%s column %d ('%.*s') is not UTF-8, which JSON needs; use hex(), or --format csv", place,
                   column + 1, shown, name);
}

// Quotes the current cell. The first one that is not UTF-8 makes the statement fail.
static void put_json_string(printer *self, tli_string *out, int column) {
    tli_string_quote(out, self->cell.data, self->cell.count);
    if (*self->sql->refusal) return;
    if (tli_utf8_span(self->cell.data, self->cell.count) < self->cell.count)
        refuse_invalid_text(self, column);
}

// How many of the columns before `end` have this name.
static int count_named(printer *self, const char *name, int end) {
    int count = 0;
    for (int i = 0; i < end; i++)
        if (strcmp(name_of(self, i), name) == 0) count++;
    return count;
}

// Readers of JSON keep only one member of a name, so a repeat gets a number, as often as it takes to be
// unique.
static void make_json_keys(printer *self) {
    TLI_ASSERT(self->row == 0 && self->keys.count == 0);
    for (int i = 0; i < self->columns; i++) {
        const int repeats = count_named(self, name_of(self, i), i);
        load_name(self, i);
        while (repeats > 0 && !self->cell.failed &&
               count_named(self, tli_string_text(&self->cell), self->columns) > 0)
            tli_string_format(&self->cell, "_%d", repeats + 1);
        put_json_string(self, &self->keys, i);
        tli_string_add(&self->keys, ":", sizeof ":");
    }
}

// An integer column gives text for a value that is too large for SQLite's integers.
static bool is_large_integer(printer *self, int column) {
    const char *declared = sqlite3_column_decltype(self->statement, column);
    if (!declared || strcmp(declared, "INTEGER") != 0 || self->cell.count < INT64_DIGITS) return false;
    const char *text = tli_string_text(&self->cell);
    return text[0] != '0' && strspn(text, "0123456789") == self->cell.count;
}

static void put_json_value(printer *self, int column) {
    const int type = load_value(self, column);
    if (type == SQLITE_NULL) {
        tli_string_put(&self->out, "null");
    } else if (type == SQLITE_FLOAT && isinf(sqlite3_column_double(self->statement, column))) {
        // JSON has no infinity, but its readers make one of a number that is too large.
        tli_string_put(&self->out, sqlite3_column_double(self->statement, column) < 0 ? "-9e999" : "9e999");
    } else if (type == SQLITE_INTEGER || type == SQLITE_FLOAT || is_large_integer(self, column)) {
        tli_string_add(&self->out, self->cell.data, self->cell.count);
    } else {
        put_json_string(self, &self->out, column);
    }
}

static void put_json_row(printer *self) {
    if (self->keys.failed) return;
    if (self->row > 1) tli_string_put(&self->out, ",\n");
    const char *key = self->keys.data;
    for (int i = 0; i < self->columns; i++) {
        tli_string_put(&self->out, i == 0 ? "{" : ",");
        tli_string_put(&self->out, key);
        put_json_value(self, i);
        key += strlen(key) + 1;
    }
    TLI_ASSERT(key == self->keys.data + self->keys.count);
    tli_string_put(&self->out, "}");
}

/* ---- Either ---- */

static bool is_out_of_memory(const printer *self) {
    return self->out.failed || self->cell.failed || self->keys.failed;
}

static void flush(printer *self) {
    cli_write(self->out.data, self->out.count);
    self->out.count = 0;
}

static int print_rows(printer *self) {
    const bool json = self->sql->format == CLI_SQL_JSON;
    int code = sqlite3_step(self->statement);
    if (code != SQLITE_ROW && code != SQLITE_DONE) return code;
    self->columns = sqlite3_column_count(self->statement); // only now: a step may prepare it again
    if (json) {
        make_json_keys(self);
        tli_string_put(&self->out, "[");
    } else {
        put_csv_header(self);
    }
    if (*self->sql->refusal) return SQLITE_MISMATCH;

    while (code == SQLITE_ROW) {
        self->row++;
        if (json) {
            put_json_row(self);
        } else {
            put_csv_row(self);
        }
        if (is_out_of_memory(self)) return SQLITE_NOMEM;
        if (*self->sql->refusal) return SQLITE_MISMATCH;
        if (self->out.count >= FLUSH_AT) flush(self);
        if (ferror(stdout)) return SQLITE_IOERR;
        code = sqlite3_step(self->statement);
    }

    // After a failure the array stays open, so that no reader takes it for the whole result.
    if (json) tli_string_put(&self->out, code == SQLITE_DONE ? "]\n" : "\n");
    flush(self);
    return is_out_of_memory(self) ? SQLITE_NOMEM : code;
}

// Some pragmas give rows that have no columns.
static int step_to_end(sqlite3_stmt *statement) {
    int code = SQLITE_ROW;
    while (code == SQLITE_ROW)
        code = sqlite3_step(statement);
    return code;
}

int cli_sql_print(cli_sql *sql, sqlite3_stmt *statement) {
    if (sqlite3_column_count(statement) == 0) return step_to_end(statement);
    if (sql->format == CLI_SQL_TABLE) return cli_sql_print_table(statement);
    printer self = {.sql = sql, .statement = statement};
    const int code = print_rows(&self);
    tli_string_free(&self.out);
    tli_string_free(&self.cell);
    tli_string_free(&self.keys);
    return code;
}
