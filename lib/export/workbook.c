// Tables as the sheets of an xlsx workbook. Every table is surveyed before any is written, so that a refusal
// comes first, and the columns get their widths and formats.
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif

#include <errno.h>
#include <locale.h>
#include <stdlib.h>
#include <unistd.h>

#include <xlsxwriter.h>

#include "base/file.h"
#include "export/sink.h"
#include "export/workbook_text.h"
#include "import/xlsx/xlsx.h"
#include "tool/keys.h"
#include "tool/numerals.h"
#include "tool/rules.h"
#include "tool/words.h"

// Of a column, in characters.
#define LEAST_WIDTH 8
#define MOST_WIDTH 50

// The first day of 2000. With a fixed date, the same tables give the same bytes.
#define CREATION_TIME 946684800

typedef struct column_plan {
    const char *name;
    const tl_field *field; // NULL if it is none
    size_t width;
    bool has_literals;
    bool is_undecided; // what is typed into it will give it its type
} column_plan;

typedef struct sheet_plan {
    const tl_table_info *info;
    tli_sheet_name name;
    column_plan *columns;
    size_t column_count;
    bool wants_ids;
} sheet_plan;

typedef struct workbook_writer {
    const tl_db *db;
    tli_arena arena;
    TLI_VEC(sheet_plan) sheets;
    tli_string escaped;

    lxw_workbook *book;
    lxw_format *header_format, *text_format, *integer_format;
    lxw_worksheet *legend;
    lxw_row_t legend_rows;
    lxw_error error; // the first
} workbook_writer;

// Whether a field's cells are texts even where they look like numbers.
static bool is_json_field(const tl_field *field) {
    return field && (!tli_field_is_single(field) || field->type == TL_JSON);
}

/* ---- Surveying ---- */

typedef struct surveyor {
    workbook_writer *writer;
    const tl_table *table;
    TLI_VEC(column_plan) columns;
    size_t filled_rows, last_filled_row, last_row;
    bool lacks_memory;
} surveyor;

static void add_column(surveyor *survey, const char *name) {
    column_plan column = {.name = tli_arena_text(&survey->writer->arena, name, strlen(name))};
    if (!column.name || TLI_ROOM(TLI_HEAP, survey->columns, 1) != TL_OK) {
        survey->lacks_memory = true;
        return;
    }
    // A table with no rows has fields too.
    size_t count;
    const tl_field *fields = tl_table_fields(survey->table, &count);
    const size_t number = tli_field_called(fields, count, name);
    if (number < count) {
        column.field = &fields[number];
        column.is_undecided = tli_field_is_undecided(survey->table, number);
    }
    TLI_PUSH(survey->columns, column);
}

static const char *survey_cell(void *ctx, const tli_export_cell *cell) {
    surveyor *survey = ctx;
    if (cell->row >= TLI_XLSX_ROWS) return "a sheet has room for 1,048,575 rows below its header";
    if (cell->column >= TLI_XLSX_COLUMNS) return "a sheet has room for 16,384 columns";
    if (cell->row == 0) add_column(survey, cell->text);
    if (survey->lacks_memory) return NULL;
    const size_t length = tli_utf16_length(tli_escape_for_cell(&survey->writer->escaped, cell->text));
    if (length > TLI_LONGEST_CELL) return "a cell has room for 32,767 characters";
    column_plan *column = &survey->columns.data[cell->column];
    if (length > column->width) column->width = length;
    if (cell->form == TLI_FORM_LITERAL && !is_json_field(cell->field)) column->has_literals = true;
    survey->last_row = cell->row;
    if (cell->row > survey->last_filled_row && !tli_is_blank(cell->text)) {
        survey->last_filled_row = cell->row;
        survey->filled_rows++;
    }
    return NULL;
}

