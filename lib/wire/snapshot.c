// The order of a snapshot's sections, and the entries that describe tables, links and layers. Each thing's
// writer is followed by its reader.
#include "wire/snapshot.h"
#include "db/reserved.h"

#include "schema/types.h"

/* ---- The order of the sections ---- */

tl_status tli_walk_entries(const tli_entry_sections *sections, void *ctx, size_t count) {
    for (size_t entry = 0; entry < count; entry++) {
        tl_table_kind kind;
        TLI_TRY(sections->description(ctx, entry, &kind));
        if (kind == TL_RESOURCE_TABLE) TLI_TRY(sections->resource_row(ctx, entry));
        if (kind == TL_GRID_TABLE) TLI_TRY(sections->chunks(ctx, entry));
    }
    return TL_OK;
}

tl_status tli_walk_content(const tli_content_sections *sections, void *ctx, size_t count) {
    TLI_TRY(sections->entities(ctx));
    for (size_t entry = 0; entry < count; entry++) {
        const tli_entry_outline outline = sections->outline(ctx, entry);
        if (outline.kind == TL_LINK_TABLE) {
            TLI_TRY(sections->edges(ctx, entry));
            TLI_TRY(sections->edge_places(ctx, entry));
        } else if (outline.kind == TL_RECORD_TABLE || outline.kind == TL_ATTRIBUTE_TABLE) {
            TLI_TRY(sections->rows(ctx, entry));
            for (size_t ref = 0; ref < outline.ref_count; ref++)
                TLI_TRY(sections->referrers(ctx, entry, ref));
        }
    }
    return TL_OK;
}

// The fewest bytes that each of these takes, which bounds how many a frame can hold.
enum { FEWEST_ENTRY_BYTES = 6, FEWEST_FIELD_BYTES = 29, FEWEST_NAME_BYTES = 10 };

// A count may go on with bytes whose seven bits are zeros.
void tli_put_entry_count(tli_writer *out, size_t count, unsigned padding) {
    TLI_ASSERT(padding <= TLI_MAX_PADDING);
    for (unsigned i = 0; i < padding; i++) {
        tli_put_fixed(out, count | 0x80, 1);
        count >>= 7;
    }
    tli_put_count(out, count);
}

size_t tli_get_entry_count(tli_reader *in) {
    return tli_get_count(in, FEWEST_ENTRY_BYTES);
}

/* ---- Reading into an arena ---- */

// A copy of a text, with a NUL; NULL for null.
static const char *get_name(tli_reader *in, tli_arena *arena) {
    size_t length;
    const char *text = tli_get_text(in, &length);
    if (!text) return NULL;
    const char *copy = tli_arena_text(arena, text, length);
    if (!copy) (void)tli_reader_try(in, TL_ERR_NOMEM);
    return copy;
}

// Room for `*count` things. If there is no memory, that becomes 0.
static void *new_array(tli_reader *in, tli_arena *arena, size_t size, size_t *count) {
    void *array = tli_arena_array(arena, *count, size);
    if (!array) {
        (void)tli_reader_try(in, TL_ERR_NOMEM);
        *count = 0;
    }
    return array;
}

/* ---- Fields ---- */

enum { WIRE_LIST = 1, WIRE_NULLABLE = 2, WIRE_KEY = 4, WIRE_ACYCLIC = 8, WIRE_REQUIRED = 16 };

static void put_fields(tli_writer *out, const tl_field *fields, size_t count);
static const tl_field *get_fields(tli_reader *in, tli_arena *arena, size_t depth, size_t *count);

