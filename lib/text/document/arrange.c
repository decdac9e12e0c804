// Putting parts and lines in their canonical order, which follows from the content alone.
#include <stdlib.h>

#include "text/document/document.h"

/* ---- Sort keys: bytes that memcmp() puts in the order of an index ---- */

#define SIGN_BIT (UINT64_C(1) << 63)

// Big-endian.
static void emit_unsigned(tli_string *out, uint64_t value) {
    unsigned char bytes[8];
    for (size_t i = 0; i < 8; i++)
        bytes[i] = (unsigned char)(value >> (56 - 8 * i));
    tli_emit(out, bytes, sizeof bytes);
}

static void emit_signed(tli_string *out, int64_t value) {
    emit_unsigned(out, (uint64_t)value ^ SIGN_BIT);
}

static void emit_id_key(tli_string *out, tl_id id) {
    emit_unsigned(out, id.hi);
    emit_unsigned(out, id.lo);
}

// A real's bits are in the order of its size. Both zeros are equal, and NaN comes last.
static uint64_t real_as_unsigned(double real) {
    if (isnan(real)) return UINT64_MAX;
    if (real == 0) return SIGN_BIT;
    const uint64_t bits = tli_real_to_bits(real, 8);
    return real < 0 ? ~bits : bits | SIGN_BIT;
}

// A 0 ends a text or bytes, so that it comes before all that it is the start of. Bytes may have a 0
// themselves, so each gets a 1 ahead of it.
static void emit_value_key(tli_string *out, tl_value value) {
    switch (value.type) {
    case TL_BOOL: emit_unsigned(out, value.as.boolean); break;
    case TL_I64: emit_signed(out, value.as.integer); break;
    case TL_U64: emit_unsigned(out, value.as.natural); break;
    case TL_F64: emit_unsigned(out, real_as_unsigned(value.as.real)); break;
    case TL_ID: emit_id_key(out, value.as.id); break;
    case TL_TEXT:
        tli_emit(out, value.as.text.chars, value.as.text.length);
        tli_emit_fixed(out, 0, 1);
        break;
    default:
        TLI_ASSERT(value.type == TL_BYTES);
        for (size_t i = 0; i < value.as.list.count; i++)
            tli_emit(out, (unsigned char[]){1, ((const unsigned char *)value.as.list.items)[i]}, 2);
        tli_emit_fixed(out, 0, 1);
        break;
    }
}

bool tli_emit_key(tli_string *out, const tli_part *part, const tli_key *key, const tli_line *line) {
    const tli_datum row = {&part->row, line->value.data};
    bool all_present = true;
    for (size_t i = 0; i < key->count; i++) {
        const tli_datum value = tli_datum_follow(row, key->paths[i], &(size_t){0});
        const bool present = !value.form->inner && !tli_form_is_null(value.form, value.data);
        tli_emit_fixed(out, present, 1);
        if (present) {
            emit_value_key(out, tli_leaf_value(value.form, value.data + tli_flag_size(value.form)));
        } else {
            all_present = false;
        }
    }
    return all_present;
}

/* ---- Lines ---- */

// Each key ends with the number of its line, so that no two are equal and none is the start of another.
typedef struct keyed_line {
    const unsigned char *key;
    size_t size;
    size_t line;
} keyed_line;

static int by_key(const void *first, const void *second) {
    const keyed_line *a = first;
    const keyed_line *b = second;
    return memcmp(a->key, b->key, a->size < b->size ? a->size : b->size);
}

static void emit_line_key(tli_string *out, const tli_part *part, const tli_line *line,
                          const tl_table *sources) {
    if (part->kind == TL_LINK_TABLE) {
        emit_unsigned(out, (uint64_t)tli_number_of(sources, line->id) << 32 | line->rank[0]);
    } else if (part->kind == TL_GRID_TABLE) {
        const tl_cell corner = tli_line_corner(line);
        emit_signed(out, corner.z);
        emit_signed(out, corner.y);
        emit_signed(out, corner.x);
    } else {
        (void)tli_emit_key(out, part, &part->key, line);
        emit_id_key(out, line->id);
    }
}

