// Columns for tables that have no fields. The rows of the library's own hold pointers, so those are shown by
// what they lead to.
#include "inspector/model/model.h"
#include "tool/words.h"

#define COLUMNS(array, reader) (array), sizeof(array) / sizeof *(array), reader

const char *tli_event_name(unsigned kind) {
    return kind == TL_ADDED     ? "added"
           : kind == TL_CHANGED ? "changed"
           : kind == TL_REMOVED ? "removed"
                                : "destroyed";
}

static tl_value name_of(const tl_table *table) {
    return tl_text(table ? tl_table_name(table) : NULL);
}

static tl_value entity_or_null(tl_id id) {
    return tl_id_is_nil(id) ? tl_null() : tl_ref(id);
}

static tl_value bytes_of(const void *bytes, size_t count) {
    return (tl_value){TL_BYTES, {.list = {bytes, count}}};
}

static void add_item(tli_string *list, const char *text) {
    tli_string_put(list, list->count ? ", " : ""), tli_string_put(list, text);
}

static const tl_field opaque_columns[] = {{.name = TLI_OPAQUE_COLUMN, .type = TL_BYTES}};

static tl_value read_opaque(const tli_table_model *model, tl_id id, const void *row, size_t number,
                            tli_string *scratch) {
    (void)id, (void)number, (void)scratch;
    return bytes_of(row, tl_table_row_size(model->info.table));
}

static const tl_field catalog_columns[] = {{.name = "name", .type = TL_TEXT},
                                           {.name = "kind", .type = TL_TEXT},
                                           {.name = "rows", .type = TL_U64},
                                           {.name = "bytes", .type = TL_U64},
                                           {.name = "transient", .type = TL_BOOL}};

static tl_value read_catalog(const tli_table_model *model, tl_id id, const void *row, size_t number,
                             tli_string *scratch) {
    (void)model, (void)id, (void)scratch;
    const tl_table_info *info = row;
    return (tl_value[]){name_of(info->table), tl_text(tli_table_kind_words[info->kind]),
                        tl_uint(tl_table_count(info->table)), tl_uint(tl_table_memory(info->table).total),
                        tl_bool(info->transient)}[number];
}

// "$entities" has the first two.
static const tl_field archetype_columns[] = {{.name = "record", .type = TL_TEXT},
                                             {.name = "attributes", .type = TL_TEXT},
                                             {.name = "entities", .type = TL_U64}};

// The rows of both tables start with a pointer to an archetype.
static tl_value read_archetype(const tli_table_model *model, tl_id id, const void *row, size_t number,
                               tli_string *scratch) {
    (void)model, (void)id;
    const tl_archetype *archetype = *(const tl_archetype *const *)row;
    if (number != 1) return number ? tl_uint(archetype->entity_count) : name_of(archetype->record);
    for (size_t i = 0; i < archetype->table_count; i++)
        if (archetype->tables[i] != archetype->record) add_item(scratch, tl_table_name(archetype->tables[i]));
    return tl_text(tli_string_text(scratch));
}

static const tl_field query_columns[] = {{.name = "terms", .type = TL_TEXT}};

static tl_value read_query(const tli_table_model *model, tl_id id, const void *row, size_t number,
                           tli_string *scratch) {
    (void)model, (void)id, (void)number;
    const tl_query_info *query = row;
    for (size_t i = 0; i < query->term_count; i++) {
        const tl_term *term = &query->terms[i];
        add_item(scratch, (const char *[]){"read ", "write ", "without "}[term->access]);
        if (term->optional) tli_string_put(scratch, "optional ");
        if (term->table) tli_string_put(scratch, tl_table_name(term->table));
        if (term->link)
            tli_string_format(scratch, "%s %s", term->table ? " through" : "link", tl_link_name(term->link));
        if (!tl_id_is_nil(term->target)) tli_string_format(scratch, " to %s", tli_id_text(term->target).text);
    }
    return tl_text(tli_string_text(scratch));
}

