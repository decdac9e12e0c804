// Finding the lines of a document that break a database's rules. The core would only refuse the whole.
#include "text/document/document.h"

// A line and its part.
typedef struct placed_line {
    const tli_line *line;
    const tli_part *part;
} placed_line;

typedef struct checker {
    tli_document *document;
    tli_on_violation found;
    void *ctx;
    // These last for one search.
    tli_arena arena;
    tl_table *seen; // from ids to placed_lines
    tli_string key;
} checker;

static tl_status start_search(checker *own) {
    tli_arena_reset(&own->arena);
    tl_table_free(own->seen);
    own->seen =
        tl_table_new(&(tl_table_desc){.size = sizeof(placed_line), .allocator = own->arena.allocator});
    return own->seen ? TL_OK : TL_ERR_NOMEM;
}

/* ---- What must be unique ---- */

// Reports `violation`, with both lines, if another line has claimed `id` in this search.
static tl_status claim(checker *own, tl_id id, const tli_line *line, tli_violation violation) {
    const placed_line *first = tl_table_get(own->seen, id);
    if (!first) return tl_table_insert(own->seen, id, &(placed_line){line, violation.part});
    const tli_line *lines[] = {first->line, line};
    violation.first_part = first->part;
    violation.lines = lines;
    violation.count = 2;
    return own->found(own->ctx, &violation);
}

static tl_status claim_entities(checker *own, const tli_part *part) {
    for (size_t i = 0; i < part->lines.count; i++) {
        const tli_line *line = &part->lines.data[i];
        TLI_TRY(claim(own, line->id, line, (tli_violation){TLI_ONE_LINE, .part = part}));
    }
    return TL_OK;
}

// No id may be in two record tables, or twice in one.
static tl_status check_entities(checker *own) {
    const tli_document *document = own->document;
    if (tli_entity_line_count(document) == tl_table_count(document->entities)) return TL_OK;
    TLI_TRY(start_search(own));
    for (size_t i = 0; i < document->parts.count; i++)
        if (document->parts.data[i]->kind == TL_RECORD_TABLE)
            TLI_TRY(claim_entities(own, document->parts.data[i]));
    return claim_entities(own, document->loose);
}

static tl_status check_repeats(checker *own, tli_part *part) {
    TLI_TRY(tli_part_index(own->document, part));
    if (tl_table_count(part->numbers) == part->lines.count) return TL_OK;
    for (size_t i = 0; i < part->lines.count; i++) {
        const tli_line *lines[] = {tli_part_find(part, &part->lines.data[i]), &part->lines.data[i]};
        if (lines[0] != lines[1])
            TLI_TRY(own->found(own->ctx, &(tli_violation){TLI_ONE_LINE, part, part, lines, .count = 2}));
    }
    return TL_OK;
}

static tl_status check_key(checker *own, const tli_part *part, const tli_key *key) {
    if (!key->unique || !key->count) return TL_OK;
    TLI_TRY(start_search(own));
    for (size_t i = 0; i < part->lines.count; i++) {
        const tli_line *line = &part->lines.data[i];
        own->key.count = 0;
        const bool all_present = tli_emit_key(&own->key, part, key, line);
        TLI_TRY(tli_string_status(&own->key));
        if (!all_present) continue; // a key with a null in it equals no other
        const tl_id digest = tl_id_from_data(tl_id_nil(), own->key.data, own->key.count);
        TLI_TRY(claim(own, digest, line, (tli_violation){TLI_UNIQUE_KEY, part, .key = key}));
    }
    return TL_OK;
}

static tl_status check_single(checker *own, const tli_part *part, int side) {
    if (!tli_part_is_single(part, side)) return TL_OK;
    TLI_TRY(start_search(own));
    for (size_t i = 0; i < part->lines.count; i++) {
        const tli_line *edge = &part->lines.data[i];
        TLI_TRY(
            claim(own, tli_line_end(edge, side), edge, (tli_violation){TLI_ONE_EDGE, part, .side = side}));
    }
    return TL_OK;
}

/* ---- What must exist ---- */

static tl_status check_alive(const checker *own, const tli_part *part, const tli_line *line, tl_id id) {
    if (tl_id_is_nil(id) || tl_table_has(own->document->entities, id)) return TL_OK;
    return own->found(own->ctx, &(tli_violation){TLI_NO_DANGLING, part, part, &line, 1, .entity = id});
}