static tl_status keep_columns(workbook_writer *writer, const surveyor *survey, sheet_plan *sheet) {
    if (survey->lacks_memory) return TLI_FAIL(TL_ERR_NOMEM, "no memory for the columns of a workbook");
    TLI_TRY(tli_string_status(&writer->escaped));
    sheet->column_count = survey->columns.count;
    sheet->columns = tli_arena_array(&writer->arena, sheet->column_count, sizeof(column_plan));
    if (!sheet->columns) return TL_ERR_NOMEM;
    tli_copy(sheet->columns, survey->columns.data, sheet->column_count * sizeof(column_plan));
    return TL_OK;
}

// `*has_blank_rows` tells of rows that nobody could see, and that an import would pass over.
static tl_status survey_sheet(workbook_writer *writer, const tl_table *table, sheet_plan *sheet,
                              bool *has_blank_rows) {
    surveyor survey = {.writer = writer, .table = table};
    tl_status status =
        tli_export_cells(writer->db, table, &(tli_cell_sink){survey_cell, &survey, sheet->wants_ids});
    if (status == TL_OK) status = keep_columns(writer, &survey, sheet);
    *has_blank_rows = survey.filled_rows < survey.last_row;
    TLI_RELEASE(TLI_HEAP, survey.columns);
    return status;
}

static tl_status plan_sheet(workbook_writer *writer, const tl_table *table, tl_table *taken_names) {
    for (size_t i = 0; i < writer->sheets.count; i++)
        if (writer->sheets.data[i].info->table == table) return TL_OK;
    sheet_plan sheet = {0};
    bool has_blank_rows;
    TLI_TRY(survey_sheet(writer, table, &sheet, &has_blank_rows));
    sheet.info = tli_info_called(writer->db, tl_table_name(table));
    const char *name = tli_export_name(sheet.info);
    if (tli_utf8_span(name, strlen(name)) != strlen(name))
        return TLI_FAIL(TL_ERR_CONFLICT, "cannot export a table whose name is not UTF-8 to a workbook");
    sheet.wants_ids = has_blank_rows;
    if (has_blank_rows) TLI_TRY(survey_sheet(writer, table, &sheet, &has_blank_rows));
    if (has_blank_rows)
        return TLI_FAIL(TL_ERR_CONFLICT, "cannot export table '%.*s' to a workbook: a row would be blank",
                        tli_quotable(name, 80), name);
    TLI_TRY(tli_choose_sheet_name(taken_names, name, &sheet.name));
    TLI_TRY(TLI_ROOM(TLI_HEAP, writer->sheets, 1));
    TLI_PUSH(writer->sheets, sheet);
    return TL_OK;
}

static tl_status plan_sheets(workbook_writer *writer, const tl_table *const *tables, size_t count) {
    tl_table *taken_names = tl_table_new(&(tl_table_desc){0});
    if (!taken_names) return TL_ERR_NOMEM;
    tl_status status = TL_OK;
    for (size_t i = 0; i < count && status == TL_OK; i++)
        status = plan_sheet(writer, tables[i], taken_names);
    tl_table_free(taken_names);
    return status;
}

/* ---- Writing cells ---- */

static void note_error(workbook_writer *writer, lxw_error error) {
    if (!writer->error) writer->error = error;
}

static void write_text(workbook_writer *writer, lxw_worksheet *sheet, size_t row, size_t column,
                       const char *text, lxw_format *format) {
    if (!*text) return;
    const char *escaped = tli_escape_for_cell(&writer->escaped, text);
    note_error(writer, worksheet_write_string(sheet, (lxw_row_t)row, (lxw_col_t)column, escaped, format));
}

// The type that an import is to give a column, or else the field's own; 0 if it has none.
static tl_type type_of_column(const column_plan *column) {
    if (!column->field || column->is_undecided) return 0;
    const tl_type type = column->field->type;
    if (is_json_field(column->field)) return TL_JSON;
    if (tli_type_is_real(type)) return TL_F64;
    if (tli_is_number_type(type) && type != TL_U64) return TL_I64;
    return type == TL_CHARS || type == TL_ID || type == TL_BYTES ? TL_TEXT : type;
}

