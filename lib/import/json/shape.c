// The text in which a JSON file's shape is remembered, such as
// {"form":"keyed","key":"id","label":"id","nulls":["hp"],"except":{"hp":["rat"]}}.
#include <stdlib.h>

#include "import/json/members.h"

// The shape names at most this many rows, each by a cell of at most so many bytes.
#define MOST_EXCEPTIONS 100
#define LONGEST_LABEL 64

static const char *const form_names[] = {
    [TLI_SHAPE_ARRAY] = "array",   [TLI_SHAPE_WRAPPED] = "wrapped", [TLI_SHAPE_KEYED] = "keyed",
    [TLI_SHAPE_VALUES] = "values", [TLI_SHAPE_LINES] = "lines",     [TLI_SHAPE_ROW] = "row",
    [TLI_SHAPE_FILES] = "files"};

/* ---- Writing ---- */

// Appends a string to a list that has no brackets yet.
static void add_item(tli_string *list, const char *text) {
    if (list->count) tli_string_put(list, ",");
    tli_string_quote(list, text, strlen(text));
}

static void put_name(tli_string *out, const char *member, const char *column) {
    if (!column) return;
    tli_string_format(out, ",\"%s\":", member);
    tli_string_quote(out, column, strlen(column));
}

// The column whose cells tell the rows apart best.
static size_t choose_label(const tli_sheet *sheet, const tli_json_shape *shape) {
    const char *const names[] = {shape->key ? shape->key : "id", "guid", "uuid", "name"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        const size_t column = tli_find_column(sheet, names[i]);
        if (column < sheet->width) return column;
    }
    return 0;
}

static bool says_null(const tli_sheet *sheet, size_t cell) {
    return !sheet->cells.data[cell] && sheet->tags[cell];
}

// How many rows have no value in a column, in each way.
typedef struct gap_counts {
    size_t nulls, absent;
} gap_counts;

typedef struct habit_writer {
    const tli_sheet *sheet;
    size_t label;
    size_t room; // for more exceptions
    tli_string nulls, exceptions;
} habit_writer;

static void add_exceptions(habit_writer *writer, size_t column, bool writes_null) {
    const tli_sheet *sheet = writer->sheet;
    add_item(&writer->exceptions, sheet->names[column]);
    const char *before = ":[";
    for (size_t row = 0; row < sheet->height; row++) {
        if (tli_cell(sheet, row, column) || says_null(sheet, row * sheet->width + column) == writes_null)
            continue;
        const char *label = tli_cell(sheet, row, writer->label);
        if (!label || strlen(label) > LONGEST_LABEL) label = "";
        tli_string_put(&writer->exceptions, before);
        tli_string_quote(&writer->exceptions, label, strlen(label));
        before = ",";
    }
    tli_string_put(&writer->exceptions, "]");
}

static tl_status find_habits(habit_writer *writer, tli_arena *arena) {
    const tli_sheet *sheet = writer->sheet;
    gap_counts *gaps = tli_arena_array(arena, sheet->width, sizeof *gaps);
    if (!gaps) return TL_ERR_NOMEM;
    for (size_t row = 0; row < sheet->height; row++) {
        for (size_t column = 0; column < sheet->width; column++) {
            const size_t cell = row * sheet->width + column;
            if (says_null(sheet, cell)) {
                gaps[column].nulls++;
            } else if (!sheet->cells.data[cell]) {
                gaps[column].absent++;
            }
        }
    }
    for (size_t column = 0; column < sheet->width; column++) {
        const bool writes_null = gaps[column].nulls > gaps[column].absent;
        const size_t exceptions = writes_null ? gaps[column].absent : gaps[column].nulls;
        if (writes_null) add_item(&writer->nulls, sheet->names[column]);
        if (!exceptions || exceptions > writer->room) continue;
        writer->room -= exceptions;
        add_exceptions(writer, column, writes_null);
    }
    TLI_TRY(tli_string_status(&writer->nulls));
    return tli_string_status(&writer->exceptions);
}

