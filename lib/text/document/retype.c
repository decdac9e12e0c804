// Carrying a value from one version of a field to another, for diffs and merges across a change of type.
//
// A field's type changes in one of two ways: a program loads the file and saves it again, or someone edits
// the type in the text. So a single value converts by the core's rules, or else if its text reads back
// unchanged as the new type. By the second, the f64 0.1 is the f32 0.1.
#include "text/document/form.h"

/* ---- Single values. Their `data` starts after any null flag. ---- */

// Converts an enum or flags by their names. A number without a name must not take one that stands for another
// number in `from`, since it would then be that value.
static bool convert_names(tli_scalar to, tli_scalar from, tl_value *number) {
    const tl_value original = *number;
    if (tli_names_convert(to, from, number) != TL_OK) return false;
    tl_value back = *number;
    return tli_names_convert(from, to, &back) != TL_OK || back.as.natural == original.as.natural;
}

// Appends nothing if it fails.
static bool by_core_rules(tli_string *out, const tli_form *to, tli_datum from) {
    const tli_scalar target = tli_form_scalar(to);
    tl_value number = tli_leaf_value(from.form, from.data);
    if (number.type == TL_BOOL) number = tl_int(number.as.boolean);
    const bool both_named = tli_form_is_named(to) && tli_form_is_named(from.form);
    if (both_named && !convert_names(target, tli_form_scalar(from.form), &number)) return false;
    uint64_t bits;
    if (!tli_scalar_from_number(target, &number, false, &bits)) return false;
    tli_emit_fixed(out, bits, to->size);
    return true;
}

static bool by_text(tli_string *out, const tli_form *to, tli_datum from) {
    const size_t start = out->count;
    tli_string text = {.allocator = out->allocator};
    (void)tli_leaf_format(&text, from.form, from.data);
    const size_t length = text.count;
    const tli_slice before = {(const unsigned char *)tli_string_text(&text), length};
    bool exact = !text.failed && !tli_leaf_parse(out, to, before);
    // Flags that read back at all are the same, though their names may come in another order.
    const bool both_flags = to->type == TL_FLAGS && from.form->type == TL_FLAGS;
    if (exact && !out->failed && !both_flags) {
        // The new text goes after the old.
        (void)tli_leaf_format(&text, to, (const unsigned char *)out->data + start);
        exact = text.count == 2 * length && memcmp(text.data, text.data + length, length) == 0;
    }
    if (text.failed) out->failed = true;
    tli_string_free(&text);
    return exact && !out->failed;
}

static bool retype_leaf(tli_string *out, const tli_form *to, tli_datum from) {
    if (!tli_form_is_scalar(to) || !tli_form_is_scalar(from.form)) return by_text(out, to, from);
    if (to->type == from.form->type && !tli_form_is_named(to)) {
        // Only the null flag differs. A copy keeps every bit of a NaN.
        tli_emit(out, from.data, to->size);
        return true;
    }
    if (by_core_rules(out, to, from)) return true;
    // A name and a plain number have no text in common, but by accident.
    return tli_form_is_named(to) == tli_form_is_named(from.form) && by_text(out, to, from);
}

/* ---- Structs and lists. A member that the new form has no place for must have its default, and one that it
 * adds gets that. For the items of an array, it is zeros. ---- */

// Appends nothing if the member has no `default_text` of a single value.
static bool emit_default_text(tli_string *out, const tli_form *member) {
    const char *text = member->field->default_text;
    if (!text || member->inner) return false;
    const size_t start = out->count;
    if (member->nullable) tli_emit_fixed(out, 1, 1);
    if (!tli_leaf_parse(out, member, (tli_slice){(const unsigned char *)text, strlen(text)})) return true;
    out->count = start;
    return false;
}

static void emit_default_value(tli_string *out, const tli_form *member) {
    if (member->type == TL_STRUCT && !member->nullable) {
        for (size_t i = 0; i < member->count; i++)
            emit_default_value(out, &member->inner[i]);
    } else if (!emit_default_text(out, member)) {
        tli_emit_blank(out, member);
    }
}

// Whether emit_default_value() gives what the core would.
static bool has_plain_default(const tli_form *member) {
    if (!member->inner) return true;
    if (member->field->default_text) return false;
    if (member->type != TL_STRUCT || member->nullable) return true;
    for (size_t i = 0; i < member->count; i++)
        if (!has_plain_default(&member->inner[i])) return false;
    return true;
}

