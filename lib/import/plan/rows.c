// Making rows from cells. This is the last stage that can find something wrong in a file.
#include <float.h>

#include "import/plan/importer.h"
#include "schema/text.h"
#include "tool/words.h"

// A reference inside a column's field, and the rows that it may lead to.
typedef struct inner_target {
    const tl_field *field;
    const tli_key_map *map;
    struct inner_target *next;
} inner_target;

// Reads one column into the rows, and counts what is to be reported of it.
typedef struct column_reader {
    tli_import *import;
    tli_table_plan *plan;
    size_t column;
    const tl_field *field;     // NULL for a link
    const tli_key_map *target; // of a reference
    inner_target *inner_targets;
    tli_string *json, *form;  // for one cell at a time
    size_t defaulted;         // empty cells of a field that cannot be null
    tli_tally missing;        // references to absent rows
    tli_phrase first_missing; // the key of the first of those, if it is inside a cell
    tli_tally altered;        // arrays and objects in a field of text
} column_reader;

static bool type_was_asked(const column_reader *in) {
    return in->plan->columns[in->column].was_typed;
}

// A text in a workbook may be JSON, as one in a CSV file may.
static tli_cell_kind kind_of(const column_reader *in, size_t row) {
    const tli_cell_kind kind = tli_kind_of_cell(&in->plan->sheet, row, in->column);
    return kind == TLI_CELL_JSON_STRING && in->plan->sheet.is_workbook ? TLI_CELL_UNTYPED : kind;
}

static tl_status fail_type(const column_reader *in, size_t row, const char *expected) {
    const tli_sheet *sheet = &in->plan->sheet;
    const char *advice = ", as the column's values are; mend it, or change the column with --type";
    return TLI_FAIL_CELL(TL_ERR_FORMAT, sheet, row, in->column, "'%s' is not %s%s",
                         tli_excerpt(tli_cell(sheet, row, in->column)).text, expected,
                         in->plan->columns[in->column].asked_type ? "" : advice);
}

static void note_altered(column_reader *in, size_t row) {
    if (!type_was_asked(in)) tli_tally_add(&in->altered, row);
}

/* ---- Reading one cell ---- */

// NULL for null. A blank cell is null too, unless the field keeps it as text.
static const char *cell_of(const column_reader *in, size_t row) {
    const char *cell = tli_cell(&in->plan->sheet, row, in->column);
    if (!cell || *cell > ' ') return cell;
    const tl_type type = in->field ? in->field->type : TL_REF;
    if (type == TL_TEXT || type == TL_CHARS) return cell;
    if (type == TL_JSON && kind_of(in, row) != TLI_CELL_UNTYPED) return cell;
    return tli_is_blank(cell) ? NULL : cell;
}

// An import never makes an integer of under 64 bits, so someone has chosen the type, and it does not widen.
static tl_status convert_to_narrow_integer(const column_reader *in, size_t row, tl_value *number) {
    const tl_type type = in->field->type;
    const bool is_signed = type == TL_I8 || type == TL_I16 || type == TL_I32;
    const tli_scalar scalar = {in->field, type, tli_type_width(type), is_signed};
    const bool is_whole = tli_make_integer(number);
    uint64_t bits;
    if (is_whole && tli_scalar_from_number(scalar, number, false, &bits)) return TL_OK;
    const tli_sheet *sheet = &in->plan->sheet;
    return TLI_FAIL_CELL(
        TL_ERR_FORMAT, sheet, row, in->column,
        "'%s' does not fit the field's type, %s; mend it, or change the type with --type '%s.%s=%s'",
        tli_excerpt(tli_cell(sheet, row, in->column)).text, tli_type_word(type), sheet->table,
        sheet->names[in->column], is_whole && number->type == TL_I64 ? "int" : "real");
}

static tl_status convert_to_integer(const column_reader *in, size_t row, tl_value *number) {
    if (tli_type_width(in->field->type) < sizeof(int64_t)) return convert_to_narrow_integer(in, row, number);
    if (!tli_make_integer(number)) return fail_type(in, row, "a whole number of up to 64 bits");
    if (in->field->type == TL_U64) {
        if (number->type == TL_I64 && number->as.integer < 0)
            return fail_type(in, row, "a whole number from 0 up");
    } else if (number->type != TL_I64) {
        return fail_type(in, row, "a whole number of up to 63 bits and a sign");
    }
    return TL_OK;
}

