// Merging descriptions of fields, property by property.
#include "text/merge/merge.h"

typedef const tl_field *versions[TLI_SIDES];

typedef struct field_merger {
    tli_merger *merger;
    const tli_part *part;
    tli_arena *arena;
} field_merger;

// A name goes with the former names. The fields' `key` flags make one key.
static tli_change change_to(tli_change subject, const tli_property *property) {
    subject.topic = property->key;
    if (strcmp(property->key, "former_names") == 0) subject.topic = "name";
    if (strcmp(property->key, TLI_THE_KEY) == 0) subject.field = NULL;
    return subject;
}

bool tli_merge_properties(tli_merger *merger, tli_change subject, const void *const owners[TLI_SIDES],
                          void *result) {
    const tli_property *property =
        subject.field ? tli_field_properties : tli_part_properties(subject.part->kind);
    const void *base = owners[TLI_BASE];
    bool clean = true;
    for (; property->key; property++) {
        if (property->role == TLI_SHAPE || property->kind == TLI_A_SIDE) continue;
        const bool agreed = tli_property_equal(property, owners[TLI_OURS], owners[TLI_THEIRS]);
        int side = tli_three_way(agreed, base && tli_property_equal(property, base, owners[TLI_OURS]),
                                 base && tli_property_equal(property, base, owners[TLI_THEIRS]));
        clean &= side != TLI_BASE;
        if (side != merger->loser || agreed || !tli_admit(merger, change_to(subject, property)))
            side = merger->winner;
        memcpy((char *)result + property->offset, (const char *)owners[side] + property->offset,
               tli_property_size(property));
    }
    return clean;
}

static bool admit(const field_merger *own, const tl_field *field, const char *topic) {
    return tli_admit(own->merger, (tli_change){own->part, field, .topic = topic});
}

static tl_status report(const field_merger *own, const char *path, const versions fields, const char *cause) {
    TLI_ASSUME(fields[TLI_OURS] || fields[TLI_THEIRS]);
    tli_string_format(&own->merger->subject, "field %s.%s", path,
                      fields[fields[TLI_OURS] ? TLI_OURS : TLI_THEIRS]->name);
    for (int s = 0; s < TLI_SIDES; s++)
        if (fields[s]) tli_emit_field(&own->merger->shown[s], fields[s], (tli_datum){0}, 0);
    return tli_conflict(own->merger, "%s", cause);
}

/* ---- The names of an enum or flags ---- */

static uint32_t name_number(const tl_field *field, const char *name, size_t hint) {
    for (size_t i = 0; field && field->names && i < field->name_count; i++)
        if (strcmp(field->names[(hint + i) % field->name_count].name, name) == 0)
            return (uint32_t)((hint + i) % field->name_count);
    return TLI_ABSENT;
}

// What each side has added must not give one number two meanings.
static bool is_taken(const versions fields, int side, const tl_name *name) {
    const tl_field *other = fields[tli_other_side(side)];
    TLI_ASSUME(other->names);
    for (size_t i = 0; i < other->name_count; i++)
        if (other->names[i].value == name->value &&
            name_number(fields[side], other->names[i].name, i) == TLI_ABSENT &&
            name_number(fields[TLI_BASE], other->names[i].name, i) == TLI_ABSENT)
            return true;
    return false;
}

// Returns NULL if the result does not have it.
static const tl_name *merge_name(const field_merger *own, const versions fields, const tli_ranked *item,
                                 bool *clean) {
    tli_merger *merger = own->merger;
    const tl_name *names[TLI_SIDES];
    for (int s = 0; s < TLI_SIDES; s++)
        names[s] = item->ranks[s] == TLI_ABSENT ? NULL : &fields[s]->names[item->ranks[s]];
    bool equal[TLI_SIDES]; // the two other than this one
    for (int s = 0; s < TLI_SIDES; s++) {
        const tl_name *a = names[(s + 1) % TLI_SIDES], *b = names[(s + 2) % TLI_SIDES];
        equal[s] = a && b ? a->value == b->value : a == b;
    }
    int side = tli_three_way(equal[TLI_BASE], equal[TLI_THEIRS], equal[TLI_OURS]);
    if (side != TLI_BASE && !equal[TLI_BASE] && names[side] && is_taken(fields, side, names[side]))
        side = TLI_BASE;
    *clean &= side != TLI_BASE;
    const tl_name *named = names[TLI_OURS] ? names[TLI_OURS] : names[TLI_THEIRS];
    TLI_ASSUME(named);
    const tli_change change = {own->part, fields[TLI_OURS], TLI_A_NAME, .detail = named->name};
    const bool losers = side == merger->loser && !equal[TLI_BASE] && tli_admit(merger, change);
    return names[losers ? merger->loser : merger->winner];
}

static tl_status merge_names(const field_merger *own, const versions fields, tl_field *result, bool *clean) {
    const size_t most = fields[TLI_OURS]->name_count + fields[TLI_THEIRS]->name_count;
    tli_ranked *items = tli_arena_array(own->arena, most, sizeof *items);
    tl_name *names = tli_arena_array(own->arena, most, sizeof *names);
    uint32_t count = 0;
    if (!items || !names) return TL_ERR_NOMEM;
    for (int side = TLI_OURS; side < TLI_SIDES; side++) {
        for (size_t i = 0; i < fields[side]->name_count; i++) {
            for (int s = 0; s < TLI_SIDES; s++)
                items[count].ranks[s] = name_number(fields[s], fields[side]->names[i].name, i);
            items[count].number = count;
            count += side == TLI_OURS || items[count].ranks[TLI_OURS] == TLI_ABSENT;
        }
    }
    *clean &= tli_merge_ranks(own->merger, items, count);
    result->names = names, result->name_count = 0;
    for (size_t i = 0; i < count; i++) {
        const tl_name *name = merge_name(own, fields, &items[i], clean);
        if (name) names[result->name_count++] = *name;
    }
    return TL_OK;
}

