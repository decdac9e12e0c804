// The descriptions of tables, links and layers from JSON. The core judges whether they make sense.
#include "text/json/read.h"

#define LARGEST (UINT64_C(1) << 31)

static tl_status parse_flag(tli_parser *parser, tli_json *json, const char *key, bool *flag) {
    *flag = json && *json->at == 't';
    if (!json || *flag || *json->at == 'f') return TL_OK;
    return TLI_REFUSE(parser, json->at, "\"%s\" must be true or false", key);
}

static tl_status parse_choice(tli_parser *parser, tli_json *json, const tli_property *property,
                              unsigned *choice) {
    const char *const at = json->at, *name;
    TLI_TRY(tli_parse_name(parser, json, &name));
    for (*choice = 0; property->choices[*choice]; ++*choice)
        if (strcmp(property->choices[*choice], name) == 0) return TL_OK;
    tli_string *all = &parser->value;
    for (const char *const *each = property->choices; *each; each++)
        if (**each) tli_string_format(all, "%s%s", !all->count ? "" : each[1] ? ", " : " or ", *each);
    return TLI_REFUSE(parser, at, "\"%s\" must be %s", property->key, tli_string_text(all));
}

static tl_status parse_property(tli_parser *parser, tli_json *json, const tli_property *property,
                                void *member) {
    const char *at = json->at;
    uint64_t bits;
    if (property->kind == TLI_A_TEXT) return tli_parse_name(parser, json, member);
    if (property->kind == TLI_A_FLAG) return parse_flag(parser, json, property->key, member);
    if (property->kind == TLI_A_CHOICE) return parse_choice(parser, json, property, member);
    TLI_TRY(tli_parse_bits(parser, json, property->kind == TLI_A_REAL ? &tli_real_form : &tli_natural_form,
                           &bits));
    if (property->kind == TLI_A_REAL) return memcpy(member, &bits, sizeof bits), TL_OK;
    if (bits > LARGEST) return TLI_REFUSE(parser, at, "\"%s\" is too large", property->key);
    if (property->kind == TLI_A_SIZE) *(size_t *)member = (size_t)bits;
    if (property->kind == TLI_A_SIDE) *(uint32_t *)member = (uint32_t)bits;
    return TL_OK;
}

static tl_status parse_properties(tli_parser *parser, tli_object *object, const tli_property *property,
                                  void *owner) {
    for (; property->key; property++) {
        tli_json *json = tli_object_take(object, property->key);
        if (json) TLI_TRY(parse_property(parser, json, property, (char *)owner + property->offset));
    }
    return TL_OK;
}

// Enters a list, and makes room for its items. An absent one has none.
static tl_status open_list(tli_parser *parser, tli_json *json, const char *what, size_t size, void *items,
                           size_t *count) {
    *count = 0;
    if (json) TLI_TRY(tli_enter(parser, json, '[', what));
    for (tli_json rest = json ? *json : (tli_json){0}, item; json && tli_more_lines(&rest); ++*count)
        TLI_TRY(tli_json_skip(&rest, &item));
    void *array = tli_arena_array(&parser->document.arena, *count, size);
    memcpy(items, (void *)&array, sizeof array);
    return array ? TL_OK : TL_ERR_NOMEM;
}

/* ---- Fields ---- */

static tl_status parse_names(tli_parser *parser, tli_json *json, tl_field *field) {
    const tli_form *form = field->type == TL_ENUM ? &tli_signed_form : &tli_natural_form;
    tl_name *name;
    TLI_TRY(open_list(parser, json, "\"names\"", sizeof *name, (void *)&name, &field->name_count));
    for (field->names = name; json && tli_more_lines(json); name++) {
        const char *at = json->at;
        uint64_t bits = 0;
        size_t count = 0;
        for (json->at += *at == '['; *at == '[' && count < 3 && tli_json_more(json); count++)
            TLI_TRY(count ? tli_parse_bits(parser, json, form, &bits)
                          : tli_parse_name(parser, json, &name->name));
        if (count != 2)
            return TLI_REFUSE(parser, at,
                              "each of \"names\" must be a name and a number, as in [\"rare\", 1]");
        name->value = (int64_t)bits;
    }
    return TL_OK;
}

static tl_status parse_fields(tli_parser *parser, tli_json *json, size_t depth, tl_field *whole,
                              tli_json **defaults);

// `preset` is NULL inside a struct, whose default is given as a whole.
static tl_status parse_field(tli_parser *parser, tli_json *json, size_t depth, tl_field *field,
                             tli_json *preset) {
    tli_object object;
    TLI_TRY(tli_parse_object(parser, json, "a field", &object));
    TLI_TRY(parse_properties(parser, &object, tli_field_properties, field));
    if (!field->name || !*field->name || !field->type)
        return TLI_REFUSE(parser, object.at, "a field needs a \"name\" and a \"type\"");
    if (field->type == TL_ENUM || field->type == TL_FLAGS)
        TLI_TRY(parse_names(parser, tli_object_take(&object, "names"), field));
    if (field->type == TL_STRUCT)
        TLI_TRY(parse_fields(parser, tli_object_take(&object, "fields"), depth + 1, field, NULL));
    const tli_json *given = preset ? tli_object_take(&object, "default") : NULL;
    if (given) *preset = *given;
    return tli_object_finish(parser, &object);
}

