// Parsing a request's sorts, filters and search, and applying them to a row.
#include "inspector/view/criteria.h"

#include <math.h>

#include "schema/text.h"

// A shorter word is too likely to occur in an id by chance.
#define MIN_ID_PART 8

typedef struct test_word {
    const char *word;
    tli_filter_test test;
    bool any_case;
} test_word;

static const test_word test_words[] = {
    {"eq", TLI_TEST_EQ, false},
    {"ne", TLI_TEST_NE, false},
    {"is", TLI_TEST_EQ, true},
    {"isnt", TLI_TEST_NE, true},
    {"lt", TLI_TEST_LT, false},
    {"le", TLI_TEST_LE, false},
    {"gt", TLI_TEST_GT, false},
    {"ge", TLI_TEST_GE, false},
    {"contains", TLI_TEST_CONTAINS, false},
    {"lacks", TLI_TEST_LACKS, false},
    {"starts", TLI_TEST_STARTS, false},
    {"null", TLI_TEST_NULL, false},
    {"set", TLI_TEST_SET, false},
};

static bool takes_operand(tli_filter_test test) {
    return test != TLI_TEST_NULL && test != TLI_TEST_SET;
}

static bool is_comparison(tli_filter_test test) {
    return test <= TLI_TEST_GE;
}

static bool is_wide_number(tl_type type) {
    return type >= TL_I32 && type <= TL_F64;
}

static bool is_numeric(const tli_model_column *column) {
    return column->single && tli_is_number_type(column->field->type);
}

// Whether it is sorted and compared by its value, and not by its text.
static bool compares_by_value(const tli_model_column *column) {
    const tl_type type = column->field->type;
    return is_numeric(column) || (column->single && (type == TL_BOOL || type == TL_ENUM || type == TL_ID));
}

// Whether the rows are entities whose names may come from other tables.
static bool is_named_elsewhere(const tli_table_model *model) {
    if (!tli_model_has_entities(model)) return false;
    return model->info.kind != TL_RECORD_TABLE || model->label == TLI_NO_COLUMN;
}

// Only a word that is a number is looked for among numbers. So a search for other words pays nothing for a
// table whose numbers keep changing.
static bool is_searched(const tli_model_column *column, const tli_search_word *word) {
    const tl_type type = column->field->type;
    if (is_numeric(column) || is_wide_number(type)) return word->operand.value.type != 0;
    if (type == TL_ID && column->single) return word->may_be_id;
    return type != TL_BOOL && type != TL_BYTES;
}

/* ---- Parsing ---- */

static tl_status check_room(size_t count, const char *what) {
    if (count < TLI_MAX_CRITERIA) return TL_OK;
    return TLI_FAIL(TL_ERR_LIMIT, "there are over %d %s", TLI_MAX_CRITERIA, what);
}

// Records what the view depends on, so that other changes can be ignored.
static void depend_on(tli_criteria *criteria, const tli_model_column *column) {
    if (column->number == TLI_NO_COLUMN) {
        if (column->field->type == TL_TEXT) criteria->uses_names = true; // "$name"
        return;
    }
    criteria->reads_field[column->number] = true;
    if (tli_column_is_reference(column)) criteria->uses_names = true;
}

static tl_status find_column(tli_criteria *criteria, const char *path, size_t length,
                             tli_model_column *column) {
    const char *copy = tli_arena_text(&criteria->arena, path, length);
    if (!copy) return TL_ERR_NOMEM;
    criteria->faulty_path = copy;
    TLI_TRY(tli_column_called(criteria->model, copy, column));
    depend_on(criteria, column);
    return TL_OK;
}

// "PATH", "PATH:asc" or "PATH:desc".
static tl_status parse_sort(tli_criteria *criteria, const tli_arg *arg) {
    TLI_TRY(check_room(criteria->sort_count, "sorts"));
    tli_view_sort *sort = &criteria->sorts[criteria->sort_count++];
    size_t path_length = arg->length;
    const char *colon = strrchr(arg->text, ':');
    if (colon) {
        sort->descending = strcmp(colon, ":desc") == 0;
        if (sort->descending || strcmp(colon, ":asc") == 0) path_length = (size_t)(colon - arg->text);
    }
    return find_column(criteria, arg->text, path_length, &sort->column);
}

