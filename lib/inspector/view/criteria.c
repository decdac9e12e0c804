#include "inspector/view/criteria.h"

#include <math.h>

#include "schema/text.h"

// IS and IS_NOT are parsed to EQ and NE that ignore case.
enum { EQ, NE, LT, LE, GT, GE, CONTAINS, LACKS, STARTS, IS, IS_NOT, IS_NULL, IS_SET, TESTS };
static const char *const tests[TESTS] = {"eq",    "ne",     "lt", "le",   "gt",   "ge", "contains",
                                         "lacks", "starts", "is", "isnt", "null", "set"};

static bool is_numeric(const tli_model_column *column) {
    const tl_type type = column->field->type;
    return column->single && ((type >= TL_I32 && type <= TL_F64) || (type >= TL_I8 && type <= TL_U32));
}

// Whether it sorts by its value, and not by its text.
static bool is_plain(const tli_model_column *column) {
    const tl_type type = column->field->type;
    return is_numeric(column) || (column->single && (type == TL_BOOL || type == TL_ENUM || type == TL_ID));
}

/* ---- Parsing ---- */

static tl_status next_slot(tli_criterion *list, size_t *count, const char *what, tli_criterion **slot) {
    if (*count == TLI_MAX_CRITERIA)
        return TLI_FAIL(TL_ERR_LIMIT, "there are over %d %s", TLI_MAX_CRITERIA, what);
    *slot = &list[(*count)++];
    return TL_OK;
}

static void note_read(tli_criteria *criteria, const tli_model_column *column) {
    if (column->number != TLI_NO_COLUMN) criteria->reads[column->number] = true;
    criteria->uses_names |= column->number == TLI_NO_COLUMN ? column->field->type == TL_TEXT
                                                            : column->single && column->field->type == TL_REF;
}

static tl_status find_column(tli_criteria *criteria, const char *path, size_t length,
                             tli_model_column *column) {
    const char *copy = tli_arena_text(&criteria->arena, path, length);
    if (!copy) return TL_ERR_NOMEM;
    criteria->blamed = copy;
    TLI_TRY(tli_column_called(criteria->model, copy, column));
    note_read(criteria, column);
    return TL_OK;
}

static tl_status parse_sort(tli_criteria *criteria, const tli_arg *arg) {
    tli_criterion *sort;
    TLI_TRY(next_slot(criteria->sorts, &criteria->sort_count, "sorts", &sort));
    const char *colon = strrchr(arg->text, ':');
    sort->test = colon && strcmp(colon, ":desc") == 0;
    const bool directed = sort->test || (colon && strcmp(colon, ":asc") == 0);
    return find_column(criteria, arg->text, directed ? (size_t)(colon - arg->text) : arg->length,
                       &sort->column);
}

static tl_status keep(tli_criteria *criteria, const char *text, size_t length, tl_value *kept) {
    *kept = (tl_value){TL_TEXT, {.text = {tli_arena_text(&criteria->arena, text, length), length}}};
    return kept->as.text.chars ? tli_string_status(&criteria->folded) : TL_ERR_NOMEM;
}

static tl_status keep_operand(tli_criteria *criteria, const char *text, size_t length, tli_criterion *own) {
    tli_string *form = &criteria->folded;
    TLI_TRY(keep(criteria, text, length, &own->text));
    form->count = 0, tli_fold(form, text, length);
    TLI_TRY(keep(criteria, form->data, form->count, &own->folded));
    form->count = 0, tli_collate(form, own->text);
    return keep(criteria, form->data, form->count, &own->collated);
}

static tl_status parse_operand(tli_criterion *filter, const char *text) {
    const tl_field *field = filter->column.field;
    tl_id id;
    if (filter->column.single && (field->type == TL_REF || field->type == TL_ID) &&
        tl_id_parse(text, &id) == TL_OK)
        return filter->value = tl_ref(id), TL_OK;
    if (!is_plain(&filter->column)) return TL_OK;
    for (size_t i = 0; i < field->name_count; i++)
        if (strcmp(field->names[i].name, text) == 0)
            return filter->value = tl_int(field->names[i].value), TL_OK;
    if (field->type == TL_BOOL && (strcmp(text, "true") == 0 || strcmp(text, "false") == 0))
        return filter->value = tl_int(*text == 't'), TL_OK;
    if (field->type != TL_ID && tli_number_parse(text, strlen(text), field->type == TL_F32, &filter->value))
        return TL_OK;
    return TLI_FAIL(TL_ERR_ARG, "field '%s' cannot be compared with '%.*s'", filter->column.path,
                    tli_quotable(text, 80), text);
}

