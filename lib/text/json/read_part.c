// Reading the descriptions of tables, links and layers. The core later judges whether they make sense.
//
// Where a function takes the value of an optional member, NULL means that the member is absent.
#include "text/json/read.h"

// The limit of sizes and counts, which keeps them within 32 bits.
#define LARGEST_SIZE (UINT64_C(1) << 31)

/* ---- Properties ---- */

static tl_status parse_flag(tli_parser *parser, const tli_json *json, const char *key, bool *flag) {
    *flag = false;
    if (!json || *json->at == 'f') return TL_OK;
    if (*json->at != 't') return TLI_REFUSE(parser, json->at, "\"%s\" must be true or false", key);
    *flag = true;
    return TL_OK;
}

static tl_status refuse_choice(tli_parser *parser, const char *at, const tli_property *property) {
    tli_string *list = &parser->value;
    TLI_ASSERT(!list->count);
    for (size_t i = 0; property->choices[i]; i++) {
        const char *choice = property->choices[i];
        if (!*choice) continue; // the name of "none"
        if (list->count) tli_emit_text(list, property->choices[i + 1] ? ", " : " or ");
        tli_emit_text(list, choice);
    }
    return TLI_REFUSE(parser, at, "\"%s\" must be %s", property->key, tli_string_text(list));
}

static tl_status parse_choice(tli_parser *parser, tli_json *json, const tli_property *property,
                              unsigned *choice) {
    const char *const at = json->at;
    const char *name;
    TLI_TRY(tli_parse_name(parser, json, &name));
    for (unsigned i = 0; property->choices[i]; i++) {
        if (strcmp(property->choices[i], name) != 0) continue;
        *choice = i;
        return TL_OK;
    }
    return refuse_choice(parser, at, property);
}

static tl_status parse_real(tli_parser *parser, tli_json *json, double *real) {
    uint64_t bits;
    TLI_TRY(tli_parse_bits(parser, json, &tli_real_form, &bits));
    memcpy(real, &bits, sizeof *real);
    return TL_OK;
}

static tl_status parse_size(tli_parser *parser, tli_json *json, const tli_property *property, void *member) {
    const char *at = json->at;
    uint64_t size;
    TLI_TRY(tli_parse_bits(parser, json, &tli_natural_form, &size));
    if (size > LARGEST_SIZE) return TLI_REFUSE(parser, at, "\"%s\" is too large", property->key);
    if (property->kind == TLI_A_SIZE) {
        *(size_t *)member = (size_t)size;
    } else {
        TLI_ASSERT(property->kind == TLI_A_SIDE);
        *(uint32_t *)member = (uint32_t)size;
    }
    return TL_OK;
}

static tl_status parse_property(tli_parser *parser, tli_json *json, const tli_property *property,
                                void *member) {
    switch (property->kind) {
    case TLI_A_TEXT: return tli_parse_name(parser, json, member);
    case TLI_A_FLAG: return parse_flag(parser, json, property->key, member);
    case TLI_A_CHOICE: return parse_choice(parser, json, property, member);
    case TLI_A_REAL: return parse_real(parser, json, member);
    default: return parse_size(parser, json, property, member);
    }
}

// `owner` is the tl_field or tli_part that gets them.
static tl_status parse_properties(tli_parser *parser, tli_object *object, const tli_property *properties,
                                  void *owner) {
    for (const tli_property *property = properties; property->key; property++) {
        tli_json *json = tli_object_take(object, property->key);
        if (json) TLI_TRY(parse_property(parser, json, property, (char *)owner + property->offset));
    }
    return TL_OK;
}

/* ---- Lists ---- */

// Reads the opening bracket of an optional list, and counts its items other than nulls.
static tl_status open_list(tli_parser *parser, tli_json *json, const char *what, size_t *count) {
    *count = 0;
    if (!json) return TL_OK;
    TLI_TRY(tli_enter(parser, json, '[', what));
    tli_json rest = *json;
    while (tli_more_lines(&rest)) {
        tli_json item;
        TLI_TRY(tli_json_skip(&rest, &item));
        ++*count;
    }
    return TL_OK;
}

// Moves to the next of the items that open_list() has counted.
static void next_item(tli_json *list) {
    const bool found = tli_more_lines(list);
    TLI_ASSERT(found);
}

/* ---- Fields ---- */

// [name, number]
static tl_status parse_enum_name(tli_parser *parser, tli_json *json, const tli_form *form, tl_name *name) {
    const char *at = json->at;
    if (tli_json_take(json, '[') && tli_json_more(json)) {
        TLI_TRY(tli_parse_name(parser, json, &name->name));
        size_t numbers = 0;
        while (numbers < 2 && tli_json_more(json)) {
            uint64_t bits;
            TLI_TRY(tli_parse_bits(parser, json, form, &bits));
            name->value = (int64_t)bits;
            numbers++;
        }
        if (numbers == 1) return TL_OK;
    }
    return TLI_REFUSE(parser, at, "each of \"names\" must be a name and a number, as in [\"rare\", 1]");
}