static tl_status keep_text(tli_criteria *criteria, const char *text, size_t length, tl_value *kept) {
    const char *copy = tli_arena_text(&criteria->arena, text, length);
    if (!copy) return TL_ERR_NOMEM;
    *kept = (tl_value){TL_TEXT, {.text = {copy, length}}};
    return TL_OK;
}

static tl_status keep_converted(tli_criteria *criteria, tl_value *kept) {
    const tli_string *converted = &criteria->converted;
    TLI_TRY(tli_string_status(converted));
    return keep_text(criteria, converted->data, converted->count, kept);
}

static tl_status set_operand_text(tli_criteria *criteria, const char *text, size_t length,
                                  tli_operand *operand) {
    TLI_TRY(keep_text(criteria, text, length, &operand->text));
    criteria->converted.count = 0;
    tli_fold(&criteria->converted, text, length);
    TLI_TRY(keep_converted(criteria, &operand->folded));
    criteria->converted.count = 0;
    tli_collate(&criteria->converted, operand->text);
    return keep_converted(criteria, &operand->collated);
}

// Reads an enum's name, a bool, or a number.
static bool parse_number(const tl_field *field, const char *text, tl_value *number) {
    for (size_t i = 0; i < field->name_count; i++) {
        if (strcmp(field->names[i].name, text) != 0) continue;
        *number = tl_int(field->names[i].value);
        return true;
    }
    const bool is_true = strcmp(text, "true") == 0;
    if (field->type == TL_BOOL && (is_true || strcmp(text, "false") == 0)) {
        *number = tl_int(is_true ? 1 : 0);
        return true;
    }
    return tli_number_parse(text, strlen(text), field->type == TL_F32, number);
}

// Leaves the value null if the column is to be compared by its text.
static tl_status set_operand_value(tli_view_filter *filter, const char *text) {
    const tli_model_column *column = &filter->column;
    const tl_type type = column->field->type;
    tl_id id;
    if (column->single && (type == TL_REF || type == TL_ID) && tl_id_parse(text, &id) == TL_OK) {
        filter->operand.value = tl_ref(id);
        return TL_OK;
    }
    if (!compares_by_value(column)) return TL_OK;
    if (type != TL_ID && parse_number(column->field, text, &filter->operand.value)) return TL_OK;
    return TLI_FAIL(TL_ERR_ARG, "field '%s' cannot be compared with '%.*s'", column->path,
                    tli_quotable(text, 80), text);
}

// The test that `text` starts with, or NULL. A colon must follow it if it takes an operand, and otherwise
// nothing may.
static const test_word *test_at(const char *text) {
    const size_t length = strcspn(text, ":");
    const bool has_operand = text[length] == ':';
    for (size_t i = 0; i < sizeof test_words / sizeof *test_words; i++) {
        const test_word *candidate = &test_words[i];
        if (strlen(candidate->word) != length || memcmp(candidate->word, text, length) != 0) continue;
        return has_operand == takes_operand(candidate->test) ? candidate : NULL;
    }
    return NULL;
}

// "PATH:TEST" or "PATH:TEST:OPERAND". The path and the operand may both hold colons, so the path ends at the
// first colon that a test follows.
static tl_status parse_filter(tli_criteria *criteria, const tli_arg *arg) {
    TLI_TRY(check_room(criteria->filter_count, "filters"));
    tli_view_filter *filter = &criteria->filters[criteria->filter_count++];
    for (const char *colon = strchr(arg->text, ':'); colon; colon = strchr(colon + 1, ':')) {
        const test_word *found = test_at(colon + 1);
        if (!found) continue;
        filter->test = found->test;
        filter->any_case = found->any_case;
        TLI_TRY(find_column(criteria, arg->text, (size_t)(colon - arg->text), &filter->column));
        if (!takes_operand(filter->test)) return TL_OK;
        const char *operand = colon + strlen(found->word) + 2;
        if (is_comparison(filter->test)) TLI_TRY(set_operand_value(filter, operand));
        return set_operand_text(criteria, operand, strlen(operand), &filter->operand);
    }
    return TLI_FAIL(
        TL_ERR_ARG,
        "the filter '%.*s' is not FIELD:null, FIELD:set or FIELD:TEST:VALUE, with one of the tests eq, "
        "ne, is, isnt, lt, le, gt, ge, contains, lacks and starts",
        tli_quotable(arg->text, 80), arg->text);
}

