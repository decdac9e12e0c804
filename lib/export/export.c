// Tables, links and layers as CSV or JSON. A value that the format cannot hold makes the export fail.
#include <math.h>

#include <taula/export.h>

#include "base/error.h"
#include "export/json_rows.h"
#include "export/naming.h"
#include "export/sink.h"
#include "schema/types.h"
#include "tool/nested.h"
#include "tool/numerals.h"
#include "tool/words.h"

typedef struct exporter {
    const tl_db *db;
    const tl_table_info *info;
    tl_export_desc desc;
    const tli_cell_sink *sink; // takes the cells in place of `out`, unless it is NULL
    const tl_field *field;     // of the next cell, or NULL
    tl_status status;          // of the first refusal
    tli_string out;
    tli_string cell;    // the text of the next cell
    size_t row_count;   // so far
    size_t column;      // of the next cell
    bool row_has_value; // some cell of this row is not null

    // What is being written, for the message of a refusal.
    bool in_header;
    tl_id row;
    tl_edge edge;
    tl_cell position;
} exporter;

/* ---- Refusals ---- */

#define USE_SQLITE "export to an SQLite file, which keeps it"

static void describe_place(const exporter *job, tli_string *text) {
    if (job->in_header) {
        tli_string_put(text, "the header");
    } else if (job->info->kind == TL_GRID_TABLE) {
        tli_string_format(text, "cell %ld,%ld,%ld", (long)job->position.x, (long)job->position.y,
                          (long)job->position.z);
    } else if (job->info->kind == TL_LINK_TABLE) {
        tli_string_put(text, "edge ");
        tli_string_entity(text, job->db, job->edge.from);
        tli_string_put(text, " -> ");
        tli_string_entity(text, job->db, job->edge.to);
    } else if (job->info->kind == TL_RESOURCE_TABLE) {
        tli_string_put(text, "its row");
    } else {
        tli_string_put(text, "row ");
        tli_string_entity(text, job->db, job->row);
    }
}

const char *tli_export_name(const tl_table_info *info) {
    if (info->link) return tl_link_describe(info->link)->name;
    const char *name = tl_table_name(info->table);
    return info->kind == TL_GRID_TABLE ? name + strlen("$grid:") : name;
}

static void replace_non_utf8(tli_string *text) {
    size_t at = 0;
    while (at < text->count) {
        at += tli_utf8_span(text->data + at, text->count - at);
        if (at < text->count) text->data[at] = '?';
    }
}

// Makes the export fail, unless it has failed already.
static void refuse(exporter *job, const char *field, const char *cause, const char *advice) {
    if (job->status != TL_OK) return;
    const char *table = tli_export_name(job->info);
    tli_string place = {0};
    describe_place(job, &place);
    const char *place_text = tli_string_text(&place);
    tli_string where = {0};
    tli_string_format(&where, "table '%.*s', %.*s, field '%.*s'", tli_quotable(table, 80), table,
                      tli_quotable(place_text, 120), place_text, tli_quotable(field, 80), field);
    // The row's key may be the very text that is not UTF-8.
    replace_non_utf8(&where);
    job->status =
        TLI_FAIL(TL_ERR_CONFLICT, "cannot export %s: %s; %s", tli_string_text(&where), cause, advice);
    tli_string_free(&place);
    tli_string_free(&where);
}

static bool is_utf8(const char *text, size_t length) {
    return tli_utf8_span(text, length) == length;
}

static void check_key_not_empty(exporter *job, const char *field, tl_value key) {
    if (!job->desc.json && key.type == TL_TEXT && !key.as.text.length)
        refuse(job, field, "its key is an empty text, which in CSV is no key", "export JSON, which keeps it");
}

/* ---- Cells and rows ---- */

// Whether an import could take a cell without quotes for a comment, for nothing, or for several cells with
// another separator.
static bool could_be_misread(const char *text, size_t column) {
    if (strpbrk(text, ";\t|")) return true;
    if (column == 0 && (*text == '#' || *text == '/')) return true;
    return *text && tli_is_blank(text);
}

