// Tables, links and layers as CSV or JSON. A value that the format cannot hold makes the export fail.
#include <math.h>

#include <taula/export.h>

#include "base/error.h"
#include "export/naming.h"
#include "tool/numerals.h"
#include "tool/words.h"

typedef struct exporter {
    const tl_db *db;
    tl_export_desc desc;
    tli_string out, cell;
    size_t rows, column, filled; // so far; the last two in this row
    tl_status status;

    // Where it is, for a refusal.
    const tl_table_info *info;
    bool in_header;
    tl_edge at; // `from` is a row's id
    tl_cell place;
} exporter;

#define USE_SQLITE "export to an SQLite file, which keeps it"

static void name_place(const exporter *out, tli_string *text) {
    if (out->in_header) {
        tli_string_put(text, "the header");
    } else if (out->info->kind == TL_GRID_TABLE) {
        tli_string_format(text, "cell %ld,%ld,%ld", (long)out->place.x, (long)out->place.y,
                          (long)out->place.z);
    } else if (out->info->kind == TL_LINK_TABLE) {
        tli_string_put(text, "edge ");
        tli_string_entity(text, out->db, out->at.from);
        tli_string_put(text, " -> ");
        tli_string_entity(text, out->db, out->at.to);
    } else if (out->info->kind == TL_RESOURCE_TABLE) {
        tli_string_put(text, "its row");
    } else {
        tli_string_put(text, "row ");
        tli_string_entity(text, out->db, out->at.from);
    }
}

// The first refusal counts. The key in its message may be the very text that is not UTF-8.
static void refuse(exporter *out, const char *field, const char *cause, const char *way_out) {
    if (out->status != TL_OK) return;
    const char *table =
        out->info->link ? tl_link_describe(out->info->link)->name : tl_table_name(out->info->table);
    if (out->info->kind == TL_GRID_TABLE) table += strlen("$grid:");
    tli_string place = {0}, where = {0};
    name_place(out, &place);
    const char *whole = tli_string_text(&place);
    tli_string_format(&where, "table '%.*s', %.*s, field '%.*s'", tli_quotable(table, 80), table,
                      tli_quotable(whole, 120), whole, tli_quotable(field, 80), field);
    for (size_t at = 0; (at += tli_utf8_span(tli_string_text(&where) + at, where.count - at)) < where.count;)
        where.data[at] = '?';
    out->status =
        TLI_FAIL(TL_ERR_CONFLICT, "cannot export %s: %s; %s", tli_string_text(&where), cause, way_out);
    tli_string_free(&place);
    tli_string_free(&where);
}

static bool is_utf8(const char *text, size_t length) {
    return tli_utf8_span(text, length) == length;
}

// What the text in `cell` is.
typedef enum form { NOTHING, STRING, LITERAL } form;

// Our own reader must not take the cell for a comment, nothing, or several with another separator.
static void put_csv(exporter *out, bool safe) {
    const char *text = tli_string_text(&out->cell);
    const bool risky = strpbrk(text, ";\t|") || (!out->column && (*text == '#' || *text == '/')) ||
                       (*text && tli_is_blank(text));
    const bool wraps = risky && !strpbrk(text, ",\"\r\n");
    tli_string_add(&out->out, "\"", wraps);
    tli_string_csv(&out->out, text, out->cell.count, safe);
    tli_string_add(&out->out, "\"", wraps);
}

static void end_cell(exporter *out, const char *name, form kind) {
    if (!is_utf8(out->cell.data, out->cell.count))
        refuse(out, name, "the text is not UTF-8", "mend it, or " USE_SQLITE);
    if (out->column) tli_string_add(&out->out, ",", 1);
    if (out->desc.json) {
        if (!out->column) tli_string_put(&out->out, out->rows ? ",\n{" : "\n{");
        tli_string_quote(&out->out, name, strlen(name));
        tli_string_put(&out->out, kind ? ":" : ":null");
        if (kind)
            (kind == STRING ? tli_string_quote : tli_string_add)(&out->out, out->cell.data, out->cell.count);
    } else if (kind) {
        put_csv(out, !out->desc.raw);
    }
    out->column++, out->filled += kind != NOTHING;
    out->out.failed |= out->cell.failed;
    out->cell.count = 0;
}