static tl_status parse_enum_names(tli_parser *parser, tli_json *json, tl_field *field) {
    const tli_form *form = field->type == TL_ENUM ? &tli_signed_form : &tli_natural_form;
    size_t count;
    TLI_TRY(open_list(parser, json, "\"names\"", &count));
    tl_name *names = tli_arena_array(&parser->document.arena, count, sizeof *names);
    if (!names) return TL_ERR_NOMEM;
    field->names = names;
    field->name_count = count;
    for (size_t i = 0; i < count; i++) {
        next_item(json);
        TLI_TRY(parse_enum_name(parser, json, form, &names[i]));
    }
    return TL_OK;
}

static tl_status parse_fields(tli_parser *parser, tli_json *json, size_t depth, tl_field *parent,
                              tli_json **defaults);

// `default_source` is NULL inside a struct, whose default is given whole.
static tl_status parse_field(tli_parser *parser, tli_json *json, size_t depth, tl_field *field,
                             tli_json *default_source) {
    tli_object object;
    TLI_TRY(tli_parse_object(parser, json, "a field", &object));
    TLI_TRY(parse_properties(parser, &object, tli_field_properties, field));
    if (!field->name || !*field->name || !field->type)
        return TLI_REFUSE(parser, object.at, "a field needs a \"name\" and a \"type\"");
    if (field->type == TL_ENUM || field->type == TL_FLAGS)
        TLI_TRY(parse_enum_names(parser, tli_object_take(&object, "names"), field));
    if (field->type == TL_STRUCT)
        TLI_TRY(parse_fields(parser, tli_object_take(&object, "fields"), depth + 1, field, NULL));
    if (default_source) {
        const tli_json *given = tli_object_take(&object, "default");
        if (given) *default_source = *given;
    }
    return tli_object_finish(parser, &object);
}

// Gives `parent` its members. For a whole row, `*defaults` gets the source of each one's default.
static tl_status parse_fields(tli_parser *parser, tli_json *json, size_t depth, tl_field *parent,
                              tli_json **defaults) {
    TLI_ASSERT((defaults != NULL) == (depth == 0));
    tli_arena *arena = &parser->document.arena;
    if (json && depth > TL_MAX_NESTING)
        return TLI_REFUSE(parser, json->at, "structs nest more than %d deep", TL_MAX_NESTING);
    size_t count;
    TLI_TRY(open_list(parser, json, "\"fields\"", &count));
    tl_field *fields = tli_arena_array(arena, count, sizeof *fields);
    if (!fields) return TL_ERR_NOMEM;
    parent->fields = fields;
    parent->field_count = count;
    if (defaults) {
        // An opaque row has no fields, but one member, and so one default.
        *defaults = tli_arena_array(arena, count + 1, sizeof **defaults);
        if (!*defaults) return TL_ERR_NOMEM;
    }
    for (size_t i = 0; i < count; i++) {
        next_item(json);
        TLI_TRY(parse_field(parser, json, depth, &fields[i], defaults ? &(*defaults)[i] : NULL));
    }
    return TL_OK;
}

/* ---- Indexes ---- */

static tl_status parse_index(tli_parser *parser, tli_json *json, tli_key *index) {
    tli_object object;
    tli_json *paths;
    TLI_TRY(tli_parse_object(parser, json, "an index", &object));
    TLI_TRY(tli_object_need(parser, &object, "fields", &paths));
    TLI_TRY(open_list(parser, paths, "\"fields\"", &index->count));
    index->paths = tli_arena_array(&parser->document.arena, index->count, sizeof(char *));
    if (!index->paths) return TL_ERR_NOMEM;
    for (size_t i = 0; i < index->count; i++) {
        next_item(paths);
        TLI_TRY(tli_parse_name(parser, paths, &index->paths[i]));
    }
    TLI_TRY(parse_flag(parser, tli_object_take(&object, "unique"), "unique", &index->unique));
    TLI_TRY(parse_flag(parser, tli_object_take(&object, "ordered"), "ordered", &index->ordered));
    tli_json *name = tli_object_take(&object, "name");
    if (name) TLI_TRY(tli_parse_name(parser, name, &index->name));
    return tli_object_finish(parser, &object);
}

