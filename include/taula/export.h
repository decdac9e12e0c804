/// Exporting a database for other tools: a table as CSV or JSON, tables as an xlsx workbook, or the fields of
/// all tables as a C header. These calls are in the library `taula-text`.
#ifndef TAULA_EXPORT_H
#define TAULA_EXPORT_H

#include "file.h"

TL_BEGIN_C

/// The options of tl_export().
typedef struct tl_export_desc {
    bool json;  ///< Write JSON instead of CSV: in the shape that was imported, or else an array of objects.
    bool raw;   ///< In CSV, put no apostrophe before a text that a spreadsheet would run as a formula.
    bool bom;   ///< Start with a byte-order mark, by which Excel recognises UTF-8.
    bool array; ///< In JSON, write an array of objects that have every member, whatever was imported.
    bool lines; ///< In JSON, write each row on a line of its own, with no array or object around them.
} tl_export_desc;

/// Writes one of the database's tables to `*text`, which the caller frees with tl_buffer_free(). The table
/// may be that of a link or a layer. A reference is written as its target's key. tl_import() can read the
/// result back. `desc` may be NULL.
///
/// Fails with TL_ERR_CONFLICT if the format cannot hold a value; the message names the row and field. Fails
/// with TL_ERR_ARG for a feed, a system table, or a table that is not in this database.
TL_API tl_status tl_export(const tl_db *db, const tl_table *table, const tl_export_desc *desc,
                           tl_buffer *text);

/// Writes an xlsx workbook to `*bytes`, which the caller frees with tl_buffer_free(). It has a sheet for each
/// of `count` tables, with the cells that tl_export() writes as CSV. tl_import() can read it back.
///
/// Fails as tl_export() does, and also with TL_ERR_CONFLICT for a table or a text past Excel's limits. It
/// uses temporary files in the folder that TMPDIR names, and fails with TL_ERR_IO if it cannot.
TL_API tl_status tl_export_workbook(const tl_db *db, const tl_table *const *tables, size_t count,
                                    tl_buffer *bytes);

/// The options of tl_export_header().
typedef struct tl_header_desc {
    const char *prefix; ///< The start of every generated name. NULL means "db".
} tl_header_desc;

/// Writes a header for C and C++ to `*text`, which the caller frees with tl_buffer_free(). For each table,
/// the header has a struct, a list of fields and a TL_TABLE. It also has a function, PREFIX_declare(), that
/// adds those tables and the links to a database. `desc` may be NULL. Fails with TL_ERR_NOT_FOUND if the
/// database has no tables or links.
TL_API tl_status tl_export_header(const tl_db *db, const tl_header_desc *desc, tl_buffer *text);

TL_END_C
#endif
