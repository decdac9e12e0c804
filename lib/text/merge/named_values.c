// Merging the names of an enum or of flags, value by value.
//
// A value has a number, a first name, and perhaps former names later in the list. Rows follow the names, so a
// new value can be given another number if both sides have used the same one.
#include "text/merge/merge.h"

typedef struct named_value {
    const tl_name *sides[TLI_SIDES]; // its first name on each side, or NULL
    tl_name result;                  // has no name if the result lacks the value
    bool only_winners_names;         // the loser's rename has been left out
} named_value;

typedef struct name_merger {
    tli_merger *merger;
    const tli_part *table;
    const tl_field *const *fields; // each side's
    tl_field *result;
    named_value *values;
    size_t count;
    bool clean;
} name_merger;

/* ---- Finding each value on every side ---- */

static named_value *value_with(const name_merger *own, int side, const tl_name *name) {
    for (size_t i = 0; name && i < own->count; i++)
        if (own->values[i].sides[side] == name) return &own->values[i];
    return NULL;
}

static tl_status list_values(name_merger *own, tli_arena *arena) {
    const tl_field *ours = own->fields[TLI_OURS];
    const tl_field *theirs = own->fields[TLI_THEIRS];
    own->values = tli_arena_array(arena, ours->name_count + theirs->name_count, sizeof *own->values);
    const tl_name **ours_in_base = tli_match_values(ours, own->fields[TLI_BASE], arena);
    const tl_name **theirs_in_base = tli_match_values(theirs, own->fields[TLI_BASE], arena);
    const tl_name **theirs_in_ours = tli_match_values(theirs, ours, arena);
    if (!own->values || !ours_in_base || !theirs_in_base || !theirs_in_ours) return TL_ERR_NOMEM;
    for (size_t i = 0; i < ours->name_count; i++)
        if (tli_is_first_name(ours, &ours->names[i]))
            own->values[own->count++] = (named_value){.sides = {ours_in_base[i], &ours->names[i]}};
    for (size_t i = 0; i < theirs->name_count; i++) {
        if (!tli_is_first_name(theirs, &theirs->names[i])) continue;
        const tl_name *base = theirs_in_base[i];
        named_value *value =
            base ? value_with(own, TLI_BASE, base) : value_with(own, TLI_OURS, theirs_in_ours[i]);
        if (!value || value->sides[TLI_BASE] != base) value = &own->values[own->count++];
        value->sides[TLI_BASE] = base;
        value->sides[TLI_THEIRS] = &theirs->names[i];
    }
    return TL_OK;
}

/* ---- One value ---- */

// A change is known by a name: the winner's if it drops or renumbers a value, and otherwise the loser's.
static bool accept_change_of(const name_merger *own, const tl_name *name) {
    const tli_schema_change change = {own->table, own->fields[TLI_OURS], TLI_TOPIC_ENUM_NAME,
                                      .enum_name = name->name};
    return tli_accept_change(own->merger, change);
}

static bool same_name(const tl_name *a, const tl_name *b) {
    return a && b && strcmp(a->name, b->name) == 0;
}

static bool same_number(const tl_name *a, const tl_name *b) {
    return a && b && a->value == b->value;
}

static void merge_first_name(name_merger *own, named_value *value) {
    const tl_name *base = value->sides[TLI_BASE];
    const tl_name *winner = value->sides[own->merger->winner];
    const tl_name *loser = value->sides[own->merger->loser];
    value->result.name = winner->name;
    if (same_name(winner, loser) || same_name(base, loser)) return;
    if (!same_name(base, winner)) own->clean = false;
    if (same_name(base, winner) && accept_change_of(own, loser)) {
        value->result.name = loser->name;
    } else {
        value->only_winners_names = true;
    }
}

static void merge_number(name_merger *own, named_value *value) {
    const tl_name *base = value->sides[TLI_BASE];
    const tl_name *winner = value->sides[own->merger->winner];
    const tl_name *loser = value->sides[own->merger->loser];
    value->result.value = winner->value;
    if (same_number(winner, loser) || same_number(base, loser)) return;
    // If both have added the value, ours gives the number.
    const bool is_losers = base ? same_number(base, winner) : own->merger->loser == TLI_OURS;
    if (base && !is_losers) own->clean = false;
    if (is_losers && accept_change_of(own, winner)) value->result.value = loser->value;
}

static void merge_named_value(name_merger *own, named_value *value) {
    const tl_name *base = value->sides[TLI_BASE];
    const tl_name *winner = value->sides[own->merger->winner];
    const tl_name *loser = value->sides[own->merger->loser];
    if (winner && loser) {
        merge_first_name(own, value);
        merge_number(own, value);
        return;
    }
    const tl_name *only = winner ? winner : loser;
    TLI_ASSUME(only);
    if (!base) {
        if (winner || accept_change_of(own, only)) value->result = *only;
        return;
    }
    // The other side has dropped it.
    const bool changed = !same_name(base, only) || !same_number(base, only);
    if (changed) own->clean = false;
    if (winner && (changed || !accept_change_of(own, only))) value->result = *only;
}

