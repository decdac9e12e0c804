/// Importing data that other tools have made: spreadsheets and JSON files become tables, and the maps of
/// level editors become grids. This call is in the library `taula-text`.
#ifndef TAULA_IMPORT_H
#define TAULA_IMPORT_H

#include "db.h"
#include "text.h"

TL_BEGIN_C

#define TL_MAX_IMPORT_COLUMNS 1999           ///< The most columns in a table.
#define TL_MAX_IMPORT_CELL ((size_t)1 << 24) ///< The most bytes in a cell.
#define TL_MAX_IMPORT_FILE ((size_t)1 << 30) ///< The most bytes in a file.

/// An array of strings, which the caller keeps.
typedef struct tl_texts {
    const char *const *items;
    size_t count;
} tl_texts;

/// What tl_import() reads, and how. Only `paths` is required.
///
/// Most members are options of the command `taula import`, and messages call them by
/// the names of those options: `keyless` is --no-key, and `ref_files` is --refs. If only one table is
/// imported, a rule may leave out its "TABLE.".
typedef struct tl_import_desc {
    tl_texts paths;     ///< The files and folders to read.
    const char *except; ///< A file to skip in folders, such as the database's own.
    const char *table;  ///< One table for all the files. If NULL, each file's table is named after it.

    tl_texts keys;      ///< Rules "TABLE.COLUMN[,COLUMN]", which give a table's key.
    tl_texts keyless;   ///< The names of tables whose `id` column is not a key.
    tl_texts refs;      ///< Rules "TABLE.PATH=TARGET": a column, or a path in it, holds keys of TARGET.
    tl_texts ref_files; ///< Paths of files of such rules, with the columns table, column and target.
    tl_texts types;     ///< Rules "TABLE.PATH=TYPE", with a type such as int, text, u8, enum or f32[3].
    tl_texts links;     ///< The names of tables of two references, which become many-to-many links.

    const char *encoding; ///< The files' encoding, as iconv names it, if they have no byte order mark.
    char separator;       ///< The character between cells. If 0, it is detected.
    char decimal;         ///< The decimal mark, '.' or ','. If 0, it is detected.
    size_t header_line;   ///< The line that has the columns' names. If 0, it is detected.

    bool raw;   ///< Keep the apostrophe that stops a spreadsheet from running a text as a formula.
    bool prune; ///< Remove the rows and edges that the files no longer have.
    /// Allow the fields of existing tables to be added to and widened. Do not set this if the program reads
    /// those tables as C structs.
    bool reshape;
    /// Write without a transaction, which is faster. There is then no undo step, and a failure may leave some
    /// of the rows behind. So this suits a database that would be freed after a failure.
    bool disposable;

    const char *label; ///< If not NULL, writing the rows is an undo step with this label.
    /// If not NULL, this is called with each warning. The text is valid only during the call.
    void (*warn)(const char *text, void *ctx);
    /// If not NULL, this is called as the import goes on. `fraction` rises from 0, and stays below 1.
    void (*progress)(const char *stage, double fraction, void *ctx);
    void *ctx; ///< Passed to the callbacks.

    tl_texts sheets; ///< The sheets to read from workbooks. If there are none, all that are visible are read.

    // These settle a file that can be read in two ways, and its table remembers them.
    bool no_header;  ///< The first row is data. The columns are called column_1, column_2 and so on.
    bool quotes;     ///< In CSV and TSV, quotes enclose a cell even where its lines look like rows.
    bool no_quotes;  ///< In CSV and TSV, a quotation mark is a character like any other.
    bool keep_notes; ///< A row that looks like a comment, a heading, units or totals is data.
    bool skip_notes; ///< A row that could be either data or such a note is not data.
    bool one_row;    ///< A JSON file that is an object is one row.
    bool keyed;      ///< A JSON file that is an object holds a row in each member, or wraps an array of rows.

    // Importing again is a merge of the file, the table, and what the table remembers of the file.
    bool overwrite; ///< Take all that the files say, even where only the database has changed.
    bool forget;    ///< Remember nothing for these tables, so that their next import is no merge.
    /// Which side wins where both have changed a cell: "ours" is the database, and "theirs" the file.
    tl_preference prefer;
    /// Tables remember their files by paths from this folder, such as the database's own. NULL means ".".
    const char *root;
    const char *source; ///< If not NULL, the one file counts as a new version of the file with this path.
    tl_texts renames;   ///< Rules "TABLE.OLD=NEW": the file has renamed a column, and its field follows.
    tl_texts drops;     ///< Rules "TABLE.COLUMN": the file has dropped a column, and its field goes too.
    /// If not NULL, this is called for each conflict, whether or not `prefer` settles it. `base` is NULL.
    void (*on_conflict)(const tl_conflict *conflict, void *ctx);
} tl_import_desc;

/// What an import has read and done.
typedef struct tl_import_counts {
    size_t tables;       ///< The tables and links that were imported.
    size_t rows;         ///< The rows in the files.
    size_t added;        ///< How many of those rows were new.
    size_t removed;      ///< The rows and edges that were removed.
    size_t references;   ///< The references that are not null.
    size_t missing;      ///< How many of those references lead to a row that is absent.
    size_t maps, layers; ///< The maps, and their tile layers.
    size_t kept;         ///< The cells, and deletions of rows and edges, that only the database had changed.
    size_t conflicts;    ///< What both sides had changed. It is also stored if the import fails.
} tl_import_counts;

/// Imports files into a database. It first reads and checks all the files, then adds the tables and fields,
/// and then writes the rows in one transaction. Stores what it did in `*counts`, unless that is NULL.
///
/// A fault in the files changes nothing. Writing the rows can still fail, for lack of memory or because of
/// one of the database's own rules; the changes to tables and fields then stay. Fails with TL_ERR_NOT_FOUND
/// if a file is absent, or a table or column that a rule names. Fails with TL_ERR_CONFLICT, and
/// changes nothing, if there is a conflict and no side is preferred. Fails with TL_ERR_BUSY inside a
/// transaction, a query loop or a callback.
TL_API tl_status tl_import(tl_db *db, const tl_import_desc *desc, tl_import_counts *counts);

TL_END_C
#endif
