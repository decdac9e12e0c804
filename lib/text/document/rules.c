// Finding the lines that break a database's rules. The core would only refuse the whole.
#include "text/document/document.h"

typedef struct checker {
    tli_document *document;
    tli_on_breach found;
    void *ctx;
    tli_arena arena; // for one search
    tl_table *seen;
    tli_string key;
} checker;

static tl_status restart(checker *own) {
    tli_arena_reset(&own->arena);
    tl_table_free(own->seen);
    own->seen = tl_table_new(&(tl_table_desc){.size = 2 * sizeof(void *), .allocator = own->arena.allocator});
    return own->seen ? TL_OK : TL_ERR_NOMEM;
}

// Reports `breach` if another line has claimed `id` since the restart.
static tl_status claim(checker *own, tl_id id, const tli_line *line, tli_breach breach) {
    const void *const *first = tl_table_get(own->seen, id);
    if (!first) return tl_table_insert(own->seen, id, (const void *[]){line, breach.part});
    const tli_line *lines[] = {first[0], line};
    breach.first_part = first[1], breach.lines = lines, breach.count = 2;
    return own->found(own->ctx, &breach);
}

static tl_status check_entities(checker *own) {
    const tli_document *document = own->document;
    size_t count = document->loose->lines.count;
    for (size_t i = 0; i < document->parts.count && document->parts.data[i]->kind == TL_RECORD_TABLE; i++)
        count += document->parts.data[i]->lines.count;
    if (count == tl_table_count(document->entities)) return TL_OK;
    TLI_TRY(restart(own));
    for (size_t i = 0; i <= document->parts.count; i++) {
        const tli_part *part = i < document->parts.count ? document->parts.data[i] : document->loose;
        for (size_t n = 0;
             (part == document->loose || part->kind == TL_RECORD_TABLE) && n < part->lines.count; n++)
            TLI_TRY(claim(own, part->lines.data[n].id, &part->lines.data[n],
                          (tli_breach){TLI_ONE_LINE, .part = part}));
    }
    return TL_OK;
}

static tl_status check_repeats(checker *own, tli_part *part) {
    TLI_TRY(tli_part_index(own->document, part));
    for (size_t i = 0; tl_table_count(part->numbers) < part->lines.count && i < part->lines.count; i++) {
        const tli_line *lines[] = {tli_part_find(part, &part->lines.data[i]), &part->lines.data[i]};
        if (lines[0] != lines[1])
            TLI_TRY(own->found(own->ctx, &(tli_breach){TLI_ONE_LINE, part, part, lines, .count = 2}));
    }
    return TL_OK;
}

static tl_status check_alive(const checker *own, const tli_part *part, const tli_line *line, tl_id id) {
    if (tl_id_is_nil(id) || tl_table_has(own->document->entities, id)) return TL_OK;
    return own->found(own->ctx, &(tli_breach){TLI_NO_DANGLING, part, part, &line, 1, .entity = id});
}

static tl_status check_ends(const checker *own, const tli_part *part, const tli_line *line) {
    const unsigned char *refs[TL_MAX_REFS];
    TLI_TRY(check_alive(own, part, line, line->id));
    TLI_TRY(check_alive(own, part, line, line->to));
    for (size_t i = 0, count = tli_form_refs(&part->row, line->value.data, refs); i < count; i++)
        TLI_TRY(check_alive(own, part, line, tli_stored_id(refs[i])));
    return TL_OK;
}

static tl_status check_chunk(const checker *own, const tli_part *part, const tli_line *chunk) {
    const bool bits = tli_part_is_bits(part);
    const size_t count = bits ? 64 * 64 : 256;
    if (!part->row.refs && tli_layer_holds(part, tli_line_cell(part, chunk, count - 1))) return TL_OK;
    for (size_t i = 0; i < count; i++) {
        const tli_datum cell = tli_chunk_datum(part, chunk, bits ? 0 : i);
        if (bits ? !(cell.data[i / 8] >> i % 8 & 1) : tli_all_zeros(tli_datum_bytes(cell))) continue;
        if (!tli_layer_holds(part, tli_line_cell(part, chunk, i)))
            return own->found(own->ctx, &(tli_breach){TLI_INSIDE_GRID, part, part, &chunk, .count = 1});
        if (part->row.refs) TLI_TRY(check_alive(own, part, chunk, tli_stored_id(cell.data)));
    }
    return TL_OK;
}

static tl_status check_key(checker *own, const tli_part *part, const tli_key *key) {
    if (!key->unique || !key->count) return TL_OK;
    TLI_TRY(restart(own));
    for (size_t i = 0; i < part->lines.count; i++) {
        own->key.count = 0;
        const bool whole = tli_emit_key(&own->key, part, key, &part->lines.data[i]);
        TLI_TRY(tli_string_status(&own->key));
        if (whole)
            TLI_TRY(claim(own, tl_id_from_data(tl_id_nil(), own->key.data, own->key.count),
                          &part->lines.data[i], (tli_breach){TLI_UNIQUE_KEY, part, .key = key}));
    }
    return TL_OK;
}

static tl_status check_single(checker *own, const tli_part *part, int side) {
    if (!tli_part_is_single(part, side)) return TL_OK;
    TLI_TRY(restart(own));
    for (size_t i = 0; i < part->lines.count; i++)
        TLI_TRY(claim(own, tli_line_end(&part->lines.data[i], side), &part->lines.data[i],
                      (tli_breach){TLI_ONE_EDGE, part, .side = side}));
    return TL_OK;
}