static tl_status add_word(tli_criteria *criteria, const char *text, size_t length) {
    const tli_table_model *model = criteria->model;
    TLI_TRY(check_room(criteria->word_count, "words to search for"));
    tli_search_word *word = &criteria->words[criteria->word_count++];
    TLI_TRY(set_operand_text(criteria, text, length, &word->operand));
    if (!tli_number_parse(text, length, false, &word->operand.value)) word->operand.value = tl_null();
    word->may_be_id = length >= MIN_ID_PART && strspn(text, "0123456789abcdefABCDEF-") == length;
    for (size_t i = 0; i < model->field_count; i++) {
        const tli_model_column column = tli_column_at(model, i);
        if (is_searched(&column, word)) depend_on(criteria, &column);
    }
    if (is_named_elsewhere(model)) criteria->uses_names = true;
    return TL_OK;
}

static tl_status parse_search(tli_criteria *criteria, const char *text) {
    text += strspn(text, " ");
    while (*text) {
        const size_t length = strcspn(text, " ");
        TLI_TRY(add_word(criteria, text, length));
        text += length;
        text += strspn(text, " ");
    }
    return TL_OK;
}

tl_status tli_criteria_parse(tli_criteria *criteria, const tli_table_model *model, const tli_arg *args) {
    TLI_ASSERT(!criteria->model);
    criteria->model = model;
    criteria->reads_field = tli_arena_array(&criteria->arena, model->field_count, sizeof(bool));
    if (!criteria->reads_field) return TL_ERR_NOMEM;
    TLI_EACH_ARG (arg, args) {
        TLI_ASSERT(arg->kind == TLI_ARG_STRING); // the routes that have views take a query string
        criteria->faulty_path = NULL;
        if (strcmp(arg->name, "sort") == 0) TLI_TRY(parse_sort(criteria, arg));
        if (strcmp(arg->name, "filter") == 0) TLI_TRY(parse_filter(criteria, arg));
        if (strcmp(arg->name, "search") == 0) TLI_TRY(parse_search(criteria, arg->text));
    }
    return TL_OK;
}

void tli_criteria_free(tli_criteria *criteria) {
    tli_string_free(&criteria->scratch);
    tli_string_free(&criteria->converted);
    tli_arena_free(&criteria->arena);
}

/* ---- Comparing. The results are negative, zero or positive, as from memcmp(). ---- */

static double real_of(tl_value number) {
    if (number.type == TL_F64) return number.as.real;
    if (number.type == TL_U64) return (double)number.as.natural;
    TLI_ASSERT(number.type == TL_I64);
    return (double)number.as.integer;
}

static int compare_unsigned(uint64_t a, uint64_t b) {
    if (a == b) return 0;
    return a < b ? -1 : 1;
}

// NaN is after every number.
static int compare_reals(double a, double b) {
    if (isnan(a)) return isnan(b) ? 0 : 1;
    if (isnan(b) || a < b) return -1;
    return a > b ? 1 : 0;
}

static int compare_values(tl_value cell, tl_value operand) {
    TLI_ASSERT((cell.type == TL_ID) == (operand.type == TL_ID));
    if (cell.type == TL_ID) return tl_id_compare(cell.as.id, operand.as.id);
    if (cell.type == TL_BOOL) cell = tl_int(cell.as.boolean);
    if (cell.type == TL_F64 || operand.type == TL_F64) return compare_reals(real_of(cell), real_of(operand));
    const bool cell_is_negative = cell.type == TL_I64 && cell.as.integer < 0;
    const bool operand_is_negative = operand.type == TL_I64 && operand.as.integer < 0;
    if (cell_is_negative != operand_is_negative) return cell_is_negative ? -1 : 1;
    // Integers of one sign are in the order of their bits.
    return compare_unsigned(cell.as.natural, operand.as.natural);
}

