// Whether a value is still what the client saw. The present one is written as the client would have read it,
// and the two are compared as JSON.
#include <math.h>

#include "inspector/edit/edit.h"
#include "schema/text.h"

static bool as_number(const tli_arg *arg, tl_value *number) {
    return tli_number_parse(arg->text, arg->length, false, number);
}

// JavaScript may spell a number otherwise than we do: 1e+21, or 100000000000000000000.
static bool same_number(const tli_arg *a, const tli_arg *b) {
    tl_value x, y;
    if (!as_number(a, &x) || !as_number(b, &y)) return false;
    if (x.type == y.type) return x.as.natural == y.as.natural;
    if (y.type == TL_F64) tli_swap((unsigned char *)&x, (unsigned char *)&y, sizeof x);
    const double whole = y.type == TL_U64 ? (double)y.as.natural : (double)y.as.integer;
    return x.type == TL_F64 && x.as.real == whole && !signbit(x.as.real) == !signbit(whole);
}

static bool same(const tli_arg *a, const tli_arg *b) {
    if (!b) return false;
    if (a->kind == TLI_ARG_WORD || b->kind == TLI_ARG_WORD ||
        (a->kind == TLI_ARG_STRING && b->kind == a->kind)) {
        if (a->kind == TLI_ARG_NULL || b->kind == TLI_ARG_NULL || a->kind > TLI_ARG_STRING ||
            b->kind > TLI_ARG_STRING)
            return false;
        return strcmp(a->text, b->text) == 0 ||
               ((a->kind == TLI_ARG_WORD || b->kind == TLI_ARG_WORD) && same_number(a, b));
    }
    if (a->kind != b->kind || a->count != b->count) return false;
    for (const tli_arg *x = a->first, *y = b->first; x; x = x->next, y = y->next)
        if (!same(x, x->name && strcmp(x->name, y->name) != 0 ? tli_arg_called(b, x->name) : y)) return false;
    return true;
}

tl_status tli_expect_written(tli_editor *edit, const tli_arg *expected, size_t mark, const char *field) {
    tli_job *job = edit->job;
    tli_string *out = &job->reply.out;
    TLI_TRY(tli_string_status(out));
    const char *written = tli_string_text(out) + mark;
    written += *written == ',';
    unsigned char buffer[512];
    tli_arena arena = TLI_ARENA_IN(*TLI_HEAP, buffer);
    char *copy = tli_arena_join(&arena, written, "", "");
    const tli_arg *actual;
    tl_status status = copy ? tli_args_parse_json(copy, strlen(copy), &arena, &actual) : TL_ERR_NOMEM;
    if (status == TL_OK && !same(actual, expected)) {
        if (field) tli_out_text(&job->blame, "field", field);
        tli_out_open(&job->blame, "actual", written);
        status = TLI_FAIL(TL_ERR_CONFLICT, "someone else has changed %s%s%s meanwhile: it is now %.*s",
                          field ? "'" : "it", field ? field : "", field ? "'" : "",
                          tli_quotable(written, 200), written);
    }
    tli_arena_free(&arena);
    out->count = mark;
    return status;
}

tl_status tli_expect_row(tli_editor *edit, const tli_table_model *model, tl_id id, const void *row) {
    const tli_arg *expected;
    TLI_TRY(tli_arg_group(edit->op, "expect", TLI_ARG_OBJECT, &expected));
    if (!row)
        return TLI_FAIL(expected ? TL_ERR_CONFLICT : TL_ERR_NOT_FOUND, "table '%s' has no row %s%s",
                        model->name, tli_id_text(id).text, expected ? " any more" : "");
    TLI_EACH_ARG (value, expected) {
        tli_model_column column;
        TLI_TRY(
            tli_job_blame(edit->job, tli_column_called(model, value->name, &column), "field", value->name));
        const size_t mark = edit->job->reply.out.count;
        tli_reply_cell(&edit->job->reply, model, &column, id, row);
        TLI_TRY(tli_expect_written(edit, value, mark, value->name));
    }
    return TL_OK;
}
