// The members of descriptions that are single values, listed once for the writer, the reader and the merge.
#include "text/document/document.h"
#include "tool/words.h"

_Static_assert(sizeof(tl_type) == sizeof(unsigned), "choices are read as unsigned");

// clang-format off
#define OF_FIELD(member, ...) {#member, offsetof(tl_field, member), .kind = __VA_ARGS__}
#define OF_PART(key, member, ...) {key, offsetof(tli_part, member), .kind = __VA_ARGS__}
// clang-format on

const tli_property tli_field_properties[] = {
    OF_FIELD(name, TLI_A_TEXT, TLI_NAMING),
    OF_FIELD(type, TLI_A_CHOICE, TLI_SHAPE, tli_type_words),
    OF_FIELD(item_size, TLI_A_SIZE, TLI_SHAPE),
    OF_FIELD(count, TLI_A_SIZE, TLI_SHAPE),
    OF_FIELD(list, TLI_A_FLAG, TLI_SHAPE),
    OF_FIELD(nullable, TLI_A_FLAG),
    OF_FIELD(key, TLI_A_FLAG),
    OF_FIELD(required, TLI_A_FLAG),
    OF_FIELD(min, TLI_A_REAL),
    OF_FIELD(max, TLI_A_REAL),
    OF_FIELD(target, TLI_A_TEXT, TLI_TARGET),
    OF_FIELD(inverse_name, TLI_A_TEXT),
    OF_FIELD(on_target_destroy, TLI_A_CHOICE, TLI_ANNOTATION, tli_on_destroy_words),
    OF_FIELD(acyclic, TLI_A_FLAG),
    OF_FIELD(former_names, TLI_A_TEXT, TLI_NAMING),
    OF_FIELD(description, TLI_A_TEXT),
    OF_FIELD(default_text, TLI_A_TEXT),
    {0},
};

static const tli_property of_tables[] = {
    OF_PART("size", raw, TLI_A_SIZE, TLI_SHAPE),
    OF_PART("ordered", ordered, TLI_A_FLAG),
    OF_PART("former_names", former_names, TLI_A_TEXT, TLI_NAMING),
    {0},
};

static const tli_property of_links[] = {
    OF_PART("inverse_name", link.inverse_name, TLI_A_TEXT),
    OF_PART("kind", link.kind, TLI_A_CHOICE, TLI_ANNOTATION, tli_link_kind_words),
    OF_PART("on_target_destroy", link.on_target_destroy, TLI_A_CHOICE, TLI_ANNOTATION, tli_on_destroy_words),
    OF_PART("acyclic", link.acyclic, TLI_A_FLAG),
    OF_PART("data_size", raw, TLI_A_SIZE, TLI_SHAPE),
    OF_PART("former_names", former_names, TLI_A_TEXT, TLI_NAMING),
    {0},
};

static const tli_property of_layers[] = {
    OF_PART("grid", grid.name, TLI_A_TEXT),
    OF_PART("width", grid.width, TLI_A_SIDE),
    OF_PART("height", grid.height, TLI_A_SIDE),
    OF_PART("depth", grid.depth, TLI_A_SIDE),
    OF_PART("type", layer.type, TLI_A_CHOICE, TLI_SHAPE, tli_type_words),
    OF_PART("size", layer.size, TLI_A_SIZE, TLI_SHAPE),
    OF_PART("sparse", layer.sparse, TLI_A_FLAG),
    OF_PART("former_names", former_names, TLI_A_TEXT, TLI_NAMING),
    {0},
};

const tli_property *tli_part_properties(tl_table_kind kind) {
    if (kind == TL_LINK_TABLE) return of_links;
    if (kind == TL_GRID_TABLE) return of_layers;
    return of_tables;
}

size_t tli_property_size(const tli_property *property) {
    static const size_t sizes[] = {
        [TLI_A_TEXT] = sizeof(char *),   [TLI_A_FLAG] = sizeof(bool),   [TLI_A_SIZE] = sizeof(size_t),
        [TLI_A_SIDE] = sizeof(uint32_t), [TLI_A_REAL] = sizeof(double), [TLI_A_CHOICE] = sizeof(unsigned)};
    TLI_ASSERT(property->key);
    return sizes[property->kind];
}

bool tli_targets_equal(const tl_field *a, const tl_field *b) {
    if (tli_target_identity(a) && tli_target_identity(b))
        return tli_target_identity(a) == tli_target_identity(b);
    return tli_texts_equal(a->target, b->target);
}

bool tli_property_equal(const tli_property *property, const void *a, const void *b) {
    if (property->role == TLI_TARGET) return tli_targets_equal(a, b);
    const void *first = (const unsigned char *)a + property->offset;
    const void *second = (const unsigned char *)b + property->offset;
    if (property->kind == TLI_A_TEXT)
        return tli_texts_equal(*(const char *const *)first, *(const char *const *)second);
    return memcmp(first, second, tli_property_size(property)) == 0;
}

void tli_property_copy(const tli_property *property, void *to, const void *from) {
    memcpy((char *)to + property->offset, (const char *)from + property->offset, tli_property_size(property));
    if (property->role == TLI_TARGET) ((tl_field *)to)->present_offset = tli_target_identity(from);
}

static const tl_field nameless = {.name = ""};
const tli_form tli_real_form = {&nameless, TL_F64, .size = 8};
const tli_form tli_signed_form = {&nameless, TL_I64, .is_signed = true, .size = 8};
const tli_form tli_natural_form = {&nameless, TL_U64, .size = 8};