static void put_field(tli_writer *out, const tl_field *field) {
    tli_put_text(out, field->name);
    tli_put_text(out, field->default_text);
    tli_put_text(out, field->description);
    tli_put_text(out, field->former_names);
    tli_put_text(out, field->target);
    tli_put_text(out, field->inverse_name);
    tli_put_count(out, field->type);
    unsigned flags = 0;
    if (field->list) flags |= WIRE_LIST;
    if (field->nullable) flags |= WIRE_NULLABLE;
    if (field->key) flags |= WIRE_KEY;
    if (field->acyclic) flags |= WIRE_ACYCLIC;
    if (field->required) flags |= WIRE_REQUIRED;
    tli_put_count(out, flags);
    tli_put_count(out, field->count);
    // Any other size follows from the type, or from a layout that is the writing program's own affair.
    tli_put_count(out, field->name_count || field->type == TL_CHARS ? field->item_size : 0);
    tli_put_count(out, field->on_target_destroy);
    tli_put_fixed(out, tli_real_to_bits(field->min, 8), 8);
    tli_put_fixed(out, tli_real_to_bits(field->max, 8), 8);
    tli_put_count(out, field->name_count);
    for (size_t i = 0; i < field->name_count; i++) {
        tli_put_text(out, field->names[i].name);
        tli_put_fixed(out, (uint64_t)field->names[i].value, 8);
    }
    put_fields(out, field->fields, field->field_count);
}

static void get_field(tli_reader *in, tli_arena *arena, size_t depth, tl_field *field) {
    field->name = get_name(in, arena);
    field->default_text = get_name(in, arena);
    field->description = get_name(in, arena);
    field->former_names = get_name(in, arena);
    field->target = get_name(in, arena);
    field->inverse_name = get_name(in, arena);
    field->type = (tl_type)tli_get_number(in, TL_STRUCT);
    const size_t flags =
        tli_get_number(in, WIRE_LIST | WIRE_NULLABLE | WIRE_KEY | WIRE_ACYCLIC | WIRE_REQUIRED);
    field->list = flags & WIRE_LIST;
    field->nullable = flags & WIRE_NULLABLE;
    field->key = flags & WIRE_KEY;
    field->acyclic = flags & WIRE_ACYCLIC;
    field->required = flags & WIRE_REQUIRED;
    field->count = tli_get_number(in, TL_MAX_FIELDED_SIZE);
    field->item_size = tli_get_number(in, TL_MAX_FIELDED_SIZE);
    field->on_target_destroy = (tl_on_destroy)tli_get_number(in, TL_RESTRICT);
    field->min = tli_real_from_bits(tli_get_fixed(in, 8), 8);
    field->max = tli_real_from_bits(tli_get_fixed(in, 8), 8);
    field->name_count = tli_get_count(in, FEWEST_NAME_BYTES);
    tl_name *names = new_array(in, arena, sizeof *names, &field->name_count);
    for (size_t i = 0; i < field->name_count; i++) {
        names[i].name = get_name(in, arena);
        names[i].value = (int64_t)tli_get_fixed(in, 8);
    }
    field->names = names;
    field->fields = get_fields(in, arena, depth + 1, &field->field_count);
}

static void put_fields(tli_writer *out, const tl_field *fields, size_t count) {
    tli_put_count(out, count);
    for (size_t i = 0; i < count; i++)
        put_field(out, &fields[i]);
}

static const tl_field *get_fields(tli_reader *in, tli_arena *arena, size_t depth, size_t *count) {
    *count = tli_get_count(in, FEWEST_FIELD_BYTES);
    tl_field *fields = new_array(in, arena, sizeof *fields, count);
    if (*count && depth > TL_MAX_NESTING) (void)tli_malformed(in, "structs nest too deep");
    for (size_t i = 0; i < *count && in->status == TL_OK; i++)
        get_field(in, arena, depth, &fields[i]);
    return fields;
}

/* ---- The heads of entries ---- */

static void put_table(tli_writer *out, const tl_table_desc *table) {
    tli_put_text(out, table->name);
    put_fields(out, table->fields, table->field_count);
    if (!table->field_count) tli_put_count(out, table->size);
}

static void get_table(tli_reader *in, tli_arena *arena, tl_table_kind kind, tl_table_desc *table) {
    table->name = get_name(in, arena);
    const bool of_disabled = table->name && strcmp(table->name, TL_DISABLED_TABLE) == 0;
    if (!table->name || !*table->name || tli_is_reserved_table_name(table->name)) {
        (void)tli_malformed(in, "a table has no proper name");
        return;
    }
    table->fields = get_fields(in, arena, 0, &table->field_count);
    if (!table->field_count) table->size = tli_get_count(in, 1);
    if (of_disabled && (kind != TL_ATTRIBUTE_TABLE || table->field_count || table->size))
        (void)tli_malformed(in, "table '" TL_DISABLED_TABLE "' is not an attribute without data");
    if (of_disabled && table->ordered) (void)tli_malformed(in, "table '" TL_DISABLED_TABLE "' is ordered");
}

