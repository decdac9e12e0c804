// Merging a table's indexes, which follow their fields to new names.
#include "text/merge/merge.h"

// One side's index, with the result's names. A path whose field is gone gets a name that the core refuses.
static tl_status translate(tli_merger *merger, const tli_part *result, const tli_part *part,
                           const tli_key *index, tli_key *translated) {
    tli_arena *arena = &merger->result.arena;
    tli_string *text = &merger->scratch;
    *translated = *index;
    translated->paths = tli_arena_array(arena, index->count, sizeof(char *));
    if (!translated->paths) return TL_ERR_NOMEM;
    for (size_t i = 0; i < index->count; i++) {
        text->count = 0;
        if (!tli_translate_path(text, &result->row, &part->row, index->paths[i])) {
            text->count = 0;
            tli_string_format(text, "(dropped) %s", index->paths[i]);
        }
        TLI_TRY(tli_string_status(text));
        translated->paths[i] = tli_arena_text(arena, text->data, text->count);
        if (!translated->paths[i]) return TL_ERR_NOMEM;
    }
    return TL_OK;
}

// Makes `*twin` a part with nothing but the indexes of `part`, translated.
static tl_status translate_all(tli_merger *merger, const tli_part *result, const tli_part *part,
                               tli_part *twin) {
    *twin = (tli_part){.index_count = part ? part->index_count : 0};
    twin->indexes = tli_arena_array(&merger->result.arena, twin->index_count, sizeof *twin->indexes);
    if (!twin->indexes) return TL_ERR_NOMEM;
    for (size_t i = 0; part && i < part->index_count; i++)
        TLI_TRY(translate(merger, result, part, &part->indexes[i], &twin->indexes[i]));
    return TL_OK;
}

static tli_change change_of(const tli_part *part, size_t number) {
    return (tli_change){part, .topic = TLI_AN_INDEX, .index = &part->indexes[number]};
}

tl_status tli_merge_indexes(tli_merger *merger, const tli_trio *trio) {
    tli_part *result = trio->result, sides[TLI_SIDES];
    for (int s = 0; s < TLI_SIDES; s++)
        TLI_TRY(translate_all(merger, result, trio->sides[s], &sides[s]));
    const size_t most = sides[TLI_OURS].index_count + sides[TLI_THEIRS].index_count;
    result->index_count = 0;
    result->indexes = tli_arena_array(&merger->result.arena, most, sizeof *result->indexes);
    if (!result->indexes) return TL_ERR_NOMEM;
    for (int side = TLI_OURS; side < TLI_SIDES; side++) {
        for (size_t i = 0; i < sides[side].index_count; i++) {
            const tli_key *index = &sides[side].indexes[i];
            bool kept;
            if (tli_part_has_index(&sides[tli_other_side(side)], index)) {
                kept = side == TLI_OURS;
            } else if (tli_part_has_index(&sides[TLI_BASE], index)) {
                kept = side == merger->winner && !tli_admit(merger, change_of(trio->sides[side], i));
            } else {
                kept = side == merger->winner || tli_admit(merger, change_of(trio->sides[side], i));
            }
            if (kept) result->indexes[result->index_count++] = *index;
        }
    }
    return TL_OK;
}

/* ---- Whose a broken key is ---- */

static bool has_paths_of(const tli_key *key, const tli_key *other) {
    for (size_t i = 0; i < other->count; i++) {
        size_t at = 0;
        while (at < key->count && strcmp(key->paths[at], other->paths[i]) != 0)
            at++;
        if (at == key->count) return false;
    }
    return true;
}

tl_status tli_is_winners_key(tli_merger *merger, const tli_trio *trio, const tli_key *key, bool *is) {
    const tli_part *winner = trio->sides[merger->winner];
    *is = false;
    for (size_t i = 0; winner && i <= winner->index_count && !*is; i++) {
        const tli_key *own = i < winner->index_count ? &winner->indexes[i] : &winner->key;
        tli_key translated;
        if (!own->unique || !own->count) continue;
        TLI_TRY(translate(merger, trio->result, winner, own, &translated));
        *is = has_paths_of(key, &translated);
    }
    return TL_OK;
}

static tl_status withhold_natural_key(tli_merger *merger, const tli_part *winner) {
    for (size_t i = 0; i < winner->field_count; i++)
        if (winner->fields[i].key)
            TLI_TRY(
                tli_withhold(merger, (tli_change){winner, &winner->fields[i], .topic = TLI_PRESENCE}, NULL));
    return tli_withhold(merger, (tli_change){winner, .topic = TLI_THE_KEY}, NULL);
}

// The loser's index may have replaced one of the winner's on the same fields.
tl_status tli_withhold_key(tli_merger *merger, const tli_trio *trio, const tli_key *key) {
    if (!trio->sides[merger->winner]) return TL_OK;
    if (key == &trio->result->key) return withhold_natural_key(merger, trio->sides[merger->winner]);
    for (int side = TLI_OURS; side < TLI_SIDES; side++) {
        tli_part own;
        TLI_TRY(translate_all(merger, trio->result, trio->sides[side], &own));
        for (size_t i = 0; i < own.index_count; i++) {
            const tli_key *index = &own.indexes[i];
            const bool same_fields = has_paths_of(key, index) && has_paths_of(index, key);
            if (side == merger->loser ? tli_keys_alike(key, index) : same_fields)
                TLI_TRY(tli_withhold(merger, change_of(trio->sides[side], i), NULL));
        }
    }
    return TL_OK;
}