// The path and the operand may both hold colons, so it is split at the first that a test follows.
static tl_status parse_filter(tli_criteria *criteria, const tli_arg *arg) {
    tli_criterion *filter;
    TLI_TRY(next_slot(criteria->filters, &criteria->filter_count, "filters", &filter));
    for (const char *colon = strchr(arg->text, ':'); colon; colon = strchr(colon + 1, ':')) {
        const size_t length = strcspn(colon + 1, ":");
        const char *end = colon + 1 + length, *operand = *end ? end + 1 : end;
        for (int test = 0; test < TESTS; test++) {
            if (strlen(tests[test]) != length || memcmp(tests[test], colon + 1, length) != 0 ||
                !*end != (test >= IS_NULL))
                continue;
            filter->any_case = test == IS || test == IS_NOT;
            filter->test = filter->any_case ? test - IS + EQ : test;
            TLI_TRY(find_column(criteria, arg->text, (size_t)(colon - arg->text), &filter->column));
            if (filter->test <= GE) TLI_TRY(parse_operand(filter, operand));
            return keep_operand(criteria, operand, strlen(operand), filter);
        }
    }
    return TLI_FAIL(
        TL_ERR_ARG,
        "the filter '%.*s' is not FIELD:null, FIELD:set or FIELD:TEST:VALUE, with one of the tests eq, "
        "ne, is, isnt, lt, le, gt, ge, contains, lacks and starts",
        tli_quotable(arg->text, 80), arg->text);
}

static bool has_outside_name(const tli_table_model *model) {
    return tli_model_has_entities(model) &&
           (model->info.kind != TL_RECORD_TABLE || model->label == TLI_NO_COLUMN);
}

// Numbers are found by value, so a search for words pays nothing for a table whose numbers keep changing.
static bool searches(const tli_criterion *word, const tli_model_column *column) {
    if (is_numeric(column)) return word->value.type != 0;
    const tl_type type = column->field->type;
    if (type == TL_ID && column->single) return word->test;
    if (!column->single && type >= TL_I32 && type <= TL_F64) return word->value.type != 0;
    return type != TL_BOOL && type != TL_BYTES;
}

static tl_status parse_search(tli_criteria *criteria, const char *text) {
    const tli_table_model *model = criteria->model;
    for (size_t length; *(text += strspn(text, " ")); text += length) {
        tli_criterion *word;
        TLI_TRY(next_slot(criteria->words, &criteria->word_count, "words to search for", &word));
        TLI_TRY(keep_operand(criteria, text, length = strcspn(text, " "), word));
        if (!tli_number_parse(text, length, false, &word->value)) word->value = tl_null();
        word->test =
            length >= 8 && strspn(text, "0123456789abcdefABCDEF-") == length; // it may be part of an id
        for (size_t i = 0; i < model->field_count; i++) {
            const tli_model_column column = tli_column_at(model, i);
            if (searches(word, &column)) note_read(criteria, &column);
        }
        criteria->uses_names |= has_outside_name(model);
    }
    return TL_OK;
}

tl_status tli_criteria_parse(tli_criteria *criteria, const tli_table_model *model, const tli_arg *args) {
    criteria->model = model;
    if (!(criteria->reads = tli_arena_array(&criteria->arena, model->field_count, 1))) return TL_ERR_NOMEM;
    TLI_EACH_ARG (arg, args) {
        criteria->blamed = NULL;
        if (strcmp(arg->name, "sort") == 0) TLI_TRY(parse_sort(criteria, arg));
        if (strcmp(arg->name, "filter") == 0) TLI_TRY(parse_filter(criteria, arg));
        if (strcmp(arg->name, "search") == 0) TLI_TRY(parse_search(criteria, arg->text));
    }
    return TL_OK;
}

void tli_criteria_free(tli_criteria *criteria) {
    tli_string_free(&criteria->scratch);
    tli_string_free(&criteria->folded);
    tli_arena_free(&criteria->arena);
}

/* ---- Matching ---- */

static double real_of(tl_value number) {
    return number.type == TL_F64   ? number.as.real
           : number.type == TL_U64 ? (double)number.as.natural
                                   : (double)number.as.integer;
}

static int compare_values(tl_value a, tl_value b) {
    if (a.type == TL_ID) return tl_id_compare(a.as.id, b.as.id);
    if (a.type == TL_BOOL) a = tl_int(a.as.boolean);
    if (a.type == TL_F64 || b.type == TL_F64) {
        const double x = real_of(a), y = real_of(b);
        return isnan(x) || isnan(y) ? (isnan(x) != 0) - (isnan(y) != 0) : (x > y) - (x < y);
    }
    const bool below = a.type == TL_I64 && a.as.integer < 0, other = b.type == TL_I64 && b.as.integer < 0;
    return below != other ? other - below : (a.as.natural > b.as.natural) - (a.as.natural < b.as.natural);
}

static int compare_bytes(const char *bytes, size_t count, tl_value other) {
    const size_t length = other.as.text.length, shared = count < length ? count : length;
    const int order = shared ? memcmp(bytes, other.as.text.chars, shared) : 0;
    return order ? order : (count > length) - (count < length);
}

static bool contains(tli_criteria *criteria, tl_value text, const tli_criterion *own, bool at_start) {
    const size_t length = own->folded.as.text.length;
    if (!text.type || text.as.text.length < length) return false;
    criteria->folded.count = 0;
    tli_fold(&criteria->folded, text.as.text.chars, text.as.text.length);
    const char *folded = tli_string_text(&criteria->folded), *wanted = own->folded.as.text.chars;
    return at_start ? strncmp(folded, wanted, length) == 0 : strstr(folded, wanted) != NULL;
}

