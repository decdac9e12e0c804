// Giving each row its id. A row whose key the table has keeps the id that it has, whoever gave it. Any other
// takes the id in its column `_id`, or one derived from its key, or without a key from its content.
#include "import/plan/importer.h"

// What is needed while one plan gets its ids.
typedef struct id_maker {
    tli_import *import;
    tli_table_plan *plan;
    tli_key_map *map;
    tl_type key_types[TL_MAX_KEY_FIELDS];
    tl_id *salts;       // for each column, the hash of its field's name
    tl_table *contents; // from the hash of a row's content to how often it has been repeated
    bool shares_namespace;
} id_maker;

static tl_status fail_repeat(const tli_table_plan *plan, size_t row, size_t other_row, const size_t *columns,
                             size_t count) {
    TLI_ASSERT(row != other_row && count > 0);
    const tli_sheet *sheet = &plan->sheet;
    const tli_row_source other = sheet->sources.data[other_row];
    const bool elsewhere = other.path != sheet->sources.data[row].path;
    tli_string key = {0};
    for (size_t i = 0; i < count; i++)
        tli_string_format(&key, "%s%s", i ? ", " : "", tli_cell(sheet, row, columns[i]));
    tl_set_error(TL_ERR_EXISTS,
                 "%s: the key '%s' is already on line %zu%s%s; mend that, or see --key and --no-key",
                 tli_cell_place(sheet, row, columns[0]).text, tli_excerpt(tli_string_text(&key)).text,
                 other.line, elsewhere ? " of " : "", elsewhere ? tli_short_path(other.path).text : "");
    tli_string_free(&key);
    return TL_ERR_EXISTS;
}

// The row's cell in the column `_id`, or NULL.
static const char *given_id(const tli_table_plan *plan, size_t row) {
    return plan->id_column == TLI_NO_POSITION ? NULL : tli_cell(&plan->sheet, row, plan->id_column);
}

// Records that a row has its id. Two rows can have the same one only if the file gives it to one of them.
static tl_status claim_id(tli_table_plan *plan, size_t row) {
    if (!plan->claimed) return TL_OK;
    const size_t *earlier = tl_table_get(plan->claimed, plan->ids[row]);
    if (!earlier) return tl_table_insert(plan->claimed, plan->ids[row], &row);
    if (given_id(plan, row)) return fail_repeat(plan, row, *earlier, &plan->id_column, 1);
    TLI_ASSERT(given_id(plan, *earlier));
    return fail_repeat(plan, *earlier, row, &plan->id_column, 1);
}

static tl_status enter_key(const id_maker *maker, size_t row, tl_id id) {
    TLI_ASSERT(!tl_id_is_nil(maker->plan->row_keys.data[row]));
    const tli_key_entry entry = {.id = id, .where = TLI_KEY_IN_SHEET, .row = (uint32_t)row};
    return tl_table_set(maker->map->entries, maker->plan->row_keys.data[row], &entry);
}

/* ---- Rows whose ids are known: from the table, or from the file ---- */

static tl_status find_key_types(id_maker *maker) {
    const tli_table_plan *plan = maker->plan;
    for (size_t i = 0; i < plan->key_count; i++) {
        const tli_column_plan *column = &plan->columns[plan->keys[i]];
        if (column->target) {
            const tli_key_map *target = tli_key_map_of(maker->import, column->target);
            if (!target) return TL_ERR_NOMEM;
            maker->key_types[i] = target->key_type;
        } else if (plan->keys[i] == plan->id_column) {
            maker->key_types[i] = TL_ID;
        } else {
            maker->key_types[i] = plan->fields[column->field].type;
        }
    }
    return TL_OK;
}

// The id under which a row's key is in the map. Nil if there is no key, or a part of it is null. The text is
// that which tli_string_key_parts() will give for the stored row.
static tl_id key_of_row(const id_maker *maker, size_t row) {
    const tli_table_plan *plan = maker->plan;
    if (!plan->key_count) return tl_id_nil();
    tli_string *text = &maker->import->scratch;
    text->count = 0;
    for (size_t i = 0; i < plan->key_count; i++) {
        const size_t column = plan->keys[i];
        if (i) tli_string_add(text, "", 1);
        const size_t start = text->count;
        if (!tli_add_canonical(text, plan, row, column, maker->key_types[i])) return tl_id_nil();
        if (plan->columns[column].target || maker->key_types[i] == TL_ID) tli_respell_id(text, start);
    }
    return tli_key_map_id(maker->map, text->data, text->count);
}

