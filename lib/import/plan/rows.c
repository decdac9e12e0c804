// From cells to rows. Nothing that a file says can be wrong after this.
#include "import/plan/importer.h"
#include "schema/text.h"

// One column's way into the rows.
typedef struct conduit {
    tli_import *import;
    tli_plan *plan;
    size_t column;
    const tl_field *field;       // NULL for a link
    const tli_directory *target; // of a reference
    size_t missing, first_missing, defaulted;
    size_t altered, first_altered; // cells that the type which the field had does not keep as they are
} conduit;

static tl_status refuse(const conduit *way, size_t row, const char *what) {
    const tli_column *column = &way->plan->columns[way->column];
    return TLI_FAIL_CELL(
        TL_ERR_FORMAT, &way->plan->sheet, row, way->column, "'%s' is not %s%s",
        tli_excerpt(tli_cell(&way->plan->sheet, row, way->column)).text, what,
        column->asked ? "" : ", as the column's values are; mend it, or change the column with --type");
}

// The types that an import makes are written in place. The core parses the others.
static bool is_direct(const tl_field *field) {
    const bool usual = field->type <= TL_REF && field->type != TL_I32 && field->type != TL_F32;
    return (usual || field->type == TL_JSON) && tli_field_is_single(field) && field->min == 0 &&
           field->max == 0;
}

static const char *cell_of(const conduit *way, size_t row) {
    const char *cell = tli_cell(&way->plan->sheet, row, way->column);
    const tl_type type = way->field ? way->field->type : TL_REF;
    const bool keeps = type == TL_TEXT || type == TL_CHARS ||
                       (type == TL_JSON && tli_kind_of_cell(&way->plan->sheet, row, way->column));
    return cell && (*cell > ' ' || keeps || !tli_is_blank(cell)) ? cell : NULL;
}

static void note_altered(conduit *way, size_t row) {
    if (!way->plan->columns[way->column].asked && !way->altered++) way->first_altered = row;
}

static tl_status read_number(conduit *way, size_t row, const char *cell, tl_value *number) {
    const tl_type type = way->field->type;
    const bool real = type == TL_F64 || type == TL_F32;
    number->type = TL_I64;
    if (!tli_plain_integer(cell, &number->as.integer)) {
        const tli_numeral numeral = tli_cell_numeral(way->plan, row, way->column);
        if (numeral.odd) note_altered(way, row);
        if (!(*number = numeral.value).type) return refuse(way, row, real ? "a number" : "a whole number");
    }
    if (real)
        return tli_make_real(number) || way->plan->columns[way->column].asked
                   ? TL_OK
                   : refuse(way, row, "a number that a double can hold");
    if (!tli_make_integer(number)) return refuse(way, row, "a whole number of up to 64 bits");
    const bool fits =
        type == TL_U64 ? number->type == TL_U64 || number->as.integer >= 0 : number->type == TL_I64;
    return fits ? TL_OK
                : refuse(way, row,
                         type == TL_U64 ? "a whole number from 0 up"
                                        : "a whole number of up to 63 bits and a sign");
}

static tl_status read_truth(const conduit *way, size_t row, const char *cell, bool *value) {
    const int truth = strcmp(cell, "1") == 0 ? 1 : strcmp(cell, "0") == 0 ? 0 : tli_read_truth(cell);
    *value = truth > 0;
    return truth < 0 ? refuse(way, row, "true or false") : TL_OK;
}

static tl_status read_json(const conduit *way, size_t row, const char **cell) {
    const tli_cell_kind kind = tli_kind_of_cell(&way->plan->sheet, row, way->column);
    const bool valid =
        kind == TLI_SOURCE || (kind == TLI_UNTYPED && tli_json_check(*cell, strlen(*cell)) == TL_OK);
    if (!valid && !way->plan->sheet.marks) return refuse(way, row, "JSON");
    if (valid) return TL_OK;
    tli_string *scratch = &way->import->scratch;
    scratch->count = 0;
    tli_string_quote(scratch, *cell, strlen(*cell));
    TLI_TRY(tli_string_status(scratch));
    return (*cell = tli_arena_text(&way->import->reading.arena, scratch->data, scratch->count))
               ? TL_OK
               : TL_ERR_NOMEM;
}

static tl_status read_reference(conduit *way, size_t row, tl_id *id) {
    const size_t before = way->import->counts.missing;
    TLI_TRY(tli_resolve(way->import, way->target, way->plan, row, way->column, id));
    way->import->counts.references += !tl_id_is_nil(*id);
    if (way->import->counts.missing > before && !way->missing++) way->first_missing = row;
    return TL_OK;
}

