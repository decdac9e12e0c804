// Building forms from fields, and finding the way through stored values.
#include "text/document/form.h"

/* ---- Building ---- */

static size_t size_of(const tl_field *field) {
    static const unsigned char sizes[] = {
        [TL_BOOL] = 1, [TL_I8] = 1,   [TL_U8] = 1,   [TL_I16] = 2,  [TL_U16] = 2, [TL_I32] = 4,
        [TL_U32] = 4,  [TL_F32] = 4,  [TL_I64] = 8,  [TL_U64] = 8,  [TL_F64] = 8, [TL_ID] = 16,
        [TL_REF] = 16, [TL_TEXT] = 1, [TL_JSON] = 1, [TL_BYTES] = 1};
    if ((size_t)field->type < sizeof sizes && sizes[field->type]) return sizes[field->type];
    if (field->item_size || field->type == TL_CHARS) return field->item_size;
    return field->type == TL_ENUM ? 4 : field->type == TL_FLAGS ? 8 : 0;
}

// Keys that start with `$` are the format's own. JavaScript loses `__proto__` when it copies an object.
static tl_status name_member(tli_form *form, tli_arena *arena) {
    const char *name = form->field->name;
    const size_t length = strlen(name);
    tli_string key = {.allocator = arena->allocator}, label = key;
    const bool awkward = tli_utf8_span(name, length) < length || strcmp(name, "__proto__") == 0;
    if (awkward || (*name == '$' && form->type != TLI_RAW)) tli_emit_text(&key, "$");
    tli_string_value(&key, awkward ? (tl_value){TL_BYTES, {.list = {name, length}}} : tl_text(name));
    tli_string_quote(&label, key.data, key.count);
    tli_emit_text(&label, ": ");
    tl_status status = tli_string_status(key.failed ? &key : &label);
    form->key = tli_arena_text(arena, key.data, form->key_length = key.count);
    form->label = tli_arena_text(arena, label.data, form->label_length = label.count);
    if (!form->key || !form->label) status = TL_ERR_NOMEM;
    tli_string_free(&key);
    tli_string_free(&label);
    return status;
}

static tl_status check_size(const tl_field *field, uint64_t size) {
    if (size <= TL_MAX_FIELDED_SIZE || field->type == TLI_RAW || !*field->name) return TL_OK;
    return TLI_FAIL(TL_ERR_FORMAT, "field '%s' takes more than %zu bytes", field->name, TL_MAX_FIELDED_SIZE);
}

static tl_status build_item(const tl_field *field, tli_arena *arena, tli_form *form) {
    const tl_type type = field->type;
    *form = (tli_form){field, type, .size = size_of(field), .refs = type == TL_REF};
    form->varies = type == TL_TEXT || type == TL_JSON || type == TL_BYTES;
    form->is_signed = type == TL_I8 || type == TL_I16 || type == TL_I32 || type == TL_I64 ||
                      (type == TL_ENUM && form->size == 8);
    for (size_t i = 0; type == TL_ENUM && i < field->name_count; i++)
        form->is_signed |= field->names[i].value < 0;
    if (type != TL_STRUCT) return check_size(field, form->size);
    tli_form *members = tli_arena_array(arena, field->field_count, sizeof *members);
    if (!(form->inner = members)) return TL_ERR_NOMEM;
    for (form->size = 0; form->count < field->field_count; form->count++) {
        tli_form *member = &members[form->count];
        TLI_TRY(tli_form_build(&field->fields[form->count], arena, member));
        TLI_TRY(name_member(member, arena));
        form->size += member->nullable + member->size;
        form->varies |= member->varies;
        form->refs += member->refs;
        TLI_TRY(check_size(field, form->size));
    }
    return TL_OK;
}

tl_status tli_form_build(const tl_field *field, tli_arena *arena, tli_form *form) {
    tli_form *item = field->list || field->count ? tli_arena_array(arena, 1, sizeof *item) : form;
    if (!item) return TL_ERR_NOMEM;
    TLI_TRY(build_item(field, arena, item));
    TLI_TRY(check_size(field, (uint64_t)field->count * item->size));
    if (field->count)
        *form = (tli_form){field,
                           TLI_ARRAY,
                           .varies = item->varies,
                           .size = field->count * item->size,
                           .count = field->count,
                           .inner = item,
                           .refs = field->count * item->refs};
    if (field->list) *form = (tli_form){field, TL_LIST, .varies = true, .size = 1, .inner = item};
    form->nullable =
        field->nullable && form->type != TL_TEXT && form->type != TL_JSON && form->type != TL_REF;
    if (form->refs <= TL_MAX_REFS) return TL_OK;
    return TLI_FAIL(TL_ERR_FORMAT, "a row has more than %d references", TL_MAX_REFS);
}

/* ---- Comparing ---- */

bool tli_forms_alike(const tli_form *a, const tli_form *b) {
    if (a == b) return true;
    bool alike = a->type == b->type && a->nullable == b->nullable && a->size == b->size &&
                 a->count == b->count && a->field->name_count == b->field->name_count;
    for (size_t i = 0; alike && tli_form_is_named(a) && i < a->field->name_count; i++)
        alike = a->field->names[i].value == b->field->names[i].value &&
                strcmp(a->field->names[i].name, b->field->names[i].name) == 0;
    if (a->type != TL_STRUCT) return alike && (!a->inner || tli_forms_alike(a->inner, b->inner));
    for (size_t i = 0; alike && i < a->count; i++)
        alike = tli_field_identity(a->inner[i].field) == tli_field_identity(b->inner[i].field) &&
                tli_forms_alike(&a->inner[i], &b->inner[i]);
    return alike;
}