/* ---- Fields ---- */

// With `deep`, its names and members count too.
static bool shapes_equal(const tl_field *a, const tl_field *b, bool deep) {
    if (!a) return false;
    tl_field mixed = *a;
    for (const tli_property *property = tli_field_properties; property->key; property++) {
        if (property->role == TLI_SHAPE && !tli_property_equal(property, a, b)) return false;
        memcpy((char *)&mixed + property->offset, (const char *)b + property->offset,
               tli_property_size(property));
    }
    return !deep || tli_fields_equal(&mixed, b);
}

static tl_status merge_members(const field_merger *own, const char *path, const versions wholes,
                               tl_field *result);

static tl_status merge_both(const field_merger *own, const char *path, const versions fields,
                            tl_field *result) {
    const tl_field *base = fields[TLI_BASE], *ours = fields[TLI_OURS], *theirs = fields[TLI_THEIRS];
    const bool retyped = ours->type != theirs->type;
    const bool agreed = shapes_equal(ours, theirs, false);
    const int side =
        tli_three_way(agreed, shapes_equal(base, ours, retyped), shapes_equal(base, theirs, retyped));
    const bool losers = side == own->merger->loser && !agreed && admit(own, ours, TLI_THE_TYPE);
    *result = *fields[losers ? own->merger->loser : own->merger->winner];
    bool clean = tli_merge_properties(own->merger, (tli_change){own->part, .field = ours},
                                      (const void *[]){base, ours, theirs}, result);
    if (!retyped && result->name_count) TLI_TRY(merge_names(own, fields, result, &clean));
    if (!clean || side == TLI_BASE) TLI_TRY(report(own, path, fields, "the sides describe it differently"));
    if (retyped || !result->field_count) return TL_OK;
    const char *longer = tli_arena_join(own->arena, path, ".", result->name);
    return longer ? merge_members(own, longer, fields, result) : TL_ERR_NOMEM;
}

// Leaves the result without a name if the field goes. Edits to the values of such a field are found with the
// rows.
static tl_status merge_field(const field_merger *own, const char *path, const versions fields,
                             tl_field *result) {
    const tl_field *base = fields[TLI_BASE], *winner = fields[own->merger->winner];
    const int keeper = fields[TLI_OURS] ? TLI_OURS : TLI_THEIRS;
    TLI_ASSUME(fields[keeper]);
    *result = (tl_field){0};
    if (fields[TLI_OURS] && fields[TLI_THEIRS]) return merge_both(own, path, fields, result);
    if (!base) {
        if (winner || admit(own, fields[keeper], TLI_PRESENCE)) *result = *fields[keeper];
        if (!winner && result->key) result->key = admit(own, NULL, TLI_THE_KEY);
        return TL_OK;
    }
    if (tli_fields_equal(base, fields[keeper])) {
        if (winner && !admit(own, winner, TLI_PRESENCE)) *result = *winner;
        return TL_OK;
    }
    if (winner) *result = *winner;
    return report(own, path, fields,
                  keeper == TLI_OURS ? "theirs dropped it, and ours changed it"
                                     : "ours dropped it, and theirs changed it");
}

static tl_status merge_members(const field_merger *own, const char *path, const versions wholes,
                               tl_field *result) {
    const size_t most = wholes[TLI_OURS]->field_count + wholes[TLI_THEIRS]->field_count;
    tli_ranked *items = tli_arena_array(own->arena, most, sizeof *items);
    tl_field *merged = tli_arena_array(own->arena, 2 * most, sizeof *merged);
    uint32_t count = 0;
    if (!items || !merged) return TL_ERR_NOMEM;
    for (int side = TLI_OURS; side < TLI_SIDES; side++) {
        for (size_t i = 0; i < wholes[side]->field_count; i++) {
            versions fields;
            for (int s = 0; s < TLI_SIDES; s++) {
                const size_t number = wholes[s] ? tli_field_match(wholes[s], wholes[side], i) : SIZE_MAX;
                fields[s] = number == SIZE_MAX ? NULL : &wholes[s]->fields[number];
                items[count].ranks[s] = (uint32_t)number;
            }
            if (side == TLI_THEIRS && fields[TLI_OURS]) continue;
            TLI_TRY(merge_field(own, path, fields, &merged[count]));
            items[count].number = count;
            count += merged[count].name != NULL;
        }
    }
    const bool clean = tli_merge_ranks(own->merger, items, count);
    for (size_t i = 0; i < count; i++)
        merged[most + i] = merged[items[i].number];
    result->fields = merged + most, result->field_count = count;
    if (clean) return TL_OK;
    tli_string_format(&own->merger->subject, "order of the fields of %s", path);
    for (int s = 0; s < TLI_SIDES; s++)
        if (wholes[s]) tli_show_field_order(&own->merger->shown[s], wholes[s]);
    return tli_conflict(own->merger, "the sides have different orders");
}

tl_status tli_merge_fields(tli_merger *merger, const tli_trio *trio) {
    tli_part *part = trio->result;
    versions wholes;
    tl_field row = {0};
    for (int s = 0; s < TLI_SIDES; s++)
        wholes[s] = trio->sides[s] ? trio->sides[s]->row.field : NULL;
    const field_merger own = {merger, trio->sides[TLI_OURS], &merger->result.arena};
    TLI_TRY(merge_members(&own, part->name, wholes, &row));
    part->fields = row.fields;
    part->field_count = row.field_count;
    return TL_OK;
}