static tl_status read_number(column_reader *in, size_t row, const char *cell, tl_value *number) {
    TLI_ASSERT(tli_is_number_type(in->field->type));
    const bool is_real = in->field->type == TL_F64 || in->field->type == TL_F32;
    number->type = TL_I64;
    if (!tli_plain_integer(cell, &number->as.integer)) {
        const tli_numeral numeral = tli_cell_numeral(in->plan, row, in->column);
        if (!numeral.value.type) return fail_type(in, row, is_real ? "a number" : "a whole number");
        if (numeral.lossy) TLI_TRY(tli_check_lossy_cell(in->plan, row, in->column));
        *number = numeral.value;
    }
    if (!is_real) return convert_to_integer(in, row, number);
    const bool is_exact = tli_make_real(number);
    if (is_exact || type_was_asked(in)) return TL_OK;
    return fail_type(in, row, "a number that a double can hold");
}

static tl_status read_bool(const column_reader *in, size_t row, const char *cell, bool *value) {
    *value = strcmp(cell, "1") == 0;
    if (*value || strcmp(cell, "0") == 0 || tli_read_bool(cell, value)) return TL_OK;
    return fail_type(in, row, "true or false");
}

// A cell of a CSV file has to be JSON. A string of a JSON file gets its quotes back.
static tl_status read_json(const column_reader *in, size_t row, const char *cell, const char **json) {
    const tli_cell_kind kind = kind_of(in, row);
    *json = cell;
    if (kind == TLI_CELL_JSON_SOURCE) return TL_OK;
    if (kind == TLI_CELL_UNTYPED && tli_json_check(cell, strlen(cell)) == TL_OK) return TL_OK;
    if (!in->plan->sheet.tags || in->plan->sheet.is_workbook) return fail_type(in, row, "JSON");
    in->import->scratch.count = 0;
    tli_string_quote(&in->import->scratch, cell, strlen(cell));
    return tli_import_keep_scratch(in->import, json);
}

static tl_status read_reference(column_reader *in, size_t row, tl_id *id) {
    TLI_ASSERT(in->target);
    bool is_missing;
    TLI_TRY(tli_resolve_reference(in->import, in->target, in->plan, row, in->column, id, &is_missing));
    if (!tl_id_is_nil(*id)) in->import->counts.references++;
    if (is_missing) {
        in->import->counts.missing++;
        tli_tally_add(&in->missing, row);
    }
    return TL_OK;
}

// A cell of JSON with references in it.
typedef struct inner_reader {
    column_reader *in;
    size_t row;
} inner_reader;

// NULL on failure.
static const tli_key_map *find_inner_target(column_reader *in, const tl_field *field) {
    for (const inner_target *known = in->inner_targets; known; known = known->next)
        if (known->field == field) return known->map;
    inner_target *target = tli_arena_array(&in->import->reading.arena, 1, sizeof *target);
    if (!target) return NULL;
    const char *table = field->target ? field->target : "";
    *target = (inner_target){field, tli_key_map_of(in->import, table), in->inner_targets};
    in->inner_targets = target;
    tli_table_plan *imported = tli_plan_called(in->import, table);
    if (imported) imported->is_target = true;
    return target->map;
}

// Fails if no later import could bring the row that a key names.
static tl_status check_has_key(const tli_import *import, const char *target, const char *key) {
    const tli_table_plan *plan = tli_plan_called(import, target);
    const tl_table *table = tli_table_called(import->db, target);
    const bool lacks_key = plan ? plan->key_count != 1 : table && tli_key_field(table) == SIZE_MAX;
    tl_id id;
    if (!lacks_key || tl_id_parse(key, &id) == TL_OK) return TL_OK;
    return TLI_FAIL(TL_ERR_ARG,
                    "table '%s' has no key of one column for '%s' to name; give it one with --key", target,
                    tli_excerpt(key).text);
}

