// Checking fields, laying them out, and building their shapes.
#include <stdio.h>

#include "schema/schema.h"

// `size` 0: the field gives it. `kinds` are those of TL_PRIVATE_KIND that fit.
static const struct type_facts {
    const char *name, *kinds;
    size_t size;
    bool is_signed;
} facts[] = {
    [TL_BOOL] = {"TL_BOOL", "b", 1, false},
    [TL_I8] = {"TL_I8", "sc", 1, true},
    [TL_I16] = {"TL_I16", "sn", 2, true},
    [TL_I32] = {"TL_I32", "sn", 4, true},
    [TL_I64] = {"TL_I64", "sn", 8, true},
    [TL_U8] = {"TL_U8", "unc", 1, false},
    [TL_U16] = {"TL_U16", "un", 2, false},
    [TL_U32] = {"TL_U32", "un", 4, false},
    [TL_U64] = {"TL_U64", "un", 8, false},
    [TL_F32] = {"TL_F32", "f", 4, false},
    [TL_F64] = {"TL_F64", "f", 8, false},
    [TL_ENUM] = {"TL_ENUM", "sunc", 0, false},
    [TL_FLAGS] = {"TL_FLAGS", "sunc", 0, false},
    [TL_ID] = {"TL_ID", "i", sizeof(tl_id), false},
    [TL_REF] = {"TL_REF", "i", sizeof(tl_id), false},
    [TL_TEXT] = {"TL_TEXT", "t", sizeof(char *), false},
    [TL_JSON] = {"TL_JSON", "t", sizeof(char *), false},
    [TL_BYTES] = {"TL_BYTES", "l", sizeof(tl_list), false},
    [TL_CHARS] = {"TL_CHARS", "co", 0, false},
    [TL_STRUCT] = {"TL_STRUCT", "o", 0, false},
    [TL_LIST] = {"TL_LIST", "l", sizeof(tl_list), false},
};

const char *tli_type_name(tl_type type) {
    if (type == TLI_ARRAY) return "array";
    return !type ? "null" : (unsigned)type <= TL_LIST ? facts[type].name : "an unknown type";
}

typedef struct compiler {
    tli_arena *arena;
    bool lay_out;
    size_t depth;
} compiler;

#define REFUSE(field, ...) (tli_set_error(TL_ERR_ARG, __VA_ARGS__), in_field(field, TL_ERR_ARG))

static tl_status in_field(const tl_field *field, tl_status status) {
    return TLI_FAIL(status, "field '%s': %s", field->name, tl_last_error());
}

static tl_status too_large(const tl_field *field) {
    return TLI_FAIL(TL_ERR_LIMIT, "field '%s': a row or item with fields takes at most %zu bytes",
                    field->name, TL_MAX_FIELDED_SIZE);
}

static tl_status keep_text(const compiler *own, const char **text) {
    return !*text || (*text = tli_arena_text(own->arena, *text, strlen(*text))) ? TL_OK : TL_ERR_NOMEM;
}

// As in a struct of the same members. With 32 bits, a list takes 8 bytes but is aligned as a pointer.
static size_t align_of(const tli_shape *shape) {
    if (shape->type == TLI_ARRAY) return align_of(shape->inner);
    if (shape->type == TL_LIST || shape->type == TL_BYTES) return _Alignof(tl_list);
    size_t align = shape->type == TL_CHARS || shape->type == TL_STRUCT ? 1
                   : shape->size < 8                                   ? shape->size
                                                                       : _Alignof(tl_id);
    for (size_t i = 0; shape->type == TL_STRUCT && i < shape->count; i++) {
        const size_t inner = align_of(&shape->inner[i]);
        if (inner > align) align = inner;
    }
    return align;
}

/* ---- Names of enums and flags ---- */

static bool name_fits(const tli_shape *shape, int64_t value) {
    const unsigned bits = (unsigned)shape->size * 8;
    if (bits == 64) return true;
    const int64_t half = INT64_C(1) << (bits - 1);
    return shape->is_signed ? value >= -half && value < half : value >= 0 && value < 2 * half;
}