static void put_link(tli_writer *out, const tl_link_desc *link) {
    tli_put_text(out, link->name);
    tli_put_text(out, link->inverse_name);
    tli_put_count(out, link->kind);
    tli_put_count(out, link->on_target_destroy);
    tli_put_count(out, link->acyclic);
    if (link->field_count) {
        put_fields(out, link->fields, link->field_count);
        return;
    }
    tli_put_count(out, link->data_size);
    tli_put_slowly(out, link->data_defaults, link->data_size);
}

static void get_link(tli_reader *in, tli_arena *arena, bool has_fields, tl_link_desc *link) {
    link->name = get_name(in, arena);
    link->inverse_name = get_name(in, arena);
    link->kind = (tl_link_kind)tli_get_number(in, TL_ONE_TO_ONE);
    link->on_target_destroy = (tl_on_destroy)tli_get_number(in, TL_RESTRICT);
    link->acyclic = tli_get_number(in, 1);
    if (has_fields) {
        link->fields = get_fields(in, arena, 0, &link->field_count);
        if (!link->field_count) (void)tli_malformed(in, "a link that is to have fields has none");
        return;
    }
    link->data_size = tli_get_count(in, 1);
    link->data_defaults = tli_get(in, link->data_size);
}

// 256 cells, or for a layer of bits 64 rows of 64.
size_t tli_stored_chunk_size(const tl_layer_desc *layer) {
    return layer->size ? 256 * layer->size : 64 * sizeof(uint64_t);
}

// A reader has to allocate a chunk for each layer. These zeros keep that within a multiple of the file's
// size.
static size_t layer_padding(const tl_layer_desc *layer) {
    return tli_stored_chunk_size(layer) / 16;
}

static void put_layer(tli_writer *out, const tl_grid_desc *grid, const tl_layer_desc *layer) {
    tli_put_text(out, grid->name);
    tli_put_text(out, layer->name);
    tli_put_count(out, grid->width);
    tli_put_count(out, grid->height);
    tli_put_count(out, grid->depth);
    tli_put_count(out, layer->size);
    tli_put_count(out, layer->type);
    tli_put_count(out, layer->sparse);
    tli_put_zeros(out, layer_padding(layer));
}

static void get_layer(tli_reader *in, tli_arena *arena, tl_grid_desc *grid, tl_layer_desc *layer) {
    grid->name = get_name(in, arena);
    layer->name = get_name(in, arena);
    grid->width = (uint32_t)tli_get_number(in, UINT32_MAX);
    grid->height = (uint32_t)tli_get_number(in, UINT32_MAX);
    grid->depth = (uint32_t)tli_get_number(in, UINT32_MAX);
    layer->size = tli_get_number(in, TL_MAX_CELL_SIZE);
    layer->type = (tl_type)tli_get_number(in, TL_STRUCT);
    layer->sparse = tli_get_number(in, 1);
    (void)tli_get(in, layer_padding(layer));
}

static bool is_saved_kind(tl_table_kind kind) {
    return kind <= TL_RESOURCE_TABLE || kind == TL_LINK_TABLE || kind == TL_GRID_TABLE;
}

// The count that starts an entry has its kind in the low bits, and flags above.
enum { WIRE_KIND_MASK = 15, WIRE_ORDERED_ROWS = 16, WIRE_FORMER_NAMES = 32, WIRE_EDGE_FIELDS = 64 };

static const char *former_names_of(const tli_entry_head *head) {
    if (head->kind == TL_LINK_TABLE) return head->link.former_names;
    if (head->kind == TL_GRID_TABLE) return head->layer.former_names;
    return head->table.former_names;
}