static void put_shape(tli_string *out, const tli_json_shape *shape, habit_writer *habits) {
    tli_string_format(out, "{\"form\":\"%s\"", form_names[shape->form]);
    if (shape->wrapper.at) {
        tli_string_put(out, ",\"wrapper\":");
        tli_string_add(out, shape->wrapper.at, (size_t)(shape->wrapper.end - shape->wrapper.at));
    }
    put_name(out, "key", shape->key);
    put_name(out, "value", shape->value);
    if (shape->repeats_key) tli_string_put(out, ",\"repeats_key\":true");
    if (shape->null_rows) tli_string_put(out, ",\"null_rows\":true");
    if (shape->places) tli_string_format(out, ",\"places\":%zu", shape->places);
    if (shape->places || habits->exceptions.count)
        put_name(out, "label", habits->sheet->names[habits->label]);
    if (habits->nulls.count) tli_string_format(out, ",\"nulls\":[%s]", tli_string_text(&habits->nulls));
    if (habits->exceptions.count)
        tli_string_format(out, ",\"except\":{%s}", tli_string_text(&habits->exceptions));
    tli_string_put(out, "}");
}

tl_status tli_json_describe_shape(tli_arena *arena, const tli_json_shape *shape, tli_sheet *sheet) {
    TLI_ASSERT(shape->form != TLI_SHAPE_UNKNOWN);
    habit_writer habits = {.sheet = sheet, .label = choose_label(sheet, shape)};
    // A folder's shape is stored once for each of its files.
    if (shape->form != TLI_SHAPE_FILES) habits.room = MOST_EXCEPTIONS;
    tli_string text = {0};
    tl_status status = find_habits(&habits, arena);
    if (status == TL_OK) {
        put_shape(&text, shape, &habits);
        status = tli_string_status(&text);
    }
    if (status == TL_OK) sheet->shape = tli_arena_text(arena, text.data, text.count);
    if (status == TL_OK && !sheet->shape) status = TL_ERR_NOMEM;
    tli_string_free(&text);
    tli_string_free(&habits.nulls);
    tli_string_free(&habits.exceptions);
    return status;
}

/* ---- Reading. The text may have been edited, so what makes no sense in it is passed over. ---- */

static tli_json whole_of(const char *text) {
    return (tli_json){text, text, text + strlen(text)};
}

tli_json_form tli_json_form_of(const char *shape) {
    if (!shape || tli_json_check(shape, strlen(shape)) != TL_OK) return TLI_SHAPE_UNKNOWN;
    const tli_json name = tli_json_member(whole_of(shape), "form");
    for (tli_json_form form = TLI_SHAPE_ARRAY; form <= TLI_SHAPE_FILES; form++)
        if (tli_json_is(name, form_names[form])) return form;
    return TLI_SHAPE_UNKNOWN;
}

typedef struct shape_reader {
    const tl_table *table;
    const tli_source *source;
    tli_arena *arena;
    bool failed;
} shape_reader;

// NULL if it is not a string.
static const char *text_of(shape_reader *in, tli_json string) {
    if (!string.at || *string.at != '"') return NULL;
    tl_value text;
    const tl_status status = tli_json_unquote(string, in->arena, &text);
    if (status == TL_ERR_NOMEM) in->failed = true;
    return status == TL_OK ? text.as.text.chars : NULL;
}

// The present name of the field that a column went to. NULL if it has been dropped.
static const char *field_of(shape_reader *in, tli_json string) {
    const char *column = text_of(in, string);
    if (!column) return NULL;
    tli_lasting_name field = {column, 0};
    for (size_t i = 0; i < in->source->columns.count; i++) {
        const tli_source_column *known = tli_source_column_at(in->source, i);
        if (strcmp(known->name, column) == 0) field = known->field;
    }
    const size_t number = tli_find_lasting_field(in->table, field);
    return number == SIZE_MAX ? NULL : tli_nth_field(in->table, number)->name;
}

