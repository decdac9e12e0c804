// What a column's cells could be, and which decimal mark their numbers have.
#include "import/plan/importer.h"
#include "schema/types.h"

// An integer with a text up to this long is exact as a double too.
#define SHORT_INTEGER 15

/* ---- Surveying a column ---- */

// A column's cells as numbers, with one decimal mark.
typedef struct number_survey {
    size_t count;         // of cells that are numbers
    size_t words;         // NaNs and infinities among them
    size_t first_other;   // the first row that is no number, or TLI_NO_POSITION
    size_t first_grouped; // the first with a mark between thousands, or TLI_NO_POSITION
    // Whether there are any:
    bool reals;
    bool fractions; // reals that are not whole
    bool negatives;
    bool huge;    // integers past INT64_MAX
    bool inexact; // integers that a double would round
    bool lossy;   // see tli_numeral
} number_survey;

typedef struct column_survey {
    size_t filled, bools;
    size_t json_strings, json_sources;
    size_t first_comma; // the first row that has one, or TLI_NO_POSITION
    number_survey with_point, with_comma;
} column_survey;

static void survey_numeral(number_survey *numbers, tli_numeral numeral, size_t row) {
    tl_value value = numeral.value;
    if (!value.type) {
        if (numbers->first_other == TLI_NO_POSITION) numbers->first_other = row;
        return;
    }
    numbers->count++;
    if (numeral.word) numbers->words++;
    if (numeral.grouped && numbers->first_grouped == TLI_NO_POSITION) numbers->first_grouped = row;
    if (numeral.lossy) numbers->lossy = true;
    if (value.type == TL_F64) {
        numbers->reals = true;
        if (!tli_make_integer(&value)) numbers->fractions = true;
        return;
    }
    if (value.type == TL_U64) numbers->huge = true;
    if (value.type == TL_I64 && value.as.integer < 0) numbers->negatives = true;
    if (!tli_make_real(&value)) numbers->inexact = true;
}

static void survey_cell(column_survey *survey, const char *cell, tli_cell_kind kind, size_t row) {
    if (kind == TLI_CELL_UNTYPED && tli_is_blank(cell)) return;
    survey->filled++;
    bool truth;
    if (tli_read_bool(cell, &truth)) survey->bools++;
    tli_numeral numeral = {0};
    if (kind != TLI_CELL_JSON_STRING) numeral = tli_read_numeral(cell, '.');
    survey_numeral(&survey->with_point, numeral, row);
    if (kind == TLI_CELL_UNTYPED && strpbrk(cell, ".,")) {
        numeral = tli_read_numeral(cell, ',');
        if (survey->first_comma == TLI_NO_POSITION && strchr(cell, ',')) survey->first_comma = row;
    }
    survey_numeral(&survey->with_comma, numeral, row);
}

static column_survey survey_column(const tli_sheet *sheet, size_t column) {
    const number_survey none = {.first_other = TLI_NO_POSITION, .first_grouped = TLI_NO_POSITION};
    column_survey survey = {.first_comma = TLI_NO_POSITION, .with_point = none, .with_comma = none};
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
        } else {
            survey_cell(&survey, cell, kind, row);
        }
    }
    survey.filled += integers;
    survey.with_point.count += integers;
    survey.with_comma.count += integers;
    if (least < 0) {
        survey.with_point.negatives = true;
        survey.with_comma.negatives = true;
    }
    return survey;
}

static const number_survey *numbers_with(const column_survey *survey, char decimal) {
    return decimal == ',' ? &survey->with_comma : &survey->with_point;
}

// Whether every cell is a number with this decimal mark, and not all of them are words.
static bool is_all_numbers(const column_survey *survey, char decimal) {
    const number_survey *numbers = numbers_with(survey, decimal);
    return numbers->count == survey->filled && numbers->words < numbers->count;
}

// The type that keeps all that a column's cells say; 0 if it has none.
static tl_type type_of_cells(const column_survey *survey, char decimal, bool is_key) {
    const number_survey *numbers = numbers_with(survey, decimal);
    const tl_type verbatim = survey->json_sources ? TL_JSON : TL_TEXT;
    if (!survey->filled) return 0;
    if (survey->json_strings) return verbatim;
    if (survey->bools == survey->filled) return TL_BOOL;
    if (!is_all_numbers(survey, decimal) || numbers->lossy) return verbatim;
    if (numbers->reals && !is_key) return numbers->inexact ? verbatim : TL_F64;
    // As a key, 1.10 is not 1.1, while 12.0 is what some programs make of 12.
    if (numbers->fractions) return TL_TEXT;
    if (!numbers->huge) return TL_I64;
    return numbers->negatives ? verbatim : TL_U64;
}

/* ---- The decimal mark ---- */

// The decimal marks of those of a file's columns that can be read only one way.
typedef struct marks_seen {
    bool points, commas;
} marks_seen;

static marks_seen marks_of_file(const column_survey *surveys, size_t count) {
    marks_seen seen = {0};
    for (size_t i = 0; i < count; i++) {
        const bool fits_point = is_all_numbers(&surveys[i], '.');
        const bool fits_comma = is_all_numbers(&surveys[i], ',');
        if (fits_point && !fits_comma && surveys[i].with_point.reals) seen.points = true;
        if (fits_comma && !fits_point && surveys[i].with_comma.reals) seen.commas = true;
    }
    return seen;
}

// What decides the decimal mark of one column.
typedef struct mark_evidence {
    const column_survey *survey;
    marks_seen file;
    bool is_numeric; // a rule or the table says that the column holds numbers
} mark_evidence;