/* ---- Two values with one number ---- */

// The highest number of an enum that any version uses, or the bits that any version of flags does.
static int64_t numbers_in_use(const name_merger *own) {
    const bool is_enum = own->result->type == TL_ENUM;
    int64_t used = is_enum ? INT64_MIN : 0;
    for (size_t i = 0; i < own->count; i++) {
        const named_value *value = &own->values[i];
        const tl_name *const names[] = {value->sides[TLI_BASE], value->sides[TLI_OURS],
                                        value->sides[TLI_THEIRS], &value->result};
        for (size_t n = 0; n < sizeof names / sizeof *names; n++) {
            if (!names[n] || !names[n]->name) continue;
            if (!is_enum) used = (int64_t)((uint64_t)used | (uint64_t)names[n]->value);
            if (is_enum && names[n]->value > used) used = names[n]->value;
        }
    }
    return used;
}

static bool find_free_number(const name_merger *own, int64_t *number) {
    const size_t size = own->result->item_size;
    const bool is_signed = tli_field_is_signed(own->fields[TLI_OURS], size) ||
                           tli_field_is_signed(own->fields[TLI_THEIRS], size);
    const int64_t highest = numbers_in_use(own);
    if (highest == INT64_MAX) return false;
    const tl_value next = tl_int(highest + 1);
    uint64_t bits;
    if (!tli_scalar_from_number((tli_scalar){own->result, TL_ENUM, size, is_signed}, &next, false, &bits))
        return false;
    *number = highest + 1;
    return true;
}

// Only a single bit can move, and only if it is no part of another name in `field`.
static bool find_free_bit(const name_merger *own, const tl_field *field, int64_t *number) {
    const uint64_t bit = (uint64_t)*number;
    if (!bit || (bit & (bit - 1))) return false;
    for (size_t i = 0; i < field->name_count; i++) {
        const uint64_t bits = (uint64_t)field->names[i].value;
        if ((bits & bit) && bits != bit) return false;
    }
    const uint64_t used = (uint64_t)numbers_in_use(own);
    for (size_t i = 0; i < 8 * own->result->item_size; i++) {
        const uint64_t candidate = UINT64_C(1) << i;
        if (candidate < bit || (used & candidate)) continue;
        *number = (int64_t)candidate;
        return true;
    }
    return false;
}

// Gives a value another number, if just `side` has added it. A number that the base has is not new: both
// sides have then replaced its name.
static bool renumber(const name_merger *own, named_value *value, int side) {
    if (value->sides[TLI_BASE] || value->sides[tli_other_side(side)]) return false;
    const tl_field *base = own->fields[TLI_BASE];
    if (base && tli_name_of(base, value->result.value)) return false;
    if (own->result->type == TL_ENUM) return find_free_number(own, &value->result.value);
    return find_free_bit(own, own->fields[side], &value->result.value);
}

// Gives a value the winner's number, or leaves it out if the winner lacks it. False if it has that number.
static bool restore_winners_number(const name_merger *own, named_value *value) {
    const tl_name *winner = value->sides[own->merger->winner];
    if (same_number(winner, &value->result)) return false;
    if (winner) {
        value->result.value = winner->value;
    } else {
        value->result.name = NULL;
    }
    return true;
}

static void settle_clash(name_merger *own, named_value *a, named_value *b) {
    for (int side = TLI_THEIRS; side >= TLI_OURS; side--)
        if (renumber(own, a, side) || renumber(own, b, side)) return;
    own->clean = false;
    // The winner's own values all have different numbers.
    const bool restored = restore_winners_number(own, a) || restore_winners_number(own, b);
    TLI_ASSERT(restored);
}

// Returns whether it found any. A number that has been restored may clash in turn.
static bool settle_clashes(name_merger *own) {
    bool found = false;
    for (size_t i = 0; i < own->count; i++) {
        for (size_t j = 0; j < i; j++) {
            named_value *a = &own->values[i];
            named_value *b = &own->values[j];
            if (!a->result.name || !b->result.name || a->result.value != b->result.value) continue;
            settle_clash(own, a, b);
            found = true;
        }
    }
    return found;
}

/* ---- The result's list ---- */

static tl_status list_first_names(name_merger *own, tl_name *names) {
    tli_ranked *items = tli_arena_array(&own->merger->result.arena, own->count, sizeof *items);
    if (!items) return TL_ERR_NOMEM;
    size_t count = 0;
    for (uint32_t i = 0; i < own->count; i++) {
        if (!own->values[i].result.name) continue;
        for (int s = 0; s < TLI_SIDES; s++) {
            const tl_name *name = own->values[i].sides[s];
            items[count].ranks[s] = name ? (uint32_t)(name - own->fields[s]->names) : TLI_ABSENT;
        }
        items[count++].number = i;
    }
    bool clean;
    TLI_TRY(tli_merge_arrangement(own->merger, items, count, &clean));
    if (!clean) own->clean = false;
    for (size_t i = 0; i < count; i++)
        names[own->result->name_count++] = own->values[items[i].number].result;
    return TL_OK;
}

