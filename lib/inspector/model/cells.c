// The cells of a grid's layer as values, and boxes around cells.
#include "inspector/model/model.h"

static bool is_empty(tl_box box) {
    return box.min.x > box.max.x;
}

static int32_t least(int32_t a, int32_t b) {
    return a < b ? a : b;
}

static int32_t most(int32_t a, int32_t b) {
    return a > b ? a : b;
}

void tli_box_include(tl_box *box, tl_box other) {
    if (is_empty(other)) return;
    box->min.x = least(box->min.x, other.min.x);
    box->min.y = least(box->min.y, other.min.y);
    box->min.z = least(box->min.z, other.min.z);
    box->max.x = most(box->max.x, other.max.x);
    box->max.y = most(box->max.y, other.max.y);
    box->max.z = most(box->max.z, other.max.z);
}

void tli_out_box(tli_string *out, const char *key, tl_box box) {
    if (is_empty(box)) {
        tli_out_member(out, key, tl_null());
        return;
    }
    tli_out_open(out, key, "[");
    tli_string_format(out, "[%ld,%ld,%ld],[%ld,%ld,%ld]]", (long)box.min.x, (long)box.min.y, (long)box.min.z,
                      (long)box.max.x, (long)box.max.y, (long)box.max.z);
}

tl_type tli_cell_type(const tl_layer_desc *desc) {
    if (!desc->size) return TL_BOOL;
    return desc->type ? desc->type : TL_BYTES;
}

tl_table *tli_cell_converter(const tl_layer *layer) {
    const tl_layer_desc *desc = tl_layer_describe(layer);
    const tl_field field = {.name = "value", .type = tli_cell_type(desc)};
    return tl_table_new(&(tl_table_desc){.name = desc->name, .fields = &field, .field_count = 1});
}

const void *tli_cell_bytes(const tl_layer *layer, const tl_layer_desc *desc, tl_cell cell) {
    static const bool bit_set = true, bit_clear = false;
    if (desc->size) return tl_layer_get(layer, cell);
    return tl_layer_get_bit(layer, cell) ? &bit_set : &bit_clear;
}

tl_value tli_cell_value(const tl_table *converter, const tl_layer_desc *desc, const void *bytes) {
    if (!bytes) return tl_null();
    if (tli_cell_type(desc) == TL_BYTES) return (tl_value){TL_BYTES, {.list = {bytes, desc->size}}};
    TLI_ASSERT(!desc->size || tl_table_row_size(converter) == desc->size);
    return tl_row_field(converter, bytes, 0);
}