void tli_put_entry_head(tli_writer *out, const tli_entry_head *head) {
    TLI_ASSERT(is_saved_kind(head->kind));
    unsigned flags = 0;
    if (head->table.ordered) flags |= WIRE_ORDERED_ROWS;
    if (head->link.field_count) flags |= WIRE_EDGE_FIELDS;
    const char *former_names = former_names_of(head);
    if (former_names && *former_names) flags |= WIRE_FORMER_NAMES;
    tli_put_count(out, head->kind | flags);
    if (flags & WIRE_FORMER_NAMES) tli_put_text(out, former_names);
    if (head->kind == TL_LINK_TABLE) {
        put_link(out, &head->link);
    } else if (head->kind == TL_GRID_TABLE) {
        put_layer(out, &head->grid, &head->layer);
    } else {
        put_table(out, &head->table);
    }
}

tl_status tli_get_entry_head(tli_reader *in, tli_arena *arena, tli_entry_head *head) {
    const size_t flags =
        tli_get_number(in, WIRE_KIND_MASK | WIRE_ORDERED_ROWS | WIRE_FORMER_NAMES | WIRE_EDGE_FIELDS);
    *head = (tli_entry_head){.kind = (tl_table_kind)(flags & WIRE_KIND_MASK)};
    head->table.ordered = flags & WIRE_ORDERED_ROWS;
    if (head->table.ordered && head->kind > TL_ATTRIBUTE_TABLE)
        return tli_malformed(in, "only record tables and attributes can be ordered");
    if ((flags & WIRE_EDGE_FIELDS) && head->kind != TL_LINK_TABLE)
        return tli_malformed(in, "only links have fields for their edges");
    if (!is_saved_kind(head->kind)) return tli_malformed(in, "it has a kind of table that is never saved");
    const char *former_names = flags & WIRE_FORMER_NAMES ? get_name(in, arena) : NULL;
    if (head->kind == TL_LINK_TABLE) {
        head->link.former_names = former_names;
        get_link(in, arena, flags & WIRE_EDGE_FIELDS, &head->link);
    } else if (head->kind == TL_GRID_TABLE) {
        head->layer.former_names = former_names;
        get_layer(in, arena, &head->grid, &head->layer);
    } else {
        head->table.former_names = former_names;
        get_table(in, arena, head->kind, &head->table);
    }
    return in->status;
}

/* ---- Indexes ---- */

enum { WIRE_UNIQUE = 1, WIRE_ORDERED = 2, WIRE_NAMED = 4 };

static void put_index(tli_writer *out, const tli_key *index) {
    unsigned flags = 0;
    if (index->unique) flags |= WIRE_UNIQUE;
    if (index->ordered) flags |= WIRE_ORDERED;
    if (index->name) flags |= WIRE_NAMED;
    tli_put_count(out, flags);
    if (index->name) tli_put_text(out, index->name);
    tli_put_count(out, index->count);
    for (size_t i = 0; i < index->count; i++)
        tli_put_text(out, index->paths[i]);
}

static tl_status get_index(tli_reader *in, tli_arena *arena, tli_key *index) {
    const size_t flags = tli_get_number(in, WIRE_UNIQUE | WIRE_ORDERED | WIRE_NAMED);
    index->unique = flags & WIRE_UNIQUE;
    index->ordered = flags & WIRE_ORDERED;
    index->name = NULL;
    if (flags & WIRE_NAMED) {
        index->name = get_name(in, arena);
        if (!index->name || !*index->name || *index->name == '$')
            return tli_malformed(in, "the name of an index is empty or starts with $");
    }
    index->count = tli_get_number(in, TL_MAX_KEY_FIELDS);
    if (!index->count) return tli_malformed(in, "an index has no fields");
    index->paths = new_array(in, arena, sizeof *index->paths, &index->count);
    for (size_t i = 0; i < index->count; i++) {
        index->paths[i] = get_name(in, arena);
        if (!index->paths[i]) return tli_malformed(in, "an index has no fields");
    }
    return in->status;
}

void tli_put_indexes(tli_writer *out, const tli_key *indexes, size_t count) {
    tli_put_count(out, count);
    for (size_t i = 0; i < count; i++)
        put_index(out, &indexes[i]);
}

tl_status tli_get_indexes(tli_reader *in, tli_arena *arena, tli_key **indexes, size_t *count) {
    *count = tli_get_number(in, TL_MAX_INDEXES);
    *indexes = new_array(in, arena, sizeof **indexes, count);
    for (size_t i = 0; i < *count; i++)
        TLI_TRY(get_index(in, arena, &(*indexes)[i]));
    return in->status;
}