// Whether an import could take the header for data by this cell, or its row for a note.
static bool is_clue(const exporter *job, const char *name, const char *text, tli_cell_form form) {
    if (job->in_header) return tli_is_clue(text, NULL);
    return !job->row_has_value && form == TLI_FORM_STRING && tli_is_clue(text, name);
}

static void put_csv_cell(exporter *job, const char *name, tli_cell_form form) {
    if (form == TLI_FORM_NULL) return;
    const char *text = tli_string_text(&job->cell);
    // tli_string_csv() adds the quotes that CSV itself needs.
    const bool is_doubtful = could_be_misread(text, job->column) || is_clue(job, name, text, form);
    const bool add_quotes = *text && is_doubtful && !strpbrk(text, ",\"\r\n");
    if (add_quotes) tli_string_put(&job->out, "\"");
    tli_string_csv(&job->out, text, job->cell.count, !job->desc.raw);
    if (add_quotes) tli_string_put(&job->out, "\"");
}

static void open_json_row(exporter *job) {
    tli_string_put(&job->out, job->row_count ? ",\n{" : "\n{");
}

static void put_json_member(exporter *job, const char *name, tli_cell_form form) {
    if (job->column == 0) open_json_row(job);
    tli_string_quote(&job->out, name, strlen(name));
    tli_string_put(&job->out, ":");
    switch (form) {
    case TLI_FORM_NULL: tli_string_put(&job->out, "null"); break;
    case TLI_FORM_STRING: tli_string_quote(&job->out, job->cell.data, job->cell.count); break;
    case TLI_FORM_LITERAL: tli_string_add(&job->out, job->cell.data, job->cell.count); break;
    }
}

static void give_to_sink(exporter *job, const char *name, tli_cell_form form) {
    if (job->status != TL_OK) return;
    const size_t row = job->in_header ? 0 : job->row_count + 1;
    const tli_export_cell cell = {row, job->column, tli_string_text(&job->cell), form, job->field};
    const char *cause = job->sink->take(job->sink->ctx, &cell);
    if (cause) refuse(job, name, cause, USE_SQLITE);
}

// Writes what is in `job->cell` as the next cell, in the column `name`, and empties it.
static void end_cell(exporter *job, const char *name, tli_cell_form form) {
    if (!is_utf8(job->cell.data, job->cell.count))
        refuse(job, name, "the text is not UTF-8", "mend it, or " USE_SQLITE);
    if (job->column && !job->sink) tli_string_add(&job->out, ",", 1);
    if (job->sink) {
        give_to_sink(job, name, form);
    } else if (job->desc.json) {
        put_json_member(job, name, form);
    } else {
        put_csv_cell(job, name, form);
    }
    job->column++;
    job->field = NULL;
    if (form != TLI_FORM_NULL) job->row_has_value = true;
    if (job->cell.failed) job->out.failed = true;
    job->cell.count = 0;
}

static void end_row(exporter *job) {
    TLI_ASSERT(!job->cell.count);
    if (job->desc.json && !job->sink) {
        if (job->column == 0) open_json_row(job);
        tli_string_put(&job->out, "}");
    } else if (!job->sink) {
        // A row of nulls must not look blank.
        tli_string_put(&job->out, job->row_has_value ? "\n" : "\"\"\n");
    }
    job->row_count++;
    job->column = 0;
    job->row_has_value = false;
}

// JSON has no header, but its names are checked here too.
static void put_column_name(exporter *job, const char *name) {
    TLI_ASSERT(!job->row_count);
    job->in_header = true;
    if (!is_utf8(name, strlen(name))) refuse(job, name, "the name is not UTF-8", "mend it, or " USE_SQLITE);
    if (job->desc.json && !job->sink) return;
    tli_string_put(&job->cell, name);
    end_cell(job, name, TLI_FORM_STRING);
}

static void end_header(exporter *job) {
    if (!job->desc.json || job->sink) end_row(job);
    job->row_count = 0;
    job->in_header = false;
}

/* ---- Values ---- */