static void end_row(exporter *out) {
    if (out->desc.json) tli_string_put(&out->out, out->column ? "}" : out->rows ? ",\n{}" : "\n{}");
    // A row of nulls must not look blank.
    if (!out->desc.json) tli_string_put(&out->out, out->filled ? "\n" : "\"\"\n");
    out->rows++, out->column = out->filled = 0;
}

static void put_header(exporter *out, const char *const *names, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (!is_utf8(names[i], strlen(names[i])))
            refuse(out, names[i], "the name is not UTF-8", "mend it, or " USE_SQLITE);
        if (out->desc.json) continue;
        tli_string_put(&out->cell, names[i]);
        end_cell(out, names[i], STRING);
    }
}

static void end_header(exporter *out) {
    if (!out->desc.json) end_row(out);
    out->rows = 0;
    out->in_header = false;
}

// A large whole real would be read back as another integer.
static form form_of(exporter *out, tl_value value) {
    if (value.type == TL_F64 && isfinite(value.as.real) && fabs(value.as.real) >= 0x1p53 &&
        !strpbrk(tli_string_text(&out->cell), ".e"))
        tli_string_put(&out->cell, ".0");
    if (value.type == TL_F64) return isfinite(value.as.real) ? LITERAL : STRING;
    return !value.type                                                              ? NOTHING
           : value.type == TL_TEXT || value.type == TL_ID || value.type == TL_BYTES ? STRING
                                                                                    : LITERAL;
}

static void put_value(exporter *out, const char *name, tl_value value) {
    tli_string_value(&out->cell, value);
    end_cell(out, name, form_of(out, value));
}

// Without a `target`, `targets` has the tables that the column leads to.
static void put_reference(exporter *out, const char *name, const tl_table *target, const tli_targets *targets,
                          tl_id id) {
    const tl_value key = tli_key_of_reference(out->db, target, id);
    const tl_table *rival = tli_targets_with_same_key(targets, out->db, id, key);
    if (rival) {
        tli_string cause = {0};
        tli_string_format(&cause, "it would be written as a key that table '%.80s' has too",
                          tl_table_name(rival));
        refuse(out, name, tli_string_text(&cause), USE_SQLITE);
        tli_string_free(&cause);
    }
    if (!out->desc.json && key.type == TL_TEXT && !key.as.text.length)
        refuse(out, name, "its key is an empty text, which in CSV is no key", "export JSON, which keeps it");
    put_value(out, name, key);
}

static bool is_json_null(const char *json) {
    return json[strspn(json, " \t\r\n")] == 'n';
}

// What is known of a column from all its rows.
typedef struct column {
    bool point; // its reals are all whole, and would be read back as integers
    const tl_table *target;
    tli_targets targets;
} column;

static void put_field(exporter *out, const tl_table *table, const void *row, size_t number,
                      const column *own) {
    const tl_field *field = &tl_table_fields(table, NULL)[number];
    const tl_value value = tl_row_field(table, row, number);
    const bool single = tli_field_is_single(field);
    if (single && field->type == TL_REF && value.type) {
        put_reference(out, field->name, own->target, &own->targets, value.as.id);
        return;
    }
    if (out->desc.json && single && field->type == TL_JSON && value.type && is_json_null(value.as.text.chars))
        refuse(out, field->name, "in JSON, the value null cannot be told from a field that is null",
               "export CSV, which keeps it");
    if (!out->desc.json && field->key && value.type == TL_TEXT && !value.as.text.length)
        refuse(out, field->name, "its key is an empty text, which in CSV is no key",
               "export JSON, which keeps it");
    const bool named = single && (field->type == TL_ENUM || field->type == TL_FLAGS);
    if (named || !single || field->type == TL_F32) {
        tli_string_field(&out->cell, table, row, field->name);
    } else {
        tli_string_value(&out->cell, value);
    }
    if (own->point && value.type && !strchr(tli_string_text(&out->cell), 'e'))
        tli_string_put(&out->cell, ".0");
    end_cell(out, field->name,
             !value.type              ? NOTHING
             : named                  ? STRING
             : field->type == TL_JSON ? LITERAL
                                      : form_of(out, value));
}

static tl_value bytes(const void *data, size_t size) {
    return (tl_value){TL_BYTES, {.list = {data, size}}};
}

static bool needs_points(const tl_table *table, size_t field) {
    const tl_field *own = &tl_table_fields(table, NULL)[field];
    bool whole = (own->type == TL_F32 || own->type == TL_F64) && tli_field_is_single(own);
    for (size_t i = 0; whole && i < tl_table_count(table); i++) {
        tl_value value =
            tl_row_field(table, (const char *)tl_table_rows(table) + i * tl_table_row_size(table), field);
        whole = tli_make_integer(&value);
    }
    return whole;
}

