// Pairing the rows of two versions of a file that has no key, as a diff would.
//
// Equal rows are paired first, wherever they are. Then come rows that are alone in sharing one value and half
// their cells, or all their cells but one. The pairs that are in order now cut both versions into gaps, and
// within a gap a row is paired with the nearby one that is most like it.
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
    size_t pair_count;
    tl_table *seen;           // from a row's content or signature to a `sighting`
    tl_table *counts;         // from a value in a column to how many old rows have it
    uint64_t *sums[VERSIONS]; // of the hashes of each free row's cells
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
    own->pair_count++;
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

/* ---- Whether two rows have enough in common ---- */

static tl_id id_of_cell(uint64_t token, size_t column) {
    return (tl_id){column, token};
}

// Counts, in all the rows, the values that the free old rows have.
static tl_status count_values(matcher *own) {
    for (size_t row = 0; row < own->rows[OLD].count; row++)
        for (size_t column = 0; column < own->width && is_free(own, OLD, row); column++)
            TLI_TRY(tl_table_set(own->counts, id_of_cell(cells_of(own, OLD, row)[column], column), NULL));
    for (size_t row = 0; row < own->rows[OLD].count; row++) {
        for (size_t column = 0; column < own->width; column++) {
            const tl_id id = id_of_cell(cells_of(own, OLD, row)[column], column);
            if (tl_table_has(own->counts, id)) ++*(uint32_t *)tl_table_get_mut(own->counts, id);
        }
    }
    return TL_OK;
}

// They have if most of their cells are equal, or if they share a text that no other old row has. Half will
// do, but for values that most rows have.
static bool is_related(const matcher *own, const uint32_t rows[VERSIONS]) {
    const tli_likeness found = compare_rows(own, rows[OLD], rows[NEW]);
    size_t telling = 0;
    for (size_t column = 0; column < own->width; column++) {
        const uint64_t token = cells_of(own, OLD, rows[OLD])[column];
        if (!token || token != cells_of(own, NEW, rows[NEW])[column]) continue;
        const size_t count = *(const uint32_t *)tl_table_get(own->counts, id_of_cell(token, column));
        const bool is_text = token > TLI_EXACT_TOKENS;
        if (count == 1 && is_text) return true;
        if (is_text || count == 1 || 2 * count <= own->rows[OLD].count) telling++;
    }
    return found.equal > found.different || (telling && telling >= found.different);
}

/* ---- Rows that share a signature of their own ---- */

// A row's *signature* is one of its cells, or all but that one.
typedef struct probe {
    size_t column;
    bool is_rest;
    size_t pairs;
    size_t renames; // how many of those differ in a text, which suggests another row
} probe;

static uint64_t hash_of_cell(uint64_t token, size_t column) {
    return token ? tli_mark_of(id_of_cell(token, column)) : 0;
}

static tl_status sum_free_rows(matcher *own) {
    for (int version = 0; version < VERSIONS; version++) {
        own->sums[version] = tli_arena_array(&own->arena, own->rows[version].count, sizeof(uint64_t));
        if (!own->sums[version]) return TL_ERR_NOMEM;
        for (size_t row = 0; row < own->rows[version].count; row++)
            for (size_t column = 0; column < own->width && is_free(own, version, row); column++)
                own->sums[version][row] += hash_of_cell(cells_of(own, version, row)[column], column);
    }
    return TL_OK;
}

static tl_status add_sighting(matcher *own, tl_id id, int version, size_t row) {
    if (!tl_table_has(own->seen, id)) TLI_TRY(tl_table_insert(own->seen, id, NULL));
    sighting *found = tl_table_get_mut(own->seen, id);
    found->rows[version] = (uint32_t)row;
    found->counts[version]++;
    return TL_OK;
}

// Fills `seen` with the signatures of the free rows.
static tl_status survey_signatures(matcher *own, probe by) {
    TLI_TRY(tl_table_clear(own->seen));
    for (int version = 0; version < VERSIONS; version++) {
        for (size_t row = 0; row < own->rows[version].count; row++) {
            if (!is_free(own, version, row)) continue;
            uint64_t signature = cells_of(own, version, row)[by.column];
            if (by.is_rest) signature = own->sums[version][row] - hash_of_cell(signature, by.column);
            if (signature) TLI_TRY(add_sighting(own, (tl_id){0, signature}, version, row));
        }
    }
    return TL_OK;
}

