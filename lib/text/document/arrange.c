// The canonical order of parts and lines, which follows from the content alone.
#include <math.h>
#include <stdlib.h>

#include "text/document/document.h"

#define TOP (UINT64_C(1) << 63)

/* ---- Keys, as bytes that sort in the order of an index ---- */

static void emit_ordinal(tli_string *out, uint64_t value) {
    unsigned char bytes[8];
    for (size_t i = 0; i < 8; i++)
        bytes[i] = (unsigned char)(value >> (56 - 8 * i));
    tli_emit(out, bytes, sizeof bytes);
}

static uint64_t ordinal_of_real(double real) {
    uint64_t bits;
    memcpy(&bits, &real, sizeof bits);
    return isnan(real) ? UINT64_MAX : real == 0 ? TOP : real < 0 ? ~bits : bits | TOP;
}

static void emit_key_value(tli_string *out, const tli_form *form, const unsigned char *data) {
    tli_slice bytes;
    if (tli_form_is_textual(form)) {
        bytes = tli_leaf_chars(form, data);
        tli_emit(out, bytes.data, bytes.size), tli_emit_fixed(out, 0, 1);
    } else if (form->type == TL_BYTES) {
        bytes.data = tli_stored_count(data, &bytes.size);
        for (size_t i = 0; i < bytes.size; i++)
            tli_emit(out, (unsigned char[]){1, bytes.data[i]}, 2);
        tli_emit_fixed(out, 0, 1);
    } else if (form->type == TL_ID || form->type == TL_REF) {
        emit_ordinal(out, tli_stored_id(data).hi), emit_ordinal(out, tli_stored_id(data).lo);
    } else if (tli_form_is_real(form)) {
        emit_ordinal(out, ordinal_of_real(tli_leaf_real(form, data)));
    } else {
        emit_ordinal(out, tli_leaf_integer(form, data) ^ (form->is_signed ? TOP : 0));
    }
}

bool tli_emit_key(tli_string *out, const tli_part *part, const tli_key *key, const tli_line *line) {
    bool whole = true;
    for (size_t i = 0; i < key->count; i++) {
        const tli_datum value =
            tli_datum_follow((tli_datum){&part->row, line->value.data}, key->paths[i], &(size_t){0});
        const bool present = !value.form->inner && !tli_form_is_null(value.form, value.data);
        tli_emit_fixed(out, present, 1);
        if (present) emit_key_value(out, value.form, value.data + value.form->nullable);
        whole &= present;
    }
    return whole;
}

/* ---- Lines ---- */

// Each ends with the number of its line, so that no two are equal and none is the start of another.
typedef struct sorted {
    const unsigned char *key;
    size_t size, line;
} sorted;

static int by_key(const void *first, const void *second) {
    const sorted *a = first, *b = second;
    return memcmp(a->key, b->key, a->size < b->size ? a->size : b->size);
}

static void emit_place(tli_string *out, const tli_part *part, const tli_line *line, const tl_table *sources) {
    if (part->kind == TL_LINK_TABLE) {
        emit_ordinal(out, (uint64_t)tli_number_of(sources, line->id) << 32 | line->rank[0]);
    } else if (part->kind == TL_GRID_TABLE) {
        const tl_cell at = tli_line_corner(line);
        emit_ordinal(out, (uint64_t)at.z ^ TOP), emit_ordinal(out, (uint64_t)at.y ^ TOP),
            emit_ordinal(out, (uint64_t)at.x ^ TOP);
    } else {
        (void)tli_emit_key(out, part, &part->key, line);
        emit_ordinal(out, line->id.hi), emit_ordinal(out, line->id.lo);
    }
}

static tl_status sort_with(tli_part *part, const tl_table *sources, tli_string *keys, tli_arena *arena) {
    const size_t count = part->lines.count;
    sorted *order = tli_arena_array(arena, count, sizeof *order);
    if (!order) return TL_ERR_NOMEM;
    for (size_t i = 0, start = 0; i < count; i++, start = keys->count) {
        emit_place(keys, part, &part->lines.data[i], sources), emit_ordinal(keys, i);
        order[i] = (sorted){NULL, keys->count - start, i};
    }
    TLI_TRY(tli_string_status(keys));
    bool in_order = true;
    for (size_t i = 0, start = 0; i < count; start += order[i++].size) {
        order[i].key = (const unsigned char *)keys->data + start;
        in_order = in_order && (!i || by_key(&order[i - 1], &order[i]) < 0);
    }
    if (in_order) return TL_OK;
    qsort(order, count, sizeof *order, by_key);
    tli_line *lines = tli_arena_alloc(arena, count * sizeof *lines, _Alignof(tli_line));
    if (!lines) return TL_ERR_NOMEM;
    for (size_t i = 0; i < count; i++)
        lines[i] = part->lines.data[order[i].line];
    memcpy(part->lines.data, lines, count * sizeof *lines);
    tl_table_free(part->numbers);
    return part->numbers = NULL, TL_OK;
}