static bool equals(tli_criteria *criteria, tl_value text, const tli_criterion *own, bool any_case) {
    if (!any_case) return compare_bytes(text.as.text.chars, text.as.text.length, own->text) == 0;
    return text.as.text.length == own->folded.as.text.length && contains(criteria, text, own, true);
}

// Whether the column is a reference, and the operand its target's key: what a spreadsheet and SQL call it by.
static bool has_key(tli_criteria *criteria, const tli_model_column *column, tl_id id, const void *row,
                    const tli_criterion *own, bool any_case) {
    if (!column->single || column->field->type != TL_REF) return false;
    tli_string *key = &criteria->scratch;
    const tl_value target = tli_column_value(criteria->model, column, id, row, key);
    key->count = 0;
    tli_string_value(key, tli_key_of_entity(criteria->model->all->db, NULL, target.as.id));
    return equals(criteria, tl_text(tli_string_text(key)), own, any_case);
}

// The page shows a target whose name says nothing with what that refers to, so this is looked in too.
static bool cell_contains(tli_criteria *criteria, const tli_model_column *column, tl_id id, const void *row,
                          const tli_criterion *own) {
    const tli_table_model *model = criteria->model;
    tli_string *scratch = &criteria->scratch;
    const tl_value text = tli_column_text(model, column, id, row, scratch);
    if (contains(criteria, text, own, false)) return true;
    if (!text.type || !column->single || column->field->type != TL_REF) return false;
    const bool nameless = text.as.text.length == sizeof(tli_id_string) - 1; // it may be the id
    const bool says_nothing = tli_name_says_nothing(text);
    if (has_key(criteria, column, id, row, own, true)) return true;
    if (!nameless && !says_nothing) return false;
    const tl_id target = tli_column_value(model, column, id, row, scratch).as.id;
    if (nameless && tli_entity_name(model->all, target, scratch).type) return false;
    criteria->met_about = true;
    return contains(criteria, tli_entity_about(model->all, target, scratch), own, false);
}

static bool passes(tli_criteria *criteria, const tli_criterion *filter, tl_id id, const void *row) {
    const int test = filter->test;
    if (test == CONTAINS || test == LACKS)
        return cell_contains(criteria, &filter->column, id, row, filter) == (test == CONTAINS);
    const tl_value value = (filter->value.type || test >= IS_NULL ? tli_column_value : tli_column_text)(
        criteria->model, &filter->column, id, row, &criteria->scratch);
    if (test >= IS_NULL) return !value.type == (test == IS_NULL);
    if (test == STARTS) return contains(criteria, value, filter, true);
    if (!value.type) return test == NE;
    int order;
    if (filter->value.type) {
        order = compare_values(value, filter->value);
    } else if (test <= NE) {
        order = !equals(criteria, value, filter, filter->any_case) &&
                !has_key(criteria, &filter->column, id, row, filter, filter->any_case);
    } else {
        criteria->folded.count = 0, tli_collate(&criteria->folded, value);
        order = compare_bytes(criteria->folded.data, criteria->folded.count, filter->collated);
    }
    return (bool[]){order == 0, order != 0, (order < 0), order <= 0, (order > 0), order >= 0}[test];
}

static bool has_word(tli_criteria *criteria, const tli_criterion *word, tl_id id, const void *row) {
    const tli_table_model *model = criteria->model;
    tli_string *scratch = &criteria->scratch;
    for (size_t i = 0; i < model->field_count; i++) {
        const tli_model_column column = tli_column_at(model, i);
        if (!criteria->reads[i] || !searches(word, &column)) continue;
        if (!is_numeric(&column)) {
            if (cell_contains(criteria, &column, id, row, word)) return true;
            continue;
        }
        const tl_value value = tli_column_value(model, &column, id, row, scratch);
        const tl_value wanted =
            column.field->type == TL_F32 ? tl_real((float)real_of(word->value)) : word->value;
        if (value.type && compare_values(value, wanted) == 0) return true;
    }
    if (word->test && contains(criteria, tl_text(tli_id_text(id).text), word, false)) return true;
    return has_outside_name(model) &&
           contains(criteria, tli_entity_name(model->all, id, scratch), word, false);
}

bool tli_criteria_match(tli_criteria *criteria, tl_id id, const void *row) {
    for (size_t i = 0; i < criteria->filter_count; i++)
        if (!passes(criteria, &criteria->filters[i], id, row)) return false;
    for (size_t i = 0; i < criteria->word_count; i++)
        if (!has_word(criteria, &criteria->words[i], id, row)) return false;
    return true;
}

void tli_criteria_key(tli_criteria *criteria, tl_id id, const void *row, tli_string *key) {
    key->count = 0;
    for (const tli_criterion *sort = criteria->sorts; sort < criteria->sorts + criteria->sort_count; sort++) {
        const size_t start = key->count;
        tli_collate(key, (is_plain(&sort->column) ? tli_column_value : tli_column_text)(
                             criteria->model, &sort->column, id, row, &criteria->scratch));
        for (size_t i = start; sort->test && i < key->count; i++)
            key->data[i] = (char)~key->data[i];
    }
}
