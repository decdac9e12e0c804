// Saving as text: a document's descriptions and lines as JSON.
//
// The layout serves line-based tools such as git. Every list of lines ends with `null`, so that each line has
// its comma whatever follows it.
#include <taula/text.h>

#include "base/file.h"
#include "text/json/json.h"
#include "tool/format.h"

/* ---- Properties ---- */

static void emit_name(tli_string *out, const char *name) {
    if (name) {
        tli_emit_string(out, name, strlen(name));
    } else {
        tli_emit_text(out, "null");
    }
}

// `bits` is an integer or a double, as `form` says.
static void emit_number(tli_string *out, const tli_form *form, uint64_t bits) {
    unsigned char bytes[8];
    TLI_ASSERT(form->size == sizeof bytes && !form->nullable);
    for (size_t i = 0; i < sizeof bytes; i++)
        bytes[i] = (unsigned char)(bits >> (8 * i));
    (void)tli_emit_value(out, form, bytes, NULL);
}

void tli_emit_property(tli_string *out, const tli_property *property, const void *owner) {
    union {
        const char *text;
        bool flag;
        size_t size;
        uint32_t side;
        uint64_t bits;
        unsigned choice;
    } as = {0};
    TLI_ASSERT(tli_property_size(property) <= sizeof as);
    memcpy(&as, (const unsigned char *)owner + property->offset, tli_property_size(property));
    switch (property->kind) {
    case TLI_A_TEXT: emit_name(out, as.text); break;
    case TLI_A_FLAG: tli_emit_text(out, as.flag ? "true" : "false"); break;
    case TLI_A_SIZE: emit_number(out, &tli_natural_form, as.size); break;
    case TLI_A_SIDE: emit_number(out, &tli_natural_form, as.side); break;
    case TLI_A_REAL: emit_number(out, &tli_real_form, as.bits); break;
    case TLI_A_CHOICE: emit_name(out, property->choices[as.choice]); break;
    }
}

// Those that are zero are left out. `prefix` goes before the first.
static void emit_properties(tli_string *out, const tli_property *properties, const void *owner,
                            const char *prefix) {
    for (const tli_property *property = properties; property->key; property++) {
        const tli_slice member = {(const unsigned char *)owner + property->offset,
                                  tli_property_size(property)};
        if (tli_all_zeros(member)) continue;
        tli_string_format(out, "%s\"%s\": ", prefix, property->key);
        tli_emit_property(out, property, owner);
        prefix = ", ";
    }
}

/* ---- Descriptions ---- */

// In place of a depth of indentation: everything goes on one line.
#define ONE_LINE 0

static void emit_default(tli_string *out, tli_datum value) {
    if (!value.form || tli_all_zeros(tli_datum_bytes(value))) return;
    tli_emit_text(out, ", \"default\": ");
    (void)tli_emit_value(out, value.form, value.data, NULL);
}

static void emit_enum_names(tli_string *out, const tl_field *field) {
    if (!field->name_count) return;
    const tli_form *form = field->type == TL_ENUM ? &tli_signed_form : &tli_natural_form;
    tli_emit_text(out, ", \"names\": [");
    for (size_t i = 0; i < field->name_count; i++) {
        tli_emit_text(out, i ? ", [" : "[");
        emit_name(out, field->names[i].name);
        tli_emit_text(out, ", ");
        emit_number(out, form, (uint64_t)field->names[i].value);
        tli_emit_text(out, "]");
    }
    tli_emit_text(out, "]");
}

static void emit_fields(tli_string *out, const tl_field *parent, tli_datum defaults, int depth);

static void emit_field(tli_string *out, const tl_field *field, tli_datum default_value, int depth) {
    TLI_ASSERT(field->name); // so there is a first property, which opens the object
    emit_properties(out, tli_field_properties, field, "{");
    emit_default(out, default_value);
    emit_enum_names(out, field);
    if (field->field_count) emit_fields(out, field, (tli_datum){0}, depth == ONE_LINE ? ONE_LINE : depth + 1);
    tli_emit_text(out, "}");
}

