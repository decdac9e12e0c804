// The chain of an entity's edge lists. Its first few are searched in turn. The rest are *far*, and are also
// in a hash table, so that an entity may be in any number of links.
#include "db/link/link.h"

typedef struct far_list {
    uint32_t number;
    uint32_t prev; // the list before it in the chain; for the first far one, the chain's last
} far_list;

/* ---- Far lists ---- */

static tl_id far_key(const tl_db *db, const tl_entity_info *entity, uint32_t side) {
    return tli_chain_key(db, side, db->entities->table->head.ids[tli_entity_number(db, entity)]);
}

// The entry of a list that is far.
static far_list *far_entry(const tl_db *db, const tl_entity_info *entity, uint32_t number) {
    far_list *entry =
        tli_table_stored(db->links.far_lists, far_key(db, entity, tli_edge_list_at(db, number)->side));
    TLI_ASSUME(entry);
    return entry;
}

tli_edge_list *tli_far_edge_list(const tl_link *link, const tl_entity_info *entity) {
    const tl_db *db = link->edges->db;
    const far_list *entry = tli_table_stored(db->links.far_lists, far_key(db, entity, link->number));
    return entry ? tli_edge_list_at(db, entry->number) : NULL;
}

// Puts a list that is in no chain last among the far ones, of which `*first` holds the first.
static void append_far(tl_db *db, const tl_entity_info *entity, uint32_t *first, uint32_t number) {
    far_list entry = {number, number};
    if (*first == TLI_NONE) {
        *first = number;
    } else {
        far_list *head = far_entry(db, entity, *first);
        entry.prev = head->prev;
        head->prev = number;
        tli_edge_list_at(db, entry.prev)->next = number;
    }
    const tl_id key = far_key(db, entity, tli_edge_list_at(db, number)->side);
    TLI_CANNOT_FAIL(tli_table_push(db->links.far_lists, key, &entry));
}

static void forget_far(tl_db *db, const tl_entity_info *entity, const tli_edge_list *list) {
    tli_table_delete(db->links.far_lists, far_key(db, entity, list->side));
}

// Takes a list out of the table, but not out of the chain, and returns its `prev`.
static uint32_t unlist_far(tl_db *db, const tl_entity_info *entity, uint32_t first, uint32_t number) {
    const tli_edge_list *list = tli_edge_list_at(db, number);
    const uint32_t prev = far_entry(db, entity, number)->prev;
    far_entry(db, entity, list->next == TLI_NONE ? first : list->next)->prev = prev;
    forget_far(db, entity, list);
    return prev;
}

// The member that holds the number of an entity's first far list, or else the TLI_NONE that ends its chain.
static uint32_t *slot_of_first_far(const tl_db *db, tl_entity_info *entity) {
    uint32_t *slot = &entity->private_ends;
    for (size_t passed = 0; passed < TLI_NEAR_LISTS && *slot != TLI_NONE; passed++)
        slot = &tli_edge_list_at(db, *slot)->next;
    return slot;
}

/* ---- Adding ---- */

tl_status tli_far_lists_room(tl_db *db) {
    TLI_TRY(tli_ensure_table(db, &db->links.far_lists, "$lists", sizeof(far_list)));
    return tli_table_grow(db->links.far_lists, 2, NULL);
}

TLI_INLINE uint32_t new_list(tli_link_state *links, const tl_link *link) {
    uint32_t number = links->free_list;
    if (number == TLI_NONE) {
        TLI_ASSERT(links->lists.count < links->lists.capacity);
        number = (uint32_t)links->lists.count++;
    } else {
        links->free_list = links->lists.data[number].next;
    }
    links->lists.data[number] = (tli_edge_list){
        .side = link->number & INT32_MAX, .first = TLI_NONE, .last = TLI_NONE, .next = TLI_NONE};
    return number;
}

TLI_NOINLINE static uint32_t find_or_add_far(tl_db *db, const tl_link *link, const tl_entity_info *entity,
                                             uint32_t *first) {
    const tli_edge_list *list = tli_far_edge_list(link, entity);
    if (list) return (uint32_t)(list - db->links.lists.data);
    const uint32_t number = new_list(&db->links, link);
    append_far(db, entity, first, number);
    return number;
}

// A new list goes last, so that an entity's links keep the order in which it first had them.
uint32_t tli_edge_list_find_or_add(tl_db *db, const tl_link *link, tl_entity_info *entity) {
    uint32_t *slot = &entity->private_ends;
    for (size_t passed = 0; passed < TLI_NEAR_LISTS; passed++) {
        if (*slot == TLI_NONE) {
            *slot = new_list(&db->links, link);
            return *slot;
        }
        tli_edge_list *list = &db->links.lists.data[*slot];
        if (list->side == link->number) return *slot;
        slot = &list->next;
    }
    return find_or_add_far(db, link, entity, slot);
}