static tli_cell_form form_of(const tl_value *value) {
    if (!value->type) return TLI_FORM_NULL;
    if (value->type == TL_F64 && !isfinite(value->as.real)) return TLI_FORM_STRING;
    if (value->type == TL_TEXT || value->type == TL_ID || value->type == TL_BYTES) return TLI_FORM_STRING;
    return TLI_FORM_LITERAL;
}

// Ends the text of a real with ".0" if it would otherwise be read back as an integer.
static void mark_as_real(exporter *job) {
    if (!strpbrk(tli_string_text(&job->cell), ".e")) tli_string_put(&job->cell, ".0");
}

// The shortest digits of such a real are those of another integer than the one that it is.
static bool is_large_real(const tl_value *value) {
    return tli_number_may_be_rounded(value) && isfinite(value->as.real);
}

static void put_value(exporter *job, const char *name, tl_value value) {
    tli_string_value(&job->cell, value);
    if (is_large_real(&value)) mark_as_real(job);
    end_cell(job, name, form_of(&value));
}

static void put_bytes(exporter *job, const char *name, const void *data, size_t size) {
    put_value(job, name, (tl_value){TL_BYTES, {.list = {data, size}}});
}

// What is known of a column from all its rows.
typedef struct column_facts {
    bool only_whole_reals;  // so they would be read back as integers
    const tl_table *target; // of a reference
    tli_targets targets;    // of one without a `target`
} column_facts;

static void put_reference(exporter *job, const char *name, const column_facts *column, tl_id id) {
    const tl_value key = tli_key_of_reference(job->db, column->target, id);
    const tl_table *other = tli_targets_with_same_key(&column->targets, job->db, id, key);
    if (other) {
        tli_string cause = {0};
        tli_string_format(&cause, "it would be written as a key that table '%.80s' has too",
                          tl_table_name(other));
        refuse(job, name, tli_string_text(&cause), USE_SQLITE);
        tli_string_free(&cause);
    }
    check_key_not_empty(job, name, key);
    put_value(job, name, key);
}

static bool is_json_null(const char *json) {
    return json[strspn(json, " \t\r\n")] == 'n';
}

// Writes a field that is one value, and is not null.
static void put_single(exporter *job, const tl_table *table, const void *row, const tl_field *field,
                       const tl_value *value, const column_facts *column) {
    if (field->type == TL_REF) {
        put_reference(job, field->name, column, value->as.id);
        return;
    }
    if (job->desc.json && field->type == TL_JSON && is_json_null(value->as.text.chars))
        refuse(job, field->name, "in JSON, the value null cannot be told from a field that is null",
               "export CSV, which keeps it");
    if (field->key) check_key_not_empty(job, field->name, *value);

    // Only the field knows its names, or that a float needs fewer digits.
    const bool has_names = field->type == TL_ENUM || field->type == TL_FLAGS;
    if (has_names || field->type == TL_F32) {
        tli_string_field(&job->cell, table, row, field->name);
    } else {
        tli_string_value(&job->cell, *value);
    }
    if (column->only_whole_reals || is_large_real(value)) mark_as_real(job);
    tli_cell_form form = form_of(value);
    if (has_names) form = TLI_FORM_STRING;
    if (field->type == TL_JSON) form = TLI_FORM_LITERAL;
    end_cell(job, field->name, form);
}

static void put_field(exporter *job, const tl_table *table, const void *row, size_t number,
                      const column_facts *column) {
    const tl_field *field = tli_nth_field(table, number);
    const tl_value value = tl_row_field(table, row, number);
    job->field = field;
    if (!value.type) {
        end_cell(job, field->name, TLI_FORM_NULL);
    } else if (tli_field_is_single(field) && !tli_flags_are_arrays(field)) {
        put_single(job, table, row, field, &value, column);
    } else {
        // The text form of a list or a struct is JSON.
        tli_string_field_with_keys(&job->cell, job->db, table, row, field);
        end_cell(job, field->name, TLI_FORM_LITERAL);
    }
}

/* ---- Tables ---- */

static bool has_only_whole_reals(const tl_table *table, size_t number) {
    for (size_t i = 0; i < tl_table_count(table); i++) {
        tl_value value = tl_row_field(table, tli_nth_row(table, i), number);
        if (!tli_make_integer(&value)) return false;
    }
    return true;
}

