// Merging the table `missing`. Its rows are not merged as entities: one is there just where the result
// mentions an entity that it does not have, so they never conflict.
#include "text/merge/merge.h"
#include "tool/keys.h"

static const tl_field standard_fields[] = {[TLI_MISSING_TABLE] = {.name = "table", .type = TL_TEXT},
                                           [TLI_MISSING_KEY] = {.name = "key", .type = TL_TEXT}};
static const tli_part standard = {.kind = TL_RECORD_TABLE, .name = TLI_MISSING, TL_FIELDS(standard_fields)};

/* ---- A row that one side has added under the key of the other's stand-in ---- */

static void replace_stored(const tl_table *replacements, const unsigned char *stored) {
    const tl_id *replacement = tl_table_get(replacements, tli_stored_id(stored));
    unsigned char *bytes = (unsigned char *)stored; // in the document's own snapshot
    for (size_t i = 0; replacement && i < 8; i++) {
        bytes[i] = (unsigned char)(replacement->hi >> 8 * i);
        bytes[8 + i] = (unsigned char)(replacement->lo >> 8 * i);
    }
}

static void replace_in_line(const tl_table *replacements, const tli_part *part, tli_line *line) {
    if (part->kind == TL_GRID_TABLE) {
        for (size_t i = 0; part->row.refs && i < tli_chunk_cells(part); i++)
            replace_stored(replacements, tli_chunk_datum(part, line, i).data);
        return;
    }
    const unsigned char *refs[TL_MAX_REFS];
    for (size_t count = tli_form_refs(&part->row, line->value.data, refs); count--;)
        replace_stored(replacements, refs[count]);
    const tl_id *id = tl_table_get(replacements, line->id), *to = tl_table_get(replacements, line->to);
    if (id) line->id = *id;
    if (to) line->to = *to;
}

static tl_status replace_ids(tli_document *document, const tl_table *replacements) {
    if (!document->db || !tl_table_count(replacements)) return TL_OK;
    for (tli_part *part = document->newest; part; part = part->older) {
        for (size_t i = 0; i < part->lines.count; i++)
            replace_in_line(replacements, part, &part->lines.data[i]);
        tl_table_free(part->numbers);
        part->numbers = NULL;
    }
    tl_table_free(document->entities);
    document->entities = NULL;
    TLI_TRY(tli_document_arrange(document));
    return tli_document_index(document);
}

// The row that only the other side has under the key of the stand-in `id`, or nil.
static tl_id row_for(const tli_merger *merger, int side, tl_id id) {
    const tli_document *own = &merger->sides[side], *other = &merger->sides[tli_other_side(side)];
    const tl_table *missing = tli_missing_table(own->db);
    const void *row = tl_table_get(missing, id);
    if (!row || tl_table_has(other->entities, id) || tli_is_real(merger, TLI_BASE, id)) return tl_id_nil();
    const tl_value name = tl_row_field(missing, row, TLI_MISSING_TABLE);
    const tl_table_info *info = name.type ? tli_info_called(other->db, name.as.text.chars) : NULL;
    if (!info || info->kind != TL_RECORD_TABLE || info->transient) return tl_id_nil();
    const tl_id found =
        tli_entity_of_key(other->db, info->table, tl_row_field(missing, row, TLI_MISSING_KEY));
    const bool is_new =
        !tl_table_has(own->entities, found) && !tl_table_has(merger->sides[TLI_BASE].entities, found);
    return is_new && tl_table_has(info->table, found) ? found : tl_id_nil();
}

static tl_status adopt_ids(tli_merger *merger, int side, tl_table *replacements) {
    const tli_part *own = merger->stand_ins[side];
    tl_table *taken = merger->needed; // which no round has used yet
    TLI_TRY(tl_table_clear(replacements));
    for (size_t i = 0; own && i < own->lines.count; i++) {
        const tl_id row = row_for(merger, side, own->lines.data[i].id);
        if (tl_id_is_nil(row) || tl_table_has(taken, row)) continue;
        TLI_TRY(tl_table_insert(taken, row, NULL));
        TLI_TRY(tl_table_insert(replacements, own->lines.data[i].id, &row));
    }
    TLI_TRY(replace_ids(&merger->sides[side], replacements));
    return replace_ids(&merger->sides[TLI_BASE], replacements);
}

tl_status tli_prepare_stand_ins(tli_merger *merger) {
    const tli_part *parts[TLI_SIDES];
    for (int s = 0; s < TLI_SIDES; s++) {
        parts[s] = tli_document_find(&merger->sides[s], &standard);
        if (parts[s] && !tli_missing_table(merger->sides[s].db)) return TL_OK;
    }
    merger->has_stand_ins = true;
    for (int s = 0; s < TLI_SIDES; s++)
        merger->stand_ins[s] = parts[s];
    tl_table *replacements =
        tl_table_new(&(tl_table_desc){.size = sizeof(tl_id), .allocator = merger->passing.allocator});
    tl_status status = replacements ? TL_OK : TL_ERR_NOMEM;
    for (int side = TLI_OURS; side < TLI_SIDES && status == TL_OK; side++)
        status = adopt_ids(merger, side, replacements);
    tl_table_free(replacements);
    return status;
}

