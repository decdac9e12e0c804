// From a document to a database, through a snapshot.
#include "text/document/document.h"

static void pack_value(tli_writer *out, tli_slice value) {
    if (value.size) tli_put(out, value.data, value.size);
}

static void pack_numbers(tli_writer *out, const size_t *numbers, size_t count) {
    for (size_t i = 0; i < count; i++)
        tli_put_count(out, numbers[i]);
}

// Defaults that have not been read yet are zeros.
static void pack_defaults(tli_writer *out, const tli_part *part) {
    if (part->defaults.data) pack_value(out, part->defaults);
    if (!part->defaults.data) tli_put_slowly(out, NULL, part->row.size);
}

static void pack_table(tli_writer *out, const tli_part *part) {
    tli_put_fields(out, part->fields, part->field_count);
    if (!part->field_count) tli_put_count(out, part->raw);
    pack_defaults(out, part);
    tli_put_count(out, part->index_count);
    for (size_t i = 0; i < part->index_count; i++) {
        const tli_key *index = &part->indexes[i];
        tli_put_count(out, (index->unique ? TLI_WIRE_UNIQUE : 0U) + (index->ordered ? TLI_WIRE_ORDERED : 0U));
        tli_put_count(out, index->count);
        for (size_t n = 0; n < index->count; n++)
            tli_put_text(out, index->paths[n]);
    }
    if (part->kind == TL_RESOURCE_TABLE && part->lines.count) pack_value(out, part->lines.data->value);
    if (part->kind == TL_RESOURCE_TABLE && !part->lines.count) pack_defaults(out, part);
}

static void pack_entry(tli_writer *out, const tli_part *part, bool content) {
    const tl_link_desc *link = &part->link;
    const tl_layer_desc *layer = &part->layer;
    tli_put_count(out, part->kind);
    tli_put_text(out, part->kind == TL_GRID_TABLE ? part->grid.name : part->name);
    if (part->kind == TL_LINK_TABLE) {
        tli_put_text(out, link->inverse_name);
        pack_numbers(out, (size_t[]){link->kind, link->on_target_destroy, link->acyclic, part->raw}, 4);
        pack_defaults(out, part);
    } else if (part->kind == TL_GRID_TABLE) {
        tli_put_text(out, layer->name);
        pack_numbers(out,
                     (size_t[]){part->grid.width, part->grid.height, part->grid.depth, layer->size,
                                layer->type, layer->sparse},
                     6);
        tli_put_slowly(out, NULL, layer->size ? 16 * layer->size : 32);
        for (size_t i = 0; content && i < part->lines.count; i++)
            tli_put_id(out, part->lines.data[i].id), pack_value(out, part->lines.data[i].value);
        tli_put_id(out, tl_id_nil());
    } else {
        pack_table(out, part);
    }
}

// An id that is no entity gets a number that the core refuses.
static void pack_entity(tli_writer *out, const tli_document *document, tl_id id) {
    const uint32_t number = tli_number_of(document->entities, id);
    tli_put_fixed(out, number - (number == TLI_ABSENT), 4);
}

// Without a list, the core links the rows in their order, which is the canonical one.
static tl_status pack_referrers(tli_writer *out, const tli_document *document, const tli_part *part) {
    tli_arena arena = {.allocator = document->arena.allocator};
    const tli_line **lists = part ? tli_part_lists(part, 1, &arena) : NULL;
    for (size_t i = 0; lists && i < part->lines.count; i++) {
        if (!part->holder) pack_entity(out, document, lists[i]->to);
        pack_entity(out, document, lists[i]->id);
    }
    tli_put_fixed(out, TLI_ABSENT, 4);
    tli_arena_free(&arena);
    return part && !lists ? TL_ERR_NOMEM : TL_OK;
}

static tl_status pack_lines(tli_writer *out, const tli_document *document, const tli_part *part,
                            bool content) {
    const size_t count = content ? part->lines.count : 0;
    const bool link = part->kind == TL_LINK_TABLE;
    if (!link) tli_put_count(out, count);
    for (size_t i = 0; i < count; i++) {
        pack_entity(out, document, part->lines.data[i].id);
        if (link) pack_entity(out, document, part->lines.data[i].to);
        pack_value(out, part->lines.data[i].value);
    }
    if (link) return tli_put_fixed(out, TLI_ABSENT, 4), pack_referrers(out, document, content ? part : NULL);
    for (size_t i = 0; i < part->row.refs; i++)
        TLI_TRY(pack_referrers(out, document, content ? part->refs[i].order : NULL));
    return TL_OK;
}

static tl_status pack(const tli_document *document, size_t count, bool content, tl_buffer *buffer) {
    tli_writer out;
    tli_write_to_buffer(&out, buffer);
    tli_put_count(&out, count);
    for (size_t i = 0; i < count; i++)
        pack_entry(&out, document->parts.data[i], content);
    const size_t entities = content ? tl_table_count(document->entities) : 0;
    const tl_id *ids = tl_table_ids(document->entities);
    tli_put_count(&out, entities);
    for (size_t i = 0; i < entities; i++)
        tli_put_id(&out, ids[i]);
    for (size_t i = 0; i < count; i++)
        if (tli_part_has_rows(document->parts.data[i]) || document->parts.data[i]->kind == TL_LINK_TABLE)
            TLI_TRY(pack_lines(&out, document, document->parts.data[i], content));
    return tli_write_frame(&out, TLI_SNAPSHOT, 0, &(tli_frame){0});
}

static const char *past(const char *text, const char *start) {
    return strncmp(text, start, strlen(start)) == 0 ? text + strlen(start) : text;
}

static tl_status load_parts(const tli_document *document, size_t count, bool content, tl_db *db) {
    tl_buffer buffer = {.private_state.allocator = document->arena.allocator};
    tl_status status = pack(document, count, content, &buffer);
    if (status == TL_OK) status = tl_db_load_memory(db, buffer.data, buffer.size);
    tl_buffer_free(&buffer);
    if (status == TL_OK) return TL_OK;
    return TLI_FAIL(status, "%s",
                    past(past(tl_last_error(), "cannot load from memory: "), "it is damaged: "));
}

tl_status tli_document_load(tli_document *document, tl_db *db) {
    return load_parts(document, document->parts.count, true, db);
}

static tl_status try_parts(const tli_document *document, size_t count) {
    tl_db *db = tl_db_new(&(tl_db_desc){document->arena.allocator});
    const tl_status status = db ? load_parts(document, count, false, db) : TL_ERR_NOMEM;
    tl_db_free(db);
    return status == TL_OK || status == TL_ERR_NOMEM ? status
                                                     : TLI_FAIL(TL_ERR_FORMAT, "%s", tl_last_error());
}

tl_status tli_document_vet(tli_document *document, const tli_part **culprit) {
    size_t good = 0, bad = document->parts.count;
    tl_status status = try_parts(document, bad);
    if (status != TL_ERR_FORMAT || !culprit) return status;
    while (bad - good > 1 && (status = try_parts(document, (good + bad) / 2)) != TL_ERR_NOMEM)
        *(status == TL_OK ? &good : &bad) = (good + bad) / 2;
    *culprit = document->parts.data[bad - 1];
    return status == TL_ERR_NOMEM ? status : try_parts(document, bad);
}
