// Refusing what a spreadsheet does to cells that it takes for numbers: it rounds long ones, and respells 007
// as 7.
#include "import/plan/damage.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "schema/text.h"

// From here on, a spreadsheet writes a number with an exponent, and with as few as six digits.
#define LONG_NUMBER 1e11

static bool is_from_spreadsheet(const tli_sheet *sheet) {
    return sheet->separator || sheet->is_workbook;
}

/* ---- Integers ---- */

void tli_note_rounding(tli_number_survey *numbers, const char *cell, double value, size_t row) {
    if (fabs(value) < LONG_NUMBER || !isfinite(value)) return;
    const char *exponent = strpbrk(cell, "eE");
    // People write 2e12, and mean just that.
    if (exponent && exponent[1] != '+') return;
    const char *mark = strpbrk(cell, ".,");
    const long decimals = exponent && mark ? exponent - mark - 1 : 0;
    const bool lacks_digits = exponent && decimals < strtol(exponent + 1, NULL, 10);
    if (!lacks_digits && fabs(value) < 0x1p53) return;
    tli_tally_add(&numbers->rounded, row);
    if (exponent && *exponent == 'E') tli_tally_add(&numbers->shortened, row);
}

tl_status tli_check_rounding(const tli_table_plan *plan, size_t column, const tli_number_survey *numbers,
                             tl_type required) {
    const tli_sheet *sheet = &plan->sheet;
    const tl_field *declared = tli_declared(sheet, column);
    if (!is_from_spreadsheet(sheet) || (declared && tli_type_is_real(declared->type))) return TL_OK;
    const bool is_integer = tli_is_number_type(required) && !tli_type_is_real(required);
    const bool looks_integer = !required && numbers->first_other == TLI_NO_POSITION && !numbers->lossy &&
                               !numbers->true_fractions && !numbers->vast;
    const tli_tally found = is_integer ? numbers->rounded : numbers->shortened;
    if (!found.count || !(is_integer || looks_integer)) return TL_OK;
    return TLI_FAIL_CELL(
        TL_ERR_FORMAT, sheet, found.first, column,
        "'%s' looks like a long integer that a spreadsheet has rounded; restore its digits and "
        "format the column as text there, or give --type '%s.%s=real' to take it as it is",
        tli_excerpt(tli_cell(sheet, found.first, column)).text, sheet->table, sheet->names[column]);
}

// There must be one.
static size_t first_real_row(const tli_table_plan *plan, size_t column) {
    for (size_t row = 0;; row++) {
        if (!tli_cell(&plan->sheet, row, column)) continue;
        tl_value value = tli_cell_numeral(plan, row, column).value;
        if (!tli_make_integer(&value)) return row;
    }
}

tl_status tli_check_widening(const tli_table_plan *plan, size_t column) {
    const tli_sheet *sheet = &plan->sheet;
    const size_t field = plan->columns[column].field;
    for (size_t i = 0; tli_field_exists(plan, field) && i < tl_table_count(plan->table); i++) {
        const tl_value stored = tl_row_field(plan->table, tli_nth_row(plan->table, i), field);
        tl_value real = stored;
        if ((stored.type != TL_I64 && stored.type != TL_U64) || tli_make_real(&real)) continue;
        const size_t row = first_real_row(plan, column);
        return TLI_FAIL_CELL(
            TL_ERR_FORMAT, sheet, row, column,
            "'%s' is no integer, and as a real the column would round its %s; mend the cell, "
            "which may be a slip, or give --type '%s.%s=text' to keep every digit",
            tli_excerpt(tli_cell(sheet, row, column)).text, tli_number_text(&stored, false).text,
            sheet->table, sheet->names[column]);
    }
    return TL_OK;
}

/* ---- Texts ---- */

typedef struct text_checker {
    tli_import *import;
    const tli_table_plan *plan;
    size_t column, field;
    tl_table *texts; // a set, of id_of_text()
    tl_table *lost;  // from id_of_number() to a stored text that the file lacks
} text_checker;

static tl_id id_of_text(const char *text) {
    return tli_id_of_mark(tli_token_of_text(text, strlen(text)));
}

// The same for numbers that agree in the digits that a spreadsheet keeps: 6 if it shortens them, or else 15.
static tl_id id_of_number(tl_value number, bool is_shortened) {
    char text[32];
    (void)snprintf(text, sizeof text, "%.*e", is_shortened ? 5 : 14, tli_number_as_real(&number));
    return tl_id_from_name(tl_id_nil(), text);
}

static tli_numeral numeral_of(const char *text) {
    const tli_numeral numeral = text && *text <= '9' ? tli_read_numeral(text, '.') : (tli_numeral){0};
    return numeral.word ? (tli_numeral){0} : numeral;
}

// As 1.10 does.
static bool ends_in_idle_zero(const char *text) {
    return strchr(text, '.') && !strpbrk(text, "eE") && text[strlen(text) - 1] == '0';
}

static const char *stored_text(const text_checker *own, size_t row) {
    const tl_value value = tl_row_field(own->plan->table, tli_nth_row(own->plan->table, row), own->field);
    return value.type == TL_TEXT ? value.as.text.chars : NULL;
}

