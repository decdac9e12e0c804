// From a database to a document, through a snapshot that the core has just written and that is therefore
// sound.
#include "text/document/document.h"

typedef struct unpacker {
    tli_document *document;
    tli_reader in;
    const unsigned char *ids;
    bool *recorded; // for each entity
} unpacker;

static size_t take_size(tli_reader *in) {
    return tli_get_number(in, SIZE_MAX);
}

static tli_slice take_bytes(tli_reader *in, size_t size) {
    return (tli_slice){tli_get(in, size), size};
}

static tli_slice take_row(tli_reader *in, const tli_part *part) {
    return take_bytes(in, tli_datum_bytes((tli_datum){&part->row, in->at}).size);
}

/* ---- Entries ---- */

static tl_status take_indexes(tli_reader *in, tli_part *part, tli_arena *arena) {
    part->index_count = take_size(in);
    if (!(part->indexes = tli_arena_array(arena, part->index_count, sizeof *part->indexes)))
        return TL_ERR_NOMEM;
    for (tli_key *index = part->indexes; index < part->indexes + part->index_count; index++) {
        const size_t flags = take_size(in), count = take_size(in);
        TLI_TRY(in->status);
        *index = (tli_key){tli_arena_array(arena, count, sizeof(char *)), count, flags & TLI_WIRE_UNIQUE,
                           flags & TLI_WIRE_ORDERED};
        if (!index->paths) return TL_ERR_NOMEM;
        for (size_t i = 0; i < count; i++)
            index->paths[i] = tli_get_name(in, arena);
    }
    return in->status;
}

static tl_status take_table(tli_reader *in, tli_document *document, tli_part *part) {
    part->fields = tli_get_fields(in, &document->arena, 0, &part->field_count);
    if (!part->field_count) part->raw = take_size(in);
    TLI_TRY(in->status);
    TLI_TRY(tli_part_finish(document, part));
    part->defaults = take_row(in, part);
    TLI_TRY(take_indexes(in, part, &document->arena));
    return part->kind == TL_RESOURCE_TABLE
               ? tli_part_add(document, part, &(tli_line){.value = take_row(in, part)})
               : TL_OK;
}

static tl_status take_link(tli_reader *in, tli_document *document, tli_part *part) {
    const char *inverse_name = tli_get_name(in, &document->arena);
    part->link.inverse_name = inverse_name && *inverse_name ? inverse_name : NULL;
    part->link.kind = (tl_link_kind)take_size(in);
    part->link.on_target_destroy = (tl_on_destroy)take_size(in);
    part->link.acyclic = take_size(in);
    part->defaults = take_bytes(in, part->raw = take_size(in));
    return in->status == TL_OK ? tli_part_finish(document, part) : in->status;
}

static tl_status take_layer(tli_reader *in, tli_document *document, tli_part *part) {
    size_t numbers[6];
    const char *name = tli_get_name(in, &document->arena);
    for (size_t i = 0; i < 6; i++)
        numbers[i] = take_size(in);
    TLI_TRY(in->status);
    part->grid =
        (tl_grid_desc){part->name, .width = (uint32_t)numbers[0], (uint32_t)numbers[1], (uint32_t)numbers[2]};
    part->layer = (tl_layer_desc){name, numbers[3], (tl_type)numbers[4], .sparse = numbers[5]};
    if (!(part->name = tli_arena_join(&document->arena, part->name, ":", name))) return TL_ERR_NOMEM;
    TLI_TRY(tli_part_finish(document, part));
    const size_t size = tli_chunk_cells(part) * part->row.size;
    (void)tli_get(in, size / 16);
    for (tl_id id; !tl_id_is_nil(id = tli_get_id(in));)
        TLI_TRY(tli_part_add(document, part, &(tli_line){id, .value = take_bytes(in, size)}));
    return TL_OK;
}

