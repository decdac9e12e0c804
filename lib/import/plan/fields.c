// Giving each column a field.
//
// From the top: surveying what a column's cells could be; choosing its decimal mark and its type; and
// matching the columns to the fields that the table has.
#include "import/plan/importer.h"
#include "schema/types.h"
#include "tool/checks.h"

// An integer with a text up to this long is exact as a double too.
#define SHORT_INTEGER 15

// How many fields a warning names.
#define FIELDS_SHOWN 5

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
        if (kind == TLI_CELL_JSON_SOURCE) survey.json_sources++;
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

/* ---- The type ---- */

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

static bool is_all_null(const tl_table *table, size_t field) {
    for (size_t i = 0; i < tl_table_count(table); i++)
        if (tl_row_field(table, tli_nth_row(table, i), field).type) return false;
    return true;
}

static bool field_exists(const tli_table_plan *plan, size_t field) {
    return field < tli_count_fields(plan->table);
}

static bool may_retype(const tli_import *import, const tl_field *field) {
    return import->reading.desc->reshape && tli_field_is_single(field);
}

// The type that a rule or the table gives a column; 0 if its cells are to decide. A field that exists keeps
// its type, so that a slip in one cell is an error and not a new type. The exception is a field that is text
// only because it has never had a value. One that is required has been declared, and so has its type.
static tl_type required_type(const tli_import *import, const tli_table_plan *plan,
                             const tli_column_plan *column) {
    if (column->asked_type) return column->asked_type;
    if (column->target) return TL_REF;
    if (!field_exists(plan, column->field)) return 0;
    const tl_field *field = &plan->fields[column->field];
    const bool is_undecided = may_retype(import, field) && field->type == TL_TEXT && !field->default_text &&
                              !field->required && is_all_null(plan->table, column->field);
    return is_undecided ? 0 : field->type;
}

// The cases in which the cells change a type that no rule has asked for.
static tl_type widened_type(const tli_import *import, const tli_table_plan *plan,
                            const tli_column_plan *column, const column_survey *survey, tl_type type) {
    const tl_field *field = &plan->fields[column->field];
    if (column->asked_type || !may_retype(import, field)) return type;
    const tl_type seen = type_of_cells(survey, column->decimal, field->key);
    if (type == TL_I64 && seen == TL_F64 && numbers_with(survey, column->decimal)->fractions) {
        tli_warn(&import->reading, "%s: column '%s' had whole numbers, and now holds fractions too",
                 plan->sheet.path, field->name);
        return TL_F64;
    }
    // A map's tables are replaced whole, and Tiled has changed the types of its members over the years.
    const bool seen_verbatim = seen == TL_TEXT || seen == TL_JSON;
    if (plan->sheet.replaces_rows && seen_verbatim && type != TL_REF && type != TL_JSON) return seen;
    return type;
}

// It keeps the rules that still apply. A new field has no type yet. The default is carried over with the
// rows.
static tl_field retyped_field(const tl_field *old, tl_type type) {
    const bool could_be_null =
        !old->type || old->nullable || tli_type_has_null(old->type) || !tli_field_is_single(old);
    tl_field field = {.name = old->name,
                      .type = type,
                      .nullable = could_be_null,
                      .key = old->key,
                      .description = old->description,
                      .former_names = old->former_names,
                      .required = old->required};
    if (tli_is_number_type(type)) {
        field.min = old->min;
        field.max = old->max;
    }
    return field;
}

static void set_type(tli_table_plan *plan, tli_column_plan *column, tl_type type) {
    TLI_ASSERT(type);
    tl_field *field = &plan->fields[column->field];
    if (type != field->type) {
        column->retyped = field_exists(plan, column->field);
        plan->changes_fields = true;
        *field = retyped_field(field, type);
    }
    if (type != TL_REF) column->target = NULL;
    // Where names differ only in case, the rules may have given the field's target to another column.
    if (type == TL_REF && !column->target && tli_field_is_single(field))
        column->target = field->target ? field->target : "";
    if (!column->target || !*column->target) return;
    if (!field->target || strcmp(column->target, field->target) != 0) plan->changes_fields = true;
    field->target = column->target;
}

