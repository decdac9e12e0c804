// A statement's rows as CSV or JSON.
#include <math.h>

#include "cli/sql.h"

#define FLUSH_AT 65536

void cli_sql_put_value(tli_string *text, sqlite3_stmt *statement, int column) {
    const int type = sqlite3_column_type(statement, column);
    const size_t start = text->count;
    if (type == SQLITE_INTEGER) tli_string_value(text, tl_int(sqlite3_column_int64(statement, column)));
    if (type == SQLITE_FLOAT) {
        tli_string_value(text, tl_real(sqlite3_column_double(statement, column)));
        const char *all = tli_string_text(text);
        if (!text->failed && !all[start + strspn(all + start, "-0123456789")]) tli_string_put(text, ".0");
    }
    if (type != SQLITE_TEXT && type != SQLITE_BLOB) return;
    const void *bytes =
        type == SQLITE_TEXT ? sqlite3_column_text(statement, column) : sqlite3_column_blob(statement, column);
    if (!bytes) { // an empty blob, or no memory
        text->failed |= sqlite3_errcode(sqlite3_db_handle(statement)) == SQLITE_NOMEM;
        return;
    }
    const size_t size = (size_t)sqlite3_column_bytes(statement, column);
    if (type == SQLITE_TEXT) tli_string_add(text, bytes, size);
    if (type == SQLITE_BLOB) tli_string_value(text, (tl_value){TL_BYTES, {.list = {bytes, size}}});
}

typedef struct printer {
    cli_sql *sql;
    sqlite3_stmt *statement;
    size_t row; // from 1; 0 while the names are read
    int columns;
    bool raw;
    tli_string out, cell;
    tli_string keys; // for JSON: each column's, quoted, with a NUL after it
} printer;

static const char *name_of(printer *own, int column) {
    const char *name = sqlite3_column_name(own->statement, column);
    own->out.failed |= !name;
    return name ? name : "";
}

static void put_csv_line(printer *own, bool header) {
    for (int i = 0; i < own->columns; i++) {
        const int type = header ? SQLITE_TEXT : sqlite3_column_type(own->statement, i);
        own->cell.count = 0;
        header ? tli_string_put(&own->cell, name_of(own, i))
               : cli_sql_put_value(&own->cell, own->statement, i);
        if (i) tli_string_put(&own->out, ",");
        if (type != SQLITE_NULL)
            tli_string_csv(&own->out, own->cell.data, own->cell.count, !own->raw && type == SQLITE_TEXT);
    }
    tli_string_put(&own->out, "\n");
}

// JSON cannot hold other bytes than UTF-8.
static void put_json_string(printer *own, tli_string *out, int column) {
    tli_string_quote(out, own->cell.data, own->cell.count);
    if (*own->sql->refusal || tli_utf8_span(own->cell.data, own->cell.count) == own->cell.count) return;
    const char *name = name_of(own, column);
    const int shown = tli_quotable(name, 60);
    const int valid = (int)tli_utf8_span(name, (size_t)shown);
    char place[48] = "the name of";
    if (own->row) (void)snprintf(place, sizeof place, "row %zu,", own->row);
    (void)snprintf(own->sql->refusal, sizeof own->sql->refusal,
                   "%s column %d ('%.*s') is not UTF-8, which JSON needs; use hex(), or --format csv", place,
                   column + 1, valid, name);
}

static bool is_name_of_a_column(printer *own, const char *name) {
    for (int i = 0; i < own->columns; i++)
        if (strcmp(name_of(own, i), name) == 0) return true;
    return false;
}

// Readers of JSON keep only one member of a name, so repeats are numbered.
static void make_keys(printer *own) {
    for (int i = 0; i < own->columns; i++) {
        int repeats = 0;
        for (int earlier = 0; earlier < i; earlier++)
            repeats += strcmp(name_of(own, earlier), name_of(own, i)) == 0;
        own->cell.count = 0;
        tli_string_put(&own->cell, name_of(own, i));
        while (repeats && !own->cell.failed && is_name_of_a_column(own, tli_string_text(&own->cell)))
            tli_string_format(&own->cell, "_%d", repeats + 1);
        put_json_string(own, &own->keys, i);
        tli_string_add(&own->keys, ":", 2);
    }
}