/* ---- The result's table ---- */

static bool described_alike(const tli_part *a, const tli_part *b) {
    return a && b ? tli_descriptions_equal(a, b) : a == b;
}

// The side's table that describes the result's. NULL if neither has it, or one has dropped it.
static const tli_part *choose_description(const tli_merger *merger) {
    const tli_part *const *parts = merger->stand_ins;
    const int side = tli_three_way(described_alike(parts[TLI_OURS], parts[TLI_THEIRS]),
                                   described_alike(parts[TLI_BASE], parts[TLI_OURS]),
                                   described_alike(parts[TLI_BASE], parts[TLI_THEIRS]));
    if (side != TLI_BASE) return parts[side];
    if (!parts[TLI_OURS] || !parts[TLI_THEIRS]) return parts[parts[TLI_OURS] ? TLI_OURS : TLI_THEIRS];
    return parts[parts[TLI_OURS]->index_count < parts[TLI_THEIRS]->index_count ? TLI_THEIRS : TLI_OURS];
}

static bool values_equal(const tli_line *a, const tli_line *b) {
    return a && tli_slices_equal(a->value, b->value);
}

// Where the sides tell different things of it, the one that tells more is taken.
static tli_slice choose_value(const tli_merger *merger, const tli_line *like) {
    const tli_line *base = tli_part_find(merger->stand_ins[TLI_BASE], like);
    const tli_line *ours = tli_part_find(merger->stand_ins[TLI_OURS], like);
    const tli_line *theirs = tli_part_find(merger->stand_ins[TLI_THEIRS], like);
    if (!ours || !theirs) return like->value;
    if (values_equal(base, ours)) return theirs->value;
    if (values_equal(base, theirs)) return ours->value;
    return theirs->value.size > ours->value.size ? theirs->value : ours->value;
}

// One that a side has removed, or left for a row that the other has deleted too, stays only if it is needed.
static bool stays(const tli_merger *merger, int side, tl_id id) {
    if (tli_survives(merger, id)) return false;
    return tl_table_has(merger->sides[tli_other_side(side)].entities, id) ||
           !tl_table_has(merger->sides[TLI_BASE].entities, id) || tl_table_has(merger->needed, id);
}

static void emit_text_or_null(tli_string *out, const char *text) {
    tli_emit_count(out, text ? strlen(text) + 1 : 0);
    if (text) tli_emit_text(out, text);
}

// For one of the loser's entities. It gets no key if the winner has given that to another row, since
// references to it would then read as references to that row.
static tl_status describe_stand_in(tli_merger *merger, tl_id id, tli_slice *value) {
    const tl_db *db = merger->sides[tli_is_real(merger, TLI_OURS, id) ? TLI_OURS : TLI_THEIRS].db;
    const tl_db *winner = merger->sides[merger->winner].db;
    const tl_archetype *archetype = tl_entity_archetype(db, id);
    const char *table = archetype && archetype->record ? tl_table_name(archetype->record) : NULL;
    const tl_table_info *same = table ? tli_info_called(winner, table) : NULL;
    const tl_value key = tli_key_of_entity(db, NULL, id);
    const bool is_id = key.type == TL_ID && tl_id_equal(key.as.id, id);
    const bool taken = same && tl_table_has(same->table, tli_entity_of_key(winner, same->table, key));

    merger->scratch.count = 0;
    tli_string_value(&merger->scratch, key);
    merger->value.count = 0;
    emit_text_or_null(&merger->value, table);
    emit_text_or_null(&merger->value, is_id || taken ? NULL : tli_string_text(&merger->scratch));
    TLI_TRY(tli_string_status(&merger->scratch));
    return tli_document_keep(&merger->result, &merger->value, value);
}

tl_status tli_merge_stand_ins(tli_merger *merger) {
    if (!merger->has_stand_ins) return TL_OK;
    const tli_part *model = choose_description(merger);
    tli_part *part = tli_part_new(&merger->result, model ? model : &standard);
    if (!part) return TL_ERR_NOMEM;
    TLI_TRY(tli_part_finish(&merger->result, part));
    for (int side = TLI_OURS; side < TLI_SIDES; side++) {
        const tli_part *own = merger->stand_ins[side];
        for (size_t i = 0; own && i < own->lines.count; i++) {
            const tli_line *line = &own->lines.data[i];
            if (side == TLI_THEIRS && tli_is_stand_in(merger, TLI_OURS, line->id)) continue;
            if (!stays(merger, side, line->id)) continue;
            TLI_TRY(tli_part_add(&merger->result, part,
                                 &(tli_line){line->id, .value = choose_value(merger, line)}));
        }
    }
    for (size_t i = 0; i < tl_table_count(merger->needed); i++) {
        tli_line line = {.id = tl_table_ids(merger->needed)[i]};
        if (tli_is_stand_in(merger, TLI_OURS, line.id) || tli_is_stand_in(merger, TLI_THEIRS, line.id))
            continue;
        TLI_TRY(describe_stand_in(merger, line.id, &line.value));
        TLI_TRY(tli_part_add(&merger->result, part, &line));
    }
    return model || part->lines.count ? tli_document_add(&merger->result, part) : TL_OK;
}
