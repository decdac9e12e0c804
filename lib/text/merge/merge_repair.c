// Taking back the loser's changes that break the winner's keys, kinds of link and ban on cycles. Each repair
// follows its chain of consequences at once, since a round for each step would take quadratic time.
#include "text/merge/merge.h"

typedef TLI_VEC(const tli_line *) line_stack;

static tl_status push(const tli_merger *merger, line_stack *stack, const tli_line *line) {
    TLI_TRY(TLI_ROOM(&merger->passing.allocator, *stack, 1));
    TLI_PUSH(*stack, line);
    return TL_OK;
}

// Pins each field on the way to a value. A struct that is merged member by member ignores its own pin.
static tl_status pin_path(tli_merger *merger, const tli_part *part, const tli_line *line, const char *path) {
    const tli_form *form = &part->row;
    for (bool first = true; *path && form->type == TL_STRUCT; first = false) {
        if (!first) path++;
        form = &form->inner[tli_form_step(form, &path)];
        TLI_TRY(tli_pin(merger, part, line, form->field));
    }
    return TL_OK;
}

/* ---- Unique keys ---- */

typedef struct key_repair {
    tli_merger *merger;
    const tli_trio *trio;
    const tli_key **keys; // the winner's
    size_t key_count;
    tl_table *holders; // by the digest of a key, the number of a line that had it
    line_stack pending;
} key_repair;

// Nil for a key with a null in it, and for a row that has been left out.
static tl_id digest_of(const key_repair *own, size_t key, const tli_line *line) {
    tli_string *bytes = &own->merger->scratch;
    bytes->count = 0;
    if (!line->value.data || !tli_emit_key(bytes, own->trio->result, own->keys[key], line))
        return tl_id_nil();
    return tl_id_from_data((tl_id){0, key}, bytes->data, bytes->count);
}

// Gives a row that both sides have the winner's values for the key.
static tl_status restore_key(const key_repair *own, size_t key, tli_line *line) {
    tli_merger *merger = own->merger;
    const tli_line *lines[TLI_SIDES];
    for (int s = 0; s < TLI_SIDES; s++)
        lines[s] = tli_part_find(own->trio->sides[s], line);
    if (!lines[TLI_OURS] || !lines[TLI_THEIRS]) return TL_OK;
    for (size_t i = 0; i < own->keys[key]->count; i++)
        TLI_TRY(pin_path(merger, own->trio->result, line, own->keys[key]->paths[i]));
    merger->value.count = 0;
    TLI_TRY(tli_merge_row(merger, own->trio, lines, line));
    return tli_document_keep(&merger->result, &merger->value, &line->value);
}

static tl_status leave_out(const key_repair *own, tli_line *line) {
    const tli_part *part = own->trio->result;
    line->value = (tli_slice){0};
    if (part->kind == TL_RECORD_TABLE) TLI_TRY(tli_doom(own->merger, line->id));
    return tli_pin(own->merger, part, line, NULL);
}

// One of two rows gives up the key: by getting the winner's, or failing that by being left out.
static tl_status part_rivals(key_repair *own, size_t key, tli_line *const rivals[2]) {
    const tli_part *part = own->trio->result;
    const tl_id shared = digest_of(own, key, rivals[0]);
    const tli_line *const lines[] = {rivals[0], rivals[1]};
    TLI_TRY(tli_report_breach(own->merger,
                              &(tli_breach){TLI_UNIQUE_KEY, part, part, lines, 2, .key = own->keys[key]}));
    for (size_t i = 2; i--;) {
        TLI_TRY(restore_key(own, key, rivals[i]));
        if (!tl_id_equal(digest_of(own, key, rivals[i]), shared))
            return push(own->merger, &own->pending, rivals[i]);
    }
    for (size_t i = 2; i--;)
        if (!tli_part_find(own->trio->sides[own->merger->winner], rivals[i]))
            return leave_out(own, rivals[i]);
    return TL_OK;
}