static tl_status write_directly(conduit *way, size_t row, unsigned char *to) {
    const tl_field *field = way->field;
    const char *cell = cell_of(way, row);
    tl_value value = {0};
    const bool pointer = field->type == TL_TEXT || field->type == TL_JSON;
    if (field->nullable) to[field->present_offset] = cell != NULL;
    if (!cell && !field->nullable && !pointer && field->type != TL_REF) return way->defaulted++, TL_OK;
    if (cell && field->type == TL_JSON) TLI_TRY(read_json(way, row, &cell));
    if (cell && field->type == TL_REF) TLI_TRY(read_reference(way, row, &value.as.id));
    if (cell && field->type == TL_BOOL) TLI_TRY(read_truth(way, row, cell, &value.as.boolean));
    if (cell && tli_is_number_type(field->type)) TLI_TRY(read_number(way, row, cell, &value));
    if (cell && field->type == TL_TEXT &&
        tli_kind_of_cell(&way->plan->sheet, row, way->column) == TLI_SOURCE && strchr("[{", *cell))
        note_altered(way, row);
    if (pointer) value.as.text.chars = cell;
    if (field->size == 1) to[field->offset] = value.as.boolean;
    if (field->size > 1)
        tli_copy(to + field->offset, cell ? (void *)&value.as : (void *)&(tl_id){0}, field->size);
    return TL_OK;
}

static tl_status write_parsed(conduit *way, size_t row, tl_id id) {
    const char *cell = cell_of(way, row);
    const tl_field *field = way->field;
    tl_value number;
    tli_digits digits;
    if (!cell && !field->nullable)
        return way->defaulted += !field->list && field->type != TL_CHARS && field->type != TL_BYTES, TL_OK;
    if (cell && tli_field_is_single(field) && tli_is_number_type(field->type)) {
        TLI_TRY(read_number(way, row, cell, &number));
        digits = tli_number_text(&number, false), cell = digits.text;
    }
    if (tl_table_set_text(way->plan->layout, id, field->name, cell) == TL_OK) return TL_OK;
    return TLI_FAIL_CELL(tl_last_status(), &way->plan->sheet, row, way->column, "%s", tl_last_error());
}

static tl_status write_row(tli_plan *plan, conduit *ways, size_t count, size_t row, const void *defaults,
                           size_t size) {
    unsigned char *to = plan->rows.data + row * size;
    const tl_id id = {0, row};
    // The ways that are not direct come first.
    size_t i = 0;
    for (; i < count && !is_direct(ways[i].field); i++) {
        if (!i) TLI_TRY(tl_table_insert(plan->layout, id, NULL));
        TLI_TRY(write_parsed(&ways[i], row, id));
    }
    tli_copy(to, i ? tl_table_get(plan->layout, id) : defaults, size);
    for (; i < count; i++)
        TLI_TRY(write_directly(&ways[i], row, to));
    return TL_OK;
}

static tl_status write_edge(tli_plan *plan, conduit *ways, size_t row) {
    for (size_t i = 0; i < 2; i++) {
        tl_id *end = &plan->ids[2 * row + (i != plan->source)];
        if (cell_of(&ways[i], row)) TLI_TRY(read_reference(&ways[i], row, end));
        if (tl_id_is_nil(*end))
            return TLI_FAIL_CELL(TL_ERR_FORMAT, &plan->sheet, row, i, "%s",
                                 "an edge needs both its ends; without --link, such a row is kept");
    }
    return TL_OK;
}

// A table that is laid out anew takes its defaults from its fields alone.
static tl_status keep_defaults(tli_import *import, tli_plan *plan) {
    const tl_table_desc old = tl_table_describe(plan->table);
    for (size_t i = 0; i < old.field_count; i++) {
        const unsigned char *bytes = (const unsigned char *)old.defaults + old.fields[i].offset;
        bool set = old.fields[i].nullable && tl_row_field(plan->table, old.defaults, i).type;
        for (size_t at = 0; at < old.fields[i].size; at++)
            set |= bytes[at] != 0;
        if (!set || plan->fields[i].type != old.fields[i].type || plan->fields[i].default_text) continue;
        import->scratch.count = 0;
        tli_string_field(&import->scratch, plan->table, old.defaults, old.fields[i].name);
        if (!(plan->fields[i].default_text =
                  tli_arena_text(&import->reading.arena, import->scratch.data, import->scratch.count)))
            return TL_ERR_NOMEM;
    }
    return tli_string_status(&import->scratch);
}

// Old values need converting only if some are to stay.
static tl_status check_retyped(const tli_import *import, tli_plan *plan, size_t column) {
    const size_t field = plan->columns[column].field, size = tl_table_row_size(plan->table);
    const tl_field *old = &tl_table_fields(plan->table, NULL)[field];
    size_t staying = 0;
    for (size_t i = 0; i < tl_table_count(plan->table); i++) {
        const tl_id id = tl_table_ids(plan->table)[i];
        staying +=
            tl_row_field(plan->table, (const char *)tl_table_rows(plan->table) + i * size, field).type &&
            !tl_table_has(plan->claimed, id) && !tli_plan_removes(import, plan, id);
    }
    plan->columns[column].fresh =
        !staying && (old->nullable || old->type == TL_TEXT || old->type == TL_JSON || old->type == TL_REF);
    if (plan->columns[column].fresh || (old->type != TL_REF && !plan->columns[column].target)) return TL_OK;
    return TLI_FAIL_FILE(
        TL_ERR_CONFLICT, plan->sheet.path, "column '%s' cannot change to or from a reference while %s",
        old->name,
        staying ? "the table has rows with values there that the file lacks; --prune removes them"
                : "its field cannot be null");
}

