// Writing a reply: rows and values as JSON, and the names of the entities that they mention.
#include "inspector/model/model.h"
#include "tool/words.h"

void tli_reply_open(tli_reply *reply, const tli_models *all) {
    reply->all = all;
    reply->out.count = 0;
    reply->out.failed = false;
    reply->names.count = 0;
    reply->names.failed = false;
    reply->scratch.failed = false;
    if (reply->mentioned) TLI_CANNOT_FAIL(tl_table_clear(reply->mentioned));
    tli_string_put(&reply->out, "{");
}

void tli_reply_close(tli_reply *reply, uint64_t schema, uint64_t seq) {
    tli_string *out = &reply->out;
    TLI_ASSERT(out->failed || (out->count && out->data[0] == '{'));
    tli_out_open(out, "names", "{");
    if (reply->names.count) tli_string_add(out, reply->names.data, reply->names.count);
    tli_string_put(out, "}");
    tli_out_count(out, "schema", schema);
    tli_out_count(out, "seq", seq);
    tli_string_put(out, "}");
    if (reply->names.failed || reply->scratch.failed) out->failed = true;
}

void tli_reply_free(tli_reply *reply) {
    tli_string_free(&reply->out);
    tli_string_free(&reply->names);
    tli_string_free(&reply->scratch);
    tl_table_free(reply->mentioned);
    reply->mentioned = NULL;
}

/* ---- The names of entities ---- */

// Whether a key is one value, and not just the entity's id again.
static bool is_worth_showing(tl_value key, tl_id id) {
    if (!key.type || key.type == TL_STRUCT || key.type == TL_LIST) return false;
    return key.type != TL_ID || !tl_id_equal(key.as.id, id);
}

static void describe_entity(tli_reply *reply, tl_id id, const tl_table *record) {
    const tli_models *all = reply->all;
    tli_string *names = &reply->names;
    tli_out_open(names, tli_id_text(id).text, "{");
    const tl_value name = tli_entity_name(all, id, &reply->scratch);
    tli_out_member(names, "name", name);
    if (reply->about_all || tli_name_says_nothing(name)) {
        const tl_value about = tli_entity_about(all, id, &reply->scratch);
        if (about.type) tli_out_member(names, "about", about);
    }
    tli_out_text(names, "table", record ? tl_table_name(record) : NULL);
    const tl_value key = tli_key_of_entity(all->db, NULL, id);
    if (is_worth_showing(key, id)) tli_out_member(names, "key", key);
    const void *placeholder = tl_table_get(all->missing, id);
    if (placeholder)
        tli_out_member(names, "missing_from", tl_row_field(all->missing, placeholder, TLI_MISSING_TABLE));
    tli_string_put(names, "}");
}

void tli_reply_mention(tli_reply *reply, tl_id id) {
    if (tl_table_has(reply->mentioned, id)) return;
    const tl_archetype *archetype = tl_entity_archetype(reply->all->db, id);
    if (!archetype) return;
    if (!reply->mentioned) reply->mentioned = tl_table_new(&(tl_table_desc){0});
    if (tl_table_insert(reply->mentioned, id, NULL) != TL_OK) reply->names.failed = true;
    describe_entity(reply, id, archetype->record);
}

void tli_reply_mention_within(tli_reply *reply, const char *text) {
    tli_id_string candidate = {""};
    const size_t id_length = sizeof candidate.text - 1;
    const size_t length = strlen(text);
    for (size_t at = 0; at + id_length <= length; at++) {
        if (text[at + 8] != '-' || text[at + 23] != '-') continue; // a UUID's first and last dashes
        memcpy(candidate.text, text + at, id_length);
        tl_id id;
        if (tl_id_parse(candidate.text, &id) == TL_OK) tli_reply_mention(reply, id);
    }
}

void tli_reply_entity(tli_reply *reply, const char *key, tl_id id) {
    tli_out_id(&reply->out, key, id);
    tli_reply_mention(reply, id);
}

/* ---- Rows ---- */

static void mention(void *reply, tl_id id) {
    tli_reply_mention(reply, id);
}

// Mentioning an entity uses the reply's scratch text, so this has its own.
static void write_list_or_struct(tli_reply *reply, const tl_table *table, const void *row, const char *path) {
    tli_string text = {0};
    tli_string_field(&text, table, row, path);
    if (text.failed) {
        reply->out.failed = true;
    } else if (text.count) {
        tli_out_nested(&reply->out, text.data, text.count, mention, reply);
    }
    tli_string_free(&text);
}

void tli_reply_cell(tli_reply *reply, const tli_table_model *model, const tli_model_column *column, tl_id id,
                    const void *row) {
    const tl_field *field = column->field;
    tl_value value = tli_column_value(model, column, id, row, &reply->scratch);
    if (value.type && !column->single) {
        write_list_or_struct(reply, model->info.table, row, column->path);
        return;
    }
    if (field->type == TL_FLAGS) value = tli_column_text(model, column, id, row, &reply->scratch);
    tli_out_value(&reply->out, tli_named_value(field, value), field->type == TL_F32);
    if (value.type == TL_ID) tli_reply_mention(reply, value.as.id);
}

void tli_reply_values(tli_reply *reply, const tli_table_model *model, tl_id id, const void *row) {
    TLI_ASSERT(row && model->all == reply->all);
    tli_out_open(&reply->out, "values", "[");
    for (size_t i = 0; i < model->field_count; i++) {
        const tli_model_column column = tli_column_at(model, i);
        tli_reply_cell(reply, model, &column, id, row);
    }
    tli_string_put(&reply->out, "]");
}

// A record that has a label is named by it. That saves two look-ups in tables as large as the database.
static tl_value name_of_row(tli_reply *reply, const tli_table_model *model, tl_id id, const void *row) {
    if (model->info.kind == TL_RECORD_TABLE && model->label != TLI_NO_COLUMN) {
        const tl_value label = tl_row_field(model->info.table, row, model->label);
        if (label.type && label.as.text.length) return label;
    }
    return tli_entity_name(reply->all, id, &reply->scratch);
}

void tli_reply_row(tli_reply *reply, const tli_table_model *model, tl_id id, const void *row) {
    tli_out_id(&reply->out, "id", id);
    const tl_value name = name_of_row(reply, model, id, row);
    if (name.type) tli_out_member(&reply->out, "name", name);
    tli_reply_values(reply, model, id, row);
}

/* ---- What several routes and events have in common ---- */

void tli_out_link(tli_string *out, const tli_table_model *model) {
    TLI_ASSERT(model->info.link);
    const tl_link_desc *desc = tl_link_describe(model->info.link);
    const bool has_inverse_name = desc->inverse_name && *desc->inverse_name;
    tli_out_text(out, "link", desc->name);
    tli_out_text(out, "inverse_name", has_inverse_name ? desc->inverse_name : NULL);
    tli_out_text(out, "kind", tli_link_kind_words[desc->kind]);
    tli_out_text(out, "on_target_destroy", tli_on_destroy_words[desc->on_target_destroy]);
    tli_out_flag(out, "acyclic", desc->acyclic);
    tli_out_text(out, "holder", model->info.holder ? tl_table_name(model->info.holder) : NULL);
}

void tli_out_history(tli_string *out, const tl_db *db) {
    const tl_history history = tl_db_history(db);
    tli_out_open(out, "history", "{");
    tli_out_count(out, "steps", history.steps);
    tli_out_count(out, "done", history.done);
    tli_out_text(out, "undo", history.done ? tl_db_step(db, history.done - 1).label : NULL);
    tli_out_text(out, "redo", tl_db_step(db, history.done).label);
    tli_string_put(out, "}");
}
