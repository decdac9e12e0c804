// Merging inside a value that both sides have changed: a JSON object by member, and a list or a JSON array by
// item, if both sides only add to it. The list TLI_NULLS is a set, and always merges.
//
// The versions are first spelled alike, so that equal values are equal bytes: a list in the result's form,
// and JSON without white space. All the memory for that is in `merger->temporary`.
#include "text/merge/merge.h"
#include "tool/nested.h"

typedef struct item_list {
    tli_slice *items;
    size_t count;
    const tli_form *form; // of each item; NULL for JSON
} item_list;

/* ---- Items that both sides add ---- */

// Whether item `number` of a side's list is the base's item `old`, but for what that side's destroys cleared.
static bool is_kept(const tli_merger *merger, int side, item_list list, size_t number, tli_slice old) {
    const tli_slice item = list.items[number];
    if (tli_slices_equal(item, old)) return true;
    return tli_cleared_by_destroy(merger, side, (tli_datum){list.form, old.data},
                                  (tli_datum){list.form, item.data});
}

// Whether a side has all the items of the base, in their order. Gives those the base's bytes.
static bool match_base(const tli_merger *merger, const item_list lists[TLI_SIDES], int side) {
    const item_list base = lists[TLI_BASE];
    size_t found = 0;
    for (size_t i = 0; i < lists[side].count && found < base.count; i++) {
        if (!is_kept(merger, side, lists[side], i, base.items[found])) continue;
        lists[side].items[i] = base.items[found];
        found++;
    }
    return found == base.count;
}

// Takes the items before the first that equals `kept` off `rest`, and that one too. With NULL, takes all.
static item_list take_additions(item_list *rest, const tli_slice *kept) {
    item_list added = {.items = rest->items};
    while (added.count < rest->count && !(kept && tli_slices_equal(rest->items[added.count], *kept)))
        added.count++;
    const size_t taken = kept ? added.count + 1 : added.count;
    TLI_ASSERT(taken <= rest->count);
    rest->items += taken;
    rest->count -= taken;
    return added;
}

static void append_items(item_list *to, const tli_slice *items, size_t count) {
    for (size_t i = 0; i < count; i++)
        to->items[to->count++] = items[i];
}

// For what the sides add at one place. Ours come first. What they both start or end with is there once.
static void append_additions(item_list *to, item_list ours, item_list theirs) {
    const size_t shorter = ours.count < theirs.count ? ours.count : theirs.count;
    size_t start = 0;
    while (start < shorter && tli_slices_equal(ours.items[start], theirs.items[start]))
        start++;
    size_t end = 0;
    while (start + end < shorter &&
           tli_slices_equal(ours.items[ours.count - 1 - end], theirs.items[theirs.count - 1 - end]))
        end++;
    append_items(to, ours.items, ours.count - end);
    append_items(to, theirs.items + start, theirs.count - start);
}

// Leaves `merged->items` NULL if a side has done more than add items.
static tl_status merge_items(tli_merger *merger, const item_list lists[TLI_SIDES], item_list *merged) {
    *merged = (item_list){0};
    const item_list base = lists[TLI_BASE];
    item_list ours = lists[TLI_OURS];
    item_list theirs = lists[TLI_THEIRS];
    if (!match_base(merger, lists, TLI_OURS) || !match_base(merger, lists, TLI_THEIRS)) return TL_OK;
    merged->items = tli_arena_array(&merger->temporary, ours.count + theirs.count, sizeof *merged->items);
    if (!merged->items) return TL_ERR_NOMEM;
    for (size_t i = 0; i <= base.count; i++) {
        const tli_slice *kept = i < base.count ? &base.items[i] : NULL;
        append_additions(merged, take_additions(&ours, kept), take_additions(&theirs, kept));
        if (kept) append_items(merged, kept, 1);
    }
    return TL_OK;
}

/* ---- Lists ---- */

// Leaves `list->items` NULL if the version does not fit the form.
static tl_status split_list(tli_merger *merger, const tli_form *form, tli_datum version, item_list *list) {
    *list = (item_list){.form = form->inner};
    tli_string bytes = {.allocator = tli_arena_allocator(&merger->temporary)};
    const bool fits = tli_datum_retype(&bytes, form, version);
    TLI_TRY(tli_string_status(&bytes));
    if (!fits) return TL_OK;
    const unsigned char *at = tli_form_open(form, (const unsigned char *)bytes.data, &list->count);
    list->items = tli_arena_array(&merger->temporary, list->count, sizeof *list->items);
    if (!list->items) return TL_ERR_NOMEM;
    for (size_t i = 0; i < list->count; i++) {
        list->items[i] = tli_datum_bytes((tli_datum){form->inner, at});
        at += list->items[i].size;
    }
    return TL_OK;
}

