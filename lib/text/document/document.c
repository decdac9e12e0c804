// Documents and their parts: making, finding and freeing them, and the geometry of a layer's chunks.
#include "text/document/document.h"

/* ---- Making and freeing ---- */

tl_allocator tli_allocator_of(const tl_db *db) {
    return tl_table_describe(tl_db_find_table(db, "$catalog")).allocator;
}

tl_status tli_document_start(tli_document *document, const tl_db *db) {
    *document = (tli_document){.arena.allocator = tli_allocator_of(db)};
    document->loose = tli_part_new(document, &(tli_part){.kind = TL_SYSTEM_TABLE, .name = ""});
    if (!document->loose) return TL_ERR_NOMEM;
    return tli_part_finish(document, document->loose);
}

void tli_document_free(tli_document *document) {
    for (tli_part *part = document->newest; part; part = part->older) {
        TLI_RELEASE(&document->arena.allocator, part->lines);
        tl_table_free(part->numbers);
    }
    TLI_RELEASE(&document->arena.allocator, document->parts);
    tl_table_free(document->entities);
    tl_buffer_free(&document->snapshot);
    tli_arena_free(&document->arena);
    *document = (tli_document){0};
}

tli_part *tli_part_new(tli_document *document, const tli_part *model) {
    tli_part *part = tli_arena_array(&document->arena, 1, sizeof *part);
    if (!part) return NULL;
    // The description is all that comes before `row`.
    if (model) memcpy(part, model, offsetof(tli_part, row));
    part->older = document->newest;
    document->newest = part;
    return part;
}

tl_status tli_document_add(tli_document *document, tli_part *part) {
    TLI_ASSERT(part != document->loose && !part->holder);
    TLI_TRY(TLI_ROOM(&document->arena.allocator, document->parts, 1));
    TLI_PUSH(document->parts, part);
    return TL_OK;
}

tl_status tli_part_add(tli_document *document, tli_part *part, const tli_line *line) {
    TLI_TRY(TLI_ROOM(&document->arena.allocator, part->lines, 1));
    TLI_PUSH(part->lines, *line);
    return TL_OK;
}

tl_status tli_document_keep(tli_document *document, const tli_string *bytes, tli_slice *kept) {
    TLI_TRY(tli_string_status(bytes));
    unsigned char *copy = tli_arena_alloc(&document->arena, bytes->count, 1);
    if (!copy) return TL_ERR_NOMEM;
    tli_copy(copy, bytes->data, bytes->count);
    *kept = (tli_slice){copy, bytes->count};
    return TL_OK;
}

/* ---- What follows from a part's description ---- */

// Lists the references in a part's rows.
typedef struct ref_lister {
    tli_document *document;
    tli_part *part;
    size_t member; // the row's field that it is in now
    size_t count;  // how many it has listed
} ref_lister;

static tl_status add_ref(ref_lister *own, const tl_field *field, const char *path) {
    TLI_ASSERT(own->count < own->part->row.refs);
    tli_column_ref *ref = &own->part->refs[own->count++];
    *ref = (tli_column_ref){.path = path, .field = field, .member = own->member};
    if (!field->inverse_name || strchr(path, '[')) return TL_OK;
    const char *name = tli_arena_join(&own->document->arena, own->part->name, ".", path);
    if (!name) return TL_ERR_NOMEM;
    ref->order = tli_part_new(own->document,
                              &(tli_part){TL_LINK_TABLE, name, .link.inverse_name = field->inverse_name});
    if (!ref->order) return TL_ERR_NOMEM;
    ref->order->holder = own->part;
    return tli_part_finish(own->document, ref->order);
}

// A NULL `path` is a failure to make it.
static tl_status list_refs(ref_lister *own, const tli_form *form, const char *path) {
    if (!path) return TL_ERR_NOMEM;
    if (form->type == TL_REF) return add_ref(own, form->field, path);
    tli_arena *arena = &own->document->arena;
    for (size_t i = 0; i < form->count; i++) {
        const tli_form *inner = tli_form_inner(form, i);
        if (!inner->refs) continue;
        if (form == &own->part->row) own->member = i;
        if (form->type == TL_STRUCT) {
            TLI_TRY(list_refs(own, inner, tli_path_of_member(arena, path, inner->field->name)));
        } else {
            TLI_TRY(list_refs(own, inner, tli_path_of_item(arena, path, i)));
        }
    }
    return TL_OK;
}

