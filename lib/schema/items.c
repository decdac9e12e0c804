// Telling which items of a list are which, when it comes back from a program that knows only some of their
// members and has added, removed, moved or edited them.
#include "schema/convert.h"
#include "schema/text.h"

#define NONE SIZE_MAX

// The text of the members of an item that the plan's source has.
static void format_known(const tli_plan *plan, const unsigned char *base, tli_sink *sink) {
    const tli_shape *shape = plan->to;
    if (!plan->from) return;
    if (!plan->inner || tli_is_flagged_null(shape, base)) {
        tli_format(shape, base, sink);
    } else if (shape->type == TL_STRUCT) {
        for (size_t i = 0; i < shape->count; i++)
            format_known(&plan->inner[i], base + shape->offset, sink);
    } else {
        const tl_list list = tli_items(shape, base);
        for (size_t i = 0; i < list.count; i++)
            format_known(plan->inner, tli_item(shape, list, i), sink);
    }
    tli_sink_put(sink, "\x1f");
}

static tl_status digest_known(const tli_plan *plan, const unsigned char *item, tli_arena *arena,
                              tl_id *digest) {
    tli_sink sink = {0};
    format_known(plan, item, &sink);
    sink = (tli_sink){tli_arena_alloc(arena, sink.length, 1), sink.length, 0};
    if (!sink.text) return TL_ERR_NOMEM;
    format_known(plan, item, &sink);
    *digest = tl_id_from_data(tl_id_nil(), sink.text, sink.length);
    return TL_OK;
}

// Equal items pair off in their order. `firsts` leads from a digest to the first old item that is still free.
static tl_status match_equal(const tli_plan *plan, tl_list old, tl_list fresh, tli_arena *arena,
                             tl_table *firsts, size_t *matches) {
    size_t *next = tli_arena_array(arena, old.count, sizeof *next);
    if (!next) return TL_ERR_NOMEM;
    tl_id digest;
    for (size_t i = old.count; i--;) {
        TLI_TRY(digest_known(plan->inner, tli_item(plan->to, old, i), arena, &digest));
        next[i] = *(const size_t *)tl_table_get_or_default(firsts, digest);
        TLI_TRY(tl_table_set(firsts, digest, &i));
    }
    for (size_t i = 0; i < fresh.count; i++) {
        TLI_TRY(digest_known(plan->inner, tli_item(plan->to, fresh, i), arena, &digest));
        size_t *first = tl_table_get_mut(firsts, digest);
        matches[i] = first ? *first : NONE;
        if (first && *first != NONE) *first = next[*first];
    }
    return TL_OK;
}

// A run of items that match nothing has been edited in place, if just as many old ones are left over there.
static void match_edited(size_t *matches, size_t count, const bool *taken, size_t old_count) {
    for (size_t start = 0, end = 0; start < count; start = end + 1) {
        for (end = start; end < count && matches[end] == NONE;)
            end++;
        const size_t old_start = start ? matches[start - 1] + 1 : 0;
        size_t old_end = old_start;
        while (old_end < old_count && !taken[old_end])
            old_end++;
        for (size_t i = start; old_end - old_start == end - start && i < end; i++)
            matches[i] = old_start + i - start;
    }
}

tl_status tli_match_items(const tli_plan *plan, tl_list old, tl_list fresh, tli_arena *arena,
                          size_t **matches) {
    bool *taken = tli_arena_array(arena, old.count, sizeof *taken);
    *matches = tli_arena_array(arena, fresh.count, sizeof **matches);
    if (!taken || !*matches) return TL_ERR_NOMEM;
    tl_table *firsts = tl_table_new(
        &(tl_table_desc){.size = sizeof(size_t), .defaults = &(size_t){NONE}, .allocator = arena->allocator});
    const tl_status status = firsts ? match_equal(plan, old, fresh, arena, firsts, *matches) : TL_ERR_NOMEM;
    tl_table_free(firsts);
    TLI_TRY(status);
    for (size_t i = 0; i < fresh.count; i++)
        if ((*matches)[i] != NONE) taken[(*matches)[i]] = true;
    match_edited(*matches, fresh.count, taken, old.count);
    return TL_OK;
}
