// Telling which is which on the two sides of a conversion: the members of a struct, by their names and former
// names, and the items of a list, by their content.
#include "schema/convert.h"
#include "schema/text.h"

/* ---- Members ---- */

static const tli_shape *member_called(const tli_shape *whole, tli_chars name) {
    TLI_ASSERT(whole->type == TL_STRUCT);
    for (size_t i = 0; i < whole->count; i++) {
        const char *own = whole->inner[i].field->name;
        if (strncmp(own, name.start, name.length) == 0 && !own[name.length]) return &whole->inner[i];
    }
    return NULL;
}

static const tli_shape *member_named(const tli_shape *whole, const char *name) {
    return member_called(whole, (tli_chars){name, strlen(name)});
}

// Takes the next name off a list of former names, which may be NULL. False at its end.
static bool next_former_name(const char **list, tli_chars *name) {
    if (!*list) return false;
    name->start = *list + strspn(*list, ", ");
    name->length = strcspn(name->start, ",");
    *list = name->start + name->length;
    return name->length > 0;
}

static bool list_has(const char *list, tli_chars name) {
    tli_chars former;
    while (next_former_name(&list, &former))
        if (former.length == name.length && memcmp(former.start, name.start, name.length) == 0) return true;
    return false;
}

bool tli_is_among(const char *former_names, const char *name) {
    return former_names && list_has(former_names, (tli_chars){name, strlen(name)});
}

tl_status tli_former_names_edit(const char **former_names, const char *dropped, const char *newest,
                                tli_arena *arena) {
    const char *list = *former_names;
    if (!newest || strchr(newest, ',') || *newest == ' ') newest = ""; // the list could not hold it
    char *edited = tli_arena_array(arena, strlen(newest) + (list ? strlen(list) : 0) + 2, 1);
    if (!edited) return TL_ERR_NOMEM;
    size_t length = strlen(newest);
    memcpy(edited, newest, length + 1);
    tli_chars former;
    while (next_former_name(&list, &former)) {
        if (tli_chars_are(former, dropped) || list_has(edited, former)) continue;
        if (length) edited[length++] = ',';
        memcpy(edited + length, former.start, former.length);
        length += former.length;
    }
    *former_names = length ? edited : NULL;
    return TL_OK;
}

bool tli_has_former_name_of(const tli_shape *other, const tli_shape *member) {
    for (size_t i = 0; i < other->count; i++)
        if (tli_was_called(member->field, other->inner[i].field->name)) return true;
    return false;
}

// The member that was once called `name`, and is now called something else; or NULL.
static const tli_shape *renamed_from(const tli_shape *whole, const char *name) {
    if (!whole->has_renames) return NULL;
    for (size_t i = 0; i < whole->count; i++) {
        const tl_field *field = whole->inner[i].field;
        if (tli_was_called(field, name) && strcmp(field->name, name) != 0) return &whole->inner[i];
    }
    return NULL;
}

// Whether `newer` has renamed its member `name`, and `older` is from before that. It is not if it records the
// rename itself. Nor is it if it has the member's new name, unless a further rename explains that name too.
static bool predates_rename(const tli_shape *newer, const tli_shape *older, const char *name) {
    for (size_t steps = 0; steps <= newer->count; steps++) {
        const tli_shape *renamed = renamed_from(newer, name);
        if (!renamed || renamed_from(older, name)) return false;
        name = renamed->field->name;
        if (!member_named(older, name)) return true;
    }
    return true; // the names go round in a circle
}

// Whether `to` has renamed this member of `from`, so that whatever has the name there is another field.
static bool has_old_name(const tli_shape *to, const tli_shape *from, const tli_shape *member) {
    return to->has_renames && !tli_reuses_name(member->field) &&
           predates_rename(to, from, member->field->name);
}

// The member of `from` with the name of `member` of `to`. Members mostly keep their places.
static const tli_shape *same_name_in(const tli_shape *to, const tli_shape *member, const tli_shape *from) {
    const size_t place = (size_t)(member - to->inner);
    TLI_ASSERT(place < to->count);
    const char *name = member->field->name;
    if (place < from->count && strcmp(from->inner[place].field->name, name) == 0) return &from->inner[place];
    return member_named(from, name);
}

// The source that the name of `member`, or one of its former names, leads to.
static const tli_shape *named_source_of(const tli_shape *to, const tli_shape *member, const tli_shape *from) {
    const tli_shape *source = same_name_in(to, member, from);
    if (source && !has_old_name(to, from, source)) return source;
    const char *list = member->field->former_names;
    tli_chars former;
    while (next_former_name(&list, &former)) {
        source = member_called(from, former);
        if (!source || tli_reuses_name(source->field)) continue;
        if (!member_named(to, source->field->name) || has_old_name(to, from, source)) return source;
    }
    return NULL;
}

