// Reading a relation: its rows, whether they are a table's or a layer's cells, and their columns as SQL
// values.
#include <math.h>

#include "sql/model.h"

/* ---- Rows ---- */

static bool is_zero(const unsigned char *cell, size_t size) {
    TLI_ASSERT(size > 0);
    return !*cell && (size == 1 || memcmp(cell, cell + 1, size - 1) == 0);
}

static bool holds_bits(const tl_layer *layer) {
    return tl_layer_describe(layer)->size == 0;
}

const unsigned char *tli_sql_row(const tli_sql_relation *relation, tl_id id) {
    static const bool set_bit = true;
    if (!relation->layer) return tl_table_get(relation->info.table, id);
    if (id.lo > UINT32_MAX) return NULL; // no cell has such an id
    const tl_cell position = tli_sql_cell_of_id(id);
    if (holds_bits(relation->layer))
        return tl_layer_get_bit(relation->layer, position) ? (const unsigned char *)&set_bit : NULL;
    const unsigned char *cell = tl_layer_get(relation->layer, position);
    return cell && !is_zero(cell, relation->row_size) ? cell : NULL;
}

static void each_cell(const tli_sql_relation *relation, const tl_box *box, tli_sql_visit *visit, void *ctx) {
    tl_span span = tl_layer_stored_spans(relation->layer, box);
    while (tl_span_next(&span)) {
        const unsigned char *cells = span.cells;
        for (size_t i = 0; i < span.count; i++) {
            if (is_zero(cells + i * relation->row_size, relation->row_size)) continue;
            if (!visit(ctx, tli_sql_id_of_cell(tl_span_cell(&span, i)))) return;
        }
    }
}

static void each_row_in_order(const tl_table *table, tli_sql_visit *visit, void *ctx) {
    tl_id ids[64];
    size_t count;
    for (size_t first = 0; (count = tl_table_list(table, first, ids, 64)) > 0; first += count)
        for (size_t i = 0; i < count; i++)
            if (!visit(ctx, ids[i])) return;
}

void tli_sql_each_row(const tli_sql_relation *relation, const tl_box *box, tli_sql_visit *visit, void *ctx) {
    if (relation->ordered) {
        each_row_in_order(relation->info.table, visit, ctx);
    } else if (!relation->layer) {
        TLI_ASSERT(!box);
        for (size_t i = 0; i < relation->head->count; i++)
            if (!visit(ctx, relation->head->ids[i])) return;
    } else if (holds_bits(relation->layer)) {
        tl_bit_iter bits = tl_layer_bits(relation->layer, box);
        while (tl_bit_next(&bits))
            if (!visit(ctx, tli_sql_id_of_cell(bits.cell))) return;
    } else {
        each_cell(relation, box, visit, ctx);
    }
}

// A layer's table has a row for each chunk, and each chunk is taken to be full.
size_t tli_sql_row_count(const tli_sql_relation *relation) {
    if (!relation->layer) return relation->head->count;
    const size_t cells_in_chunk = holds_bits(relation->layer) ? 64 * 64 : 16 * 16;
    return relation->head->count * cells_in_chunk;
}

/* ---- Columns ---- */

static tl_value read_text_form(tli_sql_relation *relation, const tli_sql_column *column,
                               const unsigned char *row) {
    TLI_ASSERT(column->path);
    tli_string *buffer = &relation->model->text;
    buffer->count = 0;
    if (column->is_plain_json) {
        tli_string_field_with_keys(buffer, relation->model->db, relation->info.table, row, column->field);
    } else {
        tli_string_field(buffer, relation->info.table, row, column->path);
    }
    const char *text = tli_string_text(buffer);
    if (buffer->failed) return tl_null();
    return (tl_value){TL_TEXT, {.text = {text, buffer->count}}};
}

// SQLite would turn a NaN into null. As text it sorts last, as it does in an index.
static tl_value real_value(double real) {
    if (isnan(real)) return tl_text("nan");
    return (tl_value){TL_F64, {.real = real}};
}

