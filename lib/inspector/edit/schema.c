// The operations on tables, fields, indexes, links and layers. Each leaves the table models outdated, so they
// go to the database for what they need.
#include "inspector/edit/editor.h"
#include "tool/words.h"

static tl_status read_new_name(const tli_editor *editor, const char **name) {
    return tli_arg_text(editor->op, "name", true, name);
}

/* ---- Tables ---- */

static tl_status find_table(const tli_editor *editor, tl_table **table) {
    const char *name = NULL;
    TLI_TRY(tli_arg_text(editor->op, "table", true, &name));
    *table = tl_db_find_table(editor->db, name);
    return *table ? TL_OK : TL_ERR_NOT_FOUND;
}

tl_status tli_edit_create_table(tli_editor *editor) {
    static const char *const kinds[] = {"record", "attribute", "resource", NULL}; // as in tl_table_kind
    tl_table_desc desc = {0};
    int kind = TL_RECORD_TABLE;
    TLI_TRY(tli_arg_text(editor->op, "table", true, &desc.name));
    TLI_TRY(tli_arg_word(editor->op, "kind", kinds, &kind));
    TLI_TRY(tli_read_new_fields(editor, editor->op, &desc.fields, &desc.field_count));
    return tli_design_table(editor->db, (tl_table_kind)kind, &desc);
}

tl_status tli_edit_rename_table(tli_editor *editor) {
    tl_table *table;
    const char *name = NULL;
    TLI_TRY(find_table(editor, &table));
    TLI_TRY(read_new_name(editor, &name));
    return tl_table_rename(table, name);
}

tl_status tli_edit_drop_table(tli_editor *editor) {
    tl_table *table;
    TLI_TRY(find_table(editor, &table));
    editor->removed += tl_table_count(table);
    return tl_table_drop(table);
}

/* ---- Fields ---- */

// A field of a table, as the operation names it.
typedef struct field_place {
    tl_table *table;
    const char *path;
    const tl_field *field;
} field_place;

// `argument` is the member of the operation that has the path.
static tl_status find_field(const tli_editor *editor, const char *argument, field_place *place) {
    TLI_TRY(find_table(editor, &place->table));
    TLI_TRY(tli_arg_text(editor->op, argument, true, &place->path));
    place->field = tli_field_at(place->table, place->path);
    if (place->field) return TL_OK;
    return TLI_FAIL(TL_ERR_NOT_FOUND, "table '%s' has no field '%.*s'", tl_table_name(place->table),
                    tli_quotable(place->path, 200), place->path);
}

static tl_status read_field(tli_editor *editor, tli_field_edit *edit) {
    const tli_arg *field;
    TLI_TRY(tli_arg_group(editor->op, "field", TLI_ARG_OBJECT, &field));
    if (!field) return TLI_FAIL(TL_ERR_ARG, "'field' is missing: give an object");
    return tli_read_field_edit(editor, field, edit);
}

// Finds the path that a new field will have.
static tl_status path_of_new_field(tli_editor *editor, const char *name, const char **path) {
    *path = name;
    if (!tli_arg_called(editor->op, "within")) return TL_OK;
    field_place within = {0};
    TLI_TRY(find_field(editor, "within", &within));
    if (within.field->type != TL_STRUCT)
        return TLI_FAIL(TL_ERR_ARG, "field '%s' is not a struct, so it has no members", within.path);
    *path = tli_arena_join(&editor->job->arena, within.path, ".", name);
    return *path ? TL_OK : TL_ERR_NOMEM;
}

tl_status tli_edit_add_field(tli_editor *editor) {
    tl_table *table;
    tli_field_edit edit;
    TLI_TRY(find_table(editor, &table));
    TLI_TRY(read_field(editor, &edit));
    if (!edit.to.name) return TLI_FAIL(TL_ERR_ARG, "a new field needs a 'name'");
    const char *path;
    TLI_TRY(path_of_new_field(editor, edit.to.name, &path));
    if (tli_field_at(table, path))
        return TLI_FAIL(TL_ERR_EXISTS, "table '%s' already has a field '%s'", tl_table_name(table), path);
    edit.given &= ~(unsigned)TLI_GIVEN_NAME;
    return tli_design_field(editor->db, table, path, &edit);
}

tl_status tli_edit_alter_field(tli_editor *editor) {
    field_place place = {0};
    tli_field_edit edit;
    TLI_TRY(find_field(editor, "path", &place));
    TLI_TRY(read_field(editor, &edit));
    const bool converts = (edit.given & TLI_GIVEN_TYPE) && edit.to.type != place.field->type;
    if (editor->previews && converts) TLI_TRY(tli_count_values(place.table, place.field, &editor->converted));
    return tli_design_field(editor->db, place.table, place.path, &edit);
}

