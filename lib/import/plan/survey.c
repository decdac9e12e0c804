// What a column's cells could be.
#include <math.h>

#include "import/plan/damage.h"

// An integer with a text up to this long is exact as a double too.
#define SHORT_INTEGER 15

/* ---- Surveying a column ---- */

static void survey_numeral(tli_number_survey *numbers, const char *cell, tli_numeral numeral, size_t row) {
    tl_value value = numeral.value;
    if (!value.type) {
        if (numbers->first_other == TLI_NO_POSITION) numbers->first_other = row;
        return;
    }
    numbers->count++;
    if (numeral.word) numbers->words++;
    if (numeral.lossy) numbers->lossy = true;
    if (value.type == TL_F64) {
        numbers->reals = true;
        const double size = fabs(value.as.real);
        if (size >= 0x1p64) numbers->vast = true;
        tli_note_rounding(numbers, cell, value.as.real, row);
        if (tli_make_integer(&value)) return;
        numbers->fractions = true;
        if (size < 0x1p53) numbers->true_fractions = true;
        return;
    }
    if (value.type == TL_U64) numbers->huge = true;
    if (value.type == TL_I64 && value.as.integer < 0) numbers->negatives = true;
    if (!tli_make_real(&value)) numbers->inexact = true;
}

// Most texts show by their first letter that they are no number or truth value.
static bool starts_as_word(const char *cell) {
    const int letter = *cell | 0x20;
    return *cell > '9' && letter != 't' && letter != 'f' && letter != 'n' && letter != 'i';
}

static void survey_cell(tli_column_survey *survey, const char *cell, tli_cell_kind kind, size_t row) {
    const bool is_word = starts_as_word(cell);
    survey->filled++;
    bool truth;
    if (!is_word && tli_read_bool(cell, &truth)) survey->bools++;
    const bool may_be_number = !is_word && kind != TLI_CELL_JSON_STRING;
    const tli_numeral with_point = may_be_number ? tli_read_numeral(cell, '.') : (tli_numeral){0};
    const bool has_mark = may_be_number && kind == TLI_CELL_UNTYPED && strpbrk(cell, ".,");
    const tli_numeral with_comma = has_mark ? tli_read_numeral(cell, ',') : with_point;
    survey_numeral(&survey->with_point, cell, with_point, row);
    survey_numeral(&survey->with_comma, cell, with_comma, row);
    if (!with_point.value.type && !with_comma.value.type) return;
    survey->numbers++;
    if (kind == TLI_CELL_UNTYPED && !with_point.word) tli_note_spelling(&survey->spellings, cell, row);
}

static tli_column_survey survey_column(const tli_sheet *sheet, size_t column) {
    const tli_number_survey none = {.first_other = TLI_NO_POSITION};
    tli_column_survey survey = {.with_point = none, .with_comma = none};
    // Short integers, the commonest cells, read the same with either mark, and are added in at the end.
    size_t integers = 0;
    int64_t least = 0;
    for (size_t row = 0; row < sheet->height; row++) {
        const char *cell = tli_cell(sheet, row, column);
        if (!cell) continue;
        const tli_cell_kind kind = tli_kind_of_cell(sheet, row, column);
        if (kind == TLI_CELL_JSON_STRING) survey.json_strings++;
        if (kind == TLI_CELL_JSON_SOURCE && !sheet->is_workbook) survey.json_sources++;
        int64_t integer;
        const size_t length = tli_plain_integer(cell, &integer);
        if (kind != TLI_CELL_JSON_STRING && length && length <= SHORT_INTEGER) {
            integers++;
            if (integer < least) least = integer;
        } else if (*cell <= ' ' && kind == TLI_CELL_UNTYPED && tli_is_blank(cell)) {
            if (!sheet->separator || cell[-1] == '"') survey.has_spaces = true;
        } else {
            survey_cell(&survey, cell, kind, row);
        }
    }
    survey.filled += integers;
    survey.numbers += integers;
    if (integers) survey.spellings.has_integers = true;
    survey.with_point.count += integers;
    survey.with_comma.count += integers;
    if (least < 0) {
        survey.with_point.negatives = true;
        survey.with_comma.negatives = true;
    }
    return survey;
}

static const tli_number_survey *numbers_with(const tli_column_survey *survey, char decimal) {
    return decimal == ',' ? &survey->with_comma : &survey->with_point;
}

// Whether every cell is a number with this decimal mark, and not all of them are words.
static bool is_all_numbers(const tli_column_survey *survey, char decimal) {
    const tli_number_survey *numbers = numbers_with(survey, decimal);
    return numbers->count == survey->filled && numbers->words < numbers->count;
}