static tl_status read_inner_reference(void *ctx, const tl_field *field, const char *key, tl_id *id) {
    const inner_reader *inner = ctx;
    column_reader *in = inner->in;
    in->import->counts.references++;
    if (!field->target && !in->plan->sheet.replaces_rows) {
        if (tli_key_is_id(key, strlen(key), id)) return TL_OK;
        return TLI_FAIL(TL_ERR_FORMAT, "'%s' is not an id, and '%s' has no target table",
                        tli_excerpt(key).text, field->name);
    }
    const tli_key_map *target = find_inner_target(in, field);
    if (!target) return TL_ERR_NOMEM;
    bool is_missing;
    TLI_TRY(tli_resolve_inner_key(in->import, target, key, id, &is_missing));
    if (!is_missing) return TL_OK;
    if (!target->key_type) TLI_TRY(check_has_key(in->import, target->table, key));
    if (!in->missing.count) in->first_missing = tli_excerpt(key);
    in->import->counts.missing++;
    tli_tally_add(&in->missing, inner->row);
    return TL_OK;
}

/* ---- Making one row ---- */

// For an empty cell of a field that cannot be null. A required one needs a default that someone chose.
static tl_status take_default(column_reader *in, size_t row) {
    const tli_table_plan *plan = in->plan;
    if (in->field->required && !tli_field_has_default(plan->layout, plan->columns[in->column].field))
        return TLI_FAIL_CELL(TL_ERR_ARG, &plan->sheet, row, in->column, "%s", "a value is required");
    in->defaulted++;
    return TL_OK;
}

// Puts the cell's place before the last error.
static tl_status in_cell(const column_reader *in, size_t row, tl_status status) {
    if (status == TL_OK) return TL_OK;
    return TLI_FAIL_CELL(status, &in->plan->sheet, row, in->column, "%s", tl_last_error());
}

// Gives the text form for a cell of a list, array, struct or flags. It is good until the next such cell.
static tl_status translate_cell(column_reader *in, size_t row, const char **cell) {
    const tli_column_plan *column = &in->plan->columns[in->column];
    const char *json;
    TLI_TRY(tli_cell_as_json(in->json, in->plan, row, in->column, &json));
    const tli_plain_reader reader = {read_inner_reference, &(inner_reader){in, row}, column->is_outlined};
    in->form->count = 0;
    TLI_TRY(tli_string_text_form(in->form, in->field, json, &reader));
    *cell = tli_string_text(in->form);
    return tli_string_status(in->form);
}

static tli_scalar scalar_of(const tl_field *field) {
    return (tli_scalar){field, field->type, field->size, tli_field_is_signed(field, field->size)};
}

static void store_bits(unsigned char *to, size_t size, uint64_t bits) {
    switch (size) {
    case 1: *to = (unsigned char)bits; break;
    case 2: memcpy(to, &(uint16_t){(uint16_t)bits}, size); break;
    case 4: memcpy(to, &(uint32_t){(uint32_t)bits}, size); break;
    default: memcpy(to, &bits, sizeof bits);
    }
}

// A double may lie halfway between two floats though its digits do not. Only then need they be read again.
static void round_to_float(tl_value *number) {
    const uint64_t below_half = (UINT64_C(1) << 28) - 1;
    const double real = number->as.real;
    if (tli_real_to_bits(real, sizeof real) & below_half || !isfinite(real)) return;
    if (fabs(real) > (double)FLT_MAX || (double)(float)real == real) return;
    const tli_digits digits = tli_number_text(number, false);
    (void)tli_number_parse(digits.text, strlen(digits.text), true, number);
}

static tl_status fail_range(const column_reader *in, size_t row, const tl_value *number) {
    const tl_value min = tl_real(in->field->min);
    const tl_value max = tl_real(in->field->max);
    return TLI_FAIL_CELL(TL_ERR_ARG, &in->plan->sheet, row, in->column, "%s is outside the range %s to %s",
                         tli_number_text(number, in->field->type == TL_F32).text,
                         tli_number_text(&min, false).text, tli_number_text(&max, false).text);
}