// Enters a row's key in the map, and gives the row its id if that is known. Otherwise the id stays nil.
static tl_status take_known_id(const id_maker *maker, size_t row) {
    tli_table_plan *plan = maker->plan;
    const tl_id key = maker->plan->row_keys.data[row];
    const bool has_key = !tl_id_is_nil(key);
    const tli_key_entry *entry = has_key ? tl_table_get(maker->map->entries, key) : NULL;
    if (entry && entry->where == TLI_KEY_IN_SHEET)
        return fail_repeat(plan, row, entry->row, plan->keys, plan->key_count);
    const char *given = given_id(plan, row);
    // The file's own id comes before a placeholder's, but not before that of a row.
    if (given && (!entry || entry->where == TLI_KEY_OF_PLACEHOLDER)) {
        TLI_CANNOT_FAIL(tl_id_parse(given, &plan->ids[row]));
    } else if (entry) {
        plan->ids[row] = entry->id;
    }
    const bool is_known = given || entry;
    if (!has_key) return TL_OK;
    return enter_key(maker, row, is_known ? plan->ids[row] : key);
}

static tl_status take_known_ids(id_maker *maker) {
    const tli_table_plan *plan = maker->plan;
    const tli_sheet *sheet = &plan->sheet;
    TLI_TRY(find_key_types(maker));
    TLI_TRY(TLI_ROOM(TLI_HEAP, maker->plan->row_keys, sheet->height));
    if (plan->key_count) TLI_TRY(tl_table_reserve(maker->map->entries, sheet->height));
    tli_tally keyless = {0};
    for (size_t row = 0; row < sheet->height; row++) {
        const tl_id key = key_of_row(maker, row);
        TLI_PUSH(maker->plan->row_keys, key);
        TLI_TRY(take_known_id(maker, row));
        if (plan->key_count && tl_id_is_nil(key)) tli_tally_add(&keyless, row);
    }
    if (keyless.count)
        tli_warn(&maker->import->reading,
                 "%s: %zu row%s, from this one, had no key; nothing can refer to such a row",
                 tli_cell_place(sheet, keyless.first, plan->keys[0]).text, keyless.count,
                 tli_plural(keyless.count));
    return tli_string_status(&maker->import->scratch);
}

/* ---- New rows ---- */

// A table that has taken the former name of another shares its namespace.
static tl_status find_shared_namespace(id_maker *maker) {
    TLI_EACH_PLAN (other, maker->import) {
        if (other == maker->plan || other->is_link) continue;
        if (!tl_table_describe(other->table).former_names &&
            !tl_table_describe(maker->plan->table).former_names)
            continue;
        const tli_key_map *map = tli_key_map_of(maker->import, other->sheet.table);
        if (!map) return TL_ERR_NOMEM;
        if (tl_id_equal(map->space, maker->map->space)) maker->shares_namespace = true;
    }
    return TL_OK;
}

// Whether a row of this plan, or of an earlier one with its namespace, has got the id.
static bool is_claimed(const id_maker *maker, tl_id id) {
    if (!maker->shares_namespace) return tl_table_has(maker->plan->claimed, id);
    TLI_EACH_PLAN (plan, maker->import)
        if (tl_table_has(plan->claimed, id)) return true;
    return false;
}

static bool is_row_of_other_table(const tl_db *db, const tli_table_plan *plan, tl_id id) {
    const tl_table *record = tli_record_table_of(db, id);
    return record && !tl_table_has(plan->table, id) && record != tli_missing_table(db);
}

static bool is_remembered(const tli_table_plan *plan, tl_id id) {
    return plan->old_marks && tl_table_has(plan->old_marks, tli_id_of_mark(tli_mark_of(id)));
}

// A hash of the row's values and their fields' names. It is a sum, so the order of the columns does not
// matter.
static tl_id hash_of_content(const id_maker *maker, size_t row) {
    const tli_table_plan *plan = maker->plan;
    tli_string *text = &maker->import->scratch;
    tl_id sum = maker->map->space;
    for (size_t i = 0; i < plan->sheet.width; i++) {
        if (i == plan->id_column) continue;
        // A row's id must not change when the table that it refers to is imported, so the type of that
        // table's key is not used.
        const tl_type type = plan->columns[i].target ? 0 : plan->fields[plan->columns[i].field].type;
        text->count = 0;
        if (!tli_add_canonical(text, plan, row, i, type)) continue;
        const tl_id part = tl_id_from_data(maker->salts[i], text->data, text->count);
        sum.hi += part.hi;
        sum.lo += part.lo;
    }
    return sum;
}