static tl_status claim_key(key_repair *own, size_t key, tli_line *line) {
    tli_line *const lines = own->trio->result->lines.data;
    const tl_id digest = digest_of(own, key, line);
    if (tl_id_is_nil(digest)) return TL_OK;
    const uint32_t holder = tli_number_of(own->holders, digest);
    if (holder != TLI_ABSENT && &lines[holder] != line &&
        tl_id_equal(digest_of(own, key, &lines[holder]), digest))
        TLI_TRY(part_rivals(own, key, (tli_line *[]){&lines[holder], line}));
    if (!tl_id_equal(digest_of(own, key, line), digest)) return TL_OK;
    return tl_table_set(own->holders, digest, &(uint32_t){(uint32_t)(line - lines)});
}

static tl_status claim_all_keys(key_repair *own) {
    const tli_part *part = own->trio->result;
    for (size_t i = 0; i <= part->index_count; i++) {
        const tli_key *key = i < part->index_count ? &part->indexes[i] : &part->key;
        if (key->unique && key->count) own->keys[own->key_count++] = key;
    }
    for (size_t i = 0; i < part->lines.count; i++) {
        TLI_TRY(push(own->merger, &own->pending, &part->lines.data[i]));
        while (own->pending.count) {
            tli_line *line = (tli_line *)own->pending.data[--own->pending.count];
            for (size_t key = 0; key < own->key_count; key++)
                TLI_TRY(claim_key(own, key, line));
        }
    }
    return tli_string_status(&own->merger->scratch);
}

tl_status tli_repair_keys(tli_merger *merger, const tli_trio *trio) {
    key_repair own = {.merger = merger, .trio = trio};
    own.keys = tli_arena_array(&merger->result.arena, trio->result->index_count + 1, sizeof(tli_key *));
    own.holders = tli_numbers_new(&merger->result, trio->result->lines.count);
    const tl_status status = own.keys && own.holders ? claim_all_keys(&own) : TL_ERR_NOMEM;
    tl_table_free(own.holders);
    TLI_RELEASE(&merger->passing.allocator, own.pending);
    return status;
}

/* ---- Ends that allow one edge ---- */

typedef struct end_repair {
    tli_merger *merger;
    const tli_trio *trio;
    tli_lists merged[2], winners; // the latter by source
    line_stack pending;
} end_repair;

// Takes back those of the edges that are the loser's. `rival` is the winner's at their end, or NULL.
static tl_status give_way(end_repair *own, const tli_line *const *edges, size_t count, const tli_line *rival,
                          int side) {
    const tli_part *link = own->trio->result;
    for (size_t i = 0; i < count; i++) {
        if (tli_part_find(own->trio->sides[own->merger->winner], edges[i])) continue;
        const size_t pins = tl_table_count(own->merger->pins);
        TLI_TRY(tli_pin_edge(own->merger, link, edges[i]));
        if (rival && pins == tl_table_count(own->merger->pins)) continue;
        const tli_line *const lines[] = {edges[i], rival ? rival : edges[!i]};
        TLI_TRY(
            tli_report_breach(own->merger, &(tli_breach){TLI_ONE_EDGE, link, link, lines, 2, .side = side}));
        if (link->link.kind == TL_ONE_TO_ONE) TLI_TRY(push(own->merger, &own->pending, edges[i]));
    }
    return TL_OK;
}

// In a one-to-one link, the edge that comes back to a source may want a target that the loser has given away.
static tl_status follow_ends(end_repair *own) {
    while (own->pending.count) {
        const tli_line *gone = own->pending.data[--own->pending.count];
        size_t count;
        const tli_line *const *back = tli_lists_find(&own->winners, gone->id, &count);
        if (!count) continue;
        const tli_line *const *others = tli_lists_find(&own->merged[1], (*back)->to, &count);
        TLI_TRY(give_way(own, others, count, *back, 1));
    }
    return TL_OK;
}