typedef struct checked_line {
    const checker *own;
    const tli_part *part;
    const tli_line *line;
} checked_line;

static tl_status check_target(void *ctx, tli_datum ref) {
    const checked_line *at = ctx;
    return check_alive(at->own, at->part, at->line, tli_stored_id(ref.data));
}

// Every entity that a row or edge names.
static tl_status check_ends(const checker *own, const tli_part *part, const tli_line *line) {
    TLI_TRY(check_alive(own, part, line, line->id));
    TLI_TRY(check_alive(own, part, line, line->to));
    return tli_datum_each_ref((tli_datum){&part->row, line->value.data}, check_target,
                              &(checked_line){own, part, line});
}

// `number` is that of a cell, or of a bit.
static bool is_set(const tli_part *layer, const tli_line *chunk, size_t number) {
    if (tli_part_is_bits(layer)) return (chunk->value.data[number / 8] >> number % 8) & 1;
    return !tli_all_zeros(tli_datum_bytes(tli_chunk_datum(layer, chunk, number)));
}

static tl_status check_chunk(const checker *own, const tli_part *layer, const tli_line *chunk) {
    const size_t count = tli_chunk_side(layer) * tli_chunk_side(layer);
    const bool holds_refs = layer->row.refs > 0;
    // If its last cell is inside the grid, all are.
    if (!holds_refs && tli_layer_holds(layer, tli_line_cell(layer, chunk, count - 1))) return TL_OK;
    for (size_t i = 0; i < count; i++) {
        if (!is_set(layer, chunk, i)) continue;
        if (!tli_layer_holds(layer, tli_line_cell(layer, chunk, i)))
            return own->found(own->ctx, &(tli_violation){TLI_INSIDE_GRID, layer, layer, &chunk, .count = 1});
        if (holds_refs)
            TLI_TRY(check_alive(own, layer, chunk, tli_stored_id(tli_chunk_datum(layer, chunk, i).data)));
    }
    return TL_OK;
}

/* ---- Cycles ----
 *
 * A depth-first search, with a stack of its own since a chain may be long. The lines of one source are
 * together, and an entity goes by the number of its first line. For a reference, each row is an edge. */

#define UNVISITED 0
#define FINISHED SIZE_MAX

typedef struct cycle_search {
    const tli_part *part;
    const tli_column_ref *ref; // NULL for a link
    size_t depth;
    size_t *entities;      // the stack
    const tli_line **path; // for each entity on the stack: the edge that is being followed
    size_t *states;        // for each entity: UNVISITED, FINISHED, or its place on the stack counting from 1
} cycle_search;

static void push(cycle_search *search, size_t entity) {
    TLI_ASSERT(search->states[entity] == UNVISITED && search->depth < search->part->lines.count);
    search->entities[search->depth] = entity;
    search->path[search->depth] = &search->part->lines.data[entity];
    search->depth++;
    search->states[entity] = search->depth;
}

static tl_id target_of(const cycle_search *search, const tli_line *edge) {
    if (!search->ref) return edge->to;
    return tli_line_ref(search->part, edge, (size_t)(search->ref - search->part->refs));
}

// Deals with the current edge of the entity on top of the stack, or takes that off if it has no more.
static tl_status step(checker *own, cycle_search *search) {
    const tli_part *part = search->part;
    const tli_line *const lines = part->lines.data;
    const size_t top = search->depth - 1;
    const tli_line *edge = search->path[top];
    if (edge == lines + part->lines.count || !tl_id_equal(edge->id, lines[search->entities[top]].id)) {
        search->states[search->entities[top]] = FINISHED;
        search->depth--;
        return TL_OK;
    }
    // A target that has no lines leads nowhere.
    const placed_line *target = tl_table_get(own->seen, target_of(search, edge));
    const size_t state = target ? search->states[target->line - lines] : FINISHED;
    if (state == UNVISITED) {
        // The edge stays current. When the search comes back to it, its target is finished.
        push(search, (size_t)(target->line - lines));
        return TL_OK;
    }
    if (state != FINISHED) {
        const size_t first = state - 1;
        TLI_TRY(own->found(own->ctx, &(tli_violation){TLI_NO_CYCLE, part, part, search->path + first,
                                                      search->depth - first, .ref = search->ref}));
    }
    search->path[top]++;
    return TL_OK;
}

