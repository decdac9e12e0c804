// Cells that look like numbers: which decimal mark they have, and whether they could as well be lists,
// versions or codes. A column that has two readings is refused.
#include "import/plan/numbers.h"

#define DIGITS "0123456789"

/* ---- How cells are written ---- */

// `first` has `length` digits, and then a mark and `second`.
static void note_pair(tli_spellings *spellings, const char *first, size_t length, size_t row) {
    const char *second = first + length + 1;
    const size_t digits = strspn(second, DIGITS);
    unsigned number = 0;
    for (size_t i = 0; i < length; i++)
        number = number * 10 + (unsigned)(first[i] - '0');
    const uint64_t bit = UINT64_C(1) << number % 64;
    if (digits == 1) spellings->short_pairs |= bit;
    if (digits < 2) return;
    // 12.000 may still be thousands.
    if (*second == '0' && digits != 3) spellings->has_sure_number = true;
    if (second[digits - 1] != '0') return;
    tli_tally_add(&spellings->padded, row);
    if (digits == 2 && *second == '1') spellings->tens = UINT64_MAX;
    if (digits == 2 && number) spellings->tens |= bit;
}

void tli_note_spelling(tli_spellings *spellings, const char *cell, size_t row) {
    const char *first = cell + strcspn(cell, DIGITS ".,");
    const bool has_sign = first > cell && first[-1] != ' ';
    const size_t length = strspn(first, DIGITS);
    const char mark = first[length];
    if (strchr(first, '.')) tli_tally_add(&spellings->points, row);
    if (strchr(first, ',')) tli_tally_add(&spellings->commas, row);
    if (tli_is_blank(first + length)) {
        spellings->has_integers = true;
        return;
    }
    const char *second = first + length + 1;
    const size_t digits = strspn(second, DIGITS);
    const char *rest = second + digits;
    if (mark == ',' && (length < 3 || has_sign || strstr(first, ",0") || strchr(rest, '.')))
        spellings->has_sure_thousands = true;
    if ((mark | 0x20) == 'e' && digits && !has_sign) {
        // 1e6 is how people write a million.
        if (length > 1 || digits > 2 || *second == '0') tli_tally_add(&spellings->codes, row);
    } else if ((mark == '.' || mark == ',') && length && digits && tli_is_blank(rest)) {
        note_pair(spellings, first, length, row);
        if (has_sign && mark == '.') spellings->has_sure_number = true;
    } else if (*rest != mark || rest[strspn(rest, mark == '.' ? DIGITS ". " : DIGITS ", ")]) {
        spellings->has_sure_number = true;
    }
}

static bool fits_point(const tli_column_survey *cells) {
    return cells->with_point.count == cells->numbers;
}

static bool fits_comma(const tli_column_survey *cells) {
    return cells->with_comma.count == cells->numbers;
}

/* ---- The rest of the file ---- */

// The type that a column has without its cells being asked, or 0.
static tl_type known_type(const tli_table_plan *plan, size_t number) {
    const tli_column_plan *column = &plan->columns[number];
    const tl_field *declared = tli_declared(&plan->sheet, number);
    const tl_field *field = &plan->fields[column->field];
    if (column->asked_type) return column->asked_type;
    if (!tli_field_is_single(field) || field->key) return TL_TEXT;
    return !field->type && declared ? declared->type : field->type;
}

void tli_find_decimal_marks(const tli_table_plan *plan, tli_survey *survey) {
    for (size_t i = 0; i < plan->sheet.width; i++) {
        const tli_column_survey *cells = &survey->columns[i];
        if (i == plan->id_column || cells->numbers < cells->filled || fits_point(cells) == fits_comma(cells))
            continue;
        const tl_type type = known_type(plan, i);
        if (type && !tli_is_number_type(type)) continue;
        const tli_spellings *spelled = &cells->spellings;
        if (fits_point(cells)) {
            if (!cells->with_point.lossy && (spelled->points.count || spelled->has_sure_thousands))
                survey->has_points = true;
        } else if (!cells->with_comma.lossy && spelled->commas.count) {
            // Spreadsheets part cells with semicolons just where numbers have commas.
            if (spelled->has_sure_number || plan->sheet.separator == ';' || tli_type_is_real(type))
                survey->has_commas = true;
        }
    }
}

