// Merging the descriptions of fields: property by property, and member by member.
#include "text/merge/merge.h"
#include "tool/nested.h"

// One field on each side; NULL where a side lacks it.
typedef const tl_field *field_versions[TLI_SIDES];

typedef struct field_merger {
    tli_merger *merger;
    const tli_part *table;
    tli_arena *arena; // the result's
} field_merger;

static bool accept_change(const field_merger *context, const tl_field *field, const char *topic) {
    return tli_accept_change(context->merger, (tli_schema_change){context->table, field, .topic = topic});
}

// `path` is that of the table or struct that holds the field.
static tl_status report_field(const field_merger *context, const char *path, const field_versions fields,
                              const char *cause) {
    tli_merger *merger = context->merger;
    const tl_field *named = fields[TLI_OURS] ? fields[TLI_OURS] : fields[TLI_THEIRS];
    TLI_ASSUME(named);
    tli_string_format(&merger->subject, "field %s.%s", path, named->name);
    for (int s = 0; s < TLI_SIDES; s++)
        if (fields[s]) tli_emit_field(&merger->shown[s], fields[s], (tli_datum){0});
    return tli_report_conflict(merger, "%s", cause);
}

/* ---- Properties, of fields and of parts ---- */

// The change that a new value of this property belongs to. The `key` flags of all of a table's fields are one
// change.
static tli_schema_change change_of_property(tli_schema_change owner, const tli_property *property) {
    tli_schema_change change = owner;
    change.topic = property->key;
    if (strcmp(property->key, TLI_TOPIC_KEY) == 0) change.field = NULL;
    return change;
}

bool tli_merge_properties(tli_merger *merger, tli_schema_change owner, const void *const versions[TLI_SIDES],
                          void *result) {
    const void *base = versions[TLI_BASE];
    const void *ours = versions[TLI_OURS];
    const void *theirs = versions[TLI_THEIRS];
    TLI_ASSUME(ours && theirs);
    const tli_property *properties =
        owner.field ? tli_field_properties : tli_part_properties(owner.part->kind);
    bool clean = true;
    for (const tli_property *property = properties; property->key; property++) {
        if (property->role == TLI_SHAPE || property->role == TLI_NAMING || property->kind == TLI_A_SIDE)
            continue;
        const bool agreed = tli_property_equal(property, ours, theirs);
        const int side = tli_three_way(agreed, base && tli_property_equal(property, base, ours),
                                       base && tli_property_equal(property, base, theirs));
        if (side == TLI_NEITHER) clean = false;
        int taken = merger->winner;
        if (side == merger->loser && !agreed &&
            tli_accept_change(merger, change_of_property(owner, property)))
            taken = merger->loser;
        tli_property_copy(property, result, versions[taken]);
    }
    return clean;
}

/* ---- Fields ---- */

// Whether two fields agree in the properties that decide the stored form. With `deep`, their enum names and
// their members must be equal too. `a` may be NULL.
static bool shapes_equal(const tl_field *a, const tl_field *b, bool deep) {
    if (!a) return false;
    tl_field with_properties_of_b = *a;
    for (const tli_property *property = tli_field_properties; property->key; property++) {
        if (property->role == TLI_SHAPE && !tli_property_equal(property, a, b)) return false;
        tli_property_copy(property, &with_properties_of_b, b);
    }
    return !deep || tli_fields_equal(&with_properties_of_b, b);
}

static tl_status merge_members(const field_merger *context, const char *path, const field_versions parents,
                               tl_field *result);

static tl_status merge_field_name(tli_merger *merger, tli_schema_change owner, const field_versions fields,
                                  tl_field *result, bool *clean) {
    tli_given_name versions[TLI_SIDES] = {{0}};
    for (int s = 0; s < TLI_SIDES; s++)
        if (fields[s]) versions[s] = (tli_given_name){fields[s]->name, fields[s]->former_names};
    tli_merged_name merged;
    TLI_TRY(tli_merge_name(merger, owner, versions, &merged));
    result->name = versions[merged.side].name;
    result->former_names = merged.former_names;
    *clean = merged.clean;
    return TL_OK;
}

// For a field that both sides have.
static tl_status merge_shared_field(const field_merger *context, const char *path,
                                    const field_versions fields, tl_field *result) {
    tli_merger *merger = context->merger;
    const tl_field *base = fields[TLI_BASE];
    const tl_field *ours = fields[TLI_OURS];
    const tl_field *theirs = fields[TLI_THEIRS];
    // The names and members of different types cannot be merged, so they then go with the type.
    const bool retyped = ours->type != theirs->type;
    const bool agreed = shapes_equal(ours, theirs, false);
    const int side =
        tli_three_way(agreed, shapes_equal(base, ours, retyped), shapes_equal(base, theirs, retyped));
    int taken = merger->winner;
    if (side == merger->loser && !agreed && accept_change(context, ours, TLI_TOPIC_TYPE))
        taken = merger->loser;
    *result = *fields[taken];

    const tli_schema_change owner = {.part = context->table, .field = ours};
    bool named;
    TLI_TRY(merge_field_name(merger, owner, fields, result, &named));
    if (!named) TLI_TRY(report_field(context, path, fields, "the sides give it different names"));
    bool clean = tli_merge_properties(merger, owner, (const void *[]){base, ours, theirs}, result);
    if (!retyped && result->name_count)
        TLI_TRY(tli_merge_named_values(merger, context->table, fields, result, &clean));
    if (!clean || side == TLI_NEITHER)
        TLI_TRY(report_field(context, path, fields, "the sides describe it differently"));
    if (retyped || !result->field_count) return TL_OK;

    const char *inner_path = tli_arena_join(context->arena, path, ".", result->name);
    if (!inner_path) return TL_ERR_NOMEM;
    return merge_members(context, inner_path, fields, result);
}