// The keys live in `keys`.
static tl_status make_keys(const tli_part *part, const tl_table *sources, tli_string *keys,
                           keyed_line *order) {
    TLI_ASSERT(keys->count == 0);
    for (size_t i = 0; i < part->lines.count; i++) {
        const size_t start = keys->count;
        emit_line_key(keys, part, &part->lines.data[i], sources);
        emit_unsigned(keys, i);
        order[i] = (keyed_line){.size = keys->count - start, .line = i};
    }
    TLI_TRY(tli_string_status(keys));
    // Only now has the string stopped moving.
    const unsigned char *at = (const unsigned char *)keys->data;
    for (size_t i = 0; i < part->lines.count; i++) {
        order[i].key = at;
        at += order[i].size;
    }
    return TL_OK;
}

static bool is_sorted(const keyed_line *order, size_t count) {
    for (size_t i = 1; i < count; i++)
        if (by_key(&order[i - 1], &order[i]) > 0) return false;
    return true;
}

static tl_status sort_with(tli_part *part, const tl_table *sources, tli_string *keys, tli_arena *arena) {
    const size_t count = part->lines.count;
    keyed_line *order = tli_arena_array(arena, count, sizeof *order);
    if (!order) return TL_ERR_NOMEM;
    TLI_TRY(make_keys(part, sources, keys, order));
    if (is_sorted(order, count)) return TL_OK;
    qsort(order, count, sizeof *order, by_key);
    tli_line *lines = tli_arena_alloc(arena, count * sizeof *lines, _Alignof(tli_line));
    if (!lines) return TL_ERR_NOMEM;
    for (size_t i = 0; i < count; i++)
        lines[i] = part->lines.data[order[i].line];
    memcpy(part->lines.data, lines, count * sizeof *lines);
    tl_table_free(part->numbers);
    part->numbers = NULL;
    return TL_OK;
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

/* ---- The lists of edges at one end ---- */

typedef struct listed_edge {
    tl_id end;
    uint32_t rank;
    const tli_line *line;
} listed_edge;

static int by_end(const void *first, const void *second) {
    const listed_edge *a = first;
    const listed_edge *b = second;
    const int order = tl_id_compare(a->end, b->end);
    return order ? order : TLI_ORDER(a->rank, b->rank);
}

const tli_line **tli_part_lists(const tli_part *part, int side, tli_arena *arena) {
    TLI_ASSERT(part->kind == TL_LINK_TABLE);
    const size_t count = part->lines.count;
    listed_edge *order = tli_arena_array(arena, count, sizeof *order);
    if (!order) return NULL;
    const tli_line **lines = tli_arena_array(arena, count, sizeof *lines);
    if (!lines) return NULL;
    for (size_t i = 0; i < count; i++) {
        const tli_line *line = &part->lines.data[i];
        order[i] = (listed_edge){tli_line_end(line, side), line->rank[side], line};
    }
    qsort(order, count, sizeof *order, by_end);
    for (size_t i = 0; i < count; i++)
        lines[i] = order[i].line;
    return lines;
}

size_t tli_list_length(const tli_line *const *first, const tli_line *const *end, int side) {
    TLI_ASSERT(first < end);
    const tl_id owner = tli_line_end(*first, side);
    size_t length = 1;
    while (first + length < end && tl_id_equal(tli_line_end(first[length], side), owner))
        length++;
    return length;
}

/* ---- Parts ---- */

// The layers of a grid keep their order, which programs draw them in.
static int by_kind_and_name(const void *first, const void *second) {
    const tli_part *a = *(tli_part *const *)first;
    const tli_part *b = *(tli_part *const *)second;
    if (a->kind != b->kind) return TLI_ORDER(a->kind, b->kind);
    const bool layers = a->kind == TL_GRID_TABLE;
    const int order = strcmp(layers ? a->grid.name : a->name, layers ? b->grid.name : b->name);
    return order ? order : TLI_ORDER(a->place, b->place);
}

static int by_paths(const void *first, const void *second) {
    const tli_key *a = first;
    const tli_key *b = second;
    for (size_t i = 0; i < a->count && i < b->count; i++) {
        const int order = strcmp(a->paths[i], b->paths[i]);
        if (order) return order;
    }
    if (a->count != b->count) return TLI_ORDER(a->count, b->count);
    if (a->unique != b->unique) return TLI_ORDER(a->unique, b->unique);
    if (a->ordered != b->ordered) return TLI_ORDER(a->ordered, b->ordered);
    return tli_compare_key_names(a, b);
}

// It also drops repeats, since a second index just like another says nothing more.
static void sort_indexes(tli_part *part) {
    const size_t count = part->index_count;
    if (count < 2) return;
    qsort(part->indexes, count, sizeof *part->indexes, by_paths);
    size_t kept = 1;
    for (size_t i = 1; i < count; i++)
        if (by_paths(&part->indexes[kept - 1], &part->indexes[i]) != 0)
            part->indexes[kept++] = part->indexes[i];
    part->index_count = kept;
}

size_t tli_entity_line_count(const tli_document *document) {
    size_t count = document->loose->lines.count;
    for (size_t i = 0; i < document->parts.count; i++)
        if (document->parts.data[i]->kind == TL_RECORD_TABLE) count += document->parts.data[i]->lines.count;
    return count;
}

// `entities` has room for them. An id that is there twice keeps its first number.
static void number_lines(tl_table *entities, const tli_part *part) {
    for (size_t i = 0; i < part->lines.count; i++) {
        const uint32_t number = (uint32_t)tl_table_count(entities);
        const tl_status status = tl_table_insert(entities, part->lines.data[i].id, &number);
        TLI_ASSERT(status == TL_OK || status == TL_ERR_EXISTS);
    }
}

// The same, in the order that the lines would have if their table were not ordered.
static tl_status number_by_key(const tli_document *document, tl_table *numbers, const tli_part *part) {
    tli_part sorted = {.kind = part->kind, .row = part->row, .key = part->key};
    const tl_allocator *allocator = &document->arena.allocator;
    TLI_TRY(TLI_ROOM(allocator, sorted.lines, part->lines.count));
    tli_copy(sorted.lines.data, part->lines.data, part->lines.count * sizeof *part->lines.data);
    sorted.lines.count = part->lines.count;
    const tl_status status = sort_lines(document, &sorted, NULL);
    if (status == TL_OK) number_lines(numbers, &sorted);
    TLI_RELEASE(allocator, sorted.lines);
    return status;
}

static bool has_edges(const tli_document *document) {
    for (size_t i = 0; i < document->parts.count; i++)
        if (document->parts.data[i]->kind == TL_LINK_TABLE && document->parts.data[i]->lines.count)
            return true;
    return false;
}

// Edges follow these numbers, and must not move when a row does.
static tl_status number_entities(tli_document *document) {
    TLI_ASSERT(!document->entities);
    document->entities = tli_numbers_new(document, tli_entity_line_count(document));
    if (!document->entities) return tl_last_status();
    const bool orders_edges = has_edges(document);
    for (size_t i = 0; i < document->parts.count; i++) {
        const tli_part *part = document->parts.data[i];
        if (part->kind != TL_RECORD_TABLE) continue;
        if (part->ordered && orders_edges) {
            TLI_TRY(number_by_key(document, document->entities, part));
        } else {
            number_lines(document->entities, part);
        }
    }
    number_lines(document->entities, document->loose);
    return TL_OK;
}

tl_status tli_sort_referrers(const tli_document *document, tli_part *order) {
    if (order->lines.count < 2) return TL_OK;
    tl_table *numbers = tli_numbers_new(document, order->holder->lines.count);
    if (!numbers) return tl_last_status();
    tl_status status = number_by_key(document, numbers, order->holder);
    if (status == TL_OK) status = sort_lines(document, order, numbers);
    tl_table_free(numbers);
    return status;
}

// The order of a reference follows the rows that hold it, and a link follows the entities.
static tl_status sort_edges(const tli_document *document, tli_part *part) {
    if (!part->holder) return sort_lines(document, part, document->entities);
    if (part->holder->ordered) return tli_sort_referrers(document, part);
    TLI_TRY(tli_part_index(document, (tli_part *)part->holder));
    return sort_lines(document, part, part->holder->numbers);
}

tl_status tli_document_arrange(tli_document *document) {
    if (document->parts.count)
        qsort((void *)document->parts.data, document->parts.count, sizeof(tli_part *), by_kind_and_name);
    for (tli_part *part = document->newest; part; part = part->older) {
        sort_indexes(part);
        if (part->kind != TL_LINK_TABLE && !part->ordered) TLI_TRY(sort_lines(document, part, NULL));
    }
    TLI_TRY(number_entities(document));
    for (tli_part *part = document->newest; part; part = part->older)
        if (part->kind == TL_LINK_TABLE) TLI_TRY(sort_edges(document, part));
    return TL_OK;
}