static tl_status repair_all_ends(end_repair *own) {
    tli_arena *arena = &own->merger->result.arena;
    const tli_part *link = own->trio->result;
    TLI_TRY(tli_lists_of(own->trio->sides[own->merger->winner], 0, arena, &own->winners));
    for (int side = 0; side < 2; side++)
        TLI_TRY(tli_lists_of(link, side, arena, &own->merged[side]));
    for (int side = 0; side < 2; side++) {
        const tli_lists *lists = &own->merged[side];
        for (size_t at = 0, count; tli_part_is_single(link, side) && at < lists->count; at += count) {
            count = tli_list_length(lists->edges + at, lists->edges + lists->count, side);
            if (count > 1) TLI_TRY(give_way(own, lists->edges + at, count, NULL, side));
        }
    }
    return follow_ends(own);
}

tl_status tli_repair_ends(tli_merger *merger, const tli_trio *trio) {
    end_repair own = {.merger = merger, .trio = trio};
    const tl_status status = repair_all_ends(&own);
    TLI_RELEASE(&merger->passing.allocator, own.pending);
    return status;
}

/* ---- Cycles. The edges go into an acyclic link of a scratch database, which refuses those that close one.
 * There they lead away from the end that allows one edge, if there is such an end. ---- */

typedef struct cycle_repair {
    tli_merger *merger;
    const tli_trio *trio;
    const tli_column_ref *ref; // NULL for a link
    const char *winners_path;  // of that; NULL if the winner has no such field
    int near;                  // the end that the edges lead away from
    tli_lists winners;         // of a link, by that end
    tl_db *db;
    tl_link *link;
    tl_table *losers; // by its near end, the number of each line of the loser's that has been added
    line_stack pending;
} cycle_repair;

static tl_id reference_in(const tli_part *part, const tli_line *line, const char *path) {
    const tli_datum value = tli_datum_follow((tli_datum){&part->row, line->value.data}, path, &(size_t){0});
    return value.form->type == TL_REF ? tli_stored_id(value.data) : tl_id_nil();
}

static tl_id far_end(const cycle_repair *own, const tli_line *line) {
    return own->ref ? reference_in(own->trio->result, line, own->ref->path) : tli_line_end(line, !own->near);
}

// Where the winner's one edge from the line's near end leads, or nil.
static tl_id winners_far_end(const cycle_repair *own, const tli_line *line) {
    const tli_part *winner = own->trio->sides[own->merger->winner];
    if (own->ref) {
        const tli_line *twin = own->winners_path ? tli_part_find(winner, line) : NULL;
        return twin ? reference_in(winner, twin, own->winners_path) : tl_id_nil();
    }
    size_t count;
    const tli_line *const *edges = tli_lists_find(&own->winners, tli_line_end(line, own->near), &count);
    const bool single = tli_part_is_single(own->trio->result, own->near);
    return single && count == 1 ? tli_line_end(*edges, !own->near) : tl_id_nil();
}

static bool is_winners(const cycle_repair *own, const tli_line *line) {
    if (own->ref) return tl_id_equal(far_end(own, line), winners_far_end(own, line));
    return tli_part_find(own->trio->sides[own->merger->winner], line) != NULL;
}

static tl_status add_edge(const cycle_repair *own, tl_id from, tl_id to) {
    if (tl_id_is_nil(to)) return TL_OK;
    if (!tl_entity_alive(own->db, from)) TLI_TRY(tl_entity_insert(own->db, from));
    if (!tl_entity_alive(own->db, to)) TLI_TRY(tl_entity_insert(own->db, to));
    return tl_link_add(own->link, from, to);
}

static tl_status take_back(cycle_repair *own, const tli_line *line) {
    const tli_part *part = own->trio->result;
    TLI_TRY(
        tli_report_breach(own->merger, &(tli_breach){TLI_NO_CYCLE, part, part, &line, 1, .ref = own->ref}));
    TLI_TRY(own->ref ? pin_path(own->merger, part, line, own->ref->path)
                     : tli_pin_edge(own->merger, part, line));
    return push(own->merger, &own->pending, line);
}

