// Merging the sets of tables, links and layers, and their descriptions: properties, grid sizes and indexes.
#include "text/merge/merge.h"

// Ours, or if ours lacks the part, theirs.
static const tli_part *either_version(const tli_part_versions *part) {
    const tli_part *version = part->sides[TLI_OURS] ? part->sides[TLI_OURS] : part->sides[TLI_THEIRS];
    TLI_ASSUME(version);
    return version;
}

static tl_status report_part(tli_merger *merger, const tli_part_versions *part, const char *cause) {
    tli_name_part(&merger->subject, either_version(part));
    for (int s = 0; s < TLI_SIDES; s++) {
        if (!part->sides[s]) continue;
        const size_t count = part->sides[s]->lines.count;
        tli_emit_part_summary(&merger->shown[s], part->sides[s]);
        tli_string_format(&merger->shown[s], " with %zu line%s", count, count == 1 ? "" : "s");
    }
    return tli_report_conflict(merger, "%s", cause);
}

/* ---- Which sides' versions of a part count ---- */

// Whether a side has done no more than remove lines from the base, which may be NULL.
static bool only_removes_lines(const tli_part *base, const tli_part *part) {
    if (!base || !tli_descriptions_equal(base, part)) return false;
    const tli_line *previous = NULL;
    for (size_t i = 0; i < part->lines.count; i++) {
        const tli_line *line = &part->lines.data[i];
        const tli_line *old = tli_part_find(base, line);
        if (!old || !tli_slices_equal(old->value, line->value)) return false;
        if (part->ordered && previous && old < previous) return false;
        previous = old;
    }
    return true;
}

static bool is_unchanged(const tli_part *base, const tli_part *part) {
    return only_removes_lines(base, part) && base->lines.count == part->lines.count;
}

static void ignore_all_but(tli_part_versions *part, int side) {
    part->sides[TLI_BASE] = NULL;
    part->sides[tli_other_side(side)] = NULL;
}

// The entities of a record table stay with the winner's version, and go with the loser's.
static tl_status decide_entities(tli_merger *merger, const tli_part *table, int side) {
    if (!table || table->kind != TL_RECORD_TABLE) return TL_OK;
    for (size_t i = 0; i < table->lines.count; i++) {
        if (side == merger->winner) {
            TLI_TRY(tli_revive_entity(merger, table->lines.data[i].id));
        } else {
            TLI_TRY(tli_exclude_entity(merger, table->lines.data[i].id));
        }
    }
    return TL_OK;
}

static tl_status take_winners_part(tli_merger *merger, tli_part_versions *part) {
    if (!merger->trial.running) {
        TLI_TRY(decide_entities(merger, part->sides[TLI_OURS], TLI_OURS));
        TLI_TRY(decide_entities(merger, part->sides[TLI_THEIRS], TLI_THEIRS));
    }
    ignore_all_but(part, merger->winner);
    return TL_OK;
}

// Only `side` has changed the part, by adding, replacing or dropping it whole.
static tl_status take_part_from(tli_merger *merger, tli_part_versions *part, int side) {
    const tli_schema_change change = {either_version(part), .topic = TLI_TOPIC_PRESENCE};
    if (side == merger->loser && !tli_accept_change(merger, change)) return take_winners_part(merger, part);
    ignore_all_but(part, side);
    return TL_OK;
}

static tl_status choose_sides(tli_merger *merger, tli_part_versions *part) {
    const tli_part *base = part->sides[TLI_BASE];
    const tli_part *ours = part->sides[TLI_OURS];
    const tli_part *theirs = part->sides[TLI_THEIRS];
    if (ours && theirs && tli_parts_comparable(ours, theirs)) {
        if (base && !tli_parts_comparable(base, ours)) part->sides[TLI_BASE] = NULL;
        return TL_OK;
    }
    const char *cause;
    if (ours && theirs) {
        const int side = tli_three_way(false, is_unchanged(base, ours), is_unchanged(base, theirs));
        if (side != TLI_NEITHER) return take_part_from(merger, part, side);
        cause = "both changed it, and what they hold cannot be matched";
    } else {
        const int side = ours ? TLI_OURS : TLI_THEIRS;
        if (!base) return take_part_from(merger, part, side);
        if (!only_removes_lines(base, either_version(part))) {
            cause =
                ours ? "theirs dropped it, and ours changed it" : "ours dropped it, and theirs changed it";
        } else if (tli_side_added_referrer(merger, side, base)) {
            cause = ours ? "theirs dropped it, and ours made it the target of a field"
                         : "ours dropped it, and theirs made it the target of a field";
        } else {
            return take_part_from(merger, part, tli_other_side(side));
        }
    }
    TLI_TRY(report_part(merger, part, cause));
    return take_winners_part(merger, part);
}

