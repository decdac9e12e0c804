// Merging the order of an ordered table's rows.
//
// The rows that both sides have start in the order of one side, the *lead*. Those that only the other side
// has moved are taken out, and put back beside their neighbours there. Then each side's new rows are put
// beside theirs. So all moves and inserts are kept, unless the sides put the same row in different places.
#include "text/merge/merge.h"

// Which sides have *placed* a row that both have: moved it, or added it.
enum { PLACED_BY_OURS = 1 << TLI_OURS, PLACED_BY_THEIRS = 1 << TLI_THEIRS };
#define PLACED_BY_BOTH (PLACED_BY_OURS | PLACED_BY_THEIRS)

// A row of the result. The merged order is a ring of these, through one more node that stands for both ends.
typedef struct row_node {
    uint32_t previous, next;
    uint8_t placed_by;
    bool shared; // both sides have it
    bool listed; // it is in the ring
} row_node;

// A side's rows that the result has, in that side's order, by their numbers in the result.
typedef struct row_sequence {
    uint32_t *rows;
    size_t count;
} row_sequence;

typedef struct row_merger {
    tli_merger *merger;
    const tli_part_versions *table;
    tli_arena *arena;
    row_node *nodes;
    uint32_t ends;                     // the number of the last node
    row_sequence sequences[TLI_SIDES]; // empty for the base, and for a side whose table is not ordered
} row_merger;

// NULL if the side lacks the table, or has no order for it.
static const tli_part *ordered_version(const row_merger *own, int side) {
    const tli_part *part = own->table->sides[side];
    return part && part->ordered ? part : NULL;
}

/* ---- What each side has done ---- */

static tl_status read_side(row_merger *own, int side) {
    const tli_part *part = ordered_version(own, side);
    if (!part) return TL_OK;
    const tli_part *base = ordered_version(own, TLI_BASE);
    const tli_part *other = ordered_version(own, tli_other_side(side));
    const bool *stays = NULL;
    if (base && other) {
        stays = tli_rows_that_stay(base, part, other, own->arena);
        if (!stays) return TL_ERR_NOMEM;
    }
    row_sequence *sequence = &own->sequences[side];
    sequence->rows = tli_arena_array(own->arena, part->lines.count, sizeof *sequence->rows);
    if (!sequence->rows) return TL_ERR_NOMEM;
    for (size_t i = 0; i < part->lines.count; i++) {
        const tli_line *line = &part->lines.data[i];
        const uint32_t row = tli_number_of(own->table->result->numbers, line->id);
        if (row == TLI_ABSENT) continue;
        sequence->rows[sequence->count++] = row;
        row_node *node = &own->nodes[row];
        node->shared = tli_part_find(other, line) != NULL;
        if (node->shared && !(stays && stays[i])) node->placed_by |= (uint8_t)(1 << side);
    }
    return TL_OK;
}

static bool is_placed_only_by(const row_merger *own, uint32_t row, int side) {
    return own->nodes[row].placed_by == 1 << side;
}

/* ---- Conflicts ---- */

// The next row from `*at` on that both sides have, and that both or neither have placed; or TLI_ABSENT.
static uint32_t next_common_row(const row_merger *own, int side, size_t *at) {
    const row_sequence *sequence = &own->sequences[side];
    while (*at < sequence->count) {
        const uint32_t row = sequence->rows[(*at)++];
        const row_node *node = &own->nodes[row];
        if (node->shared && (node->placed_by == 0 || node->placed_by == PLACED_BY_BOTH)) return row;
    }
    return TLI_ABSENT;
}

// The first row that the sides have put in different places, or TLI_ABSENT.
static uint32_t find_contested_row(const row_merger *own) {
    size_t at[TLI_SIDES] = {0};
    for (;;) {
        const uint32_t ours = next_common_row(own, TLI_OURS, &at[TLI_OURS]);
        const uint32_t theirs = next_common_row(own, TLI_THEIRS, &at[TLI_THEIRS]);
        if (ours == TLI_ABSENT || theirs == TLI_ABSENT) return TLI_ABSENT;
        if (ours != theirs) return own->nodes[ours].placed_by ? ours : theirs;
    }
}

static tl_status report_contested_row(tli_merger *merger, const tli_part_versions *table, tl_id id) {
    const tli_line line = {.id = id};
    tli_name_place(&merger->subject, table->result, &line, merger->sides[TLI_OURS].db);
    for (int s = 0; s < TLI_SIDES; s++) {
        const tli_part *part = table->sides[s];
        const tli_line *version = part && part->ordered ? tli_part_find(part, &line) : NULL;
        if (version) tli_show_place(&merger->shown[s], part, version, merger->sides[s].db);
    }
    return tli_report_conflict(merger, "the sides put it in different places");
}

