// Workbooks made of XML that a test spells out. These end the process if the system refuses.
#ifndef TEST_ARCHIVE_H
#define TEST_ARCHIVE_H

#include <stdbool.h>
#include <stddef.h>

#define MOST_SAMPLE_SHEETS 4

// Each text is the content of its document's root, and may be NULL.
typedef struct sample_sheet {
    const char *name;
    const char *rows;  // inside `sheetData`
    const char *after; // after that
    const char *state;
    const char *kind; // of its relationship; NULL means "worksheet"
} sample_sheet;

typedef struct sample_book {
    sample_sheet sheets[MOST_SAMPLE_SHEETS];
    const char *strings, *styles;
    const char *settings; // in the workbook, beside its list of sheets
} sample_book;

// The entries are xl/workbook.xml, xl/strings.xml, xl/styles.xml, xl/0.xml and so on.
void workbook_write(const char *path, sample_book book);

// Adds or replaces an entry, and makes the archive if there is none.
void archive_put(const char *path, const char *entry, const char *content);

// The caller frees it.
char *archive_get(const char *path, const char *entry);

// Texts joined into one, which the caller frees: `count` copies of `middle`, between the other two.
char *repeated(const char *start, const char *middle, size_t count, const char *end);

#endif
