// Writing a patch: the values in which two versions of a row differ, and of a list just the splices.
#include "db/index/index.h"
#include "persist/changes.h"

// Two lists are back in step where this many items agree.
#define AGREEING_ITEMS 16

// A splice that removes and inserts no more than this many items is looked for at every pair of lengths.
#define SHORT_SPLICE 16

// Equal items are skipped this many at a time.
#define SKIPPED_AT_ONCE 64

// A fixed array of up to this many bytes, such as a matrix, is one value.
#define SHORT_ARRAY_BYTES 64

/* ---- Comparing two lists ---- */

typedef struct list_diff {
    tli_writer *out;
    tli_shape shape; // of a tl_list of the items
    tl_list old, fresh;
    bool is_array;  // its items do not shift
    size_t written; // how many of the old items the splices so far have passed
} list_diff;

// A position in each of the two lists, or a number of items of each.
typedef struct list_place {
    size_t old, fresh;
} list_place;

static const unsigned char *item_in(const list_diff *diff, tl_list list, size_t number) {
    TLI_ASSERT(number < list.count);
    return (const unsigned char *)list.items + number * tli_item_size(&diff->shape);
}

static list_place place_after(list_place at, size_t old, size_t fresh) {
    return (list_place){at.old + old, at.fresh + fresh};
}

static list_place items_left(const list_diff *diff, list_place at) {
    return (list_place){diff->old.count - at.old, diff->fresh.count - at.fresh};
}

static bool items_agree(const list_diff *diff, list_place at) {
    const unsigned char *old = item_in(diff, diff->old, at.old);
    const unsigned char *fresh = item_in(diff, diff->fresh, at.fresh);
    if (tli_same_bytes(old, fresh, tli_item_size(&diff->shape))) return true;
    const tli_shape *item = diff->shape.inner;
    return diff->shape.type == TL_LIST && !item->is_bitwise && tli_equal(item, old, fresh);
}

// How many items in a row agree from `at` on, up to `most`, which both lists have.
static size_t agreeing_run(const list_diff *diff, list_place at, size_t most) {
    if (diff->old.items == diff->fresh.items && at.old == at.fresh) return most; // after an append
    const size_t block = SKIPPED_AT_ONCE * tli_item_size(&diff->shape);
    size_t run = 0;
    while (most - run >= SKIPPED_AT_ONCE && memcmp(item_in(diff, diff->old, at.old + run),
                                                   item_in(diff, diff->fresh, at.fresh + run), block) == 0)
        run += SKIPPED_AT_ONCE;
    while (run < most && items_agree(diff, place_after(at, run, run)))
        run++;
    return run;
}

static bool is_in_step(const list_diff *diff, list_place at) {
    const list_place left = items_left(diff, at);
    const size_t needed = tli_min(tli_min(left.old, left.fresh), AGREEING_ITEMS);
    if (needed < AGREEING_ITEMS && left.old != left.fresh) return false;
    return agreeing_run(diff, at, needed) == needed;
}

// Tries the splices at `at` of which the longer side has `length` items.
static bool try_splices(const list_diff *diff, list_place at, size_t length, list_place *end) {
    *end = place_after(at, length, length);
    if (is_in_step(diff, *end)) return true;
    const size_t shorter_lengths = length <= SHORT_SPLICE ? length : 1;
    for (size_t shorter = 0; shorter < shorter_lengths; shorter++) {
        *end = place_after(at, length, shorter);
        if (is_in_step(diff, *end)) return true;
        *end = place_after(at, shorter, length);
        if (is_in_step(diff, *end)) return true;
    }
    return false;
}

// The nearest place after a difference from which the lists agree again, at the latest their ends. It tries
// only the likely ones, so that the search costs no more than writing the items that it passes.
static list_place find_splice_end(const list_diff *diff, list_place at) {
    const list_place left = items_left(diff, at);
    const size_t common = tli_min(left.old, left.fresh);
    for (size_t length = 0; length < common; length++) {
        // As if this were the last splice that changes the list's length.
        list_place end = place_after(at, left.old - common + length, left.fresh - common + length);
        if (is_in_step(diff, end)) return end;
        if (length && !diff->is_array && try_splices(diff, at, length, &end)) return end;
    }
    return place_after(at, left.old, left.fresh);
}

/* ---- Writing splices ---- */

static void put_item_range(const list_diff *diff, tl_list list, size_t first, size_t end) {
    const tl_list range = {first < end ? item_in(diff, list, first) : NULL, end - first};
    tli_put_value(diff->out, &diff->shape, &range);
}

static void put_splice(list_diff *diff, list_place start, list_place end) {
    tli_put_count(diff->out, start.old - diff->written + 1);
    put_item_range(diff, diff->old, start.old, end.old);
    put_item_range(diff, diff->fresh, start.fresh, end.fresh);
    diff->written = end.old;
}

// For ranges of one length. It leaves out the items that stay.
static void put_replacements(list_diff *diff, list_place at, list_place end) {
    while (at.old < end.old) {
        const list_place start = at;
        while (at.old < end.old && !items_agree(diff, at))
            at = place_after(at, 1, 1);
        if (at.old > start.old) put_splice(diff, start, at);
        const size_t run = agreeing_run(diff, at, end.old - at.old);
        at = place_after(at, run, run);
    }
}

