// What a merge keeps from round to round: the conflicts that it has reported, and how it has settled them.
#include "text/merge/merge.h"
#include "tool/keys.h"

tl_status tli_conflict(tli_merger *merger, const char *format, ...) {
    tli_string *const strings[] = {&merger->subject, &merger->cause, &merger->shown[0], &merger->shown[1],
                                   &merger->shown[2]};
    const char *texts[5];
    tl_id id = tl_id_nil();
    va_list arguments;
    va_start(arguments, format);
    tli_string_vformat(&merger->cause, format, arguments);
    va_end(arguments);
    for (size_t i = 0; i < 5; i++) {
        texts[i] = strings[i]->count ? tli_string_text(strings[i]) : NULL;
        TLI_TRY(tli_string_status(strings[i]));
        id = tl_id_from_name(id, texts[i]);
        strings[i]->count = 0;
    }
    // A comparison that ran out of memory may have found a difference that is not there.
    TLI_TRY(tli_string_status(merger->value.failed ? &merger->value : &merger->scratch));
    if (merger->trial.running || tl_table_has(merger->reported, id)) return TL_OK;
    TLI_TRY(tl_table_insert(merger->reported, id, NULL));
    if (merger->desc->on_conflict)
        merger->desc->on_conflict(&(tl_conflict){texts[0], texts[1], texts[2], texts[3], texts[4]},
                                  merger->desc->ctx);
    return TL_OK;
}

// Tables of every kind share their names, and the layers of a grid their size.
static tl_id id_of_part(const tli_part *part, const char *name, const tl_field *field) {
    const uint64_t kind = part->kind <= TL_RESOURCE_TABLE ? 0 : part->kind;
    return tl_id_from_name((tl_id){kind, field ? tli_field_identity(field) + 1 : 0}, name);
}

/* ---- Pins ---- */

static tl_id id_of_pin(const tli_part *part, const tli_line *line, const tl_field *field) {
    const tl_id ends[2] = {line->id, line->to};
    const char *name = part->kind == TL_RECORD_TABLE && !field ? "" : part->name;
    return tl_id_from_data(id_of_part(part, name, field), ends, sizeof ends);
}

bool tli_is_pinned(const tli_merger *merger, const tli_part *part, const tli_line *line,
                   const tl_field *field) {
    return tl_table_count(merger->pins) && tl_table_has(merger->pins, id_of_pin(part, line, field));
}

tl_status tli_pin(tli_merger *merger, const tli_part *part, const tli_line *line, const tl_field *field) {
    if (!merger->desc->prefer || tli_is_pinned(merger, part, line, field)) return TL_OK;
    merger->again = true;
    return tl_table_insert(merger->pins, id_of_pin(part, line, field), NULL);
}

/* ---- Changes to descriptions ---- */

static tl_id id_of_change(const tli_change *change) {
    const bool of_grid = change->part->grid.name && strcmp(change->topic, TLI_THE_SIZE) == 0;
    tl_id id =
        id_of_part(change->part, of_grid ? change->part->grid.name : change->part->name, change->field);
    id = tl_id_from_name(tl_id_from_name(id, change->topic), change->detail);
    // An index is its side's, and stays in one place from round to round.
    const uintptr_t index = (uintptr_t)change->index;
    return tl_id_from_data(id, &index, sizeof index);
}

bool tli_admit(tli_merger *merger, tli_change change) {
    const tl_id id = id_of_change(&change);
    if (tl_table_has(merger->withheld, id)) return false;
    if (!merger->trial.running) {
        if (tl_table_set(merger->changes, id, &change) != TL_OK) merger->lacks_memory = true;
        return true;
    }
    const tli_change *listed = tl_table_get(merger->changes, id);
    if (!listed) return true;
    const size_t number = (size_t)(listed - (const tli_change *)tl_table_rows(merger->changes));
    return number < merger->trial.first || number >= merger->trial.end;
}

tl_status tli_withhold(tli_merger *merger, tli_change change, bool *done) {
    const tl_id id = id_of_change(&change);
    if (!tl_table_has(merger->changes, id)) return TL_OK;
    if (done) *done = true;
    merger->again = true;
    return tl_table_set(merger->withheld, id, NULL);
}

