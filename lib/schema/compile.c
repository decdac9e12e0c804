// Checking a table's fields, laying them out if the program has no struct for them, and building their
// shapes.
#include "schema/schema.h"

// `kinds` are the letters of TL_PRIVATE_KIND for the C types that a member of this type may have.
static const struct type_facts {
    const char *name, *kinds;
} facts[] = {
    [TL_BOOL] = {"TL_BOOL", "b"},      [TL_I8] = {"TL_I8", "sc"},        [TL_I16] = {"TL_I16", "sn"},
    [TL_I32] = {"TL_I32", "sn"},       [TL_I64] = {"TL_I64", "sn"},      [TL_U8] = {"TL_U8", "unc"},
    [TL_U16] = {"TL_U16", "un"},       [TL_U32] = {"TL_U32", "un"},      [TL_U64] = {"TL_U64", "un"},
    [TL_F32] = {"TL_F32", "f"},        [TL_F64] = {"TL_F64", "f"},       [TL_ENUM] = {"TL_ENUM", "sunc"},
    [TL_FLAGS] = {"TL_FLAGS", "sunc"}, [TL_ID] = {"TL_ID", "i"},         [TL_REF] = {"TL_REF", "i"},
    [TL_TEXT] = {"TL_TEXT", "t"},      [TL_JSON] = {"TL_JSON", "t"},     [TL_BYTES] = {"TL_BYTES", "l"},
    [TL_CHARS] = {"TL_CHARS", "co"},   [TL_STRUCT] = {"TL_STRUCT", "o"}, [TL_LIST] = {"TL_LIST", "l"},
};

const char *tli_type_name(tl_type type) {
    if (!type) return "null";
    if (type == TLI_ARRAY) return "array";
    return (unsigned)type <= TL_LIST ? facts[type].name : "an unknown type";
}

typedef struct compiler {
    tli_arena *arena;
    bool lay_out; // the fields have no offsets yet
    size_t depth; // how many structs are open, counting the row
} compiler;

// Fails with "field 'NAME': " and a message.
#define REFUSE(field, ...) refuse_field(field, TLI_FAIL(TL_ERR_ARG, __VA_ARGS__))

static tl_status refuse_field(const tl_field *field, tl_status status) {
    return TLI_FAIL(status, "field '%s': %s", field->name, tl_last_error());
}

static tl_status too_large(const tl_field *field) {
    return TLI_FAIL(TL_ERR_LIMIT, "field '%s': a row or item with fields takes at most %zu bytes",
                    field->name, TL_MAX_FIELDED_SIZE);
}

// Replaces a text of the program's, unless it is NULL, by a copy.
static tl_status keep_text(const compiler *own, const char **text) {
    if (!*text) return TL_OK;
    *text = tli_arena_text(own->arena, *text, strlen(*text));
    return *text ? TL_OK : TL_ERR_NOMEM;
}

/* ---- Names of enums and flags ---- */

// A name must not look like a number, and must survive the trimming and splitting of a text form.
static bool is_valid_name(const tl_field *field, const char *text) {
    const size_t length = strlen(text);
    if (!length || tli_chars_trim((tli_chars){text, length}).length != length) return false;
    if (strchr("0123456789-", *text)) return false;
    return field->type != TL_FLAGS || !strchr(text, '|');
}

static bool name_fits(const tli_shape *shape, int64_t value) {
    if (shape->size == 8) return true; // the highest of 64 flags is a negative value
    const tl_value number = tl_int(value);
    uint64_t bits;
    return tli_scalar_from_number(tli_scalar_of(shape), &number, false, &bits);
}

// `seen` has the ids of the names before it.
static tl_status compile_name(const compiler *own, const tli_shape *shape, tl_name *name, tl_table *seen) {
    const tl_field *field = shape->field;
    const char *text = name->name ? name->name : "";
    if (!is_valid_name(field, text)) return REFUSE(field, "'%s' cannot be the name of a value", text);
    if (!name_fits(shape, name->value))
        return REFUSE(field, "the value of '%s' does not fit %zu bytes", text, shape->size);
    const tl_status status = tl_table_insert(seen, tl_id_from_name(tl_id_nil(), text), NULL);
    if (status == TL_ERR_EXISTS) return REFUSE(field, "the name '%s' is there twice", text);
    TLI_TRY(status);
    return keep_text(own, &name->name);
}