// For a field that just `side` has, and the base does not.
static void merge_added_field(const field_merger *context, const tl_field *added, int side,
                              tl_field *result) {
    if (side == context->merger->winner) {
        *result = *added;
    } else if (accept_change(context, added, TLI_TOPIC_PRESENCE)) {
        *result = *added;
        if (added->key) result->key = accept_change(context, NULL, TLI_TOPIC_KEY);
    }
}

// Leaves `result` without a name if the field is dropped. Edits to the values of such a field are found
// later, with the rows.
static tl_status merge_field(const field_merger *context, const char *path, const field_versions fields,
                             tl_field *result) {
    *result = (tl_field){0};
    if (fields[TLI_OURS] && fields[TLI_THEIRS]) return merge_shared_field(context, path, fields, result);
    const int side = fields[TLI_OURS] ? TLI_OURS : TLI_THEIRS;
    const tl_field *field = fields[side];
    TLI_ASSUME(field);
    if (!fields[TLI_BASE]) {
        merge_added_field(context, field, side, result);
        return TL_OK;
    }

    // The other side has dropped it.
    const bool winner_has_it = side == context->merger->winner;
    if (tli_fields_equal(fields[TLI_BASE], field)) {
        if (winner_has_it && !accept_change(context, field, TLI_TOPIC_PRESENCE)) *result = *field;
        return TL_OK;
    }
    if (winner_has_it) *result = *field;
    const char *cause = side == TLI_OURS ? "theirs dropped it, and ours changed it"
                                         : "ours dropped it, and theirs changed it";
    return report_field(context, path, fields, cause);
}

// Finds member `number` of `parents[side]` on every side.
static void match_member(const field_versions parents, int side, size_t number, field_versions fields,
                         uint32_t ranks[TLI_SIDES]) {
    for (int s = 0; s < TLI_SIDES; s++) {
        fields[s] = NULL;
        ranks[s] = TLI_ABSENT;
        if (!parents[s]) continue;
        const size_t found = tli_field_match(parents[s], parents[side], number);
        if (found == SIZE_MAX) continue;
        fields[s] = &parents[s]->fields[found];
        ranks[s] = (uint32_t)found;
    }
    TLI_ASSERT(ranks[side] == number);
}

static tl_status report_field_order(tli_merger *merger, const char *path, const field_versions parents) {
    tli_string_format(&merger->subject, "order of the fields of %s", path);
    for (int s = 0; s < TLI_SIDES; s++)
        if (parents[s]) tli_show_field_order(&merger->shown[s], parents[s]);
    return tli_report_conflict(merger, "the sides have different orders");
}

// Gives `result` the merged members of a row or a struct.
static tl_status merge_members(const field_merger *context, const char *path, const field_versions parents,
                               tl_field *result) {
    TLI_ASSUME(parents[TLI_OURS] && parents[TLI_THEIRS]);
    const size_t most = parents[TLI_OURS]->field_count + parents[TLI_THEIRS]->field_count;
    tli_ranked *items = tli_arena_array(context->arena, most, sizeof *items);
    tl_field *merged = tli_arena_array(context->arena, most, sizeof *merged);
    tl_field *ordered = tli_arena_array(context->arena, most, sizeof *ordered);
    if (!items || !merged || !ordered) return TL_ERR_NOMEM;

    uint32_t count = 0;
    for (int side = TLI_OURS; side < TLI_SIDES; side++) {
        for (size_t i = 0; i < parents[side]->field_count; i++) {
            field_versions fields;
            tli_ranked item = {.number = count};
            match_member(parents, side, i, fields, item.ranks);
            if (side == TLI_THEIRS && fields[TLI_OURS]) continue;
            // Nobody has chosen its place.
            if (!fields[TLI_BASE] && fields[TLI_OURS] && tli_field_lists_nulls(fields[TLI_OURS]))
                item.ranks[TLI_THEIRS] = TLI_ABSENT;
            TLI_TRY(merge_field(context, path, fields, &merged[count]));
            if (merged[count].name) items[count++] = item;
        }
    }

    bool clean;
    TLI_TRY(tli_merge_arrangement(context->merger, items, count, &clean));
    for (size_t i = 0; i < count; i++)
        ordered[i] = merged[items[i].number];
    result->fields = ordered;
    result->field_count = count;
    if (clean) return TL_OK;
    return report_field_order(context->merger, path, parents);
}

tl_status tli_merge_fields(tli_merger *merger, const tli_part_versions *table) {
    field_versions rows = {0};
    for (int s = 0; s < TLI_SIDES; s++)
        if (table->sides[s]) rows[s] = table->sides[s]->row.field;
    const field_merger context = {merger, table->sides[TLI_OURS], &merger->result.arena};
    tl_field row = {0};
    TLI_TRY(merge_members(&context, table->result->name, rows, &row));
    table->result->fields = row.fields;
    table->result->field_count = row.field_count;
    return TL_OK;
}
