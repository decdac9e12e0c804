// tl_db_merge(): runs the rounds of a merge, and loads the result.
#include "text/merge/merge.h"

#include "import/source/source.h"

/* ---- Descriptions ---- */

// Merges the description of each part that `side` has, unless an earlier side has had it.
static tl_status merge_parts_of(tli_merger *merger, int side) {
    const tli_document *document = &merger->sides[side];
    for (size_t i = 0; i < document->parts.count; i++) {
        const tli_part *part = document->parts.data[i];
        if (part == merger->stand_ins[side]) continue;
        tli_part_versions versions = {0};
        for (int s = 0; s < TLI_SIDES; s++)
            versions.sides[s] = tli_document_find(&merger->sides[s], part);
        if (side == TLI_THEIRS && versions.sides[TLI_OURS]) continue;
        TLI_TRY(tli_merge_part(merger, &versions));
        if (versions.result) merger->parts[merger->part_count++] = versions;
    }
    return TL_OK;
}

// Starts the result afresh, with the merged descriptions. TL_ERR_FORMAT if the core refuses them.
static tl_status try_descriptions(tli_merger *merger, const tl_db *into) {
    tli_document_free(&merger->result);
    TLI_TRY(tli_document_start(&merger->result, into));
    if (!merger->trial.running) TLI_TRY(tl_table_clear(merger->accepted));
    const size_t most = merger->sides[TLI_OURS].parts.count + merger->sides[TLI_THEIRS].parts.count;
    merger->part_count = 0;
    merger->parts = tli_arena_array(&merger->result.arena, most, sizeof *merger->parts);
    if (!merger->parts) return TL_ERR_NOMEM;
    TLI_TRY(merge_parts_of(merger, TLI_OURS));
    TLI_TRY(merge_parts_of(merger, TLI_THEIRS));
    TLI_ASSERT(merger->part_count == merger->result.parts.count);
    TLI_TRY(tli_follow_renamed_targets(merger));
    TLI_TRY(tli_merge_layer_order(merger));
    if (merger->accepted_incomplete) return TLI_FAIL(TL_ERR_NOMEM, "no memory to merge the descriptions");
    return tli_document_check_descriptions(&merger->result, NULL);
}

static tl_status run_trial(tli_merger *merger, const tl_db *into, size_t first, size_t end) {
    TLI_ASSERT(first < end && end <= tl_table_count(merger->accepted));
    merger->trial.running = true;
    merger->trial.first = first;
    merger->trial.end = end;
    const tl_status status = try_descriptions(merger, into);
    merger->trial.running = false;
    return status;
}

// Finds the accepted change to blame for the core's refusal. That is one whose absence alone is enough. If
// there is none, the changes are made one after another, and it is the first that brings this very refusal.
static tl_status find_culprit(tli_merger *merger, const tl_db *into, const char *refusal, size_t *culprit) {
    const size_t count = tl_table_count(merger->accepted);
    for (*culprit = 0; *culprit < count; ++*culprit) {
        const tl_status status = run_trial(merger, into, *culprit, *culprit + 1);
        if (status != TL_ERR_FORMAT) return status;
    }
    for (*culprit = 0; *culprit < count; ++*culprit) {
        if (*culprit + 1 == count) return TL_OK;
        const tl_status status = run_trial(merger, into, *culprit + 1, count);
        if (status == TL_ERR_FORMAT && strcmp(tl_last_error(), refusal) == 0) return TL_OK;
        if (status != TL_OK && status != TL_ERR_FORMAT) return status;
    }
    return TLI_FAIL(TL_ERR_CONFLICT, "cannot merge: %s", refusal);
}

// Fills in the subject of the next conflict, and each side's version of it.
static void show_change(tli_merger *merger, const tli_schema_change *change) {
    if (change->field) {
        tli_string_format(&merger->subject, "field %s.%s", change->part->name, change->field->name);
    } else if (change->index) {
        tli_string_format(&merger->subject, "index of %s", change->part->name);
    } else {
        tli_name_part(&merger->subject, change->part);
    }
    for (int s = 0; s < TLI_SIDES; s++) {
        const tli_part *part = tli_document_find(&merger->sides[s], change->part);
        tli_string *out = &merger->shown[s];
        if (!part) continue;
        if (change->field) {
            const tli_datum found =
                tli_datum_find((tli_datum){&part->row, part->defaults.data}, change->field);
            if (found.form) tli_emit_field(out, found.form->field, (tli_datum){0});
        } else if (change->index) {
            if (tli_part_has_index(part, change->index)) tli_emit_index(out, change->index);
        } else {
            tli_emit_part_summary(out, part);
        }
    }
}