// Adds the winner's edges in place of those taken back. One that closes a cycle displaces the first of the
// loser's on it.
static tl_status restore_edges(cycle_repair *own) {
    while (own->pending.count) {
        const tli_line *line = own->pending.data[own->pending.count - 1];
        tl_id at = winners_far_end(own, line);
        const tl_status status = add_edge(own, tli_line_end(line, own->near), at);
        if (status != TL_OK && status != TL_ERR_CYCLE) return status;
        while (status == TL_ERR_CYCLE && !tl_id_is_nil(at) && !tl_table_has(own->losers, at))
            at = tl_link_target(own->link, at);
        if (status == TL_OK || tl_id_is_nil(at)) {
            own->pending.count--;
            continue;
        }
        TLI_TRY(take_back(own, &own->trio->result->lines.data[tli_number_of(own->losers, at)]));
        TLI_TRY(tl_table_remove(own->losers, at));
        TLI_TRY(tl_link_clear(own->link, at));
    }
    return TL_OK;
}

// The winner's edges come first. Then those of entities that the loser has added, which have no others to go
// back to.
static int turn_of(const cycle_repair *own, const tli_line *line) {
    if (is_winners(own, line)) return 0;
    return tli_is_real(own->merger, own->merger->winner, tli_line_end(line, own->near)) ? 2 : 1;
}

static tl_status add_all_edges(cycle_repair *own) {
    const tli_part *part = own->trio->result;
    for (int turn = 0; turn < 3; turn++) {
        for (uint32_t i = 0; i < part->lines.count; i++) {
            const tli_line *line = &part->lines.data[i];
            if (turn_of(own, line) != turn || tl_id_is_nil(far_end(own, line))) continue;
            const tl_id near = tli_line_end(line, own->near);
            const tl_status status = add_edge(own, near, far_end(own, line));
            if (status == TL_OK && turn) TLI_TRY(tl_table_set(own->losers, near, &i));
            if (status == TL_OK) continue;
            if (status != TL_ERR_CYCLE) return status;
            TLI_TRY(take_back(own, line));
            TLI_TRY(restore_edges(own));
        }
    }
    return TL_OK;
}

static tl_status start_cycle_repair(cycle_repair *own) {
    tli_merger *merger = own->merger;
    const tli_part *part = own->trio->result, *winner = own->trio->sides[merger->winner];
    tli_string *path = &merger->scratch;
    path->count = 0;
    if (!own->ref) {
        own->near = part->link.kind == TL_ONE_TO_MANY;
        TLI_TRY(tli_lists_of(winner, own->near, &merger->result.arena, &own->winners));
    } else if (winner && tli_translate_path(path, &winner->row, &part->row, own->ref->path)) {
        TLI_TRY(tli_string_status(path));
        own->winners_path = tli_arena_text(&merger->result.arena, path->data, path->count);
        if (!own->winners_path) return TL_ERR_NOMEM;
    }
    own->losers = tli_numbers_new(&merger->result, 0);
    own->db = tl_db_new(&(tl_db_desc){merger->passing.allocator});
    if (!own->losers || !own->db) return TL_ERR_NOMEM;
    own->link = tl_db_add_link(own->db, &(tl_link_desc){.name = "edges", .acyclic = true});
    return own->link ? TL_OK : tl_last_status();
}

tl_status tli_repair_cycles(tli_merger *merger, const tli_trio *trio, const tli_column_ref *ref) {
    cycle_repair own = {.merger = merger, .trio = trio, .ref = ref};
    tl_status status = start_cycle_repair(&own);
    if (status == TL_OK) status = add_all_edges(&own);
    tl_db_free(own.db);
    tl_table_free(own.losers);
    TLI_RELEASE(&merger->passing.allocator, own.pending);
    return status;
}