char tli_usual_decimal(const tli_import *import, const tli_survey *survey) {
    if (import->reading.desc->decimal) return import->reading.desc->decimal;
    return survey->has_commas && !survey->has_points ? ',' : '.';
}

/* ---- One column ---- */

typedef struct number_judge {
    const tli_sheet *sheet;
    size_t column;
    const tli_survey *file;
    const tli_spellings *spelled;
    tl_type required;
    bool is_real;       // it is required to be
    bool is_comma_file; // commas part the cells, so a decimal comma is unlikely
    char earlier;       // the --decimal of an earlier import, or 0
} number_judge;

// `remedy` is the option that makes numbers of the cells, or NULL for --type.
static tl_status fail_two_readings(const number_judge *own, tli_tally where, const char *readings,
                                   const char *remedy) {
    const tli_sheet *sheet = own->sheet;
    const tli_phrase place = tli_cell_place(sheet, where.first, own->column);
    const tli_phrase cell = tli_excerpt(tli_cell(sheet, where.first, own->column));
    const char *name = sheet->names[own->column];
    if (remedy)
        return TLI_FAIL(TL_ERR_FORMAT,
                        "%s: '%s' could be %s; give %s, or --type '%s.%s=text' to keep it as it is",
                        place.text, cell.text, readings, remedy, sheet->table, name);
    return TLI_FAIL(TL_ERR_FORMAT,
                    "%s: '%s' could be %s; give --type '%s.%s=text' to keep it as it is, or =real",
                    place.text, cell.text, readings, sheet->table, name);
}

// Commas that fit between thousands may also part ids of three digits each.
static tl_status check_not_ids(const number_judge *own, char decimal) {
    if (own->spelled->has_sure_thousands || own->required || own->earlier == decimal) return TL_OK;
    return fail_two_readings(own, own->spelled->commas, "a number or a list",
                             decimal == '.' ? "--decimal point for a number"
                                            : "--decimal comma for a number");
}

// For cells that are numbers only with a decimal point.
static tl_status judge_points(const number_judge *own) {
    if (!own->spelled->points.count) return check_not_ids(own, '.');
    if (!own->file->has_commas || own->is_real || own->spelled->has_sure_number) return TL_OK;
    return fail_two_readings(own, own->spelled->points, "a number or a text, in a file with decimal commas",
                             NULL);
}

// For cells that are numbers only with a decimal comma. With a point in `*decimal`, they stay texts.
static tl_status judge_commas(const number_judge *own, char *decimal) {
    const tli_spellings *spelled = own->spelled;
    const bool has_points = own->file->has_points;
    const bool is_told = own->earlier == ',' && !has_points;
    const bool is_usual = own->file->has_commas && !has_points;
    *decimal = ',';
    if (is_told || spelled->has_sure_number) return TL_OK;
    if (!spelled->commas.count) {
        // Such as 1.234.567, or the address 10.100.200.250.
        if (is_usual || (own->required && !own->is_comma_file)) return TL_OK;
        *decimal = '.';
        if (own->is_comma_file || has_points) return TL_OK;
        return fail_two_readings(own, spelled->points, "a number or a text", "--decimal comma for a number");
    }
    if (own->is_real && !(has_points && own->is_comma_file)) return TL_OK;
    // A spreadsheet writes a zero at the end only if it gives all its numbers as many digits.
    const bool is_ragged = spelled->padded.count && (spelled->short_pairs || spelled->has_integers);
    if (is_usual && !is_ragged) return TL_OK;
    *decimal = '.';
    if (has_points && own->is_comma_file) return TL_OK;
    return fail_two_readings(own, is_ragged ? spelled->padded : spelled->commas, "a number or a list",
                             has_points ? NULL : "--decimal comma for a number");
}