// `defaults` is a table's default row. It is absent for the members of a struct, whose default is given
// whole.
static void emit_fields(tli_string *out, const tl_field *parent, tli_datum defaults, int depth) {
    TLI_ASSERT(!defaults.form || defaults.form->count == parent->field_count);
    const unsigned char *next_default = defaults.data;
    tli_emit_text(out, ", \"fields\": [");
    for (size_t i = 0; i < parent->field_count; i++) {
        tli_datum default_value = {0};
        if (defaults.form) {
            default_value = (tli_datum){&defaults.form->inner[i], next_default};
            next_default = tli_form_skip(default_value.form, next_default);
        }
        if (depth == ONE_LINE) {
            if (i) tli_emit_text(out, ", ");
            emit_field(out, &parent->fields[i], default_value, depth);
        } else {
            tli_string_format(out, "\n%*s", 2 * depth, "");
            emit_field(out, &parent->fields[i], default_value, depth);
            tli_emit_text(out, ",");
        }
    }
    if (depth != ONE_LINE) tli_string_format(out, "\n%*snull", 2 * (depth - 1), "");
    tli_emit_text(out, "]");
}

void tli_emit_field(tli_string *out, const tl_field *field, tli_datum default_value) {
    emit_field(out, field, default_value, ONE_LINE);
}

void tli_emit_index(tli_string *out, const tli_key *index) {
    TLI_ASSERT(index->count);
    tli_emit_text(out, "{");
    if (index->name) {
        tli_emit_text(out, "\"name\": ");
        emit_name(out, index->name);
        tli_emit_text(out, ", ");
    }
    tli_emit_text(out, "\"fields\": [");
    for (size_t i = 0; i < index->count; i++) {
        if (i) tli_emit_text(out, ", ");
        emit_name(out, index->paths[i]);
    }
    tli_emit_text(out, "]");
    if (index->unique) tli_emit_text(out, ", \"unique\": true");
    if (index->ordered) tli_emit_text(out, ", \"ordered\": true");
    tli_emit_text(out, "}");
}

// Starts a part's object, with its name and properties.
static void open_part(tli_string *out, const tli_part *part) {
    tli_string_format(out, "{\"%s\": ", tli_part_word(part->kind));
    emit_name(out, part->kind == TL_GRID_TABLE ? part->layer.name : part->name);
    emit_properties(out, tli_part_properties(part->kind), part, ", ");
    if (part->raw) emit_default(out, (tli_datum){part->row.inner, part->defaults.data});
}

void tli_emit_part_summary(tli_string *out, const tli_part *part) {
    open_part(out, part);
    tli_emit_text(out, "}");
}

static void write_fields_and_indexes(tli_string *out, const tli_part *table) {
    emit_fields(out, table->row.field, (tli_datum){&table->row, table->defaults.data}, 1);
    if (!tli_part_has_rows(table)) return;
    tli_emit_text(out, ", \"indexes\": [\n");
    for (size_t i = 0; i < table->index_count; i++) {
        tli_emit_text(out, "  ");
        tli_emit_index(out, &table->indexes[i]);
        tli_emit_text(out, ",\n");
    }
    tli_emit_text(out, "null]");
}

/* ---- Edges. The order of the lines gives each source's order. Where it does not give a target's order too,
 * an edge names its *predecessor*: the edge before it at that target. ---- */

static void emit_quoted_id(tli_string *out, const char *prefix, tl_id id) {
    tli_emit_text(out, prefix);
    tli_emit_text(out, "\"");
    tli_emit_id(out, id);
    tli_emit_text(out, "\"");
}

// Returns, for each edge, the predecessor that it has to name, or NULL. An edge that is later in the file
// than all those before it at its target names none, so a new edge changes no other line. NULL on failure.
static const tli_line **find_predecessors(const tli_part *link, tli_arena *arena) {
    const tli_line **by_target = tli_part_lists(link, 1, arena);
    if (!by_target) return NULL;
    const tli_line **predecessors = tli_arena_array(arena, link->lines.count, sizeof *predecessors);
    if (!predecessors) return NULL;
    const tli_line *latest = NULL; // in the file, among this target's edges so far
    for (size_t i = 0; i < link->lines.count; i++) {
        const tli_line *edge = by_target[i];
        if (!latest || !tl_id_equal(latest->to, edge->to) || edge > latest) {
            latest = edge;
        } else {
            TLI_ASSERT(tl_id_equal(by_target[i - 1]->to, edge->to));
            predecessors[edge - link->lines.data] = by_target[i - 1];
        }
    }
    return predecessors;
}

