// Groups of terms, of which an entity needs at least one.
//
// If a query has a required term, that finds its candidates, and a group only filters them. If not, one group
// is cut into *branches*: "a or b or c" is "a", then "b without a", and then "c without a or b". Each branch
// is a query of its own with a required term, so it is packed and patched like any other, and no entity is in
// two of them. The query's batches are those of its branches, end to end.
#include "db/query/builder.h"

void tli_query_find_groups(tl_query *query) {
    uint32_t seen = 0;
    for (size_t first = 0; first < query->term_count; first++) {
        const uint8_t number = query->terms[first].any_of;
        if (!number || seen & tli_term_bit(first)) continue;
        uint32_t group = 0;
        for (size_t t = first; t < query->term_count; t++)
            if (query->terms[t].any_of == number) group |= tli_term_bit(t);
        query->groups[query->group_count++] = group;
        seen |= group;
    }
}

/* ---- Branches ---- */

static bool has_link(const tl_query *query, uint32_t group) {
    for (uint32_t left = group; left; left &= left - 1)
        if (query->terms[tli_lowest_bit(left)].link) return true;
    return false;
}

// A group of tables is best, since batches that come from edges cannot be patched.
static uint32_t group_to_cut(const tl_query *query) {
    TLI_ASSERT(query->group_count > 0);
    for (size_t i = 0; i < query->group_count; i++)
        if (!has_link(query, query->groups[i])) return query->groups[i];
    return query->groups[0];
}

// The branch of the entities for which `first` is the first term of the group that they have.
static tl_status add_branch(tl_query *query, uint32_t group, size_t first) {
    tl_term terms[TL_MAX_TERMS];
    for (size_t t = 0; t < query->given_count; t++) {
        terms[t] = query->terms[t];
        if (!(group & tli_term_bit(t))) continue;
        terms[t].any_of = 0;
        terms[t].optional = t > first;
        if (t < first) terms[t].access = TL_WITHOUT;
    }
    const tl_query_desc desc = {
        .terms = terms, .term_count = query->given_count, .disabled = query->disabled};
    TLI_TRY(tli_query_make(query->db, &desc, &query->branches[query->branch_count]));
    query->branch_count++;
    return TL_OK;
}

tl_status tli_query_add_branches(tl_query *query) {
    const uint32_t group = group_to_cut(query);
    for (uint32_t left = group; left; left &= left - 1)
        TLI_TRY(add_branch(query, group, tli_lowest_bit(left)));
    return TL_OK;
}

tl_status tli_query_join_branches(tl_query *query) {
    query->count = 0;
    query->batches.count = 0;
    for (size_t i = 0; i < query->branch_count; i++) {
        tl_query *branch = query->branches[i];
        TLI_ASSERT(branch->width == query->width);
        TLI_TRY(tli_query_refresh(branch));
        const size_t words = branch->batches.count;
        if (!words) continue;
        TLI_TRY(TLI_ROOM(&query->db->allocator, query->batches, words));
        memcpy(query->batches.data + query->batches.count, branch->batches.data,
               words * sizeof *query->batches.data);
        query->batches.count += words;
        query->count += branch->count;
    }
    return TL_OK;
}