static tl_status choose_type(const tli_import *import, tli_table_plan *plan, size_t number,
                             const column_survey *survey, marks_seen file) {
    tli_column_plan *column = &plan->columns[number];
    TLI_ASSERT(column->field < plan->field_count);
    const tl_type required = required_type(import, plan, column);
    const mark_evidence evidence = {survey, file, tli_is_number_type(required)};
    if (!required || evidence.is_numeric) TLI_TRY(choose_decimal(import, plan, number, evidence));
    tl_type type = required;
    if (!type) type = type_of_cells(survey, column->decimal, plan->fields[column->field].key);
    if (!type) type = TL_TEXT;
    type = widened_type(import, plan, column, survey, type);
    if (!required && type == TL_TEXT) warn_of_stray_text(import, plan, number, survey);
    set_type(plan, column, type);
    return TL_OK;
}

static tl_status choose_types(tli_import *import, tli_table_plan *plan) {
    const tli_sheet *sheet = &plan->sheet;
    column_survey *surveys = tli_arena_array(&import->reading.arena, sheet->width, sizeof *surveys);
    if (!surveys) return TL_ERR_NOMEM;
    for (size_t i = 0; i < sheet->width; i++)
        if (!plan->columns[i].target || plan->columns[i].asked_type) surveys[i] = survey_column(sheet, i);
    const marks_seen file = marks_of_file(surveys, sheet->width);
    for (size_t i = 0; i < sheet->width; i++)
        if (i != plan->id_column) TLI_TRY(choose_type(import, plan, i, &surveys[i], file));
    return TL_OK;
}

/* ---- Matching columns to fields ---- */

// Gives each column the existing field of its name, or TLI_NO_POSITION. Exact names are matched first, so
// that the column `Name` does not take the field of the column `name`.
static tl_status match_existing_fields(tli_import *import, tli_table_plan *plan) {
    const tli_sheet *sheet = &plan->sheet;
    const size_t count = plan->field_count;
    bool *taken = tli_arena_array(&import->reading.arena, count, sizeof *taken);
    if (!taken) return TL_ERR_NOMEM;
    for (size_t i = 0; i < sheet->width; i++) {
        const size_t field = tli_field_called(plan->fields, count, sheet->names[i]);
        plan->columns[i].field = field < count ? field : TLI_NO_POSITION;
        if (field < count) taken[field] = true;
    }
    for (size_t i = 0; i < sheet->width; i++) {
        for (size_t field = 0; field < count && plan->columns[i].field == TLI_NO_POSITION; field++) {
            if (taken[field] || !tli_same_letters(plan->fields[field].name, sheet->names[i])) continue;
            plan->columns[i].field = field;
            taken[field] = true;
        }
    }
    // If the table has a field called `_id`, that column is data.
    if (plan->id_column != TLI_NO_POSITION && plan->columns[plan->id_column].field != TLI_NO_POSITION)
        plan->id_column = TLI_NO_POSITION;
    return TL_OK;
}

// A file from before a rename is refused, since its other columns' names may now mean something else too.
static tl_status check_not_renamed(const tli_table_plan *plan, const char *column) {
    for (size_t i = 0; i < tli_count_fields(plan->table); i++)
        if (tli_field_was_called(&plan->fields[i], column))
            return TLI_FAIL_FILE(
                TL_ERR_CONFLICT, plan->sheet.path,
                "the column '%s' is now called '%s' in table '%s'; give the file's columns their "
                "present names",
                column, plan->fields[i].name, plan->sheet.table);
    return TL_OK;
}

static tl_status add_new_fields(const tli_import *import, tli_table_plan *plan) {
    const tli_sheet *sheet = &plan->sheet;
    for (size_t i = 0; i < sheet->width; i++) {
        if (i == plan->id_column || plan->columns[i].field != TLI_NO_POSITION) continue;
        TLI_TRY(check_not_renamed(plan, sheet->names[i]));
        if (plan->table && !import->reading.desc->reshape)
            return TLI_FAIL_FILE(TL_ERR_CONFLICT, sheet->path, "table '%s' has no field for the column '%s'",
                                 sheet->table, sheet->names[i]);
        plan->columns[i].field = plan->field_count;
        plan->fields[plan->field_count++] = (tl_field){.name = sheet->names[i]};
    }
    return TL_OK;
}

static size_t field_of_key_part(const tli_table_plan *plan, size_t part) {
    TLI_ASSERT(part < plan->key_count);
    return plan->columns[plan->keys[part]].field;
}