static tl_status survey_column(const tl_db *db, const tl_table *table, size_t number, column *own) {
    const tl_field *field = &tl_table_fields(table, NULL)[number];
    own->point = needs_points(table, number);
    if (field->type != TL_REF || !tli_field_is_single(field)) return TL_OK;
    const tl_table_info *target = field->target ? tli_info_called(db, field->target) : NULL;
    own->target = target ? target->table : NULL;
    const char *row = tl_table_rows(table);
    for (size_t i = 0; !target && i < tl_table_count(table); i++, row += tl_table_row_size(table)) {
        const tl_value value = tl_row_field(table, row, number);
        if (value.type) TLI_TRY(tli_targets_add(&own->targets, db, value.as.id));
    }
    return TL_OK;
}

static bool writes_ids(exporter *out, const tl_table_desc *desc) {
    const tli_id_need need = tli_export_need_for_ids(out->db, out->info, &out->at.from);
    if (tli_field_called(desc->fields, desc->field_count, "_id") == desc->field_count)
        return need != TLI_IDS_NEEDLESS;
    out->in_header = false;
    if (need == TLI_IDS_ESSENTIAL)
        refuse(out, "_id", "the row's id is needed, and the field has the name of that column", USE_SQLITE);
    out->in_header = true;
    return false;
}

static tl_status put_rows_with(exporter *out, const tl_table_desc *desc, column *columns) {
    const tl_table *table = out->info->table;
    const bool ids = writes_ids(out, desc);
    const bool opaque = desc->size && !desc->field_count;
    for (size_t i = 0; i < desc->field_count; i++)
        TLI_TRY(survey_column(out->db, table, i, &columns[i]));
    put_header(out, (const char *[]){"_id"}, ids);
    for (size_t i = 0; i < desc->field_count; i++)
        put_header(out, &desc->fields[i].name, 1);
    put_header(out, (const char *[]){TLI_OPAQUE_COLUMN}, opaque);
    end_header(out);
    for (size_t i = 0; i < tl_table_count(table) && out->status == TL_OK; i++) {
        const char *row = (const char *)tl_table_rows(table) + i * desc->size;
        out->at.from = tl_table_ids(table)[i];
        if (ids) put_value(out, "_id", tl_ref(out->at.from));
        for (size_t number = 0; number < desc->field_count && out->status == TL_OK; number++)
            put_field(out, table, row, number, &columns[number]);
        if (opaque) put_value(out, TLI_OPAQUE_COLUMN, bytes(row, desc->size));
        end_row(out);
    }
    return out->status;
}

static tl_status put_rows(exporter *out) {
    const tl_table_desc desc = tl_table_describe(out->info->table);
    tli_arena arena = {0};
    column *columns = tli_arena_array(&arena, desc.field_count + 1, sizeof *columns);
    if (!columns) return TL_ERR_NOMEM;
    const tl_status status = put_rows_with(out, &desc, columns);
    for (size_t i = 0; i < desc.field_count; i++)
        tli_targets_free(&columns[i].targets);
    tli_arena_free(&arena);
    return status;
}

static tl_edge edge_at(const tl_table *edges, size_t number) {
    tl_edge edge;
    memcpy(&edge, (const char *)tl_table_rows(edges) + number * tl_table_row_size(edges), sizeof edge);
    return edge;
}

// Each source's edges come together and in order, at the place of its first.
static tl_status put_edges_with(exporter *out, tli_targets *sources, tli_targets *targets) {
    const tl_link *link = out->info->link;
    const tl_table *edges = tl_link_table(link);
    const size_t data_size = tl_link_describe(link)->data_size;
    for (size_t i = 0; i < tl_table_count(edges); i++) {
        TLI_TRY(tli_targets_add(sources, out->db, edge_at(edges, i).from));
        TLI_TRY(tli_targets_add(targets, out->db, edge_at(edges, i).to));
    }
    put_header(out, (const char *[]){"source", "target", "data"}, data_size ? 3 : 2);
    end_header(out);
    for (size_t i = 0; i < tl_table_count(edges); i++) {
        out->at = edge_at(edges, i);
        if (!tl_id_equal(out->at.to, tl_link_target(link, out->at.from))) continue;
        for (tl_edge_iter it = tl_link_edges(link, out->at.from); tl_edge_next(&it); end_row(out)) {
            out->at.to = it.target;
            put_reference(out, "source", NULL, sources, out->at.from);
            TLI_TRY(out->status);
            put_reference(out, "target", NULL, targets, it.target);
            TLI_TRY(out->status);
            if (data_size) put_value(out, "data", bytes(it.data, data_size));
        }
    }
    return TL_OK;
}