static tl_status write_number(column_reader *in, size_t row, const char *cell, unsigned char *to) {
    const tl_field *field = in->field;
    tl_value number;
    TLI_TRY(read_number(in, row, cell, &number));
    uint64_t bits = number.as.natural;
    if (field->type == TL_F32) {
        round_to_float(&number);
        if (!tli_scalar_from_number(scalar_of(field), &number, true, &bits))
            return fail_type(in, row, "a number that a float can hold");
        number = tli_scalar_value(scalar_of(field), bits);
    }
    const bool has_range = field->min != 0 || field->max != 0;
    if (has_range && !tli_number_in_range(field, &number)) return fail_range(in, row, &number);
    store_bits(to, field->size, bits);
    return TL_OK;
}

static tl_status write_names(column_reader *in, size_t row, const char *cell, unsigned char *to) {
    const tl_field *field = in->field;
    if (field->type == TL_FLAGS) TLI_TRY(in_cell(in, row, translate_cell(in, row, &cell)));
    const tli_scalar scalar = scalar_of(field);
    tli_chars names = tli_chars_trim((tli_chars){cell, strlen(cell)});
    tl_value number;
    uint64_t bits;
    if (tli_names_parse(scalar, &names, TLI_API_NOTATION, &number) &&
        tli_scalar_from_number(scalar, &number, false, &bits)) {
        store_bits(to, field->size, bits);
        return TL_OK;
    }
    const tli_sheet *sheet = &in->plan->sheet;
    const char *name = tli_arena_text(&in->import->reading.arena, names.start, names.length);
    if (!name) return TL_ERR_NOMEM;
    return TLI_FAIL_CELL(TL_ERR_FORMAT, sheet, row, in->column,
                         "'%s' is not one of its names; mend it, or take new names with --type '%s.%s=%s'",
                         tli_excerpt(name).text, sheet->table, sheet->names[in->column],
                         tli_type_word(field->type));
}

static tl_status write_id(const column_reader *in, size_t row, const char *cell, unsigned char *to) {
    const tli_chars text = tli_chars_trim((tli_chars){cell, strlen(cell)});
    char copy[64] = "";
    if (text.length < sizeof copy) tli_copy(copy, text.start, text.length);
    tl_id id;
    if (tl_id_parse(copy, &id) != TL_OK) return fail_type(in, row, "an id");
    memcpy(to, &id, sizeof id);
    return TL_OK;
}

static tl_status write_chars(const column_reader *in, size_t row, const char *cell, unsigned char *to) {
    const size_t size = in->field->size;
    const size_t length = strlen(cell);
    if (length >= size)
        return TLI_FAIL_CELL(TL_ERR_ARG, &in->plan->sheet, row, in->column,
                             "%zu bytes of text and a NUL do not fit %zu", length, size);
    memset(to, 0, size);
    tli_copy(to, cell, length);
    return TL_OK;
}

// Whether a field is written in place. The core parses the others, and owns their memory.
static bool is_direct(const tl_field *field) {
    return tli_field_is_single(field) && field->type != TL_BYTES;
}

static tl_status write_value(column_reader *in, size_t row, const char *cell, unsigned char *to) {
    tl_value value;
    switch (in->field->type) {
    case TL_BOOL: TLI_TRY(read_bool(in, row, cell, &value.as.boolean)); break;
    case TL_JSON: TLI_TRY(read_json(in, row, cell, &value.as.text.chars)); break;
    case TL_REF: TLI_TRY(read_reference(in, row, &value.as.id)); break;
    case TL_TEXT:
        if (kind_of(in, row) == TLI_CELL_JSON_SOURCE && (*cell == '[' || *cell == '{')) note_altered(in, row);
        value.as.text.chars = cell;
        break;
    case TL_ENUM:
    case TL_FLAGS: return write_names(in, row, cell, to);
    case TL_ID: return write_id(in, row, cell, to);
    case TL_CHARS: return write_chars(in, row, cell, to);
    default: return write_number(in, row, cell, to);
    }
    TLI_ASSERT(in->field->size <= sizeof value.as);
    tli_copy(to, &value.as, in->field->size);
    return TL_OK;
}