static tl_status write_edges(tli_string *out, const tli_part *link, tli_arena *arena) {
    const tli_line **predecessors = find_predecessors(link, arena);
    if (!predecessors) return TL_ERR_NOMEM;
    for (size_t i = 0; i < link->lines.count; i++) {
        const tli_line *edge = &link->lines.data[i];
        emit_quoted_id(out, "  {\"from\": ", edge->id);
        emit_quoted_id(out, ", \"to\": ", edge->to);
        if (link->row.count) {
            tli_emit_text(out, ", \"data\": ");
            (void)tli_emit_value(out, tli_part_value_form(link), edge->value.data, NULL);
        }
        if (predecessors[i]) emit_quoted_id(out, ", \"after\": ", predecessors[i]->id);
        tli_emit_text(out, "},\n");
    }
    return TL_OK;
}

/* ---- Rows ---- */

// A cursor in the edges of a reference that has an inverse name. They are in the order of the rows, unless
// the table is ordered. A row whose reference is null has none.
typedef struct referrer_cursor {
    const tli_column_ref *ref;
    const tli_line **predecessors;
    size_t next;
} referrer_cursor;

// Moves past the row's edge, if it has one. Returns the predecessor that it has to name, or NULL.
static const tli_line *take_predecessor(referrer_cursor *cursor, const tli_line *row) {
    const tli_part *link = cursor->ref->order;
    if (cursor->next == link->lines.count) return NULL;
    if (link->holder->ordered) {
        const tl_id target = tli_line_ref(link->holder, row, (size_t)(cursor->ref - link->holder->refs));
        if (tl_id_is_nil(target)) return NULL;
        const tli_line *edge = tli_part_find(link, &(tli_line){.id = row->id, .to = target});
        TLI_ASSUME(edge);
        cursor->next++;
        return cursor->predecessors[edge - link->lines.data];
    }
    if (!tl_id_equal(link->lines.data[cursor->next].id, row->id)) return NULL;
    return cursor->predecessors[cursor->next++];
}

// "$after": [[field, id], ...]
static void write_row_predecessors(tli_string *out, const tli_line *row, referrer_cursor *cursors,
                                   size_t count) {
    bool any = false;
    for (size_t i = 0; i < count; i++) {
        const tli_line *predecessor = take_predecessor(&cursors[i], row);
        if (!predecessor) continue;
        const char *path = cursors[i].ref->path;
        tli_emit_text(out, any ? ", [" : ", \"$after\": [[");
        tli_emit_string(out, path, strlen(path));
        emit_quoted_id(out, ", ", predecessor->id);
        tli_emit_text(out, "]");
        any = true;
    }
    if (any) tli_emit_text(out, "]");
}

// A null is left out where the default is null too, so that a new column does not change every line. Returns
// whether it wrote any field.
static bool write_row_fields(tli_string *out, const tli_part *table, const tli_line *row,
                             const unsigned char *const *defaults) {
    const unsigned char *at = row->value.data;
    bool any = false;
    for (size_t i = 0; i < table->row.count; i++) {
        const tli_form *member = &table->row.inner[i];
        if (tli_form_is_null(member, at) && tli_form_is_null(member, defaults[i])) {
            at = tli_form_skip(member, at);
            continue;
        }
        if (any) tli_emit_text(out, ", ");
        tli_emit(out, member->label, member->label_length);
        at = tli_emit_value(out, member, at, NULL);
        any = true;
    }
    TLI_ASSERT(at == row->value.data + row->value.size);
    return any;
}

