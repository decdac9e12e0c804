// Lists in cells of text, such as `burn, slow`: finding what parts their items, and writing them as JSON.
#include "import/plan/importer.h"
#include "tool/words.h"

// Those that are looked for. A rule may give others.
#define SEPARATORS "|;,\n"

static tli_chars trimmed(const char *text) {
    return tli_chars_trim((tli_chars){text, strlen(text)});
}

// What is between the brackets of a list such as `[burn, slow]`, which is not JSON, or else the whole cell.
static tli_chars list_in(const char *cell) {
    const tli_chars all = trimmed(cell);
    const bool has_brackets = all.length >= 2 && *all.start == '[' && all.start[all.length - 1] == ']';
    return has_brackets ? tli_chars_trim((tli_chars){all.start + 1, all.length - 2}) : all;
}

static bool is_json(const char *cell) {
    const char first = *trimmed(cell).start;
    return (first == '[' || first == '{') && tli_json_check(cell, strlen(cell)) == TL_OK;
}

// Whether it is JSON, or is meant to be, so that a slip in it is an error.
static bool is_meant_as_json(const char *cell) {
    const char *start = trimmed(cell).start;
    if (*start == '[' && (list_in(cell).start == start || strpbrk(start + 1, "\"[{"))) return true;
    return is_json(cell);
}

// Takes the next item off a list. False at its end. A separator may also end the list.
static bool take_item(tli_chars *list, const char *separators, tli_chars *item) {
    if (!list->length) return false;
    size_t length = strcspn(list->start, separators);
    if (length > list->length) length = list->length;
    *item = tli_chars_trim((tli_chars){list->start, length});
    if (length < list->length) length++;
    *list = tli_chars_trim((tli_chars){list->start + length, list->length - length});
    return true;
}

static tli_separators without(tli_separators all, const char *characters) {
    tli_separators rest = {""};
    size_t count = 0;
    for (const char *at = all.text; *at; at++)
        if (!strchr(characters, *at)) rest.text[count++] = *at;
    return rest;
}

// The fast path for the usual column of references, in which no cell is a list.
static bool may_be_list(const char *cell) {
    for (; *cell; cell++)
        if (*cell == ',' || *cell == ';' || *cell == '|' || *cell == '\n' || *cell == '[') return true;
    return false;
}

// The next cell from `*row` on that may be a list, or NULL.
static const char *next_list(const tli_sheet *sheet, size_t number, size_t *row) {
    for (; *row < sheet->height; ++*row) {
        const char *cell = tli_cell(sheet, *row, number);
        if (cell && may_be_list(cell)) return cell;
    }
    return NULL;
}

// Those that the cells have. Where a JSON file has arrays, its strings are not lists.
static tli_separators find_separators(const tli_sheet *sheet, size_t number) {
    tli_separators found = {""};
    size_t count = 0;
    const char *cell;
    for (size_t row = 0; (cell = next_list(sheet, number, &row)); row++) {
        if (tli_kind_of_cell(sheet, row, number) == TLI_CELL_JSON_SOURCE) return (tli_separators){""};
        if (is_meant_as_json(cell)) continue;
        const tli_chars list = list_in(cell);
        for (const char *at = SEPARATORS; *at; at++)
            if (memchr(list.start, *at, list.length) && !strchr(found.text, *at)) found.text[count++] = *at;
    }
    return found;
}

// The first row whose cell has this separator.
static size_t row_with(const tli_sheet *sheet, size_t number, char separator) {
    const char *cell;
    size_t row = 0;
    while ((cell = next_list(sheet, number, &row)) && (!strchr(cell, separator) || is_meant_as_json(cell)))
        row++;
    TLI_ASSERT(cell);
    return row;
}

tl_status tli_check_one_separator(const tli_table_plan *plan, size_t number, tl_type type) {
    const tli_sheet *sheet = &plan->sheet;
    const char *separators = plan->columns[number].separators.text;
    if (strlen(separators) < 2) return TL_OK;
    const size_t row = row_with(sheet, number, separators[1]);
    const bool may_be_decimal = tli_type_is_real(type) && strchr(separators, ',');
    return TLI_FAIL_CELL(
        TL_ERR_FORMAT, sheet, row, number,
        "it is not clear what parts the items of '%s', as the column has several separators; "
        "name one, as in --type '%s.%s=%s[%c]'%s",
        tli_excerpt(tli_cell(sheet, row, number)).text, sheet->table, sheet->names[number],
        tli_type_word(type), *without(plan->columns[number].separators, "\n").text,
        may_be_decimal ? ", or give --decimal comma" : "");
}

/* ---- Lists of keys ---- */

// A column of references, and the keys of its target as the file and the table have them.
typedef struct key_column {
    const tli_sheet *sheet;
    size_t number;
    tl_table *keys;
} key_column;

static tl_id id_of_key(tli_chars key) {
    return tl_id_from_data(tl_id_nil(), key.start, key.length);
}

static bool is_key(const key_column *own, tli_chars text) {
    return tl_table_has(own->keys, id_of_key(text));
}

