// Merging the stand-ins: the rows of the table `missing`, each of which holds the place of an absent entity.
//
// They are not merged as entities. One is there just where the result mentions an entity that it does not
// have, so they never conflict.
#include "text/merge/merge.h"
#include "tool/keys.h"

// Their table, for a result whose sides do not have one.
static const tl_field standard_fields[] = {[TLI_MISSING_TABLE] = {.name = "table", .type = TL_TEXT},
                                           [TLI_MISSING_KEY] = {.name = "key", .type = TL_TEXT}};
static const tli_part standard_table = {
    .kind = TL_RECORD_TABLE, .name = TLI_MISSING, TL_FIELDS(standard_fields)};

/* ---- Before the rounds. If one side has added a row under the key of the other's stand-in, the stand-in
 * gets the row's id. `new_ids` maps the old ids to the new. ---- */

static void replace_stored_id(const tl_table *new_ids, const unsigned char *stored) {
    const tl_id *new_id = tl_table_get(new_ids, tli_stored_id(stored));
    if (!new_id) return;
    unsigned char *bytes = (unsigned char *)stored; // in the document's own snapshot
    for (size_t i = 0; i < 8; i++) {
        bytes[i] = (unsigned char)(new_id->hi >> (8 * i));
        bytes[8 + i] = (unsigned char)(new_id->lo >> (8 * i));
    }
    TLI_ASSERT(tl_id_equal(tli_stored_id(stored), *new_id));
}

static void replace_id(const tl_table *new_ids, tl_id *id) {
    const tl_id *new_id = tl_table_get(new_ids, *id);
    if (new_id) *id = *new_id;
}

static tl_status replace_target(void *new_ids, tli_datum ref) {
    replace_stored_id(new_ids, ref.data);
    return TL_OK;
}

static void replace_ids_in_line(const tl_table *new_ids, const tli_part *part, tli_line *line) {
    if (part->kind == TL_GRID_TABLE) {
        if (!part->row.refs) return;
        for (size_t i = 0; i < tli_chunk_cells(part); i++)
            replace_stored_id(new_ids, tli_chunk_datum(part, line, i).data);
        return;
    }
    (void)tli_datum_each_ref((tli_datum){&part->row, line->value.data}, replace_target, (void *)new_ids);
    replace_id(new_ids, &line->id);
    replace_id(new_ids, &line->to);
}

// The document's order and its indexes depend on the ids, so they are made again.
static tl_status replace_ids_in_document(tli_document *document, const tl_table *new_ids) {
    if (!document->db || !tl_table_count(new_ids)) return TL_OK;
    for (tli_part *part = document->newest; part; part = part->older) {
        for (size_t i = 0; i < part->lines.count; i++)
            replace_ids_in_line(new_ids, part, &part->lines.data[i]);
        tl_table_free(part->numbers);
        part->numbers = NULL;
    }
    tl_table_free(document->entities);
    document->entities = NULL;
    TLI_TRY(tli_document_arrange(document));
    return tli_document_index(document);
}

// The table of side `to` that `from` knows by this name, or NULL.
static const tl_table_info *table_on_side(const tli_merger *merger, int to, int from, const char *name) {
    const tli_document *document = &merger->sides[to];
    const tli_part *own = tli_document_table(&merger->sides[from], name);
    const tli_part *same = own ? tli_document_find(document, own) : NULL;
    return tli_info_called(document->db, same ? same->name : tli_present_name(document->db, name));
}

// The row that only the other side has under the key of the stand-in `id` of `side`, or nil.
static tl_id find_awaited_row(const tli_merger *merger, int side, tl_id id) {
    const tli_document *own = &merger->sides[side];
    const tli_document *other = &merger->sides[tli_other_side(side)];
    const tl_table *missing = tli_missing_table(own->db);
    const void *stand_in = tl_table_get(missing, id);
    if (!stand_in || tl_table_has(other->entities, id) || tli_side_has_entity(merger, TLI_BASE, id))
        return tl_id_nil();

    const tl_value table_name = tl_row_field(missing, stand_in, TLI_MISSING_TABLE);
    if (!table_name.type) return tl_id_nil();
    const tl_table_info *info = table_on_side(merger, tli_other_side(side), side, table_name.as.text.chars);
    if (!info || info->kind != TL_RECORD_TABLE || info->transient) return tl_id_nil();

    const tl_value key = tl_row_field(missing, stand_in, TLI_MISSING_KEY);
    const tl_id row = tli_entity_of_key(other->db, info->table, key);
    const bool is_new =
        !tl_table_has(own->entities, row) && !tl_table_has(merger->sides[TLI_BASE].entities, row);
    return is_new && tl_table_has(info->table, row) ? row : tl_id_nil();
}

