// Giving each column a field.
#include "import/plan/importer.h"
#include "import/plan/survey.h"

tli_numeral tli_cell_numeral(const tli_plan *plan, size_t row, size_t column) {
    const bool comma =
        plan->columns[column].decimal == ',' && tli_kind_of_cell(&plan->sheet, row, column) != TLI_SOURCE;
    return tli_read_numeral(tli_cell(&plan->sheet, row, column), comma ? ',' : '.');
}

// What a file's columns show of its decimal mark, where they can be read only one way.
typedef struct evidence {
    bool points, commas;
} evidence;

static evidence weigh(const tli_survey *surveys, size_t count) {
    evidence found = {0};
    for (const tli_survey *survey = surveys; survey < surveys + count; survey++) {
        const bool point = tli_all_numbers(survey, &survey->with_point),
                   comma = tli_all_numbers(survey, &survey->with_comma);
        found.points |= point && !comma && survey->with_point.reals;
        found.commas |= comma && !point && survey->with_comma.reals;
    }
    return found;
}

// A comma may also part a list, as in "1,2" or "101,102,103". `wanted` tells that the column is to hold
// numbers.
static tl_status choose_decimal(tli_import *import, tli_plan *plan, size_t column, const tli_survey *survey,
                                evidence file, bool wanted) {
    const tli_sheet *sheet = &plan->sheet;
    const bool point = tli_all_numbers(survey, &survey->with_point),
               comma = tli_all_numbers(survey, &survey->with_comma);
    const bool commas = file.commas && !file.points && sheet->separator != ',';
    char *decimal = &plan->columns[column].decimal;
    if ((*decimal = import->reading.desc->decimal)) return TL_OK;
    *decimal = commas || (comma && !point && wanted && survey->comma != SIZE_MAX) ? ',' : '.';
    const bool plain = survey->comma == SIZE_MAX;
    const size_t row = plain ? survey->with_comma.grouped : survey->comma;
    if (row == SIZE_MAX || (!point && !comma)) return TL_OK;
    const tli_phrase place = tli_cell_place(sheet, row, column),
                     cell = tli_excerpt(tli_cell(sheet, row, column));
    if (*decimal == ',' && comma) {
        if (plain && point)
            tli_warn(
                &import->reading,
                "%s: read '%s' as thousands, since the file has decimal commas; --decimal overrides that",
                place.text, cell.text);
    } else if (plain) {
        if (point && sheet->separator == ';' && !file.points && strchr(cell.text, '.'))
            tli_warn(&import->reading,
                     "%s: read '%s' as a fraction; if the point marks thousands, give --decimal comma",
                     place.text, cell.text);
    } else if (!point) {
        tli_warn(&import->reading,
                 "%s: kept '%s' and its column as text; if that is a number, give --decimal comma",
                 place.text, cell.text);
    } else if (comma ? !(wanted && file.points) : !survey->with_point.reals && !wanted) {
        return TLI_FAIL(TL_ERR_FORMAT,
                        "%s: '%s' is ambiguous; give --decimal point if the comma marks thousands, %sor "
                        "--type '%s.%s=text' to keep it as it is",
                        place.text, cell.text, comma ? "--decimal comma if it starts a fraction, " : "",
                        sheet->table, sheet->names[column]);
    }
    return TL_OK;
}

static void warn_of_stray(const tli_import *import, const tli_plan *plan, size_t column,
                          const tli_survey *survey) {
    const tli_as_numbers *numbers =
        plan->columns[column].decimal == ',' ? &survey->with_comma : &survey->with_point;
    const size_t row = numbers->other;
    if (row == SIZE_MAX || (numbers->count - numbers->words) * 3 < survey->filled * 2) return;
    tli_warn(
        &import->reading,
        "%s: '%s' is no number, unlike most of its column, which is therefore text; --type insists on a type",
        tli_cell_place(&plan->sheet, row, column).text,
        tli_excerpt(tli_cell(&plan->sheet, row, column)).text);
}

static bool is_all_null(const tl_table *table, size_t field) {
    const unsigned char *rows = tl_table_rows(table);
    for (size_t i = 0; i < tl_table_count(table); i++)
        if (tl_row_field(table, rows + i * tl_table_row_size(table), field).type) return false;
    return true;
}

