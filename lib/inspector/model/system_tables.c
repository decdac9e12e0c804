// Columns for tables that have no fields: opaque tables, and the library's own `$` tables. The rows of those
// hold pointers, so they are shown by what the pointers lead to.
#include "tool/system_tables.h"

#include "inspector/model/model.h"
#include "tool/words.h"

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

const char *tli_event_name(unsigned kind) {
    switch (kind) {
    case TL_ADDED: return "added";
    case TL_CHANGED: return "changed";
    case TL_REMOVED: return "removed";
    default: TLI_ASSERT(kind == TL_DESTROYED); return "destroyed";
    }
}

static tl_value bytes_value(const void *bytes, size_t count) {
    return (tl_value){TL_BYTES, {.list = {bytes, count}}};
}

// Adds to a list that is separated by commas.
static void add_item(tli_string *list, const char *text) {
    if (list->count > 0) tli_string_put(list, ", ");
    tli_string_put(list, text);
}

/* ---- "$catalog", "$entities" and "$archetypes", which SQL shows too ---- */

static tl_value read_shared(const tli_table_model *model, tl_id id, const void *row, size_t number,
                            tli_string *scratch) {
    (void)id;
    TLI_ASSERT(number < model->field_count);
    return model->system_columns[number]->read(row, scratch);
}

static tl_status add_shared_columns(tli_table_model *model, const tli_system_column *const *columns,
                                    size_t count) {
    tl_field *fields = tli_arena_array(&model->all->arena, count, sizeof *fields);
    const tli_system_column **kept = tli_arena_array(&model->all->arena, count, sizeof *kept);
    if (!fields || !kept) return TL_ERR_NOMEM;
    for (size_t i = 0; i < count; i++) {
        TLI_ASSERT(columns[i]->read);
        fields[i] = (tl_field){.name = columns[i]->name, .type = columns[i]->type};
        kept[i] = columns[i];
    }
    model->fields = fields;
    model->field_count = count;
    model->system_columns = kept;
    model->read = read_shared;
    return TL_OK;
}

/* ---- "$queries" ---- */

static const tl_field query_columns[] = {{.name = "terms", .type = TL_TEXT}};

static void add_term(tli_string *list, const tl_term *term) {
    static const char *const access_words[] = {"read ", "write ", "without "};
    add_item(list, access_words[term->access]);
    if (term->optional) tli_string_put(list, "optional ");
    if (term->any_of) tli_string_format(list, "(any of %d) ", term->any_of);
    if (term->table) tli_string_put(list, tl_table_name(term->table));
    if (term->link)
        tli_string_format(list, "%s %s", term->table ? " through" : "link", tl_link_name(term->link));
    if (!tl_id_is_nil(term->target)) tli_string_format(list, " to %s", tli_id_text(term->target).text);
}

static tl_value read_query(const tli_table_model *model, tl_id id, const void *row, size_t number,
                           tli_string *scratch) {
    (void)model;
    (void)id;
    (void)number;
    const tl_query_info *query = row;
    for (size_t i = 0; i < query->term_count; i++)
        add_term(scratch, &query->terms[i]);
    return tl_text(tli_string_text(scratch));
}

/* ---- "$observers" ---- */

enum { OBSERVED_TABLE, OBSERVED_LINK, OBSERVES_QUERY, OBSERVED_ENTITY, OBSERVED_EVENTS, IS_INSPECTOR };

static const tl_field observer_columns[] = {[OBSERVED_TABLE] = {.name = "table", .type = TL_TEXT},
                                            [OBSERVED_LINK] = {.name = "link", .type = TL_TEXT},
                                            [OBSERVES_QUERY] = {.name = "query", .type = TL_BOOL},
                                            [OBSERVED_ENTITY] = {.name = "entity", .type = TL_REF},
                                            [OBSERVED_EVENTS] = {.name = "events", .type = TL_TEXT},
                                            [IS_INSPECTOR] = {.name = "inspector", .type = TL_BOOL}};

static tl_value events_text(unsigned events, tli_string *scratch) {
    if (events == 0) return tl_text("all");
    for (unsigned kind = TL_ADDED; kind <= TL_DESTROYED; kind *= 2)
        if (events & kind) add_item(scratch, tli_event_name(kind));
    return tl_text(tli_string_text(scratch));
}

static bool is_inspector_observer(const tli_models *all, tl_id observer, const tl_table *table) {
    const tli_table_model *watched = tli_model_of(all, table);
    return watched && tl_id_equal(watched->watch.observer, observer);
}

static tl_value read_observer(const tli_table_model *model, tl_id id, const void *row, size_t number,
                              tli_string *scratch) {
    const tl_observer_desc *desc = row;
    switch (number) {
    case OBSERVED_TABLE: return tl_text(desc->table ? tl_table_name(desc->table) : NULL);
    case OBSERVED_LINK: return tl_text(desc->link ? tl_link_name(desc->link) : NULL);
    case OBSERVES_QUERY: return tl_bool(desc->query != NULL);
    case OBSERVED_ENTITY: return tl_id_is_nil(desc->entity) ? tl_null() : tl_ref(desc->entity);
    case OBSERVED_EVENTS: return events_text(desc->events, scratch);
    default:
        TLI_ASSERT(number == IS_INSPECTOR);
        return tl_bool(is_inspector_observer(model->all, id, desc->table));
    }
}

