// The ids of rows. A row that is there keeps its id, whoever gave it.
#include "import/plan/importer.h"

static tl_status fail_repeat(const tli_plan *plan, size_t row, size_t earlier, const size_t *columns,
                             size_t count) {
    const tli_sheet *sheet = &plan->sheet;
    const tli_origin first = sheet->origins.data[earlier];
    const bool elsewhere = first.path != sheet->origins.data[row].path;
    tli_string key = {0};
    for (size_t i = 0; i < count; i++)
        tli_string_format(&key, "%s%s", i ? ", " : "", tli_cell(sheet, row, columns[i]));
    tl_set_error(TL_ERR_EXISTS,
                 "%s: the key '%s' is already on line %zu%s%s; mend that, or see --key and --no-key",
                 tli_cell_place(sheet, row, *columns).text, tli_excerpt(tli_string_text(&key)).text,
                 first.line, elsewhere ? " of " : "", elsewhere ? tli_short_path(first.path).text : "");
    tli_string_free(&key);
    return TL_ERR_EXISTS;
}

// From the row's values and their columns' names, in any order, and from how many equal rows came before it.
static tl_status content_id(tli_import *import, const tli_plan *plan, const tl_id *salts, size_t row,
                            tl_table *seen, tl_id *id) {
    tl_id sum = salts[plan->sheet.width];
    for (size_t i = 0; i < plan->sheet.width; i++) {
        import->scratch.count = 0;
        if (i == plan->id_column) continue;
        // A row's id must not change when the table that it refers to comes.
        const tl_type type = plan->columns[i].target ? 0 : plan->fields[plan->columns[i].field].type;
        if (!tli_add_canonical(&import->scratch, plan, row, i, type)) continue;
        const tl_id part = tl_id_from_data(salts[i], import->scratch.data, import->scratch.count);
        sum.hi += part.hi, sum.lo += part.lo;
    }
    uint64_t *before = tl_table_get_mut(seen, sum);
    *id = tl_id_from_data((tl_id){sum.hi, sum.lo + (before ? ++*before : 0)}, NULL, 0);
    *id = tli_content_id(salts[plan->sheet.width], *id);
    return before ? TL_OK : tl_table_insert(seen, sum, NULL);
}

// A row may have got a key since its id was made.
static bool has_key(const tli_plan *plan, tl_id id) {
    const void *row = plan->key_count ? tl_table_get(plan->table, id) : NULL;
    return row && tli_row_has_key(plan->table, row, plan->fields, plan->field_count);
}

bool tli_plan_removes(const tli_import *import, const tli_plan *plan, tl_id id) {
    return !tl_table_has(plan->claimed, id) &&
           (import->reading.desc->prune || plan->sheet.whole ||
            (tli_is_content_id(plan->sheet.table, id) && !has_key(plan, id)));
}

// Sets `*key` to nil if a part of it is null.
static void key_of_row(tli_import *import, const tli_plan *plan, const tli_directory *directory,
                       const tl_type *types, size_t row, tl_id *key) {
    bool whole = plan->key_count != 0;
    import->scratch.count = 0;
    for (size_t i = 0; i < plan->key_count && whole; i++) {
        if (i) tli_string_add(&import->scratch, "", 1);
        const size_t start = import->scratch.count;
        whole = tli_add_canonical(&import->scratch, plan, row, plan->keys[i], types[i]);
        if (plan->columns[plan->keys[i]].target || types[i] == TL_ID) tli_respell_id(&import->scratch, start);
    }
    *key = whole ? tli_listing_id(directory, import->scratch.data, import->scratch.count) : tl_id_nil();
}

static tl_status claim(tli_plan *plan, size_t row) {
    const size_t *earlier = tl_table_get(plan->claimed, plan->ids[row]);
    if (!earlier) return plan->claimed ? tl_table_insert(plan->claimed, plan->ids[row], &row) : TL_OK;
    const bool given = tli_cell(&plan->sheet, row, plan->id_column) != NULL;
    return fail_repeat(plan, given ? row : *earlier, given ? *earlier : row, &plan->id_column, 1);
}

