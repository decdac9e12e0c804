// Documents and their parts: making, finding and freeing.
#include "text/document/document.h"

#include <stdio.h>

tl_allocator tli_allocator_of(const tl_db *db) {
    return tl_table_describe(tl_db_find_table(db, "$catalog")).allocator;
}

tl_status tli_document_start(tli_document *document, const tl_db *db) {
    *document = (tli_document){.arena.allocator = tli_allocator_of(db)};
    document->loose = tli_part_new(document, &(tli_part){.kind = TL_SYSTEM_TABLE, .name = ""});
    return document->loose ? tli_part_finish(document, document->loose) : TL_ERR_NOMEM;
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
    if (model) memcpy(part, model, offsetof(tli_part, row));
    part->older = document->newest;
    return document->newest = part;
}

static tl_status list_refs(tli_document *document, tli_part *part, const tli_form *form, const char *path,
                           size_t member, size_t *count) {
    if (!path) return TL_ERR_NOMEM;
    if (form->type == TL_REF) {
        tli_column_ref *ref = &part->refs[(*count)++];
        *ref = (tli_column_ref){path, form->field, member, NULL};
        if (!form->field->inverse_name || strchr(path, '[')) return TL_OK;
        const char *name = tli_arena_join(&document->arena, part->name, ".", path);
        ref->order = tli_part_new(
            document, &(tli_part){TL_LINK_TABLE, name, .link.inverse_name = form->field->inverse_name});
        if (!name || !ref->order) return TL_ERR_NOMEM;
        ref->order->holder = part;
        return tli_part_finish(document, ref->order);
    }
    for (size_t i = 0; i < form->count; i++) {
        const bool named = form->type == TL_STRUCT;
        const tli_form *inner = &form->inner[named ? i : 0];
        if (!inner->refs) continue;
        char item[24];
        (void)snprintf(item, sizeof item, "[%zu]", i);
        const char *longer = tli_arena_join(&document->arena, path, named && *path ? "." : "",
                                            named ? inner->field->name : item);
        TLI_TRY(list_refs(document, part, inner, longer, *path ? member : i, count));
    }
    return TL_OK;
}

tl_status tli_part_finish(tli_document *document, tli_part *part) {
    tl_field *own = tli_arena_array(&document->arena, 2, sizeof *own);
    if (!own) return TL_ERR_NOMEM;
    own[0] = (tl_field){"", .type = TL_STRUCT, .fields = part->fields, .field_count = part->field_count};
    own[1] =
        (tl_field){part->kind == TL_LINK_TABLE ? "data" : "$bytes", .type = TLI_RAW, .item_size = part->raw};
    if (part->raw) own->fields = &own[1], own->field_count = 1;
    if (part->kind == TL_GRID_TABLE) {
        own[1].name = "cell";
        own[1].type = tli_part_is_bits(part) ? TL_U64 : part->layer.type ? part->layer.type : TLI_RAW;
        own[1].item_size = part->layer.size;
        return tli_form_build(&own[1], &document->arena, &part->row);
    }
    TLI_TRY(tli_form_build(own, &document->arena, &part->row));
    part->refs = tli_arena_array(&document->arena, part->row.refs, sizeof *part->refs);
    part->key =
        (tli_key){tli_arena_array(&document->arena, part->field_count, sizeof(char *)), .unique = true};
    if (!part->refs || !part->key.paths) return TL_ERR_NOMEM;
    for (size_t i = 0; i < part->field_count; i++)
        if (part->fields[i].key) part->key.paths[part->key.count++] = part->fields[i].name;
    return list_refs(document, part, &part->row, "", 0, &(size_t){0});
}

tl_status tli_document_add(tli_document *document, tli_part *part) {
    TLI_TRY(TLI_ROOM(&document->arena.allocator, document->parts, 1));
    return TLI_PUSH(document->parts, part), TL_OK;
}

tl_status tli_part_add(tli_document *document, tli_part *part, const tli_line *line) {
    TLI_TRY(TLI_ROOM(&document->arena.allocator, part->lines, 1));
    return TLI_PUSH(part->lines, *line), TL_OK;
}

tl_status tli_document_keep(tli_document *document, const tli_string *bytes, tli_slice *kept) {
    TLI_TRY(tli_string_status(bytes));
    unsigned char *copy = tli_arena_alloc(&document->arena, bytes->count, 1);
    if (!copy) return TL_ERR_NOMEM;
    tli_copy(copy, bytes->data, bytes->count);
    return *kept = (tli_slice){copy, bytes->count}, TL_OK;
}

/* ---- Finding ---- */

