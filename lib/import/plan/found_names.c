// Finding the names of an enum or flags in the cells, where no rule lists them.
#include "import/plan/importer.h"

// Past this many, the cells hold free text and not the names of an enum.
#define MOST_NAMES 4096

typedef struct name_finder {
    const tli_member_planner *planner;
    const tl_field *field;
    tl_table *seen;
    TLI_VEC(tl_name) names;
} name_finder;

// The number could be taken for a name that comes later.
static tl_status fail_number(const name_finder *finder, size_t row) {
    const tli_member_planner *own = finder->planner;
    return TLI_FAIL_CELL(TL_ERR_FORMAT, own->sheet, row, own->column,
                         "a name of '%s' cannot start as a number does; to number its names, list them with "
                         "--type, as in enum(A=1,B=2)",
                         finder->field->name);
}

static tl_status add_name(name_finder *finder, tli_chars name, size_t row) {
    const tli_member_planner *own = finder->planner;
    const tl_id id = tl_id_from_data(tl_id_nil(), name.start, name.length);
    if (!name.length || tl_table_has(finder->seen, id)) return TL_OK;
    if (finder->field->type == TL_FLAGS && tli_chars_are(name, "0")) return TL_OK;
    if (strchr("0123456789-", *name.start)) return fail_number(finder, row);
    if (finder->names.count == MOST_NAMES)
        return TLI_FAIL_CELL(TL_ERR_LIMIT, own->sheet, row, own->column, "'%s' would have more than %d names",
                             finder->field->name, MOST_NAMES);
    const char *text = tli_arena_text(&own->import->reading.arena, name.start, name.length);
    if (!text) return TL_ERR_NOMEM;
    TLI_TRY(TLI_ROOM(TLI_HEAP, finder->names, 1));
    TLI_PUSH(finder->names, ((tl_name){text, TLI_ANY_VALUE}));
    return tl_table_insert(finder->seen, id, NULL);
}

static tl_status collect_names(name_finder *finder, const tli_outline *place) {
    if (!place) return TL_OK;
    if (place->kinds & TLI_HAS_NUMBERS) return fail_number(finder, place->first_rows[TLI_JSON_NUMBER]);
    for (size_t i = 0; i < place->strings.count; i++) {
        const tli_outline_string string = place->strings.data[i];
        for (const char *at = string.text; *at;) {
            const size_t length = strcspn(at, finder->field->type == TL_FLAGS ? "|" : "");
            TLI_TRY(add_name(finder, tli_chars_trim((tli_chars){at, length}), string.row));
            at += at[length] ? length + 1 : length;
        }
    }
    return TL_OK;
}

tl_status tli_find_names(const tli_member_planner *own, tl_field *field, const tli_outline *place) {
    name_finder finder = {.planner = own, .field = field, .seen = tl_table_new(&(tl_table_desc){0})};
    if (!finder.seen) return TL_ERR_NOMEM;
    tl_status status = collect_names(&finder, place);
    // Flags may be an array of names.
    if (status == TL_OK && place) status = collect_names(&finder, place->item);
    if (status == TL_OK)
        status = tli_add_names(&own->import->reading.arena, field, finder.names.data, finder.names.count);
    tl_table_free(finder.seen);
    TLI_RELEASE(TLI_HEAP, finder.names);
    if (status != TL_OK || field->name_count) return status;
    return TLI_FAIL_FILE(TL_ERR_FORMAT, own->sheet->path,
                         "no cell has a name for '%s'; list its names with --type, as in enum(A,B)",
                         field->name);
}
