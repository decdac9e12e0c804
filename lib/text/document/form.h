// Values as the bytes that a snapshot has for them. No struct layout affects those, and equal values are
// equal bytes. A *form* says how to read them, as a shape does for a row in memory, and a *datum* is a form
// with some bytes. The bytes are always valid: they come from the core, or from the calls here.
//
// The tli_emit calls append to a string, which keeps its own failure to find memory.
#ifndef TLI_FORM_H
#define TLI_FORM_H

#include "schema/types.h"
#include "tool/buffer.h"
#include "wire/wire.h"

// The type of a fixed number of opaque bytes.
#define TLI_RAW ((tl_type)(TLI_ARRAY + 1))

typedef struct tli_slice {
    const unsigned char *data;
    size_t size;
} tli_slice;

typedef struct tli_form {
    const tl_field *field; // an item has that of its list or array
    tl_type type;
    bool nullable; // a null flag, of one byte, comes first
    bool is_signed;
    bool varies;                  // its values differ in size
    size_t size;                  // the fewest bytes, without the flag. That many zeros are a valid value.
    size_t count;                 // of members, or of an array's items
    const struct tli_form *inner; // the members, or the item; NULL for a single value
    size_t refs;                  // how many references every such value has, at fixed places
    bool has_refs;                // those, or others in lists or in what is nullable
    const char *key, *label;      // a member's name in the text; the same as JSON, with its colon
    size_t key_length, label_length;
} tli_form;

typedef struct tli_datum {
    const tli_form *form; // NULL: absent
    const unsigned char *data;
} tli_datum;

/* ---- Appending, without a call for each piece ---- */

TLI_INLINE void tli_emit(tli_string *out, const void *bytes, size_t size) {
    if (TLI_UNLIKELY(out->capacity - out->count <= size) && !tli_string_room(out, size)) return;
    tli_copy(out->data + out->count, bytes, size);
    out->count += size;
}

TLI_INLINE void tli_emit_text(tli_string *out, const char *text) {
    tli_emit(out, text, strlen(text));
}

// The low `size` bytes of `value`.
TLI_INLINE void tli_emit_fixed(tli_string *out, uint64_t value, size_t size) {
    TLI_ASSERT(size <= 8);
    if (TLI_UNLIKELY(out->capacity - out->count <= 8) && !tli_string_room(out, 8)) return;
    unsigned char bytes[8];
    tli_encode_fixed(bytes, value);
    memcpy(out->data + out->count, bytes, 8);
    out->count += size;
}

void tli_emit_count(tli_string *out, size_t count);
void tli_emit_zeros(tli_string *out, size_t size);

/* ---- Small questions ---- */

TLI_INLINE bool tli_slices_equal(tli_slice a, tli_slice b) {
    return a.size == b.size && (!a.size || memcmp(a.data, b.data, a.size) == 0);
}

// Either may be NULL.
TLI_INLINE bool tli_texts_equal(const char *a, const char *b) {
    return a && b ? strcmp(a, b) == 0 : a == b;
}

bool tli_all_zeros(tli_slice bytes);

TLI_INLINE bool tli_form_can_be_null(const tli_form *form) {
    return form->nullable || tli_type_has_null(form->type);
}

TLI_INLINE bool tli_form_is_null(const tli_form *form, const unsigned char *data) {
    if (form->type == TL_REF) return tl_id_is_nil(tli_stored_id(data));
    return tli_form_can_be_null(form) && !*data;
}

TLI_INLINE bool tli_form_is_textual(const tli_form *form) {
    return tli_type_is_textual(form->type);
}

TLI_INLINE bool tli_form_is_named(const tli_form *form) {
    return tli_type_is_named(form->type);
}

TLI_INLINE bool tli_form_is_real(const tli_form *form) {
    return tli_type_is_real(form->type);
}

TLI_INLINE bool tli_form_is_id(const tli_form *form) {
    return form->type == TL_ID || form->type == TL_REF;
}

TLI_INLINE bool tli_form_is_bytes(const tli_form *form) {
    return form->type == TL_BYTES || form->type == TLI_RAW;
}

// Whether it is a bool, a number, an enum or flags.
TLI_INLINE bool tli_form_is_scalar(const tli_form *form) {
    return !form->inner && !tli_form_is_textual(form) && !tli_form_is_id(form) && !tli_form_is_bytes(form);
}

TLI_INLINE tli_scalar tli_form_scalar(const tli_form *form) {
    TLI_ASSERT(tli_form_is_scalar(form) && form->size <= 8);
    return (tli_scalar){form->field, form->type, form->size, form->is_signed};
}

// The bytes that its null flag takes.
TLI_INLINE size_t tli_flag_size(const tli_form *form) {
    return form->nullable ? 1 : 0;
}

// The form of a struct's member, or of any item.
TLI_INLINE const tli_form *tli_form_inner(const tli_form *form, size_t number) {
    TLI_ASSERT(form->inner && (form->type == TL_LIST || number < form->count));
    return form->type == TL_STRUCT ? &form->inner[number] : form->inner;
}