static tl_status write_rows(tli_string *out, const tli_part *table, tli_arena *arena) {
    const unsigned char **defaults = tli_datum_split((tli_datum){&table->row, table->defaults.data}, arena);
    referrer_cursor *cursors = tli_arena_array(arena, table->row.refs, sizeof *cursors);
    if (!defaults || !cursors) return TL_ERR_NOMEM;
    size_t cursor_count = 0;
    for (size_t i = 0; i < table->row.refs; i++) {
        const tli_column_ref *ref = &table->refs[i];
        if (!ref->order) continue;
        const tli_line **predecessors = find_predecessors(ref->order, arena);
        if (!predecessors) return TL_ERR_NOMEM;
        cursors[cursor_count++] = (referrer_cursor){.ref = ref, .predecessors = predecessors};
    }

    for (size_t i = 0; i < table->lines.count; i++) {
        const tli_line *row = &table->lines.data[i];
        tli_emit_text(out, "  {");
        const bool any_field = write_row_fields(out, table, row, defaults);
        if (table->kind != TL_RESOURCE_TABLE)
            emit_quoted_id(out, any_field ? ", \"$id\": " : "\"$id\": ", row->id);
        write_row_predecessors(out, row, cursors, cursor_count);
        tli_emit_text(out, "},\n");
    }
    for (size_t i = 0; i < cursor_count; i++)
        TLI_ASSERT(cursors[i].next == cursors[i].ref->order->lines.count);
    return TL_OK;
}

/* ---- The resource that remembers imported files ---- */

// As tli_emit_value(), but with a line for each item of a list. A comma starts its line, so that an item at
// the end changes no other.
static const unsigned char *write_in_lines(tli_string *out, const tli_form *form, const unsigned char *data,
                                           int depth) {
    if (!form->inner || tli_form_is_null(form, data)) return tli_emit_value(out, form, data, NULL);
    const bool is_struct = form->type == TL_STRUCT;
    size_t count;
    data = tli_form_open(form, data, &count);
    tli_emit_text(out, is_struct ? "{" : "[");
    for (size_t i = 0; i < count; i++) {
        const tli_form *inner = tli_form_inner(form, i);
        if (!is_struct) tli_string_format(out, "\n%*s", depth, "");
        if (i) tli_emit_text(out, ", ");
        if (is_struct) tli_emit(out, inner->label, inner->label_length);
        data = write_in_lines(out, inner, data, depth + 1);
    }
    if (!is_struct) tli_string_format(out, "\n%*s", depth, "");
    tli_emit_text(out, is_struct ? "}" : "]");
    return data;
}

/* ---- Chunks. Zeros at the end of a row of cells, and rows of zeros at the end, are left out. ---- */

// How many of `count` items of `size` bytes there are up to the last that is not all zeros.
static size_t count_without_trailing_zeros(const unsigned char *items, size_t count, size_t size) {
    while (count && tli_all_zeros((tli_slice){items + (count - 1) * size, size}))
        count--;
    return count;
}

static void write_row_of_bits(tli_string *out, const unsigned char *word) {
    tli_emit_text(out, "\"");
    for (uint64_t bits = tli_fixed_at(word, 8); bits; bits >>= 1)
        tli_emit(out, (bits & 1) ? "#" : ".", 1);
    tli_emit_text(out, "\"");
}

static void write_row_of_cells(tli_string *out, const tli_part *layer, const unsigned char *cells) {
    const size_t count = count_without_trailing_zeros(cells, tli_chunk_side(layer), layer->row.size);
    tli_emit_text(out, "[");
    for (size_t x = 0; x < count; x++) {
        if (x) tli_emit_text(out, ",");
        cells = tli_emit_value(out, &layer->row, cells, NULL);
    }
    tli_emit_text(out, "]");
}

static void write_chunk(tli_string *out, const tli_part *layer, const tli_line *chunk) {
    TLI_ASSERT(chunk->value.size == tli_chunk_cells(layer) * layer->row.size);
    const tl_cell corner = tli_line_corner(chunk);
    const size_t row_size = chunk->value.size / tli_chunk_side(layer);
    const size_t rows = count_without_trailing_zeros(chunk->value.data, tli_chunk_side(layer), row_size);
    tli_string_format(out, "  {\"at\": [%ld, %ld, %ld], \"cells\": [", (long)corner.x, (long)corner.y,
                      (long)corner.z);
    for (size_t y = 0; y < rows; y++) {
        const unsigned char *row = chunk->value.data + y * row_size;
        if (y) tli_emit_text(out, ", ");
        if (tli_part_is_bits(layer)) {
            write_row_of_bits(out, row);
        } else {
            write_row_of_cells(out, layer, row);
        }
    }
    tli_emit_text(out, "]},\n");
}