// From the row's content, and from how many equal rows came before it.
static tl_status derive_from_content(const id_maker *maker, size_t row) {
    tli_table_plan *plan = maker->plan;
    tl_id hash = hash_of_content(maker, row);
    uint64_t *repeats = tl_table_get_mut(maker->contents, hash);
    if (repeats) {
        ++*repeats;
        hash.lo += *repeats;
    } else {
        TLI_TRY(tl_table_insert(maker->contents, hash, NULL));
    }
    tl_id id = tli_content_id(maker->map->space, tl_id_from_data(hash, NULL, 0));
    // Another row may have had this content first, even one that has been deleted since.
    while (is_claimed(maker, id) || tl_table_has(plan->table, id) || is_remembered(plan, id) ||
           is_row_of_other_table(maker->import->db, plan, id))
        id = tli_next_id(id);
    plan->ids[row] = id;
    return TL_OK;
}

// Whether the id that a key gives belongs to a row with another key. The row that first had the key may have
// been given another, and may have become a placeholder since.
static bool belongs_to_other_key(const tl_db *db, const tli_table_plan *plan, tl_id id) {
    const tl_archetype *archetype = tl_entity_archetype(db, id);
    if (!archetype) return false;
    if (!archetype->record) return tl_table_has(plan->table, id);
    if (archetype->record != tli_missing_table(db)) return true;
    // The placeholder of a row that had no key of one field is known by its id alone.
    if (!tli_placeholder_read(archetype->record, id).key) return false;
    const tl_value key = tli_key_of_entity(db, NULL, id);
    tl_id uuid;
    return key.type != TL_TEXT || !tli_key_is_id(key.as.text.chars, key.as.text.length, &uuid);
}

// Whether a row's key is a UUID, and so is its id, whatever else has that id.
static bool key_is_own_id(const id_maker *maker, size_t row) {
    const tli_table_plan *plan = maker->plan;
    if (plan->key_count != 1 || maker->map->key_is_reference) return false;
    const char *cell = tli_cell(&plan->sheet, row, plan->keys[0]);
    tl_id uuid;
    return cell && tli_key_is_id(cell, strlen(cell), &uuid);
}

static tl_status derive_from_key(const id_maker *maker, size_t row) {
    tli_table_plan *plan = maker->plan;
    const bool is_own = key_is_own_id(maker, row);
    tl_id id = maker->plan->row_keys.data[row];
    while (tl_table_has(plan->claimed, id) ||
           (!is_own && (is_claimed(maker, id) || belongs_to_other_key(maker->import->db, plan, id))))
        id = tli_next_id(id);
    plan->ids[row] = id;
    if (tl_id_equal(id, maker->plan->row_keys.data[row])) return TL_OK;
    return enter_key(maker, row, id);
}

static tl_status derive_other_ids(id_maker *maker) {
    tli_table_plan *plan = maker->plan;
    const tli_sheet *sheet = &plan->sheet;
    TLI_ASSERT(maker->plan->row_keys.count == sheet->height);
    maker->salts = tli_arena_array(&maker->import->reading.arena, sheet->width, sizeof *maker->salts);
    maker->contents = tl_table_new(&(tl_table_desc){.size = sizeof(uint64_t)});
    if (!maker->salts || !maker->contents) return TL_ERR_NOMEM;
    for (size_t i = 0; i < sheet->width; i++)
        if (i != plan->id_column)
            maker->salts[i] = tl_id_from_name(tl_id_nil(), plan->fields[plan->columns[i].field].name);
    if (!plan->key_count) TLI_TRY(tl_table_reserve(maker->contents, sheet->height));

    for (size_t row = 0; row < maker->plan->row_keys.count; row++) {
        if (!tl_id_is_nil(plan->ids[row])) continue;
        if (tl_id_is_nil(maker->plan->row_keys.data[row])) {
            TLI_TRY(derive_from_content(maker, row));
        } else {
            TLI_TRY(derive_from_key(maker, row));
        }
        TLI_TRY(claim_id(plan, row));
    }
    return tli_string_status(&maker->import->scratch);
}

/* ---- Ids that another table has ---- */

// The name of another record table that has a row with this id, or that is about to get one. NULL if none.
static const char *other_owner(const tli_import *import, const tli_table_plan *plan, const tl_table *missing,
                               tl_id id) {
    const tl_table *record = tli_record_table_of(import->db, id);
    if (record && record != plan->table && record != missing) return tl_table_name(record);
    const size_t *number = tl_table_get(import->given_ids, id);
    if (!number) return NULL;
    TLI_ASSERT(*number < import->plans.count);
    const tli_table_plan *other = &import->plans.data[*number];
    return other->is_attribute ? NULL : other->sheet.table;
}