static tl_status list_key_fields(tli_document *document, tli_part *part) {
    const char **paths = tli_arena_array(&document->arena, part->field_count, sizeof *paths);
    if (!paths) return TL_ERR_NOMEM;
    part->key = (tli_key){.paths = paths, .unique = true};
    for (size_t i = 0; i < part->field_count; i++)
        if (part->fields[i].key) paths[part->key.count++] = part->fields[i].name;
    return TL_OK;
}

static tl_status build_cell_form(tli_document *document, tli_part *layer) {
    tl_field *cell = tli_arena_array(&document->arena, 1, sizeof *cell);
    if (!cell) return TL_ERR_NOMEM;
    *cell = (tl_field){"cell", .type = layer->layer.type, .item_size = layer->layer.size};
    if (!cell->type) cell->type = TLI_RAW;
    if (tli_part_is_bits(layer)) cell->type = TL_U64;
    return tli_form_build(cell, &document->arena, &layer->row);
}

static tl_status build_row_form(tli_document *document, tli_part *part) {
    tl_field *fields = tli_arena_array(&document->arena, 2, sizeof *fields);
    if (!fields) return TL_ERR_NOMEM;
    tl_field *row = &fields[0];
    *row = (tl_field){"", .type = TL_STRUCT, .fields = part->fields, .field_count = part->field_count};
    if (part->raw) {
        const char *name = part->kind == TL_LINK_TABLE ? "data" : "$bytes";
        fields[1] = (tl_field){name, .type = TLI_RAW, .item_size = part->raw};
        row->fields = &fields[1];
        row->field_count = 1;
    }
    return tli_form_build(row, &document->arena, &part->row);
}

tl_status tli_part_finish(tli_document *document, tli_part *part) {
    if (part->kind == TL_GRID_TABLE) return build_cell_form(document, part);
    TLI_TRY(build_row_form(document, part));
    TLI_TRY(list_key_fields(document, part));
    part->refs = tli_arena_array(&document->arena, part->row.refs, sizeof *part->refs);
    if (!part->refs) return TL_ERR_NOMEM;
    ref_lister lister = {.document = document, .part = part};
    TLI_TRY(list_refs(&lister, &part->row, ""));
    TLI_ASSERT(lister.count == part->row.refs);
    return TL_OK;
}

/* ---- Finding ---- */

const char *tli_part_word(tl_table_kind kind) {
    static const char *const words[] = {
        [TL_RECORD_TABLE] = "table", [TL_ATTRIBUTE_TABLE] = "attribute", [TL_RESOURCE_TABLE] = "resource",
        [TL_LINK_TABLE] = "link",    [TL_SYSTEM_TABLE] = "entities",     [TL_GRID_TABLE] = "layer"};
    TLI_ASSERT((size_t)kind < sizeof words / sizeof *words && words[kind]);
    return words[kind];
}

tli_part *tli_document_find(const tli_document *document, const tli_part *like) {
    TLI_ASSERT(like->identity);
    for (size_t i = 0; i < document->parts.count; i++)
        if (document->parts.data[i]->identity == like->identity) return document->parts.data[i];
    return NULL;
}

static tli_part *table_called(const tli_document *document, tli_chars name) {
    for (size_t i = 0; i < document->parts.count; i++) {
        tli_part *part = document->parts.data[i];
        if (part->kind <= TL_RESOURCE_TABLE && tli_chars_are(name, part->name)) return part;
    }
    return NULL;
}

tli_part *tli_document_table(const tli_document *document, const char *name) {
    return table_called(document, (tli_chars){name, strlen(name)});
}

// The table's name is the first field.
tli_part *tli_table_of_stand_in(const tli_document *document, const tli_part *stand_ins,
                                const tli_line *row) {
    const tli_form *form = tli_form_inner(&stand_ins->row, 0);
    if (tli_form_is_null(form, row->value.data)) return NULL;
    const tli_slice name = tli_leaf_chars(form, row->value.data);
    return table_called(document, (tli_chars){(const char *)name.data, name.size});
}

tli_part *tli_part_order(const tli_part *holder, const tli_part *like) {
    TLI_ASSERT(like->holder);
    if (!holder) return NULL;
    const tli_column_ref *ref = like->holder->refs;
    while (ref->order != like)
        ref++;
    for (size_t i = 0; i < holder->row.refs; i++)
        if (tli_field_identity(holder->refs[i].field) == tli_field_identity(ref->field))
            return holder->refs[i].order;
    return NULL;
}