static tl_status check_cycles(checker *own, const tli_part *part, const tli_column_ref *ref) {
    const tli_line *const lines = part->lines.data;
    const size_t count = part->lines.count;
    TLI_TRY(start_search(own));
    cycle_search search = {.part = part, .ref = ref};
    search.entities = tli_arena_array(&own->arena, count, sizeof *search.entities);
    search.path = tli_arena_array(&own->arena, count, sizeof *search.path);
    search.states = tli_arena_array(&own->arena, count, sizeof *search.states);
    if (!search.entities || !search.path || !search.states) return TL_ERR_NOMEM;
    // From the end, so that each id is left with its first line.
    for (size_t left = count; left > 0; left--)
        TLI_TRY(tl_table_set(own->seen, lines[left - 1].id, &(placed_line){&lines[left - 1], part}));
    for (size_t start = 0; start < count; start++) {
        const bool is_first_line = start == 0 || !tl_id_equal(lines[start].id, lines[start - 1].id);
        if (!is_first_line || search.states[start] != UNVISITED) continue;
        push(&search, start);
        while (search.depth)
            TLI_TRY(step(own, &search));
    }
    return TL_OK;
}

/* ---- Cycles through a nested reference: its targets are listed as the edges of a link. ---- */

typedef struct nested_search {
    const checker *outer;
    const tli_part *table;
    tli_column_ref ref;
    tli_part link; // the first rank of an edge is the number of its row
    uint32_t row;
} nested_search;

static tl_status list_edge(void *ctx, tli_datum ref) {
    nested_search *search = ctx;
    if (ref.form->field != search->ref.field) return TL_OK;
    TLI_TRY(TLI_ROOM(&search->outer->arena.allocator, search->link.lines, 1));
    const tl_id source = search->table->lines.data[search->row].id;
    const tli_line edge = {.id = source, .to = tli_stored_id(ref.data), .rank = {search->row}};
    TLI_PUSH(search->link.lines, edge);
    return TL_OK;
}

static tl_status report_rows_of_cycle(void *ctx, const tli_violation *cycle) {
    const nested_search *search = ctx;
    tli_arena arena = {.allocator = search->outer->arena.allocator};
    const tli_line **rows = tli_arena_array(&arena, cycle->count, sizeof *rows);
    if (!rows) return TL_ERR_NOMEM;
    for (size_t i = 0; i < cycle->count; i++)
        rows[i] = &search->table->lines.data[cycle->lines[i]->rank[0]];
    const tli_violation violation = {TLI_NO_CYCLE, search->table, search->table,
                                     rows,         cycle->count,  .ref = &search->ref};
    const tl_status status = search->outer->found(search->outer->ctx, &violation);
    tli_arena_free(&arena);
    return status;
}

static tl_status check_nested_ref(const checker *own, const tli_part *table, tli_column_ref ref) {
    nested_search search = {.outer = own, .table = table, .ref = ref};
    checker inner = {own->document, report_rows_of_cycle, &search, .arena.allocator = own->arena.allocator};
    tl_status status = TL_OK;
    for (; search.row < table->lines.count && status == TL_OK; search.row++) {
        const tli_datum row = {&table->row, table->lines.data[search.row].value.data};
        status = tli_datum_each_ref(row, list_edge, &search);
    }
    if (status == TL_OK) status = check_cycles(&inner, &search.link, NULL);
    tli_arena_free(&inner.arena);
    tl_table_free(inner.seen);
    TLI_RELEASE(&own->arena.allocator, search.link.lines);
    return status;
}

// Looks for acyclic references in `form`. `ref` has its path, and whether it is nested.
static tl_status check_nested_cycles(checker *own, const tli_part *table, const tli_form *form,
                                     tli_column_ref ref) {
    if (!ref.path) return TL_ERR_NOMEM;
    if (form->type == TL_LIST || form->nullable) ref.nested = true;
    ref.field = form->field;
    if (form->type == TL_REF)
        return ref.nested && ref.field->acyclic ? check_nested_ref(own, table, ref) : TL_OK;
    if (form->type != TL_STRUCT) return check_nested_cycles(own, table, form->inner, ref);
    for (size_t i = 0; i < form->count; i++) {
        if (!form->inner[i].has_refs) continue;
        tli_column_ref member = ref;
        member.path = tli_path_of_member(&own->arena, ref.path, form->inner[i].field->name);
        TLI_TRY(check_nested_cycles(own, table, &form->inner[i], member));
    }
    return TL_OK;
}

