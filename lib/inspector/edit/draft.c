// Putting a row together from an operation's "values", which are typed JSON, and its "texts", which are what
// a person has typed or pasted from a spreadsheet.
#include <strings.h>

#include "inspector/edit/editor.h"
#include "tool/nested.h"

// Names have no index, so those of a table are collected once a batch, unless it has more rows than this.
#define MAX_NAMED_ROWS 100000

tl_status tli_draft_open(tli_editor *editor, const tli_table_model *model, const void *row) {
    if (editor->model != model) {
        const tl_table_desc desc = tl_table_describe(model->info.table);
        tl_table_free(editor->draft);
        editor->model = NULL;
        editor->draft = tl_table_new(&desc);
        if (!editor->draft) return tl_last_status();
        editor->model = model;
    }
    return tl_table_set(editor->draft, tl_id_nil(), row);
}

const void *tli_draft_row(const tli_editor *editor) {
    TLI_ASSERT(editor->model && tl_table_count(editor->draft) == 1);
    return tl_table_get(editor->draft, tl_id_nil());
}

/* ---- Finding the entity that a pasted reference means ---- */

static tl_id name_key(const tli_table_model *model, const char *name, size_t length) {
    return tl_id_from_data((tl_id){0, (uintptr_t)model}, name, length);
}

static tl_status collect_names(tli_editor *editor, const tli_table_model *model) {
    const tl_id model_key = name_key(model, "", 0);
    if (tl_table_has(editor->named_tables, model_key)) return TL_OK;
    if (!editor->names) editor->names = tl_table_new(&(tl_table_desc){.size = sizeof(tl_id)});
    if (!editor->named_tables) editor->named_tables = tl_table_new(&(tl_table_desc){0});
    if (!editor->names || !editor->named_tables) return TL_ERR_NOMEM;

    const tl_table *table = model->info.table;
    for (size_t i = 0; i < tl_table_count(table); i++) {
        tl_id id = tl_table_ids(table)[i];
        const tl_value name = tli_entity_name(editor->all, id, &editor->job->reply.scratch);
        if (!name.type) continue;
        const tl_id key = name_key(model, name.as.text.chars, name.as.text.length);
        if (tl_table_has(editor->names, key)) id = tl_id_nil();
        TLI_TRY(tl_table_set(editor->names, key, &id));
    }
    return tl_table_insert(editor->named_tables, model_key, NULL);
}

typedef struct stand_in_search {
    tl_id id;     // the last that was found
    size_t count; // at most 2
} stand_in_search;

static bool count_stand_in(void *ctx, tl_id id) {
    stand_in_search *search = ctx;
    search->id = id;
    search->count++;
    return search->count < 2;
}

// Looks for the stand-ins with this key, of whichever table.
static stand_in_search find_stand_ins(const tli_models *all, const char *key) {
    stand_in_search search = {0};
    tl_index *index = tli_missing_index(all->missing);
    (void)tli_each_placeholder(all->missing, index, tl_text(key), count_stand_in, &search);
    return search;
}

// Tries the text as a key or an id, then as a name, and then as the key of a stand-in.
static tl_status find_referent(tli_editor *editor, const tli_model_column *column, const char *text,
                               tl_id *id) {
    const tli_table_model *target = tli_column_target(editor->model, column);
    *id = tli_entity_of_key(editor->db, target ? target->info.table : NULL, tl_text(text));
    if (!tl_id_is_nil(*id)) return TL_OK;

    const char *table = editor->model->name;
    const int quoted = tli_quotable(text, 80);
    const bool tries_names = target && tl_table_count(target->info.table) <= MAX_NAMED_ROWS;
    if (tries_names) {
        TLI_TRY(collect_names(editor, target));
        const tl_id *named = tl_table_get(editor->names, name_key(target, text, strlen(text)));
        if (named && tl_id_is_nil(*named))
            return TLI_FAIL(TL_ERR_ARG, "table '%s', field '%s': '%.*s' is the name of several rows in '%s'",
                            table, column->path, quoted, text, target->name);
        if (named) {
            *id = *named;
            return TL_OK;
        }
    }
    if (!column->field->target) {
        const stand_in_search found = find_stand_ins(editor->all, text);
        *id = found.id;
        if (found.count == 1) return TL_OK;
        if (found.count > 1)
            return TLI_FAIL(TL_ERR_ARG, "table '%s', field '%s': '%.*s' is the key of several stand-ins",
                            table, column->path, quoted, text);
    }
    return TLI_FAIL(TL_ERR_NOT_FOUND, "table '%s', field '%s': '%.*s' is the %s of no row in '%s'", table,
                    column->path, quoted, text, tries_names ? "key, id or name" : "key or id",
                    target ? target->name : "$entities");
}

/* ---- Text forms ---- */

tl_status tli_text_form(tli_editor *editor, const tli_arg *value, const char **text) {
    if (value->kind == TLI_ARG_NULL) {
        *text = NULL;
    } else if (tli_arg_is_scalar(value)) {
        *text = value->text;
    } else {
        *text = tli_arena_text(&editor->job->arena, value->text, value->length);
        if (!*text) return TL_ERR_NOMEM;
    }
    return TL_OK;
}

typedef struct pasted_json {
    tli_editor *editor;
    const tli_model_column *column;
} pasted_json;

static tl_status find_inner_referent(void *ctx, const tl_field *field, const char *key, tl_id *id) {
    const pasted_json *pasted = ctx;
    tli_model_column inner = *pasted->column;
    inner.field = field;
    return find_referent(pasted->editor, &inner, key, id);
}

