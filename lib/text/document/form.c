// Building forms from fields, comparing them, and finding the way through the values that they describe.
#include "text/document/form.h"

/* ---- Bytes ---- */

void tli_emit_count(tli_string *out, size_t count) {
    if (TLI_UNLIKELY(out->capacity - out->count <= TLI_LONGEST_COUNT) &&
        !tli_string_room(out, TLI_LONGEST_COUNT))
        return;
    out->count += tli_encode_count((unsigned char *)out->data + out->count, count);
}

void tli_emit_zeros(tli_string *out, size_t size) {
    char *room = tli_string_room(out, size);
    if (!room) return;
    memset(room, 0, size);
    out->count += size;
}

// They are if the first is zero, and each equals the next.
bool tli_all_zeros(tli_slice bytes) {
    return !bytes.size || (!*bytes.data && memcmp(bytes.data, bytes.data + 1, bytes.size - 1) == 0);
}

/* ---- Building ---- */

// Whether it is stored as a count and then that many bytes.
static bool is_counted(tl_type type) {
    return type == TL_TEXT || type == TL_JSON || type == TL_BYTES;
}

static size_t fewest_bytes(const tl_field *field) {
    if (is_counted(field->type)) return 1;
    if (tli_type_width(field->type)) return tli_type_width(field->type);
    return field->item_size ? field->item_size : tli_type_default_width(field->type);
}

// Keys that start with `$` are the format's own, so a name that does gets another. One that is not UTF-8 goes
// in hexadecimal, as does `__proto__`, which JavaScript loses when it copies an object.
static void emit_key(tli_string *out, const tli_form *member) {
    const char *name = member->field->name;
    const size_t length = strlen(name);
    if (tli_utf8_span(name, length) < length || strcmp(name, "__proto__") == 0) {
        tli_emit_text(out, "$");
        tli_value_format(&(tl_value){TL_BYTES, {.list = {name, length}}}, false, tli_string_add_piece, out);
        return;
    }
    if (*name == '$' && member->type != TLI_RAW) tli_emit_text(out, "$");
    tli_emit(out, name, length);
}

static tl_status keep_string(const tli_string *string, tli_arena *arena, const char **text, size_t *length) {
    TLI_TRY(tli_string_status(string));
    *length = string->count;
    *text = tli_arena_text(arena, string->data, string->count);
    return *text ? TL_OK : TL_ERR_NOMEM;
}

static tl_status name_member(tli_form *member, tli_arena *arena) {
    tli_string key = {.allocator = arena->allocator};
    tli_string label = {.allocator = arena->allocator};
    emit_key(&key, member);
    tli_string_quote(&label, key.data, key.count);
    tli_emit_text(&label, ": ");
    tl_status status = keep_string(&key, arena, &member->key, &member->key_length);
    if (status == TL_OK) status = keep_string(&label, arena, &member->label, &member->label_length);
    tli_string_free(&key);
    tli_string_free(&label);
    return status;
}

// Opaque bytes have no such limit. A whole row, which has no name, is left to the core.
static tl_status check_size(const tl_field *field, uint64_t size) {
    if (size <= TL_MAX_FIELDED_SIZE || field->type == TLI_RAW || !*field->name) return TL_OK;
    return TLI_FAIL(TL_ERR_FORMAT, "field '%s' takes more than %zu bytes", field->name, TL_MAX_FIELDED_SIZE);
}

static tl_status build_struct(const tl_field *field, tli_arena *arena, tli_form *form) {
    tli_form *members = tli_arena_array(arena, field->field_count, sizeof *members);
    if (!members) return TL_ERR_NOMEM;
    *form = (tli_form){.field = field, .type = TL_STRUCT, .inner = members};
    for (size_t i = 0; i < field->field_count; i++) {
        tli_form *member = &members[i];
        TLI_TRY(tli_form_build(&field->fields[i], arena, member));
        TLI_TRY(name_member(member, arena));
        form->count++;
        form->size += tli_flag_size(member) + member->size;
        form->refs += member->refs;
        if (member->has_refs) form->has_refs = true;
        if (member->varies) form->varies = true;
        TLI_TRY(check_size(field, form->size));
    }
    return TL_OK;
}

