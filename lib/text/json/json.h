// The text format: a document as JSON, with one row, edge or chunk on each line. docs/formats.md specifies
// it.
//
// Other folders use its writers to show values and descriptions to people. read.h is the reader's own.
#ifndef TLI_TEXT_JSON_H
#define TLI_TEXT_JSON_H

#include "text/document/document.h"

#define TLI_TEXT_VERSION 2

// How many bytes of content a text of `size` bytes may stand for. Defaults and empty cells are left out of
// the text, so without a limit a small file could ask for all memory.
TLI_INLINE uint64_t tli_text_allowance(size_t size) {
    return ((uint64_t)64 << 20) + (uint64_t)size * 1024;
}

// The member of a part's object that holds its lines.
TLI_INLINE const char *tli_lines_key(tl_table_kind kind) {
    if (kind == TL_LINK_TABLE) return "edges";
    return kind == TL_GRID_TABLE ? "chunks" : "rows";
}

/* ---- write_value.c ---- */

// A string, or for bytes that are not UTF-8 an array of strings and of those bytes' numbers.
void tli_emit_string(tli_string *out, const void *bytes, size_t size);

// A value as JSON; returns its end. With `names`, references are named for people.
const unsigned char *tli_emit_value(tli_string *out, const tli_form *form, const unsigned char *data,
                                    const tl_db *names);

/* ---- write.c ---- */

// The value of one property of a tl_field or a tli_part.
void tli_emit_property(tli_string *out, const tli_property *property, const void *owner);

// A field's description on one line, with its default unless that is absent.
void tli_emit_field(tli_string *out, const tl_field *field, tli_datum default_value);
void tli_emit_index(tli_string *out, const tli_key *index);

// A part's description on one line, without its fields and indexes.
void tli_emit_part_summary(tli_string *out, const tli_part *part);

#endif
