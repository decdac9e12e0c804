// Storing a draft in a table that has unique keys: making up keys for new rows, letting rows exchange their
// keys, and having a row take the place of the placeholder whose key it gets.
#include <ctype.h>

#include "inspector/edit/editor.h"
#include "tool/placeholders.h"

#define MAX_PATH_BYTES 1024

// When a key is made up, the first attempts count on from its old value.
#define NEAR_ATTEMPTS 32
#define MAX_ATTEMPTS 100000

/* ---- Placeholders ---- */

static tl_id placeholder_with_key(const tli_models *all, const char *table, tl_value key) {
    const tl_id placeholder = tli_placeholder_of(all->db, table, key);
    if (!tl_id_is_nil(placeholder)) return placeholder;
    // A key that is a UUID names the row with that id, however it is spelled.
    tl_id id;
    const bool is_id = tli_key_is_id(key.as.text.chars, key.as.text.length, &id);
    return is_id && tl_table_has(all->missing, id) ? id : tl_id_nil();
}

// The placeholder that stands for a row with the key of `row`, in the draft's table; or nil.
static tl_id placeholder_for(const tli_editor *editor, const void *row) {
    const tli_table_model *model = editor->model;
    const tl_table *table = model->info.table;
    if (!tl_table_count(editor->all->missing) || model->info.kind != TL_RECORD_TABLE) return tl_id_nil();
    const size_t number = tli_key_field(table);
    if (number == SIZE_MAX) return tl_id_nil();
    const tl_value value = tl_row_field(table, row, number);
    if (!value.type) return tl_id_nil();

    tli_string *key = &editor->job->reply.scratch;
    key->count = 0;
    if (model->fields[number].type == TL_REF) {
        // If this key is a UUID, that is the id of the reference's target, and not of this row.
        tli_string_value(key, tli_key_of_entity(editor->db, NULL, value.as.id));
        return tli_placeholder_of(editor->db, model->name, tl_text(tli_string_text(key)));
    }
    tli_string_field(key, table, row, model->fields[number].name);
    return placeholder_with_key(editor->all, model->name, tl_text(tli_string_text(key)));
}

// Whether the draft's table has a natural key of one field, and the operation gives that.
static bool gives_natural_key(const tli_editor *editor) {
    const size_t number = tli_key_field(editor->model->info.table);
    return number != SIZE_MAX && tli_editor_gives(editor, editor->model->fields[number].name);
}

tl_id tli_draft_placeholder(const tli_editor *editor) {
    if (!gives_natural_key(editor)) return tl_id_nil();
    return placeholder_for(editor, tli_draft_row(editor));
}

// The edge keeps its data, and its place among the edges of its other end.
static tl_status move_edge(const tl_edge_iter *edge, tl_id placeholder, tl_id id) {
    tl_link *link = edge->link;
    const bool is_new = !tl_link_has(link, id, edge->target);
    if (is_new) TLI_TRY(tl_link_set(link, id, edge->target, edge->data));
    if (!tl_link_has(link, placeholder, edge->target)) return TL_OK; // the new edge has replaced it
    if (is_new) TLI_TRY(tl_link_move(tl_link_inverse(link), edge->target, id, placeholder));
    return tl_link_remove(link, placeholder, edge->target);
}

tl_status tli_replace_placeholder(tli_editor *editor, tl_id id) {
    if (!gives_natural_key(editor)) return TL_OK;
    const tl_id placeholder = placeholder_for(editor, tl_table_get(editor->model->info.table, id));
    if (tl_id_is_nil(placeholder)) return TL_OK;
    tl_edge_iter incoming = tl_entity_referrers(editor->db, placeholder);
    while (tl_edge_next(&incoming)) {
        if (tli_link_is_nested(editor->db, incoming.link)) {
            TLI_TRY(tli_retarget_nested(editor->db, incoming.link, incoming.target, placeholder, id));
        } else {
            TLI_TRY(move_edge(&incoming, placeholder, id));
        }
    }
    TLI_TRY(tli_retarget_resources(editor->db, placeholder, id));
    // An edge that a reference field keeps belongs to the placeholder's own row, and stays there.
    tl_edge_iter outgoing = tl_entity_references(editor->db, placeholder);
    while (tl_edge_next(&outgoing))
        if (!tli_holder_of_link(editor->db, outgoing.link)) TLI_TRY(move_edge(&outgoing, placeholder, id));
    return tli_drop_unused_placeholder(editor->db, placeholder);
}

