// Tables, links and layers as CSV or JSON.
#include <math.h>

#include <taula/export.h>

#include "text/import/importer.h"
#include "tool/words.h"

typedef struct exporter {
    const tl_db *db;
    tl_export_desc desc;
    tli_string out, cell;
    size_t rows, column, filled; // so far; the last two in this row
} exporter;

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
    for (size_t i = 0; i < count && !out->desc.json; i++)
        tli_string_put(&out->cell, names[i]), end_cell(out, names[i], STRING);
}

static void end_header(exporter *out) {
    if (!out->desc.json) end_row(out);
    out->rows = 0;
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

static void put_field(exporter *out, const tl_table *table, const void *row, size_t number, bool point) {
    const tl_field *field = &tl_table_fields(table, NULL)[number];
    const tl_value value = tl_row_field(table, row, number);
    const bool single = tli_field_is_single(field);
    if (single && field->type == TL_REF && value.type) {
        const tl_table_info *target = field->target ? tli_info_called(out->db, field->target) : NULL;
        put_value(out, field->name, tli_key_of_entity(out->db, target ? target->table : NULL, value.as.id));
        return;
    }
    const bool named = single && (field->type == TL_ENUM || field->type == TL_FLAGS);
    if (named || !single || field->type == TL_F32) {
        tli_string_field(&out->cell, table, row, field->name);
    } else {
        tli_string_value(&out->cell, value);
    }
    if (point && value.type && !strchr(tli_string_text(&out->cell), 'e')) tli_string_put(&out->cell, ".0");
    end_cell(out, field->name,
             !value.type              ? NOTHING
             : named                  ? STRING
             : field->type == TL_JSON ? LITERAL
                                      : form_of(out, value));
}

static tl_value bytes(const void *data, size_t size) {
    return (tl_value){TL_BYTES, {.list = {data, size}}};
}

static bool has_edges(const tl_db *db, tl_id id) {
    tl_edge_iter it = tl_entity_referrers(db, id);
    if (tl_edge_next(&it)) return true;
    // A field of its own is no mention of the row.
    for (it = tl_entity_references(db, id); tl_edge_next(&it);)
        if (!tli_info_called(db, tl_table_name(tl_link_table(it.link)))->holder) return true;
    return false;
}

// Ids are written only where an import could not tell the rows by their keys or their content, or where other
// tables name them by their ids.
static bool needs_ids(const tl_db *db, const tl_table_info *info) {
    const tl_table_desc desc = tl_table_describe(info->table);
    const bool single = tli_key_field(info->table) != SIZE_MAX;
    if (info->kind == TL_RESOURCE_TABLE ||
        tli_field_called(desc.fields, desc.field_count, "_id") < desc.field_count)
        return false;
    for (size_t i = 0; i < tl_table_count(info->table); i++) {
        const tl_id id = tl_table_ids(info->table)[i];
        const bool keyed =
            tli_row_has_key(info->table, (const char *)tl_table_rows(info->table) + i * desc.size,
                            desc.fields, desc.field_count);
        if (!keyed && !tli_is_content_id(desc.name, id)) return true;
        if (!(keyed && single) && info->kind <= TL_ATTRIBUTE_TABLE && has_edges(db, id)) return true;
    }
    return !desc.size;
}

// A column of nothing but whole reals would be read back as integers.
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

static tl_status put_rows(exporter *out, const tl_table_info *info) {
    const tl_table_desc desc = tl_table_describe(info->table);
    const bool ids = needs_ids(out->db, info), opaque = desc.size && !desc.field_count;
    tli_arena arena = {0};
    bool *points = tli_arena_array(&arena, desc.field_count + 1, sizeof *points);
    if (!points) return TL_ERR_NOMEM;
    for (size_t i = 0; i < desc.field_count; i++)
        points[i] = needs_points(info->table, i);
    put_header(out, (const char *[]){"_id"}, ids);
    for (size_t i = 0; i < desc.field_count; i++)
        put_header(out, &desc.fields[i].name, 1);
    put_header(out, (const char *[]){TLI_OPAQUE_COLUMN}, opaque);
    end_header(out);
    for (size_t i = 0; i < tl_table_count(info->table); i++, end_row(out)) {
        const char *row = (const char *)tl_table_rows(info->table) + i * desc.size;
        if (ids) put_value(out, "_id", tl_ref(tl_table_ids(info->table)[i]));
        for (size_t number = 0; number < desc.field_count; number++)
            put_field(out, info->table, row, number, points[number]);
        if (opaque) put_value(out, TLI_OPAQUE_COLUMN, bytes(row, desc.size));
    }
    tli_arena_free(&arena);
    return TL_OK;
}

// Each source's edges come together and in order, at the place of its first.
static void put_edges(exporter *out, const tl_link *link) {
    const tl_table *edges = tl_link_table(link);
    const size_t data_size = tl_link_describe(link)->data_size;
    put_header(out, (const char *[]){"source", "target", "data"}, data_size ? 3 : 2);
    end_header(out);
    for (size_t i = 0; i < tl_table_count(edges); i++) {
        tl_edge edge;
        memcpy(&edge, (const char *)tl_table_rows(edges) + i * tl_table_row_size(edges), sizeof edge);
        if (!tl_id_equal(edge.to, tl_link_target(link, edge.from))) continue;
        for (tl_edge_iter it = tl_link_edges(link, edge.from); tl_edge_next(&it); end_row(out)) {
            put_value(out, "source", tli_key_of_entity(out->db, NULL, edge.from));
            put_value(out, "target", tli_key_of_entity(out->db, NULL, it.target));
            if (data_size) put_value(out, "data", bytes(it.data, data_size));
        }
    }
}

static void put_place(exporter *out, tl_cell cell) {
    put_value(out, "x", tl_int(cell.x)), put_value(out, "y", tl_int(cell.y)),
        put_value(out, "z", tl_int(cell.z));
}

// The cells that are not zero. A table of one field reads them.
static tl_status put_cells(exporter *out, const tl_layer *layer) {
    static const unsigned char zeros[TL_MAX_CELL_SIZE];
    if (!layer) return tl_last_status();
    const tl_layer_desc *desc = tl_layer_describe(layer);
    put_header(out, (const char *[]){"x", "y", "z", "value"}, 4);
    end_header(out);
    if (!desc->size) {
        for (tl_bit_iter it = tl_layer_bits(layer, NULL); tl_bit_next(&it); end_row(out))
            put_place(out, it.cell), put_value(out, "value", tl_bool(true));
        return TL_OK;
    }
    tl_table *lens = tl_table_new(&(tl_table_desc){.fields = &(tl_field){.name = "value", .type = desc->type},
                                                   .field_count = desc->type != 0});
    if (!lens) return tl_last_status();
    for (tl_span it = tl_layer_stored_spans(layer, NULL); tl_span_next(&it);)
        for (size_t i = 0; i < it.count; i++) {
            const char *cell = (const char *)it.cells + i * desc->size;
            if (memcmp(cell, zeros, desc->size) == 0) continue;
            put_place(out, tl_span_cell(&it, i));
            if (desc->type) put_field(out, lens, cell, 0, false);
            if (!desc->type) put_value(out, "value", bytes(cell, desc->size));
            end_row(out);
        }
    tl_table_free(lens);
    return TL_OK;
}

tl_status tl_export(const tl_db *db, const tl_table *table, const tl_export_desc *desc, tl_buffer *text) {
    if (!db || !table || !text) return TLI_FAIL_NULL(!db ? "db" : !table ? "table" : "text");
    const tl_table_info *info = tli_info_called(db, tl_table_name(table));
    if (!info || info->table != table || info->kind == TL_SYSTEM_TABLE || info->kind == TL_FEED_TABLE)
        return TLI_FAIL(TL_ERR_ARG, "table '%s' is not part of this database's content",
                        tl_table_name(table));
    exporter out = {.db = db, .desc = desc ? *desc : (tl_export_desc){0}};
    tl_status status = TL_OK;
    tli_string_put(&out.out, out.desc.bom ? "\xef\xbb\xbf" : "");
    tli_string_put(&out.out, out.desc.json ? "[" : "");
    if (info->kind == TL_GRID_TABLE) status = put_cells(&out, tli_layer_of_table(db, table));
    if (info->kind == TL_LINK_TABLE) put_edges(&out, info->link);
    if (info->kind <= TL_EVENT_TABLE) status = put_rows(&out, info);
    tli_string_put(&out.out, out.desc.json ? "\n]\n" : "");
    tli_string_free(&out.cell);
    return tli_string_finish(&out.out, status, text);
}