static tl_status add_keys(tli_import *import, const char *target, tl_table *keys) {
    const tli_table_plan *plan = tli_plan_called(import, target);
    for (size_t row = 0; plan && plan->key_count == 1 && row < plan->sheet.height; row++) {
        const char *key = tli_cell(&plan->sheet, row, plan->keys[0]);
        if (key) TLI_TRY(tl_table_set(keys, id_of_key(trimmed(key)), NULL));
    }
    const tl_table *table = tli_table_called(import->db, target);
    for (size_t i = 0; i < tl_table_count(table); i++) {
        import->scratch.count = 0;
        if (tli_string_key(&import->scratch, import->db, table, tli_nth_row(table, i)))
            TLI_TRY(tl_table_set(keys, id_of_key(trimmed(tli_string_text(&import->scratch))), NULL));
    }
    return tli_string_status(&import->scratch);
}

// Whether some cell names a key that has this one of the separators in it.
static bool is_part_of_key(const key_column *own, tli_separators all, char separator) {
    const tli_separators others = without(all, (char[]){separator, '\0'});
    const char *cell;
    for (size_t row = 0; (cell = next_list(own->sheet, own->number, &row)); row++) {
        if (!strchr(cell, separator)) continue;
        if (is_key(own, trimmed(cell))) return true;
        for (tli_chars list = list_in(cell), item; take_item(&list, others.text, &item);)
            if (memchr(item.start, separator, item.length) && is_key(own, item)) return true;
    }
    return false;
}

typedef struct key_count {
    size_t keys, others;
} key_count;

static key_count count_keys(const key_column *own, tli_chars list, const char *separators) {
    key_count count = {0};
    for (tli_chars item; take_item(&list, separators, &item);) {
        if (is_key(own, item)) {
            count.keys++;
        } else if (item.length) {
            count.others++;
        }
    }
    return count;
}

// Whether the cell is a key, as a number with marks between its thousands.
static bool is_grouped_key(const key_column *own, const char *cell) {
    const tli_numeral numeral = tli_read_numeral(cell, '.');
    if (!numeral.value.type || !numeral.grouped) return false;
    return is_key(own, trimmed(cell)) || is_key(own, trimmed(tli_number_text(&numeral.value, false).text));
}

// `found` are all the separators that the cells have, and `used` those that are in no key.
static tl_status weigh_cells(const key_column *own, tli_separators found, tli_separators used,
                             tli_key_lists *lists) {
    const tli_sheet *sheet = own->sheet;
    const char *cell;
    for (size_t row = 0; (cell = next_list(sheet, own->number, &row)); row++) {
        if (is_grouped_key(own, cell)) {
            lists->has_grouped_key = true;
            if (!count_keys(own, trimmed(cell), used.text).others && *used.text)
                tli_tally_add(&lists->doubtful, row);
            continue;
        }
        if (is_key(own, trimmed(cell))) continue;
        const bool has_brackets = *trimmed(cell).start == '[';
        if (has_brackets && is_json(cell)) {
            tli_tally_add(&lists->certain, row);
            continue;
        }
        const key_count count = count_keys(own, list_in(cell), used.text);
        if (count.others && !count_keys(own, list_in(cell), found.text).others)
            return TLI_FAIL_CELL(TL_ERR_FORMAT, sheet, row, own->number,
                                 "'%s' may be a list of keys, but elsewhere its separator is part of a key; "
                                 "write the list as a JSON array",
                                 tli_excerpt(cell).text);
        if (!strpbrk(cell, used.text) && (!has_brackets || !count.keys)) continue;
        tli_tally_add(count.keys && !count.others ? &lists->certain : &lists->doubtful, row);
    }
    return TL_OK;
}

tl_status tli_find_key_lists(tli_import *import, tli_table_plan *plan, size_t number, const char *target,
                             tli_key_lists *lists) {
    *lists = (tli_key_lists){0};
    if (!next_list(&plan->sheet, number, &(size_t){0})) return TL_OK;
    const key_column own = {&plan->sheet, number, tl_table_new(&(tl_table_desc){0})};
    if (!own.keys) return TL_ERR_NOMEM;
    tl_status status = target ? add_keys(import, target, own.keys) : TL_OK;
    const tli_separators found = find_separators(&plan->sheet, number);
    tli_separators used = found;
    for (const char *at = found.text; *at; at++)
        if (is_part_of_key(&own, found, *at)) used = without(used, (char[]){*at, '\0'});
    plan->columns[number].separators = used;
    if (status == TL_OK) status = weigh_cells(&own, found, used, lists);
    tl_table_free(own.keys);
    return status;
}

/* ---- Other lists ---- */

// Whether every cell with a comma could be one number.
static bool may_have_decimal_commas(const tli_sheet *sheet, size_t number) {
    const char *cell;
    for (size_t row = 0; (cell = next_list(sheet, number, &row)); row++)
        if (!is_meant_as_json(cell) && !tli_read_numeral(cell, ',').value.type) return false;
    return true;
}