static bool is_keyed_by_id(const tli_plan *plan, size_t row) {
    const char *cell = plan->key_count == 1 ? tli_cell(&plan->sheet, row, *plan->keys) : NULL;
    tl_id id;
    return cell && tli_key_is_id(cell, strlen(cell), &id);
}

// Rows whose ids are known claim them first. The others are left nil, with their keys in `keys`.
static tl_status list_keys(tli_import *import, tli_plan *plan, tli_directory *directory, tl_id *keys) {
    const tli_sheet *sheet = &plan->sheet;
    size_t keyless = 0, first = 0;
    tl_type types[TL_MAX_KEY_FIELDS] = {0};
    for (size_t i = 0; i < plan->key_count; i++) {
        const tli_column *column = &plan->columns[plan->keys[i]];
        const tli_directory *target = column->target ? tli_directory_of(import, column->target) : NULL;
        if (column->target && !target) return TL_ERR_NOMEM;
        types[i] = target ? target->key_type : plan->fields[column->field].type;
    }
    if (plan->key_count) TLI_TRY(tl_table_reserve(directory->listings, sheet->height));
    for (size_t row = 0; row < sheet->height; row++) {
        key_of_row(import, plan, directory, types, row, &keys[row]);
        const bool keyed = !tl_id_is_nil(keys[row]);
        const tli_listing *known = keyed ? tl_table_get(directory->listings, keys[row]) : NULL;
        const char *given = plan->id_column == TLI_NO_PLACE ? NULL : tli_cell(sheet, row, plan->id_column);
        if (known && known->row == TLI_AWAITED && given) known = NULL;
        if (known && known->row < TLI_AWAITED)
            return fail_repeat(plan, row, known->row, plan->keys, plan->key_count);
        if (known) plan->ids[row] = known->id;
        if (given && !known) TLI_TRY(tl_id_parse(given, &plan->ids[row]));
        if (given || known) TLI_TRY(claim(plan, row));
        if (keyed)
            TLI_TRY(tl_table_set(directory->listings, keys[row],
                                 &(tli_listing){given || known ? plan->ids[row] : keys[row], row}));
        if (!keyed && plan->key_count && !keyless++) first = row;
    }
    if (keyless)
        tli_warn(&import->reading,
                 "%s: %zu row%s, from this one, had no key; nothing can refer to such a row",
                 tli_cell_place(sheet, first, *plan->keys).text, keyless, tli_plural(keyless));
    return tli_string_status(&import->scratch);
}

// The row that first had a key may have been given another, and may have become a placeholder since.
static bool has_other_key(const tli_import *import, const tli_plan *plan, tl_id id) {
    const tl_archetype *archetype = tl_entity_archetype(import->db, id);
    if (!archetype) return false;
    if (archetype->record != tli_missing_table(import->db) || !archetype->record)
        return archetype->record || tl_table_has(plan->table, id);
    // One that had no key of one field is known by its id alone.
    if (!tl_row_field(archetype->record, tl_table_get(archetype->record, id), TLI_MISSING_KEY).type)
        return false;
    const tl_value key = tli_key_of_entity(import->db, NULL, id);
    tl_id named;
    return key.type != TL_TEXT || !tli_key_is_id(key.as.text.chars, key.as.text.length, &named);
}

