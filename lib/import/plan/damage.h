// Refusing what a spreadsheet does to cells that it takes for numbers.
#ifndef TLI_DAMAGE_H
#define TLI_DAMAGE_H

#include "import/plan/numbers.h"

// For a cell whose number is a real: adds it to `rounded` and `shortened`, if it belongs there.
void tli_note_rounding(tli_number_survey *numbers, const char *cell, double value, size_t row);

// Fails if a column of integers has lost digits. `required` is the type that it must have, or 0.
tl_status tli_check_rounding(const tli_table_plan *plan, size_t column, const tli_number_survey *numbers,
                             tl_type required);

// For a field of integers that is to become real. Fails if that would change a stored value.
tl_status tli_check_widening(const tli_table_plan *plan, size_t column);

// For a field of texts. Fails if the file lacks a stored text such as 007, and has its number, 7, as a new
// one.
tl_status tli_check_respelling(tli_import *import, const tli_table_plan *plan, size_t column);

#endif