// `taken` is the set of rows whose ids a stand-in has already got.
static tl_status adopt_row_ids(tli_merger *merger, int side, tl_table *new_ids, tl_table *taken) {
    const tli_part *stand_ins = merger->stand_ins[side];
    if (!stand_ins) return TL_OK;
    TLI_TRY(tl_table_clear(new_ids));
    for (size_t i = 0; i < stand_ins->lines.count; i++) {
        const tl_id id = stand_ins->lines.data[i].id;
        const tl_id row = find_awaited_row(merger, side, id);
        if (tl_id_is_nil(row) || tl_table_has(taken, row)) continue;
        TLI_TRY(tl_table_insert(taken, row, NULL));
        TLI_TRY(tl_table_insert(new_ids, id, &row));
    }
    TLI_TRY(replace_ids_in_document(&merger->sides[side], new_ids));
    return replace_ids_in_document(&merger->sides[TLI_BASE], new_ids);
}

// Whether a side has a version of the table under another name.
static bool is_renamed(const tli_merger *merger, const tli_part *table) {
    for (int s = 0; s < TLI_SIDES; s++) {
        const tli_part *version = tli_document_find(&merger->sides[s], table);
        if (version && strcmp(version->name, table->name) != 0) return true;
    }
    return false;
}

tl_status tli_prepare_stand_ins(tli_merger *merger) {
    const tli_part *tables[TLI_SIDES];
    for (int s = 0; s < TLI_SIDES; s++) {
        tables[s] = tli_document_table(&merger->sides[s], TLI_MISSING);
        // A table that has the name, but not the fields or not on every side, is the user's own.
        if (tables[s] && (!tli_missing_table(merger->sides[s].db) || is_renamed(merger, tables[s])))
            return TL_OK;
    }
    merger->has_stand_ins = true;
    for (int s = 0; s < TLI_SIDES; s++)
        merger->stand_ins[s] = tables[s];

    tl_table *taken = merger->needed_stand_ins; // free for now: each round empties it
    TLI_ASSERT(!tl_table_count(taken));
    tl_table *new_ids =
        tl_table_new(&(tl_table_desc){.size = sizeof(tl_id), .allocator = merger->temporary.allocator});
    if (!new_ids) return TL_ERR_NOMEM;
    tl_status status = adopt_row_ids(merger, TLI_OURS, new_ids, taken);
    if (status == TL_OK) status = adopt_row_ids(merger, TLI_THEIRS, new_ids, taken);
    tl_table_free(new_ids);
    return status;
}

/* ---- The result's table ---- */

static bool described_alike(const tli_part *a, const tli_part *b) {
    return a && b ? tli_descriptions_equal(a, b) : a == b;
}

// The side's table whose description the result takes. NULL if neither has it, or one has dropped it.
static const tli_part *choose_description(const tli_merger *merger) {
    const tli_part *base = merger->stand_ins[TLI_BASE];
    const tli_part *ours = merger->stand_ins[TLI_OURS];
    const tli_part *theirs = merger->stand_ins[TLI_THEIRS];
    const int side = tli_three_way(described_alike(ours, theirs), described_alike(base, ours),
                                   described_alike(base, theirs));
    if (side != TLI_NEITHER) return merger->stand_ins[side];
    if (!ours) return theirs;
    if (!theirs) return ours;
    return ours->index_count < theirs->index_count ? theirs : ours;
}

// In the stored form of a TL_TEXT.
static void emit_text_or_null(tli_string *out, const char *text) {
    if (!text) {
        tli_emit_count(out, 0);
        return;
    }
    tli_emit_count(out, strlen(text) + 1);
    tli_emit_text(out, text);
}

// What the result calls a side's table.
static const char *name_in_result(const tli_merger *merger, const tli_part *table) {
    const tli_part *merged = tli_document_find(&merger->result, table);
    return merged ? merged->name : table->name;
}

// A side's row for a stand-in, with the result's name for its table. It has no data if the side has none.
static tl_status row_of_stand_in(tli_merger *merger, int side, tl_id id, tli_slice *row) {
    const tli_part *stand_ins = merger->stand_ins[side];
    const tli_line *line = tli_part_find(stand_ins, &(tli_line){.id = id});
    *row = line ? line->value : (tli_slice){0};
    const tli_part *table = line ? tli_table_of_stand_in(&merger->sides[side], stand_ins, line) : NULL;
    if (!table || strcmp(table->name, name_in_result(merger, table)) == 0) return TL_OK;
    const unsigned char *key = tli_form_skip(&stand_ins->row.inner[TLI_MISSING_TABLE], row->data);
    merger->value.count = 0;
    emit_text_or_null(&merger->value, name_in_result(merger, table));
    tli_emit(&merger->value, key, (size_t)(row->data + row->size - key));
    return tli_document_keep(&merger->result, &merger->value, row);
}

