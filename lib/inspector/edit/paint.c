// Writing one value to cells of a layer.
#include "inspector/edit/editor.h"

#define MAX_BOX_CELLS ((int64_t)1 << 20)
#define CHUNK_SIDE 16

typedef struct paint_brush {
    tl_layer *layer;
    const tl_layer_desc *desc;
    tl_table *converter;
    const void *bytes;       // the value, as a row of the converter; NULL erases
    const tli_arg *expected; // may be NULL
} paint_brush;

static tl_status read_cell(const tli_arg *arg, tl_cell *cell) {
    if (arg->kind != TLI_ARG_ARRAY || arg->count < 2 || arg->count > 3)
        return TLI_FAIL(TL_ERR_ARG, "a cell must be [x, y] or [x, y, z]");
    int64_t coordinates[3] = {0};
    size_t count = 0;
    TLI_EACH_ARG (item, arg) {
        TLI_TRY(tli_arg_as_integer(item, "a coordinate", INT32_MIN, INT32_MAX, &coordinates[count]));
        count++;
    }
    *cell = (tl_cell){(int32_t)coordinates[0], (int32_t)coordinates[1], (int32_t)coordinates[2]};
    return TL_OK;
}

static tl_status read_value(tli_editor *editor, paint_brush *brush) {
    const tli_arg *value = tli_arg_called(editor->op, "value");
    if (!value) return TLI_FAIL(TL_ERR_ARG, "'value' is missing: give one, or null to erase");
    const char *text;
    TLI_TRY(tli_text_form(editor, value, &text));
    if (!text) return TL_OK;
    if (brush->desc->size && !brush->desc->type)
        return TLI_FAIL(TL_ERR_ARG, "layer '%s' is opaque, and can only be erased", brush->desc->name);
    TLI_TRY(tl_table_set(brush->converter, tl_id_nil(), NULL));
    TLI_TRY(tl_table_set_text(brush->converter, tl_id_nil(), "value", text));
    brush->bytes = tl_table_get(brush->converter, tl_id_nil());
    return TL_OK;
}

static tl_status check_cell(tli_editor *editor, const paint_brush *brush, tl_cell cell) {
    tli_string *out = &editor->job->reply.out;
    const size_t start = out->count;
    const void *bytes = tli_cell_bytes(brush->layer, brush->desc, cell);
    tli_out_value(out, tli_cell_value(brush->converter, brush->desc, bytes), brush->desc->type == TL_F32);
    return tli_expect_written(editor, brush->expected, start, NULL);
}

static tl_status paint_cell(const paint_brush *brush, tl_cell cell) {
    if (brush->desc->size) return tl_layer_set(brush->layer, cell, brush->bytes);
    const bool bit = brush->bytes && *(const bool *)brush->bytes;
    return tl_layer_set_bit(brush->layer, cell, bit);
}

// A cell may be listed twice, so all are checked before any is painted.
static tl_status paint_cells(tli_editor *editor, const paint_brush *brush, const tli_arg *cells) {
    tl_cell cell;
    if (brush->expected) {
        TLI_EACH_ARG (item, cells) {
            TLI_TRY(read_cell(item, &cell));
            TLI_TRY(check_cell(editor, brush, cell));
        }
    }
    TLI_EACH_ARG (item, cells) {
        TLI_TRY(read_cell(item, &cell));
        TLI_TRY(paint_cell(brush, cell));
    }
    return TL_OK;
}

// A thin box takes a whole chunk for every few cells, so each side counts as at least a chunk's.
static double counted_side(double side) {
    return side < CHUNK_SIDE ? CHUNK_SIDE : side;
}

static tl_status paint_box(const paint_brush *brush, const tli_arg *corners) {
    if (corners->count != 2)
        return TLI_FAIL(TL_ERR_ARG, "'box' must be two cells: its least and its greatest");
    if (brush->expected) return TLI_FAIL(TL_ERR_ARG, "'expect' goes with 'cells', not with 'box'");
    tl_box box;
    TLI_TRY(read_cell(corners->first, &box.min));
    TLI_TRY(read_cell(corners->first->next, &box.max));
    const double width = (double)box.max.x - box.min.x + 1;
    const double height = (double)box.max.y - box.min.y + 1;
    const double depth = (double)box.max.z - box.min.z + 1;
    if (width < 1 || height < 1 || depth < 1)
        return TLI_FAIL(TL_ERR_ARG, "'box' must have its least cell first");
    if (counted_side(width) * counted_side(height) * depth > (double)MAX_BOX_CELLS)
        return TLI_FAIL(TL_ERR_LIMIT, "a box has at most %lld cells", (long long)MAX_BOX_CELLS);
    return tl_layer_fill(brush->layer, &box, brush->bytes);
}

static tl_status paint(tli_editor *editor, paint_brush *brush, const tli_arg *cells, const tli_arg *box) {
    TLI_TRY(tli_job_blame_field(editor->job, read_value(editor, brush), "value"));
    if (box) return paint_box(brush, box);
    return paint_cells(editor, brush, cells);
}

tl_status tli_edit_paint(tli_editor *editor) {
    tli_table_model *model;
    const tli_arg *cells;
    const tli_arg *box;
    TLI_TRY(tli_arg_layer(editor->op, editor->all, &model));
    TLI_TRY(tli_arg_group(editor->op, "cells", TLI_ARG_ARRAY, &cells));
    TLI_TRY(tli_arg_group(editor->op, "box", TLI_ARG_ARRAY, &box));
    if ((cells && box) || (!cells && !box)) return TLI_FAIL(TL_ERR_ARG, "give either 'cells' or 'box'");

    paint_brush brush = {.layer = model->layer,
                         .desc = tl_layer_describe(model->layer),
                         .converter = tli_cell_converter(model->layer),
                         .expected = tli_arg_called(editor->op, "expect")};
    if (!brush.converter) return TL_ERR_NOMEM;
    const tl_status status = paint(editor, &brush, cells, box);
    tl_table_free(brush.converter);
    return status;
}
