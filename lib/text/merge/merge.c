// The rounds of a merge.
#include "text/merge/merge.h"

/* ---- Descriptions ---- */

static tl_status add_trios(tli_merger *merger, int side) {
    const tli_document *own = &merger->sides[side];
    for (size_t i = 0; i < own->parts.count; i++) {
        if (own->parts.data[i] == merger->stand_ins[side]) continue;
        tli_trio trio = {0};
        for (int s = 0; s < TLI_SIDES; s++)
            trio.sides[s] = tli_document_find(&merger->sides[s], own->parts.data[i]);
        if (side == TLI_THEIRS && trio.sides[TLI_OURS]) continue;
        TLI_TRY(tli_merge_part(merger, &trio));
        if (trio.result) merger->trios[merger->trio_count++] = trio;
    }
    return TL_OK;
}

// Starts the result afresh, with its descriptions. TL_ERR_FORMAT if the core refuses them.
static tl_status describe(tli_merger *merger, const tl_db *into) {
    tli_document_free(&merger->result);
    TLI_TRY(tli_document_start(&merger->result, into));
    if (!merger->trial.running) TLI_TRY(tl_table_clear(merger->changes));
    const size_t most = merger->sides[TLI_OURS].parts.count + merger->sides[TLI_THEIRS].parts.count;
    merger->trio_count = 0;
    merger->trios = tli_arena_array(&merger->result.arena, most, sizeof *merger->trios);
    if (!merger->trios) return TL_ERR_NOMEM;
    TLI_TRY(add_trios(merger, TLI_OURS));
    TLI_TRY(add_trios(merger, TLI_THEIRS));
    TLI_TRY(tli_merge_layer_order(merger));
    if (merger->lacks_memory) return TLI_FAIL(TL_ERR_NOMEM, "no memory to merge the descriptions");
    return tli_document_vet(&merger->result, NULL);
}

// Finds a change to blame: one whose absence is enough, or else the last of the fewest from the first on.
static tl_status find_culprit(tli_merger *merger, const tl_db *into, size_t *culprit) {
    tl_status status = TL_ERR_FORMAT;
    merger->trial.running = true;
    for (int alone = 1; alone >= 0 && status == TL_ERR_FORMAT; alone--) {
        for (size_t i = 0; i < tl_table_count(merger->changes) && status == TL_ERR_FORMAT; i++) {
            merger->trial.first = alone ? i : 0;
            merger->trial.end = i + 1;
            *culprit = i;
            status = describe(merger, into);
        }
    }
    merger->trial.running = false;
    return status == TL_ERR_FORMAT ? TLI_FAIL(TL_ERR_CONFLICT, "cannot merge: %s", tl_last_error()) : status;
}

static void show_change(tli_merger *merger, const tli_change *change) {
    if (change->field) {
        tli_string_format(&merger->subject, "field %s.%s", change->part->name, change->field->name);
    } else if (change->index) {
        tli_string_format(&merger->subject, "index of %s", change->part->name);
    } else {
        tli_name_part(&merger->subject, change->part);
    }
    for (int s = 0; s < TLI_SIDES; s++) {
        const tli_part *own = tli_document_find(&merger->sides[s], change->part);
        if (!own) continue;
        if (change->field) {
            const tli_datum twin = tli_datum_find((tli_datum){&own->row, own->defaults.data}, change->field);
            if (twin.form) tli_emit_field(&merger->shown[s], twin.form->field, (tli_datum){0}, 0);
        } else if (change->index) {
            if (tli_part_has_index(own, change->index)) tli_emit_index(&merger->shown[s], change->index);
        } else {
            tli_emit_part(&merger->shown[s], own, true);
            tli_emit_text(&merger->shown[s], "}");
        }
    }
}

// Each side's descriptions are sound, but the two may not go together.
static tl_status describe_soundly(tli_merger *merger, const tl_db *into) {
    tl_status status;
    while ((status = describe(merger, into)) == TL_ERR_FORMAT) {
        tli_error refusal;
        size_t culprit = 0;
        tli_save_error(&refusal);
        TLI_TRY(find_culprit(merger, into, &culprit));
        const tli_change change = ((const tli_change *)tl_table_rows(merger->changes))[culprit];
        show_change(merger, &change);
        (void)tli_raise_error(&refusal);
        TLI_TRY(tli_conflict(merger, "%s, once both sides' changes are made", tl_last_error()));
        TLI_TRY(tli_withhold(merger, change, NULL));
    }
    return status;
}

/* ---- A round ---- */

static tl_status gather_loose(tli_merger *merger, tl_table *seen) {
    tli_document *result = &merger->result;
    for (size_t i = 0; i < result->parts.count; i++) {
        const tli_part *part = result->parts.data[i];
        for (size_t n = 0; part->kind == TL_RECORD_TABLE && n < part->lines.count; n++)
            TLI_TRY(tl_table_set(seen, part->lines.data[n].id, NULL));
    }
    for (int side = TLI_OURS; side < TLI_SIDES; side++) {
        const tl_id *ids = tl_table_ids(merger->sides[side].entities);
        for (size_t i = 0; i < tl_table_count(merger->sides[side].entities); i++) {
            if (tl_table_has(seen, ids[i]) || !tli_survives(merger, ids[i])) continue;
            TLI_TRY(tl_table_insert(seen, ids[i], NULL));
            TLI_TRY(tli_part_add(result, result->loose, &(tli_line){.id = ids[i]}));
        }
    }
    return TL_OK;
}

