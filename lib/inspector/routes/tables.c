// The list of tables, with their schemas.
#include "inspector/poll/api.h"
#include "tool/words.h"

void tli_link_summary(const tl_link *link, tli_string *out) {
    const tl_link_desc *desc = tl_link_describe(link);
    tli_out_text(out, "link", desc->name);
    tli_out_text(out, "inverse_name", desc->inverse_name && *desc->inverse_name ? desc->inverse_name : NULL);
    tli_out_text(out, "kind", tli_link_kind_words[desc->kind]);
    tli_out_text(out, "on_target_destroy", tli_on_destroy_words[desc->on_target_destroy]);
    tli_out_flag(out, "acyclic", desc->acyclic);
}

static void describe_names(const tl_field *field, tli_string *out) {
    tli_out_open(out, "names", "[");
    for (const tl_name *name = field->names; name < field->names + field->name_count; name++) {
        tli_out_open(out, NULL, "{");
        tli_out_text(out, "name", name->name);
        tli_out_key(out, "value");
        tli_out_value(out, field->type == TL_FLAGS ? tl_uint((uint64_t)name->value) : tl_int(name->value),
                      false);
        tli_string_put(out, "}");
    }
    tli_string_put(out, "]");
}

// Leaves its object open.
static void describe_field(const tl_field *field, tli_string *out) {
    const bool single = tli_field_is_single(field);
    tli_out_open(out, NULL, "{");
    tli_out_text(out, "name", field->name);
    tli_out_text(out, "type", tli_type_word(field->type));
    if (field->list) tli_out_flag(out, "list", true);
    if (field->count) tli_out_count(out, "count", field->count);
    if (field->nullable ||
        (single && (field->type == TL_TEXT || field->type == TL_JSON || field->type == TL_REF)))
        tli_out_flag(out, "nullable", true);
    if (field->key) tli_out_flag(out, "key", true);
    if (field->min != 0 || field->max != 0) {
        tli_out_key(out, "min"), tli_out_value(out, tl_real(field->min), false);
        tli_out_key(out, "max"), tli_out_value(out, tl_real(field->max), false);
    }
    if (field->type == TL_CHARS && single) tli_out_count(out, "max_bytes", field->size - 1);
    if (field->description) tli_out_text(out, "description", field->description);
    if (field->name_count) describe_names(field, out);
    if (field->type == TL_REF)
        tli_out_text(out, "on_target_destroy", tli_on_destroy_words[field->on_target_destroy]);
    if (field->type != TL_STRUCT) return;
    tli_out_open(out, "fields", "[");
    for (const tl_field *member = field->fields; member < field->fields + field->field_count; member++) {
        describe_field(member, out);
        if (member->type == TL_REF) tli_out_text(out, "target", member->target);
        tli_string_put(out, "}");
    }
    tli_string_put(out, "]");
}

static void describe_indexes(const tl_table *table, tli_string *out) {
    tli_out_open(out, "indexes", "[");
    const tl_index *index;
    for (size_t number = 0; (index = tl_table_index(table, number)); number++) {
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
        tli_string_put(out, "}");
    }
    tli_string_put(out, "]");
}

static void describe_schema(tli_reply *reply, const tli_table_model *model, bool read_only) {
    const tl_table_info *info = &model->info;
    tli_string *out = &reply->out;
    tli_out_flag(out, "transient", info->transient);
    tli_out_flag(out, "writable", !read_only && !tli_model_is_system(model));
    tli_out_flag(out, "opaque", model->read && model->field_count && !tli_model_is_system(model));
    tli_out_count(out, "row_size", tl_table_row_size(info->table));
    tli_out_text(out, "label", model->label == TLI_NO_COLUMN ? NULL : model->fields[model->label].name);
    tli_out_open(out, "fields", "[");
    for (size_t i = 0; i < model->field_count; i++) {
        const tli_model_column column = tli_column_at(model, i);
        const tli_table_model *target =
            column.field->type == TL_REF ? tli_column_target(model, &column) : NULL;
        describe_field(column.field, out);
        if (column.field->type == TL_REF) tli_out_text(out, "target", target ? target->name : NULL);
        if (!model->read)
            tli_out_key(out, "default"),
                tli_reply_cell(reply, model, &column, tl_id_nil(), tl_table_describe(info->table).defaults);
        tli_string_put(out, "}");
    }
    tli_string_put(out, "]");
    if (info->kind <= TL_ATTRIBUTE_TABLE) describe_indexes(info->table, out);
    if (model->layer) {
        tli_out_text(out, "grid", tl_grid_describe(model->grid)->name);
        tli_out_text(out, "layer", tl_layer_describe(model->layer)->name);
    }
    if (!info->link) return;
    tli_out_open(out, "link", "{");
    tli_link_summary(info->link, out);
    tli_out_text(out, "holder", info->holder ? tl_table_name(info->holder) : NULL);
    tli_string_put(out, "}");
}

static void describe_size(const tli_table_model *model, tli_string *out) {
    const tl_memory memory = tl_table_memory(model->info.table);
    tli_out_text(out, "name", model->name);
    tli_out_text(out, "kind", tli_table_kind_words[model->info.kind]);
    tli_out_count(out, "count", tl_table_count(model->info.table));
    tli_out_open(out, "memory", "{");
    tli_out_count(out, "total", memory.total);
    tli_out_count(out, "rows", memory.rows);
    tli_out_count(out, "ids", memory.ids);
    tli_out_count(out, "spare", memory.spare);
    tli_out_count(out, "index", memory.index);
    tli_string_put(out, "}");
}

typedef struct listing {
    tli_table_model *at, *end;
    bool schemas;
} listing;

static tl_status start(tl_inspector *inspector, tli_job *job) {
    listing *own = tli_job_new_state(job, sizeof *own);
    if (!own) return TL_ERR_NOMEM;
    *own = (listing){inspector->models.items, inspector->models.items + inspector->models.count, true};
    TLI_TRY(tli_arg_flag(job->args, "schemas", &own->schemas));
    if (tli_arg_called(job->args, "table")) {
        TLI_TRY(tli_job_table(inspector, job->args, &own->at));
        own->end = own->at + 1;
    }
    tli_out_text(&job->reply.out, "title", inspector->title);
    tli_out_flag(&job->reply.out, "read_only", inspector->http.desc.read_only);
    tli_out_text(&job->reply.out, "warning", inspector->warning);
    tli_history_summary(inspector->db, &job->reply.out);
    tli_out_open(&job->reply.out, "tables", "[");
    return TL_OK;
}

tl_status tli_route_tables(tl_inspector *inspector, tli_job *job) {
    if (!job->state) TLI_TRY(start(inspector, job));
    for (listing *own = job->state; own->at < own->end;) {
        tli_out_open(&job->reply.out, NULL, "{");
        describe_size(own->at, &job->reply.out);
        if (own->schemas) describe_schema(&job->reply, own->at, inspector->http.desc.read_only);
        tli_string_put(&job->reply.out, "}");
        if (++own->at < own->end && tli_job_pause(job)) return TL_OK;
    }
    tli_string_put(&job->reply.out, "]");
    return TL_OK;
}