static tl_status compile_names(const compiler *own, tl_field *field, tli_shape *shape) {
    if (shape->size > 8 || shape->size & (shape->size - 1))
        return REFUSE(field, "%s takes 1, 2, 4 or 8 bytes, not %zu", facts[field->type].name, shape->size);
    if (!field->names || !field->name_count) return REFUSE(field, "%s needs names", facts[field->type].name);
    tl_name *names = tli_arena_array(own->arena, field->name_count, sizeof *names);
    tl_table *seen = names ? tli_table_new(&(tl_table_desc){.allocator = own->arena->allocator}, NULL) : NULL;
    if (!seen) return TL_ERR_NOMEM;
    field->names = memcpy(names, field->names, field->name_count * sizeof *names);
    shape->is_signed = field->type == TL_ENUM && shape->size == 8;
    for (size_t i = 0; i < field->name_count; i++)
        shape->is_signed |= field->type == TL_ENUM && names[i].value < 0;
    tl_status status = TL_OK;
    for (tl_name *name = names; name < names + field->name_count && status == TL_OK; name++) {
        const char *text = name->name ? name->name : "";
        if (!*text || strchr("0123456789- \t\r\n", *text) || strchr(" \t\r\n", text[strlen(text) - 1]) ||
            (field->type == TL_FLAGS && strchr(text, '|'))) {
            status = REFUSE(field, "'%s' cannot be the name of a value", text);
        } else if (!name_fits(shape, name->value)) {
            status = REFUSE(field, "the value of '%s' does not fit %zu bytes", text, shape->size);
        } else if ((status = tl_table_insert(seen, tl_id_from_name(tl_id_nil(), text), NULL)) == TL_OK) {
            status = keep_text(own, &name->name);
        } else if (status == TL_ERR_EXISTS) {
            status = REFUSE(field, "the name '%s' is there twice", text);
        }
    }
    tli_table_free(seen);
    return status;
}

/* ---- One field ---- */

static tl_status compile_struct(compiler *own, tl_field *field, tli_shape *shape);

static size_t item_size_of(const compiler *own, const tl_field *field) {
    if (facts[field->type].size) return facts[field->type].size;
    if (field->item_size) return field->item_size;
    if (field->size && !field->list) return field->size / (field->count ? field->count : 1);
    return !own->lay_out ? 0 : field->type == TL_ENUM ? 4 : field->type == TL_FLAGS ? 8 : 0;
}

static tl_status compile_item(compiler *own, tl_field *field, tli_shape *item) {
    *item = (tli_shape){.field = field,
                        .type = field->type,
                        .size = item_size_of(own, field),
                        .present = TLI_ALWAYS,
                        .is_signed = facts[field->type].is_signed};
    item->owns = tli_is_pointer(item) || item->type == TL_BYTES;
    item->stored = item->owns ? 1 : item->size;
    if (!item->size && !(own->lay_out && item->type == TL_STRUCT))
        return REFUSE(field, "%s needs an item_size here", facts[field->type].name);
    if (item->size > TL_MAX_FIELDED_SIZE) return too_large(field);
    if (tli_is_named(item)) TLI_TRY(compile_names(own, field, item));
    if (item->type == TL_STRUCT) TLI_TRY(compile_struct(own, field, item));
    if (!tli_is_named(item)) field->names = NULL, field->name_count = 0;
    if (item->type != TL_STRUCT) field->fields = NULL, field->field_count = 0;
    field->item_size = item->size;
    return TL_OK;
}

static tl_status check_field(const compiler *own, const tl_field *field) {
    if (!field->type || (unsigned)field->type >= TL_LIST)
        return REFUSE(field, "its type is not one for a field");
    if (field->list && field->count) return REFUSE(field, "it cannot be both a list and a fixed array");
    if (field->count && field->inverse_name)
        return REFUSE(field, "a fixed array has a link for each element, so it cannot have an inverse_name");
    if (!(field->min <= field->max))
        return REFUSE(field, "min is above max; a range needs both, and either may be infinite");
    if ((unsigned)field->on_target_destroy > TL_RESTRICT)
        return REFUSE(field, "on_target_destroy is not a tl_on_destroy");
    if (field->key && (field->list || field->count || field->type == TL_STRUCT || own->depth > 1))
        return REFUSE(field, "only a single value at the top of the row can be part of the key");
    if (field->private_kind && own->lay_out)
        return REFUSE(field, "it is a struct's member, but the table's size is 0");
    const tl_type member = field->list ? TL_LIST : field->type;
    if (field->private_kind && !strchr(facts[member].kinds, field->private_kind))
        return REFUSE(field, "%s does not fit the member's C type",
                      field->list ? "a list" : facts[member].name);
    return TL_OK;
}

