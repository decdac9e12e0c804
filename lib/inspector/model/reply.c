// Rows and values as JSON.
#include "inspector/model/model.h"

void tli_reply_open(tli_reply *reply, const tli_models *all) {
    reply->all = all;
    reply->out.count = reply->names.count = 0;
    reply->out.failed = reply->names.failed = reply->scratch.failed = false;
    if (reply->mentioned) (void)tl_table_clear(reply->mentioned);
    tli_string_put(&reply->out, "{");
}

void tli_reply_close(tli_reply *reply, uint64_t seq) {
    tli_string *out = &reply->out;
    tli_out_open(out, "names", "{");
    if (reply->names.count) tli_string_add(out, reply->names.data, reply->names.count);
    tli_string_put(out, "}");
    tli_out_count(out, "seq", seq);
    tli_string_put(out, "}");
    out->failed |= reply->names.failed || reply->scratch.failed;
}

void tli_reply_free(tli_reply *reply) {
    tli_string_free(&reply->out);
    tli_string_free(&reply->names);
    tli_string_free(&reply->scratch);
    tl_table_free(reply->mentioned);
    reply->mentioned = NULL;
}

void tli_reply_mention(tli_reply *reply, tl_id id) {
    const tl_db *db = reply->all->db;
    const tl_archetype *archetype = tl_table_has(reply->mentioned, id) ? NULL : tl_entity_archetype(db, id);
    if (!archetype) return;
    if (!reply->mentioned) reply->mentioned = tl_table_new(&(tl_table_desc){0});
    tli_string *names = &reply->names;
    names->failed |= tl_table_insert(reply->mentioned, id, NULL) != TL_OK;
    tli_out_open(names, tli_id_text(id).text, "{");
    const tl_value name = tli_entity_name(reply->all, id, &reply->scratch);
    tli_out_key(names, "name"), tli_out_value(names, name, false);
    const tl_value about = reply->about_all || tli_name_says_nothing(name)
                               ? tli_entity_about(reply->all, id, &reply->scratch)
                               : tl_null();
    if (about.type) tli_out_key(names, "about"), tli_out_value(names, about, false);
    tli_out_text(names, "table", archetype->record ? tl_table_name(archetype->record) : NULL);
    const tl_value key = tli_key_of_entity(db, NULL, id);
    if (key.type && key.type != TL_STRUCT && key.type != TL_LIST &&
        (key.type != TL_ID || !tl_id_equal(key.as.id, id)))
        tli_out_key(names, "key"), tli_out_value(names, key, false);
    const void *placeholder = tl_table_get(reply->all->missing, id);
    if (placeholder) {
        tli_out_key(names, "missing_from");
        tli_out_value(names, tl_row_field(reply->all->missing, placeholder, TLI_MISSING_TABLE), false);
    }
    tli_string_put(names, "}");
}

void tli_reply_mention_within(tli_reply *reply, const char *text) {
    tli_id_string candidate = {""};
    const size_t length = strlen(text), size = sizeof candidate - 1;
    for (size_t at = 0; at + size <= length; at++) {
        tl_id id;
        if (text[at + 8] != '-' || text[at + 23] != '-') continue;
        memcpy(candidate.text, text + at, size);
        if (tl_id_parse(candidate.text, &id) == TL_OK) tli_reply_mention(reply, id);
    }
}

void tli_reply_entity(tli_reply *reply, const char *key, tl_id id) {
    tli_out_id(&reply->out, key, id);
    tli_reply_mention(reply, id);
}

static void mention(void *reply, tl_id id) {
    tli_reply_mention(reply, id);
}

void tli_reply_cell(tli_reply *reply, const tli_table_model *model, const tli_model_column *column, tl_id id,
                    const void *row) {
    const tl_field *field = column->field;
    tl_value value = tli_column_value(model, column, id, row, &reply->scratch);
    if (value.type && !column->single) {
        tli_string text = {0};
        tli_string_field(&text, model->info.table, row, column->path);
        if (text.count) tli_out_nested(&reply->out, text.data, text.count, mention, reply);
        reply->out.failed |= text.failed;
        tli_string_free(&text);
        return;
    }
    if (field->type == TL_FLAGS) value = tli_column_text(model, column, id, row, &reply->scratch);
    for (size_t i = 0; value.type == TL_I64 && i < field->name_count; i++)
        if (field->names[i].value == value.as.integer) value = tl_text(field->names[i].name);
    tli_out_value(&reply->out, value, field->type == TL_F32);
    if (value.type == TL_ID) tli_reply_mention(reply, value.as.id);
}

void tli_reply_values(tli_reply *reply, const tli_table_model *model, tl_id id, const void *row) {
    tli_out_open(&reply->out, "values", "[");
    for (size_t i = 0; i < model->field_count; i++) {
        const tli_model_column column = tli_column_at(model, i);
        tli_reply_cell(reply, model, &column, id, row);
    }
    tli_string_put(&reply->out, "]");
}

void tli_reply_row(tli_reply *reply, const tli_table_model *model, tl_id id, const void *row) {
    tli_out_id(&reply->out, "id", id);
    // Where the row has its own name, that saves two look-ups in tables as large as the database.
    tl_value name =
        model->info.kind == TL_RECORD_TABLE ? tl_row_field(model->info.table, row, model->label) : tl_null();
    if (!name.type || !name.as.text.length) name = tli_entity_name(reply->all, id, &reply->scratch);
    if (name.type) tli_out_key(&reply->out, "name"), tli_out_value(&reply->out, name, false);
    tli_reply_values(reply, model, id, row);
}