// A field that is there keeps its type, so that a slip in one cell is an error and not a new type. The
// exceptions are a field that has yet to get a value, and whole numbers that have got fractions.
static tl_status choose_type(tli_import *import, tli_plan *plan, size_t column, const tli_survey *survey,
                             evidence file, bool known) {
    const tli_column *own = &plan->columns[column];
    tl_field *field = &plan->fields[own->field];
    const bool may_change = import->reading.desc->reshape && tli_field_is_single(field);
    const bool open = !known || (may_change && field->type == TL_TEXT && !field->default_text &&
                                 is_all_null(plan->table, own->field));
    const tl_type fixed = own->asked ? own->asked : own->target ? TL_REF : open ? 0 : field->type;
    if (!fixed || tli_is_number_type(fixed))
        TLI_TRY(choose_decimal(import, plan, column, survey, file, fixed != 0));
    const tl_type seen = tli_survey_type(survey, own->decimal, field->key);
    const bool fractions = (own->decimal == ',' ? survey->with_comma : survey->with_point).fractions;
    tl_type type = fixed ? fixed : seen ? seen : TL_TEXT;
    if (!own->asked && may_change && type == TL_I64 && seen == TL_F64 && fractions) {
        tli_warn(&import->reading, "%s: column '%s' had whole numbers, and now holds fractions too",
                 plan->sheet.path, field->name);
        type = TL_F64;
    }
    // A map's tables are replaced whole, and Tiled has changed the types of its members over the years.
    if (!own->asked && may_change && plan->sheet.whole && type != TL_REF && type != TL_JSON &&
        (seen == TL_TEXT || seen == TL_JSON))
        type = seen;
    if (!fixed && type == TL_TEXT) warn_of_stray(import, plan, column, survey);
    const char *target = type == TL_REF && own->target && *own->target ? own->target : NULL;
    plan->columns[column].retyped = known && type != field->type;
    plan->reshaped |=
        type != field->type || (target && (!field->target || strcmp(target, field->target) != 0));
    if (type != field->type)
        *field = (tl_field){.name = field->name,
                            .type = type,
                            .nullable = true,
                            .key = field->key,
                            .description = field->description};
    if (target) field->target = target;
    if (type != TL_REF) plan->columns[column].target = NULL;
    return TL_OK;
}

// A file from before a rename may have other columns too whose names now mean something else.
static tl_status check_not_renamed(const tli_plan *plan, size_t known, const char *column) {
    for (size_t i = 0; i < known; i++)
        if (tli_field_was_called(&plan->fields[i], column))
            return TLI_FAIL_FILE(
                TL_ERR_CONFLICT, plan->sheet.path,
                "the column '%s' is now called '%s' in table '%s'; give the file's columns their "
                "present names",
                column, plan->fields[i].name, plan->sheet.table);
    return TL_OK;
}

// Exact names are matched first, so that `Name` does not take the field of `name`.
static tl_status match_fields(tli_import *import, tli_plan *plan) {
    const tli_sheet *sheet = &plan->sheet;
    const size_t known = plan->field_count;
    bool *taken = tli_arena_array(&import->reading.arena, known + 1, sizeof *taken);
    if (!taken) return TL_ERR_NOMEM;
    for (size_t i = 0; i < sheet->width; i++)
        taken[plan->columns[i].field = tli_field_called(plan->fields, known, sheet->names[i])] = true;
    for (size_t i = 0; i < sheet->width; i++) {
        size_t *field = &plan->columns[i].field;
        for (size_t other = 0; other < known && *field == known; other++)
            if (!taken[other] && tli_same_letters(plan->fields[other].name, sheet->names[i]))
                taken[ *field = other] = true;
        if (i == plan->id_column && *field < known) plan->id_column = TLI_NO_PLACE;
        if (i == plan->id_column) *field = TLI_NO_PLACE;
        if (*field != known) continue;
        TLI_TRY(check_not_renamed(plan, known, sheet->names[i]));
        if (plan->table && !import->reading.desc->reshape)
            return TLI_FAIL_FILE(TL_ERR_CONFLICT, sheet->path, "table '%s' has no field for the column '%s'",
                                 sheet->table, sheet->names[i]);
        plan->fields[ *field = plan->field_count++] = (tl_field){.name = sheet->names[i]};
    }
    for (size_t i = 0; i < plan->field_count && (sheet->height || plan->key_count); i++) {
        bool key = false;
        for (size_t part = 0; part < plan->key_count; part++)
            key |= plan->columns[plan->keys[part]].field == i;
        plan->reshaped |= plan->fields[i].key != key;
        plan->fields[i].key = key;
    }
    return TL_OK;
}