static tl_status parse_indexes(tli_parser *parser, tli_json *json, tli_part *table) {
    TLI_TRY(open_list(parser, json, "\"indexes\"", &table->index_count));
    table->indexes = tli_arena_array(&parser->document.arena, table->index_count, sizeof *table->indexes);
    if (!table->indexes) return TL_ERR_NOMEM;
    for (size_t i = 0; i < table->index_count; i++) {
        next_item(json);
        TLI_TRY(parse_index(parser, json, &table->indexes[i]));
    }
    return TL_OK;
}

/* ---- Parts ---- */

// Each layer repeats the size of its grid, and they must agree.
static tl_status check_grid(tli_parser *parser, const tli_part *layer) {
    const tl_grid_desc *grid = &layer->grid;
    if (!grid->name) return TLI_REFUSE(parser, layer->source, "\"grid\" is missing");
    for (size_t i = 0; i < parser->document.parts.count; i++) {
        const tl_grid_desc *other = &parser->document.parts.data[i]->grid;
        if (!tli_texts_equal(other->name, grid->name)) continue;
        if (other->width == grid->width && other->height == grid->height && other->depth == grid->depth)
            break;
        return TLI_REFUSE(parser, layer->source, "an earlier layer gives grid '%s' another size", grid->name);
    }
    return TL_OK;
}

// The text has a layer's own name, and its part is called "GRID:LAYER".
static tl_status qualify_layer_name(tli_parser *parser, tli_part *layer) {
    layer->layer.name = layer->name;
    layer->name = tli_arena_join(&parser->document.arena, layer->grid.name, ":", layer->name);
    return layer->name ? TL_OK : TL_ERR_NOMEM;
}

// For a part that has its kind and its name.
static tl_status parse_description(tli_parser *parser, tli_object *object, tli_section *section) {
    tli_part *part = section->part;
    TLI_TRY(parse_properties(parser, object, tli_part_properties(part->kind), part));

    tli_json *fields = NULL;
    if (tli_part_takes_fields(part)) fields = tli_object_take(object, "fields");
    tl_field row = {0};
    TLI_TRY(parse_fields(parser, fields, 0, &row, &section->defaults));
    part->fields = row.fields;
    part->field_count = row.field_count;
    if (part->raw) {
        const tli_json *given = tli_object_take(object, "default");
        if (given) section->defaults[0] = *given;
    }
    if (tli_part_has_rows(part)) TLI_TRY(parse_indexes(parser, tli_object_take(object, "indexes"), part));
    if (part->kind == TL_GRID_TABLE) {
        TLI_TRY(check_grid(parser, part));
        TLI_TRY(qualify_layer_name(parser, part));
    }

    parser->fault = part->source; // for the next call, which does not know the text
    TLI_TRY(tli_part_finish(&parser->document, part));
    // A part counts as one row or one chunk of content, even if it has no lines.
    const uint64_t size = part->kind == TL_GRID_TABLE ? (uint64_t)256 * part->layer.size : part->row.size;
    TLI_TRY(tli_spend(parser, part->source, size));
    return tli_document_add(&parser->document, part);
}

// A part's kind is the key of the member that holds its name. Returns that name, or NULL if there is none.
static tli_json *take_kind_and_name(tli_object *object, tl_table_kind *kind) {
    static const tl_table_kind kinds[] = {TL_RECORD_TABLE, TL_ATTRIBUTE_TABLE, TL_RESOURCE_TABLE,
                                          TL_LINK_TABLE, TL_GRID_TABLE};
    for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++) {
        *kind = kinds[i];
        tli_json *name = tli_object_take(object, tli_part_word(kinds[i]));
        if (name) return name;
    }
    return NULL;
}

static tl_status parse_named_part(tli_parser *parser, tli_object *object, tli_section *section) {
    tli_part model = {.place = parser->document.parts.count, .source = object->at};
    tli_json *name = take_kind_and_name(object, &model.kind);
    if (!name)
        return TLI_REFUSE(
            parser, object->at,
            "expected \"table\", \"attribute\", \"resource\", \"link\", \"layer\" or \"entities\"");
    section->part = tli_part_new(&parser->document, &model);
    if (!section->part) return TL_ERR_NOMEM;
    TLI_TRY(tli_parse_name(parser, name, &section->part->name));
    TLI_TRY(parse_description(parser, object, section));
    const tli_json *lines = tli_object_take(object, tli_lines_key(model.kind));
    if (lines) section->lines = *lines;
    return TL_OK;
}

tl_status tli_parse_part(tli_parser *parser, tli_json *json, tli_section *section) {
    tli_object object;
    *section = (tli_section){0};
    TLI_TRY(tli_parse_object(parser, json, "each item of \"content\"", &object));
    const tli_json *entities = tli_object_take(&object, "entities");
    if (entities) {
        section->part = parser->document.loose;
        section->lines = *entities;
    } else {
        TLI_TRY(parse_named_part(parser, &object, section));
    }
    return tli_object_finish(parser, &object);
}