/* ---- The whole document ---- */

static tl_status write_part(tli_string *out, const tli_part *part, tli_arena *arena) {
    open_part(out, part);
    if (part->field_count) write_fields_and_indexes(out, part);
    tli_string_format(out, ", \"%s\": [\n", tli_lines_key(part->kind));
    if (part->kind == TL_GRID_TABLE) {
        for (size_t i = 0; i < part->lines.count; i++)
            write_chunk(out, part, &part->lines.data[i]);
    } else if (part->kind == TL_LINK_TABLE) {
        TLI_TRY(write_edges(out, part, arena));
    } else if (tli_part_is_sources(part) && !part->raw) {
        tli_emit_text(out, "  ");
        (void)write_in_lines(out, &part->row, part->lines.data[0].value.data, 2);
        tli_emit_text(out, ",\n");
    } else {
        TLI_TRY(write_rows(out, part, arena));
    }
    tli_emit_text(out, "null]},\n\n");
    return TL_OK;
}

// Those that have no record.
static void write_loose_entities(tli_string *out, const tli_part *loose) {
    tli_emit_text(out, "{\"entities\": [\n");
    for (size_t i = 0; i < loose->lines.count; i++) {
        emit_quoted_id(out, "  ", loose->lines.data[i].id);
        tli_emit_text(out, ",\n");
    }
    tli_emit_text(out, "null]},\n\n");
}

static tl_status index_referrers_of_ordered_tables(const tli_document *document) {
    for (tli_part *part = document->newest; part; part = part->older)
        if (part->holder && part->holder->ordered) TLI_TRY(tli_part_index(document, part));
    return TL_OK;
}

static tl_status write_document(tli_string *out, const tli_document *document) {
    TLI_ASSERT(document->entities); // it has been arranged
    tli_string_format(out, "{\"taula\": %d, \"content\": [\n\n", TLI_TEXT_VERSION);
    TLI_TRY(index_referrers_of_ordered_tables(document));
    for (size_t i = 0; i < document->parts.count; i++) {
        tli_arena arena = {.allocator = document->arena.allocator};
        const tl_status status = write_part(out, document->parts.data[i], &arena);
        tli_arena_free(&arena);
        TLI_TRY(status);
    }
    write_loose_entities(out, document->loose);
    tli_emit_text(out, "null]}\n");
    TLI_TRY(tli_string_status(out));
    // The limit is half of what a load allows, since other programs may take out the spaces.
    if (document->snapshot.size <= tli_text_allowance(out->count) / 2) return TL_OK;
    return TLI_FAIL(
        TL_ERR_LIMIT,
        "cannot save as text: %zu bytes of content, nearly all of it empty, are too many for %zu of text",
        document->snapshot.size, out->count);
}

tl_status tl_db_save_text(tl_db *db, tl_buffer *text) {
    if (!db) return TLI_FAIL_NULL("db");
    if (!text) return TLI_FAIL_NULL("text");
    *text = (tl_buffer){0};
    tli_document document;
    tl_status status = tli_document_of(&document, db);
    tli_string out = {.allocator = document.arena.allocator};
    if (status == TL_OK) status = write_document(&out, &document);
    tli_document_free(&document);
    return tli_string_finish(&out, status, text);
}

tl_status tl_db_save_any(tl_db *db, const char *path) {
    if (!db) return TLI_FAIL_NULL("db");
    if (!path) return TLI_FAIL_NULL("path");
    TLI_TRY(tli_path_check_replaceable(path));
    if (!tli_is_text_name(path)) return tl_db_save(db, path);
    tl_buffer text;
    TLI_TRY(tl_db_save_text(db, &text));
    tli_keep_format_version(path, text.data, text.size);
    const tl_status status = tl_db_write_file(db, path, text.data, text.size);
    tl_buffer_free(&text);
    return status;
}