tl_id tli_line_ref(const tli_part *part, const tli_line *row, size_t ref) {
    TLI_ASSERT(ref < part->row.refs);
    const unsigned char *refs[TL_MAX_REFS];
    const size_t count = tli_form_refs(&part->row, row->value.data, refs);
    TLI_ASSUME(ref < count);
    return tli_stored_id(refs[ref]);
}

tl_table *tli_numbers_new(const tli_document *document, size_t room) {
    tl_table *numbers =
        tl_table_new(&(tl_table_desc){.size = sizeof(uint32_t), .allocator = document->arena.allocator});
    if (!numbers || tl_table_reserve(numbers, room) == TL_OK) return numbers;
    tl_table_free(numbers);
    return NULL;
}

uint32_t tli_number_of(const tl_table *numbers, tl_id id) {
    const uint32_t *number = tl_table_get(numbers, id);
    return number ? *number : TLI_ABSENT;
}

// What a line is found by. For an edge that is a hash of both its ends.
static tl_id identity(const tli_line *line) {
    if (tl_id_is_nil(line->to)) return line->id;
    return tl_id_from_data(line->id, &line->to, sizeof line->to);
}

tl_status tli_part_index(const tli_document *document, tli_part *part) {
    if (!part || part->numbers || !part->lines.count) return TL_OK;
    part->numbers = tli_numbers_new(document, part->lines.count);
    if (!part->numbers) return tl_last_status();
    // From the end, so that the first of two with one id is the one that stays.
    for (size_t left = part->lines.count; left > 0; left--) {
        const uint32_t number = (uint32_t)(left - 1);
        TLI_TRY(tl_table_set(part->numbers, identity(&part->lines.data[number]), &number));
    }
    return TL_OK;
}

tli_line *tli_part_find(const tli_part *part, const tli_line *like) {
    if (!part) return NULL;
    const uint32_t number = tli_number_of(part->numbers, identity(like));
    if (number == TLI_ABSENT) return NULL;
    TLI_ASSERT(number < part->lines.count);
    return &part->lines.data[number];
}

tl_status tli_document_index(const tli_document *document) {
    for (tli_part *part = document->newest; part; part = part->older)
        TLI_TRY(tli_part_index(document, part));
    return TL_OK;
}

/* ---- Chunks, with the ids that docs/formats.md gives them ---- */

tl_cell tli_line_corner(const tli_line *chunk) {
    const uint32_t x = (uint32_t)chunk->id.lo * 16;
    const uint32_t y = (uint32_t)(chunk->id.lo >> 32) * 16;
    const uint32_t z = (uint32_t)(chunk->id.hi >> 32);
    return (tl_cell){(int32_t)x, (int32_t)y, (int32_t)z};
}

tl_id tli_corner_id(tl_cell corner) {
    const uint64_t x = (uint32_t)corner.x / 16;
    const uint64_t y = (uint32_t)corner.y / 16;
    const uint64_t z = (uint32_t)corner.z;
    return (tl_id){z << 32 | 0x8000, UINT64_C(1) << 63 | y << 32 | x};
}

tl_cell tli_line_cell(const tli_part *layer, const tli_line *chunk, size_t number) {
    const size_t side = tli_chunk_side(layer);
    TLI_ASSERT(number < side * side);
    const tl_cell corner = tli_line_corner(chunk);
    return (tl_cell){corner.x + (int32_t)(number % side), corner.y + (int32_t)(number / side), corner.z};
}

bool tli_layer_holds(const tli_part *layer, tl_cell cell) {
    TLI_ASSERT(layer->kind == TL_GRID_TABLE);
    const tl_grid_desc *grid = &layer->grid;
    if (!grid->width) return true; // it has no bounds
    const uint32_t depth = grid->depth ? grid->depth : 1;
    return (uint32_t)cell.x < grid->width && (uint32_t)cell.y < grid->height && (uint32_t)cell.z < depth;
}

tli_datum tli_chunk_datum(const tli_part *layer, const tli_line *chunk, size_t number) {
    static const unsigned char zeros[TL_MAX_CELL_SIZE];
    TLI_ASSERT(number < tli_chunk_cells(layer) && layer->row.size <= sizeof zeros);
    return (tli_datum){&layer->row, chunk ? chunk->value.data + number * layer->row.size : zeros};
}