// An integer column gives text for what is too large for SQLite.
static bool is_large_integer(printer *own, int column) {
    const char *declared = sqlite3_column_decltype(own->statement, column),
               *text = tli_string_text(&own->cell);
    return declared && strcmp(declared, "INTEGER") == 0 && own->cell.count >= 19 && *text != '0' &&
           strspn(text, "0123456789") == own->cell.count;
}

// JSON has no infinity, but its readers make one of a number that is too large.
static void put_json_object(printer *own) {
    const char *key = own->keys.data;
    for (int i = 0; i < own->columns && !own->keys.failed; i++, key += strlen(key) + 1) {
        const int type = sqlite3_column_type(own->statement, i);
        own->cell.count = 0;
        cli_sql_put_value(&own->cell, own->statement, i);
        tli_string_put(&own->out, i ? "," : "{");
        tli_string_put(&own->out, key);
        if (type == SQLITE_NULL) {
            tli_string_put(&own->out, "null");
        } else if (type == SQLITE_FLOAT && isinf(sqlite3_column_double(own->statement, i))) {
            tli_string_put(&own->out, sqlite3_column_double(own->statement, i) < 0 ? "-9e999" : "9e999");
        } else if (type == SQLITE_INTEGER || type == SQLITE_FLOAT || is_large_integer(own, i)) {
            tli_string_add(&own->out, own->cell.data, own->cell.count);
        } else {
            put_json_string(own, &own->out, i);
        }
    }
    tli_string_put(&own->out, "}");
}

static bool has_failed(const printer *own) {
    return own->out.failed || own->cell.failed || own->keys.failed;
}

static int print_rows(printer *own, bool json) {
    int code = sqlite3_step(own->statement);
    if (code != SQLITE_ROW && code != SQLITE_DONE) return code;
    own->columns = sqlite3_column_count(own->statement); // only now: a step may prepare it again
    json ? make_keys(own) : put_csv_line(own, true);
    if (json) tli_string_put(&own->out, "[");
    if (*own->sql->refusal) return SQLITE_MISMATCH;
    for (own->row = 1; code == SQLITE_ROW; code = sqlite3_step(own->statement), own->row++) {
        if (json && own->row > 1) tli_string_put(&own->out, ",\n");
        json ? put_json_object(own) : put_csv_line(own, false);
        if (has_failed(own)) return SQLITE_NOMEM;
        if (*own->sql->refusal) return SQLITE_MISMATCH;
        if (own->out.count >= FLUSH_AT) cli_write(own->out.data, own->out.count), own->out.count = 0;
        if (ferror(stdout)) return SQLITE_IOERR;
    }
    if (json) tli_string_put(&own->out, code == SQLITE_DONE ? "]\n" : "\n");
    cli_write(own->out.data, own->out.count);
    return has_failed(own) ? SQLITE_NOMEM : code;
}

// Some pragmas give rows that have no columns.
static int step_to_end(sqlite3_stmt *statement) {
    int code = SQLITE_ROW;
    while (code == SQLITE_ROW)
        code = sqlite3_step(statement);
    return code;
}

int cli_sql_print(cli_sql *own, sqlite3_stmt *statement) {
    if (!sqlite3_column_count(statement)) return step_to_end(statement);
    if (own->format == CLI_SQL_TABLE) return cli_sql_print_table(statement);
    printer printing = {.sql = own, .statement = statement, .raw = own->raw};
    const int code = print_rows(&printing, own->format == CLI_SQL_JSON);
    tli_string_free(&printing.out), tli_string_free(&printing.cell), tli_string_free(&printing.keys);
    return code;
}
