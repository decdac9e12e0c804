// Any XML, inside a sound archive, either imports or is refused. The fast path agrees with expat, and what
// imports survives an export.
//
// The input has these pieces, with bars between them: a sheet's rows, what follows those, shared strings,
// styles, the workbook's settings, the legend's rows, and a digit with a whole document for that entry.
#include <stdlib.h>
#include <string.h>

#include <taula/export.h>
#include <taula/import.h>

#include "fuzz/target.h"
#include "import/xlsx/archive.h"

#define BOOK "book.xlsx"

enum { ROWS, AFTER, STRINGS, STYLES, SETTINGS, LEGEND, DOCUMENT, PIECE_COUNT };

static void write_input(char *text) {
    static const char *const entries[] = {"xl/0.xml", "xl/workbook.xml", "xl/_rels/workbook.xml.rels",
                                          "_rels/.rels"};
    const char *pieces[PIECE_COUNT];
    for (size_t i = 0; i < PIECE_COUNT; i++) {
        pieces[i] = text;
        text += strcspn(text, "|");
        if (*text) *text++ = '\0';
    }
    workbook_write(BOOK,
                   (sample_book){.sheets = {{.name = "t", .rows = pieces[ROWS], .after = pieces[AFTER]},
                                            {.name = "$taula", .rows = pieces[LEGEND], .state = "hidden"}},
                                 .strings = pieces[STRINGS],
                                 .styles = pieces[STYLES],
                                 .settings = pieces[SETTINGS]});
    if (*pieces[DOCUMENT]) archive_put(BOOK, entries[*pieces[DOCUMENT] & 3], pieces[DOCUMENT] + 1);
}

// Gives the table as CSV, and writes its export over the workbook. NULL if the workbook is refused.
static char *import(bool exports) {
    tl_db *db = tl_db_new(NULL);
    const tl_import_desc desc = {.paths = {&(const char *){BOOK}, 1}, .table = "t", .reshape = true};
    const tl_status status = tl_import(db, &desc, NULL);
    REQUIRE(tl_db_check(db) == TL_OK && (status == TL_OK || (*tl_last_error() && !tl_entity_count(db))));
    const tl_table *table = tl_db_find_table(db, "t");
    char *csv = NULL;
    if (status == TL_OK) {
        tl_buffer file;
        REQUIRE_OK(tl_export(db, table, NULL, &file));
        csv = repeated(file.data, "", 0, "");
        tl_buffer_free(&file);
        if (exports && tl_export_workbook(db, &table, 1, &file) == TL_OK) {
            file_write(BOOK, file.data, file.size);
            tl_buffer_free(&file);
        }
    }
    tl_db_free(db);
    return csv;
}

// In any encoding but UTF-8, a document has no fast path.
static void leave_to_expat(const char *entry) {
    char *plain = archive_get(BOOK, entry);
    bool is_ascii = strncmp(plain, "<?", 2) != 0;
    for (const char *at = plain; *at; at++)
        if (*at & 0x80) is_ascii = false;
    char *declared = repeated("<?xml version='1.0' encoding='US-ASCII'?>", plain, 1, "");
    if (is_ascii) archive_put(BOOK, entry, declared);
    free(declared);
    free(plain);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static bool started;
    if (!started) {
        folder_enter();
        started = atexit(folder_leave) == 0;
    }
    char *text = calloc(size + 1, 1);
    REQUIRE(text);
    if (size) memcpy(text, data, size);
    write_input(text);
    free(text);

    char *fast = import(false);
    leave_to_expat("xl/0.xml");
    leave_to_expat("xl/strings.xml");
    const bool exports = size % 4 == 0; // which is slow
    char *slow = import(exports);
    REQUIRE(fast && slow ? strcmp(fast, slow) == 0 : fast == slow);
    if (fast && exports) {
        char *again = import(false);
        // A table with a blank row gains a column of ids.
        REQUIRE(again && (strcmp(again, fast) == 0 || strncmp(again, "_id,", 4) == 0));
        free(again);
    }
    free(fast);
    free(slow);
    return 0;
}