static tl_status parse_fields(tli_parser *parser, tli_json *json, size_t depth, tl_field *whole,
                              tli_json **defaults) {
    tl_field *fields;
    if (json && depth > TL_MAX_NESTING)
        return TLI_REFUSE(parser, json->at, "structs nest more than %d deep", TL_MAX_NESTING);
    TLI_TRY(open_list(parser, json, "\"fields\"", sizeof *fields, (void *)&fields, &whole->field_count));
    whole->fields = fields;
    if (defaults &&
        !(*defaults = tli_arena_array(&parser->document.arena, whole->field_count + 1, sizeof **defaults)))
        return TL_ERR_NOMEM;
    for (size_t i = 0; json && tli_more_lines(json); i++)
        TLI_TRY(parse_field(parser, json, depth, &fields[i], defaults ? &(*defaults)[i] : NULL));
    return TL_OK;
}

static tl_status parse_indexes(tli_parser *parser, tli_json *json, tli_part *part) {
    TLI_TRY(open_list(parser, json, "\"indexes\"", sizeof *part->indexes, (void *)&part->indexes,
                      &part->index_count));
    for (tli_key *index = part->indexes; json && tli_more_lines(json); index++) {
        tli_object object;
        tli_json *paths;
        TLI_TRY(tli_parse_object(parser, json, "an index", &object));
        TLI_TRY(tli_object_need(parser, &object, "fields", &paths));
        TLI_TRY(open_list(parser, paths, "\"fields\"", sizeof(char *), (void *)&index->paths, &index->count));
        for (size_t i = 0; tli_more_lines(paths); i++)
            TLI_TRY(tli_parse_name(parser, paths, &index->paths[i]));
        TLI_TRY(parse_flag(parser, tli_object_take(&object, "unique"), "unique", &index->unique));
        TLI_TRY(parse_flag(parser, tli_object_take(&object, "ordered"), "ordered", &index->ordered));
        TLI_TRY(tli_object_finish(parser, &object));
    }
    return TL_OK;
}

/* ---- Parts ---- */

static tl_status name_layer(tli_parser *parser, tli_part *part) {
    const tl_grid_desc *grid = &part->grid;
    if (!grid->name) return TLI_REFUSE(parser, part->source, "\"grid\" is missing");
    for (size_t i = 0; i < parser->document.parts.count; i++) {
        const tl_grid_desc *other = &parser->document.parts.data[i]->grid;
        if (!tli_texts_equal(other->name, grid->name)) continue;
        if (other->width == grid->width && other->height == grid->height && other->depth == grid->depth)
            break;
        return TLI_REFUSE(parser, part->source, "an earlier layer gives grid '%s' another size", grid->name);
    }
    part->layer.name = part->name;
    return (part->name = tli_arena_join(&parser->document.arena, grid->name, ":", part->name)) ? TL_OK
                                                                                               : TL_ERR_NOMEM;
}

static tl_status describe(tli_parser *parser, tli_object *object, tli_section *section) {
    tli_part *part = section->part;
    tl_field row = {0};
    TLI_TRY(parse_properties(parser, object, tli_part_properties(part->kind), part));
    const bool fielded = part->kind <= TL_RESOURCE_TABLE && !part->raw;
    TLI_TRY(parse_fields(parser, fielded ? tli_object_take(object, "fields") : NULL, 0, &row,
                         &section->defaults));
    part->fields = row.fields, part->field_count = row.field_count;
    const tli_json *preset = part->raw ? tli_object_take(object, "default") : NULL;
    if (preset) *section->defaults = *preset;
    if (tli_part_has_rows(part)) TLI_TRY(parse_indexes(parser, tli_object_take(object, "indexes"), part));
    if (part->kind == TL_GRID_TABLE) TLI_TRY(name_layer(parser, part));
    parser->fault = part->source;
    TLI_TRY(tli_part_finish(&parser->document, part));
    const uint64_t size = part->kind == TL_GRID_TABLE ? (uint64_t)256 * part->layer.size : part->row.size;
    TLI_TRY(tli_spend(parser, part->source, size));
    return tli_document_add(&parser->document, part);
}

tl_status tli_parse_part(tli_parser *parser, tli_json *json, tli_section *section) {
    static const tl_table_kind kinds[] = {TL_RECORD_TABLE, TL_ATTRIBUTE_TABLE, TL_RESOURCE_TABLE,
                                          TL_LINK_TABLE, TL_GRID_TABLE};
    tli_object object;
    TLI_TRY(tli_parse_object(parser, json, "each item of \"content\"", &object));
    *section = (tli_section){.part = parser->document.loose};
    tli_json *lines = tli_object_take(&object, "entities"), *name = NULL;
    for (size_t i = 0; i < sizeof kinds / sizeof *kinds && !lines && !name; i++) {
        if (!(name = tli_object_take(&object, tli_part_word(kinds[i])))) continue;
        const tli_part model = {kinds[i], .place = parser->document.parts.count, .source = object.at};
        if (!(section->part = tli_part_new(&parser->document, &model))) return TL_ERR_NOMEM;
        TLI_TRY(tli_parse_name(parser, name, &section->part->name));
        TLI_TRY(describe(parser, &object, section));
        lines = tli_object_take(&object, kinds[i] == TL_LINK_TABLE   ? "edges"
                                         : kinds[i] == TL_GRID_TABLE ? "chunks"
                                                                     : "rows");
    }
    if (!name && !lines)
        return TLI_REFUSE(
            parser, object.at,
            "expected \"table\", \"attribute\", \"resource\", \"link\", \"layer\" or \"entities\"");
    if (lines) section->lines = *lines;
    return tli_object_finish(parser, &object);
}