/* ---- Conflicts ---- */

// The index `number` of the draft's table; NULL after the last.
static tl_index *index_at(const tli_editor *editor, size_t number) {
    if (!tli_model_is_record_or_attribute(editor->model)) return NULL;
    return tl_table_index(editor->model->info.table, number);
}

// A row other than `id` that has the draft's key in this index, if that is unique; or nil. A key with a null
// in it may repeat.
static tl_id conflict_in(const tli_editor *editor, tl_index *index, tl_id id) {
    const tl_index_info info = tl_index_describe(index);
    if (!info.unique) return tl_id_nil();
    tl_value key[TL_MAX_KEY_FIELDS];
    TLI_ASSERT(info.field_count <= TL_MAX_KEY_FIELDS);
    for (size_t i = 0; i < info.field_count; i++) {
        char path[MAX_PATH_BYTES];
        (void)tl_index_field(index, i, path, sizeof path);
        const tl_status status = tl_row_get_value(editor->draft, tli_draft_row(editor), path, &key[i]);
        if (status != TL_OK || !key[i].type) return tl_id_nil();
    }
    // During a clone, a copy and its original have the same key.
    tl_id holders[2];
    const size_t count = tl_index_find_all(index, key, holders, 2);
    for (size_t i = 0; i < count && i < 2; i++)
        if (!tl_id_equal(holders[i], id)) return holders[i];
    return tl_id_nil();
}

tl_id tli_draft_conflict(const tli_editor *editor, tl_id id) {
    for (size_t number = 0; index_at(editor, number); number++) {
        const tl_id other = conflict_in(editor, index_at(editor, number), id);
        if (!tl_id_is_nil(other)) return other;
    }
    return tl_id_nil();
}

// A natural key that is made up for a new row also avoids those of the placeholders, since the references to
// those mean other rows.
static bool is_taken(const tli_editor *editor, tl_index *index, tl_id id, tli_store_mode mode) {
    if (!tl_id_is_nil(conflict_in(editor, index, id))) return true;
    const tl_table *table = editor->model->info.table;
    if (mode != TLI_NEW_ROW || tli_key_field(table) == SIZE_MAX) return false;
    if (index != tl_table_find_index(table, NULL) || gives_natural_key(editor)) return false;
    const tl_id placeholder = placeholder_for(editor, tli_draft_row(editor));
    return !tl_id_is_nil(placeholder) && !tl_id_equal(placeholder, id);
}

/* ---- Making up a key ---- */

// One of the fields of an index.
typedef struct key_part {
    char path[MAX_PATH_BYTES];
    tl_type type;
} key_part;

static bool can_make_up(tl_type type) {
    return type != TL_BOOL && type != TL_ENUM && type != TL_FLAGS && type != TL_BYTES && type != TL_JSON;
}

// Finds the last part of the key that the operation has not given, and for which a value can be made up.
static bool find_free_part(const tli_editor *editor, const tl_index *index, key_part *part) {
    for (size_t count = tl_index_describe(index).field_count; count > 0; count--) {
        (void)tl_index_field(index, count - 1, part->path, sizeof part->path);
        if (tli_editor_gives(editor, part->path)) continue;
        tli_model_column column;
        if (tli_column_called(editor->model, part->path, &column) != TL_OK) continue;
        part->type = column.field->type;
        if (can_make_up(part->type)) return true;
    }
    return false;
}

// Has the error name the first part of the key that the operation gives, or else its first part.
static void blame_key(const tli_editor *editor, const tl_index *index) {
    const size_t count = tl_index_describe(index).field_count;
    char path[MAX_PATH_BYTES];
    bool is_given = false;
    for (size_t i = 0; i < count && !is_given; i++) {
        (void)tl_index_field(index, i, path, sizeof path);
        is_given = tli_editor_gives(editor, path);
    }
    if (!is_given) (void)tl_index_field(index, 0, path, sizeof path);
    tli_out_text(&editor->job->error_details, "field", path);
}