// The form of one value of the field: the field's own, unless that is a list or array.
static tl_status build_item(const tl_field *field, tli_arena *arena, tli_form *form) {
    if (field->type == TL_STRUCT) return build_struct(field, arena, form);
    const size_t size = fewest_bytes(field);
    *form = (tli_form){.field = field,
                       .type = field->type,
                       .is_signed = tli_field_is_signed(field, size),
                       .varies = is_counted(field->type),
                       .size = size,
                       .refs = field->type == TL_REF ? 1 : 0,
                       .has_refs = field->type == TL_REF};
    return check_size(field, size);
}

tl_status tli_form_build(const tl_field *field, tli_arena *arena, tli_form *form) {
    tli_form *item = form;
    if (field->list || field->count) item = tli_arena_array(arena, 1, sizeof *item);
    if (!item) return TL_ERR_NOMEM;
    TLI_TRY(build_item(field, arena, item));
    TLI_TRY(check_size(field, (uint64_t)field->count * item->size));
    if (field->list) {
        *form = (tli_form){.field = field, .type = TL_LIST, .varies = true, .size = 1, .inner = item};
    } else if (field->count) {
        *form = (tli_form){.field = field,
                           .type = TLI_ARRAY,
                           .varies = item->varies,
                           .size = field->count * item->size,
                           .count = field->count,
                           .inner = item,
                           .refs = field->count * item->refs};
    }
    form->nullable = field->nullable && !tli_type_has_null(form->type);
    form->has_refs = item->has_refs;
    if (form->nullable) form->refs = 0;
    if (form->refs <= TL_MAX_REFS || *field->name) return TL_OK;
    return TLI_FAIL(TL_ERR_FORMAT, "a row has more than %d references", TL_MAX_REFS);
}

/* ---- Comparing ---- */

bool tli_forms_alike(const tli_form *a, const tli_form *b) {
    if (a == b) return true;
    if (a->type != b->type || a->nullable != b->nullable || a->size != b->size || a->count != b->count)
        return false;
    if (tli_form_is_named(a)) return tli_same_names(a->field, b->field);
    if (a->type != TL_STRUCT) return !a->inner || tli_forms_alike(a->inner, b->inner);
    for (size_t i = 0; i < a->count; i++) {
        if (tli_field_identity(a->inner[i].field) != tli_field_identity(b->inner[i].field)) return false;
        if (!tli_forms_alike(&a->inner[i], &b->inner[i])) return false;
    }
    return true;
}

// Members mostly keep their places, so the search starts there.
size_t tli_field_match(const tl_field *whole, const tl_field *other, size_t number) {
    TLI_ASSERT(number < other->field_count);
    for (size_t i = 0; i < whole->field_count; i++) {
        const size_t at = (number + i) % whole->field_count;
        if (tli_field_identity(&whole->fields[at]) == tli_field_identity(&other->fields[number])) return at;
    }
    return SIZE_MAX;
}

const tli_form *tli_form_match(const tli_form *whole, const tli_form *other, const tli_form *member) {
    TLI_ASSERT(other->type == TL_STRUCT);
    const size_t number = tli_field_match(whole->field, other->field, (size_t)(member - other->inner));
    return number == SIZE_MAX ? NULL : &whole->inner[number];
}

/* ---- Walking ---- */

const unsigned char *tli_form_open(const tli_form *form, const unsigned char *data, size_t *count) {
    TLI_ASSERT(form->inner);
    data += tli_flag_size(form);
    if (form->type == TL_LIST) return tli_stored_count(data, count);
    *count = form->count;
    return data;
}

const unsigned char *tli_form_skip_slowly(const tli_form *form, const unsigned char *data) {
    size_t count;
    if (!form->inner) {
        TLI_ASSERT(is_counted(form->type));
        data = tli_stored_count(data + tli_flag_size(form), &count);
        // A text's count is its length plus 1, or 0 for null.
        return form->type == TL_BYTES || !count ? data + count : data + count - 1;
    }
    data = tli_form_open(form, data, &count);
    for (size_t i = 0; i < count; i++)
        data = tli_form_skip(tli_form_inner(form, i), data);
    return data;
}

