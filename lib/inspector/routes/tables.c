// The list of tables, with their schemas.
#include "inspector/routes/routes.h"
#include "tool/words.h"

tl_status tli_arg_table(const tli_arg *args, const tli_models *all, tli_table_model **model) {
    TLI_ASSERT(!tli_models_outdated(all));
    const char *name = NULL;
    TLI_TRY(tli_arg_text(args, "table", true, &name));
    *model = tli_model_called(all, name);
    return *model ? TL_OK : TL_ERR_NOT_FOUND;
}

/* ---- Fields ---- */

// `names` are separated by commas, and may be NULL.
static void describe_former_names(tli_string *out, const char *names) {
    if (!names || !*names) return;
    tli_out_open(out, "former_names", "[");
    names += strspn(names, ", ");
    while (*names) {
        const size_t length = strcspn(names, ",");
        tli_out_bytes(out, names, length);
        names += length;
        names += strspn(names, ", ");
    }
    tli_string_put(out, "]");
}

// The names of an enum or of flags.
static void describe_names(tli_string *out, const tl_field *field) {
    tli_out_open(out, "names", "[");
    for (size_t i = 0; i < field->name_count; i++) {
        const tl_name *name = &field->names[i];
        const tl_value value = field->type == TL_FLAGS ? tl_uint((uint64_t)name->value) : tl_int(name->value);
        tli_out_open(out, NULL, "{");
        tli_out_text(out, "name", name->name);
        tli_out_member(out, "value", value);
        tli_string_put(out, "}");
    }
    tli_string_put(out, "]");
}

static bool can_be_null(const tl_field *field) {
    if (field->nullable) return true;
    const tl_type type = field->type;
    return tli_field_is_single(field) && (type == TL_TEXT || type == TL_JSON || type == TL_REF);
}

static void describe_field(tli_string *out, const tl_field *field);

static void describe_members(tli_string *out, const tl_field *field) {
    tli_out_open(out, "fields", "[");
    for (size_t i = 0; i < field->field_count; i++) {
        const tl_field *member = &field->fields[i];
        tli_out_open(out, NULL, "{");
        describe_field(out, member);
        if (member->type == TL_REF) tli_out_text(out, "target", member->target);
        if (member->default_text) tli_out_text(out, "default_text", member->default_text);
        tli_string_put(out, "}");
    }
    tli_string_put(out, "]");
}

// Writes the members that a table's field and a struct's have in common.
static void describe_field(tli_string *out, const tl_field *field) {
    tli_out_text(out, "name", field->name);
    tli_out_text(out, "type", tli_type_word(field->type));
    if (field->list) tli_out_flag(out, "list", true);
    if (field->count) tli_out_count(out, "count", field->count);
    if (can_be_null(field)) tli_out_flag(out, "nullable", true);
    if (field->key) tli_out_flag(out, "key", true);
    if (field->required) tli_out_flag(out, "required", true);
    if (field->min != 0 || field->max != 0) {
        tli_out_member(out, "min", tl_real(field->min));
        tli_out_member(out, "max", tl_real(field->max));
    }
    if (field->type == TL_CHARS && tli_field_is_single(field))
        tli_out_count(out, "max_bytes", field->size - 1);
    if (field->description) tli_out_text(out, "description", field->description);
    if (field->name_count) describe_names(out, field);
    if (field->type == TL_REF)
        tli_out_text(out, "on_target_destroy", tli_on_destroy_words[field->on_target_destroy]);
    if (field->type == TL_STRUCT) describe_members(out, field);
    describe_former_names(out, field->former_names);
}

static void describe_column(tli_reply *reply, const tli_table_model *model, size_t number) {
    const tli_model_column column = tli_column_at(model, number);
    tli_string *out = &reply->out;
    tli_out_open(out, NULL, "{");
    describe_field(out, column.field);
    if (column.field->type == TL_REF) {
        const tli_table_model *target = tli_column_target(model, &column);
        tli_out_text(out, "target", target ? target->name : NULL);
        if (target && !column.field->target) tli_out_flag(out, "target_guessed", true);
    }
    if (tli_model_stores_column(model, number)) {
        tli_out_key(out, "default");
        tli_reply_cell(reply, model, &column, tl_id_nil(), tl_table_describe(model->info.table).defaults);
    }
    if (column.field->default_text && !tli_field_is_single(column.field))
        tli_out_text(out, "default_text", column.field->default_text);
    tli_string_put(out, "}");
}

/* ---- Tables ---- */

