// Putting a row together from JSON, and writing it.
#include <ctype.h>

#include "inspector/edit/edit.h"

#define NEAR_TRIES 32
#define MAX_KEY_TRIES 100000

static const void *draft_row(const tli_editor *edit) {
    return tl_table_get(edit->draft, tl_id_nil());
}

tl_status tli_draft_open(tli_editor *edit, const tli_table_model *model, const void *row) {
    if (edit->model != model) {
        const tl_table_desc desc = tl_table_describe(model->info.table);
        tl_table_free(edit->draft);
        edit->model = NULL;
        if (!(edit->draft = tl_table_new(&desc))) return tl_last_status();
        edit->model = model;
    }
    return tl_table_set(edit->draft, tl_id_nil(), row);
}

tl_status tli_text_form(tli_editor *edit, const tli_arg *value, const char **text) {
    *text = value->kind == TLI_ARG_NULL ? NULL : value->text;
    if (value->kind < TLI_ARG_ARRAY) return TL_OK;
    return (*text = tli_arena_text(&edit->job->arena, value->text, value->length)) ? TL_OK : TL_ERR_NOMEM;
}

static tl_status put(tli_editor *edit, const tli_arg *value, bool pasted) {
    const tli_table_model *model = edit->model;
    tli_model_column column;
    const char *text;
    TLI_TRY(tli_column_called(model, value->name, &column));
    if (model->read || column.number == TLI_NO_COLUMN)
        return TLI_FAIL(TL_ERR_ARG, "table '%s': '%s' is not a field, and cannot be written", model->name,
                        column.path);
    const tl_type type = column.single ? column.field->type : TL_STRUCT;
    if ((pasted || type == TL_TEXT || type == TL_CHARS) && value->kind != TLI_ARG_NULL &&
        value->kind != TLI_ARG_STRING)
        return TLI_FAIL(TL_ERR_ARG, "table '%s', field '%s': a string is expected", model->name, column.path);
    TLI_TRY(tli_text_form(edit, value, &text));
    if (pasted && text) TLI_TRY(tli_pasted_form(edit, &column, &text));
    TLI_TRY(tl_table_set_text(edit->draft, tl_id_nil(), column.path, text));
    tl_value target = tl_null();
    if (type == TL_REF) TLI_TRY(tl_row_get_value(edit->draft, draft_row(edit), column.path, &target));
    if (!target.type || tl_entity_alive(edit->db, target.as.id)) return TL_OK;
    return TLI_FAIL(TL_ERR_NOT_FOUND, "table '%s', field '%s': there is no entity %s", model->name,
                    column.path, tli_id_text(target.as.id).text);
}

tl_status tli_draft_fill(tli_editor *edit) {
    for (int pasted = 0; pasted < 2; pasted++) {
        const tli_arg *values;
        TLI_TRY(tli_arg_group(edit->op, pasted ? "texts" : "values", TLI_ARG_OBJECT, &values));
        TLI_EACH_ARG (value, values)
            TLI_TRY(tli_job_blame(edit->job, put(edit, value, pasted), "field", value->name));
    }
    return TL_OK;
}

/* ---- Unique keys ---- */

typedef struct key_part {
    char path[1024];
    tli_model_column column;
} key_part;

bool tli_op_gives(const tli_arg *op, const char *path) {
    return tli_arg_called(tli_arg_called(op, "values"), path) ||
           tli_arg_called(tli_arg_called(op, "texts"), path);
}

// The row other than `id` that has the draft's key in a unique index, or nil.
static tl_id rival_in(const tli_editor *edit, tl_index *index, tl_id id) {
    tl_value key[TL_MAX_KEY_FIELDS];
    const tl_index_info info = tl_index_describe(index);
    if (!info.unique) return tl_id_nil();
    for (size_t i = 0; i < info.field_count; i++) {
        char path[sizeof(((key_part *)0)->path)];
        (void)tl_index_field(index, i, path, sizeof path);
        if (tl_row_get_value(edit->draft, draft_row(edit), path, &key[i]) != TL_OK || !key[i].type)
            return tl_id_nil();
    }
    const tl_id holder = tl_index_find(index, key);
    return tl_id_equal(holder, id) ? tl_id_nil() : holder;
}

tl_id tli_draft_rival(const tli_editor *edit, tl_id id) {
    const tl_table_info *info = &edit->model->info;
    tl_index *index;
    for (size_t i = 0; info->kind <= TL_ATTRIBUTE_TABLE && (index = tl_table_index(info->table, i)); i++) {
        const tl_id rival = rival_in(edit, index, id);
        if (!tl_id_is_nil(rival)) return rival;
    }
    return tl_id_nil();
}

// A key that is made up for a fresh row also avoids the placeholders': the references to those mean other
// rows.
static bool is_taken(const tli_editor *edit, tl_index *index, tl_id id, bool fresh) {
    if (!tl_id_is_nil(rival_in(edit, index, id))) return true;
    const tl_table *table = edit->model->info.table;
    const size_t key = fresh ? tli_key_field(table) : SIZE_MAX;
    if (key == SIZE_MAX || index != tl_table_find_index(table, NULL)) return false;
    if (tli_op_gives(edit->op, edit->model->fields[key].name)) return false;
    const tl_id placeholder = tli_placeholder_for(edit, edit->model, draft_row(edit));
    return !tl_id_is_nil(placeholder) && !tl_id_equal(placeholder, id);
}