static void put_splices(list_diff *diff) {
    tli_put_count(diff->out, diff->old.count);
    list_place at = {0, 0};
    for (;;) {
        const list_place left = items_left(diff, at);
        const size_t run = agreeing_run(diff, at, tli_min(left.old, left.fresh));
        if (run == left.old && run == left.fresh) break;
        at = place_after(at, run, run);
        const list_place end = find_splice_end(diff, at);
        if (end.old - at.old == end.fresh - at.fresh) {
            put_replacements(diff, at, end);
        } else {
            put_splice(diff, at, end);
        }
        at = end;
    }
    tli_put_count(diff->out, 0);
}

/* ---- Members ---- */

typedef struct row_diff {
    tli_writer *out;
    const tli_table_state *state;
    const unsigned char *before, *after;
    tli_unchanged_values unchanged;
    uint64_t work;
} row_diff;

// Whether a member, which is at this offset in the row, is or holds the reference, outside any list.
static bool holds_reference(const tli_shape *member, size_t offset, const tli_ref *ref) {
    if (!ref->nested) return ref->offset - offset < member->size;
    if (ref->in_list) return false;
    const tli_shape *const *step = ref->route;
    while (*step != member && (*step)->type != TL_REF)
        step++;
    return *step == member;
}

// Whether a member, whose base is at this offset in the row, has a value that is to be written even if it has
// not changed. Text and lists cannot be written through a pointer.
static bool has_followed_value(const row_diff *diff, const tli_shape *member, size_t base) {
    const tli_table_state *state = diff->state;
    const size_t offset = base + member->offset;
    if (member->owns && member->type != TL_STRUCT) return false;
    for (size_t i = 0; diff->unchanged.of_references && i < state->refs.count; i++)
        if (holds_reference(member, offset, &state->table->schema->refs[i])) return true;
    if (!diff->unchanged.of_keys) return false;
    TLI_EACH_NODE (const tl_index, index, state->indexes) {
        if (!index->unique || index->count == 1) continue;
        for (size_t i = 0; i < index->count; i++)
            if (index->parts[i].offset - offset < member->size &&
                !tli_keys_equal(index, diff->before, diff->after))
                return true;
    }
    return false;
}

static tli_patch_kind patch_kind_for(const row_diff *diff, const tli_shape *member, size_t base,
                                     bool differs) {
    const bool has_both =
        !tli_is_flagged_null(member, diff->before + base) && !tli_is_flagged_null(member, diff->after + base);
    if (has_both && member->type == TL_STRUCT) return TLI_PATCH_MEMBERS;
    if (!differs) return TLI_PATCH_UNCHANGED;
    if (!has_both) return TLI_PATCH_VALUE;
    if (member->type == TL_LIST || member->type == TL_BYTES) return TLI_PATCH_SPLICES;
    // By its size in a file, which is the same on every platform.
    const bool is_long = member->type == TLI_ARRAY && (member->owns || member->stored > SHORT_ARRAY_BYTES);
    return is_long && !has_followed_value(diff, member, base) ? TLI_PATCH_SPLICES : TLI_PATCH_VALUE;
}

static void put_list_patch(row_diff *diff, const tli_shape *member, size_t base) {
    list_diff lists = {.out = diff->out,
                       .shape = tli_shape_of_items(member),
                       .old = tli_items(member, diff->before + base),
                       .fresh = tli_items(member, diff->after + base),
                       .is_array = member->type == TLI_ARRAY};
    put_splices(&lists);
    diff->work += tli_splice_work(member, lists.old.count);
}

// `shape` is a struct that starts at the offset `base`.
static void put_member_patches(row_diff *diff, const tli_shape *shape, size_t base) {
    for (size_t i = 0; i < shape->count; i++) {
        const tli_shape *member = &shape->inner[i];
        const bool differs = !tli_equal(member, diff->before + base, diff->after + base);
        if (!differs && !has_followed_value(diff, member, base)) continue;
        const tli_patch_kind kind = patch_kind_for(diff, member, base, differs);
        tli_put_count(diff->out, 1 + i * TLI_PATCH_KINDS + kind);
        if (kind == TLI_PATCH_MEMBERS) {
            put_member_patches(diff, member, base + member->offset);
        } else if (kind == TLI_PATCH_SPLICES) {
            put_list_patch(diff, member, base);
        } else {
            if (kind == TLI_PATCH_VALUE) tli_put_value(diff->out, member, diff->before + base);
            tli_put_value(diff->out, member, diff->after + base);
        }
    }
    tli_put_count(diff->out, 0);
}

uint64_t tli_put_patch(tli_writer *out, const tli_table_state *state, const void *before, const void *after,
                       tli_unchanged_values unchanged) {
    TLI_ASSERT(state->table->schema && before && after);
    row_diff diff = {out, state, before, after, unchanged, tli_patch_work(state->table)};
    put_member_patches(&diff, &state->table->schema->row, 0);
    return diff.work;
}
