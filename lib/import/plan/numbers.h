// What survey.c finds in a column, from which numbers.c tells how its numbers are to be read.
#ifndef TLI_NUMBERS_H
#define TLI_NUMBERS_H

#include "import/plan/importer.h"

// A column's cells as numbers, with one decimal mark.
typedef struct tli_number_survey {
    size_t count;        // of cells that are numbers
    size_t words;        // NaNs and infinities among them
    size_t first_other;  // the first row that is no number, or TLI_NO_POSITION
    tli_tally rounded;   // of rows whose number may be a long integer that has lost digits
    tli_tally shortened; // those of them that are written as a spreadsheet does that: 7.65612E+16
    // Whether there are any:
    bool reals;
    bool fractions;      // reals that are not surely whole
    bool true_fractions; // reals that are surely not whole
    bool vast;           // reals past the range of integers
    bool negatives;
    bool huge;    // integers past INT64_MAX
    bool inexact; // integers that a double would round
    bool lossy;   // see tli_numeral
} tli_number_survey;

// How the untyped cells that could be numbers are written. A *pair* is digits on both sides of one mark, as
// in the version 1.10 or the list 3,10. Each tally counts rows.
typedef struct tli_spellings {
    tli_tally points, commas;
    tli_tally codes;  // such as 202e20
    tli_tally padded; // pairs that end in a zero which a number does not need
    // Bits for the first parts of pairs, modulo 64:
    uint64_t short_pairs; // those with one digit after the mark
    uint64_t tens;        // those like 1.20. 1.10 sets all the bits, and 0.20 none.
    bool has_integers;
    bool has_sure_number;    // one that is no list, version or code, such as 1.05 or 2e+20
    bool has_sure_thousands; // one that is no list of ids, such as 1,450 or 250,000
} tli_spellings;

typedef struct tli_column_survey {
    size_t filled, bools;
    size_t numbers; // cells that are one with either mark
    size_t json_strings, json_sources;
    bool has_spaces; // a cell has only spaces, and quotes or a workbook say that they are meant
    tli_number_survey with_point, with_comma;
    tli_spellings spellings;
} tli_column_survey;

struct tli_survey {
    bool has_points, has_commas; // some column surely has that decimal mark
    tli_column_survey columns[];
};

// Notes a cell that is a number with one mark or the other.
void tli_note_spelling(tli_spellings *spellings, const char *cell, size_t row);

// Sets `has_points` and `has_commas`.
void tli_find_decimal_marks(const tli_table_plan *plan, tli_survey *survey);

// The mark of a column whose own cells need not be asked.
char tli_usual_decimal(const tli_import *import, const tli_survey *survey);

// Sets the decimal mark of a column that may hold numbers. `required` is its type of number, or 0. Fails if
// its cells have two readings.
tl_status tli_choose_decimal(const tli_import *import, tli_table_plan *plan, const tli_survey *survey,
                             size_t column, tl_type required);

#endif