// Members mostly keep their places, so the search starts there.
size_t tli_field_match(const tl_field *whole, const tl_field *other, size_t number) {
    for (size_t i = 0; i < whole->field_count; i++) {
        const size_t at = (number + i) % whole->field_count;
        if (tli_field_identity(&whole->fields[at]) == tli_field_identity(&other->fields[number])) return at;
    }
    return SIZE_MAX;
}

const tli_form *tli_form_match(const tli_form *whole, const tli_form *other, const tli_form *member) {
    const size_t number = tli_field_match(whole->field, other->field, (size_t)(member - other->inner));
    return number == SIZE_MAX ? NULL : &whole->inner[number];
}

/* ---- Walking ---- */

const unsigned char *tli_stored_count(const unsigned char *data, size_t *count) {
    *count = *data & 0x7f;
    for (unsigned shift = 7; *data++ & 0x80; shift += 7)
        *count |= (size_t)(*data & 0x7f) << shift;
    return data;
}

const unsigned char *tli_form_open(const tli_form *form, const unsigned char *data, size_t *count) {
    *count = form->count;
    data += form->nullable;
    return form->type == TL_STRUCT || form->type == TLI_ARRAY ? data : tli_stored_count(data, count);
}

const unsigned char *tli_form_skip_slowly(const tli_form *form, const unsigned char *data) {
    size_t count;
    data = tli_form_open(form, data, &count);
    if (!form->inner) return data + count - (count && form->type != TL_BYTES);
    for (size_t i = 0; i < count; i++)
        data = tli_form_skip(&form->inner[form->type == TL_STRUCT ? i : 0], data);
    return data;
}

const unsigned char **tli_datum_split(tli_datum whole, tli_arena *arena) {
    const unsigned char **places = tli_arena_array(arena, whole.form->count, sizeof *places),
                        *at = whole.data + whole.form->nullable;
    for (size_t i = 0; places && i < whole.form->count; i++)
        at = tli_form_skip(&whole.form->inner[i], places[i] = at);
    return places;
}

size_t tli_form_refs(const tli_form *form, const unsigned char *data, const unsigned char **refs) {
    if (form->type == TL_REF) return *refs = data, 1;
    size_t found = 0;
    for (size_t i = 0; found < form->refs; i++) {
        const tli_form *inner = &form->inner[form->type == TL_STRUCT ? i : 0];
        if (inner->refs) found += tli_form_refs(inner, data, refs + found);
        data = tli_form_skip(inner, data);
    }
    return found;
}

// A name may hold dots and brackets itself, so the longest that fits is taken.
size_t tli_form_step(const tli_form *form, const char **path) {
    size_t best = 0, longest = 0;
    if (form->type == TLI_ARRAY) {
        while (*++*path != ']')
            best = best * 10 + (size_t)(**path - '0');
        return ++*path, best;
    }
    for (size_t i = 0; i < form->count; i++) {
        const char *name = form->inner[i].field->name;
        const size_t length = strlen(name);
        if (length > longest && strncmp(name, *path, length) == 0 && strchr(".[,", (*path)[length]))
            best = i, longest = length;
    }
    return *path += longest, best;
}

tli_datum tli_datum_follow(tli_datum row, const char *path, size_t *member) {
    for (bool first = true; row.form->count; first = false) {
        const bool in_struct = row.form->type == TL_STRUCT, more = *path && (first || *path != ',');
        path += more && in_struct && !first;
        const size_t number = more ? tli_form_step(row.form, &path) : 0;
        if (first) *member = number;
        row.data += row.form->nullable;
        for (size_t i = 0; i < number; i++)
            row.data = tli_form_skip(&row.form->inner[in_struct ? i : 0], row.data);
        row.form = &row.form->inner[in_struct ? number : 0];
    }
    return row;
}

tli_datum tli_datum_find(tli_datum whole, const tl_field *field) {
    const unsigned char *at = whole.data + whole.form->nullable;
    for (size_t i = 0; whole.form->type == TL_STRUCT && i < whole.form->count; i++) {
        const tli_datum member = {&whole.form->inner[i], at};
        if (tli_field_identity(member.form->field) == tli_field_identity(field)) return member;
        const tli_datum inner = tli_datum_find(member, field);
        if (inner.form) return inner;
        at = tli_form_skip(member.form, at);
    }
    return (tli_datum){0};
}

bool tli_all_zeros(tli_slice bytes) {
    return !bytes.size || (!*bytes.data && memcmp(bytes.data, bytes.data + 1, bytes.size - 1) == 0);
}

void tli_emit_zeros(tli_string *out, size_t size) {
    char *room = tli_string_room(out, size);
    if (room) memset(room, 0, size), out->count += size;
}

void tli_emit_count(tli_string *out, size_t count) {
    for (; count >= 0x80; count >>= 7)
        tli_emit_fixed(out, count | 0x80, 1);
    tli_emit_fixed(out, count, 1);
}