// The inverse of named_source_of().
static const tli_shape *named_destination_of(const tli_shape *to, const tli_shape *from,
                                             const tli_shape *member) {
    const tli_shape *same_name = member_named(to, member->field->name);
    if (same_name && !has_old_name(to, from, member)) return same_name;
    if (!to->has_renames) return NULL;
    for (size_t i = 0; i < to->count; i++)
        if (to->inner[i].field->former_names && named_source_of(to, &to->inner[i], from) == member)
            return &to->inner[i];
    return NULL;
}

const tli_shape *tli_source_of(const tli_shape *to, const tli_shape *member, const tli_shape *from) {
    const tli_shape *source = named_source_of(to, member, from);
    if (source || !from->has_renames || member_named(from, member->field->name)) return source;
    // `to` may be the older of the two, from before a rename that `from` records.
    source = renamed_from(from, member->field->name);
    if (source && named_destination_of(to, from, source)) return NULL;
    return source;
}

// Whether two structs differ in the name of the member at one place, and in no other name.
static bool differ_in_one_name(const tli_shape *a, const tli_shape *b, size_t place) {
    if (a->count != b->count) return false;
    for (size_t i = 0; i < a->count; i++)
        if ((strcmp(a->inner[i].field->name, b->inner[i].field->name) != 0) != (i == place)) return false;
    return true;
}

const tli_shape *tli_source_in_edit(const tli_shape *to, const tli_shape *member, const tli_shape *from) {
    const tli_shape *source = same_name_in(to, member, from);
    const size_t place = (size_t)(member - to->inner);
    if (source || !differ_in_one_name(to, from, place)) return source;
    return &from->inner[place];
}

const tli_shape *tli_destination_of(const tli_shape *to, const tli_shape *from, const tli_shape *member) {
    TLI_ASSERT(member >= from->inner && member < from->inner + from->count);
    const tli_shape *destination = named_destination_of(to, from, member);
    if (destination || !member->field->former_names) return destination;
    for (size_t i = 0; i < to->count; i++)
        if (tli_source_of(to, &to->inner[i], from) == member) return &to->inner[i];
    return NULL;
}

// Whether no name of an enum or flags has got another number.
static bool names_keep_numbers(const tl_field *to, const tl_field *from) {
    if (tli_same_names(to, from)) return true;
    for (size_t i = 0; i < from->name_count; i++) {
        const tl_name *same = tli_name_called(to, from->names[i].name);
        if (same && same->value != from->names[i].value) return false;
    }
    return true;
}

bool tli_values_stay_put(const tli_shape *to, const tli_shape *from) {
    if (to->type != from->type || to->offset != from->offset || to->size != from->size) return false;
    if (to->present != from->present || to->count != from->count) return false;
    if (tli_is_sequence(to)) return tli_values_stay_put(to->inner, from->inner);
    if (to->type != TL_STRUCT) return names_keep_numbers(to->field, from->field);
    for (size_t i = 0; i < to->count; i++) {
        const tli_shape *source = tli_source_of(to, &to->inner[i], from);
        if (!source || !tli_values_stay_put(&to->inner[i], source)) return false;
    }
    return true;
}

/* ---- Names that have passed from one field to another, where it cannot be told which field has them ---- */

// Whether `newer` gave the name of `member` to it from another, and `older` shows no sign of that.
static bool misses_chain(const tli_shape *newer, const tli_shape *member, const tli_shape *older) {
    const char *name = member->field->name;
    if (!renamed_from(newer, name) || renamed_from(older, name)) return false;
    if (tli_has_former_name_of(older, member)) return true;
    const bool only_newer_has_renamed =
        member->field->former_names && !member_named(older, name)->field->former_names;
    return only_newer_has_renamed && !tli_reuses_name(member->field) && predates_rename(newer, older, name);
}

// The name of a member of `from` that would be taken for the wrong field, or NULL.
static const char *ambiguous_name(const tli_shape *to, const tli_shape *from) {
    if (!to->has_renames && !from->has_renames) return NULL;
    for (size_t i = 0; i < from->count; i++) {
        const tli_shape *member = &from->inner[i];
        const char *name = member->field->name;
        const tli_shape *same_name = member_named(to, name);
        if (!same_name) continue;
        const tli_shape *destination = tli_destination_of(to, from, member);
        if (!destination) return name;
        if (destination != same_name) continue;
        if (misses_chain(to, destination, from) || misses_chain(from, member, to)) return name;
    }
    return NULL;
}

static tl_status check_renames(const tli_shape *to, const tli_shape *from) {
    if (tli_is_sequence(to) && tli_is_sequence(from)) return check_renames(to->inner, from->inner);
    if (to->type != TL_STRUCT || from->type != TL_STRUCT) return TL_OK;
    const char *name = ambiguous_name(to, from);
    if (name)
        return TLI_FAIL(TL_ERR_CONFLICT,
                        "field '%s': that name has passed from one field to another, and the two "
                        "descriptions do not agree on which has it; give both the same former_names",
                        name);
    for (size_t i = 0; i < to->count; i++) {
        const tli_shape *member = &to->inner[i];
        if (tli_is_single(member)) continue;
        const tli_shape *source = tli_source_of(to, member, from);
        if (source) TLI_TRY(check_renames(member, source));
    }
    return TL_OK;
}

