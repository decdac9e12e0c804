// What the two files of tl_db_diff() share: descriptions.c compares schemas, and diff.c their content.
//
// Most functions take a pair of things, one for each side. Where a side lacks the thing, its half of the pair
// is NULL.
#ifndef TLI_DIFFER_H
#define TLI_DIFFER_H

#include <taula/text.h>

#include "text/diff/diff.h"

enum { TLI_BEFORE, TLI_AFTER, TLI_PAIR };

typedef struct tli_differ {
    tli_document sides[TLI_PAIR];
    tl_status (*found)(const tl_difference *difference, void *ctx);
    void *ctx;
    tli_string subject, shown[TLI_PAIR]; // the next difference
    size_t reported;                     // how many there have been
    tli_string scratch;                  // for comparisons
    tli_arena temporary;                 // emptied for each line
} tli_differ;

TLI_INLINE int tli_opposite(int side) {
    return side == TLI_BEFORE ? TLI_AFTER : TLI_BEFORE;
}

TLI_INLINE tli_string *tli_new_subject(tli_differ *diff) {
    diff->subject.count = 0;
    return &diff->subject;
}

/* ---- descriptions.c ---- */

// Reports the subject, with the text in `shown` for each side that has it. Empties `shown`.
tl_status tli_report_difference(tli_differ *diff, bool in_before, bool in_after);

// The default of the row's member with this number.
tli_datum tli_default_of(const tli_part *part, size_t number);

tl_status tli_diff_descriptions(tli_differ *diff, tli_part *const parts[TLI_PAIR]);
tl_status tli_diff_layer_order(tli_differ *diff, const char *grid);

#endif