/* ---- The size of a grid ---- */

// The first layer of a grid, or NULL.
static const tli_part *find_layer_of(const tli_document *document, const char *grid) {
    for (size_t i = 0; i < document->parts.count; i++)
        if (tli_texts_equal(document->parts.data[i]->grid.name, grid)) return document->parts.data[i];
    return NULL;
}

static bool grid_sizes_equal(const tli_part *a, const tli_part *b) {
    return a && b && a->grid.width == b->grid.width && a->grid.height == b->grid.height &&
           a->grid.depth == b->grid.depth;
}

// The size belongs to the grid, so a layer that one side adds follows a change that the other makes.
static tl_status merge_grid_size(tli_merger *merger, tli_part *result) {
    TLI_ASSERT(result->grid.name);
    const tli_part *layers[TLI_SIDES];
    for (int s = 0; s < TLI_SIDES; s++)
        layers[s] = find_layer_of(&merger->sides[s], result->grid.name);
    if (!layers[TLI_OURS] || !layers[TLI_THEIRS]) return TL_OK;

    const bool agreed = grid_sizes_equal(layers[TLI_OURS], layers[TLI_THEIRS]);
    const int side = tli_three_way(agreed, grid_sizes_equal(layers[TLI_BASE], layers[TLI_OURS]),
                                   grid_sizes_equal(layers[TLI_BASE], layers[TLI_THEIRS]));
    const tli_schema_change change = {layers[merger->loser], .topic = TLI_TOPIC_SIZE};
    int taken = merger->winner;
    if (side == merger->loser && !agreed && tli_accept_change(merger, change)) taken = merger->loser;
    result->grid = layers[taken]->grid;
    if (side != TLI_NEITHER) return TL_OK;

    tli_string_format(&merger->subject, "grid %s", result->grid.name);
    for (int s = 0; s < TLI_SIDES; s++) {
        if (!layers[s]) continue;
        const tl_grid_desc *grid = &layers[s]->grid;
        tli_string_format(&merger->shown[s], "%lu by %lu by %lu", (unsigned long)grid->width,
                          (unsigned long)grid->height, (unsigned long)grid->depth);
    }
    return tli_report_conflict(merger, "the sides give it different sizes");
}

/* ---- Indexes, which follow their fields to new names ---- */

// One side's indexes, with the result's names for their fields.
typedef struct index_list {
    tli_key *indexes;
    size_t count;
} index_list;

// Gives an index of `table` the result's names. A path whose field is gone gets a name that the core refuses.
static tl_status translate_index(tli_merger *merger, const tli_part *result, const tli_part *table,
                                 const tli_key *index, tli_key *translated) {
    tli_arena *arena = &merger->result.arena;
    tli_string *path = &merger->scratch;
    *translated = *index;
    translated->paths = tli_arena_array(arena, index->count, sizeof(char *));
    if (!translated->paths) return TL_ERR_NOMEM;
    for (size_t i = 0; i < index->count; i++) {
        path->count = 0;
        if (!tli_translate_path(path, &result->row, &table->row, index->paths[i])) {
            path->count = 0;
            tli_string_format(path, "(dropped) %s", index->paths[i]);
        }
        TLI_TRY(tli_string_status(path));
        translated->paths[i] = tli_arena_text(arena, path->data, path->count);
        if (!translated->paths[i]) return TL_ERR_NOMEM;
    }
    return TL_OK;
}