// The type that keeps all that a column's cells say; 0 if it has none.
static tl_type type_of_cells(const tli_column_survey *survey, char decimal, bool is_key) {
    const tli_number_survey *numbers = numbers_with(survey, decimal);
    const tl_type verbatim = survey->json_sources ? TL_JSON : TL_TEXT;
    if (!survey->filled) return survey->has_spaces ? TL_TEXT : 0;
    if (survey->json_strings) return verbatim;
    if (survey->bools == survey->filled) return TL_BOOL;
    if (!is_all_numbers(survey, decimal) || numbers->lossy) return verbatim;
    if (numbers->reals && !is_key) return numbers->inexact ? verbatim : TL_F64;
    // As a key, 1.10 is not 1.1, while 12.0 is what some programs make of 12.
    if (numbers->fractions) return TL_TEXT;
    if (!numbers->huge) return TL_I64;
    return numbers->negatives ? verbatim : TL_U64;
}

/* ---- The verdict ---- */

// Warns if a column is text though at least two thirds of it are numbers.
static void warn_of_stray_text(const tli_import *import, const tli_table_plan *plan, size_t column,
                               const tli_column_survey *survey) {
    const tli_number_survey *numbers = numbers_with(survey, plan->columns[column].decimal);
    const size_t row = numbers->first_other;
    if (row == TLI_NO_POSITION || (numbers->count - numbers->words) * 3 < survey->filled * 2) return;
    tli_warn(
        &import->reading,
        "%s: '%s' is no number, unlike most of its column, which is therefore text; --type insists on a type",
        tli_cell_place(&plan->sheet, row, column).text,
        tli_excerpt(tli_cell(&plan->sheet, row, column)).text);
}

tli_survey *tli_survey_sheet(tli_import *import, const tli_table_plan *plan) {
    const tli_sheet *sheet = &plan->sheet;
    const size_t size = sizeof(tli_survey) + sheet->width * sizeof(tli_column_survey);
    tli_survey *survey = tli_arena_array(&import->reading.arena, 1, size);
    if (!survey) return NULL;
    for (size_t i = 0; i < sheet->width; i++)
        if (!plan->columns[i].target || plan->columns[i].asked_type)
            survey->columns[i] = survey_column(sheet, i);
    tli_find_decimal_marks(plan, survey);
    return survey;
}

tl_status tli_judge_column(tli_import *import, tli_table_plan *plan, const tli_survey *survey, size_t column,
                           tl_type required, tli_verdict *verdict) {
    const tli_column_survey *cells = &survey->columns[column];
    const bool is_key = plan->fields[plan->columns[column].field].key;
    const bool may_be_numbers = tli_is_number_type(type_of_cells(cells, '.', is_key)) ||
                                tli_is_number_type(type_of_cells(cells, ',', is_key));
    if (required ? tli_is_number_type(required) : may_be_numbers) {
        TLI_TRY(tli_choose_decimal(import, plan, survey, column, required));
    } else {
        plan->columns[column].decimal = tli_usual_decimal(import, survey);
    }
    const char decimal = plan->columns[column].decimal;
    verdict->type = type_of_cells(cells, decimal, is_key);
    verdict->has_fractions = numbers_with(cells, decimal)->true_fractions;
    verdict->needs_reals = numbers_with(cells, decimal)->fractions;
    TLI_TRY(tli_check_rounding(plan, column, numbers_with(cells, decimal), required));
    if (required == TL_TEXT && cells->numbers) TLI_TRY(tli_check_respelling(import, plan, column));
    if (!required && verdict->type == TL_TEXT) warn_of_stray_text(import, plan, column, cells);
    return TL_OK;
}

tli_numeral tli_cell_numeral(const tli_table_plan *plan, size_t row, size_t column) {
    const char *cell = tli_cell(&plan->sheet, row, column);
    TLI_ASSERT(cell);
    // JSON's own numbers always have a point.
    const bool comma = plan->columns[column].decimal == ',' &&
                       tli_kind_of_cell(&plan->sheet, row, column) != TLI_CELL_JSON_SOURCE;
    return tli_read_numeral(cell, comma ? ',' : '.');
}

tl_status tli_check_lossy_cell(const tli_table_plan *plan, size_t row, size_t column) {
    const tli_sheet *sheet = &plan->sheet;
    const tl_field *field = &plan->fields[plan->columns[column].field];
    const bool is_as_imported =
        field->nullable && !field->required && tli_type_width(field->type) == sizeof(int64_t);
    if (plan->columns[column].was_typed || tli_declared(sheet, column) || !is_as_imported) return TL_OK;
    return TLI_FAIL_CELL(
        TL_ERR_FORMAT, sheet, row, column,
        "'%s' would change as a number, which the column's values are; give --type '%s.%s=text' "
        "to keep it as it is, or =%s",
        tli_excerpt(tli_cell(sheet, row, column)).text, sheet->table, sheet->names[column],
        tli_type_is_real(field->type) ? "real" : "int");
}