static void describe_index(tli_string *out, const tl_index *index) {
    const tl_index_info info = tl_index_describe(index);
    tli_out_open(out, NULL, "{");
    tli_out_open(out, "fields", "[");
    for (size_t i = 0; i < info.field_count; i++) {
        char path[1024];
        (void)tl_index_field(index, i, path, sizeof path);
        tli_out_text(out, NULL, path);
    }
    tli_string_put(out, "]");
    tli_out_flag(out, "unique", info.unique);
    tli_out_flag(out, "ordered", info.ordered);
    tli_out_flag(out, "natural", info.natural);
    if (info.name) tli_out_text(out, "name", info.name);
    tli_string_put(out, "}");
}

static void describe_indexes(tli_string *out, const tl_table *table) {
    tli_out_open(out, "indexes", "[");
    for (size_t number = 0; tl_table_index(table, number); number++)
        describe_index(out, tl_table_index(table, number));
    tli_string_put(out, "]");
}

static const char *former_names_of(const tli_table_model *model) {
    if (model->layer) return tl_layer_describe(model->layer)->former_names;
    if (model->info.link) return tl_link_describe(model->info.link)->former_names;
    return tl_table_describe(model->info.table).former_names;
}

static void describe_schema(tli_reply *reply, const tli_table_model *model, bool read_only) {
    const tl_table_info *info = &model->info;
    const bool is_system = tli_model_is_system(model);
    tli_string *out = &reply->out;
    describe_former_names(out, former_names_of(model));
    tli_out_flag(out, "fixed", info->fixed);
    tli_out_flag(out, "transient", info->transient);
    tli_out_flag(out, "ordered", model->ordered);
    tli_out_flag(out, "writable", !read_only && (!is_system || tli_model_has_edge_fields(model)));
    tli_out_flag(out, "opaque", model->read && model->field_count && !is_system);
    tli_out_count(out, "row_size", tl_table_row_size(info->table));
    tli_out_text(out, "label", model->label == TLI_NO_COLUMN ? NULL : model->fields[model->label].name);
    tli_out_open(out, "fields", "[");
    for (size_t i = 0; i < model->field_count; i++)
        describe_column(reply, model, i);
    tli_string_put(out, "]");
    if (tli_model_is_record_or_attribute(model)) describe_indexes(out, info->table);
    if (model->layer) {
        tli_out_text(out, "grid", tl_grid_describe(model->grid)->name);
        tli_out_text(out, "layer", tl_layer_describe(model->layer)->name);
    }
    if (info->link) {
        tli_out_open(out, "link", "{");
        tli_out_link(out, model);
        tli_string_put(out, "}");
    }
}

static void describe_size(tli_string *out, const tli_table_model *model) {
    const tl_memory memory = tl_table_memory(model->info.table);
    tli_out_count(out, "count", tl_table_count(model->info.table));
    tli_out_open(out, "memory", "{");
    tli_out_count(out, "total", memory.total);
    tli_out_count(out, "rows", memory.rows);
    tli_out_count(out, "ids", memory.ids);
    tli_out_count(out, "spare", memory.spare);
    tli_out_count(out, "index", memory.index);
    tli_string_put(out, "}");
}

/* ---- The route ---- */

typedef struct table_listing {
    tli_table_model *next, *end;
    bool schemas;
} table_listing;

static tl_status start_listing(tli_poller *poller, tli_job *job) {
    table_listing *listing = tli_job_new_state(job, sizeof *listing);
    if (!listing) return TL_ERR_NOMEM;
    const tli_models *all = &poller->models;
    *listing = (table_listing){.next = all->items, .end = all->items + all->count, .schemas = true};
    TLI_TRY(tli_arg_flag(job->args, "schemas", &listing->schemas));
    if (tli_arg_called(job->args, "table")) {
        TLI_TRY(tli_arg_table(job->args, all, &listing->next));
        listing->end = listing->next + 1;
    }
    tli_string *out = &job->reply.out;
    tli_out_text(out, "title", poller->desc->title);
    tli_out_flag(out, "read_only", poller->desc->read_only);
    tli_out_text(out, "warning", poller->warning);
    tli_out_history(out, poller->db);
    tli_out_open(out, "tables", "[");
    return TL_OK;
}

tl_status tli_route_tables(tli_poller *poller, tli_job *job) {
    if (!job->state) TLI_TRY(start_listing(poller, job));
    table_listing *listing = job->state;
    tli_string *out = &job->reply.out;
    while (listing->next < listing->end) {
        const tli_table_model *model = listing->next++;
        tli_out_open(out, NULL, "{");
        tli_out_text(out, "name", model->name);
        tli_out_text(out, "kind", tli_table_kind_words[model->info.kind]);
        describe_size(out, model);
        if (listing->schemas) describe_schema(&job->reply, model, poller->desc->read_only);
        tli_string_put(out, "}");
        if (listing->next < listing->end && tli_job_pause(job)) return TL_OK;
    }
    tli_string_put(out, "]");
    return TL_OK;
}
