// Keeping the cause of a conflict as data. It is all copied, since a rollback follows.
#include "db/db.h"
#include "schema/text.h"

// NOLINTBEGIN(misc-no-recursion): as deep as structs and lists nest

void tli_forget_mismatch(tl_db *db) {
    db->conflict.first = (tl_mismatch){0};
    tli_arena_free(&db->conflict.arena);
}

const tl_mismatch *tl_db_last_conflict(const tl_db *db) {
    return db && db->conflict.first.kind ? &db->conflict.first : NULL;
}

static bool wants_mismatch(const tl_db *db) {
    const tl_origin origin = db->log.origin;
    return !db->conflict.first.kind &&
           (origin == TL_BY_UNDO || origin == TL_BY_REDO || origin == TL_BY_APPLY);
}

/* ---- Copying ---- */

static void put_trail(const tli_trail *trail, tli_sink *path) {
    if (trail->outer) put_trail(trail->outer, path);
    if (trail->member) {
        if (trail->outer) tli_sink_put(path, ".");
        tli_sink_put(path, trail->member);
        return;
    }
    const tl_value number = tl_uint(trail->item);
    tli_sink_put(path, "[");
    tli_sink_put(path, tli_number_text(&number, false).text);
    tli_sink_put(path, "]");
}

static tl_status keep_path(tli_arena *arena, const tli_trail *trail, const char **path) {
    tli_sink counter = {0};
    put_trail(trail, &counter);
    tli_sink sink = {tli_arena_array(arena, counter.length + 1, 1), counter.length, 0};
    if (!sink.text) return TL_ERR_NOMEM;
    put_trail(trail, &sink);
    *path = sink.text;
    return TL_OK;
}

static tl_status keep_name(tli_arena *arena, const char **name) {
    if (!*name) return TL_OK;
    *name = tli_arena_text(arena, *name, strlen(*name));
    return *name ? TL_OK : TL_ERR_NOMEM;
}

static tl_status keep_bytes(tli_arena *arena, tl_value *value) {
    if (value->type != TL_BYTES) return TL_OK;
    void *copy = tli_arena_alloc(arena, value->as.list.count, 16);
    if (!copy) return TL_ERR_NOMEM;
    tli_copy(copy, value->as.list.items, value->as.list.count);
    value->as.list.items = copy;
    return TL_OK;
}

static tl_status keep_value(tli_arena *arena, const tli_shape *shape, const unsigned char *base,
                            tl_value *value) {
    const tli_shape detached = tli_detached(shape);
    unsigned char *copy = tli_arena_array(arena, 1, shape->size + 1);
    if (!copy) return TL_ERR_NOMEM;
    memcpy(copy, base + shape->offset, shape->size);
    copy[shape->size] = !tli_is_flagged_null(shape, base);
    const tl_allocator allocator = tli_arena_allocator(arena);
    if (shape->owns) TLI_TRY(tli_own(&detached, &allocator, copy, NULL));
    *value = tli_read(&detached, copy);
    return TL_OK;
}

// The mismatch has its own values already.
static tl_status keep_mismatch(tl_db *db, tl_mismatch mismatch, const tli_trail *trail) {
    tli_arena *arena = &db->conflict.arena;
    TLI_TRY(keep_name(arena, &mismatch.table));
    TLI_TRY(keep_name(arena, &mismatch.link));
    if (trail) TLI_TRY(keep_path(arena, trail, &mismatch.field));
    db->conflict.first = mismatch;
    return TL_ERR_CONFLICT;
}

/* ---- Noting ---- */

tl_status tli_note_mismatch(tl_db *db, tl_mismatch mismatch, const tli_trail *trail) {
    if (!wants_mismatch(db)) return TL_ERR_CONFLICT;
    TLI_TRY(keep_bytes(&db->conflict.arena, &mismatch.expected));
    TLI_TRY(keep_bytes(&db->conflict.arena, &mismatch.found));
    return keep_mismatch(db, mismatch, trail);
}

// The first member in which two structs differ, or NULL.
static const tli_shape *differing_member(const tli_shape *shape, const unsigned char *expected,
                                         const unsigned char *found, const unsigned char *wanted) {
    for (const tli_shape *member = shape->inner; member < shape->inner + shape->count; member++) {
        if (wanted && tli_equal(member, expected, wanted)) continue;
        if (!tli_equal(member, expected, found)) return member;
    }
    return NULL;
}

tl_status tli_note_difference(tl_db *db, tl_mismatch mismatch, const tli_trail *trail, const tli_shape *shape,
                              const unsigned char *expected, const unsigned char *found,
                              const unsigned char *wanted) {
    if (!wants_mismatch(db)) return TL_ERR_CONFLICT;
    const bool has_both = !tli_is_flagged_null(shape, expected) && !tli_is_flagged_null(shape, found);
    if (has_both && shape->type == TL_STRUCT) {
        const size_t at = shape->offset;
        const unsigned char *inner_wanted = wanted && shape->present == TLI_ALWAYS ? wanted + at : NULL;
        const tli_shape *member = differing_member(shape, expected + at, found + at, inner_wanted);
        if (member)
            return tli_note_difference(db, mismatch, &(tli_trail){trail, member->field->name, 0}, member,
                                       expected + at, found + at, inner_wanted);
    } else if (has_both && tli_is_sequence(shape)) {
        const tl_list left = tli_items(shape, expected);
        const tl_list right = tli_items(shape, found);
        for (size_t i = 0; left.count == right.count && i < left.count; i++)
            if (!tli_equal(shape->inner, tli_item(shape, left, i), tli_item(shape, right, i)))
                return tli_note_difference(db, mismatch, &(tli_trail){trail, NULL, i}, shape->inner,
                                           tli_item(shape, left, i), tli_item(shape, right, i), NULL);
    }
    TLI_TRY(keep_value(&db->conflict.arena, shape, expected, &mismatch.expected));
    TLI_TRY(keep_value(&db->conflict.arena, shape, found, &mismatch.found));
    return keep_mismatch(db, mismatch, trail);
}

// NOLINTEND(misc-no-recursion)
