// Which rows a view shows, and in what order.
#ifndef TLI_CRITERIA_H
#define TLI_CRITERIA_H

#include "inspector/json/args.h"
#include "inspector/model/model.h"

/* ---- collate.c: text as people compare it ---- */

// Appends text in lower case, for the Latin, Greek and Cyrillic alphabets. The length stays the same.
void tli_fold(tli_string *out, const char *text, size_t length);

// Appends bytes that memcmp() orders as the values: null first, NaN last, and text without regard to case and
// with its runs of digits by number. None is the start of another of its type.
void tli_collate(tli_string *key, tl_value value);

/* ---- criteria.c ---- */

#define TLI_MAX_CRITERIA 16

typedef struct tli_criterion {
    tli_model_column column;
    int test;       // for a sort: whether it descends
    bool any_case;  // for a test of equality
    tl_value value; // null where the column is compared by its text
    tl_value text, folded, collated;
} tli_criterion;

typedef struct tli_criteria {
    const tli_table_model *model;
    tli_criterion sorts[TLI_MAX_CRITERIA], filters[TLI_MAX_CRITERIA], words[TLI_MAX_CRITERIA];
    size_t sort_count, filter_count, word_count;
    bool *reads;        // for each field
    bool uses_names;    // of other rows
    bool met_about;     // a match has depended on what another row refers to
    const char *blamed; // after a failed parse: the path at fault, or NULL
    tli_string scratch, folded;
    tli_arena arena;
} tli_criteria;

// From the arguments "sort", "filter" and "search". Free it even if this fails.
tl_status tli_criteria_parse(tli_criteria *criteria, const tli_table_model *model, const tli_arg *args);
void tli_criteria_free(tli_criteria *criteria);

bool tli_criteria_match(tli_criteria *criteria, tl_id id, const void *row);
void tli_criteria_key(tli_criteria *criteria, tl_id id, const void *row, tli_string *key);

#endif