// What is typed into a column of texts stays a text, and a long integer is shown without an exponent.
static lxw_format *format_of_column(const workbook_writer *writer, const column_plan *column) {
    const tl_type type = type_of_column(column);
    if (type == TL_I64 || type == TL_U64) return writer->integer_format;
    if (type == TL_F64 || type == TL_BOOL || column->has_literals || column->is_undecided) return NULL;
    return writer->text_format;
}

typedef struct cell_writer {
    workbook_writer *writer;
    const sheet_plan *plan;
    lxw_worksheet *sheet;
} cell_writer;

static const char *write_cell(void *ctx, const tli_export_cell *cell) {
    const cell_writer *out = ctx;
    workbook_writer *writer = out->writer;
    if (writer->error) return NULL;
    const lxw_row_t row = (lxw_row_t)cell->row;
    const lxw_col_t column = (lxw_col_t)cell->column;
    const bool is_literal = cell->form == TLI_FORM_LITERAL && !is_json_field(cell->field);
    bool truth;
    double number;
    if (is_literal && tli_read_bool(cell->text, &truth)) {
        note_error(writer, worksheet_write_boolean(out->sheet, row, column, truth, NULL));
    } else if (is_literal && tli_number_fits_cell(cell->text, &number)) {
        lxw_format *format = format_of_column(writer, &out->plan->columns[column]);
        note_error(writer, worksheet_write_number(out->sheet, row, column, number, format));
    } else {
        write_text(writer, out->sheet, row, column, cell->text,
                   row ? writer->text_format : writer->header_format);
    }
    return NULL;
}

/* ---- The legend ---- */

static void write_in_legend(workbook_writer *writer, size_t column, const char *text) {
    write_text(writer, writer->legend, writer->legend_rows, column, text, writer->text_format);
}

// The names are in cells, since a list in the rule itself could have only 255 characters, and no commas.
static void add_drop_down(workbook_writer *writer, lxw_worksheet *sheet, size_t column,
                          const tl_field *field) {
    const lxw_row_t first = writer->legend_rows;
    for (size_t i = 0; i < field->name_count; i++) {
        const char *name = field->names[i].name;
        if (!tli_is_first_name(field, &field->names[i]) || tli_utf8_span(name, strlen(name)) != strlen(name))
            continue;
        write_in_legend(writer, TLI_LEGEND_CHOICE, name);
        writer->legend_rows++;
    }
    if (writer->legend_rows == first) return;
    char range[64];
    const char letter = 'A' + TLI_LEGEND_CHOICE;
    (void)snprintf(range, sizeof range, "='%s'!$%c$%u:$%c$%u", TLI_LEGEND_NAME, letter, first + 1, letter,
                   writer->legend_rows);
    lxw_data_validation rule = {.validate = LXW_VALIDATION_TYPE_LIST_FORMULA, .value_formula = range};
    note_error(writer, worksheet_data_validation_range(sheet, 1, (lxw_col_t)column, TLI_XLSX_ROWS - 1,
                                                       (lxw_col_t)column, &rule));
}

static bool are_in_one_table(const tl_db *db, tl_id a, tl_id b) {
    const tl_table *missing = tli_missing_table(db);
    const char *first = tli_table_name_of_entity(db, missing, a);
    const char *second = tli_table_name_of_entity(db, missing, b);
    return first && second && strcmp(first, second) == 0;
}

// An import fills a link whose edges have no data, and show which two tables it joins.
static bool is_importable_link(const tl_db *db, const tl_link *link) {
    const size_t count = tl_table_count(tl_link_table(link));
    if (!count || tl_link_describe(link)->data_size || tl_link_describe(link)->field_count) return false;
    const tl_edge first = tli_nth_edge(link, 0);
    for (size_t i = 0; i < count; i++) {
        const tl_edge edge = tli_nth_edge(link, i);
        if (!are_in_one_table(db, first.from, edge.from) || !are_in_one_table(db, first.to, edge.to))
            return false;
    }
    return true;
}

