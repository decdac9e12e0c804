/// Writing tables out as CSV or JSON, and their fields as C. In the library `taula-text`.
#ifndef TAULA_EXPORT_H
#define TAULA_EXPORT_H

#include "file.h"

TL_BEGIN_C

typedef struct tl_export_desc {
    bool json; ///< An array of objects, in place of CSV.
    bool raw;  ///< In CSV, no apostrophe before a text that a spreadsheet would run as a formula.
    bool bom;  ///< Start with a byte-order mark, by which Excel knows UTF-8.
} tl_export_desc;

/// Writes one of the database's tables, which may be a link's or a layer's, with references as their targets'
/// keys. tl_import() reads it back. TL_ERR_CONFLICT, naming the row and field, for a value that the format
/// cannot hold. `desc` may be NULL.
TL_API tl_status tl_export(const tl_db *db, const tl_table *table, const tl_export_desc *desc,
                           tl_buffer *text);

typedef struct tl_header_desc {
    const char *prefix; ///< Of every name; NULL: "db".
    bool nullable; ///< Every field that can be null gets its `has_` member, though no row is null there now.
} tl_header_desc;

/// Writes a header for C and C++ with a struct, a list of fields and a TL_TABLE for each table, and a
/// function PREFIX_declare() that adds them and the links to a database. `desc` may be NULL.
TL_API tl_status tl_export_header(const tl_db *db, const tl_header_desc *desc, tl_buffer *text);

TL_END_C
#endif
