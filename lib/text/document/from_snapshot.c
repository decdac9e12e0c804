// From a database to a document, through a snapshot. The core has just written that, so its rows are not
// checked again, and the document's values point into it.
#include "text/document/document.h"

typedef struct unpacker {
    tli_document *document;
    tli_reader in;
    const unsigned char *ids; // of the entities
    size_t entity_count;
    bool *has_record; // for each entity
} unpacker;

// Until the document is arranged, its parts are in the order of the entries.
static tli_part *part_at(const unpacker *own, size_t entry) {
    TLI_ASSERT(entry < own->document->parts.count);
    return own->document->parts.data[entry];
}

static tli_slice take_bytes(tli_reader *in, size_t size) {
    const tli_slice bytes = {tli_get(in, size), size};
    TLI_ASSERT(bytes.data);
    return bytes;
}

static tli_slice take_row(tli_reader *in, const tli_part *part) {
    return take_bytes(in, tli_datum_bytes((tli_datum){&part->row, in->at}).size);
}

/* ---- Entries ---- */

static tl_status take_table(unpacker *own, const tl_table_desc *table, tli_part *part) {
    part->name = table->name;
    part->former_names = table->former_names;
    part->fields = table->fields;
    part->field_count = table->field_count;
    part->raw = table->size;
    part->ordered = table->ordered;
    TLI_TRY(tli_part_finish(own->document, part));
    part->defaults = take_row(&own->in, part);
    return tli_get_indexes(&own->in, &own->document->arena, &part->indexes, &part->index_count);
}

static tl_status take_link(unpacker *own, const tl_link_desc *link, tli_part *part) {
    part->name = link->name;
    part->former_names = link->former_names;
    if (link->inverse_name && *link->inverse_name) part->link.inverse_name = link->inverse_name;
    part->link.kind = link->kind;
    part->link.on_target_destroy = link->on_target_destroy;
    part->link.acyclic = link->acyclic;
    part->raw = link->data_size;
    part->defaults = (tli_slice){link->data_defaults, link->data_size};
    part->fields = link->fields;
    part->field_count = link->field_count;
    TLI_TRY(tli_part_finish(own->document, part));
    if (part->field_count) part->defaults = take_row(&own->in, part);
    return TL_OK;
}

static tl_status take_layer(unpacker *own, const tli_entry_head *head, tli_part *part) {
    part->grid = head->grid;
    part->layer = head->layer;
    part->former_names = head->layer.former_names;
    part->name = tli_arena_join(&own->document->arena, head->grid.name, ":", head->layer.name);
    if (!part->name) return TL_ERR_NOMEM;
    return tli_part_finish(own->document, part);
}

static tl_status take_description(void *ctx, size_t entry, tl_table_kind *kind) {
    unpacker *own = ctx;
    tli_entry_head head;
    TLI_TRY(tli_get_entry_head(&own->in, &own->document->arena, &head));
    *kind = head.kind;
    tli_part *part = tli_part_new(own->document, &(tli_part){.kind = head.kind, .place = entry});
    if (!part) return TL_ERR_NOMEM;
    TLI_TRY(tli_document_add(own->document, part));
    if (head.kind == TL_LINK_TABLE) return take_link(own, &head.link, part);
    if (head.kind == TL_GRID_TABLE) return take_layer(own, &head, part);
    return take_table(own, &head.table, part);
}

static tl_status take_resource_row(void *ctx, size_t entry) {
    unpacker *own = ctx;
    tli_part *part = part_at(own, entry);
    return tli_part_add(own->document, part, &(tli_line){.value = take_row(&own->in, part)});
}

static tl_status take_chunks(void *ctx, size_t entry) {
    unpacker *own = ctx;
    tli_part *part = part_at(own, entry);
    const size_t size = tli_stored_chunk_size(&part->layer);
    TLI_ASSERT(size == tli_chunk_cells(part) * part->row.size);
    tli_line chunk = {0};
    while (tli_get_chunk_id(&own->in, &chunk.id)) {
        chunk.value = take_bytes(&own->in, size);
        TLI_TRY(tli_part_add(own->document, part, &chunk));
    }
    return own->in.status;
}

/* ---- Content ---- */

static tli_entry_outline outline_of(void *ctx, size_t entry) {
    const tli_part *part = part_at(ctx, entry);
    return (tli_entry_outline){part->kind, part->row.refs};
}

static tl_id entity_id(const unpacker *own, size_t number) {
    TLI_ASSERT(number < own->entity_count);
    return tli_stored_id(own->ids + sizeof(tl_id) * number);
}

