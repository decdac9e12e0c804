// Merging the names of parts and fields, and making the targets of references follow their tables.
#include "text/merge/merge.h"
#include "tool/catalog.h"

/* ---- Names and former names ---- */

// Appends the names of `list` that `out` does not have yet, other than the `present` one.
static void add_former_names(tli_string *out, const char *list, const char *present) {
    for (;;) {
        const char *name;
        const size_t length = tli_take_former_name(&list, &name);
        if (!length) return;
        if (tli_chars_are((tli_chars){name, length}, present)) continue;
        if (tli_names_include(tli_string_text(out), name, length)) continue;
        if (out->count) tli_emit_text(out, ",");
        tli_emit(out, name, length);
    }
}

// If both sides have changed them, the result has those of both.
static tl_status merge_former_names(tli_merger *merger, const tli_given_name versions[TLI_SIDES],
                                    tli_merged_name *merged) {
    const tli_given_name *base = &versions[TLI_BASE];
    const char *ours = versions[TLI_OURS].former_names;
    const char *theirs = versions[TLI_THEIRS].former_names;
    const int side = tli_three_way(tli_texts_equal(ours, theirs), tli_texts_equal(base->former_names, ours),
                                   tli_texts_equal(base->former_names, theirs));
    if (side != TLI_NEITHER) {
        merged->former_names = versions[side].former_names;
        return TL_OK;
    }
    tli_string *both = &merger->scratch;
    const char *name = versions[merged->side].name;
    both->count = 0;
    add_former_names(both, versions[merged->side].former_names, name);
    add_former_names(both, versions[tli_other_side(merged->side)].former_names, name);
    TLI_TRY(tli_string_status(both));
    merged->former_names = NULL;
    if (!both->count) return TL_OK;
    merged->former_names = tli_arena_text(&merger->result.arena, both->data, both->count);
    return merged->former_names ? TL_OK : TL_ERR_NOMEM;
}

tl_status tli_merge_name(tli_merger *merger, tli_schema_change owner,
                         const tli_given_name versions[TLI_SIDES], tli_merged_name *merged) {
    const char *base = versions[TLI_BASE].name;
    const char *ours = versions[TLI_OURS].name;
    const char *theirs = versions[TLI_THEIRS].name;
    const tli_given_name *winner = &versions[merger->winner];
    const int side = tli_three_way(tli_texts_equal(ours, theirs), tli_texts_equal(base, ours),
                                   tli_texts_equal(base, theirs));
    *merged = (tli_merged_name){merger->winner, winner->former_names, .clean = side != TLI_NEITHER};
    if (side == TLI_NEITHER) return TL_OK;

    tli_merged_name both = {.side = side, .clean = true};
    TLI_TRY(merge_former_names(merger, versions, &both));
    if (tli_texts_equal(versions[side].name, winner->name) &&
        tli_texts_equal(both.former_names, winner->former_names))
        return TL_OK;
    owner.topic = TLI_TOPIC_NAME;
    if (tli_accept_change(merger, owner)) *merged = both;
    return TL_OK;
}

/* ---- Targets ---- */

// What the result calls a field's target, if that is not what the field says; or NULL.
static const char *new_target_name(const tli_merger *merger, const tl_field *field) {
    if (!tli_target_identity(field)) return NULL;
    const tli_part *table =
        tli_document_find(&merger->result, &(tli_part){.identity = tli_target_identity(field)});
    return table && strcmp(table->name, field->target) != 0 ? table->name : NULL;
}

static bool has_renamed_target(const tli_merger *merger, const tl_field *field) {
    for (size_t i = 0; i < field->field_count; i++)
        if (has_renamed_target(merger, &field->fields[i])) return true;
    return new_target_name(merger, field) != NULL;
}

// The members may be a side's own, so they are copied.
static tl_status rename_targets(tli_merger *merger, tl_field *field) {
    const char *name = new_target_name(merger, field);
    if (name) field->target = name;
    if (!field->field_count) return TL_OK;
    tl_field *members = tli_arena_array(&merger->result.arena, field->field_count, sizeof *members);
    if (!members) return TL_ERR_NOMEM;
    memcpy(members, field->fields, field->field_count * sizeof *members);
    field->fields = members;
    for (size_t i = 0; i < field->field_count; i++)
        TLI_TRY(rename_targets(merger, &members[i]));
    return TL_OK;
}

tl_status tli_follow_renamed_targets(tli_merger *merger) {
    for (size_t i = 0; i < merger->part_count; i++) {
        tli_part *table = merger->parts[i].result;
        if (!has_renamed_target(merger, table->row.field)) continue;
        tl_field row = *table->row.field;
        TLI_TRY(rename_targets(merger, &row));
        table->fields = row.fields;
        TLI_TRY(tli_part_finish(&merger->result, table));
    }
    return TL_OK;
}

// `old` is the base's version of the field, or NULL.
static bool has_new_target(const tl_field *field, const tl_field *old, const tli_part *table) {
    if (tli_target_identity(field) == table->identity)
        return !old || tli_target_identity(old) != table->identity;
    for (size_t i = 0; i < field->field_count; i++) {
        const size_t number = old ? tli_field_match(old, field, i) : SIZE_MAX;
        if (has_new_target(&field->fields[i], number == SIZE_MAX ? NULL : &old->fields[number], table))
            return true;
    }
    return false;
}

bool tli_side_added_referrer(const tli_merger *merger, int side, const tli_part *table) {
    const tli_document *document = &merger->sides[side];
    for (size_t i = 0; i < document->parts.count; i++) {
        const tli_part *holder = document->parts.data[i];
        const tli_part *old = tli_document_find(&merger->sides[TLI_BASE], holder);
        if (has_new_target(holder->row.field, old ? old->row.field : NULL, table)) return true;
    }
    return false;
}