const char *tli_part_word(tl_table_kind kind) {
    static const char *const words[] = {
        [TL_RECORD_TABLE] = "table", [TL_ATTRIBUTE_TABLE] = "attribute", [TL_RESOURCE_TABLE] = "resource",
        [TL_LINK_TABLE] = "link",    [TL_SYSTEM_TABLE] = "entities",     [TL_GRID_TABLE] = "layer"};
    return words[kind];
}

tli_part *tli_document_find(const tli_document *document, const tli_part *like) {
    for (size_t i = 0; i < document->parts.count; i++) {
        tli_part *part = document->parts.data[i];
        if ((part->kind == like->kind ||
             (part->kind <= TL_RESOURCE_TABLE && like->kind <= TL_RESOURCE_TABLE)) &&
            strcmp(part->name, like->name) == 0)
            return part;
    }
    return NULL;
}

tli_part *tli_part_order(const tli_part *holder, const tli_part *like) {
    const tli_column_ref *ref = like->holder->refs;
    while (ref->order != like)
        ref++;
    for (size_t i = 0; holder && i < holder->row.refs; i++)
        if (tli_field_identity(holder->refs[i].field) == tli_field_identity(ref->field))
            return holder->refs[i].order;
    return NULL;
}

tl_table *tli_numbers_new(const tli_document *document, size_t room) {
    tl_table *numbers =
        tl_table_new(&(tl_table_desc){.size = sizeof(uint32_t), .allocator = document->arena.allocator});
    return !numbers || tl_table_reserve(numbers, room) == TL_OK ? numbers : (tl_table_free(numbers), NULL);
}

uint32_t tli_number_of(const tl_table *numbers, tl_id id) {
    const uint32_t *number = tl_table_get(numbers, id);
    return number ? *number : TLI_ABSENT;
}

static tl_id identity(const tli_line *line) {
    return tl_id_is_nil(line->to) ? line->id : tl_id_from_data(line->id, &line->to, sizeof line->to);
}

tl_status tli_part_index(const tli_document *document, tli_part *part) {
    if (!part || part->numbers || !part->lines.count) return TL_OK;
    if (!(part->numbers = tli_numbers_new(document, part->lines.count))) return tl_last_status();
    for (uint32_t i = (uint32_t)part->lines.count; i--;)
        TLI_TRY(tl_table_set(part->numbers, identity(&part->lines.data[i]), &i));
    return TL_OK;
}

tli_line *tli_part_find(const tli_part *part, const tli_line *like) {
    const uint32_t number = part ? tli_number_of(part->numbers, identity(like)) : TLI_ABSENT;
    return number == TLI_ABSENT ? NULL : &part->lines.data[number];
}

tl_status tli_document_index(const tli_document *document) {
    for (tli_part *part = document->newest; part; part = part->older)
        TLI_TRY(tli_part_index(document, part));
    return TL_OK;
}

/* ---- Chunks, with the ids of docs/formats.md ---- */

tl_cell tli_line_corner(const tli_line *chunk) {
    const uint32_t x = (uint32_t)chunk->id.lo * 16, y = (uint32_t)(chunk->id.lo >> 32) * 16;
    return (tl_cell){(int32_t)x, (int32_t)y, (int32_t)(uint32_t)(chunk->id.hi >> 32)};
}

tl_id tli_corner_id(tl_cell corner) {
    const uint64_t x = (uint32_t)corner.x / 16, y = (uint32_t)corner.y / 16, z = (uint32_t)corner.z;
    return (tl_id){z << 32 | 0x8000, UINT64_C(1) << 63 | y << 32 | x};
}

tl_cell tli_line_cell(const tli_part *layer, const tli_line *chunk, size_t number) {
    const size_t side = tli_part_is_bits(layer) ? 64 : 16;
    const tl_cell corner = tli_line_corner(chunk);
    return (tl_cell){corner.x + (int32_t)(number % side), corner.y + (int32_t)(number / side), corner.z};
}

bool tli_layer_holds(const tli_part *layer, tl_cell cell) {
    const tl_grid_desc *grid = &layer->grid;
    if (!grid->width) return true;
    const uint32_t depth = grid->depth ? grid->depth : 1;
    return (uint32_t)cell.x < grid->width && (uint32_t)cell.y < grid->height && (uint32_t)cell.z < depth;
}

tli_datum tli_chunk_datum(const tli_part *layer, const tli_line *chunk, size_t number) {
    static const unsigned char zeros[TL_MAX_CELL_SIZE];
    return (tli_datum){&layer->row, chunk ? chunk->value.data + number * layer->row.size : zeros};
}
