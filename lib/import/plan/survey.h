// What a column's cells could be.
#ifndef TLI_SURVEY_H
#define TLI_SURVEY_H

#include "import/plan/columns.h"
#include "tool/numerals.h"

// What the cells of each of a sheet's columns could be. NULL on failure.
typedef struct tli_survey tli_survey;
tli_survey *tli_survey_sheet(tli_import *import, const tli_table_plan *plan);

typedef struct tli_verdict {
    tl_type type;       // the one that keeps all that the cells say; 0 if they are all null
    bool has_fractions; // some are numbers that are not whole
    bool needs_reals;   // some are those, or too large to be surely whole
} tli_verdict;

// Also sets the column's decimal mark. `required` is the type that it must have, or 0. Fails if its cells
// can be read in two ways, or if a spreadsheet has damaged them.
tl_status tli_judge_column(tli_import *import, tli_table_plan *plan, const tli_survey *survey, size_t column,
                           tl_type required, tli_verdict *verdict);

// A cell that is not null as a number, by its column's decimal mark.
tli_numeral tli_cell_numeral(const tli_table_plan *plan, size_t row, size_t column);

// For a cell such as 007 that is to become a number. Fails unless someone has chosen its column's type.
tl_status tli_check_lossy_cell(const tli_table_plan *plan, size_t row, size_t column);

#endif