static int compare_bytes(const char *bytes, size_t count, tl_value other) {
    const size_t length = other.as.text.length;
    const size_t shared = count < length ? count : length;
    const int order = shared ? memcmp(bytes, other.as.text.chars, shared) : 0;
    return order ? order : compare_unsigned(count, length);
}

static int compare_collated(tli_criteria *criteria, tl_value text, const tli_operand *operand) {
    tli_string *key = &criteria->converted;
    key->count = 0;
    tli_collate(key, text);
    return compare_bytes(key->data, key->count, operand->collated);
}

/* ---- Matching text ---- */

// `text` in lower case; NULL if it is null, or too short to hold the operand.
static const char *fold_candidate(tli_criteria *criteria, tl_value text, const tli_operand *operand) {
    if (!text.type) return NULL;
    TLI_ASSERT(text.type == TL_TEXT);
    if (text.as.text.length < operand->folded.as.text.length) return NULL;
    criteria->converted.count = 0;
    tli_fold(&criteria->converted, text.as.text.chars, text.as.text.length);
    return tli_string_text(&criteria->converted);
}

static bool contains(tli_criteria *criteria, tl_value text, const tli_operand *operand) {
    const char *folded = fold_candidate(criteria, text, operand);
    return folded && strstr(folded, operand->folded.as.text.chars);
}

static bool starts_with(tli_criteria *criteria, tl_value text, const tli_operand *operand) {
    const char *folded = fold_candidate(criteria, text, operand);
    return folded && strncmp(folded, operand->folded.as.text.chars, operand->folded.as.text.length) == 0;
}

static bool equals(tli_criteria *criteria, tl_value text, const tli_operand *operand, bool any_case) {
    if (!any_case) return compare_bytes(text.as.text.chars, text.as.text.length, operand->text) == 0;
    return text.as.text.length == operand->folded.as.text.length && starts_with(criteria, text, operand);
}

/* ---- Matching a row ---- */

// One column of one row.
typedef struct row_cell {
    const tli_model_column *column;
    tl_id id;
    const void *row;
} row_cell;

static tl_value value_of(tli_criteria *criteria, const row_cell *cell) {
    return tli_column_value(criteria->model, cell->column, cell->id, cell->row, &criteria->scratch);
}

static tl_value text_of(tli_criteria *criteria, const row_cell *cell) {
    return tli_column_text(criteria->model, cell->column, cell->id, cell->row, &criteria->scratch);
}

// Whether the cell is a reference, and the operand is its target's key. A spreadsheet and SQL show that key.
static bool refers_to_key(tli_criteria *criteria, const row_cell *cell, const tli_operand *operand,
                          bool any_case) {
    if (!tli_column_is_reference(cell->column)) return false;
    const tl_value target = value_of(criteria, cell);
    TLI_ASSERT(target.type == TL_ID);
    tli_string *key = &criteria->scratch;
    key->count = 0;
    tli_string_value(key, tli_key_of_entity(criteria->model->all->db, NULL, target.as.id));
    return equals(criteria, tl_text(tli_string_text(key)), operand, any_case);
}

// Where a reference's target has no name, or one that says nothing, the page shows what that target refers to
// in turn. So that text is searched too.
static bool cell_contains(tli_criteria *criteria, const row_cell *cell, const tli_operand *operand) {
    const tl_value text = text_of(criteria, cell);
    if (contains(criteria, text, operand)) return true;
    if (!text.type || !tli_column_is_reference(cell->column)) return false;

    // The next look-up overwrites `text`.
    const bool may_be_id = text.as.text.length == sizeof(tli_id_string) - 1;
    const bool says_nothing = tli_name_says_nothing(text);
    if (refers_to_key(criteria, cell, operand, true)) return true;
    if (!may_be_id && !says_nothing) return false;
    const tli_models *all = criteria->model->all;
    const tl_id target = value_of(criteria, cell).as.id;
    if (may_be_id && tli_entity_name(all, target, &criteria->scratch).type) return false;
    criteria->uses_about = true;
    return contains(criteria, tli_entity_about(all, target, &criteria->scratch), operand);
}