static tl_status convert_pasted_json(tli_editor *editor, const tli_model_column *column, const char **text) {
    tli_string json = {0};
    const tl_status status =
        tli_string_resolved(&json, column->field, *text, find_inner_referent, &(pasted_json){editor, column});
    if (status == TL_OK) *text = tli_arena_text(&editor->job->arena, tli_string_text(&json), json.count);
    tli_string_free(&json);
    return status == TL_OK && !*text ? TL_ERR_NOMEM : status;
}

// Turns pasted text into the text form. A bool may be in capitals, and a reference may be a key or a name.
static tl_status convert_pasted(tli_editor *editor, const tli_model_column *column, const char **text) {
    if (column->single && column->field->type == TL_BOOL) {
        if (strcasecmp(*text, "true") == 0) *text = "true";
        if (strcasecmp(*text, "false") == 0) *text = "false";
    }
    if (!column->single && tli_field_has_inner_refs(column->field))
        return convert_pasted_json(editor, column, text);
    if (!tli_column_is_reference(column) || **text == '\0') return TL_OK;
    tl_id id;
    TLI_TRY(find_referent(editor, column, *text, &id));
    const tli_id_string spelled = tli_id_text(id);
    *text = tli_arena_text(&editor->job->arena, spelled.text, strlen(spelled.text));
    return *text ? TL_OK : TL_ERR_NOMEM;
}

/* ---- Filling ---- */

static bool holds_text(const tli_model_column *column) {
    return column->single && (column->field->type == TL_TEXT || column->field->type == TL_CHARS);
}

// A standalone table takes any id as a reference, so the draft's are checked here.
static tl_status check_referent(const tli_editor *editor, const tli_model_column *column) {
    tl_value target;
    TLI_TRY(tl_row_get_value(editor->draft, tli_draft_row(editor), column->path, &target));
    if (!target.type || tl_entity_alive(editor->db, target.as.id)) return TL_OK;
    return TLI_FAIL(TL_ERR_NOT_FOUND, "table '%s', field '%s': there is no entity %s", editor->model->name,
                    column->path, tli_id_text(target.as.id).text);
}

// The value's name is a path. `*text` gets the text form that has been assigned.
static tl_status assign(tli_editor *editor, const tli_arg *value, bool pasted, const char **text) {
    const tli_table_model *model = editor->model;
    tli_model_column column;
    TLI_TRY(tli_column_called(model, value->name, &column));
    if (!tli_model_stores_column(model, column.number))
        return TLI_FAIL(TL_ERR_ARG, "table '%s': '%s' is not a field, and cannot be written", model->name,
                        column.path);
    const bool is_string_or_null = value->kind == TLI_ARG_STRING || value->kind == TLI_ARG_NULL;
    if ((pasted || holds_text(&column)) && !is_string_or_null)
        return TLI_FAIL(TL_ERR_ARG, "table '%s', field '%s': a string is expected", model->name, column.path);

    TLI_TRY(tli_text_form(editor, value, text));
    if (pasted && *text) TLI_TRY(convert_pasted(editor, &column, text));
    TLI_TRY(tl_table_set_text(editor->draft, tl_id_nil(), column.path, *text));
    if (!tli_column_is_reference(&column)) return TL_OK;
    return check_referent(editor, &column);
}

static tl_status assign_all(tli_editor *editor, const char *member, bool pasted, tli_assignments *applied) {
    const tli_arg *values;
    TLI_TRY(tli_arg_group(editor->op, member, TLI_ARG_OBJECT, &values));
    TLI_EACH_ARG (value, values) {
        const char *text = NULL;
        TLI_TRY(tli_job_blame_field(editor->job, assign(editor, value, pasted, &text), value->name));
        if (applied) applied->items[applied->count++] = (tli_assignment){value->name, text};
    }
    return TL_OK;
}

static size_t count_members(const tli_arg *op, const char *name) {
    const tli_arg *group = tli_arg_called(op, name);
    return group ? group->count : 0;
}

tl_status tli_draft_fill(tli_editor *editor, tli_assignments *applied) {
    TLI_ASSERT(editor->model && editor->op);
    if (applied) {
        const size_t count = count_members(editor->op, "values") + count_members(editor->op, "texts");
        applied->count = 0;
        applied->items = tli_arena_array(&editor->job->arena, count, sizeof *applied->items);
        if (!applied->items) return TL_ERR_NOMEM;
    }
    TLI_TRY(assign_all(editor, "values", false, applied));
    return assign_all(editor, "texts", true, applied);
}

tl_status tli_draft_refill(tli_editor *editor, const tli_assignments *applied) {
    for (size_t i = 0; i < applied->count; i++) {
        const tli_assignment *item = &applied->items[i];
        const tl_status status = tl_table_set_text(editor->draft, tl_id_nil(), item->path, item->text);
        TLI_TRY(tli_job_blame_field(editor->job, status, item->path));
    }
    return TL_OK;
}

tl_status tli_draft_check_rules(tli_editor *editor, tl_id id, const void *old) {
    tli_string path = {0};
    const tl_status status =
        tli_rules_allow_row(&editor->model->rules, id, tli_draft_row(editor), old, &path);
    if (path.count) (void)tli_job_blame_field(editor->job, status, tli_string_text(&path));
    tli_string_free(&path);
    return status;
}

bool tli_editor_gives_any(const tli_editor *editor) {
    return count_members(editor->op, "values") > 0 || count_members(editor->op, "texts") > 0;
}

bool tli_editor_gives(const tli_editor *editor, const char *path) {
    return tli_arg_called(tli_arg_called(editor->op, "values"), path) ||
           tli_arg_called(tli_arg_called(editor->op, "texts"), path);
}