static tl_status survey_column(const tl_db *db, const tl_table *table, size_t number, column_facts *column) {
    const tl_field *field = tli_nth_field(table, number);
    if (!tli_field_is_single(field)) return TL_OK;
    if (field->type == TL_F32 || field->type == TL_F64)
        column->only_whole_reals = has_only_whole_reals(table, number);
    if (field->type != TL_REF) return TL_OK;
    column->target = tli_table_called(db, field->target);
    if (column->target) return TL_OK;
    for (size_t i = 0; i < tl_table_count(table); i++) {
        const tl_value value = tl_row_field(table, tli_nth_row(table, i), number);
        if (value.type) TLI_TRY(tli_targets_add(&column->targets, db, value.as.id));
    }
    return TL_OK;
}

// Whether to write the column `_id`.
static bool decide_on_ids(exporter *job, const tl_table_desc *desc) {
    const tli_id_need need = tli_export_need_for_ids(job->db, job->info, &job->row);
    const bool name_is_free = tli_field_called(desc->fields, desc->field_count, "_id") == desc->field_count;
    if (name_is_free) return need != TLI_IDS_NEEDLESS || (job->sink && job->sink->wants_ids);
    if (need == TLI_IDS_ESSENTIAL)
        refuse(job, "_id", "the row's id is needed, and the field has the name of that column", USE_SQLITE);
    return false;
}

static tl_status put_rows(exporter *job, const tl_table_desc *desc, column_facts *columns) {
    const tl_table *table = job->info->table;
    const bool has_ids = decide_on_ids(job, desc);
    const bool is_opaque = desc->size && !desc->field_count;
    for (size_t i = 0; i < desc->field_count; i++)
        TLI_TRY(survey_column(job->db, table, i, &columns[i]));

    if (has_ids) put_column_name(job, "_id");
    for (size_t i = 0; i < desc->field_count; i++)
        put_column_name(job, desc->fields[i].name);
    if (is_opaque) put_column_name(job, TLI_OPAQUE_COLUMN);
    end_header(job);

    for (size_t i = 0; i < tl_table_count(table) && job->status == TL_OK; i++) {
        job->row = tl_table_id_at(table, i);
        const bool is_in_place = tl_id_equal(job->row, tl_table_ids(table)[i]);
        const void *row = is_in_place ? tli_nth_row(table, i) : tl_table_get(table, job->row);
        if (has_ids) put_value(job, "_id", tl_ref(job->row));
        for (size_t number = 0; number < desc->field_count && job->status == TL_OK; number++)
            put_field(job, table, row, number, &columns[number]);
        if (is_opaque) put_bytes(job, TLI_OPAQUE_COLUMN, row, desc->size);
        end_row(job);
    }
    return job->status;
}

static tl_status export_table(exporter *job) {
    const tl_table_desc desc = tl_table_describe(job->info->table);
    tli_arena arena = {0};
    column_facts *columns = tli_arena_array(&arena, desc.field_count, sizeof *columns);
    if (!columns) return TL_ERR_NOMEM;
    const tl_status status = put_rows(job, &desc, columns);
    for (size_t i = 0; i < desc.field_count; i++)
        tli_targets_free(&columns[i].targets);
    tli_arena_free(&arena);
    return status;
}

/* ---- Links ---- */

static tl_status put_edges_from(exporter *job, tl_id source, const column_facts *sources,
                                const column_facts *targets) {
    const tl_link_desc *desc = tl_link_describe(job->info->link);
    for (tl_edge_iter it = tl_link_edges(job->info->link, source); tl_edge_next(&it);) {
        job->edge = (tl_edge){.from = source, .to = it.target};
        put_reference(job, "source", sources, source);
        TLI_TRY(job->status);
        put_reference(job, "target", targets, it.target);
        TLI_TRY(job->status);
        const tl_edge *row = (const tl_edge *)it.data - 1;
        for (size_t number = 0; number < desc->field_count; number++)
            put_field(job, job->info->table, row, number, &(column_facts){0});
        if (desc->data_size && !desc->field_count) put_bytes(job, "data", it.data, desc->data_size);
        end_row(job);
    }
    return TL_OK;
}