// The order of the columns must not matter to a row's id, so a key follows that of the fields.
static void sort_key(tli_plan *plan) {
    for (size_t i = 1; i < plan->key_count; i++)
        for (size_t *at = plan->keys + i;
             at > plan->keys && plan->columns[*at].field < plan->columns[at[-1]].field; at--)
            tli_swap((unsigned char *)at, (unsigned char *)(at - 1), sizeof *at);
}

// Rows that are there could not be told by the new key, so the file's would double them.
static tl_status check_new_key(const tli_import *import, const tli_plan *plan, const tl_field *old,
                               size_t known) {
    const tl_field *former = NULL;
    for (size_t i = 0; i < known; i++)
        if (old[i].key && !plan->fields[i].key) former = &old[i];
    const bool matches = plan->key_count && plan->columns[plan->keys[plan->key_count - 1]].field < known;
    if (!former || matches || !tl_table_count(plan->table) || import->reading.desc->prune ||
        plan->sheet.whole)
        return TL_OK;
    return TLI_FAIL_FILE(
        TL_ERR_CONFLICT, plan->sheet.path,
        "the rows of table '%s' are known by '%s', and would be doubled; %s--prune replaces them",
        plan->sheet.table, former->name,
        plan->key_count ? "import the new column under the old key first, or else " : "");
}

// A column that was renamed or deleted would leave its old values behind unnoticed.
static void warn_of_absent_columns(tli_import *import, const tli_plan *plan, size_t known) {
    tli_string *names = &import->scratch;
    size_t count = 0;
    names->count = 0;
    for (size_t field = 0; field < known && plan->sheet.height && !plan->sheet.whole; field++) {
        size_t column = 0;
        while (column < plan->sheet.width && plan->columns[column].field != field)
            column++;
        if (column == plan->sheet.width && !is_all_null(plan->table, field) && count++ < 5)
            tli_string_format(names, "%s'%s'", count > 1 ? ", " : "", plan->fields[field].name);
    }
    if (count)
        tli_warn(&import->reading, "%s: it has no column for %s%s of table '%s'; %s", plan->sheet.path,
                 tli_string_text(names), count > 5 ? " and other fields" : "", plan->sheet.table,
                 plan->key_count ? "the old values stay"
                                 : "rows without a key are replaced, and lose those values");
}

tl_status tli_plan_fields(tli_import *import, tli_plan *plan) {
    if (plan->is_link) return TL_OK;
    const tli_sheet *sheet = &plan->sheet;
    const tl_field *old = tl_table_fields(plan->table, &plan->field_count);
    const size_t known = plan->field_count;
    tli_survey *surveys = tli_arena_array(&import->reading.arena, sheet->width, sizeof *surveys);
    if (!surveys ||
        !(plan->fields = tli_arena_array(&import->reading.arena, known + sheet->width, sizeof(tl_field))))
        return TL_ERR_NOMEM;
    tli_copy(plan->fields, old, known * sizeof *old);
    TLI_TRY(match_fields(import, plan));
    sort_key(plan);
    TLI_TRY(check_new_key(import, plan, old, known));
    warn_of_absent_columns(import, plan, known);
    for (size_t i = 0; i < sheet->width; i++)
        if (!plan->columns[i].target || plan->columns[i].asked) surveys[i] = tli_survey_column(sheet, i);
    const evidence file = weigh(surveys, sheet->width);
    for (size_t i = 0; i < sheet->width; i++)
        if (i != plan->id_column)
            TLI_TRY(choose_type(import, plan, i, &surveys[i], file, plan->columns[i].field < known));
    if (!plan->table || !plan->reshaped || import->reading.desc->reshape) return TL_OK;
    return TLI_FAIL_FILE(TL_ERR_CONFLICT, sheet->path,
                         "the rules would change the fields of table '%s', which needs `reshape`",
                         sheet->table);
}