static tl_status compile_field(compiler *own, tl_field *field, tli_shape *shape) {
    TLI_TRY(check_field(own, field));
    field->private_kind = 0;
    const char **texts[] = {&field->name,         &field->default_text, &field->description,
                            &field->former_names, &field->target,       &field->inverse_name};
    for (size_t i = 0; i < sizeof texts / sizeof *texts; i++)
        TLI_TRY(keep_text(own, texts[i]));
    tli_shape *item = field->list || field->count ? tli_arena_array(own->arena, 1, sizeof *item) : shape;
    if (!item) return TL_ERR_NOMEM;
    TLI_TRY(compile_item(own, field, item));
    if (field->count > TL_MAX_FIELDED_SIZE / item->size) return too_large(field);
    if (item != shape)
        *shape = (tli_shape){.field = field,
                             .type = field->list ? TL_LIST : TLI_ARRAY,
                             .size = field->list ? sizeof(tl_list) : field->count * item->size,
                             .present = TLI_ALWAYS,
                             .count = field->count,
                             .inner = item,
                             .stored = field->list ? 1 : field->count * item->stored,
                             .owns = field->list || item->owns,
                             .has_gaps = item->has_gaps};
    field->nullable = field->nullable && !tli_can_be_null(shape);
    shape->stored += field->nullable;
    if (own->lay_out || field->size == shape->size) return TL_OK;
    return REFUSE(field, "%s%s takes %zu bytes, but the member has %zu",
                  item == shape ? "" : "this list or array of ", facts[field->type].name, shape->size,
                  field->size);
}

/* ---- Structs ---- */

static bool overlap(size_t a, size_t a_size, size_t b, size_t b_size) {
    return a != TLI_ALWAYS && b != TLI_ALWAYS && a < b + b_size && b < a + a_size;
}

static tl_status check_place(const tli_shape *whole, const tli_shape *members, size_t number) {
    const tli_shape *own = &members[number];
    if (own->size > whole->size || own->offset > whole->size - own->size ||
        (own->field->nullable && own->present >= whole->size))
        return REFUSE(own->field, "it lies outside the %zu bytes of its struct", whole->size);
    for (const tli_shape *other = members; other <= own; other++) {
        if (overlap(own->present, 1, other->offset, other->size) ||
            (other != own && (overlap(own->offset, own->size, other->present, 1) ||
                              overlap(own->present, 1, other->present, 1))))
            return REFUSE(own->field, "it and '%s' overlap at a null flag; see TL_NULLABLE",
                          other->field->name);
        if (other != own && overlap(own->offset, own->size, other->offset, other->size))
            return REFUSE(own->field, "it overlaps '%s'", other->field->name);
    }
    return TL_OK;
}

// `align` is a power of two.
static size_t round_up(size_t size, size_t align) {
    return (size + align - 1) & ~(align - 1);
}

static tl_status lay_out(tl_field *fields, const tli_shape *members, tli_shape *whole) {
    whole->size = 0;
    for (size_t i = 0; i < whole->count; i++) {
        fields[i].size = members[i].size;
        fields[i].offset = round_up(whole->size, align_of(&members[i]));
        whole->size = fields[i].offset + fields[i].size;
        if (whole->size > TL_MAX_FIELDED_SIZE) return too_large(&fields[i]);
    }
    for (size_t i = 0; i < whole->count; i++)
        fields[i].present_offset = fields[i].nullable ? whole->size++ : 0;
    whole->size = round_up(whole->size, align_of(whole));
    return whole->size > TL_MAX_FIELDED_SIZE ? too_large(fields) : TL_OK;
}

static tl_status check_name(const tl_field *fields, size_t number) {
    if (!fields[number].name || !*fields[number].name)
        return TLI_FAIL(TL_ERR_ARG, "field %zu has no name", number);
    for (size_t i = 0; i < number; i++)
        if (strcmp(fields[i].name, fields[number].name) == 0)
            return REFUSE(&fields[i], "the name is there twice");
    return TL_OK;
}

