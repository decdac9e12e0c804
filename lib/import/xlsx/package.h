// A workbook's container: a zip archive of XML documents, which lead to one another by *relationships*.
#ifndef TLI_PACKAGE_H
#define TLI_PACKAGE_H

#include <zip.h>

#include "import/read/sheet.h"

typedef struct tli_package {
    const char *path;
    tli_arena *arena;
    zip_t *zip;
    size_t size;         // of the file
    uint64_t bytes_left; // that may still be unpacked
} tli_package;

#define TLI_FAIL_DAMAGED(path, format, ...)                                                                  \
    TLI_FAIL_FILE(TL_ERR_FORMAT, path, "the workbook is damaged: " format, __VA_ARGS__)

/* ---- xml.c ---- */

// Takes the elements of one document. Their names come without prefixes, since the transitional and the
// strict form of the format have the same names in different namespaces.
typedef struct tli_xml tli_xml;
struct tli_xml {
    tl_status (*start)(tli_xml *xml, const char *name, const char **attributes);
    tl_status (*end)(tli_xml *xml, const char *name); // may be NULL
    void *ctx;
    const char *item; // the name of the element that makes up most of the document, or NULL
    size_t depth;     // of the element that starts or ends; the root's is 1
    bool keeps_text;  // while this is set, character data is added to `text`
    tli_string text;
};

// The value of the attribute with this name, after any prefix. NULL if there is none.
const char *tli_xml_attribute(const char **attributes, const char *name);

// Whether a boolean attribute is there, and true.
bool tli_xml_flag(const char **attributes, const char *name);

// Reads a natural number below 2^32. False if `text` is NULL or anything else.
bool tli_xml_natural(const char *text, size_t *number);

// Gives `xml` the document in `file`, which must have no more than `size` bytes. It is refused if it has a
// DTD, so no entity is ever read or expanded. `path` and `entry` are for messages.
tl_status tli_xml_parse(tli_xml *xml, zip_file_t *file, uint64_t size, const char *path, const char *entry);

/* ---- package.c ---- */

// Close it even if this fails.
tl_status tli_package_open(tli_package *package, const char *path, tli_arena *arena);
void tli_package_close(tli_package *package);

bool tli_package_has(const tli_package *package, const char *entry);
tl_status tli_package_parse(tli_package *package, const char *entry, tli_xml *xml);

typedef struct tli_relationship {
    const char *id;
    const char *kind;  // the last word of its type, such as "worksheet"
    const char *entry; // lasts as long as the arena
} tli_relationship;

typedef tl_status tli_relationship_fn(void *ctx, tli_relationship relationship);

// Calls `take` with each relationship of an entry, or of the package if `entry` is "". Those that lead out of
// the archive are left out.
tl_status tli_package_relationships(tli_package *package, const char *entry, tli_relationship_fn *take,
                                    void *ctx);

#endif