static tl_status make_layout(tli_import *import, tli_plan *plan) {
    tl_table_desc desc = {
        .name = plan->sheet.table, .fields = plan->fields, .field_count = plan->field_count};
    if (plan->table && !plan->reshaped) desc = tl_table_describe(plan->table);
    if (plan->table && plan->reshaped) TLI_TRY(keep_defaults(import, plan));
    for (size_t i = 0; i < plan->sheet.width; i++)
        if (plan->columns[i].retyped) TLI_TRY(check_retyped(import, plan, i));
    if (!(plan->layout = tl_table_new(&desc)))
        return TLI_FAIL_FILE(tl_last_status(), plan->sheet.path, "%s", tl_last_error());
    const size_t size = tl_table_row_size(plan->layout);
    if (!tli_array_fits(plan->sheet.height, size))
        return TLI_FAIL_FILE(TL_ERR_LIMIT, plan->sheet.path, "%s", "its rows are too large");
    return TLI_ROOM(TLI_HEAP, plan->rows, plan->sheet.height * size + 1);
}

static tl_status report(const conduit *way) {
    const tli_sheet *sheet = &way->plan->sheet;
    const tli_reading *reading = &way->import->reading;
    if (way->defaulted)
        tli_warn(reading, "%s: %zu empty cell%s of column '%s' took the default, as the field cannot be null",
                 sheet->path, way->defaulted, tli_plural(way->defaulted), sheet->names[way->column]);
    const bool nested = way->altered && way->field->type == TL_TEXT;
    if (way->altered)
        tli_warn(reading,
                 "%s: '%s' became %s, as the column's values are (%zu such cell%s); --type '%s.%s=%s' keeps "
                 "it as it is",
                 tli_cell_place(sheet, way->first_altered, way->column).text,
                 tli_excerpt(tli_cell(sheet, way->first_altered, way->column)).text,
                 nested ? "a text" : "a number", way->altered, tli_plural(way->altered), sheet->table,
                 sheet->names[way->column], nested ? "json" : "text");
    if (!way->missing) return TL_OK;
    const char *name = way->target->name;
    const tli_plan *plan = tli_plan_called(way->import, name);
    const tl_table_info *info = tli_info_called(way->import->db, name);
    const tli_phrase place = tli_cell_place(sheet, way->first_missing, way->column),
                     cell = tli_excerpt(tli_cell(sheet, way->first_missing, way->column));
    tl_id id;
    if (!*name)
        return TLI_FAIL(TL_ERR_NOT_FOUND,
                        "%s: '%s' is not the id of an entity; --ref names the table whose key it is",
                        place.text, cell.text);
    if ((plan ? plan->key_count != 1 : info && tli_key_field(info->table) == SIZE_MAX) &&
        tl_id_parse(cell.text, &id) != TL_OK)
        return TLI_FAIL(TL_ERR_ARG,
                        "%s: table '%s' has no key of one column for '%s' to name; give it one with --key",
                        place.text, name, cell.text);
    tli_warn(reading, "%s.%s: %zu reference%s to rows that are missing from '%s'%s; the first is '%s' (%s)",
             sheet->table, sheet->names[way->column], way->missing, tli_plural(way->missing), name,
             plan || info ? "" : ", which is not a table yet", cell.text, place.text);
    return TL_OK;
}

tl_status tli_plan_rows(tli_import *import, tli_plan *plan) {
    if (!plan->is_link) TLI_TRY(make_layout(import, plan));
    const tl_table_desc desc = tl_table_describe(plan->layout);
    conduit *ways = tli_arena_array(&import->reading.arena, plan->sheet.width, sizeof *ways);
    size_t count = 0;
    if (!ways) return TL_ERR_NOMEM;
    for (int direct = 0; direct < 2; direct++)
        for (size_t i = 0; i < plan->sheet.width; i++) {
            const tli_column *column = &plan->columns[i];
            const tl_field *field =
                plan->is_link || i == plan->id_column ? NULL : &desc.fields[column->field];
            if (i == plan->id_column || (!field || is_direct(field)) != direct) continue;
            ways[count] = (conduit){
                import,      plan, i, field, column->target ? tli_directory_of(import, column->target) : NULL,
                .missing = 0};
            if (column->target && !ways[count].target) return TL_ERR_NOMEM;
            count++;
        }
    for (size_t row = 0; row < plan->sheet.height; row++)
        TLI_TRY(plan->is_link ? write_edge(plan, ways, row)
                              : write_row(plan, ways, count, row, desc.defaults, desc.size));
    for (size_t i = 0; i < count; i++)
        TLI_TRY(report(&ways[i]));
    tli_sheet_free(&plan->sheet);
    return TL_OK;
}