// Writes `id` as `pattern` spells another UUID: with the same dashes, braces, prefix and case. A prefix may
// have hex digits in it, so the digits are replaced from the end.
static void spell_like(tli_string *text, const char *pattern, tl_id id) {
    const tli_id_string spelled = tli_id_text(id);
    const bool capitals = strpbrk(pattern, "ABCDEF") && !strpbrk(pattern, "abcdef");
    tli_string_put(text, pattern);
    size_t source = strlen(spelled.text);
    for (size_t count = text->count; count > 0 && source > 0; count--) {
        char *place = &text->data[count - 1];
        if (!isxdigit((unsigned char)*place)) continue;
        source--;
        if (spelled.text[source] == '-') source--;
        *place = spelled.text[source];
        if (capitals) *place = (char)toupper((unsigned char)*place);
    }
}

// After the near attempts, the others count on from the table's size. That number is free in a table that is
// numbered without gaps, so a batch of new rows does not try every number for each. 0 for a near attempt.
static size_t far_number(const tli_editor *editor, size_t attempt) {
    if (attempt < NEAR_ATTEMPTS) return 0;
    return tl_table_count(editor->model->info.table) + attempt - NEAR_ATTEMPTS;
}

// A UUID becomes the row's own id, or a random one. Other text gets a number: "Bow 2".
static tl_value make_up_text(tli_editor *editor, tl_value old, tl_id id, size_t attempt) {
    tli_string *text = &editor->job->reply.scratch;
    text->count = 0;
    tl_id old_id;
    if (tli_key_is_id(old.as.text.chars, old.as.text.length, &old_id)) {
        if (attempt > 0) id = tl_id_new();
        spell_like(text, old.as.text.chars, id);
    } else {
        const size_t far = far_number(editor, attempt);
        const char *space = old.as.text.length ? " " : "";
        tli_string_format(text, "%s%s%zu", old.as.text.chars, space, far ? far : attempt + 2);
    }
    return tl_text(tli_string_text(text));
}

static tl_value make_up_value(tli_editor *editor, tl_type type, tl_value old, tl_id id, size_t attempt) {
    if (old.type == TL_TEXT) return make_up_text(editor, old, id, attempt);
    if (type == TL_REF) return tl_null();
    if (type == TL_ID) return tl_ref(tl_id_new());
    const size_t far = far_number(editor, attempt);
    if (far || (old.type != TL_I64 && old.type != TL_U64)) return tl_uint(far);
    tl_value next = old;
    next.as.natural += attempt + 1; // this serves a signed number too, and cannot overflow
    return next;
}

// Changes one part of the draft's key in this index, until no other row has that key.
static tl_status make_up_key(tli_editor *editor, tl_index *index, const key_part *part, tl_id id) {
    tl_value old;
    TLI_TRY(tl_row_get_value(editor->draft, tli_draft_row(editor), part->path, &old));
    if (old.type == TL_TEXT) {
        // The first attempt frees the draft's text.
        old.as.text.chars = tli_arena_text(&editor->job->arena, old.as.text.chars, old.as.text.length);
        if (!old.as.text.chars) return TL_ERR_NOMEM;
    }
    for (size_t attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
        const tl_value value = make_up_value(editor, part->type, old, id, attempt);
        const bool fits = tl_table_set_value(editor->draft, tl_id_nil(), part->path, value) == TL_OK;
        if (fits && !is_taken(editor, index, id, TLI_NEW_ROW)) return TL_OK;
        if (!fits && attempt >= NEAR_ATTEMPTS) break;
    }
    tli_set_error(TL_ERR_EXISTS, "table '%s', field '%s': no unused key was found; give one",
                  editor->model->name, part->path);
    return tli_job_blame_field(editor->job, TL_ERR_EXISTS, part->path);
}

/* ---- Storing ---- */

static bool has_blamed_field(const tli_editor *editor) {
    return editor->job->error_details.count != 0;
}

// If a key is taken and cannot be changed, this only blames its field. The core then refuses it, in its own
// words.
static tl_status resolve_conflicts(tli_editor *editor, tl_id id, tli_store_mode mode) {
    for (size_t number = 0; index_at(editor, number) && !has_blamed_field(editor); number++) {
        tl_index *index = index_at(editor, number);
        if (!is_taken(editor, index, id, mode)) continue;
        key_part part;
        if (mode == TLI_NEW_ROW && find_free_part(editor, index, &part)) {
            TLI_TRY(make_up_key(editor, index, &part, id));
        } else {
            blame_key(editor, index);
        }
    }
    return TL_OK;
}