// The core has just refused the descriptions, and the last error says why.
static tl_status reject_culprit(tli_merger *merger, const tl_db *into) {
    tli_error refusal;
    tli_save_error(&refusal);
    size_t number;
    TLI_TRY(find_culprit(merger, into, refusal.text, &number));
    const tli_schema_change *accepted = tl_table_rows(merger->accepted);
    const tli_schema_change culprit = accepted[number];
    TLI_ASSERT(tli_is_accepted(merger, culprit));
    show_change(merger, &culprit);
    (void)tli_raise_error(&refusal);
    TLI_TRY(tli_report_conflict(merger, "%s, once both sides' changes are made", tl_last_error()));
    if (culprit.enum_name) tli_take_back_rename(merger, &culprit);
    return tli_reject_change(merger, culprit);
}

// Each side's descriptions are valid, but the two may not go together. The loser's changes are then rejected
// one by one, until they do.
static tl_status merge_descriptions(tli_merger *merger, const tl_db *into) {
    tl_status status = try_descriptions(merger, into);
    while (status == TL_ERR_FORMAT) {
        TLI_TRY(reject_culprit(merger, into));
        status = try_descriptions(merger, into);
    }
    return status;
}

/* ---- A round ---- */

// `listed` is an empty set, for the entities that the result has.
static tl_status list_loose_entities(tli_merger *merger, tl_table *listed) {
    tli_document *result = &merger->result;
    for (size_t i = 0; i < result->parts.count; i++) {
        const tli_part *part = result->parts.data[i];
        if (part->kind != TL_RECORD_TABLE) continue;
        for (size_t n = 0; n < part->lines.count; n++)
            TLI_TRY(tl_table_set(listed, part->lines.data[n].id, NULL));
    }
    for (int side = TLI_OURS; side < TLI_SIDES; side++) {
        const tl_table *entities = merger->sides[side].entities;
        const tl_id *ids = tl_table_ids(entities);
        for (size_t i = 0; i < tl_table_count(entities); i++) {
            if (tl_table_has(listed, ids[i]) || !tli_survives(merger, ids[i])) continue;
            TLI_TRY(tl_table_insert(listed, ids[i], NULL));
            TLI_TRY(tli_part_add(result, result->loose, &(tli_line){.id = ids[i]}));
        }
    }
    return TL_OK;
}

// Adds the entities that survive, and have no record in the result.
static tl_status add_loose_entities(tli_merger *merger) {
    tl_table *listed = tli_numbers_new(&merger->result, tl_table_count(merger->sides[TLI_OURS].entities));
    if (!listed) return TL_ERR_NOMEM;
    const tl_status status = list_loose_entities(merger, listed);
    tl_table_free(listed);
    return status;
}

static bool repeats(const tli_merger *merger) {
    return merger->needs_another_round && tli_settles_conflicts(merger);
}

static tl_status run_round(tli_merger *merger, const tl_db *into) {
    TLI_TRY(merge_descriptions(merger, into));
    merger->needs_another_round = false; // the decisions so far are all in time for this round's lines
    TLI_TRY(tl_table_clear(merger->needed_stand_ins));
    for (size_t i = 0; i < merger->part_count; i++)
        TLI_TRY(tli_merge_lines(merger, &merger->parts[i]));
    TLI_TRY(tli_string_status(&merger->scratch));
    if (repeats(merger)) return TL_OK;
    TLI_TRY(tli_merge_stand_ins(merger));
    TLI_TRY(add_loose_entities(merger));
    TLI_TRY(tli_document_arrange(&merger->result));
    TLI_TRY(tli_check_and_repair(merger));
    if (repeats(merger)) return TL_OK;
    return tli_check_field_rules(merger);
}

/* ---- The whole merge ---- */

static tl_status read_sides(tli_merger *merger, const tl_db *into) {
    tl_db *const dbs[TLI_SIDES] = {merger->desc->base, merger->desc->ours, merger->desc->theirs};
    for (int s = 0; s < TLI_SIDES; s++) {
        if (dbs[s]) {
            TLI_TRY(tli_document_of(&merger->sides[s], dbs[s]));
        } else {
            TLI_TRY(tli_document_start(&merger->sides[s], into)); // no common ancestor: an empty one
        }
        TLI_TRY(tli_document_index(&merger->sides[s]));
    }
    return tli_identify(merger->sides, TLI_SIDES);
}