tl_status tli_choose_separators(tli_table_plan *plan, size_t number, const tl_field *item) {
    const tli_sheet *sheet = &plan->sheet;
    tli_column_plan *column = &plan->columns[number];
    column->separators = find_separators(sheet, number);
    for (size_t i = 0; i < item->name_count; i++)
        column->separators = without(column->separators, item->names[i].name);
    const bool is_real = tli_type_is_real(item->type);
    if (is_real && column->decimal == ',') column->separators = without(column->separators, ",");
    // No such item can have a separator in it, but for the comma of a number.
    const bool is_number = tli_is_number_type(item->type);
    const bool has_commas = strchr(column->separators.text, ',') != NULL;
    if (!tli_type_is_textual(item->type) && !(is_number && has_commas)) return TL_OK;
    TLI_TRY(tli_check_one_separator(plan, number, item->type));
    if (!is_real || column->decimal || sheet->separator != ';' || !may_have_decimal_commas(sheet, number))
        return TL_OK;
    const size_t row = row_with(sheet, number, ',');
    return TLI_FAIL_CELL(TL_ERR_FORMAT, sheet, row, number,
                         "'%s' may be one number or two; give --decimal comma for one, or --decimal point",
                         tli_excerpt(tli_cell(sheet, row, number)).text);
}

/* ---- As JSON ---- */

// `text` is a cell's item, which has no NUL after it.
static tl_status put_number(tli_string *out, tli_chars text, const tli_column_plan *column) {
    char item[64] = "";
    tli_copy(item, text.start, text.length < sizeof item ? text.length : sizeof item - 1);
    const bool has_comma = column->decimal == ',' && !strchr(column->separators.text, ',');
    const tli_numeral numeral = tli_read_numeral(item, has_comma ? ',' : '.');
    const bool is_json = !has_comma && tli_json_check(text.start, text.length) == TL_OK;
    if (numeral.value.type && is_json) {
        tli_string_add(out, text.start, text.length);
        return TL_OK;
    }
    if (!numeral.value.type || text.length >= sizeof item)
        return TLI_FAIL(TL_ERR_FORMAT, "the item '%s' is not a number", tli_excerpt(item).text);
    if (numeral.lossy || (numeral.grouped && (!column->decimal || strchr(item, ' '))))
        return TLI_FAIL(TL_ERR_FORMAT, "the item '%s' is not a plain number; %s", item,
                        "an item has no leading zeros, and no marks between thousands without --decimal");
    const tli_digits digits = tli_number_text(&numeral.value, false);
    if (numeral.word) {
        tli_string_quote(out, digits.text, strlen(digits.text));
    } else {
        tli_string_put(out, digits.text);
    }
    return TL_OK;
}

static tl_status put_bool(tli_string *out, tli_chars text) {
    char item[16] = "";
    tli_copy(item, text.start, text.length < sizeof item ? text.length : sizeof item - 1);
    bool truth = tli_chars_are(text, "1");
    if (!truth && !tli_chars_are(text, "0") && (text.length >= sizeof item || !tli_read_bool(item, &truth)))
        return TLI_FAIL(TL_ERR_FORMAT, "the item '%s' is not true or false", tli_excerpt(item).text);
    tli_string_put(out, truth ? "true" : "false");
    return TL_OK;
}

static tl_status put_item(tli_string *out, tli_chars item, const tli_column_plan *column) {
    const tl_type type = column->item_type;
    if (item.length && tli_is_number_type(type)) return put_number(out, item, column);
    if (item.length && type == TL_BOOL) return put_bool(out, item);
    if (!item.length) {
        tli_string_put(out, "null");
    } else if (type == TL_JSON && tli_json_check(item.start, item.length) == TL_OK) {
        tli_string_add(out, item.start, item.length);
    } else {
        tli_string_quote(out, item.start, item.length);
    }
    return TL_OK;
}

static tl_status put_items(tli_string *out, const char *cell, const tli_column_plan *column) {
    tli_string_put(out, "[");
    const char *comma = "";
    for (tli_chars list = list_in(cell), item; take_item(&list, column->separators.text, &item);
         comma = ",") {
        tli_string_put(out, comma);
        TLI_TRY(put_item(out, item, column));
    }
    tli_string_put(out, "]");
    return TL_OK;
}

tl_status tli_cell_as_json(tli_string *buffer, const tli_table_plan *plan, size_t row, size_t number,
                           const char **json) {
    const char *cell = tli_cell(&plan->sheet, row, number);
    tli_column_plan column = plan->columns[number];
    *json = cell;
    if (column.item_type == TL_STRUCT || (column.has_items && is_meant_as_json(cell))) return TL_OK;
    if (tli_kind_of_cell(&plan->sheet, row, number) == TLI_CELL_JSON_SOURCE) {
        column.decimal = '.';
        column.separators = (tli_separators){""};
    }
    buffer->count = 0;
    TLI_TRY(column.has_items ? put_items(buffer, cell, &column) : put_item(buffer, trimmed(cell), &column));
    *json = tli_string_text(buffer);
    return tli_string_status(buffer);
}