tl_status tli_check_renames(const tl_table *to, const tl_table *from) {
    if (!to->schema || !from->schema || check_renames(&to->schema->row, &from->schema->row) == TL_OK)
        return TL_OK;
    return tli_in_table(tli_table_label(to));
}

/* ---- Items ----
 *
 * A list may come back from a program that knows only some members of its items, and has added, removed,
 * moved or edited them. The other members have to stay with the right item. */

#define NO_MATCH SIZE_MAX

// Writes the text of those members of a value that the map's source has.
static void format_known(const tli_value_map *map, const unsigned char *base, tli_sink *sink) {
    const tli_shape *shape = map->to;
    if (!map->from) return;
    if (!map->inner || tli_is_flagged_null(shape, base)) {
        tli_format(shape, base, sink);
    } else if (shape->type == TL_STRUCT) {
        for (size_t i = 0; i < shape->count; i++)
            format_known(&map->inner[i], base + shape->offset, sink);
    } else {
        const tl_list list = tli_items(shape, base);
        for (size_t i = 0; i < list.count; i++)
            format_known(map->inner, tli_item(shape, list, i), sink);
    }
    tli_sink_put(sink, "\x1f");
}

static tl_status digest_known(const tli_value_map *map, const unsigned char *item, tli_arena *arena,
                              tl_id *digest) {
    tli_sink counter = {0};
    format_known(map, item, &counter);
    tli_sink sink = {tli_arena_alloc(arena, counter.length, 1), counter.length, 0};
    if (!sink.text) return TL_ERR_NOMEM;
    format_known(map, item, &sink);
    *digest = tl_id_from_data(tl_id_nil(), sink.text, sink.length);
    return TL_OK;
}

// Equal items pair off in their order. `firsts` leads from a digest to the first old item that is still free,
// and `next` from each old item to the next that equals it.
static tl_status match_equal(const tli_value_map *map, tl_list old, tl_list fresh, tli_arena *arena,
                             tl_table *firsts, size_t *matches) {
    size_t *next = tli_arena_array(arena, old.count, sizeof *next);
    if (!next) return TL_ERR_NOMEM;
    tl_id digest;
    for (size_t left = old.count; left > 0; left--) {
        const size_t i = left - 1;
        TLI_TRY(digest_known(map->inner, tli_item(map->to, old, i), arena, &digest));
        next[i] = *(const size_t *)tl_table_get_or_default(firsts, digest);
        TLI_TRY(tl_table_set(firsts, digest, &i));
    }
    for (size_t i = 0; i < fresh.count; i++) {
        TLI_TRY(digest_known(map->inner, tli_item(map->to, fresh, i), arena, &digest));
        size_t *first = tl_table_get_mut(firsts, digest);
        matches[i] = first ? *first : NO_MATCH;
        if (first && *first != NO_MATCH) *first = next[*first];
    }
    return TL_OK;
}

// A run of items that match nothing has been edited in place, if just as many old ones are left over there.
static void match_edited(size_t *matches, size_t count, const bool *taken, size_t old_count) {
    size_t start = 0;
    while (start < count) {
        size_t end = start;
        while (end < count && matches[end] == NO_MATCH)
            end++;
        TLI_ASSERT(start == 0 || matches[start - 1] != NO_MATCH);
        const size_t old_start = start ? matches[start - 1] + 1 : 0;
        size_t old_end = old_start;
        while (old_end < old_count && !taken[old_end])
            old_end++;
        if (old_end - old_start == end - start)
            for (size_t i = start; i < end; i++)
                matches[i] = old_start + (i - start);
        start = end + 1;
    }
}

tl_status tli_match_items(const tli_value_map *map, tl_list old, tl_list fresh, tli_arena *arena,
                          size_t **matches) {
    TLI_ASSERT(map->to->type == TL_LIST && map->inner);
    bool *taken = tli_arena_array(arena, old.count, sizeof *taken);
    *matches = tli_arena_array(arena, fresh.count, sizeof **matches);
    if (!taken || !*matches) return TL_ERR_NOMEM;
    tl_table *firsts = tl_table_new(&(tl_table_desc){
        .size = sizeof(size_t), .defaults = &(size_t){NO_MATCH}, .allocator = arena->allocator});
    if (!firsts) return TL_ERR_NOMEM;
    const tl_status status = match_equal(map, old, fresh, arena, firsts, *matches);
    tl_table_free(firsts);
    TLI_TRY(status);
    for (size_t i = 0; i < fresh.count; i++)
        if ((*matches)[i] != NO_MATCH) taken[(*matches)[i]] = true;
    match_edited(*matches, fresh.count, taken, old.count);
    return TL_OK;
}