// The one row of a side's TL_SOURCES_TABLE, or NULL.
static tli_line *sources_of(const tli_document *document) {
    const tli_part *part = tli_document_table(document, TL_SOURCES_TABLE);
    return part && tli_part_is_sources(part) ? part->lines.data : NULL;
}

// `db` is empty, and gets the merged sources.
static tl_status give_both_the_merged_sources(tli_merger *merger, tl_db *db) {
    tl_db *const dbs[TLI_SIDES] = {merger->desc->base, merger->desc->ours, merger->desc->theirs};
    TLI_TRY(tli_sources_merge(dbs[TLI_BASE], dbs[merger->winner], dbs[merger->loser], db));
    TLI_TRY(tli_document_of(&merger->sources, db));
    for (int s = TLI_OURS; s < TLI_SIDES; s++)
        sources_of(&merger->sides[s])->value = sources_of(&merger->sources)->value;
    return TL_OK;
}

// What imports remember has a merge of its own, which has no conflicts. Both sides get its result first, and
// so agree on it.
static tl_status merge_sources(tli_merger *merger) {
    const tli_line *ours = sources_of(&merger->sides[TLI_OURS]);
    const tli_line *theirs = sources_of(&merger->sides[TLI_THEIRS]);
    if (!ours || !theirs || tli_slices_equal(ours->value, theirs->value)) return TL_OK;
    tl_db *db = tl_db_new(&(tl_db_desc){.allocator = merger->temporary.allocator});
    if (!db) return tl_last_status();
    const tl_status status = give_both_the_merged_sources(merger, db);
    tl_db_free(db);
    return status;
}

static tl_status make_tables(tli_merger *merger) {
    tl_table **const tables[] = {&merger->pins, &merger->rejected, &merger->verdicts,
                                 &merger->needed_stand_ins, &merger->reported};
    for (size_t i = 0; i < sizeof tables / sizeof *tables; i++) {
        *tables[i] = tli_numbers_new(&merger->sides[TLI_OURS], 0);
        if (!*tables[i]) return TL_ERR_NOMEM;
    }
    const tl_table_desc desc = {.size = sizeof(tli_schema_change), .allocator = merger->temporary.allocator};
    merger->accepted = tl_table_new(&desc);
    return merger->accepted ? TL_OK : TL_ERR_NOMEM;
}

static tl_status merge(tli_merger *merger, tl_db *into) {
    TLI_TRY(read_sides(merger, into));
    TLI_TRY(merge_sources(merger));
    TLI_TRY(make_tables(merger));
    TLI_TRY(tli_prepare_stand_ins(merger));
    do {
        TLI_TRY(run_round(merger, into));
    } while (repeats(merger));

    const size_t conflicts = tl_table_count(merger->reported);
    if (conflicts && !tli_settles_conflicts(merger))
        return TLI_FAIL(TL_ERR_CONFLICT, "cannot merge: %zu conflict%s", conflicts,
                        conflicts == 1 ? "" : "s");
    const tl_status status = tli_document_load(&merger->result, into);
    if (status == TL_OK || status == TL_ERR_UNSETTLED) return status;
    return TLI_FAIL(status, "cannot load the merge: %s", tl_last_error());
}

static void free_merger(tli_merger *merger) {
    for (int s = 0; s < TLI_SIDES; s++) {
        tli_document_free(&merger->sides[s]);
        tli_string_free(&merger->shown[s]);
    }
    tli_document_free(&merger->result);
    tli_document_free(&merger->sources);
    tl_table_free(merger->pins);
    tl_table_free(merger->rejected);
    tl_table_free(merger->verdicts);
    tl_table_free(merger->reported);
    tl_table_free(merger->accepted);
    tl_table_free(merger->needed_stand_ins);
    tli_string_free(&merger->subject);
    tli_string_free(&merger->cause);
    tli_string_free(&merger->value);
    tli_string_free(&merger->scratch);
    tli_arena_free(&merger->temporary);
}

tl_status tl_db_merge(tl_db *into, const tl_merge_desc *desc) {
    if (!into) return TLI_FAIL_NULL("into");
    if (!desc) return TLI_FAIL_NULL("desc");
    if (!desc->ours) return TLI_FAIL_NULL("desc->ours");
    if (!desc->theirs) return TLI_FAIL_NULL("desc->theirs");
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
                         .temporary.allocator = empty.allocator};
    const tl_status status = merge(&merger, into);
    free_merger(&merger);
    return status;
}
