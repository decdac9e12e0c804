// Saving a reference of a database that skips edges. Its rows have only been appended, so each target's list
// would have them in their order.
#include "persist/save.h"

// The first and the last row that refer to one target.
typedef struct referrer_chain {
    uint32_t first, last;
} referrer_chain;

// `chains` gets one for each target, and `next` links the rows of each.
static tl_status chain_referrers(const tl_link *link, tl_table *chains, uint32_t *next) {
    const tl_table *rows = link->edges->holder->table;
    for (uint32_t row = 0; row < rows->head.count; row++) {
        const tl_id target = tli_ref_in(link, tli_table_row(rows, row));
        if (tl_id_is_nil(target)) continue;
        next[row] = TLI_NONE;
        referrer_chain *chain = tli_table_stored(chains, target);
        if (chain) {
            next[chain->last] = row;
            chain->last = row;
        } else if (tl_entity_alive(link->edges->db, target)) {
            TLI_TRY(tl_table_insert(chains, target, &(referrer_chain){row, row}));
        } else {
            return TLI_FAIL_ID(TL_ERR_NOT_FOUND, "reference '%s': there is no entity %s", link->name, target);
        }
    }
    return TL_OK;
}

tl_status tli_put_referrers_from_rows(const tli_saver *own, const tl_link *link) {
    TLI_ASSERT(own->db->links.skips_edges && !own->transient);
    const tl_table *rows = link->edges->holder->table;
    tli_arena arena = {.allocator = own->db->allocator};
    uint32_t *next = tli_arena_array(&arena, rows->head.count, sizeof *next);
    uint32_t *entities = tli_arena_array(&arena, rows->head.count, sizeof *entities);
    tl_table *chains =
        tl_table_new(&(tl_table_desc){.size = sizeof(referrer_chain), .allocator = arena.allocator});
    const tl_status status = next && entities && chains ? chain_referrers(link, chains, next) : TL_ERR_NOMEM;
    if (status == TL_OK) {
        tli_table_find_many(own->db->entities->table, rows->head.ids, rows->head.count, entities);
        const referrer_chain *listed = tl_table_rows(chains);
        for (size_t i = 0; i < chains->head.count; i++)
            for (uint32_t row = listed[i].first; row != TLI_NONE; row = next[row])
                tli_put_entity(own->out, entities[row]);
    }
    tl_table_free(chains);
    tli_arena_free(&arena);
    return status;
}