static tl_status put_edges(exporter *out) {
    tli_targets sources = {0}, targets = {0};
    const tl_status status = put_edges_with(out, &sources, &targets);
    tli_targets_free(&sources);
    tli_targets_free(&targets);
    return status;
}

static void put_place(exporter *out, tl_cell cell) {
    out->place = cell;
    put_value(out, "x", tl_int(cell.x));
    put_value(out, "y", tl_int(cell.y));
    put_value(out, "z", tl_int(cell.z));
}

static tl_status put_cells_with(exporter *out, const tl_layer *layer, const tl_table *lens, column *own) {
    static const unsigned char zeros[TL_MAX_CELL_SIZE];
    const tl_layer_desc *desc = tl_layer_describe(layer);
    for (tl_span it = tl_layer_stored_spans(layer, NULL); desc->type == TL_REF && tl_span_next(&it);)
        for (size_t i = 0; i < it.count; i++)
            TLI_TRY(tli_targets_add(&own->targets, out->db, ((const tl_id *)it.cells)[i]));
    for (tl_span it = tl_layer_stored_spans(layer, NULL); tl_span_next(&it);) {
        for (size_t i = 0; i < it.count; i++) {
            const char *cell = (const char *)it.cells + i * desc->size;
            if (memcmp(cell, zeros, desc->size) == 0) continue;
            put_place(out, tl_span_cell(&it, i));
            if (desc->type) put_field(out, lens, cell, 0, own);
            if (!desc->type) put_value(out, "value", bytes(cell, desc->size));
            end_row(out);
            TLI_TRY(out->status);
        }
    }
    return TL_OK;
}

// The cells that are not zero. A table of one field reads them.
static tl_status put_cells(exporter *out, const tl_layer *layer) {
    if (!layer) return tl_last_status();
    const tl_layer_desc *desc = tl_layer_describe(layer);
    put_header(out, (const char *[]){"x", "y", "z", "value"}, 4);
    end_header(out);
    if (!desc->size) {
        for (tl_bit_iter it = tl_layer_bits(layer, NULL); tl_bit_next(&it); end_row(out)) {
            put_place(out, it.cell);
            put_value(out, "value", tl_bool(true));
        }
        return TL_OK;
    }
    tl_table *lens = tl_table_new(&(tl_table_desc){.fields = &(tl_field){.name = "value", .type = desc->type},
                                                   .field_count = desc->type != 0});
    if (!lens) return tl_last_status();
    column own = {0};
    const tl_status status = put_cells_with(out, layer, lens, &own);
    tli_targets_free(&own.targets);
    tl_table_free(lens);
    return status;
}

tl_status tl_export(const tl_db *db, const tl_table *table, const tl_export_desc *desc, tl_buffer *text) {
    if (!db || !table || !text) return TLI_FAIL_NULL(!db ? "db" : !table ? "table" : "text");
    const tl_table_info *info = tli_info_called(db, tl_table_name(table));
    if (!info || info->table != table || info->kind == TL_SYSTEM_TABLE || info->kind == TL_FEED_TABLE)
        return TLI_FAIL(TL_ERR_ARG, "table '%s' is not part of this database's content",
                        tl_table_name(table));
    exporter out = {.db = db, .desc = desc ? *desc : (tl_export_desc){0}, .info = info, .in_header = true};
    tl_status status = TL_OK;
    tli_string_put(&out.out, out.desc.bom ? "\xef\xbb\xbf" : "");
    tli_string_put(&out.out, out.desc.json ? "[" : "");
    if (info->kind == TL_GRID_TABLE) status = put_cells(&out, tli_layer_of_table(db, table));
    if (info->kind == TL_LINK_TABLE) status = put_edges(&out);
    if (info->kind <= TL_EVENT_TABLE) status = put_rows(&out);
    tli_string_put(&out.out, out.desc.json ? "\n]\n" : "");
    tli_string_free(&out.cell);
    return tli_string_finish(&out.out, status, text);
}
