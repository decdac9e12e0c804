#include "import/plan/survey.h"

#include "tool/numerals.h"

static void count(tli_as_numbers *numbers, tli_numeral numeral, size_t row) {
    tl_value copy = numeral.value;
    if (!copy.type && numbers->other == SIZE_MAX) numbers->other = row;
    if (!copy.type) return;
    if (numeral.grouped && numbers->grouped == SIZE_MAX) numbers->grouped = row;
    numbers->count++, numbers->words += numeral.word;
    numbers->odd |= numeral.odd;
    numbers->reals |= copy.type == TL_F64;
    numbers->huge |= copy.type == TL_U64;
    numbers->negatives |= copy.type == TL_I64 && copy.as.integer < 0;
    if (copy.type == TL_F64) numbers->fractions |= !tli_make_integer(&copy);
    if (numeral.value.type != TL_F64) numbers->inexact |= !tli_make_real(&copy);
}

tli_survey tli_survey_column(const tli_sheet *sheet, size_t column) {
    const tli_as_numbers none = {.other = SIZE_MAX, .grouped = SIZE_MAX};
    tli_survey survey = {.comma = SIZE_MAX, .with_point = none, .with_comma = none};
    size_t plain = 0;
    bool negatives = false;
    for (size_t row = 0; row < sheet->height; row++) {
        const char *cell = tli_cell(sheet, row, column);
        const tli_cell_kind kind = tli_kind_of_cell(sheet, row, column);
        int64_t integer;
        if (!cell) continue;
        survey.strings += kind == TLI_STRING, survey.sources += kind == TLI_SOURCE;
        if (kind != TLI_STRING && tli_plain_integer(cell, &integer) - 1 < 15) {
            plain++, negatives |= integer < 0;
            continue;
        }
        if (kind == TLI_UNTYPED && tli_is_blank(cell)) continue;
        survey.filled++, survey.truths += tli_read_truth(cell) >= 0;
        const tli_numeral numeral = kind == TLI_STRING ? (tli_numeral){0} : tli_read_numeral(cell, '.');
        const bool marked = kind == TLI_UNTYPED && strpbrk(cell, ".,");
        count(&survey.with_point, numeral, row);
        count(&survey.with_comma, marked ? tli_read_numeral(cell, ',') : numeral, row);
        if (marked && survey.comma == SIZE_MAX && strchr(cell, ',')) survey.comma = row;
    }
    survey.filled += plain, survey.with_point.count += plain, survey.with_comma.count += plain;
    survey.with_point.negatives |= negatives, survey.with_comma.negatives |= negatives;
    return survey;
}

// As a key, 1.10 is not 1.1, while 12.0 is what some programs make of 12.
tl_type tli_survey_type(const tli_survey *survey, char decimal, bool key) {
    const tli_as_numbers *numbers = decimal == ',' ? &survey->with_comma : &survey->with_point;
    const tl_type verbatim = survey->sources ? TL_JSON : TL_TEXT;
    if (!survey->filled) return 0;
    if (survey->strings) return verbatim;
    if (survey->truths == survey->filled) return TL_BOOL;
    if (!tli_all_numbers(survey, numbers) || numbers->odd) return verbatim;
    if (numbers->reals && !key) return numbers->inexact ? verbatim : TL_F64;
    if (numbers->fractions) return TL_TEXT;
    return !numbers->huge ? TL_I64 : numbers->negatives ? verbatim : TL_U64;
}