static bool side_has_name(const name_merger *own, const named_value *value, int side, const char *name) {
    return value->sides[side] && same_number(value->sides[side], tli_name_called(own->fields[side], name));
}

// Appends the other names that `side` has for a value, unless the other side has removed them.
static void list_former_names(const name_merger *own, const named_value *value, int side, tl_name *names) {
    if (!value->result.name || !value->sides[side]) return;
    if (value->only_winners_names && side == own->merger->loser) return;
    const int other = tli_other_side(side);
    const tl_field *field = own->fields[side];
    for (size_t i = 0; i < field->name_count; i++) {
        const char *name = field->names[i].name;
        if (!same_number(value->sides[side], &field->names[i]) || tli_name_called(own->result, name))
            continue;
        const bool removed = value->sides[other] && side_has_name(own, value, TLI_BASE, name) &&
                             !side_has_name(own, value, other, name);
        if (!removed || value->only_winners_names)
            names[own->result->name_count++] = (tl_name){name, value->result.value};
    }
}

// Whether two lists have the same names, numbers and first names, wherever they are.
static bool name_values_alike(const tl_field *a, const tl_field *b) {
    if (a->name_count != b->name_count) return false;
    for (size_t i = 0; i < a->name_count; i++) {
        const tl_name *same = tli_name_called(b, a->names[i].name);
        if (!same_number(&a->names[i], same)) return false;
        if (tli_is_first_name(a, &a->names[i]) != tli_is_first_name(b, same)) return false;
    }
    return true;
}

static void take_list(tl_field *result, const tl_field *from) {
    result->names = from->names;
    result->name_count = from->name_count;
}

tl_status tli_merge_named_values(tli_merger *merger, const tli_part *table,
                                 const tl_field *const versions[TLI_SIDES], tl_field *result, bool *clean) {
    const tl_field *base = versions[TLI_BASE];
    const tl_field *winner = versions[merger->winner];
    const tl_field *loser = versions[merger->loser];
    TLI_ASSERT(winner->type == loser->type);
    take_list(result, winner);
    if (tli_same_names(winner, loser) || (base && tli_same_names(base, loser))) return TL_OK;

    name_merger own = {merger, table, versions, result, .clean = true};
    TLI_TRY(list_values(&own, &merger->result.arena));
    for (size_t i = 0; i < own.count; i++)
        merge_named_value(&own, &own.values[i]);
    bool unsettled = true;
    while (unsettled)
        unsettled = settle_clashes(&own);

    tl_name *names =
        tli_arena_array(&merger->result.arena, winner->name_count + loser->name_count, sizeof *names);
    if (!names) return TL_ERR_NOMEM;
    result->names = names;
    result->name_count = 0;
    TLI_TRY(list_first_names(&own, names));
    for (int side = TLI_OURS; side < TLI_SIDES; side++)
        for (size_t i = 0; i < own.count; i++)
            list_former_names(&own, &own.values[i], side, names);
    // If only the loser has changed the list, its former names keep their places too.
    if (base && tli_same_names(base, winner) && name_values_alike(result, loser)) take_list(result, loser);
    if (!own.clean) *clean = false;
    return TL_OK;
}

/* ---- A rename that has been rejected ---- */

// The version of `field` that is `whole` or is inside it, or NULL.
static const tl_field *find_version(const tl_field *whole, const tl_field *field) {
    if (tli_field_identity(whole) == tli_field_identity(field)) return whole;
    for (size_t i = 0; i < whole->field_count; i++) {
        const tl_field *found = find_version(&whole->fields[i], field);
        if (found) return found;
    }
    return NULL;
}

void tli_take_back_rename(tli_merger *merger, const tli_schema_change *change) {
    const tli_part *table = tli_document_find(&merger->sides[merger->loser], change->part);
    TLI_ASSUME(table && change->enum_name);
    tl_field *field = (tl_field *)find_version(table->row.field, change->field); // the document's own
    TLI_ASSUME(field);
    tl_name *name = (tl_name *)tli_name_called(field, change->enum_name);
    // A change that drops or renumbers a value has the winner's name.
    if (!name || name->name != change->enum_name) return;
    const tl_name *end = field->names + field->name_count;
    for (tl_name *former = name + 1; former < end; former++) {
        if (former->value != name->value) continue;
        *name = *former;
        memmove(former, former + 1, (size_t)(end - former - 1) * sizeof *former);
        field->name_count--;
        return;
    }
}