static tl_status translate_indexes(tli_merger *merger, const tli_part_versions *table, int side,
                                   index_list *list) {
    const tli_part *version = table->sides[side];
    *list = (index_list){0};
    if (!version) return TL_OK;
    list->count = version->index_count;
    list->indexes = tli_arena_array(&merger->result.arena, list->count, sizeof *list->indexes);
    if (!list->indexes) return TL_ERR_NOMEM;
    for (size_t i = 0; i < list->count; i++)
        TLI_TRY(translate_index(merger, table->result, version, &version->indexes[i], &list->indexes[i]));
    return TL_OK;
}

static bool list_has_index(index_list list, const tli_key *index) {
    for (size_t i = 0; i < list.count; i++)
        if (tli_keys_alike(&list.indexes[i], index)) return true;
    return false;
}

// The loser's adding or dropping of an index, which `table` has under this number.
static tli_schema_change change_of_index(const tli_part *table, size_t number) {
    TLI_ASSERT(table && number < table->index_count);
    return (tli_schema_change){table, .topic = TLI_TOPIC_INDEX, .index = &table->indexes[number]};
}

// Whether the result takes this index from `side`.
static bool takes_index(tli_merger *merger, const tli_part_versions *table, const index_list lists[TLI_SIDES],
                        int side, size_t number) {
    const tli_key *index = &lists[side].indexes[number];
    const tli_schema_change change = change_of_index(table->sides[side], number);
    if (list_has_index(lists[tli_other_side(side)], index)) return side == TLI_OURS; // once is enough
    const bool dropped_by_other = list_has_index(lists[TLI_BASE], index);
    if (dropped_by_other) return side == merger->winner && !tli_accept_change(merger, change);
    return side == merger->winner || tli_accept_change(merger, change);
}

// For a result that has its fields.
static tl_status merge_indexes(tli_merger *merger, const tli_part_versions *table) {
    tli_part *result = table->result;
    TLI_ASSERT(result->row.count == result->field_count);
    index_list lists[TLI_SIDES];
    for (int s = 0; s < TLI_SIDES; s++)
        TLI_TRY(translate_indexes(merger, table, s, &lists[s]));
    const size_t most = lists[TLI_OURS].count + lists[TLI_THEIRS].count;
    result->index_count = 0;
    result->indexes = tli_arena_array(&merger->result.arena, most, sizeof *result->indexes);
    if (!result->indexes) return TL_ERR_NOMEM;
    for (int side = TLI_OURS; side < TLI_SIDES; side++)
        for (size_t i = 0; i < lists[side].count; i++)
            if (takes_index(merger, table, lists, side, i))
                result->indexes[result->index_count++] = lists[side].indexes[i];
    return TL_OK;
}

/* ---- A whole description ---- */

static tl_status merge_part_name(tli_merger *merger, const tli_part_versions *part) {
    tli_given_name versions[TLI_SIDES] = {{0}};
    for (int s = 0; s < TLI_SIDES; s++) {
        const tli_part *version = part->sides[s];
        if (!version) continue;
        versions[s].name = version->kind == TL_GRID_TABLE ? version->layer.name : version->name;
        versions[s].former_names = version->former_names;
    }
    tli_merged_name merged;
    TLI_TRY(tli_merge_name(merger, (tli_schema_change){.part = part->sides[TLI_OURS]}, versions, &merged));
    const tli_part *named = part->sides[merged.side];
    TLI_ASSUME(named);
    part->result->name = named->name;
    part->result->layer.name = named->layer.name;
    part->result->former_names = merged.former_names;
    return merged.clean ? TL_OK : report_part(merger, part, "the sides give it different names");
}

// For a part that both sides have.
static tl_status merge_description(tli_merger *merger, const tli_part_versions *part) {
    tli_part *result = part->result;
    TLI_TRY(merge_part_name(merger, part));
    const tli_schema_change owner = {.part = part->sides[TLI_OURS]};
    const void *const versions[] = {part->sides[TLI_BASE], part->sides[TLI_OURS], part->sides[TLI_THEIRS]};
    if (!tli_merge_properties(merger, owner, versions, result))
        TLI_TRY(report_part(merger, part, "the sides describe it differently"));
    const bool has_fields = tli_part_takes_fields(result);
    if (has_fields) TLI_TRY(tli_merge_fields(merger, part));
    TLI_TRY(tli_part_finish(&merger->result, result));
    if (has_fields) TLI_TRY(merge_indexes(merger, part));
    return TL_OK;
}