// If both sides have changed what a stand-in says of its entity, the longer row says more, and is taken.
static tl_status choose_row(tli_merger *merger, tl_id id, tli_slice *row) {
    tli_slice rows[TLI_SIDES];
    for (int s = 0; s < TLI_SIDES; s++)
        TLI_TRY(row_of_stand_in(merger, s, id, &rows[s]));
    const tli_slice ours = rows[TLI_OURS];
    const tli_slice theirs = rows[TLI_THEIRS];
    int side = TLI_NEITHER;
    if (ours.data && theirs.data)
        side = tli_three_way(false, tli_slices_equal(rows[TLI_BASE], ours),
                             tli_slices_equal(rows[TLI_BASE], theirs));
    if (side == TLI_NEITHER) side = theirs.size > ours.size ? TLI_THEIRS : TLI_OURS;
    *row = rows[side];
    return TL_OK;
}

// Whether the result keeps a stand-in that `side` has. If the other side has removed it, or has deleted the
// entity that it stands for, it stays only while the result mentions it.
static bool stand_in_stays(const tli_merger *merger, int side, tl_id id) {
    TLI_ASSERT(tli_side_has_stand_in(merger, side, id));
    if (tli_survives(merger, id)) return false;
    const bool removed = tl_table_has(merger->sides[TLI_BASE].entities, id) &&
                         !tl_table_has(merger->sides[tli_other_side(side)].entities, id);
    return !removed || tl_table_has(merger->needed_stand_ins, id);
}

static tl_status keep_stand_ins_of(tli_merger *merger, int side, tli_part *result) {
    const tli_part *stand_ins = merger->stand_ins[side];
    if (!stand_ins) return TL_OK;
    for (size_t i = 0; i < stand_ins->lines.count; i++) {
        const tli_line *line = &stand_ins->lines.data[i];
        if (side == TLI_THEIRS && tli_side_has_stand_in(merger, TLI_OURS, line->id)) continue;
        if (!stand_in_stays(merger, side, line->id)) continue;
        tli_line kept = {.id = line->id};
        TLI_TRY(choose_row(merger, line->id, &kept.value));
        TLI_TRY(tli_part_add(&merger->result, result, &kept));
    }
    return TL_OK;
}

// Makes the row of a new stand-in for one of the loser's entities. It gets no key if the winner has given
// that key to another row, since references to the stand-in would then read as references to that row.
static tl_status make_stand_in_row(tli_merger *merger, tl_id id, tli_slice *row) {
    const int side = tli_side_has_entity(merger, TLI_OURS, id) ? TLI_OURS : TLI_THEIRS;
    const tl_db *db = merger->sides[side].db;
    const tl_db *winner = merger->sides[merger->winner].db;
    const tl_archetype *archetype = tl_entity_archetype(db, id);
    const char *table = archetype && archetype->record ? tl_table_name(archetype->record) : NULL;
    const tl_table_info *in_winner = table ? table_on_side(merger, merger->winner, side, table) : NULL;
    const tli_part *part = table ? tli_document_table(&merger->sides[side], table) : NULL;
    const tl_value key = tli_key_of_entity(db, NULL, id);
    const bool key_is_id = key.type == TL_ID && tl_id_equal(key.as.id, id);
    const bool key_is_taken =
        in_winner && tl_table_has(in_winner->table, tli_entity_of_key(winner, in_winner->table, key));

    merger->scratch.count = 0;
    tli_string_value(&merger->scratch, key);
    const char *key_text = key_is_id || key_is_taken ? NULL : tli_string_text(&merger->scratch);
    TLI_TRY(tli_string_status(&merger->scratch));
    merger->value.count = 0;
    emit_text_or_null(&merger->value, part ? name_in_result(merger, part) : table);
    emit_text_or_null(&merger->value, key_text);
    return tli_document_keep(&merger->result, &merger->value, row);
}

static tl_status add_new_stand_ins(tli_merger *merger, tli_part *result) {
    const tl_id *ids = tl_table_ids(merger->needed_stand_ins);
    for (size_t i = 0; i < tl_table_count(merger->needed_stand_ins); i++) {
        tli_line line = {.id = ids[i]};
        if (tli_side_has_stand_in(merger, TLI_OURS, line.id)) continue;
        if (tli_side_has_stand_in(merger, TLI_THEIRS, line.id)) continue;
        TLI_ASSERT(!tli_survives(merger, line.id));
        TLI_TRY(make_stand_in_row(merger, line.id, &line.value));
        TLI_TRY(tli_part_add(&merger->result, result, &line));
    }
    return TL_OK;
}

tl_status tli_merge_stand_ins(tli_merger *merger) {
    if (!merger->has_stand_ins) {
        TLI_ASSERT(!tl_table_count(merger->needed_stand_ins));
        return TL_OK;
    }
    const tli_part *description = choose_description(merger);
    tli_part *result = tli_part_new(&merger->result, description ? description : &standard_table);
    if (!result) return TL_ERR_NOMEM;
    TLI_TRY(tli_part_finish(&merger->result, result));
    TLI_TRY(keep_stand_ins_of(merger, TLI_OURS, result));
    TLI_TRY(keep_stand_ins_of(merger, TLI_THEIRS, result));
    TLI_TRY(add_new_stand_ins(merger, result));
    if (!description && !result->lines.count) return TL_OK;
    return tli_document_add(&merger->result, result);
}