static const tl_field observer_columns[] = {
    {.name = "table", .type = TL_TEXT},  {.name = "link", .type = TL_TEXT},
    {.name = "query", .type = TL_BOOL},  {.name = "entity", .type = TL_REF},
    {.name = "events", .type = TL_TEXT}, {.name = "inspector", .type = TL_BOOL}};

static tl_value read_observer(const tli_table_model *model, tl_id id, const void *row, size_t number,
                              tli_string *scratch) {
    const tl_observer_desc *desc = row;
    const tli_table_model *watched = tli_model_of(model->all, desc->table);
    for (unsigned kind = TL_ADDED; kind <= TL_DESTROYED; kind *= 2)
        if (desc->events & kind) add_item(scratch, tli_event_name(kind));
    return (tl_value[]){name_of(desc->table),
                        tl_text(desc->link ? tl_link_name(desc->link) : NULL),
                        tl_bool(desc->query != NULL),
                        entity_or_null(desc->entity),
                        tl_text(desc->events ? tli_string_text(scratch) : "all"),
                        tl_bool(watched && tl_id_equal(watched->watch.observer, id))}[number];
}

// A link without data has the first two.
static const tl_field edge_columns[] = {
    {.name = "from", .type = TL_REF}, {.name = "to", .type = TL_REF}, {.name = "data", .type = TL_BYTES}};

static tl_value read_edge(const tli_table_model *model, tl_id id, const void *row, size_t number,
                          tli_string *scratch) {
    (void)id, (void)scratch;
    const tl_edge *edge = row;
    return number < 2 ? tl_ref(number ? edge->to : edge->from)
                      : bytes_of(edge + 1, tl_link_describe(model->info.link)->data_size);
}

static const tl_field feed_columns[] = {{.name = "change", .type = TL_TEXT}};

static tl_value read_feed(const tli_table_model *model, tl_id id, const void *row, size_t number,
                          tli_string *scratch) {
    (void)model, (void)id, (void)number, (void)scratch;
    return tl_text(tli_event_name(((const tl_change *)row)->kind));
}

// The box around a chunk's cells that are not zero.
static const tl_field chunk_columns[] = {{.name = "min_x", .type = TL_I32, .nullable = true},
                                         {.name = "min_y", .type = TL_I32, .nullable = true},
                                         {.name = "max_x", .type = TL_I32, .nullable = true},
                                         {.name = "max_y", .type = TL_I32, .nullable = true},
                                         {.name = "z", .type = TL_I32}};

static tl_value read_chunk(const tli_table_model *model, tl_id id, const void *row, size_t number,
                           tli_string *scratch) {
    (void)scratch;
    const tl_box box = tl_layer_changed(model->layer, id, NULL, row);
    if (number < 4 && box.min.x > box.max.x) return tl_null();
    return tl_int((int32_t[]){box.min.x, box.min.y, box.max.x, box.max.y, box.min.z}[number]);
}

void tli_model_add_columns(tli_table_model *model) {
    static const struct {
        const char *prefix;
        const tl_field *fields;
        size_t count;
        tli_cell_reader *read;
    } kinds[] = {
        {"$catalog", COLUMNS(catalog_columns, read_catalog)},
        {"$entities", archetype_columns, 2, read_archetype},
        {"$archetypes", COLUMNS(archetype_columns, read_archetype)},
        {"$queries", COLUMNS(query_columns, read_query)},
        {"$observers", COLUMNS(observer_columns, read_observer)},
        {"$link:", COLUMNS(edge_columns, read_edge)},
        {"$feed:", COLUMNS(feed_columns, read_feed)},
        {"$grid:", COLUMNS(chunk_columns, read_chunk)},
        {"$", NULL, 0, read_opaque},
        {"", COLUMNS(opaque_columns, read_opaque)},
    };
    size_t i = 0;
    while (strncmp(model->name, kinds[i].prefix, strlen(kinds[i].prefix)) != 0)
        i++;
    model->fields = kinds[i].fields, model->read = kinds[i].read;
    model->field_count = tl_table_row_size(model->info.table) ? kinds[i].count : 0;
    if (model->info.link && !tl_link_describe(model->info.link)->data_size) model->field_count--;
}
