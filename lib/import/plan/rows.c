// Making rows from cells. This is the last stage that can find something wrong in a file.
#include "import/plan/importer.h"
#include "schema/text.h"
#include "tool/words.h"

// Reads one column into the rows, and counts what is to be reported of it.
typedef struct column_reader {
    tli_import *import;
    tli_table_plan *plan;
    size_t column;
    const tl_field *field;     // NULL for a link
    const tli_key_map *target; // of a reference
    size_t defaulted;          // empty cells of a field that cannot be null
    tli_tally missing;         // references to absent rows
    tli_tally altered;         // cells that the field's existing type does not keep as they are
} column_reader;

static bool type_was_asked(const column_reader *in) {
    return in->plan->columns[in->column].asked_type != 0;
}

static tli_cell_kind kind_of(const column_reader *in, size_t row) {
    return tli_kind_of_cell(&in->plan->sheet, row, in->column);
}

static tl_status fail_type(const column_reader *in, size_t row, const char *expected) {
    const tli_sheet *sheet = &in->plan->sheet;
    const char *advice = ", as the column's values are; mend it, or change the column with --type";
    return TLI_FAIL_CELL(TL_ERR_FORMAT, sheet, row, in->column, "'%s' is not %s%s",
                         tli_excerpt(tli_cell(sheet, row, in->column)).text, expected,
                         type_was_asked(in) ? "" : advice);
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
        if (numeral.lossy) note_altered(in, row);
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
    if (!in->plan->sheet.tags) return fail_type(in, row, "JSON");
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

static tl_status read_inner_reference(void *ctx, const tl_field *field, const char *key, tl_id *id) {
    const inner_reader *inner = ctx;
    column_reader *in = inner->in;
    in->import->counts.references++;
    if (!field->target) {
        if (tli_key_is_id(key, strlen(key), id)) return TL_OK;
        return TLI_FAIL(TL_ERR_FORMAT, "'%s' is not an id, and '%s' has no target table",
                        tli_excerpt(key).text, field->name);
    }
    const tli_key_map *target = tli_key_map_of(in->import, field->target);
    if (!target) return TL_ERR_NOMEM;
    tli_table_plan *imported = tli_plan_called(in->import, field->target);
    if (imported) imported->is_target = true;
    bool is_missing;
    TLI_TRY(tli_resolve_inner_key(in->import, target, key, id, &is_missing));
    if (!is_missing) return TL_OK;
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

// Whether a field is of a kind that an import makes. Those are written in place. The core parses the others.
static bool is_direct(const tl_field *field) {
    if (!tli_field_is_single(field) || field->min != 0 || field->max != 0) return false;
    const tl_type type = field->type;
    return type == TL_BOOL || type == TL_I64 || type == TL_U64 || type == TL_F64 || type == TL_TEXT ||
           type == TL_JSON || type == TL_REF;
}

// Reads a cell into `value->as`, whose first bytes are then those of the field.
static tl_status read_direct(column_reader *in, size_t row, const char *cell, tl_value *value) {
    switch (in->field->type) {
    case TL_BOOL: return read_bool(in, row, cell, &value->as.boolean);
    case TL_JSON: return read_json(in, row, cell, &value->as.text.chars);
    case TL_REF: return read_reference(in, row, &value->as.id);
    case TL_TEXT:
        if (kind_of(in, row) == TLI_CELL_JSON_SOURCE && (*cell == '[' || *cell == '{')) note_altered(in, row);
        value->as.text.chars = cell;
        return TL_OK;
    default: return read_number(in, row, cell, value);
    }
}

static tl_status write_direct(column_reader *in, size_t row, unsigned char *to) {
    const tl_field *field = in->field;
    tl_value value;
    TLI_ASSERT(is_direct(field) && field->size <= sizeof value.as);
    const char *cell = cell_of(in, row);
    if (field->nullable) to[field->present_offset] = cell != NULL;
    if (cell) {
        TLI_TRY(read_direct(in, row, cell, &value));
        tli_copy(to + field->offset, &value.as, field->size);
    } else if (field->nullable || field->type == TL_TEXT || field->type == TL_JSON || field->type == TL_REF) {
        memset(to + field->offset, 0, field->size);
    } else {
        return take_default(in, row);
    }
    return TL_OK;
}

// Gives the text form for a cell of a compound column.
static tl_status translate_cell(column_reader *in, size_t row, const char *cell, tli_string *text) {
    tli_string buffer = {0};
    const char *json = tli_cell_as_json(&buffer, cell, &in->plan->columns[in->column]);
    tl_status status = tli_string_status(&buffer);
    if (status == TL_OK)
        status = tli_string_text_form(text, in->field, json, read_inner_reference, &(inner_reader){in, row});
    tli_string_free(&buffer);
    return status;
}

// Has the core parse a cell into the row `id` of the plan's layout.
static tl_status write_parsed(column_reader *in, size_t row, tl_id id) {
    const tl_field *field = in->field;
    const char *cell = cell_of(in, row);
    if (!cell && !field->nullable) {
        const bool can_be_empty = field->list || field->type == TL_CHARS || field->type == TL_BYTES;
        return can_be_empty ? TL_OK : take_default(in, row);
    }
    tli_digits digits;
    if (cell && tli_field_is_single(field) && tli_is_number_type(field->type)) {
        tl_value number;
        TLI_TRY(read_number(in, row, cell, &number));
        digits = tli_number_text(&number, false);
        cell = digits.text;
    }
    tli_string resolved = {0};
    tl_status status = TL_OK;
    if (cell && (!tli_field_is_single(field) || field->type == TL_FLAGS)) {
        status = translate_cell(in, row, cell, &resolved);
        cell = tli_string_text(&resolved);
    }
    if (status == TL_OK) status = tl_table_set_text(in->plan->layout, id, field->name, cell);
    tli_string_free(&resolved);
    if (status == TL_OK) return TL_OK;
    return TLI_FAIL_CELL(status, &in->plan->sheet, row, in->column, "%s", tl_last_error());
}

// The readers of a plan's columns. Those of parsed fields come first, since their row is copied whole.
typedef struct reader_list {
    column_reader *items;
    size_t count, parsed_count;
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
    const bool became_text = in->field->type == TL_TEXT;
    tli_warn(reading,
             "%s: '%s' became %s, as the column's values are (%zu such cell%s); --type '%s.%s=%s' keeps "
             "it as it is",
             tli_cell_place(sheet, in->altered.first, in->column).text,
             tli_excerpt(tli_cell(sheet, in->altered.first, in->column)).text,
             became_text ? "a text" : "a number", in->altered.count, tli_plural(in->altered.count),
             sheet->table, name, became_text ? "json" : "text");
}

// Missing references are an error if no later import could bring their rows, and otherwise get a warning.
static tl_status report_missing(const column_reader *in) {
    if (!in->missing.count) return TL_OK;
    const tli_sheet *sheet = &in->plan->sheet;
    const tli_phrase place = tli_cell_place(sheet, in->missing.first, in->column);
    const tli_phrase cell = tli_excerpt(tli_cell(sheet, in->missing.first, in->column));
    if (in->field && !tli_field_is_single(in->field)) {
        tli_warn(&in->import->reading,
                 "%s.%s: %zu reference%s to rows that are missing; the first is in '%s' (%s)", sheet->table,
                 sheet->names[in->column], in->missing.count, tli_plural(in->missing.count), cell.text,
                 place.text);
        return TL_OK;
    }
    const char *target = in->target->table;
    if (!*target)
        return TLI_FAIL(TL_ERR_NOT_FOUND,
                        "%s: '%s' is not the id of an entity; --ref names the table whose key it is",
                        place.text, cell.text);
    const tli_table_plan *plan = tli_plan_called(in->import, target);
    const tl_table *table = tli_table_called(in->import->db, target);
    const bool lacks_key = plan ? plan->key_count != 1 : table && tli_key_field(table) == SIZE_MAX;
    tl_id id;
    if (lacks_key && tl_id_parse(cell.text, &id) != TL_OK)
        return TLI_FAIL(TL_ERR_ARG,
                        "%s: table '%s' has no key of one column for '%s' to name; give it one with --key",
                        place.text, target, cell.text);
    tli_warn(&in->import->reading,
             "%s.%s: %zu reference%s to rows that are missing from '%s'%s; the first is '%s' (%s)",
             sheet->table, sheet->names[in->column], in->missing.count, tli_plural(in->missing.count), target,
             plan || table ? "" : ", which is not a table yet", cell.text, place.text);
    return TL_OK;
}

/* ---- All the rows ---- */

// Adds the readers of the parsed fields, or else those of all the other columns.
static tl_status add_readers(tli_import *import, tli_table_plan *plan, bool parsed, reader_list *readers) {
    for (size_t i = 0; i < plan->sheet.width; i++) {
        if (i == plan->id_column) continue;
        const tli_column_plan *column = &plan->columns[i];
        column_reader in = {.import = import, .plan = plan, .column = i};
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

tl_status tli_plan_rows(tli_import *import, tli_table_plan *plan) {
    reader_list readers = {
        .items = tli_arena_array(&import->reading.arena, plan->sheet.width, sizeof(column_reader))};
    if (!readers.items) return TL_ERR_NOMEM;
    TLI_TRY(add_readers(import, plan, true, &readers));
    readers.parsed_count = readers.count;
    TLI_TRY(add_readers(import, plan, false, &readers));

    const tl_table_desc layout = tl_table_describe(plan->layout);
    for (size_t row = 0; row < plan->sheet.height; row++) {
        if (plan->is_link) {
            TLI_TRY(make_edge(plan, &readers, row));
        } else {
            TLI_TRY(make_row(plan, &readers, &layout, row));
        }
    }
    for (size_t i = 0; i < readers.count; i++) {
        warn_of_changed_cells(&readers.items[i]);
        TLI_TRY(report_missing(&readers.items[i]));
    }
    return TL_OK;
}
