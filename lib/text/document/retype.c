// Carrying a value from one version of a field to another, for diffs and merges across a change of type.
#include "text/document/form.h"

static bool is_numeric(const tli_form *form) {
    return !tli_form_is_textual(form) && form->type != TL_ID && form->type != TL_REF &&
           form->type != TL_BYTES && form->type != TLI_RAW;
}

static tli_form as_integer(tli_form form) {
    if (form.type == TL_BOOL || tli_form_is_named(&form)) form.type = TL_U64;
    return form;
}

// A value goes by its text, and must give the same text afterwards. Flags may list their names in another
// order.
static bool through_text(tli_string *out, const tli_form *to, tli_datum from) {
    const size_t start = out->count;
    tli_string text = {.allocator = out->allocator};
    (void)tli_leaf_format(&text, from.form, from.data);
    const size_t length = text.count;
    const char *chars = tli_string_text(&text);
    bool exact = !text.failed && !tli_leaf_parse(out, to, (tli_slice){(const unsigned char *)chars, length});
    if (exact && !out->failed && !(to->type == TL_FLAGS && from.form->type == TL_FLAGS)) {
        (void)tli_leaf_format(&text, to, (const unsigned char *)out->data + start);
        exact = text.count == 2 * length && memcmp(text.data, text.data + length, length) == 0;
    }
    out->failed |= text.failed;
    tli_string_free(&text);
    return exact && !out->failed;
}

static bool retype_leaf(tli_string *out, const tli_form *to, tli_datum from) {
    if (to->type == TL_F64 && from.form->type == TL_F32) {
        uint64_t bits;
        memcpy(&bits, &(double){tli_leaf_real(from.form, from.data)}, sizeof bits);
        return tli_emit_fixed(out, bits, 8), true;
    }
    if (tli_form_is_real(to) && to->type == from.form->type) return tli_emit(out, from.data, to->size), true;
    if (to->type == TL_F32 && from.form->type == TL_F64) {
        const double real = tli_leaf_real(from.form, from.data);
        uint32_t bits;
        memcpy(&bits, &(float){(float)real}, sizeof bits);
        if ((double)(float)real == real) return tli_emit_fixed(out, bits, 4), true;
    }
    if (!is_numeric(to) || !is_numeric(from.form) || (tli_form_is_named(to) && tli_form_is_named(from.form)))
        return through_text(out, to, from);
    const tli_form target = as_integer(*to), source = as_integer(*from.form);
    return through_text(out, &target, (tli_datum){&source, from.data}) &&
           (to->type != TL_BOOL || (unsigned char)out->data[out->count - 1] <= 1);
}

static bool retype_members(tli_string *out, const tli_form *to, tli_datum from) {
    unsigned char buffer[512];
    tli_arena arena = TLI_ARENA_IN(out->allocator, buffer);
    const unsigned char **places = tli_datum_split(from, &arena);
    bool exact = places != NULL;
    out->failed |= !places;
    for (size_t i = 0; exact && i < from.form->count; i++)
        exact = tli_form_match(to, from.form, &from.form->inner[i]) ||
                tli_all_zeros(tli_datum_bytes((tli_datum){&from.form->inner[i], places[i]}));
    for (size_t i = 0; exact && i < to->count; i++) {
        const tli_form *source = tli_form_match(from.form, to, &to->inner[i]);
        if (!source) tli_emit_blank(out, &to->inner[i]);
        if (source)
            exact =
                tli_datum_retype(out, &to->inner[i], (tli_datum){source, places[source - from.form->inner]});
    }
    tli_arena_free(&arena);
    return exact;
}

static bool retype_items(tli_string *out, const tli_form *to, tli_datum from) {
    size_t count;
    const unsigned char *at = tli_form_open(from.form, from.data, &count);
    if (to->type == TL_LIST) tli_emit_count(out, count);
    for (size_t i = 0; i < count; i++, at = tli_form_skip(from.form->inner, at)) {
        const tli_datum item = {from.form->inner, at};
        if (to->type == TL_LIST || i < to->count ? !tli_datum_retype(out, to->inner, item)
                                                 : !tli_all_zeros(tli_datum_bytes(item)))
            return false;
    }
    for (size_t i = count; i < to->count; i++)
        tli_emit_blank(out, to->inner);
    return true;
}

static bool retype(tli_string *out, const tli_form *to, tli_datum from) {
    if (tli_forms_alike(to, from.form)) return tli_emit(out, from.data, tli_datum_bytes(from).size), true;
    if (tli_form_is_null(from.form, from.data))
        return tli_emit_blank(out, to), tli_form_is_null(to, (const unsigned char[16]){0}) ||
                                            (to->type == TL_ID && from.form->type == TL_REF);
    if (to->nullable) tli_emit_fixed(out, 1, 1);
    if (!to->inner != !from.form->inner || (to->type == TL_STRUCT) != (from.form->type == TL_STRUCT))
        return false;
    if (to->inner) return (to->type == TL_STRUCT ? retype_members : retype_items)(out, to, from);
    return retype_leaf(out, to, (tli_datum){from.form, from.data + from.form->nullable});
}

bool tli_datum_retype(tli_string *out, const tli_form *to, tli_datum from) {
    const size_t start = out->count;
    return retype(out, to, from) || (out->count = start, false);
}

static bool becomes(tli_datum from, tli_datum to, tli_string *scratch) {
    scratch->count = 0;
    return tli_datum_retype(scratch, to.form, from) &&
           tli_slices_equal(tli_datum_bytes(to), (tli_slice){(unsigned char *)scratch->data, scratch->count});
}

bool tli_datums_same(tli_datum a, tli_datum b, tli_string *scratch) {
    if (tli_forms_alike(a.form, b.form)) return tli_slices_equal(tli_datum_bytes(a), tli_datum_bytes(b));
    return becomes(a, b, scratch) || becomes(b, a, scratch);
}
