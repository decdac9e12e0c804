// Lists in cells of text, such as `burn, slow`: finding what parts their items, and writing them as JSON.
#include "import/plan/importer.h"

#define SEPARATORS "|;,\n"

static const char *past_spaces(const char *cell) {
    return cell + strspn(cell, " \t\r\n");
}

// What is between the brackets of a list such as `[burn, slow]`, which is not JSON, or else the whole cell.
static tli_chars list_in(const char *cell) {
    const tli_chars all = tli_chars_trim((tli_chars){cell, strlen(cell)});
    const bool has_brackets = all.length >= 2 && *all.start == '[' && all.start[all.length - 1] == ']';
    return has_brackets ? (tli_chars){all.start + 1, all.length - 2} : all;
}

// Whether it is JSON, or is meant to be, so that a slip in it is an error.
static bool is_json_cell(const char *cell) {
    const char *start = past_spaces(cell);
    if (*start != '[') return *start == '{';
    if (list_in(cell).start == start || strpbrk(start + 1, "\"'[{")) return true;
    return tli_json_check(cell, strlen(cell)) == TL_OK;
}

// Takes the next item off a list. False at its end. A separator may also end the list.
static bool take_item(tli_chars *list, const char *separators, tli_chars *item) {
    if (!tli_chars_trim(*list).length) return false;
    size_t length = 0;
    while (length < list->length && !strchr(separators, list->start[length]))
        length++;
    *item = tli_chars_trim((tli_chars){list->start, length});
    if (length < list->length) length++;
    *list = tli_chars_trim((tli_chars){list->start + length, list->length - length});
    return true;
}

static void drop_separators_in(char *separators, const char *text) {
    char *kept = separators;
    for (const char *at = separators; *at; at++)
        if (!strchr(text, *at)) *kept++ = *at;
    *kept = '\0';
}

// Gives the column those separators that its cells have. Returns the row that brought the last of them.
static size_t find_separators(const tli_sheet *sheet, size_t number, tli_column_plan *column) {
    size_t last = 0;
    size_t count = 0;
    memset(column->separators, 0, sizeof column->separators);
    for (size_t row = 0; row < sheet->height; row++) {
        const char *cell = tli_cell(sheet, row, number);
        if (!cell || !strpbrk(cell, SEPARATORS) || is_json_cell(cell)) continue;
        for (const char *at = SEPARATORS; *at; at++) {
            if (!strchr(cell, *at) || strchr(column->separators, *at)) continue;
            column->separators[count++] = *at;
            last = row;
        }
    }
    return last;
}

/* ---- Lists of keys ---- */

// The keys of a table, as its file and its rows have them.
typedef struct key_set {
    tl_table *keys;
    char absent[sizeof SEPARATORS]; // the separators that are in none of them
} key_set;

static tl_id id_of_key(tli_chars key) {
    return tl_id_from_data(tl_id_nil(), key.start, key.length);
}

static tl_status add_key(key_set *set, const char *key) {
    drop_separators_in(set->absent, key);
    return tl_table_set(set->keys, id_of_key(tli_chars_trim((tli_chars){key, strlen(key)})), NULL);
}

static tl_status add_keys(tli_import *import, const char *target, key_set *set) {
    const tli_table_plan *plan = tli_plan_called(import, target);
    for (size_t row = 0; plan && plan->key_count == 1 && row < plan->sheet.height; row++) {
        const char *key = tli_cell(&plan->sheet, row, plan->keys[0]);
        if (key) TLI_TRY(add_key(set, key));
    }
    const tl_table *table = tli_table_called(import->db, target);
    const size_t field = tli_key_field(table);
    for (size_t i = 0; field != SIZE_MAX && i < tl_table_count(table); i++) {
        import->scratch.count = 0;
        if (tli_string_key_parts(&import->scratch, import->db, table, tli_nth_row(table, i), &field, 1))
            TLI_TRY(add_key(set, tli_string_text(&import->scratch)));
    }
    return tli_string_status(&import->scratch);
}

// The cells of a column of references that have a separator in them.
typedef struct key_evidence {
    tli_tally lists; // those that are no key, and have an item that is one
    tli_tally keys;
} key_evidence;

static key_evidence weigh_cells(const tli_sheet *sheet, size_t number, const char *separators,
                                const key_set *set) {
    key_evidence evidence = {0};
    for (size_t row = 0; row < sheet->height; row++) {
        const char *cell = tli_cell(sheet, row, number);
        if (!cell || (!strpbrk(cell, separators) && *past_spaces(cell) != '[')) continue;
        if (tl_table_has(set->keys, id_of_key(tli_chars_trim((tli_chars){cell, strlen(cell)})))) {
            tli_tally_add(&evidence.keys, row);
            continue;
        }
        bool is_list = *past_spaces(cell) == '[' && tli_json_check(cell, strlen(cell)) == TL_OK;
        tli_chars list = list_in(cell);
        for (tli_chars item; !is_list && take_item(&list, separators, &item);)
            is_list = tl_table_has(set->keys, id_of_key(item));
        if (is_list) tli_tally_add(&evidence.lists, row);
    }
    return evidence;
}