static bool is_view(const tl_db *db, const tl_table_info *info) {
    if (info->kind == TL_LINK_TABLE) return !is_importable_link(db, info->link);
    const bool is_opaque = tl_table_row_size(info->table) && !tli_count_fields(info->table);
    return is_opaque || (info->kind != TL_RECORD_TABLE && info->kind != TL_ATTRIBUTE_TABLE);
}

static void describe_sheet(workbook_writer *writer, const sheet_plan *plan, lxw_worksheet *sheet) {
    write_in_legend(writer, TLI_LEGEND_SHEET, plan->name.text);
    write_in_legend(writer, TLI_LEGEND_TABLE, tli_export_name(plan->info));
    if (is_view(writer->db, plan->info)) write_in_legend(writer, TLI_LEGEND_TYPE, TLI_LEGEND_VIEW);
    writer->legend_rows++;
    for (size_t i = 0; i < plan->column_count; i++) {
        const tl_type type = type_of_column(&plan->columns[i]);
        write_in_legend(writer, TLI_LEGEND_COLUMN, plan->columns[i].name);
        write_in_legend(writer, TLI_LEGEND_TYPE, tli_type_words[type]);
        writer->legend_rows++;
        if (type == TL_ENUM) add_drop_down(writer, sheet, i, plan->columns[i].field);
    }
}

/* ---- Writing sheets ---- */

// Rows go to a temporary file, whose errors libxlsxwriter does not notice.
static void check_rows_written(workbook_writer *writer, lxw_worksheet *sheet) {
    if (fflush(sheet->optimize_tmpfile) != 0 || ferror(sheet->optimize_tmpfile))
        note_error(writer, LXW_ERROR_CREATING_TMPFILE);
}

static tl_status write_sheet(workbook_writer *writer, const sheet_plan *plan, lxw_worksheet *sheet) {
    for (size_t i = 0; i < plan->column_count; i++) {
        size_t width = plan->columns[i].width + 2;
        if (width < LEAST_WIDTH) width = LEAST_WIDTH;
        if (width > MOST_WIDTH) width = MOST_WIDTH;
        note_error(writer, worksheet_set_column(sheet, (lxw_col_t)i, (lxw_col_t)i, (double)width,
                                                format_of_column(writer, &plan->columns[i])));
    }
    worksheet_freeze_panes(sheet, 1, 0);
    // Or Excel would offer to make a number of 007.
    note_error(writer, worksheet_ignore_errors(sheet, LXW_IGNORE_NUMBER_STORED_AS_TEXT, "A1:XFD1048576"));
    describe_sheet(writer, plan, sheet);
    cell_writer out = {writer, plan, sheet};
    TLI_TRY(
        tli_export_cells(writer->db, plan->info->table, &(tli_cell_sink){write_cell, &out, plan->wants_ids}));
    check_rows_written(writer, sheet);
    return TL_OK;
}

static bool add_formats(workbook_writer *writer) {
    writer->header_format = workbook_add_format(writer->book);
    writer->text_format = workbook_add_format(writer->book);
    writer->integer_format = workbook_add_format(writer->book);
    if (!writer->header_format || !writer->text_format || !writer->integer_format) return false;
    format_set_bold(writer->header_format);
    format_set_num_format(writer->header_format, "@");
    format_set_num_format(writer->text_format, "@");
    format_set_num_format(writer->integer_format, "0");
    return true;
}

