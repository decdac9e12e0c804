// Reading a column of a row.
#include <math.h>

#include "sql/shape.h"

tl_value tli_sql_buffered(tli_sql_model *model) {
    const char *text = tli_string_text(&model->text);
    return model->text.failed ? tl_null() : (tl_value){TL_TEXT, {.text = {text, model->text.count}}};
}

static tl_value text_form(tli_sql_shape *shape, const tli_sql_column *column, const unsigned char *row) {
    shape->model->text.count = 0;
    tli_string_field(&shape->model->text, shape->info.table, row, column->path);
    return tli_sql_buffered(shape->model);
}

// SQLite would turn a NaN into null. As text it sorts last, as it does in an index.
static tl_value real_reading(double real) {
    return isnan(real) ? tl_text("nan") : (tl_value){TL_F64, {.real = real}};
}

// A float reads as the shortest decimal that gives it, so that the 0.1 of a file equals the 0.1 of a query.
// Powers of ten up to 1e22 are exact, and so one division rounds as reading the digits would.
static double widen(float single) {
    const double size = fabs((double)single);
    if (size >= 1e-13 && size < 0x1p24) {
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
    (void)tli_number_parse(digits.text, strlen(digits.text), false, &wide);
    return wide.type == TL_F64   ? wide.as.real
           : wide.type == TL_U64 ? (double)wide.as.natural
                                 : (double)wide.as.integer;
}

#define LOAD(Type, at) (*(Type *)memcpy(&(Type){0}, at, sizeof(Type)))

static tl_value read_member(tli_sql_shape *shape, const tli_sql_column *column, const unsigned char *row) {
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
    case TL_U64: return (tl_value){LOAD(int64_t, at) < 0 ? TL_U64 : TL_I64, {.natural = LOAD(uint64_t, at)}};
    case TL_F32: return real_reading(widen(LOAD(float, at)));
    case TL_F64: return real_reading(LOAD(double, at));
    case TL_TEXT:
    case TL_JSON: return tl_text(tli_text_at(at));
    case TL_ID: return (tl_value){TL_ID, {.id = tli_id_at(at)}};
    case TL_REF: return tli_sql_read_ref(shape->model, column, tli_id_at(at));
    case TL_ENUM:
    case TL_FLAGS: return text_form(shape, column, row);
    default: return tl_row_field(shape->info.table, row, column->number);
    }
}

tl_value tli_sql_read(tli_sql_shape *shape, const tli_sql_column *column, tl_id id,
                      const unsigned char *row) {
    if (tli_sql_is_absent(column, row)) return (tl_value){0};
    if (TLI_LIKELY(column->source == TLI_SQL_MEMBER)) return read_member(shape, column, row);
    const tl_cell cell = tli_sql_cell_of_id(id);
    switch (column->source) {
    case TLI_SQL_NESTED: return text_form(shape, column, row);
    case TLI_SQL_OPAQUE: return (tl_value){TL_BYTES, {.list = {row + column->offset, column->size}}};
    case TLI_SQL_AXIS:
        return tli_sql_integer(column->number == 0 ? cell.x : column->number == 1 ? cell.y : cell.z);
    case TLI_SQL_COMPUTED: return column->compute(shape->model, row);
    default: return (tl_value){TL_ID, {.id = id}};
    }
}

tl_value tli_sql_spell(tl_value reading, tli_id_string *room) {
    if (reading.type == TL_ID) tl_id_format(reading.as.id, room->text);
    if (reading.type == TL_U64) memcpy(room->text, tli_number_text(&reading, false).text, sizeof(tli_digits));
    return reading.type == TL_ID || reading.type == TL_U64 ? tl_text(room->text) : reading;
}

// Anything else than the dashed lower-case form is another text, whatever id it names.
bool tli_sql_is_id_text(const tl_value *value, tl_id *id) {
    if (value->type != TL_TEXT || value->as.text.length != 36) return false;
    const char *text = value->as.text.chars;
    uint64_t hi = 0, lo = 0;
    for (int i = 0; i < 36; i++) {
        const bool dash = i == 8 || i == 13 || i == 18 || i == 23;
        const unsigned digit = (unsigned)(text[i] - '0'), letter = (unsigned)(text[i] - 'a');
        if (dash ? text[i] != '-' : digit > 9 && letter > 5) return false;
        if (!dash && i < 18) hi = hi << 4 | (digit > 9 ? letter + 10 : digit);
        if (!dash && i > 18) lo = lo << 4 | (digit > 9 ? letter + 10 : digit);
    }
    return *id = (tl_id){hi, lo}, true;
}

static bool same_bytes(const void *a, size_t a_size, const void *b, size_t b_size) {
    return a_size == b_size && (!a_size || memcmp(a, b, a_size) == 0);
}

static bool is_whole(double real, int64_t integer) {
    return real >= -0x1p63 && real < 0x1p63 && (int64_t)real == integer && (double)integer == real;
}

bool tli_sql_same(const tl_value *reading, const tl_value *value) {
    tl_id id;
    if (reading->type == TL_ID && value->type == TL_TEXT)
        return tli_sql_is_id_text(value, &id) && tl_id_equal(id, reading->as.id);
    if (reading->type == TL_F64 && value->type == TL_I64)
        return is_whole(reading->as.real, value->as.integer);
    if (reading->type == TL_I64 && value->type == TL_F64)
        return is_whole(value->as.real, reading->as.integer);
    if (reading->type != value->type) return false;
    switch (value->type) {
    case TL_I64:
    case TL_U64: return reading->as.natural == value->as.natural;
    case TL_F64: return reading->as.real == value->as.real;
    case TL_TEXT:
        return same_bytes(reading->as.text.chars, reading->as.text.length, value->as.text.chars,
                          value->as.text.length);
    case TL_BYTES:
        return same_bytes(reading->as.list.items, reading->as.list.count, value->as.list.items,
                          value->as.list.count);
    case TL_ID: return tl_id_equal(reading->as.id, value->as.id);
    default: return true;
    }
}
