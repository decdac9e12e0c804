// Reading a patch, and making from it the two whole rows of an edit, in the layout of the table that gets it.
//
// Whatever has two versions is kept in an array of two: the version before the change, and the one after. So
// an inverse only reads them the other way round.
#include "persist/changes.h"
#include "schema/text.h"

typedef struct list_splice {
    const struct list_splice *next;
    size_t first[2]; // the position of its items
    tl_list items[2];
} list_splice;

struct tli_row_patch {
    const tli_row_patch *next;
    const tli_shape *member; // in the described table
    tli_patch_kind kind;
    union {
        const unsigned char *values[2]; // laid out as by tli_detached()
        const tli_row_patch *members;
        struct {
            const list_splice *splices;
            size_t length[2];
        } list;
    } as;
};

/* ---- Reading ---- */

// Zeroed. NULL on failure.
static void *allocate_for_patch(tli_reader *in, tli_arena *arena, size_t size) {
    void *memory = tli_arena_array(arena, 1, size);
    if (!memory) (void)tli_reader_try(in, TL_ERR_NOMEM);
    return memory;
}

// The input is checked first, so that a short one cannot ask for much memory.
static const unsigned char *get_detached_value(tli_reader *in, const tli_shape *member, tli_arena *arena) {
    if (member->stored > tli_left(in)) {
        (void)tli_malformed(in, "it ends too soon");
        return NULL;
    }
    unsigned char *value = allocate_for_patch(in, arena, member->size + 1);
    const tli_shape detached = tli_detached(member);
    const tl_allocator allocator = tli_arena_allocator(arena);
    if (value) tli_get_value(in, &detached, value, &allocator);
    return value;
}

static void get_splices(tli_reader *in, tli_row_patch *patch, tli_arena *arena) {
    const tli_shape shape = tli_shape_of_items(patch->member);
    const tl_allocator allocator = tli_arena_allocator(arena);
    const bool is_array = patch->member->type == TLI_ARRAY;
    const size_t length = tli_get_number(in, SIZE_MAX / 2);
    if (is_array && length != patch->member->count) (void)tli_malformed(in, "an array has another length");
    size_t passed[2] = {0, 0};
    const list_splice **last = &patch->as.list.splices;
    for (;;) {
        const size_t gap = tli_get_number(in, length - passed[0] + 1);
        list_splice *splice = gap ? allocate_for_patch(in, arena, sizeof *splice) : NULL;
        if (!splice) break;
        for (size_t side = 0; side < 2; side++) {
            tli_get_value(in, &shape, &splice->items[side], &allocator);
            splice->first[side] = passed[side] + gap - 1;
            passed[side] = splice->first[side] + splice->items[side].count;
        }
        if (passed[0] > length || (is_array && passed[0] != passed[1])) {
            (void)tli_malformed(in, "a splice does not fit its list");
            return;
        }
        *last = splice;
        last = &splice->next;
    }
    patch->as.list.length[0] = length;
    patch->as.list.length[1] = length - passed[0] + passed[1];
}

static const tli_row_patch *get_member_patches(tli_reader *in, const tli_shape *shape, tli_arena *arena);

static void get_member_patch(tli_reader *in, tli_row_patch *patch, tli_arena *arena) {
    const tli_shape *member = patch->member;
    if (patch->kind == TLI_PATCH_VALUE || patch->kind == TLI_PATCH_UNCHANGED) {
        patch->as.values[0] = get_detached_value(in, member, arena);
        patch->as.values[1] = patch->as.values[0];
        if (patch->kind == TLI_PATCH_VALUE) patch->as.values[1] = get_detached_value(in, member, arena);
    } else if (patch->kind == TLI_PATCH_MEMBERS && member->type == TL_STRUCT) {
        patch->as.members = get_member_patches(in, member, arena);
    } else if (patch->kind == TLI_PATCH_SPLICES && (tli_is_sequence(member) || member->type == TL_BYTES)) {
        get_splices(in, patch, arena);
    } else {
        (void)tli_malformed(in, "a patch does not suit its field");
    }
}

static const tli_row_patch *get_member_patches(tli_reader *in, const tli_shape *shape, tli_arena *arena) {
    const tli_row_patch *first = NULL;
    const tli_row_patch **last = &first;
    size_t passed = 0;
    for (;;) {
        const size_t code = tli_get_number(in, shape->count * TLI_PATCH_KINDS);
        if (!code) return first;
        const size_t number = (code - 1) / TLI_PATCH_KINDS;
        if (number < passed) {
            (void)tli_malformed(in, "the fields of a patch are out of order");
            return NULL;
        }
        passed = number + 1;
        tli_row_patch *patch = allocate_for_patch(in, arena, sizeof *patch);
        if (!patch) return NULL;
        patch->member = &shape->inner[number];
        patch->kind = (tli_patch_kind)((code - 1) % TLI_PATCH_KINDS);
        get_member_patch(in, patch, arena);
        *last = patch;
        last = &patch->next;
    }
}