static tl_status put_edges(exporter *job, column_facts *sources, column_facts *targets) {
    const tl_link *link = job->info->link;
    const size_t count = tl_table_count(tl_link_table(link));
    for (size_t i = 0; i < count; i++) {
        const tl_edge edge = tli_nth_edge(link, i);
        TLI_TRY(tli_targets_add(&sources->targets, job->db, edge.from));
        TLI_TRY(tli_targets_add(&targets->targets, job->db, edge.to));
    }
    put_column_name(job, "source");
    put_column_name(job, "target");
    const tl_link_desc *desc = tl_link_describe(link);
    for (size_t i = 0; i < desc->field_count; i++)
        put_column_name(job, desc->fields[i].name);
    if (desc->data_size && !desc->field_count) put_column_name(job, "data");
    end_header(job);
    // Each source's edges come together and in order, at the place of its first.
    for (size_t i = 0; i < count; i++) {
        const tl_edge edge = tli_nth_edge(link, i);
        if (tl_id_equal(edge.to, tl_link_target(link, edge.from)))
            TLI_TRY(put_edges_from(job, edge.from, sources, targets));
    }
    return TL_OK;
}

static tl_status export_link(exporter *job) {
    column_facts sources = {0};
    column_facts targets = {0};
    const tl_status status = put_edges(job, &sources, &targets);
    tli_targets_free(&sources.targets);
    tli_targets_free(&targets.targets);
    return status;
}

/* ---- Layers: a row for each cell that is not zero ---- */

static void put_position(exporter *job, tl_cell cell) {
    job->position = cell;
    put_value(job, "x", tl_int(cell.x));
    put_value(job, "y", tl_int(cell.y));
    put_value(job, "z", tl_int(cell.z));
}

static void put_bits(exporter *job, const tl_layer *layer) {
    for (tl_bit_iter it = tl_layer_bits(layer, NULL); tl_bit_next(&it);) {
        put_position(job, it.cell);
        put_value(job, "value", tl_bool(true));
        end_row(job);
    }
}

static tl_status survey_layer(const tl_db *db, const tl_layer *layer, column_facts *column) {
    if (tl_layer_describe(layer)->type != TL_REF) return TL_OK;
    for (tl_span it = tl_layer_stored_spans(layer, NULL); tl_span_next(&it);)
        for (size_t i = 0; i < it.count; i++)
            TLI_TRY(tli_targets_add(&column->targets, db, ((const tl_id *)it.cells)[i]));
    return TL_OK;
}

// If the layer has a type, `layout` is a table with one field of that type, as whose row a cell is read.
static tl_status put_cells(exporter *job, const tl_layer *layer, const tl_table *layout,
                           const column_facts *column) {
    static const unsigned char zeros[TL_MAX_CELL_SIZE];
    const tl_layer_desc *desc = tl_layer_describe(layer);
    TLI_ASSERT(desc->size <= sizeof zeros && (!desc->type || tl_table_row_size(layout) == desc->size));
    for (tl_span it = tl_layer_stored_spans(layer, NULL); tl_span_next(&it);) {
        for (size_t i = 0; i < it.count; i++) {
            const char *cell = (const char *)it.cells + i * desc->size;
            if (memcmp(cell, zeros, desc->size) == 0) continue;
            put_position(job, tl_span_cell(&it, i));
            if (desc->type) {
                put_field(job, layout, cell, 0, column);
            } else {
                put_bytes(job, "value", cell, desc->size);
            }
            end_row(job);
            TLI_TRY(job->status);
        }
    }
    return TL_OK;
}

