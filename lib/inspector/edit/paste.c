// Reading what a spreadsheet or a person has typed.
#include <strings.h>

#include "inspector/edit/edit.h"

// Names have no index, so a table's are gathered once a batch.
#define MAX_NAMED_ROWS 100000

static tl_id key_of(const tli_table_model *model, const char *name, size_t length) {
    return tl_id_from_data((tl_id){0, (uintptr_t)model}, name, length);
}

// A name that several rows have stands for nil.
static tl_status gather_names(tli_editor *edit, const tli_table_model *target) {
    const tl_table *table = target->info.table;
    const tl_id mark = key_of(target, "", 0);
    if (tl_table_has(edit->indexed, mark)) return TL_OK;
    if (!edit->names && !(edit->names = tl_table_new(&(tl_table_desc){.size = sizeof(tl_id)})))
        return TL_ERR_NOMEM;
    if (!edit->indexed && !(edit->indexed = tl_table_new(&(tl_table_desc){0}))) return TL_ERR_NOMEM;
    for (size_t i = 0; i < tl_table_count(table); i++) {
        const tl_id *id = &tl_table_ids(table)[i];
        const tl_value name = tli_entity_name(target->all, *id, &edit->job->reply.scratch);
        if (!name.type) continue;
        const tl_id key = key_of(target, name.as.text.chars, name.as.text.length);
        TLI_TRY(tl_table_set(edit->names, key, tl_table_has(edit->names, key) ? NULL : id));
    }
    return tl_table_insert(edit->indexed, mark, NULL);
}

typedef struct namesakes {
    tl_id id;
    size_t count;
} namesakes;

static bool count_namesake(void *ctx, tl_id id) {
    namesakes *found = ctx;
    found->id = id;
    return ++found->count < 2;
}

// The stand-ins with this key, of whichever table.
static namesakes find_stand_ins(const tli_models *all, const char *key) {
    namesakes found = {0};
    tl_index *index = tli_missing_index(all->missing);
    (void)tli_each_placeholder(all->missing, index, tl_text(key), count_namesake, &found);
    return found;
}

static tl_status find_entity(tli_editor *edit, const tli_model_column *column, const char *text, tl_id *id) {
    const tli_table_model *target = tli_column_target(edit->model, column);
    *id = tli_entity_of_key(edit->db, target ? target->info.table : NULL, tl_text(text));
    if (!tl_id_is_nil(*id)) return TL_OK;
    const bool by_name = target && tl_table_count(target->info.table) <= MAX_NAMED_ROWS;
    if (by_name) TLI_TRY(gather_names(edit, target));
    const tl_id *named = by_name ? tl_table_get(edit->names, key_of(target, text, strlen(text))) : NULL;
    if (named && !tl_id_is_nil(*id = *named)) return TL_OK;
    if (!named && !column->field->target) {
        const namesakes found = find_stand_ins(edit->model->all, text);
        *id = found.id;
        if (found.count == 1) return TL_OK;
        if (found.count)
            return TLI_FAIL(TL_ERR_ARG, "table '%s', field '%s': '%.*s' is the key of several stand-ins",
                            edit->model->name, column->path, tli_quotable(text, 80), text);
    }
    return TLI_FAIL(named ? TL_ERR_ARG : TL_ERR_NOT_FOUND,
                    "table '%s', field '%s': '%.*s' is the %s of %s in '%s'", edit->model->name, column->path,
                    tli_quotable(text, 80), text,
                    named     ? "name"
                    : by_name ? "key, id or name"
                              : "key or id",
                    named ? "several rows" : "no row", target ? target->name : "$entities");
}

tl_status tli_pasted_form(tli_editor *edit, const tli_model_column *column, const char **text) {
    const tl_type type = column->single ? column->field->type : TL_STRUCT;
    if (type == TL_BOOL && strcasecmp(*text, "true") == 0) *text = "true";
    if (type == TL_BOOL && strcasecmp(*text, "false") == 0) *text = "false";
    if (type != TL_REF || !**text) return TL_OK;
    tl_id id;
    TLI_TRY(find_entity(edit, column, *text, &id));
    return (*text = tli_arena_join(&edit->job->arena, tli_id_text(id).text, "", "")) ? TL_OK : TL_ERR_NOMEM;
}