// A number that is the same for every version of one field, once tli_identify() has run. A document's
// fields have no layout, so it is kept in place of the offset.
TLI_INLINE size_t tli_field_identity(const tl_field *field) {
    return field->offset;
}

// Likewise the identity of the table that is a field's `target`, or 0 if its document has no such table.
TLI_INLINE size_t tli_target_identity(const tl_field *field) {
    return field->present_offset;
}

/* ---- form.c ---- */

// Checks only what walking the values depends on. The form points at `field`.
tl_status tli_form_build(const tl_field *field, tli_arena *arena, tli_form *form);

// Whether the same bytes mean the same in both.
bool tli_forms_alike(const tli_form *a, const tli_form *b);

// The member of `whole` that has the identity of `member` of `other`; NULL if none.
const tli_form *tli_form_match(const tli_form *whole, const tli_form *other, const tli_form *member);

// The same for fields, by their numbers; SIZE_MAX if none.
size_t tli_field_match(const tl_field *whole, const tl_field *other, size_t number);

const unsigned char *tli_form_skip_slowly(const tli_form *form, const unsigned char *data);

// The end of a value.
TLI_INLINE const unsigned char *tli_form_skip(const tli_form *form, const unsigned char *data) {
    if (form->varies) return tli_form_skip_slowly(form, data);
    return data + tli_flag_size(form) + form->size;
}

TLI_INLINE tli_slice tli_datum_bytes(tli_datum datum) {
    return (tli_slice){datum.data, (size_t)(tli_form_skip(datum.form, datum.data) - datum.data)};
}

// Where the members or items of a value start, and how many there are.
const unsigned char *tli_form_open(const tli_form *form, const unsigned char *data, size_t *count);

// Where each member of a struct is; a single value has none. NULL on failure.
const unsigned char **tli_datum_split(tli_datum whole, tli_arena *arena);

// Stores where each fixed reference is, and returns how many there are.
size_t tli_form_refs(const tli_form *form, const unsigned char *data, const unsigned char **refs);

// Visits every reference in a value that is not nil, in order. Anything but TL_OK ends the walk.
typedef tl_status tli_datum_visit(void *ctx, tli_datum ref);
tl_status tli_datum_each_ref(tli_datum value, tli_datum_visit *visit, void *ctx);

// How often a value, which may be absent, refers to `target`: through any version of `field`, or with NULL
// through any field.
size_t tli_datum_count_refs(tli_datum value, const tl_field *field, tl_id target);

// Takes a member's name, or an item's "[N]", off the start of a path, and returns its number.
size_t tli_form_step(const tli_form *form, const char **path);

// The single value at an index's path. `*member` gets the number of the row's field that it is in.
tli_datum tli_datum_follow(tli_datum row, const char *path, size_t *member);

// The value of another version of `field`, among the members of a struct and of those inside it; or absent.
tli_datum tli_datum_find(tli_datum whole, const tl_field *field);

// Appends the value that is all zeros, which is null if the form can be.
TLI_INLINE void tli_emit_blank(tli_string *out, const tli_form *form) {
    tli_emit_zeros(out, tli_flag_size(form) + form->size);
}

/* ---- leaf.c: single values that are not null. Their `data` starts after any null flag. ---- */

// As the core would read it from a row. Opaque bytes are TL_BYTES.
tl_value tli_leaf_value(const tli_form *form, const unsigned char *data);

// The characters of a text, JSON or chars value.
tli_slice tli_leaf_chars(const tli_form *form, const unsigned char *data);

// An integer, enum or flags, with its sign extended.
uint64_t tli_leaf_integer(const tli_form *form, const unsigned char *data);

// Appends text from which every bit can be read back. Returns whether that is a JSON value as it is, and one
// that JavaScript keeps exactly.
bool tli_leaf_format(tli_string *out, const tli_form *form, const unsigned char *data);
void tli_emit_id(tli_string *out, tl_id id);

// These read such text. They return NULL, or for a message what the text should have been.
const char *tli_leaf_parse(tli_string *out, const tli_form *form, tli_slice text);
const char *tli_leaf_id(tli_slice text, tl_id *id);

/* ---- retype.c ---- */

// Appends a value in another form, if nothing of it is lost. Otherwise appends nothing.
bool tli_datum_retype(tli_string *out, const tli_form *to, tli_datum from);

// Appends the value that a member of a struct would get if it were added. Returns false, and appends nothing,
// if that depends on the `default_text` of a list, array or struct.
bool tli_emit_default(tli_string *out, const tli_form *member);

// Whether a member of a struct has the value that it would get if it were added.
bool tli_datum_is_default(tli_datum member, tli_string *scratch);

// Whether two values are the same, whatever their forms. `scratch` fails if memory runs out.
bool tli_datums_same(tli_datum a, tli_datum b, tli_string *scratch);

#endif
