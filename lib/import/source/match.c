// Pairing the rows of two versions of a file that has no key, as a diff would.
//
// Equal rows are paired first, wherever they are. Then come rows that share a value which no other row has,
// and at least half of their cells. The pairs that are in order now cut both versions into gaps, and within a
// gap a row is paired with the nearby one that is most like it.
#include <stdlib.h>

#include "base/rise.h"
#include "import/source/source.h"

// How many rows ahead a gap is searched.
#define WINDOW 32

enum { OLD, NEW, VERSIONS };

typedef struct matcher {
    tli_token_rows rows[VERSIONS];
    size_t width;
    uint32_t *partners[VERSIONS];
    tl_table *seen; // from a row's content, or from one token, to a `sighting`
    tli_arena arena;
} matcher;

typedef struct sighting {
    uint32_t rows[VERSIONS], counts[VERSIONS];
} sighting;

static const uint64_t *cells_of(const matcher *own, int version, size_t row) {
    TLI_ASSERT(row < own->rows[version].count);
    return own->rows[version].tokens + row * own->width;
}

static bool is_free(const matcher *own, int version, size_t row) {
    return own->partners[version][row] == TLI_UNRANKED;
}

static void pair(matcher *own, size_t old_row, size_t new_row) {
    TLI_ASSERT(is_free(own, OLD, old_row) && is_free(own, NEW, new_row));
    own->partners[OLD][old_row] = (uint32_t)new_row;
    own->partners[NEW][new_row] = (uint32_t)old_row;
}

tli_likeness tli_compare_tokens(const uint64_t *a, const uint64_t *b, size_t count) {
    tli_likeness result = {0};
    for (size_t i = 0; i < count; i++) {
        if (a[i] != b[i]) result.different++;
        if (a[i] == b[i] && a[i]) result.equal++;
    }
    return result;
}

static tli_likeness compare_rows(const matcher *own, size_t old_row, size_t new_row) {
    return tli_compare_tokens(cells_of(own, OLD, old_row), cells_of(own, NEW, new_row), own->width);
}

/* ---- Equal rows ---- */

tl_id tli_id_of_tokens(const uint64_t *tokens, size_t count) {
    return tl_id_from_data(tl_id_nil(), tokens, count * sizeof *tokens);
}

// Where rows repeat, this keeps the ones at the two ends with their own partners.
static void pair_equal_ends(matcher *own) {
    size_t ends[VERSIONS] = {own->rows[OLD].count, own->rows[NEW].count};
    size_t start = 0;
    for (; start < ends[OLD] && start < ends[NEW] && !compare_rows(own, start, start).different; start++)
        pair(own, start, start);
    while (start < ends[OLD] && start < ends[NEW]) {
        ends[OLD]--;
        ends[NEW]--;
        if (compare_rows(own, ends[OLD], ends[NEW]).different) return;
        pair(own, ends[OLD], ends[NEW]);
    }
}

// Old rows of the same content form a chain, whose first free one is in `seen`.
static tl_status pair_equal_rows(matcher *own) {
    uint32_t *next = tli_arena_array(&own->arena, own->rows[OLD].count, sizeof *next);
    if (!next) return TL_ERR_NOMEM;
    for (size_t row = own->rows[OLD].count; row-- > 0;) {
        if (!is_free(own, OLD, row)) continue;
        const tl_id content = tli_id_of_tokens(cells_of(own, OLD, row), own->width);
        const sighting *later = tl_table_get(own->seen, content);
        next[row] = later ? later->rows[OLD] : TLI_UNRANKED;
        TLI_TRY(tl_table_set(own->seen, content, &(sighting){.rows[OLD] = (uint32_t)row}));
    }
    for (size_t row = 0; row < own->rows[NEW].count; row++) {
        if (!is_free(own, NEW, row)) continue;
        sighting *chain = tl_table_get_mut(own->seen, tli_id_of_tokens(cells_of(own, NEW, row), own->width));
        if (!chain || chain->rows[OLD] == TLI_UNRANKED) continue;
        pair(own, chain->rows[OLD], row);
        chain->rows[OLD] = next[chain->rows[OLD]];
    }
    return TL_OK;
}

/* ---- Rows that share a value of their own ---- */

// Fills `seen` with the tokens that the free rows have in one column.
static tl_status survey_tokens(matcher *own, size_t column) {
    TLI_TRY(tl_table_clear(own->seen));
    for (int version = 0; version < VERSIONS; version++) {
        for (size_t row = 0; row < own->rows[version].count; row++) {
            const tl_id token = {0, cells_of(own, version, row)[column]};
            if (!token.lo || !is_free(own, version, row)) continue;
            if (!tl_table_has(own->seen, token)) TLI_TRY(tl_table_insert(own->seen, token, NULL));
            sighting *found = tl_table_get_mut(own->seen, token);
            found->rows[version] = (uint32_t)row;
            found->counts[version]++;
        }
    }
    return TL_OK;
}

static bool suggests_pair(const matcher *own, const sighting *token) {
    if (token->counts[OLD] != 1 || token->counts[NEW] != 1) return false;
    const tli_likeness rows = compare_rows(own, token->rows[OLD], token->rows[NEW]);
    return rows.equal >= rows.different;
}

// How much a column is like a key: it pairs many rows, and by texts rather than by small numbers.
typedef struct column_rank {
    size_t column, score;
} column_rank;