static tl_status compile_names(const compiler *own, tl_field *field, const tli_shape *shape) {
    tl_name *names = tli_arena_array(own->arena, field->name_count, sizeof *names);
    if (!names) return TL_ERR_NOMEM;
    tl_table *seen = tli_table_new(&(tl_table_desc){.allocator = own->arena->allocator}, NULL);
    if (!seen) return TL_ERR_NOMEM;
    memcpy(names, field->names, field->name_count * sizeof *names);
    field->names = names;
    tl_status status = TL_OK;
    for (size_t i = 0; i < field->name_count && status == TL_OK; i++)
        status = compile_name(own, shape, &names[i], seen);
    tli_table_free(seen);
    return status;
}

static tl_status check_named(const tl_field *field, size_t size) {
    const char *type = facts[field->type].name;
    if (size != 1 && size != 2 && size != 4 && size != 8)
        return REFUSE(field, "%s takes 1, 2, 4 or 8 bytes, not %zu", type, size);
    if (!field->names || !field->name_count) return REFUSE(field, "%s needs names", type);
    return TL_OK;
}

/* ---- One field ---- */

static tl_status compile_struct(compiler *own, tl_field *field, tli_shape *shape);

// The size of one value of the field, or 0 if nothing tells it.
static size_t item_size_of(const compiler *own, const tl_field *field) {
    if (field->type == TL_TEXT || field->type == TL_JSON) return sizeof(char *);
    if (field->type == TL_BYTES) return sizeof(tl_list);
    if (tli_type_width(field->type)) return tli_type_width(field->type);
    if (field->item_size) return field->item_size;
    if (field->size && !field->list) return field->count ? field->size / field->count : field->size;
    return own->lay_out ? tli_type_default_width(field->type) : 0;
}