static tl_status compile_struct(compiler *own, tl_field *field, tli_shape *shape) {
    if (!field->fields || !field->field_count) return REFUSE(field, "TL_STRUCT needs fields");
    if (field->field_count > TL_MAX_FIELDS)
        return TLI_FAIL(TL_ERR_LIMIT, "%zu fields are over the limit of %d", field->field_count,
                        TL_MAX_FIELDS);
    if (own->depth++ > TL_MAX_NESTING)
        return TLI_FAIL(TL_ERR_LIMIT, "field '%s': structs nest more than %d deep", field->name,
                        TL_MAX_NESTING);
    shape->count = field->field_count;
    tl_field *fields = tli_arena_array(own->arena, shape->count, sizeof *fields);
    tli_shape *members = fields ? tli_arena_array(own->arena, shape->count, sizeof *members) : NULL;
    if (!members) return TL_ERR_NOMEM;
    field->fields = memcpy(fields, field->fields, shape->count * sizeof *fields);
    shape->inner = members;
    shape->stored = 0;
    size_t described = 0;
    for (size_t i = 0; i < shape->count; i++) {
        TLI_TRY(check_name(fields, i));
        TLI_TRY(compile_field(own, &fields[i], &members[i]));
        shape->owns |= members[i].owns;
        shape->has_gaps |= members[i].has_gaps;
        shape->has_renames |= fields[i].former_names != NULL;
        shape->stored += members[i].stored;
        described += members[i].size + fields[i].nullable;
    }
    if (own->lay_out) TLI_TRY(lay_out(fields, members, shape));
    for (size_t i = 0; i < shape->count; i++) {
        members[i].offset = fields[i].offset;
        if (fields[i].nullable) members[i].present = fields[i].present_offset;
        if (!own->lay_out) TLI_TRY(check_place(shape, members, i));
    }
    shape->has_gaps |= described != shape->size;
    own->depth--;
    return TL_OK;
}

/* ---- References ---- */

// Stops counting soon after the limit.
static size_t count_refs(tli_schema *schema, const tli_shape *shape, bool hidden) {
    size_t count = shape->type == TL_REF;
    hidden |= shape->type == TL_LIST || shape->present != TLI_ALWAYS;
    if (hidden && count && !schema->hidden_ref) schema->hidden_ref = shape->field;
    for (size_t i = 0; i < (shape->type == TL_STRUCT ? shape->count : shape->inner != NULL); i++)
        count += count_refs(schema, &shape->inner[i], hidden);
    count = hidden ? 0 : count * (shape->type == TLI_ARRAY ? shape->count : 1);
    return count > TL_MAX_REFS ? TL_MAX_REFS + 1 : count;
}

static tl_status list_refs(tli_schema *schema, const tli_shape *shape, size_t base, const char *path) {
    if (!path) return TL_ERR_NOMEM;
    base += shape->offset;
    if (shape->type == TL_REF)
        ((tli_ref *)schema->refs)[schema->ref_count++] = (tli_ref){path, base, shape->field};
    for (size_t i = 0; i < shape->count; i++) {
        const bool member = shape->type == TL_STRUCT;
        const tli_shape *inner = &shape->inner[member ? i : 0];
        if (!count_refs(schema, inner, false)) continue;
        char index[24];
        (void)snprintf(index, sizeof index, "[%zu]", i);
        TLI_TRY(list_refs(schema, inner, member ? base : base + i * inner->size,
                          tli_arena_join(&schema->arena, path, member && *path ? "." : "",
                                         member ? inner->field->name : index)));
    }
    return TL_OK;
}

static tl_status compile(tli_schema *schema, const tl_table_desc *desc) {
    tl_field *whole = tli_arena_array(&schema->arena, 1, sizeof *whole);
    if (!whole) return TL_ERR_NOMEM;
    *whole = (tl_field){.name = "",
                        .size = desc->size,
                        .type = TL_STRUCT,
                        .fields = desc->fields,
                        .field_count = desc->field_count};
    if (!desc->fields)
        return TLI_FAIL(TL_ERR_ARG, "field_count is %zu, but fields is NULL", desc->field_count);
    TLI_TRY(compile_item(&(compiler){&schema->arena, !desc->size, 0}, whole, &schema->row));
    const size_t refs = count_refs(schema, &schema->row, false);
    if (refs > TL_MAX_REFS) return TLI_FAIL(TL_ERR_LIMIT, "a row has more than %d references", TL_MAX_REFS);
    if (!(schema->refs = tli_arena_array(&schema->arena, refs, sizeof *schema->refs))) return TL_ERR_NOMEM;
    return list_refs(schema, &schema->row, 0, "");
}

tl_status tli_schema_new(const tl_table_desc *desc, tli_schema **schema) {
    tli_arena arena = {.allocator = desc->allocator};
    if (!(*schema = tli_arena_array(&arena, 1, sizeof **schema))) return TL_ERR_NOMEM;
    (*schema)->arena = arena;
    const tl_status status = compile(*schema, desc);
    if (status != TL_OK) tli_schema_free(*schema), *schema = NULL;
    return status;
}

void tli_schema_free(tli_schema *schema) {
    if (!schema) return;
    tli_arena arena = schema->arena;
    tli_arena_free(&arena);
}