/* ---- Building the order ---- */

static void list_after(const row_merger *own, uint32_t row, uint32_t previous) {
    row_node *node = &own->nodes[row];
    TLI_ASSERT(!node->listed);
    node->previous = previous;
    node->next = own->nodes[previous].next;
    node->listed = true;
    own->nodes[node->previous].next = row;
    own->nodes[node->next].previous = row;
}

static void list_last(const row_merger *own, uint32_t row) {
    list_after(own, row, own->nodes[own->ends].previous);
}

// Lists the rows of a side that are not listed yet, or just the shared ones among them. Each run of those
// follows the listed row that is ahead of it on that side. If the other side has moved that row away, and
// not the one behind the run, it stays with the one behind.
static void list_runs_of(const row_merger *own, int side, bool only_shared) {
    const row_sequence *sequence = &own->sequences[side];
    const int other = tli_other_side(side);
    uint32_t ahead = own->ends;
    size_t start = 0;
    for (size_t end = 0; end <= sequence->count; end++) {
        const uint32_t behind = end < sequence->count ? sequence->rows[end] : own->ends;
        if (!own->nodes[behind].listed) continue;
        uint32_t previous = ahead;
        if (is_placed_only_by(own, ahead, other) && !is_placed_only_by(own, behind, other))
            previous = own->nodes[behind].previous;
        for (size_t i = start; i < end; i++) {
            const uint32_t row = sequence->rows[i];
            if (only_shared && !own->nodes[row].shared) continue;
            list_after(own, row, previous);
            previous = row;
        }
        ahead = behind;
        start = end + 1;
    }
}

static void list_all_rows(const row_merger *own, int lead) {
    const int follower = tli_other_side(lead);
    for (size_t i = 0; i < own->sequences[lead].count; i++) {
        const uint32_t row = own->sequences[lead].rows[i];
        if (own->nodes[row].shared && !is_placed_only_by(own, row, follower)) list_last(own, row);
    }
    list_runs_of(own, follower, true);
    // Where both have inserted, ours thus come first.
    list_runs_of(own, TLI_THEIRS, false);
    list_runs_of(own, TLI_OURS, false);
    // These are from a side that has no order.
    for (uint32_t row = 0; row < own->ends; row++)
        if (!own->nodes[row].listed) list_last(own, row);
}

static tl_status reorder_lines(const row_merger *own) {
    tli_part *result = own->table->result;
    tli_line *lines = tli_arena_array(own->arena, result->lines.count, sizeof *lines);
    if (!lines) return TL_ERR_NOMEM;
    size_t count = 0;
    for (uint32_t row = own->nodes[own->ends].next; row != own->ends; row = own->nodes[row].next)
        lines[count++] = result->lines.data[row];
    TLI_ASSERT(count == result->lines.count);
    memcpy(result->lines.data, lines, count * sizeof *lines);
    tl_table_free(result->numbers);
    result->numbers = NULL;
    return TL_OK;
}

tl_status tli_merge_places(tli_merger *merger, const tli_part_versions *table, tl_id *contested) {
    tli_part *result = table->result;
    TLI_ASSERT(result->ordered);
    *contested = tl_id_nil();
    if (result->lines.count < 2) return TL_OK;
    tli_arena_reset(&merger->temporary);
    row_merger own = {merger, table, &merger->temporary, .ends = (uint32_t)result->lines.count};
    own.nodes = tli_arena_array(own.arena, result->lines.count + 1, sizeof *own.nodes);
    if (!own.nodes) return TL_ERR_NOMEM;
    own.nodes[own.ends] = (row_node){.previous = own.ends, .next = own.ends, .listed = true};
    TLI_TRY(tli_part_index(&merger->result, result));
    TLI_TRY(read_side(&own, TLI_OURS));
    TLI_TRY(read_side(&own, TLI_THEIRS));

    const uint32_t row = find_contested_row(&own);
    if (row != TLI_ABSENT) *contested = result->lines.data[row].id;
    list_all_rows(&own, row == TLI_ABSENT ? TLI_OURS : merger->winner);
    return reorder_lines(&own);
}

tl_status tli_merge_row_order(tli_merger *merger, const tli_part_versions *table) {
    tl_id contested;
    TLI_TRY(tli_merge_places(merger, table, &contested));
    return tl_id_is_nil(contested) ? TL_OK : report_contested_row(merger, table, contested);
}