tl_status tli_withhold_field(tli_merger *merger, const tli_part *part, const tl_field *field) {
    static const char *const topics[] = {TLI_PRESENCE, TLI_THE_TYPE, "nullable"};
    for (size_t i = 0; i < sizeof topics / sizeof *topics; i++)
        TLI_TRY(tli_withhold(merger, (tli_change){part, field, .topic = topics[i]}, NULL));
    for (size_t i = 0; i < field->name_count; i++)
        TLI_TRY(tli_withhold(merger, (tli_change){part, field, TLI_A_NAME, .detail = field->names[i].name},
                             NULL));
    for (size_t i = 0; i < field->field_count; i++)
        TLI_TRY(tli_withhold_field(merger, part, &field->fields[i]));
    return TL_OK;
}

/* ---- Entities ---- */

bool tli_is_stand_in(const tli_merger *merger, int side, tl_id id) {
    return merger->stand_ins[side] && tl_table_has(merger->stand_ins[side]->numbers, id);
}

bool tli_is_real(const tli_merger *merger, int side, tl_id id) {
    return tl_table_has(merger->sides[side].entities, id) && !tli_is_stand_in(merger, side, id);
}

bool tli_survives(const tli_merger *merger, tl_id id) {
    if (tl_id_is_nil(id)) return true;
    const bool ours = tli_is_real(merger, TLI_OURS, id);
    if (ours == tli_is_real(merger, TLI_THEIRS, id)) return ours;
    const uint32_t fate = tli_number_of(merger->fates, id);
    return fate == TLI_ABSENT ? !tli_is_real(merger, TLI_BASE, id) : fate != 0;
}

bool tli_is_revived(const tli_merger *merger, tl_id id) {
    return tli_number_of(merger->fates, id) == 1;
}

static tl_status revive_one(tli_merger *merger, tl_id id) {
    if (tli_survives(merger, id) || !tli_is_real(merger, merger->winner, id)) return TL_OK;
    merger->again = merger->revived = true;
    return tl_table_set(merger->fates, id, &(uint32_t){1});
}

// The table of fates is the queue too.
tl_status tli_revive(tli_merger *merger, tl_id id) {
    const tli_document *winner = &merger->sides[merger->winner];
    const unsigned char *refs[TL_MAX_REFS];
    size_t next = tl_table_count(merger->fates);
    TLI_TRY(revive_one(merger, id));
    for (; next < tl_table_count(merger->fates); next++) {
        const tli_line like = {.id = tl_table_ids(merger->fates)[next]};
        for (size_t i = 0; i < winner->parts.count; i++) {
            const tli_part *part = winner->parts.data[i];
            const tli_line *row =
                tli_part_has_rows(part) && part->row.refs ? tli_part_find(part, &like) : NULL;
            for (size_t count = row ? tli_form_refs(&part->row, row->value.data, refs) : 0; count--;)
                TLI_TRY(revive_one(merger, tli_stored_id(refs[count])));
        }
    }
    return TL_OK;
}

tl_status tli_doom(tli_merger *merger, tl_id id) {
    if (!tli_survives(merger, id) || tli_is_real(merger, merger->winner, id)) return TL_OK;
    merger->again = true;
    return tl_table_set(merger->fates, id, &(uint32_t){0});
}

tl_status tli_conflict_over_entity(tli_merger *merger, tl_id id) {
    const int keeper = tli_is_real(merger, TLI_OURS, id) ? TLI_OURS : TLI_THEIRS;
    tli_string_format(&merger->cause, "%s needs ", tli_side_name(keeper));
    tli_string_entity(&merger->cause, merger->sides[keeper].db, id);
    TLI_TRY(tli_conflict(merger, ", which %s %s", tli_side_name(tli_other_side(keeper)),
                         tli_is_real(merger, TLI_BASE, id) ? "deleted" : "does not have"));
    return merger->desc->prefer ? tli_revive(merger, id) : TL_OK;
}
