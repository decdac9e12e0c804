// Checking that a value is still what the client saw. The present value is written as the client would have
// read it, and the two are compared as JSON.
#include <math.h>

#include "inspector/edit/editor.h"
#include "schema/text.h"

/* ---- Comparing JSON ---- */

static bool real_equals_integer(double real, tl_value integer) {
    TLI_ASSERT(integer.type == TL_I64 || integer.type == TL_U64);
    const double whole = integer.type == TL_U64 ? (double)integer.as.natural : (double)integer.as.integer;
    const bool is_negative_zero = real == 0 && signbit(real);
    return real == whole && !is_negative_zero;
}

// JavaScript may spell a number differently: 1e+21, or 100000000000000000000.
static bool same_number(const tli_arg *a, const tli_arg *b) {
    tl_value x, y;
    if (!tli_number_parse(a->text, a->length, false, &x)) return false;
    if (!tli_number_parse(b->text, b->length, false, &y)) return false;
    if (x.type == y.type) return x.as.natural == y.as.natural; // the bits, for reals too
    if (x.type == TL_F64) return real_equals_integer(x.as.real, y);
    if (y.type == TL_F64) return real_equals_integer(y.as.real, x);
    return false;
}

// The API writes some numbers as strings, so a string may equal a literal.
static bool same_scalar(const tli_arg *a, const tli_arg *b) {
    if (strcmp(a->text, b->text) == 0) return true;
    if (a->kind == TLI_ARG_STRING && b->kind == TLI_ARG_STRING) return false;
    return same_number(a, b);
}

// `expected` may be NULL. The members of an object may be in any order.
static bool same_json(const tli_arg *actual, const tli_arg *expected) {
    if (!expected) return false;
    if (tli_arg_is_scalar(actual) && tli_arg_is_scalar(expected)) return same_scalar(actual, expected);
    if (actual->kind != expected->kind || actual->count != expected->count) return false;
    const tli_arg *in_same_place = expected->first;
    TLI_EACH_ARG (item, actual) {
        const tli_arg *counterpart = in_same_place;
        if (item->name && strcmp(item->name, counterpart->name) != 0)
            counterpart = tli_arg_called(expected, item->name);
        if (!same_json(item, counterpart)) return false;
        in_same_place = in_same_place->next;
    }
    return true;
}

// Parsing changes its source, so this works on a copy.
static tl_status matches(const char *json, const tli_arg *expected, bool *same) {
    unsigned char buffer[512];
    tli_arena arena = TLI_ARENA_IN(*TLI_HEAP, buffer);
    const size_t length = strlen(json);
    char *copy = tli_arena_text(&arena, json, length);
    const tli_arg *actual = NULL;
    tl_status status = TL_ERR_NOMEM;
    if (copy) status = tli_args_parse_json(copy, length, &arena, &actual);
    *same = status == TL_OK && same_json(actual, expected);
    tli_arena_free(&arena);
    return status;
}

/* ---- Checking ---- */

static tl_status fail_as_changed(tli_job *job, const char *field, const char *actual) {
    if (field) tli_out_text(&job->error_details, "field", field);
    tli_out_key(&job->error_details, "actual");
    tli_out_raw(&job->error_details, actual);
    const int quoted = tli_quotable(actual, 200);
    if (!field)
        return TLI_FAIL(TL_ERR_CONFLICT, "someone else has changed it meanwhile: it is now %.*s", quoted,
                        actual);
    return TLI_FAIL(TL_ERR_CONFLICT, "someone else has changed '%s' meanwhile: it is now %.*s", field, quoted,
                    actual);
}

tl_status tli_expect_written(tli_editor *editor, const tli_arg *expected, size_t start, const char *field) {
    tli_string *out = &editor->job->reply.out;
    TLI_TRY(tli_string_status(out));
    TLI_ASSERT(start < out->count);
    const char *actual = tli_string_text(out) + start;
    if (*actual == ',') actual++;
    bool same;
    tl_status status = matches(actual, expected, &same);
    if (status == TL_OK && !same) status = fail_as_changed(editor->job, field, actual);
    out->count = start;
    return status;
}

tl_status tli_expect_row(tli_editor *editor, const tli_table_model *model, tl_id id, const void *row) {
    const tli_arg *expected;
    TLI_TRY(tli_arg_group(editor->op, "expect", TLI_ARG_OBJECT, &expected));
    if (!row && expected)
        return TLI_FAIL(TL_ERR_CONFLICT, "table '%s' has no row %s any more", model->name,
                        tli_id_text(id).text);
    if (!row)
        return TLI_FAIL(TL_ERR_NOT_FOUND, "table '%s' has no row %s", model->name, tli_id_text(id).text);

    tli_reply *reply = &editor->job->reply;
    TLI_EACH_ARG (value, expected) {
        tli_model_column column;
        TLI_TRY(
            tli_job_blame_field(editor->job, tli_column_called(model, value->name, &column), value->name));
        const size_t start = reply->out.count;
        tli_reply_cell(reply, model, &column, id, row);
        TLI_TRY(tli_expect_written(editor, value, start, value->name));
    }
    return TL_OK;
}