const tli_row_patch *tli_get_patch(tli_reader *in, const tl_table *table, tli_arena *arena) {
    return get_member_patches(in, &table->schema->row, arena);
}

/* ---- Converting ---- */

typedef struct patcher {
    const tli_conversion *conversion;
    const tli_edit *edit;
    tli_arena *arena;
    size_t old, fresh; // which version of the patch is expected, and which is left
    bool is_trusted;   // it is a journal's, and is made over whatever it finds
    uint64_t work;
} patcher;

// A value in both of the edit's rows.
typedef struct patched_value {
    const tli_value_map *map;
    unsigned char *before, *after; // its bases
    const tli_trail *trail;
    bool is_owned; // its lists are the table's own blocks
} patched_value;

static tl_status note_schema_mismatch(const patcher *own, const tli_trail *trail) {
    return tli_note_mismatch(own->edit->table_state->db, tli_mismatch_of(own->edit, TL_MISMATCH_SCHEMA),
                             trail);
}

// Overlays `to` with `from`, just as the conversion of a whole row would.
static tl_status convert_part(const patcher *own, tli_value_map map, const tli_trail *trail, void *to,
                              const void *from) {
    tli_conversion part = *own->conversion;
    part.plan = map;
    const tl_status status = tli_convert(&part, own->edit->id, to, from, own->arena);
    return status == TL_ERR_CONFLICT ? note_schema_mismatch(own, trail) : status;
}

static tl_status patch_whole_value(const patcher *own, const patched_value *value,
                                   const tli_row_patch *patch) {
    const tli_shape detached = tli_detached(patch->member);
    tli_value_map map = *value->map;
    map.from = &detached;
    TLI_TRY(convert_part(own, map, value->trail, value->before, patch->as.values[own->old]));
    tli_copy_value(map.to, value->after, value->before);
    return convert_part(own, map, value->trail, value->after, patch->as.values[own->fresh]);
}

/* ---- Splices. Their items are put end to end, and converted as one list. So an item that moves keeps the
 * members that the change set lacks. ---- */

typedef struct item_sink {
    unsigned char *items;
    size_t count, size;
} item_sink;

static tl_status open_item_sink(const patcher *own, const tli_shape *shape, size_t room, item_sink *sink) {
    const size_t size = tli_item_size(shape);
    *sink = (item_sink){tli_arena_array(own->arena, room, size), 0, size};
    return sink->items ? TL_OK : TL_ERR_NOMEM;
}

// Appends the items from `first` up to `end`, as far as the list has them.
static void append_range(item_sink *sink, tl_list list, size_t first, size_t end) {
    end = tli_min(end, list.count);
    if (first >= end) return;
    const unsigned char *items = list.items;
    memcpy(sink->items + sink->count * sink->size, items + first * sink->size, (end - first) * sink->size);
    sink->count += end - first;
}

static size_t count_spliced_items(const tli_row_patch *patch, size_t side) {
    size_t count = 0;
    for (const list_splice *splice = patch->as.list.splices; splice; splice = splice->next)
        count += splice->items[side].count;
    return count;
}

// The items of the present list that the splices replace.
static tl_status gather_replaced(const patcher *own, const patched_value *value, const tli_row_patch *patch,
                                 tl_list present, tl_list *replaced) {
    item_sink sink;
    TLI_TRY(open_item_sink(own, value->map->to, count_spliced_items(patch, own->old), &sink));
    for (const list_splice *splice = patch->as.list.splices; splice; splice = splice->next) {
        const size_t first = splice->first[own->old];
        append_range(&sink, present, first, first + splice->items[own->old].count);
    }
    *replaced = (tl_list){sink.items, sink.count};
    return TL_OK;
}

// Replaces `*items` by one version of the splices' items, converted over those.
static tl_status convert_spliced(const patcher *own, const patched_value *value, const tli_row_patch *patch,
                                 size_t side, tl_list *items) {
    item_sink sink;
    TLI_TRY(open_item_sink(own, patch->member, count_spliced_items(patch, side), &sink));
    for (const list_splice *splice = patch->as.list.splices; splice; splice = splice->next)
        append_range(&sink, splice->items[side], 0, SIZE_MAX);
    const tli_shape to = tli_shape_of_items(value->map->to);
    const tli_shape from = tli_shape_of_items(patch->member);
    tli_value_map map = *value->map;
    map.to = &to;
    map.from = &from;
    return convert_part(own, map, value->trail, items, &(tl_list){sink.items, sink.count});
}