tl_status tli_merge_part(tli_merger *merger, tli_part_versions *part) {
    TLI_ASSERT(!part->result);
    TLI_TRY(choose_sides(merger, part));
    const tli_part *winner = part->sides[merger->winner];
    const tli_part *loser = part->sides[merger->loser];
    if (!winner && !loser) return TL_OK;

    tli_part *result = tli_part_new(&merger->result, winner ? winner : loser);
    if (!result) return TL_ERR_NOMEM;
    part->result = result;
    result->defaults = (tli_slice){0}; // they are merged with the lines
    if (result->kind == TL_GRID_TABLE) TLI_TRY(merge_grid_size(merger, result));
    if (winner && loser) {
        TLI_ASSERT(tli_parts_comparable(winner, loser));
        TLI_TRY(merge_description(merger, part));
    } else {
        TLI_TRY(tli_part_finish(&merger->result, result));
    }
    return tli_document_add(&merger->result, result);
}

/* ---- A unique key that the result breaks: whose it is, and rejecting it ---- */

static bool has_path(const tli_key *key, const char *path) {
    for (size_t i = 0; i < key->count; i++)
        if (strcmp(key->paths[i], path) == 0) return true;
    return false;
}

static bool has_all_paths_of(const tli_key *key, const tli_key *other) {
    for (size_t i = 0; i < other->count; i++)
        if (!has_path(key, other->paths[i])) return false;
    return true;
}

// Rows that differ in some of a key's fields differ in the whole key, so a narrower key counts too.
tl_status tli_winner_enforces_key(tli_merger *merger, const tli_part_versions *table, const tli_key *key,
                                  bool *enforces) {
    TLI_ASSERT(key->unique);
    const tli_part *winner = table->sides[merger->winner];
    *enforces = false;
    if (!winner) return TL_OK;
    // The indexes, and then the natural key.
    for (size_t i = 0; i <= winner->index_count && !*enforces; i++) {
        const tli_key *candidate = i < winner->index_count ? &winner->indexes[i] : &winner->key;
        if (!candidate->unique || !candidate->count) continue;
        tli_key translated;
        TLI_TRY(translate_index(merger, table->result, winner, candidate, &translated));
        *enforces = has_all_paths_of(key, &translated);
    }
    return TL_OK;
}

// The loser may have changed the natural key by its flags, or by dropping one of its fields.
static tl_status reject_natural_key(tli_merger *merger, const tli_part *winner) {
    for (size_t i = 0; i < winner->field_count; i++) {
        const tl_field *field = &winner->fields[i];
        if (!field->key) continue;
        TLI_TRY(tli_reject_change(merger, (tli_schema_change){winner, field, .topic = TLI_TOPIC_PRESENCE}));
    }
    return tli_reject_change(merger, (tli_schema_change){winner, .topic = TLI_TOPIC_KEY});
}

// The loser's index may have replaced one of the winner's on the same fields, which then comes back.
tl_status tli_reject_key(tli_merger *merger, const tli_part_versions *table, const tli_key *key) {
    const tli_part *winner = table->sides[merger->winner];
    if (!winner) return TL_OK;
    if (key == &table->result->key) return reject_natural_key(merger, winner);
    for (int side = TLI_OURS; side < TLI_SIDES; side++) {
        index_list list;
        TLI_TRY(translate_indexes(merger, table, side, &list));
        for (size_t i = 0; i < list.count; i++) {
            const tli_key *index = &list.indexes[i];
            const bool added = side == merger->loser && tli_keys_alike(key, index);
            const bool replaced =
                side == merger->winner && has_all_paths_of(key, index) && has_all_paths_of(index, key);
            if (added || replaced) TLI_TRY(tli_reject_change(merger, change_of_index(table->sides[side], i)));
        }
    }
    return TL_OK;
}
