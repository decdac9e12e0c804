// The public calls that read edges.
#include "db/link/link.h"

bool tl_link_has(const tl_link *link, tl_id from, tl_id to) {
    return link && tli_edge_find(link, from, to) != TLI_NONE;
}

// An edge's data follows its two ids.
static const void *edge_data(const tl_link *link, uint32_t number) {
    return tli_edge_at(link->edges, number) + 1;
}

const void *tl_link_get(const tl_link *link, tl_id from, tl_id to) {
    if (!link) return NULL;
    const uint32_t number = tli_edge_find(link, from, to);
    return number == TLI_NONE ? NULL : edge_data(link, number);
}

tl_id tl_link_target(const tl_link *link, tl_id from) {
    if (!link) return tl_id_nil();
    return tli_target_or_nil(link, tli_first_edge(tli_edge_list_of(link, from)));
}

size_t tl_link_targets(const tl_link *link, tl_id from, tl_id *targets, size_t capacity) {
    const tli_edge_list *list = link ? tli_edge_list_of(link, from) : NULL;
    if (!list) return 0;
    const size_t count = list->count;
    const size_t wanted = targets ? tli_min(capacity, count) : 0;
    const tl_table *table = link->edges->table_state->table;
    const size_t stride = table->size;
    const size_t offset = link->backward ? offsetof(tl_edge, from) : offsetof(tl_edge, to);
    const unsigned char *ids = table->head.rows + offset;
    uint32_t front = list->first;
    uint32_t back = list->last;

    // A list whose rows lie together and in order is copied without reading its nodes.
    if (!list->mixed && back - front + 1 == count) {
        for (size_t i = 0; i < wanted; i++)
            memcpy(&targets[i], ids + (front + i) * stride, sizeof(tl_id));
        return count;
    }

    // Along any other, each step may wait for memory. So a whole list is read from both ends at once.
    const tli_edge_node *nodes = link->edges->nodes.data;
    const size_t side = link->backward;
    size_t low = 0;
    size_t high = wanted;
    while (low < high) {
        memcpy(&targets[low++], ids + front * stride, sizeof(tl_id));
        if (wanted == count && low < high) {
            memcpy(&targets[--high], ids + back * stride, sizeof(tl_id));
            back = nodes[back].prev[side];
        }
        front = nodes[front].next[side];
    }
    return count;
}

/* ---- Iterators ---- */

// Which of an entity's lists an iterator goes through.
enum { ONE_LINK, FORWARD_LINKS, BACKWARD_LINKS };

static uint32_t list_number(const tl_db *db, const tli_edge_list *list) {
    return list ? (uint32_t)(list - db->links.lists.data) : TLI_NONE;
}

static void set_next_edge(tl_edge_iter *it, uint32_t edge) {
    it->private_state.edge = edge;
    if (edge != TLI_NONE) it->private_state.next = tli_target_at(it->link, edge);
}

// Goes to the start of the first list in the iterator's scope, from `list` on.
static void start_list(tl_edge_iter *it, const tli_edge_list *list) {
    const tl_db *db = it->private_state.db;
    if (it->private_state.scope != ONE_LINK) {
        const bool backward = it->private_state.scope == BACKWARD_LINKS;
        while (list && tli_link_of(db, list)->backward != backward)
            list = tli_edge_list_at(db, list->next);
    }
    it->private_state.end = list_number(db, list);
    if (list) it->link = tli_link_of(db, list);
    it->target = tl_id_nil();
    it->private_state.kept = tl_id_nil();
    set_next_edge(it, tli_first_edge(list));
}

static tl_edge_iter start_iterator(const tl_db *db, tl_id from, int scope, const tli_edge_list *list) {
    tl_edge_iter it = {.private_state = {.db = db, .from = from, .scope = scope}};
    if (db) it.private_state.version = db->links.version;
    start_list(&it, list);
    return it;
}

tl_edge_iter tl_link_edges(const tl_link *link, tl_id from) {
    if (!link) return start_iterator(NULL, from, ONE_LINK, NULL);
    return start_iterator(link->edges->db, from, ONE_LINK, tli_edge_list_of(link, from));
}

static const tli_edge_list *first_list_of(const tl_db *db, tl_id id) {
    return db ? tli_first_edge_list(db, tli_entity(db, id)) : NULL;
}

tl_edge_iter tl_entity_references(const tl_db *db, tl_id id) {
    return start_iterator(db, id, FORWARD_LINKS, first_list_of(db, id));
}

tl_edge_iter tl_entity_referrers(const tl_db *db, tl_id id) {
    return start_iterator(db, id, BACKWARD_LINKS, first_list_of(db, id));
}

// Edges have been written since the last step, so the iterator's numbers are found again from ids. It goes on
// at the edge that was to come. If that has gone, it goes on after `kept`, the last edge that the loop's body
// left in place; or from the start, if the body has removed them all.
static void resume_after_write(tl_edge_iter *it) {
    const tl_db *db = it->private_state.db;
    const tl_id from = it->private_state.from;
    const tli_edge_list *list = tli_edge_list_of(it->link, from);
    it->private_state.version = db->links.version;
    it->private_state.end = list_number(db, list);
    if (it->private_state.edge == TLI_NONE) return;

    if (tl_link_has(it->link, from, it->target)) it->private_state.kept = it->target;
    const uint32_t next = tli_edge_find(it->link, from, it->private_state.next);
    if (next != TLI_NONE) {
        set_next_edge(it, next);
    } else if (tl_id_is_nil(it->private_state.kept)) {
        set_next_edge(it, tli_first_edge(list));
    } else {
        const uint32_t kept = tli_edge_find(it->link, from, it->private_state.kept);
        set_next_edge(it, kept == TLI_NONE ? TLI_NONE : tli_edge_after(it->link, kept));
    }
}

bool tl_edge_next(tl_edge_iter *it) {
    if (!it || it->private_state.end == TLI_NONE) return false;
    const tl_db *db = it->private_state.db;
    if (TLI_UNLIKELY(it->private_state.version != db->links.version)) {
        resume_after_write(it);
    } else {
        it->private_state.kept = it->target;
    }
    while (it->private_state.edge == TLI_NONE) {
        const tli_edge_list *list = tli_edge_list_at(db, it->private_state.end);
        if (!list) return false;
        const uint32_t next_list = it->private_state.scope == ONE_LINK ? TLI_NONE : list->next;
        start_list(it, tli_edge_list_at(db, next_list));
    }
    const uint32_t edge = it->private_state.edge;
    it->target = it->private_state.next;
    it->data = edge_data(it->link, edge);
    set_next_edge(it, tli_edge_after(it->link, edge));
    return true;
}

/* ---- The link itself ---- */

tl_link *tl_link_inverse(tl_link *link) {
    return link ? tli_inverse(link) : NULL;
}

const tl_link_desc *tl_link_describe(const tl_link *link) {
    return link ? &link->edges->desc : NULL;
}

const char *tl_link_name(const tl_link *link) {
    return link ? link->name : "";
}

const tl_table *tl_link_table(const tl_link *link) {
    return link ? link->edges->table_state->table : NULL;
}