// A live entity that gets a record, such as a placeholder, leaves its former record table.
static tl_status write_draft(tli_editor *editor, tl_id id) {
    const tl_table_info *info = &editor->model->info;
    if (info->kind == TL_RECORD_TABLE && !tl_table_has(info->table, id) && tl_entity_alive(editor->db, id))
        return tl_entity_move(editor->db, id, info->table, tli_draft_row(editor));
    return tl_table_set(info->table, id, tli_draft_row(editor));
}

// The path that the operation gives, if it gives exactly one; otherwise NULL.
static const char *only_given_path(const tli_editor *editor) {
    const tli_arg *values = tli_arg_called(editor->op, "values");
    const tli_arg *texts = tli_arg_called(editor->op, "texts");
    if (values && texts) return NULL;
    const tli_arg *first = tli_arg_first(values ? values : texts);
    return first && !first->next ? first->name : NULL;
}

tl_status tli_draft_store(tli_editor *editor, tl_id id, tli_store_mode mode) {
    TLI_ASSERT(editor->model && !tli_model_is_system(editor->model));
    TLI_TRY(resolve_conflicts(editor, id, mode));
    const tl_status status = write_draft(editor, id);
    const char *path = only_given_path(editor);
    if (!path || has_blamed_field(editor)) return status;
    return tli_job_blame_field(editor->job, status, path);
}

/* ---- Rows that exchange their keys ----
 *
 * The core checks unique keys at the end of each write. So a row that is given a key which another still has
 * is deferred, and written together with that other. */

typedef struct deferred_op {
    const tli_arg *op;
    size_t number;
} deferred_op;

void tli_deferred_free(tli_deferred_rows *deferred) {
    tl_table_free(deferred->rows);
    tl_table_free(deferred->ops);
    *deferred = (tli_deferred_rows){0};
}

tl_status tli_deferred_add(tli_editor *editor, tl_id id) {
    tli_deferred_rows *deferred = &editor->deferred;
    if (!deferred->model) {
        const tl_table_desc desc = tl_table_describe(editor->model->info.table);
        deferred->model = editor->model;
        deferred->rows = tl_table_new(&desc);
        deferred->ops = tl_table_new(&(tl_table_desc){.size = sizeof(deferred_op)});
        if (!deferred->rows || !deferred->ops) return TL_ERR_NOMEM;
    }
    TLI_ASSERT(deferred->model == editor->model && !tl_table_has(deferred->rows, id));
    TLI_TRY(tl_table_set(deferred->rows, id, tli_draft_row(editor)));
    return tl_table_set(deferred->ops, id, &(deferred_op){editor->op, editor->op_number});
}

static void switch_to_op(tli_editor *editor, const deferred_op *op) {
    editor->op = op->op;
    editor->op_number = op->number;
}

// A row whose key belongs to one that is keeping it is written alone. That fails, with an error that names
// its operation and field.
static tl_status check_deferred_keys(tli_editor *editor) {
    const tli_deferred_rows *deferred = &editor->deferred;
    for (size_t i = 0; i < tl_table_count(deferred->rows); i++) {
        const tl_id id = tl_table_ids(deferred->rows)[i];
        switch_to_op(editor, tl_table_get(deferred->ops, id));
        TLI_TRY(tli_draft_open(editor, deferred->model, tl_table_get(deferred->rows, id)));
        const tl_id other = tli_draft_conflict(editor, id);
        if (!tl_id_is_nil(other) && !tl_table_has(deferred->rows, other))
            TLI_TRY(tli_draft_store(editor, id, TLI_CHANGED_ROW));
    }
    return TL_OK;
}

tl_status tli_deferred_write(tli_editor *editor) {
    const tli_table_model *model = editor->deferred.model;
    if (!model) return TL_OK;
    const deferred_op current = {editor->op, editor->op_number};
    const tl_table *rows = editor->deferred.rows;
    TLI_TRY(check_deferred_keys(editor));
    TLI_TRY(
        tl_table_set_many(model->info.table, tl_table_ids(rows), tl_table_count(rows), tl_table_rows(rows)));
    tli_deferred_free(&editor->deferred);
    switch_to_op(editor, &current);
    return TL_OK;
}
