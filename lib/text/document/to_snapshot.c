// From a document to a database, through a snapshot. The core's load is also what checks the descriptions.
#include "text/document/document.h"

typedef struct packer {
    tli_writer *out;
    const tli_document *document;
    bool with_content; // false: only the descriptions, and the rows of resources
} packer;

static const tli_part *part_at(const packer *own, size_t entry) {
    TLI_ASSERT(entry < own->document->parts.count);
    return own->document->parts.data[entry];
}

// How many of a part's lines are written.
static size_t line_count(const packer *own, const tli_part *part) {
    return own->with_content ? part->lines.count : 0;
}

static void pack_value(tli_writer *out, tli_slice value) {
    tli_put(out, value.data, value.size);
}

/* ---- Entries ---- */

// Defaults that have not been read yet are zeros.
static void pack_defaults(tli_writer *out, const tli_part *part) {
    if (part->defaults.data) {
        pack_value(out, part->defaults);
    } else {
        tli_put_zeros(out, part->row.size);
    }
}

static tli_entry_head head_of(const tli_part *part) {
    tli_entry_head head = {.kind = part->kind};
    if (part->kind == TL_LINK_TABLE) {
        TLI_ASSERT(!part->defaults.data || part->defaults.size == part->row.size || part->field_count);
        head.link = part->link;
        head.link.name = part->name;
        head.link.former_names = part->former_names;
        head.link.data_size = part->raw;
        head.link.data_defaults = part->defaults.data;
        head.link.fields = part->fields;
        head.link.field_count = part->field_count;
    } else if (part->kind == TL_GRID_TABLE) {
        head.grid = part->grid;
        head.layer = part->layer;
        head.layer.former_names = part->former_names;
    } else {
        head.table = (tl_table_desc){
            .name = part->name, .size = part->raw, .fields = part->fields, .field_count = part->field_count};
        head.table.ordered = part->ordered;
        head.table.former_names = part->former_names;
    }
    return head;
}

static tl_status pack_description(void *ctx, size_t entry, tl_table_kind *kind) {
    const packer *own = ctx;
    const tli_part *part = part_at(own, entry);
    const tli_entry_head head = head_of(part);
    *kind = part->kind;
    tli_put_entry_head(own->out, &head);
    if (head.link.field_count) pack_defaults(own->out, part);
    if (part->kind == TL_LINK_TABLE || part->kind == TL_GRID_TABLE) return TL_OK;
    pack_defaults(own->out, part);
    tli_put_indexes(own->out, part->indexes, part->index_count);
    return TL_OK;
}

static tl_status pack_resource_row(void *ctx, size_t entry) {
    const packer *own = ctx;
    const tli_part *part = part_at(own, entry);
    if (part->lines.count) {
        pack_value(own->out, part->lines.data[0].value);
    } else {
        pack_defaults(own->out, part);
    }
    return TL_OK;
}

static tl_status pack_chunks(void *ctx, size_t entry) {
    const packer *own = ctx;
    const tli_part *part = part_at(own, entry);
    for (size_t i = 0; i < line_count(own, part); i++) {
        const tli_line *chunk = &part->lines.data[i];
        TLI_ASSERT(chunk->value.size == tli_stored_chunk_size(&part->layer));
        tli_put_id(own->out, chunk->id);
        pack_value(own->out, chunk->value);
    }
    tli_put_chunks_end(own->out);
    return TL_OK;
}

/* ---- Content ---- */

static tli_entry_outline outline_of(void *ctx, size_t entry) {
    const tli_part *part = part_at(ctx, entry);
    return (tli_entry_outline){part->kind, part->row.refs};
}

static tl_status pack_entities(void *ctx) {
    const packer *own = ctx;
    const size_t count = own->with_content ? tl_table_count(own->document->entities) : 0;
    const tl_id *ids = tl_table_ids(own->document->entities);
    tli_put_count(own->out, count);
    for (size_t i = 0; i < count; i++)
        tli_put_id(own->out, ids[i]);
    return TL_OK;
}

// An id that is no entity gets a number that is too large, which the core refuses.
static uint32_t entity_number(const packer *own, tl_id id) {
    const uint32_t number = tli_number_of(own->document->entities, id);
    return number == TLI_ABSENT ? TLI_LIST_END - 1 : number;
}

static tli_stored_edge stored_edge(const packer *own, const tli_line *edge) {
    return (tli_stored_edge){entity_number(own, edge->id), entity_number(own, edge->to), edge->value.data};
}

static tl_status pack_edges(void *ctx, size_t entry) {
    const packer *own = ctx;
    const tli_part *part = part_at(own, entry);
    for (size_t i = 0; i < line_count(own, part); i++) {
        TLI_ASSERT(part->lines.data[i].value.size == part->row.size);
        tli_put_edge(own->out, stored_edge(own, &part->lines.data[i]), part->row.size);
    }
    tli_put_list_end(own->out);
    return TL_OK;
}