tl_id tli_draft_placeholder(const tli_editor *edit) {
    const size_t key = tli_key_field(edit->model->info.table);
    if (key == SIZE_MAX || !tli_op_gives(edit->op, edit->model->fields[key].name)) return tl_id_nil();
    return tli_placeholder_for(edit, edit->model, draft_row(edit));
}

static bool can_vary(const tl_field *field) {
    return field->type != TL_BOOL && field->type != TL_ENUM && field->type != TL_FLAGS &&
           field->type != TL_BYTES && field->type != TL_JSON;
}

// The last part of the key that was not given and can be varied. Failing that, false, and one to blame.
static bool choose_part(const tli_editor *edit, const tl_index *index, bool fresh, key_part *part) {
    size_t blamed = 0;
    for (size_t i = tl_index_describe(index).field_count; i--;) {
        (void)tl_index_field(index, i, part->path, sizeof part->path);
        if (tli_op_gives(edit->op, part->path)) {
            blamed = i;
        } else if (fresh && tli_column_called(edit->model, part->path, &part->column) == TL_OK &&
                   can_vary(part->column.field)) {
            return true;
        }
    }
    (void)tl_index_field(index, blamed, part->path, sizeof part->path);
    return false;
}

// Writes `id` as `pattern` writes another: with the same dashes, braces and case.
static void spell_like(tli_string *text, const char *pattern, tl_id id) {
    const tli_id_string spelled = tli_id_text(id);
    const bool capitals = strpbrk(pattern, "ABCDEF") && !strpbrk(pattern, "abcdef");
    tli_string_put(text, pattern);
    for (size_t at = text->count, digit = sizeof spelled.text - 1; at-- && digit;) {
        if (!isxdigit((unsigned char)text->data[at])) continue;
        digit -= spelled.text[digit - 1] == '-' ? 2 : 1;
        text->data[at] = (char)(capitals ? toupper((unsigned char)spelled.text[digit]) : spelled.text[digit]);
    }
}

// The first tries count on from what was there, and the others from the table's size: that is free in a table
// that is numbered without gaps, so a batch of new rows does not try every number for each.
static tl_status vary(tli_editor *edit, const key_part *part, tl_id id, tl_value old, size_t attempt) {
    const tl_type type = part->column.field->type;
    const size_t far =
        attempt < NEAR_TRIES ? 0 : tl_table_count(edit->model->info.table) + attempt - NEAR_TRIES;
    tl_value value = type == TL_REF ? tl_null() : type == TL_ID ? tl_ref(tl_id_new()) : tl_uint(far);
    if (old.type == TL_TEXT) {
        tli_string *text = &edit->job->reply.scratch;
        text->count = 0;
        if (tli_key_is_id(old.as.text.chars, old.as.text.length, &(tl_id){0})) {
            spell_like(text, old.as.text.chars, attempt ? tl_id_new() : id);
        } else {
            tli_string_format(text, "%s%s%zu", old.as.text.chars, old.as.text.length ? " " : "",
                              far ? far : attempt + 2);
        }
        value = tl_text(tli_string_text(text));
    } else if (!far && (old.type == TL_I64 || old.type == TL_U64)) {
        value = old, value.as.natural += attempt + 1;
    }
    return tl_table_set_value(edit->draft, tl_id_nil(), part->path, value);
}

static tl_status free_key(tli_editor *edit, tl_index *index, tl_id id, bool fresh) {
    key_part part;
    tl_value old;
    if (!choose_part(edit, index, fresh, &part)) {
        tli_out_text(&edit->job->blame, "field",
                     part.path); // the write is about to fail, in the core's words
        return TL_OK;
    }
    TLI_TRY(tl_row_get_value(edit->draft, draft_row(edit), part.path, &old));
    if (old.type == TL_TEXT &&
        !(old.as.text.chars = tli_arena_text(&edit->job->arena, old.as.text.chars, old.as.text.length)))
        return TL_ERR_NOMEM;
    for (size_t attempt = 0; attempt < MAX_KEY_TRIES; attempt++) {
        const bool fits = vary(edit, &part, id, old, attempt) == TL_OK;
        if (fits && !is_taken(edit, index, id, fresh)) return TL_OK;
        if (!fits && attempt >= NEAR_TRIES) break;
    }
    tli_set_error(TL_ERR_EXISTS, "table '%s', field '%s': no unused key was found; give one",
                  edit->model->name, part.path);
    return tli_job_blame(edit->job, TL_ERR_EXISTS, "field", part.path);
}

tl_status tli_draft_store(tli_editor *edit, tl_id id, bool fresh) {
    const tl_table_info *info = &edit->model->info;
    tl_index *index;
    for (size_t i = 0; !edit->job->blame.count && info->kind <= TL_ATTRIBUTE_TABLE &&
                       (index = tl_table_index(info->table, i));
         i++)
        if (is_taken(edit, index, id, fresh)) TLI_TRY(free_key(edit, index, id, fresh));
    const bool joins =
        info->kind == TL_RECORD_TABLE && !tl_table_has(info->table, id) && tl_entity_alive(edit->db, id);
    const tl_status status = joins ? tl_entity_move(edit->db, id, info->table, draft_row(edit))
                                   : tl_table_set(info->table, id, draft_row(edit));
    const tli_arg *values = tli_arg_called(edit->op, "values"), *texts = tli_arg_called(edit->op, "texts");
    const tli_arg *only = values && texts ? NULL : tli_arg_first(values ? values : texts);
    return only && !only->next && !edit->job->blame.count
               ? tli_job_blame(edit->job, status, "field", only->name)
               : status;
}
