// Unknown fields are those that a file has and the program does not describe. A load splits them off into a
// table of their own, and a save joins them on again. This file works out the descriptions for both.
#include "schema/convert.h"

// The struct that a member is, or is a list or array of; NULL if none, or if `member` is NULL.
static const tli_shape *struct_in(const tli_shape *member) {
    if (member && tli_is_sequence(member)) member = member->inner;
    return member && member->type == TL_STRUCT ? member : NULL;
}

static const tli_shape *row_of(const tl_table *table) {
    static const tli_shape no_members = {.type = TL_STRUCT};
    return table->schema ? &table->schema->row : &no_members;
}

static tl_table_desc desc_with_fields(const tl_table *table, const tl_field *whole) {
    return (tl_table_desc){.name = table->name,
                           .fields = whole->fields,
                           .field_count = whole->field_count,
                           .allocator = table->allocator};
}

/* ---- Splitting ---- */

static bool is_former_name(const tli_shape *whole, const char *name) {
    for (size_t i = 0; i < whole->count; i++)
        if (tli_was_called(whole->inner[i].field, name)) return true;
    return false;
}

// The field that keeps a member which the struct `known` lacks altogether. It came beside the known members,
// so it is none of them, and no former name on either side may match it with one later.
static tl_field unknown_member(const tli_shape *known, const tli_shape *member) {
    tl_field field = *member->field;
    if (tli_has_former_name_of(known, member)) field.former_names = NULL;
    if (is_former_name(known, field.name)) field.former_names = TLI_NAME_REUSED;
    return field;
}

// Gives `whole` every member of the struct `from`. The references that `to` has too become plain ids, since
// they may go out of date, and must then neither cascade nor restrict.
static tl_status keep_all_members(const tli_shape *to, const tli_shape *from, tli_arena *arena,
                                  tl_field *whole) {
    tl_field *fields = tli_arena_array(arena, from->count, sizeof *fields);
    if (!fields) return TL_ERR_NOMEM;
    whole->fields = fields;
    whole->field_count = from->count;
    for (size_t i = 0; i < from->count; i++) {
        const tli_shape *member = &from->inner[i];
        const tli_shape *known = tli_destination_of(to, from, member);
        fields[i] = *member->field;
        if (known && fields[i].type == TL_REF) fields[i].type = TL_ID;
        if (struct_in(known) && struct_in(member))
            TLI_TRY(keep_all_members(struct_in(known), struct_in(member), arena, &fields[i]));
    }
    return TL_OK;
}

// Gives `whole` those members of the struct `from` that `to` lacks, and those that have such members inside.
static tl_status split(const tli_shape *to, const tli_shape *from, tli_arena *arena, tl_field *whole) {
    TLI_ASSERT(to->type == TL_STRUCT && from->type == TL_STRUCT);
    tl_field *fields = tli_arena_array(arena, from->count, sizeof *fields);
    if (!fields) return TL_ERR_NOMEM;
    whole->fields = fields;
    whole->field_count = 0;
    for (size_t i = 0; i < from->count; i++) {
        const tli_shape *member = &from->inner[i];
        const tli_shape *known = tli_destination_of(to, from, member);
        tl_field part = *member->field;
        if (known) {
            if (!struct_in(known) || !struct_in(member)) continue;
            TLI_TRY(split(struct_in(known), struct_in(member), arena, &part));
            if (!part.field_count) continue;
            // In a list the known members are kept too, since they tell later which item is which.
            if (part.list) TLI_TRY(keep_all_members(struct_in(known), struct_in(member), arena, &part));
            part.default_text = NULL;
        } else {
            part = unknown_member(to, member);
        }
        part.key = false;
        fields[whole->field_count++] = part;
    }
    return TL_OK;
}

tl_status tli_fields_unknown(const tl_table *to, const tl_table *from, tli_arena *arena,
                             tl_table_desc *desc) {
    tl_field whole = {0};
    const tl_status status = split(row_of(to), row_of(from), arena, &whole);
    *desc = desc_with_fields(to, &whole);
    return status;
}

/* ---- Joining ---- */

// Gives `whole` the members of both structs, the known ones first.
static tl_status join(const tli_shape *known, const tli_shape *unknown, tli_arena *arena, tl_field *whole) {
    TLI_ASSERT(known->type == TL_STRUCT && unknown->type == TL_STRUCT);
    tl_field *fields = tli_arena_array(arena, known->count + unknown->count, sizeof *fields);
    if (!fields) return TL_ERR_NOMEM;
    for (size_t i = 0; i < known->count; i++) {
        const tli_shape *member = &known->inner[i];
        const tli_shape *source = tli_source_of(known, member, unknown);
        fields[i] = *member->field;
        if (struct_in(member) && struct_in(source))
            TLI_TRY(join(struct_in(member), struct_in(source), arena, &fields[i]));
    }
    whole->fields = fields;
    whole->field_count = known->count;
    for (size_t i = 0; i < unknown->count; i++) {
        const tli_shape *member = &unknown->inner[i];
        if (tli_destination_of(known, unknown, member)) continue;
        tl_field *field = &fields[whole->field_count++];
        *field = *member->field;
        // A former name that the program still uses would give this field the values of that one.
        if (tli_reuses_name(field) || tli_has_former_name_of(known, member)) field->former_names = NULL;
    }
    return TL_OK;
}

tl_status tli_fields_joined(const tl_table *known, const tl_table *unknown, tli_arena *arena,
                            tl_table_desc *desc) {
    tl_field whole = {0};
    const tl_status status = join(row_of(known), row_of(unknown), arena, &whole);
    *desc = desc_with_fields(known, &whole);
    return status;
}

void tli_prefer_kept(const tli_value_map *known, const tli_value_map *kept) {
    if (!known->inner || !kept->inner) return;
    TLI_ASSERT(known->to == kept->to);
    if (known->to->type != TL_STRUCT) {
        tli_prefer_kept(known->inner, kept->inner);
        return;
    }
    for (size_t i = 0; i < known->to->count; i++) {
        tli_value_map *own = &known->inner[i];
        const tli_shape *rival = kept->inner[i].from;
        if (!own->from || !rival) continue;
        if (tli_destination_of(known->from, kept->from, rival)) {
            tli_prefer_kept(own, &kept->inner[i]);
        } else if (strcmp(rival->field->name, own->to->field->name) == 0) {
            *own = (tli_value_map){.to = own->to};
        }
    }
}
