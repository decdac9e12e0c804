// What a merge keeps from round to round: the conflicts that it has reported, and how it has settled them.
//
// Each is kept in a table under a hash of what it is about, since a round frees the result that the one
// before it built.
#include "text/merge/merge.h"
#include "tool/keys.h"

// The rows of `merger->verdicts`.
enum { EXCLUDED, REVIVED };

/* ---- Conflicts ---- */

// Empties a string, and stores its text, which is good until the next write. NULL if it had none.
static tl_status take_text(tli_string *string, const char **text) {
    *text = string->count ? tli_string_text(string) : NULL;
    TLI_TRY(tli_string_status(string));
    string->count = 0;
    return TL_OK;
}

static tl_id id_of_conflict(const tl_conflict *conflict) {
    tl_id id = tl_id_from_name(tl_id_nil(), conflict->subject);
    id = tl_id_from_name(id, conflict->cause);
    id = tl_id_from_name(id, conflict->base);
    id = tl_id_from_name(id, conflict->ours);
    return tl_id_from_name(id, conflict->theirs);
}

tl_status tli_report_conflict(tli_merger *merger, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    tli_string_vformat(&merger->cause, format, arguments);
    va_end(arguments);

    tl_conflict conflict;
    TLI_TRY(take_text(&merger->subject, &conflict.subject));
    TLI_TRY(take_text(&merger->cause, &conflict.cause));
    TLI_TRY(take_text(&merger->shown[TLI_BASE], &conflict.base));
    TLI_TRY(take_text(&merger->shown[TLI_OURS], &conflict.ours));
    TLI_TRY(take_text(&merger->shown[TLI_THEIRS], &conflict.theirs));
    // A comparison that ran out of memory may have found a difference that is not there.
    TLI_TRY(tli_string_status(&merger->value));
    TLI_TRY(tli_string_status(&merger->scratch));

    const tl_id id = id_of_conflict(&conflict);
    if (merger->trial.running || tl_table_has(merger->reported, id)) return TL_OK;
    TLI_TRY(tl_table_insert(merger->reported, id, NULL));
    if (merger->desc->on_conflict) merger->desc->on_conflict(&conflict, merger->desc->ctx);
    return TL_OK;
}

tl_status tli_report_lost_entity(tli_merger *merger, tl_id id) {
    TLI_ASSERT(!tli_survives(merger, id));
    const int side = tli_side_has_entity(merger, TLI_OURS, id) ? TLI_OURS : TLI_THEIRS;
    const char *reason = tli_side_has_entity(merger, TLI_BASE, id) ? "deleted" : "does not have";
    tli_string_format(&merger->cause, "%s needs ", tli_side_name(side));
    tli_string_entity(&merger->cause, merger->sides[side].db, id);
    TLI_TRY(tli_report_conflict(merger, ", which %s %s", tli_side_name(tli_other_side(side)), reason));
    if (!tli_settles_conflicts(merger)) return TL_OK;
    return tli_revive_entity(merger, id);
}

/* ---- Pins ---- */

// An id for a part, or for one of its fields, that is the same on every side.
static tl_id id_of_part(const tli_part *part, const tl_field *field) {
    return (tl_id){part->identity, field ? tli_field_identity(field) + 1 : 0};
}

static tl_id id_of_pin(const tli_part *part, const tli_line *line, const tl_field *field) {
    const tl_id ends[TLI_EDGE_ENDS] = {line->id, line->to};
    const bool in_any_table = part->kind == TL_RECORD_TABLE && !field;
    return tl_id_from_data(in_any_table ? tl_id_nil() : id_of_part(part, field), ends, sizeof ends);
}

bool tli_is_pinned(const tli_merger *merger, const tli_part *part, const tli_line *line,
                   const tl_field *field) {
    return tl_table_count(merger->pins) && tl_table_has(merger->pins, id_of_pin(part, line, field));
}

tl_status tli_pin(tli_merger *merger, const tli_part *part, const tli_line *line, const tl_field *field) {
    TLI_ASSERT(!merger->trial.running);
    if (!tli_settles_conflicts(merger) || tli_is_pinned(merger, part, line, field)) return TL_OK;
    merger->needs_another_round = true;
    return tl_table_insert(merger->pins, id_of_pin(part, line, field), NULL);
}

tl_status tli_pin_edge(tli_merger *merger, const tli_part *link, const tli_line *edge) {
    TLI_ASSERT(link->kind == TL_LINK_TABLE);
    tli_line ends = {.id = edge->id, .to = edge->to};
    if (tli_part_is_single(link, TLI_SOURCE_END)) {
        ends.to = tl_id_nil();
    } else if (tli_part_is_single(link, TLI_TARGET_END)) {
        ends.id = tl_id_nil();
    }
    return tli_pin(merger, link, &ends, NULL);
}

/* ---- Changes to descriptions ---- */

static tl_id id_of_change(const tli_schema_change *change) {
    TLI_ASSERT((change->index != NULL) == (strcmp(change->topic, TLI_TOPIC_INDEX) == 0));
    TLI_ASSERT((change->enum_name != NULL) == (strcmp(change->topic, TLI_TOPIC_ENUM_NAME) == 0));
    const tli_part *part = change->part;
    // All the layers of a grid share its size.
    const bool of_grid = part->grid.name && strcmp(change->topic, TLI_TOPIC_SIZE) == 0;
    tl_id id = of_grid ? tl_id_from_name(tl_id_nil(), part->grid.name) : id_of_part(part, change->field);
    id = tl_id_from_name(id, change->topic);
    id = tl_id_from_name(id, change->enum_name);
    // An index lies in its side's document, so its address is the same in every round.
    const uintptr_t index = (uintptr_t)change->index;
    return tl_id_from_data(id, &index, sizeof index);
}