static bool suggests_pair(const matcher *own, const sighting *signature) {
    if (signature->counts[OLD] != 1 || signature->counts[NEW] != 1) return false;
    const tli_likeness rows = compare_rows(own, signature->rows[OLD], signature->rows[NEW]);
    return rows.equal > rows.different || (rows.equal == rows.different && is_related(own, signature->rows));
}

static bool differ_in_text(const matcher *own, const uint32_t rows[VERSIONS]) {
    const uint64_t *a = cells_of(own, OLD, rows[OLD]);
    const uint64_t *b = cells_of(own, NEW, rows[NEW]);
    for (size_t i = 0; i < own->width; i++)
        if (a[i] != b[i] && a[i] > TLI_EXACT_TOKENS) return true;
    return false;
}

// The one that is most like a key comes first.
static int compare_probes(const void *a, const void *b) {
    const probe *first = a;
    const probe *second = b;
    const size_t scores[] = {first->pairs - first->renames, second->pairs - second->renames};
    if (scores[0] != scores[1]) return scores[0] > scores[1] ? -1 : 1;
    if (first->pairs != second->pairs) return first->pairs > second->pairs ? -1 : 1;
    if (first->is_rest != second->is_rest) return first->is_rest ? -1 : 1;
    return first->column < second->column ? -1 : 1;
}

static tl_status pair_by_signatures(matcher *own) {
    const size_t count = own->width > 2 ? 2 * own->width : own->width;
    probe *probes = tli_arena_array(&own->arena, count, sizeof *probes);
    if (!probes) return TL_ERR_NOMEM;
    TLI_TRY(sum_free_rows(own));
    for (size_t turn = 0; turn < count; turn++) {
        probes[turn] = (probe){.column = turn % own->width, .is_rest = turn >= own->width};
        TLI_TRY(survey_signatures(own, probes[turn]));
        for (size_t i = 0; i < tl_table_count(own->seen); i++) {
            const sighting *signature = tli_nth_row(own->seen, i);
            if (!suggests_pair(own, signature)) continue;
            probes[turn].pairs++;
            if (differ_in_text(own, signature->rows)) probes[turn].renames++;
        }
    }
    qsort(probes, count, sizeof *probes, compare_probes);
    for (size_t turn = 0; turn < count && probes[turn].pairs; turn++) {
        TLI_TRY(survey_signatures(own, probes[turn]));
        for (size_t i = 0; i < tl_table_count(own->seen); i++) {
            const sighting *signature = tli_nth_row(own->seen, i);
            if (suggests_pair(own, signature)) pair(own, signature->rows[OLD], signature->rows[NEW]);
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

// Rows of one cell have nothing in common, and are paired if each has one in its place.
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
        if (!is_related(own, (uint32_t[]){gaps[OLD].rows[best], gaps[NEW].rows[at]})) continue;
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
    if (!own->seen || !own->counts || !own->partners[OLD]) return TL_ERR_NOMEM;
    for (int version = 0; version < VERSIONS; version++)
        for (size_t row = 0; row < own->rows[version].count; row++)
            own->partners[version][row] = TLI_UNRANKED;
    pair_equal_ends(own);
    if (!own->width) return TL_OK;
    TLI_TRY(pair_equal_rows(own));
    if (own->pair_count == own->rows[OLD].count || own->pair_count == own->rows[NEW].count) return TL_OK;
    TLI_TRY(count_values(own));
    TLI_TRY(pair_by_signatures(own));
    return pair_in_gaps(own);
}

tl_status tli_match_rows(tli_token_rows old_rows, tli_token_rows new_rows, size_t width, uint32_t *partners) {
    matcher own = {.rows = {old_rows, new_rows}, .width = width};
    own.partners[NEW] = partners;
    own.seen = tl_table_new(&(tl_table_desc){.size = sizeof(sighting)});
    own.counts = tl_table_new(&(tl_table_desc){.size = sizeof(uint32_t)});
    const tl_status status = match(&own);
    tl_table_free(own.counts);
    tl_table_free(own.seen);
    tli_arena_free(&own.arena);
    return status;
}