static bool has_item(item_list list, tli_slice item) {
    for (size_t i = 0; i < list.count; i++)
        if (tli_slices_equal(list.items[i], item)) return true;
    return false;
}

// The number of the member that an item of TLI_NULLS names, or their count.
static size_t member_named(const tli_form *holder, const tli_form *form, tli_slice item) {
    if (tli_form_is_null(form, item.data)) return holder->count;
    const tli_slice name = tli_leaf_chars(form, item.data);
    size_t number = 0;
    while (number < holder->count &&
           !tli_chars_are((tli_chars){(const char *)name.data, name.size}, holder->inner[number].field->name))
        number++;
    return number;
}

// Each side's additions and removals are made, so none conflict. The names are in the order of the members
// of `holder`, as an import writes them.
static tl_status merge_nulls(tli_merger *merger, const tli_form *holder, const item_list lists[TLI_SIDES],
                             item_list *merged) {
    const size_t most = lists[TLI_OURS].count + lists[TLI_THEIRS].count;
    *merged = (item_list){.items = tli_arena_array(&merger->temporary, most, sizeof *merged->items)};
    size_t *numbers = tli_arena_array(&merger->temporary, most, sizeof *numbers);
    if (!merged->items || !numbers) return TL_ERR_NOMEM;
    for (int side = TLI_OURS; side < TLI_SIDES; side++) {
        for (size_t i = 0; i < lists[side].count; i++) {
            const tli_slice item = lists[side].items[i];
            const bool is_removed =
                has_item(lists[TLI_BASE], item) && !has_item(lists[tli_other_side(side)], item);
            if (is_removed || has_item(*merged, item)) continue;
            const size_t number = member_named(holder, lists[side].form, item);
            size_t at = merged->count++;
            for (; at && numbers[at - 1] > number; at--) {
                numbers[at] = numbers[at - 1];
                merged->items[at] = merged->items[at - 1];
            }
            numbers[at] = number;
            merged->items[at] = item;
        }
    }
    return TL_OK;
}

static tl_status merge_list(tli_merger *merger, const tli_form *holder, const tli_form *form,
                            const tli_datum sides[TLI_SIDES], bool *merged) {
    item_list lists[TLI_SIDES];
    for (int s = 0; s < TLI_SIDES; s++) {
        TLI_TRY(split_list(merger, form, sides[s], &lists[s]));
        if (!lists[s].items) return TL_OK;
    }
    item_list result;
    const bool is_set = holder && tli_field_lists_nulls(form->field);
    TLI_TRY(is_set ? merge_nulls(merger, holder, lists, &result) : merge_items(merger, lists, &result));
    if (!result.items) return TL_OK;
    *merged = true;
    if (is_set && !result.count) {
        tli_emit_blank(&merger->value, form);
        return TL_OK;
    }
    if (form->nullable) tli_emit_fixed(&merger->value, 1, 1); // not null
    tli_emit_count(&merger->value, result.count);
    for (size_t i = 0; i < result.count; i++)
        tli_emit(&merger->value, result.items[i].data, result.items[i].size);
    return TL_OK;
}

/* ---- JSON. A value is a slice of text, whose `data` is NULL where it is absent. ---- */

typedef struct json_merger {
    tli_merger *merger;
    tli_member_conflict *conflict;
    void *ctx;
    tli_string out;
    tli_string path; // of the member in hand, such as ".stats.hp"
} json_merger;

typedef struct json_member {
    tli_slice name; // with its quotes
    tli_slice values[TLI_SIDES];
} json_member;

static tli_json json_of(tli_slice text) {
    const char *start = (const char *)text.data;
    return (tli_json){start, start, start + text.size};
}

static tli_slice slice_of(tli_json value) {
    return (tli_slice){(const unsigned char *)value.at, (size_t)(value.end - value.at)};
}