// Lists the stored texts that a spreadsheet would respell, but for those in `texts`. Outside a key, 1.50 is
// as good as 1.5.
static tl_status list_lost(const text_checker *own, size_t most) {
    const bool is_key = own->plan->fields[own->field].key;
    for (size_t row = 0; row < tl_table_count(own->plan->table) && tl_table_count(own->lost) < most; row++) {
        const char *text = stored_text(own, row);
        const tli_numeral numeral = numeral_of(text);
        if (!numeral.value.type || tl_table_has(own->texts, id_of_text(text))) continue;
        if (numeral.lossy || (is_key && ends_in_idle_zero(text)))
            TLI_TRY(tl_table_set(own->lost, id_of_number(numeral.value, false), (const void *)&text));
        if (fabs(tli_number_as_real(&numeral.value)) >= LONG_NUMBER && !strstr(text, "E+"))
            TLI_TRY(tl_table_set(own->lost, id_of_number(numeral.value, true), (const void *)&text));
    }
    return TL_OK;
}

// Adds to `texts` what the files said in the column before. The database may have made 007 of their 7.
static tl_status add_remembered_texts(const text_checker *own) {
    tli_import *import = own->import;
    const tli_source *source = tli_find_source(import->db, import->sources, own->plan->sheet.table);
    if (!source) return TL_OK;
    size_t slot = 0;
    while (slot < source->columns.count &&
           tli_find_lasting_field(own->plan->table, tli_source_column_at(source, slot)->field) != own->field)
        slot++;
    tli_cell_tokens *cells = tli_arena_array(&import->reading.arena, slot + 1, sizeof *cells);
    if (!cells) return TL_ERR_NOMEM;
    for (size_t i = 0; i < source->files.count; i++) {
        tli_entry_reader reader = {.rows = tli_source_file_at(source, i)->rows};
        for (tli_entry entry; tli_next_entry(&reader, &entry);) {
            tli_decode_cells(entry.cells, cells, slot + 1);
            if (cells[slot].said) TLI_TRY(tl_table_set(own->texts, tli_id_of_mark(cells[slot].said), NULL));
        }
    }
    return TL_OK;
}

// The lost text that a spreadsheet would have made this cell of, or NULL.
static const char *original_of(const text_checker *own, const char *cell) {
    if (!cell || tl_table_has(own->texts, id_of_text(cell))) return NULL;
    const bool is_shortened = strstr(cell, "E+") != NULL;
    const tli_numeral numeral = tli_read_numeral(cell, is_shortened && strchr(cell, ',') ? ',' : '.');
    if (!numeral.value.type || numeral.lossy || ends_in_idle_zero(cell)) return NULL;
    const char *const *found =
        (const char *const *)tl_table_get(own->lost, id_of_number(numeral.value, is_shortened));
    return found ? *found : NULL;
}

static tl_status report_respelling(const text_checker *own, size_t row, const char *original) {
    const tli_sheet *sheet = &own->plan->sheet;
    const tl_import_desc *desc = own->import->reading.desc;
    const tli_phrase cell = tli_excerpt(tli_cell(sheet, row, own->column));
    if (desc->prefer != TL_PREFER_THEIRS && !desc->overwrite)
        return TLI_FAIL_CELL(
            TL_ERR_FORMAT, sheet, row, own->column,
            "'%s' looks like the table's '%s', which a spreadsheet has taken for a number; "
            "restore it and format the column as text there, or give --prefer file if it is meant",
            cell.text, tli_excerpt(original).text);
    tli_warn(&own->import->reading, "%s: '%s' is taken as it is, although it looks like the table's '%s'",
             tli_cell_place(sheet, row, own->column).text, cell.text, tli_excerpt(original).text);
    return TL_OK;
}

static tl_status check_texts(const text_checker *own) {
    const tli_sheet *sheet = &own->plan->sheet;
    // Most columns have no such text at all.
    TLI_TRY(list_lost(own, 1));
    if (!tl_table_count(own->lost)) return TL_OK;
    for (size_t row = 0; row < sheet->height; row++) {
        const char *cell = tli_cell(sheet, row, own->column);
        if (cell) TLI_TRY(tl_table_set(own->texts, id_of_text(cell), NULL));
    }
    TLI_TRY(tl_table_clear(own->lost));
    TLI_TRY(list_lost(own, SIZE_MAX));
    if (!tl_table_count(own->lost)) return TL_OK;

    TLI_TRY(tl_table_clear(own->texts));
    TLI_TRY(add_remembered_texts(own));
    for (size_t row = 0; row < tl_table_count(own->plan->table); row++) {
        const char *text = stored_text(own, row);
        if (text) TLI_TRY(tl_table_set(own->texts, id_of_text(text), NULL));
    }
    for (size_t row = 0; row < sheet->height; row++) {
        const char *original = original_of(own, tli_cell(sheet, row, own->column));
        if (original) return report_respelling(own, row, original);
    }
    return TL_OK;
}

tl_status tli_check_respelling(tli_import *import, const tli_table_plan *plan, size_t column) {
    const size_t field = plan->columns[column].field;
    if (!is_from_spreadsheet(&plan->sheet) || !tli_field_exists(plan, field)) return TL_OK;
    const text_checker own = {.import = import,
                              .plan = plan,
                              .column = column,
                              .field = field,
                              .texts = tl_table_new(&(tl_table_desc){0}),
                              .lost = tl_table_new(&(tl_table_desc){.size = sizeof(const char *)})};
    const tl_status status = own.texts && own.lost ? check_texts(&own) : TL_ERR_NOMEM;
    tl_table_free(own.texts);
    tl_table_free(own.lost);
    return status;
}