/* ---- The whole ---- */

static tl_status check_layer(checker *own, tli_part *layer) {
    TLI_TRY(check_repeats(own, layer));
    for (size_t i = 0; i < layer->lines.count; i++)
        TLI_TRY(check_chunk(own, layer, &layer->lines.data[i]));
    return TL_OK;
}

static tl_status check_table_or_link(checker *own, tli_part *part) {
    if (part->kind != TL_RECORD_TABLE) TLI_TRY(check_repeats(own, part));
    for (size_t i = 0; i < part->lines.count; i++)
        TLI_TRY(check_ends(own, part, &part->lines.data[i]));
    TLI_TRY(check_key(own, part, &part->key));
    for (size_t i = 0; i < part->index_count; i++)
        TLI_TRY(check_key(own, part, &part->indexes[i]));
    for (size_t i = 0; i < part->row.refs; i++)
        if (part->refs[i].field->acyclic) TLI_TRY(check_cycles(own, part, &part->refs[i]));
    TLI_TRY(check_nested_cycles(own, part, &part->row, (tli_column_ref){.path = ""}));
    TLI_TRY(check_single(own, part, 0));
    TLI_TRY(check_single(own, part, 1));
    if (part->link.acyclic) TLI_TRY(check_cycles(own, part, NULL));
    return TL_OK;
}

static tl_status check_all(checker *own, bool thorough) {
    TLI_TRY(check_entities(own));
    for (size_t i = 0; i < own->document->parts.count; i++) {
        tli_part *part = own->document->parts.data[i];
        if (part->kind == TL_GRID_TABLE) {
            TLI_TRY(check_layer(own, part));
        } else if (thorough) {
            TLI_TRY(check_table_or_link(own, part));
        }
    }
    return TL_OK;
}

tl_status tli_document_check(tli_document *document, bool thorough, tli_on_violation found, void *ctx) {
    TLI_ASSERT(document->entities);
    checker own = {document, found, ctx, .arena.allocator = document->arena.allocator,
                   .key.allocator = document->arena.allocator};
    const tl_status status = check_all(&own, thorough);
    tli_arena_free(&own.arena);
    tl_table_free(own.seen);
    tli_string_free(&own.key);
    return status;
}

static void emit_repeat(tli_string *out, const tli_violation *violation) {
    const tli_part *part = violation->part;
    if (part->kind == TL_LINK_TABLE || part->kind == TL_GRID_TABLE) {
        tli_string_format(out, "'%s' has the same %s twice", part->name,
                          part->kind == TL_LINK_TABLE ? "edge" : "chunk");
    } else {
        tli_string_format(out, "the id %s is there twice", tli_id_text(violation->lines[0]->id).text);
    }
}

void tli_emit_violation(tli_string *out, const tli_violation *violation) {
    TLI_ASSERT(violation->count > 0);
    const tli_part *part = violation->part;
    switch (violation->rule) {
    case TLI_ONE_LINE: emit_repeat(out, violation); break;
    case TLI_NO_DANGLING:
        tli_string_format(out, "there is no entity %s", tli_id_text(violation->entity).text);
        break;
    case TLI_UNIQUE_KEY:
        tli_string_format(out, "two rows of '%s' have the same unique key (", part->name);
        for (size_t i = 0; i < violation->key->count; i++)
            tli_string_format(out, "%s%s", violation->key->paths[i],
                              i + 1 < violation->key->count ? ", " : ")");
        break;
    case TLI_ONE_EDGE:
        tli_string_format(out, "an entity has two %s in '%s', which allows one",
                          violation->side ? "sources" : "targets", part->name);
        break;
    case TLI_NO_CYCLE:
        tli_string_format(out, "'%s%s%s' is acyclic, but has a cycle", part->name, violation->ref ? "." : "",
                          violation->ref ? violation->ref->path : "");
        break;
    case TLI_INSIDE_GRID: tli_string_format(out, "'%s' has cells outside its grid", part->name); break;
    }
}