// Edges follow the order of their sources, which have numbers in `sources`.
static tl_status sort_lines(const tli_document *document, tli_part *part, const tl_table *sources) {
    if (part->lines.count < 2) return TL_OK;
    tli_arena arena = {.allocator = document->arena.allocator};
    tli_string keys = {.allocator = arena.allocator};
    const tl_status status = sort_with(part, sources, &keys, &arena);
    tli_string_free(&keys);
    tli_arena_free(&arena);
    return status;
}

typedef struct listed {
    tl_id end;
    uint32_t rank;
    const tli_line *line;
} listed;

static int by_end(const void *first, const void *second) {
    const listed *a = first, *b = second;
    const int order = tl_id_compare(a->end, b->end);
    return order ? order : (a->rank > b->rank) - (a->rank < b->rank);
}

const tli_line **tli_part_lists(const tli_part *part, int side, tli_arena *arena) {
    const size_t count = part->lines.count;
    listed *order = tli_arena_array(arena, count, sizeof *order);
    const tli_line **lines = order ? tli_arena_array(arena, count, sizeof *lines) : NULL;
    if (!lines) return NULL;
    for (size_t i = 0; i < count; i++)
        order[i] = (listed){tli_line_end(&part->lines.data[i], side), part->lines.data[i].rank[side],
                            &part->lines.data[i]};
    qsort(order, count, sizeof *order, by_end);
    for (size_t i = 0; i < count; i++)
        lines[i] = order[i].line;
    return lines;
}

size_t tli_list_length(const tli_line *const *first, const tli_line *const *end, int side) {
    size_t length = 1;
    while (first + length < end && tl_id_equal(tli_line_end(first[length], side), tli_line_end(*first, side)))
        length++;
    return length;
}

/* ---- Parts ---- */

// The layers of a grid keep their order, which programs draw them in.
static int by_kind_and_name(const void *first, const void *second) {
    const tli_part *a = *(tli_part *const *)first, *b = *(tli_part *const *)second;
    if (a->kind != b->kind) return a->kind < b->kind ? -1 : 1;
    const int order =
        a->kind == TL_GRID_TABLE ? strcmp(a->grid.name, b->grid.name) : strcmp(a->name, b->name);
    return order ? order : (a->place > b->place) - (a->place < b->place);
}

static int by_paths(const void *first, const void *second) {
    const tli_key *a = first, *b = second;
    int order = 0;
    for (size_t i = 0; !order && i < a->count && i < b->count; i++)
        order = strcmp(a->paths[i], b->paths[i]);
    if (order || a->count != b->count) return order ? order : a->count < b->count ? -1 : 1;
    return (2 * a->unique + a->ordered) - (2 * b->unique + b->ordered);
}

// A second index just like another says nothing more.
static void sort_indexes(tli_part *part) {
    const size_t count = part->index_count;
    if (count < 2) return;
    qsort(part->indexes, count, sizeof *part->indexes, by_paths);
    part->index_count = 1;
    for (size_t i = 1; i < count; i++)
        if (by_paths(&part->indexes[part->index_count - 1], &part->indexes[i]))
            part->indexes[part->index_count++] = part->indexes[i];
}

// An id that is there twice keeps one number, so the numbers then fall short of the lines.
static tl_status number_entities(tli_document *document) {
    size_t count = document->loose->lines.count;
    for (size_t i = 0; i < document->parts.count; i++)
        count += document->parts.data[i]->kind == TL_RECORD_TABLE ? document->parts.data[i]->lines.count : 0;
    if (!(document->entities = tli_numbers_new(document, count))) return tl_last_status();
    for (size_t i = 0; i <= document->parts.count; i++) {
        const tli_part *part = i < document->parts.count ? document->parts.data[i] : document->loose;
        for (size_t n = 0;
             (part->kind == TL_RECORD_TABLE || part == document->loose) && n < part->lines.count; n++)
            (void)tl_table_insert(document->entities, part->lines.data[n].id,
                                  &(uint32_t){(uint32_t)tl_table_count(document->entities)});
    }
    return TL_OK;
}

tl_status tli_document_arrange(tli_document *document) {
    if (document->parts.count)
        qsort((void *)document->parts.data, document->parts.count, sizeof(tli_part *), by_kind_and_name);
    for (tli_part *part = document->newest; part; part = part->older) {
        sort_indexes(part);
        if (part->kind != TL_LINK_TABLE) TLI_TRY(sort_lines(document, part, NULL));
    }
    TLI_TRY(number_entities(document));
    for (tli_part *part = document->newest; part; part = part->older) {
        TLI_TRY(tli_part_index(document, (tli_part *)part->holder));
        if (part->kind == TL_LINK_TABLE)
            TLI_TRY(sort_lines(document, part, part->holder ? part->holder->numbers : document->entities));
    }
    return TL_OK;
}