static tl_status write_direct(column_reader *in, size_t row, unsigned char *to) {
    const tl_field *field = in->field;
    TLI_ASSERT(is_direct(field));
    const char *cell = cell_of(in, row);
    if (field->nullable) to[field->present_offset] = cell != NULL;
    if (cell) return write_value(in, row, cell, to + field->offset);
    if (field->nullable || tli_type_has_null(field->type)) {
        memset(to + field->offset, 0, field->size);
        return TL_OK;
    }
    return field->type == TL_CHARS ? TL_OK : take_default(in, row);
}

// Has the core parse a cell into the row `id` of the plan's layout.
static tl_status write_parsed(column_reader *in, size_t row, tl_id id) {
    const tl_field *field = in->field;
    const char *cell = cell_of(in, row);
    if (!cell && !field->nullable)
        return field->list || field->type == TL_BYTES ? TL_OK : take_default(in, row);
    const tl_table *layout = in->plan->layout;
    const size_t number = in->plan->columns[in->column].field;
    if (!cell && !tl_row_field(layout, tl_table_get(layout, id), number).type) return TL_OK;
    if (cell && !tli_field_is_single(field)) TLI_TRY(in_cell(in, row, translate_cell(in, row, &cell)));
    return in_cell(in, row, tl_table_set_text(in->plan->layout, id, field->name, cell));
}

// The readers of a plan's columns. Those of parsed fields come first, since their row is copied whole.
typedef struct reader_list {
    column_reader *items;
    size_t count, parsed_count;
    tli_string json, form;
} reader_list;

static tl_status make_row(tli_table_plan *plan, const reader_list *readers, const tl_table_desc *layout,
                          size_t row) {
    const void *start = layout->defaults;
    if (readers->parsed_count) {
        const tl_id id = {0, row};
        TLI_TRY(tl_table_insert(plan->layout, id, NULL));
        for (size_t i = 0; i < readers->parsed_count; i++)
            if (!tli_cell_is_kept(plan, row, readers->items[i].column))
                TLI_TRY(write_parsed(&readers->items[i], row, id));
        start = tl_table_get(plan->layout, id);
    }
    TLI_ASSERT((row + 1) * layout->size <= plan->rows.capacity);
    unsigned char *to = plan->rows.data + row * layout->size;
    tli_copy(to, start, layout->size);
    for (size_t i = readers->parsed_count; i < readers->count; i++)
        if (!tli_cell_is_kept(plan, row, readers->items[i].column))
            TLI_TRY(write_direct(&readers->items[i], row, to));
    return TL_OK;
}

static tl_status make_edge(tli_table_plan *plan, const reader_list *readers, size_t row) {
    TLI_ASSERT(readers->count == 2);
    for (size_t i = 0; i < readers->count; i++) {
        column_reader *in = &readers->items[i];
        tl_id *end = in->column == plan->source_column ? &plan->ids[2 * row] : &plan->ids[2 * row + 1];
        if (cell_of(in, row)) TLI_TRY(read_reference(in, row, end));
        if (tl_id_is_nil(*end))
            return TLI_FAIL_CELL(TL_ERR_FORMAT, &plan->sheet, row, in->column, "%s",
                                 "an edge needs both its ends; without --link, such a row is kept");
    }
    return TL_OK;
}

/* ---- Reporting ---- */

static void warn_of_changed_cells(const column_reader *in) {
    const tli_sheet *sheet = &in->plan->sheet;
    const tli_reading *reading = &in->import->reading;
    const char *name = sheet->names[in->column];
    if (in->defaulted)
        tli_warn(reading, "%s: %zu empty cell%s of column '%s' took the default, as the field cannot be null",
                 sheet->path, in->defaulted, tli_plural(in->defaulted), name);
    if (!in->altered.count) return;
    tli_warn(
        reading,
        "%s: '%s' became a text, as the column's values are (%zu such cell%s); --type '%s.%s=json' keeps "
        "it as it is",
        tli_cell_place(sheet, in->altered.first, in->column).text,
        tli_excerpt(tli_cell(sheet, in->altered.first, in->column)).text, in->altered.count,
        tli_plural(in->altered.count), sheet->table, name);
}