tl_status tli_edit_move_field(tli_editor *editor) {
    field_place place = {0};
    TLI_TRY(find_field(editor, "path", &place));
    const tli_arg *given = tli_arg_called(editor->op, "before");
    const char *before = NULL;
    if (!given || given->kind != TLI_ARG_NULL) TLI_TRY(tli_arg_text(editor->op, "before", true, &before));
    return tl_table_move_field(place.table, place.path, before);
}

tl_status tli_edit_drop_field(tli_editor *editor) {
    field_place place = {0};
    TLI_TRY(find_field(editor, "path", &place));
    if (editor->previews) TLI_TRY(tli_count_values(place.table, place.field, &editor->removed));
    return tl_table_drop_field(place.table, place.path);
}

/* ---- Indexes ---- */

// Joins the paths in "fields" with commas, as the core takes them.
static tl_status read_index_fields(tli_editor *editor, const char **fields) {
    const tli_arg *array;
    TLI_TRY(tli_arg_group(editor->op, "fields", TLI_ARG_ARRAY, &array));
    if (!array || !array->count || array->count > TL_MAX_KEY_FIELDS)
        return TLI_FAIL(TL_ERR_ARG, "'fields' must be an array of 1 to %d paths", TL_MAX_KEY_FIELDS);
    *fields = "";
    TLI_EACH_ARG (item, array) {
        if (item->kind != TLI_ARG_STRING || strchr(item->text, ','))
            return TLI_FAIL(TL_ERR_ARG, "each of 'fields' must be a path without a comma in it");
        *fields = tli_arena_join(&editor->job->arena, *fields, item == array->first ? "" : ",", item->text);
        if (!*fields) return TL_ERR_NOMEM;
    }
    return TL_OK;
}

tl_status tli_edit_create_index(tli_editor *editor) {
    tl_table *table;
    tl_index_desc desc = {0};
    TLI_TRY(find_table(editor, &table));
    TLI_TRY(read_index_fields(editor, &desc.fields));
    TLI_TRY(tli_arg_flag(editor->op, "unique", &desc.unique));
    TLI_TRY(tli_arg_flag(editor->op, "ordered", &desc.ordered));
    return tl_table_create_index(table, &desc);
}

static bool is_index_on(const tl_index *index, const tli_arg *paths) {
    if (tl_index_describe(index).field_count != paths->count) return false;
    size_t number = 0;
    TLI_EACH_ARG (item, paths) {
        char path[1024];
        (void)tl_index_field(index, number++, path, sizeof path);
        if (strcmp(path, item->text) != 0) return false;
    }
    return true;
}

// The natural key may have an index on the same fields, and that cannot be the one that is meant.
tl_status tli_edit_drop_index(tli_editor *editor) {
    tl_table *table;
    const char *fields;
    TLI_TRY(find_table(editor, &table));
    TLI_TRY(read_index_fields(editor, &fields));
    for (size_t number = 0; tl_table_index(table, number); number++) {
        tl_index *index = tl_table_index(table, number);
        if (!tl_index_describe(index).natural && is_index_on(index, tli_arg_called(editor->op, "fields")))
            return tl_index_drop(index);
    }
    return TLI_FAIL(TL_ERR_NOT_FOUND, "table '%s' has no index on '%.*s', apart from any for its key",
                    tl_table_name(table), tli_quotable(fields, 200), fields);
}

/* ---- Links ---- */

static tl_status find_link(const tli_editor *editor, tl_link **link) {
    const char *name = NULL;
    TLI_TRY(tli_arg_text(editor->op, "link", true, &name));
    *link = tl_db_find_link(editor->db, name);
    return *link ? TL_OK : TL_ERR_NOT_FOUND;
}

tl_status tli_edit_create_link(tli_editor *editor) {
    tl_link_desc desc = {0};
    int kind = TL_MANY_TO_MANY;
    int policy = TL_UNLINK;
    TLI_TRY(tli_arg_text(editor->op, "link", true, &desc.name));
    TLI_TRY(tli_arg_text(editor->op, "inverse_name", false, &desc.inverse_name));
    TLI_TRY(tli_arg_word(editor->op, "kind", tli_link_kind_words, &kind));
    TLI_TRY(tli_arg_word(editor->op, "on_target_destroy", tli_on_destroy_words, &policy));
    TLI_TRY(tli_arg_flag(editor->op, "acyclic", &desc.acyclic));
    desc.kind = (tl_link_kind)kind;
    desc.on_target_destroy = (tl_on_destroy)policy;
    return tl_db_create_link(editor->db, &desc) ? TL_OK : tl_last_status();
}

tl_status tli_edit_rename_link(tli_editor *editor) {
    tl_link *link;
    const char *name = NULL;
    TLI_TRY(find_link(editor, &link));
    TLI_TRY(read_new_name(editor, &name));
    return tl_link_rename(link, name);
}