/* ---- Removing ---- */

// When a near list goes, the first far one becomes near. So the table's size follows from the lengths of the
// chains, and a rollback finds room in it.
static void unchain(tl_db *db, tl_entity_info *entity, uint32_t number) {
    const uint32_t first_far = *slot_of_first_far(db, entity);
    uint32_t *slot = &entity->private_ends;
    while (*slot != number && *slot != first_far)
        slot = &tli_edge_list_at(db, *slot)->next;
    if (*slot != number) {
        slot = &tli_edge_list_at(db, unlist_far(db, entity, first_far, number))->next;
    } else if (first_far != TLI_NONE) {
        (void)unlist_far(db, entity, first_far, first_far);
    }
    *slot = tli_edge_list_at(db, number)->next;
}

void tli_edge_list_drop_if_empty(const tl_link *link, tl_id id) {
    tl_db *db = link->edges->db;
    tl_entity_info *entity = tli_entity(db, id);
    TLI_ASSERT(entity);
    tli_edge_list *list = tli_edge_list_in(link, entity);
    if (!list || list->count) return;
    const uint32_t number = (uint32_t)(list - db->links.lists.data);
    unchain(db, entity, number);
    list->next = db->links.free_list;
    db->links.free_list = number;
}

// The entity's whole chain goes to the front of the free lists.
void tli_edge_lists_release(tl_db *db, tl_entity_info *entity) {
    tli_edge_list *last = NULL;
    size_t length = 0;
    TLI_EACH_EDGE_LIST (list, db, entity) {
        TLI_ASSERT(!list->count);
        if (length >= TLI_NEAR_LISTS) forget_far(db, entity, list);
        length++;
        last = list;
    }
    TLI_ASSUME(last);
    last->next = db->links.free_list;
    db->links.free_list = entity->private_ends;
    entity->private_ends = TLI_NONE;
    db->links.version++;
}

/* ---- Shrinking ---- */

static size_t count_used_lists(const tl_db *db) {
    size_t used = db->links.lists.count;
    for (uint32_t number = db->links.free_list; number != TLI_NONE;
         number = tli_edge_list_at(db, number)->next)
        used--;
    return used;
}

// Each chain now lies together, and in order.
static void renumber_far_lists(tl_db *db) {
    if (!tl_table_count(db->links.far_lists)) return;
    for (size_t i = 0; i < tl_entity_count(db); i++) {
        tl_entity_info *entity = tli_entity_at(db, i);
        const uint32_t first = *slot_of_first_far(db, entity);
        for (uint32_t number = first; number != TLI_NONE; number = tli_edge_list_at(db, number)->next) {
            *far_entry(db, entity, number) = (far_list){number, number - 1};
            far_entry(db, entity, first)->prev = number;
        }
    }
}

// Copies the lists that entities have to a new array, which leaves the free ones out.
tl_status tli_edge_lists_shrink(tl_db *db) {
    TLI_VEC(tli_edge_list) kept = {0};
    const size_t used = count_used_lists(db);
    TLI_TRY(TLI_ROOM(&db->allocator, kept, used));
    for (size_t number = 0; number < tl_entity_count(db) && kept.count < used; number++) {
        uint32_t *slot = &tli_entity_at(db, number)->private_ends;
        while (*slot != TLI_NONE) {
            const tli_edge_list *list = &db->links.lists.data[*slot];
            const tl_link *link = tli_link_of(db, list);
            const uint32_t renumbered = (uint32_t)kept.count;
            TLI_EACH_EDGE (edge, link, list)
                link->edges->nodes.data[edge].list[link->backward] = renumbered;
            TLI_PUSH(kept, *list);
            *slot = renumbered;
            slot = &kept.data[renumbered].next;
        }
    }
    TLI_ASSERT(kept.count == used);
    TLI_RELEASE(&db->allocator, db->links.lists);
    db->links.lists.data = kept.data;
    db->links.lists.count = kept.count;
    db->links.lists.capacity = kept.capacity;
    db->links.free_list = TLI_NONE;
    db->links.version++;
    renumber_far_lists(db);
    if (db->links.far_lists) TLI_TRY(tl_table_shrink(db->links.far_lists));
    return TLI_TRIM(&db->allocator, db->links.lists);
}