// Missing references are an error if no later import could bring their rows, and otherwise get a warning.
static tl_status report_missing(const column_reader *in) {
    if (!in->missing.count) return TL_OK;
    const tli_sheet *sheet = &in->plan->sheet;
    const tli_phrase place = tli_cell_place(sheet, in->missing.first, in->column);
    const tli_phrase cell = tli_excerpt(tli_cell(sheet, in->missing.first, in->column));
    // In an editor's project, a reference to any table may dangle too.
    const bool is_inner = in->field && !tli_field_is_single(in->field);
    if (is_inner || (sheet->replaces_rows && !*in->target->table)) {
        tli_warn(&in->import->reading,
                 "%s.%s: %zu reference%s to rows that are missing; the first is '%s' (%s)", sheet->table,
                 sheet->names[in->column], in->missing.count, tli_plural(in->missing.count),
                 is_inner ? in->first_missing.text : cell.text, place.text);
        return TL_OK;
    }
    const char *target = in->target->table;
    if (!*target)
        return TLI_FAIL(TL_ERR_NOT_FOUND,
                        "%s: '%s' is not the id of an entity; --ref names the table whose key it is",
                        place.text, cell.text);
    const char *key = tli_cell(sheet, in->missing.first, in->column);
    TLI_TRY(in_cell(in, in->missing.first, check_has_key(in->import, target, key)));
    const bool exists = tli_plan_called(in->import, target) || tli_table_called(in->import->db, target);
    tli_warn(&in->import->reading,
             "%s.%s: %zu reference%s to rows that are missing from '%s'%s; the first is '%s' (%s)",
             sheet->table, sheet->names[in->column], in->missing.count, tli_plural(in->missing.count), target,
             exists ? "" : ", which is not a table yet", cell.text, place.text);
    return TL_OK;
}

/* ---- All the rows ---- */

// Adds the readers of the parsed fields, or else those of all the other columns.
static tl_status add_readers(tli_import *import, tli_table_plan *plan, bool parsed, reader_list *readers) {
    for (size_t i = 0; i < plan->sheet.width; i++) {
        if (i == plan->id_column) continue;
        const tli_column_plan *column = &plan->columns[i];
        column_reader in = {
            .import = import, .plan = plan, .column = i, .json = &readers->json, .form = &readers->form};
        if (!plan->is_link) in.field = tli_nth_field(plan->layout, column->field);
        const bool is_parsed = in.field && !is_direct(in.field);
        if (is_parsed != parsed) continue;
        if (column->target) {
            in.target = tli_key_map_of(import, column->target);
            if (!in.target) return TL_ERR_NOMEM;
        }
        readers->items[readers->count++] = in;
    }
    return TL_OK;
}

static tl_status read_rows(tli_import *import, tli_table_plan *plan, reader_list *readers) {
    TLI_TRY(add_readers(import, plan, true, readers));
    readers->parsed_count = readers->count;
    TLI_TRY(add_readers(import, plan, false, readers));

    const tl_table_desc layout = tl_table_describe(plan->layout);
    if (readers->parsed_count) TLI_TRY(tl_table_reserve(plan->layout, plan->sheet.height));
    for (size_t row = 0; row < plan->sheet.height; row++) {
        if (plan->is_link) {
            TLI_TRY(make_edge(plan, readers, row));
        } else {
            TLI_TRY(make_row(plan, readers, &layout, row));
        }
    }
    for (size_t i = 0; i < readers->count; i++) {
        warn_of_changed_cells(&readers->items[i]);
        TLI_TRY(report_missing(&readers->items[i]));
    }
    return TL_OK;
}

tl_status tli_plan_rows(tli_import *import, tli_table_plan *plan) {
    reader_list readers = {
        .items = tli_arena_array(&import->reading.arena, plan->sheet.width, sizeof(column_reader))};
    if (!readers.items) return TL_ERR_NOMEM;
    const tl_status status = read_rows(import, plan, &readers);
    tli_string_free(&readers.json);
    tli_string_free(&readers.form);
    return status;
}
