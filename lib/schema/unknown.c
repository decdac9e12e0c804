// Splitting off the fields that a program does not know, and joining them on again.
#include "schema/convert.h"

// The struct that a member is, or is a list or array of; NULL if none.
static const tli_shape *struct_in(const tli_shape *member) {
    if (member && tli_is_sequence(member)) member = member->inner;
    return member && member->type == TL_STRUCT ? member : NULL;
}

static const tli_shape no_members = {.type = TL_STRUCT};

static const tli_shape *row_of(const tl_table *table) {
    return table->schema ? &table->schema->row : &no_members;
}

static bool is_former_name(const tli_shape *whole, const char *name) {
    for (size_t i = 0; i < whole->count; i++)
        if (tli_was_called(whole->inner[i].field, name)) return true;
    return false;
}

// In a list the known members are kept too, since they tell later which item is which.
static tl_status split(const tli_shape *to, const tli_shape *from, tli_arena *arena, tl_field *whole) {
    tl_field *fields = tli_arena_array(arena, from->count, sizeof *fields);
    if (!(whole->fields = fields)) return TL_ERR_NOMEM;
    whole->field_count = 0;
    for (size_t i = 0; i < from->count; i++) {
        const tli_shape *member = &from->inner[i], *heir = tli_heir_of(to, from, member);
        tl_field part = *member->field;
        if (heir && !(struct_in(heir) && struct_in(member))) continue;
        if (heir) TLI_TRY(split(struct_in(heir), struct_in(member), arena, &part));
        if (heir && !part.field_count) continue;
        if (part.list) part = *member->field;
        if (heir) part.default_text = NULL;
        // It came beside the field that has its former name, so it is not that field.
        if (!heir && tli_has_former_name_of(to, member)) part.former_names = NULL;
        if (!heir && is_former_name(to, part.name)) part.former_names = TLI_NAMESAKE;
        part.key = false;
        fields[whole->field_count++] = part;
    }
    return TL_OK;
}

static tl_status join(const tli_shape *known, const tli_shape *unknown, tli_arena *arena, tl_field *whole) {
    tl_field *fields = tli_arena_array(arena, known->count + unknown->count, sizeof *fields);
    if (!(whole->fields = fields)) return TL_ERR_NOMEM;
    for (size_t i = 0; i < known->count; i++) {
        const tli_shape *member = &known->inner[i], *source = tli_source_of(known, member, unknown);
        fields[i] = *member->field;
        if (struct_in(member) && struct_in(source))
            TLI_TRY(join(struct_in(member), struct_in(source), arena, &fields[i]));
    }
    whole->field_count = known->count;
    for (size_t i = 0; i < unknown->count; i++) {
        const tli_shape *member = &unknown->inner[i];
        if (tli_heir_of(known, unknown, member)) continue;
        tl_field *field = &fields[whole->field_count++];
        *field = *member->field;
        // A former name that the program still uses would give this field the values of that one.
        if (tli_is_namesake(field) || tli_has_former_name_of(known, member)) field->former_names = NULL;
    }
    return TL_OK;
}

static tl_table_desc described(const tl_table *table, const tl_field *whole) {
    return (tl_table_desc){.name = table->name,
                           .fields = whole->fields,
                           .field_count = whole->field_count,
                           .allocator = table->allocator};
}

tl_status tli_fields_unknown(const tl_table *to, const tl_table *from, tli_arena *arena,
                             tl_table_desc *desc) {
    tl_field whole = {0};
    const tl_status status = split(row_of(to), row_of(from), arena, &whole);
    *desc = described(to, &whole);
    return status;
}

tl_status tli_fields_joined(const tl_table *known, const tl_table *unknown, tli_arena *arena,
                            tl_table_desc *desc) {
    tl_field whole = {0};
    const tl_status status = join(row_of(known), row_of(unknown), arena, &whole);
    *desc = described(known, &whole);
    return status;
}

void tli_prefer_kept(const tli_plan *known, const tli_plan *kept) {
    if (!known->inner || !kept->inner) return;
    const bool structs = known->to->type == TL_STRUCT;
    if (!structs) tli_prefer_kept(known->inner, kept->inner);
    for (size_t i = 0; structs && i < known->to->count; i++) {
        tli_plan *own = (tli_plan *)&known->inner[i];
        const tli_shape *rival = kept->inner[i].from;
        if (!own->from || !rival) continue;
        if (tli_heir_of(known->from, kept->from, rival)) {
            tli_prefer_kept(own, &kept->inner[i]);
        } else if (strcmp(rival->field->name, own->to->field->name) == 0) {
            *own = (tli_plan){.to = own->to};
        }
    }
}