static int compare_ranks(const void *a, const void *b) {
    const column_rank *first = a;
    const column_rank *second = b;
    if (first->score != second->score) return first->score > second->score ? -1 : 1;
    return first->column < second->column ? -1 : 1;
}

static tl_status pair_by_own_values(matcher *own) {
    column_rank *ranks = tli_arena_array(&own->arena, own->width, sizeof *ranks);
    if (!ranks) return TL_ERR_NOMEM;
    for (size_t column = 0; column < own->width; column++) {
        TLI_TRY(survey_tokens(own, column));
        ranks[column].column = column;
        for (size_t i = 0; i < tl_table_count(own->seen); i++)
            if (suggests_pair(own, tli_nth_row(own->seen, i)))
                ranks[column].score += tl_table_ids(own->seen)[i].lo > TLI_EXACT_TOKENS ? 3 : 2;
    }
    qsort(ranks, own->width, sizeof *ranks, compare_ranks);
    for (size_t turn = 0; turn < own->width && ranks[turn].score; turn++) {
        TLI_TRY(survey_tokens(own, ranks[turn].column));
        for (size_t i = 0; i < tl_table_count(own->seen); i++) {
            const sighting *token = tli_nth_row(own->seen, i);
            if (suggests_pair(own, token)) pair(own, token->rows[OLD], token->rows[NEW]);
        }
    }
    return TL_OK;
}

/* ---- Gaps ---- */

// The free rows of one version in a gap.
typedef struct gap {
    uint32_t *rows;
    size_t count;
} gap;

static void list_gap(const matcher *own, int version, size_t first, size_t end, gap *free_rows) {
    free_rows->count = 0;
    for (size_t row = first; row < end; row++)
        if (is_free(own, version, row)) free_rows->rows[free_rows->count++] = (uint32_t)row;
}

// Whether one of the next new rows is more like the old row than the one at `at` is.
static bool has_better_suitor(const matcher *own, size_t old_row, const gap *new_rows, size_t at) {
    const size_t equal = compare_rows(own, old_row, new_rows->rows[at]).equal;
    for (size_t i = at + 1; i < new_rows->count && i < at + WINDOW; i++)
        if (compare_rows(own, old_row, new_rows->rows[i]).equal > equal) return true;
    return false;
}

// Rows with nothing in common are not paired, unless they have only one cell, and each has one in its place.
static void pair_in_gap(matcher *own, const gap gaps[VERSIONS]) {
    if (own->width == 1 && gaps[OLD].count == gaps[NEW].count) {
        for (size_t i = 0; i < gaps[NEW].count; i++)
            pair(own, gaps[OLD].rows[i], gaps[NEW].rows[i]);
        return;
    }
    size_t first = 0;
    for (size_t at = 0; at < gaps[NEW].count; at++) {
        size_t best = 0;
        size_t most = 0;
        for (size_t i = first; i < gaps[OLD].count && i < first + WINDOW; i++) {
            const size_t equal = compare_rows(own, gaps[OLD].rows[i], gaps[NEW].rows[at]).equal;
            if (equal <= most) continue;
            best = i;
            most = equal;
        }
        if (!most || has_better_suitor(own, gaps[OLD].rows[best], &gaps[NEW], at)) continue;
        pair(own, gaps[OLD].rows[best], gaps[NEW].rows[at]);
        first = best + 1;
    }
}

static tl_status pair_in_gaps(matcher *own) {
    const size_t count = own->rows[NEW].count;
    const bool *in_order = tli_longest_rise(own->partners[NEW], count, &own->arena);
    gap gaps[VERSIONS] = {{.rows = tli_arena_array(&own->arena, own->rows[OLD].count, sizeof(uint32_t))},
                          {.rows = tli_arena_array(&own->arena, count, sizeof(uint32_t))}};
    if (!in_order || !gaps[OLD].rows || !gaps[NEW].rows) return TL_ERR_NOMEM;
    size_t starts[VERSIONS] = {0};
    for (size_t row = 0; row <= count; row++) {
        if (row < count && !in_order[row]) continue;
        const size_t old_row = row < count ? own->partners[NEW][row] : own->rows[OLD].count;
        list_gap(own, OLD, starts[OLD], old_row, &gaps[OLD]);
        list_gap(own, NEW, starts[NEW], row, &gaps[NEW]);
        pair_in_gap(own, gaps);
        starts[OLD] = old_row + 1;
        starts[NEW] = row + 1;
    }
    return TL_OK;
}

/* ---- The whole ---- */

static tl_status match(matcher *own) {
    own->partners[OLD] = tli_arena_array(&own->arena, own->rows[OLD].count, sizeof(uint32_t));
    if (!own->seen || !own->partners[OLD]) return TL_ERR_NOMEM;
    for (int version = 0; version < VERSIONS; version++)
        for (size_t row = 0; row < own->rows[version].count; row++)
            own->partners[version][row] = TLI_UNRANKED;
    pair_equal_ends(own);
    if (!own->width) return TL_OK;
    TLI_TRY(pair_equal_rows(own));
    TLI_TRY(pair_by_own_values(own));
    return pair_in_gaps(own);
}

tl_status tli_match_rows(tli_token_rows old_rows, tli_token_rows new_rows, size_t width, uint32_t *partners) {
    matcher own = {.rows = {old_rows, new_rows}, .width = width};
    own.partners[NEW] = partners;
    own.seen = tl_table_new(&(tl_table_desc){.size = sizeof(sighting)});
    const tl_status status = match(&own);
    tl_table_free(own.seen);
    tli_arena_free(&own.arena);
    return status;
}
