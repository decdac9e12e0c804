// Writing one value to cells of a layer.
#include "inspector/edit/edit.h"

#define MAX_BOX ((int64_t)1 << 20)

typedef struct brush {
    tl_layer *layer;
    const tl_layer_desc *desc;
    tl_table *cells;
    const void *value;
    const tli_arg *expected;
} brush;

static tl_status read_cell(const tli_arg *arg, tl_cell *cell) {
    int64_t parts[3] = {0}, *part = parts;
    if (arg->kind != TLI_ARG_ARRAY || arg->count < 2 || arg->count > 3)
        return TLI_FAIL(TL_ERR_ARG, "a cell must be [x, y] or [x, y, z]");
    TLI_EACH_ARG (item, arg)
        TLI_TRY(tli_arg_as_integer(item, "a coordinate", INT32_MIN, INT32_MAX, part++));
    *cell = (tl_cell){(int32_t)parts[0], (int32_t)parts[1], (int32_t)parts[2]};
    return TL_OK;
}

static tl_status read_value(tli_editor *edit, brush *own) {
    const tli_arg *value = tli_arg_called(edit->op, "value");
    const char *text;
    if (!value) return TLI_FAIL(TL_ERR_ARG, "'value' is missing: give one, or null to erase");
    TLI_TRY(tli_text_form(edit, value, &text));
    if (!text) return TL_OK;
    if (own->desc->size && !own->desc->type)
        return TLI_FAIL(TL_ERR_ARG, "layer '%s' is opaque, and can only be erased", own->desc->name);
    TLI_TRY(tl_table_set(own->cells, tl_id_nil(), NULL));
    TLI_TRY(tl_table_set_text(own->cells, tl_id_nil(), "value", text));
    own->value = tl_table_get(own->cells, tl_id_nil());
    return TL_OK;
}

static tl_status check(tli_editor *edit, const brush *own, tl_cell cell) {
    tli_string *out = &edit->job->reply.out;
    const size_t mark = out->count;
    tli_out_value(out, tli_cell_value(own->cells, own->layer, cell), own->desc->type == TL_F32);
    return tli_expect_written(edit, own->expected, mark, NULL);
}

// A cell may be listed twice, so all are checked before any is painted.
static tl_status paint_cells(tli_editor *edit, const brush *own, const tli_arg *cells) {
    for (int painting = !own->expected; painting < 2; painting++) {
        TLI_EACH_ARG (item, cells) {
            tl_cell cell;
            TLI_TRY(read_cell(item, &cell));
            TLI_TRY(!painting ? check(edit, own, cell)
                    : own->desc->size
                        ? tl_layer_set(own->layer, cell, own->value)
                        : tl_layer_set_bit(own->layer, cell, own->value && *(const bool *)own->value));
        }
    }
    return TL_OK;
}

// A thin box takes a whole chunk for every few cells, so its sides are counted as a chunk's at least.
static tl_status paint_box(const brush *own, const tli_arg *corners) {
    tl_box box;
    if (corners->count != 2)
        return TLI_FAIL(TL_ERR_ARG, "'box' must be two cells: its least and its greatest");
    if (own->expected) return TLI_FAIL(TL_ERR_ARG, "'expect' goes with 'cells', not with 'box'");
    TLI_TRY(read_cell(corners->first, &box.min));
    TLI_TRY(read_cell(corners->first->next, &box.max));
    const double width = (double)box.max.x - box.min.x + 1, height = (double)box.max.y - box.min.y + 1,
                 depth = (double)box.max.z - box.min.z + 1;
    if (width < 1 || height < 1 || depth < 1)
        return TLI_FAIL(TL_ERR_ARG, "'box' must have its least cell first");
    if ((width < 16 ? 16 : width) * (height < 16 ? 16 : height) * depth > (double)MAX_BOX)
        return TLI_FAIL(TL_ERR_LIMIT, "a box has at most %lld cells", (long long)MAX_BOX);
    return tl_layer_fill(own->layer, &box, own->value);
}

tl_status tli_op_paint(tli_editor *edit) {
    tli_table_model *model;
    const tli_arg *cells, *box;
    TLI_TRY(tli_job_layer(edit->inspector, edit->op, &model));
    TLI_TRY(tli_arg_group(edit->op, "cells", TLI_ARG_ARRAY, &cells));
    TLI_TRY(tli_arg_group(edit->op, "box", TLI_ARG_ARRAY, &box));
    if (!cells == !box) return TLI_FAIL(TL_ERR_ARG, "give either 'cells' or 'box'");
    brush own = {model->layer, tl_layer_describe(model->layer), tli_cell_table(model->layer), NULL,
                 tli_arg_called(edit->op, "expect")};
    tl_status status =
        own.cells ? tli_job_blame(edit->job, read_value(edit, &own), "field", "value") : TL_ERR_NOMEM;
    if (status == TL_OK) status = box ? paint_box(&own, box) : paint_cells(edit, &own, cells);
    tl_table_free(own.cells);
    return status;
}