// `habits` has room for one for each field. NULL if the field has been dropped.
static tli_null_habit *habit_of(shape_reader *in, tli_json column, tli_null_habit *habits, size_t *count) {
    const char *field = field_of(in, column);
    if (!field) return NULL;
    for (size_t i = 0; i < *count; i++)
        if (habits[i].column == field) return &habits[i];
    habits[*count].column = field;
    return &habits[(*count)++];
}

static tl_status read_exceptions(shape_reader *in, tli_json list, tli_null_habit *habit) {
    habit->exceptions = tli_arena_array(in->arena, MOST_EXCEPTIONS, sizeof(char *));
    if (!habit->exceptions) return TL_ERR_NOMEM;
    habit->exception_count = 0;
    tli_json item;
    while (habit->exception_count < MOST_EXCEPTIONS && tli_json_next(&list, NULL, &item)) {
        const char *label = text_of(in, item);
        if (label) habit->exceptions[habit->exception_count++] = label;
    }
    return TL_OK;
}

static tl_status read_habits(shape_reader *in, tli_json whole, tli_json_shape *shape) {
    tli_json nulls = tli_json_member(whole, "nulls");
    tli_json exceptions = tli_json_member(whole, "except");
    if (!nulls.at && !exceptions.at) return TL_OK;
    tli_null_habit *habits = tli_arena_array(in->arena, tli_count_fields(in->table), sizeof *habits);
    if (!habits) return TL_ERR_NOMEM;
    shape->habits = habits;
    tli_json column, list;
    while (nulls.at && tli_json_next(&nulls, NULL, &column)) {
        tli_null_habit *habit = habit_of(in, column, habits, &shape->habit_count);
        if (habit) habit->writes_null = true;
    }
    for (size_t i = 0; i < MOST_EXCEPTIONS && exceptions.at && tli_json_next(&exceptions, &column, &list);
         i++) {
        tli_null_habit *habit = habit_of(in, column, habits, &shape->habit_count);
        if (habit) TLI_TRY(read_exceptions(in, list, habit));
    }
    return TL_OK;
}

// An array has no more places than the largest file has room for nulls.
static size_t places_of(tli_json number) {
    const unsigned long long places = number.at ? strtoull(number.at, NULL, 10) : 0;
    return places <= TL_MAX_IMPORT_FILE / strlen("null,") ? (size_t)places : 0;
}

tl_status tli_json_recall_shape(const tl_db *db, const tl_table *table, tli_arena *arena,
                                tli_json_shape *shape) {
    *shape = (tli_json_shape){0};
    if (!table) return TL_OK;
    const char *text;
    TLI_TRY(tli_shape_of_table(db, table, arena, &text));
    shape->form = tli_json_form_of(text);
    if (shape->form == TLI_SHAPE_UNKNOWN) return TL_OK;
    tl_list sources;
    TLI_TRY(tli_sources_read(db, &sources));
    shape_reader in = {table, tli_find_source(db, sources, tl_table_name(table)), arena, false};
    TLI_ASSUME(in.source);

    const tli_json whole = whole_of(text);
    shape->wrapper = tli_json_member(whole, "wrapper");
    if (shape->form == TLI_SHAPE_WRAPPED && (!shape->wrapper.at || *shape->wrapper.at != '"'))
        shape->form = TLI_SHAPE_ARRAY;
    shape->key = field_of(&in, tli_json_member(whole, "key"));
    shape->value = field_of(&in, tli_json_member(whole, "value"));
    shape->label = field_of(&in, tli_json_member(whole, "label"));
    shape->repeats_key = tli_json_member(whole, "repeats_key").at != NULL;
    shape->null_rows = tli_json_member(whole, "null_rows").at != NULL;
    shape->places = places_of(tli_json_member(whole, "places"));
    TLI_TRY(read_habits(&in, whole, shape));
    return in.failed ? TL_ERR_NOMEM : TL_OK;
}
