// What a whole column of a sheet could be.
#ifndef TLI_SURVEY_H
#define TLI_SURVEY_H

#include "import/read/sheet.h"

// The column as numbers, with one decimal mark.
typedef struct tli_as_numbers {
    size_t count, words; // of cells that are numbers, and of NaNs and infinities among them
    size_t other;        // the first row that is none
    size_t grouped;      // the first with a mark between thousands, or SIZE_MAX
    bool reals, fractions, negatives, huge, inexact, odd;
} tli_as_numbers;

typedef struct tli_survey {
    size_t filled, truths;
    size_t strings, sources; // in JSON
    size_t comma;            // the first row with one, or SIZE_MAX
    tli_as_numbers with_point, with_comma;
} tli_survey;

tli_survey tli_survey_column(const tli_sheet *sheet, size_t column);

TLI_INLINE bool tli_all_numbers(const tli_survey *survey, const tli_as_numbers *numbers) {
    return numbers->count == survey->filled && numbers->words < numbers->count;
}

// 0 for a column with nothing in it.
tl_type tli_survey_type(const tli_survey *survey, char decimal, bool key);

#endif