static tl_status take_entities(void *ctx) {
    unpacker *own = ctx;
    own->entity_count = tli_get_entity_count(&own->in);
    own->ids = take_bytes(&own->in, sizeof(tl_id) * own->entity_count).data;
    own->has_record = tli_arena_array(&own->document->arena, own->entity_count, sizeof(bool));
    return own->has_record ? TL_OK : TL_ERR_NOMEM;
}

// A rank only has to order the edges of one list, so it is simply the edge's number in its section.
static tl_status take_edges(void *ctx, size_t entry) {
    unpacker *own = ctx;
    tli_part *part = part_at(own, entry);
    tli_stored_edge edge;
    for (uint32_t rank = 0; tli_get_edge(&own->in, own->entity_count, part->row.size, &edge); rank++) {
        const tli_line line = {.id = entity_id(own, edge.from),
                               .to = entity_id(own, edge.to),
                               .value = {edge.data, part->row.size},
                               .rank = {rank, 0}};
        TLI_TRY(tli_part_add(own->document, part, &line));
    }
    return own->in.status;
}

static tl_status take_edge_places(void *ctx, size_t entry) {
    unpacker *own = ctx;
    tli_part *part = part_at(own, entry);
    tli_stored_edge place;
    for (uint32_t rank = 0; tli_get_edge_place(&own->in, own->entity_count, &place); rank++) {
        TLI_TRY(tli_part_index(own->document, part));
        tli_line *edge = tli_part_find(
            part, &(tli_line){.id = entity_id(own, place.from), .to = entity_id(own, place.to)});
        TLI_ASSUME(edge);
        edge->rank[1] = rank;
    }
    return own->in.status;
}

static tl_status take_rows(void *ctx, size_t entry) {
    unpacker *own = ctx;
    tli_part *part = part_at(own, entry);
    const size_t count = tli_get_row_count(&own->in, part->row.size);
    TLI_TRY(TLI_ROOM(&own->document->arena.allocator, part->lines, count));
    uint32_t number;
    while (part->lines.count < count && tli_get_entity(&own->in, own->entity_count, &number)) {
        if (part->kind == TL_RECORD_TABLE) own->has_record[number] = true;
        const tli_line row = {.id = entity_id(own, number), .value = take_row(&own->in, part)};
        TLI_PUSH(part->lines, row);
    }
    TLI_ASSERT(part->lines.count == count);
    return own->in.status;
}

// The order is kept only for a reference that has an inverse name.
static tl_status take_referrers(void *ctx, size_t entry, size_t ref) {
    unpacker *own = ctx;
    tli_part *part = part_at(own, entry);
    tli_part *order = part->refs[ref].order;
    uint32_t number;
    for (uint32_t rank = 0; tli_get_entity(&own->in, own->entity_count, &number); rank++) {
        if (!order) continue;
        TLI_TRY(tli_part_index(own->document, part));
        tli_line edge = {.id = entity_id(own, number), .rank = {0, rank}};
        const tli_line *row = tli_part_find(part, &edge);
        TLI_ASSUME(row);
        edge.to = tli_line_ref(part, row, ref);
        TLI_TRY(tli_part_add(own->document, order, &edge));
    }
    return own->in.status;
}

/* ---- The whole ---- */

static tl_status list_loose_entities(const unpacker *own) {
    for (size_t i = 0; i < own->entity_count; i++)
        if (!own->has_record[i])
            TLI_TRY(tli_part_add(own->document, own->document->loose, &(tli_line){.id = entity_id(own, i)}));
    return TL_OK;
}

tl_status tli_document_of(tli_document *document, tl_db *db) {
    static const tli_entry_sections entries = {take_description, take_resource_row, take_chunks};
    static const tli_content_sections content = {outline_of,       take_entities, take_edges,
                                                 take_edge_places, take_rows,     take_referrers};
    unpacker own = {.document = document};
    TLI_TRY(tli_document_start(document, db));
    document->db = db;
    TLI_TRY(tl_db_save_memory(db, &document->snapshot));
    TLI_TRY(tli_frame_open(document->snapshot.data, document->snapshot.size, TLI_SNAPSHOT, TLI_SNAPSHOT,
                           &(tli_frame){0}, &own.in));
    const size_t count = tli_get_entry_count(&own.in);
    TLI_TRY(tli_walk_entries(&entries, &own, count));
    TLI_TRY(tli_walk_content(&content, &own, count));
    TLI_ASSERT(tli_left(&own.in) == 0);
    TLI_TRY(list_loose_entities(&own));
    return tli_document_arrange(document);
}