static tl_status export_layer(exporter *job) {
    const tl_layer *layer = tli_layer_of_table(job->db, job->info->table);
    if (!layer) return tl_last_status();
    const tl_layer_desc *desc = tl_layer_describe(layer);
    put_column_name(job, "x");
    put_column_name(job, "y");
    put_column_name(job, "z");
    put_column_name(job, "value");
    end_header(job);
    if (!desc->size) {
        put_bits(job, layer);
        return TL_OK;
    }
    const tl_field field = {.name = "value", .type = desc->type};
    tl_table *layout = tl_table_new(&(tl_table_desc){.fields = &field, .field_count = desc->type ? 1 : 0});
    if (!layout) return tl_last_status();
    column_facts column = {0};
    tl_status status = survey_layer(job->db, layer, &column);
    if (status == TL_OK) status = put_cells(job, layer, layout, &column);
    tli_targets_free(&column.targets);
    tl_table_free(layout);
    return status;
}

/* ---- The whole ---- */

static tl_status export_content(exporter *job) {
    if (job->info->kind == TL_GRID_TABLE) return export_layer(job);
    if (job->info->kind == TL_LINK_TABLE) return export_link(job);
    return export_table(job);
}

static tl_status find_content(exporter *job, const tl_table *table) {
    const tl_table_info *info = tli_info_called(job->db, tl_table_name(table));
    if (!info || info->table != table || info->kind == TL_SYSTEM_TABLE || info->kind == TL_FEED_TABLE)
        return TLI_FAIL(TL_ERR_ARG, "table '%s' is not part of this database's content",
                        tl_table_name(table));
    job->info = info;
    return TL_OK;
}

// Runs a job of its own, with the content and the options of `model`.
static tl_status fill_sink(const exporter *model, const tli_cell_sink *sink) {
    exporter job = {.db = model->db, .info = model->info, .desc = model->desc, .sink = sink};
    tl_status status = export_content(&job);
    if (status == TL_OK) status = job.status;
    if (status == TL_OK) status = tli_string_status(&job.out);
    tli_string_free(&job.cell);
    return status;
}

tl_status tli_export_cells(const tl_db *db, const tl_table *table, const tli_cell_sink *sink) {
    exporter job = {.db = db};
    TLI_TRY(find_content(&job, table));
    return fill_sink(&job, sink);
}

// Rows that no longer fit the shape are written again in a more general one.
static tl_status export_in_shape(exporter *job, tli_json_shape shape) {
    tli_string *out = &job->out;
    const size_t start = out->count;
    const bool writes_all_nulls = !shape.form;
    if (job->desc.lines) shape.form = TLI_SHAPE_LINES;
    for (;;) {
        tli_json_rows rows = {
            .shape = shape, .table = job->info->table, .out = out, .writes_all_nulls = writes_all_nulls};
        const tli_cell_sink sink = {.take = tli_json_rows_take, .ctx = &rows};
        const tl_status status = tli_json_rows_finish(&rows, fill_sink(job, &sink));
        if (status != TL_OK || !rows.better_form) return status;
        shape.form = rows.better_form;
        out->count = start;
    }
}

static tl_status export_text(exporter *job, tli_arena *arena) {
    tli_json_shape shape = {0};
    if (job->desc.json && !job->desc.array && job->info->kind <= TL_ATTRIBUTE_TABLE)
        TLI_TRY(tli_json_recall_shape(job->db, job->info->table, arena, &shape));
    if (job->desc.bom) tli_string_put(&job->out, "\xef\xbb\xbf");
    if (shape.form || (job->desc.json && job->desc.lines)) return export_in_shape(job, shape);
    if (job->desc.json) tli_string_put(&job->out, "[");
    TLI_TRY(export_content(job));
    if (job->desc.json) tli_string_put(&job->out, "\n]\n");
    return job->status;
}

tl_status tl_export(const tl_db *db, const tl_table *table, const tl_export_desc *desc, tl_buffer *text) {
    if (!db) return TLI_FAIL_NULL("db");
    if (!table) return TLI_FAIL_NULL("table");
    if (!text) return TLI_FAIL_NULL("text");
    exporter job = {.db = db};
    TLI_TRY(find_content(&job, table));
    if (desc) job.desc = *desc;
    tli_arena arena = {0};
    const tl_status status = export_text(&job, &arena);
    tli_arena_free(&arena);
    tli_string_free(&job.cell);
    return tli_string_finish(&job.out, status, text);
}