/* ---- The tables of links, feeds and layers, and opaque tables ---- */

// A link without data has only the first two.
static const tl_field edge_columns[] = {
    {.name = "from", .type = TL_REF}, {.name = "to", .type = TL_REF}, {.name = "data", .type = TL_BYTES}};

static tl_value read_edge(const tli_table_model *model, tl_id id, const void *row, size_t number,
                          tli_string *scratch) {
    (void)id;
    (void)scratch;
    const tl_edge *edge = row;
    if (number == 0) return tl_ref(edge->from);
    if (number == 1) return tl_ref(edge->to);
    if (tli_model_has_edge_fields(model))
        return tl_row_field(model->info.table, row, number - TLI_EDGE_END_COLUMNS);
    return bytes_value(edge + 1, tl_link_describe(model->info.link)->data_size);
}

static tl_status add_edge_field_columns(tli_table_model *model) {
    size_t count;
    const tl_field *own = tl_table_fields(model->info.table, &count);
    tl_field *fields = tli_arena_array(&model->all->arena, TLI_EDGE_END_COLUMNS + count, sizeof *fields);
    if (!fields) return TL_ERR_NOMEM;
    memcpy(fields, edge_columns, TLI_EDGE_END_COLUMNS * sizeof *fields);
    memcpy(fields + TLI_EDGE_END_COLUMNS, own, count * sizeof *fields);
    model->fields = fields;
    model->field_count = TLI_EDGE_END_COLUMNS + count;
    model->read = read_edge;
    return TL_OK;
}

static const tl_field feed_columns[] = {{.name = "change", .type = TL_TEXT}};

static tl_value read_feed(const tli_table_model *model, tl_id id, const void *row, size_t number,
                          tli_string *scratch) {
    (void)model;
    (void)id;
    (void)number;
    (void)scratch;
    const tl_change *change = row;
    return tl_text(tli_event_name(change->kind));
}

// The box around a chunk's cells that are not zero. If there are none, all but z are null.
static const tl_field chunk_columns[] = {{.name = "min_x", .type = TL_I32, .nullable = true},
                                         {.name = "min_y", .type = TL_I32, .nullable = true},
                                         {.name = "max_x", .type = TL_I32, .nullable = true},
                                         {.name = "max_y", .type = TL_I32, .nullable = true},
                                         {.name = "z", .type = TL_I32}};

static tl_value read_chunk(const tli_table_model *model, tl_id id, const void *row, size_t number,
                           tli_string *scratch) {
    (void)scratch;
    TLI_ASSERT(model->layer && number < COUNT_OF(chunk_columns));
    const tl_box box = tl_layer_changed(model->layer, id, NULL, row);
    const bool is_empty = box.min.x > box.max.x;
    if (is_empty && chunk_columns[number].nullable) return tl_null();
    const int32_t values[] = {box.min.x, box.min.y, box.max.x, box.max.y, box.min.z};
    return tl_int(values[number]);
}

static const tl_field opaque_columns[] = {{.name = TLI_OPAQUE_COLUMN, .type = TL_BYTES}};

static tl_value read_opaque(const tli_table_model *model, tl_id id, const void *row, size_t number,
                            tli_string *scratch) {
    (void)id;
    (void)number;
    (void)scratch;
    return bytes_value(row, tl_table_row_size(model->info.table));
}

/* ---- Choosing the columns ---- */

// A table gets the first of these whose prefix its name has. Every name has the last.
static const struct column_set {
    const char *prefix;
    const tl_field *fields;
    size_t count;
    tli_cell_reader *read;
} column_sets[] = {
    {"$queries", query_columns, COUNT_OF(query_columns), read_query},
    {"$observers", observer_columns, COUNT_OF(observer_columns), read_observer},
    {"$link:", edge_columns, COUNT_OF(edge_columns), read_edge},
    {"$feed:", feed_columns, COUNT_OF(feed_columns), read_feed},
    {"$grid:", chunk_columns, COUNT_OF(chunk_columns), read_chunk},
    {"$", NULL, 0, read_opaque},
    {"", opaque_columns, COUNT_OF(opaque_columns), read_opaque},
};

tl_status tli_model_add_columns(tli_table_model *model) {
    const tli_system_column *shared[TLI_MAX_SYSTEM_COLUMNS];
    const size_t shared_count = tli_system_columns(model->name, TLI_IN_HTTP, shared);
    if (shared_count > 0) return add_shared_columns(model, shared, shared_count);
    if (tli_model_has_edge_fields(model)) return add_edge_field_columns(model);

    const struct column_set *set = column_sets;
    while (strncmp(model->name, set->prefix, strlen(set->prefix)) != 0)
        set++;
    model->fields = set->fields;
    model->read = set->read;
    model->field_count = tl_table_row_size(model->info.table) > 0 ? set->count : 0;
    if (model->info.link && tl_link_describe(model->info.link)->data_size == 0) model->field_count--;
    return TL_OK;
}