// A character that is in some key parts nothing. If the cells use it for both, they have two readings.
static tl_status settle_key_separators(tli_table_plan *plan, size_t number, const key_set *set,
                                       tli_tally *lists) {
    const tli_sheet *sheet = &plan->sheet;
    char *separators = plan->columns[number].separators;
    const key_evidence by_all = weigh_cells(sheet, number, separators, set);
    char in_keys[sizeof SEPARATORS] = SEPARATORS;
    drop_separators_in(in_keys, set->absent);
    if (by_all.keys.count) drop_separators_in(separators, in_keys);
    *lists = weigh_cells(sheet, number, separators, set).lists;
    if (!by_all.keys.count || by_all.lists.count == lists->count || *separators) return TL_OK;
    const char *key = tli_cell(sheet, by_all.keys.first, number);
    return TLI_FAIL_CELL(TL_ERR_FORMAT, sheet, by_all.lists.first, number,
                         "'%s' may be a list of keys, but '%s' is one key; write each list as a JSON array",
                         tli_excerpt(tli_cell(sheet, by_all.lists.first, number)).text,
                         tli_excerpt(key).text);
}

static bool has_bracket_cell(const tli_sheet *sheet, size_t number) {
    for (size_t row = 0; row < sheet->height; row++) {
        const char *cell = tli_cell(sheet, row, number);
        if (cell && *past_spaces(cell) == '[') return true;
    }
    return false;
}

tl_status tli_find_key_lists(tli_import *import, tli_table_plan *plan, size_t number, const char *target,
                             tli_tally *lists) {
    *lists = (tli_tally){0};
    (void)find_separators(&plan->sheet, number, &plan->columns[number]);
    if (!*plan->columns[number].separators && !has_bracket_cell(&plan->sheet, number)) return TL_OK;
    key_set set = {tl_table_new(&(tl_table_desc){0}), SEPARATORS};
    if (!set.keys) return TL_ERR_NOMEM;
    tl_status status = target ? add_keys(import, target, &set) : TL_OK;
    if (status == TL_OK) status = settle_key_separators(plan, number, &set, lists);
    tl_table_free(set.keys);
    return status;
}

/* ---- Other lists ---- */

tl_status tli_choose_separators(const tli_import *import, tli_table_plan *plan, size_t number,
                                const tl_field *item) {
    const tli_sheet *sheet = &plan->sheet;
    tli_column_plan *column = &plan->columns[number];
    const size_t row = find_separators(sheet, number, column);
    for (size_t i = 0; i < item->name_count; i++)
        drop_separators_in(column->separators, item->names[i].name);
    const char decimal = import->reading.desc->decimal;
    const bool may_be_decimal = tli_type_is_real(item->type) && strchr(column->separators, ',') &&
                                (decimal ? decimal == ',' : sheet->separator == ';');
    if (!may_be_decimal && (strlen(column->separators) < 2 || tli_type_is_named(item->type))) return TL_OK;
    return TLI_FAIL_CELL(TL_ERR_FORMAT, sheet, row, number,
                         "it is not clear what parts the items of '%s'; write each list as a JSON array%s",
                         tli_excerpt(tli_cell(sheet, row, number)).text,
                         may_be_decimal ? ", or give --decimal point if the commas do" : "");
}

/* ---- As JSON ---- */

static void put_item(tli_string *out, tli_chars item, tl_type type) {
    const bool may_be_bare = tli_is_number_type(type) || type == TL_JSON;
    if (!item.length) {
        tli_string_put(out, "null");
    } else if (may_be_bare && tli_json_check(item.start, item.length) == TL_OK) {
        tli_string_add(out, item.start, item.length);
    } else {
        tli_string_quote(out, item.start, item.length);
    }
}

const char *tli_cell_as_json(tli_string *buffer, const char *cell, const tli_column_plan *column) {
    buffer->count = 0;
    if (column->item_type == TL_STRUCT || (column->has_items && is_json_cell(cell))) return cell;
    if (!column->has_items) {
        put_item(buffer, tli_chars_trim((tli_chars){cell, strlen(cell)}), column->item_type);
        return tli_string_text(buffer);
    }
    if (strcmp(cell, "null") == 0) return cell;
    tli_string_put(buffer, "[");
    tli_chars list = list_in(cell);
    for (tli_chars item; take_item(&list, column->separators, &item);) {
        if (buffer->count > 1) tli_string_put(buffer, ",");
        put_item(buffer, item, column->item_type);
    }
    tli_string_put(buffer, "]");
    return tli_string_text(buffer);
}
