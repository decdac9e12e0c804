// Which rows a view shows, and in what order.
#ifndef TLI_INSPECTOR_CRITERIA_H
#define TLI_INSPECTOR_CRITERIA_H

#include "inspector/view/view.h"

/* ---- collate.c ---- */

// Appends a sort key: bytes that memcmp() puts in the order of the values. Null is first and NaN last. Text
// is compared without regard to case, and its runs of digits as numbers. No key is a prefix of another of the
// same type.
void tli_collate(tli_string *key, tl_value value);

/* ---- criteria.c ---- */

// The most sorts, the most filters, and the most words to search for.
#define TLI_MAX_CRITERIA 16

typedef enum tli_filter_test {
    TLI_TEST_EQ,
    TLI_TEST_NE,
    TLI_TEST_LT,
    TLI_TEST_LE,
    TLI_TEST_GT,
    TLI_TEST_GE,
    TLI_TEST_CONTAINS,
    TLI_TEST_LACKS,
    TLI_TEST_STARTS,
    TLI_TEST_NULL,
    TLI_TEST_SET
} tli_filter_test;

// What cells are compared with, in each form that a comparison needs.
typedef struct tli_operand {
    tl_value value; // a number or an id; null if only text is compared
    tl_value text;
    tl_value folded;   // by tli_fold()
    tl_value collated; // by tli_collate()
} tli_operand;

typedef struct tli_view_sort {
    tli_model_column column;
    bool descending;
} tli_view_sort;

typedef struct tli_view_filter {
    tli_model_column column;
    tli_filter_test test;
    bool any_case; // for TLI_TEST_EQ and TLI_TEST_NE
    tli_operand operand;
} tli_view_filter;

typedef struct tli_search_word {
    tli_operand operand;
    bool may_be_id; // or part of one
} tli_search_word;

typedef struct tli_criteria {
    const tli_table_model *model;
    tli_view_sort sorts[TLI_MAX_CRITERIA];
    tli_view_filter filters[TLI_MAX_CRITERIA];
    tli_search_word words[TLI_MAX_CRITERIA];
    size_t sort_count, filter_count, word_count;
    bool *reads_field;       // for each field of the model
    bool uses_names;         // of entities, which may be in other tables
    bool uses_about;         // some match so far has depended on tli_entity_about()
    const char *faulty_path; // after a failed parse: the path at fault, or NULL
    tli_string scratch;      // for a cell's text
    tli_string converted;    // for that text, folded or collated
    tli_arena arena;
} tli_criteria;

// Reads the arguments "sort", "filter" and "search". `criteria` starts as zeros. Free it even if this fails.
tl_status tli_criteria_parse(tli_criteria *criteria, const tli_table_model *model, const tli_arg *args);
void tli_criteria_free(tli_criteria *criteria);

// If these two run out of memory, `scratch`, `converted` or `key` is marked as failed.
bool tli_criteria_match(tli_criteria *criteria, tl_id id, const void *row);
void tli_criteria_key(tli_criteria *criteria, tl_id id, const void *row, tli_string *key);

#endif