static tl_status run_round(tli_merger *merger, const tl_db *into) {
    TLI_TRY(describe_soundly(merger, into));
    merger->again = false;
    TLI_TRY(tl_table_clear(merger->needed));
    for (size_t i = 0; i < merger->trio_count; i++)
        TLI_TRY(tli_merge_lines(merger, &merger->trios[i]));
    TLI_TRY(tli_string_status(&merger->scratch));
    if (merger->again && merger->desc->prefer) return TL_OK;
    TLI_TRY(tli_merge_stand_ins(merger));
    tl_table *seen = tli_numbers_new(&merger->result, tl_table_count(merger->sides[TLI_OURS].entities));
    const tl_status status = seen ? gather_loose(merger, seen) : TL_ERR_NOMEM;
    tl_table_free(seen);
    TLI_TRY(status);
    TLI_TRY(tli_document_arrange(&merger->result));
    return tli_merge_check(merger);
}

static tl_status start(tli_merger *merger, const tl_db *into) {
    tl_db *const dbs[] = {merger->desc->base, merger->desc->ours, merger->desc->theirs};
    for (int s = 0; s < TLI_SIDES; s++) {
        TLI_TRY(dbs[s] ? tli_document_of(&merger->sides[s], dbs[s])
                       : tli_document_start(&merger->sides[s], into));
        TLI_TRY(tli_document_index(&merger->sides[s]));
    }
    tli_identify_fields(merger->sides, TLI_SIDES);
    tl_table **const sets[] = {&merger->pins, &merger->withheld, &merger->fates, &merger->needed,
                               &merger->reported};
    for (size_t i = 0; i < sizeof sets / sizeof *sets; i++) {
        *sets[i] = tli_numbers_new(&merger->sides[TLI_OURS], 0);
        if (!*sets[i]) return TL_ERR_NOMEM;
    }
    merger->changes =
        tl_table_new(&(tl_table_desc){.size = sizeof(tli_change), .allocator = merger->passing.allocator});
    return merger->changes ? tli_prepare_stand_ins(merger) : TL_ERR_NOMEM;
}

static tl_status merge(tli_merger *merger, tl_db *into) {
    TLI_TRY(start(merger, into));
    do {
        TLI_TRY(run_round(merger, into));
    } while (merger->again && merger->desc->prefer);
    const size_t count = tl_table_count(merger->reported);
    if (count && !merger->desc->prefer)
        return TLI_FAIL(TL_ERR_CONFLICT, "cannot merge: %zu conflict%s", count, count == 1 ? "" : "s");
    const tl_status status = tli_document_load(&merger->result, into);
    if (status == TL_OK || status == TL_ERR_UNSETTLED) return status;
    return TLI_FAIL(status, "cannot load the merge: %s", tl_last_error());
}

static void release(tli_merger *merger) {
    for (int s = 0; s < TLI_SIDES; s++) {
        tli_document_free(&merger->sides[s]);
        tli_string_free(&merger->shown[s]);
    }
    tli_document_free(&merger->result);
    tl_table *const tables[] = {merger->pins,    merger->withheld, merger->fates,
                                merger->changes, merger->needed,   merger->reported};
    for (size_t i = 0; i < sizeof tables / sizeof(tl_table *); i++)
        tl_table_free(tables[i]);
    tli_string_free(&merger->subject);
    tli_string_free(&merger->cause);
    tli_string_free(&merger->value);
    tli_string_free(&merger->scratch);
    tli_arena_free(&merger->passing);
}

tl_status tl_db_merge(tl_db *into, const tl_merge_desc *desc) {
    if (!into || !desc) return TLI_FAIL_NULL(into ? "desc" : "into");
    if (!desc->ours || !desc->theirs) return TLI_FAIL_NULL(desc->ours ? "desc->theirs" : "desc->ours");
    if ((unsigned)desc->prefer > TL_PREFER_THEIRS)
        return TLI_FAIL(TL_ERR_ARG, "cannot merge: prefer is not a tl_preference");
    const tli_string empty = {.allocator = tli_allocator_of(into)};
    const int winner = desc->prefer == TL_PREFER_THEIRS ? TLI_THEIRS : TLI_OURS;
    tli_merger merger = {.desc = desc,
                         .winner = winner,
                         .loser = tli_other_side(winner),
                         .subject = empty,
                         .cause = empty,
                         .shown = {empty, empty, empty},
                         .value = empty,
                         .scratch = empty,
                         .passing.allocator = empty.allocator};
    const tl_status status = merge(&merger, into);
    release(&merger);
    return status;
}