static tl_status take_entry(tli_reader *in, tli_document *document) {
    tli_part *part = tli_part_new(document, NULL);
    if (!part) return TL_ERR_NOMEM;
    part->kind = (tl_table_kind)take_size(in);
    part->place = document->parts.count;
    part->name = tli_get_name(in, &document->arena);
    TLI_TRY(in->status);
    TLI_TRY(tli_document_add(document, part));
    return (part->kind == TL_LINK_TABLE   ? take_link
            : part->kind == TL_GRID_TABLE ? take_layer
                                          : take_table)(in, document, part);
}

/* ---- Content ---- */

// Nil at the end of a list.
static tl_id take_entity(unpacker *own) {
    const size_t number = (size_t)tli_get_fixed(&own->in, 4);
    return number == TLI_ABSENT ? tl_id_nil() : tli_stored_id(own->ids + 16 * number);
}

static tl_status take_edges(unpacker *own, tli_part *part) {
    for (tli_line edge = {0}; !tl_id_is_nil(edge.id = take_entity(own)); edge.rank[0]++) {
        edge.to = take_entity(own);
        edge.value = take_bytes(&own->in, part->raw);
        TLI_TRY(tli_part_add(own->document, part, &edge));
    }
    for (tli_line edge = {0}; !tl_id_is_nil(edge.to = take_entity(own)); edge.rank[1]++) {
        edge.id = take_entity(own);
        TLI_TRY(tli_part_index(own->document, part));
        tli_part_find(part, &edge)->rank[1] = edge.rank[1];
    }
    return TL_OK;
}

static tl_status take_referrers(unpacker *own, tli_part *part, size_t number) {
    tli_part *order = part->refs[number].order;
    const unsigned char *refs[TL_MAX_REFS];
    while (!order && tli_get_fixed(&own->in, 4) != TLI_ABSENT) {
    }
    for (tli_line edge = {0}; order && !tl_id_is_nil(edge.id = take_entity(own)); edge.rank[1]++) {
        TLI_TRY(tli_part_index(own->document, part));
        (void)tli_form_refs(&part->row, tli_part_find(part, &(tli_line){.id = edge.id})->value.data, refs);
        edge.to = tli_stored_id(refs[number]);
        TLI_TRY(tli_part_add(own->document, order, &edge));
    }
    return TL_OK;
}

static tl_status take_rows(unpacker *own, tli_part *part) {
    const size_t count = take_size(&own->in);
    TLI_TRY(TLI_ROOM(&own->document->arena.allocator, part->lines, count));
    for (size_t i = 0; i < count; i++) {
        const size_t number = (size_t)tli_get_fixed(&own->in, 4);
        own->recorded[number] |= part->kind == TL_RECORD_TABLE;
        TLI_PUSH(part->lines,
                 ((tli_line){tli_stored_id(own->ids + 16 * number), .value = take_row(&own->in, part)}));
    }
    for (size_t i = 0; i < part->row.refs; i++)
        TLI_TRY(take_referrers(own, part, i));
    return TL_OK;
}

tl_status tli_document_of(tli_document *document, tl_db *db) {
    unpacker own = {.document = document};
    TLI_TRY(tli_document_start(document, db));
    document->db = db;
    TLI_TRY(tl_db_save_memory(db, &document->snapshot));
    TLI_TRY(tli_frame_open(document->snapshot.data, document->snapshot.size, TLI_SNAPSHOT, TLI_SNAPSHOT,
                           &(tli_frame){0}, &own.in));
    for (size_t left = take_size(&own.in); left; left--)
        TLI_TRY(take_entry(&own.in, document));
    const size_t count = take_size(&own.in);
    own.ids = tli_get(&own.in, 16 * count);
    if (!(own.recorded = tli_arena_array(&document->arena, count, sizeof(bool)))) return TL_ERR_NOMEM;
    for (size_t i = 0; i < document->parts.count; i++) {
        tli_part *part = document->parts.data[i];
        if (part->kind == TL_LINK_TABLE) TLI_TRY(take_edges(&own, part));
        if (tli_part_has_rows(part)) TLI_TRY(take_rows(&own, part));
    }
    for (size_t i = 0; i < count; i++)
        if (!own.recorded[i])
            TLI_TRY(
                tli_part_add(document, document->loose, &(tli_line){.id = tli_stored_id(own.ids + 16 * i)}));
    return tli_document_arrange(document);
}