static void set_changed_error(const patcher *own, const patched_value *value) {
    tli_set_error(TL_ERR_CONFLICT, "table '%s': field '%s' of row %s has changed",
                  tli_name(own->edit->table_state), value->map->to->field->name,
                  tli_id_text(own->edit->id).text);
}

static tl_status fail_length(const patcher *own, const patched_value *value, size_t expected, size_t found) {
    tl_mismatch mismatch = tli_mismatch_of(own->edit, TL_MISMATCH_LENGTH);
    mismatch.expected = tl_uint(expected);
    mismatch.found = tl_uint(found);
    set_changed_error(own, value);
    return tli_note_mismatch(own->edit->table_state->db, mismatch, value->trail);
}

// The position in the whole list of one of the replaced items.
static size_t position_of_replaced(const patcher *own, const tli_row_patch *patch, size_t number) {
    for (const list_splice *splice = patch->as.list.splices; splice; splice = splice->next) {
        if (number < splice->items[own->old].count) return splice->first[own->old] + number;
        number -= splice->items[own->old].count;
    }
    return number;
}

static tl_status check_replaced(const patcher *own, const patched_value *value, const tli_row_patch *patch,
                                tl_list found) {
    tl_list expected = found;
    TLI_TRY(convert_spliced(own, value, patch, own->old, &expected));
    const tli_shape shape = tli_shape_of_items(value->map->to);
    if (tli_equal(&shape, (const unsigned char *)&expected, (const unsigned char *)&found)) return TL_OK;

    tl_db *db = own->edit->table_state->db;
    tl_mismatch mismatch = tli_mismatch_of(own->edit, TL_MISMATCH_VALUE);
    set_changed_error(own, value);
    if (shape.type == TL_BYTES) {
        mismatch.expected = (tl_value){TL_BYTES, {.list = expected}};
        mismatch.found = (tl_value){TL_BYTES, {.list = found}};
        return tli_note_mismatch(db, mismatch, value->trail);
    }
    size_t number = 0;
    while (tli_equal(shape.inner, tli_item(&shape, expected, number), tli_item(&shape, found, number)))
        number++;
    const tli_trail item = {value->trail, NULL, position_of_replaced(own, patch, number)};
    return tli_note_difference(db, mismatch, &item, shape.inner, tli_item(&shape, expected, number),
                               tli_item(&shape, found, number), NULL);
}

// Replaces `*list` by a copy that has the inserted items in place of the replaced ones.
static tl_status join_spliced(const patcher *own, const tli_shape *shape, const tli_row_patch *patch,
                              tl_list inserted, tl_list *list) {
    item_sink sink;
    TLI_TRY(open_item_sink(own, shape, list->count + inserted.count, &sink));
    size_t passed = 0;
    size_t used = 0;
    for (const list_splice *splice = patch->as.list.splices; splice; splice = splice->next) {
        const size_t count = splice->items[own->fresh].count;
        append_range(&sink, *list, passed, splice->first[own->old]);
        append_range(&sink, inserted, used, used + count);
        passed = splice->first[own->old] + splice->items[own->old].count;
        used += count;
    }
    append_range(&sink, *list, passed, SIZE_MAX);
    *list = (tl_list){sink.items, sink.count};
    return TL_OK;
}

// Whether the patch only appends one item, for which the list's block has room.
static bool appends_in_place(const patcher *own, const patched_value *value, const tli_row_patch *patch,
                             tl_list present) {
    const list_splice *splice = patch->as.list.splices;
    if (!value->is_owned || value->map->to->type != TL_LIST || !splice || splice->next) return false;
    if (splice->first[own->old] != present.count || splice->items[own->fresh].count != 1) return false;
    return tli_list_has_room(value->map->to, present);
}

// A fixed array stands for a list of the patch's length.
static tl_status find_spliced_list(const patcher *own, const patched_value *value, const tli_row_patch *patch,
                                   tl_list *list) {
    const tli_shape *shape = value->map->to;
    const size_t *length = patch->as.list.length;
    *list = tli_items(shape, value->after);
    if (shape->type == TLI_ARRAY) {
        const size_t longer = length[0] > length[1] ? length[0] : length[1];
        if (longer > shape->count) {
            tli_set_error(TL_ERR_CONFLICT, "table '%s', field '%s': %zu items do not fit an array of %zu",
                          tli_name(own->edit->table_state), shape->field->name, longer, shape->count);
            return note_schema_mismatch(own, value->trail);
        }
        list->count = length[own->old];
    }
    if (list->count == length[own->old] || own->is_trusted) return TL_OK;
    return fail_length(own, value, length[own->old], list->count);
}