const unsigned char **tli_datum_split(tli_datum whole, tli_arena *arena) {
    TLI_ASSERT(whole.form->type == TL_STRUCT || !whole.form->inner);
    const unsigned char **places = tli_arena_array(arena, whole.form->count, sizeof *places);
    if (!places) return NULL;
    const unsigned char *at = whole.data + tli_flag_size(whole.form);
    for (size_t i = 0; i < whole.form->count; i++) {
        places[i] = at;
        at = tli_form_skip(&whole.form->inner[i], at);
    }
    return places;
}

size_t tli_form_refs(const tli_form *form, const unsigned char *data, const unsigned char **refs) {
    if (form->type == TL_REF) {
        *refs = data;
        return 1;
    }
    size_t found = 0;
    for (size_t i = 0; found < form->refs; i++) {
        const tli_form *inner = tli_form_inner(form, i);
        if (inner->refs) found += tli_form_refs(inner, data, refs + found);
        data = tli_form_skip(inner, data);
    }
    return found;
}

tl_status tli_datum_each_ref(tli_datum value, tli_datum_visit *visit, void *ctx) {
    if (!value.form->has_refs || tli_form_is_null(value.form, value.data)) return TL_OK;
    if (value.form->type == TL_REF) return visit(ctx, value);
    size_t count;
    const unsigned char *at = tli_form_open(value.form, value.data, &count);
    for (size_t i = 0; i < count; i++) {
        const tli_form *inner = tli_form_inner(value.form, i);
        TLI_TRY(tli_datum_each_ref((tli_datum){inner, at}, visit, ctx));
        at = tli_form_skip(inner, at);
    }
    return TL_OK;
}

typedef struct ref_tally {
    const tl_field *field;
    tl_id target;
    size_t count;
} ref_tally;

static tl_status tally_ref(void *ctx, tli_datum ref) {
    ref_tally *tally = ctx;
    if (tally->field && tli_field_identity(tally->field) != tli_field_identity(ref.form->field)) return TL_OK;
    if (tl_id_equal(tli_stored_id(ref.data), tally->target)) tally->count++;
    return TL_OK;
}

size_t tli_datum_count_refs(tli_datum value, const tl_field *field, tl_id target) {
    ref_tally tally = {field, target, 0};
    if (value.form) (void)tli_datum_each_ref(value, tally_ref, &tally);
    return tally.count;
}

// A path that names nothing here gives 0, and stays as it is.
size_t tli_form_step(const tli_form *form, const char **path) {
    size_t number;
    if (form->type == TLI_ARRAY) return **path == '[' && tli_path_take_index(path, &number) ? number : 0;
    number = tli_path_take_member(form->field, path);
    return number == SIZE_MAX ? 0 : number;
}

// A member of a struct, or an item of an array.
static tli_datum datum_inside(tli_datum whole, size_t number) {
    const unsigned char *at = whole.data + tli_flag_size(whole.form);
    for (size_t i = 0; i < number; i++)
        at = tli_form_skip(tli_form_inner(whole.form, i), at);
    return (tli_datum){tli_form_inner(whole.form, number), at};
}

// A path that ends at a struct or array stands for the first single value in it.
tli_datum tli_datum_follow(tli_datum row, const char *path, size_t *member) {
    if (!row.form->count) return row;
    *member = *path ? tli_form_step(row.form, &path) : 0;
    tli_datum value = datum_inside(row, *member);
    while (value.form->count) {
        size_t number = 0;
        if (*path && *path != ',') {
            if (value.form->type == TL_STRUCT) path++; // the dot
            number = tli_form_step(value.form, &path);
        }
        value = datum_inside(value, number);
    }
    return value;
}

tli_datum tli_datum_find(tli_datum whole, const tl_field *field) {
    if (whole.form->type != TL_STRUCT) return (tli_datum){0};
    const unsigned char *at = whole.data + tli_flag_size(whole.form);
    for (size_t i = 0; i < whole.form->count; i++) {
        const tli_datum member = {&whole.form->inner[i], at};
        if (tli_field_identity(member.form->field) == tli_field_identity(field)) return member;
        const tli_datum inner = tli_datum_find(member, field);
        if (inner.form) return inner;
        at = tli_form_skip(member.form, at);
    }
    return (tli_datum){0};
}