// Writes the order of the targets' lists, for a link or for the order of a reference.
static tl_status pack_target_lists(const packer *own, const tli_part *part) {
    tli_arena arena = {.allocator = own->document->arena.allocator};
    const tli_line **edges = tli_part_lists(part, 1, &arena);
    for (size_t i = 0; edges && i < part->lines.count; i++) {
        if (part->holder) {
            tli_put_entity(own->out, entity_number(own, edges[i]->id));
        } else {
            tli_put_edge_place(own->out, stored_edge(own, edges[i]));
        }
    }
    tli_arena_free(&arena);
    return edges ? TL_OK : TL_ERR_NOMEM;
}

static tl_status pack_edge_places(void *ctx, size_t entry) {
    const packer *own = ctx;
    if (own->with_content) TLI_TRY(pack_target_lists(own, part_at(own, entry)));
    tli_put_list_end(own->out);
    return TL_OK;
}

static tl_status pack_rows(void *ctx, size_t entry) {
    const packer *own = ctx;
    const tli_part *part = part_at(own, entry);
    const size_t count = line_count(own, part);
    tli_put_count(own->out, count);
    for (size_t i = 0; i < count; i++) {
        tli_put_entity(own->out, entity_number(own, part->lines.data[i].id));
        pack_value(own->out, part->lines.data[i].value);
    }
    return TL_OK;
}

// Where the list is empty, the core links the rows in their order, which is the canonical one.
static tl_status pack_referrers(void *ctx, size_t entry, size_t ref) {
    const packer *own = ctx;
    const tli_part *order = part_at(own, entry)->refs[ref].order;
    if (own->with_content && order) TLI_TRY(pack_target_lists(own, order));
    tli_put_list_end(own->out);
    return TL_OK;
}

/* ---- Loading ---- */

// A snapshot of the first `count` parts.
static tl_status pack(const tli_document *document, size_t count, bool with_content, tl_buffer *buffer) {
    static const tli_entry_sections entries = {pack_description, pack_resource_row, pack_chunks};
    static const tli_content_sections content = {outline_of,       pack_entities, pack_edges,
                                                 pack_edge_places, pack_rows,     pack_referrers};
    tli_writer out;
    tli_write_to_buffer(&out, buffer);
    packer own = {&out, document, with_content};
    tli_put_entry_count(&out, count, 0);
    TLI_TRY(tli_walk_entries(&entries, &own, count));
    TLI_TRY(tli_walk_content(&content, &own, count));
    return tli_write_frame(&out, TLI_SNAPSHOT, 0, &(tli_frame){0});
}

static const char *without_prefix(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0 ? text + strlen(prefix) : text;
}

static tl_status load_parts(const tli_document *document, size_t count, bool with_content, tl_db *db) {
    tl_buffer buffer = {.private_state.allocator = document->arena.allocator};
    tl_status status = pack(document, count, with_content, &buffer);
    if (status == TL_OK) status = tl_db_load_memory(db, buffer.data, buffer.size);
    tl_buffer_free(&buffer);
    if (status == TL_OK) return TL_OK;
    // The user knows nothing of the snapshot.
    const char *error = without_prefix(tl_last_error(), "cannot load from memory: ");
    return TLI_FAIL(status, "%s", without_prefix(error, "it is damaged: "));
}

tl_status tli_document_load(tli_document *document, tl_db *db) {
    TLI_ASSERT(document->entities);
    return load_parts(document, document->parts.count, true, db);
}

// Whether an empty database takes the descriptions of the first `count` parts: TL_OK, TL_ERR_FORMAT or
// TL_ERR_NOMEM.
static tl_status try_descriptions(const tli_document *document, size_t count) {
    tl_db *db = tl_db_new(&(tl_db_desc){document->arena.allocator});
    if (!db) return TL_ERR_NOMEM;
    const tl_status status = load_parts(document, count, false, db);
    tl_db_free(db);
    if (status == TL_OK || status == TL_ERR_NOMEM) return status;
    return TLI_FAIL(TL_ERR_FORMAT, "%s", tl_last_error());
}

tl_status tli_document_check_descriptions(tli_document *document, const tli_part **culprit) {
    tl_status status = try_descriptions(document, document->parts.count);
    if (status != TL_ERR_FORMAT || !culprit) return status;
    // A binary search: the first `good` parts are taken, and the first `bad` are not.
    size_t good = 0;
    size_t bad = document->parts.count;
    TLI_ASSERT(bad > 0);
    while (bad - good > 1 && status != TL_ERR_NOMEM) {
        const size_t middle = (good + bad) / 2;
        status = try_descriptions(document, middle);
        if (status == TL_OK) good = middle;
        if (status == TL_ERR_FORMAT) bad = middle;
    }
    *culprit = document->parts.data[bad - 1];
    if (status == TL_ERR_NOMEM) return status;
    // Once more, so that the error is about that part.
    return try_descriptions(document, bad);
}
