/// Importing CSV, TSV, JSON and Tiled maps. In the library `taula-text`.
#ifndef TAULA_IMPORT_H
#define TAULA_IMPORT_H

#include "db.h"

TL_BEGIN_C

#define TL_MAX_IMPORT_COLUMNS 1999
#define TL_MAX_IMPORT_CELL ((size_t)1 << 24) ///< Bytes.
#define TL_MAX_IMPORT_FILE ((size_t)1 << 30) ///< Bytes.

typedef struct tl_texts {
    const char *const *items;
    size_t count;
} tl_texts;

/// The members from `table` to `prune` are options of `taula import`, and messages call them by the options'
/// names: `keyless` is --no-key, and `ref_files` is --refs. Where only one table is imported, a rule may
/// leave out its "TABLE.".
typedef struct tl_import_desc {
    tl_texts paths;     ///< Files and folders.
    const char *except; ///< A file to pass over in folders, such as the database's own.
    const char *table;  ///< For all the files; NULL: each file's name.

    tl_texts keys;      ///< "TABLE.COLUMN[,COLUMN]".
    tl_texts keyless;   ///< Tables whose `id` column is no key.
    tl_texts refs;      ///< "TABLE.COLUMN=TARGET".
    tl_texts ref_files; ///< Paths of tables with the columns table, column and target.
    tl_texts types;     ///< "TABLE.COLUMN=TYPE": int, real, bool, text or json.
    tl_texts links;     ///< Tables of two references, which become many-to-many links.

    const char *encoding; ///< As iconv names it. Like the next three, it is found out if left 0.
    char separator;
    char decimal; ///< '.' or ','.
    size_t header_line;

    bool raw;     ///< Keep the apostrophe that guards a formula.
    bool prune;   ///< Remove the rows and edges that the files no longer have.
    bool reshape; ///< Fields of tables that are there may be added and widened. Not for tables of C structs.
    /// Write without a transaction, which is faster. There is then no undo step, and a failure may leave some
    /// of the rows, so it suits a database that would then be freed.
    bool disposable;

    const char *label; ///< Of the undo step; NULL: none.
    void (*warn)(const char *text, void *ctx);
    /// `fraction` rises from 0, and stays below 1.
    void (*progress)(const char *stage, double fraction, void *ctx);
    void *ctx;
} tl_import_desc;

typedef struct tl_import_counts {
    size_t tables;     ///< And links.
    size_t rows;       ///< In the files.
    size_t added;      ///< Of those.
    size_t removed;    ///< Rows and edges.
    size_t references; ///< That are not null.
    size_t missing;    ///< Of those.
    size_t maps, layers;
} tl_import_counts;

/// Reads and checks all the files, adds the tables and fields, and writes the rows in one transaction. If
/// that last step fails, for want of memory or by one of the database's own rules, the changes to tables and
/// fields stay. `counts` may be NULL. TL_ERR_NOT_FOUND if a file is absent, or what a rule names;
/// TL_ERR_BUSY inside a transaction, loop or callback.
TL_API tl_status tl_import(tl_db *db, const tl_import_desc *desc, tl_import_counts *counts);

TL_END_C
#endif