// An id is a row of one record table, so a second table under the same UUIDs becomes an attribute of the
// first. The UUIDs that no other table has go into `import->given_ids`.
static tl_status check_owners(tli_import *import, tli_table_plan *plan) {
    size_t column = plan->id_column;
    if (column == TLI_NO_POSITION && plan->key_count == 1) column = plan->keys[0];
    if (column == TLI_NO_POSITION) return TL_OK;
    const size_t plan_number = (size_t)(plan - import->plans.data);
    const tl_table *missing = tli_missing_table(import->db);
    for (size_t row = 0; row < plan->sheet.height; row++) {
        const char *cell = tli_cell(&plan->sheet, row, column);
        if (!cell || strlen(cell) < TLI_SHORTEST_UUID) continue;
        const char *owner = other_owner(import, plan, missing, plan->ids[row]);
        if (!owner) TLI_TRY(tl_table_set(import->given_ids, plan->ids[row], &plan_number));
        if (!owner || plan->is_attribute) continue;
        if (plan->table)
            return TLI_FAIL_CELL(TL_ERR_EXISTS, &plan->sheet, row, column,
                                 "'%s' is the id of a row of table '%s'", tli_excerpt(cell).text, owner);
        tli_warn(&import->reading, "%s: it has ids of rows of '%s', so table '%s' is an attribute",
                 plan->sheet.path, owner, plan->sheet.table);
        plan->is_attribute = true;
    }
    return TL_OK;
}

/* ---- The stages ---- */

tl_status tli_find_known_ids(tli_import *import, tli_table_plan *plan) {
    const size_t ids_per_row = plan->is_link ? 2 : 1;
    plan->ids = tli_arena_array(&import->reading.arena, plan->sheet.height, ids_per_row * sizeof(tl_id));
    if (!plan->ids) return TL_ERR_NOMEM;
    // A link's ids are references, which are resolved with the rows.
    if (plan->is_link) return TL_OK;
    id_maker maker = {.import = import, .plan = plan, .map = tli_key_map_of(import, plan->sheet.table)};
    return maker.map ? take_known_ids(&maker) : TL_ERR_NOMEM;
}

tl_status tli_withdraw_key(tli_import *import, const tli_table_plan *plan, size_t row) {
    const tl_id key = plan->row_keys.data[row];
    if (tl_id_is_nil(key)) return TL_OK;
    const tli_key_map *map = tli_key_map_of(import, plan->sheet.table);
    if (!map) return TL_ERR_NOMEM;
    if (!tl_table_has(tli_missing_table(import->db), plan->ids[row]))
        return tl_table_remove(map->entries, key);
    return tl_table_set(map->entries, key,
                        &(tli_key_entry){.id = plan->ids[row], .where = TLI_KEY_OF_PLACEHOLDER});
}

// The merge may have given a row another id than that of its key.
static tl_status claim_known_ids(const id_maker *maker) {
    tli_table_plan *plan = maker->plan;
    plan->claimed = tl_table_new(&(tl_table_desc){.size = sizeof(size_t)});
    if (!plan->claimed) return TL_ERR_NOMEM;
    TLI_TRY(tl_table_reserve(plan->claimed, plan->sheet.height));
    for (size_t row = 0; row < plan->sheet.height; row++) {
        if (tl_id_is_nil(plan->ids[row])) continue;
        TLI_TRY(claim_id(plan, row));
        if (!tl_id_is_nil(plan->row_keys.data[row])) TLI_TRY(enter_key(maker, row, plan->ids[row]));
    }
    return TL_OK;
}

tl_status tli_derive_ids(tli_import *import, tli_table_plan *plan) {
    TLI_ASSERT(!plan->is_link);
    id_maker maker = {.import = import, .plan = plan, .map = tli_key_map_of(import, plan->sheet.table)};
    if (!maker.map) return TL_ERR_NOMEM;
    TLI_TRY(find_shared_namespace(&maker));
    if (plan->kept || plan->id_column != TLI_NO_POSITION || maker.shares_namespace)
        TLI_TRY(claim_known_ids(&maker));
    const tl_status status = derive_other_ids(&maker);
    TLI_RELEASE(TLI_HEAP, plan->row_keys);
    tl_table_free(maker.contents);
    TLI_TRY(status);
    return check_owners(import, plan);
}