// A comma may also separate a list, as in "1,2" or "101,102,103".
static char guess_decimal(const tli_sheet *sheet, mark_evidence evidence) {
    if (evidence.file.commas && !evidence.file.points && sheet->separator != ',') return ',';
    const column_survey *survey = evidence.survey;
    const bool fits_only_comma = is_all_numbers(survey, ',') && !is_all_numbers(survey, '.');
    return fits_only_comma && evidence.is_numeric && survey->first_comma != TLI_NO_POSITION ? ',' : '.';
}

// For a column with no commas, where a cell such as 1.234 may be a fraction or thousands.
static void warn_of_points(const tli_import *import, const tli_table_plan *plan, size_t column,
                           mark_evidence evidence) {
    const tli_sheet *sheet = &plan->sheet;
    const size_t row = evidence.survey->with_comma.first_grouped;
    if (row == TLI_NO_POSITION || !is_all_numbers(evidence.survey, '.')) return;
    const tli_phrase place = tli_cell_place(sheet, row, column);
    const tli_phrase cell = tli_excerpt(tli_cell(sheet, row, column));
    if (plan->columns[column].decimal == ',' && is_all_numbers(evidence.survey, ',')) {
        tli_warn(&import->reading,
                 "%s: read '%s' as thousands, since the file has decimal commas; --decimal overrides that",
                 place.text, cell.text);
    } else if (sheet->separator == ';' && !evidence.file.points && strchr(cell.text, '.')) {
        tli_warn(&import->reading,
                 "%s: read '%s' as a fraction; if the point marks thousands, give --decimal comma",
                 place.text, cell.text);
    }
}

// For a column with commas: warns if it stays text for lack of a decimal comma, and fails if it is ambiguous.
static tl_status check_commas(const tli_import *import, const tli_table_plan *plan, size_t column,
                              mark_evidence evidence) {
    const tli_sheet *sheet = &plan->sheet;
    const column_survey *survey = evidence.survey;
    const bool fits_point = is_all_numbers(survey, '.');
    const bool fits_comma = is_all_numbers(survey, ',');
    if (!fits_point && !fits_comma) return TL_OK;
    if (fits_comma && plan->columns[column].decimal == ',') return TL_OK;
    const tli_phrase place = tli_cell_place(sheet, survey->first_comma, column);
    const tli_phrase cell = tli_excerpt(tli_cell(sheet, survey->first_comma, column));
    if (!fits_point) {
        tli_warn(&import->reading,
                 "%s: kept '%s' and its column as text; if that is a number, give --decimal comma",
                 place.text, cell.text);
        return TL_OK;
    }
    // The commas mark thousands if they cannot start fractions and are not lists, or if the file has points.
    if (!fits_comma && (survey->with_point.reals || evidence.is_numeric)) return TL_OK;
    if (fits_comma && evidence.is_numeric && evidence.file.points) return TL_OK;
    return TLI_FAIL(TL_ERR_FORMAT,
                    "%s: '%s' is ambiguous; give --decimal point if the comma marks thousands, %sor "
                    "--type '%s.%s=text' to keep it as it is",
                    place.text, cell.text, fits_comma ? "--decimal comma if it starts a fraction, " : "",
                    sheet->table, sheet->names[column]);
}

static tl_status choose_decimal(const tli_import *import, tli_table_plan *plan, size_t column,
                                mark_evidence evidence) {
    plan->columns[column].decimal = import->reading.desc->decimal;
    if (plan->columns[column].decimal) return TL_OK;
    plan->columns[column].decimal = guess_decimal(&plan->sheet, evidence);
    if (evidence.survey->first_comma != TLI_NO_POSITION) return check_commas(import, plan, column, evidence);
    warn_of_points(import, plan, column, evidence);
    return TL_OK;
}

/* ---- The verdict ---- */

// Warns if a column is text though at least two thirds of it are numbers.
static void warn_of_stray_text(const tli_import *import, const tli_table_plan *plan, size_t column,
                               const column_survey *survey) {
    const number_survey *numbers = numbers_with(survey, plan->columns[column].decimal);
    const size_t row = numbers->first_other;
    if (row == TLI_NO_POSITION || (numbers->count - numbers->words) * 3 < survey->filled * 2) return;
    tli_warn(
        &import->reading,
        "%s: '%s' is no number, unlike most of its column, which is therefore text; --type insists on a type",
        tli_cell_place(&plan->sheet, row, column).text,
        tli_excerpt(tli_cell(&plan->sheet, row, column)).text);
}

struct tli_survey {
    marks_seen file;
    column_survey columns[];
};

tli_survey *tli_survey_sheet(tli_import *import, const tli_table_plan *plan) {
    const tli_sheet *sheet = &plan->sheet;
    const size_t size = sizeof(tli_survey) + sheet->width * sizeof(column_survey);
    tli_survey *survey = tli_arena_array(&import->reading.arena, 1, size);
    if (!survey) return NULL;
    for (size_t i = 0; i < sheet->width; i++)
        if (!plan->columns[i].target || plan->columns[i].asked_type)
            survey->columns[i] = survey_column(sheet, i);
    survey->file = marks_of_file(survey->columns, sheet->width);
    return survey;
}

tl_status tli_judge_column(const tli_import *import, tli_table_plan *plan, const tli_survey *survey,
                           size_t column, tl_type required, tli_verdict *verdict) {
    const column_survey *cells = &survey->columns[column];
    const mark_evidence evidence = {cells, survey->file, tli_is_number_type(required)};
    if (!required || evidence.is_numeric) TLI_TRY(choose_decimal(import, plan, column, evidence));
    const char decimal = plan->columns[column].decimal;
    verdict->type = type_of_cells(cells, decimal, plan->fields[plan->columns[column].field].key);
    verdict->has_fractions = numbers_with(cells, decimal)->fractions;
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