static bool trial_leaves_out(const tli_merger *merger, tl_id id) {
    const tli_schema_change *accepted = tl_table_rows(merger->accepted);
    const tli_schema_change *change = tl_table_get(merger->accepted, id);
    if (!change) return false;
    const size_t number = (size_t)(change - accepted);
    return number >= merger->trial.first && number < merger->trial.end;
}

bool tli_accept_change(tli_merger *merger, tli_schema_change change) {
    const tl_id id = id_of_change(&change);
    if (tl_table_has(merger->rejected, id)) return false;
    if (merger->trial.running) return !trial_leaves_out(merger, id);
    if (tl_table_set(merger->accepted, id, &change) != TL_OK) merger->accepted_incomplete = true;
    return true;
}

bool tli_is_accepted(const tli_merger *merger, tli_schema_change change) {
    return tl_table_has(merger->accepted, id_of_change(&change));
}

tl_status tli_reject_change(tli_merger *merger, tli_schema_change change) {
    TLI_ASSERT(!merger->trial.running);
    if (!tli_is_accepted(merger, change)) return TL_OK;
    merger->needs_another_round = true;
    return tl_table_set(merger->rejected, id_of_change(&change), NULL);
}

tl_status tli_reject_field_changes(tli_merger *merger, const tli_part *part, const tl_field *field) {
    static const char *const topics[] = {TLI_TOPIC_PRESENCE, TLI_TOPIC_TYPE, "nullable"};
    tli_schema_change change = {.part = part, .field = field};
    for (size_t i = 0; i < sizeof topics / sizeof *topics; i++) {
        change.topic = topics[i];
        TLI_TRY(tli_reject_change(merger, change));
    }
    change.topic = TLI_TOPIC_ENUM_NAME;
    for (size_t i = 0; i < field->name_count; i++) {
        change.enum_name = field->names[i].name;
        TLI_TRY(tli_reject_change(merger, change));
    }
    for (size_t i = 0; i < field->field_count; i++)
        TLI_TRY(tli_reject_field_changes(merger, part, &field->fields[i]));
    return TL_OK;
}

/* ---- Entities ---- */

bool tli_side_has_stand_in(const tli_merger *merger, int side, tl_id id) {
    return merger->stand_ins[side] && tl_table_has(merger->stand_ins[side]->numbers, id);
}

bool tli_side_has_entity(const tli_merger *merger, int side, tl_id id) {
    return tl_table_has(merger->sides[side].entities, id) && !tli_side_has_stand_in(merger, side, id);
}

bool tli_side_deleted_entity(const tli_merger *merger, int side, tl_id id) {
    return tli_side_has_entity(merger, TLI_BASE, id) && !tli_side_has_entity(merger, side, id);
}

bool tli_survives(const tli_merger *merger, tl_id id) {
    if (tl_id_is_nil(id)) return true;
    const bool in_ours = tli_side_has_entity(merger, TLI_OURS, id);
    if (in_ours == tli_side_has_entity(merger, TLI_THEIRS, id)) return in_ours;
    const uint32_t verdict = tli_number_of(merger->verdicts, id);
    if (verdict != TLI_ABSENT) return verdict == REVIVED;
    // Just one side has it: that has added it, or else the other has deleted it.
    return !tli_side_has_entity(merger, TLI_BASE, id);
}

bool tli_is_revived(const tli_merger *merger, tl_id id) {
    return tli_number_of(merger->verdicts, id) == REVIVED;
}

static tl_status give_verdict(tli_merger *merger, tl_id id, uint32_t verdict) {
    TLI_ASSERT(!merger->trial.running);
    TLI_ASSERT(!tl_table_has(merger->verdicts, id)); // each is final, or the rounds might not end
    merger->needs_another_round = true;
    return tl_table_set(merger->verdicts, id, &verdict);
}

static tl_status revive_alone(tli_merger *merger, tl_id id) {
    if (tli_survives(merger, id) || !tli_side_has_entity(merger, merger->winner, id)) return TL_OK;
    merger->any_revived = true;
    return give_verdict(merger, id, REVIVED);
}

static tl_status revive_target(void *merger, tli_datum ref) {
    return revive_alone(merger, tli_stored_id(ref.data));
}

// Revives the entities that the winner's rows of `id` refer to.
static tl_status revive_targets(tli_merger *merger, tl_id id) {
    const tli_document *winner = &merger->sides[merger->winner];
    for (size_t i = 0; i < winner->parts.count; i++) {
        const tli_part *part = winner->parts.data[i];
        if (!tli_part_has_rows(part) || !part->row.has_refs) continue;
        const tli_line *row = tli_part_find(part, &(tli_line){.id = id});
        if (row) TLI_TRY(tli_datum_each_ref((tli_datum){&part->row, row->value.data}, revive_target, merger));
    }
    return TL_OK;
}

// New verdicts go to the end of their table, which so serves as the queue of a breadth-first walk.
tl_status tli_revive_entity(tli_merger *merger, tl_id id) {
    const size_t first = tl_table_count(merger->verdicts);
    TLI_TRY(revive_alone(merger, id));
    for (size_t next = first; next < tl_table_count(merger->verdicts); next++)
        TLI_TRY(revive_targets(merger, tl_table_ids(merger->verdicts)[next]));
    return TL_OK;
}

tl_status tli_exclude_entity(tli_merger *merger, tl_id id) {
    if (!tli_survives(merger, id) || tli_side_has_entity(merger, merger->winner, id)) return TL_OK;
    return give_verdict(merger, id, EXCLUDED);
}