// The splices are checked here, so the row before keeps the list that is there.
static tl_status patch_list(patcher *own, const patched_value *value, const tli_row_patch *patch) {
    const tli_shape *shape = value->map->to;
    tl_list list;
    tl_list items;
    TLI_TRY(find_spliced_list(own, value, patch, &list));
    own->work += tli_splice_work(shape, list.count);
    TLI_TRY(gather_replaced(own, value, patch, list, &items));
    if (!own->is_trusted) TLI_TRY(check_replaced(own, value, patch, items));
    TLI_TRY(convert_spliced(own, value, patch, own->fresh, &items));
    if (appends_in_place(own, value, patch, list)) {
        TLI_TRY(tli_list_append_in_place(shape, &own->conversion->to->allocator, &list, items.items));
    } else {
        TLI_TRY(join_spliced(own, shape, patch, items, &list));
    }
    if (shape->type == TLI_ARRAY) {
        memcpy(value->after + shape->offset, list.items, list.count * shape->inner->size);
    } else {
        memcpy(value->after + shape->offset, &list, sizeof list);
    }
    return TL_OK;
}

/* ---- Members ---- */

static tl_status patch_members(patcher *own, const patched_value *value, const tli_row_patch *patches);

static tl_status patch_member(patcher *own, patched_value value, const tli_row_patch *patch) {
    if (patch->kind == TLI_PATCH_VALUE || patch->kind == TLI_PATCH_UNCHANGED)
        return patch_whole_value(own, &value, patch);
    const tli_shape *shape = value.map->to;
    if (!value.map->inner && (shape->type != TL_BYTES || patch->member->type != TL_BYTES)) {
        tli_set_error(TL_ERR_CONFLICT, "table '%s', field '%s': %s cannot become %s",
                      tli_name(own->edit->table_state), shape->field->name,
                      tli_type_name(patch->member->type), tli_type_name(shape->type));
        return note_schema_mismatch(own, value.trail);
    }
    // The patch expects a value here, so a null is going to conflict.
    if (tli_is_flagged_null(shape, value.before)) {
        TLI_TRY(tli_fill_null(shape, value.before, own->arena));
        tli_copy_value(shape, value.after, value.before);
        value.is_owned = false;
    }
    if (patch->kind == TLI_PATCH_SPLICES) return patch_list(own, &value, patch);
    return patch_members(own, &value, patch->as.members);
}

// The map of the member that gets this one's value. Members mostly keep their places.
static const tli_value_map *map_from(const tli_value_map *whole, const tli_shape *member) {
    const size_t place = (size_t)(member - whole->from->inner);
    if (place < whole->to->count && whole->inner[place].from == member) return &whole->inner[place];
    for (size_t i = 0; i < whole->to->count; i++)
        if (whole->inner[i].from == member) return &whole->inner[i];
    return NULL;
}

static tl_status patch_members(patcher *own, const patched_value *value, const tli_row_patch *patches) {
    const size_t offset = value->map->to->offset;
    for (const tli_row_patch *patch = patches; patch; patch = patch->next) {
        const tli_value_map *map = map_from(value->map, patch->member);
        TLI_ASSUME(map); // since the conversion has no unknown field
        const tli_trail trail = {value->trail, map->to->field->name, 0};
        const patched_value member = {map, value->before + offset, value->after + offset, &trail,
                                      value->is_owned};
        TLI_TRY(patch_member(own, member, patch));
    }
    return TL_OK;
}

tl_status tli_patch_rows(const tli_conversion *conversion, const tli_row_patch *patch, bool backward,
                         tli_arena *arena, tli_edit *edit, uint64_t *work) {
    const tl_table *table = conversion->to;
    TLI_ASSERT(!conversion->unknown && table == edit->table_state->table);
    const void *present = tli_table_stored(table, edit->id);
    unsigned char *before = tli_arena_alloc(arena, table->size, 16);
    unsigned char *after = tli_arena_alloc(arena, table->size, 16);
    if (!before || !after) return TL_ERR_NOMEM;
    tli_copy(before, present ? present : table->defaults, table->size);
    tli_copy(after, before, table->size);
    edit->before = before;
    edit->after = after;
    // If the table has no fields, this says so.
    if (!conversion->plan.to)
        return tli_convert(conversion, edit->id, after, conversion->from->defaults, arena);
    if (!present) return TL_OK; // and that is the edit's conflict

    patcher own = {.conversion = conversion,
                   .edit = edit,
                   .arena = arena,
                   .old = backward,
                   .fresh = !backward,
                   .is_trusted = edit->table_state->db->log.origin == TL_BY_LOAD,
                   .work = tli_patch_work(table)};
    const patched_value row = {&conversion->plan, before, after, NULL, true};
    TLI_TRY(patch_members(&own, &row, patch));
    *work += own.work;
    return TL_OK;
}