bool tli_emit_default(tli_string *out, const tli_form *member) {
    if (!has_plain_default(member)) return false;
    emit_default_value(out, member);
    return true;
}

// What `scratch` has already stays.
bool tli_datum_is_default(tli_datum member, tli_string *scratch) {
    const size_t start = scratch->count;
    emit_default_value(scratch, member.form);
    const size_t size = scratch->count - start;
    scratch->count = start;
    if (scratch->failed) return false;
    return tli_slices_equal(tli_datum_bytes(member),
                            (tli_slice){(unsigned char *)scratch->data + start, size});
}

static bool is_blank(tli_datum value) {
    return tli_all_zeros(tli_datum_bytes(value));
}

// `places` says where each member of `from` is.
static bool retype_split(tli_string *out, const tli_form *to, const tli_form *from,
                         const unsigned char *const *places) {
    for (size_t i = 0; i < from->count; i++) {
        const tli_form *member = &from->inner[i];
        if (tli_form_match(to, from, member)) continue;
        if (!tli_datum_is_default((tli_datum){member, places[i]}, out)) return false;
    }
    for (size_t i = 0; i < to->count; i++) {
        const tli_form *member = &to->inner[i];
        const tli_form *source = tli_form_match(from, to, member);
        if (!source) {
            emit_default_value(out, member);
        } else if (!tli_datum_retype(out, member, (tli_datum){source, places[source - from->inner]})) {
            return false;
        }
    }
    return true;
}

static bool retype_members(tli_string *out, const tli_form *to, tli_datum from) {
    unsigned char buffer[512];
    tli_arena arena = TLI_ARENA_IN(out->allocator, buffer);
    const unsigned char **places = tli_datum_split(from, &arena);
    if (!places) out->failed = true;
    const bool exact = places && retype_split(out, to, from.form, places);
    tli_arena_free(&arena);
    return exact;
}

static bool retype_items(tli_string *out, const tli_form *to, tli_datum from) {
    size_t count;
    tli_datum item = {from.form->inner, tli_form_open(from.form, from.data, &count)};
    if (to->type == TL_LIST) tli_emit_count(out, count);
    for (size_t i = 0; i < count; i++) {
        const bool has_place = to->type == TL_LIST || i < to->count;
        if (has_place && !tli_datum_retype(out, to->inner, item)) return false;
        if (!has_place && !is_blank(item)) return false;
        item.data = tli_form_skip(item.form, item.data);
    }
    for (size_t i = count; i < to->count; i++)
        tli_emit_blank(out, to->inner);
    return true;
}

/* ---- Any value ---- */

// It may have appended part of the value when it fails.
static bool retype(tli_string *out, const tli_form *to, tli_datum from) {
    if (tli_forms_alike(to, from.form)) {
        tli_emit(out, from.data, tli_datum_bytes(from).size);
        return true;
    }
    if (tli_form_is_null(from.form, from.data)) {
        tli_emit_blank(out, to);
        // A null reference is the nil id, which an id can hold.
        return tli_form_can_be_null(to) || (to->type == TL_ID && from.form->type == TL_REF);
    }
    if (to->nullable) tli_emit_fixed(out, 1, 1);
    if (to->type == TL_STRUCT || from.form->type == TL_STRUCT)
        return to->type == from.form->type && retype_members(out, to, from);
    if (to->inner || from.form->inner) return to->inner && from.form->inner && retype_items(out, to, from);
    return retype_leaf(out, to, (tli_datum){from.form, from.data + tli_flag_size(from.form)});
}

bool tli_datum_retype(tli_string *out, const tli_form *to, tli_datum from) {
    TLI_ASSERT(to && from.form);
    const size_t start = out->count;
    if (retype(out, to, from)) return true;
    out->count = start;
    return false;
}

static bool becomes(tli_datum from, tli_datum to, tli_string *scratch) {
    scratch->count = 0;
    if (!tli_datum_retype(scratch, to.form, from)) return false;
    return tli_slices_equal(tli_datum_bytes(to), (tli_slice){(unsigned char *)scratch->data, scratch->count});
}

bool tli_datums_same(tli_datum a, tli_datum b, tli_string *scratch) {
    if (tli_forms_alike(a.form, b.form)) return tli_slices_equal(tli_datum_bytes(a), tli_datum_bytes(b));
    return becomes(a, b, scratch) || becomes(b, a, scratch);
}