static tl_value unsigned_value(uint64_t natural) {
    return (tl_value){natural > INT64_MAX ? TL_U64 : TL_I64, {.natural = natural}};
}

// A float reads as the shortest decimal that gives it, so that the 0.1 of a file equals the 0.1 of a query.
static double widen(float single) {
    const double size = fabs((double)single);
    if (size >= 1e-13 && size < 0x1p24) {
        // Powers of ten up to 1e22 are exact, so one division rounds just as parsing the digits would.
        double scale = 1;
        for (int decimals = 0; decimals <= 22; decimals++) {
            const double decimal = (double)(int64_t)(size * scale + 0.5) / scale;
            if ((float)decimal == (float)size) return single < 0 ? -decimal : decimal;
            scale *= 10;
        }
    }
    tl_value wide = tl_real(single);
    if (size == 0 || !isfinite(size)) return wide.as.real;
    const tli_digits digits = tli_number_text(&wide, true);
    const bool parsed = tli_number_parse(digits.text, strlen(digits.text), false, &wide);
    TLI_ASSERT(parsed);
    if (wide.type == TL_U64) return (double)wide.as.natural;
    if (wide.type == TL_I64) return (double)wide.as.integer;
    return wide.as.real;
}

// Reads a value that may not be aligned.
#define LOAD(Type, at) (*(Type *)memcpy(&(Type){0}, at, sizeof(Type)))

static tl_value read_member(tli_sql_relation *relation, const tli_sql_column *column,
                            const unsigned char *row) {
    const unsigned char *at = row + column->offset;
    switch (column->type) {
    case TL_BOOL: return tli_sql_integer(*at != 0);
    case TL_I8: return tli_sql_integer(LOAD(int8_t, at));
    case TL_I16: return tli_sql_integer(LOAD(int16_t, at));
    case TL_I32: return tli_sql_integer(LOAD(int32_t, at));
    case TL_I64: return tli_sql_integer(LOAD(int64_t, at));
    case TL_U8: return tli_sql_integer(*at);
    case TL_U16: return tli_sql_integer(LOAD(uint16_t, at));
    case TL_U32: return tli_sql_integer(LOAD(uint32_t, at));
    case TL_U64: return unsigned_value(LOAD(uint64_t, at));
    case TL_F32: return real_value(widen(LOAD(float, at)));
    case TL_F64: return real_value(LOAD(double, at));
    case TL_TEXT:
    case TL_JSON: return tl_text(tli_text_at(at));
    case TL_ID: return (tl_value){TL_ID, {.id = tli_id_at(at)}};
    case TL_REF: return tli_sql_read_ref(relation->model, column, tli_id_at(at));
    case TL_ENUM:
    case TL_FLAGS: return read_text_form(relation, column, row);
    default: return tl_row_field(relation->info.table, row, column->number);
    }
}

static tl_value read_axis(const tli_sql_column *column, tl_id id) {
    TLI_ASSERT(column->number < 3);
    const tl_cell cell = tli_sql_cell_of_id(id);
    const int32_t coordinates[] = {cell.x, cell.y, cell.z};
    return tli_sql_integer(coordinates[column->number]);
}

// The column "sql_name" of "$catalog".
static tl_value read_sql_name(const tli_sql_model *model, const tl_table_info *info) {
    const tli_sql_relation *relation = tli_sql_relation_of(model, info->table);
    return tl_text(relation ? relation->name : NULL);
}

static tl_value read_system_column(tli_sql_model *model, const tli_system_column *column, const void *row) {
    if (!column->read) return read_sql_name(model, row);
    model->text.count = 0;
    const tl_value value = column->read(row, &model->text);
    if (value.type == TL_BOOL) return tli_sql_integer(value.as.boolean);
    if (value.type == TL_U64) return tli_sql_integer((int64_t)value.as.natural);
    return value;
}