static bool satisfies(tli_filter_test test, int order) {
    switch (test) {
    case TLI_TEST_EQ: return order == 0;
    case TLI_TEST_NE: return order != 0;
    case TLI_TEST_LT: return order < 0;
    case TLI_TEST_LE: return order <= 0;
    case TLI_TEST_GT: return order > 0;
    default: TLI_ASSERT(test == TLI_TEST_GE); return order >= 0;
    }
}

// A null cell differs from every operand, and is neither less nor greater.
static bool passes_comparison(tli_criteria *criteria, const tli_view_filter *filter, const row_cell *cell) {
    const tli_operand *operand = &filter->operand;
    const tli_filter_test test = filter->test;
    if (operand->value.type) {
        const tl_value value = value_of(criteria, cell);
        if (!value.type) return test == TLI_TEST_NE;
        return satisfies(test, compare_values(value, operand->value));
    }
    const tl_value text = text_of(criteria, cell);
    if (!text.type) return test == TLI_TEST_NE;
    if (test != TLI_TEST_EQ && test != TLI_TEST_NE)
        return satisfies(test, compare_collated(criteria, text, operand));
    const bool equal = equals(criteria, text, operand, filter->any_case) ||
                       refers_to_key(criteria, cell, operand, filter->any_case);
    return test == TLI_TEST_EQ ? equal : !equal;
}

static bool passes(tli_criteria *criteria, const tli_view_filter *filter, tl_id id, const void *row) {
    const row_cell cell = {&filter->column, id, row};
    switch (filter->test) {
    case TLI_TEST_CONTAINS: return cell_contains(criteria, &cell, &filter->operand);
    case TLI_TEST_LACKS: return !cell_contains(criteria, &cell, &filter->operand);
    case TLI_TEST_STARTS: return starts_with(criteria, text_of(criteria, &cell), &filter->operand);
    case TLI_TEST_NULL: return value_of(criteria, &cell).type == 0;
    case TLI_TEST_SET: return value_of(criteria, &cell).type != 0;
    default: return passes_comparison(criteria, filter, &cell);
    }
}

// A number is found by its value, and anything else by its text.
static bool cell_has_word(tli_criteria *criteria, const row_cell *cell, const tli_search_word *word) {
    if (!is_numeric(cell->column)) return cell_contains(criteria, cell, &word->operand);
    tl_value wanted = word->operand.value;
    if (cell->column->field->type == TL_F32) wanted = tl_real((float)real_of(wanted));
    const tl_value value = value_of(criteria, cell);
    return value.type && compare_values(value, wanted) == 0;
}

static bool row_has_word(tli_criteria *criteria, const tli_search_word *word, tl_id id, const void *row) {
    const tli_table_model *model = criteria->model;
    for (size_t i = 0; i < model->field_count; i++) {
        if (!criteria->reads_field[i]) continue;
        const tli_model_column column = tli_column_at(model, i);
        const row_cell cell = {&column, id, row};
        if (is_searched(&column, word) && cell_has_word(criteria, &cell, word)) return true;
    }
    if (word->may_be_id && contains(criteria, tl_text(tli_id_text(id).text), &word->operand)) return true;
    if (!is_named_elsewhere(model)) return false;
    return contains(criteria, tli_entity_name(model->all, id, &criteria->scratch), &word->operand);
}

bool tli_criteria_match(tli_criteria *criteria, tl_id id, const void *row) {
    for (size_t i = 0; i < criteria->filter_count; i++)
        if (!passes(criteria, &criteria->filters[i], id, row)) return false;
    for (size_t i = 0; i < criteria->word_count; i++)
        if (!row_has_word(criteria, &criteria->words[i], id, row)) return false;
    return true;
}

// Inverting the bytes of a key reverses its order.
void tli_criteria_key(tli_criteria *criteria, tl_id id, const void *row, tli_string *key) {
    key->count = 0;
    for (size_t number = 0; number < criteria->sort_count; number++) {
        const tli_view_sort *sort = &criteria->sorts[number];
        const row_cell cell = {&sort->column, id, row};
        const size_t start = key->count;
        if (compares_by_value(&sort->column)) {
            tli_collate(key, value_of(criteria, &cell));
        } else {
            tli_collate(key, text_of(criteria, &cell));
        }
        if (!sort->descending) continue;
        for (size_t i = start; i < key->count; i++)
            key->data[i] = (char)~key->data[i];
    }
}
