// Warning that a file seems to have renamed a member of a struct: one that has values in the table is in none
// of the file's cells, and another beside it is new.
#include "import/plan/importer.h"

typedef struct rename_search {
    const tli_member_planner *planner;
    const tl_table *table;
    const tl_field *column; // the table's field
    tli_outliner stored;    // of the table's values; made only once a member is found to be gone
} rename_search;

// A field of the table, and what the file's cells have there.
typedef struct member_path {
    const struct member_path *parent; // NULL for the column
    const tl_field *field;
    const tli_outline *place;
} member_path;

static tl_status outline_table(rename_search *own) {
    tli_import *import = own->planner->import;
    tli_string *json = &import->scratch;
    for (size_t i = 0; i < tl_table_count(own->table); i++) {
        json->count = 0;
        tli_string_field_with_keys(json, NULL, own->table, tli_nth_row(own->table, i), own->column);
        const char *text = tli_string_text(json);
        TLI_TRY(tli_string_status(json));
        if (*text) TLI_TRY(tli_outline_cell(&own->stored, i, text));
    }
    return TL_OK;
}

static const tli_outline *objects_of(const tli_outline *place) {
    return place && place->item ? place->item : place;
}

// NOLINTBEGIN(misc-no-recursion): no deeper than the fields are nested

static const tli_outline *stored_at(const rename_search *own, const member_path *path) {
    if (!path->parent) return &own->stored.whole;
    return tli_outline_member(objects_of(stored_at(own, path->parent)), path->field->name);
}

static void put_path(tli_string *out, const member_path *path) {
    if (path->parent) put_path(out, path->parent);
    tli_string_format(out, ".%s", path->field->name);
}

static tl_status warn_if_it_has_values(rename_search *own, const member_path *gone, const char *added) {
    if (!own->stored.whole.count) TLI_TRY(outline_table(own));
    const tli_outline *stored = stored_at(own, gone);
    if (!stored || !stored->kinds) return TL_OK;
    const tli_sheet *sheet = own->planner->sheet;
    const char *name = gone->field->name;
    tli_string advice = {.allocator = tli_arena_allocator(&own->stored.arena)};
    tli_string_format(&advice, "'taula field DB %s", sheet->table);
    put_path(&advice, gone);
    tli_string_format(&advice, " --rename %s' before this import keeps its type and rules", added);
    if (gone->field->target) {
        tli_string_format(&advice, "; after it, import with --ref '%s", sheet->table);
        put_path(&advice, gone->parent);
        tli_string_format(&advice, ".%s=%s' to get its references back", added, gone->field->target);
    }
    const char *text = tli_string_text(&advice);
    TLI_TRY(tli_string_status(&advice));
    tli_warn(&own->planner->import->reading,
             "%s: no cell has the member '%s' any more, and '%s' is new. If it was renamed, %s", sheet->path,
             name, added, text);
    return TL_OK;
}

// The name of the first member that the cells have and the struct lacks, or NULL.
static const char *first_new_member(const tl_field *field, const tli_outline *objects) {
    for (const tli_outline *member = objects->members; member; member = member->next)
        if (tli_find_member(field, member->name) == field->field_count) return member->name;
    return NULL;
}

static tl_status search_struct(rename_search *own, const member_path *path) {
    const tl_field *field = path->field;
    const tli_outline *objects = objects_of(path->place);
    if (field->type != TL_STRUCT) return TL_OK;
    const char *added = first_new_member(field, objects);
    for (size_t i = 0; i < field->field_count; i++) {
        const tl_field *member = &field->fields[i];
        const member_path inner = {path, member, tli_place_of_member(objects, member)};
        // Such a member has values even if no file has ever had it.
        const bool fills_itself =
            member->default_text || !(member->nullable || tli_type_has_null(member->type));
        if (inner.place) {
            TLI_TRY(search_struct(own, &inner));
        } else if (added && !fills_itself) {
            TLI_TRY(warn_if_it_has_values(own, &inner, added));
        }
    }
    return TL_OK;
}

// NOLINTEND(misc-no-recursion)

tl_status tli_warn_of_renamed_members(const tli_member_planner *planner, const tl_table *table,
                                      size_t field) {
    rename_search own = {.planner = planner, .table = table, .column = tli_nth_field(table, field)};
    const tl_status status = search_struct(&own, &(member_path){NULL, own.column, &planner->outliner->whole});
    tli_arena_free(&own.stored.arena);
    return status;
}