// For cells such as 1,250 or 1.250, which are numbers with either mark.
static tl_status judge_either(const number_judge *own, char *decimal) {
    const tli_spellings *spelled = own->spelled;
    const bool has_commas = spelled->commas.count > 0;
    if (own->file->has_points != own->file->has_commas) {
        *decimal = own->file->has_points ? '.' : ',';
        return has_commas ? check_not_ids(own, *decimal) : TL_OK;
    }
    // The file may have been saved anew with the other mark, and then fractions and thousands change places.
    const bool gives_fractions = own->earlier == (has_commas ? ',' : '.');
    *decimal = own->earlier;
    if (own->earlier && (!own->required || gives_fractions == own->is_real)) return TL_OK;
    *decimal = '.';
    const bool has_one_mark = !has_commas || !spelled->points.count;
    if (own->is_comma_file && !own->file->has_commas && (has_one_mark || !own->earlier)) {
        if (has_commas) return check_not_ids(own, '.');
        if (!spelled->padded.count || !spelled->has_integers || own->is_real) return TL_OK;
    }
    return fail_two_readings(own, has_commas ? spelled->commas : spelled->points, "thousands or a fraction",
                             has_commas ? "--decimal point for thousands, --decimal comma for a fraction"
                                        : "--decimal comma for thousands, --decimal point for a fraction");
}

// The first pair with two digits after its point, of which the second is 0.
static tli_tally first_of_tens(const number_judge *own) {
    for (size_t row = own->spelled->padded.first; row < own->sheet->height; row++) {
        const char *cell = tli_cell(own->sheet, row, own->column);
        const char *point = cell ? strchr(cell, '.') : NULL;
        if (point && strspn(point + 1, DIGITS) == 2 && point[2] == '0') return (tli_tally){1, row};
    }
    return own->spelled->padded;
}

static tl_status check_not_names(const number_judge *own, char decimal) {
    const tli_spellings *spelled = own->spelled;
    if (own->is_real || spelled->has_sure_number) return TL_OK;
    if (spelled->codes.count && !spelled->points.count && !spelled->commas.count)
        return fail_two_readings(own, spelled->codes, "a number or a code", NULL);
    if (decimal == '.' && spelled->tens & spelled->short_pairs)
        return fail_two_readings(own, first_of_tens(own), "a number or a version", NULL);
    return TL_OK;
}

tl_status tli_choose_decimal(const tli_import *import, tli_table_plan *plan, const tli_survey *survey,
                             size_t column, tl_type required) {
    const tli_sheet *sheet = &plan->sheet;
    const tli_column_survey *cells = &survey->columns[column];
    const number_judge own = {.sheet = sheet,
                              .column = column,
                              .file = survey,
                              .spelled = &cells->spellings,
                              .required = required,
                              .is_real = tli_type_is_real(required),
                              .is_comma_file = sheet->separator == ',' || !sheet->separator,
                              .earlier = sheet->precedent.dialect.decimal};
    char *decimal = &plan->columns[column].decimal;
    *decimal = tli_usual_decimal(import, survey);
    const bool has_marks = cells->spellings.points.count || cells->spellings.commas.count;
    if (has_marks && !import->reading.desc->decimal) {
        if (fits_point(cells) && fits_comma(cells)) {
            TLI_TRY(judge_either(&own, decimal));
        } else if (fits_comma(cells)) {
            TLI_TRY(judge_commas(&own, decimal));
        } else if (fits_point(cells)) {
            *decimal = '.';
            TLI_TRY(judge_points(&own));
        }
    }
    const bool is_asked = plan->columns[column].asked_type != 0;
    const bool stays_text = *decimal == '.' ? !fits_point(cells) : !fits_comma(cells);
    const bool is_key = plan->fields[plan->columns[column].field].key;
    if (is_asked || stays_text || (is_key && cells->with_point.fractions && has_marks)) return TL_OK;
    return check_not_names(&own, *decimal);
}