/* ---- Cycles: a depth-first search with a stack of its own. An entity goes by the number of its first line.
 * ---- */

static tl_id target_of(const tli_part *part, const tli_column_ref *ref, const tli_line *line) {
    const unsigned char *refs[TL_MAX_REFS];
    if (!ref) return line->to;
    (void)tli_form_refs(&part->row, line->value.data, refs);
    return tli_stored_id(refs[ref - part->refs]);
}

static tl_status check_cycles(checker *own, const tli_part *part, const tli_column_ref *ref) {
    const tli_line *const lines = part->lines.data;
    const size_t count = part->lines.count, done = SIZE_MAX;
    TLI_TRY(restart(own));
    const tli_line **path = tli_arena_array(&own->arena, count, sizeof *path);
    size_t *depths = tli_arena_array(&own->arena, count, sizeof *depths),
           *firsts = tli_arena_array(&own->arena, count, sizeof *firsts);
    if (!path || !depths || !firsts) return TL_ERR_NOMEM;
    for (size_t i = count; i--;)
        TLI_TRY(tl_table_set(own->seen, lines[i].id, (const void *[]){&lines[i], NULL}));
    for (size_t start = 0, depth = 0; start < count; start++) {
        if (depths[start] || (start && tl_id_equal(lines[start].id, lines[start - 1].id))) continue;
        for (path[0] = &lines[firsts[0] = start], depths[start] = depth = 1; depth;) {
            const tli_line *edge = path[depth - 1];
            if (edge == lines + count || !tl_id_equal(edge->id, lines[firsts[depth - 1]].id)) {
                depths[firsts[--depth]] = done;
                continue;
            }
            const tli_line *const *found = tl_table_get(own->seen, target_of(part, ref, edge));
            const size_t next = found ? (size_t)(*found - lines) : 0, met = found ? depths[next] : done;
            if (!met) path[depth] = *found, firsts[depth] = next, depths[next] = ++depth;
            if (met && met != done)
                TLI_TRY(own->found(own->ctx, &(tli_breach){TLI_NO_CYCLE, part, part, path + met - 1,
                                                           depth - met + 1, .ref = ref}));
            if (met) path[depth - 1]++;
        }
    }
    return TL_OK;
}

static tl_status check_part(checker *own, tli_part *part) {
    TLI_TRY(part->kind == TL_RECORD_TABLE ? TL_OK : check_repeats(own, part));
    for (size_t i = 0; i < part->lines.count; i++)
        TLI_TRY((part->kind == TL_GRID_TABLE ? check_chunk : check_ends)(own, part, &part->lines.data[i]));
    TLI_TRY(check_key(own, part, &part->key));
    for (size_t i = 0; i < part->index_count; i++)
        TLI_TRY(check_key(own, part, &part->indexes[i]));
    for (size_t i = 0; part->refs && i < part->row.refs; i++)
        if (part->refs[i].field->acyclic) TLI_TRY(check_cycles(own, part, &part->refs[i]));
    TLI_TRY(check_single(own, part, 0));
    TLI_TRY(check_single(own, part, 1));
    return part->link.acyclic ? check_cycles(own, part, NULL) : TL_OK;
}

tl_status tli_document_check(tli_document *document, bool thorough, tli_on_breach found, void *ctx) {
    checker own = {document, found, ctx, .arena.allocator = document->arena.allocator,
                   .key.allocator = document->arena.allocator};
    tl_status status = check_entities(&own);
    for (size_t i = 0; i < document->parts.count && status == TL_OK; i++)
        if (thorough || document->parts.data[i]->kind == TL_GRID_TABLE)
            status = check_part(&own, document->parts.data[i]);
    tli_arena_free(&own.arena);
    tl_table_free(own.seen);
    tli_string_free(&own.key);
    return status;
}

void tli_emit_breach(tli_string *out, const tli_breach *breach) {
    const tli_part *part = breach->part;
    const char *thing = part->kind == TL_LINK_TABLE ? "edge" : part->kind == TL_GRID_TABLE ? "chunk" : NULL;
    switch (breach->rule) {
    case TLI_ONE_LINE:
        if (thing) tli_string_format(out, "'%s' has the same %s twice", part->name, thing);
        if (!thing)
            tli_string_format(out, "the id %s is there twice", tli_id_text((*breach->lines)->id).text);
        break;
    case TLI_NO_DANGLING:
        tli_string_format(out, "there is no entity %s", tli_id_text(breach->entity).text);
        break;
    case TLI_UNIQUE_KEY:
        tli_string_format(out, "two rows of '%s' have the same unique key (", part->name);
        for (size_t i = 0; i < breach->key->count; i++)
            tli_string_format(out, "%s%s", breach->key->paths[i], i + 1 < breach->key->count ? ", " : ")");
        break;
    case TLI_ONE_EDGE:
        tli_string_format(out, "an entity has two %s in '%s', which allows one",
                          breach->side ? "sources" : "targets", part->name);
        break;
    case TLI_NO_CYCLE:
        tli_string_format(out, "'%s%s%s' is acyclic, but has a cycle", part->name, breach->ref ? "." : "",
                          breach->ref ? breach->ref->path : "");
        break;
    case TLI_INSIDE_GRID: tli_string_format(out, "'%s' has cells outside its grid", part->name); break;
    }
}