static tl_status strip_white_space(tli_arena *arena, tli_slice text, tli_slice *stripped) {
    unsigned char *to = tli_arena_alloc(arena, text.size, 1);
    if (!to) return TL_ERR_NOMEM;
    *stripped = (tli_slice){to, 0};
    bool in_string = false;
    bool escaped = false;
    for (size_t i = 0; i < text.size; i++) {
        const unsigned char byte = text.data[i];
        if (in_string || byte > ' ') to[stripped->size++] = byte;
        if (byte == '"' && !escaped) in_string = !in_string;
        escaped = byte == '\\' && !escaped;
    }
    return TL_OK;
}

static bool all_start_with(const tli_slice versions[TLI_SIDES], unsigned char bracket) {
    for (int s = 0; s < TLI_SIDES; s++)
        if (!versions[s].data || *versions[s].data != bracket) return false;
    return true;
}

static tl_status split_array(tli_arena *arena, tli_slice array, item_list *list) {
    size_t count = 0;
    tli_json item;
    for (tli_json rest = json_of(array); tli_json_next(&rest, NULL, &item);)
        count++;
    *list = (item_list){.items = tli_arena_array(arena, count, sizeof *list->items)};
    if (!list->items) return TL_ERR_NOMEM;
    for (tli_json rest = json_of(array); tli_json_next(&rest, NULL, &item);)
        list->items[list->count++] = slice_of(item);
    return TL_OK;
}

static tl_status merge_array(json_merger *json, const tli_slice versions[TLI_SIDES], bool *merged) {
    item_list lists[TLI_SIDES];
    for (int s = 0; s < TLI_SIDES; s++)
        TLI_TRY(split_array(&json->merger->temporary, versions[s], &lists[s]));
    item_list result;
    TLI_TRY(merge_items(json->merger, lists, &result));
    if (!result.items) return TL_OK;
    tli_emit_text(&json->out, "[");
    for (size_t i = 0; i < result.count; i++) {
        if (i) tli_emit_text(&json->out, ",");
        tli_emit(&json->out, result.items[i].data, result.items[i].size);
    }
    tli_emit_text(&json->out, "]");
    *merged = true;
    return TL_OK;
}

// A name is the same however it is escaped. One with half a surrogate pair goes by its spelling.
static tl_status id_of_name(tli_arena *arena, tli_json name, tl_id *id) {
    tl_value text;
    const tl_status status = tli_json_unquote(name, arena, &text);
    if (status == TL_ERR_NOMEM) return status;
    if (status == TL_OK) {
        *id = tl_id_from_data((tl_id){0, 0}, text.as.text.chars, text.as.text.length);
    } else {
        *id = tl_id_from_data((tl_id){0, 1}, name.at, slice_of(name).size);
    }
    return TL_OK;
}

// Adds one side's members to a table of json_member. Sets `*repeats` if it has one name twice.
static tl_status list_members(tli_arena *arena, tli_slice object, int side, tl_table *members,
                              bool *repeats) {
    tli_json name;
    tli_json value;
    for (tli_json rest = json_of(object); tli_json_next(&rest, &name, &value);) {
        tl_id id;
        TLI_TRY(id_of_name(arena, name, &id));
        json_member member = *(const json_member *)tl_table_get_or_default(members, id);
        if (member.values[side].data) *repeats = true;
        if (!member.name.data) member.name = slice_of(name);
        member.values[side] = slice_of(value);
        TLI_TRY(tl_table_set(members, id, &member));
    }
    return TL_OK;
}

// The side whose version to take, or TLI_NEITHER. No value is empty, so one that is absent equals no other.
static int side_to_take(const tli_slice versions[TLI_SIDES]) {
    return tli_three_way(tli_slices_equal(versions[TLI_OURS], versions[TLI_THEIRS]),
                         tli_slices_equal(versions[TLI_BASE], versions[TLI_OURS]),
                         tli_slices_equal(versions[TLI_BASE], versions[TLI_THEIRS]));
}

static tl_status merge_json(json_merger *json, const tli_slice versions[TLI_SIDES], bool *merged);

