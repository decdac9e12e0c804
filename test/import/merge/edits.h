// Edits that are made in the database between two imports.
#ifndef TEST_IMPORT_EDITS_H
#define TEST_IMPORT_EDITS_H

#include "import/project.h"

TL_INLINE tl_table *table_called(const char *name) {
    return tl_db_find_table(db, name);
}

// Rows are named by their positions.
TL_INLINE tl_id row_at(const char *table, size_t position) {
    return tl_table_id_at(table_called(table), position);
}

#define EDIT(table, position, field, text)                                                                   \
    OK(tl_table_set_text(table_called(table), row_at(table, position), field, text))
#define DELETE(table, position) OK(tl_table_remove(table_called(table), row_at(table, position)))

// The rows as CSV, without the header or any column of ids, and with a space after each.
TL_INLINE const char *rows_of(const char *table) {
    static char text[4096];
    const char *csv = as_csv(table);
    const size_t skipped = strncmp(csv, "_id,", 4) == 0 ? 37 : 0;
    size_t length = 0;
    for (const char *at = strchr(csv, '\n') + 1; *at; at++) {
        for (at += skipped; *at != '\n'; at++)
            text[length++] = *at;
        text[length++] = ' ';
        cr_assert_lt(length, sizeof text / 2);
    }
    text[length] = '\0';
    return text;
}

#define ROWS(table, text) cr_assert_str_eq(rows_of(table), text, "%s has %s", table, rows_of(table))

#endif