static tl_status write_sheets(workbook_writer *writer) {
    static const char *const legend_header[] = {"sheet", "table", "column", "type", "choice"};
    const size_t count = writer->sheets.count;
    lxw_worksheet **sheets = tli_arena_array(&writer->arena, count + 1, sizeof(lxw_worksheet *));
    if (!sheets || !add_formats(writer)) return TLI_FAIL(TL_ERR_NOMEM, "no memory for a workbook");
    for (size_t i = 0; i <= count; i++) {
        sheets[i] = workbook_add_worksheet(writer->book,
                                           i < count ? writer->sheets.data[i].name.text : TLI_LEGEND_NAME);
        if (!sheets[i])
            return TLI_FAIL(TL_ERR_IO, "cannot start a temporary file for each of %zu sheets: %s", count,
                            strerror(errno));
    }
    note_error(writer,
               workbook_set_properties(writer->book, &(lxw_doc_properties){.created = CREATION_TIME}));
    writer->legend = sheets[count];
    worksheet_hide(writer->legend);
    for (size_t i = 0; i <= TLI_LEGEND_CHOICE; i++)
        write_in_legend(writer, i, legend_header[i]);
    writer->legend_rows++;
    for (size_t i = 0; i < count && !writer->error; i++)
        TLI_TRY(write_sheet(writer, &writer->sheets.data[i], sheets[i]));
    check_rows_written(writer, writer->legend);
    return tli_string_status(&writer->escaped);
}

/* ---- The whole ---- */

static tl_status write_workbook(workbook_writer *writer, char *folder, const char *path) {
    lxw_workbook_options options = {.constant_memory = true, .tmpdir = folder};
    writer->book = workbook_new_opt(path, &options);
    if (!writer->book) return TLI_FAIL(TL_ERR_NOMEM, "no memory for a workbook");
    const tl_status status = write_sheets(writer);
    note_error(writer, workbook_close(writer->book));
    if (status != TL_OK || !writer->error) return status;
    return TLI_FAIL(TL_ERR_IO, "cannot make the workbook in '%s': %s", folder, lxw_strerror(writer->error));
}

static tl_status read_back(const char *path, tl_buffer *bytes) {
    unsigned char *data;
    tli_stamp stamp;
    TLI_TRY(tli_file_read(path, TLI_HEAP, &data, &stamp));
    tli_string copy = {0};
    tli_string_add(&copy, (const char *)data, (size_t)stamp.size);
    tli_file_free(TLI_HEAP, data, &stamp);
    return tli_string_finish(&copy, TL_OK, bytes);
}

// libxlsxwriter writes only to a file.
static tl_status write_through_file(workbook_writer *writer, tl_buffer *bytes) {
    const char *chosen = getenv("TMPDIR");
    char *folder = tli_arena_join(&writer->arena, chosen && *chosen ? chosen : P_tmpdir, "", "");
    if (!folder) return TL_ERR_NOMEM;
    char *path = tli_arena_join(&writer->arena, folder, "/taula-XXXXXX", "");
    if (!path) return TL_ERR_NOMEM;
    const int file = mkstemp(path);
    if (file < 0)
        return TLI_FAIL(TL_ERR_IO, "cannot make a temporary file in '%s': %s", folder, strerror(errno));
    close(file);
    tl_status status = write_workbook(writer, folder, path);
    if (status == TL_OK) status = read_back(path, bytes);
    unlink(path);
    return status;
}

tl_status tl_export_workbook(const tl_db *db, const tl_table *const *tables, size_t count, tl_buffer *bytes) {
    if (!db) return TLI_FAIL_NULL("db");
    if (!bytes) return TLI_FAIL_NULL("bytes");
    if (!count) return TLI_FAIL(TL_ERR_ARG, "a workbook needs at least one table");
    for (size_t i = 0; i < count; i++)
        if (!tables || !tables[i]) return TLI_FAIL_NULL("a table");
    // Numbers are printed with printf(), whose decimal mark follows the locale.
    const locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    if (!plain) return TLI_FAIL(TL_ERR_NOMEM, "no memory for a locale");
    const locale_t earlier = uselocale(plain);
    workbook_writer writer = {.db = db};
    tl_status status = plan_sheets(&writer, tables, count);
    if (status == TL_OK) status = write_through_file(&writer, bytes);
    uselocale(earlier);
    freelocale(plain);
    TLI_RELEASE(TLI_HEAP, writer.sheets);
    tli_string_free(&writer.escaped);
    tli_arena_free(&writer.arena);
    return status;
}