// The shape of one value of the field: the field's own, unless that is a list or array.
static tl_status compile_item(compiler *own, tl_field *field, tli_shape *item) {
    *item = (tli_shape){
        .field = field, .type = field->type, .size = item_size_of(own, field), .present = TLI_ALWAYS};
    item->owns = tli_is_pointer(item) || item->type == TL_BYTES;
    item->stored = item->owns ? 1 : item->size;
    item->is_bitwise = !item->owns && item->type != TL_CHARS && item->type != TL_BOOL;
    if (!item->size && !(own->lay_out && item->type == TL_STRUCT))
        return REFUSE(field, "%s needs an item_size here", facts[field->type].name);
    if (item->size > TL_MAX_FIELDED_SIZE) return too_large(field);
    if (tli_is_named(item)) {
        TLI_TRY(check_named(field, item->size));
    } else {
        field->names = NULL;
        field->name_count = 0;
    }
    item->is_signed = tli_field_is_signed(field, item->size);
    if (tli_is_named(item)) TLI_TRY(compile_names(own, field, item));
    if (item->type == TL_STRUCT) {
        TLI_TRY(compile_struct(own, field, item));
    } else {
        field->fields = NULL;
        field->field_count = 0;
    }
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

static tli_shape sequence_of(const tl_field *field, const tli_shape *item) {
    TLI_ASSERT(field->list != (field->count > 0));
    tli_shape shape = {.field = field, .present = TLI_ALWAYS, .inner = item, .has_gaps = item->has_gaps};
    if (field->list) {
        shape.type = TL_LIST;
        shape.size = sizeof(tl_list);
        shape.stored = 1;
        shape.owns = true;
    } else {
        shape.type = TLI_ARRAY;
        shape.count = field->count;
        shape.size = field->count * item->size;
        shape.stored = field->count * item->stored;
        shape.owns = item->owns;
        shape.is_bitwise = item->is_bitwise;
    }
    return shape;
}

// `field` is the schema's own copy. The struct that holds it sets the shape's `offset` and `present`.
static tl_status compile_field(compiler *own, tl_field *field, tli_shape *shape) {
    TLI_TRY(check_field(own, field));
    field->private_kind = 0;
    const char **texts[] = {&field->name,         &field->default_text, &field->description,
                            &field->former_names, &field->target,       &field->inverse_name};
    for (size_t i = 0; i < sizeof texts / sizeof *texts; i++)
        TLI_TRY(keep_text(own, texts[i]));
    const bool is_sequence = field->list || field->count;
    tli_shape *item = shape;
    if (is_sequence) item = tli_arena_array(own->arena, 1, sizeof *item);
    if (!item) return TL_ERR_NOMEM;
    TLI_TRY(compile_item(own, field, item));
    TLI_ASSUME(item->size > 0);
    if (field->count > TL_MAX_FIELDED_SIZE / item->size) return too_large(field);
    if (is_sequence) *shape = sequence_of(field, item);
    if (tli_type_has_null(shape->type)) field->nullable = false;
    if (field->nullable) shape->stored++;
    if (!field->nullable || own->lay_out) field->seen_offset = 0;
    if (field->seen_offset && own->depth > 1) return REFUSE(field, "TL_OPTIONAL cannot be inside a struct");
    if (own->lay_out || field->size == shape->size) return TL_OK;
    return REFUSE(field, "%s%s takes %zu bytes, but the member has %zu",
                  is_sequence ? "this list or array of " : "", facts[field->type].name, shape->size,
                  field->size);
}

/* ---- The layout of a struct ---- */

// An offset of TLI_ALWAYS is a null flag that is not there.
static bool overlap(size_t a, size_t a_size, size_t b, size_t b_size) {
    return a != TLI_ALWAYS && b != TLI_ALWAYS && a < b + b_size && b < a + a_size;
}

static bool overlap_at_flag(const tli_shape *a, const tli_shape *b) {
    if (overlap(a->present, 1, b->offset, b->size)) return true;
    if (a == b) return false;
    return overlap(a->offset, a->size, b->present, 1) || overlap(a->present, 1, b->present, 1);
}

// Checks where the program has put a member, against the struct and the members before it.
static tl_status check_place(const tli_shape *whole, size_t number) {
    const tli_shape *own = &whole->inner[number];
    if (own->size > whole->size || own->offset > whole->size - own->size ||
        (own->field->nullable && own->present >= whole->size))
        return REFUSE(own->field, "it lies outside the %zu bytes of its struct", whole->size);
    for (const tli_shape *other = whole->inner; other <= own; other++) {
        if (overlap_at_flag(own, other))
            return REFUSE(own->field, "it and '%s' overlap at a null flag; see TL_NULLABLE",
                          other->field->name);
        if (other != own && overlap(own->offset, own->size, other->offset, other->size))
            return REFUSE(own->field, "it overlaps '%s'", other->field->name);
    }
    return TL_OK;
}

static tl_status check_seen_flag(const tli_shape *whole, const tli_shape *own) {
    const size_t seen = own->field->seen_offset;
    if (seen >= whole->size)
        return REFUSE(own->field, "it lies outside the %zu bytes of its struct", whole->size);
    for (const tli_shape *other = whole->inner; other < whole->inner + whole->count; other++) {
        const bool is_shared = other != own && other->field->seen_offset == seen;
        if (is_shared || seen == other->present || overlap(seen, 1, other->offset, other->size))
            return REFUSE(own->field, "its flag overlaps '%s'; see TL_OPTIONAL", other->field->name);
    }
    return TL_OK;
}

// As in a C struct of the same members. With 32 bits, a list takes 8 bytes but is aligned as a pointer.
static size_t align_of(const tli_shape *shape) {
    if (shape->type == TLI_ARRAY) return align_of(shape->inner);
    if (shape->type == TL_LIST || shape->type == TL_BYTES) return _Alignof(tl_list);
    if (shape->type == TL_CHARS) return 1;
    if (shape->type != TL_STRUCT) return shape->size < 8 ? shape->size : _Alignof(tl_id);
    size_t align = 1;
    for (size_t i = 0; i < shape->count; i++) {
        const size_t inner = align_of(&shape->inner[i]);
        if (inner > align) align = inner;
    }
    return align;
}

static size_t round_up(size_t size, size_t align) {
    TLI_ASSERT(align && !(align & (align - 1)));
    return (size + align - 1) & ~(align - 1);
}

// The members in their order, and then their null flags.
static tl_status lay_out(tl_field *fields, tli_shape *whole) {
    whole->size = 0;
    for (size_t i = 0; i < whole->count; i++) {
        fields[i].size = whole->inner[i].size;
        fields[i].offset = round_up(whole->size, align_of(&whole->inner[i]));
        whole->size = fields[i].offset + fields[i].size;
        if (whole->size > TL_MAX_FIELDED_SIZE) return too_large(&fields[i]);
    }
    for (size_t i = 0; i < whole->count; i++) {
        fields[i].present_offset = 0;
        if (!fields[i].nullable) continue;
        fields[i].present_offset = whole->size;
        whole->size++;
    }
    whole->size = round_up(whole->size, align_of(whole));
    if (whole->size > TL_MAX_FIELDED_SIZE) return too_large(fields);
    return TL_OK;
}

/* ---- Structs ---- */

static tl_status check_name(const tl_field *fields, size_t number) {
    if (!fields[number].name || !*fields[number].name)
        return TLI_FAIL(TL_ERR_ARG, "field %zu has no name", number);
    for (size_t i = 0; i < number; i++)
        if (strcmp(fields[i].name, fields[number].name) == 0)
            return REFUSE(&fields[i], "the name is there twice");
    return TL_OK;
}

static tl_status compile_members(compiler *own, tl_field *fields, tli_shape *members, tli_shape *whole) {
    size_t described = 0; // bytes
    whole->stored = 0;
    whole->is_bitwise = true;
    for (size_t i = 0; i < whole->count; i++) {
        TLI_TRY(check_name(fields, i));
        TLI_TRY(compile_field(own, &fields[i], &members[i]));
        if (members[i].owns) whole->owns = true;
        if (members[i].has_gaps) whole->has_gaps = true;
        if (!members[i].is_bitwise || fields[i].nullable) whole->is_bitwise = false;
        if (fields[i].former_names) whole->has_renames = true;
        whole->stored += members[i].stored;
        described += members[i].size;
        if (fields[i].nullable) described++;
    }
    if (own->lay_out) TLI_TRY(lay_out(fields, whole));
    for (size_t i = 0; i < whole->count; i++) {
        members[i].offset = fields[i].offset;
        if (fields[i].nullable) members[i].present = fields[i].present_offset;
        if (!own->lay_out) TLI_TRY(check_place(whole, i));
    }
    for (size_t i = 0; i < whole->count; i++) {
        if (!fields[i].seen_offset) continue;
        TLI_TRY(check_seen_flag(whole, &members[i]));
        whole->has_optional = true;
        whole->owns = true;
    }
    TLI_ASSERT(described <= whole->size);
    if (described < whole->size) whole->has_gaps = true;
    if (whole->has_gaps) whole->is_bitwise = false;
    return TL_OK;
}

static tl_status compile_struct(compiler *own, tl_field *field, tli_shape *shape) {
    if (!field->fields || !field->field_count) return REFUSE(field, "TL_STRUCT needs fields");
    if (field->field_count > TL_MAX_FIELDS)
        return TLI_FAIL(TL_ERR_LIMIT, "%zu fields are over the limit of %d", field->field_count,
                        TL_MAX_FIELDS);
    if (own->depth > TL_MAX_NESTING)
        return TLI_FAIL(TL_ERR_LIMIT, "field '%s': structs nest more than %d deep", field->name,
                        TL_MAX_NESTING);
    shape->count = field->field_count;
    tl_field *fields = tli_arena_array(own->arena, shape->count, sizeof *fields);
    if (!fields) return TL_ERR_NOMEM;
    tli_shape *members = tli_arena_array(own->arena, shape->count, sizeof *members);
    if (!members) return TL_ERR_NOMEM;
    memcpy(fields, field->fields, shape->count * sizeof *fields);
    field->fields = fields;
    shape->inner = members;
    own->depth++;
    const tl_status status = compile_members(own, fields, members, shape);
    own->depth--;
    return status;
}

/* ---- The whole ---- */

static tl_status compile(tli_schema *schema, const tl_table_desc *desc) {
    tl_field *whole = tli_arena_array(&schema->arena, 1, sizeof *whole);
    if (!whole) return TL_ERR_NOMEM;
    if (!desc->fields)
        return TLI_FAIL(TL_ERR_ARG, "field_count is %zu, but fields is NULL", desc->field_count);
    *whole = (tl_field){.name = "",
                        .size = desc->size,
                        .type = TL_STRUCT,
                        .fields = desc->fields,
                        .field_count = desc->field_count};
    compiler own = {.arena = &schema->arena, .lay_out = !desc->size};
    TLI_TRY(compile_item(&own, whole, &schema->row));
    return tli_compile_refs(schema);
}

tl_status tli_schema_new(const tl_table_desc *desc, tli_schema **schema) {
    TLI_ASSERT(desc->field_count > 0);
    tli_arena arena = {.allocator = desc->allocator};
    *schema = tli_arena_array(&arena, 1, sizeof **schema);
    if (!*schema) return TL_ERR_NOMEM;
    (*schema)->arena = arena;
    const tl_status status = compile(*schema, desc);
    if (status != TL_OK) {
        tli_schema_free(*schema);
        *schema = NULL;
    }
    return status;
}

void tli_schema_free(tli_schema *schema) {
    if (!schema) return;
    // The schema is in its own arena.
    tli_arena arena = schema->arena;
    tli_arena_free(&arena);
}