tl_value tli_sql_read(tli_sql_relation *relation, const tli_sql_column *column, tl_id id,
                      const unsigned char *row) {
    TLI_ASSERT(column >= relation->columns && column < relation->columns + relation->column_count);
    TLI_ASSERT(row || column->source == TLI_SQL_ID);
    if (tli_sql_is_absent(column, row)) return (tl_value){0};
    if (TLI_LIKELY(column->source == TLI_SQL_MEMBER)) return read_member(relation, column, row);
    switch (column->source) {
    case TLI_SQL_NESTED: return read_text_form(relation, column, row);
    case TLI_SQL_OPAQUE: return (tl_value){TL_BYTES, {.list = {row + column->offset, column->size}}};
    case TLI_SQL_AXIS: return read_axis(column, id);
    case TLI_SQL_COMPUTED: return read_system_column(relation->model, column->system, row);
    default: return (tl_value){TL_ID, {.id = id}};
    }
}

/* ---- SQL values ---- */

_Static_assert(sizeof(tli_digits) <= sizeof(tli_id_string), "a number's text must fit the room for an id's");

tl_value tli_sql_to_sqlite(tl_value value, tli_id_string *room) {
    if (value.type == TL_ID) {
        tl_id_format(value.as.id, room->text);
    } else if (value.type == TL_U64) {
        const tli_digits digits = tli_number_text(&value, false);
        memcpy(room->text, digits.text, sizeof digits.text);
    } else {
        return value;
    }
    return tl_text(room->text);
}

// Anything but the dashed lower-case form is a different text to SQL, whatever id it names.
bool tli_sql_is_id_text(const tl_value *value, tl_id *id) {
    if (value->type != TL_TEXT || value->as.text.length != 36) return false;
    const char *text = value->as.text.chars;
    uint64_t hi = 0;
    uint64_t lo = 0;
    for (int i = 0; i < 36; i++) {
        if (i == 8 || i == 13 || i == 18 || i == 23) {
            if (text[i] != '-') return false;
            continue;
        }
        const unsigned digit = (unsigned)(text[i] - '0');
        const unsigned letter = (unsigned)(text[i] - 'a');
        if (digit > 9 && letter > 5) return false;
        const unsigned nibble = digit > 9 ? letter + 10 : digit;
        if (i < 18) {
            hi = hi << 4 | nibble;
        } else {
            lo = lo << 4 | nibble;
        }
    }
    *id = (tl_id){hi, lo};
    return true;
}

static bool same_bytes(const void *a, size_t a_size, const void *b, size_t b_size) {
    return a_size == b_size && (a_size == 0 || memcmp(a, b, a_size) == 0);
}

static bool real_equals_integer(double real, int64_t integer) {
    return tli_sql_real_is_integer(real) && (int64_t)real == integer;
}

bool tli_sql_same(const tl_value *stored, const tl_value *value) {
    if (stored->type == TL_ID && value->type == TL_TEXT) {
        tl_id id;
        return tli_sql_is_id_text(value, &id) && tl_id_equal(id, stored->as.id);
    }
    if (stored->type == TL_F64 && value->type == TL_I64)
        return real_equals_integer(stored->as.real, value->as.integer);
    if (stored->type == TL_I64 && value->type == TL_F64)
        return real_equals_integer(value->as.real, stored->as.integer);
    if (stored->type != value->type) return false;
    switch (value->type) {
    case TL_I64:
    case TL_U64: return stored->as.natural == value->as.natural;
    case TL_F64: return stored->as.real == value->as.real;
    case TL_TEXT:
        return same_bytes(stored->as.text.chars, stored->as.text.length, value->as.text.chars,
                          value->as.text.length);
    case TL_BYTES:
        return same_bytes(stored->as.list.items, stored->as.list.count, value->as.list.items,
                          value->as.list.count);
    case TL_ID: return tl_id_equal(stored->as.id, value->as.id);
    default: TLI_ASSERT(!value->type); return true;
    }
}