// Appends the member and a comma, unless the result lacks it.
static tl_status merge_member(json_merger *json, const json_member *member) {
    tli_string *out = &json->out;
    const size_t start = out->count;
    tli_emit(out, member->name.data, member->name.size);
    tli_emit_text(out, ":");
    int side = side_to_take(member->values);
    bool merged = false;
    if (side == TLI_NEITHER) {
        const size_t length = json->path.count;
        tli_emit_text(&json->path, ".");
        tli_emit(&json->path, member->name.data + 1, member->name.size - 2);
        TLI_TRY(merge_json(json, member->values, &merged));
        const char *path = tli_string_text(&json->path);
        TLI_TRY(tli_string_status(&json->path));
        if (!merged) TLI_TRY(json->conflict(json->ctx, path, member->values));
        json->path.count = length;
        side = json->merger->winner;
    }
    const tli_slice taken = member->values[side];
    if (!merged && !taken.data) {
        out->count = start;
        return TL_OK;
    }
    if (!merged) tli_emit(out, taken.data, taken.size);
    tli_emit_text(out, ",");
    return TL_OK;
}

// The members come in our order, and then those that only theirs has.
static tl_status merge_object(json_merger *json, const tli_slice versions[TLI_SIDES], bool *merged) {
    tli_arena *arena = &json->merger->temporary;
    tl_table *members =
        tl_table_new(&(tl_table_desc){.size = sizeof(json_member), .allocator = tli_arena_allocator(arena)});
    if (!members) return TL_ERR_NOMEM;
    static const int order[] = {TLI_OURS, TLI_THEIRS, TLI_BASE};
    bool repeats = false;
    for (int i = 0; i < TLI_SIDES; i++)
        TLI_TRY(list_members(arena, versions[order[i]], order[i], members, &repeats));
    if (repeats) return TL_OK;

    tli_emit_text(&json->out, "{");
    const size_t start = json->out.count;
    const json_member *rows = tl_table_rows(members);
    for (size_t i = 0; i < tl_table_count(members); i++)
        TLI_TRY(merge_member(json, &rows[i]));
    if (json->out.count > start) json->out.count--; // the last comma
    tli_emit_text(&json->out, "}");
    *merged = true;
    return TL_OK;
}

// Appends nothing unless it sets `*merged`.
static tl_status merge_json(json_merger *json, const tli_slice versions[TLI_SIDES], bool *merged) {
    if (all_start_with(versions, '{')) return merge_object(json, versions, merged);
    if (all_start_with(versions, '[')) return merge_array(json, versions, merged);
    return TL_OK;
}

static tl_status merge_json_field(json_merger *json, const tli_datum sides[TLI_SIDES], bool *merged) {
    tli_slice versions[TLI_SIDES];
    for (int s = 0; s < TLI_SIDES; s++) {
        if (sides[s].form->type != TL_JSON) return TL_OK;
        const tli_slice text = tli_leaf_chars(sides[s].form, sides[s].data);
        TLI_TRY(strip_white_space(&json->merger->temporary, text, &versions[s]));
    }
    // A side may have changed nothing but white space.
    const int side = side_to_take(versions);
    if (side != TLI_NEITHER) {
        tli_emit(&json->merger->value, sides[side].data, tli_datum_bytes(sides[side]).size);
        *merged = true;
        return TL_OK;
    }
    TLI_TRY(merge_json(json, versions, merged));
    TLI_TRY(tli_string_status(&json->out));
    if (!*merged) return TL_OK;
    tli_emit_count(&json->merger->value, json->out.count + 1);
    tli_emit(&json->merger->value, json->out.data, json->out.count);
    return TL_OK;
}

/* ---- Either ---- */

tl_status tli_merge_inside(tli_merger *merger, const tli_form *holder, const tli_form *form,
                           const tli_datum sides[TLI_SIDES], tli_member_conflict *conflict, void *ctx,
                           bool *merged) {
    *merged = false;
    for (int s = 0; s < TLI_SIDES; s++) {
        if (!sides[s].form) return TL_OK;
        // A list that was null had no items, so both sides may have added its first.
        const bool may_be_null =
            form->type == TL_LIST && (s == TLI_BASE || tli_field_lists_nulls(form->field));
        if (!may_be_null && tli_form_is_null(sides[s].form, sides[s].data)) return TL_OK;
    }
    if (form->type == TL_LIST) return merge_list(merger, holder, form, sides, merged);
    if (form->type != TL_JSON) return TL_OK;
    const tli_string empty = {.allocator = tli_arena_allocator(&merger->temporary)};
    json_merger json = {.merger = merger, .conflict = conflict, .ctx = ctx, .out = empty, .path = empty};
    return merge_json_field(&json, sides, merged);
}