static void mark_key_fields(tli_table_plan *plan) {
    // An empty file may lack the key's columns, and says nothing of the key then.
    if (!plan->sheet.height && !plan->key_count) return;
    for (size_t i = 0; i < plan->field_count; i++) {
        bool is_key = false;
        for (size_t part = 0; part < plan->key_count; part++)
            if (field_of_key_part(plan, part) == i) is_key = true;
        if (plan->fields[i].key != is_key) plan->changes_fields = true;
        plan->fields[i].key = is_key;
    }
}

// The order of the columns must not matter to a row's id, so a key follows that of the fields.
static void sort_key(tli_table_plan *plan) {
    for (size_t i = 1; i < plan->key_count; i++) {
        for (size_t at = i; at > 0 && field_of_key_part(plan, at) < field_of_key_part(plan, at - 1); at--) {
            const size_t column = plan->keys[at];
            plan->keys[at] = plan->keys[at - 1];
            plan->keys[at - 1] = column;
        }
    }
}

// If the key changes to one that the table's rows do not have, the file's rows would be added beside them.
static tl_status check_new_key(const tli_import *import, const tli_table_plan *plan) {
    if (!tl_table_count(plan->table) || import->reading.desc->prune || plan->sheet.replaces_rows)
        return TL_OK;
    // New fields come last, and the key is sorted.
    if (plan->key_count && field_exists(plan, field_of_key_part(plan, plan->key_count - 1))) return TL_OK;
    size_t count;
    const tl_field *old = tl_table_fields(plan->table, &count);
    const char *former_key = NULL;
    for (size_t i = 0; i < count; i++)
        if (old[i].key && !plan->fields[i].key) former_key = old[i].name;
    if (!former_key) return TL_OK;
    return TLI_FAIL_FILE(
        TL_ERR_CONFLICT, plan->sheet.path,
        "the rows of table '%s' are known by '%s', and would be doubled; %s--prune replaces them",
        plan->sheet.table, former_key,
        plan->key_count ? "import the new column under the old key first, or else " : "");
}

// A column that was renamed or deleted would leave its old values behind unnoticed.
static void warn_of_absent_columns(tli_import *import, const tli_table_plan *plan) {
    if (!plan->sheet.height || plan->sheet.replaces_rows) return;
    tli_string *names = &import->scratch;
    names->count = 0;
    size_t count = 0;
    for (size_t field = 0; field_exists(plan, field); field++) {
        if (tli_plan_fills_field(plan, field) || is_all_null(plan->table, field)) continue;
        if (count < FIELDS_SHOWN)
            tli_string_format(names, "%s'%s'", count ? ", " : "", plan->fields[field].name);
        count++;
    }
    if (count)
        tli_warn(&import->reading, "%s: it has no column for %s%s of table '%s'; %s", plan->sheet.path,
                 tli_string_text(names), count > FIELDS_SHOWN ? " and other fields" : "", plan->sheet.table,
                 plan->key_count ? "the old values stay"
                                 : "rows without a key are replaced, and lose those values");
}

tl_status tli_plan_fields(tli_import *import, tli_table_plan *plan) {
    if (plan->is_link) return TL_OK;
    const tli_sheet *sheet = &plan->sheet;
    const tl_field *old = tl_table_fields(plan->table, &plan->field_count);
    if (!plan->table && strcmp(sheet->table, TL_CHECKS_TABLE) == 0)
        old = tli_check_fields(&plan->field_count);
    plan->fields = tli_arena_array(&import->reading.arena, plan->field_count + sheet->width, sizeof *old);
    if (!plan->fields) return TL_ERR_NOMEM;
    tli_copy(plan->fields, old, plan->field_count * sizeof *old);
    TLI_TRY(match_existing_fields(import, plan));
    TLI_TRY(add_new_fields(import, plan));
    mark_key_fields(plan);
    sort_key(plan);
    TLI_TRY(check_new_key(import, plan));
    warn_of_absent_columns(import, plan);
    TLI_TRY(choose_types(import, plan));
    if (!plan->table || !plan->changes_fields || import->reading.desc->reshape) return TL_OK;
    return TLI_FAIL_FILE(TL_ERR_CONFLICT, sheet->path,
                         "the rules would change the fields of table '%s', which needs `reshape`",
                         sheet->table);
}