static tl_status derive_ids(tli_import *import, tli_plan *plan, tli_directory *directory, const tl_id *keys,
                            tl_table *seen) {
    const tli_sheet *sheet = &plan->sheet;
    tl_id *salts = tli_arena_array(&import->reading.arena, sheet->width + 1, sizeof *salts);
    if (!salts) return TL_ERR_NOMEM;
    salts[sheet->width] = directory->space;
    for (size_t i = 0; i < sheet->width; i++)
        if (i != plan->id_column)
            salts[i] = tl_id_from_name(tl_id_nil(), plan->fields[plan->columns[i].field].name);
    if (!plan->key_count) TLI_TRY(tl_table_reserve(seen, sheet->height));
    for (size_t row = 0; row < sheet->height; row++) {
        tl_id *id = &plan->ids[row];
        if (!tl_id_is_nil(*id)) continue;
        const bool keyed = !tl_id_is_nil(*id = keys[row]);
        const bool own = !directory->refers && is_keyed_by_id(plan, row);
        if (!keyed) TLI_TRY(content_id(import, plan, salts, row, seen, id));
        while (tl_table_has(plan->claimed, *id) ||
               (keyed ? !own && has_other_key(import, plan, *id) : has_key(plan, *id)))
            *id = tli_next_id(*id);
        if (keyed && !tl_id_equal(*id, keys[row]))
            TLI_TRY(tl_table_set(directory->listings, keys[row], &(tli_listing){*id, row}));
        TLI_TRY(claim(plan, row));
    }
    return tli_string_status(&import->scratch);
}

// An id is a row of one record table, so a second table under the same UUIDs is an attribute of the first.
static tl_status check_owners(tli_import *import, tli_plan *plan) {
    const size_t column =
        plan->id_column != TLI_NO_PLACE || plan->key_count != 1 ? plan->id_column : *plan->keys;
    const size_t number = (size_t)(plan - import->plans.data);
    const tl_table *missing = tli_missing_table(import->db);
    for (size_t row = 0; column != TLI_NO_PLACE && row < plan->sheet.height; row++) {
        const char *cell = tli_cell(&plan->sheet, row, column);
        if (!cell || strlen(cell) < 32) continue;
        const tl_archetype *archetype = tl_entity_archetype(import->db, plan->ids[row]);
        const size_t *rival = tl_table_get(import->given_ids, plan->ids[row]);
        const tl_table *record = archetype && archetype->record != plan->table && archetype->record != missing
                                     ? archetype->record
                                     : NULL;
        const char *other = record ? tl_table_name(record)
                            : rival && !import->plans.data[*rival].attribute
                                ? import->plans.data[*rival].sheet.table
                                : NULL;
        if (other && plan->table && !plan->attribute)
            return TLI_FAIL_CELL(TL_ERR_EXISTS, &plan->sheet, row, column,
                                 "'%s' is the id of a row of table '%s'", tli_excerpt(cell).text, other);
        if (other && !plan->attribute)
            tli_warn(&import->reading, "%s: it has ids of rows of '%s', so table '%s' is an attribute",
                     plan->sheet.path, other, plan->sheet.table);
        plan->attribute |= other != NULL;
        if (!other) TLI_TRY(tl_table_set(import->given_ids, plan->ids[row], &number));
    }
    return TL_OK;
}

tl_status tli_plan_ids(tli_import *import, tli_plan *plan) {
    const size_t height = plan->sheet.height;
    if (!(plan->ids =
              tli_arena_array(&import->reading.arena, height, (plan->is_link ? 2 : 1) * sizeof(tl_id))))
        return TL_ERR_NOMEM;
    if (plan->is_link) return TL_OK;
    if ((tl_table_count(plan->table) || plan->id_column != TLI_NO_PLACE) &&
        !(plan->claimed = tl_table_new(&(tl_table_desc){.size = sizeof(size_t)})))
        return TL_ERR_NOMEM;
    tli_directory *directory = tli_directory_of(import, plan->sheet.table);
    TLI_VEC(tl_id) keys = {0};
    tl_table *seen = tl_table_new(&(tl_table_desc){.size = sizeof(uint64_t)});
    tl_status status = directory && seen ? TLI_ROOM(TLI_HEAP, keys, height + 1) : TL_ERR_NOMEM;
    if (status == TL_OK && keys.data) status = list_keys(import, plan, directory, keys.data);
    if (status == TL_OK && keys.data) status = derive_ids(import, plan, directory, keys.data, seen);
    TLI_RELEASE(TLI_HEAP, keys);
    tl_table_free(seen);
    return status == TL_OK ? check_owners(import, plan) : status;
}