tl_status tli_edit_drop_link(tli_editor *editor) {
    tl_link *link;
    TLI_TRY(find_link(editor, &link));
    editor->removed += tl_table_count(tl_link_table(link));
    return tl_link_drop(link);
}

/* ---- Layers ---- */

static tl_status find_layer(const tli_editor *editor, tl_layer **layer) {
    const char *grid_name = NULL;
    const char *layer_name = NULL;
    TLI_TRY(tli_arg_text(editor->op, "grid", true, &grid_name));
    TLI_TRY(tli_arg_text(editor->op, "layer", true, &layer_name));
    const tl_grid *grid = tl_db_find_grid(editor->db, grid_name);
    if (!grid) return TL_ERR_NOT_FOUND;
    *layer = tl_grid_find_layer(grid, layer_name);
    return *layer ? TL_OK : TL_ERR_NOT_FOUND;
}

// As in the list of grids, a layer of bools is one of bits.
static tl_status read_cell_type(const tli_editor *editor, tl_layer_desc *desc) {
    static const size_t sizes[TL_STRUCT + 1] = {
        [TL_I8] = 1,  [TL_U8] = 1,  [TL_I16] = 2, [TL_U16] = 2, [TL_I32] = 4,  [TL_U32] = 4,
        [TL_F32] = 4, [TL_I64] = 8, [TL_U64] = 8, [TL_F64] = 8, [TL_REF] = 16, [TL_ID] = 16};
    int type = 0;
    TLI_TRY(tli_arg_word(editor->op, "type", tli_type_words, &type));
    if (type == TL_BOOL) return TL_OK;
    if (!sizes[type]) return TLI_FAIL(TL_ERR_ARG, "a layer's 'type' must be bool, ref, id or a number type");
    desc->type = (tl_type)type;
    desc->size = sizes[type];
    return TL_OK;
}

static tl_status read_side(const tli_editor *editor, const char *name, uint32_t *cells) {
    size_t given = 0;
    TLI_TRY(tli_arg_size(editor->op, name, INT32_MAX, &given));
    *cells = (uint32_t)given;
    return TL_OK;
}

// A grid is saved only with its layers, and cannot be rolled back. So one whose layers have gone stays until
// the database is closed, and keeps its size.
static tl_status find_or_make_grid(const tli_editor *editor, tl_grid **grid) {
    tl_grid_desc desc = {.db = editor->db};
    TLI_TRY(tli_arg_text(editor->op, "grid", true, &desc.name));
    TLI_TRY(read_side(editor, "width", &desc.width));
    TLI_TRY(read_side(editor, "height", &desc.height));
    TLI_TRY(read_side(editor, "depth", &desc.depth));
    const bool is_sized = tli_arg_called(editor->op, "width") || tli_arg_called(editor->op, "height");
    *grid = tl_db_find_grid(editor->db, desc.name);
    if (!is_sized) return *grid ? TL_OK : TL_ERR_NOT_FOUND;
    if (*grid) {
        const tl_grid_desc *own = tl_grid_describe(*grid);
        const bool has_depth = !desc.depth || own->depth == desc.depth;
        if (own->width == desc.width && own->height == desc.height && has_depth) return TL_OK;
        return TLI_FAIL(TL_ERR_EXISTS, "there is a grid '%s' already, of %u by %u by %u cells", own->name,
                        (unsigned)own->width, (unsigned)own->height, (unsigned)own->depth);
    }
    if (editor->previews) return TLI_FAIL(TL_ERR_ARG, "a preview cannot make a grid");
    *grid = tl_grid_new(&desc);
    return *grid ? TL_OK : tl_last_status();
}

// It is sparse, as a loaded layer is, so a vast grid costs nothing until it is painted.
tl_status tli_edit_create_layer(tli_editor *editor) {
    tl_layer_desc desc = {.sparse = true};
    tl_grid *grid;
    TLI_TRY(tli_arg_text(editor->op, "layer", true, &desc.name));
    TLI_TRY(read_cell_type(editor, &desc));
    TLI_TRY(find_or_make_grid(editor, &grid));
    return tl_grid_create_layer(grid, &desc) ? TL_OK : tl_last_status();
}

tl_status tli_edit_rename_layer(tli_editor *editor) {
    tl_layer *layer;
    const char *name = NULL;
    TLI_TRY(find_layer(editor, &layer));
    TLI_TRY(read_new_name(editor, &name));
    return tl_layer_rename(layer, name);
}

tl_status tli_edit_drop_layer(tli_editor *editor) {
    tl_layer *layer;
    TLI_TRY(find_layer(editor, &layer));
    if (editor->previews) editor->removed += tl_layer_count(layer, NULL, NULL);
    return tl_layer_drop(layer);
}
