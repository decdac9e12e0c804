// The texts from which an import tells headers and notes from data. An export quotes data that has them.
#ifndef TLI_CLUES_H
#define TLI_CLUES_H

#include <taula/field.h>

// How many rows show what a column holds.
#define TLI_SAMPLE_ROWS 64

// How a text starts, if it starts as a comment does.
typedef enum tli_mark {
    TLI_NO_MARK,
    TLI_BARE_MARK,  // it is only a mark: `#`, `##`, or a label such as `##var`
    TLI_PROSE_MARK, // `# a remark`, `// a remark`
    TLI_WORD_MARK   // `#name`, `#ff0000`, `//depot`
} tli_mark;

tli_mark tli_comment_mark(const char *text);

// Whether it is a number, with either decimal mark, or a truth value.
bool tli_is_value(const char *text);

// Whether it is a UUID, or a date such as 2026-01-31.
bool tli_is_id_or_date(const char *text);

// Whether it is a usual name for a key's column, such as "id".
bool tli_is_usual_name(const char *text);

bool tli_is_word_for_total(const char *text);

// Reads the name that a row of types gives a type, such as `int` or `string`. `*type` is 0 for one that
// leaves the choice to the cells, such as `int[]`. False if the text is no such name.
bool tli_read_type_name(const char *text, tl_type *type);

#endif
